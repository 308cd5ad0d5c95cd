//! The panes of register allocation: machine code, and what each register holds.

use phistep_steps::pane::{Mark, Pane, Role, Row, Scene, Shape, Width, listing};
use rustc_hash::FxHashSet;

use super::{Allocating, Event, Home, Point, assembly, drawing};
use crate::machine::{Class, Code, Register, Temp};
use crate::select::Selected;
use crate::select::panes::row;
use crate::select::sentences::temp_name;

/// More neighbours than this would fill the pane with one node.
const MAX_NEIGHBOURS: usize = 24;
/// The most members of a live set that stand beside a line.
const MAX_LIVE: usize = 8;
/// A graph with more nodes is only listed, even in a browser.
const MAX_DRAWN: usize = 16;

pub fn all(scene: &Scene<'_>) -> Vec<Pane> {
    let allocating = scene.state.get::<Allocating>();
    if let Some(text) = &allocating.assembly {
        let ir = scene.room.is_wide().then(|| listing::pane(scene).with_width(Width::Half));
        return [assembly::pane(scene, text)].into_iter().chain(ir).collect();
    }
    let selected = scene.state.get::<Selected>();
    let (Some(code), Some(func)) = (selected.code(), selected.func) else {
        return vec![Pane::new("Machine code", []).or_else("the program has no functions")];
    };
    let live = allocating.current();
    let is_building =
        matches!(scene.event.downcast(), Some(Event::Interferes { .. } | Event::Graph { .. }));
    let window = scene.window(0, Some(allocating.point.position()), code.insts.len());
    let rows = window.clone().zip(&code.insts[window.clone()]).map(|(position, inst)| {
        // A bar runs beside the lines where the current temporary is live.
        let bar = match live
            .map(|it| (it.covers(Point::before(position)), it.covers(Point::after(position))))
        {
            Some((true, true)) => Some(Mark::Bar),
            Some((false, true)) => Some(Mark::BarStart),
            Some((true, false)) => Some(Mark::BarEnd),
            _ => None,
        };
        let homes: Vec<String> =
            inst.results.iter().filter_map(|&temp| allocating.home(temp)).map(place).collect();
        let note = if is_building { live_set(scene, position) } else { homes.join(" ") };
        let is_current = scene.state.focus.is_some()
            && allocating.point > Point::default()
            && position == allocating.point.position();
        row(scene, code, inst).marked(bar).noted(note, Role::Fact).current(is_current)
    });
    let title = match allocating.temp {
        Some(temp) => {
            format!("{} (│ {} is live)", scene.words.name(func), temp_name(&scene.words, temp))
        }
        None => scene.words.name(func),
    };
    let main = Pane::new(title, rows).part(window, code.insts.len()).with_marks();
    if is_building {
        return vec![main.with_footer("on the right: live after the line"), graph(scene)];
    } else if allocating.edges.is_some() {
        return vec![main, graph(scene), stack(scene)];
    }
    let spilled = code.temps.ids().filter(|&temp| allocating.home(temp) == Some(Home::Stack));
    let spilled = spilled
        .map(|temp| Row::new(temp_name(&scene.words, temp)).current(allocating.temp == Some(temp)));
    vec![main, registers(scene, code), Pane::new("Spilled to the stack", spilled)]
}

fn live_set(scene: &Scene<'_>, position: usize) -> String {
    let mut live = scene.state.get::<Allocating>().live_at(Point::after(position));
    let names =
        Vec::from_iter(live.by_ref().take(MAX_LIVE).map(|temp| temp_name(&scene.words, temp)));
    format!("{{{}{}}}", names.join(" "), if live.next().is_some() { " …" } else { "" })
}

fn place(home: Home) -> String {
    if let Home::Register(register) = home { register.to_string() } else { "stack".into() }
}

/// What each register holds at the point that the scan has reached.
fn registers(scene: &Scene<'_>, code: &Code) -> Pane {
    let allocating = scene.state.get::<Allocating>();
    let class = allocating.temp.map_or(Class::General, |temp| code.temps[temp].class);
    let here: Vec<Temp> = allocating.live_at(allocating.point).collect();
    let rows = class.allocatable(scene.words.settings.registers).into_iter().map(|register| {
        let mut pieces = allocating.pieces.values().filter(|(_, given)| *given == register);
        let is_there = |&temp: &Temp| allocating.home(temp) == Some(Home::Register(register));
        let piece = pieces.find(|(interval, _)| interval.covers(allocating.point));
        let holder = here.iter().copied().find(is_there).or(piece.map(|(it, _)| it.temp));
        let row = match holder {
            Some(temp) => {
                Row::new(format!("{:5} {}", register.to_string(), temp_name(&scene.words, temp)))
            }
            None => Row::new(format!("{register}")).with_role(Role::Aside),
        };
        let survives = Register::CALLEE_SAVED.contains(register);
        row.noted(if survives { "callee-saved" } else { "" }, Role::Aside)
            .current(holder.is_some() && holder == allocating.temp)
    });
    Pane::new("Registers at this point", rows)
}

/// Lists each node with its neighbours. Nodes on the stack have been removed from the graph, so they are not listed
/// as neighbours.
fn graph(scene: &Scene<'_>) -> Pane {
    let allocating = scene.state.get::<Allocating>();
    let on_stack: FxHashSet<Temp> = allocating.stack.iter().copied().collect();
    let name = |temp: Temp| match allocating.home(temp) {
        Some(home) => format!("{}={}", temp_name(&scene.words, temp), place(home)),
        None => temp_name(&scene.words, temp),
    };
    let rows = allocating.graph().into_iter().map(|(temp, neighbours)| {
        let present = neighbours.into_iter().filter(|it| !on_stack.contains(it));
        let names: Vec<String> = present.take(MAX_NEIGHBOURS + 1).map(name).collect();
        let more = if names.len() > MAX_NEIGHBOURS { " …" } else { "" };
        let shown = names[..names.len().min(MAX_NEIGHBOURS)].join(" ");
        Row::new(format!("{}: {shown}{more}", name(temp)))
            .with_role(if on_stack.contains(&temp) { Role::Aside } else { Role::Plain })
            .current(allocating.temp == Some(temp))
    });
    let pane = Pane::new("Interference graph", rows);
    if pane.rows.len() > MAX_DRAWN {
        return pane;
    }
    let (vertices, edges) = drawing::of(&scene.words);
    pane.with_shape(Shape::Interference { vertices, edges })
}

fn stack(scene: &Scene<'_>) -> Pane {
    let stack = &scene.state.get::<Allocating>().stack;
    let names = stack.iter().rev().map(|&temp| Row::new(temp_name(&scene.words, temp)));
    Pane::new("Stack (top first)", names)
}
