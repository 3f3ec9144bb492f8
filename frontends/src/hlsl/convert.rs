//! Implicit conversions with their ranks, casts and initializer lists, as DXC has them.

use shadekiln_ir::{Const, Global, Op};

use super::globals;
use crate::clike::ast::{Expr, ExprKind, TokenRange};
use crate::clike::check::Checker;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::Flags;
use crate::clike::typed::{Form, Place, Typed};
use crate::clike::types::{Length, ObjectKind, Scalar, Ty};

/// The type of a literal that nothing gives another.
pub fn concrete_type(ty: &Ty) -> Ty {
    match ty.scalar() {
        Some(Scalar::LiteralInt) => ty.with_scalar(Scalar::I32),
        Some(Scalar::LiteralFloat) => ty.with_scalar(Scalar::F32),
        _ => ty.clone(),
    }
}

/// Gives a literal the narrowest usual type that holds it.
pub fn concrete(checker: &mut Checker, value: Typed, at: TokenRange) -> Outcome<Typed> {
    let scalar = match (value.ty.scalar(), value.integer()) {
        (Some(Scalar::LiteralInt), Some(0x8000_0000..=0xffff_ffff)) => Scalar::U32,
        (Some(Scalar::LiteralInt), Some(known)) if i32::try_from(known).is_err() => Scalar::I64,
        (Some(Scalar::LiteralInt), _) => Scalar::I32,
        (Some(Scalar::LiteralFloat), _) => Scalar::F32,
        _ => return Ok(value),
    };
    checker.convert_scalars(value, scalar, at)
}

/// What a value stands for where numbers or a struct are wanted: an enum's integer, and a
/// constant buffer's contents.
pub fn decay(checker: &mut Checker, value: Typed, at: TokenRange) -> Outcome<Typed> {
    match &value.ty {
        Ty::Enum(definition) if !definition.is_scoped => {
            let ty = Ty::Scalar(definition.underlying);
            Ok(value.retyped(ty))
        }
        Ty::Object(object) if object.kind == ObjectKind::ConstantBuffer => {
            let place = Place {
                flags: Flags::UNIFORM,
                ..Place::new(checker.object_pointer(&value, at)?, object.content.clone())
            };
            Ok(Typed::place(object.element.clone(), place))
        }
        _ => Ok(value),
    }
}

