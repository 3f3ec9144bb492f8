//! The folder in which outputs are written before they take their place.
//!
//! It exists only while a build writes. Its journal is the lock that keeps two builds apart, and
//! lists new outputs before they appear, so that the build after a killed one knows them as ours.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use shadekiln_project::names::is_output_path;
use shadekiln_queries::lock;

use super::manifest::Entry;
use crate::replace::{exchange, rename, replace_file};

pub const NAME: &str = ".kiln-staging";
const JOURNAL: &str = "journal";

pub struct Staging {
    folder: PathBuf,
    journal: Mutex<File>,
    draft_count: AtomicUsize,
    /// What a killed build may have written.
    pub orphans: Vec<Entry>,
}

/// A whole file that has not taken its place yet.
pub struct Draft(PathBuf);

fn parse_journal(text: &[u8]) -> Vec<Entry> {
    let entries = text.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Entry>);
    entries.filter(|entry| is_output_path(&entry.path)).collect()
}

/// The new outputs of a build that is writing to `out`, or was killed there.
pub fn read_journal(out: &Path) -> Vec<Entry> {
    let (folder, path) = (out.join(NAME), out.join(NAME).join(JOURNAL));
    if folder.is_symlink() || path.is_symlink() {
        return Vec::new();
    }
    parse_journal(&fs::read(path).unwrap_or_default())
}

impl Staging {
    /// Waits for any other build that is writing to `out`.
    pub fn enter(out: &Path) -> io::Result<Staging> {
        let folder = out.join(NAME);
        let path = folder.join(JOURNAL);
        // A link that came with a checkout must not lead our writes elsewhere.
        for path in [&folder, &path] {
            if path.is_symlink() {
                fs::remove_file(path)?;
            }
        }
        let mut journal = loop {
            fs::create_dir_all(&folder)?;
            let journal = match File::options().read(true).append(true).create(true).open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                journal => journal?,
            };
            // Where there are no locks, each output is still replaced whole.
            _ = journal.lock();
            // The build that we waited for removes its journal, and a third may have made another.
            let ours = same_file::Handle::from_file(journal.try_clone()?)?;
            if same_file::Handle::from_path(&path).is_ok_and(|named| named == ours) {
                break journal;
            }
        };
        let mut text = Vec::new();
        journal.read_to_end(&mut text)?;
        let (journal, orphans) = (Mutex::new(journal), parse_journal(&text));
        let staging = Staging { folder, journal, draft_count: AtomicUsize::new(0), orphans };
        staging.remove_drafts();
        Ok(staging)
    }

    pub fn announce(&self, entry: &Entry) -> io::Result<()> {
        let line = format!("\n{}", serde_json::to_string(entry)?);
        lock(&self.journal).write_all(line.as_bytes())
    }

    pub fn draft(&self, bytes: &[u8]) -> io::Result<Draft> {
        // A folder for each thread: creating a file locks the folder that holds it.
        let thread = rayon::current_thread_index().unwrap_or(0);
        let number = self.draft_count.fetch_add(1, Relaxed);
        let path = self.folder.join(format!("{thread}/{}-{number}", std::process::id()));
        with_parent(&path, || File::create_new(&path)?.write_all(bytes))?;
        Ok(Draft(path))
    }

    pub fn remove_drafts(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if entry.file_name() != JOURNAL {
                _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
            }
        }
    }

    /// Removes the folder. Call it once the ledger lists all that the journal does.
    pub fn leave(self) {
        self.remove_drafts();
        _ = fs::remove_file(self.folder.join(JOURNAL));
        _ = fs::remove_dir(&self.folder);
    }
}

impl Draft {
    /// Puts it at `path` in one step.
    pub fn move_to(&self, path: &Path, replaces_a_file: bool) -> io::Result<()> {
        if replaces_a_file && exchange(&self.0, path) {
            return Ok(());
        }
        match with_parent(path, || rename(&self.0, path)) {
            // A folder on the way is a link to another drive.
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                replace_file(path, &fs::read(&self.0)?)
            }
            moved => moved,
        }
    }
}

fn with_parent(path: &Path, action: impl Fn() -> io::Result<()>) -> io::Result<()> {
    match (action(), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(parent)?;
            action()
        }
        (result, _) => result,
    }
}
