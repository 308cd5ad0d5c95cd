//! The sentences of the dataflow solver. The sentence for a visit shows the block's equations, with the sets filled
//! in.

use phistep_analysis::dataflow::{Analysis, Direction, GenKill, Meet, Node, Order, Set, Visit};
use phistep_ir::{Spot, count};
use phistep_steps::words::{Words, agree, list};
use phistep_steps::{Narrated, State, Story, Weight};
use rustc_hash::FxHashSet;

use super::members::{braced, listed, listed_since, member_names, node_name, set_text};
use super::{Crossing, Event, Fact, Flowing, Side, Topic};

/// An equation names no more neighbours than this.
const MAX_SOURCES: usize = 3;

pub static STORY: Story = Story {
    introduction: |_, settings| match settings.analysis {
        Some(Analysis::Dominators) => {
            "Dominators can be found by dataflow analysis: each basic block has an equation, and an \
             iterative solver applies the equations until all of them hold. The program is shown as basic \
             blocks of statements."
        }
        _ => {
            "A dataflow analysis keeps a fact at the start (IN) and at the end (OUT) of each basic block. \
             Equations relate those facts, and an iterative solver applies the equations until all of \
             them hold. The program is shown as basic blocks of statements."
        }
    },
    summary: |_, tally| {
        let functions = tally.of("function", |event| matches!(event, Event::Posed(_)));
        let visits = tally.of("visit", |event: &Event| event.visit().is_some());
        let idle = tally.number(|event| matches!(event, Event::Unchanged(_)));
        format!(
            "The solver made {visits} in {functions}, of which {idle} changed nothing. It \
             has not changed the code."
        )
    },
};

impl Narrated for Event {
    fn focus(&self, state: &State) -> Option<Spot> {
        use Event::*;
        let flow = &Flowing::of(state)?.posed.flow;
        Some(match *self {
            Posed(_) | Settled => Spot::Func(flow.func),
            GenKill(node, _) | Frontier(node, _) => Spot::Block(flow.block(node)),
            Statement(ref crossing) => Spot::Inst(crossing.inst),
            Changed(ref visit) | Unchanged(ref visit) => Spot::Block(flow.block(visit.node)),
        })
    }

    fn replay(&self, state: &mut State) {
        match (self, state.data.get_mut::<Option<Flowing>>()) {
            (Event::Posed(posed), flowing) => *flowing = Some(Flowing::new(posed)),
            (_, Some(flowing)) => flowing.apply(self),
            (_, None) => unreachable!("a problem is posed before it is solved"),
        }
    }

    fn opens_visit(&self) -> bool {
        self.visit().is_some()
    }

    fn is_settled(&self) -> bool {
        matches!(self, Event::Settled)
    }

