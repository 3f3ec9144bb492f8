//! Gives each resource that is used its index in one of Metal's three tables.
//!
//! An index is the binding plus its shift, where that fits the table and clashes with nothing.
//! Otherwise the table is filled in the order of sets and bindings. If even that does not fit,
//! each set becomes an argument buffer.

use shadekiln_ir::{
    Access, Declaration, Global, GlobalData, Interface, Summary, Type, TypeKind, layout,
};
use spirv::StorageClass;

use super::memory::is_unbounded;
use super::resource::{Handed, has_sampler};
use crate::Options;
use crate::reflect::Slot;

/// Each table, and its length on a Mac or a recent phone.
const TABLES: [(&str, u32); 3] = [("buffer", 31), ("texture", 128), ("sampler", 16)];

pub struct Bound {
    pub slot: Slot,
    /// What it supplies. The buffer of sizes supplies several, so it has none.
    pub handed: Option<Handed>,
    /// How many indices it takes.
    pub count: u32,
}

/// Stands for the buffer in which the host says how many bytes each storage buffer has.
fn sizes() -> Global {
    Global::new(GlobalData::new("buffer_sizes", StorageClass::Uniform, Type::u32()))
}

/// The storage buffers whose sizes are needed, in the order of the buffer of sizes.
pub fn measured<'a>(bound: &'a [Bound], summary: &'a Summary) -> impl Iterator<Item = &'a Bound> {
    bound.iter().filter(|it| {
        it.slot.global.class == StorageClass::StorageBuffer
            && summary.access(&it.slot.global).contains(Access::QUERY)
    })
}

pub fn assign(options: &Options, interface: &Interface, summary: &Summary) -> Vec<Bound> {
    let used: shadekiln_ir::FingerprintSet<&Global> =
        summary.globals.iter().map(|it| &it.global).collect();
    let is_bound = |it: &&Declaration| {
        it.global.is_resource() && !it.global.loose && used.contains(&it.global)
    };
    let mut resources: Vec<_> = interface
        .globals
        .iter()
        .filter(is_bound)
        .map(|it| (it.clone(), Handed::Global(it.global.clone())))
        .collect();
    if used.iter().any(|global| global.loose) {
        resources
            .extend(interface.loose_block().map(|block| (block.declaration, Handed::Uniforms)));
    }
    resources.sort_by_key(|(it, _)| (it.placement.set, it.placement.binding));

    let mut bound = Vec::new();
    for (Declaration { global, placement }, handed) in resources {
        let (is_open, binding) = (is_unbounded(&global.content), placement.binding.unwrap_or(0));
        let count = if global.content.is_array() && !is_open {
            layout::default_length(&global.content)
        } else {
            1
        };
        let mut add = |kind, shift: u32, handed| {
            let (kind, index) =
                (if is_open { "buffer" } else { kind }, binding.saturating_add(shift));
            bound.push(Bound {
                slot: Slot { global: global.clone(), kind, set: placement.set, index },
                handed: Some(handed),
                count,
            });
        };
        let kind = match global.content.innermost().kind {
            TypeKind::Image(_) | TypeKind::SampledImage(_) => "texture",
            TypeKind::Sampler => "sampler",
            _ => "buffer",
        };
        add(kind, options.shifts.of(&global), handed);
        if has_sampler(&global.content) {
            add("sampler", options.shifts.samplers, Handed::Sampler(global.clone()));
        }
    }
    let pushed = summary
        .globals
        .iter()
        .map(|it| &it.global)
        .filter(|it| it.class == StorageClass::PushConstant);
    let mut extras: Vec<_> =
        pushed.map(|global| (global.clone(), Some(Handed::Global(global.clone())))).collect();
    extras.extend(measured(&bound, summary).next().map(|_| (sizes(), None)));

    let room = |(kind, length): (&str, u32)| {
        if kind == "buffer" { length - extras.len().min(2) as u32 } else { length }
    };
    let fits = |table: (&str, u32)| {
        bound.iter().filter(|it| it.slot.kind == table.0).map(|it| u64::from(it.count)).sum::<u64>()
            <= room(table).into()
    };
    if options.argument_buffers || !TABLES.into_iter().all(fits) {
        bound.chunk_by_mut(|a, b| a.slot.set == b.slot.set).for_each(|set| number(set.iter_mut()));
    } else {
        for table in TABLES {
            let mut own: Vec<_> = bound.iter_mut().filter(|it| it.slot.kind == table.0).collect();
            let end = |it: &Bound| it.slot.index.saturating_add(it.count);
            let mut spans: Vec<_> = own.iter().map(|it| (it.slot.index, end(it))).collect();
            spans.sort_unstable();
            own.iter_mut().for_each(|it| it.slot.set = None);
            if spans.windows(2).any(|pair| pair[0].1 > pair[1].0)
                || spans.last().is_some_and(|last| last.1 > room(table))
            {
                number(own.into_iter());
            }
        }
    }
    // These take the last buffers, out of the way of sets and bindings.
    bound.extend((0..TABLES[0].1).rev().zip(extras).map(|(index, (global, handed))| Bound {
        slot: Slot { global, kind: "buffer", set: None, index },
        handed,
        count: 1,
    }));
    bound
}

fn number<'a>(bound: impl Iterator<Item = &'a mut Bound>) {
    bound.fold(0u32, |next, it| {
        it.slot.index = next;
        next.saturating_add(it.count)
    });
}
