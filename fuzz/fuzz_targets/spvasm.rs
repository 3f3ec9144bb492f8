#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use shadekiln_frontends::spvasm;
use shadekiln_fuzz::{exercise_spirv, mutate, on_big_stack};
use shadekiln_ir::SpirvVersion;
use shadekiln_proof::damage;

fuzz_target!(|bytes: &[u8]| on_big_stack(|| {
    let text = String::from_utf8_lossy(bytes);
    exercise_spirv(&spvasm::assemble("a", &text, SpirvVersion::LATEST)?.words)
}));

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(damage::text, data, size, most, seed)
});
