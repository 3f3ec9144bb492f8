//! What the host binds: resources, constant buffers, and the uniforms outside any buffer.

use shadekiln_ir::{
    Decorations, Global, GlobalData, Name, Operand, Placement, Register, Shared, Type, TypeKind,
};
use spirv::{Decoration, ImageFormat, StorageClass};

use super::layout::{self, Packing};
use super::{declare, objects, qualifiers, types};
use crate::clike::ast::{BlockDecl, Decl, TokenRange, Word};
use crate::clike::check::Checker;
use crate::clike::entity::{Entity, EntityData, Meaning};
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers, Setting};
use crate::clike::resources::counter_of;
use crate::clike::scope::qualify;
use crate::clike::token::Token;
use crate::clike::typed::{Form, Place, Typed};
use crate::clike::types::{Field, Length, Object, ObjectKind, Struct, Ty};
use crate::clike::unit::Unit;

/// The buffer of the uniforms that stand outside any, and the scope of their places.
const GLOBALS: &str = "$Globals";

/// The slots of one declaration. A struct of resources takes them one after another.
struct Slots<'a> {
    qualifiers: &'a Qualifiers,
    at: TokenRange,
    /// How many of each letter's registers are used up, and how many bindings.
    registers: Vec<(char, u32)>,
    bindings: u32,
}

impl<'a> Slots<'a> {
    fn new(qualifiers: &'a Qualifiers, at: TokenRange) -> Self {
        Slots { qualifiers, at, registers: Vec::new(), bindings: 0 }
    }

    fn take(&mut self, letter: char, count: u32) -> Placement {
        let (qualifiers, key) = (self.qualifiers, format!("register {letter}"));
        let used: u32 = self.registers.iter().filter(|it| it.0 == letter).map(|it| it.1).sum();
        let register = qualifiers.number(&key).map(|index| Register {
            letter,
            index: index.saturating_add(used),
            space: qualifiers.number_at(&key, 1).unwrap_or(0),
        });
        let binding =
            qualifiers.number("vk::binding").map(|binding| binding.saturating_add(self.bindings));
        let set = match binding {
            Some(_) => Some(qualifiers.number_at("vk::binding", 1).unwrap_or(0)),
            None => qualifiers.number("space").filter(|_| register.is_none()),
        };
        self.registers.push((letter, count));
        self.bindings += 1;
        Placement {
            set,
            binding,
            register,
            automatic: binding.is_none() && register.is_none(),
            ..Placement::default()
        }
    }
}

/// A resource must not be given only registers of other letters than its own.
fn check_letter(
    checker: &mut Checker,
    name: Word,
    letter: char,
    qualifiers: &Qualifiers,
) -> Outcome<()> {
    let mut given =
        qualifiers.attributes.iter().filter_map(|(key, _)| key.text().strip_prefix("register "));
    match given.next() {
        Some(wrong) if !qualifiers.has(&format!("register {letter}")) => checker.fail(
            name.at,
            format!("`{}` is bound to `{letter}` registers, and not to `{wrong}`", name.token),
        ),
        _ => Ok(()),
    }
}

/// The part of a type that is no resource, and so lies in a buffer.
fn data_part(ty: &Ty) -> Option<Ty> {
    match ty {
        _ if !ty.has_objects() => Some(ty.clone()),
        Ty::Array(array) => Some(Ty::array(data_part(&array.element)?, array.length.clone())),
        Ty::Struct(definition) => {
            let (mut fields, mut dropped) = (Vec::new(), 0);
            for field in &definition.fields {
                match data_part(&field.ty) {
                    Some(ty) => {
                        fields.push(Field { ty, member: field.member - dropped, ..field.clone() })
                    }
                    None => dropped += 1,
                }
            }
            (!fields.is_empty()).then(|| {
                Ty::Struct(Shared::new(Struct::new(
                    definition.name,
                    definition.path.clone(),
                    fields,
                    None,
                )))
            })
        }
        _ => None,
    }
}

