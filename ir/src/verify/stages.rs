//! What an entry point must and may have in its stage.

use spirv::{ExecutionMode as Mode, StorageClass as Class};

use super::{Check, require};
use crate::Stage::{self, *};
use crate::{Access, EntryPoint, Summary, layout};

pub fn modes(entry: &EntryPoint, is_vulkan: bool) -> Check {
    let one_of = |modes: &[Mode]| {
        let count = modes.iter().filter(|mode| entry.has(**mode)).count();
        require(count == 1, &format!("needs exactly one of the execution modes {modes:?}"))
    };
    let sides = entry.workgroup_size.iter().flatten();
    require(
        sides.filter(|side| !side.is_spec).all(|side| layout::default_count(side) != 0),
        "has a workgroup size of zero",
    )?;
    if let Some((mode, _)) = entry.modes.iter().find(|it| !has_mode(entry.stage(), it.0)) {
        return Err(format!(
            "has the mode `{mode:?}`, which is not for the {} stage",
            entry.stage()
        ));
    }
    match entry.stage() {
        Fragment if is_vulkan => one_of(&[Mode::OriginUpperLeft]),
        Fragment => one_of(&[Mode::OriginUpperLeft, Mode::OriginLowerLeft]),
        Geometry => {
            one_of(&[
                Mode::InputPoints,
                Mode::InputLines,
                Mode::InputLinesAdjacency,
                Mode::Triangles,
                Mode::InputTrianglesAdjacency,
            ])?;
            one_of(&[Mode::OutputPoints, Mode::OutputLineStrip, Mode::OutputTriangleStrip])
        }
        Mesh => one_of(&[Mode::OutputPoints, Mode::OutputLinesEXT, Mode::OutputTrianglesEXT])
            .and(one_of(&[Mode::OutputVertices]))
            .and(one_of(&[Mode::OutputPrimitivesEXT])),
        Compute => require(
            entry.workgroup_size.is_some() || !is_vulkan || entry.has(Mode::TileShadingRateQCOM),
            "needs a workgroup size",
        ),
        _ => Ok(()),
    }
}

fn has_mode(stage: Stage, mode: Mode) -> bool {
    use Mode::*;
    match mode {
        OriginUpperLeft
        | OriginLowerLeft
        | PixelCenterInteger
        | EarlyFragmentTests
        | DepthReplacing
        | DepthGreater
        | DepthLess
        | DepthUnchanged
        | PostDepthCoverage
        | StencilRefReplacingEXT => stage == Fragment,
        SpacingEqual
        | SpacingFractionalEven
        | SpacingFractionalOdd
        | VertexOrderCw
        | VertexOrderCcw
        | PointMode
        | Quads
        | Isolines => matches!(stage, TessControl | TessEval),
        Invocations
        | InputPoints
        | InputLines
        | InputLinesAdjacency
        | InputTrianglesAdjacency
        | OutputLineStrip
        | OutputTriangleStrip => stage == Geometry,
        _ => true,
    }
}

pub fn uses(entry: &EntryPoint, summary: &Summary, is_vulkan: bool) -> Check {
    let stage = entry.stage();
    let has_quads = stage == Fragment
        || entry.has(Mode::DerivativeGroupQuadsKHR)
        || entry.has(Mode::DerivativeGroupLinearKHR);
    for op in &summary.special_ops {
        let row = op.row();
        let fits = (row.stages.is_empty() || row.stages.contains(&stage))
            && (has_quads || !row.takes_derivatives);
        require(fits, &format!("uses `{}`, which the {stage} stage does not have", row.name))?;
    }
    for used in &summary.globals {
        let (name, class) = (used.global.display_name(), used.global.class);
        let fits = match class {
            Class::RayPayloadKHR => matches!(stage, RayGen | RayClosestHit | RayMiss),
            Class::IncomingRayPayloadKHR => matches!(stage, RayAnyHit | RayClosestHit | RayMiss),
            Class::HitAttributeKHR => matches!(stage, RayIntersection | RayAnyHit | RayClosestHit),
            Class::CallableDataKHR => {
                matches!(stage, RayGen | RayClosestHit | RayMiss | RayCallable)
            }
            Class::IncomingCallableDataKHR => stage == RayCallable,
            Class::TaskPayloadWorkgroupEXT => matches!(stage, Task | Mesh),
            _ if !is_vulkan => true,
            Class::Workgroup => matches!(stage, Compute | Task | Mesh),
            Class::Output => stage != Compute && !stage.is_ray(),
            _ => true,
        };
        require(fits, &format!("uses `{name}`, but the {stage} stage has no `{class:?}` memory"))?;
        let is_written =
            used.access.contains(Access::WRITE) && !used.access.contains(Access::ESCAPE);
        require(
            class != Class::Uniform || !is_written,
            &format!("writes to the uniform `{name}`"),
        )?;
    }
    Ok(())
}
