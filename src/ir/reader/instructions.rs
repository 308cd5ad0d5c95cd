//! Reads one instruction, from its opcode on.

use smallvec::SmallVec;

use super::body::{Body, Operand};
use super::tokens::Kind;
use super::{Read, Reader};
use crate::ir::{Access, BinaryOp, Block, Call, CastOp, FloatOp, Instruction, Op, Signature, Type};
use crate::source::{Diagnostic, Span};

/// The opcodes that have no family of their own, and the words that may precede `call`.
#[rustfmt::skip]
const OPCODES: [&str; 21] = [
    "icmp", "fcmp", "fneg", "select", "freeze", "phi", "alloca", "load", "store", "getelementptr",
    "extractvalue", "insertvalue", "va_arg", "call", "tail", "notail", "musttail", "br", "switch", "ret",
    "unreachable",
];

/// What to call an opcode that is beyond the subset.
fn foreign_construct(word: &str) -> Option<&'static str> {
    Some(match word {
        "invoke" | "landingpad" | "resume" | "catchswitch" | "catchret" | "catchpad"
        | "cleanupret" | "cleanuppad" => "exceptions",
        "atomic" | "atomicrmw" | "cmpxchg" | "fence" => "atomics",
        "extractelement" | "insertelement" | "shufflevector" => "vectors",
        "indirectbr" | "callbr" => "computed `goto`",
        "addrspacecast" => "address spaces",
        "uselistorder" => "`uselistorder`",
        _ => return None,
    })
}

/// Whether the attributes after a call are over.
fn after_call(reader: &Reader<'_>) -> bool {
    let word = reader.tokens.text();
    match reader.tokens.kind() {
        Kind::Group | Kind::String => false,
        Kind::Word => {
            OPCODES.contains(&word)
                || word.parse::<BinaryOp>().is_ok()
                || word.parse::<FloatOp>().is_ok()
                || word.parse::<CastOp>().is_ok()
                || foreign_construct(word).is_some()
        }
        _ => word != "=",
    }
}

type Operands<'a> = SmallVec<[Operand<'a>; 4]>;

/// An instruction's operands and blocks, as they are read.
struct Parts<'b, 'r, 'a> {
    body: &'b mut Body<'r, 'a>,
    operands: Operands<'a>,
    blocks: SmallVec<[Block; 4]>,
}

impl<'a> Body<'_, 'a> {
    /// An instruction without its operands, and those operands.
    pub(super) fn operation(&mut self) -> Read<(Instruction, Operands<'a>)> {
        let mut parts = Parts { body: self, operands: SmallVec::new(), blocks: SmallVec::new() };
        let (op, ty) = parts.operation()?;
        Ok((Instruction::new(op, ty, [], Span::NONE).with_blocks(parts.blocks), parts.operands))
    }
}

