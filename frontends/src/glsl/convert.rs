//! Implicit conversions, and the initial values of variables.

use shadekiln_ir::{Const, Op};

use super::extensions::{EXPLICIT_TYPES, NEVER, PACK_420, since};
use super::types;
use crate::clike::ast::{Expr, ExprKind, TokenRange};
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::typed::Typed;
use crate::clike::types::{Length, Scalar, Ty};

/// Whether the latest version converts it: to a type that holds at least as much.
fn widens(from: Scalar, to: Scalar) -> bool {
    match (from, to) {
        (Scalar::Bool, _) | (_, Scalar::Bool) => false,
        _ if to.encoding().is_some() => {
            to == Scalar::BFloat16 && from.encoding().is_some() && from.bits() == 8
        }
        _ if from.is_float() => to.is_float() && to.bits() > from.bits(),
        _ if to.is_float() => to.bits() >= from.bits(),
        _ => to.bits() > from.bits() || (to.bits() == from.bits() && to.is_unsigned()),
    }
}

pub fn converts_scalar(dialect: &Dialect, from: Scalar, to: Scalar) -> bool {
    let availability = match (from, to) {
        _ if from == to => return true,
        _ if !widens(from, to) => return false,
        (Scalar::I32, Scalar::U32) => {
            since!(400, NEVER, "ARB_gpu_shader5 EXT_shader_implicit_conversions")
        }
        (Scalar::I32 | Scalar::U32, Scalar::F32) => {
            since!(120, NEVER, "EXT_shader_implicit_conversions")
        }
        // The other types bring their conversions with them.
        _ => return true,
    };
    availability.holds(dialect) || EXPLICIT_TYPES.holds(dialect)
}

pub fn converts(dialect: &Dialect, from: &Ty, to: &Ty) -> bool {
    match (from.scalar(), to.scalar()) {
        (Some(source), Some(target)) => {
            from.with_scalar(target) == *to && converts_scalar(dialect, source, target)
        }
        _ => types::is_same(from, to),
    }
}

/// The scalar that both sides of an operator are converted to.
pub fn common_scalar(dialect: &Dialect, left: Scalar, right: Scalar) -> Option<Scalar> {
    if converts_scalar(dialect, right, left) {
        Some(left)
    } else {
        converts_scalar(dialect, left, right).then_some(right)
    }
}

pub fn implicit(checker: &mut Checker, value: Typed, to: &Ty, at: TokenRange) -> Outcome<Typed> {
    if value.ty == *to {
        return Ok(value);
    }
    if !converts(&checker.dialect, &value.ty, to) {
        return Err(checker.cannot_convert(&value.ty, to, at));
    }
    match to {
        Ty::Reference(_) => readdress(checker, &value, to, at),
        _ => match to.scalar() {
            Some(scalar) => checker.convert_scalars(value, scalar, at),
            None => Ok(value),
        },
    }
}

/// Converts between buffer references, `uint64_t` and `uvec2`.
pub fn readdress(checker: &mut Checker, value: &Typed, to: &Ty, at: TokenRange) -> Outcome<Typed> {
    let (operand, target) = (checker.operand(value, at)?, to.ir());
    let source = checker.code.type_of(&operand);
    let converted = if source.is_scalar() && target.class().is_some() {
        checker.code.op(Op::ConvertUToPtr, &target, &[&operand])
    } else if source.class().is_some() && target.is_scalar() {
        checker.code.op(Op::ConvertPtrToU, &target, &[&operand])
    } else {
        checker.code.bitcast(&operand, &target)
    };
    Ok(Typed::value(to.clone(), converted))
}

/// `ty`, with the sizes that it leaves open taken from `given`.
pub fn sized_like(ty: &Ty, given: &Ty) -> Ty {
    match (ty.as_array(), given.as_array()) {
        (Some(array), Some(like)) if ty.is_unsized() => {
            let length = if array.length == Length::Unsized { &like.length } else { &array.length };
            Ty::array(sized_like(&array.element, &like.element), length.clone())
        }
        _ => ty.clone(),
    }
}

/// Checks and reads an initializer. The type of the result has the sizes that `ty` leaves open.
pub fn initial_value(checker: &mut Checker, initializer: &Expr, ty: &Ty) -> Outcome<Typed> {
    let at = initializer.at;
    let ExprKind::List(list) = &initializer.kind else {
        if ty.as_array().is_some() {
            since!(120, 300).require(checker, at, "the initial value of an array")?;
        }
        let value = checker.expression(initializer)?;
        let ty = sized_like(ty, &value.ty);
        let value = implicit(checker, value, &ty, at)?;
        return checker.read(value, at);
    };
    if list.is_empty() && !ty.is_unsized() && !ty.has_objects() {
        since!("EXT_null_initializer").require(checker, at, "an empty initializer")?;
        return Ok(Typed::value(ty.clone(), Const::zero(&ty.ir())));
    }
    if checker.dialect.is_es || !PACK_420.holds(&checker.dialect) {
        let problem = since!(420, NEVER, "ARB_shading_language_420pack").problem(
            &checker.dialect,
            at,
            "an initializer in braces",
        );
        let help = format!("write `{}(…)`", checker.type_name(ty));
        return checker.refuse(if checker.dialect.is_es { problem.help(help) } else { problem });
    }
    let mut element = ty.element();
    let count = match &element {
        Some((_, Length::Unsized)) => list.len().max(1),
        Some((_, Length::Fixed(count))) => *count as usize,
        None if matches!(ty, Ty::Struct(_)) => ty.fields().len(),
        _ => {
            return checker
                .fail(at, format!("`{}` cannot be given a list in braces", checker.type_name(ty)));
        }
    };
    if count != list.len() {
        return checker.refuse(wrong_count(checker, ty, count, list.len(), at));
    }
    let mut parts = Vec::new();
    for (index, part) in list.iter().enumerate() {
        let wanted = element.as_ref().map_or_else(|| &ty.fields()[index].ty, |element| &element.0);
        let value = initial_value(checker, part, wanted)?;
        parts.push(checker.operand(&value, part.at)?);
        if let Some(element) = &mut element {
            element.0 = value.ty;
        }
    }
    let ty = match element {
        Some((element, _)) if ty.is_unsized() => Ty::array(element, Length::Fixed(count as u32)),
        _ => ty.clone(),
    };
    let value = checker.code.op_with(Op::CompositeConstruct, &ty.ir(), parts);
    Ok(Typed::value(ty, value))
}

pub fn wrong_count(
    checker: &Checker,
    ty: &Ty,
    needed: usize,
    given: usize,
    at: TokenRange,
) -> Problem {
    let plural = if needed == 1 { "" } else { "s" };
    Problem::error(
        at,
        format!("`{}` needs {needed} value{plural}, and is given {given}", checker.type_name(ty)),
    )
}
