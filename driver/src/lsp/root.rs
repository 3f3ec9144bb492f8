//! One folder with its database: a workspace, or a folder of shaders that has no `workspace.toml`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use shadekiln_project::{Overrides, Variant};
use shadekiln_queries::{Database, Definition, Host, OpenFile, Unit, lock};

use super::failure::Answer;
use super::transport::{Input, Post};
use crate::change::{Change, Signal};
use crate::files::{Base, Files};
use crate::options::BuildOptions;
use crate::report::Diagnostic;
use crate::session::Session;
use crate::threads::Threads;
use crate::watch_set::WatchSet;

/// The steps of a check. Each says more than the one before, and takes longer.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Step {
    /// The front end, for the active permutation of the file that was edited.
    Active,
    /// The front end, for every permutation.
    Sources,
    /// Programs and targets too, as `kiln check` does.
    Targets,
}

pub struct Found {
    pub diagnostic: Diagnostic,
    /// The first step that finds it.
    pub step: Step,
    /// It is from before the last edit, and no step has confirmed it yet.
    pub is_stale: bool,
}

pub struct Root {
    /// Tells its watcher's events from those of other roots.
    pub number: usize,
    pub path: PathBuf,
    pub session: Session,
    pub files: Arc<Files>,
    watch_set: Arc<WatchSet>,
    /// The editor's documents that it answers for.
    pub open: Vec<OpenFile>,
    /// The permutations that the user has made active, the latest first.
    pub chosen: Vec<Variant>,
    pub found: Vec<Found>,
    pub next_step: Option<Step>,
}

impl Root {
    /// It writes no file, has no disk cache and starts no program.
    pub fn new(
        number: usize,
        path: PathBuf,
        threads: Arc<Threads>,
        post: Post,
    ) -> io::Result<Root> {
        let mut files = Files::new(Base::Disk(path.clone()));
        // `/dev/stdin` would take the editor's messages, and a pipe may never end.
        files.reads_only_plain_files = true;
        let files = Arc::new(files);
        let overrides = Overrides { needs_no_config: true, ..Overrides::default() };
        let interrupted = post.interrupted.clone();
        let session = Session::new(
            Definition::Workspace(overrides),
            files.clone(),
            BuildOptions::default(),
            threads,
            interrupted,
        );

        // Not all editors watch files for a server, so it does that itself.
        let (sender, signals) = mpsc::channel();
        let watch_set = Arc::new(WatchSet::new(path.clone(), sender, Arc::default()));
        *lock(&files.watch_set) = Arc::downgrade(&watch_set);
        std::thread::Builder::new().name("kiln-watch".into()).spawn(move || {
            while let Ok(Signal::Saw { change, .. }) = signals.recv()
                && post.send(Input::Disk(number, change))
            {}
        })?;
        let (open, chosen, found) = Default::default();
        Ok(Root {
            number,
            path,
            session,
            files,
            watch_set,
            open,
            chosen,
            found,
            next_step: Some(Step::Active),
        })
    }

    /// Our name for a file, which may lie outside the root.
    pub fn name_of(&self, path: &Path) -> String {
        self.files.normalize(&path.to_string_lossy())
    }

    pub fn identity(&self, name: &str) -> shadekiln_ir::Name {
        self.files.locate(name).identity
    }

    pub fn apply(&mut self, change: Change) {
        if matches!(change, Change::Everything) {
            self.watch_set.forget_folders();
        }
        if self.session.refresh(vec![change]).any() {
            self.check_again();
        }
    }

    pub fn check_again(&mut self) {
        self.next_step = Some(Step::Active);
        for found in &mut self.found {
            found.is_stale = true;
        }
    }

    /// Whether some folder could not be watched, so that only polling sees every change.
    pub fn is_blind(&self) -> bool {
        self.watch_set.has_failed()
    }

    pub fn query<R: Send>(&mut self, ask: impl Fn(&Queries) -> Answer<R> + Sync) -> Answer<R> {
        let (open, chosen) = (&self.open, &self.chosen);
        self.session
            .query(|db, threads| db.contain(|| ask(&Queries { db, threads, open, chosen }))??)
    }
}

/// A root's database, on a thread where queries may run.
pub struct Queries<'db> {
    pub db: &'db Database,
    threads: &'db Threads,
    pub open: &'db [OpenFile],
    chosen: &'db [Variant],
}

impl<'db> Queries<'db> {
    /// Runs `work` for each unit, on all threads.
    pub fn map<R: Send>(
        &self,
        units: &[Unit<'db>],
        work: impl Fn(&Database, Unit) -> R + Sync,
    ) -> Answer<Vec<R>> {
        let results =
            self.threads.map(self.db, units, |db, &unit| db.contain(|| work(db, unit)))?;
        Ok(results.into_iter().collect::<Result<_, _>>()?)
    }

    pub fn file(&self, name: &str) -> OpenFile {
        let open = self.open.iter().find(|file| *file.path == *name);
        open.cloned().unwrap_or(OpenFile { path: name.into(), language: None })
    }

    /// The units that read a file, with the active one first.
    pub fn readers(&self, name: &str) -> Answer<Vec<Unit<'db>>> {
        self.map(&shadekiln_queries::listed_units(self.db).list, |db, unit| _ = unit.reads(db))?;
        let mut units = shadekiln_queries::readers(self.db, &self.file(name), self.open);
        if let Some(position) =
            self.active(name).and_then(|active| units.iter().position(|unit| *unit == active))
        {
            units[..=position].rotate_right(1);
        }
        Ok(units)
    }

    /// The unit that answers for a file: the last one chosen that reads it, or else the first that
    /// does. This runs no more front ends than it takes to find that one.
    pub fn active(&self, name: &str) -> Option<Unit<'db>> {
        shadekiln_queries::first_reader(self.db, &self.file(name), self.open, self.chosen)
    }
}
