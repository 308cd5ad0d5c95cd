//! The settings as a list of *knobs*, which the stepper shows, and which the user changes (turns) one at a time.

use std::iter::repeat_n;
use std::sync::LazyLock;

use clap::ValueEnum;
use phistep_analysis::dataflow::Analysis;
use phistep_passes::{predicates, specialize};
use phistep_steps::Run;
use phistep_steps::settings::{Level, Settings, name_of};

pub struct Knob {
    /// The flag, without its dashes.
    pub name: String,
    kind: Kind,
}

enum Kind {
    Choice {
        show: fn(&Settings) -> String,
        turn: fn(&mut Settings, bool),
    },
    Switch(fn(&mut Settings) -> &mut bool),
    Skip(Run),
    Number(fn(&mut Settings) -> &mut u32),
    /// The list of `--passes`, which has an editor of its own.
    Order,
}

/// The values that a numeric knob steps through.
const NUMBER_CHOICES: [u32; 19] =
    [0, 1, 2, 3, 4, 5, 8, 10, 15, 20, 30, 50, 100, 200, 225, 300, 500, 1000, 10_000];

fn next_number(number: u32, up: bool) -> Option<u32> {
    if up {
        NUMBER_CHOICES.into_iter().find(|&it| it > number)
    } else {
        NUMBER_CHOICES.into_iter().rfind(|&it| it < number)
    }
}

fn next_variant<T: ValueEnum + PartialEq + Copy>(choice: &mut T, up: bool) {
    next_among(T::value_variants(), choice, up);
}

fn next_among<T: PartialEq + Copy>(all: &[T], choice: &mut T, up: bool) {
    let position = all.iter().position(|it| it == choice).unwrap_or(0);
    *choice = all[(position + if up { 1 } else { all.len() - 1 }) % all.len()];
}

fn knob(name: &str, kind: Kind) -> Knob {
    Knob { name: name.into(), kind }
}

pub static KNOBS: LazyLock<Vec<Knob>> = LazyLock::new(|| {
    let mut knobs = options_of_passes();
    knobs.extend(skips_of(Level::O1));
    let level = Kind::Choice {
        show: |it| name_of(&it.level),
        turn: |it, up| next_variant(&mut it.level, up),
    };
    knobs.extend([
        knob("opt-level", level),
        knob("passes", Kind::Order),
        knob("widen-to-bounds", Kind::Switch(|it| &mut it.sharpness.widen_to_bounds)),
        knob("known-bits", Kind::Switch(|it| &mut it.sharpness.known_bits)),
        knob("implied-comparisons", Kind::Switch(|it| &mut it.sharpness.implied_comparisons)),
    ]);
    knobs.extend(options_of_the_textbook());
    knobs.extend(options_of_the_back_end());
    knobs.extend(skips_of(Level::O2));
    knobs
});

/// A knob to skip each run of this level. The solver's companion passes are left out, as they have their own knobs.
fn skips_of(level: Level) -> Vec<Knob> {
    let mut runs = crate::every_run();
    runs.retain(|it| it.row.level == level && !it.row.pass.goes_with_solver());
    runs.iter().map(|it| knob(&format!("skip {}", it.run), Kind::Skip(it.run))).collect()
}

#[rustfmt::skip]
fn options_of_the_textbook() -> [Knob; 6] {
    use Kind::*;
    [
        knob("analysis", Choice {
            show: |it| it.analysis.map_or("none".into(), |analysis| name_of(&analysis)),
            turn: |it, up| {
                let analyses = Analysis::value_variants().iter().copied().map(Some);
                next_among(&Vec::from_iter(analyses.chain([None])), &mut it.analysis, up)
            },
        }),
        knob("order", Choice { show: |it| name_of(&it.order), turn: |it, up| next_variant(&mut it.order, up) }),
        knob("per-statement", Switch(|it| &mut it.per_statement)),
        knob("lazy-code-motion", Switch(|it| &mut it.lazy_code_motion)),
        knob("ssa", Choice { show: |it| name_of(&it.ssa), turn: |it, up| next_variant(&mut it.ssa, up) }),
        knob("notation", Choice { show: |it| name_of(&it.notation), turn: |it, up| next_variant(&mut it.notation, up) }),
    ]
}

#[rustfmt::skip]
fn options_of_the_back_end() -> [Knob; 5] {
    use Kind::*;
    [
        knob("target-cpu", Choice { show: |it| name_of(&it.cpu), turn: |it, up| next_variant(&mut it.cpu, up) }),
        knob("vector-width", Choice {
            show: |it| it.vector_width.map_or("by cost".into(), |lanes| lanes.to_string()),
            turn: |it, up| {
                let widths = Vec::from_iter([None].into_iter().chain(Settings::VECTOR_WIDTHS.map(Some)));
                next_among(&widths, &mut it.vector_width, up)
            },
        }),
        knob("allocator", Choice { show: |it| name_of(&it.allocator), turn: |it, up| next_variant(&mut it.allocator, up) }),
        knob("as-written", Switch(|it| &mut it.as_written)),
        knob("registers", Choice {
            show: |it| it.registers.to_string(),
            turn: |it, up| next_among(&Vec::from_iter(Settings::REGISTERS), &mut it.registers, up),
        }),
    ]
}

fn skips_predicates(settings: &Settings) -> bool {
    settings.no_predicates || settings.skipped.iter().any(|run| run.pass == &predicates::PASS)
}

