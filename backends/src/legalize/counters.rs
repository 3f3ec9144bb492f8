//! Leaves a loop no parameter but its counter.
//!
//! WebGL 1 takes only `for (int i = 0; i < 4; i++)` and its like (GLSL ES 1.00, appendix A). An
//! optimizer passes every variable that a loop changes as a parameter, and those would be assigned
//! in the loop's head. Here they become variables again.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::rewrite::Aliases;
use shadekiln_ir::{Block, Const, Function, Inst, Op, Operand, Value};

use super::rewriter::has_any;

pub fn carry_only_counters(function: &Function) -> Option<Function> {
    if !has_any(function, |inst| inst.op == Op::Loop && carries_values(inst)) {
        return None;
    }
    let mut new = function.clone();
    let mut body = std::mem::take(&mut new.blocks[0]);
    let mut variables = Vec::new();
    rewrite_loops(&mut new, &mut body, &mut variables);
    body.insts.splice(..0, variables);
    new.blocks[0] = body;
    new.renumber();
    Some(new)
}

fn carries_values(the_loop: &Inst) -> bool {
    !the_loop.results.is_empty() || !the_loop.regions[0].params.is_empty()
}

fn rewrite_loops(function: &mut Function, block: &mut Block, variables: &mut Vec<Inst>) {
    for mut inst in std::mem::take(&mut block.insts) {
        for region in &mut inst.regions {
            rewrite_loops(function, region, variables);
        }
        match Head::of(function, &mut inst) {
            Some(head) => head.rewrite(function, inst, variables, &mut block.insts),
            None => block.insts.push(inst),
        }
    }
}

/// What stands in the parentheses of a `for`.
struct Head {
    /// The position in the body of the `If` that leaves the loop.
    test: usize,
    /// The parameter that the test reads. There is none if the counter is a variable.
    counter: Option<Value>,
}

impl Head {
    /// None unless the loop starts with its test, and its continuing region computes only the
    /// next value of the counter.
    fn of(function: &Function, the_loop: &mut Inst) -> Option<Head> {
        if the_loop.op != Op::Loop || !carries_values(the_loop) {
            return None;
        }
        let [body, continuing] = &mut the_loop.regions[..] else { return None };
        let is_view = |value: &Value| {
            function.ty(*value).is_logical_pointer() || function.ty(*value).is_handle()
        };
        let (repeat, step) = continuing.insts.split_last()?;
        if repeat.op != Op::Repeat
            || body.params.iter().chain(&the_loop.results).any(is_view)
            || step.iter().any(|inst| !inst.regions.is_empty())
        {
            return None;
        }
        let test = body.insts.iter().position(|inst| !inst.regions.is_empty())?;
        let arms: Vec<Op> = body.insts[test].regions.iter().map(|arm| arm.insts[0].op).collect();
        if body.insts[test].op != Op::If
            || !matches!(arms[..], [Op::Yield, Op::Break] | [Op::Break, Op::Yield])
            || !body.insts[test].results.is_empty()
        {
            return None;
        }
        let tested: FxHashSet<Value> = body.insts[..=test].iter().flat_map(Inst::uses).collect();
        let mut counters = body.params.iter().copied().filter(|param| tested.contains(param));
        let counter = counters.next();
        if counters.next().is_some() {
            return None;
        }

        let computed: FxHashSet<Value> = step.iter().filter_map(Inst::result).collect();
        let mut stepped: FxHashSet<Value> = step.iter().flat_map(Inst::uses).collect();
        for (param, next) in body.params.iter().zip(&repeat.operands) {
            if Some(*param) == counter {
                stepped.extend(next.value());
            } else if next.value().is_some_and(|next| computed.contains(&next)) {
                return None;
            }
        }
        let mut reads_others =
            body.params.iter().any(|param| Some(*param) != counter && stepped.contains(param));
        for (index, param) in continuing.params.iter().enumerate() {
            if stepped.contains(param) {
                reads_others |= counter.is_none_or(|it| function.ty(it) != function.ty(*param));
                body.for_each_exit(Op::Continue, &mut |exit| {
                    reads_others |= exit.operands[index].value() != counter;
                });
            }
        }
        (!reads_others).then_some(Head { test, counter })
    }

