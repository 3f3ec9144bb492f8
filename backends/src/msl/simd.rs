//! Subgroup ops, on SIMD groups of at most 64 lanes.

use shadekiln_ir::{Op, Result, Stage, Type};
use spirv::{BuiltIn, GroupOperation};

use super::resource::Handed;
use super::{Msl, Writer};
use crate::text::{Expr, Language, Site, call};

/// The ops that need the index of the lane, and the number of lanes.
pub const NEED_LANE: &[Op] = &[
    Op::GroupNonUniformInverseBallot,
    Op::GroupNonUniformBallotBitCount,
    Op::GroupNonUniformRotateKHR,
];
pub const NEED_SIZE: &[Op] = &[
    Op::GroupNonUniformBallot,
    Op::SubgroupBallotKHR,
    Op::GroupNonUniformBallotBitCount,
    Op::GroupNonUniformBallotFindLSB,
    Op::GroupNonUniformBallotFindMSB,
    Op::GroupNonUniformRotateKHR,
];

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
        self.handed_name(&Handed::Implied(builtin)).expr()
    }

    pub(super) fn simd(&mut self, site: &Site) -> Result<Expr> {
        self.require(
            if self.plan().stage == Stage::Compute { 22 } else { 23 },
            "subgroup operations",
        )?;
        if self.plan().stage == Stage::Vertex {
            return Err(self.unsupported("subgroup operations in the vertex stage"));
        }
        let name = site
            .op
            .name()
            .trim_start_matches("GroupNonUniform")
            .trim_start_matches("Subgroup")
            .trim_end_matches("KHR");
        let has_scope =
            site.op.name().starts_with("Group") && !matches!(name, "QuadAll" | "QuadAny");
        let operation = site.operands.get(1).and_then(|it| GroupOperation::from_u32(it.imm()?));
        let operands = &site.operands[usize::from(has_scope) + usize::from(operation.is_some())..];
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
        let counted = match name {
            "Elect" => return Ok(call!("simd_is_first")),
            "All" | "Any" => {
                return Ok(call!(
                    format!("simd_{}", name.to_lowercase()),
                    self.value(&operands[0])?
                ));
            }
            "QuadAll" | "QuadAny" => {
                return Ok(call!(
                    format!("quad_{}", name[4..].to_lowercase()),
                    self.value(&operands[0])?
                ));
            }
            "AllEqual" => {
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
            "Ballot" => {
                let vote =
                    call!("simd_vote::vote_t", call!("simd_ballot", self.value(&operands[0])?));
                return Ok(ballot(Expr::binary(vote, "&", lowest(self.implied(size)))));
            }
            "InverseBallot" | "BallotBitExtract" => {
                let index = operands
                    .get(1)
                    .map(|it| self.value_as(it, &word))
                    .transpose()?
                    .unwrap_or_else(|| self.implied(lane));
                return Ok(call!("bool", call!("extract_bits", bits(self)?, index, "1u")));
            }
            "BallotBitCount" => {
                let count = match operation {
                    Some(GroupOperation::InclusiveScan) => {
                        Expr::binary(self.implied(lane), "+", Expr::atom("1u"))
                    }
                    Some(GroupOperation::ExclusiveScan) => self.implied(lane),
                    _ => self.implied(size),
                };
                call!("popcount", within(self, count)?)
            }
            "BallotFindLSB" | "BallotFindMSB" => {
                let count = self.implied(size);
                let set = within(self, count)?;
                if name == "BallotFindLSB" {
                    call!("ctz", set)
                } else {
                    Expr::binary(Expr::atom("63ul"), "-", call!("clz", set))
                }
            }
            _ if operation.is_some() => return self.reduce(site, name, operation),
            _ => {
                let value = self.value(&operands[0])?;
                let mut index = operands.get(1).map(|it| self.value_as(it, &short)).transpose()?;
                let function = match name {
                    "BroadcastFirst" | "FirstInvocation" => "simd_broadcast_first",
                    "Broadcast" | "ReadInvocation" | "Shuffle" => "simd_shuffle",
                    "ShuffleXor" => "simd_shuffle_xor",
                    "ShuffleUp" => "simd_shuffle_up",
                    "ShuffleDown" => "simd_shuffle_down",
                    "QuadBroadcast" => "quad_shuffle",
                    "QuadSwap" => {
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
                Msl::bitcast(
                    e,
                    Expr::call(function, [halves].into_iter().chain(index.clone())),
                    ty,
                    ty.scalar(),
                )
            });
        }
        let carried = if ty.is_bool() { ty.with_scalar(&Type::int(16, false)) } else { ty.clone() };
        let value = self.convert(value, ty, &carried)?;
        self.convert(Expr::call(function, [value].into_iter().chain(index)), &carried, ty)
    }

    fn reduce(
        &mut self,
        site: &Site,
        name: &str,
        operation: Option<GroupOperation>,
    ) -> Result<Expr> {
        let kind = match name.trim_start_matches("Bitwise").trim_start_matches("Logical") {
            "IAdd" | "FAdd" => "sum".into(),
            "IMul" | "FMul" => "product".into(),
            "SMin" | "UMin" | "FMin" | "SMax" | "UMax" | "FMax" => name[1..].to_lowercase(),
            other => other.to_lowercase(),
        };
        let (cluster, has_scan) =
            (site.operands.get(3).and_then(|it| it.number()), matches!(&*kind, "sum" | "product"));
        let function = match (operation, cluster) {
            _ if site.ty.bits() == 64 => {
                return Err(self.unsupported("subgroup arithmetic on 64 bits"));
            }
            (Some(GroupOperation::Reduce), _) => format!("simd_{kind}"),
            (Some(GroupOperation::ClusteredReduce), Some(1)) => {
                return self.value(&site.operands[2]);
            }
            (Some(GroupOperation::ClusteredReduce), Some(4)) => format!("quad_{kind}"),
            (Some(GroupOperation::InclusiveScan), _) if has_scan => {
                format!("simd_prefix_inclusive_{kind}")
            }
            (Some(GroupOperation::ExclusiveScan), _) if has_scan => {
                format!("simd_prefix_exclusive_{kind}")
            }
            _ => {
                return Err(
                    self.unsupported(format_args!("this scan or cluster size of {}", site.name()))
                );
            }
        };
        let ty = if matches!(name, "SMin" | "SMax" | "UMin" | "UMax") {
            site.ty.with_sign(name.starts_with('S'))
        } else {
            site.ty.clone()
        };
        let value = self.value_as(&site.operands[2], &ty)?;
        let reduced = self.moved(&function, value, &ty, None)?;
        self.convert(reduced, &ty, site.ty)
    }
}