pub fn decayed_type(ty: &Ty) -> Ty {
    match ty {
        Ty::Enum(definition) if !definition.is_scoped => Ty::Scalar(definition.underlying),
        Ty::Object(object) if object.kind == ObjectKind::ConstantBuffer => object.element.clone(),
        _ => ty.clone(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Reshape {
    Same,
    /// The same components in another shape.
    Rearrange,
    Splat,
    Truncate,
}

fn reshape(from: &Ty, to: &Ty) -> Option<Reshape> {
    let (has, needs) = (from.components(), to.components());
    let is_line = |ty: &Ty| !matches!(ty, Ty::Matrix(_, 2.., 2..));
    match (from, to) {
        _ if from.with_scalar(Scalar::Bool) == to.with_scalar(Scalar::Bool) => Some(Reshape::Same),
        _ if has == 1 => Some(if needs == 1 { Reshape::Rearrange } else { Reshape::Splat }),
        _ if needs == 1 => Some(Reshape::Truncate),
        (Ty::Matrix(_, rows, columns), Ty::Matrix(_, fewer_rows, fewer_columns)) => {
            (fewer_rows <= rows && fewer_columns <= columns).then_some(Reshape::Truncate)
        }
        _ if has == needs => Some(Reshape::Rearrange),
        _ => (has > needs && is_line(from) && is_line(to)).then_some(Reshape::Truncate),
    }
}

/// A conversion of one rank is worse than any number of conversions of the ranks below it.
const fn rank(level: u32) -> u64 {
    1 << (5 * level)
}

fn scalar_cost(from: Scalar, to: Scalar) -> u64 {
    let width = |scalar: Scalar| match scalar {
        Scalar::Half => 24,
        _ if scalar.is_relaxed() => 12,
        _ => scalar.bits(),
    };
    let is_wider = width(to) > width(from);
    match (from, to) {
        _ if from == to => 0,
        (Scalar::LiteralInt, Scalar::I32) | (Scalar::LiteralFloat, Scalar::F32) => 0,
        (Scalar::LiteralInt, _) if to.is_int() && !to.is_relaxed() => rank(0),
        (Scalar::LiteralFloat, _) if to.is_float() && !to.is_relaxed() => rank(0),
        (Scalar::LiteralInt, Scalar::Bool) => rank(6),
        _ if from.is_literal() => rank(7),
        _ if from.is_float() && to.is_float() && is_wider => rank(3),
        _ if from.is_int() && to.is_int() && is_wider && (from.is_signed() || to.is_unsigned()) => {
            rank(3)
        }
        _ if from.is_int() && to.is_int() && width(to) >= width(from) => {
            rank(4) + u64::from(is_wider) * rank(1)
        }
        _ if from.is_int() && !to.is_float() => {
            rank(6) + u64::from(from.is_signed() && to.is_unsigned()) * rank(1)
        }
        (_, Scalar::Half) if from.is_int() => rank(7) + rank(1),
        _ => rank(7),
    }
}

/// What the implicit conversion costs in overload resolution, if there is one.
pub fn cost(from: &Ty, to: &Ty) -> Option<u64> {
    match (from, to) {
        _ if from == to => Some(0),
        _ if from.is_numeric() && to.is_numeric() => {
            let shape = match reshape(from, to)? {
                Reshape::Same => 0,
                Reshape::Rearrange => rank(1),
                Reshape::Splat => rank(2),
                Reshape::Truncate => rank(9),
            };
            Some(shape + scalar_cost(from.scalar()?, to.scalar()?))
        }
        (Ty::Struct(derived), Ty::Struct(_)) => {
            Some(cost(&Ty::Struct(derived.base()?.clone()), to)? + rank(3))
        }
        (Ty::Array(from), Ty::Array(to)) if to.length == Length::Unsized => {
            (from.element == to.element).then_some(rank(1))
        }
        // Arrays convert if they hold the same number of scalars, of types that differ only in name.
        (Ty::Array(_), Ty::Array(_)) => {
            let scalar = |ty: &Ty| ty.innermost().scalar().map(|scalar| scalar.ir(1));
            (scalar(from).is_some()
                && scalar(from) == scalar(to)
                && from.scalar_count() == to.scalar_count())
            .then_some(rank(8))
        }
        (Ty::Object(from), Ty::Object(to)) => match (from.kind, to.kind) {
            (ObjectKind::Heap { holds_samplers }, kind) => (to.is_resource()
                && holds_samplers == matches!(kind, ObjectKind::Sampler { .. }))
            .then_some(0),
            _ => (from.kind == to.kind
                && from.content == to.content
                && from.is_writable == to.is_writable
                && from.element.ir() == to.element.ir())
            .then_some(rank(1)),
        },
        _ => Some(decayed_type(from))
            .filter(|decayed| decayed != from)
            .and_then(|decayed| Some(cost(&decayed, to)? + rank(1))),
    }
}

pub fn implicit(checker: &mut Checker, value: Typed, to: &Ty, at: TokenRange) -> Outcome<Typed> {
    if value.ty == *to {
        return Ok(value);
    }
    if cost(&value.ty, to).is_none() {
        return Err(checker.cannot_convert(&value.ty, to, at));
    }
    if value.ty.is_numeric() && reshape(&value.ty, to) == Some(Reshape::Truncate) {
        let message = format!(
            "this `{}` is cut to a `{}`",
            checker.type_name(&value.ty),
            checker.type_name(to)
        );
        let help = checker
            .conversion_help(&value.ty, &to.with_scalar(value.ty.scalar().unwrap_or(Scalar::F32)));
        checker.report(Problem::warning("truncation", at, message).maybe_help(help));
    }
    explicit(checker, value, to, at)
}

fn numeric(
    checker: &mut Checker,
    value: Typed,
    to: &Ty,
    how: Reshape,
    at: TokenRange,
) -> Outcome<Typed> {
    let scalar = to.scalar().expect("it is numeric");
    let is_line = |ty: &Ty| !matches!(ty, Ty::Matrix(_, 2.., 2..));
    let value = match (how, to) {
        (Reshape::Same | Reshape::Splat, _) => value,
        _ if is_line(&value.ty) && is_line(to) => {
            let line = Ty::Vector(value.ty.scalar().expect("it is numeric"), value.ty.components());
            let value = if value.ty.is_matrix() { checker.read(value, at)? } else { value };
            checker.swizzle(value.retyped(line), &[0, 1, 2, 3][..to.components().into()], at)?
        }
        (Reshape::Truncate, &Ty::Matrix(_, rows, columns)) if value.ty.is_matrix() => {
            let (value, mut lines) = (checker.read(value, at)?, Vec::new());
            for row in 0..rows {
                let line = checker.element_at(&value, row.into(), at)?;
                lines.push(checker.swizzle(line, &[0, 1, 2, 3][..columns.into()], at)?);
            }
            return checker.construct_numeric(to, lines, at);
        }
        _ => return checker.construct_numeric(to, vec![value], at),
    };
    let converted = checker.convert_scalars(value, scalar, at)?;
    if how == Reshape::Splat {
        checker.splat(converted, to, at)
    } else {
        Ok(converted.retyped(to.clone()))
    }
}

/// A cast. Values of any shape convert scalar by scalar, if the source has enough.
pub fn explicit(checker: &mut Checker, value: Typed, to: &Ty, at: TokenRange) -> Outcome<Typed> {
    match (&value.ty, to) {
        (from, to) if from == to => return Ok(value),
        (_, Ty::Void) => return Ok(Typed::VOID),
        (from, to) if from.is_numeric() && to.is_numeric() => {
            return match reshape(from, to) {
                Some(how) => numeric(checker, value, to, how, at),
                None => Err(checker.cannot_convert(from, to, at)),
            };
        }
        (Ty::Struct(_), Ty::Struct(_)) if cost(&value.ty, to).is_some() => {
            let base = checker.field(value, 0);
            return explicit(checker, base, to, at);
        }
        (Ty::Object(heap), Ty::Object(object))
            if matches!(heap.kind, ObjectKind::Heap { .. }) && cost(&value.ty, to).is_some() =>
        {
            // Each type of resource sees the heap as an array of its own.
            let name = format!("{}.{}", heap.name, object.name);
            let global = Global::new(globals::resource_global(
                &name,
                object,
                object.content.clone(),
                Some(Length::Unsized),
            ));
            return Ok(Typed::new(
                to.clone(),
                Form::Resource(global, Some(checker.operand(&value, at)?)),
            ));
        }
        (from, to) if from.is_resource() && to.is_resource() && cost(from, to).is_some() => {
            if to.is_unsized() && !matches!(value.form, Form::Resource(..)) {
                return checker.fail(
                    at,
                    "only a global array of resources can be passed as an unbounded one",
                );
            }
            return Ok(value.retyped(to.clone()));
        }
        _ => {}
    }
    if decayed_type(&value.ty) != value.ty {
        let decayed = decay(checker, value, at)?;
        return explicit(checker, decayed, to, at);
    }
    let (has, needs) = (value.ty.scalar_count(), to.scalar_count());
    let is_single = has == 1 && (value.ty.is_numeric() || matches!(value.ty, Ty::Enum(_)));
    let is_zero = is_single && value.constant().is_some_and(|constant| constant.bits() == Some(0));
    let has_parts =
        |ty: &Ty| !matches!(ty, Ty::Void | Ty::Text | Ty::Object(_)) && !ty.is_unsized();
    if !has_parts(&value.ty)
        || !has_parts(to)
        || (has < needs && !is_single)
        || (is_single && to.has_objects() && !is_zero)
    {
        return checker.fail(
            at,
            format!(
                "`{}` cannot be cast to `{}`",
                checker.type_name(&value.ty),
                checker.type_name(to)
            ),
        );
    }
    if is_zero {
        return Ok(Typed::value(to.clone(), Const::zero(&to.ir())));
    }
    checker.check_flattenable(to, at)?;
    let mut scalars = Vec::new();
    checker.flatten(value, at, &mut scalars)?;
    let assembled = checker.assemble(to, &mut scalars.into_iter().cycle(), at)?;
    Ok(Typed::value(to.clone(), assembled))
}

/// The value of an initializer. An array with no size gets it from there.
pub fn initial_value(checker: &mut Checker, initializer: &Expr, ty: &Ty) -> Outcome<Typed> {
    let at = initializer.at;
    let ExprKind::List(list) = &initializer.kind else {
        let value = checker.expression(initializer)?;
        let ty = match (ty, &value.ty) {
            (Ty::Array(wanted), Ty::Array(given)) if wanted.length == Length::Unsized => {
                Ty::array(wanted.element.clone(), given.length.clone())
            }
            _ => ty.clone(),
        };
        return implicit(checker, value, &ty, at);
    };
    // Braces mean nothing: the list is its scalars, in order.
    let mut values = Vec::new();
    gather(checker, list, &mut values)?;
    let count = values.iter().fold(0u64, |sum, value| sum.saturating_add(value.ty.scalar_count()));
    let ty = match ty.as_array() {
        Some(array) if array.length == Length::Unsized && count > 0 => {
            let elements = count.div_ceil(array.element.scalar_count().max(1));
            Ty::array(array.element.clone(), Length::Fixed(elements.min(u32::MAX.into()) as u32))
        }
        _ => ty.clone(),
    };
    if count != ty.scalar_count() || ty.is_unsized() {
        return checker.fail(
            at,
            format!(
                "`{}` needs {} values, and this list has {count}",
                checker.type_name(&ty),
                ty.scalar_count()
            ),
        );
    }
    from_values(checker, &ty, values, at)
}

fn gather(checker: &mut Checker, list: &[Expr], values: &mut Vec<Typed>) -> Outcome<()> {
    for element in list {
        match &element.kind {
            ExprKind::List(inner) => gather(checker, inner, values)?,
            _ => {
                let value = checker.expression(element)?;
                let value = if value.ty.as_object().is_some() && !value.ty.is_resource() {
                    value
                } else {
                    checker.read(value, element.at)?
                };
                values.push(value);
            }
        }
    }
    Ok(())
}

/// Builds a value from others that have as many scalars in all.
fn from_values(
    checker: &mut Checker,
    ty: &Ty,
    values: Vec<Typed>,
    at: TokenRange,
) -> Outcome<Typed> {
    if ty.is_numeric() && values.iter().all(|value| value.ty.is_numeric()) {
        return checker.construct_numeric(ty, values, at);
    }
    // Most lists give whole elements or fields, which need not be taken apart.
    let is_whole = match ty {
        Ty::Array(array) => values.iter().all(|value| value.ty == array.element),
        _ => {
            !values.is_empty()
                && ty
                    .fields()
                    .iter()
                    .map(|field| field.bits.is_none().then_some(&field.ty))
                    .eq(values.iter().map(|value| Some(&value.ty)))
        }
    };
    if is_whole && !values.is_empty() {
        let parts =
            values.iter().map(|value| checker.operand(value, at)).collect::<Outcome<_>>()?;
        return Ok(Typed::value(
            ty.clone(),
            checker.code.op_with(Op::CompositeConstruct, &ty.ir(), parts),
        ));
    }
    let mut scalars = Vec::new();
    for value in values {
        checker.flatten(value, at, &mut scalars)?;
    }
    Ok(Typed::value(ty.clone(), checker.assemble(ty, &mut scalars.into_iter(), at)?))
}

/// `float3(…)`, or with one argument a cast.
pub fn construct(
    checker: &mut Checker,
    ty: &Ty,
    arguments: &[Expr],
    at: TokenRange,
) -> Outcome<Typed> {
    let mut values = Vec::new();
    for value in checker.inputs(arguments)? {
        values.push(if ty.is_numeric() { decay(checker, value, at)? } else { value });
    }
    let count = values.iter().fold(0u64, |sum, value| sum.saturating_add(value.ty.scalar_count()));
    let is_cast = values.len() == 1
        && (count == ty.scalar_count()
            || !ty.is_numeric()
            || (count == 1 && values[0].ty.is_numeric()) && ty.components() == 1);
    if is_cast && !(ty.is_numeric() && values[0].ty.is_numeric()) {
        return explicit(checker, values.remove(0), ty, at);
    }
    if !ty.is_numeric() {
        let problem = Problem::error(at, format!("`{}` has no constructor", checker.type_name(ty)));
        return checker.refuse(problem.help("give its values in braces, where it is declared"));
    }
    if count != ty.scalar_count() {
        let problem = Problem::error(
            at,
            format!(
                "`{}` needs {} values, and this gives {count}",
                checker.type_name(ty),
                ty.scalar_count()
            ),
        );
        let help = (count == 1)
            .then(|| format!("to repeat one value, cast it: `({})value`", checker.type_name(ty)));
        return checker.refuse(problem.maybe_help(help));
    }
    from_values(checker, ty, values, at)
}
