//! What ops compute in one lane.

use super::Floats;
use crate::{Op, float, sign_extend};

#[derive(Clone, Copy, Default)]
pub struct Lane {
    pub bits: u64,
    pub width: u32,
    pub is_float: bool,
}

impl Lane {
    fn signed(self) -> i64 {
        sign_extend(self.bits, self.width)
    }

    fn float(self) -> f64 {
        float::to_f64(self.bits, self.width)
    }
}

/// The caller drops the bits beyond `width`, which is that of the result.
pub fn apply(op: Op, lanes: [Lane; 4], width: u32, floats: Floats) -> Option<u64> {
    let is_tame = |lane: &Lane| !lane.is_float || is_tame(lane.float(), lane.width);
    match op {
        Op::Select => Some(lanes[if lanes[0].bits != 0 { 1 } else { 2 }].bits),
        _ if floats == Floats::Exact && !lanes.iter().all(is_tame) => None,
        Op::ConvertSToF => from_integer(lanes[0].signed().into(), width, floats),
        Op::ConvertUToF => from_integer(lanes[0].bits.into(), width, floats),
        _ if lanes[0].is_float => of_floats(op, lanes, width, floats),
        _ => of_integers(op, lanes, width),
    }
}

/// Devices differ on NaNs and on denormals.
fn is_tame(value: f64, width: u32) -> bool {
    let smallest = match width {
        16 => 2f64.powi(-14),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    value == 0.0 || value.abs() >= smallest
}

fn from_integer(value: i128, width: u32, floats: Floats) -> Option<u64> {
    let bits = if width == 32 {
        (value as f32).to_bits().into()
    } else {
        float::to_bits(value as f64, width)
    };
    (floats == Floats::Nearest || float::to_f64(bits, width) as i128 == value).then_some(bits)
}

fn of_integers(op: Op, [x, y, z, w]: [Lane; 4], width: u32) -> Option<u64> {
    let (a, b, c) = (x.bits, y.bits, z.bits);
    let (i, j, k) = (x.signed(), y.signed(), z.signed());
    let divides = j != 0 && !(j == -1 && a == 1 << (x.width.max(1) - 1));
    let shift = || (b < x.width.into()).then_some(b as u32);
    // The offset of a bit field, and ones for its width.
    let field = |offset: u64, count: u64| {
        let fits = offset.checked_add(count).is_some_and(|end| end <= width.into());
        fits.then(|| (offset as u32, u64::MAX.unbounded_shr(64 - count as u32)))
    };
    let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SNegate => a.wrapping_neg(),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv if divides => (i / j) as u64,
        Op::SRem if divides => (i % j) as u64,
        Op::SMod if divides => {
            (i % j + if i % j != 0 && (i < 0) != (j < 0) { j } else { 0 }) as u64
        }
        Op::Not | Op::LogicalNot => !a,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor | Op::LogicalNotEqual => a ^ b,
        Op::ShiftLeftLogical => a << shift()?,
        Op::ShiftRightLogical => a >> shift()?,
        Op::ShiftRightArithmetic => (i >> shift()?) as u64,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (i < j).into(),
        Op::SLessThanEqual => (i <= j).into(),
        Op::SGreaterThan => (i > j).into(),
        Op::SGreaterThanEqual => (i >= j).into(),
        Op::UConvert => a,
        Op::SConvert => i as u64,
        Op::SAbs => i.unsigned_abs(),
        Op::SSign => i.signum() as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => i.min(j) as u64,
        Op::SMax => i.max(j) as u64,
        Op::UClamp if b <= c => a.clamp(b, c),
        Op::SClamp if j <= k => i.clamp(j, k) as u64,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - width),
        Op::FindILsb => highest(a & a.wrapping_neg()),
        Op::FindUMsb => highest(a),
        Op::FindSMsb => highest(if i < 0 { !i } else { i } as u64),
        Op::BitFieldUExtract => field(b, c).map(|(at, ones)| a.unbounded_shr(at) & ones)?,
        Op::BitFieldSExtract => field(b, c)
            .map(|(at, ones)| sign_extend(a.unbounded_shr(at) & ones, c as u32) as u64)?,
        Op::BitFieldInsert => field(c, w.bits)
            .map(|(at, ones)| a & !ones.unbounded_shl(at) | (b & ones).unbounded_shl(at))?,
        _ => return None,
    })
}

