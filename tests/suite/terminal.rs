//! The real binary, driven by keys through a pseudo-terminal.
#![cfg(unix)]

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::{PHISTEP, Program, in_project, quick_or_thorough, tool};

struct Session {
    master: Box<dyn MasterPty>,
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    terminal: vt100::Parser,
    data: tempfile::TempDir,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, pixel_width: 0, pixel_height: 0 }
}

impl Session {
    fn start(arguments: &[&str]) -> Session {
        Session::with_editor(arguments, "sed -i -e s/42/read\\(\\)/")
    }

    fn with_editor(arguments: &[&str], editor: &str) -> Session {
        Session::of(PHISTEP, arguments, editor)
    }

    fn of(program: &str, arguments: &[&str], editor: &str) -> Session {
        let data = tempfile::tempdir().unwrap();
        let pair = native_pty_system().openpty(size(80, 24)).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.cwd(in_project(""));
        command.env("VISUAL", editor);
        command.env("XDG_DATA_HOME", data.path());
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                _ = sender.send(bytes[..count].to_vec());
            }
        });
        let keys = pair.master.take_writer().unwrap();
        Session {
            data,
            master: pair.master,
            child,
            keys,
            output,
            terminal: vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
        }
    }

    #[track_caller]
    fn wait_until(&mut self, what: &str, holds: impl Fn(&vt100::Screen) -> bool) {
        while !holds(self.terminal.screen()) {
            let Ok(bytes) = self.output.recv_timeout(Duration::from_secs(30)) else {
                panic!("waited in vain for {what}:\n{}", self.terminal.screen().contents());
            };
            self.terminal.process(&bytes);
        }
    }

    #[track_caller]
    fn press(&mut self, keys: &str, expected: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self.wait_until(expected, |screen| screen.contents().contains(expected));
    }

    fn send(&self, signal: &str) {
        tool("sh", &["-c", &format!("kill -{signal} {}", self.child.process_id().unwrap())], "")
            .ok();
    }

    fn is_raw(&self) -> bool {
        let modes = format!("{:?}", self.master.get_termios().unwrap().local_flags);
        !(modes.contains("ICANON") && modes.contains("ECHO |"))
    }

    fn expect_clean_end(mut self) {
        self.expect_restored();
        assert!(self.child.wait().unwrap().success());
    }

    fn expect_restored(&mut self) {
        self.wait_until("the terminal to be restored", |screen| {
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        });
        assert!(!self.is_raw());
    }
}

/// What the stepper shows after some keys, once `words` have appeared and the output has stopped.
pub fn screen_after(arguments: &[&str], keys: &str, words: &str) -> String {
    let mut session = Session::start(arguments);
    session.press("", "q quit");
    session.press(keys, words);
    while let Ok(bytes) = session.output.recv_timeout(Duration::from_millis(500)) {
        session.terminal.process(&bytes);
    }
    let screen = session.terminal.screen().rows(0, 80).collect::<Vec<_>>().join("\n");
    session.press("q", "");
    session.expect_clean_end();
    screen
}

#[test]
fn keys_lead_from_the_first_event_to_the_assembly() {
    let steps = Program::from_file("samples/specialize.rung").ask(&["trace"]).lines().count();
    let mut session = Session::start(&["samples/specialize.rung"]);
    session.press("", "Where to look");
    session.press("\x1b[C", "has been parsed into a syntax tree");
    for step in 2..=steps {
        session.press("\x1b[C", &format!("step {step}/{steps}"));
    }
    session.press("", "pushq %rbp");
    session.press("h", &format!("step {}/", steps - 1));
    session.press("g]]", "PredicateInfo records");
    session.press("]", "Instruction worklist");
    session.press("]", "Function specialization");
    let start = quick_or_thorough(steps - 20, 7);
    session.press(&format!(":{start}\r"), &format!("step {start}/"));
    session.press("++++p", &format!("step {steps}/"));
    session.press("q", "");
    session.expect_clean_end();
}

#[test]
fn a_resize_is_followed_and_an_interrupt_restores_the_terminal() {
    let mut session = Session::start(&["samples/sort.rung", "--pass", "sccp"]);
    session.press("", "[sccp]");
    session.master.resize(size(20, 3)).unwrap();
    session.press("", "phistep needs");
    session.master.resize(size(80, 24)).unwrap();
    session.press("", "[sccp]");
    session.press("?\x03", "");
    session.expect_clean_end();
}

#[test]
fn a_signal_restores_the_terminal_and_then_takes_effect() {
    for signal in ["HUP", "INT", "TERM", "USR1", "ALRM"] {
        let mut session = Session::start(&["samples/sort.rung"]);
        session.press("", "step 1/");
        session.send(signal);
        session.expect_restored();
        assert!(session.child.wait().unwrap().signal().is_some(), "{signal}");
    }
}

