//! Which folders are watched, and which inputs an event in one of them is about.
//!
//! Each input of the database is added just before it is read. Folders are watched, not files,
//! because editors save by renaming. None is watched with its subfolders, so the rest of a large
//! checkout costs nothing.

use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_project::paths::join;
use shadekiln_queries::lock;

use crate::change::{Change, Signal};
use crate::disk::MAX_LINKS;

/// The inputs by their paths as events spell them: with no link in the folder's part.
#[derive(Default)]
struct Index {
    files: FxHashMap<PathBuf, FxHashSet<String>>,
    folders: FxHashMap<PathBuf, FxHashSet<String>>,
    /// The folders and links on the way to any of those, whether or not they exist.
    ways: FxHashSet<PathBuf>,
}

/// Where file systems ignore case, an event may spell a name in another way than the shader does.
fn index_key(path: &Path) -> PathBuf {
    if cfg!(target_os = "linux") {
        path.into()
    } else {
        path.to_string_lossy().to_lowercase().into()
    }
}

struct Watches {
    watcher: Option<RecommendedWatcher>,
    /// Where each folder that was asked for really is.
    real: FxHashMap<PathBuf, PathBuf>,
    watched: FxHashSet<PathBuf>,
}

/// The two locks are apart because adding a watch waits for the thread that reads the index.
pub struct WatchSet {
    root: PathBuf,
    index: Arc<Mutex<Index>>,
    watches: Mutex<Watches>,
    failed: AtomicBool,
}

impl WatchSet {
    pub fn new(root: PathBuf, signals: Sender<Signal>, interrupted: Arc<AtomicBool>) -> WatchSet {
        let index = Arc::<Mutex<Index>>::default();
        let for_events = index.clone();
        let handler = move |event: notify::Result<Event>| {
            for signal in lock(&for_events).classify(event) {
                if matches!(signal, Signal::Saw { is_save: true, .. }) {
                    interrupted.store(true, SeqCst);
                }
                _ = signals.send(signal);
            }
        };
        let config = notify::Config::default()
            .with_event_kinds(notify::EventKindMask::CORE | notify::EventKindMask::ACCESS_CLOSE);
        let watcher = RecommendedWatcher::new(handler, config);
        let watcher = watcher.inspect_err(|error| tracing::warn!(%error, "polling instead")).ok();
        let failed = AtomicBool::new(watcher.is_none());
        let watches = Watches { watcher, real: Default::default(), watched: Default::default() };
        WatchSet { root, index, watches: Mutex::new(watches), failed }
    }

    /// Whether some folder could not be watched, so that only polling sees every change.
    pub fn has_failed(&self) -> bool {
        self.failed.load(SeqCst)
    }

    /// A folder that was deleted and made again has lost its watch, and a link may lead elsewhere.
    pub fn forget_folders(&self) {
        let mut watches = lock(&self.watches);
        watches.real.clear();
        watches.watched.clear();
    }

    pub fn add_file(&self, name: &str) {
        let mut path = self.root.join(name);
        for _ in 0..MAX_LINKS {
            let (Some(folder), Some(file)) = (path.parent(), path.file_name()) else { return };
            let folder = self.watch_folder(folder);
            let entry = folder.join(file);
            lock(&self.index).files.entry(index_key(&entry)).or_default().insert(name.to_owned());
            let Ok(target) = entry.read_link() else { return };
            path = folder.join(target);
        }
    }

    pub fn add_folder(&self, name: &str) {
        let folder = self.watch_folder(&self.root.join(name));
        lock(&self.index).folders.entry(index_key(&folder)).or_default().insert(name.to_owned());
    }

    /// Watches `folder` and the way to it, and returns where it really is or would be.
    fn watch_folder(&self, folder: &Path) -> PathBuf {
        let watches = &mut *lock(&self.watches);
        let real = self.follow(watches, folder, MAX_LINKS);
        if !self.watch(watches, &real) {
            self.failed.store(true, SeqCst);
        }
        real
    }

    /// Follows a path as the system does. Each folder on the way is watched before the next is
    /// looked at, so that none can be replaced or appear unseen.
    fn follow(&self, watches: &mut Watches, folder: &Path, links_left: usize) -> PathBuf {
        if let Some(real) = watches.real.get(folder) {
            return real.clone();
        }
        let Some(parent) = folder.parent() else { return folder.to_owned() };
        let parent = self.follow(watches, parent, links_left);
        let real = match folder.components().next_back() {
            Some(Component::Normal(name)) => {
                // We may not be allowed to watch a folder above the root, which is no reason to poll.
                self.watch(watches, &parent);
                let entry = parent.join(name);
                lock(&self.index).ways.insert(index_key(&entry));
                match entry.read_link() {
                    Ok(target) if links_left > 0 => {
                        self.follow(watches, &parent.join(target), links_left - 1)
                    }
                    _ => entry,
                }
            }
            Some(Component::ParentDir) => parent.parent().unwrap_or(&parent).to_owned(),
            _ => parent,
        };
        watches.real.insert(folder.to_owned(), real.clone());
        real
    }

    /// Returns `false` if the folder is there and cannot be watched.
    fn watch(&self, watches: &mut Watches, real: &Path) -> bool {
        // On macOS a watch hears of everything below its folder, and follows a path, not an inode.
        let is_far_above = self.root.parent().is_some_and(|it| it.starts_with(real) && it != real);
        if watches.watched.contains(real) || is_far_above && cfg!(target_os = "macos") {
            return true;
        }
        let Some(watcher) = &mut watches.watcher else { return false };
        match watcher.watch(real, RecursiveMode::NonRecursive) {
            Ok(()) => _ = watches.watched.insert(real.to_owned()),
            Err(error) if real.is_dir() => {
                tracing::warn!(%error, "cannot watch a folder");
                return false;
            }
            Err(_) => {}
        }
        true
    }
}

impl Index {
    fn classify(&self, event: notify::Result<Event>) -> Vec<Signal> {
        let everything =
            || Signal::Saw { change: Change::Everything, is_save: false, is_whole: false };
        let event = match event {
            Ok(event) if !event.need_rescan() => event,
            _ => return vec![everything()],
        };
        let (is_whole, moves) = match event.kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => (true, false),
            // Both ends of a rename come as events of their own too.
            EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => {
                return Vec::new();
            }
            EventKind::Modify(ModifyKind::Name(mode)) => (mode == RenameMode::To, true),
            EventKind::Modify(_) => (false, false),
            _ => (false, true),
        };
        let mut signals = Vec::new();
        for path in &event.paths {
            let key = index_key(path);
            for name in self.files.get(&key).into_iter().flatten() {
                let change = Change::Path(name.clone());
                signals.push(Signal::Saw { change, is_save: true, is_whole });
            }
            if moves && self.ways.contains(&key) {
                signals.push(everything());
            }
            if let (Some(parent), Some(name)) = (key.parent(), path.file_name())
                && (moves || is_whole)
            {
                for folder in self.folders.get(parent).into_iter().flatten() {
                    let change = Change::Path(join(folder, &name.to_string_lossy()));
                    signals.push(Signal::Saw { change, is_save: false, is_whole });
                }
            }
        }
        signals
    }
}
