//! Calls and returns.

use std::rc::Rc;

use phistep_ir::printer::{Detail, Printer};
use phistep_ir::{Func, Symbol};

use crate::code::{Action, Code, Home, Operands};
use crate::memory::MAX_STACK;
use crate::runtime::Outside;
use crate::{Frame, Machine, Parts, Step, Stop, code, fault, memory};

/// How deeply calls may nest.
const MAX_DEPTH: usize = 1_000_000;
/// How deeply callbacks from the library may nest. Each one uses the interpreter's own stack.
const MAX_WAITING: usize = 200;

/// What happens when a function is called.
#[derive(Clone)]
pub enum Callee {
    Code(Rc<Code>),
    Outside(Outside),
}

impl Machine<'_> {
    pub(super) fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("instructions run inside a call")
    }

    pub(super) fn read(&self, home: Home) -> &[u64] {
        &self.slots[self.frames.last().map_or(0, |frame| frame.base)..][home.slots()]
    }

    pub(super) fn write(&mut self, home: Home, parts: &[u64]) {
        let base = self.frame().base;
        for (slot, &part) in self.slots[base..][home.slots()].iter_mut().zip(parts) {
            *slot = part;
        }
    }

    pub(super) fn call(&mut self, site: &Operands) -> Step<()> {
        let mut arguments = Parts::new();
        for &home in &site.inputs {
            arguments.extend(self.read(home).iter().copied());
        }
        let address = arguments.pop().expect("the callee is the last operand");
        let (func, callee) = self.callee_at(address)?;
        let code = match callee {
            Callee::Code(code) => code,
            Callee::Outside(outside) => {
                let result = self.call_outside(site, func, outside, &arguments)?;
                self.write(site.result, &result);
                return Ok(());
            }
        };

        let is_variadic = self.module[func].signature.variadic;
        let more = if is_variadic {
            self.more_arguments(site, self.module.params(func).len())?
        } else {
            Vec::new()
        };
        let mut stack_mark = self.memory.mark();
        if self.module[site.inst].is_tail_call() {
            // A `byval` argument may be in the caller's stack memory, which must then be kept.
            stack_mark = self.frame().stack_mark;
            if code.copied.is_empty() {
                self.memory.release(stack_mark);
            }
            self.frames.pop();
        }
        self.enter(code, &arguments, stack_mark)?;
        if !more.is_empty() {
            let area = self.memory.push(more.len() as u64)?;
            self.frame().more_arguments = area;
            self.memory.write(area, more.len() as u64)?.copy_from_slice(&more);
        }
        Ok(())
    }

    /// Calls a function and runs it to completion, for a library callback or to start the program. Returns the first
    /// word of its result.
    pub(super) fn call_and_wait(&mut self, address: u64, arguments: &[u64]) -> Step<u64> {
        if self.waiting == MAX_WAITING {
            return Err(memory::stack_overflow());
        }
        self.waiting += 1;
        let result = match self.simulation.clone() {
            Some(simulation) => simulation.call(self, address, arguments)?,
            None => self.interpret_call(address, arguments)?,
        };
        self.waiting -= 1;
        Ok(result)
    }

    fn interpret_call(&mut self, address: u64, arguments: &[u64]) -> Step<u64> {
        let code = match self.callee_at(address)? {
            (_, Callee::Code(code)) => code,
            (_, Callee::Outside(Outside::Library(function))) => {
                return function.call(self, arguments);
            }
            (func, Callee::Outside(_)) => return Err(self.cannot_call(func)),
        };
        self.enter(code, arguments, self.memory.mark())?;
        Ok(self.finish_call()?.first().copied().unwrap_or(0))
    }

    pub(super) fn callee_at(&mut self, address: u64) -> Step<(Func, Callee)> {
        let Some(func) = self.memory.function_at(address) else {
            return fault("this calls something that is no function");
        };
        if let Some(callee) = &self.callees[func] {
            return Ok((func, callee.clone()));
        }
        let (module, symbol) = (self.module, Symbol::Func(func));
        if let (Some(construct), span) =
            (module[func].kept.support.not_understood(), module[func].span)
        {
            return Err(Stop::Refused(module.refuse(construct, symbol, span).into()));
        }
        let callee = match Outside::of(module, func).filter(|_| !module.provides(symbol)) {
            Some(outside) => Callee::Outside(outside),
            None if module.is_defined(func) => {
                let (coverage, poison) = (self.console.coverage.is_some(), self.console.poison);
                let watched = &self.watch.insts;
                let code =
                    code::translate(module, &self.addresses, func, watched, coverage, poison);
                Callee::Code(code.into())
            }
            None => return Err(self.cannot_call(func)),
        };
        self.callees[func] = Some(callee.clone());
        Ok((func, callee))
    }

    pub(super) fn cannot_call(&self, func: Func) -> Stop {
        let name = Printer::new(self.module, Detail::Brief).value(func).to_string();
        Stop::Unsupported(format!(
            "the interpreter cannot call {name}; on x86-64 Linux, `phistep build` can, if it is in a library or another file"
        ))
    }

    /// The arguments after the `named` ones, as they would be laid out on the stack.
    fn more_arguments(&self, site: &Operands, named: usize) -> Step<Vec<u8>> {
        let (module, types, mut bytes) = (self.module, self.module.types(), Vec::new());
        for (position, &value) in module[site.inst].arguments().iter().enumerate().skip(named) {
            let attributes = module.argument_attributes(site.inst, position);
            let words = self.read(site.inputs[position]);
            let alignment = match attributes.by_value {
                Some(ty) => attributes.alignment.unwrap_or(types.alignment(ty)),
                None => types.alignment(module.type_of(value)),
            };
            bytes.resize(bytes.len().next_multiple_of(alignment.clamp(8, 4096) as usize), 0);
            match (attributes.by_value, words) {
                (Some(ty), &[address]) => bytes.extend(self.memory.read(address, types.size(ty))?),
                _ => bytes.extend(words.iter().flat_map(|word| word.to_le_bytes())),
            }
        }
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        Ok(bytes)
    }

    pub(super) fn enter(
        &mut self,
        code: Rc<Code>,
        arguments: &[u64],
        stack_mark: usize,
    ) -> Step<()> {
        let base = self.frames.last().map_or(0, |caller| caller.base + caller.code.size());
        if self.frames.len() == MAX_DEPTH || base + code.size() > MAX_STACK / 4 {
            return Err(memory::stack_overflow());
        }
        if self.slots.len() < base + code.size() {
            self.slots.resize(base + code.size(), 0);
        }
        // Every other slot is written before it is read.
        let slots = &mut self.slots[base..];
        for (position, slot) in slots[..code.parameter_slots].iter_mut().enumerate() {
            *slot = arguments.get(position).copied().unwrap_or(0);
        }
        slots[code.value_slots..code.size()].copy_from_slice(&code.constants);
        for &(slot, size) in &code.copied {
            let copy = self.memory.push(size)?;
            self.memory.copy(copy, std::mem::replace(&mut slots[slot as usize], copy), size)?;
        }
        // Copying the constants counts as work only if there are a great many of them.
        self.memory.note_work(code.constants.len().saturating_sub(256) as u64 * 8);
        self.frames.push(Frame { code, next: 0, base, stack_mark, more_arguments: 0 });
        Ok(())
    }

    /// Pops the current frame, and returns where its slots started.
    pub(super) fn leave(&mut self) -> usize {
        let frame = self.frames.pop().expect("instructions run inside a call");
        self.memory.release(frame.stack_mark);
        frame.base
    }

    pub(super) fn return_to_caller(&mut self, result: Home) {
        let base = self.leave();
        let caller = self.frames.last().expect("the first call is waited for");
        let Action::Call(site) = &caller.code.actions[caller.next - 1] else {
            unreachable!("a caller has just made its call")
        };
        for (to, from) in site.result.slots().zip(result.slots()) {
            self.slots[caller.base + to] = self.slots[base + from];
        }
    }
}
