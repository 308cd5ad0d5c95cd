//! Instruction selection: from the IR to machine code on temporaries.
//!
//! The selector visits each instruction once and expands it on its own, except where x86 can do better: a comparison
//! is folded into the branch that uses it, an address into the load or store, and the inside of one of the
//! [`patterns`] into its root. A constant or a fixed address never gets a temporary. It is rematerialized at each
//! use, so it is never spilled.

mod arithmetic;
mod atomics;
mod bits;
mod calls;
mod control;
mod division;
mod events;
mod frequencies;
mod intrinsics;
mod memory;
mod mnemonics;
pub(crate) mod panes;
mod patterns;
pub mod sentences;
mod state;
mod variables;
mod variadic;
mod vectors;
mod wide;

use phistep_analysis::cpu::Cpu;
use phistep_analysis::{Analyses, Loops};
use phistep_ir::{
    Behaviour, BinaryOp, Block, Call, Constant, Diagnostic, Form, Func, Inst, Module, Op, Ordering,
    Symbol, SymbolFlag, Type, Types, Value, evaluate,
};
use phistep_steps::settings::{Level, Settings};
use phistep_steps::{Context, Log, Pass};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::events::{Event, Pattern, Selection};
use self::patterns::{Patterns, Tree};
pub use self::state::Selected;
pub use self::vectors::can_be_packed;
use crate::machine::{
    Addition, Address, Base, Class, Code, Extent, Label, LabelInfo, MachineInst, Nest, Operand,
    Operation, Slot, Temp, TempInfo,
};
use crate::{BackEnd, support, symbols};

pub static PASS: Pass =
    Pass { panes: panes::all, ..Pass::fallible("codegen", run, &sentences::STORY) };

fn run(context: &mut Context<'_>) -> Result<(), Diagnostic> {
    support::check(&context.module, context.source, context.settings.cpu)?;
    if let Some(other) = context.module.target.other_system() {
        let other = phistep_ir::printable(other);
        let note = format!("this IR is for {other}, so its x86-64 assembly is for reading only");
        context.log.warnings.push(note);
    }
    let code = module(&context.module, &context.analyses, context.settings, &mut context.log)?;
    context.results.get_mut::<BackEnd>().code = code;
    Ok(())
}

pub(crate) fn module(
    module: &Module,
    analyses: &Analyses,
    settings: &Settings,
    log: &mut Log,
) -> Result<Vec<(Func, Code)>, Diagnostic> {
    let emitted =
        module.definitions().filter(|&func| symbols::is_emitted(module, Symbol::Func(func)));
    emitted.map(|func| Ok((func, function(module, analyses, func, settings, log)?))).collect()
}

/// A loop that is nested more deeply than this counts as part of the enclosing loop.
const DEEPEST_LOOP: usize = 8;

type Outcome<T> = Result<T, Diagnostic>;

pub fn function(
    module: &Module,
    analyses: &Analyses,
    func: Func,
    settings: &Settings,
    log: &mut Log,
) -> Outcome<Code> {
    let blocks = super::support::blocks_without_exceptions(module, func);
    let loops = &*analyses.loops(module, func);
    let phis = module.blocks(func).flat_map(|block| module.phis(block));
    let phi_entries = phis
        .flat_map(|phi| module[phi].incoming().map(move |(value, from)| ((phi, from), value)))
        .collect();
    let mut selector = Selector {
        module,
        log,
        func,
        cpu: settings.cpu,
        masks: vectors::packed_masks(module, func),
        loops,
        code: Code::default(),
        reported: Extent::default(),
        temps: FxHashMap::default(),
        rematerialized: FxHashMap::default(),
        patterns: if settings.as_written {
            Patterns::default()
        } else {
            patterns::find(module, func, settings.cpu)
        },
        variables: FxHashMap::default(),
        addressing_modes: FxHashSet::default(),
        quotient: None,
        slots: FxHashMap::default(),
        labels: FxHashMap::default(),
        phi_entries,
        entrances: FxHashMap::default(),
        variadic: None,
        // After a tail call a debugger no longer shows the caller, so tail calls are made only at -O2.
        can_tail_call: settings.level == Level::O2 && calls::has_no_memory(module, func),
        origin: None,
    };
    selector.addressing_modes =
        module.insts_of(func).filter(|&it| selector.is_addressing_mode(it)).collect();
    if settings.as_written {
        selector.give_variables_temporaries();
    }
    selector.start_block(module.entry(func));
    selector.receive_parameters();
    selector.receive_in_variables();
    selector.report(|added| Event::Function { func, added });
    for block in module.blocks(func).filter(|block| blocks.contains(block)) {
        if block != module.entry(func) {
            selector.start_block(block);
        }
        for inst in module.insts(block).filter(|&inst| !module[inst].is_phi()) {
            selector.origin = Some(inst);
            selector.select(inst)?;
            // After a tail call, the callee returns for us, so the rest of the block needs no code.
            if let Some(MachineInst { op: Operation::TailCall(_), .. }) = selector.code.insts.last()
            {
                break;
            }
        }
    }
    let mut code = selector.code;
    if settings.level == Level::O2 {
        code.frequencies = Some(frequencies::of_labels(module, analyses, func, &code));
    }
    let sizes = code.slots.iter().map(|(_, slot)| slot.size);
    if sizes.fold(code.outgoing_bytes, u64::saturating_add) > Types::MAX_SIZE {
        let message = "this function's variables need more than 1 GiB of stack";
        return Err(Diagnostic::new(module[func].span, message));
    }
    Ok(code)
}

