//! The built-in functions: their names, their [patterns](super::patterns), where they are available,
//! and how they are lowered.

use shadekiln_ir::Op::{self, *};

use self::Lower::{Cooperative, Custom, Exact, Free, Lanewise, Whole};
use super::call::Call;
use super::{atomics, cooperative, images, math, pipeline, subgroups, textures};
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Argument, Checker};
use crate::clike::problem::Outcome;
use crate::clike::typed::Typed;
use crate::glsl::extensions::{
    ALWAYS, Availability, EXPLICIT_TYPES, IMAGES, MODERN, NEVER, VULKAN, since,
};
use crate::glsl::stages::{
    EVERY_STAGE, FRAG, GEOM, MESH, RAHIT, RCALL, RCHIT, RGEN, RINT, RMISS, Stages, TASK, TESC,
    WORKGROUPS,
};

type Unchecked = fn(&mut Checker, Word, Vec<Argument>, TokenRange) -> Outcome<Typed>;

#[derive(Clone, Copy)]
pub enum Lower {
    /// The op for floats, for signed integers, and for the rest. A scalar counts for each component.
    Lanewise([Op; 3]),
    Whole(Op),
    /// Like `Whole`, at the highest precision.
    Exact(Op),
    Custom(fn(&mut Checker, Call) -> Outcome<Typed>),
    /// It has no pattern, since its parameters follow from its arguments.
    Free(Unchecked),
    /// Like `Free`, for a call with a cooperative vector.
    Cooperative(Unchecked),
}

pub struct Row {
    pub names: &'static str,
    pub pattern: &'static str,
    pub availability: Availability,
    pub stages: Stages,
    pub lower: Lower,
}

const fn row(
    names: &'static str,
    pattern: &'static str,
    availability: Availability,
    lower: Lower,
) -> Row {
    Row { names, pattern, availability, stages: EVERY_STAGE, lower }
}

const fn only(stages: Stages, row: Row) -> Row {
    Row { stages, ..row }
}

const fn each(op: Op) -> Lower {
    Lanewise([op; 3])
}

const SHADER5: Availability = since!(400, 310, "ARB_gpu_shader5");
const BITS: Availability = since!(330, 300, "ARB_shader_bit_encoding ARB_gpu_shader5");
const PACKING: Availability = since!(400, 310, "ARB_shading_language_packing ARB_gpu_shader5");
const PACKING_16: Availability = since!(420, 300, "ARB_shading_language_packing");
const DOUBLES: Availability = since!(400, NEVER, "ARB_gpu_shader_fp64");
const INT64: Availability = since!(
    "EXT_shader_explicit_arithmetic_types_int64 EXT_shader_explicit_arithmetic_types ARB_gpu_shader_int64"
);
const SMALL: Availability = since!(
    "EXT_shader_explicit_arithmetic_types EXT_shader_explicit_arithmetic_types_int16 EXT_shader_explicit_arithmetic_types_float16 AMD_gpu_shader_int16 AMD_gpu_shader_half_float"
);
const FINE: Availability = since!(
    450,
    NEVER,
    "ARB_derivative_control NV_compute_shader_derivatives KHR_compute_shader_derivatives"
);
const INTERPOLATION: Availability =
    since!(400, 320, "ARB_gpu_shader5 OES_shader_multisample_interpolation");
const BUFFERS: Availability =
    since!(430, 310, "ARB_compute_shader ARB_shader_storage_buffer_object");
const SCOPES: Availability = since!("KHR_memory_scope_semantics");
const COUNTERS: Availability = since!(420, 310, "ARB_shader_atomic_counters");
const SUBGROUPS: Availability = since!("KHR_shader_subgroup_basic");
const BALLOTS: Availability = since!("KHR_shader_subgroup_ballot");
const SCANS: Availability = since!("KHR_shader_subgroup_arithmetic");
const CLUSTERS: Availability = since!("KHR_shader_subgroup_clustered");
const PARTITIONS: Availability = since!("NV_shader_subgroup_partitioned");
const QUERIES: Availability = since!("EXT_ray_query");
const TRACING: Availability = since!("EXT_ray_tracing");
const TRACING_NV: Availability = since!("NV_ray_tracing");
const VECTORS: Availability = since!("NV_cooperative_vector");
const FLOAT8: Availability = since!("EXT_float_e4m3 EXT_float_e5m2");

