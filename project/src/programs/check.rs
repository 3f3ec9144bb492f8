//! Checks the stages of a program against each other, in each permutation.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_backends::reflect::type_name;
use shadekiln_backends::{same_shape, share_a_member};
use shadekiln_ir::{Code, Declaration, Global, Interface, Name, Placement, Shared, Type};
use spirv::{Decoration, StorageClass};

use super::{Member, Problem, Program, Side};
use crate::layout::{Layout, binding_name};
use crate::spelling::nearest;

/// A member with its layout applied.
struct Placed<'a> {
    index: usize,
    member: &'a Member<'a>,
    interface: &'a Interface,
}

/// For each shader and interface, its first member and the interface with its layout applied.
pub type Placements<'a> = FxHashMap<(usize, &'a Shared<Interface>), (usize, Interface)>;

pub fn programs<'a>(
    members: &[Member<'a>],
    programs: &[Program],
    boundaries: &[(Side, Side)],
    layouts: &BTreeMap<usize, Layout>,
) -> Result<Placements<'a>, Vec<Problem>> {
    let mut problems: Vec<Problem> = Vec::new();
    // Members with equal interfaces are checked once, as the first of them.
    let mut placed = FxHashMap::default();
    for (index, member) in members.iter().enumerate() {
        placed.entry((member.shader, member.interface)).or_insert_with(|| {
            let mut interface = Interface::clone(member.interface);
            if let Err(diagnostic) = layouts[&member.shader].apply(&mut interface, member.language)
            {
                problems.push(Problem {
                    diagnostic,
                    owners: vec![Some(index)],
                    affected: vec![index],
                });
            }
            (index, interface)
        });
    }
    let place = |index: usize| {
        let member = &members[index];
        let (index, interface) = &placed[&(member.shader, member.interface)];
        Placed { index: *index, member, interface }
    };

    let mut pairs = BTreeSet::new();
    for program in programs {
        for (position, &a) in program.shaders.iter().enumerate() {
            pairs.extend(program.shaders[position..].iter().map(|&b| (a, b)));
        }
    }
    for (a, b) in pairs {
        // For two interfaces, the positions of their problems.
        let mut verdicts: FxHashMap<(usize, usize), Vec<usize>> = FxHashMap::default();
        for (left, right) in agreeing(members, a, b) {
            let right = by_interface(&right, place);
            for (x, xs) in by_interface(&left, place) {
                for (y, ys) in &right {
                    let found = verdicts.entry((x.index, y.index)).or_insert_with(|| {
                        let found = check_pair(&x, y, boundaries).into_iter();
                        found.map(|problem| merge(&mut problems, problem)).collect()
                    });
                    for &position in &*found {
                        problems[position].affected.extend(xs.iter().chain(ys));
                    }
                }
            }
        }
    }
    for problem in &mut problems {
        problem.affected.sort();
        problem.affected.dedup();
    }
    if problems.is_empty() { Ok(placed) } else { Err(problems) }
}

/// The position of `problem` among `problems`, to which it is added if it is new.
fn merge(problems: &mut Vec<Problem>, problem: Problem) -> usize {
    let same = |known: &Problem| known.diagnostic.message == problem.diagnostic.message;
    problems.iter().position(same).unwrap_or_else(|| {
        problems.push(problem);
        problems.len() - 1
    })
}

/// Groups members by their interfaces, each with the first member that has it.
fn by_interface<'a>(
    indices: &[usize],
    place: impl Fn(usize) -> Placed<'a>,
) -> Vec<(Placed<'a>, Vec<usize>)> {
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for &index in indices {
        groups.entry(place(index).index).or_default().push(index);
    }
    groups.into_iter().map(|(first, all)| (place(first), all)).collect()
}

/// The members of two shaders that can run together: those that agree on the axes of both.
fn agreeing(members: &[Member], a: usize, b: usize) -> Vec<(Vec<usize>, Vec<usize>)> {
    let axes = |shader| -> FxHashSet<_> {
        let first = members.iter().find(|member| member.shader == shader);
        first.into_iter().flat_map(|m| m.variant.choices()).map(|(name, _)| name).collect()
    };
    let shared = &axes(a) & &axes(b);
    let mut groups: BTreeMap<Vec<_>, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
    for (index, member) in members.iter().enumerate().filter(|(_, m)| [a, b].contains(&m.shader)) {
        let choices = member.variant.choices().iter().filter(|(name, _)| shared.contains(name));
        let mut key: Vec<_> = choices.map(|(name, value)| (name, value.definition())).collect();
        key.sort();
        let (left, right) = groups.entry(key).or_default();
        if member.shader == a {
            left.push(index);
        }
        if member.shader == b {
            right.push(index);
        }
    }
    groups.into_values().collect()
}

