//! The built-in variables. Each is made where it is used, from its row and the unit's facts.

use shadekiln_ir::{
    Const, ConstKind, Decorations, Global, GlobalData, Member, Op, Shared, Type, TypeKind,
};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::extensions::{self, ALWAYS, Availability, MODERN, NEVER, RAYS, VULKAN, since};
use super::stages::{self, *};
use super::{constants, facts, fixed_function, varyings, words};
use crate::clike::ast::{BinaryOp, Expr, ExprKind, Word};
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Precision, Qualifiers};
use crate::clike::token::Token;
use crate::clike::typed::{Place, Typed};
use crate::clike::types::{Field, Length, Scalar, Struct, Ty};

/// The names of a variable, its type, what it is, the stages that read it and those that write it.
pub struct Row(&'static str, &'static str, BuiltIn, Stages, Stages, Availability);

const CLIP: Availability = since!(130, NEVER, "EXT_clip_cull_distance");
const CULL: Availability = since!(450, NEVER, "ARB_cull_distance EXT_clip_cull_distance");
const SAMPLES: Availability =
    since!(400, 320, "ARB_sample_shading ARB_gpu_shader5 OES_sample_variables");
const GEOMETRY: Availability = since!(
    150,
    320,
    "EXT_geometry_shader OES_geometry_shader EXT_tessellation_shader OES_tessellation_shader EXT_mesh_shader"
);
const LAYERS: Availability = since!(
    "ARB_shader_viewport_layer_array AMD_vertex_shader_layer AMD_vertex_shader_viewport_index"
);
const DRAWS: Availability = since!(460, NEVER, "ARB_shader_draw_parameters EXT_mesh_shader");
const SUBGROUPS: Availability = since!("KHR_shader_subgroup_basic ARB_shader_ballot");
const BALLOTS: Availability = since!("KHR_shader_subgroup_ballot ARB_shader_ballot");
const BARYCENTRIC: Availability =
    since!("EXT_fragment_shader_barycentric NV_fragment_shader_barycentric");
const RATES: Availability = since!("EXT_fragment_shading_rate");
const SM: Availability = since!("NV_shader_sm_builtins");

