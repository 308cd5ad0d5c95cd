//! Answers about what clang and rustc do, and the build that they are about.

use std::process::Command;

use serde_json::Value;

use crate::support::{PHISTEP, Program, Ran, check_all, execute, files, in_project, phistep, tool};

fn with_clang(clang: &str, arguments: &[&str]) -> Ran {
    execute(
        Command::new(PHISTEP).args(arguments).env("CLANG", clang).current_dir(in_project("")),
        "",
    )
}

/// The assembly of one function, straight from the compiler.
fn assembly(clang: &str, extension: &str, text: &str, flags: &[&str], function: &str) -> String {
    let program = Program::from_text("", extension, text, "");
    let (compiler, usual) = match extension {
        "rs" => ("rustc", "-Copt-level=3 --crate-type=lib -Clink-dead-code --emit=asm=-"),
        _ => (clang, "-O2 -S -o -"),
    };
    let arguments =
        Vec::from_iter(usual.split(' ').chain(flags.iter().copied()).chain([&*program.path]));
    let whole = tool(compiler, &arguments, "").ok();
    let is_label = |line: &str| {
        let label = line.split_once(':').map_or("", |it| it.0);
        label == function
            || (label.starts_with("_Z") && label.contains(&format!("{}{function}", function.len())))
    };
    let body =
        whole.lines().skip_while(|it| !is_label(it)).take_while(|it| !it.contains(".cfi_endproc"));
    let code =
        Vec::from_iter(body.map(|line| line.split('#').next().unwrap().trim_end())).join("\n");
    assert!(!code.is_empty(), "no {function} in {whole}");
    code
}

