//! Sampling, reading, writing and asking about images.

use std::rc::Rc;

use shadekiln_ir::{Const, Image, Op, Operand, Result, Type};
use spirv::Dim;

use super::constness::lanes;
use super::resource::{is_depth, is_row};
use super::{Wgsl, Writer};
use crate::text::{Expr, Handle, Language, Pointer, Sampling, Site, call};

/// The image of an instruction.
struct Texture {
    name: Expr,
    image: Image,
    is_depth: bool,
    is_row: bool,
}

impl Texture {
    /// A storage cube is an array of faces.
    fn is_faces(&self) -> bool {
        self.image.is_storage() && self.image.dim == Dim::DimCube
    }

    fn dimensions(&self) -> u32 {
        if self.is_faces() { 2 } else { self.image.dimensions() }
    }

    fn has_layers(&self) -> bool {
        self.image.arrayed || self.is_faces()
    }
}

fn is_zero(operand: &Operand) -> bool {
    operand.constant().and_then(lanes).is_some_and(|it| it.iter().all(|lane| *lane == 0.0))
}

/// Whether a texture function takes it as an offset.
fn is_small(offset: &Const) -> bool {
    lanes(offset).is_some_and(|all| all.iter().all(|at| (-8.0..8.0).contains(at)))
}

impl Writer<'_, '_> {
    pub(super) fn image(&mut self, site: &Site) -> Result<Option<Expr>> {
        let handle = self.handle(&site.operands[0])?;
        self.for_each_descriptor(&handle.place, site.ty, &mut |e, place| {
            let with = |e: &mut Self, sampler: Option<&Pointer>| {
                let (place, sampler) = (Rc::new(place.clone()), sampler.cloned().map(Rc::new));
                e.one_image(site, &Handle { place, sampler }).map(Some)
            };
            match &handle.sampler {
                Some(sampler) => {
                    e.for_each_descriptor(sampler, site.ty, &mut |e, it| with(e, Some(it)))
                }
                None => with(e, None),
            }
        })
    }

    fn one_image(&mut self, site: &Site, handle: &Handle) -> Result<Expr> {
        let (place, access) = (&handle.place, self.handle_access(&handle.place));
        self.handle_type(&place.ty, access)?;
        let image = place.ty.image().ok_or_else(|| self.unsupported(site.name()))?.clone();
        let (is_depth, is_row) = (is_depth(&image, access), is_row(&image, access));
        let texture = Texture { name: self.path(place)?, is_depth, is_row, image };
        let count = match site.op {
            op if op.is_sparse() => return Err(self.unsupported("sparse images")),
            op if let Some(sampling) = Sampling::of(op) => {
                let sampler = self.sampler_of(handle)?;
                return self.sample(site, &texture, sampler, sampling);
            }
            Op::ImageFetch | Op::ImageRead | Op::ImageWrite => return self.texel(site, &texture),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.size(site, &texture)?,
            Op::ImageQueryLevels => call!("textureNumLevels", texture.name),
            Op::ImageQuerySamples => call!("textureNumSamples", texture.name),
            _ => return Err(self.unsupported(site.name())),
        };
        self.convert(count, &site.ty.with_scalar(&Type::u32()), site.ty)
    }

    fn size(&mut self, site: &Site, texture: &Texture) -> Result<Expr> {
        let mut arguments = vec![texture.name.clone()];
        if let Some(level) = site.operands.get(1).filter(|_| !texture.image.is_storage()) {
            arguments.push(self.value(level)?);
        }
        let size = Expr::call("textureDimensions", arguments);
        let size = if texture.is_row { size.swizzle([0]) } else { size };
        if !texture.image.arrayed {
            return Ok(size);
        }
        let mut layers = call!("textureNumLayers", texture.name);
        if texture.is_faces() {
            layers = Expr::binary(layers, "/", self.splat(&Type::u32(), 6)?);
        }
        Wgsl::construct(self, &site.ty.with_scalar(&Type::u32()), vec![size, layers])
    }

