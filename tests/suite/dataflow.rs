//! Each classical analysis must agree with a direct search of the paths. The search goes statement by statement
//! through the generator's own data, and uses no gen sets, kill sets or fixed point.

use std::collections::{BTreeMap, BTreeSet};

use crate::bril_generator::{self, Function, Statement, TEST, VARIABLES, Value};
use crate::support::{Program, files, phistep, quick_or_thorough, seeds};

const ORDERS: [&str; 3] = ["round-robin", "fifo", "reverse-postorder"];

type Members = BTreeSet<String>;
/// The sets, keyed by function, block and kind of set.
type Sets = BTreeMap<(String, String, String), Members>;
/// A block, and how many of its statements have run.
type Point = (usize, usize);

fn random_functions() -> (Vec<Function>, Program) {
    let mut text = String::new();
    let functions = seeds(quick_or_thorough(300, 1500))
        .map(|seed| bril_generator::function(seed, false, &mut text));
    (functions.collect(), Program::from_text("graphs", "bril", &text, ""))
}

/// The sets that phistep computes, which must be the same in every visiting order.
fn facts(program: &Program, analysis: &str, flags: &[&str]) -> Sets {
    let printed = ORDERS.map(|order| {
        program.ask(&[&["facts", "--analysis", analysis, "--order", order], flags].concat())
    });
    assert!(printed[0] == printed[1] && printed[1] == printed[2], "the order matters");
    let mut sets = Sets::new();
    for line in printed[0].lines() {
        let [function, block, field, members] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let members: Vec<String> =
            members.split(", ").filter(|it| !it.is_empty()).map(String::from).collect();
        assert!(members.is_sorted(), "{line}");
        sets.insert((function.into(), block.into(), field.into()), members.into_iter().collect());
    }
    sets
}

/// Compares the given kinds of set. Every reachable block must have them, and no other block may.
fn check(analysis: &str, fields: [&str; 2], expected: impl Fn(&Function, usize) -> [Members; 2]) {
    let (functions, program) = random_functions();
    let mut found = facts(&program, analysis, &[]);
    found.retain(|key, _| fields.contains(&key.2.as_str()));
    let mut members = 0;
    for function in &functions {
        for block in function.reachable(None) {
            for (field, wanted) in fields.into_iter().zip(expected(function, block)) {
                let key = (format!("@{}", function.name), format!("%b{block}"), field.to_string());
                members += wanted.len();
                assert_eq!(found.remove(&key), Some(wanted), "{key:?}");
            }
        }
    }
    assert_eq!(found, Sets::new());
    assert!(members > functions.len());
}

/// Compares the sets at the ends of each block, and on both sides of each statement, with those of a search.
fn check_points(analysis: &str, expected: impl Fn(&Function, Point) -> Members) {
    check(analysis, ["in", "out"], |function, block| {
        function.ends(block).map(|point| expected(function, point))
    });
    let (functions, program) = random_functions();
    let mut found = facts(&program, analysis, &["--per-statement"]);
    found.retain(|key, _| ["in", "out"].contains(&key.2.as_str()));
    for function in &functions {
        for block in function.reachable(None) {
            let written = function.blocks[block].statements.len();
            // The generator's data has no statement for a jump or a return.
            let all = written + usize::from(function.blocks[block].successors.len() < 2);
            let points =
                Vec::from_iter((0..=written).map(|position| expected(function, (block, position))));
            for number in 1..=all {
                for (field, position) in [("in", number - 1), ("out", number.min(written))] {
                    let key = (
                        format!("@{}", function.name),
                        format!("%b{block}:{number}"),
                        field.to_string(),
                    );
                    assert_eq!(found.remove(&key).as_ref(), Some(&points[position]), "{key:?}");
                }
            }
        }
    }
    assert_eq!(found, Sets::new());
}

