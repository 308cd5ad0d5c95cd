//! The sentences of register allocation.

use phistep_ir::{Spot, Value, count};
use phistep_steps::settings::Allocator;
use phistep_steps::words::{Words, agree, list};
use phistep_steps::{Fate, Narrated, State, Story, Weight};

use super::{Allocating, Choice, Degree, Event, Obstacle, Scope, Shortage};
use crate::machine::Operation;
use crate::select::Selected;
use crate::select::sentences::{registers_list, temp_name};

pub static STORY: Story = Story {
    introduction: |_, settings| match settings.allocator {
        Allocator::LinearScan => {
            "Register allocation maps the temporaries onto the machine's few registers. This allocator is \
             a linear scan. Two temporaries can share a register if their live ranges do not overlap. A \
             temporary without a register is spilled to the stack."
        }
        Allocator::Colouring => {
            "This register allocator colours the interference graph (Chaitin and Briggs). Two temporaries \
             interfere if they are live at the same time. Each register is a colour, and two nodes that \
             interfere must get different colours."
        }
    },
    summary: |_, tally| {
        let functions = tally.of("function", |event| matches!(event, Event::Written { .. }));
        format!("There is now assembly for {functions}.")
    },
};

impl Event {
    /// Whether the event spills a float or a vector that is live across a call, which preserves no xmm register.
    pub fn is_float_live_across_call(&self, state: &State) -> bool {
        let (&(Event::Spilled { temp, .. } | Event::Evicted { temp, .. }), Some(code)) =
            (self, state.get::<Selected>().code())
        else {
            return false;
        };
        let ty = code.temps[temp].value.map(|value| state.module.type_of(value));
        let intervals = state.get::<Allocating>().intervals.iter().filter(|it| it.temp == temp);
        let mut inside = intervals
            .flat_map(|it| &it.ranges)
            .flat_map(|it| it.start.position() + 1..it.end.position());
        ty.is_some_and(|it| it.is_float() || it.as_vector().is_some())
            && inside.any(|position| {
                code.insts.get(position).is_some_and(|it| matches!(it.op, Operation::Call(_)))
            })
    }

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
                format!("{} has no temporaries, so there is nothing to allocate.", words.name(func))
            }
            Event::Intervals { func, ref intervals } => format!(
                "{} has {}. The live range of each one runs from where it is written to where it is last read.",
                words.name(func),
                count(intervals.len(), "temporary"),
            ),
            Event::Assigned { temp, register, reason } => format!(
                "{} gets {register}{}.",
                temp_name(words, temp),
                match reason {
                    Choice::Partner(partner) => format!(
                        ", which {} also has. Their live ranges do not overlap, and \
                     sharing the register saves a move",
                        temp_name(words, partner)
                    ),
                    Choice::Convention =>
                        ", because a call or an instruction needs it there, which saves a move"
                            .into(),
                    Choice::SurvivesCalls =>
                        ". It is live across a call, so it needs a callee-saved register".into(),
                    Choice::FirstFree =>
                        ", the first register that is free for its whole live range".into(),
                    Choice::FirstColour =>
                        ", the first register that none of its neighbours has".into(),
                    Choice::Eviction => ", which has just been freed for it".into(),
                }
            ),
            Event::Evicted { temp, register, rival, weights: [own, rivals] } if own >= rivals => {
                format!(
                    "{} needs a register in a loop where {} is live but not used. That temporary is evicted \
                 from {register}, and may get a register again where it is used.",
                    temp_name(words, rival),
                    temp_name(words, temp),
                )
            }
            Event::Evicted { temp, register, rival, weights: [own, rivals] } => format!(
                "No register is free for {} (spill weight {rivals}). {} has a lower spill weight ({own}), \
                 so it is cheaper to keep on the stack, and is evicted from {register}.",
                temp_name(words, rival),
                temp_name(words, temp),
            ),
            Event::Spilled { temp, shortage: Shortage::LowestWeight(weight) } => format!(
                "No register is free for {} (spill weight {weight}), and none holds a temporary with a \
                 lower spill weight. So it is spilled to the stack.",
                temp_name(words, temp),
            ),
            Event::Spilled { temp, shortage: Shortage::Joined(first) } => {
                format!(
                    "Copies connect {} to {}, so it is spilled too, and they share a stack slot.",
                    temp_name(words, temp),
                    temp_name(words, first)
                )
            }
            Event::Spilled { temp, shortage: Shortage::NoColour } => {
                format!(
                    "{} is popped, but its neighbours have taken every register that it could use. So it is \
                 spilled to the stack.",
                    temp_name(words, temp)
                )
            }
            Event::Split { temp, pieces } => format!(
                "The live range of {} is split. A register would save memory accesses in {} of it, which \
                 {} the allocator's queue.",
                temp_name(words, temp),
                count(pieces, "part"),
                agree(pieces, "joins", "join"),
            ),
            Event::PieceAssigned { ref piece, scope, register } => {
                format!(
                    "{} gets {register} {}. Elsewhere it stays on the stack.",
                    temp_name(words, piece.temp),
                    extent(words, scope)
                )
            }
            Event::PieceSpilled { ref piece, scope } => {
                format!(
                    "No register is available for {} {} (spill weight {}), so that \
                     part stays on the stack for now.",
                    temp_name(words, piece.temp),
                    extent(words, scope),
                    piece.weight()
                )
            }
            Event::Interferes { temp, ref new, known, .. } => {
                let (name, others) =
                    (temp_name(words, temp), list(new.iter().map(|&it| temp_name(words, it))));
                let rest = match known {
                    0 => String::new(),
                    _ => format!(
                        " It has {} to the rest of this live set already.",
                        agree(known, "an edge", "edges")
                    ),
                };
                format!(
                    "{name} becomes live here, where {others} {} live too. So it cannot share a register with {}, and that adds {} to the graph.{rest}",
                    agree(new.len(), "is", "are"),
                    agree(new.len(), "that", "any of those"),
                    count(new.len(), "edge")
                )
            }
            Event::Graph { edges } => format!(
                "The interference graph has a node for each temporary, and an edge between any two that \
                 are live at the same time. It has {}.",
                count(edges, "edge"),
            ),
            Event::Coalesced { temp, into, significant } => format!(
                "A copy connects {} and {}, which do not interfere. The combined node would have {}, so \
                 it can still be simplified. They are coalesced, and the copy is removed.",
                temp_name(words, temp),
                temp_name(words, into),
                significant_neighbours(significant),
            ),
            Event::NotCoalesced { temp, other, why } => format!(
                "A copy connects {} and {}, but {}.",
                temp_name(words, temp),
                temp_name(words, other),
                match why {
                    Obstacle::Interfere => "they interfere, so they cannot be coalesced".into(),
                    Obstacle::Risky(significant) => format!(
                        "the combined node would have {}. Coalescing them might cause a spill",
                        significant_neighbours(significant),
                    ),
                }
            ),
            Event::Simplified { temp, degree } => format!(
                "{} has degree {} and can use {}, so it can always be coloured. Simplify removes it from \
                 the graph, and pushes it on the stack.",
                temp_name(words, temp),
                degree.neighbours,
                count(degree.colours, "register"),
            ),
            Event::PotentialSpill { temp, degree, uses } => format!(
                "No node has a degree below its number of registers. {} has the lowest spill cost \
                 divided by its degree ({uses}/{}), so it is pushed as a potential spill. It can use {}.",
                temp_name(words, temp),
                degree.neighbours,
                count(degree.colours, "register"),
            ),
            Event::Moves { ref moves, .. } if moves.is_empty() => {
                "Each value in this parallel copy is already in the right \
                 place, so it needs no move."
                    .into()
            }
            Event::Moves { ref moves, broke_cycle, .. } => format!(
                "This parallel copy becomes {}.{}",
                list(moves.iter().map(|text| format!("`{text}`"))),
                if broke_cycle {
                    " The moves form a cycle, so one value is first saved in a scratch register."
                } else {
                    ""
                },
            ),
            Event::Written { func, frame_bytes, ref saved, .. } => format!(
                "Every temporary has a register or a stack slot, so {} can be written as assembly. Its \
                 stack frame takes {frame_bytes} bytes{}.",
                words.name(func),
                if saved.is_empty() {
                    String::new()
                } else {
                    format!(", including room to save the callee-saved {}", registers_list(saved))
                },
            ),
            Event::Assembly(ref text) => {
                format!(
                    "Compilation is complete. This is the x86-64 assembly, without its directives. `phistep \
                 emit asm FILE` prints all {} of it, and `phistep run --stage asm FILE` runs it. The report says \
                 what became of each source line.",
                    count(text.lines, "line")
                )
            }
        }
    }
}

fn extent(words: &Words<'_>, scope: Scope) -> String {
    match scope {
        Scope::BetweenCalls => "between two calls".into(),
        Scope::Loop { header, .. } => format!("in the loop at {}", words.block(header)),
        Scope::Stretch => "for these few instructions".into(),
    }
}

fn significant_neighbours(Degree { neighbours, colours }: Degree) -> String {
    let registers = count(colours, "register");
    let others = count(neighbours, "neighbour");
    format!("{registers} to choose from, and {others} that cannot be simplified first")
}
