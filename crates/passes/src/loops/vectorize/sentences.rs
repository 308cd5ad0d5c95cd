//! The sentences of the vectorizer.

use phistep_analysis::cpu::Cpu;
use phistep_ir::{BinaryOp, Combination, FloatOp, Inst, Op, Spot, count, evaluate};
use phistep_steps::words::{Words, capitalized, in_quotes};
use phistep_steps::{Fate, Narrated, State, Story, Weight};

use super::{
    Cause, Check, Dependence, Event, Lanes, LoopCost, PhiKind, Proof, Reason, Refusal, TripEstimate,
};
use crate::aliasing;
use crate::loops::sentences::the_loop;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Loop vectorization uses SIMD instructions, which work on several numbers at once, one in each \
         lane of a vector. A loop can then run several iterations at once, if no loop-carried dependence \
         prevents that. Each loop is checked for legality, and then for profit."
    },
    summary: |_, tally| {
        let done = tally.of("loop", |event| matches!(event, Event::Vectorized { .. }));
        let left = tally.number(|event| matches!(event, Event::NotVectorized { .. }));
        format!("The pass vectorized {done}, and left {left} scalar.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::LoopConsidered { header }
            | Event::CheckPassed { header, .. }
            | Event::WidthEstimated { header, .. } => Spot::Block(header),
            Event::IterationsLimited { inst, .. }
            | Event::LoadMovedFirst { load: inst, .. }
            | Event::AccessesCompared { second: inst, .. } => Spot::Inst(inst),
            Event::PhiClassified { phi, .. } | Event::SentinelChosen { phi, .. } => Spot::Inst(phi),
            Event::Vectorized { body, .. } | Event::RestVectorized { body, .. } => {
                Spot::Block(body)
            }
            Event::LanesLaidOut(ref lanes) => Spot::Block(lanes.body),
            Event::NotVectorized { refusal, .. } => Spot::Inst(refusal.blamed),
        })
    }

    fn weight(&self) -> Weight {
        match self {
            Event::Vectorized { .. } | Event::LanesLaidOut(_) | Event::NotVectorized { .. } => {
                Weight::Change
            }
            _ => Weight::Detail,
        }
    }

    fn remark_at(&self, state: &State) -> Option<Spot> {
        Some(match *self {
            Event::Vectorized { end, .. } | Event::NotVectorized { end, .. } => Spot::Inst(end),
            _ => self.focus(state)?,
        })
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        match *self {
            Event::Vectorized { loop_cost, overlap_tests, .. } => {
                let condition = if overlap_tests > 0 {
                    ", if a run-time check finds that its arrays do not overlap"
                } else {
                    ""
                };
                let text = format!(
                    "Loop vectorized: {} iterations at a time{condition}.",
                    loop_cost.width
                );
                Some((Fate::Simplified, text))
            }
            Event::NotVectorized { refusal, .. } => {
                // Nobody expects an outer loop, or one that already uses vectors, to be vectorized.
                let fate =
                    if matches!(refusal.reason, Reason::NotInnermost | Reason::AlreadyVectors) {
                        Fate::Needed
                    } else {
                        Fate::Kept
                    };
                Some((fate, format!("Loop not vectorized: {}", refused(words, refusal))))
            }
            _ => None,
        }
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::LoopConsidered { header } => {
                format!(
                    "The vectorizer checks whether the {} can run several iterations at once.",
                    the_loop(words, header)
                )
            }
            Event::CheckPassed { check, .. } => passed(check).into(),
            Event::IterationsLimited { inst, value, step, cause } => {
                let (value, line) = (words.name(value), words.on_line(inst));
                let moves = match step {
                    0 => "never changes".into(),
                    _ => format!(
                        "{} by {} in each iteration",
                        if step > 0 { "increases" } else { "decreases" },
                        step.unsigned_abs()
                    ),
                };
                match cause {
                    Cause::End => format!(
                        "The loop ends with a test of {value}, which {moves}. So its trip count can be \
                         computed before it starts."
                    ),
                    Cause::Check => format!(
                        "The check{line} tests {value}, which {moves}. The vector loop runs only the \
                         iterations that are sure to pass, so it needs no check."
                    ),
                    Cause::Wrapping => format!(
                        "{value} {moves}, but it might wrap around. The vector loop runs only the \
                         iterations before that happens."
                    ),
                }
            }
            Event::PhiClassified { phi, kind } => classified(words, phi, kind),
            Event::SentinelChosen { found, sentinel, proof, .. } => {
                let found = words.name(found);
                let end = if sentinel.signed() < 0 { "least" } else { "greatest" };
                let proof = match proof {
                    Proof::Constant(start) => format!(
                        "{found} never has that value: it starts at {start}, moves away from the {end} \
                         number, and cannot wrap around."
                    ),
                    Proof::Sum(start) => format!(
                        "{found} never has that value: it starts at {}, which cannot be the {end} number \
                         without overflow, and moves away from it.",
                        words.quote(start)
                    ),
                    Proof::Tested => format!(
                        "Nothing proves that {found} never has that value, so a run-time check is added \
                         before the loop."
                    ),
                };
                format!(
                    "A lane without a match holds a sentinel: {sentinel}, the {end} number. {proof}"
                )
            }
            Event::LoadMovedFirst { load, store } => capitalized(&format!(
                "{} reads each element before a later iteration overwrites it, by {}. This is an \
                 anti-dependence, which the vector loop preserves by doing the load first.",
                access(words, load),
                access(words, store)
            )),
            Event::AccessesCompared { first, second, dependence } => {
                let (first, second) = (access(words, first), access(words, second));
                capitalized(&match dependence {
                    Dependence::None(proof) => {
                        format!(
                            "{first} and {second} do not alias: {}.",
                            aliasing::proof(words, proof)
                        )
                    }
                    Dependence::Interleaved => format!(
                        "{first} and {second} are interleaved: each falls in the gaps that the other leaves."
                    ),
                    Dependence::Forward(0) => format!(
                        "{first} and {second} access the same element only within one iteration, and keep \
                         their order."
                    ),
                    Dependence::Forward(iterations) => format!(
                        "{first} accesses each element {} before {second}. This is a forward dependence, \
                         which the vector loop preserves.",
                        count(iterations as usize, "iteration")
                    ),
                    Dependence::Backward(iterations) => format!(
                        "{first} accesses each element {} after {second}. This is a backward dependence, \
                         so a vector can have no more lanes than that distance.",
                        count(iterations.max(1) as usize, "iteration")
                    ),
                    Dependence::Unknown(doubt) => format!(
                        "{first} and {second} may alias{}. So a run-time check will compare their addresses \
                         before the loop.",
                        aliasing::doubt(words, doubt)
                    ),
                })
            }
            Event::WidthEstimated { loop_cost, trip_count, .. } => tell_cost(loop_cost, trip_count),
            Event::Vectorized { body, loop_cost, overlap_tests, .. } => {
                let why = if loop_cost.is_forced {
                    "as --vector-width asks"
                } else {
                    "which has the lowest cost, even if a vector takes several registers"
                };
                let tests = match overlap_tests {
                    0 => String::new(),
                    tests => format!(
                        ", or all iterations if the arrays overlap ({})",
                        count(tests, "run-time check")
                    ),
                };
                format!(
                    "The vector loop at {} runs {} iterations at a time, {why}. The original scalar loop \
                     runs the remaining iterations{tests}.",
                    words.block(body),
                    loop_cost.width
                )
            }
            Event::RestVectorized { body, width } => format!(
                "So many iterations can remain that a second vector loop is worthwhile. This epilogue \
                 loop, at {}, runs {width} at a time.",
                words.block(body)
            ),
            Event::LanesLaidOut(ref lanes) => laid_out(words, lanes),
            Event::NotVectorized { header, refusal, .. } => format!(
                "The {} is not vectorized: {}",
                the_loop(words, header),
                refused(words, refusal)
            ),
        }
    }
}

