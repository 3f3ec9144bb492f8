//! The built-in functions. A name's signatures are worked out when it is first called.

mod atomics;
mod call;
mod cooperative;
mod images;
pub mod inline;
mod math;
mod patterns;
mod pipeline;
mod signatures;
mod subgroups;
mod table;
mod textures;

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::call::Call;
use self::patterns::Signature;
pub use self::signatures::{is_offered, signatures};
use self::table::{Lower, ROWS, Row};
use super::overloads::{self, Choice};
use super::{stages, words};
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Argument, Checker};
use crate::clike::dialect::Dialect;
use crate::clike::entity::Param;
use crate::clike::problem::Outcome;
use crate::clike::typed::Typed;

struct Index {
    by_name: FxHashMap<&'static str, SmallVec<[u16; 4]>>,
    signatures: Vec<OnceLock<Vec<Signature>>>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut by_name: FxHashMap<_, SmallVec<_>> =
        FxHashMap::with_capacity_and_hasher(512, Default::default());
    for (number, row) in ROWS.iter().enumerate() {
        for name in row.names.split_ascii_whitespace() {
            by_name.entry(name).or_default().push(number as u16);
        }
    }
    Index { by_name, signatures: ROWS.iter().map(|_| OnceLock::new()).collect() }
});

fn rows(name: &str) -> impl Iterator<Item = (&'static Row, &'static [Signature])> + Clone + use<> {
    let numbers = INDEX.by_name.get(name).map_or(&[][..], |numbers| numbers);
    numbers.iter().map(|&number| {
        let row = &ROWS[usize::from(number)];
        (row, &INDEX.signatures[usize::from(number)].get_or_init(|| patterns::expand(row.pattern))[..])
    })
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ROWS.iter().flat_map(|row| row.names.split_ascii_whitespace())
}

/// Whether any version or extension has this function.
pub fn exists(name: &str) -> bool {
    INDEX.by_name.contains_key(name)
}

fn is_available(row: &Row, dialect: &Dialect) -> bool {
    row.availability.holds(dialect) && stages::is_in(dialect, row.stages)
}

/// Whether the dialect has all the types of a signature.
fn has_types(signature: &Signature, dialect: &Dialect) -> bool {
    let types = signature.parameters.iter().map(|it| &it.ty).chain([&signature.result]);
    types
        .filter_map(|ty| ty.scalar())
        .all(|scalar| words::scalar_availability(scalar).holds(dialect))
}

/// Whether the dialect has a function of this name whose parameters pass `test`. One whose
/// parameters follow from its arguments counts as having none.
pub fn is_taken(name: &str, dialect: &Dialect, test: &dyn Fn(&[Param]) -> bool) -> bool {
    let mut available = rows(name).filter(|(row, _)| {
        is_available(row, dialect) && !(textures::is_old_name(name) && dialect.version >= 300)
    });
    available.any(|(_, signatures)| {
        (signatures.is_empty() && test(&[])) || signatures.iter().any(|it| test(&it.parameters))
    })
}

pub fn call(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let dialect = checker.dialect.clone();
    let all = rows(name.text())
        .flat_map(|(row, signatures)| signatures.iter().map(move |signature| (row, signature)));
    let available = all
        .clone()
        .filter(|(row, signature)| is_available(row, &dialect) && has_types(signature, &dialect));
    let exact =
        all.clone().filter(|(_, signature)| overloads::is_exact(&arguments, &signature.parameters));
    let mut chosen = exact.clone().find(|(row, _)| is_available(row, &dialect));
    if chosen.is_none() {
        let is_free = |row: &&Row| match row.lower {
            Lower::Free(_) => true,
            Lower::Cooperative(_) => {
                arguments.iter().any(|it| super::operators::cooperative_scalar(it.ty()).is_some())
            }
            _ => false,
        };
        if let Some(row @ Row { lower: Lower::Free(lower) | Lower::Cooperative(lower), .. }) =
            rows(name.text()).map(|it| it.0).find(is_free)
        {
            require(checker, row, name)?;
            return lower(checker, name, arguments, at);
        }
        // The overloads that tie compute the same, and the one of the narrowest types is listed first.
        if let Choice::Best(index) | Choice::Ambiguous(index, _) = overloads::choose(
            &dialect,
            &arguments,
            available.clone().map(|it| &it.1.parameters[..]).enumerate(),
        ) {
            chosen = available.clone().nth(index);
        }
    }
    let Some((row, signature)) = chosen else {
        if let Some((row, _)) = exact
            .clone()
            .next()
            .or_else(|| all.clone().next().filter(|_| available.clone().next().is_none()))
        {
            require(checker, row, name)?;
        }
        let candidates: Vec<Vec<Param>> =
            available.map(|(_, signature)| signature.parameters.clone()).collect();
        return Err(checker.no_overload(name, &arguments, &candidates, &|ty, parameter| {
            overloads::fits(&dialect, ty, parameter)
        }));
    };
    let call =
        Call::new(checker, name, arguments, &signature.parameters, signature.result.clone(), at)?;
    match row.lower {
        Lower::Lanewise(ops) => math::lanewise(checker, &call, ops),
        Lower::Whole(op) => call.apply(checker, op),
        Lower::Exact(op) => call.at_full_precision().apply(checker, op),
        Lower::Custom(lower) => lower(checker, call),
        Lower::Free(_) | Lower::Cooperative(_) => unreachable!("such a row has no signatures"),
    }
}

fn require(checker: &mut Checker, row: &Row, name: Word) -> Outcome<()> {
    if !row.availability.holds(&checker.dialect) {
        let form =
            if is_taken(name.text(), &checker.dialect, &|_| true) { "this form of " } else { "" };
        return row.availability.require(checker, name.at, format_args!("{form}`{}`", name.token));
    }
    stages::require(checker, row.stages, name.at, format_args!("`{}`", name.token))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_signatures_or_makes_its_own() {
        for (row, signatures) in names().flat_map(rows) {
            let makes_its_own = matches!(row.lower, Lower::Free(_) | Lower::Cooperative(_));
            assert_eq!(signatures.is_empty(), makes_its_own, "{}", row.names);
        }
    }
}
