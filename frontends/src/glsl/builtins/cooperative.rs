//! The functions on cooperative matrices, cooperative vectors and tensors.

use shadekiln_ir::{Op, Operand, TypeKind};
use spirv::{
    Capability, CooperativeMatrixOperands as MatrixOperands, Decoration, MemoryAccess, StorageClass,
};

use super::call::{Call, uint};
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Argument, Checker, by_kind};
use crate::clike::entity::{Param, Passing};
use crate::clike::problem::Outcome;
use crate::clike::typed::{Place, Typed};
use crate::clike::types::{Length, ObjectKind, Scalar, Ty};
use crate::glsl::construct::{convert_cooperative, has_same_shape, vector_length};
use crate::glsl::operators::cooperative_scalar;
use crate::glsl::overloads::{input, output};

/// Checks the arguments against one letter each: `m` a matrix and `v` a vector, which are outputs
/// in upper case, `a` an array in memory, and `u`, `i` and `b` scalars.
fn checked(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    letters: &str,
    at: TokenRange,
) -> Outcome<Call> {
    if arguments.len() != letters.len() {
        return checker
            .fail(name.at, format!("`{}` takes {} arguments", name.token, letters.len()));
    }
    let mut parameters = Vec::new();
    for (letter, argument) in letters.chars().zip(&arguments) {
        let ty = argument.ty().clone();
        let is_vector = cooperative_scalar(&ty).map(|_| vector_length(&ty).is_some());
        let class =
            argument.value.as_place().and_then(|place| checker.code.type_of(&place.root).class());
        let is_in_memory = matches!(
            class,
            Some(
                StorageClass::StorageBuffer
                    | StorageClass::PhysicalStorageBuffer
                    | StorageClass::Workgroup
            )
        );
        parameters.push(match letter {
            'u' => input(Ty::UINT),
            'i' => input(Ty::INT),
            'b' => input(Ty::BOOL),
            'a' if is_in_memory
                && ty.as_array().is_some_and(|array| array.element.is_numeric()) =>
            {
                Param { passing: Passing::Pointer, ..input(ty) }
            }
            'a' => {
                return checker.fail(
                    argument.at,
                    "this must be an array of numbers in a buffer or in shared memory",
                );
            }
            'm' | 'v' if is_vector == Some(letter == 'v') => input(ty),
            'M' | 'V' if is_vector == Some(letter == 'V') => output(ty),
            _ => {
                return checker.fail(
                    argument.at,
                    format!(
                        "this must be a cooperative {}",
                        if matches!(letter, 'm' | 'M') { "matrix" } else { "vector" }
                    ),
                );
            }
        });
    }
    Call::among(checker, name, arguments, &[parameters], Ty::Void, at)
}

fn array_at(call: &Call, index: usize) -> Place {
    call.values[index].as_place().expect("it was checked to be in memory").clone()
}

fn alignment(place: &Place) -> Vec<Operand> {
    if place.alignment == 0 {
        Vec::new()
    } else {
        vec![Operand::Imm(MemoryAccess::ALIGNED.bits()), Operand::Imm(place.alignment)]
    }
}

/// Hands the result of an instruction to the first argument.
fn give(checker: &mut Checker, call: &Call, op: Op, operands: Vec<Operand>) -> Outcome<Typed> {
    let ty = call.arguments[0].ty();
    let value = checker.code.op_with(op, &ty.ir(), operands);
    checker.output(&call.arguments[0], Typed::value(ty.clone(), value)).map(|()| Typed::VOID)
}

/// `coopMatLoad` and `coopMatStore`.
pub fn move_matrix(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let is_load = name.text() == "coopMatLoad";
    let call = checked(checker, name, arguments, if is_load { "Mauui" } else { "mauui" }, at)?;
    let first = array_at(&call, 1).step(call.operand(checker, 2)?);
    let mut operands =
        vec![checker.pointer(&first), call.constant(checker, 4)?, call.operand(checker, 3)?];
    operands.extend(alignment(&first));
    if is_load {
        return give(checker, &call, Op::CooperativeMatrixLoadKHR, operands);
    }
    operands.insert(1, call.operand(checker, 0)?);
    Ok(call.emit(checker, Op::CooperativeMatrixStoreKHR, operands))
}

fn is_signed(value: &Typed) -> bool {
    cooperative_scalar(&value.ty).is_some_and(Scalar::is_signed)
}

