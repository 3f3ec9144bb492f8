//! Bindings in the targets that have Vulkan's descriptor sets, where all kinds share one range.

use std::collections::{BTreeMap, BTreeSet};

use shadekiln_ir::{Code, Diagnostic, Global, Place, TypeKind};
use spirv::Dim;

use super::{Clash, Resource, Slot};

/// How far registers move when some of them meet.
fn distance(letter: char) -> u32 {
    match letter {
        't' => 0,
        's' => 128,
        'b' => 256,
        _ => 384,
    }
}

/// Vulkan binds these two as one combined image sampler if they share a binding.
pub fn is_texture_and_sampler(a: &Global, b: &Global) -> bool {
    let is_sampler = |global: &Global| global.content.innermost().kind == TypeKind::Sampler;
    let is_texture = |global: &Global| match &global.content.innermost().kind {
        TypeKind::Image(image) => image.sampled != 2 && image.dim != Dim::DimBuffer,
        _ => false,
    };
    is_sampler(a) && is_texture(b) || is_texture(a) && is_sampler(b)
}

/// The pairs of resources that share a binding, though one has only a register to ask for it with.
fn meetings<'a>(
    resources: &'a [Resource],
    slots: &[Slot],
) -> Vec<(&'a Resource, &'a Resource, u32)> {
    let mut by_binding = BTreeMap::<_, Vec<&Resource>>::new();
    let mut found = Vec::new();
    for slot in slots.iter().filter(|slot| !resources[slot.resource].placement.automatic) {
        let this = &resources[slot.resource];
        let earlier = by_binding.entry((slot.set, slot.index)).or_default();
        for other in earlier.iter().copied() {
            let has_register =
                [this, other].iter().any(|it| it.placement.only_register().is_some());
            if has_register
                && this.can_meet(other)
                && !is_texture_and_sampler(&this.global, &other.global)
            {
                found.push((other, this, slot.index));
            }
        }
        earlier.push(this);
    }
    found
}

/// `register(t3, space1)` is set 1, binding 3, plus its shifts. If registers still meet, then all
/// of them move by their letter.
pub fn descriptor_slots(resources: &[Resource]) -> Result<Vec<Slot>, Clash> {
    let mut slots = Vec::new();
    for (number, resource) in resources.iter().enumerate().filter(|(_, it)| it.is_bound()) {
        let (set, binding) = resource.shifted();
        slots.push(Slot::new(number, &resource.global, "binding", Some(set), binding));
    }
    if resources.iter().all(|it| it.placement.only_register().is_none()) {
        return Ok(slots);
    }
    let letter = |resource: &Resource| resource.placement.only_register().map(|it| it.letter);
    if meetings(resources, &slots).iter().any(|(a, b, _)| letter(a) != letter(b)) {
        for slot in &mut slots {
            let moved = letter(&resources[slot.resource]).map_or(0, distance);
            slot.index = slot.index.saturating_add(moved);
        }
    }
    // Direct3D too lets resources share a register if no shader uses both.
    for (first, second, binding) in meetings(resources, &slots) {
        if first.is_used() && second.is_used() {
            return Err(clash(first, second, binding));
        }
    }
    move_open_bindings(resources, &mut slots);
    Ok(slots)
}

/// The bindings that we chose were free before registers were shifted and moved.
fn move_open_bindings(resources: &[Resource], slots: &mut [Slot]) {
    let is_open = |slot: &Slot| resources[slot.resource].placement.automatic;
    let fixed: BTreeSet<_> =
        slots.iter().filter(|it| !is_open(it)).map(|it| (it.set, it.index)).collect();
    let mut taken: BTreeSet<_> = slots.iter().map(|it| (it.set, it.index)).collect();
    for slot in slots.iter_mut().filter(|it| is_open(it) && fixed.contains(&(it.set, it.index))) {
        slot.index = (0..).find(|index| taken.insert((slot.set, *index))).unwrap_or(0);
    }
}

fn clash(first: &Resource, second: &Resource, binding: u32) -> Clash {
    let (a, b) = (first.global.display_name(), second.global.display_name());
    let message = format!("`{a}` and `{b}` share set {}, binding {binding}", first.shifted().0);
    let diagnostic = Diagnostic::error(Code::BindingClash, message)
        .label(Place::Declaration(b.clone()), "this asks for a binding that is taken")
        .label(Place::Declaration(a.clone()), "this takes it")
        .help("give one of them another register, or `[[vk::binding(N)]]`");
    Clash { diagnostic, members: vec![second.members[0], first.members[0]] }
}
