//! Subgroup ops, as wave intrinsics.

use shadekiln_ir::{Op, Result, Type};
use spirv::GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};

use super::Writer;
use crate::text::{Expr, Fold, Site, Subgroup, ballot_bit, call};

fn lane() -> Expr {
    call!("WaveGetLaneIndex")
}

fn lane_count() -> Expr {
    call!("WaveGetLaneCount")
}

impl Writer<'_, '_> {
    pub(super) fn wave_instruction(&mut self, site: &Site, group: Subgroup) -> Result<Expr> {
        self.require(60, "subgroup operations")?;
        if let Some((fold, ty)) = Fold::of(group.op, site.ty) {
            return self.reduction(site, group, fold, &ty);
        }
        let mut arguments = self.values(group.operands.first())?;
        for number in group.operands.iter().skip(1) {
            arguments.push(self.value_as(number, &Type::u32())?);
        }
        let read_at = |index: Expr| call!("WaveReadLaneAt", arguments[0], index);
        let ballot = Type::u32().vector(4);
        Ok(match group.op {
            Op::GroupNonUniformElect => call!("WaveIsFirstLane"),
            Op::GroupNonUniformAll => Expr::call("WaveActiveAllTrue", arguments),
            Op::GroupNonUniformAny => Expr::call("WaveActiveAnyTrue", arguments),
            Op::GroupNonUniformAllEqual => {
                call!("all", Expr::call("WaveActiveAllEqual", arguments))
            }
            Op::GroupNonUniformBroadcastFirst => Expr::call("WaveReadLaneFirst", arguments),
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => {
                Expr::call("WaveReadLaneAt", arguments)
            }
            Op::GroupNonUniformShuffleXor => read_at(lane() ^ &arguments[1]),
            Op::GroupNonUniformShuffleUp => read_at(lane() - &arguments[1]),
            Op::GroupNonUniformShuffleDown => read_at(lane() + &arguments[1]),
            Op::GroupNonUniformRotateKHR => {
                let size = arguments.get(2).cloned().unwrap_or_else(lane_count);
                read_at(lane() / &size * &size + (lane() + &arguments[1]) % &size)
            }
            Op::GroupNonUniformQuadBroadcast => Expr::call("QuadReadLaneAt", arguments),
            Op::GroupNonUniformQuadSwap => {
                let direction = group.operands[1].number().unwrap_or(0).min(2) as usize;
                call!(
                    ["QuadReadAcrossX", "QuadReadAcrossY", "QuadReadAcrossDiagonal"][direction],
                    arguments[0]
                )
            }
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
                self.require(67, "quad votes")?;
                let is_all = group.op == Op::GroupNonUniformQuadAllKHR;
                Expr::call(if is_all { "QuadAll" } else { "QuadAny" }, arguments)
            }
            Op::GroupNonUniformBallot => Expr::call("WaveActiveBallot", arguments),
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let params = [("ballot", &ballot), ("lane", &Type::u32())];
                let helper = self.helper("ballot_bit", (), &params, site.ty, |_, p| {
                    Ok(Some(ballot_bit(&p[0], &p[1])))
                })?;
                call!(helper, arguments[0], arguments.get(1).cloned().unwrap_or_else(lane))
            }
            Op::GroupNonUniformBallotBitCount => {
                let count = match group.operation {
                    Some(InclusiveScan) => lane() + "1u",
                    Some(ExclusiveScan) => lane(),
                    _ => lane_count(),
                };
                let counts = call!("countbits", &arguments[0] & self.lanes_below(count)?);
                self.convert(
                    call!("dot", counts, Expr::cast("uint4", "1u")),
                    &Type::u32(),
                    site.ty,
                )?
            }
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                let (name, find, words) = match group.op {
                    Op::GroupNonUniformBallotFindLSB => {
                        ("lowest_lane", "firstbitlow", [3, 2, 1, 0])
                    }
                    _ => ("highest_lane", "firstbithigh", [0, 1, 2, 3]),
                };
                let helper = self.helper(name, (), &[("ballot", &ballot)], site.ty, |_, p| {
                    let mut found = Expr::atom("0u");
                    for at in words {
                        let word = p[0].clone().swizzle([at]);
                        let here = call!(find, word) + format!("{}u", at * 32);
                        found = Expr::conditional(
                            Expr::binary(word, "!=", Expr::atom("0u")),
                            here,
                            found,
                        );
                    }
                    Ok(Some(found))
                })?;
                call!(helper, &arguments[0] & self.lanes_below(lane_count())?)
            }
            _ => return Err(self.unsupported(site.name())),
        })
    }

    /// The ballot that has the bits of the first `count` lanes.
    pub(super) fn lanes_below(&mut self, count: Expr) -> Result<Expr> {
        let ballot = Type::u32().vector(4);
        let helper =
            self.helper("lanes_below", (), &[("count", &Type::u32())], &ballot, |e, p| {
                let left = call!("int", p[0]) - call!("int4", 0, 32, 64, 96);
                let bits =
                    e.variable(&ballot, "bits", Some(call!("uint4", call!("clamp", left, 0, 32))))?;
                // In two steps, as a shift by 32 does nothing.
                let half = &bits / "2u";
                Ok(Some(((Expr::cast("uint4", "1u") << &half) << (bits - half)) - "1u"))
            })?;
        Ok(call!(helper, count))
    }

    fn reduction(&mut self, site: &Site, group: Subgroup, fold: Fold, ty: &Type) -> Result<Expr> {
        let is_bitwise = matches!(fold, Fold::And | Fold::Or | Fold::Xor);
        let ty = match ty.is_bool() {
            true => ty.with_scalar(&Type::u32()),
            false if is_bitwise => ty.with_sign(false),
            false => ty.clone(),
        };
        let name = ["Sum", "Product", "Min", "Max", "BitAnd", "BitOr", "BitXor"][fold as usize];
        let active = call!("WaveActiveBallot", true);
        let result = match group.operation {
            Some(Reduce) => {
                call!(format!("WaveActive{name}"), self.value_as(&group.operands[0], &ty)?)
            }
            Some(scan @ (InclusiveScan | ExclusiveScan))
                if !matches!(fold, Fold::Min | Fold::Max) =>
            {
                let mut value = self.value_as(&group.operands[0], &ty)?;
                if scan == InclusiveScan {
                    value = self.keep(&ty, value)?;
                }
                let before = if is_bitwise {
                    self.require(65, "a subgroup scan of bits")?;
                    call!(format!("WaveMultiPrefix{name}"), value, active)
                } else {
                    call!(format!("WavePrefix{name}"), value)
                };
                if scan == InclusiveScan { fold.apply(before, value) } else { before }
            }
            _ => self.fold_lanes(group, (fold, &ty), [lane(), active], |_, value, at| {
                Ok(call!("WaveReadLaneAt", value, at))
            })?,
        };
        self.convert(result, &ty, site.ty)
    }
}
