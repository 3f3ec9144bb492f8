//! Gives each loose uniform of a program one offset, and each varying one location.
//!
//! Both take a range, with room for their largest form. Stated and pinned ranges are taken first.
//! The rest follow in the order of first declaration.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use shadekiln_backends::Side;
use shadekiln_ir::{Code, Declaration, Name, layout};
use spirv::StorageClass;
use toml::Spanned;

use super::claims::{Claim, Claims, Distinct, declarations};
use super::{Problem, Program};
use crate::groups::connected;

type Pin = (Name, Spanned<u32>);

/// The offsets of a block, or the locations that some stages share.
struct Space<'a> {
    /// `offset` or `location`.
    word: &'static str,
    /// The room of a `vec4`, for a name that is pinned and that no listed variant declares.
    default_size: u32,
    claims: Claims<'a, u32>,
    taken: Vec<Range<u32>>,
}

pub fn offsets(
    members: &Distinct,
    programs: &[Program],
    problems: &mut Vec<Problem>,
) -> BTreeMap<Name, u32> {
    let mut claims = Claims::new();
    for (index, _, Declaration { global, .. }) in declarations(members) {
        if global.loose {
            let claim = claims.claim(global.name.clone(), index, global);
            let (size, alignment) = global.std140_extent();
            (claim.size, claim.alignment) = (claim.size.max(size), claim.alignment.max(alignment));
            claim.is_open = true;
        }
    }
    let pins: Vec<_> = programs.iter().flat_map(|program| &program.pins.offsets).collect();
    Space { word: "offset", default_size: 16, claims, taken: Vec::new() }.assign(&pins, problems)
}

/// The locations of the inputs and of the outputs of each stage.
pub fn locations(
    members: &Distinct,
    programs: &[Program],
    boundaries: &[(Side, Side)],
    problems: &mut Vec<Problem>,
) -> Vec<(Side, BTreeMap<Name, u32>)> {
    // Sides share their locations where some program joins them.
    let mut sides = BTreeSet::new();
    for (_, member) in members {
        for entry in &member.interface.entry_points {
            sides.insert(vec![(member.shader, entry.stage(), StorageClass::Input)]);
            sides.insert(vec![(member.shader, entry.stage(), StorageClass::Output)]);
        }
    }
    let links = boundaries.iter().map(|&(output, input)| vec![output, input]);
    let groups = connected(sides.into_iter().chain(links));
    let spaces: Vec<_> = groups.iter().map(|sides| varyings(members, sides)).collect();

    // A pin that no listed variant declares is for one on demand, and may be on any side.
    let pins: Vec<_> = programs.iter().flat_map(|program| &program.pins.locations).collect();
    let mut undeclared = pins.clone();
    undeclared.retain(|(name, _)| spaces.iter().all(|space| space.claims.pinned(name).is_none()));

    let mut found = Vec::new();
    for (sides, space) in groups.into_iter().zip(spaces) {
        let mut own = pins.clone();
        own.retain(|pin| space.claims.pinned(&pin.0).is_some() || undeclared.contains(pin));
        let locations = space.assign(&own, problems);
        found.extend(sides.into_iter().map(|side| (side, locations.clone())));
    }
    found
}

fn varyings<'a>(members: &Distinct<'a>, sides: &[Side]) -> Space<'a> {
    let (mut claims, mut taken) = (Claims::new(), Vec::new());
    let mut sides = sides.to_vec();
    sides.sort_by_key(|&(shader, stage, _)| (stage, shader));
    for (shader, stage, class) in sides {
        for &(index, member) in members.iter().filter(|(_, member)| member.shader == shader) {
            let entries = member.interface.entry_points.iter().filter(|it| it.stage() == stage);
            for declaration in entries.flat_map(|entry| member.varyings(entry, class)) {
                let Declaration { global, placement } = declaration;
                let claim = claims.claim(member.name(global), index, global);
                claim.size = claim.size.max(layout::locations(global.varying_type(stage)));
                if global.needs_location() && (placement.automatic || placement.location.is_none())
                {
                    claim.is_open = true;
                    continue;
                }
                taken.extend(declaration.locations(stage));
                if claim.slot.is_none() {
                    (claim.slot, claim.member, claim.global) = (placement.location, index, global);
                }
            }
        }
    }
    Space { word: "location", default_size: 1, claims, taken }
}

impl Space<'_> {
    /// Gives a range to each claim that some variant leaves open.
    fn assign(mut self, pins: &[&Pin], problems: &mut Vec<Problem>) -> BTreeMap<Name, u32> {
        let mut slots = BTreeMap::new();
        for (name, pin) in pins {
            let (start, index) = (*pin.get_ref(), self.claims.pinned(name));
            let claim = index.map(|index| &self.claims.list[index]);
            if claim.is_some_and(|claim| claim.slot == Some(start)) {
                continue;
            }
            let range = start..start.saturating_add(claim.map_or(self.default_size, |it| it.size));
            if let Some(reason) = self.objection(claim, &range) {
                let message =
                    format!("`{name}` cannot be pinned at {} {start}: {reason}", self.word);
                Problem::new(Code::BindingClash, message)
                    .at_pin(pin.span(), "pinned here")
                    .add_to(problems);
            }
            self.taken.push(range);
            match index {
                Some(index) => self.claims.list[index].slot = Some(start),
                None => _ = slots.insert(name.clone(), start),
            }
        }
        for claim in self.claims.list.iter().filter(|claim| claim.is_open) {
            self.taken.extend(claim.slot.map(|start| start..start.saturating_add(claim.size)));
        }
        for Claim { name, slot, is_open, size, alignment, .. } in self.claims.list {
            if let Some(slot) = slot {
                slots.insert(name, slot);
            } else if is_open {
                slots.insert(name, take_aligned(&mut self.taken, size, alignment));
            }
        }
        slots
    }

    /// Why a claim cannot be pinned at `range`.
    fn objection(&self, claim: Option<&Claim<u32>>, range: &Range<u32>) -> Option<String> {
        let word = self.word;
        if let Some(claim) = claim {
            if let Some(other) = claim.slot {
                return Some(format!("it has {word} {other} already"));
            }
            if !range.start.is_multiple_of(claim.alignment) {
                return Some(format!("its type needs a multiple of {}", claim.alignment));
            }
        }
        let other =
            self.taken.iter().find(|other| other.start < range.end && range.start < other.end)?;
        Some(format!("it overlaps what lies at {word} {}", other.start))
    }
}

/// Marks the lowest free range that is aligned as taken, and returns its start.
fn take_aligned(taken: &mut Vec<Range<u32>>, size: u32, alignment: u32) -> u32 {
    taken.sort_by_key(|range| range.start);
    let mut start = 0u32;
    for range in taken.iter() {
        if range.start < start.saturating_add(size) && range.end > start {
            start = range.end.checked_next_multiple_of(alignment).unwrap_or(range.end);
        }
    }
    taken.push(start..start.saturating_add(size));
    start
}
