//! The slots that all permutations and stages of a program share, and how a unit takes them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shadekiln_backends::{Layouts, Options, Target};
use shadekiln_ir::{
    Code, Diagnostic, Global, GlobalUse, Interface, LooseBlock, Name, Place, Result, Stage,
    TypeKind, layout,
};
use spirv::{Decoration, StorageClass};

use crate::Language;

/// Slots by name. What a source places itself is kept, and what it leaves open is found here.
#[derive(Clone, Debug, Default, Hash)]
pub struct Layout {
    /// A set and a binding.
    pub bindings: BTreeMap<Name, (u32, u32)>,
    pub offsets: BTreeMap<Name, u32>,
    /// For the inputs and the outputs of each stage.
    pub locations: BTreeMap<(Stage, StorageClass), BTreeMap<Name, u32>>,
    /// What follows from those in each target.
    pub targets: Layouts,
}

/// What a unit's bodies add to its declarations, for the layout of its program.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Usage {
    /// The resources and push constants that its entry points reach.
    pub resources: Vec<GlobalUse>,
    /// The lowest version that it can be written in, for each target that links only equal ones.
    pub versions: BTreeMap<Target, u32>,
}

impl Usage {
    /// Whether the target's version has to be found from the bodies of all stages.
    pub fn decides_version(options: &Options) -> bool {
        options.target.links_equal_versions_only() && options.version.is_none()
    }

    pub fn matters_to(target: Target) -> bool {
        target.links_equal_versions_only() || target.binds_only_what_is_used()
    }

    /// Whether a layout in these targets depends on more than declarations.
    pub fn is_needed(targets: &[Options]) -> bool {
        let mut with_slots = targets.iter().flat_map(Options::with_slots);
        targets.iter().any(Usage::decides_version)
            || with_slots.any(|it| it.target.binds_only_what_is_used())
    }
}

/// The name by which other stages and permutations know a global.
pub fn link_name(global: &Global, language: Language) -> Name {
    let content = global.content.innermost();
    if let Some(semantic) = global.decorations.text(Decoration::UserSemantic) {
        // `COLOR`, `Color` and `COLOR0` are one semantic.
        let index = if semantic.ends_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
        return format!("{}{index}", semantic.to_uppercase()).into();
    }
    match (&content.kind, language) {
        (TypeKind::Struct { name, .. }, Language::Glsl) if content.is_block() => name.clone(),
        _ => global.display_name().clone(),
    }
}

/// The name under which a resource is bound. Loose uniforms share one block.
pub fn binding_name(global: &Global, language: Language) -> Name {
    if global.loose { LooseBlock::NAME.into() } else { link_name(global, language) }
}

/// The slot of `name`, if `size` fits in before the next one.
fn slot(slots: &BTreeMap<Name, u32>, name: &Name, size: u32) -> Option<u32> {
    let start = *slots.get(name)?;
    let overlaps = |other: &u32| *other > start && other - start < size;
    (!slots.values().any(overlaps)).then_some(start)
}

fn outside(global: &Global, what: &str, pin: String) -> Diagnostic {
    let name = global.display_name();
    Diagnostic::error(
        Code::Mismatch,
        format!("the program's layout has no {what} that fits `{name}`"),
    )
    .label(Place::Declaration(name.clone()), "no listed variant declares this as it is here")
    .help(format!(
        "add this variant to `variants` in workspace.toml, or pin a free slot under {pin}"
    ))
}

impl Layout {
    pub fn apply(&self, interface: &mut Interface, language: Language) -> Result<()> {
        for declaration in &mut interface.globals {
            let (global, placement) = (&declaration.global, &mut declaration.placement);
            if global.is_resource() && placement.is_open() {
                let name = binding_name(global, language);
                let pin = || format!("`[program.bindings]`: `{name} = {{ set = 0, binding = N }}`");
                let found = self.bindings.get(&name).or_else(|| self.bindings.get(&global.name));
                let &(set, binding) = found.ok_or_else(|| outside(global, "binding", pin()))?;
                (placement.set, placement.binding) = (Some(set), Some(binding));
                placement.automatic = true;
            }
            if global.loose {
                let (size, alignment) = global.std140_extent();
                let offset =
                    slot(&self.offsets, &global.name, size).filter(|at| at % alignment == 0);
                let pin = || format!("`[program.offsets]`: `{} = N`", global.name);
                placement.offset = Some(offset.ok_or_else(|| outside(global, "offset", pin()))?);
            }
            if global.needs_location() && (placement.automatic || placement.location.is_none()) {
                let mut entries = interface.entry_points.iter();
                let Some(entry) = entries.find(|e| e.globals.contains(global)) else { continue };
                let name = link_name(global, language);
                let size = layout::locations(global.varying_type(entry.stage()));
                let slots = self.locations.get(&(entry.stage(), global.class));
                let location = slots.and_then(|slots| slot(slots, &name, size));
                let pin = || format!("`[program.locations]`: `{name} = N`");
                placement.automatic = true;
                placement.location =
                    Some(location.ok_or_else(|| outside(global, "location", pin()))?);
            }
        }
        Ok(())
    }
}
