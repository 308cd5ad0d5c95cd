//! The panes of specialization: the ledger and the candidates, and the prices in the listing.

use ratatui::style::Style;

use super::{Pane, Row, View, solver};
use crate::events::Event;
use crate::events::specialize::{self, Test};
use crate::ir::Spot;
use crate::ir::printer::commas;
use crate::passes::inline;
use crate::settings::Specialization;
use crate::state::{Saving, Verdict};
use crate::tui::theme;

pub fn panes(view: &View<'_>) -> Vec<Pane> {
    // The ledger is that of the last candidate to be weighed, and says nothing about the budget.
    if let Some(specialize::Event::OverBudget { .. }) = view.asked.and_then(Event::downcast) {
        return vec![candidates(view)];
    }
    vec![ledger(view), candidates(view)]
}

fn ledger(view: &View<'_>) -> Pane {
    let books = &view.state.specializing;
    let mut rows = Vec::from_iter(
        books.func.map(|func| Row::new(view.words.name(func)).styled(theme::STRONG)),
    );
    rows.extend(books.candidate.map(|id| Row::new(view.words.signature(id)).styled(theme::STRONG)));
    rows.extend(books.ledger.iter().flat_map(|&row| test_rows(row)));
    match books.candidate.map(|id| books.candidates[&id].verdict) {
        Some(Verdict::Open) if books.ledger.len() == 1 => {
            let running = [("bonus", books.bonus), ("saved size", books.size_saved.into())];
            rows.extend(running.map(|(name, value)| {
                Row::new(format!("{name} {value}")).noted("so far", theme::FAINT)
            }));
        }
        Some(Verdict::Accepted(score)) => {
            rows.push(Row::new(format!("accepted, score {score}")).styled(theme::GOOD))
        }
        Some(Verdict::Rejected) => rows.push(Row::new("rejected").styled(theme::BAD)),
        _ => {}
    }
    let last = rows.len().checked_sub(1);
    Pane::new("Ledger", rows).anchored(last).or_else("nothing is being weighed")
}

/// A test's row and, if our setting is not LLVM's, one that says so.
fn test_rows(row: specialize::Row) -> impl Iterator<Item = Row> {
    let llvm = Specialization::LLVM;
    let (name, relation, default, unit) = match row.test {
        Test::FunctionSize => ("size", "min ", llvm.min_function_size, ""),
        Test::Bonus => ("bonus", "min ", llvm.min_inlining_bonus, "%"),
        Test::SizeSaved => ("saved size", "min ", llvm.min_codesize_savings, "%"),
        Test::Latency => ("saved time", "min ", llvm.min_latency_savings, "%"),
        Test::Growth => ("growth", "max ", llvm.max_codesize_growth, "x"),
    };
    let (verdict, style) = match (row.passed, row.test) {
        (true, _) => ("pass", theme::GOOD),
        (false, Test::Bonus) => ("no short cut", theme::FAINT),
        (false, _) => ("FAIL", theme::BAD),
    };
    // The bonus must exceed its threshold, where the others need only reach theirs.
    let bound = row.threshold + u64::from(row.test == Test::Bonus);
    let is_optional = row.test == Test::Bonus && !row.passed;
    let relation = if is_optional { " of ".into() } else { format!(", {relation}") };
    let own = Row::new(format!("{name} {}{relation}{bound}", row.value)).noted(verdict, style);
    let differs = row.setting != default;
    [own].into_iter().chain(
        differs
            .then(|| Row::new(format!("  LLVM's default: {default}{unit}")).styled(theme::FAINT)),
    )
}

fn candidates(view: &View<'_>) -> Pane {
    let books = &view.state.specializing;
    let rows = books.candidates.iter().map(|(&id, candidate)| {
        let (note, style) = match candidate.verdict {
            Verdict::Open => ("?".into(), theme::FAINT),
            Verdict::Rejected => ("rejected".into(), theme::BAD),
            Verdict::Accepted(score) => (score.to_string(), theme::GOOD),
            Verdict::OverBudget(score) => (format!("{score} cut"), theme::BAD),
            Verdict::Cloned(_) => ("cloned".into(), theme::GOOD),
        };
        let constants =
            candidate.signature.iter().map(|&(_, constant)| view.words.printer.constant(constant));
        let name = format!("{}({})", view.words.name(candidate.func), commas(constants));
        Row::new(name).noted(note, style).current(books.candidate == Some(id))
    });
    let title = match books.budget {
        Some(budget) => format!("Ranking (budget {budget})"),
        None => format!("Candidates, round {}", books.round.max(1)),
    };
    Pane::new(title, rows).or_else("none")
}

