//! The vendors' types and instructions that have no row in the op table, and a name in GLSL.

use std::fmt::Write;

use shadekiln_ir::{Const, ConstKind, Operand, Result, Type, TypeKind, float};
use spirv::{FPEncoding, Op};

use super::{Writer, feature};
use crate::text::{Expr, Site, call};

/// The name of a float with another encoding than IEEE's, what its vectors start with, what casts
/// of its bits call it, and its extension.
fn float_names(ty: &Type) -> Option<[&'static str; 4]> {
    let TypeKind::Opaque { opcode: Op::TypeFloat, operands } = &ty.kind else { return None };
    Some(match FPEncoding::from_u32(operands.get(1)?.imm()?)? {
        FPEncoding::BFloat16KHR => ["bfloat16_t", "bf16", "BFloat16", "GL_EXT_bfloat16"],
        FPEncoding::Float8E4M3EXT => ["floate4m3_t", "fe4m3", "Floate4m3", "GL_EXT_float_e4m3"],
        FPEncoding::Float8E5M2EXT => ["floate5m2_t", "fe5m2", "Floate5m2", "GL_EXT_float_e5m2"],
    })
}

/// The value of a finite `bfloat16_t` or 8-bit float.
pub(super) fn small_float(ty: &Type, bits: u64) -> Option<f32> {
    let (width, mantissa, bias) = match float_names(ty)?[1] {
        "bf16" => (16, 7, 127),
        "fe4m3" => (8, 3, 7),
        _ => (8, 2, 15),
    };
    let (exponent, fraction) =
        ((bits & ((1 << (width - 1)) - 1)) >> mantissa, bits & ((1 << mantissa) - 1));
    let steps = fraction + (u64::from(exponent > 0) << mantissa);
    let magnitude = steps as f64 * 2f64.powi(exponent.max(1) as i32 - bias - mantissa);
    Some(if bits >> (width - 1) == 0 { magnitude } else { -magnitude } as f32)
}

impl Writer<'_, '_> {
    pub(super) fn vendor_scalar(&mut self, ty: &Type) -> Result<(&'static str, &'static str)> {
        let [name, prefix, _, extension] =
            float_names(ty).ok_or_else(|| self.unsupported("this scalar type"))?;
        self.need_vulkan(extension, name).map(|()| (name, prefix))
    }

    pub(super) fn vendor_type(
        &mut self,
        ty: &Type,
        opcode: Op,
        operands: &[Operand],
    ) -> Result<String> {
        let (name, extension, element, size) = match (opcode, operands) {
            (Op::TypeFloat, _) => return Ok(self.vendor_scalar(ty)?.0.into()),
            (Op::TypeTensorARM, [Operand::Type(element), rank]) => {
                ("tensorARM", "GL_ARM_tensors", element, rank)
            }
            (Op::TypeVectorIdEXT, [Operand::Type(element), count]) => {
                ("coopvecNV", "GL_NV_cooperative_vector", element, count)
            }
            _ => return Err(self.unsupported(format!("Op{opcode:?}"))),
        };
        self.need_vulkan(extension, name)?;
        self.require(460, name)?;
        Ok(format!("{name}<{}, {}>", self.type_name(element)?, self.type_argument(size)?))
    }

