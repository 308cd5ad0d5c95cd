//! Puts the vector loop in front of the original, scalar loop.
//!
//! ```text
//! preheader        enough iterations to fill a vector?       no ─┐
//! vector.overlap   are the arrays far enough apart?          no ─┤
//! vector.start                                                   │
//! vector.body      the vector loop                               │
//! vector.end       combines the lanes; iterations left?     yes ─┤
//!      │ no                                                scalar.start
//!      │                                                   the scalar loop
//! vector.exit ◄──────────────────────────────────────────────────┘
//! ```

use indexmap::IndexMap;
use phistep_analysis::Prepared;
use phistep_ir::{
    BinaryOp, Block, Comparison, Inst, Instruction, Op, Place, Span, Type, Use, Value,
};

use super::scalars::Scalars;
use super::widen::Widener;
use super::{Lanes, Plan};
use crate::builder::Builder;

/// `after` holds the uses of the loop's values after the loop. The block that is returned is the scalar loop's new
/// preheader.
pub fn vectorize(
    builder: &mut Builder<'_>,
    this: &Prepared<'_>,
    plan: &Plan,
    width: u64,
    after: &[Use],
) -> (Lanes, Block) {
    let (latch, width) = (this.latches[0], width as i64);
    let end = builder.module.terminator(latch);
    let span = builder.module[end].span;
    let (exit, leaving) = add_dedicated_exit(builder, this, after);

    let mut scalars = Scalars::new(builder, this, &plan.invariant);
    scalars.builder.go_to_end(this.preheader);
    // Code that runs only once gets no source line, so that the report does not mention it.
    scalars.builder.span = Span::NONE;
    let mut safe = scalars.safe_iterations(&plan.limits);
    let zero = scalars.number(Type::I64, 0);
    if plan.accesses.need_scalar_iteration() {
        let has_any = scalars.builder.test(Comparison::Ne, safe, zero, "any");
        let one = scalars.builder.resize_unsigned(has_any, 64);
        safe = scalars.builder.arithmetic(BinaryOp::Sub, safe, one, "all.but.last");
    }
    let iterations = scalars.with_number(BinaryOp::And, safe, -width, "vector.count");
    let mut tests =
        vec![(this.preheader, scalars.builder.test(Comparison::Ne, iterations, zero, "enough"))];
    if !plan.accesses.tests.is_empty() {
        let block = scalars.builder.block_after(this.preheader, "vector.overlap");
        scalars.builder.place = Place::End(block);
        let mut is_safe = scalars.number(Type::BOOL, 1);
        for &(first, second) in &plan.accesses.tests {
            let pair = scalars.alias_test(
                [first, second].map(|it| &plan.accesses.all[it]),
                width,
                iterations,
            );
            is_safe = scalars.builder.arithmetic(BinaryOp::And, is_safe, pair, "no.overlap");
        }
        tests.push((block, is_safe));
    }
    let start = scalars.builder.block_after(tests[tests.len() - 1].0, "vector.start");
    let body = scalars.builder.block_after(start, "vector.body");
    let finish = scalars.builder.block_after(body, "vector.end");
    let resume = scalars.builder.block_after(finish, "scalar.start");

    let mut widener = Widener::new(scalars, plan, width as usize, [start, body, finish]);
    let vectors = widener.write_loop(iterations, span);
    let (finals, combined) = widener.finish(iterations);
    let mut scalars = widener.scalars;
    // The scalar loop's exit test, as the last completed iteration would have evaluated it.
    let limit = plan.limits[0];
    let last = scalars.with_number(BinaryOp::Add, iterations, -1, "last.iteration");
    let (value, bound) =
        (scalars.in_iteration(limit.value, limit.step, last), scalars.bound(limit));
    let has_more = scalars.builder.test(limit.test, value, bound, "more");
    builder.branch(has_more, [resume, exit]);
    for (value, phi) in leaving {
        builder.edit().add_incoming(phi, finals[&value], finish);
    }

    let old_jump = builder.module.terminator(this.preheader);
    builder.edit().remove(old_jump);
    for (position, &(block, condition)) in tests.iter().enumerate() {
        builder.place = Place::End(block);
        builder.branch(condition, [tests.get(position + 1).map_or(start, |it| it.0), resume]);
    }
    builder.place = Place::End(resume);
    for &(phi, _) in &plan.phis {
        let (first, next) = (this.start_of(builder.module, phi), this.next_of(builder.module, phi));
        let entries = tests.iter().map(|it| (first, it.0)).chain([(finals[&next], finish)]);
        let resumed = add_phi(builder, phi, entries.collect(), resume);
        builder.edit().retain_incoming(phi, |from| from == latch);
        builder.edit().add_incoming(phi, resumed.into(), resume);
    }
    builder.jump(this.header);

    let (end, is_falling) = (builder.module.terminator(finish), plan.accesses.are_falling());
    (Lanes { body, end, width: width as usize, is_falling, vectors, combined }, resume)
}

/// Gives the loop a dedicated exit block, with a phi for each value that is used after the loop.
fn add_dedicated_exit(
    builder: &mut Builder<'_>,
    this: &Prepared<'_>,
    after: &[Use],
) -> (Block, IndexMap<Value, Inst>) {
    let latch = this.latches[0];
    let targets = builder.module.successors(latch);
    let target = *targets.iter().find(|&&it| it != this.header).expect("the latch tests");
    let exit = builder.block_after(latch, "vector.exit");
    let mut phis = IndexMap::new();
    for &place in after {
        let value = builder.module[place.user].operands[place.slot()];
        let inst = value.as_inst().expect("it is made in the loop");
        let phi = *phis
            .entry(value)
            .or_insert_with(|| add_phi(builder, inst, vec![(value, latch)], exit));
        builder.edit().set_operand(place, phi.into());
    }
    let end = builder.module.terminator(latch);
    (builder.place, builder.span) = (Place::End(exit), builder.module[end].span);
    builder.jump(target);
    builder.edit().retarget(end, target, exit);
    for phi in builder.module.phis(target).collect::<Vec<_>>() {
        builder.edit().retarget(phi, latch, exit);
    }
    (exit, phis)
}

fn add_phi(
    builder: &mut Builder<'_>,
    like: Inst,
    entries: Vec<(Value, Block)>,
    block: Block,
) -> Inst {
    let (model, (values, blocks)) =
        (&builder.module[like], entries.into_iter().unzip::<_, _, Vec<_>, Vec<_>>());
    let data = Instruction::new(Op::Phi, model.ty, values, model.span).with_blocks(blocks);
    let data = data.named(builder.names.like(&model.name));
    let phi = builder.edit().insert(data, Place::End(block));
    builder.edit().note_descent(phi, like);
    phi
}
