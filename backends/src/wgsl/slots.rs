//! Gives each resource its group and binding.
//!
//! Textures and buffers keep theirs. Split samplers and push constants go to places that follow
//! from the source's bindings alone, so that stages agree even if they are compiled apart.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::TypeKind;
use spirv::StorageClass;

use super::descriptors::descriptor_count;
use crate::layout::{Clash, Resource, Slot, descriptor_slots, is_texture_and_sampler};

/// The bindings in group 0 of the uniform buffers for push constants and for draw offsets.
const PUSH_CONSTANTS: u32 = 255;
const DRAW_OFFSETS: u32 = 254;
/// From a combined image's binding to that of its sampler, unless samplers have a shift.
const SAMPLER_SHIFT: u32 = 256;
/// Where the elements of arrays start, apart from the first of each.
const ELEMENTS: u32 = 512;

pub fn assign_slots(resources: &[Resource]) -> Result<Vec<Slot>, Clash> {
    let own = descriptor_slots(resources)?;
    let mut taken: FxHashSet<_> = own.iter().map(|slot| (slot.set, slot.index)).collect();
    // Permutations may have different resources at one binding, and these get the same places.
    let mut given = FxHashMap::default();
    let mut free = |owner: &Slot, first: u32| {
        let key = (owner.set, owner.index, owner.kind, owner.element);
        let find =
            || (first..u32::MAX).find(|index| taken.insert((owner.set, *index))).unwrap_or(first);
        Slot { index: *given.entry(key).or_insert_with(find), ..owner.clone() }
    };
    let mut slots = Vec::new();
    for slot in &own {
        let Resource { global, shifts, .. } = &resources[slot.resource];
        let shift = if shifts.samplers == 0 { SAMPLER_SHIFT } else { shifts.samplers };
        let sampler = slot.index.saturating_sub(shifts.of(global)).saturating_add(shift);
        let kind = &global.content.innermost().kind;
        // Vulkan combines a texture and a sampler that share a binding, so they are split likewise.
        let is_beside_texture = *kind == TypeKind::Sampler
            && own
                .iter()
                .any(|other| other.overlaps(slot) && is_texture_and_sampler(&other.global, global));
        for element in 0..descriptor_count(global).unwrap_or(1) {
            let slot = Slot { element, ..slot.clone() };
            let split = Slot { kind: "sampler", is_split_sampler: true, ..slot.clone() };
            let sampler = if element == 0 { sampler } else { ELEMENTS };
            if is_beside_texture {
                slots.push(Slot { index: free(&split, sampler).index, ..slot });
                continue;
            }
            slots.push(if element == 0 { slot } else { free(&slot, ELEMENTS) });
            if matches!(kind, TypeKind::SampledImage(_)) {
                slots.push(free(&split, sampler));
            }
        }
    }
    for (number, Resource { global, .. }) in resources.iter().enumerate() {
        if global.class == StorageClass::PushConstant {
            let first = if crate::layout::is_added(global) { DRAW_OFFSETS } else { PUSH_CONSTANTS };
            let index =
                (first..u32::MAX).find(|index| taken.insert((Some(0), *index))).unwrap_or(first);
            slots.push(Slot::new(number, global, "binding", Some(0), index));
        }
    }
    Ok(slots)
}
