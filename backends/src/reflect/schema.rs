//! A shader's interface as values. The `reflect` target writes the same as JSON.
//!
//! Types have their GLSL names, such as `vec3` or `sampler2DArray`. Offsets and sizes are in bytes.

use serde::{Deserialize, Serialize};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Everything that a host binds, fills or feeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reflection {
    /// Of the format. It changes only if a key's meaning does.
    pub version: u32,
    /// In the order of the source.
    pub entry_points: Vec<EntryPoint>,
    /// All that are declared, used or not.
    pub resources: Vec<Resource>,
    /// They have no set and no binding.
    pub push_constants: Vec<Resource>,
    /// The uniforms that a target adds, such as `draw_offsets`. The host fills them.
    #[serde(skip_serializing_if = "is_default")]
    pub added_resources: Vec<Resource>,
    /// The constants that the host can set when it makes a pipeline.
    pub specialization_constants: Vec<Constant>,
}

/// Where a stage starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EntryPoint {
    /// As in the source. Text outputs call it `main`, and MSL `main0`.
    pub name: String,
    /// Such as `vertex`.
    pub stage: String,
    /// Before specialization.
    #[serde(skip_serializing_if = "is_default")]
    pub workgroup_size: Option<[u32; 3]>,
    /// The specialization constants that set it.
    #[serde(skip_serializing_if = "is_default")]
    pub workgroup_size_ids: [Option<u32>; 3],
    /// Without built-ins. Those of a vertex stage are its vertex attributes.
    pub inputs: Vec<Varying>,
    /// Without built-ins.
    pub outputs: Vec<Varying>,
}

/// An input or output of a stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Varying {
    /// Its own, or else its block's.
    pub name: String,
    /// Without array lengths.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The length of each level of array, outermost first.
    #[serde(skip_serializing_if = "is_default")]
    pub array: Vec<u32>,
    /// The first that it takes.
    pub location: u32,
    /// The first that it takes of that location.
    #[serde(skip_serializing_if = "is_default")]
    pub component: u32,
    /// The semantic that an HLSL source gave it.
    #[serde(skip_serializing_if = "is_default")]
    pub semantic: Option<String>,
}

/// A buffer, an image or a sampler.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Resource {
    /// Its own, or else its block's.
    pub name: String,
    /// A Vulkan descriptor type, such as `uniform_buffer`, or else `push_constant`.
    pub kind: String,
    /// Without array lengths. For a buffer it is the name of the block.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The length of each level of array, outermost first. 0 is a length set at run time.
    #[serde(skip_serializing_if = "is_default")]
    pub array: Vec<u32>,
    /// Before any target's changes.
    #[serde(skip_serializing_if = "is_default")]
    pub set: Option<u32>,
    /// Before any target's shifts.
    #[serde(skip_serializing_if = "is_default")]
    pub binding: Option<u32>,
    /// Whether some entry point reaches it.
    pub used: bool,
    /// It is declared `readonly`.
    #[serde(skip_serializing_if = "is_default")]
    pub readonly: bool,
    /// It is declared `writeonly`.
    #[serde(skip_serializing_if = "is_default")]
    pub writeonly: bool,
    /// Of a storage image, such as `rgba16f`.
    #[serde(skip_serializing_if = "is_default")]
    pub format: Option<String>,
    /// Of a subpass input.
    #[serde(skip_serializing_if = "is_default")]
    pub input_attachment_index: Option<u32>,
    /// Of a buffer, to the end of its last member. An array sized at run time counts as empty.
    #[serde(skip_serializing_if = "is_default")]
    pub size: Option<u32>,
    /// Of a buffer.
    #[serde(skip_serializing_if = "is_default")]
    pub members: Vec<Member>,
    /// Where each target really has it.
    pub slots: Vec<Slot>,
}

/// A member of a buffer, or of a struct in one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Member {
    /// Empty where the input gave none.
    pub name: String,
    /// Without array lengths.
    #[serde(rename = "type")]
    pub type_name: String,
    /// From the start of the struct that holds it.
    pub offset: u32,
    /// With all the elements of an array.
    pub size: u32,
    /// The length of each level of array, outermost first. 0 is a length set at run time.
    #[serde(skip_serializing_if = "is_default")]
    pub array: Vec<u32>,
    /// The stride of each level.
    #[serde(skip_serializing_if = "is_default")]
    pub array_strides: Vec<u32>,
    /// Between columns, or between rows if it is row-major.
    #[serde(skip_serializing_if = "is_default")]
    pub matrix_stride: Option<u32>,
    /// A matrix is stored row by row.
    #[serde(skip_serializing_if = "is_default")]
    pub row_major: bool,
    /// The value that the source gives a loose uniform, scalar by scalar, as text. Only OpenGL
    /// starts with it by itself.
    #[serde(skip_serializing_if = "is_default")]
    pub initial: Vec<String>,
    /// Of a struct.
    #[serde(skip_serializing_if = "is_default")]
    pub members: Vec<Member>,
}

/// Where one target has a resource.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Slot {
    /// Such as `hlsl`.
    pub target: String,
    /// Which output this is about, where the target has one for each of several entry points.
    #[serde(skip_serializing_if = "is_default")]
    pub entry: Option<String>,
    /// Which of the target's tables, such as HLSL's `t` or MSL's `buffer`.
    pub kind: String,
    /// The descriptor set, register space, bind group or argument buffer.
    #[serde(skip_serializing_if = "is_default")]
    pub set: Option<u32>,
    /// The position in that table.
    pub index: u32,
    /// What the output calls it, if its program has given it another name.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// `combined_image_sampler` for a texture and a sampler that share this binding.
    #[serde(skip_serializing_if = "is_default")]
    pub descriptor: Option<String>,
}

/// A specialization constant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Constant {
    /// Empty where the input gave none.
    pub name: String,
    /// Its `constant_id`.
    pub id: u32,
    /// A scalar.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The default as text: `true`, `-3`, `0.5`, `inf` or `NaN`.
    pub default: String,
    /// It has no default, so the host must set it.
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
}
