//! Takes barriers out of control flow that WGSL cannot prove to be uniform.
//!
//! All invocations walk through such code together, and so reach each barrier in it. One that the
//! source sends elsewhere notes where it is to resume, and skips all but the barriers until the
//! others get there. A loop goes round until a vote finds that nobody is left in it.
//!
//! Nothing is assumed of the conditions: this is right whether or not they turn out to be uniform.

mod guard;

use rustc_hash::FxHashSet;
use shadekiln_ir::rewrite::Aliases;
use shadekiln_ir::{
    Block, Callees, Const, Function, Inst, Op, Operand, Origin, SecondaryMap, Shared, Symbol,
    SymbolData, Type, Value,
};
use spirv::Scope;

use super::barrier::is_waiting;
use super::uniformity::Uniformity;

/// A place to resume at.
type Label = u32;
/// An invocation that has this label is not skipping.
const RUNNING: Label = 0;
const RETURNED: Label = 1;

/// The twin of a function that all invocations call, with a last parameter that says which of them
/// the source would have let in.
pub fn masked_symbol(symbol: &Symbol) -> Symbol {
    let name = format!("{}_masked(#{}", symbol.display_name(), symbol.name).into();
    let params = symbol.params.iter().cloned().chain([Type::bool()]).collect();
    Shared::new(SymbolData { name, params, ..SymbolData::clone(symbol) })
}

/// The function with each barrier in uniform control flow, whatever its arguments are.
pub fn converged(function: &Function, uniformity: &Uniformity, callees: &Callees) -> Function {
    let divergent = uniformity.flows().filter(|(_, causes)| causes.diverges_inside());
    let mut pass = Lockstep::new(function, callees);
    pass.divergent = divergent.map(|(inst, _)| std::ptr::from_ref(inst)).collect();
    pass.uniform(&function.body().insts);
    pass.finish()
}

/// The function of [`masked_symbol`].
pub fn masked(function: &Function, callees: &Callees) -> Function {
    let mut pass = Lockstep::new(function, callees);
    let is_active = pass.function.new_value(Type::bool());
    pass.function.symbol = masked_symbol(&function.symbol);
    pass.function.blocks[0].params.push(is_active);
    pass.function.names.insert(is_active, "is_active".into());

    let insts = &function.body().insts;
    let (variables, rest) =
        insts.split_at(insts.iter().take_while(|it| it.op == Op::Variable).count());
    pass.out.extend_from_slice(variables);
    let operands = vec![is_active.into(), number(RUNNING), number(RETURNED)];
    let (first, select) = pass.op(Op::Select, Type::u32(), operands);
    pass.out.push(select);
    pass.start(first);
    pass.together(rest, RETURNED);
    let last = pass.really_return();
    pass.out.extend(last);
    pass.finish()
}

fn number(label: Label) -> Operand {
    Const::u32(label).into()
}

/// Where one kind of terminator goes, and the variables that carry its operands there.
struct Target {
    exit: Op,
    label: Label,
    variables: Vec<Value>,
}

struct Lockstep<'c> {
    function: Function,
    callees: &'c Callees,
    /// The source's instructions that are barriers, or hold or call one.
    waiting: FxHashSet<*const Inst>,
    /// Those that run in divergent control flow.
    divergent: FxHashSet<*const Inst>,
    uses: SecondaryMap<Value, u32>,
    aliases: Aliases,
    variables: Vec<Inst>,
    /// The block that is being written.
    out: Vec<Inst>,
    /// What follows it, and is only for invocations that are running.
    pending: Vec<Inst>,
    /// The variable that holds each invocation's label.
    resume_at: Operand,
    /// Whether no invocation has been sent to skip yet.
    are_all_running: bool,
    labels: Label,
    used_labels: FxHashSet<Label>,
    /// Innermost last.
    targets: Vec<Target>,
    origin: Origin,
}

