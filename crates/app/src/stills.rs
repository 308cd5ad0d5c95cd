//! Parts of a view that an exported page stores beside each step's own, since it cannot ask for them later.

use phistep_explain::report::Remark;
use phistep_explain::why;
use phistep_ir::{Func, Spot};
use phistep_steps::pane::{Pane, Room, Scene, listing};

use crate::view::Placement;
use crate::{Session, asking, dialogs, panes};

impl Session {
    /// The control-flow graph of the current function, whatever the main pane shows.
    pub fn graph(&self, room: Room) -> Option<Pane> {
        let scene = self.stepper.scene(room);
        Some(panes::control_flow(&scene, scene.func?))
    }

    pub fn listing_of(&self, func: Func, room: Room) -> Pane {
        listing::pane(&Scene { func: Some(func), ..self.stepper.scene(room) })
    }

    pub fn answer_about_remark(&self, remark: &Remark) -> Pane {
        let answer = why::about_remark(self.stepper.cursor.recording(), remark);
        dialogs::answer_dialog(&answer, 0, Placement::Side, Room::SMALL).pane
    }

    /// What the key `w` would answer at this step, with `spot` selected.
    pub fn answer_about(&mut self, spot: Spot) -> Option<Pane> {
        let selection = self.stepper.selection;
        self.stepper.select_spot(Some(spot), None);
        let answer = asking::why(&mut self.stepper);
        self.stepper.selection = selection;
        Some(dialogs::answer_dialog(&answer?, 0, Placement::Side, Room::SMALL).pane)
    }
}
