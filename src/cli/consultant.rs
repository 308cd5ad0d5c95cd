//! Works out the stepper's answer about a line on another thread, since the experiments may take seconds.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use phistep_app::{Consultant, PendingAnswer};
use phistep_driver::recorder;
use phistep_explain::why::{self, Answer};
use phistep_frontend::imported::Translation;
use phistep_ir::{Diagnostic, Language, Source, Span};
use phistep_steps::settings::{Level, Settings};

use super::compilers::{Compiler, Witness};

/// With fewer steps, phistep's own answer comes at once, and needs no thread.
const MIN_SLOW_STEPS: usize = 5000;

/// What another thread needs in order to record the program again, since a recording cannot be shared. The steps
/// then have the same numbers.
struct Question {
    name: String,
    text: String,
    language: Language,
    translation: Option<Translation>,
    settings: Settings,
    witness: Option<Witness>,
    line: usize,
}

/// `level` is that of the build to ask the real compiler about. It is not asked at `O0`.
pub fn consultant(compiler: Compiler, language: Language, level: Level) -> Consultant {
    Box::new(move |recording, line| {
        let translated = compiler.witness(&recording.source, level);
        let question = Question {
            name: recording.source.name().into(),
            text: recording.source.text().into(),
            language,
            translation: translated.as_ref().map(|it| it.case.translation.clone()),
            settings: recording.settings.clone(),
            witness: translated.filter(|_| level > Level::O0),
            line,
        };
        let witness = question.witness.as_ref();
        if witness.is_none() && recording.events().len() < MIN_SLOW_STEPS {
            return None;
        }
        let (sender, receiver) = mpsc::channel();
        let pending = Pending {
            compiler: witness.map_or("phistep's own optimizer".into(), |it| it.case.compiler()),
            receiver,
            is_cancelled: witness.map_or(Arc::default(), |it| it.is_cancelled.clone()),
        };
        std::thread::Builder::new()
            .stack_size(super::STACK_BYTES)
            .spawn(move || answer(question).map(|it| sender.send(it)))
            .ok()?;
        Some(Box::new(pending))
    })
}

fn answer(question: Question) -> Option<Answer> {
    let Question { name, text, language, translation, settings, witness, line } = question;
    let source = Source::new(name, text);
    let translated = |_: &Source| {
        translation.clone().ok_or(Diagnostic::new(Span::NONE, "it has not been translated"))
    };
    let module = phistep_driver::front_end(&source, language, &settings, &translated).ok()?;
    let span = source.own_line_span(line)?;
    let testimony = witness.map(|it| it.case.ask_about(&it, span));
    let recording = recorder::record(module, source, settings, recorder::Options::whole());
    Some(Answer::joined(why::about_line(&recording, line, testimony.as_ref())))
}

struct Pending {
    compiler: String,
    receiver: mpsc::Receiver<Answer>,
    is_cancelled: Arc<AtomicBool>,
}

impl PendingAnswer for Pending {
    fn compiler(&self) -> &str {
        &self.compiler
    }

    fn poll(&mut self) -> Option<Answer> {
        match self.receiver.try_recv() {
            Err(mpsc::TryRecvError::Empty) => None,
            result => Some(result.unwrap_or(Answer {
                title: "There is no answer for that line".into(),
                ..Answer::default()
            })),
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}
