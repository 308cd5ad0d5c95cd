//! Jumps, calls and returns, with checks of the System V calling convention.
//!
//! A processor checks none of this, so a mistake of the back end would show up much later, or not at all.

use phistep_ir::{Constant, Float, Type};

use super::Simulator;
use super::instruction::{REGISTERS, Register};
use super::support::Import;
use super::vectors::number;
use crate::library::{Function, Parameters};
use crate::{Parts, Step, Stop, fault, memory};

const FOR_ARGUMENTS: [Register; 6] =
    [Register::RDI, Register::RSI, Register::RDX, Register::RCX, Register(8), Register(9)];
/// The first eight floating-point arguments are in `xmm0` to `xmm7`.
const FLOAT_REGISTERS: usize = 8;
/// A function must leave these as it found them.
#[rustfmt::skip]
const CALLEE_SAVED: [Register; 7] =
    [Register::RSP, Register::RBP, Register::RBX, Register(12), Register(13), Register(14), Register(15)];
/// What a library function leaves in the registers that it may overwrite. It is no valid address.
pub const JUNK: u64 = 0xdead_dead_dead_dead;
/// Each call takes at least 16 bytes of the stack, unless the program moves the stack pointer back up.
const MAX_CALLS: usize = super::STACK_BYTES as usize / 16;

/// A call that has not returned yet.
#[derive(Clone)]
pub struct Call {
    /// The position of the instruction after the call.
    pub next: usize,
    saved: [u64; CALLEE_SAVED.len()],
}

impl Call {
    /// What a callee-saved register held just before the call.
    pub fn saved(&self, register: Register) -> Option<u64> {
        CALLEE_SAVED.iter().position(|&it| it == register).map(|position| self.saved[position])
    }
}

/// How many arguments have been taken from each place.
#[derive(Default)]
struct Taken {
    integers: usize,
    floats: usize,
    on_stack: u64,
}

impl Simulator<'_, '_> {
    #[inline(always)]
    pub(super) fn jump(&mut self, address: u64) -> Step<()> {
        let Some(position) = self.program.position_of(address) else {
            return fault("this jumps to an address where there is no instruction");
        };
        self.processor.next = position;
        Ok(())
    }

    pub(super) fn push(&mut self, value: u64) -> Step<()> {
        let top = self.register(Register::RSP).wrapping_sub(8);
        self.set_register(Register::RSP, 64, top);
        self.store(top, 64, value)
    }

    pub(super) fn pop(&mut self) -> Step<u64> {
        let top = self.register(Register::RSP);
        self.set_register(Register::RSP, 64, top.wrapping_add(8));
        self.load(top, 64)
    }

    pub(super) fn call(&mut self, address: u64) -> Step<()> {
        if !self.register(Register::RSP).is_multiple_of(16) {
            return fault("the calling convention needs %rsp to be a multiple of 16 at a call");
        }
        if self.processor.calls.len() == MAX_CALLS {
            return Err(memory::stack_overflow());
        }
        let call =
            Call { next: self.processor.next, saved: CALLEE_SAVED.map(|it| self.register(it)) };
        self.push(self.program.address_of(call.next))?;
        self.jump(address)?;
        self.processor.calls.push(call);
        Ok(())
    }

    pub(super) fn return_to_caller(&mut self) -> Step<()> {
        let address = self.pop()?;
        let Some(call) = self.processor.calls.last() else { return fault("nothing called this") };
        for (register, saved) in CALLEE_SAVED.into_iter().zip(call.saved) {
            if self.register(register) != saved {
                let name = REGISTERS[register.index()][0];
                return fault(format!("%{name} is callee-saved, but has not been restored"));
            }
        }
        if address != self.program.address_of(call.next) {
            return fault("the return address on the stack has been overwritten");
        }
        self.processor.next = call.next;
        self.processor.calls.pop();
        Ok(())
    }

