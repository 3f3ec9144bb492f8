//! The watcher's thread: waits for a batch of saves to settle, then builds.

mod interest;

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use shadekiln_queries::lock;

pub(crate) use self::interest::Interest;
use crate::engine::Notice;
use crate::workspace::Shared;

/// The quiet that must follow an event after which more is likely, such as a file's truncation.
const DEBOUNCE: Duration = Duration::from_millis(20);
/// The quiet that must follow a save that is known to be whole.
const BRIEF_DEBOUNCE: Duration = Duration::from_millis(3);
/// Events that never stop must not put off the build for ever.
const LONGEST_BATCH: Duration = Duration::from_secs(1);
/// For when the system will watch no more folders.
const FALLBACK_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) enum Signal {
    /// The host has queued a notice.
    Edited,
    Saw {
        notice: Notice,
        /// It is about a file that the build read, so a build follows whatever the file holds.
        is_save: bool,
        /// The file was closed or renamed into place.
        is_whole: bool,
    },
    Stop,
}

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
        let root = shared.files.root.clone().filter(|_| interval.is_none());
        let interest =
            root.map(|root| Interest::new(root, sender.clone(), shared.interrupted.clone()));
        *lock(&shared.files.watcher) = interest.as_ref().map(Arc::downgrade).unwrap_or_default();
        let task = Task { shared: shared.clone(), signals, interest, interval };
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
    interest: Option<Arc<Interest>>,
    interval: Option<Duration>,
}

impl Task {
    fn run(self) {
        // Reading everything again is what puts the watches on files that were read before.
        self.shared.queue([Notice::Everything]);
        let mut is_due = true;
        loop {
            let mut engine = lock(&self.shared.engine);
            if self.shared.catch_up(&mut engine) || is_due {
                is_due = self.shared.build(&mut engine).is_none();
            }
            drop(engine);
            match self.next_batch(is_due) {
                Some(has_save) => is_due |= has_save,
                None => return,
            }
        }
    }

    /// Queues the notices of one settled batch. Says whether a save was among them.
    fn next_batch(&self, is_due: bool) -> Option<bool> {
        let is_blind = self.interest.as_ref().is_some_and(|interest| interest.has_failed());
        let interval = self.interval.or(is_blind.then_some(FALLBACK_INTERVAL));
        let mut wait = if is_due { DEBOUNCE } else { interval.unwrap_or(Duration::MAX) };
        let (mut start, mut has_save, mut needs_rescan) = (None, false, false);
        loop {
            match self.signals.recv_timeout(wait) {
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return None,
                Ok(Signal::Edited) => (wait, has_save) = (Duration::ZERO, true),
                Ok(Signal::Saw { notice, is_save, is_whole }) => {
                    needs_rescan |= matches!(notice, Notice::Everything);
                    has_save |= is_save;
                    wait = if is_whole { BRIEF_DEBOUNCE } else { DEBOUNCE };
                    self.shared.queue((!needs_rescan).then_some(notice));
                }
                Err(RecvTimeoutError::Timeout) => break,
            }
            if start.get_or_insert_with(Instant::now).elapsed() > LONGEST_BATCH {
                break;
            }
        }
        if needs_rescan {
            self.interest.iter().for_each(|interest| interest.forget_folders());
        }
        if needs_rescan || start.is_none() && interval.is_some() {
            self.shared.queue([Notice::Everything]);
        }
        Some(has_save)
    }
}
