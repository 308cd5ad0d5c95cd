//! Loop-invariant code motion: what gives the same result on every trip moves to the preheader.
//!
//! An instruction is invariant if its operands are made outside the loop, and for a load, if nothing in
//! the loop may write what it reads. One that can fail moves only if the first trip was sure to run it.
//! Blocks are taken in reverse postorder, so one sweep finds the chains; and inner loops first, so code
//! moves out a loop at a time.
//!
//! Aho, Lam, Sethi and Ullman, "Compilers: Principles, Techniques, and Tools", 2006, section 9.1.

mod promotion;
mod sentences;

use phistep_analysis::alias::Aliases;
use phistep_analysis::induction::Prepared;
use phistep_ir::{Access, Block, Call, Inst, Instruction, Module, Op, Place, Reads};
use phistep_steps::{Context, Pass};
use rustc_hash::FxHashSet;

use super::{Nest, with_loops};

/// Each load is held against each writer, so in a loop with more, loads stay.
const MAX_WRITERS: usize = 100;

pub static PASS: Pass = Pass::new("loop-invariants", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    let aliases = &mut Aliases::new(&context.module);
    for func in context.definitions_without_setjmp() {
        with_loops(context, func, |nest, loops| {
            for this in loops {
                hoist_from(nest, aliases, this);
            }
            promotion::promote_all(nest, aliases, loops);
        });
    }
}

fn hoist_from(nest: &mut Nest<'_>, aliases: &mut Aliases, this: &Prepared<'_>) {
    let (builder, header) = (&mut nest.builder, this.header);
    let module = &*builder.module;
    let sure = sure_to_run(module, this);
    let all = this.blocks.iter().flat_map(|&block| module.insts(block));
    let writers: Vec<Inst> =
        all.filter(|&inst| !aliases.writes_nothing(module, inst)).take(MAX_WRITERS + 1).collect();
    let own = this.blocks.iter().filter(|&&block| this.loops.innermost(block) == Some(this.id));
    for inst in own.flat_map(|&block| module.insts(block)).collect::<Vec<_>>() {
        let module = &*builder.module;
        let is_invariant = module[inst].operands.iter().all(|&it| this.is_invariant(module, it));
        if !is_invariant || !only_computes(module, inst) {
            continue;
        }
        match check(module, aliases, inst, &writers, sure.contains(&inst)) {
            Ok(()) => {
                let end = Place::Before(module.terminator(this.preheader));
                builder.edit().relocate(inst, end);
                if !sure.contains(&inst)
                    && matches!(builder.module[inst].op, Op::Load(_) | Op::Call(_))
                {
                    builder.edit().update(inst, take_back_promises);
                }
                builder.log.note(|| Event::Hoisted { inst, header });
            }
            Err(reason) => builder.log.note(|| Event::NotHoisted { inst, reason }),
        }
    }
}

/// A broken flag only makes poison, but these would make the program undefined on a path that did not run them.
fn take_back_promises(data: &mut Instruction) {
    match &mut data.op {
        Op::Load(access) => **access = Access { alignment: Some(1), ..Access::default() },
        Op::Call(call) => **call = Call::plain(call.signature.clone()),
        _ => {}
    }
}

fn only_computes(module: &Module, inst: Inst) -> bool {
    !module.has_effect(inst)
        && !matches!(module[inst].op, Op::Phi | Op::Alloca { .. } | Op::Opaque(_))
}

fn check(
    module: &Module,
    aliases: &mut Aliases,
    inst: Inst,
    writers: &[Inst],
    is_sure: bool,
) -> Result<(), Refusal> {
    let location = aliases.location(module, inst);
    if !matches!(module.reads(inst), Reads::Nothing) {
        if writers.len() > MAX_WRITERS {
            return Err(Refusal::TooManyWriters(MAX_WRITERS));
        }
        for &writer in writers {
            if location.is_none_or(|location| aliases.may_write(module, writer, location)) {
                return Err(Refusal::Written(writer));
            }
        }
    }
    let cannot_fail = location.map_or(module.cannot_fail(inst), |it| it.is_always_there(module));
    if is_sure || cannot_fail { Ok(()) } else { Err(Refusal::MayFail) }
}

/// The instructions that run whenever the loop is entered.
pub fn sure_to_run(module: &Module, this: &Prepared<'_>) -> FxHashSet<Inst> {
    let mut sure = FxHashSet::default();
    // Where control may have got to. An exit or a back edge stays here, so that nothing after it is sure.
    let mut ahead = FxHashSet::from_iter([this.header]);
    for &block in &this.blocks {
        ahead.remove(&block);
        for inst in module.insts(block) {
            if module.may_stop(inst) {
                return sure;
            }
            if ahead.is_empty() {
                sure.insert(inst);
            }
        }
        ahead.extend(module.successors(block));
    }
    sure
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    Hoisted {
        inst: Inst,
        header: Block,
    },
    /// Its operands are invariant.
    NotHoisted {
        inst: Inst,
        reason: Refusal,
    },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    Written(Inst),
    TooManyWriters(usize),
    MayFail,
}