#[rustfmt::skip]
static ROWS: &[Row] = &[
    Row("gl_Position", "vec4", BuiltIn::Position, NO_STAGE, VERT | TESE | GEOM, ALWAYS),
    Row("gl_FragCoord", "vec4", BuiltIn::FragCoord, FRAG, NO_STAGE, ALWAYS),
    Row("gl_GlobalInvocationID", "uvec3", BuiltIn::GlobalInvocationId, WORKGROUPS, NO_STAGE, ALWAYS),
    Row("gl_LocalInvocationID", "uvec3", BuiltIn::LocalInvocationId, WORKGROUPS, NO_STAGE, ALWAYS),
    Row("gl_LocalInvocationIndex", "uint", BuiltIn::LocalInvocationIndex, WORKGROUPS, NO_STAGE, ALWAYS),
    Row("gl_WorkGroupID", "uvec3", BuiltIn::WorkgroupId, WORKGROUPS, NO_STAGE, ALWAYS),
    Row("gl_NumWorkGroups", "uvec3", BuiltIn::NumWorkgroups, WORKGROUPS, NO_STAGE, ALWAYS),
    Row("gl_PointSize", "float", BuiltIn::PointSize, NO_STAGE, VERT | TESE | GEOM, ALWAYS),
    Row("gl_ClipDistance", "float[]", BuiltIn::ClipDistance, FRAG, VERT | TESE | GEOM, CLIP),
    Row("gl_CullDistance", "float[]", BuiltIn::CullDistance, FRAG, VERT | TESE | GEOM, CULL),
    Row("gl_VertexIndex", "int", BuiltIn::VertexIndex, VERT, NO_STAGE, VULKAN),
    Row("gl_InstanceIndex", "int", BuiltIn::InstanceIndex, VERT, NO_STAGE, VULKAN),
    Row("gl_VertexIndex gl_VertexID", "int", BuiltIn::VertexIndex, VERT, NO_STAGE, MODERN),
    Row("gl_InstanceID gl_InstanceIDARB gl_InstanceIDEXT", "int", BuiltIn::InstanceId, VERT | HITS, NO_STAGE, since!(140, 300, "ARB_draw_instanced EXT_draw_instanced")),
    Row("gl_BaseVertex gl_BaseVertexARB", "int", BuiltIn::BaseVertex, VERT, NO_STAGE, DRAWS),
    Row("gl_BaseInstance gl_BaseInstanceARB", "int", BuiltIn::BaseInstance, VERT, NO_STAGE, DRAWS),
    Row("gl_DrawID gl_DrawIDARB", "int", BuiltIn::DrawIndex, VERT | TASK | MESH, NO_STAGE, DRAWS),
    Row("gl_FrontFacing", "bool", BuiltIn::FrontFacing, FRAG, NO_STAGE, ALWAYS),
    Row("gl_PointCoord", "vec2", BuiltIn::PointCoord, FRAG, NO_STAGE, ALWAYS),
    Row("gl_FragDepth gl_FragDepthEXT", "float", BuiltIn::FragDepth, NO_STAGE, FRAG, since!(0, 300, "EXT_frag_depth")),
    Row("gl_HelperInvocation", "bool", BuiltIn::HelperInvocation, FRAG, NO_STAGE, since!(450, 310)),
    Row("gl_SampleID", "int", BuiltIn::SampleId, FRAG, NO_STAGE, SAMPLES),
    Row("gl_SamplePosition", "vec2", BuiltIn::SamplePosition, FRAG, NO_STAGE, SAMPLES),
    Row("gl_SampleMaskIn", "int[1]", BuiltIn::SampleMask, FRAG, NO_STAGE, SAMPLES),
    Row("gl_SampleMask", "int[1]", BuiltIn::SampleMask, NO_STAGE, FRAG, SAMPLES),
    Row("gl_FragStencilRefARB", "int", BuiltIn::FragStencilRefEXT, NO_STAGE, FRAG, since!("ARB_shader_stencil_export")),
    Row("gl_PrimitiveID", "int", BuiltIn::PrimitiveId, FRAG | TESC | TESE | HITS, GEOM, GEOMETRY),
    Row("gl_PrimitiveIDIn", "int", BuiltIn::PrimitiveId, GEOM, NO_STAGE, ALWAYS),
    Row("gl_Layer", "int", BuiltIn::Layer, FRAG, GEOM, GEOMETRY),
    Row("gl_Layer", "int", BuiltIn::Layer, NO_STAGE, VERT | TESE, LAYERS),
    Row("gl_ViewportIndex", "int", BuiltIn::ViewportIndex, FRAG, GEOM, since!(410, NEVER, "ARB_viewport_array EXT_mesh_shader")),
    Row("gl_ViewportIndex", "int", BuiltIn::ViewportIndex, NO_STAGE, VERT | TESE, LAYERS),
    Row("gl_InvocationID", "int", BuiltIn::InvocationId, TESC | GEOM, NO_STAGE, ALWAYS),
    Row("gl_PatchVerticesIn", "int", BuiltIn::PatchVertices, TESC | TESE, NO_STAGE, ALWAYS),
    Row("gl_TessCoord", "vec3", BuiltIn::TessCoord, TESE, NO_STAGE, ALWAYS),
    Row("gl_TessLevelOuter", "float[4]", BuiltIn::TessLevelOuter, TESE, TESC, ALWAYS),
    Row("gl_TessLevelInner", "float[2]", BuiltIn::TessLevelInner, TESE, TESC, ALWAYS),
    Row("gl_ViewIndex", "int", BuiltIn::ViewIndex, VERTICES | FRAG | MESH, NO_STAGE, since!("EXT_multiview")),
    Row("gl_ViewID_OVR", "uint", BuiltIn::ViewIndex, VERTICES | FRAG, NO_STAGE, since!("OVR_multiview OVR_multiview2")),
    Row("gl_DeviceIndex", "int", BuiltIn::DeviceIndex, EVERY_STAGE, NO_STAGE, since!("EXT_device_group")),
    Row("gl_BaryCoordEXT gl_BaryCoordNV", "vec3", BuiltIn::BaryCoordKHR, FRAG, NO_STAGE, BARYCENTRIC),
    Row("gl_BaryCoordNoPerspEXT gl_BaryCoordNoPerspNV", "vec3", BuiltIn::BaryCoordNoPerspKHR, FRAG, NO_STAGE, BARYCENTRIC),
    Row("gl_ShadingRateEXT", "int", BuiltIn::ShadingRateKHR, FRAG, NO_STAGE, RATES),
    Row("gl_PrimitiveShadingRateEXT", "int", BuiltIn::PrimitiveShadingRateKHR, NO_STAGE, VERT | GEOM, RATES),
    Row("gl_FragSizeEXT", "ivec2", BuiltIn::FragSizeEXT, FRAG, NO_STAGE, since!("EXT_fragment_invocation_density")),
    Row("gl_FragInvocationCountEXT", "int", BuiltIn::FragInvocationCountEXT, FRAG, NO_STAGE, since!("EXT_fragment_invocation_density")),
    Row("gl_FragFullyCoveredNV", "bool", BuiltIn::FullyCoveredEXT, FRAG, NO_STAGE, since!("NV_conservative_raster_underestimation")),

    Row("gl_SubgroupSize gl_SubGroupSizeARB", "uint", BuiltIn::SubgroupSize, EVERY_STAGE, NO_STAGE, SUBGROUPS),
    Row("gl_SubgroupInvocationID gl_SubGroupInvocationARB", "uint", BuiltIn::SubgroupLocalInvocationId, EVERY_STAGE, NO_STAGE, SUBGROUPS),
    Row("gl_NumSubgroups", "uint", BuiltIn::NumSubgroups, WORKGROUPS, NO_STAGE, SUBGROUPS),
    Row("gl_SubgroupID", "uint", BuiltIn::SubgroupId, WORKGROUPS, NO_STAGE, SUBGROUPS),
    Row("gl_SubgroupEqMask gl_SubGroupEqMaskARB", "uvec4", BuiltIn::SubgroupEqMask, EVERY_STAGE, NO_STAGE, BALLOTS),
    Row("gl_SubgroupGeMask gl_SubGroupGeMaskARB", "uvec4", BuiltIn::SubgroupGeMask, EVERY_STAGE, NO_STAGE, BALLOTS),
    Row("gl_SubgroupGtMask gl_SubGroupGtMaskARB", "uvec4", BuiltIn::SubgroupGtMask, EVERY_STAGE, NO_STAGE, BALLOTS),
    Row("gl_SubgroupLeMask gl_SubGroupLeMaskARB", "uvec4", BuiltIn::SubgroupLeMask, EVERY_STAGE, NO_STAGE, BALLOTS),
    Row("gl_SubgroupLtMask gl_SubGroupLtMaskARB", "uvec4", BuiltIn::SubgroupLtMask, EVERY_STAGE, NO_STAGE, BALLOTS),
    Row("gl_CoreIDARM", "uint", BuiltIn::CoreIDARM, EVERY_STAGE, NO_STAGE, since!("ARM_shader_core_builtins")),
    Row("gl_CoreCountARM", "uint", BuiltIn::CoreCountARM, EVERY_STAGE, NO_STAGE, since!("ARM_shader_core_builtins")),
    Row("gl_CoreMaxIDARM", "uint", BuiltIn::CoreMaxIDARM, EVERY_STAGE, NO_STAGE, since!("ARM_shader_core_builtins")),
    Row("gl_WarpIDARM", "uint", BuiltIn::WarpIDARM, EVERY_STAGE, NO_STAGE, since!("ARM_shader_core_builtins")),
    Row("gl_WarpMaxIDARM", "uint", BuiltIn::WarpMaxIDARM, EVERY_STAGE, NO_STAGE, since!("ARM_shader_core_builtins")),
    Row("gl_WarpsPerSMNV", "uint", BuiltIn::WarpsPerSMNV, EVERY_STAGE, NO_STAGE, SM),
    Row("gl_SMCountNV", "uint", BuiltIn::SMCountNV, EVERY_STAGE, NO_STAGE, SM),
    Row("gl_WarpIDNV", "uint", BuiltIn::WarpIDNV, EVERY_STAGE, NO_STAGE, SM),
    Row("gl_SMIDNV", "uint", BuiltIn::SMIDNV, EVERY_STAGE, NO_STAGE, SM),

    Row("gl_CullPrimitiveEXT", "bool", BuiltIn::CullPrimitiveEXT, NO_STAGE, NO_STAGE, extensions::MESH),
    Row("gl_PrimitivePointIndicesEXT", "uint[]", BuiltIn::PrimitivePointIndicesEXT, NO_STAGE, MESH, extensions::MESH),
    Row("gl_PrimitiveLineIndicesEXT", "uvec2[]", BuiltIn::PrimitiveLineIndicesEXT, NO_STAGE, MESH, extensions::MESH),
    Row("gl_PrimitiveTriangleIndicesEXT", "uvec3[]", BuiltIn::PrimitiveTriangleIndicesEXT, NO_STAGE, MESH, extensions::MESH),

    Row("gl_LaunchIDEXT gl_LaunchIDNV", "uvec3", BuiltIn::LaunchIdKHR, RAY_STAGES, NO_STAGE, RAYS),
    Row("gl_LaunchSizeEXT gl_LaunchSizeNV", "uvec3", BuiltIn::LaunchSizeKHR, RAY_STAGES, NO_STAGE, RAYS),
    Row("gl_InstanceCustomIndexEXT gl_InstanceCustomIndexNV", "int", BuiltIn::InstanceCustomIndexKHR, HITS, NO_STAGE, RAYS),
    Row("gl_GeometryIndexEXT", "int", BuiltIn::RayGeometryIndexKHR, HITS, NO_STAGE, RAYS),
    Row("gl_WorldRayOriginEXT gl_WorldRayOriginNV", "vec3", BuiltIn::WorldRayOriginKHR, HITS | RMISS, NO_STAGE, RAYS),
    Row("gl_WorldRayDirectionEXT gl_WorldRayDirectionNV", "vec3", BuiltIn::WorldRayDirectionKHR, HITS | RMISS, NO_STAGE, RAYS),
    Row("gl_ObjectRayOriginEXT gl_ObjectRayOriginNV", "vec3", BuiltIn::ObjectRayOriginKHR, HITS, NO_STAGE, RAYS),
    Row("gl_ObjectRayDirectionEXT gl_ObjectRayDirectionNV", "vec3", BuiltIn::ObjectRayDirectionKHR, HITS, NO_STAGE, RAYS),
    Row("gl_RayTminEXT gl_RayTminNV", "float", BuiltIn::RayTminKHR, HITS | RMISS, NO_STAGE, RAYS),
    Row("gl_RayTmaxEXT gl_RayTmaxNV gl_HitTEXT gl_HitTNV", "float", BuiltIn::RayTmaxKHR, HITS | RMISS, NO_STAGE, RAYS),
    Row("gl_IncomingRayFlagsEXT gl_IncomingRayFlagsNV", "uint", BuiltIn::IncomingRayFlagsKHR, HITS | RMISS, NO_STAGE, RAYS),
    Row("gl_HitKindEXT gl_HitKindNV", "uint", BuiltIn::HitKindKHR, RAHIT | RCHIT, NO_STAGE, RAYS),
    Row("gl_ObjectToWorldEXT gl_ObjectToWorldNV gl_ObjectToWorld3x4EXT", "mat4x3", BuiltIn::ObjectToWorldKHR, HITS, NO_STAGE, RAYS),
    Row("gl_WorldToObjectEXT gl_WorldToObjectNV gl_WorldToObject3x4EXT", "mat4x3", BuiltIn::WorldToObjectKHR, HITS, NO_STAGE, RAYS),
    Row("gl_CullMaskEXT", "uint", BuiltIn::CullMaskKHR, HITS | RMISS, NO_STAGE, since!("EXT_ray_cull_mask")),
    Row("gl_HitTriangleVertexPositionsEXT", "vec3[3]", BuiltIn::HitTriangleVertexPositionsKHR, RAHIT | RCHIT, NO_STAGE, since!("EXT_ray_tracing_position_fetch")),
    Row("gl_ClusterIDNV", "int", BuiltIn::ClusterIDNV, RAHIT | RCHIT, NO_STAGE, since!("NV_cluster_acceleration_structure")),
];

