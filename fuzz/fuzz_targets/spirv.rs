#![no_main]

use shadekiln_frontends::spirv::{self, kernel};
use shadekiln_proof::Program;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| shadekiln_fuzz::exercise(|| {
    let words = spirv::words(bytes)?;
    let split = spirv::split(&words)?;
    if !split.interface.features.is_opencl() {
        return Program::decode(&words);
    }
    kernel::to_vulkan(&split).map(|(interface, functions)| Program { interface, functions })
}));
