//! Reads one instruction, from its opcode on.
//!
//! Every instruction is parsed, to find its operands, its blocks and its type. If it turns out to contain something
//! that is not modelled, its text is kept, with placeholders for the operands and blocks.

use std::mem::take;

use enumset::EnumSet;
use smallvec::SmallVec;

use super::body::{Body, Operand};
use super::keywords::{Fate, Place, fate};
use super::metadata::Attachments;
use super::tokens::{Kind, Position, Token};
use super::types::starts_type;
use super::verbatim::Hole;
use super::{Read, Reader};
use crate::source::{Diagnostic, Span};
use crate::{
    Access, Attributes, Behaviour, Block, CastOp, Flags, Hint, Hints, Instruction, Op,
    OpaqueInstruction, OpaqueType, Piece, Support, Text, Type, VectorOp,
};

type Operands<'a> = SmallVec<[Operand<'a>; 4]>;

/// An instruction's operands and blocks, as they are read.
pub struct Parts<'b, 'r, 'a> {
    pub(super) body: &'b mut Body<'r, 'a>,
    pub(super) operands: Operands<'a>,
    pub(super) types: SmallVec<[Type; 4]>,
    pub(super) blocks: SmallVec<[Block; 4]>,
    /// Where the operands and blocks are written.
    pub(super) holes: SmallVec<[Hole; 4]>,
}

/// The result of parsing an opcode and everything that follows it.
pub enum Parsed {
    Modelled(Op),
    Opaque(Behaviour),
}

impl<'b, 'r, 'a> Parts<'b, 'r, 'a> {
    /// Returns the instruction without its operands, and the operands separately. The instruction's line starts at
    /// `first`.
    pub fn read(body: &'b mut Body<'r, 'a>, first: Span) -> Read<(Instruction, Operands<'a>)> {
        let start = body.reader.tokens.position();
        let mut parts = Parts {
            body,
            operands: SmallVec::new(),
            types: SmallVec::new(),
            blocks: SmallVec::new(),
            holes: SmallVec::new(),
        };
        let (parsed, ty) = parts.operation()?;
        let reader = parts.reader();
        let (end, span) = (reader.tokens.position(), (reader.origin)(reader.tokens.since(first)));
        let Attachments { promise, mut hints, tag, kept } = reader.attachments(ty)?;
        if reader.hints == Hints::Keep && reader.allows_reassociation(start) {
            hints.insert(Hint::Reassociate);
        }

        let parsed = match parsed {
            Parsed::Modelled(op) => parts.check_modelled(op, ty, promise),
            opaque => opaque,
        };
        let mut op = match parsed {
            Parsed::Modelled(op) => op,
            Parsed::Opaque(behaviour) => parts.opaque(behaviour, start, end, kept)?,
        };
        if let Op::Load(access) | Op::Store(access) = &mut op {
            access.tag = tag;
        }
        // Each hint has a meaning only on some operations.
        hints &= match op {
            Op::Branch => Hint::LikelyTrue | Hint::LikelyFalse | Hint::MustProgress,
            Op::Jump => Hint::MustProgress.into(),
            Op::FloatBinary(_) | Op::Call(_) if ty.lane().is_float() => Hint::Reassociate.into(),
            _ => EnumSet::new(),
        };
        let data = Instruction::new(op, ty, [], span).with_blocks(parts.blocks);
        Ok((Instruction { hints, ..data }, parts.operands))
    }

    /// An operation that is modelled may still have types or keywords that are not.
    fn check_modelled(&mut self, mut op: Op, ty: Type, promise: Attributes) -> Parsed {
        let types = self.body.reader.module.types();
        let is_arithmetic = matches!(
            op,
            Op::Binary(..)
                | Op::Compare(_)
                | Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt, _)
        );
        let (mut is_wide, mut has_lanes) = (false, false);
        let mut lacking = None;
        for ty in self.types_computed_with(&op, ty) {
            match types.opaque(ty) {
                Some(OpaqueType::Integer(_)) if is_arithmetic => is_wide = true,
                Some(opaque) => lacking = Some(opaque.construct()),
                None => has_lanes |= ty.as_vector().is_some(),
            }
        }
        if has_lanes && !self.has_vector_form(&op) {
            lacking = Some("this use of vectors");
        }
        let unknown_keyword = self.reader().support.not_understood().cloned();
        if let Some(construct) = lacking {
            self.reader().give_up(construct);
        } else if unknown_keyword.is_none() {
            match &mut op {
                Op::Load(access) => access.promise = promise,
                Op::Call(call) | Op::Invoke(call) => {
                    call.result.range = call.result.range.or(promise.range)
                }
                _ => {}
            }
            return Parsed::Modelled(match op {
                _ if is_wide => Op::Wide(op.into()),
                Op::Cast(CastOp::Bitcast, _) if has_lanes => Op::Vector(VectorOp::Bitcast),
                _ if has_lanes && !matches!(op, Op::Vector(_)) => op.in_each_lane(),
                _ => op,
            });
        }

