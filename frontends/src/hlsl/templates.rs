//! Declares templates, deduces their arguments and instantiates them.

use std::sync::Arc;

use shadekiln_ir::Shared;

use super::{convert, functions, types};
use crate::clike::ast::{
    BaseType, Decl, Dimensions, Expr, ExprKind, Segment, StructDecl, TemplateDecl, TokenRange,
    TypeExpr, TypeOrValue, Word,
};
use crate::clike::check::{Argument, Checker};
use crate::clike::entity::{Entity, EntityData, Meaning, Overload, Template};
use crate::clike::limits;
use crate::clike::problem::{Outcome, Problem, Reported};
use crate::clike::qualifiers::Qualifiers;
use crate::clike::scope::qualify;
use crate::clike::token::Token;
use crate::clike::typed::Typed;
use crate::clike::types::{Instance, Length, Scalar, Ty};

/// The name that a template declares. A specialization has arguments there.
pub fn name_of(inner: &Decl) -> Option<&Segment> {
    match inner {
        Decl::Function(function) => Some(&function.name.last),
        Decl::Typedef(_, declarators) => Some(&declarators.first()?.name.last),
        _ => struct_of(inner)?.name.as_ref(),
    }
}

fn struct_of(inner: &Decl) -> Option<&StructDecl> {
    match inner {
        Decl::Variables(ty, declarators) if declarators.is_empty() => match &ty.base {
            BaseType::Struct(definition) => Some(definition),
            _ => None,
        },
        _ => None,
    }
}

pub fn declare(checker: &mut Checker, syntax: &Arc<TemplateDecl>) -> Outcome<()> {
    let at = syntax.parameters.first().map_or(TokenRange::one(0), |first| first.name.at);
    if checker.enclosing().is_some() {
        return checker.fail(at, "a template cannot be declared inside a function");
    }
    let is_outside =
        matches!(&syntax.inner, Decl::Function(function) if !function.name.qualifiers.is_empty());
    let Some(name) = name_of(&syntax.inner).filter(|_| !is_outside) else {
        return checker.refuse(Problem::unsupported(at, "a template must be a struct, a `using` or a function, with its methods defined inside it"));
    };
    let template = Shared::new(checker.defer(syntax.clone(), name.word.at));
    checker.redeclare(functions::filed_name(name.word), Meaning::Template(template));
    Ok(())
}

fn binding(name: Token, meaning: Meaning) -> Entity {
    Shared::new(EntityData { name, scope: "".into(), meaning })
}

fn evaluate(checker: &mut Checker, argument: &TypeOrValue, wants_type: bool) -> Outcome<Meaning> {
    match argument {
        TypeOrValue::Value(value) if !wants_type => Ok(Meaning::Value(Typed::int(
            Scalar::LiteralInt,
            checker.integer(value, "a template argument")?,
        ))),
        _ => types::type_argument(checker, argument)
            .map(|(ty, qualifiers)| Meaning::Type(ty, qualifiers)),
    }
}

pub fn evaluate_all(checker: &mut Checker, arguments: &[TypeOrValue]) -> Outcome<Vec<Meaning>> {
    arguments.iter().map(|argument| evaluate(checker, argument, false)).collect()
}

fn is_same(a: &Meaning, b: &Meaning) -> bool {
    match (a, b) {
        (Meaning::Type(a, _), Meaning::Type(b, _)) => a == b,
        (Meaning::Value(a), Meaning::Value(b)) => a.integer() == b.integer(),
        _ => false,
    }
}

/// Gives each parameter its argument or its default, as a value of the parameter's type.
fn bind(
    checker: &mut Checker,
    template: &Template,
    given: Vec<Option<Meaning>>,
    name: Word,
) -> Outcome<Vec<Entity>> {
    let mut bindings = Vec::new();
    for (parameter, given) in
        template.syntax.parameters.iter().zip(given.into_iter().chain(std::iter::repeat(None)))
    {
        let meaning = checker.resume(template, &bindings, name.at, |checker| {
            let meaning = match (given, &parameter.default) {
                (Some(given), _) => given,
                (None, Some(default)) => evaluate(checker, default, parameter.ty.is_none())?,
                (None, None) => {
                    return checker.fail(
                        name.at,
                        format!(
                            "the argument `{}` of `{}` is not known",
                            parameter.name.token, name.token
                        ),
                    );
                }
            };
            match (meaning, &parameter.ty) {
                (meaning @ Meaning::Type(..), None) => Ok(meaning),
                (Meaning::Value(value), Some(ty)) => {
                    let ty = types::resolve(checker, ty)?.0;
                    Ok(Meaning::Value(convert::explicit(checker, value, &ty, name.at)?))
                }
                (_, ty) => checker.fail(
                    name.at,
                    format!(
                        "`{}` must be a {}",
                        parameter.name.token,
                        if ty.is_some() { "value" } else { "type" }
                    ),
                ),
            }
        })?;
        bindings.push(binding(parameter.name.token, meaning));
    }
    Ok(bindings)
}

