//! The sentences of the inliner.

use phistep_ir::Spot;
use phistep_steps::{Fate, Kind, Narrated, State, Story, Words};

use super::{Allowance, Event, LastCall, Ledger, Refusal, Step};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Inlining puts a copy of a function's body in place of a call. That saves the call, and \
         lets later passes see both sides at once, but adds code. Callees are done first, and \
         each call has a cost and a threshold."
    },
    summary: |_, tally| {
        let done = tally.of("call", |event: &Event| matches!(event.step, Step::Inlined));
        let left = tally
            .number(|event: &Event| matches!(event.step, Step::Rejected(_) | Step::Refused(_)));
        format!("The pass inlined {done}, and left {left} alone.")
    },
};

impl Kind for Event {
    fn kind(&self) -> &'static str {
        self.step.into()
    }
}

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match self.step {
            Step::CalleeRemoved(callee) => Spot::Func(callee),
            _ => Spot::Inst(self.call),
        })
    }

    /// The report lists the calls that are inlined on a line, so for those the text is only the name.
    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        let callee = words.module[self.call].callee()?;
        let why = match self.step {
            Step::Inlined => return Some((Fate::Inlined, words.name(callee))),
            Step::Refused(reason) => format!("{}.", refusal(reason)),
            Step::Rejected(ledger) => {
                let bonus = missed_bonus(words, ledger);
                format!("cost {}, limit {}.{bonus}", ledger.cost(), ledger.threshold())
            }
            _ => return None,
        };
        let start =
            if callee.is_local() { "Not".into() } else { format!("{} not", words.name(callee)) };
        Some((Fate::NotInlined, format!("{start} inlined: {why}")))
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let Event { call, step } = *self;
        let callee = words.module[call].callee().map_or(String::new(), |it| words.name(it));
        let subject = format!("The call of {callee}{}", words.on_line(call));
        match step {
            Step::Refused(reason) => format!("{subject} is not inlined: {}.", refusal(reason)),
            Step::Accepted(ledger) => format!(
                "{subject} has cost {}, under the threshold of {}, so it will be inlined.{}",
                ledger.cost(),
                ledger.threshold().max(1),
                remarks(ledger)
            ),
            Step::Rejected(ledger) => {
                let excess = ledger.cost() - ledger.threshold().max(1) + 1;
                format!(
                    "{subject} has cost {}, which is {excess} too much for the threshold of {}, so it stays a call.{}",
                    ledger.cost(),
                    ledger.threshold(),
                    remarks(ledger)
                )
            }
            Step::Forced => {
                format!("{subject} is marked alwaysinline, so its cost does not matter.")
            }
            Step::Inlined => format!(
                "The body of {callee} is copied in, with the arguments in place of its parameters. The call goes."
            ),
            Step::CalleeRemoved(func) => {
                format!("That was the last call of {}, so it goes.", words.name(func))
            }
        }
    }
}

/// Of two equal functions with one call each, only a private one may be inlined.
fn missed_bonus(words: &Words<'_>, ledger: Ledger) -> String {
    let is_public = !words.module[ledger.callee].linkage.is_local();
    let would_pay = Ledger { last_call: LastCall::Yes, ..ledger }.pays();
    if is_public && would_pay && words.module.uses(ledger.callee).count() == 1 {
        return " Other files can call it, so it gets no bonus for a last call, as a private function would.".into();
    }
    remarks(ledger)
}

fn remarks(ledger: Ledger) -> String {
    let threshold = match ledger.allowance {
        Allowance::Usual => "",
        Allowance::Hinted => " The callee is marked inline, which raises the threshold.",
        Allowance::SmallCaller => " The caller is to be kept small.",
        Allowance::ColdCallee => {
            " The callee is cold, so the threshold is low and there are no bonuses."
        }
        Allowance::RareCall => {
            " The call is guessed to run rarely, so the threshold is low and there are no bonuses."
        }
        Allowance::DeadEnd => " Control never comes back from here, so speed is worth nothing.",
    };
    match ledger.last_call {
        LastCall::No => threshold.into(),
        LastCall::Yes => format!(
            "{threshold} It is the last call, so the callee can go afterwards: that is worth {}.",
            ledger.last_call.bonus()
        ),
        LastCall::TooLarge { instructions, limit } => format!(
            "{threshold} It is the last call, but the bonus for a last call stops at {limit} instructions, and the callee has {instructions}."
        ),
    }
}

fn refusal(reason: Refusal) -> String {
    match reason {
        Refusal::Indirect => "it goes through a pointer, so there is no one body to copy".into(),
        Refusal::Forbidden => "it is marked noinline".into(),
        Refusal::Replaceable => "the linker may put another body in the callee's place".into(),
        Refusal::Recursive => "the callee is recursive, so there would be no end to it".into(),
        Refusal::Variadic => "the callee takes any number of arguments".into(),
        Refusal::ReturnsTwice => "the callee calls a function that can return twice".into(),
        Refusal::Exceptions => "phistep moves no code across a handler of exceptions".into(),
        Refusal::TailCall => "a `musttail` call has to stay the last thing in its function".into(),
        Refusal::ComputedGoto => "the callee jumps to the addresses of its own blocks".into(),
        Refusal::Opaque => "the callee has an instruction that phistep does not model".into(),
        Refusal::OtherAttributes => {
            "the callee is to be compiled in another way than the caller".into()
        }
        Refusal::GrowsStack => {
            "the callee takes stack as it runs, which only its return gives back".into()
        }
        Refusal::LargeFrame(bytes) => format!(
            "the callee's {bytes} bytes of locals would stay on the stack for all of the caller's run"
        ),
        Refusal::Huge(instructions) => {
            format!("the callee has {instructions} instructions, too many to price")
        }
    }
}
