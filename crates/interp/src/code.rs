//! Translates a function into the actions that the interpreter runs.
//!
//! Everything that can be computed in advance is computed here. Each value gets *slots* in its function's frame, one
//! for each of its scalars, and so does each constant. Each instruction becomes one action, except for the phis,
//! which become moves on the edges.

use std::ops::Range;

use phistep_ir::{
    BinaryOp, Block, CastOp, Construct, Flags, FloatOp, Func, FunctionFlag, Inst, Module, Op, Type,
    Value, evaluate,
};
use rustc_hash::FxHashMap;

use crate::loader::Addresses;
use crate::words::Test;
use crate::{Poison, coverage};

pub type Slot = u32;

/// The slots of one value.
#[derive(Clone, Copy, Default)]
pub struct Home {
    pub first: Slot,
    pub count: u32,
}

impl Home {
    pub fn slots(self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }
}

pub struct Code {
    pub func: Func,
    pub actions: Vec<Action>,
    /// The instruction that each action is for.
    pub origins: Vec<Inst>,
    /// The source and destination slots of the moves for phis. Each edge has a range of these.
    pub moves: Vec<(Slot, Slot)>,
    /// The frame has the parameters first, then the other values, and then these constants.
    pub constants: Vec<u64>,
    pub parameter_slots: usize,
    pub value_slots: usize,
    /// The slot and the size of each `byval` parameter.
    pub copied: Vec<(Slot, u64)>,
    /// The slots of each value and each constant.
    pub homes: FxHashMap<Value, Home>,
}

impl Code {
    /// How many slots the function's frame has.
    pub fn size(&self) -> usize {
        self.value_slots + self.constants.len()
    }
}

#[derive(Clone, Copy)]
pub struct Edge {
    /// The position of the first action of the successor block.
    pub target: u32,
    pub moves: (u32, u32),
}

