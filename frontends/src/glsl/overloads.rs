//! Chooses among the overloads of a function.

use std::cmp::Ordering;

use super::{convert, types};
use crate::clike::check::Argument;
use crate::clike::dialect::Dialect;
use crate::clike::entity::{Param, Passing};
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::types::{Scalar, Ty};

/// An `in` parameter of a built-in function.
pub fn input(ty: Ty) -> Param {
    let passing = if ty.has_objects() { Passing::Pointer } else { Passing::Copy };
    Param { ty, qualifiers: Qualifiers::default(), passing, default: None }
}

pub fn output(ty: Ty) -> Param {
    Param { qualifiers: Qualifiers { flags: Flags::OUT, ..Qualifiers::default() }, ..input(ty) }
}

/// Whether an argument of this type can be given to the parameter.
pub fn fits(dialect: &Dialect, argument: &Ty, parameter: &Param) -> bool {
    if !matches!(parameter.passing, Passing::Copy) {
        return types::is_same(argument, &parameter.ty);
    }
    (!parameter.is_input() || convert::converts(dialect, argument, &parameter.ty))
        && (!parameter.is_output() || convert::converts(dialect, &parameter.ty, argument))
}

pub fn is_exact(arguments: &[Argument], parameters: &[Param]) -> bool {
    arguments.len() == parameters.len()
        && arguments
            .iter()
            .zip(parameters)
            .all(|(argument, parameter)| types::is_same(argument.ty(), &parameter.ty))
}

/// `Less` if the first is the better for an argument. Many pairs of conversions are equally good.
fn compare(argument: &Ty, first: &Param, second: &Param) -> Ordering {
    let (Some(from), Some(a), Some(b)) = (argument.scalar(), first.ty.scalar(), second.ty.scalar())
    else {
        return Ordering::Equal;
    };
    let is_promotion = |to: Scalar| from.is_int() && from.bits() < 32 && to == Scalar::I32;
    let is_better = |a: Scalar, b: Scalar| {
        let is_narrower = a.is_float() == b.is_float() && a.bits() < b.bits();
        a != b && b != from && (a == from || is_promotion(a) || (!is_promotion(b) && is_narrower))
    };
    is_better(b, a).cmp(&is_better(a, b))
}

pub enum Choice {
    None,
    Best(usize),
    /// The first is as good as any, and no better than the second.
    Ambiguous(usize, usize),
}

/// The best of the candidates, which come with their numbers. It must be better than each other one
/// for some argument, and worse for none.
pub fn choose<'a>(
    dialect: &Dialect,
    arguments: &[Argument],
    candidates: impl Iterator<Item = (usize, &'a [Param])>,
) -> Choice {
    let takes = |parameters: &[Param]| {
        parameters.len() == arguments.len()
            && arguments
                .iter()
                .zip(parameters)
                .all(|(argument, parameter)| fits(dialect, argument.ty(), parameter))
    };
    let viable: Vec<(usize, &[Param])> =
        candidates.filter(|candidate| takes(candidate.1)).collect();
    let beats = |first: &[Param], second: &[Param]| {
        let mut verdicts =
            (0..arguments.len()).map(|at| compare(arguments[at].ty(), &first[at], &second[at]));
        verdicts.clone().all(Ordering::is_le) && verdicts.any(Ordering::is_lt)
    };
    let Some(best) =
        viable.iter().reduce(|best, next| if beats(next.1, best.1) { next } else { best })
    else {
        return Choice::None;
    };
    match viable.iter().find(|other| other.0 != best.0 && !beats(best.1, other.1)) {
        Some(other) => Choice::Ambiguous(best.0, other.0),
        None => Choice::Best(best.0),
    }
}
