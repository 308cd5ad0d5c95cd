//! The typed syntax tree, as the stepper shows it: a list of nodes in preorder.

use phistep_ir::{Source, Span};

use crate::rung::ast::Over;
use crate::rung::typed::{Expr, Function, Kind, Known, Program, Ty};

pub struct Node {
    pub label: String,
    /// Empty for a node that gives no value.
    pub ty: String,
    pub span: Span,
    /// The position of the parent. A function has none.
    pub parent: Option<usize>,
    /// The position after the node's last descendant.
    pub end: usize,
}

pub fn of(program: &Program, source: &Source) -> Vec<Node> {
    let mut nodes = Vec::new();
    for function in &program.functions {
        Lister { program, source, function, nodes: &mut nodes, parent: None }.list_function();
    }
    nodes
}

/// The position of the innermost node that contains a piece of the source.
pub fn node_at(nodes: &[Node], span: Span) -> Option<usize> {
    let (mut found, mut position, mut end) = (None, 0, nodes.len());
    while position < end {
        let node = &nodes[position];
        if node.span.start() <= span.start() && span.end() <= node.span.end() {
            (found, position, end) = (Some(position), position + 1, node.end);
        } else {
            position = node.end;
        }
    }
    found
}

struct Lister<'a> {
    program: &'a Program,
    source: &'a Source,
    function: &'a Function,
    nodes: &'a mut Vec<Node>,
    parent: Option<usize>,
}

impl Lister<'_> {
    fn list_function(&mut self) {
        let function = self.function;
        let (name, span) = &self.program.names[function.id];
        let root =
            self.open(format!("fn {name}"), &function.ty.result, span.to(function.body.span));
        for (_, local) in function.locals.iter().take(function.ty.params.len()) {
            let parameter = self.open(format!("parameter {}", local.name), &local.ty, local.span);
            self.close(parameter);
        }
        self.list(&function.body);
        self.close(root);
    }

    fn list(&mut self, expr: &Expr) {
        let ty = match expr.kind {
            Kind::Let(id, _) | Kind::For(id, ..) => &self.function.locals[id].ty,
            _ => &expr.ty,
        };
        let node = self.open(self.label(expr), ty, expr.span);
        for child in children(expr) {
            self.list(child);
        }
        self.close(node);
    }

    /// Adds a node, which is the parent of those that are added until it is closed.
    fn open(&mut self, label: String, ty: &Ty, span: Span) -> usize {
        let ty = if matches!(ty, Ty::Nothing | Ty::Never) { String::new() } else { ty.to_string() };
        let position = self.nodes.len();
        let parent = self.parent.replace(position);
        self.nodes.push(Node { label, ty, span, parent, end: position + 1 });
        position
    }

    fn close(&mut self, position: usize) {
        self.nodes[position].end = self.nodes.len();
        self.parent = self.nodes[position].parent;
    }

    fn label(&self, expr: &Expr) -> String {
        let local = |id| &self.function.locals[id].name;
        match &expr.kind {
            Kind::Known(Known::Function(id)) | Kind::Data(id) => self.program.names[*id].0.clone(),
            Kind::Known(_) => super::sentences::excerpt(self.source, expr.span),
            Kind::Local(id) => local(*id).clone(),
            Kind::Unary(op, _) => op.to_string(),
            Kind::Binary(op, ..) => op.kind.to_string(),
            Kind::Builtin(builtin, _) => builtin.to_string(),
            Kind::Field(record, position) if let Ty::Struct(id, _) = &record.ty => {
                format!(".{}", self.program.structs[id][*position].0)
            }
            Kind::Let(id, _) => format!("let {}", local(*id)),
            Kind::For(id, ..) => format!("for {}", local(*id)),
            Kind::Assign(Some(op), ..) => format!("{}=", op.kind),
            Kind::Assign(None, ..) => "=".into(),
            Kind::Members(_) if let Ty::Struct(_, name) = &expr.ty => format!("new {name}"),
            Kind::Members(_) => "array".into(),
            Kind::Field(..) => "field".into(),
            Kind::Call(callee, _) if is_named(callee) => format!("call {}", self.label(callee)),
            Kind::Call(..) => "call".into(),
            Kind::Index(..) => "index".into(),
            Kind::Repeat(_) => "repeat".into(),
            Kind::Block { .. } => "{ }".into(),
            Kind::If { .. } => "if".into(),
            Kind::Match { .. } => "match".into(),
            Kind::While(..) => "while".into(),
            Kind::Break => "break".into(),
            Kind::Continue => "continue".into(),
            Kind::Return(_) => "return".into(),
        }
    }
}

/// The name of a function that is called directly is part of the call's own node.
fn is_named(callee: &Expr) -> bool {
    matches!(callee.kind, Kind::Known(_))
}

/// In the order in which they are written.
fn children(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        Kind::Known(_) | Kind::Local(_) | Kind::Data(_) | Kind::Break | Kind::Continue => {
            Vec::new()
        }
        Kind::Unary(_, only) | Kind::Field(only, _) | Kind::Repeat(only) | Kind::Let(_, only) => {
            vec![only]
        }
        Kind::Binary(_, left, right)
        | Kind::Index(left, right, _)
        | Kind::Assign(_, left, right) => {
            vec![left, right]
        }
        Kind::Call(callee, arguments) if is_named(callee) => arguments.iter().collect(),
        Kind::Call(callee, arguments) => [&**callee].into_iter().chain(arguments).collect(),
        Kind::Builtin(_, arguments) => arguments.iter().collect(),
        Kind::Members(members) => members.iter().map(|(_, member)| member).collect(),
        Kind::Block { statements, tail } => statements.iter().chain(tail.as_deref()).collect(),
        Kind::If { branches, otherwise } => {
            let parts = branches.iter().flat_map(|(condition, body)| [condition, body]);
            parts.chain(otherwise.as_deref()).collect()
        }
        Kind::Match { subject, arms, otherwise } => {
            let bodies = arms.iter().map(|arm| &arm.body);
            [&**subject].into_iter().chain(bodies).chain([&**otherwise]).collect()
        }
        Kind::While(condition, body) => condition.as_deref().into_iter().chain([&**body]).collect(),
        Kind::For(_, over, body) => match &**over {
            Over::Range { start, end, .. } => vec![start, end, body],
            Over::Elements(array) => vec![array, body],
        },
        Kind::Return(value) => value.as_deref().into_iter().collect(),
    }
}
