#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| lariat::fuzzing::saved_run(text));