fn spell(checker: &Checker, bindings: &[Entity]) -> String {
    let spell_one = |binding: &Entity| match &binding.meaning {
        Meaning::Type(ty, _) => checker.type_name(ty),
        Meaning::Value(value) => value.integer().unwrap_or(0).to_string(),
        _ => String::new(),
    };
    format!("<{}>", bindings.iter().map(spell_one).collect::<Vec<_>>().join(", "))
}

/// What the patterns that were matched so far say of a template's parameters.
struct Deduction<'a> {
    template: &'a TemplateDecl,
    found: Vec<Option<Meaning>>,
    /// The parameters before this one were given, and are not deduced.
    given: usize,
    has_conflict: bool,
}

impl<'a> Deduction<'a> {
    fn new(template: &'a TemplateDecl, given: &[Meaning]) -> Self {
        let found = (0..template.parameters.len()).map(|index| given.get(index).cloned()).collect();
        Deduction { template, found, given: given.len(), has_conflict: false }
    }

    fn set(&mut self, name: Token, meaning: Meaning) {
        let Some(index) = self
            .template
            .parameters
            .iter()
            .position(|it| it.name.token == name)
            .filter(|index| *index >= self.given)
        else {
            return;
        };
        let is_literal =
            |meaning: &Meaning| matches!(meaning, Meaning::Type(ty, _) if ty.is_literal());
        match &self.found[index] {
            // A literal takes the type that another argument gives.
            Some(earlier) if !is_literal(earlier) => {
                self.has_conflict |= !is_literal(&meaning) && !is_same(earlier, &meaning)
            }
            _ => self.found[index] = Some(meaning),
        }
    }

    fn value(&mut self, pattern: &Expr, count: u32) {
        if let ExprKind::Name(word) = pattern.kind {
            self.set(word.token, Meaning::Value(Typed::int(Scalar::LiteralInt, count.into())));
        }
    }

    fn argument(&mut self, pattern: &TypeOrValue, given: &Meaning) {
        match (pattern, given) {
            (TypeOrValue::Type(pattern), Meaning::Type(ty, _)) => self.ty(pattern, &Vec::new(), ty),
            (TypeOrValue::Value(Expr { kind: ExprKind::Name(word), .. }), _) => {
                self.set(word.token, given.clone())
            }
            _ => {}
        }
    }

    fn ty(&mut self, pattern: &TypeExpr, dimensions: &Dimensions, mut ty: &Ty) {
        for (size, _) in dimensions.iter().chain(&pattern.dimensions) {
            let Ty::Array(array) = ty else { return };
            if let (Some(size), Length::Fixed(count)) = (size, &array.length) {
                self.value(size, *count);
            }
            ty = &array.element;
        }
        let BaseType::Named(path) = &pattern.base else { return };
        if let Some(word) = path.as_word() {
            return self.set(word.token, Meaning::Type(ty.clone(), Qualifiers::default()));
        }
        let of = |ty: Ty| Meaning::Type(ty, Qualifiers::default());
        let count = |count: u8| Meaning::Value(Typed::int(Scalar::LiteralInt, count.into()));
        let given = match (path.word().text(), ty) {
            ("vector", Ty::Vector(scalar, lanes)) => vec![of(Ty::Scalar(*scalar)), count(*lanes)],
            ("matrix", Ty::Matrix(scalar, rows, columns)) => {
                vec![of(Ty::Scalar(*scalar)), count(*rows), count(*columns)]
            }
            ("InputPatch" | "OutputPatch", Ty::Array(array)) => {
                vec![of(array.element.clone()), count(array.length.count() as u8)]
            }
            (_, Ty::Object(object)) => match object.kind {
                crate::clike::types::ObjectKind::RayQuery { flags } => {
                    vec![Meaning::Value(Typed::uint(flags))]
                }
                _ => vec![of(object.element.clone())],
            },
            (_, Ty::Struct(definition)) if definition.name == path.word().token => definition
                .origin
                .iter()
                .flat_map(|origin| &origin.arguments)
                .map(|it| it.meaning.clone())
                .collect(),
            _ => Vec::new(),
        };
        for (pattern, given) in path.last.arguments.iter().flatten().zip(&given) {
            self.argument(pattern, given);
        }
    }