pub fn multiply_matrices(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let letters = if arguments.len() == 4 { "mmmi" } else { "mmm" };
    let mut call = checked(checker, name, arguments, letters, at)?;
    let shape = |index: usize| match call.values[index].ty.ir().kind.clone() {
        TypeKind::CooperativeMatrix { rows, columns, usage, .. } => (rows, columns, usage.bits()),
        _ => unreachable!("it was checked to be a matrix"),
    };
    let (a, b, c) = (shape(0), shape(1), shape(2));
    if a.1 != b.0 || a.0 != c.0 || b.1 != c.1 || [a.2, b.2, c.2] != [Some(0), Some(1), Some(2)] {
        return checker.fail(
            at,
            "`coopMatMulAdd` takes an M×K matrix for A, a K×N one for B, and an M×N accumulator",
        );
    }
    let mut mask = MatrixOperands::from_bits_retain(if letters.len() == 4 {
        call.number(checker, 3)?
    } else {
        0
    });
    mask.set(MatrixOperands::MATRIX_A_SIGNED_COMPONENTS_KHR, is_signed(&call.values[0]));
    mask.set(MatrixOperands::MATRIX_B_SIGNED_COMPONENTS_KHR, is_signed(&call.values[1]));
    mask.set(
        MatrixOperands::MATRIX_C_SIGNED_COMPONENTS_KHR
            | MatrixOperands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR,
        is_signed(&call.values[2]),
    );
    let mut operands = call.operands(checker, 0..3)?;
    operands.extend((!mask.is_empty()).then_some(Operand::Imm(mask.bits())));
    call.result = call.values[2].ty.clone();
    Ok(call.emit(checker, Op::CooperativeMatrixMulAddKHR, operands))
}

/// The functions whose names start with `coopVec`.
pub fn vector(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    use spirv::Op::*;
    // The letters of the parameters, and the order in which the instruction takes the arguments.
    let (opcode, letters, order): (_, _, &[usize]) = match name.text() {
        "coopVecLoadNV" => (CooperativeVectorLoadNV, "Vau", &[1, 2]),
        "coopVecStoreNV" => (CooperativeVectorStoreNV, "vau", &[1, 2, 0]),
        "coopVecMatMulNV" => {
            (CooperativeVectorMatrixMulNV, "Vviauiuuibu", &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10])
        }
        "coopVecMatMulAddNV" => (
            CooperativeVectorMatrixMulAddNV,
            "Vviauiauiuuibu",
            &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13],
        ),
        "coopVecOuterProductAccumulateNV" => {
            (CooperativeVectorOuterProductAccumulateNV, "vvauuii", &[2, 3, 0, 1, 5, 6, 4])
        }
        _ => (CooperativeVectorReduceSumAccumulateNV, "vau", &[1, 2, 0]),
    };
    let call = checked(checker, name, arguments, letters, at)?;
    let mut operands = vec![Operand::Imm(opcode as u32)];
    for &index in order {
        operands.push(match letters.as_bytes()[index] {
            b'a' => checker.pointer(&array_at(&call, index)),
            b'i' | b'b' => call.constant(checker, index)?,
            _ => call.operand(checker, index)?,
        });
    }
    match opcode {
        CooperativeVectorLoadNV | CooperativeVectorStoreNV => {
            operands.extend(alignment(&array_at(&call, 1)))
        }
        CooperativeVectorMatrixMulNV | CooperativeVectorMatrixMulAddNV => {
            let mut mask = MatrixOperands::empty();
            mask.set(MatrixOperands::MATRIX_B_SIGNED_COMPONENTS_KHR, is_signed(&call.values[1]));
            mask.set(
                MatrixOperands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR,
                is_signed(&call.values[0]),
            );
            operands.extend((!mask.is_empty()).then_some(Operand::Imm(mask.bits())));
        }
        _ => {}
    }
    if letters.starts_with('V') {
        give(checker, &call, Op::Opaque, operands)
    } else {
        Ok(call.emit(checker, Op::Opaque, operands))
    }
}

/// `min`, `exp` and their like on cooperative vectors.
pub fn componentwise(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let (ops, count) = match name.text() {
        "min" => ([Op::FMin, Op::SMin, Op::UMin], 2),
        "max" => ([Op::FMax, Op::SMax, Op::UMax], 2),
        "clamp" => ([Op::FClamp, Op::SClamp, Op::UClamp], 3),
        "step" => ([Op::Step; 3], 2),
        "fma" => ([Op::Fma; 3], 3),
        "exp" => ([Op::Exp; 3], 1),
        "log" => ([Op::Log; 3], 1),
        "tanh" => ([Op::Tanh; 3], 1),
        _ => ([Op::Atan; 3], 1),
    };
    let ty = arguments[0].ty().clone();
    let Some(scalar) = cooperative_scalar(&ty)
        .filter(|scalar| vector_length(&ty).is_some() && (scalar.is_float() || ops[0] != ops[1]))
    else {
        return checker.fail(
            arguments[0].at,
            format!("`{}` cannot take a `{}`", name.token, checker.type_name(&ty)),
        );
    };
    Call::among(checker, name, arguments, &[vec![input(ty.clone()); count]], ty, at)?
        .apply(checker, by_kind(scalar, ops))
}

