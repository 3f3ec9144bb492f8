//! Parameters and arguments, and the handles that travel through them.

use shadekiln_ir::{Access, Decorations, Global, Image, Result, Root, Summary, Type, TypeKind};
use spirv::{Decoration, Dim, ImageFormat};

use super::block::memory_qualifiers;
use super::{Writer, feature};
use crate::text::{
    Argument, Base, Expr, Handle, Ident, Parameter, Passing, Pointer, Site, call, list,
};

pub fn can_be_shadow(image: &Image) -> bool {
    image.texel.is_float()
        && !image.multisampled
        && !matches!(image.dim, Dim::Dim3D | Dim::DimBuffer)
}

/// Whether a sampler has to be a `…Shadow`. SPIR-V's flag is only a hint.
pub fn is_shadow(image: &Image, access: Access) -> bool {
    access.contains(Access::COMPARE)
        || image.depth == 1
            && can_be_shadow(image)
            && !access.intersects(Access::SAMPLE | Access::READ_TEXEL)
}

impl Writer<'_, '_> {
    /// Whether the handle is declared with a sampler in it.
    pub(super) fn is_combined(&self, ty: &Type) -> bool {
        match &ty.innermost().kind {
            TypeKind::SampledImage(_) => true,
            TypeKind::Image(image) => !self.is_vulkan() && !image.is_storage(),
            _ => false,
        }
    }

    /// Whether the handle is declared as a `…Shadow`.
    pub(super) fn is_shadow(&self, place: &Pointer) -> bool {
        let Some(image) = place.ty.innermost().image().filter(|_| self.is_combined(&place.ty))
        else {
            return false;
        };
        match &place.base {
            Base::Global(global) => {
                (image.depth == 1) != self.plan().mistyped_shadows.contains(global)
            }
            Base::Value(index, _) => is_shadow(image, self.language.params[*index as usize]),
            _ => image.depth == 1,
        }
    }

    pub(super) fn typed_handle(
        &mut self,
        ty: &Type,
        name: Ident,
        decorations: &Decorations,
        is_shadow: bool,
    ) -> Result<String> {
        let Some(image) = ty.innermost().image() else { return self.typed(ty, &name, decorations) };
        let element = self.image_name(image, self.is_combined(ty), is_shadow)?;
        Ok(format!("{}{element} {name}{}", self.precision(ty, decorations), self.brackets(ty)?))
    }

    pub(super) fn pair_name(&mut self, image: &Global, sampler: &Global) -> Ident {
        self.writer.global(&("pair", image, sampler), &format!("{}_{}", image.name, sampler.name))
    }

    /// A texture as it is used with this sampler, where the two cannot be apart.
    fn paired(&mut self, place: &Pointer, sampler: &Root) -> Result<Expr> {
        let extras = &self.plan().extra_pairs;
        let Some(image) = place.global().filter(|it| extras.iter().any(|(image, _)| image == *it))
        else {
            return self.path(place);
        };
        match sampler {
            Root::Global(sampler) if extras.contains(&(image.clone(), sampler.clone())) => {
                let name = self.pair_name(image, sampler).expr();
                Ok(self.resource_element(name, image, place)?.0)
            }
            Root::Global(_) => self.path(place),
            _ => {
                Err(self
                    .unsupported("a texture with several samplers, of which one is a parameter"))
            }
        }
    }

    /// The first argument of a sampling function.
    pub(super) fn sampled(&mut self, handle: &Handle, compares: bool) -> Result<Expr> {
        let (Some(sampler), Some(image)) = (&handle.sampler, handle.place.ty.image()) else {
            return self.path(&handle.place);
        };
        if !self.is_vulkan() {
            if !sampler.steps.is_empty() {
                return Err(self.unsupported("an array of samplers"));
            }
            return self.paired(
                &handle.place,
                &sampler.global().cloned().map_or(Root::Unknown, Root::Global),
            );
        } else if self.is_combined(&handle.place.ty) {
            return Err(self.unsupported("a combined texture with another sampler"));
        }
        let combined = call!(
            self.image_name(image, true, compares)?,
            self.path(&handle.place)?,
            self.path(sampler)?
        );
        if handle.place.non_uniform || sampler.non_uniform {
            return self
                .need(feature::DESCRIPTOR_INDEXING)
                .map(|()| call!("nonuniformEXT", combined));
        }
        Ok(combined)
    }

    fn is_dropped(&self, ty: &Type) -> bool {
        !self.is_vulkan() && ty.innermost().kind == TypeKind::Sampler
    }