struct Selector<'a> {
    module: &'a Module,
    log: &'a mut Log,
    func: Func,
    cpu: Cpu,
    /// The vectors of `i1` that are held in wider lanes, each with its lane width in bits.
    masks: FxHashMap<Value, u8>,
    loops: &'a Loops,
    code: Code,
    reported: Extent,
    /// A struct or array value has a temporary for each scalar in it.
    temps: FxHashMap<Value, SmallVec<[Temp; 1]>>,
    /// The values that need no temporary of their own.
    rematerialized: FxHashMap<Value, Operand>,
    patterns: Patterns,
    /// The temporary for the slot of each variable that has one.
    variables: FxHashMap<Inst, Temp>,
    addressing_modes: FxHashSet<Inst>,
    /// The latest quotient in this block, kept because `x / 10` and `x % 10` often appear together.
    quotient: Option<division::Quotient>,
    slots: FxHashMap<Inst, Slot>,
    labels: FxHashMap<Block, Label>,
    /// The incoming value of each phi for each predecessor.
    phi_entries: FxHashMap<(Inst, Block), Value>,
    /// For each block with phis that a computed `goto` can reach, the temporaries that carry the incoming values.
    entrances: FxHashMap<Block, Vec<Temp>>,
    /// The slot where the argument registers are saved, and the registers and stack that the named parameters used.
    variadic: Option<(Slot, calls::Places)>,
    can_tail_call: bool,
    origin: Option<Inst>,
}

