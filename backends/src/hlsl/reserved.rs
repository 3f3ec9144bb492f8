//! The words that no name may be, for fxc or DXC.

use crate::text::{Prefixes, Reserved};

pub static RESERVED: Reserved = Reserved::new(&[WORDS], is_in_family, PREFIXES);

/// Of system values, of constants, and of the macros that we define.
const PREFIXES: &[&str] = &[
    "SV_",
    "RAY_FLAG_",
    "COMMITTED_",
    "CANDIDATE_",
    "HIT_KIND_",
    "GL_",
    "SPECIALIZATION_CONSTANT_",
];

/// Vector, matrix and resource types, and the families of intrinsics.
fn is_in_family(name: &str) -> bool {
    #[rustfmt::skip]
    const SCALARS: Prefixes = Prefixes::new(&[
        "bool", "int", "uint", "dword", "half", "float", "double", "min10float", "min16float",
        "min12int", "min16int", "min16uint", "int8_t", "uint8_t", "int16_t", "uint16_t",
        "int32_t", "uint32_t", "int64_t", "uint64_t", "float16_t", "float32_t", "float64_t",
    ]);
    #[rustfmt::skip]
    const FAMILIES: Prefixes = Prefixes::new(&[
        "Texture1", "Texture2", "Texture3", "TextureCube", "RWTexture", "RasterizerOrdered",
        "FeedbackTexture", "WaveActive", "WavePrefix", "WaveRead", "WaveGet", "WaveMulti",
        "QuadRead", "Interlocked", "sampler1D", "sampler2D", "sampler3D", "samplerCUBE", "tex1D",
        "tex2D", "tex3D", "texCUBE", "EvaluateAttribute", "AllMemoryBarrier",
        "DeviceMemoryBarrier", "GroupMemoryBarrier",
    ]);
    let is_size = |size: &str| {
        matches!(size.as_bytes(), [] | [b'1'..=b'4'] | [b'1'..=b'4', b'x', b'1'..=b'4'])
    };
    SCALARS.strip(name).any(is_size)
        || FAMILIES.begin(name)
        // fxc reads these in any case.
        || ["asm", "decl", "pass", "technique"].iter().any(|word| name.eq_ignore_ascii_case(word))
}

const WORDS: &str = "
    AppendStructuredBuffer asm_fragment auto BlendState break Buffer BuiltInTriangleIntersectionAttributes
    ByteAddressBuffer case catch cbuffer centroid char class column_major compile compile_fragment
    CompileShader ComputeShader const const_cast ConstantBuffer ConsumeStructuredBuffer continue default
    defined delete DepthStencilState DepthStencilView discard do DomainShader dynamic_cast else enum
    explicit export extern false for friend fxgroup GeometryShader globallycoherent goto groupshared
    HullShader Hullshader if in indices inline inout InputPatch interface line lineadj linear LineStream long main
    matrix mutable namespace new nointerpolation noperspective NULL operator out OutputPatch packoffset
    payload pixelfragment PixelShader point PointStream precise primitives private protected public
    RasterizerState RayDesc RayQuery RaytracingAccelerationStructure register reinterpret_cast
    RenderTargetView return row_major RWBuffer RWByteAddressBuffer RWStructuredBuffer sample sampler
    sampler_state SamplerComparisonState SamplerState shared short signed sizeof snorm stateblock
    stateblock_state static static_cast string struct StructuredBuffer SubpassInput SubpassInputMS
    switch tbuffer technique10 technique11 template texture Texture TextureBuffer this This throw triangle
    triangleadj TriangleStream true try typedef typename uniform union unorm unsigned using vector
    vertexfragment VertexShader vertices virtual void volatile while layout let var as is
    hlsl vk reordercoherent ResourceDescriptorHeap SamplerDescriptorHeap VULKAN _Alignas _Alignof
    _Atomic _Bool _Complex _Generic _Imaginary _Noreturn _Pragma _Static_assert _Thread_local

    abort abs AcceptHitAndEndSearch acos all and any asdouble asfloat asfloat16 asin asint asint16 asuint
    asuint16 atan atan2 CallShader ceil CheckAccessFullyMapped clamp clip cos cosh countbits cross ddx
    ddx_coarse ddx_fine ddy ddy_coarse ddy_fine degrees determinant DispatchMesh DispatchRaysDimensions
    DispatchRaysIndex distance dot dst exp exp2 f16tof32 f32tof16 faceforward firstbithigh firstbitlow
    floor fma fmod frac frexp fwidth GeometryIndex GetAttributeAtVertex HitKind IgnoreHit InstanceID
    InstanceIndex isfinite IsHelperLane isinf isnan ldexp length lerp lit log log10 log2 mad max min modf
    mul noise NonUniformResourceIndex normalize ObjectRayDirection ObjectRayOrigin ObjectToWorld4x3 or pow
    PrimitiveIndex printf QuadAll QuadAny radians RayFlags RayTCurrent RayTMin rcp reflect refract
    ReportHit reversebits round rsqrt saturate select SetMeshOutputCounts sign sin sincos sinh smoothstep
    sqrt step tan tanh TraceRay transpose trunc WaveIsFirstLane WorldRayDirection WorldRayOrigin
    WorldToObject4x3
";
