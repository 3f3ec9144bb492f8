//! What passes between two stages: one list of elements that both declare.

use std::collections::BTreeMap;

use shadekiln_ir::{
    Code, Declaration, Decorations, Diagnostic, FingerprintSet, Place, Shared, Stage, Type, layout,
};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::{Clash, Leaf, Member, Side, leaves};

/// The signature on each side of a stage that has a neighbour in its program.
pub type Signatures = BTreeMap<(Stage, StorageClass), Shared<Vec<Element>>>;

/// What an element is known by in both stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Position,
    /// A location, and the source of dual-source blending.
    Location(u32, u32),
    /// A built-in, and which four of its distances.
    BuiltIn(BuiltIn, u32),
}

/// Up to four lanes, which several varyings may share.
#[derive(Clone, Debug, Hash)]
pub struct Element {
    pub key: Key,
    pub ty: Type,
    /// Its interpolation, and whether it belongs to a whole patch or primitive.
    pub decorations: Decorations,
    pub semantic: Option<String>,
}

impl Key {
    pub fn of(leaf: &Leaf) -> Key {
        match leaf.builtin() {
            Some(BuiltIn::Position | BuiltIn::FragCoord) => Key::Position,
            Some(builtin) => Key::BuiltIn(builtin, 0),
            None => Key::Location(leaf.location, leaf.blend_source()),
        }
    }
}

/// Those of the decorations that say how a varying is interpolated.
pub fn interpolation(decorations: &Decorations) -> Decorations {
    use Decoration::{Centroid, Flat, NoPerspective, Sample};
    decorations.retain(|it| matches!(it, Flat | NoPerspective | Centroid | Sample))
}

/// The elements that one leaf lies in. Only clip and cull distances take more than one.
fn elements_of(leaf: &Leaf) -> Vec<Element> {
    let rate =
        leaf.decorations.retain(|it| matches!(it, Decoration::Patch | Decoration::PerPrimitiveEXT));
    let decorations = interpolation(&leaf.decorations).union(&rate);
    let element = |key, ty| Element {
        key,
        ty,
        decorations: decorations.clone(),
        semantic: leaf.semantic.clone(),
    };
    match leaf.builtin() {
        Some(builtin @ (BuiltIn::ClipDistance | BuiltIn::CullDistance)) => {
            let count = layout::default_length(&leaf.ty).min(8);
            let row = |row: u32| {
                element(Key::BuiltIn(builtin, row), Type::f32().vector((count - 4 * row).min(4)))
            };
            (0..count.div_ceil(4)).map(row).collect()
        }
        Some(_) => vec![element(Key::of(leaf), leaf.ty.clone())],
        None => {
            let lanes = leaf.component().saturating_add(leaf.ty.lanes());
            vec![element(Key::of(leaf), leaf.ty.scalar().vector(lanes))]
        }
    }
}

/// Adds an element, or widens the one that has its key. Gives that one's position.
fn include(all: &mut Vec<Element>, new: Element) -> usize {
    let Some(position) = all.iter().position(|it| it.key == new.key) else {
        all.push(new);
        return all.len() - 1;
    };
    let known = &mut all[position];
    if new.ty.lanes() > known.ty.lanes() {
        known.ty = known.ty.scalar().vector(new.ty.lanes());
    }
    position
}

/// The elements of these leaves. Those with semantics keep their author's order.
pub fn elements<'a>(leaves: impl IntoIterator<Item = &'a Leaf>) -> Vec<Element> {
    let mut all = Vec::new();
    for element in leaves.into_iter().flat_map(elements_of) {
        include(&mut all, element);
    }
    sort(&mut all);
    all
}

fn sort(elements: &mut [Element]) {
    if elements.iter().all(|it| it.semantic.is_none()) {
        elements.sort_by_key(|element| element.key);
    }
}

