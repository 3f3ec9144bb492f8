//! Checks and decodes the decorations of an id or a member.

use rspirv::grammar::OperandKind;
use shadekiln_ir::{Decorations, Operand, Result};
use spirv::Decoration;

use super::annotations::Key;
use super::grammar;
use super::module::Module;
use super::targets::Target;

impl Module<'_> {
    pub fn decorations(&self, id: u32, target: Target) -> Result<Decorations> {
        self.decorations_of((id, None), target)
    }

    pub fn member_decorations(&self, id: u32, member: u32) -> Result<Decorations> {
        self.decorations_of((id, Some(member)), Target::Member)
    }

    fn decorations_of(&self, key: Key, target: Target) -> Result<Decorations> {
        let mut entries: Vec<(Decoration, Vec<Operand>)> = Vec::new();
        for (inst, words) in self.annotations.decorations.get(&key).into_iter().flatten() {
            // It only tells tools which buffer belongs to which, and may name a later id.
            if words.first() == Some(&(Decoration::CounterBuffer as u32)) {
                continue;
            }
            let mut operands =
                self.operands(inst, &grammar::one(OperandKind::Decoration), words)?;
            let kind = operands.remove(0).imm().and_then(Decoration::from_u32);
            let kind = kind.expect("the walk checked the enumerant");
            if !target.takes(kind) {
                return Err(
                    inst.error(format_args!("applies `{kind:?}` to something that cannot have it"))
                );
            }
            let is_number =
                matches!(operands[..], [Operand::Imm(_)]) && kind != Decoration::FuncParamAttr;
            if is_number && entries.iter().any(|entry| entry.0 == kind && entry.1 != operands) {
                return Err(inst.error(format_args!("gives `{kind:?}` a second value")));
            }
            entries.push((kind, operands));
        }
        Ok(entries.into_iter().collect())
    }
}
