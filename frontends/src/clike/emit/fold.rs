//! Evaluates ops on constants, as constant expressions need.
//!
//! The optimiser folds only what is exact. A source language asks for more: `sqrt(2.0)` is a
//! constant, rounded to nearest.

use shadekiln_ir::eval::{self, Datum, Floats};
use shadekiln_ir::{Const, ConstKind, Op, Operand, Type, TypeKind};

use crate::clike::types::Scalar;

pub fn fold(op: Op, operands: &[Operand], ty: &Type) -> Option<Const> {
    let is_known = |operand: &Operand| matches!(operand, Operand::Const(_) | Operand::Imm(_));
    if !operands.iter().all(is_known) || !op.effects().is_pure() || op == Op::Call {
        return None;
    }
    let constants = || operands.iter().filter_map(Operand::constant);
    let literals: Vec<u32> = operands.iter().filter_map(Operand::imm).collect();
    let selected = match op {
        Op::CompositeConstruct => return construct(constants(), ty),
        Op::CompositeExtract => operands[0].constant()?.part(literals[0]),
        Op::VectorShuffle => {
            let lanes = literals.iter().map(|lane| operands[0].constant()?.part(*lane));
            lanes.collect::<Option<_>>().map(|lanes| Const::composite(ty, lanes))
        }
        _ => None,
    };
    if selected.is_some() {
        return selected;
    }
    if constants().any(|constant| constant.is_spec) {
        let kind = ConstKind::Op { op, operands: operands.to_vec() };
        return can_be_specialized(op).then(|| Const::new(ty.clone(), kind));
    }
    let is_number = |ty: &Type| {
        ty.scalar().is_scalar() && !matches!(ty.kind, TypeKind::CooperativeMatrix { .. })
    };
    if operands.is_empty() || !constants().all(|constant| is_number(&constant.ty)) {
        return None;
    }
    let values =
        constants().map(|it| Some((&it.ty, Datum::of(it)?))).collect::<Option<Vec<_>>>()?;
    if let Some(datum) = eval::apply(op, &values, &literals, ty, Floats::Nearest) {
        return datum.to_const(ty);
    }
    let floats: Vec<Vec<f64>> = constants().map(floats_of).collect::<Option<_>>()?;
    let first = constants().next()?;
    let rows = first.ty.part(0).map_or(1, Type::lanes) as usize;
    let results = geometry(op, &floats, rows).or_else(|| lanewise(op, &floats))?;
    from_floats(ty, &mut results.into_iter())
}

fn construct<'a>(parts: impl Iterator<Item = &'a Const>, ty: &Type) -> Option<Const> {
    let mut all = Vec::new();
    for part in parts {
        if ty.is_vector() && part.ty.is_vector() {
            for lane in 0..part.ty.lanes() {
                all.push(part.part(lane)?);
            }
        } else {
            all.push(part.clone());
        }
    }
    (!ty.is_opaque()).then(|| Const::composite(ty, all))
}

/// The ops that `OpSpecConstantOp` takes in a shader.
fn can_be_specialized(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        SConvert | FConvert | SNegate | Not | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod
    ) || matches!(
        op,
        ShiftRightLogical
            | ShiftRightArithmetic
            | ShiftLeftLogical
            | BitwiseOr
            | BitwiseXor
            | BitwiseAnd
    ) || matches!(
        op,
        VectorShuffle | CompositeExtract | Select | LogicalOr | LogicalAnd | LogicalNot
    ) || matches!(
        op,
        LogicalEqual | LogicalNotEqual | IEqual | INotEqual | ULessThan | SLessThan | UGreaterThan
    ) || matches!(
        op,
        SGreaterThan | ULessThanEqual | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual
    )
}

/// The floats of a scalar, a vector, or a matrix by columns.
fn floats_of(constant: &Const) -> Option<Vec<f64>> {
    let Some(count) = constant.ty.part_count() else { return Some(vec![constant.to_f64()?]) };
    let mut floats = Vec::new();
    for index in 0..count {
        floats.extend(floats_of(&constant.part(index)?)?);
    }
    Some(floats)
}

fn from_floats(ty: &Type, floats: &mut dyn Iterator<Item = f64>) -> Option<Const> {
    let Some(count) = ty.part_count() else {
        return floats.next().filter(|_| ty.is_float()).map(|value| Const::float(ty, value));
    };
    let parts = (0..count).map(|index| from_floats(ty.part(index)?, floats));
    Some(Const::composite(ty, parts.collect::<Option<_>>()?))
}

fn lanewise(op: Op, values: &[Vec<f64>]) -> Option<Vec<f64>> {
    let lane = |index: usize| {
        let operand =
            |at: usize| values.get(at).map_or(0.0, |lanes| lanes[index.min(lanes.len() - 1)]);
        let (x, y, z) = (operand(0), operand(1), operand(2));
        Some(match op {
            Op::MatrixTimesScalar => x * y,
            Op::Round => x.round_ties_even(),
            Op::Radians => x.to_radians(),
            Op::Degrees => x.to_degrees(),
            Op::Tan => x.tan(),
            Op::Asin => x.asin(),
            Op::Acos => x.acos(),
            Op::Atan => x.atan(),
            Op::Atan2 => x.atan2(y),
            Op::Sinh => x.sinh(),
            Op::Cosh => x.cosh(),
            Op::Tanh => x.tanh(),
            Op::Asinh => x.asinh(),
            Op::Acosh => x.acosh(),
            Op::Atanh => x.atanh(),
            Op::Exp => x.exp(),
            Op::Log => x.ln(),
            Op::Pow => x.powf(y),
            Op::SmoothStep => {
                let t = ((z - x) / (y - x)).clamp(0.0, 1.0);
                t * t * (3.0 - 2.0 * t)
            }
            _ => return None,
        })
    };
    (0..values[0].len()).map(lane).collect()
}