impl<'c> Lockstep<'c> {
    fn new(function: &Function, callees: &'c Callees) -> Self {
        let mut pass = Lockstep {
            function: function.clone(),
            callees,
            waiting: FxHashSet::default(),
            divergent: FxHashSet::default(),
            uses: SecondaryMap::new(),
            aliases: Aliases::default(),
            variables: Vec::new(),
            out: Vec::new(),
            pending: Vec::new(),
            resume_at: number(RUNNING),
            are_all_running: true,
            labels: RETURNED,
            used_labels: FxHashSet::default(),
            targets: Vec::new(),
            origin: Origin::default(),
        };
        pass.survey(function.body());
        let result = Some(&function.symbol.result).filter(|ty| !ty.is_void());
        let variables = result.map(|ty| pass.variable(ty, "result")).into_iter().collect();
        pass.targets.push(Target { exit: Op::Return, label: RETURNED, variables });
        pass
    }

    /// Returns whether the block waits.
    fn survey(&mut self, block: &Block) -> bool {
        let mut any = false;
        for inst in &block.insts {
            inst.uses().for_each(|value| self.uses[value] += 1);
            let mut waits = is_waiting(inst, self.callees);
            inst.regions.iter().for_each(|region| waits |= self.survey(region));
            self.waiting.extend(waits.then_some(std::ptr::from_ref(inst)));
            any |= waits;
        }
        any
    }

    fn finish(mut self) -> Function {
        self.variables.append(&mut self.out);
        self.function.blocks[0].insts = self.variables;
        self.function
    }

    fn waits(&self, inst: &Inst) -> bool {
        self.waiting.contains(&std::ptr::from_ref(inst))
    }

    fn diverges(&self, inst: &Inst) -> bool {
        self.divergent.contains(&std::ptr::from_ref(inst))
    }

    /// Writes a block that all invocations enter, and changes as little of it as will do.
    fn uniform(&mut self, insts: &[Inst]) {
        // From the statement in which some have returned, to the last barrier.
        let last = insts.iter().rposition(|inst| self.waits(inst) && self.diverges(inst));
        let first = last.and_then(|_| insts.iter().position(|inst| self.diverges(inst)));
        let mut at = 0;
        while let Some(inst) = insts.get(at) {
            let splits = inst.regions.iter().any(|region| self.diverges(&region.insts[0]));
            let end = last.filter(|_| first == Some(at + 1));
            let end = end.or((splits && self.waits(inst)).then_some(at));
            if let Some(end) = end {
                self.detour(&insts[at..=end]);
            } else if self.waits(inst) {
                let mut copy = self.bare_copy(inst);
                for region in &inst.regions {
                    let insts = self.collect(|pass| pass.uniform(&region.insts));
                    copy.regions.push(Block { params: region.params.clone(), insts });
                }
                self.out.push(copy);
            } else {
                self.out.push(self.copy(inst));
            }
            at = end.unwrap_or(at) + 1;
        }
    }

    /// Walks through these together, and then lets go of those that have returned. Nobody leaves
    /// in another way: a divergent `Break` or `Continue` makes all of its construct divergent.
    fn detour(&mut self, insts: &[Inst]) {
        self.origin = insts[0].origin;
        self.start(number(RUNNING));
        self.together(insts, RUNNING);
        if self.used_labels.remove(&RETURNED) {
            let (has_returned, then) = (self.is_at(RETURNED), self.really_return());
            self.out.push(Inst::branch(
                has_returned,
                [then, vec![self.end(Op::Yield)]],
                self.origin,
            ));
        }
    }

    fn start(&mut self, first: Operand) {
        self.are_all_running = first == number(RUNNING);
        self.resume_at = self.variable(&Type::u32(), "resume_at").into();
        self.out.push(Inst::store(self.resume_at.clone(), first, self.origin));
    }

    fn really_return(&mut self) -> Vec<Inst> {
        let Some(&variable) = self.targets[0].variables.first() else {
            return vec![self.end(Op::Return)];
        };
        let (result, load) =
            self.op(Op::Load, self.function.symbol.result.clone(), vec![variable.into()]);
        vec![load, Inst::new(Op::Return, vec![result], self.origin)]
    }