/// In the function being weighed, what the clone would save at a line. Elsewhere, the solver's note.
pub fn note(view: &View<'_>, spot: Spot) -> (String, Style) {
    let books = &view.state.specializing;
    let candidate = books.candidate.map(|id| &books.candidates[&id]);
    let Some(candidate) = candidate.filter(|it| {
        Some(it.func) == view.func
            && view.state.focus.is_some_and(|focus| focus.function(view.module) == view.func)
    }) else {
        return solver::note(view, spot);
    };
    let constant = |constant| view.words.printer.constant(constant);
    let text = match spot {
        Spot::Param(param)
            if let Some(fixed) = candidate.signature.iter().find(|it| it.0 == param) =>
        {
            format!("= {}", constant(fixed.1))
        }
        Spot::Block(block) if books.dead.contains(&block) => {
            return ("would die".into(), theme::BAD);
        }
        Spot::Inst(inst) if let Some(&saving) = books.savings.get(&inst) => match saving {
            Saving::Folds(value, size) => format!("= {}, saves {size}", constant(value)),
            Saving::Decided(size) => format!("decided, saves {size}"),
            Saving::Dies(size) => format!("dies, saves {size}"),
            Saving::Bonus(bonus) => format!("bonus {bonus}"),
        },
        _ => String::new(),
    };
    (text, theme::GOOD)
}

/// The inliner's books for the call that is being weighed, or has just been inlined.
pub fn of_inlining(view: &View<'_>) -> Pane {
    let recent = view.cursor.recording().events()[..=view.cursor.index()].iter().rev();
    let weighed = recent
        .map_while(|event| event.downcast::<inline::Event>().map(|it| it.step))
        .find_map(|step| match step {
            inline::Step::Accepted(ledger) | inline::Step::Rejected(ledger) => Some(Some(ledger)),
            inline::Step::Refused(_) | inline::Step::Forced => Some(None),
            inline::Step::Inlined | inline::Step::CalleeRemoved(_) => None,
        });
    let asked = view.asked.and_then(Event::downcast).and_then(inline::Event::ledger);
    let Some(ledger) = asked.or(weighed.flatten()) else {
        return Pane::new("Ledger", []).or_else("nothing is being weighed");
    };
    let row = |name: &str, amount: i64| Row::new(name).noted(amount.to_string(), theme::FACT);
    let unless_zero = |name, amount| (amount != 0).then(|| row(name, amount));
    // The student does the sums.
    let sum = |name, amount| {
        if asked.is_some() { Row::new(name).noted("?", theme::FAINT) } else { row(name, amount) }
    };
    let verdict = if asked.is_some() {
        Row::new("cost < threshold").noted("?", theme::FAINT)
    } else if ledger.pays() {
        Row::new("cost < threshold").noted("pass", theme::GOOD)
    } else {
        Row::new("cost < threshold").noted("FAIL", theme::BAD)
    };
    let rows = [
        Some(Row::new(view.words.name(ledger.callee)).styled(theme::STRONG)),
        Some(row("  its body", ledger.body)),
        Some(row("  the call goes", -ledger.saved)),
        unless_zero("  its last call", -ledger.last_call.bonus()),
        Some(sum("cost", ledger.cost()).styled(theme::STRONG)),
        Some(row(&format!("  {}", ledger.allowance), ledger.base)),
        unless_zero("  no branches", ledger.straight_bonus),
        Some(sum("threshold", ledger.threshold()).styled(theme::STRONG)),
        Some(verdict),
    ];
    let rows: Vec<Row> = rows.into_iter().flatten().collect();
    let last = rows.len() - 1;
    Pane::new("Ledger", rows).anchored(Some(last))
}
