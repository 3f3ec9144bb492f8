//! An incremental shader compiler.
//!
//! A [`Workspace`] holds shaders and their permutations. After an edit, a build redoes only the
//! functions that changed, and gives back the changed outputs and the diagnostics as values.
//!
//! ```
//! let workspace = shadekiln::Builder::in_memory().open()?;
//! workspace.set_file("workspace.toml", "[[shader]]\npath = 'tint.frag'");
//! let shader = "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(0.5); }";
//! workspace.set_file("tint.frag", shader);
//! assert_eq!(workspace.build()?.changed[0].path(), "spirv/tint.frag.spv");
//!
//! workspace.set_file("tint.frag", shader.replace("0.5", "tnit"));
//! let build = workspace.build()?;
//! assert!(build.diagnostics[0].to_string().starts_with("tint.frag:3:24: error"));
//! assert!(workspace.output("spirv/tint.frag.spv").is_some(), "the last good output stays");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Compile`] does one file with no workspace, and [`build_script`] serves a `build.rs`.
//!
//! - The library never prints, exits or sets up a logger. It logs through `tracing`.
//! - It compiles on stacks of its own, so the caller's stack may be small.
//! - An incremental build gives the same bytes as a clean one.

#![warn(missing_docs)]

mod build;
mod build_script;
mod builder;
mod cache;
mod change;
#[cfg(feature = "cli")]
mod check;
mod compile;
mod disk;
mod files;
#[cfg(feature = "cli")]
mod lsp;
mod options;
mod out;
mod outcome;
mod output;
mod pack;
mod process;
mod replace;
mod report;
mod session;
mod shared;
mod threads;
mod watch_set;
mod watcher;
mod workspace;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use build_script::build_script;
pub use builder::Builder;
pub use cache::CacheUsage;
pub use compile::Compile;
pub use files::FileSystem;
pub use outcome::{Build, Cancelled, Compiled, Event, Timing};
pub use output::Output;
pub use report::{Diagnostic, Label, Position, Severity, Style, explain};
#[doc(inline)]
pub use shadekiln_backends::reflect::schema as reflect;
#[doc(inline)]
pub use shadekiln_project::{Target, Variant};
pub use watcher::Watcher;
pub use workspace::{Subscription, Workspace};