/// The ops that mix lanes. `rows` is the height of the first operand, if that is a matrix.
fn geometry(op: Op, values: &[Vec<f64>], rows: usize) -> Option<Vec<f64>> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let combine = |a: &[f64], s: f64, b: &[f64], t: f64| -> Vec<f64> {
        a.iter().zip(b).map(|(a, b)| a * s + b * t).collect()
    };
    let (a, b) = (&values[0][..], &values[values.len().min(2) - 1][..]);
    let transposed = || -> Vec<f64> {
        (0..rows).flat_map(|row| a[row..].iter().step_by(rows).copied()).collect()
    };
    Some(match op {
        Op::Length => vec![dot(a, a).sqrt()],
        Op::Distance => return geometry(Op::Length, &[combine(a, 1.0, b, -1.0)], 1),
        Op::Normalize => a.iter().map(|lane| lane / dot(a, a).sqrt()).collect(),
        Op::Cross => {
            (1..4).map(|i| a[i % 3] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i % 3]).collect()
        }
        Op::Reflect => combine(a, 1.0, b, -2.0 * dot(a, b)),
        Op::FaceForward => {
            a.iter().map(|lane| if dot(b, &values[2]) < 0.0 { *lane } else { -lane }).collect()
        }
        Op::Refract => {
            let (eta, cosine) = (values[2][0], dot(a, b));
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            if k < 0.0 {
                vec![0.0; a.len()]
            } else {
                combine(a, eta, b, -(eta * cosine + k.sqrt()))
            }
        }
        Op::Transpose => transposed(),
        Op::OuterProduct => b.iter().flat_map(|b| a.iter().map(move |a| a * b)).collect(),
        Op::VectorTimesMatrix => b.chunks(a.len()).map(|column| dot(a, column)).collect(),
        Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
            let (by_rows, inner) = (transposed(), a.len() / rows);
            let mut product = Vec::new();
            for column in b.chunks(inner) {
                product.extend(by_rows.chunks(inner).map(|row| dot(row, column)));
            }
            product
        }
        Op::Determinant => vec![determinant(a, rows)],
        Op::MatrixInverse => {
            let whole = determinant(a, rows);
            (0..a.len()).map(|at| cofactor(a, rows, at % rows, at / rows) / whole).collect()
        }
        _ => return None,
    })
}

fn determinant(matrix: &[f64], size: usize) -> f64 {
    if size == 1 {
        matrix[0]
    } else {
        (0..size).map(|row| matrix[row] * cofactor(matrix, size, 0, row)).sum()
    }
}

fn cofactor(matrix: &[f64], size: usize, column: usize, row: usize) -> f64 {
    let kept = (0..matrix.len()).filter(|at| at / size != column && at % size != row);
    let minor: Vec<f64> = kept.map(|at| matrix[at]).collect();
    determinant(&minor, size - 1) * if (column + row).is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// Converts a constant scalar or vector. Floats that do not fit an integer saturate.
pub fn convert_constant(constant: &Const, from: Scalar, to: Scalar) -> Option<Const> {
    if constant.is_spec || from.encoding().is_some() {
        return None;
    }
    if let Some(count) = constant.ty.part_count() {
        let lanes = (0..count).map(|lane| convert_constant(&constant.part(lane)?, from, to));
        return Some(Const::composite(&to.ir(count as u8), lanes.collect::<Option<_>>()?));
    }
    let ty = to.ir(1);
    let integer = if from.is_signed() {
        i128::from(constant.signed()?)
    } else {
        i128::from(constant.bits()?)
    };
    let float = constant.to_f64();
    Some(match (to, float) {
        (Scalar::Bool, _) => Const::bool(float.map_or(integer != 0, |float| float != 0.0)),
        _ if to.encoding().is_some() => {
            Const::new(ty, ConstKind::Scalar(small_float(float.unwrap_or(integer as f64), to)))
        }
        // Rounding to 64 bits first could round twice.
        (Scalar::F32 | Scalar::Half | Scalar::MinF16, None) => Const::f32(integer as f32),
        _ if to.is_float() => Const::float(&ty, float.unwrap_or(integer as f64)),
        (_, Some(float)) => {
            let half_range = 1i128 << (to.bits() - 1);
            let (least, most) = if to.is_signed() {
                (-half_range, half_range - 1)
            } else {
                (0, 2 * half_range - 1)
            };
            Const::splat(&ty, (float as i128).clamp(least, most) as u64)
        }
        (_, None) => Const::splat(&ty, integer as u64),
    })
}

/// The bits of the nearest `bfloat16_t` or 8-bit float. What is too large becomes the largest.
fn small_float(value: f64, to: Scalar) -> u64 {
    let (mantissa, bias, largest) = match to {
        Scalar::BFloat16 => (7, 127, 0x7f7f),
        Scalar::FloatE4M3 => (3, 7, 0x7e),
        _ => (2, 15, 0x7b),
    };
    let exponent = (value.abs().log2().floor() as i32).clamp(1 - bias, 256);
    let steps = (value.abs() / 2f64.powi(exponent - mantissa)).round_ties_even() as u64;
    let magnitude = (((exponent + bias - 1) as u64) << mantissa).saturating_add(steps);
    magnitude.min(largest) | u64::from(value.is_sign_negative()) << (to.bits() - 1)
}