impl Function {
    fn ends(&self, block: usize) -> [Point; 2] {
        [(block, 0), (block, self.blocks[block].statements.len())]
    }

    /// The points that some path from `start` reaches without passing a statement for which `stops` is true.
    fn explore(&self, start: Point, stops: impl Fn(&Statement) -> bool) -> BTreeSet<Point> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some((block, position)) = pending.pop() {
            if !seen.insert((block, position)) {
                continue;
            }
            match self.statement((block, position)) {
                Some(statement) if stops(statement) => {}
                Some(_) => pending.push((block, position + 1)),
                None => pending.extend(self.blocks[block].successors.iter().map(|&it| (it, 0))),
            }
        }
        seen
    }

    fn statement(&self, (block, position): Point) -> Option<&Statement> {
        self.blocks[block].statements.get(position).map(|it| &it.1)
    }

    /// Each reachable statement, with the point just after it and its line.
    fn statements(&self) -> Vec<(Point, usize, &Statement)> {
        let mut all = Vec::new();
        for block in self.reachable(None) {
            for (position, (line, statement)) in self.blocks[block].statements.iter().enumerate() {
                all.push(((block, position + 1), *line, statement));
            }
        }
        all
    }

    /// Each expression, with its operands.
    fn expressions(&self) -> BTreeMap<String, Vec<&'static str>> {
        self.statements().iter().filter_map(|it| Some((it.2.expression()?, it.2.reads()))).collect()
    }

    fn reachable(&self, avoiding: Option<usize>) -> BTreeSet<usize> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![0]);
        while let Some(block) = pending.pop() {
            if Some(block) != avoiding && seen.insert(block) {
                pending.extend(&self.blocks[block].successors);
            }
        }
        seen
    }

    fn dominates(&self, upper: usize, lower: usize) -> bool {
        !self.reachable(Some(upper)).contains(&lower)
    }

    /// Whether a cycle remains when the back edges (those that lead to a dominator) are removed.
    fn is_irreducible(&self) -> bool {
        let mut left = self.reachable(None);
        let leads_on = |left: &BTreeSet<usize>, from: usize| {
            self.blocks[from]
                .successors
                .iter()
                .any(|to| left.contains(to) && !self.dominates(*to, from))
        };
        while let Some(&last) = left.iter().find(|&&it| !leads_on(&left, it)) {
            left.remove(&last);
        }
        !left.is_empty()
    }
}

#[test]
fn many_of_the_graphs_are_irreducible() {
    let (functions, _) = random_functions();
    assert!(functions.iter().filter(|it| it.is_irreducible()).count() > functions.len() / 20);
}

#[test]
fn a_variable_is_live_where_a_path_reads_it_before_setting_it() {
    check_points("liveness", |function, point| {
        let is_live = |variable: &&str| {
            let points = function.explore(point, |it| it.sets() == Some(variable));
            points
                .into_iter()
                .filter_map(|it| function.statement(it))
                .any(|it| it.reads().contains(variable))
        };
        VARIABLES.into_iter().chain([TEST]).filter(is_live).map(String::from).collect()
    });
}

#[test]
fn a_definition_reaches_as_far_as_a_path_leaves_its_variable_alone() {
    check_points("reaching", |function, point| {
        let mut definitions: Vec<_> =
            function.parameters.iter().map(|&it| ((0, 0), function.line, it)).collect();
        definitions
            .extend(function.statements().iter().filter_map(|it| Some((it.0, it.1, it.2.sets()?))));

        let reaching = definitions.iter().filter(|&&(after, _, variable)| {
            function.explore(after, |it| it.sets() == Some(variable)).contains(&point)
        });
        reaching.map(|(_, line, variable)| format!("{variable}@{line}")).collect()
    });
}

