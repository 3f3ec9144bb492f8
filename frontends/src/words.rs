//! Walks a module that naga has just written, to patch it or find a line in it.

use shadekiln_ir::{Place, Symbol};
use spirv::Op;

use crate::spirv::split;

pub(crate) const HEADER: usize = 5;

pub(crate) fn instructions(words: &[u32]) -> impl Iterator<Item = (Option<Op>, &[u32])> {
    let mut rest = &words[HEADER..];
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let (instruction, after) = rest.split_at_checked((first as usize >> 16).max(1))?;
        rest = after;
        Some((Op::from_u32(first & 0xffff), instruction))
    })
}

/// The bytes of the string at the front of `words`.
pub(crate) fn string(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}

/// The line and column of a place, in a module that was written again with `OpLine`.
pub(crate) fn line_of(
    words: &[u32],
    place: &Place,
    function: Option<&Symbol>,
) -> Option<(u32, u32)> {
    match (place, split(words)) {
        (Place::Inst(origin), Ok(module)) => {
            module.locations.of(function?, *origin)?.line.map(|at| (at.line, at.column))
        }
        // The lines have moved the instruction that was refused.
        (Place::Offset(_), Err(error)) => {
            let Place::Offset(byte) = error.labels.first()?.place else { return None };
            let before = instructions(words.get(..HEADER.max(byte as usize / 4))?);
            before.fold(None, |line, instruction| match instruction {
                (Some(Op::Line), &[_, _, line, column]) => Some((line, column)),
                (Some(Op::FunctionEnd), _) => None,
                _ => line,
            })
        }
        _ => None,
    }
}