#[test]
fn a_stopped_stepper_comes_back_whole() {
    let mut session = Session::of("bash", &["--norc", "--noprofile", "-i"], "");
    session.press(&format!("'{PHISTEP}' samples/sort.rung\r"), "step 1/");
    session.press("ll", "step 2/");
    session.press("\x1a", "Stopped");
    assert!(!session.terminal.screen().alternate_screen());
    // The shell must show no further prompt, since it reads that in raw mode itself.
    session.press("fg; exit\r", "step 2/");
    session.press("l", "step 3/");
    session.press("q", "Stopped");
    session.expect_clean_end();

    // SIGSTOP cannot be caught, and the shell then writes over the screen.
    let mut session = Session::start(&["samples/sort.rung"]);
    session.press("", "q quit");
    session.send("STOP");
    session.terminal.process(b"\x1b[2J");
    session.send("CONT");
    session.press("", "step 1/");
    assert!(session.is_raw());
    session.press("q", "");
    session.expect_clean_end();
}

#[test]
fn it_ends_when_its_terminal_goes_even_if_no_signal_comes() {
    let pair = native_pty_system().openpty(size(80, 24)).unwrap();
    let mut command = CommandBuilder::new(PHISTEP);
    command.args([in_project("samples/sort.rung")]);
    command.set_controlling_tty(false);
    let mut child = pair.slave.spawn_command(command).unwrap();
    pair.master.try_clone_reader().unwrap().read_exact(&mut [0; 1]).unwrap();
    drop(pair);
    let has_ended = (0..300).any(|_| {
        std::thread::sleep(Duration::from_millis(100));
        child.try_wait().unwrap().is_some()
    });
    _ = child.kill();
    assert!(has_ended);
}

#[test]
fn long_work_shows_itself_and_can_be_interrupted() {
    let endless = Program::from_text(
        "endless",
        "rung",
        "fn main() { print(7); let mut i = 0; while true { i = i ^ 1; } }",
        "",
    );
    let mut session = Session::start(&["run", &endless.path]);
    session.press("", "7\nrunning, after");
    session.press("\x03", "");
    assert!(session.child.wait().unwrap().signal().is_some());

    // This fake compiler is slow from its second run on, which happens when the file is saved.
    let program = Program::from_text("slow", "c", "", "");
    let script = "#!/bin/sh\n[ -e \"$0.ran\" ] && exec sleep 20\ntouch \"$0.ran\"\necho 'define void @f() { ret void }'\n";
    std::fs::write(program.scratch("clang"), script).unwrap();
    tool("chmod", &["+x", &program.scratch("clang")], "").ok();
    let mut session = Session::of(
        "env",
        &[&format!("CLANG={}", program.scratch("clang")), PHISTEP, &program.path],
        "",
    );
    session.press("", "step 1/");
    std::fs::write(&program.path, "saved").unwrap();
    session.press("", "Working (");
    session.press("\x03", "");
    session.expect_restored();
    assert_eq!(session.child.wait().unwrap().exit_code(), 130);
}

#[test]
#[ignore = "needs clang"]
fn saving_a_header_reloads() {
    let program = Program::from_text(
        "with a header",
        "c",
        "#include \"limit.h\"\nint main(void) { return limit() + 1; }\n",
        "",
    );
    let header = |number| {
        std::fs::write(
            program.scratch("limit.h"),
            format!("static int limit(void) {{ return {number}; }}\n"),
        )
        .unwrap()
    };
    header(7);
    let mut session = Session::start(&[&program.path, "--function", "limit"]);
    session.press("", "ret 7");
    header(1234);
    session.press("", "ret 1234");
    session.press("q", "");
    session.expect_clean_end();
}

#[test]
fn without_a_file_it_offers_the_course_a_tour_and_the_samples() {
    let mut session = Session::start(&[]);
    session.press("", "phistep is an optimizing compiler");
    session.press("1", "Basic blocks and dominance");
    session.press("\x1b", "See a short tour");
    session.press("2", "1/20");
    session.press(&"\r".repeat(6), "Instruction worklist");
    session.press(&"\r".repeat(14), "Open a sample");
    session.press("3", "Constant propagation (SCCP)");
    session.press("", "Start here: a short loop that uses both worklists.");
    session.press("optim\r", "optimism.rung");
    session.press("q", "");
    session.expect_clean_end();
}

