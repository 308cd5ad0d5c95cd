//! Chooses the question that the key `w` (why?) answers, at any step of any pass.

use phistep_analysis::Cell;
use phistep_explain::why::{Answer, Link, Scene};
use phistep_explain::{Inquiry, report, why};
use phistep_ir::{Module, Op, Spot, Type, Value};
use phistep_passes::dataflow;
use phistep_steps::pane::Room;
use phistep_steps::{Cursor, Fate, SolverRole};

use crate::course::spots_named;
use crate::stepper::Stepper;

/// Answers for the selection or the current step. If there is no answer, a notice tells the user why.
pub fn why(stepper: &mut Stepper) -> Option<Answer> {
    if let Some(remark) = &stepper.browsing.remark
        && stepper.browsing.row.is_none()
    {
        return Some(why::about_remark(stepper.cursor.recording(), remark));
    }
    let is_analysing = stepper.cursor.recording().settings.analysis.is_some();
    if is_analysing || stepper.cursor.event().is::<dataflow::Event>() {
        return about_sets(stepper);
    }
    let cursor = &stepper.cursor;
    let subject = stepper.subject().filter(|_| stepper.selected_line().is_none());
    // While the solver is running, the question is about its current lattice values.
    let is_solving = is_solving(cursor);
    if let Some(spot) = subject.filter(|&it| is_solving && !is_about_clones(cursor, it)) {
        let answer = about_current_value(cursor, with_lattice_value(&cursor.state().module, spot));
        return Some(Answer { title: format!("Why {}", answer.title), ..answer });
    }
    if !(is_solving && subject.is_some()) && stepper.refuses_to_look_ahead() {
        return None;
    }
    let answer = match (stepper.selected_line(), subject) {
        (Some(line), _) => {
            Some(Answer::joined(why::about_line(stepper.cursor.recording(), line, None)))
        }
        (_, Some(spot)) => in_the_end(stepper, spot),
        _ => None,
    };
    if answer.is_none() {
        stepper.notify(
            "First click a line, or select it with ↑ and ↓. The report (r) covers them all.",
        );
    }
    answer
}

/// The answer for a click: why, and then the value's history and uses. `name` is the word that was clicked.
pub fn after_click(stepper: &mut Stepper, name: Option<&str>) -> Option<Answer> {
    if let Some(&spot) = spots_named(stepper, name.as_slice()).first() {
        stepper.select_spot(Some(spot), None);
        stepper.browsing.row = stepper
            .panes(Room::EVERY_ROW)
            .get(stepper.browsing.pane)
            .and_then(|pane| pane.find(spot));
    }
    let spot = stepper.selection.spot?;
    let answer = why(stepper);
    // The click also selects, which is of use even if nothing can be asked.
    stepper.take_notice();
    Some(with_history(answer?, &stepper.cursor, spot))
}

/// Adds a value's definition, uses and history to an answer about it.
fn with_history(mut answer: Answer, cursor: &Cursor, spot: Spot) -> Answer {
    let module = &cursor.state().module;
    if let Some(value) =
        spot.value().filter(|&it| it.is_local() && module.type_of(it) != Type::Void)
    {
        // The root cause belongs at the end of the chain, and not after the history.
        let root = answer.root.take().map(why::Root::sentence);
        answer.links.extend(root.map(|text| Link { text, ..Link::default() }));
        answer.links.extend(why::history_and_uses(cursor, value).links);
    }
    answer
}

fn about_sets(stepper: &mut Stepper) -> Option<Answer> {
    let block = stepper.subject().and_then(|spot| spot.block(&stepper.cursor.state().module));
    let answer = match stepper.subject() {
        Some(Spot::Inst(inst))
            if let Some(answer) = why::about_statement(&stepper.cursor, inst) =>
        {
            Some(answer)
        }
        _ => block.and_then(|block| why::about_flow(&stepper.cursor, block)),
    };
    if answer.is_none() {
        stepper.notify(
            "Click a block of the function that is being analysed, or select it with ↑ and ↓.",
        );
    }
    answer
}

fn is_solving(cursor: &Cursor) -> bool {
    matches!(cursor.state().run.pass.solver_role, SolverRole::Solves | SolverRole::Refines)
}

fn is_about_clones(cursor: &Cursor, spot: Spot) -> bool {
    let module = &cursor.state().module;
    let is_late = cursor.state().run.pass.solver_role != SolverRole::Solves;
    match spot {
        Spot::Func(func) => is_late || module[func].signature.result == Type::Void,
        Spot::Inst(call) => {
            is_late && module.direct_callee(call).is_some_and(|it| module.is_defined(it))
        }
        _ => false,
    }
}

