//! Where sources come from: the disk or a host's file system, with unsaved buffers laid over it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, Weak};
use std::time::SystemTime;

use shadekiln_ir::Fingerprint;
use shadekiln_project::glob::{EntryKind, Listing};
use shadekiln_project::paths::{self, is_absolute, join};
use shadekiln_project::{RUNS_NO_PROGRAMS, config};
use shadekiln_queries::{Contents, Executable, Finished, Host, Job, Location, lock};

use crate::change::Buffer;
use crate::disk::{Confinement, real_path};
use crate::out::ledger;
use crate::process;
use crate::watch_set::WatchSet;

/// The largest source or binary that is read.
const MAX_FILE_SIZE: u64 = 256 << 20;

/// An engine's own file system, such as an archive or an asset database.
///
/// Paths have `/` between their parts and are relative to the workspace's root, which is `""`.
/// They begin with `..` or `/` only where a shader or `workspace.toml` wrote them so.
pub trait FileSystem: Send + Sync + 'static {
    /// The bytes of a file, or an error of kind [`io::ErrorKind::NotFound`].
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The names in a folder, with `/` after those of folders. Only globs and hints need it.
    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        _ = folder;
        Ok(Vec::new())
    }
}

/// Holds nothing, so that the buffers are all there is.
pub(crate) struct Empty;

impl FileSystem for Empty {
    fn read(&self, _: &str) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

fn check_size(size: u64) -> io::Result<()> {
    if size > MAX_FILE_SIZE {
        let reason = format!("it is over the file size limit of {} MiB", MAX_FILE_SIZE >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
    }
    Ok(())
}

/// `size` is what the reader is expected to hold. A pipe or a device may hold any more.
pub(crate) fn read_within_limit(reader: impl Read, size: u64) -> io::Result<Vec<u8>> {
    check_size(size)?;
    let mut bytes = Vec::with_capacity(size as usize + 1);
    let mut reader = reader.take(MAX_FILE_SIZE);
    reader.read_to_end(&mut bytes)?;
    let more = if reader.limit() == 0 { reader.into_inner().read(&mut [0])? } else { 0 };
    check_size((bytes.len() + more) as u64).map(|()| bytes)
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    // Windows reports a folder as a file that we may not read.
    let file = match fs::File::open(path) {
        Err(_) if cfg!(windows) && path.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        file => file?,
    };
    let size = file.metadata()?.len();
    read_within_limit(file, size)
}

fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn list_folder(path: &Path) -> io::Result<Vec<(String, EntryKind)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let file_type = match entry.file_type() {
            Ok(file_type) if !file_type.is_symlink() => Ok(file_type),
            _ => fs::metadata(entry.path()).map(|target| target.file_type()),
        };
        let kind = match file_type {
            Ok(file_type) if file_type.is_dir() => EntryKind::Folder,
            Ok(_) => EntryKind::File,
            Err(_) => EntryKind::BrokenLink,
        };
        entries.push((entry.file_name().to_string_lossy().into_owned(), kind));
    }
    Ok(entries)
}

/// A name as [`FileSystem::list`] spells it.
fn entry(name: &str) -> (String, EntryKind) {
    match name.strip_suffix('/') {
        Some(folder) => (folder.to_owned(), EntryKind::Folder),
        None => (name.to_owned(), EntryKind::File),
    }
}

pub(crate) enum Base {
    /// Holds the root.
    Disk(PathBuf),
    Host(Box<dyn FileSystem>),
}

pub(crate) struct Files {
    base: Base,
    real_root: OnceLock<PathBuf>,
    /// By the path that the host gave, each with the identity of its file.
    buffers: Mutex<BTreeMap<String, (Location, Buffer)>>,
    /// If set, sources and includes must lie in one of these folders.
    pub source_folders: Option<Vec<String>>,
    /// Holds for all that is read or written.
    pub confinement: Confinement,
    pub may_run_programs: bool,
    /// Devices and pipes are refused.
    pub reads_only_plain_files: bool,
    /// Told before each read, so that no change can fall between the read and the watch.
    pub watch_set: Mutex<Weak<WatchSet>>,
}

