//! The intrinsics that work on the bits of numbers.
//!
//! Vulkan counts, finds and reverses the bits of 32-bit integers only, so other widths go through those.

use shadekiln_ir::Op;

use super::Call;
use crate::clike::ast::BinaryOp::{
    Add, BitAnd, BitOr, BitXor, Equal, Less, Multiply, ShiftLeft, ShiftRight, Subtract,
};
use crate::clike::problem::Outcome;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty};

pub(super) fn bitcast(call: &mut Call, value: &Typed, to: Scalar) -> Outcome<Typed> {
    let ty = value.ty.with_scalar(to);
    let bits = call.checker.map_lines(&ty, &[value], call.at, &mut |checker, lines| {
        let lanes = checker.code.type_of(&lines[0]).lanes();
        checker.code.bitcast(&lines[0], &to.ir(lanes as u8))
    })?;
    Ok(Typed::value(ty, bits))
}

pub fn reinterpret(call: &mut Call) -> Outcome<Typed> {
    let to = match call.text() {
        "asfloat" => Scalar::F32,
        "asint" => Scalar::I32,
        "asuint" => Scalar::U32,
        "asfloat16" => Scalar::F16,
        "asint16" => Scalar::I16,
        _ => Scalar::U16,
    };
    let ([value], from) = (call.take(), call.scalar());
    let is_literal = call.arguments[0].ty().is_literal();
    if (to.bits() == 16 && !call.checker.dialect.has_native_16bit)
        || (from.bits() > to.bits() && !is_literal)
    {
        let message = format!(
            "`{}` takes numbers of {} bits, and not `{}`",
            call.text(),
            to.bits(),
            call.checker.type_name(&value.ty)
        );
        return call.checker.fail(call.arguments[0].at, message);
    }
    let same_width = match to.bits() {
        16 if from.is_float() => Scalar::F16,
        _ if from.is_float() => Scalar::F32,
        bits => Scalar::int(bits, from.is_signed()),
    };
    let value = call.convert(value, same_width)?;
    bitcast(call, &value, to)
}

pub fn as_uint(call: &mut Call) -> Outcome<Typed> {
    if call.values.len() == 1 {
        return reinterpret(call);
    }
    let value = call.convert(call.arguments[0].input(), Scalar::F64)?;
    let value = call.checker.read(value, call.at)?;
    for half in 0..2 {
        let words = call.each_scalar(&value, Scalar::U32, |call, double| {
            let both = call.checker.apply(
                Op::UnpackDouble2x32,
                Ty::Vector(Scalar::U32, 2),
                &[&double],
                call.at,
            )?;
            call.lane(&both, half)
        })?;
        call.output(1 + usize::from(half), words)?;
    }
    Ok(Typed::VOID)
}

pub fn as_double(call: &mut Call) -> Outcome<Typed> {
    let (mut words, mut doubles) = (Vec::new(), Vec::new());
    for half in call.take::<2>() {
        call.checker.flatten(half, call.at, &mut words)?;
    }
    let (low, high) = words.split_at(words.len() / 2);
    for (low, high) in low.iter().zip(high) {
        let both = call.construct(&Ty::Vector(Scalar::U32, 2), vec![low.clone(), high.clone()])?;
        doubles.push(call.checker.apply(
            Op::PackDouble2x32,
            Ty::Scalar(Scalar::F64),
            &[&both],
            call.at,
        )?);
    }
    call.construct(&call.ty.with_scalar(Scalar::F64), doubles)
}

/// The low word of an integer with no sign extension, and the high word of one of 64 bits.
fn words(call: &mut Call, value: &Typed) -> Outcome<(Typed, Option<Typed>)> {
    let bits = call.scalar().bits();
    let unsigned = bitcast(call, value, Scalar::int(bits, false))?;
    let low = call.convert(unsigned.clone(), Scalar::U32)?;
    if bits < 64 {
        return Ok((low, None));
    }
    let high = call.with_number(ShiftRight, &unsigned, 32.0)?;
    Ok((low, Some(call.convert(high, Scalar::U32)?)))
}

