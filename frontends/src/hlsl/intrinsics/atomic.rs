//! The intrinsics that reach memory: atomics, barriers and raw addresses.

use shadekiln_ir::{Const, Op, Operand};
use spirv::{MemorySemantics, Scope, StorageClass};

use super::Call;
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Argument, Checker};
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::Flags;
use crate::clike::typed::{Place, Typed};
use crate::clike::types::{Scalar, Ty};
use crate::hlsl::layout::Packing;
use crate::hlsl::{convert, types};

fn word(value: u32) -> Operand {
    Const::u32(value).into()
}

pub fn interlocked(call: &mut Call) -> Outcome<Typed> {
    let ([target], at) = (call.take(), call.arguments[0].at);
    let Some(scalar) = target
        .ty
        .scalar()
        .filter(|it| target.ty.components() == 1 && it.bits() >= 32 && *it != Scalar::Bool)
    else {
        return call.checker.fail(
            at,
            format!(
                "`{}` changes an integer of 32 or 64 bits, and not `{}`",
                call.text(),
                call.checker.type_name(&target.ty)
            ),
        );
    };
    let pointer = call.checker.atomic_pointer(&target, at)?;
    update(call.checker, call.name.word, pointer, scalar, &call.arguments[1..])
}

/// Does the `Interlocked` operation that `name` is. `arguments` are those after the destination,
/// and `scalar` is how its bits are to be understood.
pub fn update(
    checker: &mut Checker,
    name: Word,
    pointer: Operand,
    scalar: Scalar,
    arguments: &[Argument],
) -> Outcome<Typed> {
    let operation = name.text().trim_start_matches("Interlocked");
    let op = match operation {
        "Add" => Op::AtomicIAdd,
        "And" => Op::AtomicAnd,
        "Or" => Op::AtomicOr,
        "Xor" => Op::AtomicXor,
        "Min" if scalar.is_signed() => Op::AtomicSMin,
        "Min" => Op::AtomicUMin,
        "Max" if scalar.is_signed() => Op::AtomicSMax,
        "Max" => Op::AtomicUMax,
        "Exchange" | "ExchangeFloat" => Op::AtomicExchange,
        _ => Op::AtomicCompareExchange,
    };
    let pointer_type = checker.code.type_of(&pointer);
    let (ty, stored) = (Ty::Scalar(scalar), pointer_type.pointee().expect("it is a pointer"));
    if stored.is_float() && operation.ends_with("Bitwise") {
        let problem = Problem::unsupported(
            name.at,
            "only Direct3D can compare and exchange a `float` in place",
        );
        return checker.refuse(problem.help("keep it in a `uint`, or in a `RWByteAddressBuffer`"));
    }
    if stored.is_float() && op != Op::AtomicExchange {
        return checker
            .fail(name.at, format!("`{}` changes an integer, and not a float", name.token));
    }
    let scope = if pointer_type.class() == Some(StorageClass::Workgroup) {
        Scope::Workgroup
    } else {
        Scope::Device
    };
    let mut operands = vec![pointer, word(scope as u32), word(0)];
    let inputs = if op == Op::AtomicCompareExchange { 2 } else { 1 };
    if inputs == 2 {
        operands.push(word(0));
    }
    // HLSL gives the value to compare with first, and SPIR-V last.
    for argument in arguments[..inputs].iter().rev() {
        let value = checker.input_operand(argument, &ty)?;
        operands.push(checker.code.bitcast(&value, &stored));
    }
    let original = checker.code.op_with(op, &stored, operands);
    if let Some(output) = arguments.get(inputs) {
        let original = checker.code.bitcast(&original, &ty.ir());
        checker.output(output, Typed::value(ty, original))?;
    }
    Ok(Typed::VOID)
}

pub fn barrier(call: &mut Call) -> Outcome<Typed> {
    let (device, group) = (
        MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY,
        MemorySemantics::WORKGROUP_MEMORY,
    );
    let (scope, memory) = match call.text() {
        name if name.starts_with("Group") => (Scope::Workgroup, group),
        name if name.starts_with("Device") => (Scope::Device, device),
        _ => (Scope::Device, device | group),
    };
    let (scope, semantics) =
        (word(scope as u32), word((memory | MemorySemantics::ACQUIRE_RELEASE).bits()));
    if call.text().ends_with("Sync") {
        call.checker
            .code
            .effect(Op::ControlBarrier, vec![word(Scope::Workgroup as u32), scope, semantics]);
    } else {
        call.checker.code.effect(Op::MemoryBarrier, vec![scope, semantics]);
    }
    Ok(Typed::VOID)
}

/// The memory at the address that is the first argument. The last of `count` may be an alignment.
fn raw_place(call: &mut Call, default: Ty, count: usize, at: TokenRange) -> Outcome<Typed> {
    let ty = match call.name.arguments.as_deref() {
        Some([ty]) => types::type_argument(call.checker, ty)?.0,
        _ => convert::concrete_type(&default),
    };
    let alignment = call.values.get(count - 1).map_or(Some(4), Typed::integer);
    let (Some(alignment), false) = (
        alignment.filter(|it| it.count_ones() == 1),
        ty.has_objects() || matches!(ty, Ty::Void | Ty::Text),
    ) else {
        return call
            .checker
            .fail(at, "this needs plain data, and an alignment that is a constant power of two");
    };
    // A struct around it gives a matrix a place for its layout.
    let stored = Packing::Tight.lay_out(&ty, Flags::COLUMN_MAJOR);
    let block = Packing::Tight.single_member_block("RawBuffer", stored);
    let address = call.checker.operand(&call.values[0], at)?;
    let root = call.checker.code.op(
        Op::ConvertUToPtr,
        &block.pointer(StorageClass::PhysicalStorageBuffer),
        &[&address],
    );
    let largest = Packing::Tight.lay_out(&ty, Flags::COLUMN_MAJOR).alignment;
    Ok(Typed::place(
        ty,
        Place { alignment: largest.max(alignment as u32), ..Place::new(root, block) }.member(0),
    ))
}

pub fn raw_load(call: &mut Call) -> Outcome<Typed> {
    let place = raw_place(call, Ty::UINT, 2, call.at)?;
    call.checker.read(place, call.at)
}

pub fn raw_store(call: &mut Call) -> Outcome<Typed> {
    let place = raw_place(call, call.values[1].ty.clone(), 3, call.at)?;
    let value = call.checker.input(&call.arguments[1], &place.ty)?;
    call.checker.store(&place, &value, call.at)?;
    Ok(Typed::VOID)
}
