//! Decides what can be followed across functions, and where the program can be entered.

use super::{Solver, Tracking};
use crate::analysis::{Cell, Lattice, references};
use crate::events::solver::{Cause, Entrance, Opaque, Step};
use crate::ir::{Func, Global, Symbol, Use};

impl Solver<'_> {
    pub(super) fn set_up(&mut self) {
        let module = self.module;
        if self.settings.one_function_at_a_time {
            return module.definitions().for_each(|func| self.enter_from_outside(func));
        }
        let inside_constants = references::inside_constants(module);
        for func in module.definitions() {
            let linkage = module[func].linkage;
            let only_called = !inside_constants.contains(&Symbol::Func(func))
                && module.calls_of(func).count() == module.uses(func).count();
            let arguments = linkage.is_local() && only_called;
            self.known.tracked[func] =
                Tracking { arguments, result: linkage.is_exact(), retired: false };
            if arguments {
                self.note(|| Step::Tracked(func));
            } else {
                self.enter_from_outside(func);
            }
        }
        for global in module.globals() {
            if let Some(initializer) = module[global].initializer
                && !inside_constants.contains(&Symbol::Global(global))
                && self.is_only_loaded_and_stored(global)
            {
                self.known.tracked_globals[global] = true;
                self.merge(Cell::held_by(global), initializer.into(), None, Cause::Initializer);
            }
        }
    }

    pub(super) fn enter(&mut self, func: Func, entrance: Entrance) {
        if self.mark_executable(self.module.entry(func)) {
            self.known.tracked[func].retired = false;
            self.note(|| Step::Entered(func, entrance));
            if self.settings.pessimistic {
                self.open_every_edge(func);
            }
        }
    }

    fn enter_from_outside(&mut self, func: Func) {
        let module = self.module;
        let entrance = match module[func].linkage.is_local() {
            true if self.settings.one_function_at_a_time => Entrance::Alone,
            true => Entrance::AddressTaken,
            false => Entrance::Public,
        };
        self.enter(func, entrance);
        for &param in module.params(func) {
            let promised = Lattice::promised(&module[param].attributes, module[param].ty);
            for field in Cell::fields(module, module[param].ty) {
                self.merge(
                    Cell::of(param).at(field),
                    promised,
                    None,
                    Cause::Opaque(Opaque::UnseenCallers),
                );
            }
        }
    }

    /// Whether every access to a variable is in sight.
    fn is_only_loaded_and_stored(&self, global: Global) -> bool {
        let (module, variable) = (self.module, &self.module[global]);
        let is_plain = |place: Use| module.plain_access(place) == Some(variable.ty);
        variable.linkage.is_local()
            && !variable.constant
            && !variable.ty.is_aggregate()
            && module.uses(global).all(is_plain)
    }
}
