//! Atomic operations and barriers.

use shadekiln_ir::{Op, Operand};
use spirv::{Capability, ImageFormat, MemorySemantics as Semantics, Scope, StorageClass};

use super::call::{Call, uint};
use super::images::{check_access, texel_parameters};
use super::textures::image_argument;
use crate::clike::ast::{BinaryOp, TokenRange, Word};
use crate::clike::check::{Argument, Checker, by_kind};
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::Flags;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty};
use crate::glsl::extensions::since;
use crate::glsl::heaps;
use crate::glsl::overloads::input;
use crate::glsl::stages::{self, TESC};
use crate::glsl::words::ImageKind;

/// The op that a name ends in, and how many values it takes.
fn operation(name: &str, scalar: Scalar) -> (Op, usize) {
    let ends = |word| name.trim_end_matches("ARB").ends_with(word);
    match () {
        () if ends("Add") => {
            (by_kind(scalar, [Op::AtomicFAddEXT, Op::AtomicIAdd, Op::AtomicIAdd]), 1)
        }
        () if ends("Min") => {
            (by_kind(scalar, [Op::AtomicFMinEXT, Op::AtomicSMin, Op::AtomicUMin]), 1)
        }
        () if ends("Max") => {
            (by_kind(scalar, [Op::AtomicFMaxEXT, Op::AtomicSMax, Op::AtomicUMax]), 1)
        }
        () if ends("Subtract") => (Op::AtomicISub, 1),
        () if ends("And") => (Op::AtomicAnd, 1),
        () if ends("Xor") => (Op::AtomicXor, 1),
        () if ends("Or") => (Op::AtomicOr, 1),
        () if ends("Exchange") => (Op::AtomicExchange, 1),
        () if ends("CompSwap") => (Op::AtomicCompareExchange, 2),
        () if ends("Store") => (Op::AtomicStore, 1),
        () => (Op::AtomicLoad, 0),
    }
}

fn scope_at(checker: &mut Checker, call: &Call, index: usize) -> Outcome<Operand> {
    let scope = call.number(checker, index)?;
    if scope == Scope::QueueFamily as u32 {
        checker.declared.needs.features.capabilities.insert(Capability::VulkanMemoryModel);
    }
    if Scope::from_u32(scope).is_none() {
        checker.fail(call.arguments[index].at, "this is no scope")
    } else {
        Ok(uint(scope))
    }
}

/// The storage semantics at `index`, joined with the ordering after them.
fn semantics_at(checker: &mut Checker, call: &Call, index: usize) -> Outcome<Operand> {
    let semantics = Semantics::from_bits_retain(
        call.number(checker, index)? | call.number(checker, index + 1)?,
    );
    if semantics.intersects(
        Semantics::MAKE_AVAILABLE
            | Semantics::MAKE_VISIBLE
            | Semantics::OUTPUT_MEMORY
            | Semantics::VOLATILE,
    ) {
        checker.declared.needs.features.capabilities.insert(Capability::VulkanMemoryModel);
    }
    if (semantics & (Semantics::ACQUIRE | Semantics::RELEASE | Semantics::ACQUIRE_RELEASE))
        .bits()
        .count_ones()
        > 1
    {
        return checker.fail(
            call.arguments[index + 1].at,
            "only one of acquire, release, and acquire and release can be asked for",
        );
    }
    Ok(uint(semantics.bits()))
}

/// The arguments from `first` on are the values, and then the scope and the semantics if they are stated.
fn atomic(
    checker: &mut Checker,
    call: &Call,
    pointer: Operand,
    scalar: Scalar,
    first: usize,
) -> Outcome<Typed> {
    let (op, count) = operation(call.name, scalar);
    let stated = Some(first + count).filter(|index| *index < call.values.len());
    let mut operands = vec![
        pointer,
        stated.map_or(Ok(uint(Scope::Device as u32)), |index| scope_at(checker, call, index))?,
    ];
    for pair in 0..count.max(1) {
        operands.push(
            stated
                .map_or(Ok(uint(0)), |index| semantics_at(checker, call, index + 1 + 2 * pair))?,
        );
    }
    // SPIR-V takes the new value before the one to compare with.
    operands.extend(call.operands(checker, (first..first + count).rev())?);
    Ok(call.emit(checker, op, operands))
}

pub fn on_memory(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let (mut target, at) = (call.values[0].clone(), call.arguments[0].at);
    let scalar = target.ty.scalar().expect("it is a number");
    if scalar.is_int() && scalar.bits() == 64 {
        since!("EXT_shader_atomic_int64 NV_shader_atomic_int64 KHR_memory_scope_semantics")
            .require(checker, at, "an atomic operation on 64 bits")?;
    }
    if let crate::clike::typed::Form::Place(place) = &mut target.form
        && call.name == "atomicLoad"
    {
        place.flags -= Flags::READ_ONLY;
    }
    let pointer = checker.atomic_pointer(&target, at)?;
    atomic(checker, &call, pointer, scalar, 1)
}

