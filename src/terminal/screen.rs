//! Divides the screen among the parts of a view.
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

use phistep_app::view::{Arrangement, Dialog, Offer, Placement, Step};
use phistep_app::{Action, View};
use phistep_ir::printable;
use phistep_steps::pane::{self as data, Pane, Role, Width};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Clear, Widget};
use unicode_width::UnicodeWidthStr;

use super::layout::Cache;
use super::pane::{self, Body};
use super::{Drawn, lines, theme};

const MIN_SIZE: (u16, u16) = (40, 12);
const MIN_HEIGHT_FOR_HISTORY: u16 = 35;
pub const INSET: Margin = Margin::new(1, 0);
const SENTENCE_LINES: usize = 4;
/// Longer lines are hard to read.
const MAX_SENTENCE_WIDTH: usize = 120;

/// The screen while it is being drawn.
pub struct Screen<'a> {
    pub buffer: &'a mut Buffer,
    pub cache: &'a Cache,
    pub drawn: Drawn,
}

/// How much text is shown under the panes.
#[derive(Clone, Copy, PartialEq)]
pub enum Caption {
    /// The source line and the sentence, in a space that stays the same from step to step.
    Roomy,
    /// The sentence alone.
    Tight,
    None,
}

pub fn draw(view: &View, buffer: &mut Buffer, cache: &Cache) -> Drawn {
    let area = buffer.area;
    let drawn = Drawn { area, has_dialog: !view.dialogs.is_empty(), ..Drawn::default() };
    let (mut screen, mut body) = (Screen { buffer, cache, drawn }, area);
    if let Some(step) = &view.step {
        if area.width < MIN_SIZE.0 || area.height < MIN_SIZE.1 {
            let message = format!("phistep needs {}x{}.\nq quits.", MIN_SIZE.0, MIN_SIZE.1);
            Text::raw(message).render(area, screen.buffer);
            return screen.drawn;
        }
        let [above, footer] = Layout::vertical([Constraint::Fill(1), 1.into()]).areas(area);
        let mut offers = view.offers.clone();
        match &view.lesson {
            Some(lesson) => screen.lesson(lesson, step, above, &mut offers),
            None => body = screen.step(step, above, Caption::Roomy),
        }
        let typed = view.prompt.as_ref().map(|it| format!("{}: {}_", it.label, it.typed));
        footer_line(typed.as_ref().or(view.message.as_ref()), &offers)
            .render(footer.inner(INSET), screen.buffer);
    }
    for dialog in &view.dialogs {
        screen.dialog(dialog, body);
    }
    screen.drawn
}

