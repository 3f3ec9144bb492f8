//! The bit fields of an instruction's first token, and the names of numbers in other tokens.

/// Some bits of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub shift: u32,
    pub width: u32,
    pub style: Style,
}

/// How a field is written between `<` and `>`. An empty name is a value that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A name for each bit.
    Flags(&'static [&'static str]),
    /// A name for each value.
    Choice(&'static [&'static str]),
    /// `key = 4`
    Number(&'static str),
    /// `key = xyz`
    Mask(&'static str),
}

impl Field {
    pub fn mask(self) -> u32 {
        ((1 << self.width) - 1) << self.shift
    }

    pub fn of(self, token: u32) -> u32 {
        (token & self.mask()) >> self.shift
    }

    /// The name of a value of a choice.
    pub fn name(self, value: u32) -> Option<&'static str> {
        if let Style::Choice(names) = self.style { name_of(names, value) } else { None }
    }

    /// The bits that a flag or a value of a choice stands for.
    pub fn named(self, name: &str) -> Option<u32> {
        match self.style {
            Style::Flags(names) => Some(1 << number_of(names, name)? << self.shift),
            Style::Choice(names) => Some(number_of(names, name)? << self.shift),
            Style::Number(_) | Style::Mask(_) => None,
        }
    }
}

pub fn name_of(names: &[&'static str], number: u32) -> Option<&'static str> {
    names.get(number as usize).copied().filter(|name| !name.is_empty())
}

pub fn number_of(names: &[&str], name: &str) -> Option<u32> {
    Some(names.iter().position(|known| *known == name && !name.is_empty())? as u32)
}

macro_rules! fields {
    ($($name:ident $shift:literal $width:literal $style:ident [$($word:literal)*];)*) => {$(
        pub const $name: Field =
            Field { shift: $shift, width: $width, style: fields!(@$style $($word)*) };
    )*};
    (@Flags $($word:literal)*) => { Style::Flags(&[$($word),*]) };
    (@Choice $($word:literal)*) => { Style::Choice(&[$($word),*]) };
    (@$style:ident $key:literal) => { Style::$style($key) };
}

fields! {
    SATURATE 13 1 Flags ["sat"];
    PRECISE 19 4 Mask ["precise"];
    TEST 18 1 Choice ["z" "nz"];
    SIZE_TYPE 11 2 Choice ["float" "rcpFloat" "uint"];
    COUNT_TYPE 11 1 Choice ["float" "uint"];
    SYNC 11 4 Flags ["threads" "sharedMemory" "uavGroup" "uavGlobal"];
    DATA_CLASS 11 21 Number ["class"];
    GLOBAL_FLAGS 11 9 Flags ["refactoringAllowed" "enableDoublePrecisionFloatOps"
        "forceEarlyDepthStencil" "enableRawAndStructuredBuffers" "skipOptimization"
        "enableMinimumPrecision" "enable11_1DoubleExtensions" "enable11_1ShaderExtensions"
        "allResourcesBound"];
    INTERPOLATION 11 4 Choice ["" "constant" "linear" "linearCentroid" "linearNoPerspective"
        "linearNoPerspectiveCentroid" "linearSample" "linearNoPerspectiveSample"];
    INDEXING 11 1 Choice ["immediateIndexed" "dynamicIndexed"];
    SAMPLER_MODE 11 4 Choice ["default" "comparison" "mono"];
    DIMENSION 11 5 Choice ["" "buffer" "texture1d" "texture2d" "texture2dms" "texture3d"
        "texturecube" "texture1darray" "texture2darray" "texture2dmsarray" "texturecubearray"
        "raw_buffer" "structured_buffer"];
    SAMPLES 16 7 Number ["samples"];
    UAV_FLAGS 16 8 Flags ["globallyCoherent" "rasterizerOrdered" "" "" "" "" "" "orderedCounter"];
    PRIMITIVE 11 6 Choice ["" "point" "line" "triangle" "" "" "lineadj" "triangleadj"
        "patch1" "patch2" "patch3" "patch4" "patch5" "patch6" "patch7" "patch8" "patch9" "patch10"
        "patch11" "patch12" "patch13" "patch14" "patch15" "patch16" "patch17" "patch18" "patch19"
        "patch20" "patch21" "patch22" "patch23" "patch24" "patch25" "patch26" "patch27" "patch28"
        "patch29" "patch30" "patch31" "patch32"];
    TOPOLOGY 11 7 Choice ["" "pointlist" "linelist" "linestrip" "trianglelist" "trianglestrip"];
    POINTS 11 6 Number ["count"];
    DOMAIN 11 2 Choice ["" "domain_isoline" "domain_tri" "domain_quad"];
    PARTITIONING 11 3 Choice ["" "partitioning_integer" "partitioning_pow2"
        "partitioning_fractional_odd" "partitioning_fractional_even"];
    TESSELLATED 11 3 Choice ["" "output_point" "output_line" "output_triangle_cw"
        "output_triangle_ccw"];
}

macro_rules! lists {
    ($($(#[$meta:meta])* $name:ident [$($word:literal)*];)*) => {$(
        $(#[$meta])*
        pub const $name: &[&str] = &[$($word),*];
    )*};
}

lists! {
    PROGRAM_TYPES ["pixel_shader" "vertex_shader" "geometry_shader" "hull_shader" "domain_shader"
        "compute_shader"];
    TEXEL_TYPES ["" "unorm" "snorm" "sint" "uint" "float" "mixed" "double" "continued" "unused"];
    PRECISIONS ["" "min16f" "min2_8f" "" "min16i" "min16u"];
    /// As declarations number them.
    SYSTEM_VALUES ["undefined" "position" "clip_distance" "cull_distance"
        "rendertarget_array_index" "viewport_array_index" "vertex_id" "primitive_id" "instance_id"
        "is_front_face" "sampleIndex" "finalQuadUeq0EdgeTessFactor" "finalQuadVeq0EdgeTessFactor"
        "finalQuadUeq1EdgeTessFactor" "finalQuadVeq1EdgeTessFactor" "finalQuadUInsideTessFactor"
        "finalQuadVInsideTessFactor" "finalTriUeq0EdgeTessFactor" "finalTriVeq0EdgeTessFactor"
        "finalTriWeq0EdgeTessFactor" "finalTriInsideTessFactor" "finalLineDetailTessFactor"
        "finalLineDensityTessFactor"];
    /// As signatures number them.
    SIGNATURE_VALUES ["" "position" "clip_distance" "cull_distance" "rendertarget_array_index"
        "viewport_array_index" "vertex_id" "primitive_id" "instance_id" "is_front_face"
        "sampleIndex" "quad_edge" "quad_inside" "tri_edge" "tri_inside" "line_detail"
        "line_density"];
    COMPONENT_TYPES ["" "uint" "int" "float"];
}
