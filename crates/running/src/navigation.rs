//! Finds steps in the trail, without running anything.

use std::ops::Range;

use phistep_interp::stepping::Site;
use phistep_ir::Func;
use phistep_steps::pane::Span;
use rustc_hash::FxHashSet;

use crate::Execution;
use crate::listing::Listing;
use crate::places::number;

#[derive(Clone, Copy, PartialEq)]
pub enum Breakpoint {
    At(Site),
    Line(usize),
}

/// A step to look for.
pub enum Goal<'a> {
    /// The start of another line of the source, in this call or in a caller.
    Line,
    /// A call of one of the program's functions, or a return from one.
    CallOrReturn,
    Breakpoint(&'a [Breakpoint]),
    /// An instruction whose text has these words, which are in lower case.
    Text(&'a str),
}

impl Execution {
    /// The nearest step that meets a goal, after the current one or before it.
    pub fn find(&self, goal: &Goal<'_>, is_forward: bool) -> Option<usize> {
        let here = self.index();
        self.find_among(
            goal,
            if is_forward { here + 1..self.trail.len() } else { 0..here },
            is_forward,
        )
    }

    pub fn find_first(&self, goal: &Goal<'_>) -> Option<usize> {
        self.find_among(goal, 0..self.trail.len(), true)
    }

    fn find_among(&self, goal: &Goal<'_>, steps: Range<usize>, is_forward: bool) -> Option<usize> {
        let nearest = |is_wanted: &dyn Fn(usize) -> bool| match is_forward {
            true => steps.clone().find(|&index| is_wanted(index)),
            false => steps.clone().rfind(|&index| is_wanted(index)),
        };
        match *goal {
            Goal::Line => {
                let depth = self.depth_for_lines();
                nearest(&|index| self.trail[index].depth <= depth && self.begins_line(index))
            }
            Goal::CallOrReturn => nearest(&|index| self.is_call_or_return(index)),
            Goal::Breakpoint(breakpoints) => {
                nearest(&|index| breakpoints.iter().any(|&breakpoint| self.hits(breakpoint, index)))
            }
            Goal::Text(words) => {
                let sites = self.sites_with(words);
                nearest(&|index| sites.contains(&self.trail[index].site))
            }
        }
    }

    /// After an x86 `call` or `ret`, the screen already shows the call that comes next, so its lines are stepped.
    /// A `call` that begins a line is stepped over with that line.
    fn depth_for_lines(&self) -> u32 {
        let (here, next) = (self.trail[self.index()], self.trail.get(self.index() + 1));
        match (here.site, next) {
            (Site::Instruction(_), Some(next))
                if next.depth < here.depth || !self.begins_line(self.index()) =>
            {
                next.depth
            }
            _ => here.depth,
        }
    }

    fn hits(&self, breakpoint: Breakpoint, index: usize) -> bool {
        match breakpoint {
            Breakpoint::At(site) => self.trail[index].site == site,
            Breakpoint::Line(line) => self.line_at(index) == Some(line) && self.begins_line(index),
        }
    }

    fn line_at(&self, index: usize) -> Option<usize> {
        self.places.line(number(self.trail[index].site)?)
    }

    /// Whether control arrives at a line in a step: the step before was on another line, or in the caller.
    fn begins_line(&self, index: usize) -> bool {
        let Some(line) = self.line_at(index) else { return false };
        let depth = self.trail[index].depth;
        for earlier in (0..index).rev() {
            let visit = self.trail[earlier];
            match visit.site {
                Site::Entered(_) => break,
                Site::Resumed(call) => return self.is_other_line(line, Site::Executed(call)),
                // A return leads to the instruction after the call.
                Site::Instruction(_) if visit.depth > depth => {
                    let Site::Instruction(position) = self.trail[index].site else { break };
                    return self.is_other_line(line, Site::Instruction(position - 1));
                }
                _ if visit.depth < depth => break,
                site if self.line_at(earlier).is_some() => return self.is_other_line(line, site),
                _ => {}
            }
        }
        true
    }

    fn is_other_line(&self, line: usize, before: Site) -> bool {
        number(before).and_then(|it| self.places.line(it)) != Some(line)
    }

    fn is_call_or_return(&self, index: usize) -> bool {
        let visit = self.trail[index];
        match visit.site {
            Site::Entered(_) | Site::Resumed(_) | Site::Exited => true,
            Site::Instruction(_) => {
                self.trail.get(index + 1).is_some_and(|next| next.depth != visit.depth)
            }
            _ => false,
        }
    }

    fn sites_with(&self, words: &str) -> FxHashSet<Site> {
        let mut sites = FxHashSet::default();
        for func in self.runnable.module().definitions() {
            let listing = Listing::of(&self.runnable, &self.places, func);
            for position in 0..listing.len() {
                let has_words = |text: &Span| text.text.to_lowercase().contains(words);
                if listing.row(position).text.iter().any(has_words) {
                    sites.extend(listing.site(position));
                }
            }
        }
        sites
    }

    /// The steps that are in some functions.
    pub fn steps_in(&self, is_wanted: impl Fn(Func) -> bool) -> Vec<usize> {
        let function = |index: usize| self.places.function(&self.runnable, self.trail[index].site);
        (0..self.trail.len()).filter(|&index| is_wanted(function(index))).collect()
    }
}
