//! The names of types as values, and literals.

use std::fmt::Write;

use shadekiln_ir::{Const, Result, Type, TypeKind, limits};

use super::Writer;
use crate::text::{Expr, Ident, Section, call, float_digits, int_digits, struct_title};

impl Writer<'_, '_> {
    pub(super) fn value_type(&mut self, ty: &Type) -> Result<String> {
        Ok(match &ty.kind {
            TypeKind::Bool => "bool".into(),
            TypeKind::Int { bits: 32, signed } => if *signed { "i32" } else { "u32" }.into(),
            TypeKind::Int { bits, .. } => {
                return Err(self.unsupported(format_args!("{bits}-bit integers")));
            }
            TypeKind::Float { bits: 16 } => {
                self.writer.need("f16");
                "f16".into()
            }
            TypeKind::Float { bits: 32 } => "f32".into(),
            TypeKind::Float { bits } => {
                return Err(self.unsupported(format_args!("{bits}-bit floats")));
            }
            TypeKind::Vector { element, count: count @ ..=4 } => {
                format!("vec{count}{}", self.suffix(element)?)
            }
            TypeKind::Matrix { column, count: count @ ..=4 } if column.lanes() <= 4 => {
                format!("mat{count}x{}{}", column.lanes(), self.suffix(column.scalar())?)
            }
            TypeKind::Array { element, length } => {
                let element = self.value_type(element)?;
                self.array_type(&element, length.as_ref())?
            }
            TypeKind::Struct { .. } => self.value_struct(ty)?.to_string(),
            TypeKind::Pointer { .. } if !ty.is_logical_pointer() => {
                return Err(self.unsupported("a buffer reference"));
            }
            TypeKind::RayQuery => return Err(self.unsupported("ray queries")),
            TypeKind::CooperativeMatrix { .. } => {
                return Err(self.unsupported("cooperative matrices"));
            }
            _ => return Err(self.unsupported(format_args!("a value of the type `{ty}`"))),
        })
    }

    fn suffix(&mut self, scalar: &Type) -> Result<&'static str> {
        Ok(match &*self.value_type(scalar)? {
            "f32" => "f",
            "f16" => "h",
            "i32" => "i",
            "u32" => "u",
            _ => "<bool>",
        })
    }

    pub(super) fn array_type(&mut self, element: &str, length: Option<&Const>) -> Result<String> {
        match length.map(Const::bits) {
            None => Ok(format!("array<{element}>")),
            Some(Some(length)) => Ok(format!("array<{element}, {length}>")),
            Some(None) => Err(self
                .unsupported("an array outside workgroup memory whose length is specialized")
                .help("give the constant its value with `--specialize NAME=VALUE`")),
        }
    }

    /// Refuses a variable that browsers have no room for. A buffer may be larger.
    pub(super) fn check_length(&self, ty: &Type) -> Result<()> {
        const MOST: u32 = 65_535;
        match ty.part_count() {
            Some(length) if length > MOST && ty.is_array() => {
                Err(limits::exceeded("the length of an array variable in WGSL", MOST as usize))
            }
            _ => Ok(()),
        }
    }

    fn value_struct(&mut self, ty: &Type) -> Result<Ident> {
        let key = ("value", self.language.type_keys.of(ty));
        let name = self.writer.global(&key, struct_title(ty));
        if self.writer.is_new(name) {
            self.note_constant(name);
            let mut fields = Vec::new();
            for (member, field) in ty.members().iter().zip(self.member_names(ty).iter()) {
                fields.push(format!("{field}: {}", self.value_type(&member.ty)?));
            }
            self.define_struct(name, &fields);
        }
        Ok(name)
    }

    pub(super) fn define_struct(&mut self, name: Ident, fields: &[String]) {
        let mut text = format!("struct {name} {{\n");
        fields.iter().for_each(|field| _ = writeln!(text, "    {field},"));
        if fields.is_empty() {
            // WGSL has no empty struct.
            text.push_str("    _e: u32,\n");
        }
        self.writer.define(name, Section::Types, &(text + "}"));
    }

    /// Each has a suffix, since a bare number would be computed with in 64 bits.
    pub(super) fn literal(&mut self, ty: &Type, bits: u64) -> Result<Expr> {
        let suffix = self.suffix(ty)?;
        if ty.is_bool() {
            return Ok(Expr::atom(bits != 0));
        } else if ty.is_signed() && bits == 1 << 31 {
            return Ok(call!("i32", i32::MIN));
        } else if ty.is_int() {
            return Ok(Expr::atom(int_digits(ty, bits) + suffix));
        }
        let value = shadekiln_ir::float::to_f64(bits, ty.bits());
        Ok(match float_digits(ty, bits) {
            // The shortest digits of the highest float are above it, which Tint refuses.
            Some(_) if value.abs() == f64::from(f32::MAX) => Expr::atom(format!("{value:e}f")),
            Some(digits) => Expr::atom(digits + suffix),
            None => {
                let (word, float) = (Type::u32(), Type::f32());
                let helper =
                    self.helper("not_finite", (), &[("bits", &word)], &float, |_, p| {
                        Ok(Some(call!("bitcast<f32>", p[0])))
                    })?;
                let bits = if ty.bits() == 32 { bits } else { (value as f32).to_bits().into() };
                self.convert(call!(helper, format!("{bits:#x}u")), &float, ty)?
            }
        })
    }
}
