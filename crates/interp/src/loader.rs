//! Does for the interpreter what a linker and a loader do: gives every symbol its address, and every
//! variable its contents.

use indexmap::IndexMap;
use phistep_analysis::references;
use phistep_ir::ids::Id;
use phistep_ir::{
    Block, Constant, Form, Global, GlobalKind, Linkage, Module, Symbol, Type, Value, ValueTable,
    evaluate,
};

use crate::library::STREAMS;
use crate::memory::{Kind, Memory};
use crate::{Step, fault, library, words};

#[derive(Clone, Default)]
pub struct Addresses {
    symbols: ValueTable<u64>,
    /// The address of a single object that stands for all blocks, so that the distance between two block addresses
    /// is small.
    blocks: u64,
    /// The interpreter's addresses are too far apart for a table of 32-bit offsets, so such a table holds indices
    /// into this list instead.
    pub relatives: Vec<u64>,
}

pub fn load(module: &Module, memory: &mut Memory) -> Step<Addresses> {
    if !module.types().layout.is_64_bit_little_endian() {
        return fault("the interpreter runs only IR for a 64-bit, little-endian machine");
    }
    if module.has_assembly() {
        return fault("phistep does not support inline assembly (outside any function)");
    }
    let mut loader =
        Loader { module, memory, addresses: Addresses::default(), sections: IndexMap::new() };
    loader.memory.add(Kind::Gone);
    loader.place_sections()?;
    for symbol in references::symbols(module) {
        if loader.addresses.of(symbol) == 0 {
            loader.addresses.symbols[symbol.into()] = loader.place(symbol)?;
        }
    }
    loader.addresses.blocks = loader.memory.add(Kind::Blocks);
    for global in module.globals() {
        loader.fill(global)?;
    }
    Ok(loader.addresses)
}

impl Addresses {
    pub fn of(&self, symbol: impl Into<Value>) -> u64 {
        self.symbols[symbol.into()]
    }

    pub fn of_block(&self, block: Block) -> u64 {
        self.blocks + block.index() as u64
    }

    /// The run-time value of a constant of one word.
    pub fn bits(&self, module: &Module, constant: Constant) -> u64 {
        match constant {
            _ if let Some((Symbol::Global(global), offset)) = constant.relocation()
                && let (GlobalKind::Alias, Some(target)) =
                    (module[global].kind, module[global].initializer) =>
            {
                self.bits(module, target).wrapping_add_signed(offset)
            }
            _ if let Some((symbol, offset)) = constant.relocation() => {
                self.of(symbol).wrapping_add_signed(offset)
            }
            Constant::Relative { target, offset, table } => words::cut(
                self.of(target).wrapping_add_signed(offset.into()).wrapping_sub(self.of(table)),
                32,
            ),
            Constant::Expression(id) => match module[id].form {
                Form::Cast(_, value) => words::cut(self.bits(module, value), module[id].ty.bits()),
                Form::Binary(op, left, right) => {
                    let (left, right) = (self.bits(module, left), self.bits(module, right));
                    words::binary(op, module[id].ty.bits(), left, right)
                }
                .unwrap_or(0),
                Form::Label(block) if module.contains_block(block) => self.of_block(block),
                Form::Label(_) | Form::Opaque { .. } => 1,
            },
            _ => constant.bits().unwrap_or(0) as u64,
        }
    }
}

struct Loader<'a> {
    module: &'a Module,
    memory: &'a mut Memory,
    addresses: Addresses,
    /// Where each named section starts and ends.
    sections: IndexMap<&'a str, (u64, u64)>,
}

