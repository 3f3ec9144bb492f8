//! The built-in types that are no numbers: textures, buffers, samplers, streams and ray queries.

use shadekiln_ir::{Image, Shared, Type, TypeKind};
use spirv::{Dim, ImageFormat, StorageClass};

use super::layout::{self, Packing};
use super::types::{count_argument, settle_order, type_argument};
use crate::clike::ast::{TypeOrValue, Word};
use crate::clike::check::Checker;
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::token::Token;
use crate::clike::types::{Field, Length, Object, ObjectKind, Scalar, Struct, Ty};

/// The name without `RW` or `RasterizerOrdered`, the dimension, and whether it has layers or samples.
const IMAGES: &[(&str, Dim, bool, bool)] = &[
    ("Texture2D", Dim::Dim2D, false, false),
    ("Texture2DArray", Dim::Dim2D, true, false),
    ("Texture3D", Dim::Dim3D, false, false),
    ("TextureCube", Dim::DimCube, false, false),
    ("TextureCubeArray", Dim::DimCube, true, false),
    ("Texture1D", Dim::Dim1D, false, false),
    ("Texture1DArray", Dim::Dim1D, true, false),
    ("Texture2DMS", Dim::Dim2D, false, true),
    ("Texture2DMSArray", Dim::Dim2D, true, true),
    ("Buffer", Dim::DimBuffer, false, false),
    ("SubpassInput", Dim::DimSubpassData, false, false),
    ("SubpassInputMS", Dim::DimSubpassData, false, true),
];

const OTHERS: &[&str] = &[
    "SamplerState",
    "SamplerComparisonState",
    "sampler",
    "ConstantBuffer",
    "TextureBuffer",
    "AppendStructuredBuffer",
    "ConsumeStructuredBuffer",
    "RaytracingAccelerationStructure",
    "RayQuery",
    "RayDesc",
    "BuiltInTriangleIntersectionAttributes",
    "PointStream",
    "LineStream",
    "TriangleStream",
    "InputPatch",
    "OutputPatch",
    "RAY_FLAG",
    "COMMITTED_STATUS",
    "CANDIDATE_TYPE",
];

/// Splits off `RW` or `RasterizerOrdered`.
fn without_access(name: &str) -> &str {
    name.strip_prefix("RW").or_else(|| name.strip_prefix("RasterizerOrdered")).unwrap_or(name)
}

pub fn is_name(name: &str) -> bool {
    if !name.starts_with(|first: char| first.is_ascii_uppercase()) {
        return name == "sampler";
    }
    let base = without_access(name);
    let can_be_written =
        |dim: Dim| base == name || !matches!(dim, Dim::DimCube | Dim::DimSubpassData);
    matches!(base, "StructuredBuffer" | "ByteAddressBuffer")
        || OTHERS.contains(&name)
        || IMAGES.iter().any(|row| row.0 == base && can_be_written(row.1))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    let common = [
        "StructuredBuffer",
        "RWStructuredBuffer",
        "ByteAddressBuffer",
        "RWByteAddressBuffer",
        "RWTexture2D",
        "RWBuffer",
    ];
    IMAGES.iter().map(|row| row.0).chain(OTHERS.iter().copied()).chain(common)
}

fn builtin_struct(name: &str, fields: &[(&str, Ty)]) -> Ty {
    let field = |(member, (name, ty)): (u32, &(&str, Ty))| Field {
        name: Token::word(name),
        ty: ty.clone(),
        qualifiers: Qualifiers::default(),
        member,
        bits: None,
    };
    Ty::Struct(Shared::new(Struct::new(
        Token::word(name),
        name.into(),
        (0..).zip(fields).map(field).collect(),
        None,
    )))
}

pub fn ray_desc() -> Ty {
    let point = Ty::Vector(Scalar::F32, 3);
    builtin_struct(
        "RayDesc",
        &[
            ("Origin", point.clone()),
            ("TMin", Ty::FLOAT),
            ("Direction", point),
            ("TMax", Ty::FLOAT),
        ],
    )
}

