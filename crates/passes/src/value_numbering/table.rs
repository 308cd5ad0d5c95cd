//! The table of value numbers as the stepper shows it: the number, the expression and the canonical name.

use indexmap::IndexMap;
use phistep_analysis::slots;
use phistep_ir::printer::{commas, formula};
use phistep_ir::{Func, Inst, Spot, Value};
use phistep_steps::Words;
use phistep_steps::pane::{Pane, Role, Row, Scene, Width, listing};
use rustc_hash::FxBuildHasher;

use super::{Event, Operands, Variables};
use crate::dataflow;

/// The table for the current function.
#[derive(Clone, Default)]
pub struct Numbers {
    func: Option<Func>,
    /// The values in the order of their numbers, each with its operands if it is an expression of the table.
    values: IndexMap<Value, Option<Operands>, FxBuildHasher>,
    pub variables: Variables,
    /// Whether the function is numbered with its variables.
    pub is_local: bool,
    /// The value that the latest event is about.
    latest: Option<Value>,
}

impl Numbers {
    pub(super) fn apply(&mut self, event: &Event, func: Func) {
        if self.func != Some(func) {
            *self = Numbers { func: Some(func), ..Numbers::default() };
        }
        let value = match *event {
            Event::Block(_) => {
                (self.variables, self.is_local, self.latest) = (Variables::default(), true, None);
                return;
            }
            Event::Numbered { inst, ref operands, .. } => {
                self.add(operands);
                self.values.insert(inst.into(), Some(operands.clone()));
                inst.into()
            }
            Event::Redundant { earlier, ref operands, .. } => {
                self.add(operands);
                earlier.into()
            }
            Event::Folded { constant, ref operands, .. } => {
                self.add(operands);
                constant
            }
            Event::Read { load, slot } => {
                self.variables.assign(slot, load.into());
                load.into()
            }
            Event::Assigned { slot, value, .. } => {
                self.variables.assign(slot, value);
                value
            }
            Event::Forwarded { value, .. } => value,
            Event::Expired { slot, .. } => return self.variables.forget(slot),
        };
        self.add(&[value]);
        self.latest = Some(value);
    }

    fn add(&mut self, values: &[Value]) {
        for &value in values {
            self.values.entry(value).or_default();
        }
    }

    /// Such as "#3".
    pub fn number(&self, value: impl Into<Value>) -> String {
        self.values
            .get_index_of(&value.into())
            .map_or("#?".into(), |index| format!("#{}", index + 1))
    }

    /// An instruction's operation on the numbers of some operands, such as "#1 + #2".
    pub fn expression(&self, words: &Words<'_>, inst: Inst, operands: &[Value]) -> String {
        formula(words.module, inst, |position| self.number(operands[position])).unwrap_or_else(
            || {
                let whole = words.instruction(inst);
                let operation =
                    whole.split_once(" = ").map_or(&*whole, |it| it.1).split(' ').next();
                format!(
                    "{}({})",
                    operation.unwrap_or_default(),
                    commas(operands.iter().map(|&it| self.number(it)))
                )
            },
        )
    }

    pub fn operands_of(&self, inst: Inst) -> &[Value] {
        self.values.get(&Value::from(inst)).and_then(Option::as_deref).unwrap_or_default()
    }
}

pub fn panes(scene: &Scene<'_>) -> Vec<Pane> {
    let numbers = scene.state.get::<Numbers>();
    let code = match scene.func {
        Some(func) if numbers.is_local => dataflow::listing::pane(scene, func),
        _ => listing::pane(scene),
    };
    vec![code, table(scene, numbers)]
}

fn table(scene: &Scene<'_>, numbers: &Numbers) -> Pane {
    let (words, total) = (&scene.words, numbers.values.len());
    let current = numbers.latest.and_then(|value| numbers.values.get_index_of(&value));
    let window = scene.window(1, current, total);
    let mut rows = Vec::new();
    for (position, (&value, operands)) in window.clone().zip(&numbers.values[window.clone()]) {
        let variable = value.as_inst().and_then(|load| slots::accessed_by(words.module, load));
        let expression = match (value.as_inst(), operands, variable) {
            (Some(inst), Some(operands), _) => numbers.expression(words, inst, operands),
            _ if !value.is_local() => words.name(value),
            (.., Some(slot)) if numbers.is_local => {
                format!("{} at first", slots::variable_name(words.module, slot))
            }
            _ => "not known".into(),
        };
        let mut holders =
            numbers.variables.holding(value).map(|slot| slots::variable_name(words.module, slot));
        let name = match (holders.next(), commas(holders.take(3))) {
            (Some(first), others) if others.is_empty() => first,
            (Some(first), others) => format!("{first} ({others})"),
            (None, _) if value.is_local() && !numbers.is_local => words.name(value),
            (None, _) => String::new(),
        };
        let row =
            Row::new(format!("{:3} {expression}", numbers.number(value))).noted(name, Role::Fact);
        let line = Spot::of(value).and_then(|spot| scene.line_of(spot));
        rows.push(row.current(current == Some(position)).on_line(line));
    }
    let footer = if numbers.is_local { "in brackets: copies" } else { "" };
    let pane = Pane::new("Number, expression, canonical name", rows).part(window, total);
    pane.with_footer(footer).with_width(Width::Half).or_else("empty")
}
