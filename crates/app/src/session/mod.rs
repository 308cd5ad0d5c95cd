//! The stepper as a whole, and what each key does to it. `run` goes between the compiler's steps and the program's.

mod run;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use clap::ValueEnum;
use phistep_driver::Stage;
use phistep_passes::outside;
use phistep_steps::pane::{Room, Selection};
use phistep_steps::{CodeForm, Recording};

use crate::definitions::Definitions;
use crate::keys::{Command, Direction, Key};
use crate::overlays::{Asked, Overlay, Prompt};
use crate::running::{Reply, Running};
use crate::stepper::{Browsing, Stepper};
use crate::view::Step;
use crate::{
    Action, App, Consultant, Main, Origin, PendingAnswer, View, asking, debugger, dialogs, keys,
    menu, overview, report, search, view, what_if,
};

/// Milliseconds between events, slowest first.
const SPEEDS: [u64; 7] = [6000, 3000, 1500, 700, 300, 100, 20];

/// The stepper on one program, with any overlay that is open on top of it.
pub struct Session {
    pub stepper: Stepper,
    /// The running program, if that is being stepped in place of the compiler.
    pub running: Option<Running>,
    /// The input for the running program, unless it is to have the one that it states.
    pub input: Option<String>,
    pub(crate) overlay: Option<Overlay>,
    pub origin: Option<Origin>,
    pub consultant: Option<Consultant>,
    /// The answer that the consultant is working on, and whether the user has acted since asking.
    pending: Option<(Box<dyn PendingAnswer>, bool)>,
    /// With `--llvm`, whichever of LLVM's steps and our own are not on view.
    pub other_compiler: Option<Stepper>,
    /// Whether the overview comes before the first step.
    has_overview: bool,
    /// The text of the lesson's page beside the stepper, whose terms the glossary lists first.
    pub(crate) page_text: String,
    is_playing: bool,
    speed: usize,
    /// What was last searched for.
    searched: String,
    wants_editor: bool,
    done: bool,
}

impl Session {
    pub fn new(recording: &Rc<Recording>, start: usize) -> Session {
        let stepper = Stepper::new(recording, start);
        Session {
            stepper,
            running: None,
            input: None,
            overlay: None,
            origin: None,
            consultant: None,
            pending: None,
            other_compiler: None,
            has_overview: false,
            page_text: String::new(),
            is_playing: false,
            speed: 2,
            searched: String::new(),
            wants_editor: false,
            done: false,
        }
    }

    /// Opens on the program's source, with a list of the passes that are worth a look.
    pub fn with_overview(recording: &Rc<Recording>) -> Session {
        let mut session = Session { has_overview: true, ..Session::new(recording, 0) };
        session.show_overview(true);
        session
    }

    fn is_at_overview(&self) -> bool {
        self.has_overview && self.stepper.bare_event.is_some() && self.running.is_none()
    }

    fn show_overview(&mut self, is_shown: bool) {
        let stepper = &mut self.stepper;
        (stepper.bare_event, stepper.selection) = (is_shown.then_some(0), Selection::default());
        stepper.main = if is_shown { Main::Source } else { Main::Code };
        (stepper.browsing.row, stepper.browsing.top) = (None, None);
    }

    /// Any action that leads to a later step or to another view ends the overview.
    fn leave_overview_if_moved(&mut self) {
        if self.is_at_overview()
            && (self.stepper.cursor.index() > 0 || self.stepper.main != Main::Source)
        {
            self.show_overview(false);
        }
    }

    /// Handles the keys that lead into and out of the overview, and says whether this was one.
    fn press_for_overview(&mut self, key: Key) -> bool {
        let command = keys::command_for(key);
        if !self.is_at_overview() {
            let goes_back = command == Some(Command::Step(Direction::Backward));
            let returns = self.has_overview && goes_back && self.stepper.cursor.index() == 0;
            if returns {
                self.show_overview(true);
            }
            return returns;
        }
        let places = overview::places(&self.stepper);
        let event = match key {
            Key::Char(digit) if let Some(position) = menu::numbered(digit, places.len()) => {
                places[position].first_event
            }
            _ if key == Key::Enter || command == Some(Command::Step(Direction::Forward)) => 0,
            _ => return false,
        };
        self.show_overview(false);
        self.stepper.seek(event);
        true
    }