fn passed(check: Check) -> &'static str {
    match check {
        Check::Shape => {
            "It is an innermost loop. If it has an `if`, every lane can compute both arms, and a mask \
             selects the right result."
        }
        Check::Effects => "It makes no call, and has no side effect other than plain stores.",
        Check::TripCount => {
            "No exit depends on the data, so the trip count is known before the loop starts."
        }
        Check::Phis => "No phi has a loop-carried dependence that prevents vectorization.",
        Check::Addresses => {
            "Each load and store moves by one element in each iteration (unit stride), or by a few. So \
             one vector covers several iterations."
        }
        Check::Dependences => {
            "No loop-carried dependence through memory prevents running consecutive iterations at once."
        }
        Check::Operations => {
            "Each operation has a vector form. So vectorizing is legal, and the cost model decides \
             whether it is profitable."
        }
        Check::Cost => "Vectorizing is profitable.",
    }
}

/// "sum", "find-first"
pub fn phi_kind(kind: PhiKind) -> &'static str {
    match kind {
        PhiKind::Induction => "induction",
        PhiKind::Reduction(Combination::Binary(BinaryOp::Add))
        | PhiKind::FloatReduction(FloatOp::Add) => "sum",
        PhiKind::Reduction(Combination::Binary(BinaryOp::Mul)) | PhiKind::FloatReduction(_) => {
            "product"
        }
        PhiKind::Reduction(Combination::Min(_)) => "minimum",
        PhiKind::Reduction(Combination::Max(_)) => "maximum",
        PhiKind::Reduction(Combination::Binary(BinaryOp::And)) => "bitwise and",
        PhiKind::Reduction(Combination::Binary(BinaryOp::Or)) => "bitwise or",
        PhiKind::Reduction(_) => "bitwise xor",
        PhiKind::Search { is_rising: true, .. } => "find-last",
        PhiKind::Search { .. } => "find-first",
        PhiKind::Flag(_) => "flag",
        PhiKind::Previous => "previous value",
        PhiKind::Invariant => "invariant",
    }
}