#[test]
fn an_expression_is_available_unless_a_path_arrives_without_it() {
    check_points("available", |function, point| {
        let mut available = function.expressions();
        available.retain(|expression, operands| {
            let kills = function
                .statements()
                .into_iter()
                .filter(|it| it.2.sets().is_some_and(|set| operands.contains(&set)));
            let mut starts = kills.map(|it| it.0).chain([(0, 0)]);
            starts.all(|start| {
                !function
                    .explore(start, |it| it.expression().as_ref() == Some(expression))
                    .contains(&point)
            })
        });
        available.into_keys().collect()
    });
}

#[test]
fn an_expression_is_very_busy_unless_a_path_ends_or_kills_it_first() {
    check_points("busy", |function, point| {
        let mut busy = function.expressions();
        busy.retain(|expression, operands| {
            let computes = |it: &Statement| it.expression().as_ref() == Some(expression);
            function.explore(point, computes).into_iter().all(|at| match function.statement(at) {
                Some(next) => {
                    computes(next) || next.sets().is_none_or(|set| !operands.contains(&set))
                }
                None => !function.blocks[at.0].successors.is_empty(),
            })
        });
        busy.into_keys().collect()
    });
}

#[test]
fn a_block_dominates_those_that_cannot_be_reached_without_it() {
    check("dominators", ["dominators", "frontier"], |function, block| {
        let all = function.reachable(None);
        let is_in_frontier = |&&join: &&usize| {
            let is_dominated_predecessor = |&from: &usize| {
                function.blocks[from].successors.contains(&join) && function.dominates(block, from)
            };
            all.iter().any(is_dominated_predecessor)
                && (join == block || !function.dominates(block, join))
        };
        let name = |block: &usize| format!("%b{block}");
        [
            all.iter().filter(|&&it| function.dominates(it, block)).map(name).collect(),
            all.iter().filter(is_in_frontier).map(name).collect(),
        ]
    });
}

/// The value of each variable that one path has assigned. It is `None` if it depends on the parameters.
type Store = BTreeMap<&'static str, Option<i64>>;

fn run(statement: &Statement, store: &mut Store) {
    let Statement::Assign(target, value) = statement else { return };
    let operands: Vec<Option<&Option<i64>>> =
        statement.reads().iter().map(|it| store.get(it)).collect();
    let result = match (value, &operands[..]) {
        (Value::Constant(number), _) => Some(Some(*number)),
        (Value::Copy(_), [from]) => from.copied(),
        _ if operands.contains(&Some(&None)) => Some(None),
        (Value::Operation(name, ..), [Some(Some(left)), Some(Some(right))]) => Some(match *name {
            "add" => Some(left.wrapping_add(*right)),
            "sub" => Some(left.wrapping_sub(*right)),
            "mul" => Some(left.wrapping_mul(*right)),
            "div" => (*right != 0).then(|| left.wrapping_div(*right)),
            _ => Some(i64::from(left < right)),
        }),
        _ => None,
    };
    match result {
        Some(result) => store.insert(target, result),
        None => store.remove(target),
    };
}

#[test]
fn a_constant_holds_on_every_path_of_up_to_twelve_blocks_and_one_path_loses_none() {
    let (functions, program) = random_functions();
    let (found, mut confirmed, mut exact) = (facts(&program, "constants", &[]), 0, 0);
    for function in &functions {
        let mut paths = BTreeSet::from([(
            0,
            Store::from_iter(function.parameters.iter().map(|&it| (it, None))),
        )]);
        let predecessor_count =
            |to| function.blocks.iter().filter(|it| it.successors.contains(&to)).count();
        let never_joins =
            (0..function.blocks.len()).all(|it| predecessor_count(it) <= usize::from(it > 0));
        for _ in 0..12 {
            for (block, mut store) in std::mem::take(&mut paths) {
                for field in ["in", "out"] {
                    let claimed = &found
                        [&(format!("@{}", function.name), format!("%b{block}"), field.into())];
                    let mut actual = Members::new();
                    for (&variable, value) in &store {
                        let spelt = |it: i64| {
                            if variable == TEST { (it != 0).to_string() } else { it.to_string() }
                        };
                        let truth = value.map(|it| format!("{variable} = {}", spelt(it)));
                        if let Some(claim) = claimed.iter().find(|it| it.starts_with(variable)) {
                            assert_eq!(
                                Some(claim),
                                truth.as_ref(),
                                "{field} of b{block} in {}",
                                function.name
                            );
                            confirmed += 1;
                        }
                        actual.extend(truth);
                    }
                    if never_joins {
                        assert_eq!(claimed, &actual, "{field} of b{block} in {}", function.name);
                        exact += actual.len();
                    }
                    if field == "in" {
                        function.blocks[block]
                            .statements
                            .iter()
                            .for_each(|it| run(&it.1, &mut store));
                    }
                }
                paths.extend(
                    function.blocks[block].successors.iter().map(|&it| (it, store.clone())),
                );
            }
        }
    }
    assert!(confirmed > 1000 && exact > 10, "{confirmed} {exact}");
}

