//! What an entry point says about its stage: its execution modes.

use shadekiln_ir::{ConstKind, EntryPoint, OpenGlModes, Result, Stage};
use spirv::{BuiltIn, Capability, ExecutionMode as Mode, ExecutionModel};

use super::builtin::Used;
use super::{Writer, feature};
use crate::text::{Section, list};

impl Writer<'_, '_> {
    pub(super) fn declare_stage(&mut self, entry: &EntryPoint, builtins: &[Used]) -> Result<()> {
        let stage = entry.stage();
        self.need(match stage {
            _ if matches!(
                entry.model,
                ExecutionModel::TaskNV | ExecutionModel::MeshNV | ExecutionModel::Kernel
            ) =>
            {
                return Err(self.unsupported(format!("the execution model {:?}", entry.model)));
            }
            Stage::Vertex | Stage::Fragment => feature::ALWAYS,
            Stage::Geometry => feature::GEOMETRY,
            Stage::TessControl | Stage::TessEval => feature::TESSELLATION,
            Stage::Compute => feature::COMPUTE,
            Stage::Task | Stage::Mesh => feature::MESH,
            _ => self.rays(),
        })?;
        let (mut inputs, mut outputs) = (self.workgroup_size(entry)?, Vec::new());
        for (mode, operands) in &entry.modes {
            let number = operands.first().and_then(|operand| operand.number()).unwrap_or(0);
            if let Some((word, feature)) = input_mode(*mode) {
                // Only the later extension reaches beyond compute shaders.
                let (word, feature) =
                    match word.strip_suffix("NV").filter(|_| stage != Stage::Compute) {
                        Some(stem) => (format!("{stem}KHR"), feature::MESH_DERIVATIVES),
                        None => (word.to_owned(), feature),
                    };
                // SPIR-V lets either tessellation stage state these, and GLSL only the second.
                if stage != Stage::TessControl {
                    self.need(feature)?;
                    inputs.push(word);
                }
                continue;
            }
            match mode {
                Mode::Invocations if number > 1 => {
                    self.need(feature::INVOCATIONS)?;
                    inputs.push(format!("invocations = {number}"));
                }
                Mode::OutputVertices if stage == Stage::TessControl => {
                    outputs.push(format!("vertices = {number}"))
                }
                Mode::OutputVertices if stage != Stage::TessEval => {
                    outputs.push(format!("max_vertices = {number}"))
                }
                Mode::OutputPrimitivesEXT => outputs.push(format!("max_primitives = {number}")),
                Mode::OutputPoints => outputs.push("points".into()),
                Mode::OutputLineStrip => outputs.push("line_strip".into()),
                Mode::OutputTriangleStrip => outputs.push("triangle_strip".into()),
                Mode::OutputLinesEXT => outputs.push("lines".into()),
                Mode::OutputTrianglesEXT => outputs.push("triangles".into()),
                Mode::DepthGreater | Mode::DepthLess | Mode::DepthUnchanged => {
                    // It is only a promise, so it can be left out.
                    if builtins.iter().any(|it| it.builtin == BuiltIn::FragDepth)
                        && self.is_free(feature::DEPTH_BOUNDS)
                    {
                        let bound = format!("{mode:?}").replace("Depth", "depth_").to_lowercase();
                        self.writer.add(
                            Section::Globals,
                            &format!("layout({bound}) out float gl_FragDepth;"),
                        );
                    }
                }
                // For OpenGL, the mode alone does not show what the author asked for.
                Mode::OriginUpperLeft
                    if self.plan().source.is_some()
                        && entry.globals.iter().any(|it| {
                            it.decorations.text(spirv::Decoration::UserTypeGOOGLE)
                                == Some("origin_upper_left")
                        }) =>
                {
                    self.need(feature::PIXEL_CENTER)?;
                    self.writer
                        .add(Section::Globals, "layout(origin_upper_left) in vec4 gl_FragCoord;");
                }
                Mode::PixelCenterInteger => {
                    self.need(feature::PIXEL_CENTER)?;
                    self.writer.add(
                        Section::Globals,
                        "layout(pixel_center_integer) in vec4 gl_FragCoord;",
                    );
                }
                Mode::DenormPreserve
                | Mode::DenormFlushToZero
                | Mode::SignedZeroInfNanPreserve
                | Mode::RoundingModeRTE
                | Mode::RoundingModeRTZ => self.float_control(*mode, number)?,
                Mode::Invocations
                | Mode::OutputVertices
                | Mode::OriginUpperLeft
                | Mode::OriginLowerLeft
                | Mode::DepthReplacing
                | Mode::StencilRefReplacingEXT
                | Mode::Xfb
                | Mode::MaximallyReconvergesKHR
                | Mode::SubgroupUniformControlFlowKHR => {}
                _ => return Err(self.unsupported(format!("the execution mode {mode:?}"))),
            }
        }
        if self.is_es()
            && entry.has(Mode::EarlyFragmentTests)
            && builtins.iter().any(|it| it.builtin == BuiltIn::FragDepth)
        {
            return Err(self.unsupported("writing the depth after early fragment tests"));
        }
        let has_domain =
            [Mode::Triangles, Mode::Quads, Mode::Isolines].into_iter().any(|it| entry.has(it));
        if stage == Stage::TessEval && !has_domain
            || stage == Stage::TessControl && outputs.is_empty()
        {
            return Err(self.unsupported("a tessellation stage that leaves its modes to the other"));
        }
        for (items, storage) in [(inputs, "in"), (outputs, "out")] {
            if !items.is_empty() {
                self.writer.add(Section::Globals, &format!("layout({}) {storage};", list(items)));
            }
        }
        Ok(())
    }

