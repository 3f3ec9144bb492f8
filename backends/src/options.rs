//! What to write, and how.

use std::fmt;

use serde::{Deserialize, Serialize};
use shadekiln_ir::Env;

macro_rules! targets {
    ($($(#[$doc:meta])* $target:ident $name:literal $extension:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Target { $($(#[$doc])* $target),* }

        impl Target {
            pub const ALL: &[Target] = &[$(Target::$target),*];

            pub fn name(self) -> &'static str {
                match self { $(Target::$target => $name),* }
            }

            pub fn extension(self) -> &'static str {
                match self { $(Target::$target => $extension),* }
            }
        }
    };
}

targets! {
    Spirv "spirv" "spv";
    /// GLSL for Vulkan.
    Glsl "glsl" "glsl";
    /// GLSL for desktop OpenGL.
    Gl "gl" "glsl";
    Essl "essl" "glsl";
    Hlsl "hlsl" "hlsl";
    Msl "msl" "metal";
    Wgsl "wgsl" "wgsl";
    Ir "ir" "ir";
    Dxsa "dxsa" "dxsa";
    Dxbc "dxbc" "dxbc";
    Reflect "reflect" "json";
    C "c" "h";
    Rust "rust" "rs";
}

impl Target {
    pub fn named(name: &str) -> Option<Target> {
        Target::ALL.iter().copied().find(|target| target.name() == name)
    }

    /// Whether an output is made from the interface alone, and holds no function.
    pub fn describes(self) -> bool {
        matches!(self, Target::Reflect | Target::C | Target::Rust)
    }

    /// Whether an output is Direct3D bytecode as it was read, which need not be raised.
    pub fn writes_dialect(self) -> bool {
        matches!(self, Target::Dxsa | Target::Dxbc)
    }

    /// Whether its functions are written from [brief](shadekiln_ir::SummaryData::brief) summaries
    /// of their callees. That suits a language in which every function can name any resource.
    pub fn takes_brief_summaries(self) -> bool {
        matches!(self, Target::Spirv | Target::Glsl | Target::Gl | Target::Essl | Target::Hlsl)
    }

    /// Whether all kinds of resource share one range of bindings, as in Vulkan.
    pub fn has_descriptor_sets(self) -> bool {
        matches!(self, Target::Spirv | Target::Glsl | Target::Wgsl)
    }

    /// Whether it is what Vulkan takes, where a pipeline's layout goes by what is declared.
    pub fn is_for_vulkan(self) -> bool {
        matches!(self, Target::Spirv | Target::Glsl)
    }

    /// Whether all stages of a program must have one version of the language, as in OpenGL.
    pub fn links_equal_versions_only(self) -> bool {
        matches!(self, Target::Gl | Target::Essl)
    }

    /// Metal has so few slots that only the resources which are used get one.
    pub fn binds_only_what_is_used(self) -> bool {
        self == Target::Msl
    }

    /// Whether an output holds a single entry point, so that a unit with several has several.
    pub fn holds_one_entry(self) -> bool {
        use Target::{Essl, Gl, Glsl, Hlsl, Msl, Wgsl};
        matches!(self, Glsl | Gl | Essl | Hlsl | Msl | Wgsl)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Options {
    pub target: Target,
    /// For SPIR-V. With none, the output has the version of the input.
    pub env: Option<Env>,
    /// Pins the language version: 450 for GLSL 4.50, 62 for shader model 6.2, 23 for MSL 2.3.
    pub version: Option<u32>,
    pub shifts: Shifts,
    /// Negates the Y of the position that the last stage before rasterization writes.
    pub flip_y: bool,
    pub depth: DepthRange,
    /// For MSL: one argument buffer for each descriptor set.
    pub argument_buffers: bool,
    /// Leaves out the resources and variables that no entry point uses.
    pub optimize: bool,
    /// For host structs: goes before the name of each struct and constant.
    pub prefix: String,
    /// For host structs: the driver appends the bytes of the unit's other outputs.
    pub embed: bool,
    /// Takes the base vertex, the base instance and the draw index from a uniform where the target
    /// has no built-in for them. Without it they are zero.
    pub draw_offsets: bool,
    /// For IR: the target whose legalizing passes run before it is printed.
    pub legalize: Option<Target>,
    /// For reflection and host structs: the unit's other targets.
    pub siblings: Vec<Options>,
}

impl Options {
    pub fn new(target: Target) -> Options {
        Options {
            target,
            env: None,
            version: None,
            shifts: Shifts::default(),
            flip_y: false,
            depth: DepthRange::Keep,
            argument_buffers: false,
            optimize: false,
            prefix: String::new(),
            embed: false,
            draw_offsets: true,
            legalize: None,
            siblings: Vec::new(),
        }
    }

    /// The targets whose slots an output of this target has or lists.
    pub fn with_slots(&self) -> Vec<Options> {
        match self.target {
            Target::Ir => {
                self.legalize.map(|target| Options { target, ..self.clone() }).into_iter().collect()
            }
            _ if !self.target.describes() => vec![self.clone()],
            _ if !self.siblings.is_empty() => self.siblings.clone(),
            Target::Reflect => Target::ALL.iter().copied().map(Options::new).collect(),
            _ => vec![Options::new(Target::Spirv)],
        }
    }
}

/// Added to the binding of each resource of a kind, and of each HLSL register of a letter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shifts {
    pub uniform_buffers: u32,
    pub storage_buffers: u32,
    pub textures: u32,
    pub samplers: u32,
    pub images: u32,
    pub t: u32,
    pub s: u32,
    pub b: u32,
    pub u: u32,
}

impl Shifts {
    pub fn of_letter(&self, letter: char) -> u32 {
        match letter {
            't' => self.t,
            's' => self.s,
            'b' => self.b,
            _ => self.u,
        }
    }

    /// The shift of a resource. A combined image and sampler counts as a texture.
    pub fn of(&self, global: &shadekiln_ir::Global) -> u32 {
        let ty = global.content.innermost();
        match global.class {
            ::spirv::StorageClass::Uniform => self.uniform_buffers,
            ::spirv::StorageClass::UniformConstant => match ty.image() {
                Some(image) if image.is_storage() => self.images,
                None if ty.kind == shadekiln_ir::TypeKind::Sampler => self.samplers,
                _ => self.textures,
            },
            _ => self.storage_buffers,
        }
    }
}

/// How to remap the clip-space depth that the source writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DepthRange {
    Keep,
    /// From OpenGL's -w to w, to Vulkan's and Direct3D's 0 to w.
    ToZeroOne,
    /// The other way.
    ToMinusOneOne,
}
