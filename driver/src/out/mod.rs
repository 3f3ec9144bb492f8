//! The output folder. Each file is replaced whole, and only our own are overwritten or removed.

pub mod ledger;
pub mod manifest;
mod staging;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use rustc_hash::FxHashMap;
use shadekiln_ir::{Code, Diagnostic, Fingerprint, Name, Result};
use shadekiln_project::paths::split;
use shadekiln_queries::Digest;

use self::ledger::{Ledger, Refusal};
use self::manifest::Entry;
use self::staging::{Draft, Staging};
use crate::disk::Confinement;

/// The times and sizes of the ledger and the manifest. Each build that writes renews the ledger's.
type Stamp = [Option<(SystemTime, u64)>; 2];

pub struct OutputFolder {
    pub root: PathBuf,
    workspace: PathBuf,
    confinement: Confinement,
    ledger: Ledger,
    /// What this build adds to the ledger.
    added: Vec<Entry>,
    /// As it was when the ledger was read.
    stamp: Option<Stamp>,
    /// What the files hold, as far as we have seen since anyone else wrote here.
    digests: FxHashMap<Name, Digest>,
    /// Taken when there is something to write.
    lock: OnceLock<Result<Lock>>,
    has_announced: AtomicBool,
}

struct Lock {
    staging: Staging,
    /// The ledger, if another build has changed it since we read it.
    newer: Option<Ledger>,
}

/// What has to be done for an output's file to be right.
#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Nothing,
    Create,
    Replace,
}

/// An output that is written, and has not taken its place yet.
pub struct PendingWrite {
    draft: Draft,
    action: Action,
}

impl OutputFolder {
    pub fn new(root: PathBuf, workspace: PathBuf, confinement: Confinement) -> OutputFolder {
        OutputFolder {
            root,
            workspace,
            confinement,
            ledger: Ledger::default(),
            added: Vec::new(),
            stamp: None,
            digests: FxHashMap::default(),
            lock: OnceLock::new(),
            has_announced: AtomicBool::new(false),
        }
    }

    fn failure(&self, path: &str, reason: impl std::fmt::Display) -> Diagnostic {
        let place = if path.is_empty() { self.root.clone() } else { self.root.join(path) };
        Diagnostic::error(Code::Io, format!("cannot write `{}`: {reason}", place.display()))
    }

    /// Names a folder where that will do, so that a full disk is reported once.
    fn write_failure(&self, path: &str, error: io::Error) -> Diagnostic {
        match error.kind() {
            io::ErrorKind::IsADirectory | io::ErrorKind::InvalidFilename => {
                self.failure(path, error)
            }
            io::ErrorKind::PermissionDenied => self.failure(split(path).0, error),
            _ => self.failure("", error),
        }
    }

    fn check_confinement(&self, folder: &str) -> Result<()> {
        if self.confinement.allows(&self.root.join(folder)) {
            return Ok(());
        }
        Err(self.failure(folder, Confinement::REFUSAL).help("allow it with `--allow DIR`"))
    }

    fn read_stamp(&self) -> Stamp {
        [ledger::NAME, manifest::NAME].map(|name| {
            let metadata = fs::metadata(self.root.join(name)).ok()?;
            Some((metadata.modified().ok()?, metadata.len()))
        })
    }

    fn load_ledger(&self) -> Result<Ledger> {
        Ledger::load(&self.root, &self.workspace).map_err(|refusal| match refusal {
            Refusal::OtherWorkspace(owner) => self
                .failure("", format!("it belongs to the workspace in `{}`", owner.display()))
                .help("give each workspace an output folder of its own, or remove this one"),
            Refusal::ForeignFile(name) => self
                .failure(name, "the file there belongs to another program")
                .help("move that file, or choose another output folder"),
            Refusal::Unreadable(name, error) => self.failure(name, error),
        })
    }

    /// Begins a build: catches up with what others have done to the folder.
    pub fn open(&mut self) -> Result<()> {
        self.check_confinement("")?;
        if self.root.is_file() {
            return Err(self.failure("", "it is a file, not a folder"));
        }
        let mut opened = Ok(());
        if self.root.join(staging::NAME).exists() {
            // Another build is writing, and is waited for, or it was killed.
            self.digests.clear();
            opened = self.lock().map(drop);
        }
        opened.and_then(|()| self.catch_up()).inspect_err(|_| _ = self.lock.take())
    }

