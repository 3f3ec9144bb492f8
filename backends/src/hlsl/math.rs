//! The functions of GLSL.std.450 that HLSL lacks, or has with another meaning.

use shadekiln_ir::{Op, Result, Type};

use super::Writer;
use crate::text::{Expr, Site, call};

impl Writer<'_, '_> {
    /// None unless it is such a function. `first` is the type of its first operand.
    pub(super) fn math(&mut self, site: &Site, first: &Type) -> Result<Option<Expr>> {
        let operands = &site.operands[..];
        let mut formula = |name: &str, of: fn(&Expr) -> Expr| {
            self.through_helper(name, site, |_, p| Ok(of(&p[0])))
        };
        Ok(Some(match site.op {
            // By magnitude, or a large negative number would cancel to nothing.
            Op::Asinh => formula("inverse_sinh", |x| {
                call!("sign", x) * call!("log", call!("abs", x) + call!("sqrt", x * x + "1.0f"))
            })?,
            Op::Acosh => {
                formula("inverse_cosh", |x| call!("log", x + call!("sqrt", x * x - "1.0f")))?
            }
            Op::Atanh => formula("inverse_tanh", |x| {
                call!("log", (x + "1.0f") / (Expr::atom("1.0f") - x)) * "0.5f"
            })?,
            Op::FwidthFine => formula("fwidth_fine", |x| {
                call!("abs", call!("ddx_fine", x)) + call!("abs", call!("ddy_fine", x))
            })?,
            Op::FwidthCoarse => formula("fwidth_coarse", |x| {
                call!("abs", call!("ddx_coarse", x)) + call!("abs", call!("ddy_coarse", x))
            })?,
            Op::QuantizeToF16 => call!("f16tof32", call!("f32tof16", self.value(&operands[0])?)),
            Op::PackHalf2x16 => formula("pack_half", |x| {
                call!("f32tof16", x.clone().dot("x"))
                    | (call!("f32tof16", x.clone().dot("y")) << 16)
            })?,
            Op::UnpackHalf2x16 => formula("unpack_half", |x| {
                call!(
                    "f16tof32",
                    call!("uint2", call!("uint", x) & "0xffffu", call!("uint", x) >> 16)
                )
            })?,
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
            let rounded =
                call!("round", call!("clamp", p[0], lowest, "1.0f") * format!("{scale}.0f"));
            let whole = call!(format!("uint{lanes}"), call!(format!("int{lanes}"), rounded));
            let fields = e.variable(&ty, "fields", Some(whole & format!("{mask:#x}u")))?;
            let placed = (1..lanes).map(|at| fields.lane(&ty, at) << (at * width));
            Ok(placed.fold(fields.lane(&ty, 0), |all, field| all | field))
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
                let tops = (0..lanes).map(|at| &p[0] << (32 - width * (at + 1)));
                let fields = Expr::call(format!("{scalar}{lanes}"), tops) >> (32 - width);
                let scaled = call!(format!("float{lanes}"), fields) / format!("{scale}.0f");
                Ok(if is_signed { call!("max", scaled, "-1.0f") } else { scaled })
            },
        )
    }
}
