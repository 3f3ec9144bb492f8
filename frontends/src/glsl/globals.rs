//! Variables outside functions.

use shadekiln_ir::{Const, ConstKind, GlobalData, Placement};
use spirv::{Decoration, StorageClass};

use super::extensions::{MODERN, NEVER, since};
use super::qualifiers::{self, Sites};
use super::stages::{self, *};
use super::{convert, facts, redeclare, types, uniforms, variables, varyings};
use crate::clike::ast::{Declarator, ExprKind, TypeExpr, Word};
use crate::clike::check::Checker;
use crate::clike::entity::Meaning;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::token::Token;
use crate::clike::typed::{Place, Typed};
use crate::clike::types::{Length, ObjectKind, Ty};

pub fn declare(
    checker: &mut Checker,
    syntax: &TypeExpr,
    declarator: &Declarator,
    ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<()> {
    let (name, class) = (declarator.name.word(), qualifiers::storage(qualifiers));
    if let Some(row) = variables::row(name.text(), &checker.dialect)
        .filter(|row| qualifiers.is(row.direction(&checker.dialect)))
    {
        return redeclare::variable(checker, name, row, &ty, qualifiers);
    }
    if name.text() == "gl_TexCoord"
        && ty.innermost() == &Ty::Vector(crate::clike::types::Scalar::F32, 4)
    {
        if let Some(array) = ty.as_array().filter(|_| !ty.is_unsized()) {
            facts::note(
                checker,
                varyings::direction(qualifiers.flags),
                name.text(),
                facts::with_size(Qualifiers::default(), array.length.count()),
            );
        }
        return Ok(());
    }
    types::check_name(checker, name)?;
    if gives_size(checker, name, &ty) {
        return Ok(());
    }
    let takes_value = matches!(class, StorageClass::Private | StorageClass::Uniform);
    if let Some(value) = declarator.initializer.as_ref().filter(|_| !takes_value)
        && !(class == StorageClass::Workgroup
            && matches!(&value.kind, ExprKind::List(list) if list.is_empty()))
    {
        return checker.fail(value.at, "a variable of this kind cannot have an initial value");
    }
    let is_query =
        types::object_kind(&ty).is_some_and(|kind| matches!(kind, ObjectKind::RayQuery { .. }));
    if ty.has_objects()
        && class != StorageClass::Uniform
        && !(is_query && class == StorageClass::Private)
    {
        return checker
            .fail(name.at, format!("a `{}` must be a `uniform`", checker.type_name(&ty)));
    }
    let mut qualifiers = qualifiers.clone();
    qualifiers.flags |= facts::get(checker, name.token, "var", name.text())
        .map_or(Flags::empty(), |known| known.flags);
    let variable = match class {
        StorageClass::Private => private(checker, syntax, declarator, ty, &qualifiers)?,
        StorageClass::Uniform => uniforms::declare(checker, syntax, declarator, ty, &qualifiers)?,
        StorageClass::Input | StorageClass::Output => {
            varying(checker, syntax, name, ty, &qualifiers)?
        }
        StorageClass::StorageBuffer
        | StorageClass::PushConstant
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::ShaderRecordBufferKHR => {
            return checker.fail(name.at, "this must be a member of a block");
        }
        _ => {
            let (flags, sites) = if class == StorageClass::Workgroup {
                (Flags::SHARED | Flags::COHERENT | Flags::VOLATILE, Sites::empty())
            } else {
                (Flags::empty(), Sites::PAYLOAD)
            };
            qualifiers::allow(checker, syntax, flags | Flags::PRECISE, sites, "this variable")?;
            let ty = types::with_implied_size(checker, name, ty)?;
            let mut data = GlobalData::new(name.text(), class, ty.ir());
            if let Some(empty) = &declarator.initializer {
                data.initializer = convert::initial_value(checker, empty, &ty)?
                    .constant()
                    .cloned()
                    .map(Into::into);
            }
            shared(checker, name, data, ty, &qualifiers)?
        }
    };
    checker.declare(name, Meaning::Value(variable))
}

/// Whether this declares again, with its size, an array that had none.
fn gives_size(checker: &mut Checker, name: Word, ty: &Ty) -> bool {
    let (Some(new), Some(Meaning::Value(earlier))) =
        (ty.as_array(), checker.members("", name.token).pop())
    else {
        return false;
    };
    let was_unsized = earlier.ty.is_unsized()
        || (earlier.ty == *ty && facts::get(checker, name.token, "var", name.text()).is_some());
    let gives_size = was_unsized
        && earlier.ty.as_array().is_some_and(|old| old.element == new.element)
        && matches!(new.length, Length::Fixed(_));
    if gives_size {
        facts::note(
            checker,
            "var",
            name.text(),
            facts::with_size(Qualifiers::default(), new.length.count()),
        );
    }
    gives_size
}

/// A constant, or a variable that each invocation has for itself.
fn private(
    checker: &mut Checker,
    syntax: &TypeExpr,
    declarator: &Declarator,
    ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<Typed> {
    let (name, is_const) = (declarator.name.word(), qualifiers.is(Flags::CONST));
    let sites = if is_const { Sites::CONSTANT } else { Sites::empty() };
    let mut allowed = Flags::CONST | Flags::PRECISE | Flags::NON_UNIFORM;
    allowed.set(Flags::RESTRICT, matches!(ty, Ty::Reference(_)));
    qualifiers::allow(checker, syntax, allowed, sites, "this variable")?;
    let precision = qualifiers.precision.of(&ty);
    let flags = qualifiers.flags & (Flags::CONST | Flags::PRECISE | Flags::NON_UNIFORM);
    let Some(initializer) = &declarator.initializer else {
        if is_const {
            return checker.fail(name.at, "a constant needs a value");
        }
        let ty = types::with_implied_size(checker, name, ty)?;
        let global =
            checker.add_global(checker.private_global(name, &ty, qualifiers), Placement::default());
        return Ok(Typed::place(ty, Place::of_global(&global, flags)).with_precision(precision));
    };
    let outer = checker.start_initializer(name);
    let value = convert::initial_value(checker, initializer, &ty)?;
    if let Some(id) = qualifiers.number("constant_id") {
        return specialization_constant(checker, name, id, &value)
            .map(|constant| Typed::value(ty, constant).with_precision(precision));
    }
    match value.constant() {
        Some(constant) if is_const => {
            let named = Const::named(
                constant.ty.clone(),
                constant.kind.clone(),
                constant.name.clone().or(Some(name.text().into())),
                Default::default(),
            );
            let constant = if matches!(constant.kind, ConstKind::Op { .. }) {
                named
            } else {
                constant.clone()
            };
            return Ok(Typed::value(value.ty, constant).with_precision(precision));
        }
        Some(_) => {}
        None if is_const
            && !since!(
                420,
                NEVER,
                "ARB_shading_language_420pack EXT_shader_non_constant_global_initializers"
            )
            .holds(&checker.dialect)
            && !depends_on_specialization(checker) =>
        {
            return checker
                .fail(initializer.at, "the value of a constant must be a constant expression");
        }
        // Browsers take this in WebGL 1, and much code relies on it.
        None if checker.dialect.version == 100 => {
            _ = checker.report(Problem::warning(
                "global-initializer",
                initializer.at,
                "GLSL ES wants a constant as the initial value of a global",
            ))
        }
        None if depends_on_specialization(checker) => {}
        None => since!(0, NEVER, "EXT_shader_non_constant_global_initializers").require(
            checker,
            initializer.at,
            "a global whose initial value is not constant",
        )?,
    }
    let (data, operand) = (
        checker.private_global(name, &value.ty, qualifiers),
        checker.operand(&value, initializer.at)?,
    );
    let global = checker.finish_initializer(outer, data, Some(operand));
    Ok(Typed::place(value.ty, Place::of_global(&global, flags)).with_precision(precision))
}

/// Whether the code so far computes with constants alone. SPIR-V cannot specialize the operations
/// on floats, so they are left to run time.
fn depends_on_specialization(checker: &Checker) -> bool {
    checker
        .code
        .instructions()
        .iter()
        .all(|inst| inst.op.effects().is_pure() && inst.callee().is_none())
}

fn specialization_constant(
    checker: &mut Checker,
    name: Word,
    id: u32,
    value: &Typed,
) -> Outcome<Const> {
    // Its default is what other specialization constants make of it by default.
    let default = value
        .constant()
        .and_then(|it| shadekiln_ir::eval::Datum::of(it).filter(|_| it.is_spec)?.to_const(&it.ty));
    let value = default.map_or(value.clone(), |default| Typed::value(value.ty.clone(), default));
    let mut constant = checker.specialization_constant(name, id, &value)?;
    if let (ConstKind::Spec { default, .. }, true) = (&constant.kind, constant.ty.is_opaque()) {
        // Reflection and the text targets know nothing of the smallest floats.
        let kind = ConstKind::Opaque {
            opcode: spirv::Op::SpecConstant,
            operands: vec![shadekiln_ir::Operand::Imm(*default as u32)],
        };
        constant = Const::named(
            constant.ty.clone(),
            kind,
            constant.name.clone(),
            shadekiln_ir::Decorations::NONE.with(Decoration::SpecId, &[id]),
        );
        checker.declared.constants.pop();
    }
    facts::note(
        checker,
        "entry",
        &format!("constant {id}"),
        Qualifiers { attributes: vec![(name.token, Vec::new())], ..Qualifiers::default() },
    );
    Ok(constant)
}

fn varying(
    checker: &mut Checker,
    syntax: &TypeExpr,
    name: Word,
    ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<Typed> {
    let is_input = qualifiers.is(Flags::IN);
    let (sites, what) =
        if is_input { (Sites::INPUT, "this input") } else { (Sites::OUTPUT, "this output") };
    qualifiers::allow(
        checker,
        syntax,
        varyings::allowed_flags(checker, qualifiers.flags),
        sites,
        what,
    )?;
    if let Some(word) = syntax.qualifiers.iter().find(|word| matches!(word.text(), "in" | "out")) {
        MODERN.require(checker, word.at, format_args!("`{}` outside a function", word.token))?;
    }
    let only_built_in = [
        "origin_upper_left",
        "pixel_center_integer",
        "depth_any",
        "depth_greater",
        "depth_less",
        "depth_unchanged",
    ];
    if let Some(layout) = only_built_in.iter().find(|layout| qualifiers.has(layout)) {
        return checker
            .fail(name.at, format!("only a built-in variable can have the qualifier `{layout}`"));
    }
    let qualifiers = &varyings::with_defaults(checker, qualifiers);
    let decorations = varyings::decorations(&ty, qualifiers);
    let is_builtin = decorations.has(Decoration::BuiltIn);
    if !is_builtin {
        varyings::check_declaration(checker, qualifiers, name.at)?;
        varyings::check_type(checker, name, &ty, qualifiers)?;
    }
    let ty = if is_builtin { ty } else { varyings::sized(checker, name, ty, qualifiers.flags)? };
    super::builtins::inline::declare_features(checker, qualifiers, name.at)?;
    varyings::note_capture(checker, &ty, qualifiers, name.at)?;
    let mut data = GlobalData::new(name.text(), qualifiers::storage(qualifiers), ty.ir());
    data.decorations = decorations;
    if !is_input {
        data.decorations = data.decorations.union(&varyings::destination(
            checker,
            Token::word("out"),
            qualifiers,
            qualifiers.has("xfb_offset"),
        ));
    }
    let location = qualifiers.number("location");
    let global = checker.add_global(
        data,
        Placement {
            location,
            automatic: location.is_none() && !is_builtin,
            ..Placement::default()
        },
    );
    let precision = qualifiers.precision.of(&ty);
    Ok(Typed::place(
        ty,
        Place::of_global(
            &global,
            qualifiers.flags & (Flags::IN | Flags::PRECISE | Flags::NON_UNIFORM),
        ),
    )
    .with_precision(precision))
}

/// Adds a variable or a block that invocations share: in a workgroup, from a task, or along a ray.
pub fn shared(
    checker: &mut Checker,
    name: Word,
    mut data: GlobalData,
    ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<Typed> {
    // The functions that take it without naming it, the stages that have it, and those that only read it.
    let (users, in_stages, readers): (&[&str], _, _) = match data.class {
        StorageClass::RayPayloadKHR => {
            (&["traceRayEXT", "traceNV"], RGEN | RCHIT | RMISS, NO_STAGE)
        }
        StorageClass::IncomingRayPayloadKHR => {
            (&["traceRayEXT", "traceNV"], RAHIT | RCHIT | RMISS, NO_STAGE)
        }
        StorageClass::CallableDataKHR => {
            (&["executeCallableEXT", "executeCallableNV"], RGEN | RCHIT | RMISS | RCALL, NO_STAGE)
        }
        StorageClass::IncomingCallableDataKHR => {
            (&["executeCallableEXT", "executeCallableNV"], RCALL, NO_STAGE)
        }
        StorageClass::HitAttributeKHR => (&[], HITS, RAHIT | RCHIT),
        StorageClass::TaskPayloadWorkgroupEXT => (&["EmitMeshTasksEXT"], TASK | MESH, MESH),
        _ => (&[], WORKGROUPS, NO_STAGE),
    };
    stages::require(checker, in_stages, name.at, "variables of this kind")?;
    let precision = qualifiers.precision.of(&ty);
    data.decorations = data.decorations.union(&precision.decorations());
    let location = qualifiers.number("location");
    let is_for_tasks = data.class == StorageClass::TaskPayloadWorkgroupEXT;
    let global = checker.add_global(data, Placement { location, ..Placement::default() });
    let flags = if stages::is_in(&checker.dialect, readers) {
        Flags::READ_ONLY
    } else {
        qualifiers.flags & Flags::PRECISE
    };
    let variable = Typed::place(ty, Place::of_global(&global, flags)).with_precision(precision);
    if let Some(location) = if is_for_tasks { Some(0) } else { location } {
        for user in users {
            checker.declare_in(
                format!("payload {location}").into(),
                Word { token: Token::word(user), ..name },
                Meaning::Value(variable.clone()),
            );
        }
    }
    Ok(variable)
}