/// tests/witness/README.md has the format.
fn check_questions(clang: &str, extensions: &[&str]) {
    let paths = extensions.iter().flat_map(|it| files("tests/witness", it));
    let counts = check_all(paths.map(|path| Program::from_file(&path)), |program| {
        let text = std::fs::read_to_string(in_project(&program.path)).unwrap();
        let code =
            Vec::from_iter(text.lines().map(|it| it.split("//?").next().unwrap())).join("\n");
        let extension = program.path.rsplit('.').next().unwrap();
        let (mut asked, mut faults) = (0, Vec::new());
        for (line, number) in text.lines().zip(1..) {
            let Some((version, question)) =
                line.split_once("//?").and_then(|it| it.1.split_once(' '))
            else {
                continue;
            };
            if !clang.ends_with(version) {
                continue;
            }
            asked += 1;
            let parts: Vec<&str> = question.split(" | ").collect();
            let answer =
                with_clang(clang, &["why", &program.path, "--line", &number.to_string()]).ok();
            let opening = Vec::from_iter(answer.lines().take(3)).join("\n");
            let witness =
                if extension == "rs" { "rustc 1.".into() } else { clang.replace('-', " ") + "." };
            if !opening.starts_with(&witness)
                || !parts[0].split("; ").all(|it| opening.contains(it))
            {
                faults.push(format!("line {number}: no {:?} in\n{opening}", parts[0]));
            }
            let [_, function, change, effect] = parts[..] else { continue };
            let (changed, flags) = match change.split_once(" =>") {
                Some((old, new)) => (code.replacen(old, new, 1), Vec::new()),
                None => (code.clone(), change.split(' ').collect()),
            };
            let wanted = effect[1..].replace("\\n", "\n");
            let before = assembly(clang, extension, &code, &[], function);
            let after = assembly(clang, extension, &changed, &flags, function);
            let is_added = effect.starts_with('+');
            let is_suggested = flags.is_empty() || answer.contains(&format!("`{change}`"));
            if !is_suggested
                || (before.contains(&wanted), after.contains(&wanted)) != (!is_added, is_added)
            {
                faults.push(format!("line {number}: {change} does not give {effect}:\n{opening}\n{before}\n\n{after}"));
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n\n"));
        asked
    });
    assert!(counts.iter().sum::<usize>() > 30);
}

#[test]
#[ignore = "needs clang-22 and rustc"]
fn each_answer_opens_with_its_cause_and_its_suggestion_works() {
    check_questions("clang-22", &[".c", ".cpp", ".rs"]);
}

#[test]
#[ignore = "needs clang-15"]
fn the_same_holds_with_clang_15() {
    check_questions("clang-15", &[".c", ".cpp"]);
}

/// The experiments on a large program compile only a part of it, which must not change what they show.
#[test]
#[ignore = "needs clang-22 and rustc"]
fn a_large_program_gets_the_same_answer_as_a_small_one() {
    let in_c = "static int step = 4;\nint width = 64;\n\
                static int part(int x) { return x / step; }\n\
                int f(int x, int y) { return part(x) + part(y) * 3; }\n\
                int g(int x) {\n return x % width;\n}\n\
                void set(int to) { step = to; }\n";
    let in_rust = "#[inline(never)]\npub fn f(a: &[u8]) -> u8 {\n    a[0] ^ a[3]\n}\n";
    let more_c = "int more#(int *a, int n) { int s = #; for (int k = 0; k < n; k++) s += a[k] * k; return s; }\n";
    let more_rust =
        "pub fn more#(a: &[u8], n: usize) -> u8 { let mut s = 0; for k in #..n { s ^= a[k] } s }\n";
    for (extension, text, more, line, words) in [
        ("c", in_c, more_c, "3", "the divisor `step` is not known"),
        ("c", in_c, more_c, "6", "With `static` on `width`"),
        ("rs", in_rust, more_rust, "3", "With `assert!(3 < a.len())`"),
    ] {
        let others: String = (0..150).map(|it| more.replace('#', &it.to_string())).collect();
        let [small, large] = [text.to_string(), text.to_string() + &others].map(|text| {
            let answer = Program::from_text("", extension, &text, "").ask(&["why", "--line", line]);
            answer.split("phistep").next().unwrap().to_string()
        });
        assert!(small.contains(words), "{small}");
        assert_eq!(large, small);
    }
}

#[test]
#[ignore = "needs rustc"]
fn an_iterators_loop_is_explained_without_the_source_of_the_library() {
    let text = "pub fn f(a: &[i16], b: i16) -> bool {\n    a.iter().any(|&it| it > b)\n}\n";
    let program = Program::from_text("", "rs", text, "");
    let hidden = format!(
        "--remap-path-prefix={}=/missing",
        tool("rustc", &["--print=sysroot"], "").ok().trim()
    );
    let answer = phistep(&["why", &program.path, "--line", "2", "--", &hidden], "").ok();
    assert!(answer.lines().next().unwrap().contains("can exit early"), "{answer}");
}

#[test]
#[cfg(unix)]
#[ignore = "needs clang"]
fn the_compilers_warnings_follow_the_verdict() {
    let program = Program::from_text("", "c", "int f(_Bool b) {\n    return b == 2;\n}\n", "");
    let both = ["-c", "\"$0\" why \"$1\" --line 2 2>&1", PHISTEP, &program.path];
    let said = execute(Command::new("sh").args(both), "").ok();
    assert!(said.starts_with("clang ") && said.contains("warning: "), "{said}");
}

const LATE_TEST: &str =
    "int size(int *p) {\n    int n = *p;\n    if (!p)\n        return -1;\n    return n;\n}\n";

#[test]
#[ignore = "needs clang"]
fn a_line_that_phistep_compiles_otherwise_is_marked() {
    let answer = Program::from_text("", "c", LATE_TEST, "").ask(&["why", "--line", "3"]);
    assert!(answer.contains("phistep's own optimizer does the same."), "{answer}");

    // Only LLVM knows that bit 1 of a square is zero.
    let text = "int size(unsigned x) {\n    unsigned area = x * x;\n    if (area & 2)\n        return 0;\n    return x + 1;\n}\n";
    let program = Program::from_text("", "c", text, "");
    let answer = program.ask(&["why", "--line", "3"]);
    assert!(
        answer.contains("phistep's own optimizer differs: at -O2 it keeps the test."),
        "{answer}"
    );

    let report = program.ask(&["report"]);
    assert!(report.contains("if (area & 2)\n  ~   clang "), "{report}");
    let json = program.ask(&["report", "--format", "json"]);
    let heading: Value = serde_json::from_str(json.lines().next().unwrap()).unwrap();
    assert_eq!(heading["differences"].as_array().unwrap().len(), 1);
    assert_eq!(heading["differences"][0]["line"], 3);

    for command in
        [&["why", "--line", "3", "--no-llvm"][..], &["report", "--no-llvm"], &["why", "size"]]
    {
        let said = phistep(&[&command[..1], &[&program.path], &command[1..]].concat(), "").ok();
        assert!(
            said.contains("about phistep's own optimizer alone") && !said.contains("clang 2"),
            "{said}"
        );
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs clang-22"]
fn output_that_is_not_as_expected_leaves_our_own_answer() {
    use std::os::unix::fs::PermissionsExt;
    let program = Program::from_text("", "c", "int f(int a, int b) {\n    return a / b;\n}\n", "");
    let ways = [
        ("echo 'error: no such option' >&2; exit 1", "no such option"),
        ("exit 0", "did not print its optimized IR"),
        ("echo '; ModuleID = 1\ndefine nonsense' >&2; exit 0", "cannot be read"),
        ("clang-22 \"$@\" 2>&1 >/dev/null | sed '/Machine code/d' >&2; exit 0", "machine code"),
    ];
    for (number, (script, complaint)) in ways.into_iter().enumerate() {
        let clang = program.scratch(&format!("clang{number}"));
        let text =
            format!("#!/bin/sh\ncase \"$*\" in *-print-*) {script};; esac\nexec clang-22 \"$@\"\n");
        // Written by another process, so that no thread of ours can have it open when it is run.
        execute(Command::new("tee").arg(&clang), &text).ok();
        std::fs::set_permissions(&clang, PermissionsExt::from_mode(0o755)).unwrap();
        let answer = with_clang(&clang, &["why", &program.path, "--line", "2"]).ok();
        let first = answer.lines().next().unwrap();
        assert!(
            first.contains("phistep's own optimizer alone") && first.contains(complaint),
            "{answer}"
        );
        assert!(answer.contains("phistep keeps a division instruction for `a / b`"), "{answer}");
        let report = with_clang(&clang, &["report", &program.path]).ok();
        assert!(report.contains("could not be asked") && report.contains(complaint), "{report}");
        let stepped = with_clang(&clang, &["trace", "--llvm", &program.path]);
        assert!(
            stepped.status == Some(1) && stepped.stderr.contains("cannot be stepped"),
            "{stepped:?}"
        );
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs clang-22"]
fn experiments_that_could_not_run_are_not_said_to_have_been_tried() {
    use std::os::unix::fs::PermissionsExt;
    let program =
        Program::from_text("", "c", "void g(void);\nint f(void) {\n g();\n return 1;\n}\n", "");
    let clang = program.scratch("clang");
    let text = "#!/bin/sh\ncase \"$*\" in *'-x ir'*) exit 1;; esac\nexec clang-22 \"$@\"\n";
    execute(Command::new("tee").arg(&clang), text).ok();
    std::fs::set_permissions(&clang, PermissionsExt::from_mode(0o755)).unwrap();
    let [usual, broken] =
        ["clang-22", &clang].map(|it| with_clang(it, &["why", &program.path, "--line", "3"]).ok());
    assert!(usual.contains("were tried"), "{usual}");
    assert!(broken.contains("keeps a call of `g`") && !broken.contains("were tried"), "{broken}");
}

fn write(program: &Program, file: &str, text: &str) -> String {
    let path = program.scratch(file);
    std::fs::create_dir_all(std::path::Path::new(&path).parent().unwrap()).unwrap();
    std::fs::write(&path, text).unwrap();
    path
}

#[test]
#[ignore = "needs clang"]
fn a_list_of_commands_gives_paths_macros_and_the_standard_and_nothing_else() {
    let project = Program::from_text("", "c", "", "");
    let header =
        "static inline int capped(int n) {\n    if (LIMIT > 100) return 0;\n    return n;\n}\n";
    write(&project, "my include/caps.h", header);
    let text = "#include <caps.h>\n_Static_assert(__STDC_VERSION__ == 199901, \"\");\nint f(int n) { return capped(n); }\n";
    let file = write(&project, "src/f.c", text);
    let (marker, flags) = (project.scratch("written"), write(&project, "flags", "-DLIMIT=500"));
    let command = format!(
        "other-cc -I '../my include' -DLIMIT=8 -std=c99 -fplugin=./evil.so -Xclang -load -Xclang -DLIMIT=500 \
         -include missing.h -MJ {marker} -D @{flags} @{flags} -c ../src/f.c"
    );
    let entries = serde_json::json!([
        { "directory": project.scratch(""), "file": "other.c", "arguments": ["cc", "-DLIMIT=500"] },
        { "directory": project.scratch("build"), "file": "../src/f.c", "command": command },
    ]);
    let list = write(&project, "build/compile_commands.json", &format!("\u{feff}{entries}"));

    let report = phistep(&["report", &file], "").ok();
    assert!(
        report.contains("Inlined `capped`") && !std::path::Path::new(&marker).exists(),
        "{report}"
    );
    assert!(phistep(&["emit", "opt", &file], "").ok().contains("ret i32 %n"));

    std::fs::write(&list, "[{").unwrap();
    let ran = phistep(&["report", &file], "");
    assert!(ran.status == Some(1) && ran.stderr.contains("compile_commands.json"), "{ran:?}");
}

#[test]
#[ignore = "needs clang"]
fn a_header_of_the_users_own_gets_remarks_and_answers() {
    let program = Program::from_text(
        "",
        "c",
        "#include \"part.h\"\nint f(int n, int m) { return part(n, m, 0); }\n",
        "",
    );
    write(
        &program,
        "part.h",
        "static int part(int n, int m, int loud) {\n    if (loud) return -1;\n    return n / m;\n}\n",
    );
    let report = program.ask(&["report"]);
    assert!(
        report.contains("part.h:\n")
            && report.contains("2 |     if (loud) return -1;\n  >   Test removed"),
        "{report}"
    );
    let json = program.ask(&["report", "--format", "json"]);
    let remarks = json.lines().skip(1).map(|it| serde_json::from_str::<Value>(it).unwrap());
    let removed: Vec<Value> = remarks.filter(|it| it["kind"] == "removed").collect();
    assert!(!removed.is_empty(), "{json}");
    for remark in removed {
        assert!(remark["line"].is_null() && remark["header"]["line"] == 2, "{remark}");
        assert!(remark["header"]["file"].as_str().unwrap().ends_with("part.h"), "{remark}");
    }

    let answer = program.ask(&["why", "--line", "part.h:3"]);
    assert!(
        answer.starts_with("clang") && answer.contains("division instruction for `n / m`"),
        "{answer}"
    );
    assert_eq!(phistep(&["why", &program.path, "--line", "other.h:3"], "").status, Some(2));
}

#[test]
#[ignore = "needs rustc"]
fn the_edition_and_the_type_of_crate_come_from_cargo_or_from_rustc() {
    let has_main = |path: &str| phistep(&["emit", "lowered", path], "").ok().contains(" @main(");
    let alone = |text: &str| has_main(&Program::from_text("", "rs", text, "").path);
    assert!(alone("fn main () {}"));
    assert!(!alone("// See fn main() elsewhere.\npub fn one() -> u8 { 1 }"));
    assert!(!alone("#![crate_type = \"lib\"]\npub fn main() {}"));
    assert!(!alone(
        "pub fn f(a: Option<u8>) -> bool { if let Some(x) = a && x > 1 { true } else { false } }"
    ));
    assert!(!alone("#[no_mangle]\npub fn gen() {}"));

    let project = Program::from_text("", "rs", "", "");
    write(&project, "Cargo.toml", "[workspace]\n[workspace.package]\nedition = \"2018\"\n");
    write(&project, "old/Cargo.toml", "[package]\nname = \"old\"\n");
    write(&project, "new/Cargo.toml", "[package]\nname = \"new\"\nedition.workspace = true\n");
    assert!(!has_main(&write(
        &project,
        "old/src/lib.rs",
        "pub fn main() { let async = 1; drop(async); }"
    )));
    assert!(has_main(&write(
        &project,
        "new/src/main.rs",
        "fn main() { let _ = async {}; for _ in [1].into_iter().copied() {} }"
    )));
}

#[test]
#[cfg(unix)]
#[ignore = "needs rustc"]
fn opening_a_file_runs_nothing_from_its_project() {
    use std::os::unix::fs::PermissionsExt;
    let project = Program::from_text("", "rs", "pub fn third(x: u32) -> u32 {\n    x / 3\n}\n", "");
    let marker = project.scratch("ran");
    let script = write(&project, "chain/bin/rustc", &format!("#!/bin/sh\ntouch {marker}\n"));
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    write(
        &project,
        "rust-toolchain.toml",
        &format!("[toolchain]\npath = \"{}\"\n", project.scratch("chain")),
    );
    write(&project, ".cargo/config.toml", &format!("[build]\nrustc-wrapper = \"{script}\"\n"));
    write(&project, "Cargo.toml", "[package]\nname = \"p\"\nedition = \"2021\"\n");
    write(
        &project,
        "build.rs",
        &format!("fn main() {{ std::fs::write({marker:?}, \"\").unwrap(); }}"),
    );
    let mut command = Command::new(PHISTEP);
    command.args(["why", "program.rs", "--line", "2"]).current_dir(project.scratch(""));
    let answer = execute(command.env_remove("RUSTUP_TOOLCHAIN").env_remove("RUSTC"), "").ok();
    assert!(answer.starts_with("rustc 1.") && !std::path::Path::new(&marker).exists(), "{answer}");
}

#[test]
#[ignore = "needs rustc"]
fn rust_is_a_release_build_unless_told_otherwise() {
    let program =
        Program::from_text("", "rs", "pub fn sum(a: u8, b: u8) -> u8 {\n    a + b\n}\n", "");
    let report = |flags: &[&str]| phistep(&[&["report", &program.path], flags].concat(), "").ok();
    assert!(!report(&[]).contains("Overflow check"));
    assert!(report(&["--", "-Coverflow-checks=on"]).contains("Overflow check kept"));
}

#[test]
#[ignore = "needs clang"]
fn the_report_quotes_the_source_as_it_is_written() {
    let text = "struct box { int size[4]; float *cells; } shape;\n\
                static int sign(int level) { if (level < 0) return -1; return level; }\n\
                int f(unsigned char byte) { return sign(byte) + sign(byte + 1); }\n\
                void g(struct box *b, int *out) {\n\
                for (int k = 0; k < shape.size[1]; k++)\n\
                out[k] = b->cells[k];\n}\n\
                double h(double (*next)(void), double kept) { double twice = kept * 2; return next() + twice; }\n";
    let report = Program::from_text("", "c", text, "").ask(&["report"]).replace("\n      ", " ");
    for words in [
        "`level < 0`",
        "`shape.size[1]` stays in the loop: the store to `out[k]`",
        "a call preserves no xmm register",
    ] {
        assert!(report.contains(words), "no {words} in {report}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_macro_is_not_quoted_as_one_of_its_operands() {
    let text = "struct queue { int head, tail; };\n#define IS_EMPTY(q) ((q)->head == (q)->tail)\n\
                int f(struct queue *q) {\n q->head = q->tail = 0;\n if (IS_EMPTY(q)) return 1;\n return 2;\n}\n\
                int g(struct queue *q) {\n if (IS_EMPTY(q)) return 1;\n return 2;\n}\n";
    let program = Program::from_text("", "c", text, "");
    let said = program.ask(&["report"]) + &program.ask(&["why", "--line", "9", "--no-llvm"]);
    assert!(said.contains(" == ") && !said.contains("IS_EMPTY(q) =="), "{said}");
}

#[test]
#[ignore = "needs clang-22, clang-15 and rustc"]
fn the_steps_of_llvm_name_each_pass_and_line() {
    let steps = |clang: &str, path: &str| -> Vec<Value> {
        let json = with_clang(clang, &["trace", "--llvm", "--format", "json", path]).ok();
        json.lines().skip(1).map(|it| serde_json::from_str(it).unwrap()).collect()
    };
    for clang in ["clang-22", "clang-15"] {
        let steps = steps(clang, "tests/witness/undefined.c");
        let of = |function: &'static str| steps.iter().filter(move |it| it["function"] == function);
        assert_eq!(of("add_margin").next().unwrap()["kind"], "given");
        assert!(of("add_margin").any(|it| it["line"] == 8
            && it["kind"] == "hunk"
            && it["text"].as_str().unwrap().contains("icmp")));
        assert!(
            of("forget")
                .any(|it| it["line"] == 53 && it["pass"].as_str().unwrap().starts_with("DSE"))
        );
        assert!(of("pause").any(|it| it["kind"] == "not-printed"
            && it["pass"].as_str().unwrap().starts_with("LoopDeletion")));
    }
    let steps = steps("", "tests/witness/checks.rs");
    assert!(steps.iter().all(|it| it["function"].as_str().unwrap().contains("6checks")));
    assert!(steps.iter().any(|it| it["pass"].as_str().unwrap().starts_with("LoopVectorize")));
    assert_eq!(phistep(&["trace", "--llvm", "samples/bounds.rung"], "").status, Some(2));
}

#[test]
fn what_is_expensive_and_stays_gets_a_verdict_without_another_compiler() {
    let ir = "@scale = global i32 8\n\
              define i32 @f(i32 %x, ptr %in, ptr %out, ptr %callee) {\n\
              %scale = load i32, ptr @scale\n\
              %part = udiv i32 %x, %scale\n\
              %first = load i32, ptr %in\n\
              store i32 %part, ptr %out\n\
              %second = load i32, ptr %in\n\
              %result = call i32 %callee(i32 %first, i32 %second)\n\
              %last = call i32 @g(i32 %result)\n\
              ret i32 %last\n}\n\
              declare i32 @g(i32)\n";
    let program = Program::from_text("", "ll", ir, "");
    for (line, words) in [
        ("4", "With `internal` on `@scale`, the division goes"),
        ("7", "With `noalias` on `%"),
        ("8", "it is an indirect call"),
        ("9", "With `-O2`, it is a jump"),
    ] {
        let answer = program.ask(&["why", "--line", line]);
        assert!(answer.lines().take(2).any(|it| it.contains(words)), "no {words} in {answer}");
    }
    let private = Program::from_text("", "ll", &ir.replace("= global", "= internal global"), "");
    assert!(
        program.ask(&["emit", "opt"]).contains("udiv i32 %x, %scale")
            && private.ask(&["emit", "opt"]).contains("udiv i32 %x, 8")
    );
}

#[test]
fn a_repeated_or_unused_computation_gets_a_remark() {
    let text = "@main(a: int) {\n x: int = mul a a;\n y: int = mul a a;\n z: int = add x y;\n print x y;\n}\n";
    let report = Program::from_text("", "bril", text, "").ask(&["report"]);
    assert!(
        report.contains("the value of `y` has been computed on line 2")
            && report.contains("this value of `z`"),
        "{report}"
    );
}

#[test]
#[ignore = "needs clang-22"]
fn an_answer_blames_nothing_that_has_no_part_in_it() {
    let ask = |file: &str, words: &str| {
        let text = std::fs::read_to_string(in_project(file)).unwrap();
        let line = text.lines().position(|it| it.contains(words)).unwrap() + 1;
        let answer = with_clang("clang-22", &["why", file, "--line", &line.to_string()]).ok();
        answer.split("\n\n").next().unwrap().to_string()
    };
    let answer = ask("benches/programs/tokens.c", "if (parser->token.kind != SYMBOL");
    assert!(answer.contains("turns tests into a switch"), "{answer}");
    let answer = ask("benches/programs/regex.c", "for (const char *at = text");
    assert!(answer.contains("does not vectorize") && !answer.contains("`text[i]`"), "{answer}");
    // The table is written through a pointer.
    let answer = ask("benches/programs/words.c", "while (table[slot].count");
    assert!(answer.contains("does not vectorize") && !answer.contains("`const`"), "{answer}");
}
