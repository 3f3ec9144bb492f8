//! Names and decorations, gathered by their target.

use rustc_hash::FxHashMap;
use shadekiln_ir::{Name, Result, limits};
use spirv::Op;

use super::binary::Instruction;

/// An id, or a member of it.
pub type Key = (u32, Option<u32>);

/// More than any id has a use for. Groups could otherwise multiply them without end.
const MOST: usize = 256;

#[derive(Default)]
pub struct Annotations<'a> {
    names: FxHashMap<Key, Name>,
    /// Each decoration's instruction, and its words from the decoration on.
    pub decorations: FxHashMap<Key, Vec<(Instruction<'a>, &'a [u32])>>,
}

impl<'a> Annotations<'a> {
    /// Says whether the instruction was one of ours.
    pub fn read(&mut self, inst: &Instruction<'a>) -> Result<bool> {
        match inst.op {
            Op::Name => drop(self.names.insert((inst.word(0)?, None), inst.string(1)?.0.into())),
            Op::MemberName => {
                self.names.insert((inst.word(0)?, Some(inst.word(1)?)), inst.string(2)?.0.into());
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                self.add(inst, (inst.word(0)?, None), &[(*inst, inst.rest(1))])?;
            }
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                self.add(inst, (inst.word(0)?, Some(inst.word(1)?)), &[(*inst, inst.rest(2))])?;
            }
            Op::GroupDecorate | Op::GroupMemberDecorate => {
                let group =
                    self.decorations.get(&(inst.word(0)?, None)).cloned().unwrap_or_default();
                for target in inst.rest(1).chunks(if inst.op == Op::GroupDecorate { 1 } else { 2 })
                {
                    self.add(inst, (target[0], target.get(1).copied()), &group)?;
                }
            }
            Op::DecorationGroup => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add(
        &mut self,
        inst: &Instruction,
        target: Key,
        new: &[(Instruction<'a>, &'a [u32])],
    ) -> Result<()> {
        let list = self.decorations.entry(target).or_default();
        list.extend_from_slice(new);
        if list.len() > MOST {
            return Err(
                limits::exceeded("the number of decorations on one id", MOST).or_at(inst.place())
            );
        }
        Ok(())
    }

    pub fn name(&self, id: u32, member: Option<u32>) -> Option<Name> {
        self.names.get(&(id, member)).filter(|name| !name.is_empty()).cloned()
    }
}
