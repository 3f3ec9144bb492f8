//! Subgroup ops, on SIMD groups of at most 64 lanes.

use shadekiln_ir::{Op, Result, Stage, Type};
use spirv::{BuiltIn, GroupOperation};

use super::Writer;
use super::resource::ImplicitParam;
use crate::text::{Expr, Fold, Site, Subgroup, call, name_of_op};

/// The lowest `count` of 64 bits. The count is a `uint` from 0 to 64.
pub fn lowest(count: Expr) -> Expr {
    call!("extract_bits", "~0ul", "0u", count)
}

/// 64 bits as a ballot.
pub fn ballot(bits: Expr) -> Expr {
    call!("uint4", call!("as_type<uint2>", bits), "0u", "0u")
}

impl Writer<'_, '_> {
    fn implied(&mut self, builtin: BuiltIn) -> Expr {
        self.implicit_name(&ImplicitParam::Implied(builtin)).expr()
    }

    pub(super) fn simd(&mut self, site: &Site, group: Subgroup) -> Result<Expr> {
        self.require(
            if self.plan().stage == Stage::Compute { 22 } else { 23 },
            "subgroup operations",
        )?;
        if self.plan().stage == Stage::Vertex {
            return Err(self.unsupported("subgroup operations in the vertex stage"));
        }
        if let Some((fold, ty)) = Fold::of(group.op, site.ty) {
            let reduced = self.reduce(group, fold, &ty)?;
            return self.convert(reduced, &ty, site.ty);
        }
        let Subgroup { op, operation, operands } = group;
        let (word, short) = (Type::u32(), Type::int(16, false));
        let bits = |e: &mut Self| {
            Ok::<_, shadekiln_ir::Diagnostic>(call!(
                "as_type<ulong>",
                e.value(&operands[0])?.swizzle(0..2)
            ))
        };
        let within =
            |e: &mut Self, count: Expr| bits(e).map(|bits| Expr::binary(bits, "&", lowest(count)));
        let (lane, size) = (BuiltIn::SubgroupLocalInvocationId, BuiltIn::SubgroupSize);
        let vote = name_of_op! { op;
            GroupNonUniformElect "simd_is_first" GroupNonUniformAll "simd_all"
            GroupNonUniformAny "simd_any" GroupNonUniformQuadAllKHR "quad_all"
            GroupNonUniformQuadAnyKHR "quad_any"
        };
        let counted = match op {
            _ if let Some(name) = vote => return Ok(Expr::call(name, self.values(operands)?)),
            Op::GroupNonUniformAllEqual => {
                let (ty, value) = (self.type_of(&operands[0]), self.stable(&operands[0])?);
                let equal = Expr::binary(
                    value.clone(),
                    "==",
                    self.moved("simd_broadcast_first", value, &ty, None)?,
                );
                return Ok(call!(
                    "simd_all",
                    if ty.is_vector() { call!("all", equal) } else { equal }
                ));
            }
            Op::GroupNonUniformBallot => {
                let vote =
                    call!("simd_vote::vote_t", call!("simd_ballot", self.value(&operands[0])?));
                return Ok(ballot(Expr::binary(vote, "&", lowest(self.implied(size)))));
            }
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let index = operands
                    .get(1)
                    .map(|it| self.value_as(it, &word))
                    .transpose()?
                    .unwrap_or_else(|| self.implied(lane));
                return Ok(call!("bool", call!("extract_bits", bits(self)?, index, "1u")));
            }
            Op::GroupNonUniformBallotBitCount => {
                let count = match operation {
                    Some(GroupOperation::InclusiveScan) => {
                        Expr::binary(self.implied(lane), "+", Expr::atom("1u"))
                    }
                    Some(GroupOperation::ExclusiveScan) => self.implied(lane),
                    _ => self.implied(size),
                };
                call!("popcount", within(self, count)?)
            }
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                let count = self.implied(size);
                let set = within(self, count)?;
                if op == Op::GroupNonUniformBallotFindLSB {
                    call!("ctz", set)
                } else {
                    Expr::binary(Expr::atom("63ul"), "-", call!("clz", set))
                }
            }
            _ => {
                let value = self.value(&operands[0])?;
                let mut index = operands.get(1).map(|it| self.value_as(it, &short)).transpose()?;
                let function = match op {
                    Op::GroupNonUniformBroadcastFirst => "simd_broadcast_first",
                    Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => "simd_shuffle",
                    Op::GroupNonUniformShuffleXor => "simd_shuffle_xor",
                    Op::GroupNonUniformShuffleUp => "simd_shuffle_up",
                    Op::GroupNonUniformShuffleDown => "simd_shuffle_down",
                    Op::GroupNonUniformQuadBroadcast => "quad_shuffle",
                    Op::GroupNonUniformQuadSwap => {
                        index = index.map(|direction| {
                            call!("ushort", Expr::binary(direction, "+", Expr::atom(1)))
                        });
                        "quad_shuffle_xor"
                    }
                    _ => {
                        let cluster = operands
                            .get(2)
                            .map(|it| self.value_as(it, &word))
                            .transpose()?
                            .unwrap_or_else(|| self.implied(size));
                        let (own, step) = (self.implied(lane), index.unwrap_or(Expr::atom(0)));
                        let moved = Expr::binary(own.clone(), "+", step);
                        index = Some(call!(
                            "ushort",
                            call!("insert_bits", own, moved, "0u", call!("ctz", cluster))
                        ));
                        "simd_shuffle"
                    }
                };
                return self.moved(function, value, site.ty, index);
            }
        };
        Ok(call!(self.value_type(site.ty)?, counted))
    }

    /// Calls a function that takes a value across lanes, which Metal has for neither booleans
    /// nor 64 bits.
    fn moved(
        &mut self,
        function: &str,
        value: Expr,
        ty: &Type,
        index: Option<Expr>,
    ) -> Result<Expr> {
        if ty.bits() == 64 {
            let (value, index) = (
                self.keep(ty, value)?,
                index.map(|it| self.keep(&Type::int(16, false), it)).transpose()?,
            );
            return self.by_parts(ty, |e, lane| {
                let halves = call!("as_type<uint2>", value.lane(ty, lane));
                let moved = Expr::call(function, [halves].into_iter().chain(index.clone()));
                Ok(call!(format!("as_type<{}>", e.value_type(ty.scalar())?), moved))
            });
        }
        let carried = if ty.is_bool() { ty.with_scalar(&Type::int(16, false)) } else { ty.clone() };
        let value = self.convert(value, ty, &carried)?;
        self.convert(Expr::call(function, [value].into_iter().chain(index)), &carried, ty)
    }

    fn reduce(&mut self, group: Subgroup, fold: Fold, ty: &Type) -> Result<Expr> {
        let (kind, has_scan) = (fold.name(), matches!(fold, Fold::Sum | Fold::Product));
        let function = match (group.operation, group.operands.get(1).and_then(|it| it.number())) {
            _ if ty.bits() == 64 => None,
            (Some(GroupOperation::Reduce), _) => Some("simd"),
            (Some(GroupOperation::ClusteredReduce), Some(4)) => Some("quad"),
            (Some(GroupOperation::InclusiveScan), _) if has_scan => Some("simd_prefix_inclusive"),
            (Some(GroupOperation::ExclusiveScan), _) if has_scan => Some("simd_prefix_exclusive"),
            _ => None,
        };
        if let Some(function) = function {
            let value = self.value_as(&group.operands[0], ty)?;
            return self.moved(&format!("{function}_{kind}"), value, ty, None);
        }
        let lane = self.implied(BuiltIn::SubgroupLocalInvocationId);
        let active = ballot(call!("simd_vote::vote_t", call!("simd_ballot", true)));
        self.fold_lanes(group, (fold, ty), [lane, active], |e, value, at| {
            e.moved("simd_shuffle", value, ty, Some(call!("ushort", at)))
        })
    }
}
