//! The panes for a step of the IR: the values beside the code, the graph, the call stack and the memory.

use phistep_analysis::Cfg;
use phistep_interp::stepping::Site;
use phistep_ir::printer::commas;
use phistep_ir::source::cut;
use phistep_ir::{Block, Global, GlobalKind, Inst, Intrinsic, Op, Spot, Type, Value, count};
use phistep_steps::pane::{Edge, Mark, Pane, Role, Row, Shape, Span};
use rustc_hash::FxHashMap;

use super::values::{Reader, heap_name};
use super::waiting::live_across;
use crate::Execution;
use crate::numbers::{NOT_SET, is_accessed_directly};

/// The most calls, variables, global variables or objects on the heap that a pane lists.
const MAX_LISTED: usize = 40;
/// A value beside the code is cut to this many columns. The sentence has all of it.
const MAX_VALUE: usize = 20;
/// The facts are padded to one width, so that the values line up, but to no more than this.
const MAX_PADDING: usize = 11;

/// Writes each value beside its instruction, with the solver's fact, and marks the dead blocks.
pub fn add_values(execution: &Execution, pane: &mut Pane) {
    let (reader, computed) = (Reader::new(execution), execution.computed());
    let (module, site) = (reader.module, execution.site());
    let values = pane.rows.iter().filter_map(|row| row.spot?.value());
    let facts = values.filter_map(|value| reader.fact(value));
    let width = facts.map(|(_, text)| text.chars().count().min(MAX_PADDING)).max().unwrap_or(0);
    for row in &mut pane.rows {
        let Some(spot) = row.spot else { continue };
        if spot.block(module).is_some_and(|block| reader.is_dead(block)) {
            row.role = Role::Aside;
            if let Spot::Block(_) = spot {
                row.note = Span::new("dead", Role::Bad);
            }
            continue;
        }
        let (value, is_new) = match spot {
            Spot::Param(param) if site != Site::Exited => {
                (Some(reader.value(param)), matches!(site, Site::Entered(_)))
            }
            // Such a copy has a value, but nothing will use it, and its fact is not about this path.
            Spot::Inst(copy) if computed[copy] && is_unused_copy(&reader, copy) => {
                (Some("unused".into()), false)
            }
            Spot::Inst(inst) if computed[inst] && has_value_to_show(&reader, inst) => {
                let is_phi_here =
                    module[inst].is_phi() && site == Site::Phis(module.block_of(inst));
                let is_call_begun = execution.calls_at(execution.index());
                (Some(reader.value(inst)), is_phi_here || (row.is_current && !is_call_begun))
            }
            Spot::Inst(inst) if has_value_to_show(&reader, inst) => (None, false),
            _ => continue,
        };
        let mut note = cut(&value.unwrap_or_default(), MAX_VALUE);
        if let Some((_, fact)) = spot.value().and_then(|value| reader.fact(value)) {
            note += &format!(" │ {fact:width$}");
        }
        row.note = Span::new(note.trim_start(), if is_new { Role::Added } else { Role::Fact });
        row.mark = row.mark.or(is_new.then_some(Mark::Changed));
    }
    if execution.runnable.facts.is_some() {
        pane.footer = "value │ the solver's fact".into();
    }
}

/// In a loop, the condition may have been computed again since the copy ran.
fn is_unused_copy(reader: &Reader<'_>, copy: Inst) -> bool {
    reader.edge_not_taken(copy).is_some()
        || (reader.module.is_copy(copy) && reader.is_in_fact(copy.into()) == Some(false))
}

/// The address of a variable says nothing: its contents are in the pane Memory.
fn has_value_to_show(reader: &Reader<'_>, inst: Inst) -> bool {
    reader.module[inst].ty != Type::Void && !matches!(reader.module[inst].op, Op::Alloca { .. })
}

/// An edge that this call has not taken is drawn as one that is not reached.
pub fn graph(execution: &Execution) -> Pane {
    let (reader, func, path) = (Reader::new(execution), execution.function(), execution.path());
    let module = reader.module;
    let cfg = Cfg::new(module, func);
    let blocks = &cfg.reverse_postorder;
    let positions: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let is_running = execution.site() != Site::Exited;
    let (mut rows, mut edges) = (Vec::new(), Vec::new());
    for (from, &block) in blocks.iter().enumerate() {
        let row = Row::new(reader.label(block)).about(Spot::Block(block));
        rows.push(match path.entries.get(&block).filter(|_| is_running) {
            Some(&times) => {
                row.noted(count(times, "time"), Role::Fact).current(path.recent[0] == block)
            }
            // A small drawing has no room for notes, so this one is part of the name.
            None if reader.is_dead(block) => {
                Row { text: vec![Span::plain(reader.label(block) + ": dead")], ..row }
                    .with_role(Role::Aside)
            }
            None => row.with_role(Role::Aside),
        });
        let first = edges.len();
        for successor in module.successors(block) {
            let edge = Edge {
                from,
                to: positions[successor],
                is_reached: path.edges.contains(&(block, *successor)),
            };
            if !edges[first..].contains(&edge) {
                edges.push(edge);
            }
        }
    }
    let recent = Vec::from_iter(path.recent.iter().rev().map(|&block| reader.label(block)));
    let earlier = if path.has_earlier { "… → " } else { "" };
    let footer = if is_running {
        format!("this call: {earlier}{}", recent.join(" → "))
    } else {
        String::new()
    };
    Pane::new(reader.name(func), rows).with_shape(Shape::Graph { edges }).with_footer(footer)
}

pub fn panes(execution: &Execution) -> Vec<Pane> {
    let reader = Reader::new(execution);
    vec![call_stack(&reader), memory(&reader)]
}

