//! The first phase: each unit's module, from the disk cache or from its front end.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Diagnostic, Fingerprint, Interface, Name, Shared, codec};
use shadekiln_queries::{
    Cancelled, Contents, Database, Db, File, Language, Store, parsed, similar_path, store_key,
};

use super::history::Cause;
use super::{Engine, Listener, Meter, State};
use crate::cache::Cache;
use crate::config::reader::span;

pub struct Front {
    pub reads: Vec<File>,
    /// Absent after an error.
    pub module: Option<Outline>,
    /// Loaded from the disk cache only for the stages of programs.
    pub interface: Option<Shared<Interface>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Stands for a module, which need not be in memory.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Outline {
    pub fingerprint: Fingerprint,
    pub interface: Fingerprint,
    pub language: Language,
}

/// A front end's result in the disk cache. It holds while the files that it read are the same.
#[derive(Serialize, Deserialize)]
struct Record {
    reads: Vec<(Name, Option<Fingerprint>)>,
    module: Outline,
    warnings: Vec<Diagnostic>,
}

fn content_hash(db: &dyn Db, file: File) -> Option<Fingerprint> {
    match file.contents(db) {
        Contents::Found(data) => Some(data.fingerprint),
        Contents::Missing => None,
        Contents::Unreadable(reason) => Some(Fingerprint::of(reason)),
    }
}

/// What the threads of this phase share.
struct Reader<'a> {
    cache: Option<&'a Cache>,
    include_roots: &'a Option<Vec<String>>,
}

impl Reader<'_> {
    fn key(&self, db: &dyn Db, unit: &State) -> Fingerprint {
        store_key("front", (unit.input.source(db), self.include_roots))
    }

    /// On a miss, `cause` is told which files differ from the newest record.
    fn recall(
        &self,
        db: &dyn Db,
        unit: &State,
        in_program: bool,
        cause: &mut Option<Cause>,
    ) -> Option<Front> {
        let cache = self.cache.filter(|_| !unit.is_warm)?;
        let record = cache.find(self.key(db, unit), |bytes| {
            let record: Record = codec::from_bytes(&bytes)?;
            let changed =
                record.reads.iter().filter(|(path, hash)| content_hash(db, db.file(path)) != *hash);
            let changed: Vec<_> = changed.map(|(path, _)| path.to_string()).collect();
            if changed.is_empty() {
                return Some(record);
            }
            cause.get_or_insert(Cause::Files(changed));
            None
        })?;
        let interface = match in_program {
            true => Some(codec::from_bytes(
                &cache.get(store_key("interface", record.module.interface))?,
            )?),
            false => None,
        };
        let reads = record.reads.iter().map(|(path, _)| db.file(path)).collect();
        Some(Front { reads, module: Some(record.module), interface, diagnostics: record.warnings })
    }

    fn read(&self, db: &dyn Db, unit: &State, in_program: bool) -> Front {
        let parsed = parsed(db, unit.input);
        let outline = parsed.module.as_ref().map(|module| Outline {
            fingerprint: module.fingerprint(),
            interface: module.interface.fingerprint(),
            language: module.language,
        });
        let interface = parsed.module.as_ref().map(|module| module.interface.clone());
        if let (Some(cache), Some(module), Some(interface), false) =
            (self.cache, outline, &interface, unit.is_warm)
        {
            let reads =
                parsed.reads.iter().map(|&file| (file.path(db).clone(), content_hash(db, file)));
            let record =
                Record { reads: reads.collect(), module, warnings: parsed.diagnostics.clone() };
            cache.put(self.key(db, unit), &codec::to_bytes(&record));
            if in_program {
                cache.put_once(store_key("interface", module.interface), || {
                    codec::to_bytes(interface)
                });
            }
        }
        Front {
            reads: parsed.reads.clone(),
            module: outline,
            interface,
            diagnostics: parsed.diagnostics.clone(),
        }
    }
}

impl Engine {
    /// Brings the front of each of these units up to date.
    pub(super) fn read_units(
        &mut self,
        ids: &[usize],
        listener: Listener,
    ) -> Result<(), Cancelled> {
        let families = &self.project().families;
        let in_program = |unit: &State| families[unit.family].group.is_some();
        let is_due = |unit: &State| {
            let lacks_interface =
                |front: &Front| front.module.is_some() && front.interface.is_none();
            families[unit.family].error.is_none()
                && unit
                    .front
                    .as_ref()
                    .is_none_or(|front| in_program(unit) && lacks_interface(front))
        };
        let due: Vec<_> = ids.iter().copied().filter(|&id| is_due(&self.units[id])).collect();
        let reader =
            Reader { cache: self.cache.as_deref(), include_roots: &self.files.include_roots };
        let (units, meter) = (&self.units, Meter::new(listener, "reading", due.len()));
        let results = self.parallel(&due, |db: &Database, &id| {
            let (unit, mut cause) = (&units[id], None);
            let front =
                db.contain(|| match reader.recall(db, unit, in_program(unit), &mut cause) {
                    Some(front) => (front, false),
                    None => (reader.read(db, unit, in_program(unit)), true),
                })?;
            meter.advance(1);
            Ok((front, cause))
        });

        let mut outcome = Ok(());
        for (id, result) in due.into_iter().zip(results) {
            let Ok((front, cause)) = result.inspect_err(|&cancelled| outcome = Err(cancelled))
            else {
                continue;
            };
            // After a panic, nothing says which files the unit read, so it depends on them all.
            let (mut front, ran) = front.unwrap_or_else(|bug| {
                let reads = self.db.paths().iter().map(|path| self.db().file(path)).collect();
                (Front { reads, module: None, interface: None, diagnostics: vec![bug] }, true)
            });
            self.point_at_listing(id, &mut front);
            let unit = &mut self.units[id];
            if matches!(unit.cause, Cause::New) {
                unit.cause = cause.unwrap_or(if ran { Cause::New } else { Cause::Restored });
            }
            // The places of errors may have moved, though the module is the same.
            if !unit.errors.is_empty() {
                (unit.settled, unit.errors) = (None, Vec::new());
            }
            (unit.front, unit.is_warm) = (Some(front), unit.is_warm || ran);
            let group = self.project().families[self.units[id].family].group;
            group.into_iter().for_each(|group| self.groups[group].is_current = false);
        }
        outcome
    }

    /// A source that is missing is a mistake in `workspace.toml`.
    fn point_at_listing(&self, id: usize, front: &mut Front) {
        let family = &self.project().families[self.units[id].family];
        if let [error] = &mut front.diagnostics[..]
            && error.code == Code::Io
            && error.labels.is_empty()
        {
            *error = error.clone().label(span(family.at.clone()), "listed here");
            let similar = similar_path(&*self.files, &family.source.path);
            error.help =
                error.help.take().or(similar.map(|path| format!("did you mean `{path}`?")));
        }
    }
}
