//! What the solver has left to do, and the three orders in which it can do it.
//!
//! With constants alone, every order reaches the same facts. With ranges the order matters, because
//! widening counts changes: a value that is visited less often grows in fewer, larger steps.

use std::collections::VecDeque;

use crate::events::solver::{Item, Occasion};
use crate::ir::{Block, Inst, Table, Value};
use crate::settings::WorklistDesign as Design;

/// What the solver can do next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// Take something off a list.
    Take(Item),
    /// Go on with what was taken: the rest of a walk, or of a value's users.
    Visit(Inst, Occasion),
}

#[derive(Default)]
pub struct Worklist {
    design: Design,
    /// In the order in which they have their turns. See [`list_for`](Self::list_for).
    lists: [VecDeque<Item>; 3],
    /// The list that is being emptied.
    turn: usize,
    agenda: VecDeque<(Inst, Occasion)>,
    /// A student's choices, which go before the design's own.
    picks: VecDeque<Item>,
    status: Table<Inst, Status>,
    /// What has been added since the last event.
    pub added: Vec<Item>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    /// Its block's walk will get to it anyway, if the block ever runs.
    #[default]
    NotYetWalked,
    Idle,
    Queued,
}

impl Worklist {
    pub fn new(design: Design, picks: &[Item]) -> Worklist {
        Worklist { design, picks: picks.iter().copied().collect(), ..Worklist::default() }
    }

    fn list_for(&self, item: Item) -> usize {
        match (self.design, item) {
            // Bad news goes first, to save visits with states that would not last.
            (Design::Values, Item::Changed { overdefined: true, .. }) => 0,
            (_, Item::Instruction(_) | Item::Changed { .. }) => 1,
            (Design::Textbook, _) => 0,
            _ => 2,
        }
    }

    /// LLVM empties each of its stacks in turn. The textbook has queues, and follows edges first.
    pub fn next(&self) -> Option<Work> {
        if let Some(&(inst, occasion)) = self.agenda.front() {
            return Some(Work::Visit(inst, occasion));
        }
        let item = match self.design {
            _ if let Some(picked) = self.picks.front() => Some(picked),
            Design::Textbook => self.lists.iter().find_map(VecDeque::front),
            _ => self
                .lists
                .iter()
                .cycle()
                .skip(self.turn)
                .take(self.lists.len())
                .find_map(VecDeque::back),
        };
        item.copied().map(Work::Take)
    }

    pub fn take(&mut self, work: Work) {
        match work {
            Work::Visit(inst, occasion) => {
                self.agenda
                    .iter()
                    .position(|&it| it == (inst, occasion))
                    .map(|at| self.agenda.remove(at));
            }
            Work::Take(item) => {
                self.picks.pop_front();
                self.turn = self.list_for(item);
                let list = &mut self.lists[self.turn];
                let is_it = |other: &Item| *other == item;
                let position = if self.design == Design::Textbook {
                    list.iter().position(is_it)
                } else {
                    list.iter().rposition(is_it)
                };
                position.map(|position| list.remove(position));
                if let Item::Instruction(inst) = item {
                    self.status[inst] = Status::Idle;
                }
            }
        }
    }

    /// Once all is done, the next run starts with the first list again.
    pub fn rewind(&mut self) {
        self.turn = 0;
    }

    pub fn plan(&mut self, insts: impl IntoIterator<Item = Inst>, occasion: Occasion) {
        self.agenda.extend(insts.into_iter().map(|inst| (inst, occasion)));
    }

    pub fn has_walked(&self, inst: Inst) -> bool {
        self.status[inst] != Status::NotYetWalked
    }

    pub fn set_walked(&mut self, inst: Inst, walked: bool) {
        self.status[inst] = if walked { Status::Idle } else { Status::NotYetWalked };
    }

    fn push(&mut self, item: Item) {
        self.lists[self.list_for(item)].push_back(item);
        self.added.push(item);
    }

    /// An instruction that is already queued keeps its place.
    pub fn push_instruction(&mut self, inst: Inst) {
        if self.status[inst] == Status::Idle {
            self.status[inst] = Status::Queued;
            self.push(Item::Instruction(inst));
        }
    }

    /// LLVM 21 and later queue the users, so one that several changes affect is visited once.
    pub fn value_changed(
        &mut self,
        value: Value,
        overdefined: bool,
        users: impl Iterator<Item = Inst>,
    ) {
        let item =
            Item::Changed { value, overdefined: overdefined && self.design == Design::Values };
        match self.design {
            Design::Instructions => users.for_each(|user| self.push_instruction(user)),
            _ if self.lists[self.list_for(item)].back() == Some(&item) => {}
            _ => self.push(item),
        }
    }

    pub fn block_reached(&mut self, block: Block) {
        self.push(Item::Block(block));
    }

    /// A block that was executable already has one more edge, which its phis must listen to.
    pub fn edge_added(&mut self, from: Block, to: Block, phis: Vec<Inst>) {
        match self.design {
            Design::Instructions => phis.into_iter().for_each(|phi| self.push_instruction(phi)),
            Design::Values => phis
                .into_iter()
                .rev()
                .for_each(|phi| self.agenda.push_front((phi, Occasion::NewEdge))),
            Design::Textbook => self.push(Item::Edge { from, to }),
        }
    }
}
