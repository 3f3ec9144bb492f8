//! One forward pass: folds constants, takes known branches, merges equal ops and forwards loads.

use rustc_hash::FxHashMap;
use spirv::Decoration;

use super::identities::{self, Composites};
use super::memory::{Fact, Memory};
use crate::rewrite::Aliases;
use crate::{
    Block, Callees, Cases, Effects, Fingerprint, FingerprintMap, Function, Inst, Op, Operand,
    Value, eval,
};

pub fn simplify(function: &mut Function, callees: &Callees) {
    let memory = Memory::new(function, callees);
    let mut body = std::mem::take(&mut function.blocks[0]);
    let mut simplifier = Simplifier {
        function,
        callees,
        memory,
        aliases: Aliases::default(),
        composites: Composites::default(),
        computed: FingerprintMap::default(),
        facts: FxHashMap::default(),
    };
    simplifier.block(&mut body);
    function.blocks[0] = body;
}

struct Simplifier<'a> {
    function: &'a Function,
    callees: &'a Callees,
    memory: Memory,
    aliases: Aliases,
    composites: Composites,
    /// These two hold only values that are in scope.
    computed: FingerprintMap<Fingerprint, Value>,
    facts: FxHashMap<Operand, Fact>,
}

/// What a region has added to the tables, to be taken out at its end.
#[derive(Default)]
struct Learned {
    computed: Vec<Fingerprint>,
    facts: Vec<(Operand, Option<Fact>)>,
}

impl Simplifier<'_> {
    fn block(&mut self, block: &mut Block) {
        let mut rest: Vec<Inst> = block.insts.drain(..).rev().collect();
        let mut learned = Learned::default();
        while let Some(mut inst) = rest.pop() {
            self.aliases.apply(&mut inst);
            if let Some(mut taken) = known_arm(&mut inst) {
                match taken.pop_if(|last| last.op == Op::Yield) {
                    Some(last) => self.aliases.bind(&inst.results, &last.operands),
                    None => rest.clear(),
                }
                rest.extend(taken.into_iter().rev());
            } else if !inst.regions.is_empty() {
                self.construct(inst, &mut block.insts);
            } else if self.keep(&mut inst, &mut learned) {
                block.insts.push(inst);
            }
        }
        learned.computed.iter().for_each(|key| _ = self.computed.remove(key));
        for (pointer, before) in learned.facts.into_iter().rev() {
            match before {
                Some(fact) => self.facts.insert(pointer, fact),
                None => self.facts.remove(&pointer),
            };
        }
    }

    fn construct(&mut self, mut inst: Inst, insts: &mut Vec<Inst>) {
        if inst.op == Op::Loop {
            self.memory.flush();
            self.skip_continuing_params(&mut inst);
        }
        inst.regions.iter_mut().for_each(|region| self.block(region));
        // With nothing in its arms, a selection of scalars is cheaper as one op for each.
        let is_bare = |region: &Block| matches!(&region.insts[..], [only] if only.op == Op::Yield);
        let is_scalar = |result: &Value| self.function.ty(*result).is_scalar();
        if inst.op == Op::If
            && inst.regions.iter().all(is_bare)
            && inst.results.iter().all(is_scalar)
        {
            for (index, result) in inst.results.iter().enumerate() {
                let arms = inst.regions.iter().map(|region| &region.terminator().operands[index]);
                let operands = [&inst.operands[0]].into_iter().chain(arms).cloned().collect();
                insts.push(Inst::new(Op::Select, operands, inst.origin).giving(*result));
            }
        } else {
            insts.push(inst);
        }
    }

    /// Where each `Continue` passes one of the body's parameters, that parameter will do.
    fn skip_continuing_params(&mut self, looping: &mut Inst) {
        let [body, continuing] = &mut looping.regions[..] else { return };
        let mut passed: Option<Vec<Option<Value>>> = None;
        body.for_each_exit(Op::Continue, &mut |exit| {
            let values = exit.operands.iter().map(Operand::value);
            let agreed = passed.get_or_insert_with(|| values.clone().collect());
            agreed
                .iter_mut()
                .zip(values)
                .for_each(|(agreed, value)| _ = agreed.take_if(|it| Some(*it) != value));
        });
        let own: rustc_hash::FxHashSet<&Value> = body.params.iter().collect();
        for (param, value) in continuing.params.iter().zip(passed.unwrap_or_default()) {
            if let Some(value) = value.filter(|value| own.contains(value)) {
                self.aliases.set(*param, value.into());
            }
        }
    }

    /// Simplifies an instruction with no regions, and says whether it stays.
    fn keep(&mut self, inst: &mut Inst, learned: &mut Learned) -> bool {
        let effects = inst.own_effects(self.callees);
        if effects.clobbers() {
            self.memory.clobber(inst, self.callees);
        }
        let equal = match (inst.op, inst.result()) {
            (Op::Store, _) => {
                self.remember(&inst.operands[0], inst.operands[1].clone(), learned);
                None
            }
            (Op::Load, Some(result)) if effects == Effects::READS => {
                let pointer = &inst.operands[0];
                let known = self.facts.get(pointer).filter(|fact| self.memory.holds(pointer, fact));
                let known = known.map(|fact| fact.value.clone());
                if known.is_none() {
                    self.remember(pointer, result.into(), learned);
                }
                known
            }
            // Each variable is another, however alike they look.
            (op, Some(result)) if effects.is_pure() && op != Op::Variable => {
                self.pure(inst, result, learned)
            }
            _ => None,
        };
        let Some((equal, result)) = equal.zip(inst.result()) else { return true };
        // It must stay marked, or a driver may take one invocation's index for all.
        let is_marked = |value: Value| self.function.has(value, Decoration::NonUniform);
        if is_marked(result) && !equal.value().is_some_and(is_marked) {
            return true;
        }
        self.aliases.set(result, equal);
        false
    }

    fn remember(&mut self, pointer: &Operand, value: Operand, learned: &mut Learned) {
        if let Some(fact) = self.memory.fact(pointer, value) {
            learned.facts.push((pointer.clone(), self.facts.insert(pointer.clone(), fact)));
        }
    }

    /// An earlier value or a constant that equals a pure instruction.
    fn pure(&mut self, inst: &mut Inst, result: Value, learned: &mut Learned) -> Option<Operand> {
        let definition = &self.function.values[result];
        let simpler = identities::simplify(self.function, &self.composites, inst);
        let is_plain = !definition.decorations.has(Decoration::SaturatedConversion)
            && !definition.decorations.has(Decoration::FPRoundingMode);
        // A module that may only store narrow numbers may have no constants of them.
        let width = definition.ty.bits();
        let mut constants = inst.operands.iter().filter_map(Operand::constant);
        let may_exist = !(1..32).contains(&width) || constants.any(|it| it.ty.bits() == width);
        let folded = || {
            eval::fold(inst.op, &inst.operands, &definition.ty)
                .filter(|_| is_plain && may_exist)
                .map(Operand::Const)
        };
        if let Some(equal) = simpler.or_else(folded) {
            return Some(equal);
        }
        // Decorations are part of the key, so a `precise` op is never merged with a loose one.
        let key = Fingerprint::of(&(inst.op, &inst.operands, definition));
        if let Some(earlier) = self.computed.get(&key) {
            return Some((*earlier).into());
        }
        self.computed.insert(key, result);
        learned.computed.push(key);
        if matches!(
            inst.op,
            Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle
        ) {
            self.composites.insert(result, (inst.op, inst.operands.clone()));
        }
        None
    }
}

