//! Finds the functions that a person names, and the events that are about them.

use std::collections::BTreeSet;
use std::rc::Rc;

use phistep_ir::source::{Span, closest, printable};
use phistep_ir::{Func, Module, runtime};

use crate::Recording;

/// Which functions' steps are wanted.
#[derive(Clone, PartialEq)]
pub enum Scope {
    /// By any name that the source or the IR has for it.
    Function(String),
    /// All that the user wrote.
    Own,
}

impl Recording {
    /// The events that are about some functions, or about their clones.
    pub fn events_about(self: &Rc<Self>, scope: &Scope) -> Vec<usize> {
        let module = self.last_module();
        let named = match scope {
            Scope::Function(name) => {
                let with_steps: BTreeSet<Func> = self.foci().iter().filter_map(|it| it.1).collect();
                self.functions_called(&module, name, with_steps)
            }
            Scope::Own => Vec::new(),
        };
        let is_about = |func: Option<Func>| match (scope, func) {
            (Scope::Function(_), Some(func)) => module.lineage(func).any(|it| named.contains(&it)),
            (Scope::Own, Some(func)) => self.is_own(&module, func),
            // The first and last steps of a pass are about no function.
            (_, None) => *scope == Scope::Own,
        };
        (0..self.events().len()).filter(|&index| is_about(self.foci()[index].1)).collect()
    }

    /// Without the ending that lowering gives a function whose name is needed for something else.
    pub fn written_name(&self, func: Func) -> String {
        let name = self.lowered[func].name.as_text();
        let is_taken = |stem: &str| {
            self.lowered.function_named(stem).is_some_and(|it| self.lowered[it].span != Span::NONE)
        };
        let stem =
            name.strip_suffix(".item").filter(|&it| it == "main" || runtime::bril_needs_symbol(it));
        printable(stem.filter(|it| !is_taken(it)).unwrap_or(&name))
    }

    /// Whether the user wrote a function, and not a library or the compiler.
    pub fn is_own(&self, module: &Module, func: Func) -> bool {
        !self.source.is_in_library(module[func].span)
    }

    /// A name may fit one of the user's own and several of the library's. Then it means the user's.
    pub fn functions_called(
        &self,
        module: &Module,
        typed: &str,
        among: impl IntoIterator<Item = Func>,
    ) -> Vec<Func> {
        let (own, others): (Vec<Func>, Vec<Func>) =
            among.into_iter().partition(|&func| self.is_own(module, func));
        let found = module.functions_called(typed, own.into_iter());
        if found.is_empty() { module.functions_called(typed, others.into_iter()) } else { found }
    }

    /// What to say if no function has a name: the one that may have been meant, the user's own first.
    pub fn suggest_function(&self, typed: &str) -> String {
        let (own, others): (Vec<Func>, Vec<Func>) =
            self.lowered.definitions().partition(|&func| self.is_own(&self.lowered, func));
        for functions in [own, others] {
            let names: Vec<String> =
                functions.iter().map(|&func| self.lowered.plain_name(func)).collect();
            let paths = names.iter().map(|name| without_parameters(name));
            let spellings = paths.flat_map(|path| [path, path.rsplit("::").next().unwrap_or(path)]);
            if let Some(meant) = closest(typed, spellings) {
                return format!("; did you mean {meant}?");
            }
        }
        String::new()
    }
}

/// The brackets of `operator()` are part of its name.
fn without_parameters(name: &str) -> &str {
    let start = name.find("operator()").map_or(0, |at| at + "operator()".len());
    name[start..].find('(').map_or(name, |end| &name[..start + end])
}
