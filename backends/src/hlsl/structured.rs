//! Structured buffers and their counters, for a source that has them.

use shadekiln_ir::{Decorations, Global, Member, Op, Result, Type, TypeKind, layout};
use spirv::Decoration;

use super::Writer;
use super::types::matrix_order;
use crate::text::{Expr, Pointer, Site, call, struct_title};

/// The array that is all of a structured buffer.
fn elements(global: &Global) -> Option<&Member> {
    let kind = global.decorations.text(Decoration::UserTypeGOOGLE)?;
    let [array] = global.content.innermost().members() else { return None };
    let is_open = matches!(array.ty.kind, TypeKind::Array { length: None, .. });
    (kind.contains("structuredbuffer") && is_open && array.offset() == Some(0)).then_some(array)
}

/// Whether it was a structured buffer, and still has Direct3D's layout.
pub fn is_structured(global: &Global) -> bool {
    elements(global).is_some_and(|array| packed(&array.ty, &array.decorations).is_some())
}

/// The size and the alignment of a type, if its parts lie as close together as they can.
fn packed(ty: &Type, member: &Decorations) -> Option<(u32, u32)> {
    let scalar = ty.bits() / 8;
    match &ty.kind {
        TypeKind::Array { element, .. } => {
            let (size, alignment) = packed(element, member)?;
            (ty.stride() == Some(size)).then(|| (layout::size(ty, member), alignment))
        }
        TypeKind::Struct { members, .. } => {
            let (mut end, mut alignment) = (0u32, 1);
            for member in members {
                let (size, own) = packed(&member.ty, &member.decorations)?;
                let offset =
                    end.checked_next_multiple_of(own).filter(|it| Some(*it) == member.offset())?;
                (end, alignment) = (offset.checked_add(size)?, alignment.max(own));
            }
            Some((end.checked_next_multiple_of(alignment).filter(|size| *size > 0)?, alignment))
        }
        TypeKind::Matrix { column, count } => {
            let size = scalar * column.lanes() * count;
            (layout::size(ty, member) == size).then_some((size, scalar))
        }
        _ => (scalar > 0).then(|| (scalar * ty.lanes(), scalar)),
    }
}

/// Whether a struct in a buffer has matrices in another order than it has as a value.
pub fn is_declared_apart(ty: &Type) -> bool {
    let members = ty.innermost().members();
    members
        .iter()
        .any(|it| it.ty.innermost().is_matrix() && it.is_row_major() || is_declared_apart(&it.ty))
}

/// A template's argument can be no array, and cannot state the order of a matrix.
fn is_wrapped(element: &Type) -> bool {
    element.is_array() || element.is_matrix()
}

/// Each counter among these globals, with the buffer whose name it has.
pub fn counters<'a>(globals: impl Iterator<Item = &'a Global> + Clone) -> Vec<(Global, Global)> {
    let mut found = Vec::new();
    for counter in globals.clone() {
        if let Some(name) = counter.name.strip_prefix("counter.var.")
            && let Some(buffer) = globals.clone().find(|it| *it.name == *name && is_structured(it))
        {
            found.push((counter.clone(), buffer.clone()));
        }
    }
    found
}

impl Writer<'_, '_> {
    pub(super) fn element_type(&mut self, global: &Global) -> Result<String> {
        let array = elements(global).expect("it is a structured buffer");
        let element = array.ty.part(0).expect("an array has elements");
        if !is_wrapped(element) {
            return self.stored_type(element);
        }
        let value = Member { name: "value".into(), ty: element.clone(), ..array.clone() };
        let name = self.writer.global(&("element", &value), "Element");
        if self.writer.is_new(name) {
            let member = self.stored_member(&value, "value")?;
            self.define_struct(name, &[member]);
        }
        Ok(name.to_string())
    }

    fn stored_member(&mut self, member: &Member, name: &str) -> Result<String> {
        let (ty, brackets) = (self.stored_type(member.ty.innermost())?, self.brackets(&member.ty)?);
        Ok(format!("{}{ty} {name}{brackets}", matrix_order(member)))
    }

    fn stored_type(&mut self, ty: &Type) -> Result<String> {
        if !is_declared_apart(ty) {
            return self.type_name(ty);
        }
        let name = self.writer.global(&("element", ty), &format!("{}_element", struct_title(ty)));
        if self.writer.is_new(name) {
            let mut lines = Vec::new();
            for (member, name) in ty.members().iter().zip(self.member_names(ty).iter()) {
                lines.push(self.stored_member(member, name)?);
            }
            self.define_struct(name, &lines);
        }
        Ok(name.to_string())
    }

    /// The element that a pointer is into, and how many of its steps that has taken.
    pub(super) fn structured_path(
        &mut self,
        global: &Global,
        pointer: &Pointer,
    ) -> Result<(Expr, usize)> {
        let (name, taken) = (self.global_name(global), pointer.descriptor_steps() + 2);
        let Some(step) = pointer.steps.get(taken - 1) else {
            return Err(self.unsupported("all of a structured buffer as a value"));
        };
        let element = self.descriptor(name, pointer)?.index(step.index.expr());
        Ok((
            if step.parent.part(0).is_some_and(is_wrapped) {
                element.dot("value")
            } else {
                element
            },
            taken,
        ))
    }

    pub(super) fn structured_length(&mut self, global: &Global, block: &Pointer) -> Result<Expr> {
        let (name, word) = (self.global_name(global), Type::u32());
        let (count, stride) =
            (self.variable(&word, "count", None)?, self.variable(&word, "stride", None)?);
        let buffer = self.descriptor(name, block)?;
        self.line(buffer.method("GetDimensions", [&count, &stride]));
        Ok(count)
    }

    /// The value before the step, if the atomic is on a counter.
    pub(super) fn step_counter(&mut self, site: &Site, pointer: &Pointer) -> Result<Option<Expr>> {
        let mut counters = self.plan().counters.iter();
        let Some((_, buffer)) = counters.find(|it| Some(&it.0) == pointer.global()) else {
            return Ok(None);
        };
        let amount = site.operands.get(3).and_then(|it| it.constant()?.signed());
        let is_up = match (site.op, amount) {
            (Op::AtomicIIncrement, _) | (Op::AtomicIAdd, Some(1)) => true,
            (Op::AtomicIDecrement, _) | (Op::AtomicIAdd, Some(-1)) | (Op::AtomicISub, Some(1)) => {
                false
            }
            _ => return Err(self.unsupported("anything on a buffer's counter but a step of one")),
        };
        let name = self.global_name(buffer);
        let buffer = self.descriptor(name, pointer)?;
        let before = match is_up {
            true => call!(buffer.dot("IncrementCounter")),
            false => Expr::binary(call!(buffer.dot("DecrementCounter")), "+", Expr::atom("1u")),
        };
        let before = self.convert(before, &Type::u32(), site.ty)?;
        self.temporary(site.ty, before).map(Some)
    }
}