/// A block of built-in variables.
pub struct Block {
    pub name: &'static str,
    pub instance: &'static str,
    pub flags: Flags,
    stages: Stages,
    pub members: &'static [&'static str],
}

const PER_VERTEX: &[&str] = &["gl_Position", "gl_PointSize", "gl_ClipDistance", "gl_CullDistance"];
const PER_PRIMITIVE: &[&str] = &[
    "gl_PrimitiveID",
    "gl_Layer",
    "gl_ViewportIndex",
    "gl_CullPrimitiveEXT",
    "gl_PrimitiveShadingRateEXT",
];

#[rustfmt::skip]
static BLOCKS: &[Block] = &[
    Block { name: "gl_PerVertex", instance: "", flags: Flags::OUT, stages: VERT | TESE | GEOM, members: PER_VERTEX },
    Block { name: "gl_PerVertex", instance: "gl_in", flags: Flags::IN, stages: TESC | TESE | GEOM, members: PER_VERTEX },
    Block { name: "gl_PerVertex", instance: "gl_out", flags: Flags::OUT, stages: TESC, members: PER_VERTEX },
    Block { name: "gl_MeshPerVertexEXT", instance: "gl_MeshVerticesEXT", flags: Flags::OUT, stages: MESH, members: PER_VERTEX },
    Block { name: "gl_MeshPerPrimitiveEXT", instance: "gl_MeshPrimitivesEXT", flags: Flags::OUT.union(Flags::PER_PRIMITIVE), stages: MESH, members: PER_PRIMITIVE },
];

