//! Where a target really puts each resource.

use std::collections::BTreeMap;

use shadekiln_ir::Global;

/// One slot of one resource. A combined image and sampler that a target splits has two.
#[derive(Clone, Debug, Hash)]
pub struct Slot {
    /// The resource's position among those of the program.
    pub resource: usize,
    /// For loose uniforms, that of [`Interface::loose_block`](shadekiln_ir::Interface::loose_block).
    pub global: Global,
    /// Which of the target's tables: `binding`, HLSL's `b`, `t`, `u` and `s`, MSL's `buffer`,
    /// `texture` and `sampler`, and so on.
    pub kind: &'static str,
    /// The descriptor set, register space, bind group or argument buffer, if there are any.
    pub set: Option<u32>,
    pub index: u32,
    /// How many indices it takes from there on.
    pub count: u32,
    /// Which descriptor of an array it holds, where the target splits arrays.
    pub element: u32,
    /// It holds the sampler of a combined image and sampler.
    pub is_split_sampler: bool,
    /// It holds `global`, which the target adds for the sake of the resource.
    pub is_added: bool,
    /// It belongs to another stage or permutation of the program.
    pub is_foreign: bool,
}

impl Slot {
    pub fn new(
        resource: usize,
        global: &Global,
        kind: &'static str,
        set: Option<u32>,
        index: u32,
    ) -> Slot {
        Slot {
            resource,
            global: global.clone(),
            kind,
            set,
            index,
            count: 1,
            element: 0,
            is_split_sampler: false,
            is_added: false,
            is_foreign: false,
        }
    }

    pub fn end(&self) -> u32 {
        self.index.saturating_add(self.count)
    }

    pub fn overlaps(&self, other: &Slot) -> bool {
        (self.kind, self.set) == (other.kind, other.set)
            && self.index < other.end()
            && other.index < self.end()
    }
}

/// Settles the slots of one table. Each keeps the index that it asks for, unless an earlier one
/// overlaps it and `may_share` forbids that. Those that are left take the lowest free indices.
pub fn allocate(table: &mut [&mut Slot], may_share: impl Fn(&Slot, &Slot) -> bool) {
    // The slots that are settled, by their first index.
    let mut settled = BTreeMap::<u32, Vec<usize>>::new();
    let (mut longest, mut displaced) = (1, Vec::new());
    for (position, slot) in table.iter().enumerate() {
        let near = settled.range(slot.index.saturating_sub(longest)..=slot.end());
        let mut near = near.flat_map(|(_, positions)| positions).map(|&other| &*table[other]);
        if near.any(|other| other.overlaps(slot) && !may_share(other, slot)) {
            displaced.push(position);
        } else {
            longest = longest.max(slot.count);
            settled.entry(slot.index).or_default().push(position);
        }
    }
    if displaced.is_empty() {
        return;
    }
    let settled = settled.into_values().flatten();
    let mut taken: Vec<_> = settled.map(|at| table[at].index..table[at].end()).collect();
    for position in displaced {
        table[position].index = shadekiln_ir::take_free_range(&mut taken, table[position].count);
    }
}
