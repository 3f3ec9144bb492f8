//! Puts a run of instructions under a test that only running invocations pass.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Block, Cases, Const, Inst, Op, Operand, Type, Value};

use super::{Label, Lockstep, RUNNING};

/// The most that stands between a jump and the guard around it. A loop takes both `Break` and
/// `Continue` for itself, and a switch only `Break`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Inside {
    Guard,
    Switch,
    Loop,
}

impl Lockstep<'_> {
    /// Writes what is pending, for those that are running. A jump to `next` is only a step.
    pub(super) fn flush(&mut self, next: Label) {
        let mut insts = std::mem::take(&mut self.pending);
        let kept = self.used_later(&insts);
        let last = insts.pop_if(|last| last.op.ends_block());
        let mut guarded = Block::of(insts);
        let jumps = self.redirect(&mut guarded, &[], Inside::Guard);
        let is_open = self.are_all_running && !jumps;
        let mut after = Vec::new();
        if !is_open {
            guarded.insts = self.export(guarded.insts, &kept, &mut after);
        }
        guarded.insts.extend(last.into_iter().flat_map(|last| self.jump(&last, next)));
        self.are_all_running &= self.used_labels.is_empty();

        if is_open || guarded.insts.is_empty() {
            self.out.append(&mut guarded.insts);
        } else if jumps {
            // A switch, since `break` is the one way to leave a block early.
            let (label, load) = self.op(Op::Load, Type::u32(), vec![self.resume_at.clone()]);
            let running = Cases { values: vec![RUNNING.into()], default: false };
            let others = Cases { values: Vec::new(), default: true };
            let operands = vec![label, Operand::Imm(0), running.into(), others.into()];
            guarded.insts.push(self.end(Op::Break));
            let regions = vec![guarded, Block::of(vec![self.end(Op::Break)])];
            self.out
                .extend([load, Inst { regions, ..Inst::new(Op::Switch, operands, self.origin) }]);
        } else {
            guarded.insts.push(self.end(Op::Yield));
            let (is_running, idle) = (self.is_at(RUNNING), vec![self.end(Op::Yield)]);
            self.out.push(Inst::branch(is_running, [guarded.insts, idle], self.origin));
        }
        self.out.append(&mut after);
    }

    /// The results of these instructions that something after them needs.
    fn used_later(&self, insts: &[Inst]) -> FxHashSet<Value> {
        let mut inside = FxHashMap::<Value, u32>::default();
        let mut count =
            |inst: &Inst| inst.uses().for_each(|it| *inside.entry(it).or_default() += 1);
        for inst in insts {
            count(inst);
            inst.regions.iter().for_each(|region| region.walk(&mut count));
        }
        let mut kept = FxHashSet::default();
        for inst in insts.iter().rev() {
            let is_needed = |it: &&Value| self.uses[**it] > inside.get(it).copied().unwrap_or(0);
            kept.extend(inst.results.iter().filter(is_needed));
            if inst.result().is_some_and(|it| kept.contains(&it) && self.is_view(it)) {
                kept.extend(inst.uses());
            }
        }
        kept
    }

    /// Whether no variable can hold it, so that it has to be derived again.
    fn is_view(&self, value: Value) -> bool {
        self.function.ty(value).is_logical_pointer() || self.function.ty(value).is_handle()
    }

    /// Carries the `kept` results out of a guard, by stores in it and what is put in `after`.
    fn export(
        &mut self,
        insts: Vec<Inst>,
        kept: &FxHashSet<Value>,
        after: &mut Vec<Inst>,
    ) -> Vec<Inst> {
        let mut inside = Vec::new();
        for inst in insts {
            let mut stores = Vec::new();
            for &result in inst.results.iter().filter(|it| kept.contains(it)) {
                let again = self.function.value_like(result);
                if self.is_view(result) && inst.regions.is_empty() {
                    after.push(Inst { results: [again][..].into(), ..self.copy(&inst) });
                } else {
                    let variable = self.variables_for(&[result])[0];
                    stores.push(Inst::store(variable, result, inst.origin));
                    after.push(Inst::load(variable, again, inst.origin));
                }
                self.aliases.set(result, again.into());
            }
            inside.push(inst);
            inside.append(&mut stores);
        }
        inside
    }

    /// Makes each jump out of a guard note its label and break its way out. `results` are those
    /// of the construct that a `Break` in this block leaves. Returns whether there is such a jump.
    fn redirect(&mut self, block: &mut Block, results: &[Value], inside: Inside) -> bool {
        let undefined = results.iter().map(|it| Const::undef(self.function.ty(*it)).into());
        let leave = Inst::new(Op::Break, undefined.collect(), self.origin);
        let mut found = false;
        for mut inst in std::mem::take(&mut block.insts) {
            let escapes = match inst.op {
                Op::Break => inside == Inside::Guard,
                Op::Continue => inside != Inside::Loop,
                op => op == Op::Return,
            };
            if escapes {
                block.insts.extend(self.jump(&inst, RUNNING).into_iter().chain([leave.clone()]));
                return true;
            }
            let own = inst.results.clone();
            let (results, inner) = match inst.op {
                Op::Loop => (&own[..], Inside::Loop),
                Op::Switch => (&own[..], inside.max(Inside::Switch)),
                _ => (results, inside),
            };
            let mut jumps = false;
            inst.regions.iter_mut().for_each(|it| jumps |= self.redirect(it, results, inner));
            let is_caught = jumps && inst.op != Op::If;
            found |= jumps;
            block.insts.push(inst);
            if is_caught {
                block.insts.extend(self.collect(|pass| {
                    let arms = [vec![pass.end(Op::Yield)], vec![leave.clone()]];
                    let is_running = pass.is_at(RUNNING);
                    pass.out.push(Inst::branch(is_running, arms, pass.origin));
                }));
            }
        }
        found
    }
}
