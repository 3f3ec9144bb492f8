//! Types as buffers hold them: packed and padded, so that each scalar is where the source says.

use std::fmt::{Display, Write};
use std::rc::Rc;

use shadekiln_ir::{Decorations, Diagnostic, Result, Type, TypeKind, layout};
use spirv::Decoration;

use super::{Msl, Plan, Writer};
use crate::legalize::{self, Context, Pass};
use crate::text::{Emitter, Ident, Section, struct_title};

/// The alignment of the start of a buffer, and the most that any type needs.
pub const BUFFER_ALIGNMENT: u32 = 32;

#[derive(Clone, PartialEq)]
pub struct Stored {
    /// The type, and the brackets that follow a member's name.
    pub name: Rc<str>,
    brackets: Rc<str>,
    pub size: u32,
    pub alignment: u32,
    pub form: Form,
}

#[derive(Clone, PartialEq)]
pub enum Form {
    /// The same as the value's type.
    Plain,
    Packed,
    /// An array, or a matrix as its columns or rows. A padded element holds the real one.
    Elements {
        element: Rc<Stored>,
        is_padded: bool,
    },
    Members(Rc<[Stored]>),
}

/// The place that a type has to fit into.
#[derive(Clone, Copy)]
pub struct Room {
    pub size: u32,
    pub alignment: u32,
}

impl Room {
    pub const BUFFER: Room = Room { size: u32::MAX, alignment: BUFFER_ALIGNMENT };

    fn at(self, offset: u32, size: u32) -> Room {
        Room { size, alignment: 1 << (self.alignment | offset).trailing_zeros() }
    }

    fn holds(self, stored: &Stored) -> bool {
        stored.size <= self.size && stored.alignment <= self.alignment
    }
}

impl Stored {
    fn new(name: String, size: u32, alignment: u32, form: Form) -> Stored {
        Stored { name: name.into(), brackets: "".into(), size, alignment, form }
    }

    /// As a cast or a template's argument names it.
    pub fn id(&self) -> String {
        format!("{}{}", self.name, self.brackets)
    }
}

/// A member of a struct that is being laid out.
pub struct Field<'a> {
    pub name: &'a dyn Display,
    pub offset: u32,
    pub ty: &'a Type,
    pub stored: Stored,
}

/// No struct can have a member in the padding of another.
pub fn buffers_as_words(context: Context) -> Result<Option<Pass>> {
    let plan = Plan {
        version: None,
        stage: shadekiln_ir::Stage::Compute,
        images: Vec::new(),
        is_invariant: false,
    };
    let mut trial = None;
    Ok(legalize::buffers_as_words(context, |global| {
        trial
            .get_or_insert_with(|| Emitter::for_interface(Msl::new(&plan, &[])))
            .stored_global(global)
            .is_ok()
    }))
}

impl Writer<'_, '_> {
    pub(super) fn misfit(&self, ty: &Type) -> Diagnostic {
        self.unsupported(format_args!("the layout of `{ty}`: a member lies in another's padding"))
    }

    /// `member` holds the decorations of the innermost struct member around it.
    pub(super) fn stored(&mut self, ty: &Type, member: &Decorations, room: Room) -> Result<Stored> {
        self.try_stored(ty, member, room)?.ok_or_else(|| self.misfit(ty))
    }

    fn try_stored(
        &mut self,
        ty: &Type,
        member: &Decorations,
        room: Room,
    ) -> Result<Option<Stored>> {
        let scalar = if ty.class().is_some() { 8 } else { (ty.bits() / 8).max(1) };
        let stored = match &ty.kind {
            TypeKind::Vector { count, .. } => {
                let (name, size) = (self.value_type(ty)?, scalar * count.next_power_of_two());
                let packed =
                    Stored::new(format!("packed_{name}"), scalar * count, scalar, Form::Packed);
                Some(Stored::new(name, size, size, Form::Plain))
                    .filter(|it| room.holds(it))
                    .or(Some(packed))
            }
            TypeKind::Matrix { column, count } => {
                let is_row_major = member.has(Decoration::RowMajor);
                let (lines, lanes) =
                    if is_row_major { (column.lanes(), *count) } else { (*count, column.lanes()) };
                let (line, stride) =
                    (ty.scalar().vector(lanes), member.word(Decoration::MatrixStride).unwrap_or(0));
                let whole = Stored::new(
                    self.value_type(ty)?,
                    stride.saturating_mul(lines),
                    stride,
                    Form::Plain,
                );
                if !is_row_major
                    && stride == scalar * lanes.next_power_of_two()
                    && room.holds(&whole)
                {
                    return Ok(Some(whole));
                }
                self.elements(&line, member, lines, stride, room)?
            }
            // Specialization moves no member, so the length before it is the one that fits.
            TypeKind::Array { element, .. } => self.elements(
                element,
                member,
                layout::default_length(ty).max(1),
                ty.stride().unwrap_or(0),
                room,
            )?,
            TypeKind::Struct { .. } => match self.try_struct(ty, false, room)? {
                Some(natural) => Some(natural),
                None => self.try_struct(ty, true, room)?,
            },
            _ => Some(Stored::new(self.value_type(ty)?, scalar, scalar, Form::Plain)),
        };
        Ok(stored.filter(|stored| room.holds(stored)))
    }

