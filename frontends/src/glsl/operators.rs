//! The types that operators take, and what they do with matrices and buffer references.

use shadekiln_ir::{Op, layout};

use super::convert;
use super::extensions::{MODERN, since};
use super::layout::round_up;
use super::types;
use crate::clike::ast::{BinaryOp, TokenRange, UnaryOp};
use crate::clike::check::{Checker, by_kind};
use crate::clike::problem::{Outcome, Problem};
use crate::clike::typed::Typed;
use crate::clike::types::{ObjectKind, Scalar, Ty};

/// Whether it is made of numbers that can be computed with.
fn is_arithmetic(ty: &Ty) -> bool {
    ty.scalar().is_some_and(|scalar| scalar != Scalar::Bool && scalar.encoding().is_none())
}

/// The component of a cooperative matrix or vector.
pub fn cooperative_scalar(ty: &Ty) -> Option<Scalar> {
    ty.as_object().filter(|object| object.kind == ObjectKind::Cooperative)?.element.scalar()
}

pub fn unary(checker: &mut Checker, op: UnaryOp, operand: Typed, at: TokenRange) -> Outcome<Typed> {
    if let Some(scalar) = cooperative_scalar(&operand.ty).filter(|_| op == UnaryOp::Negate) {
        return checker.apply(
            if scalar.is_float() { Op::FNegate } else { Op::SNegate },
            operand.ty.clone(),
            &[&operand],
            at,
        );
    }
    let (sign, fits) = match op {
        UnaryOp::Plus => ("+", is_arithmetic(&operand.ty)),
        UnaryOp::Negate => ("-", is_arithmetic(&operand.ty)),
        UnaryOp::Not => ("!", operand.ty == Ty::BOOL),
        UnaryOp::Complement => ("~", operand.ty.is_int()),
    };
    if !fits {
        let problem = Problem::error(
            at,
            format!("`{sign}` cannot take a `{}`", checker.type_name(&operand.ty)),
        );
        let is_mask = op == UnaryOp::Not && matches!(operand.ty, Ty::Vector(Scalar::Bool, _));
        return checker.refuse(problem.maybe_help(is_mask.then(|| "use `not(…)`".into())));
    }
    if op == UnaryOp::Complement {
        MODERN.require(checker, at, "`~`")?;
    }
    checker.unary_arithmetic(op, operand, at)
}

pub fn binary(
    checker: &mut Checker,
    op: BinaryOp,
    left: Typed,
    right: Typed,
    at: TokenRange,
) -> Outcome<Typed> {
    if op.is_bitwise() || op == BinaryOp::Remainder {
        MODERN.require(checker, at, format_args!("`{}`", op.token()))?;
    }
    let (Some(first), Some(second)) = (left.ty.scalar(), right.ty.scalar()) else {
        return of_other_types(checker, op, left, right, at);
    };
    let is_same_shape = left.ty.with_scalar(second) == right.ty;
    let is_product = op == BinaryOp::Multiply
        && (left.ty.is_matrix() || right.ty.is_matrix())
        && !left.ty.is_scalar()
        && !right.ty.is_scalar();
    let are_numbers = is_arithmetic(&left.ty) && is_arithmetic(&right.ty);
    let are_integers = first.is_int() && second.is_int();
    let spreads = is_same_shape || left.ty.is_scalar() || right.ty.is_scalar();
    let fits = match op {
        _ if op.is_logical() => left.ty == Ty::BOOL && right.ty == Ty::BOOL,
        _ if op.is_equality() => is_same_shape && first.encoding().is_none(),
        _ if op.is_comparison() => are_numbers && left.ty.is_scalar() && right.ty.is_scalar(),
        _ if op.is_shift() => are_integers && (is_same_shape || right.ty.is_scalar()),
        _ if op.is_bitwise() || op == BinaryOp::Remainder => are_integers && spreads,
        _ if is_product => are_numbers && product_type(&left.ty, &right.ty).is_some(),
        _ => are_numbers && spreads,
    };
    if fits && op.is_shift() {
        let right = checker.splat(right, &left.ty.with_scalar(second), at)?;
        return checker.arithmetic(op, &left, &right, at);
    }
    let Some(scalar) = convert::common_scalar(&checker.dialect, first, second).filter(|_| fits)
    else {
        return checker.refuse(mismatch(checker, op, &left.ty, &right.ty, at));
    };
    let (mut left, mut right) =
        (checker.convert_scalars(left, scalar, at)?, checker.convert_scalars(right, scalar, at)?);
    if op.is_equality() {
        return checker.compare_whole(op, left, right, at);
    }
    if is_product {
        let (op, ty) = product_type(&left.ty, &right.ty).expect("it was checked above");
        return checker.apply(op, ty, &[&left, &right], at);
    }
    if !is_same_shape {
        match (op == BinaryOp::Multiply && scalar.is_float(), left.ty.is_scalar()) {
            (true, true) => return checker.scale(&right, &left, at),
            (true, false) => return checker.scale(&left, &right, at),
            (false, true) => left = checker.splat(left, &right.ty, at)?,
            (false, false) => right = checker.splat(right, &left.ty, at)?,
        }
    }
    if op == BinaryOp::Remainder && scalar.is_signed() {
        return checker.lanewise(Op::SMod, left.ty.clone(), &[&left, &right], at);
    }
    checker.arithmetic(op, &left, &right, at)
}

