//! The sentences of the SCCP solver.

use super::{Narrator, Story, Tally, Turn, agree, capitalized, list};
use crate::analysis::{Cell, Lattice};
use crate::events::predicates::{Bound, Constraint};
use crate::events::solver::{
    Cause, Change, Entrance, Event, Item, Occasion, Opaque, Step, Stillness,
};
use crate::ir::{Block, Func, Inst, Op, Type, Value};
use crate::settings::{LatticeKind, Notation};
use crate::source::count;

pub static STORY: Story = Story {
    introduction: |turn, settings| match turn {
        Turn::AfterInlining => {
            "SCCP starts again, from nothing. Each inlined body has states of its own now, so callers \
             that disagreed no longer spoil each other."
        }
        _ if settings.pessimistic => {
            "This run looks for constants as a pessimist: it takes every edge for feasible, and gives \
             up on every value that goes round a loop. Compare what it finds with what SCCP's \
             optimism does."
        }
        _ if settings.notation == Notation::Textbook => {
            "SCCP looks for constants and for code that cannot run. It starts as an optimist: no \
             block runs, and every value is ⊤, at the top of the lattice (nothing has reached it yet). \
             Evidence moves a value down, to a constant, a range, or ⊥ at the bottom (it could be \
             anything)."
        }
        Turn::Usual | Turn::Chosen => {
            "SCCP looks for constants and for code that cannot run. It starts as an optimist: no \
             block runs, and every value is unknown (nothing has reached it yet). Evidence moves a \
             value to a constant, a range, or overdefined (it could be anything)."
        }
    },
    summary,
};

fn summary(narrator: &Narrator<'_>, _: Tally<'_>) -> String {
    let (solving, found) = (&narrator.state.solving, narrator.state.found());
    format!(
        "After {} the states are final, and true of every run: {} and {}, and {} that can never run. The code has not changed yet.",
        count(solving.visits, "visit"),
        count(found.constants, "constant"),
        count(found.ranges, "range"),
        count(found.dead_blocks.len(), "block"),
    )
}

