//! Tells which declarations of a program's stages are one resource.

use std::sync::LazyLock;

use shadekiln_ir::{
    Access, Declaration, Decorations, Fingerprint, FingerprintMap, Global, GlobalData, Interface,
    LooseBlock, Name, Placement, Type, TypeKind, layout,
};
use spirv::{Decoration, StorageClass};

use super::Member;
use super::{added_uniforms, is_added};
use crate::{Options, Shifts};

/// What the host binds as one thing.
pub struct Resource {
    /// Its first declaration, or else the one with the most descriptors.
    pub global: Global,
    pub placement: Placement,
    pub shifts: Shifts,
    /// Its distinct declarations, each with its shader.
    pub declarations: Vec<(usize, Declaration)>,
    /// The positions of the members that declare it, rising.
    pub members: Vec<usize>,
    /// The shaders that use it.
    pub users: Vec<usize>,
    /// All that they may do with it.
    pub access: Access,
    /// A bit for each stage that declares it.
    pub stages: u32,
    /// Whether one of those stages has an HLSL root signature.
    pub has_root_signature: bool,
    pub(super) keys: Vec<Fingerprint>,
}

impl Resource {
    pub fn is_used(&self) -> bool {
        !self.users.is_empty()
    }

    /// Push constants, shader records and the uniforms that we add have no binding.
    pub fn is_bound(&self) -> bool {
        self.global.is_resource()
    }

    /// Its set, and its binding after the shifts.
    pub fn shifted(&self) -> (u32, u32) {
        let (set, binding) = self.placement.slot().unwrap_or_default();
        (set, binding.saturating_add(shift(&self.shifts, &self.global, &self.placement)))
    }

    /// How many descriptors it has, unless that is decided at run time.
    pub fn descriptors(&self) -> Option<u32> {
        descriptors(&self.global)
    }

    /// Whether one unit declares both.
    pub fn is_beside(&self, other: &Resource) -> bool {
        self.members.iter().any(|member| other.members.binary_search(member).is_ok())
    }

    /// Whether one pipeline can hold both. If not, they belong to different permutations.
    pub fn can_meet(&self, other: &Resource) -> bool {
        self.stages != other.stages || self.is_beside(other)
    }
}

fn shift(shifts: &Shifts, global: &Global, placement: &Placement) -> u32 {
    let by_letter = placement.only_register().map_or(0, |it| shifts.of_letter(it.letter));
    shifts.of(global).saturating_add(by_letter)
}

fn descriptors(global: &Global) -> Option<u32> {
    let (mut ty, mut count) = (&global.content, 1u32);
    while let TypeKind::Array { element, length } = &ty.kind {
        count = count.saturating_mul(layout::default_count(length.as_ref()?));
        ty = element;
    }
    Some(count.max(1))
}

/// The name by which other stages know a resource. In GLSL that is the name of its block.
fn link_name(Declaration { global, placement }: &Declaration) -> &Name {
    match &global.content.innermost().kind {
        TypeKind::Struct { name, .. } if placement.register.is_none() => name,
        _ => global.display_name(),
    }
}

/// Whether two blocks have a member of one name and type at one offset.
pub fn share_a_member(a: &Global, b: &Global) -> bool {
    let (left, right) = (a.content.innermost().members(), b.content.innermost().members());
    let is_in_right = |member: &shadekiln_ir::Member| {
        right.iter().any(|other| other.name == member.name && other.offset() == member.offset())
    };
    a.class == b.class && left.iter().any(is_in_right)
}

/// The resources of a unit, with its loose uniforms as one block.
pub fn declared_resources(interface: &Interface) -> Vec<Declaration> {
    let bound = interface.globals.iter().filter(|it| it.global.is_resource() && !it.global.loose);
    bound.cloned().chain(interface.loose_block().map(|block| block.declaration)).collect()
}

/// Stands for the block of loose uniforms, which is costly to make and differs by permutation.
static LOOSE: LazyLock<Global> = LazyLock::new(|| {
    let kind = TypeKind::Struct { name: LooseBlock::NAME.into(), members: Vec::new() };
    let block = Type::decorated(kind, Decorations::NONE.with(Decoration::Block, &[]));
    Global::new(GlobalData::new("", StorageClass::Uniform, block))
});

pub(super) fn real_global(loose: Option<&LooseBlock>, global: Global) -> Global {
    match loose {
        Some(block) if global == *LOOSE => block.declaration.global.clone(),
        _ => global,
    }
}