/// The outputs of a fragment shader that has none of its own.
pub const COLORS: [&str; 2] = ["gl_FragColor", "gl_FragData"];

pub fn names() -> impl Iterator<Item = &'static str> {
    let plain = ROWS.iter().flat_map(|row| row.0.split(' '));
    plain.chain(BLOCKS.iter().map(|block| block.instance)).chain(COLORS).chain(["gl_WorkGroupSize"])
}

/// The names that a shader in this dialect can use.
pub fn offered(dialect: &Dialect) -> Vec<&'static str> {
    let is_usable = |row: &&Row| stages::is_in(dialect, row.3 | row.4) && row.5.holds(dialect);
    let mut names: Vec<_> =
        ROWS.iter().filter(is_usable).flat_map(|row| row.0.split(' ')).collect();
    // An old vendor's spelling is offered only where there is no other.
    let is_alias =
        |name: &str| ROWS.iter().any(|row| row.0.split(' ').skip(1).any(|it| it == name));
    names.retain(|name| !((name.ends_with("ARB") || name.ends_with("NV")) && is_alias(name)));
    names.extend(blocks(dialect).map(|block| block.instance).filter(|name| !name.is_empty()));
    if stages::is_in(dialect, FRAG) && dialect.is_relaxed && !since!(NEVER, 300).holds(dialect) {
        names.extend(COLORS);
    }
    if stages::is_in(dialect, WORKGROUPS) {
        names.push("gl_WorkGroupSize");
    }
    names
}

