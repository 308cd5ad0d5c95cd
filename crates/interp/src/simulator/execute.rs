//! The simulator's main loop, and how it reads and writes operands.

use std::cmp::Ordering;

use super::Simulator;
use super::assembler::RETURN_TO_LIBRARY;
use super::instruction::{Address, Instruction, Operand, Operation, Register};
use super::integers::{self, Flags};
use super::vectors::{from_lanes, lane, number, with_first_lane};
use crate::words::{cut, signed};
use crate::{Step, Stop, fault, memory};

/// An access up to this far below the stack is reported as a stack overflow.
const STACK_GUARD: u64 = 1 << 31;

impl Simulator<'_, '_> {
    /// Runs until the program returns to the library.
    pub(super) fn run(&mut self) -> Step<()> {
        while self.processor.next != RETURN_TO_LIBRARY {
            self.run_one_instruction()?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn run_one_instruction(&mut self) -> Step<()> {
        let program = self.program;
        let instruction = &program.code[self.processor.next];
        self.processor.next += 1;
        if self.machine.budget.left == 0 {
            self.machine.grant_more()?;
        }
        self.machine.budget.left -= 1;
        self.execute(instruction)
    }

    #[inline(always)]
    fn execute(&mut self, instruction: &Instruction) -> Step<()> {
        let Instruction { operation, bits, constant, source, destination } = instruction;
        let bits = *bits;
        match *operation {
            Operation::Move => self.write(destination, bits, self.read(source, bits)?)?,
            Operation::Extend { from, is_signed } => {
                let narrow = self.read(source, from)?;
                let wide = if is_signed { signed(narrow, from) as u64 } else { narrow };
                self.write(destination, bits, wide)?;
            }
            Operation::LoadAddress => {
                let Operand::Memory(address) = source else { return fault("this is no address") };
                self.write(destination, bits, self.address(address))?;
            }
            Operation::Compute(compute) => {
                let (left, right) = (self.read(destination, bits)?, self.read(source, bits)?);
                let result = compute(&mut self.processor.flags, left, right, bits);
                self.write(destination, bits, result)?;
            }
            Operation::Compare(compute) => {
                let (left, right) = (self.read(destination, bits)?, self.read(source, bits)?);
                compute(&mut self.processor.flags, left, right, bits);
            }
            Operation::MultiplyByConstant => {
                let factor = self.read(source, bits)?;
                let product =
                    integers::multiply(&mut self.processor.flags, factor, *constant, bits);
                self.write(destination, bits, product)?;
            }
            Operation::MultiplyWide { is_signed } => self.multiply_wide(source, bits, is_signed)?,
            Operation::Divide { is_signed } => self.divide(source, bits, is_signed)?,
            Operation::SpreadSign => {
                let sign = signed(self.register(Register::RAX), bits) >> 63;
                self.set_register(Register::RDX, bits, sign as u64);
            }
            Operation::Exchange | Operation::ExchangeAndAdd | Operation::CompareAndExchange => {
                self.exchange(instruction)?
            }
            Operation::Set(holds) => {
                self.write(destination, 8, holds(self.processor.flags).into())?
            }
            Operation::MoveIf(holds) => {
                let (old, new) = (self.read(destination, bits)?, self.read(source, bits)?);
                self.write(destination, bits, if holds(self.processor.flags) { new } else { old })?;
            }
            Operation::JumpIf(holds) if !holds(self.processor.flags) => {}
            Operation::JumpIf(_) | Operation::Jump => self.jump(self.read(source, 64)?)?,
            Operation::Call => self.call(self.read(source, 64)?)?,
            Operation::Return => self.return_to_caller()?,
            Operation::Push => self.push(self.read(source, 64)?)?,
            Operation::Leave => {
                self.set_register(Register::RSP, 64, self.register(Register::RBP));
                let callers_frame = self.pop()?;
                self.set_register(Register::RBP, 64, callers_frame);
            }
            Operation::Library(import) => self.call_library(import)?,
            Operation::Nothing | Operation::ReturnToLibrary => {}
            Operation::Undefined => return fault("the program has reached code that must not run"),
            Operation::MoveVector { bits, needs_alignment } => {
                let value = self.read_vector(source, bits, needs_alignment)?;
                self.write_vector(destination, bits, needs_alignment, value)?;
            }
            Operation::EachLane { bits, compute } => {
                let (left, right) = self.read_vectors(instruction, 128)?;
                let lane_at = |at| compute(lane(left, bits, at), lane(right, bits, at), bits);
                self.write_vector(destination, 128, true, from_lanes(bits, lane_at))?;
            }
            Operation::FirstLane { bits, compute } => {
                let (left, right) = self.read_vectors(instruction, bits)?;
                let first = compute(lane(left, bits, 0), right as u64, bits);
                self.write_vector(destination, 128, true, with_first_lane(left, bits, first))?;
            }
            Operation::ShiftLanes { bits, compute } => {
                let (value, count) = self.read_vectors(instruction, 128)?;
                let lane_at = |at| compute(lane(value, bits, at), count as u64, bits);
                self.write_vector(destination, 128, true, from_lanes(bits, lane_at))?;
            }
            Operation::WholeVector { source_bits, compute } => {
                let (left, right) = self.read_vectors(instruction, source_bits)?;
                self.write_vector(destination, 128, true, compute(left, right, *constant as u8))?;
            }
            Operation::CompareFloats { bits } => {
                let (left, right) = self.read_vectors(instruction, bits)?;
                // A NaN is unordered, which sets both flags.
                let order = number(left as u64, bits).partial_cmp(&number(right as u64, bits));
                let carry = matches!(order, None | Some(Ordering::Less));
                let zero = matches!(order, None | Some(Ordering::Equal));
                self.processor.flags = Flags { carry, zero, overflow: false, sign: false };
            }
        }
        Ok(())
    }

    fn multiply_wide(&mut self, factor: &Operand, bits: u8, is_signed: bool) -> Step<()> {
        let extend =
            |word| if is_signed { signed(word, bits).into() } else { cut(word, bits).into() };
        let (left, right): (i128, i128) =
            (extend(self.register(Register::RAX)), extend(self.read(factor, bits)?));
        let product = left.wrapping_mul(right);
        self.processor.flags.overflow = product != extend(product as u64);
        self.processor.flags.carry = self.processor.flags.overflow;
        self.set_register(Register::RAX, bits, product as u64);
        self.set_register(Register::RDX, bits, (product >> bits) as u64);
        Ok(())
    }

    fn divide(&mut self, divisor: &Operand, bits: u8, is_signed: bool) -> Step<()> {
        let (upper, divisor) = (self.register(Register::RDX), self.read(divisor, bits)?);
        let lower = cut(self.register(Register::RAX), bits);
        if divisor == 0 {
            return fault("division by zero");
        }
        let (quotient, remainder, fits) = if is_signed {
            let dividend = i128::from(signed(upper, bits)) << bits | i128::from(lower);
            let divisor = i128::from(signed(divisor, bits));
            let quotient = dividend.wrapping_div(divisor);
            let remainder = dividend.wrapping_sub(quotient.wrapping_mul(divisor));
            (
                quotient as u64,
                remainder as u64,
                i128::from(signed(quotient as u64, bits)) == quotient,
            )
        } else {
            let dividend = u128::from(cut(upper, bits)) << bits | u128::from(lower);
            let quotient = dividend / u128::from(divisor);
            let remainder = dividend - quotient * u128::from(divisor);
            (quotient as u64, remainder as u64, quotient >> bits == 0)
        };
        if !fits {
            return fault("the quotient does not fit in its register");
        }
        self.set_register(Register::RAX, bits, quotient);
        self.set_register(Register::RDX, bits, remainder);
        Ok(())
    }

    /// The three instructions that atomic operations use. Each gives a register the destination's old value.
    fn exchange(&mut self, instruction: &Instruction) -> Step<()> {
        let &Instruction { operation, bits, ref source, ref destination, .. } = instruction;
        let (old, mut new) = (self.read(destination, bits)?, self.read(source, bits)?);
        if let Operation::CompareAndExchange = operation {
            let expected = cut(self.register(Register::RAX), bits);
            if integers::subtract(&mut self.processor.flags, expected, old, bits) == 0 {
                return self.write(destination, bits, new);
            }
            self.set_register(Register::RAX, bits, old);
            return Ok(());
        }
        if let Operation::ExchangeAndAdd = operation {
            new = integers::add(&mut self.processor.flags, old, new, bits);
        }
        self.write(destination, bits, new)?;
        self.write(source, bits, old)
    }
}

/// Reading and writing operands.
impl Simulator<'_, '_> {
    #[inline(always)]
    pub(super) fn register(&self, register: Register) -> u64 {
        self.processor.registers[register.index()]
    }

    /// Writing 32 bits clears the upper half of the register, but writing 8 or 16 keeps the rest.
    #[inline(always)]
    pub(super) fn set_register(&mut self, register: Register, bits: u8, value: u64) {
        let whole = &mut self.processor.registers[register.index()];
        let kept = if bits < 32 { *whole >> bits << bits } else { 0 };
        *whole = kept | cut(value, bits);
    }

    #[inline(always)]
    fn address(&self, address: &Address) -> u64 {
        address.evaluate(&self.processor.registers)
    }

    #[inline(always)]
    fn read(&self, operand: &Operand, bits: u8) -> Step<u64> {
        Ok(match operand {
            Operand::Register(register) => cut(self.register(*register), bits),
            Operand::Immediate(number) => cut(*number, bits),
            Operand::Memory(address) => self.load(self.address(address), bits)?,
            Operand::Vector(register) => cut(self.processor.vectors[register.index()] as u64, bits),
        })
    }

    #[inline(always)]
    fn write(&mut self, operand: &Operand, bits: u8, value: u64) -> Step<()> {
        match operand {
            Operand::Register(register) => self.set_register(*register, bits, value),
            Operand::Memory(address) => self.store(self.address(address), bits, value)?,
            Operand::Immediate(_) | Operand::Vector(_) => return fault("this cannot be written"),
        }
        Ok(())
    }

    /// The whole destination, and the lowest bits of the source.
    #[inline(always)]
    fn read_vectors(&self, instruction: &Instruction, source_bits: u8) -> Step<(u128, u128)> {
        let left = self.read_vector(&instruction.destination, 128, true)?;
        Ok((left, self.read_vector(&instruction.source, source_bits, true)?))
    }

    #[inline(always)]
    fn read_vector(&self, operand: &Operand, bits: u8, needs_alignment: bool) -> Step<u128> {
        match operand {
            Operand::Vector(register) if bits == 128 => {
                Ok(self.processor.vectors[register.index()])
            }
            Operand::Memory(address) if bits == 128 => {
                let address = self.vector_address(address, needs_alignment)?;
                let (lower, upper) = (self.load(address, 64)?, self.load(address + 8, 64)?);
                Ok(u128::from(upper) << 64 | u128::from(lower))
            }
            _ => self.read(operand, bits.min(64)).map(u128::from),
        }
    }

    #[inline(always)]
    fn write_vector(
        &mut self,
        operand: &Operand,
        bits: u8,
        needs_alignment: bool,
        value: u128,
    ) -> Step<()> {
        match operand {
            Operand::Vector(register) => self.processor.vectors[register.index()] = value,
            Operand::Memory(address) if bits == 128 => {
                let address = self.vector_address(address, needs_alignment)?;
                self.store(address, 64, value as u64)?;
                self.store(address + 8, 64, (value >> 64) as u64)?;
            }
            _ => self.write(operand, bits.min(64), value as u64)?,
        }
        Ok(())
    }

    fn vector_address(&self, address: &Address, needs_alignment: bool) -> Step<u64> {
        let address = self.address(address);
        if needs_alignment && !address.is_multiple_of(16) {
            return fault("this instruction needs an address that is a multiple of 16");
        }
        Ok(address)
    }

    #[inline(always)]
    pub(super) fn load(&self, address: u64, bits: u8) -> Step<u64> {
        self.machine.memory.load_word(address, bits).ok_or_else(|| self.bad_access(address, bits))
    }

    #[inline(always)]
    pub(super) fn store(&mut self, address: u64, bits: u8, value: u64) -> Step<()> {
        let stored = self.machine.memory.store_word(address, bits, value);
        stored.ok_or_else(|| self.bad_access(address, bits))
    }

    #[cold]
    fn bad_access(&self, address: u64, bits: u8) -> Stop {
        let is_below_stack = |address| self.stack_end.wrapping_sub(address) <= STACK_GUARD;
        if is_below_stack(address) && is_below_stack(self.register(Register::RSP)) {
            return memory::stack_overflow();
        }
        if let Some(name) = self.program.missing_at(address) {
            let message = format!("the simulator's library has no variable {name}");
            return Stop::Unsupported(message);
        }
        self.machine.memory.bad_access(address, (bits / 8).into())
    }
}
