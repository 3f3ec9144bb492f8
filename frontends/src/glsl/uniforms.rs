//! Uniforms outside blocks: resources, OpenGL's loose uniforms, and atomic counters.

use shadekiln_ir::{Global, GlobalData, Member, Operand, Placement, Type, TypeKind};
use spirv::{Decoration, StorageClass};

use super::extensions::{NEVER, since};
use super::layout::{Packing, stored_constant};
use super::qualifiers::{self, Sites};
use super::words::{ImageKind, ImageName};
use super::{convert, facts, heaps, types};
use crate::clike::ast::{Declarator, TokenRange, TypeExpr, Word};
use crate::clike::check::Checker;
use crate::clike::limits;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers, Setting};
use crate::clike::token::Token;
use crate::clike::typed::{Form, Place, Typed};
use crate::clike::types::{Field, Length, ObjectKind, Scalar, Ty};

/// What the name of a buffer of atomic counters starts with, before its binding in OpenGL.
pub const COUNTER_BLOCK: &str = "gl_AtomicCounterBlock_";

pub fn placement(qualifiers: &Qualifiers) -> Placement {
    let binding = qualifiers.number("binding");
    Placement {
        set: qualifiers.number("set").or(Some(0)),
        binding,
        location: qualifiers.number("location"),
        automatic: binding.is_none(),
        ..Placement::default()
    }
}

