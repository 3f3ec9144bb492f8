//! Where a target really puts each resource.

use shadekiln_ir::{Declaration, Global, Interface};

use crate::Options;

/// One slot of one resource. A combined image and sampler that a target splits has two.
pub struct Slot {
    /// For loose uniforms, that of [`Interface::loose_block`].
    pub global: Global,
    /// Which of the target's tables: `binding`, HLSL's `b`, `t`, `u` and `s`, MSL's `buffer`,
    /// `texture` and `sampler`, and so on.
    pub kind: &'static str,
    /// The descriptor set, register space, bind group or argument buffer, if there are any.
    pub set: Option<u32>,
    pub index: u32,
}

/// The resources of a unit, with its loose uniforms as one block.
pub fn resources(interface: &Interface) -> Vec<Declaration> {
    let bound = interface.globals.iter().filter(|it| it.global.is_resource() && !it.global.loose);
    bound.cloned().chain(interface.loose_block().map(|block| block.declaration)).collect()
}

impl Slot {
    /// The slots of a target that has Vulkan's descriptor sets.
    pub fn descriptors(options: &Options, interface: &Interface) -> Vec<Slot> {
        let slot = |Declaration { global, placement }: Declaration| Slot {
            kind: "binding",
            set: Some(placement.set.unwrap_or(0)),
            index: placement.binding.unwrap_or(0).saturating_add(options.shifts.of(&global)),
            global,
        };
        resources(interface).into_iter().map(slot).collect()
    }
}
