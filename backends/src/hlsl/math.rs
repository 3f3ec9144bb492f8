//! The functions of GLSL.std.450 that HLSL lacks, or has with another meaning.

use shadekiln_ir::{Op, Result, Type};

use super::Writer;
use crate::text::{Expr, Site, call};

impl Writer<'_, '_> {
    /// None unless it is such a function. `first` is the type of its first operand.
    pub(super) fn math(&mut self, site: &Site, first: &Type) -> Result<Option<Expr>> {
        let operands = &site.operands[..];
        let formula = |e: &mut Self, name: &str, text: &str| {
            e.through_helper(name, site, |_, p| Ok(Expr::atom(text.replace('$', p[0].text()))))
        };
        Ok(Some(match site.op {
            // By magnitude, or a large negative number would cancel to nothing.
            Op::Asinh => {
                formula(self, "inverse_sinh", "sign($) * log(abs($) + sqrt($ * $ + 1.0f))")?
            }
            Op::Acosh => formula(self, "inverse_cosh", "log($ + sqrt($ * $ - 1.0f))")?,
            Op::Atanh => formula(self, "inverse_tanh", "0.5f * log((1.0f + $) / (1.0f - $))")?,
            Op::FwidthFine => formula(self, "fwidth_fine", "abs(ddx_fine($)) + abs(ddy_fine($))")?,
            Op::FwidthCoarse => {
                formula(self, "fwidth_coarse", "abs(ddx_coarse($)) + abs(ddy_coarse($))")?
            }
            Op::QuantizeToF16 => call!("f16tof32", call!("f32tof16", self.value(&operands[0])?)),
            Op::PackHalf2x16 => {
                formula(self, "pack_half", "f32tof16($.x) | (f32tof16($.y) << 16)")?
            }
            Op::UnpackHalf2x16 => {
                formula(self, "unpack_half", "f16tof32(uint2(uint($) & 0xffffu, uint($) >> 16))")?
            }
            Op::PackSnorm4x8 | Op::PackUnorm4x8 | Op::PackSnorm2x16 | Op::PackUnorm2x16 => {
                self.pack(site, first)?
            }
            Op::UnpackSnorm4x8 | Op::UnpackUnorm4x8 | Op::UnpackSnorm2x16 | Op::UnpackUnorm2x16 => {
                self.unpack(site)?
            }
            Op::PackDouble2x32 | Op::UnpackDouble2x32 => {
                let value = self.value(&operands[0])?;
                self.bitcast(value, first, site.ty)?
            }
            Op::Ldexp => {
                let exponent = self.value_signed(&operands[1], true)?;
                call!("ldexp", self.value(&operands[0])?, call!(self.type_name(site.ty)?, exponent))
            }
            Op::OuterProduct => self.outer_product(site)?,
            Op::MatrixInverse => {
                self.through_helper("inverse", site, |e, p| e.inverse_by_minors(&p[0], site.ty))?
            }
            Op::Modf => self.split_float("modf", site)?,
            _ => return Ok(None),
        }))
    }

    fn pack(&mut self, site: &Site, vector: &Type) -> Result<Expr> {
        let (lanes, is_signed) =
            (vector.lanes(), matches!(site.op, Op::PackSnorm4x8 | Op::PackSnorm2x16));
        let (width, lowest) = (32 / lanes, if is_signed { "-1.0f" } else { "0.0f" });
        let (scale, mask) = ((1u32 << (width - u32::from(is_signed))) - 1, (1u32 << width) - 1);
        self.through_helper(if is_signed { "pack_snorm" } else { "pack_unorm" }, site, |e, p| {
            let ty = Type::u32().vector(lanes);
            let rounded = format!("uint{lanes}(int{lanes}(round(clamp({}, {lowest}, 1.0f) * {scale}.0f))) & {mask:#x}u", p[0]);
            let fields = e.variable(&ty, "fields", Some(Expr::atom(rounded)))?;
            let placed = (1..lanes).map(|at| Expr::binary(fields.lane(&ty, at), "<<", Expr::atom(at * width)));
            Ok(placed.fold(fields.lane(&ty, 0), |all, field| Expr::binary(all, "|", field)))
        })
    }

    fn unpack(&mut self, site: &Site) -> Result<Expr> {
        let (lanes, is_signed) =
            (site.ty.lanes(), matches!(site.op, Op::UnpackSnorm4x8 | Op::UnpackSnorm2x16));
        let (width, scalar) = (32 / lanes, if is_signed { "int" } else { "uint" });
        let scale = (1u32 << (width - u32::from(is_signed))) - 1;
        self.through_helper(
            if is_signed { "unpack_snorm" } else { "unpack_unorm" },
            site,
            |_, p| {
                let tops = (0..lanes).map(|at| format!("{} << {}", p[0], 32 - width * (at + 1)));
                let fields = format!(
                    "float{lanes}({} >> {}) / {scale}.0f",
                    Expr::call(format!("{scalar}{lanes}"), tops),
                    32 - width
                );
                Ok(if is_signed { call!("max", fields, "-1.0f") } else { Expr::atom(fields) })
            },
        )
    }
}
