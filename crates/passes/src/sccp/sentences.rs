//! The sentences of the SCCP solver.

use phistep_analysis::{Cell, Lattice};
use phistep_ir::{Block, Func, Inst, Op, Spot, Type, Value, count};
use phistep_steps::settings::{LatticeKind, Notation};
use phistep_steps::words::{Words, agree, capitalized, list};
use phistep_steps::{Item, Kind, Narrated, State, Story, Tally, Turn, Weight};

use super::{Cause, Change, Entrance, Event, Found, Occasion, Opaque, Solving, Step, Stillness};
use crate::predicates::{Bound, Constraint};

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

impl Kind for Event {
    /// The changes that only `--preset sharp` makes have kinds of their own.
    fn kind(&self) -> &'static str {
        let Step::Changed(change) = &self.step else { return (&self.step).into() };
        match change.cause {
            Cause::Bits => "sharpened-by-bits",
            Cause::Implied(_) => "implied",
            _ if change.widened.is_some() && change.new != Lattice::Overdefined => {
                "widened-to-bound"
            }
            _ => (&self.step).into(),
        }
    }
}

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        if let Some(visit) = self.visit {
            return Some(Spot::Inst(visit.inst));
        }
        match self.step {
            Step::Tracked(func) | Step::Entered(func, _) | Step::Retired(func) => {
                Some(Spot::Func(func))
            }
            Step::Walk(block)
            | Step::Edge { to: block, .. }
            | Step::Taken { item: Item::Edge { to: block, .. }, .. } => Some(Spot::Block(block)),
            Step::Taken { item: Item::Changed { value, .. }, .. } => Spot::of(value),
            Step::Changed(ref change) => Spot::of(change.cell.owner),
            Step::Reset { call, .. } => Some(Spot::Inst(call)),
            _ => None,
        }
    }

    fn weight(&self) -> Weight {
        use Step::*;
        match self.step {
            Tracked(_) | Walk(_) | Taken { .. } | Unchanged(_) | Settled => Weight::Detail,
            Entered(..) | Edge { .. } | Changed(_) | Reset { .. } | Retired(_) => Weight::Change,
            BitsKnown(_) => Weight::Change,
        }
    }

    fn replay(&self, state: &mut State) {
        super::state::replay(self, state);
    }

    fn opens_visit(&self) -> bool {
        self.visit.is_some_and(|visit| visit.opening)
    }

    fn is_settled(&self) -> bool {
        self.step == Step::Settled
    }

    fn tell(&self, words: &Words<'_>) -> String {
        words.in_notation(tell(words, self))
    }
}

fn tell(words: &Words<'_>, event: &Event) -> String {
    let visited = event.visit.map(|visit| visit.inst);
    let told = match event.step {
        Step::Tracked(func) => format!(
            "Every call of {} is in sight, so the solver can follow its arguments. Until it meets such a call, it assumes that the function never runs.",
            words.name(func),
        ),
        Step::Entered(func, entrance) => tell_entrance(words, func, entrance),
        Step::Walk(block) => format!(
            "The next block to walk is {}, in {}. Its instructions will be visited from top to bottom.",
            words.block(block),
            words.name(words.module.function_of(block)),
        ),
        Step::Taken { item, visits } => tell_taken(words, item, visits),
        Step::Edge { from, to, .. } if visited.is_none() => {
            format!(
                "A pessimist takes the edge from {} to {} for feasible, without looking at any branch.",
                words.block(from),
                words.block(to)
            )
        }
        Step::Edge { from, to, new } => tell_edge(words, from, to, new),
        Step::Changed(ref change) => tell_change(words, visited, **change),
        Step::Unchanged(why) => {
            visited.map_or(String::new(), |inst| tell_stillness(words, inst, why))
        }
        Step::BitsKnown(ref bits) => visited.map_or(String::new(), |inst| {
            let pattern = bits.pattern(words.module[inst].ty.bits());
            format!("the bits of {} are {pattern} so far, where ? may be either.", words.name(inst))
        }),
        Step::Reset { call, ref cells } => format!(
            "{} still has the original's result, but the clone's is better. So {} back to unknown, to be solved again. Only here does a state move back.",
            words.mention(call),
            list(cells.iter().map(|&cell| words.cell(cell))) + agree(cells.len(), " goes", " go"),
        ),
        Step::Retired(func) => format!(
            "Every call of {} now goes to a clone, so the original no longer runs. The rewrite will delete it.",
            words.name(func)
        ),
        Step::Settled => {
            "Both lists are empty: no visit could change anything now. This is a fixed point."
                .into()
        }
    };
    let told = match event.visit.filter(|visit| visit.opening).map(|visit| visit.occasion) {
        Some(Occasion::Queued) => format!("From the worklist: {told}"),
        Some(Occasion::UserOf(value)) => format!("As a user of {}: {told}", words.name(value)),
        Some(Occasion::NewEdge) => format!("For the new edge: {told}"),
        _ => capitalized(&told),
    };
    let queued: Vec<Item> =
        event.queued.iter().copied().filter(|item| !matches!(item, Item::Block(_))).collect();
    match queued[..] {
        [] => told,
        [Item::Instruction(only)] => {
            format!("{told} That affects {}, which goes on the worklist.", words.mention(only))
        }
        [Item::Changed { value, .. }] => format!(
            "{told} {} goes on the worklist, for its users to hear of it.",
            words.name(value)
        ),
        [_] => format!("{told} The edge joins the queue."),
        ref several => {
            format!("{told} That affects {} instructions, which go on the worklist.", several.len())
        }
    }
}

