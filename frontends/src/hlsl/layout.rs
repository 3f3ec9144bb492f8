//! Direct3D's two ways to lay data out in a buffer.

use shadekiln_ir::{Decorations, Member, Name, Type, TypeKind};
use spirv::Decoration;

use crate::clike::qualifiers::Flags;
use crate::clike::types::{Field, Length, Scalar, Ty};

#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    /// A `cbuffer` is made of rows of 16 bytes. Arrays, structs and each line of a matrix start a
    /// row, no vector crosses one, and what follows may use the rest of the last.
    Rows,
    /// Structured buffers, byte buffers and push constants: each scalar on a multiple of its size.
    Tight,
}

/// A type with its place in memory.
pub struct Stored {
    pub ty: Type,
    pub size: u32,
    pub alignment: u32,
    /// What its member says of a matrix, or of an array of them.
    pub decorations: Decorations,
}

const ROW: u32 = 16;

fn round_up(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

impl Packing {
    pub fn stride(self, element: &Stored) -> u32 {
        // An array of empty structs still needs a stride.
        round_up(element.size, if self == Packing::Rows { ROW } else { element.alignment }).max(1)
    }

    fn lanes(self, scalar: Scalar, lanes: u8) -> Stored {
        let (scalar, bytes) =
            (if scalar == Scalar::Bool { Scalar::U32 } else { scalar }, scalar.bits() / 8);
        Stored {
            ty: scalar.ir(lanes),
            size: bytes * u32::from(lanes),
            alignment: bytes,
            decorations: Decorations::NONE,
        }
    }

    pub fn array(self, element: Stored, length: &Length) -> Stored {
        let stride = self.stride(&element);
        let kind = TypeKind::Array { element: element.ty, length: length.ir() };
        Stored {
            ty: Type::decorated(kind, Decorations::NONE.with(Decoration::ArrayStride, &[stride])),
            size: stride
                .saturating_mul(length.count().saturating_sub(1))
                .saturating_add(element.size),
            alignment: if self == Packing::Rows { ROW } else { element.alignment },
            decorations: element.decorations,
        }
    }

    /// `order` holds `ROW_MAJOR` for a matrix whose rows lie together.
    pub fn lay_out(self, ty: &Ty, order: Flags) -> Stored {
        match *ty {
            Ty::Array(ref array) => self.array(self.lay_out(&array.element, order), &array.length),
            Ty::Struct(ref definition) => {
                self.structure(definition.path.clone(), definition.members(), Decorations::NONE)
            }
            Ty::Enum(ref definition) => self.lanes(definition.underlying, 1),
            Ty::Matrix(scalar, rows, columns) => {
                self.matrix(scalar, rows, columns, order.contains(Flags::ROW_MAJOR))
            }
            _ => self.lanes(ty.scalar().unwrap_or(Scalar::U32), ty.components()),
        }
    }

    fn matrix(self, scalar: Scalar, rows: u8, columns: u8, is_row_major: bool) -> Stored {
        let (lines, lanes) = if is_row_major { (rows, columns) } else { (columns, rows) };
        if lines == 1 || (lanes == 1 && self == Packing::Tight) {
            return self.lanes(scalar, rows * columns);
        }
        let mut line = self.lanes(scalar, lanes);
        let stride = self.stride(&line);
        let is_native = scalar.is_float() && lanes > 1;
        if !is_native && !is_row_major && lanes > 1 {
            // The IR has no matrices of integers. Arrays of scalars stand for swapped indices.
            line = Packing::Tight.array(self.lanes(scalar, 1), &Length::Fixed(lanes.into()));
        }
        let mut stored = self.array(line, &Length::Fixed(lines.into()));
        if is_native {
            // A row of HLSL's is a column of the IR's, so the orders swap names.
            let order = if is_row_major { Decoration::ColMajor } else { Decoration::RowMajor };
            stored.ty = Ty::Matrix(scalar, rows, columns).ir();
            stored.decorations =
                Decorations::NONE.with(order, &[]).with(Decoration::MatrixStride, &[stride]);
        }
        stored
    }

    /// The offset of a member that comes after `end`.
    pub fn place(self, member: &Stored, end: u32) -> u32 {
        let offset = round_up(end, member.alignment);
        if self == Packing::Rows && (offset % ROW).saturating_add(member.size) > ROW {
            round_up(offset, ROW)
        } else {
            offset
        }
    }

    pub fn structure<'a>(
        self,
        name: Name,
        fields: impl Iterator<Item = &'a Field>,
        decorations: Decorations,
    ) -> Stored {
        let (mut members, mut end, mut size, mut alignment) = (Vec::new(), 0, 0, 1);
        for field in fields {
            let stored = self.lay_out(&field.ty, field.qualifiers.flags);
            let offset = stated_offset(field).unwrap_or_else(|| self.place(&stored, end));
            end = offset.saturating_add(stored.size);
            (size, alignment) = (end.max(size), alignment.max(stored.alignment));
            let decorations = stored
                .decorations
                .with(Decoration::Offset, &[offset])
                .union(&field.precision_decorations());
            members.push(Member { name: field.ir_name(), ty: stored.ty, decorations });
        }
        let ty = Type::decorated(TypeKind::Struct { name, members }, decorations);
        match self {
            Packing::Rows => Stored {
                ty,
                size,
                alignment: if size == 0 { 1 } else { ROW },
                decorations: Decorations::NONE,
            },
            Packing::Tight => Stored {
                ty,
                size: round_up(size, alignment),
                alignment,
                decorations: Decorations::NONE,
            },
        }
    }

    /// The struct of a buffer that holds nothing but `data`.
    pub fn single_member_block(self, name: &str, data: Stored) -> Type {
        let member = Member {
            name: "data".into(),
            ty: data.ty,
            decorations: data.decorations.with(Decoration::Offset, &[0]),
        };
        Type::decorated(
            TypeKind::Struct { name: name.into(), members: vec![member] },
            Decorations::NONE.with(Decoration::Block, &[]),
        )
    }

    /// The struct of a whole buffer.
    pub fn block<'a>(self, name: Name, fields: impl Iterator<Item = &'a Field>) -> Type {
        self.structure(name, fields, Decorations::NONE.with(Decoration::Block, &[])).ty
    }
}

pub fn stated_offset(field: &Field) -> Option<u32> {
    let qualifiers = &field.qualifiers;
    qualifiers.number("vk::offset").or_else(|| qualifiers.number("packoffset"))
}

/// Marks each member of a block as never written.
pub fn read_only(block: &Type) -> Type {
    let mut kind = block.kind.clone();
    if let TypeKind::Struct { members, .. } = &mut kind {
        for member in members {
            member.decorations = member.decorations.with(Decoration::NonWritable, &[]);
        }
    }
    Type::decorated(kind, block.decorations.clone())
}
