//! Corrects two methods that glslang's HLSL reader translates wrongly.

use rustc_hash::FxHashSet;
use spirv::{Capability, ImageOperands, Op};

use crate::words::{HEADER, instructions, string};

/// Where the header states the first id that is not in use.
const BOUND: usize = 3;

pub(super) fn apply(words: &[u32], source: &str) -> Vec<u32> {
    let byte_buffers = byte_address_buffers(source);
    let mut counted_in_bytes = FxHashSet::default();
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
                let (length, doubled) = (out[BOUND], out[BOUND] + 1);
                out[BOUND] += 2;
                push(&mut out, op, &[ty, length, buffer, member]);
                push(&mut out, Op::IAdd, &[ty, doubled, length, length]);
                push(&mut out, Op::IAdd, &[ty, id, doubled, doubled]);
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
