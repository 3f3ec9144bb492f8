//! The first phases of a build: each unit's front end, its program's layout, and its code.
//!
//! Queries would do all this when first asked. The phases are there to spread it over the threads.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Code, Diagnostic, Fingerprint};
use shadekiln_queries::{Cancelled, Db, Unit, declarations, program_layout, program_units};

use super::Pass;
use crate::output::Output;

/// How far a unit has come.
#[derive(Clone, PartialEq)]
pub enum State {
    /// Its front end or its program has errors, which those report.
    Blocked,
    Failed(Vec<Diagnostic>),
    /// Its last good outputs are still right.
    UpToDate,
    /// It has compiled, and its outputs are to be linked. Holds its `outputs_fingerprint`.
    Compiled(Fingerprint),
}

impl<'db> Pass<'db> {
    pub(super) fn group_of(&self, unit: Unit<'db>) -> Option<usize> {
        unit.shader(self.db).group
    }

    /// The groups of programs that these units are in, sorted.
    pub(super) fn groups_of(&self, units: &[Unit<'db>]) -> Vec<usize> {
        let mut groups: Vec<_> = units.iter().filter_map(|&unit| self.group_of(unit)).collect();
        groups.sort();
        groups.dedup();
        groups
    }

    /// `units`, followed by the other listed units of these groups.
    pub(super) fn with_members(&self, units: &[Unit<'db>], groups: &[usize]) -> Vec<Unit<'db>> {
        let mut all = units.to_vec();
        if !groups.is_empty() {
            let known: FxHashSet<_> = units.iter().collect();
            let members = groups.iter().flat_map(|&group| &program_units(self.db, group).list);
            all.extend(members.filter(|member| !known.contains(member)));
        }
        all
    }

    pub(super) fn compile(&mut self, units: &[Unit<'db>]) -> Result<Vec<State>, Cancelled> {
        let groups = self.groups_of(units);
        self.read(&self.with_members(units, &groups))?;

        let layouts = self
            .threads
            .map(self.db, &groups, |db, &group| db.contain(|| _ = program_layout(db, group)))?;
        for (group, layout) in groups.into_iter().zip(layouts) {
            self.broken_groups.extend(layout.err().map(|bug| (group, bug)));
        }

        let (last_good, folder) = (&*self.last_good, self.folder.as_deref());
        let (broken_units, broken_groups) = (&self.broken_units, &self.broken_groups);
        let state = |db: &dyn Db, unit: Unit| {
            let group = unit.shader(db).group;
            if broken_units.contains_key(&unit)
                || group.is_some_and(|group| broken_groups.contains_key(&group))
            {
                return State::Blocked;
            }
            let Some(fingerprint) = unit.outputs_fingerprint(db) else { return State::Blocked };
            let variant = unit.variant(db);
            let is_in_place = |output: &Output| match folder.filter(|_| unit.is_listed(db)) {
                Some(folder) => folder.holds(output.path(), output.digest()),
                None => unit.is_listed(db) || output.shared_bytes().is_some(),
            };
            // Outputs with the same fingerprint need not even be verified by salsa.
            if let Some(old) = last_good.of(variant).filter(|old| old.made_from == fingerprint)
                && old.outputs.iter().all(|it| it.variant().choices() == variant.choices())
                && old.outputs.iter().all(is_in_place)
            {
                return State::UpToDate;
            }
            match unit.outputs(db) {
                Ok(_) => State::Compiled(fingerprint),
                Err(errors) => State::Failed(errors.clone()),
            }
        };
        let meter = self.meter("compiling", units.len());
        let mut states = self.threads.map(self.db, units, |db, &unit| {
            let state = db.contain(|| state(db, unit))?;
            meter.advance();
            Ok(state.unwrap_or_else(|bug| State::Failed(vec![bug])))
        })?;
        self.refuse_shared_paths(units, &mut states);
        Ok(states)
    }

    fn read(&mut self, units: &[Unit<'db>]) -> Result<(), Cancelled> {
        let meter = self.meter("reading", units.len());
        let results = self.threads.map(self.db, units, |db, &unit| {
            let result = db.contain(|| {
                unit.module(db);
                if unit.shader(db).group.is_some() {
                    declarations(db, unit);
                    shadekiln_queries::usage(db, unit);
                }
            });
            meter.advance();
            result
        })?;
        for (&unit, result) in units.iter().zip(results) {
            self.broken_units.extend(result.err().map(|bug| (unit, bug)));
        }
        Ok(())
    }

    /// Two outputs never share a path, even where the file system ignores case. Neither is written.
    fn refuse_shared_paths(&self, units: &[Unit<'db>], states: &mut [State]) {
        let mut owners: FxHashMap<String, usize> = FxHashMap::default();
        let mut clashes = Vec::new();
        for (index, (unit, state)) in units.iter().zip(&*states).enumerate() {
            let paths: Vec<&str> = match state {
                State::UpToDate => {
                    let outputs = self.last_good.outputs_of(unit.variant(self.db));
                    outputs.iter().map(Output::path).collect()
                }
                State::Compiled(_) => self.outputs(*unit).list.iter().map(|it| &*it.path).collect(),
                State::Blocked | State::Failed(_) => continue,
            };
            for path in paths {
                if let Some(other) = owners.insert(path.to_lowercase(), index) {
                    clashes.push((other, index, path));
                }
            }
        }
        for (first, second, path) in clashes {
            let [a, b] = [first, second].map(|index| units[index].variant(self.db));
            let message = format!("outputs of `{a}` and `{b}` would both be `{path}`");
            let error = Diagnostic::error(Code::Config, message)
                .help("rename a file, an axis or an entry point");
            states[first] = State::Failed(vec![error.clone()]);
            states[second] = State::Failed(vec![error]);
        }
    }

    /// If one listed variant of a program has failed, none is written: the new outputs of one stage
    /// could disagree with the last good ones of another.
    pub(super) fn hold_back_programs(&self, units: &[Unit<'db>], states: &mut [State]) {
        let mut failed = FxHashSet::default();
        for (&unit, state) in units.iter().zip(&*states) {
            if matches!(state, State::Failed(_)) && unit.is_listed(self.db) {
                failed.extend(self.group_of(unit));
            }
        }
        for (&unit, state) in units.iter().zip(states) {
            let has_failed = self.group_of(unit).is_some_and(|group| failed.contains(&group));
            if has_failed && matches!(state, State::Compiled(_)) {
                *state = State::Blocked;
            }
        }
    }

    /// Whether a unit that has compiled binds and passes on just what its last good outputs do.
    pub(super) fn keeps_its_interface(&self, unit: Unit<'db>) -> bool {
        let old = self.last_good.outputs_of(unit.variant(self.db)).iter();
        let new = self.outputs(unit).list.iter();
        old.map(|it| (it.path(), it.info().interface))
            .eq(new.map(|info| (&*info.path, info.interface)))
    }
}