fn classified(words: &Words<'_>, phi: Inst, kind: PhiKind) -> String {
    let how = match kind {
        PhiKind::Invariant => "it is loaded from the same address in each iteration, so it stays the \
             same unless a store writes there".into(),
        PhiKind::Induction => "each lane can compute its own value directly".into(),
        PhiKind::Reduction(_) => {
            "the order of the operations does not matter, so each lane can accumulate a partial result".into()
        }
        PhiKind::FloatReduction(_) => "its operations are marked `reassoc`, so each lane may accumulate a \
             partial result, although that changes the rounding".into(),
        PhiKind::Search { found, is_rising } => {
            let (moves, best) = if is_rising { ("increases", "greatest") } else { ("decreases", "least") };
            format!(
                "it keeps the last {} that matched. That value only {moves}, so the last match is the \
                 {best} of all lanes",
                words.name(found)
            )
        }
        PhiKind::Flag(set) => format!(
            "it can only change to {}, so it is enough to know whether any lane set it",
            words.name(set)
        ),
        PhiKind::Previous => {
            "it only holds a value from the previous iteration, which is in the neighbouring lane"
                .into()
        }
    };
    let name = match kind {
        PhiKind::Induction => "an induction variable".into(),
        PhiKind::Invariant => "loop-invariant".into(),
        PhiKind::Previous => "a first-order recurrence".into(),
        _ => format!("a {} reduction", phi_kind(kind)),
    };
    format!("{} is {name}: {how}.", words.name(phi))
}

fn tell_cost(loop_cost: LoopCost, trip_count: TripEstimate) -> String {
    let LoopCost { width, iterations, per_iteration, once, remainder, total, .. } = loop_cost;
    match (width, trip_count) {
        (1, TripEstimate::Counted(_)) => {
            format!(
                "In the scalar loop, an iteration costs {per_iteration} instructions, so its {iterations} \
                 iterations cost \
             {total}."
            )
        }
        (1, TripEstimate::AtMost(_)) => format!(
            "In the scalar loop, an iteration costs {per_iteration} instructions. A check in it allows at most \
             {iterations} iterations, which would cost {total}."
        ),
        (1, TripEstimate::Assumed) => format!(
            "In the scalar loop, an iteration costs {per_iteration} instructions. The trip count is not known, so \
             the cost model assumes {iterations}, which would cost {total}."
        ),
        _ => format!(
            "With {width} lanes, the vector loop runs {} at a cost of {per_iteration} each. The code before and \
             after it adds {once}, and the scalar loop runs {}. The total cost is {total}.",
            count(iterations as usize, "time"),
            count(remainder as usize, "iteration")
        ),
    }
}

