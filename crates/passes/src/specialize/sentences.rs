//! The sentences of function specialization.

use phistep_ir::{Func, Inst, Op, Spot, Value, count};
use phistep_steps::settings::Specialization;
use phistep_steps::words::{Words, agree, list};
use phistep_steps::{Narrated, State, Story, Weight};

use super::{
    CallRefusal, CandidateId, Event, FunctionRefusal, Inlining, LatencyTerm, ParameterRefusal, Row,
    Specializing, Test,
};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "A parameter has one state for all its callers, so two different constants spoil each \
         other. Specialization makes a copy of the function (a clone) for particular constants, \
         if what that saves is worth the extra code."
    },
    summary: |_, tally| {
        let candidates = tally.of("candidate", |event| matches!(event, Event::Candidate { .. }));
        let clones = tally.of("clone", |event| matches!(event, Event::Cloned { .. }));
        format!("Specialization weighed {candidates} and made {clones}.")
    },
};

impl Narrated for Event {
    fn focus(&self, state: &State) -> Option<Spot> {
        use Event::*;
        Some(match *self {
            Round(_) | Ranked { .. } | Stopped { .. } => return None,
            Latency(_) | Test(_) | Accepted { .. } | Rejected { .. } => {
                Spot::Func(state.get::<Specializing>().func?)
            }
            OverBudget { id, .. } => Spot::Func(state.get::<Specializing>().candidates[&id].func),
            PassedOver { func, .. } | Measured { func, .. } | Cloned { clone: func, .. } => {
                Spot::Func(func)
            }
            ParameterIgnored { param, .. } => Spot::Param(param),
            BlockDies { block, .. } => Spot::Block(block),
            Folds { inst, .. } | DoesNotFold { inst, .. } | PhiDeferred { phi: inst } => {
                Spot::Inst(inst)
            }
            BranchDecided { branch, .. } => Spot::Inst(branch),
            CallIgnored { call, .. } | Candidate { call, .. } | CandidateShared { call, .. } => {
                Spot::Inst(call)
            }
            Bonus { call, .. } | Redirected { call, .. } | StackValuePromoted { call, .. } => {
                Spot::Inst(call)
            }
        })
    }

    fn replay(&self, state: &mut State) {
        state.data.get_mut::<Specializing>().apply(self);
    }

