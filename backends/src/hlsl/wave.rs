//! Subgroup ops, as wave intrinsics.

use shadekiln_ir::{Op, Operand, Result, Type};
use spirv::GroupOperation;

use super::Writer;
use crate::text::{Expr, Site, call};

impl Writer<'_, '_> {
    /// None unless it is a subgroup op.
    pub(super) fn wave_instruction(&mut self, site: &Site) -> Result<Option<Expr>> {
        let name = site.op.name();
        let has_scope =
            name.starts_with("GroupNonUniform") && !name.starts_with("GroupNonUniformQuadA");
        if !name.starts_with("GroupNonUniform") && !name.starts_with("Subgroup") {
            return Ok(None);
        }
        self.require(60, "subgroup operations")?;
        let operands = &site.operands[usize::from(has_scope)..];
        if let [Operand::Imm(operation), value, ..] = operands {
            return self.reduction(site, GroupOperation::from_u32(*operation), value).map(Some);
        }
        let lane = || Expr::atom("WaveGetLaneIndex()");
        let mut arguments = self.values(operands.first())?;
        for number in operands.iter().skip(1) {
            arguments.push(self.value_as(number, &Type::u32())?);
        }
        let read_at = |index| call!("WaveReadLaneAt", arguments[0], index);
        let beside = |operator| Expr::binary(lane(), operator, arguments[1].clone());
        Ok(Some(match site.op {
            Op::GroupNonUniformElect => call!("WaveIsFirstLane"),
            Op::GroupNonUniformAll | Op::SubgroupAllKHR => {
                Expr::call("WaveActiveAllTrue", arguments)
            }
            Op::GroupNonUniformAny | Op::SubgroupAnyKHR => {
                Expr::call("WaveActiveAnyTrue", arguments)
            }
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                call!("all", Expr::call("WaveActiveAllEqual", arguments))
            }
            Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => {
                Expr::call("WaveReadLaneFirst", arguments)
            }
            Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformShuffle
            | Op::SubgroupReadInvocationKHR => Expr::call("WaveReadLaneAt", arguments),
            Op::GroupNonUniformShuffleXor => read_at(beside("^")),
            Op::GroupNonUniformShuffleUp => read_at(beside("-")),
            Op::GroupNonUniformShuffleDown => read_at(beside("+")),
            Op::GroupNonUniformRotateKHR => {
                let size = arguments.get(2).cloned().unwrap_or(call!("WaveGetLaneCount"));
                let first =
                    Expr::binary(Expr::binary(lane(), "/", size.clone()), "*", size.clone());
                read_at(Expr::binary(first, "+", Expr::binary(beside("+"), "%", size)))
            }
            Op::GroupNonUniformQuadBroadcast => Expr::call("QuadReadLaneAt", arguments),
            Op::GroupNonUniformQuadSwap => {
                let direction =
                    ["X", "Y", "Diagonal"][operands[1].number().unwrap_or(0).min(2) as usize];
                call!(format!("QuadReadAcross{direction}"), arguments[0])
            }
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
                self.require(67, "quad votes")?;
                Expr::call(&name["GroupNonUniform".len()..name.len() - 3], arguments)
            }
            Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
                Expr::call("WaveActiveBallot", arguments)
            }
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                let params = [("ballot", &Type::u32().vector(4)), ("lane", &Type::u32())];
                let helper = self.helper("ballot_bit", (), &params, site.ty, |_, p| {
                    Ok(Some(Expr::atom(format!(
                        "(({0}[{1} / 32u] >> ({1} % 32u)) & 1u) != 0u",
                        p[0], p[1]
                    ))))
                })?;
                call!(helper, arguments[0], arguments.get(1).cloned().unwrap_or_else(lane))
            }
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                let is_lowest = site.op == Op::GroupNonUniformBallotFindLSB;
                let (name, find) = if is_lowest {
                    ("lowest_lane", "firstbitlow")
                } else {
                    ("highest_lane", "firstbithigh")
                };
                let helper = self.helper(
                    name,
                    (),
                    &[("ballot", &Type::u32().vector(4))],
                    site.ty,
                    |_, p| {
                        let words = if is_lowest { [3, 2, 1, 0] } else { [0, 1, 2, 3] };
                        Ok(Some(words.into_iter().fold(Expr::atom("0u"), |rest, at| {
                            let word = p[0].clone().swizzle([at]);
                            let found = Expr::binary(
                                call!(find, word),
                                "+",
                                Expr::atom(format!("{}u", at * 32)),
                            );
                            Expr::conditional(
                                Expr::binary(word, "!=", Expr::atom("0u")),
                                found,
                                rest,
                            )
                        })))
                    },
                )?;
                call!(
                    helper,
                    Expr::binary(
                        arguments[0].clone(),
                        "&",
                        self.lanes_below(call!("WaveGetLaneCount"))?
                    )
                )
            }
            _ => return Err(self.unsupported(name)),
        }))
    }

    /// The ballot that has the bits of the first `count` lanes.
    pub(super) fn lanes_below(&mut self, count: Expr) -> Result<Expr> {
        let ballot = Type::u32().vector(4);
        let helper =
            self.helper("lanes_below", (), &[("count", &Type::u32())], &ballot, |e, p| {
                let bits = format!("uint4(clamp(int({}) - int4(0, 32, 64, 96), 0, 32))", p[0]);
                let bits = e.variable(&ballot, "bits", Some(Expr::atom(bits)))?;
                // In two steps, as a shift by 32 does nothing.
                Ok(Some(Expr::atom(format!(
                    "(((uint4)1u << ({bits} / 2u)) << ({bits} - {bits} / 2u)) - 1u"
                ))))
            })?;
        Ok(call!(helper, count))
    }

    fn reduction(
        &mut self,
        site: &Site,
        operation: Option<GroupOperation>,
        operand: &Operand,
    ) -> Result<Expr> {
        use GroupOperation::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
        let kind = &site.op.name()["GroupNonUniform".len()..];
        let Some(operation @ (Reduce | InclusiveScan | ExclusiveScan | ClusteredReduce)) =
            operation
        else {
            return Err(self.unsupported("partitioned subgroup operations"));
        };
        if site.op == Op::GroupNonUniformBallotBitCount {
            let count = match operation {
                Reduce => "WaveGetLaneCount()",
                InclusiveScan => "WaveGetLaneIndex() + 1u",
                _ => "WaveGetLaneIndex()",
            };
            let counted =
                Expr::binary(self.value(operand)?, "&", self.lanes_below(Expr::atom(count))?);
            return self.convert(
                call!("dot", call!("countbits", counted), "(uint4)1u"),
                &Type::u32(),
                site.ty,
            );
        }
        let ty = match kind.as_bytes()[0] {
            b'S' => site.ty.with_sign(true),
            b'U' | b'B' => site.ty.with_sign(false),
            b'L' => site.ty.with_scalar(&Type::u32()),
            _ => site.ty.clone(),
        };
        let (name, operator) = match kind {
            "IAdd" | "FAdd" => ("Sum", "+"),
            "IMul" | "FMul" => ("Product", "*"),
            "BitwiseAnd" | "LogicalAnd" => ("BitAnd", "&"),
            "BitwiseOr" | "LogicalOr" => ("BitOr", "|"),
            "BitwiseXor" | "LogicalXor" => ("BitXor", "^"),
            _ => (&kind[1..], ""),
        };
        let mut value = self.value_as(operand, &ty)?;
        if operation == ClusteredReduce || operation != Reduce && operator.is_empty() {
            let lanes = self.lanes_of(site, operation)?;
            let result = self.fold_lanes(name, operator, value, &ty, lanes)?;
            return self.convert(result, &ty, site.ty);
        }
        if operation == InclusiveScan {
            value = self.keep(&ty, value)?;
        }
        let result = match operation {
            Reduce => call!(format!("WaveActive{name}"), value),
            _ if name.starts_with("Bit") => {
                self.require(65, "a subgroup scan of bits")?;
                call!(format!("WaveMultiPrefix{name}"), value, "WaveActiveBallot(true)")
            }
            _ => call!(format!("WavePrefix{name}"), value),
        };
        let result =
            if operation == InclusiveScan { Expr::binary(result, operator, value) } else { result };
        self.convert(result, &ty, site.ty)
    }

    /// The first lane that a scan or a cluster takes in, and the one after its last.
    fn lanes_of(&mut self, site: &Site, operation: GroupOperation) -> Result<[Expr; 2]> {
        let (lane, zero) = (call!("WaveGetLaneIndex"), Expr::atom("0u"));
        Ok(match (operation, site.operands.get(3).filter(|it| it.is_value())) {
            (GroupOperation::ExclusiveScan, _) => [zero, lane],
            (GroupOperation::InclusiveScan, _) => [zero, Expr::binary(lane, "+", Expr::atom("1u"))],
            (_, Some(size)) => {
                let size = self.value_as(size, &Type::u32())?;
                let first = Expr::binary(Expr::binary(lane, "/", size.clone()), "*", size.clone());
                [first.clone(), Expr::binary(first, "+", size)]
            }
            (_, None) => return Err(self.unsupported("a cluster that has no size")),
        })
    }

    /// What HLSL has no intrinsic for: each lane visits all that are active, and takes its share.
    fn fold_lanes(
        &mut self,
        name: &str,
        operator: &str,
        value: Expr,
        ty: &Type,
        [first, end]: [Expr; 2],
    ) -> Result<Expr> {
        let (word, name) = (Type::u32(), name.trim_start_matches("Bit").to_lowercase());
        let params = [("value", ty), ("first", &word), ("end", &word)];
        let helper = self.helper(&format!("lanes_{name}"), (), &params, ty, |e, p| {
            let identity = e.identity(&name, ty)?;
            let total = e.variable(ty, "total", Some(identity))?;
            let active =
                e.variable(&word.vector(4), "active", Some(call!("WaveActiveBallot", "true")))?;
            e.count_to(call!("WaveGetLaneCount"), |e, at| {
                let other = e.temporary(ty, call!("WaveReadLaneAt", p[0], at))?;
                let is_active = format!("(({active}[{at} / 32u] >> ({at} % 32u)) & 1u) != 0u");
                let is_own = format!("{at} >= {} && {at} < {} && {is_active}", p[1], p[2]);
                e.when(Expr::atom(is_own), |e| {
                    e.assign(
                        total.clone(),
                        match operator {
                            "" => call!(&name, total, other),
                            _ => Expr::binary(total.clone(), operator, other),
                        },
                    );
                    Ok(())
                })
            })?;
            Ok(Some(total))
        })?;
        Ok(call!(helper, value, first, end))
    }
}
