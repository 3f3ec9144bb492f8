//! Resolves paths and type expressions, and declares structs and enums.

use shadekiln_ir::{Name, Shared};

use super::{declare, expression, functions, objects, qualifiers, templates, words};
use crate::clike::ast::{
    BaseType, Decl, Declarator, EnumDecl, Path, Segment, StructDecl, TypeExpr, TypeOrValue, Word,
};
use crate::clike::check::{Checker, Found};
use crate::clike::entity::{EntityData, Meaning};
use crate::clike::problem::{Outcome, Problem, Reported};
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::scope::qualify;
use crate::clike::token::Token;
use crate::clike::typed::Typed;
use crate::clike::types::{Enum, Field, Instance, Scalar, Struct, Ty};

/// What stands before a `::`.
pub enum Container {
    Namespace(Name),
    Type(Ty),
    /// The namespace `vk`, which is built in.
    Vulkan,
}

/// Resolves the qualifiers of a path, if it has any.
pub fn container(checker: &mut Checker, path: &Path) -> Outcome<Option<Container>> {
    let mut container = path.is_global.then(|| Container::Namespace("".into()));
    for segment in &path.qualifiers {
        container = Some(step_into(checker, container.as_ref(), segment)?);
    }
    Ok(container)
}

pub fn step_into(
    checker: &mut Checker,
    container: Option<&Container>,
    segment: &Segment,
) -> Outcome<Container> {
    let name = segment.word;
    let found = find_in(checker, container, name)?;
    match found.last() {
        Some(Meaning::Namespace) => {
            let mut candidates =
                checker.entities(name.token).filter(|it| matches!(it.meaning, Meaning::Namespace));
            let outer = match container {
                Some(Container::Namespace(scope)) => {
                    candidates.find(|it| it.scope == *scope).map(|it| it.scope.clone())
                }
                // The nearest of the namespaces around here that has one of this name.
                _ => candidates
                    .filter(|it| checker.context.scope.starts_with(&*it.scope))
                    .map(|it| it.scope.clone())
                    .max_by_key(|it| it.len()),
            };
            let outer = outer
                .or_else(|| checker.entities(name.token).last().map(|it| it.scope.clone()))
                .unwrap_or_default();
            Ok(Container::Namespace(qualify(&outer, name.text())))
        }
        None if name.text() == "vk" => Ok(Container::Vulkan),
        _ => Ok(Container::Type(found_type(checker, found, segment)?.0)),
    }
}

pub fn find_in(checker: &mut Checker, container: Option<&Container>, name: Word) -> Outcome<Found> {
    Ok(match container {
        None => checker.find(name.token),
        Some(Container::Namespace(scope)) => checker.namespace_members(scope, name.token),
        Some(Container::Type(ty @ Ty::Struct(definition))) => {
            templates::complete(checker, ty, name.at)?;
            checker.struct_members(definition, name.token)
        }
        Some(Container::Type(Ty::Enum(definition))) => {
            checker.members(&definition.path, name.token)
        }
        Some(_) => Found::new(),
    })
}

pub fn find(checker: &mut Checker, path: &Path) -> Outcome<Found> {
    let container = container(checker, path)?;
    find_in(checker, container.as_ref(), path.word())
}

pub fn named_type(checker: &mut Checker, path: &Path) -> Outcome<(Ty, Qualifiers)> {
    let found = find(checker, path)?;
    found_type(checker, found, &path.last)
}

