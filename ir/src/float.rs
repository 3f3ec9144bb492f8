//! Floats of 16, 32 and 64 bits, held as bits.

pub fn to_f64(bits: u64, width: u32) -> f64 {
    match width {
        16 => half::f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rounds to nearest, ties to even.
pub fn to_bits(value: f64, width: u32) -> u64 {
    match width {
        16 => half::f16::from_f64_const(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}