    fn weight(&self) -> Weight {
        match self {
            Event::Accepted { .. } | Event::Rejected { .. } | Event::OverBudget { .. } => {
                Weight::Change
            }
            Event::Measured { row, .. } if !row.passed => Weight::Change,
            _ => Weight::Detail,
        }
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let total = words.state.get::<Specializing>().size_saved;
        match *self {
            Event::Round(1) => {
                "Round 1 looks at each function in turn, for calls that pass it constants.".into()
            }
            Event::Round(round) => format!(
                "Round {round} looks again: the new clones may have calls with new constants, and candidates over the budget get another chance."
            ),
            Event::PassedOver { func, reason } => {
                format!("{} is passed over: {}.", words.name(func), function_refusal(reason))
            }
            Event::Measured { func, row } => measured(words, func, row),
            Event::ParameterIgnored { param, reason } => format!(
                "A clone for {} would gain nothing: {}.",
                words.name(param),
                match reason {
                    ParameterRefusal::Unused => "the function never uses it".into(),
                    ParameterRefusal::WrongType =>
                        "clones are not made for values of its type".into(),
                    ParameterRefusal::CopiedOnStack =>
                        "the function gets a copy of the memory, not the address passed".into(),
                    ParameterRefusal::AlreadyKnown =>
                        format!("SCCP already knows that it is {}", words.known_of(param.into())),
                }
            ),
            Event::CallIgnored { call, reason } => format!(
                "The call{} offers no candidate: {}.",
                words.on_line(call),
                call_refusal(words, call, reason)
            ),
            Event::Candidate { id, call, .. } => format!(
                "The call{} offers a candidate: {}. To estimate what that clone would save, each constant is followed through the body.",
                words.on_line(call),
                candidate_name(words, id),
            ),
            Event::CandidateShared { id, call } => {
                format!(
                    "The call{} also has {}. That candidate has been weighed, and more calls do not raise its score.",
                    words.on_line(call),
                    signature_of(words, id)
                )
            }
            Event::Folds { inst, because, ref constant, size } => format!(
                "{} {} would be {}. That saves its size, {size}; {total} so far.",
                because.map_or("With all its entries looked at,".into(), |it| format!(
                    "With {} known,",
                    words.name(it)
                )),
                words.name(inst),
                words.printer.constant(**constant),
            ),
            Event::DoesNotFold { inst, because } => does_not_fold(words, inst, because),
            Event::PhiDeferred { phi } => format!(
                "The phi {} has an entry that is not known yet, so it is put off until the end.",
                words.name(phi)
            ),
            Event::BranchDecided { taken, size, .. } => format!(
                "The clone would always go {} here, and need no test. That saves {size}; {total} so far.",
                taken.map_or("one way".into(), |block| format!("to {}", words.block(block))),
            ),
            Event::BlockDies { block, ref sizes } => format!(
                "Nothing else leads to {}, so the clone would not have it. That saves {}; {total} so far.",
                words.block(block),
                sizes.iter().map(|&(_, size)| size).sum::<u32>(),
            ),
            Event::Bonus { target, inlining, .. } => {
                let worth = match inlining {
                    Inlining::Never => "But it can never be inlined, so there is no bonus".into(),
                    Inlining::Priced { cost, threshold } => {
                        format!(
                            "Inlining it would cost {cost}, where {threshold} is allowed, which leaves a bonus of {}",
                            inlining.bonus()
                        )
                    }
                };
                format!("In the clone this is a direct call of {}. {worth}.", words.name(target))
            }
            Event::Latency(ref terms) => tell_latency(words, terms),
            Event::Test(row) => test(row),
            Event::Accepted { id, score } => {
                let basis =
                    match words.state.get::<Specializing>().ledger.last().map(|row| row.test) {
                        Some(Test::Growth) => "the bonus plus the larger of its two savings",
                        Some(Test::Bonus) => "its bonus",
                        _ => "its bonus, since specialization is forced",
                    };
                format!("Accepted: {}. Its score is {score}, {basis}.", candidate_name(words, id))
            }
            Event::Rejected { id, row } => {
                format!("Rejected: {}. {}", candidate_name(words, id), shortfall(row))
            }
            Event::Ranked { ref ranking, budget } => format!(
                "{} accepted. The budget is {}, {} for each function that has a candidate, so {}.",
                count(ranking.len(), "candidate") + agree(ranking.len(), " was", " were"),
                count(budget, "clone"),
                words.settings.specialization.max_clones,
                if ranking.len() <= budget { "there is room" } else { "the best scores win" },
            ),
            Event::OverBudget { id, score, lowest_kept } => {
                let miss = lowest_kept.map_or(String::new(), |lowest| match lowest - score {
                    0 => format!(
                        " Its score of {score} ties with the last winner, which was found later."
                    ),
                    gap => format!(" Its score of {score} is {gap} short of the last winner's."),
                });
                format!(
                    "Over the budget: {}.{miss} It can try again next round.",
                    candidate_name(words, id)
                )
            }
            Event::Cloned { id, clone, .. } => {
                format!(
                    "{} is made: {}. So far it is a plain copy of the body; the solver will now find what the constants decide.",
                    words.name(clone),
                    candidate_name(words, id)
                )
            }
            Event::Redirected { call, clone } => format!(
                "The call{} passes the constants that {} is for, so it calls that now.",
                words.on_line(call),
                words.name(clone)
            ),
            Event::StackValuePromoted { call, global } => format!(
                "The call{} passes the address of a constant on the stack, and only reads it. It gets {} instead, which a clone can be made for.",
                words.on_line(call),
                words.name(global),
            ),
            Event::Stopped { rounds, out_of_rounds: true } => format!(
                "The limit of {} is reached, so specialization stops.",
                count(rounds as usize, "round")
            ),
            Event::Stopped { rounds, .. } => {
                format!("Round {rounds} accepted no candidate, so specialization stops.")
            }
        }
    }
}

/// "%mode = 0, %op = @add"
pub fn signature_of(words: &Words<'_>, id: CandidateId) -> String {
    let pairs = words.state.get::<Specializing>().candidates[&id].signature.iter();
    phistep_ir::printer::commas(pairs.map(|&(param, constant)| {
        format!("{} = {}", words.name(param), words.constant_for(param.into(), constant))
    }))
}

pub fn candidate_name(words: &Words<'_>, id: CandidateId) -> String {
    let function = words.name(words.state.get::<Specializing>().candidates[&id].func);
    format!("{function} with {}", signature_of(words, id))
}

fn measured(words: &Words<'_>, func: Func, row: Row) -> String {
    let (name, llvm) = (words.name(func), Specialization::LLVM.min_function_size);
    if !row.passed {
        return format!(
            "{name} is passed over: its size is {}, which is {} short of the least that is considered.",
            row.value,
            row.threshold - row.value
        );
    }
    let by_default = if row.value < llvm.into() {
        format!(" By default LLVM would stop here: it wants {llvm}.")
    } else {
        String::new()
    };
    format!(
        "{name} has size {}, roughly its machine instructions. Savings are measured against that.{by_default}",
        row.value
    )
}

