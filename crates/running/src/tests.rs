//! A stepped run is the real run, in either direction, and what it says about its values is true.

use std::path::Path;

use phistep_driver::{Language, Stage, options};
use phistep_interp::simulator::Register;
use phistep_interp::{Console, Poison};
use phistep_ir::{Int, Op, Source, Type, Value};
use phistep_steps::Settings;
use phistep_steps::pane::{Pane, Room, Row};
use phistep_testing as testing;
use phistep_x86::map::Purpose;
use rustc_hash::FxHashMap;

use crate::assembly::{Location, Machine, frames};
use crate::ir::Reader;
use crate::*;

/// Longer runs are left out of the tests that look at every step.
const MAX_STEPS: usize = 20_000;
const OUTLOOK: Outlook<'static> = Outlook { room: Room::SMALL, looking: None, breakpoints: &[] };

fn with_request<T>(
    source: &Source,
    flags: &str,
    stage: Stage,
    use_it: impl FnOnce(Request<'_>) -> T,
) -> T {
    let language = Language::of(Path::new(source.name())).unwrap_or(Language::Rung);
    let settings = &options::with_flags(&Settings::classroom(), flags).unwrap();
    let lowered =
        &phistep_driver::front_end(source, language, settings, &|_| unreachable!("it is not C"))
            .unwrap();
    let input = (source.stated_input().is_empty() && language == Language::Rung)
        .then_some("3 -1 7 100 0 5 2 9");
    use_it(Request { lowered, source, settings, stage, input })
}

/// The checkpoints are close together, so that short runs have many, and some are dropped.
fn execute(source: &Source, flags: &str, stage: Stage) -> Option<Execution> {
    let runnable = with_request(source, flags, stage, |request| request.compile()).ok()?;
    Execution::with_limit(runnable, MAX_STEPS, 7, &|_| {}).ok()
}

fn rung(text: &str, stage: Stage) -> Execution {
    execute(&Source::new("test.rung", text), "", stage).unwrap()
}

/// All that the screen can show at the current step.
fn shown(execution: &Execution) -> (String, Pane, Option<Pane>, Vec<Pane>) {
    (
        execution.sentence(),
        execution.code(OUTLOOK),
        execution.graph(),
        execution.side_panes(Room::new(200, 60)),
    )
}

#[test]
fn a_stepped_run_ends_as_an_ordinary_run_does() {
    let mut compared = 0;
    for source in testing::programs(100) {
        for stage in STAGES {
            let Some(mut execution) = execute(&source, "", stage) else { continue };
            if let Ending::CutShort = execution.ending {
                continue;
            }
            let mut by_steps = Vec::new();
            for index in 0..execution.step_count() {
                execution.seek(index);
                by_steps.extend_from_slice(execution.printed_by_step()[0]);
            }
            let (program, mut output, mut errors) =
                (&execution.runnable.program, Vec::new(), Vec::new());
            let console = Console {
                arguments: &program.arguments,
                junk: 0,
                poison: Poison::Ignored,
                input: &mut program.input.as_bytes(),
                output: &mut output,
                errors: &mut errors,
                progress: &|_| {},
                coverage: None,
            };
            let outcome = match &program.assembly {
                Some(assembly) => phistep_interp::simulate(
                    &assembly.text,
                    &program.module,
                    &source,
                    console,
                    u64::MAX,
                ),
                None => {
                    phistep_interp::run(&program.module, program.main, &source, console, u64::MAX)
                }
            };
            let name = format!("{} at {stage:?}", source.name());
            assert_eq!(
                (execution.printed(), &by_steps),
                ([&output[..], &errors[..]], &output),
                "{name}"
            );
            match (&execution.ending, outcome) {
                (Ending::Finished(ours), Ok(theirs)) => {
                    assert_eq!(
                        (ours.status, ours.instructions),
                        (theirs.status, theirs.instructions),
                        "{name}"
                    );
                    if stage != Stage::Asm {
                        assert_eq!(
                            Counts::of(&execution).total as u64,
                            theirs.instructions,
                            "{name}"
                        );
                    }
                }
                (Ending::Failed(ours), Err(theirs)) => {
                    assert_eq!(*ours, theirs.into_diagnostic(), "{name}")
                }
                _ => panic!("{name}: only one of the runs fails"),
            }
            compared += 1;
        }
    }
    assert!(compared > 400, "{compared}");
}

#[test]
fn going_back_and_then_forward_gives_the_same_state() {
    let mut random = fastrand::Rng::with_seed(3);
    for source in testing::programs(20) {
        for stage in STAGES {
            let Some(mut execution) = execute(&source, "", stage) else { continue };
            let count = execution.step_count();
            let mut targets = Vec::from_iter(
                (0..testing::quick_or_thorough(4, 16)).map(|_| random.usize(..count)),
            );
            targets.extend([0, count - 1]);
            targets.sort_unstable();
            targets.dedup();
            // Going one step at a time never restores a checkpoint.
            let mut expected = Vec::new();
            for &target in &targets {
                for index in execution.index() + 1..=target {
                    execution.seek(index);
                }
                expected.push(shown(&execution));
            }
            for (&target, expected) in targets.iter().zip(&expected).rev() {
                for start in [random.usize(..=target), random.usize(target..count)] {
                    execution.seek(start);
                    execution.seek(target);
                    assert_eq!(
                        &shown(&execution),
                        expected,
                        "{} at {stage:?}: from {start} to {target}",
                        source.name()
                    );
                }
            }
        }
    }
}

#[test]
fn each_value_lies_in_the_solvers_fact_and_no_dead_block_runs() {
    // The other languages have programs that read undefined values.
    let is_rung =
        |source: &Source| !source.name().ends_with(".ll") && !source.name().ends_with(".bril");
    let mut precise = 0;
    for source in testing::programs(100).filter(is_rung) {
        for (stage, flags) in
            [(Stage::Ssa, ""), (Stage::Predicates, ""), (Stage::Sccp, ""), (Stage::Opt, "-O2")]
        {
            let Some(mut execution) = execute(&source, flags, stage) else { continue };
            for index in 0..execution.step_count() - 1 {
                execution.seek(index);
                let reader = Reader::new(&execution);
                for value in values_given(&execution) {
                    let place = || format!("{} at {stage:?}, step {}", source.name(), index + 1);
                    assert_ne!(reader.is_in_fact(value), Some(false), "{}", place());
                    assert!(
                        value
                            .as_inst()
                            .is_none_or(|it| !reader.is_dead(reader.module.block_of(it))),
                        "{}",
                        place()
                    );
                    precise += usize::from(
                        reader.fact(value).is_some_and(|(fact, _)| fact.range().is_some()),
                    );
                }
            }
        }
    }
    assert!(precise > 10_000, "{precise}");
}

/// The values that the current step of the IR has computed.
fn values_given(execution: &Execution) -> Vec<Value> {
    let module = execution.runnable.module();
    let calls = matches!(execution.trail[execution.index() + 1].site, Site::Entered(_));
    match execution.site() {
        Site::Entered(func) => module.params(func).iter().map(|&param| param.into()).collect(),
        Site::Phis(block) => module.phis(block).map(Value::from).collect(),
        Site::Executed(inst) | Site::Resumed(inst) if !calls && module[inst].ty != Type::Void => {
            vec![inst.into()]
        }
        _ => Vec::new(),
    }
}

/// For each call, by the order in which the calls begin, and each of its values and variables: the integers that it
/// has had, in order.
type Histories = FxHashMap<(usize, Value), Vec<u64>>;

/// Numbers the calls as they begin, and keeps the numbers of those that are in progress.
#[derive(Default)]
struct Calls {
    stack: Vec<usize>,
    begun: usize,
}

impl Calls {
    fn begin(&mut self, depth: usize) {
        self.stack.truncate(depth - 1);
        self.stack.push(self.begun);
        self.begun += 1;
    }
}

fn histories_in_ir(execution: &mut Execution) -> Histories {
    let (mut histories, mut calls) = (Histories::default(), Calls::default());
    for index in 0..execution.step_count() - 1 {
        execution.seek(index);
        if let Site::Entered(_) = execution.site() {
            calls.begin(execution.depth());
        }
        let (reader, call) = (Reader::new(execution), calls.stack[execution.depth() - 1]);
        for value in values_given(execution) {
            if let (Type::Int(..=64), &[word]) = (reader.module.type_of(value), reader.words(value))
            {
                histories.entry((call, value)).or_default().push(word);
            }
        }
        if let Site::Executed(store) = execution.site()
            && let (Op::Store(_), &[value, address]) =
                (&reader.module[store].op, &reader.module[store].operands[..])
            && let &[word] = reader.words(value)
        {
            histories.entry((call, address)).or_default().push(word);
        }
    }
    histories
}

#[derive(Debug, Default)]
struct Checked {
    registers: usize,
    spills: usize,
    saved: usize,
    variables: usize,
}

/// Each value that the assembly's panes name must have the bits that the IR's interpreter gave it, in the same call.
/// Its successive values must come in the same order too.
fn check_names(source: &Source, flags: &str, checked: &mut Checked) {
    let Some(mut assembly) = execute(source, flags, Stage::Asm) else { return };
    let mut runnable =
        with_request(source, flags, Stage::Asm, |request| request.compile()).unwrap();
    (runnable.program.assembly, runnable.maps) = (None, Vec::new());
    let mut ir = Execution::with_limit(runnable, 4 * MAX_STEPS, 1000, &|_| {}).unwrap();
    // If a run stops early, the assembly may have given a phi its value before the IR did.
    if !matches!(ir.ending, Ending::Finished(ref outcome) if !outcome.has_trapped) {
        return;
    }
    let (histories, mut calls) = (histories_in_ir(&mut ir), Calls::default());
    let mut reached: FxHashMap<(usize, Value), usize> = FxHashMap::default();
    for index in 0..assembly.step_count() - 1 {
        assembly.seek(index);
        let machine = Machine::new(&assembly, assembly.process.simulated().unwrap());
        let depth = machine.simulated.calls().len();
        if index == 0
            || depth > assembly.depth()
            || (machine.is_after_tail_call() && depth == assembly.depth())
        {
            calls.begin(depth);
        }
        let mut check = |call: usize, value: Value, ty: Type, bits: u128| {
            let Type::Int(width @ ..=64) = ty else { return 0 };
            let word = Int::wrapping(width, bits as u64).unsigned() as u64;
            let history = histories.get(&(calls.stack[call], value)).map_or(&[][..], Vec::as_slice);
            // During a parallel copy, a phi's old value and its new one may both be in registers.
            let position = reached.entry((calls.stack[call], value)).or_default();
            let start = position.saturating_sub(1);
            let found =
                history[*position..].iter().position(|&it| it == word).map(|it| *position + it);
            let found = found.or((history.get(start) == Some(&word)).then_some(*position));
            let name = machine.printer.value(value);
            *position = found.unwrap_or_else(|| {
                panic!(
                    "{} {flags}, step {}: {name} is {word}, but the IR has {history:?}",
                    source.name(),
                    index + 1
                )
            });
            1
        };
        for frame in frames(&machine).take(2) {
            let is_newest = frame.number + 1 == depth;
            for held in frame.held.iter().filter(|held| !held.is_part) {
                let (ty, bits) = (
                    machine.module.type_of(held.value),
                    machine.bits(held.location, frame.pointer),
                );
                match held.location {
                    Location::Frame(_) => {
                        checked.spills += check(frame.number, held.value, ty, bits)
                    }
                    _ if is_newest => {
                        checked.registers += check(frame.number, held.value, ty, bits)
                    }
                    _ => {}
                }
            }
            for area in &frame.map.areas {
                let address = frame.pointer.wrapping_add_signed(area.offset);
                let bits = machine.bits(Location::Frame(area.offset), frame.pointer);
                match area.purpose {
                    _ if address < frame.end => {}
                    Purpose::Saved(register) => {
                        let Location::General(register) = Location::of_register(register) else {
                            panic!()
                        };
                        assert_eq!(
                            Some(bits as u64),
                            machine.simulated.calls()[frame.number].saved(register)
                        );
                        if let Some((owner, held)) =
                            frame.kept_for_caller(&machine, Location::General(register))
                        {
                            checked.saved +=
                                check(owner, held.value, machine.module.type_of(held.value), bits);
                        }
                    }
                    // A variable holds junk until it is stored to, so it is checked just after a store.
                    Purpose::Variable(slot)
                        if is_newest && machine.stored_address() == Some(address) =>
                    {
                        if let Some(Value::Inst(alloca)) = frame.map.code.slots[slot].value
                            && let Op::Alloca { ty, .. } = machine.module[alloca].op
                            && phistep_analysis::slots::sort(machine.module, frame.map.func)
                                .0
                                .contains(&alloca)
                        {
                            checked.variables += check(frame.number, alloca.into(), ty, bits);
                        }
                    }
                    _ => {}
                }
            }
            let parts = frame.parts(&machine);
            assert_eq!(
                machine.simulated.position_of(machine.process.load(parts[0].address, 64).unwrap()),
                Some(machine.simulated.calls()[frame.number].next)
            );
            assert!(
                !is_newest
                    || parts[parts.len() - 1].address
                        == machine.registers.general[Register::RSP.index()]
            );
        }
    }
}

#[test]
fn the_names_on_registers_and_slots_have_the_values_that_the_interpreter_gives() {
    let mut checked = Checked::default();
    let all_flags = [
        "",
        "-O0",
        "-O2",
        "--registers 3",
        "--registers 4 --allocator colouring",
        "-O2 --registers 3",
    ];
    for (source, number) in testing::programs(150).filter(|it| !it.name().ends_with(".ll")).zip(0..)
    {
        // The programs take turns with the flags, since each run is checked at every step.
        for flags in all_flags.into_iter().skip(number % 3).step_by(3) {
            check_names(&source, flags, &mut checked);
        }
    }
    println!("{checked:?}");
    let Checked { registers, spills, saved, variables } = checked;
    assert!([registers, spills, saved, variables].iter().all(|&count| count > 500), "{checked:?}");
}

const FACTORIAL: &str = "fn fact(n: int) -> int {
    if n <= 1 { return 1; }
    let rest = fact(n - 1);
    n * rest
}
fn main() {
    let n = read();
    print(fact(n));
}";

