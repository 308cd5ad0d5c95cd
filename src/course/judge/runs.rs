//! Runs a program before and after a pass, and compares what the two do.
//!
//! What has no value holds junk here, and not zeros. Otherwise a pass could remove `sum = 0` unnoticed.

use super::{Demands, Judgement, Run, Verdict, Version, located};
use crate::bril::{self, Rigour};
use crate::course::behaviour::{Behaviour, Trial};
use crate::interp::Failure;
use crate::ir::{Constant, Inst, Module, Type, Use};
use crate::pipeline::Language;
use crate::runtime::TRAP_STATUS;
use crate::source::{Diagnostic, Span, count};

const JUNK: u8 = 0x41;
/// Of the program as it was given.
const MAX_OUTPUT: usize = 64 << 20;
/// A pass may make a program this many times slower before that counts as an endless loop.
const PATIENCE: u64 = 20;
const LEAST_STEPS: u64 = 10_000_000;

pub fn compare(
    before: &Version,
    after: &Version,
    demands: &Demands<'_>,
    judgement: &mut Judgement,
) {
    let stated = [before.source.stated_input()];
    let inputs = if demands.inputs.is_empty() { &stated[..] } else { demands.inputs };
    let (given, result) = (Runnable::new(before), Runnable::new(after));
    for input in inputs {
        let on = if input.is_empty() {
            "with no input".into()
        } else {
            format!("on the input `{input}`")
        };
        if let Err((verdict, why)) =
            compare_on(&given, &result, input, demands, &mut judgement.runs)
        {
            (judgement.verdict, judgement.problem) = (verdict, Some(format!("{on}, {why}")));
            if verdict == Verdict::Differs {
                return;
            }
        }
    }
}

fn compare_on(
    given: &Runnable<'_>,
    result: &Runnable<'_>,
    input: &str,
    demands: &Demands<'_>,
    runs: &mut Vec<Run>,
) -> Result<(), (Verdict, String)> {
    let trial = Trial {
        input,
        is_bril: false,
        junk: JUNK,
        max_steps: demands.max_steps,
        max_output: MAX_OUTPUT,
    };
    let right = given.run(&given.module, trial).map_err(|failure| {
        (Verdict::NotRun, format!("the program fails before the pass: {}", given.tell(failure)))
    })?;
    let max_steps = right.outcome.instructions.saturating_mul(PATIENCE).max(LEAST_STEPS);
    let max_output = 2 * right.output.len().max(right.errors.len()) + (1 << 20);
    let (after, difference) = match result
        .run(&result.module, Trial { max_steps, max_output, ..trial })
    {
        Ok(found) => (Some(result.executed(&found)), difference(&found, &right, result.is_bril())),
        Err(failure @ Failure::Unsupported(_)) => {
            return Err((
                Verdict::NotRun,
                format!("the result cannot be run here: {}", result.tell(failure)),
            ));
        }
        Err(failure) => (None, Some(format!("it fails: {}", result.tell(failure)))),
    };
    if difference.is_some() {
        let with_zeros = given.run(&given.version.module, Trial { junk: 0, ..trial });
        if with_zeros.is_ok_and(|it| it.difference_from(&right).is_some()) {
            return Err((
                Verdict::NotRun,
                "the program depends on something that it never sets, before the pass".into(),
            ));
        }
    }
    runs.push(Run {
        input: input.into(),
        same: difference.is_none(),
        before: given.executed(&right),
        after,
    });
    difference.map_or(Ok(()), |text| Err((Verdict::Differs, text)))
}

fn difference(found: &Behaviour, right: &Behaviour, is_bril: bool) -> Option<String> {
    let leaked = found.outcome.unfreed.saturating_sub(right.outcome.unfreed);
    match (found.difference_from(right), found.line_differing_from(right)) {
        (Some(text), Some(line)) => Some(format!("{text}, in line {line} of the output")),
        // A trap's message has a line, which a pass may move.
        (None, _) if found.errors != right.errors && right.outcome.status != TRAP_STATUS => {
            Some("it prints something else on standard error".into())
        }
        // Bril counts that as an error.
        (None, _) if leaked > 0 && is_bril => {
            Some(format!("it ends with {} that it has not freed", count(leaked, "object")))
        }
        (text, _) => text,
    }
}

struct Runnable<'a> {
    version: &'a Version,
    module: Module,
}

impl<'a> Runnable<'a> {
    /// Bril is lowered again, so as to count its instructions and to notice a variable with no value.
    fn new(version: &'a Version) -> Runnable<'a> {
        let module = match version.language {
            Language::Bril => {
                bril::compile(&version.source, Rigour::Watchful).expect("it has been lowered once")
            }
            _ => with_junk_for_undef(version.module.clone()),
        };
        Runnable { version, module }
    }

    fn is_bril(&self) -> bool {
        self.version.language == Language::Bril
    }

    fn run(&self, module: &Module, trial: Trial<'_>) -> Result<Behaviour, Failure> {
        if self.is_bril() {
            let arguments: Vec<String> = trial.input.split_whitespace().map(String::from).collect();
            bril::check_arguments(&self.version.source, &arguments)
                .map_err(|why| Failure::Program(Diagnostic::new(Span::NONE, why)))?;
        }
        Trial { is_bril: self.is_bril(), ..trial }.run(module, &self.version.source)
    }

    fn executed(&self, run: &Behaviour) -> u64 {
        if self.is_bril() { run.outcome.source_instructions } else { run.outcome.instructions }
    }

    fn tell(&self, failure: Failure) -> String {
        located(&self.version.source, &failure.into_diagnostic())
    }
}

/// `undef` and `poison` may be any value, so this is one of the program's meanings.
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
