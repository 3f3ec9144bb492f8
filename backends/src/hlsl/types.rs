//! The names of types, and the definitions of structs.

use std::fmt::{Display, Write};

use shadekiln_ir::{Member, Result, Type, TypeKind, layout};

use super::Writer;
use crate::text::{Ident, Section, struct_title};

/// What fxc has for all the variables of a shader, and again for all its tables.
const MAX_REGISTERS: u32 = 4096;

/// About how many of fxc's registers a variable takes.
pub fn registers(ty: &Type) -> u32 {
    match &ty.kind {
        TypeKind::Array { element, .. } => {
            registers(element).saturating_mul(layout::default_length(ty))
        }
        TypeKind::Struct { members, .. } => members.len() as u32,
        TypeKind::Matrix { count, .. } => *count,
        _ => 1,
    }
}

impl Writer<'_, '_> {
    /// For a variable of one invocation, or a table.
    pub(super) fn make_room(&mut self, ty: &Type) -> Result<()> {
        // The rest of the shader needs some registers too.
        if registers(ty) > MAX_REGISTERS - 64 {
            self.require(60, "an array of this size")?;
        }
        Ok(())
    }

    pub(super) fn brackets(&mut self, mut ty: &Type) -> Result<String> {
        let mut brackets = String::new();
        while let TypeKind::Array { element, length } = &ty.kind {
            let _ = match length.as_ref().map(|length| (length, length.bits())) {
                Some((_, Some(length))) => write!(brackets, "[{length}]"),
                Some((length, None)) => write!(brackets, "[{}]", self.constant(length)?),
                None if ty.is_handle() || ty.innermost().is_block() => {
                    self.require(51, "an array of resources that has no length")?;
                    write!(brackets, "[]")
                }
                None => return Err(self.unsupported("an array that has no length")),
            };
            ty = element;
        }
        Ok(brackets)
    }

    /// Such as `float x[3]`.
    pub(super) fn typed(&mut self, ty: &Type, name: &dyn Display) -> Result<String> {
        Ok(format!("{} {name}{}", self.plain_type(ty.innermost())?, self.brackets(ty)?))
    }

    pub(super) fn plain_type(&mut self, ty: &Type) -> Result<String> {
        Ok(match &ty.kind {
            TypeKind::Void => "void".into(),
            TypeKind::Bool => "bool".into(),
            TypeKind::Float { bits: 32 } => "float".into(),
            TypeKind::Float { bits: 64 } => "double".into(),
            TypeKind::Float { bits: 16 } => {
                self.require(62, "16-bit floats").map(|()| "float16_t".into())?
            }
            TypeKind::Int { bits: 32, signed } => if *signed { "int" } else { "uint" }.into(),
            TypeKind::Int { bits: bits @ (16 | 64), signed } => {
                self.require(
                    if *bits == 16 { 62 } else { 60 },
                    format_args!("{bits}-bit integers"),
                )?;
                format!("{}int{bits}_t", if *signed { "" } else { "u" })
            }
            TypeKind::Int { bits, .. } | TypeKind::Float { bits } => {
                return Err(self.unsupported(format!("{bits}-bit numbers")));
            }
            TypeKind::Vector { element, count: count @ 2..=4 } => {
                format!("{}{count}", self.plain_type(element)?)
            }
            TypeKind::Vector { count, .. } => {
                return Err(self.unsupported(format!("vectors of {count}")));
            }
            TypeKind::Matrix { column, count } => {
                format!("{}{count}x{}", self.plain_type(ty.scalar())?, column.lanes())
            }
            TypeKind::Array { .. } => self.array_name(ty)?.to_string(),
            TypeKind::Struct { .. } => self.struct_name(ty)?.to_string(),
            TypeKind::Pointer { .. } if ty.is_logical_pointer() => {
                return Err(self.unsupported("a variable pointer"));
            }
            TypeKind::Pointer { .. } => return Err(self.unsupported("buffer references")),
            TypeKind::Image(_) | TypeKind::SampledImage(_) => self.texture_type(ty)?,
            TypeKind::Sampler => "SamplerState".into(),
            TypeKind::AccelerationStructure => self
                .require(63, "ray tracing")
                .map(|()| "RaytracingAccelerationStructure".into())?,
            TypeKind::RayQuery => {
                self.require(65, "ray queries").map(|()| "RayQuery<RAY_FLAG_NONE>".into())?
            }
            TypeKind::CooperativeMatrix { .. } => {
                return Err(self.unsupported("cooperative matrices"));
            }
            TypeKind::Opaque { opcode, .. } => {
                return Err(self.unsupported(format!("Op{opcode:?}")));
            }
        })
    }

    /// A result or a cast can name an array only through a `typedef`.
    fn array_name(&mut self, ty: &Type) -> Result<Ident> {
        let key = self.language.type_keys.of(ty);
        let name = self.writer.global(&key, "Array");
        if self.writer.is_new(name) {
            let text = format!("typedef {};", self.typed(ty, &name)?);
            self.writer.define(name, Section::Types, &text);
        }
        Ok(name)
    }

    fn struct_name(&mut self, ty: &Type) -> Result<Ident> {
        let key = self.language.type_keys.of(ty);
        let name = self.writer.global(&key, struct_title(ty));
        if self.writer.is_new(name) {
            let mut members = Vec::new();
            for (member, name) in ty.members().iter().zip(self.member_names(ty).iter()) {
                if member.ty.is_handle() {
                    return Err(self.unsupported("a struct that holds an image or a sampler"));
                }
                // Our rows are the source's columns, and so this is its usual order.
                let order = if member.ty.innermost().is_matrix() { "row_major " } else { "" };
                members.push(format!("{order}{}", self.typed(&member.ty, name)?));
            }
            self.define_struct(name, &members);
        }
        Ok(name)
    }

    pub(super) fn define_struct(&mut self, name: Ident, members: &[String]) {
        let text = format!("struct {name} {};", braces(members));
        self.writer.define(name, Section::Types, &text);
    }
}

/// One member on each line. There has to be one.
pub fn braces(members: &[String]) -> String {
    let lines: String = members.iter().map(|member| format!("    {member};\n")).collect();
    format!("{{\n{}}}", if members.is_empty() { "    int empty;\n" } else { &lines })
}

/// Our rows are the source's columns, so each order has the other's name.
pub fn matrix_order(member: &Member) -> &'static str {
    match member.ty.innermost().is_matrix() {
        true if member.is_row_major() => "column_major ",
        true => "row_major ",
        false => "",
    }
}
