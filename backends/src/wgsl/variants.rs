//! Whether a barrier or a derivative is in uniform control flow depends on a function's callers,
//! which its fragment must not know. So it holds a text for each case, and the link chooses.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Access, Callees, Code, Diagnostic, FingerprintMap, Function, Inst, Op, Result, Shared, Stage,
    Summary, SummaryData, Symbol,
};

use super::barrier::{is_vote, is_waiting, lone_fences, waits};
use super::uniformity::{Causes, Uniformity};
use super::{Plan, Wgsl, lockstep};
use crate::text::{self, Emitter};

#[derive(Debug, Hash, Serialize, Deserialize)]
pub enum Fragment {
    /// It has no barrier and takes no derivative, and neither does what it calls.
    Plain(text::Fragment),
    /// Of those with one symbol, the first that suits its callers is taken.
    Variants(Vec<Variant>),
}

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct Variant {
    symbol: Symbol,
    /// A browser rejects it if one of these is divergent.
    needs: Causes,
    /// Of functions that have variants.
    calls: Vec<Call>,
    text: text::Fragment,
}

#[derive(Debug, Hash, Serialize, Deserialize)]
struct Call {
    callee: Symbol,
    flow: Causes,
    arguments: Vec<Causes>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Derivatives {
    Checked,
    Unchecked,
}

fn has_variants(summary: &Summary) -> bool {
    waits(summary) || summary.special_ops.iter().any(|op| op.row().takes_derivatives)
}

pub fn emit(
    plan: &Plan,
    function: &Function,
    summary: &Summary,
    callees: &Callees,
) -> Result<Fragment> {
    let source = Source { plan, function, summary, callees };
    if !has_variants(summary) || function.is_import() {
        return source.text(Derivatives::Checked).map(Fragment::Plain);
    }
    let uniformity = Uniformity::of(function, summary, callees);
    let (needs, is_entry) = (source.needs(&uniformity), function.symbol == plan.main);
    let mut variants = Vec::new();
    if !needs.intersects(Causes::OWN) {
        variants.push(source.variant(&uniformity, Derivatives::Checked)?);
    }
    if plan.stage != Stage::Compute {
        if needs.intersects(Causes::OWN) || needs != Causes::NONE && !is_entry {
            variants.push(source.variant(&uniformity, Derivatives::Unchecked)?);
        }
        return Ok(Fragment::Variants(variants));
    }

    let twins = callees.iter().filter(|(_, summary)| waits(summary));
    let twins = twins.map(|(symbol, summary)| (lockstep::masked_symbol(symbol), masked(summary)));
    let source = Source { callees: &callees.iter().cloned().chain(twins).collect(), ..source };
    if needs.diverges_inside() {
        let function = &lockstep::converged(function, &uniformity, callees);
        variants.push(Source { function, ..source }.in_lockstep()?);
    }
    if !is_entry {
        let (function, summary) = (&lockstep::masked(function, callees), &masked(summary));
        variants.push(Source { function, summary, ..source }.in_lockstep()?);
    }
    Ok(Fragment::Variants(variants))
}

/// The summary of a function's masked twin.
fn masked(summary: &Summary) -> Summary {
    let mut twin = SummaryData::clone(summary);
    twin.params.push(Access::empty());
    Shared::new(twin)
}

#[derive(Clone, Copy)]
struct Source<'a> {
    plan: &'a Plan,
    function: &'a Function,
    summary: &'a Summary,
    callees: &'a Callees,
}

impl Source<'_> {
    fn text(self, derivatives: Derivatives) -> Result<text::Fragment> {
        let Source { plan, function, summary, callees } = self;
        let mut e = Emitter::new(Wgsl::new(plan, &summary.params), function, callees);
        if summary.uses(Op::MemoryBarrier) {
            e.language.lone_fences = lone_fences(function);
        }
        let params = e.parameters(&summary.params);
        e.define_function(|e, name| e.function_head(name, &params, summary, derivatives))?;
        e.finish()
    }

    fn needs(self, uniformity: &Uniformity) -> Causes {
        let mut needs = Causes::NONE;
        for (inst, flow) in uniformity.flows() {
            if is_waiting(inst, self.callees) || is_vote(inst) {
                needs |= flow;
            } else if inst.op.row().takes_derivatives {
                needs |= flow;
                // A choice among descriptors is a branch.
                if self.function.type_of(&inst.operands[0]).is_handle() {
                    needs |= uniformity.of_argument(&inst.operands[0]);
                }
            }
        }
        needs
    }

    fn variant(self, uniformity: &Uniformity, derivatives: Derivatives) -> Result<Variant> {
        let call = |(inst, flow): (&Inst, Causes)| {
            let callee =
                inst.callee().filter(|it| self.callees.get(it).is_some_and(has_variants))?;
            let arguments = inst.operands[1..].iter().map(|it| uniformity.of_argument(it));
            Some(Call { callee: callee.clone(), flow, arguments: arguments.collect() })
        };
        Ok(Variant {
            symbol: self.function.symbol.clone(),
            needs: match derivatives {
                Derivatives::Checked => self.needs(uniformity),
                Derivatives::Unchecked => Causes::NONE,
            },
            calls: uniformity.flows().filter_map(call).collect(),
            text: self.text(derivatives)?,
        })
    }

    fn in_lockstep(self) -> Result<Variant> {
        let uniformity = Uniformity::of(self.function, self.summary, self.callees);
        let variant = self.variant(&uniformity, Derivatives::Checked)?;
        if variant.needs.diverges_inside() {
            return Err(Diagnostic::error(
                Code::Bug,
                "a barrier is left in divergent control flow",
            ));
        }
        Ok(variant)
    }
}

/// The texts of an output. Both the fragments and the texts have callees before callers.
pub fn choose<'a>(main: &'a Symbol, fragments: &[&'a Fragment]) -> Vec<&'a text::Fragment> {
    // For each function that is called, what some call of it makes divergent.
    let mut called = FingerprintMap::from_iter([(main, Causes::OWN)]);
    let mut texts = Vec::new();
    for fragment in fragments.iter().rev() {
        let variants = match fragment {
            Fragment::Variants(variants) => variants,
            Fragment::Plain(text) => {
                texts.push(text);
                continue;
            }
        };
        for Variant { symbol, needs, calls, text } in variants {
            let suits = |divergent: &Causes| !needs.intersects(*divergent);
            let Some(divergent) = called.get(symbol).copied().filter(suits) else { continue };
            called.remove(symbol);
            texts.push(text);
            for Call { callee, flow, arguments } in calls {
                let given = (0..).map(Causes::parameter).zip(arguments);
                let theirs = called.entry(callee).or_insert(Causes::OWN);
                for (cause, own) in given.chain([(Causes::CALLER, flow)]) {
                    if own.intersects(divergent) {
                        *theirs |= cause;
                    }
                }
            }
        }
    }
    texts.reverse();
    texts
}
