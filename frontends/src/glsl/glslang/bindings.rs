//! Takes back the `Binding 0` that glslang gives every resource whose binding is open.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::Name;
use spirv::{Decoration, Op};

const HEADER: usize = 5;

fn instructions(words: &[u32]) -> impl Iterator<Item = (Option<Op>, &[u32])> {
    let mut rest = &words[HEADER..];
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let (instruction, after) = rest.split_at_checked((first as usize >> 16).max(1))?;
        rest = after;
        Some((Op::from_u32(first & 0xffff), instruction))
    })
}

pub(super) fn reopen(words: &[u32], bound: &[Name]) -> Vec<u32> {
    let bound: FxHashSet<&[u8]> = bound.iter().map(|name| name.as_bytes()).collect();
    // A block with no instance name is known by its type, which its variable leads to.
    let mut chosen: FxHashMap<u32, bool> = FxHashMap::default();
    for (op, instruction) in instructions(words) {
        let (id, inner) = match (op, instruction) {
            (Some(Op::Name), [_, id, text @ ..]) => {
                let bytes = text.iter().flat_map(|word| word.to_le_bytes());
                let name: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
                if !name.is_empty() {
                    chosen.insert(*id, bound.contains(&name[..]));
                }
                continue;
            }
            (Some(Op::TypePointer), [_, id, _, inner]) => (id, inner),
            (Some(Op::Variable), [_, inner, id, ..]) => (id, inner),
            (Some(Op::Function), _) => break,
            _ => continue,
        };
        if let Some(&inherited) = chosen.get(inner) {
            chosen.entry(*id).or_insert(inherited);
        }
    }
    let mut kept = Vec::with_capacity(words.len());
    kept.extend_from_slice(&words[..HEADER]);
    for (op, instruction) in instructions(words) {
        let is_open = matches!(instruction, [_, id, decoration, 0]
            if op == Some(Op::Decorate)
                && *decoration == Decoration::Binding as u32
                && chosen.get(id) != Some(&true));
        if !is_open {
            kept.extend_from_slice(instruction);
        }
    }
    kept
}