/// The product of linear algebra, if the sizes fit.
fn product_type(left: &Ty, right: &Ty) -> Option<(Op, Ty)> {
    match (left, right) {
        (&Ty::Matrix(scalar, columns, rows), &Ty::Vector(_, lanes)) if columns == lanes => {
            Some((Op::MatrixTimesVector, Ty::Vector(scalar, rows)))
        }
        (&Ty::Vector(_, lanes), &Ty::Matrix(scalar, columns, rows)) if rows == lanes => {
            Some((Op::VectorTimesMatrix, Ty::Vector(scalar, columns)))
        }
        (&Ty::Matrix(scalar, inner, rows), &Ty::Matrix(_, columns, height)) if inner == height => {
            Some((Op::MatrixTimesMatrix, Ty::Matrix(scalar, columns, rows)))
        }
        _ => None,
    }
}

fn mismatch(checker: &Checker, op: BinaryOp, left: &Ty, right: &Ty, at: TokenRange) -> Problem {
    let message = format!(
        "`{}` cannot take a `{}` and a `{}`",
        op.token(),
        checker.type_name(left),
        checker.type_name(right)
    );
    let help = match (left, right) {
        _ if op == BinaryOp::Remainder && (left.is_float() || right.is_float()) => {
            Some("use `mod(x, y)` for floats".into())
        }
        (Ty::Vector(..), Ty::Vector(..)) if op.is_comparison() && !op.is_equality() => {
            Some("compare vectors with `lessThan` and its like".into())
        }
        (Ty::Vector(_, first), Ty::Vector(_, second)) if first > second => {
            checker.conversion_help(left, right)
        }
        (Ty::Vector(_, first), Ty::Vector(_, second)) if first < second => {
            checker.conversion_help(right, left)
        }
        (Ty::Matrix(scalar, columns, _), Ty::Vector(_, lanes)) if columns != lanes => {
            checker.conversion_help(right, &Ty::Vector(*scalar, *columns))
        }
        _ if op.is_logical() => Some("both sides must be `bool`".into()),
        _ if left.is_int() && right.is_float() => right
            .scalar()
            .and_then(|scalar| checker.conversion_help(left, &left.with_scalar(scalar))),
        _ if right.is_numeric() && left.scalar() != right.scalar() => left
            .scalar()
            .and_then(|scalar| checker.conversion_help(right, &right.with_scalar(scalar))),
        _ => None,
    };
    Problem::error(at, message).maybe_help(help)
}

