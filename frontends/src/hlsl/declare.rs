//! Declarations of variables, typedefs and `using`.

use shadekiln_ir::{Const, Global, GlobalData, Op, Placement};
use spirv::StorageClass;

use super::types::{self, Container};
use super::{convert, functions, globals, templates};
use crate::clike::ast::{Decl, Declarator, Expr, TypeExpr, Word};
use crate::clike::check::Checker;
use crate::clike::entity::Meaning;
use crate::clike::lowered::Lowered;
use crate::clike::problem::{Outcome, Problem, Reported};
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::scope::qualify;
use crate::clike::typed::{Place, Typed};
use crate::clike::types::{ObjectKind, Ty};

pub fn declaration(checker: &mut Checker, declaration: &Decl) -> Outcome<()> {
    match declaration {
        Decl::Variables(ty, declarators) => each_declarator(checker, ty, declarators, variable)?,
        Decl::Typedef(ty, declarators) => each_declarator(checker, ty, declarators, typedef)?,
        Decl::Function(function) if checker.declares_locals() => {
            functions::declare_local(checker, function)?
        }
        Decl::Function(function) => functions::declare(checker, function)?,
        Decl::Block(buffer) => globals::buffer(checker, buffer)?,
        Decl::Template(template) => templates::declare(checker, template)?,
        Decl::UsingNamespace(path) => {
            let container = types::container(checker, path)?;
            let Container::Namespace(used) =
                types::step_into(checker, container.as_ref(), &path.last)?
            else {
                return checker.fail(path.word().at, "this is no namespace of the shader's");
            };
            let user = checker.context.scope.clone();
            checker.change_dialect(|dialect| dialect.usings.push((user, used)));
        }
        Decl::Using(path) => {
            let found = types::find(checker, path)?;
            if found.is_empty() {
                return Err(checker.unknown(path.word(), ""));
            }
            found.into_iter().for_each(|meaning| checker.redeclare(path.word(), meaning));
        }
        Decl::StaticAssert(condition) => {
            if checker.integer(condition, "the condition of an assertion")? == 0 {
                return checker.fail(condition.at, "this assertion does not hold");
            }
        }
        Decl::Precision(_) | Decl::Empty => {}
    }
    Ok(())
}

pub fn is_static(ty: &TypeExpr) -> bool {
    ty.qualifiers.iter().any(|word| word.text() == "static")
}

type Declare = fn(&mut Checker, &(Ty, Qualifiers), &Declarator) -> Outcome<()>;

fn each_declarator(
    checker: &mut Checker,
    ty: &TypeExpr,
    declarators: &[Declarator],
    declare: Declare,
) -> Outcome<()> {
    let base = types::resolve(checker, ty);
    let mut outcome = base.as_ref().map(|_| ()).map_err(|_| Reported);
    for declarator in declarators {
        if base
            .as_ref()
            .map_err(|_| Reported)
            .and_then(|base| declare(checker, base, declarator))
            .is_err()
        {
            checker.declare_broken(declarator.name.word());
            outcome = Err(Reported);
        }
    }
    outcome
}

fn typedef(
    checker: &mut Checker,
    (base, qualifiers): &(Ty, Qualifiers),
    declarator: &Declarator,
) -> Outcome<()> {
    let (name, ty) =
        (declarator.name.word(), checker.with_dimensions(base.clone(), &declarator.dimensions)?);
    if declarator.initializer.is_some()
        || qualifiers.is(Flags::STATIC | Flags::IN | Flags::OUT | Flags::UNIFORM)
    {
        return checker.fail(name.at, "a typedef has no value and no storage");
    }
    let mut qualifiers = qualifiers.clone();
    if qualifiers.is(Flags::CONST) {
        // DXC wants no value for a variable that is constant through its typedef.
        qualifiers.set("typedef", Vec::new());
    }
    if matches!(checker.find(name.token).last(), Some(Meaning::Type(earlier, _)) if *earlier == ty)
    {
        checker.redeclare(name, Meaning::Type(ty, qualifiers.clone()));
        return Ok(());
    }
    checker.declare(name, Meaning::Type(ty, qualifiers.clone()))
}

