//! The words that no name may be, in any dialect.

use crate::text::{Prefixes, Reserved};

const PREFIXES: &[&str] = &["gl_", "GL_", "webgl_", "_webgl_", "SPECIALIZATION_CONSTANT_"];

pub static RESERVED: Reserved =
    Reserved::new(&[KEYWORDS, FUNCTIONS], |name| is_type(name) || is_function(name), PREFIXES);

// OpenGL's hosts find things by name, so these reserve as little as they can.

/// For the members of structs and blocks. glslang takes `.length` for the method.
pub static IN_MEMBERS: Reserved = Reserved::new(&[KEYWORDS, "length"], is_type, PREFIXES);
/// Desktop GLSL lets a variable hide a function. These we may call where the source did not.
pub static ON_DESKTOP: Reserved = Reserved::new(
    &[
        KEYWORDS,
        "textureProj textureLod textureProjLod textureGrad textureProjGrad mix not equal notEqual",
    ],
    is_type,
    PREFIXES,
);
/// What was legal in the source is legal in an output of the same version.
pub static NOTHING: Reserved = Reserved::new(&[], |_| false, &["gl_"]);

/// Vector, matrix and image types.
fn is_type(name: &str) -> bool {
    #[rustfmt::skip]
    const SCALARS: Prefixes = Prefixes::new(&[
        "b", "i", "u", "d", "h", "f", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16",
        "f32", "f64", "bf16", "fe4m3", "fe5m2",
    ]);
    #[rustfmt::skip]
    const SHAPES: &[&str] = &[
        "1D", "2D", "3D", "Cube", "Buffer", "External",
    ];
    let is_plain = |name: &str| {
        let size = ["vec", "mat"].iter().find_map(|kind| name.strip_prefix(kind));
        let shape =
            ["sampler", "texture", "image", "shadow"].iter().find_map(|it| name.strip_prefix(it));
        size.is_some_and(|size| {
            matches!(size.as_bytes(), [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4'])
        }) || shape.is_some_and(|shape| SHAPES.iter().any(|it| shape.starts_with(it)))
            || name.starts_with("subpassInput")
    };
    is_plain(name) || SCALARS.strip(name).any(is_plain)
}

/// The families of built-in functions.
fn is_function(name: &str) -> bool {
    #[rustfmt::skip]
    const SAMPLING: &[&str] = &[
        "Proj", "Lod", "Grad", "Offset", "Offsets", "Gather", "Clamp", "Size", "Samples",
        "QueryLod", "QueryLevels", "Fetch",
    ];
    let is_sampling = |mut rest: &str| {
        while let Some(shorter) = SAMPLING.iter().rev().find_map(|part| rest.strip_prefix(part)) {
            rest = shorter;
        }
        rest.is_empty()
    };
    let is_family = |family: &str| {
        name.strip_prefix(family)
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
    };
    name.strip_prefix("texture").is_some_and(is_sampling)
        || name.starts_with("texelFetch")
        || ["atomic", "imageAtomic", "subgroup", "memoryBarrier", "coopMat", "coopVec"]
            .into_iter()
            .any(is_family)
        || ["EXT", "KHR", "NV", "ARB", "AMD", "ARM", "QCOM", "OES"]
            .iter()
            .any(|it| name.ends_with(it))
}

const KEYWORDS: &str = "
    active asm atomic_uint attribute bool break buffer case cast centroid class coherent common const
    continue default defined demote devicecoherent discard do double else enum extern external false
    filter fixed flat float for goto half highp if in inline inout input int interface invariant
    layout long lowp main mediump namespace noinline nonprivate nontemporal noperspective out output packed
    partition patch precise precision public queuefamilycoherent readonly resource restrict return
    sample sampler samplerShadow shadercallcoherent shared short sizeof smooth static struct
    subgroupcoherent subroutine superp switch template terminateInvocation this true typedef uint uniform union
    unsigned using varying void volatile while workgroupcoherent writeonly VULKAN coopmat
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t float16_t float32_t float64_t
    bfloat16_t floate4m3_t floate5m2_t spirv_instruction spirv_execution_mode spirv_execution_mode_id
    spirv_decorate spirv_decorate_id spirv_decorate_string spirv_type spirv_storage_class
    spirv_by_reference spirv_literal
";

const FUNCTIONS: &str = "
    abs acos acosh all allInvocations allInvocationsEqual any anyInvocation asin asinh atan atanh
    barrier bitCount bitfieldExtract bitfieldInsert bitfieldReverse ceil clamp controlBarrier cos cosh
    cross dFdx dFdxCoarse dFdxFine dFdy dFdyCoarse dFdyFine degrees determinant distance dot
    doubleBitsToInt64 doubleBitsToUint64 EmitStreamVertex EmitVertex EndPrimitive EndStreamPrimitive
    equal exp exp2 faceforward findLSB findMSB float16BitsToInt16 float16BitsToUint16 floatBitsToInt
    floatBitsToUint floor fma fract frexp ftransform fwidth fwidthCoarse fwidthFine greaterThan greaterThanEqual
    groupMemoryBarrier imageLoad imageSamples imageSize imageStore imulExtended int16BitsToFloat16
    int64BitsToDouble intBitsToFloat interpolateAtCentroid interpolateAtOffset interpolateAtSample
    inverse inversesqrt isinf isnan ldexp length lessThan lessThanEqual log log2 matrixCompMult max
    max3 memoryBarrier mid3 min min3 mix mod modf noise1 noise2 noise3 noise4 normalize not notEqual
    outerProduct pack16 pack32 pack64 packDouble2x32 packFloat2x16 packHalf2x16 packInt2x16 packInt2x32
    packInt4x16 packSnorm2x16 packSnorm4x8 packUint2x16 packUint2x32 packUint4x16 packUnorm2x16
    packUnorm4x8 pow radians reflect refract round roundEven sign sin sinh smoothstep sqrt step
    subpassLoad tan tanh transpose trunc uaddCarry uint16BitsToFloat16 uint64BitsToDouble
    uintBitsToFloat umulExtended unpack16 unpack32 unpack8 unpackDouble2x32 unpackFloat2x16
    unpackHalf2x16 unpackInt2x16 unpackInt2x32 unpackInt4x16 unpackSnorm2x16 unpackSnorm4x8
    unpackUint2x16 unpackUint2x32 unpackUint4x16 unpackUnorm2x16 unpackUnorm4x8 usubBorrow
";
