//! The control-flow graphs of a module, for Graphviz.

use std::fmt::Write;

use super::{Detail, Printer};
use crate::{Block, Module, Op, Spot};

const UNREACHED: &str = ", style=dashed, color=gray50, fontcolor=gray50";

/// What a pass knows, to be drawn with the code.
pub trait Notes {
    /// The note to show beside a parameter, a block's label or an instruction.
    fn beside(&self, _: Spot) -> String {
        String::new()
    }

    fn is_reached(&self, _from: Block, _to: Block) -> bool {
        true
    }

    fn is_live(&self, _: Block) -> bool {
        true
    }
}

impl Notes for () {}

/// If the graphs show one step of a pass, `step` has the notes for that step, and values are named as in the
/// stepper.
pub fn dot(module: &Module, step: Option<&dyn Notes>) -> String {
    let (mut printer, notes) = match step {
        Some(notes) => (Printer::new(module, Detail::Typed), notes),
        None => (Printer::renumbering(module), &() as &dyn Notes),
    };
    let noted = |line: String, spot: Spot| match notes.beside(spot) {
        note if note.is_empty() => line + "\n",
        note => format!("{line}    ; {note}\n"),
    };
    let mut text = String::from("digraph {\n  node [shape=box, fontname=\"monospace\"]\n");
    let escaped = |text: String| {
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\l")
    };
    for (number, func) in module.definitions().enumerate() {
        if step.is_none() {
            printer.enter(func);
        }
        let name = escaped(printer.value(func).to_string());
        _ = writeln!(text, "  subgraph cluster{number} {{\n    label=\"{name}\"");
        let node = |block| format!("\"{number} {}\"", escaped(printer.label(block).to_string()));
        for block in module.blocks(func) {
            let mut lines = noted(format!("{}:", printer.label(block)), Spot::Block(block));
            for &param in module.params(func).iter().filter(|_| block == module.entry(func)) {
                if !notes.beside(Spot::Param(param)).is_empty() {
                    let parameter = format!("  {} (parameter)", printer.value(param));
                    lines += &noted(parameter, Spot::Param(param));
                }
            }
            for inst in module.insts(block) {
                lines += &noted(format!("  {}", printer.instruction(inst)), Spot::Inst(inst));
            }
            let look = if notes.is_live(block) { "" } else { UNREACHED };
            _ = writeln!(text, "    {} [label=\"{}\"{look}]", node(block), escaped(lines));
            let Some(data) = module.terminator_if_any(block).map(|last| &module[last]) else {
                continue;
            };
            for (position, &target) in data.blocks.iter().enumerate() {
                let label = match (&data.op, position) {
                    (Op::Branch, _) => (position == 0).to_string(),
                    (Op::Switch(_), 0) => "default".into(),
                    (Op::Switch(cases), _) => cases[position - 1].to_string(),
                    _ => String::new(),
                };
                let look = if notes.is_reached(block, target) { "" } else { UNREACHED };
                let (from, to) = (node(block), node(target));
                _ = writeln!(text, "    {from} -> {to} [label=\"{label}\"{look}]");
            }
        }
        text += "  }\n";
    }
    text + "}\n"
}
