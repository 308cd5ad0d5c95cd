//! Calls whose meaning the solver knows without seeing a body.

use super::{Solver, Visited};
use crate::analysis::{Cell, Lattice, Range};
use crate::events::solver::{Cause, Stillness};
use crate::ir::{BinaryOp, Constant, Flags, Inst, Signedness, evaluate};

impl Solver<'_> {
    /// `None` if it is no such call, or is one that cannot be worked out.
    pub(super) fn compute_call(&self, call: Inst) -> Result<Option<Lattice>, Stillness> {
        let (module, data) = (self.module, &self.module[call]);
        if let Some(intrinsic) = module.intrinsic_called(call).filter(|&it| Range::has_rule_for(it))
        {
            let range = |value| Ok(self.wait_for(value)?.as_range(module.type_of(value).bits()));
            let ranges =
                data.arguments().iter().copied().map(range).collect::<Result<Vec<Range>, _>>()?;
            return Ok(Some(ranges[0].intrinsic(intrinsic, ranges[ranges.len() - 1]).into()));
        }
        if !evaluate::can_fold_call(module, call) {
            return Ok(None);
        }
        for &argument in data.arguments() {
            if self.wait_for(argument)?.varies() {
                return Ok(Some(Lattice::Overdefined));
            }
        }
        Ok(self.folded(call))
    }

    /// One field of the result of `llvm.*.with.overflow`, worked out from that call's operands.
    pub(super) fn visit_checked(
        &mut self,
        extract: Inst,
        call: Inst,
        field: u32,
        op: BinaryOp,
        reading: Signedness,
    ) -> Visited {
        let operands = &self.module[call].operands;
        operands[..2].iter().for_each(|&operand| self.add_extra_user(operand, extract));
        let width = self.module.type_of(operands[0]).bits();
        let (left, right) = (
            self.wait_for(operands[0])?.as_range(width),
            self.wait_for(operands[1])?.as_range(width),
        );
        let result = match field {
            0 => left.binary(op, Flags::new(), right).into(),
            _ if left.never_overflows(op, reading, right) => Constant::bool(false).into(),
            _ => Lattice::Overdefined,
        };
        self.merge(Cell::of(extract), result, None, Cause::Computed);
        Ok(())
    }
}