    fn obey(&mut self, command: Command, room: Room) {
        let was_playing = self.is_playing;
        self.is_playing &= matches!(command, Command::Speed(_));
        if self.obey_in_run(command, room) {
            return;
        }
        let is_users = self.is_of_users_pass();
        let stepper = &mut self.stepper;
        let is_outside =
            matches!(stepper.cursor.state().run.pass.code_form, CodeForm::Outside { .. });
        match command {
            Command::Highlight(_) | Command::Why if is_users => self.go_to_wrong_change(),
            Command::Reload if self.origin.is_some() => self.reload(),
            Command::Reload => stepper.notify("There is no file to read again."),
            Command::Highlight(_)
            | Command::Report
            | Command::Why
            | Command::Uses
            | Command::Watch
            | Command::Tune
            | Command::Twin
            | Command::ChooseFunction
            | Command::Run
            | Command::Input
            | Command::Edit
                if is_outside && !(is_users && command == Command::Edit) =>
            {
                let way = if is_users { "" } else { " Press L to go to them." };
                stepper.notify(format!("That needs phistep's own passes.{way}"))
            }
            Command::OtherCompiler => self.switch_compilers(),
            Command::Step(direction) => _ = stepper.seek_next(direction, |_, _| true),
            Command::Change(direction) => {
                stepper.seek_next(direction, |it, index| it.cursor.recording().is_notable(index));
            }
            Command::Highlight(_)
            | Command::Report
            | Command::Outline
            | Command::Run
            | Command::Input
                if stepper.question.last_allowed.is_some() =>
            {
                stepper.refuses_to_look_ahead();
            }
            Command::Run if self.running.is_some() => self.running = None,
            Command::Run => _ = self.run_or_say_why_not(None),
            Command::Input => self.overlay = Some(Overlay::Prompt(Prompt::Input, String::new())),
            Command::Highlight(direction) => stepper.seek_highlight(direction),
            Command::Report => self.overlay = Some(Overlay::Report(report::start(stepper))),
            Command::Outline => self.overlay = Some(Overlay::outline(stepper)),
            Command::Pass(direction) => stepper.seek_pass(direction),
            Command::End(direction) => _ = stepper.go_to(None, direction),
            Command::GoTo => self.overlay = Some(Overlay::Prompt(Prompt::Step, String::new())),
            Command::Search => self.overlay = Some(Overlay::Prompt(Prompt::Search, String::new())),
            Command::Play => self.is_playing = !was_playing,
            Command::Speed(direction) => self.change_speed(direction),
            Command::Select(rows) => stepper.move_selection(rows, room),
            Command::NextPane => stepper.focus_next_pane(room),
            Command::View => stepper.show_view(stepper.main.next(stepper.cursor.state().run.pass)),
            Command::ChooseFunction => self.overlay = Some(Overlay::functions(stepper)),
            Command::KeepToFunction => stepper.keep_to_next_scope(),
            Command::Why => self.ask_why(),
            Command::Uses => self.overlay = debugger::uses(stepper).map(Overlay::answer),
            Command::Break => debugger::toggle_breakpoint(stepper, None),
            Command::BreakOnKind => self.overlay = Some(Overlay::kinds_of_step(stepper)),
            Command::Watch => debugger::toggle_watch(stepper),
            Command::Continue(direction) => debugger::continue_to_breakpoint(stepper, direction),
            // An answer that is on its way would name the steps of the old settings.
            Command::Tune => (self.overlay, self.pending) = (Some(Overlay::tuning(stepper)), None),
            Command::Twin => what_if::next_twin(stepper),
            Command::Edit if self.origin.is_none() => {
                stepper.notify("This program is not a file, so it cannot be edited.")
            }
            Command::Edit => self.wants_editor = true,
            Command::Glossary => {
                let definitions = Definitions::of_screen(&self.step(room), &self.page_text);
                self.overlay = Some(Overlay::Glossary(definitions));
            }
            Command::Help => {
                self.overlay = Some(Overlay::Help { top: 0, is_in_run: self.running.is_some() })
            }
            Command::Close => {
                stepper.selection = Selection::default();
                stepper.browsing = Browsing::default();
            }
            Command::Quit => self.done = true,
        }
    }

