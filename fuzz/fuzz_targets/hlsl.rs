//! The whole HLSL front end, and every target after it.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use shadekiln_frontends::clike::Options;
use shadekiln_fuzz::{exercise_source, mutate, on_big_stack};
use shadekiln_proof::damage;

fuzz_target!(|bytes: &[u8]| on_big_stack(|| {
    let options = Options { native_16bit: bytes.len() % 2 == 1, ..Options::default() };
    exercise_source(shadekiln_frontends::hlsl::HLSL, bytes, &options)
}));

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(damage::text, data, size, most, seed)
});
