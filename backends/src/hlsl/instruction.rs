//! The ops that HLSL spells in its own way.

use shadekiln_ir::{Access, Op, Result, Stage, Type};

use super::{Hlsl, Writer};
use crate::text::{Expr, Language, Site, Subgroup, call, name_of_op};

/// The ops that are one call with the same operands.
fn function(op: Op) -> Option<&'static str> {
    name_of_op! { op;
        RoundEven "round" Fract "frac" Radians "radians" Degrees "degrees" InverseSqrt "rsqrt"
        Atan2 "atan2" FMix "lerp" FaceForward "faceforward"
        DPdx "ddx" DPdy "ddy" DPdxFine "ddx_fine" DPdyFine "ddy_fine" DPdxCoarse "ddx_coarse"
        DPdyCoarse "ddy_coarse" NMin "min" NMax "max" NClamp "clamp"
    }
}

impl Writer<'_, '_> {
    pub(super) fn lower(&mut self, site: &Site) -> Result<Option<Expr>> {
        if let Some(image) = self.image_of(site) {
            return self.image_instruction(site, &image);
        } else if site.op.access(0).contains(Access::ATOMIC) {
            return self.atomic(site);
        }
        match (site.op, &site.operands[..]) {
            (Op::Call, _) => return self.call(site),
            (Op::Kill | Op::TerminateInvocation, _) => self.discard_and_return("discard")?,
            (Op::DemoteToHelperInvocation, _) => self.line("discard"),
            (Op::ControlBarrier, _) if self.plan().stage == Stage::TessControl => {
                self.patch_barrier(site)?
            }
            (Op::ControlBarrier | Op::MemoryBarrier, _) => self.barrier(site),
            // The resources are rasterizer-ordered instead.
            (Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT, _) => {}
            (Op::EmitStreamVertex | Op::EndStreamPrimitive, [stream])
                if stream.number() != Some(0) =>
            {
                return Err(self.unsupported("several vertex streams"));
            }
            (Op::EmitVertex | Op::EmitStreamVertex, _) => {
                let vertex = call!(self.linked("gather_outputs"));
                self.line(self.context()?.method("Append", [vertex]));
            }
            (Op::EndPrimitive | Op::EndStreamPrimitive, _) => {
                self.line(call!(self.context()?.dot("RestartStrip")))
            }
            (Op::SetMeshOutputsEXT | Op::EmitMeshTasksEXT, _) => self.mesh_instruction(site)?,
            _ => {
                return match self.ray_instruction(site)? {
                    Some(lowered) => Ok(lowered),
                    None => self.expression(site).map(Some),
                };
            }
        }
        Ok(None)
    }

