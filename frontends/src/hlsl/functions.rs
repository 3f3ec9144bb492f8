//! Declares functions and methods.

use std::sync::Arc;

use shadekiln_ir::Shared;

use super::types::{self, Container};
use super::{entry, qualifiers};
use crate::clike::ast::{FunctionDecl, Word};
use crate::clike::check::Checker;
use crate::clike::entity::{Meaning, Overload, Param, Passing, Signature};
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::Flags;
use crate::clike::scope::qualify;
use crate::clike::token::Token;
use crate::clike::types::{ObjectKind, Ty};

/// The name that a function is filed under. An expression such as `a + b` has no word for its
/// operator, so all operators share one.
pub fn filed_name(name: Word) -> Word {
    let is_operator = name
        .text()
        .strip_prefix("operator")
        .is_some_and(|sign| sign.starts_with(|c: char| c.is_ascii_punctuation() && c != '_'));
    if is_operator { Word { token: Token::OPERATORS, ..name } } else { name }
}

pub fn declare(checker: &mut Checker, syntax: &FunctionDecl) -> Outcome<()> {
    let outcome = match types::container(checker, &syntax.name)? {
        None => declare_here(checker, syntax, false),
        Some(Container::Namespace(scope)) => {
            types::in_struct(checker, &scope, None, |checker| declare_here(checker, syntax, true))
        }
        Some(Container::Type(ty @ Ty::Struct(_))) => {
            let Ty::Struct(definition) = &ty else { unreachable!("it was matched above") };
            types::in_struct(checker, &definition.path, Some(ty.clone()), |checker| {
                declare_here(checker, syntax, true)
            })
        }
        Some(_) => {
            checker.fail(syntax.name.word().at, "only a struct or a namespace has functions")
        }
    };
    outcome.inspect_err(|_| checker.declare_broken(filed_name(syntax.name.word())))
}

/// A declaration inside a function announces one of the global scope.
pub fn declare_local(checker: &mut Checker, syntax: &FunctionDecl) -> Outcome<()> {
    if syntax.body.is_some() {
        checker.declare_broken(syntax.name.word());
        return checker.fail(syntax.name.word().at, "a function cannot be defined inside another");
    }
    let signature =
        types::in_struct(checker, &"".into(), None, |checker| signature(checker, syntax, ""))?;
    checker.redeclare(syntax.name.word(), Overload::plain(&Shared::new(signature)));
    Ok(())
}

/// `is_repeated` is set for a definition outside the struct or the namespace that declares it.
fn declare_here(checker: &mut Checker, syntax: &FunctionDecl, is_repeated: bool) -> Outcome<()> {
    let name = syntax.name.word();
    let found = checker.members(&checker.context.scope, filed_name(name).token);
    let mut signature = signature(checker, syntax, "")?;
    let earlier = checker.earlier_declaration(name, &found, &signature)?;
    match &earlier {
        None if is_repeated => {
            return checker
                .fail(name.at, format!("this `{}` fits no earlier declaration", name.token));
        }
        None => {}
        Some(earlier) => {
            // Only the declaration in the struct says `static`, and only one gives the defaults.
            (signature.receiver, signature.symbol) =
                (earlier.receiver.clone(), earlier.symbol.clone());
            for (parameter, before) in signature.parameters.iter_mut().zip(&earlier.parameters) {
                parameter.default = parameter.default.take().or(before.default.clone());
            }
        }
    }
    let signature = Shared::new(signature);
    let definition =
        syntax.body.map(|body| checker.definition(&signature, parameter_names(syntax), body));
    let is_in_template = checker.depth > 0;
    if let Some(definition) = definition.clone().filter(|_| !is_in_template) {
        checker.define(definition, name.at);
    }
    let defaults = |signature: &Signature| {
        signature.parameters.iter().filter(|it| it.default.is_some()).count()
    };
    if earlier.is_none_or(|earlier| defaults(&earlier) < defaults(&signature)) {
        checker.redeclare(
            filed_name(name),
            Meaning::Function(Overload {
                signature,
                instance: definition.filter(|_| is_in_template),
            }),
        );
    }
    Ok(())
}

pub fn parameter_names(syntax: &FunctionDecl) -> Vec<Token> {
    syntax.parameters.iter().map(|parameter| parameter.declarator.name.word().token).collect()
}

/// `arguments` are those of a template, in their brackets.
pub fn signature(
    checker: &mut Checker,
    syntax: &FunctionDecl,
    arguments: &str,
) -> Outcome<Signature> {
    let name = syntax.name.word();
    let (result, mut qualifiers) = types::resolve(checker, &syntax.result)?;
    qualifiers::attributes(checker, &syntax.annotations, &mut qualifiers)?;
    if result.is_unsized()
        || result == Ty::Text
        || is_ray_query(&result)
        || qualifiers.is(Flags::IN | Flags::OUT | Flags::SHARED | Flags::UNIFORM)
    {
        return checker.fail(syntax.result.at, "a function cannot return this");
    }
    if syntax.is_const {
        qualifiers.set("const method", Vec::new());
    }
    let mut parameters: Vec<Param> = Vec::new();
    for (index, parameter) in syntax.parameters.iter().enumerate() {
        let (declarator, word) = (&parameter.declarator, parameter.declarator.name.word());
        let base = types::resolve(checker, &parameter.ty)?;
        let (ty, mut qualifiers) = types::of_declarator(checker, &base, declarator)?;
        if matches!(ty, Ty::Void | Ty::Text)
            || (ty.is_unsized() && !ty.is_resource())
            || qualifiers.is(Flags::STATIC | Flags::SHARED)
        {
            return checker.fail(
                parameter.ty.at,
                format!("a parameter cannot be this kind of `{}`", checker.type_name(&ty)),
            );
        }
        if word.token != Token::NOTHING
            && syntax.parameters[..index]
                .iter()
                .any(|other| other.declarator.name.word().token == word.token)
        {
            return checker.fail(word.at, format!("`{}` is declared twice", word.token));
        }
        if declarator.initializer.is_none()
            && parameters.last().is_some_and(|last| last.default.is_some())
        {
            return checker.fail(
                word.at,
                "this follows a parameter with a default value, so it needs one too",
            );
        }
        let is_stream =
            ty.as_object().is_some_and(|object| matches!(object.kind, ObjectKind::Stream { .. }));
        if is_stream || is_ray_query(&ty) {
            qualifiers.flags -= Flags::IN | Flags::OUT;
        }
        let default = declarator
            .initializer
            .as_ref()
            .map(|value| checker.defer(Arc::new(value.clone()), value.at));
        if let Some(value) = declarator.initializer.as_ref().filter(|_| checker.depth == 0) {
            checker.unevaluated(|checker| super::convert::initial_value(checker, value, &ty))?;
        }
        let passing = if is_ray_query(&ty) { Passing::Pointer } else { Passing::Copy };
        parameters.push(Param { ty, qualifiers, passing, default });
    }
    entry::bind_parameters(checker, syntax, &qualifiers, &mut parameters)?;
    let receiver = checker.context.owner.clone().filter(|_| !qualifiers.is(Flags::STATIC));
    let path = qualify(&checker.context.scope, &format!("{}{arguments}", name.token));
    Ok(checker.signature(name.token, &path, receiver, parameters, result, qualifiers))
}

fn is_ray_query(ty: &Ty) -> bool {
    ty.innermost()
        .as_object()
        .is_some_and(|object| matches!(object.kind, ObjectKind::RayQuery { .. }))
}
