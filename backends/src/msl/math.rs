//! Arithmetic that MSL spells in its own way, or lacks.

use shadekiln_ir::{Op, Operand, Result, Type};
use spirv::Decoration;

use super::{Msl, Writer};
use crate::text::{Expr, Language, Site, call, name_of_op};

fn built_in(op: Op) -> Option<&'static str> {
    name_of_op! { op;
        RoundEven "rint" Fract "fract" Asinh "asinh" Acosh "acosh" Atanh "atanh" Atan2 "atan2"
        InverseSqrt "rsqrt" FMix "mix" Fma | FmaKHR "fma" FRem "fmod" Pow "powr" IsNan "isnan"
        IsInf "isinf" NMin "fmin" NMax "fmax" BitReverse "reverse_bits"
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

    /// AMD's least, greatest and middle of three: a float's, an unsigned and a signed one of each.
    pub(super) fn of_three(&mut self, site: &Site) -> Result<Expr> {
        let (number, values) = match &site.operands[..] {
            [Operand::Str(set), Operand::Imm(number @ 1..=9), values @ ..]
                if **set == "SPV_AMD_shader_trinary_minmax"
                    && values.len() == 3
                    && values.iter().all(Operand::is_value)
                    && site.ty.bits() != 0 =>
            {
                (*number as usize - 1, values)
            }
            _ => return Err(self.unsupported(site.name())),
        };
        self.require(21, site.name())?;
        let ty = if number % 3 == 0 { site.ty.clone() } else { site.ty.with_sign(number % 3 == 2) };
        let values =
            values.iter().map(|value| self.value_as(value, &ty)).collect::<Result<Vec<_>>>()?;
        self.convert(Expr::call(["min3", "max3", "median3"][number / 3], values), &ty, site.ty)
    }

    fn packing(&mut self, site: &Site) -> Result<Expr> {
        let (name, word) = (site.op.name().to_lowercase(), Type::u32());
        match (name.strip_prefix("pack"), name.strip_prefix("unpack")) {
            (Some(format), _) if format != "double2x32" => {
                let floats = self.value(&site.operands[0])?;
                let packed = match format {
                    "half2x16" => call!("as_type<uint>", call!("half2", floats)),
                    _ => call!(format!("pack_float_to_{format}"), floats),
                };
                self.convert(packed, &word, site.ty)
            }
            (_, Some("half2x16")) => Ok(call!(
                "float2",
                call!("as_type<half2>", self.value_as(&site.operands[0], &word)?)
            )),
            (_, Some(format)) if format != "double2x32" => Ok(call!(
                format!("unpack_{format}_to_float"),
                self.value_as(&site.operands[0], &word)?
            )),
            _ => self.common(site),
        }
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
