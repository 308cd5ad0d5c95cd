//! The commands for whoever teaches: `learn`, `homework`, `grade` and `snapshot`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{PHISTEP, Ran, execute};

fn run_in(folder: &Path, arguments: &str) -> Ran {
    let mut command = Command::new(PHISTEP);
    execute(command.args(arguments.split(' ')).current_dir(folder).env("XDG_DATA_HOME", folder), "")
}

fn edit(file: &Path, change: impl FnOnce(String) -> String) {
    fs::write(file, change(fs::read_to_string(file).unwrap())).unwrap();
}

#[test]
fn the_lessons_are_listed_and_checked_from_anywhere() {
    let scratch = tempfile::tempdir().unwrap();
    let list = run_in(scratch.path(), "learn --list").ok();
    assert!(list.lines().count() >= 14 && list.lines().all(|line| line.ends_with("not started")));
    assert!(run_in(scratch.path(), "learn widening --check").ok().starts_with("ok  09-widening"));
    assert_eq!(run_in(scratch.path(), "learn 99").status, Some(2));
    fs::create_dir(scratch.path().join("phistep")).unwrap();
    fs::write(scratch.path().join("phistep/progress.json"), "{").unwrap();
    assert!(run_in(scratch.path(), "learn --list").stderr.contains("progress.json cannot be read"));
    fs::write(scratch.path().join("README.md"), "# Mine\n").unwrap();
    let own = run_in(scratch.path(), "learn --check --lessons .");
    assert!(own.status == Some(1) && own.stderr.contains("README.md:1: the first page"), "{own:?}");
}

/// Does the built-in homework as a student would, from the sheet and the tool.
fn do_homework(folder: &Path) {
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
    // The path by which a file is named is no part of its stages.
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
