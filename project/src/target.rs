//! The kinds of output, and the back end that each comes from.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use shadekiln_backends as backends;

macro_rules! targets {
    (
        written: { $($(#[$doc:meta])+ $target:ident,)* }
        compiled: { $($(#[$product_doc:meta])+ $product:ident $name:literal from $text:ident,)* }
    ) => {
        /// A kind of output. It parses from, and displays as, its name in `workspace.toml`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Target { $($(#[$doc])+ $target,)* $($(#[$product_doc])+ $product,)* }

        impl Target {
            /// Every target.
            pub const ALL: &[Target] = &[$(Target::$target,)* $(Target::$product,)*];

            /// Its name, such as `spirv`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Target::$target => backends::Target::$target.name(),)*
                    $(Target::$product => $name,)*
                }
            }

            /// The extension of its files, without the dot.
            pub fn extension(self) -> &'static str {
                match self {
                    $(Target::$target => backends::Target::$target.extension(),)*
                    $(Target::$product => $name,)*
                }
            }

            /// The back end that writes it, or that writes the text which it is compiled from.
            pub(crate) fn back_end(self) -> backends::Target {
                match self {
                    $(Target::$target => backends::Target::$target,)*
                    $(Target::$product => backends::Target::$text,)*
                }
            }
        }
    };
}

targets! {
    written: {
        /// A SPIR-V binary.
        Spirv,
        /// GLSL for Vulkan.
        Glsl,
        /// GLSL for desktop OpenGL.
        Gl,
        /// GLSL for OpenGL ES and WebGL 2.
        Essl,
        /// HLSL for Direct3D.
        Hlsl,
        /// The Metal Shading Language.
        Msl,
        /// WGSL for WebGPU.
        Wgsl,
        /// shadekiln's own IR, as text.
        Ir,
        /// Direct3D bytecode, as text.
        Dxsa,
        /// The shader's interface, as JSON.
        Reflect,
        /// A C header with the shader's buffers and bindings.
        C,
        /// A Rust module with the shader's buffers and bindings.
        Rust,
    }
    compiled: {
        /// Direct3D 11's bytecode: our HLSL compiled by `fxc`, unless the source is bytecode already.
        Dxbc "dxbc" from Hlsl,
        /// Direct3D 12's bytecode: our HLSL compiled by `dxc`.
        Dxil "dxil" from Hlsl,
        /// A Metal library: our MSL compiled by `metal`.
        Metallib "metallib" from Msl,
    }
}

impl Target {
    /// The back end that writes it for a source that is Direct3D bytecode.
    pub(crate) fn back_end_for_bytecode(self) -> backends::Target {
        if self == Target::Dxbc { backends::Target::Dxbc } else { self.back_end() }
    }

    /// Whether its files are not text.
    #[doc(hidden)]
    pub fn is_binary(self) -> bool {
        matches!(self, Target::Spirv | Target::Dxbc | Target::Dxil | Target::Metallib)
    }

    /// The target itself, or the one whose text another program compiles it from.
    #[doc(hidden)]
    pub fn as_text(self) -> Target {
        let written = Target::ALL.iter().find(|other| other.back_end() == self.back_end());
        *written.expect("it is among them itself")
    }

    /// Whether it can hold OpenCL's SPIR-V as it is.
    pub(crate) fn holds_kernels(self) -> bool {
        matches!(self, Target::Spirv | Target::Ir)
    }

    /// The default options of its back end.
    #[doc(hidden)]
    pub fn options(self) -> backends::Options {
        backends::Options::new(self.back_end())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Target, String> {
        Target::ALL.iter().copied().find(|target| target.name() == name).ok_or_else(|| {
            let names: Vec<_> = Target::ALL.iter().map(|target| target.name()).collect();
            format!("there is no target `{name}`; {}", crate::suggest(name, &names))
        })
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
