//! The settings as a list, for showing and turning them one at a time.

use clap::ValueEnum;
use enumset::{EnumSet, enum_set};

use super::{PREDICATES, Pass, Settings};

pub struct Knob {
    /// The flag, without its dashes.
    pub name: &'static str,
    kind: Kind,
}

enum Kind {
    Choice { show: fn(&Settings) -> String, turn: fn(&mut Settings, bool) },
    Switch(fn(&mut Settings) -> &mut bool),
    Skip(EnumSet<Pass>),
    Number(fn(&mut Settings) -> &mut u32),
}

/// The numbers that turning goes through.
const LADDER: [u32; 19] =
    [0, 1, 2, 3, 4, 5, 8, 10, 15, 20, 30, 50, 100, 200, 225, 300, 500, 1000, 10_000];

fn next_number(number: u32, up: bool) -> Option<u32> {
    if up {
        LADDER.into_iter().find(|&it| it > number)
    } else {
        LADDER.into_iter().rfind(|&it| it < number)
    }
}

fn next_variant<T: ValueEnum + PartialEq + Copy>(choice: &mut T, up: bool) {
    let all = T::value_variants();
    let position = all.iter().position(|it| it == choice).unwrap_or(0);
    *choice = all[(position + if up { 1 } else { all.len() - 1 }) % all.len()];
}

pub fn name_of(choice: &impl ValueEnum) -> String {
    choice.to_possible_value().map_or(String::new(), |value| value.get_name().into())
}

#[rustfmt::skip]
pub static KNOBS: &[Knob] = {
    use Kind::*;
    const fn knob(name: &'static str, kind: Kind) -> Knob { Knob { name, kind } }
    &[
        knob("lattice", Choice { show: |it| name_of(&it.lattice), turn: |it, up| next_variant(&mut it.lattice, up) }),
        knob("worklist", Choice { show: |it| name_of(&it.worklist), turn: |it, up| next_variant(&mut it.worklist, up) }),
        knob("widen", Choice {
            show: |it| it.widen.map_or("as in LLVM".into(), |limit| limit.to_string()),
            // LLVM's limit for a loop's phi is 3, so that is where it stands among the numbers.
            turn: |it, up| it.widen = match (it.widen, up) {
                (Some(3), true) | (Some(4), false) => None,
                (None, _) => Some(3 + u32::from(up)),
                (Some(old), _) => next_number(old, up).or(Some(old)),
            },
        }),
        knob("pessimistic", Switch(|it| &mut it.pessimistic)),
        knob("no-interprocedural", Switch(|it| &mut it.one_function_at_a_time)),
        knob("no-predicates", Skip(PREDICATES)),
        knob("no-specialize", Skip(enum_set!(Pass::Specialize))),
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
        knob("skip mem2reg", Skip(enum_set!(Pass::Mem2Reg))),
        knob("skip sccp", Skip(enum_set!(Pass::Sccp))),
        knob("skip simplify-cfg", Skip(enum_set!(Pass::SimplifyCfg))),
        knob("skip cold", Skip(enum_set!(Pass::Cold))),
        knob("skip inline", Skip(enum_set!(Pass::Inline))),
        knob("skip mem2reg#2", Skip(enum_set!(Pass::Mem2RegAgain))),
        knob("skip sccp#2", Skip(enum_set!(Pass::SccpAgain))),
        knob("skip simplify-cfg#2", Skip(enum_set!(Pass::SimplifyCfgAgain))),
        knob("skip copy-forwarding", Skip(enum_set!(Pass::CopyForwarding))),
        knob("skip dead-stores", Skip(enum_set!(Pass::DeadStores))),
        knob("skip switch-to-select", Skip(enum_set!(Pass::SwitchToSelect))),
        knob("skip switch-to-table", Skip(enum_set!(Pass::SwitchToTable))),
        knob("skip relative-tables", Skip(enum_set!(Pass::RelativeTables))),
        knob("skip value-numbering", Skip(enum_set!(Pass::ValueNumbering))),
        knob("skip block-layout", Skip(enum_set!(Pass::BlockLayout))),
        knob("skip dead-code", Skip(enum_set!(Pass::DeadCode))),
    ]
};

impl Knob {
    pub fn show(&self, settings: &Settings) -> String {
        match self.kind {
            Kind::Choice { show, .. } => show(settings),
            Kind::Switch(field) => field(&mut settings.clone()).to_string(),
            Kind::Skip(passes) => (!settings.skipped.is_disjoint(passes)).to_string(),
            Kind::Number(field) => field(&mut settings.clone()).to_string(),
        }
    }

    pub fn turn(&self, settings: &mut Settings, up: bool) {
        match self.kind {
            Kind::Choice { turn, .. } => turn(settings, up),
            Kind::Switch(field) => *field(settings) ^= true,
            Kind::Skip(passes) if settings.skipped.is_disjoint(passes) => {
                settings.skipped |= passes
            }
            Kind::Skip(passes) => settings.skipped -= passes,
            Kind::Number(field) => {
                let number = field(settings);
                *number = next_number(*number, up).unwrap_or(*number);
            }
        }
    }
}

impl Settings {
    /// `--name=value` for each setting that is not as in `base`.
    pub fn differences_from(&self, base: &Settings) -> Vec<String> {
        self.knobs_turned_from(base)
            .map(|knob| format!("--{}={}", knob.name, knob.show(self)))
            .collect()
    }

    pub fn knobs_turned_from(&self, base: &Settings) -> impl Iterator<Item = &'static Knob> {
        KNOBS.iter().filter(|knob| knob.show(self) != knob.show(base))
    }
}
