//! Sampling and gathering.

use shadekiln_ir::dxsa::{File, Instruction, Kind, Opcode, Register};
use shadekiln_ir::{Const, Image, Inst, Op, Operand, Result, Type, TypeKind};
use spirv::{Dim, ImageOperands};

use super::Raiser;
use super::arithmetic::pair;
use super::lanes::{Lane, Lanes, kind_of, type_of};
use super::registers::misused;
use crate::dxbc::invalid;

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Implicit,
    Bias,
    Explicit,
    Gradients,
    Zero,
    Gather,
}

/// What an instruction asks for, with the positions of its operands.
pub struct Sampling {
    level: Level,
    compares: bool,
    /// The sampler follows it, then the reference or what chooses the level.
    texture: usize,
    pub has_status: bool,
    pub offset: Option<usize>,
    pub clamp: Option<usize>,
}

impl Sampling {
    pub fn of(inst: &Inst) -> Option<Sampling> {
        use Opcode::*;
        let (opcode, form) = (inst.opcode(), inst.opcode().form());
        let (level, compares) = match opcode {
            Sample | SampleClS => (Level::Implicit, false),
            SampleC | SampleCClS => (Level::Implicit, true),
            SampleB | SampleBClS => (Level::Bias, false),
            SampleL | SampleLS => (Level::Explicit, false),
            SampleD | SampleDClS => (Level::Gradients, false),
            SampleCLz | SampleCLzS => (Level::Zero, true),
            Gather4 | Gather4S | Gather4Po | Gather4PoS => (Level::Gather, false),
            Gather4C | Gather4CS | Gather4PoC | Gather4PoCS => (Level::Gather, true),
            _ => return None,
        };
        let has_offset = matches!(opcode, Gather4Po | Gather4PoS | Gather4PoC | Gather4PoCS);
        let has_clamp = matches!(opcode, SampleClS | SampleCClS | SampleBClS | SampleDClS);
        // fxc passes a zero where the source gave no clamp.
        let clamps = |at: &usize| {
            let clamp = inst.register(*at);
            clamp.file != File::Null && (clamp.file, clamp.literal) != (File::Literal, [0; 4])
        };
        Some(Sampling {
            level,
            compares,
            texture: form.outputs + 1 + usize::from(has_offset),
            has_status: has_status(inst),
            offset: has_offset.then_some(form.outputs + 1),
            clamp: has_clamp.then_some(form.slots.len() - 1).filter(clamps),
        })
    }

    fn op(&self) -> Op {
        let is_implicit = matches!(self.level, Level::Implicit | Level::Bias);
        match (self.level == Level::Gather, self.compares, is_implicit) {
            (true, false, _) => Op::ImageGather,
            (true, true, _) => Op::ImageDrefGather,
            (_, false, true) => Op::ImageSampleImplicitLod,
            (_, false, false) => Op::ImageSampleExplicitLod,
            (_, true, true) => Op::ImageSampleDrefImplicitLod,
            (_, true, false) => Op::ImageSampleDrefExplicitLod,
        }
    }
}

pub fn has_status(inst: &Inst) -> bool {
    inst.opcode().form().outputs == 2 && inst.register(1).file != File::Null
}

fn sparse(op: Op) -> Op {
    match op {
        Op::ImageGather => Op::ImageSparseGather,
        Op::ImageDrefGather => Op::ImageSparseDrefGather,
        Op::ImageSampleImplicitLod => Op::ImageSparseSampleImplicitLod,
        Op::ImageSampleExplicitLod => Op::ImageSparseSampleExplicitLod,
        Op::ImageSampleDrefImplicitLod => Op::ImageSparseSampleDrefImplicitLod,
        Op::ImageSampleDrefExplicitLod => Op::ImageSparseSampleDrefExplicitLod,
        Op::ImageFetch => Op::ImageSparseFetch,
        _ => Op::ImageSparseRead,
    }
}

impl<'a> Raiser<'a> {
    /// The texel, then whether it is resident if that is asked for. A status is opaque, so that
    /// answer can stand for it.
    pub(super) fn texel(
        &mut self,
        op: Op,
        ty: &Type,
        operands: Vec<Operand>,
        has_status: bool,
    ) -> Vec<Operand> {
        if !has_status {
            return vec![self.b.op_with(op, ty, operands)];
        }
        let both = self.b.op_with(
            sparse(op),
            &pair("Sparse", [("code", &Type::i32()), ("texel", ty)]),
            operands,
        );
        let (code, texel) = (self.b.extract(&both, 0), self.b.extract(&both, 1));
        vec![texel, self.b.op(Op::ImageSparseTexelsResident, &Type::bool(), &[&code])]
    }