/// The distinct variables on one side, each with the position of a member that declares it.
pub(super) fn variables<'a>(members: &[Member<'a>], side: Side) -> Vec<(usize, &'a Declaration)> {
    let (shader, stage, class) = side;
    let (mut found, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    for (position, member) in members.iter().enumerate().filter(|(_, it)| it.shader == shader) {
        let entries = member.interface.entry_points.iter().filter(|it| it.stage() == stage);
        let listed: FingerprintSet<_> = entries.flat_map(|entry| &entry.globals).collect();
        for declaration in &member.interface.globals {
            let global = &declaration.global;
            if global.class == class && listed.contains(global) && seen.insert(declaration) {
                found.push((position, declaration));
            }
        }
    }
    found
}

/// Whether an earlier stage can hand the built-in on, other than the position.
fn is_handed_on(builtin: BuiltIn) -> bool {
    use BuiltIn::{ClipDistance, CullDistance, Layer, PrimitiveId, ViewportIndex};
    matches!(builtin, ClipDistance | CullDistance | Layer | ViewportIndex | PrimitiveId)
}

/// All that the earlier stage gives, interpolated as the later one asks.
pub(super) fn of_boundary(
    members: &[Member],
    sides: &[Side],
) -> Result<Shared<Vec<Element>>, Clash> {
    let (mut given, mut taken) = (Vec::new(), Vec::new());
    for side in sides {
        for (member, declaration) in variables(members, *side) {
            // A variable with too many parts is reported when its stage is written.
            let own = leaves(declaration, side.1, u64::MAX).unwrap_or_default();
            let list = if side.2 == StorageClass::Output { &mut given } else { &mut taken };
            list.extend(own.into_iter().map(|leaf| (member, leaf)));
        }
    }
    // `gl_PerVertex` declares distances that nobody uses, so only a variable of its own counts.
    let is_taken = |builtin| taken.iter().any(|(_, it)| it.global.builtin() == Some(builtin));
    let mut all = Vec::new();
    for (_, leaf) in &given {
        let passes = match leaf.builtin() {
            None | Some(BuiltIn::Position) => true,
            Some(builtin) => {
                is_handed_on(builtin) && (is_taken(builtin) || leaf.semantic.is_some())
            }
        };
        if passes {
            for element in elements_of(leaf) {
                include(&mut all, element);
            }
        }
    }
    let mut readers = BTreeMap::<Key, (usize, &Leaf)>::new();
    for (member, leaf) in taken.iter().filter(|(_, it)| it.builtin().is_none() && it.ty.is_float())
    {
        let first = *readers.entry(Key::of(leaf)).or_insert((*member, leaf));
        if interpolation(&first.1.decorations) != interpolation(&leaf.decorations) {
            // The permutations differ, which is fine where the earlier stage's differ with them.
            let stated = |it: &Leaf| {
                let wanted = (Key::of(it), interpolation(&it.decorations));
                given.iter().any(|(_, it)| (Key::of(it), interpolation(&it.decorations)) == wanted)
            };
            if !(stated(first.1) && stated(leaf))
                && members[0].options.target == crate::Target::Wgsl
            {
                return Err(two_interpolations(
                    (first.0, &first.1.global),
                    (*member, &leaf.global),
                ));
            }
            all.retain(|it| it.key != Key::of(leaf));
        } else if let Some(element) = all.iter_mut().find(|it| it.key == Key::of(leaf)) {
            let rate = element
                .decorations
                .retain(|it| matches!(it, Decoration::Patch | Decoration::PerPrimitiveEXT));
            element.decorations = interpolation(&leaf.decorations).union(&rate);
        }
    }
    // A location that holds floats in one permutation and integers in another has no one form.
    all.retain(|element| {
        let mut own =
            given.iter().filter(|(_, it)| it.builtin().is_none() && Key::of(it) == element.key);
        own.all(|(_, it)| it.ty.scalar() == element.ty.scalar())
    });
    sort(&mut all);
    Ok(Shared::new(all))
}

pub(super) fn two_interpolations(
    first: (usize, &shadekiln_ir::Global),
    second: (usize, &shadekiln_ir::Global),
) -> Clash {
    let place = |global: &shadekiln_ir::Global| Place::Declaration(global.display_name().clone());
    let message = format!("`{}` is interpolated in two ways", second.1.display_name());
    let diagnostic = Diagnostic::error(Code::Mismatch, message)
        .label(place(second.1), "this is one way")
        .label(place(first.1), "this is the other")
        .help("this target links only stages that agree, so state the same in the earlier stage");
    Clash { diagnostic, members: vec![second.0, first.0] }
}
