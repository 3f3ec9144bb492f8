//! `workspace.toml`, as values.

mod parse;
pub mod permutations;
pub mod reader;
pub mod settings;
pub mod targets;

use std::ops::Range;

use shadekiln_backends::Options;
use shadekiln_ir::{Name, Shared, Stage};
use toml::Spanned;

pub use self::parse::{check_define, parse};
use self::permutations::Permutations;
use crate::{Compiler, Source, Target};

pub const FILE: &str = "workspace.toml";
pub const HOW_TO_LIST: &str = "add `[[shader]]`, and under it `path = \"shaders/*.frag\"`";
pub const DEFAULT_CACHE_DIR: &str = ".kiln/cache";
pub const DEFAULT_CACHE_SIZE: u64 = 512 << 20;

/// The file with one profile applied.
#[derive(Default)]
pub struct Config {
    pub out: String,
    pub pack: Option<String>,
    pub cache_dir: String,
    pub cache_size: u64,
    /// For the stages of a program that no `[[shader]]` lists.
    pub defaults: Settings,
    pub shaders: Vec<ShaderTable>,
    pub programs: Vec<ProgramTable>,
    pub compilers: Vec<CompilerTable>,
    /// There is no file, and these are the defaults.
    pub is_missing: bool,
}

impl Config {
    pub fn without_file() -> Config {
        Config {
            out: "build".into(),
            cache_dir: DEFAULT_CACHE_DIR.into(),
            cache_size: DEFAULT_CACHE_SIZE,
            defaults: Settings { targets: vec![Target::Spirv], ..Settings::default() },
            is_missing: true,
            ..Config::default()
        }
    }
}

/// The keys that `[workspace]` sets, and that a profile or a shader may override.
#[derive(Clone, Default)]
pub struct Settings {
    pub targets: Vec<Target>,
    /// For the targets that have a table.
    pub options: Vec<Options>,
    /// What the front end is told, but for the path.
    pub source: Source,
    pub optimize: bool,
    pub compiler: Option<Spanned<String>>,
}

pub struct ShaderTable {
    /// Paths or globs.
    pub paths: Vec<Spanned<String>>,
    pub settings: Settings,
    /// Entry points that are each a unit of their own, as in an HLSL file with several stages.
    pub entries: Vec<(Name, Stage)>,
    pub permutations: Permutations,
}

pub struct ProgramTable {
    pub stages: Vec<Spanned<String>>,
    pub permutations: Permutations,
    pub pins: Pins,
}

/// Slots that `workspace.toml` fixes, by name.
#[derive(Clone, Default, Hash)]
pub struct Pins {
    /// A set and a binding.
    pub bindings: Vec<(Name, Spanned<(u32, u32)>)>,
    pub offsets: Vec<(Name, Spanned<u32>)>,
    pub locations: Vec<(Name, Spanned<u32>)>,
}

impl Pins {
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        let numbered = self.offsets.iter().chain(&self.locations).map(|(name, _)| name);
        self.bindings.iter().map(|(name, _)| name).chain(numbered)
    }
}

pub struct CompilerTable {
    pub compiler: Shared<Compiler>,
    pub at: Range<usize>,
    /// Of the files that it compiles, in lower case.
    pub extensions: Vec<String>,
}
