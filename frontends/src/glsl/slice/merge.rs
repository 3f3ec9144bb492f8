//! Puts the interfaces and messages of a unit's slices together.

use std::collections::BTreeSet;
use std::ops::Deref;

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Declaration, FingerprintSet, Global, Interface, TypeKind};
use spirv::{Capability, StorageClass};

use super::outline::{Cut, Declared, Outline, declared_names};
use super::{Part, Whole};
use crate::glsl::glslang::Message;
use crate::glsl::token::{Spellings, Token};
use crate::glsl::{Unit, items, unit};

/// Orders a whole unit's interface as the source declares it. glslang's order is that of first use.
pub fn arrange(unit: &Unit, interface: &mut Interface) {
    let items = items::split(unit.tokens(), unit.settings().dialect);
    sort(&declared_names(unit.tokens(), &items), interface);
}

fn sort(names: &FxHashMap<Token, Declared>, interface: &mut Interface) {
    let spellings = Spellings::read();
    let position = |name: &str| {
        // A sampler that glslang took out of a struct is called `material.albedo`.
        let variable = name.split(['.', '[']).next().unwrap_or(name);
        let declared = spellings.find(variable).and_then(|token| names.get(&token));
        declared.map_or(usize::MAX, |declared| declared.token)
    };
    let key = |global: &Global| {
        (position(global.display_name()), global.display_name().clone(), global.class as u32)
    };
    interface.globals.sort_by_cached_key(|declaration| key(&declaration.global));
    interface.constants.sort_by_cached_key(|constant| {
        (position(constant.name.as_deref().unwrap_or_default()), constant.fingerprint())
    });
    for Declaration { global, placement } in &mut interface.globals {
        if global.loose {
            placement.offset = None;
        }
    }
    for entry in &mut interface.entry_points {
        let listed: FingerprintSet<&Global> = entry.globals.iter().collect();
        let all = interface.globals.iter().map(|declaration| &declaration.global);
        entry.globals = all.filter(|global| listed.contains(global)).cloned().collect();
        entry.modes.sort_by_key(|(mode, _)| *mode as u32);
    }
}

/// `compiled` starts with one entry for each function of the outline.
pub(super) fn interface<P: Deref<Target = Part>>(
    outline: &Outline,
    compiled: &[(Cut, P)],
    live: &[bool],
) -> Result<Interface, Whole> {
    let parts = compiled.iter().zip(live).map(|((_, part), &live)| (&part.interface, live));
    let mut merged = union(parts)?;
    check_idle_stubs(compiled, live)?;
    sort(&outline.names, &mut merged);
    Ok(merged)
}

/// All that the live ones hold, unless any two disagree. The first is live.
pub(super) fn union<'a>(
    parts: impl Iterator<Item = (&'a Interface, bool)>,
) -> Result<Interface, Whole> {
    let mut parts = parts.peekable();
    let main = parts.peek().expect("there is a slice for `main`").0;
    let (features, mut entry) = (main.features.clone(), main.entry_points[0].clone());
    let mut merged = Interface { features, ..Interface::default() };
    let mut by_name = FxHashMap::with_capacity_and_hasher(128, Default::default());
    let mut listed: FingerprintSet<&Global> = FingerprintSet::default();
    for (Interface { entry_points, globals, constants, features, .. }, live) in parts {
        for declaration @ Declaration { global, .. } in globals {
            // glslang makes one variable of a built-in's two names, such as `gl_ObjectToWorld3x4EXT`.
            let key = (global.builtin().ok_or(&**global.display_name()), global.class);
            let is_local = may_be_local(global) && by_name.contains_key(&key);
            let (first, added) = by_name.entry(key).or_insert((global, false));
            if *first != global || is_local {
                return Err(Whole::Disagreement);
            }
            if live && !std::mem::replace(added, true) {
                merged.globals.push(declaration.clone());
            }
        }
        // The memory model changes how every access is written.
        if features.memory != main.features.memory {
            return Err(Whole::Disagreement);
        }
        if !live {
            continue;
        }
        merged.features.include(features);
        for constant in constants {
            if !merged.constants.contains(constant) {
                merged.constants.push(constant.clone());
            }
        }
        listed.extend(&entry_points[0].globals);
        for (mode, operands) in &entry_points[0].modes {
            match entry.mode(*mode) {
                None => entry.modes.push((*mode, operands.clone())),
                Some(known) if known == operands => {}
                // A mode such as `DenormPreserve` comes once for each width.
                Some(_) if entry_points[0].modes == main.entry_points[0].modes => {}
                Some(_) => return Err(Whole::Disagreement),
            }
        }
    }
    entry.globals = listed.into_iter().cloned().collect();
    merged.entry_points.push(entry);
    Ok(merged)
}

/// glslang makes globals of local ray queries and hit objects, so equal names prove nothing.
fn may_be_local(global: &Global) -> bool {
    global.class == StorageClass::Private
        && matches!(global.content.innermost().kind, TypeKind::RayQuery | TypeKind::Opaque { .. })
}

/// The stub of an overload that nothing calls can bring in a capability, such as `Float64`.
fn check_idle_stubs<P: Deref<Target = Part>>(
    compiled: &[(Cut, P)],
    live: &[bool],
) -> Result<(), Whole> {
    let needs = |index: usize| &compiled[index].1.interface.features.capabilities;
    let idle = |index: usize| compiled[index].0.functions.iter().copied().filter(|&f| !live[f]);
    let live_slices = || (0..compiled.len()).filter(|&index| live[index]);
    let mut doubtful: BTreeSet<Capability> = BTreeSet::new();
    for index in live_slices() {
        for stub in idle(index) {
            doubtful.extend(needs(index).intersection(needs(stub)));
        }
    }
    doubtful.remove(&Capability::Shader);
    let is_surely_needed = |capability| {
        live_slices().any(|index| {
            needs(index).contains(capability) && idle(index).all(|f| !needs(f).contains(capability))
        })
    };
    if doubtful.iter().all(is_surely_needed) { Ok(()) } else { Err(Whole::Disagreement) }
}

pub(super) fn messages<P: Deref<Target = Part>>(
    outline: &Outline,
    compiled: &[(Cut, P)],
) -> Vec<Message> {
    if compiled.iter().all(|(_, part)| part.messages.is_empty()) {
        return Vec::new();
    }
    let line_starts = unit::line_starts(outline.unit.tokens());
    let line_of = |token| line_starts.partition_point(|&start| start <= token) as u32;
    let (mut messages, mut seen) = (Vec::new(), FxHashSet::default());
    for (cut, part) in compiled {
        let own = part.messages.iter().map(|(token, message)| Message {
            line: token.map(|token| line_of(outline.in_unit(cut, token))),
            ..message.clone()
        });
        messages.extend(own.filter(|message| seen.insert(message.clone())));
    }
    // Within an item, glslang's order stays: causes come before their effects.
    let item_of = |line: u32| {
        outline.items.partition_point(|item| item.tokens.start <= line_starts[line as usize - 1])
    };
    messages.sort_by_key(|message| message.line.map_or(usize::MAX, item_of));
    // glslang reads no further than a syntax error, and warns of default precisions once.
    messages.truncate(
        messages.iter().position(Message::is_syntax_error).map_or(usize::MAX, |at| at + 1),
    );
    let mut said = false;
    messages.retain(|message| {
        !message.text.starts_with("all default precisions") || !std::mem::replace(&mut said, true)
    });
    messages
}
