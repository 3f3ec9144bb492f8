//! The functions on numbers that are more than one instruction.

use shadekiln_ir::{Op, Operand, Shared};
use smallvec::SmallVec;
use spirv::Capability;

use super::call::Call;
use crate::clike::ast::{BinaryOp, TokenRange, UnaryOp, Word};
use crate::clike::check::{Argument, Checker, by_kind};
use crate::clike::problem::Outcome;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty, ir_struct};
use crate::glsl::overloads::input;

pub fn lanewise(checker: &mut Checker, call: &Call, ops: [Op; 3]) -> Outcome<Typed> {
    let scalar = call.values[0].ty.scalar().expect("it is a number");
    let shape = call.result.with_scalar(scalar);
    let mut values: SmallVec<[Typed; 3]> = SmallVec::new();
    for value in &call.values {
        values.push(if value.ty == shape {
            value.clone()
        } else {
            checker.splat(value.clone(), &shape, call.at)?
        });
    }
    checker.lanewise(
        by_kind(scalar, ops),
        call.result.clone(),
        &values.iter().collect::<SmallVec<[_; 3]>>(),
        call.at,
    )
}

/// `mix` with booleans.
pub fn select(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let [no, yes, test] = &call.values[..] else {
        unreachable!("the pattern has three parameters")
    };
    checker.apply(Op::Select, call.result.clone(), &[test, yes, no], call.at)
}

pub fn dot(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    checker.dot(&call.values[0], &call.values[1], call.at)
}

/// The two results of an instruction, which have these types.
fn pair(checker: &mut Checker, op: Op, operands: Vec<Operand>, types: [&Ty; 2]) -> [Typed; 2] {
    let both =
        checker.code.op_with(op, &ir_struct("ResType", types.map(|ty| ("", ty.ir()))), operands);
    [0, 1].map(|index| {
        Checker::full_precision(Typed::value(
            types[index].clone(),
            checker.code.extract(&both, index as u32),
        ))
    })
}

/// `modf` and `frexp`.
pub fn split(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let (op, second) = if call.name == "modf" {
        (Op::ModfStruct, call.result.clone())
    } else {
        (Op::FrexpStruct, call.result.with_scalar(Scalar::I32))
    };
    let operands = call.operands(checker, [0])?;
    let [first, second] = pair(checker, op, operands, [&call.result, &second]);
    checker.output(&call.arguments[1], second)?;
    Ok(first)
}

/// The arithmetic that also gives what does not fit in 32 bits.
pub fn extended(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let op = match call.name {
        "uaddCarry" => Op::IAddCarry,
        "usubBorrow" => Op::ISubBorrow,
        "umulExtended" => Op::UMulExtended,
        _ => Op::SMulExtended,
    };
    let operands = call.operands(checker, 0..2)?;
    let [low, high] = pair(checker, op, operands, [&call.values[0].ty; 2]);
    checker.output(&call.arguments[2], high)?;
    match call.arguments.get(3) {
        Some(argument) => checker.output(argument, low).map(|()| Typed::VOID),
        None => Ok(low),
    }
}

/// `bitCount`, `findLSB` and `findMSB` of 64 bits, by halves, since Vulkan has them only for 32.
pub fn count_wide(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let (at, ints) = (call.at, call.result.with_scalar(Scalar::I32));
    let mut value = checker.read(call.values[0].clone(), at)?;
    let shift = |checker: &mut Checker, value: &Typed, by: f64| {
        let by = checker.number(&ints, by);
        checker.arithmetic(BinaryOp::ShiftRight, value, &by, at)
    };
    if call.name == "findMSB" && value.ty.scalar() == Some(Scalar::I64) {
        // Of a negative number, it is the highest zero that counts.
        let sign = shift(checker, &value, 63.0)?;
        value = checker.arithmetic(BinaryOp::BitXor, &value, &sign, at)?;
    }
    let op = match call.name {
        "bitCount" => Op::BitCount,
        "findLSB" => Op::FindILsb,
        _ => Op::FindUMsb,
    };
    let upper = shift(checker, &value, 32.0)?;
    let mut count = |half: Typed| {
        let half = checker.convert_scalars(half, Scalar::U32, at)?;
        checker.apply(op, ints.clone(), &[&half], at)
    };
    let (low, high) = (count(value)?, count(upper)?);
    let result = if op == Op::BitCount {
        checker.arithmetic(BinaryOp::Add, &low, &high, at)?
    } else {
        // "None" is -1: it stays so with the bit set, and is the largest unsigned and the least signed.
        let offset = checker.number(&ints, 32.0);
        let high = checker.arithmetic(BinaryOp::BitOr, &high, &offset, at)?;
        let as_unsigned = op == Op::FindILsb;
        let scalar = if as_unsigned { Scalar::U32 } else { Scalar::I32 };
        let (low, high) =
            (checker.convert_scalars(low, scalar, at)?, checker.convert_scalars(high, scalar, at)?);
        let best = checker.apply(
            if as_unsigned { Op::UMin } else { Op::SMax },
            low.ty.clone(),
            &[&low, &high],
            at,
        )?;
        checker.convert_scalars(best, Scalar::I32, at)?
    };
    let result = checker.unary_arithmetic(UnaryOp::Plus, result, at)?;
    checker.convert_scalars(result, Scalar::I64, at)
}

