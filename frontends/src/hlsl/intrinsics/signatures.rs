//! Words a row of the table as signatures, for an editor. `T` is any scalar, vector or matrix.

use shadekiln_ir::Stage;

use super::{Family, Lowering, Row, Shape, find};

/// The names of the parameters, where `x`, `y` and `z` would not tell enough.
fn parameter_names(name: &str) -> &'static str {
    match name {
        "atan2" => "y x",
        "clamp" => "x low high",
        "lerp" => "from to amount",
        "smoothstep" => "low high x",
        "step" => "edge x",
        "pow" => "base exponent",
        "frexp" | "ldexp" => "x exponent",
        "modf" => "x whole",
        "sincos" => "angle sine cosine",
        "select" => "condition yes no",
        "reflect" | "refract" => "incident normal eta",
        "faceforward" => "normal incident reference",
        "lit" => "n_dot_l n_dot_h exponent",
        "asuint" => "x low high",
        "asdouble" => "low high",
        "WaveReadLaneAt" | "QuadReadLaneAt" => "x lane",
        "EvaluateAttributeAtSample" => "input sample",
        "EvaluateAttributeSnapped" => "input offset",
        "GetAttributeAtVertex" => "input vertex",
        "SetMeshOutputCounts" => "vertices primitives",
        "DispatchMesh" => "x y z payload",
        "TraceRay" => "scene flags mask hit_group_offset hit_group_stride miss_index ray payload",
        "CallShader" => "index parameter",
        "ReportHit" => "t kind attributes",
        _ if name.starts_with("InterlockedCompare") => "destination expected value original",
        _ if name.starts_with("Interlocked") => "destination value original",
        _ if name.starts_with("WaveMulti") => "x mask",
        _ => "x y z",
    }
}

/// The type of the result, where the row's lowering is a function and that does not give a `T`.
fn special_result(name: &str) -> Option<&'static str> {
    Some(match name {
        "all"
        | "any"
        | "IsHelperLane"
        | "CheckAccessFullyMapped"
        | "ReportHit"
        | "QuadAll"
        | "QuadAny" => "bool",
        "WaveIsFirstLane" | "WaveActiveAllTrue" | "WaveActiveAnyTrue" => "bool",
        "isfinite" | "WaveActiveAllEqual" => "boolN",
        "dot" | "determinant" => "scalar",
        "sign" | "asint" => "intN",
        "asuint" | "countbits" | "f32tof16" | "firstbithigh" | "firstbitlow" => "uintN",
        "asfloat" | "f16tof32" => "floatN",
        "asdouble" => "doubleN",
        "asfloat16" => "float16_tN",
        "asint16" => "int16_tN",
        "asuint16" => "uint16_tN",
        "lit" => "float4",
        "dot2add" => "float",
        "dot4add_i8packed" => "int",
        "D3DCOLORtoUBYTE4" | "unpack_s8s32" => "int4",
        "unpack_s8s16" => "int16_t4",
        "unpack_u8u16" => "uint16_t4",
        "msad4" | "WaveActiveBallot" | "WaveMatch" | "unpack_u8u32" => "uint4",
        "ObjectToWorld" | "ObjectToWorld3x4" | "WorldToObject" | "WorldToObject3x4" => "float3x4",
        "sincos"
        | "clip"
        | "printf"
        | "SetMeshOutputCounts"
        | "DispatchMesh"
        | "TraceRay"
        | "CallShader" => "void",
        "IgnoreHit" | "AcceptHitAndEndSearch" => "void",
        _ if name.starts_with("Interlocked") || name.contains("Barrier") => "void",
        _ if name.ends_with("CountBits")
            || name.starts_with("pack_")
            || name == "dot4add_u8packed" =>
        {
            "uint"
        }
        _ => return None,
    })
}

pub fn signatures(name: &str) -> Vec<String> {
    let Some(row) = find(name) else { return Vec::new() };
    let generic = match (row.family, row.shape) {
        (Family::Float, Shape::Lanes(lanes)) => format!("float{lanes}"),
        (Family::Float, _) => "floatN".into(),
        _ => "T".into(),
    };
    let result = match &row.lowering {
        Lowering::Test(_) => "boolN",
        Lowering::Measure(_) => "float",
        Lowering::Input(_, ty) => ty,
        _ => special_result(name).unwrap_or(&generic),
    };
    let mut signatures = Vec::new();
    for list in row.parameters.split('|') {
        let mut parameters = Vec::new();
        for (pattern, parameter) in list.split_whitespace().zip(parameter_names(name).split(' ')) {
            let direction = match parameter {
                _ if !pattern.starts_with('&') => "",
                "destination" | "payload" | "parameter" => "inout ",
                _ => "out ",
            };
            parameters.push(match pattern.trim_start_matches('&') {
                "..." => "...".into(),
                "T" | "?" => format!("{direction}{generic} {parameter}"),
                "S" => format!("float {parameter}"),
                ty => format!("{direction}{ty} {parameter}"),
            });
        }
        signatures.push(format!("{result} {name}({})", parameters.join(", ")));
    }
    signatures
}

/// Whether a shader of this stage can call the intrinsic.
pub fn is_for_stage(name: &str, stage: Stage) -> bool {
    let has_groups = matches!(stage, Stage::Compute | Stage::Mesh | Stage::Task);
    let is_of_rays =
        |row: &Row| matches!(row.lowering, Lowering::Input(..)) && !name.starts_with("Wave");
    match name {
        "clip" | "GetAttributeAtVertex" => stage == Stage::Fragment,
        "SetMeshOutputCounts" => stage == Stage::Mesh,
        "DispatchMesh" => stage == Stage::Task,
        "TraceRay" | "CallShader" | "ReportHit" | "IgnoreHit" | "AcceptHitAndEndSearch" => {
            stage.is_ray()
        }
        _ if name.starts_with("EvaluateAttribute") => stage == Stage::Fragment,
        _ if name.starts_with("dd") || name.starts_with("Quad") || name == "fwidth" => {
            stage == Stage::Fragment || has_groups
        }
        _ if name.starts_with("GroupMemory") || name.ends_with("WithGroupSync") => has_groups,
        _ if name.contains("ToWorld")
            || name.contains("ToObject")
            || find(name).is_some_and(is_of_rays) =>
        {
            stage.is_ray()
        }
        _ => true,
    }
}
