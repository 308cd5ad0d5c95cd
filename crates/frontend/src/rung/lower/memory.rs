//! The three ways to lower an expression (for its value, into memory, or for its effects), and the
//! places that it can name.

use phistep_ir::runtime::Routine;
use phistep_ir::{Comparison, Constant, Flag, Op, Signature, Span, Type, Value};

use super::builder::{Builder, Diverged, Lowered};
use super::control::{Counted, Limit};
use super::events::{Construct, Purpose, Step, Stored};
use crate::rung::ast::Operator;
use crate::rung::typed::{Expr, Kind, Meaning, Ty};

impl Builder<'_, '_> {
    /// The value of an `int`, `bool`, `str` or function. `name` is the variable that will receive it, if any.
    pub(super) fn value(&mut self, expr: &Expr, name: Option<&str>) -> Lowered<Value> {
        let program = self.shared.program;
        let known = match &expr.kind {
            _ if expr.ty == Ty::Never => return Err(self.run(expr).err().unwrap_or(Diverged)),
            Kind::Known(known) => known,
            Kind::Data(id) if !program.data[id].mutable => &program.data[id].value,
            Kind::Local(_) | Kind::Data(_) | Kind::Index(..) | Kind::Field(..) => {
                let address = self.address(expr)?;
                return Ok(self.load_place(expr, address, name));
            }
            Kind::Unary(op, operand) => return self.unary(*op, operand, name, expr.span),
            Kind::Binary(op, left, right)
                if !matches!(op.kind.meaning(), Meaning::ShortCircuit { .. }) =>
            {
                let (left, right) = (self.value(left, None)?, self.value(right, None)?);
                return self.operate(*op, left, right, name, expr.span);
            }
            Kind::Call(callee, arguments) => {
                return self.call(callee, arguments, None, name, expr.span);
            }
            Kind::Builtin(builtin, arguments) => {
                return self.builtin(*builtin, arguments, name, expr.span);
            }
            Kind::Block { statements, tail: Some(tail) } => {
                statements.iter().try_for_each(|statement| self.run(statement))?;
                return self.value(tail, name);
            }
            // Several paths give the value, so they leave it in a slot; mem2reg will make a phi.
            _ => {
                let name = name.unwrap_or("result");
                let slot = self.slot(name, &expr.ty, Purpose::Result, expr.span);
                self.choose(expr, Some(slot))?;
                let value = self.load(&expr.ty, slot, &format!("{name}.load"), expr.span);
                self.note_latest(Step::Load, expr.span);
                return Ok(value);
            }
        };
        let constant = self.shared.constant(known, &expr.ty);
        Ok(self.shared.module.literal(constant))
    }

    /// Writes a value of any type to memory that nothing else can see yet.
    pub(super) fn fill(&mut self, expr: &Expr, destination: Value) -> Lowered<()> {
        match &expr.kind {
            _ if expr.ty == Ty::Never => self.run(expr)?,
            Kind::If { .. } | Kind::Match { .. } => self.choose(expr, Some(destination))?,
            Kind::Block { statements, tail: Some(tail) } => {
                statements.iter().try_for_each(|statement| self.run(statement))?;
                self.fill(tail, destination)?;
            }
            _ if !expr.ty.is_aggregate() => {
                let value = self.value(expr, None)?;
                self.store(value, destination, Stored::Part, expr.span);
            }
            Kind::Call(callee, arguments) => {
                _ = self.call(callee, arguments, Some(destination), None, expr.span)?
            }
            Kind::Members(members) => {
                for (position, member) in members {
                    let address =
                        self.member_address(&expr.ty, destination, *position, member.span);
                    self.note_latest(Step::Member, member.span);
                    self.fill(member, address)?;
                }
            }
            Kind::Repeat(element) => self.repeat(expr, element, destination)?,
            _ => {
                let source = self.address(expr)?;
                self.copy(&expr.ty, source, destination, expr.span);
            }
        }
        Ok(())
    }