pub enum Action {
    /// The most common operation has its own action, which saves a second dispatch.
    Add {
        width: u8,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Binary {
        op: BinaryOp,
        width: u8,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    /// Like `Binary`, but also checks whether the result is poison.
    CheckedBinary {
        op: BinaryOp,
        flags: Flags,
        width: u8,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Compare {
        test: Test,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Float {
        op: FloatOp,
        is_single: bool,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    /// Sign-extends the word from its low `signed_bits`, and truncates it to `width`.
    Resize {
        signed_bits: u8,
        width: u8,
        to: Slot,
        from: Slot,
    },
    Select {
        to: Slot,
        condition: Slot,
        if_true: Slot,
        if_false: Slot,
    },
    /// base + offset + index × scale
    Address {
        to: Slot,
        base: Slot,
        offset: i64,
        index: Slot,
        index_width: u8,
        scale: i32,
    },
    Load {
        width: u8,
        to: Slot,
        address: Slot,
    },
    Store {
        width: u8,
        value: Slot,
        address: Slot,
    },
    Alloca {
        to: Slot,
        size: u64,
    },
    Jump(Edge),
    Branch {
        condition: Slot,
        if_true: Edge,
        if_false: Edge,
    },
    /// Also a computed `goto`, whose cases are the addresses of its blocks.
    Switch(Box<Switch>),
    Call(Box<Operands>),
    Return(Home),
    /// Any other instruction, which is interpreted directly from the IR.
    General(Box<Operands>),
    Refuse(Construct),
    /// Records a value that is being watched.
    Watch(Inst, Home),
    /// Records the coverage of the instruction that comes next.
    Observe(Box<Operands>),
}

pub struct Switch {
    pub subject: Home,
    /// Sorted by value.
    pub cases: Vec<(u128, Edge)>,
    pub default: Option<Edge>,
}

pub struct Operands {
    pub inst: Inst,
    pub result: Home,
    pub inputs: Vec<Home>,
}

pub fn translate(
    module: &Module,
    addresses: &Addresses,
    func: Func,
    watched: &[Inst],
    records_coverage: bool,
    poison: Poison,
) -> Code {
    let mut translator = Translator {
        module,
        addresses,
        watched,
        records_coverage,
        poison,
        code: Code {
            func,
            actions: Vec::new(),
            origins: Vec::new(),
            moves: Vec::new(),
            constants: Vec::new(),
            parameter_slots: 0,
            value_slots: 0,
            copied: Vec::new(),
            homes: FxHashMap::default(),
        },
        starts: FxHashMap::default(),
        phi_entries: FxHashMap::default(),
    };
    translator.lay_out(func);
    for inst in module.insts_of(func).filter(|&inst| !module[inst].is_phi()) {
        for &seen in watched.iter().filter(|&&it| module.terminator(module.block_of(it)) == inst) {
            translator.add(seen, Action::Watch(seen, translator.code.homes[&seen.into()]));
        }
        if translator.is_observed(inst) {
            let operands = translator.tested_operands(inst);
            translator.add(inst, Action::Observe(operands.into()));
        }
        let action = translator.action(inst);
        translator.add(inst, action);
        if let Op::Invoke(_) = module[inst].op {
            let edge = translator.edge(inst, module[inst].blocks[0]);
            translator.add(inst, Action::Jump(edge));
        }
    }
    translator.code
}

struct Translator<'a> {
    module: &'a Module,
    addresses: &'a Addresses,
    watched: &'a [Inst],
    records_coverage: bool,
    poison: Poison,
    code: Code,
    /// Where each block's actions will start.
    starts: FxHashMap<Block, u32>,
    /// The incoming value of each phi for each predecessor.
    phi_entries: FxHashMap<(Inst, Block), Value>,
}

impl Translator<'_> {
    fn lay_out(&mut self, func: Func) {
        let module = self.module;
        for &param in module.params(func) {
            if let Some(ty) = module[param].attributes.by_value {
                self.code.copied.push((self.code.value_slots as Slot, module.types().size(ty)));
            }
            self.give_slots(param.into());
        }
        self.code.parameter_slots = self.code.value_slots;
        let mut position = 0;
        for block in module.blocks(func) {
            self.starts.insert(block, position);
            for inst in module.insts(block) {
                self.give_slots(inst.into());
                position += u32::from(self.watched.contains(&inst));
                position += u32::from(self.is_observed(inst));
                match module[inst].op {
                    Op::Phi => self
                        .phi_entries
                        .extend(module[inst].incoming().map(|(value, from)| ((inst, from), value))),
                    Op::Invoke(_) => position += 2,
                    _ => position += 1,
                }
            }
        }
    }

    fn is_observed(&self, inst: Inst) -> bool {
        self.records_coverage && coverage::is_observed(self.module, inst)
    }

    fn tested_operands(&mut self, inst: Inst) -> Operands {
        let (module, mut inputs) = (self.module, Vec::new());
        if coverage::width_tested(module, inst).is_some() {
            inputs.extend(module[inst].operands.iter().map(|&value| self.home(value)));
        }
        Operands { inst, result: Home::default(), inputs }
    }

    fn give_slots(&mut self, value: Value) {
        let count = self.scalar_count(self.module.type_of(value));
        self.code
            .homes
            .insert(value, Home { first: self.code.value_slots as Slot, count: count as u32 });
        self.code.value_slots += count;
    }

    /// A value of an unsupported type gets no slots. Any instruction that uses it is refused.
    fn scalar_count(&self, ty: Type) -> usize {
        let types = self.module.types();
        if types.lacking_in(ty).is_some() { 0 } else { types.scalars(ty).len() }
    }

    fn add(&mut self, inst: Inst, action: Action) {
        self.code.actions.push(action);
        self.code.origins.push(inst);
    }

    fn home(&mut self, value: Value) -> Home {
        if let (false, Some(constant)) =
            (self.code.homes.contains_key(&value), self.module.constant_of(value))
        {
            let words = evaluate::words_of(self.module, constant).into_iter();
            let home = self
                .add_constants(words.map(|word| self.addresses.bits(self.module, word)).collect());
            self.code.homes.insert(value, home);
        }
        self.code.homes[&value]
    }

    fn add_constants(&mut self, words: Vec<u64>) -> Home {
        let first = self.code.size() as Slot;
        self.code.constants.extend(&words);
        Home { first, count: words.len() as u32 }
    }

    fn action(&mut self, inst: Inst) -> Action {
        let (module, data) = (self.module, &self.module[inst]);
        if let Some(construct) = self.lacking_in(inst) {
            return Action::Refuse(construct);
        }
        let inputs: Vec<Home> = data.operands.iter().map(|&value| self.home(value)).collect();
        let operands = Operands { inst, result: self.home(inst.into()), inputs };
        match data.op {
            Op::Jump => Action::Jump(self.edge(inst, data.blocks[0])),
            Op::Branch => Action::Branch {
                condition: operands.inputs[0].first,
                if_true: self.edge(inst, data.blocks[0]),
                if_false: self.edge(inst, data.blocks[1]),
            },
            Op::Switch(_) | Op::IndirectJump => {
                Action::Switch(self.switch(inst, operands.inputs[0]).into())
            }
            Op::Return if module[self.code.func].flags.contains(FunctionFlag::NoReturn) => {
                Action::General(operands.into())
            }
            Op::Return => Action::Return(operands.inputs.first().copied().unwrap_or_default()),
            Op::Call(_) | Op::Invoke(_) => Action::Call(operands.into()),
            _ => {
                let mut types =
                    data.operands.iter().map(|&value| module.type_of(value)).chain([data.ty]);
                let is_on_words = types.all(|ty| !ty.is_aggregate() && ty.bits() <= 64);
                let quick = if is_on_words { self.on_words(&operands) } else { None };
                quick.unwrap_or(Action::General(operands.into()))
            }
        }
    }

    /// The unsupported construct in an instruction, if any. A terminator is also checked for the values that it
    /// passes to phis.
    fn lacking_in(&self, inst: Inst) -> Option<Construct> {
        let module = self.module;
        let mut phis = module[inst].blocks.iter().flat_map(|&to| module.phis(to));
        module.lacking_in(inst).or_else(|| {
            phis.find_map(|phi| {
                module.lacking_in_constant(
                    module.constant_of(self.phi_entries[&(phi, module.block_of(inst))])?,
                )
            })
        })
    }

    /// The action for an instruction whose operands and result are single words, if it has a fast path.
    fn on_words(&self, Operands { inst, result, inputs }: &Operands) -> Option<Action> {
        let data = &self.module[*inst];
        let (to, width) = (result.first, data.ty.bits());
        let slot = |position: usize| inputs[position].first;
        let first_width =
            data.operands.first().map_or(0, |&value| self.module.type_of(value).bits());
        Some(match data.op {
            Op::Binary(op, flags)
                if self.poison != Poison::Ignored && (op.is_shift() || !flags.is_empty()) =>
            {
                Action::CheckedBinary { op, flags, width, to, left: slot(0), right: slot(1) }
            }
            Op::Binary(BinaryOp::Add, _) => {
                Action::Add { width, to, left: slot(0), right: slot(1) }
            }
            Op::Binary(op, _) => Action::Binary { op, width, to, left: slot(0), right: slot(1) },
            Op::Compare(test) => Action::Compare {
                test: Test::new(test, first_width),
                to,
                left: slot(0),
                right: slot(1),
            },
            Op::FloatBinary(op) if data.ty.is_float() => Action::Float {
                op,
                is_single: data.ty == Type::Float,
                to,
                left: slot(0),
                right: slot(1),
            },
            Op::Cast(CastOp::SExt, _) => {
                Action::Resize { signed_bits: first_width, width, to, from: slot(0) }
            }
            Op::Cast(
                CastOp::Trunc
                | CastOp::ZExt
                | CastOp::PtrToInt
                | CastOp::IntToPtr
                | CastOp::Bitcast,
                _,
            )
            | Op::Freeze => Action::Resize { signed_bits: 64, width, to, from: slot(0) },
            Op::Select => {
                Action::Select { to, condition: slot(0), if_true: slot(1), if_false: slot(2) }
            }
            Op::Load(_) => Action::Load { width, to, address: slot(0) },
            Op::Store(_) => Action::Store { width: first_width, value: slot(0), address: slot(1) },
            Op::Alloca { ty, .. } if inputs.is_empty() => {
                Action::Alloca { to, size: self.module.types().size(ty) }
            }
            Op::ElementPointer(source, _) => {
                let sum = evaluate::address_sum(self.module, source, &data.operands[1..])?;
                let (index, scale) = match sum.terms[..] {
                    [] => (data.operands[0], 0),
                    [(index, scale)] => (index, scale.try_into().ok()?),
                    _ => return None,
                };
                let index_width = self.module.type_of(index).bits();
                Action::Address {
                    to,
                    base: slot(0),
                    offset: sum.offset,
                    index: self.code.homes[&index].first,
                    index_width,
                    scale,
                }
            }
            _ => return None,
        })
    }

    fn switch(&mut self, inst: Inst, subject: Home) -> Switch {
        let data = &self.module[inst];
        let mut edges: FxHashMap<Block, Edge> = FxHashMap::default();
        for &to in &data.blocks {
            edges.entry(to).or_insert_with(|| self.edge(inst, to));
        }
        let (mut cases, mut default) = (Vec::new(), None);
        if data.op == Op::IndirectJump {
            cases.extend(
                data.blocks.iter().map(|&to| (self.addresses.of_block(to).into(), edges[&to])),
            );
        } else {
            cases.extend(data.cases().map(|(value, to)| (value.unsigned(), edges[&to])));
            default = Some(edges[&data.blocks[0]]);
        }
        cases.sort_by_key(|&(value, _)| value);
        Switch { subject, cases, default }
    }

    fn edge(&mut self, terminator: Inst, to: Block) -> Edge {
        let (module, from) = (self.module, self.module.block_of(terminator));
        let (mut moves, mut reads_a_phi) = (Vec::new(), false);
        for phi in
            module.phis(to).filter(|&phi| module.types().lacking_in(module[phi].ty).is_none())
        {
            let value = self.phi_entries[&(phi, from)];
            reads_a_phi |=
                value.as_inst().is_some_and(|it| module[it].is_phi() && module.block_of(it) == to);
            let pairs = self.home(value).slots().zip(self.home(phi.into()).slots());
            moves.extend(pairs.map(|(from, to)| (from as Slot, to as Slot)));
        }

        let start = self.code.moves.len() as u32;
        if reads_a_phi {
            // The phis all read their inputs before any is given its value.
            let spare = self.add_constants(vec![0; moves.len()]).first;
            self.code
                .moves
                .extend(moves.iter().zip(spare..).map(|(&(from, _), spare)| (from, spare)));
            self.code.moves.extend(moves.iter().zip(spare..).map(|(&(_, to), spare)| (spare, to)));
        } else {
            self.code.moves.extend(moves);
        }
        Edge { target: self.starts[&to], moves: (start, self.code.moves.len() as u32) }
    }
}
