//! The instructions that read and write images, with their optional operands.

use shadekiln_ir::{Op, Operand, Type, TypeKind};
use spirv::{Dim, ImageOperands};

use super::Emitter;
use crate::clike::types::ir_struct;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Sample,
    SampleProjected,
    Gather,
    /// By integer coordinates, from a texture or a storage image.
    Fetch,
}

/// All but the image and the coordinates of an access.
#[derive(Clone, Default)]
pub struct Lookup {
    pub access: Access,
    pub reference: Option<Operand>,
    /// Which one a gather without a reference takes.
    pub component: Option<Operand>,
    pub bias: Option<Operand>,
    pub level: Option<Operand>,
    pub gradients: Option<[Operand; 2]>,
    pub offset: Option<Operand>,
    /// A constant array of a gather's four.
    pub offsets: Option<Operand>,
    pub sample: Option<Operand>,
    pub min_level: Option<Operand>,
    /// Whether the residency code is wanted too.
    pub is_sparse: bool,
}

impl Lookup {
    fn op(&self, image: &Type) -> Op {
        use Op::*;
        let is_explicit = self.level.is_some() || self.gradients.is_some();
        let is_texture = image.image().is_some_and(|image| image.sampled == 1);
        let (plain, sparse) = match (self.access, self.reference.is_some(), is_explicit) {
            (Access::Fetch, ..) if is_texture => (ImageFetch, ImageSparseFetch),
            (Access::Fetch, ..) => (ImageRead, ImageSparseRead),
            (Access::Gather, true, _) => (ImageDrefGather, ImageSparseDrefGather),
            (Access::Gather, false, _) => (ImageGather, ImageSparseGather),
            (Access::Sample, false, false) => {
                (ImageSampleImplicitLod, ImageSparseSampleImplicitLod)
            }
            (Access::Sample, false, true) => (ImageSampleExplicitLod, ImageSparseSampleExplicitLod),
            (Access::Sample, true, false) => {
                (ImageSampleDrefImplicitLod, ImageSparseSampleDrefImplicitLod)
            }
            (Access::Sample, true, true) => {
                (ImageSampleDrefExplicitLod, ImageSparseSampleDrefExplicitLod)
            }
            (Access::SampleProjected, false, false) => return ImageSampleProjImplicitLod,
            (Access::SampleProjected, false, true) => return ImageSampleProjExplicitLod,
            (Access::SampleProjected, true, false) => return ImageSampleProjDrefImplicitLod,
            (Access::SampleProjected, true, true) => return ImageSampleProjDrefExplicitLod,
        };
        if self.is_sparse { sparse } else { plain }
    }

    /// The mask and the operands that it announces, in the order of its bits.
    fn optional_operands(&self) -> Vec<Operand> {
        let is_constant = self.offset.as_ref().is_some_and(|offset| offset.constant().is_some());
        let offset = if is_constant { ImageOperands::CONST_OFFSET } else { ImageOperands::OFFSET };
        let parts = [
            (ImageOperands::BIAS, self.bias.as_slice()),
            (ImageOperands::LOD, self.level.as_slice()),
            (ImageOperands::GRAD, self.gradients.as_slice().as_flattened()),
            (offset, self.offset.as_slice()),
            (ImageOperands::CONST_OFFSETS, self.offsets.as_slice()),
            (ImageOperands::SAMPLE, self.sample.as_slice()),
            (ImageOperands::MIN_LOD, self.min_level.as_slice()),
        ];
        let (mut mask, mut operands) = (ImageOperands::empty(), Vec::new());
        for (bit, values) in parts {
            mask.set(bit, !values.is_empty());
            operands.extend_from_slice(values);
        }
        if !mask.is_empty() {
            operands.insert(0, Operand::Imm(mask.bits()));
        }
        operands
    }
}

impl Emitter {
    /// Gives four lanes, or one after a comparison that is no gather, and the residency code.
    pub fn look_up(
        &mut self,
        image: &Operand,
        coordinates: &Operand,
        lookup: &Lookup,
    ) -> (Operand, Option<Operand>) {
        let image = if lookup.access == Access::Fetch {
            self.without_sampler(image)
        } else {
            image.clone()
        };
        let ty = self.type_of(&image);
        let is_single = lookup.reference.is_some() && lookup.access != Access::Gather;
        let texel = ty.image().expect("it is an image").texel.vector(if is_single { 1 } else { 4 });
        let mut operands = vec![image, coordinates.clone()];
        operands.extend(lookup.reference.clone().or(lookup.component.clone()));
        operands.extend(lookup.optional_operands());
        if !lookup.is_sparse {
            return (self.op_with(lookup.op(&ty), &texel, operands), None);
        }
        let both = ir_struct("SparseTexel", [("code", Type::i32()), ("texel", texel)]);
        let both = self.op_with(lookup.op(&ty), &both, operands);
        (self.extract(&both, 1), Some(self.extract(&both, 0)))
    }

    pub fn write_texel(
        &mut self,
        image: &Operand,
        coordinates: &Operand,
        texel: &Operand,
        lookup: &Lookup,
    ) {
        let mut operands = vec![image.clone(), coordinates.clone(), texel.clone()];
        operands.extend(lookup.optional_operands());
        self.effect(Op::ImageWrite, operands);
    }

    pub fn with_sampler(&mut self, image: &Operand, sampler: &Operand) -> Operand {
        let ty = Type::new(TypeKind::SampledImage(self.type_of(image)));
        self.op(Op::SampledImage, &ty, &[image, sampler])
    }

    pub fn without_sampler(&mut self, image: &Operand) -> Operand {
        match &self.type_of(image).kind {
            TypeKind::SampledImage(plain) => self.op(Op::Image, plain, &[image]),
            _ => image.clone(),
        }
    }

    /// The size, with the number of layers last. `level` counts only where there are several.
    pub fn image_size(&mut self, image: &Operand, level: &Operand, scalar: &Type) -> Operand {
        let image = self.without_sampler(image);
        let ty = self.type_of(&image);
        let shape = ty.image().expect("it is an image");
        let result = scalar.vector(size_lanes(shape).into());
        if has_levels(shape) {
            self.op(Op::ImageQuerySizeLod, &result, &[&image, level])
        } else {
            self.op(Op::ImageQuerySize, &result, &[&image])
        }
    }
}

pub fn has_levels(image: &shadekiln_ir::Image) -> bool {
    image.sampled == 1 && !image.multisampled && !matches!(image.dim, Dim::DimBuffer | Dim::DimRect)
}

/// The lanes of an image's size.
pub fn size_lanes(image: &shadekiln_ir::Image) -> u8 {
    let sides = if image.dim == Dim::DimCube { 2 } else { image.dimensions() };
    sides as u8 + u8::from(image.arrayed)
}

/// The lanes of the coordinates that sampling takes, with the layer.
pub fn coordinate_lanes(image: &shadekiln_ir::Image) -> u8 {
    image.dimensions() as u8 + u8::from(image.arrayed)
}
