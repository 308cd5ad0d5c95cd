//! Finds the place in the C file that each line of clang's IR comes from.
//!
//! clang ends an instruction with `!dbg !12`, and writes `!12 = !DILocation(line: 3, column: 5,
//! scope: !9)` on a line of its own further down.

use rustc_hash::FxHashMap;

use crate::source::{Source, Span};

pub struct Lines<'a> {
    ir: &'a Source,
    /// For each line of the IR.
    origins: Vec<Span>,
}

impl<'a> Lines<'a> {
    pub fn new(ir: &'a Source, source: &Source) -> Lines<'a> {
        let nodes: FxHashMap<&str, &str> = ir
            .text()
            .lines()
            .filter(|line| line.starts_with('!'))
            .filter_map(|line| line.split_once(" = "))
            .collect();
        let follow = |node: &str, name| nodes.get(field(node, name)?).copied();
        let file_name = |node| follow(node, "file")?.split('"').nth(1)?.rsplit(['/', '\\']).next();
        let main_file = nodes
            .values()
            .find(|node| node.contains("!DICompileUnit("))
            .and_then(|unit| file_name(unit));
        let main_file = main_file.map(|name| if name == "-" { "<stdin>" } else { name });
        let place_of = |line: &str| {
            let node = *nodes.get(line.rsplit_once("!dbg ")?.1.split([' ', ',']).next()?)?;
            // Code from a header has no line in the file that is shown.
            let file = file_name(node).or_else(|| file_name(follow(node, "scope")?));
            let column = field(node, "column").and_then(|column| column.parse().ok());
            span_at(source, field(node, "line")?.parse().ok()?, column)
                .filter(|_| file == main_file)
        };
        // An instruction that has no place of its own, such as an `alloca`, gets its function's.
        let mut function = Span::NONE;
        let origins = ir.text().lines().map(|line| {
            let own = place_of(line);
            if line.starts_with("define ") || line == "}" {
                function = own.unwrap_or(Span::NONE);
            }
            own.unwrap_or(function)
        });
        Lines { ir, origins: origins.collect() }
    }

    /// A `switch` takes several lines, and has its `!dbg` on the last.
    pub fn origin(&self, span: Span) -> Span {
        self.ir
            .line_of(Span::at(span.end()))
            .and_then(|line| self.origins.get(line - 1))
            .map_or(Span::NONE, |&it| it)
    }
}

fn field<'n>(node: &'n str, name: &str) -> Option<&'n str> {
    node.split(['(', ',', ')'])
        .find_map(|part| part.trim_start().strip_prefix(name)?.strip_prefix(": "))
}

/// The word or symbol at a column, or without a column the whole line.
fn span_at(source: &Source, line: usize, column: Option<usize>) -> Option<Span> {
    let whole = (1..=source.line_count()).contains(&line).then(|| source.line_span(line))?;
    let text = source.line(line);
    let Some(rest) = column
        .and_then(|column| text.get(column.checked_sub(1)?..))
        .filter(|rest| !rest.is_empty())
    else {
        return Some(Span::new(whole.end() - text.trim_start().len()..whole.end()));
    };
    let word = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
    let start = whole.end() - rest.len();
    Some(Span::new(start..start + rest.ceil_char_boundary(word.max(1))))
}
