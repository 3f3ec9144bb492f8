//! The intrinsic functions. [`table`] has a row for each, and this file fits a call to its row.

mod atomic;
mod bits;
mod math;
mod matrix;
mod signatures;
mod stage;
mod table;
mod wave;

use shadekiln_ir::{Op, Operand};
use smallvec::SmallVec;
use spirv::BuiltIn;

pub use atomic::update as atomic_update;
pub use signatures::{is_for_stage, signatures};
pub use stage::{ray_operands, task_payload};
pub use table::{find, names};

use super::{convert, operators, words};
use crate::clike::ast::{BinaryOp, Segment, TokenRange};
use crate::clike::check::{Argument, Checker, by_kind};
use crate::clike::dialect::Dialect;
use crate::clike::entity::{Param, Passing};
use crate::clike::problem::{Outcome, Problem, Reported};
use crate::clike::qualifiers::Qualifiers;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty};

pub struct Row {
    /// The parameters, with `|` between overloads. Each is the name of a type, or `T` for the type
    /// that all such arguments are converted to, `S` for its scalar, or `?` for an argument that is
    /// left as it is. `&` marks an output.
    parameters: &'static str,
    family: Family,
    shape: Shape,
    lowering: Lowering,
}

/// The scalars that `T` may have. Arguments of others are converted.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    /// Floats of up to 32 bits.
    Float,
    /// All floats.
    Real,
    Number,
    Int,
    Any,
    Only(Scalar),
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    All,
    /// A scalar or a vector.
    Line,
    Lanes(u8),
}

enum Lowering {
    /// One op for each component.
    Each(Op),
    /// The same, with ops for floats, signed and unsigned integers.
    ByKind([Op; 3]),
    /// An op that gives a boolean for each component.
    Test(Op),
    /// An op on whole vectors, which gives a `T`.
    Whole(Op),
    /// An op on whole vectors, which gives a scalar.
    Measure(Op),
    /// Reads a built-in input of this type.
    Input(BuiltIn, &'static str),
    With(fn(&mut Call) -> Outcome<Typed>),
}

/// A call whose arguments fit.
pub struct Call<'a> {
    checker: &'a mut Checker,
    name: &'a Segment,
    /// What `T` stands for.
    ty: Ty,
    /// The inputs, converted, and the outputs as they were given.
    values: Vec<Typed>,
    arguments: &'a [Argument],
    at: TokenRange,
}

/// A type that a row names.
pub fn named_type(name: &str) -> Ty {
    let dialect = Dialect { has_native_16bit: true, ..Dialect::default() };
    words::numeric_type(name, &dialect).expect("rows name numeric types")
}

impl Family {
    fn admit(self, scalar: Scalar) -> Scalar {
        match self {
            Family::Only(only) => only,
            Family::Float if scalar == Scalar::F64 => Scalar::F32,
            Family::Float | Family::Real if !scalar.is_float() => Scalar::F32,
            Family::Number if scalar == Scalar::Bool => Scalar::F32,
            Family::Int if !scalar.is_int() => Scalar::U32,
            _ => scalar,
        }
    }
}

