//! A function in the IR, with what its unit needs to know of it.

use std::sync::{Mutex, OnceLock, PoisonError};

use shadekiln_ir::{
    Effects, FingerprintSet, Function, Global, Op, Operand, Origin, Shared, Symbol,
};

use super::features::Requirements;
use super::resources::holds_handle;

pub struct Lowered {
    pub symbol: Symbol,
    pub callees: Vec<Symbol>,
    /// Most functions of a header are never called, so the rest waits until one is.
    fresh: Mutex<Option<Function>>,
    summary: OnceLock<Summary>,
}

pub struct Summary {
    pub function: Shared<Function>,
    /// In the order of their first use.
    pub globals: Vec<Global>,
    pub requirements: Requirements,
    /// Whether a resource is a value in it, so that its uses are still to be resolved.
    pub has_handles: bool,
    pub takes_derivatives: bool,
    /// Whether it depends on what other invocations do, as derivatives and wave operations do.
    pub is_convergent: bool,
    pub demotes: bool,
    /// The first use of each op that not every stage has, and of extended instructions.
    pub special: Vec<(Op, Origin)>,
}

impl Lowered {
    pub fn new(function: Function) -> Lowered {
        let (symbol, callees) = (function.symbol.clone(), function.callees());
        Lowered { symbol, callees, fresh: Mutex::new(Some(function)), summary: OnceLock::new() }
    }

    pub fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| {
            let fresh = self.fresh.lock().unwrap_or_else(PoisonError::into_inner).take();
            summarize(fresh.expect("it is summarized once"))
        })
    }

    /// A copy to rewrite.
    pub fn function(&self) -> Function {
        Function::clone(&self.summary().function)
    }
}

pub fn is_convergent(op: Op) -> bool {
    op == Op::IsHelperInvocationEXT
        || (op.effects().contains(Effects::CONVERGENT) && !op.effects().contains(Effects::WRITES))
}

fn summarize(mut function: Function) -> Summary {
    function.renumber();
    let (mut globals, mut seen) = (Vec::new(), FingerprintSet::default());
    let (mut takes_derivatives, mut convergent, mut demotes) = (false, false, false);
    let mut special: Vec<(Op, Origin)> = Vec::new();
    function.walk(|inst| {
        let row = inst.op.row();
        if (row.takes_derivatives || !row.stages.is_empty() || inst.op == Op::OpaqueExt)
            && special.iter().all(|it| it.0 != inst.op)
        {
            special.push((inst.op, inst.origin));
        }
        globals.extend(
            inst.operands.iter().filter_map(Operand::global).filter(|it| seen.insert(*it)).cloned(),
        );
        takes_derivatives |= inst.op.row().takes_derivatives;
        convergent |= is_convergent(inst.op);
        demotes |= inst.op == Op::DemoteToHelperInvocation;
    });
    let has_handles = function.values.values().any(|value| holds_handle(&value.ty));
    let requirements = Requirements::of_function(&function);
    Summary {
        function: Shared::new(function),
        globals,
        requirements,
        has_handles,
        takes_derivatives,
        is_convergent: convergent,
        demotes,
        special,
    }
}
