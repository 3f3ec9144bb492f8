//! Arithmetic that WGSL spells in its own way, or lacks.

use shadekiln_ir::{Op, Result, Type};

use super::{Wgsl, Writer};
use crate::text::{Expr, Language, Site, call, name_of_op};

fn built_in(op: Op) -> Option<&'static str> {
    name_of_op! { op;
        RoundEven "round" Fract "fract" Asinh "asinh" Acosh "acosh" Atanh "atanh" Atan2 "atan2"
        InverseSqrt "inverseSqrt" FMix "mix" Fma | FmaKHR "fma" Radians "radians" Degrees "degrees"
        FaceForward "faceForward" BitReverse "reverseBits" QuantizeToF16 "quantizeToF16"
        DPdx "dpdx" DPdxFine "dpdxFine" DPdxCoarse "dpdxCoarse"
        DPdy "dpdy" DPdyFine "dpdyFine" DPdyCoarse "dpdyCoarse"
        Fwidth "fwidth" FwidthFine "fwidthFine" FwidthCoarse "fwidthCoarse"
    }
}

fn packing(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::PackSnorm4x8 | Op::UnpackSnorm4x8 => "4x8snorm",
        Op::PackUnorm4x8 | Op::UnpackUnorm4x8 => "4x8unorm",
        Op::PackSnorm2x16 | Op::UnpackSnorm2x16 => "2x16snorm",
        Op::PackUnorm2x16 | Op::UnpackUnorm2x16 => "2x16unorm",
        Op::PackHalf2x16 | Op::UnpackHalf2x16 => "2x16float",
        _ => return None,
    })
}

impl Writer<'_, '_> {
    pub(super) fn math(&mut self, site: &Site) -> Result<Expr> {
        let (operands, ty, word) = (&site.operands[..], site.ty, Type::u32());
        let first = operands.first().and_then(|it| self.function.try_type_of(it));
        let first = first.cloned().unwrap_or_else(Type::void);
        if ty.bits() > 0 {
            self.value_type(ty)?;
        }
        Ok(match site.op {
            op if let Some(name) = built_in(op) => match op.row().takes_derivatives {
                true => {
                    let wide = ty.with_scalar(&Type::f32());
                    let derivative = call!(name, self.value_as(&operands[0], &wide)?);
                    self.convert(derivative, &wide, ty)?
                }
                false => self.intrinsic(name, site)?,
            },
            op if let Some(format) = packing(op) => match ty.is_float() {
                true => call!(format!("unpack{format}"), self.value_as(&operands[0], &word)?),
                false => {
                    let packed = self.intrinsic(&format!("pack{format}"), site)?;
                    self.convert(packed, &word, ty)?
                }
            },
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                let (operator, shifted) = match site.op {
                    Op::ShiftLeftLogical => ("<<", ty.clone()),
                    op => (">>", ty.with_sign(op == Op::ShiftRightArithmetic)),
                };
                let value = self.value_as(&operands[0], &shifted)?;
                let count = self.value_as(&operands[1], &ty.with_scalar(&word))?;
                self.convert(Expr::binary(value, operator, count), &shifted, ty)?
            }
            Op::Refract => {
                let ratio = self.value_as(&operands[2], ty.scalar())?;
                call!("refract", self.value(&operands[0])?, self.value(&operands[1])?, ratio)
            }
            Op::OuterProduct => self.outer_product(site)?,
            Op::MatrixInverse => {
                self.through_helper("inverse", site, |e, p| e.inverse_by_minors(&p[0], ty))?
            }
            Op::Ldexp => {
                let exponent = self.value_as(&operands[1], &ty.with_scalar(&Type::i32()))?;
                call!("ldexp", self.value(&operands[0])?, exponent)
            }
            Op::Modf | Op::Frexp => self.split_into_struct(site, &first)?,
            Op::BitCount => self.integer_intrinsic("countOneBits", site, ty.is_signed())?,
            Op::FindILsb => self.integer_intrinsic("firstTrailingBit", site, ty.is_signed())?,
            Op::FindUMsb | Op::FindSMsb => {
                self.integer_intrinsic("firstLeadingBit", site, site.op == Op::FindSMsb)?
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let (name, bits) = match site.op {
                    Op::BitFieldInsert => ("insertBits", ty.clone()),
                    op => ("extractBits", ty.with_sign(op == Op::BitFieldSExtract)),
                };
                let arguments = operands.iter().enumerate().map(|(at, it)| {
                    self.value_as(it, if at + 2 < operands.len() { &bits } else { &word })
                });
                let field = Expr::call(name, arguments.collect::<Result<Vec<_>>>()?);
                self.convert(field, &bits, ty)?
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.extended_arithmetic(site)?
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(site)?
            }
            _ => self.common(site)?,
        })
    }

    pub(super) fn reinterpret(&mut self, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        self.value_type(from)?;
        self.value_type(to)?;
        if from == to || from.is_int() && to.is_int() {
            return self.convert(value, from, to);
        } else if from.bits() != to.bits() {
            return self.reinterpret_halves(value, from, to);
        }
        Ok(call!(format!("bitcast<{}>", self.value_type(to)?), value))
    }

    /// By packing, since naga has no `bitcast` between types of different widths.
    fn reinterpret_halves(&mut self, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        let helper = self.helper("reinterpret", (), &[("value", from)], to, |e, p| {
            let (word, pair) = (Type::u32(), Type::f32().vector(2));
            if to.bits() == 32 {
                let words = e.by_parts(to, |e, at| {
                    let halves = p[0].clone().swizzle([2 * at, 2 * at + 1]);
                    let floats = e.convert(halves, &from.scalar().vector(2), &pair)?;
                    e.reinterpret(call!("pack2x16float", floats), &word, to.scalar())
                });
                return words.map(Some);
            }
            let pairs = (0..from.lanes()).map(|at| {
                let bits = e.reinterpret(p[0].lane(from, at), from.scalar(), &word)?;
                e.convert(call!("unpack2x16float", bits), &pair, &to.scalar().vector(2))
            });
            let pairs = pairs.collect::<Result<_>>()?;
            Wgsl::construct(e, to, pairs).map(Some)
        })?;
        Ok(call!(helper, value))
    }

    /// WGSL gives both results in a struct.
    fn split_into_struct(&mut self, site: &Site, ty: &Type) -> Result<Expr> {
        let (name, field) = if site.op == Op::Modf { ("modf", "whole") } else { ("frexp", "exp") };
        let (parts, value) = (self.writer.local(""), self.value(&site.operands[0])?);
        self.line(format_args!("let {parts} = {name}({value})"));
        let (target, other) = (self.pointer(&site.operands[1])?, parts.expr().dot(field));
        // naga gives the exponent of a half 16 bits.
        let other =
            if ty.bits() == 16 { call!(self.value_type(&target.ty)?, other) } else { other };
        self.store_memory(&target, other).map(|()| parts.expr().dot("fract"))
    }
}
