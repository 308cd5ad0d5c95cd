//! The commands for teachers: `learn`, `homework`, `grade` and `snapshot`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{PHISTEP, Ran, execute};

pub fn run_in(folder: &Path, arguments: &str) -> Ran {
    let mut command = Command::new(PHISTEP);
    execute(command.args(arguments.split(' ')).current_dir(folder).env("XDG_DATA_HOME", folder), "")
}

pub fn edit(file: &Path, change: impl FnOnce(String) -> String) {
    fs::write(file, change(fs::read_to_string(file).unwrap())).unwrap();
}

#[test]
fn the_lessons_are_listed_and_checked_from_anywhere() {
    let scratch = tempfile::tempdir().unwrap();
    let list = run_in(scratch.path(), "learn --list").ok();
    assert!(list.lines().count() >= 14 && list.lines().all(|line| line.ends_with("not started")));
    assert!(run_in(scratch.path(), "learn widening --check").ok().starts_with("ok  17-widening"));
    assert_eq!(run_in(scratch.path(), "learn 99").status, Some(2));
    fs::create_dir(scratch.path().join("phistep")).unwrap();
    fs::write(scratch.path().join("phistep/progress.json"), "{").unwrap();
    assert!(run_in(scratch.path(), "learn --list").stderr.contains("progress.json cannot be read"));
    fs::write(scratch.path().join("README.md"), "# Mine\n").unwrap();
    let own = run_in(scratch.path(), "learn --check --lessons .");
    assert!(own.status == Some(1) && own.stderr.contains("README.md:1: the first page"), "{own:?}");
}

/// Does the built-in homework as a student would, from the sheet and the tool.
pub fn do_homework(folder: &Path) {
    edit(&folder.join("bounds.rung"), |text| {
        text.replace("cells[i]", "cells[i & size - 1]")
            .replace("wanted - wanted / size * size", "wanted & size - 1")
    });
    edit(&folder.join("division.rung"), |text| {
        text.replace("if is_sensible", "if is_sensible && parts > 0")
    });
    let sheet = fs::read_to_string(folder.join("README.md")).unwrap();
    let clones = sheet.lines().find_map(|line| line.strip_prefix("- clones: ")).unwrap();
    let settings = format!("// settings: --funcspec-max-iters {clones} --funcspec-max-clones 1");
    edit(&folder.join("clones.rung"), |text| {
        format!("\u{feff}{}", text.replace("// settings:", &settings).replace('\n', "\r\n"))
    });
    assert!(
        run_in(folder, "why clones.rung twice")
            .ok()
            .starts_with(&format!("@twice has {clones} clone"))
    );
    let facts = run_in(folder, "facts range.rung").ok();
    let range = facts.lines().find_map(|line| line.strip_prefix("@main\t%result\t")).unwrap();
    fs::write(folder.join("answers.txt"), format!("Range: {range}")).unwrap();
}

