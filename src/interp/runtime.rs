//! The functions that a program calls but does not define: intrinsics, and Rung's runtime.

use super::library::ABORTED;
use super::{Machine, Parts, Step, Stop};
use crate::ir::{Constant, Func, Inst, Int, Intrinsic, Math, Type, evaluate};
use crate::rung::runtime::Routine;

impl Machine<'_> {
    /// `None` if the interpreter has no version of its own.
    pub(super) fn call_outside(&mut self, call: Inst, callee: Func) -> Step<Option<Parts>> {
        let (module, data, function) = (self.module, &self.module[call], &self.module[callee]);
        let arguments: Vec<u64> =
            data.arguments().iter().flat_map(|&value| self.parts(value)).collect();
        let fits = data.call().is_some_and(|it| it.signature == function.signature);
        let name = function.name.as_text();
        let result = if let Some(intrinsic) = function.intrinsic.filter(|_| fits) {
            return self.intrinsic(call, intrinsic, &arguments).map(Some);
        } else if let Some(routine) = Routine::declared_by(module, callee).filter(|_| fits) {
            Some(self.routine(routine, arguments.first().copied().unwrap_or(0))?)
        } else if let Some(math) = Math::declared_as(&name, &function.signature).filter(|_| fits) {
            evaluate::math(math, &self.constants(data.arguments()))
                .and_then(Constant::bits)
                .map(|bits| bits as u64)
        } else {
            self.library(name.trim_start_matches(['\u{1}']), &arguments)?
        };
        Ok(result.map(|bits| {
            Parts::from_iter(
                Constant::from_bits(data.ty, bits.into()).bits().map(|bits| bits as u64),
            )
        }))
    }

    fn intrinsic(&mut self, call: Inst, intrinsic: Intrinsic, arguments: &[u64]) -> Step<Parts> {
        let (module, data) = (self.module, &self.module[call]);
        let int = |slot: usize| {
            Int::wrapping(module.type_of(data.operands[slot]).bits(), arguments[slot])
        };
        let mut result = Parts::new();
        match intrinsic {
            Intrinsic::Assume if arguments[0] == 0 => {
                let line = self.source.line_of(data.span).unwrap_or(0) as u64;
                return Err(Stop::Trap { reason: "false assumption", line });
            }
            Intrinsic::Assume
            | Intrinsic::Lifetime
            | Intrinsic::Prefetch
            | Intrinsic::ArgumentsEnd => {}
            Intrinsic::Expect => result.push(arguments[0]),
            Intrinsic::IsConstant => result.push(0),
            Intrinsic::ObjectSize => {
                result.push(if arguments[1] == 0 { Int::mask(data.ty.bits()) as u64 } else { 0 })
            }
            Intrinsic::Trap => return Err(Stop::Exit(ABORTED)),
            Intrinsic::MemoryCopy | Intrinsic::MemoryMove => {
                self.memory.copy(arguments[0], arguments[1], arguments[2])?
            }
            Intrinsic::MemorySet => {
                self.memory.fill(arguments[0], arguments[1] as u8, arguments[2])?
            }
            Intrinsic::LoadRelative => result.push(
                self.memory
                    .load_relative(arguments[0].wrapping_add_signed(int(1).signed() as i64))?,
            ),
            Intrinsic::StackSave => result.push(self.memory.mark() as u64),
            Intrinsic::StackRestore => self.memory.release(arguments[0] as usize),
            Intrinsic::ArgumentsStart => self.start_arguments(arguments[0])?,
            Intrinsic::ArgumentsCopy => self.memory.copy(
                arguments[0],
                arguments[1],
                self.argument_list(0).len() as u64 * 8,
            )?,
            Intrinsic::Checked(op, reading) => {
                result.extend(evaluate::binary(op, int(0), int(1)).map(Int::as_count));
                result.push(evaluate::overflows(op, reading, int(0), int(1)).into());
            }
            _ => result.extend(
                evaluate::intrinsic(intrinsic, &self.constants(data.arguments()), data.ty)
                    .and_then(Constant::bits)
                    .map(|bits| bits as u64),
            ),
        }
        Ok(result)
    }

    /// A `va_list` which says that the registers are used up, and that all is in memory at `area`.
    fn argument_list(&self, area: u64) -> Vec<u64> {
        match self.module.target.triple.as_deref() {
            _ if self.module.target.is_x86_64() => vec![176 << 32 | 48, area, 0],
            Some(triple)
                if triple.starts_with("aarch64")
                    && !triple.contains("apple")
                    && !triple.contains("windows") =>
            {
                vec![area, 0, 0, 0]
            }
            _ => vec![area],
        }
    }

    fn start_arguments(&mut self, list: u64) -> Step<()> {
        let area = self.frame().more_arguments;
        let mut words = (list..).step_by(8).zip(self.argument_list(area));
        words.try_for_each(|(address, word)| self.memory.store(address, Type::I64, word))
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

    /// Reads up to `limit` bytes, for as long as `wanted` accepts the next after those before it.
    pub(super) fn read_while(
        &mut self,
        limit: usize,
        wanted: impl Fn(&[u8], u8) -> bool,
    ) -> Step<Vec<u8>> {
        // Whoever is typing should see the question first.
        self.console.output.flush()?;
        let mut bytes = Vec::new();
        while bytes.len() < limit
            && let Some(&byte) =
                self.console.input.fill_buf()?.first().filter(|&&byte| wanted(&bytes, byte))
        {
            bytes.push(byte);
            self.console.input.consume(1);
        }
        Ok(bytes)
    }

    pub(super) fn read_byte(&mut self) -> Step<Option<u8>> {
        Ok(self.read_while(1, |_, _| true)?.pop())
    }

    /// `None` if the next word is no `int`.
    fn read_int(&mut self) -> Step<Option<u64>> {
        let is_space = |byte| matches!(byte, b'\t'..=b'\r' | b' ');
        self.read_while(usize::MAX, |_, byte| is_space(byte))?;
        let word = self.read_while(usize::MAX, |before, byte| {
            !is_space(byte) && before.last().is_none_or(|last| b"+-0123456789".contains(last))
        })?;
        let number = if word.is_empty() {
            Some(0)
        } else {
            String::from_utf8_lossy(&word).parse::<i64>().ok()
        };
        Ok(number.map(|number| number as u64))
    }
}
