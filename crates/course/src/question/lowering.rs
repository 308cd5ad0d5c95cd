//! Questions about lowering: which blocks a construct needs, where a jump goes, and what must be checked.

use phistep_frontend::rung::lower::{Construct, Event, Jump, Progress, Step, excerpt};
use phistep_ir::runtime::Routine;
use phistep_ir::{Block, Inst, Spot};
use phistep_steps::Cursor;

use super::mistakes::Expected;
use super::{Question, at};

pub fn of_lowering(cursor: &Cursor, event: &Event) -> Option<Question> {
    let source = &cursor.recording().source;
    let (quoted, line) = (excerpt(source, event.span), source.line_of(event.span)?);
    let question = match event.step {
        Step::Blocks(
            construct @ (Construct::If | Construct::While | Construct::Match),
            ref blocks,
        ) => {
            let hint = match construct {
                Construct::While => {
                    "The test runs before each iteration, and the code after the loop needs a block too."
                }
                _ => "Count one for each arm that is written, and one where the paths meet again.",
            };
            let prompt = format!(
                "Next is `{quoted}`, on line {line}. How many new blocks does it need itself?"
            );
            at(cursor, prompt, hint, Expected::Number(blocks.len() as i64))
        }
        Step::Jump(jump, why @ (Jump::Back | Jump::Break | Jump::Continue)) => {
            let what = if why == Jump::Back {
                "The loop's body ends".into()
            } else {
                format!("Next is `{quoted}`")
            };
            let prompt = format!("{what}, on line {line}. Which block does the jump go to?");
            let hint =
                "Only `break` leaves the loop. Every other jump leads to the next iteration.";
            at(cursor, prompt, hint, target_of(cursor, jump)?)
        }
        Step::Check(_, routine @ (Routine::TrapBounds | Routine::TrapDivide))
        | Step::NoCheck(routine) => {
            let operation = if routine == Routine::TrapBounds {
                format!("index `{quoted}`")
            } else {
                "division".into()
            };
            let prompt =
                format!("Does the {operation} on line {line} get a run-time check? (yes or no)");
            let reason = "Lowering leaves a check out only for a constant that cannot fail. It knows nothing about variables.";
            let right = matches!(event.step, Step::Check(..));
            at(cursor, prompt, "", Expected::Verdict { right, reason: reason.into() })
        }
        _ => return None,
    };
    // What the step adds does not exist yet, so the question points at the end of the code so far.
    let before = cursor.clone().at(question.stands_at).state().focus;
    Some(Question { spot: before.filter(|spot| matches!(spot, Spot::Inst(_))), ..question })
}

/// `None` if the target is created by this very step, so that the student cannot know its name.
fn target_of(cursor: &Cursor, jump: Inst) -> Option<Expected> {
    let (words, module) = (cursor.words(), &cursor.state().module);
    let (own, target) = (module.block_of(jump), module[jump].blocks[0]);
    let waiting = cursor.state().get::<Progress>().waiting.iter().copied();
    let known: Vec<Block> = module.blocks(module.function_of(own)).chain(waiting).collect();
    let why_not = "control does not go there from here";
    let others = known.iter().filter(|&&block| block != target);
    known.contains(&target).then(|| Expected::Blocks {
        right: [words.label(target)].into(),
        others: others.map(|&block| (words.label(block), why_not.into())).collect(),
        own: words.label(own),
        too_few: "a jump has a target",
    })
}
