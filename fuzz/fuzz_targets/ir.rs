#![no_main]

use shadekiln_proof::Program;

libfuzzer_sys::fuzz_target!(|text: &str| shadekiln_fuzz::exercise(|| Program::parse(text)));
