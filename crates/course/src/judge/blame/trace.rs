//! Runs one version, and records each line that it executes: what the line read, where that came from, and what it
//! gave. This is the run's *dynamic dependence graph*.

use phistep_analysis::slots;
use phistep_interp::stepping::{Printed, Process, Program, Region, Site, Visit};
use phistep_ir::printer::{Detail, Printer};
use phistep_ir::runtime::Routine;
use phistep_ir::{Block, Inst, Module, Op, Type, Value};
use phistep_running::scalar;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::judge::changes::{Changes, Place, Side};

pub struct Trace {
    pub executions: Vec<Execution>,
    pub output: Vec<u8>,
    pub ending: Ending,
    pub steps: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exited(u8),
    /// The last execution has failed, or has stopped the program at a check.
    Failed,
    CutShort,
}

/// One execution of one line. A line of Bril that calls a function has two: the call, and the assignment after it.
pub struct Execution {
    pub place: Place,
    pub reads: SmallVec<[Read; 2]>,
    pub result: Option<Datum>,
    /// The length of the output after it.
    pub printed: usize,
}

#[derive(Clone, Copy)]
pub struct Read {
    pub what: Source,
    pub datum: Datum,
    /// The execution that gave the value.
    pub producer: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Source {
    Value(Value),
    /// The variable in this slot.
    Variable(Inst),
    Memory,
    /// What a call has returned.
    Callee,
}

/// A value of a run. Only the first word of a wide one is kept.
#[derive(Clone, Copy, PartialEq)]
pub struct Datum(Type, u64);

impl Datum {
    /// The two runs number their objects differently, so of an address only the offset can be compared.
    fn new(ty: Type, words: &[u64]) -> Datum {
        let word = words.first().copied().unwrap_or(0);
        Datum(ty, if ty == Type::Ptr { word & 0xffff_ffff } else { word })
    }

    pub fn differs_from(self, other: Datum) -> bool {
        self.0 == other.0 && self.1 != other.1
    }

    /// `None` for an address.
    pub fn text(self) -> Option<String> {
        (self.0 != Type::Ptr && !self.0.is_aggregate()).then(|| scalar(self.0, self.1))
    }
}

impl Source {
    pub fn name(self, module: &Module) -> String {
        match self {
            Source::Value(value) => Printer::new(module, Detail::Brief).value(value).to_string(),
            Source::Variable(slot) => slots::variable_name(module, slot),
            Source::Memory => "what it loads".into(),
            Source::Callee => "what the callee returns".into(),
        }
    }
}

/// `None` if the program cannot start.
pub fn of(program: &Program, changes: &Changes, side: Side, max_steps: usize) -> Option<Trace> {
    let (module, mut printed) = (&program.module, Printed::default());
    let mut process = Process::start(program, &mut printed).ok()?;
    let (executions, frames, stores, arguments) = Default::default();
    let mut tracer = Tracer {
        module,
        changes,
        side,
        executions,
        frames,
        stores,
        arguments,
        is_open: false,
        from: None,
        returned: None,
    };
    let (mut ending, mut steps) = (Ending::CutShort, 0);
    while steps < max_steps {
        steps += 1;
        let mut step = None;
        let end = process.advance(program, &mut printed, &mut |visit, _| {
            step = Some(visit);
            false
        });
        tracer.note(&process, step?, end.is_none());
        if let Some(end) = end {
            ending = end
                .ok()
                .filter(|it| !it.has_trapped)
                .map_or(Ending::Failed, |it| Ending::Exited(it.status));
            break;
        }
    }
    Some(Trace { executions: tracer.executions, output: printed.output, ending, steps })
}

struct Tracer<'a> {
    module: &'a Module,
    changes: &'a Changes,
    side: Side,
    executions: Vec<Execution>,
    /// For each call in progress, the execution that gave each of its values.
    frames: Vec<FxHashMap<Value, usize>>,
    /// For each address, the execution that last stored there.
    stores: FxHashMap<u64, usize>,
    /// Where the arguments of the latest call came from.
    arguments: Vec<Option<usize>>,
    /// Whether the next instruction may still belong to the last execution, as those of a line of Bril do.
    is_open: bool,
    /// The block that control has just left, and the latest return.
    from: Option<Block>,
    returned: Option<usize>,
}

