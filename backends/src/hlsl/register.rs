//! Which register each resource gets: set S, binding B is register B of space S.

use shadekiln_ir::{
    Declaration, Global, GlobalData, Interface, LooseBlock, Result, Type, TypeKind, layout,
};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::Writer;
use crate::Shifts;
use crate::reflect::Slot;

/// Whether it is declared as a shader resource view, and not for unordered access.
pub fn is_read_only(global: &Global) -> bool {
    let members = global.content.innermost().members();
    let is_marked =
        |decorations: &shadekiln_ir::Decorations| decorations.has(Decoration::NonWritable);
    is_marked(&global.decorations) || members.iter().all(|member| is_marked(&member.decorations))
}

/// The kind of register that a resource takes: `b`, `t`, `u` or `s`.
pub fn register_letter(global: &Global) -> &'static str {
    let ty = global.content.innermost();
    match global.class {
        StorageClass::Uniform => "b",
        StorageClass::StorageBuffer if is_read_only(global) => "t",
        StorageClass::StorageBuffer => "u",
        _ if ty.kind == TypeKind::Sampler => "s",
        _ if ty.image().is_some_and(|image| image.is_storage()) => "u",
        _ => "t",
    }
}

/// Direct3D does not tell a shader how many groups there are, so the host has to, in this buffer.
pub fn group_count() -> Global {
    Global::new(GlobalData::new("group_count", StorageClass::Uniform, Type::u32().vector(3)))
}

pub fn slots(shifts: &Shifts, interface: &Interface, loose: Option<&LooseBlock>) -> Vec<Slot> {
    let mut slots = Vec::new();
    let mut next_buffer = shifts.uniform_buffers;
    let bound = interface.globals.iter().filter(|it| it.global.is_resource() && !it.global.loose);
    for Declaration { global, placement } in bound.chain(loose.map(|it| &it.declaration)).cloned() {
        let (binding, set) = (placement.binding.unwrap_or(0), Some(placement.set.unwrap_or(0)));
        let ty = global.content.innermost();
        let kind = register_letter(&global);
        let index = binding.saturating_add(shifts.of(&global));
        if kind == "b" && set == Some(0) {
            next_buffer = next_buffer
                .max(index.saturating_add(layout::default_length(&global.content).max(1)));
        }
        slots.push(Slot { global: global.clone(), kind, set, index });
        if has_sampler(ty) {
            slots.push(Slot {
                global,
                kind: "s",
                set,
                index: binding.saturating_add(shifts.samplers),
            });
        }
    }
    // These have no binding, so they follow the constant buffers of space 0.
    let all = || interface.globals.iter().map(|declaration| &declaration.global);
    let unbound = all().filter(|it| {
        matches!(it.class, StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR)
    });
    let count = all().any(|it| it.builtin() == Some(BuiltIn::NumWorkgroups)).then(group_count);
    for global in unbound.cloned().chain(count) {
        slots.push(Slot { global, kind: "b", set: Some(0), index: next_buffer });
        next_buffer = next_buffer.saturating_add(1);
    }
    slots
}

/// Whether a handle of this type is split into a texture and a sampler.
pub fn has_sampler(ty: &Type) -> bool {
    let ty = ty.innermost();
    matches!(ty.kind, TypeKind::SampledImage(_))
        && ty.image().is_some_and(|image| image.dim != spirv::Dim::DimBuffer && !image.multisampled)
}

impl Writer<'_, '_> {
    /// ` : register(t1, space2)`
    pub(super) fn register(&mut self, slot: &Slot) -> Result<String> {
        let Slot { kind, index, .. } = slot;
        Ok(match slot.set {
            None | Some(0) => format!(" : register({kind}{index})"),
            Some(space) => {
                self.require(51, "a descriptor set other than 0")?;
                format!(" : register({kind}{index}, space{space})")
            }
        })
    }
}
