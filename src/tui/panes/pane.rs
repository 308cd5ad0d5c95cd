//! A titled box of rows, scrolled so that the one that matters is in sight.

use std::collections::BTreeSet;
use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::ir::Spot;
use crate::source::printable;
use crate::tui::theme;

pub struct Pane {
    pub title: String,
    pub rows: Vec<Row>,
    /// How many rows have been left out above and below these. Positions count them too.
    pub omitted: (usize, usize),
    /// The row to keep in sight.
    pub anchor: Option<usize>,
    /// The first row to show, if that is fixed.
    top: Option<usize>,
    footer: Line<'static>,
    wraps: bool,
    /// Its rows are lines of one picture, which shows the selection by itself.
    pub is_drawing: bool,
    /// Rows that must be in sight, if need be by leaving out those between them.
    pinned: Vec<usize>,
}

/// Where a pane went: its first row in sight, and the row on each line.
#[derive(Clone)]
pub struct Drawn {
    pub area: Rect,
    pub top: usize,
    pub rows: Vec<usize>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Row {
    text: String,
    /// Shown instead in a wide pane.
    longer_text: Option<String>,
    style: Style,
    /// On the right, where it is the last thing to be cut.
    note: (String, Style),
    mark: Option<(char, Style)>,
    /// Columns of the text that have a style of their own.
    pub accents: Vec<(Range<usize>, Style)>,
    pub is_current: bool,
    pub spot: Option<Spot>,
    /// The line of the source that it stands for.
    pub line: Option<usize>,
}

impl Row {
    pub fn new(text: impl Into<String>) -> Row {
        Row { text: text.into(), ..Row::default() }
    }

    pub fn or_longer(self, text: String) -> Row {
        Row { longer_text: Some(text), ..self }
    }

    pub fn styled(self, style: Style) -> Row {
        Row { style, ..self }
    }

    pub fn noted(self, note: impl Into<String>, style: Style) -> Row {
        Row { note: (note.into(), style), ..self }
    }

    pub fn marked(self, mark: Option<(char, Style)>) -> Row {
        Row { mark, ..self }
    }

    pub fn current(self, is_current: bool) -> Row {
        Row { is_current, ..self }
    }

    pub fn on_line(self, line: Option<usize>) -> Row {
        Row { line, ..self }
    }

    /// The mark, the text in runs of one style, and the note; with nothing cut off.
    pub fn whole(&self) -> [Vec<(String, Style)>; 3] {
        let mut runs: Vec<(String, Style)> = Vec::new();
        for (column, character) in printable(&self.text).chars().enumerate() {
            let accents = self.accents.iter().filter(|it| it.0.contains(&column));
            let style = accents.fold(self.style, |style, it| style.patch(it.1));
            match runs.last_mut() {
                Some(run) if run.1 == style => run.0.push(character),
                _ => runs.push((character.into(), style)),
            }
        }
        let mark = self.mark.map(|(mark, style)| (mark.into(), style));
        [Vec::from_iter(mark), runs, vec![(printable(&self.note.0), self.note.1)]]
    }

    pub fn about(self, spot: Spot) -> Row {
        Row { spot: Some(spot), ..self }
    }
}

/// From this width on, a pane shows its rows' longer texts.
const WIDE: u16 = 72;
/// Notes stay this close to the left edge, however wide the pane is.
const MAX_ROW_WIDTH: u16 = 100;
const MAX_WRAPPED_LINES: usize = 3;

impl Pane {
    pub fn new(title: impl Into<String>, rows: impl IntoIterator<Item = Row>) -> Pane {
        let rows: Vec<Row> = rows.into_iter().collect();
        Pane {
            title: title.into(),
            anchor: rows.iter().position(|row| row.is_current),
            rows,
            omitted: (0, 0),
            top: None,
            footer: Line::default(),
            wraps: true,
            is_drawing: false,
            pinned: Vec::new(),
        }
    }

    /// The rows are only these, of `total`.
    pub fn part(self, window: Range<usize>, total: usize) -> Pane {
        Pane {
            omitted: (window.start, total - window.end),
            anchor: self.anchor.map(|row| row + window.start),
            ..self
        }
    }

    pub fn length(&self) -> usize {
        self.omitted.0 + self.rows.len() + self.omitted.1
    }

    pub fn row(&self, position: usize) -> Option<&Row> {
        self.rows.get(position.checked_sub(self.omitted.0)?)
    }

    pub fn find(&self, is_it: impl Fn(&Row) -> bool) -> Option<usize> {
        self.rows.iter().position(is_it).map(|row| row + self.omitted.0)
    }