        let plain = Instruction::new(op, ty, [], Span::NONE);
        // The passes must be able to recognise a phi, a return and a `musttail` call, so these cannot become opaque.
        // The whole function is marked as not understood instead.
        if let (true, Some(construct)) =
            (matches!(plain.op, Op::Phi | Op::Return) || plain.is_tail_call(), &unknown_keyword)
        {
            self.body.reader.module.mark_not_understood(self.body.func, construct.clone());
        }
        Parsed::Opaque(match plain.op {
            _ if plain.is_terminator() => Behaviour::EndsBlock,
            _ if unknown_keyword.is_some() => Behaviour::Anything,
            Op::Load(_) | Op::Store(_) | Op::AtomicUpdate(..) | Op::CompareExchange { .. } => {
                Behaviour::Anything
            }
            Op::Call(_) | Op::NextArgument | Op::Alloca { .. } => Behaviour::Anything,
            _ => Behaviour::Computes,
        })
    }

    fn has_vector_form(&self, op: &Op) -> bool {
        // A field of a struct must be selected by a scalar constant, not by a vector.
        let is_plain = |(operand, ty): (&Operand<'_>, &Type)| {
            ty.lanes() == 1 || !matches!(operand, Operand::Known(value) if !value.is_local())
        };
        match op {
            Op::ElementPointer(..) => {
                self.operands.iter().zip(&self.types).skip(2).all(is_plain)
                    && self.types.iter().all(|ty| ty.bits() <= 64)
            }
            _ => !matches!(op, Op::AtomicUpdate(..) | Op::CompareExchange { .. }),
        }
    }

    /// The types of the values that an operation computes with, and does not just pass on.
    fn types_computed_with(&self, op: &Op, result: Type) -> SmallVec<[Type; 4]> {
        let mut types = self.types.clone();
        match op {
            Op::Phi | Op::Freeze | Op::Return | Op::Resume | Op::LandingPad { .. } => types.clear(),
            Op::ExtractValue(_) | Op::InsertValue(_) => types.clear(),
            Op::Select => types.truncate(1),
            Op::Load(_) | Op::NextArgument => {}
            Op::Store(_) | Op::Call(_) | Op::Invoke(_) => _ = types.drain(..types.len() - 1),
            _ => types.push(result),
        }
        types
    }

    fn opaque(
        &mut self,
        behaviour: Behaviour,
        start: Position,
        end: Position,
        attachments: Vec<Text>,
    ) -> Read<Op> {
        self.holes.sort_by_key(|hole| hole.start);
        let (reader, holes) = (&mut *self.body.reader, &self.holes);
        let mut text = reader.elsewhere(end, |reader| reader.text_since(start, holes))?;
        for attachment in attachments {
            text.push_str(", ");
            text.0.extend(attachment.0);
        }
        let Support::NotUnderstood(construct) = take(&mut reader.support) else {
            unreachable!("whatever makes an instruction opaque records the reason")
        };
        Ok(Op::Opaque(OpaqueInstruction { text, construct, behaviour }.into()))
    }

    pub(super) fn reader(&mut self) -> &mut Reader<'a> {
        self.body.reader
    }

    fn operation(&mut self) -> Read<(Parsed, Type)> {
        let reader = self.reader();
        if reader.tokens.kind() == Kind::Label || reader.tokens.text() == "}" {
            let mistake = reader.tokens.expected("an instruction");
            return Err(mistake.help("a block ends in `br` or `ret`"));
        }
        let opcode = reader.tokens.take(Kind::Word, "an instruction")?;
        let (op, ty) = match opcode.text {
            "call" | "tail" | "notail" | "musttail" | "invoke" | "callbr" => {
                return self.call(opcode.text);
            }
            "load" | "store" => self.access(opcode.text == "load")?,
            "br" => (self.branch()?, Type::Void),
            "switch" => (self.switch()?, Type::Void),
            "ret" => {
                let ty = reader.result_type()?;
                if ty != Type::Void {
                    self.value(ty)?;
                }
                (Op::Return, Type::Void)
            }
            "unreachable" => (Op::Unreachable, Type::Void),
            "alloca" => self.alloca()?,
            _ => match self.computation(opcode)? {
                Some(found) => found,
                None => return self.rare(opcode),
            },
        };
        Ok((Parsed::Modelled(op), ty))
    }

    /// Reads one of the instructions that may have flags. Returns `None` for any other opcode.
    fn computation(&mut self, opcode: Token<'_>) -> Read<Option<(Op, Type)>> {
        let reader = self.reader();
        Ok(Some(match opcode.text {
            "getelementptr" => self.element_pointer()?,
            "phi" => (Op::Phi, self.phi()?),
            "icmp" => {
                reader.flags();
                let test = reader.tokens.parse("a comparison such as `slt`")?;
                let compared = self.pair()?;
                (Op::Compare(test), self.shaped_like(compared, Type::BOOL))
            }
            "fcmp" => {
                reader.flags();
                let test = reader.tokens.parse("a comparison such as `olt`")?;
                let compared = self.pair()?;
                (Op::FloatCompare(test), self.shaped_like(compared, Type::BOOL))
            }
            word if let Ok(op) = word.parse() => {
                (Op::Binary(op, reader.flags_before_type()), self.pair()?)
            }
            word if let Ok(op) = word.parse() => {
                let flags = reader.flags_before_type();
                (Op::Cast(op, flags), self.cast()?)
            }
            word if let Ok(op) = word.parse() => {
                reader.flags_before_type();
                (Op::FloatBinary(op), self.pair()?)
            }
            "fneg" | "freeze" => {
                reader.flags_before_type();
                (if opcode.text == "fneg" { Op::FloatNegate } else { Op::Freeze }, self.typed()?)
            }
            "select" => {
                reader.flags_before_type();
                self.typed()?;
                self.next_typed()?;
                (Op::Select, self.next_typed()?)
            }
            "extractvalue" => {
                let outer = self.typed()?;
                let (path, member) = self.path(outer)?;
                (Op::ExtractValue(path), member)
            }
            "insertvalue" => {
                let outer = self.typed()?;
                self.next_typed()?;
                (Op::InsertValue(self.path(outer)?.0), outer)
            }
            _ => return Ok(None),
        }))
    }

    /// `scalar`, or a vector of `scalar` with the shape of `model` if that is a vector.
    pub(super) fn shaped_like(&mut self, model: Type, scalar: Type) -> Type {
        match self.reader().as_vector(model) {
            Some((_, shape)) => self.reader().vector_of(scalar, shape),
            None => scalar,
        }
    }

    pub(super) fn expect(&mut self, text: &str) -> Read<()> {
        self.reader().tokens.expect(text)
    }

    /// Consumes a comma, unless metadata follows it.
    pub(super) fn more(&mut self) -> bool {
        let tokens = &mut self.reader().tokens;
        tokens.text() == "," && tokens.after_next().kind != Kind::Metadata && tokens.eat(",")
    }

    pub(super) fn value(&mut self, ty: Type) -> Read<Type> {
        let start = self.reader().tokens.position();
        let operand = self.body.operand(ty)?;
        let end = self.reader().tokens.position();
        self.add_operand(operand, ty, start, end);
        Ok(ty)
    }

    pub(super) fn add_operand(
        &mut self,
        operand: Operand<'a>,
        ty: Type,
        start: Position,
        end: Position,
    ) {
        self.holes.push(Hole { start, end, piece: Piece::Operand(self.operands.len()) });
        self.operands.push(operand);
        self.types.push(ty);
    }

    pub(super) fn typed(&mut self) -> Read<Type> {
        let ty = self.reader().ty()?;
        self.value(ty)
    }

    pub(super) fn next_typed(&mut self) -> Read<Type> {
        self.expect(",")?;
        self.typed()
    }

    fn pair(&mut self) -> Read<Type> {
        let ty = self.typed()?;
        self.expect(",")?;
        self.value(ty)
    }

    /// `i32 %x to i64`
    pub(super) fn cast(&mut self) -> Read<Type> {
        self.typed()?;
        self.expect("to")?;
        self.reader().ty()
    }

    fn block(&mut self) -> Read<()> {
        let start = self.reader().tokens.position();
        let block = self.body.block()?;
        let end = self.reader().tokens.position();
        self.holes.push(Hole { start, end, piece: Piece::Block(self.blocks.len()) });
        self.blocks.push(block);
        Ok(())
    }

    /// `label %name`
    pub(super) fn target(&mut self) -> Read<()> {
        self.expect("label")?;
        self.block()
    }

    /// Items with commas between them, up to and including `close`.
    pub(super) fn list(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Read<()>,
    ) -> Read<()> {
        let mut is_first = true;
        while !self.reader().tokens.eat(close) {
            if !take(&mut is_first) {
                self.expect(",")?;
            }
            item(self)?;
        }
        Ok(())
    }

    fn phi(&mut self) -> Read<Type> {
        self.reader().flags_before_type();
        let ty = self.reader().ty()?;
        while self.reader().tokens.eat("[") {
            self.value(ty)?;
            self.expect(",")?;
            self.block()?;
            self.expect("]")?;
            self.more();
        }
        Ok(ty)
    }

    fn element_pointer(&mut self) -> Read<(Op, Type)> {
        let flags = self.reader().flags_before_type();
        let source = self.reader().ty()?;
        if !self.reader().module.types().is_sized(source) {
            self.reader().give_up("scalable vectors");
        }
        let mut result = self.next_typed()?;
        while self.more() {
            let index = self.typed()?;
            if self.reader().as_vector(result).is_none() {
                result = self.shaped_like(index, result);
            }
        }
        Ok((Op::ElementPointer(source, flags), result))
    }

    fn alloca(&mut self) -> Read<(Op, Type)> {
        self.reader().flags_before_type();
        let ty = self.reader().ty()?;
        let (mut alignment, mut space) = (None, 0);
        while self.more() {
            if self.reader().tokens.eat("align") {
                alignment = Some(self.reader().alignment()?);
            } else if let Some(stated) = self.reader().address_space()? {
                space = stated;
            } else {
                self.typed()?;
            }
        }
        Ok((Op::Alloca { ty, alignment }, self.reader().pointer_in(space)))
    }

    fn access(&mut self, is_load: bool) -> Read<(Op, Type)> {
        let is_atomic = self.reader().tokens.eat("atomic");
        let mut access =
            Access { volatile: self.reader().tokens.eat("volatile"), ..Access::default() };
        self.reader().flags_before_type();
        let ty = if is_load { self.reader().ty()? } else { self.typed()? };
        self.next_typed()?;
        if is_atomic {
            access.atomic = Some(self.ordering()?);
        }
        access.alignment = self.alignment()?;
        Ok(if is_load {
            (Op::Load(access.into()), ty)
        } else {
            (Op::Store(access.into()), Type::Void)
        })
    }

    /// `, align 8`, if that comes next.
    pub(super) fn alignment(&mut self) -> Read<Option<u64>> {
        if !self.more() {
            return Ok(None);
        }
        self.expect("align")?;
        self.reader().alignment().map(Some)
    }

    /// The indices of `extractvalue` or `insertvalue`, and the type of the member they lead to.
    fn path(&mut self, outer: Type) -> Read<(Box<[u32]>, Type)> {
        let start = self.reader().tokens.span();
        let mut path = Vec::new();
        while self.more() {
            path.push(self.reader().tokens.parse("an index")?);
        }
        match self.reader().module.types().nested_member(outer, &path) {
            Some((_, member)) if !path.is_empty() => Ok((path.into(), member)),
            _ => Err(Diagnostic::new(start, "these indices lead to no member of the aggregate")),
        }
    }

    fn branch(&mut self) -> Read<Op> {
        if self.reader().tokens.text() == "label" {
            self.target()?;
            return Ok(Op::Jump);
        }
        self.typed()?;
        for _ in 0..2 {
            self.expect(",")?;
            self.target()?;
        }
        Ok(Op::Branch)
    }

    fn switch(&mut self) -> Read<Op> {
        self.typed()?;
        self.expect(",")?;
        self.target()?;
        self.expect("[")?;
        let mut cases = Vec::new();
        while !self.reader().tokens.eat("]") {
            let span = self.reader().tokens.span();
            let case = self.reader().typed_constant()?;
            if case.as_int().is_none() && !self.types[0].is_aggregate() {
                return Err(Diagnostic::new(span, "expected an integer"));
            }
            cases.extend(case.as_int());
            self.expect(",")?;
            self.target()?;
        }
        Ok(Op::Switch(cases.into()))
    }
}

impl Reader<'_> {
    /// Reads the flags that the keyword table lists, and drops the harmless ones.
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::new();
        while self.tokens.kind() == Kind::Word && !self.at_type() {
            if let Some(flag) = self.tokens.eat_keyword() {
                flags.insert(flag);
            } else if fate(Place::Flag, self.tokens.text()) == Some(Fate::Harmless) {
                self.tokens.advance();
            } else {
                break;
            }
        }
        flags
    }

    /// Reads flags where a type must follow. Any other word before the type counts as a flag that is not understood.
    fn flags_before_type(&mut self) -> Flags {
        let mut flags = self.flags();
        while self.tokens.kind() == Kind::Word && !self.at_type() {
            let (word, next) = (self.tokens.text(), self.tokens.after_next());
            let is_typed_by_name =
                next.kind == Kind::Local && self.outline.types.contains_key(&next.name());
            if next.kind != Kind::Word && !starts_type(next.text) && !is_typed_by_name {
                break;
            }
            self.tokens.advance();
            self.give_up(&format!("`{word}`"));
            flags |= self.flags();
        }
        flags
    }
}
