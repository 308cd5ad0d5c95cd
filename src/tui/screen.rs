//! Lays out the stepper.
//!
//! ```text
//!  mem2reg ▸ predicates ▸ [sccp] ▸ …                step 41/212
//! ┌ source, if  ┐┌ the main pane ───────────┐┌ the pass's ─────┐
//! │ there is    ││                          ││ own panes       │
//! └ room ───────┘└──────────────────────────┘└─────────────────┘
//!  4 │ the source line
//!  What happened, and why.
//!  the keys
//! ```

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;

use super::overlays::Overlay;
use super::panes::{self, Main, Pane, View};
use super::stepper::Stepper;
use super::{keys, overlays, theme};
use crate::settings::{Pass, Run};
use crate::source::printable;
use crate::trace::Scope;

const MIN_SIZE: (u16, u16) = (40, 12);
const MIN_WIDTH_FOR_SOURCE: u16 = 130;
const MIN_HEIGHT_FOR_HISTORY: u16 = 35;
pub const INSET: Margin = Margin::new(1, 0);
const SENTENCE_LINES: usize = 4;
/// Longer lines are hard to read.
const MAX_SENTENCE_WIDTH: usize = 120;

pub fn draw(stepper: &Stepper, overlay: Option<&Overlay>, frame: &mut Frame<'_>) {
    if !refuse_if_tiny(frame) {
        let [above, footer] = Layout::vertical([Constraint::Fill(1), 1.into()]).areas(frame.area());
        let body = draw_in(stepper, above, frame.buffer_mut(), Words::Roomy);
        let (index, steps) = (stepper.cursor.index(), stepper.cursor.recording().events().len());
        let wants_results = index == 0 || index + 1 == steps || stepper.browsing.remark.is_some();
        let hints = keys::hints(wants_results).into_iter();
        draw_footer(stepper, overlay, hints, footer, frame.buffer_mut());
        if let Some(overlay) = overlay {
            overlays::draw(overlay, stepper, body, frame);
        }
    }
}

pub fn refuse_if_tiny(frame: &mut Frame<'_>) -> bool {
    let area = frame.area();
    let is_tiny = area.width < MIN_SIZE.0 || area.height < MIN_SIZE.1;
    if is_tiny {
        let message = format!("phistep needs {}x{}.\nq quits.", MIN_SIZE.0, MIN_SIZE.1);
        Text::raw(message).render(area, frame.buffer_mut());
    }
    is_tiny
}

/// How much is said under the panes.
#[derive(Clone, Copy, PartialEq)]
pub enum Words {
    /// The source line and the sentence, in a space that stays the same from step to step.
    Roomy,
    /// The sentence alone.
    Tight,
    None,
}

/// All but the footer. Returns where the panes are.
pub fn draw_in(stepper: &Stepper, area: Rect, buffer: &mut Buffer, words: Words) -> Rect {
    let view = stepper.view();
    let sentence = match stepper.twin_view() {
        Some(twin) => format!("← {}\n→ {}", view.sentence(), twin.sentence()),
        None if let Some(remark) = &stepper.browsing.remark => {
            format!("Line {}: {}\n{}", remark.line, remark.text, view.sentence())
        }
        None => view.sentence(),
    };
    let sentence = textwrap::wrap(&sentence, usize::from(area.width - 2).min(MAX_SENTENCE_WIDTH));
    let sentence_height = match words {
        Words::Roomy => sentence.len().max(SENTENCE_LINES),
        Words::Tight => sentence.len().max(2),
        Words::None => 0,
    };
    let history_height = if area.height >= MIN_HEIGHT_FOR_HISTORY { 7 } else { 0 };
    let heights = [
        Constraint::Length(1),
        Constraint::Fill(1),
        history_height.into(),
        u16::from(words == Words::Roomy).into(),
        (sentence_height.min(usize::from((area.height + 1) / 3)) as u16).into(),
    ];
    let [header, body, history, source_line, said] = Layout::vertical(heights).areas(area);
    draw_header(stepper, header.inner(INSET), buffer);
    draw_panes(stepper, &view, body, buffer);
    if history_height > 0 {
        panes::history(&view, 5).draw(history, buffer, false, None);
    }
    panes::source_line(&view, usize::from(area.width - 2)).render(source_line.inner(INSET), buffer);
    Text::from_iter(sentence).render(said.inner(INSET), buffer);
    body
}

