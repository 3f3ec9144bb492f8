//! The languages that shadekiln writes.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use shadekiln_backends as backends;

macro_rules! targets {
    ($($(#[$doc:meta])+ $target:ident,)*) => {
        /// A kind of output. It parses from, and displays as, its name in `workspace.toml`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Target { $($(#[$doc])+ $target),* }

        impl Target {
            /// Every target.
            pub const ALL: &[Target] = &[$(Target::$target),*];

            #[doc(hidden)]
            pub fn of(target: backends::Target) -> Target {
                match target { $(backends::Target::$target => Target::$target),* }
            }

            fn inner(self) -> backends::Target {
                match self { $(Target::$target => backends::Target::$target),* }
            }
        }
    };
}

targets! {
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
    /// Direct3D bytecode.
    Dxbc,
    /// The shader's interface, as JSON.
    Reflect,
    /// A C header with the shader's buffers and bindings.
    C,
    /// A Rust module with the shader's buffers and bindings.
    Rust,
}

impl Target {
    /// Its name, such as `spirv`.
    pub fn name(self) -> &'static str {
        self.inner().name()
    }

    /// The extension of its files, without the dot.
    pub fn extension(self) -> &'static str {
        self.inner().extension()
    }

    /// Whether it can hold OpenCL's SPIR-V as it is.
    pub(crate) fn holds_kernels(self) -> bool {
        matches!(self, Target::Spirv | Target::Ir)
    }

    #[doc(hidden)]
    pub fn options(self) -> backends::Options {
        backends::Options::new(self.inner())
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
        backends::Target::named(name).map(Target::of).ok_or_else(|| {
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
