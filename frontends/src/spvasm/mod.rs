//! Assembles SPIR-V text, as `spirv-dis` prints it, into words.
//!
//! Every `%id` is a name, numbered in order of appearance, as `spirv-as` does by default.

mod enumerants;
mod lexer;
mod number;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rspirv::grammar::{self, LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;
use shadekiln_ir::{Code, Diagnostic, Name, Result, Span, SpirvVersion};
use spirv::Op;

use lexer::{Lexer, Token};
use number::NumberType;

/// An assembled module, and where each of its instructions was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembly {
    pub words: Vec<u32>,
    file: Name,
    /// The first word and the text of each instruction, in order.
    instructions: Vec<(u32, Range<u32>)>,
}

impl Assembly {
    /// The text of the instruction that holds this word. The header has none.
    pub fn span_of_word(&self, word: u32) -> Option<Span> {
        let after = self.instructions.partition_point(|(first, _)| *first <= word);
        let (_, text) = &self.instructions[after.checked_sub(1)?];
        Some(Span { file: self.file.clone(), start: text.start, end: text.end })
    }
}

/// The module has the version that its `; Version: 1.N` comment states, or else `version`.
pub fn assemble(file: &str, text: &str, version: SpirvVersion) -> Result<Assembly> {
    let file = Name::from(file);
    let version = stated_version(text).unwrap_or(version);
    let mut assembler = Assembler {
        lexer: Lexer::new(text),
        out: Assembly {
            words: vec![spirv::MAGIC_NUMBER, version.word(), 0, 0, 0],
            file,
            instructions: Vec::new(),
        },
        ids: FxHashMap::default(),
        facts: vec![Fact::Undefined],
        end: 0,
    };
    while assembler.lexer.peek(0).is_some() {
        assembler.instruction()?;
    }
    assembler.out.words[3] = assembler.facts.len() as u32;
    Ok(assembler.out)
}

fn stated_version(text: &str) -> Option<SpirvVersion> {
    let mut comments = text.lines().map_while(|line| line.trim().strip_prefix(';'));
    let minor = comments.find_map(|comment| comment.trim().strip_prefix("Version: 1."))?;
    minor.parse().ok().map(SpirvVersion).filter(|version| *version <= SpirvVersion::LATEST)
}

/// What later instructions need to know about an id in order to be encoded.
#[derive(Clone, Copy)]
enum Fact {
    Undefined,
    Other,
    NumberType(NumberType),
    Number(NumberType),
    Import(Option<&'static grammar::InstructionTable<grammar::ExtInstOp>>),
}

struct Assembler<'a> {
    lexer: Lexer<'a>,
    out: Assembly,
    ids: FxHashMap<&'a str, u32>,
    facts: Vec<Fact>,
    /// Where the last token that was taken ends.
    end: usize,
}

/// The instruction that is being encoded.
struct Current<'a> {
    name: Token<'a>,
    result: Option<Token<'a>>,
    first_word: usize,
    /// The operands that are still to come, last first.
    expected: Vec<LogicalOperand>,
}

impl Current<'_> {
    fn expect(&mut self, operands: &[LogicalOperand]) {
        self.expected.extend(operands.iter().rev().cloned());
    }
}