    fn finish(self) -> Option<Vec<Option<Meaning>>> {
        let concrete = |meaning: Meaning| match meaning {
            Meaning::Type(ty, qualifiers) => Meaning::Type(convert::concrete_type(&ty), qualifiers),
            other => other,
        };
        (!self.has_conflict)
            .then(|| self.found.into_iter().map(|found| found.map(concrete)).collect())
    }
}

/// The instance of a function template that fits a call, if one does.
pub fn instantiate_function(
    checker: &mut Checker,
    template: &Template,
    given: &[Meaning],
    arguments: &[Argument],
    name: Word,
) -> Option<Overload> {
    let Decl::Function(function) = &template.syntax.inner else { return None };
    if given.len() > template.syntax.parameters.len() && !template.syntax.parameters.is_empty() {
        return None;
    }
    let mut deduction = Deduction::new(&template.syntax, given);
    for (parameter, argument) in function.parameters.iter().zip(arguments) {
        deduction.ty(&parameter.ty, &parameter.declarator.dimensions, argument.ty());
    }
    let found = deduction.finish()?;
    // As in C++, an instance whose signature has an error is only no candidate.
    checker.attempt(|checker| {
        let bindings = bind(checker, template, found, name)?;
        checker.resume(template, &bindings, name.at, |checker| {
            let stated = function
                .name
                .last
                .arguments
                .as_deref()
                .map(|it| evaluate_all(checker, it))
                .transpose()?
                .unwrap_or_default();
            if stated.iter().zip(given).any(|(a, b)| !is_same(a, b)) {
                return Err(Reported);
            }
            let stated: Vec<Entity> =
                stated.into_iter().map(|meaning| binding(Token::NOTHING, meaning)).collect();
            // Two templates of one name may have the same arguments and parameters.
            let spelled = if bindings.is_empty() {
                spell(checker, &stated) + "'"
            } else {
                spell(checker, &bindings)
            };
            let signature = Shared::new(functions::signature(checker, function, &spelled)?);
            let instance = function.body.map(|body| {
                checker.definition(&signature, functions::parameter_names(function), body)
            });
            Ok(Overload { signature, instance })
        })
    })
}

/// How closely a function template describes its parameters. Of two that fit, the closer is taken.
pub fn specificity(template: &Template) -> usize {
    let Decl::Function(function) = &template.syntax.inner else { return 0 };
    let is_bare = |ty: &TypeExpr| matches!(&ty.base, BaseType::Named(path) if template.syntax.parameters.iter().any(|it| Some(it.name.token) == path.as_word().map(|word| word.token)));
    let described = function
        .parameters
        .iter()
        .filter(|it| !is_bare(&it.ty) || !it.declarator.dimensions.is_empty())
        .count();
    described * 64 + 63usize.saturating_sub(template.syntax.parameters.len())
}

pub fn instantiate_type(
    checker: &mut Checker,
    found: &[Meaning],
    name: Word,
    arguments: &[TypeOrValue],
) -> Outcome<(Ty, Qualifiers)> {
    let templates = || {
        found.iter().filter_map(|meaning| {
            if let Meaning::Template(template) = meaning { Some(template) } else { None }
        })
    };
    let is_primary = |template: &&Shared<Template>| {
        name_of(&template.syntax.inner).is_some_and(|name| name.arguments.is_none())
    };
    let is_defined = |template: &&Shared<Template>| {
        struct_of(&template.syntax.inner).is_none_or(|it| it.members.is_some())
    };
    let (Some(first), false) = (
        templates().find(is_primary),
        matches!(found.last(), Some(Meaning::Template(it)) if matches!(it.syntax.inner, Decl::Function(_))),
    ) else {
        return checker.fail(name.at, format!("`{}` is no template of a type", name.token));
    };
    if arguments.len() > first.syntax.parameters.len() {
        return checker.fail(
            name.at,
            format!("`{}` takes {} template arguments", name.token, first.syntax.parameters.len()),
        );
    }
    let mut given = Vec::new();
    for (argument, parameter) in arguments.iter().zip(&first.syntax.parameters) {
        given.push(Some(evaluate(checker, argument, parameter.ty.is_none())?));
    }
    let arguments = bind(checker, first, given, name)?;
    if let Decl::Typedef(ty, declarators) = &first.syntax.inner {
        return checker.resume(first, &arguments, name.at, |checker| {
            let (ty, qualifiers) = types::resolve(checker, ty)?;
            Ok((checker.with_dimensions(ty, &declarators[0].dimensions)?, qualifiers))
        });
    }
    let mut chosen = None;
    for template in templates().filter(is_defined) {
        let bindings = if is_primary(&template) {
            let renamed = template.syntax.parameters.iter().zip(&arguments);
            Some(
                renamed
                    .map(|(parameter, argument)| {
                        binding(parameter.name.token, argument.meaning.clone())
                    })
                    .collect(),
            )
        } else {
            match_specialization(checker, template, &arguments, name)
        };
        // A specialization comes before the primary template, and one with fewer parameters first.
        let rank = (is_primary(&template), template.syntax.parameters.len());
        if let Some(bindings) =
            bindings.filter(|_| chosen.as_ref().is_none_or(|(best, _)| rank < *best))
        {
            chosen = Some((
                rank,
                Instance { arguments: arguments.clone(), template: template.clone(), bindings },
            ));
        }
    }
    let Some((_, instance)) = chosen else {
        return checker.fail(
            name.at,
            format!("`{}{}` is not defined", name.token, spell(checker, &arguments)),
        );
    };
    // The templates must be found from inside themselves too.
    for template in templates() {
        let entity = Shared::new(EntityData {
            name: name.token,
            scope: template.context.scope.clone(),
            meaning: Meaning::Template(template.clone()),
        });
        if !checker.instantiated.contains(&entity) {
            checker.instantiated.push(entity);
        }
    }
    Ok((instantiate_struct(checker, &instance, name)?, Qualifiers::default()))
}

