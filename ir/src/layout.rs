//! The room that types take in buffers and between stages.

use spirv::Decoration;

use crate::eval::Datum;
use crate::{Const, Decorations, Type, TypeKind};

/// A count before specialization, or one if it is an expression that cannot be evaluated.
pub fn default_count(count: &Const) -> u32 {
    Datum::of(count).as_ref().and_then(Datum::bits).map_or(1, |bits| bits as u32)
}

/// The length of an array before specialization, or zero if it is sized at run time.
pub fn default_length(array: &Type) -> u32 {
    let TypeKind::Array { length: Some(length), .. } = &array.kind else { return 0 };
    default_count(length)
}

/// The bytes from the start of an explicitly laid out value to the end of its last scalar, where
/// an array counts whole strides. `member` holds the decorations of the enclosing struct member.
pub fn size(ty: &Type, member: &Decorations) -> u32 {
    match &ty.kind {
        TypeKind::Vector { element, count } => size(element, member).saturating_mul(*count),
        TypeKind::Matrix { column, count } => {
            let lines = if member.has(Decoration::RowMajor) { column.lanes() } else { *count };
            let stride = member.word(Decoration::MatrixStride);
            stride.unwrap_or_else(|| size(column, member)).saturating_mul(lines)
        }
        TypeKind::Array { element, .. } => {
            ty.stride().unwrap_or_else(|| size(element, member)).saturating_mul(default_length(ty))
        }
        TypeKind::Struct { members, .. } => {
            members.iter().max_by_key(|member| member.offset()).map_or(0, |last| {
                last.offset().unwrap_or(0).saturating_add(size(&last.ty, &last.decorations))
            })
        }
        TypeKind::Pointer { .. } => 8,
        TypeKind::Bool => 4,
        _ => ty.bits() / 8,
    }
}

/// The bytes between the parts of an array, a matrix or a vector. `is_column` holds for a vector
/// that is a column of a matrix.
pub fn stride(ty: &Type, member: &Decorations, is_column: bool) -> u32 {
    let scalar = size(ty.scalar(), &Decorations::NONE);
    let (line, is_row_major) =
        (member.word(Decoration::MatrixStride), member.has(Decoration::RowMajor));
    match &ty.kind {
        TypeKind::Array { element, .. } => ty.stride().unwrap_or_else(|| size(element, member)),
        TypeKind::Matrix { column, .. } if !is_row_major => line.unwrap_or(scalar * column.lanes()),
        TypeKind::Vector { .. } if is_column && is_row_major => line.unwrap_or(scalar),
        _ => scalar,
    }
}

/// The base alignment under the std140 rules.
pub fn std140_alignment(ty: &Type, member: &Decorations) -> u32 {
    let vector = |scalar: &Type, lanes: u32| size(scalar, member) * lanes.next_power_of_two();
    match &ty.kind {
        TypeKind::Vector { element, count } => vector(element, *count),
        TypeKind::Matrix { column, count } => {
            let lanes = if member.has(Decoration::RowMajor) { *count } else { column.lanes() };
            vector(column.scalar(), lanes).max(16)
        }
        TypeKind::Array { element, .. } => std140_alignment(element, member).max(16),
        TypeKind::Struct { members, .. } => {
            members.iter().map(|m| std140_alignment(&m.ty, &m.decorations)).fold(16, u32::max)
        }
        _ => size(ty, member).max(1),
    }
}

/// The locations that a varying of this type takes.
pub fn locations(ty: &Type) -> u32 {
    match &ty.kind {
        TypeKind::Vector { count: 3.., .. } if ty.bits() == 64 => 2,
        TypeKind::Matrix { column, count } => locations(column) * count,
        TypeKind::Array { element, .. } => locations(element).saturating_mul(default_length(ty)),
        TypeKind::Struct { members, .. } => {
            members.iter().fold(0, |sum, member| sum.saturating_add(locations(&member.ty)))
        }
        _ => 1,
    }
}
