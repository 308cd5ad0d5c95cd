//! What recording costs, and how quickly the real stepper responds to a key in a terminal.

use std::io::{Read, Write};
use std::time::Instant;

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use crate::measure::{Bench, PHISTEP, in_project, report};

pub fn run(bench: &Bench) {
    let module = &bench.module(250_000);
    let mut stepper = Stepper::open(bench, &[module]);
    let events = stepper.steps();
    println!(
        "  {module} has {} instructions, and gives {events} events",
        bench.instructions(module)
    );
    let [recorded, plain] = bench.costs([
        &[PHISTEP, "export", module, "-o", "still.svg"],
        &[PHISTEP, "emit", "asm", module, "-o", "out.s"],
    ]);
    report("recording, against the same compile", recorded.seconds, plain.seconds, "s", 3.0);
    report(
        "  its extra memory, for each event",
        (recorded.megabytes - plain.megabytes) * 1_048_576.0 / events as f64,
        100.0,
        "B",
        1.0,
    );

    let mut random = fastrand::Rng::with_seed(1);
    let mut times: Vec<(&str, f64)> = Vec::new();
    for _ in 0..40 {
        times.push((
            "a seek to anywhere",
            stepper.time(&format!(":{}\r", random.usize(10..events - 10))),
        ));
        for (name, key) in [
            ("a step forward", "l"),
            ("a step back", "h"),
            ("the next change", "n"),
            ("the previous pass", "["),
            ("the last step", "G"),
            ("the first step", "g"),
        ] {
            times.push((name, stepper.time(key)));
        }
    }
    report_keys(&times);

    let samples = std::fs::read_dir(in_project("samples")).unwrap().map(|it| it.unwrap().path());
    let opening = |path: std::path::PathBuf| {
        (0..3)
            .map(|_| Stepper::open(bench, &[path.to_str().unwrap()]).opened_in)
            .fold(f64::MAX, f64::min)
    };
    let (c, others): (Vec<_>, Vec<_>) = samples.partition(|it| it.extension().unwrap() == "c");
    for (what, paths) in
        [("the slowest sample to open", others), ("  of those in C, with clang's time", c)]
    {
        report(what, paths.into_iter().map(opening).fold(0.0, f64::max), 50.0, "ms", 1.0);
    }
}

/// Keys in a run of over a million instructions, in one long call that makes many short ones.
pub fn of_a_run(bench: &Bench) {
    let program = "static SEEN: [int; 4096] = [0; 4096];
fn steps(n: int) -> int {
    if n <= 1 { 0 } else if n % 2 == 0 { 1 + steps(n / 2) } else { 1 + steps(3 * n + 1) }
}
fn main() {
    print(\"start\");
    for n in 1..read() { SEEN[n & 4095] = steps(n); }
    print(SEEN[27]);
}";
    std::fs::write(bench.folder.join("long.rung"), program).unwrap();
    for (stage, level) in [("lowered", "-O1"), ("ssa", "-O1"), ("asm", "-O1"), ("asm", "-O0")] {
        let mut stepper = Stepper::open(
            bench,
            &["long.rung", "--run", "--stage", stage, "--input", "1200", level],
        );
        let (steps, mut random, mut times) =
            (stepper.steps(), fastrand::Rng::with_seed(1), Vec::new());
        println!("  {stage} {level}: {steps} steps, which open in {:.0} ms", stepper.opened_in);
        // A breakpoint on the second step makes `C` search nearly all of the run.
        stepper.time("lb");
        for _ in 0..40 {
            times.push((
                "a seek to anywhere",
                stepper.time(&format!(":{}\r", random.usize(1000..steps - 1000))),
            ));
            for (name, key) in [
                ("a step forward", "l"),
                ("a step back", "h"),
                ("the next line", "n"),
                ("the previous call", ","),
                ("the last step", "G"),
                ("a step back from there", "h"),
                ("the graph, or the source, and a step", "vh"),
                ("the other views, and a step", if stage == "asm" { "vvvh" } else { "vvvvh" }),
                ("back to a breakpoint at the start", "C"),
            ] {
                times.push((name, stepper.time(key)));
            }
        }
        report_keys(&times);
    }
}

fn report_keys(times: &[(&str, f64)]) {
    for name in indexmap::IndexSet::<&str>::from_iter(times.iter().map(|it| it.0)) {
        let mut own: Vec<f64> = times.iter().filter(|it| it.0 == name).map(|it| it.1).collect();
        own.sort_by(f64::total_cmp);
        report(
            &format!("{name}, worst (median {:.1})", own[own.len() / 2]),
            own[own.len() - 1],
            16.0,
            "ms",
            1.0,
        );
    }
}

struct Stepper {
    keys: Box<dyn Write + Send>,
    output: Box<dyn Read + Send>,
    terminal: vt100::Parser,
    child: Box<dyn portable_pty::Child + Send + Sync>,
    opened_in: f64,
}

impl Stepper {
    fn open(bench: &Bench, arguments: &[&str]) -> Stepper {
        let pair = native_pty_system()
            .openpty(PtySize { rows: 24, cols: 80, pixel_width: 0, pixel_height: 0 })
            .unwrap();
        let (mut command, start) = (CommandBuilder::new(PHISTEP), Instant::now());
        command.args(arguments);
        command.cwd(&bench.folder);
        let child = pair.slave.spawn_command(command).unwrap();
        let (keys, output) =
            (pair.master.take_writer().unwrap(), pair.master.try_clone_reader().unwrap());
        let terminal = vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0);
        let mut stepper = Stepper { keys, output, terminal, child, opened_in: 0.0 };
        stepper.wait_for_another(None);
        stepper.opened_in = start.elapsed().as_secs_f64() * 1000.0;
        stepper
    }

    /// The position that the screen shows, such as "12/345".
    fn position(&self) -> Option<String> {
        let screen = self.terminal.screen().contents();
        let last_word = screen.lines().next()?.split_whitespace().next_back()?;
        last_word.contains('/').then(|| last_word.into())
    }

    fn steps(&self) -> usize {
        self.position().unwrap().split_once('/').unwrap().1.parse().unwrap()
    }

    fn wait_for_another(&mut self, position: Option<String>) {
        let mut bytes = [0; 1 << 16];
        while self.position() == position {
            let count = self.output.read(&mut bytes).unwrap();
            assert!(count > 0, "{}", self.terminal.screen().contents());
            self.terminal.process(&bytes[..count]);
        }
    }

    /// Milliseconds until the screen shows another step.
    fn time(&mut self, keys: &str) -> f64 {
        let (position, start) = (self.position(), Instant::now());
        self.keys.write_all(keys.as_bytes()).unwrap();
        self.wait_for_another(position);
        start.elapsed().as_secs_f64() * 1000.0
    }
}

impl Drop for Stepper {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
