//! The type rules that relate several operands, which a row's classes cannot say.

use spirv::{MemoryAccess, StorageClass};

use super::{Check, images, require, synchronization};
use crate::{Access, Function, Inst, Op, Operand, Type, TypeKind};

pub fn check(function: &Function, inst: &Inst) -> Check {
    let operands = &inst.operands[..];
    let types: smallvec::SmallVec<[&Type; 4]> =
        operands.iter().filter_map(|operand| function.try_type_of(operand)).collect();
    let void = Type::void();
    let result = inst.result().map_or(&void, |result| function.ty(result));
    let all_values =
        |from: usize| require(operands[from..].iter().all(Operand::is_value), "takes only values");
    match (inst.op, operands) {
        (Op::Call, [Operand::Callee(callee), ..]) => {
            all_values(1)?;
            require(
                types.iter().copied().eq(&callee.params),
                "has arguments that do not fit the callee",
            )?;
            return require(
                *result == callee.result && inst.results.len() <= usize::from(!result.is_void()),
                "must give what the callee returns",
            );
        }
        (Op::Return, _) => {
            let returned = Some(&function.symbol.result).filter(|ty| !ty.is_void());
            all_values(0)?;
            return require(
                types.iter().copied().eq(returned),
                "must pass what the function returns",
            );
        }
        (Op::Opaque, [Operand::Imm(opcode), ..]) if !may_stand_in_function(*opcode) => {
            return Err("cannot stand inside a function".into());
        }
        (Op::OpaqueExt, [Operand::Str(set), Operand::Imm(number), ..])
            if **set == "GLSL.std.450" && spirv::GlslStd450Op::from_u32(*number).is_none() =>
        {
            return Err("does not exist".into());
        }
        (Op::Opaque, _) | (Op::OpaqueExt, [Operand::Str(_), Operand::Imm(_), ..]) => {
            return require(inst.results.len() <= 1, "has more than one result");
        }
        (Op::Call | Op::OpaqueExt, _) => return Err("does not say what it calls".into()),
        _ if inst.op.ends_block() || !inst.regions.is_empty() => return Ok(()),
        _ if types.iter().copied().chain([result]).any(Type::has_opaque_scalar) => return Ok(()),
        _ => {}
    }
    if inst.op.access(0).contains(Access::WRITE) && !inst.op.access(0).contains(Access::ESCAPE) {
        use StorageClass::{Input, PushConstant, UniformConstant};
        let class = types.first().and_then(|ty| ty.class());
        let is_read_only = matches!(class, Some(Input | PushConstant | UniformConstant));
        require(!is_read_only, "writes through a pointer to read-only memory")?;
    }
    images::check(function, inst, result)?;
    memory(inst, &types, result)?;
    synchronization::check(inst)?;
    composites(inst, &types, result)?;
    arithmetic(inst.op, &types, result)
}

fn may_stand_in_function(opcode: u32) -> bool {
    const OUTSIDE: [&str; 16] = [
        "Capability",
        "Extension",
        "ExtInstImport",
        "MemoryModel",
        "EntryPoint",
        "ExecutionMode",
        "String",
        "Source",
        "Name",
        "Member",
        "ModuleProcessed",
        "Decorat",
        "GroupDecorate",
        "GroupMemberDecorate",
        "Type",
        "Constant",
    ];
    let name = spirv::Op::from_u32(opcode).map(|op| format!("{op:?}"));
    // `OpNamedBarrierInitialize` only starts as `OpName` does.
    name.is_some_and(|name| {
        name.starts_with("Named")
            || !OUTSIDE.iter().any(|it| name.trim_start_matches("Spec").starts_with(it))
    })
}