impl Screen<'_> {
    /// Draws a step, and returns the area of its panes.
    pub fn step(&mut self, step: &Step, area: Rect, caption: Caption) -> Rect {
        let width = usize::from(area.width - 2);
        let paragraphs = step.sentence.iter();
        let sentence = Vec::from_iter(
            paragraphs.flat_map(|row| lines::prose(row, 0, width.min(MAX_SENTENCE_WIDTH))),
        );
        let sentence_height = match caption {
            Caption::Roomy => sentence.len().max(SENTENCE_LINES),
            Caption::Tight => sentence.len().max(2),
            Caption::None => 0,
        };
        let history = step.history.as_ref().filter(|_| area.height >= MIN_HEIGHT_FOR_HISTORY);
        let heights = [
            Constraint::Length(1),
            Constraint::Fill(1),
            if history.is_some() { 7 } else { 0 }.into(),
            u16::from(caption == Caption::Roomy).into(),
            (sentence_height.min(usize::from((area.height + 1) / 3)) as u16).into(),
        ];
        let [header, body, earlier, source, said] = Layout::vertical(heights).areas(area);
        self.header(step, header.inner(INSET));
        self.panes(step, body);
        if let Some(history) = history {
            self.pane(history, earlier, false);
        }
        source_line(&step.source_line, width).render(source.inner(INSET), self.buffer);
        self.prose(&sentence, said.inner(INSET));
        body
    }

    /// Draws lines of text, and notes where their terms are, so that a click can open the glossary.
    pub fn prose<'a>(&mut self, lines: impl IntoIterator<Item = &'a lines::Line>, area: Rect) {
        for (line, place) in lines.into_iter().zip(area.rows()) {
            pane::draw_text(line, place, self.buffer);
            for (columns, term) in &line.terms {
                let (x, width) = (place.x + columns.start as u16, columns.len() as u16);
                self.drawn.terms.push((Rect { x, width, ..place }, term.clone()));
            }
        }
    }

    pub fn pane(&mut self, pane: &Pane, area: Rect, is_focused: bool) -> pane::Drawn {
        pane::draw(pane, &Body::new(pane, area, self.cache), area, is_focused, self.buffer)
    }

    /// Draws as many passes as fit around the current one, and the step's position.
    fn header(&mut self, step: &Step, area: Rect) {
        const SEPARATOR: &str = " ▸ ";
        let (mut from, mut to) = (0, step.passes.len());
        let here = step.passes.iter().position(|pass| pass.is_current).unwrap_or(0);
        let width = |from: usize, to: usize| {
            let names = step.passes[from..to].iter().map(|pass| pass.name.len()).sum::<usize>();
            let ellipses = usize::from(from > 0) + usize::from(to < step.passes.len());
            names + "[]".len() + ellipses + SEPARATOR.width() * (to - from + ellipses - 1)
        };
        while width(from, to) + step.position.len() + 2 > area.width.into() && to - from > 1 {
            if here - from >= to - here { from += 1 } else { to -= 1 }
        }
        let mut line = Line::from_iter((from > 0).then_some("…"));
        for pass in &step.passes[from..to] {
            line.extend((line.width() > 0).then_some(Span::styled(SEPARATOR, theme::FAINT)));
            let name = match pass.is_current {
                true => Span::styled(format!("[{}]", pass.name), theme::CURRENT),
                false => Span::raw(&pass.name),
            };
            let place =
                Rect { x: area.x + line.width() as u16, width: name.width() as u16, ..area };
            let action = match step.is_run {
                true => Action::Run { stage: pass.name.clone(), input: None },
                false => Action::GoTo(pass.first_step),
            };
            self.drawn.passes.push((place, action));
            line.push_span(name);
        }
        if to < step.passes.len() {
            line.extend([Span::styled(SEPARATOR, theme::FAINT), Span::raw("…")]);
        }
        line.render(area, self.buffer);
        Line::styled(&step.position, theme::STRONG).right_aligned().render(area, self.buffer);
    }

    fn panes(&mut self, step: &Step, area: Rect) {
        let mut areas = Vec::new();
        if step.arrangement == Arrangement::TwoRuns {
            for half in Layout::horizontal([Constraint::Fill(1); 2]).areas::<2>(area) {
                areas.extend(
                    Layout::vertical([Constraint::Fill(2), Constraint::Fill(1)]).areas::<2>(half),
                );
            }
        } else {
            areas = self.areas_beside(step, area);
        }
        for (index, (pane, area)) in step.panes.iter().zip(areas).enumerate() {
            let drawn = self.pane(pane, area, index == step.focused && index > 0);
            self.drawn.panes.push(drawn);
        }
    }

    fn areas_beside(&self, step: &Step, area: Rect) -> Vec<Rect> {
        let has_source = step.arrangement == Arrangement::WithSource;
        let beside = &step.panes[1..step.panes.len() - usize::from(has_source)];
        // A pane that was focused with Tab grows. One that was focused with the mouse stays where it is.
        let focused = step.focused.checked_sub(1);
        let focused =
            focused.filter(|&index| beside.get(index).is_some_and(|pane| pane.top.is_none()));
        let percent = match beside.iter().map(|pane| pane.width).max() {
            None => 0,
            Some(_) if focused.is_some() => 60,
            Some(Width::Half) => 50,
            Some(Width::Medium) => 40,
            Some(Width::Narrow) => 37,
        };
        let source_width = Constraint::Percentage(if has_source { 28 } else { 0 });
        let [source, rest] = Layout::horizontal([source_width, Constraint::Fill(1)]).areas(area);
        let [main, side] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Percentage(percent)]).areas(rest);
        let lengths =
            Vec::from_iter(beside.iter().map(|pane| Body::new(pane, side, self.cache).lines.len()));
        let stacked = Layout::vertical(heights(&lengths, side.height, focused)).split(side);
        [main].into_iter().chain(stacked.iter().copied()).chain([source]).collect()
    }

    /// `body` is where the panes are.
    fn dialog(&mut self, dialog: &Dialog, body: Rect) {
        let pane = &with_hints(dialog);
        let (screen, side) = (self.buffer.area, body.width.min(48));
        let area = match dialog.placement {
            Placement::Everywhere => screen,
            Placement::Side => Rect { x: body.right() - side, width: side, ..body },
            Placement::Centre { columns, rows } => {
                let width = body.width.min(columns as u16);
                let lines = Body::new(pane, Rect { width, ..body }, self.cache).lines.len();
                let height = (lines.max(rows) + 2).min(screen.height.into()) as u16;
                let within = if height <= body.height { body } else { screen };
                within.centered(Constraint::Max(width), Constraint::Max(height))
            }
        };
        Clear.render(area, self.buffer);
        self.pane(pane, area, true);
    }
}

