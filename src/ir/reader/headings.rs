//! Reads global variables, and the headings of functions.

use super::tokens::{Kind, Token};
use super::{Read, Reader};
use crate::ir::{Function, Global, GlobalVariable, Linkage, Name, Parameter, Signature, Symbol};
use crate::source::Diagnostic;

impl Reader<'_> {
    /// Declares the symbol at the cursor, and returns it if an initializer or a body follows.
    pub(super) fn heading(&mut self) -> Read<Option<Symbol>> {
        self.within = None;
        let first = self.tokens.advance();
        match first.kind {
            Kind::Global => self.global_heading(first),
            _ => self.function_heading(first.text == "define"),
        }
    }

    fn declare(&mut self, name: Token<'_>, symbol: Symbol) -> Read<()> {
        match self.symbols.insert(name.name(), symbol) {
            None => Ok(()),
            Some(_) => Err(Diagnostic::new(name.span, format!("{} is declared twice", name.text))),
        }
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
        let ty = self.ty()?;
        let value_start = self.tokens.position();
        let mut alignment = None;
        while self.tokens.kind() != Kind::End && !self.at_entity() {
            if self.tokens.eat("align") {
                alignment = Some(self.alignment()?);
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
            span: name.span,
        }));
        self.declare(name, symbol)?;
        let defined = !matches!(written, Some(Linkage::External | Linkage::ExternWeak));
        Ok(defined.then_some(symbol))
    }

    pub(super) fn initializer(&mut self, global: Global) -> Read<()> {
        let value = self.constant(self.module[global].ty)?;
        self.module.edit().set_initializer(global, value);
        Ok(())
    }

    fn function_heading(&mut self, defined: bool) -> Read<Option<Symbol>> {
        // The name comes late, but a message about what precedes it should give it.
        let start = self.tokens.position();
        while !matches!(self.tokens.kind(), Kind::Global | Kind::End) {
            self.tokens.advance();
        }
        self.within = (self.tokens.kind() == Kind::Global).then(|| self.tokens.peek().name());
        self.tokens.seek(start);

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
            ..Function::new(name.name(), linkage, signature, name.span)
        };
        let symbol = Symbol::Func(self.module.edit().add_function(function, params));
        self.declare(name, symbol)?;
        Ok(defined.then_some(symbol))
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