impl Files {
    pub fn new(base: Base) -> Files {
        Files {
            base,
            real_root: OnceLock::new(),
            buffers: Mutex::default(),
            source_folders: None,
            confinement: Confinement::default(),
            may_run_programs: false,
            reads_only_plain_files: false,
            watch_set: Mutex::default(),
        }
    }

    /// Where the root is, if the files are on disk.
    pub fn root(&self) -> Option<&Path> {
        match &self.base {
            Base::Disk(root) => Some(root),
            Base::Host(_) => None,
        }
    }

    /// The one spelling of a path that the user gave.
    pub fn normalize(&self, path: &str) -> String {
        let is_link = |path: &str| self.root().is_some_and(|root| root.join(path).is_symlink());
        paths::normalize(self.relative(path), is_link)
    }

    /// Where a path is on disk. Without a root, that is relative to the current folder.
    pub fn on_disk_path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root().unwrap_or(Path::new("")).join(path)
    }

    pub fn set_buffer(&self, path: &str, buffer: Option<Buffer>) {
        match buffer {
            Some(buffer) => {
                let location = self.locate(path);
                lock(&self.buffers).insert(path.to_owned(), (location, buffer))
            }
            None => lock(&self.buffers).remove(path),
        };
    }

    /// What was laid over this very path.
    #[cfg(feature = "cli")]
    pub fn own_buffer(&self, path: &str) -> Option<Buffer> {
        lock(&self.buffers).get(path).map(|(_, buffer)| buffer.clone())
    }

    /// The text that lies over a file shows under each of its names.
    fn buffer(&self, path: &str, location: &Location) -> Option<Buffer> {
        let buffers = lock(&self.buffers);
        let mut found = buffers.get(path);
        if found.is_none() && self.root().is_some() {
            let mut same = buffers.values().filter(|(it, _)| it.identity == location.identity);
            found = same.find(|(it, buffer)| !it.is_link || matches!(buffer, Buffer::Bytes(_)));
        }
        found.map(|(_, buffer)| buffer.clone())
    }

    fn may_read(&self, path: &str) -> bool {
        let is_source_folder = match (&self.source_folders, &self.base) {
            (None, _) => true,
            _ if path == config::FILE => true,
            (Some(folders), Base::Disk(root)) => {
                let folders = folders.iter().map(|folder| root.join(folder));
                Confinement(Some(folders.collect())).allows(&root.join(path))
            }
            (Some(folders), Base::Host(_)) => folders.iter().any(|folder| {
                let rest = path.strip_prefix(&join(folder, ""));
                rest.is_some_and(|rest| !is_absolute(rest) && !rest.split('/').any(|it| it == ".."))
            }),
        };
        is_source_folder && self.root().is_none_or(|root| self.confinement.allows(&root.join(path)))
    }

    fn read_base(&self, path: &str) -> Contents {
        Contents::from(match &self.base {
            Base::Disk(root) if self.reads_only_plain_files && is_special(&root.join(path)) => {
                Err(io::Error::other("it is a device or a pipe"))
            }
            Base::Disk(root) => read_file(&root.join(path)),
            Base::Host(files) => {
                files.read(path).and_then(|bytes| check_size(bytes.len() as u64).map(|()| bytes))
            }
        })
    }

    fn watch(&self, add: impl FnOnce(&WatchSet)) {
        let watch_set = lock(&self.watch_set).upgrade();
        if let Some(watch_set) = watch_set {
            add(&watch_set);
        }
    }

    /// Lays the buffers in `folder` over its entries.
    fn overlay(&self, folder: &str, entries: &mut Vec<(String, EntryKind)>) {
        let prefix = join(folder, "");
        for (path, (_, buffer)) in lock(&self.buffers).range(prefix.clone()..) {
            let Some(rest) = path.strip_prefix(&prefix) else { break };
            let name = rest.split_inclusive('/').next().unwrap_or(rest);
            match buffer {
                Buffer::Bytes(_) if matches!(name, "/" | "../") => {}
                Buffer::Bytes(_) => entries.push(entry(name)),
                Buffer::Removed => entries.retain(|(other, _)| other != rest),
            }
        }
    }
}

