//! Desktop GLSL 110 to 150, which a source of one of those versions gets back.
//!
//! A function cannot know whether the rest of its output fits in that version. So it is written
//! twice, and the declarations decide which text is linked. Whatever is refused here only makes
//! the output 330 or later.

use shadekiln_ir::{Global, Image, ImageOperands, Op, Result, Stage};
use spirv::{BuiltIn, Dim, StorageClass};

use super::{Dialect, Writer, es100};
use crate::text::{Sampling, Site};

/// The lowest version that is written for any source.
pub const FIRST_MODERN: u32 = 330;

const TEXTURE_LOD: &str = "GL_ARB_shader_texture_lod";
const RECTANGLES: &str = "GL_ARB_texture_rectangle";
/// What functions may ask for in these versions, and 330 has without asking.
pub const EXTENSIONS: &[&str] = &[TEXTURE_LOD, RECTANGLES];

fn first_version(op: Op) -> u32 {
    match op {
        Op::Transpose | Op::OuterProduct => 120,
        Op::MatrixInverse => 140,
        Op::Determinant => 150,
        _ if es100::is_lacking(op) => 130,
        _ => 110,
    }
}

impl Writer<'_, '_> {
    /// Whether the output is desktop GLSL of an earlier version than this.
    pub(super) fn is_before(&self, version: u32) -> bool {
        self.plan().is_before(version)
    }

    /// Refuses what desktop GLSL has only from this version on.
    pub(super) fn since(&mut self, version: u32, what: &str) -> Result<()> {
        if self.plan().dialect == Dialect::Desktop { self.require(version, what) } else { Ok(()) }
    }

    pub(super) fn check_legacy_ops(&mut self) -> Result<()> {
        let mut version = 0;
        self.function.walk(|inst| version = first_version(inst.op).max(version));
        self.since(version, "this operation")
    }

    pub(super) fn check_legacy_builtin(&mut self, builtin: BuiltIn, name: &str) -> Result<()> {
        match builtin {
            BuiltIn::PointCoord => self.since(120, name),
            BuiltIn::VertexIndex | BuiltIn::VertexId => self.since(130, name),
            BuiltIn::InstanceIndex | BuiltIn::InstanceId => self.since(140, name),
            _ => Ok(()),
        }
    }

    pub(super) fn check_legacy_sampler(&mut self, image: &Image, is_shadow: bool) -> Result<()> {
        if image.arrayed || !image.texel.is_float() || is_shadow && image.dim == Dim::DimCube {
            self.since(130, "this kind of texture")?;
        }
        if image.dim == Dim::DimRect && self.is_before(130) {
            self.writer.need(RECTANGLES);
        } else if image.dim == Dim::DimRect {
            self.since(140, "rectangle textures")?;
        }
        Ok(())
    }

    /// The name of a sampling function before 130, which tells the shape of its texture.
    pub(super) fn legacy_sampling(
        &mut self,
        site: &Site,
        image: &Image,
        sampling: Sampling,
    ) -> Result<String> {
        let ImageOperands { lod, grad, offset, .. } = site.image_operands();
        if offset.is_some() || image.dim == Dim::DimRect && lod.is_some() {
            self.since(130, "this way to sample a texture")?;
        }
        if grad.is_some() || lod.is_some() && self.plan().stage != Stage::Vertex {
            self.writer.need(TEXTURE_LOD);
        }
        let level = match (lod, grad) {
            (Some(_), _) => "Lod",
            (_, Some(_)) => "GradARB",
            _ => "",
        };
        Ok(es100::shaped_name(image, sampling) + level)
    }

    /// The qualifier that makes a variable an input or an output.
    pub(super) fn varying_storage(&mut self, global: &Global) -> Result<&'static str> {
        let is_input = global.class == StorageClass::Input;
        if !self.is_before(130) {
            return Ok(if is_input { "in" } else { "out" });
        }
        let is_end = self.is_at_pipeline_end(global);
        if is_end && !is_input || !global.content.innermost().is_float() {
            self.since(130, "this input or output")?;
        }
        Ok(if is_end { "attribute" } else { "varying" })
    }
}
