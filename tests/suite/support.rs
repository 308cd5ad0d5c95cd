//! The programs to test, and ways to run things on them.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

use phistep_testing::generator;
pub use phistep_testing::{in_project, quick_or_thorough};
use tempfile::TempDir;

pub const PHISTEP: &str = env!("CARGO_BIN_EXE_phistep");
pub const IR_STAGES: [&str; 5] = ["lowered", "ssa", "predicates", "sccp", "opt"];

/// The observable behaviour of a process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ran {
    pub stdout: String,
    pub stderr: String,
    pub status: Option<i32>,
}

pub fn execute(command: &mut Command, input: &str) -> Ran {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The child may exit without reading all its input.
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ran { stdout: text(&output.stdout), stderr: text(&output.stderr), status: output.status.code() }
}

/// Runs a command in the project's folder.
pub fn tool(name: &str, arguments: &[&str], input: &str) -> Ran {
    execute(Command::new(name).args(arguments).current_dir(in_project("")), input)
}

/// Runs phistep. The IR is verified after each pass, whatever profile phistep was built with.
pub fn phistep(arguments: &[&str], input: &str) -> Ran {
    let mut arguments = arguments.to_vec();
    if matches!(
        arguments[..],
        ["emit" | "facts" | "trace" | "run" | "build" | "report" | "why", ..]
    ) {
        arguments.insert(1, "--verify-each");
    }
    tool(PHISTEP, &arguments, input)
}

impl Ran {
    /// What the program itself did, without phistep's warning about opaque constructs.
    pub fn without_warning(mut self) -> Ran {
        let (first, rest) = self.stderr.split_once('\n').unwrap_or_default();
        if first.starts_with("warning: ") && first.contains(" opaque") {
            self.stderr = rest.into();
        }
        self
    }

    /// The output of something that must succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }
}

#[track_caller]
pub fn assert_same_text(left: &str, right: &str, what: &str) {
    let difference = || similar::TextDiff::from_lines(left, right).unified_diff().to_string();
    assert!(left == right, "{what}:\n{}", difference());
}

pub struct Program {
    /// A path from the project's folder, or a seed.
    pub name: String,
    pub path: String,
    pub input: String,
    /// The behaviour that the program's comments specify. `None` for a random program.
    pub expected: Option<Ran>,
    scratch: TempDir,
}

impl Program {
    pub fn from_text(name: &str, extension: &str, text: &str, input: &str) -> Program {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join(format!("program.{extension}")).display().to_string();
        std::fs::write(&path, text).unwrap();
        Program { name: name.into(), path, input: input.into(), expected: None, scratch }
    }

    pub fn from_file(path: &str) -> Program {
        let text = std::fs::read_to_string(in_project(path)).unwrap();
        let stated = |key: &str| -> String {
            let values = text
                .lines()
                .filter_map(|line| line.trim_start_matches(['/', ';', '#', ' ']).strip_prefix(key));
            values.map(|value| format!("{}\n", value.strip_prefix(' ').unwrap_or(value))).collect()
        };
        let status = Some(stated("exit:").trim().parse().unwrap_or(0));
        let expected = Some(Ran { stdout: stated("stdout:"), stderr: stated("stderr:"), status });
        Program {
            name: path.into(),
            path: path.into(),
            input: stated("stdin:"),
            expected,
            scratch: tempfile::tempdir().unwrap(),
        }
    }

    pub fn scratch(&self, file: &str) -> String {
        self.scratch.path().join(file).display().to_string()
    }

    /// The output of a command that is given this program.
    #[track_caller]
    pub fn ask(&self, arguments: &[&str]) -> String {
        phistep(&[arguments, &[&self.path]].concat(), "").ok()
    }

    pub fn interpret(&self, stage: &str, settings: &[&str]) -> Ran {
        phistep(&[&["run", "--stage", stage, &self.path], settings].concat(), &self.input)
    }

    /// Builds and runs the executable. A machine that cannot do so runs the assembly in the simulator.
    pub fn run_machine_code(&self, settings: &[&str]) -> Ran {
        if !cfg!(runs_our_code) {
            return self.interpret("asm", settings);
        }
        let executable = self.scratch("native");
        self.ask(&[&["build", "-o", &executable], settings].concat());
        tool(&executable, &[], &self.input)
    }
}

/// The files with this extension in one of the project's folders.
pub fn files(folder: &str, extension: &str) -> Vec<String> {
    let names =
        std::fs::read_dir(in_project(folder)).unwrap().map(|entry| entry.unwrap().file_name());
    let mut paths: Vec<String> = names
        .map(|name| format!("{folder}/{}", name.display()))
        .filter(|it| it.ends_with(extension))
        .collect();
    paths.sort();
    assert!(!paths.is_empty(), "no {extension} file in {folder}");
    paths
}

/// The seeds from 0 to `default`, unless a variable such as `PHISTEP_SEEDS=100..200` overrides them.
pub fn seeds(default: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("PHISTEP_SEEDS") else { return 0..default };
    let (start, end) = range.split_once("..").expect("PHISTEP_SEEDS is a range such as 0..500");
    start.parse().unwrap()..end.parse().unwrap()
}

/// The passes on the IR that `--skip` can leave out, read from the error message that lists them. Later runs and the
/// passes that accompany `sccp` are not included.
pub static ALL_ON_IR: LazyLock<String> = LazyLock::new(|| {
    let said = phistep(&["emit", "--skip", "?"], "").stderr;
    let names = said.split_once("[possible values: ").unwrap().1.split_once(']').unwrap().0;
    let follows_another =
        |name: &str| name.contains('#') || name.starts_with("specialize") || name == "predicates";
    let names = names.split(',').map(str::trim).take_while(|&name| name != "line-tables");
    names.filter(|name| !follows_another(name)).collect::<Vec<_>>().join(",")
});

/// The samples, the cases, and random programs.
pub fn rung_programs(random: u64) -> impl Iterator<Item = Program> + Send {
    let written = [files("samples", ".rung"), files("tests/cases", ".rung")].concat();
    let generated = |seed| {
        Program::from_text(
            &format!("seed {seed}"),
            "rung",
            &generator::program(seed),
            generator::INPUT,
        )
    };
    written.into_iter().map(|path| Program::from_file(&path)).chain(seeds(random).map(generated))
}

/// Checks each program, on all cores. A program that fails is named, and its scratch folder is kept.
pub fn check_all<T: Send>(
    programs: impl Iterator<Item = Program> + Send,
    check: impl Fn(&Program) -> T + Sync,
) -> Vec<T> {
    let (programs, results, failures) =
        (Mutex::new(programs), Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let next = || programs.lock().unwrap().next().filter(|_| failures.lock().unwrap().len() < 5);
    let work = || {
        while let Some(program) = next() {
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&program))) {
                Ok(result) => results.lock().unwrap().push(result),
                Err(_) => {
                    _ = program.scratch.keep();
                    failures.lock().unwrap().push(format!("{} ({})", program.name, program.path));
                }
            }
        }
    };
    std::thread::scope(|scope| {
        (0..std::thread::available_parallelism().map_or(1, usize::from))
            .for_each(|_| _ = scope.spawn(work))
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "failed on {failures:#?}");
    let results = results.into_inner().unwrap();
    assert!(!results.is_empty(), "there was no program to check");
    results
}
