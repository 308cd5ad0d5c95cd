//! Which part of the program each event is about.

use super::State;
use crate::events::solver::{Item, Step};
use crate::events::{
    Event, backend, inline, lines, placement, predicates, ranges, rewrite, specialize, ssa,
};
use crate::ir::printer::{Detail, Printer};
use crate::ir::{Block, Func, Global, Inst, Module, Param, Symbol, Type, Value};
use crate::source::Span;

/// Something that has a line of its own in a listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spot {
    Global(Global),
    Func(Func),
    Param(Param),
    Block(Block),
    Inst(Inst),
}

impl Spot {
    pub fn of(value: Value) -> Option<Spot> {
        match value {
            Value::Inst(inst) => Some(Spot::Inst(inst)),
            Value::Param(param) => Some(Spot::Param(param)),
            Value::Func(func) => Some(Spot::Func(func)),
            Value::Global(global) => Some(Spot::Global(global)),
            Value::Literal(_) => None,
        }
    }

    pub fn value(self) -> Option<Value> {
        match self {
            Spot::Global(global) => Some(global.into()),
            Spot::Func(func) => Some(func.into()),
            Spot::Param(param) => Some(param.into()),
            Spot::Inst(inst) => Some(inst.into()),
            Spot::Block(_) => None,
        }
    }

    pub fn exists(self, module: &Module) -> bool {
        match self {
            Spot::Global(global) => module.globals().any(|other| other == global),
            Spot::Func(func) => module.is_defined(func),
            Spot::Param(param) => {
                module.definitions().any(|func| module.params(func).contains(&param))
            }
            Spot::Block(block) => module.contains_block(block),
            Spot::Inst(inst) => module.contains_inst(inst),
        }
    }

    pub fn function(self, module: &Module) -> Option<Func> {
        match self {
            Spot::Global(_) => None,
            Spot::Func(func) => Some(func),
            Spot::Param(param) => Some(module.place_of(param).0),
            Spot::Block(block) => Some(module.function_of(block)),
            Spot::Inst(inst) => Some(module.function_around(inst)),
        }
    }

    /// The names of the function and of the thing itself, which mean the same in another run.
    pub fn path(self, module: &Module) -> String {
        let printer = Printer::new(module, Detail::Brief);
        let own = match (self, self.value()) {
            (Spot::Block(block), _) => printer.label(block).to_string(),
            (Spot::Inst(inst), _) if module[inst].ty == Type::Void => {
                format!("{} {}", printer.label(module.block_of(inst)), printer.instruction(inst))
            }
            (_, value) => value.map_or(String::new(), |value| printer.value(value).to_string()),
        };
        self.function(module).map_or(own.clone(), |func| format!("{} {own}", printer.value(func)))
    }

    pub fn span(self, module: &Module) -> Span {
        match self {
            Spot::Global(global) => module[global].span,
            Spot::Func(func) => module[func].span,
            Spot::Param(param) => module[module.place_of(param).0].span,
            Spot::Block(block) => module
                .insts(block)
                .find(|&it| !module[it].is_phi())
                .map_or(Span::NONE, |inst| module[inst].span),
            Spot::Inst(inst) => module[inst].span,
        }
    }
}

impl State {
    /// `None` for an event about the whole module.
    pub(super) fn focus_of(&self, event: &Event) -> Option<Spot> {
        match event {
            Event::Began(_) | Event::Ended(_) => None,
            Event::Ssa(event) => Some(of_ssa(event)),
            Event::Predicates(event) => self.of_predicates(event),
            Event::Solver(event) => match (event.visit, &event.step) {
                (Some(visit), _) => Some(Spot::Inst(visit.inst)),
                (_, Step::Tracked(func) | Step::Entered(func, _) | Step::Retired(func)) => {
                    Some(Spot::Func(*func))
                }
                (
                    _,
                    Step::Walk(block)
                    | Step::Edge { to: block, .. }
                    | Step::Taken { item: Item::Edge { to: block, .. }, .. },
                ) => Some(Spot::Block(*block)),
                (_, Step::Taken { item: Item::Changed { value, .. }, .. }) => Spot::of(*value),
                (_, Step::Changed(change)) => Spot::of(change.cell.owner),
                (_, Step::Reset { call, .. }) => Some(Spot::Inst(*call)),
                _ => None,
            },
            Event::Specialize(event) => self.of_specialize(event),
            Event::Rewrite(event) => of_rewrite(event),
            Event::Ranges(event) => Some(match **event {
                ranges::Event::Candidate { call, .. } | ranges::Event::Refused { call, .. } => {
                    Spot::Inst(call)
                }
                ranges::Event::Decides { branch, .. } => Spot::Inst(branch),
                ranges::Event::Cloned { clone, .. } => Spot::Func(clone),
            }),
            Event::Inline(event) => Some(match event.step {
                inline::Step::CalleeRemoved(callee) => Spot::Func(callee),
                _ => Spot::Inst(event.call),
            }),
            Event::Memory(event) => Some(Spot::Inst(event.inst())),
            Event::Switches(event) => Some(Spot::Inst(event.inst)),
            Event::Placement(placement::Event::Cold { func, .. }) => Some(Spot::Func(*func)),
            Event::Placement(placement::Event::NotCold { call, .. }) => Some(Spot::Inst(*call)),
            Event::Placement(
                placement::Event::MovedLast(block)
                | placement::Event::Rotated { header: block, .. },
            ) => Some(Spot::Block(*block)),
            Event::Lines(lines::Event::Stop { inst, .. } | lines::Event::NoStop { inst }) => {
                Some(Spot::Inst(*inst))
            }
            Event::Backend(event) => self.of_backend(event),
        }
    }

