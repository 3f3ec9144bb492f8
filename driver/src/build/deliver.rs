//! The last phases of a build: linking, and putting the outputs in their place.
//!
//! Everything is linked and written to drafts before the first file is replaced. So a unit with an
//! error in one target keeps its last good outputs in all, and so does the rest of its program.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shadekiln_ir::{Fingerprint, Result};
use shadekiln_queries::{
    Cancelled, Db, Digest, Linker, OutputInfo, Phase, Unit, locate_link_error, lock,
};

use super::Pass;
use super::compile::State;
use super::explain::{Previous, Rebuilt};
use super::last_good::Delivered;
use crate::out::{Action, OutputFolder, PendingWrite};
use crate::output::Output;

/// One output of one unit that has compiled.
struct Wanted<'db> {
    unit: Unit<'db>,
    /// The position of the unit among those that are delivered.
    position: usize,
    /// The position of the output among the unit's.
    index: usize,
    info: &'db OutputInfo,
    previous: Option<Output>,
    /// Where its file goes, if it has one.
    folder: Option<&'db OutputFolder>,
    keeps_bytes: bool,
}

/// An output that is ready to take its place.
struct Linked {
    output: Output,
    write: Option<PendingWrite>,
    /// The host has to be told of it.
    is_news: bool,
    is_from_cache: bool,
}

