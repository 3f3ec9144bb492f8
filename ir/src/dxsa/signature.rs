//! The chunks that list a stage's inputs, outputs and patch constants.

use super::{Chunk, text_at, word_at};
use crate::Name;

pub const INPUTS: &[[u8; 4]] = &[*b"ISGN", *b"ISG1"];
pub const OUTPUTS: &[[u8; 4]] = &[*b"OSGN", *b"OSG5", *b"OSG1"];
pub const PATCH_CONSTANTS: &[[u8; 4]] = &[*b"PCSG", *b"PSG1"];

/// Four streams of 32 registers of four components, and some that have no register.
pub const MOST_ELEMENTS: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Element {
    pub semantic: Name,
    pub index: u32,
    /// A position in [`SIGNATURE_VALUES`](super::fields::SIGNATURE_VALUES), or 64 and up for the
    /// outputs of a pixel shader.
    pub system: u32,
    /// A position in [`COMPONENT_TYPES`](super::fields::COMPONENT_TYPES).
    pub component_type: u32,
    /// All ones for one that has a register of its own, such as the depth.
    pub register: u32,
    pub mask: u8,
    /// The components that an input is always read in, or that an output is never written in.
    pub usage: u8,
    pub stream: u32,
    pub precision: u32,
}

/// Whether the elements of a kind of signature have a stream, and whether they have a precision.
pub fn extras(tag: [u8; 4]) -> Option<(bool, bool)> {
    let is_signature = [INPUTS, OUTPUTS, PATCH_CONSTANTS].iter().any(|tags| tags.contains(&tag));
    is_signature.then_some((matches!(tag[3], b'1' | b'5'), tag[3] == b'1'))
}

/// Gives none if the chunk is no signature, or is damaged.
pub fn read(Chunk { tag, bytes }: &Chunk) -> Option<Vec<Element>> {
    let (has_stream, has_precision) = extras(*tag)?;
    let count = Some(word_at(bytes, 0)? as usize).filter(|count| *count <= MOST_ELEMENTS)?;
    let mut words = bytes.get(word_at(bytes, 4)? as usize..)?.as_chunks().0.iter();
    let mut next = || words.next().copied().map(u32::from_le_bytes);
    let mut element = || {
        let stream = if has_stream { next()? } else { 0 };
        let semantic = text_at(bytes, next()? as usize)?;
        let (index, system, component_type, register) = (next()?, next()?, next()?, next()?);
        let [mask, usage, ..] = next()?.to_le_bytes().map(|mask| mask & 0xf);
        let precision = if has_precision { next()? } else { 0 };
        Some(Element {
            semantic,
            index,
            system,
            component_type,
            register,
            mask,
            usage,
            stream,
            precision,
        })
    };
    (0..count).map(|_| element()).collect()
}

/// Lays it out as fxc does: each name once, after the elements.
pub fn write(tag: [u8; 4], elements: &[Element]) -> Chunk {
    let (has_stream, has_precision) = extras(tag).unwrap_or_default();
    let size = 4 * (6 + usize::from(has_stream) + usize::from(has_precision));
    let (mut words, mut names) = (vec![elements.len() as u32, 8], Vec::new());
    let mut offsets = std::collections::BTreeMap::new();
    for element in elements {
        let name = *offsets.entry(&element.semantic).or_insert_with(|| {
            let offset = 8 + size * elements.len() + names.len();
            names.extend(element.semantic.bytes().chain([0]));
            offset as u32
        });
        words.extend(has_stream.then_some(element.stream));
        words.extend([name, element.index, element.system, element.component_type]);
        words.extend([element.register, u32::from_le_bytes([element.mask, element.usage, 0, 0])]);
        words.extend(has_precision.then_some(element.precision));
    }
    names.resize(names.len().next_multiple_of(4), 0xab);
    Chunk { tag, bytes: words.iter().flat_map(|word| word.to_le_bytes()).chain(names).collect() }
}
