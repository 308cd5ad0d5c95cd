//! Missed optimizations: what our passes still find in the result of someone else's pass, each with the step that
//! shows it.

use std::collections::BTreeMap;
use std::rc::Rc;

use phistep_analysis::dataflow::{Action, Flow};
use phistep_driver::{Language, options, recorder};
use phistep_explain::report;
use phistep_frontend::bril;
use phistep_ir::{Func, Inst, Op, Source, Span, Spot, printable};
use phistep_passes::dataflow::{Event, Flowing, Side};
use phistep_passes::{dead_code, rewrite, value_numbering};
use phistep_steps::{Cursor, Fate, Recording, Settings};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Version;

/// The passes that copy code are skipped, so every finding is true of the result as it is.
const PASSES: &str = "--skip specialize,inline";
const LIVENESS: &str = "--analysis liveness";
const MAX_QUOTED: usize = 70;

#[derive(Serialize)]
pub struct Missed {
    /// The line in the result.
    pub line: usize,
    pub code: String,
    pub function: String,
    pub kind: Kind,
    pub text: String,
    /// The step that shows the finding, when the result is stepped through with `flags`.
    pub step: usize,
    pub flags: &'static str,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Folded,
    Removed,
    Simplified,
    Redundant,
    Dead,
}

/// Returns at most one finding for each line, or for each Bril instruction.
pub fn in_result(after: &Version) -> Vec<Missed> {
    let mut search = Search { after, flows: FxHashMap::default(), found: BTreeMap::new() };
    search.add_dead_assignments();
    search.add_what_the_passes_do();
    search.found.into_values().collect()
}

struct Search<'a> {
    after: &'a Version,
    flows: FxHashMap<Func, Flow>,
    /// The findings, keyed by line and, in Bril, by where the instruction starts.
    found: BTreeMap<(usize, usize), Missed>,
}

impl Search<'_> {
    fn record(&self, flags: &str) -> Rc<Recording> {
        let settings =
            options::with_flags(&Settings::classroom(), flags).expect("the flags are our own");
        let Version { module, source, .. } = self.after;
        recorder::record(module.clone(), source.clone(), settings, recorder::Options::whole())
    }

    /// Finds dead assignments by liveness analysis. SSA form has no assignments, so the passes never see them.
    fn add_dead_assignments(&mut self) {
        let (recording, module) = (self.record(LIVENESS), &self.after.module);
        let mut cursor = Cursor::new(&recording);
        for (index, event) in recording.events().iter().enumerate() {
            let Some(Event::Settled) = event.downcast() else { continue };
            let Some(flowing) = Flowing::of(cursor.at(index).state()) else { continue };
            let posed = &flowing.posed;
            for (node, actions) in posed.actions.blocks.iter() {
                let at_end = flowing.fact(node, Side::Out);
                let mut live: FxHashSet<_> =
                    at_end.as_set().into_iter().flat_map(|it| it.members()).collect();
                for &(inst, action) in actions.iter().rev() {
                    match action {
                        Action::Read(variable) => _ = live.insert(variable),
                        // A call must be kept, even if its result is dead.
                        Action::Write(variable, _)
                            if !live.remove(&variable)
                                && matches!(module[inst].op, Op::Store(_))
                                && !posed.flow.name_of(variable).contains(bril::SHADOW)
                                && module[inst].operands[0]
                                    .as_inst()
                                    .is_none_or(|it| !module.has_effect(it)) =>
                        {
                            let name = posed.flow.name_of(variable);
                            let text = format!(
                                "`{name}` is not live after this, so the assignment can be removed."
                            );
                            self.add(&recording, inst, Kind::Dead, text, index, LIVENESS);
                        }
                        _ => {}
                    }
                }
            }
        }
    }

    fn add_what_the_passes_do(&mut self) {
        let recording = self.record(PASSES);
        if recording.is_too_long() {
            return;
        }
        for remark in report::remarks(&recording) {
            let kind = match remark.fate {
                Fate::Folded => Kind::Folded,
                Fate::Removed => Kind::Removed,
                // Bril has no select, and no lookup table.
                Fate::Simplified if self.after.language != Language::Bril => Kind::Simplified,
                _ => continue,
            };
            if let Some(&inst) = remark.insts.first() {
                self.add(&recording, inst, kind, remark.text.clone(), remark.index, PASSES);
            }
        }
        for (index, event) in recording.events().iter().enumerate() {
            // The report has no remark for these, or has one only for a whole expression.
            let (kind, text) =
                if let Some(value_numbering::Event::Redundant { .. }) = event.downcast() {
                    (Kind::Redundant, "Its value has been computed already, on every path to here.")
                } else if let Some(dead_code::Event::UnusedInstruction(_)) = event.downcast() {
                    (Kind::Dead, "It is dead code: no live instruction uses its value.")
                } else if let Some(rewrite::Event::Constant { .. }) = event.downcast() {
                    (Kind::Folded, "Its value is the same constant on every run.")
                } else {
                    continue;
                };
            if let Some(Spot::Inst(inst)) = recording.foci()[index].0 {
                self.add(&recording, inst, kind, text.into(), index, PASSES);
            }
        }
    }

    /// Adds a finding, but only for code that is in the source. Nobody's pass can remove the checks that lowering
    /// adds to Bril.
    fn add(
        &mut self,
        recording: &Recording,
        inst: Inst,
        kind: Kind,
        text: String,
        index: usize,
        flags: &'static str,
    ) {
        let Version { source, module, language } = self.after;
        if !module.contains_inst(inst) || matches!(module[inst].op, Op::Alloca { .. }) {
            return;
        }
        let (func, span) = (module.function_around(inst), module[inst].span);
        let flow = self.flows.entry(func).or_insert_with(|| Flow::new(module, func));
        let is_bril = *language == Language::Bril;
        let is_added = is_bril && (flow.is_hidden(inst) || flow.parameters.contains(&inst));
        if let Some(line) = source.line_of(span).filter(|_| !is_added) {
            let function = recording.written_name(func);
            let missed = || Missed {
                line,
                code: quoted(source, line, span),
                function,
                kind,
                text,
                step: index + 1,
                flags,
            };
            self.found.entry((line, if is_bril { span.start() } else { 0 })).or_insert_with(missed);
        }
    }
}

/// The code on a line. An instruction in Bril's JSON is converted to text.
pub fn quoted(source: &Source, line: usize, span: Span) -> String {
    let whole = source.line(line).trim();
    // The span may be that of one name, and JSON may be all on one line.
    let objects =
        [source.text().get(span.bytes()).unwrap_or_default(), whole.trim_end_matches(',')];
    let as_text =
        objects.into_iter().filter(|it| it.len() < 20 * MAX_QUOTED).find_map(bril::json_as_text);
    let text = as_text.as_deref().unwrap_or(whole);
    let end = text.floor_char_boundary(MAX_QUOTED);
    printable(&text[..end]) + if end < text.len() { "…" } else { "" }
}
