//! Sampling, reading, writing and asking about images.

use shadekiln_ir::{Access, Image, Op, Operand, Result, Type};
use spirv::{BuiltIn, Dim};

use super::Writer;
use super::resource::{ImplicitParam, is_depth};
use crate::text::{Expr, Sampling, Site, call};

/// An image op's texture, with what its type has been made from.
struct Texture<'a> {
    path: Expr,
    image: &'a Image,
    is_depth: bool,
    /// Whether only the caller knows if it is a depth texture.
    is_generic: bool,
}

impl Texture<'_> {
    /// Whether it is a 1D image that Metal has as a 2D texture of one row.
    fn is_row(&self) -> bool {
        self.is_depth && self.image.dim == Dim::Dim1D
    }
}

fn floats(lanes: u32) -> Type {
    Type::f32().vector(lanes)
}

impl Writer<'_, '_> {
    pub(super) fn image(&mut self, site: &Site, image: &Image) -> Result<Expr> {
        if site.ty.is_struct() {
            return Err(self.unsupported("sparse residency"));
        }
        let handle = self.handle(&site.operands[0])?;
        let (place, access) = (self.settled(&handle.place)?, self.image_access(&handle.place));
        let is_depth = is_depth(place.ty.image().unwrap_or(image), access);
        let is_generic = place.global().is_none() && self.is_generic(&place.ty, access);
        let texture = Texture { path: self.path(&place)?, image, is_depth, is_generic };
        let handle = crate::text::Handle { place: place.into(), sampler: handle.sampler.clone() };
        if let Some(sampling) = Sampling::of(site.op) {
            let sampler = self.sampler_of(&handle)?;
            return self.sample(site, sampling, &texture, sampler);
        }
        let (word, extra) = (Type::u32(), site.image_operands());
        let asked = match site.op {
            Op::ImageFetch if texture.is_row() => {
                return Err(self.unsupported("a fetch from a 1D depth image"));
            }
            Op::ImageFetch | Op::ImageRead => {
                self.fence(&texture.path, access);
                let mut arguments = self.texel_coordinates(site, image)?;
                let is_mipless = matches!(image.dim, Dim::Dim1D | Dim::DimBuffer);
                if let Some(level) = extra.sample.or(extra.lod.filter(|_| !is_mipless)) {
                    arguments.push(self.value_as(level, &word)?);
                }
                return self.texel(
                    texture.path.clone().method("read", arguments),
                    &texture,
                    site.ty,
                );
            }
            Op::ImageWrite => {
                let mut arguments =
                    vec![self.first_lanes(&site.operands[2], &image.texel.vector(4))?];
                arguments.extend(self.texel_coordinates(site, image)?);
                arguments.extend(extra.lod.map(|lod| self.value_as(lod, &word)).transpose()?);
                return Ok(texture.path.method("write", arguments));
            }
            Op::ImageQueryLod => {
                self.require(22, "asking for the level of detail")?;
                if image.dim == Dim::Dim1D {
                    return Err(self.unsupported("asking for the level of detail of a 1D image"));
                }
                let (sampler, ty) = (self.sampler_of(&handle)?, floats(image.dimensions()));
                let at =
                    self.first_lanes(&site.operands[1], &ty).and_then(|it| self.keep(&ty, it))?;
                let levels = ["clamped", "unclamped"].map(|it| {
                    texture.path.clone().method(&format!("calculate_{it}_lod"), [&sampler, &at])
                });
                return self.convert(Expr::call("float2", levels), &floats(2), site.ty);
            }
            Op::ImageQueryLevels => call!(texture.path.dot("get_num_mip_levels")),
            Op::ImageQuerySamples => call!(texture.path.dot("get_num_samples")),
            _ => self.size(site, &texture)?,
        };
        self.convert(asked, &site.ty.with_scalar(&word), site.ty)
    }

    /// Without it, a read need not see what the same thread has written.
    pub(super) fn fence(&mut self, texture: &Expr, access: Access) {
        if access.contains(Access::READ_TEXEL)
            && access.intersects(Access::WRITE_TEXEL | Access::ATOMIC)
        {
            self.line(call!(texture.clone().dot("fence")));
        }
    }

