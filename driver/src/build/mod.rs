//! One pass over the units: it asks the queries on all threads, and hands their results to the
//! output folder and to the host. It keeps nothing for the next pass.

mod compile;
mod deliver;
pub mod explain;
pub mod last_good;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::Diagnostic;
use shadekiln_project::{Focus, Project};
use shadekiln_queries::{
    Cancelled, Database, Demand, File, Outputs, Unit, Units, demanded_units, listed_units, lock,
    program_layout, program_units,
};

use self::compile::State;
use self::explain::Rebuilt;
use self::last_good::LastGood;
use crate::options::BuildOptions;
use crate::out::OutputFolder;
use crate::out::manifest::Entry;
use crate::outcome::Event;
use crate::output::Output;
use crate::report::{self, Collector};
use crate::threads::Threads;

pub type Listener<'a> = &'a (dyn Fn(&Event) + Sync);

pub struct Pass<'db> {
    pub db: &'db Database,
    pub threads: &'db Threads,
    pub options: &'db BuildOptions,
    pub listener: Listener<'db>,
    pub folder: Option<&'db mut OutputFolder>,
    pub last_good: &'db mut LastGood,
    pub rebuilt: &'db mut Vec<Rebuilt>,
    /// The units and the groups of programs whose queries panicked. Those must not be asked again.
    pub broken_units: FxHashMap<Unit<'db>, Diagnostic>,
    pub broken_groups: FxHashMap<usize, Diagnostic>,
}

/// What a pass over some units came to.
#[derive(Default)]
pub struct Outcome {
    pub unit_count: usize,
    pub diagnostics: Vec<report::Diagnostic>,
    /// The files that the units asked for, found or not.
    pub reads: FxHashSet<File>,
    /// It built every unit and saw every source, so the outputs are the whole set.
    pub is_complete: bool,
    /// After a build: the paths that are gone.
    pub removed: Vec<String>,
    /// The last good outputs of the units. For a build, only if they are to be packed.
    pub outputs: Vec<Output>,
}

impl<'db> Pass<'db> {
    /// Builds the listed units, and those that the host has asked for.
    pub fn build(
        mut self,
        project: &Project,
        demands: &[Demand],
        has_pack: bool,
        focus: Option<&Focus>,
    ) -> Result<Outcome, Cancelled> {
        let listed = listed_units(self.db);
        let (mut units, mut of_other_shards) = (Vec::new(), Vec::new());
        for (position, &unit) in listed.list.iter().enumerate() {
            match self.options.shard {
                Some((index, count)) if position % count != index => of_other_shards.push(unit),
                _ => units.push(unit),
            }
        }
        let mut seen = FxHashSet::default();
        for demand in demands {
            let demanded = demanded_units(self.db, demand).list.iter();
            units.extend(demanded.filter(|unit| !unit.is_listed(self.db) && seen.insert(**unit)));
        }

        let states = self.build_units(&units, focus).inspect_err(|_| _ = self.close_folder())?;
        let general: Vec<_> = project.diagnostics.iter().chain(&listed.errors).cloned().collect();
        let mut outcome = self.outcome(&general, &units, &states, &listed.list);

        // A build that failed, or that could not see some sources, removes nothing.
        outcome.is_complete = self.options.accepts(&outcome.diagnostics) && !self.is_blind(project);
        let closed = if outcome.is_complete {
            for unit in units.iter().filter(|unit| has_pack && unit.is_listed(self.db)) {
                outcome.outputs.extend_from_slice(self.last_good.outputs_of(unit.variant(self.db)));
            }
            self.remove_stale_outputs(&units, &of_other_shards, &mut outcome.removed)
        } else {
            self.close_folder()
        };
        self.report_folder_error(closed, &mut outcome);
        Ok(outcome)
    }