fn check_pair(x: &Placed, y: &Placed, boundaries: &[(Side, Side)]) -> Vec<Problem> {
    let mut problems = Vec::new();
    if x.member.shader != y.member.shader {
        resources(x, y, &mut problems);
    }
    for &(output, input) in boundaries {
        for (producer, consumer) in [(x, y), (y, x)] {
            if (output.0, input.0) == (producer.member.shader, consumer.member.shader) {
                varyings((producer, output), (consumer, input), &mut problems);
            }
        }
    }
    problems
}

/// How two declarations of one resource differ. A stage may leave out members of a block.
fn difference(a: &Global, b: &Global) -> Option<(String, String)> {
    let (x, y) = (a.content.innermost(), b.content.innermost());
    if a.class != b.class {
        let kind = |global: &Global| match global.class {
            StorageClass::Uniform => "a uniform buffer",
            StorageClass::StorageBuffer => "a storage buffer",
            _ => "no buffer",
        };
        return Some((format!("this is {}", kind(a)), format!("this is {}", kind(b))));
    }
    if !(x.is_block() && y.is_block()) {
        let show = |global: &Global| format!("this is `{}`", type_name(&global.content));
        return (!same_shape(&a.content, &b.content)).then(|| (show(a), show(b)));
    }
    x.members().iter().filter(|member| !member.name.is_empty()).find_map(|m| {
        let n = y.members().iter().find(|other| other.name == m.name)?;
        let show = |member: &shadekiln_ir::Member| {
            let (ty, offset) = (type_name(&member.ty), member.offset().unwrap_or(0));
            format!("here `{}` is `{ty}` at offset {offset}", member.name)
        };
        (m.offset() != n.offset() || !same_shape(&m.ty, &n.ty)).then(|| (show(m), show(n)))
    })
}

/// A resource or a block of push constants.
struct Bound<'a> {
    name: Name,
    /// The name that it is bound under, which loose uniforms share.
    binding_name: Name,
    global: &'a Global,
    placement: Placement,
}

impl Bound<'_> {
    /// A register is no binding yet. Each target checks the one that it gives.
    fn binding(&self) -> Option<(u32, u32)> {
        self.placement.slot().filter(|_| self.placement.binding.is_some())
    }

    fn is_block(&self) -> bool {
        self.global.content.innermost().is_block() && !self.global.loose
    }

    /// Blocks of one name at different bindings are two resources.
    fn is_same_as(&self, other: &Bound) -> bool {
        let places = [self, other].map(|it| (it.placement.slot(), it.placement.only_register()));
        self.name == other.name && (places[0] == places[1] || !self.is_block() || !other.is_block())
    }
}

fn bound<'a>(placed: &Placed<'a>) -> Vec<Bound<'a>> {
    let mut all = Vec::new();
    for Declaration { global, placement } in &placed.interface.globals {
        if global.is_resource() || global.class == StorageClass::PushConstant {
            let (name, binding_name) =
                (placed.member.name(global), binding_name(global, placed.member.language));
            all.push(Bound { name, binding_name, global, placement: *placement });
        }
    }
    all
}

