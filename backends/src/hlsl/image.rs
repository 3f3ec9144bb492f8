//! Sampling, fetching, storing and queries.

use shadekiln_ir::{Image, ImageOperands, Op, Operand, Result, Type};
use spirv::{BuiltIn, Dim};

use super::texture::texel_type;
use super::{Hlsl, Writer};
use crate::text::{Expr, Language, Sampling, Site, call};

/// The integer coordinates of a texel.
pub fn coordinates_type(image: &Image) -> Type {
    Type::i32().vector(image.dimensions() + u32::from(image.arrayed && image.dim != Dim::DimCube))
}

impl Writer<'_, '_> {
    pub(super) fn image_instruction(&mut self, site: &Site, image: &Image) -> Result<Option<Expr>> {
        let place = self.pointer(&site.operands[0])?;
        let texture = self.path(&place)?;
        let (mut texel, sampling) = (texel_type(image), Sampling::of(site.op));
        let (method, mut arguments) = match (site.op, sampling) {
            (_, Some(sampling)) => self.sample(site, image, sampling)?,
            (Op::ImageWrite, _) => {
                let target = self.texel(texture, site, image)?;
                let value = self.value(&site.operands[2])?;
                let value = self.fit(value, &self.type_of(&site.operands[2]), &texel)?;
                self.assign(target, value);
                return Ok(None);
            }
            (Op::ImageRead, _) if image.is_storage() => {
                let value = self.texel(texture, site, image)?;
                return self.widened(value, &texel, site.ty).map(Some);
            }
            (Op::ImageFetch | Op::ImageSparseFetch | Op::ImageRead | Op::ImageSparseRead, _) => {
                ("Load".into(), self.fetch(site, image)?)
            }
            _ => return self.query(texture, site, image).map(Some),
        };
        if sampling.is_some_and(|it| it.compares && !it.gathers) {
            texel = image.texel.clone();
        }
        let [code, wanted] = site.ty.members() else {
            return self.widened(texture.method(&method, arguments), &texel, site.ty).map(Some);
        };
        let status = self.variable(&Type::u32(), "status", None)?;
        arguments.push(status.clone());
        let value = self.temporary(&texel, texture.method(&method, arguments))?;
        let parts = vec![
            self.convert(status, &Type::u32(), &code.ty)?,
            self.widened(value, &texel, &wanted.ty)?,
        ];
        Hlsl::construct(self, site.ty, parts).map(Some)
    }

    /// A texel with the lanes that the source expects: missing ones are 0, and alpha is 1.
    fn widened(&mut self, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        if to.lanes() < 4 || from.lanes() == 4 {
            return self.fit(value, from, to);
        }
        let mut parts = vec![self.convert(value, from, &from.with_scalar(to.scalar()))?];
        parts.extend((from.lanes()..4).map(|lane| Expr::atom(lane / 3)));
        Hlsl::construct(self, to, parts)
    }

    fn texel(&mut self, texture: Expr, site: &Site, image: &Image) -> Result<Expr> {
        if site.image_operands().lod.is_some() {
            return Err(self.unsupported("another level of a storage image"));
        }
        Ok(texture.index(self.first_lanes(&site.operands[1], &coordinates_type(image))?))
    }

    fn offset(&mut self, operand: Option<&Operand>, image: &Image) -> Result<Expr> {
        let ty = Type::i32().vector(image.dimensions());
        match operand {
            Some(operand) => self.first_lanes(operand, &ty),
            None => self.splat(&ty, 0),
        }
    }

    fn fetch(&mut self, site: &Site, image: &Image) -> Result<Vec<Expr>> {
        let ImageOperands { lod, sample, offset, .. } = site.image_operands();
        let ty = coordinates_type(image);
        let mut at = self.first_lanes(&site.operands[1], &ty)?;
        if image.dim == Dim::DimSubpassData {
            at = call!("int2", self.implied(BuiltIn::FragCoord).expr().swizzle(0..2));
        } else if offset.is_some() {
            // Adding it works for any offset.
            let offset = self.offset(offset, image)?;
            at = Expr::binary(
                at,
                "+",
                self.fit(offset, &Type::i32().vector(image.dimensions()), &ty)?,
            );
        }
        let which =
            sample.or(lod).map_or(Ok(Expr::atom(0)), |it| self.value_as(it, &Type::i32()))?;
        let mut arguments = match () {
            () if image.is_storage() || image.dim == Dim::DimBuffer => return Ok(vec![at]),
            () if image.multisampled => vec![at, which],
            () => vec![call!(format!("int{}", ty.lanes() + 1), at, which)],
        };
        if site.ty.is_struct() {
            arguments.push(self.offset(None, image)?);
        }
        Ok(arguments)
    }

