//! Built-in variables: their names, their types, and the blocks that hold some of them.

use std::fmt::Write;

use shadekiln_ir::{Decorations, Global, GlobalUse, Result, Stage, Type};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::Writer;
use super::feature::{self, Feature};
use crate::layout::is_of_vertex;
use crate::text::{Expr, Index, Pointer, Section, call};

/// The signedness of an integer built-in. SPIR-V allows either.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Int,
    Uint,
    Other,
}

/// A name that ends in `$` takes the suffix of the ray tracing extension.
fn row(builtin: BuiltIn) -> Option<(&'static str, Sign, &'static Feature)> {
    macro_rules! rows {
        ($($builtin:ident $name:literal $sign:ident $feature:ident;)*) => {
            match builtin {
                $(BuiltIn::$builtin => Some(($name, Sign::$sign, feature::$feature)),)*
                _ => None,
            }
        };
    }
    rows! {
        Position "gl_Position" Other ALWAYS;
        PointSize "gl_PointSize" Other ALWAYS;
        ClipDistance "gl_ClipDistance" Other CLIP_DISTANCE;
        CullDistance "gl_CullDistance" Other CULL_DISTANCE;
        VertexIndex "gl_VertexIndex" Int ALWAYS;
        InstanceIndex "gl_InstanceIndex" Int ALWAYS;
        VertexId "gl_VertexID" Int ALWAYS;
        InstanceId "gl_InstanceID" Int ALWAYS;
        BaseVertex "gl_BaseVertex" Int DRAW_PARAMETERS;
        BaseInstance "gl_BaseInstance" Int DRAW_PARAMETERS;
        DrawIndex "gl_DrawID" Int DRAW_PARAMETERS;
        PrimitiveId "gl_PrimitiveID" Int GEOMETRY;
        InvocationId "gl_InvocationID" Int INVOCATIONS;
        Layer "gl_Layer" Int GEOMETRY;
        ViewportIndex "gl_ViewportIndex" Int VIEWPORTS;
        TessLevelOuter "gl_TessLevelOuter" Other TESSELLATION;
        TessLevelInner "gl_TessLevelInner" Other TESSELLATION;
        TessCoord "gl_TessCoord" Other TESSELLATION;
        PatchVertices "gl_PatchVerticesIn" Int TESSELLATION;
        FragCoord "gl_FragCoord" Other ALWAYS;
        PointCoord "gl_PointCoord" Other ALWAYS;
        FrontFacing "gl_FrontFacing" Other ALWAYS;
        FragDepth "gl_FragDepth" Other ALWAYS;
        SampleId "gl_SampleID" Int SAMPLES;
        SamplePosition "gl_SamplePosition" Other SAMPLES;
        SampleMask "gl_SampleMask" Int SAMPLES;
        HelperInvocation "gl_HelperInvocation" Other HELPER;
        FragStencilRefEXT "gl_FragStencilRefARB" Int STENCIL;
        FullyCoveredEXT "gl_FragFullyCoveredNV" Other FULLY_COVERED;
        BaryCoordKHR "gl_BaryCoordEXT" Other BARYCENTRICS;
        BaryCoordNoPerspKHR "gl_BaryCoordNoPerspEXT" Other BARYCENTRICS;
        FragSizeEXT "gl_FragSizeEXT" Int DENSITY;
        FragInvocationCountEXT "gl_FragInvocationCountEXT" Int DENSITY;
        ShadingRateKHR "gl_ShadingRateEXT" Int SHADING_RATE;
        PrimitiveShadingRateKHR "gl_PrimitiveShadingRateEXT" Int SHADING_RATE;
        ViewIndex "gl_ViewIndex" Int MULTIVIEW;
        DeviceIndex "gl_DeviceIndex" Int DEVICE_GROUPS;
        NumWorkgroups "gl_NumWorkGroups" Uint COMPUTE;
        WorkgroupSize "gl_WorkGroupSize" Uint COMPUTE;
        WorkgroupId "gl_WorkGroupID" Uint COMPUTE;
        LocalInvocationId "gl_LocalInvocationID" Uint COMPUTE;
        GlobalInvocationId "gl_GlobalInvocationID" Uint COMPUTE;
        LocalInvocationIndex "gl_LocalInvocationIndex" Uint COMPUTE;
        SubgroupSize "gl_SubgroupSize" Uint SUBGROUPS;
        NumSubgroups "gl_NumSubgroups" Uint SUBGROUPS;
        SubgroupId "gl_SubgroupID" Uint SUBGROUPS;
        SubgroupLocalInvocationId "gl_SubgroupInvocationID" Uint SUBGROUPS;
        SubgroupEqMask "gl_SubgroupEqMask" Uint BALLOTS;
        SubgroupGeMask "gl_SubgroupGeMask" Uint BALLOTS;
        SubgroupGtMask "gl_SubgroupGtMask" Uint BALLOTS;
        SubgroupLeMask "gl_SubgroupLeMask" Uint BALLOTS;
        SubgroupLtMask "gl_SubgroupLtMask" Uint BALLOTS;
        PrimitivePointIndicesEXT "gl_PrimitivePointIndicesEXT" Uint MESH;
        PrimitiveLineIndicesEXT "gl_PrimitiveLineIndicesEXT" Uint MESH;
        PrimitiveTriangleIndicesEXT "gl_PrimitiveTriangleIndicesEXT" Uint MESH;
        CullPrimitiveEXT "gl_CullPrimitiveEXT" Other MESH;
        LaunchIdKHR "gl_LaunchID$" Uint ALWAYS;
        LaunchSizeKHR "gl_LaunchSize$" Uint ALWAYS;
        WorldRayOriginKHR "gl_WorldRayOrigin$" Other ALWAYS;
        WorldRayDirectionKHR "gl_WorldRayDirection$" Other ALWAYS;
        ObjectRayOriginKHR "gl_ObjectRayOrigin$" Other ALWAYS;
        ObjectRayDirectionKHR "gl_ObjectRayDirection$" Other ALWAYS;
        RayTminKHR "gl_RayTmin$" Other ALWAYS;
        RayTmaxKHR "gl_RayTmax$" Other ALWAYS;
        HitTNV "gl_HitT$" Other ALWAYS;
        HitKindKHR "gl_HitKind$" Uint ALWAYS;
        InstanceCustomIndexKHR "gl_InstanceCustomIndex$" Int ALWAYS;
        ObjectToWorldKHR "gl_ObjectToWorld$" Other ALWAYS;
        WorldToObjectKHR "gl_WorldToObject$" Other ALWAYS;
        IncomingRayFlagsKHR "gl_IncomingRayFlags$" Uint ALWAYS;
        RayGeometryIndexKHR "gl_GeometryIndexEXT" Int RAYS;
        CullMaskKHR "gl_CullMaskEXT" Uint RAY_CULL_MASK;
        HitTriangleVertexPositionsKHR "gl_HitTriangleVertexPositionsEXT" Other RAY_POSITIONS;
        ClusterIDNV "gl_ClusterIDNV" Int RAY_CLUSTERS;
    }
}

