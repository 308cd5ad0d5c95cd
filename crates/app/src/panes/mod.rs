//! The panes that belong to no pass.

mod graphs;

use phistep_ir::{Spot, Type};
use phistep_steps::pane::{Pane, Role, Row, Scene};
use phistep_steps::{CodeForm, Pass};

pub use self::graphs::{calls, control_flow, dominators};

const HISTORY_LENGTH: usize = 5;

/// What the main pane shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Main {
    /// The code in the form that the pass works on.
    #[default]
    Code,
    Ir,
    Graph,
    Dominators,
    Calls,
    Source,
    /// Only a running program has these two.
    LineCounts,
    InstructionCounts,
}

impl Main {
    /// The views that a pass has, in order.
    pub fn all(pass: &Pass) -> Vec<Main> {
        let after = |view: &Main| Some(view.next(pass)).filter(|&next| next != Main::Code);
        std::iter::successors(Some(Main::Code), after).collect()
    }

    pub fn next(self, pass: &Pass) -> Main {
        match self {
            // The other views would show our own IR, which is not what the pass worked on.
            Main::Code if matches!(pass.code_form, CodeForm::Outside { .. }) => Main::Source,
            Main::Code if !matches!(pass.code_form, CodeForm::Ir) => Main::Ir,
            Main::Code | Main::Ir => Main::Graph,
            Main::Graph => Main::Dominators,
            Main::Dominators => Main::Calls,
            Main::Calls => Main::Source,
            Main::Source | Main::LineCounts | Main::InstructionCounts => Main::Code,
        }
    }
}

pub fn history(scene: &Scene<'_>) -> Pane {
    let earlier = scene.cursor.earlier_sentences(HISTORY_LENGTH);
    let rows = earlier.into_iter().map(|(index, sentence)| {
        Row::new(format!("{:>4}  {sentence}", index + 1)).with_role(Role::Aside)
    });
    Pane::new("Earlier steps", rows)
}

pub fn watches(scene: &Scene<'_>, spots: &[Spot]) -> Pane {
    let rows = spots.iter().map(|&spot| {
        let name = match spot {
            _ if !spot.exists(scene.module) => {
                return Row::new("(does not exist at this step)").with_role(Role::Aside);
            }
            Spot::Block(block) => scene.words.label(block),
            Spot::Inst(inst) if scene.module[inst].ty == Type::Void => {
                scene.words.instruction(inst)
            }
            _ => spot.value().map_or(String::new(), |value| scene.words.name(value)),
        };
        Row::new(name).with_note(scene.fact(spot)).about(spot)
    });
    Pane::new("Watches", rows)
}
