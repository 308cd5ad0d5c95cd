//! Screens, driven by keys on a terminal in memory.

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use unicode_width::UnicodeWidthStr;

use super::*;
use crate::source::Source;
use crate::testing;
use crate::trace::{Cursor, Recording};

fn screen(app: &App<'_>, (width, height): (u16, u16), look: Look) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    let frame = terminal.draw(|frame| {
        app.draw(frame);
        look.apply(frame.buffer_mut());
    });
    let rows = frame.unwrap().buffer.content.chunks(usize::from(width).max(1)).map(|cells| {
        // A wide character is followed by a cell that it covers.
        let mut covered = false;
        let shown = cells
            .iter()
            .map(|cell| cell.symbol())
            .filter(|symbol| !std::mem::replace(&mut covered, symbol.width() > 1));
        format!("{}\n", shown.collect::<String>().trim_end())
    });
    rows.collect()
}

fn press(app: &mut App<'_>, keys: &str) {
    keys.chars().for_each(|character| {
        app.press(match character {
            '\t' => Key::Tab,
            '\n' => Key::Enter,
            '\x1b' => Key::Escape,
            other => Key::Char(other),
        })
    });
}

/// At the first event whose sentence has these words.
fn at<'a>(recording: &'a Recording, words: &str) -> App<'a> {
    let mut cursor = Cursor::new(recording);
    let found = (0..recording.events().len()).find(|&index| {
        cursor.seek(index);
        cursor.sentence().contains(words)
    });
    App::new(recording, found.unwrap_or_else(|| panic!("no event says {words:?}")))
}

const SMALL: (u16, u16) = (80, 24);

#[test]
fn screens() {
    let ascii = Look { ascii: true, colourless: true };
    let shots = [
        ("mem2reg", "phis", "will take %n.next", "", SMALL, Look::default()),
        ("predicates", "predicates", "%x.1 is made", "", SMALL, Look::default()),
        ("sccp", "widening", "%i grows from 0 to", "", SMALL, Look::default()),
        ("sccp-large", "widening", "%i grows from 0 to", "", (160, 48), Look::default()),
        ("sccp-ascii", "widening", "%i grows from 0 to", "", SMALL, ascii),
        ("selection", "widening", "the states are final", "jjjjj", SMALL, Look::default()),
        ("ledger", "ledger", "Rejected: @once with %fancy = false", "", SMALL, Look::default()),
        ("budget", "budget", "Over the budget", "", SMALL, Look::default()),
        ("rewrite", "constants", "no way to go", "", SMALL, Look::default()),
        ("codegen", "swap", "one parallel copy", "", SMALL, Look::default()),
        ("registers", "spills", "gives up", "", SMALL, Look::default()),
        ("assembly", "swap", "", "G", SMALL, Look::default()),
        ("help", "swap", "", "?", SMALL, Look::default()),
        ("functions", "sort", "", "fs", SMALL, Look::default()),
    ];
    for (name, sample, words, keys, size, look) in shots {
        let recording = testing::record(testing::file(&format!("samples/{sample}.rung")));
        let mut app = at(&recording, words);
        press(&mut app, keys);
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots/screens");
        insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, screen(&app, size, look));
        });
    }
}

#[test]
fn the_readme_shows_a_real_screen() {
    let recording = testing::record(testing::file("samples/widening.rung"));
    let shown = screen(&at(&recording, "%i grows from 0 to"), SMALL, Look::default());
    assert!(include_str!("../../README.md").contains(&shown), "the README should show:\n{shown}");
}

#[test]
fn every_sentence_of_every_sample_is_whole_at_80_by_24() {
    for recording in testing::files("samples").into_iter().map(testing::record) {
        let mut app = App::new(&recording, 0);
        for _ in recording.events() {
            let squeezed = |text: &str| text.replace([' ', '\n'], "");
            let shown = screen(&app, SMALL, Look::default());
            assert!(squeezed(&shown).contains(&squeezed(&app.cursor.sentence())), "{shown}");
            assert!(
                !screen(&app, SMALL, Look { ascii: true, colourless: true })
                    .contains(|it: char| !it.is_ascii())
            );
            press(&mut app, "l");
        }
    }
}

#[test]
fn no_keys_at_any_size_crash_it() {
    let mut random = fastrand::Rng::with_seed(7);
    let keys: Vec<char> = "llllhhnnnnN]][gG:1234\n\n\x1b\x1bjjjjk\t\tf?p+-".chars().collect();
    let odd =
        [Source::new("empty", ""), Source::new("no code", "const A: int = 1; fn unused() {}")];
    for recording in testing::programs(5).chain(odd).map(testing::record) {
        let mut app = App::new(&recording, 0);
        for _ in 0..250 {
            press(&mut app, &random.choice(&keys).unwrap().to_string());
            let size = if random.bool() {
                (random.u16(..60), random.u16(..20))
            } else {
                (random.u16(40..200), random.u16(12..50))
            };
            assert!(
                screen(&app, size, Look::default())
                    .lines()
                    .all(|line| line.width() <= size.0.into())
            );
        }
    }
}

#[test]
fn keys_move_as_the_help_says() {
    let recording = testing::record(testing::file("samples/constants.rung"));
    let (last, solver) = (recording.events().len() - 1, recording.passes[2].1.start);
    let mut app = App::new(&recording, 0);
    // The solver's first changes are marking @main's entry and, after the walk begins, %answer.
    let moves = [
        ("h", 0),
        ("l l", 3),
        ("G", last),
        ("l", last),
        ("g]]", solver),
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
        assert_eq!(app.cursor.index(), index, "after {keys:?}");
    }
    press(&mut app, "p");
    app.tick();
    assert_eq!((app.cursor.index(), app.delay().is_some()), (12, true));
    press(&mut app, "p");
    assert_eq!(app.delay(), None);
}

#[test]
fn a_programs_text_cannot_reach_the_terminal_as_a_command() {
    let recording = testing::record(Source::new(
        "\x1b[2J",
        "fn main() { print(\"\x1b[31m名前\u{9b}\"); } // \x07",
    ));
    let mut app = App::new(&recording, 0);
    for _ in recording.events() {
        assert!(
            !screen(&app, (160, 48), Look::default())
                .contains(|it: char| it.is_control() && it != '\n')
        );
        press(&mut app, "l");
    }
}

#[test]
fn stepping_can_keep_to_one_function() {
    let recording = testing::record(testing::file("samples/sort.rung"));
    let mut app = App::new(&recording, 0);
    press(&mut app, "fshow\nF");
    for key in "llll]]nn]G[hg".chars() {
        press(&mut app, &key.to_string());
        let shown = screen(&app, SMALL, Look::default());
        assert!(
            shown.contains("only @show") && shown.lines().nth(1).unwrap().contains("@show"),
            "{shown}"
        );
    }
    press(&mut app, "Fg");
    assert_eq!(app.cursor.index(), 0);
}
