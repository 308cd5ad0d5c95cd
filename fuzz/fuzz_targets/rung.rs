#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    phistep::exercise(text, "rung");
});