pub fn object_type(
    checker: &mut Checker,
    word: Word,
    arguments: &[TypeOrValue],
) -> Outcome<(Ty, Qualifiers)> {
    let (name, base) = (word.text(), without_access(word.text()));
    let image = IMAGES.iter().find(|row| row.0 == base);
    let counts = match base {
        _ if image.is_some() => 0..=1 + usize::from(base.contains("2DMS")),
        "InputPatch" | "OutputPatch" => 2..=2,
        "RayQuery" => 1..=1,
        _ if (base.ends_with("Buffer") && base != "ByteAddressBuffer")
            || base.ends_with("Stream") =>
        {
            1..=1
        }
        _ => 0..=0,
    };
    if !counts.contains(&arguments.len()) {
        return checker.fail(
            word.at,
            format!(
                "`{name}` takes {} template arguments, and not {}",
                counts.end(),
                arguments.len()
            ),
        );
    }
    let (element, mut qualifiers) = match arguments.first() {
        Some(argument) if base != "RayQuery" => type_argument(checker, argument)?,
        _ => (Ty::Vector(Scalar::F32, 4), Qualifiers::default()),
    };
    settle_order(checker, &element, &mut qualifiers);
    if element.has_objects() || element.is_unsized() || matches!(element, Ty::Void | Ty::Text) {
        return checker
            .fail(word.at, format!("a `{name}` cannot hold `{}`", checker.type_name(&element)));
    }
    let full = if *counts.end() == 0 || base == "RayQuery" {
        name.into()
    } else {
        format!("{name}<{}>", checker.type_name(&element))
    };
    let is_writable =
        base != name || matches!(name, "AppendStructuredBuffer" | "ConsumeStructuredBuffer");
    let make = |kind, content, class| Object {
        class,
        element: element.clone(),
        is_writable,
        is_ordered: name.starts_with("RasterizerOrdered"),
        ..Object::new(full.as_str(), kind, content)
    };
    let opaque = |kind, content| make(kind, Type::new(content), StorageClass::UniformConstant);
    let plain = |ty| Ok((ty, Qualifiers::default()));
    let object = match base {
        "SamplerState" | "sampler" => Object {
            name: "SamplerState".into(),
            ..opaque(ObjectKind::Sampler { compares: false }, TypeKind::Sampler)
        },
        "SamplerComparisonState" => {
            opaque(ObjectKind::Sampler { compares: true }, TypeKind::Sampler)
        }
        "RaytracingAccelerationStructure" => {
            opaque(ObjectKind::AccelerationStructure, TypeKind::AccelerationStructure)
        }
        "RayQuery" => {
            let flags = count_argument(checker, &arguments[0], 0..=0xffff)?;
            let query = make(
                ObjectKind::RayQuery { flags },
                Type::new(TypeKind::RayQuery),
                StorageClass::Private,
            );
            Object { name: format!("RayQuery<{flags}>").into(), ..query }
        }
        "RayDesc" => return plain(ray_desc()),
        "BuiltInTriangleIntersectionAttributes" => {
            return plain(builtin_struct(name, &[("barycentrics", Ty::Vector(Scalar::F32, 2))]));
        }
        "RAY_FLAG" | "COMMITTED_STATUS" | "CANDIDATE_TYPE" => return plain(Ty::UINT),
        "InputPatch" | "OutputPatch" => {
            let mut qualifiers = Qualifiers::default();
            qualifiers.set(name, Vec::new());
            return Ok((
                Ty::array(element, Length::Fixed(count_argument(checker, &arguments[1], 1..=32)?)),
                qualifiers,
            ));
        }
        "PointStream" | "LineStream" | "TriangleStream" => {
            let vertices = 1 + u8::from(base != "PointStream") + u8::from(base == "TriangleStream");
            make(ObjectKind::Stream { vertices }, Type::u32(), StorageClass::Function)
        }
        "ConstantBuffer" | "TextureBuffer" => {
            let Ty::Struct(definition) = &element else {
                return checker.fail(word.at, format!("a `{name}` holds a struct"));
            };
            let block = Packing::Rows.block(definition.path.clone(), definition.members());
            if base == "ConstantBuffer" {
                make(ObjectKind::ConstantBuffer, block, StorageClass::Uniform)
            } else {
                make(
                    ObjectKind::ConstantBuffer,
                    layout::read_only(&block),
                    StorageClass::StorageBuffer,
                )
            }
        }
        "ByteAddressBuffer" => {
            let block = buffer_block(name, &Ty::UINT, Flags::empty(), is_writable);
            Object {
                element: Ty::UINT,
                ..make(ObjectKind::ByteBuffer, block, StorageClass::StorageBuffer)
            }
        }
        _ => match image {
            Some(&(_, dim, arrayed, multisampled)) => {
                if let Some(samples) = arguments.get(1) {
                    count_argument(checker, samples, 0..=128)?;
                }
                let Some(texel) = texel_type(&element) else {
                    return checker.fail(word.at, format!("a texel of `{name}` is a scalar or a vector, of 32 bits or fewer unless it is one integer"));
                };
                let sampled = if is_writable || dim == Dim::DimSubpassData { 2 } else { 1 };
                let format = if is_writable { format_of(&element) } else { ImageFormat::Unknown };
                let image = Image {
                    texel: texel.ir(1),
                    dim,
                    depth: 2,
                    arrayed,
                    multisampled,
                    sampled,
                    format,
                    access: None,
                };
                opaque(ObjectKind::Image { is_shadow: false }, TypeKind::Image(image))
            }
            None => {
                let kind = match base {
                    "AppendStructuredBuffer" => ObjectKind::AppendBuffer,
                    "ConsumeStructuredBuffer" => ObjectKind::ConsumeBuffer,
                    _ => ObjectKind::StructuredBuffer,
                };
                let block = buffer_block(
                    &format!("{name}.{}", checker.type_name(&element)),
                    &element,
                    qualifiers.flags,
                    is_writable,
                );
                make(kind, block, StorageClass::StorageBuffer)
            }
        },
    };
    plain(Ty::object(object))
}

