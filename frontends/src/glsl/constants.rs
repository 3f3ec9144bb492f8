//! The built-in constants.

use shadekiln_ir::Const;

use super::extensions::{ALWAYS, Availability, RAYS, since};
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty};

/// The limits of a device, without their `gl_`. No device is known, so these are glslang's defaults.
#[rustfmt::skip]
const LIMITS: &[(&str, i32)] = &[
    ("MaxLights", 32), ("MaxClipPlanes", 6), ("MaxTextureUnits", 32), ("MaxTextureCoords", 32),
    ("MaxVertexAttribs", 64), ("MaxVertexUniformComponents", 4096), ("MaxVaryingFloats", 64),
    ("MaxVertexTextureImageUnits", 32), ("MaxCombinedTextureImageUnits", 80),
    ("MaxTextureImageUnits", 32), ("MaxFragmentUniformComponents", 4096), ("MaxDrawBuffers", 32),
    ("MaxVertexUniformVectors", 128), ("MaxVaryingVectors", 8), ("MaxFragmentUniformVectors", 16),
    ("MaxVertexOutputVectors", 16), ("MaxFragmentInputVectors", 15), ("MinProgramTexelOffset", -8),
    ("MaxProgramTexelOffset", 7), ("MaxClipDistances", 8), ("MaxComputeUniformComponents", 1024),
    ("MaxComputeTextureImageUnits", 16), ("MaxComputeImageUniforms", 8),
    ("MaxComputeAtomicCounters", 8), ("MaxComputeAtomicCounterBuffers", 1),
    ("MaxVaryingComponents", 60), ("MaxVertexOutputComponents", 64),
    ("MaxGeometryInputComponents", 64), ("MaxGeometryOutputComponents", 128),
    ("MaxFragmentInputComponents", 128), ("MaxImageUnits", 8),
    ("MaxCombinedImageUnitsAndFragmentOutputs", 8), ("MaxCombinedShaderOutputResources", 8),
    ("MaxImageSamples", 0), ("MaxVertexImageUniforms", 0), ("MaxTessControlImageUniforms", 0),
    ("MaxTessEvaluationImageUniforms", 0), ("MaxGeometryImageUniforms", 0),
    ("MaxFragmentImageUniforms", 8), ("MaxCombinedImageUniforms", 8),
    ("MaxGeometryTextureImageUnits", 16), ("MaxGeometryOutputVertices", 256),
    ("MaxGeometryTotalOutputComponents", 1024), ("MaxGeometryUniformComponents", 1024),
    ("MaxGeometryVaryingComponents", 64), ("MaxTessControlInputComponents", 128),
    ("MaxTessControlOutputComponents", 128), ("MaxTessControlTextureImageUnits", 16),
    ("MaxTessControlUniformComponents", 1024), ("MaxTessControlTotalOutputComponents", 4096),
    ("MaxTessEvaluationInputComponents", 128), ("MaxTessEvaluationOutputComponents", 128),
    ("MaxTessEvaluationTextureImageUnits", 16), ("MaxTessEvaluationUniformComponents", 1024),
    ("MaxTessPatchComponents", 120), ("MaxPatchVertices", 32), ("MaxTessGenLevel", 64),
    ("MaxViewports", 16), ("MaxVertexAtomicCounters", 0), ("MaxTessControlAtomicCounters", 0),
    ("MaxTessEvaluationAtomicCounters", 0), ("MaxGeometryAtomicCounters", 0),
    ("MaxFragmentAtomicCounters", 8), ("MaxCombinedAtomicCounters", 8),
    ("MaxAtomicCounterBindings", 1), ("MaxVertexAtomicCounterBuffers", 0),
    ("MaxTessControlAtomicCounterBuffers", 0), ("MaxTessEvaluationAtomicCounterBuffers", 0),
    ("MaxGeometryAtomicCounterBuffers", 0), ("MaxFragmentAtomicCounterBuffers", 1),
    ("MaxCombinedAtomicCounterBuffers", 1), ("MaxAtomicCounterBufferSize", 16384),
    ("MaxTransformFeedbackBuffers", 4), ("MaxTransformFeedbackInterleavedComponents", 64),
    ("MaxCullDistances", 8), ("MaxCombinedClipAndCullDistances", 8), ("MaxSamples", 4),
    ("MaxDualSourceDrawBuffersEXT", 1),
];

/// A family of constants: what their names start and end with, and their middles with their values.
struct Family {
    prefix: &'static str,
    suffix: &'static str,
    scalar: Scalar,
    availability: Availability,
    values: &'static [(&'static str, i32)],
}

const fn family(
    prefix: &'static str,
    suffix: &'static str,
    scalar: Scalar,
    availability: Availability,
    values: &'static [(&'static str, i32)],
) -> Family {
    Family { prefix, suffix, scalar, availability, values }
}

const SCOPES: Availability = since!("KHR_memory_scope_semantics KHR_cooperative_matrix");

