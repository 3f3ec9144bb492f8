#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use shadekiln_frontends::spirv;
use shadekiln_fuzz::{exercise_spirv, mutate, on_big_stack};
use shadekiln_proof::damage;

fuzz_target!(|bytes: &[u8]| on_big_stack(|| exercise_spirv(&spirv::words(bytes)?)));

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(damage::spirv, data, size, most, seed)
});
