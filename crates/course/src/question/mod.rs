//! Questions about what the compiler does next, made from the event that answers them.

mod lowering;
mod mistakes;
mod numbering;
mod registers;
mod renaming;
mod sets;
pub(super) mod spelling;

use indexmap::IndexSet;
use phistep_analysis::{Cell, Lattice};
use phistep_ir::{Block, Inst, Module, Op, Spot, Type, Value, series};
use phistep_passes::predicates::{Bound, Constraint, Renaming};
use phistep_passes::sccp::history::{change_in, changes_of};
use phistep_passes::sccp::reasons::value_is;
use phistep_passes::sccp::{Solving, Step};
use phistep_passes::specialize::sentences::candidate_name;
use phistep_passes::{dataflow, inline, predicates, sccp, specialize};
use phistep_steps::settings::{LatticeKind, Notation};
use phistep_steps::{Cursor, Event};

use self::mistakes::Expected;
use self::renaming::{of_promotion, of_renaming};
pub use self::spelling::SetReader;
use crate::Feedback;

/// A small screen has room for this many lines of evidence.
const MAX_SOURCES: usize = 5;

#[derive(Clone)]
pub struct Question {
    pub prompt: String,
    /// The last event that does not reveal the answer. `through` is the event that reveals it.
    pub stands_at: usize,
    pub through: usize,
    /// The place in the IR that the question is about.
    pub spot: Option<Spot>,
    /// The other lines that are needed to answer the question.
    pub evidence: Vec<Spot>,
    pub hint: String,
    /// Shown once the question is answered.
    pub explanation: String,
    pub(super) expected: Expected,
}

impl Question {
    /// The question that the cursor's event answers, if there is one.
    pub fn about(cursor: &Cursor) -> Option<Question> {
        match cursor.event() {
            event if let Some(sccp::Event { visit, .. }) = event.downcast() => {
                of_visit(cursor, (*visit)?.inst)
            }
            event if let Some(event) = event.downcast() => sets::of_dataflow(cursor, event),
            event if let Some(event) = event.downcast() => of_promotion(cursor, event),
            event if let Some(event) = event.downcast() => of_renaming(cursor, event),
            event if let Some(event) = event.downcast() => of_clone(cursor, event),
            event if let Some(event) = event.downcast() => registers::of_colouring(cursor, event),
            event if let Some(event) = event.downcast() => lowering::of_lowering(cursor, event),
            event if let Some(event) = event.downcast() => numbering::of_lookup(cursor, event),
            other => of_inlining(cursor, other.downcast()?),
        }
    }

    /// The first question that is worth asking after the cursor's event.
    pub fn next_in_quiz(cursor: &Cursor) -> Option<Question> {
        let (events, mut scout) = (cursor.recording().events(), cursor.clone());
        let is_worth_it = |&index: &usize| match (
            events[index - 1].downcast(),
            events[index].downcast::<sccp::Event>(),
        ) {
            // The step before has just named the copy.
            (Some(predicates::Event::CopyMade { .. }), _) => false,
            (_, Some(event)) => {
                events[index].opens_visit() && !matches!(event.step, Step::Unchanged(_))
            }
            // Someone who asks for the sets between statements has found those of the blocks.
            _ if let Some(event) = events[index].downcast::<dataflow::Event>() => {
                !cursor.recording().settings.per_statement
                    || matches!(event, dataflow::Event::Statement(_))
            }
            _ => true,
        };
        let ahead = (cursor.index() + 1..events.len()).filter(is_worth_it);
        ahead
            .filter_map(|index| Question::about(scout.at(index)))
            .find(|it| it.stands_at >= cursor.index())
    }

    pub(super) fn of_number(figure: &str, number: i64) -> Question {
        Question {
            prompt: format!("What is `{figure}`?"),
            stands_at: 0,
            through: 0,
            spot: None,
            evidence: Vec::new(),
            hint: String::new(),
            explanation: String::new(),
            expected: Expected::Number(number),
        }
    }

    /// Asks for a value's final lattice value. The cursor must be at the end of the solver's run.
    pub(super) fn of_final_lattice_value(cursor: &Cursor, value: Value) -> Option<Question> {
        let last_change = changes_of(cursor.recording(), Cell::of(value), cursor.index()).last();
        Some(Question {
            prompt: format!("What is the final lattice value of {}?", cursor.words().name(value)),
            stands_at: cursor.recording().events_of(&sccp::PASS)?.start,
            through: cursor.index(),
            spot: Spot::of(value),
            evidence: sources_of(&cursor.state().module, value),
            hint: "Follow its operands back, and count only the feasible edges.".into(),
            explanation: last_change.map_or("No value ever reaches it.".into(), |&index| {
                cursor.clone().at(index).sentence()
            }),
            expected: expected_lattice_value(cursor, value, Lattice::Unknown)?,
        })
    }

