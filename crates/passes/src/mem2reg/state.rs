//! The working data of `mem2reg`, for the function that it is in.

use indexmap::IndexMap;
use phistep_ir::{Block, Inst, Value};
use phistep_steps::pane::TreeNode;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Event;

#[derive(Clone, Debug, Default)]
pub struct Promotion {
    pub tree: Vec<TreeNode>,
    pub frontiers: FxHashMap<Block, Box<[Block]>>,
    /// Each variable's stack of values.
    pub stacks: IndexMap<Inst, Vec<Value>, FxBuildHasher>,
    /// The variable and the block of the latest event.
    pub variable: Option<Inst>,
    pub block: Option<Block>,
}

impl Promotion {
    pub(super) fn apply(&mut self, event: &Event) {
        self.variable = None;
        match *event {
            Event::Function { ref variables, ref tree, .. } => {
                let stacks = variables.iter().map(|&variable| (variable, Vec::new())).collect();
                *self = Promotion { tree: tree.to_vec(), stacks, ..Promotion::default() };
            }
            Event::StaysInMemory { .. } => {}
            Event::Frontier { block, ref frontier } => {
                self.frontiers.insert(block, frontier.clone());
                self.block = Some(block);
            }
            Event::PhiPlaced { variable, because, .. }
            | Event::PhiPruned { variable, because, .. } => {
                (self.variable, self.block) = (Some(variable), Some(because));
            }
            Event::BlockEntered { block, ref phis } => {
                phis.iter().for_each(|&(variable, phi)| self.stacks[&variable].push(phi.into()));
                self.block = Some(block);
            }
            Event::StoreRemoved { variable, value, .. } => {
                self.stacks[&variable].push(value);
                self.variable = Some(variable);
            }
            Event::LoadReplaced { variable, .. } | Event::PhiFilled { variable, .. } => {
                self.variable = Some(variable)
            }
            Event::BlockLeft { block, ref popped } => {
                popped.iter().for_each(|variable| _ = self.stacks[variable].pop());
                self.block = Some(block);
            }
            Event::SlotsRemoved { .. } => (self.stacks, self.block) = Default::default(),
        }
    }
}
