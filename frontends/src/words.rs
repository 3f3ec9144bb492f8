//! Walks a module that glslang or naga has just written, to patch it before it is read.

use spirv::Op;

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
