//! Lays out a lesson's text beside the stepper or, on a narrow screen, under it.

use phistep_app::view::{LessonText, Offer, SentenceNeed, Step, offer};
use phistep_steps::pane::{Role, Row};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text;
use ratatui::widgets::{Block, BorderType, Borders, Widget};

use super::lines::{Line, prose};
use super::screen::{Caption, INSET, Screen};
use super::{room_of, theme};

/// The height of the header, plus panes with five rows in them.
const MIN_PANES_HEIGHT: u16 = 8;
const MIN_SOURCE_HEIGHT: u16 = 6;
/// On a screen with fewer rows, the step's sentence gets only the lines that it needs.
const ROOMY_HEIGHT: u16 = 30;

impl Screen<'_> {
    /// Draws a lesson. If some of its text is hidden, the key that scrolls to it is put first in `offers`.
    pub fn lesson(
        &mut self,
        lesson: &LessonText,
        step: &Step,
        area: Rect,
        offers: &mut Vec<Offer>,
    ) {
        let is_beside = LessonText::is_beside(room_of(area));
        let width_beside = LessonText::COLUMNS_BESIDE as u16;
        let width = usize::from(if is_beside { width_beside } else { area.width } - 2);
        let text = wrapped(&lesson.text, width, is_beside);
        let mut task = wrapped(&lesson.task, width, false);
        if let Some(typed) = &lesson.answer {
            let row = Row::new(format!("> {typed}_")).wrapped(0).with_role(Role::Current);
            task.extend(prose(&row, lesson.task.len(), width));
        }
        if is_beside && !text.is_empty() {
            task.insert(0, Line::default());
        }
        let caption = match lesson.sentence {
            SentenceNeed::Hidden => Caption::None,
            _ if is_beside || area.height >= ROOMY_HEIGHT => Caption::Roomy,
            SentenceNeed::IfThereIsRoom => Caption::None,
            SentenceNeed::Shown => Caption::Tight,
        };
        let wanted = (1 + text.len() + task.len()).min(area.height.into()) as u16;
        let [stepper, mut panel] = if is_beside {
            Layout::horizontal([Constraint::Fill(1), width_beside.into()]).areas(area)
        } else {
            let for_stepper = MIN_PANES_HEIGHT + if caption == Caption::None { 1 } else { 4 };
            let height = wanted.min(area.height.saturating_sub(for_stepper).max(4));
            Layout::vertical([Constraint::Fill(1), height.into()]).areas(area)
        };
        self.step(step, stepper, caption);
        if let Some(source) =
            lesson.source.as_ref().filter(|_| panel.height > wanted + MIN_SOURCE_HEIGHT)
        {
            let [above, below] =
                Layout::vertical([(wanted + 1).into(), Constraint::Fill(1)]).areas(panel);
            self.pane(source, below, false);
            panel = above;
        }

        let room = usize::from(panel.height - 1).saturating_sub(task.len());
        let top = lesson.top.min(text.len().saturating_sub(room));
        let has_more = room > 0 && top + room < text.len();
        if has_more {
            self.drawn.more_text = Some((lesson.paging_keys, top + room));
            offers.retain(|offer| !lesson.paging_keys.contains(&offer.keys[0]));
            offers.insert(0, offer(&lesson.paging_keys[..1], "more"));
        }
        let position = format!(" {}{} ", if has_more { "↓ more  " } else { "" }, lesson.position);
        let rule = Block::new()
            .borders(Borders::TOP)
            .border_type(BorderType::Thick)
            .title(text::Line::styled(format!(" {} ", lesson.title), theme::CURRENT))
            .title(text::Line::raw(position).right_aligned());
        let inside = rule.inner(panel).inner(INSET);
        rule.render(panel, self.buffer);
        let hidden = task.len().saturating_sub(inside.height.into());
        let lines = text.iter().skip(top).take(room).chain(&task[hidden..]);
        self.prose(lines, inside);
    }
}

/// `is_spaced` puts an empty line before each paragraph that is not an item of a list.
fn wrapped(rows: &[Row], width: usize, is_spaced: bool) -> Vec<Line> {
    let mut lines = Vec::new();
    for (position, row) in rows.iter().enumerate() {
        if is_spaced && position > 0 && row.hanging_indent == Some(0) {
            lines.push(Line::default());
        }
        lines.extend(prose(row, position, width));
    }
    lines
}
