//! Loads and stores whose elements are a small stride apart.

use phistep_ir::{Access, Op, Type, Value};

use super::Widener;

impl Widener<'_, '_> {
    /// Loads the elements and the gaps between them, and then keeps every other lane until only the elements are
    /// left.
    pub(super) fn strided_load(
        &mut self,
        ty: Type,
        address: Value,
        stride: usize,
        access: &Access,
        name: &str,
    ) -> Value {
        let (builder, mut vectors) = (&mut *self.scalars.builder, Vec::new());
        for part in 0..stride {
            let address = builder.address(address, (part * ty.stored_bytes()) as i64);
            vectors.push(builder.emit(Op::Load(access.clone().into()), ty, [address], "with.gaps"));
        }
        while vectors.len() > 1 {
            let even_lanes = (0..2 * self.width).step_by(2);
            let pairs = vectors.chunks(2);
            vectors =
                pairs.map(|it| self.shuffle([it[0], it[1]], even_lanes.clone(), name)).collect();
        }
        vectors[0]
    }

    /// The gaps must not be written, so each lane is stored on its own.
    pub(super) fn strided_store(
        &mut self,
        vector: Value,
        address: Value,
        stride: usize,
        access: &Access,
    ) -> Value {
        let (step, mut store) = (stride * self.lane_of(vector).stored_bytes(), vector);
        for lane in 0..self.width {
            let element = self.extract(vector, lane, "lane");
            let builder = &mut *self.scalars.builder;
            let address = builder.address(address, (lane * step) as i64);
            store =
                builder.emit(Op::Store(access.clone().into()), Type::Void, [element, address], "");
        }
        store
    }
}