pub fn count(call: &mut Call) -> Outcome<Typed> {
    let [value] = call.take();
    let (low, high) = words(call, &value)?;
    let low = call.each(Op::BitCount, &[&low])?;
    let Some(high) = high else { return Ok(low) };
    let high = call.each(Op::BitCount, &[&high])?;
    call.binary(Add, &low, &high)
}

pub fn first(call: &mut Call) -> Outcome<Typed> {
    let ([mut value], scalar, is_high) =
        (call.take(), call.scalar(), call.text() == "firstbithigh");
    if is_high && scalar.is_signed() {
        // In a negative number, the first zero is looked for.
        let sign = call.with_number(ShiftRight, &value, f64::from(scalar.bits() - 1))?;
        value = call.binary(BitXor, &value, &sign)?;
    }
    let op = if is_high { Op::FindUMsb } else { Op::FindILsb };
    let (low, high) = words(call, &value)?;
    let in_low = call.each(op, &[&low])?;
    let Some(high) = high else { return Ok(in_low) };
    // All ones, which says that there is no such bit, stays as it is.
    let in_high = call.each(op, &[&high])?;
    let in_high = call.with_number(BitOr, &in_high, 32.0)?;
    let (word, first, second) =
        if is_high { (high, in_high, in_low) } else { (low, in_low, in_high) };
    let is_empty = call.with_number(Equal, &word, 0.0)?;
    call.select(&is_empty, second, first)
}

pub fn reverse(call: &mut Call) -> Outcome<Typed> {
    let ([value], scalar) = (call.take(), call.scalar());
    let (low, high) = words(call, &value)?;
    let mut reversed = call.each(Op::BitReverse, &[&low])?;
    if let Some(high) = high {
        let high = call.each(Op::BitReverse, &[&high])?;
        let (bottom, top) =
            (call.convert(high, Scalar::U64)?, call.convert(reversed, Scalar::U64)?);
        let top = call.with_number(ShiftLeft, &top, 32.0)?;
        reversed = call.binary(BitOr, &top, &bottom)?;
    } else if scalar.bits() == 16 {
        reversed = call.with_number(ShiftRight, &reversed, 16.0)?;
    }
    call.convert(reversed, scalar)
}

pub fn from_half(call: &mut Call) -> Outcome<Typed> {
    let [value] = call.take();
    call.each_scalar(&value, Scalar::F32, |call, bits| {
        let both = call.checker.apply(
            Op::UnpackHalf2x16,
            Ty::Vector(Scalar::F32, 2),
            &[&bits],
            call.at,
        )?;
        call.lane(&both, 0)
    })
}

pub fn to_half(call: &mut Call) -> Outcome<Typed> {
    let [value] = call.take();
    call.each_scalar(&value, Scalar::U32, |call, float| {
        let both = call
            .construct(&Ty::Vector(Scalar::F32, 2), vec![float, Typed::float(Scalar::F32, 0.0)])?;
        call.checker.apply(Op::PackHalf2x16, Ty::UINT, &[&both], call.at)
    })
}

pub fn color_to_bytes(call: &mut Call) -> Outcome<Typed> {
    let color = call.checker.swizzle(call.values[0].clone(), &[2, 1, 0, 3], call.at)?;
    let scaled = call.with_number(Multiply, &color, 255.001953)?;
    call.convert(scaled, Scalar::I32)
}

pub fn add_64(call: &mut Call) -> Outcome<Typed> {
    let [a, b] = call.take();
    if !matches!(a.ty, Ty::Vector(_, 2 | 4)) {
        return call.checker.fail(call.at, "`AddUint64` takes two `uint2` or two `uint4`");
    }
    let sums = call.binary(Add, &a, &b)?;
    let has_wrapped = call.binary(Less, &sums, &a)?;
    let mut carries = Vec::new();
    for low in (0..a.ty.components()).step_by(2) {
        carries.extend([Typed::uint(0), call.lane(&has_wrapped, low)?]);
    }
    let carries = call.construct(&a.ty, carries)?;
    call.binary(Add, &sums, &carries)
}

