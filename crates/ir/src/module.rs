//! The module, which owns every function, block and instruction, and the questions it can answer.

use std::ops::Index;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::chain::{Chain, Links};
use crate::constant::{CompositeId, ExpressionId};
use crate::ids::{Arena, Literal, Pool};
use crate::integer::IntegerType;
use crate::source::Span;
use crate::uses::UseLists;
use crate::{
    Attributes, Block, CastOp, Composite, Constant, Construct, Expression, Extras, Func, Function,
    FunctionFlag, Global, GlobalVariable, Inst, Instruction, Intrinsic, Language, Linkage, Linking,
    Name, Op, Param, Parameter, Support, Symbol, Table, Target, Type, Types, Use, Value,
};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub target: Target,
    pub extras: Rc<Extras>,
    /// The language that the user wrote. Unless that is IR, the module's SSA values are only temporaries.
    pub language: Option<Language>,
    /// The source-level types, where they are known. A variable is keyed by its address, and a function stands for
    /// its result. For an array or a pointer, the type is that of the elements. No pass uses these.
    pub declared_types: Rc<FxHashMap<Value, IntegerType>>,
    pub(super) pools: Rc<Pools>,
    pub(super) functions: Arena<Func, Function>,
    pub(super) globals: Arena<Global, GlobalVariable>,
    pub(super) params: Arena<Param, Parameter>,
    pub(super) block_names: Arena<Block, Name>,
    pub(super) insts: Arena<Inst, Instruction>,
    pub(super) layout: Layout,
    pub(super) uses: UseLists,
    /// The number of edits so far: in total, and to each function's control-flow graph.
    pub(super) version: u64,
    pub(super) graph_versions: Table<Func, u32>,
}

/// The interned types and constants. The pools only ever grow, and adding to them does not change the program, so it
/// does not count as an edit.
#[derive(Clone, Debug, Default)]
pub(super) struct Pools {
    pub types: Types,
    pub literals: Pool<Literal, Constant>,
    pub composites: Pool<CompositeId, Composite>,
    pub expressions: Pool<ExpressionId, Expression>,
}

/// The position of everything in the module. Whatever has been removed keeps its data, but is no longer linked in
/// here.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    pub removed_functions: Table<Func, bool>,
    pub removed_globals: Table<Global, bool>,
    pub params: Table<Func, Vec<Param>>,
    pub param_places: Table<Param, Option<(Func, usize)>>,
    pub blocks: Table<Func, Chain<Block>>,
    pub block_links: Links<Block>,
    pub block_owners: Table<Block, Option<Func>>,
    pub placed_blocks: Table<Block, bool>,
    pub insts: Table<Block, Chain<Inst>>,
    pub inst_links: Links<Inst>,
    pub inst_owners: Table<Inst, Option<Block>>,
    pub placed_insts: Table<Inst, bool>,
}

/// Functions, blocks and instructions, in the order in which they are printed.
impl Module {
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = Func> {
        self.functions.ids().filter(|&func| !self.layout.removed_functions[func])
    }

    pub fn definitions(&self) -> impl DoubleEndedIterator<Item = Func> {
        self.functions().filter(|&func| self.is_defined(func))
    }

    /// Whether a function has a body that the passes may work on. A function whose declaration is not understood is
    /// left untouched, and is treated as external code.
    pub fn is_defined(&self, func: Func) -> bool {
        self.has_body(func) && self[func].kept.support.not_understood().is_none()
    }

    /// Marks a whole function as not understood. The reader does this when it cannot make just one instruction
    /// opaque.
    pub(super) fn mark_not_understood(&mut self, func: Func, construct: Construct) {
        self.functions[func].kept.support.lower_to(Support::NotUnderstood(construct));
    }

    pub fn has_body(&self, func: Func) -> bool {
        self.layout.blocks[func].first.is_some()
    }

    pub fn function_named(&self, name: &str) -> Option<Func> {
        let name = Name::text(name);
        self.functions().find(|&func| self[func].name == name)
    }

    /// Where the program starts, if it can be run.
    pub fn main(&self) -> Option<Func> {
        self.function_named("main").filter(|&main| self.has_body(main))
    }

    /// A function, then the function that it was cloned from, and so on back to the original.
    pub fn lineage(&self, func: Func) -> impl Iterator<Item = Func> {
        std::iter::successors(Some(func), |&func| self[func].cloned_from)
    }

    /// The original function from which a clone derives. A function that is not a clone is its own original.
    pub fn original_of(&self, func: Func) -> Func {
        self.lineage(func).last().unwrap_or(func)
    }

    pub fn globals(&self) -> impl Iterator<Item = Global> {
        self.globals.ids().filter(|&global| !self.layout.removed_globals[global])
    }

    pub fn params(&self, func: Func) -> &[Param] {
        &self.layout.params[func]
    }

    /// The function that a parameter belongs to, and its position there.
    pub fn place_of(&self, param: Param) -> (Func, usize) {
        self.layout.param_places[param].expect("a parameter is made with its function")
    }

