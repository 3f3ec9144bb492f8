//! Subgroup ops.

use shadekiln_ir::{Class, Op, Result, Type};
use spirv::GroupOperation;

use super::{Writer, feature};
use crate::text::{Expr, Fold, Site, Subgroup};

/// The function without its `subgroup`, and the end of its extension's name.
fn row(op: Op) -> Option<(&'static str, &'static str)> {
    macro_rules! rows {
        ($($extension:literal: $($($op:ident)|+ $name:literal)*;)*) => {
            match op { $($($(Op::$op)|+ => Some(($name, $extension)),)*)* _ => None }
        };
    }
    rows! {
        "basic": GroupNonUniformElect "Elect";
        "vote": GroupNonUniformAll "All" GroupNonUniformAny "Any"
            GroupNonUniformAllEqual "AllEqual"
            GroupNonUniformQuadAllKHR "QuadAll" GroupNonUniformQuadAnyKHR "QuadAny";
        "ballot": GroupNonUniformBroadcastFirst "BroadcastFirst"
            GroupNonUniformBroadcast "Broadcast" GroupNonUniformBallot "Ballot"
            GroupNonUniformInverseBallot "InverseBallot" GroupNonUniformBallotBitExtract "BallotBitExtract"
            GroupNonUniformBallotBitCount "BitCount" GroupNonUniformBallotFindLSB "BallotFindLSB"
            GroupNonUniformBallotFindMSB "BallotFindMSB";
        "shuffle": GroupNonUniformShuffle "Shuffle" GroupNonUniformShuffleXor "ShuffleXor";
        "shuffle_relative": GroupNonUniformShuffleUp "ShuffleUp" GroupNonUniformShuffleDown "ShuffleDown";
        "quad": GroupNonUniformQuadBroadcast "QuadBroadcast" GroupNonUniformQuadSwap "QuadSwap";
        "rotate": GroupNonUniformRotateKHR "Rotate";
        "arithmetic": GroupNonUniformIAdd | GroupNonUniformFAdd "Add" GroupNonUniformIMul | GroupNonUniformFMul "Mul"
            GroupNonUniformSMin | GroupNonUniformUMin | GroupNonUniformFMin "Min"
            GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformFMax "Max"
            GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd "And"
            GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr "Or"
            GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor "Xor";
    }
}

impl Writer<'_, '_> {
    pub(super) fn subgroup_instruction(&mut self, site: &Site, group: Subgroup) -> Result<Expr> {
        let Subgroup { op, operation, mut operands } = group;
        let (name, mut extension) = row(op).ok_or_else(|| self.unsupported(site.name()))?;
        self.need(feature::SUBGROUPS)?;
        let (mut prefix, mut suffix) = ("", "");
        match operation {
            None | Some(GroupOperation::Reduce) => {}
            Some(GroupOperation::InclusiveScan) => prefix = "Inclusive",
            Some(GroupOperation::ExclusiveScan) => prefix = "Exclusive",
            Some(GroupOperation::ClusteredReduce) => {
                (prefix, extension) = ("Clustered", "clustered")
            }
            _ => return Err(self.unsupported("partitioned subgroup operations")),
        }
        match (op, operands) {
            (Op::GroupNonUniformRotateKHR, [_, _, _]) => prefix = "Clustered",
            (Op::GroupNonUniformQuadSwap, [value, direction]) => {
                suffix = ["Horizontal", "Vertical", "Diagonal"]
                    [direction.number().unwrap_or(0).min(2) as usize];
                operands = std::slice::from_ref(value);
            }
            (Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR, _) => {
                self.need(feature::QUAD_CONTROL)?
            }
            _ => {}
        }
        self.writer.need(&format!("GL_KHR_shader_subgroup_{extension}"));

        let folded = Fold::of(op, site.ty).map(|(_, ty)| ty);
        let is_unsigned = folded.is_none() && site.ty.is_int() && op.row().result != Class::Lanes;
        let result = if is_unsigned {
            site.ty.with_scalar(&Type::u32())
        } else {
            folded.clone().unwrap_or(site.ty.clone())
        };
        let mut arguments = Vec::new();
        if let [value, numbers @ ..] = operands {
            let ty = folded.unwrap_or_else(|| self.type_of(value));
            if ty.bits() != 0 && ty.bits() != 32 && (ty.is_int() || ty.bits() == 16) {
                let kind = if ty.is_int() { "int" } else { "float" };
                let extension =
                    format!("GL_EXT_shader_subgroup_extended_types_{kind}{}", ty.bits());
                self.need_vulkan(&extension, "subgroup ops on this type")?;
            }
            arguments.push(self.value_as(value, &ty)?);
            for number in numbers {
                arguments.push(self.value_as(number, &Type::u32())?);
            }
        }
        let ballot = if op == Op::GroupNonUniformBallotBitCount { "Ballot" } else { "" };
        let value = Expr::call(format!("subgroup{ballot}{prefix}{name}{suffix}"), arguments);
        self.convert(value, &result, site.ty)
    }
}
