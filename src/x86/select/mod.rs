//! Instruction selection: from the IR to machine code on temporaries.
//!
//! It goes through the instructions once, and expands each by itself, with two exceptions that x86
//! rewards: a comparison is left to the branch that uses it, and an address to the load or store.

mod arithmetic;
mod bits;
mod calls;
mod control;
mod division;
mod intrinsics;
mod memory;
mod variadic;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Analyses, Loops};
use crate::events::Log;
use crate::events::backend::{Event, Selection};
use crate::ir::{Block, Constant, Func, Inst, Module, Op, Type, Types, Value, evaluate};
use crate::machine::{
    Addition, Address, Base, Class, Code, Extent, Label, LabelInfo, MachineInst, Operand,
    Operation, Slot, Temp, TempInfo,
};
use crate::source::Diagnostic;

type Selected<T> = Result<T, Diagnostic>;

pub fn function(module: &Module, analyses: &Analyses, func: Func, log: &mut Log) -> Selected<Code> {
    let cfg = analyses.cfg(module, func);
    let loops = &*analyses.loops(module, func);
    let phis = module.blocks(func).flat_map(|block| module.phis(block));
    let phi_entries = phis
        .flat_map(|phi| module[phi].incoming().map(move |(value, from)| ((phi, from), value)))
        .collect();
    let mut selector = Selector {
        module,
        log,
        func,
        loops,
        code: Code::default(),
        reported: Extent::default(),
        temps: FxHashMap::default(),
        slots: FxHashMap::default(),
        labels: FxHashMap::default(),
        phi_entries,
        variadic: None,
        origin: None,
    };
    selector.start_block(module.entry(func));
    selector.receive_parameters();
    selector.report(|added| Event::Function { func, added });
    for block in module.blocks(func).filter(|&block| cfg.is_reachable(block)) {
        if block != module.entry(func) {
            selector.start_block(block);
        }
        for inst in module.insts(block).filter(|&inst| !module[inst].is_phi()) {
            selector.origin = Some(inst);
            selector.select(inst)?;
        }
    }
    let code = selector.code;
    if code
        .slots
        .iter()
        .fold(code.outgoing_bytes, |total, (_, slot)| total.saturating_add(slot.size))
        > Types::MAX_SIZE
    {
        return Err(Diagnostic::new(
            module[func].span,
            "this function's variables need more than 1 GiB of stack",
        ));
    }
    Ok(code)
}

struct Selector<'a> {
    module: &'a Module,
    log: &'a mut Log,
    func: Func,
    loops: &'a Loops,
    code: Code,
    reported: Extent,
    /// A struct or array value has a temporary for each scalar in it.
    temps: FxHashMap<Value, SmallVec<[Temp; 1]>>,
    slots: FxHashMap<Inst, Slot>,
    labels: FxHashMap<Block, Label>,
    /// What each phi takes from each block.
    phi_entries: FxHashMap<(Inst, Block), Value>,
    /// Where the argument registers are saved, and what the named parameters took.
    variadic: Option<(Slot, calls::Places)>,
    origin: Option<Inst>,
}

