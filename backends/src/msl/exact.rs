//! Arithmetic for `precise` and `invariant`, which Metal's default of fast math would rearrange.
//!
//! From 3.2 on a pragma turns fast math off. Before, each operation is an `fma`, which cannot be
//! fused any further, in a function that the optimizer leaves alone.

use shadekiln_ir::{Op, Result, Type};

use super::Writer;
use crate::text::{Expr, Site, call};

const PRELUDE: &str = "#pragma METAL fp contract(off)
#if __METAL_VERSION__ >= 320
#pragma METAL fp math_mode(safe)
#define KILN_EXACT static inline
#else
#define KILN_EXACT [[clang::optnone]] static
#endif";

impl Writer<'_, '_> {
    /// None unless the op adds, multiplies or divides floats.
    pub(super) fn exact(&mut self, site: &Site) -> Result<Option<Expr>> {
        let ty = site.ty;
        // A constant can call no function.
        if !ty.is_float() || site.result().is_none() {
            return Ok(None);
        }
        self.writer.need(PRELUDE);
        let name = match site.op {
            Op::FAdd | Op::FSub | Op::FMul => {
                let [a, b] = [self.value(&site.operands[0])?, self.value(&site.operands[1])?];
                return self.rounded(site.op, a, b, ty).map(Some);
            }
            Op::FDiv if ty.bits() == 32 => {
                return self.intrinsic("precise::divide", site).map(Some);
            }
            Op::Dot => "exact_dot",
            Op::VectorTimesScalar | Op::MatrixTimesScalar => "exact_scale",
            Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                "exact_transform"
            }
            _ => return Ok(None),
        };
        let left = self.type_of(&site.operands[0]);
        let value = self.through_helper(name, site, |e, p| {
            let (a, b) = (&p[0], &p[1]);
            let part = |whole: &Expr, at: u32| whole.clone().index(at);
            let column = ty.part(0).filter(|_| ty.is_matrix()).unwrap_or(ty);
            match site.op {
                Op::VectorTimesScalar => e.scaled(a.clone(), b.clone(), ty),
                Op::MatrixTimesScalar => {
                    e.by_parts(ty, |e, at| e.scaled(part(a, at), b.clone(), column))
                }
                Op::Dot | Op::MatrixTimesVector => e.weighted(a, b, &left, ty),
                Op::VectorTimesMatrix => {
                    e.by_parts(ty, |e, at| e.weighted(a, &part(b, at), &left, ty.scalar()))
                }
                _ => e.by_parts(ty, |e, at| e.weighted(a, &part(b, at), &left, column)),
            }
        });
        value.map(Some)
    }

    fn rounded(&mut self, op: Op, a: Expr, b: Expr, ty: &Type) -> Result<Expr> {
        let ty = self.value_type(ty)?;
        let (name, arguments) = match op {
            Op::FAdd => ("exact_sum", format!("{ty}(1.0f), _b, _a")),
            Op::FSub => ("exact_difference", format!("{ty}(-1.0f), _b, _a")),
            // Adding a negative zero changes no sign.
            _ => ("exact_product", format!("_a, _b, {ty}(-0.0f)")),
        };
        let helper = self.writer.helper(&ty, name, |name| {
            format!("KILN_EXACT {ty} {name}({ty} _a, {ty} _b) {{\n    return fma({arguments});\n}}")
        });
        Ok(call!(helper, a, b))
    }

    fn scaled(&mut self, value: Expr, factor: Expr, ty: &Type) -> Result<Expr> {
        let factor = self.spread(factor, ty)?;
        self.rounded(Op::FMul, value, factor, ty)
    }

    /// The sum of the lanes or columns of `parts`, each times its lane of `weights`.
    fn weighted(&mut self, parts: &Expr, weights: &Expr, whole: &Type, ty: &Type) -> Result<Expr> {
        let term = |e: &mut Self, at: u32| {
            e.scaled(parts.clone().index(at), weights.clone().index(at), ty)
        };
        let mut sum = term(self, 0)?;
        for at in 1..whole.part_count().unwrap_or(1) {
            let next = term(self, at)?;
            sum = self.rounded(Op::FAdd, sum, next, ty)?;
        }
        Ok(sum)
    }
}