    /// A question about a line goes to the consultant, if there is one.
    fn ask_why(&mut self) {
        let stepper = &mut self.stepper;
        let recording = stepper.cursor.recording();
        let remark = stepper.browsing.remark.as_ref().filter(|_| stepper.browsing.row.is_none());
        let line = stepper.selected_line().or(remark.map(|it| it.line));
        let may_ask =
            stepper.question.last_allowed.is_none() && recording.settings.analysis.is_none();
        let asked = self.consultant.as_ref().zip(line).filter(|_| may_ask);
        self.pending = asked.and_then(|(ask, line)| Some((ask(recording, line)?, false)));
        if self.pending.is_none() {
            self.overlay = asking::why(stepper).map(Overlay::answer);
        }
    }

    /// Shows the consultant's answer if it is ready and nothing else is open, and says whether it did.
    fn take_answer(&mut self) -> bool {
        let Some((pending, has_moved_on)) =
            self.pending.as_mut().filter(|_| self.overlay.is_none())
        else {
            return false;
        };
        let Some(answer) = pending.poll() else { return false };
        // An answer at the side does not take the keys of someone who has gone on stepping.
        let asked = if *has_moved_on { Asked::ByClick } else { Asked::ByKey };
        (self.overlay, self.pending) = (Some(Overlay::Answer { answer, chosen: 0, asked }), None);
        true
    }

    /// Goes to our own pass of the same kind as LLVM's, in the same function; or back to where LLVM's steps were left.
    fn switch_compilers(&mut self) {
        let Some(other) = &mut self.other_compiler else {
            return self
                .stepper
                .notify("To step LLVM's passes too, open a C, C++ or Rust file with --llvm.");
        };
        self.pending = None;
        std::mem::swap(&mut self.stepper, other);
        let state = other.cursor.state();
        let CodeForm::Outside { alike } = state.run.pass.code_form else { return };
        let recording = self.stepper.cursor.recording().clone();
        let runs = recording.runs.iter().filter(|(run, _)| Some(run.pass) == alike);
        let events = runs.flat_map(|(_, events)| events.clone());
        let in_function = events
            .clone()
            .find(|&it| recording.foci()[it].1 == state.func && recording.is_notable(it));
        match in_function.or(events.clone().next()) {
            Some(event) => self.stepper.seek(event),
            None => self
                .stepper
                .notify(format!("No pass like {} runs in phistep. L goes back.", state.run.pass)),
        }
    }

    fn go_to_wrong_change(&mut self) {
        let mut events = self.stepper.cursor.recording().events().iter();
        match events.position(|event| event.downcast().is_some_and(outside::Event::is_blamed)) {
            Some(index) => self.stepper.seek(index),
            None => {
                self.stepper.notify("No change has been found to be wrong. Step 1 has the verdict.")
            }
        }
    }

    /// Whether the steps are those of the user's own pass.
    pub fn is_of_users_pass(&self) -> bool {
        self.stepper.cursor.event().is::<outside::Event>() && self.other_compiler.is_none()
    }

    fn change_speed(&mut self, direction: Direction) {
        let change = if direction == Direction::Forward { 1 } else { -1 };
        self.speed = self.speed.saturating_add_signed(change).min(SPEEDS.len() - 1);
        let seconds = SPEEDS[self.speed] as f64 / 1000.0;
        self.stepper.notify(format!("Play takes a step every {seconds} s."));
    }

    /// Compiles the file again. If it has an error, the last good recording is kept.
    pub(crate) fn reload(&mut self) {
        let Some(origin) = &self.origin else { return };
        match (origin.compile)(&self.stepper.cursor.recording().settings) {
            Ok(recording) if self.is_of_users_pass() => {
                (self.stepper, self.overlay) = (Stepper::new(&recording, 0), None);
                self.stepper.notify("This is the pass's new result.");
            }
            Ok(recording) => {
                let change = what_if::switch_to(&mut self.stepper, &recording);
                (self.overlay, self.pending) = (None, None);
                self.stepper.notify(format!("Reloaded: {change}."));
            }
            Err(report) => self.overlay = Some(Overlay::Mistake(report, 0)),
        }
    }

