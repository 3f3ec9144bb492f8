//! Gives each resource of a program one set and one binding.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use shadekiln_ir::{Code, Declaration, Name};
use toml::Spanned;

use super::claims::{Claims, Distinct, declarations};
use super::{Problem, Program};
use crate::layout::binding_name;

/// A set and a binding.
type Slot = (u32, u32);

fn show((set, binding): Slot) -> String {
    format!("set {set}, binding {binding}")
}

/// Stated and pinned bindings are taken first. The rest follow in the order of first declaration.
pub fn assign(
    members: &Distinct,
    programs: &[Program],
    problems: &mut Vec<Problem>,
) -> BTreeMap<Name, Slot> {
    let (mut claims, mut taken) = stated(members, problems);
    let mut bindings = BTreeMap::new();
    for (name, pin) in programs.iter().flat_map(|program| &program.pins.bindings) {
        if let Some(problem) = check_pin(name, pin, &claims, &bindings) {
            problem.add_to(problems);
        }
        let slot = *pin.get_ref();
        taken.insert(slot);
        match claims.pinned(name) {
            Some(index) => {
                claims.list[index].slot = Some(slot);
                bindings.insert(claims.list[index].name.clone(), slot)
            }
            None => bindings.insert(name.clone(), slot),
        };
    }
    for claim in claims.list {
        let mut slot = claim.slot.unwrap_or((claim.set, 0));
        while claim.slot.is_none() && !taken.insert(slot) {
            slot.1 += 1;
        }
        bindings.insert(claim.name, slot);
    }
    bindings
}

/// What the sources say, and the slots that they take.
fn stated<'a>(
    members: &Distinct<'a>,
    problems: &mut Vec<Problem>,
) -> (Claims<'a, Slot>, BTreeSet<Slot>) {
    let (mut claims, mut taken) = (Claims::new(), BTreeSet::new());
    let mut first_in_shader = FxHashMap::default();
    for (index, member, Declaration { global, placement }) in declarations(members) {
        if !global.is_resource() {
            continue;
        }
        let name = binding_name(global, member.language);
        let slot = placement.slot().unwrap_or((placement.set.unwrap_or(0), 0));
        let claim = claims.claim(name.clone(), index, global);
        if placement.is_open() {
            claim.set = claim.set.max(slot.0);
            continue;
        }
        taken.insert(slot);
        let in_shader = *first_in_shader.entry((member.shader, name.clone())).or_insert(slot);
        let is_block = global.content.innermost().is_block() && !global.loose;
        match claim.slot {
            None => (claim.slot, claim.member, claim.global) = (Some(slot), index, global),
            Some(first) if first == slot => {}
            // Two stages may give one name to blocks at different bindings.
            Some(_) if is_block && in_shader == slot => claim.is_ambiguous = true,
            Some(_) if name.is_empty() => {}
            Some(first) => {
                Problem::new(
                    Code::BindingClash,
                    format!("`{name}` has two bindings in one program"),
                )
                .at(index, global, format!("this is at {}", show(slot)))
                .at(claim.member, claim.global, format!("this is at {}", show(first)))
                .help("give both the same binding, or leave one open")
                .add_to(problems);
            }
        }
    }
    (claims, taken)
}

fn check_pin(
    name: &Name,
    pin: &Spanned<Slot>,
    claims: &Claims<Slot>,
    earlier_pins: &BTreeMap<Name, Slot>,
) -> Option<Problem> {
    let slot = *pin.get_ref();
    let problem =
        |message| Problem::new(Code::BindingClash, message).at_pin(pin.span(), "pinned here");
    let own = claims.pinned(name).map(|index| &claims.list[index]);
    if let Some(own) = own.filter(|own| own.is_ambiguous) {
        let problem =
            problem(format!("`{name}` is the name of two resources, so it cannot be pinned"));
        let problem = problem.at(own.member, own.global, "this is one of them");
        return Some(problem.help("give them different names"));
    }
    let name = own.map_or(name, |own| &own.name);
    if let Some(own) = own
        && let Some(other) = own.slot.filter(|other| *other != slot)
    {
        let problem =
            problem(format!("`{name}` is pinned at {}, but has another binding", show(slot)));
        return Some(problem.at(own.member, own.global, format!("this is at {}", show(other))));
    }
    if let Some(rival) = claims.list.iter().find(|it| it.slot == Some(slot) && it.name != *name) {
        let problem = problem(format!("`{name}` and `{}` share {}", rival.name, show(slot)));
        return Some(problem.at(rival.member, rival.global, "this has it already"));
    }
    if earlier_pins.iter().any(|(other, at)| *at == slot && other != name) {
        return Some(problem(format!("two names are pinned at {}", show(slot))));
    }
    None
}
