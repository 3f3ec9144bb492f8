//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Parser, Subcommand, ValueEnum};
use shadekiln_project::config::settings::{Kind, SETTINGS};

use crate::Target;

/// An incremental shader compiler
#[derive(Parser)]
#[command(name = "kiln", version, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Run as if started in this folder
    #[arg(short = 'C', long, global = true, value_name = "DIR")]
    pub directory: Option<PathBuf>,
    /// How to report diagnostics and results
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    pub message_format: Format,
    /// When to use colours
    #[arg(long, global = true, value_enum, default_value_t, value_name = "WHEN")]
    pub color: clap::ColorChoice,
    /// Print diagnostics only
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// Fail if there are warnings
    #[arg(long, global = true)]
    pub deny_warnings: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// With source lines, on standard error
    #[default]
    Human,
    /// One line each, on standard error
    Short,
    /// One event a line, on standard output
    Json,
    /// GitHub Actions annotations, on standard output
    Github,
}

#[derive(Subcommand)]
// Describing the other commands would take a tenth of a small `kiln compile`.
#[command(defer = true)]
pub enum Command {
    /// Build the workspace
    Build {
        #[command(flatten)]
        args: BuildArgs,
        /// Write a Make rule that lists the files that manifest.json depends on
        #[arg(long, value_name = "FILE")]
        depfile: Option<PathBuf>,
    },
    /// Build the workspace, and again after every save
    Watch {
        #[command(flatten)]
        args: BuildArgs,
        /// Look at the files four times a second, where the system sends no events
        #[arg(long)]
        poll: bool,
    },
    /// Report what a build would, and write no outputs
    Check {
        /// Check only the shaders that read these files, which workspace.toml need not list
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        args: BuildArgs,
    },
    /// Compile one file, with no workspace and no cache
    Compile(CompileArgs),
    /// Serve an editor on standard input and output
    Lsp {
        /// Some editors pass this, and it changes nothing
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Make a workspace
    Init {
        /// Where to make it
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Say why an output was last rebuilt, or what a diagnostic's code means
    Explain {
        /// An output, a source or a code; with none, the codes are listed
        subject: Option<String>,
        #[command(flatten)]
        place: CachePlace,
    },
    /// Show or clear the disk cache
    Cache {
        #[arg(value_enum, default_value_t)]
        action: CacheAction,
        #[command(flatten)]
        place: CachePlace,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum CacheAction {
    #[default]
    Show,
    #[value(alias = "clean")]
    Clear,
}

#[derive(Args)]
pub struct CachePlace {
    /// Keep the disk cache here [default: .kiln/cache]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Apply [profile.NAME] of workspace.toml
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
}

#[derive(Args)]
pub struct BuildArgs {
    /// Write the outputs here [default: build]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Also write all outputs to this one file
    #[arg(long, value_name = "FILE")]
    pub pack: Option<PathBuf>,
    /// Add source-level debug information
    #[arg(short = 'g', long)]
    pub debug: bool,
    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
    /// Neither read nor write the disk cache
    #[arg(long, conflicts_with = "cache_dir")]
    pub no_cache: bool,
    #[command(flatten)]
    pub place: CachePlace,
    /// Build part I of N, counting from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
    /// Build matching permutations first, as in 'pbr.frag,SHADOWS,QUALITY=HIGH,!FOG'
    #[arg(long, value_name = "FILTER")]
    pub focus: Option<String>,
    /// Print where the time went, and with =FILE write a Chrome trace there
    #[arg(long, value_name = "FILE", require_equals = true)]
    pub timings: Option<Option<PathBuf>>,
    /// Run no outside program, and read and write nothing outside the workspace
    #[arg(long)]
    pub no_compilers: bool,
    /// With --no-compilers, let the workspace use this folder too
    #[arg(long, value_name = "DIR")]
    pub allow: Vec<PathBuf>,
}

#[derive(Args)]
pub struct CompileArgs {
    /// The input, or - for standard input
    pub file: String,
    /// What to write
    #[arg(short, long, value_parser = target())]
    pub target: Target,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub settings: SettingArgs,
    /// Define a macro, as 1 if no value is given
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Fix a specialization constant, by its name or its id
    #[arg(long, value_name = "CONSTANT=VALUE")]
    pub specialize: Vec<String>,
    /// Look for includes here too
    #[arg(short = 'I', value_name = "DIR")]
    pub include: Vec<String>,
    /// Have dxc or glslang read the input
    #[arg(long, value_name = "NAME")]
    pub compiler: Option<String>,
    /// Optimize
    #[arg(short = 'O', long)]
    pub optimize: bool,
    /// Set a key of [target.NAME], as in version=6.2 or flip_y=true
    #[arg(long = "option", value_name = "KEY=VALUE")]
    pub options: Vec<String>,
    /// Write a Make rule that lists the files that were read
    #[arg(long, value_name = "FILE", requires = "output")]
    pub depfile: Option<PathBuf>,
}

/// A flag for each row of [`SETTINGS`]. Holds the keys that were given, with their values.
pub struct SettingArgs(pub Vec<(&'static str, String)>);

impl Args for SettingArgs {
    fn augment_args(mut command: clap::Command) -> clap::Command {
        for setting in SETTINGS {
            let arg = Arg::new(setting.key).long(setting.flag).short(setting.short_flag);
            let arg = match setting.kind {
                Kind::Switch => {
                    arg.action(ArgAction::Set).num_args(0).default_missing_value("true")
                }
                Kind::Number(name) | Kind::Word(name) => arg.value_name(name),
                Kind::Words(name) => arg.value_name(name).action(ArgAction::Append),
            };
            command = command.arg(arg.help(setting.help));
        }
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        SettingArgs::augment_args(command)
    }
}

impl FromArgMatches for SettingArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for setting in SETTINGS {
            let values = matches.get_many::<String>(setting.key).into_iter().flatten();
            given.extend(values.map(|value| (setting.key, value.clone())));
        }
        Ok(SettingArgs(given))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        SettingArgs::from_arg_matches(matches).map(|given| *self = given)
    }
}

fn target() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::ALL.iter().map(|target| target.name()))
        .try_map(|name| name.parse::<Target>())
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parts = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
    parts
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or("expected I/N, with I from 1 to N")
}
