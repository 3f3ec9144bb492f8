//! Declares functions.

use shadekiln_ir::{Shared, SymbolData};

use super::extensions::{NEVER, since};
use super::qualifiers::{self, Sites};
use super::{builtins, facts, operators, types};
use crate::clike::ast::{BaseType, FunctionDecl, Parameter};
use crate::clike::check::Checker;
use crate::clike::entity::{Overload, Param, Passing, Signature};
use crate::clike::problem::{Anchor, Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::token::Token;
use crate::clike::types::{ObjectKind, Ty};

pub fn declare(checker: &mut Checker, syntax: &FunctionDecl) -> Outcome<()> {
    let name = syntax.name.word();
    if checker.declares_locals() && checker.dialect.is_es {
        return checker.fail(name.at, "a function must be declared outside any other");
    }
    let signature = signature(checker, syntax)?;
    let takes_exactly = |parameters: &[Param]| {
        parameters.iter().map(|it| &it.ty).eq(signature.parameters.iter().map(|it| &it.ty))
    };
    if checker.dialect.is_es
        && builtins::is_taken(name.text(), &checker.dialect, &|parameters| {
            checker.dialect.version >= 300 || takes_exactly(parameters)
        })
    {
        return checker.fail(
            name.at,
            format!("`{}` is a built-in function, which GLSL ES cannot declare again", name.token),
        );
    }
    if name.token == Token::MAIN {
        if signature.result != Ty::Void || !signature.parameters.is_empty() {
            return checker.fail(name.at, "`main` must be `void main()`");
        }
        if !syntax.annotations.is_empty() {
            let attributes = syntax
                .annotations
                .iter()
                .map(|attribute| (attribute.name.token, Vec::new()))
                .collect();
            facts::note(
                checker,
                "entry",
                "attributes",
                Qualifiers { attributes, ..Qualifiers::default() },
            );
        }
    }
    let found = if checker.declares_locals() {
        Default::default()
    } else {
        checker.members("", name.token)
    };
    let earlier = checker.earlier_declaration(name, &found, &signature)?;
    if let Some(earlier) = &earlier {
        check_agreement(checker, syntax, earlier, &signature)?;
    }
    let signature = Shared::new(signature);
    if let Some(body) = syntax.body {
        let names = syntax
            .parameters
            .iter()
            .map(|parameter| parameter.declarator.name.word().token)
            .collect();
        checker.define(checker.definition(&signature, names, body), name.at);
    } else if checker.dialect.version == 100 {
        // Only this version forbids a second prototype.
        let scope = format!("prototype {}", signature.symbol.name);
        if !checker.members(&scope, name.token).is_empty() {
            return checker.fail(name.at, format!("`{}` is declared twice", name.token));
        }
        checker.declare_in(scope.into(), name, crate::clike::entity::Meaning::Reserved);
    }
    if earlier.is_none() {
        checker.redeclare(name, Overload::plain(&signature));
    }
    Ok(())
}

/// A definition must repeat the qualifiers of its prototype.
fn check_agreement(
    checker: &mut Checker,
    syntax: &FunctionDecl,
    earlier: &Signature,
    new: &Signature,
) -> Outcome<()> {
    let differ = |a: &Qualifiers, b: &Qualifiers| {
        a.is(Flags::CONST) != b.is(Flags::CONST)
            || (checker.dialect.is_es && a.precision != b.precision)
    };
    let mut pairs = earlier.parameters.iter().zip(&new.parameters);
    if differ(&earlier.qualifiers, &new.qualifiers)
        || pairs.any(|(a, b)| differ(&a.qualifiers, &b.qualifiers))
    {
        let name = syntax.name.word();
        let problem = Problem::error(
            name.at,
            format!("this `{}` differs from another only in its qualifiers", name.token),
        );
        return checker
            .refuse(problem.label(Anchor::Declaration(name.token), "the other is declared here"));
    }
    Ok(())
}

fn signature(checker: &mut Checker, syntax: &FunctionDecl) -> Outcome<Signature> {
    let name = syntax.name.word();
    types::check_name(checker, name)?;
    let (result, qualifiers) = types::resolve(checker, &syntax.result)?;
    qualifiers::allow(
        checker,
        &syntax.result,
        Flags::PRECISE | Flags::NON_UNIFORM | Flags::CONST,
        Sites::empty(),
        "the result of a function",
    )?;
    if result.is_unsized() || result.has_objects() {
        return checker.fail(
            syntax.result.at,
            format!("a function cannot return a `{}`", checker.type_name(&result)),
        );
    }
    operators::require_whole_arrays(checker, &result, syntax.result.at, "returning an array")?;
    if matches!(syntax.result.base, BaseType::Struct(_))
        && since!(NEVER, 300).holds(&checker.dialect)
    {
        return checker
            .fail(syntax.result.at, "a struct cannot be defined as the result of a function");
    }
    let mut parameters = Vec::new();
    for (index, syntax_of_one) in syntax.parameters.iter().enumerate() {
        let word = syntax_of_one.declarator.name.word();
        if word.token != Token::NOTHING
            && syntax.parameters[..index]
                .iter()
                .any(|other| other.declarator.name.word().token == word.token)
        {
            return checker.fail(word.at, format!("`{}` is declared twice", word.token));
        }
        parameters.push(parameter(checker, syntax_of_one)?);
    }
    let mut signature =
        checker.signature(name.token, name.text(), None, parameters, result, qualifiers);
    if name.token == Token::MAIN {
        // It has no overloads to be told from.
        signature.symbol =
            Shared::new(SymbolData { name: "main".into(), ..SymbolData::clone(&signature.symbol) });
    }
    Ok(signature)
}

fn parameter(
    checker: &mut Checker,
    Parameter { ty: syntax, declarator }: &Parameter,
) -> Outcome<Param> {
    let name = declarator.name.word();
    types::check_name(checker, name)?;
    let (base, mut qualifiers) = types::resolve(checker, syntax)?;
    let ty = types::of_declarator(checker, &base, declarator)?;
    let kind = types::object_kind(&ty);
    let is_image = types::is_storage_image(&ty);
    let mut allowed = Flags::CONST | Flags::IN | Flags::OUT | Flags::PRECISE | Flags::NON_UNIFORM;
    allowed.set(Flags::MEMORY, is_image);
    if matches!(ty, Ty::Reference(_)) || kind == Some(ObjectKind::Tensor) {
        allowed |= Flags::RESTRICT | Flags::READ_ONLY | Flags::WRITE_ONLY;
    }
    qualifiers::allow(
        checker,
        syntax,
        allowed,
        if is_image { Sites::IMAGE } else { Sites::empty() },
        "this parameter",
    )?;
    let is_query = matches!(kind, Some(ObjectKind::RayQuery { .. }));
    let fault = if let Some(value) = &declarator.initializer {
        Some((value.at, "a parameter cannot have a default value"))
    } else if ty.is_unsized() {
        Some((name.at, "an array that is a parameter needs a size"))
    } else if matches!(syntax.base, BaseType::Struct(_)) {
        Some((syntax.at, "a struct cannot be defined in a list of parameters"))
    } else if qualifiers.is(Flags::OUT)
        && (qualifiers.is(Flags::CONST) || (ty.has_objects() && !is_query))
    {
        Some((name.at, "this parameter cannot be changed, so it cannot be `out`"))
    } else {
        None
    };
    if let Some((at, message)) = fault {
        return checker.fail(at, message);
    }
    if kind == Some(ObjectKind::AtomicCounter) {
        return checker.refuse(Problem::unsupported(
            name.at,
            "an atomic counter cannot be a parameter, since it becomes a member of a buffer",
        ));
    }
    // An image travels as a value, so that the link can make a form of the function for each format.
    let is_nested = ty.as_array().is_some_and(|array| array.element.as_array().is_some());
    let passing = if is_query || (ty.is_resource() && !is_image && !is_nested) {
        Passing::Pointer
    } else {
        Passing::Copy
    };
    if is_query {
        qualifiers.flags -= Flags::IN | Flags::OUT;
    }
    if matches!(ty, Ty::Reference(_)) {
        qualifiers.flags -= Flags::MEMORY;
    }
    Ok(Param { ty, qualifiers, passing, default: None })
}