/// All that takes a slot, each with a key that is the same in the other stages and permutations.
pub(super) fn keyed(interface: &Interface, options: &Options) -> Vec<(Fingerprint, Declaration)> {
    let (mut bound, mut loose, mut unbound) = (Vec::new(), None, Vec::new());
    for declaration in &interface.globals {
        let Declaration { global, placement } = declaration;
        if global.loose {
            let placement = Placement { offset: None, ..*placement };
            loose.get_or_insert_with(|| Declaration { global: LOOSE.clone(), placement });
        } else if global.is_resource() {
            bound.push(declaration.clone());
        } else if matches!(
            global.class,
            StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR
        ) {
            unbound.push(declaration.clone());
        }
    }
    let added = added_uniforms(options, interface)
        .into_iter()
        .map(|global| Declaration { global, placement: Placement::default() });
    let mut repeats = FingerprintMap::<Fingerprint, u32>::default();
    let mut all = Vec::new();
    for declaration in bound.into_iter().chain(loose).chain(unbound).chain(added) {
        let global = &declaration.global;
        // There is one range of push constants, whatever each stage calls it.
        let is_named = global.is_resource() || is_added(global);
        let name = is_named.then(|| link_name(&declaration));
        let key = Fingerprint::of(&(place_key(&declaration, &options.shifts), name));
        // A module may declare two alike, with no names.
        let repeat = repeats.entry(key).or_insert(0);
        *repeat += 1;
        all.push((Fingerprint::of(&(key, *repeat)), declaration));
    }
    all
}

/// Equal for declarations of one kind at one binding.
fn place_key(Declaration { global, placement }: &Declaration, shifts: &Shifts) -> Fingerprint {
    let ty = global.content.innermost();
    let kind =
        (global.class, std::mem::discriminant(&ty.kind), ty.image().map(|it| it.is_storage()));
    Fingerprint::of(&(kind, placement.slot(), placement.register, shift(shifts, global, placement)))
}

/// The resources of all members, in the order of their first declaration.
pub(super) fn gather(members: &[Member]) -> Vec<Resource> {
    let mut resources: Vec<Resource> = Vec::new();
    let mut by_key = FingerprintMap::<Fingerprint, usize>::default();
    for (position, member) in members.iter().enumerate() {
        let Member { shader, interface, options, used, .. } = *member;
        let stages = interface.entry_points.iter().fold(0, |all, it| all | 1 << it.stage() as u32);
        let has_root_signature =
            interface.entry_points.iter().any(|it| it.root_signature.is_some());
        let used: Option<FingerprintMap<&Global, Access>> = used.map(|used| {
            used.iter()
                .map(|it| (if it.global.loose { &*LOOSE } else { &it.global }, it.access))
                .collect()
        });
        for (key, declaration) in keyed(interface, options) {
            let number = *by_key.entry(key).or_insert_with(|| {
                let known = resources.iter().filter(|_| position > 0).position(|known| {
                    known.stages & stages == 0 && is_renamed(known, &declaration, options)
                });
                let number = known.unwrap_or(resources.len());
                if known.is_none() {
                    resources.push(Resource {
                        global: declaration.global.clone(),
                        placement: declaration.placement,
                        shifts: options.shifts,
                        declarations: Vec::new(),
                        members: Vec::new(),
                        users: Vec::new(),
                        access: Access::empty(),
                        stages: 0,
                        has_root_signature: false,
                        keys: Vec::new(),
                    });
                }
                resources[number].keys.push(key);
                number
            });
            let (resource, global) = (&mut resources[number], &declaration.global);
            resource.members.push(position);
            resource.stages |= stages;
            resource.has_root_signature |= has_root_signature;
            let access = used.as_ref().and_then(|used| used.get(global).copied());
            resource.access |=
                if used.is_some() { access.unwrap_or_default() } else { Access::all() };
            let is_used = used.is_none() || access.is_some() || is_added(global);
            if is_used && !resource.users.contains(&shader) {
                resource.users.push(shader);
            }
            let count = |global| descriptors(global).unwrap_or(u32::MAX);
            if count(global) > count(&resource.global) {
                resource.global = global.clone();
            }
            if !resource.declarations.iter().any(|it| it.0 == shader && it.1 == declaration) {
                resource.declarations.push((shader, declaration));
            }
        }
    }
    resources
}

/// Whether a block is another stage's resource under another name.
fn is_renamed(known: &Resource, declaration: &Declaration, options: &Options) -> bool {
    declaration.global.is_resource()
        && declaration.placement.register.is_none()
        && share_a_member(&known.global, &declaration.global)
        && place_key(&known.declarations[0].1, &known.shifts)
            == place_key(declaration, &options.shifts)
}
