//! The words that no name may be: C++'s, Metal's, and all that `using namespace metal` brings in.

use crate::text::{Prefixes, Reserved};

pub static RESERVED: Reserved = Reserved::new(
    &[WORDS],
    is_in_family,
    &["METAL_", "KILN_", "M_", "FLT_", "HALF_", "DBL_", "FP_"],
);

fn is_in_family(name: &str) -> bool {
    #[rustfmt::skip]
    const SCALARS: Prefixes = Prefixes::new(&[
        "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float",
        "double", "bfloat", "llong", "ullong", "quad",
    ]);
    #[rustfmt::skip]
    const FAMILIES: Prefixes = Prefixes::new(&[
        "texture1d", "texture2d", "texture3d", "texturecube", "texture_buffer", "depth2d",
        "depthcube", "atomic_", "simd_", "simdgroup_", "quad_", "memory_order", "memory_coherence",
        "thread_scope", "pack_float", "pack_half", "unpack_unorm", "unpack_snorm", "gradient2d",
        "gradient3d", "gradientcube", "packed_", "get_sample_", "get_num_",
    ]);
    let is_shape = |rest: &str| {
        matches!(
            rest.as_bytes(),
            [] | [b'2'..=b'4' | b'8'] | b"16" | [b'2'..=b'4', b'x', b'2'..=b'4']
        )
    };
    SCALARS.strip(name).any(is_shape)
        || FAMILIES.begin(name)
        || ["_MAX", "_MIN"].iter().filter_map(|end| name.strip_suffix(end)).any(|start| {
            matches!(start.trim_start_matches(['U', 'S']), "INT" | "LONG" | "CHAR" | "HRT")
        })
}

const WORDS: &str = "
    alignas alignof and and_eq asm auto bitand bitor break case catch char16_t char32_t class compl
    const const_cast constexpr continue decltype default delete do dynamic_cast else enum explicit
    export extern false for friend goto if inline mutable namespace new noexcept not not_eq nullptr
    operator or or_eq private protected public register reinterpret_cast return signed sizeof static
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid
    typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
    complex imaginary uniform
    assert defined offsetof NULL NAN INFINITY MAXFLOAT MAXHALF HUGE_VALF HUGE_VALH CHAR_BIT
    size_t ptrdiff_t int8_t uint8_t int16_t uint16_t int32_t uint32_t int64_t uint64_t intptr_t uintptr_t
    _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Float16 _Generic _Imaginary _Nonnull _Noreturn
    _Nullable _Pragma _Static_assert _Thread_local

    access address array array_ref as_type atomic bias border_color coherent compare_func component
    constant coord device fast filter fragment imageblock interpolant interpolation
    is_function_constant_defined kernel level main main0 matrix mem_flags mesh mesh_grid_properties metal
    min_lod_clamp mip_filter numeric_limits object_data precise ray_data raytracing sampler thread
    threadgroup threadgroup_barrier threadgroup_imageblock topology vec vertex visible
    command_buffer compute compute_command conditional cull_mode enable_if extents is_same lod_clamp
    mag_filter max_anisotropy min_filter patch_control_point primitive_type r_address reduction
    render_command s_address sparse_color t_address tensor triangle_fill_mode winding

    abs absdiff acos acosh addsat all any asin asinh atan atan2 atanh ceil clamp clz copysign cos cosh
    cospi cross ctz determinant dfdx dfdy discard_fragment distance distance_squared divide dot exp exp10
    exp2 extract_bits fabs faceforward fdim floor fma fmax fmax3 fmedian3 fmin fmin3 fmod fract frexp
    fwidth hadd ilogb insert_bits isfinite isinf isnan isnormal isordered isunordered ldexp length
    length_squared log log10 log2 mad24 madhi madsat max max3 median3 min min3 mix modf mul24 mulhi
    nextafter normalize popcount pow powr reflect refract reverse_bits rhadd rint rotate round rsqrt
    saturate select sign signbit sin sincos sinh sinpi smoothstep sqrt step subsat tan tanh tanpi
    transpose trunc
";