/// Makes a global for each resource in a value, and finds the rest of the value in `data`.
fn split(
    checker: &mut Checker,
    name: &str,
    ty: &Ty,
    data: Option<Typed>,
    slots: &mut Slots,
) -> Outcome<Typed> {
    if ty.is_resource() {
        return resource(checker, name, ty, slots);
    }
    if let Some(data) = data.clone().filter(|_| !ty.has_objects()) {
        return Ok(data);
    }
    checker.check_flattenable(ty, slots.at)?;
    let mut parts = Vec::new();
    match ty {
        Ty::Array(array) if array.length.count() > 0 => {
            for index in 0..array.length.count() {
                let data = data
                    .as_ref()
                    .map(|data| checker.element_at(data, index, slots.at))
                    .transpose()?;
                parts.push(split(
                    checker,
                    &format!("{name}[{index}]"),
                    &array.element,
                    data,
                    slots,
                )?);
            }
        }
        Ty::Struct(definition) => {
            let mut next = 0;
            for field in &definition.fields {
                let data = data
                    .clone()
                    .filter(|_| data_part(&field.ty).is_some())
                    .map(|data| checker.field(data, next));
                next += usize::from(data.is_some());
                let name = if field.name == Token::NOTHING {
                    name.into()
                } else {
                    format!("{name}.{}", field.name)
                };
                // A field may have a register of its own.
                let has_own = field.qualifiers.attributes.iter().any(|it| {
                    it.0.text().starts_with("register") || it.0.text().starts_with("vk::")
                });
                let mut own = Slots::new(&field.qualifiers, slots.at);
                let part = if has_own {
                    split(checker, &name, &field.ty, data, &mut own)
                } else {
                    split(checker, &name, &field.ty, data, slots)
                };
                parts.push(part?);
            }
        }
        _ => {
            return checker
                .fail(slots.at, format!("the host cannot bind a `{}`", checker.type_name(ty)));
        }
    }
    Ok(Typed::new(ty.clone(), Form::Parts(parts)))
}

/// The variable of a resource, or of an array of them.
pub fn resource_global(
    name: &str,
    object: &Object,
    content: Type,
    length: Option<Length>,
) -> GlobalData {
    let content = match length {
        Some(length) => Type::new(TypeKind::Array { element: content, length: length.ir() }),
        None => content,
    };
    let mut data = GlobalData::new(name, object.class, content);
    let is_structured = matches!(
        object.kind,
        ObjectKind::StructuredBuffer | ObjectKind::AppendBuffer | ObjectKind::ConsumeBuffer
    );
    if is_structured || object.is_ordered {
        let kind = object.name.split('<').next().unwrap_or_default().to_ascii_lowercase();
        data.decorations = [(Decoration::UserTypeGOOGLE, vec![Operand::Str(Shared::new(kind))])]
            .into_iter()
            .collect();
    }
    if object.is_ordered {
        data.decorations = data.decorations.with(Decoration::Coherent, &[]);
    }
    data
}

fn resource(checker: &mut Checker, name: &str, ty: &Ty, slots: &mut Slots) -> Outcome<Typed> {
    let (object, qualifiers) =
        (ty.innermost().as_object().expect("it is a resource"), slots.qualifiers);
    let mut content = object.content.clone();
    if let (Some(format), Some(image)) = (qualifiers.text("vk::image_format"), content.image()) {
        let Some(format) = image_format(format, &image.texel) else {
            return checker.fail(
                slots.at,
                format!("`{format}` is no image format that fits `{}`", object.name),
            );
        };
        content = Type::new(TypeKind::Image(shadekiln_ir::Image { format, ..image.clone() }));
    }
    let length = ty.as_array().map(|array| match (&array.length, &array.element) {
        (Length::Fixed(_), Ty::Array(_)) => Length::Fixed(ty.scalar_count() as u32),
        (length, _) => length.clone(),
    });
    if ty.as_array().is_some_and(|array| array.element.is_unsized()) {
        return checker.fail(slots.at, "only the first size of an array can be left out");
    }
    let mut data = resource_global(name, object, content, length);
    data.decorations = data.decorations.union(&(qualifiers.flags & Flags::COHERENT).decorations());
    if object.content.image().is_some_and(|image| image.dim == spirv::Dim::DimSubpassData) {
        let Some(index) = qualifiers.number("vk::input_attachment_index") else {
            return checker
                .fail(slots.at, "a subpass input needs `[[vk::input_attachment_index(N)]]`");
        };
        data.decorations = data.decorations.with(Decoration::InputAttachmentIndex, &[index]);
    }
    let placement = slots.take(objects::register_letter(object), ty.scalar_count() as u32);
    let global = checker.add_global(data, placement);
    let counter = qualifiers.number("vk::counter_binding");
    if counter.is_some()
        || matches!(object.kind, ObjectKind::AppendBuffer | ObjectKind::ConsumeBuffer)
    {
        let set = placement.set.or(placement.register.map(|register| register.space));
        let placement = Placement {
            set,
            binding: counter,
            automatic: counter.is_none(),
            ..Placement::default()
        };
        checker.add_global(GlobalData::clone(&counter_of(&global)), placement);
    }
    Ok(Typed::new(ty.clone(), Form::Resource(global, None)))
}

