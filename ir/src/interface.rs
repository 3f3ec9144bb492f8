//! Everything of a unit that is not a function.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spirv::{AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel};

use crate::{
    Const, Decorations, Global, GlobalData, Member, Name, Operand, SpirvVersion, Stage, Symbol,
    Type, TypeKind,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Interface {
    pub entry_points: Vec<EntryPoint>,
    /// In the order of declaration, used or not.
    pub globals: Vec<Declaration>,
    /// The specialization constants that the host can set, used or not.
    pub constants: Vec<Const>,
    pub features: Features,
    /// The `#version` of a source that was written for OpenGL or WebGL rather than Vulkan.
    pub glsl_version: Option<GlslVersion>,
    pub opengl_modes: OpenGlModes,
}

/// What a shader has to declare in OpenGL, and only the pipeline states in other APIs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OpenGlModes {
    /// Those of [`OpenGlModes::BLEND_EQUATIONS`] that the output may be blended with.
    pub blend_equations: Vec<Name>,
    pub multiview: Option<Multiview>,
}

impl OpenGlModes {
    /// What can follow `blend_support_` in a layout.
    #[rustfmt::skip]
    pub const BLEND_EQUATIONS: &[&str] = &[
        "multiply", "screen", "overlay", "darken", "lighten", "colordodge", "colorburn",
        "hardlight", "softlight", "difference", "exclusion", "hsl_hue", "hsl_saturation",
        "hsl_color", "hsl_luminosity", "all_equations",
    ];
}

/// A shader's use of `GL_OVR_multiview`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Multiview {
    /// It is `GL_OVR_multiview2`, in which more than the position may depend on the view.
    pub is_second_extension: bool,
    /// The `num_views` of a vertex shader.
    pub views: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GlslVersion {
    /// Such as 330.
    pub number: u32,
    pub es: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EntryPoint {
    pub name: Name,
    pub model: ExecutionModel,
    pub function: Symbol,
    /// All execution modes but the workgroup size.
    pub modes: Vec<(ExecutionMode, Vec<Operand>)>,
    /// From `LocalSize`, `LocalSizeId` or the `WorkgroupSize` built-in.
    pub workgroup_size: Option<[Const; 3]>,
    /// The globals that it lists, used or not. These include all of its inputs and outputs.
    pub globals: Vec<Global>,
    /// The text of HLSL's `[RootSignature("…")]`.
    pub root_signature: Option<Name>,
}

impl EntryPoint {
    pub fn stage(&self) -> Stage {
        Stage::of_model(self.model)
    }

    pub fn mode(&self, mode: ExecutionMode) -> Option<&[Operand]> {
        self.modes.iter().find(|entry| entry.0 == mode).map(|entry| &entry.1[..])
    }

    pub fn has(&self, mode: ExecutionMode) -> bool {
        self.mode(mode).is_some()
    }

    /// The number that a mode such as `OutputVertices` carries.
    pub fn word(&self, mode: ExecutionMode) -> Option<u32> {
        self.mode(mode)?.first()?.imm()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Declaration {
    pub global: Global,
    pub placement: Placement,
}

/// Where a global is bound. It differs between permutations, so bodies never see it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Placement {
    /// For a loose uniform, this and the binding are those of the block that holds them all.
    pub set: Option<u32>,
    pub binding: Option<u32>,
    pub location: Option<u32>,
    /// That of a loose uniform in its block.
    pub offset: Option<u32>,
    /// The binding, location or offset was left open by the author, so it is ours to choose.
    pub automatic: bool,
    /// The author's `register(…)` in HLSL. Beside it, `set` and `binding` are those of
    /// `vk::binding` alone, and each target works out a binding where there is none.
    pub register: Option<Register>,
}

/// A slot as Direct3D names it: `register(t3, space1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Register {
    /// `t`, `s`, `b` or `u`, in lower case.
    pub letter: char,
    pub index: u32,
    pub space: u32,
}

/// What a SPIR-V module declares about itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Features {
    /// The lowest version that can hold the unit's instructions.
    pub version: SpirvVersion,
    pub capabilities: BTreeSet<Capability>,
    pub extensions: BTreeSet<Name>,
    pub addressing: AddressingModel,
    pub memory: MemoryModel,
}

impl Default for Features {
    fn default() -> Features {
        Features {
            version: SpirvVersion(0),
            capabilities: BTreeSet::from([Capability::Shader]),
            extensions: BTreeSet::new(),
            addressing: AddressingModel::Logical,
            memory: MemoryModel::GLSL450,
        }
    }
}

impl Features {
    pub fn is_opencl(&self) -> bool {
        self.memory == MemoryModel::OpenCL
    }

    /// Whether it asks for nothing that a plain shader lacks.
    pub fn is_default(&self) -> bool {
        (self.version, self.addressing, self.memory)
            == (SpirvVersion(0), AddressingModel::Logical, MemoryModel::GLSL450)
            && self.extensions.is_empty()
            && self.capabilities.len() == 1
            && self.capabilities.contains(&Capability::Shader)
    }

    /// Adds what another part of the same unit needs.
    pub fn include(&mut self, other: &Features) {
        self.version = self.version.max(other.version);
        self.capabilities.extend(&other.capabilities);
        self.extensions.extend(other.extensions.iter().cloned());
        self.addressing = self.addressing.max(other.addressing);
        self.memory = self.memory.max(other.memory);
    }
}

/// The block that holds a unit's loose uniforms.
#[derive(Hash)]
pub struct LooseBlock {
    pub declaration: Declaration,
    /// The uniform that each member stands for.
    pub members: Vec<Global>,
}

impl LooseBlock {
    /// The name that glslang gives it.
    pub const NAME: &str = "gl_DefaultUniformBlock";
}

impl Interface {
    /// Gathers the loose uniforms, in the order of their offsets.
    pub fn loose_block(&self) -> Option<LooseBlock> {
        let mut loose: Vec<&Declaration> = self.globals.iter().filter(|d| d.global.loose).collect();
        loose.sort_by_key(|declaration| declaration.placement.offset);
        let placement = Placement { offset: None, location: None, ..loose.first()?.placement };
        let members = loose.iter().map(|Declaration { global, placement }| Member {
            name: global.name.clone(),
            ty: global.content.clone(),
            decorations: global
                .decorations
                .retain(|it| it != Decoration::UserTypeGOOGLE)
                .with(Decoration::Offset, &[placement.offset.unwrap_or(0)]),
        });
        let kind = TypeKind::Struct { name: LooseBlock::NAME.into(), members: members.collect() };
        let block = Type::decorated(kind, Decorations::NONE.with(Decoration::Block, &[]));
        let global = Global::new(GlobalData::new("", spirv::StorageClass::Uniform, block));
        Some(LooseBlock {
            declaration: Declaration { global, placement },
            members: loose.iter().map(|declaration| declaration.global.clone()).collect(),
        })
    }
}
