//! Reads constants.

use shadekiln_ir::{Const, ConstKind, Operand, Result, Type, limits};
use spirv::{BuiltIn, Decoration, Op};

use crate::spirv::binary::Instruction;
use crate::spirv::decode::replicas;
use crate::spirv::grammar;
use crate::spirv::module::Module;
use crate::spirv::targets::Target;

impl Module<'_> {
    pub(super) fn read_constant(&mut self, inst: &Instruction, ty: Type, id: u32) -> Result<Const> {
        let (all, mut name) =
            (self.decorations(id, Target::Constant)?, self.annotations.name(id, None));
        let kind = match (self.constant_kind(inst, &ty)?, all.word(Decoration::SpecId)) {
            (ConstKind::Scalar(default), Some(id))
                if grammar::row(inst.op).opname.starts_with("Spec") =>
            {
                ConstKind::Spec { id, default }
            }
            (kind, _) => kind,
        };
        let is_size = all.builtin() == Some(BuiltIn::WorkgroupSize);
        name.take_if(|_| is_size);
        let is_opaque = matches!(kind, ConstKind::Opaque { .. });
        let decorations = all.retain(|kind| {
            kind != Decoration::BuiltIn && (is_opaque || kind != Decoration::SpecId)
        });
        let constant = Const::named(ty, kind, name, decorations);
        limits::check_constant(&constant).map_err(|error| error.or_at(inst.place()))?;
        if is_size {
            self.workgroup_size = Some(constant.clone());
        }
        if matches!(constant.kind, ConstKind::Spec { .. })
            && !self.interface.constants.contains(&constant)
        {
            self.interface.constants.push(constant.clone());
        }
        Ok(constant)
    }

    fn constant_kind(&self, inst: &Instruction, ty: &Type) -> Result<ConstKind> {
        let (words, misfit) =
            (inst.rest(2), || inst.error(format_args!("does not fit its type, `{ty}`")));
        let scalar = |fits: bool, bits| {
            (fits && ty.is_scalar()).then(|| Const::splat(ty, bits).kind.clone()).ok_or_else(misfit)
        };
        let opaque = |operands| Ok(ConstKind::Opaque { opcode: inst.op, operands });
        match inst.op {
            _ if ty.is_void() => Err(misfit()),
            Op::Undef => Ok(ConstKind::Undef),
            Op::ConstantNull => Ok(Const::zero(ty).kind.clone()),
            Op::ConstantTrue | Op::SpecConstantTrue => scalar(ty.is_bool(), 1),
            Op::ConstantFalse | Op::SpecConstantFalse => scalar(ty.is_bool(), 0),
            Op::Constant | Op::SpecConstant if ty.is_opaque() => {
                opaque(words.iter().copied().map(Operand::Imm).collect())
            }
            Op::Constant | Op::SpecConstant => {
                let bits =
                    words.iter().rev().fold(0u64, |bits, word| bits << 32 | u64::from(*word));
                scalar(!words.is_empty() && words.len() == ty.bits().div_ceil(32) as usize, bits)
            }
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                let mut parts =
                    words.iter().map(|id| self.constant(inst, *id)).collect::<Result<Vec<_>>>()?;
                let replicates =
                    !matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite);
                match (replicates, &parts[..], replicas(ty)) {
                    (true, [part], Some(count)) => parts = vec![part.clone(); count],
                    (true, ..) => return opaque(parts.into_iter().map(Operand::Const).collect()),
                    _ => {}
                }
                let fits = (0..).zip(&parts).all(|(index, part)| ty.part(index) == Some(&part.ty))
                    && ty
                        .part_count()
                        .map_or(!parts.is_empty(), |count| count as usize == parts.len());
                (fits || ty.is_opaque()).then_some(ConstKind::Composite(parts)).ok_or_else(misfit)
            }
            Op::SpecConstantOp => {
                let opcode = inst.enumerant(2, Op::from_u32)?;
                let shape = grammar::row(opcode).operands.get(2..).unwrap_or_default();
                let mut operands = self.operands(inst, shape, inst.rest(3))?;
                let Some(op) = grammar::op_for(false, opcode as u32) else {
                    operands.insert(0, Operand::Imm(opcode as u32));
                    return opaque(operands);
                };
                shadekiln_ir::verify_constant(op, &operands, ty)
                    .map_err(|rule| inst.error(rule))?;
                Ok(ConstKind::Op { op, operands })
            }
            _ => opaque(self.operands(inst, grammar::parts(inst)?.grammar, words)?),
        }
    }
}
