//! The output folder: each file is replaced whole, and only our own are ever removed.

pub mod manifest;
mod staging;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use shadekiln_ir::{Code, Diagnostic, Fingerprint, Result};
pub use shadekiln_project::names;
use shadekiln_queries::lock;
use tempfile::NamedTempFile;

use self::manifest::Entry;
pub use self::staging::Occupant;
use self::staging::Staging;

pub struct Folder {
    pub root: PathBuf,
    /// The files that are ours, by path.
    ledger: BTreeMap<String, Entry>,
    /// Files that this build adds to the ledger.
    added: Mutex<Vec<Entry>>,
    /// The manifest as we last saw it.
    stamp: Option<(SystemTime, u64)>,
    /// The manifest on disk says something other than the ledger does.
    unsaved: bool,
    staging: OnceLock<Result<Staging>>,
}

impl Folder {
    pub fn new(root: PathBuf) -> Folder {
        let (ledger, added, staging) = Default::default();
        Folder { root, ledger, added, stamp: None, unsaved: true, staging }
    }

    fn failure(&self, path: &str, error: impl std::fmt::Display) -> Diagnostic {
        let place = if path.is_empty() { self.root.clone() } else { self.root.join(path) };
        Diagnostic::error(Code::Io, format!("cannot write `{}`: {error}", place.display()))
    }

    fn read_stamp(&self) -> Option<(SystemTime, u64)> {
        let metadata = fs::metadata(self.root.join(manifest::NAME)).ok()?;
        Some((metadata.modified().ok()?, metadata.len()))
    }

    /// Catches up with the manifest, and says whether someone else changed or removed it.
    pub fn sync(&mut self) -> Result<bool> {
        let stamp = self.read_stamp();
        if stamp == self.stamp {
            return Ok(false);
        }
        let bytes = fs::read(self.root.join(manifest::NAME)).unwrap_or_default();
        let entries = manifest::parse(&bytes).ok_or_else(|| {
            self.failure(manifest::NAME, "the file there belongs to another program")
                .help("move that file, or choose another output folder")
        })?;
        self.ledger.extend(entries.into_iter().map(|entry| (entry.path.clone(), entry)));
        self.unsaved = manifest::print(self.ledger.values()) != bytes;
        self.stamp = stamp;
        Ok(true)
    }

    fn staging(&self) -> Result<&Staging> {
        let enter = || Staging::enter(&self.root).map_err(|error| self.failure("", error));
        self.staging.get_or_init(enter).as_ref().map_err(Diagnostic::clone)
    }

    /// The hash of the file at `path`, if there is one of this size.
    pub fn hash(&self, path: &str, size: u64) -> (Occupant, Option<Fingerprint>) {
        let path = self.root.join(path);
        match fs::symlink_metadata(&path) {
            Ok(metadata) if metadata.is_file() => {
                let bytes = (metadata.len() == size).then(|| fs::read(path).ok()).flatten();
                (Occupant::File, bytes.map(|bytes| Fingerprint::of_bytes(&bytes)))
            }
            _ => (Occupant::Unknown, None),
        }
    }

    pub fn write(
        &self,
        path: &str,
        bytes: &[u8],
        occupant: Occupant,
        entry: impl FnOnce() -> Entry,
    ) -> Result<()> {
        let staging = self.staging()?;
        let write = || {
            if !self.ledger.contains_key(path) {
                let entry = entry();
                staging.announce(&entry)?;
                staging.replace(&self.root.join(path), bytes, occupant)?;
                lock(&self.added).push(entry);
                return Ok(());
            }
            staging.replace(&self.root.join(path), bytes, occupant)
        };
        // The folder is named and the file is not, so that a full disk is reported once.
        write().map_err(|error: io::Error| match error.kind() {
            io::ErrorKind::IsADirectory | io::ErrorKind::InvalidFilename => {
                self.failure(path, error)
            }
            io::ErrorKind::PermissionDenied => {
                self.failure(shadekiln_queries::split(path).0, error)
            }
            _ => self.failure("", error),
        })
    }

    /// Whether the manifest may lack files that this build, or a killed one, has written.
    pub fn is_unsettled(&self) -> bool {
        let interrupted = match self.staging.get() {
            Some(staging) => staging.as_ref().is_ok_and(|staging| !staging.orphans.is_empty()),
            None => self.root.join(staging::NAME).exists(),
        };
        self.unsaved || interrupted || !lock(&self.added).is_empty()
    }