    /// Builds the units of one variant and no others.
    pub fn variant(mut self, demand: &Demand) -> Result<Outcome, Cancelled> {
        let Units { list: units, errors } = demanded_units(self.db, demand);
        let states = self.build_units(units, None);
        let closed = self.close_folder();
        let programs = self.with_members(&[], &self.groups_of(units));
        let mut outcome = self.outcome(errors, units, &states?, &programs);
        for unit in units {
            outcome.outputs.extend_from_slice(self.last_good.outputs_of(unit.variant(self.db)));
        }
        self.report_folder_error(closed, &mut outcome);
        Ok(outcome)
    }

    /// Compiles and links these units for their diagnostics alone.
    #[cfg(feature = "cli")]
    pub fn check(
        mut self,
        general: &[Diagnostic],
        units: &[Unit<'db>],
    ) -> Result<Outcome, Cancelled> {
        let states = self.build_units(units, None)?;
        self.last_good.retain(&Vec::from_iter(units.iter().map(|unit| unit.variant(self.db))));
        let mut among = listed_units(self.db).list.clone();
        among.extend(units.iter().filter(|unit| !unit.is_in_config(self.db)));
        Ok(self.outcome(general, units, &states, &among))
    }

    fn build_units(
        &mut self,
        units: &[Unit<'db>],
        focus: Option<&Focus>,
    ) -> Result<Vec<State>, Cancelled> {
        if let Some(focus) = focus {
            self.build_focus(units, focus)?;
        }
        let mut states = self.compile(units)?;
        self.deliver(units, &mut states)?;
        Ok(states)
    }

    fn build_focus(&mut self, all: &[Unit<'db>], focus: &Focus) -> Result<(), Cancelled> {
        let mut units = all.to_vec();
        units.retain(|unit| focus.matches(unit.variant(self.db)));
        let count = units.len();
        let mut states = self.compile(&units)?;

        // A stage whose interface changes cannot go ahead of its program, which may yet fail.
        let mut waiting = FxHashSet::default();
        for (&unit, state) in units.iter().zip(&states) {
            if matches!(state, State::Compiled(_)) && !self.keeps_its_interface(unit) {
                waiting.extend(self.group_of(unit));
            }
        }
        if !waiting.is_empty() {
            let waits = |unit| self.group_of(unit).is_some_and(|group| waiting.contains(&group));
            let others = all.iter().filter(|unit| !focus.matches(unit.variant(self.db)));
            units.extend(others.filter(|&&unit| waits(unit)));
            states = self.compile(&units)?;
        }
        self.deliver(&units, &mut states)?;

        let mut changed = Vec::new();
        for unit in &units[..count] {
            for output in self.last_good.outputs_of(unit.variant(self.db)) {
                changed.extend(self.last_good.unreported.get(output.path()).cloned());
            }
        }
        let diagnostics = &self.outcome(&[], &units, &states, all).diagnostics;
        (self.listener)(&Event::Focused { units: count, changed: &changed, diagnostics });
        Ok(())
    }

    /// The outputs of a unit that is known to have compiled.
    fn outputs(&self, unit: Unit<'db>) -> &'db Outputs {
        unit.outputs(self.db).as_ref().expect("the unit has compiled")
    }

    /// Whether some output comes from a folder that a glob could not see.
    fn is_blind(&self, project: &Project) -> bool {
        if project.unseen.is_empty() {
            return false;
        }
        let published = lock(&self.last_good.published);
        let in_memory = published.values().map(|output| output.variant().source());
        let on_disk = self.folder.iter().flat_map(|it| it.entries()).map(|entry| &*entry.source);
        in_memory.chain(on_disk).any(|source| project.is_unseen(source))
    }

    fn remove_stale_outputs(
        &mut self,
        units: &[Unit<'db>],
        of_other_shards: &[Unit<'db>],
        removed: &mut Vec<String>,
    ) -> Result<(), Diagnostic> {
        let db = self.db;
        *removed = self.last_good.retain(&Vec::from_iter(units.iter().map(|it| it.variant(db))));
        let Some(folder) = &mut self.folder else { return Ok(()) };
        let listed = units.iter().filter(|unit| unit.is_listed(db));
        let outputs = listed.flat_map(|unit| self.last_good.outputs_of(unit.variant(db)));
        let live: FxHashSet<_> = outputs.map(Output::path).collect();
        let others = of_other_shards.iter().map(|unit| unit.variant(db));
        let others: FxHashSet<_> = others.map(|it| (it.source(), it.permutation())).collect();
        let is_stale = |entry: &Entry| {
            !live.contains(&*entry.path) && !others.contains(&(&*entry.source, &*entry.permutation))
        };
        let closed = folder.close(is_stale, removed);
        removed.sort();
        removed.dedup();
        closed
    }

    fn close_folder(&mut self) -> Result<(), Diagnostic> {
        self.folder.as_mut().map_or(Ok(()), |folder| folder.close(|_| false, &mut Vec::new()))
    }

    fn report_folder_error(&self, closed: Result<(), Diagnostic>, outcome: &mut Outcome) {
        // What kept the outputs from being written often stops the manifest too.
        if let Err(error) = closed
            && outcome.diagnostics.iter().all(|known| known.message != error.message)
        {
            outcome.diagnostics.insert(0, report::Diagnostic::plain(&error));
        }
    }

    /// All that stands against `units`, each once. The permutations that a diagnostic affects are
    /// described as a part of `among`.
    fn outcome(
        &self,
        general: &[Diagnostic],
        units: &[Unit<'db>],
        states: &[State],
        among: &[Unit<'db>],
    ) -> Outcome {
        let db = self.db;
        let mut collector = Collector::default();
        collector.add_all(general, None);

        // An error in any variant of a program holds back these units too.
        let groups = self.groups_of(units);
        let mut blocked = groups.clone();
        blocked.retain(|group| {
            self.broken_groups.contains_key(group) || !program_layout(db, *group).is_complete()
        });
        let mut reads = FxHashSet::default();
        for (position, unit) in self.with_members(units, &blocked).into_iter().enumerate() {
            let variant = Some(unit.variant(db));
            match self.broken_units.get(&unit) {
                Some(bug) => collector.add(bug, variant),
                None => {
                    collector.add_all(&unit.diagnostics(db), variant);
                    reads.extend(unit.reads(db));
                }
            }
            if let Some(State::Failed(errors)) = states.get(position) {
                collector.add_all(errors, variant);
            }
        }
        for group in groups {
            let members = program_units(db, group);
            collector.add_all(&members.errors, None);
            if let Some(bug) = self.broken_groups.get(&group) {
                collector.add(bug, None);
                continue;
            }
            for member in members.list.iter().filter(|it| !self.broken_units.contains_key(it)) {
                reads.extend(member.reads(db));
            }
            for (error, variants) in &program_layout(db, group).errors {
                collector.add(error, None);
                for variant in variants {
                    collector.add(error, Some(variant));
                }
            }
        }
        let unlisted = units.iter().filter(|unit| !unit.is_listed(db) && !among.contains(unit));
        let diagnostics =
            collector.finish(db, among.iter().chain(unlisted).map(|it| it.variant(db)));
        Outcome { unit_count: units.len(), diagnostics, reads, ..Outcome::default() }
    }

    fn meter(&self, phase: &'static str, total: usize) -> Meter<'db> {
        Meter { listener: self.listener, phase, done: AtomicUsize::new(0), total }
    }
}

/// Counts finished items for a progress bar.
struct Meter<'a> {
    listener: Listener<'a>,
    phase: &'static str,
    done: AtomicUsize,
    total: usize,
}

impl Meter<'_> {
    fn advance(&self) {
        let done = self.done.fetch_add(1, Relaxed) + 1;
        (self.listener)(&Event::Progress { phase: self.phase, done, total: self.total });
    }
}