fn found_type(
    checker: &mut Checker,
    mut found: Found,
    segment: &Segment,
) -> Outcome<(Ty, Qualifiers)> {
    let (name, arguments) = (segment.word, segment.arguments.as_deref());
    match (found.last(), arguments) {
        (None, _) => builtin_type(checker, name, arguments),
        (Some(Meaning::Type(ty, qualifiers)), None) => Ok((ty.clone(), qualifiers.clone())),
        (Some(Meaning::Type(Ty::Struct(definition), _)), Some(_))
            if definition.origin.is_some() =>
        {
            found = checker.entities(name.token).map(|entity| entity.meaning.clone()).collect();
            templates::instantiate_type(checker, &found, name, arguments.unwrap_or_default())
        }
        (Some(Meaning::Template(_)), Some(arguments)) => {
            templates::instantiate_type(checker, &found, name, arguments)
        }
        (Some(Meaning::Template(_)), None) => {
            checker.fail(name.at, format!("the template `{}` needs arguments", name.token))
        }
        (Some(Meaning::Type(..)), Some(_)) => {
            checker.fail(name.at, format!("`{}` is no template", name.token))
        }
        (Some(Meaning::Broken), _) => Err(Reported),
        (Some(Meaning::Reserved), _) => {
            checker.fail(name.at, format!("`{}` is used before it is defined", name.token))
        }
        _ => checker.fail(name.at, format!("`{}` is not a type", name.token)),
    }
}

pub fn type_argument(checker: &mut Checker, argument: &TypeOrValue) -> Outcome<(Ty, Qualifiers)> {
    use crate::clike::ast::ExprKind;
    match argument {
        TypeOrValue::Type(ty) => resolve(checker, ty),
        TypeOrValue::Value(value) => match &value.kind {
            ExprKind::Name(word) => named_type(checker, &Path::plain(*word)),
            ExprKind::Path(path) => named_type(checker, path),
            _ => checker.fail(value.at, "expected a type"),
        },
    }
}

/// A constant from `range`.
pub fn count_argument(
    checker: &mut Checker,
    argument: &TypeOrValue,
    range: std::ops::RangeInclusive<i64>,
) -> Outcome<u32> {
    let value = match argument {
        TypeOrValue::Value(value) => value,
        TypeOrValue::Type(ty) => return checker.fail(ty.at, "expected a number, and not a type"),
    };
    let count = checker.integer(value, "this argument")?;
    if !range.contains(&count) {
        return checker
            .fail(value.at, format!("this must be from {} to {}", range.start(), range.end()));
    }
    Ok(count as u32)
}

fn builtin_type(
    checker: &mut Checker,
    name: Word,
    arguments: Option<&[TypeOrValue]>,
) -> Outcome<(Ty, Qualifiers)> {
    let list = arguments.unwrap_or_default();
    let ty = match name.text() {
        "vector" | "matrix" if list.len() <= 2 + usize::from(name.text() == "matrix") => {
            let scalar = match list.first() {
                Some(first) => match type_argument(checker, first)?.0 {
                    Ty::Scalar(scalar) => scalar,
                    other => {
                        return checker.fail(
                            name.at,
                            format!(
                                "there is no {} of `{}`",
                                name.token,
                                checker.type_name(&other)
                            ),
                        );
                    }
                },
                None => Scalar::F32,
            };
            let mut size =
                |at: usize| list.get(at).map_or(Ok(4), |size| count_argument(checker, size, 1..=4));
            if name.text() == "vector" {
                Ty::Vector(scalar, size(1)? as u8)
            } else {
                Ty::Matrix(scalar, size(1)? as u8, size(2)? as u8)
            }
        }
        text if objects::is_name(text) => return objects::object_type(checker, name, list),
        _ if arguments.is_some()
            && words::kind(name.text(), &checker.dialect)
                != crate::clike::parse::NameKind::Other =>
        {
            return checker
                .fail(name.at, format!("`{}` does not take these template arguments", name.token));
        }
        "void" => Ty::Void,
        "string" => Ty::Text,
        "unsigned" => Ty::UINT,
        text => match words::numeric_type(text, &checker.dialect) {
            Some(ty) => ty,
            None => return Err(expression::unknown(checker, name, "type ")),
        },
    };
    Ok((ty, Qualifiers::default()))
}

