//! Ends a discarded pixel at once, where nothing can tell that from its going on as a helper.
//!
//! Going on needs a feature that Vulkan 1.1, OpenGL and older Metal lack.

use std::sync::Arc;

use shadekiln_ir::{Block, FingerprintMap, Op, Symbol};

use crate::clike::link::Linker;
use crate::clike::lowered::{Lowered, is_convergent};

/// What some code may do, with all that it calls.
#[derive(Clone, Copy, Default)]
struct Effects {
    discards: bool,
    /// It takes derivatives or uses the wave.
    needs_helpers: bool,
    /// It does so after a discard.
    misses_helpers: bool,
}

impl Effects {
    fn then(self, next: Effects) -> Effects {
        Effects {
            discards: self.discards || next.discards,
            needs_helpers: self.needs_helpers || next.needs_helpers,
            misses_helpers: self.misses_helpers
                || next.misses_helpers
                || (self.discards && next.needs_helpers),
        }
    }
}

fn effects_of(block: &Block, functions: &FingerprintMap<&Symbol, Effects>) -> Effects {
    let mut effects = Effects::default();
    for inst in &block.insts {
        let mut own = match inst.callee() {
            Some(callee) => functions[callee],
            None => Effects {
                discards: inst.op == Op::DemoteToHelperInvocation,
                needs_helpers: is_convergent(inst.op),
                misses_helpers: false,
            },
        };
        for region in &inst.regions {
            own = own.then(effects_of(region, functions));
        }
        effects = effects.then(if inst.op == Op::Loop { own.then(own) } else { own });
    }
    effects
}

/// `live` has callees first.
pub fn end_early(linker: &mut Linker, live: &[Arc<Lowered>]) {
    if !live.iter().any(|lowered| lowered.summary().demotes) {
        return;
    }
    let mut functions = FingerprintMap::default();
    for lowered in live {
        let summary = lowered.summary();
        let is_plain = !summary.demotes
            && lowered
                .callees
                .iter()
                .all(|callee| !functions.get(callee).is_some_and(|it: &Effects| it.discards));
        let effects = if is_plain {
            let needs_helpers = summary.is_convergent
                || lowered.callees.iter().any(|callee| functions[callee].needs_helpers);
            Effects { needs_helpers, ..Effects::default() }
        } else {
            effects_of(summary.function.body(), &functions)
        };
        if effects.misses_helpers {
            return;
        }
        functions.insert(&lowered.symbol, effects);
    }
    for lowered in live.iter().filter(|lowered| lowered.summary().demotes) {
        let mut function = lowered.function();
        end_at_discard(&mut function.blocks[0]);
        linker.put(function);
    }
}

fn end_at_discard(block: &mut Block) {
    if let Some(at) = block.insts.iter().position(|inst| inst.op == Op::DemoteToHelperInvocation) {
        block.insts[at].op = Op::Kill;
        block.insts.truncate(at + 1);
    }
    for inst in &mut block.insts {
        inst.regions.iter_mut().for_each(end_at_discard);
    }
}
