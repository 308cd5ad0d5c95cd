//! Lowers the typed tree to IR, the simple way: each variable gets a slot on the stack, and each
//! use of it is a load or a store. Making SSA form out of that is `mem2reg`'s job.
//!
//! Arrays and structs are never IR values. They stay in memory and are copied with `llvm.memcpy`.
//!
//! This is a syntax-directed translation: it visits each node of the tree once, so it terminates.
//!
//! Aho, Lam, Sethi and Ullman, "Compilers: Principles, Techniques, and Tools", 2nd edition, chapter 6.

mod builder;
mod calls;
mod control;
mod events;
mod memory;
mod operators;
mod panes;
mod sentences;
mod tree;

use phistep_ir::runtime::Routine;
use phistep_ir::{
    Aggregate, Attributes, Constant, Contents, Editor, Func, Function, FunctionFlag, Global,
    GlobalVariable, Language, Linkage, Module, Name, Names, Parameter, Signature, Source, Span,
    Symbol, Target, Type, ValueFlag, runtime,
};
use phistep_steps::{Log, Pass};
use rustc_hash::FxHashMap;

use self::builder::Builder;
pub use self::events::{Construct, Event, Jump, Progress, Step};
pub use self::sentences::excerpt;
use super::typed::{self, DeclarationId, FunctionTy, Known, Passing, Program, Ty};

/// The front end runs this pass before there is a module, so the driver has nothing to call.
pub static PASS: Pass = Pass {
    is_essential: true,
    matters_without_edits: true,
    panes: panes::all,
    ..Pass::new("lower", |_| {}, &sentences::STORY)
};

/// The module that lowering starts from.
pub fn empty_module() -> Module {
    let mut module = Module::default();
    (module.target, module.language) = (Target::x86_64_linux(), Some(Language::Rung));
    module
}

pub(super) fn lower(program: &Program, source: &Source, log: &mut Log) -> Module {
    let (symbols, functions, globals, strings, declarations) = Default::default();
    let module = empty_module();
    let mut lowering = Lowering {
        program,
        source,
        log,
        module,
        symbols,
        functions,
        globals,
        strings,
        declarations,
    };
    for function in &program.functions {
        lowering.declare(function);
    }
    let tree = || tree::of(program, source).into();
    lowering.log.note(|| Event { step: Step::Began(tree()), span: Span::NONE });
    for function in &program.functions {
        Builder::define(&mut lowering, function);
    }
    if let Some(main) = program.functions.iter().find(|it| program.names[it.id].0 == "main")
        && program.main_is_used
    {
        Builder::wrap_main(&mut lowering, main);
    }
    lowering.module.reset_use_lists();
    lowering.log.note(|| Event { step: Step::Ended, span: Span::NONE });
    lowering.module
}

/// Notes the one step of a program that another front end has translated.
pub fn note_translation(log: &mut Log) {
    log.note(|| Event { step: Step::Translated, span: Span::NONE });
}

/// What all functions share. Globals and declarations are made when they are first needed.
struct Lowering<'a> {
    program: &'a Program,
    source: &'a Source,
    log: &'a mut Log,
    module: Module,
    symbols: Names,
    functions: FxHashMap<DeclarationId, Func>,
    globals: FxHashMap<DeclarationId, Global>,
    strings: FxHashMap<String, Global>,
    declarations: FxHashMap<String, Func>,
}