    /// The value of a constant of one of these types.
    pub(super) fn vendor_constant(&mut self, constant: &Const) -> Option<Result<Expr>> {
        let ConstKind::Opaque { opcode, operands } = &constant.kind else { return None };
        let value = match (opcode, &operands[..]) {
            (Op::ConstantCompositeReplicateEXT, [part]) => self.value(part),
            (Op::Constant, [Operand::Imm(bits)]) => {
                let half = |bits: u32| float::to_f64(u64::from(bits & 0xffff), 16);
                let value = match float_names(&constant.ty)?[1] {
                    "bf16" => f32::from_bits(bits << 16).into(),
                    "fe5m2" => half(bits << 8),
                    _ if bits & 0x7f == 0x7f => f64::NAN,
                    // The same fields in a half, whose exponent has a bias that is greater by 8.
                    _ => half((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256.0,
                };
                self.float(&Type::f32(), value)
            }
            _ => return None,
        };
        Some(value.and_then(|value| Ok(call!(self.type_name(&constant.ty)?, value))))
    }

    pub(super) fn vendor_bitcast(
        &mut self,
        value: &Expr,
        from: &Type,
        to: &Type,
    ) -> Result<Option<Expr>> {
        let sign = |ty: &Type| if ty.is_signed() { "Int" } else { "Uint" };
        let name = match (float_names(from.scalar()), float_names(to.scalar())) {
            (None, None) => return Ok(None),
            (Some([_, _, float, _]), None) if to.is_int() && to.lanes() == from.lanes() => {
                format!("{}BitsTo{}EXT", float.to_lowercase(), sign(to))
            }
            (None, Some([_, _, float, _])) if from.is_int() && to.lanes() == from.lanes() => {
                format!("{}BitsTo{float}EXT", sign(from).to_lowercase())
            }
            _ => return Err(self.unsupported("this cast of a small float's bits")),
        };
        self.type_name(to).map(|_| Some(call!(name, value)))
    }

    pub(super) fn vendor_instruction(&mut self, site: &Site) -> Result<Option<Expr>> {
        let (opcode, operands) = match &site.operands[..] {
            [Operand::Str(set), Operand::Imm(number), operands @ ..] => {
                return self.extended_instruction(site, set, *number, operands);
            }
            [Operand::Imm(opcode), operands @ ..] => {
                (Op::from_u32(*opcode).unwrap_or(Op::Nop), operands)
            }
            _ => (Op::Nop, &[][..]),
        };
        let spelled = format!("{opcode:?}");
        Ok(Some(match (opcode, operands) {
            // Hints, which change no result.
            (Op::AssumeTrueKHR, _) => return Ok(None),
            (Op::ExpectKHR, [value, _]) => self.value(value)?,
            (Op::CompositeConstructReplicateEXT, [part]) => {
                call!(self.type_name(site.ty)?, self.value(part)?)
            }
            (
                Op::IgnoreIntersectionNV | Op::TerminateRayNV | Op::TraceNV | Op::ExecuteCallableNV,
                _,
            ) => {
                let (location, rest) =
                    operands.split_last().map_or((None, operands), |(it, rest)| (Some(it), rest));
                let mut arguments = self.ray_arguments(rest)?;
                arguments.extend(location.map(|it| self.value_as(it, &Type::i32())).transpose()?);
                Expr::call(spelled[..1].to_lowercase() + &spelled[1..], arguments)
            }
            (Op::RayQueryGetIntersectionClusterIdNV, [query, which]) => {
                self.need(feature::RAY_CLUSTERS)?;
                let value = call!(
                    "rayQueryGetIntersectionClusterIdNV",
                    self.argument(query)?,
                    which.number() != Some(0)
                );
                self.convert(value, &Type::i32(), site.ty)?
            }
            (Op::ImageSampleWeightedQCOM, _) => {
                self.vendor_call("textureWeightedQCOM", "GL_QCOM_image_processing", operands)?
            }
            (
                Op::ImageBoxFilterQCOM | Op::ImageBlockMatchSSDQCOM | Op::ImageBlockMatchSADQCOM,
                _,
            ) => self.vendor_call(
                &spelled.replace("Image", "texture"),
                "GL_QCOM_image_processing",
                operands,
            )?,
            (Op::FragmentMaskFetchAMD | Op::FragmentFetchAMD, [image, coordinates, rest @ ..]) => {
                let is_subpass = self
                    .type_of(image)
                    .image()
                    .is_some_and(|it| it.dim == spirv::Dim::DimSubpassData);
                let mut arguments = vec![image.clone()];
                arguments
                    .extend((!is_subpass).then_some(coordinates).into_iter().chain(rest).cloned());
                self.vendor_call(
                    &spelled.replacen('F', "f", 1),
                    "GL_AMD_shader_fragment_mask",
                    &arguments,
                )?
            }
            (Op::TensorQuerySizeARM, [tensor, dimension]) => {
                let size = call!(
                    "tensorSizeARM",
                    self.argument(tensor)?,
                    self.value_as(dimension, &Type::u32())?
                );
                self.convert(size, &Type::u32(), site.ty)?
            }
            (Op::TensorReadARM, [tensor, coordinates, rest @ ..]) => {
                let value = self.variable(site.ty, "", None)?;
                self.tensor_access("tensorReadARM", [tensor, coordinates], value.clone(), rest)?;
                value
            }
            (Op::TensorWriteARM, [tensor, coordinates, value, rest @ ..]) => {
                let value = self.value(value)?;
                return self
                    .tensor_access("tensorWriteARM", [tensor, coordinates], value, rest)
                    .map(|()| None);
            }
            (_, [_, Operand::Imm(operation @ 0..=2), value])
                if spelled.ends_with("NonUniformAMD") =>
            {
                self.need_vulkan("GL_AMD_shader_ballot", &spelled)?;
                let scan = ["", "InclusiveScan", "ExclusiveScan"][*operation as usize];
                let name =
                    format!("{}Invocations{scan}NonUniformAMD", spelled[6..9].to_lowercase());
                self.by_initial(&name, &spelled[5..], std::slice::from_ref(value), site.ty)?
            }
            _ => return Err(self.unsupported(site.name())),
        }))
    }

    fn extended_instruction(
        &mut self,
        site: &Site,
        set: &str,
        number: u32,
        operands: &[Operand],
    ) -> Result<Option<Expr>> {
        Ok(Some(match (set, number, operands) {
            ("NonSemantic.DebugPrintf", 1, [Operand::Text(format), values @ ..])
                if self.try_need(feature::PRINTF) =>
            {
                let mut literal = String::from("\"");
                for byte in format.bytes() {
                    let is_plain =
                        byte == b' ' || byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
                    let _ = if is_plain {
                        write!(literal, "{}", byte as char)
                    } else {
                        write!(literal, "\\{byte:03o}")
                    };
                }
                let arguments =
                    [Expr::atom(literal + "\"")].into_iter().chain(self.values(values)?);
                self.line(Expr::call("debugPrintfEXT", arguments));
                return Ok(None);
            }
            _ if set.starts_with("NonSemantic.") => return Ok(None),
            ("SPV_AMD_shader_trinary_minmax", 1..=9, _) => {
                self.need_vulkan("GL_AMD_shader_trinary_minmax", &site.name())?;
                let index = number as usize - 1;
                self.by_initial(
                    ["min3", "max3", "mid3"][index / 3],
                    ["F", "U", "S"][index % 3],
                    operands,
                    site.ty,
                )?
            }
            ("SPV_AMD_shader_ballot", 1..=4, _) => {
                let names = [
                    "swizzleInvocationsAMD",
                    "swizzleInvocationsMaskedAMD",
                    "writeInvocationAMD",
                    "mbcntAMD",
                ];
                self.vendor_call(names[number as usize - 1], "GL_AMD_shader_ballot", operands)?
            }
            ("SPV_AMD_gcn_shader", 1..=3, _) => {
                let names = ["cubeFaceIndexAMD", "cubeFaceCoordAMD", "timeAMD"];
                self.vendor_call(names[number as usize - 1], "GL_AMD_gcn_shader", operands)?
            }
            _ => return Err(self.unsupported(site.name())),
        }))
    }

    /// A call whose signedness is the first letter of the instruction's name.
    fn by_initial(
        &mut self,
        name: &str,
        initial: &str,
        operands: &[Operand],
        result: &Type,
    ) -> Result<Expr> {
        let ty = if result.is_int() {
            result.with_sign(!initial.starts_with('U'))
        } else {
            result.clone()
        };
        let arguments =
            operands.iter().map(|it| self.value_as(it, &ty)).collect::<Result<Vec<_>>>()?;
        self.convert(Expr::call(name, arguments), &ty, result)
    }

    fn vendor_call(&mut self, name: &str, extension: &str, operands: &[Operand]) -> Result<Expr> {
        self.need_vulkan(extension, &format!("`{name}`"))?;
        Ok(Expr::call(
            name,
            operands.iter().map(|it| self.argument(it)).collect::<Result<Vec<_>>>()?,
        ))
    }

    fn argument(&mut self, operand: &Operand) -> Result<Expr> {
        match self.function.try_type_of(operand) {
            Some(ty) if ty.is_handle() || ty.is_logical_pointer() => {
                self.handle(operand).and_then(|handle| self.sampled(&handle, false))
            }
            Some(_) => self.value(operand),
            None => Err(self.unsupported("this instruction's optional operands")),
        }
    }

    fn tensor_access(
        &mut self,
        name: &str,
        [tensor, coordinates]: [&Operand; 2],
        value: Expr,
        rest: &[Operand],
    ) -> Result<()> {
        let mut arguments = vec![self.argument(tensor)?, self.value(coordinates)?, value];
        match rest {
            [] => {}
            [Operand::Imm(mask @ 0..=3), fallback @ ..] => {
                arguments.push(Expr::atom(format!("{mask}u")));
                arguments.extend(self.values(fallback)?);
            }
            _ => return Err(self.unsupported("a tensor access with a memory scope")),
        }
        self.line(Expr::call(name, arguments));
        Ok(())
    }
}
