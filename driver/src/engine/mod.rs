//! The state that lasts from build to build: the database, the units and their outputs.
//!
//! A build touches only the units that read a changed file. It runs in phases, each over all
//! threads: front ends, program layouts, recipes, and last linking with writing.

mod build;
mod deliver;
mod front;
mod glob;
pub mod history;
mod layouts;
mod listing;
mod project;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Diagnostic, Fingerprint, Name};
use shadekiln_queries::{Cancelled, Contents, Database, Db, File, Recorder, Unit, lock};

pub use self::deliver::Content;
use self::front::Front;
use self::history::Cause;
use self::layouts::Group;
use self::project::Project;
use crate::builder::Choices;
use crate::cache::Cache;
use crate::files::{Buffer, Files};
use crate::out::Folder;
use crate::workspace::Published;
use crate::{Event, Output, Variant, config};

/// Passes recurse on the depth of regions, and glslang and naga on that of expressions. At the
/// limits, an unoptimised naga needs 180 MB. It is reserved, and only what is used is touched.
pub const STACK_SIZE: usize = 256 << 20;

fn no_threads(reason: rayon::ThreadPoolBuildError) -> std::io::Error {
    let size = STACK_SIZE >> 20;
    let message = format!("cannot start the threads, with {size} MiB of stack for each");
    std::io::Error::other(format!("{message}: {reason}; try fewer, or allow more memory"))
}

/// A reason to look at the files again.
pub enum Notice {
    /// Lay this over a path, or with `None` uncover it.
    Buffer(String, Option<Buffer>),
    /// A path may have changed, appeared or gone.
    Path(String),
    /// A folder may have appeared or gone.
    Folders,
    Everything,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Listed,
    /// Another shard builds it. It still counts for its program's layout.
    Elsewhere,
    /// The host asked for it, and `workspace.toml` does not list it. It stays in memory.
    OnDemand,
}

/// What is known of one unit.
struct State {
    variant: Variant,
    family: usize,
    role: Role,
    input: Unit,
    /// Absent when a file that it read has changed.
    front: Option<Front>,
    /// The database has seen this unit, so the disk cache has no more to offer for it.
    is_warm: bool,
    /// Its interface when its program's layout was last made.
    laid_out: Option<Fingerprint>,
    /// What `outputs` and `errors` were made from.
    settled: Option<Fingerprint>,
    errors: Vec<Diagnostic>,
    /// The last good ones.
    outputs: Vec<Output>,
    /// The files in the output folder are known to hold `outputs`.
    is_on_disk: bool,
    cause: Cause,
}

pub struct Engine {
    db: Database,
    files: Arc<Files>,
    choices: Choices,
    pool: rayon::ThreadPool,
    cache: Option<Arc<Cache>>,
    folder: Option<Folder>,
    /// `None` until `workspace.toml` is read, and again when it changes.
    project: Option<Result<Project, Vec<Diagnostic>>>,
    units: Vec<State>,
    index: FxHashMap<Variant, usize>,
    /// The families whose listed variants are among `units`, or `None` if they are out of date.
    expanded: Option<FxHashSet<usize>>,
    /// The database cannot drop an input, so those of units that are gone wait here.
    spare: Vec<Unit>,
    groups: Vec<Group>,
    /// Who has each output's path, in lower case.
    owners: FxHashMap<String, Variant>,
    /// The set of outputs may differ from the one in the manifest.
    reshaped: bool,
    /// Not yet reported by a finished build.
    changed: BTreeMap<Arc<str>, Output>,
    removed: Vec<String>,
    rebuilt: Vec<history::Rebuilt>,
    published: Arc<Published>,
}

pub type Listener<'a> = &'a (dyn Fn(&Event) + Sync);