    /// Shows a recording of the edited program, at the matching step.
    pub fn replace_program(&mut self, recording: &Rc<Recording>) {
        what_if::switch_to(&mut self.stepper, recording);
        (self.stepper.selection, self.stepper.browsing) =
            (Selection::default(), Browsing::default());
        self.overlay = None;
        self.keep_run_up_to_date();
    }

    /// The file that the program came from, if it can be edited.
    pub fn file(&self) -> Option<&Path> {
        self.origin.as_ref().map(|origin| origin.path.as_path())
    }

    pub fn press(&mut self, key: Key, room: Room) {
        self.stepper.browsing.notice = None;
        self.overlay.take_if(|overlay| overlay.lets_through(key));
        if self.overlay.is_none() && self.running.is_none() && self.press_for_overview(key) {
            return;
        }
        let command = keys::command_for(key);
        match (self.overlay.take().filter(|_| key != Key::Interrupt), command) {
            (Some(Overlay::Mistake(..)), Some(command @ (Command::Edit | Command::Reload))) => {
                self.obey(command, room)
            }
            (Some(Overlay::Prompt(prompt, typed)), _) if key == Key::Enter => {
                self.submit(prompt, typed)
            }
            (Some(overlay), _) => self.overlay = overlay.press(&mut self.stepper, key),
            (None, Some(command)) => self.obey(command, room),
            (None, None) => {}
        }
        self.keep_run_up_to_date();
    }

    fn submit(&mut self, prompt: Prompt, typed: String) {
        match prompt {
            Prompt::Step => {
                let count = self.step_count();
                match typed.trim().parse() {
                    Ok(step) if (1..=count).contains(&step) => self.go_to_step(step),
                    _ => self.stepper.notify(format!("The steps run from 1 to {count}.")),
                }
            }
            Prompt::Search => {
                if !typed.trim().is_empty() {
                    self.searched = typed.trim().to_lowercase();
                }
                let Some(running) = &mut self.running else {
                    return search::search(&mut self.stepper, &self.searched);
                };
                if !running.search(&self.searched) {
                    self.stepper.notify(format!("No step of this run has \"{}\".", self.searched));
                }
            }
            Prompt::Input => self.run_on(None, Some(typed)),
        }
    }

    /// The step that is shown, counted from 0.
    pub fn index(&self) -> usize {
        self.running
            .as_ref()
            .map_or(self.stepper.cursor.index(), |running| running.execution.index())
    }

    pub fn step_count(&self) -> usize {
        let of_compiler = self.stepper.cursor.recording().events().len();
        self.running.as_ref().map_or(of_compiler, |running| running.execution.step_count())
    }

    /// `step` is counted from 1.
    fn go_to_step(&mut self, step: usize) {
        match &mut self.running {
            Some(running) => running.seek(step.saturating_sub(1)),
            None => self.stepper.seek(step.saturating_sub(1)),
        }
    }

    fn step(&self, room: Room) -> Step {
        self.running.as_ref().map_or_else(|| self.stepper.view(room), |running| running.view(room))
    }

    fn waiting(&self) -> Option<String> {
        let (pending, _) = self.pending.as_ref()?;
        Some(format!("Asking {}; you can go on meanwhile.", pending.compiler()))
    }

    pub(crate) fn view_of_step(&self, room: Room) -> View {
        let (stepper, mut step) = (&self.stepper, self.step(room));
        if self.is_playing {
            step.is_playing = true;
            step.position.insert_str(0, "playing  ");
        }
        let (index, steps) = (stepper.cursor.index(), stepper.cursor.recording().events().len());
        let wants_results = index == 0 || index + 1 == steps || stepper.browsing.remark.is_some();
        let offers = match stepper.cursor.state().run.pass.code_form {
            _ if self.running.is_some() => keys::OFFERS_OF_RUN,
            _ if self.is_of_users_pass() => keys::OFFERS_OF_USERS_PASS,
            CodeForm::Outside { .. } => keys::OFFERS_OF_OUTSIDE_PASS,
            _ if wants_results => keys::OFFERS_OF_RESULTS,
            _ => keys::OFFERS,
        };
        View {
            step: Some(step),
            lesson: None,
            dialogs: self.overlay.iter().flat_map(|it| dialogs::of(it, stepper, room)).collect(),
            prompt: match &self.overlay {
                Some(Overlay::Prompt(prompt, typed)) => {
                    Some(view::Prompt { label: prompt.to_string(), typed: typed.clone() })
                }
                _ => None,
            },
            message: stepper.browsing.notice.clone().or(self.waiting()),
            offers: offers.into(),
        }
    }

