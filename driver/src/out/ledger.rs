//! The ledger: which workspace an output folder belongs to, and which files in it are ours.
//!
//! `manifest.json` lists the same files. It is the users' to read, and build systems remove it,
//! so it counts only in a folder that has no ledger, as those of release 0.1 have none.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use shadekiln_project::config;
use shadekiln_project::paths::split;

use super::manifest::{self, Entry};
use super::staging;
use crate::disk::{real_path, relative_path};

pub const NAME: &str = ".kiln-outputs";

#[derive(Default)]
pub struct Ledger {
    /// By path.
    pub entries: BTreeMap<String, Entry>,
    /// The manifest and the ledger on disk both say just this.
    pub is_saved: bool,
}

/// Why a folder is not ours to write in.
pub enum Refusal {
    /// Holds the path of the workspace that owns it.
    OtherWorkspace(PathBuf),
    /// Holds the name of a file that we need, and that some other program wrote.
    ForeignFile(&'static str),
    Unreadable(&'static str, io::Error),
}

/// How the ledger in `out` names the workspace at `root`. The path is relative, so that a
/// checkout can be moved with its outputs.
pub fn workspace_name(out: &Path, root: &Path) -> String {
    relative_path(&real_path(out), &real_path(root))
}

/// We write no links, so a link is not ours, wherever it leads.
fn read_own(out: &Path, name: &'static str) -> Result<Option<Vec<u8>>, Refusal> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let path = out.join(name);
    match fs::symlink_metadata(&path) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        Ok(metadata) if !metadata.is_file() => Err(Refusal::ForeignFile(name)),
        _ => fs::read(path).map(Some).map_err(|error| Refusal::Unreadable(name, error)),
    }
}

impl Ledger {
    /// Reads the ledger of `out` for the workspace at `root`.
    pub fn load(out: &Path, root: &Path) -> Result<Ledger, Refusal> {
        let ledger_text = read_own(out, NAME)?;
        let manifest_text = read_own(out, manifest::NAME)?;
        let name = workspace_name(out, root);

        let entries = match (ledger_text.as_deref().and_then(manifest::parse), &manifest_text) {
            (Some(ledger), _) => {
                let owner = ledger.workspace.unwrap_or_else(|| name.clone());
                let owner_root = real_path(&out.join(&owner));
                if owner != name && !has_moved(&owner_root, root, &ledger.outputs) {
                    return Err(Refusal::OtherWorkspace(owner_root));
                }
                ledger.outputs
            }
            (None, Some(text)) => match manifest::parse(text) {
                Some(manifest) => manifest.outputs,
                None if ledger_text.is_some() || manifest::is_truncated(text) => Vec::new(),
                None => return Err(Refusal::ForeignFile(manifest::NAME)),
            },
            (None, None) => Vec::new(),
        };
        let entries: BTreeMap<_, _> = entries.into_iter().map(|it| (it.path.clone(), it)).collect();
        let printed = manifest::print(entries.values());
        let is_saved = ledger_text == Some(manifest::with_workspace(&printed, &name))
            && manifest_text == Some(printed);
        Ok(Ledger { entries, is_saved })
    }
}

/// Whether the workspace that was at `old` is now at `new`: it is gone from there, and the source
/// of each of its outputs is here.
fn has_moved(old: &Path, new: &Path, outputs: &[Entry]) -> bool {
    !old.join(config::FILE).exists() && outputs.iter().all(|it| new.join(&it.source).exists())
}

/// The real paths of the files that the workspace at `root` has written in `out`.
pub fn real_outputs(out: &Path, root: &Path) -> BTreeSet<PathBuf> {
    let Ok(ledger) = Ledger::load(out, root) else { return BTreeSet::new() };
    let announced = staging::read_journal(out);
    let mut real_folders = FxHashMap::default();
    let mut paths = BTreeSet::new();
    for entry in ledger.entries.values().chain(&announced) {
        let (folder, name) = split(&entry.path);
        let real = real_folders.entry(folder).or_insert_with(|| real_path(&out.join(folder)));
        paths.insert(real.join(name));
    }
    paths
}
