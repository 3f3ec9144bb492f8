//! Tells ids from literals, by the grammar tables.

use std::sync::LazyLock;

use rspirv::dr::Operand;
use rspirv::grammar::{self, LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use shadekiln_ir::{Encoding, Op, Result};

use super::binary::{self, Instruction};
use super::capabilities::Capabilities;

pub fn row(op: spirv::Op) -> &'static grammar::Instruction<'static> {
    // The table's own lookup is a linear search.
    static ROWS: LazyLock<FxHashMap<spirv::Op, &grammar::Instruction>> =
        LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|row| (row.opcode, row)).collect());
    ROWS[&op]
}

/// Our op for a core instruction, or for one of GLSL.std.450.
pub fn op_for(is_extended: bool, opcode: u32) -> Option<Op> {
    static OPS: LazyLock<FxHashMap<(bool, u32), Op>> = LazyLock::new(|| {
        let keyed = Op::ALL.iter().filter_map(|op| match op.row().encoding {
            Encoding::Core(core) => Some(((false, core as u32), *op)),
            Encoding::Glsl(glsl) => Some(((true, glsl as u32), *op)),
            Encoding::Own => None,
        });
        keyed.collect()
    });
    OPS.get(&(is_extended, opcode)).copied()
}

/// An instruction's result type and result, and the grammar and the words of what follows them.
pub struct Parts<'a> {
    pub ty: Option<u32>,
    pub result: Option<u32>,
    pub grammar: &'static [LogicalOperand],
    pub words: &'a [u32],
}

pub fn parts<'a>(inst: &Instruction<'a>) -> Result<Parts<'a>> {
    let (operands, mut taken) = (row(inst.op).operands, 0);
    let mut take = |kind| {
        let is_next = operands.get(taken).is_some_and(|operand| operand.kind == kind);
        taken += usize::from(is_next);
        is_next.then(|| inst.word(taken - 1)).transpose()
    };
    let (ty, result) = (take(OperandKind::IdResultType)?, take(OperandKind::IdResult)?);
    Ok(Parts { ty, result, grammar: &operands[taken..], words: inst.rest(taken) })
}

pub enum Token {
    Id(u32),
    Word(u32),
    String(String),
}

/// Any number of ids.
pub const IDS: &[LogicalOperand] =
    &[LogicalOperand { kind: OperandKind::IdRef, quantifier: OperandQuantifier::ZeroOrMore }];

pub const fn one(kind: OperandKind) -> [LogicalOperand; 1] {
    [LogicalOperand { kind, quantifier: OperandQuantifier::One }]
}

/// Visits the operands of `inst` that `words` hold.
pub fn walk(
    inst: &Instruction,
    capabilities: &Capabilities,
    grammar: &[LogicalOperand],
    words: &[u32],
    visit: &mut dyn FnMut(Token) -> Result<()>,
) -> Result<()> {
    let mut walker = Walker { inst, capabilities, words, visit };
    walker.operands(grammar)?;
    if walker.words.is_empty() { Ok(()) } else { Err(inst.error("has too many operands")) }
}

struct Walker<'a> {
    inst: &'a Instruction<'a>,
    capabilities: &'a Capabilities,
    words: &'a [u32],
    visit: &'a mut dyn FnMut(Token) -> Result<()>,
}

impl Walker<'_> {
    fn operands(&mut self, grammar: &[LogicalOperand]) -> Result<()> {
        for LogicalOperand { kind, quantifier } in grammar {
            if *quantifier == OperandQuantifier::One || !self.words.is_empty() {
                self.operand(*kind)?;
            }
            while *quantifier == OperandQuantifier::ZeroOrMore && !self.words.is_empty() {
                self.operand(*kind)?;
            }
        }
        Ok(())
    }

    fn take(&mut self, token: fn(u32) -> Token) -> Result<u32> {
        let word =
            *self.words.split_off_first().ok_or_else(|| self.inst.error("has too few operands"))?;
        (self.visit)(token(word)).map(|()| word)
    }

    fn operand(&mut self, kind: OperandKind) -> Result<()> {
        use OperandKind::*;
        match kind {
            IdRef | IdScope | IdMemorySemantics => self.take(Token::Id).map(drop),
            PairIdRefIdRef => self.take(Token::Id).and_then(|_| self.operand(IdRef)),
            PairIdRefLiteralInteger => {
                self.take(Token::Id).and_then(|_| self.operand(LiteralInteger))
            }
            PairLiteralIntegerIdRef => self.take(Token::Word).and_then(|_| self.operand(IdRef)),
            LiteralString => {
                let found = binary::string(self.words);
                let (text, length) =
                    found.ok_or_else(|| self.inst.error("has a string with no end"))?;
                self.words = &self.words[length..];
                (self.visit)(Token::String(text))
            }
            _ => {
                let word = self.take(Token::Word)?;
                let unknown =
                    || self.inst.error(format_args!("has the unknown {kind:?} {word:#x}"));
                for enumerant in enumerants(kind, word).ok_or_else(unknown)? {
                    // Blocks of built-ins list these unused, without their capabilities.
                    use spirv::BuiltIn::{ClipDistance, CullDistance, PointSize};
                    if !matches!(kind, GroupOperation | FPRoundingMode)
                        && !matches!(
                            enumerant,
                            Operand::BuiltIn(PointSize | ClipDistance | CullDistance)
                        )
                    {
                        self.capabilities.require(self.inst, &enumerant.required_capabilities())?;
                    }
                    self.operands(&enumerant.additional_operands())?;
                }
                Ok(())
            }
        }
    }
}

/// The enumerant that a word is, or the bits of a mask in their order. `None` if it is not known.
fn enumerants(kind: OperandKind, word: u32) -> Option<Vec<Operand>> {
    macro_rules! kinds {
        (masks: $($mask:ident)*; values: $($value:ident)*) => {
            match kind {
                $(OperandKind::$mask => spirv::$mask::from_bits(word)?.iter().map(Operand::from).collect(),)*
                $(OperandKind::$value => vec![spirv::$value::from_u32(word)?.into()],)*
                _ => Vec::new(),
            }
        };
    }
    Some(kinds! {
        masks: ImageOperands LoopControl MemoryAccess SelectionControl TensorAddressingOperands
            TensorOperands FPFastMathMode;
        values: Decoration ExecutionMode ExecutionModel AddressingModel MemoryModel BuiltIn
            StorageClass GroupOperation FPRoundingMode FPEncoding FunctionParameterAttribute
            LinkageType Dim ImageFormat AccessQualifier PackedVectorFormat
    })
}
