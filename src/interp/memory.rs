//! The interpreted program's memory.
//!
//! It is a set of objects, and an address says which: its upper half is the object's number, and
//! its lower half the offset. So every access can be checked against its object's bounds.

use rustc_hash::FxHashSet;

use super::library::STREAMS;
use super::{Parts, Step, Stop};
use crate::analysis::references;
use crate::ir::{Constant, Func, Module, Symbol, Type, ValueTable, evaluate};

/// Bytes for variables on the stack, and as many again for the values in the frames.
pub const MAX_STACK: usize = 1 << 28;
/// Bytes for everything.
const MAX_TOTAL: usize = 1 << 29;
/// Where an object's first byte is within its half, so that an address just below it is its own.
const ORIGIN: u64 = 1 << 20;

pub fn stack_overflow() -> Stop {
    Stop::Fault("the program ran out of stack".into())
}

#[derive(Default)]
enum Object {
    /// Also the object of `null`.
    #[default]
    Gone,
    Code(Func),
    /// A variable of another module's, by its name.
    Foreign(String),
    Data {
        bytes: Vec<u8>,
        writable: bool,
    },
}

#[derive(Default)]
pub struct Memory {
    objects: Vec<Object>,
    unused_numbers: Vec<usize>,
    symbols: ValueTable<u64>,
    /// The objects on the stack, oldest first, each with the stack's size once it was made.
    stack: Vec<(u64, usize)>,
    heap: FxHashSet<u64>,
    total: usize,
    /// Addresses are too far apart for a relative table, so its entries are positions in this list.
    relatives: Vec<u64>,
}

impl Memory {
    /// Gives every function and global its address, and the globals their contents.
    pub fn lay_out(&mut self, module: &Module) -> Step<()> {
        self.objects.push(Object::Gone);
        for symbol in references::symbols(module) {
            self.symbols[symbol.into()] = match symbol {
                Symbol::Func(func) => self.add(Object::Code(func)),
                Symbol::Global(global) if module[global].initializer.is_none() => {
                    self.foreign(module[global].name.as_text())?
                }
                Symbol::Global(global) => self.allocate(module.types().size(module[global].ty))?,
            };
        }
        for (global, value) in module.globals().filter_map(|it| Some((it, module[it].initializer?)))
        {
            let (address, mut scalars) = (self.symbols[global.into()], Vec::new());
            evaluate::for_each_scalar(module, value, 0, &mut |offset, scalar| {
                scalars.push((offset, scalar))
            });
            for (offset, scalar) in scalars {
                let mut bits = self.bits(scalar);
                if let Constant::Relative { target, offset, .. } = scalar {
                    bits = self.relatives.len() as u64;
                    self.relatives
                        .push(self.symbols[target.into()].wrapping_add_signed(offset.into()));
                }
                self.store(address + offset, module.type_of_constant(scalar), bits)?;
            }
            if let Object::Data { writable, .. } = &mut self.objects[(address >> 32) as usize] {
                *writable = !module[global].constant;
            }
        }
        Ok(())
    }

    /// Of the C library's variables, there are only the standard streams.
    fn foreign(&mut self, name: String) -> Step<u64> {
        let Some(&(.., stream)) = STREAMS.iter().find(|it| it.0 == name || it.1 == name) else {
            return Ok(self.add(Object::Foreign(name)));
        };
        let address = self.allocate(8)?;
        self.store(address, Type::Ptr, stream).map(|()| address)
    }

    pub fn load_relative(&self, entry: u64) -> Step<u64> {
        Ok(self.relatives.get(self.load(entry, Type::I32)? as usize).copied().unwrap_or(0))
    }

    /// A scalar constant at run time.
    pub fn bits(&self, constant: Constant) -> u64 {
        match constant.relocation() {
            Some((symbol, offset)) => self.symbols[symbol.into()].wrapping_add_signed(offset),
            None => constant.bits().unwrap_or(0) as u64,
        }
    }

    fn add(&mut self, object: Object) -> u64 {
        let number = self.unused_numbers.pop().unwrap_or(self.objects.len());
        self.objects.resize_with(self.objects.len().max(number + 1), Object::default);
        self.objects[number] = object;
        (number as u64) << 32 | ORIGIN
    }

    /// A new object, full of zeros.
    pub fn allocate(&mut self, size: u64) -> Step<u64> {
        if size > (MAX_TOTAL - self.total) as u64 {
            return Err(Stop::Fault(
                "the program needs more than the interpreter's 512 MiB of memory".into(),
            ));
        }
        self.total += size as usize;
        Ok(self.add(Object::Data { bytes: vec![0; size as usize], writable: true }))
    }

    fn discard(&mut self, address: u64) {
        if let Object::Data { bytes, .. } =
            std::mem::take(&mut self.objects[(address >> 32) as usize])
        {
            self.total -= bytes.len();
        }
    }

    /// Null if there is no room.
    pub fn allocate_on_heap(&mut self, size: u64) -> u64 {
        self.allocate(size).inspect(|&address| _ = self.heap.insert(address)).unwrap_or(0)
    }

    /// The object's number is not used again, so a later access is caught.
    pub fn free(&mut self, address: u64) -> Step<()> {
        if address != 0 && !self.heap.remove(&address) {
            return Err(Stop::Fault(
                "this frees memory that was not allocated, or is free already".into(),
            ));
        }
        self.discard(address);
        Ok(())
    }

