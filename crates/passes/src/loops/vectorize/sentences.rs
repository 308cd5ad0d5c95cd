//! The sentences of the vectorizer.

use phistep_analysis::cpu::Cpu;
use phistep_ir::{BinaryOp, Combination, Inst, Op, Spot, count, evaluate};
use phistep_steps::words::{Words, capitalized, in_quotes};
use phistep_steps::{Fate, Narrated, State, Story, Weight};

use super::{
    Cause, Check, Dependence, Event, Lanes, PhiKind, Price, Proof, Reason, Refusal, Trips,
};
use crate::loops::sentences::the_loop;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "One instruction can work on several numbers at once, each in a lane of a vector. So a loop can do \
         several trips at once, if none has to wait for the one before. Each loop goes through a checklist."
    },
    summary: |_, tally| {
        let done = tally.of("loop", |event| matches!(event, Event::Vectorized { .. }));
        let left = tally.number(|event| matches!(event, Event::NotVectorized { .. }));
        format!("The pass vectorized {done}, and left {left} alone.")
    },
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::LoopConsidered { header }
            | Event::CheckPassed { header, .. }
            | Event::WidthPriced { header, .. } => Spot::Block(header),
            Event::TripsLimited { inst, .. } | Event::AccessesCompared { second: inst, .. } => {
                Spot::Inst(inst)
            }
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
            Event::Vectorized { price, overlap_tests, .. } => {
                let condition = if overlap_tests > 0 {
                    ", if a test finds that its arrays do not overlap"
                } else {
                    ""
                };
                let text = format!("Loop vectorized: {} trips at a time{condition}.", price.width);
                Some((Fate::Simplified, text))
            }
            Event::NotVectorized { refusal, .. } => {
                // Nobody expects it of an outer loop.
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
                format!("Can the {} do several trips at once?", the_loop(words, header))
            }
            Event::CheckPassed { check, .. } => passed(check).into(),
            Event::TripsLimited { inst, value, step, cause } => {
                let (value, line) = (words.name(value), words.on_line(inst));
                let moves = match step {
                    0 => "never changes".into(),
                    _ => format!(
                        "{} by {} on each trip",
                        if step > 0 { "rises" } else { "falls" },
                        step.unsigned_abs()
                    ),
                };
                match cause {
                    Cause::End => format!(
                        "The loop ends by a test of {value}, which {moves}. So its trips can be counted before it starts."
                    ),
                    Cause::Check => format!(
                        "The check{line} tests {value}, which {moves}. The vector loop takes only trips that are sure to pass, so it needs no check."
                    ),
                    Cause::Wrapping => format!(
                        "{value} {moves}, but it might wrap round. The vector loop takes only the trips before that."
                    ),
                }
            }
            Event::PhiClassified { phi, kind } => classified(words, phi, kind),
            Event::SentinelChosen { found, sentinel, proof, .. } => {
                let found = words.name(found);
                let end = if sentinel.signed() < 0 { "least" } else { "greatest" };
                let proof = match proof {
                    Proof::Constant(start) => format!(
                        "{found} is never that: it starts at {start}, moves away from the {end}, and cannot wrap round."
                    ),
                    Proof::Sum(start) => format!(
                        "{found} is never that: it starts at {}, which cannot be the {end} without overflow, and moves away from it.",
                        words.quote(start)
                    ),
                    Proof::Tested => format!(
                        "Nothing proves that {found} is never that, so it is tested before the loop."
                    ),
                };
                format!(
                    "A lane without a match holds a sentinel: {sentinel}, the {end} number. {proof}"
                )
            }
            Event::AccessesCompared { first, second, dependence } => {
                let (first, second) = (access(words, first), access(words, second));
                capitalized(&match dependence {
                    Dependence::None => format!("{first} and {second} are in different objects."),
                    Dependence::Forward(0) => format!(
                        "{first} and {second} meet only within one trip, and keep their order."
                    ),
                    Dependence::Forward(trips) => format!(
                        "{first} gets to each element {} before {second}. In a vector it is still first.",
                        count(trips as usize, "trip")
                    ),
                    Dependence::Backward(trips) => format!(
                        "{first} gets to each element {} after {second}, so a vector may have no more lanes than that.",
                        count(trips.max(1) as usize, "trip")
                    ),
                    Dependence::Unknown => format!(
                        "{first} and {second} may overlap, so their addresses will be compared before the loop."
                    ),
                })
            }
            Event::WidthPriced { price, trips, .. } => priced(price, trips),
            Event::Vectorized { body, price, overlap_tests, .. } => {
                let why = if price.is_forced {
                    "as --vector-width asks"
                } else {
                    "which is cheapest, even if a vector takes several registers"
                };
                let tests = match overlap_tests {
                    0 => String::new(),
                    tests => format!(
                        ", and all of them if the arrays overlap ({})",
                        count(tests, "test")
                    ),
                };
                format!(
                    "The new loop at {} does {} trips at a time, {why}. The old loop does the trips that are left over{tests}.",
                    words.block(body),
                    price.width
                )
            }
            Event::RestVectorized { body, width } => format!(
                "So many trips can be left over that a second loop pays for them: the one at {} does {width} at a time.",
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
            "It has no loop inside. If it has an `if`, all lanes can do both sides, and each keep its own."
        }
        Check::Effects => "It makes no call, and has no effect but plain stores.",
        Check::Trips => "Nothing that it finds in the data can end it early.",
        Check::Phis => "No phi makes a trip wait for the one before.",
        Check::Addresses => {
            "Each load and store moves on to the next element on each trip, so one vector covers several trips."
        }
        Check::Dependences => "No store is in the way of running neighbouring trips side by side.",
        Check::Operations => {
            "Each operation can be done in lanes. So it is allowed; the ledger says whether it pays."
        }
        Check::Cost => "It pays.",
    }
}

