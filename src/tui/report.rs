//! The report, as a view: the source, with what became of each line.

use super::panes::{Pane, Row};
use super::stepper::Stepper;
use super::theme;
use crate::source::wrapping;
use crate::trace::report::{Remark, tally};

/// More lines than any terminal has, either side of the chosen remark.
const REACH: usize = 200;
const USUAL_WIDTH: usize = 70;

/// The remark to open on: the first from the selected line on, or else this step's own.
pub fn start(stepper: &Stepper) -> usize {
    let remarks = stepper.cursor.recording().remarks();
    let position = match stepper.selection.line {
        Some(line) => remarks.iter().position(|it| it.line >= line),
        None => remarks.iter().position(|it| it.index == stepper.cursor.index()),
    };
    position.unwrap_or(0)
}

/// The furthest remark within so many rows, so that paging skips none; but at least the next one.
pub fn moved(remarks: &[Remark], chosen: usize, rows: isize) -> usize {
    let (mut position, mut used) = (chosen, 0);
    while let Some(next) =
        position.checked_add_signed(rows.signum()).filter(|&it| it < remarks.len())
    {
        let upper = &remarks[position.min(next)];
        used += upper.text.len().div_ceil(USUAL_WIDTH)
            + remarks[next].line.abs_diff(remarks[position].line);
        if position != chosen && used > rows.unsigned_abs() {
            break;
        }
        position = next;
    }
    position
}

pub fn pane(stepper: &Stepper, chosen: usize, width: usize) -> Pane {
    let recording = stepper.cursor.recording();
    let (source, remarks) = (&recording.source, recording.remarks());
    let centre = remarks.get(chosen).map_or(1, |it| it.line);
    let digits = source.line_count().to_string().len();
    let indent = " ".repeat(digits + 3);
    let mut rows = Vec::new();
    for line in centre.saturating_sub(REACH).max(1)..=source.line_count().min(centre + REACH) {
        rows.push(Row::new(format!("{line:digits$} {}", source.line(line))));
        let first = remarks.partition_point(|it| it.line < line);
        for (position, remark) in
            remarks.iter().enumerate().skip(first).take_while(|(_, it)| it.line == line)
        {
            let (mark, style) = if remark.is_missed {
                ('!', theme::BAD.patch(theme::STRONG))
            } else {
                ('▸', theme::FACT)
            };
            let style = if position == chosen { style.patch(theme::SELECTED) } else { style };
            let options = wrapping(width.saturating_sub(indent.len()).max(12));
            for (number, part) in textwrap::wrap(&remark.text, options).iter().enumerate() {
                let start =
                    if number == 0 { format!("{:digits$} {mark} ", "") } else { indent.clone() };
                rows.push(
                    Row::new(format!("{start}{part}"))
                        .styled(style)
                        .current(position == chosen && number == 0),
                );
            }
        }
    }
    Pane::new(tally(remarks), rows)
        .unwrapped()
        .with_footer(" ↑↓ remarks  w why  Enter goes to the step  Esc closes ")
}
