//! The last phases: each unit's recipes, and from those its outputs, linked once for equal units.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Diagnostic, Fingerprint, Name, codec};
use shadekiln_queries::{
    Cancelled, Database, Db, Fault, Heading, Phase, Recipes, Store, locate, lock, recipes,
    store_key,
};

use super::history::{Cause, Rebuilt};
use super::{Engine, Listener, Meter, Role, State};
use crate::cache::Cache;
use crate::out::names::output_path;
use crate::out::{Folder, Occupant};
use crate::{Output, Target};

/// The hash and the size of an output's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Content(pub Fingerprint, pub u64);

impl Content {
    pub fn of(bytes: &[u8]) -> Content {
        Content(Fingerprint::of_bytes(bytes), bytes.len() as u64)
    }
}

/// A finished unit in the disk cache. The bytes are entries of their own.
type Record = Vec<(Heading, Content)>;

/// One unit on its way to its outputs.
struct Job {
    id: usize,
    key: Fingerprint,
    headings: Vec<Heading>,
    paths: Vec<Arc<str>>,
    origin: Origin,
}

enum Origin {
    Cache(Vec<Content>),
    Recipes(Arc<Recipes>),
}

/// A unit's outputs, each with whether it is news.
type Delivery = Result<Vec<(Output, bool)>, Vec<Fault>>;

/// What the threads of these phases share.
struct Courier<'a> {
    units: &'a [State],
    cache: Option<&'a Cache>,
    folder: Option<&'a Folder>,
    keep_bytes: bool,
}

