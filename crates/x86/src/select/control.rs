//! Selects branches and switches, and translates out of SSA form.
//!
//! The machine has no phis. A block's phis become one parallel copy on each incoming edge. If the predecessor has
//! several successors, the edge is split by a small block that holds the copy, since the copy must not run on the
//! other edges.

use indexmap::{IndexMap, IndexSet};
use phistep_ir::{BinaryOp, Block, Comparison, Inst, Op};
use rustc_hash::FxBuildHasher;

use super::{Outcome, Selection, Selector, wide};
use crate::machine::{Label, LabelInfo, Operand, Operation, Size, Temp, TempInfo, Test};
use crate::select::Event;

/// A switch with fewer cases than this compares them one by one.
const MIN_TABLE_CASES: usize = 4;
/// A table may have this many entries for each case.
const MAX_TABLE_SPARSENESS: u64 = 4;

impl Selector<'_> {
    pub(super) fn terminator(&mut self, inst: Inst) -> Outcome<()> {
        let (module, data, from) = (self.module, &self.module[inst], self.module.block_of(inst));
        let has_phis = |block| module.phis(block).next().is_some();
        if data.op == Op::Jump {
            if has_phis(data.blocks[0]) {
                self.copy_for_phis(from, data.blocks[0]);
                self.report(|added| Event::PhiCopies {
                    from,
                    to: data.blocks[0],
                    own_block: false,
                    added,
                });
            }
            let target = self.label_of(data.blocks[0]);
            self.emit(Operation::Jump(target), [], []);
            self.report(|added| Event::Selected { inst, how: Selection::Plain, added });
            return Ok(());
        }

        let mut edges: IndexMap<Block, Label, FxBuildHasher> = IndexMap::default();
        for &to in &data.blocks {
            edges.entry(to).or_insert_with(|| {
                if has_phis(to) { self.label_between(from, to) } else { self.label_of(to) }
            });
        }
        let mut how = Selection::Plain;
        if data.op == Op::Branch {
            let (test, operands) = self.condition(inst);
            let branch = Operation::Branch(test, edges[&data.blocks[0]], edges[&data.blocks[1]]);
            self.emit(branch, [], operands);
        } else if module.type_of(data.operands[0]).bits() > 64 {
            self.wide_switch(inst, &edges);
        } else {
            let mut cases: Vec<(i64, Label)> =
                data.cases().map(|(value, to)| (value.signed() as i64, edges[&to])).collect();
            cases.sort_unstable();
            let mut subject = self.operand(data.operands[0]);
            // If no case is negative, a negative value can be treated as a large unsigned one, and needs no
            // extension.
            if cases.first().is_some_and(|&(least, _)| least < 0) {
                subject = self.extend(subject, true, module.type_of(data.operands[0]).bits());
            }
            how = if is_dense(&cases) { Selection::JumpTable } else { how };
            self.switch(from, subject, &cases, edges[&data.blocks[0]]);
        }
        self.report(|added| Event::Selected { inst, how, added });

        for (to, label) in edges.into_iter().filter(|&(to, _)| has_phis(to)) {
            self.emit(Operation::Label(label), [], []);
            self.go_to(from, to);
            self.report(|added| Event::PhiCopies { from, to, own_block: true, added });
        }
        Ok(())
    }

    /// Emits the phi copies and the jump for a block that has only one successor.
    pub(super) fn go_to(&mut self, from: Block, to: Block) {
        if self.module.phis(to).next().is_some() {
            self.copy_for_phis(from, to);
        }
        let target = self.label_of(to);
        self.emit(Operation::Jump(target), [], []);
    }

    /// The edges of a computed `goto` cannot be split. So the values for every target's phis are first copied to
    /// separate temporaries. A target's address is that of an *entrance* block, which copies them from there into
    /// the target's phis.
    pub(super) fn indirect_jump(&mut self, inst: Inst) {
        let (module, from) = (self.module, self.module.block_of(inst));
        let targets: IndexSet<Block, FxBuildHasher> = module[inst].blocks.iter().copied().collect();
        let mut new_entrances = Vec::new();
        let mut labels = Vec::new();
        for to in targets {
            let (phis, values) = self.phi_copies(from, to);
            let mut addressed = self.code.addressed.iter();
            let known = addressed.find(|&&(block, _)| block == to).map(|&(_, label)| label);
            let label = known.unwrap_or_else(|| {
                let label =
                    if phis.is_empty() { self.label_of(to) } else { self.label_between(from, to) };
                self.code.addressed.push((to, label));
                label
            });
            labels.push(label);
            if phis.is_empty() {
                continue;
            }
            if known.is_none() {
                let carriers = phis
                    .iter()
                    .map(|&temp| {
                        self.code.temps.push(TempInfo { value: None, ..self.code.temps[temp] })
                    })
                    .collect();
                self.entrances.insert(to, carriers);
                new_entrances.push((to, label, phis));
            }
            self.emit(Operation::Copy, self.entrances[&to].clone(), values);
        }
        let address = self.operand(module[inst].operands[0]);
        self.emit(Operation::JumpTo(labels.into()), [], [address]);
        for (to, label, phis) in new_entrances {
            self.emit(Operation::Label(label), [], []);
            let entering = self.entrances[&to].clone().into_iter().map(Operand::Temp);
            self.emit(Operation::Copy, phis, entering);
            let target = self.label_of(to);
            self.emit(Operation::Jump(target), [], []);
        }
    }

    /// Tries the cases one by one.
    fn wide_switch(&mut self, inst: Inst, edges: &IndexMap<Block, Label, FxBuildHasher>) {
        let data = &self.module[inst];
        let subject = self.parts(data.operands[0]);
        for (case, to) in data.cases() {
            let words = wide::words(case);
            let hit = self.compare_wide(Comparison::Eq, case.width().into(), &subject, &words);
            self.leave_if(self.module.block_of(inst), Comparison::Ne, hit, 0, edges[&to]);
        }
        self.emit(Operation::Jump(edges[&data.blocks[0]]), [], []);
    }

    /// A label for code that runs on the edge from one block to another.
    pub(super) fn label_between(&mut self, from: Block, to: Block) -> Label {
        let label = self.code.labels.push(LabelInfo { block: to, starts_block: false });
        let (mut shared, other) = (self.nest_of(from), self.nest_of(to));
        shared.retain(|header| other.contains(header));
        self.code.nests[label] = shared;
        label
    }

    fn copy_for_phis(&mut self, from: Block, to: Block) {
        let (results, inputs) = self.phi_copies(from, to);
        self.emit(Operation::Copy, results, inputs);
    }

    /// The temporaries of a block's phis, and their incoming values on one edge.
    fn phi_copies(&mut self, from: Block, to: Block) -> (Vec<Temp>, Vec<Operand>) {
        let module = self.module;
        let (mut results, mut inputs) = (Vec::new(), Vec::new());
        for phi in module.phis(to) {
            let value = self.phi_entries[&(phi, from)];
            results.extend(self.temps_of(phi.into()));
            inputs.extend(self.parts(value));
        }
        (results, inputs)
    }

    /// Uses a jump table where the sorted cases are dense, and a binary search elsewhere.
    fn switch(&mut self, block: Block, subject: Operand, cases: &[(i64, Label)], default: Label) {
        match *cases {
            [] => self.emit(Operation::Jump(default), [], []),
            [(low, _), .., (high, _)] if is_dense(cases) => {
                let mut table = vec![default; high.abs_diff(low) as usize + 1];
                cases
                    .iter()
                    .for_each(|&(value, label)| table[value.abs_diff(low) as usize] = label);
                let index = if low == 0 {
                    subject
                } else {
                    self.wide(BinaryOp::Sub, subject, Operand::Immediate(low))
                };
                self.leave_if(block, Comparison::Uge, index, table.len() as i64, default);
                self.emit(Operation::JumpTable(table.into()), [], [index]);
            }
            [(value, label)] => {
                let branch =
                    Operation::Branch(Test::Compare(Comparison::Eq, Size::Bits64), label, default);
                self.emit(branch, [], [subject, Operand::Immediate(value)]);
            }
            [(value, label), ref rest @ ..] if cases.len() < MIN_TABLE_CASES => {
                self.leave_if(block, Comparison::Eq, subject, value, label);
                self.switch(block, subject, rest, default);
            }
            _ => {
                let (lower, upper) = cases.split_at(cases.len() / 2);
                let upper_half = self.label_between(block, block);
                self.leave_if(block, Comparison::Sge, subject, upper[0].0, upper_half);
                self.switch(block, subject, lower, default);
                self.emit(Operation::Label(upper_half), [], []);
                self.switch(block, subject, upper, default);
            }
        }
    }

    /// Jumps to `target` if the test holds, and otherwise continues.
    fn leave_if(
        &mut self,
        block: Block,
        test: Comparison,
        left: Operand,
        right: i64,
        target: Label,
    ) {
        let otherwise = self.label_between(block, block);
        let branch = Operation::Branch(Test::Compare(test, Size::Bits64), target, otherwise);
        self.emit(branch, [], [left, Operand::Immediate(right)]);
        self.emit(Operation::Label(otherwise), [], []);
    }
}

fn is_dense(cases: &[(i64, Label)]) -> bool {
    cases.len() >= MIN_TABLE_CASES
        && cases[cases.len() - 1].0.abs_diff(cases[0].0) < cases.len() as u64 * MAX_TABLE_SPARSENESS
}