    pub fn anchored(self, anchor: Option<usize>) -> Pane {
        Pane { anchor: anchor.or(self.anchor), ..self }
    }

    pub fn scrolled_to(self, top: Option<usize>) -> Pane {
        Pane { top, ..self }
    }

    pub fn with_footer(self, footer: impl Into<Line<'static>>) -> Pane {
        Pane { footer: footer.into(), ..self }
    }

    pub fn titled(self, title: String) -> Pane {
        Pane { title, ..self }
    }

    /// Nothing in it can be selected.
    pub fn inert(mut self) -> Pane {
        self.rows.iter_mut().for_each(|row| row.spot = None);
        self
    }

    pub fn drawing(self) -> Pane {
        Pane { is_drawing: true, ..self.unwrapped() }
    }

    /// Keeps the rows that are about these in sight. The first matter most.
    pub fn pin(self, spots: &[Spot]) -> Pane {
        let mut pinned = Vec::new();
        for &spot in spots.iter().filter(|_| !self.is_drawing) {
            pinned.extend(self.find(|row| row.spot == Some(spot)));
        }
        // A label is of little use without the line under it.
        let spot_at = |row| self.row(row).and_then(|it| it.spot);
        let is_label = |&row: &usize| {
            matches!((spot_at(row), spot_at(row + 1)), (Some(Spot::Block(_)), Some(Spot::Inst(_))))
        };
        pinned.extend(pinned.clone().into_iter().filter(is_label).map(|row| row + 1));
        Pane { pinned, ..self }
    }

    /// The same, for rows that are known by their positions.
    pub fn pin_rows(self, pinned: Vec<usize>) -> Pane {
        Pane { pinned, ..self }
    }

    /// Its rows must stay one line each.
    pub fn unwrapped(self) -> Pane {
        Pane { wraps: false, ..self }
    }

    /// Underlines the rows that `is_related` accepts. Unless the pane has a row of its own to keep
    /// in sight, it goes to the first of them.
    pub fn relate(mut self, follows: bool, is_related: impl Fn(&Row) -> bool) -> Pane {
        let first = self.find(&is_related).filter(|_| follows || self.anchor.is_none());
        self.rows
            .iter_mut()
            .filter(|row| is_related(row))
            .for_each(|row| row.style = row.style.patch(theme::RELATED));
        self.anchored(first)
    }

    /// What to say if there are no rows.
    pub fn or_else(mut self, text: &str) -> Pane {
        if self.rows.is_empty() {
            self.rows.push(Row::new(format!("({text})")).styled(theme::FAINT));
        }
        self
    }

    pub fn draw(
        &self,
        area: Rect,
        buffer: &mut Buffer,
        focused: bool,
        chosen: Option<usize>,
    ) -> Drawn {
        let gutter = 1 + usize::from(self.rows.iter().any(|row| row.mark.is_some()));
        let width = area.width.saturating_sub(2);
        // The row that matters gets as many lines as it needs. Others are cut.
        let main = chosen.or_else(|| self.find(|row| row.is_current)).filter(|_| self.wraps);
        let wrapped = main
            .and_then(|index| self.row(index))
            .map_or(Vec::new(), |row| row.wrapped(width, gutter));
        let height = usize::from(area.height.saturating_sub(2))
            .saturating_sub(wrapped.len().saturating_sub(1))
            .max(1);
        let centred = chosen.or(self.anchor).unwrap_or(0).saturating_sub(height / 2);
        let top = self.top.unwrap_or(centred).min(self.length().saturating_sub(height));
        let mut shown: Vec<Option<usize>> =
            (top..self.length().min(top + height)).map(Some).collect();
        if self.pinned.iter().any(|&row| !shown.contains(&Some(row))) {
            shown = self.folded(chosen, height);
        }
        let top = shown.iter().flatten().next().copied().unwrap_or(top);
        let below = self.length() - shown.iter().flatten().last().map_or(0, |row| row + 1);
        let hidden = [("↑", top), ("↓", below)]
            .map(|(arrow, rows)| if rows > 0 { format!(" {arrow}{rows} ") } else { String::new() });
        let title = format!(" {} ", cut(&self.title, usize::from(area.width.saturating_sub(4))));
        let frame = Block::bordered()
            .border_type(if focused { BorderType::Thick } else { BorderType::Plain })
            .border_style(if focused { theme::PLAIN } else { theme::FAINT })
            .title(Line::styled(title, theme::STRONG.remove_modifier(Modifier::DIM)))
            .title_bottom(self.footer.clone())
            .title_bottom(Line::raw(hidden.concat()).right_aligned());
        let inside = frame.inner(area);
        frame.render(area, buffer);
        let gap = Row::new("   ⋮").styled(theme::FAINT);
        let mut lines = Vec::new();
        for index in shown {
            match index.and_then(|index| self.row(index)) {
                Some(_) if main == index => lines.extend(wrapped.iter().map(|part| (index, part))),
                row => lines.push((index, row.unwrap_or(&gap))),
            }
        }
        let mut rows = Vec::new();
        for ((index, row), line) in lines.into_iter().zip(inside.rows()) {
            row.draw(line, buffer, gutter);
            if chosen.is_some() && chosen == index && !self.is_drawing {
                buffer.set_style(line, theme::SELECTED);
            }
            rows.push(index.or(rows.last().copied()).unwrap_or(top));
        }
        Drawn { area, top, rows }
    }

