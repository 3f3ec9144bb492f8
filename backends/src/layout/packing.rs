//! The standard rules for laying out a block. GLSL cannot state strides or the offsets inside
//! structs, so it has a layout only if one of these gives it. Every Vulkan device takes those too.

use shadekiln_ir::{Decorations, FingerprintMap, Member, Type, TypeKind, layout};
use spirv::{Decoration, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub size: u32,
    pub alignment: u32,
    /// Of its matrices, if it has any. A struct's must all agree.
    pub row_major: Option<bool>,
}

/// A member of a block, with the offset that it would get if it stated none.
pub struct Placed {
    pub index: usize,
    pub natural: u32,
    /// Where the member before it ends.
    pub after: u32,
    pub shape: Shape,
}

impl Packing {
    pub fn name(self) -> &'static str {
        match self {
            Packing::Std140 => "std140",
            Packing::Std430 => "std430",
            Packing::Scalar => "scalar",
        }
    }

    /// The members in the order of their offsets, if this rule allows those.
    pub fn place(self, members: &[Member]) -> Option<Vec<Placed>> {
        let mut order: Vec<usize> = (0..members.len()).collect();
        order.sort_by_key(|index| members[*index].offset());
        let (mut end, mut structs) = (0u32, FingerprintMap::default());
        let place = |index: usize| {
            let member = &members[index];
            let shape = self.shape(&member.ty, &member.decorations, &mut structs)?;
            let (after, natural) = (end, end.checked_next_multiple_of(shape.alignment)?);
            let offset = member.offset().unwrap_or(natural);
            end = offset.checked_add(shape.size)?;
            (offset >= natural && offset.is_multiple_of(shape.alignment)).then_some(Placed {
                index,
                natural,
                after,
                shape,
            })
        };
        order.into_iter().map(place).collect()
    }

    fn shape(
        self,
        ty: &Type,
        member: &Decorations,
        structs: &mut FingerprintMap<Type, Shape>,
    ) -> Option<Shape> {
        match &ty.kind {
            TypeKind::Matrix { column, count } => {
                let row_major = member.has(Decoration::RowMajor);
                let (lines, lanes) =
                    if row_major { (column.lanes(), *count) } else { (*count, column.lanes()) };
                let line = Shape { row_major: Some(row_major), ..self.vector(ty.scalar(), lanes) };
                self.array(line, lines, member.word(Decoration::MatrixStride))
            }
            TypeKind::Array { element, .. } => self.array(
                self.shape(element, member, structs)?,
                layout::default_length(ty),
                ty.stride(),
            ),
            TypeKind::Struct { members, .. } => {
                if let Some(known) = structs.get(ty) {
                    return Some(*known);
                }
                let mut all = Shape { size: 0, alignment: self.least_alignment(), row_major: None };
                for member in members {
                    let shape = self.shape(&member.ty, &member.decorations, structs)?;
                    let offset = all.size.checked_next_multiple_of(shape.alignment)?;
                    let disagrees = all.row_major.zip(shape.row_major).is_some_and(|(a, b)| a != b);
                    if disagrees || member.offset().is_some_and(|stated| stated != offset) {
                        return None;
                    }
                    all.size = offset.checked_add(shape.size)?;
                    all.alignment = all.alignment.max(shape.alignment);
                    all.row_major = all.row_major.or(shape.row_major);
                }
                // An empty one is written with one `int`.
                all.size = all.size.max(if members.is_empty() { 4 } else { 0 });
                if self != Packing::Scalar {
                    all.size = all.size.checked_next_multiple_of(all.alignment)?;
                }
                structs.insert(ty.clone(), all);
                Some(all)
            }
            _ => Some(self.vector(ty.scalar(), ty.lanes())),
        }
    }

    fn least_alignment(self) -> u32 {
        if self == Packing::Std140 { 16 } else { 1 }
    }

    fn vector(self, scalar: &Type, lanes: u32) -> Shape {
        let size = float_bytes(scalar).unwrap_or(layout::size(scalar, &Decorations::NONE)).max(1);
        let aligned_lanes = if self == Packing::Scalar { 1 } else { lanes.next_power_of_two() };
        Shape { size: size * lanes, alignment: size * aligned_lanes, row_major: None }
    }

    fn array(self, element: Shape, length: u32, stated: Option<u32>) -> Option<Shape> {
        let alignment = element.alignment.max(self.least_alignment());
        let stride = element.size.checked_next_multiple_of(alignment)?;
        let last = if self == Packing::Scalar { element.size } else { stride };
        let size = stride.checked_mul(length.saturating_sub(1))?.checked_add(last)?;
        stated.is_none_or(|stated| stated == stride).then_some(Shape { size, alignment, ..element })
    }
}

/// The bytes that a laid out value covers for Vulkan, unless two of its members overlap. Vulkan counts
/// the padding after a matrix's last column, where a cbuffer may have its next member.
pub fn extent(
    ty: &Type,
    member: &Decorations,
    structs: &mut FingerprintMap<Type, u32>,
) -> Option<u32> {
    match &ty.kind {
        TypeKind::Matrix { column, count } if member.has(Decoration::RowMajor) => {
            let last_row = layout::size(ty.scalar(), member) * count;
            Some(member.word(Decoration::MatrixStride)? * (column.lanes() - 1) + last_row)
        }
        TypeKind::Array { element, .. } => {
            let before_last = ty
                .stride()
                .unwrap_or(0)
                .saturating_mul(layout::default_length(ty).saturating_sub(1));
            Some(before_last.saturating_add(extent(element, member, structs)?))
        }
        TypeKind::Struct { members, .. } => {
            if let Some(known) = structs.get(ty) {
                return Some(*known);
            }
            let (mut sorted, mut end) = (Vec::from_iter(members), 0);
            sorted.sort_by_key(|member| member.offset());
            for member in sorted {
                let offset = member.offset().filter(|offset| *offset >= end)?;
                end = offset.saturating_add(extent(&member.ty, &member.decorations, structs)?);
            }
            structs.insert(ty.clone(), end);
            Some(end)
        }
        _ => Some(layout::size(ty, member)),
    }
}

/// The size of a float that only SPIR-V has a type for.
fn float_bytes(ty: &Type) -> Option<u32> {
    let TypeKind::Opaque { opcode: Op::TypeFloat, operands } = &ty.kind else { return None };
    Some(operands.first()?.imm()? / 8)
}
