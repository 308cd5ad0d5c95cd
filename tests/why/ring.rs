// why --line 4: relate
pub fn slot(ring: &[u64], hash: usize) -> u64 {
    if ring.len() == 0 { return 0; }
    ring[hash % ring.len()]
}
