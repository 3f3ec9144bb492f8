//! Loads and stores, which convert between a type as a value and as it is stored.

use std::rc::Rc;

use shadekiln_ir::{Global, Result, Type};
use spirv::{BuiltIn, StorageClass};

use super::Writer;
use super::stored::{Form, Stored};
use crate::text::{Expr, Index, Pointer, Site, call};

/// What a pointer points to.
pub enum Target {
    /// A variable of the type that it has as a value.
    Plain(Expr),
    Atomic(Expr),
    Transposed(Expr),
    /// Something that has to be taken part by part.
    Parts(Option<Expr>),
}

pub fn is_buffer(global: &Global) -> bool {
    use StorageClass::{PushConstant, StorageBuffer, Uniform};
    global.loose || matches!(global.class, Uniform | StorageBuffer | PushConstant)
}

impl Writer<'_, '_> {
    pub(super) fn global_place(&mut self, global: &Global, pointer: &Pointer) -> Result<Expr> {
        let name = self.global_name(global, self.element(global, pointer)?);
        Ok(if global.loose { self.linked("uniforms").expr().dot(name) } else { name.expr() })
    }

    /// An index that WGSL does not check against the length when it compiles.
    pub(super) fn runtime_index(&mut self, index: &Index) -> Result<Index> {
        Ok(match index {
            Index::Dynamic { value, ty } if self.is_constant(value) => Index::Dynamic {
                value: self.variable(ty, "", Some(value.clone()))?,
                ty: ty.clone(),
            },
            _ => index.clone(),
        })
    }

    pub(super) fn target(&mut self, pointer: &Pointer) -> Result<Target> {
        let has_atomics = |global: &Global| self.plan().atomics.iter().any(|it| it.0 == *global);
        let Some(global) = pointer.global().filter(|it| is_buffer(it) || has_atomics(it)) else {
            return self.path(pointer).map(Target::Plain);
        };
        let mut path = self.global_place(global, pointer)?;
        let Some(mut stored) = self.stored(global) else {
            self.value_type(pointer.ty.innermost().scalar())?;
            return Err(self.unsupported("an atomic or a uniform of this type or layout"));
        };
        let mut steps: Vec<_> =
            pointer.steps[pointer.descriptor_steps()..].iter().map(|step| &step.index).collect();
        let mut ty = stored.ty.clone();
        for at in 0..steps.len() {
            if let Form::Transposed(rows) = &stored.form {
                if at + 1 == steps.len() {
                    return Ok(Target::Parts(None));
                }
                steps.swap(at, at + 1);
                (ty, stored) = (rows.ty.clone(), rows.clone());
            }
            let index = self.runtime_index(steps[at])?;
            (path, stored) = self.stored_part(path, stored, &ty, &index);
            ty = ty.part(index.constant().unwrap_or(0)).expect("it was verified").clone();
        }
        Ok(match &stored.form {
            Form::Plain => Target::Plain(path),
            Form::Atomic => Target::Atomic(path),
            Form::Transposed(rows) if rows.is_plain() => Target::Transposed(path),
            _ => Target::Parts(Some(path)),
        })
    }

    /// All parts of what is plain are plain, so it stands for them.
    fn stored_part(
        &mut self,
        whole: Expr,
        stored: Rc<Stored>,
        ty: &Type,
        index: &Index,
    ) -> (Expr, Rc<Stored>) {
        match (&stored.form, index) {
            (Form::Elements { element, padded, .. }, _) => {
                let part = whole.index(index.expr());
                (if padded.is_some() { part.dot("value") } else { part }, element.clone())
            }
            (Form::Members(members), Index::Constant(at)) => {
                (self.plain_part(whole, ty, index), members[*at as usize].0.clone())
            }
            _ => (self.plain_part(whole, ty, index), stored),
        }
    }

    pub(super) fn load_memory(&mut self, pointer: &Pointer) -> Result<Expr> {
        match self.target(pointer)? {
            Target::Plain(path) => Ok(path),
            Target::Atomic(path) => Ok(call!("atomicLoad", Expr::prefix("&", path))),
            Target::Transposed(path) => Ok(call!("transpose", path)),
            Target::Parts(_) => self.load_parts(pointer),
        }
    }

    pub(super) fn store_memory(&mut self, pointer: &Pointer, value: Expr) -> Result<()> {
        let builtin = pointer.member_decorations().builtin();
        if builtin == Some(BuiltIn::PointSize) && value != self.float(&Type::f32(), 1.0)? {
            return Err(self.unsupported("a point size other than 1"));
        }
        match self.target(pointer)? {
            Target::Plain(path) => self.assign(path, value),
            Target::Atomic(path) => self.line(call!("atomicStore", Expr::prefix("&", path), value)),
            Target::Transposed(path) => self.assign(path, call!("transpose", value)),
            Target::Parts(_) => self.store_parts(pointer, value)?,
        }
        Ok(())
    }

    pub(super) fn runtime_length(&mut self, site: &Site, block: &Pointer) -> Result<Expr> {
        let member = Index::Constant(site.operands[1].imm().unwrap_or(0));
        let (array, word) = (block.step(member), Type::u32());
        let length = match self.target(&array)? {
            Target::Plain(path) | Target::Parts(Some(path)) => {
                call!("arrayLength", Expr::prefix("&", path))
            }
            _ => return Err(self.unsupported("the length of this array")),
        };
        self.convert(length, &word, site.ty)
    }
}