impl Narrator<'_> {
    pub fn solver(&self, event: &Event) -> String {
        let visited = event.visit.map(|visit| visit.inst);
        let told = match event.step {
            Step::Tracked(func) => format!(
                "Every call of {} is in sight, so the solver can follow its arguments. Until it meets such a call, it assumes that the function never runs.",
                self.name(func),
            ),
            Step::Entered(func, entrance) => self.entrance(func, entrance),
            Step::Walk(block) => format!(
                "The next block to walk is {}, in {}. Its instructions will be visited from top to bottom.",
                self.block(block),
                self.name(self.module.function_of(block)),
            ),
            Step::Taken { item, visits } => self.taken(item, visits),
            Step::Edge { from, to, .. } if visited.is_none() => {
                format!(
                    "A pessimist takes the edge from {} to {} for feasible, without looking at any branch.",
                    self.block(from),
                    self.block(to)
                )
            }
            Step::Edge { from, to, new } => self.edge(from, to, new),
            Step::Changed(ref change) => self.change(visited, **change),
            Step::Unchanged(why) => visited.map_or(String::new(), |inst| self.stillness(inst, why)),
            Step::BitsKnown(ref bits) => visited.map_or(String::new(), |inst| {
                let pattern = bits.pattern(self.module[inst].ty.bits());
                format!(
                    "the bits of {} are {pattern} so far, where ? may be either.",
                    self.name(inst)
                )
            }),
            Step::Reset { call, ref cells } => format!(
                "{} still has the original's result, but the clone's is better. So {} back to unknown, to be solved again. Only here does a state move back.",
                self.mention(call),
                list(cells.iter().map(|&cell| self.cell(cell)))
                    + agree(cells.len(), " goes", " go"),
            ),
            Step::Retired(func) => format!(
                "Every call of {} now goes to a clone, so the original no longer runs. The rewrite will delete it.",
                self.name(func)
            ),
            Step::Settled => {
                "Both lists are empty: no visit could change anything now. This is a fixed point."
                    .into()
            }
        };
        let told = match event.visit.filter(|visit| visit.opening).map(|visit| visit.occasion) {
            Some(Occasion::Queued) => format!("From the worklist: {told}"),
            Some(Occasion::UserOf(value)) => format!("As a user of {}: {told}", self.name(value)),
            Some(Occasion::NewEdge) => format!("For the new edge: {told}"),
            _ => capitalized(&told),
        };
        let queued: Vec<Item> =
            event.queued.iter().copied().filter(|item| !matches!(item, Item::Block(_))).collect();
        match queued[..] {
            [] => told,
            [Item::Instruction(only)] => {
                format!("{told} That affects {}, which goes on the worklist.", self.mention(only))
            }
            [Item::Changed { value, .. }] => format!(
                "{told} {} goes on the worklist, for its users to hear of it.",
                self.name(value)
            ),
            [_] => format!("{told} The edge joins the queue."),
            ref several => format!(
                "{told} That affects {} instructions, which go on the worklist.",
                several.len()
            ),
        }
    }

    fn taken(&self, item: Item, visits: usize) -> String {
        match (item, visits) {
            (Item::Changed { value, .. }, 0) => format!(
                "{} comes off the worklist, but no user needs to hear of it now.",
                self.name(value)
            ),
            (Item::Changed { value, .. }, _) => format!(
                "{} comes off the worklist, and its users are visited: {} in all.",
                self.name(value),
                count(visits, "visit")
            ),
            (Item::Edge { from, to }, _) => format!(
                "the edge from {} to {} comes off the queue, with {} to visit again.",
                self.block(from),
                self.block(to),
                count(visits, "phi")
            ),
            (Item::Instruction(_) | Item::Block(_), _) => {
                "the next item comes off the worklist.".into()
            }
        }
    }

    fn entrance(&self, func: Func, entrance: Entrance) -> String {
        let name = self.name(func);
        let why = match entrance {
            Entrance::Public if name == "@main" => "the program starts at @main".into(),
            Entrance::Public => format!("other files can call {name}"),
            Entrance::AddressTaken => {
                format!("{name} is used as a value, so anything might call it")
            }
            Entrance::Alone => {
                format!("each function is solved by itself, so anything might call {name}")
            }
            Entrance::Called => format!("this is the first call of {name} that can run"),
            Entrance::Cloned => format!("{name} has callers now"),
        };
        format!(
            "{why}. Its entry block is marked executable (it may run), and joins the blocks to walk."
        )
    }

    fn edge(&self, from: Block, to: Block, new: bool) -> String {
        let (data, target) = (&self.module[self.module.terminator(from)], self.block(to));
        let why = match data
            .operands
            .first()
            .map(|&condition| (self.name(condition), self.state_of(condition)))
        {
            None => format!("the jump always goes to {target}"),
            Some((name, state)) if state.as_constant().is_some() && name == self.lattice(state) => {
                format!("on {name}, the only way is to {target}")
            }
            Some((name, state)) if state.as_constant().is_some() => {
                format!(
                    "{name} is {} so far, so only the edge to {target} can be taken",
                    self.lattice(state)
                )
            }
            Some((name, _)) if data.op == Op::Branch => {
                format!("{name} could be true or false, so the edge to {target} can be taken")
            }
            Some((name, state)) => {
                format!("{name} is {}, so the edge to {target} can be taken", self.lattice(state))
            }
        };
        match (new, self.module.phis(to).count()) {
            (true, _) => {
                format!("{why}. That block becomes executable, and joins the blocks to walk.")
            }
            (false, 0) => format!("{why}. That block is executable already."),
            (false, phis) => format!(
                "{why}. That block is executable already, but its {} one more edge to listen to.",
                agree(phis, "phi has", "phis have")
            ),
        }
    }

    pub(super) fn change(&self, visited: Option<Inst>, change: Change) -> String {
        let Change { cell, old, new, incoming, cause, limit, widened } = change;
        let subject = match cell.owner {
            Value::Param(param) => {
                format!("{} of {}", self.cell(cell), self.name(self.module.place_of(param).0))
            }
            _ => self.cell(cell),
        };
        let (before, after) = (self.state_for(cell.owner, old), self.state_for(cell.owner, new));
        let outcome = match (old, new) {
            _ if let (Some(range), Some(limit)) = (widened, limit) => {
                let is_phi = self.module.definition(cell.owner).is_some_and(|it| it.is_phi());
                // `--widen` counts growths alone, so its number is not this one.
                let counter = if is_phi && self.settings.widen.is_none() {
                    "its growth counter (of growths and open edges)"
                } else {
                    "its growth counter"
                };
                let state = if new == Lattice::Overdefined { "is at" } else { "has reached" };
                format!(
                    "{subject} would grow to {range}, but {counter} {state} the limit of {limit}. To be sure of ending, the solver widens it to {after}"
                )
            }
            (Lattice::Unknown, _)
                if new != Lattice::Overdefined
                    && matches!(
                        cause,
                        Cause::Incoming(..) | Cause::Given(_) | Cause::Initializer
                    ) =>
            {
                format!("{subject} is {after} for now")
            }
            (Lattice::Unknown, _) => format!("{subject} is {after}"),
            (Lattice::Range { .. }, Lattice::Range { .. }) => {
                format!("{subject} grows from {before} to {after}")
            }
            (_, Lattice::Overdefined)
                if self.settings.lattice == LatticeKind::Constants && incoming != new =>
            {
                format!(
                    "{subject} is no longer one constant, and goes from {before} to overdefined"
                )
            }
            _ => format!("{subject} goes from {before} to {after}"),
        };
        match self.cause(visited, cell, cause, incoming) {
            why if why.is_empty() => format!("{outcome}."),
            why => format!("{why}, so {outcome}."),
        }
    }

    /// A value with its state, unless that is plain to see.
    fn with_state(&self, value: Value) -> String {
        if value.is_local() {
            format!("{} ({})", self.name(value), self.known_of(value))
        } else {
            self.name(value)
        }
    }

    /// The first half of "..., so %x is 5."
    pub(super) fn cause(
        &self,
        visited: Option<Inst>,
        cell: Cell,
        cause: Cause,
        incoming: Lattice,
    ) -> String {
        let data = visited.map(|inst| &self.module[inst]);
        match cause {
            Cause::Computed => {
                match data.map(|data| (&data.op, self.operand_states(&data.operands))) {
                    Some((Op::Load(_), _)) => "this reads memory that never changes".into(),
                    Some((_, states)) if states.is_empty() => "every operand is a constant".into(),
                    Some((Op::Compare(_), states)) if incoming == Lattice::Overdefined => {
                        format!("{states}: the test could go either way")
                    }
                    Some((_, states)) => states,
                    None => String::new(),
                }
            }
            Cause::Bits => {
                let states = data.map_or(String::new(), |data| self.operand_states(&data.operands));
                format!("{states}, and known bits say more than ranges do")
            }
            Cause::Implied(tests) => {
                let quote = |&test: &Inst| format!("{}{}", self.quote(test), self.on_line(test));
                match list(tests.iter().flatten().map(quote)) {
                    tests if tests.is_empty() => "one side is computed from the other".into(),
                    tests => format!("every way here has gone by {tests}"),
                }
            }
            Cause::Incoming(value, from) => {
                let ignored = data.zip(visited).is_some_and(|(data, phi)| {
                    data.blocks.iter().any(|&other| {
                        !self.state.solving.feasible.contains(&(other, self.module.block_of(phi)))
                    })
                });
                let others = if ignored { ", and edges not yet taken do not count" } else { "" };
                format!(
                    "the edge from {} brings {}{others}",
                    self.block(from),
                    self.with_state(value)
                )
            }
            Cause::Copied(constraint) => {
                let operand = data.map_or(String::new(), |data| self.with_state(data.operands[0]));
                match constraint {
                    Some(Constraint { test, other: Bound::Value(value) }) => format!(
                        "this is {operand} where it is {} {}",
                        test.symbol(),
                        self.with_state(value)
                    ),
                    Some(constraint) => {
                        format!("this is {operand} where it is {}", self.constraint(constraint))
                    }
                    None => format!("this copies {operand} and has no fact to add"),
                }
            }
            Cause::Given(value) => match cell.owner {
                Value::Param(_) => format!("this call passes {}", self.with_state(value)),
                Value::Func(_) => format!("this returns {}", self.with_state(value)),
                _ => format!("this stores {}", self.with_state(value)),
            },
            Cause::Taken(source) => {
                format!("{} is {}", self.cell(source), self.state_for(source.owner, incoming))
            }
            Cause::Opaque(why) => self.opaque(visited, why),
            Cause::Initializer => {
                "every load and store of it is in sight, and it starts with its initial value"
                    .into()
            }
            Cause::Cloned { fixed: true } => format!(
                "the clone is made for this {}",
                if incoming.varies() { "range" } else { "constant" }
            ),
            Cause::Cloned { fixed: false } => {
                "a parameter that is not fixed keeps the original's state".into()
            }
            Cause::Unresolved => "no value ever reached it, and nothing may be left waiting".into(),
        }
    }

    fn opaque(&self, visited: Option<Inst>, why: Opaque) -> String {
        let callee = visited
            .and_then(|inst| self.module[inst].callee())
            .map_or(String::new(), |it| self.name(it));
        match why {
            Opaque::UnseenCallers => "callers that the solver cannot see may pass anything".into(),
            Opaque::UnseenBody if callee == "@rung.read" => {
                "the input is not known until the program runs".into()
            }
            Opaque::UnseenBody => format!("the solver cannot see what {callee} does"),
            Opaque::IndirectCall => {
                format!("the solver never follows a call through a pointer such as {callee}")
            }
            Opaque::Memory => "the solver does not follow what is in memory".into(),
            Opaque::StackAddress => "this is an address on the stack".into(),
            Opaque::WidePhi => "a phi with more than 64 entries is not worth the time".into(),
            Opaque::Pessimism => "a pessimist trusts nothing that comes round a loop".into(),
            Opaque::Unmodelled => "the solver has no rule for this".into(),
        }
    }

    fn stillness(&self, inst: Inst, why: Stillness) -> String {
        let (data, name) = (&self.module[inst], self.mention(inst));
        match (why, &data.op) {
            (Stillness::Waiting(cell), _) => {
                let state = self.lattice(self.state.solving.cells.field_state(
                    self.module,
                    cell.owner,
                    cell.field,
                ));
                let state = if let Value::Func(_) = cell.owner { "unknown" } else { &state };
                format!(
                    "{} is still {state}, so {name} waits. It is visited again if that changes.",
                    self.cell(cell)
                )
            }
            (Stillness::AlreadyOverdefined, _) => {
                format!("{name} is overdefined already, and can fall no further.")
            }
            (_, Op::Jump | Op::Branch | Op::Switch(_)) => {
                format!("{name} opens no edge that was not open before.")
            }
            (_, Op::Unreachable) => "control never gets past here, so no edge leads on.".into(),
            (_, Op::Store(_)) => format!("{name} changes no state that the solver keeps."),
            (_, Op::Return) if data.operands.is_empty() => {
                "the function returns, with no result to pass on.".into()
            }
            (_, Op::Return) => {
                format!("{name} adds nothing to what the function was known to return.")
            }
            (_, Op::Call(_)) if data.ty == Type::Void => {
                format!("{name} has no result, and tells the solver nothing new.")
            }
            (_, Op::Phi) => format!(
                "the open edges bring nothing new, so {name} stays {}.",
                self.known_of(inst.into())
            ),
            _ if data.ty.is_aggregate() => format!("nothing new comes of {name}."),
            _ => format!("{name} is worked out again, and stays {}.", self.known_of(inst.into())),
        }
    }
}
