//! Finds what a person means by a function's name and a value's.

use std::rc::Rc;

use super::{Answer, Link, Root, about_block, about_cell, about_clones};
use crate::analysis::Cell;
use crate::events::{Event, ssa};
use crate::ir::{Func, Inst, Module, Op, Spot, Value};
use crate::settings::Pass;
use crate::source::{closest, printable};
use crate::trace::{Cursor, Recording};
use crate::words::list;

/// `name` is a source variable, or else an IR value or block; with a `%` it is never the first.
/// Without a name, the question is about the function's clones.
pub fn by_name(
    recording: &Rc<Recording>,
    function: &str,
    name: Option<&str>,
) -> Result<Vec<Answer>, String> {
    let function = function.trim_start_matches('@');
    let solved = recording
        .events_of(Pass::SCCP)
        .ok_or("there is nothing to explain without the pass sccp, and -O0 or --skip leaves its first run out")?
        .end
        - 1;
    let mut cursor = Cursor::new(recording);
    cursor.seek(recording.events_of(Pass::SPECIALIZE).map_or(solved, |events| events.end - 1));
    let module = &cursor.state().module;
    let lowered = recording.lowered();
    let was_defined = !lowered.functions_called(function, lowered.definitions()).is_empty();
    let func = match find_function(recording, module, function)? {
        Some(func) => func,
        None if was_defined => {
            return Err(printable(&format!(
                "{function} was inlined or removed before the pass sccp"
            )));
        }
        None => {
            return Err(printable(&format!(
                "there is no function named {function}{}",
                recording.suggest_function(function)
            )));
        }
    };
    let Some(name) = name else {
        return Ok(vec![about_clones(recording, &module[func].name.as_text(), None)]);
    };
    // A function that has given way to its clones is explained as it stood before them.
    if !cursor.state().solving.executable[module.entry(func)] && was_defined {
        cursor.seek(solved);
    }

    let variables = variables(&cursor, func);
    let mut answers = Vec::new();
    let mut seen = Vec::new();
    for (_, index, value) in variables.iter().filter(|it| it.0 == name) {
        if !seen.contains(value) {
            seen.push(*value);
            answers.extend(about_variable(&cursor, name, *index, *value));
        }
    }
    if !answers.is_empty() {
        return Ok(answers);
    }
    if let Some(answer) = about_unpromoted(&cursor, func, name) {
        return Ok(vec![answer]);
    }
    let spots = spots(&cursor, func);
    match spots
        .iter()
        .find(|it| it.0 == name.trim_start_matches('%'))
        .map(|it| (it.1, it.1.value()))
    {
        Some((Spot::Block(block), _)) => Ok(vec![about_block(&cursor, block)]),
        Some((_, Some(value))) => Ok(about_value(&cursor, value)),
        _ => Err(unknown(
            "variable, value or block",
            name,
            variables.iter().map(|it| &it.0).chain(spots.iter().map(|it| &it.0)),
        )),
    }
}

fn find_function(
    recording: &Recording,
    module: &Module,
    typed: &str,
) -> Result<Option<Func>, String> {
    let mut found = recording.functions_called(module, typed, module.definitions());
    if found.len() > 1 {
        let names = list(found.iter().map(|&func| format!("'{}'", module.plain_name(func))));
        return Err(printable(&format!(
            "several functions are called {typed}: {names}; name one of them"
        )));
    }
    Ok(found.pop())
}

fn unknown<'a>(noun: &str, name: &str, known: impl Iterator<Item = &'a String>) -> String {
    let hint = closest(name.trim_start_matches('%'), known.map(String::as_str))
        .map_or(String::new(), |it| format!("; did you mean {it}?"));
    printable(&format!("there is no {noun} named {name}{hint}"))
}

fn about_value(cursor: &Cursor, value: Value) -> Vec<Answer> {
    let module = &cursor.state().module;
    Cell::of(value)
        .split(module, module.type_of(value))
        .map(|cell| about_cell(cursor, cell))
        .collect()
}

