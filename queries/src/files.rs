//! Files as inputs. One that is missing is an input too, so that its arrival is noticed.

use std::hash::{Hash, Hasher};
use std::io;
use std::sync::{Arc, OnceLock, PoisonError};

use salsa::Setter;
use shadekiln_ir::{Code, Diagnostic, Fingerprint, Name, Result};
use shadekiln_project::{nearest, paths};

use crate::{Database, Db, Host};

#[salsa::input]
pub struct File {
    pub path: Name,
    pub contents: Contents,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Contents {
    Found(Arc<Data>),
    Missing,
    /// Holds the system's reason.
    Unreadable((Code, Name)),
}

/// The bytes of a file.
pub struct Data {
    pub bytes: Vec<u8>,
    pub fingerprint: Fingerprint,
    text: OnceLock<Name>,
}

impl Data {
    /// What spans count bytes in.
    pub fn text(&self) -> &Name {
        self.text.get_or_init(|| shadekiln_frontends::source::decode(&self.bytes))
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Data) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for Data {}

impl Hash for Data {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

impl Contents {
    pub fn read(host: &dyn Host, path: &str) -> Contents {
        use io::ErrorKind::{FileTooLarge, IsADirectory, NotADirectory, NotFound};
        match host.read(path) {
            Ok(bytes) => {
                let fingerprint = Fingerprint::of_bytes(&bytes);
                Contents::Found(Arc::new(Data { bytes, fingerprint, text: OnceLock::new() }))
            }
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory) => {
                Contents::Missing
            }
            Err(error) => {
                let code = if error.kind() == FileTooLarge { Code::Limit } else { Code::Io };
                Contents::Unreadable((code, error.to_string().into()))
            }
        }
    }
}

impl File {
    pub fn data(self, db: &dyn Db) -> Result<&Arc<Data>> {
        let (code, reason) = match self.contents(db) {
            Contents::Found(data) => return Ok(data),
            Contents::Missing => (Code::Io, "there is no such file"),
            Contents::Unreadable((code, reason)) => (*code, &**reason),
        };
        Err(Diagnostic::error(code, format!("cannot read `{}`: {reason}", self.path(db))))
    }
}

impl dyn Db + '_ {
    /// The input for a path that [`join`] made. The file is read on first use.
    pub fn file(&self, path: &str) -> File {
        self.known_file(path).unwrap_or_else(|| {
            let contents = Contents::read(&*self.context().host, path);
            let mut files = self.context().files.write().unwrap_or_else(PoisonError::into_inner);
            *files.entry(path.into()).or_insert_with(|| File::new(self, path.into(), contents))
        })
    }

    pub fn known_file(&self, path: &str) -> Option<File> {
        self.context().files.read().unwrap_or_else(PoisonError::into_inner).get(path).copied()
    }
}

impl Database {
    /// Every path that was asked for so far, in no order.
    pub fn paths(&self) -> Vec<Name> {
        let files = self.context().files.read().unwrap_or_else(PoisonError::into_inner);
        files.keys().cloned().collect()
    }

    pub fn path_count(&self) -> usize {
        self.context().files.read().unwrap_or_else(PoisonError::into_inner).len()
    }

    /// Reads a file again, and says whether it changed.
    pub fn refresh(&mut self, file: File) -> bool {
        let contents = Contents::read(&*self.context().host, file.path(self));
        let changed = contents != *file.contents(self);
        if changed {
            file.set_contents(self).to(contents);
        }
        changed
    }
}

/// The one spelling of `path` as seen from `folder`.
pub fn join(host: &dyn Host, folder: &str, path: &str) -> String {
    paths::normalize(&paths::join(folder, path), |path| host.is_link(path))
}

/// A file that exists, and whose path is spelt nearly as the missing `path` is.
pub fn similar_path(host: &dyn Host, path: &str) -> Option<String> {
    let mut found = String::new();
    for part in path.split_inclusive('/') {
        let name = part.trim_end_matches('/');
        let names = host.names(&join(host, "", &found));
        found += match name {
            "" | "." | ".." => name,
            _ => nearest(name, names.iter().map(String::as_str))?,
        };
        found += &part[name.len()..];
    }
    (found != path).then_some(found)
}