    pub fn reallocate(&mut self, old: u64, size: u64) -> Step<u64> {
        let new = self.allocate_on_heap(size);
        if new != 0 {
            if let Some(Object::Data { bytes, .. }) = self.objects.get((old >> 32) as usize) {
                self.copy(new, old, size.min(bytes.len() as u64))?;
            }
            self.free(old)?;
        }
        Ok(new)
    }

    /// A new object on the stack. Every object starts on a multiple of any alignment.
    pub fn push(&mut self, size: u64) -> Step<u64> {
        let below = self.stack.last().map_or(0, |&(_, height)| height);
        // Even an empty object takes some room, so that no loop can make them for ever.
        let height = below.saturating_add(size as usize).saturating_add(16);
        if height > MAX_STACK {
            return Err(stack_overflow());
        }
        let address = self.allocate(size)?;
        self.stack.push((address, height));
        Ok(address)
    }

    pub fn mark(&self) -> usize {
        self.stack.len()
    }

    /// Ends the lives of the objects pushed since `mark`.
    pub fn release(&mut self, mark: usize) {
        while self.stack.len() > mark
            && let Some((address, _)) = self.stack.pop()
        {
            self.discard(address);
            self.unused_numbers.push((address >> 32) as usize);
        }
    }

    pub fn function_at(&self, address: u64) -> Option<Func> {
        match self.objects.get((address >> 32) as usize)? {
            Object::Code(func) if address as u32 == ORIGIN as u32 => Some(*func),
            _ => None,
        }
    }

    /// The object's number, and the bytes within it.
    fn locate(&self, address: u64, length: u64) -> Step<(usize, std::ops::Range<usize>)> {
        let (number, offset) =
            ((address >> 32) as usize, (address & 0xffff_ffff) as i64 - ORIGIN as i64);
        let problem = match self.objects.get(number) {
            Some(Object::Data { bytes, .. })
                if offset >= 0 && length.saturating_add(offset as u64) <= bytes.len() as u64 =>
            {
                return Ok((number, offset as usize..(offset as u64 + length) as usize));
            }
            Some(Object::Data { bytes, .. }) => {
                format!("{length} bytes at offset {offset} of an object of {}", bytes.len())
            }
            Some(Object::Foreign(name)) => {
                return Err(Stop::Fault(format!(
                    "the interpreter has no variable @{name}; `phistep build` can link it"
                )));
            }
            _ if number == 0 => "through a null pointer".into(),
            Some(Object::Gone) => "to an object that no longer exists".into(),
            _ => "to an address where there is no data".into(),
        };
        Err(Stop::Fault(format!("wild memory access: {problem}")))
    }

    pub fn read(&self, address: u64, length: u64) -> Step<&[u8]> {
        match self.locate(address, length).map(|(number, range)| (&self.objects[number], range))? {
            (Object::Data { bytes, .. }, range) => Ok(&bytes[range]),
            _ => unreachable!("only data is located"),
        }
    }

    pub fn write(&mut self, address: u64, length: u64) -> Step<&mut [u8]> {
        let (number, range) = self.locate(address, length)?;
        match &mut self.objects[number] {
            Object::Data { bytes, writable: true } => Ok(&mut bytes[range]),
            _ => Err(Stop::Fault("wild memory access: this writes to a constant".into())),
        }
    }

    pub fn copy(&mut self, destination: u64, source: u64, length: u64) -> Step<()> {
        if length > 0 {
            let bytes = self.read(source, length)?.to_vec();
            self.write(destination, length)?.copy_from_slice(&bytes);
        }
        Ok(())
    }

    pub fn fill(&mut self, destination: u64, byte: u8, length: u64) -> Step<()> {
        if length == 0 {
            Ok(())
        } else {
            self.write(destination, length).map(|bytes| bytes.fill(byte))
        }
    }

    /// The bytes up to the first zero.
    pub fn string(&self, address: u64) -> Step<&[u8]> {
        self.string_within(address, u64::MAX)
    }

    pub fn string_within(&self, address: u64, limit: u64) -> Step<&[u8]> {
        let mut length = 0;
        while length < limit && self.read(address.wrapping_add(length), 1)? != [0] {
            length += 1;
        }
        self.read(address, length)
    }

    pub fn load(&self, address: u64, ty: Type) -> Step<u64> {
        let mut bytes = [0; 8];
        bytes[..ty.stored_bytes()].copy_from_slice(self.read(address, ty.stored_bytes() as u64)?);
        Ok(u64::from_le_bytes(bytes) & (u64::MAX >> (64 - ty.bits())))
    }

    pub fn store(&mut self, address: u64, ty: Type, bits: u64) -> Step<()> {
        let length = ty.stored_bytes();
        self.write(address, length as u64)
            .map(|bytes| bytes.copy_from_slice(&bits.to_le_bytes()[..length]))
    }

    pub fn load_value(&self, module: &Module, address: u64, ty: Type) -> Step<Parts> {
        if !ty.is_aggregate() {
            return Ok([self.load(address, ty)?].into_iter().collect());
        }
        module
            .types()
            .scalars(ty)
            .into_iter()
            .map(|(offset, ty)| self.load(address.wrapping_add(offset), ty))
            .collect()
    }

    pub fn store_value(
        &mut self,
        module: &Module,
        address: u64,
        ty: Type,
        parts: &[u64],
    ) -> Step<()> {
        if !ty.is_aggregate() {
            return self.store(address, ty, parts[0]);
        }
        let mut scalars = module.types().scalars(ty).into_iter().zip(parts);
        scalars.try_for_each(|((offset, ty), &bits)| {
            self.store(address.wrapping_add(offset), ty, bits)
        })
    }
}
