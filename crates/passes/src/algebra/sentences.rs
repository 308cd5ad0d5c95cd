//! The sentences of algebraic simplification.

use phistep_ir::{Op, Spot, Value};
use phistep_steps::{Fate, Narrated, State, Story, Words};

use super::{AddressRule, Event, Reason};

pub static STORY: Story = Story {
    introduction: |_, _| {
        "Algebraic simplification (peephole optimization) rewrites instructions such as x + 0, whatever \
         their operands are. This pass tries a table of such rules. In a rule, a lower-case letter stands \
         for any value, and a capital letter for a constant."
    },
    summary: |_, tally| format!("The pass made {}.", tally.of("rewrite", |_: &Event| true)),
};

impl Narrated for Event {
    fn focus(&self, _: &State) -> Option<Spot> {
        Some(match *self {
            Event::Simplified { value: Value::Inst(new), is_new: true, .. } => Spot::Inst(new),
            Event::BranchPredicted { branch, .. } => Spot::Inst(branch),
            Event::Simplified { inst, .. } | Event::TargetsSwapped { branch: inst, .. } => {
                Spot::Inst(inst)
            }
        })
    }

    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        // Casts and Boolean operations come from the compiler, so the program's author would not recognize them.
        let Event::Simplified { inst, reason: Reason::Rule(rule), .. } = *self else { return None };
        let is_arithmetic = matches!(words.module[inst].op, Op::Binary(..))
            && words.module[inst].ty.bits() > 1
            && !matches!(rule.name, "constant-last" | "add-the-opposite");
        is_arithmetic.then(|| {
            (Fate::Simplified, format!("Simplified by the rule {}: `{}`.", rule.name, rule.text))
        })
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Simplified { inst, value, is_new, reason } => {
                let new = match value {
                    Value::Inst(new) if is_new => words.quote(new),
                    _ => words.name(value),
                };
                let why = match reason {
                    Reason::Constants => "since its operands are constants".into(),
                    Reason::Hint => "since it is only a hint about the likely value".into(),
                    Reason::Rule(rule) => format!("by the rule {}: `{}`", rule.name, rule.text),
                    Reason::Address(rule) => format!("by the rule {rule}: `{}`", formula(rule)),
                };
                format!("{} becomes {new}, {why}.", words.quote(inst))
            }
            Event::BranchPredicted { branch, is_true } => format!(
                "The program states the value that it expects, so the condition of the branch{} is usually \
                 {is_true}. The branch keeps that as a hint for block layout.",
                words.on_line(branch)
            ),
            Event::TargetsSwapped { branch, negation } => format!(
                "{} only negates a condition, so the branch swaps its targets instead: {}.",
                words.name(negation),
                words.quote(branch)
            ),
        }
    }
}

fn formula(rule: AddressRule) -> &'static str {
    match rule {
        AddressRule::NoOffset => "p + 0 => p",
        AddressRule::CombineOffsets => "(p + A) + B => p + (A + B)",
        AddressRule::OffsetLast => "&p[x + A] => &p[x] + A * size",
    }
}