pub fn declare(
    checker: &mut Checker,
    syntax: &TypeExpr,
    declarator: &Declarator,
    ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<Typed> {
    let name = declarator.name.word();
    if qualifiers.has("location") {
        since!(430, 310, "ARB_explicit_uniform_location").require(
            checker,
            name.at,
            "`location` on a uniform",
        )?;
    }
    if let Some(value) = declarator.initializer.as_ref().filter(|_| ty.has_objects()) {
        return checker.fail(
            value.at,
            format!("a `{}` cannot have an initial value", checker.type_name(&ty)),
        );
    }
    if !ty.is_resource() || types::object_kind(&ty) == Some(ObjectKind::AtomicCounter) {
        if !checker.dialect.is_relaxed {
            let problem = Problem::error(
                name.at,
                format!("Vulkan has no `{}` as a uniform outside a block", checker.type_name(&ty)),
            );
            return checker.refuse(problem.help(
                "put it in a block, or take OpenGL's forms with `relaxed = true` or `--relaxed`",
            ));
        }
        return if ty.is_resource() {
            counter(checker, syntax, name, ty, qualifiers)
        } else {
            loose(checker, syntax, declarator, ty, qualifiers)
        };
    }
    let is_storage = types::is_storage_image(&ty);
    let (flags, sites) =
        if is_storage { (Flags::MEMORY, Sites::IMAGE) } else { (Flags::empty(), Sites::empty()) };
    qualifiers::allow(
        checker,
        syntax,
        flags | Flags::UNIFORM,
        sites | Sites::RESOURCE,
        &format!("a `{}`", checker.type_name(&ty)),
    )?;
    if is_storage {
        check_format(checker, name, qualifiers)?;
    }
    let is_subpass =
        ImageName::of(ty.innermost()).is_some_and(|image| image.kind == ImageKind::Subpass);
    if is_subpass != qualifiers.has("input_attachment_index") {
        return checker.fail(
            name.at,
            "a subpass input needs an `input_attachment_index`, and nothing else can have one",
        );
    }
    if let Some(object) = ty.innermost().as_object().filter(|_| qualifiers.has("descriptor_heap")) {
        let view = heaps::view(checker, name, ty.clone(), object.content.clone(), Flags::empty())?;
        return Ok(view.with_precision(qualifiers.precision));
    }
    let ty = types::with_implied_size(checker, name, ty)?;
    resource(checker, name, name.text(), ty, qualifiers)
}

fn check_format(checker: &mut Checker, name: Word, qualifiers: &Qualifiers) -> Outcome<()> {
    let is_es = checker.dialect.is_es;
    match qualifiers::format(qualifiers) {
        None if !qualifiers.is(Flags::WRITE_ONLY) => since!("EXT_shader_image_load_formatted").require(checker, name.at, "an image that has no format and is not `writeonly`"),
        Some((_, format)) if is_es && !matches!(format, "r32f" | "r32i" | "r32ui") && !qualifiers.is(Flags::READ_ONLY | Flags::WRITE_ONLY) => {
            checker.fail(name.at, format!("in GLSL ES, an image of the format `{format}` must be `readonly` or `writeonly`"))
        }
        _ => Ok(()),
    }
}

/// `path` is the resource's name, with those of the structs that it is in.
fn resource(
    checker: &mut Checker,
    name: Word,
    path: &str,
    ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<Typed> {
    let object = ty.innermost().as_object().expect("a resource is an object");
    let content = match ty.as_array() {
        None => object.content.clone(),
        Some(array) if array.element.as_array().is_none() || array.length == Length::Unsized => {
            Type::new(TypeKind::Array {
                element: object.content.clone(),
                length: array.length.ir(),
            })
        }
        // Vulkan has no arrays of arrays of resources.
        Some(_) => object.content.array(ty.scalar_count() as u32),
    };
    if object.kind == ObjectKind::AtomicCounter {
        return checker.refuse(
            Problem::unsupported(name.at, "this kind of resource is not supported here")
                .help(super::extensions::USE_GLSLANG),
        );
    }
    let precision = qualifiers.precision.of(&ty);
    let mut data = GlobalData::new(path, StorageClass::UniformConstant, content);
    data.decorations =
        (qualifiers.flags & Flags::MEMORY).decorations().union(&precision.decorations());
    if let Some(index) = qualifiers.number("input_attachment_index") {
        data.decorations = data.decorations.with(Decoration::InputAttachmentIndex, &[index]);
    }
    let global = checker.add_global(data, placement(qualifiers));
    Ok(Typed { ty, form: Form::Resource(global, None), precision })
}

fn loose(
    checker: &mut Checker,
    syntax: &TypeExpr,
    declarator: &Declarator,
    mut ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<Typed> {
    let name = declarator.name.word();
    qualifiers::allow(checker, syntax, Flags::UNIFORM, Sites::LOOSE, "a uniform outside a block")?;
    if ty.contains(&|part| part.as_object().is_some() && !part.is_resource()) {
        return checker
            .fail(name.at, format!("a uniform cannot be a `{}`", checker.type_name(&ty)));
    }
    let mut initial = None;
    if let Some(initializer) = &declarator.initializer {
        since!(120, NEVER).require(checker, initializer.at, "the initial value of a uniform")?;
        let value =
            checker.unevaluated(|checker| convert::initial_value(checker, initializer, &ty))?;
        let Some(constant) = value.constant().filter(|constant| !constant.is_spec) else {
            return checker.fail(initializer.at, "the initial value of a uniform must be constant");
        };
        (initial, ty) = (Some(constant.clone()), value.ty);
    }
    let ty = types::with_implied_size(checker, name, ty)?;
    let (stored, precision) = (Packing::Std140.lay_out(&ty, false), qualifiers.precision.of(&ty));
    let mut data = GlobalData::new(name.text(), StorageClass::Uniform, stored.ty);
    data.initializer =
        initial.and_then(|constant| stored_constant(&constant, &data.content)).map(Into::into);
    (data.decorations, data.loose) = (stored.decorations.union(&precision.decorations()), true);
    if ty.contains(&|part| part.is_resource() || part.scalar() == Some(Scalar::Bool)) {
        let declared = [(Decoration::UserTypeGOOGLE, vec![Operand::Type(declared_type(&ty))])];
        data.decorations = data.decorations.union(&declared.into_iter().collect());
    }
    let location = qualifiers.number("location");
    let global =
        checker.add_global(data, Placement { location, automatic: true, ..Placement::default() });
    let whole =
        Typed::place(ty, Place::of_global(&global, Flags::UNIFORM)).with_precision(precision);
    let first = checker.declared.globals.len();
    let split = split_off_resources(checker, name, name.text(), whole)?;
    // Open bindings are given out in this order.
    checker.declared.globals[first..].sort_by(|a, b| a.global.name.cmp(&b.global.name));
    Ok(split)
}

/// A uniform as OpenGL has it, with the booleans and samplers that no buffer can hold.
fn declared_type(ty: &Ty) -> Type {
    match ty {
        Ty::Array(array) => Type::new(TypeKind::Array {
            element: declared_type(&array.element),
            length: array.length.ir(),
        }),
        Ty::Object(object) => object.content.clone(),
        Ty::Struct(definition) => {
            let member = |field: &Field| Member {
                name: field.ir_name(),
                ty: declared_type(&field.ty),
                decorations: field.precision_decorations(),
            };
            Type::new(TypeKind::Struct {
                name: definition.path.clone(),
                members: definition.fields.iter().map(member).collect(),
            })
        }
        _ => ty.ir(),
    }
}

/// `array[index]` with a variable index, for a uniform array whose structs have lost their resources.
/// What is left of them is still in one place.
pub fn element(
    checker: &mut Checker,
    elements: Vec<Typed>,
    index: &Typed,
    at: TokenRange,
) -> Outcome<Typed> {
    let mut first = elements[0].clone();
    match (&mut first.form, elements.last().map(|last| &last.form)) {
        (Form::Parts(parts), _) => {
            for (position, part) in parts.iter_mut().enumerate() {
                let of_each = elements.iter().filter_map(|it| {
                    if let Form::Parts(parts) = &it.form {
                        Some(parts[position].clone())
                    } else {
                        None
                    }
                });
                *part = element(checker, of_each.collect(), index, at)?;
            }
        }
        (Form::Place(place), Some(Form::Place(last))) => {
            if let Some(step) =
                place.path.iter().zip(&last.path).position(|(first, last)| first != last)
            {
                place.path[step] = checker.operand(index, at)?;
            }
        }
        _ => {
            let array = Ty::array(first.ty.clone(), Length::Fixed(elements.len() as u32));
            return checker.element(
                Typed::new(array, Form::Parts(elements)).with_precision(first.precision),
                index,
                at,
            );
        }
    }
    Ok(first)
}

/// Makes a resource such as `material.albedo` of each sampler in a uniform struct.
fn split_off_resources(
    checker: &mut Checker,
    name: Word,
    path: &str,
    whole: Typed,
) -> Outcome<Typed> {
    if !whole.ty.has_objects() || whole.ty.is_unsized() {
        return Ok(whole);
    }
    if whole.ty.is_resource() {
        return resource(
            checker,
            name,
            path,
            whole.ty,
            &Qualifiers { precision: whole.precision, ..Qualifiers::default() },
        );
    }
    checker.check_flattenable(&whole.ty, name.at)?;
    let mut parts = Vec::new();
    for (index, part) in checker.parts(&whole, name.at)?.into_iter().enumerate() {
        let path = whole
            .ty
            .fields()
            .get(index)
            .map_or_else(|| format!("{path}[{index}]"), |field| format!("{path}.{}", field.name));
        parts.push(split_off_resources(checker, name, &path, part)?);
    }
    Ok(Typed::new(whole.ty, Form::Parts(parts)))
}

/// Only OpenGL has atomic counters, so those of each binding become the members of a storage buffer.
fn counter(
    checker: &mut Checker,
    syntax: &TypeExpr,
    name: Word,
    ty: Ty,
    qualifiers: &Qualifiers,
) -> Outcome<Typed> {
    qualifiers::allow(checker, syntax, Flags::UNIFORM, Sites::COUNTER, "an atomic counter")?;
    let count = match ty.as_array() {
        None => 0,
        Some(array)
            if array.element.as_array().is_none()
                && (1..=limits::FLATTENED).contains(&ty.scalar_count()) =>
        {
            array.length.count()
        }
        Some(_) => {
            return checker.refuse(Problem::unsupported(
                name.at,
                "an array of atomic counters must have one size, which is stated",
            ));
        }
    };
    let number = qualifiers.number("binding").unwrap_or(0);
    let binding = number.to_string();
    let settings =
        [Some(count), qualifiers.number("offset")].into_iter().flatten().map(Setting::Number);
    let own =
        Qualifiers { attributes: vec![(name.token, settings.collect())], ..Qualifiers::default() };
    facts::note(checker, "counters", &binding, own.clone());
    let all = facts::get(checker, Token::word("atomic_uint"), "counters", &binding)
        .filter(|all| all.has(name.text()))
        .unwrap_or(own);
    let mut fields = Vec::new();
    for (counter, _) in &all.attributes {
        let count = all.number(counter.text()).unwrap_or(0);
        let ty = if count == 0 { Ty::UINT } else { Ty::array(Ty::UINT, Length::Fixed(count)) };
        let qualifiers = Qualifiers { flags: Flags::VOLATILE, ..Qualifiers::default() };
        fields.push(Field {
            name: *counter,
            ty,
            qualifiers,
            member: fields.len() as u32,
            bits: None,
        });
    }
    let block = Packing::Std430.block(format!("{COUNTER_BLOCK}{binding}").into(), &fields).ty;
    // Each member also says where OpenGL has it: at its stated offset, or after the one before.
    let (mut kind, mut end) = (block.kind.clone(), 0u32);
    if let TypeKind::Struct { members, .. } = &mut kind {
        for member in members {
            let offset = all.number_at(&member.name, 1).unwrap_or(end);
            end = offset.saturating_add(4 * member.ty.part_count().unwrap_or(1));
            member.decorations =
                member.decorations.with(Decoration::UserTypeGOOGLE, &[number, offset]);
        }
    }
    let block = Type::decorated(kind, block.decorations.clone());
    let data = GlobalData::new("", StorageClass::StorageBuffer, block);
    let index = fields.iter().position(|field| field.name == name.token).unwrap_or(0);
    let global = if index == 0 {
        checker.add_global(data, placement(&Qualifiers::default()))
    } else {
        Global::new(data)
    };
    Ok(Typed::place(ty, Place::of_global(&global, Flags::empty()).member(index as u32)))
}
