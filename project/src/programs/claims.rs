//! What the variants of a program say about each name that needs a slot.

use rustc_hash::FxHashMap;
use shadekiln_ir::{Declaration, Global, Name};

use super::Member;

/// The members whose interfaces differ, with their positions among all.
pub type Distinct<'a> = [(usize, &'a Member<'a>)];

/// Every declaration, with the position of its member.
pub fn declarations<'a>(
    members: &Distinct<'a>,
) -> impl Iterator<Item = (usize, &'a Member<'a>, &'a Declaration)> {
    members.iter().flat_map(|&(index, member)| {
        member.interface.globals.iter().map(move |declaration| (index, member, declaration))
    })
}

/// What all variants say of one name.
pub struct Claim<'a, Slot> {
    pub name: Name,
    /// The member and the global of the first declaration, or of the one that placed it.
    pub member: usize,
    pub global: &'a Global,
    pub slot: Option<Slot>,
    pub set: u32,
    /// Some variant leaves it open.
    pub is_open: bool,
    /// It is the name of blocks at different bindings, which are several resources.
    pub is_ambiguous: bool,
    /// Of its largest form.
    pub size: u32,
    pub alignment: u32,
}

/// Claims in the order of first declaration.
pub struct Claims<'a, Slot> {
    index: FxHashMap<Name, usize>,
    pub list: Vec<Claim<'a, Slot>>,
}

impl<'a, Slot> Claims<'a, Slot> {
    pub fn new() -> Self {
        Claims { index: FxHashMap::default(), list: Vec::new() }
    }

    pub fn claim(&mut self, name: Name, member: usize, global: &'a Global) -> &mut Claim<'a, Slot> {
        let index = *self.index.entry(name.clone()).or_insert(self.list.len());
        if index == self.list.len() {
            self.list.push(Claim {
                name,
                member,
                global,
                slot: None,
                set: 0,
                is_open: false,
                is_ambiguous: false,
                size: 0,
                alignment: 1,
            });
        }
        &mut self.list[index]
    }

    /// The position of the claim that a pin names. A pin may name a block by its instance.
    pub fn pinned(&self, name: &Name) -> Option<usize> {
        let by_instance = || self.list.iter().position(|claim| claim.global.name == *name);
        self.index.get(name).copied().or_else(by_instance)
    }
}
