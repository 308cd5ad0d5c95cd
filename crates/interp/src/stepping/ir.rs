//! One step of the IR.
//!
//! The interpreter does a jump and its target's phis as one action, and likewise a call and the entry to the callee.
//! Here each is split in two, so that a step is always about one line of the function that is running.

use phistep_ir::{Func, Inst, Op, Value};

use super::{Site, Visit};
use crate::calls::Callee;
use crate::code::{Action, Edge, Home};
use crate::execute::{choose, follow};
use crate::{Machine, Step, Stop};

#[derive(Clone, Default)]
pub struct Interpreted {
    pending: Pending,
    /// The variables on the stack, the oldest first.
    pub variables: Vec<Variable>,
}

/// The second half of an action.
#[derive(Clone, Copy, Default)]
enum Pending {
    #[default]
    Nothing,
    /// `main` has its frame, and no step has been taken yet.
    Start,
    Phis(Edge),
    Call,
    Return(Home),
}

/// The memory that an `alloca` has reserved.
#[derive(Clone, Copy)]
pub struct Variable {
    pub alloca: Inst,
    pub address: u64,
    /// The depth of the call that it belongs to.
    pub depth: usize,
    /// Whether a store has named the `alloca` as its address. A store through another pointer does not count.
    pub is_set: bool,
    /// How many objects were on the stack once it was there.
    mark: usize,
}

impl Interpreted {
    pub(super) fn start(machine: &mut Machine<'_>, main: Func) -> Step<Interpreted> {
        let arguments = machine.load_program()?;
        let (_, Callee::Code(code)) = machine.callee_at(machine.addresses.of(main))? else {
            return Err(machine.cannot_call(main));
        };
        machine.enter(code, &arguments, machine.memory.mark())?;
        Ok(Interpreted { pending: Pending::Start, variables: Vec::new() })
    }

    pub(super) fn step(&mut self, machine: &mut Machine<'_>) -> (Visit, Step<()>) {
        let depth = machine.frames.len();
        let frame = machine.frame();
        let (code, next) = (frame.code.clone(), frame.next);
        let (site, result) = match std::mem::take(&mut self.pending) {
            Pending::Nothing => (Site::Executed(code.origins[next]), self.execute(machine)),
            Pending::Start => (Site::Entered(code.func), Ok(())),
            Pending::Phis(edge) => {
                let base = frame.base;
                follow(&code, &mut machine.slots[base..], edge);
                (Site::Phis(machine.module.block_of(code.origins[next])), Ok(()))
            }
            Pending::Call => match machine.perform(&code.actions[next - 1], code.func) {
                Ok(()) => (Site::Entered(machine.frame().code.func), Ok(())),
                Err(stop) => (Site::Resumed(code.origins[next - 1]), Err(stop)),
            },
            Pending::Return(result) if depth == 1 => (Site::Exited, exit(machine, result)),
            Pending::Return(result) => {
                machine.return_to_caller(result);
                let caller = machine.frame();
                (Site::Resumed(caller.code.origins[caller.next - 1]), Ok(()))
            }
        };
        while self.variables.last().is_some_and(|it| it.mark > machine.memory.mark()) {
            self.variables.pop();
        }
        // A callback that has failed leaves its frames behind.
        let depth = if result.is_ok() { machine.frames.len() } else { depth };
        (Visit { site, depth: depth as u32 }, result)
    }

    fn execute(&mut self, machine: &mut Machine<'_>) -> Step<()> {
        // As in the main loop, an error is located at the action before the next.
        machine.frame().next += 1;
        if machine.budget.left == 0 {
            machine.charge_for_bytes();
            machine.grant_more()?;
        }
        let frame = machine.frame();
        let (code, position, base) = (frame.code.clone(), frame.next - 1, frame.base);
        let slots = &machine.slots[base..];
        self.pending = match &code.actions[position] {
            Action::Jump(edge) => Pending::Phis(*edge),
            Action::Branch { condition, if_true, if_false } => {
                Pending::Phis(if slots[*condition as usize] == 0 { *if_false } else { *if_true })
            }
            Action::Switch(switch) => choose(switch, slots).map_or(Pending::Nothing, Pending::Phis),
            Action::Return(result) => Pending::Return(*result),
            Action::Call(operands) => {
                let callee = operands.inputs.last().map_or(0, |home| slots[home.first as usize]);
                match machine.callee_at(callee) {
                    Ok((_, Callee::Code(_))) => Pending::Call,
                    _ => Pending::Nothing,
                }
            }
            _ => Pending::Nothing,
        };
        if let Pending::Nothing = self.pending {
            machine.frame().next = position;
            machine.run_one_action()?;
            self.note_variable(machine, code.origins[position]);
            return Ok(());
        }
        machine.budget.left -= 1;
        if let Pending::Phis(edge) = self.pending {
            machine.frame().next = edge.target as usize;
            if edge.moves.0 == edge.moves.1 {
                self.pending = Pending::Nothing;
            }
        }
        Ok(())
    }

    fn note_variable(&mut self, machine: &mut Machine<'_>, inst: Inst) {
        let (data, depth) = (&machine.module[inst], machine.frames.len());
        if let Op::Alloca { .. } = data.op {
            let home = machine.frame().code.homes[&inst.into()];
            let (address, mark) = (machine.read(home)[0], machine.memory.mark());
            self.variables.push(Variable { alloca: inst, address, depth, is_set: false, mark });
        } else if let (Op::Store(_), &[_, Value::Inst(address)]) = (&data.op, &data.operands[..])
            && let Op::Alloca { .. } = machine.module[address].op
            && let Some(variable) = self.variables.iter_mut().rfind(|it| it.alloca == address)
        {
            variable.is_set = true;
        }
    }
}

/// Returns from `main`.
fn exit(machine: &mut Machine<'_>, result: Home) -> Step<()> {
    let status = machine.read(result).first().copied().unwrap_or(0);
    machine.leave();
    machine.run_exit_handlers()?;
    Err(Stop::Exit(status as u8))
}
