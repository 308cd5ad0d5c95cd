//! The sentences of `mem2reg`.

use phistep_analysis::slots;
use phistep_ir::{FunctionFlag, Inst, Spot, count};
use phistep_steps::settings::SsaForm;
use phistep_steps::words::{Words, agree, list};
use phistep_steps::{Narrated, State, Story, Turn, Weight};

use super::{Event, Promotion};

pub static STORY: Story = Story {
    introduction: |turn, _| match turn {
        Turn::Usual => {
            "This is the program as the compiler first has it: each variable is a slot in memory \
             (alloca) that is loaded and stored. mem2reg turns that into SSA form, where each name \
             gets a value exactly once."
        }
        Turn::AfterInlining => {
            "A variable whose address was passed to a function may now be used only by loads and \
             stores, so mem2reg runs again."
        }
        Turn::Chosen => {
            "mem2reg turns each variable that is only loaded and stored into SSA form, where each \
             name gets a value exactly once."
        }
    },
    summary: |_, tally| {
        let loads = tally.of("load", |event| matches!(event, Event::LoadReplaced { .. }));
        let stores = tally.of("store", |event| matches!(event, Event::StoreRemoved { .. }));
        let phis = tally.of("phi", |event| matches!(event, Event::PhiPlaced { .. }));
        format!("The program is in SSA form: {loads} and {stores} are gone, and it has {phis}.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        use Event::*;
        Some(match *self {
            Function { func, .. } | SlotsRemoved { func, .. } => Spot::Func(func),
            Frontier { block, .. }
            | PhiPruned { block, .. }
            | BlockEntered { block, .. }
            | BlockLeft { block, .. } => Spot::Block(block),
            PhiPlaced { phi, .. } | PhiFilled { phi, .. } => Spot::Inst(phi),
            StaysInMemory { slot: inst, .. }
            | StoreRemoved { store: inst, .. }
            | LoadReplaced { load: inst, .. } => Spot::Inst(inst),
        })
    }

    fn replay(&self, state: &mut State) {
        state.data.get_mut::<Promotion>().apply(self);
    }

    fn weight(&self) -> Weight {
        Weight::Detail
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Function { func, ref variables, .. } if variables.is_empty() => {
                format!(
                    "{} has no variable that can leave memory, so it stays as it is.",
                    words.name(func)
                )
            }
            Event::Function { func, ref variables, ref tree } => format!(
                "{} has {} to take out of memory: {}. {}",
                words.name(func),
                count(variables.len(), "variable"),
                variable_names(words, variables),
                agree(
                    tree.len(),
                    "It is one block, so no paths meet.",
                    "In the tree, a block dominates those below it: every path to them goes through it."
                ),
            ),
            Event::StaysInMemory { slot, user }
                if words.module.call_has(user, FunctionFlag::ReturnsTwice) =>
            {
                format!(
                    "{} stays in memory: {} is in a loop and may return a second time, after a later iteration has computed other values.",
                    variable_names(words, &[slot]),
                    words.quote(user),
                )
            }
            Event::StaysInMemory { slot, user } => format!(
                "{} stays in memory: {} uses its address, so it could be read or changed out of sight.",
                variable_names(words, &[slot]),
                words.quote(user),
            ),
            Event::Frontier { block, ref frontier } if frontier[..] == [block] => format!(
                "The dominance frontier of {0} is {0} itself: a path through it comes round to it again. A variable set in {0} may need a phi there.",
                words.block(block),
            ),
            Event::Frontier { block, ref frontier } => format!(
                "The dominance frontier of {0} is {1}: there, a path through {0} first meets another path. A variable set in {0} may need a phi there.",
                words.block(block),
                list(frontier.iter().map(|&it| words.block(it))),
            ),
            Event::PhiPlaced { variable, phi, because } => format!(
                "{} gets a value in {}, whose frontier holds {}. So that gets a phi, {}, to pick the value by the edge that was taken. Its entries are filled in later.",
                variable_names(words, &[variable]),
                words.block(because),
                words.block(words.module.block_of(phi)),
                words.name(phi),
            ),
            Event::PhiPruned { variable, block, because }
                if words.settings.ssa == SsaForm::SemiPruned =>
            {
                format!(
                    "{} gets a value in {}, whose frontier holds {}. But no block reads it before setting it, so it needs no phi anywhere (semi-pruned).",
                    variable_names(words, &[variable]),
                    words.block(because),
                    words.block(block),
                )
            }
            Event::PhiPruned { variable, block, because } => format!(
                "{} gets a value in {}, whose frontier holds {}. But from there on nothing reads it before it is set again, so the phi is left out (pruned).",
                variable_names(words, &[variable]),
                words.block(because),
                words.block(block),
            ),
            Event::BlockEntered { block, ref phis } => {
                let root = words.state.get::<Promotion>().tree.first();
                let entered = if root.is_some_and(|root| root.block == block) {
                    format!(
                        "The renaming starts at {}, and will walk down the tree. Each variable has a stack, with its current value on top.",
                        words.block(block)
                    )
                } else {
                    format!("The walk goes on to {}.", words.block(block))
                };
                let pushed = list(phis.iter().map(|&(variable, phi)| {
                    format!("{} for {}", words.name(phi), variable_names(words, &[variable]))
                }));
                if phis.is_empty() {
                    entered
                } else {
                    format!("{entered} A phi is a new value, so it is pushed: {pushed}.")
                }
            }
            Event::StoreRemoved { variable, value, .. } => {
                format!(
                    "The store sets {} to {1}. Pushing {1} on its stack remembers that, so the store can go.",
                    variable_names(words, &[variable]),
                    words.name(value)
                )
            }
            Event::LoadReplaced { variable, load, value } => format!(
                "The top of the stack of {} is {1}, so that is what {2} would load. Its uses take {1}, and the load goes.",
                variable_names(words, &[variable]),
                words.name(value),
                words.name(load),
            ),
            Event::PhiFilled { variable, phi, from, value } => format!(
                "The block {0} ends with {1} holding {2}. It leads to {3}, so the phi {4} there will take {2} when control comes from {0}.",
                words.block(from),
                variable_names(words, &[variable]),
                words.name(value),
                words.block(words.module.block_of(phi)),
                words.name(phi),
            ),
            Event::BlockLeft { block, ref popped } => format!(
                "The walk is done with {} and all below it in the tree. What it pushed for {} holds only there, and is popped.",
                words.block(block),
                variable_names(words, popped),
            ),
            Event::SlotsRemoved { func, ref variables } => format!(
                "Nothing loads or stores {} any more, so {}. {} is in SSA form.",
                variable_names(words, variables),
                agree(variables.len(), "its slot goes", "their slots go"),
                words.name(func),
            ),
        }
    }
}

/// The source's name for the variable in a slot.
pub fn variable_name(words: &Words<'_>, slot: Inst) -> String {
    slots::variable_name(words.module, slot)
}

fn variable_names(words: &Words<'_>, slots: &[Inst]) -> String {
    let mut seen = rustc_hash::FxHashSet::default();
    let distinct = slots.iter().filter(|&&slot| seen.insert(slot));
    list(distinct.map(|&slot| format!("`{}`", variable_name(words, slot))))
}