fn image_format(name: &str, texel: &Type) -> Option<ImageFormat> {
    let name = if name == "r11g11b10f" { "r11fg11fb10f" } else { name };
    let format = (0..=41)
        .filter_map(ImageFormat::from_u32)
        .find(|it| format!("{it:?}").eq_ignore_ascii_case(name))?;
    (format == ImageFormat::Unknown || name.ends_with('i') == texel.is_int()).then_some(format)
}

/// Declares a global that is neither `static` nor `groupshared`.
pub fn uniform(
    checker: &mut Checker,
    name: Word,
    ty: Ty,
    qualifiers: Qualifiers,
) -> Outcome<Typed> {
    let path = qualify(&checker.context.scope, name.text());
    let class = if qualifiers.has("vk::push_constant") {
        Some(StorageClass::PushConstant)
    } else {
        (qualifiers.has("vk::shader_record_ext") || qualifiers.has("vk::shader_record_nv"))
            .then_some(StorageClass::ShaderRecordBufferKHR)
    };
    if let Some(class) = class {
        let content = ty
            .as_object()
            .filter(|it| it.kind == ObjectKind::ConstantBuffer)
            .map_or(&ty, |it| &it.element);
        let (Ty::Struct(definition), false) = (content, content.has_objects()) else {
            return checker.fail(
                name.at,
                "this must be a struct without resources, or a `ConstantBuffer` of one",
            );
        };
        let block = Packing::Tight.block(definition.path.clone(), definition.members());
        let register = Slots::new(&qualifiers, name.at).take('b', 1).register;
        let global = checker.add_global(
            GlobalData::new(path, class, block),
            Placement { register, ..Placement::default() },
        );
        return Ok(Typed::place(content.clone(), Place::of_global(&global, Flags::UNIFORM)));
    }
    if let Some(object) = ty.innermost().as_object() {
        check_letter(checker, name, objects::register_letter(object), &qualifiers)?;
    } else if ty.is_unsized() {
        return checker.fail(name.at, "the size of this array is not known");
    }
    let mut data = None;
    if let Some(stored) = data_part(&ty) {
        let mut field = Field {
            name: Token::word(&path),
            ty: stored,
            qualifiers: qualifiers.clone(),
            member: 0,
            bits: None,
        };
        if let Some(row) = qualifiers.number("register c") {
            field.qualifiers.set("packoffset", vec![Setting::Number(row.saturating_mul(16))]);
        }
        // The first pass over a unit only gathers these, so any block will do for it.
        data = Some(
            match checker.members(&qualify(GLOBALS, &checker.context.scope), name.token).pop() {
                Some(Meaning::Value(place)) => place,
                _ => block_members(
                    GLOBALS,
                    "",
                    StorageClass::Uniform,
                    Packing::Rows,
                    vec![field.clone()],
                )
                .1
                .remove(0),
            },
        );
        if let Some(global) =
            data.as_ref().and_then(Typed::as_place).and_then(|place| place.root.global())
        {
            checker.add_global(
                GlobalData::clone(global),
                Placement { automatic: true, ..Placement::default() },
            );
        }
        checker.declared.loose.push(field);
    }
    split(checker, &path, &ty, data, &mut Slots::new(&qualifiers, name.at))
}

