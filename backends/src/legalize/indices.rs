//! Indexes with signed numbers, for a target that has no unsigned ones.

use rustc_hash::FxHashMap;
use shadekiln_ir::{Function, Op, Type};

/// An index that was only cast from an `int`, as that of a sampler is, becomes that `int`.
pub fn signed_indices(function: &Function) -> Option<Function> {
    let mut sources = FxHashMap::default();
    function.walk(|inst| {
        if inst.op == Op::Bitcast && *function.type_of(&inst.operands[0]) == Type::i32() {
            sources.insert(inst.results[0], inst.operands[0].clone());
        }
    });
    if sources.is_empty() {
        return None;
    }
    let mut new = function.clone();
    new.walk_mut(|inst| {
        if inst.op != Op::AccessChain {
            return;
        }
        for index in &mut inst.operands[1..] {
            if let Some(source) = index.value().and_then(|value| sources.get(&value)) {
                *index = source.clone();
            }
        }
    });
    Some(new)
}
