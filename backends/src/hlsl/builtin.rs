//! Built-in variables: those that are system values, and those that are intrinsics.

use shadekiln_ir::{Global, Result, Stage, Type};
use spirv::{BuiltIn, StorageClass};

use super::Writer;
use crate::text::{Expr, Ident, call};

/// A system value, and the shader model that it came with.
pub struct SystemValue {
    pub semantic: &'static str,
    pub ty: Type,
    pub version: u32,
}

pub fn system_value(builtin: BuiltIn) -> Option<SystemValue> {
    macro_rules! rows {
        ($($($builtin:ident)|+ $semantic:literal $scalar:ident $lanes:literal $version:literal;)*) => {
            match builtin {
                $($(BuiltIn::$builtin)|+ => Some(SystemValue {
                    semantic: $semantic,
                    ty: Type::$scalar().vector($lanes),
                    version: $version,
                }),)*
                _ => None,
            }
        };
    }
    rows! {
        Position | FragCoord "SV_Position" f32 4 50;
        VertexId "SV_VertexID" u32 1 50;
        InstanceId "SV_InstanceID" u32 1 50;
        BaseVertex "SV_StartVertexLocation" i32 1 68;
        BaseInstance "SV_StartInstanceLocation" u32 1 68;
        PrimitiveId "SV_PrimitiveID" u32 1 50;
        InvocationId "SV_GSInstanceID" u32 1 50;
        Layer "SV_RenderTargetArrayIndex" u32 1 50;
        ViewportIndex "SV_ViewportArrayIndex" u32 1 50;
        ViewIndex "SV_ViewID" u32 1 61;
        FrontFacing "SV_IsFrontFace" bool 1 50;
        SampleId "SV_SampleIndex" u32 1 50;
        SampleMask "SV_Coverage" u32 1 50;
        FullyCoveredEXT "SV_InnerCoverage" u32 1 51;
        FragDepth "SV_Depth" f32 1 50;
        FragStencilRefEXT "SV_StencilRef" u32 1 51;
        BaryCoordKHR "SV_Barycentrics0" f32 3 61;
        BaryCoordNoPerspKHR "SV_Barycentrics1" f32 3 61;
        ShadingRateKHR | PrimitiveShadingRateKHR "SV_ShadingRate" u32 1 64;
        CullPrimitiveEXT "SV_CullPrimitive" bool 1 65;
        GlobalInvocationId "SV_DispatchThreadID" u32 3 50;
        LocalInvocationId "SV_GroupThreadID" u32 3 50;
        LocalInvocationIndex "SV_GroupIndex" u32 1 50;
        WorkgroupId "SV_GroupID" u32 3 50;
    }
}

/// The intrinsic that gives a built-in, and the shader model that it came with.
fn intrinsic(builtin: BuiltIn, stage: Stage) -> Option<(&'static str, u32)> {
    Some(match builtin {
        BuiltIn::PointCoord => ("float2", 50),
        BuiltIn::HelperInvocation => ("IsHelperLane", 66),
        BuiltIn::SubgroupSize => ("WaveGetLaneCount", 60),
        BuiltIn::SubgroupLocalInvocationId => ("WaveGetLaneIndex", 60),
        BuiltIn::LaunchIdKHR => ("DispatchRaysIndex", 63),
        BuiltIn::LaunchSizeKHR => ("DispatchRaysDimensions", 63),
        BuiltIn::WorldRayOriginKHR => ("WorldRayOrigin", 63),
        BuiltIn::WorldRayDirectionKHR => ("WorldRayDirection", 63),
        BuiltIn::ObjectRayOriginKHR => ("ObjectRayOrigin", 63),
        BuiltIn::ObjectRayDirectionKHR => ("ObjectRayDirection", 63),
        BuiltIn::RayTminKHR => ("RayTMin", 63),
        BuiltIn::RayTmaxKHR | BuiltIn::HitTNV => ("RayTCurrent", 63),
        BuiltIn::HitKindKHR => ("HitKind", 63),
        BuiltIn::IncomingRayFlagsKHR => ("RayFlags", 63),
        BuiltIn::ObjectToWorldKHR => ("ObjectToWorld4x3", 63),
        BuiltIn::WorldToObjectKHR => ("WorldToObject4x3", 63),
        BuiltIn::InstanceCustomIndexKHR => ("InstanceID", 63),
        BuiltIn::RayGeometryIndexKHR => ("GeometryIndex", 65),
        BuiltIn::InstanceId if stage.is_ray() => ("InstanceIndex", 63),
        BuiltIn::PrimitiveId if stage.is_ray() => ("PrimitiveIndex", 63),
        _ => return None,
    })
}

