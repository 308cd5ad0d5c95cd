//! Checks expressions.

use phistep_ir::ids::Id;
use phistep_ir::{BinaryOp, Diagnostic, Int, Span, series};
use strum::VariantNames;

use super::{Checked, Checker, distinct, suggest};
use crate::rung::ast::{self, Builtin, DeclarationKind, ExprKind, Operator, UnaryOp};
use crate::rung::typed::{Expr, Kind, Known, Meaning, Ty};

/// What checking finds out about an expression.
pub(super) type Typed = Checked<(Kind, Ty)>;

impl Checker<'_> {
    /// Checks something that must have a given type.
    pub(super) fn expect(&mut self, written: &ast::Expr, wanted: &Ty) -> Checked<Expr> {
        let expr = self.expr(written)?;
        require(&expr, wanted)?;
        Ok(expr)
    }

    /// Checks something whose value is kept, whatever its type.
    pub(super) fn value(&mut self, written: &ast::Expr) -> Checked<Expr> {
        let expr = self.expr(written)?;
        require_value(&expr)?;
        Ok(expr)
    }

    pub(super) fn expr(&mut self, written: &ast::Expr) -> Checked<Expr> {
        if self.depth == phistep_ir::LIMITS.checker_depth {
            return Err(Diagnostic::new(written.span, "the program is nested too deeply"));
        }
        self.depth += 1;
        let typed = self.typed(written);
        self.depth -= 1;
        typed.map(|(kind, ty)| Expr { kind, ty, span: written.span })
    }

    fn typed(&mut self, written: &ast::Expr) -> Typed {
        let span = written.span;
        match &written.kind {
            ExprKind::Int(number) => {
                Ok((Kind::Known(Known::Scalar(Int::wrapping(64, *number))), Ty::Int))
            }
            ExprKind::Bool(truth) => {
                Ok((Kind::Known(Known::Scalar(Int::from_bool(*truth))), Ty::Bool))
            }
            ExprKind::Str(text) => Ok((Kind::Known(Known::Str(text.clone())), Ty::Str)),
            ExprKind::Name(name) => self.name(name, span),
            ExprKind::Builtin(name) => {
                Err(Diagnostic::new(span, format!("`{name}` is built in, and can only be called")))
            }
            ExprKind::Borrow { .. } => Err(Diagnostic::new(
                span,
                "`&` is only for an argument whose parameter is a reference",
            )),
            ExprKind::Unary(op, operand) => {
                let operand = self.expr(operand)?;
                let ty =
                    if *op == UnaryOp::Not && operand.ty == Ty::Bool { Ty::Bool } else { Ty::Int };
                require(&operand, &ty)?;
                Ok((Kind::Unary(*op, operand.into()), ty))
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                let ty = result_of(*op, &left, &right)?;
                Ok((Kind::Binary(*op, left.into(), right.into()), ty))
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, span),
            ExprKind::Index(array, index, brackets) => self.index(array, index, *brackets),
            ExprKind::Field(record, field) => self.field(record, field),
            ExprKind::Array(elements) => self.array(elements, span),
            ExprKind::Repeat(element, length) => {
                let (element, length) = (self.value(element)?, self.array_length(length)?);
                let ty = self.array_type(element.ty.clone(), length, span)?;
                Ok((Kind::Repeat(element.into()), ty))
            }
            ExprKind::Record(name, fields) => self.record(name, fields),
            ExprKind::Block { statements, tail } => self.block(statements, tail.as_deref()),
            ExprKind::If { branches, otherwise } => {
                self.conditional(branches, otherwise.as_deref())
            }
            ExprKind::Match(subject, arms) => self.matching(subject, arms, span),
            ExprKind::Let(binding, ty, value) => self.binding(binding, ty.as_ref(), value),
            ExprKind::Assign(op, place, value) => self.assignment(*op, place, value),
            ExprKind::While(condition, body) => self.while_loop(condition, body),
            ExprKind::For(name, over, body) => self.for_loop(name, over, body),
            ExprKind::Break => self.loop_jump(Kind::Break, span),
            ExprKind::Continue => self.loop_jump(Kind::Continue, span),
            ExprKind::Return(value) => self.return_jump(value.as_deref(), span),
        }
    }

    fn name(&mut self, name: &str, span: Span) -> Typed {
        let locals = &self.scope.locals;
        if let Some(&id) = self.scope.named.get(name).and_then(|all| all.last()) {
            return Ok((Kind::Local(id), locals[id].ty.clone()));
        }
        let Some(&id) = self.by_name.get(name) else {
            let unknown = Diagnostic::new(span, format!("unknown name `{name}`"));
            if locals.iter().any(|(_, local)| local.name == name) {
                return Err(unknown.help(format!("the `{name}` above ended with its block")));
            }
            let visible = self.scope.visible.iter().map(|&id| locals[id].name.as_str());
            let others = self.by_name.keys().chain(Builtin::VARIANTS).chain(&["true", "false"]);
            return Err(suggest(unknown, name, span, visible.chain(others.copied())));
        };
        match &self.declarations[id.index()].kind {
            DeclarationKind::Data { .. } => Ok((Kind::Data(id), self.data(id)?.ty.clone())),
            DeclarationKind::Function(function) => {
                self.program.main_is_used |= name == "main";
                Ok((Kind::Known(Known::Function(id)), Ty::Function(self.signature(id, function)?)))
            }
            DeclarationKind::Struct(_) => {
                Err(Diagnostic::new(span, format!("`{name}` is a struct, not a value")).help(
                    format!("write `{name} {{ ... }}`, in parentheses if it is in a condition"),
                ))
            }
        }
    }

    fn array(&mut self, written: &[ast::Expr], span: Span) -> Typed {
        let elements = written.iter().map(|it| self.value(it)).collect::<Checked<Vec<_>>>()?;
        let ty = self.array_type(common_type(&elements)?, elements.len() as u64, span)?;
        Ok((Kind::Members(elements.into_iter().enumerate().collect()), ty))
    }

    fn array_type(&mut self, element: Ty, length: u64, span: Span) -> Checked<Ty> {
        let ty = if element == Ty::Never { element } else { Ty::Array(element.into(), length) };
        self.size(&ty, span)?;
        Ok(ty)
    }

    fn record(&mut self, name: &ast::Name, written: &[(ast::Name, ast::Expr)]) -> Typed {
        let ty = self.named_type(&name.text, name.span)?;
        distinct(written.iter().map(|(field, _)| field), "field")?;
        let mut members = Vec::new();
        for (field, value) in written {
            let (position, field_type) = self.field_of(&ty, field)?;
            members.push((position, self.expect(value, &field_type)?));
        }
        if let Ty::Struct(id, _) = ty
            && let fields = self.fields(id)?
            && fields.len() > members.len()
        {
            let missing =
                fields.iter().filter(|(field, _)| written.iter().all(|it| it.0.text != *field));
            let missing = series(missing.map(|(field, _)| format!("`{field}`")), "and");
            return Err(Diagnostic::new(name.span, format!("this `{ty}` lacks {missing}")));
        }
        Ok((Kind::Members(members), ty))
    }
}

