//! One instruction, on one line.

use std::fmt::{self, Display};

use super::{Detail, Printer, commas, listed};
use crate::{
    Access, Atomic, Block, Call, Flags, Inst, Instruction, Op, Tail, Type, Value, ValueFlag,
    VectorOp,
};

impl Printer<'_> {
    pub fn instruction(&self, inst: Inst) -> impl Display {
        fmt::from_fn(move |out| {
            if self.module[inst].ty != Type::Void {
                write!(out, "{} = ", self.value(inst))?;
            }
            match self.textbook_operation(inst) {
                Some(text) => out.write_str(&text),
                None => {
                    self.operation(out, inst, &self.module[inst].op)?;
                    self.attachments(out, &self.module[inst])
                }
            }
        })
    }

    fn operation(&self, out: &mut fmt::Formatter<'_>, inst: Inst, op: &Op) -> fmt::Result {
        let data = &self.module[inst];
        let brief = self.detail == Detail::Brief;
        let all = || listed(data.operands.iter().map(|&value| self.typed(value)));
        let pair = || {
            fmt::from_fn(|out| {
                write!(out, "{}, {}", self.typed(data.operands[0]), self.value(data.operands[1]))
            })
        };
        match op {
            Op::Binary(op, flags) => write!(out, "{op}{} {}", spaced(*flags), pair()),
            Op::Compare(test) => write!(out, "icmp {test} {}", pair()),
            Op::FloatBinary(op) => write!(out, "{op}{} {}", self.reassociation(data), pair()),
            Op::FloatCompare(test) => write!(out, "fcmp {test} {}", pair()),
            Op::FloatNegate => write!(out, "fneg {}", all()),
            Op::Cast(..) if self.detail != Detail::Exact && self.module.is_copy(inst) => {
                write!(out, "copy {}", all())
            }
            Op::Cast(op, flags) => {
                write!(out, "{op}{} {} to {}", spaced(*flags), all(), self.ty(data.ty))
            }
            Op::Select => write!(out, "select {}", all()),
            Op::Freeze => write!(out, "freeze {}", all()),
            Op::Phi => {
                let entries = data.incoming().map(|(value, block)| self.phi_entry(value, block));
                write!(out, "phi {}{}", self.type_prefix(data.ty), listed(entries))
            }
            Op::Alloca { ty, alignment } => {
                write!(out, "alloca {}", self.ty(*ty))?;
                data.operands
                    .iter()
                    .try_for_each(|&count| write!(out, ", {}", self.typed(count)))?;
                self.alignment(out, *alignment)
            }
            Op::Load(access) | Op::Store(access) => {
                out.write_str(if data.ty == Type::Void { "store " } else { "load " })?;
                out.write_str(if access.atomic.is_some() { "atomic " } else { "" })?;
                out.write_str(volatility(access))?;
                if data.ty != Type::Void && !brief {
                    write!(out, "{}, ", self.ty(data.ty))?;
                }
                write!(out, "{}{}", all(), self.ordering(access.atomic.as_ref()))?;
                self.alignment(out, access.alignment)?;
                self.promise(out, access)
            }
            Op::AtomicUpdate(op, access) => {
                let ordering = self.ordering(access.atomic.as_ref());
                write!(out, "atomicrmw {}{op} {}{ordering}", volatility(access), all())?;
                self.alignment(out, access.alignment)
            }
            Op::CompareExchange { access, failure, weak } => {
                let weak = if *weak { "weak " } else { "" };
                let success = self.ordering(access.atomic.as_ref());
                write!(out, "cmpxchg {weak}{}{}{success} {failure}", volatility(access), all())?;
                self.alignment(out, access.alignment)
            }
            Op::Fence(atomic) => write!(out, "fence{}", self.ordering(Some(atomic))),
            Op::ElementPointer(..) if brief => write!(out, "gep {}", all()),
            Op::ElementPointer(source, flags) => {
                write!(out, "getelementptr{} {}, {}", spaced(*flags), self.ty(*source), all())
            }
            Op::ExtractValue(path) => write!(out, "extractvalue {}, {}", all(), commas(path)),
            Op::InsertValue(path) => write!(out, "insertvalue {}, {}", all(), commas(path)),
            Op::Call(call) if call.tail == Tail::Required => {
                self.call(out, "musttail call", data, call)
            }
            Op::Call(call) if call.tail == Tail::Forbidden => {
                self.call(out, "notail call", data, call)
            }
            Op::Call(call) => self.call(out, "call", data, call),
            Op::Invoke(call) => {
                self.call(out, "invoke", data, call)?;
                let unwinding = self.target(data.blocks[1]);
                write!(out, " to {} unwind {unwinding}", self.target(data.blocks[0]))
            }
            Op::LandingPad { cleanup } => self.landing_pad(out, data, *cleanup),
            Op::Resume => write!(out, "resume {}", all()),
            Op::IndirectJump => {
                let targets = listed(data.blocks.iter().map(|&block| self.target(block)));
                write!(out, "indirectbr {}, [{targets}]", all())
            }
            Op::Vector(VectorOp::Extract) => write!(out, "extractelement {}", all()),
            Op::Vector(VectorOp::Insert) => write!(out, "insertelement {}", all()),
            Op::Vector(VectorOp::Shuffle(sources)) => {
                write!(out, "shufflevector {}, {}", all(), self.shuffle_mask(sources))
            }
            Op::Vector(VectorOp::Bitcast) => {
                write!(out, "bitcast {} to {}", all(), self.ty(data.ty))
            }
            Op::Wide(op) | Op::Vector(VectorOp::Each(op)) => self.operation(out, inst, op),
            Op::Opaque(opaque) => self.text(&opaque.text, Some(data)).fmt(out),
            Op::NextArgument => write!(out, "va_arg {}, {}", all(), self.ty(data.ty)),
            Op::Jump => write!(out, "br {}", self.target(data.blocks[0])),
            Op::Branch => {
                let targets = listed(data.blocks.iter().map(|&block| self.target(block)));
                write!(out, "br {}, {targets}", all())
            }
            Op::Switch(_) => self.switch(out, data),
            Op::Return if !data.operands.is_empty() => write!(out, "ret {}", all()),
            Op::Return => out.write_str("ret void"),
            Op::Unreachable => out.write_str("unreachable"),
        }
    }

    fn shuffle_mask(&self, sources: &[Option<usize>]) -> String {
        let ty = self.type_prefix(Type::I32.times(sources.len()));
        if sources.iter().all(|&source| source == Some(0)) {
            return format!("{ty}zeroinitializer");
        }
        let spelt = sources.iter().map(|source| {
            let lane = source.map_or("poison".into(), |lane| lane.to_string());
            format!("{}{lane}", self.type_prefix(Type::I32))
        });
        format!("{ty}<{}>", commas(spelt))
    }

    fn target(&self, block: Block) -> impl Display {
        let prefix = if self.detail == Detail::Brief { "" } else { "label %" };
        fmt::from_fn(move |out| write!(out, "{prefix}{}", self.label(block)))
    }

    fn phi_entry(&self, value: Value, block: Block) -> impl Display {
        fmt::from_fn(move |out| match self.detail {
            Detail::Brief => write!(out, "[{}, {}]", self.value(value), self.label(block)),
            _ => write!(out, "[ {}, %{} ]", self.value(value), self.label(block)),
        })
    }

    /// The memory ordering, preceded by a space, if the access is atomic.
    fn ordering(&self, atomic: Option<&Atomic>) -> impl Display {
        fmt::from_fn(move |out| {
            let Some(Atomic { ordering, scope }) = atomic else { return Ok(()) };
            self.each_after(out, " ", scope)?;
            write!(out, " {ordering}")
        })
    }

    fn promise(&self, out: &mut fmt::Formatter<'_>, access: &Access) -> fmt::Result {
        if self.detail != Detail::Exact {
            return Ok(());
        }
        if let Some((start, end)) = access.promise.range {
            let ty = self.ty(Type::Int(start.width()));
            write!(out, ", !range !{{{ty} {start}, {ty} {end}}}")?;
        }
        if access.promise.flags.contains(ValueFlag::NonNull) {
            out.write_str(", !nonnull !{}")?;
        }
        Ok(())
    }

    fn call(
        &self,
        out: &mut fmt::Formatter<'_>,
        word: &str,
        data: &Instruction,
        call: &Call,
    ) -> fmt::Result {
        write!(out, "{word}{} ", self.reassociation(data))?;
        self.each_before(out, &call.kept.leading)?;
        write!(out, "{}{}", self.attributes(&call.result), self.type_prefix(data.ty))?;
        if call.signature.variadic && self.detail == Detail::Exact {
            write!(out, "({}) ", self.parameter_types(&call.signature))?;
        }
        let arguments = data.arguments().iter().zip(&call.arguments).map(|(&value, attributes)| {
            let ty = self.module.type_of(value);
            fmt::from_fn(move |out| {
                let prefix = self.type_prefix(ty);
                write!(out, "{prefix}{}{}", self.attributes(attributes), self.value(value))
            })
        });
        let callee = data.operands[data.operands.len() - 1];
        write!(out, "{}({})", self.value(callee), listed(arguments))?;
        self.each_after(out, " ", &call.kept.attributes)?;
        let mut flags = call.flags.iter().filter(|_| self.detail == Detail::Exact);
        flags.try_for_each(|flag| write!(out, " {flag}"))
    }

    fn landing_pad(
        &self,
        out: &mut fmt::Formatter<'_>,
        data: &Instruction,
        cleanup: bool,
    ) -> fmt::Result {
        out.write_str("landingpad")?;
        if self.detail != Detail::Brief {
            write!(out, " {}", self.ty(data.ty))?;
        }
        out.write_str(if cleanup { " cleanup" } else { "" })?;
        for &clause in &data.operands {
            let is_list = self.module.types().has_members(self.module.type_of(clause));
            write!(out, " {} {}", if is_list { "filter" } else { "catch" }, self.typed(clause))?;
        }
        Ok(())
    }

    fn switch(&self, out: &mut fmt::Formatter<'_>, data: &Instruction) -> fmt::Result {
        let subject = data.operands[0];
        write!(out, "switch {}, {} [", self.typed(subject), self.target(data.blocks[0]))?;
        let (before_case, before_end) = match self.detail {
            Detail::Exact => ("\n    ", "\n  "),
            _ => (" ", " "),
        };
        let ty = self.type_prefix(self.module.type_of(subject));
        let arrow = if self.detail == Detail::Brief { ":" } else { "," };
        for (value, block) in data.cases() {
            write!(out, "{before_case}{ty}{value}{arrow} {}", self.target(block))?;
        }
        write!(out, "{before_end}]")
    }
}

/// Each flag, after a space.
fn spaced(flags: Flags) -> impl Display {
    fmt::from_fn(move |out| flags.iter().try_for_each(|flag| write!(out, " {flag}")))
}

fn volatility(access: &Access) -> &'static str {
    if access.volatile { "volatile " } else { "" }
}
