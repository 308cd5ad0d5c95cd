//! The control-flow graphs of a module, for Graphviz.

use std::fmt::Write;

use super::Printer;
use crate::ir::{Module, Op};

pub fn dot(module: &Module) -> String {
    let mut printer = Printer::renumbering(module);
    let mut text = String::from("digraph {\n  node [shape=box, fontname=\"monospace\"]\n");
    let escaped = |text: String| {
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\l")
    };
    for (number, func) in module.definitions().enumerate() {
        printer.enter(func);
        _ = writeln!(
            text,
            "  subgraph cluster{number} {{\n    label=\"{}\"",
            escaped(printer.value(func).to_string())
        );
        let node = |block| format!("\"{number} {}\"", escaped(printer.label(block).to_string()));
        for block in module.blocks(func) {
            let lines =
                module.insts(block).fold(format!("{}:\n", printer.label(block)), |lines, inst| {
                    format!("{lines}  {}\n", printer.instruction(inst))
                });
            _ = writeln!(text, "    {} [label=\"{}\"]", node(block), escaped(lines));
            let data = &module[module.terminator(block)];
            for (position, &target) in data.blocks.iter().enumerate() {
                let label = match (&data.op, position) {
                    (Op::Branch, _) => (position == 0).to_string(),
                    (Op::Switch(_), 0) => "default".into(),
                    (Op::Switch(cases), _) => cases[position - 1].to_string(),
                    _ => String::new(),
                };
                _ = writeln!(text, "    {} -> {} [label=\"{label}\"]", node(block), node(target));
            }
        }
        text += "  }\n";
    }
    text + "}\n"
}
