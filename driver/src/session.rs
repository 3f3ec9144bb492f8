//! A database with its world: the files, the threads, the disk cache and the output folder.
//!
//! Every entry point builds through this. All that it knows of the project is in the database.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;
use shadekiln_ir::{Code, Diagnostic};
use shadekiln_project::paths::split;
use shadekiln_project::{Focus, Project, config};
use shadekiln_queries::{
    self as queries, Cancelled, Changes, Contents, Database, Db, Definition, Demand, DiskCache,
    Events, File, Log, Moment, Outdated,
};

use crate::build::explain::{self, Rebuilt};
use crate::build::last_good::{LastGood, Published};
use crate::build::{Listener, Outcome, Pass};
use crate::cache::Cache;
use crate::change::Change;
use crate::disk::Confinement;
use crate::files::Files;
use crate::options::BuildOptions;
use crate::out::OutputFolder;
use crate::outcome::{Build, Compiled};
use crate::threads::Threads;
use crate::{pack, report};

pub struct Session {
    db: Database,
    files: Arc<Files>,
    options: BuildOptions,
    threads: Arc<Threads>,
    cache: Option<Arc<Cache>>,
    folder: Option<OutputFolder>,
    last_good: LastGood,
    /// The variants that the host has asked for, which builds keep up to date.
    demands: Vec<Demand>,
    /// Not yet saved for `kiln explain`.
    rebuilt: Vec<Rebuilt>,
    /// The files that the last build, and the variants since, asked for.
    reads: FxHashSet<File>,
}

impl Session {
    pub fn new(
        definition: Definition,
        files: Arc<Files>,
        options: BuildOptions,
        threads: impl Into<Arc<Threads>>,
        cancelled: Arc<AtomicBool>,
    ) -> Session {
        // Nobody asks what ran for a single file, and a large one has millions of steps.
        let log = if matches!(definition, Definition::Given(_)) { Log::off() } else { Log::on() };
        Session {
            db: Database::new(definition, files.clone(), log, cancelled),
            files,
            options,
            threads: threads.into(),
            cache: None,
            folder: None,
            last_good: LastGood::default(),
            demands: Vec::new(),
            rebuilt: Vec::new(),
            reads: FxHashSet::default(),
        }
    }

    pub fn published(&self) -> Arc<Published> {
        self.last_good.published.clone()
    }

    /// Runs `work` on one of our threads, where queries may run.
    fn enter<R: Send>(&mut self, work: impl FnOnce(&mut Session) -> R + Send) -> R {
        self.threads.clone().enter(|| work(self))
    }

    #[cfg(feature = "cli")]
    pub fn query<R: Send>(&mut self, ask: impl FnOnce(&Database, &Threads) -> R + Send) -> R {
        self.enter(|session| ask(&session.db, &session.threads))
    }

    /// The text of a file, or nothing if it cannot be read.
    #[cfg(feature = "cli")]
    pub fn text(&self, path: &str) -> shadekiln_ir::Name {
        let db: &dyn Db = &self.db;
        db.file(path).data(db).map(|data| data.text().clone()).unwrap_or_default()
    }

    /// Looks at what `changes` name, and says what is different.
    pub fn refresh(&mut self, changes: Vec<Change>) -> Changes {
        let (mut paths, mut everything) = (Vec::new(), false);
        for change in changes {
            match change {
                Change::Buffer(path, buffer) => {
                    self.files.set_buffer(&path, buffer);
                    paths.push(path);
                }
                Change::Path(path) => paths.push(path),
                Change::Everything => everything = true,
            }
        }
        let outdated = if everything { Outdated::Everything } else { Outdated::Paths(paths) };
        self.db.refresh(&outdated)
    }

    /// Stands for the shaders and their settings. A file that no glob matches leaves it as it is.
    pub fn project_fingerprint(&mut self) -> Option<shadekiln_ir::Fingerprint> {
        self.enter(|session| {
            let fingerprint = |project: &Project| {
                shadekiln_ir::Fingerprint::of(&(&project.shaders, &project.diagnostics))
            };
            let db = &session.db;
            db.contain(|| queries::project(db).as_deref().ok().map(fingerprint)).ok()?.ok()?
        })
    }

