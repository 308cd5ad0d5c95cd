//! The stepper with a lesson's text, or a quiz, beside it.

mod asking;
mod evidence;
mod quiz;
mod study;

use phistep_course::{Emphasis, Paragraph};
use phistep_steps::pane::{Role, Room, Row, Scene, Span, source};

pub use self::evidence::Evidence;
pub(crate) use self::evidence::spots_named;
pub use self::quiz::Quiz;
pub use self::study::Study;
use crate::view::{Arrangement, LessonText, Offer, SentenceNeed};
use crate::{Main, Session, View, glossary};

/// The stepper's view, with a lesson's text and its key hints.
pub(crate) fn with_text(
    session: &Session,
    mut text: LessonText,
    offers: Vec<Offer>,
    room: Room,
) -> View {
    let (stepper, own_room) = (&session.stepper, room_beside_text(room));
    if let Some(running) = &session.running {
        let shows_source = running.main == Main::Source
            || running.arrangement(own_room) == Arrangement::WithSource;
        text.source = (LessonText::is_beside(room) && !shows_source)
            .then(|| running.source(usize::MAX, own_room));
        return View { lesson: Some(text), offers, ..session.view_of_step(own_room) };
    }
    if stepper.is_bare() {
        text.sentence = SentenceNeed::Hidden;
    }
    let shows_source =
        stepper.main == Main::Source || stepper.arrangement(own_room) == Arrangement::WithSource;
    if LessonText::is_beside(room) && !shows_source {
        let scene = Scene { looking: None, ..stepper.scene(own_room) };
        text.source = Some(source::pane(&scene, 0));
    }
    View { lesson: Some(text), offers, ..session.view_of_step(own_room) }
}

/// The room that is left for the stepper beside a lesson's text.
fn room_beside_text(room: Room) -> Room {
    let taken = if LessonText::is_beside(room) { LessonText::COLUMNS_BESIDE } else { 0 };
    Room { columns: room.columns - taken, ..room }
}

/// A question hides the step's sentence. On a small screen, so does a task of several lines.
fn sentence_need(is_asking: bool, is_crowded: bool) -> SentenceNeed {
    match (is_asking, is_crowded) {
        (true, _) => SentenceNeed::Hidden,
        (false, true) => SentenceNeed::IfThereIsRoom,
        (false, false) => SentenceNeed::Shown,
    }
}

/// `text` may have code between backticks.
fn prose(text: &str, role: Role) -> Row {
    paragraph_row(&Paragraph::plain(text)).with_role(role)
}

fn paragraph_row(paragraph: &Paragraph) -> Row {
    let Paragraph { lead, text, emphases } = paragraph;
    let mut cuts = Vec::from_iter(emphases.iter().flat_map(|(range, _)| [range.start, range.end]));
    cuts.extend([0, text.len()]);
    cuts.sort_unstable();
    cuts.dedup();
    let mut spans = vec![Span::plain(lead)];
    for (&start, &end) in cuts.iter().zip(&cuts[1..]) {
        let around = emphases.iter().filter(|(range, _)| range.contains(&start));
        let role = match around.min_by_key(|(range, _)| range.len()) {
            Some((_, Emphasis::Code)) => Role::Code,
            Some((_, Emphasis::Term)) => Role::Term,
            Some((_, Emphasis::Strong)) => Role::Heading,
            None => Role::Plain,
        };
        spans.push(Span::new(&text[start..end], role));
    }
    glossary::with_links(Row::of_spans(spans).wrapped(lead.chars().count()))
}
