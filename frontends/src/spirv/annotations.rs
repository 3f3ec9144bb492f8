//! Names and decorations, gathered by their target.

use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use shadekiln_ir::{Decorations, Name, Operand, Result, limits};
use spirv::{Decoration, Op};

use super::binary::Instruction;
use super::grammar;
use super::module::Module;

/// An id, or a member of it.
type Target = (u32, Option<u32>);

/// More than any id has a use for. Groups could otherwise multiply them without end.
const MOST: usize = 256;

#[derive(Default)]
pub struct Annotations<'a> {
    names: FxHashMap<Target, Name>,
    /// Each decoration's instruction, and its words from the decoration on.
    decorations: FxHashMap<Target, Vec<(Instruction<'a>, &'a [u32])>>,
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
        target: Target,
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

impl Module<'_> {
    pub fn decorations(&self, id: u32, member: Option<u32>) -> Result<Decorations> {
        let Some(list) = self.annotations.decorations.get(&(id, member)) else {
            return Ok(Decorations::NONE);
        };
        // The tables give some decorations one operand where they may have several.
        let more = LogicalOperand {
            kind: OperandKind::LiteralInteger,
            quantifier: OperandQuantifier::ZeroOrMore,
        };
        let [kind] = grammar::one(OperandKind::Decoration);
        let shape = [kind, more];
        // It only tells tools which buffer belongs to which, and may name a later id.
        let kept = list
            .iter()
            .filter(|(_, words)| words.first() != Some(&(Decoration::CounterBuffer as u32)));
        let entries = kept.map(|(inst, words)| {
            let mut operands = self.operands(inst, &shape, words)?;
            let kind = operands.remove(0).imm().and_then(Decoration::from_u32);
            Ok((kind.expect("the walk checked the enumerant"), operands))
        });
        entries.collect::<Result<Vec<(Decoration, Vec<Operand>)>>>().map(Decorations::from_iter)
    }
}
