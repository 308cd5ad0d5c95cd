//! The interference graph as it is at a step, for the pane and for Graphviz.

use std::fmt::Write;

use phistep_steps::Words;
use phistep_steps::pane::Vertex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Allocating, Home};
use crate::machine::Temp;
use crate::select::sentences::temp_name;

/// Graphviz's scheme `set312` has this many colours.
const COLOURS: usize = 12;

/// The nodes, in the order of [`Allocating::graph`], and the edges between their positions.
pub fn of(words: &Words<'_>) -> (Vec<Vertex>, Vec<(usize, usize)>) {
    let allocating = words.state.get::<Allocating>();
    let (graph, on_stack) = (allocating.graph(), FxHashSet::from_iter(&allocating.stack));
    let positions: FxHashMap<Temp, usize> = graph.keys().copied().zip(0..).collect();
    let mut members: FxHashMap<Temp, Vec<String>> = FxHashMap::default();
    for interval in allocating.intervals.iter() {
        members
            .entry(allocating.node_of(interval.temp))
            .or_default()
            .push(temp_name(words, interval.temp));
    }
    let (mut vertices, mut edges) = (Vec::new(), Vec::new());
    for (temp, neighbours) in &graph {
        let (place, colour) = match allocating.home(*temp) {
            Some(Home::Register(register)) => {
                (register.to_string(), allocating.colours.iter().position(|&it| it == register))
            }
            Some(Home::Stack) => ("spilled".into(), None),
            None => (String::new(), None),
        };
        let colour = colour.map(|number| number % COLOURS);
        vertices.push(Vertex {
            name: members[temp].join(" "),
            place,
            colour,
            is_removed: on_stack.contains(temp),
        });
        edges.extend(neighbours.range(temp..).map(|other| (positions[temp], positions[other])));
    }
    (vertices, edges)
}

/// `None` unless the step is one of graph colouring.
pub fn dot(words: &Words<'_>) -> Option<String> {
    let allocating = words.state.get::<Allocating>();
    allocating.edges.as_ref().filter(|_| allocating.assembly.is_none())?;
    let (vertices, edges) = of(words);
    let mut text =
        "graph interference {\n  layout=circo\n  node [fontname=monospace, colorscheme=set312]\n"
            .to_string();
    for (number, Vertex { name, place, colour, is_removed }) in vertices.iter().enumerate() {
        let label = format!("{name}\n{place}")
            .trim_end()
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n");
        let look = match colour {
            Some(colour) => format!(", style=filled, fillcolor={}", colour + 1),
            None if *is_removed => ", style=dashed".into(),
            None => String::new(),
        };
        _ = writeln!(text, "  n{number} [label=\"{label}\"{look}]");
    }
    for (one, other) in edges {
        let look = if vertices[one].is_removed || vertices[other].is_removed {
            " [style=dashed]"
        } else {
            ""
        };
        _ = writeln!(text, "  n{one} -- n{other}{look}");
    }
    Some(text + "}\n")
}
