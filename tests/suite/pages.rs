//! The web page and the pictures that `export` makes.

use crate::support::{Program, check_all, files, phistep, tool};

fn page_of(program: &Program) -> String {
    program.ask(&["export", "-o", &program.scratch("page.html")]);
    std::fs::read_to_string(program.scratch("page.html")).unwrap()
}

fn check_sizes(extension: &str) {
    check_all(files("samples", extension).iter().map(|path| Program::from_file(path)), |program| {
        let page = page_of(program);
        assert!(page.len() < 2_000_000, "{} bytes", page.len());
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

/// Opens a page at a step, and returns the JSON that a script has left in it, between two `SEEN`s.
fn in_browser<T: serde::de::DeserializeOwned>(program: &Program, page: &str, step: usize) -> T {
    std::fs::write(program.scratch("driven.html"), page).unwrap();
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom";
    let (profile, address) = (
        format!("--user-data-dir={}", program.scratch("profile")),
        format!("file://{}#{step}", program.scratch("driven.html")),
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

/// A script that runs after the page's own. It presses keys, and writes the result of each into the document.
const DRIVER: &str = r#"<script>
  const seen = [];
  const look = () => seen.push([location.hash, document.getElementById("screen").textContent]);
  look();
  for (const key of ["ArrowRight", "ArrowRight", "ArrowLeft", "g", "ArrowLeft", "]", "G", "ArrowRight"]) {
    dispatchEvent(new KeyboardEvent("keydown", { key }));
    look();
  }
  document.getElementById("back").click();
  look();
  document.body.textContent = "SEEN" + encodeURIComponent(JSON.stringify(seen)) + "SEEN";
</script>"#;

#[test]
#[ignore = "needs chromium"]
fn the_page_is_stepped_in_a_browser() {
    let hostile = "</script><script>document.write('!')</script><!--名";
    let text = format!("fn main() {{ print(\"{hostile}\"); for i in 0..9 {{ print(i); }} }}");
    let program = Program::from_text("page", "rung", &text, "");
    let seen: Vec<(String, String)> = in_browser(&program, &(page_of(&program) + DRIVER), 12);
    let trace = program.ask(&["trace"]);
    let (last, second_pass) = (
        trace.lines().count(),
        1 + trace.lines().position(|it| it.contains(" predicates: ")).unwrap(),
    );
    let expected = [12, 13, 14, 13, 1, 1, second_pass, last, last, last - 1];
    assert_eq!(seen.len(), expected.len());
    let squeezed = |text: &str| text.replace([' ', '\n', '`'], "");
    for ((link, screen), step) in seen.iter().zip(expected) {
        let sentence = trace.lines().nth(step - 1).unwrap().split_once(": ").unwrap().1;
        assert_eq!(*link, format!("#{step}"));
        assert!(screen.contains(&format!("step {step}/{last}")), "{screen}");
        assert!(squeezed(screen).contains(&squeezed(sentence)), "{screen}");
    }
    assert!(seen.iter().any(|(_, screen)| screen.contains("</script><script>")));
}

/// A script that runs inside a frame of some width, and posts what it finds to the enclosing page.
const INSPECTOR: &str = r##"<script type="module">
  const found = {}, element = id => document.getElementById(id), step = () => element("position").textContent;
  const press = (key, on) => {
    on.focus();
    return !on.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
  };
  const open = number => { history.replaceState(null, "", "#" + number); dispatchEvent(new Event("hashchange")); };
  for (const details of document.querySelectorAll("details")) details.open = true;

  open(99999);
  found.missing = element("notice").textContent;
  found.assembly = element("assembly").textContent;
  open(200);
  found.noticeGoes = element("notice").textContent === "";
  found.slider = element("slider").value;
  found.said = [...document.querySelectorAll("[aria-live]")].map(it => it.textContent).join("").replace(/\s+/g, " ").trim();
  const withText = [...document.querySelectorAll("main *")].filter(it => [...it.childNodes].some(node => node.nodeValue?.trim()));
  found.leastFont = Math.min(...withText.map(it => parseFloat(getComputedStyle(it).fontSize)));
  found.fits = document.documentElement.scrollWidth <= innerWidth;
  found.width = innerWidth;
  found.isCut = element("main").textContent.includes("…");
  found.spaceIsTheButtons = !press(" ", element("back")) && step().includes("200/");
  const pass = element("passes").firstChild;
  found.passesKeepStill = !press("ArrowDown", pass) && !press("c", pass) && step().includes("200/");
  found.arrowSteps = press("ArrowRight", pass) && step().includes("201/");
  press("v", pass);
  found.graph = document.querySelector("#main [role=img]").ariaLabel;
  found.graphFits = document.documentElement.scrollWidth <= innerWidth;
  open(1);
  found.highlights = [];
  for (let last = ""; last !== step(); ) {
    last = step();
    element("highlight").click();
    const links = element("decided").querySelectorAll("details a[href^='#']").length;
    if (links) found.highlights.push(Number(location.hash.slice(1)));
  }
  found.report = element("report").textContent;
  parent.postMessage(found, "*");
</script>"##;

#[test]
#[ignore = "needs chromium"]
fn the_page_stands_on_its_own_on_a_phone_and_on_a_laptop() {
    let program = Program::from_file("samples/bounds.rung");
    std::fs::write(program.scratch("inner.html"), page_of(&program) + INSPECTOR).unwrap();
    let numbers = |flags: &[&str]| -> Vec<u64> {
        let trace = program.ask(&[&["trace"], flags].concat());
        trace.lines().map(|it| it.split(' ').next().unwrap().parse().unwrap()).collect()
    };
    let (trace, last) = (program.ask(&["trace"]), numbers(&[]).len());
    let (pass, sentence) =
        trace.lines().nth(199).unwrap()["200 ".len()..].split_once(": ").unwrap();
    for width in [390, 1366] {
        let frame = format!(
            "<script>onmessage = event => document.body.textContent = \
             'SE' + 'EN' + encodeURIComponent(JSON.stringify(event.data)) + 'SE' + 'EN'</script>\
             <body><iframe src=inner.html width={width} height=800 style=border:0></iframe>"
        );
        let found: serde_json::Value = in_browser(&program, &frame, 1);
        let text = |name: &str| found[name].as_str().unwrap();
        assert_eq!(found["width"], width);
        for name in [
            "fits",
            "graphFits",
            "noticeGoes",
            "spaceIsTheButtons",
            "passesKeepStill",
            "arrowSteps",
        ] {
            assert_eq!(found[name], true, "{name} at {width}");
        }
        assert!(found["leastFont"].as_f64().unwrap() >= 14.0 && found["isCut"] == false);
        assert_eq!(
            text("missing"),
            format!("Step 99999 is not on this page. This is step {last}.")
        );
        assert_eq!(text("slider"), "200");
        assert_eq!(text("said"), format!("{pass}, step 200/{last} {}", sentence.replace('`', "")));
        assert_eq!(text("assembly"), program.ask(&["emit", "asm"]));
        assert!(text("graph").contains("entry → "), "{}", text("graph"));
        assert!(
            text("report").contains("PRIMES[n & 7]")
                && text("report").contains("--widen-to-bounds")
        );
        let mut highlights: Vec<u64> = serde_json::from_value(found["highlights"].clone()).unwrap();
        highlights.dedup();
        assert_eq!(highlights, numbers(&["--highlights"]));
    }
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
        ("--keys F", "--function does"),
        ("--columns 100", "fits itself to the window"),
        ("--pass sccp --at 5", "step 5 is not among the page's, so it opens at step "),
    ];
    for (flags, expected) in warnings {
        let command = ["export", &program.path, "-o", &page].into_iter().chain(flags.split(' '));
        let ran = phistep(&command.collect::<Vec<_>>(), "");
        assert!(ran.status == Some(0) && ran.stderr.contains(expected), "{flags}: {ran:?}");
        assert_eq!(ran.stderr.is_empty(), expected.is_empty());
        assert!(!std::fs::read_to_string(&page).unwrap().contains(folder));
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
            in_browser(&program, &MEASURER.replace("PICTURE", &quoted), step);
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
