//! A texel offset must be constant. Where one is a parameter, the function is checked again for
//! each constant that its callers pass.

use shadekiln_ir::{Const, FingerprintSet, Operand, Symbol, Value};

use super::Linker;
use crate::clike::ast::TokenRange;
use crate::clike::keys::Variant;
use crate::clike::limits;
use crate::clike::problem::{Anchor, Problem};

const HELP: &str = "it may come from constants, from the counter of a `for` with constant bounds, \
                    or from an argument that does";

/// A function, with constants for some of its parameters.
type KnownCall = (Symbol, Vec<(Value, Const)>);

/// Makes variants of the functions whose texel offsets come from their callers.
pub struct Offsets {
    /// Those that have such an offset, or that call one which has.
    needy: FingerprintSet<Symbol>,
    done: rustc_hash::FxHashMap<KnownCall, Result<Symbol, Problem>>,
}

impl Offsets {
    pub fn new(needy: FingerprintSet<Symbol>) -> Offsets {
        Offsets { needy, done: Default::default() }
    }

    /// Gives the symbol of a form of the function in which all offsets are constant.
    pub fn settle(
        &mut self,
        linker: &mut Linker,
        symbol: &Symbol,
        constants: Vec<(Value, Const)>,
        depth: usize,
    ) -> Result<Symbol, Problem> {
        if !self.needy.contains(symbol) {
            return Ok(symbol.clone());
        }
        if depth > limits::RESOURCE_CALL_DEPTH || self.done.len() > limits::UNROLLED as usize {
            return Err(Problem::limit(
                Anchor::Unit,
                "the number of functions that pass texel offsets",
                limits::RESOURCE_CALL_DEPTH,
            ));
        }
        let key = (symbol.clone(), constants);
        if let Some(done) = self.done.get(&key) {
            return done.clone();
        }
        let mut variant = Variant { constants: key.1.clone(), calls: Vec::new() };
        let mut outcome = self.try_variant(linker, symbol, &mut variant, depth);
        if outcome.is_err() && !variant.calls.is_empty() {
            outcome = self.try_variant(linker, symbol, &mut variant, depth);
        }
        self.done.insert(key, outcome.clone());
        outcome
    }

    /// Adds to the variant the calls whose arguments were not constant enough.
    fn try_variant(
        &mut self,
        linker: &mut Linker,
        symbol: &Symbol,
        variant: &mut Variant,
        depth: usize,
    ) -> Result<Symbol, Problem> {
        let mut lowered = linker.get(symbol).expect("it is live").clone();
        if let Some(defined) = linker.unit.defined(symbol) {
            let checked = if *variant == Variant::default() {
                defined.checked.clone()
            } else {
                linker.unit.check_variant(symbol, variant.clone())
            };
            if !checked.variable_offsets.is_empty() || checked.lowered.is_none() {
                let at = checked.variable_offsets.first().copied().unwrap_or_default();
                let anchor = linker.unit.anchor_in(symbol, at);
                return Err(Problem::error(anchor, "a texel offset must be constant").help(HELP));
            }
            if *variant != Variant::default() {
                lowered = checked.lowered.clone().expect("it has no errors");
            }
        }
        let (mut function, mut failure) = (lowered.function(), None);
        function.walk_mut(|inst| {
            let Some(callee) = inst.callee().cloned() else { return };
            let mut constants = Vec::new();
            for (index, argument) in inst.operands[1..].iter().enumerate() {
                if let Some(constant) = argument.constant()
                    && (constant.ty.is_int() || constant.ty.is_float())
                {
                    constants.push((Value::from_u32(index as u32), constant.clone()));
                }
            }
            match self.settle(linker, &callee, constants, depth + 1) {
                Ok(settled) => inst.operands[0] = Operand::Callee(settled),
                Err(problem) => {
                    variant.calls.push(TokenRange::one(inst.origin.0 as usize));
                    failure.get_or_insert(problem);
                }
            }
        });
        if let Some(problem) = failure {
            return Err(problem);
        }
        let settled = function.symbol.clone();
        linker.put(function);
        Ok(settled)
    }
}
