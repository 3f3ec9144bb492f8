//! Expressions. Floats stay small multiples of a power of two, so that no step rounds.

use shadekiln_ir::{Builder, Const, Op, Operand, Type};

use super::{Generator, PLAIN_WORDS, number};

const EDGES: [u32; 10] = [0, 1, 2, 7, 31, 32, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFE, u32::MAX];

/// Mixes each integer in `value` into `sum`.
pub fn digest(b: &mut Builder, sum: &Operand, value: &Operand) -> Operand {
    if let Some(count) = b.type_of(value).part_count() {
        return (0..count).fold(sum.clone(), |sum, index| {
            let part = b.extract(value, index);
            digest(b, &sum, &part)
        });
    }
    let scaled = b.with_bits(Op::IMul, sum, 0x9E37_79B1);
    b.same(Op::IAdd, &[&scaled, value])
}

impl Generator<'_> {
    pub fn word(&mut self, b: &mut Builder, depth: u32) -> Operand {
        self.integer(b, &Type::u32(), depth)
    }

    /// A word that is less than `end`.
    pub fn below(&mut self, b: &mut Builder, end: u32) -> Operand {
        if self.rng.bool() {
            return number(self.rng.u32(..end));
        }
        let word = self.word(b, 1);
        b.with_bits(Op::UMod, &word, end.into())
    }

    /// A pointer to a part of what `whole` points to, at most `depth` levels down.
    pub fn part(&mut self, b: &mut Builder, whole: &Operand, depth: u32) -> Operand {
        let (mut ty, mut indices) =
            (b.type_of(whole).pointee().expect("it is a pointer"), Vec::new());
        while let Some(count) = ty.part_count().filter(|_| (indices.len() as u32) < depth) {
            let index =
                if ty.is_struct() { number(self.rng.u32(..count)) } else { self.below(b, count) };
            ty = ty.index(&index).expect("the index is in range").clone();
            indices.push(index);
        }
        if indices.is_empty() {
            whole.clone()
        } else {
            b.access(whole, &indices.iter().collect::<Vec<_>>())
        }
    }

    fn leaf(&mut self, b: &mut Builder) -> Operand {
        let pointer = match self.rng.u32(..9) {
            0 => return number(self.pick(&EDGES)),
            1 => return number(self.rng.u32(..)),
            2 | 3 if !self.values.is_empty() => return self.pick(&self.values.clone()),
            4 => b.access(
                &self.buffer.clone().into(),
                &[&number(0), &number(self.rng.u32(..PLAIN_WORDS))],
            ),
            5 => {
                let whole =
                    self.pick(&[&self.composites[..], &[self.buffer.clone().into()]].concat());
                self.part(b, &whole, u32::MAX)
            }
            _ => self.pick(&self.words.clone()),
        };
        let value = b.load(&pointer);
        if !b.type_of(&value).is_float() {
            return value;
        }
        // What the buffer starts with are denormals, which this makes zero on every device.
        let scaled = b.same(Op::FMul, &[&value, &Const::f32(16.0).into()]);
        b.op(Op::ConvertFToS, &Type::i32(), &[&scaled])
    }

    /// Like `ty`, but of either signedness, which most ops allow.
    fn alike(&mut self, b: &mut Builder, ty: &Type, depth: u32) -> Operand {
        let ty = ty.with_sign(self.rng.bool());
        self.integer(b, &ty, depth)
    }

    pub fn integer(&mut self, b: &mut Builder, ty: &Type, depth: u32) -> Operand {
        let unsigned = ty.with_sign(false);
        let Some(depth) = depth.checked_sub(1) else {
            let lanes: Vec<_> = (0..ty.lanes()).map(|_| self.leaf(b)).collect();
            let lanes: Vec<_> = lanes.iter().map(|lane| b.bitcast(lane, ty.scalar())).collect();
            return if ty.is_scalar() {
                lanes[0].clone()
            } else {
                b.op_with(Op::CompositeConstruct, ty, lanes)
            };
        };
        let x = self.alike(b, ty, depth);
        match self.rng.u32(..13) {
            0..3 => {
                use Op::{
                    BitwiseAnd, BitwiseOr, BitwiseXor, IAdd, IMul, ISub, SMax, SMin, UMax, UMin,
                };
                let y = self.alike(b, ty, depth);
                b.op(
                    self.pick(&[
                        IAdd, IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor, SMin, SMax,
                        UMin, UMax,
                    ]),
                    ty,
                    &[&x, &y],
                )
            }
            3 => {
                use Op::{BitCount, FindILsb, FindSMsb, FindUMsb, Not, SAbs, SNegate, SSign};
                b.op(
                    self.pick(&[Not, SNegate, SAbs, SSign, BitCount, FindILsb, FindSMsb, FindUMsb]),
                    ty,
                    &[&x],
                )
            }
            4 => {
                let count = self.alike(b, ty, depth);
                let count = b.with_bits(Op::BitwiseAnd, &count, 31);
                b.op(
                    self.pick(&[
                        Op::ShiftLeftLogical,
                        Op::ShiftRightLogical,
                        Op::ShiftRightArithmetic,
                    ]),
                    ty,
                    &[&x, &count],
                )
            }
            5 => {
                let (x, y) = (b.bitcast(&x, &unsigned), self.integer(b, &unsigned, depth));
                let y = b.with_bits(Op::BitwiseOr, &y, 1);
                let result = b.same(self.pick(&[Op::UDiv, Op::UMod]), &[&x, &y]);
                b.bitcast(&result, ty)
            }
            6 => {
                // Neither zero nor minus one. Vulkan defines remainders only with no negative operand.
                let (op, y) =
                    (self.pick(&[Op::SDiv, Op::SRem, Op::SMod]), self.alike(b, ty, depth));
                let mask = if op == Op::SDiv { u32::MAX } else { u32::MAX >> 1 };
                let (x, y) = (
                    b.with_bits(Op::BitwiseAnd, &x, mask.into()),
                    b.with_bits(Op::BitwiseAnd, &y, (mask - 1).into()),
                );
                let y = b.with_bits(Op::BitwiseOr, &y, 2);
                b.op(op, ty, &[&x, &y])
            }
            7 => {
                let (x, y, condition) = (
                    b.bitcast(&x, ty),
                    self.integer(b, ty, depth),
                    self.condition(b, ty.lanes(), depth),
                );
                b.select(&condition, &x, &y)
            }
            8 => {
                let (x, y) = (b.bitcast(&x, ty), self.integer(b, ty, 0));
                let (offset, count) = (self.below(b, 17), self.below(b, 16));
                match self.pick(&[
                    Op::BitFieldInsert,
                    Op::BitFieldSExtract,
                    Op::BitFieldUExtract,
                    Op::BitReverse,
                ]) {
                    op @ Op::BitFieldInsert => b.same(op, &[&x, &y, &offset, &count]),
                    op @ Op::BitReverse => b.same(op, &[&x]),
                    op => b.same(op, &[&x, &offset, &count]),
                }
            }
            9 => {
                let float = self.float(b, ty.lanes());
                let scaled =
                    b.same(Op::FMul, &[&float, &Const::float(&b.type_of(&float), 4.0).into()]);
                let whole = b.op(Op::ConvertFToS, ty, &[&scaled]);
                b.op(Op::IAdd, ty, &[&whole, &x])
            }
            10 | 11 => self.swizzle(b, ty, &x, depth),
            _ => b.bitcast(&x, ty),
        }
    }

    fn swizzle(&mut self, b: &mut Builder, ty: &Type, x: &Operand, depth: u32) -> Operand {
        let lanes = self.rng.u32(2..5);
        let (x, other) = (b.bitcast(x, ty), self.integer(b, &ty.scalar().vector(lanes), depth));
        if ty.is_vector() {
            let picks = (0..ty.lanes()).map(|_| Operand::Imm(self.rng.u32(..ty.lanes() + lanes)));
            return b.op_with(Op::VectorShuffle, ty, [x, other].into_iter().chain(picks).collect());
        }
        let (into, from) = (self.below(b, lanes), self.below(b, lanes));
        let changed = match into.number() {
            Some(lane) => b.op(
                Op::CompositeInsert,
                &b.type_of(&other),
                &[&x, &other, &Operand::Imm(lane as u32)],
            ),
            None => b.same(Op::VectorInsertDynamic, &[&other, &x, &into]),
        };
        b.op(Op::VectorExtractDynamic, ty, &[&changed, &from])
    }

    /// An odd number of eighths between -8 and 8, so never zero.
    pub fn small_float(&mut self, b: &mut Builder, lanes: u32) -> Operand {
        let (ints, floats) = (Type::i32().vector(lanes), Type::f32().vector(lanes));
        let bits = self.integer(b, &ints, 0);
        let bits = b.with_bits(Op::BitwiseAnd, &bits, 126);
        let odd = b.with_bits(Op::ISub, &bits, 63);
        let whole = b.op(Op::ConvertSToF, &floats, &[&odd]);
        b.same(Op::FMul, &[&whole, &Const::float(&floats, 0.125).into()])
    }

    fn float(&mut self, b: &mut Builder, lanes: u32) -> Operand {
        use Op::{
            Ceil, FAbs, FAdd, FMax, FMin, FMod, FMul, FNegate, FRem, FSign, FSub, Floor, Fract,
            RoundEven, Step, Trunc,
        };
        let (x, y) = (self.small_float(b, lanes), self.small_float(b, lanes));
        let x = b.same(self.pick(&[FAdd, FSub, FMul, FMin, FMax, Step]), &[&x, &y]);
        match self.pick(&[FMod, FRem, FNegate, FAbs, FSign, Floor, Ceil, Trunc, RoundEven, Fract]) {
            op @ (FMod | FRem) => {
                b.same(op, &[&x, &Const::float(&b.type_of(&x), self.pick(&[2.0, -0.5])).into()])
            }
            op => b.same(op, &[&x]),
        }
    }

    /// A float that may be infinite or NaN, made so that no compiler can know which.
    fn wild_float(&mut self, b: &mut Builder, lanes: u32) -> Operand {
        let ints = Type::u32().vector(lanes);
        let unknown = b.access(
            &self.buffer.clone().into(),
            &[&number(0), &number(self.rng.u32(..PLAIN_WORDS))],
        );
        let (unknown, bits) = (b.load(&unknown), self.integer(b, &ints, 0));
        let unknown = b.splat(&unknown, lanes);
        let bits = b.same(Op::IAdd, &[&bits, &unknown]);
        let top = b.with_bits(Op::ShiftLeftLogical, &bits, 22);
        let bits = b.with_bits(Op::BitwiseOr, &top, 0x7F00_0000);
        b.bitcast(&bits, &Type::f32().vector(lanes))
    }

    pub fn condition(&mut self, b: &mut Builder, lanes: u32, depth: u32) -> Operand {
        let (ty, deeper) = (Type::u32().vector(lanes), depth.saturating_sub(1));
        let named = |this: &mut Self, prefixes: &[&str]| {
            let relation = this.pick(&[
                "LessThan",
                "LessThanEqual",
                "GreaterThan",
                "GreaterThanEqual",
                "Equal",
                "NotEqual",
            ]);
            let name = this.pick(prefixes).to_owned() + relation;
            Op::ALL.iter().copied().find(|op| op.name() == name).unwrap_or(if relation == "Equal" {
                Op::IEqual
            } else {
                Op::INotEqual
            })
        };
        match self.rng.u32(if depth == 0 { 0..5 } else { 0..8 }) {
            0..3 => {
                let (x, y) = (self.alike(b, &ty, deeper), self.alike(b, &ty, deeper));
                b.test(named(self, &["S", "U"]), &[&x, &y])
            }
            3 => {
                let (x, y) = (self.wild_float(b, lanes), self.wild_float(b, lanes));
                b.test(named(self, &["FOrd", "FUnord"]), &[&x, &y])
            }
            4 => {
                let (x, y) = (self.float(b, lanes), self.small_float(b, lanes));
                b.test(named(self, &["FOrd", "FUnord"]), &[&x, &y])
            }
            5 if lanes == 1 => {
                let each = self.condition(b, 3, deeper);
                b.op(self.pick(&[Op::Any, Op::All]), &Type::bool(), &[&each])
            }
            6 => {
                let inner = self.condition(b, lanes, deeper);
                b.same(Op::LogicalNot, &[&inner])
            }
            _ => {
                let (x, y) = (self.condition(b, lanes, deeper), self.condition(b, lanes, deeper));
                b.same(
                    self.pick(&[
                        Op::LogicalAnd,
                        Op::LogicalOr,
                        Op::LogicalEqual,
                        Op::LogicalNotEqual,
                    ]),
                    &[&x, &y],
                )
            }
        }
    }

    /// Any value that can be stored in a variable or in the buffer.
    pub fn value(&mut self, b: &mut Builder, ty: &Type) -> Operand {
        match ty.part_count().filter(|_| !ty.is_vector()) {
            Some(count) => {
                let parts = (0..count)
                    .filter_map(|index| ty.part(index))
                    .map(|part| self.value(b, part))
                    .collect();
                b.op_with(Op::CompositeConstruct, ty, parts)
            }
            None if ty.is_float() => self.small_float(b, ty.lanes()),
            None => self.integer(b, ty, 1),
        }
    }
}
