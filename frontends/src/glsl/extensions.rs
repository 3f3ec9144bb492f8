//! The extensions that we have, and the versions and extensions that make a feature available.

use std::fmt::Display;

use crate::clike::ast::TokenRange;
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::token::Token;

/// Without their `GL_`. A name's position is its bit in [`Dialect::extensions`].
#[rustfmt::skip]
pub const EXTENSIONS: &[&str] = &[
    "AMD_gcn_shader", "AMD_gpu_shader_half_float", "AMD_gpu_shader_int16", "AMD_shader_ballot",
    "AMD_shader_fragment_mask", "AMD_shader_image_load_store_lod", "AMD_shader_trinary_minmax",
    "AMD_vertex_shader_layer", "AMD_vertex_shader_viewport_index",
    "ANDROID_extension_pack_es31a",
    "ARB_arrays_of_arrays", "ARB_compute_shader", "ARB_conservative_depth", "ARB_cull_distance",
    "ARB_derivative_control", "ARB_draw_buffers", "ARB_draw_instanced", "ARB_enhanced_layouts",
    "ARB_explicit_attrib_location", "ARB_explicit_uniform_location",
    "ARB_fragment_coord_conventions", "ARB_fragment_layer_viewport",
    "ARB_fragment_shader_interlock", "ARB_gpu_shader5", "ARB_gpu_shader_fp64",
    "ARB_gpu_shader_int64", "ARB_post_depth_coverage", "ARB_sample_shading",
    "ARB_separate_shader_objects", "ARB_shader_atomic_counter_ops", "ARB_shader_atomic_counters",
    "ARB_shader_ballot", "ARB_shader_bit_encoding", "ARB_shader_clock",
    "ARB_shader_draw_parameters", "ARB_shader_group_vote", "ARB_shader_image_load_store",
    "ARB_shader_image_size", "ARB_shader_stencil_export", "ARB_shader_storage_buffer_object",
    "ARB_shader_texture_image_samples", "ARB_shader_texture_lod",
    "ARB_shader_viewport_layer_array", "ARB_shading_language_420pack",
    "ARB_shading_language_include", "ARB_shading_language_packing", "ARB_sparse_texture2",
    "ARB_sparse_texture_clamp", "ARB_tessellation_shader", "ARB_texture_cube_map_array",
    "ARB_texture_gather", "ARB_texture_multisample", "ARB_texture_query_levels",
    "ARB_texture_query_lod", "ARB_texture_rectangle", "ARB_uniform_buffer_object",
    "ARB_vertex_attrib_64bit", "ARB_viewport_array",
    "ARM_shader_core_builtins", "ARM_tensors",
    "EXT_bfloat16", "EXT_blend_func_extended", "EXT_buffer_reference", "EXT_buffer_reference2",
    "EXT_buffer_reference_uvec2", "EXT_clip_cull_distance", "EXT_conservative_depth",
    "EXT_control_flow_attributes", "EXT_control_flow_attributes2", "EXT_debug_printf",
    "EXT_demote_to_helper_invocation", "EXT_descriptor_heap", "EXT_device_group",
    "EXT_draw_buffers", "EXT_draw_instanced", "EXT_expect_assume", "EXT_float_e4m3", "EXT_float_e5m2", "EXT_frag_depth",
    "EXT_fragment_invocation_density", "EXT_fragment_shader_barycentric",
    "EXT_fragment_shading_rate", "EXT_geometry_point_size", "EXT_geometry_shader",
    "EXT_gpu_shader5", "EXT_integer_dot_product", "EXT_maximal_reconvergence", "EXT_mesh_shader",
    "EXT_multiview", "EXT_nonuniform_qualifier", "EXT_null_initializer", "EXT_post_depth_coverage",
    "EXT_ray_cull_mask", "EXT_ray_flags_primitive_culling", "EXT_ray_query", "EXT_ray_tracing",
    "EXT_ray_tracing_position_fetch", "EXT_samplerless_texture_functions",
    "EXT_scalar_block_layout", "EXT_shader_16bit_storage", "EXT_shader_8bit_storage",
    "EXT_shader_atomic_float", "EXT_shader_atomic_float2", "EXT_shader_atomic_int64",
    "EXT_shader_explicit_arithmetic_types", "EXT_shader_explicit_arithmetic_types_float16",
    "EXT_shader_explicit_arithmetic_types_float32", "EXT_shader_explicit_arithmetic_types_float64",
    "EXT_shader_explicit_arithmetic_types_int16", "EXT_shader_explicit_arithmetic_types_int32",
    "EXT_shader_explicit_arithmetic_types_int64", "EXT_shader_explicit_arithmetic_types_int8",
    "EXT_shader_image_int64", "EXT_shader_image_load_formatted", "EXT_shader_implicit_conversions",
    "EXT_shader_integer_mix", "EXT_shader_io_blocks", "EXT_shader_non_constant_global_initializers",
    "EXT_shader_quad_control", "EXT_shader_realtime_clock",
    "EXT_shader_subgroup_extended_types_float16", "EXT_shader_subgroup_extended_types_int16",
    "EXT_shader_subgroup_extended_types_int64", "EXT_shader_subgroup_extended_types_int8",
    "EXT_shader_texture_image_samples",
    "EXT_shader_texture_lod", "EXT_shadow_samplers", "EXT_shared_memory_block",
    "EXT_spirv_intrinsics", "EXT_subgroup_uniform_control_flow", "EXT_terminate_invocation",
    "EXT_tessellation_point_size", "EXT_tessellation_shader", "EXT_texture_array",
    "EXT_texture_buffer", "EXT_texture_cube_map_array", "EXT_texture_offset_non_const",
    "EXT_texture_shadow_lod", "EXT_uniform_buffer_unsized_array",
    "GOOGLE_cpp_style_line_directive", "GOOGLE_include_directive",
    "KHR_blend_equation_advanced", "KHR_compute_shader_derivatives", "KHR_cooperative_matrix",
    "KHR_memory_scope_semantics", "KHR_shader_subgroup_arithmetic", "KHR_shader_subgroup_ballot",
    "KHR_shader_subgroup_basic", "KHR_shader_subgroup_clustered", "KHR_shader_subgroup_quad",
    "KHR_shader_subgroup_rotate", "KHR_shader_subgroup_shuffle",
    "KHR_shader_subgroup_shuffle_relative", "KHR_shader_subgroup_vote", "KHR_vulkan_glsl",
    "NV_cluster_acceleration_structure", "NV_compute_shader_derivatives",
    "NV_conservative_raster_underestimation", "NV_cooperative_vector",
    "NV_fragment_shader_barycentric", "NV_geometry_shader_passthrough", "NV_ray_tracing",
    "NV_shader_atomic_int64", "NV_shader_noperspective_interpolation", "NV_shader_sm_builtins",
    "NV_shader_subgroup_partitioned",
    "OES_geometry_point_size", "OES_geometry_shader", "OES_gpu_shader5", "OES_sample_variables",
    "OES_shader_image_atomic", "OES_shader_io_blocks", "OES_shader_multisample_interpolation",
    "OES_standard_derivatives", "OES_tessellation_point_size", "OES_tessellation_shader",
    "OES_texture_3D", "OES_texture_buffer", "OES_texture_cube_map_array",
    "OES_texture_storage_multisample_2d_array",
    "OVR_multiview", "OVR_multiview2",
    "QCOM_image_processing",
];

