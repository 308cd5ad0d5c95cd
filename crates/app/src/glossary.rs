//! The glossary, which is read from `glossary.md`, and the search for its terms in a sentence.

use std::ops::Range;
use std::sync::LazyLock;

use phistep_steps::pane::{Role, Row, Span};
use rustc_hash::FxHashMap;

const TEXT: &str = include_str!("../glossary.md");

#[derive(Debug, PartialEq)]
pub struct Entry {
    /// The term, and then its abbreviations and related words.
    pub names: Vec<&'static str>,
    pub meaning: &'static str,
    /// Empty if LLVM has no name for it.
    pub in_llvm: String,
}

/// The entries, in alphabetical order.
pub static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    for cells in table("## Terms") {
        let names = cells[0].split(", ").collect();
        entries.push(Entry { names, meaning: cells[1], in_llvm: cells[2].replace('`', "") });
    }
    entries
});

/// The entries' names, grouped by their first byte in lower case. Every word of every sentence is looked up here.
static BY_FIRST_BYTE: LazyLock<FxHashMap<u8, Vec<(&str, &Entry)>>> = LazyLock::new(|| {
    let mut groups: FxHashMap<u8, Vec<_>> = FxHashMap::default();
    for entry in ENTRIES.iter() {
        for &name in &entry.names {
            groups.entry(name.as_bytes()[0].to_ascii_lowercase()).or_default().push((name, entry));
        }
    }
    groups
});

/// Each mark or piece of notation on the screen, with its meaning.
pub static SYMBOLS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    for cells in table("## Symbols") {
        let names = vec![cells[0].trim_matches('`')];
        entries.push(Entry { names, meaning: cells[1], in_llvm: String::new() });
    }
    entries
});

/// The x86 instructions that the back end writes. A name stands for its forms with any [`SUFFIXES`] too.
pub static INSTRUCTIONS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    for cells in table("## x86 instructions") {
        let names = cells[0].split(", ").map(|name| name.trim_matches('`')).collect();
        entries.push(Entry { names, meaning: cells[1], in_llvm: String::new() });
    }
    entries
});

/// The endings that give the size of an instruction's operands, or the type of its lanes.
const SUFFIXES: [&str; 10] = ["", "b", "w", "l", "d", "q", "ss", "sd", "ps", "pd"];

/// The entry for a line of assembly, or for a mnemonic by itself.
pub fn instruction(line: &str) -> Option<&'static Entry> {
    let mnemonic = line.split_whitespace().find(|word| !matches!(*word, "lock" | "rep"))?;
    // AVX writes a `v` in front of each SSE mnemonic.
    for spelling in [Some(mnemonic), mnemonic.strip_prefix('v')].into_iter().flatten() {
        for stem in SUFFIXES.iter().filter_map(|suffix| spelling.strip_suffix(suffix)) {
            if let Some(entry) = INSTRUCTIONS.iter().find(|entry| entry.names.contains(&stem)) {
                return Some(entry);
            }
        }
    }
    None
}

/// The cells of each row of the table under a heading.
fn table(heading: &str) -> Vec<Vec<&'static str>> {
    let section = TEXT.lines().skip_while(|&line| line != heading);
    let lines = section.skip_while(|line| !line.starts_with("|---")).skip(1);
    let rows = lines.map_while(|line| line.strip_prefix('|'));
    rows.map(|row| row.split('|').map(str::trim).collect()).collect()
}

impl Entry {
    /// The term, with its abbreviation if it has one.
    pub fn title(&self) -> String {
        match self.names[1..].iter().find(|name| !name.contains(char::is_lowercase)) {
            Some(abbreviation) => format!("{} ({abbreviation})", self.names[0]),
            None if INSTRUCTIONS.contains(self) => self.names.join(", "),
            None => self.names[0].into(),
        }
    }

    pub fn definition(&self) -> String {
        match &*self.in_llvm {
            "" => self.meaning.into(),
            name => format!("{} In LLVM: {name}.", self.meaning),
        }
    }
}

/// The entries for what was typed: an exact match first, and then those with a name that has a word starting that way.
/// Symbols and x86 instructions are searched too. If no name matches, the meanings are searched.
pub fn search(typed: &str) -> Vec<&'static Entry> {
    let (typed, exact) = (typed.trim(), entry_for(typed.trim()).or_else(|| instruction(typed)));
    let mut found = Vec::from_iter(exact);
    for entry in ENTRIES.iter().chain(SYMBOLS.iter()).chain(INSTRUCTIONS.iter()) {
        if Some(entry) != exact && entry.names.iter().any(|name| has_word_starting(name, typed)) {
            found.push(entry);
        }
    }
    if found.is_empty() {
        found.extend(ENTRIES.iter().filter(|entry| has_word_starting(entry.meaning, typed)));
    }
    found
}

fn has_word_starting(text: &str, start: &str) -> bool {
    let (text, start) = (text.to_lowercase(), start.to_lowercase());
    let is_word = start.starts_with(char::is_alphabetic);
    let mut matches = text.match_indices(&start);
    matches.any(|(position, _)| !is_word || !text[..position].ends_with(char::is_alphabetic))
}

/// The entry for a term as it is written in a sentence, perhaps in the plural.
pub fn entry_for(term: &str) -> Option<&'static Entry> {
    term_at_start(term).filter(|&(length, _)| length == term.len()).map(|(_, entry)| entry)
}

