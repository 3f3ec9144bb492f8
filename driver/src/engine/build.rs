//! A whole build, or one variant, from the files to the report.

use std::time::Instant;

use rustc_hash::FxHashSet;
use shadekiln_ir::Diagnostic;
use shadekiln_queries::{Cancelled, Db, Step, lock};

use super::{Engine, Listener, Role, history};
use crate::out::manifest::Entry;
use crate::report::{self, Collector};
use crate::{Build, Compiled, Event, Output, Timing};
use shadekiln_project::Focus;

impl Engine {
    pub fn build(&mut self, focus: Option<&Focus>, listener: Listener) -> Result<Build, Cancelled> {
        let start = Instant::now();
        let mut errors = self.load().err().unwrap_or_default();
        let mut ids = Vec::new();
        if errors.is_empty() {
            self.expand(0..self.project().families.len());
            ids.extend((0..self.units.len()).filter(|&id| self.units[id].role != Role::Elsewhere));
            errors.extend(self.sync_folder().err());
        }
        if errors.is_empty() {
            let outcome = self.build_all(&ids, focus, listener);
            errors.extend(self.settle_folder(outcome.is_ok()).err());
            outcome?;
        }

        let diagnostics = match self.project {
            Some(Ok(_)) => self.diagnostics(&errors, &ids, true),
            _ => self.resolve(&errors),
        };
        let (totals, steps) = self.db.context().recorder.take();
        let mut removed = std::mem::take(&mut self.removed);
        removed.retain(|path| !lock(&self.published).contains_key(&**path));
        removed.sort();
        removed.dedup();
        let build = Build {
            ok: !diagnostics.iter().any(|d| d.is_error() || self.choices.deny_warnings),
            units: ids.len(),
            changed: std::mem::take(&mut self.changed).into_values().collect(),
            removed,
            diagnostics,
            timings: totals.into_iter().map(Timing::of).collect(),
            duration: start.elapsed(),
            steps,
        };
        tracing::info!(ok = build.ok, changed = build.changed.len(), duration = ?build.duration, "built");
        Ok(build)
    }

    /// Saves what later builds and `kiln explain` need. Nobody has to wait for it.
    pub fn persist(&mut self, steps: &[Step]) {
        let Some(cache) = &self.cache else { return };
        cache.flush();
        let rebuilt = std::mem::take(&mut self.rebuilt);
        if !rebuilt.is_empty() && self.folder.is_some() {
            history::save(cache, &rebuilt, steps);
        }
    }

    fn build_all(
        &mut self,
        ids: &[usize],
        focus: Option<&Focus>,
        listener: Listener,
    ) -> Result<(), Cancelled> {
        if let Some(focus) = focus {
            let mut first = ids.to_vec();
            first.retain(|&id| focus.matches(&self.units[id].variant));
            self.build_ahead(&first, listener)?;
            let outputs = first.iter().flat_map(|&id| &self.units[id].outputs);
            let changed: Vec<_> =
                outputs.filter_map(|o| self.changed.get(o.path()).cloned()).collect();
            let diagnostics = self.diagnostics(&[], &first, false);
            listener(&Event::Focused {
                units: first.len(),
                changed: &changed,
                diagnostics: &diagnostics,
            });
        }
        self.read_units(ids, listener)?;
        self.lay_out(&self.groups_of(ids), listener)?;
        self.deliver(ids, listener)
    }

    /// Builds some units without waiting for the others, as far as their programs allow.
    fn build_ahead(&mut self, ids: &[usize], listener: Listener) -> Result<(), Cancelled> {
        self.read_units(ids, listener)?;
        let mut waiting = ids.to_vec();
        waiting.retain(|&id| !self.fits_old_layout(id));
        self.lay_out(&self.groups_of(&waiting), listener)?;
        self.deliver(ids, listener)
    }

    fn groups_of(&self, ids: &[usize]) -> Vec<usize> {
        let mut groups: Vec<_> = ids.iter().filter_map(|&id| self.group_of(id)).collect();
        groups.sort();
        groups.dedup();
        groups
    }

    pub fn variant(
        &mut self,
        path: &str,
        values: &[(String, String)],
    ) -> Result<Compiled, Cancelled> {
        let found =
            self.load().and_then(|()| self.demand(path, values).map_err(|error| vec![error]));
        let ids = match found.and_then(|ids| self.sync_folder().map(|()| ids).map_err(|e| vec![e]))
        {
            Ok(ids) => ids,
            Err(errors) => return Ok(Compiled::failed(self.resolve(&errors))),
        };
        let outcome = self.build_ahead(&ids, &|_| {});
        let errors: Vec<_> = self.settle_folder(false).err().into_iter().collect();
        outcome?;
        let (_, steps) = self.db.context().recorder.take();
        self.persist(&steps);
        let diagnostics = self.diagnostics(&errors, &ids, false);
        let units = || ids.iter().map(|&id| &self.units[id]);
        let reads = units().flat_map(|unit| &unit.front).flat_map(|front| &front.reads);
        Ok(Compiled {
            ok: !diagnostics.iter().any(|d| d.is_error() || self.choices.deny_warnings),
            outputs: units().flat_map(|unit| unit.outputs.clone()).collect(),
            diagnostics,
            inputs: crate::compile::found_paths(self.db(), reads.copied()),
        })
    }

