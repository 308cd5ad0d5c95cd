//! Compares someone's dataflow sets, in the format of `facts`, with ours.

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexMap;
use phistep_analysis::dataflow::Analysis;
use phistep_explain::sets::{Entry, Field};
use phistep_explain::{sets, why};
use phistep_ir::Op;
use phistep_ir::source::{Source, printable, suggestion};
use phistep_passes::dataflow::members::member_name;
use phistep_passes::dataflow::{Flowing, Side};
use phistep_steps::{Cursor, Recording};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::Checked;
use crate::question::SetReader;

#[derive(Serialize)]
pub struct Comparison {
    /// How many of their sets were compared. `wrong` counts those that are wrong or missing.
    pub sets: usize,
    pub wrong: usize,
    pub first: Option<WrongSet>,
}

#[derive(Serialize)]
pub struct WrongSet {
    /// The line in their file, unless the whole set is missing.
    pub line: Option<usize>,
    pub function: String,
    pub block: String,
    pub set: String,
    pub missing: Vec<String>,
    pub extra: Vec<String>,
    /// The path that explains the first missing or extra member.
    pub reason: Option<String>,
}

/// Which set a line is about. The names are [bare].
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    function: String,
    block: String,
    field: Field,
}

/// The set that the transfer function gives is required for each block. Any other kind of set is compared if they
/// give it for some block.
pub fn compare(
    recording: &Rc<Recording>,
    analysis: Analysis,
    theirs: &Source,
) -> Checked<Comparison> {
    let ours = Answer::of(recording, analysis);
    let mut comparison = Comparison { sets: 0, wrong: 0, first: None };
    let mut given: FxHashSet<Key> = FxHashSet::default();
    for (text, line) in theirs.text().lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
        let at_line = |why: String| format!("{}:{line}: {}", theirs.name(), printable(&why));
        let (key, members) = parse(text).map_err(at_line)?;
        let Some(entry) = ours.sets.get(&key) else {
            unknown(recording, &ours.sets, &key).map_err(at_line)?;
            continue;
        };
        let members = read_members(&ours.readers[&entry.index], &members).map_err(at_line)?;
        let optional = ours.optional_members(&key);
        let only = |own: &[String], other: &[String]| -> Vec<String> {
            let other: BTreeSet<String> = other.iter().map(|it| bare(it)).collect();
            let is_absent =
                |it: &&String| !other.contains(&bare(it)) && !optional.contains(&bare(it));
            own.iter().filter(is_absent).map(|it| printable(it)).collect()
        };
        let (missing, extra) = (only(&entry.members, &members), only(&members, &entry.members));
        if !missing.is_empty() || !extra.is_empty() {
            comparison.note(recording, entry, Some(line), missing, extra);
        }
        given.insert(key);
    }
    if ours.sets.is_empty() {
        return Err(format!("{} has no function to analyse", recording.source.name()));
    } else if given.is_empty() {
        return Err(format!("{} has no set in it", theirs.name()));
    }
    comparison.sets = given.len();
    let fields: FxHashSet<Field> = given.iter().map(|key| key.field).collect();
    let required = result_of(analysis);
    let is_left_out = |key: &Key| !given.contains(key) && !ours.of_jumps.contains(key);
    for (key, entry) in ours.sets.iter().filter(|(key, _)| is_left_out(key)) {
        let is_wrong = match fields.contains(&key.field) {
            true => !entry.members.is_empty(),
            false => key.field == required,
        };
        if is_wrong {
            comparison.note(recording, entry, None, entry.members.clone(), Vec::new());
        }
    }
    Ok(comparison)
}

/// The set that a block's transfer function gives.
fn result_of(analysis: Analysis) -> Field {
    match analysis {
        Analysis::Liveness | Analysis::Busy => Field::In,
        Analysis::Reaching | Analysis::Available | Analysis::Constants => Field::Out,
        Analysis::Dominators => Field::Dominators,
    }
}

/// Our own sets.
#[derive(Default)]
struct Answer {
    sets: IndexMap<Key, Entry>,
    /// A reader for each function, keyed by the `index` of its entries.
    readers: FxHashMap<usize, SetReader>,
    /// For each live-in set, the values that the block's phis define.
    phis: FxHashMap<Key, Vec<String>>,
    /// The sets of each `goto` and plain `return`. They may be left out, since the program may only imply those.
    of_jumps: FxHashSet<Key>,
}

