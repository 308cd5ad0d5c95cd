//! Questions about the dataflow solver: what is in a set.

use std::collections::BTreeMap;

use phistep_analysis::dataflow::{Meet, Member, Visit};
use phistep_explain::sets::Entry;
use phistep_ir::Spot;
use phistep_passes::dataflow::members::{findings, listed, member_name, node_name};
use phistep_passes::dataflow::sentences::meet_of;
use phistep_passes::dataflow::{Crossing, Event, Fact, Flowing, Side, Topic};
use phistep_steps::Cursor;

use super::mistakes::Expected;
use super::{Question, at};

/// Nobody should be asked to type a longer answer.
const MAX_ANSWER: usize = 60;
/// Nobody should be asked about sets with more possible members than this.
const MAX_SIZE: usize = 64;

pub fn of_dataflow(cursor: &Cursor, event: &Event) -> Option<Question> {
    let (flowing, words) = (Flowing::of(cursor.state())?, cursor.words());
    let posed = &flowing.posed;
    if posed.size() == 0 || posed.size() > MAX_SIZE {
        return None;
    }
    let question = match event {
        Event::Changed(visit) | Event::Unchanged(visit) => of_visit(cursor, flowing, visit),
        // The gen sets of lazy code motion's later problems come from other tables, which are no longer on the
        // screen.
        Event::GenKill(node, sets) if !matches!(posed.topic, Topic::Later | Topic::Used) => {
            let meaning = posed.topic.reasons()[0];
            let expected = Expected::Members {
                right: findings(&words, posed, &Fact::Set(sets.generate.clone())),
                others: reasons(cursor, flowing, |_| format!("a block's gen set holds {meaning}")),
                too_few: format!("a block's gen set holds {meaning}"),
            };
            let block = node_name(&words, posed, *node);
            let prompt = format!("{}: what is the gen set of {block}?", posed.topic.title());
            at(cursor, prompt, "Go through its statements one by one.", expected)
        }
        Event::Frontier(node, frontier) => {
            let name = node_name(&words, posed, *node);
            let rule = format!(
                "a block is in the frontier if {name} dominates one of its predecessors, but does not \
                 strictly dominate it"
            );
            let expected = Expected::Members {
                right: frontier.iter().map(|&it| node_name(&words, posed, it)).collect(),
                others: reasons(cursor, flowing, |_| rule.clone()),
                too_few: rule.clone(),
            };
            let hint = "Find the blocks that it dominates, and follow the edges out of them.";
            at(cursor, format!("What is the dominance frontier of {name}?"), hint, expected)
        }
        Event::Statement(crossing) => of_statement(cursor, flowing, crossing)?,
        _ => return None,
    };
    (question.right_answer().len() <= MAX_ANSWER).then_some(question)
}

fn of_visit(cursor: &Cursor, flowing: &Flowing, visit: &Visit<Fact>) -> Question {
    let (posed, words) = (&flowing.posed, cursor.words());
    let ([near, far], name) = (Side::along(posed.direction), node_name(&words, posed, visit.node));
    let meet = meet_of(&words, flowing, visit.node)
        .unwrap_or_else(|| listed(&words, posed, &posed.boundary));
    let why_not = |member: Member| match (&flowing.gen_kill[visit.node], posed.meet) {
        (_, None) => "applying the block's statements to the current IN does not give that".into(),
        (Some(sets), _) if sets.kill.contains(member) => {
            format!("{name} kills it, and does not generate it")
        }
        (_, Some(Meet::Union)) => {
            format!("it is not in the gen set, and it is not in {near} yet")
        }
        (_, Some(Meet::Intersection)) => {
            format!("{name} does not generate it, and it is missing on some path to {near}")
        }
    };
    let (prompt, rule) = match posed.topic {
        Topic::Constants => (
            format!("The solver visits {name}. Which variables are then constant in its OUT? (such as x = 5, or none)"),
            "a variable is constant if the block last assigns it a constant, or if it is constant in IN \
             and not assigned".into(),
        ),
        Topic::Dominators => (
            format!("The solver visits {name}. What is its OUT then?"),
            "OUT holds the block itself, and everything in IN".into(),
        ),
        _ => (
            format!("The solver visits {name}. What is its {far} then?"),
            format!("{far} holds the gen set, and everything in {near} that the block does not kill"),
        ),
    };
    let right = findings(&words, posed, &visit.facts.after);
    let expected =
        Expected::Members { right, others: reasons(cursor, flowing, why_not), too_few: rule };
    at(cursor, prompt, format!("First, {near} = {meet}."), expected)
}

/// A statement that changes nothing is not worth a question.
fn of_statement(cursor: &Cursor, flowing: &Flowing, crossing: &Crossing) -> Option<Question> {
    let (posed, words) = (&flowing.posed, cursor.words());
    let ([near, far], statement) =
        (Side::along(posed.direction), words.statement_with(&posed.flow, crossing.inst));
    let [before, right] =
        [&crossing.facts.before, &crossing.facts.after].map(|it| findings(&words, posed, it));
    if before == right {
        return None;
    }
    let why_not = |member: Member| match &crossing.gen_kill {
        None => "applying the statement to its IN does not give that".into(),
        Some(sets) if sets.kill.contains(member) => {
            "the statement kills it, and does not generate it".into()
        }
        Some(_) => format!("the statement does not generate it, and it is not in its {near}"),
    };
    let (prompt, rule) = match posed.topic {
        Topic::Constants => (
            format!("Which variables are constant after {statement}? (such as x = 5, or none)"),
            "a variable is constant if the statement assigns it a constant, or if it was constant and is not assigned".into(),
        ),
        _ => (
            format!("Next is the statement {statement}. What is its {far}?"),
            format!("{far} holds what the statement generates, and everything in {near} that it does not kill"),
        ),
    };
    let hint = format!("Its {near} is {}.", listed(&words, posed, &crossing.facts.before));
    let others = reasons(cursor, flowing, why_not);
    Some(at(cursor, prompt, hint, Expected::Members { right, others, too_few: rule }))
}

impl Question {
    /// A question about one of the sets at the fixed point.
    pub(crate) fn of_final_set(cursor: &Cursor, entry: Entry) -> Option<Question> {
        let flowing = Flowing::of(cursor.state())?;
        let rule = "follow each path, and see which statements generate it and which kill it";
        let bare = |name: String| name.trim_start_matches('%').to_string();
        let mut block = node_name(&cursor.words(), &flowing.posed, entry.node);
        if let Some(position) = entry.statement {
            block = format!("statement {} of {block}", position + 1);
        }
        let expected = Expected::Members {
            right: entry.members.into_iter().map(bare).collect(),
            others: reasons(cursor, flowing, |_| rule.into()),
            too_few: rule.into(),
        };
        let prompt = format!("What is the final `{}` set of {block}?", entry.field);
        let events = cursor.recording().events();
        let posed = (0..=cursor.index())
            .rfind(|&it| matches!(events[it].downcast(), Some(Event::Posed(_))))?;
        Some(Question {
            stands_at: posed,
            spot: Some(Spot::Block(flowing.posed.flow.block(entry.node))),
            explanation: String::new(),
            ..at(cursor, prompt, "", expected)
        })
    }
}

/// For each possible member of a set, what to say if the student includes it wrongly.
fn reasons(
    cursor: &Cursor,
    flowing: &Flowing,
    why_not: impl Fn(Member) -> String,
) -> BTreeMap<String, String> {
    let words = cursor.words();
    let all_members = flowing.posed.all_members();
    all_members.map(|it| (member_name(&words, &flowing.posed, it), why_not(it))).collect()
}