    /// The pinned rows and as many neighbours as fit, with `None` for each gap.
    fn folded(&self, chosen: Option<usize>, height: usize) -> Vec<Option<usize>> {
        let with_gaps = |rows: &BTreeSet<usize>| {
            let mut lines = Vec::new();
            for &row in rows {
                if lines.last().is_some_and(|&last| last != Some(row - 1)) {
                    lines.push(None);
                }
                lines.push(Some(row));
            }
            lines
        };
        let mut rows = BTreeSet::new();
        for row in chosen.into_iter().chain(self.pinned.iter().copied()) {
            if rows.len() < height {
                rows.insert(row);
            }
        }
        if with_gaps(&rows).len() > height {
            return rows.into_iter().map(Some).collect();
        }
        let seeds: Vec<usize> = rows.iter().copied().collect();
        for distance in 1..height {
            let near =
                seeds.iter().flat_map(|row| [row.checked_sub(distance), Some(row + distance)]);
            for row in near.flatten().filter(|&row| self.row(row).is_some()) {
                if rows.insert(row) && with_gaps(&rows).len() > height {
                    rows.remove(&row);
                }
            }
        }
        with_gaps(&rows)
    }
}

impl Row {
    /// The text and the note for a line of this width, and the columns that the text may take.
    fn fitted(&self, width: u16, gutter: usize) -> (&str, String, usize) {
        let room = usize::from(width).saturating_sub(gutter + 1);
        let text = self.longer_text.as_ref().filter(|_| width >= WIDE).unwrap_or(&self.text);
        let note = cut(&self.note.0, room.saturating_sub(text.width() + 1).max(room / 2));
        let columns = room.saturating_sub(note.width() + usize::from(!note.is_empty()));
        (text, note, columns)
    }

    fn wrapped(&self, width: u16, gutter: usize) -> Vec<Row> {
        let (text, _, columns) = self.fitted(width, gutter);
        let options = textwrap::Options::new(columns.max(12)).subsequent_indent("      ");
        let text = cut(text, MAX_WRAPPED_LINES * columns);
        let parts =
            textwrap::wrap(&text, options).into_iter().take(MAX_WRAPPED_LINES).enumerate().map(
                |(number, part)| {
                    let row = Row::new(part).styled(self.style.patch(theme::STRONG));
                    if number > 0 {
                        row
                    } else {
                        Row {
                            note: self.note.clone(),
                            mark: self.mark,
                            is_current: self.is_current,
                            ..row
                        }
                    }
                },
            );
        parts.collect()
    }

    fn draw(&self, mut area: Rect, buffer: &mut Buffer, gutter: usize) {
        if usize::from(area.width) <= gutter {
            return;
        }
        if self.is_current {
            buffer.set_string(area.x, area.y, "▶", theme::CURRENT);
        }
        if let Some((mark, style)) = self.mark {
            buffer.set_string(area.x + 1, area.y, mark.to_string(), style);
        }
        if !self.note.0.is_empty() {
            area.width = area.width.min(MAX_ROW_WIDTH);
        }
        let (text, note, columns) = self.fitted(area.width, gutter);
        let text = cut(text, columns);
        let words = text.trim_start_matches(' ');
        buffer.set_string(
            area.x + (gutter + text.len() - words.len()) as u16,
            area.y,
            words,
            self.style,
        );
        buffer.set_string(area.right() - 1 - note.width() as u16, area.y, note, self.note.1);
        for (columns, style) in &self.accents {
            let (x, width) = (area.x + (gutter + columns.start) as u16, columns.len() as u16);
            buffer.set_style(Rect { x, width, ..area }.intersection(area), *style);
        }
    }
}

/// Text that is safe to show, ending in `…` if it would be wider than `width`.
pub fn cut(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text;
    }
    let mut used = 0;
    let kept = text.chars().take_while(|character| {
        used += character.width().unwrap_or(0);
        used < width
    });
    kept.chain((width > 0).then_some('…')).collect()
}
