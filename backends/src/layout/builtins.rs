//! Which built-ins a target lacks, and the uniforms that the host then has to fill.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Decorations, Env, Global, GlobalData, Interface, Member, Stage, Type, TypeKind,
};
use spirv::{BuiltIn, Decoration, StorageClass};

use crate::{Options, Target};

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Term {
    pub global: Global,
    /// Of a uniform block.
    pub member: Option<u32>,
    pub is_subtracted: bool,
}

/// Each target has its own way to bind push constants, and these uniforms take the same.
fn uniform(name: &str, block: &str, members: &[(&str, Type)]) -> Global {
    let members = (0..).zip(members).map(|(index, (name, ty))| Member {
        name: (*name).into(),
        ty: ty.clone(),
        decorations: Decorations::NONE.with(Decoration::Offset, &[4 * index]),
    });
    let kind = TypeKind::Struct { name: block.into(), members: members.collect() };
    let ty = Type::decorated(kind, Decorations::NONE.with(Decoration::Block, &[]));
    Global::new(GlobalData::new(name, StorageClass::PushConstant, ty))
}

static DRAW_OFFSETS: LazyLock<Global> = LazyLock::new(|| {
    let members = ["base_vertex", "base_instance", "draw_index"].map(|name| (name, Type::i32()));
    uniform("draw_offsets", "DrawOffsets", &members)
});

/// Direct3D does not tell a shader how many groups there are.
static GROUP_COUNT: LazyLock<Global> =
    LazyLock::new(|| uniform("", "GroupCount", &[("group_count", Type::u32().vector(3))]));

/// Whether it is one of the uniforms that we add.
pub fn is_added(global: &Global) -> bool {
    global.class == StorageClass::PushConstant
        && (*global == *DRAW_OFFSETS || *global == *GROUP_COUNT)
}

/// Finds the terms of one unit's built-ins.
struct Sums<'a> {
    options: &'a Options,
    interface: &'a Interface,
}

impl Sums<'_> {
    /// The unit's variable for a built-in, or else a new one.
    fn builtin(&self, builtin: BuiltIn) -> Term {
        let declared =
            self.interface.globals.iter().find(|it| it.global.builtin() == Some(builtin));
        let global = declared.map(|it| it.global.clone()).unwrap_or_else(|| {
            let decorations = Decorations::NONE.with(Decoration::BuiltIn, &[builtin as u32]);
            let plain = GlobalData::new(format!("{builtin:?}"), StorageClass::Input, Type::u32());
            Global::new(GlobalData { decorations, ..plain })
        });
        Term { global, member: None, is_subtracted: false }
    }

    fn has_draw_parameter(&self, builtin: BuiltIn) -> bool {
        match (self.options.target, self.options.version) {
            (Target::Gl, version) => version.is_none_or(|it| it >= 460),
            (Target::Hlsl, version) => builtin != BuiltIn::DrawIndex && version >= Some(68),
            (Target::Msl, _) => builtin != BuiltIn::DrawIndex,
            (Target::Essl | Target::Wgsl, _) => false,
            _ => true,
        }
    }

    /// The base vertex, the base instance or the draw index. None stands for zero.
    fn draw_parameter(&self, builtin: BuiltIn) -> Option<Term> {
        if !self.options.draw_offsets {
            return None;
        } else if self.has_draw_parameter(builtin) {
            return Some(self.builtin(builtin));
        }
        let member = match builtin {
            BuiltIn::BaseVertex => 0,
            BuiltIn::BaseInstance => 1,
            _ => 2,
        };
        Some(Term { global: DRAW_OFFSETS.clone(), member: Some(member), is_subtracted: false })
    }

    /// None if the target has the built-in as it is.
    ///
    /// `VertexIndex` and `InstanceIndex` include the base, and `InstanceId` does not. `VertexId`
    /// is whatever the target counts vertices with.
    fn of(&self, global: &Global) -> Option<Vec<Term>> {
        use BuiltIn::{
            BaseInstance, BaseVertex, DrawIndex, InstanceId, InstanceIndex, VertexId, VertexIndex,
        };
        let (builtin, target) = (global.builtin()?, self.options.target);
        let has_stage = |stage| {
            self.interface
                .entry_points
                .iter()
                .any(|it| it.stage() == stage && it.globals.contains(global))
        };
        let counts_from_zero = matches!(target, Target::Gl | Target::Essl | Target::Hlsl);
        // SPIR-V for OpenGL keeps its built-ins, unless it is asked for Vulkan's.
        let keeps_ids = target == Target::Spirv
            && !matches!(self.options.env, Some(Env::Vulkan(_)))
            && self.interface.glsl_version.is_none()
            && !global.decorations.has(Decoration::UserSemantic);
        // Direct3D bytecode has its ids as an index minus a base, which cancel where they must.
        let cancels = match global.decorations.text(Decoration::UserSemantic) {
            Some("SV_VertexID") => target == Target::Hlsl,
            Some("SV_InstanceID") => counts_from_zero,
            _ => false,
        };
        let (own, base) = match builtin {
            BaseVertex | BaseInstance if cancels => return Some(Vec::new()),
            VertexIndex if cancels => (VertexId, None),
            InstanceIndex if cancels => (InstanceId, None),
            BuiltIn::NumWorkgroups if target == Target::Hlsl => {
                return Some(vec![Term {
                    global: GROUP_COUNT.clone(),
                    member: Some(0),
                    is_subtracted: false,
                }]);
            }
            BaseVertex | BaseInstance | DrawIndex => {
                let is_own = self.options.draw_offsets && self.has_draw_parameter(builtin);
                return (!is_own).then(|| self.draw_parameter(builtin).into_iter().collect());
            }
            VertexIndex if target == Target::Hlsl => (VertexId, self.draw_parameter(BaseVertex)),
            InstanceIndex if counts_from_zero => (InstanceId, self.draw_parameter(BaseInstance)),
            VertexId if !counts_from_zero && !keeps_ids => (VertexIndex, None),
            InstanceId if !counts_from_zero && !keeps_ids && has_stage(Stage::Vertex) => {
                let base = self.draw_parameter(BaseInstance);
                (InstanceIndex, base.map(|term| Term { is_subtracted: true, ..term }))
            }
            _ => return None,
        };
        Some([self.builtin(own)].into_iter().chain(base).collect())
    }
}

/// Each built-in of the unit that its target lacks, as a sum of what it has.
pub fn builtin_sums(options: &Options, interface: &Interface) -> Vec<(Global, Vec<Term>)> {
    let sums = Sums { options, interface };
    let inputs = interface.globals.iter().filter(|it| it.global.class == StorageClass::Input);
    inputs.filter_map(|it| Some((it.global.clone(), sums.of(&it.global)?))).collect()
}

/// The uniforms that the host has to fill for this unit, apart from those that it declares.
pub fn added_uniforms(options: &Options, interface: &Interface) -> Vec<Global> {
    let builtins = builtin_sums(options, interface);
    let is_read =
        |uniform: &Global| builtins.iter().flat_map(|it| &it.1).any(|it| it.global == *uniform);
    if builtins.is_empty() {
        return Vec::new();
    }
    [&*GROUP_COUNT, &*DRAW_OFFSETS].into_iter().filter(|it| is_read(it)).cloned().collect()
}
