//! Writes generated programs with their expected results, for a real driver to run.

use std::path::PathBuf;

use clap::Parser;
use shadekiln_proof::generate;

/// Writes SEED.ir and SEED.expected for each seed.
#[derive(Parser)]
struct Args {
    folder: PathBuf,
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Scatter barriers over them.
    #[arg(long)]
    barriers: bool,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args = Args::parse();
    std::fs::create_dir_all(&args.folder)?;
    for seed in args.first_seed..args.first_seed + args.count {
        let is_graph = seed % 4 == 3 && !args.barriers;
        let mut program = if is_graph { generate::graph(seed) } else { generate::program(seed) };
        if args.barriers {
            generate::add_barriers(&mut program, seed);
        }
        let words: String = program.run()?.iter().map(|word| format!("{word}\n")).collect();
        std::fs::write(args.folder.join(format!("{seed}.ir")), program.to_text())?;
        std::fs::write(args.folder.join(format!("{seed}.expected")), words)?;
    }
    Ok(())
}