/// Takes out the instructions that a selection on a constant runs, which end as an `If`'s would.
/// A switch that breaks from deeper inside keeps its shape, and loses only its other arms.
fn known_arm(inst: &mut Inst) -> Option<Vec<Inst>> {
    let known = inst.operands.first()?.constant()?.bits()?;
    let arm = match inst.op {
        Op::If => usize::from(known == 0),
        Op::Switch => {
            let labelled = inst.arms().position(|(cases, _)| cases.values.contains(&known));
            let first = labelled.or_else(|| inst.arms().position(|(cases, _)| cases.default))?;
            let mut only = Block::default();
            for region in inst.regions.drain(..).skip(first) {
                only.insts.extend(region.insts);
                if only.insts.pop_if(|last| last.op == Op::Fallthrough).is_none() {
                    break;
                }
            }
            inst.operands.splice(2.., [Cases { values: Vec::new(), default: true }.into()]);
            let (mut breaks, ends_in_break) = (0, only.terminator().op == Op::Break);
            only.for_each_exit(Op::Break, &mut |_| breaks += 1);
            inst.regions.push(only);
            (breaks == usize::from(ends_in_break)).then_some(0)?
        }
        _ => return None,
    };
    // A continuing region must keep its own terminator.
    let last = inst.regions[arm].insts.last_mut().filter(|last| last.op != Op::Unreachable)?;
    if (inst.op, last.op) == (Op::Switch, Op::Break) {
        last.op = Op::Yield;
    }
    Some(std::mem::take(&mut inst.regions[arm].insts))
}
