//! The operations across a wave or a quad.

use shadekiln_ir::{Const, Op, Operand};
use spirv::{BuiltIn, GroupOperation, Scope};

use super::{Call, bits, stage};
use crate::clike::ast::BinaryOp;
use crate::clike::check::{Checker, by_kind};
use crate::clike::problem::Outcome;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty};
use crate::hlsl::convert;

const MASK: Ty = Ty::Vector(Scalar::U32, 4);

/// An op whose first operand is the subgroup's scope.
fn across(checker: &mut Checker, op: Op, ty: &Ty, operands: &[Operand]) -> Typed {
    let all = [&[Const::u32(Scope::Subgroup as u32).into()], operands].concat();
    Typed::value(ty.clone(), checker.code.op_with(op, &ty.ir(), all))
}

/// Applies such an op to a value of any type, one scalar or vector at a time.
fn across_parts(
    call: &mut Call,
    op: Op,
    before: &[Operand],
    value: &Typed,
    after: &[Operand],
) -> Outcome<Typed> {
    if matches!(value.ty, Ty::Matrix(_, 2.., 2..) | Ty::Array(_) | Ty::Struct(_)) {
        call.checker.check_flattenable(&value.ty, call.at)?;
        let mut scalars = Vec::new();
        for part in call.checker.parts(value, call.at)? {
            let part = across_parts(call, op, before, &part, after)?;
            call.checker.flatten(part, call.at, &mut scalars)?;
        }
        return Ok(Typed::value(
            value.ty.clone(),
            call.checker.assemble(&value.ty, &mut scalars.into_iter(), call.at)?,
        ));
    }
    let operands = [before, &[call.operand(value)?], after].concat();
    Ok(across(call.checker, op, &value.ty, &operands))
}

fn ballot(call: &mut Call, test: &Typed) -> Outcome<Operand> {
    let test = call.operand(test)?;
    let mask = across(call.checker, Op::GroupNonUniformBallot, &MASK, &[test]);
    call.operand(&mask)
}

pub fn is_first(call: &mut Call) -> Outcome<Typed> {
    Ok(across(call.checker, Op::GroupNonUniformElect, &Ty::BOOL, &[]))
}

pub fn vote(call: &mut Call) -> Outcome<Typed> {
    let [test] = call.take();
    match call.text() {
        "WaveActiveAllTrue" => across_parts(call, Op::GroupNonUniformAll, &[], &test, &[]),
        "WaveActiveAnyTrue" => across_parts(call, Op::GroupNonUniformAny, &[], &test, &[]),
        _ => Ok(Typed::value(MASK, ballot(call, &test)?)),
    }
}

fn group_operation(call: &Call) -> Operand {
    let operation = if call.text().starts_with("WavePrefix") {
        GroupOperation::ExclusiveScan
    } else {
        GroupOperation::Reduce
    };
    Operand::Imm(operation as u32)
}

pub fn count_bits(call: &mut Call) -> Outcome<Typed> {
    let [test] = call.take();
    let operands = [group_operation(call), ballot(call, &test)?];
    Ok(across(call.checker, Op::GroupNonUniformBallotBitCount, &Ty::UINT, &operands))
}

pub fn all_equal(call: &mut Call) -> Outcome<Typed> {
    let [value] = call.take();
    call.each_scalar(&value, Scalar::Bool, |call, scalar| {
        let scalar = call.operand(&scalar)?;
        Ok(across(call.checker, Op::GroupNonUniformAllEqual, &Ty::BOOL, &[scalar]))
    })
}

pub fn arithmetic(call: &mut Call) -> Outcome<Typed> {
    use Op::*;
    let ops = match call.text().trim_start_matches("WaveActive").trim_start_matches("WavePrefix") {
        "Sum" => [GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd],
        "Product" => [GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul],
        "Min" => [GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin],
        "Max" => [GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax],
        "BitAnd" => [GroupNonUniformBitwiseAnd; 3],
        "BitOr" => [GroupNonUniformBitwiseOr; 3],
        _ => [GroupNonUniformBitwiseXor; 3],
    };
    let [value] = call.take();
    across_parts(call, by_kind(call.scalar(), ops), &[group_operation(call)], &value, &[])
}

pub fn read(call: &mut Call) -> Outcome<Typed> {
    let value = convert::concrete(call.checker, call.values[0].clone(), call.at)?;
    if value.ty.has_objects() {
        return call
            .checker
            .fail(call.arguments[0].at, "a resource cannot be read from another lane");
    }
    let value = call.checker.read(value, call.at)?;
    let (op, mut lane) = match call.text() {
        "WaveReadLaneFirst" => {
            return across_parts(call, Op::GroupNonUniformBroadcastFirst, &[], &value, &[]);
        }
        "QuadReadAcrossX" => (Op::GroupNonUniformQuadSwap, Typed::uint(0)),
        "QuadReadAcrossY" => (Op::GroupNonUniformQuadSwap, Typed::uint(1)),
        "QuadReadAcrossDiagonal" => (Op::GroupNonUniformQuadSwap, Typed::uint(2)),
        "QuadReadLaneAt" if call.values[1].integer().is_some() => {
            (Op::GroupNonUniformQuadBroadcast, call.values[1].clone())
        }
        _ => (Op::GroupNonUniformShuffle, call.values[1].clone()),
    };
    if op == Op::GroupNonUniformShuffle && call.text() == "QuadReadLaneAt" {
        // SPIR-V's quad broadcast wants one index for the whole quad.
        let own = stage::input(call.checker, BuiltIn::SubgroupLocalInvocationId, Ty::UINT);
        let first = call.binary(BinaryOp::BitAnd, &own, &Typed::uint(!3))?;
        lane = call.binary(BinaryOp::BitOr, &first, &lane)?;
    }
    let lane = call.operand(&lane)?;
    across_parts(call, op, &[], &value, &[lane])
}

