//! Keeps the names that a program's stages share apart from each other.

use rustc_hash::FxHashMap;
use shadekiln_ir::{Fingerprint, Global, GlobalData, Name, Stage, Type, TypeKind};
use spirv::StorageClass;

use super::merge::{retyped, with_innermost};
use crate::layout::signature::variables;
use crate::layout::{Member, Resource, Side};

/// What has a name.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// A loose uniform, a vertex input or a fragment output. Hosts know these by name.
    Fixed,
    Resource(usize),
    /// One shader's own block for a resource.
    Part(usize, usize),
    Varying(Fingerprint),
}

/// For each name, its owner and a bit for each stage that has it.
#[derive(Default)]
pub struct Names(FxHashMap<Name, (Owner, u32)>);

const ALL_STAGES: u32 = u32::MAX;

pub fn is_pipeline_end(stage: Stage, class: StorageClass) -> bool {
    matches!(
        (stage, class),
        (Stage::Vertex, StorageClass::Input) | (Stage::Fragment, StorageClass::Output)
    )
}

pub fn block_name(global: &Global) -> Option<&Name> {
    let ty = global.content.innermost();
    match &ty.kind {
        TypeKind::Struct { name, .. } if ty.is_block() => Some(name),
        _ => None,
    }
}

fn with_struct(
    global: &Global,
    edit: impl FnOnce(&mut Name, &mut Vec<shadekiln_ir::Member>),
) -> GlobalData {
    let block = global.content.innermost();
    let mut kind = block.kind.clone();
    if let TypeKind::Struct { name, members } = &mut kind {
        edit(name, members);
    }
    retyped(
        global,
        with_innermost(&global.content, Type::decorated(kind, block.decorations.clone())),
    )
}

pub fn with_names(global: &Global, instance: &Name, block: Option<&Name>) -> Global {
    let mut data = (**global).clone();
    if let Some(block) = block.filter(|new| block_name(global).is_some_and(|old| old != *new)) {
        data = with_struct(global, |name, _| *name = block.clone());
    }
    Global::new(GlobalData { name: instance.clone(), ..data })
}

impl Names {
    pub fn keep_fixed(&mut self, name: &Name) {
        self.0.entry(name.clone()).or_insert((Owner::Fixed, ALL_STAGES));
    }

    pub fn keep_pipeline_ends(&mut self, members: &[Member]) {
        let mut shaders: Vec<usize> = members.iter().map(|it| it.shader).collect();
        shaders.sort_unstable();
        shaders.dedup();
        for shader in shaders {
            for (stage, class) in
                [(Stage::Vertex, StorageClass::Input), (Stage::Fragment, StorageClass::Output)]
            {
                for (_, declaration) in variables(members, (shader, stage, class)) {
                    self.keep_fixed(&declaration.global.name);
                }
            }
        }
    }

    /// Gives a resource the first claim to its own names, before any new ones are made up.
    pub fn keep(&mut self, resource: &Resource, number: usize) {
        let first = &resource.declarations[0].1.global;
        for name in block_name(first).into_iter().chain([&first.name]) {
            self.0.entry(name.clone()).or_insert((Owner::Resource(number), resource.stages));
        }
    }

    /// The name itself if no other stage has it for something else, and else one with `number`.
    fn claim(&mut self, name: &Name, owner: Owner, stages: u32, number: u32) -> Name {
        let mut name = name.clone();
        while !name.is_empty() {
            let (first, first_stages) = *self.0.entry(name.clone()).or_insert((owner, stages));
            // Two sources for one stage are never linked together.
            if first == owner || first_stages == stages && stages.count_ones() == 1 {
                break;
            }
            name = format!("{}_{number}", name.trim_end_matches('_')).into();
        }
        name
    }

    fn rename(&mut self, global: &Global, owner: Owner, stages: u32, number: u32) -> Global {
        let instance = self.claim(&global.name, owner, stages, number);
        let block = block_name(global).map(|name| self.claim(name, owner, stages, number));
        with_names(global, &instance, block.as_ref())
    }

    pub fn for_resource(&mut self, global: &Global, resource: &Resource, number: usize) -> Global {
        let binding = resource.placement.slot().map_or(1, |(_, binding)| binding);
        self.rename(global, Owner::Resource(number), resource.stages, binding)
    }

    /// The first shader keeps the resource's names.
    pub fn for_shader(
        &mut self,
        global: &Global,
        resource: &Resource,
        number: usize,
        shader: usize,
    ) -> Global {
        if shader == resource.declarations[0].0 {
            let named = self.for_resource(global, resource, number);
            return self.with_free_members(&named, number);
        }
        let named = self.rename(global, Owner::Part(number, shader), ALL_STAGES, 2);
        self.rename_members(&named, Owner::Part(number, shader))
    }

    /// The members of a block with no instance name are names of the whole program.
    pub fn with_free_members(&mut self, global: &Global, number: usize) -> Global {
        self.rename_members(global, Owner::Resource(number))
    }

    fn rename_members(&mut self, global: &Global, owner: Owner) -> Global {
        if !global.name.is_empty() || block_name(global).is_none() {
            return global.clone();
        }
        Global::new(with_struct(global, |_, members| {
            for member in members {
                member.name = self.claim(&member.name, owner, ALL_STAGES, 2);
            }
        }))
    }

    pub fn for_varying(&mut self, global: &Global, location: u32, sides: &[Side]) -> Global {
        let component = global.decorations.word(spirv::Decoration::Component).unwrap_or(0);
        let owner = Owner::Varying(Fingerprint::of(&(sides, location, component)));
        let mut named = global.clone();
        if global.name.is_empty() && block_name(global).is_none() {
            named = with_names(global, &format!("location{location}").into(), None);
        }
        // A geometry shader's input and output blocks may have one name.
        let instance = self.claim(&named.name, owner, ALL_STAGES, location);
        with_names(&named, &instance, None)
    }
}
