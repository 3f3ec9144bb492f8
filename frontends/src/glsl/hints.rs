//! What to say of names that mean something elsewhere: in HLSL, or in OpenGL's fixed pipeline.

use super::words::numeric_name;
use crate::clike::types::{Scalar, Ty};

/// The GLSL for a name of HLSL.
pub fn from_hlsl(name: &str) -> Option<String> {
    let ours = match name {
        "saturate" => "clamp(x, 0.0, 1.0)",
        "lerp" => "mix",
        "frac" => "fract",
        "rsqrt" => "inversesqrt",
        "rcp" => "1.0 / x",
        "atan2" => "atan(y, x)",
        "fmod" => "x - y * trunc(x / y)",
        "mul" => "a * b",
        "mad" => "fma",
        "ddx" => "dFdx",
        "ddy" => "dFdy",
        "ddx_fine" => "dFdxFine",
        "ddy_fine" => "dFdyFine",
        "ddx_coarse" => "dFdxCoarse",
        "ddy_coarse" => "dFdyCoarse",
        "clip" => "if (x < 0.0) discard;",
        "asfloat" => "uintBitsToFloat",
        "asuint" => "floatBitsToUint",
        "asint" => "floatBitsToInt",
        "countbits" => "bitCount",
        "reversebits" => "bitfieldReverse",
        "firstbithigh" => "findMSB",
        "firstbitlow" => "findLSB",
        "log10" => "log(x) / log(10.0)",
        "tex2D" => "texture",
        "tex2Dlod" => "textureLod",
        "InterlockedAdd" => "atomicAdd",
        "GroupMemoryBarrierWithGroupSync" => "barrier",
        "Texture2D" => "texture2D",
        "Texture3D" => "texture3D",
        "TextureCube" => "textureCube",
        "RWTexture2D" => "image2D",
        "SamplerState" => "sampler",
        "cbuffer" => "uniform",
        "groupshared" => "shared",
        _ => &hlsl_type(name)?,
    };
    Some(format!("`{name}` is HLSL: in GLSL, write `{ours}`"))
}

fn hlsl_type(name: &str) -> Option<String> {
    let (scalar, shape) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let scalar = match scalar {
        "float" | "half" => Scalar::F32,
        "double" => Scalar::F64,
        "int" => Scalar::I32,
        "uint" => Scalar::U32,
        "bool" => Scalar::Bool,
        _ => return None,
    };
    Some(numeric_name(&match *shape.as_bytes() {
        [lanes @ b'2'..=b'4'] => Ty::Vector(scalar, lanes - b'0'),
        // HLSL counts the rows first.
        [rows @ b'2'..=b'4', b'x', columns @ b'2'..=b'4'] if scalar.is_float() => {
            Ty::Matrix(scalar, columns - b'0', rows - b'0')
        }
        _ => return None,
    }))
}

/// What to do in place of a name that only OpenGL's fixed pipeline gives a meaning.
pub fn fixed_function(name: &str) -> Option<&'static str> {
    match name {
        "gl_BackColor" | "gl_BackSecondaryColor" => {
            Some("pass on both colors, and choose by `gl_FrontFacing`")
        }
        "gl_ClipVertex" => Some("write `gl_ClipDistance`"),
        "gl_NumSamples" => Some("declare a uniform in its place"),
        _ => None,
    }
}

/// Whether a name ends as those of extensions do.
pub fn has_vendor_suffix(name: &str) -> bool {
    ["EXT", "KHR", "ARB", "OES", "NV", "AMD", "ARM", "QCOM", "INTEL", "OVR"]
        .iter()
        .any(|suffix| name.ends_with(suffix))
}
