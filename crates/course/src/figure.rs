//! Figures that can be measured about a compilation, and claims about those figures.
//!
//! One small language serves for the figures in a lesson's text, for questions, and for the goals
//! of a construction: `visits with --worklist values = 23`.

use std::rc::Rc;

use phistep_analysis::cost;
use phistep_driver::{Stage, options, recorder};
use phistep_explain::sets::Field;
use phistep_explain::{Summary, sets};
use phistep_ir::printer::{Detail, Printer};
use phistep_ir::source::suggestion;
use phistep_ir::{BinaryOp, CastOp, FloatOp, Inst, Module};
use phistep_passes::{inline, sccp, specialize};
use phistep_running::{Execution, Request};
use phistep_steps::{Cursor, Event, Recording, Settings};
use phistep_x86::allocate;

use crate::behaviour::behaviour;
use crate::construct::MAX_STEPS;
use crate::pointer::{Pointer, slip_for, split_function, value_named};
use crate::{Checked, Question};

const FIRST_WORDS: &str = "visits redundant constants ranges dead clones executed depth size spills moves \
                           count left state answer value threshold evaluated cells updates in out gen kill \
                           dominators frontier";
/// The opcodes other than arithmetic and casts, as the stepper's listing spells them.
const OPCODES: &str = "icmp fcmp fneg select freeze phi alloca load store gep extractvalue insertvalue \
                       call indirect-call br switch ret unreachable";

#[derive(Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Figure {
    text: String,
    pub(super) measure: Measure,
    /// Extra flags, if the figure is measured in a separate run.
    with: Option<String>,
}

#[derive(Clone)]
pub(super) enum Measure {
    /// One of the counts that `compare` prints.
    Summary(usize),
    Executed,
    /// The most calls that are in progress at once.
    Depth,
    Size,
    Spills,
    /// How many moves a parallel copy became.
    Moves(Pointer),
    Count(Pointer),
    /// Instructions of the optimized program, by opcode or by callee.
    Left {
        what: String,
        function: Option<String>,
    },
    State {
        value: String,
        function: Option<String>,
    },
    /// One of a block's dataflow sets.
    Set {
        field: Field,
        block: String,
        function: Option<String>,
    },
    Evaluated,
    Cells,
    Updates,
    Answer(Pointer),
    /// The two sides of a cost model's test: the value, and the threshold that it is compared with.
    Value(Pointer),
    Threshold(Pointer),
}

impl TryFrom<String> for Figure {
    type Error = String;

    fn try_from(text: String) -> Checked<Figure> {
        let (measured, with) = text
            .split_once(" with ")
            .map_or((&*text, None), |(figure, flags)| (figure, Some(flags)));
        with.map(|flags| options::with_flags(&Settings::classroom(), flags)).transpose()?;
        let (word, rest) = measured.trim().split_once(' ').unwrap_or((measured.trim(), ""));
        let (pointer, (name, function)) =
            (|| Pointer::try_from(rest.to_string()), split_function(rest));
        let counts = Summary::default().counts();
        let counted = counts.iter().position(|(noun, _)| format!("{noun}s") == measured.trim());
        let measure = match word {
            _ if let Some(position) = counted => Measure::Summary(position),
            "executed" if rest.is_empty() => Measure::Executed,
            "depth" if rest.is_empty() => Measure::Depth,
            "size" if rest.is_empty() => Measure::Size,
            "spills" if rest.is_empty() => Measure::Spills,
            "moves" => Measure::Moves(pointer()?),
            "count" => Measure::Count(pointer()?),
            "left" if !name.starts_with('@') && !is_opcode(name) => {
                let meant =
                    suggestion(name, OPCODES.split(' ').chain(["add", "sub", "mul", "sdiv"]));
                return Err(format!("in \"{text}\": `{name}` is no opcode{meant}"));
            }
            "left" => Measure::Left { what: name.into(), function },
            "state" => Measure::State { value: name.into(), function },
            _ if let Ok(field) = word.parse() => {
                Measure::Set { field, block: name.into(), function }
            }
            "evaluated" if rest.is_empty() => Measure::Evaluated,
            "updates" if rest.is_empty() => Measure::Updates,
            "cells" if rest.is_empty() => Measure::Cells,
            "answer" => Measure::Answer(pointer()?),
            "value" => Measure::Value(pointer()?),
            "threshold" => Measure::Threshold(pointer()?),
            _ => {
                let meant = suggestion(word, FIRST_WORDS.split(' '));
                return Err(format!(
                    "\"{measured}\" is not a figure that phistep can measure{meant}"
                ));
            }
        };
        Ok(Figure { with: with.map(String::from), measure, text })
    }
}

impl Figure {
    /// `input` is what the program reads, if it has to be run.
    pub fn of(&self, recording: &Rc<Recording>, input: &str) -> Checked<String> {
        Ok(self.question(recording, input)?.right_answer())
    }

