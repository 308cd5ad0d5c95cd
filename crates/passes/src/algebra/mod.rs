//! Algebraic simplification (peephole optimization) and constant folding: rewrites instructions by a table of
//! [rules](phistep_analysis::algebra), such as `x + 0 => x`, and folds those whose operands are all constants.
//!
//! Blocks are visited in reverse postorder, so an instruction's operands are simplified before it is. The
//! instructions that a rule creates are simplified too, but only up to a limit for each original instruction, so the
//! pass terminates.

mod addresses;
mod expectations;
mod sentences;

use phistep_analysis::algebra::{self, Rule, Term};
use phistep_ir::{
    BinaryOp, Block, Constant, Func, Inst, Instruction, Intrinsic, Module, Name, Names, Op, Place,
    Value, evaluate,
};
use phistep_steps::{Context, Pass};

pub use self::addresses::AddressRule;
use crate::builder::Builder;
use crate::simplify_cfg;

const MAX_REWRITES: usize = 16;

pub static PASS: Pass = Pass::new("algebra", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        simplify_function(context, func);
    }
}

pub fn simplify_function(context: &mut Context<'_>, func: Func) {
    let Context { module, log, analyses, .. } = context;
    let cfg = analyses.cfg(module, func);
    let insts: Vec<Inst> = cfg.reverse_postorder.iter().flat_map(|&it| module.insts(it)).collect();
    let names = &mut Names::in_function(module, func);
    for inst in insts {
        let (mut pending, mut rewrites) = (vec![inst], 0);
        while let Some(inst) = pending.pop().filter(|_| rewrites < MAX_REWRITES) {
            if module.contains_inst(inst) {
                let (place, span) = (Place::Before(inst), module[inst].span);
                let made = rewrite(&mut Builder { module, log, names, place, span }, inst);
                rewrites += made.len();
                pending.extend(made.into_iter().rev());
            }
        }
    }
    let is_decided = |block: Block| {
        let end = &module[module.terminator(block)];
        matches!(end.op, Op::Branch | Op::Switch(_)) && module.int_of(end.operands[0]).is_some()
    };
    if module.blocks(func).any(is_decided) {
        simplify_cfg::tidy(context, func);
    }
}

/// Simplifies one instruction. Returns the new instructions, in order.
fn rewrite(builder: &mut Builder<'_>, inst: Inst) -> Vec<Inst> {
    let (module, mut made) = (&*builder.module, Vec::new());
    let (value, reason) = if let Some(constant) = folded(module, inst) {
        (builder.module.literal(constant), Reason::Constants)
    } else if module.intrinsic_called(inst) == Some(Intrinsic::Expect) {
        expectations::mark_branches(builder, inst);
        (builder.module[inst].operands[0], Reason::Hint)
    } else if let Some((rule, term)) = algebra::simplify(module, inst, &|it| module.int_of(it)) {
        let name = module[inst].name.clone();
        (write(builder, term, &name, &mut made), Reason::Rule(rule))
    } else if let Some((rule, value)) = addresses::simplify(builder, inst, &mut made) {
        (value, Reason::Address(rule))
    } else {
        swap_targets(builder, inst);
        return made;
    };
    let mut editor = builder.log.edit(builder.module);
    made.iter().for_each(|&new| editor.note_descent(new, inst));
    editor.replace(inst, value);
    remove_unused_operands(builder, inst);
    let is_new = !made.is_empty();
    builder.log.note(|| Event::Simplified { inst, value, is_new, reason });
    made
}

fn folded(module: &Module, inst: Inst) -> Option<Constant> {
    let operands = module[inst].operands.iter().map(|&operand| module.constant_of(operand));
    let constants = operands.collect::<Option<Vec<Constant>>>()?;
    evaluate::fold(module, inst, &constants).filter(|_| !module.has_effect(inst))
}

/// Emits the instructions for a term. The outermost one takes the name of the instruction that is being replaced.
fn write(builder: &mut Builder<'_>, term: Term, name: &Name, made: &mut Vec<Inst>) -> Value {
    match term {
        Term::Value(value) => value,
        Term::Int(int) => builder.int(int),
        Term::Apply(op, ty, parts) => {
            let mut operands = Vec::new();
            for part in parts {
                let name =
                    if let Term::Apply(..) = part { builder.names.like(name) } else { Name::None };
                operands.push(write(builder, part, &name, made));
            }
            let data = Instruction::new(op, ty, operands, builder.span).named(name.clone());
            let new = builder.log.edit(builder.module).insert(data, builder.place);
            made.push(new);
            new.into()
        }
    }
}

/// A branch on `c ^ true` is a branch on `c`, with its targets swapped.
fn swap_targets(builder: &mut Builder<'_>, branch: Inst) {
    let module = &*builder.module;
    if module[branch].op == Op::Branch
        && let Value::Inst(negation) = module[branch].operands[0]
        && let Op::Binary(BinaryOp::Xor, _) = module[negation].op
        && module.int_of(module[negation].operands[1]).is_some_and(|it| it.is_all_ones())
    {
        let condition = module[negation].operands[0];
        builder.log.edit(builder.module).update(branch, |data| {
            data.operands[0] = condition;
            data.swap_targets();
        });
        builder.log.note(|| Event::TargetsSwapped { branch, negation });
    }
}

/// Removes the operands that are left without a use. Some rules depend on how many uses a value has, so dead uses
/// must not remain.
fn remove_unused_operands(builder: &mut Builder<'_>, removed: Inst) {
    let mut pending = builder.module[removed].operands.to_vec();
    while let Some(value) = pending.pop() {
        let module = &*builder.module;
        if let Value::Inst(inst) = value
            && module.contains_inst(inst)
            && !module.is_used(inst)
            && module.is_cheap_to_speculate(inst)
        {
            pending.extend(&module[inst].operands);
            builder.log.edit(builder.module).remove(inst);
        }
    }
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// `value` replaces `inst`. Unless `is_new`, the value already existed.
    Simplified {
        inst: Inst,
        value: Value,
        is_new: bool,
        reason: Reason,
    },
    BranchPredicted {
        branch: Inst,
        is_true: bool,
    },
    TargetsSwapped {
        branch: Inst,
        negation: Inst,
    },
}

#[derive(Clone, Copy)]
pub enum Reason {
    Constants,
    /// A call of `llvm.expect` is replaced by its operand, which the call would otherwise hide from the rules.
    Hint,
    Rule(&'static Rule),
    Address(AddressRule),
}
