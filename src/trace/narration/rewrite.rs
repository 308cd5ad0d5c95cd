//! The sentences of the rewrite and of the clean-ups.

use super::{Narrator, capitalized, list};
use crate::analysis::Cell;
use crate::events::rewrite::Event;
use crate::ir::{Flag, Flags, Inst, Op, Symbol, Value};
use crate::source::count;

impl Narrator<'_> {
    pub(super) fn rewrite(&self, event: &Event) -> String {
        let states = |inst: Inst| self.operand_states(&self.module[inst].operands);
        capitalized(&match *event {
            Event::Constant { value, constant, removed } => {
                let (name, constant) = (self.name(value), self.name(constant));
                let fate = match value {
                    _ if removed => ", and the instruction goes",
                    Value::Inst(_) => ". The call stays, for what else it does",
                    _ => "",
                };
                if self.state_of(value).is_pending() {
                    format!("no value ever reaches {name}, so its uses get {constant}{fate}.")
                } else {
                    format!("{name} is always {constant}, so its uses get the constant{fate}.")
                }
            }
            Event::Unsigned { old, new } => format!(
                "{}: nothing here is negative, so the cheaper, unsigned {} does the same.",
                states(old),
                self.quote(new)
            ),
            Event::FlagsAdded { inst, flags } => {
                let evidence = Some(states(inst))
                    .filter(|_| !matches!(self.module[inst].op, Op::ElementPointer(..)));
                let evidence = evidence.unwrap_or("no index is negative".into());
                format!(
                    "{evidence}, so {} {}. The code stays the same; the mark is for later passes.",
                    self.name(inst),
                    promise(flags)
                )
            }
            Event::MaskRemoved { inst } => format!(
                "{}, so the mask in {} clears no bit. Its uses get the operand itself.",
                states(inst),
                self.name(inst)
            ),
            Event::TestSimplified { old, new, range } => {
                format!(
                    "{} is {range}, so {} says the same as {} did, without the step before it.",
                    self.name(self.module[new].operands[0]),
                    self.quote(new),
                    self.name(old)
                )
            }
            Event::ComparedBySubtracting { old, .. } => {
                format!("{}: they differ by 1 at most, so subtracting compares them.", states(old))
            }
            Event::EdgesRemoved { old, new } => {
                let mut lost: Vec<_> = self.module[old]
                    .blocks
                    .iter()
                    .filter(|it| !self.module[new].blocks.contains(it))
                    .collect();
                lost.dedup();
                format!(
                    "the solver found no way to go from here to {}, so this becomes {}.",
                    list(lost.into_iter().map(|&it| self.block(it))),
                    self.quote(new)
                )
            }
            Event::DeadBlock(block) => format!(
                "the solver never reached {}, so no run of the program can. Its code is deleted.",
                self.block(block)
            ),
            Event::EmptyBlocksRemoved { func, count: blocks } => format!(
                "nothing leads there any more, so {} loses its {}.",
                self.name(func),
                count(blocks, "dead block")
            ),
            Event::BodyDropped(func) => {
                format!("no call of {} can run, so its body is deleted.", self.name(func))
            }
            Event::PhiFolded { phi, value } => format!(
                "the phi {} has only {1} left to choose, so its uses get {1}, and it goes.",
                self.name(phi),
                self.name(value)
            ),
            Event::CopiesRemoved { func, count: copies } => {
                format!(
                    "the predicates have done their work, so {} loses its {}, and the uses get the original names back.",
                    self.name(func),
                    count(copies, "copy")
                )
            }
            Event::Annotated(value) => format!(
                "{} is always {}. That is written on the function as an attribute, for later passes.",
                self.cell(Cell::of(value)),
                self.lattice(self.state.solving.cells.get(Cell::of(value))),
            ),
            Event::ResultDropped { func, .. } => {
                format!(
                    "every caller of {} has its result already, so it need not return one. `poison` stands for a value that nobody looks at.",
                    self.name(func)
                )
            }
            Event::ConstantGlobalRemoved(global) => format!(
                "{} only ever holds one value, which its loads have been given. It goes, with any stores to it.",
                self.name(global)
            ),
            Event::OriginalRemoved(func) => format!(
                "every call of {} went to a clone, so the original is deleted.",
                self.name(func)
            ),
            Event::BranchFolded { old, new } => format!(
                "{} can only go one way, so it becomes {}.",
                self.quote(old),
                self.quote(new)
            ),
            Event::UnreachableBlock(block) => {
                format!("no path leads to {}, so it is deleted.", self.block(block))
            }
            Event::BlocksMerged { upper, lower } => {
                format!(
                    "the block {} always jumps to {1}, and nothing else leads there, so the instructions of {1} move up into it.",
                    self.block(upper),
                    self.block(lower)
                )
            }
            Event::BlockBypassed { block, target } => format!(
                "the block {} only jumps to {}, so whatever led to it now goes straight there.",
                self.block(block),
                self.block(target)
            ),
            Event::Redundant { inst, value } if let Op::Load(_) = self.module[inst].op => format!(
                "that address held {} a moment ago, and nothing can have changed it. The uses of {} get that, and the load goes.",
                self.name(value),
                self.name(inst)
            ),
            Event::Redundant { inst, value } => format!(
                "{} does just what {} has done already, so its uses get that, and it goes.",
                self.name(inst),
                self.name(value)
            ),
            Event::UnusedInstruction(inst) => format!(
                "{} has no effect, and nothing that is needed uses it, so it goes.",
                self.name(inst)
            ),
            Event::UnusedSymbol(Symbol::Func(func)) if self.module.is_defined(func) => format!(
                "nothing that can run calls {} or takes its address, so it goes.",
                self.name(func)
            ),
            Event::UnusedSymbol(symbol) => {
                format!("nothing that can run uses {}, so it goes.", self.name(symbol))
            }
        })
    }
}

fn promise(flags: Flags) -> String {
    match (flags.contains(Flag::NoSignedWrap), flags.contains(Flag::NoUnsignedWrap)) {
        (true, true) => "cannot overflow, signed or unsigned (nsw, nuw)",
        (true, false) => "cannot overflow as a signed number (nsw)",
        (false, true) => "cannot overflow as an unsigned number (nuw)",
        (false, false) => "has an operand that is never negative (nneg)",
    }
    .into()
}
