//! Divides the stack into frames, and each frame into its parts.

use phistep_interp::simulator::Register;
use phistep_ir::{Op, Value};
use phistep_x86::map::{Area, FunctionMap, Purpose};

use super::names::{Held, Location, Machine};
use crate::numbers::{NOT_SET, contents, is_accessed_directly};

/// The search for the caller whose value a callee-saved register holds goes this many calls up.
const MAX_CALLERS: usize = 16;
/// The most words of outgoing arguments that are listed.
const MAX_ARGUMENTS: u64 = 16;

/// The part of the stack that one call has.
pub struct Frame<'a> {
    pub map: &'a FunctionMap,
    /// The position of the call in the simulator's list.
    pub number: usize,
    /// Where the frame pointer is, or will be once the prologue has set it.
    pub pointer: u64,
    /// The lowest address that is in use.
    pub end: u64,
    pub held: Vec<Held>,
}

pub struct Part {
    pub address: u64,
    pub bytes: u64,
    pub name: String,
    pub contents: String,
}

/// The frames of the program's own functions, the newest first.
pub fn frames<'a>(machine: &Machine<'a>) -> impl Iterator<Item = Frame<'a>> {
    (0..machine.simulated.calls().len()).rev().filter_map(|number| Frame::of_call(machine, number))
}

impl<'a> Frame<'a> {
    fn of_call(machine: &Machine<'a>, number: usize) -> Option<Frame<'a>> {
        let calls = machine.simulated.calls();
        let (position, end) = match calls.get(number + 1) {
            Some(callee) => (callee.next, callee.saved(Register::RSP)?),
            None => (machine.simulated.next(), machine.registers.general[Register::RSP.index()]),
        };
        // The call pushed the return address, and the prologue pushes the old frame pointer.
        let pointer = calls[number].saved(Register::RSP)? - 16;
        Some(Frame {
            map: machine.map_at(position)?,
            number,
            pointer,
            end,
            held: machine.held_before(position),
        })
    }

    /// From high addresses to low.
    pub fn parts(&self, machine: &Machine<'_>) -> Vec<Part> {
        let word = |address| machine.process.load(address, 64).unwrap_or(0);
        let part =
            |address, name: &str, contents| Part { address, bytes: 8, name: name.into(), contents };
        let target = return_target(machine, word(self.pointer + 8));
        let mut parts = vec![part(self.pointer + 8, "return address", format!("to {target}"))];
        if self.end > self.pointer {
            return parts;
        }
        parts.push(part(self.pointer, "caller's rbp", machine.word(word(self.pointer))));
        for area in &self.map.areas {
            let address = self.pointer.wrapping_add_signed(area.offset);
            if address >= self.end {
                let (name, contents) = self.describe(machine, area, address);
                parts.push(Part { address, bytes: area.bytes, name, contents });
            }
        }
        let lowest = parts.last().map_or(self.pointer, |part| part.address);
        let outgoing = self.map.code.outgoing_bytes.min(lowest - self.end);
        let rest = lowest - self.end - outgoing;
        if rest > 0 {
            let name = if rest < 16 { "padding" } else { "more memory" };
            parts.push(Part {
                bytes: rest,
                ..part(self.end + outgoing, name, format!("{rest} bytes"))
            });
        }
        for address in
            (0..MAX_ARGUMENTS.min(outgoing / 8)).rev().map(|number| self.end + 8 * number)
        {
            parts.push(part(address, "outgoing argument", machine.word(word(address))));
        }
        parts
    }

    fn describe(&self, machine: &Machine<'_>, area: &Area, address: u64) -> (String, String) {
        let location = Location::Frame(area.offset);
        let bits = machine.bits(location, self.pointer);
        match area.purpose {
            Purpose::Saved(register) => {
                let kept = self
                    .kept_for_caller(machine, Location::of_register(register))
                    .map(|(_, held)| held);
                let name = kept.map_or(String::new(), |held| format!("{} = ", machine.name(held)));
                (format!("caller's {register}"), name + &machine.show(bits, kept))
            }
            Purpose::Spill => match self.held.iter().find(|held| held.location == location) {
                Some(&held) => {
                    (format!("spilled {}", machine.name(held)), machine.show(bits, Some(held)))
                }
                None => ("spill slot".into(), String::new()),
            },
            Purpose::Variable(slot) => match self.map.code.slots[slot].value {
                Some(Value::Inst(alloca))
                    if let Op::Alloca { ty, .. } = machine.module[alloca].op =>
                {
                    let name = machine.printer.value(alloca).to_string();
                    // A variable that is only loaded and stored can be reached by its own offset alone.
                    let offsets = area.offset..area.offset + area.bytes as i64;
                    if !ty.is_aggregate()
                        && is_accessed_directly(machine.module, alloca)
                        && !machine.has_touched(self.number + 1, offsets)
                    {
                        return (name, NOT_SET.into());
                    }
                    let write = |ty, word| machine.typed(ty, word);
                    (name, contents(machine.module.types(), machine.process, ty, address, &write))
                }
                _ => ("temporary memory".into(), format!("{} bytes", area.bytes)),
            },
        }
    }

    /// The value that some caller had in a callee-saved register when this call began, and still needs. It comes
    /// with that caller's number.
    pub fn kept_for_caller(
        &self,
        machine: &Machine<'_>,
        location: Location,
    ) -> Option<(usize, Held)> {
        let calls = machine.simulated.calls();
        for number in (1..=self.number).rev().take(MAX_CALLERS) {
            let held = machine.held_before(calls[number].next);
            if let Some(&held) = held.iter().find(|held| held.location == location) {
                return Some((number - 1, held));
            }
            // If that caller has never used the register, the value is its own caller's.
            let map = machine.map_at(calls[number].next)?;
            let saves_it = |area: &Area| matches!(area.purpose, Purpose::Saved(it) if Location::of_register(it) == location);
            if map.areas.iter().any(saves_it) {
                break;
            }
        }
        None
    }
}

/// The line of the call that a return address follows, or else its function.
fn return_target(machine: &Machine<'_>, address: u64) -> String {
    let position = machine.simulated.position_of(address);
    let Some((position, map)) = position.and_then(|it| Some((it, machine.map_at(it)?))) else {
        return "libc".into();
    };
    let line = position.checked_sub(1).and_then(|call| machine.execution.places.line(call));
    line.map_or(machine.function_name(map), |line| format!("line {line}"))
}
