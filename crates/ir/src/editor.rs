//! The editor, through which every change to the IR is made.
//!
//! Each change is an [`Edit`]: plain data that the editor applies and, if asked to, records. Applying the recorded
//! edits to the old module gives the new one, which is how the stepper moves between steps.

use crate::{
    Attributes, Block, Constant, Func, Function, FunctionFlag, Global, GlobalVariable, Hint, Inst,
    Instruction, Linkage, Module, Name, Param, Parameter, Symbol, Use, Value, ValueTable,
};

/// Where an instruction is inserted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Start(Block),
    Before(Inst),
    After(Inst),
    End(Block),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    AddFunction(Box<(Function, Vec<Parameter>)>),
    AddGlobal(Box<GlobalVariable>),
    SetInitializer(Global, Box<Constant>),
    MakeConstant(Global),
    SetResultAttributes(Func, Box<Attributes>),
    SetParamAttributes(Param, Box<Attributes>),
    AddFlag(Func, FunctionFlag),
    SetLinkage(Symbol, Linkage),
    RemoveSymbol(Symbol),
    CreateBlock(Func, Box<Name>),
    /// Places the first block in front of the second, or last if there is no second.
    PlaceBlock(Block, Option<Block>),
    RemoveBlock(Block),
    Insert(Inst, Box<Instruction>, Place),
    /// Records that the first instruction was derived from the second. The IR does not change.
    Descends(Inst, Inst),
    Move(Inst, Place),
    Update(Inst, Box<Instruction>),
    SetOperand(Use, Value),
    /// In a phi or a terminator, the first block is replaced by the second.
    Retarget(Inst, Block, Block),
    Remove(Inst),
}

pub struct Editor<'a> {
    module: &'a mut Module,
    journal: Option<&'a mut Vec<Edit>>,
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a mut Module, journal: Option<&'a mut Vec<Edit>>) -> Editor<'a> {
        Editor { module, journal }
    }

    fn commit(&mut self, edit: Edit) {
        if let Some(journal) = &mut self.journal {
            journal.push(edit.clone());
        }
        self.module.apply(edit);
    }

    pub fn add_function(&mut self, function: Function, params: Vec<Parameter>) -> Func {
        let func = self.module.functions.next_id();
        self.commit(Edit::AddFunction(Box::new((function, params))));
        func
    }

    pub fn add_global(&mut self, variable: GlobalVariable) -> Global {
        let global = self.module.globals.next_id();
        self.commit(Edit::AddGlobal(Box::new(variable)));
        global
    }

    pub fn set_initializer(&mut self, global: Global, initializer: Constant) {
        self.commit(Edit::SetInitializer(global, Box::new(initializer)));
    }

    pub fn make_constant(&mut self, global: Global) {
        self.commit(Edit::MakeConstant(global));
    }

    pub fn set_result_attributes(&mut self, func: Func, attributes: Attributes) {
        self.commit(Edit::SetResultAttributes(func, Box::new(attributes)));
    }

    pub fn set_param_attributes(&mut self, param: Param, attributes: Attributes) {
        self.commit(Edit::SetParamAttributes(param, Box::new(attributes)));
    }

    pub fn add_flag(&mut self, func: Func, flag: FunctionFlag) {
        self.commit(Edit::AddFlag(func, flag));
    }

    pub fn set_linkage(&mut self, symbol: Symbol, linkage: Linkage) {
        self.commit(Edit::SetLinkage(symbol, linkage));
    }

    /// Removes a global variable, or a function with its body.
    pub fn remove_symbol(&mut self, symbol: Symbol) {
        self.commit(Edit::RemoveSymbol(symbol));
    }

    /// Creates a block that branches can refer to. It becomes part of the function once it is appended.
    pub fn create_block(&mut self, func: Func, name: Name) -> Block {
        let block = self.module.block_names.next_id();
        self.commit(Edit::CreateBlock(func, Box::new(name)));
        block
    }

    pub fn append_block(&mut self, block: Block) {
        self.place_block(block, None);
    }

    /// Puts a new or existing block in front of `before`, or last if that is `None`.
    pub fn place_block(&mut self, block: Block, before: Option<Block>) {
        self.commit(Edit::PlaceBlock(block, before));
    }

    /// Removes a block with its instructions.
    pub fn remove_block(&mut self, block: Block) {
        self.commit(Edit::RemoveBlock(block));
    }

    pub fn insert(&mut self, data: Instruction, place: Place) -> Inst {
        let inst = self.module.insts.next_id();
        self.commit(Edit::Insert(inst, Box::new(data), place));
        inst
    }

    pub fn note_descent(&mut self, new: Inst, old: Inst) {
        if let Some(journal) = &mut self.journal {
            journal.push(Edit::Descends(new, old));
        }
    }

    pub fn relocate(&mut self, inst: Inst, place: Place) {
        self.commit(Edit::Move(inst, place));
    }

    /// Changes an instruction in place.
    pub fn update(&mut self, inst: Inst, change: impl FnOnce(&mut Instruction)) {
        let mut data = self.module[inst].clone();
        change(&mut data);
        self.commit(Edit::Update(inst, Box::new(data)));
    }

    pub fn set_operand(&mut self, place: Use, value: Value) {
        self.commit(Edit::SetOperand(place, value));
    }

    pub fn retarget(&mut self, inst: Inst, old: Block, new: Block) {
        self.commit(Edit::Retarget(inst, old, new));
    }

    pub fn remove(&mut self, inst: Inst) {
        self.commit(Edit::Remove(inst));
    }

    /// Replaces all uses of a value. It works front to back, so the uses end up reversed in the new value's list, as
    /// in LLVM.
    pub fn replace_uses(&mut self, old: impl Into<Value>, new: Value) {
        let uses: Vec<Use> = self.module.uses(old.into()).collect();
        uses.into_iter().for_each(|place| self.set_operand(place, new));
    }

    /// Replaces all uses of an instruction with another value, and removes the instruction.
    pub fn replace(&mut self, inst: Inst, new: Value) {
        self.replace_uses(inst, new);
        self.remove(inst);
    }

    /// Replaces an instruction with a new one, which takes over its position and its uses.
    pub fn substitute(&mut self, old: Inst, data: Instruction) -> Inst {
        let new = self.insert(data, Place::Before(old));
        self.note_descent(new, old);
        self.replace(old, new.into());
        new
    }

    pub fn add_incoming(&mut self, phi: Inst, value: Value, from: Block) {
        self.update(phi, |data| {
            data.operands.push(value);
            data.blocks.push(from);
        });
    }

    /// Keeps only those entries of a phi whose predecessor satisfies `keep`.
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(Block) -> bool) {
        self.update(phi, |data| {
            (data.operands, data.blocks) = data.incoming().filter(|&(_, from)| keep(from)).unzip();
        });
    }
}

