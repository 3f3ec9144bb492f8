//! How a query finds files, and keeps the list of those that it asked for.

use rustc_hash::FxHashSet;
use shadekiln_ir::Name;
use shadekiln_project::nearest;
use shadekiln_project::paths::{self, join};

use crate::REVISIONS;
use crate::db::Db;
use crate::inputs::File;

/// The files that a query has asked for, found or not.
///
/// salsa knows them too, but does not tell. They go into the query's value, for the depfile and
/// for the disk cache.
pub struct Reads<'db> {
    pub db: &'db dyn Db,
    seen: FxHashSet<File>,
    pub files: Vec<File>,
}

impl<'db> Reads<'db> {
    pub fn new(db: &'db dyn Db) -> Self {
        Reads { db, seen: FxHashSet::default(), files: Vec::new() }
    }

    pub fn add(&mut self, file: File) {
        if self.seen.insert(file) {
            self.files.push(file);
        }
    }

    /// The file at a path that may hold `.` and `..`.
    pub fn file(&mut self, path: &str) -> File {
        let file = self.db.file(&self.normalize(path));
        self.add(file);
        file
    }

    /// The one spelling of a path.
    pub fn normalize(&mut self, path: &str) -> String {
        let db = self.db;
        paths::normalize(db.context().host.relative(path), |folder| {
            let folder = db.file(folder);
            self.add(folder);
            folder.location(db).is_link
        })
    }
}

#[salsa::interned(revisions = REVISIONS)]
pub struct PathKey<'db> {
    pub path: Name,
}

/// A file that exists, and whose path is spelt nearly as the missing `path` is.
pub fn similar_path(db: &dyn Db, path: &str) -> Option<Name> {
    similar(db, PathKey::new(db, Name::from(path))).clone()
}

/// A query, so that a header which many shaders miss is looked for once.
#[salsa::tracked]
fn similar<'db>(db: &'db dyn Db, key: PathKey<'db>) -> Option<Name> {
    let path = key.path(db);
    let mut found = String::from(if path.starts_with('/') { "/" } else { "" });
    for part in path.split('/').filter(|part| !part.is_empty()) {
        let is_right = matches!(part, "." | "..") || db.listing(&found).has(part);
        let mut name = part;
        if !is_right {
            name = nearest(part, db.listing(&found).entries().iter().map(|(name, _)| &**name))?;
        }
        found = join(&found, name);
    }
    if *found == **path { None } else { Some(found.into()) }
}
