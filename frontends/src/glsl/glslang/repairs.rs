//! Corrects what glslang's HLSL reader translates wrongly.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, GlslStd450Op as Std, ImageOperands, Op};

use crate::words::{HEADER, instructions, string};

/// Where the header states the first id that is not in use.
const BOUND: usize = 3;

pub(super) fn apply(words: &[u32], source: &str) -> Vec<u32> {
    let byte_buffers = byte_address_buffers(source);
    let mut counted_in_bytes = FxHashSet::default();
    let types = types(words);
    let mut out = words[..HEADER].to_vec();
    for (op, instruction) in instructions(words) {
        match (op, &instruction[1..]) {
            // `GatherCmp` with no offset gets its reference value again, as a bias. HLSL has no
            // gather with a bias, so nothing else needs this capability.
            (Some(op @ Op::ImageDrefGather), &[ty, id, image, at, reference, mask, _])
                if mask == ImageOperands::BIAS.bits() =>
            {
                push(&mut out, op, &[ty, id, image, at, reference]);
            }
            (Some(Op::Capability), &[it]) if it == Capability::ImageGatherBiasLodAMD as u32 => {}
            (Some(Op::Extension), name) if string(name) == b"SPV_AMD_texture_gather_bias_lod" => {}
            // `GetDimensions` of a byte-address buffer gives words, where HLSL says bytes.
            (Some(op @ Op::ArrayLength), &[ty, id, buffer, member])
                if counted_in_bytes.contains(&buffer) =>
            {
                let (length, doubled) = (new_id(&mut out), new_id(&mut out));
                push(&mut out, op, &[ty, length, buffer, member]);
                push(&mut out, Op::IAdd, &[ty, doubled, length, length]);
                push(&mut out, Op::IAdd, &[ty, id, doubled, doubled]);
            }
            // The atomic methods of such a buffer take their values as they come, signed or not.
            (Some(op), &[stated, id, pointer, _, _, ref rest @ ..]) if is_atomic(op) => {
                let ty = types.get(&pointer).copied().unwrap_or(stated);
                let mut operands = instruction[1..].to_vec();
                let values = rest.len() - usize::from(op == Op::AtomicCompareExchange);
                for value in operands.iter_mut().rev().take(values) {
                    if types.get(value).is_some_and(|given| *given != ty) {
                        let cast = new_id(&mut out);
                        push(&mut out, Op::Bitcast, &[ty, cast, std::mem::replace(value, cast)]);
                    }
                }
                let old = if ty == stated { id } else { new_id(&mut out) };
                operands[..2].copy_from_slice(&[ty, old]);
                push(&mut out, op, &operands);
                if old != id {
                    push(&mut out, Op::Bitcast, &[stated, id, old]);
                }
            }
            // HLSL's `ldexp` has a float as its exponent.
            (Some(op @ Op::ExtInst), &[ty, id, set, name, factor, exponent])
                if name == Std::Ldexp as u32 && types.get(&exponent) == Some(&ty) =>
            {
                let power = new_id(&mut out);
                push(&mut out, op, &[ty, power, set, Std::Exp2 as u32, exponent]);
                push(&mut out, Op::FMul, &[ty, id, factor, power]);
            }
            (Some(Op::Name), [id, name @ ..]) if byte_buffers.contains(&string(name)[..]) => {
                counted_in_bytes.insert(*id);
                out.extend_from_slice(instruction);
            }
            (Some(Op::AccessChain), [_, id, base, ..]) if counted_in_bytes.contains(base) => {
                counted_in_bytes.insert(*id);
                out.extend_from_slice(instruction);
            }
            _ => out.extend_from_slice(instruction),
        }
    }
    out
}

/// The type of each id that is a number or a vector, or that it points to.
fn types(words: &[u32]) -> FxHashMap<u32, u32> {
    let (mut numbers, mut types) = (FxHashMap::default(), FxHashMap::default());
    for (op, instruction) in instructions(words) {
        match (op, &instruction[1..]) {
            (Some(Op::TypeInt | Op::TypeFloat | Op::TypeVector), &[ty, ..]) => {
                _ = numbers.insert(ty, ty)
            }
            (Some(Op::TypePointer), &[ty, _, target]) => _ = numbers.insert(ty, target),
            (_, [ty, id, ..]) => types.extend(numbers.get(ty).map(|number| (*id, *number))),
            _ => {}
        }
    }
    types
}

/// Those that take a value.
fn is_atomic(op: Op) -> bool {
    matches!(op, Op::AtomicExchange | Op::AtomicCompareExchange)
        || (Op::AtomicIAdd as u32..=Op::AtomicXor as u32).contains(&(op as u32))
}

fn new_id(out: &mut [u32]) -> u32 {
    out[BOUND] += 1;
    out[BOUND] - 1
}

fn push(out: &mut Vec<u32>, op: Op, operands: &[u32]) {
    out.push((operands.len() as u32 + 1) << 16 | op as u32);
    out.extend_from_slice(operands);
}

/// The names that preprocessed source declares as byte-address buffers. The module cannot tell
/// them from structured buffers of `uint`.
fn byte_address_buffers(source: &str) -> FxHashSet<&[u8]> {
    let mut types = FxHashSet::from_iter(["ByteAddressBuffer", "RWByteAddressBuffer"]);
    let mut buffers = FxHashSet::default();
    for statement in source.split([';', '{', '}']) {
        let (mut depth, mut is_typedef, mut is_buffer, mut wants_name) = (0, false, false, false);
        for piece in statement.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
            match word {
                _ if depth > 0 || word.is_empty() => {}
                "typedef" => is_typedef = true,
                _ if types.contains(word) => (is_buffer, wants_name) = (true, true),
                _ if !std::mem::take(&mut wants_name) => {}
                _ if is_typedef => _ = types.insert(word),
                _ => _ = buffers.insert(word.as_bytes()),
            }
            match &piece[word.len()..] {
                "(" | "[" => depth += 1,
                ")" | "]" => depth -= 1,
                "," if depth == 0 => wants_name = is_buffer,
                _ => {}
            }
        }
    }
    buffers
}
