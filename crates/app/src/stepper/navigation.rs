//! Moves the stepper through the events.

use phistep_explain::report;
use phistep_passes::sccp::{self, Solving};
use phistep_steps::Scope;
use phistep_steps::pane::Room;

use super::{Browsing, Stepper};
use crate::keys::Direction;

impl Stepper {
    pub fn scope(&self) -> Option<&Scope> {
        self.only.as_ref().map(|(scope, _)| scope)
    }

    /// Restricts stepping to the events of some functions. `None` removes the restriction.
    pub fn keep_to(&mut self, scope: Option<Scope>) {
        self.only = scope.map(|scope| {
            let events = self.cursor.recording().events_about(&scope);
            (scope, events)
        });
    }

    /// Cycles the scope: all functions, the user's own (if there are others), the one shown, and all again.
    pub fn keep_to_next_scope(&mut self) {
        let (recording, module) = (self.cursor.recording(), &self.cursor.state().module);
        let has_library = recording.source.included().iter().any(|it| it.is_library)
            && module.definitions().any(|func| !recording.is_own(module, func));
        self.keep_to(match self.only {
            Some((Scope::Function(_), _)) => None,
            None if has_library => Some(Scope::Own),
            _ => self.scene(Room::SMALL).func.map(|func| Scope::Function(module.plain_name(func))),
        });
    }

    pub fn is_shown(&self, index: usize) -> bool {
        self.question.last_allowed.is_none_or(|last_allowed| index <= last_allowed)
            && self.only.as_ref().is_none_or(|(_, events)| events.binary_search(&index).is_ok())
    }

    pub fn seek(&mut self, index: usize) {
        self.cursor.seek(index.min(self.question.last_allowed.unwrap_or(index)));
        self.keep_twin_in_step();
        self.browsing = Browsing::default();
        // Stepping back can lead to a time before the selected item was created.
        self.selection.spot =
            self.selection.spot.filter(|spot| spot.exists(&self.cursor.state().module));
    }

    /// The events that stepping in a direction would go through.
    pub fn ahead(&self, direction: Direction) -> impl DoubleEndedIterator<Item = usize> {
        let (here, count) = (self.cursor.index(), self.cursor.recording().events().len());
        let (later, earlier) =
            if direction == Direction::Forward { (here + 1..count, 0..0) } else { (0..0, 0..here) };
        later.chain(earlier.rev()).filter(|&index| self.is_shown(index))
    }

    /// Moves to the nearest event in a direction that `wanted` accepts, or else as far as possible. Returns whether
    /// the stepper moved.
    pub fn seek_next(
        &mut self,
        direction: Direction,
        wanted: impl Fn(&Self, usize) -> bool,
    ) -> bool {
        let found = self.ahead(direction).find(|&index| wanted(self, index));
        self.go_to(found, direction)
    }

    pub fn go_to(&mut self, found: Option<usize>, direction: Direction) -> bool {
        let target = found.or_else(|| self.ahead(direction).next_back());
        match (target, direction) {
            (Some(index), _) => self.seek(index),
            (None, Direction::Forward) if self.question.last_allowed.is_some() => {
                self.notify("The next step would give the answer away.")
            }
            (None, Direction::Forward) => {
                self.notify("This is the last step. g goes to the first.")
            }
            (None, Direction::Backward) => self.notify("This is the first step."),
        }
        target.is_some()
    }

    pub fn seek_highlight(&mut self, direction: Direction) {
        let recording = self.cursor.recording().clone();
        let highlights = report::highlights(&recording);
        self.seek_next(direction, |_, index| highlights.binary_search(&index).is_ok());
        let here = self.cursor.index();
        self.browsing.remark =
            report::remarks(&recording).iter().find(|it| it.index == here).cloned();
    }

    pub fn seek_pass(&mut self, direction: Direction) {
        let (recording, here) = (self.cursor.recording(), self.cursor.index());
        let active = recording.runs.iter().filter(|(run, _)| !recording.is_idle(*run));
        let mut starts =
            active.filter_map(|(_, events)| events.clone().find(|&it| self.is_shown(it)));
        let start = match direction {
            Direction::Forward => starts.find(|&it| it > here),
            Direction::Backward => starts.rfind(|&it| it < here),
        };
        self.go_to(start, direction);
    }

    /// Moves the twin to the same number of visits as this run, or to its end when this run ends.
    fn keep_twin_in_step(&mut self) {
        let (here, Some(twin)) = (self.cursor.index(), &mut self.twin) else { return };
        let (Some(ours), Some(theirs)) = (
            self.cursor.recording().events_of(&sccp::PASS),
            twin.recording().events_of(&sccp::PASS),
        ) else {
            return;
        };
        let visits = self.cursor.state().get::<Solving>().visits;
        let opens_visit = |&index: &usize| twin.recording().events()[index].opens_visit();
        let target = match visits.checked_sub(1) {
            _ if here + 1 >= ours.end => theirs.end - 1,
            None => theirs.start + here.saturating_sub(ours.start),
            Some(earlier) => {
                theirs.clone().filter(opens_visit).nth(earlier).unwrap_or(theirs.end - 1)
            }
        };
        twin.seek(target);
    }
}
