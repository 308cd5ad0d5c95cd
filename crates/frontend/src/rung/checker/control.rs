//! Checks blocks, branches, loops and jumps.

use phistep_ir::{Diagnostic, Span};

use super::expressions::{Typed, common_type, require, require_value};
use super::{Checked, Checker};
use crate::rung::ast::{self, ExprKind, Over, Pattern};
use crate::rung::typed::{Arm, Expr, Kind, LocalKind, Ty};

impl Checker<'_> {
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.visible.len();
        let result = check(self);
        for id in self.scope.visible.drain(outer..) {
            self.scope.named.get_mut(&self.scope.locals[id].name).and_then(Vec::pop);
        }
        result
    }

    pub(super) fn block(&mut self, statements: &[ast::Expr], tail: Option<&ast::Expr>) -> Typed {
        self.scoped(|checker| {
            let statements =
                statements.iter().map(|it| checker.expr(it)).collect::<Checked<Vec<_>>>()?;
            let tail = tail.map(|tail| checker.yielded(tail)).transpose()?;
            let ty = match &tail {
                Some(tail) if tail.ty != Ty::Nothing => tail.ty.clone(),
                _ if statements.iter().any(|statement| statement.ty == Ty::Never) => Ty::Never,
                _ => Ty::Nothing,
            };
            Ok((Kind::Block { statements, tail: tail.map(Box::new) }, ty))
        })
    }

    /// Checks the last expression of a block or an arm. Its value, if it has one, is copied to become the result.
    fn yielded(&mut self, written: &ast::Expr) -> Checked<Expr> {
        let expr = self.expr(written)?;
        if expr.ty != Ty::Nothing {
            require_value(&expr)?;
        }
        Ok(expr)
    }

    pub(super) fn conditional(
        &mut self,
        written: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
    ) -> Typed {
        let branches = written
            .iter()
            .map(|(test, body)| Ok((self.expect(test, &Ty::Bool)?, self.expr(body)?)));
        let branches = branches.collect::<Checked<Vec<_>>>()?;
        let otherwise = otherwise.map(|body| self.expr(body)).transpose()?;
        let ty = match &otherwise {
            Some(last) => common_type(branches.iter().map(|(_, body)| body).chain([last]))?,
            None => Ty::Nothing,
        };
        Ok((Kind::If { branches, otherwise: otherwise.map(Box::new) }, ty))
    }

    pub(super) fn matching(
        &mut self,
        subject: &ast::Expr,
        written: &[ast::Arm],
        span: Span,
    ) -> Typed {
        let subject = self.expect(subject, &Ty::Int)?;
        let is_default =
            |arm: &ast::Arm| matches!(&arm.patterns[..], [only] if only.bounds.is_empty());
        let last = written.last().filter(|arm| is_default(arm));
        let mut arms = Vec::new();
        for arm in &written[..written.len() - usize::from(last.is_some())] {
            let patterns =
                arm.patterns.iter().map(|it| self.pattern(it)).collect::<Checked<_>>()?;
            arms.push(Arm { patterns, body: self.yielded(&arm.body)? });
        }
        let Some(last) = last else {
            return Err(Diagnostic::new(span.to(subject.span), "this `match` has no `_` arm")
                .help("end it with `_ => ...`, for every other number"));
        };
        let otherwise = self.yielded(&last.body)?;
        let ty = common_type(arms.iter().map(|arm| &arm.body).chain([&otherwise]))?;
        Ok((Kind::Match { subject: subject.into(), arms, otherwise: otherwise.into() }, ty))
    }

    fn pattern(&mut self, pattern: &Pattern) -> Checked<(i64, i64)> {
        let bounds =
            pattern.bounds.iter().map(|it| self.constant_int(it)).collect::<Checked<Vec<_>>>()?;
        match bounds[..] {
            [only] => Ok((only, only)),
            [low, high] if low <= high => Ok((low, high)),
            [low, high] => {
                Err(Diagnostic::new(pattern.span, format!("the range {low}..={high} is empty")))
            }
            _ => Err(Diagnostic::new(pattern.span, "`_` stands alone, in the last arm")),
        }
    }

    /// Checks a loop's body, and also returns whether it has a `break`.
    fn loop_body(&mut self, body: &ast::Expr) -> Checked<(Box<Expr>, bool)> {
        self.scope.loops.push(false);
        let body = self.expr(body);
        let breaks = self.scope.loops.pop() == Some(true);
        Ok((body?.into(), breaks))
    }

    pub(super) fn while_loop(&mut self, condition: &ast::Expr, body: &ast::Expr) -> Typed {
        let condition = match condition.kind {
            ExprKind::Bool(true) => None,
            _ => Some(Box::new(self.expect(condition, &Ty::Bool)?)),
        };
        let (body, breaks) = self.loop_body(body)?;
        let ty = if condition.is_none() && !breaks { Ty::Never } else { Ty::Nothing };
        Ok((Kind::While(condition, body), ty))
    }

    pub(super) fn for_loop(
        &mut self,
        name: &ast::Name,
        over: &Over<ast::Expr>,
        body: &ast::Expr,
    ) -> Typed {
        let (over, ty, kind) = match over {
            Over::Range { start, end, includes_end } => {
                let (start, end) = (self.expect(start, &Ty::Int)?, self.expect(end, &Ty::Int)?);
                let over = Over::Range { start, end, includes_end: *includes_end };
                (over, Ty::Int, LocalKind::LoopVariable)
            }
            Over::Elements(written) => {
                let array = match &written.kind {
                    ExprKind::Borrow { mutable: false, place } => self.expr(place)?,
                    _ => self.expr(written)?,
                };
                let Some(element) = array.ty.element().cloned() else {
                    let message =
                        format!("`for` goes through a range or an array, not `{}`", array.ty);
                    return Err(
                        Diagnostic::new(array.span, message).help("a range is written `0..n`")
                    );
                };
                (Over::Elements(array), element, LocalKind::LoopElement)
            }
        };
        self.scoped(|checker| {
            let local = checker.declare(name, ty, kind);
            Ok((Kind::For(local, over.into(), checker.loop_body(body)?.0), Ty::Nothing))
        })
    }

    pub(super) fn loop_jump(&mut self, jump: Kind, span: Span) -> Typed {
        let innermost = self.scope.loops.last_mut();
        let breaks = innermost.ok_or_else(|| Diagnostic::new(span, "this is not inside a loop"))?;
        *breaks |= matches!(jump, Kind::Break);
        Ok((jump, Ty::Never))
    }

    pub(super) fn return_jump(&mut self, value: Option<&ast::Expr>, span: Span) -> Typed {
        let value = match (self.scope.result.clone(), value) {
            (None, _) => return Err(Diagnostic::new(span, "this is not inside a function")),
            (Some(Ty::Nothing), Some(value)) => {
                let value = self.expr(value)?;
                let advice = format!("give the function `-> {}`, or write `return;`", value.ty);
                require(&value, &Ty::Nothing).map_err(|mistake| mistake.help(advice))?;
                Some(Box::new(value))
            }
            (Some(ty), Some(value)) => Some(Box::new(self.expect(value, &ty)?)),
            (Some(Ty::Nothing), None) => None,
            (Some(ty), None) => {
                return Err(Diagnostic::new(span, format!("this function must return `{ty}`")));
            }
        };
        Ok((Kind::Return(value), Ty::Never))
    }
}
