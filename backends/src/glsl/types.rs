//! The names of types, and the definitions of structs.

use std::fmt::{Display, Write};

use shadekiln_ir::{Decorations, Fingerprint, Image, Result, Type, TypeKind};
use spirv::{Decoration, Dim};

use super::{Dialect, Writer, feature};
use crate::text::{Ident, Section};

impl Writer<'_, '_> {
    /// The type without its arrays, and their brackets.
    pub(super) fn split_type(&mut self, ty: &Type) -> Result<(String, String)> {
        Ok((self.element_name(ty.innermost())?, self.brackets(ty)?))
    }

    pub(super) fn brackets(&mut self, mut ty: &Type) -> Result<String> {
        let mut brackets = String::new();
        while let TypeKind::Array { element, length } = &ty.kind {
            if element.is_array() {
                self.need(feature::NESTED_ARRAYS)?;
            }
            let _ = match length.as_ref().map(|length| (length, length.bits())) {
                Some((_, Some(length))) => write!(brackets, "[{length}]"),
                Some((length, None)) => {
                    let ty = Type::int(32, length.ty.is_signed());
                    write!(brackets, "[{}]", self.value_as(&length.clone().into(), &ty)?)
                }
                None => write!(brackets, "[]"),
            };
            ty = element;
        }
        Ok(brackets)
    }

    /// Such as `mediump float x[3]`.
    pub(super) fn typed(
        &mut self,
        ty: &Type,
        name: &dyn Display,
        decorations: &Decorations,
    ) -> Result<String> {
        let (element, brackets) = self.split_type(ty)?;
        Ok(format!("{}{element} {name}{brackets}", self.precision(ty, decorations)))
    }

