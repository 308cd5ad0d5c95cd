//! Bril, the three-address language in which many courses have their students write passes. Its text
//! or its JSON is read, checked, and lowered to IR in which every variable lives in memory.

mod checker;
mod json;
mod lower;
mod syntax;
mod text;
mod types;

use phistep_ir::runtime::Routine;
use phistep_ir::{Diagnostic, Module, Source, Span, count};
use rustc_hash::FxHashSet;

pub use self::lower::{Rigour, SHADOW};
use self::syntax::{Checked, Code, Function, Op, Plain};

pub fn compile(source: &Source, rigour: Rigour) -> Checked<Module> {
    let program = read(source)?;
    Ok(lower::lower(&program, &checker::check(&program)?, source, rigour))
}

fn read(source: &Source) -> Checked<Vec<Function>> {
    if source.text().trim_start().starts_with(['{', '[']) {
        json::read(source)
    } else {
        text::read(source.text())
    }
}

/// The program as JSON with every type stated, which is what a student's pass expects.
pub fn as_json(source: &Source) -> Checked<String> {
    Ok(json::write(&with_types(source)?))
}

/// Each function's name and its lines in Bril's text form, each with the place that it was read from.
pub fn as_lines(source: &Source) -> Vec<(String, Vec<(String, Span)>)> {
    let mut functions = Vec::new();
    for function in with_types(source).unwrap_or_default() {
        let params =
            Vec::from_iter(function.params.iter().map(|(name, ty)| format!("{}: {ty}", name.text)));
        let result = function.result.map_or(String::new(), |ty| format!(": {ty}"));
        let mut lines = vec![(
            format!("@{}({}){result}", function.name.text, params.join(", ")),
            function.name.span,
        )];
        for code in &function.body {
            lines.push(match code {
                Code::Label(label) => (format!(".{}:", label.text), label.span),
                Code::Instruction(instruction) => (format!("  {instruction}"), instruction.span),
            });
        }
        functions.push((function.name.text, lines));
    }
    functions
}

fn with_types(source: &Source) -> Checked<Vec<Function>> {
    let mut program = read(source)?;
    let mut stated = Vec::new();
    for (function, variables) in program.iter().zip(checker::check(&program)?) {
        let dests = function.instructions().flat_map(|it| &it.dest);
        stated.extend(dests.map(|dest| variables[dest.text.as_str()]));
    }
    let mut stated = stated.into_iter();
    for code in program.iter_mut().flat_map(|function| &mut function.body) {
        if let Code::Instruction(instruction) = code
            && instruction.dest.is_some()
        {
            instruction.ty = stated.next();
        }
    }
    Ok(program)
}

/// Converts one instruction from JSON to Bril's text form.
pub fn json_as_text(object: &str) -> Option<String> {
    let program = format!(r#"{{"functions":[{{"name":"f","instrs":[{object}]}}]}}"#);
    let functions = json::read(&Source::new("", program)).ok()?;
    functions.first()?.instructions().next().map(|it| it.to_string())
}

/// Warnings for the first use of each variable that is never assigned, and for each label in a phi that does not
/// exist. Both are legal, as long as no execution depends on them.
pub fn loose_names(source: &Source) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for function in &read(source).unwrap_or_default() {
        let params = function.params.iter().map(|(name, _)| name);
        let assigned = params.chain(function.instructions().flat_map(|it| &it.dest));
        let mut known: FxHashSet<&str> = assigned.map(|word| word.text.as_str()).collect();
        let labels: FxHashSet<&str> = function.labels().map(|it| it.text.as_str()).collect();
        for label in function.instructions().flat_map(|it| &it.labels) {
            if !labels.contains(&*label.text) {
                let message = format!("there is no label `.{}`", label.text);
                found.push(Diagnostic::new(label.span, message));
            }
        }
        for instruction in function.instructions().filter(|it| it.op != Op::Phi) {
            for arg in &instruction.args[usize::from(instruction.op == Op::Set)..] {
                if known.insert(&arg.text) {
                    let message =
                        format!("`{}` is never assigned in `@{}`", arg.text, function.name.text);
                    found.push(Diagnostic::new(arg.span, message));
                }
            }
        }
    }
    found
}

/// A warning for the first instruction whose type we can infer, but which Bril's own interpreter needs to have
/// stated.
pub fn missing_type(source: &Source) -> Option<Diagnostic> {
    let program = read(source).ok()?;
    for (function, variables) in program.iter().zip(checker::check(&program).ok()?) {
        for instruction in function.instructions().filter(|it| it.ty.is_none()) {
            let Some(dest) = &instruction.dest else { continue };
            let is_float = variables[dest.text.as_str()] == Plain::Float.into();
            if matches!(instruction.op, Op::Call | Op::Alloc)
                || instruction.op == Op::Const && is_float
            {
                let message =
                    format!("Bril's own interpreter needs the type of `{}` here", dest.text);
                return Some(Diagnostic::new(instruction.span, message));
            }
        }
    }
    None
}

/// The first assignment to a variable that is a parameter or has already been assigned, which violates SSA form.
pub fn second_assignment(source: &Source) -> Option<Diagnostic> {
    for function in &read(source).ok()? {
        let mut assigned: FxHashSet<&str> =
            function.params.iter().map(|(name, _)| name.text.as_str()).collect();
        for instruction in function.instructions() {
            if let Some(dest) = instruction.dest.as_ref().filter(|it| !assigned.insert(&it.text)) {
                let message = format!("`{}` is assigned more than once", dest.text);
                return Some(Diagnostic::new(instruction.span, message));
            }
        }
    }
    None
}

/// For each parameter of `main`, the routine that reads it.
pub fn parameters_of_main(source: &Source) -> Vec<Routine> {
    let program = read(source).unwrap_or_default();
    let params = program.iter().filter(|it| it.name.text == "main").flat_map(|it| &it.params);
    params.map(|&(_, ty)| lower::routine_for_argument(ty)).collect()
}

/// The arguments for `main` that are stated in an `ARGS:` comment.
pub fn stated_arguments(source: &Source) -> Option<&str> {
    let mut lines = source.text().lines();
    lines.find_map(|line| Some(line.split_once('#')?.1.split_once("ARGS:")?.1.trim()))
}

/// Checks that the given arguments match the parameters of `main`.
pub fn check_arguments(source: &Source, given: &[String]) -> Result<(), String> {
    let program = read(source).unwrap_or_default();
    let Some(main) = program.iter().find(|it| it.name.text == "main") else { return Ok(()) };
    if main.params.len() != given.len() {
        let list: Vec<String> =
            main.params.iter().map(|(name, ty)| format!("{}: {ty}", name.text)).collect();
        let wanted = count(list.len(), "argument");
        let params = list.join(", ");
        return Err(format!("`@main({params})` takes {wanted}, but has {}", given.len()));
    }
    for ((name, ty), text) in main.params.iter().zip(given) {
        if lower::routine_for_argument(*ty).parse_argument(text).is_none() {
            return Err(format!(
                "`{text}` is not a valid value for `{}: {ty}` of `@main`",
                name.text
            ));
        }
    }
    Ok(())
}
