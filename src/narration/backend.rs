//! The sentences of instruction selection and register allocation.

use super::{Narrator, Story, Tally, agree, list};
use crate::events::backend::{
    Choice, Event, Obstacle, Pattern, Scope, Selection, Shortage, Standing,
};
use crate::ir::{Inst, Op};
use crate::machine::{Addition, Operation, Register, Temp};
use crate::settings::Allocator;
use crate::source::count;

const WEIGHT: &str = "its uses for the length of its life, with loops counted more";

pub static CODEGEN: Story = Story {
    introduction: |_, _| {
        "Each instruction now becomes x86-64 operations. For the moment they may use as many \
         registers as they like; these stand-ins are called temporaries."
    },
    summary,
};

pub static REGISTERS: Story = Story {
    introduction: |_, settings| match settings.allocator {
        Allocator::LinearScan => {
            "The machine has only a few registers to give out. Two temporaries can share one if they \
             are never live (holding a value that is still needed) at once. What does not fit is \
             spilled to the stack."
        }
        Allocator::Colouring => {
            "Two temporaries interfere if they are live (holding a value that is still needed) at once. \
             Giving out registers is colouring the graph of that, so that no two neighbours are alike."
        }
    },
    summary,
};

fn summary(_: &Narrator<'_>, tally: Tally<'_>) -> String {
    let functions = tally.of("function", |event| matches!(event, Event::Function { .. }));
    format!("There is now machine code for {functions}.")
}

