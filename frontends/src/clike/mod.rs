//! The compiler that GLSL and HLSL share: tokens, the preprocessor, items, syntax trees, scopes,
//! types, constants and lowering. Grammar, conversions and built-ins come from a [`Language`].
//!
//! - Nothing here asks which language it is reading.
//! - An item is checked from its key alone: its tokens, the declarations that its words can mean,
//!   and the dialect. So a [`Memo`] may give the result for an equal key from any unit.
//! - Tokens carry no positions. They are looked up only when there is something to report.

pub(crate) mod ast;
pub(crate) mod check;
mod debug;
pub(crate) mod dialect;
pub mod editor;
pub(crate) mod emit;
pub(crate) mod entity;
pub(crate) mod features;
pub(crate) mod items;
mod keys;
pub(crate) mod language;
pub(crate) mod lex;
pub mod limits;
pub(crate) mod link;
pub(crate) mod literal;
pub(crate) mod lowered;
pub(crate) mod parse;
pub(crate) mod preprocess;
pub(crate) mod problem;
pub(crate) mod qualifiers;
pub(crate) mod resources;
pub(crate) mod scope;
mod sites;
mod source_map;
pub(crate) mod symbol;
pub(crate) mod token;
pub(crate) mod typed;
pub(crate) mod types;
pub(crate) mod unit;

use std::sync::Arc;

use shadekiln_ir::{Env, Name, Stage};

pub use check::{Checked, Declared};
pub use keys::{BodyKey, ItemKey, Memo, NoMemo};
pub use lex::{Lexed, lex};
pub use sites::Positions;
pub use source_map::{Analysis, Frontend, Preprocessing, Tokens};
pub use unit::Module;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// HLSL can do without: its entry function tells.
    pub stage: Option<Stage>,
    /// By default the oldest Vulkan from 1.1 on that has what the shader needs.
    pub env: Option<Env>,
    /// HLSL's entry function, or the name that GLSL's `main` gets.
    pub entry: Option<Name>,
    /// Takes OpenGL's forms in any version of GLSL.
    pub relaxed: bool,
    /// Whether [`Frontend::debug_info`] will be asked for.
    pub debug: bool,
    pub native_16bit: bool,
    pub row_major: bool,
    pub hlsl_version: Option<u32>,
    /// The names of the warnings that are not reported.
    pub silence: Vec<Name>,
    pub defines: Vec<(Name, Name)>,
    /// Macros whose definitions are held back, in case the unit never asks for them.
    pub withheld: Vec<Name>,
    /// The folders that `#include` searches.
    pub include: Vec<Name>,
}

impl Options {
    /// Those that still matter after the preprocessor.
    fn for_tokens(&self) -> Options {
        let (defines, withheld, include) = Default::default();
        let (entry, silence) = (self.entry.clone(), self.silence.clone());
        Options { defines, withheld, include, entry, silence, ..*self }
    }

    fn silences(&self, warning: &str) -> bool {
        self.silence.iter().any(|name| **name == *warning)
    }
}

/// The outside world, as the preprocessor sees it.
pub trait Files {
    /// The file at `path`, if there is one, with its name. `path` may hold `.` and `..`.
    fn open(&self, path: &str) -> Option<(Name, Lexed)>;

    /// What is the same for all names of one file, through links and letter case.
    fn identity(&self, name: &Name) -> Name {
        name.clone()
    }

    /// The text of a file that was opened. Asked for only by diagnostics and `__LINE__`.
    fn text(&self, name: &str) -> Name;

    /// Worth keeping: an error in a header makes each unit that includes it ask.
    fn positions(&self, name: &str) -> Arc<Positions> {
        Arc::new(Positions::new(self.text(name)))
    }

    /// A file whose path differs from the missing `path` only in letter case.
    fn other_case(&self, _path: &str) -> Option<Name> {
        None
    }
}
