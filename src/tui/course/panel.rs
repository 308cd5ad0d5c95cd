//! Lays out text beside the stepper or, on a narrow screen, under it.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Borders, Widget};
use unicode_width::UnicodeWidthStr;

use crate::course::{Emphasis, Paragraph};
use crate::source::wrapping;
use crate::tui::panes::{self, Main};
use crate::tui::screen::{self, INSET, Words};
use crate::tui::{App, theme};

const MIN_WIDTH_FOR_BESIDE: u16 = 126;
const WIDTH_BESIDE: u16 = 46;
/// The header, and panes with five rows in them.
const MIN_PANES_HEIGHT: u16 = 8;
const MIN_SOURCE_HEIGHT: u16 = 6;

pub struct Panel<'a> {
    pub title: String,
    pub position: String,
    /// It scrolls.
    pub text: &'a [Paragraph],
    pub top: usize,
    /// It stays in sight, under the text.
    pub task: Vec<(Paragraph, Style)>,
    /// While a question is open, the step's sentence gives way to it.
    pub is_asking: bool,
    pub has_reply: bool,
    pub hints: Vec<(&'static str, &'static str)>,
}

impl Panel<'_> {
    /// Returns the first line of the text that is still below what is shown, if there is one.
    pub fn draw(mut self, app: &App, frame: &mut Frame<'_>) -> Option<usize> {
        if screen::refuse_if_tiny(frame) {
            return None;
        }
        let [above, footer] = Layout::vertical([Constraint::Fill(1), 1.into()]).areas(frame.area());
        let is_beside = above.width >= MIN_WIDTH_FOR_BESIDE;
        let width = usize::from(if is_beside { WIDTH_BESIDE } else { above.width } - 2);
        let mut text = Vec::new();
        for (position, paragraph) in self.text.iter().enumerate() {
            let is_apart = is_beside && position > 0 && paragraph.lead.is_empty();
            text.extend(is_apart.then(Line::default));
            text.extend(wrap(paragraph, theme::PLAIN, width));
        }
        let task = self.task.iter().flat_map(|(paragraph, style)| wrap(paragraph, *style, width));
        let task: Vec<Line<'_>> =
            (is_beside && !text.is_empty()).then(Line::default).into_iter().chain(task).collect();
        let words = match above.height {
            _ if app.stepper.is_bare() || self.is_asking => Words::None,
            _ if is_beside => Words::Roomy,
            _ if (self.has_reply || self.task.len() > 1) && above.height < 30 => Words::None,
            ..30 => Words::Tight,
            _ => Words::Roomy,
        };
        let [stepper, panel] = if is_beside {
            Layout::horizontal([Constraint::Fill(1), WIDTH_BESIDE.into()]).areas(above)
        } else {
            let most = above
                .height
                .saturating_sub(MIN_PANES_HEIGHT + if words == Words::None { 1 } else { 4 });
            let height = (1 + text.len() + task.len()).min(most.max(4).into()) as u16;
            Layout::vertical([Constraint::Fill(1), height.into()]).areas(above)
        };
        // The stepper has no room of its own for the source, which goes under the text.
        let wanted = (2 + text.len() + task.len()) as u16;
        let has_source = is_beside && panel.height >= wanted + MIN_SOURCE_HEIGHT;
        let heights = [
            Constraint::Length(if has_source { wanted } else { panel.height }),
            Constraint::Fill(1),
        ];
        let [panel, source] = Layout::vertical(heights).areas(panel);
        let room = usize::from(panel.height - 1).saturating_sub(task.len());
        let top = self.top.min(text.len().saturating_sub(room));
        let more = Some(top + room).filter(|&next| room > 0 && next < text.len());
        if more.is_some() {
            self.hints.retain(|hint| !["Enter", "PgDn"].contains(&hint.0));
            self.hints.insert(0, (if self.is_asking { "PgDn" } else { "Enter" }, "more"));
        }
        let position =
            format!(" {}{} ", if more.is_some() { "↓ more  " } else { "" }, self.position);
        let rule = Block::new()
            .borders(Borders::TOP)
            .border_type(ratatui::widgets::BorderType::Thick)
            .title(Line::styled(format!(" {} ", self.title), theme::CURRENT))
            .title(Line::raw(position).right_aligned());
        let (buffer, inside) = (frame.buffer_mut(), rule.inner(panel).inner(INSET));
        screen::draw_in(&app.stepper, stepper, buffer, words);
        if has_source && app.stepper.main != Main::Source && !app.stepper.has_source_pane() {
            panes::source(&app.stepper.view()).draw(source, buffer, false, None);
        }
        rule.render(panel, buffer);
        let hidden = task.len().saturating_sub(inside.height.into());
        Text::from_iter(text.into_iter().skip(top).take(room).chain(task.into_iter().skip(hidden)))
            .render(inside, buffer);
        screen::draw_footer(&app.stepper, None, self.hints.into_iter(), footer, buffer);
        more
    }
}

fn wrap<'a>(paragraph: &'a Paragraph, base: Style, width: usize) -> Vec<Line<'a>> {
    let (text, indent) = (&paragraph.text, paragraph.lead.width());
    let options = wrapping(width.saturating_sub(indent).max(8));
    let style_at = |offset: usize| {
        let emphases = paragraph.emphases.iter().filter(|it| it.0.contains(&offset));
        emphases.fold(base, |style, (_, emphasis)| match emphasis {
            Emphasis::Code => style.patch(theme::FACT),
            Emphasis::Term => style.add_modifier(Modifier::ITALIC | Modifier::BOLD),
            Emphasis::Strong => style.patch(theme::STRONG),
        })
    };
    let mut end = 0;
    let lines = textwrap::wrap(text, options).into_iter().enumerate().map(|(number, line)| {
        let start = end + text[end..].find(&*line).unwrap_or(0);
        end = start + line.len();
        let edges = paragraph.emphases.iter().flat_map(|it| [it.0.start, it.0.end]);
        let mut cuts: Vec<usize> =
            edges.filter(|it| (start..end).contains(it)).chain([start, end]).collect();
        cuts.sort_unstable();
        let lead = if number == 0 { paragraph.lead.clone() } else { " ".repeat(indent) };
        let spans =
            cuts.windows(2).map(|cut| Span::styled(&text[cut[0]..cut[1]], style_at(cut[0])));
        Line::from_iter([Span::styled(lead, base)].into_iter().chain(spans))
    });
    lines.collect()
}