/// The four bytes of a word, lowest first, extended by the sign of `scalar`.
fn bytes(call: &mut Call, word: &Typed, scalar: Scalar) -> Outcome<Typed> {
    let (ty, word) = (Ty::Vector(scalar, 4), bitcast(call, word, scalar)?);
    let (word, shifts) = (
        call.checker.splat(word, &ty, call.at)?,
        call.construct(&ty, [24, 16, 8, 0].map(Typed::uint).into())?,
    );
    let at_top = call.binary(ShiftLeft, &word, &shifts)?;
    call.with_number(ShiftRight, &at_top, 24.0)
}

pub fn msad4(call: &mut Call) -> Outcome<Typed> {
    let [reference, source, start] = call.take();
    let reference = bytes(call, &reference, Scalar::I32)?;
    let reference = call.with_number(BitAnd, &reference, 255.0)?;
    let is_masked = call.with_number(Equal, &reference, 0.0)?;
    let (zero, one) =
        (call.checker.number(&reference.ty, 0.0), call.checker.number(&reference.ty, 1.0));
    let (mut all, mut sums) = (Vec::new(), Vec::new());
    for lane in 0..2 {
        let word = call.lane(&source, lane)?;
        let word = bytes(call, &word, Scalar::U32)?;
        call.checker.flatten(word, call.at, &mut all)?;
    }
    for window in all.windows(4).take(4) {
        let window = call.construct(&reference.ty, window.to_vec())?;
        let difference = call.binary(Subtract, &reference, &window)?;
        let distance = call.each(Op::SAbs, &[&difference])?;
        let distance = call.select(&is_masked, zero.clone(), distance)?;
        sums.push(call.checker.dot(&distance, &one, call.at)?);
    }
    let sums = call.construct(&start.ty, sums)?;
    call.binary(Add, &start, &sums)
}

pub fn dot2add(call: &mut Call) -> Outcome<Typed> {
    let [a, b, start] = call.take();
    let (a, b) = (call.convert(a, Scalar::F32)?, call.convert(b, Scalar::F32)?);
    let product = call.checker.dot(&a, &b, call.at)?;
    call.binary(Add, &product, &start)
}

pub fn dot4add(call: &mut Call) -> Outcome<Typed> {
    let [a, b, start] = call.take();
    let scalar = start.ty.scalar().expect("it is an integer");
    let (a, b) = (bytes(call, &a, scalar)?, bytes(call, &b, scalar)?);
    let product = call.checker.dot(&a, &b, call.at)?;
    call.binary(Add, &product, &start)
}

pub fn pack(call: &mut Call) -> Outcome<Typed> {
    let mut lanes = call.convert(call.values[0].clone(), Scalar::I32)?;
    if call.text().contains("clamp") {
        let (low, high) = if call.text().ends_with("s8") { (-128.0, 127.0) } else { (0.0, 255.0) };
        let (low, high) =
            (call.checker.number(&lanes.ty, low), call.checker.number(&lanes.ty, high));
        lanes = call.each(Op::SClamp, &[&lanes, &low, &high])?;
    }
    let lanes = call.convert(lanes, Scalar::U32)?;
    let lanes = call.with_number(BitAnd, &lanes, 255.0)?;
    let places =
        call.construct(&lanes.ty, [1, 1 << 8, 1 << 16, 1 << 24].map(Typed::uint).into())?;
    call.checker.dot(&lanes, &places, call.at)
}

pub fn unpack(call: &mut Call) -> Outcome<Typed> {
    let ([word], is_signed, is_narrow) =
        (call.take(), call.text().contains("s8"), call.text().ends_with("16"));
    if is_narrow && !call.checker.dialect.has_native_16bit {
        return call.unsupported("without `--native-16bit`");
    }
    let lanes = bytes(call, &word, Scalar::int(32, is_signed))?;
    call.convert(lanes, Scalar::int(if is_narrow { 16 } else { 32 }, is_signed))
}
