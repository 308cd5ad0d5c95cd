//! The machine code so far, and where its temporaries have been put.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::events::backend::{Event, Interval};
use crate::ir::{Func, Table};
use crate::machine::{Code, Register, Temp};

#[derive(Clone, Debug, Default)]
pub struct Backend {
    codes: FxHashMap<Func, Rc<Code>>,
    pub func: Option<Func>,
    /// The position of the first instruction that the latest event added.
    pub added_from: usize,
    pub intervals: Rc<[Interval]>,
    pub homes: Table<Temp, Option<Home>>,
    /// The temporary of the latest event, and the point that the scan has reached.
    pub temp: Option<Temp>,
    pub point: usize,
    /// The assembly of the latest function, or of the whole program, once it is written.
    pub text: Option<Rc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Register(Register),
    Stack,
}

impl Backend {
    pub fn code(&self) -> Option<&Code> {
        self.codes.get(&self.func?).map(Rc::as_ref)
    }

    pub fn interval(&self, temp: Temp) -> Option<&Interval> {
        self.intervals.iter().find(|interval| interval.temp == temp)
    }

    pub(super) fn apply(&mut self, event: &Event) {
        if let Event::Function { func, .. } | Event::Intervals { func, .. } = *event {
            *self = Backend {
                func: Some(func),
                codes: std::mem::take(&mut self.codes),
                ..Backend::default()
            };
        }
        match event {
            Event::Function { added, .. }
            | Event::Selected { added, .. }
            | Event::PhiCopies { added, .. } => {
                if let Some(func) = self.func {
                    let code = Rc::make_mut(self.codes.entry(func).or_default());
                    self.added_from = code.insts.len();
                    code.append(added);
                }
            }
            Event::Intervals { intervals, .. } => self.intervals = intervals.clone(),
            Event::Assigned { temp, register, .. } => {
                self.settle(*temp, Home::Register(*register), *temp)
            }
            Event::Evicted { temp, rival, .. } => self.settle(*temp, Home::Stack, *rival),
            Event::Spilled { temp } => self.settle(*temp, Home::Stack, *temp),
            Event::Moves { position, .. } => (self.temp, self.point) = (None, 2 * position + 1),
            Event::Written { text, .. } | Event::Assembly(text) => {
                (self.temp, self.text) = (None, Some(text.clone()))
            }
        }
    }

    /// `temp` gets its home while the scan is at the start of `current`.
    fn settle(&mut self, temp: Temp, home: Home, current: Temp) {
        self.homes[temp] = Some(home);
        self.temp = Some(temp);
        self.point = self.interval(current).map_or(0, |interval| interval.ranges[0].start);
    }
}