impl Engine {
    pub fn new(
        files: Arc<Files>,
        choices: Choices,
        cancelled: Arc<AtomicBool>,
        published: Arc<Published>,
    ) -> std::io::Result<Engine> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(choices.threads)
            .stack_size(STACK_SIZE)
            .thread_name(|index| format!("kiln-{index}"))
            .build();
        Ok(Engine {
            db: Database::new(files.clone(), Recorder::steps(), cancelled),
            pool: pool.map_err(no_threads)?,
            files,
            choices,
            published,
            cache: None,
            folder: None,
            project: None,
            units: Vec::new(),
            index: FxHashMap::default(),
            expanded: None,
            spare: Vec::new(),
            groups: Vec::new(),
            owners: FxHashMap::default(),
            reshaped: true,
            changed: BTreeMap::new(),
            removed: Vec::new(),
            rebuilt: Vec::new(),
        })
    }

    fn db(&self) -> &dyn Db {
        &self.db
    }

    /// Only for code that runs once [`Engine::load`] has succeeded.
    fn project(&self) -> &Project {
        self.project.as_ref().and_then(|project| project.as_ref().ok()).expect("a loaded project")
    }

    /// Looks at what `notices` name, and says whether a build would now differ.
    pub fn absorb(&mut self, notices: Vec<Notice>) -> bool {
        let mut paths: Vec<Name> = Vec::new();
        let mut folders = false;
        for notice in notices {
            match notice {
                Notice::Buffer(path, buffer) => {
                    self.files.set_buffer(&path, buffer);
                    paths.push(path.into());
                }
                Notice::Path(path) => paths.push(path.into()),
                Notice::Folders => folders = true,
                Notice::Everything => {
                    paths.extend(self.db.paths());
                    folders = true;
                }
            }
        }
        paths.sort();
        paths.dedup();

        let mut changed: FxHashSet<File> = FxHashSet::default();
        for path in &paths {
            let file = self.db().known_file(path);
            let exists = |db: &dyn Db| file.map(|file| *file.contents(db) != Contents::Missing);
            let existed = exists(&self.db);
            changed.extend(file.filter(|&file| self.db.refresh(file)));
            if let Some(Ok(project)) = &self.project {
                folders |=
                    (existed.is_none() || existed != exists(&self.db)) && project.globs_match(path);
            }
        }
        for unit in self.units.iter_mut().filter(|_| !changed.is_empty()) {
            let reads = unit.front.iter().flat_map(|front| &front.reads);
            let edited: Vec<_> = reads.filter(|file| changed.contains(file)).collect();
            if !edited.is_empty() {
                unit.cause =
                    Cause::Files(edited.iter().map(|f| f.path(&self.db).to_string()).collect());
                unit.front = None;
            }
        }

        if self.db().known_file(config::FILE).is_some_and(|file| changed.contains(&file)) {
            self.project = None;
        }
        let mut relisted = false;
        if let Some(Ok(project)) = self.project.as_mut().filter(|_| folders) {
            relisted = project.find_files(&self.files);
            if relisted {
                project.make_families(&self.files, &self.choices);
                self.expanded = None;
            }
        }
        relisted || !changed.is_empty()
    }

    /// Runs `work` for each item on the pool, starting them in order.
    fn parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Database, &T) -> Result<R, Cancelled> + Sync,
    ) -> Vec<Result<R, Cancelled>> {
        let next = AtomicUsize::new(0);
        let results = Mutex::new(Vec::with_capacity(items.len()));
        let (next, work, done) = (&next, &work, &results);
        self.pool.in_place_scope(|scope| {
            for _ in 0..items.len().min(self.pool.current_num_threads()) {
                let db = self.db.clone();
                scope.spawn(move |_| {
                    loop {
                        let index = next.fetch_add(1, Ordering::Relaxed);
                        let Some(item) = items.get(index) else { break };
                        let result = work(&db, item);
                        lock(done).push((index, result));
                    }
                });
            }
        });
        let mut results = std::mem::take(&mut *lock(&results));
        results.sort_unstable_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

/// Counts finished items for a progress bar.
struct Meter<'a> {
    listener: Listener<'a>,
    phase: &'static str,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Meter<'a> {
    fn new(listener: Listener<'a>, phase: &'static str, total: usize) -> Self {
        Meter { listener, phase, done: AtomicUsize::new(0), total }
    }

    fn advance(&self, count: usize) {
        let done = self.done.fetch_add(count, Ordering::Relaxed) + count;
        (self.listener)(&Event::Progress { phase: self.phase, done, total: self.total });
    }
}
