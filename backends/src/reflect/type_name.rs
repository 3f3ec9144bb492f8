//! Types as GLSL spells them, which is how reflection and messages name them.

use shadekiln_ir::{Image, Type, TypeKind, layout};
use spirv::Dim;

pub fn type_name(ty: &Type) -> String {
    match &ty.kind {
        TypeKind::Void => "void".into(),
        TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. } => scalar(ty).0,
        TypeKind::Vector { element, count } => format!("{}vec{count}", scalar(element).1),
        TypeKind::Matrix { column, count } => match column.lanes() {
            rows if rows == *count => format!("{}mat{count}", scalar(ty.scalar()).1),
            rows => format!("{}mat{count}x{rows}", scalar(ty.scalar()).1),
        },
        TypeKind::Array { .. } => {
            let (mut name, mut array) = (type_name(ty.innermost()), ty);
            while let TypeKind::Array { element, length } = &array.kind {
                let length = length.as_ref().map(|_| layout::default_length(array).to_string());
                name += &format!("[{}]", length.unwrap_or_default());
                array = element;
            }
            name
        }
        TypeKind::Struct { name, .. } if name.is_empty() => "struct".into(),
        TypeKind::Struct { name, .. } => name.to_string(),
        TypeKind::Pointer { .. } => "pointer".into(),
        TypeKind::Image(image) if image.is_storage() => image_name(image, "image"),
        TypeKind::Image(image) => image_name(image, "texture"),
        TypeKind::SampledImage(_) => ty.image().map_or_else(String::new, |image| {
            image_name(image, "sampler") + if image.depth == 1 { "Shadow" } else { "" }
        }),
        TypeKind::Sampler => "sampler".into(),
        TypeKind::AccelerationStructure => "accelerationStructureEXT".into(),
        TypeKind::RayQuery => "rayQueryEXT".into(),
        TypeKind::CooperativeMatrix { .. } => "coopmat".into(),
        TypeKind::Opaque { opcode, .. } => format!("Op{opcode:?}"),
    }
}

/// A scalar's name, and the prefix of its vectors.
fn scalar(ty: &Type) -> (String, String) {
    let (name, prefix) = match ty.kind {
        TypeKind::Float { bits: 32 } => ("float", ""),
        TypeKind::Float { bits: 64 } => return ("double".into(), "d".into()),
        TypeKind::Float { .. } => ("float", "f"),
        TypeKind::Int { signed: true, .. } => ("int", "i"),
        TypeKind::Int { .. } => ("uint", "u"),
        _ => ("bool", "b"),
    };
    match ty.bits() {
        0 | 32 => (name.into(), prefix.into()),
        bits => (format!("{name}{bits}_t"), format!("{prefix}{bits}")),
    }
}

fn image_name(image: &Image, noun: &str) -> String {
    let (noun, dim) = match image.dim {
        Dim::Dim1D => (noun, "1D"),
        Dim::Dim3D => (noun, "3D"),
        Dim::DimCube => (noun, "Cube"),
        Dim::DimRect => (noun, "2DRect"),
        Dim::DimBuffer => (noun, "Buffer"),
        Dim::DimSubpassData => ("subpassInput", ""),
        _ => (noun, "2D"),
    };
    let samples = if image.multisampled { "MS" } else { "" };
    let layers = if image.arrayed { "Array" } else { "" };
    format!("{}{noun}{dim}{samples}{layers}", scalar(&image.texel).1)
}
