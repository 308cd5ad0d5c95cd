//! Doubly linked lists of ids: the blocks of a function, the instructions of a block, the uses of
//! a value. Inserting or removing an item takes constant time and moves nothing else.

use super::ids::{Id, Table};

/// The two ends of one list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chain<I> {
    pub first: Option<I>,
    pub last: Option<I>,
}

impl<I> Default for Chain<I> {
    fn default() -> Self {
        Chain { first: None, last: None }
    }
}

/// Each item's neighbours, for all the lists of one kind.
#[derive(Clone, Debug, PartialEq)]
pub struct Links<I> {
    previous: Table<I, Option<I>>,
    next: Table<I, Option<I>>,
}

impl<I> Default for Links<I> {
    fn default() -> Self {
        Links { previous: Table::default(), next: Table::default() }
    }
}

impl<I: Id> Links<I> {
    /// Puts `item` in front of `before`, or last if there is none.
    pub fn insert(&mut self, chain: &mut Chain<I>, item: I, before: Option<I>) {
        let after = before.map_or(chain.last, |before| self.previous[before]);
        self.join(chain, after, Some(item));
        self.join(chain, Some(item), before);
    }

    pub fn remove(&mut self, chain: &mut Chain<I>, item: I) {
        self.join(chain, self.previous[item], self.next[item]);
    }

    fn join(&mut self, chain: &mut Chain<I>, left: Option<I>, right: Option<I>) {
        *left.map_or(&mut chain.first, |left| &mut self.next[left]) = right;
        *right.map_or(&mut chain.last, |right| &mut self.previous[right]) = left;
    }

    pub fn next(&self, item: I) -> Option<I> {
        self.next[item]
    }

    pub fn iter(&self, chain: Chain<I>) -> impl Iterator<Item = I> + Clone {
        std::iter::successors(chain.first, |&item| self.next[item])
    }
}
