//! Makes one layout from the declarations of all listed variants.
//!
//! Explicit and pinned slots are taken first. The rest follow in the order in which they are first
//! declared, each with room for its largest form.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Code, Declaration, Global, Name, layout};
use spirv::StorageClass;
use toml::Spanned;

use super::{Member, Problem, Program, Side};
use crate::{Layout, binding_name};

/// What all variants say of one name.
struct Claim<'a, T> {
    name: Name,
    /// The first declaration, or the one that placed it.
    by: (usize, &'a Global),
    slot: Option<T>,
    set: u32,
    /// Some variant leaves it open.
    open: bool,
    /// It is the name of blocks at different bindings, which are several resources.
    is_ambiguous: bool,
    size: u32,
    alignment: u32,
}

/// Claims in the order of first declaration.
struct Claims<'a, T> {
    index: FxHashMap<Name, usize>,
    list: Vec<Claim<'a, T>>,
}

impl<'a, T> Claims<'a, T> {
    fn new() -> Self {
        Claims { index: FxHashMap::default(), list: Vec::new() }
    }

    fn claim(&mut self, name: Name, by: (usize, &'a Global)) -> &mut Claim<'a, T> {
        let index = *self.index.entry(name.clone()).or_insert(self.list.len());
        if index == self.list.len() {
            self.list.push(Claim {
                name,
                by,
                slot: None,
                set: 0,
                open: false,
                is_ambiguous: false,
                size: 0,
                alignment: 1,
            });
        }
        &mut self.list[index]
    }

    /// A pin may name a block by its instance.
    fn pinned(&mut self, name: &Name) -> Option<&mut Claim<'a, T>> {
        let by_instance = || self.list.iter().position(|claim| claim.by.1.name == *name);
        let index = self.index.get(name).copied().or_else(by_instance)?;
        Some(&mut self.list[index])
    }
}

struct Assigner<'a> {
    /// The members whose interfaces differ, with their positions among all.
    members: Vec<(usize, &'a Member<'a>)>,
    problems: Vec<Problem>,
}

pub fn layouts(
    members: &[Member],
    programs: &[Program],
    boundaries: &[(Side, Side)],
) -> (BTreeMap<usize, Layout>, Vec<Problem>) {
    let mut seen = FxHashSet::default();
    let distinct = members.iter().enumerate().filter(|(_, m)| seen.insert((m.family, m.interface)));
    let mut assigner = Assigner { members: distinct.collect(), problems: Vec::new() };
    let pins = || programs.iter().map(|program| program.pins);
    let shared = Layout {
        bindings: assigner.bindings(pins().flat_map(|pins| &pins.bindings)),
        offsets: assigner.offsets(pins().flat_map(|pins| &pins.offsets)),
        ..Layout::default()
    };
    let mut layouts = BTreeMap::new();
    members
        .iter()
        .for_each(|member| _ = layouts.entry(member.family).or_insert_with(|| shared.clone()));

    let spaces = assigner.spaces(boundaries);
    let mut claims: Vec<_> = spaces.iter().map(|space| assigner.varyings(space)).collect();
    let pins: Vec<_> = pins().flat_map(|pins| &pins.locations).collect();
    let declared: Vec<Vec<bool>> = claims
        .iter_mut()
        .map(|(claims, _)| pins.iter().map(|(name, _)| claims.pinned(name).is_some()).collect())
        .collect();
    for (index, (space, (claims, taken))) in spaces.iter().zip(claims).enumerate() {
        // A pin that no listed variant declares is for one on demand, and may be on any side.
        let applies = |pin: usize| declared[index][pin] || !declared.iter().any(|space| space[pin]);
        let pins = (0..pins.len()).filter(|&pin| applies(pin)).map(|pin| pins[pin]);
        let locations = assigner.ranges(claims, taken, pins, "location");
        for &(family, stage, class) in space {
            let layout = layouts.get_mut(&family).expect("sides come from members");
            layout.locations.insert((stage, class), locations.clone());
        }
    }
    (layouts, assigner.problems)
}

fn is_open(declaration: &Declaration, slot: Option<u32>) -> bool {
    declaration.placement.automatic || slot.is_none()
}

