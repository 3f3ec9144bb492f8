//! Turns a store to a computed lane or column into a choice among fixed ones. fxc has no other.

use rustc_hash::FxHashMap;
use shadekiln_ir::{Const, Function, Inst, Op, Operand, Result, Type, Value};
use spirv::StorageClass;

use super::rewriter::{Outcome, Rewriter, rewrite};

/// A pointer whose indices include a computed one into a vector or a matrix.
#[derive(Clone)]
struct Chain {
    base: Operand,
    indices: Vec<Operand>,
}

/// The position of the first such index, and how many parts it chooses among.
fn computed_lane(function: &Function, base: &Operand, indices: &[Operand]) -> Option<(usize, u32)> {
    let pointer = function.type_of(base);
    // A storage buffer is addressed in bytes.
    let whole =
        pointer.pointee().filter(|_| pointer.class() != Some(StorageClass::StorageBuffer))?;
    let mut ty = &whole;
    for (position, index) in indices.iter().enumerate() {
        if (ty.is_vector() || ty.is_matrix()) && index.number().is_none() {
            return Some((position, ty.part_count()?));
        }
        ty = ty.index(index)?;
    }
    None
}

fn chains(function: &Function) -> (FxHashMap<Value, Chain>, bool) {
    let (mut chains, mut is_needed) = (FxHashMap::<Value, Chain>::default(), false);
    function.walk(|inst| {
        let known = inst.operands.first().and_then(Operand::value).and_then(|it| chains.get(&it));
        match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let (base, indices) = (&inst.operands[0], &inst.operands[1..]);
                if let Some(mut chain) = known.cloned() {
                    chain.indices.extend_from_slice(indices);
                    chains.insert(inst.results[0], chain);
                } else if computed_lane(function, base, indices).is_some() {
                    chains.insert(
                        inst.results[0],
                        Chain { base: base.clone(), indices: indices.to_vec() },
                    );
                }
            }
            Op::Store => is_needed |= known.is_some(),
            Op::VectorInsertDynamic => is_needed = true,
            _ => {}
        }
    });
    (chains, is_needed)
}

pub fn store_to_fixed_lanes(function: &Function) -> Result<Option<Function>> {
    let (mut chains, is_needed) = chains(function);
    if !is_needed {
        return Ok(None);
    }
    rewrite(function, |r, inst| match inst.op {
        // An index may be the result of an insertion that has been replaced.
        Op::AccessChain | Op::InBoundsAccessChain if chains.contains_key(&inst.results[0]) => {
            let outer = inst.operands[0].value().and_then(|base| chains.get(&base)).cloned();
            let mut chain =
                outer.unwrap_or(Chain { base: inst.operands[0].clone(), indices: Vec::new() });
            chain.indices.extend_from_slice(&inst.operands[1..]);
            chains.insert(inst.results[0], chain);
            Ok(Outcome::Keep)
        }
        Op::Store => match inst.operands[0].value().and_then(|pointer| chains.get(&pointer)) {
            Some(chain) => store(r, chain, &inst.operands[1]).map(|()| Outcome::Remove),
            None => Ok(Outcome::Keep),
        },
        Op::VectorInsertDynamic => Ok(Outcome::Gives(insert(r, inst))),
        _ => Ok(Outcome::Keep),
    })
}

/// Only the chosen lane is written, since other invocations may be writing the others.
fn store(r: &mut Rewriter, chain: &Chain, value: &Operand) -> Result<()> {
    let Some((position, count)) = computed_lane(r.b.function, &chain.base, &chain.indices) else {
        let pointer = r.b.access(&chain.base, &chain.indices.iter().collect::<Vec<_>>());
        r.b.effect(Op::Store, &[&pointer, value]);
        return Ok(());
    };
    let index = &chain.indices[position];
    for lane in 0..count {
        let mut fixed = chain.clone();
        fixed.indices[position] = Const::splat(&r.b.type_of(index), lane.into()).into();
        let is_chosen = r.b.test(Op::IEqual, &[index, &fixed.indices[position]]);
        r.when(is_chosen, |r| store(r, &fixed, value))?;
    }
    Ok(())
}

fn insert(r: &mut Rewriter, inst: &Inst) -> Operand {
    let [vector, value, index] = &inst.operands[..] else { unreachable!("it was verified") };
    let (count, index) = (r.b.type_of(vector).lanes(), r.resize(index, &Type::u32()));
    let lanes = Const::composite(&Type::u32().vector(count), (0..count).map(Const::u32).collect());
    let [index, value] = [r.b.splat(&index, count), r.b.splat(value, count)];
    let is_chosen = r.b.test(Op::IEqual, &[&index, &lanes.into()]);
    r.b.select(&is_chosen, &value, vector)
}
