//! Programs: stages that are checked together, and that share one layout in all permutations.

mod bindings;
mod check;
mod claims;
mod ranges;
mod targets;

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;
use shadekiln_backends::{Options, Side};
use shadekiln_ir::{
    Code, Declaration, Diagnostic, EntryPoint, Global, Interface, Label, Name, Place, Shared, Stage,
};
use spirv::StorageClass;

use crate::config::Pins;
use crate::language::Language;
use crate::layout::{Layout, Usage, link_name};
use crate::variant::Variant;

/// One listed variant of one stage.
pub struct Member<'a> {
    /// The position of its shader in the project.
    pub shader: usize,
    pub variant: &'a Variant,
    pub interface: &'a Shared<Interface>,
    pub language: Language,
    pub targets: &'a [Options],
    /// Only if its targets [need](Usage::is_needed) it.
    pub usage: Option<&'a Shared<Usage>>,
}

/// A `[[program]]`. Its stages are positions among the project's shaders.
pub struct Program<'a> {
    pub shaders: &'a [usize],
    pub pins: &'a Pins,
}

/// An error whose labels lie in different units.
#[derive(Clone)]
pub struct Problem {
    pub diagnostic: Diagnostic,
    /// For each label, the member in which its place is to be looked up.
    pub owners: Vec<Option<usize>>,
    pub affected: Vec<usize>,
}

impl Member<'_> {
    fn name(&self, global: &Global) -> Name {
        link_name(global, self.language)
    }

    fn varyings<'a>(
        &'a self,
        entry: &'a EntryPoint,
        class: StorageClass,
    ) -> impl Iterator<Item = &'a Declaration> {
        let is_varying = move |global: &Global| global.class == class && global.is_varying();
        let globals = self.interface.globals.iter();
        globals.filter(move |d| is_varying(&d.global) && entry.globals.contains(&d.global))
    }
}

impl Problem {
    fn new(code: Code, message: String) -> Problem {
        let diagnostic = Diagnostic::error(code, message);
        Problem { diagnostic, owners: Vec::new(), affected: Vec::new() }
    }

    fn at(self, member: usize, global: &Global, text: impl Into<String>) -> Problem {
        self.at_name(member, global.display_name(), text)
    }

    fn at_name(mut self, member: usize, name: &Name, text: impl Into<String>) -> Problem {
        let place = Place::Declaration(name.clone());
        self.diagnostic.labels.push(Label { place, text: text.into() });
        self.owners.push(Some(member));
        self
    }

    fn at_pin(mut self, at: Range<usize>, text: impl Into<String>) -> Problem {
        self.diagnostic = self.diagnostic.label(crate::config::reader::span(at), text);
        self.owners.push(None);
        self
    }

    fn help(mut self, text: impl Into<String>) -> Problem {
        self.diagnostic = self.diagnostic.help(text);
        self
    }

    /// Many permutations find the same problem, which is reported once.
    fn add_to(self, problems: &mut Vec<Problem>) {
        if problems.iter().all(|known| known.diagnostic != self.diagnostic) {
            problems.push(self);
        }
    }
}

/// The stages of a program that hand varyings on, each pair as an output and an input side.
fn boundaries(members: &[Member], program: &Program) -> Vec<(Side, Side)> {
    let mut stages: Vec<(Stage, usize)> = Vec::new();
    for member in members.iter().filter(|member| program.shaders.contains(&member.shader)) {
        let entries = member.interface.entry_points.iter();
        stages.extend(entries.map(|entry| (entry.stage(), member.shader)));
    }
    // A task shader hands on a payload, not varyings.
    stages.retain(|&(stage, _)| stage <= Stage::Fragment && stage != Stage::Task);
    stages.sort();
    stages.dedup();
    let kinds: Vec<_> = stages.chunk_by(|a, b| a.0 == b.0).collect();
    let mut found = Vec::new();
    for (index, producers) in kinds.iter().enumerate() {
        let next = kinds[index + 1..].iter().find(|kind| kind[0].0 != Stage::Mesh);
        for &(stage, shader) in *producers {
            let inputs = next.into_iter().flat_map(|kind| *kind);
            let output = (shader, stage, StorageClass::Output);
            found.extend(
                inputs.map(|&(stage, shader)| (output, (shader, stage, StorageClass::Input))),
            );
        }
    }
    found
}

/// The layout of each shader of programs that share stages, or what is wrong with them.
pub fn link(
    members: &[Member],
    programs: &[Program],
) -> Result<Vec<(usize, Shared<Layout>)>, Vec<Problem>> {
    let boundaries: Vec<_> = programs.iter().flat_map(|p| boundaries(members, p)).collect();
    let mut seen = FxHashSet::default();
    let mut distinct: Vec<_> = members.iter().enumerate().collect();
    distinct.retain(|(_, member)| seen.insert((member.shader, member.interface)));

    let mut problems = Vec::new();
    let shared = Layout {
        bindings: bindings::assign(&distinct, programs, &mut problems),
        offsets: ranges::offsets(&distinct, programs, &mut problems),
        ..Layout::default()
    };
    let mut layouts = BTreeMap::new();
    for member in members {
        layouts.entry(member.shader).or_insert_with(|| shared.clone());
    }
    for (side, locations) in ranges::locations(&distinct, programs, &boundaries, &mut problems) {
        let (shader, stage, class) = side;
        let layout = layouts.get_mut(&shader).expect("sides come from members");
        layout.locations.insert((stage, class), locations);
    }
    if !problems.is_empty() {
        return Err(problems);
    }

    let placed = check::programs(members, programs, &boundaries, &layouts)?;
    targets::lay_out(members, &placed, &boundaries, &mut layouts)?;
    Ok(layouts.into_iter().map(|(shader, layout)| (shader, Shared::new(layout))).collect())
}
