//! The `kiln` command.

/// With the system's allocator, a fifth of a build is spent in it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    shadekiln::cli::main()
}