pub fn on_image(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let text = name.text();
    let takes_floats =
        ["Add", "Min", "Max", "Exchange", "Load", "Store"].iter().any(|word| text.ends_with(word));
    let image = image_argument(checker, name, &arguments, |image| {
        image.kind == ImageKind::Storage && (takes_floats || image.texel.is_int())
    })?;
    let (op, count) = operation(text, image.texel);
    if image.texel.is_float() && op != Op::AtomicExchange {
        since!("EXT_shader_atomic_float EXT_shader_atomic_float2").require(
            checker,
            name.at,
            format_args!("`{text}` on floats"),
        )?;
    }
    let format = arguments[0]
        .ty()
        .as_object()
        .and_then(|object| object.content.image())
        .map(|image| image.format);
    if !matches!(
        format,
        Some(
            ImageFormat::R32f
                | ImageFormat::R32i
                | ImageFormat::R32ui
                | ImageFormat::R64i
                | ImageFormat::R64ui
        )
    ) {
        return checker.fail(
            arguments[0].at,
            "an atomic operation needs an image of the format `r32i`, `r32ui` or `r32f`",
        );
    }
    check_access(checker, &arguments[0], op != Op::AtomicStore, op != Op::AtomicLoad)?;
    let texel = Ty::Scalar(image.texel);
    let mut plain = texel_parameters(arguments[0].ty(), image);
    let first = plain.len();
    plain.extend(vec![input(texel.clone()); count]);
    let scoped = [plain.clone(), vec![input(Ty::INT); 1 + 2 * count.max(1)]].concat();
    let is_plain = !matches!(op, Op::AtomicLoad | Op::AtomicStore);
    let candidates: Vec<_> = [
        is_plain.then_some(plain),
        since!("KHR_memory_scope_semantics").holds(&checker.dialect).then_some(scoped),
    ]
    .into_iter()
    .flatten()
    .collect();
    let call = Call::among(
        checker,
        name,
        arguments,
        &candidates,
        if op == Op::AtomicStore { Ty::Void } else { texel.clone() },
        at,
    )?;
    let in_heap = heaps::pointer_of(checker, &call.values[0]);
    let mut operands =
        vec![in_heap.clone().map_or_else(|| checker.object_pointer(&call.values[0], at), Ok)?];
    operands.extend(call.operands(checker, 1..first)?);
    operands.resize(3, uint(0));
    let pointer = match call.values[0].ty.as_object().filter(|_| in_heap.is_some()) {
        Some(object) => {
            operands.splice(
                ..0,
                [
                    Operand::Imm(spirv::Op::UntypedImageTexelPointerEXT as u32),
                    Operand::Type(object.content.clone()),
                ],
            );
            checker.code.op_with(Op::Opaque, &heaps::untyped_pointer(StorageClass::Image), operands)
        }
        None => checker.code.op_with(
            Op::ImageTexelPointer,
            &texel.ir().pointer(StorageClass::Image),
            operands,
        ),
    };
    atomic(checker, &call, pointer, image.texel, first)
}

/// A counter is a `uint` in a storage buffer.
pub fn on_counter(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let Some(place) = call.values[0].as_place() else {
        return checker.fail(call.arguments[0].at, "this must be an atomic counter itself");
    };
    let pointer = checker.pointer(place);
    let step = |op| (op, vec![pointer.clone(), uint(Scope::Device as u32), uint(0), uint(1)]);
    let (op, operands) = match call.name {
        "atomicCounterIncrement" => step(Op::AtomicIAdd),
        "atomicCounterDecrement" => step(Op::AtomicISub),
        _ => return atomic(checker, &call, pointer, Scalar::U32, 1),
    };
    let before = call.emit(checker, op, operands);
    // Of all these functions, only the decrement gives the value after it.
    if op == Op::AtomicISub {
        checker.arithmetic(BinaryOp::Subtract, &before, &Typed::uint(1), call.at)
    } else {
        Ok(before)
    }
}

pub fn barrier(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let memory = match call.name {
        "barrier" => Semantics::WORKGROUP_MEMORY,
        name if name.ends_with("Buffer") || name.ends_with("AtomicCounter") => {
            Semantics::UNIFORM_MEMORY
        }
        name if name.ends_with("Image") => Semantics::IMAGE_MEMORY,
        name if name.ends_with("Shared") => Semantics::WORKGROUP_MEMORY,
        _ => {
            Semantics::UNIFORM_MEMORY
                | Semantics::WORKGROUP_MEMORY
                | Semantics::IMAGE_MEMORY
                | Semantics::ATOMIC_COUNTER_MEMORY
        }
    };
    let scope = match call.name {
        "barrier" | "groupMemoryBarrier" => Scope::Workgroup,
        name if name.starts_with("subgroup") => Scope::Subgroup,
        _ => Scope::Device,
    };
    let (scope, semantics) =
        (uint(scope as u32), uint((memory | Semantics::ACQUIRE_RELEASE).bits()));
    let (op, operands) = match call.name {
        // In this stage, the outputs are made visible by the barrier itself.
        "barrier" if stages::is_in(&checker.dialect, TESC) => {
            (Op::ControlBarrier, vec![scope, uint(Scope::Invocation as u32), uint(0)])
        }
        "barrier" | "subgroupBarrier" => {
            (Op::ControlBarrier, vec![scope.clone(), scope, semantics])
        }
        _ => (Op::MemoryBarrier, vec![scope, semantics]),
    };
    Ok(call.emit(checker, op, operands))
}

/// `controlBarrier`, and `memoryBarrier` with a scope.
pub fn scoped_barrier(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let scopes = call.values.len() - 2;
    let mut operands =
        (0..scopes).map(|index| scope_at(checker, &call, index)).collect::<Outcome<Vec<_>>>()?;
    operands.push(semantics_at(checker, &call, scopes)?);
    Ok(call.emit(
        checker,
        if scopes == 2 { Op::ControlBarrier } else { Op::MemoryBarrier },
        operands,
    ))
}
