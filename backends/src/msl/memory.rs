//! Loads and stores, which convert between a buffer's types and those of values.

use std::rc::Rc;

use shadekiln_ir::{Decorations, Global, Result, Type};
use spirv::StorageClass as Class;

use super::Writer;
use super::stored::{Form, Room, Stored, scalar_alignment};
use super::types::widened;
use crate::text::{Base, Expr, Index, Pointer, call};

pub fn has_layout(class: Class) -> bool {
    matches!(
        class,
        Class::Uniform | Class::StorageBuffer | Class::PushConstant | Class::PhysicalStorageBuffer
    )
}

pub fn dereferenced(pointer: Expr) -> Expr {
    Expr::prefix("*", pointer)
}

impl Writer<'_, '_> {
    pub(super) fn address_space(&self, class: Class) -> Result<&'static str> {
        Ok(match class {
            Class::Function | Class::Private | Class::Input => "thread",
            Class::Output if self.plan().stage != shadekiln_ir::Stage::Mesh => "thread",
            Class::Workgroup | Class::Output => "threadgroup",
            Class::Uniform | Class::PushConstant => "constant",
            Class::StorageBuffer | Class::PhysicalStorageBuffer => "device",
            Class::TaskPayloadWorkgroupEXT => "object_data",
            _ => return Err(self.unsupported(format_args!("the storage class {class:?}"))),
        })
    }

    /// That of a block, or of a loose uniform. The latter must not depend on its neighbours.
    pub(super) fn stored_global(&mut self, global: &Global) -> Result<Stored> {
        if !global.loose {
            return self.stored(global.content.innermost(), &Decorations::NONE, Room::BUFFER);
        }
        let (size, alignment) = global.std140_extent();
        self.stored(&global.content, &global.decorations, Room { size, alignment })
    }

    /// Where a pointer into a buffer starts, and how many of its steps that has taken.
    fn stored_base(&mut self, pointer: &Pointer) -> Result<(Expr, Stored, usize)> {
        let ty = pointer.base_type();
        match &pointer.base {
            Base::Global(global) => {
                let (base, taken) = self.global_place(global, pointer)?;
                Ok((base, self.stored_global(global)?, taken))
            }
            Base::Address(address) => {
                // Nothing says that an address is aligned to more than its scalars.
                let room = Room { size: u32::MAX, alignment: scalar_alignment(ty) };
                let stored = self.stored(ty, &Decorations::NONE, room)?;
                if stored.id() != *stored.name {
                    return Err(self.unsupported("a buffer reference to an array or a matrix"));
                }
                let cast = call!(format!("reinterpret_cast<device {}*>", stored.name), address);
                Ok((dereferenced(cast), stored, 0))
            }
            Base::Reference(_, name) => {
                Ok((name.expr(), self.stored(ty, &Decorations::NONE, Room::BUFFER)?, 0))
            }
            _ => Err(self.unsupported("a variable pointer")),
        }
    }

    /// The variable that a pointer into a buffer stands for. A column of a row-major matrix is
    /// none, so it gives `None`.
    pub(super) fn stored_place(&mut self, pointer: &Pointer) -> Result<Option<(Expr, Stored)>> {
        let (mut path, mut stored, taken) = self.stored_base(pointer)?;
        let mut steps: Vec<(&Type, &Index)> =
            pointer.steps[taken..].iter().map(|it| (&it.parent, &it.index)).collect();
        let matrix = steps.iter().position(|(parent, _)| parent.is_matrix());
        if let Some(at) =
            matrix.filter(|_| pointer.member_decorations().has(spirv::Decoration::RowMajor))
        {
            let [(_, column), (_, row)] = &mut steps[at..] else { return Ok(None) };
            std::mem::swap(column, row);
        }
        for (parent, index) in steps {
            (path, stored) = match (&stored.form, index.constant()) {
                (Form::Members(members), Some(at)) => {
                    (self.plain_part(path, parent, index), members[at as usize].clone())
                }
                (Form::Elements { element, is_padded }, _) => {
                    let path = path.index(index.expr());
                    (
                        if *is_padded { path.dot("value") } else { path },
                        Rc::unwrap_or_clone(element.clone()),
                    )
                }
                (form, _) => {
                    let path = if *form == Form::Packed {
                        path.index(index.expr())
                    } else {
                        self.plain_part(path, parent, index)
                    };
                    let part = if parent.is_matrix() {
                        parent.part(0).unwrap_or(parent)
                    } else {
                        parent.scalar()
                    };
                    (path, self.stored(part, &Decorations::NONE, Room::BUFFER)?)
                }
            };
        }
        Ok(Some((path, stored)))
    }

    pub(super) fn load_memory(&mut self, pointer: &Pointer) -> Result<Expr> {
        let ty = &pointer.ty;
        if self.has_shared_bools(ty, pointer.class) {
            if !ty.is_bool() {
                return self.load_parts(pointer);
            }
            return self.path(pointer).and_then(|path| self.convert(path, &widened(ty), ty));
        } else if !has_layout(pointer.class) {
            return self.path(pointer);
        }
        match self.stored_place(pointer)? {
            Some((path, Stored { form: Form::Plain, .. })) => Ok(path),
            Some((path, Stored { form: Form::Packed, .. })) => {
                Ok(call!(self.value_type(&pointer.ty)?, path))
            }
            _ => self.load_parts(pointer),
        }
    }

    pub(super) fn store_memory(&mut self, pointer: &Pointer, mut value: Expr) -> Result<()> {
        let ty = &pointer.ty;
        if self.has_shared_bools(ty, pointer.class) {
            if !ty.is_bool() {
                return self.store_parts(pointer, value);
            }
            value = self.convert(value, ty, &widened(ty))?;
        }
        let target =
            match has_layout(pointer.class).then(|| self.stored_place(pointer)).transpose()? {
                None => self.path(pointer)?,
                Some(Some((path, Stored { form: Form::Plain | Form::Packed, .. }))) => path,
                Some(_) => return self.store_parts(pointer, value),
            };
        self.assign(target, value);
        Ok(())
    }

    /// `(space ty*)&variable`. A lane of a vector has no address of its own in Metal.
    pub(super) fn address_as(&mut self, pointer: &Pointer, ty: &str) -> Result<Expr> {
        let (mut whole, space) = (pointer.clone(), self.address_space(pointer.class)?);
        let lane = whole.steps.pop_if(|last| last.parent.is_vector());
        lane.iter().for_each(|step| whole.ty = step.parent.clone());
        let variable = match has_layout(pointer.class) {
            true => {
                self.stored_place(&whole)?
                    .ok_or_else(|| self.unsupported("the address of a row-major column"))?
                    .0
            }
            false => self.path(&whole)?,
        };
        let start = Expr::cast(format!("{space} {ty}*"), Expr::prefix("&", variable));
        Ok(lane.into_iter().fold(start, |start, step| Expr::binary(start, "+", step.index.expr())))
    }

    /// A buffer reference to a part of what another one points to.
    pub(super) fn address_of(&mut self, pointer: &Pointer) -> Result<Expr> {
        let Base::Address(start) = &pointer.base else {
            return Err(self.unsupported("a variable pointer"));
        };
        Ok(Expr::binary(start.clone(), "+", self.byte_offset(pointer, 0, &Type::int(64, false))?))
    }

    /// The length of a block's last member, from the size that the host says its buffer has.
    pub(super) fn runtime_length(&mut self, block: &Pointer, member: u32) -> Result<Expr> {
        let global = block.global().filter(|global| {
            global.class == Class::StorageBuffer && !is_unbounded(&global.content)
        });
        let global = global
            .ok_or_else(|| self.unsupported("the length of an array in this kind of buffer"))?;
        let member = &block.ty.members()[member as usize];
        let size = self
            .sizes_name(global)
            .expr()
            .index(block.steps.first().map_or(Expr::atom(0), |it| it.index.expr()));
        let [offset, stride] = [member.offset(), member.ty.stride()]
            .map(|it| Expr::atom(format!("{}u", it.unwrap_or(1))));
        Ok(Expr::binary(Expr::binary(size, "-", offset), "/", stride))
    }
}

/// Whether an array of descriptors lies in a buffer of its own, since no table could hold it.
pub fn is_unbounded(ty: &Type) -> bool {
    ty.is_array() && ty.part_count().is_none_or(|count| count > 128)
}
