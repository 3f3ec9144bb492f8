//! Checks that write nothing and may leave some units out: those of an editor, and `kiln check FILE`.

use shadekiln_ir::Name;
use shadekiln_project::Variant;
use shadekiln_queries::{self as queries, Cancelled, Database, Db, Moment, OpenFile, Unit};

use crate::build::Listener;
use crate::outcome::Build;
use crate::report::{Collector, Diagnostic};
use crate::session::Session;
use crate::threads::Threads;

/// Runs the front end of each listed unit, so that asking which read a file takes no more time.
fn read_listed(db: &Database, threads: &Threads) -> Result<(), Cancelled> {
    threads
        .map(db, &queries::listed_units(db).list, |db, unit| db.contain(|| _ = unit.module(db)))
        .map(|_| ())
}

/// Finding units runs front ends. If one of those panics, the listed units will report it.
fn units_or_listed<'db>(
    db: &'db Database,
    find: impl Fn() -> Vec<Unit<'db>>,
) -> Result<Vec<Unit<'db>>, Cancelled> {
    Ok(db.contain(find)?.unwrap_or_else(|_| queries::listed_units(db).list.clone()))
}

fn source_diagnostics(
    db: &Database,
    threads: &Threads,
    open: &[OpenFile],
    only: Option<&Variant>,
) -> Result<Vec<Diagnostic>, Cancelled> {
    let general = db.contain(|| match queries::project(db) {
        Ok(project) => [&project.diagnostics[..], &queries::listed_units(db).errors].concat(),
        Err(errors) => errors.clone(),
    })?;
    let general = match general {
        Ok(general) => general,
        Err(bug) => return Ok(vec![Diagnostic::plain(&bug)]),
    };
    let is_wanted = |unit: &Unit| only.is_none_or(|only| unit.variant(db) == only);
    let mut units = queries::listed_units(db).list.clone();
    units.retain(is_wanted);
    if only.is_none() || units.is_empty() {
        if only.is_none() {
            read_listed(db, threads)?;
        }
        units = units_or_listed(db, || queries::reported_units(db, open))?;
        units.retain(is_wanted);
    }

    let found =
        threads.map(db, &units, |db, unit| db.contain(|| unit.diagnostics(db).into_owned()))?;
    let mut collector = Collector::default();
    if only.is_none() {
        collector.add_all(&general, None);
    }
    for (unit, diagnostics) in units.iter().zip(found) {
        collector.add_all(&diagnostics.unwrap_or_else(|bug| vec![bug]), Some(unit.variant(db)));
    }
    Ok(collector.finish(db, units.iter().map(|unit| unit.variant(db))))
}

impl Session {
    /// What the front ends say while these files are open: of all units, or of `only` one.
    pub fn check_sources(
        &mut self,
        open: &[OpenFile],
        only: Option<&Variant>,
    ) -> Result<Vec<Diagnostic>, Cancelled> {
        self.query(|db, threads| source_diagnostics(db, threads, open, only))
    }

    /// What a build would say if it also listed the files that are open.
    pub fn check_all(&mut self, open: &[OpenFile]) -> Result<Vec<Diagnostic>, Cancelled> {
        let outcome = self.run(&|_| {}, |pass, project, _| {
            let db = pass.db;
            read_listed(db, pass.threads)?;
            let general = [&project.diagnostics[..], &queries::listed_units(db).errors].concat();
            pass.check(&general, &units_or_listed(db, || queries::reported_units(db, open))?)
        });
        // Nobody asks what ran, and the log would grow for ever.
        self.query(|db, _| db.context().log.take());
        Ok(outcome?.diagnostics)
    }

    /// What a build would say of the units that read these files.
    pub fn check_files(&mut self, paths: &[Name], listener: Listener) -> Result<Build, Cancelled> {
        let start = Moment::now();
        let outcome = self.run(listener, |pass, project, _| {
            let db = pass.db;
            if paths.iter().any(|path| project.shaders_of(path).is_empty()) {
                read_listed(db, pass.threads)?;
            }
            let (mut units, mut general) = (Vec::new(), Vec::new());
            for path in paths {
                let file = OpenFile { path: path.clone(), language: None };
                let mut found = queries::Units::default();
                for shader in project.shaders_of(path) {
                    found.add(db, shader);
                }
                if project.shaders_of(path).is_empty() {
                    found.list = units_or_listed(db, || queries::readers(db, &file, &[]))?;
                }
                if found.list.is_empty() && found.errors.is_empty() {
                    general.push(unread(db, path));
                }
                general.append(&mut found.errors);
                found.list.retain(|unit| !units.contains(unit));
                units.append(&mut found.list);
            }
            pass.check(&general, &units)
        })?;
        Ok(self.finish(outcome, start))
    }
}

/// Why no unit reads a file.
fn unread(db: &dyn Db, path: &Name) -> shadekiln_ir::Diagnostic {
    let source = shadekiln_project::Source { path: path.clone(), ..Default::default() };
    let not_included = || {
        source.wrong_file(format!(
            "no shader includes `{path}`, and its name does not tell which language it is in"
        ))
    };
    db.file(path).data(db).err().unwrap_or_else(not_included)
}
