//! The salsa database: thin queries over the front ends, the IR passes and the back ends.
//!
//! - No other crate knows salsa, and no salsa id reaches an output or a sort order.
//! - A function is interned by its content, so every unit that holds it shares its results.
//! - Values are interned only by queries that have read a file. salsa collects no others.
//! - No query recurses along calls: each unit walks its own call graph in a loop.
//! - Files, programs and the disk cache are reached through [`Host`] and [`Store`] alone.

mod db;
mod files;
mod function;
mod read;
mod recipe;
mod record;
mod unit;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use db::{COMPILER, Cancelled, Database, Db, Host, Store, store_key};
pub use files::{Contents, Data, File, join, similar_path};
pub use read::{Body, Fault, Module, Parsed, locate, parsed, serve};
pub use recipe::{Heading, Recipe, Recipes, recipes};
pub use record::{Phase, Recorder, Step, Subject, Total};
use shadekiln_project::language;
pub use shadekiln_project::language::{LFS_POINTER, is_binary};
pub use shadekiln_project::paths::{is_absolute, split};
pub use shadekiln_project::{Compiler, Language, Layout, Request, Source, nearest};
pub use unit::{Compiled, Unit};

/// How many edits an interned value that is no longer used must outlast before its room is reused.
const REVISIONS: usize = 2;

/// Locks, even after a panic: one unit's bug must not take the rest of the workspace with it.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
