//! The functions that a program calls but does not define: intrinsics, and Rung's runtime.

use super::{Machine, Parts, Step, Stop};
use crate::ir::{Func, Inst, Intrinsic};
use crate::rung::runtime::Routine;

impl Machine<'_> {
    pub(super) fn call_outside(&mut self, call: Inst, callee: Func) -> Step<Parts> {
        let module = self.module;
        let arguments: Vec<u64> =
            module[call].arguments().iter().flat_map(|&value| self.parts(value)).collect();
        let fits = module[call].call().is_some_and(|it| it.signature == module[callee].signature);
        let result = match (module[callee].intrinsic, Routine::declared_by(module, callee)) {
            (Some(intrinsic), _) if fits => self.intrinsic(call, intrinsic, &arguments)?,
            (_, Some(routine)) if fits => {
                self.routine(routine, arguments.first().copied().unwrap_or(0))?
            }
            _ => {
                return Err(Stop::Fault(format!(
                    "the interpreter cannot call @{}; `phistep build` can",
                    module[callee].name
                )));
            }
        };
        Ok([result].into_iter().collect())
    }

    fn intrinsic(&mut self, call: Inst, intrinsic: Intrinsic, arguments: &[u64]) -> Step<u64> {
        match intrinsic {
            Intrinsic::Assume if arguments[0] == 0 => {
                let line = self.source.line_of(self.module[call].span).unwrap_or(0) as u64;
                return Err(Stop::Trap { reason: "false assumption", line });
            }
            Intrinsic::Assume => {}
            Intrinsic::MemoryCopy => self.memory.copy(arguments[0], arguments[1], arguments[2])?,
            Intrinsic::MemorySet => {
                self.memory.fill(arguments[0], arguments[1] as u8, arguments[2])?
            }
        }
        Ok(0)
    }

    fn routine(&mut self, routine: Routine, argument: u64) -> Step<u64> {
        let text = match routine {
            Routine::PrintInt => (argument as i64).to_string().into_bytes(),
            Routine::PrintBool => (argument != 0).to_string().into_bytes(),
            Routine::PrintStr => self.memory.string(argument)?.to_vec(),
            Routine::EndLine => b"\n".to_vec(),
            Routine::Read => {
                return self
                    .read_int()?
                    .ok_or(Stop::Trap { reason: "bad input to read", line: argument });
            }
            trap => {
                return Err(Stop::Trap {
                    reason: trap.trap_reason().unwrap_or_default(),
                    line: argument,
                });
            }
        };
        let goes_on = routine != Routine::EndLine;
        if std::mem::replace(&mut self.in_line, goes_on) && goes_on {
            self.console.output.write_all(b" ")?;
        }
        self.console.output.write_all(&text)?;
        Ok(0)
    }

    pub(super) fn read_byte(&mut self) -> Step<Option<u8>> {
        let byte = self.console.input.fill_buf()?.first().copied();
        self.console.input.consume(usize::from(byte.is_some()));
        Ok(byte)
    }

    /// `None` if the next word is no `int`.
    fn read_int(&mut self) -> Step<Option<u64>> {
        // Whoever is typing should see the question first.
        self.console.output.flush()?;
        let mut word = String::new();
        while let Some(byte) = self.read_byte()? {
            match byte {
                b'\t'..=b'\r' | b' ' if word.is_empty() => {}
                b'\t'..=b'\r' | b' ' => break,
                b'0'..=b'9' | b'+' | b'-' => word.push(byte.into()),
                _ => return Ok(None),
            }
        }
        Ok(if word.is_empty() {
            Some(0)
        } else {
            word.parse::<i64>().ok().map(|number| number as u64)
        })
    }
}
