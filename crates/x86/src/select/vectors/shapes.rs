//! Rearranges lanes: makes them wider or narrower, shuffles them, and inserts and extracts words.
//!
//! Most AVX instructions treat a 256-bit register as two independent 128-bit halves. So an instruction that moves
//! lanes must often be followed by a permutation across the halves.

use phistep_analysis::cpu::Cpu;
use phistep_ir::{BinaryOp, Comparison, Flag, Flags, Inst, Int, Type};

use super::register::{ZERO, letter};
use super::{Parts, Selector, fills_registers};
use crate::machine::{Form, Operand, Packed};

impl Selector<'_> {
    /// The parts of a vector with these words.
    pub(in crate::select) fn pack(&mut self, ty: Type, words: &[Operand]) -> Parts {
        words.chunks(self.part_bytes(ty).div_ceil(8)).map(|words| self.pack_one(words)).collect()
    }

    fn pack_one(&mut self, words: &[Operand]) -> Operand {
        let known = words
            .iter()
            .map(|it| if let Operand::Immediate(word) = *it { Some(word as u64) } else { None });
        match (known.collect::<Option<Vec<u64>>>(), words) {
            (Some(known), _) if known.iter().all(|&it| it == known[0]) => words[0],
            (Some(known), _) => self.packed_constant(known),
            (None, &[word]) => Operand::Temp(self.in_temp(word)),
            (None, _) => {
                let (lower, upper) = words.split_at(words.len() / 2);
                let halves = [self.pack_one(lower), self.pack_one(upper)];
                self.side_by_side(halves, 8 * lower.len())
            }
        }
    }

    /// Joins the low 8 or 16 bytes of two registers.
    fn side_by_side(&mut self, halves: [Operand; 2], bytes: usize) -> Operand {
        let mut register = self.register(64, 2 * bytes);
        if bytes == 8 {
            return register.two("punpcklqdq", Form::Binary, halves[0], halves[1]);
        }
        let insert = register.describe("inserti128", Form::Binary);
        register.make(Packed { last_bytes: 16, immediate: Some(1), ..insert }, &halves)
    }

    /// A register whose low bytes are those of `part`, from the byte `start` up to the next multiple of 16.
    pub(super) fn bytes_from(&mut self, mut part: Operand, start: usize) -> Operand {
        if let Operand::Memory(address) = part {
            return Operand::Memory(self.displaced(address, start as i64));
        }
        let mut register = self.register(8, 16);
        if start >= 16 {
            let extract = register.describe("extracti128", Form::Unary);
            part = register.make(Packed { last_bytes: 32, immediate: Some(1), ..extract }, &[part]);
        }
        if start.is_multiple_of(16) {
            part
        } else {
            register.with("psrldq", Form::Shift, start as u8 % 16, &[part])
        }
    }

    /// An operand whose low bits are those of a vector from the byte `start` on.
    pub(super) fn word_at(&mut self, ty: Type, parts: &[Operand], start: usize) -> Operand {
        let bytes = self.part_bytes(ty);
        let part = Operand::Temp(self.in_vector_temp(parts[start / bytes], bytes));
        self.bytes_from(part, start % bytes)
    }

    pub(super) fn repeat_word(&mut self, ty: Type, word: Operand) -> Parts {
        let (count, is_avx) = (self.part_count(ty), self.cpu == Cpu::Avx2);
        let mut register = self.register_for(ty);
        let part = if is_avx {
            let broadcast =
                Packed { last_bytes: 16, ..register.describe("pbroadcastq", Form::Unary) };
            register.make(broadcast, &[word])
        } else {
            register.with("pshufd", Form::Unary, 0b01_00_01_00, &[word])
        };
        vec![part; count]
    }

    /// Handles only four shuffles: a broadcast of one lane, a reversal, the even lanes, and consecutive lanes.
    pub(super) fn shuffle(&mut self, inst: Inst, sources: &[Option<usize>]) -> Option<Parts> {
        let (ty, operands) = (self.module[inst].ty, &self.module[inst].operands);
        if let Some(scalar) = self.repeated_scalar(inst.into()) {
            let (bits, width) = (self.lanes(scalar)[0], ty.lane().bits());
            let mut word = self.extend(bits, false, width);
            if width < 64 {
                let each_lane = u64::MAX / Int::mask(width) as u64;
                word = self.wide(BinaryOp::Mul, word, Operand::Immediate(each_lane as i64));
            }
            return Some(self.repeat_word(ty, word));
        }
        let start =
            sources[0].filter(|_| fills_registers(ty) && self.module.type_of(operands[0]) == ty)?;
        let sources = sources.iter().copied();
        if sources.clone().eq((0..ty.lanes()).rev().map(Some)) {
            let parts = self.held(operands[0]).into_iter().rev();
            return Some(parts.map(|it| self.reverse_lanes(ty, it)).collect());
        }
        if sources.clone().eq((0..2 * ty.lanes()).step_by(2).map(Some)) && ty.lane() != Type::BOOL {
            let all = [self.held(operands[0]), self.held(operands[1])].concat();
            return Some(all.chunks(2).map(|pair| self.even_lanes(ty, pair)).collect());
        }
        if !sources.eq((start..start + ty.lanes()).map(Some)) {
            return None;
        }
        let all = [self.held(operands[0]), self.held(operands[1])].concat();
        let (start, bytes) = (start * ty.lane().stored_bytes(), self.part_bytes(ty));
        let wanted = start / bytes..start / bytes + all.len() / 2;
        Some(wanted.map(|part| self.window(ty, &all[part..], start % bytes)).collect())
    }

    /// An even lane is the lower half of a lane of twice the width, so this is a truncation.
    fn even_lanes(&mut self, ty: Type, pair: &[Operand]) -> Operand {
        let (bits, bytes) = (ty.lane().bits(), self.part_bytes(ty));
        if bits < 64 {
            let doubled = Type::Int(2 * bits).times(bytes / ty.lane().stored_bytes());
            let parts = match self.part_count(doubled) {
                1 => vec![self.side_by_side([pair[0], pair[1]], bytes)],
                _ => pair.to_vec(),
            };
            return self.narrow(doubled, parts, bits, Flags::new())[0];
        }
        let mut register = self.register_for(ty);
        let both = register.two("punpcklqdq", Form::Binary, pair[0], pair[1]);
        if bytes == 32 { register.with("permq", Form::Unary, 0b11_01_10_00, &[both]) } else { both }
    }

    /// Swaps the halves, then the halves of those, and so on.
    fn reverse_lanes(&mut self, ty: Type, mut part: Operand) -> Operand {
        let (bits, is_wide) = (ty.lane().bits(), self.part_bytes(ty) == 32);
        let mut register = self.register_for(ty);
        if is_wide {
            part = register.with("permq", Form::Unary, 0b01_00_11_10, &[part]);
        }
        let reversed_order = if bits == 64 { 0b01_00_11_10 } else { 0b00_01_10_11 };
        part = register.with("pshufd", Form::Unary, reversed_order, &[part]);
        for half in [16, 8].into_iter().filter(|&half| half >= bits) {
            let mut pairs = register.as_lanes_of(2 * half);
            let [up, down] = [BinaryOp::Shl, BinaryOp::LShr].map(|op| pairs.shift(op, part, half));
            part = pairs.or(up, down);
        }
        part
    }

    /// The bytes of the first part from `start` on, and then those of the second.
    fn window(&mut self, ty: Type, parts: &[Operand], start: usize) -> Operand {
        let (is_wide, mut register) = (self.part_bytes(ty) == 32, self.register_for(ty));
        if start == 0 {
            return parts[0];
        }
        if !is_wide {
            let lower = register.with("psrldq", Form::Shift, start as u8, &[parts[0]]);
            let upper = register.with("pslldq", Form::Shift, 16 - start as u8, &[parts[1]]);
            return register.or(lower, upper);
        }
        let middle = register.with("perm2i128", Form::Binary, 0x21, &parts[..2]);
        let upper_and_lower = if start < 16 { [middle, parts[0]] } else { [parts[1], middle] };
        register.with("palignr", Form::Binary, start as u8 % 16, &upper_and_lower)
    }

    /// Extends or truncates integer lanes to `bits`.
    pub(super) fn resize_lanes(
        &mut self,
        mut ty: Type,
        mut parts: Parts,
        bits: u8,
        is_signed: bool,
    ) -> Parts {
        let (from, to) = (ty.lane().bits(), Type::Int(bits).times(ty.lanes()));
        if from < bits && self.cpu == Cpu::Avx2 {
            let extension = if is_signed { 's' } else { 'z' };
            let name = format!("pmov{extension}x{}{}", letter(from), letter(bits));
            return self.spread(&name, ty, &parts, to);
        }
        while ty.lane().bits() < bits {
            (ty, parts) = self.double(ty, parts, is_signed);
        }
        self.narrow(ty, parts, bits, Flags::new())
    }

    /// x86 narrows by saturating. So unless the flags promise that each lane fits, its upper bits must first be
    /// cleared or sign-extended.
    pub(super) fn narrow(
        &mut self,
        mut ty: Type,
        mut parts: Parts,
        bits: u8,
        mut flags: Flags,
    ) -> Parts {
        let can_clamp_unsigned = bits == 8 || self.cpu == Cpu::Avx2;
        while ty.lane().bits() > bits {
            let (half, mut register) = (ty.lane().bits() / 2, self.register_for(ty));
            let mut is_unsigned = false;
            if half < 32 && !flags.contains(Flag::NoSignedWrap) {
                for part in &mut parts {
                    if !can_clamp_unsigned {
                        let raised = register.shift(BinaryOp::Shl, *part, half);
                        *part = register.shift(BinaryOp::AShr, raised, half);
                    } else if !flags.contains(Flag::NoUnsignedWrap) {
                        *part = register.and(*part, register.repeated(Int::mask(bits) as u64));
                    }
                }
                flags |= Flag::NoUnsignedWrap;
                is_unsigned = can_clamp_unsigned && half == bits;
            }
            (ty, parts) = self.halve(ty, &parts, if is_unsigned { "us" } else { "ss" });
        }
        parts
    }

    pub(super) fn resize_mask(&mut self, mut ty: Type, mut parts: Parts, bits: u8) -> Parts {
        while ty.lane().bits() > bits {
            (ty, parts) = self.halve(ty, &parts, "ss");
        }
        self.resize_lanes(ty, parts, bits, true)
    }

    /// Applies a widening instruction, which fills a register from the first few lanes of another.
    pub(super) fn spread(&mut self, name: &str, from: Type, parts: &[Operand], to: Type) -> Parts {
        let (bytes, mut results) = (self.part_bytes(from), Vec::new());
        for start in (0..from.stored_bytes()).step_by(from.stored_bytes() / self.part_count(to)) {
            let source = self.bytes_from(parts[start / bytes], start % bytes);
            let mut register = self.register_for(to);
            let packed = Packed { last_bytes: 16, ..register.describe(name, Form::Unary) };
            results.push(register.make(packed, &[source]));
        }
        results
    }

    /// SSE2 widens lanes by interleaving them with their signs, or with zeros.
    fn double(&mut self, ty: Type, parts: Parts, is_signed: bool) -> (Type, Parts) {
        let bits = ty.lane().bits();
        let halves = if ty.stored_bytes() < 16 { &["l"][..] } else { &["l", "h"] };
        let (mut register, mut results) = (self.register_for(ty), Vec::new());
        for part in parts {
            let filling =
                if is_signed { register.compare(Comparison::Slt, part, ZERO) } else { ZERO };
            for half in halves {
                let name = format!("punpck{half}{}{}", letter(bits), letter(2 * bits));
                results.push(register.two(&name, Form::Binary, part, filling));
            }
        }
        (Type::Int(2 * bits).times(ty.lanes()), results)
    }

    fn halve(&mut self, ty: Type, parts: &[Operand], clamp: &str) -> (Type, Parts) {
        let (bits, is_wide) = (ty.lane().bits(), self.part_bytes(ty) == 32);
        let (mut register, mut results) = (self.register_for(ty), Vec::new());
        for pair in parts.chunks(2) {
            let pair = [pair[0], pair[pair.len() - 1]];
            let mut both = match bits {
                64 => register.with("shufps", Form::Binary, 0b10_00_10_00, &pair),
                32 => register.two(&format!("pack{clamp}dw"), Form::Binary, pair[0], pair[1]),
                _ => register.two(&format!("pack{clamp}wb"), Form::Binary, pair[0], pair[1]),
            };
            if is_wide {
                both = register.with("permq", Form::Unary, 0b11_01_10_00, &[both]);
            }
            results.push(both);
        }
        (Type::Int(bits / 2).times(ty.lanes()), results)
    }

    /// Applies a conversion from `double`, which turns a whole register into half of one.
    pub(super) fn halve_doubles(&mut self, name: &str, ty: Type, parts: Parts) -> Parts {
        let (bytes, mut register) = (self.part_bytes(ty), self.register(32, 16));
        let convert = Packed { last_bytes: bytes, ..register.describe(name, Form::Unary) };
        let halves: Parts =
            parts.into_iter().map(|it| register.make(convert.clone(), &[it])).collect();
        if halves.len() == 1 {
            return halves;
        }
        halves.chunks(2).map(|pair| self.side_by_side([pair[0], pair[1]], bytes / 2)).collect()
    }
}