fn about_current_value(cursor: &Cursor, spot: Spot) -> Answer {
    let module = &cursor.state().module;
    let first_cell = |value: Value| {
        Cell::of(value).split(module, module.type_of(value)).next().unwrap_or(Cell::of(value))
    };
    let cell = match spot {
        Spot::Block(block) => return why::about_block(cursor, block),
        Spot::Inst(inst) => first_cell(inst.into()),
        Spot::Param(param) => first_cell(param.into()),
        Spot::Func(func) => Cell::returned_by(func),
        Spot::Global(global) => Cell::held_by(global),
    };
    let answer = why::about_cell(cursor, cell);
    // Once the solver has finished, the answer can also say where precision was lost.
    let (recording, run) = (cursor.recording(), cursor.state().run);
    if run.pass.solver_role == SolverRole::Solves
        && recording.events_of(run).is_some_and(|events| cursor.index() + 1 < events.end)
    {
        return answer;
    }
    let mut runs = Inquiry::of(recording).own.solved.iter();
    match runs
        .find(|it| it.index > cursor.index())
        .filter(|it| spot.value().is_some_and(|value| value.is_local() && it.can_run(value)))
    {
        Some(solved) => {
            let Answer { cause, remedies, .. } = Scene::new(recording, solved).answer(spot);
            Answer { cause, remedies, ..answer }
        }
        None => answer,
    }
}

/// Before and after the solver, the question is what finally became of `spot`.
fn in_the_end(stepper: &Stepper, spot: Spot) -> Option<Answer> {
    let (cursor, recording) = (&stepper.cursor, stepper.cursor.recording());
    let (module, own) = (&cursor.state().module, &Inquiry::of(recording).own);
    if stepper.selection.spot.is_none()
        && !is_solving(cursor)
        && let Some(remark) =
            report::all_remarks(recording).iter().find(|it| it.index == cursor.index())
    {
        return Some(why::about_remark(recording, remark));
    }
    // For a branch that stays, it is more useful to say why it was not folded than why it is not a select.
    let is_test = matches!(spot, Spot::Inst(inst) if module[inst].op == Op::Branch);
    match spot {
        Spot::Func(func) => {
            return Some(Answer::joined(why::about_function(recording, module.original_of(func))));
        }
        Spot::Inst(call) if matches!(module[call].op, Op::Call(_) | Op::Invoke(_)) => {
            let answers = why::about_call(recording, call);
            if !answers.is_empty() {
                return Some(Answer::joined(answers));
            }
        }
        Spot::Inst(inst)
            if let Some(remark) = report::all_remarks(recording).iter().find(|it| {
                it.fate.stays() && !(is_test && it.fate == Fate::Needed) && it.insts.contains(&inst)
            }) =>
        {
            return Some(why::about_remark(recording, remark));
        }
        _ => {}
    }
    let wanted = with_lattice_value(module, spot);
    let solved = match wanted {
        Spot::Block(block) => {
            let last_with_block =
                own.solved.iter().rfind(|it| it.state.module.contains_block(block));
            last_with_block.map(|it| (it, wanted))
        }
        Spot::Global(_) => {
            own.solved.iter().rfind(|it| wanted.exists(&it.state.module)).map(|it| (it, wanted))
        }
        _ => own
            .last_solved(wanted.value()?)
            .and_then(|(solved, value)| Some((solved, Spot::of(value)?))),
    };
    Some(match solved {
        Some((solved, spot)) => {
            let answer = Scene::new(recording, solved).answer(spot);
            Answer { title: format!("Why {}", answer.title), ..answer }
        }
        None => Answer::joined(why::about_line(
            recording,
            recording.source.own_line_of(spot.span(module))?,
            None,
        )),
    })
}

/// Finds something with a lattice value to ask about. An instruction without a result stands for its first
/// non-constant operand, or else for its block.
fn with_lattice_value(module: &Module, spot: Spot) -> Spot {
    let Spot::Inst(inst) = spot else { return spot };
    if module[inst].ty != Type::Void {
        return spot;
    }
    let operand = module[inst].operands.iter().find(|it| it.is_local());
    operand.and_then(|&it| Spot::of(it)).unwrap_or(Spot::Block(module.block_of(inst)))
}
