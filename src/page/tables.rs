//! The tables of an exported page. Its views are repetitive, so each distinct row, stretch of rows, shape and pane is
//! stored once, and referred to by its number.

use std::hash::Hash;

use indexmap::IndexSet;
use phistep_ir::Spot;
use phistep_steps::pane::{Pane, Row, Shape};
use rustc_hash::FxBuildHasher;
use serde::Serialize;

/// A stretch ends after a row whose number is a multiple of this. So a new row changes only the stretch that it is in.
const STRETCH_SPACING: usize = 8;

type Table<T> = IndexSet<T, FxBuildHasher>;

#[derive(Default, Serialize)]
pub struct Tables {
    /// Each row, with the number of the part of the IR that it is about.
    rows: Table<(Row, Option<usize>)>,
    stretches: Table<Vec<usize>>,
    shapes: Table<Shape>,
    /// Each pane without its shape and rows, with the numbers of its shape and of its stretches of rows.
    panes: Table<(Pane, usize, Vec<usize>)>,
    #[serde(skip)]
    spots: Table<Spot>,
}

impl Tables {
    pub fn add_pane(&mut self, mut pane: Pane) -> usize {
        let rows = self.add_rows(std::mem::take(&mut pane.rows));
        let mut stretches = Vec::new();
        for stretch in rows.split_inclusive(|row| row % STRETCH_SPACING == 0) {
            let known = self.stretches.get_index_of(stretch);
            stretches.push(known.unwrap_or_else(|| number(&mut self.stretches, stretch.into())));
        }
        let shape = number(&mut self.shapes, std::mem::take(&mut pane.shape));
        number(&mut self.panes, (pane, shape, stretches))
    }

    pub fn add_rows(&mut self, rows: Vec<Row>) -> Vec<usize> {
        let mut numbers = Vec::with_capacity(rows.len());
        for row in rows {
            let subject = row.spot.map(|spot| self.add_spot(spot));
            numbers.push(number(&mut self.rows, (row, subject)));
        }
        numbers
    }

    pub fn add_spot(&mut self, spot: Spot) -> usize {
        number(&mut self.spots, spot)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().map(|(row, _)| row)
    }

    pub fn spots(&self) -> impl Iterator<Item = Spot> {
        self.spots.iter().copied()
    }
}

fn number<T: Hash + Eq>(table: &mut Table<T>, item: T) -> usize {
    table.insert_full(item).0
}
