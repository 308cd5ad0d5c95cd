//! The values of integer and string literals.

use std::num::IntErrorKind;

use phistep_ir::{Diagnostic, Span};

use super::Parsed;

pub fn integer(text: &str, span: Span) -> Parsed<i64> {
    let negative = text.starts_with('-');
    let text = text.trim_start_matches('-').trim_start();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text),
    };
    let too_large = || {
        Diagnostic::new(span, "this number does not fit in an `int`").help(format!(
            "an `int` runs from {} to {}",
            i64::MIN,
            i64::MAX
        ))
    };
    let malformed = || {
        Diagnostic::new(span, format!("`{text}` is not a number"))
            .help("write digits, as in `1_000`, `0xff` or `0b101`")
    };
    let bits = u64::from_str_radix(&digits.replace('_', ""), radix).map_err(|error| {
        if *error.kind() == IntErrorKind::PosOverflow { too_large() } else { malformed() }
    })?;
    if digits.starts_with('_') || digits.ends_with('_') {
        return Err(malformed());
    }
    if radix == 10 && bits > i64::MAX as u64 + u64::from(negative) {
        return Err(too_large());
    }
    Ok(if negative { (bits as i64).wrapping_neg() } else { bits as i64 })
}

pub fn string(quoted: &str, span: Span) -> Parsed<String> {
    let mut text = String::new();
    let mut characters = quoted[..quoted.len() - 1].char_indices().skip(1);
    while let Some((offset, character)) = characters.next() {
        let marked = |length| Span::new(span.start() + offset..span.start() + offset + length);
        text.push(match character {
            '\0' => return Err(Diagnostic::new(marked(1), "a string cannot hold a zero byte")),
            '\\' => match characters.next().map_or('\\', |(_, escaped)| escaped) {
                'n' => '\n',
                't' => '\t',
                same @ ('\\' | '"') => same,
                other => {
                    return Err(Diagnostic::new(marked(1 + other.len_utf8()), "unknown escape")
                        .help(r#"strings know `\n`, `\t`, `\\` and `\"`"#));
                }
            },
            plain => plain,
        });
    }
    Ok(text)
}