    /// The files that exist and that some unit read.
    pub fn inputs(&self) -> Vec<String> {
        let fronts = self.units.iter().flat_map(|unit| &unit.front);
        let reads = fronts.flat_map(|front| &front.reads).copied();
        let config = self.db().known_file(crate::config::FILE);
        crate::compile::found_paths(self.db(), reads.chain(config))
    }

    /// The folders in which globs start to look.
    pub fn glob_folders(&self) -> Vec<String> {
        self.project.iter().flatten().flat_map(|project| project.glob_folders()).collect()
    }

    #[cfg(feature = "cli")]
    pub fn manifest_path(&self) -> Option<std::path::PathBuf> {
        Some(self.folder.as_ref()?.root.join(crate::out::manifest::NAME))
    }

    fn sync_folder(&mut self) -> Result<(), Diagnostic> {
        if self.folder.as_mut().map_or(Ok(false), |folder| folder.sync())? {
            self.distrust_folder();
        }
        Ok(())
    }

    /// Updates the manifest. Only after a `complete` build is it known which files are stale.
    fn settle_folder(&mut self, complete: bool) -> Result<(), Diagnostic> {
        let Some(mut folder) = self.folder.take() else { return Ok(()) };
        let mut outcome = Ok(Vec::new());
        if self.reshaped && complete || folder.is_unsettled() {
            let mut current = Vec::new();
            let mut waiting = FxHashSet::default();
            for (id, unit) in
                self.units.iter().enumerate().filter(|(_, u)| u.role != Role::OnDemand)
            {
                if unit.is_on_disk {
                    current.extend(unit.outputs.iter().map(Output::manifest_entry));
                }
                if unit.settled.is_none()
                    || unit.settled != self.key_of(id)
                    || !unit.errors.is_empty()
                {
                    waiting.insert((unit.variant.source(), unit.variant.permutation()));
                }
            }
            let unlisted =
                self.project().families.iter().filter(|family| family.too_many.is_some());
            let unlisted: Vec<_> = unlisted.map(|family| &*family.source.path).collect();
            let keep = |entry: &Entry| {
                !complete
                    || self.project().is_out_of_sight(&entry.source)
                    || unlisted.contains(&&*entry.source)
                    || waiting.contains(&(&*entry.source, &*entry.permutation))
            };
            outcome = folder.settle(current, keep);
            self.reshaped &= !complete || outcome.is_err() || !waiting.is_empty();
        }
        folder.release();
        self.folder = Some(folder);
        self.removed.extend(outcome?);
        Ok(())
    }

    fn resolve(&self, errors: &[Diagnostic]) -> Vec<report::Diagnostic> {
        errors.iter().map(|error| report::Diagnostic::resolve(self.db(), error)).collect()
    }

    /// All that stands against these units now, each once. A `whole` build has the project's too.
    fn diagnostics(
        &self,
        errors: &[Diagnostic],
        ids: &[usize],
        whole: bool,
    ) -> Vec<report::Diagnostic> {
        let project = self.project();
        let mut collector = Collector::default();
        errors.iter().for_each(|error| collector.add(error, None));
        if whole {
            let limits = project.families.iter().flat_map(|family| &family.too_many);
            project.diagnostics.iter().chain(limits).for_each(|it| collector.add(it, None));
        }
        // An error in any variant of a program holds back these units too.
        let groups = self.groups_of(ids);
        let mut shown = ids.to_vec();
        for &group in &groups {
            let Some(&id) = ids.iter().find(|&&id| self.group_of(id) == Some(group)) else {
                continue;
            };
            if self.layout_of(id).is_none() {
                shown.extend(&self.groups[group].members);
                let families =
                    project.groups[group].iter().map(|&family| &project.families[family]);
                families.flat_map(|family| &family.too_many).for_each(|it| collector.add(it, None));
            }
        }
        shown.sort();
        shown.dedup();
        for unit in shown.into_iter().map(|id| &self.units[id]) {
            let own = &project.families[unit.family].error;
            let front = unit.front.iter().flat_map(|front| &front.diagnostics);
            own.iter()
                .chain(front)
                .chain(&unit.errors)
                .for_each(|it| collector.add(it, Some(&unit.variant)));
        }
        for (error, variants) in groups.iter().flat_map(|&group| &self.groups[group].errors) {
            collector.add(error, None);
            variants.iter().for_each(|variant| collector.add(error, Some(variant)));
        }
        let all: Vec<_> = self.units.iter().map(|unit| &unit.variant).collect();
        collector.finish(self.db(), &all)
    }
}
