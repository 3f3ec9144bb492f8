//! Moves a value into and out of a buffer's bytes, by its explicit layout.

use shadekiln_ir::eval::Datum;
use shadekiln_ir::{Member, Type, TypeKind};

/// A value of type `ty` with all zeros, where an array of no stated length fills `size` bytes.
pub fn shaped(ty: &Type, size: u32) -> Datum {
    match &ty.kind {
        TypeKind::Array { element, length: None } => {
            Datum::Composite(vec![Datum::zero(element); (size / ty.stride().unwrap_or(4)) as usize])
        }
        TypeKind::Struct { members, .. } => {
            let part = |member: &Member| {
                shaped(&member.ty, size.saturating_sub(member.offset().unwrap_or(0)))
            };
            Datum::Composite(members.iter().map(part).collect())
        }
        _ => Datum::zero(ty),
    }
}

/// Visits each scalar with the range of its bytes.
pub fn scalars(
    ty: &Type,
    datum: &mut Datum,
    visit: &mut dyn FnMut(&mut u64, std::ops::Range<usize>),
) {
    walk(ty, datum, 0, None, visit);
}

fn walk(
    ty: &Type,
    datum: &mut Datum,
    at: u32,
    member: Option<&Member>,
    visit: &mut dyn FnMut(&mut u64, std::ops::Range<usize>),
) {
    let size = ty.bits() / 8;
    let parts = match datum {
        Datum::Scalar(bits) => return visit(bits, at as usize..(at + size) as usize),
        Datum::Composite(parts) => parts,
    };
    // In a row-major matrix, the stride lies between the lanes of a column.
    let stride = |is_row_major| {
        member.filter(|m| m.is_row_major() == is_row_major).and_then(Member::matrix_stride)
    };
    for (index, part) in (0..).zip(parts) {
        let (offset, member) = match &ty.kind {
            TypeKind::Struct { members, .. } => {
                (members[index as usize].offset().unwrap_or(0), members.get(index as usize))
            }
            TypeKind::Array { .. } => (index * ty.stride().unwrap_or(0), member),
            TypeKind::Matrix { .. } => (index * stride(false).unwrap_or(size), member),
            _ => (index * stride(true).unwrap_or(size), member),
        };
        walk(ty.part(index).expect("the datum has this type"), part, at + offset, member, visit);
    }
}