    fn weight(&self) -> Weight {
        match self {
            Event::GenKill(..) | Event::Unchanged(_) => Weight::Detail,
            Event::Posed(_)
            | Event::Changed(_)
            | Event::Settled
            | Event::Frontier(..)
            | Event::Statement(_) => Weight::Change,
        }
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let Some(flowing) = Flowing::of(words.state) else { return String::new() };
        let posed = &flowing.posed;
        match self {
            Event::Posed(_) => posing(words, flowing),
            Event::GenKill(node, GenKill { generate, kill }) => {
                let [generates, kills] = posed.topic.reasons();
                format!(
                    "The gen set of {} holds {generates}: {}. Its kill set holds {kills}: {}.",
                    words.block(posed.flow.block(*node)),
                    set_text(words, posed, generate),
                    set_text(words, posed, kill),
                )
            }
            Event::Changed(visit) | Event::Unchanged(visit) => {
                let name = words.block(posed.flow.block(visit.node));
                let equations = equations(words, flowing, visit);
                format!(
                    "The solver visits {name}. {equations} {}",
                    consequence(words, flowing, visit)
                )
            }
            Event::Settled => {
                let rounds = match words.settings.order {
                    Order::Fifo => String::new(),
                    _ => format!(" in {}", count(flowing.turn.round as usize + 1, "round")),
                };
                format!(
                    "The worklist is empty, so every equation holds: this is the fixed point. It took {} to \
                     {}{rounds}.",
                    count(flowing.visits, "visit"),
                    count(posed.flow.graph.len(), "block"),
                )
            }
            Event::Statement(crossing) => tell_crossing(words, flowing, crossing),
            Event::Frontier(node, frontier) => {
                let name = words.block(posed.flow.block(*node));
                let blocks =
                    braced(frontier.iter().map(|&it| node_name(words, posed, it)).collect());
                let which = agree(frontier.len(), "that block", "each of those");
                if frontier.is_empty() {
                    format!(
                        "The dominance frontier of {name} is empty: it strictly dominates every block \
                         that it can reach."
                    )
                } else {
                    format!(
                        "The dominance frontier of {name} is {blocks}: {name} dominates a predecessor of \
                         {which}, but does not strictly dominate the block itself."
                    )
                }
            }
        }
    }
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Topic::Liveness => "Live variables",
            Topic::Reaching => "Reaching definitions",
            Topic::Available => "Available expressions",
            Topic::Busy => "Very busy expressions",
            Topic::Constants => "Constants",
            Topic::Dominators => "Dominators",
            Topic::Anticipated => "Anticipated expressions",
            Topic::Later => "Postponable expressions",
            Topic::Used => "Used expressions",
        }
    }

    fn meaning(self) -> &'static str {
        match self {
            Topic::Liveness => {
                "a variable is live if some path from here reads it before assigning to it"
            }
            Topic::Reaching => {
                "x@4 is the assignment to x on line 4, and it reaches a point if some path gets there \
                 without assigning to x again"
            }
            Topic::Available => {
                "an expression is available if every path to here has computed it, and has not assigned to an \
             operand since"
            }
            Topic::Busy => {
                "an expression is very busy if every path from here computes it before assigning to an operand"
            }
            Topic::Constants => {
                "each variable moves down the lattice from ⊤ (unknown, and not listed) to a constant to ⊥ \
                 (overdefined)"
            }
            Topic::Dominators => {
                "a block dominates another if every path from the entry to the other goes through it"
            }
            Topic::Anticipated => {
                "an expression is anticipated if every path from here computes it before an operand \
                 changes or the program may stop"
            }
            Topic::Later => {
                "an expression is postponable if every path to here has passed its earliest safe place, \
                 and has not needed it since"
            }
            Topic::Used => {
                "an expression is used if some path from here will read it from its temporary"
            }
        }
    }

    /// Why a member is in a block's gen set, and why one is in its kill set.
    pub fn reasons(self) -> [&'static str; 2] {
        match self {
            Topic::Liveness => [
                "the variables that it reads before assigning to them",
                "the variables that it assigns to",
            ],
            Topic::Reaching => {
                ["its last definition of each variable", "the other definitions of those variables"]
            }
            Topic::Available => [
                "the expressions that it computes and does not kill afterwards",
                "the expressions whose operands it assigns to",
            ],
            Topic::Busy => [
                "the expressions that it computes before assigning to an operand",
                "the expressions whose operands it assigns to",
            ],
            Topic::Anticipated => [
                "the expressions that it is sure to compute before assigning to an operand",
                "the expressions that cannot be moved up through it",
            ],
            Topic::Later => [
                "the expressions whose earliest safe place is just after it",
                "the expressions that it needs, or that are not safe in it",
            ],
            Topic::Used => [
                "the expressions that it reads from a temporary",
                "the expressions that it computes or kills, or that are postponable at its end",
            ],
            Topic::Constants | Topic::Dominators => ["the block itself", "nothing"],
        }
    }
}

fn posing(words: &Words<'_>, flowing: &Flowing) -> String {
    let posed = &flowing.posed;
    let way = if posed.direction == Direction::Forward { "forward" } else { "backward" };
    let meet = match posed.meet {
        Some(Meet::Union) => "The meet operator is union, and every set starts empty",
        Some(Meet::Intersection) => "The meet operator is intersection, so every set starts full",
        None => "The meet (∧) of two different constants is ⊥",
    };
    let (title, function) = (posed.topic.title(), words.name(posed.flow.func));
    let aside = if posed.flow.variables.is_empty() && posed.topic != Topic::Dominators {
        " This function has no variables to analyse."
    } else {
        ""
    };
    format!("{title}, in {function}: {}. Facts flow {way}. {meet}.{aside}", posed.topic.meaning())
}

fn equations(words: &Words<'_>, flowing: &Flowing, visit: &Visit<Fact>) -> String {
    let (posed, [near, far]) = (&flowing.posed, Side::along(flowing.posed.direction));
    let before = listed_since(words, posed, &visit.facts.before, &flowing.replaced.before);
    // On a first visit every member is new, so the members that the block itself adds are shown first.
    let is_first = flowing.replaced.after == posed.start;
    let old = if is_first { &visit.facts.before } else { &flowing.replaced.after };
    let after = listed_since(words, posed, &visit.facts.after, old);
    let meet = meet_of(words, flowing, visit.node);
    let transfer = match (&flowing.gen_kill[visit.node], posed.topic) {
        (Some(GenKill { generate, kill }), _) => format!(
            "{far} = gen ∪ ({near} − kill) = {} ∪ ({near} − {}) = {after}",
            set_text(words, posed, generate),
            set_text(words, posed, kill)
        ),
        (None, Topic::Dominators) => {
            format!("{far} = {{{}}} ∪ {near} = {after}", node_name(words, posed, visit.node))
        }
        (None, _) => format!("After its statements, {far} = {after}"),
    };
    match meet {
        Some(meet) => format!("{near} = {meet} = {before}. {transfer}."),
        None if near == Side::In => {
            format!("The function begins here, with IN = {before}. {transfer}.")
        }
        None => format!("The function ends here, with OUT = {before}. {transfer}."),
    }
}

