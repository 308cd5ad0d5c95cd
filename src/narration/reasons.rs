//! The sentences in a chain of causes, which must stand without the screen around them.

use super::{Narrator, capitalized};
use crate::events::solver::{Cause, Change};
use crate::ir::{Inst, Value};

impl Narrator<'_> {
    /// "%x is 0..=9"
    pub fn is(&self, value: Value) -> String {
        if value.is_local() {
            format!("{} is {}", self.name(value), self.known_of(value))
        } else {
            format!("The test is on {}", self.name(value))
        }
    }

    /// `before` is the cell's change before this one.
    pub fn reason(
        &self,
        change: Change,
        visited: Option<Inst>,
        before: Option<(Change, Option<Inst>)>,
    ) -> String {
        let earlier = before.and_then(|(change, visited)| self.contribution(change, visited));
        let pair = before.and_then(|(_, visited)| visited).zip(visited);
        let share_a_line = pair.is_some_and(|(first, second)| {
            first != second && self.on_line(first) == self.on_line(second)
        });
        let why = match (earlier, self.contribution(change, visited)) {
            _ if change.widened.is_some() => return capitalized(&self.change(visited, change)),
            (Some(earlier), Some(now)) if share_a_line => {
                format!("{earlier}, but {}", now.replacen("the", "another", 1))
            }
            (Some(earlier), Some(now)) if earlier != now => format!("{earlier}, but {now}"),
            (_, Some(now)) => now,
            _ => self.cause(visited, change.cell, change.cause, change.incoming),
        };
        capitalized(&format!(
            "{} is {}: {why}.",
            self.cell(change.cell),
            self.state_for(change.cell.owner, change.new)
        ))
    }

    /// What one call, return, store or edge brought to a cell that merges several.
    fn contribution(&self, change: Change, visited: Option<Inst>) -> Option<String> {
        let (value, bringer) = match (change.cause, change.cell.owner) {
            (Cause::Incoming(value, from), _) => {
                (value, format!("the edge from {} brings", self.block(from)))
            }
            (Cause::Given(value), Value::Param(_)) => {
                (value, format!("the call{} passes", self.on_line(visited?)))
            }
            (Cause::Given(value), Value::Func(_)) => {
                (value, format!("the return{} gives", self.on_line(visited?)))
            }
            (Cause::Given(value), _) => {
                (value, format!("the store{} writes", self.on_line(visited?)))
            }
            (Cause::Initializer, _) => {
                return Some(format!(
                    "it starts as {}",
                    self.state_for(change.cell.owner, change.new)
                ));
            }
            _ => return None,
        };
        Some(match value.as_inst().and_then(|inst| self.module.direct_callee(inst)) {
            Some(callee) => format!(
                "{bringer} the result of `{}()`",
                self.module.plain_name(callee).trim_start_matches("rung.").escape_debug()
            ),
            None => format!("{bringer} {}", self.name_for(change.cell.owner, value)),
        })
    }
}
