//! The database, and what all queries have in common.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use salsa::Cancelled::PropagatedPanic;
use shadekiln_ir::{Code, Diagnostic, Result, Shared};
use shadekiln_project::glob::Listing;
use shadekiln_project::{Overrides, Project};

use crate::host::{Host, Store};
use crate::inputs::{File, Folder, Inputs, OutputFolder, Program};
use crate::log::{Log, Phase, Subject};

/// Where the project comes from.
pub enum Definition {
    /// From `workspace.toml`.
    Workspace(Overrides),
    /// From the command line of `kiln compile`.
    Given(Shared<Project>),
}

/// What every clone of a database shares, apart from salsa's own tables.
pub struct Context {
    pub host: Arc<dyn Host>,
    pub log: Log,
    pub(crate) definition: Definition,
    pub(crate) files: Inputs<File>,
    pub(crate) folders: Inputs<Folder>,
    pub(crate) output_folders: Inputs<OutputFolder>,
    pub(crate) programs: Inputs<Program>,
    /// Some query has given a result that holds for this build only.
    pub(crate) has_transient_result: AtomicBool,
    cancelled: Arc<AtomicBool>,
}

/// The disk cache, and how it is used.
#[derive(Clone)]
pub struct DiskCache {
    pub store: Arc<dyn Store>,
    /// Compute every hit again, and fail if the two differ.
    pub checks_hits: bool,
}

#[salsa::db]
pub trait Db: salsa::Database {
    fn context(&self) -> &Context;

    fn disk_cache(&self) -> Option<&DiskCache>;

    /// Whether no input has changed yet.
    fn is_first_revision(&self) -> bool;
}

/// Each thread works on a clone. Changing an input waits until all clones are dropped.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    context: Arc<Context>,
    disk_cache: Option<DiskCache>,
    first_revision: Option<salsa::Revision>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn context(&self) -> &Context {
        &self.context
    }

    fn disk_cache(&self) -> Option<&DiskCache> {
        self.disk_cache.as_ref()
    }

    fn is_first_revision(&self) -> bool {
        self.first_revision == Some(salsa::plumbing::current_revision(self))
    }
}

/// An input of low durability that never changes.
#[salsa::input(singleton)]
struct Transient {
    nothing: (),
}

/// The work was given up, because the flag that [`Database::new`] took was raised.
#[derive(Clone, Copy, Debug)]
pub struct Cancelled;

impl Database {
    pub fn new(
        definition: Definition,
        host: Arc<dyn Host>,
        log: Log,
        cancelled: Arc<AtomicBool>,
    ) -> Database {
        let context = Arc::new(Context {
            host,
            log,
            definition,
            files: Inputs::default(),
            folders: Inputs::default(),
            output_folders: Inputs::default(),
            programs: Inputs::default(),
            has_transient_result: AtomicBool::new(false),
            cancelled,
        });
        let storage = salsa::Storage::default();
        let mut db = Database { storage, context, disk_cache: None, first_revision: None };
        db.first_revision = Some(salsa::plumbing::current_revision(&db));
        Transient::new(&db, ());
        db
    }

    pub fn set_disk_cache(&mut self, cache: DiskCache) {
        self.disk_cache = Some(cache);
    }

    /// Runs one unit's queries, so that a panic in them costs that unit alone.
    pub fn contain<T>(&self, work: impl Fn() -> T) -> Result<Result<T>, Cancelled> {
        while !self.context.cancelled.load(Relaxed) {
            match panic::catch_unwind(AssertUnwindSafe(&work)) {
                Ok(value) => return Ok(Ok(value)),
                Err(_) if self.context.cancelled.load(Relaxed) => {}
                // A query that we waited for has panicked on another thread. Running it ourselves
                // gives the reason.
                Err(payload) if matches!(payload.downcast_ref(), Some(PropagatedPanic)) => {}
                Err(payload) => return Ok(Err(bug("a query", &*payload))),
            }
        }
        Err(Cancelled)
    }
}

impl dyn Db + '_ {
    /// The input for a normalized path. The file is read on first use.
    pub fn file(&self, path: &str) -> File {
        self.context().files.get_or_make(path, || {
            let (contents, location) = self.context().host.read(path);
            File::new(self, path.into(), contents, location)
        })
    }

    pub fn listing(&self, folder: &str) -> &Listing {
        let list = || Folder::new(self, self.context().host.list(folder));
        self.context().folders.get_or_make(folder, list).listing(self)
    }

    /// Does one piece of real work: logs it, times it, and turns a panic into an error.
    ///
    /// `work` must call no query.
    pub fn step<'a, T>(
        &self,
        phase: Phase,
        subject: impl Into<Subject<'a>>,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let subject = subject.into();
        let work = || panic::catch_unwind(AssertUnwindSafe(work));
        self.context().log.time(phase, subject, work).unwrap_or_else(|payload| {
            Err(bug(&format!("the {} step on `{}`", phase.name(), subject.name), &*payload))
        })
    }

    /// Says that the running query's result depends on the moment, as a timeout does. The next
    /// build runs it again.
    pub(crate) fn forget_after_build(&self) {
        self.report_untracked_read();
        self.context().has_transient_result.store(true, Relaxed);
    }

    /// salsa keeps for ever what a query interns before it has read an input. This reads one.
    pub(crate) fn allow_collection(&self) {
        Transient::get(self).nothing(self);
    }

    /// Gives up the running query if the build was cancelled.
    pub(crate) fn stop_if_cancelled(&self) {
        if self.context().cancelled.load(Relaxed) {
            panic::resume_unwind(Box::new(Cancelled));
        }
    }
}

fn bug(place: &str, payload: &(dyn Any + Send)) -> Diagnostic {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let reason = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
    Diagnostic::error(Code::Bug, format!("shadekiln failed in {place}: {reason}"))
        .help("this is a bug in shadekiln, not in the shader; please report it with the input")
}
