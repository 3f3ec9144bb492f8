//! The rules about a unit as a whole: its entry points, and the globals that they use.

use spirv::{BuiltIn, Decoration, ExecutionMode as Mode, StorageClass as Class};

use super::{Check, buffers, require};
use crate::{
    Access, Code, Declaration, Diagnostic, EntryPoint, FingerprintSet, Interface, Place, Result,
    Stage, Summary, Type, layout,
};

/// Takes each entry point's summary. `is_vulkan` adds the rules that only Vulkan has.
pub fn verify_interface(
    interface: &Interface,
    summaries: &[&Summary],
    is_vulkan: bool,
) -> Result<()> {
    if interface.features.is_opencl() {
        return Ok(());
    }
    let error = |what: &str, name: &crate::Name, rule: String| {
        let shown = if name.is_empty() { "with no name".into() } else { format!("`{name}`") };
        Diagnostic::error(Code::InvalidIr, format!("the {what} {shown} {rule}"))
            .or_at(Place::Declaration(name.clone()))
    };
    let mut laid_out = FingerprintSet::default();
    for declaration in &interface.globals {
        global(declaration, is_vulkan, &mut laid_out)
            .map_err(|rule| error("variable", declaration.global.display_name(), rule))?;
    }
    for (entry, summary) in interface.entry_points.iter().zip(summaries) {
        modes(entry, is_vulkan)
            .and_then(|()| uses(entry, summary, is_vulkan))
            .map_err(|rule| error("entry point", &entry.name, rule))?;
    }
    Ok(())
}

fn global(
    Declaration { global, placement }: &Declaration,
    is_vulkan: bool,
    laid_out: &mut FingerprintSet<Type>,
) -> Check {
    let block = global.content.innermost();
    let is_buffer = matches!(
        global.class,
        Class::Uniform | Class::StorageBuffer | Class::PushConstant | Class::ShaderRecordBufferKHR
    );
    if is_buffer && !global.loose && !global.pointer.is_opaque() {
        require(
            block.is_block() || (!is_vulkan && global.class == Class::Uniform),
            "needs a struct with the `Block` decoration",
        )?;
        if block.is_block() {
            buffers::check(block, laid_out)?;
        }
    }
    require(
        placement.binding.is_none() || global.is_resource() || !is_vulkan,
        "has a binding, but is no resource",
    )?;
    require(
        placement.location.is_none() || !global.is_builtin() || !is_vulkan,
        "is a built-in, so it cannot have a location",
    )?;
    require(
        global.decorations.word(Decoration::Component).is_none_or(|component| component < 4),
        "has a component over 3",
    )?;
    let members = block.members().iter().map(|member| (member.decorations.builtin(), &member.ty));
    for (builtin, ty) in members.chain([(global.builtin(), &global.content)]) {
        if let Some((builtin, expected)) = builtin.and_then(|it| Some((it, builtin_type(it)?))) {
            let ty = ty.innermost();
            let is_same = *ty == expected || (ty.is_int() && ty.with_sign(false) == expected);
            require(
                is_same,
                &format!("is the built-in `{builtin:?}`, which must be made of `{expected}`"),
            )?;
        }
    }
    Ok(())
}

/// The type of a built-in under its arrays, with no sign. Those that may vary have none here.
fn builtin_type(builtin: BuiltIn) -> Option<Type> {
    use BuiltIn::*;
    Some(match builtin {
        FrontFacing | HelperInvocation | FullyCoveredEXT | CullPrimitiveEXT => Type::bool(),
        PointSize | ClipDistance | CullDistance | FragDepth | TessLevelInner | TessLevelOuter
        | RayTminKHR | RayTmaxKHR => Type::f32(),
        PointCoord | SamplePosition => Type::f32().vector(2),
        TessCoord
        | BaryCoordKHR
        | BaryCoordNoPerspKHR
        | WorldRayOriginKHR
        | WorldRayDirectionKHR
        | ObjectRayOriginKHR
        | ObjectRayDirectionKHR => Type::f32().vector(3),
        Position | FragCoord => Type::f32().vector(4),
        VertexId
        | InstanceId
        | VertexIndex
        | InstanceIndex
        | BaseVertex
        | BaseInstance
        | DrawIndex
        | PrimitiveId
        | InvocationId
        | PatchVertices
        | Layer
        | ViewportIndex
        | ViewIndex
        | SampleId
        | SampleMask
        | FragStencilRefEXT
        | LocalInvocationIndex
        | SubgroupSize
        | SubgroupLocalInvocationId
        | SubgroupId
        | NumSubgroups
        | PrimitivePointIndicesEXT => Type::u32(),
        PrimitiveLineIndicesEXT => Type::u32().vector(2),
        NumWorkgroups
        | WorkgroupId
        | LocalInvocationId
        | GlobalInvocationId
        | LaunchIdKHR
        | LaunchSizeKHR
        | PrimitiveTriangleIndicesEXT => Type::u32().vector(3),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            Type::u32().vector(4)
        }
        _ => return None,
    })
}

fn modes(entry: &EntryPoint, is_vulkan: bool) -> Check {
    let one_of = |modes: &[Mode]| {
        let count = modes.iter().filter(|mode| entry.has(**mode)).count();
        require(count == 1, &format!("needs exactly one of the execution modes {modes:?}"))
    };
    let sides = entry.workgroup_size.iter().flatten();
    require(
        sides.filter(|side| !side.is_spec).all(|side| layout::default_count(side) != 0),
        "has a workgroup size of zero",
    )?;
    match entry.stage() {
        Stage::Fragment if is_vulkan => one_of(&[Mode::OriginUpperLeft]),
        Stage::Fragment => one_of(&[Mode::OriginUpperLeft, Mode::OriginLowerLeft]),
        Stage::Geometry => {
            one_of(&[
                Mode::InputPoints,
                Mode::InputLines,
                Mode::InputLinesAdjacency,
                Mode::Triangles,
                Mode::InputTrianglesAdjacency,
            ])?;
            one_of(&[Mode::OutputPoints, Mode::OutputLineStrip, Mode::OutputTriangleStrip])
        }
        Stage::Mesh => {
            one_of(&[Mode::OutputPoints, Mode::OutputLinesEXT, Mode::OutputTrianglesEXT])
                .and(one_of(&[Mode::OutputVertices]))
        }
        Stage::Compute => require(
            entry.workgroup_size.is_some() || !is_vulkan || entry.has(Mode::TileShadingRateQCOM),
            "needs a workgroup size",
        ),
        _ => Ok(()),
    }
}

fn uses(entry: &EntryPoint, summary: &Summary, is_vulkan: bool) -> Check {
    let stage = entry.stage();
    let has_quads = stage == Stage::Fragment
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
            _ if !is_vulkan => true,
            Class::Workgroup => matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh),
            Class::Output => stage != Stage::Compute && !stage.is_ray(),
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
