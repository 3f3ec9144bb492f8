//! Reads numeric literals, whose encoding depends on their type.

use std::fmt;

use spirv::FPEncoding;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NumberType {
    Int {
        bits: u32,
        signed: bool,
    },
    /// The widths of the two fields.
    Float {
        exponent: u32,
        fraction: u32,
    },
}

impl NumberType {
    pub const WORD: NumberType = NumberType::Int { bits: 32, signed: false };
    pub const F32: NumberType = NumberType::Float { exponent: 8, fraction: 23 };

    pub fn float(bits: u32, encoding: Option<u32>) -> Option<NumberType> {
        let exponent = match (bits, encoding.and_then(FPEncoding::from_u32)) {
            (8, Some(FPEncoding::Float8E4M3EXT)) => 4,
            (8, Some(FPEncoding::Float8E5M2EXT)) | (16, None) => 5,
            (16, Some(FPEncoding::BFloat16KHR)) | (32, None) => 8,
            (64, None) => 11,
            _ => return None,
        };
        Some(NumberType::Float { exponent, fraction: bits - exponent - 1 })
    }

    pub fn bits(self) -> u32 {
        match self {
            NumberType::Int { bits, .. } => bits,
            NumberType::Float { exponent, fraction } => 1 + exponent + fraction,
        }
    }

    /// The literal's bits. Signed integers are sign-extended, as narrow ones must be.
    pub fn parse(self, text: &str) -> Option<u64> {
        let negative = text.starts_with('-');
        let text = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return None;
        }
        let hex = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        match self {
            NumberType::Int { bits: bits @ 1..=64, signed } => {
                let size = match hex {
                    Some(digits) => u64::from_str_radix(digits, 16),
                    None => u64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }),
                };
                let (size, span) = (i128::from(size.ok()?), 1i128 << bits);
                let value = match (negative, signed && hex.is_some() && size >= span / 2) {
                    (true, _) => -size,
                    // Hexadecimal gives the bits, so it reaches the negative numbers too.
                    (false, true) if size < span => size - span,
                    (false, _) => size,
                };
                let range = if signed { -span / 2..span / 2 } else { 0..span };
                range.contains(&value).then_some(value as u64)
            }
            NumberType::Int { .. } => None,
            NumberType::Float { exponent, fraction } => {
                let size = match hex {
                    Some(digits) => encode(hex_float(digits)?, exponent, fraction),
                    None => {
                        // Rounding to a double first would round a float twice.
                        let value = match fraction {
                            52 => text.parse().ok()?,
                            _ => f64::from(text.parse::<f32>().ok()?),
                        };
                        let size = encode(decompose(value), exponent, fraction);
                        // E4M3 has no infinity: only its very last code is not a number.
                        let past =
                            if exponent == 4 { 0x7f } else { ((1 << exponent) - 1) << fraction };
                        (size < past).then_some(size)?
                    }
                };
                Some(u64::from(negative) << (exponent + fraction) | size)
            }
        }
    }
}

/// `digits × 2^power`.
type Binary = (u64, i64);

fn decompose(value: f64) -> Binary {
    let (field, digits) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    (digits | u64::from(field != 0) << 52, field.max(1) as i64 - 1075)
}

fn hex_float(text: &str) -> Option<Binary> {
    let (mantissa, power) = text.split_once(['p', 'P'])?;
    let (whole, part) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut power = i64::from(power.parse::<i32>().ok()?) - 4 * part.len() as i64;
    let mut digits = 0u64;
    for digit in whole.chars().chain(part.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if digits >> 60 == 0 { digits = digits << 4 | digit } else { power += 4 }
    }
    Some((digits, power))
}

/// Rounds toward zero, as `spirv-as` does. One past the largest power spells infinity or a NaN.
fn encode((digits, power): Binary, exponent: u32, fraction: u32) -> u64 {
    let Some(top) = digits.checked_ilog2() else { return 0 };
    let largest = (1i64 << exponent) - 1;
    let field = power + i64::from(top) + largest / 2;
    if field > largest {
        return (largest as u64) << fraction;
    }
    let dropped = 63 - i64::from(fraction) + (1 - field).max(0);
    let kept = (digits << (63 - top)).checked_shr(dropped.min(64) as u32).unwrap_or(0);
    (field.max(0) as u64) << fraction | kept & ((1 << fraction) - 1)
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            NumberType::Int { signed: true, .. } => "signed integer",
            NumberType::Int { signed: false, .. } => "unsigned integer",
            NumberType::Float { .. } => "float",
        };
        write!(f, "{}-bit {kind}", self.bits())
    }
}
