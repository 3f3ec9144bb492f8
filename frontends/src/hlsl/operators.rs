//! The types of operators' results: DXC's usual arithmetic conversions.

use shadekiln_ir::Op;

use super::{calls, convert};
use crate::clike::ast::{BinaryOp, TokenRange, UnaryOp};
use crate::clike::check::{Argument, Checker};
use crate::clike::problem::{Outcome, Problem};
use crate::clike::typed::{Form, Typed};
use crate::clike::types::{Scalar, Ty};

/// The scalar that two are converted to. A float beats an integer, the wider beats the narrower,
/// and the result is unsigned if either is.
pub fn common_scalar(a: Scalar, b: Scalar) -> Scalar {
    use Scalar::*;
    let width = |scalar: Scalar| match scalar {
        Half => 24,
        _ if scalar.is_relaxed() => 12,
        _ => scalar.bits(),
    };
    match (a, b) {
        _ if a == b => a,
        (LiteralInt, LiteralFloat) | (LiteralFloat, LiteralInt) => LiteralFloat,
        (LiteralInt, Bool) | (Bool, LiteralInt) => I32,
        (LiteralFloat, other) | (other, LiteralFloat) => {
            if other.is_float() {
                other
            } else {
                F32
            }
        }
        (LiteralInt | Bool, other) | (other, LiteralInt | Bool) => other,
        (Half, other) | (other, Half) if other != F64 => F32,
        _ if a.is_float() != b.is_float() => {
            if a.is_float() {
                a
            } else {
                b
            }
        }
        _ => match (if width(a) > width(b) { a } else { b }, a.is_unsigned() || b.is_unsigned()) {
            (MinI16, true) => MinU16,
            (wider, true) if wider.is_signed() => Scalar::int(wider.bits(), false),
            (wider, _) => wider,
        },
    }
}

/// The shape that two numbers are brought to: one component is repeated, and else the larger is cut.
pub fn common_shape(a: &Ty, b: &Ty) -> Option<Ty> {
    let (left, right) = (a.with_scalar(Scalar::Bool), b.with_scalar(Scalar::Bool));
    match (&left, &right) {
        _ if b.components() == 1 && !a.is_scalar() => Some(left),
        _ if a.components() == 1 => Some(right),
        _ if convert::cost(&right, &left).is_some() => Some(left),
        _ => convert::cost(&left, &right).map(|_| right),
    }
}

pub fn common_type(a: &Ty, b: &Ty) -> Option<Ty> {
    let scalar = common_scalar(a.scalar()?, b.scalar()?);
    Some(common_shape(a, b)?.with_scalar(scalar))
}

pub fn choice_type(
    checker: &mut Checker,
    condition: &Ty,
    [yes, no]: [&Ty; 2],
    at: TokenRange,
) -> Outcome<Ty> {
    let (first, second) = (convert::decayed_type(yes), convert::decayed_type(no));
    let ty = match common_type(&first, &second) {
        _ if yes == no => Some(yes.clone()),
        Some(common) => Some(common),
        None if convert::cost(no, yes).is_some() => Some(yes.clone()),
        None => convert::cost(yes, no).map(|_| no.clone()),
    };
    let ty = match (ty, condition.components()) {
        (Some(ty), 2..) => {
            ty.scalar().and_then(|scalar| Some(common_shape(&ty, condition)?.with_scalar(scalar)))
        }
        (ty, _) => ty,
    };
    ty.map_or_else(
        || {
            checker.fail(
                at,
                format!(
                    "there is no one type for `{}` and `{}` here",
                    checker.type_name(yes),
                    checker.type_name(no)
                ),
            )
        },
        Ok,
    )
}

pub fn selector(
    checker: &mut Checker,
    value: Typed,
    like: Option<&Ty>,
    at: TokenRange,
) -> Outcome<Typed> {
    let value = match &value.ty {
        Ty::Enum(definition) => value.clone().retyped(Ty::Scalar(definition.underlying)),
        _ => value,
    };
    let scalar = match value.ty.scalar().filter(|_| value.ty.components() == 1) {
        Some(scalar) if scalar.is_float() && like.is_some() => {
            return checker.fail(at, "a label must be a constant integer");
        }
        Some(scalar) if scalar.is_int() && !scalar.is_literal() => scalar,
        Some(_) => Scalar::I32,
        None => {
            return checker.fail(
                at,
                format!("a `switch` needs an integer, and not `{}`", checker.type_name(&value.ty)),
            );
        }
    };
    convert::explicit(checker, value, like.unwrap_or(&Ty::Scalar(scalar)), at)
}

/// A literal that is computed at run time has the usual 32 bits.
fn settle(checker: &mut Checker, value: Typed, at: TokenRange) -> Outcome<Typed> {
    if value.constant().is_some() { Ok(value) } else { convert::concrete(checker, value, at) }
}