impl Selector<'_> {
    fn select(&mut self, inst: Inst) -> Selected<()> {
        let data = &self.module[inst];
        let mut how = Selection::Plain;
        match &data.op {
            Op::Jump | Op::Branch | Op::Switch(_) => return self.terminator(inst),
            Op::Compare(_) if self.is_fused(inst) => how = Selection::Fused,
            Op::ElementPointer(..) if self.is_addressing_mode(inst) => {
                how = Selection::AddressingMode
            }
            Op::Alloca { .. } if self.frame_slot(inst).is_some() => how = Selection::FrameSlot,
            Op::Alloca { ty, alignment } => self.grow_stack(inst, *ty, *alignment),
            Op::ElementPointer(..) => self.element_pointer(inst),
            Op::Load(_) => self.load_value(inst),
            Op::Store(_) => self.store_value(data.operands[0], data.operands[1]),
            Op::Call(_) if let Some(intrinsic) = self.module.intrinsic_called(inst) => {
                how = self.intrinsic(inst, intrinsic)?
            }
            Op::Call(call) => self.call(inst, call)?,
            Op::NextArgument => {
                return Err(Diagnostic::new(
                    data.span,
                    "phistep does not support the `va_arg` instruction in assembly",
                ));
            }
            Op::Binary(..) if let Some((op, divisor)) = self.constant_division(inst) => {
                let dividend = self.operand(data.operands[0]);
                let result = self.divide(op, dividend, divisor);
                self.define(inst.into(), &[result]);
                how = Selection::NoDivision;
            }
            Op::Return => self.give_back(inst)?,
            Op::Unreachable => self.emit(Operation::Unreachable, [], []),
            _ => {
                let parts = self.compute(inst);
                self.define(inst.into(), &parts);
            }
        }
        self.report(|added| Event::Selected { inst, how, added });
        Ok(())
    }

    /// Notes an event with all that has been added since the last one.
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
        self.code.temps.push(TempInfo { class, value: None })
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
        self.module.types().scalars(ty).into_iter().map(|(_, ty)| ty).collect()
    }

    fn temps_of(&mut self, value: Value) -> SmallVec<[Temp; 1]> {
        if !self.temps.contains_key(&value) {
            let info = |ty| TempInfo { class: Class::of(ty), value: Some(value) };
            let types = self.scalar_types(self.module.type_of(value));
            self.temps.insert(
                value,
                types.into_iter().map(|ty| self.code.temps.push(info(ty))).collect(),
            );
        }
        self.temps[&value].clone()
    }

    /// Makes `parts` the value of an instruction or parameter. A temporary that was made just now
    /// for the purpose simply takes on its name; anything else is copied.
    fn define(&mut self, value: Value, parts: &[Operand]) {
        let class = Class::of(self.module.type_of(value));
        if let &[Operand::Temp(temp)] = parts
            && self.code.temps[temp] == (TempInfo { class, value: None })
            && !self.temps.contains_key(&value)
        {
            self.code.temps[temp].value = Some(value);
            self.temps.insert(value, [temp].into());
        } else if !parts.is_empty() {
            let temps = self.temps_of(value);
            self.emit(Operation::Copy, temps, parts.iter().copied());
        }
    }

    /// An operand for each scalar in a value.
    fn parts(&mut self, value: Value) -> Vec<Operand> {
        if let Some(slot) = value.as_inst().and_then(|inst| self.frame_slot(inst)) {
            return vec![Operand::Address(Address::at(Base::Slot(slot), 0))];
        }
        let Some(constant) = self.module.constant_of(value) else {
            return self.temps_of(value).into_iter().map(Operand::Temp).collect();
        };
        let scalars = self.module.types().scalars(self.module.type_of(value));
        let scalar = |(offset, _)| {
            evaluate::scalar_at(self.module, constant, offset).map(|(scalar, _)| scalar)
        };
        let scalars: Vec<Option<Constant>> = scalars.into_iter().map(scalar).collect();
        scalars
            .into_iter()
            .map(|scalar| scalar.map_or(Operand::Immediate(0), |it| self.constant(it)))
            .collect()
    }

    fn constant(&mut self, scalar: Constant) -> Operand {
        match scalar.relocation() {
            Some((symbol, offset)) => {
                let base = Address::at(Base::Symbol(symbol), 0);
                match i32::try_from(offset) {
                    Ok(displacement) => Operand::Address(Address { displacement, ..base }),
                    Err(_) => self.add(Operand::Address(base), Operand::Immediate(offset)),
                }
            }
            None => Operand::Immediate(scalar.bits().unwrap_or(0) as i64),
        }
    }

    fn operand(&mut self, scalar: Value) -> Operand {
        self.parts(scalar)[0]
    }

    fn label_of(&mut self, block: Block) -> Label {
        let depth = self.loops.depth(block);
        *self.labels.entry(block).or_insert_with(|| {
            self.code.labels.push(LabelInfo { block, starts_block: true, depth })
        })
    }

    fn start_block(&mut self, block: Block) {
        let label = self.label_of(block);
        self.emit(Operation::Label(label), [], []);
    }
}