    /// In Vulkan the pipeline states all of these, and the shader none.
    pub(super) fn declare_opengl_modes(&mut self, modes: &OpenGlModes) -> Result<()> {
        if self.is_vulkan() {
            return Ok(());
        }
        if !modes.blend_equations.is_empty() {
            self.need(feature::BLEND_EQUATIONS)?;
            if !self.is_es() || self.plan().version.unwrap_or(self.writer.needs.version) < 320 {
                self.writer.need("GL_KHR_blend_equation_advanced");
            }
            // Mesa takes two in one layout for a duplicate.
            for equation in &modes.blend_equations {
                self.writer
                    .add(Section::Globals, &format!("layout(blend_support_{equation}) out;"));
            }
        }
        if let Some(multiview) = modes.multiview {
            self.need(feature::OPENGL_VIEWS)?;
            let is_second = multiview.is_second_extension;
            self.writer.need(if is_second { "GL_OVR_multiview2" } else { "GL_OVR_multiview" });
            if let Some(count) = multiview.views {
                self.writer.add(Section::Globals, &format!("layout(num_views = {count}) in;"));
            }
        }
        Ok(())
    }

    fn workgroup_size(&mut self, entry: &EntryPoint) -> Result<Vec<String>> {
        let mut items = Vec::new();
        for (size, axis) in entry.workgroup_size.iter().flatten().zip(["x", "y", "z"]) {
            match size.kind {
                ConstKind::Scalar(1) if axis != "x" => {}
                ConstKind::Scalar(size) => items.push(format!("local_size_{axis} = {size}")),
                ConstKind::Spec { id, default } if self.is_vulkan() => {
                    items.push(format!(
                        "local_size_{axis} = {}, local_size_{axis}_id = {id}",
                        default.max(1)
                    ));
                }
                ConstKind::Spec { id, .. } => {
                    self.constant_name(size)?;
                    items.push(format!("local_size_{axis} = {}", self.constant_macro(id)));
                }
                _ => {
                    return Err(
                        self.unsupported("a workgroup size that is an expression of constants")
                    );
                }
            }
        }
        Ok(items)
    }

    fn float_control(&mut self, mode: Mode, bits: u64) -> Result<()> {
        self.need(feature::SPIRV_MODES)?;
        // The five modes and their capabilities are numbered alike.
        let capability =
            Capability::DenormPreserve as u32 + (mode as u32 - Mode::DenormPreserve as u32);
        let needs =
            format!("extensions = [\"SPV_KHR_float_controls\"], capabilities = [{capability}]");
        self.writer.add(
            Section::Globals,
            &format!("spirv_execution_mode({needs}, {}, {bits});", mode as u32),
        );
        Ok(())
    }

    /// What follows the parameters of `main`.
    pub(super) fn entry_attributes(&mut self, entry: &EntryPoint) -> Result<String> {
        let mut text = String::new();
        for (mode, attribute, feature) in [
            (Mode::MaximallyReconvergesKHR, " [[maximally_reconverges]]", feature::RECONVERGENCE),
            (
                Mode::SubgroupUniformControlFlowKHR,
                " [[subgroup_uniform_control_flow]]",
                feature::UNIFORM_FLOW,
            ),
        ] {
            if entry.has(mode) {
                self.need(feature)?;
                text += attribute;
            }
        }
        Ok(text)
    }
}

/// The modes that are one word of `layout(…) in`.
fn input_mode(mode: Mode) -> Option<(&'static str, &'static feature::Feature)> {
    macro_rules! rows {
        ($($mode:ident $word:literal $feature:ident;)*) => {
            match mode { $(Mode::$mode => Some(($word, feature::$feature)),)* _ => None }
        };
    }
    rows! {
        InputPoints "points" ALWAYS;
        InputLines "lines" ALWAYS;
        InputLinesAdjacency "lines_adjacency" ALWAYS;
        Triangles "triangles" ALWAYS;
        InputTrianglesAdjacency "triangles_adjacency" ALWAYS;
        Quads "quads" ALWAYS;
        Isolines "isolines" ALWAYS;
        SpacingEqual "equal_spacing" ALWAYS;
        SpacingFractionalEven "fractional_even_spacing" ALWAYS;
        SpacingFractionalOdd "fractional_odd_spacing" ALWAYS;
        VertexOrderCw "cw" ALWAYS;
        VertexOrderCcw "ccw" ALWAYS;
        PointMode "point_mode" ALWAYS;
        EarlyFragmentTests "early_fragment_tests" EARLY_TESTS;
        PostDepthCoverage "post_depth_coverage" POST_DEPTH_COVERAGE;
        PixelInterlockOrderedEXT "pixel_interlock_ordered" INTERLOCK;
        PixelInterlockUnorderedEXT "pixel_interlock_unordered" INTERLOCK;
        SampleInterlockOrderedEXT "sample_interlock_ordered" INTERLOCK;
        SampleInterlockUnorderedEXT "sample_interlock_unordered" INTERLOCK;
        DerivativeGroupQuadsKHR "derivative_group_quadsNV" COMPUTE_DERIVATIVES;
        DerivativeGroupLinearKHR "derivative_group_linearNV" COMPUTE_DERIVATIVES;
        QuadDerivativesKHR "quad_derivatives" QUAD_CONTROL;
        RequireFullQuadsKHR "full_quads" QUAD_CONTROL;
    }
}