pub fn blocks(dialect: &Dialect) -> impl Iterator<Item = &'static Block> {
    BLOCKS
        .iter()
        .filter(|block| stages::is_in(dialect, block.stages) && since!(150, 310).holds(dialect))
}

/// The row of a name, by preference one for this stage.
pub fn row(name: &str, dialect: &Dialect) -> Option<&'static Row> {
    let mut rows = ROWS.iter().filter(|row| row.0.split(' ').any(|it| it == name));
    let first = rows.next()?;
    let is_for_stage = |row: &&Row| stages::is_in(dialect, row.3 | row.4);
    Some(if is_for_stage(&first) { first } else { rows.find(is_for_stage).unwrap_or(first) })
}

impl Row {
    pub fn name(&self) -> &'static str {
        self.0.split(' ').next().unwrap_or_default()
    }

    /// `IN` or `OUT`.
    pub fn direction(&self, dialect: &Dialect) -> Flags {
        if stages::is_in(dialect, self.3) { Flags::IN } else { Flags::OUT }
    }

    pub fn ty(&self) -> Ty {
        let Some((element, size)) = self.1.split_once('[') else {
            return words::builtin_type(self.1);
        };
        Ty::array(
            words::builtin_type(element),
            size.trim_end_matches(']').parse().map_or(Length::Unsized, Length::Fixed),
        )
    }

    /// Its type, how that is stored, and its qualifiers, after what the unit says of it.
    fn describe(&self, checker: &Checker, word: Token, flags: Flags) -> (Field, Member) {
        let mut qualifiers =
            facts::get(checker, word, varyings::direction(flags), self.name()).unwrap_or_default();
        let mut ty = self.ty();
        let is_indices = self.name().ends_with("IndicesEXT");
        let size = if is_indices {
            varyings::array_size(checker, word, Flags::OUT | Flags::PER_PRIMITIVE).flatten()
        } else {
            qualifiers.number("size")
        };
        if let Some(size) = size.filter(|_| ty.as_array().is_some()) {
            ty = Ty::array(ty.innermost().clone(), Length::Fixed(size.max(1)));
        }
        if ty.is_unsized() {
            ty =
                Ty::array(ty.innermost().clone(), Length::Fixed(if is_indices { 1024 } else { 1 }));
        }
        let stored = ty.ir();
        if qualifiers.precision == Precision::Unstated {
            qualifiers.precision = Precision::High;
        }
        let is_in = |stages| stages::is_in(&checker.dialect, stages);
        qualifiers.flags |= flags & Flags::PER_PRIMITIVE;
        qualifiers
            .flags
            .set(Flags::PATCH, matches!(self.2, BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter));
        if flags.contains(Flags::IN) && is_in(FRAG) && ty.innermost().is_int() {
            qualifiers.flags |= Flags::FLAT;
        }
        if flags.contains(Flags::OUT)
            && super::qualifiers::defaults(&checker.dialect, "out").is(Flags::INVARIANT)
        {
            qualifiers.flags |= Flags::INVARIANT;
        }
        let mut decorations =
            varyings::decorations(&ty, &qualifiers).with(Decoration::BuiltIn, &[self.2 as u32]);
        if qualifiers.has("origin_upper_left") && checker.dialect.is_relaxed {
            decorations = decorations.with_text(Decoration::UserTypeGOOGLE, "origin_upper_left");
        }
        // A ray's invocation may move to another subgroup, and a reported hit shortens the ray.
        if (is_in(RAY_STAGES) && self.3 == EVERY_STAGE && self.2 != BuiltIn::DeviceIndex)
            || (is_in(RINT) && self.2 == BuiltIn::RayTmaxKHR)
        {
            decorations = decorations.with(Decoration::Volatile, &[]);
        }
        let member = Member { name: self.name().into(), ty: stored, decorations };
        (Field { name: Token::word(self.name()), ty, qualifiers, member: 0, bits: None }, member)
    }
}

