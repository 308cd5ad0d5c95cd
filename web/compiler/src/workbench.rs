//! What the page has open: a program in the stepper or the quiz, or a lesson.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use phistep_app::course::{Quiz, Study};
use phistep_app::view::LessonText;
use phistep_app::{Action, App, Bookmark, Command, Main, RunBookmark, Session, View};
use phistep_course::{Checked, Lesson};
use phistep_driver::host::Host;
use phistep_driver::options::{self, KNOBS};
use phistep_ir::{Diagnostic, Source, Span};
use phistep_steps::pane::Room;
use phistep_steps::{Cursor, Recording, Settings};
use serde::{Deserialize, Serialize};

use crate::catalogue::{self, Course};
use crate::host::{Browser, read_file, report_progress};
use crate::problems::{Problem, Severity, of_diagnostics};
use crate::program::{self, File};

/// The page wraps long rows, so any width that has room for types will do. A wider one would add a pane for the
/// source, which the page's editor already shows.
const COLUMNS: usize = 100;

/// All that a link holds, apart from the program's text.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Place {
    sample: Option<String>,
    lesson: Option<String>,
    page: Option<String>,
    /// Each setting that differs from the program's own, with its value.
    settings: Vec<(String, String)>,
    quiz: bool,
    run: Option<RunBookmark>,
    #[serde(flatten)]
    bookmark: Bookmark,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    view: View,
    place: Place,
    /// Whether the editor is shown, and the file to load into it if that has changed.
    is_editable: bool,
    file: Option<File>,
    /// In a lesson's task, the program as it was given.
    given: Option<String>,
    /// `None` if they have not changed.
    problems: Option<Vec<Problem>>,
    /// The milliseconds until the next tick, while the steps are playing.
    delay: Option<u64>,
    /// Whether the user has just turned the last page of a lesson.
    is_done: bool,
}

enum Screen {
    /// The program has not compiled yet. Once it does, it opens at this place.
    Waiting(Box<Place>),
    Stepper(Box<Session>),
    Quiz(Box<Quiz>),
    Lesson(Box<Study<'static>>, String),
}

pub struct Workbench {
    course: &'static Course,
    screen: Screen,
    /// The name of the file in the editor. In a lesson, it is the path of the student's working copy.
    edited: Option<PathBuf>,
}

impl Default for Workbench {
    fn default() -> Workbench {
        let screen = Screen::Waiting(Box::default());
        Workbench { course: Box::leak(Box::default()), screen, edited: None }
    }
}

impl Workbench {
    pub fn open(&mut self, place: Place, file: Option<File>) -> Checked<Reply> {
        if let Some(name) = &place.lesson {
            let lesson = self.course.lesson(name)?;
            let id = if name == Course::TOUR { name } else { &lesson.id };
            self.screen = Screen::Lesson(self.study(lesson, &place)?.into(), id.clone());
            self.edited = None;
            return Ok(self.reply());
        }
        let file = file
            .map_or_else(|| catalogue::sample(place.sample.as_deref().unwrap_or_default()), Ok)?;
        let mut unknown = Vec::new();
        for (name, value) in &place.settings {
            if !KNOBS
                .iter()
                .any(|knob| knob.name == *name && knob.set(&mut Settings::classroom(), value))
            {
                let message =
                    format!("the link has an unknown setting, which is ignored: {name} {value}");
                unknown.push(Diagnostic::new(Span::NONE, message));
            }
        }
        (self.screen, self.edited) =
            (Screen::Waiting(Box::new(place)), Some(file.name.clone().into()));
        let source = Source::new(&file.name, file.text);
        let mut reply = self.edit(source.text().into());
        reply.problems.get_or_insert_default().extend(of_diagnostics(
            Severity::Warning,
            &source,
            &unknown,
        ));
        Ok(Reply { file: Some(File { name: file.name, text: source.text().into() }), ..reply })
    }