impl Tracer<'_> {
    fn note(&mut self, process: &Process, Visit { site, depth }: Visit, has_finished: bool) {
        let (module, depth) = (self.module, depth as usize);
        self.frames.resize_with(depth.max(1), FxHashMap::default);
        let datum = |value: Value| {
            Datum::new(module.type_of(value), process.words_of(depth, value).unwrap_or_default())
        };
        match site {
            Site::Entered(func) => {
                self.is_open = false;
                let given = module.params(func).iter().zip(&self.arguments);
                *self.frame() =
                    given.filter_map(|(&param, &from)| Some((param.into(), from?))).collect();
            }
            Site::Phis(block) => {
                // All the phis read before any of them is assigned.
                let mut assigned = Vec::new();
                for phi in module.phis(block) {
                    let incoming = self.from.and_then(|from| module[phi].incoming_from(from));
                    let Some(number) = self.begin(phi) else { continue };
                    self.read(incoming.filter(|it| it.is_local()), |_| datum(phi.into()));
                    self.executions[number].result = Some(datum(phi.into()));
                    assigned.push((phi.into(), number));
                }
                self.frame().extend(assigned);
            }
            Site::Resumed(call) if has_finished && module[call].ty != Type::Void => {
                self.is_open = false;
                let Some(number) = self.begin(call) else { return };
                let read = Read {
                    what: Source::Callee,
                    datum: datum(call.into()),
                    producer: self.returned,
                };
                self.executions[number].reads.push(read);
                self.give(call, number, read.datum);
            }
            Site::Executed(inst) => self.execute(process, depth, inst, has_finished),
            Site::Resumed(_) | Site::Instruction(_) | Site::Exited => self.is_open = false,
        }
        if let Some(last) = self.executions.last_mut() {
            last.printed = process.streams().output;
        }
    }

    fn execute(&mut self, process: &Process, depth: usize, inst: Inst, has_finished: bool) {
        let (module, data, is_bril) = (self.module, &self.module[inst], self.changes.is_bril);
        let words = |value: Value| process.words_of(depth, value).unwrap_or_default();
        let datum = |value: Value| Datum::new(module.type_of(value), words(value));
        let address =
            |position: usize| words(data.operands[position]).first().copied().unwrap_or(0);
        if data.is_terminator() {
            self.from = Some(module.block_of(inst));
        }
        let is_plumbing =
            matches!(data.op, Op::Alloca { .. }) || (is_bril && is_added_to_bril(module, inst));
        let Some(number) = (!is_plumbing).then(|| self.begin(inst)).flatten() else { return };
        let variable = slots::accessed_by(module, inst)
            .filter(|&it| is_bril && matches!(module[it].op, Op::Alloca { .. }));
        for &operand in data.operands.iter().filter(|it| it.is_local()) {
            // The values within a line of Bril are not the program's own.
            if !is_bril || (matches!(operand, Value::Param(_)) && variable.is_some()) {
                self.read(Some(operand), datum);
            }
        }
        let callee = data.callee().and_then(|it| process.object_at(*words(it).first()?));
        let enters = callee.is_some_and(
            |it| matches!(it.region, Region::Function(func) if module.is_defined(func)),
        );
        match data.op {
            _ if !has_finished => {}
            Op::Load(_) => {
                let (what, producer) = (
                    variable.map_or(Source::Memory, Source::Variable),
                    self.stores.get(&address(0)).copied(),
                );
                self.executions[number].reads.push(Read {
                    what,
                    datum: datum(inst.into()),
                    producer,
                });
                self.give(inst, number, datum(inst.into()));
            }
            Op::Store(_) => {
                self.stores.insert(address(1), number);
                (self.executions[number].result, self.is_open) =
                    (Some(datum(data.operands[0])), false);
            }
            Op::Return => (self.returned, self.is_open) = (Some(number), false),
            _ if enters => {
                let frame = &self.frames[depth - 1];
                // An argument that is a constant comes from the call itself.
                self.arguments = data
                    .arguments()
                    .iter()
                    .map(|it| Some(*frame.get(it).unwrap_or(&number)))
                    .collect();
            }
            _ if data.ty != Type::Void => self.give(inst, number, datum(inst.into())),
            _ => {}
        }
    }

    /// The execution that an instruction is part of. `None` if it is on no line.
    fn begin(&mut self, inst: Inst) -> Option<usize> {
        let place = self.changes.place_of(self.side, self.module, inst)?;
        if !self.is_open || self.executions.last().is_none_or(|last| last.place != place) {
            let printed = self.executions.last().map_or(0, |last| last.printed);
            self.executions.push(Execution {
                place,
                reads: SmallVec::new(),
                result: None,
                printed,
            });
        }
        self.is_open = self.changes.is_bril;
        Some(self.executions.len() - 1)
    }

    fn read(&mut self, value: Option<Value>, datum: impl Fn(Value) -> Datum) {
        let Some(value) = value else { return };
        let read = Read {
            what: Source::Value(value),
            datum: datum(value),
            producer: self.frame().get(&value).copied(),
        };
        self.executions.last_mut().expect("it has been begun").reads.push(read);
    }

    /// In Bril, a line's result is what it stores.
    fn give(&mut self, inst: Inst, number: usize, datum: Datum) {
        self.frame().insert(inst.into(), number);
        if !self.changes.is_bril {
            self.executions[number].result = Some(datum);
        }
    }

    fn frame(&mut self) -> &mut FxHashMap<Value, usize> {
        self.frames.last_mut().expect("there is always one")
    }
}

/// Bril has no bytes, so those are the marks with which a strict run checks that variables and memory have values.
fn is_added_to_bril(module: &Module, inst: Inst) -> bool {
    let data = &module[inst];
    let is_counter = Routine::called_by(module, inst) == Some(Routine::Executed);
    is_counter
        || (matches!(data.op, Op::Store(_)) && module.type_of(data.operands[0]) == Type::I8)
        || data.ty == Type::I8
}