    pub fn right_answer(&self) -> String {
        self.expected.to_string()
    }

    pub fn judge(&self, typed: &str) -> Feedback {
        match self.expected.mistake_in(typed) {
            Ok(None) => Feedback::Right(self.explanation.clone()),
            Ok(Some(reason)) => Feedback::Wrong { reason, hint: self.hint.clone() },
            Err(advice) => Feedback::Unreadable(advice),
        }
    }
}

/// A value's block, and the lines that it is computed from, the nearest first.
fn sources_of(module: &Module, value: Value) -> Vec<Spot> {
    let (mut found, mut next) = (IndexSet::from([value]), 0);
    while let Some(&source) = found.get_index(next) {
        let operands = module.definition(source).map_or(&[][..], |it| &it.operands);
        found.extend(operands.iter().filter(|it| it.is_local()));
        next += 1;
    }
    let home = value.as_inst().map(|it| Spot::Block(module.block_of(it)));
    home.into_iter().chain(found.into_iter().take(MAX_SOURCES).filter_map(Spot::of)).collect()
}

/// A question that the cursor's event answers all by itself.
fn at(cursor: &Cursor, prompt: String, hint: impl Into<String>, expected: Expected) -> Question {
    Question {
        prompt,
        stands_at: cursor.index().saturating_sub(1),
        through: cursor.index(),
        spot: cursor.state().focus,
        evidence: Vec::new(),
        hint: hint.into(),
        explanation: cursor.sentence(),
        expected,
    }
}

fn expected_lattice_value(cursor: &Cursor, value: Value, before: Lattice) -> Option<Expected> {
    let (recording, words) = (cursor.recording(), cursor.words());
    let (right, ty) = (words.lattice_value(value), cursor.state().module.type_of(value));
    let last_change = changes_of(recording, Cell::of(value), cursor.index()).last();
    let widened = last_change.is_some_and(|&index| {
        change_in(&recording.events()[index]).is_some_and(|change| change.widened.is_some())
    });
    let text = words.lattice(right);
    let can_be_typed = matches!(ty, Type::Int(_) | Type::Ptr)
        && !text.contains(['(', '+'])
        && !text.contains("undef");
    (can_be_typed || right.range().is_some()).then(|| {
        Expected::Lattice(mistakes::LatticeAnswer {
            right,
            text: right.range().map_or(text, |range| range.to_string()),
            before,
            ty,
            widened,
            has_symbols: recording.settings.notation == Notation::Textbook,
            has_ranges: recording.settings.lattice == LatticeKind::Ranges,
        })
    })
}

