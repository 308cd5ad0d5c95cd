//! Reads global variables, and the headings of functions.

use super::tokens::{Kind, Token};
use super::{Read, Reader, UNSUPPORTED};
use crate::ir::{Function, Global, GlobalVariable, Linkage, Name, Parameter, Signature, Symbol};
use crate::source::{Diagnostic, Span};

impl Reader<'_> {
    /// Declares the symbol at the cursor, and returns it if an initializer or a body follows.
    pub(super) fn heading(&mut self) -> Read<Option<Symbol>> {
        self.within = None;
        let first = self.tokens.advance();
        if first.kind == Kind::Global {
            // These only keep things from being dropped by the linker.
            let is_keep_list = ["@llvm.used", "@llvm.compiler.used"].contains(&first.text);
            return if is_keep_list { Ok(None) } else { self.global_heading(first) };
        }
        // The name comes late, but a message about what precedes it should give it.
        let start = self.tokens.position();
        while !matches!(self.tokens.kind(), Kind::Global | Kind::End) {
            self.tokens.advance();
        }
        let name = self.tokens.take(Kind::Global, "the function's name")?;
        self.tokens.seek(start);
        let defined = first.text == "define";
        self.within = defined.then(|| name.name());
        match self.function_heading(defined) {
            Err(mistake) if !defined && mistake.message.starts_with(UNSUPPORTED) => {
                self.declare(name, Err(mistake)).map(|()| None)
            }
            result => result,
        }
    }

    fn declare(&mut self, name: Token<'_>, symbol: Read<Symbol>) -> Read<()> {
        match self.symbols.insert(name.name(), symbol) {
            None => Ok(()),
            Some(_) => Err(Diagnostic::new(name.span, format!("{} is declared twice", name.text))),
        }
    }

    pub(super) fn symbol(&self, name: Token<'_>) -> Read<Symbol> {
        let message = match self.symbols.get(&name.name()) {
            Some(Ok(symbol)) => return Ok(*symbol),
            Some(Err(mistake)) => format!("{}{}", mistake.message, self.place()),
            None => format!("{} is never declared", name.text),
        };
        Err(Diagnostic::new(name.span, message))
    }

    fn add_function(
        &mut self,
        name: Token<'_>,
        function: Function,
        params: Vec<Parameter>,
    ) -> Read<Symbol> {
        match function.intrinsic {
            Some(intrinsic) if intrinsic.accepts(self.module.types(), &function.signature) => {}
            Some(_) => {
                return Err(self.unsupported(name.span, &format!("{} with these types", name.text)));
            }
            None if function.name.as_text().starts_with("llvm.") => {
                return Err(self.unsupported(name.span, &format!("the intrinsic {}", name.text)));
            }
            None => {}
        }
        let symbol = Symbol::Func(self.module.edit().add_function(function, params));
        self.declare(name, Ok(symbol)).map(|()| symbol)
    }

    /// An intrinsic needs no declaration: its first call stands for one.
    pub(super) fn declare_intrinsic(
        &mut self,
        name: Token<'_>,
        signature: &Signature,
    ) -> Read<Symbol> {
        let function = Function::new(name.name(), Linkage::External, signature.clone(), Span::NONE);
        self.add_function(name, function, Parameter::unnamed(signature))
    }

    fn global_heading(&mut self, name: Token<'_>) -> Read<Option<Symbol>> {
        self.within = Some(name.name());
        self.tokens.expect("=")?;
        let written: Option<Linkage> = self.tokens.eat_keyword();
        let mut unnamed_address = false;
        let constant = loop {
            let word = self.tokens.take(Kind::Word, "`global` or `constant`")?;
            let construct = match word.text {
                "global" | "constant" => break word.text == "constant",
                "thread_local" => "thread-local variables",
                "alias" | "ifunc" => "aliases",
                "addrspace" => "address spaces",
                "appending" => "constructors, or other lists that the linker joins",
                other => {
                    unnamed_address |= other == "unnamed_addr";
                    continue;
                }
            };
            return Err(self.unsupported(word.span, construct));
        };
        let ty = self.memory_type()?;
        let value_start = self.tokens.position();
        let mut alignment = None;
        while self.tokens.kind() != Kind::End && !self.at_entity() {
            if self.tokens.eat("align") {
                alignment = Some(self.alignment()?);
            } else if self.tokens.eat("section")
                && ["init", "fini", "ctors", "dtors"]
                    .iter()
                    .any(|it| self.tokens.text().contains(it))
            {
                return Err(self.unsupported(self.tokens.span(), "constructors"));
            } else {
                self.tokens.skip_balanced()?;
            }
        }
        self.tokens.seek(value_start);
        let symbol = Symbol::Global(self.module.edit().add_global(GlobalVariable {
            name: name.name(),
            linkage: written.unwrap_or(Linkage::External),
            ty,
            constant,
            unnamed_address,
            initializer: None,
            alignment,
            span: (self.origin)(name.span),
        }));
        self.declare(name, Ok(symbol))?;
        let defined = !matches!(written, Some(Linkage::External | Linkage::ExternWeak));
        Ok(defined.then_some(symbol))
    }

    pub(super) fn initializer(&mut self, global: Global) -> Read<()> {
        let value = self.constant(self.module[global].ty)?;
        self.module.edit().set_initializer(global, value);
        Ok(())
    }

    fn function_heading(&mut self, defined: bool) -> Read<Option<Symbol>> {
        while self.tokens.kind() == Kind::Metadata {
            self.tokens.advance();
        }
        let linkage = self.tokens.eat_keyword().unwrap_or(Linkage::External);
        let result_attributes = self.result_attributes()?;
        let result = self.result_type()?;
        let name = self.tokens.take(Kind::Global, "the function's name")?;
        let (params, variadic) = self.parameters()?;
        let signature =
            Signature { result, params: params.iter().map(|it| it.ty).collect(), variadic };
        let attributes =
            self.function_attributes(|reader| reader.tokens.text() == "{" || reader.at_entity())?;
        let function = Function {
            result: result_attributes,
            flags: attributes.flags,
            unnamed_address: attributes.unnamed_address,
            ..Function::new(name.name(), linkage, signature, (self.origin)(name.span))
        };
        if defined && function.intrinsic.is_some() {
            return Err(Diagnostic::new(name.span, "an intrinsic cannot be defined"));
        }
        Ok(Some(self.add_function(name, function, params)?).filter(|_| defined))
    }

    /// The parameters, and whether `...` follows them.
    fn parameters(&mut self) -> Read<(Vec<Parameter>, bool)> {
        self.tokens.expect("(")?;
        let mut next_number = 0_u32;
        let written = self.list(")", |reader| {
            if reader.tokens.eat("...") {
                return Ok(None);
            }
            let (ty, attributes) = (reader.ty()?, reader.value_attributes()?);
            let name = match reader.tokens.kind() {
                Kind::Local => reader.tokens.advance().name(),
                _ => Name::Number(next_number),
            };
            if let Name::Number(number) = name {
                next_number = number.saturating_add(1);
            }
            Ok(Some(Parameter { name, ty, attributes }))
        })?;
        let variadic = matches!(written.last(), Some(None));
        Ok((written.into_iter().flatten().collect(), variadic))
    }
}
