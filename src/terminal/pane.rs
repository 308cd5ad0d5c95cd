//! Draws a pane: a titled box of lines, scrolled so that the important ones are visible.

use std::collections::BTreeSet;
use std::ops::Range;

use phistep_ir::source::cut;
use phistep_steps::pane::{Pane, Plot, Role, Shape};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{self, Span};
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_width::UnicodeWidthStr;

use super::layout::Cache;
use super::lines::{self, Line};
use super::{graph, tables, theme};

/// Notes stay this close to the left edge, however wide the pane is.
const MAX_NOTED_WIDTH: u16 = 100;
const MAX_WRAPPED_LINES: usize = 3;

/// A pane's rows, laid out for some width.
pub struct Body {
    pub title: String,
    pub lines: Vec<Line>,
    /// The lines that must be visible.
    pub pinned: Vec<usize>,
    /// If the lines form the drawing of a graph, the box of each row.
    pub boxes: Vec<Rect>,
}

/// Where a pane was drawn.
pub struct Drawn {
    pub area: Rect,
    /// The first visible line. Each row that was omitted above counts as one line.
    pub top: usize,
    /// The area and the position of each visible row.
    pub rows: Vec<(Rect, usize)>,
}

impl Body {
    /// `area` includes the frame.
    pub fn new(pane: &Pane, area: Rect, cache: &Cache) -> Body {
        let width = usize::from(area.width).saturating_sub(3 + gutter(pane));
        let lines = match &pane.shape {
            Shape::Listing | Shape::Interference { .. } => lines::listing(pane, width),
            Shape::Columns => lines::columns(pane, width),
            Shape::Tree { parents } => lines::tree(pane, parents, width),
            Shape::Grid { corner, columns, group } => {
                tables::grid(pane, corner, columns, *group, width)
            }
            Shape::Table { columns, pinned_column } => {
                let (lines, pinned) = tables::table(pane, columns, *pinned_column, width);
                return Body { pinned, ..Body::of(pane, lines) };
            }
            Shape::Graph { edges } => {
                let height = area.height.saturating_sub(2).into();
                return graph::lay_out(pane, edges, width, height, cache);
            }
        };
        Body::of(pane, lines)
    }

    pub fn of(pane: &Pane, lines: Vec<Line>) -> Body {
        let mut body =
            Body { title: pane.title.clone(), lines, pinned: Vec::new(), boxes: Vec::new() };
        body.pinned = pane.pinned.iter().filter_map(|&row| body.first_line_of(row)).collect();
        body
    }

    fn first_line_of(&self, row: usize) -> Option<usize> {
        match self.boxes.get(row) {
            Some(place) => Some(usize::from(place.y + (place.height - 1) / 2)),
            None => self.lines.iter().position(|line| line.row == Some(row)),
        }
    }

    /// The lines to show, with `None` for each gap.
    fn visible_lines(&self, pane: &Pane, height: usize) -> Vec<Option<usize>> {
        let chosen = pane.chosen.and_then(|row| self.first_line_of(row));
        let centre = chosen.or_else(|| self.first_line_of(pane.anchor?)).unwrap_or(0);
        let top = match pane.top {
            Some(top) => top.saturating_sub(pane.omitted.0),
            None => centre.saturating_sub(height / 2),
        };
        let top = top.min(self.lines.len().saturating_sub(height));
        let shown: Range<usize> = top..self.lines.len().min(top + height);
        if self.pinned.iter().all(|line| shown.contains(line)) {
            shown.map(Some).collect()
        } else {
            self.folded(chosen, height)
        }
    }

