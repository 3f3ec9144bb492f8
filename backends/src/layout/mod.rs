//! The layout of a program in one target: all that its stages and permutations must agree on.
//!
//! It is made once, from all of them. Printers, reflection and host structs only read it. A unit
//! outside any program is a program of one stage.

mod builtins;
mod descriptors;
mod forms;
pub mod packing;
mod resources;
mod signature;
mod slots;
mod varyings;

use std::collections::BTreeMap;

use shadekiln_ir::{Diagnostic, Fingerprint, GlobalUse, Interface, LooseBlock, Shared, Stage};
use spirv::StorageClass;

pub use builtins::{Term, added_uniforms, builtin_sums, is_added};
pub use descriptors::{descriptor_slots, is_texture_and_sampler};
pub use forms::{Form, same_shape, with_innermost};
pub use resources::{Resource, declared_resources, share_a_member};
pub use signature::{Element, Key, Signatures, elements, interpolation};
pub use slots::{Slot, allocate};
pub use varyings::{Leaf, is_of_vertex, leaves};

use crate::{Options, Target};

/// One permutation of one stage, with every binding and location placed.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// Which source it is a permutation of.
    pub shader: usize,
    pub interface: &'a Interface,
    pub options: &'a Options,
    /// The globals that its entry points reach. With none, all count as used.
    pub used: Option<&'a [GlobalUse]>,
    /// The lowest version of the language that its bodies can be written in, or zero.
    pub version: u32,
}

/// The inputs or the outputs of one stage of one shader.
pub type Side = (usize, Stage, StorageClass);

/// Why members cannot share a layout. Each label lies in the member at that place in `members`.
pub struct Clash {
    pub diagnostic: Diagnostic,
    pub members: Vec<usize>,
}

/// One shader's part of the layout.
#[derive(Clone, Debug, Default, Hash)]
pub struct Layout {
    is_of_program: bool,
    /// Those of the whole program.
    slots: Vec<Slot>,
    /// For each way in which a stage declares a resource, the number that its slots know it by.
    resources: BTreeMap<Fingerprint, usize>,
    pub(crate) forms: Vec<Form>,
    pub(crate) signatures: Signatures,
    /// The lowest version of the language that all stages can be written in.
    pub(crate) version: u32,
    /// Whether some stage places a varying, so that OpenGL cannot match them by name alone.
    pub(crate) places_varyings: bool,
}

/// A shader's layout in each target that the program is built for.
pub type Layouts = BTreeMap<Target, Shared<Layout>>;

/// Gives each shader its layout. All members have one target. Each of `boundaries` holds the
/// sides that hand varyings to each other.
pub fn lay_out(
    members: &[Member],
    boundaries: &[Vec<Side>],
) -> Result<BTreeMap<usize, Layout>, Clash> {
    let target = members[0].options.target;
    let resources = resources::gather(members);
    let mut slots = crate::assign_slots(&resources, members[0].options)?;
    let forms = forms::agree(members, &resources, boundaries)?;
    // A stage that holds the place of another's resource calls it what that one does.
    for slot in &mut slots {
        if let Some((_, form)) = forms.iter().find(|(_, form)| form.old == slot.global) {
            slot.global = form.new.clone();
        }
    }
    let mut shared = Layout { is_of_program: true, slots, ..Layout::default() };
    for (number, resource) in resources.iter().enumerate() {
        shared.resources.extend(resource.keys.iter().map(|key| (*key, number)));
    }
    shared.version = members.iter().map(|member| member.version).max().unwrap_or(0);
    shared.places_varyings = forms::places_varyings(members, boundaries);

    let mut layouts = BTreeMap::new();
    for member in members {
        layouts.entry(member.shader).or_insert_with(|| shared.clone());
    }
    for (shader, form) in forms {
        layouts.get_mut(&shader).expect("forms come from members").forms.push(form);
    }
    if matches!(target, Target::Hlsl | Target::Wgsl) {
        for sides in boundaries {
            let signature = signature::of_boundary(members, sides)?;
            for (shader, stage, class) in sides {
                if let Some(layout) = layouts.get_mut(shader) {
                    layout.signatures.insert((*stage, *class), signature.clone());
                }
            }
        }
    }
    Ok(layouts)
}

impl Layout {
    /// The layout of a unit that is in no program.
    pub(crate) fn alone(member: Member) -> Result<Layout, Diagnostic> {
        let mut layouts = lay_out(&[member], &[]).map_err(|clash| clash.diagnostic)?;
        let mut layout = layouts.remove(&member.shader).expect("each shader gets one");
        layout.is_of_program = false;
        layout.forms = forms::alone(member);
        Ok(layout)
    }

    /// The slots of one unit, for its own globals. Slots of other stages follow, as `is_foreign`.
    pub(crate) fn slots_of(
        &self,
        member: Member,
        loose: Option<&LooseBlock>,
    ) -> Result<Vec<Slot>, Diagnostic> {
        let mut by_resource = BTreeMap::<usize, Vec<&Slot>>::new();
        for slot in &self.slots {
            by_resource.entry(slot.resource).or_default().push(slot);
        }
        let (mut slots, mut unplaced) = (Vec::new(), Vec::new());
        for (key, declaration) in resources::keyed(member.interface, member.options) {
            let global = resources::real_global(loose, declaration.global);
            let found = self.resources.get(&key).and_then(|number| by_resource.remove(number));
            match found {
                Some(found) => {
                    for slot in found {
                        if !slot.is_added {
                            slots.push(Slot { global: global.clone(), ..slot.clone() });
                        } else if !slots.iter().any(|it: &Slot| it.global == slot.global) {
                            slots.push(slot.clone());
                        }
                    }
                }
                None if self.is_of_program => unplaced.push(key),
                None => {}
            }
        }
        let foreign = by_resource.into_values().flatten();
        slots.extend(foreign.map(|slot| Slot { is_foreign: true, ..slot.clone() }));
        if !unplaced.is_empty() {
            self.add_unlisted(member, loose, &unplaced, &mut slots)?;
        }
        Ok(slots)
    }

    /// A variant on demand may use what no listed one does. That goes where nothing else is.
    fn add_unlisted(
        &self,
        member: Member,
        loose: Option<&LooseBlock>,
        keys: &[Fingerprint],
        slots: &mut Vec<Slot>,
    ) -> Result<(), Diagnostic> {
        let alone = Layout::alone(member)?;
        let numbers: Vec<usize> = keys.iter().map(|key| alone.resources[key]).collect();
        for slot in alone.slots.iter().filter(|slot| numbers.contains(&slot.resource)) {
            let global = resources::real_global(loose, slot.global.clone());
            let mut slot = Slot { global, ..slot.clone() };
            // A binding that the author gave, or that a pin did, has been checked already.
            if !matches!(member.options.target, Target::Spirv | Target::Glsl) {
                while let Some(other) = slots.iter().find(|other| other.overlaps(&slot)) {
                    if other.end() == u32::MAX {
                        break;
                    }
                    slot.index = other.end();
                }
            }
            slots.push(slot);
        }
        Ok(())
    }
}