impl Answer {
    fn of(recording: &Rc<Recording>, analysis: Analysis) -> Answer {
        let (mut answer, mut cursor) = (Answer::default(), Cursor::new(recording));
        sets::for_each_set(recording, |entry| {
            cursor.seek(entry.index);
            let Some(flowing) = Flowing::of(cursor.state()) else { return };
            let (posed, words) = (&flowing.posed, cursor.words());
            let possible = posed.all_members().map(|member| member_name(&words, posed, member));
            answer.readers.entry(entry.index).or_insert_with(|| SetReader::new(possible));
            let key = Key {
                function: bare(&entry.function),
                block: bare(&entry.block),
                field: entry.field,
            };
            if let Some(position) = entry.statement {
                let data = &words.module[flowing.crossings[&(entry.node, position)].inst];
                if matches!(data.op, Op::Jump | Op::Return)
                    && !data.operands.iter().any(|it| it.is_local())
                {
                    answer.of_jumps.insert(key.clone());
                }
            } else if analysis == Analysis::Liveness && entry.field == Field::In {
                let phis = words.module.phis(posed.flow.block(entry.node));
                let variables = phis.filter_map(|phi| posed.flow.variable_of(phi));
                let names = variables.map(|it| member_name(&words, posed, it)).collect();
                answer.phis.insert(key.clone(), names);
            }
            answer.sets.insert(key, entry);
        });
        answer
    }

    /// Members that are accepted whether present or absent. Books differ on whether a block's kill set includes what
    /// the block generates, and on whether a phi's value is live at the start of its block.
    fn optional_members(&self, key: &Key) -> BTreeSet<String> {
        let members = match key.field {
            Field::Kill => {
                self.sets.get(&Key { field: Field::Gen, ..key.clone() }).map(|it| &it.members)
            }
            _ => self.phis.get(key),
        };
        members.into_iter().flatten().map(|it| bare(it)).collect()
    }
}

/// A name that no set can contain is a wrong answer. Any other unknown text is a format error.
fn read_members(reader: &SetReader, text: &str) -> Checked<Vec<String>> {
    let mut set = reader.read(text);
    for piece in set.unknown {
        let is_in_names = |character: char| {
            character.is_alphanumeric()
                || "_.%".contains(character)
                || reader.possible().any(|it| it.contains(character))
        };
        if !piece.chars().all(is_in_names) {
            return Err(format!(
                "`{piece}` cannot be read as members of a set; write them as in `a, b`"
            ));
        }
        set.members.push(piece);
    }
    Ok(set.members)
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
            why::about_member(Cursor::new(recording).at(entry.index), entry, side, member)
        });
        let (function, block, set) =
            (entry.function.clone(), entry.block.clone(), entry.field.to_string());
        self.first = Some(WrongSet { line, function, block, set, missing, extra, reason });
    }
}

/// The set that a line is about, and the text of its members.
fn parse(line: &str) -> Checked<(Key, String)> {
    let cells: Vec<&str> = line.split('\t').map(|cell| cell.trim().trim_matches('"')).collect();
    let [function, block, field, members @ ..] = &cells[..] else {
        return Err(
            "a line needs a function, a block, a kind of set and the members, with tabs between"
                .into(),
        );
    };
    let field = field.trim_matches('\'').parse().map_err(|_| {
        format!("`{field}` is not one of in, out, gen, kill, dominators and frontier")
    })?;
    let [function, block] =
        [function, block].map(|name| bare(name.trim_matches('\'').trim_end_matches(':')));
    Ok((Key { function, block, field }, members.join(",")))
}

/// Explains why we have no such set. An unreachable block has no sets, but giving one for it is not an error.
fn unknown(
    recording: &Recording,
    ours: &IndexMap<Key, Entry>,
    Key { function, block, field }: &Key,
) -> Checked<()> {
    let module = &recording.lowered;
    let Some(func) =
        module.definitions().find(|&it| bare(&recording.written_name(it)) == *function)
    else {
        let meant = suggestion(function, ours.keys().map(|it| it.function.as_str()));
        return Err(format!("there is no function @{function}{meant}"));
    };
    if !ours.keys().any(|it| it.field == *field) {
        return Err(format!("this analysis has no set `{field}`"));
    }
    let blocks = ours.keys().filter(|it| it.function == *function).map(|it| block_of(&it.block));
    let (place, block) = (block, block_of(block));
    let statements = ours.keys().filter(|it| {
        it.function == *function && it.field == *field && block_of(&it.block) == block
    });
    match (statements.count(), recording.settings.per_statement) {
        (0, _) => {}
        (_, false) => return Err(format!("%{place} is a statement; give --per-statement")),
        (last, true) => {
            return Err(format!(
                "there is no statement %{place}; they run from %{block}:1 to %{block}:{last}"
            ));
        }
    }
    if module.blocks(func).any(|it| bare(&module.block_name(it).as_text()) == block) {
        return Ok(());
    }
    let first = blocks.clone().next().unwrap_or_default();
    let meant = suggestion(block, blocks);
    let advice = if meant.is_empty() { format!("; its first is called %{first}") } else { meant };
    Err(format!("@{function} has no block %{block}{advice}"))
}

/// The block of `block:N`.
fn block_of(place: &str) -> &str {
    place
        .rsplit_once(':')
        .filter(|(_, number)| number.parse::<usize>().is_ok())
        .map_or(place, |it| it.0)
}

/// Normalizes a name: drops spaces and the leading sigil, and spells a constant in a standard way.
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