#[rustfmt::skip]
fn options_of_passes() -> Vec<Knob> {
    use Kind::*;
    vec![
        knob("lattice", Choice { show: |it| name_of(&it.lattice), turn: |it, up| next_variant(&mut it.lattice, up) }),
        knob("worklist", Choice { show: |it| name_of(&it.worklist), turn: |it, up| next_variant(&mut it.worklist, up) }),
        knob("widen", Choice {
            show: |it| it.widen.map_or("as in LLVM".into(), |limit| limit.to_string()),
            // LLVM's limit for a loop's phi is 3, so "as in LLVM" is placed between 3 and 4.
            turn: |it, up| it.widen = match (it.widen, up) {
                (Some(3), true) | (Some(4), false) => None,
                (None, _) => Some(3 + u32::from(up)),
                (Some(old), _) => next_number(old, up).or(Some(old)),
            },
        }),
        knob("pessimistic", Switch(|it| &mut it.pessimistic)),
        knob("no-interprocedural", Switch(|it| &mut it.one_function_at_a_time)),
        knob("no-predicates", Choice {
            show: |it| skips_predicates(it).to_string(),
            turn: |it, _| {
                it.no_predicates = !skips_predicates(it);
                it.skipped.retain(|run| run.pass != &predicates::PASS);
            },
        }),
        knob("no-specialize", Skip(Run::from(&specialize::PASS))),
        knob("force-specialization", Switch(|it| &mut it.specialization.force)),
        knob("funcspec-min-function-size", Number(|it| &mut it.specialization.min_function_size)),
        knob("funcspec-min-inlining-bonus", Number(|it| &mut it.specialization.min_inlining_bonus)),
        knob("funcspec-min-codesize-savings", Number(|it| &mut it.specialization.min_codesize_savings)),
        knob("funcspec-min-latency-savings", Number(|it| &mut it.specialization.min_latency_savings)),
        knob("funcspec-max-codesize-growth", Number(|it| &mut it.specialization.max_codesize_growth)),
        knob("funcspec-max-clones", Number(|it| &mut it.specialization.max_clones)),
        knob("funcspec-max-iters", Number(|it| &mut it.specialization.max_iters)),
        knob("funcspec-max-block-predecessors", Number(|it| &mut it.specialization.max_block_predecessors)),
        knob("funcspec-max-incoming-phi-values", Number(|it| &mut it.specialization.max_incoming_phi_values)),
        knob("funcspec-max-discovery-iterations", Number(|it| &mut it.specialization.max_discovery_iterations)),
        knob("funcspec-for-literal-constant", Switch(|it| &mut it.specialization.for_literal_constant)),
        knob("funcspec-on-address", Switch(|it| &mut it.specialization.on_address)),
        knob("specialize-ranges", Switch(|it| &mut it.specialize_ranges)),
        knob("inline-threshold", Number(|it| &mut it.inline_threshold)),
        knob("line-tables", Switch(|it| &mut it.line_tables)),
        knob("no-key-instructions", Switch(|it| &mut it.stops_at_every_line)),
    ]
}

impl Knob {
    pub fn is_order(&self) -> bool {
        matches!(self.kind, Kind::Order)
    }

    /// What `--help` says about the knob's flag.
    pub fn help(&self) -> String {
        match self.kind {
            Kind::Skip(run) => format!("Leave out the pass {run}"),
            _ => super::flags::help_for(&self.name),
        }
    }

    pub fn show(&self, settings: &Settings) -> String {
        match self.kind {
            Kind::Choice { show, .. } => show(settings),
            Kind::Switch(field) => field(&mut settings.clone()).to_string(),
            Kind::Skip(run) => settings.skips(run).to_string(),
            Kind::Order => match &settings.passes {
                Some(passes) => passes.iter().map(|pass| pass.name).collect::<Vec<_>>().join(","),
                None => "the level's".into(),
            },
            Kind::Number(field) => field(&mut settings.clone()).to_string(),
        }
    }

    /// Gives the knob a value, written as `show` writes it. Returns whether the knob has such a value.
    pub fn set(&self, settings: &mut Settings, value: &str) -> bool {
        let mut changed = settings.clone();
        match self.kind {
            Kind::Number(field) if let Ok(number) = value.parse() => *field(&mut changed) = number,
            Kind::Order => {
                let flag = format!("--passes={value}");
                changed.passes =
                    super::flags::with_words(settings, vec![flag]).ok().and_then(|it| it.passes);
            }
            _ => {
                // Most knobs wrap around, but a numeric one has to be tried in both directions.
                let turns = NUMBER_CHOICES.len() + 1;
                for up in repeat_n(true, turns).chain(repeat_n(false, turns)) {
                    if self.show(&changed) != value {
                        self.turn(&mut changed, up);
                    }
                }
            }
        }
        let is_set = self.show(&changed) == value;
        if is_set {
            *settings = changed;
        }
        is_set
    }

    pub fn turn(&self, settings: &mut Settings, up: bool) {
        match self.kind {
            Kind::Choice { turn, .. } => turn(settings, up),
            Kind::Switch(field) => *field(settings) ^= true,
            Kind::Skip(run) => {
                if !settings.skipped.remove(&run) {
                    settings.skipped.insert(run);
                }
            }
            Kind::Order => {}
            Kind::Number(field) => {
                let number = field(settings);
                *number = next_number(*number, up).unwrap_or(*number);
            }
        }
    }
}

/// `--name=value` for each setting that differs from `base`, or `--name` for a switch that has been turned on.
pub fn differences_from(settings: &Settings, base: &Settings) -> Vec<String> {
    let flag = |knob: &Knob| match knob.show(settings).as_str() {
        "true" => format!("--{}", knob.name),
        value => format!("--{}={value}", knob.name),
    };
    knobs_turned_from(settings, base).map(flag).collect()
}

pub fn knobs_turned_from(
    settings: &Settings,
    base: &Settings,
) -> impl Iterator<Item = &'static Knob> {
    KNOBS.iter().filter(|knob| knob.show(settings) != knob.show(base))
}
