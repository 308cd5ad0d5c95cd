//! Why the solver does not know the result of a load: which object it reads, and where that object's address
//! escapes.

use phistep_analysis::objects::bulk_length;
use phistep_analysis::{alias, escape, slots};
use phistep_ir::{Global, Inst, Op, Use, Value};

use super::scene::Scene;
use crate::inquiry::line_behind;

/// How many callers up an address is followed, and how many instructions back to search for a write.
const MAX_CALLERS: usize = 4;
const MAX_BACK: usize = 200;

impl Scene<'_> {
    /// A clause, such as "`p.used` is read from memory: the call of `grow` on line 6 ...".
    pub fn about_load(&self, load: Inst) -> String {
        let data = &self.module[load];
        let Some(&address) = data.operands.first() else { return "it is read from memory".into() };
        let place = self.words.spell_access(load);
        if matches!(&data.op, Op::Load(access) if access.volatile) {
            return format!("`{place}` is volatile, so its memory may change at any time");
        }
        let reason = match self.object_at(address) {
            Value::Global(global) => self.about_global(global),
            Value::Inst(slot) if matches!(self.module[slot].op, Op::Alloca { .. }) => {
                self.about_slot(slot, Some(load))
            }
            _ if let Some(writer) = self.last_writer(load) => {
                format!("{} may have written there", self.quote_with_line(writer))
            }
            pointer => {
                format!("the solver does not know what {} points to", self.words.name(pointer))
            }
        };
        format!("`{place}` is read from memory, and {reason}")
    }

    /// Whether the address of the object that `load` reads escapes, but only in code that cannot run.
    pub(super) fn escapes_only_in_dead_code(&self, load: Inst) -> bool {
        let object = self.object_at(self.module[load].operands[0]);
        let (escapes, _) = self.users_of_address(object);
        let is_variable =
            matches!(object, Value::Global(_)) || alias::is_in_local(self.module, object);
        is_variable
            && !escapes.is_empty()
            && escapes.iter().all(|&it| !self.solved.can_run(it.into()))
    }

    /// Why the solver does not track a local variable's contents. `load` is the instruction that needs them.
    pub fn about_slot(&self, slot: Inst, load: Option<Inst>) -> String {
        let (module, name) = (self.module, self.words.name(slot));
        let (escapes, stores) = self.users_of_address(slot.into());
        let position = |inst: Inst| line_behind(self.recording, inst);
        let nearest = |insts: &[Inst]| {
            let before =
                insts.iter().filter(|&&it| load.is_some_and(|load| position(it) <= position(load)));
            let latest = before.max_by_key(|&&it| position(it));
            latest.or(insts.iter().min_by_key(|&&it| position(it))).copied()
        };
        let live: Vec<Inst> =
            escapes.iter().copied().filter(|&it| self.solved.can_run(it.into())).collect();
        if let Some(escape) = nearest(&live).or(nearest(&escapes)) {
            return self.about_escape(escape, &name);
        }
        let is_scalar =
            matches!(module[slot].op, Op::Alloca { ty, .. } if !module.types().has_members(ty));
        let kind = if is_scalar {
            "was still in memory when the solver ran"
        } else {
            "stays in memory, as every struct and array does"
        };
        let wanted = load.map(|load| self.words.spell_access(load));
        let is_same = |it: &Inst| Some(self.words.spell_access(*it)) == wanted;
        let same: Vec<Inst> = stores.iter().copied().filter(is_same).collect();
        let store = nearest(&same).or(nearest(&stores));
        let store = store.map_or(String::new(), |it| {
            format!("; the solver does not track stores, such as the one{}", self.on_line(it))
        });
        format!("{name} {kind}{store}")
    }

    fn about_global(&self, global: Global) -> String {
        let (variable, name) = (&self.module[global], self.words.name(global));
        if variable.constant {
            return format!("the solver can read the constant {name} only at a known index");
        }
        if !variable.linkage.is_local() {
            return format!("other files can write {name}, since it is not private to this one");
        }
        let (escapes, stores) = self.users_of_address(global.into());
        let can_run = |inst: &&Inst| self.solved.can_run((**inst).into());
        if let Some(&escape) = escapes.iter().find(can_run).or(escapes.first()) {
            return self.about_escape(escape, &name);
        }
        let varies =
            |store: &&Inst| self.solved.lattice_value(self.module[**store].operands[0]).varies();
        match stores.iter().filter(can_run).max_by_key(varies) {
            Some(&store) if !self.module.types().has_members(variable.ty) => {
                format!(
                    "its lattice value merges every value that is stored there, such as the one{}",
                    self.on_line(store)
                )
            }
            _ => {
                format!(
                    "the solver tracks only a global variable that holds one number, which {name} does not"
                )
            }
        }
    }

    fn about_escape(&self, escape: Inst, name: &str) -> String {
        let what = self.quote_with_line(escape);
        if !self.solved.can_run(escape.into()) {
            format!(
                "the address of {name} escapes at {what}. That code never runs, but it was still there \
                 when the solver began"
            )
        } else if matches!(self.module[escape].op, Op::Load(_) | Op::ElementPointer(..)) {
            format!("{what} uses {name} for more than a load or a store of the whole variable")
        } else if self.module[escape].call().is_some() {
            format!("{what} is given the address of {name}, so it is assumed to write all of it")
        } else {
            format!("the address of {name} escapes at {what}")
        }
    }

    /// The instructions through which an object's address escapes, by the rule that the passes use, and the stores
    /// to the object.
    fn users_of_address(&self, object: Value) -> (Vec<Inst>, Vec<Inst>) {
        let module = self.module;
        let scalar = match object {
            Value::Global(global) => {
                Some(module[global].ty).filter(|&ty| !module.types().has_members(ty))
            }
            _ => object.as_inst().and_then(|slot| slots::scalar_in(module, slot)),
        };
        let escapes = match scalar {
            Some(ty) => escape::beyond_whole_value(module, object, ty).collect(),
            None => escape::beyond_accesses(module, object)
                .filter(|&it| bulk_length(module, it).is_none())
                .collect(),
        };
        let is_store =
            |place: &Use| matches!(module[place.user].op, Op::Store(_)) && place.slot() == 1;
        let places = escape::uses(module, object).into_iter().map(|it| it.place);
        (escapes, places.filter(is_store).map(|place| place.user).collect())
    }

    /// The variable that an address points into, in this function or in a caller; or else the pointer.
    fn object_at(&self, address: Value) -> Value {
        let base = |pointer| {
            let relocation = self.module.constant_of(pointer).and_then(|it| it.relocation());
            let pointer = relocation.map_or(pointer, |it| it.0.into());
            alias::base_of(self.module, pointer)
        };
        let own = base(base(address));
        let mut object = own;
        for _ in 0..MAX_CALLERS {
            match (object, &self.sources(object)[..]) {
                (Value::Param(_), &[passed, ..]) => object = base(base(passed)),
                _ => break,
            }
        }
        if matches!(object, Value::Global(_)) || alias::is_in_local(self.module, object) {
            object
        } else {
            own
        }
    }

    /// The nearest call or store that dominates a load and may clobber its memory, by the passes' own alias analysis.
    fn last_writer(&self, load: Inst) -> Option<Inst> {
        let (module, home) = (self.module, self.module.block_of(load));
        let dominators = self.analyses.dominators(module, module.function_of(home));
        let blocks = std::iter::successors(Some(home), |&block| dominators.parent(block));
        let earlier = blocks.flat_map(|block| {
            let insts: Vec<Inst> = module.insts(block).take_while(|&it| it != load).collect();
            insts.into_iter().rev()
        });
        let mut aliases = self.aliases();
        let location = aliases.location(module, load)?;
        earlier
            .take(MAX_BACK)
            .find(|&inst| aliases.may_write(module, inst, location).doubt().is_some())
    }
}