    /// Closes the interactive parts that an exported page of recorded views cannot show, and returns their names.
    pub fn close_live_parts(&mut self) -> Vec<&'static str> {
        let mut closed = Vec::new();
        closed.extend(self.overlay.take().map(|_| "an answer, a menu or a prompt"));
        closed.extend(std::mem::take(&mut self.is_playing).then_some("playing"));
        closed.extend(self.stepper.twin.take().map(|_| "a second run"));
        closed
    }
}

impl App for Session {
    fn act(&mut self, action: Action, room: Room) {
        self.pending.iter_mut().for_each(|(_, has_moved_on)| *has_moved_on = true);
        match action {
            Action::Press(key) => self.press(key, room),
            Action::Run { stage, input } => self.run_on(Stage::from_str(&stage, false).ok(), input),
            Action::Point { pane, top, row } if let Some(running) = &mut self.running => {
                self.stepper.browsing.notice = None;
                running.point(pane, top, row, room);
            }
            Action::Show(view) if let Some(running) = &mut self.running => running.show(view),
            Action::SelectLine(line) if let Some(running) = &mut self.running => {
                running.select_line(line)
            }
            Action::Ask(_) if self.running.is_some() => {}
            Action::Tick if let Some(running) = &mut self.running => {
                self.is_playing =
                    matches!(running.obey(Command::Step(Direction::Forward), room), Reply::Nothing);
            }
            Action::Point { pane, top, row } => {
                self.stepper.browsing.notice = None;
                self.stepper.point(pane, top, row, room);
            }
            Action::Do(command) => {
                (self.overlay, self.stepper.browsing.notice) = (None, None);
                self.obey(command, room);
            }
            Action::Show(view) => self.stepper.show_view(view),
            Action::Type(text) => {
                if let Some(overlay) = &mut self.overlay {
                    overlay.set_typed(text);
                }
            }
            Action::Choose(item) => {
                if let Some(overlay) = &mut self.overlay {
                    overlay.move_to(item);
                }
            }
            Action::Ask(name) => {
                let answer = asking::after_click(&mut self.stepper, name.as_deref());
                self.overlay = answer.map(|answer| Overlay::Answer {
                    answer,
                    chosen: 0,
                    asked: Asked::ByClick,
                });
            }
            Action::SelectLine(line) => {
                self.overlay = None;
                self.stepper.point_at_line(line, room);
            }
            Action::GoTo(step) => {
                self.overlay = None;
                self.go_to_step(step);
            }
            Action::Tick => {
                self.is_playing = self.stepper.seek_next(Direction::Forward, |_, _| true)
            }
            Action::Notify(text) => self.stepper.notify(text),
            Action::Define(term) => {
                self.overlay = Definitions::of_term(&term).map(Overlay::Glossary)
            }
            Action::ScrollText(_) => {}
        }
        self.leave_overview_if_moved();
    }

    fn view(&self, room: Room) -> View {
        if self.is_at_overview() && self.overlay.is_none() {
            overview::view(self, room)
        } else {
            self.view_of_step(room)
        }
    }

    fn is_done(&self) -> bool {
        self.done
    }

    fn delay(&self) -> Option<Duration> {
        self.is_playing.then(|| Duration::from_millis(SPEEDS[self.speed]))
    }

    fn refresh(&mut self) -> bool {
        let source = &self.stepper.cursor.recording().source;
        let was_saved = self.origin.as_mut().is_some_and(|origin| origin.was_saved(source));
        if was_saved {
            self.reload();
            self.keep_run_up_to_date();
        }
        self.take_answer() || was_saved
    }

    fn take_file_to_edit(&mut self) -> Option<PathBuf> {
        if !std::mem::take(&mut self.wants_editor) {
            return None;
        }
        Some(self.origin.as_ref()?.path.clone())
    }
}
