//! The types and declarations of textures and samplers.

use shadekiln_ir::{Access, Global, Image, Result, Type, TypeKind};
use spirv::{Dim, ImageFormat};

use super::Writer;
use super::call::sampler_type;
use crate::layout::Slot;
use crate::text::{Base, Expr, Handle, Ident, Pointer, Section};

/// What a load from the image gives: a storage image has only the lanes of its format.
pub fn texel_type(image: &Image) -> Type {
    let name = format!("{:?}", image.format);
    let lanes = match image.format {
        _ if !image.is_storage() => 4,
        ImageFormat::Unknown => 4,
        ImageFormat::R11fG11fB10f => 3,
        _ if name.starts_with("Rgb") => 4,
        _ if name.starts_with("Rg") => 2,
        _ => 1,
    };
    image.texel.vector(lanes)
}

impl Writer<'_, '_> {
    pub(super) fn texture_type(&mut self, ty: &Type) -> Result<String> {
        self.texture_type_of(ty, None)
    }

    fn texture_type_of(&mut self, ty: &Type, global: Option<&Global>) -> Result<String> {
        let image = ty.image().ok_or_else(|| self.unsupported("this sampled image"))?;
        let shape = match (image.dim, image.multisampled) {
            (Dim::Dim1D, false) => "Texture1D",
            (Dim::Dim2D | Dim::DimSubpassData, false) => "Texture2D",
            (Dim::Dim2D | Dim::DimSubpassData, true) => "Texture2DMS",
            (Dim::Dim3D, false) => "Texture3D",
            (Dim::DimCube, false) if image.is_storage() => "Texture2D",
            (Dim::DimCube, false) => "TextureCube",
            (Dim::DimBuffer, false) => "Buffer",
            (dim, _) => return Err(self.unsupported(format!("an image of the shape {dim:?}"))),
        };
        let layers = if image.arrayed || image.dim == Dim::DimCube && image.is_storage() {
            "Array"
        } else {
            ""
        };
        let texel = self.type_name(&texel_type(image))?;
        if image.texel.bits() == 64 {
            self.require(66, "64-bit images")?;
        }
        if !image.is_storage() {
            return Ok(format!("{shape}{layers}<{texel}>"));
        } else if image.multisampled {
            return Err(self.unsupported("multisampled storage images"));
        }
        let format = format!("{:?}", image.format);
        let range = match image.format {
            _ if format.ends_with("Snorm") => "snorm ",
            _ if format.ends_with(|c: char| c.is_ascii_digit()) => "unorm ",
            _ => "",
        };
        Ok(format!("{}{shape}{layers}<{range}{texel}>", self.access_prefix(global)?))
    }

    fn sampler_name(&mut self, global: &Global) -> Ident {
        match global.content.innermost().kind {
            TypeKind::Sampler => self.global_name(global),
            _ => self.writer.global(&("sampler", global), &format!("{}_sampler", global.name)),
        }
    }

    /// Whether the sampler, or the sampler's half of a combined handle, is declared to compare.
    fn compares(&self, place: &Pointer) -> bool {
        match &place.base {
            Base::Global(global) => self.plan().comparing.contains(global),
            Base::Value(index, _) => {
                self.language.params[*index as usize].contains(Access::COMPARE)
            }
            _ => false,
        }
    }

    /// The sampler of a handle, for a use that compares or does not. With None either will do.
    pub(super) fn sampler(&mut self, handle: &Handle, compares: Option<bool>) -> Result<Expr> {
        let place = handle.sampler.as_ref().unwrap_or(&handle.place);
        match (self.compares(place), compares) {
            (true, None) => {
                self.require(68, "asking a comparison sampler for a level of detail")?
            }
            (declared, Some(used)) if declared != used => {
                return Err(
                    self.unsupported("one sampler that is used both with and without a comparison")
                );
            }
            _ => {}
        }
        let name = match &place.base {
            _ if place.ty.innermost().kind == TypeKind::Sampler => return self.path(place),
            Base::Global(global) => {
                let name = self.sampler_name(global);
                return self.descriptor(name, place);
            }
            Base::Value(index, _) => self.sampler_parameter(*index),
            _ => return Err(self.unsupported("a sampler that is chosen at run time")),
        };
        Ok(place.steps.iter().fold(name.expr(), |path, step| path.index(step.index.expr())))
    }

    /// `access` is what the callee does with it.
    pub(super) fn sampler_argument(&mut self, handle: &Handle, access: Access) -> Result<Expr> {
        let place = handle.sampler.as_ref().unwrap_or(&handle.place);
        if !self.compares(place)
            || access.intersects(Access::SAMPLE | Access::COMPARE)
            || place.ty.is_array()
        {
            return self.sampler(handle, Some(access.contains(Access::COMPARE)));
        }
        // The callee does not sample, and takes the plain kind. Compilers drop what is not used.
        let unused = self.linked("unused_sampler");
        if self.writer.is_new(unused) {
            self.writer.define(unused, Section::Globals, &format!("SamplerState {unused};"));
        }
        Ok(unused.expr())
    }

    pub(super) fn declare_handle(&mut self, slot: &Slot) -> Result<()> {
        let (global, ty) = (&slot.global, slot.global.content.innermost());
        let (element, name) = match slot.kind {
            "s" => (
                sampler_type(self.plan().comparing.contains(global)).into(),
                self.sampler_name(global),
            ),
            _ if ty.image().is_some() => {
                (self.texture_type_of(ty, Some(global))?, self.global_name(global))
            }
            _ if ty.is_handle() || ty.is_opaque() => {
                (self.type_name(ty)?, self.global_name(global))
            }
            _ => return Err(self.unsupported("an atomic counter, or a uniform outside any block")),
        };
        let text =
            format!("{element} {name}{}{};", self.brackets(&global.content)?, self.register(slot)?);
        self.writer.define(name, Section::Globals, &text);
        Ok(())
    }
}