fn lines_of(execution: &mut Execution, goal: &Goal<'_>) -> Vec<usize> {
    let mut lines = Vec::new();
    while let Some(index) = execution.find(goal, true) {
        execution.seek(index);
        lines.extend(
            execution
                .runnable
                .source()
                .line_of(execution.origin(execution.site()).unwrap_or_default()),
        );
    }
    lines
}

#[test]
fn a_line_is_stepped_over_its_calls_and_a_breakpoint_is_hit_once_in_each_call() {
    for (stage, product) in [(Stage::Ssa, "= mul"), (Stage::Asm, "imul")] {
        let mut execution = rung(FACTORIAL, stage);
        let over = lines_of(&mut execution, &Goal::Line);
        assert!(over.ends_with(&[7, 8, 9]) && over.iter().all(|&line| line >= 6), "{over:?}");
        execution.seek(0);
        assert_eq!(lines_of(&mut execution, &Goal::Breakpoint(&[Breakpoint::Line(3)])), [3, 3]);
        execution.seek(0);
        assert_eq!(lines_of(&mut execution, &Goal::Text(product)), [4, 4]);
    }
}

#[test]
fn the_counts_are_those_of_the_whole_run() {
    let source = Source::new("test.rung", FACTORIAL);
    let rows = with_request(&source, "", Stage::Ssa, |request| {
        let execution = Execution::new(request.compile().unwrap(), &|_| {}).unwrap();
        Comparison::new(&execution, request, &|_| {}).unwrap().by_line(&execution, OUTLOOK).rows
    });
    // With the input 3, line 4 runs twice: two loads, a product and a return, of which SSA form needs no load.
    assert_eq!(rows[3].text[0].text, " 2 → 2  │  8 → 4  │ 4     n * rest");
}

