//! Branches and loops.

use phistep_ir::{BinaryOp, Block, Comparison, Constant, Int, Op, Span, Value};
use rustc_hash::FxHashSet;

use super::builder::{Builder, Diverged, Lowered};
use super::events::{Construct, Jump, Purpose, Step, Stored, Test};
use crate::rung::ast::{Over, UnaryOp};
use crate::rung::typed::{Arm, Expr, Kind, LocalId, Meaning, Ty};

/// A range pattern with at most this many values becomes cases of the `switch`.
const MAX_LISTED: u64 = 16;

/// Where `continue` and `break` go.
pub struct Loop {
    /// A `for` loop gets a block for its increment only if a `continue` needs one.
    next: Option<Block>,
    end: Block,
}

/// The upper bound of a counted loop, exclusive or inclusive.
#[derive(Clone, Copy)]
pub enum Limit {
    Before(Value),
    Through(Value),
}

/// A loop in which the variable in `slot` runs from `start` up to a limit.
#[derive(Clone, Copy)]
pub struct Counted<'a> {
    pub construct: Construct,
    pub slot: Value,
    pub name: &'a str,
    pub start: Value,
    pub limit: Limit,
}

impl Builder<'_, '_> {
    /// Branches on a condition. `&&`, `||` and `!` only choose the targets, and compute nothing.
    pub(super) fn test(&mut self, condition: &Expr, if_true: Block, if_false: Block) -> Diverged {
        match &condition.kind {
            Kind::Unary(UnaryOp::Not, inner) => self.test(inner, if_false, if_true),
            Kind::Binary(op, left, right)
                if let Meaning::ShortCircuit { decisive } = op.kind.meaning() =>
            {
                let second = self.block(if decisive { "or.right" } else { "and.right" });
                self.note_blocks(
                    if decisive { Construct::Or } else { Construct::And },
                    &[second],
                    op.span,
                );
                if decisive {
                    self.test(left, if_true, second)
                } else {
                    self.test(left, second, if_false)
                };
                self.resume(second).map_or(Diverged, |()| self.test(right, if_true, if_false))
            }
            _ => {
                if let Ok(value) = self.value(condition, None) {
                    self.branch(value, if_true, if_false, condition.span);
                    self.note_latest(
                        |branch| Step::Branch(branch, Test::Condition),
                        condition.span,
                    );
                }
                Diverged
            }
        }
    }

    /// Lowers `if`, `match`, `&&` or `||`. The value, if it is wanted, goes to `destination`.
    pub(super) fn choose(&mut self, expr: &Expr, destination: Option<Value>) -> Lowered<()> {
        let end = match &expr.kind {
            Kind::If { branches, otherwise } => {
                self.conditional(branches, otherwise.as_deref(), destination, expr.span)
            }
            Kind::Match { subject, arms, otherwise } => {
                self.matching(subject, arms, otherwise, destination, expr.span)?
            }
            _ => {
                let [yes, no, end] =
                    ["logic.true", "logic.false", "logic.end"].map(|name| self.block(name));
                self.note_blocks(Construct::Logic, &[yes, no, end], expr.span);
                self.test(expr, yes, no);
                for (block, truth) in [(yes, true), (no, false)] {
                    if self.resume(block).is_ok() {
                        let truth = self.shared.module.literal(Constant::bool(truth));
                        if let Some(slot) = destination {
                            self.store(truth, slot, Stored::Truth, expr.span);
                        }
                        self.jump(end, Jump::Join, expr.span);
                    }
                }
                end
            }
        };
        self.resume(end)
    }

    /// Lowers one arm of an `if` or `match`, which begins in `start` and then jumps to `end`.
    fn path(&mut self, start: Block, body: &Expr, destination: Option<Value>, end: Block) {
        let lowered = self.resume(start).and_then(|()| match destination {
            Some(destination) => self.fill(body, destination),
            None => self.run(body),
        });
        if lowered.is_ok() {
            self.jump(end, Jump::Join, body.span.last_byte());
        }
    }

