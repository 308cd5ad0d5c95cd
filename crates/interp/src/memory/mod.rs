//! The interpreted program's memory.
//!
//! Memory is a set of objects. The upper half of an address is the object's number, and the lower half is the
//! offset. So every access can be checked against its object's bounds.

mod packed;

use std::cell::Cell;
use std::collections::VecDeque;

use phistep_ir::{Func, Type, Types};

pub use self::packed::Packed;
use crate::{Parts, Step, Stop, fault, words};

/// The most bytes that variables on the stack may occupy.
pub const MAX_STACK: usize = 1 << 28;
/// The most bytes that all objects together may occupy.
const MAX_TOTAL: usize = 1 << 29;
/// The bookkeeping cost of an object, in bytes.
const OVERHEAD: usize = 64;
/// The stack space that an object takes besides its bytes, so that a loop cannot allocate empty objects for ever.
const STACK_OVERHEAD: usize = 16;
/// No real machine grants a request of this size either, so `malloc` gives null for it.
const IMPOSSIBLE: u64 = 1 << 46;
/// A freed object's number is not reused until this many more are freed, so that a use after free is caught.
const QUARANTINE_SIZE: usize = 1 << 22;
/// Processing this many bytes takes about as long as an instruction.
const BYTES_PER_UNIT: u64 = 32;
/// The offset of an object's first byte, so that an address just below the object still has the object's number.
const ORIGIN: u32 = 1 << 20;

pub fn stack_overflow() -> Stop {
    Stop::Fault("the program ran out of stack".into())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// An object that no longer exists. `null` also points to one.
    Gone,
    Code(Func),
    /// The object that block addresses point into, for a computed `goto`.
    Blocks,
    /// A variable that the interpreter lacks.
    Foreign(Foreign),
    Constant,
    Variable,
    Heap,
}

/// A position in `Memory::refusals`. The text itself would make every object larger.
#[derive(Clone, Copy, PartialEq)]
pub struct Foreign(u32);

#[derive(Clone)]
struct Object {
    kind: Kind,
    /// Empty, unless the object holds data.
    bytes: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Memory {
    objects: Vec<Object>,
    unused_numbers: Vec<usize>,
    quarantine: VecDeque<usize>,
    /// The objects on the stack, oldest first, each with the stack's size just after it was pushed.
    stack: Vec<(u64, usize)>,
    total: usize,
    /// The work on bytes that has not been charged for yet.
    work: Cell<u64>,
    junk: u8,
    /// The error message for each foreign variable.
    refusals: Vec<String>,
}

/// Splits an address into the object's number and the offset. A negative offset wraps to a huge one.
#[inline(always)]
fn halves(address: u64) -> (usize, usize) {
    ((address >> 32) as usize, (address as u32).wrapping_sub(ORIGIN) as usize)
}

/// A cast would drop the upper bits on a 32-bit host, and so make a huge length small.
fn as_length(length: u64) -> usize {
    usize::try_from(length).unwrap_or(usize::MAX)
}

/// Allocating and freeing objects.
impl Memory {
    pub fn with_junk(junk: u8) -> Memory {
        Memory { junk, ..Memory::default() }
    }

    /// Fills a new object with junk, where the language leaves it uninitialized.
    pub fn leave_unset(&mut self, address: u64) {
        if self.junk != 0 && address != 0 {
            self.objects[halves(address).0].bytes.fill(self.junk);
        }
    }

    pub fn add(&mut self, kind: Kind) -> u64 {
        let number = self.unused_numbers.pop().unwrap_or(self.objects.len());
        match self.objects.get_mut(number) {
            Some(object) => object.kind = kind,
            None => self.objects.push(Object { kind, bytes: Vec::new() }),
        }
        (number as u64) << 32 | u64::from(ORIGIN)
    }

    pub fn add_foreign(&mut self, refusal: String) -> u64 {
        self.refusals.push(refusal);
        self.add(Kind::Foreign(Foreign(self.refusals.len() as u32 - 1)))
    }

    /// A new object, full of zeros.
    pub fn allocate(&mut self, size: u64) -> Step<u64> {
        if size.saturating_add(OVERHEAD as u64) > (MAX_TOTAL - self.total) as u64 {
            return fault("the program needs more than the interpreter's 512 MiB of memory");
        }
        self.total += size as usize + OVERHEAD;
        self.note_work(size);
        let address = self.add(Kind::Variable);
        let bytes = &mut self.objects[halves(address).0].bytes;
        if size as usize <= bytes.capacity() {
            bytes.resize(size as usize, 0);
        } else {
            *bytes = vec![0; size as usize];
        }
        Ok(address)
    }

    pub fn protect(&mut self, address: u64) {
        self.objects[halves(address).0].kind = Kind::Constant;
    }

