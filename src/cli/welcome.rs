//! `phistep` with no arguments: a short introduction, and three ways to start.

use phistep_app::{Menu, MenuItem};
use phistep_course::Sample;

use super::{Outcome, learn};
use crate::terminal::{self, Look};

const INTRODUCTION: &str = "\
phistep is an optimizing compiler that you step through, forward and back.
Each step says what the compiler did to the program, and why.";

/// Returns the sample to open, if one is chosen before the user leaves.
pub(super) fn run(look: Look) -> Outcome<Option<Sample>> {
    let mut suggested = 0;
    loop {
        let items = vec![
            MenuItem::new("Start the course", "short lessons, in which you are the compiler"),
            MenuItem::new("See a short tour", "predicates, SCCP and specialization in 20 steps"),
            MenuItem::new("Open a sample", "or run `phistep FILE` on a program of your own"),
        ];
        let mut menu = Menu::short("Welcome", INTRODUCTION, items).starting_at(suggested);
        terminal::run(&mut menu, look)?;
        let wants_more = match menu.chosen() {
            Some(0) => learn::offer_built_in(look)?,
            Some(1) => learn::show_tour(look)?,
            Some(_) if let Some(sample) = choose_sample(look)? => return Ok(Some(sample)),
            Some(_) => true,
            None => false,
        };
        if !wants_more {
            return Ok(None);
        }
        suggested = menu.chosen().filter(|&chosen| chosen != 1).unwrap_or(0);
    }
}

fn choose_sample(look: Look) -> Outcome<Option<Sample>> {
    let mut samples = Sample::all(&crate::SAMPLES);
    let item = |it: &Sample| MenuItem::new(it.name(), it.description()).in_group(it.topic());
    let mut menu = Menu::new("Samples", samples.iter().map(item).collect());
    terminal::run(&mut menu, look)?;
    Ok(menu.chosen().map(|index| samples.swap_remove(index)))
}