    pub fn question(&self, recording: &Rc<Recording>, input: &str) -> Checked<Question> {
        if self.with.is_none() {
            return self.measure(recording, input);
        }
        let other = self.run_of(recording)?;
        // The question's steps belong to the other run, and mean nothing in this one.
        Ok(Question {
            stands_at: 0,
            through: 0,
            spot: None,
            evidence: Vec::new(),
            ..self.measure(&other, input)?
        })
    }

    /// The run that this figure is about.
    pub(super) fn run_of(&self, recording: &Rc<Recording>) -> Checked<Rc<Recording>> {
        match &self.with {
            Some(flags) => {
                Ok(recorder::again(recording, options::with_flags(&recording.settings, flags)?))
            }
            None => Ok(recording.clone()),
        }
    }

    fn measure(&self, recording: &Rc<Recording>, input: &str) -> Checked<Question> {
        let number = match &self.measure {
            Measure::State { value, function } => {
                return final_lattice_value(recording, value, function.as_deref());
            }
            Measure::Set { field, block, function } => {
                return final_set(recording, *field, block, function.as_deref());
            }
            Measure::Evaluated => sets::effort(recording).evaluated as i64,
            Measure::Updates => sets::effort(recording).updates as i64,
            Measure::Cells => sets::effort(recording).cells as i64,
            Measure::Answer(pointer) => return pointer.question(recording),
            Measure::Summary(position) => Summary::of(recording).counts()[*position].1 as i64,
            Measure::Executed => {
                behaviour(&recording.optimized(), &recording.source, input, MAX_STEPS)?
                    .outcome
                    .instructions as i64
            }
            Measure::Depth => {
                let Recording { lowered, source, settings, .. } = &**recording;
                let request =
                    Request { lowered, source, settings, stage: Stage::Opt, input: Some(input) };
                let execution =
                    request.compile().and_then(|runnable| Execution::new(runnable, &|_| {}));
                execution.map_err(|mistake| mistake.message)?.greatest_depth() as i64
            }
            Measure::Size => cost::module_size(&recording.optimized()) as i64,
            Measure::Spills => recording
                .events()
                .iter()
                .filter(|it| {
                    matches!(
                        it.downcast(),
                        Some(allocate::Event::Spilled { .. } | allocate::Event::Evicted { .. })
                    )
                })
                .count() as i64,
            Measure::Moves(pointer) => match &recording.events()[pointer.find(recording)?] {
                event if let Some(allocate::Event::Moves { moves, .. }) = event.downcast() => {
                    moves.len() as i64
                }
                other => return Err(format!("a step of the kind {} has no moves", other.kind())),
            },
            Measure::Count(pointer) => pointer.all(recording).len() as i64,
            Measure::Left { what, function } => {
                left(&recording.optimized(), what, function.as_deref()).len() as i64
            }
            Measure::Value(pointer) => sides(&recording.events()[pointer.find(recording)?])?.0,
            Measure::Threshold(pointer) => sides(&recording.events()[pointer.find(recording)?])?.1,
        };
        Ok(Question::of_number(&self.text, number))
    }
}

fn is_opcode(word: &str) -> bool {
    word.parse::<BinaryOp>().is_ok()
        || word.parse::<CastOp>().is_ok()
        || word.parse::<FloatOp>().is_ok()
        || OPCODES.split(' ').any(|it| it == word)
}

/// The instructions that have the opcode `what`, or that call the function `what`.
pub(super) fn left(module: &Module, what: &str, function: Option<&str>) -> Vec<Inst> {
    let printer = Printer::new(module, Detail::Brief);
    let is_it = |&inst: &Inst| match module[inst].callee() {
        Some(callee) if what == "indirect-call" => callee.is_local(),
        Some(callee) if what.starts_with('@') => printer.value(callee).to_string() == what,
        _ => {
            let text = printer.instruction(inst).to_string();
            let operation =
                text.strip_prefix(&format!("{} = ", printer.value(inst))).unwrap_or(&text);
            operation.split(' ').next() == Some(what)
        }
    };
    let functions = module
        .definitions()
        .filter(|&func| function.is_none_or(|name| printer.value(func).to_string() == name));
    functions.flat_map(|func| module.insts_of(func)).filter(is_it).collect()
}

fn final_lattice_value(
    recording: &Rc<Recording>,
    name: &str,
    function: Option<&str>,
) -> Checked<Question> {
    let solving = recording
        .events_of(&sccp::PASS)
        .ok_or("there are no lattice values without the pass sccp")?;
    let mut cursor = Cursor::new(recording);
    cursor.seek(solving.end - 1);
    let value = value_named(&cursor, name, function)?;
    Question::of_final_lattice_value(&cursor, value)
        .ok_or(format!("the lattice value of {name} cannot be asked for"))
}