/// An instruction of one of AMD's sets, with the call's arguments.
pub fn from_set(checker: &mut Checker, call: &Call, set: &str, number: u32) -> Outcome<Typed> {
    let mut operands = vec![Operand::Str(Shared::new(set.into())), Operand::Imm(number)];
    operands.extend(call.all_operands(checker)?);
    Ok(call.emit(checker, Op::OpaqueExt, operands))
}

/// `min3`, `max3` and `mid3`.
pub fn trinary(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let scalar = call.result.scalar().expect("it is a number");
    let family =
        ["min3", "max3", "mid3"].iter().position(|name| *name == call.name).unwrap_or(0) as u32;
    let kind = if scalar.is_float() { 1 } else { 2 + u32::from(scalar.is_signed()) };
    from_set(checker, &call, "SPV_AMD_shader_trinary_minmax", family * 3 + kind)
}

pub fn gcn(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let number = ["cubeFaceIndexAMD", "cubeFaceCoordAMD", "timeAMD"]
        .iter()
        .position(|name| *name == call.name)
        .unwrap_or(0);
    from_set(checker, &call, "SPV_AMD_gcn_shader", number as u32 + 1)
}

/// `dotEXT` and its like. The result is unsigned only if both sides are.
pub fn integer_dot(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let (is_packed, accumulates) = (name.text().contains("Packed"), name.text().contains("AccSat"));
    let side = |index: usize| {
        arguments
            .get(index)
            .and_then(|it| it.ty().scalar())
            .filter(|scalar| scalar.is_int())
            .unwrap_or(Scalar::I32)
    };
    let (bits, lanes) = if is_packed {
        (32, 1)
    } else {
        (side(0).bits(), arguments.first().map_or(2, |it| it.ty().components().clamp(2, 4)))
    };
    let signs = [side(0).is_signed(), side(1).is_signed()];
    let result = Ty::Scalar(Scalar::int(bits.max(32), signs[0] || signs[1]));
    let mut parameters =
        signs.map(|is_signed| input(Ty::lanes_of(Scalar::int(bits, is_signed), lanes))).to_vec();
    parameters.extend(accumulates.then(|| input(result.clone())));
    let call = Call::among(checker, name, arguments, &[parameters], result, at)?;
    let mut operands = call.all_operands(checker)?;
    if signs == [false, true] {
        operands.swap(0, 1);
    }
    operands.extend(
        is_packed
            .then_some(Operand::Imm(spirv::PackedVectorFormat::PackedVectorFormat4x8Bit as u32)),
    );
    let ops = match signs {
        [true, true] => [Op::SDot, Op::SDotAccSat],
        [false, false] => [Op::UDot, Op::UDotAccSat],
        _ => [Op::SUDot, Op::SUDotAccSat],
    };
    checker.declared.needs.features.capabilities.insert(match (bits, lanes) {
        (_, 1) => Capability::DotProductInput4x8BitPacked,
        (8, 4) => Capability::DotProductInput4x8Bit,
        _ => Capability::DotProductInputAll,
    });
    Ok(call.emit(checker, ops[usize::from(accumulates)], operands))
}