pub fn quad_vote(call: &mut Call) -> Outcome<Typed> {
    let ([mut test], join) =
        (call.take(), if call.text() == "QuadAll" { BinaryOp::And } else { BinaryOp::Or });
    for direction in 0..2 {
        let other = across_parts(
            call,
            Op::GroupNonUniformQuadSwap,
            &[],
            &test,
            &[Const::u32(direction).into()],
        )?;
        test = call.binary(join, &test, &other)?;
    }
    Ok(test)
}

/// Folds over the lanes of the wave. `step` gets the result so far, a lane's index and its `value`.
///
/// All lanes run every turn, so this does not depend on how a driver reconverges them.
fn fold_lanes(
    call: &mut Call,
    value: &Typed,
    start: Typed,
    step: impl Fn(&mut Call, Typed, Typed, Typed) -> Outcome<Typed>,
) -> Outcome<Typed> {
    let (result, at) = (call.checker.temporary(&start.ty), call.at);
    call.checker.store(&result, &start, at)?;
    let count = stage::input(call.checker, BuiltIn::SubgroupSize, Ty::UINT);
    let count = call.operand(&count)?;
    let (name, ty, arguments) = (call.name, call.ty.clone(), call.arguments);
    call.checker.repeat(&count, |checker, lane| {
        let call = &mut Call { checker, name, ty, values: Vec::new(), arguments, at };
        let other = across_parts(
            call,
            Op::GroupNonUniformShuffle,
            &[],
            value,
            std::slice::from_ref(&lane),
        )?;
        let so_far = call.checker.read(result.clone(), at)?;
        let next = step(call, so_far, Typed::value(Ty::UINT, lane), other)?;
        call.checker.store(&result, &next, at)
    })?;
    call.checker.read(result, at)
}

pub fn matching(call: &mut Call) -> Outcome<Typed> {
    let ([mut value], scalar) = (call.take(), call.scalar());
    if scalar.is_float() {
        value = bits::bitcast(call, &value, Scalar::int(scalar.bits(), false))?;
    }
    let own = stage::input(call.checker, BuiltIn::SubgroupLocalInvocationId, Ty::UINT);
    let none = call.checker.number(&MASK, 0.0);
    fold_lanes(call, &value, none, |call, so_far, lane, other| {
        let is_equal =
            call.checker.compare_whole(BinaryOp::Equal, value.clone(), other, call.at)?;
        let (equals, is_own) =
            (ballot(call, &is_equal)?, call.binary(BinaryOp::Equal, &lane, &own)?);
        call.select(&is_own, Typed::value(MASK, equals), so_far)
    })
}

pub fn multi_prefix(call: &mut Call) -> Outcome<Typed> {
    let [mut value, mask] = call.take();
    let (op, identity) = match call.text().trim_start_matches("WaveMultiPrefix") {
        "Product" => (BinaryOp::Multiply, 1.0),
        "BitAnd" => (BinaryOp::BitAnd, 0.0),
        "BitOr" => (BinaryOp::BitOr, 0.0),
        "BitXor" => (BinaryOp::BitXor, 0.0),
        _ => (BinaryOp::Add, 0.0),
    };
    if value.ty == Ty::BOOL {
        value = call.convert(value, Scalar::U32)?;
    }
    let mut start = call.checker.number(&value.ty, identity);
    if op == BinaryOp::BitAnd {
        start = call.each(Op::Not, &[&start])?;
    }
    let active = Typed::value(MASK, ballot(call, &Typed::bool(true))?);
    let group = call.binary(BinaryOp::BitAnd, &mask, &active)?;
    let own = stage::input(call.checker, BuiltIn::SubgroupLocalInvocationId, Ty::UINT);
    fold_lanes(call, &value, start, |call, so_far, lane, other| {
        let operands = [call.operand(&group)?, call.operand(&lane)?];
        let is_member =
            across(call.checker, Op::GroupNonUniformBallotBitExtract, &Ty::BOOL, &operands);
        let is_earlier = call.binary(BinaryOp::Less, &lane, &own)?;
        let (counts, joined) = (
            call.binary(BinaryOp::And, &is_member, &is_earlier)?,
            call.binary(op, &so_far, &other)?,
        );
        call.select(&counts, joined, so_far)
    })
}