fn final_set(
    recording: &Rc<Recording>,
    field: Field,
    block: &str,
    function: Option<&str>,
) -> Checked<Question> {
    let mut found = None;
    sets::for_each_set(recording, |entry| {
        let is_block = entry.block[1..] == *block.trim_start_matches('%');
        if is_block && entry.field == field && function.is_none_or(|it| it == entry.function) {
            found.get_or_insert(entry);
        }
    });
    found
        .and_then(|entry| Question::of_final_set(Cursor::new(recording).at(entry.index), entry))
        .ok_or(format!("with these settings, no block \"{block}\" has a set `{field}`"))
}

fn sides(event: &Event) -> Checked<(i64, i64)> {
    use specialize::Event::*;
    match event.downcast() {
        Some(Measured { row, .. } | Test(row) | Rejected { row, .. }) => {
            Ok((row.value as i64, row.threshold as i64))
        }
        Some(&(Accepted { score, .. } | OverBudget { score, .. })) => Ok((score as i64, 0)),
        Some(&Ranked { ref ranking, budget }) => Ok((ranking.len() as i64, budget as i64)),
        _ if let Some(inline_cost) = event.downcast().and_then(inline::Event::inline_cost) => {
            Ok((inline_cost.cost(), inline_cost.threshold()))
        }
        _ => Err(format!("a step of the kind {} compares no cost with a threshold", event.kind())),
    }
}

/// `FIGURE = VALUE`, `FIGURE <= NUMBER` or `FIGURE >= NUMBER`.
#[derive(Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Claim {
    pub text: String,
    pub(super) figure: Figure,
    bound: Bound,
}

#[derive(Clone)]
enum Bound {
    Exactly(String),
    AtMost(i64),
    AtLeast(i64),
}

impl TryFrom<String> for Claim {
    type Error = String;

    fn try_from(text: String) -> Checked<Claim> {
        let number = |it: &str| {
            it.trim().parse().map_err(|_| format!("in \"{text}\": `{it}` is not a number"))
        };
        let (figure, bound) = match () {
            _ if let Some((figure, value)) = text.split_once(" = ") => {
                (figure, Bound::Exactly(value.trim().into()))
            }
            _ if let Some((figure, most)) = text.split_once(" <= ") => {
                (figure, Bound::AtMost(number(most)?))
            }
            _ if let Some((figure, least)) = text.split_once(" >= ") => {
                (figure, Bound::AtLeast(number(least)?))
            }
            _ => {
                return Err(format!(
                    "\"{text}\" needs one of =, <= and >=, with a space on each side"
                ));
            }
        };
        Ok(Claim { figure: figure.to_string().try_into()?, bound, text })
    }
}

impl Claim {
    /// Whether the claim holds, and the measured figure.
    pub fn test(&self, recording: &Rc<Recording>, input: &str) -> Checked<(bool, String)> {
        let found = self.figure.of(recording, input)?;
        Ok((self.accepts(&found), found))
    }

    pub(super) fn accepts(&self, found: &str) -> bool {
        match self.bound {
            Bound::Exactly(ref wanted) => wanted == found,
            Bound::AtMost(most) => found.parse().is_ok_and(|it: i64| it <= most),
            Bound::AtLeast(least) => found.parse().is_ok_and(|it: i64| it >= least),
        }
    }

    /// The least number that the claim accepts, if it has a lower bound.
    pub(super) fn least(&self) -> Option<i64> {
        match &self.bound {
            Bound::Exactly(wanted) => wanted.parse().ok(),
            Bound::AtLeast(least) => Some(*least),
            Bound::AtMost(_) => None,
        }
    }

    pub(super) fn most(&self) -> Option<i64> {
        match &self.bound {
            Bound::Exactly(wanted) => wanted.parse().ok(),
            Bound::AtMost(most) => Some(*most),
            Bound::AtLeast(_) => None,
        }
    }

    /// Warns of a likely misspelling. The count of something misspelt is 0, so a claim about it may hold for the
    /// wrong reason.
    pub fn doubt(&self, recording: &Rc<Recording>) -> Option<String> {
        let meant = match &self.figure.measure {
            Measure::Count(pointer) if pointer.all(recording).is_empty() => {
                pointer.misspelling(recording)
            }
            Measure::Left { what, function } => {
                let modules = [recording.lowered.clone(), recording.optimized()];
                let names = modules.iter().flat_map(|module| {
                    module.functions().map(|func| format!("@{}", module[func].name.as_text()))
                });
                let names: Vec<String> = names.collect();
                let mut named = function.iter().chain([what]).filter(|it| it.starts_with('@'));
                let unknown = named.find(|it| !names.contains(it))?;
                slip_for(unknown, &names)
            }
            _ => None,
        };
        Some(format!("\"{}\" counts nothing; did you mean `{}`?", self.text, meant?))
    }

    pub fn wanted(&self) -> String {
        match &self.bound {
            Bound::Exactly(wanted) => wanted.clone(),
            Bound::AtMost(most) => format!("at most {most}"),
            Bound::AtLeast(least) => format!("at least {least}"),
        }
    }
}
