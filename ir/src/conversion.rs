//! Conversions with a rounding mode or saturation, as exact arithmetic.
//!
//! Only OpenCL's SPIR-V can state those as decorations. The code here never lets the hardware
//! round: it hands it values that are already representable.

use serde::{Deserialize, Serialize};
use spirv::{Decoration, FPRoundingMode as Mode};

use crate::{
    Block, Builder, Const, Decorations, Function, Inst, Member, Op, Operand, Type, TypeKind,
};

/// A conversion between numbers, or vectors of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Conversion {
    /// How to read an integer operand and result. Their types' signedness does not count.
    pub from_signed: bool,
    pub to_signed: bool,
    pub rounding: Option<Mode>,
    /// Clamps to the range of an integer result, and makes NaN zero.
    pub saturate: bool,
}

impl Conversion {
    /// The conversion that `op` stands for, with no rounding mode.
    pub fn of_op(op: Op) -> Option<Conversion> {
        let (from_signed, to_signed, saturate) = match op {
            Op::ConvertFToU | Op::ConvertUToF | Op::UConvert | Op::FConvert => {
                (false, false, false)
            }
            Op::ConvertFToS | Op::ConvertSToF | Op::SConvert => (true, true, false),
            Op::SatConvertSToU => (true, false, true),
            Op::SatConvertUToS => (false, true, true),
            _ => return None,
        };
        Some(Conversion { from_signed, to_signed, rounding: None, saturate })
    }

    /// That of an instruction which rounds or saturates in a stated way.
    fn stated_by(function: &Function, inst: &Inst) -> Option<Conversion> {
        let mut conversion = Conversion::of_op(inst.op)?;
        let decorations = &function.values[inst.result()?].decorations;
        conversion.rounding = decorations.word(Decoration::FPRoundingMode).and_then(Mode::from_u32);
        conversion.saturate |= decorations.has(Decoration::SaturatedConversion);
        let is_number = |ty: &Type| ty.bits() != 0 && (ty.is_scalar() || ty.is_vector());
        let (from, to) =
            (function.try_type_of(inst.operands.first()?)?, function.ty(inst.results[0]));
        let fits = is_number(from) && is_number(to) && from.lanes() == to.lanes();
        (fits && (conversion.saturate || conversion.rounding.is_some())).then_some(conversion)
    }

    /// Writes it with decorations, for an environment that has them.
    pub fn decorated(self, b: &mut Builder, value: &Operand, to: &Type) -> Operand {
        let from = b.type_of(value);
        let changes_sign = from.is_int() && to.is_int() && self.from_signed != self.to_signed;
        let op = match (from.is_float(), to.is_float()) {
            _ if self.saturate && changes_sign => {
                [Op::SatConvertUToS, Op::SatConvertSToU][usize::from(self.from_signed)]
            }
            (true, false) => [Op::ConvertFToU, Op::ConvertFToS][usize::from(self.to_signed)],
            (false, true) => [Op::ConvertUToF, Op::ConvertSToF][usize::from(self.from_signed)],
            _ if from.bits() == to.bits() => return b.bitcast(value, to),
            (true, true) => Op::FConvert,
            (false, false) => [Op::UConvert, Op::SConvert][usize::from(self.from_signed)],
        };
        let mut decorations = Decorations::NONE;
        if let Some(mode) = self.rounding.filter(|_| from.is_float() || to.is_float()) {
            decorations = decorations.with(Decoration::FPRoundingMode, &[mode as u32]);
        }
        if self.saturate && to.is_int() && !changes_sign {
            decorations = decorations.with(Decoration::SaturatedConversion, &[]);
        }
        let result = b.op(op, to, &[value]);
        result.value().inspect(|result| b.function.values[*result].decorations = decorations);
        result
    }

    /// Writes it as plain arithmetic.
    pub fn exact(self, b: &mut Builder, value: &Operand, to: &Type) -> Operand {
        let from = b.type_of(value);
        match (from.is_float(), to.is_float(), self.rounding) {
            (true, false, _) => self.float_to_int(b, value, to),
            (false, false, _) => self.int_to_int(b, value, to),
            (false, true, Some(mode)) if from.bits() > precision(to) => {
                self.int_to_float(b, value, to, mode)
            }
            (true, true, Some(mode)) if from.bits() > to.bits() => narrow(b, value, to, mode),
            _ => Conversion { rounding: None, ..self }.decorated(b, value, to),
        }
    }

    /// The lowest and the highest value of an integer result.
    fn range(self, to: &Type) -> (i128, i128) {
        let count = 1i128 << to.bits();
        if self.to_signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }

