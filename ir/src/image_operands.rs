//! The optional operands of image ops, by name.

use spirv::ImageOperands as Mask;

use crate::{Inst, Operand};

#[derive(Clone, Copy, Debug, Default)]
pub struct ImageOperands<'a> {
    pub mask: u32,
    pub bias: Option<&'a Operand>,
    pub lod: Option<&'a Operand>,
    pub grad: Option<(&'a Operand, &'a Operand)>,
    /// From `ConstOffset` or `Offset`.
    pub offset: Option<&'a Operand>,
    /// From `ConstOffsets` or `Offsets`.
    pub offsets: Option<&'a Operand>,
    pub sample: Option<&'a Operand>,
    pub min_lod: Option<&'a Operand>,
    /// The scope of `MakeTexelAvailable` or `MakeTexelVisible`.
    pub scope: Option<&'a Operand>,
}

impl Inst {
    /// The optional operands of a verified image op.
    pub fn image_operands(&self) -> ImageOperands<'_> {
        self.try_image_operands().unwrap_or_default()
    }

    pub(crate) fn try_image_operands(&self) -> Option<ImageOperands<'_>> {
        let mut rest = self.operands.get(self.op.image_operands_at()?..)?.iter();
        let mask = rest.next().map_or(Some(0), Operand::imm)?;
        let mut found = ImageOperands { mask, ..ImageOperands::default() };
        let mut next = || rest.next().filter(|operand| operand.is_value());
        for flag in Mask::from_bits(found.mask)?.iter() {
            match flag {
                Mask::BIAS => found.bias = Some(next()?),
                Mask::LOD => found.lod = Some(next()?),
                Mask::GRAD => found.grad = Some((next()?, next()?)),
                Mask::CONST_OFFSET | Mask::OFFSET => found.offset = Some(next()?),
                Mask::CONST_OFFSETS | Mask::OFFSETS => found.offsets = Some(next()?),
                Mask::SAMPLE => found.sample = Some(next()?),
                Mask::MIN_LOD => found.min_lod = Some(next()?),
                Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE => {
                    found.scope = Some(next()?)
                }
                _ => {}
            }
        }
        rest.next().is_none().then_some(found)
    }
}
