//! The functions that work across the invocations of a subgroup.

use shadekiln_ir::{Op, Operand, SpirvVersion};
use spirv::{GroupOperation, Scope};

use super::call::{Call, uint};
use super::math;
use crate::clike::check::{Checker, by_kind};
use crate::clike::problem::Outcome;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty};

fn scope() -> Operand {
    uint(Scope::Subgroup as u32)
}

fn check_cluster_size(checker: &mut Checker, call: &Call) -> Outcome<()> {
    let last = call.values.len() - 1;
    if call.constant(checker, last)?.number().is_some_and(|size| !size.is_power_of_two()) {
        return checker
            .fail(call.arguments[last].at, "the size of a cluster must be a power of two");
    }
    Ok(())
}

/// Those whose instruction takes the scope and then the arguments.
pub fn plain(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    use Op::*;
    let mut operands = vec![scope()];
    operands.extend(call.all_operands(checker)?);
    let op = match &call.name["subgroup".len()..] {
        "Elect" => GroupNonUniformElect,
        "All" => GroupNonUniformAll,
        "Any" => GroupNonUniformAny,
        "AllEqual" => GroupNonUniformAllEqual,
        "Broadcast" => GroupNonUniformBroadcast,
        "BroadcastFirst" => GroupNonUniformBroadcastFirst,
        "Ballot" => GroupNonUniformBallot,
        "InverseBallot" => GroupNonUniformInverseBallot,
        "BallotBitExtract" => GroupNonUniformBallotBitExtract,
        "BallotFindLSB" => GroupNonUniformBallotFindLSB,
        "BallotFindMSB" => GroupNonUniformBallotFindMSB,
        "Shuffle" => GroupNonUniformShuffle,
        "ShuffleXor" => GroupNonUniformShuffleXor,
        "ShuffleUp" => GroupNonUniformShuffleUp,
        "ShuffleDown" => GroupNonUniformShuffleDown,
        "Rotate" => GroupNonUniformRotateKHR,
        "ClusteredRotate" => {
            check_cluster_size(checker, &call).map(|()| GroupNonUniformRotateKHR)?
        }
        "QuadBroadcast" => GroupNonUniformQuadBroadcast,
        swap => {
            let direction =
                ["Horizontal", "Vertical", "Diagonal"].iter().position(|word| swap.ends_with(word));
            operands.push(uint(direction.expect("the table has no other names") as u32));
            GroupNonUniformQuadSwap
        }
    };
    if matches!(op, GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast)
        && operands[2].constant().is_none()
    {
        checker.declared.needs.features.version = SpirvVersion(5);
    }
    Ok(call.emit(checker, op, operands))
}

fn group_operation(name: &str) -> Operand {
    let kinds = [
        ("PartitionedInclusive", GroupOperation::PartitionedInclusiveScanEXT),
        ("PartitionedExclusive", GroupOperation::PartitionedExclusiveScanEXT),
        ("Partitioned", GroupOperation::PartitionedReduceEXT),
        ("Inclusive", GroupOperation::InclusiveScan),
        ("Exclusive", GroupOperation::ExclusiveScan),
        ("Clustered", GroupOperation::ClusteredReduce),
    ];
    Operand::Imm(
        kinds
            .iter()
            .find(|kind| name.contains(kind.0))
            .map_or(GroupOperation::Reduce, |kind| kind.1) as u32,
    )
}

