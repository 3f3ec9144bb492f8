//! Where sources come from: a file system, with unsaved buffers laid over it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use shadekiln_queries::{Compiled, Host, Source, is_absolute, join, lock, split};

use crate::outside;
use crate::watch::Interest;
use crate::worker::Workers;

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

struct Disk(PathBuf);

impl FileSystem for Disk {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file = fs::File::open(self.0.join(path))?;
        let size = file.metadata()?.len();
        read_within_limit(file, size)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let name = |entry: fs::DirEntry| {
            let kind = entry.file_type().ok()?;
            let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
            let name = entry.file_name().to_string_lossy().into_owned();
            Some(if is_folder { name + "/" } else { name })
        };
        Ok(fs::read_dir(self.0.join(".").join(folder))?.flatten().filter_map(name).collect())
    }
}

/// What lies over a path of the file system.
#[derive(Clone)]
pub(crate) enum Buffer {
    Bytes(Arc<[u8]>),
    Removed,
}

pub(crate) struct Files {
    /// Where the root is, if the files are on disk.
    pub root: Option<PathBuf>,
    base: Arc<dyn FileSystem>,
    buffers: Mutex<BTreeMap<String, Buffer>>,
    /// If set, includes must lie in one of these folders.
    pub include_roots: Option<Vec<String>>,
    /// Told before each read, so that no change can fall between the read and the watch.
    pub watcher: Mutex<Weak<Interest>>,
    pub workers: Option<Workers>,
}

impl Files {
    pub fn on_disk(root: PathBuf) -> Files {
        Files { root: Some(root.clone()), ..Files::over(Arc::new(Disk(root))) }
    }

    pub fn over(base: Arc<dyn FileSystem>) -> Files {
        Files {
            root: None,
            base,
            buffers: Mutex::default(),
            include_roots: None,
            watcher: Mutex::default(),
            workers: None,
        }
    }

    pub fn confine_includes(&mut self, roots: &[String]) {
        self.include_roots = Some(roots.iter().map(|root| self.name(root)).collect());
    }

    /// The one spelling of a path that the user gave.
    pub fn name(&self, path: &str) -> String {
        let root = self.root.as_deref().filter(|_| is_absolute(path));
        let inside = root.and_then(|root| Path::new(path).strip_prefix(root).ok()?.to_str());
        join(self, "", inside.unwrap_or(path))
    }

    /// Where a path is on disk. Without a root, that is relative to the current folder.
    pub fn on_disk_path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.clone().unwrap_or_default().join(path)
    }

    pub fn set_buffer(&self, path: &str, buffer: Option<Buffer>) {
        match buffer {
            Some(buffer) => lock(&self.buffers).insert(path.to_owned(), buffer),
            None => lock(&self.buffers).remove(path),
        };
    }

    pub fn has_buffer(&self, path: &str) -> bool {
        lock(&self.buffers).contains_key(path)
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        self.try_list(folder).unwrap_or_default()
    }

    /// The names in a folder, sorted, with `/` after those of folders. A missing folder has none.
    pub fn try_list(&self, folder: &str) -> io::Result<Vec<String>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let mut names = match self.base.list(folder) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Vec::new(),
            // A host is not told which error stands for a missing folder.
            Err(_) if self.root.is_none() => Vec::new(),
            names => names?,
        };
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let buffers = lock(&self.buffers);
        let inside = buffers.range(prefix.clone()..);
        for (rest, buffer) in inside.map_while(|(p, b)| Some((p.strip_prefix(&prefix)?, b))) {
            let name = rest.split_inclusive('/').next().unwrap_or(rest);
            match buffer {
                Buffer::Bytes(_) if !matches!(name, "/" | "../") => names.push(name.to_owned()),
                Buffer::Bytes(_) => {}
                Buffer::Removed => names.retain(|other| other != rest),
            }
        }
        names.sort();
        names.dedup();
        Ok(names)
    }

    pub fn will_list(&self, folder: &str) {
        let watcher = lock(&self.watcher).upgrade();
        watcher.inspect(|watcher| watcher.add_listing(folder));
    }

    /// Whether `folder` is a link to a folder on the way to it.
    pub fn loops(&self, folder: &str) -> bool {
        let mut above = Path::new(folder).ancestors().skip(1).filter_map(Path::to_str);
        self.is_link(folder)
            && above.any(|up| self.real_path(up).starts_with(self.real_path(folder)))
    }

    /// `path` with its links followed, as far as it exists.
    pub fn real_path(&self, path: &str) -> PathBuf {
        let Some(root) = &self.root else { return PathBuf::from(path) };
        let (folder, name) = split(path);
        root.join(".").join(path).canonicalize().unwrap_or_else(|_| match name {
            "" => root.join(path),
            _ => self.real_path(folder).join(name),
        })
    }
}

impl Host for Files {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let watcher = lock(&self.watcher).upgrade();
        watcher.inspect(|watcher| watcher.add_file(path));
        let buffer = lock(&self.buffers).get(path).cloned();
        let bytes = match buffer {
            Some(Buffer::Bytes(bytes)) => bytes.to_vec(),
            Some(Buffer::Removed) => return Err(io::ErrorKind::NotFound.into()),
            None => self.base.read(path)?,
        };
        check_size(bytes.len() as u64).map(|()| bytes)
    }

    fn names(&self, folder: &str) -> Vec<String> {
        self.list(folder).iter().map(|name| name.trim_end_matches('/').to_owned()).collect()
    }

    fn is_link(&self, path: &str) -> bool {
        self.root.as_ref().is_some_and(|root| root.join(path).is_symlink())
    }

    fn may_include(&self, path: &str) -> bool {
        let Some(roots) = &self.include_roots else { return true };
        let path = self.real_path(path);
        let is_plain = |part| matches!(part, std::path::Component::Normal(_));
        roots.iter().any(|root| {
            path.strip_prefix(self.real_path(root))
                .is_ok_and(|rest| rest.components().all(is_plain))
        })
    }

    fn compile_outside(&self, source: &Source) -> Compiled {
        outside::compile(self, source)
    }

    fn call_worker(&self, request: &dyn Fn() -> Vec<u8>) -> Option<shadekiln_ir::Result<Vec<u8>>> {
        Some(self.workers.as_ref()?.call(&request()))
    }
}
