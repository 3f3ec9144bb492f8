//! The folder in which outputs are written before they take their place.
//!
//! It exists only while a build writes. Its journal is the lock that keeps two builds apart, and
//! lists new outputs before they appear, so that the build after a killed one knows them as ours.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use shadekiln_queries::lock;

use super::manifest::Entry;
use super::names::is_output_path;

pub const NAME: &str = ".kiln-staging";
const JOURNAL: &str = "journal";

pub struct Staging {
    folder: PathBuf,
    journal: Mutex<File>,
    /// What a killed build may have written.
    pub orphans: Vec<Entry>,
}

/// What is known to be at an output's path.
#[derive(Clone, Copy, PartialEq)]
pub enum Occupant {
    File,
    Unknown,
}

impl Staging {
    /// Waits for any other build that is writing to `out`.
    pub fn enter(out: &Path) -> io::Result<Staging> {
        let folder = out.join(NAME);
        let path = folder.join(JOURNAL);
        if folder.is_symlink() {
            fs::remove_file(&folder)?;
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
        let mut lines = Vec::new();
        journal.read_to_end(&mut lines)?;
        let entries = lines.split(|&b| b == b'\n').flat_map(serde_json::from_slice::<Entry>);
        let orphans = entries.filter(|entry| is_output_path(&entry.path)).collect();
        Ok(Staging { folder, journal: Mutex::new(journal), orphans })
    }

    pub fn announce(&self, entry: &Entry) -> io::Result<()> {
        let line = format!("\n{}", serde_json::to_string(entry)?);
        lock(&self.journal).write_all(line.as_bytes())
    }

    /// Puts `bytes` at `path` in one step.
    pub fn replace(&self, path: &Path, bytes: &[u8], occupant: Occupant) -> io::Result<()> {
        // A folder for each thread: creating a file locks the folder that holds it.
        let thread = rayon::current_thread_index().map_or(0, |index| index + 1);
        let draft = self.folder.join(format!("{thread}/{}", std::process::id()));
        with_parent(&draft, || fs::write(&draft, bytes))?;
        if occupant == Occupant::File && exchange(&draft, path) {
            return Ok(());
        }
        with_parent(path, || fs::rename(&draft, path))
    }

    /// Removes the folder. Call it once the manifest lists all that the journal does.
    pub fn leave(self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if entry.file_name() != JOURNAL {
                _ = fs::remove_dir_all(entry.path());
            }
        }
        _ = fs::remove_file(self.folder.join(JOURNAL));
        _ = fs::remove_dir(&self.folder);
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

/// Renaming over a file makes ext4 start writing it to the device, which takes longer than all
/// the rest of a rebuild. Swapping the two is as atomic, and does not.
#[cfg(target_os = "linux")]
pub fn exchange(draft: &Path, path: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let swap = || renameat_with(CWD, draft, CWD, path, RenameFlags::EXCHANGE).is_ok();
    // If what came back is no file after all, it is not ours to remove.
    swap() && (fs::remove_file(draft).is_ok() || !swap())
}

#[cfg(not(target_os = "linux"))]
pub fn exchange(_: &Path, _: &Path) -> bool {
    false
}
