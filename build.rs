fn main() {
    // The samples are built into the binary, and Cargo would not notice a new one by itself.
    println!("cargo::rerun-if-changed=samples");
}