impl Courier<'_> {
    fn job(&self, db: &dyn Db, id: usize, key: Fingerprint) -> Result<Job, Vec<Fault>> {
        let unit = &self.units[id];
        let cache = self.cache.filter(|_| unit.outputs.is_empty());
        let record = cache.and_then(|cache| codec::from_bytes::<Record>(&cache.get(key)?));
        let (headings, origin): (Vec<_>, _) = match record {
            Some(record) => {
                let (headings, contents) = record.into_iter().unzip();
                (headings, Origin::Cache(contents))
            }
            None => {
                let recipes = recipes(db, unit.input).clone()?;
                (recipes.list.iter().map(|r| r.heading.clone()).collect(), Origin::Recipes(recipes))
            }
        };
        let variant = &unit.variant;
        let path = |heading: &Heading| {
            let entry = heading.suffix.as_deref().or(variant.entry());
            output_path(Target::of(heading.target), variant.source(), variant.permutation(), entry)
                .into()
        };
        Ok(Job { id, key, paths: headings.iter().map(path).collect(), headings, origin })
    }

    fn folder(&self, unit: &State) -> Option<&Folder> {
        self.folder.filter(|_| unit.role == Role::Listed)
    }

    fn previous(&self, job: &Job, item: usize) -> Option<&Output> {
        self.units[job.id].outputs.iter().find(|output| *output.path() == *job.paths[item])
    }

    fn bytes(
        &self,
        db: &dyn Db,
        job: &Job,
        item: usize,
        content: Option<Content>,
    ) -> Result<Arc<Vec<u8>>, Vec<Fault>> {
        let stored = || self.cache?.get(store_key("output", content?.0));
        let bytes = match stored() {
            Some(bytes) => bytes,
            None => {
                let recipes = recipes(db, self.units[job.id].input).as_ref().map_err(Vec::clone)?;
                let name = Name::clone(&job.paths[item]);
                let bytes =
                    recipes.list[item].link(db, &name).map_err(|error| vec![error.into()])?;
                // A watcher would fill the cache with outputs that the next save outdates.
                if let Some(cache) = self.cache.filter(|_| self.units[job.id].outputs.is_empty()) {
                    let key = store_key("output", Fingerprint::of_bytes(&bytes));
                    (!cache.holds(key)).then(|| cache.put(key, &bytes));
                }
                bytes
            }
        };
        Ok(bytes.into())
    }

    /// Makes the outputs of jobs that have the same recipes. Nothing is written until all
    /// targets have linked, so that a unit with errors keeps its last good outputs.
    fn deliver(&self, db: &dyn Db, jobs: &[Job]) -> Result<Vec<Delivery>, Vec<Fault>> {
        let first = &jobs[0];
        let mut contents = Vec::new();
        let mut bytes = vec![None; first.headings.len()];
        // For each output, and for each job: what is at its path, if it has to be written.
        let mut due: Vec<Vec<Option<Occupant>>> = Vec::new();
        for (item, heading) in first.headings.iter().enumerate() {
            let known = jobs.iter().find_map(|job| match &job.origin {
                Origin::Cache(contents) => Some(contents[item]),
                Origin::Recipes(_) => self
                    .previous(job, item)
                    .filter(|old| old.heading().key == heading.key)
                    .map(Output::content),
            });
            if known.is_none() {
                bytes[item] = Some(self.bytes(db, first, item, None)?);
            }
            let content =
                known.unwrap_or_else(|| Content::of(bytes[item].as_ref().map_or(&[], |it| it)));
            let checks: Vec<_> = jobs.iter().map(|job| self.check(job, item, content)).collect();
            let lacks_bytes =
                |job: &Job| self.keeps_bytes(job) && self.kept_bytes(job, item, content).is_none();
            if bytes[item].is_none()
                && (checks.iter().any(Option::is_some) || jobs.iter().any(lacks_bytes))
            {
                bytes[item] = Some(self.bytes(db, first, item, Some(content))?);
            }
            contents.push(content);
            due.push(checks);
        }

        let deliver = |(position, job): (usize, &Job)| -> Delivery {
            let unit = &self.units[job.id];
            let mut outputs = Vec::new();
            for (item, heading) in job.headings.iter().enumerate() {
                let (path, content, previous) =
                    (&job.paths[item], contents[item], self.previous(job, item));
                let kept = self.kept_bytes(job, item, content).or(bytes[item].clone());
                let kept = kept.filter(|_| self.keeps_bytes(job));
                let output =
                    Output::new(path.clone(), &unit.variant, heading, content, kept, previous);
                let mut is_news = previous.is_none_or(|old| old.content() != content);
                if let Some(folder) = self.folder(unit) {
                    is_news = due[item][position].is_some() || is_news && previous.is_some();
                    if let Some((occupant, bytes)) = due[item][position].zip(bytes[item].as_ref()) {
                        let write =
                            || folder.write(path, bytes, occupant, || output.manifest_entry());
                        db.step(Phase::Write, path, write).map_err(|error| vec![error.into()])?;
                    }
                }
                outputs.push((output, is_news));
            }
            if let (Some(cache), Origin::Recipes(_), []) =
                (self.cache, &job.origin, &unit.outputs[..])
            {
                let record: Record = job.headings.iter().cloned().zip(contents.clone()).collect();
                cache.put(job.key, &codec::to_bytes(&record));
            }
            Ok(outputs)
        };
        Ok(jobs.iter().enumerate().map(deliver).collect())
    }

    fn keeps_bytes(&self, job: &Job) -> bool {
        self.keep_bytes || self.units[job.id].role == Role::OnDemand
    }

    fn kept_bytes(&self, job: &Job, item: usize, content: Content) -> Option<Arc<Vec<u8>>> {
        self.previous(job, item).filter(|old| old.content() == content)?.shared_bytes()
    }

    /// What is at an output's path, unless that is the right file already.
    fn check(&self, job: &Job, item: usize, content: Content) -> Option<Occupant> {
        let unit = &self.units[job.id];
        let folder = self.folder(unit)?;
        if let Some(previous) = self.previous(job, item).filter(|_| unit.is_on_disk) {
            return (previous.content() != content).then_some(Occupant::File);
        }
        let (occupant, hash) = folder.hash(&job.paths[item], content.1);
        (hash != Some(content.0)).then_some(occupant)
    }
}