    fn sample(
        &mut self,
        site: &Site,
        image: &Image,
        sampling: Sampling,
    ) -> Result<(String, Vec<Expr>)> {
        let ImageOperands { bias, lod, grad, offset, offsets, min_lod, .. } = site.image_operands();
        let handle = self.handle(&site.operands[0])?;
        let mut arguments = vec![self.sampler(&handle, Some(sampling.compares))?];
        arguments.extend(self.sampling_coordinates(site, image, sampling)?);
        let mut method = String::from(if sampling.gathers { "Gather" } else { "Sample" });
        method += if sampling.compares { "Cmp" } else { "" };
        if sampling.gathers && !sampling.compares {
            let lane = site.operands[2]
                .number()
                .ok_or_else(|| self.unsupported("a gather of a variable component"))?;
            method += ["Red", "Green", "Blue", "Alpha"][lane.min(3) as usize];
        } else if image.texel.is_int() && !sampling.gathers {
            self.require(67, "sampling a texture of integers")?;
        }
        let gradient = Type::f32().vector(image.dimensions());
        let (suffix, version) = match (bias.or(lod), grad) {
            (Some(_), _) if sampling.gathers => {
                return Err(self.unsupported("a gather from another level"));
            }
            (Some(level), _) if sampling.compares && lod.is_some() && level.number() == Some(0) => {
                ("LevelZero", 50)
            }
            (Some(level), _) => {
                arguments.push(self.value_as(level, &Type::f32())?);
                if lod.is_some() { ("Level", 67) } else { ("Bias", 68) }
            }
            // This is how GLSL asks for the first level of an array or a cube of shadow maps.
            (_, Some((x, y))) if sampling.compares && is_zero(x) && is_zero(y) => ("LevelZero", 50),
            (_, Some((x, y))) => {
                arguments.extend([self.value_as(x, &gradient)?, self.value_as(y, &gradient)?]);
                ("Grad", 68)
            }
            _ => ("", 50),
        };
        method += suffix;
        if sampling.compares {
            self.require(version, format_args!("`{method}`"))?;
        }
        // Each optional argument needs those before it.
        let has_status = site.ty.is_struct();
        let has_clamp =
            !sampling.gathers && !suffix.starts_with("Level") && (has_status || min_lod.is_some());
        if let Some(offsets) = offsets {
            let all = self.stable(offsets)?;
            arguments.extend((0..4).map(|at| all.clone().index(at)));
        } else if image.dim != Dim::DimCube && (offset.is_some() || has_clamp || has_status) {
            if !sampling.gathers && offset.is_some_and(|it| it.constant().is_none()) {
                self.require(67, "a texel offset that is no constant")?;
            }
            arguments.push(self.offset(offset, image)?);
        }
        if has_clamp {
            arguments.push(
                min_lod.map_or(Ok(Expr::atom("0.0f")), |it| self.value_as(it, &Type::f32()))?,
            );
        }
        if offsets.is_some() && sampling.compares {
            method += "Red";
        }
        Ok((method, arguments))
    }

    /// The coordinates and any reference value, already divided if the op projects.
    fn sampling_coordinates(
        &mut self,
        site: &Site,
        image: &Image,
        sampling: Sampling,
    ) -> Result<Vec<Expr>> {
        let count = image.dimensions() + u32::from(image.arrayed);
        let ty = Type::f32().vector(count + u32::from(sampling.projects));
        let mut arguments = vec![self.first_lanes(&site.operands[1], &ty)?];
        if sampling.compares {
            arguments.push(self.value_as(&site.operands[2], &Type::f32())?);
        }
        if sampling.projects {
            let all = self.keep(&ty, arguments[0].clone())?;
            arguments[0] = all.clone().swizzle(0..count);
            arguments = arguments
                .into_iter()
                .map(|it| Expr::binary(it, "/", all.lane(&ty, count)))
                .collect();
        }
        Ok(arguments)
    }

    fn query(&mut self, texture: Expr, site: &Site, image: &Image) -> Result<Expr> {
        if site.op == Op::ImageQueryLod {
            let ty = Type::f32().vector(image.dimensions());
            let at = self.first_lanes(&site.operands[1], &ty).and_then(|it| self.keep(&ty, it))?;
            let sampler = self.handle(&site.operands[0]).and_then(|it| self.sampler(&it, None))?;
            let methods = ["CalculateLevelOfDetail", "CalculateLevelOfDetailUnclamped"];
            return Ok(Expr::call(
                "float2",
                methods.map(|method| texture.clone().method(method, [&sampler, &at])),
            ));
        }
        let is_flat_cube = image.dim == Dim::DimCube && image.is_storage();
        let sizes = image.dimensions() - u32::from(image.dim == Dim::DimCube)
            + u32::from(image.arrayed || is_flat_cube);
        let has_levels = !image.is_storage() && !image.multisampled && image.dim != Dim::DimBuffer;
        let ty = Type::u32().vector(sizes + u32::from(has_levels || image.multisampled));
        let mut arguments = Vec::new();
        if has_levels {
            arguments.push(
                site.operands
                    .get(1)
                    .map_or(Ok(Expr::atom("0u")), |it| self.value_as(it, &Type::u32()))?,
            );
        }
        let size = self.variable(&ty, "size", None)?;
        arguments.extend((0..ty.lanes()).map(|lane| size.lane(&ty, lane)));
        self.line(texture.method("GetDimensions", arguments));
        if is_flat_cube && image.arrayed {
            self.assign(size.lane(&ty, 2), Expr::binary(size.lane(&ty, 2), "/", Expr::atom("6u")));
        }
        match site.op {
            Op::ImageQueryLevels | Op::ImageQuerySamples => {
                self.convert(size.lane(&ty, sizes), &Type::u32(), site.ty)
            }
            _ => self.fit(size, &ty, site.ty),
        }
    }
}

fn is_zero(operand: &Operand) -> bool {
    operand.constant().is_some_and(|it| {
        (0..it.ty.lanes()).all(|lane| it.part(lane).unwrap_or(it.clone()).bits() == Some(0))
    })
}
