//! A file that is added to these folders must be built into the binary too.

fn main() {
    println!("cargo::rerun-if-changed=lessons");
    println!("cargo::rerun-if-changed=samples");
}
