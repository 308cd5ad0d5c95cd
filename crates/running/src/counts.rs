//! How often each instruction and each line ran, before optimization and after it.

use std::collections::BTreeMap;

use phistep_driver::Stage;
use phistep_ir::printer::Detail;
use phistep_ir::{Diagnostic, Func};
use phistep_steps::pane::{Looking, Pane, Role, Row, Span, Width};
use phistep_steps::settings::{Level, Settings, name_of};

use crate::listing::Listing;
use crate::places::{Places, number};
use crate::{Ending, Execution, Outlook, Request, Runnable, Site};

/// The counts of one whole run.
pub struct Counts {
    /// For each instruction's number, how often it ran.
    times: Vec<usize>,
    pub total: usize,
    lines: BTreeMap<usize, OfLine>,
    is_cut_short: bool,
}

#[derive(Clone, Copy, Default)]
struct OfLine {
    /// How often the line's most frequent instruction ran.
    times: usize,
    instructions: usize,
}

/// The counts of the run that is being stepped, and those of another stage on the same input.
pub struct Comparison {
    own: Counts,
    other: Counts,
    other_program: (Runnable, Places),
    other_name: String,
    /// Only the stage `lowered` is compared with a later one.
    is_other_later: bool,
}

/// One of the two runs that are compared.
struct Side<'a> {
    name: String,
    counts: &'a Counts,
    runnable: &'a Runnable,
    places: &'a Places,
}

impl Counts {
    /// Phis are not counted, since they are no instructions of the machine.
    pub fn of(execution: &Execution) -> Counts {
        let mut times = vec![0; execution.places.instruction_count()];
        for visit in &execution.trail {
            if let Some(number) = number(visit.site) {
                times[number] += 1;
            }
        }
        let mut lines: BTreeMap<usize, OfLine> = BTreeMap::new();
        for (number, &count) in times.iter().enumerate() {
            if let Some(line) = execution.places.line(number) {
                let line = lines.entry(line).or_default();
                (line.times, line.instructions) =
                    (line.times.max(count), line.instructions + count);
            }
        }
        let is_cut_short = matches!(execution.ending, Ending::CutShort);
        Counts { total: times.iter().sum(), times, lines, is_cut_short }
    }
}

impl Comparison {
    /// `request` is what `execution` was made from. The unoptimized program is the stage `lowered`, or for assembly
    /// that of `-O0`.
    pub fn new(
        execution: &Execution,
        request: Request<'_>,
        progress: &dyn Fn(usize),
    ) -> Result<Comparison, Diagnostic> {
        let unoptimized = Settings {
            level: Level::O0,
            passes: None,
            lazy_code_motion: false,
            ..request.settings.clone()
        };
        let (other, other_name) = match request.stage {
            Stage::Lowered => (Request { stage: Stage::Opt, ..request }, "opt"),
            Stage::Asm => (Request { settings: &unoptimized, ..request }, "asm -O0"),
            _ => (Request { stage: Stage::Lowered, ..request }, "lowered"),
        };
        let other = Execution::new(other.compile()?, progress)?;
        Ok(Comparison {
            own: Counts::of(execution),
            other: Counts::of(&other),
            other_program: (other.runnable, other.places),
            other_name: other_name.into(),
            is_other_later: request.stage == Stage::Lowered,
        })
    }

