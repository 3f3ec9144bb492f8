//! The names that an author's may not have: keywords, reserved words and what is predeclared.

use crate::text::Reserved;

pub static RESERVED: Reserved = Reserved::new(&[WORDS], is_in_family, &[]);

const WORDS: &str = "
    alias break case const const_assert continue continuing default diagnostic discard else enable
    false fn for if let loop override requires return struct switch true var while main

    NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await become
    binding_array cast catch class co_await co_return co_yield coherent column_major common compile
    compile_fragment concept const_cast consteval constexpr constinit crate debugger decltype
    delete demote demote_to_helper do dynamic_cast enum explicit export extends extern external
    fallthrough filter final finally friend from fxgroup get goto groupshared highp impl implements
    import inline instanceof interface layout lowp macro macro_rules match mediump meta mod module
    move mut mutable namespace new nil noexcept noinline nointerpolation non_coherent noncoherent
    noperspective null nullptr of operator package packoffset partition pass patch pixelfragment
    precise precision premerge priv protected pub public readonly ref regardless register
    reinterpret_cast require resource restrict self set shared sizeof smooth snorm static
    static_assert static_cast std subroutine super target template this thread_local throw trait
    try type typedef typeid typename typeof union unless unorm unsafe unsized use using varying
    virtual volatile wgsl where with writeonly yield

    array atomic bool f16 f32 f64 i16 i32 i64 u16 u32 u64 ptr sampler sampler_comparison
    function private workgroup uniform storage handle immediate read write read_write
    texture_1d texture_2d texture_2d_array texture_3d texture_cube texture_cube_array
    texture_multisampled_2d texture_external

    abs acos acosh all any arrayLength asin asinh atan atan2 atanh bitcast ceil clamp cos cosh
    countLeadingZeros countOneBits countTrailingZeros cross degrees determinant distance dot dpdx
    dpdxCoarse dpdxFine dpdy dpdyCoarse dpdyFine exp exp2 extractBits faceForward firstLeadingBit
    firstTrailingBit floor fma fract frexp fwidth fwidthCoarse fwidthFine insertBits inverseSqrt
    ldexp length log log2 max min mix modf normalize pow quantizeToF16 radians reflect refract
    reverseBits round saturate select sign sin sinh smoothstep sqrt step tan tanh transpose trunc
    pack2x16float pack2x16snorm pack2x16unorm pack4x8snorm pack4x8unorm unpack2x16float
    unpack2x16snorm unpack2x16unorm unpack4x8snorm unpack4x8unorm
    atomicAdd atomicAnd atomicCompareExchangeWeak atomicExchange atomicLoad atomicMax atomicMin
    atomicOr atomicStore atomicSub atomicXor storageBarrier textureBarrier workgroupBarrier
    workgroupUniformLoad
    textureDimensions textureGather textureGatherCompare textureLoad textureNumLayers
    textureNumLevels textureNumSamples textureSample textureSampleBias textureSampleCompare
    textureSampleCompareLevel textureSampleGrad textureSampleLevel textureStore
";

/// Vectors, matrices, depth and storage textures, and texel formats.
fn is_in_family(name: &str) -> bool {
    let is_size = |byte: &u8| (b'2'..=b'4').contains(byte);
    match name.as_bytes() {
        [b'v', b'e', b'c', size] | [b'v', b'e', b'c', size, b'f' | b'h' | b'i' | b'u'] => {
            is_size(size)
        }
        [b'm', b'a', b't', columns, b'x', rows]
        | [b'm', b'a', b't', columns, b'x', rows, b'f' | b'h'] => is_size(columns) && is_size(rows),
        _ => {
            let is_format = name.starts_with('r')
                && name.contains(|c: char| c.is_ascii_digit())
                && ["norm", "int", "float"].iter().any(|end| name.ends_with(end));
            is_format || name.starts_with("texture_depth_") || name.starts_with("texture_storage_")
        }
    }
}