/// Where to turn for what we lack.
pub const USE_GLSLANG: &str =
    "to have glslang read this shader, set `compiler = \"glslang\"` or pass `--compiler glslang`";

/// The extensions that come with this one.
fn implied(name: &str) -> &'static str {
    match name {
        "ANDROID_extension_pack_es31a" => {
            "KHR_blend_equation_advanced OES_sample_variables OES_shader_image_atomic \
             OES_shader_multisample_interpolation OES_texture_storage_multisample_2d_array EXT_geometry_shader \
             EXT_gpu_shader5 EXT_shader_io_blocks EXT_tessellation_shader EXT_texture_buffer EXT_texture_cube_map_array"
        }
        "EXT_geometry_shader"
        | "OES_geometry_shader"
        | "EXT_tessellation_shader"
        | "OES_tessellation_shader"
        | "EXT_mesh_shader" => "EXT_shader_io_blocks",
        "ARB_shader_ballot" => "ARB_gpu_shader_int64",
        "EXT_buffer_reference2" | "EXT_buffer_reference_uvec2" => "EXT_buffer_reference",
        "EXT_shader_subgroup_extended_types_int8" => "EXT_shader_explicit_arithmetic_types_int8",
        "EXT_shader_subgroup_extended_types_int16" => "EXT_shader_explicit_arithmetic_types_int16",
        "EXT_shader_subgroup_extended_types_int64" => "EXT_shader_explicit_arithmetic_types_int64",
        "EXT_shader_subgroup_extended_types_float16" => {
            "EXT_shader_explicit_arithmetic_types_float16"
        }
        _ if name.contains("_shader_subgroup_") => "KHR_shader_subgroup_basic",
        _ => "",
    }
}

