//! Runs a program, and compares what it does with what another did.

use std::cell::RefCell;
use std::io::{self, BufRead, Read, Write};

use phistep_driver::Language;
use phistep_frontend::bril::{self, Rigour};
use phistep_interp::stepping::Program;
use phistep_interp::{Console, Coverage, Failure, Outcome, Poison, Translations};
use phistep_ir::{Constant, Diagnostic, Inst, Module, Source, Span, Type, Use, printable};

use crate::Checked;

/// A lesson's program that prints more is taken to be in an endless loop.
const MAX_OUTPUT: usize = 1 << 20;
/// How many characters of a line are quoted.
const QUOTED: usize = 40;
/// What memory holds in a strict run, before anything is stored in it.
const JUNK: u8 = 0x41;

/// What can be seen of a run.
pub struct Behaviour {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    pub outcome: Outcome,
    /// How many bytes of its input the program read, or `None` if it never tried to read.
    pub input_read: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub steps: u64,
    pub output: usize,
}

impl Limits {
    pub const fn of_steps(steps: u64) -> Limits {
        Limits { steps, output: MAX_OUTPUT }
    }
}

/// A program that is ready to run.
#[derive(Clone)]
pub struct Runnable {
    pub module: Module,
    pub source: Source,
    /// A Bril program takes its input as arguments, where other programs read standard input.
    pub is_bril: bool,
    junk: u8,
    poison: Poison,
    /// The cached translations: one for runs without coverage, and one for runs with it.
    translations: RefCell<[Translations; 2]>,
}

/// One run of one of the course's programs.
pub fn behaviour(
    module: &Module,
    source: &Source,
    input: &str,
    max_steps: u64,
) -> Checked<Behaviour> {
    Runnable::plain(module.clone(), source, super::language_of(source)).behaviour(input, max_steps)
}

impl Runnable {
    pub fn plain(module: Module, source: &Source, language: Language) -> Runnable {
        Runnable {
            module,
            source: source.clone(),
            is_bril: language == Language::Bril,
            junk: 0,
            poison: Poison::Ignored,
            translations: RefCell::default(),
        }
    }

    /// In a strict run, uninitialized values hold junk rather than zeros. Otherwise nobody would notice that a pass
    /// had removed `sum = 0`. Bril is lowered again, with all the checks that Bril's own interpreter makes.
    pub fn strict(lowered: &Module, source: &Source, language: Language) -> Runnable {
        let module = match language {
            Language::Bril => {
                bril::compile(source, Rigour::Watchful).expect("it has been lowered once")
            }
            _ => with_junk_for_undef(lowered.clone()),
        };
        Runnable { junk: JUNK, ..Runnable::plain(module, source, language) }
    }

    pub fn with_poison(self, poison: Poison) -> Runnable {
        Runnable { poison, translations: RefCell::default(), ..self }
    }

    /// Like [`run`](Self::run), but returns a failure as a message.
    pub fn behaviour(&self, input: &str, max_steps: u64) -> Checked<Behaviour> {
        let run = self.run(input, Limits::of_steps(max_steps), None);
        run.map_err(|failure| failure.into_diagnostic().message)
    }

    /// Whether the program tries to read standard input. The run stops as soon as it does.
    pub fn looks_at_input(&self, limits: Limits) -> bool {
        let mut stream = Input { rest: None, was_looked_at: false };
        _ = self.run_on(&[], &mut stream, limits, None);
        stream.was_looked_at
    }

    /// The same program, to be run one step at a time.
    pub fn for_stepping(&self, input: &str) -> Option<Program> {
        let Runnable { module, source, junk, poison, .. } = self.clone();
        let (main, arguments, input) = (module.main()?, self.arguments(input), input.into());
        Some(Program { module, source, main, assembly: None, arguments, input, junk, poison })
    }

    /// With no input, Bril gets the arguments that its comment states.
    fn arguments(&self, input: &str) -> Vec<String> {
        let command_line = match input {
            _ if !self.is_bril => "",
            "" => bril::stated_arguments(&self.source).unwrap_or_default(),
            _ => input,
        };
        command_line.split_whitespace().map(String::from).collect()
    }

    pub fn run(
        &self,
        input: &str,
        limits: Limits,
        coverage: Option<&mut Coverage>,
    ) -> Result<Behaviour, Failure> {
        let mut stream = Input { rest: Some(input.as_bytes()), was_looked_at: false };
        let run = self.run_on(&self.arguments(input), &mut stream, limits, coverage)?;
        let unread = stream.rest.filter(|_| stream.was_looked_at);
        Ok(Behaviour { input_read: unread.map(|it| input.len() - it.len()), ..run })
    }

