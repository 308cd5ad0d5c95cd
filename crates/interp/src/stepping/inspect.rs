//! What can be seen of a paused program. Nothing here changes it.

use phistep_ir::{Constant, Func, Inst, Module, Value};

use super::{Engine, Process, Streams, Variable};
use crate::memory::Kind;
use crate::simulator::Simulated;

/// A call in the IR that has not returned yet.
#[derive(Clone, Copy)]
pub struct Call {
    pub func: Func,
    /// The instruction that it will execute next.
    pub next: Option<Inst>,
    /// In a caller, the call that it is waiting for.
    pub previous: Option<Inst>,
}

pub struct Object<'a> {
    pub region: Region,
    pub address: u64,
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Region {
    Function(Func),
    Heap,
    /// Memory that has been freed, or whose function has returned.
    Gone,
    Other,
}

impl Process {
    pub fn streams(&self) -> Streams {
        self.streams
    }

    /// How many calls are in progress.
    pub fn depth(&self) -> usize {
        self.simulated().map_or(self.frames.len(), |it| it.calls().len())
    }

    /// The processor, if the program is assembly.
    pub fn simulated(&self) -> Option<&Simulated> {
        if let Engine::Simulator(simulated) = &self.engine { Some(simulated) } else { None }
    }

    /// The call in the IR at a depth, counted from 1.
    pub fn call(&self, depth: usize) -> Option<Call> {
        let frame = self.frames.get(depth.checked_sub(1)?)?;
        let origin = |position: Option<usize>| frame.code.origins.get(position?).copied();
        let (next, previous) = (origin(Some(frame.next)), origin(frame.next.checked_sub(1)));
        Some(Call { func: frame.code.func, next, previous })
    }

    /// The words of a value in a call. They mean nothing until that call has computed the value.
    pub fn words_of(&self, depth: usize, value: Value) -> Option<&[u64]> {
        let frame = self.frames.get(depth.checked_sub(1)?)?;
        Some(&self.slots[frame.base..][frame.code.homes.get(&value)?.slots()])
    }

    /// The variables of the IR that are on the stack, the oldest first.
    pub fn variables(&self) -> &[Variable] {
        if let Engine::Interpreter(it) = &self.engine { &it.variables } else { &[] }
    }

    /// The run-time value of a constant of one word, such as a global variable's address.
    pub fn bits_of(&self, module: &Module, constant: Constant) -> u64 {
        self.addresses.bits(module, constant)
    }

    pub fn object_at(&self, address: u64) -> Option<Object<'_>> {
        let (kind, address, bytes) = self.memory.object_at(address)?;
        let region = match kind {
            Kind::Code(func) => Region::Function(func),
            Kind::Heap => Region::Heap,
            Kind::Gone => Region::Gone,
            Kind::Blocks | Kind::Foreign(_) | Kind::Constant | Kind::Variable => Region::Other,
        };
        Some(Object { region, address, bytes })
    }

    /// The address of each object on the heap, the newest first.
    pub fn heap(&self) -> impl Iterator<Item = u64> {
        self.memory.heap()
    }

    /// Up to 64 bits of memory, or `None` if there is none at the address.
    pub fn load(&self, address: u64, bits: u8) -> Option<u64> {
        self.memory.load_word(address, bits)
    }
}
