//! What one step of the IR did.

use phistep_analysis::Lattice;
use phistep_interp::stepping::Site;
use phistep_ir::runtime::Routine;
use phistep_ir::{Block, Func, Inst, Op, Type, Value};
use phistep_steps::words::{agree, block_in_sentence, list, quoted};

use super::values::Reader;
use crate::Execution;

pub fn tell(execution: &Execution) -> String {
    let reader = &Reader::new(execution);
    match execution.site() {
        Site::Entered(_) if execution.index() == 0 => {
            let facts = match execution.runnable.facts {
                Some(_) => {
                    ", and beside it the fact that the solver of SCCP has proved for every possible run"
                }
                None => "",
            };
            format!(
                "{} Each instruction will show its latest value{facts}.",
                execution.tell_start()
            )
        }
        Site::Entered(func) => tell_entry(reader, func),
        Site::Phis(block) => tell_phis(reader, block),
        Site::Resumed(call) => {
            let callee =
                reader.module[call].callee().map_or(String::new(), |it| callee_name(reader, it));
            format!(
                "The call of {callee} has returned, and its frame is gone.{}",
                tell_result(reader, call)
            )
        }
        Site::Executed(inst) => tell_instruction(reader, inst),
        Site::Instruction(_) | Site::Exited => String::new(),
    }
}

fn tell_entry(reader: &Reader<'_>, func: Func) -> String {
    let params = Vec::from_iter(reader.module.params(func).iter().map(|&param| Value::from(param)));
    let start = format!(
        "A call of {} begins, with a frame of its own on the call stack.",
        reader.name(func)
    );
    match params[..] {
        [] => start,
        [only] => format!(
            "{start} Its parameter {}.{}",
            values_of(reader, &params),
            tell_fact(reader, only)
        ),
        _ => format!("{start} In this call, {}.", values_of(reader, &params)),
    }
}

fn tell_phis(reader: &Reader<'_>, block: Block) -> String {
    let (execution, module) = (reader.execution, reader.module);
    let Site::Executed(jump) = execution.trail[execution.index() - 1].site else {
        unreachable!("phis run just after a terminator")
    };
    let (from, phis) = (module.block_of(jump), Vec::from_iter(module.phis(block)));
    let taken = phis.iter().map(|&phi| {
        match module[phi].incoming_from(from).filter(|value| value.is_local()) {
            Some(value) => format!(
                "{} gets {} from {}",
                reader.name(phi),
                reader.value(phi),
                reader.name(value)
            ),
            None => format!("{} gets {}", reader.name(phi), reader.value(phi)),
        }
    });
    let fact = if let [only] = phis[..] { tell_fact(reader, only.into()) } else { String::new() };
    format!(
        "Control came from {}, so {}: {}.{fact}",
        block_in_sentence(reader.label(from)),
        agree(
            phis.len(),
            "the phi takes its value for that edge",
            "the phis take their values for that edge, all at once"
        ),
        list(taken)
    )
}

fn tell_instruction(reader: &Reader<'_>, inst: Inst) -> String {
    let (execution, module, data) = (reader.execution, reader.module, &reader.module[inst]);
    let place = |position: usize| {
        reader.place(reader.words(data.operands[position]).first().copied().unwrap_or(0))
    };
    let (name, fact) = (reader.name(inst), tell_fact(reader, inst.into()));
    let function = reader.name(execution.function());
    match data.op {
        _ if !data.blocks.is_empty() && !execution.stays_at(execution.index(), inst) => {
            tell_jump(reader, inst)
        }
        Op::Call(_) | Op::Invoke(_) if !module.is_copy(inst) => tell_call(reader, inst),
        Op::Return => match data.operands.first() {
            Some(&result) => format!("{function} returns {}.", reader.value(result)),
            None => format!("{function} returns."),
        },
        Op::Alloca { .. } => format!(
            "`alloca` reserves memory for a variable in this call's frame. {name} is its address."
        ),
        Op::Load(_) => {
            format!("The load reads {} from {}, into {name}.{fact}", reader.value(inst), place(0))
        }
        Op::Store(_) => {
            format!("The store writes {} to {}.", reader.value(data.operands[0]), place(1))
        }
        Op::ElementPointer(..) if data.ty == Type::Ptr => {
            let address = reader.words(inst).first().copied().unwrap_or(0);
            format!(
                "{name} is the address {}, counted in bytes. No memory is accessed yet.",
                reader.place(address)
            )
        }
        _ if let Some(target) = reader.edge_not_taken(inst) => format!(
            "{name} is the name that {} has on the edge to {}. Control is about to take another edge, so it goes unused.",
            reader.name(data.operands[0]),
            block_in_sentence(reader.label(target))
        ),
        _ if module.is_copy(inst) => {
            let original = reader.name(data.operands[0]);
            format!(
                "{name} is only a new name for {original}, so it is {} too.{fact}",
                reader.value(inst)
            )
        }
        _ => {
            let quote = quoted(&reader.printer.instruction(inst).to_string());
            match values_of(reader, &data.operands) {
                _ if data.ty == Type::Void => format!("{quote} runs."),
                operands if operands.is_empty() => {
                    format!("{quote} gives {}.{fact}", reader.value(inst))
                }
                operands => {
                    format!("{quote} gives {}, since {operands}.{fact}", reader.value(inst))
                }
            }
        }
    }
}

