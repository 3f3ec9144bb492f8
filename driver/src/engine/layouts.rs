//! The second phase: one layout for each group of programs, made from all its listed variants.

use shadekiln_ir::{Diagnostic, Fingerprint, Label, Shared};
use shadekiln_queries::{Cancelled, Database, Fault, Layout, Unit, locate};

use super::{Engine, Listener, Role};
use crate::Variant;
use crate::programs::{self, Member, Problem, Program};

#[derive(Default)]
pub struct Group {
    /// The listed units.
    pub members: Vec<usize>,
    /// No member was read since the layout was last looked at.
    pub is_current: bool,
    /// The interfaces that `layouts` were made from.
    made_from: Option<Fingerprint>,
    /// For each family. While a member has errors there are none, and no stage is written:
    /// it could disagree with the last good outputs of the others.
    layouts: Option<Vec<(usize, Shared<Layout>)>>,
    pub errors: Vec<(Diagnostic, Vec<Variant>)>,
}

impl Engine {
    pub(super) fn regroup(&mut self) {
        let project = self.project();
        let mut groups: Vec<_> = project.groups.iter().map(|_| Group::default()).collect();
        for (id, unit) in self.units.iter().enumerate().filter(|(_, u)| u.role != Role::OnDemand) {
            project.families[unit.family]
                .group
                .into_iter()
                .for_each(|n| groups[n].members.push(id));
        }
        self.groups = groups;
    }

    pub(super) fn group_of(&self, id: usize) -> Option<usize> {
        self.project().families[self.units[id].family].group
    }

    /// The layout that a unit is to be linked with, or `None` if its program is held back.
    pub(super) fn layout_of(&self, id: usize) -> Option<Option<&Shared<Layout>>> {
        let Some(group) = self.group_of(id) else { return Some(None) };
        let layouts = self.groups[group].layouts.as_ref()?;
        Some(layouts.iter().find(|(family, _)| *family == self.units[id].family).map(|it| &it.1))
    }

    /// Whether a unit can go ahead of its program: its interface is one that the layout has seen.
    pub(super) fn fits_old_layout(&self, id: usize) -> bool {
        let unit = &self.units[id];
        let interface = unit.front.as_ref().and_then(|front| front.module).map(|m| m.interface);
        interface.is_none() || self.layout_of(id).is_some() && unit.laid_out == interface
    }

    pub(super) fn lay_out(
        &mut self,
        groups: &[usize],
        listener: Listener,
    ) -> Result<(), Cancelled> {
        let members: Vec<_> = groups.iter().flat_map(|&n| self.groups[n].members.clone()).collect();
        self.read_units(&members, listener)?;
        groups.iter().try_for_each(|&group| self.lay_out_one(group))
    }

    fn lay_out_one(&mut self, index: usize) -> Result<(), Cancelled> {
        let (group, project) = (&self.groups[index], self.project());
        if group.is_current {
            return Ok(());
        }
        let member = |&id: &usize| {
            let unit = &self.units[id];
            let front = unit.front.as_ref()?;
            let (interface, language) = (front.interface.as_ref()?, front.module?.language);
            let targets = &project.families[unit.family].request.targets;
            Some(Member {
                family: unit.family,
                variant: &unit.variant,
                interface,
                language,
                targets,
            })
        };
        let mut families = project.groups[index].iter().map(|&family| &project.families[family]);
        let is_sound = families.all(|family| family.error.is_none() && family.too_many.is_none());
        let members: Option<Vec<_>> = group.members.iter().map(member).collect();
        let Some(members) = members.filter(|_| is_sound) else {
            self.groups[index] =
                Group { members: group.members.clone(), is_current: true, ..Group::default() };
            return Ok(());
        };
        let made_from = Fingerprint::of(&members.iter().map(|m| m.interface).collect::<Vec<_>>());
        if group.made_from != Some(made_from) {
            let programs = project.programs.iter().zip(&project.config.programs);
            let programs: Vec<_> = programs
                .filter(|(families, _)| {
                    families.iter().any(|n| project.families[*n].group == Some(index))
                })
                .map(|(families, program)| Program { families, pins: &program.pins })
                .collect();
            let inputs: Vec<_> = group.members.iter().map(|&id| self.units[id].input).collect();
            let link = |db: &Database| {
                let report = |problem: Problem| {
                    let affected = problem.affected.iter().map(|&n| members[n].variant.clone());
                    (locate_problem(db, &problem, &inputs), affected.collect())
                };
                programs::link(&members, &programs)
                    .map_err(|all| all.into_iter().map(report).collect())
            };
            let linked = self.parallel(&[()], |db, ()| db.contain(|| link(db))).remove(0)?;
            let linked = linked.unwrap_or_else(|bug| Err(vec![(bug, Vec::new())]));
            let group = &mut self.groups[index];
            group.made_from = linked.is_ok().then_some(made_from);
            (group.layouts, group.errors) = match linked {
                Ok(layouts) => (Some(layouts), Vec::new()),
                Err(errors) => (None, errors),
            };
        }
        self.groups[index].is_current = true;
        Ok(())
    }
}

/// Looks each label up in its own unit.
fn locate_problem(db: &Database, problem: &Problem, inputs: &[Unit]) -> Diagnostic {
    let mut diagnostic = problem.diagnostic.clone();
    let mut labels: Vec<Label> = Vec::new();
    for (label, owner) in problem.diagnostic.labels.iter().zip(&problem.owners) {
        let mut alone = problem.diagnostic.clone();
        alone.labels = vec![label.clone()];
        if let Some(owner) = owner {
            alone = locate(db, inputs[*owner], &Fault::from(alone));
        }
        if labels.is_empty() {
            diagnostic.included_from = alone.included_from.clone();
        }
        labels.append(&mut alone.labels);
    }
    diagnostic.labels = labels;
    diagnostic
}
