//! Names the members of the dataflow solver's sets.

use rustc_hash::FxHashSet;

use super::Narrator;
use crate::analysis::dataflow::{Flat, Member, Node, Set};
use crate::events::dataflow::{Fact, Posed, Topic};
use crate::ir::Constant;
use crate::ir::ids::Id;
use crate::ir::printer::commas;

/// A sentence names no more members of a set than this.
const MAX_MEMBERS: usize = 7;

impl Narrator<'_> {
    pub fn node(&self, posed: &Posed, node: Node) -> String {
        self.block(posed.flow.block(node))
    }

    pub fn member(&self, posed: &Posed, member: Member) -> String {
        match posed.topic {
            Topic::Liveness | Topic::Constants => posed.flow.name_of(member).into(),
            Topic::Reaching => posed.actions.definitions[member].name.clone(),
            Topic::Dominators => self.node(posed, member.into()),
            Topic::Available | Topic::Busy | Topic::Anticipated | Topic::Later | Topic::Used => {
                posed.actions.expressions[member].name.clone()
            }
        }
    }

    /// Of constants, those that are unknown are left out.
    pub fn members(&self, posed: &Posed, fact: &Fact) -> Vec<String> {
        match fact {
            Fact::Set(set) => set.members().map(|it| self.member(posed, it)).collect(),
            Fact::Constants(states) => {
                let known = states.0.iter().enumerate().filter(|it| *it.1 != Flat::Unknown);
                known.map(|(index, &state)| self.flat(posed, Member::new(index), state)).collect()
            }
        }
    }

    /// "x = 5"
    pub fn flat(&self, posed: &Posed, variable: Member, state: Flat) -> String {
        let (name, ty) = (posed.flow.name_of(variable), posed.flow.type_of(self.module, variable));
        match state {
            Flat::Constant(bits) => {
                format!("{name} = {}", self.printer.constant(Constant::from_bits(ty, bits.into())))
            }
            Flat::Unknown => format!("{name} = ⊤"),
            Flat::Overdefined => format!("{name} = ⊥"),
        }
    }

    /// The members that a student is asked for, and that `facts` prints. Of constants, those that are.
    pub fn findings(&self, posed: &Posed, fact: &Fact) -> Vec<String> {
        let mut members = self.members(posed, fact);
        if let Fact::Constants(_) = fact {
            members.retain(|it| !it.ends_with('⊥'));
        }
        members
    }

    /// "{a, b}"
    pub fn listed(&self, posed: &Posed, fact: &Fact) -> String {
        braced(self.members(posed, fact))
    }

    /// The same, but if it must be cut short, constants and what `old` lacked come first.
    pub fn listed_since(&self, posed: &Posed, fact: &Fact, old: &Fact) -> String {
        let mut members = self.members(posed, fact);
        if members.len() > MAX_MEMBERS {
            let old: FxHashSet<String> = self.members(posed, old).into_iter().collect();
            members.sort_by_key(|it| (it.ends_with('⊥'), old.contains(it)));
        }
        braced(members)
    }

    pub fn set(&self, posed: &Posed, set: &Set) -> String {
        self.listed(posed, &Fact::Set(set.clone()))
    }
}

pub fn braced(mut members: Vec<String>) -> String {
    if members.len() > MAX_MEMBERS {
        let more = members.drain(MAX_MEMBERS - 2..).count();
        members.push(format!("and {more} more"));
    }
    format!("{{{}}}", commas(members))
}
