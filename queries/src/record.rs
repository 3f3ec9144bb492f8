//! What really ran, for `ran` in events, for `--timings` and for `kiln explain`.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use shadekiln_ir::{Fingerprint, Name};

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
    Glslang "glslang",
    Outside "outside",
    Parse "parse",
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

/// One execution.
#[derive(Clone, Debug)]
pub struct Step {
    pub phase: Phase,
    pub name: Name,
    pub body: Option<Fingerprint>,
    pub thread: u32,
    pub start: Instant,
    pub duration: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct Total {
    pub phase: Phase,
    pub count: u64,
    pub time: Duration,
}

pub struct Recorder {
    counts: [AtomicU64; Phase::ALL.len()],
    nanoseconds: [AtomicU64; Phase::ALL.len()],
    steps: Option<Mutex<Vec<Step>>>,
}

impl Recorder {
    /// Keeps totals alone, in constant space.
    pub fn totals() -> Recorder {
        Recorder { counts: Default::default(), nanoseconds: Default::default(), steps: None }
    }

    /// Keeps every step too.
    pub fn steps() -> Recorder {
        Recorder { steps: Some(Mutex::default()), ..Recorder::totals() }
    }

    pub fn time<T>(&self, phase: Phase, subject: Subject, work: impl FnOnce() -> T) -> T {
        static THREADS: AtomicU32 = AtomicU32::new(0);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Relaxed));

        let start = Instant::now();
        let result = work();
        let duration = start.elapsed();
        tracing::trace!(phase = phase.name(), subject = %subject.name, ?duration);
        self.counts[phase as usize].fetch_add(1, Relaxed);
        self.nanoseconds[phase as usize].fetch_add(duration.as_nanos() as u64, Relaxed);
        if let Some(steps) = &self.steps {
            let (name, body, thread) = (subject.name.clone(), subject.body, THREAD.with(|n| *n));
            crate::lock(steps).push(Step { phase, name, body, thread, start, duration });
        }
        result
    }

    /// Everything since the last call.
    pub fn take(&self) -> (Vec<Total>, Vec<Step>) {
        let total = |&phase: &Phase| Total {
            phase,
            count: self.counts[phase as usize].swap(0, Relaxed),
            time: Duration::from_nanos(self.nanoseconds[phase as usize].swap(0, Relaxed)),
        };
        let steps = self.steps.as_ref().map(|steps| std::mem::take(&mut *crate::lock(steps)));
        (Phase::ALL.iter().map(total).collect(), steps.unwrap_or_default())
    }
}
