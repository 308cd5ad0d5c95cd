//! Loop-invariant code motion (LICM): hoists instructions that give the same result in every iteration to the
//! preheader.
//!
//! An instruction is loop-invariant if its operands are defined outside the loop and, for a load, if nothing in the
//! loop may write what it reads. An instruction that can trap is hoisted only if the first iteration is guaranteed
//! to execute it. Blocks are visited in reverse postorder, so one sweep finds chains of invariant instructions.
//! Inner loops come first, so code moves outward one loop at a time.
//!
//! Aho, Lam, Sethi and Ullman, "Compilers: Principles, Techniques, and Tools", 2006, section 9.1.

mod promotion;
mod sentences;

use phistep_analysis::Prepared;
use phistep_analysis::alias::{Aliases, Answer, Doubt};
use phistep_ir::{Access, Block, Call, Inst, Instruction, Module, Op, Place, Reads};
use phistep_steps::{Context, Pass};
use rustc_hash::FxHashSet;

use super::{Nest, with_loops};
use crate::aliasing::Cleared;

/// Each load is checked against each instruction that may write memory. In a loop with more such instructions than
/// this, no load is hoisted.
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
    let sure = guaranteed_to_execute(module, this);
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
            Ok(cleared) => {
                let end = Place::Before(module.terminator(this.preheader));
                builder.edit().relocate(inst, end);
                if !sure.contains(&inst)
                    && matches!(builder.module[inst].op, Op::Load(_) | Op::Call(_))
                {
                    builder.edit().update(inst, drop_attributes);
                }
                builder.log.note(|| Event::Hoisted { inst, header, cleared });
            }
            Err(reason) => builder.log.note(|| Event::NotHoisted { inst, reason }),
        }
    }
}

/// Drops the attributes of a load or call that is now executed speculatively. Violating a flag only gives poison,
/// but violating these attributes would be undefined behaviour, on a path that did not execute the instruction
/// before.
fn drop_attributes(data: &mut Instruction) {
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
) -> Result<Option<Cleared>, Refusal> {
    let (location, mut cleared) = (aliases.location(module, inst), None);
    if !matches!(module.reads(inst), Reads::Nothing) {
        if writers.len() > MAX_WRITERS {
            return Err(Refusal::TooManyWriters(MAX_WRITERS));
        }
        for &writer in writers {
            let location = location.ok_or(Refusal::Written(writer, Doubt::UnknownEffects))?;
            match aliases.may_write(module, writer, location) {
                Answer::May(doubt) => return Err(Refusal::Written(writer, doubt)),
                Answer::No(proof) => Cleared::note(&mut cleared, writer, proof),
            }
        }
    }
    let is_safe_to_speculate =
        location.map_or(module.is_safe_to_speculate(inst), |it| it.is_dereferenceable(module));
    if is_sure || is_safe_to_speculate { Ok(cleared) } else { Err(Refusal::MayFail) }
}

/// The instructions that are guaranteed to execute whenever the loop is entered.
pub fn guaranteed_to_execute(module: &Module, this: &Prepared<'_>) -> FxHashSet<Inst> {
    let mut sure = FxHashSet::default();
    // The other blocks that control may have gone to. The target of an exit or of a back edge is never removed from
    // this set, so nothing after such an edge is guaranteed to execute.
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
        cleared: Option<Cleared>,
    },
    /// The operands of `inst` are loop-invariant, but it cannot be hoisted.
    NotHoisted {
        inst: Inst,
        reason: Refusal,
    },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    Written(Inst, Doubt),
    TooManyWriters(usize),
    MayFail,
}