    fn catch_up(&mut self) -> Result<()> {
        let stamp = Some(self.read_stamp());
        if stamp != self.stamp {
            self.ledger = self.load_ledger()?;
            self.digests.clear();
            self.stamp = stamp;
        }
        Ok(())
    }

    fn lock(&self) -> Result<&Lock> {
        let enter = || {
            let staging = Staging::enter(&self.root).map_err(|error| self.failure("", error))?;
            if Some(self.read_stamp()) == self.stamp {
                return Ok(Lock { staging, newer: None });
            }
            match self.load_ledger() {
                Ok(ledger) => Ok(Lock { staging, newer: Some(ledger) }),
                Err(refusal) => {
                    if staging.orphans.is_empty() {
                        staging.leave();
                    }
                    Err(refusal)
                }
            }
        };
        self.lock.get_or_init(enter).as_ref().map_err(Diagnostic::clone)
    }

    /// Whether the file at `path` is known to hold what `digest` stands for.
    pub fn holds(&self, path: &str, digest: Digest) -> bool {
        self.digests.get(path) == Some(&digest)
    }

    /// What it takes to give `path` these contents. A file of someone else's there is an error.
    pub fn action(&self, path: &str, digest: Digest) -> Result<Action> {
        if let Some(known) = self.digests.get(path) {
            return Ok(if *known == digest { Action::Nothing } else { Action::Replace });
        }
        self.check_confinement(split(path).0)?;
        let file = self.root.join(path);
        let foreign = |path: &str| {
            let error = self.failure(path, "something is there that shadekiln did not write");
            Err(error.help("move it, or choose another output folder"))
        };
        let metadata = match fs::symlink_metadata(&file) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
                let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
                return foreign(folders.find(|it| self.root.join(it).is_file()).unwrap_or(""));
            }
            Err(_) => return Ok(Action::Create),
        };
        if metadata.is_file() {
            let is_right = metadata.len() == digest.size
                && fs::read(&file).is_ok_and(|bytes| Fingerprint::of_bytes(&bytes) == digest.hash);
            if is_right {
                return Ok(Action::Nothing);
            }
            if self.owns(path)? {
                return Ok(Action::Replace);
            }
        }
        foreign(path)
    }

    fn owns(&self, path: &str) -> Result<bool> {
        if self.ledger.entries.contains_key(path) {
            return Ok(true);
        }
        let Lock { staging, newer } = self.lock()?;
        let ledger = newer.as_ref().unwrap_or(&self.ledger);
        if ledger.entries.contains_key(path) {
            return Ok(true);
        }
        let mut ours = ledger.entries.values().chain(&staging.orphans);
        Ok(ours.any(|entry| entry.path == path || self.differ_only_in_case(&entry.path, path)))
    }

    /// Where case is ignored, an output that was renamed in case alone is still the same file.
    fn differ_only_in_case(&self, a: &str, b: &str) -> bool {
        a.len() == b.len()
            && a.to_lowercase() == b.to_lowercase()
            && same_file::is_same_file(self.root.join(a), self.root.join(b)).unwrap_or(false)
    }

    pub fn prepare(&self, bytes: &[u8], action: Action) -> Result<PendingWrite> {
        let draft = self.lock()?.staging.draft(bytes).map_err(|error| self.failure("", error))?;
        Ok(PendingWrite { draft, action })
    }

    /// Puts a prepared output in its place. [`OutputFolder::record`] has to follow.
    pub fn commit(
        &self,
        path: &str,
        write: &PendingWrite,
        entry: impl Fn() -> Entry,
    ) -> Result<()> {
        if !self.ledger.entries.contains_key(path) {
            self.has_announced.store(true, Relaxed);
            self.lock()?.staging.announce(&entry()).map_err(|error| self.failure("", error))?;
        }
        let moved = write.draft.move_to(&self.root.join(path), write.action == Action::Replace);
        moved.map_err(|error| self.write_failure(path, error))
    }

    /// Notes that a file is ours, and what it holds now.
    pub fn record(&mut self, path: Arc<str>, digest: Digest, entry: Entry) {
        self.digests.insert(path, digest);
        if self.ledger.entries.get(&entry.path) != Some(&entry) {
            self.added.push(entry);
        }
    }

    #[cfg(feature = "cli")]
    pub fn is_saved(&self) -> bool {
        self.ledger.is_saved
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.ledger.entries.values()
    }

    /// Ends a build: removes the files of ours that are stale, saves the ledger and the manifest,
    /// and lets other builds write again. The paths that are gone are added to `removed`.
    pub fn close(
        &mut self,
        is_stale: impl Fn(&Entry) -> bool,
        removed: &mut Vec<String>,
    ) -> Result<()> {
        let is_settled = self.lock.get().is_none() && self.added.is_empty() && self.ledger.is_saved;
        if is_settled && !self.entries().any(&is_stale) {
            return Ok(());
        }
        _ = self.lock();
        let Lock { staging, .. } = self.lock.take().expect("it was just taken")?;
        let has_journal = self.has_announced.swap(false, Relaxed) || !staging.orphans.is_empty();
        let mut failure = Ok(());
        let saved = self.merge(&staging.orphans).and_then(|()| {
            failure = self.remove(is_stale, removed);
            self.save(&staging).map_err(|error| self.failure("", error))
        });
        // While files are missing from the ledger, the journal must stay.
        if saved.is_ok() || !has_journal {
            staging.leave();
        } else {
            staging.remove_drafts();
        }
        saved.and(failure)
    }

    fn merge(&mut self, orphans: &[Entry]) -> Result<()> {
        self.catch_up()?;
        let orphans = orphans.iter().filter(|entry| self.root.join(&entry.path).is_file());
        for entry in orphans.cloned().chain(self.added.drain(..)) {
            self.ledger.entries.insert(entry.path.clone(), entry);
            self.ledger.is_saved = false;
        }
        Ok(())
    }

    /// A file that cannot be removed stays ours, for next time.
    fn remove(
        &mut self,
        is_stale: impl Fn(&Entry) -> bool,
        removed: &mut Vec<String>,
    ) -> Result<()> {
        let stale: Vec<_> = self.ledger.entries.extract_if(.., |_, it| is_stale(it)).collect();
        if stale.is_empty() {
            return Ok(());
        }
        self.ledger.is_saved = false;
        let live: FxHashMap<_, _> =
            self.ledger.entries.keys().map(|path| (path.to_lowercase(), path.clone())).collect();
        let mut outcome = Ok(());
        for (path, entry) in stale {
            self.digests.remove(path.as_str());
            let file = self.root.join(&path);
            let twin = live.get(&path.to_lowercase());
            if !fs::symlink_metadata(&file).is_ok_and(|metadata| metadata.is_file())
                || twin.is_some_and(|twin| self.differ_only_in_case(twin, &path))
            {
                continue;
            }
            let result = if self.confinement.allows(&file) {
                fs::remove_file(&file)
            } else {
                Err(io::Error::other(Confinement::REFUSAL))
            };
            match result {
                Ok(()) => {
                    remove_empty_folders(&file, &self.root);
                    removed.push(path);
                }
                Err(error) => {
                    let message = format!("cannot remove the stale `{}`: {error}", file.display());
                    outcome = outcome.and(Err(Diagnostic::error(Code::Io, message)));
                    self.ledger.entries.insert(path, entry);
                }
            }
        }
        outcome
    }

    fn save(&mut self, staging: &Staging) -> io::Result<()> {
        let ledger_path = self.root.join(ledger::NAME);
        if !self.ledger.is_saved {
            let text = manifest::print(self.ledger.entries.values());
            let name = ledger::workspace_name(&self.root, &self.workspace);
            staging.draft(&manifest::with_workspace(&text, &name))?.move_to(&ledger_path, true)?;
            let manifest_path = self.root.join(manifest::NAME);
            if fs::read(&manifest_path).ok().as_ref() != Some(&text) {
                staging.draft(&text)?.move_to(&manifest_path, true)?;
            }
            self.ledger.is_saved = true;
        }
        // This is how a watcher learns that another build has written here.
        _ = set_modified(&ledger_path, SystemTime::now());
        self.stamp = Some(self.read_stamp());
        Ok(())
    }
}

pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    fs::File::options().write(true).open(path)?.set_modified(time)
}

fn remove_empty_folders(file: &Path, root: &Path) {
    for folder in file.ancestors().skip(1).take_while(|folder| *folder != root) {
        if folder.is_symlink() || fs::remove_dir(folder).is_err() {
            break;
        }
    }
}