impl Selector<'_> {
    fn select(&mut self, inst: Inst) -> Outcome<()> {
        let data = &self.module[inst];
        let tree = self.patterns.roots.get(&inst).copied();
        let mut how = tree.map_or(Selection::Plain, |tree| Selection::Matched(tree.pattern()));
        match &data.op {
            _ if let Some(&root) = self.patterns.covered.get(&inst) => {
                how = Selection::Covered { root, pattern: self.patterns.roots[&root].pattern() }
            }
            _ if let Some(selection) = self.select_variable(inst) => how = selection,
            Op::Jump | Op::Branch | Op::Switch(_) => return self.terminator(inst),
            _ if self.is_on_vectors(inst) => how = self.select_vector(inst),
            Op::IndirectJump => self.indirect_jump(inst),
            Op::Invoke(call) => {
                how = self.any_call(inst, call)?;
                self.go_to(self.module.block_of(inst), data.blocks[0]);
            }
            Op::AtomicUpdate(op, _) => self.atomic_update(inst, *op),
            Op::CompareExchange { .. } => self.compare_exchange(inst),
            Op::Fence(atomic) if atomic.ordering == Ordering::SeqCst => {
                self.emit(Operation::Fence, [], [])
            }
            // x86 guarantees the weaker memory orderings without a fence.
            Op::Fence(_) => how = Selection::NoCode,
            Op::Store(access)
                if access.atomic.as_ref().is_some_and(|it| it.ordering == Ordering::SeqCst) =>
            {
                self.ordered_store(inst)
            }
            Op::Compare(_) | Op::FloatCompare(_) if patterns::is_fused(self.module, inst) => {
                how = Selection::Fused
            }
            Op::ElementPointer(..) if self.addressing_modes.contains(&inst) => {
                how = Selection::AddressingMode
            }
            Op::Alloca { .. } if self.frame_slot(inst).is_some() => how = Selection::FrameSlot,
            Op::Alloca { ty, alignment } => self.grow_stack(inst, *ty, *alignment),
            Op::ElementPointer(..) => self.element_pointer(inst),
            Op::Load(_) => self.load_value(inst),
            Op::Store(_) if let Some(Tree::Update { op, value }) = tree => {
                self.update_memory(op, value, data.operands[1])
            }
            Op::Store(_) => self.store_value(data.operands[0], data.operands[1]),
            Op::Call(call) => how = self.any_call(inst, call)?,
            Op::Opaque(opaque) if let Behaviour::Barrier { result } = opaque.behaviour => {
                match result {
                    Some(position) => {
                        let parts = self.parts(data.operands[position]);
                        self.define(inst.into(), &parts);
                    }
                    None => how = Selection::NoCode,
                }
            }
            Op::NextArgument | Op::Opaque(_) | Op::LandingPad { .. } | Op::Resume => {
                unreachable!("it has been refused")
            }
            _ if self.is_wide(inst) => {
                let words = self.compute_wide(inst);
                self.define(inst.into(), &words);
            }
            Op::Binary(..) if let Some((op, divisor)) = self.constant_division(inst) => {
                let dividend = self.operand(data.operands[0]);
                let result = self.divide(op, dividend, divisor);
                self.define(inst.into(), &[result]);
                how = Selection::NoDivision;
            }
            Op::Return => self.select_return(inst)?,
            Op::Unreachable => self.emit(Operation::Unreachable, [], []),
            _ => {
                let parts = self.compute(inst);
                self.define(inst.into(), &parts);
            }
        }
        if !self.variables.is_empty() {
            self.assign_directly(inst);
        }
        self.report(|added| Event::Selected { inst, how, added });
        Ok(())
    }

    fn any_call(&mut self, inst: Inst, call: &Call) -> Outcome<Selection> {
        match self.module.intrinsic_called(inst) {
            Some(intrinsic) => self.intrinsic(inst, intrinsic),
            None if evaluate::library_math(self.module, inst)
                .is_some_and(|it| it.names[0] == "sqrt")
                && !self.module[inst].is_tail_call() =>
            {
                self.checked_square_root(inst);
                Ok(Selection::Plain)
            }
            None => self.call(inst, call),
        }
    }

    /// Logs an event with all the code that has been added since the last one.
    fn report(&mut self, event: impl FnOnce(Box<Addition>) -> Event) {
        let since = std::mem::replace(&mut self.reported, self.code.extent());
        self.log.note(|| event(self.code.added_since(since).into()));
    }

    fn emit(
        &mut self,
        op: Operation,
        results: impl IntoIterator<Item = Temp>,
        inputs: impl IntoIterator<Item = Operand>,
    ) {
        let (results, inputs) = (results.into_iter().collect(), inputs.into_iter().collect());
        self.code.insts.push(MachineInst { op, results, inputs, origin: self.origin });
    }

    /// Emits an operation into a new temporary.
    fn make(
        &mut self,
        class: Class,
        op: Operation,
        inputs: impl IntoIterator<Item = Operand>,
    ) -> Operand {
        let temp = self.new_temp(class);
        self.emit(op, [temp], inputs);
        Operand::Temp(temp)
    }

    fn new_temp(&mut self, class: Class) -> Temp {
        self.code.temps.push(TempInfo { class, bytes: 8, value: None, variable: None })
    }

    fn in_temp(&mut self, operand: Operand) -> Temp {
        if let Operand::Temp(temp) = operand {
            return temp;
        }
        let temp = self.new_temp(Class::General);
        self.emit(Operation::Copy, [temp], [operand]);
        temp
    }

    fn scalar_types(&self, ty: Type) -> Vec<Type> {
        self.pieces(ty).into_iter().map(|(_, ty)| ty).collect()
    }

    fn temps_of(&mut self, value: Value) -> SmallVec<[Temp; 1]> {
        if !self.temps.contains_key(&value) {
            let info = |ty: Type| TempInfo {
                class: Class::of(ty),
                bytes: ty.stored_bytes().max(8) as u8,
                value: Some(value),
                variable: None,
            };
            let types = self.scalar_types(self.held_type(value));
            let temps = types.into_iter().map(|ty| self.code.temps.push(info(ty))).collect();
            self.temps.insert(value, temps);
        }
        self.temps[&value].clone()
    }

    /// Makes `parts` the value of an instruction or parameter. A temporary that was just created for the result
    /// takes the value's name, and one that already has a name is shared by both values. A copy is needed if a use
    /// has already been selected, which can happen because of the order of the blocks.
    fn define(&mut self, value: Value, parts: &[Operand]) {
        if self.is_packed(value) {
            return self.define_packed(value, parts);
        }
        let types = self.scalar_types(self.module.type_of(value));
        let class = types.first().map_or(Class::General, |&ty| Class::of(ty));
        match *parts {
            [] => {}
            [Operand::Temp(temp)]
                if !self.temps.contains_key(&value) && self.code.temps[temp].class == class =>
            {
                self.code.temps[temp].value.get_or_insert(value);
                self.temps.insert(value, [temp].into());
            }
            [fixed] if !self.temps.contains_key(&value) && fixed.temps().next().is_none() => {
                self.rematerialized.insert(value, fixed);
            }
            _ => {
                let temps = self.temps_of(value);
                self.emit(Operation::Copy, temps, parts.iter().copied());
            }
        }
    }

    /// An operand for each scalar in a value.
    fn parts(&mut self, value: Value) -> Vec<Operand> {
        if let Some(slot) = value.as_inst().and_then(|inst| self.frame_slot(inst)) {
            return vec![Operand::Address(Address::at(Base::Slot(slot), 0))];
        }
        if self.is_packed(value) {
            return self.parts_of_packed(value);
        }
        if let Some(&operand) = self.rematerialized.get(&value) {
            return vec![operand];
        }
        // The only covered instruction whose value is ever requested is a load.
        if let Some(load) = value.as_inst().filter(|it| self.patterns.covered.contains_key(it)) {
            return vec![Operand::Memory(self.address_of(self.module[load].operands[0]))];
        }
        let Some(constant) = self.module.constant_of(value) else {
            return self.temps_of(value).into_iter().map(Operand::Temp).collect();
        };
        let words = evaluate::words_of(self.module, constant);
        words.into_iter().map(|word| self.constant(word)).collect()
    }

    fn constant(&mut self, scalar: Constant) -> Operand {
        let module = self.module;
        match scalar {
            _ if let Some((symbol, offset)) = scalar.relocation() => {
                self.symbol_address(symbol, offset)
            }
            Constant::Relative { target, offset, table } => {
                let target = self.symbol_address(target, offset.into());
                let table = self.symbol_address(table, 0);
                let distance = self.wide(BinaryOp::Sub, target, table);
                self.extend(distance, false, 32)
            }
            Constant::Expression(id) => match module[id].form {
                Form::Cast(_, value) => {
                    let value = self.constant(value);
                    let value = Operand::Temp(self.in_temp(value));
                    self.extend(value, false, module[id].ty.bits())
                }
                Form::Binary(op, left, right) => {
                    let (left, right) = (self.constant(left), self.constant(right));
                    self.binary(op, module[id].ty.bits(), left, right)
                }
                Form::Label(block) if module.contains_block(block) => {
                    Operand::Address(Address::at(Base::Block(block), 0))
                }
                Form::Label(_) => Operand::Immediate(1),
                Form::Opaque { .. } => unreachable!("it comes as its bytes, or has been refused"),
            },
            _ => Operand::Immediate(scalar.bits().unwrap_or(0) as i64),
        }
    }

    fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> Operand {
        if self.module.linking_of(symbol).flags.contains(SymbolFlag::ThreadLocal) {
            let own = self.make(Class::General, Operation::ThreadLocal(symbol), []);
            return if offset == 0 { own } else { self.add(own, Operand::Immediate(offset)) };
        }
        let base = Address::at(Base::Symbol(symbol), 0);
        match i32::try_from(offset) {
            Ok(displacement) => Operand::Address(Address { displacement, ..base }),
            Err(_) => self.add(Operand::Address(base), Operand::Immediate(offset)),
        }
    }

    fn operand(&mut self, scalar: Value) -> Operand {
        self.parts(scalar)[0]
    }

    fn label_of(&mut self, block: Block) -> Label {
        if let Some(&label) = self.labels.get(&block) {
            return label;
        }
        let label = self.code.labels.push(LabelInfo { block, starts_block: true });
        self.code.nests[label] = self.nest_of(block);
        self.labels.insert(block, label);
        label
    }

    fn nest_of(&self, block: Block) -> Nest {
        let inside_out: Nest = self.loops.around(block).map(|id| self.loops[id].header).collect();
        inside_out.into_iter().rev().take(DEEPEST_LOOP).collect()
    }

    fn start_block(&mut self, block: Block) {
        let label = self.label_of(block);
        self.emit(Operation::Label(label), [], []);
        self.quotient = None;
    }
}
