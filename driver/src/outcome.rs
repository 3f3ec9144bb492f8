//! What a build gives back.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use shadekiln_queries::{Events, Phase, Step};

use crate::output::Output;
use crate::report::Diagnostic;

/// The result of building a workspace.
#[derive(Clone)]
#[non_exhaustive]
pub struct Build {
    /// There are no errors, and no warnings if those are denied.
    pub ok: bool,
    /// How many units the workspace has, whether or not they needed work.
    pub units: usize,
    /// The outputs whose bytes changed since the last build that finished, sorted by path.
    pub changed: Vec<Output>,
    /// The paths of the outputs that are gone.
    pub removed: Vec<String>,
    /// Everything that is wrong now, not only what is new.
    pub diagnostics: Vec<Diagnostic>,
    /// The work that was really done. Results from memory or the disk cache do not count.
    pub timings: Vec<Timing>,
    /// The time on the clock.
    pub duration: Duration,
    pub(crate) events: Arc<Events>,
}

/// One kind of work in a build.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// Such as `check`, `decode`, `structurize`, `verify`, `codegen` or `link`.
    pub phase: &'static str,
    /// How often it ran.
    pub count: u64,
    /// The sum over all threads.
    pub time: Duration,
}

pub(crate) fn timings(events: &Events) -> Vec<Timing> {
    let nothing = |phase: &Phase| Timing { phase: phase.name(), count: 0, time: Duration::ZERO };
    let mut timings: Vec<_> = Phase::ALL.iter().map(nothing).collect();
    for step in &events.steps {
        timings[step.phase as usize].count += 1;
        timings[step.phase as usize].time += step.duration;
    }
    timings
}

impl Build {
    /// The functions or files that a [phase](Timing::phase) ran for, sorted, once for each run.
    pub fn ran(&self, phase: &str) -> Vec<&str> {
        let steps = self.events.steps.iter().filter(|step| step.phase.name() == phase);
        let mut names: Vec<_> = steps.map(Step::plain_name).collect();
        names.sort();
        names
    }

    /// Every piece of work on its thread, as JSON for Perfetto or `chrome://tracing`.
    pub fn chrome_trace(&self) -> String {
        let zero = self.events.steps.iter().map(|step| step.start).min();
        let event = |step: &Step| {
            let start = zero.map_or(Duration::ZERO, |zero| step.start.since(zero));
            json!({
                "name": format!("{} {}", step.phase.name(), step.plain_name()),
                "cat": step.phase.name(),
                "ph": "X",
                "pid": 1,
                "tid": step.thread,
                "ts": start.as_secs_f64() * 1e6,
                "dur": step.duration.as_secs_f64() * 1e6,
            })
        };
        json!({ "traceEvents": self.events.steps.iter().map(event).collect::<Vec<_>>() })
            .to_string()
    }
}

impl fmt::Debug for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Build")
            .field("ok", &self.ok)
            .field("changed", &self.changed)
            .field("removed", &self.removed)
            .field("diagnostics", &self.diagnostics)
            .finish_non_exhaustive()
    }
}

/// The result of building one variant, or one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// There are no errors, and no warnings if those are denied.
    pub ok: bool,
    /// All its outputs, changed or not. After an error they are the last good ones, if any.
    pub outputs: Vec<Output>,
    /// What is wrong with it.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that it read.
    pub inputs: Vec<String>,
}

impl Compiled {
    pub(crate) fn failed(diagnostics: Vec<Diagnostic>) -> Compiled {
        Compiled { ok: false, outputs: Vec::new(), diagnostics, inputs: Vec::new() }
    }
}

/// What a [subscriber](crate::Workspace::subscribe) is told.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// One more unit is through a phase. These come from the worker threads, in any order.
    #[non_exhaustive]
    Progress {
        /// `reading`, `compiling` or `linking`.
        phase: &'static str,
        /// The units that are through it, or for `linking` the distinct outputs.
        done: usize,
        /// How many have to pass it.
        total: usize,
    },
    /// The variants in [focus](crate::Workspace::set_focus) are built, and the rest come next.
    #[non_exhaustive]
    Focused {
        /// How many units the filter matches.
        units: usize,
        /// Their outputs that changed. [`Event::Finished`] lists these again.
        changed: &'a [Output],
        /// What is wrong with them.
        diagnostics: &'a [Diagnostic],
    },
    /// A build has ended. One that is cancelled gives no such event.
    Finished(&'a Build),
}

/// [`Workspace::cancel`](crate::Workspace::cancel) ended the build. The next one goes on from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the build was cancelled")
    }
}

impl std::error::Error for Cancelled {}
