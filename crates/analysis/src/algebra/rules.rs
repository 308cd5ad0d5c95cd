//! The table of algebraic rules, in the notation of [`formula`](super::formula). The first rule that matches is
//! used.
//!
//! A rule is `pattern => result`, optionally followed by `if condition`. A row stands for one rule for each operator
//! in its last column, substituted for `op`. A rule applies only if its result has the pattern's type, so `x != 0 =>
//! x` applies to booleans alone.

use std::sync::LazyLock;

use super::formula::{self, Formula};

const EQUALITY: &str = "== !=";
const COMPARISON: &str = "== != < <= > >= <u <=u >u >=u";

#[rustfmt::skip]
const TABLE: &[(&str, &str, &str)] = &[
    ("constant-last",    "A op x => x op A", "+.nsw + *.nsw * & | ^"),
    ("constant-last",    "A op x => x mirrored A", COMPARISON),

    ("identity",         "x op 0 => x", "+ - | ^ << >> >>u"),
    ("identity",         "x op 1 => x", "* / /u"),
    ("identity",         "x & -1 => x", ""),
    ("annihilation",     "x op 0 => 0", "* &"),
    ("annihilation",     "x op 1 => 0", "% %u"),
    ("annihilation",     "x | -1 => -1", ""),
    ("annihilation",     "0 op x => 0", "<< >> >>u"),
    ("same-operands",    "x op x => x", "& |"),
    ("same-operands",    "x op x => 0", "- ^ != < > <u >u"),
    ("same-operands",    "x op x => 1", "== <= >= <=u >=u"),

    ("cancellation",     "(x + y) - y => x", ""),
    ("cancellation",     "(x - y) + y => x", ""),
    ("cancellation",     "(x ^ y) ^ y => x", ""),
    ("cancellation",     "x - (x - y) => y", ""),
    ("cancellation",     "x - (x + y) => 0 - y", ""),
    ("cancellation",     "(x + y) - (x + z) => y - z", ""),
    ("cancellation",     "(x *.nsw y) / y => x", ""),
    ("cancellation",     "(x <<.nsw y) >> y => x", ""),
    ("negation",         "x + (0 - y) => x - y", ""),
    ("negation",         "x - (0 - y) => x + y", ""),
    ("negation",         "x * -1 => 0 - x", ""),
    ("add-the-opposite", "x -.nsw A => x +.nsw (0 - A) if A != (0 - A)", ""),
    ("add-the-opposite", "x - A => x + (0 - A)", ""),

    // The first condition says that A + B does not overflow.
    ("gather-constants", "(x +.nsw A) +.nsw B => x +.nsw (A + B) if ((A ^ (A + B)) & (B ^ (A + B))) >= 0", ""),
    ("gather-constants", "(x op A) op B => x op (A op B)", "+ * & | ^"),
    ("gather-constants", "(A - x) + B => (A + B) - x", ""),
    ("gather-constants", "A - (x + B) => (A - B) - x", ""),
    ("gather-shifts",    "(x op A) op B => x op (A + B) if (A <=u last(x)) & (B <=u (last(x) - A))", "<< >> >>u"),
    ("shift-and-back",   "(x << A) >>u A => x & (-1 >>u A)", ""),
    ("shift-and-back",   "(x op A) << A => x & (-1 << A)", ">> >>u"),

    ("power-of-two",     "x *.nsw A => x <<.nsw log2(A) if A > 0", ""),
    ("power-of-two",     "x * A => x << log2(A)", ""),
    ("power-of-two",     "x /u A => x >>u log2(A)", ""),
    ("power-of-two",     "x /.exact A => x >>.exact log2(A) if A > 0", ""),
    ("power-of-two",     "x %u A => x & ((1 << log2(A)) - 1)", ""),
    ("power-of-two",     "(x % A) op 0 => (x & ((1 << log2(A)) - 1)) op 0", EQUALITY),

    ("factoring",        "(x & y) op (x & z) => x & (y op z)", "| ^"),
    ("factoring",        "(x * A) + (x * B) => x * (A + B)", ""),
    ("factoring",        "zext(x) op zext(y) => zext(x op y)", "& | ^"),
    ("known-bits",       "x & A => x if (bits(x) & A) == bits(x)", ""),
    ("known-bits",       "x & A => 0 if (bits(x) & A) == 0", ""),
    ("known-bits",       "(x | y) & A => x & A if (bits(y) & A) == 0", ""),
    ("known-bits",       "(x | y) >>u A => x >>u A if (bits(y) >>u A) == 0", ""),
    ("known-bits",       "trunc(x | y) => trunc(x) if trunc(bits(y)) == 0", ""),

    ("two-casts",        "op(op(x)) => op(x)", "zext sext trunc"),
    ("two-casts",        "sext(zext(x)) => zext(x)", ""),
    ("two-casts",        "trunc(op(x)) => x", "zext sext"),
    ("two-casts",        "trunc(op(x)) => op(x)", "zext sext"),
    ("two-casts",        "trunc(op(x)) => trunc(x)", "zext sext"),
    ("two-casts",        "zext(trunc.nuw(x)) => x", ""),
    ("two-casts",        "sext(trunc.nsw(x)) => x", ""),
    // The constant can then be folded into the offset of an address.
    ("extend-first",     "sext(x +.nsw A) => sext(x) +.nsw sext(A)", ""),
    ("extend-first",     "zext(x +.nuw A) => zext(x) +.nuw zext(A)", ""),

    ("truth-value",      "x != 0 => x", ""),
    ("truth-value",      "x == 1 => x", ""),
    ("truth-value",      "x == 0 => x ^ 1", ""),
    ("truth-value",      "x != 1 => x ^ 1", ""),
    ("opposite-test",    "(x op y) ^ 1 => x negated y", COMPARISON),
    ("narrower-test",    "zext(x) op A => x op trunc(A) if zext(trunc(A)) == A", EQUALITY),
    ("narrower-test",    "sext(x) op A => x op trunc(A) if sext(trunc(A)) == A", EQUALITY),
    ("narrower-test",    "zext(x) op zext(y) => x op y", EQUALITY),
    ("narrower-test",    "sext(x) op sext(y) => x op y", EQUALITY),
    ("range-test",       "(x >= A) & (x <= B) => (x - A) <=u (B - A) if A <= B", ""),
    ("range-test",       "(x >=u A) & (x <=u B) => (x - A) <=u (B - A) if A <=u B", ""),
    ("direct-test",      "(x - y) op 0 => x op y", EQUALITY),
    ("direct-test",      "(x ^ y) op 0 => x op y", EQUALITY),
    ("direct-test",      "(x + A) op B => x op (B - A)", EQUALITY),
    ("direct-test",      "select(c, A, B) == A => c if A != B", ""),
    ("direct-test",      "select(c, A, B) != B => c if A != B", ""),

    ("needless-select",  "select(c, x, x) => x", ""),
    ("needless-select",  "select(1, x, y) => x", ""),
    ("needless-select",  "select(0, x, y) => y", ""),
    ("needless-select",  "select(c, 1, 0) => c", ""),
    ("needless-select",  "select(c, 0, 1) => c ^ 1", ""),
    ("needless-select",  "select(c, 1, 0) => zext(c)", ""),
    ("needless-select",  "select(c, x + 1, x) => x + zext(c)", ""),
    ("opposite-test",    "select(c ^ 1, x, y) => select(c, y, x)", ""),
];

pub struct Rule {
    pub name: &'static str,
    /// The rule as written in the table, with its operator filled in.
    pub text: String,
    pub pattern: Formula,
    pub result: Formula,
    pub condition: Option<Formula>,
}

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let mut rules = Vec::new();
    for &(name, text, operators) in TABLE {
        for operator in operators.split(' ') {
            rules.push(Rule::new(name, text, operator));
        }
    }
    rules
});

impl Rule {
    pub(super) fn new(name: &'static str, text: &str, operator: &str) -> Rule {
        let mut text = text.replace("op", operator);
        if let Some(test) = formula::comparison(operator) {
            text = text.replace("negated", test.negated().symbol());
            text = text.replace("mirrored", test.mirrored().symbol());
        }
        let (pattern, rest) = text.split_once(" => ").expect("a rule has an arrow");
        let (result, condition) = match rest.split_once(" if ") {
            Some((result, condition)) => (result, Some(Formula::parse(condition))),
            None => (rest, None),
        };
        let (pattern, result) = (Formula::parse(pattern), Formula::parse(result));
        Rule { name, text, pattern, result, condition }
    }
}