fn tell_crossing(words: &Words<'_>, flowing: &Flowing, crossing: &Crossing) -> String {
    let (posed, [near, far]) = (&flowing.posed, Side::along(flowing.posed.direction));
    let statement = words.statement_with(&posed.flow, crossing.inst);
    let before = listed(words, posed, &crossing.facts.before);
    if posed.topic == Topic::Dominators {
        return format!("{statement} has the dominators of its block: {before}.");
    }
    let source = match (flowing.crossings_in(crossing.node).nth(1), near) {
        (None, _) => format!("the {near} of its block"),
        (_, Side::In) => "the OUT of the statement before it".into(),
        (_, Side::Out) => "the IN of the statement after it".into(),
    };
    let after = listed_since(words, posed, &crossing.facts.after, &crossing.facts.before);
    let transfer = match &crossing.gen_kill {
        Some(GenKill { generate, kill }) => format!(
            "{far} = gen ∪ ({near} − kill) = {} ∪ ({near} − {}) = {after}",
            set_text(words, posed, generate),
            set_text(words, posed, kill)
        ),
        None => format!("After it, {far} = {after}"),
    };
    format!("The {near} of {statement} is {source}, {before}. {transfer}.")
}

/// "IN[left] ∪ IN[right]", unless the block has no neighbour to take its facts from.
pub fn meet_of(words: &Words<'_>, flowing: &Flowing, node: Node) -> Option<String> {
    let (posed, graph) = (&flowing.posed, &flowing.posed.flow.graph);
    let (sources, far) = (graph.sources(node, posed.direction), Side::along(posed.direction)[1]);
    sources.first()?;
    let mut terms = Vec::new();
    if graph.is_boundary(node, posed.direction) {
        terms.push(listed(words, posed, &posed.boundary));
    }
    for &source in sources.iter().take(MAX_SOURCES) {
        terms.push(format!("{far}[{}]", node_name(words, posed, source)));
    }
    terms.extend((sources.len() > MAX_SOURCES).then(|| "…".into()));
    let reads = &posed.actions.read_by_phis[node];
    if posed.topic == Topic::Liveness && !reads.is_empty() {
        let variables = Set::of(posed.size(), reads.iter().map(|&(_, variable)| variable));
        terms.push(format!(
            "{} (which phis read from this block)",
            set_text(words, posed, &variables)
        ));
    }
    Some(terms.join(match posed.meet {
        Some(Meet::Union) => " ∪ ",
        Some(Meet::Intersection) => " ∩ ",
        None => " ∧ ",
    }))
}

fn consequence(words: &Words<'_>, flowing: &Flowing, visit: &Visit<Fact>) -> String {
    let (posed, far) = (&flowing.posed, Side::along(flowing.posed.direction)[1]);
    if !visit.has_changed {
        return format!("{far} has not changed, so no other block is affected.");
    }
    let (gained, lost) = difference(words, flowing, &flowing.replaced.after, &visit.facts.after);
    let change = match posed.meet {
        Some(Meet::Intersection) if flowing.replaced.after != posed.start => {
            format!("{far} loses {}", list(lost))
        }
        Some(Meet::Intersection) => format!("{far} is no longer the full set"),
        Some(Meet::Union) => format!("{far} gains {}", list(gained)),
        None => format!("{far} has changed"),
    };
    let targets = posed.flow.graph.targets(visit.node, posed.direction);
    let names = |nodes: &[Node]| list(nodes.iter().map(|&it| words.block(posed.flow.block(it))));
    let queued: Vec<Node> = visit.queued.iter().map(|it| it.1).collect();
    match words.settings.order {
        Order::RoundRobin if queued.is_empty() => {
            format!("{change}, and another round is already due.")
        }
        Order::RoundRobin => format!("{change}, so there will be another round."),
        _ if targets.is_empty() => format!("{change}, but no block depends on it."),
        _ if queued.is_empty() => {
            let verb = agree(targets.len(), "is", "are");
            format!("{change}, and {} {verb} already on the worklist.", names(targets))
        }
        _ => format!(
            "{change}, so {} {} on the worklist.",
            names(&queued),
            agree(queued.len(), "goes", "go")
        ),
    }
}

/// The members that the new fact has gained, and those that it has lost.
pub fn difference(
    words: &Words<'_>,
    flowing: &Flowing,
    old: &Fact,
    new: &Fact,
) -> (Vec<String>, Vec<String>) {
    let [old, new] = [old, new].map(|it| member_names(words, &flowing.posed, it));
    let only = |own: &[String], other: &[String]| {
        let other: FxHashSet<&String> = other.iter().collect();
        own.iter().filter(|it| !other.contains(it)).cloned().collect()
    };
    (only(&new, &old), only(&old, &new))
}