    /// Returns the block where the paths join.
    fn conditional(
        &mut self,
        branches: &[(Expr, Expr)],
        otherwise: Option<&Expr>,
        destination: Option<Value>,
        span: Span,
    ) -> Block {
        let end = self.block("if.end");
        for (position, (condition, body)) in branches.iter().enumerate() {
            let is_last = position + 1 == branches.len();
            let then = self.block("if.then");
            let rest = if is_last && otherwise.is_none() { end } else { self.block("if.else") };
            let mut created = vec![then];
            created.extend((rest != end).then_some(rest));
            if position == 0 {
                created.push(end);
                self.note_blocks(Construct::If, &created, span);
            } else {
                self.note_blocks(Construct::ElseIf, &created, condition.span);
            }
            self.test(condition, then, rest);
            self.path(then, body, destination, end);
            if is_last {
                otherwise
                    .into_iter()
                    .for_each(|otherwise| self.path(rest, otherwise, destination, end));
            } else if self.resume(rest).is_err() {
                break;
            }
        }
        end
    }

    /// Single values become a `switch`. Wide ranges are tested in order on its default path, so a
    /// value that an earlier range covers must be left out of the cases.
    fn matching(
        &mut self,
        subject: &Expr,
        arms: &[Arm],
        otherwise: &Expr,
        destination: Option<Value>,
        whole: Span,
    ) -> Lowered<Block> {
        let (value, span) = (self.value(subject, None)?, subject.span);
        let starts: Vec<Block> = arms.iter().map(|_| self.block("match.arm")).collect();
        let (default, end) = (self.block("match.default"), self.block("match.end"));
        self.note_blocks(Construct::Match, &[&starts[..], &[default, end]].concat(), whole);
        let (mut cases, mut targets, mut listed) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut ranges: Vec<(i64, i64, Block)> = Vec::new();
        for (arm, &start) in arms.iter().zip(&starts) {
            for &(low, high) in &arm.patterns {
                if high.abs_diff(low) >= MAX_LISTED {
                    ranges.push((low, high, start));
                    continue;
                }
                let is_taken = |number: &i64| {
                    ranges.iter().any(|&(low, high, _)| (low..=high).contains(number))
                };
                for number in
                    (low..=high).filter(|number| !is_taken(number) && listed.insert(*number))
                {
                    cases.push(Int::wrapping(64, number));
                    targets.push(start);
                }
            }
        }
        let mut tests: Vec<Block> = ranges.iter().map(|_| self.block("match.range")).collect();
        tests.push(default);
        let all_targets = [tests[0]].into_iter().chain(targets);
        self.terminate(Op::Switch(cases.into()), Some(value), all_targets, span);
        self.note_latest(Step::Switch, span);
        for (&(low, high, start), pair) in ranges.iter().zip(tests.windows(2)) {
            self.resume(pair[0])?;
            let (low, high) = (self.int(low), self.int(high));
            let from_low = self.compare(Comparison::Sge, value, low, "from", span);
            let up_to_high = self.compare(Comparison::Sle, value, high, "up_to", span);
            let inside = self.binary(BinaryOp::And, from_low, up_to_high, "inside", span);
            self.branch(inside, start, pair[1], span);
            self.note_latest(|branch| Step::Branch(branch, Test::Range), span);
        }
        for (arm, start) in arms.iter().zip(starts) {
            self.path(start, &arm.body, destination, end);
        }
        self.path(default, otherwise, destination, end);
        Ok(end)
    }

    pub(super) fn while_loop(
        &mut self,
        condition: Option<&Expr>,
        body: &Expr,
        span: Span,
    ) -> Lowered<()> {
        let (inside, end) = (self.block("while.body"), self.block("while.end"));
        let head = if condition.is_some() { self.block("while.test") } else { inside };
        match condition {
            Some(_) => self.note_blocks(Construct::While, &[head, inside, end], span),
            None => self.note_blocks(Construct::Endless, &[inside, end], span),
        }
        self.jump(head, Jump::IntoLoop, span);
        if let Some(condition) = condition {
            self.resume(head)?;
            self.test(condition, inside, end);
        }
        self.loops.push(Loop { next: Some(head), end });
        if self.resume(inside).and_then(|()| self.run(body)).is_ok() {
            self.jump(head, Jump::Back, body.span.last_byte());
        }
        self.loops.pop();
        self.resume(end)
    }