#[rustfmt::skip]
pub static ROWS: &[Row] = &[
    // Angles, powers and roots
    row("radians", "fh: T(T)", ALWAYS, each(Radians)),
    row("degrees", "fh: T(T)", ALWAYS, each(Degrees)),
    row("sin", "fh: T(T)", ALWAYS, each(Sin)),
    row("cos", "fh: T(T)", ALWAYS, each(Cos)),
    row("tan", "fh: T(T)", ALWAYS, each(Tan)),
    row("asin", "fh: T(T)", ALWAYS, each(Asin)),
    row("acos", "fh: T(T)", ALWAYS, each(Acos)),
    row("atan", "fh: T(T)", ALWAYS, each(Atan)),
    row("atan", "fh: T(T, T)", ALWAYS, each(Atan2)),
    row("sinh", "fh: T(T)", MODERN, each(Sinh)),
    row("cosh", "fh: T(T)", MODERN, each(Cosh)),
    row("tanh", "fh: T(T)", MODERN, each(Tanh)),
    row("asinh", "fh: T(T)", MODERN, each(Asinh)),
    row("acosh", "fh: T(T)", MODERN, each(Acosh)),
    row("atanh", "fh: T(T)", MODERN, each(Atanh)),
    row("pow", "fh: T(T, T)", ALWAYS, each(Pow)),
    row("exp", "fh: T(T)", ALWAYS, each(Exp)),
    row("log", "fh: T(T)", ALWAYS, each(Log)),
    row("exp2", "fh: T(T)", ALWAYS, each(Exp2)),
    row("log2", "fh: T(T)", ALWAYS, each(Log2)),
    row("sqrt", "F: T(T)", ALWAYS, each(Sqrt)),
    row("inversesqrt", "F: T(T)", ALWAYS, each(InverseSqrt)),

    // Common functions
    row("abs", "F: T(T)", ALWAYS, each(FAbs)),
    row("abs", "I: T(T)", MODERN, each(SAbs)),
    row("sign", "F: T(T)", ALWAYS, each(FSign)),
    row("sign", "I: T(T)", MODERN, each(SSign)),
    row("floor", "F: T(T)", ALWAYS, each(Floor)),
    row("ceil", "F: T(T)", ALWAYS, each(Ceil)),
    row("fract", "F: T(T)", ALWAYS, each(Fract)),
    row("trunc", "F: T(T)", MODERN, each(Trunc)),
    row("round", "F: T(T)", MODERN, each(Round)),
    row("roundEven", "F: T(T)", MODERN, each(RoundEven)),
    row("mod", "F: T(T, T); F: V(V, S)", ALWAYS, each(FMod)),
    row("modf", "F: T(T, out T)", MODERN, Custom(math::split)),
    row("frexp", "F: T(T, out int#)", SHADER5, Custom(math::split)),
    row("ldexp", "F: T(T, int#)", SHADER5, Exact(Ldexp)),
    row("min", "F: T(T, T); F: V(V, S)", ALWAYS, each(FMin)),
    row("min", "IU: T(T, T); IU: V(V, S)", MODERN, Lanewise([FMin, SMin, UMin])),
    row("max", "F: T(T, T); F: V(V, S)", ALWAYS, each(FMax)),
    row("max", "IU: T(T, T); IU: V(V, S)", MODERN, Lanewise([FMax, SMax, UMax])),
    row("clamp", "F: T(T, T, T); F: V(V, S, S)", ALWAYS, each(FClamp)),
    row("clamp", "IU: T(T, T, T); IU: V(V, S, S)", MODERN, Lanewise([FClamp, SClamp, UClamp])),
    row("min3 max3 mid3", "fhius: T(T, T, T)", since!("AMD_shader_trinary_minmax"), Custom(math::trinary)),
    row("mix", "F: T(T, T, T); F: V(V, V, S)", ALWAYS, each(FMix)),
    row("mix", "F: T(T, T, bool#)", MODERN, Custom(math::select)),
    row("mix", "IUb: T(T, T, bool#)", since!(450, 310, "EXT_shader_integer_mix"), Custom(math::select)),
    row("step", "F: T(T, T); F: V(S, V)", ALWAYS, each(Step)),
    row("smoothstep", "F: T(T, T, T); F: V(S, S, V)", ALWAYS, each(SmoothStep)),
    row("isnan", "F: bool#(T)", MODERN, Whole(IsNan)),
    row("isinf", "F: bool#(T)", MODERN, Whole(IsInf)),
    row("fma", "F: T(T, T, T)", since!(400, 320, "ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5"), each(Fma)),

    // Geometry and matrices
    row("length", "F: S(T)", ALWAYS, Whole(Length)),
    row("distance", "F: S(T, T)", ALWAYS, Whole(Distance)),
    row("dot", "F: S(T, T); g: S(V, V)", ALWAYS, Custom(math::dot)),
    row("cross", "F: S3(S3, S3)", ALWAYS, Whole(Cross)),
    row("normalize", "F: T(T)", ALWAYS, Whole(Normalize)),
    row("faceforward", "F: T(T, T, T)", ALWAYS, Whole(FaceForward)),
    row("reflect", "F: T(T, T)", ALWAYS, Whole(Reflect)),
    row("refract", "F: T(T, T, S)", ALWAYS, Whole(Refract)),
    row("matrixCompMult", "F: M(M, M)", ALWAYS, each(FMul)),
    row("outerProduct", "F: M(C, R)", since!(120, 300), Whole(OuterProduct)),
    row("transpose", "F: N(M)", since!(120, 300), Whole(Transpose)),
    row("determinant", "F: S(Q)", since!(150, 300), Whole(Determinant)),
    row("inverse", "F: Q(Q)", since!(140, 300), Whole(MatrixInverse)),

    // Comparisons
    row("lessThan", "FIU: bool#(V, V)", ALWAYS, Lanewise([FOrdLessThan, SLessThan, ULessThan])),
    row("lessThanEqual", "FIU: bool#(V, V)", ALWAYS, Lanewise([FOrdLessThanEqual, SLessThanEqual, ULessThanEqual])),
    row("greaterThan", "FIU: bool#(V, V)", ALWAYS, Lanewise([FOrdGreaterThan, SGreaterThan, UGreaterThan])),
    row("greaterThanEqual", "FIU: bool#(V, V)", ALWAYS, Lanewise([FOrdGreaterThanEqual, SGreaterThanEqual, UGreaterThanEqual])),
    row("equal", "FIU: bool#(V, V)", ALWAYS, Lanewise([FOrdEqual, IEqual, IEqual])),
    row("equal", "b: V(V, V)", ALWAYS, each(LogicalEqual)),
    row("notEqual", "FIU: bool#(V, V)", ALWAYS, Lanewise([FUnordNotEqual, INotEqual, INotEqual])),
    row("notEqual", "b: V(V, V)", ALWAYS, each(LogicalNotEqual)),
    row("any", "b: S(V)", ALWAYS, Whole(Any)),
    row("all", "b: S(V)", ALWAYS, Whole(All)),
    row("not", "b: V(V)", ALWAYS, Whole(LogicalNot)),

    // Integers
    row("uaddCarry usubBorrow", "u: T(T, T, out T)", SHADER5, Custom(math::extended)),
    row("umulExtended", "u: void(T, T, out T, out T)", SHADER5, Custom(math::extended)),
    row("imulExtended", "i: void(T, T, out T, out T)", SHADER5, Custom(math::extended)),
    row("bitfieldExtract", "i: T(T, int, int)", SHADER5, Exact(BitFieldSExtract)),
    row("bitfieldExtract", "u: T(T, int, int)", SHADER5, Exact(BitFieldUExtract)),
    row("bitfieldInsert", "iu: T(T, T, int, int)", SHADER5, Exact(BitFieldInsert)),
    row("bitfieldReverse", "iu: T(T)", SHADER5, Exact(BitReverse)),
    row("bitCount", "iu: int#(T)", SHADER5, Exact(BitCount)),
    row("findLSB", "iu: int#(T)", SHADER5, Exact(FindILsb)),
    row("findMSB", "i: int#(T)", SHADER5, Exact(FindSMsb)),
    row("findMSB", "u: int#(T)", SHADER5, Exact(FindUMsb)),
    row("bitCount findLSB findMSB", "l: int64_t#(T)", SHADER5, Custom(math::count_wide)),
    row("dotEXT dotAccSatEXT dotPacked4x8EXT dotPacked4x8AccSatEXT", "", since!("EXT_integer_dot_product"), Free(math::integer_dot)),

    // Bits and packing
    row("floatBitsToInt", "int#(T)", BITS, Exact(Bitcast)),
    row("floatBitsToUint", "uint#(T)", BITS, Exact(Bitcast)),
    row("intBitsToFloat", "T(int#)", BITS, Exact(Bitcast)),
    row("uintBitsToFloat", "T(uint#)", BITS, Exact(Bitcast)),
    row("doubleBitsToInt64", "d: int64_t#(T)", INT64, Exact(Bitcast)),
    row("doubleBitsToUint64", "d: uint64_t#(T)", INT64, Exact(Bitcast)),
    row("int64BitsToDouble", "d: T(int64_t#)", INT64, Exact(Bitcast)),
    row("uint64BitsToDouble", "d: T(uint64_t#)", INT64, Exact(Bitcast)),
    row("float16BitsToInt16 halfBitsToInt16", "h: int16_t#(T)", SMALL, Exact(Bitcast)),
    row("float16BitsToUint16 halfBitsToUint16", "h: uint16_t#(T)", SMALL, Exact(Bitcast)),
    row("int16BitsToFloat16 int16BitsToHalf", "h: T(int16_t#)", SMALL, Exact(Bitcast)),
    row("uint16BitsToFloat16 uint16BitsToHalf", "h: T(uint16_t#)", SMALL, Exact(Bitcast)),
    row("bfloat16BitsToIntEXT", "g: int16_t#(T)", since!("EXT_bfloat16"), Exact(Bitcast)),
    row("bfloat16BitsToUintEXT", "g: uint16_t#(T)", since!("EXT_bfloat16"), Exact(Bitcast)),
    row("intBitsToBFloat16EXT", "g: T(int16_t#)", since!("EXT_bfloat16"), Exact(Bitcast)),
    row("uintBitsToBFloat16EXT", "g: T(uint16_t#)", since!("EXT_bfloat16"), Exact(Bitcast)),
    row("floate4m3BitsToIntEXT", "int8_t#(floate4m3_t#)", FLOAT8, Exact(Bitcast)),
    row("floate4m3BitsToUintEXT", "uint8_t#(floate4m3_t#)", FLOAT8, Exact(Bitcast)),
    row("intBitsToFloate4m3EXT", "floate4m3_t#(int8_t#)", FLOAT8, Exact(Bitcast)),
    row("uintBitsToFloate4m3EXT", "floate4m3_t#(uint8_t#)", FLOAT8, Exact(Bitcast)),
    row("floate5m2BitsToIntEXT", "int8_t#(floate5m2_t#)", FLOAT8, Exact(Bitcast)),
    row("floate5m2BitsToUintEXT", "uint8_t#(floate5m2_t#)", FLOAT8, Exact(Bitcast)),
    row("intBitsToFloate5m2EXT", "floate5m2_t#(int8_t#)", FLOAT8, Exact(Bitcast)),
    row("uintBitsToFloate5m2EXT", "floate5m2_t#(uint8_t#)", FLOAT8, Exact(Bitcast)),
    row("saturatedConvertEXT", "", FLOAT8, Free(cooperative::saturated_convert)),
    row("packUnorm2x16", "uint(vec2)", since!(400, 300, "ARB_shading_language_packing ARB_gpu_shader5"), Exact(PackUnorm2x16)),
    row("unpackUnorm2x16", "vec2(uint)", since!(400, 300, "ARB_shading_language_packing ARB_gpu_shader5"), Exact(UnpackUnorm2x16)),
    row("packSnorm2x16", "uint(vec2)", PACKING_16, Exact(PackSnorm2x16)),
    row("unpackSnorm2x16", "vec2(uint)", PACKING_16, Exact(UnpackSnorm2x16)),
    row("packHalf2x16", "uint(vec2)", PACKING_16, Exact(PackHalf2x16)),
    row("unpackHalf2x16", "vec2(uint)", PACKING_16, Exact(UnpackHalf2x16)),
    row("packUnorm4x8", "uint(vec4)", PACKING, Exact(PackUnorm4x8)),
    row("unpackUnorm4x8", "vec4(uint)", PACKING, Exact(UnpackUnorm4x8)),
    row("packSnorm4x8", "uint(vec4)", PACKING, Exact(PackSnorm4x8)),
    row("unpackSnorm4x8", "vec4(uint)", PACKING, Exact(UnpackSnorm4x8)),
    row("packDouble2x32", "double(uvec2)", DOUBLES, Exact(PackDouble2x32)),
    row("unpackDouble2x32", "uvec2(double)", DOUBLES, Exact(UnpackDouble2x32)),
    row("packInt2x32", "int64_t(ivec2)", INT64, Exact(Bitcast)),
    row("packUint2x32", "uint64_t(uvec2)", INT64, Exact(Bitcast)),
    row("unpackInt2x32", "ivec2(int64_t)", INT64, Exact(Bitcast)),
    row("unpackUint2x32", "uvec2(uint64_t)", INT64, Exact(Bitcast)),
    row("packFloat2x16", "uint(f16vec2)", SMALL, Exact(Bitcast)),
    row("unpackFloat2x16", "f16vec2(uint)", SMALL, Exact(Bitcast)),
    row("packInt2x16", "int(i16vec2)", SMALL, Exact(Bitcast)),
    row("packUint2x16", "uint(u16vec2)", SMALL, Exact(Bitcast)),
    row("packInt4x16", "int64_t(i16vec4)", SMALL, Exact(Bitcast)),
    row("packUint4x16", "uint64_t(u16vec4)", SMALL, Exact(Bitcast)),
    row("unpackInt2x16", "i16vec2(int)", SMALL, Exact(Bitcast)),
    row("unpackUint2x16", "u16vec2(uint)", SMALL, Exact(Bitcast)),
    row("unpackInt4x16", "i16vec4(int64_t)", SMALL, Exact(Bitcast)),
    row("unpackUint4x16", "u16vec4(uint64_t)", SMALL, Exact(Bitcast)),
    row("pack16", "int16_t(i8vec2); uint16_t(u8vec2)", EXPLICIT_TYPES, Exact(Bitcast)),
    row("pack32", "int(i8vec4); uint(u8vec4); int(i16vec2); uint(u16vec2)", EXPLICIT_TYPES, Exact(Bitcast)),
    row("pack64", "int64_t(i16vec4); uint64_t(u16vec4); int64_t(ivec2); uint64_t(uvec2)", EXPLICIT_TYPES, Exact(Bitcast)),
    row("unpack8", "i8vec2(int16_t); u8vec2(uint16_t); i8vec4(int); u8vec4(uint)", EXPLICIT_TYPES, Exact(Bitcast)),
    row("unpack16", "i16vec2(int); u16vec2(uint); i16vec4(int64_t); u16vec4(uint64_t)", EXPLICIT_TYPES, Exact(Bitcast)),
    row("unpack32", "ivec2(int64_t); uvec2(uint64_t)", EXPLICIT_TYPES, Exact(Bitcast)),

    // Textures and images
    row("texture textureProj textureLod textureOffset textureProjOffset textureLodOffset textureProjLod \
        textureProjLodOffset textureGrad textureGradOffset textureProjGrad textureProjGradOffset texelFetch \
        texelFetchOffset", "", MODERN, Free(textures::look_up)),
    row("textureGather textureGatherOffset", "", since!(400, 310, "ARB_texture_gather ARB_gpu_shader5"), Free(textures::look_up)),
    row("textureGatherOffsets", "", since!(400, 320, "ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5"), Free(textures::look_up)),
    row("sparseTextureARB sparseTextureLodARB sparseTextureOffsetARB sparseTextureLodOffsetARB sparseTextureGradARB \
        sparseTextureGradOffsetARB sparseTexelFetchARB sparseTexelFetchOffsetARB sparseTextureGatherARB \
        sparseTextureGatherOffsetARB sparseTextureGatherOffsetsARB", "", since!("ARB_sparse_texture2"), Free(textures::look_up)),
    row("textureClampARB textureOffsetClampARB textureGradClampARB textureGradOffsetClampARB sparseTextureClampARB \
        sparseTextureOffsetClampARB sparseTextureGradClampARB sparseTextureGradOffsetClampARB", "",
        since!("ARB_sparse_texture_clamp"), Free(textures::look_up)),
    row("texture1D texture1DProj texture1DLod texture1DProjLod texture2D texture2DProj texture2DLod texture2DProjLod \
        texture3D texture3DProj texture3DLod texture3DProjLod textureCube textureCubeLod texture2DRect texture2DRectProj \
        shadow1D shadow1DProj shadow1DLod shadow1DProjLod shadow2D shadow2DProj shadow2DLod shadow2DProjLod shadow2DRect \
        shadow2DRectProj", "", ALWAYS, Free(textures::look_up)),
    row("texture1DArray texture1DArrayLod texture2DArray texture2DArrayLod shadow1DArray shadow1DArrayLod shadow2DArray",
        "", since!("EXT_texture_array"), Free(textures::look_up)),
    row("texture2DLodEXT texture2DProjLodEXT textureCubeLodEXT texture2DGradEXT texture2DProjGradEXT textureCubeGradEXT",
        "", since!("EXT_shader_texture_lod"), Free(textures::look_up)),
    row("texture1DGradARB texture1DProjGradARB texture2DGradARB texture2DProjGradARB texture3DGradARB texture3DProjGradARB \
        textureCubeGradARB shadow1DGradARB shadow1DProjGradARB shadow2DGradARB shadow2DProjGradARB texture2DRectGradARB \
        texture2DRectProjGradARB shadow2DRectGradARB shadow2DRectProjGradARB", "", since!("ARB_shader_texture_lod"), Free(textures::look_up)),
    row("shadow2DEXT shadow2DProjEXT", "", since!("EXT_shadow_samplers"), Free(textures::look_up)),
    row("textureSize", "", MODERN, Free(images::query)),
    row("textureQueryLod textureQueryLOD", "", since!(400, NEVER, "ARB_texture_query_lod"), Free(images::query)),
    row("textureQueryLevels", "", since!(430, NEVER, "ARB_texture_query_levels"), Free(images::query)),
    row("textureSamples imageSamples", "", since!(450, NEVER, "ARB_shader_texture_image_samples EXT_shader_texture_image_samples"), Free(images::query)),
    row("imageSize", "", since!(420, 310, "ARB_shader_image_size"), Free(images::query)),
    row("sparseTexelsResidentARB", "bool(int)", since!("ARB_sparse_texture2 ARB_sparse_texture_clamp"), Whole(ImageSparseTexelsResident)),
    row("imageLoad imageStore", "", IMAGES, Free(images::access)),
    row("sparseImageLoadARB", "", since!("ARB_sparse_texture2"), Free(images::access)),
    row("imageLoadLodAMD imageStoreLodAMD sparseImageLoadLodAMD", "", since!("AMD_shader_image_load_store_lod"), Free(images::access)),
    only(FRAG, row("subpassLoad", "", VULKAN, Free(images::access))),
    row("fragmentFetchAMD fragmentMaskFetchAMD", "", since!("AMD_shader_fragment_mask"), Free(images::fetch_fragment)),
    row("textureWeightedQCOM textureBoxFilterQCOM textureBlockMatchSSDQCOM textureBlockMatchSADQCOM", "",
        since!("QCOM_image_processing"), Free(images::process)),

    // Atomics and barriers
    row("atomicAdd atomicMin atomicMax atomicAnd atomicOr atomicXor atomicExchange", "iul: S(&S, S)", BUFFERS, Custom(atomics::on_memory)),
    row("atomicAdd atomicMin atomicMax atomicAnd atomicOr atomicXor atomicExchange", "iul: S(&S, S, int, int, int)", SCOPES, Custom(atomics::on_memory)),
    row("atomicAdd atomicMin atomicMax atomicExchange", "F: S(&S, S); F: S(&S, S, int, int, int)",
        since!("EXT_shader_atomic_float EXT_shader_atomic_float2"), Custom(atomics::on_memory)),
    row("atomicCompSwap", "iul: S(&S, S, S)", BUFFERS, Custom(atomics::on_memory)),
    row("atomicCompSwap", "iul: S(&S, S, S, int, int, int, int, int)", SCOPES, Custom(atomics::on_memory)),
    row("atomicLoad", "iulF: S(&S, int, int, int)", SCOPES, Custom(atomics::on_memory)),
    row("atomicStore", "iulF: void(&S, S, int, int, int)", SCOPES, Custom(atomics::on_memory)),
    row("imageAtomicAdd imageAtomicMin imageAtomicMax imageAtomicAnd imageAtomicOr imageAtomicXor imageAtomicExchange \
        imageAtomicCompSwap", "", since!(420, 320, "ARB_shader_image_load_store OES_shader_image_atomic"), Free(atomics::on_image)),
    row("imageAtomicLoad imageAtomicStore", "", SCOPES, Free(atomics::on_image)),
    row("atomicCounter atomicCounterIncrement atomicCounterDecrement", "uint(atomic_uint)", COUNTERS, Custom(atomics::on_counter)),
    row("atomicCounterAdd atomicCounterSubtract atomicCounterMin atomicCounterMax atomicCounterAnd atomicCounterOr \
        atomicCounterXor atomicCounterExchange atomicCounterAddARB atomicCounterSubtractARB atomicCounterMinARB \
        atomicCounterMaxARB atomicCounterAndARB atomicCounterOrARB atomicCounterXorARB atomicCounterExchangeARB",
        "uint(atomic_uint, uint)", since!(460, NEVER, "ARB_shader_atomic_counter_ops"), Custom(atomics::on_counter)),
    row("atomicCounterCompSwap atomicCounterCompSwapARB", "uint(atomic_uint, uint, uint)",
        since!(460, NEVER, "ARB_shader_atomic_counter_ops"), Custom(atomics::on_counter)),
    only(WORKGROUPS | TESC, row("barrier", "void()", ALWAYS, Custom(atomics::barrier))),
    row("memoryBarrier memoryBarrierBuffer memoryBarrierImage memoryBarrierAtomicCounter", "void()",
        since!(420, 310, "ARB_shader_image_load_store ARB_compute_shader"), Custom(atomics::barrier)),
    only(WORKGROUPS, row("memoryBarrierShared groupMemoryBarrier", "void()", ALWAYS, Custom(atomics::barrier))),
    row("subgroupBarrier subgroupMemoryBarrier subgroupMemoryBarrierBuffer subgroupMemoryBarrierImage", "void()", SUBGROUPS, Custom(atomics::barrier)),
    only(WORKGROUPS, row("subgroupMemoryBarrierShared", "void()", SUBGROUPS, Custom(atomics::barrier))),
    row("memoryBarrier", "void(int, int, int)", SCOPES, Custom(atomics::scoped_barrier)),
    row("controlBarrier", "void(int, int, int, int)", SCOPES, Custom(atomics::scoped_barrier)),

    // What talks to the pipeline
    row("dFdx dFdy fwidth", "fh: T(T)", since!(0, 300, "OES_standard_derivatives"), Custom(pipeline::derivative)),
    row("dFdxFine dFdyFine fwidthFine dFdxCoarse dFdyCoarse fwidthCoarse", "fh: T(T)", FINE, Custom(pipeline::derivative)),
    only(FRAG, row("interpolateAtCentroid", "fh: T(&T)", INTERPOLATION, Custom(pipeline::interpolate))),
    only(FRAG, row("interpolateAtSample", "fh: T(&T, int)", INTERPOLATION, Custom(pipeline::interpolate))),
    only(FRAG, row("interpolateAtOffset", "fh: T(&T, vec2)", INTERPOLATION, Custom(pipeline::interpolate))),
    only(FRAG, row("helperInvocationEXT", "bool()", since!("EXT_demote_to_helper_invocation"), Whole(IsHelperInvocationEXT))),
    only(FRAG, row("beginInvocationInterlockARB", "void()", since!("ARB_fragment_shader_interlock"), Whole(BeginInvocationInterlockEXT))),
    only(FRAG, row("endInvocationInterlockARB", "void()", since!("ARB_fragment_shader_interlock"), Whole(EndInvocationInterlockEXT))),
    only(GEOM, row("EmitVertex", "void()", ALWAYS, Whole(EmitVertex))),
    only(GEOM, row("EndPrimitive", "void()", ALWAYS, Whole(EndPrimitive))),
    only(GEOM, row("EmitStreamVertex EndStreamPrimitive", "void(int)", since!(400, NEVER, "ARB_gpu_shader5"), Custom(pipeline::stream))),
    only(MESH, row("SetMeshOutputsEXT", "void(uint, uint)", since!("EXT_mesh_shader"), Whole(SetMeshOutputsEXT))),
    only(TASK, row("EmitMeshTasksEXT", "void(uint, uint, uint)", since!("EXT_mesh_shader"), Custom(pipeline::emit_tasks))),
    row("clockARB", "uint64_t()", since!("ARB_shader_clock"), Custom(pipeline::clock)),
    row("clock2x32ARB", "uvec2()", since!("ARB_shader_clock"), Custom(pipeline::clock)),
    row("clockRealtimeEXT", "uint64_t()", since!("EXT_shader_realtime_clock"), Custom(pipeline::clock)),
    row("clockRealtime2x32EXT", "uvec2()", since!("EXT_shader_realtime_clock"), Custom(pipeline::clock)),
    row("debugPrintfEXT", "", since!("EXT_debug_printf"), Free(pipeline::print)),
    row("assumeEXT", "void(bool)", since!("EXT_expect_assume"), Custom(pipeline::hint)),
    row("expectEXT", "IUb: T(T, T)", since!("EXT_expect_assume"), Custom(pipeline::hint)),
    row("cubeFaceIndexAMD", "float(vec3)", since!("AMD_gcn_shader"), Custom(math::gcn)),
    row("cubeFaceCoordAMD", "vec2(vec3)", since!("AMD_gcn_shader"), Custom(math::gcn)),
    row("timeAMD", "uint64_t()", since!("AMD_gcn_shader"), Custom(math::gcn)),

    // Subgroups
    row("subgroupElect", "bool()", SUBGROUPS, Custom(subgroups::plain)),
    row("subgroupAll subgroupAny", "bool(bool)", since!("KHR_shader_subgroup_vote"), Custom(subgroups::plain)),
    row("subgroupAllEqual", "FIUb: bool(T)", since!("KHR_shader_subgroup_vote"), Custom(subgroups::plain)),
    row("subgroupBroadcast", "FIUb: T(T, uint)", BALLOTS, Custom(subgroups::plain)),
    row("subgroupBroadcastFirst", "FIUb: T(T)", BALLOTS, Custom(subgroups::plain)),
    row("subgroupBallot", "uvec4(bool)", BALLOTS, Custom(subgroups::plain)),
    row("subgroupInverseBallot", "bool(uvec4)", BALLOTS, Custom(subgroups::plain)),
    row("subgroupBallotBitExtract", "bool(uvec4, uint)", BALLOTS, Custom(subgroups::plain)),
    row("subgroupBallotFindLSB subgroupBallotFindMSB", "uint(uvec4)", BALLOTS, Custom(subgroups::plain)),
    row("subgroupBallotBitCount subgroupBallotInclusiveBitCount subgroupBallotExclusiveBitCount", "uint(uvec4)", BALLOTS, Custom(subgroups::scan)),
    row("subgroupShuffle subgroupShuffleXor", "FIUb: T(T, uint)", since!("KHR_shader_subgroup_shuffle"), Custom(subgroups::plain)),
    row("subgroupShuffleUp subgroupShuffleDown", "FIUb: T(T, uint)", since!("KHR_shader_subgroup_shuffle_relative"), Custom(subgroups::plain)),
    row("subgroupRotate", "FIUb: T(T, uint)", since!("KHR_shader_subgroup_rotate"), Custom(subgroups::plain)),
    row("subgroupClusteredRotate", "FIUb: T(T, uint, uint)", since!("KHR_shader_subgroup_rotate"), Custom(subgroups::plain)),
    row("subgroupQuadBroadcast", "FIUb: T(T, uint)", since!("KHR_shader_subgroup_quad"), Custom(subgroups::plain)),
    row("subgroupQuadSwapHorizontal subgroupQuadSwapVertical subgroupQuadSwapDiagonal", "FIUb: T(T)", since!("KHR_shader_subgroup_quad"), Custom(subgroups::plain)),
    row("subgroupQuadAll", "bool(bool)", since!("EXT_shader_quad_control"), Whole(GroupNonUniformQuadAllKHR)),
    row("subgroupQuadAny", "bool(bool)", since!("EXT_shader_quad_control"), Whole(GroupNonUniformQuadAnyKHR)),
    row("subgroupAdd subgroupMul subgroupMin subgroupMax subgroupInclusiveAdd subgroupInclusiveMul subgroupInclusiveMin \
        subgroupInclusiveMax subgroupExclusiveAdd subgroupExclusiveMul subgroupExclusiveMin subgroupExclusiveMax",
        "FIU: T(T)", SCANS, Custom(subgroups::scan)),
    row("subgroupAnd subgroupOr subgroupXor subgroupInclusiveAnd subgroupInclusiveOr subgroupInclusiveXor \
        subgroupExclusiveAnd subgroupExclusiveOr subgroupExclusiveXor", "IUb: T(T)", SCANS, Custom(subgroups::scan)),
    row("subgroupClusteredAdd subgroupClusteredMul subgroupClusteredMin subgroupClusteredMax", "FIU: T(T, uint)", CLUSTERS, Custom(subgroups::scan)),
    row("subgroupClusteredAnd subgroupClusteredOr subgroupClusteredXor", "IUb: T(T, uint)", CLUSTERS, Custom(subgroups::scan)),
    row("subgroupPartitionNV", "FIUb: uvec4(T)", PARTITIONS, Custom(subgroups::partition)),
    row("subgroupPartitionedAddNV subgroupPartitionedMulNV subgroupPartitionedMinNV subgroupPartitionedMaxNV \
        subgroupPartitionedInclusiveAddNV subgroupPartitionedInclusiveMulNV \
        subgroupPartitionedInclusiveMinNV subgroupPartitionedInclusiveMaxNV \
        subgroupPartitionedExclusiveAddNV subgroupPartitionedExclusiveMulNV \
        subgroupPartitionedExclusiveMinNV subgroupPartitionedExclusiveMaxNV", "FIU: T(T, uvec4)", PARTITIONS, Custom(subgroups::scan)),
    row("subgroupPartitionedAndNV subgroupPartitionedOrNV subgroupPartitionedXorNV \
        subgroupPartitionedInclusiveAndNV subgroupPartitionedInclusiveOrNV subgroupPartitionedInclusiveXorNV \
        subgroupPartitionedExclusiveAndNV subgroupPartitionedExclusiveOrNV subgroupPartitionedExclusiveXorNV", "IUb: T(T, uvec4)", PARTITIONS, Custom(subgroups::scan)),
    row("anyInvocation anyInvocationARB", "bool(bool)", since!(460, NEVER, "ARB_shader_group_vote"), Whole(SubgroupAnyKHR)),
    row("allInvocations allInvocationsARB", "bool(bool)", since!(460, NEVER, "ARB_shader_group_vote"), Whole(SubgroupAllKHR)),
    row("allInvocationsEqual allInvocationsEqualARB", "bool(bool)", since!(460, NEVER, "ARB_shader_group_vote"), Whole(SubgroupAllEqualKHR)),
    row("ballotARB", "uint64_t(bool)", since!("ARB_shader_ballot"), Custom(subgroups::ballot)),
    row("readInvocationARB", "fiu: T(T, uint)", since!("ARB_shader_ballot"), Custom(subgroups::read)),
    row("readFirstInvocationARB", "fiu: T(T)", since!("ARB_shader_ballot"), Custom(subgroups::read)),
    row("addInvocationsAMD minInvocationsAMD maxInvocationsAMD addInvocationsInclusiveScanAMD minInvocationsInclusiveScanAMD \
        maxInvocationsInclusiveScanAMD addInvocationsExclusiveScanAMD minInvocationsExclusiveScanAMD maxInvocationsExclusiveScanAMD \
        addInvocationsNonUniformAMD minInvocationsNonUniformAMD maxInvocationsNonUniformAMD \
        addInvocationsInclusiveScanNonUniformAMD minInvocationsInclusiveScanNonUniformAMD maxInvocationsInclusiveScanNonUniformAMD \
        addInvocationsExclusiveScanNonUniformAMD minInvocationsExclusiveScanNonUniformAMD maxInvocationsExclusiveScanNonUniformAMD",
        "Fiuls: T(T)", since!("AMD_shader_ballot"), Custom(subgroups::scan_amd)),
    row("swizzleInvocationsAMD", "fiu: T(T, uvec4)", since!("AMD_shader_ballot"), Custom(subgroups::extended_amd)),
    row("swizzleInvocationsMaskedAMD", "fiu: T(T, uvec3)", since!("AMD_shader_ballot"), Custom(subgroups::extended_amd)),
    row("writeInvocationAMD", "fiu: T(T, T, uint)", since!("AMD_shader_ballot"), Custom(subgroups::extended_amd)),
    row("mbcntAMD", "uint(uint64_t)", since!("AMD_shader_ballot"), Custom(subgroups::extended_amd)),

    // Rays
    only(RGEN | RCHIT | RMISS, row("traceRayEXT", TRACE, TRACING, Custom(pipeline::with_payload))),
    only(RGEN | RCHIT | RMISS, row("traceNV", TRACE, TRACING_NV, Custom(pipeline::with_payload))),
    only(RGEN | RCHIT | RMISS | RCALL, row("executeCallableEXT", "void(uint, int)", TRACING, Custom(pipeline::with_payload))),
    only(RGEN | RCHIT | RMISS | RCALL, row("executeCallableNV", "void(uint, int)", TRACING_NV, Custom(pipeline::with_payload))),
    only(RINT, row("reportIntersectionEXT", "bool(float, uint)", TRACING, Whole(ReportIntersectionKHR))),
    only(RINT, row("reportIntersectionNV", "bool(float, uint)", TRACING_NV, Whole(ReportIntersectionKHR))),
    only(RAHIT, row("ignoreIntersectionNV terminateRayNV", "void()", TRACING_NV, Custom(pipeline::hint))),
    row("rayQueryInitializeEXT", "void(rayQueryEXT, accelerationStructureEXT, uint, uint, vec3, float, vec3, float)", QUERIES, Whole(RayQueryInitializeKHR)),
    row("rayQueryProceedEXT", "bool(rayQueryEXT)", QUERIES, Whole(RayQueryProceedKHR)),
    row("rayQueryTerminateEXT", "void(rayQueryEXT)", QUERIES, Whole(RayQueryTerminateKHR)),
    row("rayQueryConfirmIntersectionEXT", "void(rayQueryEXT)", QUERIES, Whole(RayQueryConfirmIntersectionKHR)),
    row("rayQueryGenerateIntersectionEXT", "void(rayQueryEXT, float)", QUERIES, Whole(RayQueryGenerateIntersectionKHR)),
    row("rayQueryGetRayTMinEXT", "float(rayQueryEXT)", QUERIES, Whole(RayQueryGetRayTMinKHR)),
    row("rayQueryGetRayFlagsEXT", "uint(rayQueryEXT)", QUERIES, Whole(RayQueryGetRayFlagsKHR)),
    row("rayQueryGetWorldRayOriginEXT", "vec3(rayQueryEXT)", QUERIES, Whole(RayQueryGetWorldRayOriginKHR)),
    row("rayQueryGetWorldRayDirectionEXT", "vec3(rayQueryEXT)", QUERIES, Whole(RayQueryGetWorldRayDirectionKHR)),
    row("rayQueryGetIntersectionCandidateAABBOpaqueEXT", "bool(rayQueryEXT)", QUERIES, Whole(RayQueryGetIntersectionCandidateAABBOpaqueKHR)),
    row("rayQueryGetIntersectionTypeEXT rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT",
        "uint(rayQueryEXT, bool)", QUERIES, Custom(pipeline::intersection)),
    row("rayQueryGetIntersectionInstanceCustomIndexEXT rayQueryGetIntersectionInstanceIdEXT rayQueryGetIntersectionGeometryIndexEXT \
        rayQueryGetIntersectionPrimitiveIndexEXT", "int(rayQueryEXT, bool)", QUERIES, Custom(pipeline::intersection)),
    row("rayQueryGetIntersectionTEXT", "float(rayQueryEXT, bool)", QUERIES, Custom(pipeline::intersection)),
    row("rayQueryGetIntersectionBarycentricsEXT", "vec2(rayQueryEXT, bool)", QUERIES, Custom(pipeline::intersection)),
    row("rayQueryGetIntersectionFrontFaceEXT", "bool(rayQueryEXT, bool)", QUERIES, Custom(pipeline::intersection)),
    row("rayQueryGetIntersectionObjectRayOriginEXT rayQueryGetIntersectionObjectRayDirectionEXT", "vec3(rayQueryEXT, bool)", QUERIES, Custom(pipeline::intersection)),
    row("rayQueryGetIntersectionObjectToWorldEXT rayQueryGetIntersectionWorldToObjectEXT", "mat4x3(rayQueryEXT, bool)", QUERIES, Custom(pipeline::intersection)),
    row("rayQueryGetIntersectionTriangleVertexPositionsEXT", "void(rayQueryEXT, bool, out vec3[3])",
        since!("EXT_ray_tracing_position_fetch"), Custom(pipeline::intersection)),
    row("rayQueryGetIntersectionClusterIdNV", "int(rayQueryEXT, bool)", since!("NV_cluster_acceleration_structure"), Custom(pipeline::intersection)),

    // Cooperative matrices and vectors, and tensors
    row("coopMatLoad coopMatStore", "", since!("KHR_cooperative_matrix"), Free(cooperative::move_matrix)),
    row("coopMatMulAdd", "", since!("KHR_cooperative_matrix"), Free(cooperative::multiply_matrices)),
    row("coopVecLoadNV coopVecStoreNV coopVecMatMulNV coopVecMatMulAddNV coopVecOuterProductAccumulateNV \
        coopVecReduceSumAccumulateNV", "", VECTORS, Free(cooperative::vector)),
    row("min max clamp step exp log tanh atan fma", "", VECTORS, Cooperative(cooperative::componentwise)),
    row("tensorSizeARM tensorReadARM tensorWriteARM", "", since!("ARM_tensors"), Free(cooperative::tensor)),
];

const TRACE: &str =
    "void(accelerationStructureEXT, uint, uint, uint, uint, uint, vec3, float, vec3, float, int)";