fn match_specialization(
    checker: &mut Checker,
    template: &Template,
    arguments: &[Entity],
    name: Word,
) -> Option<Vec<Entity>> {
    let patterns = name_of(&template.syntax.inner)?.arguments.as_ref()?;
    let mut deduction = Deduction::new(&template.syntax, &[]);
    for (pattern, argument) in patterns.iter().zip(arguments) {
        deduction.argument(pattern, &argument.meaning);
    }
    let found = deduction.finish()?;
    checker.attempt(|checker| {
        let bindings = bind(checker, template, found, name)?;
        let stated = checker
            .resume(template, &bindings, name.at, |checker| evaluate_all(checker, patterns))?;
        if stated.iter().zip(arguments).all(|(a, b)| is_same(a, &b.meaning)) {
            Ok(bindings)
        } else {
            Err(Reported)
        }
    })
}

/// Makes the fields. Methods wait for [`complete`], since they may name ever more instances.
fn instantiate_struct(checker: &mut Checker, instance: &Instance, name: Word) -> Outcome<Ty> {
    let template = &instance.template;
    let path = qualify(
        &template.context.scope,
        &format!("{}{}", name.token, spell(checker, &instance.arguments)),
    );
    if let Some(Meaning::Type(ty, _)) = checker.members(&path, name.token).pop() {
        return Ok(ty);
    }
    if checker.instantiated.len() > limits::INSTANCES || path.len() > limits::TOKEN_LENGTH {
        return checker.refuse(Problem::limit(
            name.at,
            "the number and the size of instances of templates",
            limits::INSTANCES,
        ));
    }
    let syntax = struct_of(&template.syntax.inner).expect("it is a template of a struct");
    checker.resume(template, &instance.bindings, name.at, |checker| {
        types::struct_fields(checker, syntax, name.token, path, Some(instance.clone()))
    })
}

/// Declares the members of an instance of a struct template, and those of its bases.
pub fn complete(checker: &mut Checker, ty: &Ty, at: TokenRange) -> Outcome<()> {
    let Ty::Struct(definition) = ty else { return Ok(()) };
    if let Some(base) = definition.base() {
        complete(checker, &Ty::Struct(base.clone()), at)?;
    }
    let Some(instance) = definition
        .origin
        .as_ref()
        .filter(|_| checker.members(&definition.path, Token::NOTHING).is_empty())
    else {
        return Ok(());
    };
    instantiate_struct(checker, instance, Word { token: definition.name, at })?;
    let template = Meaning::Template(instance.template.clone());
    checker.instantiated.push(Shared::new(EntityData {
        name: definition.name,
        scope: instance.template.context.scope.clone(),
        meaning: template,
    }));
    checker.instantiated.push(Shared::new(EntityData {
        name: Token::NOTHING,
        scope: definition.path.clone(),
        meaning: Meaning::Reserved,
    }));
    let syntax = struct_of(&instance.template.syntax.inner).expect("it is a template of a struct");
    checker.resume(&instance.template, &instance.bindings, at, |checker| {
        types::struct_methods(checker, syntax, ty);
        Ok(())
    })
}