/// Whether the built-in has no field in a signature, because `main` sees to it in another way.
pub fn is_set_by_main(builtin: BuiltIn, stage: Stage) -> bool {
    use BuiltIn as B;
    match builtin {
        B::InvocationId => stage == Stage::TessControl,
        B::SubgroupId | B::NumSubgroups => {
            matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh)
        }
        B::TessLevelOuter | B::TessLevelInner | B::TessCoord | B::PatchVertices => true,
        B::PrimitiveLineIndicesEXT
        | B::PrimitiveTriangleIndicesEXT
        | B::PrimitivePointIndicesEXT => true,
        _ => false,
    }
}

fn is_lane_mask(builtin: BuiltIn) -> bool {
    (BuiltIn::SubgroupEqMask as u32..=BuiltIn::SubgroupLtMask as u32).contains(&(builtin as u32))
}

/// Whether the built-in is an expression, and has no variable.
pub fn is_intrinsic(global: &Global, stage: Stage) -> bool {
    global.class == StorageClass::Input
        && global.builtin().is_some_and(|it| is_lane_mask(it) || intrinsic(it, stage).is_some())
}

impl Writer<'_, '_> {
    pub(super) fn intrinsic_builtin(&mut self, global: &Global) -> Result<Option<Expr>> {
        let stage = self.plan().stage;
        let Some(builtin) = global.builtin().filter(|_| is_intrinsic(global, stage)) else {
            return Ok(None);
        };
        let (value, version) = match intrinsic(builtin, stage) {
            // Direct3D's points are one pixel.
            Some((name, version)) if builtin == BuiltIn::PointCoord => {
                (call!(name, "0.5f", "0.5f"), version)
            }
            Some((name, version)) => (call!(name), version),
            None => (self.lane_mask(builtin)?, 60),
        };
        self.require(version, format_args!("the built-in {builtin:?}"))?;
        let ty = &global.content;
        Ok(Some(if ty.is_int() {
            self.convert(value, &ty.with_scalar(&Type::u32()), ty)?
        } else {
            value
        }))
    }

    fn lane_mask(&mut self, builtin: BuiltIn) -> Result<Expr> {
        let below = self.lanes_below(call!("WaveGetLaneIndex"))?;
        let up_to =
            self.lanes_below(Expr::binary(call!("WaveGetLaneIndex"), "+", Expr::atom("1u")))?;
        let all = self.lanes_below(call!("WaveGetLaneCount"))?;
        Ok(match builtin {
            BuiltIn::SubgroupLtMask => below,
            BuiltIn::SubgroupLeMask => up_to,
            BuiltIn::SubgroupEqMask => Expr::binary(up_to, "^", below),
            BuiltIn::SubgroupGeMask => Expr::binary(all, "^", below),
            _ => Expr::binary(all, "^", up_to),
        })
    }

    /// A system value that the source does not ask for, and that `main` is to provide.
    pub(super) fn implied(&mut self, builtin: BuiltIn) -> Ident {
        self.writer.need(&format!("{builtin:?}"));
        self.writer.global(&("implied", builtin), &format!("{builtin:?}"))
    }

    pub(super) fn is_implied(&self, builtin: BuiltIn) -> bool {
        self.writer.needs.features.contains(&*format!("{builtin:?}"))
    }
}