    fn float_to_int(self, b: &mut Builder, value: &Operand, to: &Type) -> Operand {
        let from = b.type_of(value);
        let whole = self.rounding.map_or_else(|| value.clone(), |mode| round(b, value, mode));
        let convert = |b: &mut Builder, value: &Operand| {
            let op = if self.to_signed { Op::ConvertFToS } else { Op::ConvertFToU };
            let converted = b.op(op, &to.with_sign(self.to_signed && to.is_signed()), &[value]);
            b.bitcast(&converted, to)
        };
        if !self.saturate {
            return convert(b, &whole);
        }
        // One past the highest is a power of two, so it is exact where the highest is not.
        let (lowest, highest) = self.range(to);
        let above =
            b.test(Op::FOrdGreaterThanEqual, &[&whole, &float(&from, (highest + 1) as f64)]);
        let below = b.test(Op::FOrdLessThanEqual, &[&whole, &float(&from, lowest as f64)]);
        let is_nan = b.test(Op::IsNan, &[&whole]);
        let outside = b.same(Op::LogicalOr, &[&above, &below]);
        let outside = b.same(Op::LogicalOr, &[&outside, &is_nan]);
        let safe = b.select(&outside, &float(&from, 0.0), &whole);
        let converted = convert(b, &safe);
        let converted = b.select(&below, &Const::splat(to, lowest as u64).into(), &converted);
        b.select(&above, &Const::splat(to, highest as u64).into(), &converted)
    }

    fn int_to_int(self, b: &mut Builder, value: &Operand, to: &Type) -> Operand {
        let (lowest, highest) = self.range(to);
        let own = Conversion { to_signed: self.from_signed, ..self }.range(&b.type_of(value));
        let mut value = value.clone();
        if self.saturate && own.0 < lowest {
            value = b.with_bits(Op::SMax, &value, lowest as u64);
        }
        if self.saturate && own.1 > highest {
            value = b.with_bits(
                if self.from_signed { Op::SMin } else { Op::UMin },
                &value,
                highest as u64,
            );
        }
        b.resize(&value, to, self.from_signed)
    }

    fn int_to_float(self, b: &mut Builder, value: &Operand, to: &Type, mode: Mode) -> Operand {
        let unsigned = to.with_scalar(&Type::int(b.type_of(value).bits().max(32), false));
        let (zero, one): (Operand, Operand) =
            (Const::splat(&unsigned, 0).into(), Const::splat(&unsigned, 1).into());
        let value = b.resize(value, &unsigned, self.from_signed);
        let negative =
            b.test(if self.from_signed { Op::SLessThan } else { Op::ULessThan }, &[&value, &zero]);
        let negated = b.same(Op::ISub, &[&zero, &value]);
        let magnitude = b.select(&negative, &negated, &value);
        // Ones under the highest bit, shifted down to cover the bits that the result cannot hold.
        let mut smeared = magnitude.clone();
        for step in (0..unsigned.bits().ilog2()).map(|power| 1 << power) {
            let shifted = b.with_bits(Op::ShiftRightLogical, &smeared, step);
            smeared = b.same(Op::BitwiseOr, &[&smeared, &shifted]);
        }
        let mask = b.with_bits(Op::ShiftRightLogical, &smeared, precision(to).into());
        let lost = b.same(Op::BitwiseAnd, &[&magnitude, &mask]);
        let kept = b.same(Op::ISub, &[&magnitude, &lost]);
        let unit = b.same(Op::IAdd, &[&mask, &one]);
        let goes_up = if mode == Mode::RTE {
            // A tie goes up just when the kept part is odd.
            let odd = b.same(Op::BitwiseAnd, &[&kept, &unit]);
            let odd = b.same(Op::UMin, &[&odd, &one]);
            let twice = b.same(Op::IAdd, &[&lost, &lost]);
            let biased = b.same(Op::IAdd, &[&twice, &odd]);
            b.test(Op::UGreaterThan, &[&biased, &unit])
        } else {
            let (inexact, away) =
                (b.test(Op::INotEqual, &[&lost, &zero]), rounds_away(b, &negative, mode));
            b.same(Op::LogicalAnd, &[&inexact, &away])
        };
        let step = b.select(&goes_up, &unit, &zero);
        let wide = to.with_scalar(&Type::float(to.bits().max(32)));
        let [kept, step] = [kept, step].map(|part| b.op(Op::ConvertUToF, &wide, &[&part]));
        let rounded = b.same(Op::FAdd, &[&kept, &step]);
        let negated = b.same(Op::FNegate, &[&rounded]);
        let signed = b.select(&negative, &negated, &rounded);
        if wide == *to { signed } else { overflow(b, &signed, to, mode) }
    }
}