fn buffer_block(name: &str, element: &Ty, order: Flags, is_writable: bool) -> Type {
    let elements = Packing::Tight.array(Packing::Tight.lay_out(element, order), &Length::Unsized);
    let block = Packing::Tight.single_member_block(&format!("type.{name}"), elements);
    if is_writable { block } else { layout::read_only(&block) }
}

/// The scalars that the IR's image gives. Vulkan has no narrower ones than 32 bits.
fn texel_type(element: &Ty) -> Option<Scalar> {
    let scalar = element.scalar().filter(|_| !element.is_matrix())?;
    match scalar.bits() {
        64 if scalar.is_int() && element.components() == 1 => Some(scalar),
        64 => None,
        _ if scalar.is_float() => Some(Scalar::F32),
        _ => Some(Scalar::int(32, scalar.is_signed())),
    }
}

/// The format that DXC takes a writable image to have, where no `vk::image_format` says.
fn format_of(element: &Ty) -> ImageFormat {
    use ImageFormat::*;
    let scalar = element.scalar().unwrap_or(Scalar::F32);
    let is_narrow = scalar.bits() == 16 || scalar.is_relaxed();
    let formats = match (scalar.is_float(), scalar.is_signed(), is_narrow) {
        (false, true, _) if scalar.bits() == 64 => return R64i,
        (false, false, _) if scalar.bits() == 64 => return R64ui,
        (true, _, false) => [R32f, Rg32f, Unknown, Rgba32f],
        (true, _, true) => [R16f, Rg16f, Unknown, Rgba16f],
        (false, true, false) => [R32i, Rg32i, Unknown, Rgba32i],
        (false, true, true) => [R16i, Rg16i, Unknown, Rgba16i],
        (false, false, false) => [R32ui, Rg32ui, Unknown, Rgba32ui],
        (false, false, true) => [R16ui, Rg16ui, Unknown, Rgba16ui],
    };
    formats[usize::from(element.components()) - 1]
}

/// The letter of the registers that a resource is bound to.
pub fn register_letter(object: &Object) -> char {
    match object.kind {
        ObjectKind::Sampler { .. } => 's',
        _ if object.class == StorageClass::Uniform => 'b',
        _ if object.is_writable => 'u',
        _ => 't',
    }
}
