#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| _ = phistep::exercise(text, false));
