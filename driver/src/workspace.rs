//! The handle through which a host edits, builds and reads, from any thread.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, Weak};

use shadekiln_queries::lock;

use crate::builder::Choices;
use crate::engine::{Engine, Notice, history};
use crate::files::{Buffer, Files};
use crate::watch::{Signal, Watcher};
use crate::{Build, Builder, CacheUsage, Cancelled, Compiled, Event, Output};
use shadekiln_project::Focus;

/// The last good outputs, by path. Reading them never waits for a build.
pub(crate) type Published = Mutex<BTreeMap<Arc<str>, Output>>;

type Subscriber = dyn Fn(&Event) + Send + Sync;

/// A `workspace.toml` with its shaders, and all that has been compiled from them.
///
/// Clones share one workspace, and any thread may use one. Builds take turns. Everything else
/// returns at once, even during a build.
#[derive(Clone)]
pub struct Workspace(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub engine: Mutex<Engine>,
    pub files: Arc<Files>,
    published: Arc<Published>,
    notices: Mutex<Vec<Notice>>,
    focus: Mutex<Option<Arc<Focus>>>,
    subscribers: Mutex<Vec<Weak<Subscriber>>>,
    /// Raised to stop the running build, by an edit as well as by `cancel`.
    pub interrupted: Arc<AtomicBool>,
    cancellations: AtomicU64,
    /// Wakes the watcher, if there is one.
    pub signals: Mutex<Option<Sender<Signal>>>,
}

/// Keeps a subscriber subscribed until it is dropped.
#[must_use = "dropping it ends the subscription"]
pub struct Subscription {
    _subscriber: Arc<Subscriber>,
}

impl Workspace {
    /// Opens the workspace in a folder, with the defaults of [`Builder`].
    pub fn open(root: impl AsRef<Path>) -> io::Result<Workspace> {
        Builder::on_disk(root).open()
    }

    pub(crate) fn new(files: Files, choices: Choices) -> io::Result<Workspace> {
        let (files, interrupted, published) = (Arc::new(files), Arc::default(), Arc::default());
        let engine =
            Engine::new(files.clone(), choices, Arc::clone(&interrupted), Arc::clone(&published))?;
        Ok(Workspace(Arc::new(Shared {
            engine: Mutex::new(engine),
            files,
            published,
            interrupted,
            notices: Mutex::default(),
            focus: Mutex::default(),
            subscribers: Mutex::default(),
            cancellations: AtomicU64::new(0),
            signals: Mutex::default(),
        })))
    }

    /// Lays a buffer over a file, which need not exist. A running build starts again with it.
    pub fn set_file(&self, path: &str, contents: impl AsRef<[u8]>) {
        self.lay(path, Some(Buffer::Bytes(contents.as_ref().into())));
    }

    /// Hides a file, as if it were deleted.
    pub fn remove_file(&self, path: &str) {
        self.lay(path, Some(Buffer::Removed));
    }

    /// Undoes [`set_file`](Self::set_file) and [`remove_file`](Self::remove_file), so that the
    /// file system shows through again.
    pub fn revert_file(&self, path: &str) {
        self.lay(path, None);
    }

    fn lay(&self, path: &str, buffer: Option<Buffer>) {
        self.notify(Notice::Buffer(self.0.files.name(path), buffer));
    }

    /// Says that a file in the file system changed, appeared or went. A file is otherwise read
    /// only once, unless the workspace is [watched](Self::watch).
    pub fn file_changed(&self, path: &str) {
        self.notify(Notice::Path(self.0.files.name(path)));
    }

    /// Has the next build read every file and run every glob again.
    pub fn refresh(&self) {
        self.notify(Notice::Everything);
    }

    fn notify(&self, notice: Notice) {
        self.0.queue([notice]);
        self.0.interrupted.store(true, SeqCst);
        lock(&self.0.signals).iter().for_each(|watcher| _ = watcher.send(Signal::Edited));
    }

    /// Has builds do the variants that match `filter` first, and announce them with
    /// [`Event::Focused`].
    ///
    /// A filter is terms between commas, which must all hold: `NAME`, `NAME=VALUE`, or a part of
    /// the source's path. `!` negates a term.
    pub fn set_focus(&self, filter: Option<&str>) {
        *lock(&self.0.focus) = filter.map(|filter| Arc::new(Focus::new(filter)));
    }

    /// Brings every listed variant up to date, and those that [`variant`](Self::variant) made.
    pub fn build(&self) -> Result<Build, Cancelled> {
        self.0.retry(|engine| self.0.build(engine))
    }