fn tell_jump(reader: &Reader<'_>, jump: Inst) -> String {
    let data = &reader.module[jump];
    let taken = reader.execution.block_of_control();
    let target = block_in_sentence(reader.label(taken));
    if !matches!(data.op, Op::Branch | Op::Switch(_)) {
        return format!("Control goes to {target}.");
    }
    let (subject, kind) =
        (data.operands[0], if data.op == Op::Branch { "branch" } else { "switch" });
    let subject_name =
        if subject.is_local() { reader.name(subject) } else { "The condition".into() };
    let mut text =
        format!("{subject_name} is {}, so the {kind} goes to {target}.", reader.value(subject));
    if let Some(&dead) = data.blocks.iter().find(|&&block| block != taken && reader.is_dead(block))
    {
        text += &format!(
            " The solver has proved that no run reaches {}.",
            block_in_sentence(reader.label(dead))
        );
    }
    text
}

fn tell_call(reader: &Reader<'_>, call: Inst) -> String {
    let (execution, data) = (reader.execution, &reader.module[call]);
    let callee = data.callee().map_or(String::new(), |it| callee_name(reader, it));
    if execution.calls_at(execution.index()) || execution.index() + 1 == execution.step_count() {
        let arguments = list(data.arguments().iter().map(|&argument| reader.value(argument)));
        let with = if arguments.is_empty() { arguments } else { format!(" with {arguments}") };
        return format!(
            "{} calls {callee}{with}, and waits for it to return.",
            reader.name(execution.function())
        );
    }
    let routine = Routine::called_by(reader.module, call);
    let owner = match routine {
        Some(_) => "part of the runtime",
        None if reader.module.intrinsic_called(call).is_some() => "built into the compiler",
        None => "a library function",
    };
    format!(
        "{callee} is {owner}, so its call is one step.{}{}",
        execution.tell_streams(routine),
        tell_result(reader, call)
    )
}

/// What a call has returned, if anything. The sentence has a space in front.
fn tell_result(reader: &Reader<'_>, call: Inst) -> String {
    if reader.module[call].ty == Type::Void {
        return String::new();
    }
    let (name, value) = (reader.name(call), reader.value(call));
    format!(" Its result, {name}, is {value}.{}", tell_fact(reader, call.into()))
}

/// An indirect call is named by the function that it reaches.
fn callee_name(reader: &Reader<'_>, callee: Value) -> String {
    match reader.words(callee) {
        &[address] if callee.is_local() => reader.place(address),
        _ => reader.name(callee),
    }
}

/// "%x is 3 and %y is 4", for the operands that are not constants.
fn values_of(reader: &Reader<'_>, operands: &[Value]) -> String {
    let mut locals = Vec::from_iter(operands.iter().copied().filter(|it| it.is_local()));
    locals.dedup();
    list(
        locals
            .into_iter()
            .map(|value| format!("{} is {}", reader.name(value), reader.value(value))),
    )
}

/// How a value that has just been computed relates to the solver's fact. The sentence has a space in front.
fn tell_fact(reader: &Reader<'_>, value: Value) -> String {
    let Some((fact, text)) = reader.fact(value) else { return String::new() };
    match reader.is_in_fact(value) {
        _ if fact == Lattice::Overdefined => String::new(),
        Some(true) if fact.as_constant().is_some() => {
            " The solver has proved that it is the same in every run.".into()
        }
        Some(true) => {
            format!(" That lies in the solver's fact, {text}.{}", tell_predicate(reader, value))
        }
        Some(false) => format!(
            " That is outside the solver's fact, {text}. The solver assumes that no value is undefined or poison."
        ),
        None => format!(" The solver's fact is {text}."),
    }
}

/// A fact may rest on a predicate whose copy this stage does not have. The sentence has a space in front.
fn tell_predicate(reader: &Reader<'_>, value: Value) -> String {
    let (runnable, inst) = (&reader.execution.runnable, value.as_inst());
    let Some((facts, inst)) = runnable.facts.as_ref().zip(inst) else { return String::new() };
    if reader.module[inst].is_phi() {
        return String::new();
    }
    for (&operand, &renamed) in
        reader.module[inst].operands.iter().zip(&facts.module()[inst].operands)
    {
        if let Some((narrowed, text)) = reader.fact(renamed)
            && facts.about(operand) != Some(narrowed)
        {
            return format!(
                " An earlier test tells the solver that here {} is {text}.",
                reader.name(operand)
            );
        }
    }
    String::new()
}