    pub fn build(&mut self, focus: Option<&Focus>, listener: Listener) -> Result<Build, Cancelled> {
        let start = Moment::now();
        let pack = self.enter(|session| session.pack_path());
        let mut outcome = self.run(listener, |pass, project, demands| {
            pass.build(project, demands, pack.is_some(), focus)
        })?;
        if let (Some(path), Some(folder)) = (&pack, &self.folder)
            && outcome.is_complete
            && let Err(error) =
                pack::write(path, &outcome.outputs, &folder.root, &self.files.confinement)
        {
            outcome.diagnostics.push(report::Diagnostic::plain(&error));
        }
        Ok(self.finish(outcome, start))
    }

    pub fn finish(&mut self, outcome: Outcome, start: Moment) -> Build {
        self.reads = outcome.reads;
        let ok = self.options.accepts(&outcome.diagnostics);
        let changed: Vec<_> =
            std::mem::take(&mut self.last_good.unreported).into_values().collect();
        tracing::info!(ok, changed = changed.len(), duration = ?start.elapsed(), "built");
        let events = self.db.context().log.take();
        Build {
            ok,
            units: outcome.unit_count,
            changed,
            removed: outcome.removed,
            diagnostics: outcome.diagnostics,
            timings: crate::outcome::timings(&events),
            duration: start.elapsed(),
            events: Arc::new(events),
        }
    }

    pub fn variant(&mut self, demand: &Demand) -> Result<Compiled, Cancelled> {
        let outcome = self.run(&|_| {}, |pass, _, _| pass.variant(demand))?;
        if outcome.unit_count > 0 && !self.demands.contains(demand) {
            self.demands.push(demand.clone());
        }
        self.persist(&self.db.context().log.take());
        let inputs = self.found_paths(&outcome.reads);
        self.reads.extend(outcome.reads);
        let ok = self.options.accepts(&outcome.diagnostics);
        Ok(Compiled { ok, outputs: outcome.outputs, diagnostics: outcome.diagnostics, inputs })
    }

    pub fn forget_demands(&mut self) {
        self.demands.clear();
    }

    /// Loads the project, opens its folders, and gives `work` a pass over it.
    pub fn run(
        &mut self,
        listener: Listener,
        work: impl FnOnce(Pass, &Project, &[Demand]) -> Result<Outcome, Cancelled> + Send,
    ) -> Result<Outcome, Cancelled> {
        self.db.forget_transient_results();
        self.enter(|session| {
            let project = match session.db.contain(|| queries::project(&session.db).clone())? {
                Ok(Ok(project)) => project,
                Ok(Err(errors)) => return Ok(failure(&session.db, &errors)),
                Err(bug) => return Ok(failure(&session.db, &[bug])),
            };
            if let Err(error) = session.open_cache().and_then(|()| session.open_folder()) {
                return Ok(failure(&session.db, &[error]));
            }
            let pass = Pass {
                db: &session.db,
                threads: &session.threads,
                options: &session.options,
                listener,
                folder: session.folder.as_mut(),
                last_good: &mut session.last_good,
                rebuilt: &mut session.rebuilt,
                broken_units: Default::default(),
                broken_groups: Default::default(),
            };
            work(pass, &project, &session.demands)
        })
    }

    fn config(&self) -> Option<&config::Config> {
        queries::config(&self.db).as_ref()?.as_ref().ok()
    }

    fn pack_path(&self) -> Option<std::path::PathBuf> {
        let named = || self.db.contain(|| self.config()?.pack.clone()).ok()?.ok()?.map(Into::into);
        Some(self.files.on_disk_path(self.options.pack.clone().or_else(named)?))
    }

    fn open_cache(&mut self) -> Result<(), Diagnostic> {
        if !self.options.cache {
            return Ok(());
        }
        let (named, limit) = match self.config() {
            Some(config) => (config.cache_dir.as_str(), config.cache_size),
            None => (config::DEFAULT_CACHE_DIR, config::DEFAULT_CACHE_SIZE),
        };
        let root = self.files.on_disk_path(self.options.cache_dir.clone().unwrap_or(named.into()));
        if self.cache.as_ref().is_some_and(|cache| (&cache.root, cache.limit) == (&root, limit)) {
            return Ok(());
        }
        if !self.files.confinement.allows(&Cache::folder_in(&root)) {
            let message =
                format!("cannot keep a cache in `{}`: {}", root.display(), Confinement::REFUSAL);
            return Err(Diagnostic::error(Code::Io, message).help("allow it with `--allow DIR`"));
        }
        let cache = Arc::new(Cache::open(root, limit));
        let checks_hits = std::env::var_os("KILN_CHECK_CACHE").is_some_and(|value| value == "1");
        self.db.set_disk_cache(DiskCache { store: cache.clone(), checks_hits });
        self.cache = Some(cache);
        Ok(())
    }