    pub(super) fn for_loop(&mut self, id: LocalId, over: &Over<Expr>, body: &Expr) -> Lowered<()> {
        let (start, end, includes_end) = match over {
            Over::Range { start, end, includes_end } => (start, end, *includes_end),
            Over::Elements(array) => return self.for_each_element(id, array, body),
        };
        let local = &self.locals[id];
        let span = local.span.to(end.span);
        let (start, end) = (self.value(start, None)?, self.value(end, None)?);
        let limit = if includes_end { Limit::Through(end) } else { Limit::Before(end) };
        let slot = self.slot(&local.name, &Ty::Int, Purpose::Variable, local.span);
        self.addresses.insert(id, slot);
        let counted = Counted { construct: Construct::For, slot, name: &local.name, start, limit };
        self.count(counted, span, |builder| builder.run(body))
    }

    /// The index is never outside the array, so it needs no check.
    fn for_each_element(&mut self, id: LocalId, array: &Expr, body: &Expr) -> Lowered<()> {
        let local = &self.locals[id];
        let (span, name) = (local.span.to(array.span), format!("{}_index", local.name));
        let (base, zero) = (self.address(array)?, self.int(0));
        let limit = Limit::Before(self.length(array));
        let index_slot = self.slot(&name, &Ty::Int, Purpose::Index, local.span);
        let slot = self.slot(&local.name, &local.ty, Purpose::Variable, local.span);
        self.addresses.insert(id, slot);
        let counted = Counted {
            construct: Construct::For,
            slot: index_slot,
            name: &name,
            start: zero,
            limit,
        };
        self.count(counted, span, |builder| {
            let index = builder.load(&Ty::Int, index_slot, &format!("{name}.load"), span);
            let element = builder.element_address(&local.ty, base, index, span);
            builder.note_latest(Step::Element, span);
            if local.ty.is_aggregate() {
                builder.copy(&local.ty, element, slot, span);
            } else {
                let value = builder.load(&local.ty, element, &local.name, span);
                builder.store(value, slot, Stored::LoopElement, span);
            }
            builder.run(body)
        })
    }

    pub(super) fn count(
        &mut self,
        Counted { construct, slot, name, start, limit }: Counted<'_>,
        span: Span,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let [head, inside, end] = ["for.test", "for.body", "for.end"].map(|name| self.block(name));
        let loaded = format!("{name}.load");
        self.note_blocks(construct, &[head, inside, end], span);
        self.emit_store(start, slot, span);
        self.terminate(Op::Jump, None, [head], span);
        self.note_latest(Step::LoopStart, span);
        self.resume(head)?;
        let current = self.load(&Ty::Int, slot, &loaded, span);
        let more = match limit {
            Limit::Before(end) => self.compare(Comparison::Slt, current, end, "more", span),
            Limit::Through(last) => self.compare(Comparison::Sle, current, last, "more", span),
        };
        self.branch(more, inside, end, span);
        self.note_latest(Step::LoopTest, span);
        self.resume(inside)?;

        self.loops.push(Loop { next: None, end });
        let mut reached = body(self);
        if let Some(next) = self.loops.pop().and_then(|finished| finished.next) {
            if reached.is_ok() {
                self.jump(next, Jump::Onward, span);
            }
            reached = self.resume(next);
        }
        if reached.is_ok() {
            let (current, one) = (self.load(&Ty::Int, slot, &loaded, span), self.int(1));
            // Incrementing the greatest `int` would wrap around, so a loop that may reach it needs an exit test
            // before the increment.
            if let Limit::Through(last) = limit
                && self.shared.module.int_of(last).is_none_or(|it| it == Int::signed_max(64))
            {
                let step = self.block("for.step");
                let again = self.compare(Comparison::Slt, current, last, "again", span);
                self.branch(again, step, end, span);
                self.resume(step)?;
            }
            let next = self.binary(BinaryOp::Add, current, one, &format!("{name}.next"), span);
            self.emit_store(next, slot, span);
            self.terminate(Op::Jump, None, [head], span);
            self.note_latest(Step::Increment, span);
        }
        self.resume(end)
    }

    /// `break` or `continue`.
    pub(super) fn leave_iteration(&mut self, jump: &Expr) -> Diverged {
        let mut innermost = self.loops.pop().expect("the checker found a loop around this");
        let (target, why) = match jump.kind {
            Kind::Break => (innermost.end, Jump::Break),
            _ => (*innermost.next.get_or_insert_with(|| self.block("for.next")), Jump::Continue),
        };
        self.loops.push(innermost);
        self.jump(target, why, jump.span)
    }
}
