//! Writes damaged copies of SPIR-V modules, for outside validators to judge what we make of them.

use std::path::PathBuf;

use clap::Parser;
use shadekiln_proof::damage;

/// Writes SEED.spv for each seed: one of the modules, with one instruction damaged.
#[derive(Parser)]
struct Args {
    folder: PathBuf,
    #[arg(required = true)]
    modules: Vec<PathBuf>,
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    #[arg(long, default_value_t = 100)]
    count: u64,
}

fn main() -> std::io::Result<()> {
    let args = Args::parse();
    std::fs::create_dir_all(&args.folder)?;
    for seed in args.first_seed..args.first_seed + args.count {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let sound = std::fs::read(&args.modules[rng.usize(..args.modules.len())])?;
        let damaged = (0..100).map(|_| damage::spirv(rng, &sound)).find(|it| *it != sound);
        std::fs::write(args.folder.join(format!("{seed}.spv")), damaged.unwrap_or(sound))?;
    }
    Ok(())
}
