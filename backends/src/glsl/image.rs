//! Sampling, fetching, storing and queries.

use shadekiln_ir::{Image, ImageOperands, Op, Operand, Result, Type};
use spirv::Dim;

use super::{Writer, feature};
use crate::text::{Expr, Ident, Sampling, Section, Site, call};

/// A call of a texture function, whose name grows with its arguments.
struct Call {
    name: String,
    arguments: Vec<Expr>,
    /// What comes after the place for a sparse function's texel.
    optional: Option<Expr>,
    vendor: &'static str,
}

impl Writer<'_, '_> {
    pub(super) fn image_instruction(&mut self, site: &Site, image: &Image) -> Result<Option<Expr>> {
        let call = match site.op {
            Op::ImageFetch | Op::ImageSparseFetch => self.fetch(site, image)?,
            Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite => {
                self.load_or_store(site, image)?
            }
            _ => match Sampling::of(site.op) {
                Some(sampling) => self.sample(site, image, sampling)?,
                None => return self.query(site, image).map(Some),
            },
        };
        let Call { name, mut arguments, optional, vendor } = call;
        if site.op == Op::ImageWrite {
            return Ok(Some(Expr::call(name + vendor, arguments)));
        }
        let compares = Sampling::of(site.op).is_some_and(|it| it.compares && !it.gathers);
        let texel = image.texel.vector(if compares { 1 } else { 4 });
        let [code, wanted] = site.ty.members() else {
            let mut value = Expr::call(name + vendor, arguments.into_iter().chain(optional));
            if compares && self.is_before(130) {
                // `shadow2D` and its like give a vector.
                value = value.dot("x");
            }
            return self.fit(value, &texel, site.ty).map(Some);
        };
        self.need(feature::SPARSE)?;
        let value = self.variable(&texel, "texel", None)?;
        arguments.push(value.clone());
        let vendor = if vendor.is_empty() { "ARB" } else { vendor };
        let name = format!("sparse{}{}{vendor}", name[..1].to_uppercase(), &name[1..]);
        let status =
            self.temporary(&Type::i32(), Expr::call(name, arguments.into_iter().chain(optional)))?;
        let parts =
            [self.convert(status, &Type::i32(), &code.ty)?, self.fit(value, &texel, &wanted.ty)?];
        Ok(Some(Expr::call(self.type_name(site.ty)?, parts)))
    }

    /// An image for a function that does not compare and needs no sampler.
    fn bare(&mut self, operand: &Operand, image: &Image) -> Result<Expr> {
        let place = self.pointer(operand)?;
        if image.sampled != 2 && !self.is_combined(&place.ty) {
            self.need(feature::SAMPLERLESS)?;
        }
        self.path(&place)
    }

    fn offset(&mut self, operand: &Operand, image: &Image) -> Result<Expr> {
        self.first_lanes(operand, &Type::i32().vector(image.dimensions()))
    }

