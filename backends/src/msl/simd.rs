//! Subgroup ops, on SIMD groups of at most 64 lanes.

use shadekiln_ir::{Class, Op, Result, Stage, Type};
use spirv::{BuiltIn, GroupOperation};

use super::Writer;
use super::resource::Handed;
use crate::text::{Expr, Site, call};

/// Whether an op may need the index of its lane: all that scan do.
pub fn needs_lane(op: Op) -> bool {
    let scans =
        op.name().starts_with("GroupNonUniform") && op.row().operands.get(1) == Some(&Class::Imm);
    scans || matches!(op, Op::GroupNonUniformInverseBallot | Op::GroupNonUniformRotateKHR)
}

/// The ops that need the number of lanes.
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
                let moved = Expr::call(function, [halves].into_iter().chain(index.clone()));
                Ok(call!(format!("as_type<{}>", e.value_type(ty.scalar())?), moved))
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
            _ if site.ty.bits() == 64 => None,
            (Some(GroupOperation::Reduce), _) => Some(format!("simd_{kind}")),
            (Some(GroupOperation::ClusteredReduce), Some(4)) => Some(format!("quad_{kind}")),
            (Some(GroupOperation::InclusiveScan), _) if has_scan => {
                Some(format!("simd_prefix_inclusive_{kind}"))
            }
            (Some(GroupOperation::ExclusiveScan), _) if has_scan => {
                Some(format!("simd_prefix_exclusive_{kind}"))
            }
            _ => None,
        };
        let has_sign = matches!(name, "SMin" | "SMax" | "UMin" | "UMax");
        let ty = if has_sign { site.ty.with_sign(name.starts_with('S')) } else { site.ty.clone() };
        let value = self.value_as(&site.operands[2], &ty)?;
        let reduced = match function {
            Some(function) => self.moved(&function, value, &ty, None)?,
            None => self.fold_lanes(site, &kind, operation, value, &ty)?,
        };
        self.convert(reduced, &ty, site.ty)
    }

    /// What Metal has no function for: each lane visits all that are active, and takes its share.
    fn fold_lanes(
        &mut self,
        site: &Site,
        kind: &str,
        operation: Option<GroupOperation>,
        value: Expr,
        ty: &Type,
    ) -> Result<Expr> {
        let (lane, word) = (self.implied(BuiltIn::SubgroupLocalInvocationId), Type::u32());
        let (first, end) = match (operation, site.operands.get(3)) {
            (Some(GroupOperation::Reduce), _) => (Expr::atom("0u"), Expr::atom("64u")),
            (Some(GroupOperation::ExclusiveScan), _) => (Expr::atom("0u"), lane),
            (Some(GroupOperation::InclusiveScan), _) => {
                (Expr::atom("0u"), Expr::binary(lane, "+", Expr::atom("1u")))
            }
            (Some(GroupOperation::ClusteredReduce), Some(size)) if size.is_value() => {
                let size = self.value_as(size, &word)?;
                let first = Expr::binary(lane, "&", Expr::prefix("-", size.clone()));
                (first.clone(), Expr::binary(first, "+", size))
            }
            _ => {
                return Err(
                    self.unsupported(format_args!("this group operation of {}", site.name()))
                );
            }
        };
        let identity = self.identity(kind, ty)?;
        let params = [("value", ty), ("first", &word), ("end", &word)];
        let helper = self.helper(&format!("lanes_{kind}"), (), &params, ty, |e, p| {
            let vote = call!("simd_vote::vote_t", call!("simd_ballot", "true"));
            let (total, left) = (
                e.variable(ty, "total", Some(identity))?,
                e.variable(&Type::int(64, false), "left", Some(vote))?,
            );
            e.repeat_while(Expr::binary(left.clone(), "!=", Expr::atom("0ul")), |e| {
                let at = e.variable(
                    &Type::int(16, false),
                    "from",
                    Some(call!("ushort", call!("ctz", left))),
                )?;
                let other = e
                    .moved("simd_shuffle", p[0].clone(), ty, Some(at.clone()))
                    .and_then(|it| e.temporary(ty, it))?;
                let operators =
                    [("sum", "+"), ("product", "*"), ("and", "&"), ("or", "|"), ("xor", "^")];
                let operator = operators.iter().find(|it| it.0 == kind);
                let next = operator.map_or(call!(kind, total, other), |it| {
                    Expr::binary(total.clone(), it.1, other)
                });
                let is_own = Expr::binary(
                    Expr::binary(at.clone(), ">=", p[1].clone()),
                    "&&",
                    Expr::binary(at, "<", p[2].clone()),
                );
                e.when(is_own, |e| {
                    e.assign(total.clone(), next);
                    Ok(())
                })?;
                e.line(format_args!("{left} &= {left} - 1ul"));
                Ok(())
            })?;
            Ok(Some(total))
        })?;
        Ok(call!(helper, value, first, end))
    }
}