/// As many passes as fit around the current one, and the position.
fn draw_header(stepper: &Stepper, area: Rect, buffer: &mut Buffer) {
    let (recording, current) = (stepper.cursor.recording(), stepper.cursor.state().run);
    let playing = if stepper.playing { "playing  " } else { "" };
    let only = match &stepper.only {
        Some((Scope::Function(name), _)) => format!("only @{}  ", panes::cut(&printable(name), 14)),
        Some((Scope::Own, _)) => "only your code  ".into(),
        None => String::new(),
    };
    let position =
        format!("{playing}{only}step {}/{}", stepper.cursor.index() + 1, recording.events().len());
    let passes: Vec<Run> = recording.runs.iter().map(|&(pass, _)| pass).collect();
    let here = passes.iter().position(|&pass| pass == current).unwrap_or(0);
    let line = |from: usize, to: usize| {
        let name = |&pass: &Run| {
            if pass == current {
                Span::styled(format!("[{pass}]"), theme::CURRENT)
            } else {
                Span::raw(pass.to_string())
            }
        };
        let cut = |is_cut: bool| is_cut.then(|| Span::raw("…"));
        let names = cut(from > 0)
            .into_iter()
            .chain(passes[from..to].iter().map(name))
            .chain(cut(to < passes.len()));
        Line::from_iter(names.flat_map(|name| [Span::styled(" ▸ ", theme::FAINT), name]).skip(1))
    };
    let (mut from, mut to) = (0, passes.len());
    while line(from, to).width() + position.len() + 2 > area.width.into() && to - from > 1 {
        if here - from >= to - here { from += 1 } else { to -= 1 }
    }
    let (mut left, mut drawn) = (area.x, Vec::new());
    for span in line(from, to).spans {
        let (name, width) = (span.content.trim_matches(['[', ']']), span.width() as u16);
        let run = recording.runs.iter().find(|(run, _)| run.to_string() == name);
        drawn.extend(run.map(|(_, events)| (Rect { x: left, width, ..area }, events.start)));
        left += width;
    }
    stepper.drawn_passes.replace(drawn);
    line(from, to).render(area, buffer);
    Line::styled(position, theme::STRONG).right_aligned().render(area, buffer);
}

/// What is being typed, or the reply to a key, or else the hints: keys, and what they do.
pub fn draw_footer<'a>(
    stepper: &Stepper,
    overlay: Option<&Overlay>,
    hints: impl Iterator<Item = (&'a str, &'a str)>,
    area: Rect,
    buffer: &mut Buffer,
) {
    let line = match (overlay, &stepper.browsing.notice) {
        (Some(Overlay::Prompt(prompt, typed)), _) => {
            Line::styled(printable(&format!("{prompt}: {typed}_")), theme::CURRENT)
        }
        (_, Some(notice)) => Line::styled(printable(notice), theme::CURRENT),
        _ => Line::from_iter(hints.flat_map(|(keys, what)| {
            [Span::styled(keys, theme::STRONG), Span::styled(format!(" {what}  "), theme::FAINT)]
        })),
    };
    line.render(area.inner(INSET), buffer);
}

fn draw_panes(stepper: &Stepper, view: &View<'_>, area: Rect, buffer: &mut Buffer) {
    stepper.is_wide.set(area.width >= MIN_WIDTH_FOR_SOURCE);
    let (mut all, focused) = (stepper.panes(), stepper.browsing.pane);
    let areas: Vec<Rect> = if stepper.twin_view().is_some() {
        let halves = Layout::horizontal([Constraint::Fill(1); 2]).areas::<2>(area);
        halves
            .into_iter()
            .flat_map(|half| {
                Layout::vertical([Constraint::Fill(2), Constraint::Fill(1)]).areas::<2>(half)
            })
            .collect()
    } else {
        let beside = &all[1..all.len() - usize::from(stepper.has_source_pane())];
        let share = match view.state.run.pass {
            _ if beside.is_empty() => 0,
            pass if pass.is_classical() => 50,
            _ if (1..=beside.len()).contains(&focused) && stepper.browsing.top.is_none() => 60,
            Pass::CODEGEN => 50,
            Pass::REGISTERS if view.state.backend.text.is_some() => 50,
            Pass::SPECIALIZE | Pass::INLINE if !view.is_solving() => 40,
            _ => 37,
        };
        let source_share = if stepper.has_source_pane() { 28 } else { 0 };
        let [source, rest] =
            Layout::horizontal([Constraint::Percentage(source_share), Constraint::Fill(1)])
                .areas(area);
        let [main, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Percentage(share)]).areas(rest);
        let stacked = Layout::vertical(heights(
            beside,
            side.height,
            focused.checked_sub(1).filter(|_| stepper.browsing.top.is_none()),
        ))
        .split(side);
        [main].into_iter().chain(stacked.iter().copied()).chain([source]).collect()
    };
    // Only the graph, the sets and the lanes are laid out to fit, so only those must be made again.
    let room = (areas[0].width.saturating_sub(2).into(), areas[0].height.saturating_sub(2).into());
    let pass = view.state.run.pass;
    let is_fitted = stepper.main == Main::Graph || pass.is_classical() || pass == Pass::VECTORIZE;
    if stepper.room.replace(room) != room && is_fitted {
        all = stepper.panes();
    }
    let drawn = all.iter().zip(areas).enumerate().map(|(index, (pane, area))| {
        pane.draw(
            area,
            buffer,
            index == focused && focused > 0,
            stepper.browsing.row.filter(|_| index == focused),
        )
    });
    stepper.drawn.replace(drawn.collect());
}

/// Equal shares, but a pane that cannot fill its own gives way to one that has more to show.
fn heights(panes: &[Pane], total: u16, focused: Option<usize>) -> Vec<u16> {
    let mut heights = vec![0; panes.len()];
    for _ in 0..total {
        let urgency = |&index: &usize| {
            let is_satisfied = usize::from(heights[index]) >= panes[index].rows.len().max(1) + 2;
            (heights[index] >= 3, is_satisfied, focused != Some(index), heights[index])
        };
        (0..panes.len()).min_by_key(urgency).into_iter().for_each(|index| heights[index] += 1);
    }
    heights
}
