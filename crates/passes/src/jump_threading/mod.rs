//! Jump threading: where the way into a block decides the branch at its end, that way gets its own copy
//! of the block, which jumps straight on.
//!
//! A way in decides a branch by the constants that it gives the phis, as after `a && b` or an inlined
//! function that returns a truth value; or because it has just made the same test. A loop's header is
//! never copied, since that could give the loop a second entrance. There are only a few rounds, so this ends.
//!
//! Mueller and Whalley, "Avoiding Conditional Branches by Code Replication", 1995.

mod sentences;

use indexmap::IndexMap;
use phistep_analysis::Cfg;
use phistep_analysis::supposing::Supposition;
use phistep_ir::{Block, Constant, Func, Inst, Module, Names, Op, Place, Value};
use phistep_steps::{Context, Pass};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::builder::Builder;
use crate::duplicate::Region;
use crate::{duplicate, edges, simplify_cfg};

/// The instructions that stay in a copy.
const MAX_COST: usize = 6;
/// A longer block is not looked at, nor a wider join.
const MAX_LENGTH: usize = 32;
const MAX_WAYS_IN: usize = 64;
/// Threading one branch may show how to thread the next.
const MAX_ROUNDS: usize = 4;

pub static PASS: Pass = Pass::new("jump-threading", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    for func in context.definitions_without_setjmp() {
        let mut refused = FxHashSet::default();
        for _ in 0..MAX_ROUNDS {
            if !thread_all(context, func, &mut refused) {
                break;
            }
            simplify_cfg::tidy(context, func);
        }
    }
}

/// Says whether it changed anything.
fn thread_all(context: &mut Context<'_>, func: Func, refused: &mut FxHashSet<Inst>) -> bool {
    let Context { module, log, analyses, .. } = context;
    let cfg = analyses.cfg(module, func);
    let (mut names, mut regions) = (None, Vec::new());
    // The blocks whose ways in are no longer those of `cfg`, or are about to change.
    let mut stale: FxHashSet<Block> = FxHashSet::default();
    let mut passed: FxHashSet<Block> = FxHashSet::default();
    for &block in &cfg.reverse_postorder {
        let ways = cfg.predecessors(block);
        let is_header = !ways.iter().all(|way| passed.contains(way));
        passed.insert(block);
        if stale.contains(&block) || !is_worth_a_look(module, &cfg, block) {
            continue;
        }
        let (branch, threads) = (module.terminator(block), threads_through(module, &cfg, block));
        let Some(cost) = threads.values().map(|thread| thread.cost).max() else { continue };
        let refusal = match duplicate::obstacle(module, &cfg, block) {
            _ if is_header => Some(Refusal::LoopHeader),
            Some(inst) => Some(Refusal::CannotCopy(inst)),
            None => (cost > MAX_COST).then_some(Refusal::TooCostly { cost, limit: MAX_COST }),
        };
        if let Some(reason) = refusal {
            if refused.insert(branch) {
                log.note(|| Event::NotThreaded { branch, reason });
            }
            continue;
        }
        stale.extend(module.successors(block));
        let names = names.get_or_insert_with(|| Names::in_function(module, func));
        let (place, span) = (Place::End(block), module[branch].span);
        let builder = &mut Builder { module, log, names, place, span };
        let mut region = Region::new(vec![block]);
        for (target, Thread { sources, .. }) in threads {
            let before = builder.module.next_block(sources[sources.len() - 1]);
            let copy = region.copy(builder, before).block(block);
            for &source in &sources {
                duplicate::redirect(builder, source, block, copy);
            }
            edges::decide(builder.module, builder.log, copy, target);
            builder.log.note(|| Event::Threaded { branch, sources, copy, target });
        }
        regions.push(region);
    }
    let Some(names) = &mut names else { return false };
    let (place, span) = (Place::End(module.entry(func)), module[func].span);
    duplicate::repair(&mut Builder { module, log, names, place, span }, analyses, &regions);
    true
}

fn is_worth_a_look(module: &Module, cfg: &Cfg, block: Block) -> bool {
    matches!(module[module.terminator(block)].op, Op::Branch | Op::Switch(_))
        && cfg.predecessors(block).len() <= MAX_WAYS_IN
        && module.insts(block).nth(MAX_LENGTH).is_none()
}

/// The ways in that decide a branch alike.
#[derive(Default)]
struct Thread {
    sources: Vec<Block>,
    cost: usize,
}

/// By where the branch then goes.
fn threads_through(
    module: &Module,
    cfg: &Cfg,
    block: Block,
) -> IndexMap<Block, Thread, FxBuildHasher> {
    let mut threads: IndexMap<Block, Thread, FxBuildHasher> = IndexMap::default();
    let mut ways = cfg.predecessors(block).to_vec();
    ways.dedup();
    for way in ways.into_iter().filter(|&way| module[module.terminator(way)].is_plain_branch()) {
        let Some(mut known) = known_on_edge(module, way, block) else { continue };
        let cost = module.insts(block).filter(|&inst| known.pass(module, inst)).count();
        let branch = &module[module.terminator(block)];
        if let Some(Constant::Int(value)) = known.constant(module, branch.operands[0]) {
            let thread = threads.entry(branch.successor_for(value)).or_default();
            thread.sources.push(way);
            thread.cost = thread.cost.max(cost);
        }
    }
    threads
}

/// `None` if coming this way tells nothing.
fn known_on_edge(module: &Module, way: Block, block: Block) -> Option<Supposition> {
    let (mut known, mut knows_any) = (Supposition::default(), false);
    for phi in module.phis(block) {
        if let Some(constant) = module.constant_of(module[phi].incoming_from(way)?) {
            known.suppose(phi, constant);
            knows_any = true;
        }
    }
    let earlier = &module[module.terminator(way)];
    if earlier.op == Op::Branch && earlier.blocks[0] != earlier.blocks[1] {
        let (tested, outcome) = (earlier.operands[0], earlier.blocks[0] == block);
        let condition = module[module.terminator(block)].operands[0];
        for value in module.insts(block).map(Into::into).chain([condition]) {
            if let Some(is_same) = repeats(module, way, block, value, tested) {
                known.suppose(value, Constant::bool(outcome == is_same));
                knows_any = true;
            }
        }
    }
    knows_any.then_some(known)
}

/// Whether a value of `block` is the test that was made in `way`, or else its opposite.
fn repeats(module: &Module, way: Block, block: Block, value: Value, tested: Value) -> Option<bool> {
    // What a value of the block's own is, as seen from the way in.
    let arriving = |value: Value| match value {
        Value::Inst(inst) if module.block_of(inst) == block => {
            module[inst].incoming_from(way).filter(|_| module[inst].is_phi())
        }
        _ => Some(value),
    };
    if arriving(value) == Some(tested) {
        return Some(true);
    }
    let (later, earlier) = (module.definition(value)?, module.definition(tested)?);
    let (&Op::Compare(test), &Op::Compare(made)) = (&later.op, &earlier.op) else { return None };
    let operands = [arriving(later.operands[0])?, arriving(later.operands[1])?];
    let is_alike = operands == earlier.operands[..] && (test == made || test == made.negated());
    is_alike.then_some(test == made)
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    /// From `sources`, the branch always goes to `target`.
    Threaded { branch: Inst, sources: Vec<Block>, copy: Block, target: Block },
    /// Some way in does decide the branch.
    NotThreaded { branch: Inst, reason: Refusal },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    LoopHeader,
    CannotCopy(Inst),
    TooCostly { cost: usize, limit: usize },
}
