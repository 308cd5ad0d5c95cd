//! Register allocation: decides where each temporary is, at each instruction that reads or writes it.
//!
//! [`liveness`] finds the live intervals, and [`demands`] collects the register constraints and hints. Then [`scan`]
//! or [`colouring`] assigns the registers, and [`check`] can verify the result.

mod assembly;
mod bundles;
pub mod check;
mod colouring;
pub mod demands;
pub mod drawing;
mod events;
pub mod layout;
pub mod liveness;
mod panes;
mod point;
mod scan;
mod sentences;
mod split;
mod state;

use std::collections::BTreeMap;

use enumset::EnumSet;
use phistep_ir::{Diagnostic, Func, Module, Table};
use phistep_steps::settings::{Allocator, Settings};
use phistep_steps::{CodeForm, Context, Log, Pass};
use rustc_hash::FxHashMap;

pub use self::assembly::{Assembly, ShownLine};
use self::demands::Demands;
pub use self::events::*;
use self::layout::Layout;
pub use self::point::Point;
pub use self::state::{Allocating, Home};
use crate::BackEnd;
use crate::machine::{Code, Operand, Register, Temp};

pub static PASS: Pass = Pass {
    panes: panes::all,
    code_form: CodeForm::Machine,
    ..Pass::fallible("registers", run, &sentences::STORY)
};

/// Each function is written out as soon as its temporaries are allocated.
fn run(context: &mut Context<'_>) -> Result<(), Diagnostic> {
    let Context { module, source, settings, log, results, .. } = context;
    let back_end = results.get_mut::<BackEnd>();
    back_end.assembly =
        crate::assemble(module, &back_end.code, source, settings, log, back_end.maps.as_mut())?;
    Ok(())
}

pub fn function(
    module: &Module,
    func: Func,
    code: &Code,
    settings: &Settings,
    log: &mut Log,
) -> Result<Allocation, Diagnostic> {
    let layout = Layout::new(code);
    let intervals = liveness::intervals(code, &layout);
    log.note(|| Event::Intervals { func, intervals: intervals.as_slice().into() });
    let demands = Demands::new(code, &layout, settings.registers);
    let allocation = match settings.allocator {
        Allocator::LinearScan => scan::run(code, &layout, &demands, intervals, log),
        Allocator::Colouring => {
            colouring::run(code, &demands, &intervals, log).ok_or_else(|| {
                let limit = colouring::MAX_EDGES;
                let message = format!("this function's interference graph has over {limit} edges");
                Diagnostic::new(module[func].span, message)
                    .help("`--allocator linear-scan` has no limit")
            })?
        }
    };
    if settings.verify_each {
        verify(module, func, code, &layout, &allocation, log)?;
    }
    Ok(allocation)
}

fn verify(
    module: &Module,
    func: Func,
    code: &Code,
    layout: &Layout,
    allocation: &Allocation,
    log: &mut Log,
) -> Result<(), Diagnostic> {
    let extent = check::run(code, layout, allocation).map_err(|fault| {
        let message = format!("the register allocation for this function is wrong: {fault}");
        Diagnostic::new(module[func].span, message).help("this is a fault of phistep's")
    })?;
    if extent == check::Extent::Part {
        let name = module.plain_name(func);
        log.warnings.push(format!(
            "`{name}` is too large for --verify-each, so its registers are only partly checked"
        ));
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Register(Register),
    /// Several temporaries may share a stack slot. The slot is named after the first of them.
    Slot(Temp),
}

/// A reload or a store: a move between a stack slot and a register that holds its value for a while.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub slot: Temp,
    pub register: Register,
}

#[derive(Clone, Default)]
pub struct Allocation {
    pub homes: Table<Temp, Option<Place>>,
    /// For a slot and a point, the register that is used there instead of the slot.
    stand_ins: FxHashMap<(Temp, Point), Register>,
    /// For each position, the reloads before that instruction. `stores` has the stores after it.
    pub reloads: BTreeMap<usize, Vec<Transfer>>,
    pub stores: BTreeMap<usize, Vec<Transfer>>,
    pub slots: Vec<Temp>,
    /// The pieces of spilled live ranges that got a register. Each is named after its slot.
    pub pieces: Vec<(Interval, Register)>,
    pub used: EnumSet<Register>,
}

impl Allocation {
    /// Gives `members` one register, or else one slot, named after the first. They are never live at the same time.
    fn settle(&mut self, members: &[Temp], register: Option<Register>) {
        match register {
            Some(register) => self.used |= register,
            None => self.slots.push(members[0]),
        }
        for &member in members {
            self.homes[member] = Some(register.map_or(Place::Slot(members[0]), Place::Register));
        }
    }

    pub fn place(&self, temp: Temp, point: Point) -> Place {
        match self.homes[temp].expect("a temporary that is mentioned has a home") {
            Place::Slot(slot) if let Some(&register) = self.stand_ins.get(&(slot, point)) => {
                Place::Register(register)
            }
            home => home,
        }
    }

    pub fn slot_of(&self, temp: Temp) -> Option<Temp> {
        if let Some(Place::Slot(slot)) = self.homes[temp] { Some(slot) } else { None }
    }

    /// A copy between two temporaries with the same home needs no instruction, even while a piece holds the value in
    /// a register.
    pub fn is_free_copy(&self, result: Temp, input: Operand) -> bool {
        matches!(input, Operand::Temp(temp) if self.homes[temp] == self.homes[result])
    }

    pub fn reloads_before(&self, position: usize) -> &[Transfer] {
        self.reloads.get(&position).map_or(&[], Vec::as_slice)
    }

    pub fn stores_after(&self, position: usize) -> &[Transfer] {
        self.stores.get(&position).map_or(&[], Vec::as_slice)
    }
}