/// The bits of the extensions in a list with spaces between its names. It runs while compiling,
/// so a misspelled name in a table does not build.
const fn bits_of(names: &str) -> [u128; 2] {
    let (mut rest, mut bits) = (names.as_bytes(), [0; 2]);
    while !rest.is_empty() {
        let mut length = 0;
        while length < rest.len() && rest[length] != b' ' {
            length += 1;
        }
        let (name, after) = rest.split_at(length);
        let mut index = 0;
        while !name.eq_ignore_ascii_case(EXTENSIONS[index].as_bytes()) {
            index += 1;
        }
        bits[index / 128] |= 1 << (index % 128);
        rest = after.trim_ascii_start();
    }
    bits
}

/// Stands for the version of a feature that no version has.
pub const NEVER: u32 = u32::MAX;

/// The first versions that have a feature, and the extensions that each bring it earlier.
#[derive(Clone, Copy)]
pub struct Availability {
    desktop: u32,
    es: u32,
    names: &'static str,
    bits: [u128; 2],
}

/// `since!(desktop, es)`, `since!(desktop, es, "extensions")` or `since!("extensions")`.
macro_rules! since {
    ($names:literal) => {
        $crate::glsl::extensions::since!(u32::MAX, u32::MAX, $names)
    };
    ($desktop:expr, $es:expr) => {
        $crate::glsl::extensions::since!($desktop, $es, "")
    };
    ($desktop:expr, $es:expr, $names:literal) => {
        const { $crate::glsl::extensions::Availability::new($desktop, $es, $names) }
    };
}
pub(super) use since;

pub const ALWAYS: Availability = since!(0, 0);
/// The versions that brought unsigned numbers, bit operations and `switch`.
pub const MODERN: Availability = since!(130, 300);
/// What only Vulkan has, which starts from these versions.
pub const VULKAN: Availability = since!(140, 310);
pub const PACK_420: Availability = since!(420, 310, "ARB_shading_language_420pack");
pub const IMAGES: Availability = since!(420, 310, "ARB_shader_image_load_store");
pub const RAYS: Availability = since!("EXT_ray_tracing EXT_ray_query NV_ray_tracing");
pub const MESH: Availability = since!("EXT_mesh_shader");
pub const EXPLICIT_TYPES: Availability = since!(
    "EXT_shader_explicit_arithmetic_types EXT_shader_explicit_arithmetic_types_float16 \
     EXT_shader_explicit_arithmetic_types_float32 EXT_shader_explicit_arithmetic_types_float64 \
     EXT_shader_explicit_arithmetic_types_int8 EXT_shader_explicit_arithmetic_types_int16 \
     EXT_shader_explicit_arithmetic_types_int32 EXT_shader_explicit_arithmetic_types_int64"
);

impl Availability {
    pub const fn new(desktop: u32, es: u32, names: &'static str) -> Availability {
        Availability { desktop, es, names, bits: bits_of(names) }
    }

