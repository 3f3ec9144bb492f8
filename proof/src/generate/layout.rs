//! Buffers with members of many shapes, laid out by the std430 rules.

use fastrand::Rng;
use shadekiln_ir::{Decorations, Global, GlobalData, Member, Type, TypeKind};
use spirv::{Decoration, StorageClass};

use super::PLAIN_WORDS;
use crate::WORDS;

/// A type, with the decorations that it takes as a member and the room that it needs.
struct Shape {
    ty: Type,
    decorations: Decorations,
    size: u32,
    alignment: u32,
}

fn vector(scalar: &Type, lanes: u32) -> Shape {
    Shape {
        ty: scalar.vector(lanes),
        decorations: Decorations::NONE,
        size: 4 * lanes,
        alignment: 4 * lanes.next_power_of_two(),
    }
}

fn array(element: Shape, length: u32) -> Shape {
    let stride = element.size.next_multiple_of(element.alignment);
    let decorations = Decorations::NONE.with(Decoration::ArrayStride, &[stride]);
    Shape {
        ty: Type::decorated(element.ty.array(length).kind.clone(), decorations),
        size: stride * length,
        ..element
    }
}

/// Takes shapes for as long as they fit.
fn structure(name: &str, shapes: impl Iterator<Item = Shape>, decorations: Decorations) -> Shape {
    let (mut members, mut size, mut alignment) = (Vec::new(), 0u32, 4);
    for shape in shapes {
        let offset = size.next_multiple_of(shape.alignment);
        if offset + shape.size <= 4 * WORDS {
            let decorations = shape.decorations.with(Decoration::Offset, &[offset]);
            members.push(Member {
                name: format!("m{}", members.len()).into(),
                ty: shape.ty,
                decorations,
            });
            (size, alignment) = (offset + shape.size, alignment.max(shape.alignment));
        }
    }
    let ty = Type::decorated(TypeKind::Struct { name: name.into(), members }, decorations);
    Shape { ty, decorations: Decorations::NONE, size: size.next_multiple_of(alignment), alignment }
}

fn shape(rng: &mut Rng, depth: u32) -> Shape {
    match rng.u32(..if depth < 2 { 9 } else { 6 }) {
        0..5 => vector(&[Type::u32(), Type::i32(), Type::f32()][rng.usize(..3)], rng.u32(1..5)),
        5 => {
            let (rows, columns, is_row_major) = (rng.u32(2..4), rng.u32(2..4), rng.bool());
            let (lines, line) = if is_row_major { (rows, columns) } else { (columns, rows) };
            let stride = vector(&Type::f32(), line).alignment;
            let order = if is_row_major { Decoration::RowMajor } else { Decoration::ColMajor };
            Shape {
                ty: Type::new(TypeKind::Matrix {
                    column: Type::f32().vector(rows),
                    count: columns,
                }),
                decorations: Decorations::NONE
                    .with(order, &[])
                    .with(Decoration::MatrixStride, &[stride]),
                size: stride * lines,
                alignment: stride,
            }
        }
        6 | 7 => array(shape(rng, depth + 1), 2),
        _ => structure("Part", (0..2).map(|_| shape(rng, 2)), Decorations::NONE),
    }
}

pub fn buffer(rng: &mut Rng) -> Global {
    let shapes = [array(vector(&Type::u32(), 1), PLAIN_WORDS)]
        .into_iter()
        .chain((0..12).map(|_| shape(rng, 0)));
    let block = structure("Data", shapes, Decorations::NONE.with(Decoration::Block, &[]));
    Global::new(GlobalData::new("data", StorageClass::StorageBuffer, block.ty))
}
