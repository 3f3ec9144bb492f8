//! The inputs of the database: what the host has said about files, folders and programs.
//!
//! Each is made when a query first asks for it. A file that is missing is an input too, so that
//! its arrival is noticed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use shadekiln_ir::{Code, Diagnostic, Name, Result};
use shadekiln_project::glob::Listing;

use crate::host::{Contents, Data, Executable, Location};

#[salsa::input]
pub struct File {
    pub path: Name,
    pub contents: Contents,
    pub location: Location,
}

#[salsa::input]
pub struct Folder {
    pub listing: Listing,
}

#[salsa::input]
pub struct OutputFolder {
    pub outputs: BTreeSet<PathBuf>,
}

#[salsa::input]
pub struct Program {
    pub executable: Result<Executable, String>,
}

impl File {
    pub fn data<D: salsa::Database + ?Sized>(self, db: &D) -> Result<&Arc<Data>> {
        let (code, reason) = match self.contents(db) {
            Contents::Found(data) => return Ok(data),
            Contents::Missing => (Code::Io, "there is no such file"),
            Contents::Forbidden => (Code::Io, "it is outside the folders that the host allows"),
            Contents::Unreadable((code, reason)) => (*code, &**reason),
        };
        Err(Diagnostic::error(code, format!("cannot read `{}`: {reason}", self.path(db))))
    }
}

/// The inputs of one kind, by path.
pub struct Inputs<I>(RwLock<FxHashMap<Name, I>>);

impl<I> Default for Inputs<I> {
    fn default() -> Self {
        Inputs(RwLock::default())
    }
}

impl<I: Copy> Inputs<I> {
    pub fn get(&self, path: &str) -> Option<I> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(path).copied()
    }

    /// `make` runs without the lock. If two threads race, both get the input of the first.
    pub fn get_or_make(&self, path: &str, make: impl FnOnce() -> I) -> I {
        if let Some(input) = self.get(path) {
            return input;
        }
        let input = make();
        *self.0.write().unwrap_or_else(PoisonError::into_inner).entry(path.into()).or_insert(input)
    }

    pub fn all(&self) -> Vec<(Name, I)> {
        let inputs = self.0.read().unwrap_or_else(PoisonError::into_inner);
        inputs.iter().map(|(path, input)| (path.clone(), *input)).collect()
    }
}