impl<'a> Assigner<'a> {
    fn declarations(
        &self,
    ) -> impl Iterator<Item = (usize, &'a Member<'a>, &'a Declaration)> + use<'a> {
        let members = self.members.clone().into_iter();
        members.flat_map(|(n, member)| member.interface.globals.iter().map(move |d| (n, member, d)))
    }

    fn report(&mut self, problem: Problem) {
        if !self.problems.iter().any(|known| known.diagnostic == problem.diagnostic) {
            self.problems.push(problem);
        }
    }

    fn bindings<'p>(
        &mut self,
        pins: impl Iterator<Item = &'p (Name, Spanned<(u32, u32)>)>,
    ) -> BTreeMap<Name, (u32, u32)> {
        let show = |(set, binding): (u32, u32)| format!("set {set}, binding {binding}");
        let mut claims = Claims::<(u32, u32)>::new();
        // The bindings of each name in each family.
        let mut by_family = FxHashMap::default();
        let mut taken = BTreeSet::new();
        for (index, member, declaration) in self.declarations().filter(|d| d.2.global.is_resource())
        {
            let Declaration { global, placement } = declaration;
            let name = binding_name(global, member.language);
            let slot = placement.slot().unwrap_or((placement.set.unwrap_or(0), 0));
            let claim = claims.claim(name.clone(), (index, global));
            if placement.is_open() {
                claim.set = claim.set.max(slot.0);
                continue;
            }
            taken.insert(slot);
            let in_family = *by_family.entry((member.family, name.clone())).or_insert(slot);
            let is_block = global.content.innermost().is_block() && !global.loose;
            match claim.slot {
                None => (claim.slot, claim.by) = (Some(slot), (index, global)),
                Some(first) if first != slot && is_block && in_family == slot => {
                    claim.is_ambiguous = true
                }
                Some(first) if first != slot && !name.is_empty() => self.report(
                    Problem::new(
                        Code::BindingClash,
                        format!("`{name}` has two bindings in one program"),
                    )
                    .at(index, global, format!("this is at {}", show(slot)))
                    .at(claim.by.0, claim.by.1, format!("this is at {}", show(first)))
                    .help("give both the same binding, or leave one open"),
                ),
                Some(_) => {}
            }
        }

        let mut bindings = BTreeMap::new();
        for (name, pin) in pins {
            let slot = *pin.get_ref();
            if let Some(claim) = claims.pinned(name).filter(|claim| claim.is_ambiguous) {
                let message =
                    format!("`{name}` is the name of two resources, so it cannot be pinned");
                let problem =
                    Problem::new(Code::BindingClash, message).at_pin(pin.span(), "pinned here");
                self.report(
                    problem
                        .at(claim.by.0, claim.by.1, "this is one of them")
                        .help("give them different names"),
                );
                continue;
            }
            let own = claims.pinned(name).map(|claim| (claim.name.clone(), claim.by, claim.slot));
            let name = own.as_ref().map_or(name, |own| &own.0);
            let rival = claims.list.iter().find(|c| c.slot == Some(slot) && c.name != *name);
            let problem = |message| {
                Problem::new(Code::BindingClash, message).at_pin(pin.span(), "pinned here")
            };
            if let Some((_, by, Some(other))) = own.clone().filter(|own| own.2 != Some(slot)) {
                let message =
                    format!("`{name}` is pinned at {}, but has another binding", show(slot));
                self.report(problem(message).at(by.0, by.1, format!("this is at {}", show(other))));
            } else if let Some(rival) = rival {
                let message = format!("`{name}` and `{}` share {}", rival.name, show(slot));
                self.report(problem(message).at(rival.by.0, rival.by.1, "this has it already"));
            } else if bindings.iter().any(|(other, at)| *at == slot && other != name) {
                self.report(problem(format!("two names are pinned at {}", show(slot))));
            }
            taken.insert(slot);
            bindings.insert(name.clone(), slot);
            claims.pinned(&name.clone()).into_iter().for_each(|claim| claim.slot = Some(slot));
        }
        for claim in claims.list {
            let free =
                || (0..).map(|binding| (claim.set, binding)).find(|&slot| taken.insert(slot));
            bindings.extend(claim.slot.or_else(free).map(|slot| (claim.name, slot)));
        }
        bindings
    }

