//! Shifts, bit fields and half floats. Direct3D defines each for every operand, and SPIR-V does not.

use shadekiln_ir::dxsa::{Kind, Opcode};
use shadekiln_ir::{Op, Operand};

use super::Raiser;
use super::lanes::{Lane, Lanes, type_of};

impl Raiser<'_> {
    pub(super) fn bit_op(&mut self, opcode: Opcode, values: &[&Operand]) -> Operand {
        use Opcode::*;
        match (opcode, values) {
            (Ishl, [value, count]) => self.shift(Op::ShiftLeftLogical, value, count),
            (Ishr, [value, count]) => self.shift(Op::ShiftRightArithmetic, value, count),
            (Ushr, [value, count]) => self.shift(Op::ShiftRightLogical, value, count),
            (FirstbitHi | FirstbitShi, [value]) => {
                // Direct3D counts from the top. Both give all ones if there is no such bit.
                let op = if opcode == FirstbitHi { Op::FindUMsb } else { Op::FindSMsb };
                let found = self.b.same(op, &[value]);
                let is_missing = self.compare(Op::IEqual, &found, u32::MAX);
                let from_top = self.b.with_bits(Op::BitwiseXor, &found, 31);
                self.b.select(&is_missing, &found, &from_top)
            }
            (Ubfe, [width, offset, value]) => {
                let (lowered, mask) =
                    (self.shift(Op::ShiftRightLogical, value, offset), self.ones(width));
                self.b.same(Op::BitwiseAnd, &[&lowered, &mask])
            }
            (Ibfe, [width, offset, value]) => {
                let lowered = self.shift(Op::ShiftRightArithmetic, value, offset);
                let spare = self.b.same(Op::ISub, &[&self.bits_like(width, 32), width]);
                let raised = self.shift(Op::ShiftLeftLogical, &lowered, &spare);
                let field = self.shift(Op::ShiftRightArithmetic, &raised, &spare);
                let width = self.b.with_bits(Op::BitwiseAnd, width, 31);
                let is_empty = self.compare(Op::IEqual, &width, 0);
                self.b.select(&is_empty, &self.bits_like(&field, 0), &field)
            }
            (Bfi, [width, offset, field, base]) => {
                let ones = self.ones(width);
                let [mask, field] =
                    [&ones, field].map(|it| self.shift(Op::ShiftLeftLogical, it, offset));
                let others = self.b.same(Op::Not, &[&mask]);
                let new = self.b.same(Op::BitwiseAnd, &[&field, &mask]);
                let old = self.b.same(Op::BitwiseAnd, &[base, &others]);
                self.b.same(Op::BitwiseOr, &[&new, &old])
            }
            (Msad, [reference, source, sum]) => [0, 8, 16, 24]
                .into_iter()
                .fold((*sum).clone(), |sum, at| self.add_difference(reference, source, &sum, at)),
            (F16tof32, [halves]) => {
                let floats = self.scatter(halves).into_iter().map(|half| {
                    let half = self.gather(&[half], Kind::Uint);
                    Lane::Of(self.b.op(Op::UnpackHalf2x16, type_of(Kind::Float, 2), &[&half]), 0)
                });
                let floats: Lanes = floats.collect();
                self.gather(&floats, Kind::Float)
            }
            (F32tof16, [value]) => self.half(value),
            _ => unreachable!("`{}` is raised elsewhere", opcode.row().name),
        }
    }

    /// Only the low five bits of the count matter.
    fn shift(&mut self, op: Op, value: &Operand, count: &Operand) -> Operand {
        let count = self.b.with_bits(Op::BitwiseAnd, count, 31);
        self.b.same(op, &[value, &count])
    }

    fn ones(&mut self, width: &Operand) -> Operand {
        let power = self.shift(Op::ShiftLeftLogical, &self.bits_like(width, 1), width);
        self.b.with_bits(Op::ISub, &power, 1)
    }

    /// Takes the low bits of a signed integer as a number of their own.
    pub(super) fn sign_extend(&mut self, value: &Operand, width: u64) -> Operand {
        let raised = self.b.with_bits(Op::ShiftLeftLogical, value, 32 - width);
        self.b.with_bits(Op::ShiftRightArithmetic, &raised, 32 - width)
    }

    /// Adds the distance between two bytes, unless that of the reference is zero. It saturates.
    fn add_difference(
        &mut self,
        reference: &Operand,
        source: &Operand,
        sum: &Operand,
        at: u64,
    ) -> Operand {
        let [a, b] = [reference, source].map(|word| {
            let lowered = self.b.with_bits(Op::ShiftRightLogical, word, at);
            self.b.with_bits(Op::BitwiseAnd, &lowered, 0xff)
        });
        let [high, low] = [Op::UMax, Op::UMin].map(|op| self.b.same(op, &[&a, &b]));
        let (distance, room) =
            (self.b.same(Op::ISub, &[&high, &low]), self.b.same(Op::Not, &[sum]));
        let distance = self.b.same(Op::UMin, &[&distance, &room]);
        let (more, is_masked) =
            (self.b.same(Op::IAdd, &[sum, &distance]), self.compare(Op::IEqual, &a, 0));
        self.b.select(&is_masked, sum, &more)
    }

    /// Rounds toward zero, so that nothing finite becomes infinite. `PackHalf2x16` may not.
    fn half(&mut self, value: &Operand) -> Operand {
        const SMALLEST: u32 = 0x3880_0000;
        const LARGEST: u64 = 0x477f_e000;
        const INFINITY: u32 = 0x7f80_0000;
        let bits = self.reinterpret(value, Kind::Uint);
        let magnitude = self.b.with_bits(Op::BitwiseAnd, &bits, 0x7fff_ffff);

        let finite = self.b.with_bits(Op::UMin, &magnitude, LARGEST);
        let rebiased = self.b.with_bits(Op::ISub, &finite, (127 - 15) << 23);
        let mut half = self.b.with_bits(Op::ShiftRightLogical, &rebiased, 13);

        let tiny = self.b.with_bits(Op::UMin, &magnitude, SMALLEST.into());
        let tiny = self.reinterpret(&tiny, Kind::Float);
        let steps = self.b.same(Op::FMul, &[&tiny, &self.float_like(&tiny, f64::from(1 << 24))]);
        let denormal = self.op_as(Op::ConvertFToU, Kind::Uint, &[&steps]);

        let special = [
            (Op::ULessThan, SMALLEST, denormal),
            (Op::IEqual, INFINITY, self.bits_like(&half, 0x7c00)),
            (Op::UGreaterThan, INFINITY, self.bits_like(&half, 0x7fff)),
        ];
        for (op, bound, instead) in special {
            let applies = self.compare(op, &magnitude, bound);
            half = self.b.select(&applies, &instead, &half);
        }
        let sign = self.b.with_bits(Op::ShiftRightLogical, &bits, 16);
        let sign = self.b.with_bits(Op::BitwiseAnd, &sign, 0x8000);
        self.b.same(Op::BitwiseOr, &[&half, &sign])
    }
}
