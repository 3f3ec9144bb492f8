//! Loads, stores and queries of typed resources. Out of range, a load gives zero and a store is lost.

use shadekiln_ir::dxsa::{File, Instruction, Kind, Opcode, Register, fields};
use shadekiln_ir::{Const, Image, Inst, Op, Operand, Result, Type};
use spirv::{Dim, ImageOperands};

use super::lanes::{Lane, Lanes, kind_of, type_of};
use super::registers::misused;
use super::sample::has_status;
use super::{Raiser, uint};
use crate::dxbc::scope::rasterizer_samples;

/// How many numbers its size is, the layers included.
pub fn sides(image: &Image) -> u32 {
    (if image.dim == Dim::DimCube { 2 } else { image.dimensions() }) + u32::from(image.arrayed)
}

fn has_levels(image: &Image) -> bool {
    !image.is_storage() && !image.multisampled && image.dim != Dim::DimBuffer
}

impl<'a> Raiser<'a> {
    /// A pointer to it, and its kind.
    pub(super) fn image(&mut self, register: &Register) -> Result<(Operand, &'a Image)> {
        let (pointer, resource) = self.pointer(register)?;
        Ok((pointer, resource.global.content.innermost().image().ok_or_else(|| misused(register))?))
    }

    /// At a level that it does not have, all of its sides are zero.
    pub(super) fn size(
        &mut self,
        handle: &Operand,
        image: &Image,
        level: Option<&Operand>,
    ) -> Operand {
        let ty = type_of(Kind::Uint, sides(image) as usize);
        let Some(level) = level.filter(|_| has_levels(image)) else {
            return self.b.op(Op::ImageQuerySize, ty, &[handle]);
        };
        if level.number() == Some(0) {
            return self.b.op(Op::ImageQuerySizeLod, ty, &[handle, level]);
        }
        let levels = self.b.op(Op::ImageQueryLevels, &Type::u32(), &[handle]);
        let exists = self.b.test(Op::ULessThan, &[level, &levels]);
        let level = self.b.select(&exists, level, &uint(0));
        let size = self.b.op(Op::ImageQuerySizeLod, ty, &[handle, &level]);
        self.b.select(&exists, &size, &self.bits_like(&size, 0))
    }

    pub(super) fn is_inside(&mut self, coordinates: &Operand, size: &Operand) -> Operand {
        // As unsigned numbers, negative coordinates are too large.
        let coordinates = self.reinterpret(coordinates, Kind::Uint);
        let each = self.b.test(Op::ULessThan, &[&coordinates, size]);
        if self.b.function.type_of(&each).is_scalar() {
            each
        } else {
            self.b.op(Op::All, &Type::bool(), &[&each])
        }
    }

    pub(super) fn load_texel(&mut self, inst: &Inst) -> Result<()> {
        let first = inst.opcode().form().outputs;
        let resource = inst.register(first + 1);
        let (pointer, image) = self.image(resource)?;
        let is_uav = matches!(inst.opcode(), Opcode::LdUavTyped | Opcode::LdUavTypedS);
        let has_sample = matches!(inst.opcode(), Opcode::Ldms | Opcode::LdmsS);
        if image.dim == Dim::DimCube
            || image.is_storage() != is_uav
            || has_sample && !image.multisampled
        {
            return Err(misused(resource));
        }
        let coordinates = self.operand(inst, first, sides(image), Kind::Int)?;
        let offsets = self.texel_offsets(inst, image.dimensions(), sides(image));
        let coordinates = self.b.same(Op::IAdd, &[&coordinates, &offsets]);
        let level = has_levels(image)
            .then(|| self.source(inst.register(first), &[3], Kind::Uint))
            .transpose()?;

        let handle = self.b.load(&pointer);
        let size = self.size(&handle, image, level.as_ref());
        let is_inside = self.is_inside(&coordinates, &size);
        let mut operands = vec![handle, coordinates];
        if let Some(level) = level {
            operands.extend([
                Operand::Imm(ImageOperands::LOD.bits()),
                self.reinterpret(&level, Kind::Int),
            ]);
        } else if image.multisampled {
            let sample = if has_sample {
                self.operand(inst, first + 2, 1, Kind::Int)?
            } else {
                Const::i32(0).into()
            };
            operands.extend([Operand::Imm(ImageOperands::SAMPLE.bits()), sample]);
        }
        let op = if is_uav { Op::ImageRead } else { Op::ImageFetch };
        let is_sparse = has_status(inst) && !matches!(image.dim, Dim::DimBuffer | Dim::Dim1D);
        let ty = type_of(kind_of(&image.texel), 4);
        let results =
            self.when(is_inside.clone(), |this| Ok(this.texel(op, ty, operands, is_sparse)))?;
        let lanes = self.scatter(&results[0]);
        self.swizzled_result(inst, resource, &lanes)?;
        let status = results.get(1).map_or(Lane::Bits(u32::MAX), |is_resident| {
            let is_outside = self.b.same(Op::LogicalNot, &[&is_inside]);
            Lane::Of(self.b.same(Op::LogicalOr, &[is_resident, &is_outside]), 0)
        });
        if has_status(inst) { self.scalar_result(inst, 1, &status) } else { Ok(()) }
    }

