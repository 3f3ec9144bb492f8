//! The database, and the little that it asks of the world outside.

use std::any::Any;
use std::hash::Hash;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use shadekiln_ir::{Code, Diagnostic, Fingerprint, Name, Result, codec};

use crate::record::{Phase, Recorder, Subject};
use crate::{Compiled, File, Source};

/// Part of every key of the disk cache. The version pins glslang's, which is an exact dependency.
pub const COMPILER: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("SOURCE_HASH"));

/// Files and programs. Paths have `/` between their parts and start at the workspace's root.
pub trait Host: Send + Sync {
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The names in a folder. Only hints are made from them, so this is no dependency.
    fn names(&self, folder: &str) -> Vec<String>;

    /// `link/..` is not the folder that holds `link`.
    fn is_link(&self, path: &str) -> bool;

    fn may_include(&self, path: &str) -> bool;

    /// Runs the outside compiler that `source` names.
    fn compile_outside(&self, source: &Source) -> Compiled;

    /// Has another process [`serve`](crate::serve) a request, or gives `None` if there is none.
    fn call_worker(&self, request: &dyn Fn() -> Vec<u8>) -> Option<Result<Vec<u8>>>;
}

/// The disk cache. It may lose any entry, and returns none that is damaged.
pub trait Store: Send + Sync {
    fn get(&self, key: Fingerprint) -> Option<Vec<u8>>;
    fn put(&self, key: Fingerprint, value: &[u8]);
}

/// The key under which the disk cache holds the `kind` of result that `inputs` give.
pub fn store_key(kind: &str, inputs: impl Hash) -> Fingerprint {
    Fingerprint::of(&(COMPILER, kind, inputs))
}

/// What every clone of a database shares, apart from salsa's own tables.
pub struct Context {
    pub host: Arc<dyn Host>,
    pub recorder: Recorder,
    pub(crate) files: RwLock<FxHashMap<Name, File>>,
    cancelled: Arc<AtomicBool>,
}

#[salsa::db]
pub trait Db: salsa::Database {
    fn context(&self) -> &Context;
    fn store(&self) -> Option<&dyn Store>;
}

/// Each thread works on a clone. Changing an input waits until all clones are dropped.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    context: Arc<Context>,
    store: Option<Arc<dyn Store>>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn context(&self) -> &Context {
        &self.context
    }

    fn store(&self) -> Option<&dyn Store> {
        self.store.as_deref()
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
    pub fn new(host: Arc<dyn Host>, recorder: Recorder, cancelled: Arc<AtomicBool>) -> Database {
        let context = Arc::new(Context { host, recorder, files: RwLock::default(), cancelled });
        let db = Database { storage: salsa::Storage::default(), context, store: None };
        Transient::new(&db, ());
        db
    }

    pub fn set_store(&mut self, store: Option<Arc<dyn Store>>) {
        self.store = store;
    }

    /// Runs one unit's queries, so that a panic in them costs that unit alone.
    pub fn contain<T>(&self, work: impl FnOnce() -> T) -> Result<Result<T>, Cancelled> {
        if self.context.cancelled.load(Ordering::Relaxed) {
            return Err(Cancelled);
        }
        match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(value) => Ok(Ok(value)),
            Err(_) if self.context.cancelled.load(Ordering::Relaxed) => Err(Cancelled),
            Err(payload) => Ok(Err(bug("a query", &*payload))),
        }
    }
}

impl dyn Db + '_ {
    /// Does one piece of real work: counts it, times it, and turns a panic into an error.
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
        self.context().recorder.time(phase, subject, work).unwrap_or_else(|payload| {
            Err(bug(&format!("the {} step on `{}`", phase.name(), subject.name), &*payload))
        })
    }

    /// Takes a result from the disk cache, or computes it and puts it there. Errors are not kept.
    pub fn stored<T: Serialize + DeserializeOwned, E>(
        &self,
        kind: &str,
        inputs: impl Hash,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(store) = self.store() else { return compute() };
        let key = store_key(kind, inputs);
        if let Some(value) = store.get(key).and_then(|bytes| codec::from_bytes(&bytes)) {
            return Ok(value);
        }
        compute().inspect(|value| store.put(key, &codec::to_bytes(value)))
    }

    /// salsa keeps for ever what a query interns before it has read an input. This reads one.
    #[cfg(any(feature = "glsl", feature = "hlsl"))]
    pub(crate) fn allow_collection(&self) {
        Transient::get(self).nothing(self);
    }

    /// Gives up the unit if the build was cancelled. Only a unit's own queries may call this:
    /// other threads can be waiting for the shared ones.
    pub(crate) fn stop_if_cancelled(&self) {
        if self.context().cancelled.load(Ordering::Relaxed) {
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
