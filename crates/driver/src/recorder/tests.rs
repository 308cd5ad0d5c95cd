//! Tests that a recording matches the real compilation, and that a cursor's state does not depend on its route.

use std::collections::BTreeSet;

use phistep_analysis::Cell;
use phistep_frontend::rung::{self, lower};
use phistep_ir::{Edit, Module, Value, printer};
use phistep_passes::dataflow::Flowing;
use phistep_passes::mem2reg::Promotion;
use phistep_passes::predicates::Renaming;
use phistep_passes::sccp::{Solution, Solving};
use phistep_passes::specialize::Specializing;
use phistep_steps::{Cursor, Log, Recording, SolverRole, State};
use phistep_testing as testing;
use phistep_x86::allocate::Allocating;
use phistep_x86::select::Selected;

use crate::{Compilation, Stage};

fn printed(module: &Module) -> String {
    printer::print(module, |_, _| None)
}

/// The same compilation as the recording's, with nothing recorded.
fn unrecorded(recording: &Recording) -> Compilation<'_> {
    Compilation::new(
        recording.lowered.clone(),
        &recording.source,
        &recording.settings,
        Log::default(),
    )
}

#[test]
fn replaying_a_recording_gives_what_an_unrecorded_run_gives() {
    for recording in testing::programs(100).map(testing::record) {
        let (name, mut cursor, mut plain) =
            (recording.source.name(), Cursor::new(&recording), unrecorded(&recording));
        for (run, events) in &recording.runs {
            while plain.next_run() != Some(*run) {
                plain.advance().unwrap();
            }
            plain.advance().unwrap();
            cursor.seek(events.end - 1);
            let (state, module) = (cursor.state(), &plain.context.module);
            assert_eq!(printed(&state.module), printed(module), "{name} after {run}");
            if matches!(run.pass.solver_role, SolverRole::Solves | SolverRole::Refines) {
                assert!(state.get::<Solving>().pending.is_empty(), "{name}");
                for block in module.definitions().flat_map(|func| module.blocks(func)) {
                    assert_eq!(
                        state.get::<Solving>().executable[block],
                        plain.context.results.get::<Solution>().is_executable(block),
                        "{name}"
                    );
                    for cell in module.insts(block).map(|inst| Cell::of(Value::from(inst))) {
                        let words = |value| cursor.words().lattice(value);
                        assert_eq!(
                            words(state.cells().get(cell)),
                            words(plain.context.results.get::<Solution>().cells.get(cell)),
                            "{name}"
                        );
                    }
                }
            }
        }
        assert_eq!(
            cursor.state().get::<Allocating>().assembly.as_ref().map(|it| &*it.text),
            Some(plain.assembly()),
            "{name}"
        );
    }
}

#[test]
fn the_steps_of_lowering_build_the_stage_lowered() {
    let is_rung = |name: &str| !name.ends_with(".ll") && !name.ends_with(".bril");
    let mut kinds = BTreeSet::new();
    for source in testing::programs(300).filter(|it| is_rung(it.name())) {
        let wanted = printed(&rung::compile(&source, &mut Log::default()).unwrap());
        let recording = testing::record_with(source, "-O0");
        let (name, events) = (recording.source.name(), recording.events_of(&lower::PASS).unwrap());
        let mut cursor = Cursor::new(&recording);
        assert_eq!((events.start, cursor.state().module.definitions().count()), (0, 0), "{name}");
        for index in events.clone() {
            let step = &cursor.at(index).event().downcast::<lower::Event>().unwrap().step;
            // A step that adds instructions is about one of them, so none is added without a word.
            let mut added = Vec::new();
            for edit in recording.edits(index) {
                if let Edit::Insert(inst, ..) = edit {
                    added.push(*inst);
                }
            }
            let is_explained = step.inst().map_or(added.is_empty(), |inst| added.contains(&inst));
            assert!(is_explained, "{name}: {}", cursor.line_of_trace());
            kinds.insert(cursor.event().kind());
        }
        assert_eq!(printed(&cursor.state().module), wanted, "{name}");
        assert!(cursor.state().get::<lower::Progress>().waiting.is_empty(), "{name}");
    }
    for kind in
        ["slot", "blocks", "branch", "switch", "check", "no-check", "unreachable", "increment"]
    {
        assert!(kinds.contains(kind), "no step is a `{kind}`");
    }
}