    /// Appends the loop to `out`, between the stores and the loads of its new variables.
    fn rewrite(
        &self,
        function: &mut Function,
        mut the_loop: Inst,
        variables: &mut Vec<Inst>,
        out: &mut Vec<Inst>,
    ) {
        let origin = the_loop.origin;
        let mut variable_for = |value: Value| {
            let variable = function.variable_for(value);
            function.names.remove(&value);
            let pointer = variable.results[0];
            variables.push(variable);
            pointer
        };
        let firsts = the_loop.operands.split_off(the_loop.loop_operands().0.len());
        let [body, continuing] = &mut the_loop.regions[..] else {
            unreachable!("a loop has two regions")
        };
        let mut in_head: FxHashSet<Value> = body.params.iter().copied().collect();
        in_head.extend(body.insts[..self.test].iter().filter_map(Inst::result));

        let repeat = continuing.insts.last_mut().expect("a block ends in a terminator");
        let nexts = std::mem::take(&mut repeat.operands);
        // The variable of each parameter, and the value that it has in the next round.
        let (mut homes, mut carried) = (FxHashMap::default(), Vec::new());
        let mut loads = Vec::new();
        let params = std::mem::take(&mut body.params);
        for ((param, first), next) in params.into_iter().zip(firsts).zip(nexts) {
            if Some(param) == self.counter {
                body.params.push(param);
                the_loop.operands.push(first);
                repeat.operands.push(next);
                continue;
            }
            let variable = variable_for(param);
            out.extend(store(variable, &first, &homes, repeat));
            loads.push(Inst::load(variable, param, origin));
            homes.insert(param, variable);
            carried.push((variable, next));
        }

        // Each result gets a variable that already holds what the test would give it.
        let arms = &mut body.insts[self.test].regions;
        let leaving = arms.iter_mut().find(|arm| arm.insts[0].op == Op::Break);
        let leaving = &mut leaving.expect("the test leaves the loop").insts;
        let (mut results, mut stores) = (Vec::new(), Vec::new());
        for (result, given) in the_loop.results.iter().zip(std::mem::take(&mut leaving[0].operands))
        {
            let home = given.value().and_then(|value| homes.get(&value)).copied();
            if let Some(home) = home.filter(|home| !results.contains(home)) {
                results.push(home);
                continue;
            }
            let variable = variable_for(*result);
            results.push(variable);
            if let Some(home) = home {
                // Two results have one parameter, so the second follows it from round to round.
                let first = out.iter().rfind(|it| it.operands.first() == Some(&home.into()));
                out.extend(first.map(|it| Inst::store(variable, it.operands[1].clone(), origin)));
                let next = carried.iter().find(|it| it.0 == home).expect("it is carried").1.clone();
                carried.push((variable, next));
            } else if given.value().is_some_and(|value| in_head.contains(&value)) {
                stores.push(Inst::store(variable, given, origin));
            } else {
                out.extend(store(variable, &given, &homes, repeat));
            }
        }
        leaving.splice(..0, stores);

        let passed = std::mem::take(&mut continuing.params);
        let mut rest = Block::of(body.insts.split_off(self.test + 1));
        before_exits(&mut rest, Op::Continue, &mut |exit| {
            let mut aliases = Aliases::default();
            aliases.bind(&passed, &std::mem::take(&mut exit.operands));
            let mut stores = Vec::new();
            for (variable, mut next) in carried.iter().cloned() {
                aliases.resolve(&mut next);
                stores.extend(store(variable, &next, &homes, exit));
            }
            stores
        });
        before_exits(&mut rest, Op::Break, &mut |exit| {
            let mut stores = Vec::new();
            for (variable, given) in results.iter().zip(std::mem::take(&mut exit.operands)) {
                stores.extend(store(*variable, &given, &homes, exit));
            }
            stores
        });
        body.insts.extend(loads);
        body.insts.extend(rest.insts);

        if let Some(counter) = self.counter {
            for operand in continuing.insts.iter_mut().flat_map(|inst| &mut inst.operands) {
                if operand.value().is_some_and(|value| passed.contains(&value)) {
                    *operand = counter.into();
                }
            }
        }
        let values = std::mem::take(&mut the_loop.results);
        out.push(the_loop);
        for (variable, value) in results.into_iter().zip(values) {
            out.push(Inst::load(variable, value, origin));
        }
    }
}

/// A store at the place of `at`, unless the value is undefined or was loaded from that variable.
fn store(
    variable: Value,
    value: &Operand,
    homes: &FxHashMap<Value, Value>,
    at: &Inst,
) -> Option<Inst> {
    let is_there = value.value().is_some_and(|value| homes.get(&value) == Some(&variable));
    if is_there || value.constant().is_some_and(Const::is_undef) {
        return None;
    }
    Some(Inst::store(variable, value.clone(), at.origin))
}

/// Puts what `write` gives before each `Break` or each `Continue` of the loop around the block.
fn before_exits(block: &mut Block, exit: Op, write: &mut dyn FnMut(&mut Inst) -> Vec<Inst>) {
    for inst in &mut block.insts {
        if inst.op == Op::If || inst.op == Op::Switch && exit == Op::Continue {
            for region in &mut inst.regions {
                before_exits(region, exit, write);
            }
        }
    }
    if let Some(mut last) = block.insts.pop_if(|last| last.op == exit) {
        block.insts.extend(write(&mut last));
        block.insts.push(last);
    }
}