fn of_floats(op: Op, [x, y, z, _]: [Lane; 4], width: u32, floats: Floats) -> Option<u64> {
    let (a, b, c) = (x.float(), y.float(), z.float());
    let unordered = a.is_nan() || b.is_nan();
    let in_range = |low: f64, end: f64| (low..end).contains(&a.trunc());
    let count = 2f64.powi(width as i32);
    let exponent = || if a == 0.0 { 0 } else { (a.to_bits() >> 52 & 0x7FF) as i32 - 1022 };
    // The result, and whether computing it in 64 bits lost nothing.
    let (value, is_exact) = match op {
        Op::FOrdEqual => return Some((a == b).into()),
        Op::FOrdNotEqual => return Some((a != b && !unordered).into()),
        Op::FOrdLessThan => return Some((a < b).into()),
        Op::FOrdLessThanEqual => return Some((a <= b).into()),
        Op::FOrdGreaterThan => return Some((a > b).into()),
        Op::FOrdGreaterThanEqual => return Some((a >= b).into()),
        Op::FUnordEqual => return Some((a == b || unordered).into()),
        Op::FUnordNotEqual => return Some((a != b).into()),
        Op::FUnordLessThan => return Some((a < b || unordered).into()),
        Op::FUnordLessThanEqual => return Some((a <= b || unordered).into()),
        Op::FUnordGreaterThan => return Some((a > b || unordered).into()),
        Op::FUnordGreaterThanEqual => return Some((a >= b || unordered).into()),
        Op::IsNan => return Some(a.is_nan().into()),
        Op::IsInf => return Some(a.is_infinite().into()),
        Op::ConvertFToU => return in_range(0.0, count).then_some(a as u64),
        Op::ConvertFToS => return in_range(-count / 2.0, count / 2.0).then_some(a as i64 as u64),
        Op::FrexpStruct => return a.is_finite().then(|| exponent() as u64),
        Op::Frexp if a.is_finite() => (a * 2f64.powi(-exponent()), true),
        Op::FAdd => (a + b, (a + b) - a == b && (a + b) - b == a),
        Op::FSub => (a - b, a - (a - b) == b && (a - b) + b == a),
        Op::FMul => (a * b, a.mul_add(b, -(a * b)) == 0.0),
        Op::FDiv => (a / b, (a / b).mul_add(b, -a) == 0.0),
        Op::Sqrt => (a.sqrt(), a.sqrt().mul_add(a.sqrt(), -a) == 0.0),
        Op::FRem => (a % b, false),
        Op::FMod => (a - b * (a / b).floor(), false),
        Op::Fract => (a - a.floor(), a >= 0.0),
        Op::Ldexp => (a * 2f64.powi(y.signed().try_into().ok()?), false),
        Op::FNegate => (-a, true),
        Op::FAbs => (a.abs(), true),
        Op::FSign => (if a == 0.0 { a } else { a.signum() }, a != 0.0),
        Op::Floor => (a.floor(), true),
        Op::Ceil => (a.ceil(), true),
        Op::Trunc => (a.trunc(), true),
        Op::RoundEven => (a.round_ties_even(), true),
        Op::FConvert => (a, true),
        Op::FMix => (a * (1.0 - c) + b * c, false),
        Op::Step => (if b < a { 0.0 } else { 1.0 }, true),
        Op::FMin if !unordered => (if b < a { b } else { a }, true),
        Op::FMax if !unordered => (if a < b { b } else { a }, true),
        Op::NMin => (a.min(b), a != b),
        Op::NMax => (a.max(b), a != b),
        Op::FClamp if b <= c && !a.is_nan() => (a.clamp(b, c), true),
        Op::NClamp if b <= c => (a.max(b).min(c), a != b && a != c),
        Op::Fma => (a.mul_add(b, c), false),
        Op::InverseSqrt => (a.sqrt().recip(), false),
        Op::Exp2 => (a.exp2(), false),
        Op::Log2 => (a.log2(), false),
        Op::Sin => (a.sin(), false),
        Op::Cos => (a.cos(), false),
        _ => return None,
    };
    let bits = float::to_bits(value, width);
    let is_safe = is_exact && float::to_f64(bits, width) == value && is_tame(value, width);
    (floats == Floats::Nearest || is_safe).then_some(bits)
}
