//! What a build gives back.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use shadekiln_queries::{Heading, Step, Total};

use crate::engine::Content;
use crate::out::manifest::Entry;
use crate::reflect::Reflection;
use crate::{Diagnostic, Target, Variant};

/// One variant in one target. Cheap to clone.
#[derive(Clone)]
pub struct Output {
    data: Arc<Data>,
    interface_changed: bool,
}

struct Data {
    path: Arc<str>,
    variant: Variant,
    heading: Heading,
    content: Content,
    bytes: Option<Arc<Vec<u8>>>,
}

impl Output {
    pub(crate) fn new(
        path: Arc<str>,
        variant: &Variant,
        heading: &Heading,
        content: Content,
        bytes: Option<Arc<Vec<u8>>>,
        previous: Option<&Output>,
    ) -> Output {
        let interface_changed =
            previous.is_none_or(|old| old.heading().interface != heading.interface);
        let data =
            Data { path, variant: variant.clone(), heading: heading.clone(), content, bytes };
        Output { data: Arc::new(data), interface_changed }
    }

    /// Its path in the output folder, such as `spirv/shaders/sky.frag.spv`. It is its name even
    /// where nothing is written.
    pub fn path(&self) -> &str {
        &self.data.path
    }

    /// The language that it is in.
    pub fn target(&self) -> Target {
        Target::of(self.heading().target)
    }

    /// What it was made from.
    pub fn variant(&self) -> &Variant {
        &self.data.variant
    }

    /// The name of its entry point in the source, unless it has several or none.
    pub fn entry(&self) -> Option<&str> {
        self.heading().entry.as_ref().map(|(name, _)| &**name)
    }

    /// That entry point's stage, such as `fragment`.
    pub fn stage(&self) -> Option<&'static str> {
        self.heading().entry.as_ref().map(|(_, stage)| stage.name())
    }

    /// The compiled shader. It is empty under [`keep_bytes(false)`](crate::Builder::keep_bytes).
    pub fn bytes(&self) -> &[u8] {
        self.data.bytes.as_ref().map_or(&[], |bytes| bytes)
    }

    /// Whether its resources, varyings, constants or workgroup size differ from those of the
    /// version before, so that a pipeline's layout must be made again. It is `true` for a new one.
    pub fn interface_changed(&self) -> bool {
        self.interface_changed
    }

    /// The values in an output of [`Target::Reflect`].
    pub fn reflection(&self) -> Option<Reflection> {
        (self.target() == Target::Reflect).then(|| serde_json::from_slice(self.bytes()).ok())?
    }

    pub(crate) fn or_interface_changed(mut self, changed: bool) -> Output {
        self.interface_changed |= changed;
        self
    }

    pub(crate) fn heading(&self) -> &Heading {
        &self.data.heading
    }

    pub(crate) fn content(&self) -> Content {
        self.data.content
    }

    pub(crate) fn shared_path(&self) -> Arc<str> {
        self.data.path.clone()
    }

    pub(crate) fn shared_bytes(&self) -> Option<Arc<Vec<u8>>> {
        self.data.bytes.clone()
    }

    pub(crate) fn manifest_entry(&self) -> Entry {
        let variant = self.variant();
        Entry {
            path: self.path().into(),
            target: self.target().name().into(),
            source: variant.source().into(),
            permutation: variant.permutation().into(),
            defines: variant.defines().map(|(name, value)| (name.into(), value.into())).collect(),
            entry: self.entry().map(String::from),
            stage: self.stage().map(String::from),
        }
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.path(), self.content().1)
    }
}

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
    pub(crate) steps: Vec<Step>,
}

/// One kind of work in a build.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// Such as `glslang`, `decode`, `structurize`, `verify`, `codegen` or `link`.
    pub phase: &'static str,
    /// How often it ran.
    pub count: u64,
    /// The sum over all threads.
    pub time: Duration,
}

impl Timing {
    pub(crate) fn of(total: Total) -> Timing {
        Timing { phase: total.phase.name(), count: total.count, time: total.time }
    }
}

/// glslang appends a function's parameters to its name.
pub(crate) fn plain_name(name: &str) -> &str {
    name.split_once('(').map_or(name, |(name, _)| name)
}

impl Build {
    /// The functions or files that a [phase](Timing::phase) ran for, sorted, once for each run.
    pub fn ran(&self, phase: &str) -> Vec<&str> {
        let steps = self.steps.iter().filter(|step| step.phase.name() == phase);
        let mut names: Vec<_> = steps.map(step_name).collect();
        names.sort();
        names
    }

    /// Every piece of work on its thread, as JSON for Perfetto or `chrome://tracing`.
    pub fn chrome_trace(&self) -> String {
        let zero = self.steps.iter().map(|step| step.start).min();
        let event = |step: &Step| {
            let start = zero.map_or(Duration::ZERO, |zero| step.start - zero);
            json!({
                "name": format!("{} {}", step.phase.name(), step_name(step)),
                "cat": step.phase.name(),
                "ph": "X",
                "pid": 1,
                "tid": step.thread,
                "ts": start.as_secs_f64() * 1e6,
                "dur": step.duration.as_secs_f64() * 1e6,
            })
        };
        json!({ "traceEvents": self.steps.iter().map(event).collect::<Vec<_>>() }).to_string()
    }
}

fn step_name(step: &Step) -> &str {
    if step.body.is_some() { plain_name(&step.name) } else { &step.name }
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
        /// The units that are through it.
        done: usize,
        /// The units that need it.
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
