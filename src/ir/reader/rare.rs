//! Reads the instructions for atomics, exceptions and vectors, and a few more that most programs lack.

use super::instructions::{Parsed, Parts};
use super::tokens::Token;
use super::{Read, Reader};
use crate::ir::{Access, Aggregate, Atomic, Behaviour, LaneOp, Op, OpaqueType, Text, Type};
use crate::source::Diagnostic;

impl Parts<'_, '_, '_> {
    pub(super) fn rare(&mut self, opcode: Token<'_>) -> Read<(Parsed, Type)> {
        let (op, ty) = match opcode.text {
            "va_arg" => {
                self.typed()?;
                self.expect(",")?;
                (Op::NextArgument, self.reader().ty()?)
            }
            "fence" => (Op::Fence(self.ordering()?.into()), Type::Void),
            "atomicrmw" => return self.atomic_update(),
            "cmpxchg" => self.compare_exchange()?,
            "indirectbr" => {
                self.typed()?;
                self.expect(",")?;
                self.expect("[")?;
                self.list("]", Self::target)?;
                (Op::IndirectJump, Type::Void)
            }
            "landingpad" => {
                let ty = self.reader().ty()?;
                let cleanup = self.reader().tokens.eat("cleanup");
                while self.reader().tokens.eat("catch") || self.reader().tokens.eat("filter") {
                    self.typed()?;
                }
                (Op::LandingPad { cleanup }, ty)
            }
            "resume" => self.typed().map(|_| (Op::Resume, Type::Void))?,
            "addrspacecast" => {
                self.reader().give_up("address spaces");
                return Ok((Parsed::Opaque(Behaviour::Computes), self.cast()?));
            }
            "extractelement" | "insertelement" | "shufflevector" => return self.on_vectors(opcode),
            "catchswitch" | "catchpad" | "cleanuppad" | "catchret" | "cleanupret" => {
                return self.funclet(opcode.text);
            }
            word => {
                return Err(Diagnostic::new(opcode.span, format!("`{word}` is no instruction")));
            }
        };
        Ok((Parsed::Modelled(op), ty))
    }

    /// `syncscope("name") acquire`
    pub(super) fn ordering(&mut self) -> Read<Atomic> {
        let reader = self.reader();
        let (start, mut scope) = (reader.tokens.position(), None);
        if reader.tokens.eat("syncscope") {
            reader.tokens.skip_parentheses()?;
            scope = Some(reader.text_since(start, &[])?);
        }
        Ok(Atomic { ordering: reader.tokens.parse("an ordering such as `seq_cst`")?, scope })
    }

    fn atomic_update(&mut self) -> Read<(Parsed, Type)> {
        let volatile = self.reader().tokens.eat("volatile");
        let word = self.reader().tokens.advance().text;
        self.typed()?;
        let ty = self.next_typed()?;
        let access = Access {
            volatile,
            atomic: Some(self.ordering()?),
            alignment: self.alignment()?,
            ..Access::default()
        };
        let Ok(op) = word.parse() else {
            self.reader().give_up(&format!("`atomicrmw {word}`"));
            return Ok((Parsed::Opaque(Behaviour::Anything), ty));
        };
        Ok((Parsed::Modelled(Op::AtomicUpdate(op, access.into())), ty))
    }

    fn compare_exchange(&mut self) -> Read<(Op, Type)> {
        let (weak, volatile) =
            (self.reader().tokens.eat("weak"), self.reader().tokens.eat("volatile"));
        self.typed()?;
        self.next_typed()?;
        let fields = vec![self.next_typed()?, Type::BOOL];
        let (success, failure) = (self.ordering()?, self.ordering()?.ordering);
        let access = Access {
            volatile,
            atomic: Some(success),
            alignment: self.alignment()?,
            ..Access::default()
        };
        let ty =
            self.reader().module.aggregate(Aggregate::Struct { name: None, fields, packed: false });
        Ok((Op::CompareExchange { access: access.into(), failure, weak }, ty))
    }

    fn on_vectors(&mut self, opcode: Token<'_>) -> Read<(Parsed, Type)> {
        let vector = self.typed()?;
        let (mut last, mut last_start) = (vector, self.reader().tokens.position());
        while self.more() {
            last = self.reader().ty()?;
            last_start = self.reader().tokens.position();
            self.value(last)?;
        }
        let Some((element, _)) = self.reader().as_vector(vector) else {
            return Err(Diagnostic::new(
                opcode.span,
                format!("`{}` works on vectors", opcode.text),
            ));
        };
        let ty = match opcode.text {
            "extractelement" => element,
            "insertelement" => vector,
            _ => self.shaped_like(last, element),
        };
        if vector == Type::FloatPair
            && let Some(op) =
                self.reader().elsewhere(last_start, |it| lane_op(it, opcode.text, last))?
        {
            // The last operand has become part of the operation.
            self.operands.pop();
            self.types.pop();
            self.holes.pop();
            return Ok((Parsed::Modelled(Op::Lanes(op)), ty));
        }
        self.reader().give_up("vectors");
        Ok((Parsed::Opaque(Behaviour::Computes), ty))
    }

    /// Exceptions as Windows has them. Each of these starts with `within %pad` or `from %pad`.
    fn funclet(&mut self, opcode: &str) -> Read<(Parsed, Type)> {
        let token = self.reader().opaque_type(OpaqueType::Other(Text::plain("token")));
        self.reader().give_up("Windows exceptions");
        self.expect(if opcode.ends_with("ret") { "from" } else { "within" })?;
        self.value(token)?;
        if opcode.ends_with("pad") {
            self.expect("[")?;
            self.list("]", |parts| parts.argument().map(|_| ()))?;
            return Ok((Parsed::Opaque(Behaviour::Anything), token));
        }
        if opcode == "catchswitch" {
            self.expect("[")?;
            self.list("]", Self::target)?;
        }
        self.expect(if opcode == "catchret" { "to" } else { "unwind" })?;
        if self.reader().tokens.eat("to") {
            self.expect("caller")?;
        } else {
            self.target()?;
        }
        Ok((
            Parsed::Opaque(Behaviour::EndsBlock),
            if opcode == "catchswitch" { token } else { Type::Void },
        ))
    }
}

/// An operation on a pair of floats, if the operand at the cursor is a constant that keeps it to a pair.
fn lane_op(reader: &mut Reader<'_>, opcode: &str, ty: Type) -> Read<Option<LaneOp>> {
    if opcode != "shufflevector" {
        let lane = reader.tokens.eat_keyword().filter(|&lane: &u8| lane < 2);
        return Ok(lane.map(if opcode == "extractelement" {
            LaneOp::Extract
        } else {
            LaneOp::Insert
        }));
    }
    if reader.as_vector(ty) != Some((Type::I32, (2, false))) {
        return Ok(None);
    }
    if reader.tokens.eat("zeroinitializer") {
        return Ok(Some(LaneOp::Shuffle([Some(0); 2])));
    }
    if !reader.tokens.eat("<") {
        return Ok(None);
    }
    let lanes = reader.list(">", Reader::typed_constant)?;
    let lane =
        |position: usize| u8::try_from(lanes.get(position)?.bits()?).ok().filter(|&lane| lane < 4);
    Ok(Some(LaneOp::Shuffle([lane(0), lane(1)])))
}