    fn elements(
        &mut self,
        ty: &Type,
        member: &Decorations,
        count: u32,
        stride: u32,
        room: Room,
    ) -> Result<Option<Stored>> {
        // A single element has no neighbour to keep its distance from.
        let is_alone = count == 1 && stride > room.size;
        let inner = if is_alone { room } else { room.at(stride, stride) };
        let Some(element) = self.try_stored(ty, member, inner)? else { return Ok(None) };
        let padding = if is_alone { 0 } else { stride - element.size };
        let (mut name, mut brackets) =
            (element.name.clone(), format!("[{count}]{}", element.brackets));
        if padding != 0 {
            let padded = self.template(
                "Padded",
                "typename Element, size_t Padding",
                "Element value;\n    char padding[Padding];",
            );
            (name, brackets) =
                (format!("{padded}<{}, {padding}>", element.id()).into(), format!("[{count}]"));
        }
        let (size, alignment) = ((element.size + padding).saturating_mul(count), element.alignment);
        let form = Form::Elements { element: Rc::new(element), is_padded: padding != 0 };
        Ok(Some(Stored { name, brackets: brackets.into(), size, alignment, form }))
    }

    /// A tight struct has only packed vectors, so it fits wherever its scalars are aligned.
    fn try_struct(&mut self, ty: &Type, is_tight: bool, room: Room) -> Result<Option<Stored>> {
        let key = (ty.clone(), is_tight);
        if !self.language.structs.contains_key(&key) {
            let stored = self.define_struct(ty, is_tight)?;
            self.language.structs.insert(key.clone(), stored);
        }
        Ok(self.language.structs[&key].clone().filter(|stored| room.holds(stored)))
    }

    fn define_struct(&mut self, ty: &Type, is_tight: bool) -> Result<Option<Stored>> {
        let (members, names) = (ty.members(), self.member_names(ty));
        let mut offsets: Vec<u32> = members.iter().filter_map(|member| member.offset()).collect();
        offsets.sort_unstable();
        let mut fields = Vec::new();
        for (member, name) in members.iter().zip(names.iter()) {
            let offset =
                member.offset().ok_or_else(|| self.unsupported("a buffer with no offsets"))?;
            let next = offsets.get(offsets.partition_point(|other| *other <= offset));
            let mut room = Room::BUFFER.at(offset, next.map_or(u32::MAX, |next| next - offset));
            if is_tight {
                room.alignment = room.alignment.min(scalar_alignment(&member.ty));
            }
            let Some(stored) = self.try_stored(&member.ty, &member.decorations, room)? else {
                return Ok(None);
            };
            fields.push(Field { name, offset, ty: &member.ty, stored });
        }
        let suffix = if ty.is_block() {
            ""
        } else if is_tight {
            "_packed"
        } else {
            "_stored"
        };
        let name =
            self.writer.global(&("stored", ty, is_tight), &format!("{}{suffix}", struct_title(ty)));
        self.define_fields(name, fields).map(Some)
    }

    pub(super) fn define_fields(&mut self, name: Ident, mut fields: Vec<Field>) -> Result<Stored> {
        let form = Form::Members(fields.iter().map(|field| field.stored.clone()).collect());
        fields.sort_by_key(|field| field.offset);
        let (mut text, mut end, mut alignment) = (format!("struct {name} {{\n"), 0u32, 1);
        for Field { name, offset, ty, stored } in &fields {
            if *offset < end || !offset.is_multiple_of(stored.alignment) {
                return Err(self.misfit(ty));
            } else if end.next_multiple_of(stored.alignment) != *offset {
                _ = writeln!(text, "    char _{end}[{}];", offset - end);
            }
            let keyword = if matches!(stored.form, Form::Members(_)) { "struct " } else { "" };
            let stride = ty.stride().filter(|_| ty.is_array() && ty.part_count() != Some(1));
            let stride = stride.map(|stride| format!(", stride {stride}")).unwrap_or_default();
            _ = writeln!(
                text,
                "    {keyword}{} {name}{}; // offset {offset}{stride}",
                stored.name, stored.brackets
            );
            (end, alignment) =
                (offset.saturating_add(stored.size), alignment.max(stored.alignment));
        }
        if self.writer.is_new(name) {
            self.writer.define(name, Section::Types, &(text + "};"));
        }
        Ok(Stored::new(
            name.to_string(),
            end.max(1).checked_next_multiple_of(alignment).unwrap_or(end),
            alignment,
            form,
        ))
    }
}

/// The size of its widest scalar, without looking into structs: those choose for themselves.
pub fn scalar_alignment(ty: &Type) -> u32 {
    match ty.innermost() {
        ty if ty.is_struct() || ty.class().is_some() => 8,
        ty => (ty.bits() / 8).max(1),
    }
}
