//! Gives each resource its group and binding.
//!
//! Textures and buffers keep theirs. What WGSL adds goes to places that follow from the source's
//! bindings alone, so that the stages of a pipeline agree.

use rustc_hash::FxHashSet;
use shadekiln_ir::{Interface, TypeKind};
use spirv::StorageClass;

use crate::Options;
use crate::reflect::Slot;

/// From a combined image's binding to that of its sampler, unless samplers have a shift.
const SAMPLER_SHIFT: u32 = 256;
/// The binding in group 0 of the uniform buffer that stands for push constants.
const PUSH_CONSTANTS: u32 = 255;

pub fn assign(options: &Options, interface: &Interface) -> Vec<Slot> {
    let own = Slot::descriptors(options, interface);
    let mut taken: FxHashSet<_> = own.iter().map(|slot| (slot.set, slot.index)).collect();
    let mut free = |set, first: u32| {
        (first..u32::MAX).find(|index| taken.insert((set, *index))).unwrap_or(first)
    };
    let shift = Some(options.shifts.samplers).filter(|it| *it != 0).unwrap_or(SAMPLER_SHIFT);
    let mut slots = Vec::new();
    for slot in own {
        let (global, set) = (slot.global.clone(), slot.set);
        let binding = slot.index.saturating_sub(options.shifts.of(&global));
        slots.push(slot);
        if matches!(global.content.innermost().kind, TypeKind::SampledImage(_)) {
            let index = free(set, binding.saturating_add(shift));
            slots.push(Slot { global, kind: "sampler", set, index });
        }
    }
    let pushed =
        interface.globals.iter().filter(|it| it.global.class == StorageClass::PushConstant);
    slots.extend(pushed.map(|it| Slot {
        global: it.global.clone(),
        kind: "binding",
        set: Some(0),
        index: free(Some(0), PUSH_CONSTANTS),
    }));
    slots
}
