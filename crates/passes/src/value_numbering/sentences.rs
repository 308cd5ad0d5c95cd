//! The sentences of value numbering.

use phistep_analysis::slots;
use phistep_ir::printer::formula;
use phistep_ir::{Inst, Op, Spot, Value};
use phistep_steps::{Fate, Narrated, State, Story, Weight, Words};

use super::{Event, Numbers};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Value numbering is a form of common subexpression elimination. Each value gets a number, and a table \
         holds each operation on numbers. If an operation is in the table already, its earlier result is used."
    },
    summary: |_, tally| {
        let instructions = tally.of("instruction", |event| {
            matches!(event, Event::Redundant { .. } | Event::Folded { .. })
        });
        format!("The pass removed {instructions}.")
    },
};

impl Event {
    fn spot(&self) -> Spot {
        match *self {
            Event::Block(block) => Spot::Block(block),
            Event::Numbered { inst, .. }
            | Event::Redundant { inst, .. }
            | Event::Folded { inst, .. }
            | Event::Read { load: inst, .. }
            | Event::Assigned { store: inst, .. }
            | Event::Forwarded { load: inst, .. }
            | Event::Expired { marker: inst, .. } => Spot::Inst(inst),
        }
    }
}

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(self.spot())
    }

    fn replay(&self, state: &mut State) {
        if let Some(func) = self.spot().function(&state.module) {
            state.data.get_mut::<Numbers>().apply(self, func);
        }
    }

    fn weight(&self) -> Weight {
        match self {
            Event::Redundant { .. } | Event::Folded { .. } | Event::Forwarded { .. } => {
                Weight::Change
            }
            _ => Weight::Detail,
        }
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        let Event::Redundant { inst, earlier, .. } = *self else { return None };
        let text = || {
            format!(
                "Common subexpression: the value of {} has been computed{}.",
                words.name(inst),
                words.on_line(earlier)
            )
        };
        // Casts, addresses and most comparisons come from the compiler, not from the program's author.
        let is_written = matches!(words.module[inst].op, Op::Binary(..) | Op::FloatBinary(_));
        (is_written && words.module[inst].span != words.module[earlier].span)
            .then(|| (Fate::Simplified, text()))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let numbers = words.state.get::<Numbers>();
        let variable = |slot| format!("`{}`", slots::variable_name(words.module, slot));
        let looked_up = |inst, operands| {
            format!("{} is {}", as_written(words, inst), numbers.expression(words, inst, operands))
        };
        match *self {
            Event::Numbered { inst, ref operands, elsewhere } => {
                let absence = match elsewhere {
                    Some(other) => format!(
                        "The table has that as {}, but from a block that does not dominate this one",
                        numbers.number(other)
                    ),
                    None => "That is not in the table".into(),
                };
                format!(
                    "{}. {absence}, so it gets a new number, {}.",
                    looked_up(inst, operands),
                    numbers.number(inst)
                )
            }
            Event::Redundant { inst, earlier, ref operands } => {
                tell_redundant(words, inst, earlier, operands)
            }
            Event::Folded { inst, ref operands, constant } => format!(
                "{}, and those are constants. So it is folded to {}, which is {}.",
                looked_up(inst, operands),
                words.name(constant),
                numbers.number(constant)
            ),
            Event::Block(block) => format!(
                "The block {} begins. Local value numbering does not know what any variable holds here.",
                words.block(block)
            ),
            Event::Read { load, slot } => format!(
                "{} is read before this block assigns to it. Its value is not known, so that gets a new number, {}.",
                variable(slot),
                numbers.number(load)
            ),
            Event::Assigned { slot, value, .. } => {
                let constant = if value.is_local() {
                    String::new()
                } else {
                    format!(", the constant {}", words.name(value))
                };
                let start =
                    format!("{} now holds {}{constant}.", variable(slot), numbers.number(value));
                match numbers.variables.holding(value).next().filter(|&first| first != slot) {
                    Some(first) => format!(
                        "{start} So it is a copy of {}, which stays the canonical name.",
                        variable(first)
                    ),
                    None => format!("{start} It is the canonical name of that number."),
                }
            }
            Event::Forwarded { load, copy, value } => format!(
                "{} holds {}, whose canonical name is {}. So that is read instead, which is copy propagation.",
                variable(copy),
                numbers.number(value),
                slots::accessed_by(words.module, load).map_or(String::new(), variable)
            ),
            Event::Expired { slot, .. } => format!(
                "The lifetime of {} is over, so it no longer holds a number.",
                variable(slot)
            ),
        }
    }
}

fn tell_redundant(words: &Words<'_>, inst: Inst, earlier: Inst, operands: &[Value]) -> String {
    let numbers = words.state.get::<Numbers>();
    let (known, mut expression) =
        (numbers.operands_of(earlier), numbers.expression(words, inst, operands));
    if matches!(words.module[inst].op, Op::Binary(..) | Op::Compare(_)) && known != operands {
        expression +=
            &format!(", which by commutativity is {}", numbers.expression(words, earlier, known));
    }
    let found = format!(
        "{} is {expression}. The table has that as {}",
        as_written(words, inst),
        numbers.number(earlier)
    );
    let name = words.name(earlier);
    match numbers.variables.holding(earlier.into()).next() {
        Some(slot) => format!(
            "{found}, so it is replaced with that number's canonical name, `{}`.",
            slots::variable_name(words.module, slot)
        ),
        None if numbers.is_local => format!(
            "{found}. No variable holds that now, so the earlier result is kept in a temporary, {name}."
        ),
        None => format!(
            "{found}, whose name {name} dominates it. So its uses are replaced with {name}, and it is removed."
        ),
    }
}

/// An instruction's name or, on variables, its expression as the program has it.
pub fn as_written(words: &Words<'_>, inst: Inst) -> String {
    let (module, is_local) = (words.module, words.state.get::<Numbers>().is_local);
    let operand = |position: usize| {
        let value = module[inst].operands[position];
        let slot = value.as_inst().and_then(|load| slots::accessed_by(module, load));
        let slot = slot.filter(|&it| slots::scalar_in(module, it).is_some());
        slot.map_or_else(|| words.name(value), |slot| slots::variable_name(module, slot))
    };
    formula(module, inst, operand)
        .filter(|_| is_local)
        .map_or_else(|| words.name(inst), |text| format!("`{text}`"))
}
