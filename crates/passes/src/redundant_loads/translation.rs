//! What an address in a join is called on one of the ways in. This is *phi translation*.
//!
//! It lets a load of `a[i - 1]` find the store to `a[i]` of the trip before.

use phistep_analysis::alias::{Aliases, Location};
use phistep_ir::{BinaryOp, Block, Inst, Module, Op, Type, Value};

use crate::builder::Builder;

/// Where the pointer comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    /// From before the join, so it is the same on every way.
    Before,
    Phi(Inst),
    /// It is an element of an array from before the join, and its index is a phi.
    Indexed {
        element: Inst,
        phi: Inst,
        scale: i64,
    },
}

pub fn is_made_in(module: &Module, value: Value, block: Block) -> bool {
    value.as_inst().is_some_and(|inst| module.block_of(inst) == block)
}

impl Origin {
    pub fn of(module: &Module, pointer: Value, join: Block) -> Option<Origin> {
        let Some(inst) = pointer.as_inst().filter(|_| is_made_in(module, pointer, join)) else {
            return Some(Origin::Before);
        };
        if module[inst].is_phi() {
            return Some(Origin::Phi(inst));
        }
        let &[(Value::Inst(phi), scale)] = &module.address_sum(pointer)?.terms[..] else {
            return None;
        };
        let fits = module[phi].is_phi()
            && module[phi].ty == Type::I64
            && module.block_of(phi) == join
            && !is_made_in(module, module[inst].operands[0], join);
        fits.then_some(Origin::Indexed { element: inst, phi, scale })
    }

    /// The same bytes, as they are known at the end of `way`.
    pub fn location(
        self,
        module: &Module,
        aliases: &mut Aliases,
        here: Location,
        way: Block,
    ) -> Option<Location> {
        let (pointer, offset) = match self {
            Origin::Before => return Some(here),
            Origin::Phi(phi) => (module[phi].incoming_from(way)?, here.offset),
            Origin::Indexed { element, phi, scale } => {
                let next = module.definition(module[phi].incoming_from(way)?)?;
                let is_step = matches!(next.op, Op::Binary(BinaryOp::Add, _))
                    && next.operands[0] == phi.into();
                let step =
                    module.int_of(*next.operands.get(1).filter(|_| is_step)?)?.signed() as i64;
                (element.into(), here.offset.checked_add(step.checked_mul(scale)?)?)
            }
        };
        Some(aliases.beside(module, pointer, offset.try_into().ok()?, here))
    }

    /// The pointer, as a value at the end of `way`, where the builder stands.
    pub fn pointer(self, builder: &mut Builder<'_>, here: Value, way: Block) -> Value {
        let arriving =
            |phi: Inst| builder.module[phi].incoming_from(way).expect("a phi has each edge");
        match self {
            Origin::Before => here,
            Origin::Phi(phi) => arriving(phi),
            Origin::Indexed { element, phi, .. } => {
                let (data, index) = (builder.module[element].clone(), arriving(phi));
                let operands =
                    data.operands.iter().map(|&it| if it == phi.into() { index } else { it });
                builder.emit(data.op.clone(), data.ty, operands, "element")
            }
        }
    }
}
