// why --line 6: widened; `i`
pub fn last(table: &[u8; 40]) -> u8 {
    let mut i: isize = 0;
    let mut seen = 0;
    while i < 40 {
        seen ^= table[i as usize];
        i += 1;
    }
    seen
}