/// Converts to an 8-bit float, whose largest value stands for what is too large.
pub fn saturated_convert(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let [target, source] = &arguments[..] else {
        return checker.fail(name.at, "`saturatedConvertEXT` takes 2 arguments");
    };
    let scalar = |ty: &Ty| ty.scalar().or(cooperative_scalar(ty));
    let (to, from) = (target.ty(), source.ty());
    let is_alike = has_same_shape(to, from)
        || (from.is_numeric() && to.scalar().is_some_and(|it| from.with_scalar(it) == *to));
    if !is_alike
        || !matches!(scalar(to), Some(Scalar::FloatE4M3 | Scalar::FloatE5M2))
        || scalar(from).is_none_or(|it| it == Scalar::Bool || Some(it) == scalar(to))
    {
        return checker.fail(
            at,
            format!(
                "`saturatedConvertEXT` cannot make a `{}` of a `{}`",
                checker.type_name(to),
                checker.type_name(from)
            ),
        );
    }
    let value = checker.operand(&source.value, source.at)?;
    let converted = match (from.scalar(), to.scalar()) {
        (Some(from), Some(to)) => checker.convert_lanes(value, from, to),
        _ => convert_cooperative(checker, value, from, to),
    };
    checker.code.decorate(&converted, Decoration::SaturatedToLargestFloat8NormalConversionEXT);
    checker.output(target, Typed::value(to.clone(), converted)).map(|()| Typed::VOID)
}

pub fn tensor(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    const OUT_OF_BOUNDS_VALUE: u32 = 2;
    let Some(object) = arguments
        .first()
        .and_then(|it| it.ty().as_object())
        .filter(|it| it.kind == ObjectKind::Tensor)
        .cloned()
    else {
        return checker
            .fail(name.at, format!("the first argument of `{}` must be a tensor", name.token));
    };
    let tensor = input(arguments[0].ty().clone());
    let rank =
        vector_length(&tensor.ty).map_or(1, |rank| shadekiln_ir::layout::default_count(&rank));
    checker.declared.needs.features.capabilities.insert(Capability::TensorsARM);
    if name.text() == "tensorSizeARM" {
        let call =
            Call::among(checker, name, arguments, &[vec![tensor, input(Ty::UINT)]], Ty::UINT, at)?;
        let dimension = call.number(checker, 1)?;
        if dimension >= rank {
            return checker
                .fail(call.arguments[1].at, format!("this tensor has {rank} dimensions"));
        }
        let operands = vec![call.operand(checker, 0)?, uint(dimension)];
        return Ok(call.emit_opaque(checker, spirv::Op::TensorQuerySizeARM, operands));
    }
    let is_read = name.text() == "tensorReadARM";
    let data = arguments
        .get(2)
        .map_or(object.element.clone(), |it| it.ty().with_innermost(object.element.clone()));
    let all = [
        tensor,
        input(Ty::array(Ty::UINT, Length::Fixed(rank))),
        if is_read { output(data.clone()) } else { input(data.clone()) },
        input(Ty::UINT),
        input(object.element),
    ];
    let candidates: Vec<Vec<Param>> =
        (3..=4 + usize::from(is_read)).map(|count| all[..count].to_vec()).collect();
    let call = Call::among(checker, name, arguments, &candidates, Ty::Void, at)?;
    let mask = if call.values.len() > 3 { call.number(checker, 3)? } else { 0 };
    if (mask & OUT_OF_BOUNDS_VALUE != 0) != (call.values.len() == 5) {
        return checker.fail(
            at,
            "`gl_TensorOperandsOutOfBoundsValueARM` goes with a value after it, in a read",
        );
    }
    let mut operands =
        vec![Operand::Imm(
            if is_read { spirv::Op::TensorReadARM } else { spirv::Op::TensorWriteARM } as u32,
        )];
    operands.extend(call.operands(checker, 0..if is_read { 2 } else { 3 })?);
    operands.extend((mask != 0).then_some(Operand::Imm(mask)));
    operands.extend(call.operands(checker, 4..call.values.len())?);
    match checker.code.maybe_op(
        Op::Opaque,
        &if is_read { data.ir() } else { Ty::Void.ir() },
        operands,
    ) {
        Some(value) => {
            checker.output(&call.arguments[2], Typed::value(data, value)).map(|()| Typed::VOID)
        }
        None => Ok(Typed::VOID),
    }
}