/// "sum", "find-first"
pub fn phi_kind(kind: PhiKind) -> &'static str {
    match kind {
        PhiKind::Counter => "counter",
        PhiKind::Reduction(Combination::Binary(BinaryOp::Add)) => "sum",
        PhiKind::Reduction(Combination::Binary(BinaryOp::Mul)) => "product",
        PhiKind::Reduction(Combination::Min(_)) => "minimum",
        PhiKind::Reduction(Combination::Max(_)) => "maximum",
        PhiKind::Reduction(Combination::Binary(BinaryOp::And)) => "bitwise and",
        PhiKind::Reduction(Combination::Binary(BinaryOp::Or)) => "bitwise or",
        PhiKind::Reduction(_) => "bitwise xor",
        PhiKind::Search { is_rising: true, .. } => "find-last",
        PhiKind::Search { .. } => "find-first",
        PhiKind::Flag(_) => "flag",
        PhiKind::Previous => "previous value",
        PhiKind::Steady => "steady value",
    }
}

fn classified(words: &Words<'_>, phi: Inst, kind: PhiKind) -> String {
    let how = match kind {
        PhiKind::Steady => "it is loaded from one place on each trip, so it stays the same unless a store gets there".into(),
        PhiKind::Counter => "each lane can work out its own".into(),
        PhiKind::Reduction(_) => {
            "the order does not matter, so each lane can gather its own share".into()
        }
        PhiKind::Search { found, is_rising } => {
            let (moves, best) = if is_rising { ("rises", "greatest") } else { ("falls", "least") };
            format!(
                "it keeps the last {} that matched. That only {moves}, so the last is the {best} of all lanes",
                words.name(found)
            )
        }
        PhiKind::Flag(set) => format!(
            "it can only become {}, so it is enough to know whether any lane set it",
            words.name(set)
        ),
        PhiKind::Previous => {
            "it only remembers something from the trip before, which is in the lane beside it"
                .into()
        }
    };
    format!("{} is a {}: {how}.", words.name(phi), phi_kind(kind))
}

fn priced(price: Price, trips: Trips) -> String {
    let Price { width, rounds, round, once, left_over, total, .. } = price;
    match (width, trips) {
        (1, Trips::Counted(_)) => {
            format!("As it is, a trip costs {round}, so its {rounds} trips cost {total}.")
        }
        (1, Trips::AtMost(_)) => format!(
            "As it is, a trip costs {round}. A check in it allows at most {rounds} trips, which would cost {total}."
        ),
        (1, Trips::Guessed) => format!(
            "As it is, a trip costs {round}. How many it makes is not known; {rounds} would cost {total}."
        ),
        _ => format!(
            "With {width} lanes it goes round {}, for {round} each. Add {once} for the code before and after it, and {} of the old loop: {total} in all.",
            count(rounds as usize, "time"),
            count(left_over as usize, "trip")
        ),
    }
}