#[rustfmt::skip]
const RAY_FLAGS: &[(&str, i32)] = &[
    ("None", 0), ("Opaque", 1), ("NoOpaque", 2), ("TerminateOnFirstHit", 4),
    ("SkipClosestHitShader", 8), ("CullBackFacingTriangles", 16), ("CullFrontFacingTriangles", 32),
    ("CullOpaque", 64), ("CullNoOpaque", 128), ("SkipTriangles", 256), ("SkipAABB", 512),
];

#[rustfmt::skip]
static FAMILIES: &[Family] = &[
    family("gl_", "", Scalar::I32, ALWAYS, LIMITS),
    family("gl_Scope", "", Scalar::I32, SCOPES, &[
        ("Device", 1), ("Workgroup", 2), ("Subgroup", 3), ("Invocation", 4), ("QueueFamily", 5),
        ("ShaderCallEXT", 6),
    ]),
    family("gl_Semantics", "", Scalar::I32, SCOPES, &[
        ("Relaxed", 0), ("Acquire", 2), ("Release", 4), ("AcquireRelease", 8),
        ("MakeAvailable", 0x2000), ("MakeVisible", 0x4000), ("Volatile", 0x8000),
    ]),
    family("gl_StorageSemantics", "", Scalar::I32, SCOPES, &[
        ("None", 0), ("Buffer", 0x40), ("Shared", 0x100), ("Image", 0x800), ("Output", 0x1000),
    ]),
    family("gl_RayFlags", "EXT", Scalar::U32, RAYS, RAY_FLAGS),
    family("gl_RayFlags", "NV", Scalar::U32, RAYS, RAY_FLAGS),
    family("gl_HitKind", "FacingTriangleEXT", Scalar::U32, RAYS, &[("Front", 254), ("Back", 255)]),
    family("gl_RayQuery", "EXT", Scalar::U32, since!("EXT_ray_query"), &[
        ("CandidateIntersection", 0), ("CommittedIntersection", 1),
        ("CommittedIntersectionNone", 0), ("CommittedIntersectionTriangle", 1),
        ("CommittedIntersectionGenerated", 2), ("CandidateIntersectionTriangle", 0),
        ("CandidateIntersectionAABB", 1),
    ]),
    family("gl_ClusterID", "NV", Scalar::I32, since!("NV_cluster_acceleration_structure"), &[("None", -1)]),
    family("gl_ShadingRateFlag", "PixelsEXT", Scalar::I32, since!("EXT_fragment_shading_rate"), &[
        ("2Vertical", 1), ("4Vertical", 2), ("2Horizontal", 4), ("4Horizontal", 8),
    ]),
    family("gl_", "", Scalar::I32, since!("KHR_cooperative_matrix"), &[
        ("MatrixUseA", 0), ("MatrixUseB", 1), ("MatrixUseAccumulator", 2),
        ("MatrixOperandsSaturatingAccumulation", 0x10), ("CooperativeMatrixLayoutRowMajor", 0),
        ("CooperativeMatrixLayoutColumnMajor", 1),
    ]),
    family("gl_CooperativeVectorMatrixLayout", "NV", Scalar::I32, since!("NV_cooperative_vector"), &[
        ("RowMajor", 0), ("ColumnMajor", 1), ("InferencingOptimal", 2), ("TrainingOptimal", 3),
    ]),
    family("gl_ComponentType", "NV", Scalar::I32, since!("NV_cooperative_vector"), &[
        ("Float16", 0), ("Float32", 1), ("Float64", 2), ("SignedInt8", 3), ("SignedInt16", 4),
        ("SignedInt32", 5), ("SignedInt64", 6), ("UnsignedInt8", 7), ("UnsignedInt16", 8),
        ("UnsignedInt32", 9), ("UnsignedInt64", 10), ("SignedInt8Packed", 1_000_491_000),
        ("UnsignedInt8Packed", 1_000_491_001), ("FloatE4M3", 1_000_491_002),
        ("FloatE5M2", 1_000_491_003),
    ]),
    family("gl_TensorOperands", "ARM", Scalar::U32, since!("ARM_tensors"), &[
        ("NonTemporal", 1), ("OutOfBoundsValue", 2),
    ]),
];

pub fn find(name: &str) -> Option<(Typed, Availability)> {
    let vector = |lanes: [i32; 3]| {
        let ty = Ty::Vector(Scalar::I32, 3);
        let value = Const::composite(&ty.ir(), lanes.map(Const::i32).to_vec());
        Some((Typed::value(ty, value), ALWAYS))
    };
    match name {
        "gl_MaxComputeWorkGroupCount" => return vector([65535; 3]),
        "gl_MaxComputeWorkGroupSize" => return vector([1024, 1024, 64]),
        _ => {}
    }
    FAMILIES.iter().find_map(|family| {
        let middle = name.strip_prefix(family.prefix)?.strip_suffix(family.suffix)?;
        let (_, value) = family.values.iter().find(|it| it.0 == middle)?;
        Some((Typed::int(family.scalar, (*value).into()), family.availability))
    })
}
