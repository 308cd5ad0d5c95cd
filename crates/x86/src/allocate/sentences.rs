//! The sentences of register allocation.

use phistep_ir::{Spot, Value, count};
use phistep_steps::settings::Allocator;
use phistep_steps::words::{Words, agree, list};
use phistep_steps::{Fate, Narrated, State, Story, Weight};

use super::{Allocating, Choice, Event, Obstacle, Scope, Shortage, Standing};
use crate::select::Selected;
use crate::select::sentences::{registers_list, temp_name};

const WEIGHT: &str = "its uses for the length of its life, with loops counted more";

pub static STORY: Story = Story {
    introduction: |_, settings| match settings.allocator {
        Allocator::LinearScan => {
            "The machine has only a few registers to give out. Two temporaries can share one if they \
             are never live (holding a value that is still needed) at once. What does not fit is \
             spilled to the stack."
        }
        Allocator::Colouring => {
            "Two temporaries interfere if they are live (holding a value that is still needed) at once. \
             Giving out registers is colouring the graph of that, so that no two neighbours are alike."
        }
    },
    summary: |_, tally| {
        let functions = tally.of("function", |event| matches!(event, Event::Written { .. }));
        format!("There is now assembly for {functions}.")
    },
};

impl Event {
    fn spilled_value(&self, state: &State) -> Option<Value> {
        let (Event::Spilled { temp, .. } | Event::Evicted { temp, .. }) = *self else {
            return None;
        };
        state.get::<Selected>().code()?.temps[temp].value
    }
}

impl Narrated for Event {
    fn focus(&self, state: &State) -> Option<Spot> {
        let selected = state.get::<Selected>();
        let origin = match self {
            Event::Assembly(_) => return None,
            Event::Graph { .. } | Event::Intervals { .. } | Event::Written { .. } => None,
            _ => selected.code()?.insts[state.get::<Allocating>().point.position()].origin,
        };
        origin.map(Spot::Inst).or(selected.func.map(Spot::Func))
    }

    fn replay(&self, state: &mut State) {
        if let Event::Intervals { func, .. } = *self {
            state.data.get_mut::<Selected>().func = Some(func);
        }
        state.data.get_mut::<Allocating>().apply(self);
    }

    fn weight(&self) -> Weight {
        match self {
            Event::Intervals { .. } | Event::NotCoalesced { .. } => Weight::Detail,
            _ => Weight::Change,
        }
    }

    /// The text is only the name, since the report lists a line's spills together.
    fn remark(&self, words: &Words<'_>) -> Option<(Fate, String)> {
        Some((Fate::Spilled, words.name(self.spilled_value(words.state)?)))
    }

    fn remark_at(&self, state: &State) -> Option<Spot> {
        Spot::of(self.spilled_value(state)?)
    }