    /// Builds one variant of one source and no other, whether or not it is listed.
    ///
    /// `values` are axes with their values as `workspace.toml` spells them. An axis that is left
    /// out takes its first value. For the stage of a program, the listed variants are read too
    /// when its layout has to be made.
    pub fn variant(&self, source: &str, values: &[(&str, &str)]) -> Result<Compiled, Cancelled> {
        let values: Vec<_> =
            values.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let source = self.0.files.name(source);
        self.0.retry(|engine| engine.variant(&source, &values).ok())
    }

    /// Drops the variants that were built on demand and are not listed.
    pub fn forget_variants(&self) {
        lock(&self.0.engine).forget_demanded();
    }

    /// Stops the builds that are running or waiting, soon.
    pub fn cancel(&self) {
        self.0.cancellations.fetch_add(1, SeqCst);
        self.0.interrupted.store(true, SeqCst);
    }

    /// The last good output with this [path](Output::path).
    pub fn output(&self, path: &str) -> Option<Output> {
        lock(&self.0.published).get(path).cloned()
    }

    /// The last good outputs, sorted by path.
    pub fn outputs(&self) -> Vec<Output> {
        lock(&self.0.published).values().cloned().collect()
    }

    /// The files that the outputs depend on, sorted. This waits for a running build.
    pub fn inputs(&self) -> Vec<String> {
        lock(&self.0.engine).inputs()
    }

    /// Calls `subscriber` with the events of every build, on the threads that build.
    ///
    /// It may edit and read the workspace. It must not call what waits for a build.
    pub fn subscribe(&self, subscriber: impl Fn(&Event) + Send + Sync + 'static) -> Subscription {
        let subscriber: Arc<Subscriber> = Arc::new(subscriber);
        let mut subscribers = lock(&self.0.subscribers);
        subscribers.retain(|other| other.strong_count() > 0);
        subscribers.push(Arc::downgrade(&subscriber));
        Subscription { _subscriber: subscriber }
    }

    /// Builds on a thread of its own: now, and after every save and every edit, until the
    /// [`Watcher`] is dropped. Results go to the [subscribers](Self::subscribe).
    pub fn watch(&self) -> io::Result<Watcher> {
        Watcher::start(self.0.clone(), None)
    }

    /// Like [`watch`](Self::watch), but reads the files again at each `interval`. This works on
    /// network drives and in a [`FileSystem`](crate::FileSystem), which send no events.
    pub fn poll(&self, interval: std::time::Duration) -> io::Result<Watcher> {
        Watcher::start(self.0.clone(), Some(interval))
    }

    /// Says why the last build that wrote files wrote this output, or the outputs of this source.
    /// The record is kept with the disk cache.
    pub fn explain(&self, path: &str) -> Option<String> {
        let cache = lock(&self.0.engine).cache()?;
        history::explain(&cache, &self.0.files.name(path))
    }

    /// How much the disk cache holds, if one is in use.
    pub fn cache_usage(&self) -> Option<CacheUsage> {
        Some(lock(&self.0.engine).cache()?.usage())
    }

    /// Empties the disk cache.
    pub fn clear_cache(&self) -> io::Result<()> {
        lock(&self.0.engine).cache().map_or(Ok(()), |cache| cache.clear())
    }
}

impl Shared {
    pub fn queue(&self, notices: impl IntoIterator<Item = Notice>) {
        lock(&self.notices).extend(notices);
    }

    /// Takes in the edits so far, and says whether they changed anything.
    pub fn catch_up(&self, engine: &mut Engine) -> bool {
        // In this order, an edit is either taken in or interrupts the build.
        self.interrupted.store(false, SeqCst);
        let notices = std::mem::take(&mut *lock(&self.notices));
        engine.absorb(notices)
    }

    /// Runs `attempt` until no edit interrupts it.
    fn retry<T>(&self, attempt: impl Fn(&mut Engine) -> Option<T>) -> Result<T, Cancelled> {
        let before = self.cancellations.load(SeqCst);
        let mut engine = lock(&self.engine);
        loop {
            self.catch_up(&mut engine);
            if self.cancellations.load(SeqCst) != before {
                return Err(Cancelled);
            }
            if let Some(result) = attempt(&mut engine) {
                return Ok(result);
            }
        }
    }

    /// One build with its events, or `None` if it was interrupted.
    pub fn build(&self, engine: &mut Engine) -> Option<Build> {
        let subscribers: Vec<_> =
            lock(&self.subscribers).iter().filter_map(Weak::upgrade).collect();
        let listener = |event: &Event| subscribers.iter().for_each(|subscriber| subscriber(event));
        let focus = lock(&self.focus).clone();
        let build = engine.build(focus.as_deref(), &listener).ok()?;
        listener(&Event::Finished(&build));
        engine.persist(&build.steps);
        Some(build)
    }
}
