//! The inliner's pane: its ledger for the call that is being weighed, or has just been inlined.

use phistep_steps::pane::{Pane, Role, Row, Scene, Width, listing};

use super::{Event, Step};

pub fn all(scene: &Scene<'_>) -> Vec<Pane> {
    vec![listing::pane(scene), ledger(scene).with_width(Width::Medium)]
}

fn ledger(scene: &Scene<'_>) -> Pane {
    let weighed = scene.recent::<Event>().find_map(|event| match event.step {
        Step::Accepted(ledger) | Step::Rejected(ledger) => Some(Some(ledger)),
        Step::Refused(_) | Step::Forced => Some(None),
        Step::Inlined | Step::CalleeRemoved(_) => None,
    });
    let asked = scene.asked.and_then(|event| event.downcast()).and_then(Event::ledger);
    let Some(ledger) = asked.or(weighed.flatten()) else {
        return Pane::new("Ledger", []).or_else("nothing is being weighed");
    };
    let row = |name: &str, amount: i64| Row::new(name).noted(amount.to_string(), Role::Fact);
    let unless_zero = |name, amount| (amount != 0).then(|| row(name, amount));
    // The student does the sums.
    let sum = |name, amount| {
        if asked.is_some() { Row::new(name).noted("?", Role::Aside) } else { row(name, amount) }
    };
    let verdict = if asked.is_some() {
        Row::new("cost < threshold").noted("?", Role::Aside)
    } else if ledger.pays() {
        Row::new("cost < threshold").noted("pass", Role::Good)
    } else {
        Row::new("cost < threshold").noted("FAIL", Role::Bad)
    };
    let rows = [
        Some(Row::new(scene.words.name(ledger.callee)).with_role(Role::Heading)),
        Some(row("  its body", ledger.body)),
        Some(row("  the call goes", -ledger.saved)),
        unless_zero("  its last call", -ledger.last_call.bonus()),
        Some(sum("cost", ledger.cost()).with_role(Role::Heading)),
        Some(row(&format!("  {}", ledger.allowance), ledger.base)),
        unless_zero("  no branches", ledger.straight_bonus),
        Some(sum("threshold", ledger.threshold()).with_role(Role::Heading)),
        Some(verdict),
    ];
    let rows: Vec<Row> = rows.into_iter().flatten().collect();
    let last = rows.len() - 1;
    Pane::new("Ledger", rows).anchored(Some(last))
}
