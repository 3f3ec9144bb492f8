//! The functions that talk to the pipeline: derivatives, primitives, rays, clocks and printing.

use shadekiln_ir::{Const, Op, Operand, Shared, Type};
use spirv::{Scope, StorageClass};

use super::call::{Call, uint};
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Argument, Checker};
use crate::clike::entity::Meaning;
use crate::clike::problem::Outcome;
use crate::clike::token::Token;
use crate::clike::typed::{Form, Typed, View};
use crate::clike::types::{Scalar, Ty};
use crate::glsl::stages;

pub fn derivative(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    if !stages::has_derivatives(&checker.dialect) {
        return checker.fail(
            call.at,
            format!("the {} stage has no `{}`", stages::stage(&checker.dialect), call.name),
        );
    }
    let ops = match &call.name[..4] {
        "dFdx" => [Op::DPdx, Op::DPdxFine, Op::DPdxCoarse],
        "dFdy" => [Op::DPdy, Op::DPdyFine, Op::DPdyCoarse],
        _ => [Op::Fwidth, Op::FwidthFine, Op::FwidthCoarse],
    };
    let op = ops
        [usize::from(call.name.ends_with("Fine")) + 2 * usize::from(call.name.ends_with("Coarse"))];
    // Vulkan takes derivatives only of 32 bits.
    let wide = checker.convert_scalars(call.values[0].clone(), Scalar::F32, call.at)?;
    let result = checker.apply(op, wide.ty.clone(), &[&wide], call.at)?;
    checker.convert_scalars(result, call.result.scalar().expect("it is a number"), call.at)
}

pub fn interpolate(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let is_input =
        |root: &Operand| root.global().is_some_and(|global| global.class == StorageClass::Input);
    let Some(place) = call.values[0].as_place().filter(|place| is_input(&place.root)) else {
        return checker
            .fail(call.arguments[0].at, "only an input of the shader can be interpolated");
    };
    let op = match call.name {
        "interpolateAtCentroid" => Op::InterpolateAtCentroid,
        "interpolateAtSample" => Op::InterpolateAtSample,
        _ => Op::InterpolateAtOffset,
    };
    let mut operands = vec![checker.pointer(place)];
    operands.extend(call.operands(checker, 1..call.values.len())?);
    let mut value = checker.code.op_with(op, &place.stored, operands);
    if let View::Swizzle(lanes) = &place.view {
        value = checker.code.swizzle(&value, lanes);
    }
    Ok(Typed::value(call.result.clone(), value).with_precision(call.values[0].precision))
}

pub fn stream(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let stream = call.constant(checker, 0)?;
    Ok(call.emit(
        checker,
        if call.name == "EmitStreamVertex" { Op::EmitStreamVertex } else { Op::EndStreamPrimitive },
        vec![stream],
    ))
}

/// The variable at a location, among those that this function takes without naming them.
fn payload(checker: &Checker, call: &Call, location: u32) -> Option<Operand> {
    match checker.members(&format!("payload {location}"), Token::word(call.name)).pop() {
        Some(Meaning::Value(variable)) => Some(variable.as_place()?.root.clone()),
        _ => None,
    }
}

pub fn emit_tasks(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let mut operands = call.all_operands(checker)?;
    operands.extend(payload(checker, &call, 0));
    Ok(call.emit(checker, Op::EmitMeshTasksEXT, operands))
}

/// Traces a ray or calls a shader. The last argument is the location of the data.
pub fn with_payload(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let last = call.values.len() - 1;
    let (mut operands, is_trace) = (call.all_operands(checker)?, call.name.starts_with("trace"));
    let location = call.number(checker, last)?;
    if call.name.ends_with("NV") {
        return Ok(call.emit_opaque(
            checker,
            if is_trace { spirv::Op::TraceNV } else { spirv::Op::ExecuteCallableNV },
            operands,
        ));
    }
    let Some(variable) = payload(checker, &call, location) else {
        let kind = if is_trace { "rayPayloadEXT" } else { "callableDataEXT" };
        return checker.fail(
            call.arguments[last].at,
            format!("no `{kind}` is declared at location {location}"),
        );
    };
    operands[last] = variable;
    Ok(call.emit(
        checker,
        if is_trace { Op::TraceRayKHR } else { Op::ExecuteCallableKHR },
        operands,
    ))
}

/// Asks a ray query about its candidate, or about the intersection that it has committed.
pub fn intersection(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let operands =
        vec![call.operand(checker, 0)?, Const::i32(call.number(checker, 1)? as i32).into()];
    let Some(name) = call.name.strip_prefix("ray").and_then(|name| name.strip_suffix("EXT")) else {
        return Ok(call.emit_opaque(
            checker,
            spirv::Op::RayQueryGetIntersectionClusterIdNV,
            operands,
        ));
    };
    let is_it =
        |op: &&Op| op.is_ray_query() && op.name()["Ray".len()..].strip_suffix("KHR") == Some(name);
    let op = *Op::ALL.iter().find(is_it).expect("the instruction has the function's name");
    let Some(positions) = call.arguments.get(2) else {
        return Ok(call.emit(checker, op, operands));
    };
    let value = checker.code.op_with(op, &positions.ty().ir(), operands);
    checker.output(positions, Typed::value(positions.ty().clone(), value)).map(|()| Typed::VOID)
}

pub fn clock(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let scope = if call.name.contains("Realtime") { Scope::Device } else { Scope::Subgroup };
    Ok(call.emit(checker, Op::ReadClockKHR, vec![uint(scope as u32)]))
}

/// Those whose instructions the IR has no ops for.
pub fn hint(checker: &mut Checker, call: Call) -> Outcome<Typed> {
    let opcode = match call.name {
        "assumeEXT" => spirv::Op::AssumeTrueKHR,
        "expectEXT" => spirv::Op::ExpectKHR,
        "ignoreIntersectionNV" => spirv::Op::IgnoreIntersectionNV,
        _ => spirv::Op::TerminateRayNV,
    };
    let operands = call.all_operands(checker)?;
    Ok(call.emit_opaque(checker, opcode, operands))
}

/// `debugPrintfEXT`.
pub fn print(
    checker: &mut Checker,
    name: Word,
    mut arguments: Vec<Argument>,
    _: TokenRange,
) -> Outcome<Typed> {
    checker.read_in_order(&mut arguments, |_| true)?;
    let Some(Form::Text(format)) = arguments.first().map(|first| &first.value.form) else {
        return checker.fail(name.at, "the first argument of `debugPrintfEXT` must be a string");
    };
    let set = Operand::Str(Shared::new("NonSemantic.DebugPrintf".into()));
    let mut operands = vec![
        set,
        Operand::Imm(1),
        Operand::Text(Shared::new(format.split('\0').next().unwrap_or_default().into())),
    ];
    for argument in &arguments[1..] {
        if !matches!(argument.ty(), Ty::Scalar(_) | Ty::Vector(..) | Ty::Reference(_)) {
            return checker.fail(argument.at, "only scalars and vectors can be printed");
        }
        operands.push(checker.operand(&argument.input(), argument.at)?);
    }
    checker.code.maybe_op(Op::OpaqueExt, &Type::void(), operands);
    Ok(Typed::VOID)
}
