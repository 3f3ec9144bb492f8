//! The rules about a unit as a whole: its entry points, and the globals that they use.

use spirv::{BuiltIn, Decoration, StorageClass as Class};

use super::{Check, buffers, require, stages};
use crate::{
    Code, Declaration, Diagnostic, FingerprintSet, Interface, Place, Result, Summary, Type,
    TypeKind,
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
        stages::modes(entry, is_vulkan)
            .and_then(|()| stages::uses(entry, summary, is_vulkan))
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
    let is_io = matches!(global.class, Class::Input | Class::Output);
    require(
        is_io || !global.decorations.has(Decoration::Component),
        "has a component, but is no input or output",
    )?;
    require(
        !is_io || !global.is_builtin() || global.builtin().is_some() || block.is_block(),
        "has built-in members, so it needs the `Block` decoration",
    )?;
    require(
        global.builtin() != Some(BuiltIn::WorkgroupSize),
        "is `WorkgroupSize`, which must be a constant",
    )?;
    let is_read_only_anyway =
        block.kind == TypeKind::Sampler || block.image().is_some_and(|image| image.sampled == 1);
    require(
        !global.decorations.has(Decoration::NonWritable)
            || !(is_io || is_read_only_anyway || global.class == Class::Workgroup),
        "cannot be `NonWritable`, which is for buffers and storage images",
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