type Patterns = SmallVec<[&'static str; 4]>;

impl Row {
    /// The parameters of the overload that takes `count` arguments.
    fn overload(&self, count: usize) -> Option<Patterns> {
        if self.parameters == "..." {
            return Some(SmallVec::from_elem("?", count));
        }
        let mut overloads =
            self.parameters.split('|').map(|list| list.split_whitespace().collect::<Patterns>());
        overloads.find(|patterns| patterns.len() == count)
    }

    /// What `T` stands for in a call.
    fn generic_type(&self, patterns: &[&str], arguments: &[Argument]) -> Option<Ty> {
        let mut common: Option<Ty> = None;
        let mut has_large_literal = false;
        for (pattern, argument) in patterns.iter().zip(arguments) {
            if *pattern != "T" {
                continue;
            }
            let ty = convert::decayed_type(argument.ty());
            has_large_literal |=
                argument.value.integer().is_some_and(|value| value > i32::MAX.into());
            common = Some(match common {
                Some(common) => operators::common_type(&common, &ty)?,
                None => ty,
            });
        }
        let Some(common) = common else { return Some(Ty::Void) };
        let scalar = match common.scalar()? {
            Scalar::LiteralInt if has_large_literal => Scalar::U32,
            _ => convert::concrete_type(&common).scalar()?,
        };
        let scalar = self.family.admit(scalar);
        match (self.shape, &common) {
            (Shape::Lanes(lanes), _) => Some(Ty::Vector(scalar, lanes)),
            (Shape::Line, Ty::Matrix(..)) if common.components() > 4 => None,
            (Shape::Line, Ty::Matrix(..)) => Some(Ty::Vector(scalar, common.components())),
            _ => Some(common.with_scalar(scalar)),
        }
    }
}

/// The type of a parameter. That of a `?` is the argument's own.
fn parameter_type(pattern: &str, generic: &Ty, argument: &Argument) -> Ty {
    match pattern.trim_start_matches('&') {
        "T" => generic.clone(),
        "S" => Ty::Scalar(generic.scalar().unwrap_or(Scalar::F32)),
        "?" => argument.ty().clone(),
        name => named_type(name),
    }
}

/// What the conversions of a call cost, if its arguments fit.
pub fn cost(row: &Row, arguments: &[Argument]) -> Option<u64> {
    let patterns = row.overload(arguments.len())?;
    let generic = row.generic_type(&patterns, arguments)?;
    let mut total = 0;
    for (pattern, argument) in patterns.iter().zip(arguments) {
        total += convert::cost(argument.ty(), &parameter_type(pattern, &generic, argument))?;
    }
    Some(total)
}

pub fn call(
    checker: &mut Checker,
    row: &Row,
    name: &Segment,
    mut arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let Some(patterns) = row.overload(arguments.len()) else {
        let counts: Vec<String> = row
            .parameters
            .split('|')
            .map(|list| list.split_whitespace().count().to_string())
            .collect();
        let plural = if counts == ["1"] { "" } else { "s" };
        let message = format!(
            "`{}` takes {} argument{plural}, and not {}",
            name.word.token,
            counts.join(" or "),
            arguments.len()
        );
        return checker.fail(name.word.at, message);
    };
    let Some(ty) = row.generic_type(&patterns, &arguments) else {
        return Err(misfit(checker, row, &patterns, name, &arguments));
    };
    checker.read_in_order(&mut arguments, |index| !patterns[index].starts_with('&'))?;
    let mut values = Vec::with_capacity(arguments.len());
    for (pattern, argument) in patterns.iter().zip(&arguments) {
        if pattern.starts_with('&') {
            values.push(argument.value.clone());
            continue;
        }
        let wanted = parameter_type(pattern, &ty, argument);
        if *argument.ty() != wanted && convert::cost(argument.ty(), &wanted).is_none() {
            return Err(misfit(checker, row, &patterns, name, &arguments));
        }
        let value = checker.input(argument, &wanted)?;
        // Each input is read once, however often its lowering uses it.
        values.push(if *pattern == "?" { value } else { checker.read(value, argument.at)? });
    }
    checker.locate(at);
    Call { checker, name, ty, values, arguments: &arguments, at }.lower(&row.lowering)
}

/// Reports the argument that does not fit, beside the overload that the first `T` suggests.
fn misfit(
    checker: &mut Checker,
    row: &Row,
    patterns: &[&str],
    name: &Segment,
    arguments: &[Argument],
) -> Reported {
    let mut generic = Ty::FLOAT;
    for index in (0..patterns.len()).rev().filter(|index| patterns[*index] == "T") {
        generic = row.generic_type(&["T"], &arguments[index..=index]).unwrap_or(generic);
    }
    let types = patterns
        .iter()
        .zip(arguments)
        .map(|(pattern, argument)| parameter_type(pattern, &generic, argument));
    let nearest = types
        .map(|ty| Param {
            ty,
            qualifiers: Qualifiers::default(),
            passing: Passing::Copy,
            default: None,
        })
        .collect();
    checker.no_overload(name.word, arguments, &[nearest], &|argument, parameter| {
        convert::cost(argument, &parameter.ty).is_some()
    })
}

impl Call<'_> {
    fn lower(mut self, lowering: &Lowering) -> Outcome<Typed> {
        let (ty, at) = (self.ty.clone(), self.at);
        let values: SmallVec<[&Typed; 3]> = self.values.iter().collect();
        let scalar = ty.scalar().unwrap_or(Scalar::F32);
        match *lowering {
            Lowering::Each(op) => self.checker.lanewise(op, ty, &values, at),
            Lowering::ByKind(ops) => self.checker.lanewise(by_kind(scalar, ops), ty, &values, at),
            Lowering::Test(op) => {
                self.checker.lanewise(op, ty.with_scalar(Scalar::Bool), &values, at)
            }
            Lowering::Whole(op) => self.checker.apply(op, ty, &values, at),
            Lowering::Measure(op) => self.checker.apply(op, Ty::Scalar(scalar), &values, at),
            Lowering::Input(builtin, name) => {
                Ok(stage::input(self.checker, builtin, named_type(name)))
            }
            Lowering::With(lower) => {
                drop(values);
                lower(&mut self)
            }
        }
    }

    fn text(&self) -> &'static str {
        self.name.word.text()
    }

    fn scalar(&self) -> Scalar {
        self.ty.scalar().expect("the row has a `T`")
    }

    /// The first `N` arguments.
    fn take<const N: usize>(&self) -> [Typed; N] {
        std::array::from_fn(|index| self.values[index].clone())
    }

    fn operand(&mut self, value: &Typed) -> Outcome<Operand> {
        self.checker.operand(value, self.at)
    }

    /// An op on each component, which gives the type of its first operand.
    fn each(&mut self, op: Op, operands: &[&Typed]) -> Outcome<Typed> {
        self.checker.lanewise(op, operands[0].ty.clone(), operands, self.at)
    }

    fn binary(&mut self, op: BinaryOp, left: &Typed, right: &Typed) -> Outcome<Typed> {
        self.checker.arithmetic(op, left, right, self.at)
    }

    /// An operator with a constant on its right side.
    fn with_number(&mut self, op: BinaryOp, left: &Typed, right: f64) -> Outcome<Typed> {
        let right = self.checker.number(&left.ty, right);
        self.binary(op, left, &right)
    }

    fn convert(&mut self, value: Typed, to: Scalar) -> Outcome<Typed> {
        self.checker.convert_scalars(value, to, self.at)
    }

    fn select(&mut self, test: &Typed, yes: Typed, no: Typed) -> Outcome<Typed> {
        let ty = yes.ty.clone();
        self.checker.select(test, yes, no, &ty, self.at)
    }

    fn lane(&mut self, value: &Typed, lane: u8) -> Outcome<Typed> {
        self.checker.swizzle(value.clone(), &[lane], self.at)
    }

    fn construct(&mut self, ty: &Ty, parts: Vec<Typed>) -> Outcome<Typed> {
        self.checker.construct_numeric(ty, parts, self.at)
    }

    /// Applies `apply` to each scalar of `value`. Each result has the scalar `to`.
    fn each_scalar(
        &mut self,
        value: &Typed,
        to: Scalar,
        apply: impl Fn(&mut Self, Typed) -> Outcome<Typed>,
    ) -> Outcome<Typed> {
        let (mut scalars, mut results) = (Vec::new(), Vec::new());
        self.checker.flatten(value.clone(), self.at, &mut scalars)?;
        for scalar in scalars {
            results.push(apply(self, scalar)?);
        }
        self.construct(&value.ty.with_scalar(to), results)
    }

    /// A `?` argument that must be a number.
    fn number_at(&mut self, index: usize) -> Outcome<Typed> {
        let at = self.arguments[index].at;
        let value = convert::decay(self.checker, self.values[index].clone(), at)?;
        if !value.ty.is_numeric() {
            return self.checker.fail(
                at,
                format!(
                    "`{}` takes numbers, and this is `{}`",
                    self.text(),
                    self.checker.type_name(&value.ty)
                ),
            );
        }
        self.checker.read(value, at)
    }

    fn output(&mut self, index: usize, value: Typed) -> Outcome<()> {
        self.checker.output(&self.arguments[index], value)
    }

    fn unsupported<T>(&mut self, reason: &str) -> Outcome<T> {
        self.checker.refuse(Problem::unsupported(
            self.name.word.at,
            format!("`{}` is not supported {reason}", self.text()),
        ))
    }
}