    /// The pinned lines and as many neighbours as fit, with `None` for each gap.
    fn folded(&self, chosen: Option<usize>, height: usize) -> Vec<Option<usize>> {
        let with_gaps = |lines: &BTreeSet<usize>| {
            let mut shown = Vec::new();
            for &line in lines {
                if shown.last().is_some_and(|&last| last != Some(line - 1)) {
                    shown.push(None);
                }
                shown.push(Some(line));
            }
            shown
        };
        let mut lines = BTreeSet::new();
        for line in chosen.into_iter().chain(self.pinned.iter().copied()) {
            if lines.len() < height {
                lines.insert(line);
            }
        }
        if with_gaps(&lines).len() > height {
            return lines.into_iter().map(Some).collect();
        }
        let seeds: Vec<usize> = lines.iter().copied().collect();
        for distance in 1..height {
            let near =
                seeds.iter().flat_map(|line| [line.checked_sub(distance), Some(line + distance)]);
            for line in near.flatten().filter(|&line| line < self.lines.len()) {
                if lines.insert(line) && with_gaps(&lines).len() > height {
                    lines.remove(&line);
                }
            }
        }
        with_gaps(&lines)
    }
}

/// The columns in front of the text: for the pointer to the current row, and for a mark.
fn gutter(pane: &Pane) -> usize {
    1 + usize::from(pane.has_marks || pane.rows.iter().any(|row| row.mark.is_some()))
}

pub fn draw(pane: &Pane, body: &Body, area: Rect, is_focused: bool, buffer: &mut Buffer) -> Drawn {
    let (inside, gutter) = (Block::bordered().inner(area), gutter(pane));
    // The chosen or current row is wrapped. Other rows are truncated.
    let main = pane.chosen.and_then(|row| body.first_line_of(row));
    let main = main.or_else(|| body.lines.iter().position(|line| line.is_current));
    let main = main.filter(|&line| body.lines[line].may_wrap);
    let wrapped = main.map_or(Vec::new(), |line| wrapped(&body.lines[line], inside.width, gutter));
    let height = usize::from(inside.height).saturating_sub(wrapped.len().saturating_sub(1));
    let shown = body.visible_lines(pane, height.max(1));

    let first = shown.iter().flatten().next().copied().unwrap_or(0);
    let end = shown.iter().flatten().last().map_or(0, |line| line + 1);
    let (above, below) = (pane.omitted.0 + first, body.lines.len() - end + pane.omitted.1);
    frame(pane, &cut(&body.title, area.width.saturating_sub(4).into()), is_focused, [above, below])
        .render(area, buffer);

    let gap = Line { style: theme::FAINT, ..Line::default().with("   ⋮") };
    let mut lines = Vec::new();
    for index in shown {
        match index {
            Some(_) if index == main => lines.extend(&wrapped),
            Some(index) => lines.push(&body.lines[index]),
            None => lines.push(&gap),
        }
    }
    let mut rows = Vec::new();
    for (line, place) in lines.into_iter().zip(inside.rows()) {
        draw_line(line, place, gutter, buffer);
        if pane.chosen.is_some() && pane.chosen == line.row {
            buffer.set_style(place, theme::SELECTED);
        }
        rows.extend(line.row.map(|row| (place, row)));
    }
    for (row, place) in body.boxes.iter().enumerate() {
        let (x, y) = (inside.x + gutter as u16 + place.x, inside.y + place.y);
        if usize::from(place.y + place.height / 2) >= first {
            let place =
                Rect { x, y: y.saturating_sub(first as u16), ..*place }.intersection(inside);
            rows.extend((!place.is_empty()).then_some((place, row)));
        }
    }
    Drawn { area, top: above, rows }
}

/// `hidden` gives the numbers of lines above and below the visible ones.
fn frame<'a>(pane: &Pane, title: &str, is_focused: bool, hidden: [usize; 2]) -> Block<'a> {
    let counts = ["↑", "↓"].iter().zip(hidden).filter(|&(_, lines)| lines > 0);
    let counts: String = counts.map(|(arrow, lines)| format!(" {arrow}{lines} ")).collect();
    let footer = match &pane.plot {
        Some(plot) => plot_line(plot),
        None if pane.footer.is_empty() => text::Line::default(),
        None => text::Line::raw(format!(" {} ", pane.footer)),
    };
    Block::bordered()
        .border_type(if is_focused { BorderType::Thick } else { BorderType::Plain })
        .border_style(if is_focused { theme::PLAIN } else { theme::FAINT })
        .title(text::Line::styled(format!(" {title} "), theme::STRONG.not_dim()))
        .title_bottom(footer)
        .title_bottom(text::Line::raw(counts).right_aligned())
}

