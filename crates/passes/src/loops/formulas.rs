//! How the sentences write the formulas of scalar evolution.

use phistep_analysis::evolution::{Factor, Polynomial, Recurrence, TripCount};
use phistep_ir::{Comparison, Signedness, Value};
use phistep_steps::Words;

/// "{0,+,4}"
pub fn recurrence(words: &Words<'_>, recurrence: &Recurrence) -> String {
    let Recurrence { start, step, growth } = recurrence;
    let parts = [start, step, growth].map(|it| polynomial(words, it));
    let shown = if growth.is_zero() { &parts[..2] } else { &parts };
    format!("{{{}}}", shown.join(",+,"))
}

/// "%a + 4 * sext(%n) - 1"
pub fn polynomial(words: &Words<'_>, formula: &Polynomial) -> String {
    let mut text = String::new();
    for (factors, coefficient) in formula.terms() {
        let is_negative = coefficient.signed() < 0 && coefficient.width() > 1;
        text += match (text.is_empty(), is_negative) {
            (true, true) => "-",
            (true, false) => "",
            (false, true) => " - ",
            (false, false) => " + ",
        };
        let size = coefficient.signed().unsigned_abs();
        let number = (size != 1 || factors.is_empty()).then(|| size.to_string());
        let product = number.into_iter().chain(factors.iter().map(|it| factor(words, it)));
        text += &product.collect::<Vec<_>>().join(" * ");
    }
    if text.is_empty() { "0".into() } else { text }
}

fn factor(words: &Words<'_>, factor: &Factor) -> String {
    match *factor {
        Factor::Value(value) => words.name(value),
        Factor::Extended(ref narrow, Signedness::Signed) => {
            format!("sext({})", polynomial(words, narrow))
        }
        Factor::Extended(ref narrow, _) => format!("zext({})", polynomial(words, narrow)),
    }
}

/// "The test on line 4 stays in the loop while {0,+,1} < %n."
pub fn exit_test(words: &Words<'_>, count: &TripCount) -> String {
    use Comparison::*;
    let operator = match count.exit_test.test {
        Slt | Ult => "<",
        Sle | Ule => "<=",
        Sgt | Ugt => ">",
        Sge | Uge => ">=",
        Eq => "==",
        Ne => "!=",
    };
    format!(
        "The test{} stays in the loop while {{{},+,{}}} {operator} {}.",
        words.on_line(count.exit_test.branch),
        polynomial(words, &count.first),
        count.step.signed(),
        polynomial(words, &count.bound)
    )
}

/// Names a value that a formula has been expanded into. The source has no name for it.
pub fn computed(words: &Words<'_>, value: Value) -> String {
    match value {
        Value::Inst(_) if words.spelling.is_some() => {
            "a value that is computed before the loop".into()
        }
        _ => words.name(value),
    }
}
