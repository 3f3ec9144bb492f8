#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use shadekiln_fuzz::{mutate, on_big_stack};
use shadekiln_proof::{Program, damage};

fuzz_target!(|bytes: &[u8]| on_big_stack(|| {
    Program::parse(&String::from_utf8_lossy(bytes)).map(|program| program.exercise())
}));

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(damage::text, data, size, most, seed)
});
