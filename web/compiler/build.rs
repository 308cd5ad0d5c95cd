//! Has the lessons, the samples and the C headers built in, and sets the size of the stack.

fn main() {
    for folder in ["lessons", "samples", "include"] {
        println!("cargo::rerun-if-changed=../../{folder}");
    }
    // This is the part of the stack that is in the module's memory. The browser keeps the rest.
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg=-zstack-size={}", 16 << 20);
    }
}
