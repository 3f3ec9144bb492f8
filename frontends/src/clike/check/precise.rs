//! What `precise` asks of the arithmetic that leads to a value.

use rustc_hash::FxHashSet;
use shadekiln_ir::{Function, Op, Operand, Value};
use spirv::Decoration;

/// Forbids contracting the float arithmetic that flows into the values and variables of `precise`.
pub fn mark_precise(function: &mut Function, precise: Vec<Operand>) {
    if precise.is_empty() {
        return;
    }
    let mut precise: FxHashSet<Operand> = precise.into_iter().collect();
    let mut insts = Vec::new();
    function.walk(|inst| insts.push(inst));
    let mut exact: Vec<Value> = Vec::new();
    loop {
        let known = precise.len();
        for inst in &insts {
            // A part of a precise variable is precise, so the stores to it count.
            if inst.op == Op::AccessChain && precise.contains(&inst.operands[0]) {
                precise.insert(inst.results[0].into());
            }
        }
        for inst in insts.iter().rev() {
            let is_needed =
                inst.results.iter().any(|result| precise.contains(&Operand::Value(*result)));
            if is_needed || (inst.op == Op::Store && precise.contains(&inst.operands[0])) {
                let yields = inst.regions.iter().flat_map(|region| &region.terminator().operands);
                precise.extend(
                    inst.operands
                        .iter()
                        .chain(yields)
                        .filter(|it| it.value().is_some() || it.global().is_some())
                        .cloned(),
                );
            }
        }
        if precise.len() == known {
            break;
        }
    }
    for inst in insts {
        use Op::*;
        let is_arithmetic = matches!(
            inst.op,
            FAdd | FSub | FMul | FDiv | FRem | FMod | FNegate | Dot | Fma | OuterProduct
        ) || matches!(
            inst.op,
            VectorTimesScalar
                | MatrixTimesScalar
                | VectorTimesMatrix
                | MatrixTimesVector
                | MatrixTimesMatrix
        );
        exact.extend(
            inst.result()
                .filter(|result| is_arithmetic && precise.contains(&Operand::Value(*result))),
        );
    }
    for value in exact {
        let decorations = &mut function.values[value].decorations;
        *decorations = decorations.with(Decoration::NoContraction, &[]);
    }
}
