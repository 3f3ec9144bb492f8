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
        use GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};
        let kind = &site.op.name()["GroupNonUniform".len()..];
        let Some(operation @ (Reduce | InclusiveScan | ExclusiveScan)) = operation else {
            return Err(self.unsupported("clustered subgroup operations"));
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
            _ if operation == Reduce => (&kind[1..], ""),
            _ => return Err(self.unsupported("a subgroup scan of minima or maxima")),
        };
        let mut value = self.value_as(operand, &ty)?;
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
}