    /// Writes instructions that all invocations walk through. `next` is the label of what follows.
    fn together(&mut self, insts: &[Inst], next: Label) {
        for inst in insts {
            self.origin = inst.origin;
            match inst.op {
                _ if !self.waits(inst) => self.pending.push(self.copy(inst)),
                Op::If | Op::Switch => self.arms(inst),
                Op::Loop => self.rounds(inst),
                _ => {
                    self.flush(RUNNING);
                    let mut copy = self.copy(inst);
                    if let Some(callee) = inst.callee() {
                        copy.operands[0] = Operand::Callee(masked_symbol(callee));
                        copy.operands.push(self.is_at(RUNNING));
                    }
                    self.out.push(copy);
                }
            }
        }
        self.flush(next);
    }

    /// One arm after the other.
    fn arms(&mut self, inst: &Inst) {
        let exit = if inst.op == Op::If { Op::Yield } else { Op::Break };
        let is_idle = |arm: &&Block| matches!(&arm.insts[..], [only] if only.op == exit && only.operands.is_empty());
        let count = inst.regions.len() - inst.regions.iter().rev().take_while(is_idle).count();
        let end = self.open(exit, &inst.results);
        let mut labels = vec![RUNNING];
        labels.extend((1..count).map(|_| self.label()));
        labels.resize(inst.regions.len() + 1, end);

        let mut choice = self.bare_copy(inst);
        choice.results.clear();
        for &label in &labels[..inst.regions.len()] {
            let insts = self.send_to(label).into_iter().chain([self.end(exit)]);
            choice.regions.push(Block::of(insts.collect()));
        }
        self.pending.push(choice);
        // A jump in what is pending is not out of this construct.
        let own = self.targets.pop();
        self.flush(RUNNING);
        self.targets.extend(own);
        for (at, arm) in inst.regions[..count].iter().enumerate() {
            self.resume(labels[at]);
            self.together(&arm.insts, labels[at + 1]);
        }
        self.close(&inst.results);
    }

    fn rounds(&mut self, inst: &Inst) {
        let (body, continuing) = (&inst.regions[0], &inst.regions[1]);
        let mut head = self.bare_copy(inst);
        let firsts = head.operands.split_off(inst.loop_operands().0.len());
        let variables = self.variables_for(&body.params);
        self.pending.extend(self.stores(&variables, &firsts));
        self.flush(RUNNING);
        self.are_all_running = false;

        self.open(Op::Break, &inst.results);
        self.targets.push(Target {
            exit: Op::Repeat,
            label: RUNNING,
            variables: variables.clone(),
        });
        let round = self.collect(|pass| {
            let operands = vec![number(Scope::Workgroup as u32), pass.is_at(RUNNING)];
            let (anyone, vote) = pass.op(Op::GroupNonUniformAny, Type::bool(), operands);
            let arms = [vec![pass.end(Op::Yield)], vec![pass.end(Op::Break)]];
            pass.out.extend([vote, Inst::branch(anyone, arms, pass.origin)]);
            pass.load(&variables, &body.params);
            let next = pass.open(Op::Continue, &continuing.params);
            pass.together(&body.insts, next);
            pass.close(&continuing.params);
            pass.together(&continuing.insts, RUNNING);
            pass.out.push(pass.end(Op::Continue));
        });
        self.targets.pop();
        head.results.clear();
        head.regions = vec![Block::of(round), Block::of(vec![self.end(Op::Repeat)])];
        self.out.push(head);
        self.close(&inst.results);
    }

    /// Makes the target of `exit`, whose operands become these values.
    fn open(&mut self, exit: Op, values: &[Value]) -> Label {
        let (label, variables) = (self.label(), self.variables_for(values));
        self.targets.push(Target { exit, label, variables });
        label
    }

    /// Arrives at the innermost target.
    fn close(&mut self, values: &[Value]) {
        let target = self.targets.pop().expect("it was opened");
        self.resume(target.label);
        self.load(&target.variables, values);
    }

