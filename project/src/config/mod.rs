//! `workspace.toml`, as values.

mod parse;
pub mod permutations;
pub mod reader;
pub mod targets;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use crate::Language;
use shadekiln_backends::Options;
use shadekiln_ir::{Env, Name, Stage};
use toml::Spanned;

pub use self::parse::{check_define, check_hlsl_version, parse};
use self::permutations::{Permutations, Value};
use crate::Target;

pub const FILE: &str = "workspace.toml";
pub const HOW_TO_LIST: &str = "add `[[shader]]`, and under it `path = \"shaders/*.frag\"`";
pub const DEFAULT_CACHE_DIR: &str = ".kiln/cache";
pub const DEFAULT_CACHE_SIZE: u64 = 512 << 20;

/// The file with one profile applied.
pub struct Config {
    pub out: String,
    pub cache_dir: String,
    pub cache_size: u64,
    /// For the stages of a program that no `[[shader]]` lists.
    pub defaults: Settings,
    pub shaders: Vec<Shader>,
    pub programs: Vec<Program>,
    pub compilers: Vec<Compiler>,
}

/// The keys that `[workspace]` sets, and that a profile or a shader may override.
#[derive(Clone, Default)]
pub struct Settings {
    pub targets: Vec<Target>,
    pub options: BTreeMap<Target, Options>,
    pub include: Vec<String>,
    pub defines: BTreeMap<Name, Value>,
    /// Values for specialization constants, by name or by id.
    pub specialize: BTreeMap<Name, Name>,
    pub relaxed: bool,
    pub native_16bit: bool,
    pub row_major: bool,
    pub hlsl_version: Option<u32>,
    pub silence: Vec<Name>,
    pub optimize: bool,
    pub env: Option<Env>,
    pub language: Option<Language>,
    pub stage: Option<Stage>,
    pub entry: Option<Name>,
    pub compiler: Option<Spanned<String>>,
}

pub struct Shader {
    /// Paths or globs.
    pub paths: Vec<Spanned<String>>,
    pub settings: Settings,
    /// Entry points that are each a unit of their own, as in an HLSL file with several stages.
    pub entries: Vec<(Name, Stage)>,
    pub permutations: Permutations,
}

pub struct Program {
    pub stages: Vec<Spanned<String>>,
    pub permutations: Permutations,
    pub pins: Pins,
}

/// Slots that `workspace.toml` fixes, by name.
#[derive(Clone, Default)]
pub struct Pins {
    /// A set and a binding.
    pub bindings: Vec<(Name, Spanned<(u32, u32)>)>,
    pub offsets: Vec<(Name, Spanned<u32>)>,
    pub locations: Vec<(Name, Spanned<u32>)>,
}

pub struct Compiler {
    pub name: Name,
    pub at: Range<usize>,
    pub extensions: Vec<String>,
    pub command: Vec<String>,
    pub version: Vec<String>,
    pub timeout: Duration,
}
