//! One row for each intrinsic: its names, its parameters, what `T` may be, and its lowering.

use shadekiln_ir::Op;
use spirv::BuiltIn;

use super::Family::{Any, Float, Int, Number, Only, Real};
use super::Lowering::{ByKind, Each, Input, Measure, Test, Whole, With};
use super::Shape::{All, Lanes, Line};
use super::{Row, atomic, bits, math, matrix, stage, wave};
use crate::clike::types::Scalar::{Bool, F32, F64, U32};

macro_rules! intrinsics {
    ($($($name:literal)+: $parameters:literal, $family:expr, $shape:expr, $lowering:expr;)*) => {
        pub fn find(name: &str) -> Option<&'static Row> {
            match name {
                $($($name)|+ => Some(&const { Row { parameters: $parameters, family: $family, shape: $shape, lowering: $lowering } }),)*
                _ => None,
            }
        }

        pub fn names() -> impl Iterator<Item = &'static str> {
            [$($($name,)+)*].into_iter()
        }
    };
}

intrinsics! {
    "abs": "T", Number, All, With(math::abs);
    "acos": "T", Float, All, Each(Op::Acos);
    "asin": "T", Float, All, Each(Op::Asin);
    "atan": "T", Float, All, Each(Op::Atan);
    "atan2": "T T", Float, All, Each(Op::Atan2);
    "ceil": "T", Float, All, Each(Op::Ceil);
    "clamp": "T T T", Number, All, With(math::clamp);
    "cos": "T", Float, All, Each(Op::Cos);
    "cosh": "T", Float, All, Each(Op::Cosh);
    "degrees": "T", Float, All, Each(Op::Degrees);
    "exp": "T", Float, All, Each(Op::Exp);
    "exp2": "T", Float, All, Each(Op::Exp2);
    "floor": "T", Float, All, Each(Op::Floor);
    "fma": "T T T", Only(F64), All, Each(Op::Fma);
    "fmod": "T T", Float, All, Each(Op::FRem);
    "frac": "T", Float, All, Each(Op::Fract);
    "frexp": "T &T", Float, All, With(math::frexp);
    "isfinite": "T", Float, All, With(math::is_finite);
    "isinf": "T", Float, All, Test(Op::IsInf);
    "isnan": "T", Float, All, Test(Op::IsNan);
    "ldexp": "T T", Float, All, With(math::ldexp);
    "lerp": "T T T", Float, All, Each(Op::FMix);
    "log": "T", Float, All, Each(Op::Log);
    "log10": "T", Float, All, With(math::log10);
    "log2": "T", Float, All, Each(Op::Log2);
    "mad": "T T T", Number, All, With(math::mad);
    // On Direct3D, the other operand is the result where one is NaN.
    "max": "T T", Number, All, ByKind([Op::NMax, Op::SMax, Op::UMax]);
    "min": "T T", Number, All, ByKind([Op::NMin, Op::SMin, Op::UMin]);
    "modf": "T &T", Float, All, With(math::modf);
    "pow": "T T", Float, All, With(math::pow);
    "radians": "T", Float, All, Each(Op::Radians);
    "rcp": "T", Real, All, With(math::rcp);
    "round": "T", Float, All, Each(Op::RoundEven);
    "rsqrt": "T", Float, All, Each(Op::InverseSqrt);
    "saturate": "T", Real, All, With(math::saturate);
    "sign": "T", Number, All, With(math::sign);
    "sin": "T", Float, All, Each(Op::Sin);
    "sincos": "T &T &T", Float, All, With(math::sincos);
    "sinh": "T", Float, All, Each(Op::Sinh);
    "smoothstep": "T T T", Float, All, With(math::smoothstep);
    "sqrt": "T", Float, All, Each(Op::Sqrt);
    "step": "T T", Float, All, Each(Op::Step);
    "tan": "T", Float, All, Each(Op::Tan);
    "tanh": "T", Float, All, Each(Op::Tanh);
    "trunc": "T", Float, All, Each(Op::Trunc);

    "all" "any": "T", Only(Bool), All, With(math::reduce);
    "and": "T T", Only(Bool), All, Each(Op::LogicalAnd);
    "or": "T T", Only(Bool), All, Each(Op::LogicalOr);
    "select": "? ? ?", Any, All, With(math::select);

    "cross": "T T", Float, Lanes(3), Whole(Op::Cross);
    "distance": "T T", Float, Line, Measure(Op::Distance);
    "dot": "T T", Number, Line, With(math::dot);
    "dst": "T T", Number, Lanes(4), With(math::dst);
    "faceforward": "T T T", Float, Line, Whole(Op::FaceForward);
    "length": "T", Float, Line, Measure(Op::Length);
    "lit": "float float float", Any, All, With(math::lit);
    "normalize": "T", Float, Line, Whole(Op::Normalize);
    "reflect": "T T", Float, Line, Whole(Op::Reflect);
    "refract": "T T S", Float, Line, Whole(Op::Refract);
    "determinant": "T", Float, All, With(matrix::determinant);
    "mul": "? ?", Any, All, With(matrix::mul);
    "transpose": "T", Any, All, With(matrix::transpose);

    "asfloat" "asint" "asfloat16" "asint16" "asuint16": "T", Any, All, With(bits::reinterpret);
    "asuint": "T | T &? &?", Any, All, With(bits::as_uint);
    "asdouble": "T T", Only(U32), All, With(bits::as_double);
    "countbits": "T", Int, All, With(bits::count);
    "firstbithigh" "firstbitlow": "T", Int, All, With(bits::first);
    "reversebits": "T", Int, All, With(bits::reverse);
    "f16tof32": "T", Only(U32), All, With(bits::from_half);
    "f32tof16": "T", Only(F32), All, With(bits::to_half);
    "D3DCOLORtoUBYTE4": "float4", Any, All, With(bits::color_to_bytes);
    "AddUint64": "T T", Only(U32), Line, With(bits::add_64);
    "msad4": "uint uint2 uint4", Any, All, With(bits::msad4);
    "dot2add": "T T float", Float, Lanes(2), With(bits::dot2add);
    "dot4add_i8packed": "uint uint int", Any, All, With(bits::dot4add);
    "dot4add_u8packed": "uint uint uint", Any, All, With(bits::dot4add);
    "pack_s8" "pack_u8" "pack_clamp_s8" "pack_clamp_u8": "T", Int, Lanes(4), With(bits::pack);
    "unpack_s8s16" "unpack_s8s32" "unpack_u8u16" "unpack_u8u32": "uint", Any, All, With(bits::unpack);

    "InterlockedAdd" "InterlockedAnd" "InterlockedOr" "InterlockedXor" "InterlockedMin" "InterlockedMax":
        "&? ? | &? ? &?", Any, All, With(atomic::interlocked);
    "InterlockedExchange": "&? ? &?", Any, All, With(atomic::interlocked);
    "InterlockedCompareStore" "InterlockedCompareStoreFloatBitwise": "&? ? ?", Any, All, With(atomic::interlocked);
    "InterlockedCompareExchange" "InterlockedCompareExchangeFloatBitwise": "&? ? ? &?", Any, All, With(atomic::interlocked);
    "AllMemoryBarrier" "AllMemoryBarrierWithGroupSync" "DeviceMemoryBarrier" "DeviceMemoryBarrierWithGroupSync"
        "GroupMemoryBarrier" "GroupMemoryBarrierWithGroupSync": "", Any, All, With(atomic::barrier);

    "WaveGetLaneCount": "", Any, All, Input(BuiltIn::SubgroupSize, "uint");
    "WaveGetLaneIndex": "", Any, All, Input(BuiltIn::SubgroupLocalInvocationId, "uint");
    "WaveIsFirstLane": "", Any, All, With(wave::is_first);
    "WaveActiveAllTrue" "WaveActiveAnyTrue" "WaveActiveBallot": "bool", Any, All, With(wave::vote);
    "WaveActiveCountBits" "WavePrefixCountBits": "bool", Any, All, With(wave::count_bits);
    "WaveActiveAllEqual": "T", Any, All, With(wave::all_equal);
    "WaveActiveSum" "WaveActiveProduct" "WaveActiveMin" "WaveActiveMax" "WavePrefixSum" "WavePrefixProduct":
        "T", Number, All, With(wave::arithmetic);
    "WaveActiveBitAnd" "WaveActiveBitOr" "WaveActiveBitXor": "T", Int, All, With(wave::arithmetic);
    "WaveReadLaneFirst" "QuadReadAcrossX" "QuadReadAcrossY" "QuadReadAcrossDiagonal": "?", Any, All, With(wave::read);
    "WaveReadLaneAt" "QuadReadLaneAt": "? uint", Any, All, With(wave::read);
    "QuadAll" "QuadAny": "bool", Any, All, With(wave::quad_vote);
    "WaveMatch": "T", Any, All, With(wave::matching);
    "WaveMultiPrefixSum" "WaveMultiPrefixProduct": "T uint4", Number, All, With(wave::multi_prefix);
    "WaveMultiPrefixBitAnd" "WaveMultiPrefixBitOr" "WaveMultiPrefixBitXor": "T uint4", Int, All, With(wave::multi_prefix);
    "WaveMultiPrefixCountBits": "bool uint4", Any, All, With(wave::multi_prefix);

    "ddx" "ddx_coarse" "ddx_fine" "ddy" "ddy_coarse" "ddy_fine" "fwidth": "T", Float, All, With(stage::derivative);
    "clip": "T", Float, All, With(stage::clip);
    "IsHelperLane": "", Any, All, With(stage::is_helper);
    "EvaluateAttributeCentroid" "EvaluateAttributeAtCentroid": "T", Float, All, With(stage::attribute);
    "EvaluateAttributeAtSample": "T uint", Float, All, With(stage::attribute);
    "EvaluateAttributeSnapped": "T int2", Float, All, With(stage::attribute);
    "GetAttributeAtVertex": "T uint", Any, All, With(stage::attribute);
    "GetRenderTargetSampleCount" "GetRenderTargetSamplePosition" "ProcessIsolineTessFactors"
        "Process2DQuadTessFactorsAvg" "Process2DQuadTessFactorsMax" "Process2DQuadTessFactorsMin"
        "ProcessQuadTessFactorsAvg" "ProcessQuadTessFactorsMax" "ProcessQuadTessFactorsMin"
        "ProcessTriTessFactorsAvg" "ProcessTriTessFactorsMax" "ProcessTriTessFactorsMin" "abort":
        "...", Any, All, With(stage::only_in_direct3d);
    "NonUniformResourceIndex": "T", Any, All, With(stage::non_uniform);
    "CheckAccessFullyMapped": "uint", Any, All, With(stage::is_mapped);
    "printf": "...", Any, All, With(stage::printf);
    "SetMeshOutputCounts": "uint uint", Any, All, With(stage::set_mesh_counts);
    "DispatchMesh": "uint uint uint ?", Any, All, With(stage::dispatch_mesh);

    "TraceRay": "? uint uint uint uint uint ? &?", Any, All, With(stage::trace_ray);
    "CallShader": "uint &?", Any, All, With(stage::call_shader);
    "ReportHit": "float uint ?", Any, All, With(stage::report_hit);
    "IgnoreHit" "AcceptHitAndEndSearch": "", Any, All, With(stage::end_any_hit);
    "DispatchRaysIndex": "", Any, All, Input(BuiltIn::LaunchIdKHR, "uint3");
    "DispatchRaysDimensions": "", Any, All, Input(BuiltIn::LaunchSizeKHR, "uint3");
    "WorldRayOrigin": "", Any, All, Input(BuiltIn::WorldRayOriginKHR, "float3");
    "WorldRayDirection": "", Any, All, Input(BuiltIn::WorldRayDirectionKHR, "float3");
    "ObjectRayOrigin": "", Any, All, Input(BuiltIn::ObjectRayOriginKHR, "float3");
    "ObjectRayDirection": "", Any, All, Input(BuiltIn::ObjectRayDirectionKHR, "float3");
    "RayTMin": "", Any, All, Input(BuiltIn::RayTminKHR, "float");
    "RayTCurrent": "", Any, All, Input(BuiltIn::RayTmaxKHR, "float");
    "RayFlags": "", Any, All, Input(BuiltIn::IncomingRayFlagsKHR, "uint");
    "HitKind": "", Any, All, Input(BuiltIn::HitKindKHR, "uint");
    "InstanceID": "", Any, All, Input(BuiltIn::InstanceCustomIndexKHR, "uint");
    "InstanceIndex": "", Any, All, Input(BuiltIn::InstanceId, "uint");
    "GeometryIndex": "", Any, All, Input(BuiltIn::RayGeometryIndexKHR, "uint");
    "PrimitiveIndex": "", Any, All, Input(BuiltIn::PrimitiveId, "uint");
    "ObjectToWorld4x3": "", Any, All, Input(BuiltIn::ObjectToWorldKHR, "float4x3");
    "WorldToObject4x3": "", Any, All, Input(BuiltIn::WorldToObjectKHR, "float4x3");
    "ObjectToWorld" "ObjectToWorld3x4" "WorldToObject" "WorldToObject3x4": "", Any, All, With(stage::transform);

    "vk::ReadClock": "uint", Any, All, With(stage::read_clock);
    "vk::RawBufferLoad": "uint64_t | uint64_t uint", Any, All, With(atomic::raw_load);
    "vk::RawBufferStore": "uint64_t ? | uint64_t ? uint", Any, All, With(atomic::raw_store);
}
