//! A copy of the memory, for a checkpoint.
//!
//! The simulator's stack is one object of 8 MiB, of which a program uses only the end. So the zeros at the start of
//! a large object are left out of the copy.

use super::{Memory, OVERHEAD, Object};

const PAGE: usize = 4096;

pub struct Packed {
    memory: Memory,
    /// Each object that has been shortened, with the number of zeros that it has lost.
    shortened: Vec<(usize, usize)>,
    /// Roughly how many bytes the copy takes.
    pub size: usize,
}

impl Memory {
    pub fn pack(&mut self) -> Packed {
        let objects = std::mem::take(&mut self.objects);
        let mut packed = Packed { memory: self.clone(), shortened: Vec::new(), size: 0 };
        for (number, Object { kind, bytes }) in objects.iter().enumerate() {
            let zeros = PAGE * bytes.chunks_exact(PAGE).take_while(|page| is_zero(page)).count();
            packed.memory.objects.push(Object { kind: *kind, bytes: bytes[zeros..].to_vec() });
            packed.size += bytes.len() - zeros + OVERHEAD;
            packed.shortened.extend((zeros > 0).then_some((number, zeros)));
        }
        self.objects = objects;
        packed
    }
}

/// Without an early exit, the compiler can vectorize this.
fn is_zero(page: &[u8]) -> bool {
    let (words, _) = page.as_chunks();
    words.iter().fold(0, |bits, &word| bits | u64::from_le_bytes(word)) == 0
}

impl Packed {
    pub fn unpack(&self) -> Memory {
        let mut memory = self.memory.clone();
        for &(number, zeros) in &self.shortened {
            let rest = &self.memory.objects[number].bytes;
            let mut bytes = vec![0; zeros + rest.len()];
            bytes[zeros..].copy_from_slice(rest);
            memory.objects[number].bytes = bytes;
        }
        memory
    }
}