#[test]
fn each_statement_takes_the_constants_before_it_to_those_after_it() {
    let (functions, program) = random_functions();
    let [of_blocks, found] =
        [&[][..], &["--per-statement"]].map(|flags| facts(&program, "constants", flags));
    let mut computed = 0;
    for function in &functions {
        let set = |sets: &Sets, place: String, field: &str| {
            sets[&(format!("@{}", function.name), place, field.into())].clone()
        };
        for block in function.reachable(None) {
            let mut before = set(&of_blocks, format!("%b{block}"), "in");
            for ((_, statement), number) in function.blocks[block].statements.iter().zip(1..) {
                assert_eq!(set(&found, format!("%b{block}:{number}"), "in"), before);
                let value = |variable: &str| {
                    before
                        .iter()
                        .find_map(|it| it.strip_prefix(variable)?.strip_prefix(" = ")?.parse().ok())
                };
                let mut store = Store::from_iter(VARIABLES.map(|it| (it, value(it))));
                run(statement, &mut store);
                if let Some(target) = statement.sets() {
                    before.retain(|it| !it.starts_with(target));
                    let spelt = |it: i64| {
                        if target == TEST { (it != 0).to_string() } else { it.to_string() }
                    };
                    computed += usize::from(store[target].is_some());
                    before.extend(store[target].map(|it| format!("{target} = {}", spelt(it))));
                }
                assert_eq!(set(&found, format!("%b{block}:{number}"), "out"), before);
            }
            assert_eq!(set(&of_blocks, format!("%b{block}"), "out"), before);
        }
    }
    assert!(computed > 500, "{computed}");
}

/// In Rung a statement has many instructions, and they need not stand together.
#[test]
fn the_statements_of_a_block_lead_from_its_in_to_its_out() {
    for path in
        [files("samples", ".rung"), files("tests/cases", ".rung"), files("samples", ".ll")].concat()
    {
        let program = Program::from_file(&path);
        for analysis in ["liveness", "reaching", "available", "busy", "constants"] {
            let lines =
                |flags: &[&str]| program.ask(&[&["facts", "--analysis", analysis], flags].concat());
            let (mut ends, statements) = (indexmap::IndexMap::new(), lines(&["--per-statement"]));
            for line in statements.lines() {
                let [function, place, field, members] = line.split('\t').collect::<Vec<_>>()[..]
                else {
                    panic!("{line}")
                };
                let (block, number) = place.rsplit_once(':').unwrap();
                if field == "out" || (field, number) == ("in", "1") {
                    ends.insert(format!("{function}\t{block}\t{field}"), members);
                }
            }
            let found =
                Vec::from_iter(ends.iter().map(|(key, members)| format!("{key}\t{members}")));
            let blocks = lines(&[]);
            let wanted =
                blocks.lines().filter(|it| it.contains("\tin\t") || it.contains("\tout\t"));
            assert_eq!(found, Vec::from_iter(wanted), "{path} {analysis}");
        }
    }
}