pub fn warn_of_ignored_value(checker: &mut Checker, declarator: &Declarator) {
    if let Some(value) = &declarator.initializer {
        let message = format!(
            "`{}` is not private to the shader, so its initial value is ignored",
            declarator.name.word().token
        );
        checker.report(
            Problem::warning("ignored-initializer", value.at, message)
                .help("for a constant, write `static const`"),
        );
    }
}

fn variable(
    checker: &mut Checker,
    base: &(Ty, Qualifiers),
    declarator: &Declarator,
) -> Outcome<()> {
    let (name, (ty, qualifiers)) =
        (declarator.name.word(), types::of_declarator(checker, base, declarator)?);
    let initializer = declarator.initializer.as_ref();
    let is_local = checker.declares_locals();
    let misplaced = Flags::IN
        | Flags::OUT
        | if is_local { Flags::UNIFORM | Flags::SHARED } else { Flags::empty() };
    if ty == Ty::Void || qualifiers.is(misplaced) || declarator.bit_width.is_some() {
        return checker
            .fail(name.at, format!("`{}` cannot be declared like this here", name.token));
    }
    if declarator.name.as_word().is_none() {
        return static_member(checker, declarator, &ty);
    }
    let is_private = is_local || qualifiers.is(Flags::STATIC);
    if is_private && initializer.is_none() && ty.is_unsized() && !ty.is_resource() {
        return checker.fail(name.at, "this array needs a size or an initial value");
    }
    let value = match initializer {
        Some(text) if ty == Ty::Text => checker.converted(text, &ty)?,
        _ if qualifiers.is(Flags::SHARED) => {
            warn_of_ignored_value(checker, declarator);
            shared_variable(checker, name, ty, &qualifiers)?
        }
        _ if qualifiers.is(Flags::STATIC) => {
            static_variable(checker, name, ty, &qualifiers, initializer)?
        }
        None if is_local && qualifiers.is(Flags::CONST) && !qualifiers.has("typedef") => {
            return checker.fail(name.at, format!("the constant `{}` needs a value", name.token));
        }
        None if is_local => checker.local_variable(name, ty, &qualifiers, None)?,
        Some(initializer) if is_local => {
            local_variable(checker, name, ty, &qualifiers, initializer)?
        }
        _ => match (qualifiers.number("vk::constant_id"), initializer) {
            (Some(id), Some(initializer)) => {
                let value = convert::initial_value(checker, initializer, &ty)?;
                Typed::value(ty, checker.specialization_constant(name, id, &value)?)
            }
            (Some(_), None) => {
                return checker.fail(name.at, "a specialization constant needs a default value");
            }
            (None, _) => {
                warn_of_ignored_value(checker, declarator);
                globals::uniform(checker, name, ty, qualifiers)?
            }
        },
    };
    checker.declare(name, Meaning::Value(value))
}

fn local_variable(
    checker: &mut Checker,
    name: Word,
    ty: Ty,
    qualifiers: &Qualifiers,
    initializer: &Expr,
) -> Outcome<Typed> {
    let value = convert::initial_value(checker, initializer, &ty)?;
    // A ray query cannot be copied, so this is another name for it.
    if ty.as_object().is_some_and(|object| matches!(object.kind, ObjectKind::RayQuery { .. })) {
        return Ok(value);
    }
    checker.local_variable(name, value.ty.clone(), qualifiers, Some(value))
}

