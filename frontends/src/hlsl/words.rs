//! HLSL's keywords, and the names of its built-in types.

use super::objects;
use crate::clike::dialect::Dialect;
use crate::clike::parse::NameKind;
use crate::clike::types::{Scalar, Ty};

pub fn is_keyword(word: &str) -> bool {
    is_qualifier(word)
        || matches!(word, "break" | "case" | "cbuffer" | "class" | "continue" | "default" | "discard" | "do" | "else" | "enum")
        || matches!(word, "false" | "for" | "if" | "interface" | "namespace" | "operator" | "packoffset" | "register" | "return")
        || matches!(word, "sizeof" | "struct" | "switch" | "tbuffer" | "template" | "this" | "true" | "typedef" | "typename")
        || matches!(word, "using" | "void" | "while" | "bool" | "int" | "float" | "double" | "unsigned" | "sampler_state")
        // C++ has these, and HLSL reserves them.
        || matches!(word, "auto" | "catch" | "char" | "const_cast" | "delete" | "dynamic_cast" | "explicit" | "friend" | "goto")
        || matches!(word, "long" | "mutable" | "new" | "private" | "protected" | "public" | "reinterpret_cast" | "short")
        || matches!(word, "signed" | "static_cast" | "throw" | "try" | "union" | "virtual")
}

pub fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const"
            | "static"
            | "uniform"
            | "extern"
            | "volatile"
            | "inline"
            | "export"
            | "groupshared"
            | "shared"
    ) || matches!(word, "in" | "out" | "inout" | "row_major" | "column_major" | "snorm" | "unorm")
        || matches!(word, "linear" | "centroid" | "nointerpolation" | "noperspective")
}

/// Those that are qualifiers before a type, and names anywhere else.
pub fn is_contextual_qualifier(word: &str) -> bool {
    matches!(
        word,
        "precise"
            | "sample"
            | "center"
            | "globallycoherent"
            | "reordercoherent"
            | "vertices"
            | "indices"
            | "primitives"
            | "payload"
    ) || matches!(word, "point" | "line" | "triangle" | "lineadj" | "triangleadj")
}

/// With the meaning that each has under native 16-bit types. Longer names come first.
const SCALARS: &[(&str, Scalar, Scalar)] = &[
    ("float16_t", Scalar::F16, Scalar::F16),
    ("float32_t", Scalar::F32, Scalar::F32),
    ("float64_t", Scalar::F64, Scalar::F64),
    ("float", Scalar::F32, Scalar::F32),
    ("uint8_t4_packed", Scalar::U32, Scalar::U32),
    ("uint16_t", Scalar::U16, Scalar::U16),
    ("uint32_t", Scalar::U32, Scalar::U32),
    ("uint64_t", Scalar::U64, Scalar::U64),
    ("uint", Scalar::U32, Scalar::U32),
    ("int8_t4_packed", Scalar::U32, Scalar::U32),
    ("int16_t", Scalar::I16, Scalar::I16),
    ("int32_t", Scalar::I32, Scalar::I32),
    ("int64_t", Scalar::I64, Scalar::I64),
    ("int", Scalar::I32, Scalar::I32),
    ("bool", Scalar::Bool, Scalar::Bool),
    ("half", Scalar::Half, Scalar::F16),
    ("double", Scalar::F64, Scalar::F64),
    ("dword", Scalar::U32, Scalar::U32),
    ("min16float", Scalar::MinF16, Scalar::F16),
    ("min10float", Scalar::MinF16, Scalar::F16),
    ("min16int", Scalar::MinI16, Scalar::I16),
    ("min12int", Scalar::MinI16, Scalar::I16),
    ("min16uint", Scalar::MinU16, Scalar::U16),
];

/// The type that a name such as `float`, `uint3` or `half4x4` is.
pub fn numeric_type(name: &str, dialect: &Dialect) -> Option<Ty> {
    if !matches!(
        name.as_bytes(),
        [b'f', b'l', ..]
            | [b'u', b'i', ..]
            | [b'i', b'n', b't', ..]
            | [b'b' | b'd', b'o' | b'w', ..]
            | [b'h', b'a', ..]
            | [b'm', b'i', b'n', b'1', ..]
    ) {
        return None;
    }
    let (prefix, plain, native) = SCALARS.iter().find(|row| name.starts_with(row.0))?;
    let scalar = if dialect.has_native_16bit { *native } else { *plain };
    if scalar.bits() == 16 && !dialect.has_native_16bit {
        return None;
    }
    match name.as_bytes()[prefix.len()..] {
        [] => Some(Ty::Scalar(scalar)),
        [lanes @ b'1'..=b'4'] => Some(Ty::Vector(scalar, lanes - b'0')),
        [rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            Some(Ty::Matrix(scalar, rows - b'0', columns - b'0'))
        }
        _ => None,
    }
}

