//! The rules for laying out a constant buffer, which is made of rows of 16 bytes.
//!
//! `packoffset` places the buffer's own members, and padding those of a struct. Strides cannot be
//! stated: each element starts a row.

use std::rc::Rc;

use shadekiln_ir::{Decorations, FingerprintMap, Member, Result, Type, TypeKind, layout};
use spirv::{Decoration, StorageClass};

use crate::legalize::{self, Context, Pass};

#[derive(Clone, Copy)]
struct Shape {
    size: u32,
    /// 16 for what starts a row.
    alignment: u32,
    /// Whether the struct that holds values will not do for it.
    is_special: bool,
}

#[derive(Clone)]
pub struct StructLayout {
    size: u32,
    /// It needs padding, or has matrices in the other order, so it is declared apart.
    pub is_special: bool,
    /// In the order of their offsets: each member's index, and the hole to fill before it.
    pub members: Rc<[(usize, std::ops::Range<u32>)]>,
}

/// No hole is filled that is larger than a whole buffer may be.
const MAX_SIZE: u32 = 1 << 16;

impl Shape {
    /// The first place for it at or after `end`. A vector stays within one row.
    fn place(self, end: u32) -> Option<u32> {
        let aligned = end.checked_next_multiple_of(self.alignment)?;
        if aligned % 16 + self.size.min(16) > 16 {
            aligned.checked_next_multiple_of(16)
        } else {
            Some(aligned)
        }
    }
}

/// A storage buffer is read by bytes anyway.
pub fn buffers_as_words(context: Context) -> Result<Option<Pass>> {
    let mut layouts = Layouts::default();
    Ok(legalize::buffers_as_words(context, |global| {
        global.class == StorageClass::StorageBuffer
            || layouts.of(global.content.innermost()).is_some()
    }))
}

#[derive(Default)]
pub struct Layouts(FingerprintMap<Type, Option<StructLayout>>);

impl Layouts {
    /// None if no declaration can give the struct its layout.
    pub fn of(&mut self, ty: &Type) -> Option<StructLayout> {
        if let Some(known) = self.0.get(ty) {
            return known.clone();
        }
        let layout = self.lay_out(ty.members());
        self.0.insert(ty.clone(), layout.clone());
        layout
    }

    fn lay_out(&mut self, members: &[Member]) -> Option<StructLayout> {
        let mut order: Vec<usize> = (0..members.len()).collect();
        order.sort_by_key(|index| members[*index].offset());
        let is_sorted = order.is_sorted();
        let (mut end, mut is_special, mut has_halves, mut has_holes) =
            (0, !is_sorted, false, false);
        let mut placed = Vec::new();
        for index in order {
            let shape = self.shape_of(&members[index].ty, &members[index].decorations)?;
            let natural = shape.place(end)?;
            let offset = members[index].offset().unwrap_or(natural);
            if offset < natural || shape.place(offset)? != offset || offset > MAX_SIZE {
                return None;
            }
            // Padding is whole words, as are the places that `packoffset` can name.
            has_halves |= !offset.is_multiple_of(4);
            has_holes |= offset != natural;
            if has_halves && (has_holes || !is_sorted) {
                return None;
            }
            let hole = if offset == natural { 0..0 } else { end.next_multiple_of(4)..offset };
            is_special |= shape.is_special || !hole.is_empty();
            placed.push((index, hole));
            end = offset.checked_add(shape.size)?;
        }
        (!members.is_empty()).then(|| StructLayout {
            size: end,
            is_special,
            members: placed.into(),
        })
    }

    /// Whether a member of this type can be declared with its layout.
    pub fn fits_rows(&mut self, ty: &Type, member: &Decorations) -> bool {
        self.shape_of(ty, member).is_some()
    }

    fn shape_of(&mut self, ty: &Type, member: &Decorations) -> Option<Shape> {
        let array = |element: Shape, length: u32, stated: Option<u32>| {
            let stride = element.size.checked_next_multiple_of(16)?;
            let size = stride.checked_mul(length.checked_sub(1)?)?.checked_add(element.size)?;
            (length == 1 || stated.is_none_or(|it| it == stride)).then_some(Shape {
                size,
                alignment: 16,
                ..element
            })
        };
        let scalar = layout::size(ty.scalar(), &Decorations::NONE).max(1);
        match &ty.kind {
            TypeKind::Matrix { column, count } => {
                let is_special = member.has(Decoration::RowMajor);
                let (lines, lanes) =
                    if is_special { (column.lanes(), *count) } else { (*count, column.lanes()) };
                let line = Shape { size: scalar * lanes, alignment: scalar, is_special };
                array(line, lines, member.word(Decoration::MatrixStride))
            }
            TypeKind::Array { element, length: Some(length) } => {
                let length =
                    length.bits().map_or(layout::default_length(ty).max(2), |it| it as u32);
                array(self.shape_of(element, member)?, length, ty.stride())
            }
            TypeKind::Struct { .. } => {
                let StructLayout { size, is_special, .. } = self.of(ty)?;
                Some(Shape { size, alignment: 16, is_special })
            }
            TypeKind::Array { .. } => None,
            _ => Some(Shape { size: scalar * ty.lanes(), alignment: scalar, is_special: false }),
        }
    }
}
