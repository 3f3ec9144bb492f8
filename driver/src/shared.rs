//! What the clones of a workspace and its watcher share, and how edits and builds take turns.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, Weak};

use shadekiln_project::Focus;
use shadekiln_queries::lock;

use crate::build::Listener;
use crate::build::last_good::Published;
use crate::change::{Change, Signal};
use crate::files::Files;
use crate::outcome::{Build, Cancelled, Event};
use crate::session::Session;

pub type Subscriber = dyn Fn(&Event) + Send + Sync;

pub struct Shared {
    pub session: Mutex<Session>,
    pub files: Arc<Files>,
    pub published: Arc<Published>,
    pub focus: Mutex<Option<Arc<Focus>>>,
    pub subscribers: Mutex<Vec<Weak<Subscriber>>>,
    /// Raised to stop the running build, by an edit as well as by `cancel`.
    pub interrupted: Arc<AtomicBool>,
    /// Wakes the watcher, if there is one.
    pub signals: Mutex<Option<Sender<Signal>>>,
    /// They wait here while a build holds the session.
    changes: Mutex<Vec<Change>>,
    cancellations: AtomicU64,
}

impl Shared {
    pub fn new(session: Session, files: Arc<Files>, interrupted: Arc<AtomicBool>) -> Shared {
        Shared {
            published: session.published(),
            session: Mutex::new(session),
            files,
            interrupted,
            focus: Mutex::default(),
            subscribers: Mutex::default(),
            signals: Mutex::default(),
            changes: Mutex::default(),
            cancellations: AtomicU64::new(0),
        }
    }

    pub fn queue(&self, change: Change) {
        lock(&self.changes).push(change);
    }

    /// Queues a change, and has a running build start again with it.
    pub fn notify(&self, change: Change) {
        self.queue(change);
        self.interrupted.store(true, SeqCst);
        if let Some(watcher) = &*lock(&self.signals) {
            _ = watcher.send(Signal::Edited);
        }
    }

    pub fn cancel(&self) {
        self.cancellations.fetch_add(1, SeqCst);
        self.interrupted.store(true, SeqCst);
    }

    /// Takes in the changes so far, and says whether a file that was read is different.
    pub fn catch_up(&self, session: &mut Session) -> bool {
        // In this order, an edit is either taken in or interrupts the build.
        self.interrupted.store(false, SeqCst);
        let changes = std::mem::take(&mut *lock(&self.changes));
        session.refresh(changes).contents
    }

    /// Runs `attempt` until no edit interrupts it.
    pub fn retry<T>(&self, attempt: impl Fn(&mut Session) -> Option<T>) -> Result<T, Cancelled> {
        let before = self.cancellations.load(SeqCst);
        let mut session = lock(&self.session);
        loop {
            self.catch_up(&mut session);
            if self.cancellations.load(SeqCst) != before {
                return Err(Cancelled);
            }
            if let Some(result) = attempt(&mut session) {
                return Ok(result);
            }
        }
    }

    /// One build with its events, or `None` if it was interrupted.
    pub fn build(&self, session: &mut Session) -> Option<Build> {
        let focus = lock(&self.focus).clone();
        self.announced(session, |session, listener| session.build(focus.as_deref(), listener))
    }

    /// Runs `work`, and tells the subscribers how it goes.
    pub fn announced(
        &self,
        session: &mut Session,
        work: impl FnOnce(&mut Session, Listener) -> Result<Build, shadekiln_queries::Cancelled>,
    ) -> Option<Build> {
        let subscribers: Vec<_> =
            lock(&self.subscribers).iter().filter_map(Weak::upgrade).collect();
        let listener = |event: &Event| subscribers.iter().for_each(|subscriber| subscriber(event));
        let build = work(session, &listener).ok()?;
        listener(&Event::Finished(&build));
        session.persist(&build.events);
        Some(build)
    }
}
