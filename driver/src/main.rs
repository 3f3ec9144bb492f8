//! The `kiln` command.

use std::ffi::{c_int, c_long};

/// With the system's allocator, a fifth of a build is spent in it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_arena_reserve` of `mimalloc.h`, which counts in KiB. The crate has no name for it.
const ARENA_RESERVE: c_int = 23;

unsafe extern "C" {
    fn mi_option_set(option: c_int, value: c_long);
}

fn main() -> std::process::ExitCode {
    // The tables for mimalloc's usual first arena, of 1 GiB, take a tenth of a small compile.
    // SAFETY: it stores a number, and no other thread has started.
    unsafe { mi_option_set(ARENA_RESERVE, 64 << 10) };
    shadekiln::cli::main()
}
