//! The sentences of PredicateInfo.

use phistep_ir::{Inst, Op, Spot, count};
use phistep_steps::{Narrated, State, Story, Turn, Weight, Words};

use super::{EntryKind, Event, PredicateId, Refusal, Renaming};

pub static STORY: Story = Story {
    introduction: |turn, _| match turn {
        Turn::Usual | Turn::Chosen => {
            "A branch teaches something: inside `if x < 10`, x is below 10. The solver will keep one \
             fact for each name, so this pass gives x a new name, a copy, wherever such a fact (a \
             predicate) holds."
        }
        Turn::AfterInlining => {
            "A caller's branches now stand above code that came from its callees, so the predicates \
             are found again."
        }
    },
    summary: |_, tally| {
        let predicates = tally.of("predicate", |event| matches!(event, Event::Found { .. }));
        let copies = tally.of("copy", |event| matches!(event, Event::CopyMade { .. }));
        format!(
            "The pass found {predicates} and made {copies}. A copy computes nothing: it is only a name to hang a fact on."
        )
    },
};

impl Narrated for Event {
    fn focus(&self, state: &State) -> Option<Spot> {
        use Event::*;
        Some(match *self {
            Function { func, .. } => Spot::Func(func),
            Subject { subject, .. } => return Spot::of(subject),
            Found { id, .. } | Popped { id, .. } | Pushed { id, .. } => {
                Spot::Inst(state.get::<Renaming>().predicates[&id].0.source)
            }
            NoPredicate { source: inst, .. } | CopyMade { copy: inst, .. } => Spot::Inst(inst),
            UseRenamed { user, .. } | UseKept { user, .. } => Spot::Inst(user),
        })
    }

    fn replay(&self, state: &mut State) {
        state.data.get_mut::<Renaming>().apply(self);
    }

    fn weight(&self) -> Weight {
        Weight::Detail
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let renaming = words.state.get::<Renaming>();
        let subject = renaming.subject.map_or(String::new(), |subject| words.name(subject));
        match *self {
            Event::Function { func, .. } => format!(
                "First the tests of {} are searched for predicates. In the tree, a block dominates another if its two numbers enclose the other's.",
                words.name(func),
            ),
            Event::Found { id, ref predicate, .. } => {
                let reach = match predicate.target {
                    Some(target) if predicate.edge_only => format!(
                        " Other edges lead to {} too, so only a phi there can use this.",
                        words.block(target)
                    ),
                    Some(_) => " It also holds in every block that this one dominates.".into(),
                    None => String::new(),
                };
                let origin = describe_source(words, predicate.source);
                let scope = scope_of(words, id);
                format!("From the {origin}: {} holds {scope}.{reach}", fact_of(words, id))
            }
            Event::NoPredicate { source, reason } => {
                let why = match reason {
                    Refusal::NoOtherUse => {
                        ": no value that it says something about is used anywhere else".into()
                    }
                    Refusal::SameTargets => ": both ways lead to the same block".into(),
                    Refusal::SelfLoop => " for the edge back into its own block".into(),
                    Refusal::SharedTarget(block) => {
                        format!(" for {}: more than one value leads there", words.block(block))
                    }
                    Refusal::ChainTooLong => {
                        " for the rest of its and/or chain: only 8 parts are looked at".into()
                    }
                };
                format!("The {} gives no predicate{why}.", describe_source(words, source))
            }
            Event::Subject { ref entries, .. } => {
                let uses =
                    entries.iter().filter(|entry| matches!(entry.kind, EntryKind::Use(_))).count();
                format!(
                    "Now {subject} is renamed. Its {} and {} are sorted into the order of the tree. Going down that list, a stack holds the predicates in force.",
                    count(entries.len() - uses, "predicate"),
                    count(uses, "use"),
                )
            }
            Event::Popped { entry, id } => format!(
                "The next entry is in {}. {} is only known {}, which does not cover that, so it is popped.",
                words.block(renaming.entries[entry].block),
                fact_of(words, id),
                scope_of(words, id),
            ),
            Event::Pushed { id, .. } => {
                format!(
                    "{} holds {}, so it is pushed. It gets a copy only if a use turns up that it covers.",
                    fact_of(words, id),
                    scope_of(words, id)
                )
            }
            Event::CopyMade { id, copy, constraint, .. } => {
                let place = match renaming.predicates[&id].0.target {
                    Some(_) => "It stands above the branch, but only code on that side uses it.",
                    None => "It stands just after the assume.",
                };
                let loss = "But the test uses another name for the value, so the solver will not get the fact; nor does LLVM's.";
                let note = if constraint.is_some() { place } else { loss };
                format!(
                    "A use of {subject} is covered by {}, which has no copy yet, so {} is made. {note}",
                    fact_of(words, id),
                    words.name(copy)
                )
            }
            Event::UseRenamed { user, copy, .. } => {
                format!(
                    "{} now uses {} in place of {subject}: that is the copy for the top of the stack.",
                    words.mention(user),
                    words.name(copy)
                )
            }
            Event::UseKept { user, .. } => format!(
                "The stack is empty, so nothing extra is known where {} uses {subject}. It keeps that name.",
                words.mention(user)
            ),
        }
    }
}

/// "%i < 10"
pub fn fact_of(words: &Words<'_>, id: PredicateId) -> String {
    let (predicate, fact) = words.state.get::<Renaming>().predicates[&id];
    let subject = words.name(predicate.subject);
    fact.map_or(format!("a test of {subject}"), |fact| {
        format!("{subject} {}", fact.show(&words.printer))
    })
}

/// Where a predicate holds.
pub fn scope_of(words: &Words<'_>, id: PredicateId) -> String {
    let (predicate, _) = words.state.get::<Renaming>().predicates[&id];
    match predicate.target {
        None => "after the assume".into(),
        Some(target) if predicate.edge_only => format!("on the edge to {}", words.block(target)),
        Some(target) => format!("in {}", words.block(target)),
    }
}

fn describe_source(words: &Words<'_>, source: Inst) -> String {
    let noun = match words.module[source].op {
        Op::Branch => "branch",
        Op::Switch(_) => "switch",
        _ => "assume",
    };
    format!("{noun} on {}", words.name(words.module[source].operands[0]))
}