/// Makes the global of a buffer, and a place for each field in the order given.
fn block_members(
    block: &str,
    instance: &str,
    class: StorageClass,
    packing: Packing,
    mut fields: Vec<Field>,
) -> (Global, Vec<Typed>) {
    // Fields with a stated offset come first, and the others follow the last of those.
    for (index, field) in fields.iter_mut().enumerate() {
        field.member = index as u32;
    }
    fields.sort_by_key(|field| field.qualifiers.number("packoffset").unwrap_or(u32::MAX));
    let mut content = packing.block(Name::from(block), fields.iter());
    if class == StorageClass::StorageBuffer {
        content = layout::read_only(&content);
    }
    let global = Global::new(GlobalData {
        decorations: Decorations::NONE,
        ..GlobalData::new(instance, class, content)
    });
    let mut places: Vec<(u32, Typed)> = Vec::new();
    for (index, field) in (0..).zip(&fields) {
        let place =
            Typed::place(field.ty.clone(), Place::of_global(&global, Flags::UNIFORM).member(index));
        places.push((field.member, place.with_precision(field.qualifiers.precision.of(&field.ty))));
    }
    places.sort_by_key(|place| place.0);
    (global, places.into_iter().map(|place| place.1).collect())
}

/// The places of the uniforms outside any buffer, for a second pass over the declarations.
pub fn lay_out_loose_uniforms(unit: &Unit) -> Vec<Entity> {
    let fields: Vec<Field> =
        unit.declared().flat_map(|declared| declared.loose.iter().cloned()).collect();
    if fields.len() < 2 {
        return Vec::new();
    }
    let names: Vec<Token> = fields.iter().map(|field| field.name).collect();
    let (_, places) = block_members(GLOBALS, "", StorageClass::Uniform, Packing::Rows, fields);
    let entity = |(path, place): (Token, Typed)| {
        let (scope, name) = path.text().rsplit_once("::").unwrap_or(("", path.text()));
        Shared::new(EntityData {
            name: Token::word(name),
            scope: qualify(GLOBALS, scope),
            meaning: Meaning::Value(place),
        })
    };
    names.into_iter().zip(places).map(entity).collect()
}

/// The values of an entry function's `uniform` parameters. As with fxc, they lie in `$Params`.
pub fn entry_uniforms(
    checker: &mut Checker,
    variables: &[(Word, Ty, Qualifiers)],
) -> Outcome<Vec<Typed>> {
    let fields: Vec<Field> = variables.iter().filter_map(data_field).collect();
    let mut places = Vec::new().into_iter();
    if !fields.is_empty() {
        let (global, members) =
            block_members("$Params", "", StorageClass::Uniform, Packing::Rows, fields);
        checker.add_global(
            GlobalData::clone(&global),
            Placement { automatic: true, ..Placement::default() },
        );
        places = members.into_iter();
    }
    let mut values = Vec::new();
    for (name, ty, qualifiers) in variables {
        let data = data_part(ty).and_then(|_| places.next());
        values.push(split(checker, name.text(), ty, data, &mut Slots::new(qualifiers, name.at))?);
    }
    Ok(values)
}

/// The member of a buffer that a variable is, unless it holds only resources.
fn data_field((name, ty, qualifiers): &(Word, Ty, Qualifiers)) -> Option<Field> {
    Some(Field {
        name: name.token,
        ty: data_part(ty)?,
        qualifiers: qualifiers.clone(),
        member: 0,
        bits: None,
    })
}