#[test]
fn a_key_runs_the_users_pass_again() {
    let program = Program::from_file("samples/dataflow.bril");
    let script = program.scratch("pass.sed");
    std::fs::write(&script, "s/\"lt\"/\"le\"/").unwrap();
    let mut session = Session::start(&[&program.path, "--filter", &format!("sed -f {script}")]);
    session.press("", "The result behaves differently");
    session.press(".", "change 1 of 2");
    std::fs::write(&script, "").unwrap();
    session.press("!", "The pass made 0 changes");
    session.press("q", "");
    session.expect_clean_end();
}

#[test]
fn a_saved_file_reloads_and_a_mistake_keeps_the_last_good_run() {
    let program =
        Program::from_text("edited", "$(odd) name.rung", "fn main() { print(42 + 1); }", "");
    let mut session = Session::start(&[&program.path, "--pass", "sccp"]);
    session.press("", "add 42, 1");
    // The editor puts `read()` in place of the 42.
    session.press("e", "Reloaded: 1 fewer constant");
    session.press("", "[sccp]");
    std::fs::write(&program.path, "fn main() { print(1) print(2) }").unwrap();
    session.press("", "missing `;`");
    session.press("x", "add %input, 1");
    // A click on the sixth row selects the `add`.
    session.press("\x1b[<0;12;6M\x1b[<0;12;6mu", "Definition, uses and history of %add");
    session.press("\x03", "");
    session.expect_clean_end();
}

#[test]
fn a_lesson_is_played_by_keys() {
    let mut session = Session::with_editor(&["learn"], "sed -i -e 's/XS\\[i\\]/XS[i \\& 7]/'");
    session.press("", "not started");
    session.press("widen\r", "1/12");
    session.press("\r\r", "The solver visits %i = phi");
    session.press("\x1b[C", "would give the answer away");
    session.press("unknown\r", "Unknown does not mean that the value varies");
    session.press("", "Hint: A phi merges");
    session.press("[0, 2)\r", "Right.");
    session.press("\r\r", "5/12");
    session.press("0..=3\r", "might be true of the program");
    session.press("overdefined\r", "Right.");
    session.press("\r< 8\r", "MIN..=7");
    session.press("\r\r", "[ ] bounds checks left: 1");
    session.press("tl", "it must be 0");
    session.press("lll", "Done: every goal holds");
    session.press("x", "[x] bounds checks left: 0");
    session.press("\r", "Read it, and then press Enter");
    session.press("\r\r", "[ ] comparisons left: 2");
    session.press("e", "Done: every goal holds");
    session.press("\r", "Recap");
    session.press("\r", "Cousot and Cousot");
    session.press("\r", "1  Next lesson  A fact, and the runs that it covers");
    session.press("2", "Lessons:");
    session.press("widen", "Predicates and ranges");
    let is_done = |line: &str| line.contains("widening") && line.contains("done");
    session.wait_until("the lesson to be done", |screen| screen.contents().lines().any(is_done));
    let saved = std::fs::read_to_string(session.data.path().join("phistep/progress.json")).unwrap();
    assert!(saved.contains("Task: no branch at all"), "{saved}");
    session.press("\x03", "");
    session.expect_clean_end();
}

#[test]
fn a_finished_lesson_offers_an_optional_one_beside_the_next() {
    let mut session = Session::start(&["learn", "facts-and-runs"]);
    session.press("", "A fact, and the runs that it covers");
    session.press(&"\x1b[6~".repeat(9), "Cousot and Cousot");
    session.press("\r", "Optional lesson  Why LLVM changed its worklist");
    session.press("", "1  Next lesson      Interprocedural SCCP");
    session.press("\x03", "");
    session.expect_clean_end();
}

#[test]
fn a_run_is_stepped_to_its_output() {
    let mut session =
        Session::start(&["samples/recursion.rung", "--run", "--stage", "asm", "--input", "2"]);
    session.press("", "with the input \"2\"");
    session.press("/print_int\r", "+8");
    session.press("x", "[lower]");
    session.press("q", "");
    session.expect_clean_end();
}

#[test]
fn a_lesson_opens_by_its_name_its_number_or_its_earlier_name() {
    for name in ["specialization", "21", "ledger"] {
        let mut session = Session::start(&["learn", name]);
        session.press("", "Specialization and its cost model");
        session.press("q", "");
        session.expect_clean_end();
    }
}

#[test]
fn a_quiz_asks_about_any_file() {
    let mut session = Session::start(&["samples/constants.rung", "--quiz", "--pass", "sccp"]);
    session.press("", "Quiz");
    session.press("\r", "mul 6, 7");
    session.press("0x2a\r", "1 of 1 right");
    session.press("\rfalse\r", "Not right.");
    session.press("1\r", "1 of 2 right");
    session.press("q", "You said false.");
    session.expect_clean_end();
}
