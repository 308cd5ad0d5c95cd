//! The sentences of instruction selection.

use phistep_ir::{Inst, Op, Spot, count};
use phistep_steps::words::{Words, agree, list};
use phistep_steps::{Narrated, State, Story, Weight};

use super::{Event, Pattern, Selected, Selection, mnemonics};
use crate::machine::{Addition, Operation, Register, Temp};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Instruction selection translates each IR instruction into x86-64 operations. For now, these may \
         use any number of virtual registers, which are called temporaries."
    },
    summary: |_, tally| {
        let functions = tally.of("function", |event| matches!(event, Event::Function { .. }));
        format!("There is now machine code for {functions}.")
    },
};

impl Narrated for Event {
    fn focus(&self, state: &State) -> Option<Spot> {
        match *self {
            Event::Function { func, .. } => Some(Spot::Func(func)),
            Event::Selected { inst, .. } => Some(Spot::Inst(inst)),
            Event::PhiCopies { to, .. } => state.module.phis(to).next().map(Spot::Inst),
        }
    }

    fn replay(&self, state: &mut State) {
        state.data.get_mut::<Selected>().apply(self);
    }

    fn weight(&self) -> Weight {
        match self {
            Event::Selected { added, .. } if added.insts.is_empty() => Weight::Detail,
            _ => Weight::Change,
        }
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Function { func, ref added } => match added
                .insts
                .iter()
                .find(|inst| matches!(inst.op, Operation::Receive(_)))
                .map(|it| &it.op)
            {
                Some(Operation::Receive(registers)) => format!(
                    "The code of {} begins. By the calling convention, its caller has left the {} in {}.",
                    words.name(func),
                    agree(registers.len(), "argument", "arguments"),
                    registers_list(registers),
                ),
                _ => format!("The code of {} begins.", words.name(func)),
            },
            Event::Selected { inst, how, ref added } => {
                let start = words.state.get::<Selected>().added_from;
                let mnemonics =
                    mnemonics::at(words.recording, words.state, start..start + added.insts.len());
                let quoted = list(mnemonics.iter().map(|mnemonic| format!("`{mnemonic}`")));
                let sentence = tell_selected(words, inst, how, added);
                match mnemonics.len() {
                    0 => sentence,
                    1 => format!("{sentence} The x86 instruction is {quoted}."),
                    _ => format!("{sentence} The x86 instructions are {quoted}."),
                }
            }
            Event::PhiCopies { from, to, own_block, .. } => format!(
                "The machine has no phis. On the edge from {} to {}, one parallel copy gives {} {}.{}",
                words.block(from),
                words.block(to),
                list(words.module.phis(to).map(|phi| words.name(phi))),
                agree(words.module.phis(to).count(), "its value", "their values"),
                if own_block {
                    " It must not run on the other outgoing edges, so this edge is split with a new block."
                } else {
                    ""
                },
            ),
        }
    }
}

pub fn temp_name(words: &Words<'_>, temp: Temp) -> String {
    let selected = words.state.get::<Selected>().code();
    selected.map_or(String::new(), |code| code.temp_name(&words.printer, temp))
}

fn tell_selected(words: &Words<'_>, inst: Inst, how: Selection, added: &Addition) -> String {
    let (data, quoted) = (&words.module[inst], words.quote(inst));
    let operations = added.insts.iter().filter(|it| !matches!(it.op, Operation::Label(_))).count();
    match (how, &data.op) {
        (Selection::Fused, _) => format!(
            "{} is used only as a condition, so it needs no register: each \
             user will do the comparison.",
            words.name(inst)
        ),
        (Selection::Covered { root, pattern }, _) => format!(
            "{quoted} needs no code of its own. With {} it matches a pattern: {}.",
            words.name(root),
            describe(pattern)
        ),
        (Selection::Matched(pattern), _) => {
            format!("{quoted} completes a pattern: {}.", describe(pattern))
        }
        (Selection::AddressingMode, _) => format!(
            "{} fits an x86 addressing mode, so the load or store computes it, \
             and it needs no code of its own.",
            words.name(inst)
        ),
        (Selection::FrameSlot, _) => format!(
            "{} gets a fixed slot in the function's stack frame, which needs no code.",
            words.name(inst)
        ),
        (Selection::Variable, _) => {
            format!("{quoted} needs no code, since the variable is kept in a temporary.")
        }
        (Selection::NoCode, _) => {
            format!("{quoted} is only a hint to the optimizer, and needs no code.")
        }
        (Selection::TailCall, _) => format!(
            "{quoted} is a tail call, and needs nothing from the stack frame. So the frame is released first, \
         and the call becomes a jump."
        ),
        (Selection::Packed, _) if operations > 0 => {
            format!("{quoted} becomes {} on vector registers.", count(operations, "operation"))
        }
        (Selection::ByLane, _) => format!(
            "This processor has no instruction for {quoted}, so it is \
             done one lane at a time, in {}.",
            count(operations, "operation")
        ),
        (Selection::JumpTable, _) => {
            "The cases are dense, so the switch becomes a bounds check and \
             a jump through a jump table."
                .into()
        }
        (Selection::NoDivision, _) => format!(
            "{quoted} divides by a constant. Division is slow, so it becomes {operations} fast operations \
         that multiply, shift and add."
        ),
        (_, Op::Select) => {
            format!("{quoted} becomes a comparison and a conditional move, with no jump.")
        }
        (_, Op::Switch(_)) => {
            "The cases are few or sparse, so the switch becomes comparisons.".into()
        }
        (_, Op::Branch) => format!("{quoted} becomes a comparison and a conditional jump."),
        (_, Op::Jump) => format!(
            "{quoted} becomes a jump, which is omitted later if its target is the next block."
        ),
        (_, Op::Return) if !data.operands.is_empty() => format!(
            "{quoted} becomes a return, with the result in the register that \
             the calling convention specifies."
        ),
        (_, Op::Call(_)) if words.module.intrinsic_called(inst).is_none() => {
            format!(
                "{quoted} becomes a call. It may overwrite the caller-saved registers, which the register \
             allocator must take into account."
            )
        }
        _ if operations == 0 => format!(
            "{quoted} needs no code, since its operand's register already holds the right bits."
        ),
        _ if let (1, Some(code), Some(only)) =
            (operations, words.state.get::<Selected>().code(), added.insts.last()) =>
        {
            match format!("`{}`", code.show(&words.printer, only, &|temp| temp_name(words, temp))) {
                shown if shown == quoted => {
                    format!("{quoted} becomes one machine operation of the same name.")
                }
                shown => format!("{quoted} becomes {shown}."),
            }
        }
        _ => format!("{quoted} becomes {}.", count(operations, "machine operation")),
    }
}

fn describe(pattern: Pattern) -> &'static str {
    match pattern {
        Pattern::Rotation => "two opposite shifts combine into one rotation",
        Pattern::ScaledSum => "adding 2, 4 or 8 times a number takes one instruction",
        Pattern::BitTest => "an `and` that is only compared with zero is one instruction",
        Pattern::Update => "x86 can load, modify and store a value in one instruction",
        Pattern::MemoryOperand => {
            "an x86 instruction can read one of its operands directly from memory"
        }
    }
}

pub fn registers_list(registers: &[Register]) -> String {
    phistep_ir::source::series(registers.iter().map(Register::to_string), "and")
}