/// Whether `array` is `gl_ClipDistance` or `gl_CullDistance`, with one element only until its
/// indices are known.
pub fn awaits_size(checker: &Checker, syntax: &Expr, array: &Typed) -> bool {
    let name = match &syntax.kind {
        ExprKind::Name(name) => *name,
        ExprKind::Member(_, name) => name.word(),
        _ => return false,
    };
    let Some(place) =
        array.as_place().filter(|_| matches!(name.text(), "gl_ClipDistance" | "gl_CullDistance"))
    else {
        return false;
    };
    facts::get(checker, name.token, varyings::direction(place.flags), name.text())
        .is_none_or(|known| !known.has("size"))
}

fn class_of(flags: Flags) -> StorageClass {
    if flags.contains(Flags::IN) { StorageClass::Input } else { StorageClass::Output }
}

impl Block {
    /// The whole variable. `word` is one of the item's that names the block or a part of it.
    pub fn variable(&self, checker: &Checker, word: Token) -> Typed {
        let redeclared = facts::get(checker, word, varyings::direction(self.flags), self.name);
        let (mut fields, mut members) = (Vec::new(), Vec::new());
        for name in self.members {
            let row = row(name, &checker.dialect).expect("a member has a row");
            if redeclared.as_ref().map_or(row.5.holds(&checker.dialect), |block| block.has(name)) {
                let (field, member) = row.describe(checker, word, self.flags);
                fields.push(Field { member: fields.len() as u32, ..field });
                members.push(member);
            }
        }
        let is_captured = fields.iter().any(|field| field.qualifiers.has("xfb_offset"));
        let mut ty = Ty::Struct(Shared::new(Struct::new(
            Token::word(self.name),
            self.name.into(),
            fields,
            None,
        )));
        let mut content = Type::decorated(
            TypeKind::Struct { name: self.name.into(), members },
            Decorations::NONE.with(Decoration::Block, &[]),
        );
        if let Some(size) = varyings::array_size(checker, word, self.flags) {
            // A layout that is missing is reported by the link.
            let size = size.unwrap_or(1024).max(1);
            (ty, content) = (Ty::array(ty, Length::Fixed(size)), content.array(size));
        }
        let mut data = GlobalData::new(self.instance, class_of(self.flags), content);
        let qualifiers = redeclared.unwrap_or_default();
        data.decorations = varyings::destination(checker, word, &qualifiers, is_captured);
        if qualifiers.has("passthrough") {
            data.decorations = data.decorations.with(Decoration::PassthroughNV, &[]);
        }
        Typed::place(ty, Place::of_global(&Global::new(data), self.flags & Flags::IN))
    }
}