    fn study(&self, lesson: &'static Lesson, place: &Place) -> Checked<Study<'static>> {
        let progress =
            Some(self.course.progress()).filter(|_| place.lesson.as_deref() != Some(Course::TOUR));
        let page = lesson.pages.iter().position(|page| Some(&page.id) == place.page.as_ref());
        Study::at(lesson, page.or(progress.map(|it| it.resume_at(lesson))).unwrap_or(0), progress)
    }

    pub fn act(&mut self, actions: Vec<Action>) -> Reply {
        let room = self.room_for_view();
        if let Some(app) = self.app() {
            actions.into_iter().for_each(|action| app.act(action, room));
        }
        self.reply()
    }

    /// Compiles the editor's new text. If it has an error, the last good recording stays.
    pub fn edit(&mut self, text: String) -> Reply {
        let Some(path) = self.edited.clone() else { return self.reply() };
        let mut name = path.as_path();
        if let Screen::Lesson(..) = self.screen {
            _ = Browser.replace(&path, &text);
            name = Path::new(path.file_name().unwrap_or_default());
        }
        let source = Source::new(name.to_string_lossy(), text);
        let settings = self.settings_for(&source).map_err(|mistake| vec![mistake]);
        let problems = match settings.and_then(|settings| program::record(&source, &settings)) {
            Ok(recording) => {
                self.show(&recording);
                program::warnings(&recording)
            }
            Err(mistakes) => of_diagnostics(Severity::Error, &source, &mistakes),
        };
        Reply { problems: Some(problems), ..self.reply() }
    }

    /// Steps through what the user's own pass did to the program. `text` is its result.
    pub fn compare(&mut self, text: String, input: String) -> Checked<Reply> {
        let recording = program::record_pass(self.recording()?, text, input)?;
        self.screen = Screen::Stepper(Session::new(&recording, 0).into());
        Ok(self.reply())
    }

    /// Settings that were changed in the stepper are kept, unless the program's own settings have been edited.
    fn settings_for(&self, source: &Source) -> Result<Settings, Diagnostic> {
        let mut stated = program::stated_settings(source);
        if let (Screen::Waiting(place), Ok(settings)) = (&self.screen, &mut stated) {
            for (name, value) in &place.settings {
                KNOBS
                    .iter()
                    .filter(|knob| knob.name == *name)
                    .for_each(|knob| _ = knob.set(settings, value));
            }
        }
        match self.recording() {
            Ok(old)
                if matches!(self.screen, Screen::Lesson(..))
                    || program::stated_settings(&old.source) == stated =>
            {
                Ok(old.settings.clone())
            }
            _ => stated,
        }
    }

    fn show(&mut self, recording: &Rc<Recording>) {
        // So that no later seek has to wait.
        let count = recording.events().len();
        Cursor::new(recording)
            .make_checkpoints(&|step| report_progress(&format!("Indexing step {step} of {count}")));
        match &mut self.screen {
            Screen::Waiting(place) => {
                let mut session = Session::new(recording, 0);
                session.stepper.go_to_bookmark(&place.bookmark);
                if let Some(run) = place.run.clone().filter(|_| !place.quiz) {
                    session.go_to_run_bookmark(run);
                }
                self.screen = if place.quiz {
                    Screen::Quiz(Quiz::new(session).into())
                } else {
                    Screen::Stepper(session.into())
                };
            }
            Screen::Stepper(session) if session.is_of_users_pass() => {
                **session = Session::new(recording, 0)
            }
            Screen::Stepper(session) => session.replace_program(recording),
            Screen::Quiz(quiz) => quiz.replace_program(recording),
            Screen::Lesson(study, _) => study.replace_program(recording),
        }
    }

    fn reply(&mut self) -> Reply {
        let mut reply = Reply::default();
        if let Screen::Lesson(study, _) = &self.screen {
            let copy = study.session().file().map(PathBuf::from);
            reply.given = copy.is_some().then(|| study.page().program.text().into());
            if copy != self.edited {
                let name = study.page().program.name().to_string();
                let text = copy.as_ref().and_then(|path| read_file(&path.to_string_lossy()));
                self.edited = copy;
                // The working copy may have been left with an error, which belongs in the editor and not in a dialog.
                if let Some(text) = text {
                    let view = study.session().stepper.main;
                    // The editor has the source, so a pane with a second copy would only mislead.
                    let view = if view == Main::Source { Main::Code } else { view };
                    self.act(vec![Action::Do(Command::Close), Action::Show(view)]);
                    return Reply {
                        file: Some(File { name, text: text.clone() }),
                        ..self.edit(text)
                    };
                }
            }
        }
        if let Screen::Lesson(study, _) = &mut self.screen {
            reply.is_done = study.take_finished();
        }
        let room = self.room_for_view();
        if let Some(app) = self.app() {
            reply.view = app.view(room);
            reply.delay = app.delay().map(|delay| delay.as_millis() as u64);
        }
        Reply { place: self.place(), is_editable: self.edited.is_some(), ..reply }
    }

    fn place(&self) -> Place {
        let session = match &self.screen {
            Screen::Waiting(place) => return Place { sample: None, ..Place::clone(place) },
            Screen::Lesson(study, id) => {
                return Place {
                    lesson: Some(id.clone()),
                    page: Some(study.page().id.clone()),
                    ..Place::default()
                };
            }
            // A link does not hold the result of the user's pass, so it cannot lead to a step of that.
            Screen::Stepper(session) if session.is_of_users_pass() => return Place::default(),
            Screen::Stepper(session) => session,
            Screen::Quiz(quiz) => quiz.session(),
        };
        let recording = session.stepper.cursor.recording();
        let changed = || {
            let stated = program::stated_settings(&recording.source)
                .unwrap_or_else(|_| Settings::classroom());
            let knobs = options::knobs_turned_from(&recording.settings, &stated);
            ChangedSettings(
                knobs.map(|knob| (knob.name.clone(), knob.show(&recording.settings))).collect(),
            )
        };
        Place {
            settings: recording.derived(changed).0.clone(),
            quiz: matches!(self.screen, Screen::Quiz(_)),
            run: session.run_bookmark(),
            bookmark: session.stepper.bookmark(),
            ..Place::default()
        }
    }

    /// A lesson's text, or the quiz's, is always beside the stepper.
    fn room_for_view(&self) -> Room {
        let text =
            if matches!(self.screen, Screen::Stepper(_)) { 0 } else { LessonText::COLUMNS_BESIDE };
        Room { columns: COLUMNS + text, ..Room::SMALL }
    }

    fn app(&mut self) -> Option<&mut dyn App> {
        match &mut self.screen {
            Screen::Waiting(_) => None,
            Screen::Stepper(session) => Some(&mut **session),
            Screen::Quiz(quiz) => Some(&mut **quiz),
            Screen::Lesson(study, _) => Some(&mut **study),
        }
    }

    pub fn recording(&self) -> Checked<&Rc<Recording>> {
        let session = match &self.screen {
            Screen::Waiting(_) => return Err("the program has not compiled yet".into()),
            Screen::Stepper(session) => session,
            Screen::Quiz(quiz) => quiz.session(),
            Screen::Lesson(study, _) => study.session(),
        };
        Ok(session.stepper.cursor.recording())
    }

    /// The input that a lesson's page gives its program, if any.
    pub fn input(&self) -> Option<String> {
        let Screen::Lesson(study, _) = &self.screen else { return None };
        Some(study.page().input.clone()).filter(|input| !input.is_empty())
    }

    pub fn course(&self) -> &Course {
        self.course
    }
}

/// [`Place::settings`], which is worked out once for each recording.
struct ChangedSettings(Vec<(String, String)>);