    fn sample(&mut self, site: &Site, image: &Image, sampling: Sampling) -> Result<Call> {
        let handle = self.handle(&site.operands[0])?;
        if self.is_combined(&handle.place.ty) && self.is_shadow(&handle.place) != sampling.compares
        {
            return Err(
                self.unsupported("one sampler that is used both with and without a comparison")
            );
        }
        if sampling.compares && !image.texel.is_float() {
            return Err(self.unsupported("a comparison with a texture of integers"));
        }
        let mut arguments = vec![self.sampled(&handle, sampling.compares)?];
        arguments.extend(self.sampling_coordinates(site, image, sampling)?);
        let ImageOperands { bias, lod, grad, offset, offsets, min_lod, .. } = site.image_operands();
        let mut name = String::from("texture");
        let (mut optional, mut vendor) = (None, "");
        if sampling.gathers {
            self.need(feature::GATHER)?;
            name += "Gather";
            if !sampling.compares && site.operands[2].number() != Some(0) {
                optional = Some(self.value_as(&site.operands[2], &Type::i32())?);
            }
            if bias.or(lod).is_some() {
                return Err(self.unsupported("a gather from another level"));
            }
        } else if sampling.projects {
            name += "Proj";
        }
        // Core GLSL gives these shadow samplers no `Lod` and few offsets.
        let is_wide_shadow = sampling.compares
            && !sampling.gathers
            && (image.dim == Dim::DimCube || image.dim == Dim::Dim2D && image.arrayed);
        let is_cube_array = image.dim == Dim::DimCube && image.arrayed;
        let gradient = Type::f32().vector(image.dimensions());
        match (lod, grad) {
            (Some(_), _) if image.dim == Dim::DimRect => {}
            (Some(lod), _) if is_wide_shadow && !is_cube_array && lod.number() == Some(0) => {
                name += "Grad";
                let zero = self.float(&gradient, 0.0)?;
                arguments.extend([zero.clone(), zero]);
            }
            (Some(lod), _) => {
                self.need(if is_wide_shadow { feature::SHADOW_LOD } else { feature::ALWAYS })?;
                name += "Lod";
                arguments.push(self.value_as(lod, &Type::f32())?);
            }
            (_, Some(_)) if is_wide_shadow && is_cube_array => {
                return Err(self.unsupported("gradients for an array of shadow cube maps"));
            }
            (_, Some((x, y))) => {
                name += "Grad";
                arguments.extend([self.value_as(x, &gradient)?, self.value_as(y, &gradient)?]);
            }
            _ if is_wide_shadow && bias.is_none() && offset.is_some() => {
                self.need(feature::SHADOW_OFFSET)?
            }
            _ if is_wide_shadow && image.arrayed && bias.is_some() => {
                self.need(feature::SHADOW_LOD)?
            }
            _ => {}
        }
        if let Some(offset) = offset {
            if offset.constant().is_none_or(|offset| offset.is_spec) {
                self.need(if sampling.gathers {
                    feature::GATHER_OFFSETS
                } else {
                    feature::VARIABLE_OFFSETS
                })?;
            }
            name += "Offset";
            arguments.push(self.offset(offset, image)?);
        } else if let Some(offsets) = offsets {
            self.need(feature::GATHER_OFFSETS)?;
            let parts = (0..4)
                .map(|at| offsets.constant()?.part(at).map(Operand::from))
                .collect::<Option<Vec<_>>>();
            let parts =
                parts.ok_or_else(|| self.unsupported("gather offsets that are no constants"))?;
            let parts =
                parts.iter().map(|part| self.offset(part, image)).collect::<Result<Vec<_>>>()?;
            name += "Offsets";
            arguments.push(Expr::call("ivec2[4]", parts));
        }
        if let Some(min_lod) = min_lod {
            if sampling.projects {
                return Err(self.unsupported("a projective sample with a clamped level"));
            }
            self.need(feature::LOD_CLAMP)?;
            (name, vendor) = (name + "Clamp", "ARB");
            arguments.push(self.value_as(min_lod, &Type::f32())?);
        }
        if let Some(bias) = bias {
            optional = Some(self.value_as(bias, &Type::f32())?);
        }
        if self.is_es100() {
            name = self.es100_sampling(site, image, sampling)?;
        } else if self.is_before(130) {
            name = self.legacy_sampling(site, image, sampling)?;
        } else if self.plan().hides_texture && name == "texture" {
            arguments.extend(optional.take());
            name = self.unhidden_texture(image, sampling, arguments.len())?.to_string();
        }
        Ok(Call { name, arguments, optional, vendor })
    }

    /// A function that calls `texture`, and is defined before the variable that hides it.
    fn unhidden_texture(
        &mut self,
        image: &Image,
        sampling: Sampling,
        count: usize,
    ) -> Result<Ident> {
        let lanes = image.dimensions() + u32::from(image.arrayed);
        let lanes = if sampling.compares { (lanes + 1).clamp(3, 4) } else { lanes };
        let sampler = self.image_name(image, true, sampling.compares)?;
        let at = self.type_name(&Type::f32().vector(lanes))?;
        let texel = self.type_name(&image.texel.vector(if sampling.compares { 1 } else { 4 }))?;
        let (param, argument) = if count > 2 { (", float _c", ", _c") } else { ("", "") };
        let name = self.writer.global(&("texture", &sampler, count), "sample_texture");
        if self.writer.is_new(name) {
            let head = format!("{texel} {name}({sampler} _a, {at} _b{param})");
            self.writer.define(
                name,
                Section::Types,
                &format!("{head} {{\n    return texture(_a, _b{argument});\n}}"),
            );
        }
        Ok(name)
    }

    /// The coordinates, with the reference value in the lane or the argument where GLSL wants it.
    fn sampling_coordinates(
        &mut self,
        site: &Site,
        image: &Image,
        sampling: Sampling,
    ) -> Result<Vec<Expr>> {
        let count = image.dimensions() + u32::from(image.arrayed);
        let ty = Type::f32().vector(count + u32::from(sampling.projects));
        let coordinates = self.first_lanes(&site.operands[1], &ty)?;
        if !sampling.compares {
            return Ok(vec![coordinates]);
        }
        let reference = self.value_as(&site.operands[2], &Type::f32())?;
        Ok(vec![match (count, sampling.projects) {
            _ if sampling.gathers || count == 4 => return Ok(vec![coordinates, reference]),
            (1, false) => call!("vec3", coordinates, "0.0", reference),
            (_, false) => call!(format!("vec{}", count + 1), coordinates, reference),
            (_, true) => {
                let all = self.keep(&ty, coordinates)?;
                let second = if count == 1 { Expr::atom("0.0") } else { all.lane(&ty, 1) };
                call!("vec4", all.lane(&ty, 0), second, reference, all.lane(&ty, count))
            }
        }])
    }

