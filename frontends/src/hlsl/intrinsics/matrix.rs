//! `mul`, `transpose` and `determinant`. A row of HLSL's is a column of the IR's, so products swap sides.

use shadekiln_ir::Op;

use super::Call;
use crate::clike::ast::BinaryOp;
use crate::clike::problem::Outcome;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty};
use crate::hlsl::{convert, operators};

/// Whether the IR has this as a matrix.
fn is_native(ty: &Ty) -> bool {
    matches!(ty, Ty::Matrix(scalar, 2.., 2..) if scalar.is_float())
}

pub fn mul(call: &mut Call) -> Outcome<Typed> {
    let (left, right, at) = (call.number_at(0)?, call.number_at(1)?, call.at);
    let is_single = |ty: &Ty| matches!(ty, Ty::Scalar(_) | Ty::Vector(_, 1));
    if is_single(&left.ty) || is_single(&right.ty) {
        return operators::binary(call.checker, BinaryOp::Multiply, left, right, at);
    }
    let common = operators::common_scalar(
        left.ty.scalar().expect("it is a number"),
        right.ty.scalar().expect("it is a number"),
    );
    let scalar = match common {
        Scalar::Bool | Scalar::LiteralInt => Scalar::I32,
        Scalar::LiteralFloat => Scalar::F32,
        other => other,
    };
    // A vector is a row on the left and a column on the right. The larger side is cut to fit.
    let (rows, width) = if let Ty::Matrix(_, rows, columns) = left.ty {
        (Some(rows), columns)
    } else {
        (None, left.ty.components())
    };
    let (height, columns) = if let Ty::Matrix(_, rows, columns) = right.ty {
        (rows, Some(columns))
    } else {
        (right.ty.components(), None)
    };
    let inner = width.min(height);
    let line = Ty::Vector(scalar, inner);
    let left = convert::implicit(
        call.checker,
        left,
        &rows.map_or(line.clone(), |rows| Ty::Matrix(scalar, rows, inner)),
        call.arguments[0].at,
    )?;
    let right = convert::implicit(
        call.checker,
        right,
        &columns.map_or(line, |columns| Ty::Matrix(scalar, inner, columns)),
        call.arguments[1].at,
    )?;
    let (result, op) = match (rows, columns) {
        (None, None) => return call.checker.dot(&left, &right, at),
        (Some(rows), None) => (Ty::Vector(scalar, rows), Op::VectorTimesMatrix),
        (None, Some(columns)) => (Ty::Vector(scalar, columns), Op::MatrixTimesVector),
        (Some(rows), Some(columns)) => (Ty::Matrix(scalar, rows, columns), Op::MatrixTimesMatrix),
    };
    if [&left, &right].iter().all(|side| is_native(&side.ty) || !side.ty.is_matrix()) {
        return call.checker.apply(op, result, &[&right, &left], at);
    }
    let rows = if left.ty.is_matrix() { call.checker.parts(&left, at)? } else { vec![left] };
    let mut columns = vec![right];
    if columns[0].ty.is_matrix() {
        let transposed = transposed(call, &columns[0])?;
        columns = call.checker.parts(&transposed, at)?;
    }
    let mut sums = Vec::new();
    for row in &rows {
        for column in &columns {
            sums.push(call.checker.dot(row, column, at)?);
        }
    }
    call.construct(&result, sums)
}

fn transposed(call: &mut Call, matrix: &Typed) -> Outcome<Typed> {
    let Ty::Matrix(scalar, rows, columns) = matrix.ty else {
        return call.checker.fail(
            call.at,
            format!("`transpose` takes a matrix, and not `{}`", call.checker.type_name(&matrix.ty)),
        );
    };
    let ty = Ty::Matrix(scalar, columns, rows);
    if is_native(&ty) {
        return call.checker.apply(Op::Transpose, ty, &[matrix], call.at);
    }
    let mut elements = Vec::new();
    for column in 0..columns {
        for row in 0..rows {
            elements.push(call.checker.matrix_elements(matrix, &[(row, column)], call.at)?);
        }
    }
    call.construct(&ty, elements)
}

pub fn transpose(call: &mut Call) -> Outcome<Typed> {
    let [matrix] = call.take();
    transposed(call, &matrix)
}

pub fn determinant(call: &mut Call) -> Outcome<Typed> {
    let ([matrix], scalar) = (call.take(), Ty::Scalar(call.scalar()));
    match matrix.ty {
        Ty::Matrix(_, 1, 1) | Ty::Scalar(_) => Ok(matrix.retyped(scalar)),
        Ty::Matrix(_, rows, columns) if rows == columns => {
            call.checker.apply(Op::Determinant, scalar, &[&matrix], call.at)
        }
        _ => call.checker.fail(
            call.at,
            format!(
                "`determinant` takes a square matrix, and not `{}`",
                call.checker.type_name(&matrix.ty)
            ),
        ),
    }
}