impl Lowering<'_> {
    fn edit(&mut self) -> Editor<'_> {
        self.log.edit(&mut self.module)
    }

    fn ty(&mut self, ty: &Ty) -> Type {
        let aggregate = match ty {
            Ty::Int => return Type::I64,
            Ty::Bool => return Type::BOOL,
            Ty::Str | Ty::Function(_) | Ty::Slice(_) => return Type::Ptr,
            Ty::Nothing | Ty::Never => return Type::Void,
            Ty::Array(element, length) => {
                Aggregate::Array { element: self.ty(element), length: *length }
            }
            Ty::Struct(id, name) => {
                let fields = self.program.structs[id].iter().map(|(_, ty)| self.ty(ty)).collect();
                Aggregate::Struct { name: Some(name.clone()), fields, packed: false }
            }
        };
        self.module.aggregate(aggregate)
    }

    /// A declaration keeps its name, unless that would clash with `main` or with a C library symbol that the runtime
    /// needs.
    fn symbol_name(&mut self, id: DeclarationId) -> Name {
        let name = &self.program.names[id].0;
        let hides = runtime::needs_symbol(name) || name == "main";
        self.symbols.fresh(&if hides { format!("{name}.item") } else { name.clone() })
    }

    /// Rung's calling convention: a large result is written through a first, hidden pointer; a large argument is
    /// copied by the caller; and an array of any length comes with that length.
    fn convention(&mut self, ty: &FunctionTy) -> (Signature, Vec<Attributes>) {
        let mut params = Vec::new();
        let mut result = self.ty(&ty.result);
        if result.is_aggregate() {
            let struct_return = Some(std::mem::replace(&mut result, Type::Void));
            let flags = ValueFlag::NoAlias.into();
            params.push((Type::Ptr, Attributes { struct_return, flags, ..Attributes::default() }));
        }
        for (passing, ty) in &ty.params {
            let mut attributes = Attributes::default();
            let lowered = match passing {
                Passing::ByValue if ty.is_aggregate() => {
                    attributes.flags = ValueFlag::DeadOnReturn | ValueFlag::NoAlias;
                    Type::Ptr
                }
                Passing::ByValue => self.ty(ty),
                _ => Type::Ptr,
            };
            params.push((lowered, attributes));
            if let Ty::Slice(_) = ty {
                params.push((Type::I64, Attributes::default()));
            }
        }
        let (params, attributes) = params.into_iter().unzip();
        (Signature { result, params, variadic: false }, attributes)
    }

    fn declare(&mut self, function: &typed::Function) {
        let (name, span) = &self.program.names[function.id];
        let (mut signature, attributes) = self.convention(&function.ty);
        let mut wanted =
            Vec::from_iter(function.ty.result.is_aggregate().then(|| "return".to_string()));
        for (_, local) in function.locals.iter().take(function.ty.params.len()) {
            wanted.push(local.name.clone());
            wanted.extend(matches!(local.ty, Ty::Slice(_)).then(|| format!("{}.len", local.name)));
        }
        let params = (wanted.iter().zip(&signature.params).zip(attributes))
            .map(|((name, &ty), attributes)| Parameter { name: Name::text(name), ty, attributes })
            .collect();
        let (name, linkage) = match name.as_str() {
            // C's `main` returns an `i32`. If Rung code calls `main` as well, the two are separate functions.
            "main" if !self.program.main_is_used => {
                signature.result = Type::I32;
                (Name::text("main"), Linkage::External)
            }
            _ if function.public && name != "main" => (self.symbols.fresh(name), Linkage::External),
            _ => (self.symbol_name(function.id), Linkage::Internal),
        };
        let declaration =
            Function { flags: function.flags, ..Function::new(name, linkage, signature, *span) };
        let func = self.edit().add_function(declaration, params);
        self.functions.insert(function.id, func);
    }

    fn routine(&mut self, routine: Routine) -> Func {
        let declaration = routine.declaration();
        self.external(&routine.symbol(), declaration.signature, declaration.flags)
    }

    fn external(
        &mut self,
        name: &str,
        signature: Signature,
        flags: enumset::EnumSet<FunctionFlag>,
    ) -> Func {
        *self.declarations.entry(name.into()).or_insert_with(|| {
            let params = Parameter::unnamed(&signature);
            let declaration =
                Function::new(Name::text(name), Linkage::External, signature, Span::NONE);
            self.log.edit(&mut self.module).add_function(Function { flags, ..declaration }, params)
        })
    }

    /// The memory of a static, or of a const whose address is needed.
    fn global(&mut self, id: DeclarationId) -> Global {
        if !self.globals.contains_key(&id) {
            let data = &self.program.data[&id];
            let (name, ty) = (self.symbol_name(id), self.ty(&data.ty));
            let variable = GlobalVariable {
                constant: !data.mutable,
                initializer: Some(self.constant(&data.value, &data.ty)),
                ..GlobalVariable::new(name, Linkage::Internal, ty, self.program.names[id].1)
            };
            let global = self.edit().add_global(variable);
            self.globals.insert(id, global);
        }
        self.globals[&id]
    }

    fn string(&mut self, text: &str) -> Global {
        *self.strings.entry(text.into()).or_insert_with(|| {
            let bytes: Vec<u8> = text.bytes().chain([0]).collect();
            let ty = self
                .module
                .aggregate(Aggregate::Array { element: Type::I8, length: bytes.len() as u64 });
            let variable = GlobalVariable {
                constant: true,
                unnamed_address: true,
                initializer: Some(self.module.composite(ty, Contents::Bytes(bytes))),
                ..GlobalVariable::new(self.symbols.fresh(".str"), Linkage::Private, ty, Span::NONE)
            };
            self.log.edit(&mut self.module).add_global(variable)
        })
    }

    fn constant(&mut self, known: &Known, ty: &Ty) -> Constant {
        let lowered = self.ty(ty);
        let members = match (known, ty) {
            _ if known.is_zero() => return self.module.zero(lowered),
            (Known::Scalar(int), _) => return Constant::Int(*int),
            (Known::Str(text), _) => {
                return Constant::address_of(Symbol::Global(self.string(text)));
            }
            (Known::Function(id), _) => {
                return Constant::address_of(Symbol::Func(self.functions[id]));
            }
            (Known::Repeat(known), Ty::Array(element, length)) => {
                vec![self.constant(known, element); *length as usize]
            }
            (Known::Members(all), Ty::Array(element, _)) => {
                all.iter().map(|it| self.constant(it, element)).collect()
            }
            (Known::Members(all), Ty::Struct(id, _)) => {
                let members = all.iter().zip(&*self.program.structs[id]);
                members.map(|(it, (_, ty))| self.constant(it, ty)).collect()
            }
            _ => unreachable!("the checker gave this constant its type"),
        };
        self.module.composite(lowered, Contents::Members(members))
    }
}
