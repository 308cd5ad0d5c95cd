//! Turns "none of these rules matched here" into a message that a beginner can act on.

use pest::Parser;
use pest::error::{Error, ErrorVariant, InputLocation};
use phistep_ir::source::{Diagnostic, Span, closest, series};

use super::{Grammar, Rule, TOO_DEEP, habits};

/// Keywords with which other languages start a statement or a declaration, each with Rung's equivalent.
const HABITS: [(&str, &str); 7] = [
    ("var", "let mut"),
    ("elif", "else if"),
    ("switch", "match"),
    ("def", "fn"),
    ("func", "fn"),
    ("function", "fn"),
    ("void", "fn"),
];

pub fn explain(text: &str, error: &Error<Rule>) -> Diagnostic {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let ErrorVariant::ParsingError { positives: expected, .. } = &error.variant else {
        return Diagnostic::new(Span::at(at), TOO_DEEP);
    };
    let rest = &text[at..];
    let found = first_token(rest);
    let span = Span::new(at..at + found.len());
    let is_word = found.starts_with(is_letter);
    if rest.starts_with("/*") {
        return Diagnostic::new(Span::new(at..at + 2), "this comment is never closed")
            .help("end it with `*/`");
    }
    if rest.starts_with('"') && Grammar::parse(Rule::string, rest).is_err() {
        return Diagnostic::new(span, "this string is not closed on its line")
            .help("end it with `\"`");
    }
    if found.starts_with(|first: char| !first.is_ascii_graphic()) {
        return Diagnostic::stray_character(text, at);
    }

    if let Some(habit) = habits::explain(&text[..at], found, &rest[found.len()..], expected) {
        return habit;
    }

    let end_of_previous = end_of_code(&text[..at]);
    let previous = last_word(&text[..end_of_previous]);
    let previous_span = Span::new(end_of_previous - previous.len()..end_of_previous);
    let starts_line = text[end_of_previous..at].contains('\n') || found.is_empty();
    let wanted = series(describe(expected), "or");
    let seen = if found.is_empty() { "the end of the file".into() } else { format!("`{found}`") };
    let general = Diagnostic::new(span, format!("expected {wanted}, found {seen}"));
    let ends_statement = expected.contains(&Rule::semicolon) && !expected.contains(&Rule::comma);

    let starts_declaration =
        expected.iter().any(|rule| matches!(rule, Rule::program | Rule::item | Rule::EOI));
    let meant = match found {
        "int" if starts_declaration => Some("fn"),
        "int" if expected.contains(&Rule::statement) => Some("let"),
        _ => keyword_for(found).filter(|_| starts_declaration),
    };
    if let Some(meant) = meant {
        return general.fix(format!("Rung writes `{meant}`"), span, meant);
    }
    // `loop { ...` reads as the start of a struct literal, so the parser stops inside it.
    if let Some((head, _)) = text[..at].rsplit_once('{')
        && let head = head.trim_end()
        && last_word(head) == "loop"
    {
        let word = Span::new(head.len() - 4..head.len());
        let mistake = Diagnostic::new(word, "Rung has no `loop`");
        return mistake.fix("write `while true`", word, "while true");
    }
    if let Some(meant) = keyword_for(previous).filter(|_| ends_statement && !starts_line) {
        return general.fix(format!("did you mean `{meant}`?"), previous_span, meant);
    }
    if ends_statement
        && !expected.contains(&Rule::statement)
        && (starts_line || is_word || found == "}")
    {
        let here = Span::at(end_of_previous);
        return Diagnostic::new(here, format!("missing `;` before {seen}"))
            .fix("add `;`", here, ";");
    }
    match found {
        "" => general.help("a bracket or brace may be left open"),
        "=" if expected.contains(&Rule::comparison) => {
            general.fix("to compare, write `==`", span, "==")
        }
        "+" if text[..at].ends_with('+') => {
            general.fix("Rung has no `++`", Span::new(at - 1..at + 1), " += 1")
        }
        "*" if expected.contains(&Rule::statement) || expected.contains(&Rule::expression) => {
            general.fix("a reference is used without `*`", span, "")
        }
        ":" if expected.contains(&Rule::assign) => general
            .help("a variable needs `let`; a struct literal in a condition needs parentheses"),
        ")" | "," if *expected == [Rule::colon] => {
            general.help(format!("it needs a type, as in `{previous}: int`"))
        }
        ";" if expected.contains(&Rule::equals) => {
            general.help("a variable gets its value where it is declared")
        }
        _ if is_word && Grammar::parse(Rule::reserved, found).is_ok() && expects_name(expected) => {
            general.help(format!("`{found}` is reserved: choose another name"))
        }
        _ => general,
    }
}

