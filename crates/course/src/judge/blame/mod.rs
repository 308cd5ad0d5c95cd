//! Finds the first wrong value in the result of someone's pass, and the change that it came from.
//!
//! Both versions run on the same input, and their executions are matched. Not every value that differs is wrong: a
//! pass may change one that nothing needs. So the search starts from the first wrong output, and goes back through
//! the values that this depends on, for as long as one of them differs. It only ever moves to an earlier execution,
//! so it terminates.
//!
//! Agrawal and Horgan, "Dynamic Program Slicing", 1990.

mod alignment;
mod finding;
mod trace;

use std::collections::VecDeque;

use phistep_interp::stepping::Program;
use phistep_ir::LIMITS;
use phistep_passes::outside::opcode;
use rustc_hash::FxHashSet;

use self::alignment::{Alignment, Gap, is_control};
pub use self::finding::Finding;
use self::trace::{Ending, Execution, Trace};
use super::changes::{Changes, Place, Side};

const SIDES: [Side; 2] = [Side::Before, Side::After];
/// How many instructions of the given program are followed.
const MAX_STEPS: usize = LIMITS.steps_of_run / 10;
/// The search for a changed line, among those that a value depends on, looks at this many executions.
const MAX_SEARCHED: usize = 10_000;

/// `None` if the two programs print the same and end alike.
pub fn find(changes: &Changes, programs: [&Program; 2]) -> Option<Finding> {
    let before = trace::of(programs[0], changes, Side::Before, MAX_STEPS)?;
    // A result that takes far longer than the given program is taken to be in an endless loop.
    let patience = (20 * before.steps + 10_000).min(2 * MAX_STEPS);
    let traces = [before, trace::of(programs[1], changes, Side::After, patience)?];
    let runs = Runs { changes, alignment: Alignment::new(changes, &traces), traces, programs };
    let Some(symptom) = runs.symptom() else {
        return (runs.traces[0].ending == Ending::CutShort).then(|| Finding::too_late(MAX_STEPS));
    };
    let mut suspect = symptom.iter().find_map(|&(side, number)| runs.suspect_at(side, number));
    while let Some(Suspect::Earlier(pair)) = suspect {
        suspect = Some(runs.examine(pair));
    }
    let shown = symptom.iter().rfind(|it| it.0 == Side::After).or(symptom.first())?;
    Some(Finding::new(&runs, suspect.and_then(Suspect::cause), *shown))
}

struct Runs<'a> {
    changes: &'a Changes,
    programs: [&'a Program; 2],
    traces: [Trace; 2],
    alignment: Alignment,
}

enum Suspect {
    /// These two matching executions differ, and have yet to be examined.
    Earlier([usize; 2]),
    Found(Cause),
    /// The runs cannot be aligned well enough to go on.
    Lost,
}

/// Where the runs part, and the changed line that is to blame.
struct Cause {
    parting: Parting,
    line: Place,
}

enum Parting {
    /// The two executions read different values at this position. The result's may have none.
    Read([usize; 2], usize),
    /// A line that the pass rewrote gives another result, or has another effect.
    Result([usize; 2]),
    /// Only one version has this execution.
    Alone(Side, usize),
    /// Control goes another way after this execution.
    Control(Side, usize),
}

impl Suspect {
    fn cause(self) -> Option<Cause> {
        if let Suspect::Found(cause) = self { Some(cause) } else { None }
    }
}

