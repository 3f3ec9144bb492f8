//! What the front ends and the back ends are told about a unit.

use std::time::Duration;

use shadekiln_backends::Options;
use shadekiln_ir::{Env, Name, Shared, Stage};

use crate::Language;

/// All that a front end is told, apart from the contents of files.
#[derive(Clone, Debug, Default, Hash)]
pub struct Source {
    pub path: Name,
    /// When it is not given, the file's first bytes or its name tell.
    pub language: Option<Language>,
    pub stage: Option<Stage>,
    /// The one entry point to keep, or for HLSL the function to start from.
    pub entry: Option<Name>,
    pub env: Option<Env>,
    pub defines: Vec<(Name, Name)>,
    /// Values for specialization constants, by name or by id.
    pub specialize: Vec<(Name, Name)>,
    pub include: Vec<Name>,
    pub relaxed: bool,
    /// HLSL: `half` and the `min16` types have 16 bits, as with DXC's `-enable-16bit-types`.
    pub native_16bit: bool,
    /// HLSL: a matrix with no qualifier is `row_major`, as with `-Zpr`.
    pub row_major: bool,
    /// HLSL: 2018 or 2021, which is the default.
    pub hlsl_version: Option<u32>,
    /// The names of the warnings that are not reported.
    pub silence: Vec<Name>,
    /// Compile GLSL as one piece, not in slices.
    pub whole_units: bool,
    pub compiler: Option<Shared<Compiler>>,
}

/// All that the back ends are told.
#[derive(Clone, Debug, Default, Hash)]
pub struct Request {
    pub targets: Vec<Options>,
    pub optimize: bool,
}

/// An outside program that turns a source into SPIR-V.
#[derive(Clone, Debug, Hash)]
pub struct Compiler {
    pub name: Name,
    /// The program and its arguments, with placeholders.
    pub command: Vec<String>,
    /// What the program says its version is, so that an upgrade misses the cache.
    pub version: String,
    pub timeout: Duration,
}