#[test]
fn an_endless_run_is_cut_short_and_a_failing_one_ends_at_its_instruction() {
    for stage in [Stage::Lowered, Stage::Asm] {
        let mut endless =
            rung("fn main() { let mut n = 0; while true { n += 1; print(n); } }", stage);
        endless.seek(usize::MAX);
        assert_eq!(endless.index() + 1, MAX_STEPS);
        assert!(endless.sentence().contains("The steps end here"));

        let mut trapping = rung("fn main() {\n print(1 / (read() - 3));\n}", stage);
        trapping.seek(usize::MAX);
        assert!(
            trapping.sentence().contains("division by zero at line 2. Its exit status is 101"),
            "{}",
            trapping.sentence()
        );
        assert_eq!(
            trapping.runnable.source().line_of(trapping.origin(trapping.site()).unwrap()),
            Some(2)
        );
    }
}

const SQUARES: &str = "fn sum(n: int) -> int {
    if n <= 0 { return 0; }
    let square = n * n;
    let rest = sum(n - 1);
    square + rest
}
fn main() { print(sum(read())); }";

/// The rows of one of the panes beside the code, each with its note.
fn rows_of(execution: &Execution, title: &str) -> Vec<String> {
    let pane = execution.side_panes(Room::SMALL).into_iter().find(|it| it.title.starts_with(title));
    let text = |row: &Row| String::from_iter(row.text.iter().map(|span| span.text.as_str()));
    let rows = pane.unwrap().rows;
    rows.iter().map(|row| format!("{} {}", text(row), row.note.text).trim().into()).collect()
}