    /// Exceeding the interpreter's own limit stops the program, since returning null would change what the program
    /// does.
    pub fn allocate_on_heap(&mut self, size: u64) -> Step<u64> {
        if size >= IMPOSSIBLE {
            return Ok(0);
        }
        let address = self.allocate(size)?;
        self.objects[halves(address).0].kind = Kind::Heap;
        Ok(address)
    }

    pub fn objects_on_heap(&self) -> usize {
        self.heap().count()
    }

    /// The size of an object that `malloc` returned.
    fn size_on_heap(&self, address: u64) -> Step<usize> {
        match (self.objects.get(halves(address).0), halves(address).1) {
            (Some(Object { kind: Kind::Heap, bytes }), 0) => Ok(bytes.len()),
            _ => fault("this frees memory that was not allocated, or is free already"),
        }
    }

    pub fn free(&mut self, address: u64) -> Step<()> {
        if address == 0 {
            return Ok(());
        }
        self.total -= self.size_on_heap(address)? + OVERHEAD;
        self.objects[halves(address).0] = Object { kind: Kind::Gone, bytes: Vec::new() };
        self.quarantine.push_back(halves(address).0);
        if self.quarantine.len() > QUARANTINE_SIZE {
            self.unused_numbers.extend(self.quarantine.pop_front());
        }
        Ok(())
    }

    pub fn reallocate(&mut self, old: u64, size: u64) -> Step<u64> {
        let new = self.allocate_on_heap(size)?;
        if new != 0 && old != 0 {
            self.copy(new, old, size.min(self.size_on_heap(old)? as u64))?;
            self.free(old)?;
        }
        Ok(new)
    }

    /// A new object on the stack. Every object starts on a multiple of any alignment.
    pub fn push(&mut self, size: u64) -> Step<u64> {
        let below = self.stack.last().map_or(0, |&(_, height)| height);
        let height = below.saturating_add(as_length(size)).saturating_add(STACK_OVERHEAD);
        if height > MAX_STACK {
            return Err(stack_overflow());
        }
        let address = self.allocate(size)?;
        self.leave_unset(address);
        self.stack.push((address, height));
        Ok(address)
    }

    pub fn mark(&self) -> usize {
        self.stack.len()
    }

    /// Frees the objects pushed since `mark`.
    pub fn release(&mut self, mark: usize) {
        while self.stack.len() > mark
            && let Some((address, _)) = self.stack.pop()
        {
            let object = &mut self.objects[halves(address).0];
            self.total -= object.bytes.len() + OVERHEAD;
            object.kind = Kind::Gone;
            // A small object's buffer is kept, for the next call to reuse.
            object.bytes.clear();
            if object.bytes.capacity() > 64 {
                object.bytes = Vec::new();
            }
            self.unused_numbers.push(halves(address).0);
        }
    }

    pub fn function_at(&self, address: u64) -> Option<Func> {
        match (&self.objects.get(halves(address).0)?.kind, halves(address).1) {
            (Kind::Code(func), 0) => Some(*func),
            _ => None,
        }
    }

    pub fn note_work(&self, bytes: u64) {
        self.work.set(self.work.get() + bytes / BYTES_PER_UNIT);
    }

    pub fn take_work(&self) -> u64 {
        self.work.take()
    }
}

/// Reading and writing.
impl Memory {
    /// The bytes from an address to the end of its object.
    #[inline(always)]
    fn rest(&self, address: u64) -> Option<&[u8]> {
        let (number, offset) = halves(address);
        self.objects.get(number)?.bytes.get(offset..)
    }

    #[inline(always)]
    fn rest_mut(&mut self, address: u64) -> Option<&mut [u8]> {
        let (number, offset) = halves(address);
        let object =
            self.objects.get_mut(number).filter(|it| !matches!(it.kind, Kind::Constant))?;
        object.bytes.get_mut(offset..)
    }

    /// The object that an address belongs to: its kind, its own address, and its bytes. This costs no work.
    pub fn object_at(&self, address: u64) -> Option<(Kind, u64, &[u8])> {
        let object = self.objects.get(halves(address).0)?;
        Some((object.kind, address >> 32 << 32 | u64::from(ORIGIN), &object.bytes))
    }

    /// The address of each object on the heap, the newest first.
    pub fn heap(&self) -> impl Iterator<Item = u64> {
        let numbered = self.objects.iter().enumerate().rev();
        let on_heap = numbered.filter(|(_, object)| object.kind == Kind::Heap);
        on_heap.map(|(number, _)| (number as u64) << 32 | u64::from(ORIGIN))
    }

