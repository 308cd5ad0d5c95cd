//! Compares two versions of a function's text.

use std::ops::Range;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Line;

pub struct Difference {
    pub old: Vec<Line>,
    pub new: Vec<Line>,
    pub hunks: Vec<Hunk>,
}

/// Some adjacent lines of the old text, and the lines of the new text that replace them.
pub struct Hunk {
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

/// Something by which a rewritten line can be recognized, such as its opcode.
type Feature = fn(&Line) -> Option<&str>;

impl Difference {
    /// The new text's unnamed values get the numbers that they had in the old.
    pub fn between(old: &[Line], new: Vec<Line>) -> Difference {
        let new = with_stable_numbers(old, new);
        let [old_texts, new_texts] =
            [old, &new].map(|it| Vec::from_iter(it.iter().map(|it| &it.text)));
        let mut hunks: Vec<Hunk> = Vec::new();
        for operation in capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
            let (tag, removed, added) = operation.as_tag_tuple();
            if tag != DiffTag::Equal {
                hunks.push(Hunk { removed, added });
            }
        }
        Difference { old: old.into(), new, hunks }
    }

    /// Gives each rewritten line a hunk of its own. Also returns the positions of all the lines that correspond,
    /// whether rewritten or unchanged.
    pub fn split_at_rewritten_lines(&mut self) -> Vec<(usize, usize)> {
        let (mut pairs, mut ends) = (Vec::new(), (0, 0));
        for Hunk { removed, added } in std::mem::take(&mut self.hunks) {
            pairs.extend((ends.0..removed.start).zip(ends.1..));
            let (mut rewritten, mut starts) = (Vec::new(), (removed.start, added.start));
            self.pair_by(&[destination, opcode], removed.clone(), added.clone(), &mut rewritten);
            for &(old, new) in &rewritten {
                self.hunks.push(Hunk { removed: starts.0..old, added: starts.1..new });
                self.hunks.push(Hunk { removed: old..old + 1, added: new..new + 1 });
                starts = (old + 1, new + 1);
            }
            self.hunks.push(Hunk { removed: starts.0..removed.end, added: starts.1..added.end });
            pairs.extend(rewritten);
            ends = (removed.end, added.end);
        }
        self.hunks.retain(|it| !it.removed.is_empty() || !it.added.is_empty());
        pairs.extend((ends.0..self.old.len()).zip(ends.1..));
        pairs
    }

    /// Pairs the lines that agree in the first feature or else, between such lines, in a later one.
    fn pair_by(
        &self,
        features: &[Feature],
        removed: Range<usize>,
        added: Range<usize>,
        pairs: &mut Vec<(usize, usize)>,
    ) {
        let [feature, later @ ..] = features else { return };
        // A line that lacks the feature agrees with no other.
        let old =
            Vec::from_iter(self.old[removed.clone()].iter().map(|line| feature(line).ok_or(false)));
        let new =
            Vec::from_iter(self.new[added.clone()].iter().map(|line| feature(line).ok_or(true)));
        for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, from, to) = operation.as_tag_tuple();
            let (from, to) = (
                removed.start + from.start..removed.start + from.end,
                added.start + to.start..added.start + to.end,
            );
            match tag {
                DiffTag::Equal => pairs.extend(from.zip(to)),
                _ => self.pair_by(later, from, to, pairs),
            }
        }
    }
}

/// LLVM numbers its unnamed values afresh each time that it prints them, which is no change to the code. So a value
/// whose line has the same place and opcode gets back its old number, and any other gets one that is not in use.
fn with_stable_numbers(old: &[Line], mut new: Vec<Line>) -> Vec<Line> {
    let without_numbers =
        |lines: &[Line]| Vec::from_iter(lines.iter().map(|it| renumbered(&it.text, &|_| None)));
    let mut numbers: FxHashMap<usize, usize> = FxHashMap::default();
    for operation in
        capture_diff_slices(Algorithm::Myers, &without_numbers(old), &without_numbers(&new))
    {
        let (_, removed, added) = operation.as_tag_tuple();
        let pairs =
            new[added].iter().zip(&old[removed]).filter(|(new, old)| opcode(new) == opcode(old));
        numbers.extend(pairs.filter_map(|(new, old)| number_defined(new).zip(number_defined(old))));
    }
    let used = old.iter().chain(&new).filter_map(number_defined);
    let mut unused = used.max().map_or(0, |it| it + 1)..;
    for number in new.iter().filter_map(number_defined) {
        numbers.entry(number).or_insert_with(|| unused.next().unwrap_or_default());
    }
    for line in &mut new {
        line.text =
            renumbered(&line.text, &|number| Some(numbers.get(&number).copied().unwrap_or(number)));
    }
    new
}

/// The name that a line assigns to.
pub fn destination(line: &Line) -> Option<&str> {
    let (start, _) = line.text.strip_prefix("  ")?.split_once(" = ")?;
    start.split(':').next()
}

/// The operation of a line that has an instruction.
pub fn opcode(line: &Line) -> Option<&str> {
    let instruction = line.text.strip_prefix("  ")?;
    let mut words = instruction.split_once(" = ").map_or(instruction, |it| it.1).split([' ', ';']);
    words
        .find(|it| !it.ends_with("tail"))
        .filter(|it| it.starts_with(|it: char| it.is_ascii_lowercase()))
}

/// The number of the value or the block that a line defines.
fn number_defined(line: &Line) -> Option<usize> {
    let value = line.text.trim_start().strip_prefix('%').and_then(|it| it.split_once(" = "));
    value.map(|it| it.0).or(line.text.strip_suffix(':'))?.parse().ok()
}

fn renumbered(text: &str, replacement: &dyn Fn(usize) -> Option<usize>) -> String {
    let spell = |number| replacement(number).map_or(String::new(), |it| it.to_string());
    if let Some(label) = text.strip_suffix(':').and_then(|it| it.parse().ok()) {
        return spell(label) + ":";
    }
    let mut parts = text.split('%');
    let mut result = parts.next().unwrap_or_default().to_string();
    for part in parts {
        let (name, rest) = part.split_at(part.find([' ', ',', ')', ']']).unwrap_or(part.len()));
        result += &format!("%{}{rest}", name.parse().map_or(name.into(), spell));
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<Line> {
        text.split("; ").map(|it| Line { text: it.into(), origin: None }).collect()
    }

    #[test]
    fn values_that_are_only_renumbered_are_no_difference() {
        let old =
            lines("%1 = load ptr %p; %2 = add %0, 1; br label %3; 3:; %4 = mul %2, %2; ret %4");
        let new = lines("%1 = add %0, 1; br label %2; 2:; %3 = mul %1, %1; %4 = sub 0, %3; ret %4");
        let difference = Difference::between(&old, new);
        let texts = |lines: &[Line]| Vec::from_iter(lines.iter().map(|it| it.text.clone()));
        let hunks = difference.hunks.iter();
        let hunks = hunks
            .map(|it| [texts(&old[it.removed.clone()]), texts(&difference.new[it.added.clone()])]);
        assert_eq!(
            Vec::from_iter(hunks),
            [
                [vec!["%1 = load ptr %p"], vec![]],
                [vec!["ret %4"], vec!["%5 = sub 0, %4", "ret %5"]]
            ]
        );
    }
}
