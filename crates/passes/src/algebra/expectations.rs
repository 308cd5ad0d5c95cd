//! `__builtin_expect(x, 0)` has the value `x`, and says that it is usually 0. Before the call is removed, that is
//! turned into a hint on each branch that the value decides.

use phistep_analysis::supposing::Supposition;
use phistep_ir::{Hint, Inst, Op};

use super::Event;
use crate::builder::Builder;

/// The limit on the instructions that are examined between the call and its branches.
const MAX_VISITS: usize = 16;

pub fn mark_branches(builder: &mut Builder<'_>, call: Inst) {
    // The form with a third argument gives a probability, which may be low.
    let &[_, expected] = builder.module[call].arguments() else { return };
    let Some(expected) = builder.module.constant_of(expected) else { return };
    let mut known = Supposition::default();
    known.suppose(call, expected);
    let mut pending: Vec<Inst> = builder.module.users(call).collect();
    for _ in 0..MAX_VISITS {
        let (Some(user), module) = (pending.pop(), &*builder.module) else { return };
        match module[user].op {
            Op::Compare(_) | Op::Cast(..) | Op::Binary(..) => {
                known.pass(module, user);
                if known.constant(module, user.into()).is_some() {
                    pending.extend(module.users(user));
                }
            }
            Op::Branch
                if let Some(truth) =
                    known.constant(module, module[user].operands[0]).and_then(|it| it.as_int()) =>
            {
                let is_true = !truth.is_zero();
                let hint = if is_true { Hint::LikelyTrue } else { Hint::LikelyFalse };
                builder.edit().update(user, |data| {
                    data.hints = (data.hints - Hint::LikelyTrue - Hint::LikelyFalse) | hint;
                });
                builder.log.note(|| Event::BranchPredicted { branch: user, is_true });
            }
            _ => {}
        }
    }
}
