//! Lays data out in buffers, by the rules `std140`, `std430` and `scalar`.

use shadekiln_ir::{Const, Decorations, Member, Name, Type, TypeKind};
use spirv::Decoration;

use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::types::{Field, Length, Scalar, Ty};

#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
}

/// A type with its place in memory.
pub struct Stored {
    pub ty: Type,
    pub size: u32,
    pub alignment: u32,
    /// What its member says of a matrix, or of an array of them.
    pub decorations: Decorations,
}

pub fn round_up(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

impl Packing {
    /// The last that the qualifiers name. Where the layout is the driver's to choose, we choose `std140`.
    pub fn stated(qualifiers: &Qualifiers) -> Option<Packing> {
        qualifiers.attributes.iter().rev().find_map(|(name, _)| match name.text() {
            "std140" | "shared" | "packed" => Some(Packing::Std140),
            "std430" => Some(Packing::Std430),
            "scalar" => Some(Packing::Scalar),
            _ => None,
        })
    }

    fn lanes(self, scalar: Scalar, lanes: u8) -> Stored {
        let scalar = if scalar == Scalar::Bool { Scalar::U32 } else { scalar };
        let (bytes, count) = (scalar.bits() / 8, u32::from(lanes));
        let alignment =
            if self == Packing::Scalar { bytes } else { bytes * count.next_power_of_two() };
        Stored {
            ty: scalar.ir(lanes),
            size: bytes * count,
            alignment,
            decorations: Decorations::NONE,
        }
    }

    /// In `std140`, arrays and structs are aligned as a `vec4` is.
    fn of_aggregate(self, alignment: u32) -> u32 {
        if self == Packing::Std140 { alignment.max(16) } else { alignment }
    }

    fn array(self, element: Stored, length: &Length) -> Stored {
        let alignment = self.of_aggregate(element.alignment);
        let stride = round_up(element.size, alignment);
        let last = if self == Packing::Scalar { element.size } else { stride };
        let kind = TypeKind::Array { element: element.ty, length: length.ir() };
        Stored {
            ty: Type::decorated(kind, Decorations::NONE.with(Decoration::ArrayStride, &[stride])),
            size: stride.saturating_mul(length.count().saturating_sub(1)).saturating_add(last),
            alignment,
            decorations: element.decorations,
        }
    }

    pub fn lay_out(self, ty: &Ty, is_row_major: bool) -> Stored {
        match *ty {
            Ty::Array(ref array) => {
                self.array(self.lay_out(&array.element, is_row_major), &array.length)
            }
            Ty::Struct(ref definition) => self.structure(
                definition.path.clone(),
                &definition.fields,
                is_row_major,
                Decorations::NONE,
            ),
            Ty::Matrix(scalar, columns, rows) => {
                let (lines, lanes, order) = if is_row_major {
                    (rows, columns, Decoration::RowMajor)
                } else {
                    (columns, rows, Decoration::ColMajor)
                };
                let stored = self.array(self.lanes(scalar, lanes), &Length::Fixed(lines.into()));
                let stride = stored.ty.stride().expect("an array has a stride");
                Stored {
                    ty: ty.ir(),
                    decorations: Decorations::NONE
                        .with(order, &[])
                        .with(Decoration::MatrixStride, &[stride]),
                    ..stored
                }
            }
            Ty::Reference(_) => Stored { ty: ty.ir(), ..self.lanes(Scalar::U64, 1) },
            // A sampler in a uniform struct is a resource of its own, and leaves the room of an `int`.
            _ => self.lanes(ty.scalar().unwrap_or(Scalar::I32), ty.components()),
        }
    }

    fn structure(
        self,
        name: Name,
        fields: &[Field],
        is_row_major: bool,
        decorations: Decorations,
    ) -> Stored {
        let (mut members, mut end, mut size, mut alignment) =
            (Vec::new(), 0, 0, self.of_aggregate(1));
        for field in fields {
            let qualifiers = &field.qualifiers;
            let is_row_major = if qualifiers.is(Flags::ORDER) {
                qualifiers.is(Flags::ROW_MAJOR)
            } else {
                is_row_major
            };
            let stored = self.lay_out(&field.ty, is_row_major);
            let offset = round_up(
                qualifiers.number("offset").unwrap_or(end),
                stored.alignment.max(qualifiers.number("align").unwrap_or(1)),
            );
            end = offset.saturating_add(stored.size);
            (size, alignment) = (size.max(end), alignment.max(stored.alignment));
            let decorations = stored
                .decorations
                .with(Decoration::Offset, &[offset])
                .union(&field.precision_decorations());
            let name = if field.ty.is_resource() {
                format!("/*{}*/", field.name).into()
            } else {
                field.ir_name()
            };
            members.push(Member {
                name,
                ty: stored.ty,
                decorations: decorations.union(&(qualifiers.flags & Flags::MEMORY).decorations()),
            });
        }
        let size = if self == Packing::Scalar { size } else { round_up(size, alignment) };
        Stored {
            ty: Type::decorated(TypeKind::Struct { name, members }, decorations),
            size,
            alignment,
            decorations: Decorations::NONE,
        }
    }

    /// The struct of a whole buffer.
    pub fn block(self, name: Name, fields: &[Field]) -> Stored {
        self.structure(name, fields, false, Decorations::NONE.with(Decoration::Block, &[]))
    }
}

/// A constant, in the type that it has in a buffer.
pub fn stored_constant(constant: &Const, to: &Type) -> Option<Const> {
    if constant.ty == *to {
        return Some(constant.clone());
    }
    let Some(count) = to.part_count() else { return Some(Const::splat(to, constant.bits()?)) };
    let parts = (0..count).map(|index| stored_constant(&constant.part(index)?, to.part(index)?));
    Some(Const::composite(to, parts.collect::<Option<_>>()?))
}