pub fn numeric_name(ty: &Ty) -> String {
    let scalar = match ty.scalar() {
        Some(Scalar::Half) => "half",
        Some(Scalar::LiteralInt) => "literal int",
        Some(Scalar::LiteralFloat) => "literal float",
        Some(Scalar::F32) => "float",
        Some(Scalar::F64) => "double",
        Some(Scalar::I32) => "int",
        Some(Scalar::U32) => "uint",
        scalar => SCALARS.iter().find(|row| Some(row.1) == scalar).map_or("?", |row| row.0),
    };
    match ty {
        Ty::Vector(_, lanes) => format!("{scalar}{lanes}"),
        Ty::Matrix(_, rows, columns) => format!("{scalar}{rows}x{columns}"),
        _ => scalar.into(),
    }
}

pub fn kind(name: &str, dialect: &Dialect) -> NameKind {
    match name {
        "void" | "string" | "unsigned" => NameKind::Type,
        "vector" | "matrix" => NameKind::TypeTemplate,
        "RawBufferLoad" | "RawBufferStore" => NameKind::FunctionTemplate,
        _ if numeric_type(name, dialect).is_some() => NameKind::Type,
        _ if objects::is_name(name) => NameKind::TypeTemplate,
        _ => NameKind::Other,
    }
}

pub fn type_names() -> impl Iterator<Item = &'static str> {
    let common = "float2 float3 float4 float3x3 float4x4 float3x4 int2 int3 int4 uint2 uint3 uint4 half2 half3 half4 void";
    common.split(' ').chain(SCALARS.iter().map(|row| row.0)).chain(objects::names())
}

pub fn explain_unknown(name: &str) -> Option<String> {
    let instead = match name {
        "vec2" | "vec3" | "vec4" => format!("float{}", &name[3..]),
        "ivec2" | "ivec3" | "ivec4" => format!("int{}", &name[4..]),
        "uvec2" | "uvec3" | "uvec4" => format!("uint{}", &name[4..]),
        "mat2" | "mat3" | "mat4" => format!("float{0}x{0}", &name[3..]),
        "mix" => "lerp".into(),
        "fract" => "frac".into(),
        "mod" => "x - y * floor(x / y)".into(),
        "inversesqrt" => "rsqrt".into(),
        "dFdx" => "ddx".into(),
        "dFdy" => "ddy".into(),
        _ if numeric_type(name, &Dialect { has_native_16bit: true, ..Dialect::default() })
            .is_some() =>
        {
            return Some("16-bit types need `--native-16bit`, or `native_16bit = true`".into());
        }
        _ => return None,
    };
    Some(format!("that is GLSL: in HLSL, write `{instead}`"))
}

/// Says why a name is refused that belongs to a part of HLSL which we do not read.
pub fn out_of_scope(name: &str) -> Option<(&'static str, &'static str)> {
    const USE_DXC: &str = "set `compiler = \"dxc\"` for this shader";
    let is_old_sampling = name
        .strip_prefix("tex")
        .is_some_and(|rest| ["1D", "2D", "3D", "CUBE"].iter().any(|it| rest.starts_with(it)));
    let is_node = name.contains("NodeInput")
        || name.contains("NodeOutput")
        || name.starts_with("Node") && name != "Node";
    match name {
        _ if name.starts_with("ext_")
            || name.starts_with("Spirv")
            || name == "integral_constant" =>
        {
            Some(("inline SPIR-V", USE_DXC))
        }
        _ if is_node || name == "GetRemainingRecursionLevels" => Some(("work graphs", USE_DXC)),
        "technique" | "technique10" | "technique11" | "Technique" | "pass" | "compile"
        | "fxgroup" => Some((
            "effects",
            "remove the techniques, and name each shader's entry function instead",
        )),
        _ if is_old_sampling
            || matches!(name, "sampler1D" | "sampler2D" | "sampler3D" | "samplerCUBE") =>
        {
            Some(("Direct3D 9", "declare a `Texture2D` and a `SamplerState`, and call `Sample`"))
        }
        "FeedbackTexture2D" | "FeedbackTexture2DArray" => Some((
            "sampler feedback, which only Direct3D has",
            "compile this shader with DXC itself",
        )),
        _ => None,
    }
}