impl Runs<'_> {
    fn execution(&self, side: Side, number: usize) -> &Execution {
        &self.traces[side as usize].executions[number]
    }

    /// The line of an execution, if the pass removed or added it.
    fn changed(&self, side: Side, number: usize) -> Option<Place> {
        Some(self.execution(side, number).place)
            .filter(|&place| self.changes.change_at(place).is_some())
    }

    /// The executions at which the difference can first be seen: those that print the first wrong byte, or else the
    /// last ones. The one that has no partner comes first, since it is the one that is out of place.
    fn symptom(&self) -> Option<Vec<(Side, usize)>> {
        let [before, after] = &self.traces;
        let same =
            before.output.iter().zip(&after.output).take_while(|(old, new)| old == new).count();
        let has_wrong_byte = same < before.output.len().min(after.output.len());
        let is_undecided = before.ending == Ending::CutShort
            || (before.output == after.output && before.ending == after.ending);
        if is_undecided && !has_wrong_byte {
            return None;
        }
        let mut found = Vec::new();
        for (side, trace) in SIDES.into_iter().zip(&self.traces) {
            let printer = trace.executions.partition_point(|it| it.printed <= same);
            found.push((side, printer.min(trace.executions.len().checked_sub(1)?)));
        }
        if after.ending == Ending::Failed && same == after.output.len() {
            found.reverse();
        } else {
            found.sort_by_key(|&(side, number)| self.alignment.pair(side, number).is_some());
        }
        Some(found)
    }

    fn suspect_at(&self, side: Side, number: usize) -> Option<Suspect> {
        if let Some(pair) = self.alignment.pair(side, number) {
            return Some(Suspect::Earlier(pair));
        }
        let alone = self
            .changed(side, number)
            .map(|line| Suspect::Found(Cause { parting: Parting::Alone(side, number), line }));
        let has_failed = side == Side::After && self.has_failed(number);
        match self.alignment.gap_around(side, number) {
            // Whatever has not run after a failure is a gap, but is not its cause.
            Some(gap) if !(has_failed && alone.is_some()) => Some(self.examine_gap(gap)),
            _ => alone,
        }
    }

    /// Looks for the reason why two matching executions differ.
    fn examine(&self, pair: [usize; 2]) -> Suspect {
        let [old, new] = SIDES.map(|side| self.execution(side, pair[side as usize]));
        let rewritten = self.changed(Side::After, pair[1]);
        let is_same_operation =
            opcode(self.changes.line(old.place)) == opcode(self.changes.line(new.place));
        for position in (0..old.reads.len()).filter(|_| is_same_operation) {
            let is_wrong = match new.reads.get(position) {
                Some(read) => read.datum.differs_from(old.reads[position].datum),
                None => self.has_failed(pair[1]) && rewritten.is_none(),
            };
            if is_wrong {
                return self.examine_operand(pair, position);
            }
        }
        // The operands cannot be compared one by one, but one of the new ones may be wrong in itself.
        for read in &new.reads {
            if let Behind::Suspect(earlier @ Suspect::Earlier(_)) =
                self.behind([None, read.producer])
            {
                return earlier;
            }
        }
        match rewritten {
            Some(line) => {
                Suspect::Found(Cause { parting: Parting::Result(self.first_like(pair)), line })
            }
            None => self.blame_nearest_change(pair, Parting::Result(pair)),
        }
    }

    fn examine_operand(&self, pair: [usize; 2], position: usize) -> Suspect {
        let reads = SIDES.map(|side| self.execution(side, pair[side as usize]).reads.get(position));
        let names = SIDES.map(|side| {
            Some(reads[side as usize]?.what.name(&self.programs[side as usize].module))
        });
        let (rewritten, parting) =
            (self.changed(Side::After, pair[1]), Parting::Read(pair, position));
        let is_same_operand = rewritten.is_none() || names[0] == names[1];
        match (self.behind(reads.map(|it| it?.producer)), rewritten) {
            (Behind::Suspect(suspect), _) => suspect,
            (Behind::Changed(line), _) if is_same_operand || line.side == Side::After => {
                Suspect::Found(Cause { parting, line })
            }
            (_, Some(line)) => Suspect::Found(Cause { parting, line }),
            // An address may lead to another object, which cannot be seen by comparing.
            _ => self.blame_nearest_change(pair, parting),
        }
    }

    /// The first pair at which the same line is wrong, which may be many iterations earlier.
    fn first_like(&self, pair: [usize; 2]) -> [usize; 2] {
        let place = self.execution(Side::After, pair[1]).place;
        let earlier =
            (0..pair[1]).filter(|&number| self.execution(Side::After, number).place == place);
        earlier
            .filter_map(|number| self.alignment.pair(Side::After, number))
            .find(|&it| self.is_wrong(it))
            .unwrap_or(pair)
    }

    /// Whether an execution of the result is the one that has failed.
    fn has_failed(&self, number: usize) -> bool {
        self.traces[1].ending == Ending::Failed && number + 1 == self.traces[1].executions.len()
    }

    /// Follows an operand back in both runs, through the executions that have no partner.
    fn behind(&self, producers: [Option<usize>; 2]) -> Behind {
        let (mut wrong, mut gap, mut changed) = (None::<[usize; 2]>, None, None);
        for side in [Side::After, Side::Before] {
            for number in self
                .slice(side, producers[side as usize], |it| self.alignment.pair(side, it).is_none())
            {
                match self.alignment.pair(side, number) {
                    Some(pair) if self.is_wrong(pair) => {
                        wrong = Some(wrong.map_or(pair, |other| other.min(pair)))
                    }
                    Some(_) => {}
                    None if let Some(around) = self.alignment.gap_around(side, number) => {
                        gap = gap.or(Some(around))
                    }
                    None => changed = changed.or(self.changed(side, number)),
                }
            }
        }
        // Two producers that are both right may still be different ones, if the pass has renamed a result.
        let renamed =
            || SIDES.into_iter().find_map(|side| self.changed(side, producers[side as usize]?));
        match (wrong, gap, changed.or_else(renamed)) {
            (Some(pair), ..) => Behind::Suspect(Suspect::Earlier(pair)),
            (_, Some(gap), _) => Behind::Suspect(self.examine_gap(gap)),
            (.., Some(line)) => Behind::Changed(line),
            _ => Behind::Nothing,
        }
    }

    /// Whether two matching executions give different results or, if they give none, read different values.
    fn is_wrong(&self, [old, new]: [usize; 2]) -> bool {
        let (old, new) = (self.execution(Side::Before, old), self.execution(Side::After, new));
        match old.result.zip(new.result) {
            Some((old, new)) => new.differs_from(old),
            None => {
                old.reads.iter().zip(&new.reads).any(|(old, new)| new.datum.differs_from(old.datum))
            }
        }
    }

    /// Control parts at a branch on a wrong value, or at a jump or a call that the pass has changed.
    fn examine_gap(&self, gap: &Gap) -> Suspect {
        let is_branch = |pair: &[usize; 2]| {
            is_control(self.changes.line(self.execution(Side::After, pair[1]).place))
        };
        if let Some(pair) = gap.last.filter(|pair| is_branch(pair) && self.is_wrong(*pair)) {
            return Suspect::Earlier(pair);
        }
        let Some(cause) = self.changed_control(gap) else { return Suspect::Lost };
        // The same line may have led control astray before.
        let mut causes = self.alignment.gaps.iter().filter_map(|gap| self.changed_control(gap));
        Suspect::Found(causes.find(|first| first.line == cause.line).unwrap_or(cause))
    }

    /// The jump or call with which a gap begins, if the pass has changed it.
    fn changed_control(&self, gap: &Gap) -> Option<Cause> {
        for side in [Side::After, Side::Before] {
            let stretch = &gap.stretches[side as usize];
            // Once a line that the pass left alone has run, control has parted already.
            let later = stretch.clone().take_while(|&number| self.changed(side, number).is_some());
            for number in gap.last.map(|pair| pair[side as usize]).into_iter().chain(later) {
                if let Some(line) =
                    self.changed(side, number).filter(|&it| is_control(self.changes.line(it)))
                {
                    return Some(Cause { parting: Parting::Control(side, number), line });
                }
            }
        }
        None
    }

    fn blame_nearest_change(&self, pair: [usize; 2], parting: Parting) -> Suspect {
        for side in [Side::After, Side::Before] {
            let slice = self.slice(side, Some(pair[side as usize]), |_| true);
            if let Some(line) = slice.into_iter().find_map(|number| self.changed(side, number)) {
                return Suspect::Found(Cause { parting, line });
            }
        }
        Suspect::Lost
    }

    /// An execution and those that it depends on, the nearest first. The search passes only those that `goes_on`
    /// accepts.
    fn slice(
        &self,
        side: Side,
        start: Option<usize>,
        goes_on: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let (mut queue, mut seen, mut found) =
            (VecDeque::from_iter(start), FxHashSet::default(), Vec::new());
        while let Some(number) = queue.pop_front().filter(|_| found.len() < MAX_SEARCHED) {
            found.push(number);
            if goes_on(number) {
                let producers =
                    self.execution(side, number).reads.iter().filter_map(|read| read.producer);
                queue.extend(producers.filter(|&producer| seen.insert(producer)));
            }
        }
        found
    }
}

/// What an operand that differs comes from.
enum Behind {
    Suspect(Suspect),
    /// A line that only one version has.
    Changed(Place),
    Nothing,
}
