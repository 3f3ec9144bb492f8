//! The watcher's thread: waits for a batch of saves to settle, then builds.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use shadekiln_queries::lock;

use crate::change::{Change, Signal};
use crate::shared::Shared;
use crate::watch_set::WatchSet;

/// The quiet that must follow an event after which more is likely, such as a file's truncation.
const DEBOUNCE: Duration = Duration::from_millis(20);
/// The quiet that must follow a save that is known to be whole.
const BRIEF_DEBOUNCE: Duration = Duration::from_millis(3);
/// Events that never stop must not put off the build for ever.
const LONGEST_BATCH: Duration = Duration::from_secs(1);
/// For when the system will watch no more folders.
const FALLBACK_INTERVAL: Duration = Duration::from_millis(250);

/// Watches a workspace until it is dropped.
#[must_use = "dropping it stops the watching"]
pub struct Watcher {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Watcher {
    pub(crate) fn start(shared: Arc<Shared>, interval: Option<Duration>) -> io::Result<Watcher> {
        let (sender, signals) = mpsc::channel();
        let mut slot = lock(&shared.signals);
        if slot.is_some() {
            return Err(io::Error::new(
                io::ErrorKind::AlreadyExists,
                "the workspace is watched already",
            ));
        }
        let mut watch_set = None;
        if let (Some(root), None) = (shared.files.root(), interval) {
            let set = WatchSet::new(root.to_owned(), sender.clone(), shared.interrupted.clone());
            *lock(&shared.files.watch_set) = Arc::downgrade(watch_set.insert(Arc::new(set)));
        }
        let task = Task { shared: shared.clone(), signals, watch_set, interval };
        let thread = std::thread::Builder::new().name("kiln-watch".into()).spawn(|| task.run())?;
        *slot = Some(sender);
        drop(slot);
        Ok(Watcher { shared, thread: Some(thread) })
    }

    /// Blocks for as long as the watching goes on. It ends only if a subscriber panics.
    pub fn wait(mut self) {
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = lock(&self.shared.signals).take().map(|sender| sender.send(Signal::Stop));
        self.shared.interrupted.store(true, SeqCst);
        let is_ours = |thread: &JoinHandle<()>| thread.thread().id() == std::thread::current().id();
        _ = self.thread.take().filter(|thread| !is_ours(thread)).map(JoinHandle::join);
    }
}

struct Task {
    shared: Arc<Shared>,
    signals: Receiver<Signal>,
    watch_set: Option<Arc<WatchSet>>,
    interval: Option<Duration>,
}

impl Task {
    fn run(self) {
        // Reading everything again is what puts the watches on files that were read before.
        self.shared.queue(Change::Everything);
        let (mut is_due, mut project) = (true, None);
        loop {
            let mut session = lock(&self.shared.session);
            is_due |= self.shared.catch_up(&mut session);
            // A file that appears in a folder matters only if it changes what a glob matches.
            let before = std::mem::replace(&mut project, session.project_fingerprint());
            if is_due || project != before {
                is_due = self.shared.build(&mut session).is_none();
            }
            drop(session);
            match self.next_batch(is_due) {
                Some(has_save) => is_due |= has_save,
                None => return,
            }
        }
    }

    /// Queues the changes of one settled batch. Says whether a save was among them.
    fn next_batch(&self, is_due: bool) -> Option<bool> {
        let is_blind = self.watch_set.as_ref().is_some_and(|set| set.has_failed());
        let interval = self.interval.or(is_blind.then_some(FALLBACK_INTERVAL));
        let mut wait = if is_due { DEBOUNCE } else { interval.unwrap_or(Duration::MAX) };
        let (mut start, mut has_save, mut needs_rescan) = (None, false, false);
        loop {
            match self.signals.recv_timeout(wait) {
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return None,
                Ok(Signal::Edited) => (wait, has_save) = (Duration::ZERO, true),
                Ok(Signal::Saw { change, is_save, is_whole }) => {
                    needs_rescan |= matches!(change, Change::Everything);
                    has_save |= is_save;
                    wait = if is_whole { BRIEF_DEBOUNCE } else { DEBOUNCE };
                    if !needs_rescan {
                        self.shared.queue(change);
                    }
                }
                Err(RecvTimeoutError::Timeout) => break,
            }
            if start.get_or_insert_with(Instant::now).elapsed() > LONGEST_BATCH {
                break;
            }
        }
        if needs_rescan {
            self.watch_set.iter().for_each(|set| set.forget_folders());
        }
        if needs_rescan || start.is_none() && interval.is_some() {
            self.shared.queue(Change::Everything);
        }
        Some(has_save)
    }
}
