//! The members of a constant buffer's block.
//!
//! Direct3D packs more tightly than std140, which is what every target can hold. Variables that
//! break its rules become plain registers, so each byte is always where the host put it.

use shadekiln_ir::{Const, Decorations, Member, Name, Type, TypeKind};
use spirv::Decoration;

use crate::dxbc::rdef::{Shape, Variable};

/// The most that a buffer can have, of 16 bytes each.
pub const REGISTERS: u32 = 4096;

pub fn strided(element: Type, length: Option<u32>, stride: u32) -> Type {
    let kind = TypeKind::Array { element, length: length.map(Const::u32) };
    Type::decorated(kind, Decorations::NONE.with(Decoration::ArrayStride, &[stride]))
}

pub fn member(name: impl Into<Name>, ty: Type, offset: u32) -> Member {
    let mut decorations = Decorations::NONE.with(Decoration::Offset, &[offset]);
    if ty.innermost().is_matrix() {
        decorations =
            decorations.with(Decoration::ColMajor, &[]).with(Decoration::MatrixStride, &[16]);
    }
    Member { name: name.into(), ty, decorations }
}

pub fn registers(name: impl Into<Name>, first: u32, end: u32) -> Member {
    member(name, strided(Type::f32().vector(4), Some(end - first), 16), 16 * first)
}

/// `indexed` is the lowest register that an index is added to. An index can reach all that follows,
/// so the last member is then an array of registers that starts no later.
pub fn members(variables: &[Variable], declared: u32, indexed: Option<u32>) -> Option<Vec<Member>> {
    let mut sorted: Vec<_> = variables.iter().collect();
    sorted.sort_by_key(|it| it.offset);
    let end = |it: &Variable| it.offset.saturating_add(it.size.max(1)).div_ceil(16);
    let total =
        variables.iter().map(end).max().filter(|total| (declared..=REGISTERS).contains(total))?;
    if indexed.is_some_and(|indexed| indexed >= total) {
        return None;
    }
    let (mut members, mut rest): (Vec<Member>, _) = (Vec::new(), &sorted[..]);
    while let Some(variable) = rest.split_off_first() {
        let is_indexed = |end: u32| indexed.is_some_and(|indexed| indexed < end);
        let limit = rest.first().map_or(16 * total, |next| next.offset);
        if let Some((own, _)) = place(variable, limit).filter(|it| !is_indexed(it.1.div_ceil(16))) {
            members.extend(own);
            continue;
        }
        let first = (variable.offset / 16).min(indexed.unwrap_or(u32::MAX));
        let (count, mut last) = (members.len() + rest.len(), end(variable));
        members.retain(|it| it.offset() < Some(16 * first));
        while let Some(next) = rest.first().filter(|it| it.offset < 16 * last || is_indexed(last)) {
            last = last.max(end(next));
            rest = &rest[1..];
        }
        let suffix = if members.len() + rest.len() == count { "" } else { "_registers" };
        members.push(registers(format!("{}{suffix}", variable.name), first, last));
    }
    Some(members)
}

/// Its members and where their padding ends, if std140 allows that before `limit`.
fn place(variable: &Variable, limit: u32) -> Option<(Vec<Member>, u32)> {
    let Variable { name, offset, ty: shape, .. } = variable;
    let (ty, size) = type_of(shape)?;
    let end = offset.checked_add(size).filter(|end| *end <= limit && offset.is_multiple_of(4))?;
    let alignment = if ty.is_scalar() || ty.is_vector() { size.next_power_of_two() } else { 16 };
    if offset.is_multiple_of(alignment) {
        return Some((vec![member(name.clone(), ty, *offset)], end));
    }
    let lanes = (0..ty.lanes()).zip("xyzw".chars());
    let scalars =
        lanes.map(|(at, c)| member(format!("{name}_{c}"), ty.scalar().clone(), offset + 4 * at));
    ty.is_vector().then(|| (scalars.collect(), end))
}

/// With its size in std140. Each register of a matrix is one of its columns.
fn type_of(shape: &Shape) -> Option<(Type, u32)> {
    const COLUMN_MAJOR: u32 = 3;
    const STRUCT: u32 = 5;
    let (ty, size) = if shape.class == STRUCT {
        let (mut members, mut end) = (Vec::new(), 0);
        for variable in &shape.members {
            let (own, next) = place(variable, 16 * REGISTERS).filter(|_| variable.offset >= end)?;
            members.extend(own);
            end = next;
        }
        let name = shape.name.clone().unwrap_or_default();
        (end != 0)
            .then(|| (Type::new(TypeKind::Struct { name, members }), end.next_multiple_of(16)))?
    } else {
        // By `D3D_SHADER_VARIABLE_TYPE`. Booleans and minimum precisions take 32 bits here.
        let scalar = match shape.scalar {
            3 | 52..=54 => Type::f32(),
            2 | 55 | 56 => Type::i32(),
            1 | 19 | 57 => Type::u32(),
            _ => return None,
        };
        let sides = [shape.rows, shape.columns];
        let [count, lanes] = if shape.class == COLUMN_MAJOR { [sides[1], sides[0]] } else { sides };
        let column =
            sides.iter().all(|side| (1..=4).contains(side)).then(|| scalar.vector(lanes))?;
        match count {
            1 => (column, 4 * lanes),
            _ if column.is_vector() && column.is_float() => {
                (Type::new(TypeKind::Matrix { column, count }), 16 * count)
            }
            _ => (strided(column, Some(count), 16), 16 * count),
        }
    };
    let stride = size.next_multiple_of(16);
    match shape.elements {
        0 => Some((ty, size)),
        length => Some((strided(ty, Some(length), stride), stride.checked_mul(length)?)),
    }
}
