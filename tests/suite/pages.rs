//! The web page that `export` makes.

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
    std::fs::write(program.scratch("driven.html"), page_of(&program) + DRIVER).unwrap();
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom";
    let (profile, address) = (
        format!("--user-data-dir={}", program.scratch("profile")),
        format!("file://{}#12", program.scratch("driven.html")),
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
    let seen: Vec<(String, String)> = serde_json::from_slice(&bytes).unwrap();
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