    pub(super) fn function_head(
        &mut self,
        name: Ident,
        params: &[Parameter],
        summary: &Summary,
    ) -> Result<String> {
        if !self.plan().has_array_values()
            && super::es100::holds_array(&self.function.symbol.result)
        {
            self.require(300, "a function that returns an array")?;
        }
        let mut declarations = Vec::new();
        for param in params {
            let Parameter { name, ty, access, decorations, .. } = param;
            let (qualifiers, typed) = match (param.passing, ty.innermost().image()) {
                _ if self.is_dropped(ty) => continue,
                (Passing::Handle, Some(image)) => {
                    let typed =
                        self.typed_handle(ty, *name, decorations, is_shadow(image, *access))?;
                    (self.image_parameter(image, param)?, typed)
                }
                (Passing::Reference, _) if ty.innermost().kind != TypeKind::RayQuery => (
                    self.copy_direction(param, summary)?.into(),
                    self.typed(ty, name, decorations)?,
                ),
                _ => (String::new(), self.typed(ty, name, decorations)?),
            };
            declarations.push(qualifiers + &typed);
        }
        let (result, decorations) = (&self.function.symbol.result, &self.function.decorations);
        Ok(format!(
            "{}{} {name}({})",
            self.precision(result, decorations),
            self.type_name(result)?,
            list(declarations)
        ))
    }

    /// An argument cannot lose a qualifier, so the parameter takes all that its use allows.
    fn image_parameter(&mut self, image: &Image, param: &Parameter) -> Result<String> {
        if !image.is_storage() {
            return Ok(String::new());
        } else if param.access.contains(Access::ATOMIC) {
            return Err(self.unsupported("atomics on an image that is a parameter"));
        } else if param.access.contains(Access::READ_TEXEL) && image.format == ImageFormat::Unknown
        {
            self.need(feature::UNFORMATTED_LOADS)?;
        }
        Ok(memory_qualifiers(|decoration| match decoration {
            Decoration::NonWritable => !param.access.contains(Access::WRITE_TEXEL),
            Decoration::NonReadable => !param.access.contains(Access::READ_TEXEL),
            Decoration::Coherent if self.plan().is_all_coherent => true,
            _ => param.decorations.has(decoration),
        }))
    }

    pub(super) fn call(&mut self, site: &Site) -> Result<Expr> {
        let (callee, arguments) = self.callee(site)?;
        let summary =
            site.callee().and_then(|symbol| self.callees.get(symbol)).expect("`callee` found it");
        let mut texts = Vec::new();
        for (index, argument) in arguments.into_iter().enumerate() {
            texts.push(match argument {
                Argument::Value(value) => value,
                Argument::Reference(pointer) if self.has_name(&pointer) => self.path(&pointer)?,
                Argument::Reference(_) => {
                    return Err(self.unsupported("a whole block as an argument"));
                }
                Argument::Handle(handle) if self.is_dropped(&handle.place.ty) => continue,
                Argument::Handle(handle) => self.handle_argument(site, &handle, index, summary)?,
            });
        }
        Ok(Expr::call(callee, texts))
    }

    fn handle_argument(
        &mut self,
        site: &Site,
        handle: &Handle,
        index: usize,
        callee: &Summary,
    ) -> Result<Expr> {
        let place = &handle.place;
        let Some(image) = place.ty.innermost().image() else { return self.path(place) };
        if self.is_combined(&place.ty)
            && self.is_shadow(place) != is_shadow(image, callee.params[index])
        {
            return Err(
                self.unsupported("a texture that is compared in one function and not in another")
            );
        } else if self.is_vulkan() && handle.sampler.is_some() {
            return Err(self.unsupported("an image that is combined with a sampler before a call"));
        } else if self.plan().extra_pairs.is_empty() || handle.sampler.is_some() {
            return self.sampled(handle, false);
        }
        let pairs = callee.pairs.iter().filter(|(image, _)| *image == Root::Param(index as u32));
        let samplers: Vec<Root> = pairs
            .map(|(_, sampler)| match sampler {
                Root::Param(at) => self.roots().root(&site.operands[*at as usize + 1]),
                other => other.clone(),
            })
            .collect();
        match &samplers[..] {
            [] => self.path(place),
            [first, rest @ ..] => self.paired(
                place,
                if rest.iter().all(|it| it == first) { first } else { &Root::Unknown },
            ),
        }
    }
}