fn laid_out(words: &Words<'_>, lanes: &Lanes) -> String {
    let width = lanes.width;
    let lane = if lanes.is_falling { "The addresses decrease, so the last" } else { "The first" };
    let mut text = format!(
        "{lane} lane runs iterations 0, {width}, {} and so on, and the lane beside it runs 1, {}, {} and so on.",
        2 * width,
        width + 1,
        2 * width + 1
    );
    if let Some(combined) = lanes.combined.first() {
        text += &format!(
            " After the loop, the lanes of {} are combined into one number.",
            words.name(combined.phi)
        );
    }
    text
}

/// "the load of `a[i]`"
fn access(words: &Words<'_>, inst: Inst) -> String {
    let (data, is_load) = (&words.module[inst], matches!(words.module[inst].op, Op::Load(_)));
    let address = data.operands[usize::from(!is_load)];
    match (words.spelling.is_some(), is_load) {
        (true, true) if words.is_in_library(inst) => words.quote(inst),
        (true, true) => format!("the load of {}", in_quotes(&words.spell_access(inst))),
        (true, false) => words.quote(inst),
        (false, true) => format!("the load {}", words.name(inst)),
        (false, false) => format!("the store to {}", words.name(address)),
    }
}

fn is_stored_element(words: &Words<'_>, phi: Inst, user: Inst) -> bool {
    let (module, entries) = (words.module, &words.module[phi].operands);
    let is_load = |&value| module.definition(value).is_some_and(|it| matches!(it.op, Op::Load(_)));
    matches!(module[user].op, Op::Store(_))
        && entries.contains(&module[user].operands[0])
        && entries.iter().any(is_load)
}