    pub(super) fn store_texel(&mut self, inst: &Inst) -> Result<()> {
        let (pointer, image) = self.image(inst.register(0))?;
        if !image.is_storage() {
            return Err(misused(inst.register(0)));
        }
        let coordinates = self.operand(inst, 1, sides(image), Kind::Int)?;
        let texel = self.modified(inst.register(2), &[0, 1, 2, 3], kind_of(&image.texel))?;
        let (texel, handle) = (self.gather(&texel, kind_of(&image.texel)), self.b.load(&pointer));
        let size = self.size(&handle, image, None);
        let is_inside = self.is_inside(&coordinates, &size);
        self.when(is_inside, |this| {
            this.b.effect(Op::ImageWrite, &[&handle, &coordinates, &texel]);
            Ok(Vec::new())
        })?;
        Ok(())
    }

    pub(super) fn image_size(&mut self, inst: &Inst) -> Result<()> {
        let (pointer, image) = self.image(inst.register(2))?;
        let (handle, level) = (self.b.load(&pointer), self.operand(inst, 1, 1, Kind::Uint)?);
        let size = self.size(&handle, image, Some(&level));
        let mut lanes = self.lanes_of(&size, &[0, 1, 2]);
        lanes.push(match has_levels(image) {
            true => Lane::Of(self.b.op(Op::ImageQueryLevels, &Type::u32(), &[&handle]), 0),
            false => Lane::Bits(1),
        });
        if !inst.has(fields::SIZE_TYPE, "uint") {
            // Layers and levels are counted, so they have no reciprocal.
            let extents = (sides(image) - u32::from(image.arrayed)) as usize;
            let inverted = if inst.has(fields::SIZE_TYPE, "rcpFloat") { extents } else { 0 };
            for (at, lane) in lanes.iter_mut().enumerate() {
                let count = self.gather(std::slice::from_ref(lane), Kind::Uint);
                let mut float = self.op_as(Op::ConvertUToF, Kind::Float, &[&count]);
                if at < inverted {
                    float = self.b.same(Op::FDiv, &[&Const::f32(1.0).into(), &float]);
                }
                *lane = Lane::Of(float, 0);
            }
        }
        self.swizzled_result(inst, inst.register(2), &lanes)
    }

    /// The number of samples, or the position of one.
    pub(super) fn sample_query(&mut self, inst: &Inst) -> Result<()> {
        let resource = inst.register(1);
        let mut count = rasterizer_samples().into();
        if resource.file != File::Rasterizer {
            let (pointer, image) = self.image(resource)?;
            count = uint(1);
            if image.multisampled {
                let handle = self.b.load(&pointer);
                count = self.b.op(Op::ImageQuerySamples, &Type::u32(), &[&handle]);
            }
        }
        let value = if inst.opcode() == Opcode::Samplepos {
            let sample = self.operand(inst, 2, 1, Kind::Uint)?;
            // The pattern of n samples starts at n - 1, and the first entry is the pixel's centre.
            let (exists, start) = (
                self.b.test(Op::ULessThan, &[&sample, &count]),
                self.b.with_bits(Op::ISub, &count, 1),
            );
            let index = self.b.same(Op::IAdd, &[&start, &sample]);
            let index = self.b.select(&exists, &index, &uint(0));
            let table = self.scope.resources.iter().find(|it| it.file == File::Rasterizer);
            self.element(&table.ok_or_else(|| misused(resource))?.global.clone().into(), &index)?
        } else if inst.has(fields::COUNT_TYPE, "uint") {
            count
        } else {
            self.op_as(Op::ConvertUToF, Kind::Float, &[&count])
        };
        let lanes: Lanes = self.scatter(&value);
        self.swizzled_result(inst, resource, &lanes)
    }
}