    fn open_folder(&mut self) -> Result<(), Diagnostic> {
        let Some(config) = self.config().filter(|_| self.options.write_outputs) else {
            return Ok(());
        };
        let root =
            self.files.on_disk_path(self.options.out.clone().unwrap_or((&config.out).into()));
        let folder = match self.folder.take() {
            Some(folder) if folder.root == root => folder,
            _ => {
                // A workspace that is not on disk has no place but its output folder.
                let workspace = self.files.root().unwrap_or(&root).to_owned();
                OutputFolder::new(root, workspace, self.files.confinement.clone())
            }
        };
        self.folder.insert(folder).open()
    }

    /// The disk cache, even if `workspace.toml` is missing or wrong.
    pub fn cache(&mut self) -> Option<Arc<Cache>> {
        self.enter(Session::open_cache).ok()?;
        self.cache.clone()
    }

    /// Saves what later builds and `kiln explain` need. Nobody has to wait for it.
    pub fn persist(&mut self, events: &Events) {
        let Some(cache) = &self.cache else { return };
        cache.flush();
        let rebuilt = std::mem::take(&mut self.rebuilt);
        if !rebuilt.is_empty() {
            explain::save(&self.db, cache, &rebuilt, events);
        }
    }

    /// The paths of those files that exist, sorted.
    fn found_paths<'a>(&self, files: impl IntoIterator<Item = &'a File>) -> Vec<String> {
        let mut paths = Vec::new();
        for file in files {
            if matches!(file.contents(&self.db), Contents::Found(_) | Contents::Unreadable(_)) {
                paths.push(file.path(&self.db).to_string());
            }
        }
        paths.sort();
        paths
    }

    /// The files that exist and that the outputs depend on, sorted.
    pub fn inputs(&self) -> Vec<String> {
        let db: &dyn Db = &self.db;
        let mut paths = self.found_paths(self.reads.iter().chain([&db.file(config::FILE)]));
        paths.dedup();
        paths
    }

    /// What a build system has to look at besides [`Session::inputs`]: the outside programs, and
    /// the folders in which a new file would be a shader or would shadow an include.
    pub fn other_dependencies(&mut self) -> Vec<String> {
        self.enter(|session| {
            let (db, files) = (&session.db, &session.files);
            let is_in_out = |path: &str| {
                let folder = session.folder.as_ref();
                folder.is_some_and(|folder| files.on_disk_path(path).starts_with(&folder.root))
            };
            let mut paths = queries::program_files(db);
            for (folder, base) in queries::project(db).iter().flat_map(|it| &it.searched) {
                // Every build changes these, and the glob only passes through them.
                if !is_in_out(folder) || is_in_out(base) {
                    paths.push(folder.clone());
                }
            }
            let unseen = queries::project(db).iter().flat_map(|project| &project.unseen);
            let missing = session.reads.iter().filter(|it| *it.contents(db) == Contents::Missing);
            for path in missing.map(|file| &**file.path(db)).chain(unseen.map(String::as_str)) {
                let mut folder = split(path).0;
                while !files.on_disk_path(folder).is_dir() && folder != split(folder).0 {
                    folder = split(folder).0;
                }
                paths.push(folder.to_owned());
            }
            paths.sort();
            paths.dedup();
            paths
        })
    }

    #[cfg(feature = "cli")]
    pub fn manifest_path(&self) -> Option<std::path::PathBuf> {
        Some(self.folder.as_ref()?.root.join(crate::out::manifest::NAME))
    }

    /// Whether the output folder is ours, and has a manifest.
    #[cfg(feature = "cli")]
    pub fn has_open_folder(&self) -> bool {
        self.folder.as_ref().is_some_and(OutputFolder::is_saved)
    }
}

/// The outcome of a pass that could not begin.
fn failure(db: &Database, errors: &[Diagnostic]) -> Outcome {
    let diagnostics = errors.iter().map(|error| report::Diagnostic::resolve(db, error)).collect();
    Outcome { diagnostics, ..Outcome::default() }
}
