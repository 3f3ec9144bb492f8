//! Gives each resource that is used its index in one of Metal's three tables.
//!
//! An index is the binding plus its shift, where that fits the table and clashes with nothing.
//! Otherwise the table is filled in the order of sets and bindings. If even that does not fit,
//! each set becomes an argument buffer. Each stage has tables of its own, so two resources clash
//! only if one stage uses both.

use std::sync::LazyLock;

use shadekiln_ir::{Access, Global, GlobalData, Type, TypeKind};
use spirv::StorageClass;

use super::memory::is_unbounded;
use super::resource::has_sampler;
use crate::Options;
use crate::layout::{Resource, Slot};

/// Each table, and its length on a Mac or a recent phone.
const TABLES: [(&str, u32); 3] = [("buffer", 31), ("texture", 128), ("sampler", 16)];

/// Stands for the buffer in which the host says how many bytes each storage buffer has.
static SIZES: LazyLock<Global> = LazyLock::new(|| {
    Global::new(GlobalData::new("buffer_sizes", StorageClass::Uniform, Type::u32()))
});

pub fn is_buffer_sizes(global: &Global) -> bool {
    *global == *SIZES
}

/// The slots that one resource asks for.
fn wanted(number: usize, resource: &Resource) -> Vec<Slot> {
    let (global, (set, index)) = (&resource.global, resource.shifted());
    let is_open = is_unbounded(&global.content);
    let slot = |kind, index| Slot {
        count: if is_open { 1 } else { resource.descriptors().unwrap_or(1) },
        ..Slot::new(number, global, if is_open { "buffer" } else { kind }, Some(set), index)
    };
    let kind = match global.content.innermost().kind {
        TypeKind::Image(_) | TypeKind::SampledImage(_) => "texture",
        TypeKind::Sampler => "sampler",
        _ => "buffer",
    };
    let mut slots = vec![slot(kind, index)];
    if has_sampler(&global.content) {
        let binding = resource.placement.slot().map_or(0, |(_, binding)| binding);
        slots.push(Slot {
            is_split_sampler: true,
            ..slot("sampler", binding.saturating_add(resource.shifts.samplers))
        });
    }
    slots
}

pub fn assign_slots(resources: &[Resource], options: &Options) -> Vec<Slot> {
    let mut used: Vec<_> = resources.iter().enumerate().filter(|(_, it)| it.is_used()).collect();
    used.sort_by_key(|(_, it)| it.placement.slot());
    let (bound, unbound): (Vec<_>, Vec<_>) = used.into_iter().partition(|(_, it)| it.is_bound());
    let mut slots: Vec<Slot> = bound.iter().flat_map(|(number, it)| wanted(*number, it)).collect();
    let extras = extras(&bound, &unbound);
    let reserved = extras.iter().filter(|it| it.kind == "buffer").map(|it| it.index).min();

    // Different resources at one binding of one source belong to different permutations.
    let meet = |a: &Slot, b: &Slot| {
        let (a, b) = (&resources[a.resource], &resources[b.resource]);
        a.users.iter().any(|it| b.users.contains(it))
            && (a.placement.slot() != b.placement.slot() || a.can_meet(b))
    };
    let mut in_tables = slots.clone();
    let fits = !options.argument_buffers
        && TABLES.into_iter().all(|(kind, length)| {
            let room = reserved.filter(|_| kind == "buffer").unwrap_or(length);
            fill_table(in_tables.iter_mut().filter(|it| it.kind == kind).collect(), room, meet)
        });
    if fits {
        slots = in_tables;
    } else {
        for set in slots.chunk_by_mut(|a, b| a.set == b.set) {
            let mut next = 0;
            for slot in set {
                slot.index = next;
                next = slot.end();
            }
        }
    }
    slots.extend(extras);
    slots
}

/// Whether the slots of one table fit into `room`.
fn fill_table(mut table: Vec<&mut Slot>, room: u32, meet: impl Fn(&Slot, &Slot) -> bool) -> bool {
    // Far more than several stages could bind, and the search below is quadratic.
    if table.len() > 1024 {
        return false;
    }
    table.iter_mut().for_each(|slot| slot.set = None);
    let clashes = |at: usize| {
        table[..at].iter().any(|other| other.overlaps(table[at]) && meet(other, table[at]))
    };
    if (0..table.len()).any(|at| table[at].end() > room || clashes(at)) {
        for at in 0..table.len() {
            let before = table[..at].iter().filter(|other| meet(other, table[at]));
            table[at].index = before.map(|other| other.end()).max().unwrap_or(0);
        }
    }
    table.iter().all(|slot| slot.end() <= room)
}

/// What has no binding takes the last buffers, out of the way of those that have.
fn extras(bound: &[(usize, &Resource)], unbound: &[(usize, &Resource)]) -> Vec<Slot> {
    let (mut slots, mut indices) = (Vec::new(), (0..TABLES[0].1).rev());
    let mut next_buffer =
        |number, global| Slot::new(number, global, "buffer", None, indices.next().unwrap_or(0));
    let is_pushed = |resource: &Resource| resource.global.class == StorageClass::PushConstant;
    let (added, pushed): (Vec<_>, Vec<_>) = unbound
        .iter()
        .filter(|it| is_pushed(it.1))
        .partition(|it| crate::layout::is_added(&it.1.global));
    slots.extend(pushed.iter().map(|(number, it)| next_buffer(*number, &it.global)));
    let (mut sizes, mut next) = (None, 0u32);
    for (number, resource) in bound {
        if resource.global.class == StorageClass::StorageBuffer
            && resource.access.contains(Access::QUERY)
        {
            // Each buffer that is measured has a place in the buffer of sizes, and brings that along.
            let sizes = sizes.get_or_insert_with(|| next_buffer(*number, &SIZES));
            slots.push(Slot { resource: *number, is_added: true, ..sizes.clone() });
            slots.push(Slot::new(*number, &resource.global, "size", None, next));
            next = next.saturating_add(resource.descriptors().unwrap_or(1));
        }
    }
    slots.extend(added.iter().map(|(number, it)| next_buffer(*number, &it.global)));
    slots
}