    fn combined(&mut self, texture: &Register, sampler: &Register) -> Result<(Operand, &'a Image)> {
        let (pointer, image) = self.image(texture)?;
        if image.is_storage() || image.multisampled || image.dim == Dim::DimBuffer {
            return Err(misused(texture));
        } else if sampler.file != File::Sampler {
            return Err(misused(sampler));
        }
        let sampler = self.pointer(sampler)?.0;
        let (texture, sampler) = (self.b.load(&pointer), self.b.load(&sampler));
        let ty = Type::new(TypeKind::SampledImage(self.b.type_of(&texture)));
        Ok((self.b.op(Op::SampledImage, &ty, &[&texture, &sampler]), image))
    }

    pub(super) fn sample(&mut self, inst: &Inst, sampling: &Sampling) -> Result<()> {
        let (texture, sampler) =
            (inst.register(sampling.texture), inst.register(sampling.texture + 1));
        let (combined, image) = self.combined(texture, sampler)?;
        let (dimensions, next) = (image.dimensions(), sampling.texture + 2);
        let gathers = sampling.level == Level::Gather;
        let has_offsets = inst.controls().offsets.is_some_and(|offsets| offsets != 0);
        if gathers && !matches!(image.dim, Dim::Dim2D | Dim::DimCube)
            || sampling.compares && (image.dim == Dim::Dim3D || !image.texel.is_float())
            || image.dim == Dim::DimCube && (has_offsets || sampling.offset.is_some())
        {
            return Err(invalid(format!(
                "`{}` does not work on this kind of texture",
                inst.op.name()
            )));
        }
        let position = inst.opcode().form().outputs;
        let coordinates =
            self.operand(inst, position, dimensions + u32::from(image.arrayed), Kind::Float)?;
        let mut operands = vec![combined, coordinates];
        if sampling.compares {
            operands.push(self.operand(inst, next, 1, Kind::Float)?);
        } else if gathers {
            operands.push(Const::i32(sampler.lanes.source(0) as i32).into());
        }

        let (mut mask, mut extra) = match sampling.level {
            Level::Implicit | Level::Gather => (ImageOperands::NONE, Vec::new()),
            Level::Bias => (ImageOperands::BIAS, vec![self.operand(inst, next, 1, Kind::Float)?]),
            Level::Explicit => {
                (ImageOperands::LOD, vec![self.operand(inst, next, 1, Kind::Float)?])
            }
            Level::Zero => (ImageOperands::LOD, vec![Const::f32(0.0).into()]),
            Level::Gradients => {
                let gradients =
                    [next, next + 1].map(|at| self.operand(inst, at, dimensions, Kind::Float));
                (ImageOperands::GRAD, gradients.into_iter().collect::<Result<_>>()?)
            }
        };
        if let Some(at) = sampling.offset {
            let offset = self.operand(inst, at, dimensions, Kind::Int)?;
            mask |= ImageOperands::OFFSET;
            extra.push(self.sign_extend(&offset, 6));
        } else if has_offsets {
            mask |= ImageOperands::CONST_OFFSET;
            extra.push(self.texel_offsets(inst, dimensions, dimensions));
        }
        if let Some(at) = sampling.clamp {
            mask |= ImageOperands::MIN_LOD;
            extra.push(self.operand(inst, at, 1, Kind::Float)?);
        }
        operands.extend(
            (!mask.is_empty()).then_some(Operand::Imm(mask.bits())).into_iter().chain(extra),
        );

        let ty = type_of(kind_of(&image.texel), if sampling.compares && !gathers { 1 } else { 4 });
        let results = self.texel(sampling.op(), ty, operands, sampling.has_status);
        let lanes: Lanes = self.scatter(&results[0]).iter().cycle().take(4).cloned().collect();
        self.swizzled_result(inst, texture, &lanes)?;
        results
            .get(1)
            .map_or(Ok(()), |status| self.scalar_result(inst, 1, &Lane::Of(status.clone(), 0)))
    }

    /// As a constant of `count` lanes, which are zero past the image's dimensions.
    pub(super) fn texel_offsets(&mut self, inst: &Inst, dimensions: u32, count: u32) -> Operand {
        let offsets = inst.controls().texel_offsets().into_iter().take(dimensions as usize);
        let offsets = offsets.chain(std::iter::repeat(0)).take(count as usize);
        self.gather(&offsets.map(|offset| Lane::Bits(offset as u32)).collect::<Lanes>(), Kind::Int)
    }

    pub(super) fn level_of_detail(&mut self, inst: &Inst) -> Result<()> {
        let (combined, image) = self.combined(inst.register(2), inst.register(3))?;
        let coordinates = self.operand(inst, 1, image.dimensions(), Kind::Float)?;
        let levels =
            self.b.op(Op::ImageQueryLod, type_of(Kind::Float, 2), &[&combined, &coordinates]);
        let levels = self.scatter(&levels);
        self.swizzled_result(inst, inst.register(2), &levels)
    }
}
