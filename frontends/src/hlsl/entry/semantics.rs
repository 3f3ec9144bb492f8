//! What a semantic means in each stage: a built-in, or a varying of the author's own.

use shadekiln_ir::Stage::{
    self, Compute, Fragment, Geometry, Mesh, Task, TessControl, TessEval, Vertex,
};
use spirv::BuiltIn::{self, *};

use crate::clike::problem::did_you_mean;

/// A name and an index, as in `TEXCOORD3`.
#[derive(Clone)]
pub struct Semantic {
    pub name: String,
    /// Absent where the author wrote none, which means zero.
    pub index: Option<u32>,
}

impl Semantic {
    pub fn parse(text: &str) -> Semantic {
        let name = text.trim_end_matches(|c: char| c.is_ascii_digit());
        Semantic { name: name.into(), index: text[name.len()..].parse().ok() }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn number(&self) -> u32 {
        self.index.unwrap_or(0)
    }

    pub fn text(&self) -> String {
        self.index.map_or_else(|| self.name.clone(), |index| format!("{}{index}", self.name))
    }
}

pub enum Role {
    Varying,
    /// A render target.
    Target,
    /// With its own type, or that of its elements, and their number if it is an array.
    BuiltIn(BuiltIn, &'static str, u32),
}

const BEFORE_RASTER: &[Stage] = &[Vertex, TessControl, TessEval, Geometry, Mesh];
const AFTER_VERTEX: &[Stage] = &[TessControl, TessEval, Geometry];
const LAST_BEFORE_RASTER: &[Stage] = &[Vertex, TessEval, Geometry, Mesh];
const GROUPS: &[Stage] = &[Compute, Task, Mesh];

/// The semantic, the built-in with its type and its length, and the stages that read and write it.
type Row = (&'static str, BuiltIn, &'static str, u32, &'static [Stage], &'static [Stage]);

const SYSTEM_VALUES: &[Row] = &[
    ("SV_Position", Position, "float4", 0, AFTER_VERTEX, BEFORE_RASTER),
    ("SV_Position", FragCoord, "float4", 0, &[Fragment], &[]),
    (
        "SV_ClipDistance",
        ClipDistance,
        "float",
        1,
        &[TessControl, TessEval, Geometry, Fragment],
        BEFORE_RASTER,
    ),
    (
        "SV_CullDistance",
        CullDistance,
        "float",
        1,
        &[TessControl, TessEval, Geometry, Fragment],
        BEFORE_RASTER,
    ),
    ("SV_VertexID", VertexId, "uint", 0, &[Vertex], &[]),
    ("SV_InstanceID", InstanceId, "uint", 0, &[Vertex], &[]),
    ("SV_StartVertexLocation", BaseVertex, "int", 0, &[Vertex], &[]),
    ("SV_StartInstanceLocation", BaseInstance, "uint", 0, &[Vertex], &[]),
    ("SV_Depth", FragDepth, "float", 0, &[], &[Fragment]),
    ("SV_DepthGreaterEqual", FragDepth, "float", 0, &[], &[Fragment]),
    ("SV_DepthLessEqual", FragDepth, "float", 0, &[], &[Fragment]),
    ("SV_IsFrontFace", FrontFacing, "bool", 0, &[Fragment], &[]),
    ("SV_SampleIndex", SampleId, "uint", 0, &[Fragment], &[]),
    ("SV_Coverage", SampleMask, "uint", 1, &[Fragment], &[Fragment]),
    ("SV_InnerCoverage", FullyCoveredEXT, "bool", 0, &[Fragment], &[]),
    ("SV_StencilRef", FragStencilRefEXT, "uint", 0, &[], &[Fragment]),
    ("SV_Barycentrics", BaryCoordKHR, "float3", 0, &[Fragment], &[]),
    ("SV_DispatchThreadID", GlobalInvocationId, "uint3", 0, GROUPS, &[]),
    ("SV_GroupID", WorkgroupId, "uint3", 0, GROUPS, &[]),
    ("SV_GroupThreadID", LocalInvocationId, "uint3", 0, GROUPS, &[]),
    ("SV_GroupIndex", LocalInvocationIndex, "uint", 0, GROUPS, &[]),
    ("SV_OutputControlPointID", InvocationId, "uint", 0, &[TessControl], &[]),
    ("SV_GSInstanceID", InvocationId, "uint", 0, &[Geometry], &[]),
    (
        "SV_PrimitiveID",
        PrimitiveId,
        "uint",
        0,
        &[TessControl, TessEval, Geometry, Fragment],
        &[Geometry, Mesh],
    ),
    ("SV_TessFactor", TessLevelOuter, "float", 4, &[TessEval], &[TessControl]),
    ("SV_InsideTessFactor", TessLevelInner, "float", 2, &[TessEval], &[TessControl]),
    ("SV_DomainLocation", TessCoord, "float3", 0, &[TessEval], &[]),
    ("SV_RenderTargetArrayIndex", Layer, "uint", 0, &[Fragment], LAST_BEFORE_RASTER),
    ("SV_ViewportArrayIndex", ViewportIndex, "uint", 0, &[Fragment], LAST_BEFORE_RASTER),
    (
        "SV_ViewID",
        ViewIndex,
        "uint",
        0,
        &[Vertex, TessControl, TessEval, Geometry, Mesh, Fragment],
        &[],
    ),
    ("SV_ShadingRate", ShadingRateKHR, "uint", 0, &[Fragment], &[]),
    ("SV_ShadingRate", PrimitiveShadingRateKHR, "uint", 0, &[], &[Vertex, Geometry, Mesh]),
    ("SV_CullPrimitive", CullPrimitiveEXT, "bool", 0, &[], &[Mesh]),
];

/// Where these are no built-ins, they pass from stage to stage like any other varying.
const PASSED_ON: [&str; 8] = [
    "SV_Position",
    "SV_ClipDistance",
    "SV_CullDistance",
    "SV_InstanceID",
    "SV_IsFrontFace",
    "SV_RenderTargetArrayIndex",
    "SV_ViewportArrayIndex",
    "SV_ShadingRate",
];

/// The error is a message, with a suggestion if there is one.
pub fn role(
    semantic: &Semantic,
    stage: Stage,
    is_output: bool,
    is_patch: bool,
) -> Result<Role, (String, Option<String>)> {
    let is_passed_on = PASSED_ON.iter().any(|name| semantic.is(name));
    let mut rows =
        SYSTEM_VALUES.iter().filter(|row| semantic.is(row.0) && !(is_patch && is_passed_on));
    if let Some(&(_, builtin, ty, length, ..)) =
        rows.find(|row| if is_output { row.5 } else { row.4 }.contains(&stage))
    {
        return Ok(Role::BuiltIn(builtin, ty, length));
    }
    let is_system_value =
        semantic.name.get(..3).is_some_and(|prefix| prefix.eq_ignore_ascii_case("SV_"));
    let has_varyings = !matches!(stage, Compute | Task) && (stage != Mesh || is_output);
    match (stage, is_output) {
        (Fragment, true) if semantic.is("SV_Target") || semantic.is("COLOR") => {
            return Ok(Role::Target);
        }
        (Fragment, true) if semantic.is("DEPTH") => {
            return Ok(Role::BuiltIn(FragDepth, "float", 0));
        }
        (Fragment, true) => {}
        _ if has_varyings && (is_passed_on || !is_system_value) => return Ok(Role::Varying),
        _ => {}
    }
    let names = SYSTEM_VALUES.iter().map(|row| row.0).chain(["SV_Target"]);
    if is_system_value && !names.clone().any(|name| semantic.is(name)) {
        return Err((
            format!("`{}` is no system value", semantic.name),
            did_you_mean(&semantic.name, names),
        ));
    }
    let direction = if is_output { "an output" } else { "an input" };
    Err((
        format!(
            "`{}` cannot be {direction} of a {} shader",
            semantic.text(),
            super::stage_name(stage)
        ),
        None,
    ))
}

/// What `[[vk::builtin("…")]]` names.
pub fn named_builtin(name: &str) -> Option<Role> {
    Some(match name {
        "PointSize" => Role::BuiltIn(PointSize, "float", 0),
        "HelperInvocation" => Role::BuiltIn(HelperInvocation, "bool", 0),
        "BaseVertex" => Role::BuiltIn(BaseVertex, "int", 0),
        "BaseInstance" => Role::BuiltIn(BaseInstance, "int", 0),
        "DrawIndex" => Role::BuiltIn(DrawIndex, "int", 0),
        "DeviceIndex" => Role::BuiltIn(DeviceIndex, "int", 0),
        _ => return None,
    })
}
