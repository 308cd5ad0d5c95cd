// why --line 3: really varies; `at`
pub fn get(table: &[u32; 8], at: usize) -> u32 {
    table[at]
}