    fn resume(&mut self, label: Label) {
        if self.used_labels.remove(&label) {
            let run = Inst::store(self.resume_at.clone(), number(RUNNING), self.origin);
            let arms = [vec![run, self.end(Op::Yield)], vec![self.end(Op::Yield)]];
            let is_here = self.is_at(label);
            self.out.push(Inst::branch(is_here, arms, self.origin));
        }
    }

    /// What stands for a terminator. `next` is the label that needs no skipping to.
    fn jump(&mut self, inst: &Inst, next: Label) -> Vec<Inst> {
        if inst.op == Op::RepeatIf {
            let count = self.target(Op::Repeat).map_or(0, |it| it.variables.len());
            let (again, leaving) = inst.operands[1..].split_at(count);
            let arms = [(Op::Repeat, again), (Op::Break, leaving)].map(|(exit, operands)| {
                let jump = self.jump(&Inst::new(exit, operands.to_vec(), inst.origin), next);
                jump.into_iter().chain([self.end(Op::Yield)]).collect()
            });
            return vec![Inst::branch(inst.operands[0].clone(), arms, inst.origin)];
        }
        let Some(target) = self.target(inst.op) else { return Vec::new() };
        let (label, mut insts) = (target.label, self.stores(&target.variables, &inst.operands));
        insts.extend(self.send_to(if label == next { RUNNING } else { label }));
        insts
    }

    fn target(&self, exit: Op) -> Option<&Target> {
        self.targets.iter().rev().find(|target| target.exit == exit)
    }

    fn send_to(&mut self, label: Label) -> Option<Inst> {
        (label != RUNNING).then(|| {
            self.used_labels.insert(label);
            Inst::store(self.resume_at.clone(), number(label), self.origin)
        })
    }

    fn is_at(&mut self, label: Label) -> Operand {
        let (own, load) = self.op(Op::Load, Type::u32(), vec![self.resume_at.clone()]);
        let (is_equal, test) = self.op(Op::IEqual, Type::bool(), vec![own, number(label)]);
        self.out.extend([load, test]);
        is_equal
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels
    }

    fn variable(&mut self, ty: &Type, name: &str) -> Value {
        let inst = self.function.new_variable(ty);
        let variable = inst.results[0];
        self.function.names.insert(variable, name.into());
        self.variables.push(inst);
        variable
    }

    fn variables_for(&mut self, values: &[Value]) -> Vec<Value> {
        let first = self.variables.len();
        self.variables.extend(values.iter().map(|value| self.function.variable_for(*value)));
        self.variables[first..].iter().map(|inst| inst.results[0]).collect()
    }

    fn stores(&self, variables: &[Value], operands: &[Operand]) -> Vec<Inst> {
        let pairs = variables.iter().zip(operands);
        pairs.map(|(variable, value)| Inst::store(*variable, value.clone(), self.origin)).collect()
    }

    fn load(&mut self, variables: &[Value], values: &[Value]) {
        let pairs = variables.iter().zip(values);
        self.out.extend(pairs.map(|(variable, value)| Inst::load(*variable, *value, self.origin)));
    }

    fn op(&mut self, op: Op, ty: Type, operands: Vec<Operand>) -> (Operand, Inst) {
        let result = self.function.new_value(ty);
        (result.into(), Inst::new(op, operands, self.origin).giving(result))
    }

    fn end(&self, op: Op) -> Inst {
        Inst::new(op, Vec::new(), self.origin)
    }

    /// Without its regions.
    fn bare_copy(&self, inst: &Inst) -> Inst {
        let mut copy = Inst::new(inst.op, inst.operands.clone(), inst.origin);
        copy.results = inst.results.clone();
        self.aliases.apply(&mut copy);
        copy
    }

    fn copy(&self, inst: &Inst) -> Inst {
        let mut copy = Inst { regions: inst.regions.clone(), ..self.bare_copy(inst) };
        copy.regions.iter_mut().for_each(|it| it.walk_mut(&mut |inner| self.aliases.apply(inner)));
        copy
    }

    /// Takes what `write` writes, instead of adding it to the current block.
    fn collect(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Inst> {
        let outer = std::mem::take(&mut self.out);
        write(self);
        std::mem::replace(&mut self.out, outer)
    }
}
