//! Reads what a student types. Equal spellings of an answer are equal.

use std::collections::BTreeSet;

use crate::analysis::{Lattice, Range};
use crate::course::Checked;
use crate::ir::{Exact, Int, Signedness, Type};
use crate::source::series;

const HOW: &str =
    "Type a state: unknown, a constant such as 5 or true, a range such as 0..=9, or overdefined.";

#[derive(Debug, PartialEq)]
pub enum Spelt {
    State(Lattice),
    /// "f" or "not null": what is known of a pointer, by name.
    Address(String),
}

pub fn state(typed: &str, ty: Type) -> Checked<Spelt> {
    let text = tidy(typed).to_lowercase();
    let text = ["constant", "const", "range", "is "]
        .iter()
        .fold(&*text, |text, noise| text.strip_prefix(noise).unwrap_or(text).trim());
    Ok(Spelt::State(match (text, ty) {
        ("unknown" | "nothing" | "nothing yet", _) => Lattice::Unknown,
        ("overdefined" | "over-defined" | "over" | "anything" | "any", _) => Lattice::Overdefined,
        ("top" | "bottom" | "⊤" | "⊥", _) => {
            return Err(
                "Books disagree on which end is the top. Type unknown or overdefined.".into()
            );
        }
        ("", _) => return Err(HOW.into()),
        (_, Type::Int(width)) => range(text, width).filter(|it| !it.is_empty()).ok_or(HOW)?.into(),
        _ => return Ok(Spelt::Address(address(typed))),
    }))
}

pub fn address(typed: &str) -> String {
    let text = tidy(typed).replace("!=", "not ").replace("nonnull", "not null").replace('@', "");
    text.split_whitespace().filter(|&word| word != "const").collect::<Vec<_>>().join(" ")
}

/// Undoes what a word processor does, and a full stop.
fn tidy(typed: &str) -> String {
    let text =
        typed.replace(['−', '–'], "-").replace('≤', "<=").replace('≥', ">=").replace('≠', "!=");
    let text = text.trim().trim_matches('`');
    text.strip_suffix('.').filter(|rest| !rest.ends_with('.')).unwrap_or(text).into()
}

fn range(text: &str, width: u8) -> Option<Range> {
    if let Some(rest) = text.strip_prefix("not ").or(text.strip_prefix("!=")) {
        return Some(range(rest.trim(), width)?.complement());
    }
    let (least, greatest) =
        if width == 1 { (Exact::ZERO, Exact::ONE) } else { Int::limits(width, Signedness::Signed) };
    let bound = |text: &str| match text.replace(' ', "").as_str() {
        "true" if width == 1 => Some(Exact::ONE),
        "false" if width == 1 => Some(Exact::ZERO),
        "min" => Some(least),
        "max" => Some(greatest),
        text if let Some(rest) = text.strip_prefix("min+") => Some(least + number(rest)?),
        text if let Some(rest) = text.strip_prefix("max-") => Some(greatest - number(rest)?),
        text => number(text),
    };
    // A number may be read as signed or as unsigned, and an end that is left out may be one further.
    let bound =
        |text: &str| bound(text).filter(|it| (least - 1..=Exact::ONE << width).contains(it));
    let or = |text: &str, end| if text.trim().is_empty() { Some(end) } else { bound(text) };
    let (low, high) = match text {
        _ if let Some(rest) = text.strip_prefix("<=") => (least, bound(rest)?),
        _ if let Some(rest) = text.strip_prefix(">=") => (bound(rest)?, greatest),
        _ if let Some(rest) = text.strip_prefix('<') => (least, bound(rest)? - 1),
        _ if let Some(rest) = text.strip_prefix('>') => (bound(rest)? + 1, greatest),
        _ if let Some((low, high)) = text.strip_prefix('[').and_then(|it| it.split_once(',')) => {
            match high.strip_suffix(')') {
                // LLVM's notation, which may wrap around.
                Some(end) => {
                    return Some(Range::between((
                        Int::wrapping(width, bound(low)?),
                        Int::wrapping(width, bound(end)?),
                    )));
                }
                None => (bound(low)?, bound(high.strip_suffix(']')?)?),
            }
        }
        _ if let Some((low, high)) = text.split_once("..=").or(text.split_once(" to ")) => {
            (or(low, least)?, bound(high)?)
        }
        _ if let Some((low, end)) = text.split_once("..") => {
            (or(low, least)?, or(end, greatest + 1)? - 1)
        }
        // One number, or all of a range's in a list.
        _ => {
            let listed = text.trim_matches(['{', '}']).split(',').flat_map(|it| it.split(" or "));
            let members: BTreeSet<Exact> = listed.map(bound).collect::<Option<_>>()?;
            Some((*members.first()?, *members.last()?))
                .filter(|(low, high)| high - low < members.len() as i128)?
        }
    };
    (least <= low && low <= high && high < 1 << width).then(|| Range::fit(width, low, high))
}

pub fn number(typed: &str) -> Option<Exact> {
    let text = tidy(typed).replace('_', "").to_lowercase();
    let (sign, digits) =
        text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |it| (-1, it));
    let magnitude = match (digits.strip_prefix("0x"), digits.strip_prefix("0b")) {
        (Some(hexadecimal), _) => u128::from_str_radix(hexadecimal, 16),
        (_, Some(binary)) => u128::from_str_radix(binary, 2),
        _ => digits.parse(),
    };
    Some(sign * Exact::from(magnitude.ok()?))
}

pub fn same_name(typed: &str, name: &str) -> bool {
    let bare =
        |text: &str| tidy(text).trim_start_matches(['%', '@']).trim_end_matches(':').to_string();
    bare(typed) == bare(name) || number(typed).is_some_and(|it| Some(it) == number(name))
}

/// Some of the `known` blocks, in any order.
pub fn blocks(typed: &str, known: &BTreeSet<String>) -> Checked<BTreeSet<String>> {
    let words = typed.split([' ', ',', '{', '}']).filter(|word| !["", "and"].contains(word));
    let mut found = BTreeSet::new();
    for word in words {
        match (known.iter().find(|name| same_name(word, name)), word.to_lowercase().as_str()) {
            (Some(name), _) => _ = found.insert(name.clone()),
            (_, "both" | "all") => found.extend(known.iter().cloned()),
            (_, "none" | "nothing" | "empty") => {}
            _ => {
                return Err(format!(
                    "Name the blocks, out of {}, or type none.",
                    series(known.iter().cloned(), "and")
                ));
            }
        }
    }
    Ok(found)
}

pub fn verdict(typed: &str) -> Checked<bool> {
    match tidy(typed).to_lowercase().as_str() {
        "y" | "yes" | "true" | "accept" | "accepted" | "clone" | "cloned" => Ok(true),
        "n" | "no" | "false" | "reject" | "rejected" | "no clone" | "not cloned" => Ok(false),
        _ => Err("Type yes or no.".into()),
    }
}
