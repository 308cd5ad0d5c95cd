//! The panes of the back end: machine code, and who is in which register.

use rustc_hash::FxHashSet;

use super::{Pane, Row, View};
use crate::ir::Spot;
use crate::machine::{Class, Code, MachineInst, Operation, Register, Temp};
use crate::state::Home;
use crate::tui::theme;

/// More would fill the pane with one node.
const MAX_NEIGHBOURS: usize = 24;

fn row(view: &View<'_>, code: &Code, inst: &MachineInst) -> Row {
    let text = code.show(&view.words.printer, inst, &|temp| view.words.temp(temp));
    let row = Row::new(if let Operation::Label(_) = inst.op { text } else { format!("  {text}") });
    inst.origin.into_iter().fold(row, |row, origin| row.about(Spot::Inst(origin)))
}

/// The code selected so far.
pub fn selected(view: &View<'_>) -> Pane {
    let backend = &view.state.backend;
    let is_new = |position| position >= backend.added_from && view.state.focus.is_some();
    let total = backend.code().map_or(0, |code| code.insts.len());
    let window = view.window(1, Some(backend.added_from), total);
    let rows = backend.code().into_iter().flat_map(|code| {
        window.clone().zip(&code.insts[window.clone()]).map(move |(position, inst)| {
            let (mark, style) =
                if is_new(position) { ('+', theme::GOOD) } else { (' ', theme::PLAIN) };
            row(view, code, inst).marked(Some((mark, style))).styled(style)
        })
    });
    Pane::new("Machine code", rows)
        .part(window, total)
        .anchored(Some(backend.added_from))
        .or_else("none yet")
}

pub fn allocation(view: &View<'_>) -> Vec<Pane> {
    let backend = &view.state.backend;
    let (Some(code), Some(func)) = (backend.code(), backend.func) else {
        return vec![Pane::new("Machine code", []).or_else("the program has no functions")];
    };
    let live = backend.current();
    let window = view.window(0, Some(backend.point / 2), code.insts.len());
    let rows = window.clone().zip(&code.insts[window.clone()]).map(|(position, inst)| {
        // A bar runs beside the lines where the current temporary is live.
        let bar = match live.map(|it| (it.covers(2 * position), it.covers(2 * position + 1))) {
            Some((true, true)) => '│',
            Some((false, true)) => '┌',
            Some((true, false)) => '└',
            _ => ' ',
        };
        let homes: Vec<String> =
            inst.results.iter().filter_map(|&temp| backend.home(temp)).map(place).collect();
        let is_current =
            view.state.focus.is_some() && backend.point > 0 && position == backend.point / 2;
        row(view, code, inst)
            .marked(Some((bar, theme::CURRENT)))
            .noted(homes.join(" "), theme::FACT)
            .current(is_current)
    });
    let title = match backend.temp {
        Some(temp) => format!("{} (│ {} is live)", view.words.name(func), view.words.temp(temp)),
        None => view.words.name(func),
    };
    let listing = Pane::new(title, rows).part(window, code.insts.len());
    if backend.edges.is_some() {
        return vec![listing, graph(view), stack(view)];
    }
    let spilled = code.temps.ids().filter(|&temp| backend.home(temp) == Some(Home::Stack));
    let spilled =
        spilled.map(|temp| Row::new(view.words.temp(temp)).current(backend.temp == Some(temp)));
    vec![
        listing,
        registers(view, code),
        Pane::new("Spilled to the stack", spilled).or_else("nothing"),
    ]
}

fn place(home: Home) -> String {
    if let Home::Register(register) = home { register.to_string() } else { "stack".into() }
}

/// Who is in each register at the point that the scan has reached.
fn registers(view: &View<'_>, code: &Code) -> Pane {
    let backend = &view.state.backend;
    let class = backend.temp.map_or(Class::General, |temp| code.temps[temp].class);
    let here: Vec<Temp> =
        backend.intervals.iter().filter(|it| it.covers(backend.point)).map(|it| it.temp).collect();
    let rows = class.allocatable(view.words.settings.registers).into_iter().map(|register| {
        let mut pieces = backend.pieces.values().filter(|it| it.1 == register);
        let holder = here
            .iter()
            .copied()
            .find(|&temp| backend.home(temp) == Some(Home::Register(register)))
            .or_else(|| Some(pieces.find(|it| it.0.covers(backend.point))?.0.temp));
        let row = match holder {
            Some(temp) => Row::new(format!("{:5} {}", register.to_string(), view.words.temp(temp))),
            None => Row::new(format!("{register}")).styled(theme::FAINT),
        };
        let survives = Register::CALLEE_SAVED.contains(register);
        row.noted(if survives { "call-safe" } else { "" }, theme::FAINT)
            .current(holder.is_some() && holder == backend.temp)
    });
    Pane::new("Registers here", rows)
}

/// Each node with its neighbours. What is on the stack is out of the graph, and so is left out of the lists.
fn graph(view: &View<'_>) -> Pane {
    let backend = &view.state.backend;
    let aside: FxHashSet<Temp> = backend.stack.iter().copied().collect();
    let name = |temp: Temp| match backend.home(temp) {
        Some(home) => format!("{}={}", view.words.temp(temp), place(home)),
        None => view.words.temp(temp),
    };
    let rows = backend.graph().into_iter().map(|(temp, neighbours)| {
        let present = neighbours.into_iter().filter(|it| !aside.contains(it));
        let names: Vec<String> = present.take(MAX_NEIGHBOURS + 1).map(name).collect();
        let more = if names.len() > MAX_NEIGHBOURS { " …" } else { "" };
        let shown = names[..names.len().min(MAX_NEIGHBOURS)].join(" ");
        Row::new(format!("{}: {shown}{more}", name(temp)))
            .styled(if aside.contains(&temp) { theme::FAINT } else { theme::PLAIN })
            .current(backend.temp == Some(temp))
    });
    Pane::new("Interference graph", rows).or_else("no temporaries")
}

fn stack(view: &View<'_>) -> Pane {
    let names = view.state.backend.stack.iter().rev().map(|&temp| Row::new(view.words.temp(temp)));
    Pane::new("Set aside, last first", names).or_else("nothing")
}
