//! GLSL ES 1.00, which has no unsigned numbers, bits, blocks, switches or whole arrays as values.

use shadekiln_ir::{EntryPoint, Global, Image, ImageOperands, Interface, Op, Result, Stage, Type};
use spirv::{BuiltIn, Decoration, Dim, StorageClass};

use super::{Glsl, Writer};
use crate::Target;
use crate::legalize::Context;
use crate::text::{Expr, Index, Language, Pointer, Sampling, Section, Site};

/// Not every device has `highp` in its fragment shaders.
pub const PRECISIONS: &str = "#ifdef GL_FRAGMENT_PRECISION_HIGH
precision highp float;
precision highp int;
#else
precision mediump float;
#endif
";

/// Each element of an array is copied by a statement of its own.
const MAX_COPIED: u32 = 256;

pub fn colors(interface: &Interface, point: &EntryPoint) -> Vec<(Global, u32)> {
    let is_color = |global: &Global| {
        point.stage() == Stage::Fragment
            && global.class == StorageClass::Output
            && global.is_varying()
    };
    let colors = interface.globals.iter().filter(|it| is_color(&it.global));
    colors.map(|it| (it.global.clone(), it.placement.location.unwrap_or(0))).collect()
}

/// Whether the output is to be ES 100, unless another stage of its program needs more.
pub fn is_wanted(Context { options, interface, .. }: Context) -> bool {
    let version = options.version.or(interface.glsl_version.map(|source| source.number));
    options.target == Target::Essl && version == Some(100)
}

pub fn holds_array(ty: &Type) -> bool {
    ty.is_array() || ty.members().iter().any(|member| holds_array(&member.ty))
}

/// How the name of a sampling function starts here and in early desktop GLSL, as in `texture2DProj`.
pub fn shaped_name(image: &Image, sampling: Sampling) -> String {
    let kind = if sampling.compares { "shadow" } else { "texture" };
    let shape = match image.dim {
        Dim::Dim1D => "1D",
        Dim::Dim3D => "3D",
        Dim::DimCube => "Cube",
        Dim::DimRect => "2DRect",
        _ => "2D",
    };
    let projects = if sampling.projects { "Proj" } else { "" };
    format!("{kind}{shape}{projects}")
}

/// The ops that every later version has.
#[rustfmt::skip]
pub fn is_lacking(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Switch | ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic | BitwiseAnd
            | BitwiseOr | BitwiseXor | Not | BitFieldInsert | BitFieldSExtract | BitFieldUExtract
            | SMod | SAbs | SSign | SMin | SMax | SClamp | Round | RoundEven | Trunc
            | FRem | Modf | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | IsNan | IsInf | NMin
            | NMax | NClamp | Transpose | Determinant | MatrixInverse | OuterProduct | ImageFetch
            | ImageQuerySizeLod | ImageQuerySize
    )
}

impl Writer<'_, '_> {
    /// Whether source and output are both ES 100, so that what the one does the other may.
    pub(super) fn is_from_es100(&self) -> bool {
        self.is_es100() && self.plan().source.is_some_and(|source| source.number == 100)
    }

    pub(super) fn check_es100_ops(&mut self) -> Result<()> {
        let (mut refusal, mut has_derivatives) = (None, false);
        self.function.walk(|inst| {
            has_derivatives |= matches!(inst.op, Op::DPdx | Op::DPdy | Op::Fwidth);
            if refusal.is_none() && is_lacking(inst.op) {
                refusal = Some((inst.name(), inst.origin));
            }
        });
        if has_derivatives {
            self.writer.need("GL_OES_standard_derivatives");
        }
        match refusal {
            Some((name, origin)) => self.require(300, name).map_err(|error| error.or_at(origin)),
            None => Ok(()),
        }
    }

    pub(super) fn es100_builtin(&mut self, builtin: BuiltIn, name: &'static str) -> Result<Expr> {
        use BuiltIn::{FragCoord, FragDepth, FrontFacing, PointCoord, PointSize, Position};
        match builtin {
            Position | PointSize | FragCoord | FrontFacing | PointCoord => Ok(Expr::atom(name)),
            FragDepth => {
                self.writer.need("GL_EXT_frag_depth");
                Ok(Expr::atom("gl_FragDepthEXT"))
            }
            _ => self.require(300, name).map(|()| Expr::atom(name)),
        }
    }