fn laid_out(words: &Words<'_>, lanes: &Lanes) -> String {
    let width = lanes.width;
    let lane = if lanes.is_falling { "The addresses fall, so the last" } else { "The first" };
    let mut text = format!(
        "{lane} lane does trips 0, {width}, {} and so on, and the one beside it 1, {}, {}.",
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
        (true, true) => format!("the load of {}", in_quotes(&words.spell_place(address))),
        (true, false) => format!("the store to {}", in_quotes(&words.spell_place(address))),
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
        Reason::NotInnermost => "it has another loop inside, and only the innermost are tried.".into(),
        Reason::TooLong { length, limit } => format!("it has {length} instructions, and {limit} are allowed. Split it into several loops."),
        Reason::Tangled if matches!(words.module[blamed].op, Op::Switch(_)) => format!("it has a switch{line}. Masks can only stand for plain ifs."),
        Reason::Tangled => format!("a jump{line} goes back from the middle of it. Let every trip run to the end of the body."),
        Reason::LocalInMemory => format!("a variable{line} lives in memory, and all lanes would share it. Do without its address, or an index into it."),
        Reason::Call if let Some(function) = evaluate::library_math(words.module, blamed) && function.names[0] == "sqrt" => {
            format!("sqrt{line} must set errno for a negative number. Give clang -fno-math-errno, after a --.")
        }
        Reason::Call => {
            let callee = words.module[blamed].named_callee().map_or("through a pointer".into(), |it| words.name(it));
            format!("it calls {callee}{line}, which must happen one trip at a time. It would have to be inlined; or any other work can get a loop of its own.")
        }
        Reason::Effect => format!("{}{line} is volatile or atomic, or has some other effect that must happen one trip at a time.", quote()),
        Reason::AlreadyVectors => "it already works on vectors.".into(),
        Reason::Uncounted => "its trips cannot be counted before it starts. End it by comparing a counter with something that the loop does not change.".into(),
        Reason::EarlyExit => format!("the test{line} can end it early, and lanes beyond that trip might touch memory that the loop never would. Let it run to its end; a search need only remember its match."),
        Reason::FloatOrder => format!("{} gathers floating-point numbers, and lanes would take them in another order, which can give another result. Integers would do.", name()),
        // An earlier pass has made a phi of the load.
        Reason::UsedOnTheWay { user } if is_stored_element(words, blamed, user) => {
            let phi = if words.spelling.is_some() { String::new() } else { format!(", as the phi {}", name()) };
            format!("{}{} is read back by the next trip{phi}, which must wait for it. Write the results to another array.", access(words, user), words.on_line(user))
        }
        Reason::UsedOnTheWay { user } => {
            let line = words.on_line(user);
            format!("{} is needed{line} while it is still being worked out, so each trip must wait for the one before. Use it only after the loop.", name())
        }
        Reason::Recurrence => format!("each {} is made from the one before, so each trip must wait. Only a sum, product, minimum, maximum, bitwise and, or or xor, or a search whose test does not use its own result, can be shared among lanes.", name()),
        Reason::UnorderedSearch => format!("{} keeps the last of some values that neither rise nor fall, so no lane knows whether its own is the last. Keep the index, and look the value up afterwards.", name()),
        Reason::SameAddress => format!("{}{line} is at the same address on every trip, and could not be moved out. Keep it in a local variable during the loop, or declare the pointers restrict.", touch()),
        Reason::Strided { step, bytes } => format!("{}{line} moves by {step} bytes a trip, and a vector needs neighbours, {bytes} apart. Lay the data out so that the innermost loop goes from one element to the next.", touch()),
        Reason::Scattered => format!("{}{line} does not move by a constant from trip to trip, and a vector needs neighbouring elements. Index it by the counter itself.", touch()),
        Reason::Dependence { later } => format!("{}{line} must come after {} of the trip before. Swap the two if that keeps the meaning, or write the results to another array.", touch(), access(words, later)),
        Reason::TooManyTests { limit } => format!("more than {limit} pairs of its accesses may overlap, which is too many to test. Declare the pointers restrict."),
        Reason::NoLanesForType => format!("{}{line} has a type that no lane holds. Lanes hold integers of 8, 16, 32 or 64 bits, pointers, floats and doubles.", quote()),
        Reason::NoVectorForm => format!("{}{line} cannot be done in lanes. Any other work can get a loop of its own.", quote()),
        Reason::MayTrap => format!("{}{line} could trap in a lane whose trip would have skipped it. Divide on every trip, by something that is never 0.", quote()),
        Reason::TooCostly { best, scalar } => {
            let remedy = if words.settings.cpu == Cpu::Baseline { "Try --target-cpu x86-64-v3, or force it with --vector-width." } else { "--vector-width would force it." };
            format!("at best, with {} lanes, it would take {} instructions where it now takes {}, and it must save a fifth. The costliest part is {}{line}. {remedy}", best.width, best.total, scalar.total, quote())
        }
        Reason::TooFewTrips { trips } => format!("it makes no more than {}.", count(trips as usize, "trip")),
    }
}