    /// The run before optimization, and the one after it.
    fn sides<'a>(&'a self, execution: &'a Execution) -> [Side<'a>; 2] {
        let Execution { runnable, places, .. } = execution;
        let own = Side { name: name_of(&runnable.stage), counts: &self.own, runnable, places };
        let (runnable, places) = &self.other_program;
        let other = Side { name: self.other_name.clone(), counts: &self.other, runnable, places };
        if self.is_other_later { [own, other] } else { [other, own] }
    }

    pub fn sentence(&self, execution: &Execution) -> String {
        let [before, after] = self.sides(execution);
        if before.counts.is_cut_short || after.counts.is_cut_short {
            return "A run has reached the limit on steps. Its counts cover only its start, so the two cannot be compared.".into();
        }
        format!(
            "On this input, the whole run executes {} of the program's own instructions in `{}`, and {} in `{}`.",
            before.counts.total, before.name, after.counts.total, after.name
        )
    }

    /// The source, with the counts of each line in front of it.
    pub fn by_line(&self, execution: &Execution, outlook: Outlook<'_>) -> Pane {
        let ([before, after], source) = (self.sides(execution), execution.runnable.source());
        let current = execution.origin(execution.site()).and_then(|span| source.line_of(span));
        let width = before.counts.total.max(after.counts.total).to_string().len().max(2);
        let (digits, total) = (source.line_count().to_string().len(), source.line_count());
        let window = outlook.room.window(Looking::row_in(outlook.looking, 0).or(current), total);
        let mut rows = Vec::new();
        for line in window.start + 1..=window.end {
            let [old, new] = [&before, &after].map(|side| side.counts.lines.get(&line).copied());
            let pair = |part: fn(OfLine) -> usize| {
                let [old, new] =
                    [old, new].map(|it| it.map_or("-".into(), |it| part(it).to_string()));
                format!("{old:>width$} → {new:<width$}")
            };
            let mut counts = format!("{} │ {}", pair(|it| it.times), pair(|it| it.instructions));
            if old.is_none() && new.is_none() {
                counts = format!("{0:1$} │ {0:1$}", "", 2 * width + 3);
            }
            let row = Row::new(format!("{counts} │ {line:digits$} {}", source.line(line)));
            rows.push(row.current(current == Some(line)).on_line(Some(line)));
        }
        let title =
            format!("Times run │ instructions executed, each as {} → {}", before.name, after.name);
        Pane::new(title, rows).part(window, total).with_footer("- means that the line has no code")
    }

    /// The function that is running, in each of the two stages, with the count of each instruction.
    pub fn by_instruction(&self, execution: &Execution, outlook: Outlook<'_>) -> Vec<Pane> {
        let original = |runnable: &Runnable, func: Func| {
            runnable.module()[runnable.module().original_of(func)].name.clone()
        };
        let name = original(&execution.runnable, execution.function());
        let mut panes = Vec::new();
        for (number, side) in self.sides(execution).iter().enumerate() {
            let functions = side.runnable.module().definitions();
            let copies =
                Vec::from_iter(functions.filter(|&func| original(side.runnable, func) == name));
            let is_own = std::ptr::eq(side.runnable, &execution.runnable);
            let pane = side.pane(&copies, is_own.then(|| execution.site()), outlook, number);
            panes.push(
                pane.with_width(Width::Half).or_else("this stage no longer has the function"),
            );
        }
        panes
    }
}

impl Side<'_> {
    /// Lists a function and its clones.
    fn pane(
        &self,
        functions: &[Func],
        current: Option<Site>,
        outlook: Outlook<'_>,
        pane: usize,
    ) -> Pane {
        let listings = Vec::from_iter(
            functions.iter().map(|&func| Listing::of(self.runnable, self.places, func)),
        );
        let all =
            Vec::from_iter(listings.iter().flat_map(|it| (0..it.len()).map(move |row| (it, row))));
        let anchor = all
            .iter()
            .position(|&(listing, row)| current.is_some() && listing.own_site(row) == current);
        let window =
            outlook.room.window(Looking::row_in(outlook.looking, pane).or(anchor), all.len());
        let times = |&(listing, row): &(&Listing<'_>, usize)| {
            Some(self.counts.times[number(listing.own_site(row)?)?])
        };
        let mut rows = Vec::new();
        for position in window.clone() {
            let (listing, row) = all[position];
            let note = match times(&all[position]) {
                Some(0) => Span::new("0", Role::Aside),
                Some(times) => Span::new(times.to_string(), Role::Fact),
                None => Span::default(),
            };
            // The other stage's rows belong to another module.
            rows.push(Row {
                spot: None,
                ..listing.row(row).with_note(note).current(anchor == Some(position))
            });
        }
        let printer = self.runnable.printer(Detail::Brief);
        let name =
            functions.first().map_or(String::new(), |&it| format!(": {}", printer.value(it)));
        let total: usize = all.iter().filter_map(times).sum();
        Pane::new(format!("{}{name}", self.name), rows)
            .part(window, all.len())
            .with_footer(format!("{total} executed in this function"))
    }
}