    /// What is wrong with an access that has failed.
    #[cold]
    pub fn bad_access(&self, address: u64, length: u64) -> Stop {
        let (number, offset) = (halves(address).0, i64::from(address as u32) - i64::from(ORIGIN));
        let problem =
            match self.objects.get(number).map(|object| (&object.kind, object.bytes.len())) {
                Some((&Kind::Foreign(Foreign(position)), _)) => {
                    return Stop::Unsupported(self.refusals[position as usize].clone());
                }
                _ if self.rest(address).is_some_and(|rest| rest.len() as u64 >= length.max(1)) => {
                    "this writes to a constant".into()
                }
                Some((Kind::Constant | Kind::Variable | Kind::Heap, size)) => {
                    format!("{length} bytes at offset {offset} of an object of {size}")
                }
                _ if number == 0 => "through a null pointer".into(),
                Some((Kind::Gone, _)) => "to an object that no longer exists".into(),
                _ => "to an address where there is no data".into(),
            };
        Stop::Fault(format!("wild memory access: {problem}"))
    }

    /// `None` for a [bad access](Self::bad_access).
    #[inline(always)]
    pub fn load_word(&self, address: u64, width: u8) -> Option<u64> {
        let rest = self.rest(address)?;
        Some(match width {
            64 => u64::from_le_bytes(*rest.first_chunk()?),
            32 => u32::from_le_bytes(*rest.first_chunk()?).into(),
            8 => (*rest.first()?).into(),
            _ => {
                let bytes = rest.get(..width.div_ceil(8).into())?;
                words::cut(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)), width)
            }
        })
    }

    #[inline(always)]
    pub fn store_word(&mut self, address: u64, width: u8, word: u64) -> Option<()> {
        let rest = self.rest_mut(address)?;
        match width {
            64 => *rest.first_chunk_mut()? = word.to_le_bytes(),
            32 => *rest.first_chunk_mut()? = (word as u32).to_le_bytes(),
            _ => {
                for (byte, new) in
                    rest.get_mut(..width.div_ceil(8).into())?.iter_mut().zip(word.to_le_bytes())
                {
                    *byte = new;
                }
            }
        }
        Some(())
    }

    pub fn load(&self, address: u64, ty: Type) -> Step<u64> {
        self.load_word(address, ty.bits())
            .ok_or_else(|| self.bad_access(address, ty.stored_bytes() as u64))
    }

    pub fn store(&mut self, address: u64, ty: Type, word: u64) -> Step<()> {
        self.store_word(address, ty.bits(), word)
            .ok_or_else(|| self.bad_access(address, ty.stored_bytes() as u64))
    }

    pub fn load_value(&self, types: &Types, address: u64, ty: Type) -> Step<Parts> {
        let scalars = types.scalars(ty).into_iter();
        scalars.map(|(offset, ty)| self.load(address.wrapping_add(offset), ty)).collect()
    }

    pub fn store_value(
        &mut self,
        types: &Types,
        address: u64,
        ty: Type,
        parts: &[u64],
    ) -> Step<()> {
        self.note_work(8 * parts.len() as u64);
        for ((offset, ty), &word) in types.scalars(ty).into_iter().zip(parts) {
            self.store(address.wrapping_add(offset), ty, word)?;
        }
        Ok(())
    }

    /// A read of zero bytes succeeds at any address.
    pub fn read(&self, address: u64, length: u64) -> Step<&[u8]> {
        let bytes = self.rest(address).unwrap_or_default().get(..as_length(length));
        let bytes = bytes.ok_or_else(|| self.bad_access(address, length))?;
        self.note_work(length);
        Ok(bytes)
    }

    pub fn write(&mut self, address: u64, length: u64) -> Step<&mut [u8]> {
        if self.rest_mut(address).unwrap_or_default().len() < as_length(length) {
            return Err(self.bad_access(address, length));
        }
        self.note_work(length);
        Ok(&mut self.rest_mut(address).unwrap_or_default()[..length as usize])
    }

    pub fn copy(&mut self, destination: u64, source: u64, length: u64) -> Step<()> {
        let bytes = smallvec::SmallVec::<[u8; 64]>::from_slice(self.read(source, length)?);
        self.write(destination, length)?.copy_from_slice(&bytes);
        Ok(())
    }

    pub fn fill(&mut self, destination: u64, byte: u8, length: u64) -> Step<()> {
        self.write(destination, length).map(|bytes| bytes.fill(byte))
    }

    /// The bytes up to the first zero.
    pub fn string(&self, address: u64) -> Step<&[u8]> {
        self.until(address, 0, u64::MAX)
    }

    /// The bytes before the first that is `end`, but no more than `limit`.
    pub fn until(&self, address: u64, end: u8, limit: u64) -> Step<&[u8]> {
        let rest = self.rest(address).unwrap_or_default();
        let within = &rest[..rest.len().min(as_length(limit))];
        let length = within.iter().position(|&byte| byte == end).unwrap_or(within.len());
        // Searching takes longer than copying.
        self.note_work(8 * length as u64);
        if length == rest.len() && (length as u64) < limit {
            return Err(self.bad_access(address.wrapping_add(length as u64), 1));
        }
        Ok(&rest[..length])
    }
}
