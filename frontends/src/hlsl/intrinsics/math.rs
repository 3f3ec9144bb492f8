//! The arithmetic intrinsics that are more than one op.

use shadekiln_ir::Op;

use super::Call;
use crate::clike::ast::BinaryOp::{Add, Divide, Equal, Greater, Less, Multiply, Or, Subtract};
use crate::clike::check::by_kind;
use crate::clike::problem::Outcome;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty, ir_struct};
use crate::hlsl::{convert, operators};

pub fn abs(call: &mut Call) -> Outcome<Typed> {
    let [x] = call.take();
    if call.scalar().is_unsigned() {
        return Ok(x);
    }
    call.each(if x.ty.is_float() { Op::FAbs } else { Op::SAbs }, &[&x])
}

/// Direct3D defines this for bounds in the wrong order too, where SPIR-V's clamps are undefined.
pub fn clamp(call: &mut Call) -> Outcome<Typed> {
    let [x, low, high] = call.take();
    let is_crossed = call.checker.unevaluated(|checker| {
        let is_crossed = checker.arithmetic(Greater, &low, &high, call.at)?;
        checker.reduce(Op::Any, &is_crossed, call.at)
    })?;
    if is_crossed.integer() == Some(0) {
        return call.each(
            by_kind(call.scalar(), [Op::NClamp, Op::SClamp, Op::UClamp]),
            &[&x, &low, &high],
        );
    }
    let raised = call.each(by_kind(call.scalar(), [Op::NMax, Op::SMax, Op::UMax]), &[&x, &low])?;
    call.each(by_kind(call.scalar(), [Op::NMin, Op::SMin, Op::UMin]), &[&raised, &high])
}

fn saturated(call: &mut Call, x: &Typed) -> Outcome<Typed> {
    let (zero, one) = (call.checker.number(&x.ty, 0.0), call.checker.number(&x.ty, 1.0));
    call.each(Op::NClamp, &[x, &zero, &one])
}

pub fn saturate(call: &mut Call) -> Outcome<Typed> {
    let [x] = call.take();
    saturated(call, &x)
}

/// SPIR-V's `SmoothStep` is undefined for falling edges, which shaders use all the time.
pub fn smoothstep(call: &mut Call) -> Outcome<Typed> {
    let [low, high, x] = call.take();
    let rises = call.checker.unevaluated(|checker| {
        let rises = checker.arithmetic(Less, &low, &high, call.at)?;
        checker.reduce(Op::All, &rises, call.at)
    })?;
    if rises.integer() == Some(1) {
        return call.each(Op::SmoothStep, &[&low, &high, &x]);
    }
    let (distance, range) = (call.binary(Subtract, &x, &low)?, call.binary(Subtract, &high, &low)?);
    let t = call.binary(Divide, &distance, &range)?;
    let t = saturated(call, &t)?;
    let slope = call.with_number(Multiply, &t, -2.0)?;
    let (square, slope) = (call.binary(Multiply, &t, &t)?, call.with_number(Add, &slope, 3.0)?);
    call.binary(Multiply, &square, &slope)
}

/// Direct3D's compilers multiply for a square, so that is right for a negative base too.
pub fn pow(call: &mut Call) -> Outcome<Typed> {
    let [x, power] = call.take();
    if power.constant().is_some()
        && power.constant() == call.checker.number(&call.ty, 2.0).constant()
    {
        return call.binary(Multiply, &x, &x);
    }
    call.each(Op::Pow, &[&x, &power])
}

/// As with DXC, the mantissa has no sign.
pub fn frexp(call: &mut Call) -> Outcome<Typed> {
    let [x] = call.take();
    let x = call.convert(x, Scalar::F32)?;
    let part = |call: &mut Call, member: u32, scalar: Scalar| {
        let ty = x.ty.with_scalar(scalar);
        let value = call.checker.map_lines(&ty, &[&x], call.at, &mut |checker, lines| {
            let mantissa = checker.code.type_of(&lines[0]);
            let exponent = mantissa.with_scalar(&Scalar::I32.ir(1));
            let both = ir_struct("FrexpResult", [("mantissa", mantissa), ("exponent", exponent)]);
            let both = checker.code.op(Op::FrexpStruct, &both, &[&lines[0]]);
            checker.code.extract(&both, member)
        })?;
        call.convert(Typed::value(ty, value), call.scalar())
    };
    let (mantissa, exponent) = (part(call, 0, Scalar::F32)?, part(call, 1, Scalar::I32)?);
    call.output(1, exponent)?;
    call.each(Op::FAbs, &[&mantissa])
}

