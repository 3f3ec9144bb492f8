//! The version and the extensions that each feature takes in each dialect.

use shadekiln_ir::Result;

use super::{Dialect, Writer};

/// A version, and the extensions to go with it. None where the dialect lacks the feature.
type Support = Option<(u32, &'static [&'static str])>;

pub struct Feature {
    name: &'static str,
    vulkan: Support,
    desktop: Support,
    es: Support,
}

macro_rules! support {
    () => { None };
    ($version:literal $($extension:ident)*) => { Some(($version, &[$(stringify!($extension)),*])) };
}

macro_rules! features {
    ($($feature:ident $name:literal [$($vulkan:tt)*] [$($desktop:tt)*] [$($es:tt)*])*) => {$(
        pub const $feature: &Feature = &Feature {
            name: $name,
            vulkan: support!($($vulkan)*),
            desktop: support!($($desktop)*),
            es: support!($($es)*),
        };
    )*};
}

features! {
    ALWAYS "this" [450] [110] [300]

    GEOMETRY "geometry shaders" [450] [150] [320]
    INVOCATIONS "instanced geometry shaders" [450] [400] [320]
    STREAMS "vertex streams" [450] [400] []
    TESSELLATION "tessellation shaders" [450] [400] [320]
    COMPUTE "compute shaders" [450] [430] [310]
    MESH "task and mesh shaders" [450 GL_EXT_mesh_shader] [] []
    RAYS "ray tracing" [460 GL_EXT_ray_tracing] [] []
    RAYS_NV "ray tracing" [460 GL_NV_ray_tracing] [] []
    RAY_QUERIES "ray queries" [460 GL_EXT_ray_query] [] []
    RAY_POSITIONS "the positions of a hit" [460 GL_EXT_ray_tracing_position_fetch] [] []
    RAY_CULL_MASK "a ray's cull mask" [460 GL_EXT_ray_cull_mask] [] []
    RAY_CLUSTERS "clusters" [460 GL_NV_cluster_acceleration_structure] [] []

    INT8 "8-bit integers" [450 GL_EXT_shader_explicit_arithmetic_types_int8] [] []
    INT16 "16-bit integers" [450 GL_EXT_shader_explicit_arithmetic_types_int16] [450 GL_AMD_gpu_shader_int16] []
    INT64 "64-bit integers" [450 GL_EXT_shader_explicit_arithmetic_types_int64] [450 GL_ARB_gpu_shader_int64] []
    HALF "16-bit floats" [450 GL_EXT_shader_explicit_arithmetic_types_float16] [450 GL_AMD_gpu_shader_half_float] []
    DOUBLE "64-bit floats" [450] [400] []
    REPACKING "a cast between widths" [450 GL_EXT_shader_explicit_arithmetic_types] [] []
    NESTED_ARRAYS "arrays of arrays" [450] [430] [310]
    REFERENCES "buffer references" [450 GL_EXT_buffer_reference] [] []
    REFERENCE_PAIRS "buffer references" [450 GL_EXT_buffer_reference_uvec2] [] []
    COOPERATIVE "cooperative matrices" [450 GL_KHR_cooperative_matrix GL_KHR_memory_scope_semantics] [] []

    STORAGE_BUFFERS "storage buffers" [450] [430] [310]
    ATOMIC_COUNTERS "atomic counters" [] [420] [310]
    COUNTER_OPERATIONS "this operation on an atomic counter" [] [460] []
    SCALAR_LAYOUT "this packing of a buffer" [450 GL_EXT_scalar_block_layout] [] []
    SHARED_BLOCKS "shared memory with a layout" [450 GL_EXT_shared_memory_block] [] []
    ZEROED_SHARED "shared memory that starts as zeros" [450 GL_EXT_null_initializer] [] []
    BINDINGS "bindings" [450] [420] [310]
    LOCATIONS "the locations of varyings" [450] [410] [310]
    COMPONENTS "varyings that share a location" [450] [440] []
    MEMBER_LOCATIONS "the locations of a block's members" [450] [440] [320]
    VARYING_BLOCKS "blocks of varyings" [450] [150] [320]
    VERTEX_ARRAYS "an array as a vertex input" [450] [150] []
    DOUBLE_VARYINGS "64-bit varyings" [450] [410] []
    FEEDBACK "transform feedback layouts" [450] [440] []
    DUAL_SOURCE "dual-source blending" [450] [330] [300 GL_EXT_blend_func_extended]
    NO_PERSPECTIVE "`noperspective`" [450] [130] [300 GL_NV_shader_noperspective_interpolation]
    SAMPLES "shading by sample" [450] [400] [320]
    BARYCENTRICS "barycentrics" [450 GL_EXT_fragment_shader_barycentric] [450 GL_EXT_fragment_shader_barycentric] []
    DESCRIPTOR_INDEXING "descriptor indexing" [450 GL_EXT_nonuniform_qualifier] [] []
    DYNAMIC_RESOURCES "a variable index into an array of resources" [450] [400] [320]
    DYNAMIC_BUFFERS "a variable index into an array of storage buffers" [450] [430] []
    NESTED_VARYINGS "a varying with structs or arrays inside each other" [450] [150] []
    VERTEX_BLOCKS "sizing the built-ins of an array of vertices" [450] [410] [320]
    DYNAMIC_OUTPUTS "a variable index into fragment outputs" [450] [110] []

    IMAGES "storage images" [450] [420] [310]
    IMAGE_FORMATS "this image format" [450] [420] []
    IMAGE_SIZE "the size of a storage image" [450] [430] [310]
    IMAGE_ATOMICS "atomics on images" [450] [420] [320]
    IMAGES_64 "64-bit images" [450 GL_EXT_shader_image_int64] [] []
    UNFORMATTED_LOADS "reading an image that has no format" [450 GL_EXT_shader_image_load_formatted] [420 GL_EXT_shader_image_load_formatted] []
    DESKTOP_IMAGES "1D, rectangle and multisampled storage images, or 1D and rectangle textures" [450] [110] []
    BUFFER_IMAGES "buffer textures" [450] [140] [320]
    CUBE_ARRAYS "arrays of cube maps" [450] [400] [320]
    MULTISAMPLE "multisampled textures" [450] [150] [310]
    MULTISAMPLE_ARRAYS "arrays of multisampled textures" [450] [150] [320]
    SUBPASS "subpass inputs" [450] [] []
    SAMPLERLESS "a texture with no sampler" [450 GL_EXT_samplerless_texture_functions] [110] [300]
    GATHER "gathers" [450] [400] [310]
    GATHER_OFFSETS "a gather with several or variable offsets" [450] [400] [320]
    VARIABLE_OFFSETS "a texel offset that is no constant" [450 GL_EXT_texture_offset_non_const] [] []
    QUERY_LOD "asking for a level of detail" [450] [400] []
    QUERY_LEVELS "counting a texture's levels" [450] [430] []
    QUERY_SAMPLES "counting an image's samples" [450] [450] []
    SHADOW_LOD "this level of detail of a shadow map" [450 GL_EXT_texture_shadow_lod] [330 GL_EXT_texture_shadow_lod] [320 GL_EXT_texture_shadow_lod]
    SHADOW_OFFSET "an offset into an array of shadow maps" [450] [430] []
    SPARSE "sparse textures" [450 GL_ARB_sparse_texture2] [450 GL_ARB_sparse_texture2] []
    LOD_CLAMP "clamping the level of detail" [450 GL_ARB_sparse_texture_clamp] [450 GL_ARB_sparse_texture_clamp] []
    IMAGE_LOD "another level of a storage image" [450 GL_AMD_shader_image_load_store_lod] [450 GL_AMD_shader_image_load_store_lod] []

    FLOAT_BITS "a cast of bits" [450] [330] [300]
    BITS "this built-in function" [450] [400] [310]
    PACK_UNORM "packing" [450] [400] [300]
    PACK_HALF "packing" [450] [420] [300]
    PRECISE "`precise` and `fma`" [450] [400] [320]
    MIX_ANY "`mix` of integers" [450] [450] [310]
    FINE_DERIVATIVES "fine and coarse derivatives" [450] [450] []
    DEMOTE "demotion to a helper" [450 GL_EXT_demote_to_helper_invocation] [330 GL_EXT_demote_to_helper_invocation] [310 GL_EXT_demote_to_helper_invocation]
    TERMINATE "`terminateInvocation`" [450 GL_EXT_terminate_invocation] [] []
    INTERLOCK "fragment interlock" [450 GL_ARB_fragment_shader_interlock] [450 GL_ARB_fragment_shader_interlock] []
    CLOCK "the clock" [450 GL_ARB_shader_clock] [450 GL_ARB_shader_clock] []
    REALTIME "the device's clock" [450 GL_EXT_shader_realtime_clock] [] []
    PRINTF "`debugPrintfEXT`" [450 GL_EXT_debug_printf] [] []
    BARRIERS "memory barriers" [450] [430] [310]
    SCOPES "scoped atomics" [450 GL_KHR_memory_scope_semantics] [] []
    ATOMICS_64 "64-bit atomics" [450 GL_EXT_shader_atomic_int64] [450 GL_NV_shader_atomic_int64] []
    FLOAT_ATOMICS "float atomics" [450 GL_EXT_shader_atomic_float] [] []
    VECTOR_ATOMICS "atomics on vectors" [450 GL_NV_shader_atomic_fp16_vector] [] []
    MORE_FLOAT_ATOMICS "these float atomics" [450 GL_EXT_shader_atomic_float2] [] []
    SUBGROUPS "subgroups" [450 GL_KHR_shader_subgroup_basic] [430 GL_KHR_shader_subgroup_basic] [310 GL_KHR_shader_subgroup_basic]
    BALLOTS "ballots" [450 GL_KHR_shader_subgroup_ballot] [430 GL_KHR_shader_subgroup_ballot] [310 GL_KHR_shader_subgroup_ballot]

    CLIP_DISTANCE "clip distances" [450] [130] [300 GL_EXT_clip_cull_distance]
    CULL_DISTANCE "cull distances" [450] [450] [300 GL_EXT_clip_cull_distance]
    LATE_POINT_SIZE "a point size after the vertex stage" [450] [150] [320 GL_EXT_geometry_point_size GL_EXT_tessellation_point_size]
    LAYER_INPUT "reading the layer" [450] [430] [320]
    VIEWPORTS "several viewports" [450] [430] []
    EARLY_LAYER "a layer or viewport before the geometry stage" [450 GL_ARB_shader_viewport_layer_array] [450 GL_ARB_shader_viewport_layer_array] []
    HELPER "`gl_HelperInvocation`" [450] [450] [310]
    DRAW_PARAMETERS "draw parameters" [460] [460] []
    MULTIVIEW "multiview" [450 GL_EXT_multiview] [] []
    OPENGL_VIEWS "multiview" [] [330] [300]
    BLEND_EQUATIONS "advanced blend equations" [] [330] [300]
    DEVICE_GROUPS "device groups" [450 GL_EXT_device_group] [] []
    STENCIL "writing the stencil reference" [450 GL_ARB_shader_stencil_export] [330 GL_ARB_shader_stencil_export] []
    SHADING_RATE "shading rates" [450 GL_EXT_fragment_shading_rate] [] []
    DENSITY "fragment density" [450 GL_EXT_fragment_invocation_density] [] []
    FULLY_COVERED "conservative coverage" [450 GL_NV_conservative_raster_underestimation] [430 GL_NV_conservative_raster_underestimation] []
    EARLY_TESTS "early fragment tests" [450] [420] [310]
    DEPTH_BOUNDS "conservative depth" [450] [420] []
    POST_DEPTH_COVERAGE "post-depth coverage" [450 GL_EXT_post_depth_coverage] [420 GL_ARB_post_depth_coverage] []
    UNIFORM_LOCATIONS "the location of a uniform" [] [430] [310]
    PIXEL_CENTER "integer pixel centres" [450] [150] []
    MESH_DERIVATIVES "derivatives in task and mesh shaders" [450 GL_KHR_compute_shader_derivatives] [] []
    COMPUTE_DERIVATIVES "derivatives in compute shaders" [450 GL_NV_compute_shader_derivatives] [450 GL_NV_compute_shader_derivatives] []
    QUAD_CONTROL "quad control" [450 GL_EXT_shader_quad_control GL_KHR_shader_subgroup_vote] [] []
    RECONVERGENCE "maximal reconvergence" [450 GL_EXT_maximal_reconvergence] [] []
    UNIFORM_FLOW "subgroup-uniform control flow" [450 GL_EXT_subgroup_uniform_control_flow] [] []
    SPIRV_MODES "float controls" [450 GL_EXT_spirv_intrinsics] [] []
    PASSTHROUGH "passthrough geometry shaders" [450 GL_NV_geometry_shader_passthrough] [] []
}