/// The type that an operator gives, if it accepts these operands.
pub(super) fn result_of(operator: Operator, left: &Expr, right: &Expr) -> Checked<Ty> {
    let either = if left.ty == Ty::Never { &right.ty } else { &left.ty };
    if *either == Ty::Str {
        let message = "Rung has no operators on `str`; write an `int` for each meaning";
        return Err(Diagnostic::new(operator.span, message)
            .help("a `str` can only be passed on and printed"));
    }
    let int_or_bool = if *either == Ty::Bool { Ty::Bool } else { Ty::Int };
    let (operands, result) = match operator.kind.meaning() {
        Meaning::Arithmetic(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => {
            (int_or_bool.clone(), int_or_bool)
        }
        Meaning::Arithmetic(_) => (Ty::Int, Ty::Int),
        Meaning::Comparison(test) if test.is_equality() => (int_or_bool, Ty::Bool),
        Meaning::Comparison(_) => (Ty::Int, Ty::Bool),
        Meaning::ShortCircuit { .. } => (Ty::Bool, Ty::Bool),
    };
    require(left, &operands).and(require(right, &operands)).map(|()| result)
}

/// The type that several expressions must have in common.
pub(super) fn common_type<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Checked<Ty> {
    exprs.into_iter().try_fold(Ty::Never, |common, expr| match common {
        Ty::Never => Ok(expr.ty.clone()),
        _ => require(expr, &common).map(|()| common),
    })
}

pub(super) fn require_value(expr: &Expr) -> Checked<()> {
    match expr.ty {
        Ty::Nothing => Err(no_value(expr, "a value")),
        Ty::Slice(_) => {
            Err(Diagnostic::new(expr.span, "an array of unknown length cannot be copied")
                .help("it can be indexed, passed on, or given to `len`"))
        }
        _ => Ok(()),
    }
}

pub(super) fn require(expr: &Expr, wanted: &Ty) -> Checked<()> {
    let culprit = last_part(expr);
    let mismatch =
        || Diagnostic::new(culprit.span, format!("expected `{wanted}`, found `{}`", expr.ty));
    match (&expr.ty, wanted) {
        (found, _) if found == wanted || *found == Ty::Never || *wanted == Ty::Never => Ok(()),
        (Ty::Nothing, _) => Err(no_value(expr, &format!("`{wanted}`"))),
        (found, Ty::Nothing) => {
            Err(Diagnostic::new(culprit.span, format!("expected no value, found `{found}`")).help(
                format!("end it with `;` to drop the value, or give the function `-> {found}`"),
            ))
        }
        (Ty::Int, Ty::Bool) => {
            Err(mismatch().help("an `int` is not a condition: compare it, as in `x != 0`"))
        }
        _ => Err(mismatch()),
    }
}

/// The expression that gives a block its value.
fn last_part(expr: &Expr) -> &Expr {
    if let Kind::Block { tail: Some(tail), .. } = &expr.kind { last_part(tail) } else { expr }
}

fn no_value(expr: &Expr, wanted: &str) -> Diagnostic {
    let culprit = last_part(expr);
    let fail = |span, what| Diagnostic::new(span, format!("expected {wanted}, but {what}"));
    match &culprit.kind {
        Kind::Block { statements, .. } => match statements.last() {
            Some(last) if last.ty != Ty::Nothing => {
                fail(last.span, "the `;` after this drops its value").help("remove the `;`")
            }
            _ => fail(culprit.span.last_byte(), "this block ends without one"),
        },
        Kind::If { branches, otherwise: None } => {
            fail(culprit.span.to(branches[0].0.span), "an `if` without `else` has no value")
        }
        Kind::If { branches, .. } if branches[0].1.ty == Ty::Nothing => {
            no_value(&branches[0].1, wanted)
        }
        _ => fail(culprit.span, "this gives no value"),
    }
}
