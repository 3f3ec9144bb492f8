//! What a workspace asks for: `workspace.toml`, permutations, the names of outputs, and the
//! merging of a program's stages.
//!
//! - Everything here is a pure function. There is no salsa, no I/O and no clock.
//! - Paths have `/` between their parts and start at the workspace's root.

pub mod compilers;
pub mod config;
pub mod depfile;
pub mod embed;
pub mod glob;
mod groups;
pub mod language;
mod layout;
pub mod names;
pub mod paths;
pub mod programs;
mod request;
mod shader;
mod source;
mod spelling;
mod target;
pub mod unlisted;
mod variant;
mod workspace;

pub use language::Language;
pub use layout::{Layout, Usage};
pub use request::Request;
pub use shader::{Lack, Shader};
pub use source::{Compiler, Forms, Preset, Source};
pub use spelling::{nearest, suggest};
pub use target::Target;
pub use variant::{Focus, Variant};
pub use workspace::{Overrides, ProgramGroup, Project, RUNS_NO_PROGRAMS, Sources, unlisted_shader};
