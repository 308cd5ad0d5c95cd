//! Splits a lesson's Markdown into sections of styled paragraphs.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use crate::source::{Source, Span, printable};

/// What stands under one heading of the first or second level.
#[derive(Default)]
pub struct Section {
    pub title: String,
    pub line: usize,
    pub paragraphs: Vec<Paragraph>,
    /// The insides of the comment `<!-- phistep ... -->`, and the line on which they start.
    pub directions: Option<(String, usize)>,
}

#[derive(Clone, Default)]
pub struct Paragraph {
    pub text: String,
    pub emphases: Vec<(Range<usize>, Emphasis)>,
    /// The bullet or number of a list's item, or the indent of a line of code.
    pub lead: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Emphasis {
    Code,
    Term,
    Strong,
}

impl Paragraph {
    /// A sentence of ours, in which only backticks have a meaning.
    pub fn plain(text: &str) -> Paragraph {
        let mut paragraph = Paragraph::default();
        for (position, part) in text.split('`').enumerate() {
            paragraph.push(part, (position % 2 == 1).then_some(Emphasis::Code));
        }
        paragraph
    }

    fn push(&mut self, text: &str, emphasis: Option<Emphasis>) {
        let start = self.text.len();
        self.text += &printable(text);
        self.emphases.extend(emphasis.map(|it| (start..self.text.len(), it)));
    }

    /// What is bold, and has a digit or is code: by convention, something that the compiler says.
    pub fn figures(&self) -> impl Iterator<Item = &str> {
        let is_code =
            |range: &Range<usize>| self.emphases.contains(&(range.clone(), Emphasis::Code));
        let bold = self.emphases.iter().filter(|it| it.1 == Emphasis::Strong).map(|it| &it.0);
        bold.filter(move |&range| {
            is_code(range) || self.text[range.clone()].contains(|it: char| it.is_ascii_digit())
        })
        .map(|range| &self.text[range.clone()])
    }
}

/// The first section is what comes before any heading, and is often empty.
pub fn sections(source: &Source) -> Vec<Section> {
    let (mut finished, mut section, mut open) =
        (Vec::new(), Section::default(), Paragraph::default());
    let (mut starts, mut lists, mut in_code) = (Vec::new(), Vec::new(), false);
    for (event, bytes) in Parser::new(source.text()).into_offset_iter() {
        let line = source.line_of(Span::at(bytes.start)).unwrap_or(1);
        match event {
            Event::Start(Tag::Heading { level, .. }) if level <= HeadingLevel::H2 => {
                finished
                    .push(std::mem::replace(&mut section, Section { line, ..Section::default() }));
            }
            Event::End(TagEnd::Heading(level)) if level <= HeadingLevel::H2 => {
                section.title = std::mem::take(&mut open).text
            }
            Event::Start(Tag::HtmlBlock) => {
                let comment = source.text()[bytes].trim().strip_prefix("<!-- phistep");
                if let Some(inside) = comment.map(|it| it.trim_end_matches("-->")) {
                    section.directions.get_or_insert((String::new(), line)).0 += inside;
                }
            }
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => in_code ^= true,
            Event::Text(text) if in_code => section.paragraphs.extend(text.lines().map(|line| {
                let mut code = Paragraph { lead: "  ".into(), ..Paragraph::default() };
                code.push(line, Some(Emphasis::Code));
                code
            })),
            Event::Text(text) => open.push(&text, None),
            Event::Code(text) => open.push(&text, Some(Emphasis::Code)),
            Event::SoftBreak | Event::HardBreak => open.push(" ", None),
            Event::Start(Tag::Emphasis | Tag::Strong) => starts.push(open.text.len()),
            Event::End(tag @ (TagEnd::Emphasis | TagEnd::Strong)) => {
                let emphasis =
                    if tag == TagEnd::Strong { Emphasis::Strong } else { Emphasis::Term };
                open.emphases.extend(starts.pop().map(|start| (start..open.text.len(), emphasis)));
            }
            Event::Start(Tag::List(first)) => {
                section.close(&mut open);
                lists.push(first);
            }
            Event::End(TagEnd::List(_)) => _ = lists.pop(),
            Event::Start(Tag::Item) => {
                let indent = "  ".repeat(lists.len().saturating_sub(1));
                open.lead = match lists.last_mut() {
                    Some(Some(next)) => format!("{indent}{}. ", std::mem::replace(next, *next + 1)),
                    _ => format!("{indent}• "),
                };
            }
            Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::Heading(_)) => {
                section.close(&mut open)
            }
            _ => {}
        }
    }
    finished.push(section);
    finished
}

impl Section {
    fn close(&mut self, open: &mut Paragraph) {
        self.paragraphs.extend(Some(std::mem::take(open)).filter(|it| !it.text.is_empty()));
    }
}
