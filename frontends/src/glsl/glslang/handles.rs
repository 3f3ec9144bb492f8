//! Removes the copies of textures and samplers that glslang's HLSL reader makes.
//!
//! It copies a handle into a local variable to pass it to a function, which SPIR-V forbids, and
//! counts on an optimizer to undo that. A variable that is assigned once can be replaced by its
//! source.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Op, StorageClass};

use crate::words::{HEADER, instructions, string};

/// Fails with the name of a variable that holds a handle and cannot be removed.
pub(super) fn remove_copies(words: &[u32]) -> Result<Vec<u32>, String> {
    let Copies { pointers, sources } = Copies::find(words)?;
    let source = |id: u32| {
        let chain = std::iter::successors(Some(id), |id| sources.get(id).copied());
        chain.take(sources.len() + 1).last().unwrap_or(id)
    };
    let mut kept = words[..HEADER].to_vec();
    for (op, instruction) in instructions(words) {
        let start = kept.len();
        kept.extend_from_slice(instruction);
        match (op, &mut kept[start + 1..]) {
            (Some(Op::Name | Op::Decorate | Op::Store), [id, ..])
            | (Some(Op::Variable), [_, id, ..])
                if sources.contains_key(id) =>
            {
                kept.truncate(start);
            }
            (Some(Op::TypePointer), [id, class, _]) if pointers.contains(id) => {
                *class = StorageClass::UniformConstant as u32;
            }
            (Some(Op::Load | Op::AccessChain | Op::ImageTexelPointer), [_, _, pointer, ..]) => {
                *pointer = source(*pointer);
            }
            (Some(Op::FunctionCall), [_, _, _, arguments @ ..]) => {
                arguments.iter_mut().for_each(|argument| *argument = source(*argument));
            }
            _ => {}
        }
    }
    Ok(kept)
}

struct Copies {
    /// The types of pointers to local handles.
    pointers: FxHashSet<u32>,
    /// For each local handle, the pointer that its value was loaded from.
    sources: FxHashMap<u32, u32>,
}

impl Copies {
    fn find(words: &[u32]) -> Result<Copies, String> {
        let mut copies = Copies { pointers: FxHashSet::default(), sources: FxHashMap::default() };
        let (mut names, mut loads) = (FxHashMap::default(), FxHashMap::default());
        let (mut handles, mut buffers) = (FxHashSet::default(), FxHashSet::default());
        // Structs that hold handles, and pointers that no rewriting makes legal.
        let mut hopeless = FxHashSet::default();
        let (mut locals, mut read_only) = (Vec::new(), FxHashSet::default());
        let mut culprit = None;
        for (op, instruction) in instructions(words) {
            match (op, &instruction[1..]) {
                (Some(Op::Name), [id, text @ ..]) => _ = names.insert(*id, text),
                (Some(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage), [id, ..]) => {
                    handles.insert(*id);
                }
                (Some(Op::TypeArray), [id, element, _]) if handles.contains(element) => {
                    handles.insert(*id);
                }
                (Some(Op::TypeStruct | Op::TypeArray), [id, parts @ ..])
                    if parts.iter().any(|it| handles.contains(it) || hopeless.contains(it)) =>
                {
                    hopeless.insert(*id);
                }
                (Some(Op::TypePointer), &[id, class, pointee]) => {
                    let is_handle = handles.contains(&pointee);
                    if is_handle && class == StorageClass::Function as u32 {
                        copies.pointers.insert(id);
                    } else if hopeless.contains(&pointee)
                        || (is_handle && class == StorageClass::Private as u32)
                    {
                        hopeless.insert(id);
                    } else if class == StorageClass::StorageBuffer as u32
                        || class == StorageClass::Uniform as u32
                    {
                        buffers.insert(id);
                    }
                }
                (Some(Op::Variable), [ty, id, ..]) if copies.pointers.contains(ty) => {
                    locals.push(*id);
                }
                (Some(Op::FunctionParameter | Op::AccessChain), [ty, id, ..])
                    if copies.pointers.contains(ty) =>
                {
                    read_only.insert(*id);
                }
                (Some(Op::Variable | Op::Function | Op::Select), [ty, id, ..])
                    if hopeless.contains(ty) || handles.contains(ty) =>
                {
                    culprit.get_or_insert(*id);
                }
                (Some(Op::FunctionParameter), [ty, id]) if buffers.contains(ty) => {
                    culprit.get_or_insert(*id);
                }
                (Some(Op::Load), [ty, id, from, ..]) if handles.contains(ty) => {
                    loads.insert(*id, *from);
                }
                (Some(Op::Store), [to, value, ..]) if loads.contains_key(value) => {
                    let again = copies.sources.insert(*to, loads[value]).is_some();
                    culprit = culprit.or((again || read_only.contains(to)).then_some(*to));
                }
                _ => {}
            }
        }
        let unassigned = locals.iter().find(|local| !copies.sources.contains_key(local));
        let not_local = copies.sources.keys().filter(|id| !locals.contains(id)).min();
        let Some(culprit) = culprit.as_ref().or(unassigned).or(not_local) else {
            return Ok(copies);
        };
        let name = names.get(culprit).map(|text| string(text)).unwrap_or_default();
        Err(String::from_utf8_lossy(&name).split('(').next().unwrap_or_default().to_owned())
    }
}
