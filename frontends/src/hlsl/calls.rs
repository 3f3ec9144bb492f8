//! Finds what a call means, and chooses among overloads.

use super::types::{self, Container};
use super::{convert, expression, intrinsics, methods, templates};
use crate::clike::ast::{Expr, ExprKind, Path, Segment, TokenRange, Word};
use crate::clike::check::{Argument, Checker, Found};
use crate::clike::entity::{Meaning, Overload, Param};
use crate::clike::problem::{Anchor, Outcome, Problem, Reported, did_you_mean};
use crate::clike::scope::parent;
use crate::clike::token::Token;
use crate::clike::typed::Typed;
use crate::clike::types::Ty;

pub fn call(
    checker: &mut Checker,
    callee: &Expr,
    arguments: &[Expr],
    at: TokenRange,
) -> Outcome<Typed> {
    match &callee.kind {
        ExprKind::Name(word) if word.token != Token::THIS => {
            function(checker, &Path::plain(*word), callee, arguments, at)
        }
        ExprKind::Path(path) => function(checker, path, callee, arguments, at),
        ExprKind::Member(object, path) => method(checker, object, path, callee, arguments, at),
        _ => call_value(checker, callee, arguments, at),
    }
}

fn call_value(
    checker: &mut Checker,
    callee: &Expr,
    arguments: &[Expr],
    at: TokenRange,
) -> Outcome<Typed> {
    let value = checker.expression(callee)?;
    if !matches!(value.ty, Ty::Struct(_)) {
        return checker.fail(
            callee.at,
            format!("this is a `{}`, and no function", checker.type_name(&value.ty)),
        );
    }
    let arguments = checker.arguments(arguments)?;
    operator(checker, "()", value, arguments, at)
}

fn function(
    checker: &mut Checker,
    path: &Path,
    callee: &Expr,
    expressions: &[Expr],
    at: TokenRange,
) -> Outcome<Typed> {
    let (name, container) = (path.word(), types::container(checker, path)?);
    let mut found = types::find_in(checker, container.as_ref(), name)?;
    let is_field = container.is_none()
        && checker
            .context
            .owner
            .as_ref()
            .is_some_and(|owner| Checker::has_field(owner, name.token));
    match found.last() {
        Some(Meaning::Type(ty, _)) => {
            return convert::construct(checker, &ty.clone(), expressions, at);
        }
        Some(Meaning::Value(_)) => return call_value(checker, callee, expressions, at),
        None if is_field => return call_value(checker, callee, expressions, at),
        _ => {}
    }
    let arguments = checker.arguments(expressions);
    let intrinsic = match &container {
        Some(Container::Vulkan) => intrinsics::find(&format!("vk::{}", name.token)),
        Some(Container::Namespace(scope)) if !scope.is_empty() => None,
        Some(Container::Type(_)) => None,
        _ => intrinsics::find(name.text()),
    };
    if container.is_none() {
        // As in C++, the namespaces of the arguments' types are searched too.
        for argument in arguments.iter().flatten() {
            let path = match argument.ty() {
                Ty::Struct(definition) => &definition.path,
                Ty::Enum(definition) => &definition.path,
                _ => continue,
            };
            found.extend(
                parent(path)
                    .filter(|scope| !scope.is_empty())
                    .into_iter()
                    .flat_map(|scope| checker.members(scope, name.token)),
            );
        }
    }
    if found.is_empty() && intrinsic.is_none() {
        return Err(expression::unknown(checker, name, "function "));
    }
    let arguments = arguments?;
    let candidates = candidates(checker, &found, &path.last, &arguments)?;
    let chosen = choose(checker, &candidates, &arguments, name)?;
    // The author's overload of an intrinsic's name is taken if it fits as well as the intrinsic.
    if let Some(row) = intrinsic.filter(|row| {
        chosen.is_none_or(|(_, cost)| {
            cost > 0 && intrinsics::cost(row, &arguments).is_some_and(|own| own < cost)
        })
    }) {
        return intrinsics::call(checker, row, &path.last, arguments, at);
    }
    let Some((overload, _)) = chosen else {
        return Err(no_overload(checker, name, &candidates, &arguments));
    };
    let receiver = match (
        &overload.signature.receiver,
        checker.frame.as_ref().and_then(|frame| frame.this.clone()),
    ) {
        (None, _) => None,
        (Some(owner), Some(this)) => Some(convert::implicit(checker, this, owner, name.at)?),
        (Some(_), None) => {
            return checker
                .fail(name.at, format!("`{}` is a method, so it needs an object", name.token));
        }
    };
    checker.call(overload, receiver, arguments, at)
}