fn go_to(execution: &mut Execution, goal: &Goal<'_>, times: usize) {
    for _ in 0..times {
        execution.seek(execution.find(goal, true).unwrap());
    }
}

#[test]
fn a_line_after_an_early_return_is_not_reached_through_its_slot() {
    let mut execution = rung(SQUARES, Stage::Lowered);
    let square = Goal::Breakpoint(&[Breakpoint::Line(3)]);
    go_to(&mut execution, &square, 3);
    assert_eq!(rows_of(&execution, "Call stack")[0], "@sum(1)");
    assert_eq!(execution.find(&square, true), None);
}

#[test]
fn a_waiting_call_shows_only_the_values_that_it_will_use_again() {
    let mut execution = rung(SQUARES, Stage::Ssa);
    go_to(&mut execution, &Goal::CallOrReturn, 3);
    assert_eq!(
        rows_of(&execution, "Call stack"),
        [
            "@sum(1)",
            "@sum(2) at line 4",
            "%square = 4",
            "@sum(3) at line 4",
            "%square = 9",
            "@main() at line 7"
        ]
    );
}

#[test]
fn a_fact_that_rests_on_a_test_says_so() {
    let mut execution = rung(SQUARES, Stage::Ssa);
    go_to(&mut execution, &Goal::Text("= sub"), 1);
    assert!(
        execution.sentence().ends_with("An earlier test tells the solver that here %n is 1..=MAX.")
    );
}

