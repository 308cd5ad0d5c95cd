//! One instruction, on one line.

use std::fmt::{self, Display};

use super::{Detail, Printer, commas};
use crate::ir::{Access, Block, Call, Flags, Inst, Instruction, Op, Type, Value, ValueFlag};

impl Printer<'_> {
    pub fn instruction(&self, inst: Inst) -> impl Display {
        fmt::from_fn(move |out| {
            if self.module[inst].ty != Type::Void {
                write!(out, "{} = ", self.value(inst))?;
            }
            self.operation(out, inst)
        })
    }

    fn operation(&self, out: &mut fmt::Formatter<'_>, inst: Inst) -> fmt::Result {
        let data = &self.module[inst];
        let brief = self.detail == Detail::Brief;
        let all = || commas(data.operands.iter().map(|&value| self.typed(value)));
        let pair = || format!("{}, {}", self.typed(data.operands[0]), self.value(data.operands[1]));
        match &data.op {
            Op::Binary(op, flags) => write!(out, "{op}{} {}", spaced(*flags), pair()),
            Op::Compare(test) => write!(out, "icmp {test} {}", pair()),
            Op::FloatBinary(op) => write!(out, "{op} {}", pair()),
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
                write!(out, "phi {}{}", self.type_prefix(data.ty), commas(entries))
            }
            Op::Alloca { ty, alignment } => {
                write!(out, "alloca {}", self.ty(*ty))?;
                data.operands
                    .iter()
                    .try_for_each(|&count| write!(out, ", {}", self.typed(count)))?;
                self.alignment(out, *alignment)
            }
            Op::Load(access) if brief => self.access(out, "load", access, all()),
            Op::Load(access) => {
                self.access(out, "load", access, format!("{}, {}", self.ty(data.ty), all()))
            }
            Op::Store(access) => self.access(out, "store", access, all()),
            Op::ElementPointer(..) if brief => write!(out, "gep {}", all()),
            Op::ElementPointer(source, flags) => {
                write!(out, "getelementptr{} {}, {}", spaced(*flags), self.ty(*source), all())
            }
            Op::ExtractValue(path) => write!(out, "extractvalue {}, {}", all(), commas(path)),
            Op::InsertValue(path) => write!(out, "insertvalue {}, {}", all(), commas(path)),
            Op::Call(call) => self.call(out, data, call),
            Op::NextArgument => write!(out, "va_arg {}, {}", all(), self.ty(data.ty)),
            Op::Jump => write!(out, "br {}", self.target(data.blocks[0])),
            Op::Branch => {
                let targets = commas(data.blocks.iter().map(|&block| self.target(block)));
                write!(out, "br {}, {targets}", all())
            }
            Op::Switch(_) => self.switch(out, data),
            Op::Return if !data.operands.is_empty() => write!(out, "ret {}", all()),
            Op::Return => out.write_str("ret void"),
            Op::Unreachable => out.write_str("unreachable"),
        }
    }

    fn target(&self, block: Block) -> String {
        let prefix = if self.detail == Detail::Brief { "" } else { "label %" };
        format!("{prefix}{}", self.label(block))
    }

    fn phi_entry(&self, value: Value, block: Block) -> String {
        match self.detail {
            Detail::Brief => format!("[{}, {}]", self.value(value), self.label(block)),
            _ => format!("[ {}, %{} ]", self.value(value), self.label(block)),
        }
    }

    fn access(
        &self,
        out: &mut fmt::Formatter<'_>,
        word: &str,
        access: &Access,
        operands: String,
    ) -> fmt::Result {
        write!(out, "{word} {}{operands}", if access.volatile { "volatile " } else { "" })?;
        self.alignment(out, access.alignment)?;
        if self.detail == Detail::Exact {
            if let Some((start, end)) = access.promise.range {
                let ty = self.ty(Type::Int(start.width()));
                write!(out, ", !range !{{{ty} {start}, {ty} {end}}}")?;
            }
            if access.promise.flags.contains(ValueFlag::NonNull) {
                out.write_str(", !nonnull !{}")?;
            }
        }
        Ok(())
    }

    fn call(&self, out: &mut fmt::Formatter<'_>, data: &Instruction, call: &Call) -> fmt::Result {
        write!(out, "call {}{}", self.attributes(&call.result), self.type_prefix(data.ty))?;
        if call.signature.variadic && self.detail == Detail::Exact {
            let fixed = call.signature.params.iter().map(|&ty| self.ty(ty).to_string());
            write!(out, "({}) ", commas(fixed.chain(["...".into()])))?;
        }
        let arguments = data.arguments().iter().zip(&call.arguments).map(|(&value, attributes)| {
            let ty = self.type_prefix(self.module.type_of(value));
            format!("{ty}{}{}", self.attributes(attributes), self.value(value))
        });
        let callee = data.operands[data.operands.len() - 1];
        write!(out, "{}({})", self.value(callee), commas(arguments))?;
        let mut flags = call.flags.iter().filter(|_| self.detail == Detail::Exact);
        flags.try_for_each(|flag| write!(out, " {flag}"))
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