    fn expression(&mut self, site: &Site) -> Result<Expr> {
        let operands = &site.operands[..];
        let first = operands
            .first()
            .and_then(|it| self.function.try_type_of(it))
            .unwrap_or(site.ty)
            .clone();
        if first.is_float() && first.bits() == 64 && !takes_doubles(site.op) {
            // The intrinsic would quietly work on floats.
            return Err(self.unsupported(format!("{} on 64-bit floats", site.name())));
        } else if let Some(name) = function(site.op) {
            return self.intrinsic(name, site);
        } else if let Some(group) = Subgroup::of(site) {
            return self.wave_instruction(site, group);
        } else if let Some(value) = self.math(site, &first)? {
            return Ok(value);
        }
        match site.op {
            Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                Ok(Expr::call("mul", self.values(operands.iter().rev())?))
            }
            Op::Fma | Op::FmaKHR if site.ty.bits() == 64 => self.intrinsic("fma", site),
            Op::Fma => self.intrinsic("mad", site),
            Op::FSign | Op::SSign => {
                let ty =
                    if site.op == Op::SSign { site.ty.with_sign(true) } else { site.ty.clone() };
                let mut value = self.value_as(&operands[0], &ty)?;
                // DXC cannot write SPIR-V for the sign of a literal, which has no width.
                if ty == Type::i32() && !matches!(value, Expr::Name(_)) {
                    value = call!("int", value);
                }
                let sign = call!("sign", value);
                self.convert(sign, &site.ty.with_scalar(&Type::i32()), site.ty)
            }
            // Older compilers let an unsigned count make the shift a logical one.
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                let is_left = site.op == Op::ShiftLeftLogical;
                let ty = site.ty.with_sign(if is_left {
                    site.ty.is_signed()
                } else {
                    site.op == Op::ShiftRightArithmetic
                });
                let [value, count] =
                    [self.value_as(&operands[0], &ty)?, self.value_as(&operands[1], &ty)?];
                self.convert(
                    Expr::binary(value, if is_left { "<<" } else { ">>" }, count),
                    &ty,
                    site.ty,
                )
            }
            Op::ArrayLength => {
                let block = self.pointer(&operands[0])?;
                let length = self.runtime_length(&block, operands[1].imm().unwrap_or(0))?;
                self.convert(length, &Type::u32(), site.ty)
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                self.bit_field(site)
            }
            Op::BitReverse | Op::BitCount | Op::FindILsb | Op::FindSMsb | Op::FindUMsb => {
                let name = match site.op {
                    Op::BitReverse => "reversebits",
                    Op::BitCount => "countbits",
                    Op::FindILsb => "firstbitlow",
                    _ => "firstbithigh",
                };
                let ty = first.with_sign(site.op == Op::FindSMsb);
                let value = call!(name, self.value_as(&operands[0], &ty)?);
                // Through `int`, so that "none" stays -1 at any width.
                let result =
                    if site.op == Op::BitReverse { ty } else { first.with_scalar(&Type::i32()) };
                let value = call!(self.type_name(&result)?, value);
                self.convert(value, &result, site.ty)
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.extended_arithmetic(site)
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(site)
            }
            Op::IsHelperInvocationEXT => {
                self.require(66, "asking for helper lanes").map(|()| call!("IsHelperLane"))
            }
            Op::ImageSparseTexelsResident => {
                Ok(call!("CheckAccessFullyMapped", self.value_signed(&operands[0], false)?))
            }
            Op::ConvertPtrToU | Op::ConvertUToPtr => Err(self.unsupported("buffer references")),
            _ => self.common(site),
        }
    }

    pub(super) fn bitcast(&mut self, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        let [_, name] = [self.type_name(from)?, self.type_name(to)?];
        if from == to || from.is_int() && to.is_int() && from.bits() == to.bits() {
            return self.convert(value, from, to);
        } else if from.bits() == to.bits() && to.bits() <= 32 {
            let kind = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches("_t");
            return Ok(call!(format!("as{kind}"), value));
        }
        // Any other cast goes through words, or through halves of them.
        let part = Type::int(from.bits().min(to.bits()).min(32), false);
        let helper = self.helper("bit_cast", (), &[("value", from)], to, |e, p| {
            let mut parts = Vec::new();
            for lane in 0..from.lanes() {
                parts.extend(e.split_bits(p[0].lane(from, lane), from.scalar(), &part)?);
            }
            let each = (to.bits() / part.bits()) as usize;
            e.by_parts(to, |e, lane| {
                e.join_bits(&parts[lane as usize * each..][..each], &part, to.scalar())
            })
            .map(Some)
        })?;
        Ok(call!(helper, value))
    }

    fn split_bits(&mut self, value: Expr, ty: &Type, part: &Type) -> Result<Vec<Expr>> {
        if ty.is_float() && ty.bits() == 64 {
            let halves = [
                self.variable(&Type::u32(), "low", None)?,
                self.variable(&Type::u32(), "high", None)?,
            ];
            self.line(call!("asuint", value, halves[0], halves[1]));
            let parts = halves.into_iter().map(|half| self.split_bits(half, &Type::u32(), part));
            return Ok(parts.collect::<Result<Vec<_>>>()?.concat());
        }
        let whole = Type::int(ty.bits(), false);
        let bits = self.bitcast(value, ty, &whole)?;
        let piece = |shift| match shift {
            0 => self.convert(bits.clone(), &whole, part),
            _ => self.convert(
                Expr::binary(bits.clone(), ">>", Expr::atom(format!("{shift}u"))),
                &whole,
                part,
            ),
        };
        (0..ty.bits()).step_by(part.bits() as usize).map(piece).collect()
    }

    fn join_bits(&mut self, parts: &[Expr], part: &Type, ty: &Type) -> Result<Expr> {
        if ty.is_float() && ty.bits() == 64 {
            let (low, high) = parts.split_at(parts.len() / 2);
            return Ok(call!(
                "asdouble",
                self.join_bits(low, part, &Type::u32())?,
                self.join_bits(high, part, &Type::u32())?
            ));
        }
        let whole = Type::int(ty.bits(), false);
        let mut bits = self.convert(parts[0].clone(), part, &whole)?;
        for (index, next) in (1..).zip(&parts[1..]) {
            let shift = Hlsl::scalar(self, &Type::u32(), index * u64::from(part.bits()))?;
            bits = Expr::binary(
                bits,
                "|",
                Expr::binary(self.convert(next.clone(), part, &whole)?, "<<", shift),
            );
        }
        self.bitcast(bits, &whole, ty)
    }
}

/// Whether HLSL has the op for doubles. Of its float intrinsics only these few do.
fn takes_doubles(op: Op) -> bool {
    use Op::{FAbs, FClamp, FMax, FMin, FSign, Fma, NClamp, NMax, NMin, Step, UnpackDouble2x32};
    match op.row().encoding {
        shadekiln_ir::Encoding::Glsl(_) => {
            matches!(
                op,
                FAbs | FClamp
                    | FMax
                    | FMin
                    | FSign
                    | Fma
                    | NClamp
                    | NMax
                    | NMin
                    | Step
                    | UnpackDouble2x32
            )
        }
        _ => !matches!(op, Op::FRem | Op::FMod),
    }
}