impl<'a> Assembler<'a> {
    fn error(&self, token: Token, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::Source, message)
            .or_at(Span::new(self.out.file.clone(), token.range()))
    }

    fn take(&mut self) -> Option<Token<'a>> {
        self.lexer.next().inspect(|token| self.end = token.range().end)
    }

    /// The next token, unless it starts another instruction.
    fn take_operand(&mut self) -> Option<Token<'a>> {
        let is_result = self.lexer.peek(1).is_some_and(|token| token.text == "=");
        if is_result || self.lexer.peek(0)?.is_opcode() { None } else { self.take() }
    }

    fn instruction(&mut self) -> Result<()> {
        let Some(first) = self.take() else { return Ok(()) };
        let (mut name, mut result) = (first, None);
        if first.text.starts_with('%') {
            let equals = self.take().filter(|token| token.text == "=");
            name = equals.and_then(|_| self.take()).ok_or_else(|| {
                self.error(first, format!("expected `= Op…` after `{}`", first.text))
                    .help("the instruction before it may have too many operands")
            })?;
            result = Some(first);
        }
        let first_word = self.out.words.len();
        if name.text.starts_with('!') {
            self.raw_words(name)?;
        } else {
            self.operands(Current { name, result, first_word, expected: Vec::new() })?;
        }
        self.out.instructions.push((first_word as u32, first.start as u32..self.end as u32));
        Ok(())
    }

    /// Encodes `!N` and what follows it without regard to the grammar.
    fn raw_words(&mut self, first: Token<'a>) -> Result<()> {
        let mut next = Some(first);
        while let Some(token) = next {
            match token.text.as_bytes()[0] {
                b'%' => self.id(token).map(drop)?,
                b'"' => self.string(token).map(drop)?,
                _ => self.number(token, NumberType::WORD)?,
            }
            next = self.take_operand();
        }
        Ok(())
    }

    fn operands(&mut self, mut inst: Current<'a>) -> Result<()> {
        let name = inst.name;
        let row = name.text.strip_prefix("Op").and_then(enumerants::instruction);
        let row =
            row.ok_or_else(|| self.error(name, format!("`{}` is no instruction", name.text)))?;
        let has_result = row.operands.iter().any(|operand| operand.kind == OperandKind::IdResult);
        if has_result != inst.result.is_some() {
            let needs = if has_result { "needs `%name =` before it" } else { "has no result" };
            return Err(self.error(name, format!("`{}` {needs}", name.text)));
        }
        self.out.words.push(row.opcode as u32);
        inst.expect(row.operands);
        let mut result = None;
        let mut import = None;
        while let Some(operand) = inst.expected.pop() {
            if let (OperandKind::IdResult, Some(token)) = (operand.kind, inst.result) {
                result = Some((token, self.id(token)?));
                continue;
            }
            let Some(token) = self.take_operand() else {
                if operand.quantifier != OperandQuantifier::One {
                    continue;
                }
                let message = format!("`{}` lacks an operand: {:?}", name.text, operand.kind);
                return Err(self.error(name, message));
            };
            if token.text.starts_with('!') {
                self.raw_words(token)?;
                inst.expected.retain(|operand| operand.kind == OperandKind::IdResult);
                continue;
            }
            if operand.quantifier == OperandQuantifier::ZeroOrMore {
                inst.expected.push(operand.clone());
            }
            if row.opcode == Op::ExtInstImport {
                import = enumerants::extended_set(&self.string(token)?);
            } else {
                self.operand(&mut inst, row.opcode, operand.kind, token)?;
            }
        }
        let count = u16::try_from(self.out.words.len() - inst.first_word)
            .map_err(|_| self.error(name, "an instruction cannot be longer than 65,535 words"))?;
        self.out.words[inst.first_word] |= u32::from(count) << 16;

        let Some((token, id)) = result else { return Ok(()) };
        if !matches!(self.facts[id], Fact::Undefined) {
            return Err(self.error(token, format!("`{}` is defined twice", token.text)));
        }
        self.facts[id] = match (row.opcode, &self.out.words[inst.first_word + 1..]) {
            (Op::ExtInstImport, _) => Fact::Import(import),
            (Op::TypeInt, &[_, bits, signed]) => {
                Fact::NumberType(NumberType::Int { bits, signed: signed != 0 })
            }
            (Op::TypeFloat, &[_, bits, ref encoding @ ..]) => {
                NumberType::float(bits, encoding.first().copied())
                    .map_or(Fact::Other, Fact::NumberType)
            }
            _ if row.operands[0].kind == OperandKind::IdResultType => match self.fact(&inst, 1) {
                Fact::NumberType(ty) => Fact::Number(ty),
                _ => Fact::Other,
            },
            _ => Fact::Other,
        };
        Ok(())
    }

    /// What is known about the id in this word of the instruction.
    fn fact(&self, inst: &Current, word: usize) -> Fact {
        let id = self.out.words.get(inst.first_word + word);
        id.and_then(|id| self.facts.get(*id as usize)).copied().unwrap_or(Fact::Undefined)
    }

    fn operand(
        &mut self,
        inst: &mut Current<'a>,
        op: Op,
        kind: OperandKind,
        token: Token<'a>,
    ) -> Result<()> {
        use OperandKind as K;
        let one = |kind| LogicalOperand { kind, quantifier: OperandQuantifier::One };
        match kind {
            K::IdResultType | K::IdResult | K::IdRef | K::IdScope | K::IdMemorySemantics => {
                self.id(token)?;
            }
            K::LiteralString => drop(self.string(token)?),
            K::LiteralInteger => self.number(token, NumberType::WORD)?,
            K::LiteralFloat => self.number(token, NumberType::F32)?,
            K::LiteralContextDependentNumber => {
                let Fact::NumberType(ty) = self.fact(inst, 1) else {
                    return Err(self.error(token, "this constant's type is no integer or float"));
                };
                self.number(token, ty)?;
            }
            K::PairLiteralIntegerIdRef => {
                let ty = match (op, self.fact(inst, 1)) {
                    (Op::Switch, Fact::Number(ty @ NumberType::Int { .. })) => ty,
                    (Op::Switch, _) => {
                        return Err(self.error(inst.name, "the selector is no integer"));
                    }
                    _ => NumberType::WORD,
                };
                self.number(token, ty)?;
                inst.expect(&[one(K::IdRef)]);
            }
            K::PairIdRefLiteralInteger => {
                inst.expect(&[self.id(token).map(|_| one(K::LiteralInteger))?])
            }
            K::PairIdRefIdRef => inst.expect(&[self.id(token).map(|_| one(K::IdRef))?]),
            K::LiteralSpecConstantOpInteger => {
                let row = enumerants::instruction(token.text)
                    .ok_or_else(|| self.error(token, format!("`{}` is no opcode", token.text)))?;
                self.out.words.push(row.opcode as u32);
                inst.expect(row.operands.get(2..).unwrap_or_default());
            }
            K::LiteralExtInstInteger => {
                let Fact::Import(set) = self.fact(inst, 3) else {
                    return Err(self.error(inst.name, "the set is no `OpExtInstImport`"));
                };
                let named = set.and_then(|set| set.iter().find(|row| row.opname == token.text));
                if let Some(row) = named {
                    self.out.words.push(row.opcode.into());
                    inst.expected.clear();
                    inst.expect(row.operands);
                } else {
                    self.number(token, NumberType::WORD).map_err(|_| {
                        self.error(token, format!("`{}` is no instruction of this set", token.text))
                    })?;
                }
            }
            _ => {
                let (word, operands) = enumerants::parse(kind, token.text)
                    .ok_or_else(|| self.error(token, format!("`{}` is no {kind:?}", token.text)))?;
                self.out.words.push(word);
                inst.expect(&operands);
            }
        }
        Ok(())
    }

    fn id(&mut self, token: Token<'a>) -> Result<usize> {
        let name = token.text.strip_prefix('%').filter(|name| !name.is_empty());
        let name = name
            .ok_or_else(|| self.error(token, format!("expected an `%id`, not `{}`", token.text)))?;
        let id = *self.ids.entry(name).or_insert_with(|| {
            self.facts.push(Fact::Undefined);
            self.facts.len() as u32 - 1
        });
        self.out.words.push(id);
        Ok(id as usize)
    }

    fn string(&mut self, token: Token) -> Result<String> {
        let text = token.string().ok_or_else(|| self.error(token, "expected a quoted string"))?;
        let mut bytes = text.clone().into_bytes();
        bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
        self.out.words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        Ok(text)
    }

    fn number(&mut self, token: Token, ty: NumberType) -> Result<()> {
        let text = token.text.strip_prefix('!').unwrap_or(token.text);
        let bits =
            ty.parse(text).ok_or_else(|| self.error(token, format!("`{text}` is no {ty}")))?;
        self.out.words.push(bits as u32);
        if ty.bits() > 32 {
            self.out.words.push((bits >> 32) as u32);
        }
        Ok(())
    }
}
