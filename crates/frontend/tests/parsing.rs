//! The parser's limit on calls applies to the whole process, so this test runs in a process of its own.

use phistep_frontend::rung::compile;
use phistep_ir::Source;

/// A parser that tries two alternatives at each level would take 2^60 steps to fail. This test allows a million.
#[test]
fn a_mistake_deep_inside_is_found_at_once() {
    let openers = [
        "{",
        "(",
        "[",
        "[1;",
        "f(",
        "a[",
        "if a {",
        "if {",
        "if a {} else {",
        "if a {} else if {",
        "match a { _ =>",
        "match a { _ => {",
        "match {",
        "while a {",
        "for i in 0..{",
        "P { x:",
        "return {",
        "let x = {",
        "x = {",
        "1 + {",
    ];
    pest::set_call_limit(std::num::NonZero::new(1_000_000));
    for opener in openers {
        let text = format!("fn main() {{ {} 1 ?", format!("{opener} ").repeat(60));
        let mistakes = compile(&Source::new("deep", text), &mut Default::default()).err().unwrap();
        assert!(mistakes[0].message.contains("`?`"), "{opener}: {}", mistakes[0].message);
    }
}