/// The reason, and what would change it.
fn refused(words: &Words<'_>, Refusal { blamed, reason }: Refusal) -> String {
    let (line, quote) = (words.on_line(blamed), || words.quote(blamed));
    let (name, touch) = (|| words.name(blamed), || access(words, blamed));
    match reason {
        Reason::NotInnermost => {
            "it contains another loop, and only innermost loops are vectorized.".into()
        }
        Reason::TooLong { length, limit } => format!(
            "it has {length} instructions, and the limit is {limit}. Split it into \
             several loops."
        ),
        Reason::UnsupportedControlFlow if matches!(words.module[blamed].op, Op::Switch(_)) => {
            format!(
                "it has a switch{line}, and only plain `if` statements can be turned into \
             masks."
            )
        }
        Reason::UnsupportedControlFlow => format!(
            "a jump{line} goes back to the header from the middle of the body. Let every \
             iteration run to the end of the body."
        ),
        Reason::LocalInMemory => format!(
            "a variable{line} is in memory, and all lanes would share it. Avoid taking \
             its address or indexing into it."
        ),
        Reason::Call
            if let Some(function) = evaluate::library_math(words.module, blamed)
                && function.names[0] == "sqrt" =>
        {
            format!(
                "sqrt{line} must set errno for a negative number. Give clang -fno-math-errno, \
             after a --."
            )
        }
        Reason::Call => {
            let callee = words.module[blamed]
                .named_callee()
                .map_or("a function pointer".into(), |it| words.name(it));
            format!(
                "it calls {callee}{line}, and calls must happen one iteration at a time. Have \
             the call inlined, or move the other work to a separate loop."
            )
        }
        Reason::Effect => format!(
            "{}{line} is volatile or atomic, or has another side effect that must happen \
             one iteration at a time.",
            quote()
        ),
        Reason::AlreadyVectors => "it already works on vectors.".into(),
        Reason::Uncounted => {
            "its trip count cannot be computed before it starts. End it by comparing an \
             induction variable with a loop-invariant value."
                .into()
        }
        Reason::EarlyExit => format!(
            "the test{line} can exit it early, and the lanes past that iteration might \
             access memory that the original loop never would. Let the loop run to its \
             end; a search only needs to remember its match."
        ),
        Reason::FloatOrder => format!(
            "{} is a floating-point reduction. Vectorizing would reorder its operations, \
             which can change the result. For a sum or a product, clang's -ffast-math allows that.",
            name()
        ),
        // An earlier pass has replaced the load with a phi.
        Reason::IntermediateUse { user } if is_stored_element(words, blamed, user) => {
            let phi = if words.spelling.is_some() {
                String::new()
            } else {
                format!(", as the phi {}", name())
            };
            format!(
                "{}{} is read back by the next iteration{phi}, which is a loop-carried \
             dependence. Write the results to another array.",
                access(words, user),
                words.on_line(user)
            )
        }
        Reason::IntermediateUse { user } => {
            let line = words.on_line(user);
            format!(
                "the intermediate value of {} is used{line}, so each iteration depends on the \
             one before. Use it only after the loop.",
                name()
            )
        }
        Reason::Recurrence => format!(
            "{} has a loop-carried dependence: each value is computed from the one \
             before. That can be vectorized only as a reduction (a sum, product, minimum, \
             maximum, and, or, or xor), or as a search whose test does not use its own \
             result.",
            name()
        ),
        Reason::UnorderedSearch => format!(
            "{} keeps the last of some values that neither increase nor decrease, so the \
             lanes cannot tell which match came last. Keep the index instead, and look \
             the value up after the loop.",
            name()
        ),
        Reason::SameAddress => format!(
            "{}{line} has a loop-invariant address, but could not be moved out of the \
             loop. Keep the value in a local variable during the loop, or declare the \
             pointers restrict.",
            touch()
        ),
        Reason::Strided { step, bytes } => format!(
            "{}{line} has a stride of {step} bytes, and its elements take {bytes}. A vector needs consecutive \
             elements, or a small stride outside any `if`. Arrange the data so that the innermost loop \
             goes from one element to the next.",
            touch()
        ),
        Reason::Scattered => format!(
            "{}{line} has no constant stride, and a vector needs consecutive elements. \
             Index it with the induction variable itself.",
            touch()
        ),
        Reason::Dependence { later } => format!(
            "{}{line} depends on {} in the previous iteration, which is a loop-carried \
             dependence. Swap the two if that preserves the meaning, or write the results \
             to another array.",
            touch(),
            access(words, later)
        ),
        Reason::TooManyTests { limit } => format!(
            "more than {limit} pairs of its accesses may alias, which is too many to \
             check at run time. Declare the pointers restrict."
        ),
        Reason::NoLanesForType => format!(
            "{}{line} has a type that a lane cannot hold. A lane holds an integer of 8, \
             16, 32 or 64 bits, a pointer, a float or a double.",
            quote()
        ),
        Reason::NoVectorForm => {
            format!("{}{line} has no vector form. Move the other work to a separate loop.", quote())
        }
        Reason::OnlyCounts => "it only counts, so there is no work for vector instructions.".into(),
        Reason::MayTrap => format!(
            "{}{line} could trap in a lane whose iteration would have skipped it. Divide \
             in every iteration, by a value that is never 0.",
            quote()
        ),
        Reason::TooCostly { best, scalar } => {
            let remedy = if words.settings.cpu == Cpu::Baseline {
                "Try --target-cpu x86-64-v3, or force it with --vector-width."
            } else {
                "--vector-width would force it."
            };
            format!(
                "at best, with {} lanes, it would take {} instructions instead of {}, and the \
             cost model requires a saving of 20%. The most expensive part is {}{line}. \
             {remedy}",
                best.width,
                best.total,
                scalar.total,
                quote()
            )
        }
        Reason::TooFewIterations { iterations } => {
            format!("it runs for no more than {}.", count(iterations as usize, "iteration"))
        }
    }
}