/// The type, and all that its declaration says besides.
pub fn resolve(checker: &mut Checker, syntax: &TypeExpr) -> Outcome<(Ty, Qualifiers)> {
    let (mut ty, mut qualifiers) = match &syntax.base {
        BaseType::Named(path) => named_type(checker, path)?,
        BaseType::Struct(definition) => {
            (declare_struct(checker, definition)?, Qualifiers::default())
        }
        BaseType::Enum(definition) => {
            (declare_enum(checker, definition, syntax)?, Qualifiers::default())
        }
        BaseType::Absent => (Ty::Void, Qualifiers::default()),
    };
    qualifiers::keywords(checker, &syntax.qualifiers, &mut qualifiers)?;
    qualifiers::attributes(checker, &syntax.attributes, &mut qualifiers)?;
    for word in &syntax.qualifiers {
        match (word.text(), ty.scalar()) {
            ("unsigned", Some(Scalar::MinI16)) => ty = ty.with_scalar(Scalar::MinU16),
            ("unsigned", Some(scalar)) if scalar.is_int() => {
                ty = ty.with_scalar(Scalar::int(scalar.bits(), false))
            }
            ("snorm" | "unorm", Some(scalar)) if scalar.is_float() => {}
            ("row_major" | "column_major", _) if ty.innermost().is_matrix() => {}
            ("unsigned" | "snorm" | "unorm" | "row_major" | "column_major", _) => {
                return checker.fail(
                    word.at,
                    format!("`{}` does not apply to `{}`", word.token, checker.type_name(&ty)),
                );
            }
            _ => {}
        }
    }
    Ok((checker.with_dimensions(ty, &syntax.dimensions)?, qualifiers))
}

/// The type and the qualifiers of one of a declaration's names.
pub fn of_declarator(
    checker: &mut Checker,
    (ty, qualifiers): &(Ty, Qualifiers),
    declarator: &Declarator,
) -> Outcome<(Ty, Qualifiers)> {
    let (ty, mut qualifiers) =
        (checker.with_dimensions(ty.clone(), &declarator.dimensions)?, qualifiers.clone());
    qualifiers::attributes(checker, &declarator.annotations, &mut qualifiers)?;
    settle_order(checker, &ty, &mut qualifiers);
    Ok((ty, qualifiers))
}

/// A matrix keeps the order that was the default where it was declared.
pub fn settle_order(checker: &Checker, ty: &Ty, qualifiers: &mut Qualifiers) {
    if ty.innermost().is_matrix() && !qualifiers.is(Flags::ORDER) {
        qualifiers.flags |=
            if checker.dialect.is_row_major { Flags::ROW_MAJOR } else { Flags::COLUMN_MAJOR };
    }
}

fn declare_struct(checker: &mut Checker, syntax: &StructDecl) -> Outcome<Ty> {
    let unnamed = Word { token: Token::NOTHING, at: syntax.keyword.at };
    let name = syntax.name.as_ref().map_or(unnamed, |name| name.word);
    let is_announced = |checker: &Checker| {
        matches!(
            checker.members(&checker.context.scope, name.token).last(),
            Some(Meaning::Reserved)
        )
    };
    if syntax.members.is_none() {
        if checker.find(name.token).is_empty() && !checker.declares_locals() {
            checker.redeclare(name, Meaning::Reserved);
        }
        return Ok(Ty::Void);
    }
    let scope = checker.scope_for_type();
    let path = qualify(&scope, &own_name("struct", name.token, syntax.alias));
    let ty = struct_fields(checker, syntax, name.token, path, None)
        .inspect_err(|_| checker.declare_broken(name))?;
    let meaning = Meaning::Type(ty.clone(), Qualifiers::default());
    if is_announced(checker) {
        checker.redeclare(name, meaning)
    } else {
        checker.declare(name, meaning)?
    }
    if checker.declares_locals() && has_methods(syntax) {
        checker.share_locals(&scope);
    }
    struct_methods(checker, syntax, &ty);
    Ok(ty)
}

