//! GLSL and HLSL: our own preprocessor, and then glslang, which writes SPIR-V.
//!
//! - Tokens carry no positions. A [`SourceMap`] recovers them, and only when there is something
//!   to report, so an edit that only moves code changes nothing here.
//! - glslang is handed one token a line, so its line numbers name tokens.

pub mod glslang;
mod items;
mod lex;
pub mod limits;
mod locate;
mod preprocess;
mod sites;
mod slice;
mod source_map;
mod token;
mod unit;

#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Env, Name, Stage};

pub use lex::{Lexed, lex};
pub use preprocess::{Preprocessed, preprocess};
pub use slice::{
    PASSAGE_LENGTH, Part, Slice, Sliced, Whole, arrange, compile_passages, compile_sliced,
};
pub use source_map::SourceMap;
pub use unit::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dialect {
    Glsl,
    Hlsl,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub dialect: Dialect,
    pub stage: Stage,
    pub env: Env,
    /// Allows OpenGL's uniforms outside blocks.
    pub relaxed: bool,
    /// HLSL's entry function, or the name that GLSL's `main` gets. By default `main`.
    pub entry: Option<Name>,
    pub defines: Vec<(Name, Name)>,
    /// The folders that `#include` searches.
    pub include: Vec<Name>,
}

/// The outside world, as the preprocessor sees it.
pub trait Files {
    /// The file at `path`, if there is one, with the name that identifies it. `path` may hold
    /// `.` and `..`.
    fn open(&self, path: &str) -> Option<(Name, Lexed)>;

    /// What all the names of an opened file have in common, through links and letter case.
    /// `#pragma once` goes by this.
    fn identity(&self, name: &Name) -> Name {
        name.clone()
    }

    /// The text of a file that was opened. Asked for only by diagnostics and `__LINE__`.
    fn text(&self, name: &str) -> Name;

    /// A file whose path differs from the missing `path` only in letter case.
    fn other_case(&self, _path: &str) -> Option<Name> {
        None
    }
}
