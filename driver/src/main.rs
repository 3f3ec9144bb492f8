//! The `kiln` command.

fn main() -> std::process::ExitCode {
    shadekiln::cli::main()
}