fn resources(x: &Placed, y: &Placed, problems: &mut Vec<Problem>) {
    let (left, right) = (bound(x), bound(y));
    for this in left.iter().filter(|it| !it.name.is_empty()) {
        let Bound { name, global, .. } = this;
        if let Some(same) = right.iter().find(|other| this.is_same_as(other)) {
            // Each stage may read its own range of the push constants under any names.
            let is_own_range =
                global.class == StorageClass::PushConstant && !share_a_member(global, same.global);
            if let Some((here, there)) = difference(global, same.global).filter(|_| !is_own_range) {
                let message =
                    format!("the stages of a program disagree about the type of `{name}`");
                problems.push(
                    Problem::new(Code::Mismatch, message)
                        .at(y.index, same.global, there)
                        .at(x.index, global, here),
                );
            }
            continue;
        }
        let Some((set, binding)) = this.binding() else { continue };
        let is_rival = |other: &&Bound| {
            // Two names that one stage puts at one binding are aliases on purpose.
            let is_alias =
                left.iter().any(|own| own.name == other.name && own.binding() == other.binding());
            let is_renamed =
                share_a_member(global, other.global) && difference(global, other.global).is_none();
            other.binding() == this.binding()
                && other.binding_name != this.binding_name
                && !other.name.is_empty()
                && !is_alias
                && !is_renamed
        };
        if let Some(rival) = right.iter().find(is_rival) {
            let is_free = |n: &u32| {
                left.iter().chain(&right).all(|own| own.placement.slot() != Some((set, *n)))
            };
            let free = (0..).find(is_free).unwrap_or(0);
            let message =
                format!("`{}` and `{name}` share set {set}, binding {binding}", rival.name);
            problems.push(
                Problem::new(Code::BindingClash, message)
                    .at(y.index, rival.global, "this asks for a binding that is taken")
                    .at(x.index, global, format!("`{name}` has it here"))
                    .help(format!("binding {free} is free in both stages; if they are one resource, give them one name")),
            );
        }
    }
}

/// A stage may read the first lanes of a vector.
fn can_read(given: &Type, wanted: &Type) -> bool {
    let is_narrower = given.is_vector()
        && !wanted.is_matrix()
        && wanted.scalar() == given.scalar()
        && wanted.lanes() < given.lanes();
    is_narrower || same_shape(given, wanted)
}

fn varyings(producer: (&Placed, Side), consumer: (&Placed, Side), problems: &mut Vec<Problem>) {
    let side = |(placed, (_, stage, class)): (&Placed, Side)| {
        let entry = placed.interface.entry_points.iter().find(|entry| entry.stage() == stage)?;
        let is_here = |global: &Global| {
            global.class == class && global.is_varying() && entry.globals.contains(global)
        };
        let describe = |d: &Declaration| {
            let location = d.locations(stage).first().map_or(0, |range| range.start);
            let slot = (location, d.global.decorations.word(Decoration::Component).unwrap_or(0));
            (placed.member.name(&d.global), slot, d.global.clone())
        };
        let list = placed.interface.globals.iter().filter(|d| is_here(&d.global)).map(describe);
        Some((list.collect::<Vec<_>>(), entry.function.name.clone()))
    };
    let (Some((outputs, main)), Some((inputs, _))) = (side(producer), side(consumer)) else {
        return;
    };
    let ((from, (_, from_stage, _)), (to, (_, to_stage, _))) = (producer, consumer);
    let (writer, reader) = (from.member.variant.source(), to.member.variant.source());
    for (name, slot, input) in &inputs {
        let wanted = input.varying_type(to_stage);
        let shown = input.display_name();
        let Some((.., output)) = outputs.iter().find(|output| output.1 == *slot) else {
            let message = format!("`{reader}` takes `{shown}`, which `{writer}` does not give");
            let problem = Problem::new(Code::Mismatch, message);
            let similar = nearest(name, outputs.iter().map(|output| &*output.0));
            problems.push(match outputs.iter().find(|output| Some(&*output.0) == similar) {
                Some((other, (location, _), output)) if other == name => problem
                    .at(to.index, input, format!("this is at location {}", slot.0))
                    .at(from.index, output, format!("this is at location {location}"))
                    .help("give both the same location, or leave both open"),
                Some((other, _, output)) => problem
                    .at(to.index, input, "no output matches this")
                    .at(from.index, output, "this one is named alike")
                    .help(format!("did you mean `{other}`?")),
                None => problem
                    .at(to.index, input, "no output matches this")
                    .at_name(from.index, &main, format!("this stage has no output `{shown}`"))
                    .help(format!("add an output `{} {shown}` to `{writer}`", type_name(wanted))),
            });
            continue;
        };
        let given = output.varying_type(from_stage);
        if !can_read(given, wanted) {
            let (given, wanted) = (type_name(given), type_name(wanted));
            let message =
                format!("`{reader}` takes `{shown}` as `{wanted}`, but `{writer}` gives `{given}`");
            problems.push(
                Problem::new(Code::Mismatch, message)
                    .at(to.index, input, format!("this is `{wanted}`"))
                    .at(from.index, output, format!("this is `{given}`"))
                    .help("give both the same type"),
            );
        }
    }
}