/// Counts those of the structs inside it too.
fn has_methods(syntax: &StructDecl) -> bool {
    syntax.members.iter().flatten().any(|member| match member {
        Decl::Variables(ty, _) => matches!(&ty.base, BaseType::Struct(inner) if has_methods(inner)),
        member => is_method(member),
    })
}

/// The last part of a type's path, which no other type in its scope has.
fn own_name(keyword: &str, name: Token, alias: Option<Token>) -> String {
    match (name, alias) {
        (Token::NOTHING, Some(alias)) => format!("{keyword} {alias}"),
        (Token::NOTHING, None) => keyword.into(),
        _ => name.text().into(),
    }
}

/// Runs `declare` for the members of a struct.
pub fn in_struct<T>(
    checker: &mut Checker,
    path: &Name,
    owner: Option<Ty>,
    declare: impl FnOnce(&mut Checker) -> T,
) -> T {
    let (frame, context) = (checker.frame.take(), checker.context.clone());
    (checker.context.scope, checker.context.owner) = (path.clone(), owner);
    let outcome = declare(checker);
    (checker.frame, checker.context) = (frame, context);
    outcome
}

fn is_method(member: &Decl) -> bool {
    match member {
        Decl::Template(template) => is_method(&template.inner),
        member => matches!(member, Decl::Function(_)),
    }
}

/// Makes the struct, and declares those of its members that are not methods.
pub fn struct_fields(
    checker: &mut Checker,
    syntax: &StructDecl,
    name: Token,
    path: Name,
    origin: Option<Instance>,
) -> Outcome<Ty> {
    let mut fields = Vec::new();
    let mut base = None;
    if let Some(syntax) = &syntax.base {
        let (ty, qualifiers) = resolve(checker, syntax)?;
        if !matches!(ty, Ty::Struct(_)) {
            return checker.fail(syntax.at, "only a struct can be a base");
        }
        templates::complete(checker, &ty, syntax.at)?;
        fields.push(Field {
            name: Token::NOTHING,
            ty: ty.clone(),
            qualifiers,
            member: 0,
            bits: None,
        });
        base = Some(ty);
    }
    let mut has_failed = false;
    in_struct(checker, &path, base, |checker| {
        for member in syntax.members.iter().flatten().filter(|member| !is_method(member)) {
            has_failed |= match member {
                Decl::Variables(ty, declarators) if !declare::is_static(ty) => {
                    add_fields(checker, ty, declarators, &mut fields)
                }
                other => declare::declaration(checker, other),
            }
            .is_err();
        }
    });
    if has_failed {
        return Err(Reported);
    }
    let is_instance = origin.is_some();
    let ty = Ty::Struct(Shared::new(Struct::new(name, path.clone(), fields, origin)));
    checker.check_size(&ty, syntax.keyword.at)?;
    if is_instance {
        checker.instantiated.push(Shared::new(EntityData {
            name,
            scope: path,
            meaning: Meaning::Type(ty.clone(), Qualifiers::default()),
        }));
    }
    Ok(ty)
}

pub fn struct_methods(checker: &mut Checker, syntax: &StructDecl, ty: &Ty) {
    let Ty::Struct(definition) = ty else { return };
    in_struct(checker, &definition.path, Some(ty.clone()), |checker| {
        for member in syntax.members.iter().flatten().filter(|member| is_method(member)) {
            _ = match member {
                Decl::Function(function) => functions::declare(checker, function),
                other => declare::declaration(checker, other),
            };
        }
    });
}

