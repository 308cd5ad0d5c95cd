//! The passes on [natural loops](phistep_analysis::Loops), in the order in which they run: [`rotation`],
//! [`unrolling`], [`invariants`], [`induction`], [`vectorize`] and [`base_addresses`].
//!
//! Each wants a place for code that runs once, just before a loop. So each starts here, by giving every loop
//! a *preheader*: a block that only leads into it, and is the only way in.

pub mod base_addresses;
pub mod induction;
pub mod invariants;
pub mod rotation;
mod sentences;
pub mod unrolling;
pub mod vectorize;

use std::rc::Rc;

use phistep_analysis::induction::Prepared;
use phistep_analysis::{Analyses, Cfg, Dominators, LoopId, Loops};
use phistep_ir::{Block, Func, Module, Names, Op, Place};
use phistep_steps::Context;

use crate::builder::Builder;
use crate::edges;

/// A block is looked at once for each loop around it, which in a deeper nest would be quadratic.
const MAX_HEIGHT: usize = 8;

/// A function whose loops have their preheaders, with its graph as it then was.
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
        let (header, ways) = (loops[id].header, ways_in(&cfg, &loops, id));
        let can_be_moved =
            |&way: &Block| builder.module[builder.module.terminator(way)].is_plain_branch();
        if preheader_among(builder.module, &ways).is_none() && ways.iter().all(can_be_moved) {
            let preheader = edges::gather(&mut builder, &ways, header, "preheader");
            builder.log.note(|| Event::PreheaderAdded { header, preheader });
        }
    }

    let module = &*builder.module;
    let (cfg, loops) = (analyses.cfg(module, func), &*analyses.loops(module, func));
    let prepare = |id| {
        Some(Prepared { loops, id, preheader: preheader_among(module, &ways_in(&cfg, loops, id))? })
    };
    let shallow = loops.inside_out().filter(|&id| loops[id].height <= MAX_HEIGHT);
    let prepared: Vec<Prepared<'_>> = shallow.filter_map(prepare).collect();
    let dominators = analyses.dominators(module, func);
    work(&mut Nest { builder, analyses, cfg, dominators }, &prepared);
}

fn ways_in(cfg: &Cfg, loops: &Loops, id: LoopId) -> Vec<Block> {
    let mut ways = cfg.predecessors(loops[id].header).to_vec();
    ways.retain(|&way| !loops.contains(id, way));
    ways
}

fn preheader_among(module: &Module, ways: &[Block]) -> Option<Block> {
    let &[only] = ways else { return None };
    (module[module.terminator(only)].op == Op::Jump).then_some(only)
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    PreheaderAdded {
        header: Block,
        preheader: Block,
    },
    /// It is left alone, and so are the loops around it.
    TooDeep {
        header: Block,
        limit: usize,
    },
}