fn call_refusal(words: &Words<'_>, call: Inst, reason: CallRefusal) -> String {
    match reason {
        CallRefusal::Dead => "it can never run".into(),
        CallRefusal::OptimizedForSize => "it is marked minsize".into(),
        CallRefusal::NoConstant => match words.operand_states(words.module[call].arguments()) {
            states if states.is_empty() => {
                "none of its constants is for a parameter that matters".into()
            }
            states => format!("{states}, and only a single constant will do"),
        },
        CallRefusal::MutableAddress(global) => {
            format!("it passes the address of {}, whose contents can change", words.name(global))
        }
    }
}

fn does_not_fold(words: &Words<'_>, inst: Inst, because: Option<Value>) -> String {
    let known = because.map_or("its entries".into(), |value| words.name(value));
    match words.module[inst].op {
        Op::Call(_) | Op::Invoke(_) | Op::Store(_) | Op::Return => format!(
            "{} uses {known}, but must still be done, so it saves no size.",
            words.quote(inst)
        ),
        Op::Phi => format!(
            "The entries of the phi {} are not all the same constant, so it saves nothing.",
            words.name(inst)
        ),
        _ => format!(
            "Knowing {known} does not make {} a constant, so it saves nothing.",
            words.name(inst)
        ),
    }
}

fn tell_latency(words: &Words<'_>, terms: &[LatencyTerm]) -> String {
    let paying: Vec<&LatencyTerm> =
        terms.iter().filter(|term| term.cycles > 0 && term.frequency > 0).collect();
    let name = |inst: Inst| {
        if words.module[inst].is_terminator() { "a branch".into() } else { words.name(inst) }
    };
    let mut products = Vec::new();
    for term in &paying {
        products.push(format!("{} x {} for {}", term.cycles, term.frequency, name(term.inst)));
    }
    let sum = list(products);
    let rare = terms.iter().any(|term| term.cycles > 0 && term.frequency == 0);
    let rare = if rare {
        " A block that is guessed to run less than once a call counts as 0."
    } else {
        ""
    };
    let sum = if paying.is_empty() { "nothing".into() } else { sum };
    format!(
        "Time saved is each folded instruction's cycles, times how often it is guessed to run in a call: {sum}.{rare}"
    )
}

fn function_refusal(reason: FunctionRefusal) -> &'static str {
    match reason {
        FunctionRefusal::NoParameters => "it has no parameters",
        FunctionRefusal::CannotDuplicate => "it must not be duplicated",
        FunctionRefusal::Replaceable => "the linker may put another definition in its place",
        FunctionRefusal::TooManyClones => {
            "it has a thousand clones already, and no setting allows more"
        }
        FunctionRefusal::IsClone => "it is a clone itself",
        FunctionRefusal::OptimizedForSize => "it is to be kept small",
        FunctionRefusal::NeverCalled => "no call of it can run",
        FunctionRefusal::AlwaysInlined => "it will be inlined anyway",
        FunctionRefusal::SeenBefore => {
            "it was looked at in an earlier round, and does not call itself"
        }
        FunctionRefusal::NoUsefulParameter => "none of its parameters is worth a clone",
        FunctionRefusal::NoDirectCall => "nothing calls it by name",
    }
}

fn test(Row { test, value, threshold, setting, passed }: Row) -> String {
    let verdict = if passed { "Passed." } else { "Failed." };
    match test {
        Test::Bonus if passed => format!("The inlining bonus, {value}, is more than {threshold} ({setting}% of the size). That is enough by itself."),
        Test::Bonus if value == 0 => "No call would become one that can be inlined, so there is no bonus. The savings must pay for the clone.".into(),
        Test::Bonus => format!("The inlining bonus, {value}, would have to be over {threshold} ({setting}% of the size) to be enough by itself. The savings must pay."),
        Test::FunctionSize | Test::SizeSaved => format!("The clone must be smaller by at least {threshold} ({setting}% of the size), and would be by {value}. {verdict}"),
        Test::Latency => format!("The clone must save at least {threshold} cycles a call ({setting}% of the size), and would save {value}. {verdict}"),
        Test::Growth => format!(
            "With this one, the function's clones would have size {value} in all. They must stay under {} times its own, so within {threshold}. {verdict}",
            u64::from(setting) + 1,
        ),
    }
}

pub fn shortfall(Row { test, value, threshold, .. }: Row) -> String {
    let gap = value.abs_diff(threshold);
    match test {
        Test::Growth => {
            format!("The clones would have size {value} in all, {gap} more than is allowed.")
        }
        Test::Latency => format!(
            "It saves {} a call, {gap} short of the {threshold} needed.",
            count(value as usize, "cycle")
        ),
        _ => format!("It saves size {value}, {gap} short of the {threshold} needed."),
    }
}