#[test]
fn sets_of_statements_are_checked_and_explained() {
    let right =
        phistep(&["facts", "dataflow", "--analysis", "liveness", "--per-statement"], "").ok();
    let check = |sets: &str, flags: &[&str]| {
        let ran = phistep(
            &[&["check", "dataflow", "--analysis", "liveness", "--sets", "-"], flags].concat(),
            sets,
        );
        (ran.status, ran.stdout + &ran.stderr)
    };
    // The jump at the end of start is only implied.
    let written = Vec::from_iter(right.lines().filter(|it| !it.contains("%start:4"))).join("\n");
    assert_eq!(check(&written, &["--per-statement"]).0, Some(0));
    for (old, new, said) in [
        (
            "%start:2\tin\ta, b, one",
            "%start:2\tin\ta, b, one, i",
            "`i` is not live before `sum = 0`: `i = 0` assigns to it.",
        ),
        (
            "%start:3\tin\ta, b, one, sum",
            "%start:3\tin\ta, one, sum",
            "and `b` is live where start ends: on the path start → test",
        ),
        (
            "%start:2\tin",
            "%start:9\tin",
            "there is no statement %start:9; they run from %start:1 to %start:4",
        ),
    ] {
        let (status, text) = check(&right.replace(old, new), &["--per-statement"]);
        assert!(status != Some(0) && text.contains(said), "{text}");
    }
    assert!(check(&right, &[]).1.contains("%start:1 is a statement; give --per-statement"));
}

const FIGURE: &str = "@f(n: int) {
.top:
  one: int = const 1;
  q: int = div n one; q: int = add q one;
  more: bool = lt q n;
  br more .top .end;
.end:
  c: char = int2char q;
}";

fn about_figure(arguments: &[&str]) -> String {
    phistep(&[arguments, &["-", "--language", "bril"]].concat(), FIGURE).ok()
}

#[test]
fn a_figure_has_exactly_its_own_blocks_and_expressions() {
    let lines = |analysis| about_figure(&["facts", "--analysis", analysis]).replace('\t', "|");
    assert_eq!(
        lines("available"),
        "@f|%top|in|\n@f|%top|out|n / one, q < n\n@f|%top|gen|n / one, q < n\n@f|%top|kill|n / one, q + one, q < n\n\
         @f|%end|in|n / one, q < n\n@f|%end|out|n / one, q < n\n@f|%end|gen|\n@f|%end|kill|\n"
    );
    assert!(lines("reaching").contains("@f|%top|in|more@5, n@1, one@3, q@4.2\n@f|%top|out|"));
    assert!(lines("reaching").contains("@f|%top|gen|more@5, one@3, q@4.2\n@f|%top|kill|q@4\n"));
    assert!(lines("liveness").contains("@f|%top|gen|n\n@f|%top|kill|more, one, q\n"));
}

#[test]
fn the_same_loop_has_the_same_live_variables_in_rung_and_in_c() {
    let rung = "fn f(n: int) -> int { let mut s = 0; let mut k = 0; while k < n { s = s + 9 / k; k = k + 1; } s }";
    let c =
        "int f(int n) { int s = 0, k = 0; while (k < n) { s = s + 9 / k; k = k + 1; } return s; }";
    for (language, text, head) in [("rung", rung, "while.test"), ("c", c, "while.cond")] {
        if language == "c" && !quick_or_thorough(false, true) {
            continue;
        }
        let sets =
            phistep(&["facts", "-", "--language", language, "--analysis", "liveness"], text).ok();
        let starts: Vec<&str> = sets.lines().filter(|it| it.contains("\tin\t")).collect();
        let wanted =
            [("entry", "n"), (head, "k, n, s"), ("while.body", "k, n, s"), ("while.end", "s")];
        assert_eq!(starts, wanted.map(|(block, live)| format!("@f\t%{block}\tin\t{live}")));
    }
}