    /// Lowers a statement, or an expression whose value is dropped.
    pub(super) fn run(&mut self, expr: &Expr) -> Lowered<()> {
        match &expr.kind {
            Kind::Let(_, value) | Kind::Assign(_, _, value) | Kind::Repeat(value)
                if value.ty == Ty::Never =>
            {
                self.run(value)
            }
            Kind::Members(members) if expr.ty == Ty::Never => self.run(&members[0].1),
            Kind::Let(id, value) => {
                let local = &self.locals[*id];
                let slot = self.slot(&local.name, &local.ty, Purpose::Variable, local.span);
                self.addresses.insert(*id, slot);
                if local.ty.is_aggregate() {
                    return self.fill(value, slot);
                }
                let value = self.value(value, Some(&local.name))?;
                self.store(value, slot, Stored::InitialValue, expr.span);
                Ok(())
            }
            Kind::Assign(op, place, value) => self.assign(*op, place, value, expr.span),
            Kind::Block { statements, tail } => {
                statements.iter().chain(tail.as_deref()).try_for_each(|it| self.run(it))
            }
            Kind::If { .. } | Kind::Match { .. } => self.choose(expr, None),
            Kind::While(condition, body) => self.while_loop(condition.as_deref(), body, expr.span),
            Kind::For(local, over, body) => self.for_loop(*local, over, body),
            Kind::Break | Kind::Continue => Err(self.leave_iteration(expr)),
            Kind::Return(value) => Err(self.lower_return(value.as_deref(), expr.span)),
            _ if expr.ty.is_aggregate() => self.address(expr).map(drop),
            _ => self.value(expr, None).map(drop),
        }
    }

    /// The address of a place. Any other expression is stored in a temporary first.
    pub(super) fn address(&mut self, expr: &Expr) -> Lowered<Value> {
        match &expr.kind {
            Kind::Local(id) => Ok(self.addresses[id]),
            Kind::Data(id) => Ok(self.shared.global(*id).into()),
            Kind::Field(record, position) => {
                let base = self.address(record)?;
                let address = self.member_address(&record.ty, base, *position, expr.span);
                self.note_latest(Step::Address, expr.span);
                Ok(address)
            }
            Kind::Index(array, index, brackets) => {
                let (base, index) = (self.address(array)?, self.value(index, None)?);
                let length = self.length(array);
                let known = self.shared.module.int_of(index).zip(self.shared.module.int_of(length));
                if known.is_none_or(|(index, length)| index.unsigned() >= length.unsigned()) {
                    // A negative index is huge when read as unsigned, so one comparison checks both bounds.
                    let outside =
                        self.compare(Comparison::Uge, index, length, "outside", *brackets);
                    self.trap_if(outside, Routine::TrapBounds, *brackets)?;
                } else {
                    self.note(Step::NoCheck(Routine::TrapBounds), *brackets);
                }
                let address = self.element_address(&expr.ty, base, index, expr.span);
                self.note_latest(Step::Address, expr.span);
                Ok(address)
            }
            _ => self.temporary(expr),
        }
    }

    pub(super) fn temporary(&mut self, expr: &Expr) -> Lowered<Value> {
        if expr.ty == Ty::Never {
            return self.value(expr, None);
        }
        let slot = self.slot("temp", &expr.ty, Purpose::Temporary, expr.span);
        self.fill(expr, slot).map(|()| slot)
    }

    pub(super) fn length(&mut self, array: &Expr) -> Value {
        match (&array.ty, &array.kind) {
            (Ty::Array(_, length), _) => self.int(*length as i64),
            (_, Kind::Local(id)) => self.lengths[id],
            _ => unreachable!("only a parameter can be an array of any length"),
        }
    }

    pub(super) fn element_address(
        &mut self,
        element: &Ty,
        base: Value,
        index: Value,
        span: Span,
    ) -> Value {
        let op = Op::ElementPointer(self.shared.ty(element), Flag::InBounds.into());
        self.emit(op, Type::Ptr, [base, index], "element", span)
    }

    fn member_address(&mut self, whole: &Ty, base: Value, position: usize, span: Span) -> Value {
        if let Ty::Struct(id, _) = whole {
            let indices = [0, position as i64]
                .map(|index| self.shared.module.literal(Constant::int(32, index)));
            let op = Op::ElementPointer(self.shared.ty(whole), Flag::InBounds.into());
            let name = format!("{}.field", self.shared.program.structs[id][position].0);
            self.emit(op, Type::Ptr, [base, indices[0], indices[1]], &name, span)
        } else {
            let index = self.int(position as i64);
            self.element_address(whole.element().unwrap_or(whole), base, index, span)
        }
    }