/// One of the values that `mem2reg` found a variable to hold; `None` if it stayed in memory.
fn about_variable(now: &Cursor, name: &str, index: usize, value: Option<Value>) -> Vec<Answer> {
    if let Some(Value::Inst(inst)) = value
        && !now.state().module.contains_inst(inst)
    {
        let title = format!("`{name}`: {} has no state", now.narrator().name(inst));
        let text = "A pass removed it before the solver began.".into();
        return vec![Answer { title, links: vec![Link { text, ..Link::default() }], root: None }];
    }
    if let Some(value) = value.filter(|value| value.is_local()) {
        let titled =
            |answer: Answer| Answer { title: format!("`{name}`: {}", answer.title), ..answer };
        return about_value(now, value).into_iter().map(titled).collect();
    }
    let mut then = now.clone();
    let (title, text, root) = match value.map(|constant| now.narrator().name(constant)) {
        Some(constant) => (
            format!("`{name}` is set to {constant}"),
            "The constant is written in the program.".into(),
            Root::Constant,
        ),
        None => (format!("`{name}` has no state"), then.at(index).sentence(), Root::Memory),
    };
    vec![Answer { title, links: vec![Link::here(then.at(index), text)], root: Some(root) }]
}

/// A variable that `mem2reg` has not even looked at, since it has not run yet.
fn about_unpromoted(cursor: &Cursor, func: Func, name: &str) -> Option<Answer> {
    let module = &cursor.state().module;
    if cursor.recording().latest_start_of(Pass::MEM2REG, cursor.index()).is_some() {
        return None;
    }
    let is_its_slot = |&inst: &Inst| {
        matches!(module[inst].op, Op::Alloca { .. }) && source_name(cursor, inst) == name
    };
    let slot = module.insts_of(func).find(is_its_slot)?;
    let text = "It is still in memory, since mem2reg does not run before sccp with these settings.";
    let links = vec![Link::at(cursor, Some(Spot::Inst(slot)), text.into())];
    Some(Answer { title: format!("`{name}` has no state"), links, root: Some(Root::Memory) })
}

fn source_name(cursor: &Cursor, slot: Inst) -> String {
    // A variable that shadows another has a number after its name.
    cursor.narrator().variable(slot).split('.').next().unwrap_or_default().into()
}

/// Each variable's name, with each event up to the cursor that gave it a value.
fn variables(cursor: &Cursor, func: Func) -> Vec<(String, usize, Option<Value>)> {
    let (recording, module) = (cursor.recording(), &cursor.state().module);
    let found = (0..cursor.index()).filter_map(|index| {
        let (slot, value): (Inst, _) = match recording.events()[index] {
            Event::Ssa(ssa::Event::StoreRemoved { variable, value, .. }) => (variable, Some(value)),
            Event::Ssa(ssa::Event::PhiPlaced { variable, phi, .. }) => (variable, Some(phi.into())),
            Event::Ssa(ssa::Event::StaysInMemory { slot, .. }) => (slot, None),
            _ => return None,
        };
        (module.function_around(slot) == func).then(|| (source_name(cursor, slot), index, value))
    });
    found.collect()
}

fn spots(cursor: &Cursor, func: Func) -> Vec<(String, Spot)> {
    let module = &cursor.state().module;
    let params = module
        .params(func)
        .iter()
        .map(|&param| (module[param].name.readable().to_string(), Spot::Param(param)));
    let blocks =
        module.blocks(func).map(|block| (module.block_name(block).to_string(), Spot::Block(block)));
    let insts = module
        .insts_of(func)
        .map(|inst| (module[inst].name.readable().to_string(), Spot::Inst(inst)));
    params.chain(blocks).chain(insts).filter(|(name, _)| !name.is_empty()).collect()
}
