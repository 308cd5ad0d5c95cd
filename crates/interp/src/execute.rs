//! The interpreter's main loop.

use phistep_ir::{Float, Func, Symbol, evaluate};

use crate::code::{Action, Code, Edge, Home, Switch};
use crate::memory::Memory;
use crate::{Machine, Parts, Poison, Step, Stop, fault, words};

/// Why the fast loop returned.
enum Pause {
    OutOfWork,
    /// The last action that it reached needs access to the whole machine.
    Action,
}

impl Machine<'_> {
    /// Runs until the call that has just been entered returns, and gives its result.
    pub(super) fn finish_call(&mut self) -> Step<Parts> {
        let depth = self.frames.len();
        loop {
            let frame = self.frames.last_mut().expect("instructions run inside a call");
            let (code, slots) = (frame.code.clone(), &mut self.slots[frame.base..]);
            let steps_left = &mut self.budget.left;
            let pause = run_quickly(&code, slots, &mut self.memory, &mut frame.next, steps_left)?;
            if let Pause::OutOfWork = pause {
                // Advance temporarily, so that an error message names the instruction that was not run.
                frame.next += 1;
                self.charge_for_bytes();
                self.grant_more()?;
                self.frame().next -= 1;
                continue;
            }
            match &code.actions[frame.next - 1] {
                Action::Return(result) if self.frames.len() == depth => {
                    let result = self.read(*result).into();
                    self.leave();
                    return Ok(result);
                }
                action => self.perform(action, code.func)?,
            }
        }
    }

    /// Runs exactly one action, for which work has been granted.
    pub(super) fn run_one_action(&mut self) -> Step<()> {
        let frame = self.frames.last_mut().expect("instructions run inside a call");
        let (code, slots) = (frame.code.clone(), &mut self.slots[frame.base..]);
        self.budget.left -= 1;
        match run_quickly(&code, slots, &mut self.memory, &mut frame.next, &mut 1)? {
            Pause::OutOfWork => Ok(()),
            Pause::Action => {
                let action = &code.actions[frame.next - 1];
                self.perform(action, code.func)
            }
        }
    }

    /// Finishes an action of `func` at which the fast loop has paused.
    #[inline(always)]
    pub(super) fn perform(&mut self, action: &Action, func: Func) -> Step<()> {
        match action {
            Action::Call(operands) => self.call(operands)?,
            Action::General(operands) => self.general(operands)?,
            Action::Watch(inst, home) => self.look_at(*inst, *home)?,
            Action::Observe(operands) => self.observe(operands),
            Action::CheckedBinary { width, to, .. } => {
                self.has_made_poison = true;
                if self.console.poison == Poison::Junk {
                    let junk = words::cut(u64::from_le_bytes([self.console.junk; 8]), *width);
                    self.write(Home { first: *to, count: 1 }, &[junk]);
                }
            }
            Action::Alloca { to, size } => {
                let address = self.memory.push(*size)?;
                self.write(Home { first: *to, count: 1 }, &[address]);
            }
            Action::Return(result) => self.return_to_caller(*result),
            Action::Refuse(construct) => {
                let mistake = self.module.refuse(construct, Symbol::Func(func), self.span());
                return Err(Stop::Refused(mistake.into()));
            }
            _ => unreachable!("the quick loop does the others"),
        }
        self.charge_for_bytes();
        Ok(())
    }
}

