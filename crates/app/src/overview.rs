//! The screen on which a program opens: its source, and the passes that are worth a look.

use phistep_ir::count;
use phistep_passes::loops::{induction, invariants, unrolling, vectorize};
use phistep_passes::{dataflow, inline, lazy_code_motion, mem2reg, predicates, sccp, specialize};
use phistep_steps::Pass;
use phistep_steps::pane::{Role, Room, Row, Span};

use crate::course::with_text;
use crate::stepper::Stepper;
use crate::view::{LessonText, offer};
use crate::{Key, Session, View, keys};

/// Listing more passes would leave too little room for the source.
const MAX_PLACES: usize = 6;

/// The passes that may be listed, the most interesting first.
const CANDIDATES: [(&Pass, &str); 11] = [
    (&dataflow::PASS, "Dataflow"),
    (&lazy_code_motion::PASS, "PRE"),
    (&sccp::PASS, "SCCP"),
    (&specialize::PASS, "Specialization"),
    (&predicates::PASS, "PredicateInfo"),
    (&vectorize::PASS, "Vectorization"),
    (&mem2reg::PASS, "SSA form"),
    (&inline::PASS, "Inlining"),
    (&invariants::PASS, "LICM"),
    (&unrolling::PASS, "Unrolling"),
    (&induction::PASS, "Induction"),
];

/// A pass that did something to this program.
pub struct Place {
    label: &'static str,
    pub first_event: usize,
    result: String,
}

/// The passes to list, in the order in which they run.
pub fn places(stepper: &Stepper) -> &[Place] {
    let recording = stepper.cursor.recording();
    recording.derived::<Vec<Place>>(|| {
        let (mut places, mut probe) = (Vec::new(), stepper.cursor.clone());
        for (pass, label) in CANDIDATES {
            let Some(events) = recording.events_of(pass) else { continue };
            if places.len() < MAX_PLACES && !recording.is_idle(pass.into()) {
                let summary = probe.at(events.end - 1).sentence();
                let result =
                    summary.split_inclusive(". ").next().unwrap_or_default().trim_end().into();
                places.push(Place { label, first_event: events.start, result });
            }
        }
        places.sort_by_key(|place| place.first_event);
        places
    })
}

pub fn view(session: &Session, room: Room) -> View {
    let stepper = &session.stepper;
    let places = places(stepper);
    let label_width = places.iter().map(|place| place.label.len()).max().unwrap_or(0);
    let mut rows = Vec::new();
    for (place, number) in places.iter().zip(1..) {
        let lead = format!("{number}  {:label_width$}  ", place.label);
        let indent = if LessonText::is_beside(room) { 3 } else { lead.len() };
        let spans = vec![Span::new(lead, Role::Heading), Span::plain(&place.result)];
        rows.push(Row::of_spans(spans).wrapped(indent));
    }
    let title = match places.len() {
        0 => "Press → to start",
        _ => "Where to look: press a number, or → to start at the beginning",
    };
    let text = LessonText {
        title: if LessonText::is_beside(room) { "Press a number, or →" } else { title }.into(),
        position: count(stepper.cursor.recording().events().len(), "step"),
        task: rows,
        ..LessonText::default()
    };
    let offers = vec![
        offer(&[Key::Right], "start"),
        keys::RUN,
        offer(&[Key::Char('r')], "what became of each line"),
        offer(&[Key::Char('G')], "last step"),
        keys::HELP,
        keys::QUIT,
    ];
    with_text(session, text, offers, room)
}
