//! Reads entry points and their execution modes.

use rspirv::grammar::OperandKind;
use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Const, EntryPoint, Operand, Result, Stage};
use spirv::{ExecutionMode, ExecutionModel, Op};

use super::binary::Instruction;
use super::grammar;
use super::module::{Def, Module};

impl Module<'_> {
    pub fn entry_points(&mut self, head: &[Instruction]) -> Result<()> {
        let mut modes: FxHashMap<u32, Vec<&Instruction>> = FxHashMap::default();
        for inst in head.iter().filter(|i| matches!(i.op, Op::ExecutionMode | Op::ExecutionModeId))
        {
            modes.entry(inst.word(0)?).or_default().push(inst);
        }
        let mut seen = FxHashSet::default();
        for inst in head.iter().filter(|inst| inst.op == Op::EntryPoint) {
            let mut entry = self.entry_point(inst)?;
            if !seen.insert((entry.model, entry.name.clone())) {
                return Err(inst.error("has the name and the stage of an earlier one"));
            }
            for mode in modes.get(&inst.operands[1]).into_iter().flatten() {
                self.execution_mode(mode, &mut entry)?;
            }
            if matches!(entry.stage(), Stage::Compute | Stage::Task | Stage::Mesh)
                && let Some(size) = &self.workgroup_size
            {
                entry.workgroup_size =
                    Some(sides(inst, (0..3).filter_map(|side| size.part(side)))?);
            }
            self.interface.entry_points.push(entry);
        }
        Ok(())
    }

    fn entry_point(&self, inst: &Instruction) -> Result<EntryPoint> {
        let model = inst.enumerant(0, ExecutionModel::from_u32)?;
        self.operands(inst, &grammar::one(OperandKind::ExecutionModel), &[model as u32])?;
        let Operand::Callee(function) = self.operand(inst, inst.word(1)?)?.clone() else {
            return Err(inst.error("needs a function"));
        };
        if !function.result.is_void()
            || (model != ExecutionModel::Kernel && !function.params.is_empty())
        {
            return Err(inst.error("needs a function that takes nothing and returns nothing"));
        }
        let (name, listed) = inst.string(2)?;
        let (mut globals, mut seen) = (Vec::new(), FxHashSet::default());
        for id in inst.rest(listed).iter().filter(|id| seen.insert(**id)) {
            match self.defs.get(id) {
                Some(Def::Operand(Operand::Global(global))) => globals.push(global.clone()),
                Some(Def::LooseBlock(members)) => globals.extend_from_slice(members),
                _ => {
                    return Err(
                        inst.error(format_args!("lists %{id}, which is no global variable"))
                    );
                }
            }
        }
        Ok(EntryPoint {
            name: name.into(),
            model,
            function,
            modes: Vec::new(),
            workgroup_size: None,
            globals,
            root_signature: None,
        })
    }

    fn execution_mode(&self, inst: &Instruction, entry: &mut EntryPoint) -> Result<()> {
        let mut operands =
            self.operands(inst, &grammar::one(OperandKind::ExecutionMode), inst.rest(1))?;
        operands.remove(0);
        match inst.enumerant(1, ExecutionMode::from_u32)? {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => {
                let side = |operand: &Operand| {
                    operand.imm().map(Const::u32).or(operand.constant().cloned())
                };
                entry.workgroup_size = Some(sides(inst, operands.iter().filter_map(side))?);
            }
            // Validators reject a mode that comes twice, but its meaning is plain.
            mode if entry.modes.iter().any(|known| known.0 == mode && known.1 == operands) => {}
            mode => entry.modes.push((mode, operands)),
        }
        Ok(())
    }
}

fn sides(inst: &Instruction, sides: impl Iterator<Item = Const>) -> Result<[Const; 3]> {
    let integers = sides.filter(|side| side.ty.is_scalar() && side.ty.is_int() && !side.is_undef());
    let sides: Vec<_> =
        integers.map(|side| side.bits().map_or(side, |n| Const::u32(n as u32))).collect();
    sides.try_into().map_err(|_| inst.error("needs three integers as its workgroup size"))
}
