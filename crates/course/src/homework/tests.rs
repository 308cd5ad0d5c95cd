use phistep::System;

use super::*;
use crate::compile;

fn ids(text: &str, column: Option<&str>) -> String {
    match Roll::parse(text, column) {
        Ok(Roll { ids, notes, .. }) => {
            let notes = notes.iter().map(|(line, note)| format!(" [{line}: {note}]"));
            ids.join(" ") + &notes.collect::<String>()
        }
        Err((line, why)) => format!("refused at {line}: {why}"),
    }
}

#[test]
fn a_class_list_is_read_as_it_is_exported_or_refused_with_the_cause() {
    let table = "Student,ID,Login ID,Section\n  Points Possible,,,\n\"Ng, Al\",71,al@u.edu,A\nBo,72,bo+c@u.edu,A\n";
    let cases = [
        ("ann\n\n bob \n", None, "ann bob"),
        ("\n", None, " [1: the class list is empty]"),
        ("ann,,\nid,,\n", None, "ann id"),
        ("Email\na@u.edu\n", None, "a@u.edu [1: `Email` is taken as the heading of the ids]"),
        (
            "Year 2\n\nid\n7\n",
            None,
            "7 [1: `Year 2` stands above the heading, and is left out] [3: `id`",
        ),
        ("Nummer\n71\n72\n", None, "Nummer 71 72 [1: `Nummer` is taken as an id, but is unlike"),
        ("Nummer\n71\n72\n", Some("nummer"), "71 72"),
        (table, Some("login id"), "al@u.edu bo+c@u.edu [2: `Points Possible` has no id"),
        (table, Some("ID"), "71 72 [2: "),
        (table, None, "refused at 1: say with --column which holds the ids: `ID` or `Login ID`"),
        (
            table,
            Some("Logn ID"),
            "refused at 1: no column is headed `Logn ID`; did you mean `Login ID`?",
        ),
        (table, Some("student"), "refused at 2: `Points Possible` is no id"),
        ("sep=;\n\"Name\";\"ID number\"\nNg, Al;71\n", None, "71 [2: `ID number` is taken"),
        ("name\tid\nAl Ng\t71\nname\tid\nBo\t72\n", Some("id"), "71 72 [3: "),
        ("name,id\nNg, Al,71\n", Some("id"), "refused at 2: this row has more cells"),
        ("Al,71\nBo,72\n", None, "refused at 1: say with --column which heading"),
        ("id\n2.02601E+11\n", None, "refused at 2: a spreadsheet has rewritten"),
        ("id,id\n1,2\n", Some("id"), "refused at 1: two columns"),
        ("email\n", None, "refused at 1: there is no id"),
        ("email\npat.o'hara@u.edu\nal@u.edu\n", None, "pat.o'hara@u.edu al@u.edu [1: "),
        (
            "name,id\nAl,71\n\"Bo,72\nCy,73\nDi,74\n",
            None,
            "refused at 3: a quote on this line is not closed",
        ),
        ("Name\tGroups\tID\nNg, Al\ta, b, c\t71\nLi, Bo\ta, b\t72\n", None, "71 72 [1: "),
        ("id\n71\n72\n71\n", Some("id"), "71 72 [4: the id 71 is on an earlier line too"),
        ("PK\x03\x04\0", None, "refused at 1: this is not text"),
    ];
    for (text, column, expected) in cases {
        let found = ids(text, column);
        assert!(
            found == expected || expected.contains(':') && found.starts_with(expected),
            "{text:?}: {found}"
        );
    }
}

#[test]
fn a_list_in_another_encoding_is_refused_by_name() {
    assert!(ids("id\nren\u{fffd}e\n", None).contains("Windows-1252"));
}

#[test]
fn an_answer_is_found_as_people_write_it() {
    let read = |text: &str| answer(&Source::new("", text), "range").unwrap_or_default();
    let spellings = [
        "range: 3..=5",
        "range: 3..=5 // sure",
        "\u{feff}RANGE :\u{a0}3..=5 # sure\r\n",
        "range:\n\n  3..=5\nother: 1",
        "- range： 3..=5",
        "range: 1\nrange: 3..=5\nrange:",
        "range: 3..=5\n# range: 1",
    ];
    for text in spellings {
        assert_eq!(read(text), "3..=5", "{text:?}");
    }
    assert_eq!(read("range:\nother: 3..=5"), "");
}

/// Why a student's edit of one of the built-in programs, or of its solution, loses its marks.
fn faults(student: &str, task: usize, file: &str, edit: impl Fn(&str) -> String) -> String {
    let variant =
        Variant::new(&Folder::of_homework(&System, &phistep::LESSONS), "", student).unwrap();
    let (exercise, original) = (&variant.exercises[task], variant.program(file).unwrap());
    let work = Source::new(exercise.file(), edit(original.text()));
    assert_ne!(work.text(), original.text());
    variant.faults(exercise, &work).unwrap().join("; ")
}