fn summary(words: &Words<'_>, _: Tally<'_>) -> String {
    let (solving, found) = (words.state.get::<Solving>(), Found::in_state(words.state));
    format!(
        "After {} the states are final, and true of every run: {} and {}, and {} that can never run. The code has not changed yet.",
        count(solving.visits, "visit"),
        count(found.constants, "constant"),
        count(found.ranges, "range"),
        count(found.dead_blocks.len(), "block"),
    )
}

fn tell_taken(words: &Words<'_>, item: Item, visits: usize) -> String {
    match (item, visits) {
        (Item::Changed { value, .. }, 0) => format!(
            "{} comes off the worklist, but no user needs to hear of it now.",
            words.name(value)
        ),
        (Item::Changed { value, .. }, _) => format!(
            "{} comes off the worklist, and its users are visited: {} in all.",
            words.name(value),
            count(visits, "visit")
        ),
        (Item::Edge { from, to }, _) => format!(
            "the edge from {} to {} comes off the queue, with {} to visit again.",
            words.block(from),
            words.block(to),
            count(visits, "phi")
        ),
        (Item::Instruction(_) | Item::Block(_), _) => {
            "the next item comes off the worklist.".into()
        }
    }
}

fn tell_entrance(words: &Words<'_>, func: Func, entrance: Entrance) -> String {
    let name = words.name(func);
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

fn tell_edge(words: &Words<'_>, from: Block, to: Block, new: bool) -> String {
    let (data, target) = (&words.module[words.module.terminator(from)], words.block(to));
    let condition = data.operands.first();
    let why = match condition.map(|&it| (words.name(it), words.state_of(it))) {
        None => format!("the jump always goes to {target}"),
        Some((name, state)) if state.as_constant().is_some() && name == words.lattice(state) => {
            format!("on {name}, the only way is to {target}")
        }
        Some((name, state)) if state.as_constant().is_some() => {
            format!(
                "{name} is {} so far, so only the edge to {target} can be taken",
                words.lattice(state)
            )
        }
        Some((name, _)) if data.op == Op::Branch => {
            format!("{name} could be true or false, so the edge to {target} can be taken")
        }
        Some((name, state)) => {
            format!("{name} is {}, so the edge to {target} can be taken", words.lattice(state))
        }
    };
    match (new, words.module.phis(to).count()) {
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

pub(super) fn tell_change(words: &Words<'_>, visited: Option<Inst>, change: Change) -> String {
    let Change { cell, old, new, incoming, cause, limit, widened } = change;
    let subject = match cell.owner {
        Value::Param(param) => {
            format!("{} of {}", words.cell(cell), words.name(words.module.place_of(param).0))
        }
        _ => words.cell(cell),
    };
    let (before, after) = (words.state_for(cell.owner, old), words.state_for(cell.owner, new));
    let outcome = match (old, new) {
        _ if let (Some(range), Some(limit)) = (widened, limit) => {
            let is_phi = words.module.definition(cell.owner).is_some_and(|it| it.is_phi());
            // `--widen` counts growths alone, so its number is not this one.
            let counter = if is_phi && words.settings.widen.is_none() {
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
                && matches!(cause, Cause::Incoming(..) | Cause::Given(_) | Cause::Initializer) =>
        {
            format!("{subject} is {after} for now")
        }
        (Lattice::Unknown, _) => format!("{subject} is {after}"),
        (Lattice::Range { .. }, Lattice::Range { .. }) => {
            format!("{subject} grows from {before} to {after}")
        }
        (_, Lattice::Overdefined)
            if words.settings.lattice == LatticeKind::Constants && incoming != new =>
        {
            format!("{subject} is no longer one constant, and goes from {before} to overdefined")
        }
        _ => format!("{subject} goes from {before} to {after}"),
    };
    match tell_cause(words, visited, cell, cause, incoming) {
        why if why.is_empty() => format!("{outcome}."),
        why => format!("{why}, so {outcome}."),
    }
}

/// A value with its state, unless that is plain to see.
fn with_state(words: &Words<'_>, value: Value) -> String {
    if value.is_local() {
        format!("{} ({})", words.name(value), words.known_of(value))
    } else {
        words.name(value)
    }
}

/// The first half of "..., so %x is 5."
pub(super) fn tell_cause(
    words: &Words<'_>,
    visited: Option<Inst>,
    cell: Cell,
    cause: Cause,
    incoming: Lattice,
) -> String {
    let data = visited.map(|inst| &words.module[inst]);
    match cause {
        Cause::Computed => {
            match data.map(|data| (&data.op, words.operand_states(&data.operands))) {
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
            let states = data.map_or(String::new(), |data| words.operand_states(&data.operands));
            format!("{states}, and known bits say more than ranges do")
        }
        Cause::Implied(tests) => {
            let quote = |&test: &Inst| format!("{}{}", words.quote(test), words.on_line(test));
            match list(tests.iter().flatten().map(quote)) {
                tests if tests.is_empty() => "one side is computed from the other".into(),
                tests => format!("every way here has gone by {tests}"),
            }
        }
        Cause::Incoming(value, from) => {
            let ignored = data.zip(visited).is_some_and(|(data, phi)| {
                data.blocks.iter().any(|&other| {
                    let edge = (other, words.module.block_of(phi));
                    !words.state.get::<Solving>().feasible.contains(&edge)
                })
            });
            let others = if ignored { ", and edges not yet taken do not count" } else { "" };
            let brought = with_state(words, value);
            format!("the edge from {} brings {brought}{others}", words.block(from))
        }
        Cause::Copied(constraint) => {
            let operand = data.map_or(String::new(), |data| with_state(words, data.operands[0]));
            match constraint {
                Some(Constraint { test, other: Bound::Value(value) }) => format!(
                    "this is {operand} where it is {} {}",
                    test.symbol(),
                    with_state(words, value)
                ),
                Some(constraint) => {
                    format!("this is {operand} where it is {}", constraint.show(&words.printer))
                }
                None => format!("this copies {operand} and has no fact to add"),
            }
        }
        Cause::Given(value) => match cell.owner {
            Value::Param(_) => format!("this call passes {}", with_state(words, value)),
            Value::Func(_) => format!("this returns {}", with_state(words, value)),
            _ => format!("this stores {}", with_state(words, value)),
        },
        Cause::Taken(source) => {
            format!("{} is {}", words.cell(source), words.state_for(source.owner, incoming))
        }
        Cause::Opaque(why) => tell_opaque(words, visited, why),
        Cause::Initializer => {
            "every load and store of it is in sight, and it starts with its initial value".into()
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

fn tell_opaque(words: &Words<'_>, visited: Option<Inst>, why: Opaque) -> String {
    let callee = visited
        .and_then(|inst| words.module[inst].callee())
        .map_or(String::new(), |it| words.name(it));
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

fn tell_stillness(words: &Words<'_>, inst: Inst, why: Stillness) -> String {
    let (data, name) = (&words.module[inst], words.mention(inst));
    match (why, &data.op) {
        (Stillness::Waiting(cell), _) => {
            let state = words.state.cells().field_state(words.module, cell.owner, cell.field);
            let state = words.lattice(state);
            let state = if let Value::Func(_) = cell.owner { "unknown" } else { &state };
            format!(
                "{} is still {state}, so {name} waits. It is visited again if that changes.",
                words.cell(cell)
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
            words.known_of(inst.into())
        ),
        _ if data.ty.is_aggregate() => format!("nothing new comes of {name}."),
        _ => format!("{name} is worked out again, and stays {}.", words.known_of(inst.into())),
    }
}