fn float(ty: &Type, value: f64) -> Operand {
    Const::float(ty, value).into()
}

/// The bits of a float's significand, the implicit one included.
fn precision(ty: &Type) -> u32 {
    match ty.bits() {
        16 => 11,
        32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    }
}

fn round(b: &mut Builder, value: &Operand, mode: Mode) -> Operand {
    let op = match mode {
        Mode::RTE => Op::RoundEven,
        Mode::RTZ => Op::Trunc,
        Mode::RTP => Op::Ceil,
        Mode::RTN => Op::Floor,
    };
    b.same(op, &[value])
}

/// Whether the mode may round a number of this sign away from zero.
fn rounds_away(b: &mut Builder, negative: &Operand, mode: Mode) -> Operand {
    match mode {
        Mode::RTN => negative.clone(),
        Mode::RTP => b.same(Op::LogicalNot, &[negative]),
        _ => Const::splat(&b.type_of(negative), u64::from(mode == Mode::RTE)).into(),
    }
}

/// Scales the last place of the result to one, rounds to a whole number, and scales back.
fn narrow(b: &mut Builder, value: &Operand, to: &Type, mode: Mode) -> Operand {
    let (from, ints) = (b.type_of(value), to.with_scalar(&Type::i32()));
    let (is_nan, is_infinite) = (b.test(Op::IsNan, &[value]), b.test(Op::IsInf, &[value]));
    let special = b.same(Op::LogicalOr, &[&is_nan, &is_infinite]);
    let finite = b.select(&special, &float(&from, 0.0), value);
    let members =
        [from, ints].map(|ty| Member { name: "".into(), ty, decorations: Decorations::NONE });
    let parts = Type::new(TypeKind::Struct { name: "ResType".into(), members: members.into() });
    let parts = b.op(Op::FrexpStruct, &parts, &[&finite]);
    let exponent = b.extract(&parts, 1);
    let smallest = if to.bits() == 16 { -13 } else { f32::MIN_EXP };
    let exponent = b.with_bits(Op::SMax, &exponent, smallest as u64);
    let place = b.with_bits(Op::ISub, &exponent, precision(to).into());
    let inverse = b.same(Op::SNegate, &[&place]);
    let scaled = b.same(Op::Ldexp, &[&finite, &inverse]);
    let whole = round(b, &scaled, mode);
    let rounded = b.same(Op::Ldexp, &[&whole, &place]);
    let (rounded, unchanged) = (overflow(b, &rounded, to, mode), b.op(Op::FConvert, to, &[value]));
    b.select(&special, &unchanged, &rounded)
}

/// Narrows a value that has the precision of `to`, but may be beyond its range.
fn overflow(b: &mut Builder, value: &Operand, to: &Type, mode: Mode) -> Operand {
    let from = b.type_of(value);
    let largest = float(&from, if to.bits() == 16 { 65504.0 } else { f32::MAX.into() });
    let (magnitude, negative) =
        (b.same(Op::FAbs, &[value]), b.test(Op::FOrdLessThan, &[value, &float(&from, 0.0)]));
    let away = rounds_away(b, &negative, mode);
    let limit = b.select(&away, &float(&from, f64::INFINITY), &largest);
    let negated = b.same(Op::FNegate, &[&limit]);
    let limit = b.select(&negative, &negated, &limit);
    let is_beyond = b.test(Op::FOrdGreaterThan, &[&magnitude, &largest]);
    let fitting = b.select(&is_beyond, &limit, value);
    b.op(Op::FConvert, to, &[&fitting])
}

/// The function with each stated rounding and saturation as arithmetic, if it has any.
pub fn lower(function: &Function) -> Option<Function> {
    let mut has_any = false;
    function.walk(|inst| has_any |= Conversion::stated_by(function, inst).is_some());
    let mut lowered = has_any.then(|| function.clone())?;
    let mut blocks = std::mem::take(&mut lowered.blocks);
    blocks.iter_mut().for_each(|block| lower_block(&mut lowered, block));
    Some(Function { blocks, ..lowered })
}

fn lower_block(function: &mut Function, block: &mut Block) {
    for mut inst in std::mem::take(&mut block.insts) {
        inst.regions.iter_mut().for_each(|region| lower_block(function, region));
        if let Some(conversion) = Conversion::stated_by(function, &inst) {
            let result = &mut function.values[inst.results[0]];
            result.decorations = Decorations::NONE;
            let to = result.ty.clone();
            let mut builder = Builder::new(function, inst.origin);
            inst.operands = vec![conversion.exact(&mut builder, &inst.operands[0], &to)];
            inst.op = Op::CopyObject;
            block.insts.append(&mut builder.insts);
        }
        block.insts.push(inst);
    }
}
