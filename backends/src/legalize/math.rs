//! Arithmetic that several targets lack, in terms of what they have.

use shadekiln_ir::{Const, Function, Inst, Op, Operand, Result, Type};

use super::rewriter::{Outcome, has_any, rewrite};

/// Afterwards the only forms are `Modf` and `Frexp`, into a whole variable of the function that
/// holds floats like the operand or 32-bit signed integers.
pub fn split_floats(function: &Function) -> Result<Option<Function>> {
    let splits =
        |inst: &Inst| matches!(inst.op, Op::Modf | Op::ModfStruct | Op::Frexp | Op::FrexpStruct);
    if !has_any(function, splits) {
        return Ok(None);
    }
    rewrite(function, |r, inst| {
        if !splits(inst) {
            return Ok(Outcome::Keep);
        }
        let (value, result) = (&inst.operands[0], r.result_type(inst));
        let ty = r.b.type_of(value);
        let (op, second_type) = match inst.op {
            Op::Modf | Op::ModfStruct => (Op::Modf, ty.clone()),
            _ => (Op::Frexp, ty.with_scalar(&Type::i32())),
        };
        let variable = r.variable(&second_type);
        let first = r.b.op(op, &ty, &[value, &variable]);
        let mut second = r.b.load(&variable);
        let target = inst.operands.get(1);
        let wanted = target.and_then(|it| r.b.type_of(it).pointee()).or(result.part(1).cloned());
        if let Some(wanted) = wanted.filter(Type::is_int) {
            second = r.b.resize(&second, &wanted, true);
        }
        let Some(target) = target else {
            return Ok(Outcome::Gives(r.b.op(Op::CompositeConstruct, &result, &[&first, &second])));
        };
        r.b.effect(Op::Store, &[target, &second]);
        Ok(Outcome::Gives(first))
    })
}

/// HLSL's compilers differ on the sign that `frexp` gives. This follows [`split_floats`].
pub fn frexp_by_bits(function: &Function) -> Result<Option<Function>> {
    let is_frexp =
        |inst: &Inst| inst.op == Op::Frexp && function.type_of(&inst.operands[0]).bits() <= 32;
    if !has_any(function, is_frexp) {
        return Ok(None);
    }
    rewrite(function, |r, inst| {
        let ty = r.result_type(inst);
        if inst.op != Op::Frexp || ty.bits() > 32 {
            return Ok(Outcome::Keep);
        }
        let (floats, ints) = (ty.with_scalar(&Type::f32()), ty.with_scalar(&Type::i32()));
        let mut value = inst.operands[0].clone();
        if ty != floats {
            value = r.b.op(Op::FConvert, &floats, &[&value]);
        }
        let is_zero = r.b.test(Op::FOrdEqual, &[&value, &Const::splat(&floats, 0).into()]);
        let bits = r.b.bitcast(&value, &ints);
        let high = r.b.with_bits(Op::ShiftRightArithmetic, &bits, 23);
        let biased = r.b.with_bits(Op::BitwiseAnd, &high, 0xff);
        let exponent = r.b.with_bits(Op::ISub, &biased, 126);
        let exponent = r.b.select(&is_zero, &Const::splat(&ints, 0).into(), &exponent);
        r.b.effect(Op::Store, &[&inst.operands[1], &exponent]);
        let fraction = r.b.with_bits(Op::BitwiseAnd, &bits, 0x807f_ffff);
        let scaled = r.b.with_bits(Op::BitwiseOr, &fraction, 0x3f00_0000);
        let scaled = r.b.bitcast(&scaled, &floats);
        let result = r.b.select(&is_zero, &value, &scaled);
        Ok(Outcome::Gives(if ty == floats {
            result
        } else {
            r.b.op(Op::FConvert, &ty, &[&result])
        }))
    })
}

pub fn scalar_geometry(function: &Function) -> Result<Option<Function>> {
    use Op::{Distance, FaceForward, Length, Normalize, Reflect, Refract};
    let takes_scalar = |function: &Function, inst: &Inst| {
        matches!(inst.op, Length | Distance | Normalize | Reflect | Refract | FaceForward)
            && function.type_of(&inst.operands[0]).is_scalar()
    };
    if !has_any(function, |inst| takes_scalar(function, inst)) {
        return Ok(None);
    }
    rewrite(function, |r, inst| {
        if !takes_scalar(r.b.function, inst) {
            return Ok(Outcome::Keep);
        }
        let (ty, first) = (r.result_type(inst), &inst.operands[0]);
        Ok(Outcome::Gives(match inst.op {
            Length => r.b.same(Op::FAbs, &[first]),
            Normalize => r.b.same(Op::FSign, &[first]),
            Distance => {
                let difference = r.b.same(Op::FSub, &[first, &inst.operands[1]]);
                r.b.same(Op::FAbs, &[&difference])
            }
            // Each vector gets a second lane of zero. The ratio of a refraction is a scalar anyway.
            _ => {
                let (mut operands, zero) = (inst.operands.clone(), Operand::from(Const::zero(&ty)));
                for operand in operands.iter_mut().take(if inst.op == FaceForward { 3 } else { 2 })
                {
                    *operand = r.b.op(Op::CompositeConstruct, &ty.vector(2), &[operand, &zero]);
                }
                let pair = r.b.op_with(inst.op, &ty.vector(2), operands);
                r.b.extract(&pair, 0)
            }
        }))
    })
}

pub fn core_ops(function: &Function) -> Result<Option<Function>> {
    if !has_any(function, |inst| matches!(inst.op, Op::Opaque | Op::OpaqueExt)) {
        return Ok(None);
    }
    const ASSUME: u32 = spirv::Op::AssumeTrueKHR as u32;
    const EXPECT: u32 = spirv::Op::ExpectKHR as u32;
    rewrite(function, |r, inst| {
        let ty = r.result_type(inst);
        let fits = |value: &Operand| r.b.function.try_type_of(value) == Some(&ty);
        Ok(match (inst.op, &inst.operands[..]) {
            (Op::Opaque, [Operand::Imm(ASSUME), ..]) if inst.results.is_empty() => Outcome::Remove,
            (Op::Opaque, [Operand::Imm(EXPECT), value, ..]) if fits(value) => {
                Outcome::Gives(value.clone())
            }
            (Op::OpaqueExt, [Operand::Str(set), ..])
                if set.starts_with("NonSemantic.") && ty.is_void() =>
            {
                Outcome::Remove
            }
            // The least, the greatest and the middle one, each of floats, unsigned and signed.
            (Op::OpaqueExt, [Operand::Str(set), Operand::Imm(number @ 1..=9), a, b, c])
                if **set == "SPV_AMD_shader_trinary_minmax"
                    && [a, b, c].into_iter().all(fits)
                    && (ty.is_scalar() || ty.is_vector())
                    && if number % 3 == 1 { ty.is_float() } else { ty.is_int() } =>
            {
                let kinds = [[Op::FMin, Op::FMax], [Op::UMin, Op::UMax], [Op::SMin, Op::SMax]];
                let [min, max] = kinds[(*number as usize - 1) % 3];
                let mut of = |op, a: &Operand, b: &Operand| r.b.same(op, &[a, b]);
                Outcome::Gives(match number {
                    1..=6 => {
                        let op = if *number <= 3 { min } else { max };
                        let first = of(op, a, b);
                        of(op, &first, c)
                    }
                    _ => {
                        let (low, high) = (of(min, a, b), of(max, a, b));
                        let high = of(min, &high, c);
                        of(max, &low, &high)
                    }
                })
            }
            _ => Outcome::Keep,
        })
    })
}
