//! Which part of the program each event is about.

use super::State;
use crate::events::solver::{Item, Step};
use crate::events::{Event, backend, dataflow, predicates, specialize, ssa};
use crate::ir::Spot;

impl State {
    /// `None` for an event about the whole module.
    pub(super) fn focus_of(&self, event: &Event) -> Option<Spot> {
        match event {
            Event::Began(_) | Event::Ended(_) => None,
            Event::Dataflow(event) => self.of_dataflow(event),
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
            Event::Backend(event) => self.of_backend(event),
            Event::Other(event) => Some(event.focus()),
        }
    }

    fn of_dataflow(&self, event: &dataflow::Event) -> Option<Spot> {
        use dataflow::Event::*;
        let flow = &self.flowing.as_ref()?.posed.flow;
        Some(match *event {
            Posed(_) | Settled => Spot::Func(flow.func),
            GenKill(node, _) | Frontier(node, _) => Spot::Block(flow.block(node)),
            Changed(ref visit) | Unchanged(ref visit) => Spot::Block(flow.block(visit.node)),
        })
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
            Graph { .. } => backend.func.map(Spot::Func),
            Function { func, .. } | Intervals { func, .. } | Written { func, .. } => {
                Some(Spot::Func(func))
            }
            Selected { inst, .. } => Some(Spot::Inst(inst)),
            PhiCopies { to, .. } => self.module.phis(to).next().map(Spot::Inst),
            Assigned { .. }
            | Evicted { .. }
            | Spilled { .. }
            | Moves { .. }
            | Split { .. }
            | PieceAssigned { .. }
            | PieceSpilled { .. }
            | Coalesced { .. }
            | NotCoalesced { .. }
            | Simplified { .. }
            | Risked { .. } => {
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
