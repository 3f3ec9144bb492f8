//! Chooses the bindings, locations and offsets that a unit leaves open.

use std::collections::BTreeSet;
use std::ops::Range;

use spirv::{Decoration, StorageClass};

use crate::{Declaration, Global, Interface, Placement, Register, Stage, Type, layout};

impl Global {
    /// Whether, in this stage, it is an array with one element for each vertex or primitive.
    pub fn is_per_vertex_array(&self, stage: Stage) -> bool {
        let has = |decoration| {
            let members = self.content.innermost().members();
            self.decorations.has(decoration)
                || members.iter().any(|m| m.decorations.has(decoration))
        };
        self.content.is_array()
            && match (stage, self.class) {
                (Stage::TessControl, StorageClass::Input | StorageClass::Output)
                | (Stage::TessEval, StorageClass::Input) => !has(Decoration::Patch),
                (Stage::Geometry, StorageClass::Input) => true,
                (Stage::Mesh, StorageClass::Output) => !has(Decoration::PerTaskNV),
                (Stage::Fragment, StorageClass::Input) => has(Decoration::PerVertexKHR),
                _ => false,
            }
    }

    /// The type of a varying for one vertex, which is what takes up locations.
    pub fn varying_type(&self, stage: Stage) -> &Type {
        let element = self.content.part(0).filter(|_| self.is_per_vertex_array(stage));
        element.unwrap_or(&self.content)
    }

    /// Whether it is a varying whose location is not given by its members.
    pub fn needs_location(&self) -> bool {
        let members = self.content.innermost().members();
        self.is_varying()
            && !members.iter().any(|m| m.decorations.has(Decoration::Location))
            && !members.iter().any(|m| m.decorations.has(Decoration::PerTaskNV))
    }
}

impl Placement {
    /// The set and the binding before any target's shifts. A register stands for its space and
    /// its number.
    pub fn slot(&self) -> Option<(u32, u32)> {
        match (self.binding, self.register) {
            (Some(binding), _) => Some((self.set.unwrap_or(0), binding)),
            (None, Some(register)) => Some((register.space, register.index)),
            (None, None) => None,
        }
    }

    /// The register, unless a binding stands beside it.
    pub fn only_register(&self) -> Option<Register> {
        self.register.filter(|_| self.binding.is_none())
    }

    /// Whether the binding of a resource is ours to choose.
    pub fn is_open(&self) -> bool {
        self.register.is_none() && (self.automatic || self.binding.is_none())
    }
}

impl Interface {
    /// Gives each automatic or missing placement the lowest free slot, in the order of declaration.
    pub fn assign_missing(&mut self) {
        // OpenCL has no bindings, though its constant memory looks like a resource.
        if self.features.is_opencl() {
            return;
        }
        self.assign_bindings();
        self.assign_offsets();
        self.assign_locations();
    }

    fn assign_bindings(&mut self) {
        let mut resources: Vec<_> =
            self.globals.iter_mut().filter(|d| d.global.is_resource()).collect();
        let placed = resources.iter().filter(|d| !d.placement.is_open());
        let mut taken: BTreeSet<_> = placed.filter_map(|d| d.placement.slot()).collect();
        let (mut loose, mut next) = (None, std::collections::BTreeMap::new());
        for declaration in &mut resources {
            if declaration.placement.only_register().is_some() {
                continue;
            }
            let set = *declaration.placement.set.get_or_insert(0);
            if !declaration.placement.is_open() {
                continue;
            }
            let mut free = || {
                let binding = next.entry(set).or_insert(0);
                while !taken.insert((set, *binding)) {
                    *binding += 1;
                }
                *binding
            };
            let binding =
                if declaration.global.loose { *loose.get_or_insert_with(free) } else { free() };
            declaration.placement.binding = Some(binding);
            declaration.placement.automatic = true;
        }
    }

    fn assign_offsets(&mut self) {
        let mut end = 0u32;
        for Declaration { global, placement } in self.globals.iter_mut().filter(|d| d.global.loose)
        {
            let (size, alignment) = global.std140_extent();
            if placement.automatic || placement.offset.is_none() {
                placement.offset = Some(end.checked_next_multiple_of(alignment).unwrap_or(end));
            }
            end = end.max(placement.offset.unwrap_or(0).saturating_add(size));
        }
    }

    fn assign_locations(&mut self) {
        let is_open = |d: &Declaration| d.placement.automatic || d.placement.location.is_none();
        let mut done = crate::FingerprintSet::default();
        for entry in &self.entry_points {
            let listed: crate::FingerprintSet<&Global> = entry.globals.iter().collect();
            for class in [StorageClass::Input, StorageClass::Output] {
                let varyings = self.globals.iter_mut().filter(|d| {
                    d.global.class == class && d.global.is_varying() && listed.contains(&d.global)
                });
                let (open, fixed): (Vec<_>, Vec<_>) = varyings.partition(|d| {
                    is_open(d) && d.global.needs_location() && !done.contains(&d.global)
                });
                let mut taken: Vec<_> =
                    fixed.iter().flat_map(|d| d.locations(entry.stage())).collect();
                for declaration in open {
                    let count = layout::locations(declaration.global.varying_type(entry.stage()));
                    declaration.placement.location = Some(take_free_range(&mut taken, count));
                    declaration.placement.automatic = true;
                    done.insert(declaration.global.clone());
                }
            }
        }
    }
}

impl Global {
    /// The room that a loose uniform takes with the padding after it, and its alignment.
    pub fn std140_extent(&self) -> (u32, u32) {
        let alignment = layout::std140_alignment(&self.content, &self.decorations);
        let size = layout::size(&self.content, &self.decorations);
        let padded = size.checked_next_multiple_of(alignment).filter(|_| self.content.is_struct());
        (padded.unwrap_or(size), alignment)
    }
}

impl Declaration {
    /// The locations that a varying occupies.
    pub fn locations(&self, stage: Stage) -> Vec<Range<u32>> {
        let ty = self.global.varying_type(stage);
        let range = |start: u32, ty| start..start.saturating_add(layout::locations(ty));
        if self.global.needs_location() {
            return self.placement.location.iter().map(|start| range(*start, ty)).collect();
        }
        let mut next = self.placement.location.unwrap_or(0);
        let members = ty.innermost().members().iter().map(|member| {
            let taken =
                range(member.decorations.word(Decoration::Location).unwrap_or(next), &member.ty);
            next = taken.end;
            taken
        });
        members.collect()
    }
}

/// Marks the lowest `count` free slots in a row as taken, and returns the first.
pub fn take_free_range(taken: &mut Vec<Range<u32>>, count: u32) -> u32 {
    taken.sort_by_key(|range| range.start);
    let mut start = 0u32;
    for range in taken.iter() {
        if range.start >= start.saturating_add(count) {
            break;
        }
        start = start.max(range.end);
    }
    taken.push(start..start.saturating_add(count));
    start
}
