//! Reads the optimized IR and the machine code that one job has printed.

use phistep_ir::{
    Func, Hints, Inst, Module, Op, Source, Span, TargetOptions, demangled, printable, reader,
};

use super::{Baseline, Llvm, Printed, machine};
use crate::code::{self, Code, Kind, Operation};

const MACHINE_CODE_HEADING: &str = "# *** IR Dump After";

impl Llvm<'_> {
    /// An error says in what way the output is not as expected.
    pub(super) fn read(&self, printed: &Printed) -> Result<Baseline, String> {
        let (before, dump) =
            printed.messages.split_once(MACHINE_CODE_HEADING).unwrap_or((&printed.messages, ""));
        let text = if self.is_rust() { &printed.output } else { before };
        let start = text.find("; ModuleID").ok_or("it did not print its optimized IR")?;
        let text = Source::new("", &text[start..]);
        let module = reader::read_translated(
            &text,
            &TargetOptions::default(),
            Hints::Drop,
            Some(&|span| span),
        )
        .map_err(|mistake| format!("its optimized IR cannot be read: {}", mistake.message))?;

        let by_line = self.locations.in_module(text.text());
        // An instruction of several lines has its place on the last.
        let located =
            |inst: Inst| by_line.get(text.line_of(Span::at(module[inst].span.end()))? - 1);
        let places = |inst: Inst| located(inst).map_or(Vec::new(), |it| it.places.clone());
        let mut ir = code::operations(&module, module.definitions(), &places);
        place_empty_loops(&module, &mut ir);
        for inlined in ir.iter_mut().filter(|it| it.places.len() > 1) {
            inlined.written_in = inlined.inst.and_then(|it| located(it)?.function).map(printable);
        }

        let heading_of = |symbol: &str| self.headings.get(&demangled(symbol)).copied();
        let machine = machine::operations(dump, &self.locations, &heading_of);
        let returns = |it: &Operation| it.inst.is_some_and(|it| module[it].op == Op::Return);
        let is_placed =
            |it: &Operation| !it.places.is_empty() && !matches!(it.kind, Kind::Push { .. });
        if ir.iter().any(|it| returns(it) && is_placed(it)) && !machine.iter().any(is_placed) {
            return Err("it did not print its machine code with source lines".into());
        }
        let with_places = |func: Func| {
            (module[func].name.as_text(), module.insts_of(func).flat_map(places).collect())
        };
        let symbols = module.definitions().map(with_places).collect();
        Ok(Baseline { code: Code { ir, machine }, remarks: Vec::new(), symbols })
    }
}

/// A loop that is only a jump may have lost its place, and must not be taken for one that has gone. It is given the
/// place of the code before it.
fn place_empty_loops(module: &Module, ir: &mut [Operation]) {
    for index in 1..ir.len() {
        let (before, own) = (&ir[index - 1], &ir[index]);
        let is_jump = own.inst.is_some_and(|it| module[it].op == Op::Jump);
        if is_jump && own.depth > before.depth && own.places.iter().all(|&it| it == Span::NONE) {
            ir[index].places = before.places.clone();
        }
    }
}
