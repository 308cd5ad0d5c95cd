//! Compares someone's dataflow sets, in the format of `facts`, with ours.

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::course::Checked;
use crate::source::{Source, printable, suggestion};
use crate::state::Side;
use crate::trace::{Cursor, Entry, Field, Recording, why};

#[derive(Serialize)]
pub struct Comparison {
    /// How many of their sets were compared, and how many are wrong or are not there.
    pub sets: usize,
    pub wrong: usize,
    pub first: Option<WrongSet>,
}

#[derive(Serialize)]
pub struct WrongSet {
    /// In their file, unless the whole set is left out.
    pub line: Option<usize>,
    pub function: String,
    pub block: String,
    pub set: String,
    pub missing: Vec<String>,
    pub extra: Vec<String>,
    /// The path that decides the first of those.
    pub reason: Option<String>,
}

type Key = (String, String, Field);

/// A kind of set that they give for no block is not asked for.
pub fn compare(recording: &Rc<Recording>, theirs: &Source) -> Checked<Comparison> {
    let mut ours: IndexMap<Key, Entry> = IndexMap::new();
    recording
        .for_each_set(|it| _ = ours.insert((bare(&it.function), bare(&it.block), it.field), it));
    let mut comparison = Comparison { sets: 0, wrong: 0, first: None };
    let mut given: FxHashSet<Key> = FxHashSet::default();
    for (text, line) in theirs.text().lines().zip(1..).filter(|it| !it.0.trim().is_empty()) {
        let at_line = |why: String| format!("{}:{line}: {}", theirs.name(), printable(&why));
        let (key, members) = parse(text).map_err(at_line)?;
        let Some(entry) = ours.get(&key) else {
            unknown(recording, &ours, &key).map_err(at_line)?;
            continue;
        };
        // Books differ on whether what a block generates can be in its kill too. It makes no difference.
        let generated =
            ours.get(&(key.0.clone(), key.1.clone(), Field::Gen)).filter(|_| key.2 == Field::Kill);
        let either: BTreeSet<String> =
            generated.iter().flat_map(|it| &it.members).map(|it| bare(it)).collect();
        let only = |own: &[String], other: &[String]| -> Vec<String> {
            let other: BTreeSet<String> = other.iter().map(|it| bare(it)).collect();
            own.iter()
                .filter(|it| !other.contains(&bare(it)) && !either.contains(&bare(it)))
                .cloned()
                .collect()
        };
        let (missing, extra) = (only(&entry.members, &members), only(&members, &entry.members));
        comparison.sets += 1;
        if !missing.is_empty() || !extra.is_empty() {
            comparison.note(recording, entry, Some(line), missing, extra);
        }
        given.insert(key);
    }
    if given.is_empty() && !ours.is_empty() {
        return Err(format!("{} has no set in it", theirs.name()));
    }
    let fields: FxHashSet<Field> = given.iter().map(|it| it.2).collect();
    for (key, entry) in &ours {
        if fields.contains(&key.2) && !given.contains(key) && !entry.members.is_empty() {
            comparison.note(recording, entry, None, entry.members.clone(), Vec::new());
        }
    }
    Ok(comparison)
}

impl Comparison {
    fn note(
        &mut self,
        recording: &Rc<Recording>,
        entry: &Entry,
        line: Option<usize>,
        missing: Vec<String>,
        extra: Vec<String>,
    ) {
        self.wrong += 1;
        if self.first.is_some() {
            return;
        }
        let side = match entry.field {
            Field::In => Some(Side::In),
            Field::Out | Field::Dominators => Some(Side::Out),
            Field::Gen | Field::Kill | Field::Frontier => None,
        };
        let reason = side.zip(missing.first().or(extra.first())).and_then(|(side, member)| {
            why::about_member(Cursor::new(recording).at(entry.index), entry.node, side, member)
        });
        let (function, block, set) =
            (entry.function.clone(), entry.block.clone(), entry.field.to_string());
        self.first = Some(WrongSet { line, function, block, set, missing, extra, reason });
    }
}

fn parse(line: &str) -> Checked<(Key, Vec<String>)> {
    let fields: Vec<&str> = line.splitn(4, '\t').map(str::trim).collect();
    let [function, block, field, members @ ..] = &fields[..] else {
        return Err(
            "a line needs a function, a block, a kind of set and the members, with tabs between"
                .into(),
        );
    };
    let field = field.parse().map_err(|_| {
        format!("`{field}` is not one of in, out, gen, kill, dominators and frontier")
    })?;
    let members =
        members.iter().flat_map(|it| it.split(',')).map(str::trim).filter(|it| !it.is_empty());
    Ok(((bare(function), bare(block), field), members.map(printable).collect()))
}

/// Why we have no such set. A block that nothing leads to has none, and that is no mistake of theirs.
fn unknown(
    recording: &Recording,
    ours: &IndexMap<Key, Entry>,
    (function, block, field): &Key,
) -> Checked<()> {
    let module = recording.lowered();
    let Some(func) =
        module.definitions().find(|&it| bare(&recording.written_name(it)) == *function)
    else {
        let meant = suggestion(function, ours.keys().map(|it| it.0.as_str()));
        return Err(format!("there is no function @{function}{meant}"));
    };
    if !ours.keys().any(|it| it.2 == *field) {
        return Err(format!("this analysis has no set `{field}`"));
    }
    if module.blocks(func).any(|it| bare(&module.block_name(it).as_text()) == *block) {
        return Ok(());
    }
    let blocks = ours.keys().filter(|it| it.0 == *function).map(|it| it.1.as_str());
    let first = blocks.clone().next().unwrap_or_default();
    let meant = suggestion(block, blocks);
    let advice = if meant.is_empty() { format!("; its first is called %{first}") } else { meant };
    Err(format!("@{function} has no block %{block}{advice}"))
}

/// Neither spaces nor the sign in front of a name count, and nor does how a constant is spelt.
fn bare(name: &str) -> String {
    let tight = name.trim_start_matches(['@', '%', '.']).replace(' ', "");
    let Some((variable, value)) = tight.split_once('=') else { return tight };
    match (value.parse::<i64>(), value.parse::<f64>()) {
        (Ok(whole), _) => format!("{variable}={whole}"),
        (_, Ok(number)) => format!("{variable}={number}"),
        _ if matches!(value, "True" | "False") => format!("{variable}={}", value.to_lowercase()),
        _ => tight,
    }
}