    pub(super) fn texel_coordinates(image: &Image) -> Type {
        let is_layered = image.arrayed && image.dim != Dim::DimCube;
        Type::i32().vector(image.dimensions() + u32::from(is_layered))
    }

    fn fetch(&mut self, site: &Site, image: &Image) -> Result<Call> {
        let place = self.pointer(&site.operands[0])?;
        if self.is_shadow(&place) {
            return Err(self.unsupported("fetching from a texture that is also compared"));
        }
        let ty = Self::texel_coordinates(image);
        let mut arguments =
            vec![self.bare(&site.operands[0], image)?, self.first_lanes(&site.operands[1], &ty)?];
        let ImageOperands { lod, sample, offset, .. } = site.image_operands();
        if !matches!(image.dim, Dim::DimBuffer | Dim::DimRect) {
            arguments.push(
                sample.or(lod).map_or(Ok(Expr::atom(0)), |it| self.value_as(it, &Type::i32()))?,
            );
        }
        if let Some(offset) = offset {
            // Adding it works for any offset and any image.
            let mut offset = self.offset(offset, image)?;
            if image.arrayed {
                offset = call!(self.type_name(&ty)?, offset, 0);
            }
            arguments[1] = Expr::binary(arguments[1].clone(), "+", offset);
        }
        Ok(Call { name: "texelFetch".into(), arguments, optional: None, vendor: "" })
    }

    fn load_or_store(&mut self, site: &Site, image: &Image) -> Result<Call> {
        let ImageOperands { lod, sample, .. } = site.image_operands();
        let mut arguments = vec![self.bare(&site.operands[0], image)?];
        let mut name =
            String::from(if site.op == Op::ImageWrite { "imageStore" } else { "imageLoad" });
        let mut vendor = "";
        if image.dim == Dim::DimSubpassData {
            name = "subpassLoad".into();
        } else {
            arguments.push(self.first_lanes(&site.operands[1], &Self::texel_coordinates(image))?);
        }
        if lod.is_some() {
            self.need(feature::IMAGE_LOD)?;
            (name, vendor) = (name + "Lod", "AMD");
        }
        if let Some(which) = lod.or(sample) {
            arguments.push(self.value_as(which, &Type::i32())?);
        }
        if site.op == Op::ImageWrite {
            let texel = self.value(&site.operands[2])?;
            arguments.push(self.fit(
                texel,
                &self.type_of(&site.operands[2]),
                &image.texel.vector(4),
            )?);
        }
        Ok(Call { name, arguments, optional: None, vendor })
    }

    fn query(&mut self, site: &Site, image: &Image) -> Result<Expr> {
        if site.op == Op::ImageQueryLod {
            self.need(feature::QUERY_LOD)?;
            let handle = self.handle(&site.operands[0])?;
            let coordinates =
                self.first_lanes(&site.operands[1], &Type::f32().vector(image.dimensions()))?;
            return Ok(call!("textureQueryLod", self.sampled(&handle, false)?, coordinates));
        }
        let mut arguments = vec![self.bare(&site.operands[0], image)?];
        let (name, feature) = match (site.op, image.is_storage()) {
            (Op::ImageQueryLevels, _) => ("textureQueryLevels", feature::QUERY_LEVELS),
            (Op::ImageQuerySamples, true) => ("imageSamples", feature::QUERY_SAMPLES),
            (Op::ImageQuerySamples, false) => ("textureSamples", feature::QUERY_SAMPLES),
            (_, true) => ("imageSize", feature::IMAGE_SIZE),
            (_, false) => {
                if !image.multisampled && !matches!(image.dim, Dim::DimBuffer | Dim::DimRect) {
                    let lod = site.operands.get(1);
                    arguments
                        .push(lod.map_or(Ok(Expr::atom(0)), |it| self.value_as(it, &Type::i32()))?);
                }
                ("textureSize", feature::ALWAYS)
            }
        };
        self.need(feature)?;
        self.convert(Expr::call(name, arguments), &site.ty.with_scalar(&Type::i32()), site.ty)
    }
}
