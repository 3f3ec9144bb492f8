//! The names of types as values.

use std::fmt::Write;

use shadekiln_ir::{Const, ConstKind, FingerprintSet, Result, Type, TypeKind};
use spirv::StorageClass;

use super::Writer;
use crate::text::{Expr, Ident, Section, struct_title};

impl Writer<'_, '_> {
    pub(super) fn value_type(&mut self, ty: &Type) -> Result<String> {
        Ok(match &ty.kind {
            TypeKind::Void => "void".into(),
            TypeKind::Bool => "bool".into(),
            TypeKind::Int { bits, signed } => {
                if *bits == 64 {
                    self.require(22, "64-bit integers")?;
                }
                let name = ["char", "short", "int", "long"][bits.ilog2() as usize - 3];
                format!("{}{name}", if *signed { "" } else { "u" })
            }
            TypeKind::Float { bits: 16 } => "half".into(),
            TypeKind::Float { bits: 32 } => "float".into(),
            TypeKind::Float { .. } => return Err(self.unsupported("64-bit floats")),
            TypeKind::Vector { element, count: count @ ..=4 } => {
                format!("{}{count}", self.value_type(element)?)
            }
            TypeKind::Matrix { column, count } if column.lanes() <= 4 => {
                format!("{}{count}x{}", self.value_type(column.scalar())?, column.lanes())
            }
            TypeKind::Array { element, length: Some(length) } if !element.is_handle() => {
                let (element, length) = (self.value_type(element)?, self.length(length)?);
                format!("{}<{element}, {length}>", self.array_template())
            }
            TypeKind::Array { .. } => return Err(self.unsupported("such an array as a value")),
            TypeKind::Struct { .. } => self.value_struct(ty)?.to_string(),
            TypeKind::Pointer { .. } if !ty.is_logical_pointer() => {
                self.require(23, "a buffer reference")?;
                "ulong".into()
            }
            TypeKind::RayQuery => {
                self.require_rays()?;
                "raytracing::intersection_query<raytracing::instancing, raytracing::triangle_data>"
                    .into()
            }
            TypeKind::CooperativeMatrix { .. } => {
                return Err(self.unsupported("cooperative matrices"));
            }
            _ => return Err(self.unsupported(format_args!("a value of the type `{ty}`"))),
        })
    }

    /// The type of a variable of this class. A `bool` in threadgroup memory crashes Metal's
    /// compiler, so it is a `ushort` there.
    pub(super) fn variable_type(&mut self, ty: &Type, class: StorageClass) -> Result<String> {
        if !self.has_shared_bools(ty, class) {
            return self.value_type(ty);
        }
        let widened = widened(ty);
        self.value_type(&widened)
    }

    pub(super) fn has_shared_bools(&self, ty: &Type, class: StorageClass) -> bool {
        matches!(self.address_space(class), Ok("threadgroup")) && holds(ty, Type::is_bool)
    }

    /// A template of ours, defined on first use.
    pub(super) fn template(&mut self, name: &str, params: &str, members: &str) -> Ident {
        let ident = self.linked(name);
        if self.writer.is_new(ident) {
            let text = format!("template <{params}>\nstruct {ident} {{\n    {members}\n}};");
            self.writer.define(ident, Section::Types, &text);
        }
        ident
    }

    /// C's arrays cannot be assigned, passed or returned, but a struct around one can.
    pub(super) fn array_template(&mut self) -> Ident {
        self.template("Array", "typename Element, size_t Length", "Element at[Length];")
    }

    /// The length of an array. A function constant cannot be one, so those that it depends on
    /// are noted for the link to turn into macros.
    pub(super) fn length(&mut self, length: &Const) -> Result<Expr> {
        if let Some(count) = length.bits() {
            return Ok(Expr::atom(count));
        }
        let (mut work, mut seen) = (vec![length.clone()], FingerprintSet::default());
        while let Some(constant) = work.pop() {
            if let ConstKind::Spec { id, default } = constant.kind {
                let value = self.literal(&constant.ty, default)?;
                self.writer
                    .need(&format!("#ifndef {0}\n#define {0} {value}\n#endif", constant_macro(id)));
            }
            constant.kind.for_each_part(&mut |part| {
                work.extend(part.constant().filter(|it| seen.insert((*it).clone())).cloned())
            });
        }
        self.constant(length)
    }

    fn value_struct(&mut self, ty: &Type) -> Result<Ident> {
        let key = ("value", self.language.type_keys.of(ty));
        let name = self.writer.global(&key, struct_title(ty));
        if self.writer.is_new(name) {
            let mut text = format!("struct {name} {{\n");
            for (member, field) in ty.members().iter().zip(self.member_names(ty).iter()) {
                _ = writeln!(text, "    {} {field};", self.member_type(&member.ty)?);
            }
            self.writer.define(name, Section::Types, &(text + "};"));
        }
        Ok(name)
    }

    /// A member may have the name of a struct, which only `struct` then tells from it.
    fn member_type(&mut self, ty: &Type) -> Result<String> {
        let name = self.value_type(ty)?;
        Ok(if ty.is_struct() { format!("struct {name}") } else { name })
    }
}

/// The macro that, if it is defined, fixes a specialization constant.
pub fn constant_macro(id: u32) -> String {
    format!("KILN_CONSTANT_{id}")
}

/// Whether the type, or any element or member in it, passes the test.
pub fn holds(ty: &Type, test: fn(&Type) -> bool) -> bool {
    let (mut work, mut seen) = (vec![ty.innermost()], FingerprintSet::default());
    while let Some(ty) = work.pop() {
        if test(ty) {
            return true;
        }
        work.extend(ty.members().iter().map(|it| it.ty.innermost()).filter(|it| seen.insert(*it)));
    }
    false
}

/// The same type with `ushort` for each `bool`.
pub fn widened(ty: &Type) -> Type {
    let mut kind = ty.kind.clone();
    match &mut kind {
        TypeKind::Array { element, .. } => *element = widened(element),
        TypeKind::Struct { members, .. } if holds(ty, Type::is_bool) => {
            members.iter_mut().for_each(|member| member.ty = widened(&member.ty));
        }
        _ if ty.is_bool() => return ty.with_scalar(&Type::int(16, false)),
        _ => return ty.clone(),
    }
    Type::new(kind)
}