impl Host for Files {
    fn relative<'a>(&self, path: &'a str) -> &'a str {
        let Some(root) = self.root().filter(|_| is_absolute(path)) else { return path };
        Path::new(path).strip_prefix(root).ok().and_then(Path::to_str).unwrap_or(path)
    }

    fn read(&self, path: &str) -> (Contents, Location) {
        self.watch(|set| set.add_file(path));
        let location = self.locate(path);
        if !self.may_read(path) {
            return (Contents::Forbidden, location);
        }
        let contents = match self.buffer(path, &location) {
            Some(Buffer::Bytes(bytes)) => {
                Contents::from(check_size(bytes.len() as u64).map(|()| bytes.to_vec()))
            }
            Some(Buffer::Removed) => Contents::Missing,
            None => self.read_base(path),
        };
        (contents, location)
    }

    fn locate(&self, path: &str) -> Location {
        let Some(root) = self.root() else {
            return Location { identity: path.into(), is_link: false };
        };
        let (path, real_root) = (root.join(path), self.real_root.get_or_init(|| real_path(root)));
        let real = real_path(&path);
        let identity = real.strip_prefix(real_root).unwrap_or(&real).to_string_lossy();
        let identity = identity.replace(std::path::MAIN_SEPARATOR, "/").into();
        Location { identity, is_link: path.is_symlink() }
    }

    fn list(&self, folder: &str) -> Listing {
        use io::ErrorKind::{NotADirectory, NotFound};
        self.watch(|set| set.add_folder(folder));
        let (real, listed) = match &self.base {
            Base::Disk(root) if !self.confinement.allows(&root.join(folder)) => {
                return Listing::Unreadable(Confinement::REFUSAL.into());
            }
            Base::Disk(root) => {
                let real = real_path(&root.join(folder));
                let listed = list_folder(&real);
                (real, listed)
            }
            // A host is not told which error stands for a missing folder.
            Base::Host(files) => {
                let names = files.list(folder).unwrap_or_default();
                (folder.into(), Ok(names.iter().map(|name| entry(name)).collect()))
            }
        };
        let (exists, mut entries) = match listed {
            Ok(entries) => (true, entries),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => (false, Vec::new()),
            Err(error) => return Listing::Unreadable(error.to_string()),
        };
        self.overlay(folder, &mut entries);
        if !exists && entries.is_empty() {
            return Listing::Missing;
        }
        entries.sort();
        entries.dedup_by(|a, b| a.0 == b.0);
        Listing::Found { real, entries: entries.into() }
    }

    fn outputs_in(&self, folder: &str) -> BTreeSet<PathBuf> {
        match self.root() {
            Some(root) if self.confinement.allows(&root.join(folder)) => {
                ledger::real_outputs(&root.join(folder), root)
            }
            _ => BTreeSet::new(),
        }
    }

    fn may_run_programs(&self) -> bool {
        self.may_run_programs
    }

    fn find_program(&self, name: &str) -> Result<Executable, String> {
        if !self.may_run_programs {
            return Err(format!("it is an outside program, {RUNS_NO_PROGRAMS}"));
        }
        let root = self.root().ok_or("the files are not on disk")?;
        if name.contains('/') {
            self.watch(|set| set.add_file(&self.normalize(name)));
        }
        process::find(root, name).map_err(|error| error.to_string())
    }

    fn hash_program(&self, program: &Executable) -> io::Result<Fingerprint> {
        Ok(Fingerprint::of_bytes(&fs::read(&program.path)?))
    }

    fn run(&self, job: &Job) -> io::Result<Finished> {
        process::run(&self.on_disk_path("."), job)
    }

    fn read_saved(&self, path: &str) -> (Contents, Option<SystemTime>) {
        let metadata = fs::metadata(self.on_disk_path(path)).ok().filter(fs::Metadata::is_file);
        (self.read_base(path), metadata.and_then(|metadata| metadata.modified().ok()))
    }

    fn has_unsaved_text(&self, path: &str) -> bool {
        self.buffer(path, &self.locate(path)).is_some()
    }
}