fn memory(inst: &Inst, types: &[&Type], result: &Type) -> Check {
    let operands = &inst.operands[..];
    match inst.op {
        Op::Variable => {
            let class = StorageClass::Function;
            let is_local = result.class() == Some(class) && operands[0].imm() == Some(class as u32);
            require(is_local, "must give a pointer of the `Function` class")?;
            let fits = types.iter().all(|ty| result.pointee().as_ref() == Some(ty));
            let is_constant = operands[1..].iter().all(|o| o.is_value() && o.value().is_none());
            require(
                operands.len() <= 2 && fits && is_constant,
                "has an initializer that does not fit",
            )
        }
        Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain => {
            let base = types[0].pointee().ok_or("needs a pointer as its base")?;
            let are_integers = types[1..].iter().all(|ty| ty.is_scalar() && ty.is_int());
            require(are_integers && types.len() == operands.len(), "needs integers as indices")?;
            let first =
                if matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain) { 1 } else { 2 };
            let part = operands[first..].iter().try_fold(&base, |ty, index| ty.index(index));
            let part = part.ok_or("has an index that selects nothing")?;
            let fits =
                result.class() == types[0].class() && result.pointee().as_ref() == Some(part);
            require(
                fits,
                "must give a pointer to the part that it selects, in the class of its base",
            )
        }
        Op::Load | Op::Store => {
            let is_unsized = matches!(result.kind, TypeKind::Array { length: None, .. });
            require(!is_unsized, "cannot give an array that is sized at run time")?;
            let mut numbers = operands.iter().filter_map(Operand::imm);
            let is_aligned =
                numbers.next().is_some_and(|mask| mask & MemoryAccess::ALIGNED.bits() != 0);
            require(
                !is_aligned || numbers.next().is_some_and(u32::is_power_of_two),
                "needs a power of two as its alignment",
            )
        }
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
            require(types[0] == types[1], "needs pointers of one type")
        }
        Op::CopyMemory => {
            require(types[0].pointee() == types[1].pointee(), "needs pointers to one type")
        }
        Op::ArrayLength => {
            let block = types[0].pointee().unwrap_or_else(Type::void);
            let member = block.members().get(operands[1].imm().unwrap_or(0) as usize);
            let is_unsized =
                member.is_some_and(|m| matches!(m.ty.kind, TypeKind::Array { length: None, .. }));
            require(is_unsized, "must name an array that is sized at run time")
        }
        Op::ConvertUToPtr => require(result.class().is_some(), "must give a pointer"),
        op if op.access(0).contains(Access::ATOMIC) => {
            let target = types[0].pointee().unwrap_or_else(Type::void);
            require(target.bits() != 0 && !target.is_matrix(), "needs a pointer to a number")
        }
        _ => Ok(()),
    }
}

/// The part of `ty` that literal indices select.
fn literal_part<'a>(ty: &'a Type, indices: &[Operand]) -> Result<&'a Type, &'static str> {
    let part = indices.iter().try_fold(ty, |ty, index| {
        ty.part(index.imm().filter(|index| ty.part_count().is_none_or(|count| *index < count))?)
    });
    part.filter(|_| !indices.is_empty()).ok_or("has an index that selects nothing")
}

fn composites(inst: &Inst, types: &[&Type], result: &Type) -> Check {
    let operands = &inst.operands[..];
    match inst.op {
        Op::CompositeConstruct => {
            let fits = if result.is_vector() {
                types
                    .iter()
                    .all(|ty| (ty.is_scalar() || ty.is_vector()) && ty.scalar() == result.scalar())
                    && types.iter().map(|ty| ty.lanes()).sum::<u32>() == result.lanes()
            } else {
                (0..).zip(types).all(|(index, ty)| result.part(index) == Some(ty))
                    && result.part_count().map_or(!types.is_empty(), |n| n as usize == types.len())
            };
            require(
                fits && types.len() == operands.len(),
                "needs one value for each part of its result",
            )
        }
        Op::CompositeExtract => require(
            literal_part(types[0], &operands[1..])? == result,
            "must give the part that it selects",
        ),
        Op::CompositeInsert => require(
            literal_part(result, &operands[2..])? == types[0],
            "needs a value of the part's type",
        ),
        Op::VectorExtractDynamic => require(types[0].scalar() == result, "must give one lane"),
        Op::VectorShuffle => {
            let available = types[0].lanes() + types[1].lanes();
            let is_lane =
                |o: &Operand| o.imm().is_some_and(|lane| lane < available || lane == u32::MAX);
            let picks =
                operands[2..].iter().all(is_lane) && operands.len() == result.lanes() as usize + 2;
            require(
                picks && types.iter().all(|ty| ty.scalar() == result.scalar()),
                "has lanes that do not fit",
            )
        }
        Op::Select => require(
            types[0].is_scalar() || types[0].lanes() == result.lanes(),
            "needs a condition for each lane",
        ),
        Op::CopyLogical => require(
            match_logically(types[0], result, &mut Default::default()),
            "needs types of the same shape",
        ),
        Op::Bitcast => {
            let size = |ty: &Type| if ty.is_matrix() { 0 } else { ty.bits() * ty.lanes() };
            let is_address = |ty: &Type| ty.class().is_some() || ty.is_int();
            let casts_pointer = (types[0].class().is_some() || result.class().is_some())
                && is_address(types[0])
                && is_address(result);
            require(
                casts_pointer || (size(result) != 0 && size(result) == size(types[0])),
                "must keep the number of bits",
            )
        }
        _ => Ok(()),
    }
}

