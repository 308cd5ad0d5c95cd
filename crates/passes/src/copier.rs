//! Copies blocks and instructions, for every pass that duplicates code.
//!
//! The copy of an instruction must use the copies of its operands and targets. So the copier keeps
//! what each old value and block has become. A value that it was never told of comes from outside
//! the copied code, and stays as it is.

use phistep_ir::{Block, Editor, Func, Inst, Instruction, Name, Place, Use, Value};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Copier {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
    /// Uses that were copied before the instruction that they use, as round a loop.
    waiting: FxHashMap<Inst, Vec<Use>>,
}

impl Copier {
    /// From now on, copies get `new` where their originals have `old`.
    pub fn bind(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// The same for a block that is not to be copied, since `new` stands in for it.
    pub fn bind_block(&mut self, old: Block, new: Block) {
        self.blocks.insert(old, new);
    }

    pub fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }

    pub fn has_block(&self, old: Block) -> bool {
        self.blocks.contains_key(&old)
    }

    pub fn block(&self, old: Block) -> Block {
        self.blocks[&old]
    }

    /// Makes an empty block for `old`, in front of `before` or else last in `func`. Blocks are copied
    /// first, so that the copied branches can name them.
    pub fn copy_block(
        &mut self,
        editor: &mut Editor<'_>,
        old: Block,
        func: Func,
        name: Name,
        before: Option<Block>,
    ) {
        let new = editor.create_block(func, name);
        editor.place_block(new, before);
        self.bind_block(old, new);
    }

    /// Inserts `data` as the copy of `old`. It is `old`'s own data, as the caller has changed it.
    pub fn copy(
        &mut self,
        editor: &mut Editor<'_>,
        old: Inst,
        mut data: Instruction,
        place: Place,
    ) -> Inst {
        let mut not_yet_copied = Vec::new();
        for (slot, operand) in data.operands.iter_mut().enumerate() {
            if let Some(&new) = self.values.get(operand) {
                *operand = new;
            } else if let Value::Inst(definition) = *operand {
                not_yet_copied.push((slot, definition));
            }
        }
        for block in &mut data.blocks {
            *block = self.block(*block);
        }
        let new = editor.insert(data, place);
        editor.note_descent(new, old);
        self.bind(old.into(), new.into());

        for (slot, definition) in not_yet_copied {
            self.waiting.entry(definition).or_default().push(Use::new(new, slot));
        }
        for place in self.waiting.remove(&old).unwrap_or_default() {
            editor.set_operand(place, new.into());
        }
        new
    }
}