    /// What a texture function gave, as the instruction's result.
    fn texel_result(&mut self, value: Expr, texture: &Texture, ty: &Type) -> Result<Expr> {
        let texel = texture.image.texel.vector(4);
        let value = match texture.is_depth {
            true => call!("vec4f", value, "0.0f", "0.0f", "1.0f"),
            false => value,
        };
        self.fit(value, &texel, ty)
    }

    fn texel(&mut self, site: &Site, texture: &Texture) -> Result<Expr> {
        let (extra, int) = (site.image_operands(), Type::i32());
        let (count, image) = (texture.dimensions(), &texture.image);
        let all = int.vector(count + u32::from(texture.has_layers()));
        let mut position = self.first_lanes(&site.operands[1], &all)?;
        let mut layer = None;
        if texture.has_layers() {
            let whole = self.keep(&all, position)?;
            (position, layer) = (whole.clone().swizzle(0..count), Some(whole.swizzle([count])));
        }
        if image.dim == Dim::DimSubpassData {
            let pixel = self.linked("pixel").expr();
            let is_here = is_zero(&site.operands[1]);
            position = if is_here { pixel } else { Expr::binary(pixel, "+", position) };
        }
        if let Some(offset) = extra.offset {
            position = Expr::binary(position, "+", self.first_lanes(offset, &int.vector(count))?);
        }
        if texture.is_row {
            position = call!("vec2i", position, "0i");
        }
        let mut arguments = vec![texture.name.clone(), position];
        arguments.extend(layer);
        if image.is_storage() && extra.lod.is_some() {
            return Err(self.unsupported("a level of a storage image"));
        } else if site.op == Op::ImageWrite {
            arguments.push(self.first_lanes(&site.operands[2], &image.texel.vector(4))?);
            return Ok(Expr::call("textureStore", arguments));
        } else if !image.is_storage() {
            arguments.push(match extra.sample.or(extra.lod) {
                Some(index) => self.value_as(index, &int)?,
                None => self.splat(&int, 0)?,
            });
        }
        self.texel_result(Expr::call("textureLoad", arguments), texture, site.ty)
    }

    fn offset(&mut self, offset: Option<Const>) -> Result<Expr> {
        let Some(offset) = offset.filter(is_small) else {
            return Err(self.unsupported("a texel offset that is no constant from -8 to 7"));
        };
        self.value_signed(&offset.into(), true)
    }

    /// The coordinates, then the layer and the reference value where there are any.
    fn coordinates(&mut self, site: &Site, texture: &Texture, how: Sampling) -> Result<Vec<Expr>> {
        let (count, float) = (texture.dimensions(), Type::f32());
        let all = float.vector(count + u32::from(texture.has_layers() || how.projects));
        let whole = self.first_lanes(&site.operands[1], &all)?;
        let reference =
            how.compares.then(|| self.value_as(&site.operands[2], &float)).transpose()?;
        if all.lanes() == count {
            return Ok([whole].into_iter().chain(reference).collect());
        }
        let whole = match self.is_constant(&whole) {
            true => self.variable(&all, "", Some(whole))?,
            false => self.keep(&all, whole)?,
        };
        let (position, last) = (whole.clone().swizzle(0..count), whole.swizzle([count]));
        if how.projects {
            let divided = [position].into_iter().chain(reference);
            return Ok(divided.map(|it| Expr::binary(it, "/", last.clone())).collect());
        }
        Ok([position, call!("i32", call!("round", last))].into_iter().chain(reference).collect())
    }