/// Reductions and scans.
pub fn scan(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    use Op::*;
    let scalar = call.result.scalar().expect("it is a number");
    let bitwise = |logical, bitwise| if scalar == Scalar::Bool { logical } else { bitwise };
    let name = call.name.trim_end_matches("NV");
    let op = match &name[name.len() - 3..] {
        "Add" => by_kind(scalar, [GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd]),
        "Mul" => by_kind(scalar, [GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul]),
        "Min" => by_kind(scalar, [GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin]),
        "Max" => by_kind(scalar, [GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax]),
        "And" => bitwise(GroupNonUniformLogicalAnd, GroupNonUniformBitwiseAnd),
        "Xor" => bitwise(GroupNonUniformLogicalXor, GroupNonUniformBitwiseXor),
        _ if name.ends_with("Or") => bitwise(GroupNonUniformLogicalOr, GroupNonUniformBitwiseOr),
        _ => GroupNonUniformBallotBitCount,
    };
    checker.declared.needs.features.capabilities.extend(
        name.contains("Partitioned").then_some(spirv::Capability::GroupNonUniformPartitionedEXT),
    );
    if call.name.contains("Clustered") {
        check_cluster_size(checker, &call)?;
    }
    let mut operands = vec![scope(), group_operation(call.name)];
    operands.extend(call.all_operands(checker)?);
    Ok(call.emit(checker, op, operands))
}

pub fn partition(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let operands = call.all_operands(checker)?;
    Ok(call.emit_opaque(checker, spirv::Op::GroupNonUniformPartitionEXT, operands))
}

/// `ballotARB`, which has room for 64 invocations.
pub fn ballot(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let all = checker.apply(
        Op::SubgroupBallotKHR,
        Ty::Vector(Scalar::U32, 4),
        &[&call.values[0]],
        call.at,
    )?;
    let halves = checker.swizzle(all, &[0, 1], call.at)?;
    checker.apply(Op::Bitcast, call.result.clone(), &[&halves], call.at)
}

/// Writes an instruction that takes only scalars, once for each component of the first argument.
fn by_component(checker: &mut Checker, call: &Call, op: Op, before: &[Operand]) -> Outcome<Typed> {
    let (operands, ty) = (call.all_operands(checker)?, call.result.ir());
    let mut lanes = Vec::new();
    for lane in 0..call.result.components() {
        let component = checker.code.swizzle(&operands[0], &[lane]);
        lanes.push(checker.code.op_with(
            op,
            ty.scalar(),
            [before, &[component], &operands[1..]].concat(),
        ));
    }
    Ok(Checker::full_precision(Typed::value(
        call.result.clone(),
        checker.code.construct(&ty, lanes),
    )))
}

/// `readInvocationARB` and `readFirstInvocationARB`.
pub fn read(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    by_component(
        checker,
        &call,
        if call.values.len() == 2 {
            Op::SubgroupReadInvocationKHR
        } else {
            Op::SubgroupFirstInvocationKHR
        },
        &[],
    )
}

pub fn scan_amd(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    use spirv::Op::*;
    let is_uniform = !call.name.contains("NonUniform");
    let opcodes = match &call.name[..3] {
        "add" if is_uniform => [GroupFAdd, GroupIAdd, GroupIAdd],
        "min" if is_uniform => [GroupFMin, GroupSMin, GroupUMin],
        _ if is_uniform => [GroupFMax, GroupSMax, GroupUMax],
        "add" => [GroupFAddNonUniformAMD, GroupIAddNonUniformAMD, GroupIAddNonUniformAMD],
        "min" => [GroupFMinNonUniformAMD, GroupSMinNonUniformAMD, GroupUMinNonUniformAMD],
        _ => [GroupFMaxNonUniformAMD, GroupSMaxNonUniformAMD, GroupUMaxNonUniformAMD],
    };
    let scalar = call.result.scalar().expect("it is a number");
    let opcode = opcodes[if scalar.is_float() { 0 } else { 1 + usize::from(scalar.is_unsigned()) }];
    by_component(
        checker,
        &call,
        Op::Opaque,
        &[Operand::Imm(opcode as u32), scope(), group_operation(call.name)],
    )
}

pub fn extended_amd(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let names =
        ["swizzleInvocationsAMD", "swizzleInvocationsMaskedAMD", "writeInvocationAMD", "mbcntAMD"];
    let number = names.iter().position(|name| *name == call.name).unwrap_or(0);
    if number < 2 {
        call.constant(checker, 1)?;
    }
    math::from_set(checker, &call, "SPV_AMD_shader_ballot", number as u32 + 1)
}