/// Shares the height equally among the panes, except that a pane gives up what it cannot fill to one that has more
/// lines.
fn heights(lengths: &[usize], total: u16, focused: Option<usize>) -> Vec<u16> {
    let mut heights = vec![0; lengths.len()];
    for _ in 0..total {
        let urgency = |&index: &usize| {
            let is_satisfied = usize::from(heights[index]) >= lengths[index].max(1) + 2;
            (heights[index] >= 3, is_satisfied, focused != Some(index), heights[index])
        };
        if let Some(index) = (0..lengths.len()).min_by_key(urgency) {
            heights[index] += 1;
        }
    }
    heights
}

/// If the part that the step comes from is far to the right, the start of the line is left out.
fn source_line(spans: &[data::Span], width: usize) -> Line<'static> {
    let mut line = Line::default();
    for (index, span) in spans.iter().enumerate() {
        let mut text = printable(&span.text);
        let is_before_origin = spans.get(index + 1).is_some_and(|next| next.role == Role::Origin);
        if is_before_origin && text.width() > width * 2 / 3 {
            text = format!(
                "…{}",
                &text[text.ceil_char_boundary(text.len().saturating_sub(width / 3))..]
            );
        }
        line.push_span(Span::styled(text, theme::style(span.role)));
    }
    line
}

fn footer_line(message: Option<&String>, offers: &[Offer]) -> Line<'static> {
    if let Some(message) = message {
        return Line::styled(printable(message), theme::CURRENT);
    }
    let mut line = Line::default();
    for offer in offers {
        line.push_span(Span::styled(keys_of(offer), theme::STRONG));
        line.push_span(Span::styled(format!(" {}  ", offer.label), theme::FAINT));
    }
    line
}

fn keys_of(offer: &Offer) -> String {
    offer.keys.iter().map(|key| key.to_string()).collect()
}

/// A dialog's pane, with its keys in the frame. A dialog that can be searched has them in its title, until something
/// is typed.
fn with_hints(dialog: &Dialog) -> Pane {
    let offers = dialog.item_offers.iter().chain(dialog.offers);
    let hints = Vec::from_iter(offers.map(|it| format!("{} {}", keys_of(it), it.label))).join(", ");
    let mut pane = dialog.pane.clone();
    if let (Some(help), Some(chosen)) = (&dialog.help, pane.chosen) {
        pane.rows.insert(chosen + 1, data::Row::new(help).wrapped(0).with_role(Role::Aside));
    }
    match dialog.filter.as_deref() {
        Some("") => pane.title += &format!(": type to search, {hints}"),
        Some(typed) => pane.title += &format!(": {typed}"),
        None => pane.footer += &hints,
    }
    pane
}
