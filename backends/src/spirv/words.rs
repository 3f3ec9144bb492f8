//! Encodes instructions as words.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Operand, Type, sign_extend};
use spirv::{Decoration, Op};

/// Marks an id in a fragment as an index into its items, not one of its own.
pub const ITEM: u32 = 1 << 31;

/// A run of instructions.
#[derive(Debug, Default, Hash, Serialize, Deserialize)]
pub struct Section {
    pub words: Vec<u32>,
    /// Which of the words are ids that the link must renumber.
    ids: Vec<u32>,
    /// Whether an instruction had more words than its first can count.
    pub overflowed: bool,
    start: usize,
}

impl Section {
    /// Starts an instruction. Each later call adds to it, until `end`.
    pub fn op(&mut self, op: Op) -> &mut Self {
        self.opcode(op as u32)
    }

    pub fn opcode(&mut self, opcode: u32) -> &mut Self {
        self.start = self.words.len();
        self.word(opcode)
    }

    pub fn word(&mut self, word: u32) -> &mut Self {
        self.words.push(word);
        self
    }

    pub fn words(&mut self, words: &[u32]) -> &mut Self {
        self.words.extend_from_slice(words);
        self
    }

    pub fn id(&mut self, id: u32) -> &mut Self {
        self.ids.push(self.words.len() as u32);
        self.word(id)
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        let (whole, rest) = text.as_bytes().as_chunks::<4>();
        self.words.extend(whole.iter().copied().map(u32::from_le_bytes));
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        self.word(u32::from_le_bytes(last))
    }

    /// A literal of this numeric type, from its zero-extended bits.
    pub fn number(&mut self, ty: &Type, bits: u64) -> &mut Self {
        match ty.bits() {
            33.. => self.word(bits as u32).word((bits >> 32) as u32),
            width if ty.is_signed() => self.word(sign_extend(bits, width) as u32),
            _ => self.word(bits as u32),
        }
    }

    pub fn end(&mut self) {
        let count = self.words.len() - self.start;
        self.overflowed |= count > usize::from(u16::MAX);
        self.words[self.start] |= (count as u32) << 16;
    }

    /// Appends a fragment's section, whose own ids start at `base` and whose items have `items`.
    pub fn append(&mut self, section: &Section, base: u32, items: &[u32]) {
        let start = self.words.len();
        self.words.extend_from_slice(&section.words);
        let copy = &mut self.words[start..];
        for at in &section.ids {
            let id = &mut copy[*at as usize];
            *id = if *id & ITEM == 0 { base + *id } else { items[(*id & !ITEM) as usize] };
        }
        self.overflowed |= section.overflowed;
    }
}

/// The instruction that applies a decoration with these operands.
pub fn decorate_op(kind: Decoration, operands: &[Operand], on_member: bool) -> Op {
    let has_string = kind != Decoration::LinkageAttributes
        && operands.iter().any(|operand| matches!(operand, Operand::Str(_)));
    match (has_string, operands.iter().any(Operand::is_value), on_member) {
        (true, _, false) => Op::DecorateString,
        (true, _, true) => Op::MemberDecorateString,
        (_, true, false) => Op::DecorateId,
        (_, true, true) => Op::MemberDecorateIdEXT,
        (_, _, false) => Op::Decorate,
        (_, _, true) => Op::MemberDecorate,
    }
}
