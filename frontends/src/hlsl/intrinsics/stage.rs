//! The intrinsics that talk to the pipeline: those of pixel, mesh and ray shaders.

use shadekiln_ir::{Const, Decorations, Global, GlobalData, Op, Operand, Shared};
use spirv::{BuiltIn, Decoration, MemorySemantics, Scope, StorageClass};

use super::Call;
use crate::clike::ast::BinaryOp;
use crate::clike::check::{Argument, Checker};
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::Flags;
use crate::clike::typed::{Form, Place, Typed};
use crate::clike::types::{ObjectKind, Scalar, Ty};
use crate::hlsl::interpolation::{self, Evaluation};
use crate::hlsl::{convert, objects};

/// Reads a built-in that an intrinsic stands for.
pub fn input(checker: &mut Checker, builtin: BuiltIn, ty: Ty) -> Typed {
    let decorations = Decorations::NONE.with(Decoration::BuiltIn, &[builtin as u32]);
    let global = Global::new(GlobalData {
        decorations,
        ..GlobalData::new(format!("{builtin:?}"), StorageClass::Input, ty.ir())
    });
    Typed::value(ty, checker.code.load(&global.into()))
}

/// Vulkan takes derivatives of 32-bit floats only.
pub fn derivative(call: &mut Call) -> Outcome<Typed> {
    let op = match call.text() {
        "ddx" => Op::DPdx,
        "ddx_coarse" => Op::DPdxCoarse,
        "ddx_fine" => Op::DPdxFine,
        "ddy" => Op::DPdy,
        "ddy_coarse" => Op::DPdyCoarse,
        "ddy_fine" => Op::DPdyFine,
        _ => Op::Fwidth,
    };
    let value = call.convert(call.values[0].clone(), Scalar::F32)?;
    let change = call.each(op, &[&value])?;
    call.convert(change, call.scalar())
}

pub fn clip(call: &mut Call) -> Outcome<Typed> {
    let [value] = call.take();
    let is_negative = call.with_number(BinaryOp::Less, &value, 0.0)?;
    let is_clipped = call.checker.reduce(Op::Any, &is_negative, call.at)?;
    let (is_clipped, outer) = (call.operand(&is_clipped)?, call.checker.code.open());
    call.checker.code.effect(Op::DemoteToHelperInvocation, Vec::new());
    call.checker.code.close_if(outer, is_clipped);
    Ok(Typed::VOID)
}

pub fn is_helper(call: &mut Call) -> Outcome<Typed> {
    call.checker.apply(Op::IsHelperInvocationEXT, Ty::BOOL, &[], call.at)
}

pub fn attribute(call: &mut Call) -> Outcome<Typed> {
    let (evaluation, place) = match call.text() {
        "GetAttributeAtVertex" => (Evaluation::Vertex, call.values[1].clone()),
        "EvaluateAttributeAtSample" => (Evaluation::Sample, call.values[1].clone()),
        "EvaluateAttributeSnapped" => {
            // Only the low four bits count, as a signed number of sixteenths of a pixel.
            let at_top = call.with_number(BinaryOp::ShiftLeft, &call.values[1].clone(), 28.0)?;
            let steps = call.convert(at_top, Scalar::F32)?;
            (Evaluation::Offset, call.with_number(BinaryOp::Multiply, &steps, 0.5f64.powi(32))?)
        }
        _ => (Evaluation::Centroid, Typed::uint(0)),
    };
    let ([value], place) = (call.take(), call.operand(&place)?);
    call.each_scalar(&value, call.scalar(), |call, scalar| {
        let operands =
            interpolation::placeholder(evaluation, call.operand(&scalar)?, place.clone());
        Ok(Typed::value(
            scalar.ty.clone(),
            call.checker.code.op_with(Op::OpaqueExt, &scalar.ty.ir(), operands),
        ))
    })
}

pub fn only_in_direct3d(call: &mut Call) -> Outcome<Typed> {
    call.unsupported("here: only Direct3D has it")
}

pub fn non_uniform(call: &mut Call) -> Outcome<Typed> {
    let [index] = call.take();
    let operand = call.operand(&index)?;
    Ok(Typed::value(index.ty, call.checker.code.nonuniform(&operand)))
}

pub fn is_mapped(call: &mut Call) -> Outcome<Typed> {
    call.checker.apply(Op::ImageSparseTexelsResident, Ty::BOOL, &[&call.values[0]], call.at)
}

pub fn printf(call: &mut Call) -> Outcome<Typed> {
    let Some(Form::Text(format)) = call.values.first().map(|value| value.form.clone()) else {
        return call.checker.fail(call.at, "`printf` takes a string first");
    };
    let set = Operand::Str(Shared::new("NonSemantic.DebugPrintf".into()));
    let mut operands = vec![set, Operand::Imm(1), Operand::Text(Shared::new(format.to_string()))];
    for index in 1..call.values.len() {
        let value = call.number_at(index)?;
        let value = convert::concrete(call.checker, value, call.at)?;
        operands.push(call.operand(&value)?);
    }
    call.checker.code.effect(Op::OpaqueExt, operands);
    Ok(Typed::VOID)
}

pub fn read_clock(call: &mut Call) -> Outcome<Typed> {
    if !matches!(call.values[0].integer(), Some(1 | 3)) {
        return call
            .checker
            .fail(call.at, "the scope of a clock is `vk::DeviceScope` or `vk::SubgroupScope`");
    }
    call.checker.apply(Op::ReadClockKHR, Ty::Scalar(Scalar::U64), &[&call.values[0]], call.at)
}