fn shared_variable(
    checker: &mut Checker,
    name: Word,
    ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<Typed> {
    if ty.has_objects() || ty.is_unsized() {
        return checker
            .fail(name.at, format!("`{}` cannot be `groupshared`", checker.type_name(&ty)));
    }
    let data = GlobalData::new(
        qualify(&checker.context.scope, name.text()),
        StorageClass::Workgroup,
        ty.ir(),
    );
    let global = checker.add_global(data, Placement::default());
    Ok(Typed::place(ty, Place::of_global(&global, qualifiers.flags & Flags::PRECISE)))
}

/// A `static` variable starts as zero, or with its initial value.
fn static_variable(
    checker: &mut Checker,
    name: Word,
    mut ty: Ty,
    qualifiers: &Qualifiers,
    initializer: Option<&Expr>,
) -> Outcome<Typed> {
    let is_local = checker.declares_locals();
    let outer = (!is_local).then(|| checker.start_initializer(name));
    let region = checker.code.open();
    let value = initializer
        .map(|initializer| convert::initial_value(checker, initializer, &ty))
        .transpose();
    let operand = value.and_then(|value| {
        value.map(|value| Ok((checker.operand(&value, name.at)?, value.ty))).transpose()
    });
    let region = checker.code.switch_to(region);
    let mut value = None;
    match operand {
        Ok(Some((operand, sized))) => (value, ty) = (Some(operand), sized),
        Ok(None) if ty.has_objects() => {}
        Ok(None) => value = Some(Const::zero(&ty.ir()).into()),
        Err(reported) => {
            outer.into_iter().for_each(|outer| checker.code = outer);
            return Err(reported);
        }
    }
    let constant = value.as_ref().and_then(|value| value.constant()).cloned();
    // A constant member may get its value outside the struct.
    let is_final = initializer.is_some()
        || checker.context.owner.is_none() && checker.context.scope.is_empty();
    let flags = qualifiers.flags & (Flags::CONST | Flags::PRECISE);
    let mut data = checker.private_global(name, &ty, qualifiers);
    if let Some(constant) = constant.clone().filter(|_| qualifiers.is(Flags::CONST) && is_final) {
        outer.into_iter().for_each(|outer| checker.code = outer);
        return Ok(Typed::value(ty, constant));
    }
    let global = match (outer, value) {
        (Some(outer), Some(_)) if constant.is_none() && checker.depth > 0 => {
            checker.code = outer;
            return checker.refuse(Problem::unsupported(
                name.at,
                "a static member of a template needs a constant value",
            ));
        }
        (Some(outer), value) => {
            checker.code.inline(region);
            checker.finish_initializer(outer, data, value)
        }
        (None, Some(value)) if constant.is_none() => {
            // A static local gets its value when it is first reached.
            let flag = GlobalData {
                initializer: Some(Const::bool(true).into()),
                twin: data.twin,
                ..GlobalData::new(
                    format!("{}_is_unset", name.token),
                    StorageClass::Private,
                    Ty::BOOL.ir(),
                )
            };
            let (flag, global) = (Global::new(flag).into(), Global::new(data));
            let is_unset = checker.code.load(&flag);
            let outer = checker.code.switch_to(region);
            checker.code.store(&global.clone().into(), &value);
            checker.code.store(&flag, &Const::bool(false).into());
            checker.code.close_if(outer, is_unset);
            global
        }
        (None, value) => {
            data.initializer = value;
            Global::new(data)
        }
    };
    checker.count_static(name);
    let precision = qualifiers.precision.of(&ty);
    Ok(Typed::place(ty, Place::of_global(&global, flags)).with_precision(precision))
}

/// `int S::count = 1;`. Methods already use the member's global, so this only gives it a value.
fn static_member(checker: &mut Checker, declarator: &Declarator, ty: &Ty) -> Outcome<()> {
    let name = declarator.name.word();
    let found = types::find(checker, &declarator.name)?;
    let member = checker.value_of(name, found)?;
    let Some(initializer) = &declarator.initializer else { return Ok(()) };
    let Some(global) = member
        .as_place()
        .and_then(|place| place.root.global())
        .filter(|it| it.class == StorageClass::Private && member.ty == *ty)
    else {
        return checker
            .fail(name.at, "this is no static member of that type that still needs a value");
    };
    let outer = checker
        .start_initializer(Word { token: crate::clike::token::Token::word(&global.name), ..name });
    let value = convert::initial_value(checker, initializer, ty)
        .and_then(|value| checker.operand(&value, name.at));
    if let Ok(value) = &value {
        checker.code.effect(Op::Store, vec![global.clone().into(), value.clone()]);
    }
    let function = std::mem::replace(&mut checker.code, outer).finish();
    checker.declared.initializers.push((global.clone(), Lowered::new(function).into()));
    value.map(|_| ())
}