/// The built-in variable or constant of this name, if there is one.
pub fn find(checker: &mut Checker, name: Word) -> Outcome<Option<Typed>> {
    let text = name.text();
    if text == "gl_WorkGroupSize" {
        stages::require(checker, WORKGROUPS, name.at, "`gl_WorkGroupSize`")?;
        let ty = Ty::Vector(Scalar::U32, 3);
        let sides =
            workgroup_size(&facts::get(checker, name.token, "layout", "in").unwrap_or_default());
        return Ok(Some(
            Typed::value(ty.clone(), Const::composite(&ty.ir(), sides.to_vec()))
                .with_precision(Precision::High),
        ));
    }
    if COLORS.contains(&text) {
        return color(checker, name).map(Some);
    }
    let block = blocks(&checker.dialect).find(|block| {
        block.instance == text || (block.instance.is_empty() && block.members.contains(&text))
    });
    let row = row(text, &checker.dialect);
    if let Some(row) = row {
        stages::require(checker, row.3 | row.4, name.at, format_args!("`{text}`"))?;
        row.5.require(checker, name.at, format_args!("`{text}`"))?;
    }
    match (block, row) {
        (Some(block), None) => Ok(Some(block.variable(checker, name.token))),
        (Some(block), Some(_)) => {
            checker.field_named(block.variable(checker, name.token), name).map(Some)
        }
        (None, Some(row)) => plain(checker, name, row).map(Some),
        (None, None) => {
            let Some((value, availability)) = constants::find(text) else {
                return fixed_function::find(checker, name);
            };
            availability.require(checker, name.at, format_args!("`{text}`")).map(|()| Some(value))
        }
    }
}