pub fn set_mesh_counts(call: &mut Call) -> Outcome<Typed> {
    call.checker.apply(
        Op::SetMeshOutputsEXT,
        Ty::Void,
        &[&call.values[0], &call.values[1]],
        call.at,
    )
}

/// The variable through which an amplification shader hands data to its mesh shaders.
pub fn task_payload(ty: &Ty) -> Global {
    Global::new(GlobalData::new("payload", StorageClass::TaskPayloadWorkgroupEXT, ty.ir()))
}

/// Copies an argument into the variable that another shader will see.
fn hand_over(call: &mut Call, index: usize, global: &Global) -> Outcome<Typed> {
    let (value, at) = (call.values[index].clone(), call.arguments[index].at);
    if !matches!(value.ty, Ty::Struct(_)) || value.ty.has_objects() {
        return call.checker.fail(
            at,
            format!(
                "this must be a struct without resources, and not `{}`",
                call.checker.type_name(&value.ty)
            ),
        );
    }
    let place = Typed::place(value.ty.clone(), Place::of_global(global, Flags::empty()));
    call.checker.store(&place, &value, at)?;
    Ok(place)
}

fn first_operands(call: &mut Call, range: std::ops::Range<usize>) -> Outcome<Vec<Operand>> {
    range.map(|index| call.checker.operand(&call.values[index], call.at)).collect()
}

pub fn dispatch_mesh(call: &mut Call) -> Outcome<Typed> {
    let payload = task_payload(&call.values[3].ty);
    // The call implies a barrier, so that the payload is complete.
    let semantics = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::ACQUIRE_RELEASE;
    let barrier = [Scope::Workgroup as u32, Scope::Workgroup as u32, semantics.bits()];
    call.checker
        .code
        .effect(Op::ControlBarrier, barrier.map(|word| Const::u32(word).into()).into());
    hand_over(call, 3, &payload)?;
    let mut operands = first_operands(call, 0..3)?;
    operands.push(payload.into());
    call.checker.code.effect(Op::EmitMeshTasksEXT, operands);
    Ok(Typed::VOID)
}

/// The acceleration structure, and the four parts of a `RayDesc`.
pub fn ray_operands(
    checker: &mut Checker,
    scene: &Argument,
    ray: &Argument,
) -> Outcome<(Operand, Vec<Operand>)> {
    if scene.ty().as_object().is_none_or(|object| object.kind != ObjectKind::AccelerationStructure)
    {
        return checker.fail(
            scene.at,
            format!(
                "expected `RaytracingAccelerationStructure`, but this is `{}`",
                checker.type_name(scene.ty())
            ),
        );
    }
    let description = checker.input_operand(ray, &objects::ray_desc())?;
    let parts = (0..4).map(|member| checker.code.extract(&description, member)).collect();
    Ok((checker.object_value(&scene.input(), scene.at)?, parts))
}

/// Runs another shader on a copy of the last argument, and copies that back.
fn run_shader(
    call: &mut Call,
    op: Op,
    mut operands: Vec<Operand>,
    name: &str,
    class: StorageClass,
) -> Outcome<Typed> {
    let last = call.values.len() - 1;
    let global = Global::new(GlobalData::new(name, class, call.values[last].ty.ir()));
    let copy = hand_over(call, last, &global)?;
    operands.push(global.into());
    call.checker.code.effect(op, operands);
    call.output(last, copy)?;
    Ok(Typed::VOID)
}

pub fn trace_ray(call: &mut Call) -> Outcome<Typed> {
    let (scene, ray) = ray_operands(call.checker, &call.arguments[0], &call.arguments[6])?;
    let operands = [vec![scene], first_operands(call, 1..6)?, ray].concat();
    run_shader(call, Op::TraceRayKHR, operands, "payload", StorageClass::RayPayloadKHR)
}

pub fn call_shader(call: &mut Call) -> Outcome<Typed> {
    let operands = first_operands(call, 0..1)?;
    run_shader(call, Op::ExecuteCallableKHR, operands, "parameter", StorageClass::CallableDataKHR)
}

pub fn report_hit(call: &mut Call) -> Outcome<Typed> {
    let global = Global::new(GlobalData::new(
        "attributes",
        StorageClass::HitAttributeKHR,
        call.values[2].ty.ir(),
    ));
    hand_over(call, 2, &global)?;
    call.checker.apply(
        Op::ReportIntersectionKHR,
        Ty::BOOL,
        &[&call.values[0], &call.values[1]],
        call.at,
    )
}

pub fn end_any_hit(call: &mut Call) -> Outcome<Typed> {
    let op =
        if call.text() == "IgnoreHit" { Op::IgnoreIntersectionKHR } else { Op::TerminateRayKHR };
    call.checker.code.effect(op, Vec::new());
    Ok(Typed::VOID)
}

pub fn transform(call: &mut Call) -> Outcome<Typed> {
    let builtin = if call.text().starts_with("Object") {
        BuiltIn::ObjectToWorldKHR
    } else {
        BuiltIn::WorldToObjectKHR
    };
    let matrix = input(call.checker, builtin, Ty::Matrix(Scalar::F32, 4, 3));
    call.checker.apply(Op::Transpose, Ty::Matrix(Scalar::F32, 3, 4), &[&matrix], call.at)
}