#[test]
fn homework_goes_from_handing_out_to_marks() {
    let scratch = tempfile::tempdir().unwrap();
    let (top, class) = (scratch.path(), scratch.path().join("class"));
    fs::write(top.join("roll.txt"), "\u{feff}good\r\nidle\r\n\r\nrough\r\ncopier\r\nabsent")
        .unwrap();
    run_in(top, "homework --students roll.txt --seed y1 -o class").ok();
    fs::remove_dir_all(class.join("absent")).unwrap();
    do_homework(&class.join("good"));
    assert!(run_in(top, "homework good --seed y1 -o class").stderr.contains("holds other work"));
    assert!(
        run_in(&class.join("good"), "grade . --seed y1").ok().contains("good,10,10,3,3,3,1,\n")
    );
    for file in ["bounds.rung", "division.rung", "clones.rung", "answers.txt"] {
        fs::copy(class.join("good").join(file), class.join("copier").join(file)).unwrap();
    }
    do_homework(&class.join("rough"));
    fs::write(class.join("rough/bounds.rung"), "fn main() { while true {} }").unwrap();
    fs::write(class.join("rough/division.rung"), " ".repeat(1 << 20)).unwrap();
    fs::write(class.join("rough/clones.rung"), "fn main( {").unwrap();
    fs::create_dir(class.join("=1+1")).unwrap();
    fs::write(class.join("=1+1/answers.txt"), "range: ;=HYPERLINK(\"x\"),\x1b[2J").unwrap();

    fs::create_dir(class.join("__MACOSX")).unwrap();
    fs::rename(class.join("good"), top.join("good")).unwrap();
    fs::create_dir(class.join("good")).unwrap();
    fs::rename(top.join("good"), class.join("good/good")).unwrap();
    let with_roll = run_in(top, "grade class --students roll.txt --seed y1");
    assert!(
        with_roll.stderr.contains("=1+1 is not on the roll")
            && with_roll.ok().contains("\nabsent,0,10,")
    );
    let sheet = run_in(top, "grade class --seed y1").ok();
    let mut reader = csv::Reader::from_reader(sheet.as_bytes());
    let rows: Vec<csv::StringRecord> = reader.records().map(Result::unwrap).collect();
    let marks: Vec<_> = rows.iter().map(|row| (&row[0], &row[1])).collect();
    assert_eq!(
        marks,
        [("'=1+1", "0"), ("copier", "0"), ("good", "10"), ("idle", "0"), ("rough", "1")]
    );
    assert!(!sheet.contains(['\x1b']) && !sheet.contains(";="), "{sheet}");
    for reason in ["was stopped after", "larger than 256 KiB", "clones.rung:1:"] {
        assert!(rows[4][7].contains(reason), "{}", &rows[4][7]);
    }

    run_in(top, "grade class --seed y1 -o marks.json").ok();
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(top.join("marks.json")).unwrap()).unwrap();
    for task in
        json["students"].as_array().unwrap().iter().flat_map(|it| it["tasks"].as_array().unwrap())
    {
        assert_eq!(task["marks"] == task["out_of"], task["reasons"].as_array().unwrap().is_empty());
    }
}

pub fn zip_of(folder: &Path, inside: &str, archive: &Path) {
    let mut writer = zip::ZipWriter::new(fs::File::create(archive).unwrap());
    for file in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = format!("{inside}{}", file.file_name().display());
        writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::copy(&mut fs::File::open(file.path()).unwrap(), &mut writer).unwrap();
    }
    writer.finish().unwrap();
}

