//! Arithmetic that MSL spells in its own way, or lacks.

use shadekiln_ir::{Op, Result, Type};
use spirv::Decoration;

use super::{Msl, Writer};
use crate::text::{Expr, Language, Site, call, name_of_op};

fn built_in(op: Op) -> Option<&'static str> {
    name_of_op! { op;
        RoundEven "rint" Fract "fract" Asinh "asinh" Acosh "acosh" Atanh "atanh"
        InverseSqrt "rsqrt" FMix "mix" Fma | FmaKHR "fma" FRem "fmod" Pow "powr"
        BitReverse "reverse_bits"
        DPdx | DPdxFine | DPdxCoarse "dfdx" DPdy | DPdyFine | DPdyCoarse "dfdy"
        FwidthFine | FwidthCoarse "fwidth"
    }
}

fn times(a: &Expr, b: &Expr) -> Expr {
    Expr::binary(a.clone(), "*", b.clone())
}

impl Writer<'_, '_> {
    pub(super) fn math(&mut self, site: &Site) -> Result<Expr> {
        let (operands, ty) = (&site.operands[..], site.ty);
        if let Some(name) = built_in(site.op) {
            return self.intrinsic(name, site);
        }
        let first = operands
            .first()
            .and_then(|it| self.function.try_type_of(it))
            .cloned()
            .unwrap_or_else(Type::void);
        // C++ may assume that signed numbers never wrap, and SPIR-V says that they do.
        let may_wrap = ty.is_signed() && !site.decorations.has(Decoration::NoSignedWrap);
        Ok(match site.op {
            Op::IAdd if may_wrap => self.integer_operator(site, "+", false)?,
            Op::ISub if may_wrap => self.integer_operator(site, "-", false)?,
            Op::IMul if ty.bits() == 16 && ty.is_scalar() => {
                let (a, b) = (
                    self.value_as(&operands[0], &Type::u32())?,
                    self.value_as(&operands[1], &Type::u32())?,
                );
                self.convert(times(&a, &b), &Type::u32(), ty)?
            }
            Op::IMul if may_wrap => self.integer_operator(site, "*", false)?,
            Op::SNegate => {
                let negated = Expr::prefix("-", self.value_signed(&operands[0], false)?);
                call!(self.value_type(ty)?, negated)
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                let shifted = ty.with_sign(site.op == Op::ShiftRightArithmetic);
                let (value, count) = (
                    self.value_as(&operands[0], &shifted)?,
                    self.value_as(&operands[1], &shifted)?,
                );
                let result = Expr::binary(
                    value,
                    if site.op == Op::ShiftLeftLogical { "<<" } else { ">>" },
                    count,
                );
                if shifted == *ty && ty.bits() >= 32 {
                    result
                } else {
                    call!(self.value_type(ty)?, result)
                }
            }
            Op::SSign => {
                let signed = ty.with_sign(true);
                let value = self.value_as(&operands[0], &signed)?;
                let sign =
                    call!("clamp", value, self.splat(&signed, u64::MAX)?, self.splat(&signed, 1)?);
                self.convert(sign, &signed, ty)?
            }
            Op::Radians | Op::Degrees => {
                let factor =
                    if site.op == Op::Radians { 1f64.to_radians() } else { 1f64.to_degrees() };
                times(&self.value(&operands[0])?, &self.float(ty.scalar(), factor)?)
            }
            // The fast ones give NaN for large numbers and on the axes. The others take no halves.
            Op::Tanh | Op::Atan2 => {
                let wide = ty.with_scalar(&Type::f32());
                let arguments: Result<Vec<_>> =
                    operands.iter().map(|it| self.value_as(it, &wide)).collect();
                let name = if site.op == Op::Tanh { "precise::tanh" } else { "precise::atan2" };
                self.convert(Expr::call(name, arguments?), &wide, ty)?
            }
            Op::FaceForward => self.intrinsic("faceforward", site)?,
            Op::Refract => {
                let ratio = self.value_as(&operands[2], ty.scalar())?;
                call!("refract", self.value(&operands[0])?, self.value(&operands[1])?, ratio)
            }
            Op::OuterProduct => self.outer_product(site)?,
            Op::MatrixInverse => {
                self.through_helper("inverse", site, |e, p| e.inverse_by_minors(&p[0], ty))?
            }
            Op::Ldexp => call!(
                "ldexp",
                self.value(&operands[0])?,
                self.value_as(&operands[1], &ty.with_scalar(&Type::i32()))?
            ),
            Op::Modf => self.split_float("modf", site)?,
            Op::Frexp => self.split_float("frexp", site)?,
            Op::QuantizeToF16 => self.through_helper("quantize", site, |e, p| {
                let half = ty.with_scalar(&Type::float(16));
                let rounded =
                    e.convert(p[0].clone(), ty, &half).and_then(|it| e.convert(it, &half, ty))?;
                let is_tiny = Expr::binary(call!("abs", p[0]), "<", e.float(ty, 2f64.powi(-14))?);
                let zero = times(&p[0], &e.float(ty, 0.0)?);
                Msl::select(e, [is_tiny, zero, rounded], &ty.with_scalar(&Type::bool()), ty)
            })?,
            Op::BitCount => self
                .value(&operands[0])
                .and_then(|it| self.convert(call!("popcount", it), &first, ty))?,
            Op::FindILsb | Op::FindUMsb | Op::FindSMsb => self.find_bit(site, &first)?,
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let (bits, count) = (ty.with_sign(site.op == Op::BitFieldSExtract), operands.len());
                let arguments = operands.iter().enumerate().map(|(at, it)| {
                    self.value_as(it, &if at + 2 < count { bits.clone() } else { Type::u32() })
                });
                let name =
                    if site.op == Op::BitFieldInsert { "insert_bits" } else { "extract_bits" };
                let field = Expr::call(name, arguments.collect::<Result<Vec<_>>>()?);
                self.convert(field, &bits, ty)?
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.extended_arithmetic(site)?
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(site)?
            }
            _ => return self.packing(site),
        })
    }

    fn packing(&mut self, site: &Site) -> Result<Expr> {
        let function = name_of_op! { site.op;
            PackSnorm4x8 "pack_float_to_snorm4x8" UnpackSnorm4x8 "unpack_snorm4x8_to_float"
            PackUnorm4x8 "pack_float_to_unorm4x8" UnpackUnorm4x8 "unpack_unorm4x8_to_float"
            PackSnorm2x16 "pack_float_to_snorm2x16" UnpackSnorm2x16 "unpack_snorm2x16_to_float"
            PackUnorm2x16 "pack_float_to_unorm2x16" UnpackUnorm2x16 "unpack_unorm2x16_to_float"
            PackHalf2x16 "as_type<uint>" UnpackHalf2x16 "as_type<half2>"
        };
        let Some(function) = function else { return self.common(site) };
        let is_half = matches!(site.op, Op::PackHalf2x16 | Op::UnpackHalf2x16);
        if site.ty.is_float() {
            let floats = call!(function, self.value_as(&site.operands[0], &Type::u32())?);
            return Ok(if is_half { call!("float2", floats) } else { floats });
        }
        let floats = self.value(&site.operands[0])?;
        let packed = call!(function, if is_half { call!("half2", floats) } else { floats });
        self.convert(packed, &Type::u32(), site.ty)
    }

    /// Each gives all ones where there is no such bit.
    fn find_bit(&mut self, site: &Site, from: &Type) -> Result<Expr> {
        let name = if site.op == Op::FindILsb { "find_lsb" } else { "find_msb" };
        self.through_helper(name, site, |e, p| {
            let (ty, cast) = (from.with_sign(false), e.value_type(site.ty)?);
            let mut bits = e.convert(p[0].clone(), from, &ty)?;
            let (top, name) = (e.splat(&ty, u64::from(ty.bits() - 1))?, e.value_type(&ty)?);
            if site.op == Op::FindSMsb {
                let sign = Expr::prefix("-", Expr::binary(bits.clone(), ">>", top.clone()));
                bits = call!(name, Expr::binary(bits, "^", sign));
            } else if site.op == Op::FindILsb {
                bits = call!(name, Expr::binary(bits.clone(), "&", Expr::prefix("-", bits)));
            }
            Ok(call!(cast, Expr::binary(top, "-", call!("clz", bits))))
        })
    }
}
