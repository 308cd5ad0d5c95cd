//! The web page and the pictures that `export` makes. The tests in `web/tests` drive the page in a browser.

use std::io::read_to_string;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::{Program, check_all, files, phistep};

fn page_of(program: &Program) -> String {
    program.ask(&["export", "-o", &program.scratch("page.html")]);
    std::fs::read_to_string(program.scratch("page.html")).unwrap()
}

/// The page's HTML, with its data unpacked.
fn unpacked(page: &str) -> String {
    let (before, rest) = page.split_once(r#"id="data">"#).unwrap();
    let (packed, after) = rest.split_once('<').unwrap();
    let bytes = BASE64_STANDARD.decode(packed).unwrap();
    [before, &read_to_string(flate2::read::GzDecoder::new(&bytes[..])).unwrap(), after].concat()
}

fn check_sizes(extension: &str) {
    check_all(files("samples", extension).iter().map(|path| Program::from_file(path)), |program| {
        let page = page_of(program);
        assert!(page.len() < 1_000_000, "{} bytes", page.len());
        let page = unpacked(&page);
        assert!(!page.contains("http") && !page.contains(" src="));
    });
}

#[test]
fn each_samples_page_is_small_and_needs_no_network() {
    [".rung", ".ll"].into_iter().for_each(check_sizes);
}

#[test]
#[ignore = "needs clang"]
fn so_is_each_c_samples() {
    check_sizes(".c");
}

/// Opens a page, and returns the JSON that a script has left in it, between two `SEEN`s.
#[cfg(unix)]
fn in_browser<T: serde::de::DeserializeOwned>(program: &Program, page: &str) -> T {
    use crate::support::tool;
    std::fs::write(program.scratch("driven.html"), page).unwrap();
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom";
    let (profile, address) = (
        format!("--user-data-dir={}", program.scratch("profile")),
        format!("file://{}", program.scratch("driven.html")),
    );
    // Chromium refuses to start as root with its sandbox on.
    let as_root = (tool("id", &["-u"], "").ok().trim() == "0").then_some("--no-sandbox");
    let arguments: Vec<&str> =
        quiet.split(' ').chain(as_root).chain([&*profile, &address]).collect();
    let document = tool("chromium", &arguments, "").ok();

    let mut escapes = document.split("SEEN").nth(1).expect(&document).split('%');
    let mut bytes = Vec::from(escapes.next().unwrap());
    for escape in escapes {
        bytes.push(u8::from_str_radix(&escape[..2], 16).unwrap());
        bytes.extend(escape[2..].bytes());
    }
    serde_json::from_slice(&bytes).unwrap()
}

#[test]
fn a_page_has_no_local_path_and_an_option_that_it_cannot_honour_gets_a_warning() {
    let program =
        Program::from_text("page", "rung", "fn main() { for i in 0..9 { print(i); } }", "");
    let (folder, page) =
        (program.path.rsplit_once(['/', '\\']).unwrap().0, program.scratch("page.html"));
    let warnings = [
        ("--keys vvvv", ""),
        ("--keys ]]nnnw", "only a picture (.svg) can show"),
        ("--keys w", "does not show the reply"),
        ("--keys p", "leads to playing"),
        ("--keys lF", "--function does"),
        ("--columns 100", "fits itself to the window"),
        ("--pass sccp --at 5", "step 5 is not among the page's, so it opens at step "),
    ];
    for (flags, expected) in warnings {
        let command = ["export", &program.path, "-o", &page].into_iter().chain(flags.split(' '));
        let ran = phistep(&command.collect::<Vec<_>>(), "");
        assert!(ran.status == Some(0) && ran.stderr.contains(expected), "{flags}: {ran:?}");
        assert_eq!(ran.stderr.is_empty(), expected.is_empty());
        assert!(!unpacked(&std::fs::read_to_string(&page).unwrap()).contains(folder));
    }
}

#[test]
fn graphviz_gets_the_lattice_values_of_a_step() {
    let program = Program::from_file("samples/optimism.rung");
    let trace = program.ask(&["trace"]);
    let settled =
        1 + trace.lines().position(|it| it.contains("the lattice values are final")).unwrap();
    let graph = program.ask(&["emit", "sccp", "--dot", "--at", &settled.to_string()]);
    let facts = program.ask(&["facts"]);
    for fact in facts.lines().map(|it| it.split('\t').collect::<Vec<_>>()) {
        let line = match fact[2] {
            "dead" => format!("\"{}:    ; ", &fact[1][1..]),
            "overdefined" => format!("  {} = ", fact[1]),
            _ => continue,
        };
        let rest = graph.split_once(&line).expect(&line).1;
        let is_shown = rest.split("\\l").next().unwrap().ends_with("overdefined");
        assert!(is_shown || rest.lines().next().unwrap().contains("style=dashed"), "{line}");
    }
    assert!(facts.contains("\tdead") && facts.contains("\toverdefined"));
    assert!(!program.ask(&["emit", "sccp", "--dot", "--at", "1"]).contains("    ; "));
}

/// Reads the picture as XML, draws it, and notes the row and column in which each character lands.
#[cfg(unix)]
const MEASURER: &str = r#"<meta charset="utf-8"><body><script>
  const parsed = new DOMParser().parseFromString(PICTURE, "image/svg+xml");
  const error = parsed.querySelector("parsererror")?.textContent ?? "";
  const picture = document.body.appendChild(document.importNode(parsed.documentElement, true));
  const places = [];
  for (const text of error ? [] : picture.querySelectorAll("text")) {
    for (let index = 0; index < text.getNumberOfChars(); index++) {
      const { x, y } = text.getStartPositionOfChar(index);
      places.push([Math.floor((y - 10) / 18), (x - 10) / 9, text.textContent[index]]);
    }
  }
  document.body.textContent = "SEEN" + encodeURIComponent(JSON.stringify([error, places])) + "SEEN";
</script>"#;

#[test]
#[cfg(unix)]
#[ignore = "needs chromium"]
fn a_browser_draws_each_character_of_a_picture_in_its_cell() {
    let text = "fn main() {\n    let a = [1];   let b = [0];\n    if a[b[0]]>0 { print(\"<&名前  é>\"); }\n}";
    let awkward = Program::from_text("awkward", "rung", text, "");
    let readme = Program::from_file("samples/widening.rung");
    for (program, step, keys, words) in
        [(readme, 81, "", "add %i.0, 1"), (awkward, 2, "vvvv", "]]>0")]
    {
        let (at, file) = (step.to_string(), program.scratch("still.svg"));
        program.ask(&["export", "--at", &at, "--keys", keys, "-o", &file]);
        let picture = std::fs::read_to_string(file).unwrap();
        let quoted = serde_json::to_string(&picture).unwrap().replace('<', "\\u003c");
        let (error, places): (String, Vec<(usize, f64, char)>) =
            in_browser(&program, &MEASURER.replace("PICTURE", &quoted));
        assert_eq!(error, "");

        let shown = crate::terminal::screen_after(&[&program.path, "--at", &at], keys, words);
        let mut expected = Vec::new();
        for (row, line) in shown.lines().enumerate() {
            let mut column = 0;
            for character in line.chars() {
                expected.push((row, column as f64, character));
                column += unicode_width::UnicodeWidthChar::width(character).unwrap();
            }
        }
        expected.retain(|place| place.2 != ' ');
        let drawn = places.into_iter().filter(|it| it.2 != ' ' && it.0 < shown.lines().count());
        assert_eq!(drawn.clone().count(), expected.len());
        for (found, wanted) in drawn.zip(expected) {
            let is_in_its_cell = found.0 == wanted.0 && (found.1 - wanted.1).abs() < 0.25;
            assert!(is_in_its_cell && found.2 == wanted.2, "{found:?}, not {wanted:?}");
        }
    }
}
