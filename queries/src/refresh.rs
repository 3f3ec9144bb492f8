//! Brings the inputs up to date with the host. Nothing else changes an input.
//!
//! salsa's setters do not compare, so each value is compared here first.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashSet;
use salsa::{Database as _, Durability, Setter};
use shadekiln_project::paths::split;

use crate::db::{Database, Db};

/// Which inputs may be out of date.
pub enum Outdated {
    /// The files at these paths or under them, by any of their names, and the folders around them.
    Paths(Vec<String>),
    Everything,
}

/// What a refresh found.
#[derive(Clone, Copy, Default)]
pub struct Changes {
    /// A file or a program that was read is not what it was.
    pub contents: bool,
    /// A folder holds other names than it did.
    pub listings: bool,
}

impl Changes {
    pub fn any(self) -> bool {
        self.contents || self.listings
    }
}

/// `path`, and each folder above it up to the root.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(split(path).0).filter(|folder| folder != path))
}

impl Database {
    pub fn refresh(&mut self, outdated: &Outdated) -> Changes {
        let host = self.context().host.clone();
        // Case is folded because it may not tell two files apart. A needless look costs little.
        let mut named: FxHashSet<String> = FxHashSet::default();
        if let Outdated::Paths(paths) = outdated {
            for path in paths {
                named.extend([path.to_lowercase(), host.locate(path).identity.to_lowercase()]);
            }
        }
        let everything = matches!(outdated, Outdated::Everything);
        let above: FxHashSet<&str> = named.iter().flat_map(|path| ancestors(path)).collect();
        let is_named = |path: &str| ancestors(&path.to_lowercase()).any(|it| named.contains(it));

        let mut changes = Changes { contents: self.refresh_programs(), listings: false };
        if !everything && named.is_empty() {
            return changes;
        }
        for (path, file) in self.context().files.all() {
            if !(everything || is_named(&path) || is_named(&file.location(self).identity)) {
                continue;
            }
            let (contents, location) = host.read(&path);
            if contents != *file.contents(self) {
                file.set_contents(self).to(contents);
                self.context().log.file_changed(&path);
                changes.contents = true;
            }
            if location != *file.location(self) {
                file.set_location(self).to(location);
                changes.contents = true;
            }
        }
        for (path, folder) in self.context().folders.all() {
            let is_around = |path: &str| above.contains(&*path.to_lowercase()) || is_named(path);
            if !(everything || is_around(&path) || is_around(&host.locate(&path).identity)) {
                continue;
            }
            let listing = host.list(&path);
            if listing != *folder.listing(self) {
                folder.set_listing(self).to(listing);
                changes.listings = true;
            }
        }
        // Which files are outputs matters only for the names that a folder holds.
        if changes.listings {
            for (path, folder) in self.context().output_folders.all() {
                let outputs = host.outputs_in(&path);
                if outputs != *folder.outputs(self) {
                    folder.set_outputs(self).to(outputs);
                }
            }
        }
        changes
    }

    /// There are few programs, and nobody tells us of an upgrade, so each refresh looks at all.
    fn refresh_programs(&mut self) -> bool {
        let mut has_changed = false;
        for (name, program) in self.context().programs.all() {
            let executable = self.context().host.find_program(&name);
            if executable != *program.executable(self) {
                _ = program.set_executable(self).to(executable);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Has the queries whose results depended on the moment run again.
    pub fn forget_transient_results(&mut self) {
        if self.context().has_transient_result.swap(false, Relaxed) {
            self.synthetic_write(Durability::LOW);
        }
    }
}