impl Engine {
    fn courier(&self) -> Courier<'_> {
        let (cache, folder) = (self.cache.as_deref(), self.folder.as_ref());
        Courier { units: &self.units, cache, folder, keep_bytes: self.choices.keep_bytes }
    }

    /// What a unit's outputs depend on, or `None` if it cannot be built now.
    pub(super) fn key_of(&self, id: usize) -> Option<Fingerprint> {
        let unit = &self.units[id];
        let is_sound = self.project().families[unit.family].error.is_none();
        let module = unit.front.as_ref().filter(|_| is_sound)?.module?;
        Some(store_key(
            "unit",
            (module.fingerprint, unit.input.request(&self.db), self.layout_of(id)?),
        ))
    }

    /// Brings the outputs of these units up to date. Their fronts and layouts must be.
    pub(super) fn deliver(&mut self, ids: &[usize], listener: Listener) -> Result<(), Cancelled> {
        let mut due = Vec::new();
        for &id in ids {
            let Some(key) = self.key_of(id) else { continue };
            let layout = self.layout_of(id).flatten().cloned();
            let unit = &mut self.units[id];
            unit.laid_out = unit.front.as_ref().and_then(|front| front.module).map(|m| m.interface);
            if unit.settled != Some(key) {
                unit.input.update_layout(&mut self.db, layout.as_ref());
                due.push((id, key));
            }
        }

        let (courier, meter) = (self.courier(), Meter::new(listener, "compiling", due.len()));
        let jobs = self.parallel(&due, |db, &(id, key)| {
            db.contain(|| courier.job(db, id, key)).inspect(|_| meter.advance(1))
        });
        let jobs = jobs.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut failed = Vec::new();
        let mut batches: Vec<Vec<Job>> = Vec::new();
        let mut positions = FxHashMap::default();
        for (&(id, key), job) in due.iter().zip(jobs) {
            let job = job.unwrap_or_else(|bug| Err(vec![bug.into()]));
            match job.and_then(|job| self.claim_paths(&job).map(|()| job)) {
                Ok(job) => {
                    let position =
                        *positions.entry(Fingerprint::of(&job.headings)).or_insert(batches.len());
                    batches.resize_with(batches.len().max(position + 1), Vec::new);
                    batches[position].push(job);
                }
                Err(faults) => failed.push((id, key, faults)),
            }
        }

        let (courier, meter) =
            (self.courier(), Meter::new(listener, "linking", due.len() - failed.len()));
        let results = self.parallel(&batches, |db, jobs| {
            db.contain(|| courier.deliver(db, jobs)).inspect(|_| meter.advance(jobs.len()))
        });
        let mut outcome = Ok(());
        for (jobs, result) in batches.into_iter().zip(results) {
            let Ok(result) = result.inspect_err(|&cancelled| outcome = Err(cancelled)) else {
                continue;
            };
            let result = result.unwrap_or_else(|bug| Err(vec![bug.into()]));
            let deliveries = result.unwrap_or_else(|faults| vec![Err(faults); jobs.len()]);
            for (job, delivery) in jobs.into_iter().zip(deliveries) {
                match delivery {
                    Ok(outputs) => self.commit(job, outputs),
                    Err(faults) => failed.push((job.id, job.key, faults)),
                }
            }
        }
        outcome.and(self.record_failures(failed))
    }

    /// Two outputs never share a path, even where the file system ignores case.
    fn claim_paths(&mut self, job: &Job) -> Result<(), Vec<Fault>> {
        let unit = &self.units[job.id];
        if job.paths.iter().map(|path| &**path).eq(unit.outputs.iter().map(Output::path)) {
            return Ok(());
        }
        let folded: Vec<_> = job.paths.iter().map(|path| path.to_lowercase()).collect();
        for (index, path) in folded.iter().enumerate() {
            let owner = self.owners.get(path).filter(|owner| **owner != unit.variant);
            if let Some(owner) = owner.or(folded[..index].contains(path).then_some(&unit.variant)) {
                let (path, variant) = (&job.paths[index], &unit.variant);
                let message =
                    format!("outputs of `{variant}` and `{owner}` would both be `{path}`");
                let error = Diagnostic::error(Code::Config, message);
                return Err(vec![error.help("rename a file, an axis or an entry point").into()]);
            }
        }
        self.owners.extend(folded.into_iter().map(|path| (path, unit.variant.clone())));
        Ok(())
    }

    fn commit(&mut self, job: Job, outputs: Vec<(Output, bool)>) {
        let unit = &mut self.units[job.id];
        let old =
            std::mem::replace(&mut unit.outputs, outputs.iter().map(|it| it.0.clone()).collect());
        (unit.settled, unit.errors) = (Some(job.key), Vec::new());
        let describe = |output: &Output| (output.shared_path(), output.heading().entry.clone());
        self.reshaped |=
            !unit.is_on_disk || !old.iter().map(describe).eq(unit.outputs.iter().map(describe));
        unit.is_on_disk = true;
        let cause = std::mem::replace(&mut unit.cause, Cause::Other);
        let news: Vec<_> = outputs.iter().filter(|it| it.1).map(|it| it.0.shared_path()).collect();
        if !news.is_empty() && self.cache.is_some() {
            let recipes =
                if let Origin::Recipes(recipes) = job.origin { Some(recipes) } else { None };
            self.rebuilt.push(Rebuilt {
                variant: unit.variant.clone(),
                outputs: news,
                cause,
                recipes,
            });
        }

        let gone = old.iter().filter(|old| job.paths.iter().all(|path| **path != *old.path()));
        gone.for_each(|output| self.withdraw(output));
        let mut published = lock(&self.published);
        for (output, is_news) in outputs {
            published.insert(output.shared_path(), output.clone());
            if is_news {
                // The host has not seen the version in between, so it compares with the one before.
                let unseen = self.changed.get(output.path()).is_some_and(Output::interface_changed);
                self.changed.insert(output.shared_path(), output.or_interface_changed(unseen));
            }
        }
    }

    pub(super) fn withdraw(&mut self, output: &Output) {
        self.owners.remove(&output.path().to_lowercase());
        self.changed.remove(output.path());
        lock(&self.published).remove(output.path());
        self.removed.push(output.path().to_owned());
    }

    /// Finds the places of errors, once for each that is distinct.
    fn record_failures(
        &mut self,
        failed: Vec<(usize, Fingerprint, Vec<Fault>)>,
    ) -> Result<(), Cancelled> {
        let mut distinct = Vec::new();
        let mut positions = FxHashMap::default();
        for (id, _, faults) in &failed {
            let unit = &self.units[*id];
            for fault in faults {
                if let Entry::Vacant(entry) = positions.entry((unit.family, fault)) {
                    entry.insert(distinct.len());
                    distinct.push((unit.input, fault));
                }
            }
        }
        let find = |db: &Database, &(unit, fault): &(_, &Fault)| {
            Ok(db.contain(|| locate(db, unit, fault))?.unwrap_or_else(|_| fault.diagnostic.clone()))
        };
        let located = self.parallel(&distinct, find).into_iter().collect::<Result<Vec<_>, _>>()?;
        for (id, key, faults) in &failed {
            let unit = &mut self.units[*id];
            unit.errors =
                faults.iter().map(|f| located[positions[&(unit.family, f)]].clone()).collect();
            // A full disk or a taken path may be mended with no edit, so it is tried again.
            let may_pass =
                unit.errors.iter().any(|error| matches!(error.code, Code::Io | Code::Config));
            unit.is_on_disk &= !may_pass;
            unit.settled = (!may_pass).then_some(*key);
        }
        Ok(())
    }
}
