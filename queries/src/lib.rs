//! The salsa database: thin queries over the front ends, the IR passes and the back ends.
//!
//! - No other crate knows salsa, and no salsa id reaches an output or a sort order.
//! - A function is interned by its content, so every unit that holds it shares its results.
//! - Values are interned only by queries that have read a file. salsa collects no others.
//! - No query recurses along calls: each unit walks its own call graph in a loop.
//! - Files, programs and the disk cache are reached through [`Host`] and [`Store`] alone.

mod call_graph;
mod compile;
mod db;
mod disk_cache;
mod function;
mod host;
mod inputs;
mod log;
mod outputs;
mod product;
mod program;
mod read;
mod readers;
mod reads;
mod refresh;
mod tools;
mod unit;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use db::{Cancelled, Database, Db, Definition, DiskCache};
pub use disk_cache::COMPILER;
pub use host::{Contents, Data, Executable, Finished, Host, Job, Location, SCRATCH, Store};
pub use inputs::File;
pub use log::{Events, Log, Moment, Phase, Step, Subject};
pub use outputs::{Digest, Linker, OutputInfo, Outputs, locate_link_error};
pub use program::{ProgramLayout, declarations, program_layout, program_units, usage};
pub use read::{Body, Fault, Module};
pub use readers::{
    OpenFile, checked_units, first_reader, may_hold_sources, readers, reported_units,
};
pub use refresh::{Changes, Outdated};
#[cfg(any(feature = "glsl", feature = "hlsl"))]
pub use shadekiln_frontends::clike::editor;
use shadekiln_project::{Language, Source, language};
pub use tools::program_files;
pub use unit::{Demand, Unit, Units, demanded_units, listed_units};
pub use workspace::{config, project};

/// How many edits an interned value that is no longer used must outlast before its room is reused.
const REVISIONS: usize = 2;

/// Locks, even after a panic: one unit's bug must not take the rest of the workspace with it.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