    fn size(
        &mut self,
        site: &Site,
        Texture { path, image, is_depth, .. }: &Texture,
    ) -> Result<Expr> {
        let level = site.operands.get(1).filter(|_| image.dim != Dim::Dim1D || *is_depth);
        let level = level
            .map(|it| self.value_as(it, &Type::u32()).and_then(|it| self.keep(&Type::u32(), it)))
            .transpose()?;
        let count = site.ty.lanes() - u32::from(image.arrayed);
        let sides = ["get_width", "get_height", "get_depth"].into_iter().take(count as usize);
        let mut sides: Vec<_> = sides.map(|side| path.clone().method(side, &level)).collect();
        sides.extend(image.arrayed.then(|| call!(path.clone().dot("get_array_size"))));
        Ok(if sides.len() == 1 {
            sides.remove(0)
        } else {
            Expr::call(format!("uint{}", sides.len()), sides)
        })
    }

    /// Gives what a texture returns the type that the op has. A depth texture returns one float.
    fn texel(&mut self, value: Expr, texture: &Texture, ty: &Type) -> Result<Expr> {
        if texture.is_generic {
            let widened = self.writer.helper(&(), "as_texel", |name| {
                format!("static inline float4 {name}(float4 _t) {{ return _t; }}\nstatic inline float4 {name}(float _d) {{ return float4(_d, 0.0f, 0.0f, 1.0f); }}")
            });
            return self.fit(call!(widened, value), &floats(4), ty);
        } else if !texture.is_depth {
            return self.fit(value, &texture.image.texel.vector(4), ty);
        }
        let scalar = &texture.image.texel;
        if ty.is_scalar() {
            return self.convert(value, scalar, ty);
        }
        let (zero, one) = (self.float(scalar, 0.0)?, self.float(scalar, 1.0)?);
        let whole = call!(self.value_type(&scalar.vector(4))?, value, zero, zero, one);
        self.fit(whole, &scalar.vector(4), ty)
    }

    fn texel_coordinates(&mut self, site: &Site, image: &Image) -> Result<Vec<Expr>> {
        if image.dim == Dim::DimSubpassData {
            let pixel = self
                .implicit_name(&ImplicitParam::Implied(BuiltIn::FragCoord))
                .expr()
                .swizzle(0..2);
            return Ok(vec![call!("uint2", pixel)]);
        }
        let (ty, mut at) = (self.type_of(&site.operands[1]), self.value(&site.operands[1])?);
        if let Some(offset) = site.image_operands().offset {
            at = Expr::binary(at, "+", self.first_lanes(offset, &ty)?);
        }
        let at = if image.arrayed || image.dim == Dim::DimCube { self.keep(&ty, at)? } else { at };
        self.texel_place(image, &at, &ty)
    }

    /// The position, the face and the layer, as far as the image has them.
    pub(super) fn texel_place(&mut self, image: &Image, at: &Expr, ty: &Type) -> Result<Vec<Expr>> {
        let is_cube = image.dim == Dim::DimCube;
        let lanes = if is_cube { 2 } else { image.dimensions() };
        let mut place = vec![self.fit(at.clone(), ty, &Type::u32().vector(lanes))?];
        let layer = || call!("uint", at.lane(ty, lanes));
        if is_cube && image.arrayed {
            place.extend(
                ["%", "/"].map(|operator| Expr::binary(layer(), operator, Expr::atom("6u"))),
            );
        } else if is_cube || image.arrayed {
            place.push(layer());
        }
        Ok(place)
    }

    fn sample(
        &mut self,
        site: &Site,
        sampling: Sampling,
        texture: &Texture,
        sampler: Expr,
    ) -> Result<Expr> {
        let (image, extra) = (texture.image, site.image_operands());
        let (is_line, is_row) = (image.dim == Dim::Dim1D && !texture.is_depth, texture.is_row());
        if image.dim == Dim::DimRect
            || (image.dim == Dim::Dim1D && sampling.gathers)
            || (sampling.compares && !texture.is_depth)
        {
            return Err(
                self.unsupported(format_args!("this way to sample a {:?} image", image.dim))
            );
        }
        let (given, lanes) = (floats(self.type_of(&site.operands[1]).lanes()), image.dimensions());
        let mut at = self.value_as(&site.operands[1], &given)?;
        if image.arrayed || sampling.projects {
            at = self.keep(&given, at)?;
        }
        let projected = |value: Expr| {
            if sampling.projects { Expr::binary(value, "/", at.lane(&given, lanes)) } else { value }
        };
        let mut position = projected(self.fit(at.clone(), &given, &floats(lanes))?);
        if let Some(offset) = extra.offset.filter(|_| is_line) {
            let width = call!("float", call!(texture.path.clone().dot("get_width")));
            position = Expr::binary(
                position,
                "+",
                Expr::binary(self.value_as(offset, &Type::f32())?, "/", width),
            );
        }
        let mut arguments =
            vec![sampler, if is_row { call!("float2", position, "0.5f") } else { position }];
        arguments.extend(
            image.arrayed.then(|| {
                call!("uint", call!("max", call!("rint", at.lane(&given, lanes)), "0.0f"))
            }),
        );
        if sampling.compares {
            arguments.push(projected(self.value_as(&site.operands[2], &Type::f32())?));
        }
        if sampling.gathers {
            return self.gather(site, sampling, texture, arguments);
        }
        // A 1D texture has one level in Metal.
        if !is_line {
            let lanes = lanes + u32::from(is_row);
            self.level_options(site, sampling, lanes, image, &mut arguments)?;
            arguments.extend(
                extra
                    .offset
                    .map(|it| self.first_lanes(it, &Type::i32().vector(lanes)))
                    .transpose()?,
            );
        }
        let value = texture
            .path
            .clone()
            .method(if sampling.compares { "sample_compare" } else { "sample" }, arguments);
        self.texel(value, texture, site.ty)
    }

