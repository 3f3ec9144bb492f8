//! How a type is declared in a buffer or in workgroup memory: with the source's offsets and
//! strides, and with `atomic` around what atomic ops touch.

use std::rc::Rc;

use shadekiln_ir::{
    Const, Decorations, Fingerprint, FingerprintMap, Global, Result, Root, Type, TypeKind, layout,
};
use spirv::{Decoration, StorageClass};

use super::Writer;
use super::descriptors::single;
use crate::legalize::{self, Context, Pass};
use crate::text::{Ident, struct_title};

pub struct Stored {
    pub ty: Type,
    pub form: Form,
    size: u32,
    alignment: u32,
    key: Fingerprint,
}

pub enum Form {
    /// As it is as a value.
    Plain,
    Atomic,
    /// An array, the columns of a matrix or the lanes of a vector. Where the stride is more than
    /// WGSL's own, each element is the `value` of a struct of that size.
    Elements {
        element: Rc<Stored>,
        length: Option<Const>,
        padded: Option<u32>,
    },
    /// A row-major matrix, as its transpose.
    Transposed(Rc<Stored>),
    /// Each member with its offset.
    Members(Vec<(Rc<Stored>, u32)>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Space {
    Uniform,
    Storage,
    Workgroup,
}

/// Gives None for what WGSL's rules of alignment forbid.
#[derive(Default)]
pub struct Layouts(FingerprintMap<Fingerprint, Option<Rc<Stored>>>);

pub fn buffers_as_words(context: Context) -> Result<Option<Pass>> {
    let mut layouts = Layouts::default();
    Ok(legalize::buffers_as_words(context, |global| {
        let atomics = context.entries.iter().flat_map(|entry| &entry.summary.atomics);
        let atomics = atomics.filter(|(root, _)| matches!(root, Root::Global(it) if it == global));
        layouts.of_global(global, &atomics.map(|it| &it.1[..]).collect::<Vec<_>>()).is_some()
            // Words would not give a uniform buffer a size either.
            || global.class != StorageClass::StorageBuffer && is_open(global)
    }))
}

/// Whether a buffer ends in an array whose length is not fixed.
pub fn is_open(buffer: &Global) -> bool {
    single(buffer)
        .members()
        .last()
        .is_some_and(|it| it.ty.is_array() && it.ty.part_count().is_none())
}

impl Layouts {
    fn of_global(&mut self, global: &Global, atomics: &[&[u32]]) -> Option<Rc<Stored>> {
        let space = match global.class {
            StorageClass::StorageBuffer => Space::Storage,
            StorageClass::Workgroup => Space::Workgroup,
            _ => Space::Uniform,
        };
        self.of(single(global), &global.decorations, space, atomics)
    }

    /// `atomics` holds the members on the way to each atomic.
    fn of(
        &mut self,
        ty: &Type,
        member: &Decorations,
        space: Space,
        atomics: &[&[u32]],
    ) -> Option<Rc<Stored>> {
        let matrix = (member.word(Decoration::MatrixStride), member.has(Decoration::RowMajor));
        let key = Fingerprint::of(&(ty, matrix, space, atomics));
        if let Some(known) = self.0.get(&key) {
            return known.clone();
        }
        let stored = self.arrange(ty, member, space, atomics).map(|(form, size, alignment)| {
            Rc::new(Stored { ty: ty.clone(), form, size, alignment, key })
        });
        self.0.insert(key, stored.clone());
        stored
    }

    fn arrange(
        &mut self,
        ty: &Type,
        member: &Decorations,
        space: Space,
        atomics: &[&[u32]],
    ) -> Option<(Form, u32, u32)> {
        let scalar = layout::size(ty.scalar(), member);
        let is_known = ty.bits() == 32 || ty.is_float() && ty.bits() == 16;
        match &ty.kind {
            _ if ty.is_bool() && space != Space::Workgroup => None,
            _ if ty.bits() > 0 && !is_known => None,
            _ if ty.is_scalar() => {
                let form = if atomics.is_empty() { Form::Plain } else { Form::Atomic };
                Some((form, scalar, scalar))
            }
            TypeKind::Vector { count, .. } if atomics.is_empty() => {
                Some((Form::Plain, scalar * count, scalar * count.next_power_of_two()))
            }
            TypeKind::Vector { element, count } => {
                let lane = self.of(element, member, space, atomics)?;
                elements(lane, Some(Const::u32(*count)), None, space)
            }
            TypeKind::Matrix { column, count } if member.has(Decoration::RowMajor) => {
                let (column, count) = (ty.scalar().vector(*count), column.lanes());
                let member = member.retain(|it| it != Decoration::RowMajor);
                let rows = Type::new(TypeKind::Matrix { column, count });
                let rows = self.of(&rows, &member, space, atomics)?;
                Some((Form::Transposed(rows.clone()), rows.size, rows.alignment))
            }
            TypeKind::Matrix { column, count } => {
                let column = self.of(column, member, space, atomics)?;
                match member.word(Decoration::MatrixStride).filter(|it| *it != column.alignment) {
                    None => Some((Form::Plain, column.alignment * count, column.alignment)),
                    stride => elements(column, Some(Const::u32(*count)), stride, space),
                }
            }
            TypeKind::Array { element, length } => {
                let element = self.of(element, member, space, atomics)?;
                let (form, size, alignment) =
                    elements(element, length.clone(), ty.stride(), space)?;
                let is_plain = matches!(&form, Form::Elements { element, padded: None, .. } if element.is_plain());
                Some((if is_plain { Form::Plain } else { form }, size, alignment))
            }
            TypeKind::Struct { .. } => self.members(ty, space, atomics),
            _ => None,
        }
    }

    fn members(&mut self, ty: &Type, space: Space, atomics: &[&[u32]]) -> Option<(Form, u32, u32)> {
        let (mut members, mut next, mut is_plain) = (Vec::new(), 0u32, true);
        for (index, member) in (0..).zip(ty.members()) {
            let inside: Vec<_> =
                atomics.iter().filter_map(|it| it.strip_prefix(&[index])).collect();
            let stored = self.of(&member.ty, &member.decorations, space, &inside)?;
            let natural = next.checked_next_multiple_of(stored.alignment)?;
            let offset = member.offset().filter(|_| space != Space::Workgroup).unwrap_or(natural);
            is_plain &= offset == natural && stored.is_plain();
            next = offset.checked_add(stored.size)?;
            members.push((stored, offset));
        }
        let mut sorted: Vec<_> =
            members.iter().map(|(stored, offset)| (&**stored, *offset)).collect();
        sorted.sort_by_key(|it| it.1);
        let gap = if sorted.first()?.1 > 0 { 4 } else { 1 };
        let alignment = sorted.iter().map(|it| it.0.alignment).fold(gap, u32::max);
        let size = fit(&sorted, space == Space::Uniform)?.checked_next_multiple_of(alignment)?;
        let form = if is_plain { Form::Plain } else { Form::Members(members) };
        Some((form, size, alignment))
    }
}

fn elements(
    element: Rc<Stored>,
    length: Option<Const>,
    stride: Option<u32>,
    space: Space,
) -> Option<(Form, u32, u32)> {
    let alignment = element.alignment;
    let natural = element.size.checked_next_multiple_of(alignment)?;
    let stride = stride.filter(|_| space != Space::Workgroup).unwrap_or(natural);
    let unit = if space == Space::Uniform { 16 } else { alignment };
    if stride < natural || !stride.is_multiple_of(unit) {
        return None;
    }
    let size = stride.checked_mul(length.as_ref().map_or(1, layout::default_count))?;
    let padded = (stride > natural).then_some(stride);
    Some((Form::Elements { element, length, padded }, size, alignment))
}

/// The end of members at these rising offsets, if WGSL can put them there.
pub fn fit(members: &[(&Stored, u32)], is_uniform: bool) -> Option<u32> {
    let (mut end, mut free) = (0, 0);
    for (at, &(stored, offset)) in members.iter().enumerate() {
        let is_wide = is_uniform && stored.is_aggregate();
        let alignment = if is_wide { 16 } else { stored.alignment };
        // The gap before the first is filled with a word.
        if offset < free
            || !offset.is_multiple_of(alignment)
            || at == 0 && !offset.is_multiple_of(4)
        {
            return None;
        }
        end = offset.checked_add(stored.size)?;
        free = if is_wide { end.checked_next_multiple_of(16)? } else { end };
    }
    Some(end)
}

impl Stored {
    pub fn is_plain(&self) -> bool {
        matches!(self.form, Form::Plain)
    }

    fn is_aggregate(&self) -> bool {
        match &self.form {
            Form::Transposed(rows) => rows.is_aggregate(),
            Form::Elements { .. } => true,
            _ => self.ty.is_array() || self.ty.is_struct(),
        }
    }
}

impl Writer<'_, '_> {
    /// How a buffer, a loose uniform or a workgroup variable is declared.
    pub(super) fn stored(&mut self, global: &Global) -> Option<Rc<Stored>> {
        let atomics = self.plan().atomics.iter().filter(|it| it.0 == *global);
        let atomics: Vec<_> = atomics.map(|it| &it.1[..]).collect();
        self.language.layouts.of_global(global, &atomics)
    }

    pub(super) fn stored_type(&mut self, stored: &Stored) -> Result<String> {
        match &stored.form {
            Form::Plain => self.value_type(&stored.ty),
            Form::Atomic if stored.ty.is_int() => {
                Ok(format!("atomic<{}>", self.value_type(&stored.ty)?))
            }
            Form::Atomic => Err(self.unsupported("atomic floats")),
            Form::Transposed(rows) => self.stored_type(rows),
            Form::Elements { element, length, padded } => {
                let mut name = self.stored_type(element)?;
                if let Some(stride) = padded {
                    let wrapper = self.writer.global(&("padded", element.key, stride), "Padded");
                    if self.writer.is_new(wrapper) {
                        self.define_struct(wrapper, &[format!("@size({stride}) value: {name}")]);
                    }
                    name = wrapper.to_string();
                }
                self.array_type(&name, length.as_ref())
            }
            Form::Members(members) => {
                let name = self.writer.global(&("stored", stored.key), struct_title(&stored.ty));
                if self.writer.is_new(name) {
                    let names = self.member_names(&stored.ty);
                    let fields = names.iter().zip(members);
                    let fields =
                        fields.map(|(name, (stored, at))| (name.to_string(), &**stored, *at));
                    self.define_laid_out(name, fields.collect())?;
                }
                Ok(name.to_string())
            }
        }
    }

    /// Defines a struct with these names and types at these offsets, which must [`fit`].
    pub(super) fn define_laid_out(
        &mut self,
        name: Ident,
        mut members: Vec<(String, &Stored, u32)>,
    ) -> Result<()> {
        members.sort_by_key(|it| it.2);
        let gap = members.first().filter(|first| first.2 > 0);
        let mut fields = Vec::from_iter(gap.map(|first| format!("@size({}) _p: u32", first.2)));
        for (at, (field, stored, offset)) in members.iter().enumerate() {
            let size = match members.get(at + 1) {
                Some((_, next, start))
                    if (offset + stored.size).next_multiple_of(next.alignment) != *start =>
                {
                    format!("@size({}) ", start - offset)
                }
                _ => String::new(),
            };
            fields.push(format!("{size}{field}: {}", self.stored_type(stored)?));
        }
        self.define_struct(name, &fields);
        Ok(())
    }
}