fn method(
    checker: &mut Checker,
    object: &Expr,
    path: &Path,
    callee: &Expr,
    expressions: &[Expr],
    at: TokenRange,
) -> Outcome<Typed> {
    let (name, position) = (path.word(), checker.code.position());
    let object = checker.expression(object)?;
    let object = expression::object_of(checker, object, path)?;
    if Checker::has_field(&object.ty, name.token) {
        checker.code.rewind(position);
        return call_value(checker, callee, expressions, at);
    }
    let arguments = checker.arguments(expressions)?;
    if object.ty.as_object().is_some() {
        return methods::call(checker, object, &path.last, arguments, at);
    }
    let filed = super::functions::filed_name(name);
    let found = types::find_in(checker, Some(&Container::Type(object.ty.clone())), filed)?;
    if found.is_empty() {
        let mut problem = Problem::error(
            name.at,
            format!("`{}` has no method `{}`", checker.type_name(&object.ty), name.token),
        );
        if let Ty::Struct(definition) = &object.ty {
            problem = problem.label(Anchor::Declaration(definition.name), "declared here");
            problem = problem.maybe_help(did_you_mean(
                name.text(),
                definition.fields.iter().map(|field| field.name.text()),
            ));
        }
        return checker.refuse(problem);
    }
    call_method(checker, &found, &path.last, object, arguments, at)
}

fn call_method(
    checker: &mut Checker,
    found: &Found,
    name: &Segment,
    object: Typed,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let candidates = candidates(checker, found, name, &arguments)?;
    let Some((overload, _)) = choose(checker, &candidates, &arguments, name.word)? else {
        return Err(no_overload(checker, name.word, &candidates, &arguments));
    };
    let receiver = overload
        .signature
        .receiver
        .as_ref()
        .map(|owner| convert::implicit(checker, object, owner, at))
        .transpose()?;
    checker.call(overload, receiver, arguments, at)
}

/// Calls `operator+` or its like, as a method of the left side or else as a function.
pub fn operator(
    checker: &mut Checker,
    sign: &str,
    left: Typed,
    mut arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let name = Segment {
        word: Word { token: Token::word(&format!("operator{sign}")), at },
        arguments: None,
    };
    templates::complete(checker, &left.ty, at)?;
    let mut owner =
        if let Ty::Struct(definition) = &left.ty { Some(definition.clone()) } else { None };
    while let Some(definition) = owner {
        let mut found = checker.members(&definition.path, Token::OPERATORS);
        found.retain(|meaning| is_named(meaning, name.word.token));
        if !found.is_empty() {
            return call_method(checker, &found, &name, left, arguments, at);
        }
        owner = definition.base().cloned();
    }
    arguments.insert(0, Argument::new(left, at));
    let found = checker.entities(Token::OPERATORS).map(|entity| entity.meaning.clone());
    let is_free = |meaning: &Meaning| match meaning {
        Meaning::Function(overload) => overload.signature.receiver.is_none(),
        Meaning::Template(template) => template.context.owner.is_none(),
        _ => true,
    };
    let found: Found = found.filter(is_free).collect();
    let candidates = candidates(checker, &found, &name, &arguments)?;
    match choose(checker, &candidates, &arguments, name.word)? {
        Some((overload, _)) => checker.call(overload, None, arguments, at),
        None => checker.fail(
            at,
            format!(
                "there is no `operator{sign}` for ({})",
                checker.type_names(arguments.iter().map(Argument::ty))
            ),
        ),
    }
}

fn is_named(meaning: &Meaning, name: Token) -> bool {
    match meaning {
        Meaning::Function(overload) => overload.signature.name == name,
        Meaning::Template(template) => {
            templates::name_of(&template.syntax.inner).is_some_and(|it| it.word.token == name)
        }
        _ => true,
    }
}

struct Candidate {
    overload: Overload,
    /// Decides between candidates whose conversions cost the same. The highest is taken.
    priority: usize,
}

