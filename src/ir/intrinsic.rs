//! The `llvm.*` functions: operations that LLVM spells as calls.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Assume,
    MemoryCopy,
    MemorySet,
}

impl Intrinsic {
    /// Reads a name such as `llvm.memcpy.p0.p0.i64`, whose tail only spells out the operand types.
    pub fn from_name(name: &str) -> Option<Intrinsic> {
        match name.strip_prefix("llvm.")?.split('.').next()? {
            "assume" => Some(Intrinsic::Assume),
            "memcpy" => Some(Intrinsic::MemoryCopy),
            "memset" => Some(Intrinsic::MemorySet),
            _ => None,
        }
    }
}
