//! Subgroup ops.

use shadekiln_ir::{Op, Operand, Result, Type};
use spirv::GroupOperation;

use super::{Writer, feature};
use crate::text::{Expr, Site};

/// The function without its `subgroup`, and the end of its extension's name.
fn row(op: Op) -> Option<(&'static str, &'static str)> {
    macro_rules! rows {
        ($($extension:literal: $($($op:ident)|+ $name:literal)*;)*) => {
            match op { $($($(Op::$op)|+ => Some(($name, $extension)),)*)* _ => None }
        };
    }
    rows! {
        "basic": GroupNonUniformElect "Elect";
        "vote": GroupNonUniformAll | SubgroupAllKHR "All" GroupNonUniformAny | SubgroupAnyKHR "Any"
            GroupNonUniformAllEqual | SubgroupAllEqualKHR "AllEqual"
            GroupNonUniformQuadAllKHR "QuadAll" GroupNonUniformQuadAnyKHR "QuadAny";
        "ballot": GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR "BroadcastFirst"
            GroupNonUniformBroadcast "Broadcast" GroupNonUniformBallot | SubgroupBallotKHR "Ballot"
            GroupNonUniformInverseBallot "InverseBallot" GroupNonUniformBallotBitExtract "BallotBitExtract"
            GroupNonUniformBallotBitCount "BitCount" GroupNonUniformBallotFindLSB "BallotFindLSB"
            GroupNonUniformBallotFindMSB "BallotFindMSB";
        "shuffle": GroupNonUniformShuffle | SubgroupReadInvocationKHR "Shuffle" GroupNonUniformShuffleXor "ShuffleXor";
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
    pub(super) fn subgroup_instruction(&mut self, site: &Site) -> Result<Option<Expr>> {
        let Some((name, mut extension)) = row(site.op) else { return Ok(None) };
        self.need(feature::SUBGROUPS)?;
        let is_quad_vote =
            matches!(site.op, Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR);
        let has_scope = site.op.name().starts_with("Group") && !is_quad_vote;
        let mut operands = &site.operands[usize::from(has_scope)..];
        let (mut prefix, mut suffix) = ("", "");
        if let [Operand::Imm(operation), rest @ ..] = operands {
            operands = rest;
            match GroupOperation::from_u32(*operation) {
                Some(GroupOperation::Reduce) => {}
                Some(GroupOperation::InclusiveScan) => prefix = "Inclusive",
                Some(GroupOperation::ExclusiveScan) => prefix = "Exclusive",
                Some(GroupOperation::ClusteredReduce) => {
                    (prefix, extension) = ("Clustered", "clustered")
                }
                _ => return Err(self.unsupported("a partitioned subgroup operation")),
            }
        }
        match (site.op, operands) {
            (Op::GroupNonUniformRotateKHR, [_, _, _]) => prefix = "Clustered",
            (Op::GroupNonUniformQuadSwap, [value, direction]) => {
                suffix = ["Horizontal", "Vertical", "Diagonal"]
                    [direction.number().unwrap_or(0).min(2) as usize];
                operands = std::slice::from_ref(value);
            }
            _ if is_quad_vote => self.need(feature::QUAD_CONTROL)?,
            _ => {}
        }
        self.writer.need(&format!("GL_KHR_shader_subgroup_{extension}"));

        let counts = name == "BitCount" || name.starts_with("BallotFind");
        let mut arguments = Vec::new();
        let mut result = if counts || name == "Ballot" {
            site.ty.with_scalar(&Type::u32())
        } else {
            site.ty.clone()
        };
        if let [value, numbers @ ..] = operands {
            let mut ty = self.type_of(value);
            match site.op {
                Op::GroupNonUniformSMin | Op::GroupNonUniformSMax => {
                    result = result.with_sign(true)
                }
                Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => {
                    result = result.with_sign(false)
                }
                _ => {}
            }
            if matches!(name, "Min" | "Max") {
                ty = result.clone();
            }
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
        let ballot = if name == "BitCount" { "Ballot" } else { "" };
        let value = Expr::call(format!("subgroup{ballot}{prefix}{name}{suffix}"), arguments);
        self.convert(value, &result, site.ty).map(Some)
    }
}