fn of_other_types(
    checker: &mut Checker,
    op: BinaryOp,
    left: Typed,
    right: Typed,
    at: TokenRange,
) -> Outcome<Typed> {
    let is_count = |ty: &Ty| ty.is_scalar() && ty.is_int();
    match (&left.ty, &right.ty) {
        (Ty::Struct(_) | Ty::Array(_), _)
            if op.is_equality() && left.ty == right.ty && !left.ty.has_objects() =>
        {
            require_whole_arrays(checker, &left.ty, at, "comparing arrays")?;
            checker.check_flattenable(&left.ty, at)?;
            let (left, right) = (checker.read(left, at)?, checker.read(right, at)?);
            checker.compare_whole(op, left, right, at)
        }
        (Ty::Reference(_), count)
            if matches!(op, BinaryOp::Add | BinaryOp::Subtract) && is_count(count) =>
        {
            advance(checker, op, &left, right, at)
        }
        (count, Ty::Reference(_)) if op == BinaryOp::Add && is_count(count) => {
            advance(checker, op, &right, left, at)
        }
        (Ty::Reference(_), Ty::Reference(_))
            if (op == BinaryOp::Subtract || op.is_equality())
                && types::is_same(&left.ty, &right.ty) =>
        {
            let address = Ty::Scalar(Scalar::U64);
            let (first, second) = (
                convert::readdress(checker, &left, &address, at)?,
                convert::readdress(checker, &right, &address, at)?,
            );
            let result = checker.arithmetic(op, &first, &second, at)?;
            if op.is_equality() {
                return Ok(result);
            }
            let (bytes, size) = (
                checker.convert_scalars(result, Scalar::I64, at)?,
                target_size(checker, &left.ty, at)?,
            );
            checker.arithmetic(BinaryOp::Divide, &bytes, &Typed::int(Scalar::I64, size.into()), at)
        }
        _ => match (cooperative_scalar(&left.ty), cooperative_scalar(&right.ty)) {
            (Some(scalar), Some(_)) if left.ty == right.ty => {
                let has_bits = scalar.is_int() && left.ty.ir().is_opaque();
                let ops = match op {
                    BinaryOp::Add => [Op::FAdd, Op::IAdd, Op::IAdd],
                    BinaryOp::Subtract => [Op::FSub, Op::ISub, Op::ISub],
                    BinaryOp::Multiply => [Op::FMul, Op::IMul, Op::IMul],
                    BinaryOp::Divide => [Op::FDiv, Op::SDiv, Op::UDiv],
                    BinaryOp::BitAnd if has_bits => [Op::BitwiseAnd; 3],
                    BinaryOp::BitOr if has_bits => [Op::BitwiseOr; 3],
                    BinaryOp::BitXor if has_bits => [Op::BitwiseXor; 3],
                    BinaryOp::ShiftLeft if has_bits => [Op::ShiftLeftLogical; 3],
                    BinaryOp::ShiftRight if has_bits => {
                        [Op::ShiftRightArithmetic, Op::ShiftRightArithmetic, Op::ShiftRightLogical]
                    }
                    _ => return checker.refuse(mismatch(checker, op, &left.ty, &right.ty, at)),
                };
                checker.apply(by_kind(scalar, ops), left.ty.clone(), &[&left, &right], at)
            }
            (Some(scalar), None) if op == BinaryOp::Multiply => {
                scale_cooperative(checker, &left, right, scalar, at)
            }
            (None, Some(scalar)) if op == BinaryOp::Multiply => {
                scale_cooperative(checker, &right, left, scalar, at)
            }
            _ => checker.refuse(mismatch(checker, op, &left.ty, &right.ty, at)),
        },
    }
}

fn scale_cooperative(
    checker: &mut Checker,
    whole: &Typed,
    factor: Typed,
    scalar: Scalar,
    at: TokenRange,
) -> Outcome<Typed> {
    let factor = convert::implicit(checker, factor, &Ty::Scalar(scalar), at)?;
    let op = if whole.ty.ir().is_opaque() { Op::VectorTimesScalar } else { Op::MatrixTimesScalar };
    checker.apply(op, whole.ty.clone(), &[whole, &factor], at)
}