    fn tell(&self, words: &Words<'_>) -> String {
        match *self {
            Event::Intervals { func, ref intervals } if intervals.is_empty() => {
                format!("{} keeps no value for later, so there is no register to hand out.", words.name(func))
            }
            Event::Intervals { func, ref intervals } => format!(
                "{} has {}. Each is live from where it is written to where it is last read.",
                words.name(func),
                count(intervals.len(), "temporary"),
            ),
            Event::Assigned { temp, register, reason } => format!("{} gets {register}{}.", temp_name(words, temp), match reason {
                Choice::Partner(partner) => format!(", which {} has too. They are never live at once, and sharing saves a move", temp_name(words, partner)),
                Choice::Convention => ", where a call or an instruction wants it, which saves a move".into(),
                Choice::SurvivesCalls => ". It is live across a call, so it needs one of the registers that a call must leave alone".into(),
                Choice::FirstFree => ", the first register that is free for as long as it is live".into(),
                Choice::FirstColour => ", the first register that none of its neighbours has".into(),
                Choice::Eviction => ", which has just been cleared for it".into(),
            }),
            Event::Evicted { temp, register, rival, weights: [own, rivals] } if own >= rivals => format!(
                "{} needs a register in a loop that {} only passes through. That gives up {register}, and may get one again where it is busy.",
                temp_name(words, rival),
                temp_name(words, temp),
            ),
            Event::Evicted { temp, register, rival, weights: [own, rivals] } => format!(
                "No register is free for {} (weight {rivals}: {WEIGHT}). {} (weight {own}) is cheaper to keep on the stack, so it gives up {register}.",
                temp_name(words, rival),
                temp_name(words, temp),
            ),
            Event::Spilled { temp, shortage: Shortage::Lightest(weight) } => format!(
                "No register is free for {} (weight {weight}: {WEIGHT}), and none holds anything lighter. It is spilled: it lives on the stack.",
                temp_name(words, temp),
            ),
            Event::Spilled { temp, shortage: Shortage::Joined(first) } => {
                format!("Copies join {} to {}, so it is spilled too, and they share a slot.", temp_name(words, temp), temp_name(words, first))
            }
            Event::Spilled { temp, shortage: Shortage::NoColour } => {
                format!("{} comes back, but each register that would do has gone to a neighbour. It is spilled: it lives on the stack.", temp_name(words, temp))
            }
            Event::Split { temp, pieces } => format!(
                "{} need not be on the stack everywhere. A register would save trips to memory in {} of its life, which {} the queue.",
                temp_name(words, temp),
                count(pieces, "piece"),
                agree(pieces, "joins", "join"),
            ),
            Event::PieceAssigned { ref piece, scope, register } => {
                format!("{} gets {register} {}. Elsewhere it stays on the stack.", temp_name(words, piece.temp), extent(words, scope))
            }
            Event::PieceSpilled { ref piece, scope } => {
                format!("No register can be spared for {} {} (weight {}), so that piece has none for now.", temp_name(words, piece.temp), extent(words, scope), piece.weight())
            }
            Event::Graph { ref edges } => format!(
                "The interference graph has a node for each temporary, and an edge between each two that are live at once. That makes {}.",
                count(edges.len(), "edge"),
            ),
            Event::Coalesced { temp, into, hard } => format!(
                "A copy joins {} and {}, which do not interfere. Together they have {}, so merging them risks no spill, and the copy goes.",
                temp_name(words, temp),
                temp_name(words, into),
                hard_neighbours(hard),
            ),
            Event::NotCoalesced { temp, other, why } => format!("A copy joins {} and {}, but {}.", temp_name(words, temp), temp_name(words, other), match why {
                Obstacle::Interfere => "they interfere, so they cannot be merged".into(),
                Obstacle::Risky(hard) => format!("together they would have {}. Merging them might cause a spill", hard_neighbours(hard)),
            }),
            Event::Simplified { temp, standing } => format!(
                "{} has {} left in the graph, and {} to choose from. One is sure to be free, so it is set aside for later.",
                temp_name(words, temp),
                count(standing.neighbours, "neighbour"),
                count(standing.colours, "register"),
            ),
            Event::Risked { temp, standing, uses } => format!(
                "No node is sure of a register. {} has the fewest uses ({uses}, with loops counted more) for its {}, so it is set aside in hope, with {} to choose from.",
                temp_name(words, temp),
                count(standing.neighbours, "neighbour"),
                count(standing.colours, "register"),
            ),
            Event::Moves { ref moves, .. } if moves.is_empty() => "Each value in this parallel copy is where it belongs already, so it costs nothing.".into(),
            Event::Moves { ref moves, broke_cycle, .. } => format!(
                "This parallel copy becomes {}.{}",
                list(moves.iter().map(|text| format!("`{text}`"))),
                if broke_cycle { " The moves form a cycle, so one value is first set aside in a spare register." } else { "" },
            ),
            Event::Written { func, frame_bytes, ref saved, .. } => format!(
                "Every temporary has its place, so {} can be written out. Its frame takes {frame_bytes} bytes{}.",
                words.name(func),
                if saved.is_empty() { String::new() } else { format!(", with room to save {} for its caller", registers_list(saved)) },
            ),
            Event::Assembly(ref text) => {
                format!("That is the whole compiler: {} of x86-64 assembly. `phistep build` turns it into a program that runs, and the report says what became of each line.", count(text.lines, "line"))
            }
        }
    }
}

fn extent(words: &Words<'_>, scope: Scope) -> String {
    match scope {
        Scope::BetweenCalls => "between its calls".into(),
        Scope::Loop { header, .. } => format!("in the loop at {}", words.block(header)),
        Scope::Stretch => "for these few instructions".into(),
    }
}

fn hard_neighbours(Standing { neighbours, colours }: Standing) -> String {
    let registers = count(colours, "register");
    let others = count(neighbours, "neighbour");
    format!("{registers} to choose from, and {others} that cannot be set aside first")
}