    fn run_on(
        &self,
        arguments: &[String],
        input: &mut Input<'_>,
        limits: Limits,
        coverage: Option<&mut Coverage>,
    ) -> Result<Behaviour, Failure> {
        let fault = |message: &str| Failure::Program(Diagnostic::new(Span::NONE, message));
        let main = self.module.main().ok_or(fault("there is no `main` to run"))?;
        let [mut output, mut errors] =
            [(); 2].map(|()| Capped { bytes: Vec::new(), limit: limits.output });
        let translations = &mut self.translations.borrow_mut()[usize::from(coverage.is_some())];
        let console = Console {
            arguments,
            junk: self.junk,
            poison: self.poison,
            input,
            output: &mut output,
            errors: &mut errors,
            progress: &|_| {},
            coverage,
        };
        let Self { module, source, .. } = self;
        match phistep_interp::run_again(module, main, source, console, limits.steps, translations) {
            Ok(outcome) => Ok(Behaviour {
                output: output.bytes,
                errors: errors.bytes,
                outcome,
                input_read: None,
            }),
            Err(Failure::Stream(_)) => Err(fault(&format!(
                "the program was stopped after printing {} bytes",
                limits.output
            ))),
            Err(failure) => Err(failure),
        }
    }
}

/// Replaces `undef` and `poison` with junk. They may be any value, so this is one of the program's valid behaviours.
fn with_junk_for_undef(mut module: Module) -> Module {
    let insts: Vec<Inst> = module.definitions().flat_map(|func| module.insts_of(func)).collect();
    for inst in insts {
        for (slot, operand) in module[inst].operands.clone().into_iter().enumerate() {
            let ty = module.type_of(operand);
            let is_number = matches!(ty, Type::Int(_) | Type::Float | Type::Double);
            if is_number && module.constant_of(operand).is_some_and(Constant::is_undefined) {
                let junk = module.literal(Constant::from_bits(ty, u128::from_le_bytes([JUNK; 16])));
                module.edit().set_operand(Use::new(inst, slot), junk);
            }
        }
    }
    module
}

struct Input<'a> {
    /// The unread input. If this is `None`, any read is an error.
    rest: Option<&'a [u8]>,
    was_looked_at: bool,
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for Input<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.was_looked_at = true;
        self.rest.ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    fn consume(&mut self, amount: usize) {
        self.rest = self.rest.map(|rest| &rest[amount..]);
    }
}

struct Capped {
    bytes: Vec<u8>,
    limit: usize,
}

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.write(&bytes[..bytes.len().min(self.limit - self.bytes.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Behaviour {
    /// The number of the first line of output that differs, counting from 1.
    pub fn line_differing_from(&self, right: &Behaviour) -> Option<usize> {
        let same = self.output.iter().zip(&right.output).take_while(|(one, other)| one == other);
        (self.output != right.output).then(|| 1 + same.filter(|&(&byte, _)| byte == b'\n').count())
    }

    /// Standard error is not compared, since the line number in a trap's message changes with any edit.
    pub fn difference_from(&self, right: &Behaviour) -> Option<String> {
        let (status, wanted) = (self.outcome.status, right.outcome.status);
        let Some(number) = self.line_differing_from(right) else {
            return (status != wanted)
                .then(|| format!("it exits with {status}, and should with {wanted}"));
        };
        let [found, wanted] = [self, right].map(|run| {
            let line = run.output.split_inclusive(|&byte| byte == b'\n').nth(number - 1);
            line.map(|it| String::from_utf8_lossy(it).chars().collect::<Vec<char>>())
        });
        // If the lines are long, quote the part where they differ.
        let pairs = found.iter().flatten().zip(wanted.iter().flatten());
        let same = pairs.take_while(|(one, other)| one == other).count();
        let start = if same < QUOTED { 0 } else { same - QUOTED / 2 };
        let [found, wanted] = [found, wanted].map(|line| {
            let Some(line) = line else { return "nothing".into() };
            let part: String = line.into_iter().skip(start).take(QUOTED).collect();
            let ellipsis = if start > 0 { "…" } else { "" };
            format!("\"{ellipsis}{}\"", printable(part.trim_end_matches('\n')))
        });
        Some(format!("it prints {found} where it should print {wanted}"))
    }
}