pub fn is_finite(call: &mut Call) -> Outcome<Typed> {
    let ([x], booleans) = (call.take(), call.ty.with_scalar(Scalar::Bool));
    let is_nan = call.checker.lanewise(Op::IsNan, booleans.clone(), &[&x], call.at)?;
    let is_infinite = call.checker.lanewise(Op::IsInf, booleans, &[&x], call.at)?;
    let is_either = call.binary(Or, &is_nan, &is_infinite)?;
    call.each(Op::LogicalNot, &[&is_either])
}

/// The exponent is a float, so this is not SPIR-V's `Ldexp`.
pub fn ldexp(call: &mut Call) -> Outcome<Typed> {
    let [x, exponent] = call.take();
    let factor = call.each(Op::Exp2, &[&exponent])?;
    call.binary(Multiply, &x, &factor)
}

pub fn log10(call: &mut Call) -> Outcome<Typed> {
    let [x] = call.take();
    let logarithm = call.each(Op::Log2, &[&x])?;
    call.with_number(Multiply, &logarithm, std::f64::consts::LOG10_2)
}

pub fn mad(call: &mut Call) -> Outcome<Typed> {
    let [a, b, c] = call.take();
    let product = call.binary(Multiply, &a, &b)?;
    call.binary(Add, &product, &c)
}

pub fn modf(call: &mut Call) -> Outcome<Typed> {
    let [x] = call.take();
    let whole = call.each(Op::Trunc, &[&x])?;
    call.output(1, whole.clone())?;
    call.binary(Subtract, &x, &whole)
}

pub fn rcp(call: &mut Call) -> Outcome<Typed> {
    let ([x], one) = (call.take(), call.checker.number(&call.ty, 1.0));
    call.binary(Divide, &one, &x)
}

pub fn sign(call: &mut Call) -> Outcome<Typed> {
    let [x] = call.take();
    let sign = match call.scalar() {
        scalar if scalar.is_unsigned() => call.convert(x, Scalar::Bool)?,
        scalar if scalar.is_signed() => call.each(Op::SSign, &[&x])?,
        _ => call.each(Op::FSign, &[&x])?,
    };
    call.convert(sign, Scalar::I32)
}

pub fn sincos(call: &mut Call) -> Outcome<Typed> {
    let [x] = call.take();
    let (sine, cosine) = (call.each(Op::Sin, &[&x])?, call.each(Op::Cos, &[&x])?);
    call.output(1, sine)?;
    call.output(2, cosine)?;
    Ok(Typed::VOID)
}

pub fn reduce(call: &mut Call) -> Outcome<Typed> {
    let op = if call.text() == "all" { Op::All } else { Op::Any };
    call.checker.reduce(op, &call.values[0], call.at)
}

pub fn select(call: &mut Call) -> Outcome<Typed> {
    let ([_, yes, no], test) = (call.take(), call.number_at(0)?);
    let (yes, no) = (call.checker.read(yes, call.at)?, call.checker.read(no, call.at)?);
    let ty = operators::choice_type(call.checker, &test.ty, [&yes.ty, &no.ty], call.at)?;
    let booleans = if test.ty.components() == 1 { Ty::BOOL } else { ty.with_scalar(Scalar::Bool) };
    let test = convert::implicit(call.checker, test, &booleans, call.at)?;
    call.checker.select(&test, yes, no, &ty, call.at)
}

pub fn dot(call: &mut Call) -> Outcome<Typed> {
    call.checker.dot(&call.values[0], &call.values[1], call.at)
}

pub fn dst(call: &mut Call) -> Outcome<Typed> {
    let [a, b] = call.take();
    let products = call.binary(Multiply, &a, &b)?;
    let one = call.checker.number(&Ty::Scalar(call.scalar()), 1.0);
    let lanes = vec![one, call.lane(&products, 1)?, call.lane(&a, 2)?, call.lane(&b, 3)?];
    call.construct(&a.ty, lanes)
}

pub fn lit(call: &mut Call) -> Outcome<Typed> {
    let [diffuse, highlight, power] = call.take();
    let (zero, one) = (Typed::float(Scalar::F32, 0.0), Typed::float(Scalar::F32, 1.0));
    let (is_unlit, faces_away) =
        (call.binary(Less, &diffuse, &zero)?, call.binary(Less, &highlight, &zero)?);
    let is_dull = call.binary(Or, &is_unlit, &faces_away)?;
    let (specular, is_flat) =
        (call.each(Op::Pow, &[&highlight, &power])?, call.binary(Equal, &power, &zero)?);
    let specular = call.select(&is_flat, one.clone(), specular)?;
    let lanes = vec![
        one.clone(),
        call.select(&is_unlit, zero.clone(), diffuse)?,
        call.select(&is_dull, zero, specular)?,
        one,
    ];
    call.construct(&Ty::Vector(Scalar::F32, 4), lanes)
}