    pub fn blocks(&self, func: Func) -> impl Iterator<Item = Block> + Clone {
        self.layout.block_links.iter(self.layout.blocks[func])
    }

    pub fn entry(&self, func: Func) -> Block {
        self.layout.blocks[func].first.expect("only a defined function has an entry block")
    }

    pub fn block_name(&self, block: Block) -> &Name {
        &self.block_names[block]
    }

    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.layout.inst_links.iter(self.layout.insts[block])
    }

    pub fn insts_of(&self, func: Func) -> impl Iterator<Item = Inst> + Clone {
        self.blocks(func).flat_map(|block| self.insts(block))
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.insts(block).take_while(|&inst| self[inst].is_phi())
    }

    /// A block's first instruction that is not a phi.
    pub fn after_phis(&self, block: Block) -> Inst {
        self.insts(block).find(|&inst| !self[inst].is_phi()).expect("a block has a terminator")
    }

    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.layout.inst_links.next(inst)
    }

    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.layout.inst_links.previous(inst)
    }

    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.layout.block_links.next(block)
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.layout.insts[block].last.expect("a finished block ends in a terminator")
    }

    /// Like `terminator`, for a block that lowering may not have finished.
    pub fn terminator_if_any(&self, block: Block) -> Option<Inst> {
        self.layout.insts[block].last.filter(|&last| self[last].is_terminator())
    }

    /// Whether each block has a terminator, and each of their targets is in the function. Only lowering leaves a
    /// function in any other state between two steps.
    pub fn is_finished(&self, func: Func) -> bool {
        self.blocks(func).all(|block| {
            let targets = self.terminator_if_any(block).map(|last| &self[last].blocks);
            targets.is_some_and(|targets| targets.iter().all(|&it| self.contains_block(it)))
        })
    }

    /// One entry for each edge, so a block may appear twice.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self[self.terminator(block)].blocks
    }

    /// The block that contains an instruction, or that last contained it if it has been removed.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.layout.inst_owners[inst].expect("an instruction is made in a block")
    }

    pub fn function_of(&self, block: Block) -> Func {
        self.layout.block_owners[block].expect("a block is made in a function")
    }

    pub fn function_around(&self, inst: Inst) -> Func {
        self.function_of(self.block_of(inst))
    }

    /// A number that changes with every edit.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// A number that changes with every edit to the function's control-flow graph.
    pub fn graph_version(&self, func: Func) -> u32 {
        self.graph_versions[func]
    }

    pub fn contains_inst(&self, inst: Inst) -> bool {
        self.layout.placed_insts[inst]
    }

    pub fn contains_block(&self, block: Block) -> bool {
        self.layout.placed_blocks[block]
    }

    pub fn contains_symbol(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Func(func) => !self.layout.removed_functions[func],
            Symbol::Global(global) => !self.layout.removed_globals[global],
        }
    }
}

/// Values and their uses.
impl Module {
    /// The uses of a value, in use-list order. See [`UseLists`] for why the order matters.
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + Clone {
        self.uses.of(value.into())
    }

