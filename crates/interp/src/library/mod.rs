//! The part of the C library that the interpreter has. docs/c-and-ir.md lists it.
//!
//! Where C leaves a choice, these functions behave like the GNU C library, so that `run` and `build` agree.

mod numbers;
mod streams;
mod system;
mod text;

use phistep_ir::Type;

pub use self::numbers::{scale, split_exponent, split_fraction};
pub use self::streams::STREAMS;
pub use self::system::ABORTED;
use crate::{Machine, Step, fault};

pub struct Function {
    /// The function's names, separated by spaces.
    names: &'static str,
    /// How many arguments the function needs. Any more are variadic, or only give the size of a buffer.
    pub arity: usize,
    pub parameters: Parameters,
    run: fn(&mut Machine<'_>, &[u64]) -> Step<u64>,
}

/// What the simulator must know to find a function's arguments in the registers.
#[derive(Clone, Copy, PartialEq)]
pub enum Parameters {
    /// Pointers count as integers.
    Integers,
    FloatFirst,
    /// The last is a format, which is followed by the values to print.
    Printed,
    /// The last is a format, which is followed by the addresses to store to.
    Scanned,
}

const fn function(
    names: &'static str,
    arity: usize,
    run: fn(&mut Machine<'_>, &[u64]) -> Step<u64>,
) -> Function {
    Function { names, arity, parameters: Parameters::Integers, run }
}

impl Function {
    const fn taking(self, parameters: Parameters) -> Function {
        Function { parameters, ..self }
    }

    pub(super) fn call(&self, machine: &mut Machine<'_>, arguments: &[u64]) -> Step<u64> {
        if arguments.len() < self.arity {
            return fault(format!("this call needs {} arguments", self.arity));
        }
        (self.run)(machine, arguments)
    }
}

/// A header compiled with `_FORTIFY_SOURCE` calls variants such as `__strcpy_chk`, which also take the size of the
/// buffer. The size is ignored, since the interpreter checks every access anyway.
pub fn find(name: &str) -> Option<&'static Function> {
    let name = name.trim_start_matches('\u{1}');
    let mut all = [numbers::FUNCTIONS, system::FUNCTIONS, streams::FUNCTIONS, text::FUNCTIONS]
        .into_iter()
        .flatten();
    all.find(|function| function.names.split(' ').any(|known| known == name))
}

/// What the library remembers from one call to the next.
#[derive(Clone, Default)]
pub struct State {
    /// The functions to call at exit, each with its argument.
    pub at_exit: Vec<(u64, u64)>,
    random: numbers::Random,
    /// The addresses of the library's variables, which are allocated on first use.
    error_number: Option<u64>,
    character_tables: [Option<u64>; 3],
    /// Where `strtok` will continue.
    rest_of_text: u64,
}

/// Values of `errno`.
const NO_MEMORY: u64 = 12;
const OUTSIDE_DOMAIN: u64 = 33;
const OUTSIDE_RANGE: u64 = 34;

impl Machine<'_> {
    fn error_number(&mut self) -> Step<u64> {
        if self.library.error_number.is_none() {
            self.library.error_number = Some(self.memory.allocate(4)?);
        }
        Ok(self.library.error_number.unwrap_or_default())
    }

    fn set_error(&mut self, number: u64) -> Step<()> {
        let address = self.error_number()?;
        self.memory.store(address, Type::I32, number)
    }

    /// Writes some bytes, and a zero after them.
    fn put_string(&mut self, to: u64, text: &[u8]) -> Step<u64> {
        self.memory.write(to, text.len() as u64 + 1)?.copy_from_slice(&[text, &[0]].concat());
        Ok(to)
    }
}
