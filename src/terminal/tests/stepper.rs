//! The stepper and its dialogs.

use std::rc::Rc;

use phistep_app::{Action, Session};
use phistep_driver::recorder;
use phistep_explain::report;
use phistep_ir::{Source, Spot};
use phistep_passes::{inline, predicates};
use phistep_steps::pane::Room;
use phistep_steps::{Cursor, Recording, Run, Settings};
use phistep_testing as testing;
use phistep_x86::allocate::Allocating;
use phistep_x86::select;
use ratatui::layout::Position;
use unicode_width::UnicodeWidthStr;

use super::*;

fn screen(app: &mut Session, size: (u16, u16), look: Look) -> String {
    after(app, "", size, look)
}

pub fn press(app: &mut Session, keys: &str) -> String {
    after(app, keys, SMALL, Look::default())
}

/// A session at the first event whose sentence contains `words`.
fn at(recording: &Rc<Recording>, words: &str) -> Session {
    let mut cursor = Cursor::new(recording);
    let found = (0..recording.events().len()).find(|&index| {
        cursor.seek(index);
        cursor.sentence().contains(words)
    });
    Session::new(recording, found.unwrap_or_else(|| panic!("no event says {words:?}")))
}

#[test]
fn screens() {
    let shots = [
        ("lower", "phis", "needs three basic blocks", ""),
        ("lower-graph", "bounds", "A bounds check compares", "v"),
        ("mem2reg", "phis", "gets %n.next as", ""),
        ("predicates", "predicates", "%x.1 is made", ""),
        ("sccp", "widening", "%i is extended from 0 to", ""),
        ("selection", "widening", "the lattice values are final", "jjjjjbW"),
        ("cost-model", "ledger", "rejected: @once with %fancy = false", ""),
        ("budget", "budget", "is over the budget", ""),
        ("rewrite", "constants", "no feasible edge", ""),
        ("codegen", "swap", "one parallel copy", ""),
        ("registers", "spills", "is evicted", ""),
        ("assembly", "swap", "", "G"),
        ("help", "swap", "", "?"),
        ("functions", "sort", "", "fs"),
        ("graph", "optimism", "From the instruction worklist", "v"),
        ("dominators", "optimism", "From the instruction worklist", "vv"),
        ("calls", "calls", "the lattice values are final", "vvv"),
        ("why", "specialize", "%total.next is overdefined", "w"),
        ("why-not", "ledger", "rejected: @once", "w"),
        ("uses", "widening", "%i is extended from 0..=1", "u"),
        ("tune", "bounds", "the lattice values are final", "tjjllll"),
        ("order", "inlining", "is replaced with a copy", "tojjhh"),
        ("report", "ledger", "", "rjj"),
        ("highlight", "bounds", "", ".."),
        ("outline", "inlining", "", "o"),
        ("why-line", "bounds", "", "rw"),
        ("side-by-side", "widening", "%i is extended from 0..=1", "s"),
        ("liveness", "dataflow.bril --analysis liveness", "visits `add`", ""),
        ("path", "dataflow.bril --analysis reaching", "gains low@13", "w"),
        ("frontiers", "dataflow.bril --analysis dominators", "frontier of `add`", "vv"),
        ("motion", "redundancy.bril --lazy-code-motion", "is inserted", ""),
        ("numbering", "numbering.bril -O0 --passes value-numbering", "is folded to", ""),
        (
            "edges",
            "figure.bril -O0 --as-written --allocator colouring --registers 3",
            "d becomes live",
            "",
        ),
        ("statements", "dataflow.bril --analysis liveness --per-statement", "The OUT of `low", ""),
        ("textbook", "widening.rung --notation textbook", "is extended from 0..=1", ""),
    ];
    for (name, sample, words, keys) in shots {
        let in_rung = format!("{sample}.rung");
        let (file, flags) = sample.split_once(' ').unwrap_or((&in_rung, ""));
        let recording = testing::record_with(testing::file(&format!("samples/{file}")), flags);
        let mut app = at(&recording, words);
        press(&mut app, keys);
        let plain = screen(&mut app, SMALL, Look { ascii: true, colourless: true });
        assert!(
            plain.is_ascii()
                && plain.matches('?').count() == press(&mut app, "").matches('?').count(),
            "{plain}"
        );
        let text =
            [press(&mut app, ""), screen(&mut app, (160, 48), Look::default()), plain].join("\n");
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots/screens");
        insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

#[test]
fn every_sentence_of_every_sample_is_whole_at_80_by_24() {
    for recording in testing::files("samples")
        .into_iter()
        .map(testing::record)
        .chain(testing::classical())
        .chain(testing::crowded())
    {
        let mut app = Session::new(&recording, 0);
        let stride = testing::quick_or_thorough(5, 1);
        for _ in recording.events().iter().step_by(stride) {
            let squeezed = |text: &str| text.replace([' ', '\n'], "");
            let shown = screen(&mut app, SMALL, Look::default());
            assert!(
                squeezed(&shown).contains(&squeezed(&app.stepper.cursor.sentence())),
                "{shown}"
            );
            assert!(
                !screen(&mut app, SMALL, Look { ascii: true, colourless: true })
                    .contains(|it: char| !it.is_ascii())
            );
            for _ in 0..stride {
                hit(&mut app, Key::Right);
            }
        }
    }
}

#[test]
fn no_keys_at_any_size_crash_it() {
    let mut random = fastrand::Rng::with_seed(7);
    let keys: Vec<char> =
        "vvwwubBcCWttoorrs..,/ellllhhnnnnN]][gG:1234\n\n\x1b\x1bjjjjk\t\tf?p+-".chars().collect();
    let odd =
        [Source::new("empty", ""), Source::new("no code", "const A: int = 1; fn unused() {}")];
    for recording in testing::programs(1)
        .chain(odd)
        .map(testing::record)
        .chain(testing::classical())
        .chain(testing::crowded())
    {
        let (mut app, mut size) = (Session::new(&recording, 0), SMALL);
        for _ in 0..testing::quick_or_thorough(60, 250) {
            let at = Position::new(random.u16(..100), random.u16(..30));
            let typed = Key::typed(*random.choice(&keys).unwrap());
            match random.u8(..20) {
                0 => send(&mut app, Input::Click(at), size),
                1 => send(&mut app, Input::Wheel(at, 3), size),
                _ => app.act(Action::Press(typed), Room::new(size.0.into(), size.1.into())),
            }
            size = if random.bool() {
                (random.u16(..60), random.u16(..20))
            } else {
                (random.u16(40..200), random.u16(12..50))
            };
            assert!(
                screen(&mut app, size, Look::default())
                    .lines()
                    .all(|line| line.width() <= size.0.into())
            );
        }
    }
}

#[test]
fn keys_move_as_the_help_says() {
    let recording = testing::record(testing::file("samples/constants.rung"));
    let (last, solver) = (recording.events().len() - 1, recording.runs[3].1.start);
    let mut app = Session::new(&recording, 0);
    // The solver's first changes are marking @main's entry and, after the walk begins, %answer.
    let moves = [
        ("h", 0),
        ("l l", 3),
        ("G", last),
        ("l", last),
        ("g]]]", solver),
        ("n", solver + 1),
        ("n", solver + 3),
        ("N", solver + 1),
        ("[", solver),
        (":12\n", 11),
        (":999\n", 11),
        (":5\x1b", 11),
    ];
    for (keys, index) in moves {
        press(&mut app, keys);
        assert_eq!(app.stepper.cursor.index(), index, "after {keys:?}");
    }
    press(&mut app, "p");
    app.act(Action::Tick, Room::SMALL);
    assert_eq!((app.stepper.cursor.index(), app.delay().is_some()), (12, true));
    press(&mut app, "p");
    assert_eq!(app.delay(), None);
}

#[test]
fn a_programs_text_cannot_reach_the_terminal_as_a_command() {
    let recording = testing::record(Source::new(
        "\x1b[2J",
        "fn main() { print(\"\x1b[31m名前\u{9b}\"); } // \x07",
    ));
    let mut app = Session::new(&recording, 0);
    for _ in recording.events() {
        assert!(
            !screen(&mut app, (160, 48), Look::default())
                .contains(|it: char| it.is_control() && it != '\n')
        );
        press(&mut app, "l");
    }
}

#[test]
fn stepping_can_keep_to_one_function() {
    let recording = testing::record(testing::file("samples/sort.rung"));
    let mut app = Session::new(&recording, 0);
    press(&mut app, "fshow\nF");
    for key in "llll]]nn]G[hg".chars() {
        press(&mut app, &key.to_string());
        let shown = screen(&mut app, SMALL, Look::default());
        assert!(
            shown.contains("only @show") && shown.lines().nth(1).unwrap().contains("@show"),
            "{shown}"
        );
    }
    press(&mut app, "Fg");
    assert_eq!(app.stepper.cursor.index(), 0);
}

#[test]
fn breakpoints_and_searches_stop_where_they_should() {
    let recording = testing::record(testing::file("samples/widening.rung"));
    let mut app = at(&recording, "%i is extended from 0 to");
    let stops = [
        ("bc", "%i is extended from 0..=1"),
        ("CC", "%i is 0 for now"),
        ("bBsccp settled\nc", "fixed point"),
        ("g/WIDENS\n", "%j would be extended"),
        ("g/%j is extended\n", "%j is extended from 0 to"),
        ("/\n", "%j is extended from 0..=1"),
    ];
    for (keys, words) in stops {
        press(&mut app, keys);
        assert!(
            app.stepper.cursor.sentence().contains(words),
            "{keys:?}: {}",
            app.stepper.cursor.sentence()
        );
    }
    assert!(press(&mut app, "/zebra\n").contains("No pass, line or step has"));
}

#[test]
fn a_link_of_an_answer_leads_to_its_event() {
    let recording = testing::record(testing::file("samples/specialize.rung"));
    let mut app = at(&recording, "%total.next is overdefined");
    press(&mut app, "wj\n");
    assert!(
        app.stepper.cursor.sentence().contains("an indirect call"),
        "{}",
        app.stepper.cursor.sentence()
    );
}

#[test]
fn a_program_opens_on_its_source_and_says_where_to_look() {
    let recording = testing::record(testing::file("samples/specialize.rung"));
    let mut app = Session::with_overview(&recording);
    let first = press(&mut app, "");
    assert!(first.contains("┌ specialize.rung") && first.contains("Where to look"), "{first}");
    let line = first.lines().find(|line| line.contains("  Specialization  ")).unwrap();
    assert!(line.contains("made 2 clones"), "{line}");
    assert!(press(&mut app, "jj?\x1b").contains("Where to look"));
    assert!(press(&mut app, &line.trim()[..1]).contains("[specialize]"));
    assert!(press(&mut app, "g").contains("Syntax tree") && app.stepper.cursor.index() == 0);
    assert_eq!(press(&mut app, "h"), first);
    assert!(press(&mut app, "l").contains("Syntax tree") && app.stepper.cursor.index() == 0);
    assert!(press(&mut app, "hG").contains("┌ Assembly"));
}

#[test]
fn no_pane_is_empty_and_passes_that_changed_nothing_are_folded_away() {
    let recording = testing::record_with(testing::file("samples/loops.rung"), "-O2");
    let mut app = Session::new(&recording, 0);
    for index in 0..recording.events().len() {
        app.stepper.seek(index);
        assert!(app.stepper.panes(Room::SMALL).iter().all(|it| !it.rows.is_empty()), "{index}");
    }
    let recording = testing::record(testing::file("samples/bounds.rung"));
    let mut app = Session::new(&recording, 0);
    let passes = app.stepper.view(Room::SMALL).passes;
    let is_listed = |name| passes.iter().any(|it| it.name == name);
    assert!(
        is_listed("sccp") && is_listed("registers") && !is_listed("cold") && !is_listed("inline")
    );
    let outline = press(&mut app, "o");
    let footer = format!("{} other passes changed nothing", recording.runs.len() - passes.len());
    assert!(outline.contains(&footer) && !outline.contains("relative-tables"), "{outline}");
    assert!(press(&mut app, "relative\n").contains("[relative-tables]"));
}

#[test]
fn the_last_screen_has_every_instruction_of_the_users_functions_and_no_directive() {
    let recording = testing::record(testing::file("samples/bytecode.rung"));
    let last = Session::new(&recording, usize::MAX);
    let rows = last.stepper.panes(Room::EVERY_ROW).remove(0).rows;
    let shown = Vec::from_iter(rows.iter().map(|row| row.text[0].text.as_str()));
    let whole = &last.stepper.cursor.state().get::<Allocating>().assembly.as_ref().unwrap().text;
    let own = whole.split("# The Rung runtime").next().unwrap();
    let is_code = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
    assert!(
        own.lines().filter(is_code).eq(shown.iter().copied().filter(|it| it.starts_with('\t')))
    );
    for jump in shown.iter().filter(|line| line.starts_with("\tj") && !line.contains('*')) {
        assert!(shown.contains(&&*format!("{}:", jump.split(' ').nth(1).unwrap())), "{jump}");
    }
}

#[test]
fn tuning_stays_at_the_matching_place_and_says_what_changed() {
    let recording = testing::record(testing::file("samples/predicates.rung"));
    let mut app = at(&recording, "input is not known");
    let shown = press(&mut app, "btjjjjjl");
    assert!(shown.contains("1 fewer constant") && shown.contains("1 fewer dead block"), "{shown}");
    assert!(
        app.stepper.cursor.sentence().contains("input is not known")
            && app.stepper.cursor.recording().events_of(&predicates::PASS).is_none()
    );
    assert!(press(&mut app, "\x1b").contains('●'));
}

#[test]
fn one_selection_runs_through_the_source_the_ir_and_the_assembly() {
    let recording = testing::record(testing::file("samples/specialize.rung"));
    let mut app = Session::new(&recording, usize::MAX);
    let lines = screen(&mut app, (160, 48), Look::default());
    let row = lines
        .lines()
        .position(|line| line.contains("13 ") && line.contains("total += op(i);"))
        .unwrap();
    send(&mut app, Input::Click(Position::new(10, row as u16)), (160, 48));
    let buffer = picture::capture(&mut app, "", (160, 48), Look::default());
    let underlined = buffer
        .content
        .iter()
        .filter(|cell| cell.modifier.contains(ratatui::style::Modifier::UNDERLINED));
    let text: String = underlined.map(|cell| cell.symbol()).collect();
    assert!(
        ["total += op(i);", "%total.next = add", "leaq"].iter().all(|part| text.contains(part))
            && !text.contains("icmp"),
        "{text}"
    );

    let before = screen(&mut app, (160, 48), Look::default());
    send(&mut app, Input::Wheel(Position::new(70, 10), 3), (160, 48));
    assert_ne!(screen(&mut app, (160, 48), Look::default()), before);
}

#[test]
fn long_names_and_wide_characters_are_cut_cleanly() {
    let name = "long".repeat(30);
    let text = format!(
        "fn {name}({name}: int) {{ print(\"{}\", {name}); }}\nfn main() {{ {name}(read()); }}",
        "名前".repeat(40)
    );
    let recording = testing::record(Source::new("wide", &text));
    let mut app = Session::new(&recording, 0);
    for _ in recording.events() {
        for size in [(80, 24), (131, 24)] {
            let shown = screen(&mut app, size, Look::default());
            let rows = shown.lines().filter(|line| line.starts_with('│'));
            assert!(
                rows.clone().count() > 5
                    && rows.into_iter().all(|row| row.width() == usize::from(size.0)),
                "{shown}"
            );
        }
        hit(&mut app, Key::Right);
    }
}

#[test]
fn the_level_and_the_order_of_passes_are_tuned() {
    let recording = testing::record(testing::file("samples/inlining.rung"));
    let mut app = at(&recording, "is replaced with a copy");
    let runs = |app: &Session| {
        let runs = app.stepper.cursor.recording().runs.iter().map(|(run, _)| run.to_string());
        runs.skip_while(|name| name != "rewrite").take(7).collect::<Vec<_>>().join(" ")
    };
    let usual = runs(&app);

    // Move the inliner up two places, remove the pass after it, and add a second run of the inliner.
    let shown = press(&mut app, "tojjhhj-+inl\n");
    assert_eq!(runs(&app), "rewrite inline cold inline#2 mem2reg#2 predicates#2 sccp#2");
    assert!(shown.contains("inline#2") && shown.contains("code's size is"), "{shown}");
    assert!(app.stepper.cursor.sentence().contains("is replaced with a copy"));
    press(&mut app, "r");
    assert_eq!(runs(&app), usual);

    assert!(press(&mut app, &"-".repeat(20)).contains("none; + adds one"));
    assert_eq!(runs(&app), "rewrite codegen registers");
    assert!(press(&mut app, "r\x1b\x1btOh").contains("and it was"));
    assert_eq!(app.stepper.cursor.recording().runs.len(), 3);
    let shown = press(&mut app, "\x1bjw");
    assert!(shown.contains("switched off by -O0"), "{shown}");
}

#[test]
fn changing_the_order_starts_no_pass_that_did_not_run() {
    let recording = testing::record(Source::new("no calls", "fn main() { print(read()); }"));
    let mut app = Session::new(&recording, 0);
    assert!(!press(&mut app, "to").contains("sccp#2"));
    press(&mut app, "l");
    assert_eq!(app.stepper.cursor.recording().runs.len(), recording.runs.len());
}

#[test]
fn why_makes_up_no_lattice_value_for_code_that_the_solver_never_saw() {
    let mut settings = Settings::classroom();
    settings.skipped.insert(Run::from(&inline::PASS));
    let recording =
        recorder::again(&testing::record(testing::file("samples/lookup.rung")), settings);
    let mut app = Session::new(&recording, recording.events_of(&select::PASS).unwrap().start - 1);
    let module = app.stepper.cursor.state().module.clone();
    let mut ask = |name: &str| {
        let mut insts = module.definitions().flat_map(|func| module.insts_of(func));
        let inst = insts.find(|&inst| module[inst].name.as_text() == name).unwrap();
        hit(&mut app, Key::typed('\x1b'));
        app.stepper.selection.spot = Some(Spot::Inst(inst));
        press(&mut app, "w")
    };
    assert!(ask("n").contains("Why %n is overdefined"));
    // One of these values is in an old block, and the other is in a new one.
    for name in ["inside", "scaled"] {
        let shown = ask(name);
        assert!(shown.contains("becomes a lookup table") && !shown.contains("unknown"), "{shown}");
    }
}

pub fn stack_machine() -> Session {
    Session::new(&testing::record(testing::file("tests/why/stack-machine.rung")), 0)
}

#[test]
fn the_report_is_one_key_from_either_end_and_leads_to_causes_and_steps() {
    for start in ["g", "G"] {
        let mut app = stack_machine();
        assert!(press(&mut app, &format!("l{start}")).contains("r what became of each line"));
        let remarks = report::remarks(app.stepper.cursor.recording()).to_vec();
        let position = remarks.iter().position(|it| it.line == 23).unwrap();
        press(&mut app, &format!("r{}", "j".repeat(position)));
        assert!(press(&mut app, "w").contains("With --widen-to-bounds the check is removed"));
        assert!(press(&mut app, "\x1b").contains("! Bounds check kept"));
        assert!(press(&mut app, "\n").contains("Line 23: Bounds check kept"));
        assert_eq!(app.stepper.cursor.index(), remarks[position].index);
    }
}

#[test]
fn paging_through_the_report_skips_no_remark() {
    let mut app = stack_machine();
    let remarks = report::remarks(app.stepper.cursor.recording()).to_vec();
    let mut seen = press(&mut app, "r");
    for _ in 0..6 {
        hit(&mut app, Key::PageDown);
        seen += &press(&mut app, "");
    }
    for remark in remarks {
        let start: String = remark.text.chars().take(40).collect();
        assert!(seen.contains(&start), "{start} in {seen}");
    }
}

#[test]
fn the_highlights_are_stepped_in_both_directions() {
    let mut app = stack_machine();
    let highlights = report::highlights(app.stepper.cursor.recording());
    assert!((10..60).contains(&highlights.len()));
    for &index in &highlights {
        assert!(press(&mut app, ".").contains(" Line "));
        assert_eq!(app.stepper.cursor.index(), index);
    }
    press(&mut app, ",");
    assert_eq!(app.stepper.cursor.index(), highlights[highlights.len() - 2]);
}

#[test]
fn why_at_a_removed_branch_is_about_that_branch() {
    let mut app = stack_machine();
    let shown = press(&mut app, "/DEBUG\nw");
    assert!(shown.contains("Removed: `DEBUG` is false"), "{shown}");
}

#[test]
fn a_pass_is_reached_from_the_outline_by_search_and_by_a_click() {
    let pass = |app: &Session| app.stepper.cursor.state().run.to_string();
    for keys in ["odead-st\n", "/dead-stores\n"] {
        let mut app = stack_machine();
        press(&mut app, keys);
        assert_eq!(pass(&app), "dead-stores", "{keys:?}");
    }
    let mut app = stack_machine();
    let shown = press(&mut app, "");
    let column = shown[..shown.find("sccp").unwrap()].width();
    send(&mut app, Input::Click(Position::new(column as u16, 0)), SMALL);
    assert_eq!(pass(&app), "sccp");
}

#[test]
fn search_finds_a_line_by_its_number_and_by_its_words() {
    for keys in ["/line 24\n", "/if DEBUG\n"] {
        let mut app = stack_machine();
        assert!(press(&mut app, keys).contains("24 │ if DEBUG"), "{keys:?}");
    }
    let mut app = stack_machine();
    assert!(press(&mut app, "/DEBUG\n").contains("DEBUG"));
    assert_ne!(app.stepper.cursor.index(), 0);
}

#[test]
fn a_source_line_can_be_asked_about_and_stopped_at_in_any_pass() {
    let recording = stack_machine().stepper.cursor.recording().clone();
    for (run, events) in &recording.runs {
        let mut app = Session::new(&recording, events.start);
        app.stepper.select_spot(None, Some(24));
        assert!(press(&mut app, "w").contains("`DEBUG` is false"), "in {run}");
    }
    let mut app = stack_machine();
    app.stepper.select_spot(None, Some(23));
    for keys in ["bc", "c", "c"] {
        let before = app.stepper.cursor.index();
        assert!(press(&mut app, keys).contains("23 │ let op = code[pc];"));
        assert!(app.stepper.cursor.index() > before);
    }
}

#[test]
fn only_the_candidates_near_the_visible_ones_are_built() {
    let calls: String = (0..1000).map(|number| format!("print(scale(x, {number}));\n")).collect();
    let text = format!(
        "fn scale(x: int, by: int) -> int {{ x * by }}\nfn main() {{ let x = read();\n{calls} }}"
    );
    let recording = testing::record_with(Source::new("many.rung", text), "--force-specialization");
    let mut app = at(&recording, "%by = 500");
    let shown = press(&mut app, "");
    assert!(shown.contains("@scale(500)"), "{shown}");
    let panes = app.stepper.panes(Room::SMALL);
    let candidates = panes.iter().find(|pane| pane.title.starts_with("Candidates")).unwrap();
    assert!(candidates.length() >= 500 && candidates.rows.len() <= 200);
}