/// The newest call comes first. Under each waiting call are the values that it will need again.
fn call_stack(reader: &Reader<'_>) -> Pane {
    let (execution, mut rows) = (reader.execution, Vec::new());
    let top = execution.depth().min(reader.process.depth());
    let mut needed: FxHashMap<Inst, Vec<Value>> = FxHashMap::default();
    for depth in (1..=top).rev().take(MAX_LISTED) {
        let Some((call, text)) = reader.process.call(depth).zip(call_text(reader, depth)) else {
            continue;
        };
        let mut row = Row::new(text);
        let waits_at = call.previous.filter(|_| depth < top);
        if let Some(line) =
            waits_at.and_then(|it| execution.runnable.source().line_of(reader.module[it].span))
        {
            row = row.noted(format!("at line {line}"), Role::Aside).on_line(Some(line));
        }
        let is_new = depth == top && matches!(execution.site(), Site::Entered(_));
        rows.push(row.marked(is_new.then_some(Mark::Added)));
        let Some(waits_at) = waits_at else { continue };
        for &value in
            &*needed.entry(waits_at).or_insert_with(|| live_across(reader.module, waits_at))
        {
            let text = format!("  {} = {}", reader.name(value), reader.value_at(depth, value));
            rows.push(Row::new(text).with_role(Role::Aside));
        }
    }
    if top > MAX_LISTED {
        rows.push(
            Row::new(format!("… and {}", count(top - MAX_LISTED, "older call")))
                .with_role(Role::Aside),
        );
    }
    Pane::new("Call stack", rows).with_marks().or_else("empty")
}

/// Such as `@power(2, 3)`.
fn call_text(reader: &Reader<'_>, depth: usize) -> Option<String> {
    let func = reader.process.call(depth)?.func;
    let arguments = reader.module.params(func).iter().map(|&it| reader.value_at(depth, it.into()));
    Some(format!("{}({})", reader.name(func), commas(arguments)))
}

/// The variables of the newest calls, the global variables, and the newest objects on the heap.
fn memory(reader: &Reader<'_>) -> Pane {
    let (module, process, written) = (reader.module, reader.process, written_address(reader));
    let mut rows = Vec::new();
    let object_row = |address: u64, size: u64, name: String, contents: String| {
        let row = Row::new(format!("{name} = {contents}"));
        if written.is_some_and(|it| (address..address + size).contains(&it)) {
            return row.marked(Some(Mark::Changed)).with_role(Role::Added);
        }
        row
    };
    let variables = process.variables();
    let newest = &variables[variables.len().saturating_sub(5 * MAX_LISTED)..];
    for of_call in newest.chunk_by(|one, next| one.depth == next.depth).rev() {
        if of_call[0].depth != reader.execution.depth() {
            let heading = call_text(reader, of_call[0].depth).map(|call| format!("in {call}:"));
            rows.extend(heading.map(|text| Row::new(text).with_role(Role::Heading)));
        }
        for variable in of_call {
            let Op::Alloca { ty, .. } = module[variable.alloca].op else { continue };
            let contents = if !variable.is_set && is_accessed_directly(module, variable.alloca) {
                NOT_SET.into()
            } else {
                reader.contents(ty, variable.address)
            };
            let size = process.object_at(variable.address).map_or(0, |object| object.bytes.len());
            rows.push(object_row(
                variable.address,
                size as u64,
                reader.name(variable.alloca),
                contents,
            ));
        }
    }
    let (has_callers, first_other) = (rows.iter().any(|row| row.role == Role::Heading), rows.len());
    let can_change = |&global: &Global| {
        let data = &module[global];
        data.kind == GlobalKind::Variable
            && !data.constant
            && data.initializer.is_some()
            && !data.is_directive()
    };
    for global in module.globals().filter(can_change).take(MAX_LISTED) {
        let (address, ty) = (reader.address_of(global), module[global].ty);
        rows.push(object_row(
            address,
            module.types().size(ty),
            reader.name(global),
            reader.contents(ty, address),
        ));
    }
    // The heap has no types, so its bytes are shown.
    for object in process.heap().take(MAX_LISTED).filter_map(|address| process.object_at(address)) {
        let bytes =
            Vec::from_iter(object.bytes.iter().take(MAX_LISTED).map(|byte| format!("{byte:02x}")));
        let more = if object.bytes.len() > MAX_LISTED { " …" } else { "" };
        let size = object.bytes.len();
        let row = object_row(
            object.address,
            size as u64,
            heap_name(object.address),
            bytes.join(" ") + more,
        );
        rows.push(row.noted(count(size, "byte"), Role::Aside));
    }
    if has_callers && rows.len() > first_other {
        rows.insert(first_other, Row::new("globals and the heap:").with_role(Role::Heading));
    }
    let anchor = rows.iter().position(|row| row.mark.is_some());
    Pane::new("Memory", rows).with_marks().anchored(anchor)
}

/// The address that the current step has stored to, or copied to.
fn written_address(reader: &Reader<'_>) -> Option<u64> {
    let Site::Executed(inst) = reader.execution.site() else { return None };
    let data = &reader.module[inst];
    let address = match reader.module.intrinsic_called(inst) {
        _ if reader.execution.ends_at(reader.execution.index()) => return None,
        Some(Intrinsic::MemoryCopy | Intrinsic::MemoryMove | Intrinsic::MemorySet) => {
            data.operands[0]
        }
        _ if matches!(data.op, Op::Store(_)) => data.operands[1],
        _ => return None,
    };
    reader.words(address).first().copied()
}
