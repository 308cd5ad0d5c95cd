//! The web page and the pictures that `export` makes.

use unicode_width::UnicodeWidthChar;

use crate::support::{Program, check_all, files, tool};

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
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom";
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

/// Runs after the page's own script, and leaves what each key led to where it can be read.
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
    let squeezed = |text: &str| text.replace([' ', '\n'], "");
    for ((link, screen), step) in seen.iter().zip(expected) {
        let sentence = trace.lines().nth(step - 1).unwrap().split_once(": ").unwrap().1;
        assert_eq!(*link, format!("#{step}"));
        assert!(screen.contains(&format!("step {step}/{last}")), "{screen}");
        assert!(squeezed(screen).contains(&squeezed(sentence)), "{screen}");
    }
    assert!(seen.iter().any(|(_, screen)| screen.contains("</script><script>")));
}

/// Reads the picture as XML, draws it, and notes the row and column in which each character lands.
const MEASURER: &str = r#"<script>
  const shown = document.getElementById("screen").textContent;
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
  document.body.textContent = "SEEN" + encodeURIComponent(JSON.stringify([error, shown, places])) + "SEEN";
</script>"#;

#[test]
#[ignore = "needs chromium"]
fn a_browser_draws_each_character_of_a_picture_in_its_cell() {
    let text = "fn main() {\n    let a = [1];   let b = [0];\n    if a[b[0]]>0 { print(\"<&名前  é>\"); }\n}";
    let awkward = Program::from_text("awkward", "rung", text, "");
    let readme = Program::from_file("samples/widening.rung");
    for (program, step, keys, words) in
        [(readme, 81, "", "add %i.0, 1"), (awkward, 2, "vvvv", "]]>0")]
    {
        let [page, picture] = ["page.html", "still.svg"].map(|file| {
            let (at, file) = (step.to_string(), program.scratch(file));
            program.ask(&["export", "--at", &at, "--keys", keys, "-o", &file]);
            std::fs::read_to_string(file).unwrap()
        });
        let quoted = serde_json::to_string(&picture).unwrap().replace('<', "\\u003c");
        let (error, shown, places): (String, String, Vec<(usize, f64, char)>) =
            in_browser(&program, &(page + &MEASURER.replace("PICTURE", &quoted)), step);
        assert!(error.is_empty() && shown.contains(words), "{error}\n{shown}");

        // The page has the same screen as plain text, without its last row.
        let mut expected = Vec::new();
        for (row, line) in shown.lines().enumerate() {
            let mut column = 0;
            for character in line.chars() {
                expected.push((row, column as f64, character));
                column += character.width().unwrap();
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