impl Loader<'_> {
    /// The variables of one section are one object, since a program may walk from one to the next.
    fn place_sections(&mut self) -> Step<()> {
        let module = self.module;
        let mut members: IndexMap<&str, Vec<Global>> = IndexMap::new();
        for global in module.globals().filter(|&global| self.has_contents(global)) {
            if let Some(section) = &module[global].linking.section {
                members.entry(section).or_default().push(global);
            }
        }
        for (section, globals) in members {
            if [".init_array", ".preinit_array", ".fini_array", ".ctors", ".dtors"]
                .iter()
                .any(|it| section.starts_with(it))
            {
                return fault(format!(
                    "the interpreter does not run what is listed in {section}; on x86-64 Linux, `phistep build` can"
                ));
            }
            let (mut offsets, mut size) = (Vec::new(), 0_u64);
            for &global in &globals {
                let (variable, types) = (&module[global], module.types());
                let alignment = variable.alignment.unwrap_or(types.alignment(variable.ty));
                let offset = size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
                offsets.push(offset);
                size = offset.saturating_add(types.size(variable.ty));
            }
            let start = self.memory.allocate(size)?;
            for (global, offset) in globals.into_iter().zip(offsets) {
                self.addresses.symbols[global.into()] = start + offset;
            }
            self.sections.insert(section, (start, start + size));
        }
        Ok(())
    }

    /// Whether this module defines a variable, with an initializer that the interpreter supports.
    fn has_contents(&self, global: Global) -> bool {
        let variable = &self.module[global];
        variable.kind == GlobalKind::Variable
            && !variable.is_directive()
            && variable.kept.support.not_understood().is_none()
            && variable.initializer.is_some_and(|it| self.module.lacking_in_constant(it).is_none())
    }

    fn place(&mut self, symbol: Symbol) -> Step<u64> {
        let module = self.module;
        let name = module.name_of(symbol.into()).as_text();
        let section = |prefix| self.sections.get(name.strip_prefix(prefix)?);
        let is_absent =
            module.linkage_of(symbol) == Linkage::ExternWeak && library::find(&name).is_none();
        Ok(match symbol {
            Symbol::Global(global) if self.has_contents(global) => {
                self.memory.allocate(module.types().size(module[global].ty))?
            }
            _ if let Some(&(start, _)) = section("__start_") => start,
            _ if let Some(&(_, end)) = section("__stop_") => end,
            // The only variables of the C library that the interpreter provides are the standard streams.
            Symbol::Global(_)
                if let Some(&(.., stream)) =
                    STREAMS.iter().find(|it| it.0 == name || it.1 == name) =>
            {
                let address = self.memory.allocate(8)?;
                self.memory.store(address, Type::Ptr, stream)?;
                address
            }
            _ if is_absent => 0,
            Symbol::Func(func) => self.memory.add(Kind::Code(func)),
            Symbol::Global(global) => self.memory.add_foreign(self.why_missing(global)),
        })
    }

    fn why_missing(&self, global: Global) -> String {
        let (module, variable) = (self.module, &self.module[global]);
        let in_contents = variable.initializer.and_then(|it| module.lacking_in_constant(it));
        match variable.kept.support.not_understood().or(in_contents.as_ref()) {
            Some(construct) => {
                format!("phistep does not support {construct} (in @{})", variable.name)
            }
            None => format!(
                "the interpreter has no variable @{}; on x86-64 Linux, `phistep build` can link it",
                variable.name
            ),
        }
    }

    fn fill(&mut self, global: Global) -> Step<()> {
        let (module, variable) = (self.module, &self.module[global]);
        let Some(value) = variable.initializer.filter(|_| self.has_contents(global)) else {
            return Ok(());
        };
        let (address, mut scalars) = (self.addresses.of(global), Vec::new());
        evaluate::for_each_scalar(module, value, 0, &mut |offset, scalar| {
            scalars.push((offset, scalar))
        });
        for (offset, scalar) in scalars {
            let mut bits = self.addresses.bits(module, scalar);
            if let Constant::Relative { target, offset, .. } = scalar {
                bits = self.addresses.relatives.len() as u64;
                let target = self.addresses.of(target).wrapping_add_signed(offset.into());
                self.addresses.relatives.push(target);
            }
            self.memory.store(address + offset, module.type_of_constant(scalar), bits)?;
        }
        if variable.constant && variable.linking.section.is_none() {
            self.memory.protect(address);
        }
        Ok(())
    }
}
