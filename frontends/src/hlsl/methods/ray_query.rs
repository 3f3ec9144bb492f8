//! The methods of `RayQuery`.

use shadekiln_ir::{Const, Op, Operand};

use super::Method;
use crate::clike::problem::Outcome;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty};
use crate::hlsl::intrinsics::{named_type, ray_operands};

/// The names of the methods for the candidate and for the committed hit, their op and their result.
const HITS: &[(&str, &str, Op, &str)] = &[
    ("CandidateType", "CommittedStatus", Op::RayQueryGetIntersectionTypeKHR, "uint"),
    ("CandidateTriangleRayT", "CommittedRayT", Op::RayQueryGetIntersectionTKHR, "float"),
    (
        "CandidateInstanceIndex",
        "CommittedInstanceIndex",
        Op::RayQueryGetIntersectionInstanceIdKHR,
        "uint",
    ),
    (
        "CandidateInstanceID",
        "CommittedInstanceID",
        Op::RayQueryGetIntersectionInstanceCustomIndexKHR,
        "uint",
    ),
    (
        "CandidateGeometryIndex",
        "CommittedGeometryIndex",
        Op::RayQueryGetIntersectionGeometryIndexKHR,
        "uint",
    ),
    (
        "CandidatePrimitiveIndex",
        "CommittedPrimitiveIndex",
        Op::RayQueryGetIntersectionPrimitiveIndexKHR,
        "uint",
    ),
    (
        "CandidateObjectRayOrigin",
        "CommittedObjectRayOrigin",
        Op::RayQueryGetIntersectionObjectRayOriginKHR,
        "float3",
    ),
    (
        "CandidateObjectRayDirection",
        "CommittedObjectRayDirection",
        Op::RayQueryGetIntersectionObjectRayDirectionKHR,
        "float3",
    ),
    (
        "CandidateObjectToWorld3x4",
        "CommittedObjectToWorld3x4",
        Op::RayQueryGetIntersectionObjectToWorldKHR,
        "float4x3",
    ),
    (
        "CandidateObjectToWorld4x3",
        "CommittedObjectToWorld4x3",
        Op::RayQueryGetIntersectionObjectToWorldKHR,
        "float4x3",
    ),
    (
        "CandidateWorldToObject3x4",
        "CommittedWorldToObject3x4",
        Op::RayQueryGetIntersectionWorldToObjectKHR,
        "float4x3",
    ),
    (
        "CandidateWorldToObject4x3",
        "CommittedWorldToObject4x3",
        Op::RayQueryGetIntersectionWorldToObjectKHR,
        "float4x3",
    ),
    (
        "CandidateTriangleBarycentrics",
        "CommittedTriangleBarycentrics",
        Op::RayQueryGetIntersectionBarycentricsKHR,
        "float2",
    ),
    (
        "CandidateTriangleFrontFace",
        "CommittedTriangleFrontFace",
        Op::RayQueryGetIntersectionFrontFaceKHR,
        "bool",
    ),
    (
        "CandidateInstanceContributionToHitGroupIndex",
        "CommittedInstanceContributionToHitGroupIndex",
        Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
        "uint",
    ),
];

/// Those about the ray or the search. An empty result is `void`.
const OTHERS: &[(&str, Op, &str)] = &[
    ("TraceRayInline", Op::RayQueryInitializeKHR, ""),
    ("Proceed", Op::RayQueryProceedKHR, "bool"),
    ("Abort", Op::RayQueryTerminateKHR, ""),
    ("CommitNonOpaqueTriangleHit", Op::RayQueryConfirmIntersectionKHR, ""),
    ("CommitProceduralPrimitiveHit", Op::RayQueryGenerateIntersectionKHR, ""),
    (
        "CandidateProceduralPrimitiveNonOpaque",
        Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR,
        "bool",
    ),
    ("RayFlags", Op::RayQueryGetRayFlagsKHR, "uint"),
    ("RayTMin", Op::RayQueryGetRayTMinKHR, "float"),
    ("WorldRayOrigin", Op::RayQueryGetWorldRayOriginKHR, "float3"),
    ("WorldRayDirection", Op::RayQueryGetWorldRayDirectionKHR, "float3"),
];

pub fn names() -> Vec<&'static str> {
    HITS.iter().flat_map(|row| [row.0, row.1]).chain(OTHERS.iter().map(|row| row.0)).collect()
}

pub fn result_name(name: &str) -> &'static str {
    let of_hit = HITS.iter().find(|row| row.0 == name || row.1 == name).map(|row| row.3);
    let result = of_hit.or(OTHERS.iter().find(|row| row.0 == name).map(|row| row.2));
    result.filter(|result| !result.is_empty()).unwrap_or("void")
}

/// `flags` are those of the query's type.
pub fn call(method: &mut Method, flags: u32) -> Outcome<Typed> {
    let name = method.text();
    let mut operands: Vec<Operand> = vec![method.pointer()?];
    let (op, result) = match HITS.iter().find(|row| row.0 == name || row.1 == name) {
        Some(&(_, committed, op, result)) => {
            operands.push(Const::u32((name == committed).into()).into());
            (op, result)
        }
        None => OTHERS
            .iter()
            .find(|row| row.0 == name)
            .map(|row| (row.1, row.2))
            .expect("the caller found the name"),
    };
    match op {
        Op::RayQueryInitializeKHR => {
            method.expect(4, 0, 0)?;
            let (scene, ray) =
                ray_operands(method.checker, &method.arguments[0], &method.arguments[3])?;
            let more_flags = method.input(1, &Ty::UINT)?;
            let flags =
                method.checker.code.same(Op::BitwiseOr, &[&Const::u32(flags).into(), &more_flags]);
            operands.extend([scene, flags, method.input(2, &Ty::UINT)?].into_iter().chain(ray));
        }
        Op::RayQueryGenerateIntersectionKHR => {
            method.expect(1, 0, 0)?;
            operands.push(method.input(0, &Ty::FLOAT)?);
        }
        _ => method.expect(0, 0, 0)?,
    }
    let ty = if result.is_empty() { Ty::Void } else { named_type(result) };
    let Some(value) = method.checker.code.maybe_op(op, &ty.ir(), operands) else {
        return Ok(Typed::VOID);
    };
    let value = Typed::value(ty, value);
    match name {
        "CandidateProceduralPrimitiveNonOpaque" => {
            method.checker.apply(Op::LogicalNot, Ty::BOOL, &[&value], method.at)
        }
        _ if name.ends_with("3x4") => {
            method.checker.apply(Op::Transpose, Ty::Matrix(Scalar::F32, 3, 4), &[&value], method.at)
        }
        _ => Ok(value),
    }
}
