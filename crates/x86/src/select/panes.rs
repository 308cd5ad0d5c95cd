//! The panes of instruction selection: the IR, and beside it the machine code so far.

use phistep_ir::Spot;
use phistep_steps::pane::{Mark, Pane, Role, Row, Scene, Width, listing};

use super::sentences::temp_name;
use super::{Selected, mnemonics};
use crate::machine::{Code, MachineInst, Operation};

pub fn all(scene: &Scene<'_>) -> Vec<Pane> {
    vec![listing::pane(scene), machine_code(scene).with_width(Width::Half)]
}

fn machine_code(scene: &Scene<'_>) -> Pane {
    let selected = scene.state.get::<Selected>();
    let Some(code) = selected.code() else {
        return Pane::new("Machine code", []);
    };
    let window = scene.window(1, Some(selected.added_from), code.insts.len());
    let rows = window.clone().map(|position| {
        let mnemonics = mnemonics::at(scene.recording, scene.state, position..position + 1);
        let row = row(scene, code, &code.insts[position]).noted(mnemonics.join(" "), Role::Fact);
        let is_new = position >= selected.added_from && scene.state.focus.is_some();
        if is_new { row.marked(Some(Mark::Added)).with_role(Role::Added) } else { row }
    });
    let pane = Pane::new("Machine code", rows).with_marks();
    pane.part(window, code.insts.len()).anchored(Some(selected.added_from))
}

pub fn row(scene: &Scene<'_>, code: &Code, inst: &MachineInst) -> Row {
    let text = code.show(&scene.words.printer, inst, &|temp| temp_name(&scene.words, temp));
    let indent = if let Operation::Label(_) = inst.op { "" } else { "  " };
    Row { spot: inst.origin.map(Spot::Inst), ..Row::new(format!("{indent}{text}")) }
}