#[test]
fn compare_counts_the_visits_that_the_steps_show() {
    let table = phistep(&["compare", "dataflow", "--analysis", "constants"], "").ok();
    let row = table.lines().find(|it| it.starts_with("visits")).unwrap();
    let counts: Vec<usize> = row.split_whitespace().skip(1).map(|it| it.parse().unwrap()).collect();
    for (order, &count) in ORDERS.into_iter().zip(&counts) {
        let steps =
            phistep(&["trace", "dataflow", "--analysis", "constants", "--order", order], "").ok();
        assert_eq!(steps.matches("dataflow: The solver visits").count(), count);
    }
    let sparse = phistep(&["trace", "dataflow", "--preset", "textbook", "--pass", "sccp"], "").ok();
    assert!(sparse.contains(&format!("After {} visits", counts[3])));
    assert!(counts[0] > counts[2] && table.ends_with("The sets come out the same.\n"), "{table}");
}

#[test]
fn why_gives_the_path_that_decides() {
    let why = |analysis, name| {
        phistep(&["why", "dataflow", "main", name, "--analysis", analysis], "").ok()
    };
    assert!(why("liveness", "b").contains(
        "`b` is live where add begins: on the path add → next → test, `more = i < b` reads it, and nothing in between assigns to it."
    ));
    assert!(why("reaching", "done").contains(
        "`sum@16` is a reaching definition where done begins: on the path add → next → test → done"
    ));
    assert!(why("available", "i < b").contains("`i < b` is not available where test begins: on the path start → test, `i = 0` assigns to an operand"));
    assert!(why("busy", "sum+a").contains(
        "`sum + a` is not very busy where test begins: nothing on the path test → done computes it."
    ));
    assert!(
        why("dominators", "add")
            .contains("add does not dominate next: the path start → test → body → next avoids it.")
    );
    assert!(why("constants", "i").contains(
        "`i = ⊥` where test begins: start ends with `i = 0` and next ends with `i = ⊥`."
    ));
}

#[test]
fn an_analysis_changes_nothing_that_is_compiled() {
    for command in [&["emit", "opt"][..], &["emit", "asm"], &["report"]] {
        let with = |flags: &[&str]| phistep(&[command, &["dataflow"], flags].concat(), "").ok();
        assert_eq!(with(&["--analysis", "reaching", "--order", "fifo"]), with(&[]));
    }
}

#[test]
fn homework_can_ask_for_a_set() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let assignment = "version = 1\ntitle = 'Sets'\n[vary]\nread = ['a', 'b']\n[[task]]\nname = 'live'\nmarks = 2\ntext = ''\n\
                      program = 'f.bril'\nsettings = '--analysis liveness'\n[task.predict]\nfigure = 'out top'";
    std::fs::write(path("homework.toml"), assignment).unwrap();
    std::fs::write(
        path("f.bril"),
        "@f(a: int, b: int, c: int) { .top: nop; .end: print ${read} c; }",
    )
    .unwrap();
    std::fs::write(path("class.txt"), "ann\n").unwrap();
    let common = ["--assignment", &path(""), "--seed", "1", "--students", &path("class.txt")];
    phistep(&[&["homework", "-o", &path("out")], &common[..]].concat(), "").ok();
    let drawn = if std::fs::read_to_string(path("out/ann/f.bril")).unwrap().contains("print a") {
        "a"
    } else {
        "b"
    };
    for (answer, marks) in [(format!("{{c, {drawn}}}"), "ann,2,2"), ("a, b, c".into(), "ann,0,2")] {
        std::fs::write(path("out/ann/answers.txt"), format!("live: {answer}")).unwrap();
        let table = phistep(&[&["grade", &path("out")], &common[..]].concat(), "").ok();
        assert!(table.contains(marks), "{table}");
    }
}