impl Narrator<'_> {
    pub fn temp(&self, temp: Temp) -> String {
        self.state.backend.code().map_or(String::new(), |code| code.temp_name(&self.printer, temp))
    }

    pub fn backend(&self, event: &Event) -> String {
        match *event {
            Event::Function { func, ref added } => match added.insts.iter().find(|inst| matches!(inst.op, Operation::Receive(_))).map(|it| &it.op) {
                Some(Operation::Receive(registers)) => format!(
                    "The code of {} begins. By the calling convention, its caller has left the {} in {}.",
                    self.name(func),
                    agree(registers.len(), "argument", "arguments"),
                    registers_list(registers),
                ),
                _ => format!("The code of {} begins.", self.name(func)),
            },
            Event::Selected { inst, how, ref added } => self.selected(inst, how, added),
            Event::PhiCopies { from, to, own_block, .. } => format!(
                "The machine has no phis. On the way from {} to {}, one parallel copy gives {} {}.{}",
                self.block(from),
                self.block(to),
                list(self.module.phis(to).map(|phi| self.name(phi))),
                agree(self.module.phis(to).count(), "its value", "their values"),
                if own_block { " It must not happen on the other ways out, so it gets a block of its own." } else { "" },
            ),
            Event::Intervals { func, ref intervals } if intervals.is_empty() => {
                format!("{} keeps no value for later, so there is no register to hand out.", self.name(func))
            }
            Event::Intervals { func, ref intervals } => format!(
                "{} has {}. Each is live from where it is written to where it is last read.",
                self.name(func),
                count(intervals.len(), "temporary"),
            ),
            Event::Assigned { temp, register, reason } => format!("{} gets {register}{}.", self.temp(temp), match reason {
                Choice::Partner(partner) => format!(", which {} has too. They are never live at once, and sharing saves a move", self.temp(partner)),
                Choice::Convention => ", where a call or an instruction wants it, which saves a move".into(),
                Choice::SurvivesCalls => ". It is live across a call, so it needs one of the registers that a call must leave alone".into(),
                Choice::FirstFree => ", the first register that is free for as long as it is live".into(),
                Choice::FirstColour => ", the first register that none of its neighbours has".into(),
                Choice::Eviction => ", which has just been cleared for it".into(),
            }),
            Event::Evicted { temp, register, rival, weights: [own, rivals] } if own >= rivals => format!(
                "{} needs a register in a loop that {} only passes through. That gives up {register}, and may get one again where it is busy.",
                self.temp(rival),
                self.temp(temp),
            ),
            Event::Evicted { temp, register, rival, weights: [own, rivals] } => format!(
                "No register is free for {} (weight {rivals}: {WEIGHT}). {} (weight {own}) is cheaper to keep on the stack, so it gives up {register}.",
                self.temp(rival),
                self.temp(temp),
            ),
            Event::Spilled { temp, shortage: Shortage::Lightest(weight) } => format!(
                "No register is free for {} (weight {weight}: {WEIGHT}), and none holds anything lighter. It is spilled: it lives on the stack.",
                self.temp(temp),
            ),
            Event::Spilled { temp, shortage: Shortage::Joined(first) } => {
                format!("Copies join {} to {}, so it is spilled too, and they share a slot.", self.temp(temp), self.temp(first))
            }
            Event::Spilled { temp, shortage: Shortage::NoColour } => {
                format!("{} comes back, but each register that would do has gone to a neighbour. It is spilled: it lives on the stack.", self.temp(temp))
            }
            Event::Split { temp, pieces } => format!(
                "{} need not be on the stack everywhere. A register would save trips to memory in {} of its life, which {} the queue.",
                self.temp(temp),
                count(pieces, "piece"),
                agree(pieces, "joins", "join"),
            ),
            Event::PieceAssigned { ref piece, scope, register } => {
                format!("{} gets {register} {}. Elsewhere it stays on the stack.", self.temp(piece.temp), self.extent(scope))
            }
            Event::PieceSpilled { ref piece, scope } => {
                format!("No register can be spared for {} {} (weight {}), so that piece has none for now.", self.temp(piece.temp), self.extent(scope), piece.weight())
            }
            Event::Graph { ref edges } => format!(
                "The interference graph has a node for each temporary, and an edge between each two that are live at once. That makes {}.",
                count(edges.len(), "edge"),
            ),
            Event::Coalesced { temp, into, hard } => format!(
                "A copy joins {} and {}, which do not interfere. Together they have {}, so merging them risks no spill, and the copy goes.",
                self.temp(temp),
                self.temp(into),
                hard_neighbours(hard),
            ),
            Event::NotCoalesced { temp, other, why } => format!("A copy joins {} and {}, but {}.", self.temp(temp), self.temp(other), match why {
                Obstacle::Interfere => "they interfere, so they cannot be merged".into(),
                Obstacle::Risky(hard) => format!("together they would have {}. Merging them might cause a spill", hard_neighbours(hard)),
            }),
            Event::Simplified { temp, standing } => format!(
                "{} has {} left in the graph, and {} to choose from. One is sure to be free, so it is set aside for later.",
                self.temp(temp),
                count(standing.neighbours, "neighbour"),
                count(standing.colours, "register"),
            ),
            Event::Risked { temp, standing, uses } => format!(
                "No node is sure of a register. {} has the fewest uses ({uses}, with loops counted more) for its {}, so it is set aside in hope, with {} to choose from.",
                self.temp(temp),
                count(standing.neighbours, "neighbour"),
                count(standing.colours, "register"),
            ),
            Event::Moves { ref moves, .. } if moves.is_empty() => "Each value in this parallel copy is where it belongs already, so it costs nothing.".into(),
            Event::Moves { ref moves, broke_cycle, .. } => format!(
                "This parallel copy becomes {}.{}",
                list(moves.iter().map(|text| format!("`{text}`"))),
                if broke_cycle { " The moves form a cycle, so one value is first set aside in a spare register." } else { "" },
            ),
            Event::Written { func, frame_bytes, ref saved, .. } => format!(
                "Every temporary has its place, so {} can be written out. Its frame takes {frame_bytes} bytes{}.",
                self.name(func),
                if saved.is_empty() { String::new() } else { format!(", with room to save {} for its caller", registers_list(saved)) },
            ),
            Event::Assembly(ref text) => {
                format!("That is the whole compiler: {} of x86-64 assembly. `phistep build` turns it into a program that runs, and the report says what became of each line.", count(text.lines().count(), "line"))
            }
        }
    }

    fn extent(&self, scope: Scope) -> String {
        match scope {
            Scope::BetweenCalls => "between its calls".into(),
            Scope::Loop { header, .. } => format!("in the loop at {}", self.block(header)),
            Scope::Stretch => "for these few instructions".into(),
        }
    }

    fn selected(&self, inst: Inst, how: Selection, added: &Addition) -> String {
        let (data, quoted) = (&self.module[inst], self.quote(inst));
        let operations =
            added.insts.iter().filter(|it| !matches!(it.op, Operation::Label(_))).count();
        match (how, &data.op) {
            (Selection::Fused, _) => format!("{} is only there to be tested, so it needs no register: its user will compare for itself.", self.name(inst)),
            (Selection::Covered { root, pattern }, _) => format!("{quoted} needs no code of its own. With {} it matches a pattern: {}.", self.name(root), describe(pattern)),
            (Selection::Matched(pattern), _) => format!("{quoted} completes a pattern: {}.", describe(pattern)),
            (Selection::AddressingMode, _) => format!("{} is an address that x86 can work out inside a load or store, so it needs no code of its own.", self.name(inst)),
            (Selection::FrameSlot, _) => format!("{} gets a fixed place in the function's stack frame, which needs no code.", self.name(inst)),
            (Selection::NoCode, _) => format!("{quoted} was only a message to the optimizer, and needs no code."),
            (Selection::TailCall, _) => format!("{quoted} is the function's last act, and needs nothing of its frame. So the frame goes first, and the call is a jump."),
            (Selection::Packed, _) if operations > 0 => format!("{quoted} becomes {} on whole registers of lanes.", count(operations, "operation")),
            (Selection::ByLane, _) => format!("This processor has no instruction for {quoted}, so it is done a lane at a time, in {}.", count(operations, "operation")),
            (Selection::JumpTable, _) => "The cases lie close together, so the switch becomes a bounds test and a jump through a table.".into(),
            (Selection::NoDivision, _) => format!("{quoted} divides by a constant. Dividing is slow, so it becomes {operations} quick operations that multiply, shift and add."),
            (_, Op::Select) => format!("{quoted} becomes a comparison and a conditional move (cmov), with no jump."),
            (_, Op::Switch(_)) => "The cases are few or far apart, so the switch becomes comparisons.".into(),
            (_, Op::Branch) => format!("{quoted} becomes a comparison and a conditional jump."),
            (_, Op::Jump) => format!("{quoted} becomes a jump, which is left out in the end if its target comes next."),
            (_, Op::Return) if !data.operands.is_empty() => format!("{quoted} becomes a return, with the result in the register where callers look for it."),
            (_, Op::Call(_)) if self.module.intrinsic_called(inst).is_none() => {
                format!("{quoted} becomes a call. It may overwrite most registers, which the allocator must allow for.")
            }
            _ if operations == 0 => format!("{quoted} needs no code, since its bits are at hand already."),
            _ if let (1, Some(code), Some(only)) = (operations, self.state.backend.code(), added.insts.last()) => {
                match format!("`{}`", code.show(&self.printer, only, &|temp| self.temp(temp))) {
                    shown if shown == quoted => format!("{quoted} is one x86 operation as it stands."),
                    shown => format!("{quoted} becomes {shown}."),
                }
            }
            _ => format!("{quoted} becomes {}.", count(operations, "machine operation")),
        }
    }
}

fn describe(pattern: Pattern) -> &'static str {
    match pattern {
        Pattern::Rotation => "two opposite shifts, put together, are one rotation (rol)",
        Pattern::ScaledSum => "a sum with 2, 4 or 8 times a number is one instruction (lea)",
        Pattern::BitTest => "an `and` that is only compared with zero is one instruction (test)",
        Pattern::Update => "x86 can load, combine and store back in one instruction",
        Pattern::MemoryOperand => "an operation can read one of its operands straight from memory",
    }
}

fn hard_neighbours(Standing { neighbours, colours }: Standing) -> String {
    format!(
        "{} to choose from, and {} that cannot be set aside first",
        count(colours, "register"),
        count(neighbours, "neighbour")
    )
}

fn registers_list(registers: &[Register]) -> String {
    crate::source::series(registers.iter().map(Register::to_string), "and")
}
