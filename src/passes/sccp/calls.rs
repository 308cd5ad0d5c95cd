//! Following values across functions.
//!
//! A parameter merges the arguments of all its calls, like a phi, and every call of a function gets
//! the merge of all its returns. One state serves all callers: that is the loss which
//! specialization wins back.

use super::{Limit, Solver, Visited};
use crate::analysis::{Cell, Lattice};
use crate::events::solver::{Cause, Entrance, Opaque, Stillness};
use crate::ir::{Func, Inst, Param, Type};

impl Solver<'_> {
    pub(super) fn visit_call(&mut self, call: Inst) -> Visited {
        let visited = self.take_result(call);
        if let Some(callee) =
            self.module.direct_callee(call).filter(|&func| self.known.tracked[func].arguments)
        {
            self.pass_arguments(call, callee);
        }
        visited
    }

    pub(super) fn take_result(&mut self, call: Inst) -> Visited {
        let (module, data) = (self.module, &self.module[call]);
        let (Some(details), true) = (data.call(), data.ty != Type::Void) else { return Ok(()) };
        // Even a pointer that is known to be one function is not followed.
        let Some(callee) = module.direct_callee(call) else {
            return self.settle_for(call, &details.result, Opaque::IndirectCall);
        };
        if !self.known.tracked[callee].result {
            if let Some(result) = self.compute_call(call)? {
                self.merge(Cell::of(call), result, None, Cause::Computed);
                return Ok(());
            }
            let mut promise = details.result.clone();
            promise.add(&module[callee].result);
            return self.settle_for(call, &promise, Opaque::UnseenBody);
        }
        let mut visited = Ok(());
        for field in Cell::fields(module, data.ty) {
            let returned = Cell::returned_by(callee).at(field);
            match self.known.cells.get(returned) {
                Lattice::Unknown => visited = Err(Stillness::Waiting(returned)),
                state => self.merge(
                    Cell::of(call).at(field),
                    state,
                    Limit::ACROSS_FUNCTIONS,
                    Cause::Taken(returned),
                ),
            }
        }
        visited
    }

    fn pass_arguments(&mut self, call: Inst, callee: Func) {
        let module = self.module;
        self.enter(callee, Entrance::Called);
        for (&param, &argument) in module.params(callee).iter().zip(module[call].arguments()) {
            for field in Cell::fields(module, module[param].ty) {
                let passed =
                    self.as_received(param, self.known.cells.field_state(module, argument, field));
                self.merge(
                    Cell::of(param).at(field),
                    passed,
                    Limit::ACROSS_FUNCTIONS,
                    Cause::Given(argument),
                );
            }
        }
    }

    /// An argument's state, with what the parameter's attributes add.
    fn as_received(&self, param: Param, passed: Lattice) -> Lattice {
        let parameter = &self.module[param];
        match (passed, Lattice::promised(&parameter.attributes, parameter.ty)) {
            // The callee gets the address of a copy, not the one that was passed.
            _ if parameter.attributes.by_value.is_some() => Lattice::Overdefined,
            (Lattice::Overdefined, promised) => promised,
            (Lattice::Range { range, maybe_undef, .. }, Lattice::Range { range: promised, .. })
                if range.size() > 1 =>
            {
                match Lattice::from(if promised.size() == 1 {
                    promised
                } else {
                    range.intersection(promised)
                }) {
                    Lattice::Range { range, growths, .. } => {
                        Lattice::Range { range, maybe_undef, growths }
                    }
                    other => other,
                }
            }
            _ => passed,
        }
    }

    pub(super) fn visit_return(&mut self, inst: Inst) -> Visited {
        let func = self.module.function_around(inst);
        if let (&[value], true) = (&self.module[inst].operands[..], self.known.tracked[func].result)
        {
            for field in Cell::fields(self.module, self.module.type_of(value)) {
                let state = self.known.cells.field_state(self.module, value, field);
                self.merge(Cell::returned_by(func).at(field), state, None, Cause::Given(value));
            }
        }
        Ok(())
    }
}