impl Writer<'_, '_> {
    fn support(&self, feature: &Feature) -> Support {
        match self.plan().dialect {
            Dialect::Vulkan => feature.vulkan,
            Dialect::Desktop => feature.desktop,
            // What 300 adds to 100 is told where it is written, and what later versions add is here.
            Dialect::Es100 if [ALWAYS.name, SAMPLERLESS.name].contains(&feature.name) => {
                Some((100, &[]))
            }
            Dialect::Es | Dialect::Es100 => feature.es,
        }
    }

    pub(super) fn need(&mut self, feature: &Feature) -> Result<()> {
        self.need_for(feature, feature.name)
    }

    /// As `need`, with a better name for what is refused.
    pub(super) fn need_for(&mut self, feature: &Feature, name: &str) -> Result<()> {
        let (version, extensions) = self.support(feature).ok_or_else(|| self.unsupported(name))?;
        extensions.iter().for_each(|extension| self.writer.need(extension));
        self.require(version, name)
    }

    /// Needs the feature if the dialect and the pinned version have it, and says whether they do.
    pub(super) fn try_need(&mut self, feature: &Feature) -> bool {
        self.is_in(feature, self.plan().version.unwrap_or(u32::MAX)) && self.need(feature).is_ok()
    }

    pub(super) fn is_in(&self, feature: &Feature, version: u32) -> bool {
        self.support(feature).is_some_and(|(since, _)| since <= version)
    }

    /// Whether using the feature cannot raise the version.
    pub(super) fn is_free(&self, feature: &Feature) -> bool {
        self.is_in(feature, self.plan().version.unwrap_or(self.plan().dialect.versions()[0]))
    }

    /// An extension that only Vulkan's GLSL has.
    pub(super) fn need_vulkan(&mut self, extension: &str, name: &str) -> Result<()> {
        self.writer.need(extension);
        if self.is_vulkan() { Ok(()) } else { Err(self.unsupported(name)) }
    }
}