fn dump(state: &State) -> String {
    let ir = (&state.module, state.run, state.focus, state.func);
    let ssa = (state.get::<Promotion>(), state.get::<Renaming>(), Flowing::of(state));
    let solver = (state.get::<Solving>(), state.cells(), state.get::<Specializing>());
    format!("{:?}", (ir, ssa, solver, state.get::<Selected>(), state.get::<Allocating>()))
}

#[test]
fn seeking_from_either_side_gives_the_same_state() {
    let mut random = fastrand::Rng::with_seed(1);
    for recording in testing::programs(10).map(testing::record) {
        let count = recording.events().len();
        // Every event of a small program, and a selection of a large one's.
        let mut targets: Vec<usize> = if count < 150 {
            (0..count).collect()
        } else {
            (0..20).map(|_| random.usize(..count)).collect()
        };
        targets.sort_unstable();
        let (mut forward, mut jumping) = (Cursor::new(&recording), Cursor::new(&recording));
        for target in targets {
            while forward.index() < target {
                forward.seek(forward.index() + 1);
            }
            for start in [random.usize(..=target), random.usize(target..count)] {
                jumping.seek(start);
                jumping.seek(target);
                let is_same = dump(jumping.state()) == dump(forward.state());
                assert!(is_same, "{}: from {start} to {target}", recording.source.name());
            }
        }
    }
}

#[test]
fn every_event_has_a_sentence_of_its_own_time() {
    for recording in testing::programs(20).map(testing::record) {
        let mut cursor = Cursor::new(&recording);
        let mut sentences = Vec::new();
        for index in 0..recording.events().len() {
            cursor.seek(index);
            let sentence = cursor.sentence();
            assert!(
                sentence.ends_with('.') && !sentence.contains("  "),
                "{}, step {}: {sentence}",
                recording.source.name(),
                index + 1
            );
            if index % 65 < 3 {
                assert_eq!(cursor.earlier_sentences(2), sentences[index.saturating_sub(2)..]);
            }
            sentences.push((index, sentence));
        }
    }
}

#[test]
fn every_instruction_of_a_rung_program_keeps_its_span() {
    let is_rung = |name: &str| !name.ends_with(".ll") && !name.ends_with(".bril");
    for recording in testing::programs(20).filter(|it| is_rung(it.name())).map(testing::record) {
        let mut plain = unrecorded(&recording);
        for stage in [Stage::Lowered, Stage::Predicates, Stage::Opt] {
            plain.advance_to(stage, &|_| {}).unwrap();
            let module = &plain.context.module;
            let mut insts = module.definitions().flat_map(|func| module.insts_of(func));
            assert!(insts.all(|inst| recording.source.line_of(module[inst].span).is_some()));
        }
    }
}

#[test]
fn the_cost_model_gives_the_figures_of_the_worked_examples() {
    use phistep_passes::specialize::Event::*;
    use phistep_passes::specialize::Test as Kind;
    let recording = testing::record(testing::file("tests/ir/savings.ll"));
    let first_round = recording
        .events()
        .iter()
        .filter_map(|it| it.downcast())
        .take_while(|&event| *event != Round(2));
    let rows = first_round.filter_map(|event| match event {
        Measured { row, .. } | Test(row) if row.test != Kind::Growth => Some((row.test, row.value)),
        _ => None,
    });
    let step =
        [(Kind::FunctionSize, 11), (Kind::Bonus, 0), (Kind::SizeSaved, 8), (Kind::Latency, 2)];
    let sum =
        [(Kind::FunctionSize, 7), (Kind::Bonus, 0), (Kind::SizeSaved, 1), (Kind::Latency, 192)];
    let (increment, twice) =
        ([(Kind::FunctionSize, 2)], [(Kind::FunctionSize, 5), (Kind::Bonus, 1034)]);
    assert_eq!(rows.take(11).collect::<Vec<_>>(), [&step[..], &sum, &increment, &twice].concat());
}
