//! The rules of image ops.

use spirv::{Dim, ImageOperands as Mask, StorageClass};

use super::{Check, require};
use crate::{Access, Class, Function, Image, Inst, Op, Operand, Type, TypeKind};

pub fn check(function: &Function, inst: &Inst, result: &Type) -> Check {
    let ty = |index: usize| function.type_of(&inst.operands[index]);
    match (inst.op, inst.op.row().operands.first()) {
        (Op::SampledImage, _) => {
            // The depth operand may differ: it says how the image is used, not what it is.
            let plain = |ty: &Type| ty.image().map(|image| Image { depth: 0, ..image.clone() });
            let kinds = matches!(
                (&ty(0).kind, &result.kind),
                (TypeKind::Image(_), TypeKind::SampledImage(_))
            );
            require(kinds && plain(ty(0)) == plain(result), "must give its image, sampled")
        }
        (Op::Image, _) => require(
            ty(0).kind == TypeKind::SampledImage(result.clone()),
            "must give the image of a sampled image",
        ),
        (Op::ImageTexelPointer, _) => {
            let is_image = ty(0).pointee().is_some_and(|it| matches!(it.kind, TypeKind::Image(_)));
            require(
                is_image
                    && result.class() == Some(StorageClass::Image)
                    && result.pointee().is_some(),
                "must take a pointer to an image and give a pointer of the `Image` class",
            )
        }
        (_, Some(Class::Image(access) | Class::Sampled(access))) => {
            let image = ty(0).image().ok_or("needs an image")?;
            if *access == Access::QUERY {
                return query(inst.op, image, result);
            }
            access_texel(function, inst, image, *access, result)
        }
        _ => Ok(()),
    }
}

fn query(op: Op, image: &Image, result: &Type) -> Check {
    let sides = if image.dim == Dim::DimCube { 2 } else { image.dimensions() };
    let fits = match op {
        Op::ImageQuerySize | Op::ImageQuerySizeLod => {
            result.lanes() == sides + u32::from(image.arrayed)
        }
        Op::ImageQuerySamples => image.multisampled,
        _ => true,
    };
    require(fits, "does not fit the kind of its image")
}

fn access_texel(
    function: &Function,
    inst: &Inst,
    image: &Image,
    access: Access,
    result: &Type,
) -> Check {
    let extra = inst.try_image_operands().ok_or("has image operands that do not fit their mask")?;
    let name = inst.op.name();
    let is_sampled = access.intersects(Access::SAMPLE | Access::COMPARE);
    // A storage cube's layer and face are one coordinate.
    let has_layer = image.arrayed && (is_sampled || image.dim != Dim::DimCube);
    let needed = image.dimensions() + u32::from(has_layer) + u32::from(name.contains("Proj"));
    require(function.type_of(&inst.operands[1]).lanes() >= needed, "has too few coordinates")?;
    let has_level = extra.lod.is_some() != extra.grad.is_some();
    require(has_level || !name.ends_with("ExplicitLod"), "needs either `Lod` or `Grad`")?;
    let states_level = extra.lod.is_some() || extra.grad.is_some();
    require(!states_level || !name.ends_with("ImplicitLod"), "cannot take `Lod` or `Grad`")?;
    require(
        extra.sample.is_some() == image.multisampled,
        "needs `Sample` just when its image is multisampled",
    )?;

    let has_lanes = |operand: Option<&Operand>, lanes| {
        operand
            .map(|operand| function.type_of(operand))
            .is_none_or(|ty| ty.bits() != 0 && ty.lanes() == lanes)
    };
    let (dx, dy) = extra.grad.unzip();
    let fits = [extra.bias, extra.lod, extra.sample, extra.min_lod]
        .into_iter()
        .all(|o| has_lanes(o, 1))
        && [dx, dy, extra.offset].into_iter().all(|operand| has_lanes(operand, image.dimensions()))
        && extra.offsets.is_none_or(|offsets| function.type_of(offsets).part_count() == Some(4))
        && [extra.sample, extra.offset]
            .into_iter()
            .flatten()
            .all(|it| function.type_of(it).is_int());
    require(fits, "has an image operand of the wrong type")?;
    let is_constant = |flag: Mask, operand: Option<&Operand>| {
        extra.mask & flag.bits() == 0 || operand.is_some_and(|it| it.constant().is_some())
    };
    require(is_constant(Mask::CONST_OFFSET, extra.offset), "needs a constant as its offset")?;
    require(
        is_constant(Mask::CONST_OFFSETS, extra.offsets),
        "needs constants as its four offsets",
    )?;

    let texel = result.members().get(1).map_or(result, |member| &member.ty);
    let lanes = match access {
        Access::COMPARE if !name.ends_with("Gather") => 1..=1,
        _ if is_sampled || name.ends_with("Fetch") => 4..=4,
        _ => 1..=4,
    };
    require(
        result.is_void() || (texel.bits() != 0 && lanes.contains(&texel.lanes())),
        "gives the wrong kind of texel",
    )
}
