//! Checks a declaration, inside a function or outside.

use super::extensions::{NEVER, since};
use super::qualifiers::{self, Sites};
use super::{blocks, convert, functions, globals, redeclare, types};
use crate::clike::ast::{BaseType, Decl, Declarator, TypeExpr};
use crate::clike::check::Checker;
use crate::clike::entity::Meaning;
use crate::clike::problem::{Outcome, Reported};
use crate::clike::qualifiers::{Flags, Precision, Qualifiers};
use crate::clike::types::{ObjectKind, Ty};

pub fn declaration(checker: &mut Checker, declaration: &Decl) -> Outcome<()> {
    match declaration {
        Decl::Variables(syntax, declarators) => variables(checker, syntax, declarators),
        Decl::Function(syntax) => functions::declare(checker, syntax)
            .inspect_err(|_| checker.declare_broken(syntax.name.word())),
        Decl::Block(syntax) => blocks::declare(checker, syntax).inspect_err(|_| {
            let members = syntax.members.iter().flatten().filter(|_| syntax.instance.is_none());
            let members = members.flat_map(|member| {
                if let Decl::Variables(_, declarators) = member { &declarators[..] } else { &[] }
            });
            for name in members
                .chain(&syntax.instance)
                .map(|declarator| declarator.name.word())
                .chain([syntax.name])
            {
                checker.declare_broken(name);
            }
        }),
        Decl::Precision(syntax) => precision(checker, syntax),
        _ => Ok(()),
    }
}

fn precision(checker: &mut Checker, syntax: &TypeExpr) -> Outcome<()> {
    let qualifiers = qualifiers::evaluate(checker, syntax)?;
    let ty = types::unqualified(checker, syntax, &qualifiers)?;
    let is_plain = syntax.qualifiers.len() == 1
        && qualifiers.precision != Precision::Unstated
        && matches!(ty, Ty::FLOAT | Ty::INT | Ty::Object(_));
    match types::precision_key(&ty).filter(|_| is_plain) {
        Some(key) => {
            types::set_default_precision(checker, key, qualifiers.precision);
            Ok(())
        }
        None => checker.fail(
            syntax.at,
            "expected `lowp`, `mediump` or `highp`, and then `float`, `int` or a sampler",
        ),
    }
}

fn variables(checker: &mut Checker, syntax: &TypeExpr, declarators: &[Declarator]) -> Outcome<()> {
    if matches!(syntax.base, BaseType::Absent) {
        let qualifiers = qualifiers::evaluate(checker, syntax)?;
        return match declarators {
            [] if checker.declares_locals() => {
                checker.fail(syntax.at, "this must stand outside any function")
            }
            [] => redeclare::defaults(checker, syntax, &qualifiers),
            _ => declarators.iter().try_for_each(|declarator| {
                redeclare::requalify(checker, syntax, declarator.name.word(), &qualifiers)
            }),
        };
    }
    let resolved = types::resolve(checker, syntax);
    let mut outcome = resolved.as_ref().map(|_| ()).map_err(|reported| *reported);
    for declarator in declarators {
        let declared = resolved.as_ref().map_err(|_| Reported).and_then(|(base, qualifiers)| {
            let ty = types::of_declarator(checker, base, declarator)?;
            if checker.declares_locals() {
                local(checker, syntax, declarator, ty, qualifiers)
            } else {
                globals::declare(checker, syntax, declarator, ty, qualifiers)
            }
        });
        if declared.is_err() {
            checker.declare_broken(declarator.name.word());
            outcome = declared;
        }
    }
    outcome
}

fn local(
    checker: &mut Checker,
    syntax: &TypeExpr,
    declarator: &Declarator,
    ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<()> {
    let name = declarator.name.word();
    types::check_name(checker, name)?;
    let mut allowed = Flags::CONST | Flags::PRECISE | Flags::NON_UNIFORM;
    allowed.set(Flags::RESTRICT, matches!(ty, Ty::Reference(_)));
    qualifiers::allow(checker, syntax, allowed, Sites::empty(), "a local variable")?;
    let is_query = matches!(types::object_kind(&ty), Some(ObjectKind::RayQuery { .. }));
    if ty.has_objects() && (!is_query || declarator.initializer.is_some()) {
        return checker.fail(
            name.at,
            format!("a `{}` cannot be kept in a local variable", checker.type_name(&ty)),
        );
    }
    let (ty, value) = match &declarator.initializer {
        None if qualifiers.is(Flags::CONST) => {
            return checker.fail(name.at, "a constant needs a value");
        }
        None => (types::with_implied_size(checker, name, ty)?, None),
        Some(initializer) => {
            let value = convert::initial_value(checker, initializer, &ty)?;
            if qualifiers.is(Flags::CONST) && value.constant().is_none() {
                since!(420, NEVER, "ARB_shading_language_420pack").require(
                    checker,
                    initializer.at,
                    "a constant whose value is no constant expression",
                )?;
            }
            (value.ty.clone(), Some(value))
        }
    };
    let variable = checker.local_variable(name, ty, qualifiers, value)?;
    checker.declare(name, Meaning::Value(variable))
}