/// One visit may have several events, and is asked about as a whole.
fn of_visit(cursor: &Cursor, inst: Inst) -> Option<Question> {
    let events = cursor.recording().events();
    let first = (0..=cursor.index()).rfind(|&index| events[index].opens_visit())?;
    let goes_on = |event: &&Event| {
        let visit = event.downcast::<sccp::Event>().and_then(|event| event.visit);
        visit.is_some_and(|visit| !visit.opening)
    };
    let last = first + events[first + 1..].iter().take_while(goes_on).count();
    let (mut before, mut after) = (cursor.clone(), cursor.clone());
    before.seek(first - 1);
    let explanation = after.at(first).sentence();
    after.seek(last);
    let (module, words) = (&before.state().module, before.words());
    let (data, operand_values) = (&module[inst], words.operand_values(&module[inst].operands));
    let question = match data.op {
        Op::Branch | Op::Switch(_) => {
            let is_feasible = |to: &&Block| {
                after.state().get::<Solving>().feasible.contains(&(module.block_of(inst), **to))
            };
            let infeasible = data.blocks.iter().filter(|to| !is_feasible(to));
            let why_not = "the condition's lattice value does not make that edge feasible yet";
            let expected = Expected::Blocks {
                right: data.blocks.iter().filter(is_feasible).map(|&to| words.label(to)).collect(),
                others: infeasible.map(|&to| (words.label(to), why_not.into())).collect(),
                own: words.label(module.block_of(inst)),
                too_few: "the condition's lattice value makes another edge feasible too",
            };
            let hint = format!(
                "{} A constant makes one edge feasible, and overdefined makes all of them feasible.",
                value_is(&words, data.operands[0]) + "."
            );
            let prompt = format!("Which blocks can {} lead to now?", words.quote(inst));
            at(&after, prompt, hint, expected)
        }
        _ => {
            let hint = match data.op {
                Op::Phi => {
                    let feasible = &before.state().get::<Solving>().feasible;
                    let incoming = data
                        .incoming()
                        .filter(|&(_, from)| feasible.contains(&(from, module.block_of(inst))));
                    let phrases = incoming.map(|(value, from)| {
                        let known = words.lattice(words.lattice_value(value));
                        format!("{} brings {known}", words.label(from))
                    });
                    format!("A phi merges the values from its feasible incoming edges: {}.", series(phrases, "and"))
                }
                _ if let Some(Some(fact)) = before.state().get::<Renaming>().copies.get(&inst) => {
                    format!(
                        "This is a copy. Its operand {operand_values}, and the predicate adds that it is {}.",
                        fact.show(&words.printer)
                    )
                }
                Op::Call(_) => {
                    "A call has the lattice value that its function is known to return. Input could be anything."
                        .into()
                }
                Op::Load(_) => {
                    "The solver tracks only constant memory, and private global variables that hold one number.".into()
                }
                _ if operand_values.is_empty() => "Every operand is a constant, so compute the result.".into(),
                _ => format!("Compute the result for every value that the operands allow: {operand_values}."),
            };
            let expected =
                expected_lattice_value(&after, inst.into(), words.lattice_value(inst.into()))?;
            // The callee is not on the screen.
            let callee = module.direct_callee(inst).filter(|&it| module.is_defined(it));
            let aside = callee.map_or(String::new(), |callee| {
                let result = before.state().cells().get(Cell::returned_by(callee));
                let known = words.lattice(result);
                format!(" The result of {} is {known} so far.", words.name(callee))
            });
            let prompt = format!(
                "The solver visits {}.{aside} What is its lattice value then?",
                words.quote(inst)
            );
            at(&after, prompt, hint, expected)
        }
    };
    let mut sources = data.operands.to_vec();
    if let Some(Some(Constraint { other: Bound::Value(bound), .. })) =
        before.state().get::<Renaming>().copies.get(&inst)
    {
        sources.push(*bound);
    }
    let evidence = sources.into_iter().filter(|it| it.is_local()).filter_map(Spot::of).collect();
    let (stands_at, spot) = (first - 1, Some(Spot::Inst(inst)));
    Some(Question { stands_at, spot, evidence, explanation, ..question })
}

fn of_clone(cursor: &Cursor, event: &specialize::Event) -> Option<Question> {
    use specialize::Event::*;
    let (id, right, reason) = match *event {
        Accepted { id, .. } => {
            (id, true, "The estimated savings are large enough to justify a clone.")
        }
        Rejected { id, row } if row.test == specialize::Test::Growth => (
            id,
            false,
            "The savings are large enough, but the function's clones would be too large in total.",
        ),
        Rejected { id, row } if row.test == specialize::Test::Latency => (
            id,
            false,
            "A constant argument only makes a candidate. A clone must also save cycles, and a test that \
             runs once saves few.",
        ),
        Rejected { id, .. } => (
            id,
            false,
            "A constant argument only makes a candidate. A clone must also save enough code size.",
        ),
        OverBudget { id, .. } => (
            id,
            false,
            "Being accepted is not enough: the budget goes to the candidates with the best scores.",
        ),
        _ => return None,
    };
    let is_test = |event: &&Event| matches!(event.downcast(), Some(Test(_) | Latency(_)));
    let tests =
        cursor.recording().events()[..cursor.index()].iter().rev().take_while(is_test).count();
    let candidate = candidate_name(&cursor.words(), id);
    let (prompt, hint) = match event {
        OverBudget { .. } => (
            format!("Is {candidate} cloned in this round? (yes or no)"),
            "Compare its place in the ranking with the budget.",
        ),
        _ => (
            format!("Is {candidate} accepted? (yes or no)"),
            "It needs a large inlining bonus, or savings in both code size and cycles.",
        ),
    };
    let question = at(cursor, prompt, hint, Expected::Verdict { right, reason: reason.into() });
    Some(Question { stands_at: question.stands_at - tests, ..question })
}

fn of_inlining(cursor: &Cursor, event: &inline::Event) -> Option<Question> {
    let inline_cost = event.inline_cost()?;
    let (words, right) = (cursor.words(), inline_cost.is_profitable());
    let reason =
        "Add up the cost and the threshold in the pane Cost model. The cost must be strictly less."
            .into();
    let callee = words.name(inline_cost.callee);
    let prompt =
        format!("Is the call of {callee}{} inlined? (yes or no)", words.on_line(event.call));
    let hint = "An instruction costs 5, and a call 25 more. The only remaining call of a private function is nearly \
     always inlined.";
    Some(at(cursor, prompt, hint, Expected::Verdict { right, reason }))
}
