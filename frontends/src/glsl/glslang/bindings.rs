//! Takes back the `Binding 0` that glslang gives every resource whose binding is open.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::Name;
use spirv::{Decoration, Op};

use crate::words::{HEADER, instructions, string};

pub(super) fn reopen(words: &[u32], bound: &[Name]) -> Vec<u32> {
    let bound: FxHashSet<&[u8]> = bound.iter().map(|name| name.as_bytes()).collect();
    // A block with no instance name is known by its type, which its variable leads to.
    let mut chosen: FxHashMap<u32, bool> = FxHashMap::default();
    for (op, instruction) in instructions(words) {
        let (id, inner) = match (op, instruction) {
            (Some(Op::Name), [_, id, text @ ..]) => {
                let name = string(text);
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
