//! The `dxsa` dialect: Direct3D bytecode as a flat list of instructions over untyped registers.
//!
//! An instruction is an [`Inst`] whose op is [`Op::Dxsa`]. Its operands are the four immediates of
//! its [`Controls`], then a register or an immediate for each slot of its [`Form`]. It holds every
//! bit of the tokens that it was read from.

mod checksum;
pub mod fields;
mod register;
pub mod signature;
pub mod tokens;

use serde::{Deserialize, Serialize};

pub use crate::op::dxsa::Opcode;
use crate::{Inst, Op, Operand, Origin};
pub use checksum::checksum;
use fields::Field;
pub use register::{File, Index, Lanes, Register, Role, looks_like_float};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Module {
    /// A bare token stream may have none.
    pub header: Option<Header>,
    /// The origin of each is its position here.
    pub code: Vec<Inst>,
    /// The rest of the container, in its order.
    pub chunks: Vec<Chunk>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Header {
    /// A position in [`fields::PROGRAM_TYPES`].
    pub program: u32,
    pub major: u32,
    pub minor: u32,
}

impl Header {
    /// Gives none for anything but the six stages of shader models 4 and 5.
    pub fn new(program: u32, major: u32, minor: u32) -> Option<Header> {
        let is_known = (program as usize) < fields::PROGRAM_TYPES.len();
        (is_known && matches!(major, 4 | 5) && minor <= 1).then_some(Header {
            program,
            major,
            minor,
        })
    }

    pub fn of_token(token: u32) -> Option<Header> {
        Header::new(token >> 16, token >> 4 & 0xfff, token & 0xf)
    }

    pub fn token(self) -> u32 {
        self.program << 16 | self.major << 4 | self.minor
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Chunk {
    pub tag: [u8; 4],
    pub bytes: Vec<u8>,
}

impl Module {
    pub fn chunk(&self, tag: &[u8; 4]) -> Option<&Chunk> {
        self.chunks.iter().find(|chunk| chunk.tag == *tag)
    }
}

/// How an op is laid out in tokens.
#[derive(Debug)]
pub struct Form {
    pub number: u32,
    /// How many of the first slots are written to.
    pub outputs: usize,
    pub slots: &'static [Slot],
    pub fields: &'static [Field],
}

impl Form {
    /// The slot of an operand. A list takes all that are left.
    pub fn slot(&self, position: usize) -> Option<Slot> {
        let list = self.slots.last().filter(|last| matches!(last, Slot::List | Slot::Vectors));
        self.slots.get(position).or(list).copied()
    }

    pub fn role(&self, position: usize) -> Role {
        match self.slot(position) {
            Some(Slot::Declared) => Role::Declared,
            _ if position < self.outputs => Role::Destination,
            _ => Role::Source,
        }
    }

    /// Whether an instruction may end after this many operands.
    pub fn is_complete(&self, count: usize) -> bool {
        match self.slot(count) {
            Some(Slot::Vectors) => count.is_multiple_of(4),
            Some(Slot::List | Slot::Optional(_)) | None => true,
            Some(_) => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A register or a literal that is read or written as this kind of value.
    Value(Kind),
    /// A register that names a resource, a sampler, a label or a stream.
    Handle,
    /// The register that a declaration is about.
    Declared,
    Number,
    /// The bits of a float.
    Real,
    SystemValue,
    /// Four of [`fields::TEXEL_TYPES`], in four bits each.
    TexelType,
    /// A number that may be left out, along with all that follows.
    Optional(&'static str),
    /// Any count of numbers.
    List,
    /// Any count of numbers in fours.
    Vectors,
}

impl Slot {
    pub fn is_register(self) -> bool {
        matches!(self, Slot::Value(_) | Slot::Handle | Slot::Declared)
    }
}

/// What an op takes the bits of a component for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Float,
    Int,
    Uint,
    /// True is written as all ones, and read as anything but zero.
    Bool,
    /// It takes two components.
    Double,
    /// The op only moves them.
    Any,
}

/// What an instruction's first token and its extensions hold beside the opcode and the length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// The op's fields, each at its place in the token.
    pub bits: u32,
    /// Three signed texel offsets, in four bits each.
    pub offsets: Option<u32>,
    /// The resource's dimension in five bits, and above them its stride.
    pub resource: Option<u32>,
    /// Like [`Slot::TexelType`].
    pub texel: Option<u32>,
}

impl Controls {
    const ABSENT: u32 = u32::MAX;

    pub fn texel_offsets(self) -> [i32; 3] {
        [28, 24, 20].map(|shift| (self.offsets.unwrap_or(0) << shift) as i32 >> 28)
    }

    pub fn instruction(self, opcode: Opcode, operands: Vec<Operand>, origin: Origin) -> Inst {
        let own = [Some(self.bits), self.offsets, self.resource, self.texel];
        let own = own.map(|word| Operand::Imm(word.unwrap_or(Controls::ABSENT)));
        Inst::new(Op::Dxsa(opcode), own.into_iter().chain(operands).collect(), origin)
    }
}

/// Reads an instruction of the dialect. It must fit its op's form, as those that were decoded or
/// parsed do.
pub trait Instruction {
    fn opcode(&self) -> Opcode;
    fn controls(&self) -> Controls;
    /// One for each slot.
    fn arguments(&self) -> &[Operand];

    fn field(&self, field: Field) -> u32 {
        field.of(self.controls().bits)
    }

    /// Whether one of its fields has this flag or this value.
    fn has(&self, field: Field, name: &str) -> bool {
        let bits = field.named(name).expect("the field has this name");
        let mask = if let fields::Style::Flags(_) = field.style { bits } else { field.mask() };
        self.opcode().form().fields.contains(&field) && self.controls().bits & mask == bits
    }

    fn register(&self, position: usize) -> &Register {
        let Operand::Register(register) = &self.arguments()[position] else {
            unreachable!("the form has a register here")
        };
        register
    }

    fn registers(&self) -> impl Iterator<Item = &Register> {
        self.arguments().iter().filter_map(|operand| match operand {
            Operand::Register(register) => Some(&**register),
            _ => None,
        })
    }

    /// An optional number that was left out is zero.
    fn number(&self, position: usize) -> u32 {
        self.arguments().get(position).and_then(Operand::imm).unwrap_or(0)
    }

    fn numbers(&self) -> impl Iterator<Item = u32> {
        self.arguments().iter().filter_map(Operand::imm)
    }
}

impl Instruction for Inst {
    fn opcode(&self) -> Opcode {
        if let Op::Dxsa(opcode) = self.op { opcode } else { Opcode::Unknown }
    }

    fn controls(&self) -> Controls {
        let word = |at: usize| self.operands[at].imm().filter(|word| *word != Controls::ABSENT);
        Controls { bits: word(0).unwrap_or(0), offsets: word(1), resource: word(2), texel: word(3) }
    }

    fn arguments(&self) -> &[Operand] {
        &self.operands[4..]
    }
}

/// The little-endian word at a byte offset.
pub fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// The text from a byte offset to the next zero. No name in a container is longer than a kilobyte.
pub fn text_at(bytes: &[u8], offset: usize) -> Option<crate::Name> {
    let rest = bytes.get(offset..)?;
    let length = rest.iter().take(1024).position(|byte| *byte == 0)?;
    Some(String::from_utf8_lossy(&rest[..length]).into())
}
