//! The layout rules that every device has. Stricter ones depend on features that a host enables.

use spirv::Decoration;

use super::{Check, require};
use crate::{FingerprintSet, Member, Type, TypeKind, layout};

/// Checks that a struct states where each scalar is, aligned and overlapping no other.
pub fn check(block: &Type, done: &mut FingerprintSet<Type>) -> Check {
    if !done.insert(block.clone()) {
        return Ok(());
    }
    let mut members: Vec<(usize, &Member)> = block.members().iter().enumerate().collect();
    members.sort_by_key(|(_, member)| member.offset());
    let mut end = 0u32;
    for (index, member) in
        members.into_iter().filter(|it| !it.1.decorations.has(Decoration::OffsetIdEXT))
    {
        let placed =
            member.offset().ok_or_else(|| "has no `Offset`".to_owned()).and_then(|offset| {
                require(offset >= end, "overlaps the member before it")?;
                require(offset.is_multiple_of(alignment(&member.ty)), "is not aligned")?;
                end = offset.saturating_add(extent(&member.ty, member));
                part(&member.ty, member, done)
            });
        let name =
            if member.name.is_empty() { index.to_string() } else { format!("`{}`", member.name) };
        placed.map_err(|rule| format!("has the member {name}, which {rule}"))?;
    }
    Ok(())
}

/// That of its first scalar.
fn alignment(ty: &Type) -> u32 {
    ty.part(0).map_or((ty.bits() / 8).max(1), alignment)
}

/// The bytes up to the end of its last scalar. Another member may lie in the padding after that.
fn extent(ty: &Type, member: &Member) -> u32 {
    let strided = |count: u32, stride: Option<u32>, last: u32| {
        stride.unwrap_or(0).saturating_mul(count - 1).saturating_add(last)
    };
    match &ty.kind {
        // Specialization may shorten an array to one element.
        TypeKind::Array { element, .. } => {
            strided(ty.part_count().unwrap_or(1), ty.stride(), extent(element, member))
        }
        TypeKind::Matrix { column, count } => {
            let (lines, lanes) = if member.is_row_major() {
                (column.lanes(), *count)
            } else {
                (*count, column.lanes())
            };
            strided(lines, member.matrix_stride(), lanes * alignment(ty))
        }
        TypeKind::Struct { members, .. } => members
            .iter()
            .max_by_key(|it| it.offset())
            .map_or(0, |last| last.offset().unwrap_or(0).saturating_add(extent(&last.ty, last))),
        _ => layout::size(ty, &member.decorations),
    }
}

fn part(ty: &Type, member: &Member, done: &mut FingerprintSet<Type>) -> Check {
    match &ty.kind {
        TypeKind::Struct { .. } => check(ty, done),
        TypeKind::Array { element, .. } if !ty.decorations.has(Decoration::ArrayStrideIdEXT) => {
            let stride = ty.stride().ok_or("is an array with no `ArrayStride`")?;
            let fits =
                stride >= extent(element, member) && stride.is_multiple_of(alignment(element));
            require(fits, "has a stride that does not fit its elements")
                .and_then(|()| part(element, member, done))
        }
        TypeKind::Matrix { column, count } => {
            let stride = member.matrix_stride().ok_or("is a matrix with no `MatrixStride`")?;
            let (scalar, lanes) =
                (alignment(ty), if member.is_row_major() { *count } else { column.lanes() });
            require(
                member.is_row_major() != member.decorations.has(Decoration::ColMajor),
                "needs `RowMajor` or `ColMajor`",
            )?;
            require(
                stride >= scalar * lanes && stride.is_multiple_of(scalar),
                "has a stride that does not fit its matrix",
            )
        }
        _ => require(!ty.is_bool(), "is a boolean, which has no size in a buffer"),
    }
}
