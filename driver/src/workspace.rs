//! The handle through which a host edits, builds and reads, from any thread.

use std::io;
use std::sync::Arc;

use shadekiln_project::Focus;
use shadekiln_queries::{Demand, lock};

use crate::build::explain;
use crate::cache::CacheUsage;
use crate::change::{Buffer, Change};
use crate::outcome::{Build, Cancelled, Compiled, Event};
use crate::output::Output;
use crate::shared::{Shared, Subscriber};
use crate::watcher::Watcher;

/// A `workspace.toml` with its shaders, and all that has been compiled from them.
///
/// Clones share one workspace, and any thread may use one. Builds take turns. Everything else
/// returns at once, even during a build.
#[derive(Clone)]
pub struct Workspace(pub(crate) Arc<Shared>);

/// Keeps a subscriber subscribed until it is dropped.
#[must_use = "dropping it ends the subscription"]
pub struct Subscription {
    _subscriber: Arc<Subscriber>,
}

impl Workspace {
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
        self.0.notify(Change::Buffer(self.0.files.normalize(path), buffer));
    }

    /// Says that a file in the file system changed, appeared or went. A file is otherwise read
    /// only once, unless the workspace is [watched](Self::watch).
    pub fn file_changed(&self, path: &str) {
        self.0.notify(Change::Path(self.0.files.normalize(path)));
    }

    /// Has the next build read every file and run every glob again.
    pub fn refresh(&self) {
        self.0.notify(Change::Everything);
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
        self.0.retry(|session| self.0.build(session))
    }

    /// Builds one variant of one source and no other, whether or not it is listed.
    ///
    /// `values` are axes with their values as `workspace.toml` spells them. An axis that is left
    /// out takes its first value. For the stage of a program, the listed variants are read too,
    /// since its layout is made from them.
    pub fn variant(&self, source: &str, values: &[(&str, &str)]) -> Result<Compiled, Cancelled> {
        let values = values.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let demand = Demand { path: self.0.files.normalize(source), values };
        self.0.retry(|session| session.variant(&demand).ok())
    }

    /// Drops the variants that were built on demand and are not listed.
    pub fn forget_variants(&self) {
        lock(&self.0.session).forget_demands();
    }

    /// Stops the builds that are running or waiting, soon.
    pub fn cancel(&self) {
        self.0.cancel();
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
        lock(&self.0.session).inputs()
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
        let cache = lock(&self.0.session).cache()?;
        explain::explain(&cache, &self.0.files.normalize(path))
    }

    /// How much the disk cache holds, if one is in use.
    pub fn cache_usage(&self) -> Option<CacheUsage> {
        Some(lock(&self.0.session).cache()?.usage())
    }

    /// Empties the disk cache.
    pub fn clear_cache(&self) -> io::Result<()> {
        lock(&self.0.session).cache().map_or(Ok(()), |cache| cache.clear())
    }
}
