//! Which register each resource gets: its author's, or else register B of space S for set S,
//! binding B.

use std::collections::BTreeMap;
use std::ops::Range;

use shadekiln_ir::{Global, Result, Type, TypeKind, take_free_range};
use spirv::{Decoration, StorageClass};

use super::{Writer, structured};
use crate::layout::{Resource, Slot, allocate};

/// Whether it is declared as a shader resource view, and not for unordered access.
pub fn is_read_only(global: &Global) -> bool {
    let members = global.content.innermost().members();
    let is_marked =
        |decorations: &shadekiln_ir::Decorations| decorations.has(Decoration::NonWritable);
    is_marked(&global.decorations) || members.iter().all(|member| is_marked(&member.decorations))
}

/// The kind of register that a resource takes: `b`, `t`, `u` or `s`.
pub fn letter(global: &Global) -> &'static str {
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

/// The registers that one resource asks for.
fn wanted(number: usize, resource: &Resource) -> Vec<Slot> {
    let Resource { global, placement, shifts, declarations, .. } = resource;
    let (space, index) = match placement.register {
        Some(it) => (it.space, it.index.saturating_add(shifts.of_letter(it.letter))),
        None => placement.slot().unwrap_or_default(),
    };
    // A buffer that one stage writes is bound for unordered access in all.
    let is_written = declarations.iter().any(|(_, it)| letter(&it.global) == "u");
    let kind = if is_written { "u" } else { letter(global) };
    let slot = |kind, shift: u32| Slot {
        count: resource.descriptors().unwrap_or(u32::MAX),
        ..Slot::new(number, global, kind, Some(space), index.saturating_add(shift))
    };
    let mut slots = vec![slot(kind, shifts.of(global))];
    if has_sampler(&global.content) {
        slots.push(Slot { is_split_sampler: true, ..slot("s", shifts.samplers) });
    }
    slots
}

/// Whether two resources are the same bytes, so that one declaration does for both.
pub fn are_aliases(a: &Slot, b: &Slot) -> bool {
    let is_bytes = |global: &Global| {
        global.class == StorageClass::StorageBuffer
            && !global.content.is_array()
            && !structured::is_structured(global)
    };
    a.overlaps(b)
        && is_bytes(&a.global)
        && is_bytes(&b.global)
        && a.global.is_volatile() == b.global.is_volatile()
}

/// A root signature counts on the registers that DXC gives where the author names none: the lowest
/// that no used resource has, to `$Globals` first and then in the order of declaration.
fn number_as_dxc(resources: &[Resource], slots: &mut [Slot]) {
    let mut slots = Vec::from_iter(slots.iter_mut().map(|slot| (&resources[slot.resource], slot)));
    slots.sort_by_key(|(resource, slot)| {
        let is_globals = &**resource.global.display_name() == "$Globals";
        (
            !resource.is_used(),
            resource.placement.register.is_none(),
            !is_globals,
            slot.count == u32::MAX,
        )
    });
    let mut taken = BTreeMap::<_, Vec<Range<u32>>>::new();
    for (resource, slot) in slots {
        let is_authored = resource.placement.register.is_some();
        if !is_authored && !resource.placement.automatic {
            // Direct3D does not see `vk::binding`.
            slot.set = Some(0);
        }
        let taken = taken.entry((slot.kind, slot.set)).or_default();
        if is_authored {
            taken.push(slot.index..slot.end());
        } else {
            slot.index = take_free_range(taken, slot.count);
        }
    }
}

pub fn assign_slots(resources: &[Resource]) -> Vec<Slot> {
    // A counter is part of its buffer.
    let counters = structured::counters(resources.iter().map(|it| &it.global));
    let mut slots = Vec::new();
    for (number, resource) in resources.iter().enumerate() {
        if resource.is_bound() && counters.iter().all(|it| it.0 != resource.global) {
            slots.extend(wanted(number, resource));
        }
    }
    let may_share = |first: &Slot, second: &Slot| {
        let (a, b) = (&resources[first.resource], &resources[second.resource]);
        let is_authored = a.placement.register.is_some() && b.placement.register.is_some();
        let is_dropped = a.has_root_signature && a.is_used() != b.is_used();
        is_authored
            || is_dropped
            || a.placement.slot() == b.placement.slot()
                && (!a.can_meet(b) || are_aliases(first, second))
    };
    if resources.iter().any(|it| it.has_root_signature) {
        number_as_dxc(resources, &mut slots);
    }
    // An array with no length takes the rest of its space, so it may need a space of its own.
    for position in (0..slots.len()).rev() {
        let slot = &slots[position];
        let is_in_the_way = |(at, other): (usize, &Slot)| {
            at != position && other.overlaps(slot) && !may_share(slot, other)
        };
        let is_ours = resources[slot.resource].placement.register.is_none();
        if slot.count == u32::MAX && is_ours && slots.iter().enumerate().any(is_in_the_way) {
            let last = slots.iter().filter_map(|it| it.set).max().unwrap_or(0);
            (slots[position].set, slots[position].index) = (Some(last.saturating_add(1)), 0);
        }
    }
    let mut tables = BTreeMap::<_, Vec<&mut Slot>>::new();
    for slot in &mut slots {
        tables.entry((slot.kind, slot.set)).or_default().push(slot);
    }
    for table in tables.values_mut() {
        table.sort_by_key(|slot| {
            let resource = &resources[slot.resource];
            (resource.placement.register.is_none(), !resource.is_used(), slot.index)
        });
        allocate(table, may_share);
    }
    // The others have no binding, so they follow the constant buffers of space 0.
    let buffers = slots.iter().filter(|it| (it.kind, it.set) == ("b", Some(0)));
    let (mut space, mut next) = (0, buffers.map(Slot::end).max().unwrap_or(0));
    if next == u32::MAX {
        (space, next) =
            (slots.iter().filter_map(|it| it.set).max().unwrap_or(0).saturating_add(1), 0);
    }
    let mut unbound: Vec<_> =
        resources.iter().enumerate().filter(|(_, it)| !it.is_bound()).collect();
    unbound.sort_by_key(|(_, it)| crate::layout::is_added(&it.global));
    for (number, resource) in unbound {
        next = next.max(resource.shifts.uniform_buffers);
        slots.push(Slot::new(number, &resource.global, "b", Some(space), next));
        next = next.saturating_add(1);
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
        let limit = match *kind {
            "b" => 14,
            "s" => 16,
            "u" => 64,
            _ => 128,
        };
        if slot.end() > limit {
            self.require(51, format_args!("more than {limit} `{kind}` registers"))?;
        }
        Ok(match slot.set {
            None | Some(0) => format!(" : register({kind}{index})"),
            Some(space) => {
                self.require(51, "a descriptor set other than 0")?;
                format!(" : register({kind}{index}, space{space})")
            }
        })
    }
}
