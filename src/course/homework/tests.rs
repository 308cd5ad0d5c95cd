use super::*;
use crate::cli::System;
use crate::course::compile;

fn ids(text: &str, column: Option<&str>) -> String {
    match Roll::parse(text, column) {
        Ok(Roll { ids, notes }) => {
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

#[test]
fn an_added_assume_earns_nothing_and_costs_nothing() {
    let variant = Variant::new(&Folder::of_homework(&System), "", "ann").unwrap();
    let exercise = &variant.exercises[1];
    let (given, task) = (variant.given(exercise).unwrap(), exercise.construct.as_ref().unwrap());
    let assuming = |source: &Source| {
        Source::new(
            "division.rung",
            source.text().replace("{ print(total", "{ assume(parts > 0); print(total"),
        )
    };
    let unmet = |task: &Construct, source: &Source| -> Vec<String> {
        let findings = task.judge(&given, &compile(&System, source, &given.settings).unwrap());
        findings.into_iter().filter(|it| !it.holds).map(|it| it.text).collect()
    };
    let cheat = assuming(&given.source);
    assert!(matches!(&unmet(task, &cheat)[..], [it] if it.contains("`assume` does not count")));
    let solution = variant.program("division-solution.rung").unwrap();
    assert_eq!(unmet(task, &assuming(&solution)), [""; 0]);

    let mut lenient = task.clone();
    lenient.study_solution(&System, |_| Ok(cheat.clone()));
    assert_eq!(unmet(&lenient, &cheat), [""; 0]);
}

#[test]
fn a_program_that_is_wrong_only_at_the_end_of_a_range_is_caught() {
    let variant = Variant::new(&Folder::of_homework(&System), "", "ann").unwrap();
    let (exercise, solution) =
        (&variant.exercises[0], variant.program("bounds-solution.rung").unwrap());
    let given = variant.given(exercise).unwrap();
    let source = Source::new("bounds.rung", solution.text().replace("wanted >= 0", "wanted > 0"));
    let attempt = compile(&System, &source, &given.settings).unwrap();
    let findings = exercise.construct.as_ref().unwrap().judge(&given, &attempt);
    assert!(findings.iter().any(|it| !it.holds && it.text.contains(" 0, it prints nothing")));
}