    /// Calls a function of the program, and stops before its first instruction.
    pub(super) fn call_from_library(
        &mut self,
        stack_pointer: u64,
        address: u64,
        arguments: &[u64],
    ) -> Step<()> {
        self.overwrite_caller_saved();
        self.set_register(Register::RSP, 64, stack_pointer / 16 * 16);
        for (register, &argument) in FOR_ARGUMENTS.into_iter().zip(arguments) {
            self.set_register(register, 64, argument);
        }
        self.processor.next = super::assembler::RETURN_TO_LIBRARY;
        self.call(address)
    }

    /// Runs a whole function of the library, and returns from it.
    pub(super) fn call_library(&mut self, import: Import) -> Step<()> {
        let stack_pointer = self.register(Register::RSP);
        if let Some(simulation) = &mut self.machine.simulation {
            simulation.stack_pointer = stack_pointer;
        }
        let result = match import {
            Import::Library(function) => {
                let arguments = self.arguments_for(function)?;
                function.call(self.machine, &arguments)?.into()
            }
            Import::Math(function, ty) => {
                let registers = &self.processor.vectors[..function.arity];
                let operands = Vec::from_iter(registers.iter().map(|&it| float(it as u64, ty)));
                self.machine.math(function, &operands)?.into()
            }
            Import::Support(compute) => {
                let integers = FOR_ARGUMENTS.map(|register| self.register(register));
                compute(integers, self.processor.vectors[0] as u64)?
            }
            Import::Missing => {
                let name =
                    self.program.missing_at(self.program.address_of(self.processor.next - 1));
                let message =
                    format!("the simulator's library has no function {}", name.unwrap_or_default());
                return Err(Stop::Unsupported(message));
            }
        };
        self.machine.charge_for_bytes();
        self.overwrite_caller_saved();
        // The caller knows the result's type, and reads it from the right one of these places.
        self.set_register(Register::RAX, 64, result as u64);
        self.set_register(Register::RDX, 64, (result >> 64) as u64);
        self.processor.vectors[0] = result;
        self.return_to_caller()
    }

    /// A real library would change only some of these, so code that relies on one might work by luck.
    fn overwrite_caller_saved(&mut self) {
        for register in (0..16).map(Register).filter(|it| !CALLEE_SAVED.contains(it)) {
            self.set_register(register, 64, JUNK);
        }
        self.processor.vectors.fill(JUNK.into());
    }

    fn arguments_for(&self, function: &Function) -> Step<Parts> {
        let (mut arguments, mut taken) = (Parts::new(), Taken::default());
        for position in 0..function.arity {
            let is_float = position == 0 && function.parameters == Parameters::FloatFirst;
            arguments.push(self.next_argument(&mut taken, is_float)?);
        }
        if let (Parameters::Printed | Parameters::Scanned, Some(&format)) =
            (function.parameters, arguments.last())
        {
            for ty in self.machine.types_in_format(format)? {
                // `scanf` is given the address of a float, and not the float.
                let is_float = ty.is_float() && function.parameters == Parameters::Printed;
                arguments.push(self.next_argument(&mut taken, is_float)?);
            }
            if taken.floats > usize::from(self.register(Register::RAX) as u8) {
                return fault("the format asks for more floats than %al says are in registers");
            }
        }
        Ok(arguments)
    }

    fn next_argument(&self, taken: &mut Taken, is_float: bool) -> Step<u64> {
        if is_float && taken.floats < FLOAT_REGISTERS {
            taken.floats += 1;
            return Ok(self.processor.vectors[taken.floats - 1] as u64);
        }
        if !is_float && taken.integers < FOR_ARGUMENTS.len() {
            taken.integers += 1;
            return Ok(self.register(FOR_ARGUMENTS[taken.integers - 1]));
        }
        // The other arguments are on the stack, above the return address.
        taken.on_stack += 1;
        self.load(self.register(Register::RSP).wrapping_add(8 * taken.on_stack), 64)
    }
}

fn float(word: u64, ty: Type) -> Constant {
    Constant::Float(Float::new(ty, number(word, ty.bits())))
}
