//! Gives each resource its group and binding.
//!
//! Textures and buffers keep theirs. Split samplers and push constants go to places that follow
//! from the source's bindings alone, so that the stages of a pipeline agree.

use rustc_hash::FxHashSet;
use shadekiln_ir::{Interface, TypeKind};
use spirv::StorageClass;

use super::descriptors::descriptor_count;
use crate::Options;
use crate::reflect::Slot;

/// The binding in group 0 of the uniform buffer that stands for push constants.
const PUSH_CONSTANTS: u32 = 255;
/// From a combined image's binding to that of its sampler, unless samplers have a shift.
const SAMPLER_SHIFT: u32 = 256;
/// Where the elements of arrays start, apart from the first of each.
const ELEMENTS: u32 = 512;

/// Each slot, with the element of its resource that it holds.
pub fn assign(options: &Options, interface: &Interface) -> Vec<(Slot, u32)> {
    let own = Slot::descriptors(options, interface);
    let mut taken: FxHashSet<_> = own.iter().map(|slot| (slot.set, slot.index)).collect();
    let mut free = |set, first: u32| {
        (first..u32::MAX).find(|index| taken.insert((set, *index))).unwrap_or(first)
    };
    let shift = Some(options.shifts.samplers).filter(|it| *it != 0).unwrap_or(SAMPLER_SHIFT);
    let mut slots = Vec::new();
    for Slot { global, kind, set, index } in own {
        let sampler = index.saturating_sub(options.shifts.of(&global)).saturating_add(shift);
        let is_combined = matches!(global.content.innermost().kind, TypeKind::SampledImage(_));
        for element in 0..descriptor_count(&global).unwrap_or(1) {
            let index = if element == 0 { index } else { free(set, ELEMENTS) };
            slots.push((Slot { global: global.clone(), kind, set, index }, element));
            if is_combined {
                let index = free(set, if element == 0 { sampler } else { ELEMENTS });
                slots.push((Slot { global: global.clone(), kind: "sampler", set, index }, element));
            }
        }
    }
    let globals = interface.globals.iter().map(|it| it.global.clone());
    for global in globals.filter(|it| it.class == StorageClass::PushConstant) {
        let (set, index) = (Some(0), free(Some(0), PUSH_CONSTANTS));
        slots.push((Slot { global, kind: "binding", set, index }, 0));
    }
    slots
}