#[test]
fn work_is_found_however_it_comes_and_nothing_is_passed_over_in_silence() {
    let scratch = tempfile::tempdir().unwrap();
    let (top, done, class) =
        (scratch.path(), scratch.path().join("done"), scratch.path().join("in"));
    let roll = "\u{feff}Name;Login\r\nÅ;ann\r\nB;bob\r\nC;cat\r\nD;dan\r\nE;eve\r\nF;fay\r\n";
    let in_utf_16: Vec<u8> = roll.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(top.join("roll.csv"), in_utf_16).unwrap();
    run_in(top, "homework --students roll.csv --column LOGIN --seed y1 -o done").ok();
    for id in ["ann", "bob", "cat", "eve"] {
        do_homework(&done.join(id));
    }
    fs::create_dir_all(class.join("Cat C_17_assignsubmission_file_")).unwrap();
    fs::write(done.join("ann/notes.pdf"), "").unwrap();
    fs::rename(done.join("ann/answers.txt"), done.join("ann/Answers.txt")).unwrap();
    fs::rename(done.join("ann"), class.join("Ann A_12_assignsubmission_file_")).unwrap();
    zip_of(&done.join("bob"), "", &class.join("late.ZIP"));
    zip_of(&done.join("cat"), "work\\cat\\", &class.join("Cat C_17_assignsubmission_file_/hw.zip"));
    // Dan hands in Eve's folder as his own, and Eve hands in twice.
    zip_of(&done.join("eve"), "eve/", &class.join("eve.zip"));
    zip_of(&done.join("eve"), "../../", &class.join("escape.zip"));
    zip_of(&done.join("eve"), "", &class.join("second.zip"));
    fs::rename(done.join("eve"), class.join("dan")).unwrap();
    fs::write(class.join("fay.zip"), "no zip").unwrap();
    fs::write(class.join("gus.rar"), "").unwrap();

    let ran = run_in(top, "grade in --students roll.csv --seed y1");
    let rows: Vec<&str> = ran.stdout.lines().skip(1).collect();
    let expected = [
        ("ann,10,", "notes.pdf"),
        ("bob,10,", ",3,3,3,1,"),
        ("cat,10,", ",3,3,3,1,"),
        ("dan,", "its sheet is for eve; it is marked as dan's"),
        ("eve,10,", "in/eve.zip is marked, and in/second.zip is not"),
        ("fay,0,", "in/fay.zip is not read"),
    ];
    assert_eq!(rows.len(), expected.len(), "{ran:?}");
    for (row, (start, words)) in rows.iter().zip(expected) {
        let words = &words.replace('/', std::path::MAIN_SEPARATOR_STR);
        assert!(row.starts_with(start) && row.contains(words), "{row}");
        assert!(words.starts_with(',') || ran.stderr.contains(words), "{ran:?}");
    }
    assert!(!rows[3].starts_with("dan,10"));
    for stray in ["gus.rar is neither", "escape.zip"] {
        assert!(ran.stderr.contains(stray), "{ran:?}");
    }
    assert_eq!(top.read_dir().unwrap().count(), 3, "nothing is unpacked");

    fs::remove_file(class.join("Ann A_12_assignsubmission_file_/README.md")).unwrap();
    fs::rename(class.join("Ann A_12_assignsubmission_file_"), class.join("ann")).unwrap();
    assert!(!run_in(top, "grade in/ann --seed y1").stderr.contains("no sheet"));
    assert!(
        run_in(top, "grade in/ann").ok().contains("has no sheet to confirm its id and its seed")
    );
    fs::remove_dir_all(class.join("ann")).unwrap();
    assert!(run_in(top, "grade in --students roll.csv --seed y1").ok().contains("is nobody's"));

    for arguments in ["in/late.ZIP", "in", "in --seed y2"] {
        let ran = run_in(top, &format!("grade {arguments}"));
        assert!(ran.status == Some(1) && ran.stdout.is_empty(), "{ran:?}");
        assert!(ran.stderr.contains("was handed out with --seed y1"), "{ran:?}");
    }
    // One student cannot choose a variant by editing the sheet.
    let ran = run_in(top, "grade in/late.ZIP --seed y2");
    assert!(ran.stdout.contains("was handed out with --seed y1"), "{ran:?}");
    assert!(ran.stdout.contains("\nbob,") && !ran.stdout.contains("bob,10,"));
}

#[test]
fn a_file_that_swells_in_a_zip_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path();
    run_in(top, "homework ann -o out").ok();
    fs::write(top.join("out/ann/bounds.rung"), " ".repeat(300 << 10)).unwrap();
    zip_of(&top.join("out/ann"), "", &top.join("ann.zip"));
    assert!(run_in(top, "grade ann.zip").ok().contains("bounds.rung: it is larger than 256 KiB"));
}

#[test]
fn an_id_cannot_lead_out_of_the_folder_or_be_given_twice() {
    let scratch = tempfile::tempdir().unwrap();
    for ids in ["../x", "a/b", ".", "ann ANN"] {
        assert_eq!(run_in(scratch.path(), &format!("homework {ids}")).status, Some(1), "{ids}");
    }
    assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
}