    fn version(&self, dialect: &Dialect) -> u32 {
        if dialect.is_es { self.es } else { self.desktop }
    }

    pub fn holds(&self, dialect: &Dialect) -> bool {
        let enabled = dialect.extensions;
        dialect.version >= self.version(dialect)
            || enabled[0] & self.bits[0] != 0
            || enabled[1] & self.bits[1] != 0
    }

    /// Fails with the line to add, unless the dialect has the feature, which `what` names.
    pub fn require(
        &self,
        checker: &mut Checker,
        at: TokenRange,
        what: impl Display,
    ) -> Outcome<()> {
        if self.holds(&checker.dialect) {
            Ok(())
        } else {
            checker.refuse(self.problem(&checker.dialect, at, what))
        }
    }

    pub fn problem(&self, dialect: &Dialect, at: TokenRange, what: impl Display) -> Problem {
        let is_for_profile = |name: &&str| {
            if dialect.is_es { !name.starts_with("ARB") } else { !name.starts_with("OES") }
        };
        let extension = self.names.split_ascii_whitespace().find(is_for_profile);
        let extension = extension.map(|name| format!("add `#extension GL_{name} : require`"));
        let version = self.version(dialect);
        let version = (version != NEVER)
            .then(|| format!("start the shader with `{}`", version_line(version, dialect.is_es)));
        let (need, help) = match (version, extension) {
            (Some(version), Some(extension)) => {
                ("needs a later version or an extension", format!("{version}, or {extension}"))
            }
            (Some(version), None) => ("needs a later version", version),
            (None, Some(extension)) => ("needs an extension", extension),
            (None, None) if dialect.is_es => {
                return Problem::error(at, format!("{what} is not in GLSL ES"));
            }
            (None, None) => return Problem::error(at, format!("{what} is only in GLSL ES")),
        };
        let current = version_line(dialect.version, dialect.is_es);
        Problem::error(at, format!("{what} {need}"))
            .saying(format!("not in `{current}`"))
            .help(help)
    }
}

pub fn version_line(number: u32, is_es: bool) -> String {
    format!("#version {number}{}", if is_es && number > 100 { " es" } else { "" })
}

/// Acts on an `#extension` line, from the word `extension` on.
pub fn directive(checker: &mut Checker, tokens: &[Token]) -> Outcome<()> {
    let [_, name, Token::COLON, behavior] = *tokens else {
        return checker.fail(TokenRange::one(0), "expected `#extension NAME : enable`");
    };
    let (at, behavior) = (TokenRange::one(1), behavior.text());
    if !matches!(behavior, "require" | "enable" | "warn" | "disable") {
        return checker
            .fail(TokenRange::one(3), "expected `require`, `enable`, `warn` or `disable`");
    }
    let known = name.text().strip_prefix("GL_").filter(|name| EXTENSIONS.contains(name));
    let (own, more) = match (known, name.text(), behavior) {
        (Some(name), ..) => (bits_of(name), bits_of(implied(name))),
        (None, "all", "warn" | "disable") => ([u128::MAX; 2], [0; 2]),
        (None, "all", _) => return checker.fail(at, "`all` takes only `warn` or `disable`"),
        (None, _, "disable") => return Ok(()),
        (None, ..) => {
            let message = format!("the extension `{name}` is not supported");
            let (error, warning) = (
                Problem::unsupported(at, &message),
                Problem::warning("unknown-extension", at, message),
            );
            checker.report(if behavior == "require" { error.help(USE_GLSLANG) } else { warning });
            return Ok(());
        }
    };
    // These change nothing, and equal dialects share more work.
    if known.is_some_and(|name| name.starts_with("GOOGLE_")) {
        return Ok(());
    }
    checker.change_dialect(|dialect| {
        for (half, bits) in dialect.extensions.iter_mut().enumerate() {
            *bits = if behavior == "disable" {
                *bits & !own[half]
            } else {
                *bits | own[half] | more[half]
            };
        }
    });
    Ok(())
}
