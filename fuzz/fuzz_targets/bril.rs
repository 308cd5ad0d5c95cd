#![no_main]

// A text that starts with a brace is read as JSON, so the corpus decides which reader is tried.
libfuzzer_sys::fuzz_target!(|text: &str| {
    phistep::exercise(text, "bril");
});