/// Declares a `cbuffer` or a `tbuffer`.
pub fn buffer(checker: &mut Checker, syntax: &BlockDecl) -> Outcome<()> {
    if checker.declares_locals() || checker.context.owner.is_some() {
        return checker
            .fail(syntax.name.at, "a buffer cannot be declared in a function or a struct");
    }
    let mut qualifiers = Qualifiers::default();
    qualifiers::attributes(checker, &syntax.head.attributes, &mut qualifiers)?;
    qualifiers::attributes(checker, &syntax.annotations, &mut qualifiers)?;
    let mut variables = Vec::new();
    // Members have no place until all are known, so a `static` that reads one has to wait too.
    let (mut waiting, mut waiting_names) = (Vec::new(), Vec::new());
    for member in syntax.members.iter().flatten() {
        let Decl::Variables(ty, declarators) = member else {
            _ = declare::declaration(checker, member);
            continue;
        };
        let names = declarators.iter().map(|declarator| declarator.name.word().token);
        if ty.qualifiers.iter().any(|word| matches!(word.text(), "static" | "groupshared")) {
            let mut values = declarators.iter().flat_map(|declarator| &declarator.initializer);
            if values.any(|value| value.mentions(&waiting_names)) {
                waiting.push(member);
                waiting_names.extend(names);
            } else {
                _ = declare::declaration(checker, member);
            }
            continue;
        }
        waiting_names.extend(names);
        let base = types::resolve(checker, ty);
        for declarator in declarators {
            let name = declarator.name.word();
            match base.clone().and_then(|base| types::of_declarator(checker, &base, declarator)) {
                Ok((ty, _)) if ty == Ty::Void || (ty.is_unsized() && !ty.is_resource()) => {
                    checker.report(Problem::error(
                        name.at,
                        format!("a buffer cannot hold `{}`", checker.type_name(&ty)),
                    ));
                    checker.declare_broken(name);
                }
                Ok((ty, qualifiers)) => variables.push((name, ty, qualifiers)),
                Err(_) => checker.declare_broken(name),
            }
            declare::warn_of_ignored_value(checker, declarator);
        }
    }
    let fields: Vec<Field> = variables.iter().filter_map(data_field).collect();
    let (class, packing, letter) = match syntax.head.qualifiers[0].token {
        _ if qualifiers.has("vk::push_constant") => {
            (StorageClass::PushConstant, Packing::Tight, 'b')
        }
        _ if qualifiers.has("vk::shader_record_ext") || qualifiers.has("vk::shader_record_nv") => {
            (StorageClass::ShaderRecordBufferKHR, Packing::Tight, 'b')
        }
        Token::TBUFFER => (StorageClass::StorageBuffer, Packing::Rows, 't'),
        _ => (StorageClass::Uniform, Packing::Rows, 'b'),
    };
    let is_empty = fields.is_empty();
    let (global, places) = block_members(
        &qualify(&checker.context.scope, syntax.name.text()),
        "",
        class,
        packing,
        fields,
    );
    _ = check_letter(checker, syntax.name, letter, &qualifiers)
        .and_then(|()| check_offsets(checker, &global.content, &variables));
    let mut placement = Slots::new(&qualifiers, syntax.name.at).take(letter, 1);
    if !global.is_resource() {
        placement = Placement { register: placement.register, ..Placement::default() };
    }
    if !is_empty {
        checker.add_global(GlobalData::clone(&global), placement);
    }
    let mut places = places.into_iter();
    for (name, ty, qualifiers) in &variables {
        let data = data_part(ty).and_then(|_| places.next());
        match split(checker, name.text(), ty, data, &mut Slots::new(qualifiers, name.at)) {
            Ok(value) => _ = checker.declare(*name, Meaning::Value(value)),
            Err(_) => checker.declare_broken(*name),
        }
    }
    for member in waiting {
        _ = declare::declaration(checker, member);
    }
    Ok(())
}

/// Checks that each `packoffset` is a place where its member can stand.
fn check_offsets(
    checker: &mut Checker,
    block: &Type,
    variables: &[(Word, Ty, Qualifiers)],
) -> Outcome<()> {
    let mut end = 0;
    for member in block.members() {
        let Some((name, ty, qualifiers)) =
            variables.iter().find(|it| it.2.has("packoffset") && *it.0.text() == *member.name)
        else {
            continue;
        };
        let (offset, stored) =
            (member.offset().unwrap_or(0), Packing::Rows.lay_out(ty, qualifiers.flags));
        if offset < end {
            return checker.fail(
                name.at,
                format!("the `packoffset` of `{}` overlaps another member", name.token),
            );
        }
        if Packing::Rows.place(&stored, offset) != offset {
            return checker.fail(
                name.at,
                format!(
                    "at its `packoffset`, `{}` would cross a register or not start one",
                    name.token
                ),
            );
        }
        end = offset.saturating_add(stored.size);
    }
    Ok(())
}