    fn sample(
        &mut self,
        site: &Site,
        texture: &Texture,
        sampler: Expr,
        how: Sampling,
    ) -> Result<Expr> {
        let (extra, image, float) = (site.image_operands(), &texture.image, Type::f32());
        if extra.min_lod.is_some() {
            return Err(self.unsupported("a clamp on the level of detail"));
        } else if !how.gathers && !image.texel.is_float() {
            return Err(self.unsupported("sampling an image of integers").help("use `texelFetch`"));
        } else if image.dim == Dim::Dim1D
            && (extra.bias.is_some() || extra.grad.is_some() || extra.offset.is_some())
        {
            return Err(self.unsupported("a bias, gradients or an offset in one dimension"));
        }
        let mut arguments = vec![texture.name.clone(), sampler];
        arguments.extend(self.coordinates(site, texture, how)?);
        if texture.is_row {
            arguments[2] = call!("vec2f", arguments[2], "0.5f");
        }
        // A gather reads the first level, so there the coordinates can take any offset.
        let (shift, offset) = match extra.offset {
            Some(it) if how.gathers && !it.constant().is_some_and(is_small) => (Some(it), None),
            offset => (None, offset),
        };
        if let Some(shift) = shift {
            let size = call!("vec2f", call!("textureDimensions", texture.name));
            let shift = call!("vec2f", self.value_signed(shift, true)?);
            arguments[2] = Expr::binary(arguments[2].clone(), "+", Expr::binary(shift, "/", size));
        }
        for argument in arguments[2..].iter_mut().filter(|_| extra.offsets.is_some()) {
            *argument = self.keep(&float, argument.clone())?;
        }
        let is_base = extra.lod.is_some_and(is_zero)
            || extra.grad.is_some_and(|(x, y)| is_zero(x) && is_zero(y));
        let name = match (extra.bias, extra.lod, extra.grad) {
            (None, None, None) if how.gathers && how.compares => "textureGatherCompare",
            (None, None, None) if how.gathers => {
                let component = site.operands[2].number().filter(|it| *it < 4);
                match component {
                    Some(0) if texture.is_depth => {}
                    Some(component) if !texture.is_depth => {
                        arguments.insert(0, Expr::atom(component))
                    }
                    _ => return Err(self.unsupported("gathering this component")),
                }
                "textureGather"
            }
            _ if how.gathers => return Err(self.unsupported("a gather at a level of detail")),
            (None, None, None) if how.compares => "textureSampleCompare",
            (None, None, None) => "textureSample",
            _ if how.compares && is_base => "textureSampleCompareLevel",
            (_, Some(level), _) if texture.is_depth && !how.compares && is_zero(level) => {
                arguments.push(self.splat(&Type::i32(), 0)?);
                "textureSampleLevel"
            }
            _ if texture.is_depth => {
                return Err(self.unsupported("a bias, gradients or a level but 0 on a depth image"));
            }
            (Some(bias), ..) => {
                arguments.push(self.value_as(bias, &float)?);
                "textureSampleBias"
            }
            (_, Some(level), _) => {
                arguments.push(self.value_as(level, &float)?);
                "textureSampleLevel"
            }
            (.., Some((x, y))) => {
                let ty = float.vector(texture.dimensions());
                arguments.extend([self.first_lanes(x, &ty)?, self.first_lanes(y, &ty)?]);
                "textureSampleGrad"
            }
        };
        if let Some(offset) = offset {
            arguments.push(self.offset(offset.constant().cloned())?);
        } else if let Some(offsets) = extra.offsets {
            // The last lane of a gather is the texel at its offset.
            return self.by_parts(site.ty, |e, lane| {
                let offset = e.offset(offsets.constant().and_then(|it| it.part(lane)))?;
                let texel = Expr::call(name, arguments.iter().chain([&offset])).swizzle([3]);
                e.convert(texel, &image.texel, site.ty.scalar())
            });
        }
        let value = Expr::call(name, arguments);
        match () {
            () if how.gathers => self.convert(value, &image.texel.vector(4), site.ty),
            () if how.compares => self.convert(value, &float, site.ty),
            () => self.texel_result(value, texture, site.ty),
        }
    }
}