pub fn unary(checker: &mut Checker, op: UnaryOp, operand: Typed, at: TokenRange) -> Outcome<Typed> {
    let sign = ["+", "-", "!", "~"][op as usize];
    if matches!(operand.ty, Ty::Struct(_)) {
        return calls::operator(checker, sign, operand, Vec::new(), at);
    }
    let operand = convert::decay(checker, operand, at)?;
    let scalar = match (op, operand.ty.scalar()) {
        (UnaryOp::Not, Some(_)) => Scalar::Bool,
        (_, Some(Scalar::Bool)) => Scalar::I32,
        (_, Some(scalar)) if op != UnaryOp::Complement || scalar.is_int() => scalar,
        _ => {
            return checker.fail(
                at,
                format!("`{sign}` does not apply to `{}`", checker.type_name(&operand.ty)),
            );
        }
    };
    let operand = checker.convert_scalars(operand, scalar, at)?;
    if let Form::Choice(choice) = operand.form {
        let (yes, no) = (unary(checker, op, choice.1, at)?, unary(checker, op, choice.2, at)?);
        return Ok(Typed::new(operand.ty, Form::Choice(Box::new((choice.0, yes, no)))));
    }
    let operand = settle(checker, operand, at)?;
    checker.unary_arithmetic(op, operand, at)
}

pub fn binary(
    checker: &mut Checker,
    op: BinaryOp,
    left: Typed,
    right: Typed,
    at: TokenRange,
) -> Outcome<Typed> {
    if matches!(left.ty, Ty::Struct(_)) || matches!(right.ty, Ty::Struct(_)) {
        return calls::operator(
            checker,
            op.token().text(),
            left,
            vec![Argument::new(right, at)],
            at,
        );
    }
    let (left, right) = match &left.ty {
        Ty::Enum(definition) if left.ty == right.ty && op.is_comparison() => {
            let ty = Ty::Scalar(definition.underlying);
            (left.retyped(ty.clone()), right.retyped(ty))
        }
        _ => (convert::decay(checker, left, at)?, convert::decay(checker, right, at)?),
    };
    let are_floats = left.ty.is_float() || right.ty.is_float();
    let Some(common) = common_type(&left.ty, &right.ty)
        .filter(|_| op != BinaryOp::Xor && !(op.is_bitwise() && are_floats))
    else {
        let (first, second) = (checker.type_name(&left.ty), checker.type_name(&right.ty));
        let is_product = op == BinaryOp::Multiply && (left.ty.is_matrix() || right.ty.is_matrix());
        let help = is_product.then(|| {
            "`*` multiplies component by component: for a product of matrices, use `mul`".into()
        });
        return checker.refuse(
            Problem::error(
                at,
                format!("`{}` does not apply to `{first}` and `{second}`", op.token()),
            )
            .maybe_help(help),
        );
    };
    let mut scalar = common.scalar().expect("it is numeric");
    let are_constants = left.constant().is_some() && right.constant().is_some();
    if op.is_logical() {
        scalar = Scalar::Bool;
    } else if op.is_shift() && !left.ty.is_literal() {
        scalar = left.ty.scalar().expect("it is numeric");
    }
    if scalar == Scalar::Bool && !op.is_logical() && !op.is_equality() {
        scalar = Scalar::I32;
    }
    if scalar.is_literal() {
        // Literals compute in 64 bits, as long as the result is a constant.
        let ty = common.with_scalar(scalar);
        let folded = are_constants.then(|| {
            checker.unevaluated(|checker| apply(checker, op, left.clone(), right.clone(), &ty, at))
        });
        if let Some(folded) = folded.transpose()?.filter(|folded| folded.constant().is_some()) {
            return Ok(folded);
        }
        scalar = convert::concrete_type(&ty).scalar().expect("it is numeric");
    }
    apply(checker, op, left, right, &common.with_scalar(scalar), at)
}

fn apply(
    checker: &mut Checker,
    op: BinaryOp,
    left: Typed,
    right: Typed,
    ty: &Ty,
    at: TokenRange,
) -> Outcome<Typed> {
    let scalar = Ty::Scalar(ty.scalar().expect("it is numeric"));
    if op == BinaryOp::Multiply
        && ty.is_float()
        && ty.components() > 1
        && (left.ty.components() == 1 || right.ty.components() == 1)
    {
        let (value, factor) =
            if right.ty.components() == 1 { (left, right) } else { (right, left) };
        let (value, factor) = (
            convert::implicit(checker, value, ty, at)?,
            convert::implicit(checker, factor, &scalar, at)?,
        );
        return checker.scale(&value, &factor, at);
    }
    let (left, mut right) =
        (convert::implicit(checker, left, ty, at)?, convert::implicit(checker, right, ty, at)?);
    if op.is_shift() {
        // Direct3D uses only the low bits of a count.
        let mask = checker.number(ty, f64::from(scalar.ir().bits() - 1));
        right = checker.lanewise(Op::BitwiseAnd, ty.clone(), &[&right, &mask], at)?;
    }
    checker.arithmetic(op, &left, &right, at)
}
