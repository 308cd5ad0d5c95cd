//! The passes on [natural loops](phistep_analysis::Loops), in the order in which they run: [`checks`], [`deletion`],
//! [`rotation`], [`unrolling`], [`invariants`], [`unswitching`], [`induction`], [`vectorize`] and [`base_addresses`].
//!
//! Each pass needs a place for code that runs once, just before a loop. So each starts here, by giving every loop a
//! *preheader*: the header's only predecessor outside the loop, with the header as its only successor.

pub mod base_addresses;
pub mod checks;
pub mod deletion;
mod expansion;
mod formulas;
pub mod induction;
pub mod invariants;
pub mod rotation;
mod sentences;
pub mod unrolling;
pub mod unswitching;
pub mod vectorize;

use std::rc::Rc;

use phistep_analysis::Prepared;
use phistep_analysis::{Analyses, Cfg, Dominators, LoopId, Loops};
use phistep_ir::{Block, Func, Module, Names, Op, Place};
use phistep_steps::Context;

use crate::builder::Builder;
use crate::edges;

/// A block is visited once for each loop that contains it, which would take quadratic time in a deeper nest.
const MAX_HEIGHT: usize = 8;

/// A function whose loops have preheaders, with its control-flow graph and dominators from just after they were
/// added.
pub struct Nest<'a> {
    pub builder: Builder<'a>,
    pub analyses: &'a Analyses,
    pub cfg: Rc<Cfg>,
    pub dominators: Rc<Dominators>,
}

/// Calls `work` with the loops of a function, inner ones first, if it has any.
fn with_loops(
    context: &mut Context<'_>,
    func: Func,
    work: impl FnOnce(&mut Nest<'_>, &[Prepared<'_>]),
) {
    let Context { module, log, analyses, .. } = context;
    let (cfg, loops) = (analyses.cfg(module, func), analyses.loops(module, func));
    if loops.inside_out().next().is_none() {
        return;
    }
    let names = &mut Names::in_function(module, func);
    let (place, span) = (Place::End(module.entry(func)), module[func].span);
    let mut builder = Builder { module, log, names, place, span };
    for id in loops.inside_out() {
        if loops[id].height > MAX_HEIGHT {
            if loops[id].height == MAX_HEIGHT + 1 {
                builder.log.note(|| Event::TooDeep { header: loops[id].header, limit: MAX_HEIGHT });
            }
            continue;
        }
        let (header, entering) = (loops[id].header, entering_blocks(&cfg, &loops, id));
        let can_be_moved =
            |&from: &Block| builder.module[builder.module.terminator(from)].is_plain_branch();
        if preheader_among(builder.module, &entering).is_none() && entering.iter().all(can_be_moved)
        {
            let preheader = edges::split_predecessors(&mut builder, &entering, header, "preheader");
            builder.log.note(|| Event::PreheaderAdded { header, preheader });
        }
    }

    let module = &*builder.module;
    let (cfg, loops) = (analyses.cfg(module, func), &*analyses.loops(module, func));
    let prepare = |id| {
        Some(Prepared {
            loops,
            id,
            preheader: preheader_among(module, &entering_blocks(&cfg, loops, id))?,
        })
    };
    let shallow = loops.inside_out().filter(|&id| loops[id].height <= MAX_HEIGHT);
    let prepared: Vec<Prepared<'_>> = shallow.filter_map(prepare).collect();
    let dominators = analyses.dominators(module, func);
    work(&mut Nest { builder, analyses, cfg, dominators }, &prepared);
}

fn entering_blocks(cfg: &Cfg, loops: &Loops, id: LoopId) -> Vec<Block> {
    let mut entering = cfg.predecessors(loops[id].header).to_vec();
    entering.retain(|&from| !loops.contains(id, from));
    entering
}

fn preheader_among(module: &Module, entering: &[Block]) -> Option<Block> {
    let &[only] = entering else { return None };
    (module[module.terminator(only)].op == Op::Jump).then_some(only)
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    PreheaderAdded {
        header: Block,
        preheader: Block,
    },
    /// The loop contains too many levels of loops, so it is skipped, and so are the loops around it.
    TooDeep {
        header: Block,
        limit: usize,
    },
}