fn expects_name(expected: &[Rule]) -> bool {
    expected.iter().any(|rule| matches!(rule, Rule::name | Rule::parameter | Rule::field))
}

fn is_letter(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn first_token(text: &str) -> &str {
    let word = text.find(|character| !is_letter(character)).unwrap_or(text.len());
    &text[..word.max(text.chars().next().map_or(0, char::len_utf8))]
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_letter).len()..]
}

/// The Rung keyword that was probably meant by a misspelling, or by another language's keyword.
fn keyword_for(word: &str) -> Option<&'static str> {
    let keywords =
        ["let", "while", "for", "match", "return", "else", "fn", "const", "static", "struct"];
    let habit = HABITS.iter().find(|&&(other, _)| other == word).map(|&(_, ours)| ours);
    habit.or_else(|| closest(word, keywords).filter(|&keyword| word.len() > 2 && keyword != word))
}

/// The end of the last thing in `text` that is neither a space nor a comment.
fn end_of_code(text: &str) -> usize {
    let (mut at, mut end) = (0, 0);
    while let Some(character) = text[at..].chars().next() {
        let rest = &text[at..];
        let through =
            |closer: &str| rest[2..].find(closer).map_or(rest.len(), |it| it + 2 + closer.len());
        if rest.starts_with("//") || rest.starts_with("/*") {
            at += through(if rest.starts_with("//") { "\n" } else { "*/" });
        } else {
            let string =
                (character == '"').then(|| Grammar::parse(Rule::string, rest).ok()).flatten();
            at += string.map_or(character.len_utf8(), |string| string.as_str().len());
            end = if character.is_whitespace() { end } else { at };
        }
    }
    end
}

/// What was expected, in words. Whatever could merely continue an expression is left out.
fn describe(expected: &[Rule]) -> Vec<String> {
    let any_of = |rules: &[Rule]| rules.iter().any(|rule| expected.contains(rule));
    let wants_operand = any_of(&[Rule::expression, Rule::head, Rule::boolean]);
    // After a name, a brace could start a struct literal, but that is seldom what is missing.
    let wants_closer =
        any_of(&[Rule::semicolon, Rule::comma, Rule::close_paren, Rule::close_bracket]);
    let word = |rule: &Rule| {
        Some(match rule {
            Rule::program | Rule::item | Rule::EOI => "`fn`, `const`, `static` or `struct`",
            Rule::statement => "a statement",
            Rule::expression | Rule::head | Rule::boolean => "an expression",
            Rule::integer if !wants_operand => "a number",
            Rule::name if !wants_operand => "a name",
            Rule::parameter => "a parameter",
            Rule::field | Rule::field_value => "a field",
            Rule::type_name => "a type",
            Rule::arm | Rule::pattern => "a pattern",
            Rule::fn_word => "`fn`",
            Rule::in_word => "`in`",
            Rule::open_paren if expected.len() == 1 => "`(`",
            Rule::open_bracket if expected.len() == 1 => "`[`",
            Rule::open_brace if !wants_operand && !wants_closer => "`{`",
            Rule::close_paren => "`)`",
            Rule::close_bracket => "`]`",
            Rule::close_brace => "`}`",
            Rule::comma => "`,`",
            Rule::colon => "`:`",
            Rule::semicolon => "`;`",
            Rule::equals => "`=`",
            Rule::arrow => "`->`",
            Rule::fat_arrow => "`=>`",
            Rule::dots => "`..`",
            Rule::dots_equals => "`..=`",
            _ => return None,
        })
    };
    let mut words: Vec<String> = expected.iter().filter_map(word).map(String::from).collect();
    words.dedup();
    if words.is_empty() { vec!["something else".into()] } else { words }
}
