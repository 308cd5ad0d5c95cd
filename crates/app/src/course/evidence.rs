//! Keeps the evidence visible: the values and blocks that a page or a question mentions.

use phistep_ir::Spot;
use phistep_steps::pane::Room;

use crate::stepper::Stepper;
use crate::{Main, bookmark};

/// Something that must be on the screen. The renderer can check that it is.
pub struct Evidence {
    pub name: String,
    /// The evidence's row in the main pane, if it has one. Otherwise its name must appear in some pane.
    pub row: Option<usize>,
}

/// The evidence that the stepper keeps visible, plus those `names` that are values in other functions.
pub fn required(stepper: &Stepper, names: &[&str]) -> Vec<Evidence> {
    if stepper.main == Main::Source {
        return Vec::new();
    }
    let (panes, words, mut all) = (stepper.panes(Room::SMALL), stepper.cursor.words(), Vec::new());
    for &spot in &stepper.browsing.evidence {
        all.push(Evidence { name: name_of(stepper, spot), row: panes[0].find(spot) });
    }
    for &name in names {
        let mut insts = words.module.definitions().flat_map(|func| words.module.insts_of(func));
        if spots_named(stepper, &[name]).is_empty() && insts.any(|it| words.name(it) == name) {
            all.push(Evidence { name: name.into(), row: None });
        }
    }
    all
}

/// The values and blocks of the function that is shown.
pub fn spots_on_view(stepper: &Stepper) -> Vec<Spot> {
    let scene = stepper.scene(Room::SMALL);
    let items = scene.func.map_or(Vec::new(), |func| bookmark::items(scene.module, func));
    items.into_iter().filter(|it| !matches!(it, Spot::Func(_))).collect()
}

/// The values and blocks that have these names. The name of an intrinsic, such as `llvm.memcpy`, stands for its
/// calls.
pub fn spots_named(stepper: &Stepper, names: &[&str]) -> Vec<Spot> {
    let (all, module) = (spots_on_view(stepper), &stepper.cursor.state().module);
    let mut named = Vec::new();
    for name in names {
        let calls_it = |spot: Spot| {
            let Spot::Inst(inst) = spot else { return false };
            let callee = module.direct_callee(inst).filter(|_| name.starts_with("llvm."));
            callee.is_some_and(|it| module[it].name.as_text().starts_with(name))
        };
        named.extend(all.iter().filter(|&&it| name_of(stepper, it) == *name || calls_it(it)));
    }
    named
}

pub fn name_of(stepper: &Stepper, spot: Spot) -> String {
    let words = stepper.cursor.words();
    match spot {
        Spot::Block(block) => words.label(block),
        Spot::Inst(inst) => words.mention(inst),
        _ => spot.value().map_or(String::new(), |value| words.name(value)),
    }
}
