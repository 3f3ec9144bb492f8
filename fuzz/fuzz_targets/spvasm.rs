#![no_main]

use shadekiln_frontends::spvasm;
use shadekiln_ir::SpirvVersion;
use shadekiln_proof::Program;

libfuzzer_sys::fuzz_target!(|text: &str| shadekiln_fuzz::exercise(|| {
    Program::decode(&spvasm::assemble("a", text, SpirvVersion::LATEST)?.words)
}));
