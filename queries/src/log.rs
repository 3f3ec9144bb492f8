//! What changed and what really ran, for `ran` in events, for `--timings` and for `kiln explain`.
//!
//! salsa's own events cannot say this: to salsa, a query that only reads the disk cache has run.
//! So the queries log their steps, and nothing here is ever read by a query.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Fingerprint, Name};

use crate::lock;

macro_rules! phases {
    ($($phase:ident $name:literal,)*) => {
        /// A kind of work. Its name is a key of `ran`, so it never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Phase { $($phase),* }

        impl Phase {
            pub const ALL: &[Phase] = &[$(Phase::$phase),*];

            pub fn name(self) -> &'static str {
                match self { $(Phase::$phase => $name),* }
            }
        }
    };
}

phases! {
    Preprocess "preprocess",
    Outside "outside",
    Parse "parse",
    Check "check",
    Decode "decode",
    Structurize "structurize",
    Verify "verify",
    Optimize "optimize",
    Summarize "summarize",
    Plan "plan",
    Codegen "codegen",
    Declare "declare",
    Link "link",
    Write "write",
}

/// What a step works on: a file, or a function with the fingerprint of its body.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub name: &'a Name,
    pub body: Option<Fingerprint>,
}

impl<'a> From<&'a Name> for Subject<'a> {
    fn from(name: &'a Name) -> Self {
        Subject { name, body: None }
    }
}

/// A point in time. A browser gives WebAssembly no clock, so there all are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(Option<Instant>);

impl Moment {
    pub fn now() -> Moment {
        Moment(if cfg!(target_family = "wasm") { None } else { Some(Instant::now()) })
    }

    pub fn since(self, earlier: Moment) -> Duration {
        match (self.0, earlier.0) {
            (Some(now), Some(earlier)) => now - earlier,
            _ => Duration::ZERO,
        }
    }

    pub fn elapsed(self) -> Duration {
        Moment::now().since(self)
    }
}

/// One execution.
#[derive(Clone, Debug)]
pub struct Step {
    pub phase: Phase,
    pub name: Name,
    pub body: Option<Fingerprint>,
    pub thread: u32,
    pub start: Moment,
    pub duration: Duration,
}

impl Step {
    /// Its file, or its function without the parameters that are part of a symbol.
    pub fn plain_name(&self) -> &str {
        match self.name.split_once('(') {
            Some((name, _)) if self.body.is_some() => name,
            _ => &self.name,
        }
    }
}

#[derive(Default)]
pub struct Events {
    pub steps: Vec<Step>,
    pub changed_files: FxHashSet<Name>,
    /// The keys that the disk cache had an entry for, each with the files that have changed since.
    pub lookups: FxHashMap<Fingerprint, Vec<Name>>,
}

pub struct Log(Option<Mutex<Events>>);

impl Log {
    pub fn on() -> Log {
        Log(Some(Mutex::default()))
    }

    pub fn off() -> Log {
        Log(None)
    }

    fn add(&self, add: impl FnOnce(&mut Events)) {
        if let Some(events) = &self.0 {
            add(&mut lock(events));
        }
    }

    pub fn time<T>(&self, phase: Phase, subject: Subject, work: impl FnOnce() -> T) -> T {
        static THREADS: AtomicU32 = AtomicU32::new(0);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Relaxed));

        let start = Moment::now();
        let result = work();
        let duration = start.elapsed();
        tracing::trace!(phase = phase.name(), subject = %subject.name, ?duration);
        self.add(|events| {
            let (name, body, thread) = (subject.name.clone(), subject.body, THREAD.with(|n| *n));
            events.steps.push(Step { phase, name, body, thread, start, duration });
        });
        result
    }

    pub(crate) fn file_changed(&self, path: &Name) {
        self.add(|events| _ = events.changed_files.insert(path.clone()));
    }

    pub(crate) fn looked_up(&self, key: Fingerprint, changed_files: Vec<Name>) {
        self.add(|events| _ = events.lookups.insert(key, changed_files));
    }

    /// Everything since the last call.
    pub fn take(&self) -> Events {
        self.0.as_ref().map(|events| std::mem::take(&mut *lock(events))).unwrap_or_default()
    }
}
