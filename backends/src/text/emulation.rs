//! Ops that most targets lack, written in terms of those that they have.

use shadekiln_ir::{Op, Operand, Result, Type, TypeKind};

use super::{Emitter, Expr, Language, Site, call};

impl<L: Language> Emitter<'_, L> {
    /// `SDot` and its kin, on vectors or on four bytes packed into a scalar.
    pub fn integer_dot(&mut self, site: &Site) -> Result<Expr> {
        let signs = match site.op {
            Op::SDot | Op::SDotAccSat => [true, true],
            Op::UDot | Op::UDotAccSat => [false, false],
            _ => [true, false],
        };
        let (from, ty) =
            ([0, 1].map(|at| self.type_of(&site.operands[at])), site.ty.with_sign(signs[0]));
        let lane = |e: &mut Self, value: &Expr, side: usize, at: u32| {
            let scalar = from[side].scalar().with_sign(signs[side]);
            let mut lane = e.convert(value.lane(&from[side], at), from[side].scalar(), &scalar)?;
            if from[side].is_scalar() {
                let top = Expr::binary(lane, "<<", e.splat(&Type::u32(), u64::from(24 - 8 * at))?);
                let count = e.splat(&Type::u32(), 24)?;
                lane = L::shift_right(e, top, count, &scalar)?;
            }
            e.convert(lane, &scalar, &ty)
        };
        self.through_helper("integer_dot", site, |e, p| {
            let mut products = Vec::new();
            for at in 0..if from[0].is_scalar() { 4 } else { from[0].lanes() } {
                products.push(Expr::binary(lane(e, &p[0], 0, at)?, "*", lane(e, &p[1], 1, at)?));
            }
            let mut sum =
                products.into_iter().reduce(|a, b| Expr::binary(a, "+", b)).expect("it has lanes");
            if let Some(start) = p.get(2) {
                let start = e.convert(start.clone(), site.ty, &ty)?;
                let dot = e.variable(&ty, "products", Some(sum))?;
                sum = e.saturating_sum(dot, start, &ty)?;
            }
            e.convert(sum, &ty, site.ty)
        })
    }

    /// `a + b` on scalars, held to the range of the type. Both are printed several times.
    fn saturating_sum(&mut self, a: Expr, b: Expr, ty: &Type) -> Result<Expr> {
        let highest = u64::MAX >> (64 - ty.bits() + u32::from(ty.is_signed()));
        let (highest, lowest) = (self.splat(ty, highest)?, self.splat(ty, !highest)?);
        let held = if ty.is_signed() {
            let zero = self.splat(ty, 0)?;
            let least = Expr::binary(lowest, "-", call!("min", a, zero));
            call!("clamp", b, least, Expr::binary(highest, "-", call!("max", a, zero)))
        } else {
            call!("min", b, Expr::binary(highest, "-", a.clone()))
        };
        Ok(Expr::binary(a, "+", held))
    }

    /// `IAddCarry`, `ISubBorrow` and the extended products, at any width.
    pub fn extended_arithmetic(&mut self, site: &Site) -> Result<Expr> {
        let given = self.type_of(&site.operands[0]);
        let (ty, by) = (given.with_sign(false), given.with_scalar(&Type::bool()));
        let name = match site.op {
            Op::IAddCarry => "add_with_carry",
            Op::ISubBorrow => "subtract_with_borrow",
            _ => "multiply_extended",
        };
        self.through_helper(name, site, |e, p| {
            let [a, b] =
                [e.convert(p[0].clone(), &given, &ty)?, e.convert(p[1].clone(), &given, &ty)?];
            let operator = match site.op {
                Op::IAddCarry => "+",
                Op::ISubBorrow => "-",
                _ => "*",
            };
            let low = e.variable(&ty, "low", Some(Expr::binary(a.clone(), operator, b.clone())))?;
            let high = match site.op {
                Op::IAddCarry | Op::ISubBorrow => {
                    let (left, right) =
                        if site.op == Op::IAddCarry { (low.clone(), a) } else { (a, b) };
                    let operands =
                        [L::compare(e, left, "<", right, &ty)?, e.splat(&ty, 1)?, e.splat(&ty, 0)?];
                    L::select(e, operands, &by, &ty)?
                }
                _ => e.high_product(&a, &b, &ty, site.op == Op::SMulExtended)?,
            };
            let parts = vec![e.convert(low, &ty, &given)?, e.convert(high, &ty, &given)?];
            L::construct(e, site.ty, parts)
        })
    }

    /// The upper half of a product, by long multiplication of halves.
    fn high_product(&mut self, a: &Expr, b: &Expr, ty: &Type, is_signed: bool) -> Result<Expr> {
        let counts = ty.with_scalar(&Type::u32());
        let (half, mask) = (
            self.splat(&counts, u64::from(ty.bits() / 2))?,
            self.splat(ty, (1 << (ty.bits() / 2)) - 1)?,
        );
        let upper = |x: &Expr| Expr::binary(x.clone(), ">>", half.clone());
        let lower = |x: &Expr| Expr::binary(x.clone(), "&", mask.clone());
        let sum = |x, y| Expr::binary(x, "+", y);
        let product = |x, y| Expr::binary(x, "*", y);
        let first = sum(product(upper(a), lower(b)), upper(&product(lower(a), lower(b))));
        let first = self.variable(ty, "first", Some(first))?;
        let second =
            self.variable(ty, "second", Some(sum(product(lower(a), upper(b)), lower(&first))))?;
        let mut high = sum(sum(product(upper(a), upper(b)), upper(&first)), upper(&second));
        for (this, other) in [(a, b), (b, a)].into_iter().filter(|_| is_signed) {
            let sign =
                Expr::binary(this.clone(), ">>", self.splat(&counts, u64::from(ty.bits() - 1))?);
            high = Expr::binary(high, "-", product(sign, other.clone()));
        }
        Ok(high)
    }

    /// Bit fields at any width, by shifts and masks.
    pub fn bit_field(&mut self, site: &Site) -> Result<Expr> {
        let ty = site.ty.with_sign(false);
        let inserts = site.op == Op::BitFieldInsert;
        let given: Vec<Type> =
            site.operands.iter().map(|operand: &Operand| self.type_of(operand)).collect();
        self.through_helper(if inserts { "insert_bits" } else { "extract_bits" }, site, |e, p| {
            let (counts, word) = (ty.with_scalar(&Type::u32()), Type::u32());
            let value = |e: &mut Self, at: usize| e.convert(p[at].clone(), &given[at], &ty);
            let number = |e: &mut Self, at: usize| e.convert(p[at].clone(), &given[at], &word);
            let (offset, count) = (number(e, p.len() - 2)?, number(e, p.len() - 1)?);
            let offset = e.spread(offset, &counts)?;
            // A shift by the whole width is undefined, so an empty field is a case of its own.
            let is_empty = Expr::binary(count.clone(), "==", e.splat(&word, 0)?);
            let nothing = if inserts { p[0].clone() } else { e.splat(site.ty, 0)? };
            e.when(is_empty, |e| {
                e.exit(format!("return {nothing}"));
                Ok(())
            })?;
            let unused = Expr::binary(e.splat(&word, ty.bits().into())?, "-", count);
            let unused = e.spread(unused, &counts)?;
            let unused = e.variable(&counts, "unused", Some(unused))?;
            if inserts {
                let ones = Expr::binary(e.splat(&ty, u64::MAX)?, ">>", unused);
                let mask =
                    e.variable(&ty, "mask", Some(Expr::binary(ones, "<<", offset.clone())))?;
                let kept = Expr::binary(value(e, 0)?, "&", Expr::prefix("~", mask.clone()));
                let field = Expr::binary(Expr::binary(value(e, 1)?, "<<", offset), "&", mask);
                return e.convert(Expr::binary(kept, "|", field), &ty, site.ty);
            }
            let shifted = ty.with_sign(site.op == Op::BitFieldSExtract);
            let top = Expr::binary(value(e, 0)?, "<<", Expr::binary(unused.clone(), "-", offset));
            let top = e.convert(top, &ty, &shifted)?;
            let field = L::shift_right(e, top, unused, &shifted)?;
            e.convert(field, &shifted, site.ty)
        })
    }

    /// `name(value, variable)`, for `modf` and `frexp`.
    pub fn split_float(&mut self, name: &str, site: &Site) -> Result<Expr> {
        let (value, variable) = (self.value(&site.operands[0])?, self.pointer(&site.operands[1])?);
        Ok(call!(name, value, self.path(&variable)?))
    }

    pub fn outer_product(&mut self, site: &Site) -> Result<Expr> {
        self.through_helper("outer_product", site, |e, p| {
            e.by_parts(site.ty, |_, at| {
                Ok(Expr::binary(p[0].clone(), "*", p[1].clone().swizzle([at])))
            })
        })
    }

    /// The adjugate over the determinant.
    pub fn inverse_by_minors(&mut self, matrix: &Expr, ty: &Type) -> Result<Expr> {
        let (size, column) = (ty.part_count().unwrap_or(0), ty.part(0).unwrap_or(ty));
        let smaller = TypeKind::Matrix { column: ty.scalar().vector(size - 1), count: size - 1 };
        let smaller = Type::new(smaller);
        let adjugate = self.by_parts(ty, |e, row| {
            e.by_parts(column, |e, skipped| {
                let others = |left_out: u32| (0..size).filter(move |at| *at != left_out);
                let mut kept =
                    others(skipped).map(|at| matrix.clone().index(at).swizzle(others(row)));
                let minor = match size {
                    2 => kept.next().expect("one column is left"),
                    _ => call!("determinant", L::construct(e, &smaller, kept.collect())?),
                };
                Ok(if (row + skipped) % 2 == 1 { Expr::prefix("-", minor) } else { minor })
            })
        })?;
        let scale = Expr::binary(self.float(ty.scalar(), 1.0)?, "/", call!("determinant", matrix));
        Ok(Expr::binary(adjugate, "*", scale))
    }
}
