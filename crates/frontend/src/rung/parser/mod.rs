//! Runs the grammar, and builds the syntax tree's declarations and types from what it matched.

mod expressions;
pub mod habits;
mod literals;
mod mistakes;

use pest::iterators::Pairs;
use pest::{Parser, Token};
use phistep_ir::{Diagnostic, LIMITS, Span};

use self::expressions::expr;
use super::ast::{Binding, Declaration, DeclarationKind, Function, Name, TypeKind, TypeName};

#[derive(pest_derive::Parser)]
#[grammar = "rung/grammar.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Parsed<T> = Result<T, Diagnostic>;

const MAX_BLOCK_DEPTH: usize = LIMITS.block_depth;
const MAX_OPERATORS: usize = LIMITS.operators;
const TOO_DEEP: &str = "this is nested too deeply, or is too long an expression";

pub fn parse(text: &str) -> Parsed<Vec<Declaration>> {
    let program =
        Grammar::parse(Rule::program, text).map_err(|error| mistakes::explain(text, &error))?;
    check_stated_limits(program.clone())?;
    check_height(program.clone())?;
    let declarations = program.flat_map(|program| all(&program, Rule::item));
    declarations.map(|it| declaration(&first(&it))).collect()
}

fn check_stated_limits(program: Pairs<'_, Rule>) -> Parsed<()> {
    // How many blocks are open, and how many operators each open expression has had.
    let (mut depth, mut operators) = (0, Vec::new());
    for token in program.tokens() {
        let (Token::Start { pos, .. } | Token::End { pos, .. }) = &token;
        let place = Span::at(pos.pos());
        match token {
            Token::Start { rule: Rule::block, .. } => depth += 1,
            Token::End { rule: Rule::block, .. } => depth -= 1,
            Token::Start { rule: Rule::expression | Rule::head, .. } => operators.push(0),
            Token::End { rule: Rule::expression | Rule::head, .. } => _ = operators.pop(),
            Token::Start { rule, .. } if is_infix(rule) => {
                operators.last_mut().into_iter().for_each(|it| *it += 1)
            }
            _ => {}
        }
        if depth > MAX_BLOCK_DEPTH + 1 {
            let message = format!("blocks are nested more than {MAX_BLOCK_DEPTH} deep");
            return Err(Diagnostic::new(place, message));
        } else if operators.last().is_some_and(|&count| count > MAX_OPERATORS) {
            let message = format!(
                "this expression nests too deeply: it has more than {MAX_OPERATORS} operators"
            );
            return Err(Diagnostic::new(place, message).help("split it up with `let`"));
        }
    }
    Ok(())
}

fn is_infix(rule: Rule) -> bool {
    use Rule::*;
    matches!(rule, or | and | shift | comparison | bit_or | bit_xor | bit_and | sum | product)
}

/// Every later walk recurses on the tree, so its height is checked first, without recursion.
fn check_height(program: Pairs<'_, Rule>) -> Parsed<()> {
    // For each rule that is open: how many parts it has, and the height of the highest.
    let mut open = vec![(0, 0)];
    for token in program.tokens() {
        let Token::End { rule, pos } = token else {
            open.push((0, 0));
            continue;
        };
        let (parts, highest) = open.pop().unwrap_or_default();
        // A run of operators is flat here, but will become a tree as high as it is long.
        let height =
            highest + if matches!(rule, Rule::expression | Rule::head) { parts } else { 1 };
        if height > LIMITS.tree_height {
            return Err(
                Diagnostic::new(Span::at(pos.pos()), TOO_DEEP).help("split it up with `let`")
            );
        }
        open.last_mut()
            .into_iter()
            .for_each(|parent| *parent = (parent.0 + 1, height.max(parent.1)));
    }
    Ok(())
}

fn all<'a>(pair: &Pair<'a>, rule: Rule) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    pair.clone().into_inner().filter(move |child| child.as_rule() == rule)
}

fn optional<'a>(pair: &Pair<'a>, rule: Rule) -> Option<Pair<'a>> {
    all(pair, rule).next()
}

fn only<'a>(pair: &Pair<'a>, rule: Rule) -> Pair<'a> {
    optional(pair, rule).expect("the grammar requires this part")
}

fn first<'a>(pair: &Pair<'a>) -> Pair<'a> {
    pair.clone().into_inner().next().expect("the grammar requires a part")
}

/// A pair's span, without the trailing spaces and comments that pest skips while it looks for an optional part.
fn span_of(pair: &Pair<'_>) -> Span {
    let mut last = pair.clone();
    while let Some(child) = last.clone().into_inner().next_back() {
        last = child;
    }
    Span::new(pair.as_span().start()..last.as_span().end())
}

fn name(pair: &Pair<'_>) -> Name {
    let name = only(pair, Rule::name);
    Name { text: name.as_str().into(), span: span_of(&name) }
}

fn binding(pair: &Pair<'_>) -> Binding {
    Binding { name: name(pair), mutable: optional(pair, Rule::mut_word).is_some() }
}

fn declaration(pair: &Pair<'_>) -> Parsed<Declaration> {
    let kind = match pair.as_rule() {
        Rule::function => DeclarationKind::Function(Function {
            attributes: all(pair, Rule::attribute).map(|it| name(&it)).collect(),
            public: optional(pair, Rule::pub_word).is_some(),
            params: all(pair, Rule::parameter)
                .map(|it| Ok((binding(&it), type_in(&it)?)))
                .collect::<Parsed<_>>()?,
            result: result(pair)?,
            body: expr(only(pair, Rule::block))?,
        }),
        Rule::data => DeclarationKind::Data {
            mutable: optional(pair, Rule::static_word).is_some(),
            ty: type_in(pair)?,
            value: expr(only(pair, Rule::expression))?,
        },
        _ => {
            let fields = all(pair, Rule::field).map(|it| Ok((name(&it), type_in(&it)?)));
            DeclarationKind::Struct(fields.collect::<Parsed<_>>()?)
        }
    };
    Ok(Declaration { name: name(pair), kind })
}

fn result(pair: &Pair<'_>) -> Parsed<Option<TypeName>> {
    optional(pair, Rule::result).map(|result| type_in(&result)).transpose()
}

fn type_in(pair: &Pair<'_>) -> Parsed<TypeName> {
    type_name(only(pair, Rule::type_name))
}

fn type_name(pair: Pair<'_>) -> Parsed<TypeName> {
    let pair = first(&pair);
    let kind = match pair.as_rule() {
        Rule::function_type => TypeKind::Function {
            params: all(&pair, Rule::type_name).map(type_name).collect::<Parsed<_>>()?,
            result: result(&pair)?.map(Box::new),
        },
        Rule::reference_type => TypeKind::Reference {
            mutable: optional(&pair, Rule::mut_word).is_some(),
            target: type_in(&pair)?.into(),
        },
        Rule::array_type => TypeKind::Array {
            element: type_in(&pair)?.into(),
            length: optional(&pair, Rule::expression).map(expr).transpose()?.map(Box::new),
        },
        _ => TypeKind::Named(pair.as_str().into()),
    };
    Ok(TypeName { kind, span: span_of(&pair) })
}
