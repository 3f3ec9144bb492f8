//! OpenCL's built-in functions, in terms of a shader's. They have a shader's precision.

use shadekiln_ir::{Builder, Const, Inst, Op, Operand, Result, Type};
use spirv::OpenclStd100Op as Cl;

use super::unsupported;

/// The value of an opaque instruction.
pub fn call(b: &mut Builder, inst: &Inst, ty: &Type) -> Result<Operand> {
    let values: Vec<&Operand> = inst.operands.iter().filter(|operand| operand.is_value()).collect();
    let is_number = |ty: &Type| ty.bits() != 0 && (ty.is_scalar() || ty.is_vector());
    let value = match &inst.operands[..] {
        _ if values.is_empty() || !values.iter().all(|value| is_number(&b.type_of(value))) => None,
        [Operand::Str(set), Operand::Imm(number), ..] if **set == "OpenCL.std" => {
            Cl::from_u32(*number).and_then(|function| extended(b, function, &values, ty))
        }
        [Operand::Imm(opcode), ..] => {
            spirv::Op::from_u32(*opcode).and_then(|op| relation(b, op, &values))
        }
        _ => None,
    };
    value.ok_or_else(|| unsupported(format_args!("`{}`", inst.name())))
}

fn relation(b: &mut Builder, op: spirv::Op, values: &[&Operand]) -> Option<Operand> {
    let (tests, negate) = match (op, values) {
        (spirv::Op::IsFinite, [x]) => ([(Op::IsNan, x), (Op::IsInf, x)], true),
        (spirv::Op::Ordered | spirv::Op::Unordered, [x, y]) => {
            ([(Op::IsNan, x), (Op::IsNan, y)], op == spirv::Op::Ordered)
        }
        _ => return None,
    };
    let [first, second] = tests.map(|(test, value)| b.test(test, &[value]));
    let either = b.same(Op::LogicalOr, &[&first, &second]);
    Some(if negate { b.same(Op::LogicalNot, &[&either]) } else { either })
}

fn same_meaning(function: Cl, ty: &Type) -> Option<Op> {
    use Cl::*;
    Some(match function {
        ceil => Op::Ceil,
        floor => Op::Floor,
        trunc => Op::Trunc,
        rint => Op::RoundEven,
        fabs => Op::FAbs,
        fmod => Op::FRem,
        fma | mad => Op::Fma,
        fmin | fmin_common => Op::NMin,
        fmax | fmax_common => Op::NMax,
        fclamp => Op::NClamp,
        mix => Op::FMix,
        step => Op::Step,
        smoothstep => Op::SmoothStep,
        sqrt | half_sqrt | native_sqrt => Op::Sqrt,
        rsqrt | half_rsqrt | native_rsqrt => Op::InverseSqrt,
        half_divide | native_divide => Op::FDiv,
        length | fast_length => Op::Length,
        distance | fast_distance => Op::Distance,
        fast_normalize => Op::Normalize,
        cross if ty.lanes() == 3 => Op::Cross,
        s_abs => Op::SAbs,
        u_abs => Op::CopyObject,
        s_min => Op::SMin,
        s_max => Op::SMax,
        u_min => Op::UMin,
        u_max => Op::UMax,
        s_clamp => Op::SClamp,
        u_clamp => Op::UClamp,
        s_mul24 | u_mul24 => Op::IMul,
        // Shaders have the rest for 16 and 32 bits only.
        _ if ty.bits() > 32 => return None,
        popcount if ty.bits() == 32 => Op::BitCount,
        degrees => Op::Degrees,
        radians => Op::Radians,
        sin | half_sin | native_sin => Op::Sin,
        cos | half_cos | native_cos => Op::Cos,
        tan | half_tan | native_tan => Op::Tan,
        asin => Op::Asin,
        acos => Op::Acos,
        atan => Op::Atan,
        atan2 => Op::Atan2,
        sinh => Op::Sinh,
        cosh => Op::Cosh,
        tanh => Op::Tanh,
        asinh => Op::Asinh,
        acosh => Op::Acosh,
        atanh => Op::Atanh,
        exp | half_exp | native_exp => Op::Exp,
        exp2 | half_exp2 | native_exp2 => Op::Exp2,
        log | half_log | native_log => Op::Log,
        log2 | half_log2 | native_log2 => Op::Log2,
        powr | half_powr | native_powr => Op::Pow,
        _ => return None,
    })
}

fn extended(b: &mut Builder, function: Cl, values: &[&Operand], ty: &Type) -> Option<Operand> {
    if let Some(op) = same_meaning(function, ty) {
        return Some(b.op(op, ty, values));
    }
    let float = |value: f64| Operand::Const(Const::float(ty, value));
    let is_word = ty.bits() == 32;
    Some(match (function, values) {
        _ if values.iter().any(|value| b.type_of(value) != *ty) => return None,
        (Cl::half_recip | Cl::native_recip, [x]) => b.same(Op::FDiv, &[&float(1.0), x]),
        (Cl::s_mad24 | Cl::u_mad24, [x, y, z]) => {
            let product = b.same(Op::IMul, &[x, y]);
            b.same(Op::IAdd, &[&product, z])
        }
        (Cl::clz, [x]) if is_word => {
            let highest = b.same(Op::FindUMsb, &[x]);
            b.same(Op::ISub, &[&Const::splat(ty, 31).into(), &highest])
        }
        (Cl::ctz, [x]) if is_word => {
            let lowest = b.same(Op::FindILsb, &[x]);
            b.with_bits(Op::UMin, &lowest, 32)
        }
        (Cl::rotate, [x, count]) => {
            let back = b.same(Op::SNegate, &[count]);
            let [left, right] =
                [*count, &back].map(|n| b.with_bits(Op::BitwiseAnd, n, u64::from(ty.bits() - 1)));
            let (high, low) = (
                b.same(Op::ShiftLeftLogical, &[x, &left]),
                b.same(Op::ShiftRightLogical, &[x, &right]),
            );
            b.same(Op::BitwiseOr, &[&high, &low])
        }
        // A shader's own rounds halves either way.
        (Cl::round, [x]) => {
            let (whole, sign) = (b.same(Op::Trunc, &[x]), b.same(Op::FSign, &[x]));
            let (rest, further) =
                (b.same(Op::FSub, &[x, &whole]), b.same(Op::FAdd, &[&whole, &sign]));
            let rest = b.same(Op::FAbs, &[&rest]);
            let is_half = b.test(Op::FOrdGreaterThanEqual, &[&rest, &float(0.5)]);
            b.select(&is_half, &further, &whole)
        }
        (Cl::log10 | Cl::half_log10 | Cl::native_log10, [x]) if is_word => {
            let binary = b.same(Op::Log2, &[x]);
            b.same(Op::FMul, &[&binary, &float(std::f64::consts::LOG10_2)])
        }
        (Cl::exp10 | Cl::half_exp10 | Cl::native_exp10, [x]) if is_word => {
            b.same(Op::Pow, &[&float(10.0), x])
        }
        (Cl::normalize, [x]) => {
            let (unit, size) = (b.same(Op::Normalize, &[x]), b.op(Op::Length, ty.scalar(), &[x]));
            let is_zero = b.test(Op::FOrdEqual, &[&size, &Const::zero(ty.scalar()).into()]);
            b.select(&is_zero, x, &unit)
        }
        _ => return None,
    })
}