    /// The right side is evaluated first, and `op=` reads the place last.
    fn assign(
        &mut self,
        op: Option<Operator>,
        place: &Expr,
        value: &Expr,
        span: Span,
    ) -> Lowered<()> {
        if place.ty.is_aggregate() {
            let (source, destination) = (self.temporary(value)?, self.address(place)?);
            self.copy(&place.ty, source, destination, span);
            return Ok(());
        }
        let name = if let Kind::Local(id) = place.kind {
            Some(format!("{}.next", self.locals[id].name))
        } else {
            None
        };
        let name = name.as_deref();
        let mut value = self.value(value, name.filter(|_| op.is_none()))?;
        let address = self.address(place)?;
        if let Some(op) = op {
            let old = self.load_place(place, address, None);
            value = self.operate(op, old, value, name, span)?;
        }
        self.store(value, address, Stored::Assignment, span);
        Ok(())
    }

    fn repeat(&mut self, array: &Expr, element: &Expr, destination: Value) -> Lowered<()> {
        let span = array.span;
        if matches!(&element.kind, Kind::Known(known) if known.is_zero()) {
            let zero = self.shared.module.literal(Constant::int(8, 0));
            self.bulk("llvm.memset.p0.i64", &array.ty, destination, zero, span);
            return Ok(());
        }
        let large = element.ty.is_aggregate();
        let model = if large { self.temporary(element)? } else { self.value(element, None)? };
        let (start, end) = (self.int(0), self.length(array));
        let index_slot = self.slot("fill", &Ty::Int, Purpose::Index, span);
        let limit = Limit::Before(end);
        let counted =
            Counted { construct: Construct::Fill, slot: index_slot, name: "fill", start, limit };
        self.count(counted, span, |builder| {
            let index = builder.load(&Ty::Int, index_slot, "fill.load", span);
            let address = builder.element_address(&element.ty, destination, index, span);
            builder.note_latest(Step::Element, span);
            if large {
                builder.copy(&element.ty, model, address, span)
            } else {
                builder.store(model, address, Stored::Element, span)
            }
            Ok(())
        })
    }

    fn load_place(&mut self, place: &Expr, address: Value, name: Option<&str>) -> Value {
        let program = self.shared.program;
        let name = match (&place.kind, name) {
            (Kind::Local(id), _) => format!("{}.load", self.locals[*id].name),
            (_, Some(name)) => name.into(),
            (Kind::Data(id), _) => format!("{}.load", program.names[*id].0),
            (Kind::Field(record, position), _) if let Ty::Struct(id, _) = &record.ty => {
                format!("{}.load", program.structs[id][*position].0)
            }
            _ => "item".into(),
        };
        let value = self.load(&place.ty, address, &name, place.span);
        self.note_latest(Step::Load, place.span);
        value
    }

    pub(super) fn load(&mut self, ty: &Ty, address: Value, name: &str, span: Span) -> Value {
        let ty = self.shared.ty(ty);
        self.emit(Op::Load(Box::default()), ty, [address], name, span)
    }

    pub(super) fn store(&mut self, value: Value, address: Value, stored: Stored, span: Span) {
        self.emit_store(value, address, span);
        self.note_latest(|store| Step::Store(store, stored), span);
    }

    pub(super) fn emit_store(&mut self, value: Value, address: Value, span: Span) {
        self.emit(Op::Store(Box::default()), Type::Void, [value, address], "", span);
    }

    pub(super) fn copy(&mut self, ty: &Ty, source: Value, destination: Value, span: Span) {
        self.bulk("llvm.memcpy.p0.p0.i64", ty, destination, source, span);
    }

    /// Calls `llvm.memcpy` or `llvm.memset` for all the bytes of a type.
    fn bulk(&mut self, intrinsic: &str, ty: &Ty, destination: Value, source: Value, span: Span) {
        let ty = self.shared.ty(ty);
        let size = self.int(self.shared.module.types().size(ty) as i64);
        let arguments =
            [destination, source, size, self.shared.module.literal(Constant::bool(false))];
        self.call_intrinsic(intrinsic, &arguments, span);
        self.note_latest(Step::Copy, span);
    }

    pub(super) fn call_intrinsic(&mut self, name: &str, arguments: &[Value], span: Span) -> Value {
        let params =
            arguments.iter().map(|&argument| self.shared.module.type_of(argument)).collect();
        let signature = Signature { result: Type::Void, params, variadic: false };
        let func = self.shared.external(name, signature, Default::default());
        self.call_function(func, arguments.iter().copied(), "", span)
    }
}
