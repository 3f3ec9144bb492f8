//! The header, and the stream of instructions.

use shadekiln_ir::{Code, Diagnostic, Place, Result, SpirvVersion, limits};
use spirv::Op;

const HEADER: usize = 5;
/// Its number in Khronos's registry of generators.
const GLSLANG: u32 = 8;

/// The words of a module in either byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    let (whole, rest) = bytes.as_chunks::<4>();
    if !rest.is_empty() {
        let message =
            format!("the file is cut short: {} bytes are no whole number of words", bytes.len());
        return Err(invalid(whole.len(), message));
    }
    let is_big_endian = whole.first() == Some(&spirv::MAGIC_NUMBER.to_be_bytes());
    let word = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    Ok(whole.iter().copied().map(word).collect())
}

fn invalid(word: usize, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidSpirv, message).or_at(Place::Offset(word as u32 * 4))
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub operands: &'a [u32],
    /// The index of its first word.
    pub at: u32,
}

impl<'a> Instruction<'a> {
    /// An error that names this instruction, and then the rule that it breaks.
    pub fn error(&self, rule: impl std::fmt::Display) -> Diagnostic {
        invalid(self.at as usize, format!("`Op{:?}` {rule}", self.op))
    }

    pub fn place(&self) -> Place {
        Place::Offset(self.at * 4)
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| self.error("has too few operands"))
    }

    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    pub fn enumerant<T>(&self, index: usize, from: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        from(word).ok_or_else(|| self.error(format_args!("has the unknown enumerant {word}")))
    }

    /// The string that starts at this operand, and the index of the operand after it.
    pub fn string(&self, index: usize) -> Result<(String, usize)> {
        let (text, length) =
            string(self.rest(index)).ok_or_else(|| self.error("has a string with no end"))?;
        Ok((text, index + length))
    }
}

/// The string at the start of `words`, and how many of them it takes.
pub fn string(words: &[u32]) -> Option<(String, usize)> {
    let length = words.iter().position(|word| word.to_le_bytes().contains(&0))? + 1;
    let bytes = words[..length].iter().flat_map(|word| word.to_le_bytes());
    let bytes: Vec<u8> = bytes.take_while(|byte| *byte != 0).collect();
    Some((String::from_utf8_lossy(&bytes).into_owned(), length))
}

pub struct Binary<'a> {
    pub version: SpirvVersion,
    pub bound: u32,
    pub is_from_glslang: bool,
    pub instructions: Vec<Instruction<'a>>,
}

pub fn parse(words: &[u32]) -> Result<Binary<'_>> {
    let [magic, version, generator, bound, _] =
        *words.first_chunk::<HEADER>().ok_or_else(|| {
            invalid(words.len(), "the file is cut short: it ends inside the SPIR-V header")
        })?;
    if magic != spirv::MAGIC_NUMBER {
        let message = "the file does not start with SPIR-V's magic number";
        return Err(Diagnostic::error(Code::WrongFile, message).or_at(Place::Offset(0)));
    }
    let mut known = (0..=SpirvVersion::LATEST.0).map(SpirvVersion);
    let version = known.find(|known| known.word() == version).ok_or_else(|| {
        invalid(1, format!("the version word {version:#x} is none of SPIR-V 1.0 to 1.6"))
    })?;
    if bound > limits::ID_BOUND {
        return Err(limits::exceeded("the id bound", limits::ID_BOUND).or_at(Place::Offset(12)));
    }
    let (mut instructions, mut at) = (Vec::with_capacity(words.len() / 4), HEADER);
    while let Some(first) = words.get(at) {
        let (opcode, length) = (first & 0xFFFF, (first >> 16) as usize);
        let op = Op::from_u32(opcode).ok_or_else(|| unknown(at, opcode))?;
        let operands = match words.get(at + 1..at + length) {
            Some(operands) => operands,
            None if length == 0 => {
                return Err(invalid(at, format!("`Op{op:?}` has a length of zero")));
            }
            None => {
                return Err(invalid(
                    at,
                    format!("the file is cut short: it ends inside `Op{op:?}`"),
                ));
            }
        };
        instructions.push(Instruction { op, operands, at: at as u32 });
        at += length;
    }
    Ok(Binary { version, bound, is_from_glslang: generator >> 16 == GLSLANG, instructions })
}

/// With no grammar for it, its ids cannot be told from its literals, so it cannot be passed on.
fn unknown(word: usize, opcode: u32) -> Diagnostic {
    invalid(word, format!("{opcode} is no known opcode"))
        .help("the file is damaged, or uses an extension that is newer than this release")
}