pub fn add_fields(
    checker: &mut Checker,
    syntax: &TypeExpr,
    declarators: &[Declarator],
    fields: &mut Vec<Field>,
) -> Outcome<()> {
    let base = resolve(checker, syntax)?;
    if base.1.is(Flags::IN | Flags::OUT | Flags::SHARED) {
        return checker.fail(syntax.at, "a field cannot be `in`, `out` or `groupshared`");
    }
    for declarator in declarators {
        let (name, (ty, qualifiers)) =
            (declarator.name.word(), of_declarator(checker, &base, declarator)?);
        if matches!(ty, Ty::Void | Ty::Text) || (ty.is_unsized() && !ty.is_resource()) {
            return checker
                .fail(name.at, format!("a field cannot be a `{}`", checker.type_name(&ty)));
        }
        if let Some(initializer) = &declarator.initializer {
            return checker
                .fail(initializer.at, "only a `static` member can have an initial value");
        }
        if fields.iter().any(|field| field.name == name.token) {
            return checker.fail(name.at, format!("`{}` is declared twice", name.token));
        }
        let (mut member, mut bits) = (fields.last().map_or(0, |last| last.member + 1), None);
        if let Some(width) = &declarator.bit_width {
            let size = ty.ir().bits();
            if !(ty.is_scalar() && ty.is_int() || matches!(ty, Ty::Enum(_)))
                || checker.dialect.version < 2021
            {
                return checker
                    .fail(width.at, "a bit field must be an integer, and needs HLSL 2021");
            }
            let count = checker.integer(width, "the width of a bit field")?;
            if !(1..=size.into()).contains(&count) {
                return checker.fail(width.at, format!("the width must be from 1 to {size}"));
            }
            // It shares the word of the field before it, if that is as wide and has room.
            let end = fields
                .last()
                .filter(|last| last.ty.ir().bits() == size)
                .and_then(|last| last.bits)
                .map(|(first, width)| first + width);
            let first = end.filter(|end| end + count as u32 <= size);
            member -= u32::from(first.is_some());
            bits = Some((first.unwrap_or(0), count as u32));
        }
        fields.push(Field { name: name.token, ty, qualifiers, member, bits });
    }
    Ok(())
}

fn declare_enum(checker: &mut Checker, syntax: &EnumDecl, whole: &TypeExpr) -> Outcome<Ty> {
    let underlying = match &syntax.underlying {
        None => Scalar::I32,
        Some(syntax) => match resolve(checker, syntax)?.0 {
            Ty::Scalar(scalar) if !scalar.is_float() => scalar,
            _ => return checker.fail(syntax.at, "an enum is made of integers"),
        },
    };
    let name = syntax.name.unwrap_or(Word { token: Token::NOTHING, at: whole.at });
    let path = qualify(&checker.scope_for_type(), &own_name("enum", name.token, syntax.alias));
    let ty =
        Ty::Enum(Shared::new(Enum { path: path.clone(), underlying, is_scoped: syntax.is_scoped }));
    checker.declare(name, Meaning::Type(ty.clone(), Qualifiers::default()))?;
    let mut next = 0i64;
    for (word, value) in &syntax.values {
        if let Some(value) = value {
            // Inside its own braces, an enum's values need no qualifier and no cast.
            let outer = std::mem::replace(&mut checker.context.scope, path.clone());
            let number = checker.integer(value, "the value of an enum");
            checker.context.scope = outer;
            next = number.unwrap_or(next);
        }
        let value = Typed::int(underlying, next);
        if !syntax.is_scoped {
            _ = checker.declare(*word, Meaning::Value(value.clone().retyped(ty.clone())));
        } else if !checker.members(&path, word.token).is_empty() {
            checker.report(Problem::error(word.at, format!("`{}` is declared twice", word.token)));
        }
        checker.declare_in(path.clone(), *word, Meaning::Value(value));
        next = next.wrapping_add(1);
    }
    for (entity, _) in
        checker.declared.entities.iter_mut().filter(|(entity, _)| entity.scope == path)
    {
        if let Meaning::Value(value) = &entity.meaning {
            let meaning = Meaning::Value(value.clone().retyped(ty.clone()));
            *entity = Shared::new(EntityData { name: entity.name, scope: path.clone(), meaning });
        }
    }
    Ok(ty)
}