#[test]
fn golden_files_are_kept_compared_and_updated() {
    let scratch = tempfile::tempdir().unwrap();
    let (top, file) = (scratch.path(), scratch.path().join("a.rung"));
    fs::write(&file, "fn main() { print(6 * 7); }").unwrap();
    assert!(run_in(top, "snapshot a.rung").stderr.contains("7 written"));
    let golden = top.join("a.rung.opt.golden");
    assert_eq!(fs::read_to_string(&golden).unwrap(), run_in(top, "emit opt a.rung").ok());
    edit(&golden, |text| text.replace('\n', "\r\n"));
    // The stages do not depend on the path by which a file is named.
    assert_eq!(run_in(top, &format!("snapshot {}", top.display())).ok(), "");

    edit(&file, |text| text.replace("6 * 7", "2 * 21"));
    run_in(top, "snapshot a.rung --stage opt").ok();
    let changed = run_in(top, "snapshot . --color always");
    assert_eq!(changed.status, Some(1));
    assert!(
        changed
            .stdout
            .lines()
            .any(|it| it.starts_with('\x1b') && it.contains("+  %mul = mul i64 2, 21"))
    );
    assert!(!run_in(top, "snapshot .").stdout.contains('\x1b'));
    run_in(top, "snapshot . --update").ok();
    run_in(top, "snapshot .").ok();

    fs::write(top.join("b.rung"), "fn main() {}").unwrap();
    fs::write(top.join("broken.rung"), "fn").unwrap();
    assert_eq!(run_in(top, "snapshot broken.rung b.rung --stage ssa").status, Some(1));
    assert!(run_in(top, "snapshot b.rung").stderr.contains("1 stage the same, 0 written"));
}

#[test]
fn a_first_snapshot_that_fails_half_way_leaves_nothing_to_pass_later() {
    let scratch = tempfile::tempdir().unwrap();
    let program = "define i32 @f() {\n%x = call i32 asm \"rdtsc\", \"={ax}\"()\nret i32 %x\n}";
    fs::write(scratch.path().join("a.ll"), program).unwrap();
    assert_eq!(run_in(scratch.path(), "snapshot a.ll").status, Some(1));
    assert_eq!(scratch.path().read_dir().unwrap().count(), 1);
    assert_eq!(run_in(scratch.path(), "snapshot a.ll --strict").status, Some(1));
}

#[test]
#[cfg(unix)]
fn an_assignment_cannot_hand_out_a_file_from_outside_its_folder() {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path();
    fs::create_dir(top.join("set")).unwrap();
    fs::write(top.join("private.rung"), "fn main() { let n = read() & 3; print(n); }").unwrap();
    std::os::unix::fs::symlink("../private.rung", top.join("set/a.rung")).unwrap();
    let task =
        "[[task]]\nname = 't'\nmarks = 1\ntext = ''\nprogram = 'a.rung'\npredict.figure = 'visits'";
    fs::write(top.join("set/homework.toml"), format!("version = 1\ntitle = 'T'\n{task}")).unwrap();
    assert!(
        run_in(top, "homework ann --assignment set").stderr.contains("leads out of its folder")
    );
}

#[test]
fn steps_can_be_pinned_and_strictness_misses_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let (top, program) = (scratch.path(), "fn main() { for i in 0..9 { print(i); } }");
    fs::write(top.join("a.rung"), program).unwrap();
    let unpinned = run_in(top, "snapshot . --strict");
    assert!(unpinned.status == Some(1) && unpinned.stderr.contains("is missing"), "{unpinned:?}");
    assert_eq!(top.read_dir().unwrap().count(), 1);

    run_in(top, "snapshot . --stage opt --steps").ok();
    let steps = fs::read_to_string(top.join("a.rung.steps.golden")).unwrap();
    assert_eq!(steps.lines().count(), run_in(top, "trace a.rung").ok().lines().count());
    assert!(run_in(top, "snapshot . --strict").stderr.starts_with("2 stages the same"));
    // Another worklist design reaches the same code by different steps.
    run_in(top, "snapshot . --stage opt --worklist values").ok();
    let changed = run_in(top, "snapshot . --worklist values");
    assert!(changed.status == Some(1) && changed.stdout.contains("a.rung.steps.golden"));

    fs::write(top.join("gone.rung.ssa.golden"), "").unwrap();
    for (flags, status) in [("", 0), (" --strict", 1)] {
        let ran = run_in(top, &format!("snapshot .{flags}"));
        assert!(
            ran.status == Some(status)
                && ran.stderr.contains("gone.rung.ssa.golden has no program")
        );
    }
}