/// Runs the actions that need only a frame's slots and the memory. It works on copies of the two
/// counters, which can then stay in registers.
#[inline(always)]
fn run_quickly(
    code: &Code,
    slots: &mut [u64],
    memory: &mut Memory,
    next: &mut usize,
    work: &mut u64,
) -> Step<Pause> {
    let (mut position, mut work_left) = (*next, *work);
    let pause = loop {
        if work_left == 0 {
            break Ok(Pause::OutOfWork);
        }
        let action = &code.actions[position];
        (position, work_left) = (position + 1, work_left - 1);
        let get = |slot: u32| slots[slot as usize];
        let (to, result) = match *action {
            Action::Add { width, to, left, right } => {
                (to, words::cut(get(left).wrapping_add(get(right)), width))
            }
            Action::Binary { op, width, to, left, right } => {
                match words::binary(op, width, get(left), get(right)) {
                    Some(result) => (to, result),
                    None => break fault(BAD_DIVISION),
                }
            }
            Action::CheckedBinary { op, flags, width, to, left, right } => {
                let Some(result) = words::binary(op, width, get(left), get(right)) else {
                    break fault(BAD_DIVISION);
                };
                if words::is_poison(op, flags, width, get(left), get(right), result) {
                    slots[to as usize] = result;
                    break Ok(Pause::Action);
                }
                (to, result)
            }
            Action::Compare { ref test, to, left, right } => {
                (to, test.holds(get(left), get(right)).into())
            }
            Action::Float { op, is_single, to, left, right } => {
                let float = |bits: u64| {
                    if is_single { Float::Single(bits as u32) } else { Float::Double(bits) }
                };
                (to, evaluate::float_binary(op, float(get(left)), float(get(right))).bits())
            }
            Action::Resize { signed_bits, width, to, from } => {
                (to, words::cut(words::signed(get(from), signed_bits) as u64, width))
            }
            Action::Select { to, condition, if_true, if_false } => {
                (to, get(if get(condition) == 0 { if_false } else { if_true }))
            }
            Action::Address { to, base, offset, index, index_width, scale } => {
                let scaled = words::signed(get(index), index_width).wrapping_mul(scale.into());
                (to, get(base).wrapping_add_signed(offset.wrapping_add(scaled)))
            }
            Action::Load { width, to, address } => match memory.load_word(get(address), width) {
                Some(word) => (to, word),
                None => break Err(memory.bad_access(get(address), width.div_ceil(8).into())),
            },
            Action::Store { width, value, address } => {
                match memory.store_word(get(address), width, get(value)) {
                    Some(()) => continue,
                    None => break Err(memory.bad_access(get(address), width.div_ceil(8).into())),
                }
            }
            Action::Jump(edge) => {
                position = follow(code, slots, edge);
                continue;
            }
            Action::Branch { condition, if_true, if_false } => {
                // A real branch lets the processor predict the outcome, which a conditional move would not.
                if get(condition) == 0 {
                    position = follow(code, slots, if_false);
                } else {
                    position = follow(code, slots, if_true);
                }
                continue;
            }
            Action::Switch(ref switch) => {
                let Some(edge) = choose(switch, slots) else {
                    break fault("this jumps to an address that is none of its blocks");
                };
                position = follow(code, slots, edge);
                continue;
            }
            Action::Alloca { .. }
            | Action::Call(_)
            | Action::Return(_)
            | Action::General(_)
            | Action::Watch(..)
            | Action::Observe(_)
            | Action::Refuse(_) => break Ok(Pause::Action),
        };
        slots[to as usize] = result;
    };
    (*next, *work) = (position, work_left);
    pause
}

pub const BAD_DIVISION: &str = "this divides by zero, or overflows";

/// Takes an edge, and returns the position that it leads to.
#[inline(always)]
pub fn follow(code: &Code, slots: &mut [u64], edge: Edge) -> usize {
    let (first, end) = edge.moves;
    if first != end {
        for &(from, to) in &code.moves[first as usize..end as usize] {
            slots[to as usize] = slots[from as usize];
        }
    }
    edge.target as usize
}

pub fn choose(switch: &Switch, slots: &[u64]) -> Option<Edge> {
    let subject = super::general::join(&slots[switch.subject.slots()]);
    let found = switch.cases.binary_search_by_key(&subject, |&(value, _)| value);
    found.map(|position| switch.cases[position].1).ok().or(switch.default)
}
