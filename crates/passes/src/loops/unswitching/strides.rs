//! Loop versioning: a loop over `a[i * stride]` has no invariant branch, but it gains from one. The stride is often
//! 1, and a version of the loop for that case can be vectorized.

use phistep_analysis::Prepared;
use phistep_analysis::evolution::{Evolutions, Factor, Polynomial};
use phistep_ir::{Int, Module, Op, Value};

/// The value that must be 1 for every access of a simple loop to move from one element to the next.
pub fn unknown_stride(module: &Module, this: &Prepared<'_>) -> Option<Value> {
    let &[block] = &this.blocks[..] else { return None };
    let (evolutions, mut stride, mut has_store) = (Evolutions::new(module, this), None, false);
    for inst in module.insts(block) {
        let (address, ty) = match (&module[inst].op, &module[inst].operands[..]) {
            (Op::Load(_), &[address]) => (address, module[inst].ty),
            (Op::Store(_), &[value, address]) => (address, module.type_of(value)),
            _ => continue,
        };
        has_store |= matches!(module[inst].op, Op::Store(_));
        let step = evolutions.of(address).filter(|it| it.is_linear())?.step;
        stride = stride.or_else(|| first_value(&step));
        let mut supposed = |value, width| match stride {
            Some(stride) if stride == value => Polynomial::constant(Int::new(width, 1)),
            _ => Polynomial::value(value, width),
        };
        let bytes = step.substitute(&mut supposed)?.as_constant()?.signed().unsigned_abs();
        if bytes != u128::from(module.types().size(ty)) {
            return None;
        }
    }
    stride.filter(|&it| {
        has_store && module.type_of(it).int_width().is_some() && !is_seldom_one(module, this, it)
    })
}

fn first_value(formula: &Polynomial) -> Option<Value> {
    match formula.terms().next()?.0.first()? {
        Factor::Value(value) => Some(*value),
        Factor::Extended(narrow, _) => first_value(narrow),
    }
}

/// A stride that is also a loop's bound is the length of a matrix's row, which is hardly ever 1. Nor is a variable
/// that an outer loop changes in each iteration, such as the prime in the sieve of Eratosthenes.
fn is_seldom_one(module: &Module, this: &Prepared<'_>, mut stride: Value) -> bool {
    if let Some(data) = module.definition(stride).filter(|it| matches!(it.op, Op::Cast(..))) {
        stride = data.operands[0];
    }
    if let Some(phi) = stride.as_inst().filter(|&it| module[it].op == Op::Phi)
        && this.loops.around(this.preheader).any(|id| this.loops[id].header == module.block_of(phi))
    {
        return true;
    }
    !stride.is_local() || module.users(stride).any(|user| matches!(module[user].op, Op::Compare(_)))
}
