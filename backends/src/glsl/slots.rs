//! Bindings in OpenGL, which has a table for each kind of resource and no sets.

use std::collections::BTreeMap;

use shadekiln_ir::{LooseBlock, TypeKind};
use spirv::StorageClass;

use crate::layout::{Resource, Slot, allocate};

/// A resource keeps its binding, unless one of another set or an element of an array has it.
pub fn assign_slots(resources: &[Resource]) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (number, resource) in resources.iter().enumerate() {
        let global = &resource.global;
        if crate::layout::is_added(global) {
            slots.push(Slot::new(number, global, "uniform", None, 0));
        }
        // Samplers are part of their textures, and loose uniforms are in no block.
        let is_apart = global.content.innermost().kind != TypeKind::Sampler
            && **global.display_name() != *LooseBlock::NAME;
        if resource.is_bound() && is_apart {
            let binding = super::counters::binding(global).unwrap_or(resource.shifted().1);
            let slot = Slot::new(number, global, "binding", None, binding);
            slots.push(Slot { count: resource.descriptors().unwrap_or(1), ..slot });
        }
    }
    let mut tables = BTreeMap::<_, Vec<&mut Slot>>::new();
    // Counters share a binding, each at its own offset.
    for slot in slots
        .iter_mut()
        .filter(|it| it.global.is_resource() && it.global.class != StorageClass::AtomicCounter)
        .filter(|it| super::counters::binding(&it.global).is_none())
    {
        let image = slot.global.content.innermost().image();
        let table = (slot.global.class, image.map(|image| image.is_storage()));
        tables.entry(table).or_default().push(slot);
    }
    for table in tables.values_mut() {
        table.sort_by_key(|slot| {
            (resources[slot.resource].placement.automatic, resources[slot.resource].shifted())
        });
        allocate(table, |a, b| {
            let (a, b) = (&resources[a.resource], &resources[b.resource]);
            // Two names at one binding of one unit are aliases on purpose.
            let is_same = (a.placement.slot(), a.placement.register)
                == (b.placement.slot(), b.placement.register);
            is_same && (a.is_beside(b) || !a.can_meet(b))
        });
    }
    slots
}