impl<'db> Pass<'db> {
    /// Links and writes the units that have compiled. Those that fail in this get a new state.
    pub(super) fn deliver(
        &mut self,
        units: &[Unit<'db>],
        states: &mut [State],
    ) -> Result<(), Cancelled> {
        self.hold_back_programs(units, states);
        let mut linked = self.link(units, states)?;
        self.hold_back_programs(units, states);
        for (outputs, state) in linked.iter_mut().zip(&*states) {
            if !matches!(state, State::Compiled(_)) {
                outputs.clear();
            }
        }

        // This is not cancelled, so that a program is never left half written.
        let results = match self.folder.as_deref() {
            Some(folder) => self.threads.map(self.db, &linked, |_, it| Ok(commit(folder, it)))?,
            None => linked.iter().map(|outputs| (outputs.len(), Ok(()))).collect(),
        };
        for (position, (outputs, (committed, result))) in
            linked.into_iter().zip(results).enumerate()
        {
            let (unit, state) = (units[position], &mut states[position]);
            let State::Compiled(made_from) = *state else { continue };
            if let Some(folder) = self.folder.as_mut().filter(|_| unit.is_listed(self.db)) {
                for Linked { output, .. } in &outputs[..committed] {
                    folder.record(output.shared_path(), output.digest(), output.manifest_entry());
                }
            }
            match result {
                Ok(()) => self.publish(unit, made_from, outputs),
                Err(error) => *state = State::Failed(vec![error]),
            }
        }
        Ok(())
    }

    /// The outputs of each unit, in order. Equal outputs are linked once.
    fn link(
        &self,
        units: &[Unit<'db>],
        states: &mut [State],
    ) -> Result<Vec<Vec<Linked>>, Cancelled> {
        let mut batches: Vec<Vec<Wanted>> = Vec::new();
        let mut batch_of_key = FxHashMap::default();
        for (position, &unit) in units.iter().enumerate() {
            if !matches!(states[position], State::Compiled(_)) {
                continue;
            }
            let is_listed = unit.is_listed(self.db);
            for (index, info) in self.outputs(unit).list.iter().enumerate() {
                let batch = *batch_of_key.entry(info.key).or_insert(batches.len());
                if batch == batches.len() {
                    batches.push(Vec::new());
                }
                batches[batch].push(Wanted {
                    unit,
                    position,
                    index,
                    info,
                    previous: lock(&self.last_good.published).get(&info.path).cloned(),
                    folder: self.folder.as_deref().filter(|_| is_listed),
                    keeps_bytes: self.options.keep_bytes || !is_listed,
                });
            }
        }

        let meter = self.meter("linking", batches.len());
        let results = self.threads.map(self.db, &batches, |db, batch| {
            let results = db.contain(|| link_batch(db, batch))?;
            meter.advance();
            Ok(results.unwrap_or_else(|bug| batch.iter().map(|_| Err(bug.clone())).collect()))
        })?;

        let mut results: Vec<_> =
            batches.iter().flatten().zip(results.into_iter().flatten()).collect();
        results.sort_by_key(|(wanted, _)| (wanted.position, wanted.index));
        let mut linked: Vec<Vec<Linked>> = units.iter().map(|_| Vec::new()).collect();
        for (wanted, result) in results {
            match (result, &mut states[wanted.position]) {
                (Ok(output), _) => linked[wanted.position].push(output),
                (Err(error), State::Failed(errors)) => errors.push(error),
                (Err(error), state) => *state = State::Failed(vec![error]),
            }
        }
        Ok(linked)
    }

    fn publish(&mut self, unit: Unit<'db>, made_from: Fingerprint, linked: Vec<Linked>) {
        let (db, variant) = (self.db, unit.variant(self.db));
        let settings = Fingerprint::of(&(unit.source_fingerprint(db), unit.request(db)));
        let news: Vec<_> =
            linked.iter().filter(|it| it.is_news).map(|it| it.output.clone()).collect();
        if !news.is_empty() && self.folder.is_some() && db.disk_cache().is_some() {
            let previous = match self.last_good.of(variant) {
                None => Previous::None,
                Some(old) if old.made_from == made_from => Previous::Same,
                Some(old) if old.settings != settings => Previous::OtherSettings,
                Some(_) => Previous::SameSettings,
            };
            let is_from_cache = linked.iter().all(|it| it.is_from_cache);
            self.rebuilt.push(Rebuilt {
                source: unit.name(db).clone(),
                source_fingerprint: unit.source_fingerprint(db),
                outputs: news.iter().map(Output::shared_path).collect(),
                reads: unit.reads(db).to_vec(),
                previous,
                functions: if is_from_cache {
                    None
                } else {
                    Some(self.outputs(unit).functions.clone())
                },
            });
        }
        let outputs = linked.into_iter().map(|it| it.output).collect();
        self.last_good.insert(variant, Delivered { made_from, settings, outputs }, news);
    }
}

/// Makes outputs that have one key, and so the same bytes. Those are linked only if some file or
/// the host lacks them.
fn link_batch(db: &dyn Db, batch: &[Wanted]) -> Vec<Result<Linked>> {
    let first = &batch[0];
    let mut linker = Linker::new(db, first.unit, first.index);
    let mut earlier = batch.iter().filter_map(|wanted| wanted.previous.as_ref());
    let earlier = earlier.find(|previous| previous.info().key == first.info.key);
    let digest = earlier.map_or_else(|| linker.digest(), |output| Ok(output.digest()));
    let mut bytes: Option<Result<Arc<Vec<u8>>>> = earlier.and_then(Output::shared_bytes).map(Ok);

    let mut link = |wanted: &Wanted| {
        let located = |error| locate_link_error(db, wanted.unit, &error);
        let digest: Digest = digest.clone().map_err(located)?;
        let mut get_bytes = || {
            bytes.get_or_insert_with(|| linker.bytes(digest).map(Arc::new)).clone().map_err(located)
        };
        let previous = wanted.previous.as_ref();
        let has_changed = previous.map(|previous| previous.digest() != digest);
        let (mut write, mut is_news) = (None, has_changed.unwrap_or(true));
        if let Some(folder) = wanted.folder {
            let action = folder.action(&wanted.info.path, digest)?;
            if action != Action::Nothing {
                let bytes = get_bytes()?;
                write =
                    Some(db.step(Phase::Write, &wanted.info.path, || {
                        folder.prepare(&bytes, action)
                    })?);
            }
            is_news = write.is_some() || has_changed == Some(true);
        }
        let kept = if wanted.keeps_bytes { Some(get_bytes()?) } else { None };
        let variant = wanted.unit.variant(db);
        let output = Output::new(variant, wanted.info, digest, kept, previous);
        Ok(Linked { output, write, is_news, is_from_cache: !linker.has_linked })
    };
    batch.iter().map(&mut link).collect()
}

/// Puts a unit's files in their place. Returns how many are there, and the error that stopped it.
fn commit(folder: &OutputFolder, outputs: &[Linked]) -> (usize, Result<()>) {
    for (index, Linked { output, write, .. }) in outputs.iter().enumerate() {
        if let Some(write) = write
            && let Err(error) = folder.commit(output.path(), write, || output.manifest_entry())
        {
            return (index, Err(error));
        }
    }
    (outputs.len(), Ok(()))
}