/// Each entry that a text mentions outside code, with the bytes of its first mention.
pub fn terms_in(text: &str) -> Vec<(Range<usize>, &'static Entry)> {
    let mut found: Vec<(Range<usize>, &Entry)> = Vec::new();
    let (mut is_code, mut previous, mut end) = (false, ' ', 0);
    for (start, character) in text.char_indices() {
        is_code ^= character == '`';
        let starts_word = matches!(previous, ' ' | '(') && start >= end && !is_code;
        previous = character;
        if starts_word && let Some((length, entry)) = term_at_start(&text[start..]) {
            end = start + length;
            if found.iter().all(|&(_, earlier)| earlier != entry) {
                found.push((start..end, entry));
            }
        }
    }
    found
}

/// The longest term that a text starts with, and its length there.
fn term_at_start(text: &str) -> Option<(usize, &'static Entry)> {
    let mut longest: Option<(usize, &Entry)> = None;
    for &(name, entry) in BY_FIRST_BYTE.get(&text.bytes().next()?.to_ascii_lowercase())? {
        let Some((start, rest)) = text.split_at_checked(name.len()) else { continue };
        if !start.eq_ignore_ascii_case(name) {
            continue;
        }
        let Some(after) = ["", "s", "es"]
            .iter()
            .find_map(|plural| rest.strip_prefix(plural).filter(|after| !continues_word(after)))
        else {
            continue;
        };
        let length = text.len() - after.len();
        if longest.is_none_or(|(known, _)| length > known) {
            longest = Some((length, entry));
        }
    }
    longest
}

/// Names such as `header.1` and `dead-stores` are not terms, although they begin with one.
fn continues_word(rest: &str) -> bool {
    rest.strip_prefix(['.', '-'])
        .unwrap_or(rest)
        .starts_with(|it: char| it.is_alphanumeric() || it == '_')
}

/// Gives the terms in a row's plain text a role of their own, so that a renderer can link them to their entries.
pub fn with_links(mut row: Row) -> Row {
    let mut linked: Vec<&Entry> = Vec::new();
    for span in std::mem::take(&mut row.text) {
        if span.role != Role::Plain {
            row.text.push(span);
            continue;
        }
        let mut end = 0;
        for (bytes, entry) in terms_in(&span.text) {
            if !linked.contains(&entry) {
                linked.push(entry);
                row.text.push(Span::plain(&span.text[end..bytes.start]));
                row.text.push(Span::new(&span.text[bytes.clone()], Role::GlossaryLink));
                end = bytes.end;
            }
        }
        row.text.push(Span::plain(&span.text[end..]));
    }
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entries_are_in_order_and_each_name_leads_to_its_own() {
        assert!(ENTRIES.len() > 100 && SYMBOLS.len() > 20);
        assert!(ENTRIES.is_sorted_by_key(|entry| entry.names[0].to_lowercase()));
        for entry in ENTRIES.iter() {
            assert!(entry.names.iter().all(|name| entry_for(name) == Some(entry)), "{entry:?}");
            assert!(entry.meaning.ends_with('.'), "{entry:?}");
        }
    }

    #[test]
    fn a_search_finds_words_symbols_and_other_books_names() {
        let titles = |typed| Vec::from_iter(search(typed).iter().map(|entry| entry.names[0]));
        assert_eq!(titles("MIN"), ["pruned SSA", "MIN, MAX"]);
        assert_eq!(titles("..="), ["0..=9, not 0"]);
        assert_eq!(titles("NAC"), ["overdefined"]);
        assert_eq!(titles("Phis")[0], "phi");
    }

    #[test]
    fn a_mnemonic_leads_to_its_own_instruction() {
        #[rustfmt::skip]
        let wanted = [
            ("movq %rax, %rsi", "mov"), ("movsd", "mov"), ("movslq", "movsb"), ("shlq", "shl"), ("subl", "sub"),
            ("cmpl", "cmp"), ("cmplesd", "cmpeq"), ("cmovlq", "cmove"), ("setl", "sete"), ("call", "call"),
            ("lock xaddl", "xchg"), ("rep bsf", "bsf"), ("vpaddd", "padd"), ("psrldq", "pslldq"), ("psrld", "psll"),
        ];
        for (line, first_name) in wanted {
            assert_eq!(instruction(line).map(|entry| entry.names[0]), Some(first_name), "{line}");
        }
        assert_eq!((instruction("store 1, %x"), search("imulq")[0].names[0]), (None, "imul"));
    }

    #[test]
    fn abbreviations_are_spelt_out() {
        for abbreviation in
            ["SSA", "SCCP", "IR", "CFG", "LICM", "SROA", "GVN", "PRE", "SIMD", "DCE"]
        {
            let title = entry_for(abbreviation).unwrap().title();
            assert!(title.ends_with(&format!(" ({abbreviation})")), "{title}");
        }
    }

    #[test]
    fn the_longest_term_is_found_once_and_not_in_code_or_names() {
        let text = "Phis in a Basic Block: `the phi is dead`, %range, dead-stores, \
             header.1, blocks é (lattice values).";
        let found = Vec::from_iter(terms_in(text).into_iter().map(|(bytes, _)| &text[bytes]));
        assert_eq!(found, ["Phis", "Basic Block", "lattice values"]);
    }
}