impl Module {
    /// An editor that keeps no record, for building a module before any pass has run.
    pub fn edit(&mut self) -> Editor<'_> {
        Editor::new(self, None)
    }

    pub fn apply(&mut self, edit: Edit) {
        self.version += 1;
        let layout = &mut self.layout;
        match edit {
            Edit::AddFunction(declaration) => {
                let (function, params) = *declaration;
                let func = self.functions.push(function);
                for (position, parameter) in params.into_iter().enumerate() {
                    let param = self.params.push(parameter);
                    layout.params[func].push(param);
                    layout.param_places[param] = Some((func, position));
                }
            }
            Edit::AddGlobal(variable) => _ = self.globals.push(*variable),
            Edit::SetInitializer(global, value) => self.globals[global].initializer = Some(*value),
            Edit::MakeConstant(global) => self.globals[global].constant = true,
            Edit::SetResultAttributes(func, attributes) => {
                self.functions[func].result = *attributes
            }
            Edit::SetParamAttributes(param, new) => self.params[param].attributes = *new,
            Edit::SetLinkage(Symbol::Func(func), linkage) => self.functions[func].linkage = linkage,
            Edit::SetLinkage(Symbol::Global(global), linkage) => {
                self.globals[global].linkage = linkage
            }
            Edit::AddFlag(func, flag) => self.functions[func].flags |= flag,
            Edit::RemoveSymbol(Symbol::Global(global)) => layout.removed_globals[global] = true,
            Edit::RemoveSymbol(Symbol::Func(func)) => {
                layout.removed_functions[func] = true;
                while let Some(block) = self.layout.blocks[func].first {
                    self.apply(Edit::RemoveBlock(block));
                }
            }
            Edit::CreateBlock(func, name) => {
                layout.block_owners[self.block_names.push(*name)] = Some(func);
            }
            Edit::PlaceBlock(block, before) => {
                let func = self.function_of(block);
                self.graph_versions[func] += 1;
                if std::mem::replace(&mut self.layout.placed_blocks[block], true) {
                    self.layout.block_links.remove(&mut self.layout.blocks[func], block);
                }
                self.layout.block_links.insert(&mut self.layout.blocks[func], block, before);
            }
            Edit::RemoveBlock(block) => {
                while let Some(inst) = self.layout.insts[block].first {
                    self.apply(Edit::Remove(inst));
                }
                let func = self.function_of(block);
                self.layout.block_links.remove(&mut self.layout.blocks[func], block);
                self.layout.placed_blocks[block] = false;
                self.graph_versions[func] += 1;
            }
            Edit::Insert(inst, data, place) => {
                self.uses.add_user(inst, &data.operands);
                assert_eq!(
                    self.insts.push(*data),
                    inst,
                    "edits are replayed in the order in which they were made"
                );
                self.link(inst, place);
            }
            Edit::Descends(..) => {}
            Edit::Move(inst, place) => {
                self.unlink(inst);
                self.link(inst, place);
            }
            Edit::Update(inst, data) => {
                if data.operands != self.insts[inst].operands {
                    self.uses.remove_user(inst, &self.insts[inst].operands);
                    self.uses.add_user(inst, &data.operands);
                }
                self.insts[inst] = *data;
                self.touch(inst);
            }
            Edit::SetOperand(place, value) => {
                let slot = &mut self.insts[place.user].operands[place.slot()];
                self.uses.unlink(place, std::mem::replace(slot, value));
                self.uses.link(place, value);
            }
            Edit::Retarget(inst, old, new) => {
                for block in &mut self.insts[inst].blocks {
                    if *block == old {
                        *block = new;
                    }
                }
                // The edge may now be the back edge of a different loop.
                self.insts[inst].hints.remove(Hint::MustProgress);
                self.touch(inst);
            }
            Edit::Remove(inst) => {
                self.uses.remove_user(inst, &self.insts[inst].operands);
                self.unlink(inst);
            }
        }
    }

    fn link(&mut self, inst: Inst, place: Place) {
        let (block, before) = match place {
            Place::Start(block) => (block, self.layout.insts[block].first),
            Place::Before(other) => (self.block_of(other), Some(other)),
            Place::After(other) => (self.block_of(other), self.next_inst(other)),
            Place::End(block) => (block, None),
        };
        self.layout.inst_links.insert(&mut self.layout.insts[block], inst, before);
        self.layout.inst_owners[inst] = Some(block);
        self.layout.placed_insts[inst] = true;
        self.touch(inst);
    }

    fn unlink(&mut self, inst: Inst) {
        let block = self.block_of(inst);
        self.layout.inst_links.remove(&mut self.layout.insts[block], inst);
        self.layout.placed_insts[inst] = false;
        self.touch(inst);
    }

    /// Notes that an instruction has been added, removed or changed. If it is a terminator, the control-flow graph
    /// has changed too.
    fn touch(&mut self, inst: Inst) {
        if self.insts[inst].is_terminator() {
            let func = self.function_around(inst);
            self.graph_versions[func] += 1;
        }
    }

    /// Puts every use list in the order that LLVM's parser would give it: the uses written after the definition, in
    /// reverse text order, and then those written before it, in text order.
    pub fn reset_use_lists(&mut self) {
        let (mut early, mut written) = (Vec::new(), ValueTable::<bool>::default());
        let mut uses = std::mem::take(&mut self.uses);
        uses.empty_lists();
        for func in self.functions() {
            written[func.into()] = true;
            for inst in self.insts_of(func) {
                for (slot, &value) in self[inst].operands.iter().enumerate() {
                    if matches!(value, Value::Inst(_) | Value::Func(_)) && !written[value] {
                        early.push((Use::new(inst, slot), value));
                    } else {
                        uses.link(Use::new(inst, slot), value);
                    }
                }
                written[inst.into()] = true;
            }
        }
        early.into_iter().for_each(|(place, value)| uses.link_last(place, value));
        self.uses = uses;
    }
}
