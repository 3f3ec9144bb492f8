//! How long an instruction is, and how one is written as tokens.

use super::{Instruction, Lanes, Opcode, Register};
use crate::{Inst, Operand};

/// On a token that is followed by an extension.
pub const EXTENDED: u32 = 1 << 31;
pub const OPCODE: u32 = 0x7ff;
/// The bits of the first token that are the op's own.
pub const CONTROLS: u32 = 0x00ff_f800;
/// The first token of an immediate constant buffer.
pub const IMMEDIATE_BUFFER: u32 = 3 << 11 | CUSTOM_DATA;
/// The most tokens that the first one can count.
pub const LONGEST: usize = 127;
/// For each extension of the first token, where its payload starts and how wide it is.
pub const EXTENSIONS: [(u32, u32); 3] = [(9, 12), (6, 17), (6, 16)];

const CUSTOM_DATA: u32 = 53;

/// Whether the length of the instruction that starts with this token is in the next one.
pub fn has_long_form(first: u32) -> bool {
    let tables = [Opcode::DclFunctionTable, Opcode::DclInterface].map(|op| op.form().number);
    first & OPCODE == CUSTOM_DATA || first >> 24 == 0x80 && tables.contains(&(first & OPCODE))
}

/// How many tokens the first instruction takes: at least one, and no more than there are.
pub fn length(tokens: &[u32]) -> Result<usize, String> {
    let (length, least) = match *tokens {
        [first, length, ..] if has_long_form(first) => (length as usize, 2),
        [first] if has_long_form(first) => (2, 2),
        [first, ..] => (first as usize >> 24 & LONGEST, 1),
        [] => (0, 1),
    };
    if length < least {
        return Err(format!("an instruction has a length of {length}"));
    }
    if length > tokens.len() {
        let left = tokens.len();
        return Err(format!("an instruction of {length} tokens runs past the end, {left} away"));
    }
    Ok(length)
}

/// Appends an instruction's tokens. Gives false if they are more than it can count.
#[must_use]
pub fn encode(inst: &Inst, out: &mut Vec<u32>) -> bool {
    let (opcode, controls, start) = (inst.opcode(), inst.controls(), out.len());
    out.extend(match opcode {
        Opcode::Unknown => None,
        Opcode::DclImmediateConstantBuffer => Some(IMMEDIATE_BUFFER),
        _ => Some(opcode.form().number | controls.bits),
    });
    let payloads = [controls.offsets, controls.resource, controls.texel];
    for ((kind, payload), (shift, _)) in (1..).zip(payloads).zip(EXTENSIONS) {
        if let (Some(payload), Some(last)) = (payload, out.last_mut()) {
            *last |= EXTENDED;
            out.push(payload << shift | kind);
        }
    }
    for operand in inst.arguments() {
        match operand {
            Operand::Register(register) => encode_register(register, out),
            _ => out.extend(operand.imm()),
        }
    }
    let length = out.len() - start;
    match opcode {
        Opcode::Unknown => {}
        _ if has_long_form(out[start]) => out.insert(start + 1, length as u32 + 1),
        _ if length <= LONGEST => out[start] |= (length as u32) << 24,
        _ if has_long_form(out[start] | EXTENDED) => {
            out[start] |= EXTENDED;
            out.insert(start + 1, length as u32 + 1);
        }
        _ => return false,
    }
    true
}

fn encode_register(register: &Register, out: &mut Vec<u32>) {
    let lanes = match register.lanes {
        Lanes::None => 0,
        Lanes::One => 1,
        Lanes::Mask(mask) => 2 | u32::from(mask) << 4,
        Lanes::Swizzle(order) => {
            6 | order.iter().rfold(0, |all, lane| all << 2 | u32::from(*lane)) << 4
        }
        Lanes::Select(only) => 10 | u32::from(only) << 4,
    };
    let mut token = lanes | (register.file as u32) << 12 | (register.indices.len() as u32) << 20;
    for (index, shift) in register.indices.iter().zip([22, 25, 28]) {
        if index.relative.is_some() {
            token |= (2 + u32::from(index.offset.is_some())) << shift;
        }
    }
    let modifiers = u32::from(register.negate) << 6
        | u32::from(register.absolute) << 7
        | u32::from(register.precision) << 14
        | u32::from(register.non_uniform) << 17;
    if modifiers != 0 || register.padded {
        out.extend([token | EXTENDED, modifiers | 1]);
    } else {
        out.push(token);
    }
    out.extend(&register.literal[..register.file.literal_words(register.lanes)]);
    for index in &register.indices {
        out.extend(index.offset);
        index.relative.iter().for_each(|inner| encode_register(inner, out));
    }
}