    fn offsets<'p>(
        &mut self,
        pins: impl Iterator<Item = &'p (Name, Spanned<u32>)>,
    ) -> BTreeMap<Name, u32> {
        let mut claims = Claims::new();
        for (index, _, Declaration { global, .. }) in
            self.declarations().filter(|d| d.2.global.loose)
        {
            let claim = claims.claim(global.name.clone(), (index, global));
            let (size, alignment) = global.std140_extent();
            (claim.size, claim.alignment) = (claim.size.max(size), claim.alignment.max(alignment));
            claim.open = true;
        }
        self.ranges(claims, Vec::new(), pins, "offset")
    }

    /// The sets of sides that share their locations, because some program joins them.
    fn spaces(&self, boundaries: &[(Side, Side)]) -> Vec<Vec<Side>> {
        let mut sides = BTreeSet::new();
        for (_, member) in &self.members {
            for entry in &member.interface.entry_points {
                let classes = [StorageClass::Input, StorageClass::Output];
                sides.extend(classes.map(|class| (member.family, entry.stage(), class)));
            }
        }
        let links = boundaries.iter().map(|&(output, input)| vec![output, input]);
        crate::connected(sides.into_iter().map(|side| vec![side]).chain(links))
    }

    /// The claims on a space's locations, and the ranges that explicit ones take.
    fn varyings(&self, space: &[Side]) -> (Claims<'a, u32>, Vec<Range<u32>>) {
        let (mut claims, mut taken) = (Claims::new(), Vec::new());
        let mut sides = space.to_vec();
        sides.sort_by_key(|&(family, stage, _)| (stage, family));
        for (family, stage, class) in sides {
            for &(index, member) in self.members.iter().filter(|(_, m)| m.family == family) {
                let entries = member.interface.entry_points.iter().filter(|e| e.stage() == stage);
                for declaration in entries.flat_map(|entry| member.varyings(entry, class)) {
                    let global = &declaration.global;
                    let claim = claims.claim(member.name(global), (index, global));
                    claim.size = claim.size.max(layout::locations(global.varying_type(stage)));
                    if global.needs_location()
                        && is_open(declaration, declaration.placement.location)
                    {
                        claim.open = true;
                        continue;
                    }
                    taken.extend(declaration.locations(stage));
                    if claim.slot.is_none() {
                        (claim.slot, claim.by) = (declaration.placement.location, (index, global));
                    }
                }
            }
        }
        (claims, taken)
    }

    /// Gives a range to each claim that some variant leaves open.
    fn ranges<'p>(
        &mut self,
        mut claims: Claims<u32>,
        mut taken: Vec<Range<u32>>,
        pins: impl Iterator<Item = &'p (Name, Spanned<u32>)>,
        what: &str,
    ) -> BTreeMap<Name, u32> {
        let mut slots = BTreeMap::new();
        for (name, pin) in pins {
            let start = *pin.get_ref();
            let claim = claims.pinned(name);
            if claim.as_ref().is_some_and(|claim| claim.slot == Some(start)) {
                continue;
            }
            // A name that no listed variant declares gets the room of a `vec4`.
            let unknown = if what == "offset" { 16 } else { 1 };
            let range = start..start.saturating_add(claim.as_ref().map_or(unknown, |c| c.size));
            let fault = match &claim {
                Some(Claim { slot: Some(other), .. }) => {
                    Some(format!("it has {what} {other} already"))
                }
                Some(Claim { alignment, .. }) if start % alignment != 0 => {
                    Some(format!("its type needs a multiple of {alignment}"))
                }
                _ => taken
                    .iter()
                    .find(|other| other.start < range.end && start < other.end)
                    .map(|other| format!("it overlaps what lies at {what} {}", other.start)),
            };
            if let Some(fault) = fault {
                let message = format!("`{name}` cannot be pinned at {what} {start}: {fault}");
                self.report(
                    Problem::new(Code::BindingClash, message).at_pin(pin.span(), "pinned here"),
                );
            }
            taken.push(range);
            match claim {
                Some(claim) => claim.slot = Some(start),
                None => _ = slots.insert(name.clone(), start),
            }
        }
        for claim in claims.list.iter().filter(|claim| claim.open) {
            taken.extend(claim.slot.map(|start| start..start.saturating_add(claim.size)));
        }
        for claim in claims.list {
            let free = || claim.open.then(|| take_aligned(&mut taken, claim.size, claim.alignment));
            slots.extend(claim.slot.or_else(free).map(|slot| (claim.name, slot)));
        }
        slots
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
