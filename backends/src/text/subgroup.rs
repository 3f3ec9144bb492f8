//! What all targets need to know about subgroup ops.

use shadekiln_ir::{Inst, Op, Operand, Result, Type};
use spirv::GroupOperation;

use super::{Emitter, Expr, Language, call};

/// A subgroup instruction without its scope.
#[derive(Clone, Copy)]
pub struct Subgroup<'a> {
    /// For one of `SPV_KHR_shader_ballot` or `SPV_KHR_subgroup_vote`, its twin in the core.
    pub op: Op,
    /// Which lanes a reduction, a scan or a count takes in.
    pub operation: Option<GroupOperation>,
    pub operands: &'a [Operand],
}

/// How the values of several lanes become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Product,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl<'a> Subgroup<'a> {
    pub fn of(inst: &'a Inst) -> Option<Subgroup<'a>> {
        let (op, has_scope) = match inst.op {
            op if !op.is_subgroup() => return None,
            Op::SubgroupAllKHR => (Op::GroupNonUniformAll, false),
            Op::SubgroupAnyKHR => (Op::GroupNonUniformAny, false),
            Op::SubgroupAllEqualKHR => (Op::GroupNonUniformAllEqual, false),
            Op::SubgroupBallotKHR => (Op::GroupNonUniformBallot, false),
            Op::SubgroupFirstInvocationKHR => (Op::GroupNonUniformBroadcastFirst, false),
            Op::SubgroupReadInvocationKHR => (Op::GroupNonUniformShuffle, false),
            op => {
                (op, !matches!(op, Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR))
            }
        };
        Some(match &inst.operands[usize::from(has_scope)..] {
            [Operand::Imm(operation), operands @ ..] => {
                Subgroup { op, operation: GroupOperation::from_u32(*operation), operands }
            }
            operands => Subgroup { op, operation: None, operands },
        })
    }
}

impl Fold {
    /// With the type that it works on, given that of its result.
    pub fn of(op: Op, ty: &Type) -> Option<(Fold, Type)> {
        Some(match op {
            Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => (Fold::Sum, ty.clone()),
            Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => (Fold::Product, ty.clone()),
            Op::GroupNonUniformFMin => (Fold::Min, ty.clone()),
            Op::GroupNonUniformSMin => (Fold::Min, ty.with_sign(true)),
            Op::GroupNonUniformUMin => (Fold::Min, ty.with_sign(false)),
            Op::GroupNonUniformFMax => (Fold::Max, ty.clone()),
            Op::GroupNonUniformSMax => (Fold::Max, ty.with_sign(true)),
            Op::GroupNonUniformUMax => (Fold::Max, ty.with_sign(false)),
            Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => {
                (Fold::And, ty.clone())
            }
            Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Fold::Or, ty.clone()),
            Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => {
                (Fold::Xor, ty.clone())
            }
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        ["sum", "product", "min", "max", "and", "or", "xor"][self as usize]
    }

    pub fn apply(self, a: Expr, b: Expr) -> Expr {
        match self {
            Fold::Sum => a + b,
            Fold::Product => a * b,
            Fold::Min | Fold::Max => call!(self.name(), a, b),
            Fold::And => a & b,
            Fold::Or => a | b,
            Fold::Xor => a ^ b,
        }
    }
}

impl<L: Language> Emitter<'_, L> {
    /// What leaves a value as it is.
    fn identity(&mut self, fold: Fold, ty: &Type) -> Result<Expr> {
        let highest = u64::MAX >> (64 - ty.bits().max(1) + u32::from(ty.is_signed()));
        match (fold, ty.is_float()) {
            (Fold::Min, true) => self.float(ty, f64::INFINITY),
            (Fold::Max, true) => self.float(ty, f64::NEG_INFINITY),
            (Fold::Product, true) => self.float(ty, 1.0),
            (Fold::Product, false) => self.splat(ty, 1),
            (Fold::Min, false) => self.splat(ty, highest),
            (Fold::Max, false) => self.splat(ty, !highest),
            (Fold::And, _) => self.splat(ty, u64::MAX),
            _ => self.splat(ty, 0),
        }
    }

    /// A reduction or a scan that the target has no function for: each lane visits all that are
    /// active, and takes its share. `active` is their ballot, and `read` gives one lane's value.
    pub fn fold_lanes(
        &mut self,
        group: Subgroup,
        (fold, ty): (Fold, &Type),
        [lane, active]: [Expr; 2],
        read: impl FnOnce(&mut Self, Expr, Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        let (word, zero) = (Type::u32(), Expr::atom("0u"));
        let (first, end) = match (group.operation, group.operands.get(1)) {
            (Some(GroupOperation::Reduce), _) => (zero, Expr::atom("128u")),
            (Some(GroupOperation::ExclusiveScan), _) => (zero, lane),
            (Some(GroupOperation::InclusiveScan), _) => (zero, lane + "1u"),
            (Some(GroupOperation::ClusteredReduce), Some(size)) if size.is_value() => {
                let size = self.value_as(size, &word)?;
                let first = lane / &size * &size;
                (first.clone(), first + size)
            }
            _ => return Err(self.unsupported("partitioned subgroup operations")),
        };
        let params = [("value", ty), ("first", &word), ("end", &word)];
        let helper = self.helper(&format!("lanes_{}", fold.name()), (), &params, ty, |e, p| {
            let identity = e.identity(fold, ty)?;
            let total = e.variable(ty, "total", Some(identity))?;
            let active = e.variable(&word.vector(4), "active", Some(active))?;
            e.count_to(Expr::atom("128u"), |e, at| {
                // All lanes agree on this, so they all take part in the read.
                e.when(ballot_bit(&active, &at), |e| {
                    let other = read(e, p[0].clone(), at.clone())?;
                    let other = e.temporary(ty, other)?;
                    let is_from_first = Expr::binary(at.clone(), ">=", p[1].clone());
                    let is_own = Expr::binary(
                        is_from_first,
                        "&&",
                        Expr::binary(at.clone(), "<", p[2].clone()),
                    );
                    e.when(is_own, |e| {
                        e.assign(total.clone(), fold.apply(total.clone(), other));
                        Ok(())
                    })
                })
            })?;
            Ok(Some(total))
        })?;
        Ok(call!(helper, self.value_as(&group.operands[0], ty)?, first, end))
    }
}

/// Whether a lane's bit is set. The lane is printed twice.
pub fn ballot_bit(ballot: &Expr, lane: &Expr) -> Expr {
    let bit = (ballot.clone().index(lane / "32u") >> (lane % "32u")) & "1u";
    Expr::binary(bit, "!=", Expr::atom("0u"))
}
