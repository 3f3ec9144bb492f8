//! The ops that C-like languages spell alike.
//!
//! In SPIR-V the op decides signedness, and here the type does, so operands are cast to match.

use shadekiln_ir::{Op, Result, Type};
use spirv::Decoration;

use super::{Emitter, Expr, Language, Site, call, name_of_op};

impl<L: Language> Emitter<'_, L> {
    /// Lowers operators, comparisons, numeric conversions, composites and the built-in functions
    /// that have one name everywhere, and refuses any other op by its name.
    pub fn common(&mut self, site: &Site) -> Result<Expr> {
        let operands = &site.operands[..];
        let signed = site.ty.is_signed();
        if let Some(composite) = self.composite(site)? {
            return Ok(composite);
        }
        if site.decorations.has(Decoration::FPRoundingMode)
            || site.decorations.has(Decoration::SaturatedConversion)
        {
            return Err(self.unsupported("a conversion that states its rounding or saturation"));
        }
        if let Some(name) = same_name(site.op) {
            return self.intrinsic(name, site);
        }
        match site.op {
            Op::FAdd => self.operator(site, "+"),
            Op::FSub => self.operator(site, "-"),
            Op::FDiv => self.operator(site, "/"),
            Op::FMul
            | Op::VectorTimesScalar
            | Op::MatrixTimesScalar
            | Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix => self.operator(site, "*"),
            Op::FNegate => Ok(Expr::prefix("-", self.value(&operands[0])?)),
            Op::FMod | Op::FRem => {
                let (name, round) = if site.op == Op::FMod {
                    ("floor_mod", "floor")
                } else {
                    ("trunc_mod", "trunc")
                };
                self.through_helper(name, site, |_, p| {
                    let rounds = call!(round, Expr::binary(p[0].clone(), "/", p[1].clone()));
                    Ok(Expr::binary(p[0].clone(), "-", Expr::binary(p[1].clone(), "*", rounds)))
                })
            }
            Op::IAdd => self.integer_operator(site, "+", signed),
            Op::ISub => self.integer_operator(site, "-", signed),
            Op::IMul => self.integer_operator(site, "*", signed),
            Op::BitwiseAnd => self.integer_operator(site, "&", signed),
            Op::BitwiseOr => self.integer_operator(site, "|", signed),
            Op::BitwiseXor => self.integer_operator(site, "^", signed),
            Op::ShiftLeftLogical => self.integer_operator(site, "<<", signed),
            Op::ShiftRightLogical => self.integer_operator(site, ">>", false),
            Op::ShiftRightArithmetic => self.integer_operator(site, ">>", true),
            Op::UDiv => self.integer_operator(site, "/", false),
            Op::SDiv => self.integer_operator(site, "/", true),
            Op::UMod => self.integer_operator(site, "%", false),
            Op::SRem | Op::SMod => self.signed_remainder(site),
            Op::SNegate | Op::Not => {
                let (operator, signed) =
                    if site.op == Op::Not { ("~", signed) } else { ("-", true) };
                let value = Expr::prefix(operator, self.value_signed(&operands[0], signed)?);
                self.integer_result(value, signed, site.ty)
            }
            Op::SAbs => self.integer_intrinsic("abs", site, true),
            Op::SSign => self.integer_intrinsic("sign", site, true),
            Op::SMin | Op::UMin => self.integer_intrinsic("min", site, site.op == Op::SMin),
            Op::SMax | Op::UMax => self.integer_intrinsic("max", site, site.op == Op::SMax),
            Op::SClamp | Op::UClamp => self.integer_intrinsic("clamp", site, site.op == Op::SClamp),
            Op::NMin | Op::NMax | Op::NClamp => self.ignoring_nan(site),

            Op::IsNan | Op::IsInf => {
                let ty = self.type_of(&operands[0]);
                if !L::SYNTAX.assumes_finite {
                    return self.value(&operands[0]).and_then(|it| self.classify(site.op, it, &ty));
                }
                let name = if site.op == Op::IsNan { "is_nan" } else { "is_infinite" };
                self.through_helper(name, site, |e, p| e.classify(site.op, p[0].clone(), &ty))
            }
            Op::Bitcast => {
                let value = self.value(&operands[0])?;
                L::bitcast(self, value, &self.type_of(&operands[0]), site.ty)
            }
            Op::FConvert => self.value_as(&operands[0], site.ty),
            Op::ConvertFToS | Op::ConvertFToU => {
                let ty = site.ty.with_sign(site.op == Op::ConvertFToS);
                let value = self.value_as(&operands[0], &ty)?;
                self.convert(value, &ty, site.ty)
            }
            Op::ConvertSToF | Op::ConvertUToF | Op::SConvert | Op::UConvert => {
                let signed = matches!(site.op, Op::ConvertSToF | Op::SConvert);
                let value = self.value_signed(&operands[0], signed)?;
                self.convert(value, &self.type_of(&operands[0]).with_sign(signed), site.ty)
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.compare_pointers(site),
            Op::Select => {
                let by = self.type_of(&operands[0]);
                let operands = [
                    self.value(&operands[0])?,
                    self.value(&operands[1])?,
                    self.value(&operands[2])?,
                ];
                L::select(self, operands, &by, site.ty)
            }
            Op::LogicalNot => {
                let value = self.value(&operands[0])?;
                Ok(self.not(value, site.ty))
            }
            Op::LogicalAnd if site.ty.is_scalar() => self.operator(site, "&&"),
            Op::LogicalOr if site.ty.is_scalar() => self.operator(site, "||"),
            Op::LogicalAnd | Op::LogicalOr => {
                let [a, b] = [self.value(&operands[0])?, self.value(&operands[1])?];
                let decided = self.splat(site.ty, u64::from(site.op == Op::LogicalOr))?;
                let operands =
                    if site.op == Op::LogicalOr { [a, decided, b] } else { [a, b, decided] };
                L::select(self, operands, site.ty, site.ty)
            }
            _ => self.comparison(site),
        }
    }

    /// `name(operands…)`
    pub fn intrinsic(&mut self, name: &str, site: &Site) -> Result<Expr> {
        Ok(Expr::call(name, self.values(&site.operands)?))
    }

    /// `name(operands…)` on integers of this signedness, cast back to the result's type.
    pub fn integer_intrinsic(&mut self, name: &str, site: &Site, signed: bool) -> Result<Expr> {
        let arguments = site.operands.iter().map(|operand| self.value_signed(operand, signed));
        let value = Expr::call(name, arguments.collect::<Result<Vec<_>>>()?);
        self.convert(value, &site.ty.with_sign(signed), site.ty)
    }

    /// `first operator second`
    pub fn operator(&mut self, site: &Site, operator: &str) -> Result<Expr> {
        Ok(Expr::binary(self.value(&site.operands[0])?, operator, self.value(&site.operands[1])?))
    }

    /// As `operator`, on integers of this signedness. The count of a shift keeps its type.
    pub fn integer_operator(&mut self, site: &Site, operator: &str, signed: bool) -> Result<Expr> {
        let left = self.value_signed(&site.operands[0], signed)?;
        let right = match operator {
            "<<" | ">>" => self.value(&site.operands[1])?,
            _ => self.value_signed(&site.operands[1], signed)?,
        };
        self.integer_result(Expr::binary(left, operator, right), signed, site.ty)
    }

    fn integer_result(&mut self, value: Expr, signed: bool, ty: &Type) -> Result<Expr> {
        let is_promoted = L::SYNTAX.promotes_integers && ty.is_scalar() && ty.bits() < 32;
        self.convert(value, &if is_promoted { Type::i32() } else { ty.with_sign(signed) }, ty)
    }

    /// Negates a boolean scalar or vector.
    pub fn not(&mut self, value: Expr, ty: &Type) -> Expr {
        if ty.is_vector() { L::not(self, value) } else { value.negated() }
    }

    /// Without `%`, which languages and their compilers read differently for negative numbers.
    fn signed_remainder(&mut self, site: &Site) -> Result<Expr> {
        let ty = site.ty.with_sign(true);
        let remainder = |a: &Expr, b: &Expr| {
            let rounds = Expr::binary(Expr::binary(a.clone(), "/", b.clone()), "*", b.clone());
            Expr::binary(a.clone(), "-", rounds)
        };
        let [a, b] = [
            self.value_signed(&site.operands[0], true)?,
            self.value_signed(&site.operands[1], true)?,
        ];
        let like_divisor = |e: &mut Self, rest: Expr, b: &Expr| {
            // All ones where the remainder is not zero and differs in sign from the divisor.
            let non_zero = Expr::binary(rest.clone(), "|", Expr::prefix("-", rest.clone()));
            let sign = Expr::binary(Expr::binary(rest.clone(), "^", b.clone()), "&", non_zero);
            let width = e.splat(&ty.with_scalar(&Type::u32()), u64::from(ty.bits() - 1))?;
            Ok(Expr::binary(
                rest,
                "+",
                Expr::binary(b.clone(), "&", L::shift_right(e, sign, width, &ty)?),
            ))
        };
        let value = match (site.op, site.result()) {
            // A constant can call no helper.
            (Op::SRem, None) => remainder(&a, &b),
            (_, None) => like_divisor(self, remainder(&a, &b), &b)?,
            (op, _) => {
                let name = if op == Op::SRem { "signed_rem" } else { "signed_mod" };
                let helper = self.helper(name, (), &[("a", &ty), ("b", &ty)], &ty, |e, p| {
                    if op == Op::SRem {
                        return Ok(Some(remainder(&p[0], &p[1])));
                    }
                    let rest = e.variable(&ty, "rest", Some(remainder(&p[0], &p[1])))?;
                    like_divisor(e, rest, &p[1]).map(Some)
                })?;
                call!(helper, a, b)
            }
        };
        self.convert(value, &ty, site.ty)
    }

    /// `IsNan` or `IsInf`. A compiler that assumes finite floats cannot see through their bits.
    fn classify(&mut self, op: Op, value: Expr, ty: &Type) -> Result<Expr> {
        if !L::SYNTAX.assumes_finite {
            return Ok(call!(if op == Op::IsNan { "isnan" } else { "isinf" }, value));
        }
        let (floats, words) = (ty.with_scalar(&Type::f32()), ty.with_scalar(&Type::u32()));
        let bits = if ty.bits() == 64 {
            // The high word holds the exponent. Its lowest bit stands in for all of the low word.
            self.by_parts(&words, |e, lane| {
                let halves =
                    L::bitcast(e, value.lane(ty, lane), ty.scalar(), &Type::u32().vector(2))?;
                Ok(halves.clone().swizzle([1]) | call!("min", halves.swizzle([0]), "1u"))
            })?
        } else {
            let value = self.convert(value, ty, &floats)?;
            L::bitcast(self, value, &floats, &words)?
        };
        let infinity =
            self.splat(&words, if ty.bits() == 64 { 0x7ff0_0000 } else { 0x7f80_0000 })?;
        let magnitude = bits & self.splat(&words, 0x7fff_ffff)?;
        L::compare(self, magnitude, if op == Op::IsNan { ">" } else { "==" }, infinity, &words)
    }

    /// `min`, `max` or `clamp` that gives the other operand where one is NaN.
    fn ignoring_nan(&mut self, site: &Site) -> Result<Expr> {
        let (ty, by) = (site.ty, site.ty.with_scalar(&Type::bool()));
        let mut value = self.value(&site.operands[0])?;
        let steps: &[&str] = match site.op {
            Op::NMin => &["min"],
            Op::NMax => &["max"],
            _ => &["max", "min"],
        };
        for (name, operand) in steps.iter().zip(&site.operands[1..]) {
            let helper =
                self.helper(&format!("{name}_number"), (), &[("a", ty), ("b", ty)], ty, |e, p| {
                    let mut result = call!(name, p[0], p[1]);
                    for (this, other) in [(&p[1], &p[0]), (&p[0], &p[1])] {
                        let is_nan = e.classify(Op::IsNan, this.clone(), ty)?;
                        result = L::select(e, [is_nan, other.clone(), result], &by, ty)?;
                    }
                    Ok(Some(result))
                })?;
            value = call!(helper, value, self.value(operand)?);
        }
        Ok(value)
    }

    fn comparison(&mut self, site: &Site) -> Result<Expr> {
        // The operator, the signedness that it needs, and whether to negate it for NaN's sake.
        let (operator, signed, negate) = match site.op {
            Op::IEqual | Op::FOrdEqual | Op::LogicalEqual => ("==", None, false),
            Op::FUnordNotEqual if L::HAS_ORDERED_NOT_EQUAL => ("==", None, true),
            Op::INotEqual | Op::FUnordNotEqual | Op::LogicalNotEqual => ("!=", None, false),
            Op::ULessThan => ("<", Some(false), false),
            Op::ULessThanEqual => ("<=", Some(false), false),
            Op::UGreaterThan => (">", Some(false), false),
            Op::UGreaterThanEqual => (">=", Some(false), false),
            Op::SLessThan => ("<", Some(true), false),
            Op::SLessThanEqual => ("<=", Some(true), false),
            Op::SGreaterThan => (">", Some(true), false),
            Op::SGreaterThanEqual => (">=", Some(true), false),
            Op::FOrdLessThan => ("<", None, false),
            Op::FOrdLessThanEqual => ("<=", None, false),
            Op::FOrdGreaterThan => (">", None, false),
            Op::FOrdGreaterThanEqual => (">=", None, false),
            Op::FUnordLessThan => (">=", None, true),
            Op::FUnordLessThanEqual => (">", None, true),
            Op::FUnordGreaterThan => ("<=", None, true),
            Op::FUnordGreaterThanEqual => ("<", None, true),
            Op::FOrdNotEqual | Op::FUnordEqual => {
                let ty = self.type_of(&site.operands[0]);
                let differs = self.through_helper("ordered_not_equal", site, |e, p| {
                    let less = L::compare(e, p[0].clone(), "<", p[1].clone(), &ty)?;
                    let greater = L::compare(e, p[0].clone(), ">", p[1].clone(), &ty)?;
                    L::compare(e, less, "!=", greater, site.ty)
                })?;
                return Ok(if site.op == Op::FUnordEqual {
                    self.not(differs, site.ty)
                } else {
                    differs
                });
            }
            _ => return Err(self.unsupported(site.name())),
        };
        let [a, b] = [&site.operands[0], &site.operands[1]];
        // For equality either signedness will do, and a constant is cast for free.
        let mut ty = self.type_of(if a.constant().is_some() { b } else { a });
        if let Some(signed) = signed {
            ty = ty.with_sign(signed);
        }
        let (a, b) = (self.value_as(a, &ty)?, self.value_as(b, &ty)?);
        let compared = L::compare(self, a, operator, b, &ty)?;
        Ok(if negate { self.not(compared, site.ty) } else { compared })
    }
}

/// The built-in functions that all four languages have, with the same operands.
fn same_name(op: Op) -> Option<&'static str> {
    name_of_op! { op;
        Round "round" Trunc "trunc" FAbs "abs" FSign "sign" Floor "floor" Ceil "ceil"
        Sin "sin" Cos "cos" Tan "tan" Asin "asin" Acos "acos" Atan "atan" Sinh "sinh" Cosh "cosh"
        Tanh "tanh" Exp "exp" Log "log" Exp2 "exp2" Log2 "log2" Sqrt "sqrt" Pow "pow"
        Normalize "normalize" FMin "min" FMax "max" FClamp "clamp" Step "step"
        SmoothStep "smoothstep" Reflect "reflect" Refract "refract" Cross "cross" Length "length"
        Distance "distance" Dot "dot" Determinant "determinant" Transpose "transpose"
        Any "any" All "all" Fwidth "fwidth"
    }
}