    pub(super) fn precision(&self, ty: &Type, decorations: &Decorations) -> &'static str {
        let ty = ty.innermost();
        let is_image = ty.image().is_some();
        let has_precision =
            ty.bits() == 32 && !matches!(ty.kind, TypeKind::CooperativeMatrix { .. });
        match self.plan().dialect {
            Dialect::Desktop => "",
            _ if (is_image || has_precision) && decorations.has(Decoration::RelaxedPrecision) => {
                "mediump "
            }
            // Most images have no default.
            Dialect::Es100
                if ty.image().is_some_and(|it| it.dim == Dim::Dim3D || it.depth == 1) =>
            {
                "mediump "
            }
            Dialect::Es if is_image => "highp ",
            _ => "",
        }
    }

    /// The name of a scalar type, and what vectors and matrices of it start with.
    pub(super) fn scalar_names(&mut self, ty: &Type) -> Result<(&'static str, &'static str)> {
        let (names, feature) = match ty.kind {
            TypeKind::Bool => return Ok(("bool", "b")),
            TypeKind::Float { bits: 32 } => return Ok(("float", "")),
            TypeKind::Int { bits: 32, signed: true } => return Ok(("int", "i")),
            TypeKind::Int { bits: 32, signed: false } if self.is_es100() => {
                return self.require(300, "unsigned integers").map(|()| ("uint", "u"));
            }
            TypeKind::Int { bits: 32, signed: false } => {
                return self.since(130, "unsigned integers").map(|()| ("uint", "u"));
            }
            TypeKind::Float { bits: 16 } => (("float16_t", "f16"), feature::HALF),
            TypeKind::Float { bits: 64 } => (("double", "d"), feature::DOUBLE),
            TypeKind::Int { bits: 8, signed: true } => (("int8_t", "i8"), feature::INT8),
            TypeKind::Int { bits: 8, signed: false } => (("uint8_t", "u8"), feature::INT8),
            TypeKind::Int { bits: 16, signed: true } => (("int16_t", "i16"), feature::INT16),
            TypeKind::Int { bits: 16, signed: false } => (("uint16_t", "u16"), feature::INT16),
            TypeKind::Int { bits: 64, signed: true } => (("int64_t", "i64"), feature::INT64),
            TypeKind::Int { bits: 64, signed: false } => (("uint64_t", "u64"), feature::INT64),
            TypeKind::Opaque { .. } => return self.vendor_scalar(ty),
            _ => return Err(self.unsupported(format!("numbers of {} bits", ty.bits()))),
        };
        self.need(feature).map(|()| names)
    }

    fn element_name(&mut self, ty: &Type) -> Result<String> {
        Ok(match &ty.kind {
            TypeKind::Void => "void".into(),
            TypeKind::Vector { element, count: count @ 2..=4 } => {
                format!("{}vec{count}", self.scalar_names(element)?.1)
            }
            TypeKind::Vector { count, .. } => {
                return Err(self.unsupported(format!("vectors of {count}")));
            }
            TypeKind::Matrix { column, count } => {
                if (self.is_es100() || self.is_before(120)) && column.lanes() != *count {
                    self.require(300, "a matrix that is not square")?;
                }
                match (self.scalar_names(ty.scalar())?.1, column.lanes()) {
                    (prefix, rows) if rows == *count => format!("{prefix}mat{count}"),
                    (prefix, rows) => format!("{prefix}mat{count}x{rows}"),
                }
            }
            TypeKind::Struct { name, .. } => self.struct_name(ty, name)?.to_string(),
            TypeKind::Pointer { .. } if ty.is_logical_pointer() => {
                return Err(self.unsupported("a variable pointer"));
            }
            TypeKind::Pointer { .. } => self.reference_name(ty)?.to_string(),
            TypeKind::Image(image) => self.image_name(image, false, image.depth == 1)?,
            TypeKind::SampledImage(inner) => match inner.image() {
                Some(image) => self.image_name(image, true, image.depth == 1)?,
                None => return Err(self.unsupported("this sampled image")),
            },
            TypeKind::Sampler => "sampler".into(),
            TypeKind::AccelerationStructure => {
                self.need(if self.plan().stage.is_ray() {
                    self.rays()
                } else {
                    feature::RAY_QUERIES
                })?;
                format!("accelerationStructure{}", self.ray_suffix())
            }
            TypeKind::RayQuery => self.need(feature::RAY_QUERIES).map(|()| "rayQueryEXT".into())?,
            TypeKind::CooperativeMatrix { element, scope, rows, columns, usage } => {
                self.need(feature::COOPERATIVE)?;
                let mut arguments = vec![self.element_name(element)?];
                for argument in [scope, rows, columns, usage] {
                    arguments.push(self.type_argument(&argument.clone().into())?);
                }
                format!("coopmat<{}>", arguments.join(", "))
            }
            TypeKind::Opaque { opcode, operands } => self.vendor_type(ty, *opcode, operands)?,
            _ => self.scalar_names(ty)?.0.into(),
        })
    }

    /// A number between angle brackets.
    pub(super) fn type_argument(&mut self, operand: &shadekiln_ir::Operand) -> Result<String> {
        match operand.number() {
            Some(number) => Ok(number.to_string()),
            None => Ok(self.value(operand)?.to_string()),
        }
    }

    pub(super) fn image_name(
        &mut self,
        image: &Image,
        is_combined: bool,
        is_shadow: bool,
    ) -> Result<String> {
        let prefix = self.scalar_names(&image.texel)?.1;
        match image.texel.bits() {
            32 => {}
            64 if image.texel.is_int() => self.need(feature::IMAGES_64)?,
            16 if image.texel.is_float() => {
                self.need_vulkan("GL_AMD_gpu_shader_half_float_fetch", "16-bit texels")?
            }
            bits => return Err(self.unsupported(format!("texels of {bits} bits"))),
        }
        if self.is_es100() {
            self.es100_sampler(image, is_shadow)?;
        }
        self.check_legacy_sampler(image, is_shadow)?;
        let samples = if image.multisampled { "MS" } else { "" };
        let (shape, feature) = match (image.dim, image.multisampled, image.arrayed) {
            (Dim::DimSubpassData, ..) => {
                return self
                    .need(feature::SUBPASS)
                    .map(|()| format!("{prefix}subpassInput{samples}"));
            }
            (Dim::Dim2D, true, _) if image.is_storage() => ("2D", feature::DESKTOP_IMAGES),
            (Dim::Dim2D, true, true) => ("2D", feature::MULTISAMPLE_ARRAYS),
            (Dim::Dim2D, true, false) => ("2D", feature::MULTISAMPLE),
            (Dim::Dim2D, ..) => ("2D", feature::ALWAYS),
            (Dim::Dim1D, false, _) => ("1D", feature::DESKTOP_IMAGES),
            (Dim::Dim3D, false, false) => ("3D", feature::ALWAYS),
            (Dim::DimCube, false, true) => ("Cube", feature::CUBE_ARRAYS),
            (Dim::DimCube, false, false) => ("Cube", feature::ALWAYS),
            (Dim::DimRect, false, false) => ("2DRect", feature::DESKTOP_IMAGES),
            (Dim::DimBuffer, false, false) => ("Buffer", feature::BUFFER_IMAGES),
            _ => return Err(self.unsupported("an image of this shape")),
        };
        self.need(feature)?;
        let layers = if image.arrayed { "Array" } else { "" };
        let (kind, shadow) = match () {
            () if image.is_storage() => self.need(feature::IMAGES).map(|()| ("image", ""))?,
            () if self.is_vulkan() && !is_combined => ("texture", ""),
            () => (
                "sampler",
                if is_shadow && super::call::can_be_shadow(image) { "Shadow" } else { "" },
            ),
        };
        Ok(format!("{prefix}{kind}{shape}{samples}{layers}{shadow}"))
    }

    /// Equal for types that differ only in their layout, which in GLSL belongs to the block.
    fn type_key(&mut self, ty: &Type) -> Fingerprint {
        if let Some(key) = self.language.type_keys.get(ty) {
            return *key;
        }
        let key = match &ty.kind {
            TypeKind::Array { element, length } => {
                let length = length.as_ref().map(|length| length.bits().ok_or(length));
                Fingerprint::of(&(self.type_key(element), length))
            }
            TypeKind::Struct { name, members } => {
                let members: Vec<_> = members
                    .iter()
                    .map(|it| {
                        (&it.name, self.type_key(&it.ty), self.precision(&it.ty, &it.decorations))
                    })
                    .collect();
                Fingerprint::of(&(name, members))
            }
            TypeKind::Pointer { .. } => Fingerprint::of(&ty.pointee()),
            _ => return ty.fingerprint(),
        };
        self.language.type_keys.insert(ty.clone(), key);
        key
    }

    fn struct_name(&mut self, ty: &Type, name: &str) -> Result<Ident> {
        let key = self.type_key(ty);
        let name = self.writer.global(&key, if name.is_empty() { "Struct" } else { name });
        if self.writer.is_new(name) {
            let mut text = format!("struct {name} {{\n");
            for (member, name) in ty.members().iter().zip(self.member_names(ty).iter()) {
                if matches!(member.ty.kind, TypeKind::Array { length: None, .. }) {
                    return Err(self.unsupported("an unsized array that is not the end of a block"));
                }
                let _ =
                    writeln!(text, "    {};", self.typed(&member.ty, name, &member.decorations)?);
            }
            text += if ty.members().is_empty() { "    int empty;\n};" } else { "};" };
            self.writer.define(name, Section::Types, &text);
        }
        Ok(name)
    }
}
