//! What the back end refuses, and why. It looks only at what has survived optimization.
//!
//! No code is made for landing pads, so a program that throws is refused. One that only calls a
//! library which *may* throw is built, and stops with a message if an exception ever reaches a handler.

use rustc_hash::FxHashSet;

use super::symbols::is_emitted;
use crate::analysis::references;
use crate::ir::{
    BinaryOp, Block, Constant, Construct, Form, Func, Global, Inst, Module, Op, Symbol, Types,
};
use crate::source::{Diagnostic, Source, Span};

pub fn check(module: &Module, source: &Source) -> Result<(), Diagnostic> {
    let is_ours = |triple: &&String| module.target.is_x86_64() && !triple.contains("apple");
    let other_machine = match module.target.triple.as_ref().filter(|triple| !is_ours(triple)) {
        Some(triple) => Some(triple.as_str()),
        None if !module.types().layout.is_64_bit_little_endian() => Some("another data layout"),
        None => None,
    };
    if let Some(other) = other_machine {
        let message =
            format!("phistep writes assembly for x86-64 Linux only, but this IR is for {other}");
        return Err(Diagnostic::new(Span::NONE, message)
            .help("stepping and the stages up to `opt` work with it"));
    }
    if module.has_assembly() {
        return Err(Diagnostic::new(
            Span::NONE,
            "phistep does not support inline assembly (outside any function)",
        ));
    }

    for symbol in references::symbols(module).filter(|&symbol| is_emitted(module, symbol)) {
        let (support, span) = module.support_of(symbol);
        let lacking = match symbol {
            Symbol::Global(global) => lacking_in_global(module, global),
            Symbol::Func(func) => {
                module[func].signature.params.iter().find_map(|&ty| module.types().lacking_in(ty))
            }
        };
        if let Some(construct) = support.lacking().or(lacking.as_ref()) {
            return Err(module.refuse(construct, symbol, span));
        }
        let Symbol::Func(func) = symbol else { continue };
        let blocks = blocks_without_exceptions(module, func);
        for inst in module.insts_of(func).filter(|&inst| blocks.contains(&module.block_of(inst))) {
            if let Some(construct) = lacking_in_instruction(module, source, inst) {
                return Err(module.refuse(&construct, symbol, module[inst].span));
            }
        }
    }
    Ok(())
}

/// The blocks that can run as long as nothing is thrown.
pub fn blocks_without_exceptions(module: &Module, func: Func) -> FxHashSet<Block> {
    let (mut reached, mut pending) = (FxHashSet::default(), vec![module.entry(func)]);
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            let terminator = &module[module.terminator(block)];
            let ways = if let Op::Invoke(_) = terminator.op { 1 } else { terminator.blocks.len() };
            pending.extend(&terminator.blocks[..ways]);
        }
    }
    reached
}

fn lacking_in_instruction(module: &Module, source: &Source, inst: Inst) -> Option<Construct> {
    let data = &module[inst];
    let of_symbol =
        |constant: Constant| module.support_of(constant.relocation()?.0).0.not_understood();
    let in_operands = || data.operands.iter().find_map(|&it| of_symbol(module.constant_of(it)?));
    let of_call = data.call().and_then(|call| call.kept.support.lacking());
    if let Some(construct) =
        module.lacking_in(inst).or_else(|| of_call.or_else(in_operands).cloned())
    {
        return Some(construct);
    }

    let is_atomic = match &data.op {
        Op::Load(access) | Op::Store(access) => access.atomic.is_some(),
        op => matches!(op, Op::AtomicUpdate(..) | Op::CompareExchange { .. }),
    };
    let mut types = data.operands.iter().map(|&it| module.type_of(it)).chain([data.ty]);
    let throws =
        |callee: Func| ["__cxa_throw", "__cxa_rethrow"].contains(&&*module[callee].name.as_text());
    Some(Construct::from(match data.op {
        _ if is_atomic && types.any(|ty| module.types().wide_integer(ty).is_some()) => {
            "atomics of more than 64 bits"
        }
        Op::NextArgument => "the `va_arg` instruction in assembly",
        Op::Alloca { alignment: Some(bytes), .. } if bytes > Types::MAX_SIZE => {
            "an alignment of over 1 GiB"
        }
        Op::Resume | Op::LandingPad { .. } => "throwing exceptions",
        // What the standard library's headers throw is for when it is misused.
        _ if data.named_callee().is_some_and(throws) && !source.is_in_library(data.span) => {
            "throwing exceptions"
        }
        _ => return None,
    }))
}

fn lacking_in_global(module: &Module, global: Global) -> Option<Construct> {
    let variable = &module[global];
    let initializer = variable.initializer.filter(|_| !variable.is_directive())?;
    if module.types().size(variable.ty) > Types::MAX_SIZE {
        return Some("objects over 1 GiB".into());
    }
    // The linker can only add and subtract.
    let mut is_for_linker = true;
    module.for_each_within(initializer, &mut |part| {
        if let Constant::Expression(id) = part
            && let Form::Binary(op, ..) = module[id].form
        {
            is_for_linker &= matches!(op, BinaryOp::Add | BinaryOp::Sub);
        }
    });
    if !is_for_linker {
        return Some("this arithmetic on addresses in an initializer".into());
    }
    module.lacking_in_constant(initializer)
}

/// What the unwinder calls for a function whose landing pads were left out.
pub const NO_HANDLER: &str = r#"
	.text
.Lno_handler:
	pushq %rbp
	movl $2, %edi
	leaq .Lno_handler.message(%rip), %rsi
	movl $.Lno_handler.end-.Lno_handler.message, %edx
	call write@PLT
	call abort@PLT
	.section .rodata
.Lno_handler.message:
	.ascii "an exception was thrown, but phistep does not support catching one or cleaning up after it\n"
.Lno_handler.end:
"#;