fn candidates(
    checker: &mut Checker,
    found: &Found,
    name: &Segment,
    arguments: &[Argument],
) -> Outcome<Vec<Candidate>> {
    let given = name
        .arguments
        .as_deref()
        .map(|given| templates::evaluate_all(checker, given))
        .transpose()?;
    let mut candidates: Vec<Candidate> = Vec::new();
    for meaning in found.iter().rev().filter(|meaning| is_named(meaning, name.word.token)) {
        let candidate = match meaning {
            Meaning::Broken => return Err(Reported),
            Meaning::Function(overload) if given.is_none() => {
                Candidate { overload: overload.clone(), priority: usize::MAX }
            }
            Meaning::Template(template) => {
                let Some(overload) = templates::instantiate_function(
                    checker,
                    template,
                    given.as_deref().unwrap_or_default(),
                    arguments,
                    name.word,
                ) else {
                    continue;
                };
                // An explicit specialization stands in for the instance that has its very types.
                let is_specialization = template.syntax.parameters.is_empty();
                let mut pairs = overload.signature.parameters.iter().zip(arguments);
                if is_specialization
                    && given.is_none()
                    && pairs.any(|(parameter, argument)| {
                        parameter.ty != convert::concrete_type(argument.ty())
                    })
                {
                    continue;
                }
                Candidate {
                    overload,
                    priority: if is_specialization {
                        usize::MAX - 1
                    } else {
                        templates::specificity(template)
                    },
                }
            }
            _ => continue,
        };
        // A later declaration of the same function knows more.
        if candidates
            .iter()
            .all(|other| other.overload.signature.symbol != candidate.overload.signature.symbol)
        {
            candidates.push(candidate);
        }
    }
    Ok(candidates)
}

fn argument_cost(argument: &Ty, parameter: &Param) -> Option<u64> {
    let inward = if parameter.is_input() { convert::cost(argument, &parameter.ty)? } else { 0 };
    let outward = if parameter.is_output() { convert::cost(&parameter.ty, argument)? } else { 0 };
    Some(inward + outward)
}

/// The candidate whose conversions cost least in all, with that cost.
fn choose<'a>(
    checker: &mut Checker,
    candidates: &'a [Candidate],
    arguments: &[Argument],
    name: Word,
) -> Outcome<Option<(&'a Overload, u64)>> {
    let mut viable: smallvec::SmallVec<[(u64, std::cmp::Reverse<usize>, &Overload); 4]> =
        smallvec::SmallVec::new();
    for Candidate { overload, priority } in candidates {
        let parameters = &overload.signature.parameters;
        if arguments.len() > parameters.len()
            || parameters.get(arguments.len()).is_some_and(|next| next.default.is_none())
        {
            continue;
        }
        let costs = arguments
            .iter()
            .zip(parameters)
            .map(|(argument, parameter)| argument_cost(argument.ty(), parameter));
        viable.extend(
            costs.sum::<Option<u64>>().map(|cost| (cost, std::cmp::Reverse(*priority), overload)),
        );
    }
    viable.sort_by_key(|it| (it.0, it.1));
    match viable[..] {
        [first, second, ..] if (first.0, first.1) == (second.0, second.1) => {
            let show = |overload: &Overload| {
                format!(
                    "`{}({})`",
                    name.token,
                    checker.type_names(overload.signature.parameters.iter().map(|it| &it.ty))
                )
            };
            let message =
                format!("this call fits {} and {} equally well", show(second.2), show(first.2));
            checker.refuse(
                Problem::error(name.at, message)
                    .help("cast the arguments to the types of one of them"),
            )
        }
        _ => Ok(viable.first().map(|best| (best.2, best.0))),
    }
}

fn no_overload(
    checker: &mut Checker,
    name: Word,
    candidates: &[Candidate],
    arguments: &[Argument],
) -> Reported {
    if checker
        .declared
        .problems
        .last()
        .is_some_and(|last| last.diagnostic.code == shadekiln_ir::Code::Limit)
    {
        return Reported;
    }
    let lists: Vec<Vec<Param>> =
        candidates.iter().rev().map(|it| it.overload.signature.parameters.clone()).collect();
    checker.no_overload(name, arguments, &lists, &|argument, parameter| {
        argument_cost(argument, parameter).is_some()
    })
}