fn is_index_list(builtin: BuiltIn) -> bool {
    use BuiltIn::{PrimitiveLineIndicesEXT, PrimitivePointIndicesEXT, PrimitiveTriangleIndicesEXT};
    matches!(
        builtin,
        PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT
    )
}

/// The built-in that a pointer reaches.
struct Reached<'a> {
    builtin: BuiltIn,
    /// The vertex or primitive, where there are several.
    element: Option<&'a Index>,
    steps: usize,
}

/// A built-in that the entry point uses.
pub struct Used<'a> {
    pub builtin: BuiltIn,
    pub class: StorageClass,
    pub ty: &'a Type,
    pub decorations: Decorations,
}

impl Writer<'_, '_> {
    /// Whether each of the stage's vertices or primitives has its own.
    fn is_arrayed(&self, global: &Global) -> bool {
        let stage = self.plan().stage;
        let is_repeated = |it| is_of_vertex(it) || stage == Stage::Mesh && !is_index_list(it);
        global.is_per_vertex_array(stage) && global.builtin().is_none_or(is_repeated)
    }

    fn reached<'a>(&self, pointer: &'a Pointer) -> Option<Reached<'a>> {
        let global = pointer.global()?;
        let steps = usize::from(self.is_arrayed(global));
        let element = pointer.steps.get(..steps)?.first().map(|step| &step.index);
        match global.builtin() {
            Some(builtin) => Some(Reached { builtin, element, steps }),
            None => {
                let builtin = pointer.steps.get(steps)?.member()?.decorations.builtin()?;
                Some(Reached { builtin, element, steps: steps + 1 })
            }
        }
    }

    /// Whether the pointer has a name of its own in GLSL, with the type that it expects.
    pub(super) fn reaches_whole_builtin(&self, pointer: &Pointer) -> bool {
        // Arrays are unsized here, or longer than the source's.
        self.reached(pointer).is_some() && !pointer.ty.is_array()
    }

    /// GLSL's type for the integers that the pointer reaches in a built-in.
    pub(super) fn builtin_type(&self, pointer: &Pointer) -> Option<Type> {
        let builtin = self.reached(pointer)?.builtin;
        let (_, mut sign, _) = row(builtin).filter(|_| pointer.ty.is_int())?;
        if builtin == BuiltIn::ViewIndex && self.plan().has_opengl_views {
            sign = Sign::Uint;
        }
        Some(pointer.ty.with_scalar(&Type::int(32, sign == Sign::Int)))
    }

    pub(super) fn builtin_path(&mut self, pointer: &Pointer) -> Result<(Expr, usize)> {
        let reached =
            self.reached(pointer).ok_or_else(|| self.unsupported("a whole block of built-ins"))?;
        if reached.builtin == BuiltIn::HelperInvocation
            && pointer.global().is_some_and(Global::is_volatile)
        {
            // The variable does not change with a demotion.
            return self.need(feature::DEMOTE).map(|()| (call!("helperInvocationEXT"), 0));
        }
        let name = self.builtin_name(reached.builtin, pointer.class)?;
        let Some(element) = reached.element else { return Ok((name, reached.steps)) };
        let array = self.builtin_array(reached.builtin, pointer.class);
        Ok((Expr::atom(array).index(element.expr()).dot(name), reached.steps))
    }

    /// The instance name of the block that holds the built-in, if that is an array.
    fn builtin_array(&self, builtin: BuiltIn, class: StorageClass) -> &'static str {
        match (self.plan().stage, class) {
            (_, StorageClass::Input) => "gl_in",
            (Stage::Mesh, _) if is_of_vertex(builtin) => "gl_MeshVerticesEXT",
            (Stage::Mesh, _) => "gl_MeshPrimitivesEXT",
            (Stage::TessControl, _) => "gl_out",
            _ => "",
        }
    }

    fn builtin_name(&mut self, builtin: BuiltIn, class: StorageClass) -> Result<Expr> {
        let refusal = || format!("the built-in {builtin:?}");
        let (mut name, _, mut feature) = row(builtin).ok_or_else(|| self.unsupported(refusal()))?;
        let (stage, is_input) = (self.plan().stage, class == StorageClass::Input);
        if self.is_es100() {
            return self.es100_builtin(builtin, name);
        }
        self.check_legacy_builtin(builtin, name)?;
        match (builtin, stage) {
            (BuiltIn::ViewIndex, _) if self.plan().has_opengl_views => {
                (name, feature) = ("gl_ViewID_OVR", feature::OPENGL_VIEWS);
            }
            (BuiltIn::VertexIndex, _) if !self.is_vulkan() => name = "gl_VertexID",
            (BuiltIn::PrimitiveId, Stage::Geometry) if is_input => name = "gl_PrimitiveIDIn",
            (BuiltIn::SampleMask, _) if is_input => name = "gl_SampleMaskIn",
            (BuiltIn::Layer, Stage::Fragment) => feature = feature::LAYER_INPUT,
            (BuiltIn::Layer | BuiltIn::ViewportIndex, Stage::Vertex | Stage::TessEval) => {
                feature = feature::EARLY_LAYER;
            }
            (BuiltIn::PointSize, Stage::Geometry | Stage::TessControl | Stage::TessEval) => {
                feature = feature::LATE_POINT_SIZE;
            }
            _ => {}
        }
        self.need_for(feature, name)?;
        Ok(Expr::atom(name.replace('$', self.ray_suffix())))
    }

    /// A control shader may write its own vertex only, and has to say so in just these words.
    pub(super) fn as_written(&self, pointer: &Pointer) -> Pointer {
        let mut pointer = pointer.clone();
        let is_vertex = |global: &Global| match global.is_builtin() {
            true => self.is_arrayed(global),
            false => global.is_per_vertex_array(Stage::TessControl),
        };
        if self.plan().stage == Stage::TessControl
            && pointer.global().is_some_and(is_vertex)
            && let Some(step) = pointer.steps.first_mut()
        {
            step.index = Index::Dynamic { value: Expr::atom("gl_InvocationID"), ty: Type::i32() };
        }
        pointer
    }

    pub(super) fn used_builtins<'a>(&self, globals: &'a [GlobalUse]) -> Vec<Used<'a>> {
        let mut all = Vec::new();
        for GlobalUse { global, members, .. } in globals.iter().filter(|it| it.global.is_builtin())
        {
            let ty = global
                .content
                .part(0)
                .filter(|_| self.is_arrayed(global))
                .unwrap_or(&global.content);
            let class = global.class;
            let decorations = global.decorations.clone();
            all.extend(global.builtin().map(|builtin| Used { builtin, class, ty, decorations }));
            for (index, member) in ty.members().iter().enumerate() {
                let builtin =
                    member.decorations.builtin().filter(|_| members >> index.min(63) & 1 != 0);
                let decorations = member.decorations.union(&global.decorations);
                all.extend(builtin.map(|builtin| Used {
                    builtin,
                    class,
                    ty: &member.ty,
                    decorations,
                }));
            }
        }
        all.sort_by_key(|used| used.builtin as u32);
        all
    }

    /// Redeclares the built-ins of vertices where they need a size or a qualifier.
    pub(super) fn redeclare_builtins(&mut self, used: &[Used]) -> Result<()> {
        let stage = self.plan().stage;
        for (class, word) in [(StorageClass::Input, "in"), (StorageClass::Output, "out")] {
            let members =
                || used.iter().filter(move |it| it.class == class && is_of_vertex(it.builtin));
            let is_qualified = |it: &Used| {
                it.ty.is_array()
                    || class == StorageClass::Output
                        && (it.decorations.has(Decoration::Invariant)
                            || it.decorations.has(Decoration::Offset))
            };
            if !members().any(is_qualified) {
                continue;
            }
            let array = self.builtin_array(BuiltIn::Position, class);
            let is_loose = stage == Stage::Fragment
                || !self.is_vulkan()
                    && array.is_empty()
                    && !members().any(|it| it.decorations.has(Decoration::Offset));
            let mut body = String::new();
            for member in members() {
                let name = self.builtin_name(member.builtin, class)?;
                let typed = self.typed(member.ty, &name, &Decorations::NONE)?;
                let is_invariant =
                    class == StorageClass::Output && member.decorations.has(Decoration::Invariant);
                let invariant = if is_invariant { "invariant " } else { "" };
                let mut items = Vec::new();
                self.feedback_offset(&member.decorations, &mut items)?;
                if !is_loose {
                    let _ =
                        writeln!(body, "    {}{invariant}{typed};", super::block::layout(&items));
                } else if member.ty.is_array() {
                    self.writer.add(Section::Globals, &format!("{word} {typed};"));
                } else if is_invariant {
                    self.writer.add(Section::Globals, &format!("invariant {name};"));
                }
            }
            if is_loose {
                continue;
            }
            self.need(feature::VERTEX_BLOCKS)?;
            let mut items = Vec::new();
            if let Some(fed) = members().find(|it| it.decorations.has(Decoration::Offset)) {
                self.feedback_buffer(&fed.decorations, &mut items)?;
            }
            let block = if stage == Stage::Mesh { "gl_MeshPerVertexEXT" } else { "gl_PerVertex" };
            let instance = if array.is_empty() { String::new() } else { format!(" {array}[]") };
            let layout = super::block::layout(&items);
            self.writer
                .add(Section::Globals, &format!("{layout}{word} {block} {{\n{body}}}{instance};"));
        }
        Ok(())
    }
}