    /// The built-in that stands for a fragment output, and how many of the steps that has taken.
    pub(super) fn es100_color(&mut self, pointer: &Pointer) -> Result<Option<(Expr, usize)>> {
        let colors = &self.plan().colors;
        let Some((global, location)) = colors.iter().find(|it| pointer.global() == Some(&it.0))
        else {
            return Ok(None);
        };
        let (ty, element) = (&global.content, global.content.innermost());
        if !element.is_float()
            || element.is_matrix()
            || global.decorations.word(Decoration::Index) > Some(0)
        {
            self.require(300, "this fragment output")?;
        }
        let index = match pointer.steps.first().filter(|_| ty.is_array()).map(|it| &it.index) {
            Some(Index::Constant(at)) => Index::Constant(location.saturating_add(*at)),
            Some(index) if *location == 0 && self.is_from_es100() => index.clone(),
            None if !ty.is_array() => Index::Constant(*location),
            _ => return Err(self.unsupported("this use of an array of fragment outputs")),
        };
        let is_first = index.constant() == Some(0);
        if !is_first {
            self.writer.need("GL_EXT_draw_buffers");
        }
        let color = match is_first && colors.len() == 1 && !ty.is_array() {
            true => Expr::atom("gl_FragColor"),
            false => Expr::atom("gl_FragData").index(index.expr()),
        };
        let lanes = if element.lanes() == 4 { color } else { color.swizzle(0..element.lanes()) };
        Ok(Some((lanes, usize::from(ty.is_array()))))
    }

    pub(super) fn declare_es100_varying(
        &mut self,
        global: &Global,
        path: &[u32],
        ty: &Type,
        decorations: &shadekiln_ir::Decorations,
    ) -> Result<()> {
        let (is_end, is_input) =
            (self.is_at_pipeline_end(global), global.class == StorageClass::Input);
        if is_end && !is_input {
            return Ok(());
        }
        let modes =
            [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];
        if !ty.innermost().is_float() || is_end && ty.is_array() {
            self.require(300, "a varying or an attribute of this type")?;
        } else if modes.iter().any(|mode| decorations.has(*mode)) {
            self.require(300, "this interpolation")?;
        }
        let name = if path.is_empty() {
            self.global_name(global)
        } else {
            self.global_member(global, path)
        };
        // Both stages have to say it.
        let invariant =
            if decorations.has(Decoration::Invariant) && !is_end { "invariant " } else { "" };
        let storage = if is_end { "attribute" } else { "varying" };
        let text = format!("{invariant}{storage} {};", self.typed(ty, &name, decorations)?);
        self.writer.define(name, Section::Globals, &text);
        Ok(())
    }

    /// The name of a sampling function, which tells the shape of its texture.
    pub(super) fn es100_sampling(
        &mut self,
        site: &Site,
        image: &Image,
        sampling: Sampling,
    ) -> Result<String> {
        let ImageOperands { lod, grad, offset, .. } = site.image_operands();
        let is_fragment = self.plan().stage == Stage::Fragment;
        let is_flat = image.dim == Dim::Dim2D;
        let has_level = lod.is_some() || grad.is_some();
        if offset.is_some()
            || image.arrayed
            || sampling.compares && (has_level || !is_flat)
            || grad.is_some() && !is_fragment
        {
            self.require(300, "this way to sample a texture")?;
        }
        let name = shaped_name(image, sampling);
        if sampling.compares {
            return Ok(name + "EXT");
        }
        let level = match (lod, grad) {
            (None, None) => "",
            _ if !is_fragment || image.dim == Dim::Dim3D && lod.is_some() => "Lod",
            _ => {
                self.writer.need("GL_EXT_shader_texture_lod");
                if lod.is_some() { "LodEXT" } else { "GradEXT" }
            }
        };
        Ok(name + level)
    }

    pub(super) fn es100_sampler(&mut self, image: &Image, is_shadow: bool) -> Result<()> {
        if image.arrayed || !image.texel.is_float() || is_shadow && image.dim != Dim::Dim2D {
            self.require(300, "this kind of texture")?;
        } else if image.dim == Dim::Dim3D {
            self.writer.need("GL_OES_texture_3D");
        } else if is_shadow {
            self.writer.need("GL_EXT_shadow_samplers");
        }
        Ok(())
    }

    /// Stores an array, or a struct with one. A loop here would count with an unsigned number.
    pub(super) fn store_unrolled(&mut self, pointer: &Pointer, value: Expr) -> Result<()> {
        let count = pointer.ty.part_count().filter(|count| *count <= MAX_COPIED);
        let count = count.ok_or_else(|| self.unsupported("a copy of such a long array"))?;
        let pointer = self.pinned(pointer)?;
        for index in (0..count).map(Index::Constant) {
            let part = self.plain_part(value.clone(), &pointer.ty, &index);
            Glsl::store(self, &pointer.step(index), part)?;
        }
        Ok(())
    }

    /// An array has no constructor, so its parts are stored in a variable.
    pub(super) fn construct_unrolled(&mut self, ty: &Type, parts: Vec<Expr>) -> Result<Expr> {
        let Expr::Name(name) = self.variable(ty, "", None)? else { unreachable!("it is a local") };
        let variable =
            Pointer::new(crate::text::Base::Local(name), StorageClass::Function, ty.clone());
        for (index, part) in (0..).zip(parts) {
            Glsl::store(self, &variable.step(Index::Constant(index)), part)?;
        }
        Ok(name.expr())
    }
}
