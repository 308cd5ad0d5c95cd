//! The panes for a step of the assembly: the registers with the flags, and the stack.

use phistep_interp::simulator::{Flags, JUNK, Register, Simulated};
use phistep_interp::stepping::Site;
use phistep_ir::count;
use phistep_steps::pane::{Mark, Pane, Role, Room, Row, Span, Width};

use super::frames::{Frame, frames};
use super::names::{Held, Location, Machine};
use crate::Execution;

const MAX_FRAMES: usize = 24;
/// A screen with this many rows has room for all the general registers.
const ROWS_FOR_ALL: usize = 48;

/// Marks the instruction that runs next, if a jump has led to it.
pub fn mark_next(execution: &Execution, simulated: &Simulated, pane: &mut Pane) {
    let Site::Instruction(position) = execution.site() else { return };
    let [here, next] = [position as usize, simulated.next()].map(|it| execution.places.listed(it));
    if let Some((here, next)) = here.zip(next)
        && here.map == next.map
        && !execution.ends_at(execution.index())
        && simulated.next() != position as usize + 1
        && let Some(row) =
            next.row.checked_sub(pane.omitted.0).and_then(|row| pane.rows.get_mut(row))
    {
        row.note = Span::new("next", Role::Added);
    }
}

pub fn panes(execution: &Execution, simulated: &Simulated, room: Room) -> Vec<Pane> {
    let machine = Machine::new(execution, simulated);
    vec![registers(&machine, room).with_width(Width::Half), stack(&machine)]
}

fn registers(machine: &Machine<'_>, room: Room) -> Pane {
    let (before, frame) = (&machine.execution.before.registers, frames(machine).next());
    let (mentioned, written) = (mentioned(machine), machine.written());
    let pointers = [Register::RSP, Register::RBP].map(Location::General);
    let general = (0..16).map(|number| Location::General(Register(number)));
    let vectors = (0..16).map(|number| Location::Vector(Register(number)));
    let mut rows = Vec::new();
    for location in general.filter(|it| !pointers.contains(it)).chain(vectors).chain(pointers) {
        let bits = machine.bits(location, 0);
        let held =
            frame.iter().flat_map(|it| &it.held).find(|held| held.location == location).copied();
        let (held, name) = match (held, &frame, location) {
            (Some(held), ..) => (Some(held), machine.name(held)),
            (_, _, Location::General(Register::RSP)) => (None, "stack pointer".into()),
            (_, _, Location::General(Register::RBP)) => (None, "frame pointer".into()),
            (_, Some(frame), _) if let Some(kept) = still_kept(machine, frame, location) => {
                (Some(kept), format!("caller's {}", machine.name(kept)))
            }
            _ => (None, String::new()),
        };
        let (was, is_general) = match location {
            Location::General(register) => (u128::from(before.general[register.index()]), true),
            Location::Vector(register) => (before.vectors[register.index()], false),
            Location::Frame(_) => continue,
        };
        let is_junk = bits == u128::from(JUNK);
        let is_changed =
            written.contains(&location) || (was != bits && (is_general || held.is_some()));
        let is_shown = !name.is_empty()
            || mentioned.contains(&location)
            || (is_general && room.rows >= ROWS_FOR_ALL);
        if is_shown || (is_changed && !is_junk && !machine.has_called()) {
            let role = if is_changed {
                Role::Added
            } else if name.is_empty() {
                Role::Aside
            } else {
                Role::Plain
            };
            let value = match location {
                Location::Vector(_) if held.is_none() && !is_junk => format!("{bits:#x}"),
                _ => machine.show(bits, held),
            };
            let row = Row::new(format!("{:4} {name}", location.name())).noted(value, role);
            rows.push(row.with_role(role).marked(is_changed.then_some(Mark::Changed)));
        }
    }
    let is_changed = machine.registers.flags != before.flags || machine.has_compared();
    let role = if is_changed { Role::Added } else { Role::Plain };
    let row = Row::new("flags").noted(flags(machine.registers.flags), role).with_role(role);
    rows.push(row.marked(is_changed.then_some(Mark::Changed)));
    let anchor = rows.iter().position(|row| row.mark.is_some());
    Pane::new("Registers", rows).with_marks().anchored(anchor)
}

pub fn flags(Flags { zero, sign, carry, overflow }: Flags) -> String {
    let [zero, sign, carry, overflow] = [zero, sign, carry, overflow].map(u8::from);
    format!("ZF={zero} SF={sign} CF={carry} OF={overflow}")
}

/// The caller's value in a callee-saved register, if this call has not overwritten it.
fn still_kept(machine: &Machine<'_>, frame: &Frame<'_>, location: Location) -> Option<Held> {
    let Location::General(register) = location else { return None };
    let at_entry = machine.simulated.calls()[frame.number].saved(register)?;
    (at_entry == machine.registers.general[register.index()])
        .then(|| frame.kept_for_caller(machine, location))?
        .map(|(_, held)| held)
}

/// The registers that the listed function names in its instructions.
fn mentioned(machine: &Machine<'_>) -> Vec<Location> {
    let execution = machine.execution;
    let map = execution.runnable.maps.iter().position(|map| map.func == execution.function());
    let mut mentioned = Vec::new();
    for &position in map.into_iter().flat_map(|map| execution.places.positions(map)).flatten() {
        let instruction = machine.simulated.instruction(position as usize);
        for location in [instruction.source, instruction.destination]
            .into_iter()
            .filter_map(Location::of_operand)
        {
            if !matches!(location, Location::Frame(_)) && !mentioned.contains(&location) {
                mentioned.push(location);
            }
        }
    }
    mentioned
}

/// High addresses are at the top, so the stack grows down the pane.
fn stack(machine: &Machine<'_>) -> Pane {
    let [stack_pointer, frame_pointer] =
        [Register::RSP, Register::RBP].map(|it| machine.registers.general[it.index()]);
    let (stored, mut rows) = (machine.stored_address(), Vec::new());
    let shown = Vec::from_iter(frames(machine).take(MAX_FRAMES));
    if let Some(older) = shown.last().map(|oldest| oldest.number).filter(|&older| older > 0) {
        rows.push(Row::new(format!("… {}", count(older, "older frame"))).with_role(Role::Aside));
    }
    for frame in shown.iter().rev() {
        rows.push(
            Row::new(format!("frame of {}", machine.function_name(frame.map)))
                .with_role(Role::Heading)
                .noted(format!("depth {}", frame.number + 1), Role::Aside),
        );
        for part in frame.parts(machine) {
            let pointers = match (part.address == frame_pointer, part.address == stack_pointer) {
                (true, true) => " ←rbp,rsp",
                (true, false) => " ←rbp",
                (false, true) => " ←rsp",
                (false, false) => "",
            };
            let offset = part.address.wrapping_sub(frame.pointer) as i64;
            let is_changed =
                stored.is_some_and(|it| (part.address..part.address + part.bytes).contains(&it));
            let role = if is_changed { Role::Added } else { Role::Plain };
            let row =
                Row::new(format!("{:04x} {offset:3} {}{pointers}", part.address as u16, part.name));
            rows.push(
                row.noted(part.contents, role)
                    .with_role(role)
                    .marked(is_changed.then_some(Mark::Changed)),
            );
        }
    }
    let anchor = rows.iter().position(|row| row.mark.is_some()).or(rows.len().checked_sub(1));
    Pane::new("Stack: address, offset in its frame", rows)
        .with_marks()
        .anchored(anchor)
        .or_else("empty")
}