fn match_logically(a: &Type, b: &Type, seen: &mut crate::FingerprintSet<(Type, Type)>) -> bool {
    if a == b || !seen.insert((a.clone(), b.clone())) {
        return true;
    }
    match (&a.kind, &b.kind) {
        (TypeKind::Array { element: x, .. }, TypeKind::Array { element: y, .. }) => {
            a.part_count() == b.part_count() && match_logically(x, y, seen)
        }
        (TypeKind::Struct { members: x, .. }, TypeKind::Struct { members: y, .. }) => {
            x.len() == y.len() && x.iter().zip(y).all(|(x, y)| match_logically(&x.ty, &y.ty, seen))
        }
        _ => false,
    }
}

/// The rows and the columns of a matrix.
fn shape(matrix: &Type) -> (u32, u32) {
    (matrix.part(0).map_or(0, Type::lanes), matrix.part_count().unwrap_or(0))
}

fn arithmetic(op: Op, types: &[&Type], result: &Type) -> Check {
    let same_scalar = || types.iter().all(|ty| ty.scalar() == result.scalar());
    let member = |index| result.members().get(index).map(|member: &crate::Member| &member.ty);
    let fits = match op {
        Op::Dot | Op::Length | Op::Distance => same_scalar(),
        Op::MatrixTimesScalar => {
            result.part(0).is_some() && result.bits() != 0 && !result.is_vector()
        }
        Op::MatrixTimesVector => {
            same_scalar() && shape(types[0]) == (result.lanes(), types[1].lanes())
        }
        Op::VectorTimesMatrix => {
            same_scalar() && shape(types[1]) == (types[0].lanes(), result.lanes())
        }
        Op::MatrixTimesMatrix => {
            let (left, right) = (shape(types[0]), shape(types[1]));
            same_scalar() && left.1 == right.0 && shape(result) == (left.0, right.1)
        }
        Op::OuterProduct => same_scalar() && shape(result) == (types[0].lanes(), types[1].lanes()),
        Op::Transpose => same_scalar() && shape(result) == (shape(types[0]).1, shape(types[0]).0),
        Op::Determinant | Op::MatrixInverse => {
            same_scalar() && shape(types[0]).0 == shape(types[0]).1
        }
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended | Op::ModfStruct => {
            member(0) == Some(types[0]) && member(1) == Some(types[0])
        }
        Op::FrexpStruct => {
            member(0) == Some(types[0])
                && member(1).is_some_and(|e| e.is_int() && e.lanes() == types[0].lanes())
        }
        Op::Modf => types[1].pointee().as_ref() == Some(result),
        Op::Frexp => types[1].pointee().is_some_and(|e| e.is_int() && e.lanes() == result.lanes()),
        Op::Any | Op::All => types[0].is_vector(),
        Op::ConvertFToU | Op::UConvert | Op::UDiv | Op::UMod if result.is_signed() => false,
        Op::UConvert | Op::SConvert | Op::FConvert => {
            types[0].bits() != result.bits()
                || matches!(result.kind, TypeKind::CooperativeMatrix { .. })
        }
        _ => true,
    };
    require(fits, "has operands whose types do not fit each other or its result")
}