#[test]
fn a_slot_is_not_set_until_its_own_call_has_stored_to_it() {
    let mut execution = execute(&Source::new("test.rung", SQUARES), "-O0", Stage::Asm).unwrap();
    let slots = |execution: &Execution| {
        let rows = rows_of(execution, "Stack");
        Vec::from_iter(
            rows.iter()
                .filter_map(|row| Some(row.split_once("%rest.addr ")?.1.replace("←rsp ", ""))),
        )
    };
    go_to(&mut execution, &Goal::Breakpoint(&[Breakpoint::Line(3)]), 2);
    assert_eq!(slots(&execution), ["(not set)", "(not set)"]);
    go_to(&mut execution, &Goal::Breakpoint(&[Breakpoint::Line(5)]), 2);
    assert_eq!(slots(&execution), ["(not set)", "1"]);
}

#[test]
fn the_next_line_after_a_call_in_assembly_is_in_the_callee() {
    let mut execution = rung(SQUARES, Stage::Asm);
    go_to(&mut execution, &Goal::CallOrReturn, 1);
    go_to(&mut execution, &Goal::Line, 1);
    assert_eq!(execution.depth(), 2);
}

#[test]
fn a_call_that_ends_the_program_has_given_no_result() {
    let program = "declare i32 @exit(i32)\ndefine i32 @main() {\n %never = call i32 @exit(i32 3)\n ret i32 %never\n}";
    let mut execution = execute(&Source::new("test.ll", program), "-O0", Stage::Asm).unwrap();
    execution.seek(usize::MAX);
    assert!(execution.sentence().ends_with("Its exit status is 3."));
    assert!(!rows_of(&execution, "Registers").join("\n").contains("%never"));
}