/// The first versions had no arrays as values.
pub fn require_whole_arrays(
    checker: &mut Checker,
    ty: &Ty,
    at: TokenRange,
    what: &str,
) -> Outcome<()> {
    let availability = since!(120, 300);
    if availability.holds(&checker.dialect) || !ty.contains(&|part| part.as_array().is_some()) {
        Ok(())
    } else {
        availability.require(checker, at, what)
    }
}

/// The bytes from one block to the next in an array of those that a reference points to.
fn target_size(checker: &mut Checker, reference: &Ty, at: TokenRange) -> Outcome<u32> {
    since!("EXT_buffer_reference2").require(checker, at, "arithmetic on a buffer reference")?;
    match &types::completed(checker, reference) {
        Ty::Reference(it)
            if let Some((source, block, alignment)) = &it.target
                && !source.fields().iter().any(|field| field.ty.is_unsized()) =>
        {
            Ok(round_up(layout::size(block, &Default::default()), *alignment))
        }
        _ => {
            checker.fail(at, format!("the size of `{}` is not known", checker.type_name(reference)))
        }
    }
}

/// Moves a buffer reference by `count` of its blocks.
pub fn advance(
    checker: &mut Checker,
    op: BinaryOp,
    reference: &Typed,
    count: Typed,
    at: TokenRange,
) -> Outcome<Typed> {
    let size = Typed::int(Scalar::U64, target_size(checker, &reference.ty, at)?.into());
    let address = convert::readdress(checker, reference, &size.ty, at)?;
    let count = checker.convert_scalars(count, Scalar::U64, at)?;
    let bytes = checker.arithmetic(BinaryOp::Multiply, &count, &size, at)?;
    let moved = checker.arithmetic(op, &address, &bytes, at)?;
    convert::readdress(checker, &moved, &reference.ty, at)
}

/// The type of `condition ? yes : no`.
pub fn choice_type(
    checker: &mut Checker,
    condition: &Ty,
    [yes, no]: [&Ty; 2],
    at: TokenRange,
) -> Outcome<Ty> {
    if *condition != Ty::BOOL {
        let problem = Problem::error(
            at,
            format!(
                "the condition of `?:` must be a `bool`, and not a `{}`",
                checker.type_name(condition)
            ),
        );
        return checker.refuse(
            problem.maybe_help(
                matches!(condition, Ty::Vector(..))
                    .then(|| "choose by component with `mix(no, yes, condition)`".into()),
            ),
        );
    }
    if yes.has_objects() {
        return checker.fail(at, format!("`?:` cannot choose a `{}`", checker.type_name(yes)));
    }
    require_whole_arrays(checker, yes, at, "choosing between arrays")?;
    if convert::converts(&checker.dialect, no, yes) {
        Ok(yes.clone())
    } else if convert::converts(&checker.dialect, yes, no) {
        Ok(no.clone())
    } else {
        let problem = Problem::error(
            at,
            format!(
                "the sides of `?:` are a `{}` and a `{}`",
                checker.type_name(yes),
                checker.type_name(no)
            ),
        );
        checker.refuse(problem.maybe_help(checker.conversion_help(no, yes)))
    }
}

/// What a `switch` tests, or one of its labels, which is then `like` that.
pub fn selector(
    checker: &mut Checker,
    value: Typed,
    like: Option<&Ty>,
    at: TokenRange,
) -> Outcome<Typed> {
    MODERN.require(checker, at, "`switch`")?;
    let Some(scalar) = value.ty.scalar().filter(|scalar| scalar.is_int() && value.ty.is_scalar())
    else {
        return checker.fail(
            at,
            format!("a `switch` needs integers, and this is a `{}`", checker.type_name(&value.ty)),
        );
    };
    match like.and_then(Ty::scalar) {
        Some(wanted) if convert::common_scalar(&checker.dialect, scalar, wanted).is_none() => {
            Err(checker.cannot_convert(&value.ty, &Ty::Scalar(wanted), at))
        }
        Some(wanted) => checker.convert_scalars(value, wanted, at),
        None => Ok(value),
    }
}