/// The part that is still to come is faint, like the frame.
fn plot_line<'a>(plot: &Plot) -> text::Line<'a> {
    let bars = bars(&plot.bars);
    let past = String::from_iter(bars.chars().take(plot.passed));
    let future = String::from_iter(bars.chars().skip(plot.passed));
    let past = Span::styled(past, theme::style(Role::Fact).not_dim());
    text::Line::from(vec![
        Span::raw(format!(" {} ", plot.label)),
        past,
        Span::raw(format!("│{future} ")),
    ])
}

/// A bar for each number, scaled to the greatest.
pub fn bars(numbers: &[u32]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let greatest = numbers.iter().copied().fold(1, u32::max);
    numbers.iter().map(|number| BARS[(number * 7).div_ceil(greatest) as usize]).collect()
}

/// The note for a line of this width, and the columns that it leaves to the text.
fn fitted_note(line: &Line, width: u16, gutter: usize) -> (String, usize) {
    let room = usize::from(width).saturating_sub(gutter + 1);
    let note = cut(&line.note.text, room.saturating_sub(line.text.width() + 1).max(room / 2));
    let columns = room.saturating_sub(note.width() + usize::from(!note.is_empty()));
    (note, columns)
}

fn wrapped(line: &Line, width: u16, gutter: usize) -> Vec<Line> {
    let (_, columns) = fitted_note(line, width, gutter);
    let options = textwrap::Options::new(columns.max(12)).subsequent_indent("      ");
    let text = cut(&line.text, MAX_WRAPPED_LINES * columns);
    let style = line.style.patch(theme::STRONG);
    let mut lines = Vec::new();
    for part in textwrap::wrap(&text, options).into_iter().take(MAX_WRAPPED_LINES) {
        let base = if lines.is_empty() { line.clone() } else { Line::default() };
        lines.push(Line { row: line.row, text: part.into(), style, ..base });
    }
    lines
}

fn draw_line(line: &Line, mut area: Rect, gutter: usize, buffer: &mut Buffer) {
    if usize::from(area.width) <= gutter {
        return;
    }
    if line.is_current {
        buffer.set_string(area.x, area.y, "▶", theme::CURRENT);
    }
    if let Some((symbol, style)) = line.mark.map(theme::mark) {
        buffer.set_string(area.x + 1, area.y, symbol, style);
    }
    if !line.note.text.is_empty() {
        area.width = area.width.min(MAX_NOTED_WIDTH);
    }
    let (note, columns) = fitted_note(line, area.width, gutter);
    let note_style = theme::style(line.note.role);
    buffer.set_string(area.right() - 1 - note.width() as u16, area.y, note, note_style);
    draw_text(line, Rect { x: area.x + gutter as u16, width: columns as u16, ..area }, buffer);
}

/// The indentation gets no style, so that it is not underlined.
pub fn draw_text(line: &Line, area: Rect, buffer: &mut Buffer) {
    let text = cut(&line.text, area.width.into());
    let words = text.trim_start_matches(' ');
    buffer.set_string(area.x + (text.len() - words.len()) as u16, area.y, words, line.style);
    for (columns, style) in
        line.accents.iter().filter(|(columns, _)| columns.start < area.width.into())
    {
        let width = columns.len().min(area.width.into()) as u16;
        let accent = Rect { x: area.x + columns.start as u16, width, ..area };
        buffer.set_style(accent.intersection(area), *style);
    }
}
