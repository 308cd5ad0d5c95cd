// Expected: the check on xs[lo] is dead, since lo <= hi < len. The cause: ranges cannot relate two variables (ConstraintElimination does).
#![crate_type = "lib"]
pub fn lower(xs: &[u32], lo: usize, hi: usize) -> u32 {
    if hi < xs.len() && lo <= hi { xs[lo] } else { 7 }
}
// why --line 4: Bounds check kept; cannot relate two variables