    /// An instruction appears once for each of its operands that is the value.
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> + Clone {
        self.uses(value).map(|place| place.user)
    }

    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        self.uses(value).next().is_some()
    }

    pub fn has_several_uses(&self, value: impl Into<Value>) -> bool {
        self.uses(value).nth(1).is_some()
    }

    /// Whether one of an instruction's first few users is a phi.
    pub fn feeds_phi(&self, inst: Inst) -> bool {
        self.users(inst).take(16).any(|user| self[user].is_phi())
    }

    /// A phi uses its operand at the end of the corresponding predecessor.
    pub fn block_of_use(&self, place: Use) -> Block {
        let user = &self[place.user];
        if user.is_phi() { user.blocks[place.slot()] } else { self.block_of(place.user) }
    }

    pub fn operand(&self, place: Use) -> Value {
        self[place.user].operands[place.slot()]
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        match value {
            Value::Inst(inst) => self[inst].ty,
            Value::Param(param) => self[param].ty,
            Value::Func(_) | Value::Global(_) => Type::Ptr,
            Value::Literal(literal) => self.type_of_constant(self.pools.literals[literal]),
        }
    }

    pub fn name_of(&self, value: Value) -> &Name {
        match value {
            Value::Inst(inst) => &self[inst].name,
            Value::Param(param) => &self[param].name,
            Value::Func(func) => &self[func].name,
            Value::Global(global) => &self[global].name,
            Value::Literal(_) => &Name::None,
        }
    }

    pub fn linkage_of(&self, symbol: Symbol) -> Linkage {
        match symbol {
            Symbol::Func(func) => self[func].linkage,
            Symbol::Global(global) => self[global].linkage,
        }
    }

    pub fn linking_of(&self, symbol: Symbol) -> &Linking {
        match symbol {
            Symbol::Func(func) => &self[func].linking,
            Symbol::Global(global) => &self[global].linking,
        }
    }

    /// How far phistep supports a symbol, and the span of the symbol's declaration.
    pub fn support_of(&self, symbol: Symbol) -> (&Support, Span) {
        match symbol {
            Symbol::Func(func) => (&self[func].kept.support, self[func].span),
            Symbol::Global(global) => (&self[global].kept.support, self[global].span),
        }
    }

    /// The instruction that computes a value, if one does.
    #[inline]
    pub fn definition(&self, value: Value) -> Option<&Instruction> {
        value.as_inst().map(|inst| &self[inst])
    }

    /// The function that a call names, provided that the call's signature matches the function's.
    pub fn direct_callee(&self, inst: Inst) -> Option<Func> {
        let call = self[inst].call()?;
        self[inst].named_callee().filter(|&func| self[func].signature == call.signature)
    }

    /// The direct calls of a function, in use-list order.
    pub fn calls_of(&self, func: Func) -> impl Iterator<Item = Inst> {
        let is_callee = |place: &Use| place.slot() + 1 == self[place.user].operands.len();
        let users = self.uses(func).filter(is_callee).map(|place| place.user);
        users.filter(move |&user| self.direct_callee(user) == Some(func))
    }

    /// Whether this module must emit a symbol's code or data. An `available_externally` body is there only for the
    /// optimizer to inspect.
    pub fn provides(&self, symbol: Symbol) -> bool {
        let has_body = match symbol {
            Symbol::Func(func) => self.has_body(func),
            Symbol::Global(global) => self[global].initializer.is_some(),
        };
        has_body && self.linkage_of(symbol) != Linkage::AvailableExternally
    }

    pub fn intrinsic_called(&self, inst: Inst) -> Option<Intrinsic> {
        self[self[inst].named_callee()?].intrinsic
    }

    /// Whether an instruction calls a real function, rather than an intrinsic.
    pub fn is_real_call(&self, inst: Inst) -> bool {
        self[inst].call().is_some() && self.intrinsic_called(inst).is_none()
    }

    /// Whether an instruction only marks the start or the end of a local's lifetime.
    pub fn marks_lifetime(&self, inst: Inst) -> bool {
        self.intrinsic_called(inst) == Some(Intrinsic::Lifetime)
    }

    /// The attributes of one argument: those on the call, together with those on the callee's parameter.
    pub fn argument_attributes(&self, call: Inst, position: usize) -> Attributes {
        let mut attributes =
            self[call].call().map(|it| it.arguments[position].clone()).unwrap_or_default();
        if let Some(&param) =
            self.direct_callee(call).and_then(|callee| self.params(callee).get(position))
        {
            attributes.add(&self[param].attributes);
        }
        attributes
    }

    /// Whether a call has a flag, itself or through its callee.
    pub fn call_has(&self, inst: Inst, flag: FunctionFlag) -> bool {
        let Some(call) = self[inst].call() else { return false };
        let has_it =
            |func: Func| self[func].flags.contains(flag) && self[func].signature == call.signature;
        call.flags.contains(flag) || self[inst].named_callee().is_some_and(has_it)
    }

    /// The type that is loaded or stored, if the use is the address operand of a load or store that is not volatile.
    pub fn plain_access(&self, place: Use) -> Option<Type> {
        let user = &self[place.user];
        match &user.op {
            Op::Load(access) if !access.volatile => Some(user.ty),
            Op::Store(access) if !access.volatile && place.slot() == 1 => {
                Some(self.type_of(user.operands[0]))
            }
            _ => None,
        }
    }

    /// A `bitcast` to the operand's own type, which is how LLVM writes a copy.
    pub fn is_copy(&self, inst: Inst) -> bool {
        let data = &self[inst];
        matches!(data.op, Op::Cast(CastOp::Bitcast, _)) && self.type_of(data.operands[0]) == data.ty
    }

    /// The size of an `alloca` that runs once and has a constant size, so that it can be part of the stack frame.
    pub fn fixed_alloca_size(&self, inst: Inst) -> Option<u64> {
        let Op::Alloca { ty, .. } = self[inst].op else { return None };
        let count = match self[inst].operands.first() {
            Some(&count) => self.int_of(count)?.as_count(),
            None => 1,
        };
        let block = self.block_of(inst);
        let runs_once = block == self.entry(self.function_of(block));
        (runs_once && self.types().is_sized(ty))
            .then(|| self.types().size(ty).saturating_mul(count))
    }

    /// Whether a function calls one that may return twice, such as `setjmp`.
    pub fn may_return_twice_in(&self, func: Func) -> bool {
        self.insts_of(func).any(|inst| self.call_has(inst, FunctionFlag::ReturnsTwice))
    }
}

macro_rules! index_module {
    ($($id:ty => $item:ty, $($field:ident).+;)*) => {$(
        impl Index<$id> for Module {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$($field).+[id]
            }
        }
    )*};
}

index_module! {
    Func => Function, functions;
    Global => GlobalVariable, globals;
    Param => Parameter, params;
    Inst => Instruction, insts;
    CompositeId => Composite, pools.composites;
    ExpressionId => Expression, pools.expressions;
}
