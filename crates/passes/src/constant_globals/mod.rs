//! A global variable that nothing writes keeps its initial value, so it is marked as a constant. Loads from it can
//! then be folded, and no store or call can change what they read.
//!
//! Only a variable that other files cannot name is considered. Its address is followed through offsets, phis and
//! the parameters of the functions that it is passed to. Each value is followed once, so the search terminates.
//!
//! LLVM does this in GlobalOpt.

mod sentences;

use phistep_analysis::objects::bulk_length;
use phistep_ir::{Constant, Contents, Global, Inst, Module, Op, Symbol, Use, Value, ValueFlag};
use phistep_steps::{Context, Pass};
use rustc_hash::{FxHashMap, FxHashSet};

/// Zeros take no room in an executable while they are writable, so a larger block of them stays a variable.
const MAX_ZEROS: u64 = 4096;
/// The limit on the uses that are examined for one variable.
const MAX_USES: usize = 2000;

pub static PASS: Pass = Pass::new("constant-globals", run, &sentences::STORY);

fn run(context: &mut Context<'_>) {
    let Context { module, log, .. } = context;
    let candidates: Vec<Global> = module.globals().filter(|&it| is_candidate(module, it)).collect();
    if candidates.is_empty() {
        return;
    }
    let mut mentions = Mentions::new(module);
    for global in candidates {
        let mut uses = mentions.offsets.remove(&global).unwrap_or_default();
        uses.extend(module.uses(global));
        let Some(&first) = uses.first() else { continue };
        match check(module, global, uses, &mentions) {
            Ok(()) => {
                log.edit(module).make_constant(global);
                log.note(|| Event::MadeConstant { global, user: first.user });
            }
            Err(reason) => log.note(|| Event::StaysVariable { global, user: first.user, reason }),
        }
    }
}

fn is_candidate(module: &Module, global: Global) -> bool {
    let variable = &module[global];
    !variable.constant
        && variable.linkage.is_local()
        && variable.first_value().is_some()
        && variable.linking.section.is_none()
}

/// The places that mention a global inside a constant. Its use list leaves them out.
#[derive(Default)]
struct Mentions {
    /// Operands such as `&table[2]`.
    offsets: FxHashMap<Global, Vec<Use>>,
    /// The symbols whose address is in an initializer, or in a constant that cannot be followed.
    hidden: FxHashSet<Symbol>,
}

impl Mentions {
    fn new(module: &Module) -> Mentions {
        let mut mentions = Mentions::default();
        let mut others: Vec<Constant> =
            module.globals().filter_map(|it| module[it].initializer).collect();
        for inst in module.definitions().flat_map(|func| module.insts_of(func)) {
            for (slot, &operand) in module[inst].operands.iter().enumerate() {
                match module.constant_of(operand).filter(|_| matches!(operand, Value::Literal(_))) {
                    Some(Constant::Address(address))
                        if let Some(Symbol::Global(global)) = address.symbol =>
                    {
                        mentions.offsets.entry(global).or_default().push(Use::new(inst, slot));
                    }
                    Some(Constant::Int(_)) | None => {}
                    Some(constant) => others.push(constant),
                }
            }
        }
        mentions.hidden.extend(&module.extras.pinned);
        for constant in others {
            module.symbols_in(constant, &mut |symbol| _ = mentions.hidden.insert(symbol));
        }
        mentions
    }
}

fn check(
    module: &Module,
    global: Global,
    mut pending: Vec<Use>,
    mentions: &Mentions,
) -> Result<(), Refusal> {
    if mentions.hidden.contains(&Symbol::Global(global)) {
        return Err(Refusal::InConstant);
    }
    let mut followed = FxHashSet::default();
    for _ in 0..MAX_USES {
        let Some(place) = pending.pop() else {
            let variable = &module[global];
            let is_large = module.types().size(variable.ty) > MAX_ZEROS;
            let is_zero = matches!(variable.initializer, Some(Constant::Composite(id)) if module[id].contents == Contents::Zeros);
            return if is_large && is_zero { Err(Refusal::Zeros) } else { Ok(()) };
        };
        if let Some(pointer) = derived_pointer(module, place)?
            && followed.insert(pointer)
        {
            pending.extend(module.uses(pointer));
        }
    }
    Err(Refusal::TooManyUses)
}

/// Checks that one use of an address writes nothing. Returns the pointer that the address flows into, if any.
fn derived_pointer(module: &Module, place: Use) -> Result<Option<Value>, Refusal> {
    let (user, slot) = (place.user, place.slot());
    match &module[user].op {
        Op::Load(access) if access.is_simple() => Ok(None),
        Op::Compare(_) => Ok(None),
        Op::ElementPointer(..) | Op::Phi | Op::Select => Ok(Some(user.into())),
        Op::Store(_) if slot == 1 => Err(Refusal::Written(user)),
        _ if bulk_length(module, user).is_some() => {
            if slot == 0 {
                Err(Refusal::Written(user))
            } else {
                Ok(None)
            }
        }
        Op::Call(_) | Op::Invoke(_) if slot < module[user].arguments().len() => {
            let attributes = module.argument_attributes(user, slot);
            let only_reads =
                attributes.flags.is_superset(ValueFlag::ReadOnly | ValueFlag::NoCapture);
            if only_reads || attributes.by_value.is_some() {
                return Ok(None);
            }
            let callee = module.direct_callee(user);
            let callee =
                callee.filter(|&it| module.is_defined(it) && module[it].linkage.is_exact());
            let param = callee.and_then(|it| module.params(it).get(slot));
            param.map(|&it| Some(it.into())).ok_or(Refusal::Escapes(user))
        }
        _ => Err(Refusal::Escapes(user)),
    }
}

/// `user` is an instruction that mentions the variable.
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Event {
    MadeConstant { global: Global, user: Inst },
    StaysVariable { global: Global, user: Inst, reason: Refusal },
}

#[derive(Clone, Copy)]
pub enum Refusal {
    Written(Inst),
    /// The search cannot tell what this instruction does with the address.
    Escapes(Inst),
    InConstant,
    Zeros,
    TooManyUses,
}
