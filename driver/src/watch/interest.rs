//! Which folders are watched, and what an event in one of them means.
//!
//! Folders are watched, not files, because editors save by renaming. None is watched with its
//! subfolders, so the output folder and the rest of a large checkout cost nothing.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_queries::lock;

use super::Signal;
use crate::engine::Notice;

/// As many links as a system follows.
const MAX_LINKS: usize = 40;

/// Paths as events spell them: with no link in the folder's part.
#[derive(Default)]
struct Index {
    /// The names under which the build knows a file.
    files: FxHashMap<PathBuf, FxHashSet<String>>,
    /// The names of the folders that globs look in.
    listings: FxHashMap<PathBuf, FxHashSet<String>>,
    /// The folders and links on the way to any of those, whether or not they exist.
    ways: FxHashSet<PathBuf>,
}

struct Watches {
    watcher: Option<RecommendedWatcher>,
    /// Where each folder that was asked for really is.
    real: FxHashMap<PathBuf, PathBuf>,
}

/// The two locks are apart because adding a watch waits for the thread that reads the index.
pub(crate) struct Interest {
    root: PathBuf,
    index: Arc<Mutex<Index>>,
    watches: Mutex<Watches>,
    failed: AtomicBool,
}

impl Interest {
    pub fn new(
        root: PathBuf,
        signals: Sender<Signal>,
        interrupted: Arc<AtomicBool>,
    ) -> Arc<Interest> {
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
        let watches = Mutex::new(Watches { watcher, real: FxHashMap::default() });
        Arc::new(Interest { root, index, watches, failed })
    }

    /// Whether some folder could not be watched, so that only polling sees every change.
    pub fn has_failed(&self) -> bool {
        self.failed.load(SeqCst)
    }

    /// A folder that was deleted and made again has lost its watch.
    pub fn forget_folders(&self) {
        lock(&self.watches).real.clear();
    }

    pub fn add_file(&self, name: &str) {
        let mut path = self.root.join(name);
        for _ in 0..MAX_LINKS {
            let Some((folder, file)) = path.parent().zip(path.file_name()) else { return };
            let folder = self.watch(&mut lock(&self.watches), folder);
            let entry = folder.join(file);
            lock(&self.index).files.entry(entry.clone()).or_default().insert(name.to_owned());
            let Ok(target) = entry.read_link() else { return };
            path = folder.join(target);
        }
    }

    pub fn add_listing(&self, name: &str) {
        let folder = self.watch(&mut lock(&self.watches), &self.root.join(name));
        lock(&self.index).listings.entry(folder).or_default().insert(name.to_owned());
    }

    /// Watches `folder` and the way to it, and returns where it really is or would be.
    fn watch(&self, watches: &mut Watches, folder: &Path) -> PathBuf {
        if let Some(real) = watches.real.get(folder) {
            return real.clone();
        }
        let is_inside = folder.starts_with(&self.root) && folder != self.root;
        let mut real = folder.to_owned();
        // The parent is watched first, so the folder cannot appear unseen.
        if let Some(parent) =
            folder.parent().filter(|_| is_inside || folder.is_symlink() || !folder.is_dir())
        {
            real = self.watch(watches, parent).join(folder.file_name().unwrap_or("..".as_ref()));
            lock(&self.index).ways.insert(real.clone());
        }
        if let Some(found) = folder.canonicalize().ok().filter(|found| found.is_dir()) {
            real = found;
            lock(&self.index).ways.insert(real.clone());
            let watched =
                watches.watcher.as_mut().map(|w| w.watch(&real, RecursiveMode::NonRecursive));
            if let Some(Err(error)) = watched.filter(|_| real.is_dir()) {
                tracing::warn!(%error, "polling instead");
                self.failed.store(true, SeqCst);
            }
        }
        watches.real.insert(folder.to_owned(), real.clone());
        real
    }
}

impl Index {
    fn classify(&self, event: notify::Result<Event>) -> Vec<Signal> {
        let everything =
            || Signal::Saw { notice: Notice::Everything, is_save: false, is_whole: false };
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
            if let Some(names) = self.files.get(path) {
                let save = |name: &String| Signal::Saw {
                    notice: Notice::Path(name.clone()),
                    is_save: true,
                    is_whole,
                };
                signals.extend(names.iter().map(save));
            }
            if moves && self.ways.contains(path) {
                signals.push(everything());
            }
            let folders = path.parent().and_then(|parent| self.listings.get(parent));
            let name = path.file_name().and_then(|name| name.to_str());
            if let Some((folders, name)) = folders.zip(name).filter(|_| moves || is_whole) {
                let notice = |folder: &String| match folder.as_str() {
                    _ if path.is_dir() => Notice::Folders,
                    "" => Notice::Path(name.into()),
                    _ => Notice::Path(format!("{folder}/{name}")),
                };
                signals.extend(folders.iter().map(|f| Signal::Saw {
                    notice: notice(f),
                    is_save: false,
                    is_whole,
                }));
            }
        }
        signals
    }
}
