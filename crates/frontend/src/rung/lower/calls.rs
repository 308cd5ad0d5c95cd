//! Calls: of the program's functions, of the built-in ones, and of traps.

use phistep_ir::runtime::Routine;
use phistep_ir::{Attributes, Call, Func, Op, Signature, Span, Value};

use super::builder::{Builder, Lowered};
use super::events::{Construct, Step};
use crate::rung::ast::Builtin;
use crate::rung::typed::{Expr, Passing, Ty};

impl Builder<'_, '_> {
    /// An array or struct is returned into `destination`.
    pub(super) fn call(
        &mut self,
        callee: &Expr,
        arguments: &[Expr],
        destination: Option<Value>,
        name: Option<&str>,
        span: Span,
    ) -> Lowered<Value> {
        let Ty::Function(ty) = &callee.ty else {
            unreachable!("the checker allows no other callee")
        };
        let target = self.value(callee, None)?;
        let mut operands = Vec::from_iter(destination);
        for (argument, (passing, wanted)) in arguments.iter().zip(&ty.params) {
            operands.push(match passing {
                Passing::ByValue if wanted.is_aggregate() => self.temporary(argument)?,
                Passing::ByValue => self.value(argument, None)?,
                _ => self.address(argument)?,
            });
            if let Ty::Slice(_) = wanted {
                operands.push(self.length(argument));
            }
        }
        let (signature, attributes) = self.shared.convention(ty);
        operands.push(target);
        let result = self.emit_call(signature, attributes, operands, name.unwrap_or("call"), span);
        self.note_latest(Step::Call, span);
        Ok(result)
    }

    fn emit_call(
        &mut self,
        signature: Signature,
        arguments: Vec<Attributes>,
        operands: Vec<Value>,
        name: &str,
        span: Span,
    ) -> Value {
        let ty = signature.result;
        let call = Call { arguments, ..Call::plain(signature) };
        self.emit(Op::Call(call.into()), ty, operands, name, span)
    }

    pub(super) fn call_function(
        &mut self,
        func: Func,
        arguments: impl IntoIterator<Item = Value>,
        name: &str,
        span: Span,
    ) -> Value {
        let signature = self.shared.module[func].signature.clone();
        let attributes = vec![Attributes::default(); signature.params.len()];
        let operands = arguments.into_iter().chain([func.into()]).collect();
        self.emit_call(signature, attributes, operands, name, span)
    }

    fn call_routine(
        &mut self,
        routine: Routine,
        argument: Option<Value>,
        name: &str,
        span: Span,
    ) -> Value {
        let func = self.shared.routine(routine);
        self.call_function(func, argument, name, span)
    }

    /// Calls a routine that can trap, and so must be told the line.
    fn call_with_line(&mut self, routine: Routine, name: &str, span: Span) -> Value {
        let line = self.int(self.shared.source.line_of(span).unwrap_or(0) as i64);
        self.call_routine(routine, Some(line), name, span)
    }

    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[Expr],
        name: Option<&str>,
        span: Span,
    ) -> Lowered<Value> {
        Ok(match builtin {
            Builtin::Read => {
                let input = self.call_with_line(Routine::Read, name.unwrap_or("input"), span);
                self.note_latest(Step::Call, span);
                input
            }
            Builtin::Len => {
                self.address(&arguments[0])?;
                self.length(&arguments[0])
            }
            Builtin::Print => {
                let values =
                    arguments.iter().map(|it| self.value(it, None)).collect::<Lowered<Vec<_>>>()?;
                for (argument, value) in arguments.iter().zip(values) {
                    let routine = match argument.ty {
                        Ty::Int => Routine::PrintInt,
                        Ty::Bool => Routine::PrintBool,
                        _ => Routine::PrintStr,
                    };
                    self.call_routine(routine, Some(value), "", span);
                }
                let nothing = self.call_routine(Routine::EndLine, None, "", span);
                self.note_latest(Step::Print, span);
                nothing
            }
            Builtin::Assume => {
                let condition = self.value(&arguments[0], None)?;
                let nothing = self.call_intrinsic("llvm.assume", &[condition], span);
                self.note_latest(Step::Call, span);
                nothing
            }
            Builtin::Assert => {
                let (trap, holds) = (self.block("assert.trap"), self.block("assert.ok"));
                self.note_blocks(Construct::Assert, &[trap, holds], span);
                self.test(&arguments[0], holds, trap);
                if self.resume(trap).is_ok() {
                    self.trap(Routine::TrapAssert, span);
                    self.note_latest(Step::Trap, span);
                }
                self.resume(holds)?;
                self.int(0)
            }
        })
    }

    /// A check is an ordinary branch to a cold call, which SCCP may find is never taken.
    pub(super) fn trap_if(&mut self, failed: Value, routine: Routine, span: Span) -> Lowered<()> {
        let check = routine.to_string().replace("trap_", "");
        let trap = self.block(&format!("{check}.trap"));
        let passed = self.block(&format!("{check}.ok"));
        self.branch(failed, trap, passed, span);
        let branch = self.latest();
        self.resume(trap)?;
        self.trap(routine, span);
        self.resume(passed)?;
        self.note(Step::Check(branch, routine), span);
        Ok(())
    }

    fn trap(&mut self, routine: Routine, span: Span) {
        self.call_with_line(routine, "", span);
        self.terminate(Op::Unreachable, None, [], span);
    }
}