    fn level_options(
        &mut self,
        site: &Site,
        sampling: Sampling,
        lanes: u32,
        image: &Image,
        arguments: &mut Vec<Expr>,
    ) -> Result<()> {
        let extra = site.image_operands();
        let is_base_level = extra.lod.is_none_or(|lod| lod.number() == Some(0));
        if sampling.compares && (extra.bias.is_some() || extra.grad.is_some() || !is_base_level) {
            self.require(23, "a depth comparison at a chosen level")?;
        }
        if let Some((dx, dy)) = extra.grad {
            let shape = if image.dim == Dim::DimCube { "cube".into() } else { format!("{lanes}d") };
            let (dx, dy) =
                (self.first_lanes(dx, &floats(lanes))?, self.first_lanes(dy, &floats(lanes))?);
            arguments.push(call!(format!("gradient{shape}"), dx, dy));
        }
        if extra.min_lod.is_some() {
            self.require(22, "a lowest level of detail")?;
        }
        for (name, operand) in
            [("bias", extra.bias), ("level", extra.lod), ("min_lod_clamp", extra.min_lod)]
        {
            arguments.extend(
                operand
                    .map(|it| self.value_as(it, &Type::f32()))
                    .transpose()?
                    .map(|it| call!(name, it)),
            );
        }
        Ok(())
    }

    fn gather(
        &mut self,
        site: &Site,
        sampling: Sampling,
        texture: &Texture,
        arguments: Vec<Expr>,
    ) -> Result<Expr> {
        let (extra, pair) = (site.image_operands(), Type::i32().vector(2));
        let component = if sampling.compares {
            Some(0)
        } else {
            site.operands[2].number().filter(|lane| *lane < 4)
        };
        let component =
            component.filter(|lane| *lane == 0 || !(texture.is_depth || texture.is_generic));
        let Some(component) = component.filter(|_| extra.bias.is_none() && extra.lod.is_none())
        else {
            return Err(
                self.unsupported("a gather with a level, or of a component that is no constant")
            );
        };
        let one =
            |offset: Option<Expr>| {
                let (mut all, has_component) = (arguments.clone(), component != 0);
                let needs_offset = has_component && texture.image.dim != Dim::DimCube;
                all.extend(offset.or_else(|| needs_offset.then(|| call!("int2", 0))));
                all.extend(has_component.then(|| {
                    Expr::atom(format!("component::{}", &"xyzw"[component as usize..][..1]))
                }));
                texture
                    .path
                    .clone()
                    .method(if sampling.compares { "gather_compare" } else { "gather" }, all)
            };
        let texels = texture.image.texel.vector(4);
        let value = match extra.offsets {
            None => one(extra.offset.map(|offset| self.value_as(offset, &pair)).transpose()?),
            // With four offsets, each lane is the last of a gather of its own.
            Some(offsets) => self.by_parts(&texels, |e, lane| {
                let offset =
                    offsets.constant().and_then(|offsets| offsets.part(lane)).map(Operand::Const);
                let offset =
                    offset.ok_or_else(|| e.unsupported("gather offsets that are no constants"))?;
                Ok(one(Some(e.value_as(&offset, &pair)?)).swizzle([3]))
            })?,
        };
        self.convert(value, &texels, site.ty)
    }
}