fn plain(checker: &mut Checker, name: Word, row: &Row) -> Outcome<Typed> {
    let (text, at) = (name.text(), name.at);
    if matches!(text, "gl_VertexID" | "gl_InstanceID")
        && !checker.dialect.is_relaxed
        && stages::is_in(&checker.dialect, VERT)
    {
        let problem = Problem::error(at, format!("`{text}` is OpenGL's"));
        return checker.refuse(problem.help(format!(
            "Vulkan has `{}`. To take OpenGL's forms, set `relaxed`",
            text.replace("ID", "Index")
        )));
    }
    let flags = row.direction(&checker.dialect);
    let (field, member) = row.describe(checker, name.token, flags);
    let global = Global::new(GlobalData {
        decorations: member.decorations,
        ..GlobalData::new(member.name, class_of(flags), member.ty)
    });
    let place =
        Place::of_global(&global, (flags & Flags::IN) | (field.qualifiers.flags & Flags::PRECISE));
    let variable = Typed::place(field.ty.clone(), place)
        .with_precision(field.qualifiers.precision.of(&field.ty));
    if text.ends_with("MaskARB") {
        checker.declared.needs.features.capabilities.insert(spirv::Capability::SubgroupBallotKHR);
        let halves = checker.swizzle(variable, &[0, 1], at)?;
        checker.apply(Op::Bitcast, Ty::Scalar(Scalar::U64), &[&halves], at)
    } else if text.ends_with("3x4EXT") {
        checker.apply(Op::Transpose, Ty::Matrix(Scalar::F32, 3, 4), &[&variable], at)
    } else if field.qualifiers.has("pixel_center_integer") {
        // Vulkan has only centres at the halves.
        let offset =
            Const::composite(&field.ty.ir(), [0.5, 0.5, 0.0, 0.0].map(Const::f32).to_vec());
        checker.arithmetic(BinaryOp::Subtract, &variable, &Typed::value(field.ty, offset), at)
    } else {
        Ok(variable)
    }
}

/// `gl_FragColor` or `gl_FragData`. The link puts it at location 0.
fn color(checker: &mut Checker, name: Word) -> Outcome<Typed> {
    stages::require(checker, FRAG, name.at, format_args!("`{}`", name.token))?;
    if !checker.dialect.is_relaxed || since!(NEVER, 300).holds(&checker.dialect) {
        let problem =
            Problem::error(name.at, format!("`{}` was removed from this version", name.token));
        return checker.refuse(
            problem.help("declare an output, as in `layout(location = 0) out vec4 color;`"),
        );
    }
    let mut ty = Ty::Vector(Scalar::F32, 4);
    if name.text() == "gl_FragData" {
        let size =
            facts::get(checker, name.token, "out", name.text()).and_then(|it| it.number("size"));
        ty = Ty::array(ty, size.map_or(Length::Unsized, Length::Fixed));
    }
    let precision = if checker.dialect.is_es { Precision::Medium } else { Precision::High };
    let data = GlobalData {
        decorations: precision.decorations(),
        ..GlobalData::new(name.text(), StorageClass::Output, ty.ir())
    };
    Ok(Typed::place(ty, Place::of_global(&Global::new(data), Flags::empty()))
        .with_precision(precision))
}

/// The sides of the workgroup, from all that `layout(…) in;` says.
pub fn workgroup_size(layout: &Qualifiers) -> [Const; 3] {
    [
        ("local_size_x", "local_size_x_id"),
        ("local_size_y", "local_size_y_id"),
        ("local_size_z", "local_size_z_id"),
    ]
    .map(|(size, id)| {
        let size = layout.number(size).unwrap_or(1);
        layout.number(id).map_or(Const::u32(size), |id| {
            Const::new(Type::u32(), ConstKind::Spec { id, default: size.into() })
        })
    })
}