    fn of_predicates(&self, event: &predicates::Event) -> Option<Spot> {
        use predicates::Event::*;
        Some(match *event {
            Function { func, .. } => Spot::Func(func),
            Subject { subject, .. } => return Spot::of(subject),
            Found { id, .. } | Popped { id, .. } | Pushed { id, .. } => {
                Spot::Inst(self.renaming.predicates[&id].0.source)
            }
            NoPredicate { source: inst, .. } | CopyMade { copy: inst, .. } => Spot::Inst(inst),
            UseRenamed { user, .. } | UseKept { user, .. } => Spot::Inst(user),
        })
    }

    fn of_specialize(&self, event: &specialize::Event) -> Option<Spot> {
        use specialize::Event::*;
        Some(match *event {
            Round(_) | Ranked { .. } | Stopped { .. } => return None,
            Latency(_) | Test(_) | Accepted { .. } | Rejected { .. } => {
                Spot::Func(self.specializing.func?)
            }
            OverBudget { id, .. } => Spot::Func(self.specializing.candidates[&id].func),
            PassedOver { func, .. } | Measured { func, .. } | Cloned { clone: func, .. } => {
                Spot::Func(func)
            }
            ParameterIgnored { param, .. } => Spot::Param(param),
            BlockDies { block, .. } => Spot::Block(block),
            Folds { inst, .. } | DoesNotFold { inst, .. } | PhiDeferred { phi: inst } => {
                Spot::Inst(inst)
            }
            BranchDecided { branch, .. } => Spot::Inst(branch),
            CallIgnored { call, .. } | Candidate { call, .. } | CandidateShared { call, .. } => {
                Spot::Inst(call)
            }
            Bonus { call, .. } | Redirected { call, .. } | StackValuePromoted { call, .. } => {
                Spot::Inst(call)
            }
        })
    }

    fn of_backend(&self, event: &backend::Event) -> Option<Spot> {
        use backend::Event::*;
        let backend = &self.backend;
        match *event {
            Function { func, .. } | Intervals { func, .. } | Written { func, .. } => {
                Some(Spot::Func(func))
            }
            Selected { inst, .. } => Some(Spot::Inst(inst)),
            PhiCopies { to, .. } => self.module.phis(to).next().map(Spot::Inst),
            Assigned { .. } | Evicted { .. } | Spilled { .. } | Moves { .. } => {
                let origin = backend.code()?.insts[backend.point / 2].origin;
                origin.map(Spot::Inst).or(backend.func.map(Spot::Func))
            }
            Assembly(_) => None,
        }
    }
}

fn of_ssa(event: &ssa::Event) -> Spot {
    use ssa::Event::*;
    match *event {
        Function { func, .. } | SlotsRemoved { func, .. } => Spot::Func(func),
        Frontier { block, .. }
        | PhiPruned { block, .. }
        | BlockEntered { block, .. }
        | BlockLeft { block, .. } => Spot::Block(block),
        PhiPlaced { phi, .. } | PhiFilled { phi, .. } => Spot::Inst(phi),
        StaysInMemory { slot: inst, .. }
        | StoreRemoved { store: inst, .. }
        | LoadReplaced { load: inst, .. } => Spot::Inst(inst),
    }
}

fn of_rewrite(event: &rewrite::Event) -> Option<Spot> {
    use rewrite::Event::*;
    Some(match *event {
        Constant { value, .. } | Annotated(value) => return Spot::of(value),
        Unsigned { new, .. }
        | ComparedBySubtracting { new, .. }
        | TestSimplified { new, .. }
        | EdgesRemoved { new, .. }
        | BranchFolded { new, .. } => Spot::Inst(new),
        FlagsAdded { inst, .. }
        | MaskRemoved { inst }
        | PhiFolded { phi: inst, .. }
        | Redundant { inst, .. }
        | UnusedInstruction(inst) => Spot::Inst(inst),
        DeadBlock(block)
        | UnreachableBlock(block)
        | BlocksMerged { lower: block, .. }
        | BlockBypassed { block, .. } => Spot::Block(block),
        BodyDropped(func) | OriginalRemoved(func) | UnusedSymbol(Symbol::Func(func)) => {
            Spot::Func(func)
        }
        CopiesRemoved { func, .. }
        | EmptyBlocksRemoved { func, .. }
        | ResultDropped { func, .. } => Spot::Func(func),
        ConstantGlobalRemoved(global) | UnusedSymbol(Symbol::Global(global)) => {
            Spot::Global(global)
        }
    })
}