impl<'a> Parts<'_, '_, 'a> {
    fn reader(&mut self) -> &mut Reader<'a> {
        self.body.reader
    }

    fn operation(&mut self) -> Read<(Op, Type)> {
        let reader = self.reader();
        if reader.tokens.kind() == Kind::Label || reader.tokens.text() == "}" {
            return Err(reader
                .tokens
                .expected("an instruction")
                .help("a block ends in `br` or `ret`"));
        }
        self.refuse_foreign()?;
        let reader = self.reader();
        _ = ["tail", "notail", "musttail"].iter().any(|word| reader.tokens.eat(word));
        let opcode = reader.tokens.take(Kind::Word, "an instruction")?;
        let flags = reader.flags();
        Ok(match opcode.text {
            word if let Ok(op) = word.parse() => (Op::Binary(op, flags), self.pair()?),
            word if let Ok(op) = word.parse() => (Op::FloatBinary(op), self.pair()?),
            word if let Ok(op) = word.parse() => {
                self.typed()?;
                self.expect("to")?;
                (Op::Cast(op, flags), self.reader().ty()?)
            }
            "icmp" => {
                let test = reader.tokens.parse("a comparison such as `slt`")?;
                self.pair().map(|_| (Op::Compare(test), Type::BOOL))?
            }
            "fcmp" => {
                let test = reader.tokens.parse("a comparison such as `olt`")?;
                self.pair().map(|_| (Op::FloatCompare(test), Type::BOOL))?
            }
            "fneg" => (Op::FloatNegate, self.typed()?),
            "freeze" => (Op::Freeze, self.typed()?),
            "select" => {
                self.typed()?;
                self.next_typed()?;
                (Op::Select, self.next_typed()?)
            }
            "va_arg" => {
                self.typed()?;
                self.expect(",")?;
                (Op::NextArgument, self.reader().ty()?)
            }
            "phi" => (Op::Phi, self.phi()?),
            "alloca" => (self.alloca()?, Type::Ptr),
            "load" | "store" => self.access(opcode.text == "load")?,
            "getelementptr" => {
                let source = reader.memory_type()?;
                while self.more() {
                    self.typed()?;
                }
                (Op::ElementPointer(source, flags), Type::Ptr)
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
            "call" => self.call()?,
            "br" => (self.branch()?, Type::Void),
            "switch" => (self.switch()?, Type::Void),
            "ret" if reader.tokens.eat("void") => (Op::Return, Type::Void),
            "ret" => self.typed().map(|_| (Op::Return, Type::Void))?,
            "unreachable" => (Op::Unreachable, Type::Void),
            word => {
                return Err(Diagnostic::new(opcode.span, format!("`{word}` is no instruction")));
            }
        })
    }

    fn refuse_foreign(&mut self) -> Read<()> {
        let word = self.reader().tokens.peek();
        match foreign_construct(word.text) {
            Some(construct) => Err(self.reader().unsupported(word.span, construct)),
            None => Ok(()),
        }
    }

    fn expect(&mut self, text: &str) -> Read<()> {
        self.reader().tokens.expect(text)
    }

    /// Takes a comma, unless it only leads to metadata.
    fn more(&mut self) -> bool {
        let tokens = &mut self.reader().tokens;
        tokens.after_next().kind != Kind::Metadata && tokens.eat(",")
    }

    fn value(&mut self, ty: Type) -> Read<Type> {
        self.operands.push(self.body.operand(ty)?);
        Ok(ty)
    }

    fn typed(&mut self) -> Read<Type> {
        let ty = self.reader().ty()?;
        self.value(ty)
    }

    fn next_typed(&mut self) -> Read<Type> {
        self.expect(",")?;
        self.typed()
    }

    fn pair(&mut self) -> Read<Type> {
        let ty = self.typed()?;
        self.expect(",")?;
        self.value(ty)
    }

    /// `, label %name`
    fn next_target(&mut self) -> Read<()> {
        self.expect(",")?;
        self.expect("label")?;
        self.blocks.push(self.body.block()?);
        Ok(())
    }

    fn phi(&mut self) -> Read<Type> {
        let ty = self.reader().ty()?;
        while self.reader().tokens.eat("[") {
            self.value(ty)?;
            self.expect(",")?;
            self.blocks.push(self.body.block()?);
            self.expect("]")?;
            self.more();
        }
        Ok(ty)
    }

    fn alloca(&mut self) -> Read<Op> {
        let ty = self.reader().memory_type()?;
        let mut alignment = None;
        while self.more() {
            if self.reader().tokens.eat("align") {
                alignment = Some(self.reader().alignment()?);
            } else {
                self.typed()?;
            }
        }
        Ok(Op::Alloca { ty, alignment })
    }

    fn access(&mut self, is_load: bool) -> Read<(Op, Type)> {
        self.refuse_foreign()?;
        let mut access =
            Access { volatile: self.reader().tokens.eat("volatile"), ..Access::default() };
        let ty = if is_load { self.reader().ty()? } else { self.typed()? };
        self.next_typed()?;
        if self.more() {
            self.expect("align")?;
            access.alignment = Some(self.reader().alignment()?);
        }
        Ok(if is_load {
            (Op::Load(access.into()), ty)
        } else {
            (Op::Store(access.into()), Type::Void)
        })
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

    fn call(&mut self) -> Read<(Op, Type)> {
        let reader = self.reader();
        let result_attributes = reader.result_attributes()?;
        let result = reader.result_type()?;
        let mut written = None;
        if reader.tokens.eat("(") {
            let params = reader
                .list(")", |it| if it.tokens.eat("...") { Ok(None) } else { it.ty().map(Some) })?;
            let variadic = params.last() == Some(&None);
            written = Some(Signature {
                result,
                params: params.into_iter().flatten().collect(),
                variadic,
            });
        }
        let name = reader.tokens.peek();
        let is_undeclared =
            name.text.starts_with("@llvm.") && !reader.symbols.contains_key(&name.name());
        let callee = if is_undeclared {
            Err(reader.tokens.advance())
        } else {
            Ok(self.body.operand(Type::Ptr)?)
        };
        self.expect("(")?;
        let (mut params, mut arguments) = (Vec::new(), Vec::new());
        while !self.reader().tokens.eat(")") {
            if !params.is_empty() {
                self.expect(",")?;
            }
            let ty = self.reader().ty()?;
            arguments.push(self.reader().value_attributes()?);
            params.push(self.value(ty)?);
        }
        let flags = self.reader().function_attributes(after_call)?.flags;
        // An operand bundle only says more about an `llvm.assume`, and gives no predicate.
        if self.reader().tokens.text() == "[" {
            self.reader().tokens.skip_balanced()?;
        }
        let signature = written.unwrap_or(Signature { result, params, variadic: false });
        let callee = callee.or_else(|name| {
            self.reader().declare_intrinsic(name, &signature).map(|it| Operand::Known(it.into()))
        })?;
        self.operands.push(callee);
        let call = Call { signature, result: result_attributes, arguments, flags };
        Ok((Op::Call(Box::new(call)), result))
    }

    fn branch(&mut self) -> Read<Op> {
        if self.reader().tokens.eat("label") {
            self.blocks.push(self.body.block()?);
            return Ok(Op::Jump);
        }
        self.typed()?;
        self.next_target()?;
        self.next_target()?;
        Ok(Op::Branch)
    }

    fn switch(&mut self) -> Read<Op> {
        self.typed()?;
        self.next_target()?;
        self.expect("[")?;
        let mut cases = Vec::new();
        while !self.reader().tokens.eat("]") {
            let ty = self.reader().ty()?;
            cases.push(self.reader().integer(ty)?);
            self.next_target()?;
        }
        Ok(Op::Switch(cases.into()))
    }
}