#[test]
fn an_added_assumption_or_check_earns_nothing_and_costs_nothing() {
    let additions = [
        "assume(parts > 0);",
        "assert(parts > 0);",
        "if parts < 1 { assert(false); }",
        "let one = [0]; let unused = one[if parts > 0 { 0 } else { 1 }];",
    ];
    for addition in additions {
        let add = |text: &str| text.replace("{ print(total", &format!("{{ {addition} print(total"));
        let said = faults("ann", 1, "division.rung", add);
        assert!(said.contains("zero left: 1") && !said.contains("; "), "{addition}: {said}");
        assert_eq!(said.contains("`assume` does not count"), addition.starts_with("assume"));
        assert_eq!(faults("ann", 1, "division-solution.rung", add), "", "{addition}");
    }
}

#[test]
fn what_the_authors_solution_needs_is_allowed() {
    let variant =
        Variant::new(&Folder::of_homework(&System, &phistep::LESSONS), "", "ann").unwrap();
    let exercise = &variant.exercises[1];
    let (given, task) = (variant.given(exercise).unwrap(), exercise.construct.as_ref().unwrap());
    let text = given.source.text().replace("{ print(total", "{ assume(parts > 0); print(total");
    let assuming = Source::new("division.rung", text);
    let examiner = task.examiner(&System, &given, |_| Ok(assuming.clone()));
    let findings = examiner.judge(&compile(&System, &assuming, &given.settings).unwrap());
    assert!(findings.iter().all(|it| it.holds));
}

#[test]
fn a_bound_that_is_off_by_one_is_caught_for_every_student_whatever_the_comments() {
    for (number, old, new) in (0..12)
        .zip([(">=", ">"), ("<=", "<"), ("<= ", "<= 1 + "), (">= ", ">= -1 + ")].iter().cycle())
        .map(|(number, it)| (number, it.0, it.1))
    {
        let [plain, commented] = ["", "// another try\n"].map(|comment| {
            faults(&format!("s{number}"), 1, "division-solution.rung", |text| {
                comment.to_string() + &text.replace(old, new)
            })
        });
        assert!(plain.contains("where it should print"), "{number}: {plain}");
        assert_eq!(plain, commented);
    }
    let at_zero =
        faults("ann", 0, "bounds-solution.rung", |it| it.replace("wanted >= 0", "wanted > 0"));
    assert!(at_zero.contains(" 0, it prints nothing"), "{at_zero}");
}

#[test]
fn a_program_that_is_wrong_for_one_index_or_for_large_numbers_is_caught() {
    let edits = [
        (0, "let wanted", "cells[5] = 0; let wanted"),
        (1, "let parts = read();", "let parts = read() & 1023;"),
        (1, "let total = read();", "let total = read() << 32 >> 32;"),
    ];
    for (task, old, new) in edits {
        let file = ["bounds-solution.rung", "division-solution.rung"][task];
        assert!(
            faults("ann", task, file, |it| it.replace(old, new)).contains("should print"),
            "{new}"
        );
    }
}

#[test]
fn a_students_own_part_of_a_name_cannot_pass_for_the_sites() {
    for (name, owner) in [
        ("raybob_12_70_cy_attempt_2027-01-01_a.rung", "raybob"),
        ("Bob_12_assignsubmission_file_cy_attempt_2027_a.rung", "Bob"),
        ("Work_1_2_bob_attempt_2027-01-01_Cy_3_assignsubmission_file_a.rung", "bob"),
    ] {
        assert_eq!(names::label_of(name).unwrap().owners[0], owner);
    }
    let roll =
        Roll::parse("Name,Email,Tutor\nAnn Lee,ann@u.edu,Bob Ray\nBob Ray,bob@u.edu,Eve\n", None)
            .unwrap();
    assert_eq!(
        (roll.known_as("raybob").unwrap().as_str(), roll.known_as("Eve")),
        ("bob@u.edu", None)
    );
}

#[test]
fn code_that_never_runs_does_not_meet_a_goal() {
    let variant =
        Variant::new(&Folder::of_homework(&System, &phistep::LESSONS), "", "ann").unwrap();
    let value =
        |name: &str| &variant.values.iter().find(|it| it.0 == format!("${{{name}}}")).unwrap().1;
    let formula =
        format!("{} + start + (wanted & {}) * {}", value("fill"), value("mask"), value("step"));
    for (outside, inside) in [
        ("pub fn first(cells: &[int; 2]) -> int { cells[0] }", ""),
        (
            "static KEPT: [int; 2] = [1, 2];",
            "if start * start == 2 { KEPT[start & 1] = 5; print(KEPT[wanted & 1]); }",
        ),
    ] {
        let program = format!(
            "{outside}\nfn main() {{ let start = read(); let wanted = read(); {inside} if wanted >= 0 {{ print({formula}); }} }}"
        );
        let said = faults("ann", 0, "bounds.rung", |_| program.clone());
        assert!(said.starts_with("loads left") && !said.contains("should print"), "{said}");
    }
}