    /// Makes the manifest list `current`, and those other files of ours that `keep` accepts.
    /// The rest are removed, and their paths returned.
    pub fn settle(
        &mut self,
        current: Vec<Entry>,
        keep: impl Fn(&Entry) -> bool,
    ) -> Result<Vec<String>> {
        let current: BTreeMap<_, _> = current.into_iter().map(|e| (e.path.clone(), e)).collect();
        let is_stale = |entry: &Entry| !current.contains_key(&entry.path) && !keep(entry);
        let is_listed = |entry: &Entry| self.ledger.get(&entry.path) == Some(entry);
        if !self.is_unsettled()
            && current.values().all(is_listed)
            && !self.ledger.values().any(is_stale)
        {
            return Ok(Vec::new());
        }

        let mut known = self.staging()?.orphans.clone();
        known.retain(|entry| self.root.join(&entry.path).is_file());
        known.append(&mut lock(&self.added));
        self.sync()?;
        self.ledger.extend(known.into_iter().map(|entry| (entry.path.clone(), entry)));
        let stale: Vec<_> = self.ledger.extract_if(.., |_, entry| is_stale(entry)).collect();
        self.ledger.extend(current.clone());
        let (removed, failure) = self.remove(stale);

        self.unsaved = true;
        let (path, text) = (self.root.join(manifest::NAME), manifest::print(self.ledger.values()));
        if fs::read(&path).ok().as_ref() != Some(&text) {
            let saved = self.staging()?.replace(&path, &text, Occupant::Unknown);
            saved.map_err(|error| self.failure("", error))?;
        }
        (self.stamp, self.unsaved) = (self.read_stamp(), false);
        failure.map_or(Ok(removed), Err)
    }

    /// Returns the paths that are gone. A file that cannot be removed stays ours, for next time.
    fn remove(&mut self, stale: Vec<(String, Entry)>) -> (Vec<String>, Option<Diagnostic>) {
        let (mut removed, mut failure) = (Vec::new(), None);
        let Ok(root) = self.root.canonicalize() else { return (removed, failure) };
        // Where case is ignored, an output that was renamed in case alone is still the same file.
        let live: BTreeMap<_, _> =
            self.ledger.keys().map(|path| (path.to_lowercase(), path.clone())).collect();
        for (name, entry) in stale {
            let path = root.join(&name);
            let is_same = |twin| same_file::is_same_file(root.join(twin), &path).unwrap_or(false);
            let parent = path.parent().and_then(|parent| parent.canonicalize().ok());
            if !parent.is_some_and(|parent| parent.starts_with(&root))
                || live.get(&name.to_lowercase()).is_some_and(is_same)
            {
                continue;
            }
            match fs::remove_file(&path) {
                Ok(()) => {
                    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != root);
                    _ = folders.all(|folder| fs::remove_dir(folder).is_ok());
                    removed.push(name);
                }
                Err(error) if path.is_file() => {
                    let message = format!("cannot remove the stale `{}`: {error}", path.display());
                    failure.get_or_insert(Diagnostic::error(Code::Io, message));
                    self.ledger.insert(name, entry);
                }
                Err(_) => {}
            }
        }
        (removed, failure)
    }

    /// Lets other builds write again.
    pub fn release(&mut self) {
        // While files are missing from the manifest, the journal must stay.
        if let Some(Ok(staging)) = self.staging.take()
            && !self.unsaved
            && lock(&self.added).is_empty()
            && staging.orphans.iter().all(|entry| {
                self.ledger.contains_key(&entry.path) || !self.root.join(&entry.path).is_file()
            })
        {
            staging.leave();
        }
    }
}

/// A temporary file with the permissions of an ordinary one.
pub fn temporary_file(folder: &Path, prefix: &str) -> io::Result<NamedTempFile> {
    let create =
        |path: &Path| fs::File::options().read(true).write(true).create_new(true).open(path);
    tempfile::Builder::new().prefix(prefix).make_in(folder, create)
}

/// Replaces one file whole. A device or a pipe is written to.
pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let is_file = fs::metadata(path).ok().map(|metadata| metadata.is_file());
    if is_file == Some(false) {
        return fs::write(path, bytes);
    }
    let folder = target.parent().filter(|parent| *parent != Path::new("")).unwrap_or(".".as_ref());
    fs::create_dir_all(folder)?;
    let mut draft = temporary_file(folder, ".kiln-")?;
    draft.write_all(bytes)?;
    if is_file.is_none() || !staging::exchange(draft.path(), &target) {
        draft.persist(target)?;
    }
    Ok(())
}
