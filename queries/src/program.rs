//! One layout for each group of programs, made from all its listed variants.

use shadekiln_ir::{Diagnostic, Interface, Label, Shared};
use shadekiln_project::programs::{self, Member, Problem, Program};
use shadekiln_project::{Language, Layout, ProgramGroup, Usage, Variant};

use crate::db::Db;
use crate::disk_cache::Keep;
use crate::read::{Fault, located, parsed};
use crate::unit::{Unit, Units};
use crate::workspace::project;

#[salsa::interned]
struct GroupKey<'db> {
    #[returns(copy)]
    index: usize,
}

#[derive(Default, PartialEq)]
pub struct ProgramLayout {
    /// For each shader, by its path and its key in `entries`. While a variant has errors there is
    /// none, and no stage is written: it could disagree with the last good outputs of the others.
    layouts: Vec<(Shared<shadekiln_project::Shader>, Shared<Layout>)>,
    /// What the stages disagree about, each with the variants that it affects.
    pub errors: Vec<(Diagnostic, Vec<Variant>)>,
}

impl ProgramLayout {
    pub(crate) fn of(&self, db: &dyn Db, unit: Unit) -> Option<&Shared<Layout>> {
        let (_, layout) = self.layouts.iter().find(|(shader, _)| shader == unit.shader(db))?;
        Some(layout)
    }

    pub fn is_complete(&self) -> bool {
        !self.layouts.is_empty()
    }
}

fn group<'db>(db: &'db dyn Db, key: GroupKey<'db>) -> Option<&'db ProgramGroup> {
    project(db).as_ref().ok()?.groups.get(key.index(db))
}

/// The listed units of the programs in one of the project's groups.
pub fn program_units(db: &dyn Db, group: usize) -> &Units<'_> {
    members(db, GroupKey::new(db, group))
}

#[salsa::tracked]
fn members<'db>(db: &'db dyn Db, key: GroupKey<'db>) -> Units<'db> {
    let mut units = Units::default();
    if let (Ok(project), Some(group)) = (project(db), group(db, key)) {
        for &shader in &group.shaders {
            units.add(db, &project.shaders[shader]);
        }
    }
    units
}

/// What a layout needs to know of a unit. Most edits leave it as it is, and so the layout too.
#[salsa::tracked]
pub fn declarations<'db>(
    db: &'db dyn Db,
    unit: Unit<'db>,
) -> Option<(Shared<Interface>, Language)> {
    let digest = unit.module(db)?;
    let interface = db.stored_for(Keep::UntilFirstEdit, "interface", digest.interface, || {
        let module = parsed(db, unit.key(db)).module.as_ref().ok_or(())?;
        Ok::<_, ()>(module.interface.clone())
    });
    Some((interface.ok()?, digest.language))
}

/// What a layout needs to know of a unit's bodies. Few edits change it.
#[salsa::tracked]
pub fn usage<'db>(db: &'db dyn Db, unit: Unit<'db>) -> Option<Shared<Usage>> {
    let request = unit.request(db);
    if !Usage::is_needed(&request.targets) {
        return None;
    }
    let key = (unit.module(db)?.fingerprint, request);
    let usage = db.stored_for(Keep::UntilFirstEdit, "usage", key, || {
        let module = parsed(db, unit.key(db)).module.as_ref().ok_or(())?;
        crate::compile::usage(db, module, request).ok_or(())
    });
    usage.ok()
}

pub fn program_layout(db: &dyn Db, group: usize) -> &ProgramLayout {
    layout(db, GroupKey::new(db, group))
}

#[salsa::tracked]
fn layout<'db>(db: &'db dyn Db, key: GroupKey<'db>) -> ProgramLayout {
    let (Ok(project), Some(group)) = (project(db), group(db, key)) else {
        return ProgramLayout::default();
    };
    let units = members(db, key);
    if !units.errors.is_empty() {
        return ProgramLayout::default();
    }
    let mut members = Vec::new();
    let mut shaders = group.shaders.iter().copied().peekable();
    for &unit in &units.list {
        let Some((interface, language)) = declarations(db, unit) else {
            return ProgramLayout::default();
        };
        // The units come in the order of their shaders.
        while shaders.next_if(|&index| project.shaders[index] != *unit.shader(db)).is_some() {}
        members.push(Member {
            shader: *shaders.peek().expect("each unit is of one of the group's shaders"),
            variant: unit.variant(db),
            interface,
            language: *language,
            targets: &unit.request(db).targets,
            usage: usage(db, unit).as_ref(),
        });
    }
    let programs = group.programs.iter().map(|(shaders, pins)| Program { shaders, pins });

    let mut result = ProgramLayout::default();
    match programs::link(&members, &programs.collect::<Vec<_>>()) {
        Ok(layouts) => {
            for (shader, layout) in layouts {
                result.layouts.push((project.shaders[shader].clone(), layout));
            }
        }
        Err(problems) => {
            for problem in problems {
                let affected = problem.affected.iter().map(|&n| members[n].variant.clone());
                result.errors.push((locate(db, &problem, &units.list), affected.collect()));
            }
        }
    }
    result
}

/// Looks each label up in its own unit.
fn locate(db: &dyn Db, problem: &Problem, units: &[Unit]) -> Diagnostic {
    let mut diagnostic = problem.diagnostic.clone();
    let mut labels: Vec<Label> = Vec::new();
    for (label, owner) in problem.diagnostic.labels.iter().zip(&problem.owners) {
        let mut alone = problem.diagnostic.clone();
        alone.labels = vec![label.clone()];
        if let Some(owner) = owner {
            alone = located(db, units[*owner].key(db), &Fault::from(alone));
        }
        if labels.is_empty() {
            diagnostic.included_from = alone.included_from.clone();
        }
        labels.append(&mut alone.labels);
    }
    diagnostic.labels = labels;
    diagnostic
}
