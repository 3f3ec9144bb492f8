//! Removes instructions, results and parameters that nothing observable depends on.

use cranelift_entity::EntityRef;

use crate::{Block, Callees, Function, Inst, Op, Operand, Root, Roots, Value};

pub fn remove_dead_code(function: &mut Function, callees: &Callees) {
    remove(function, Scope::All(callees));
}

/// Removes only unused results and parameters, and only those from `first` on.
pub fn remove_unused_from(function: &mut Function, first: Value) {
    remove(function, Scope::From(first));
}

#[derive(Clone, Copy)]
enum Scope<'a> {
    All(&'a Callees),
    From(Value),
}

/// Nodes are the root, each value, each variable's content, then the instructions in preorder.
const ROOT: usize = 0;

fn node(value: Value) -> usize {
    1 + value.index()
}

fn remove(function: &mut Function, scope: Scope) {
    let first_inst = 1 + 2 * function.values.len();
    let mut graph =
        Graph { function, scope, roots: Roots::new(function), needs: Vec::new(), next: first_inst };
    if let Scope::From(first) = scope {
        graph.needs.extend((0..first.index()).map(|index| (ROOT, 1 + index)));
    }
    graph.block(function.body(), Targets::default());
    let Graph { mut needs, next, .. } = graph;
    needs.sort_unstable_by_key(|need| need.0);
    let (mut live, mut work) = (vec![false; next], vec![ROOT]);
    while let Some(node) = work.pop() {
        if !std::mem::replace(&mut live[node], true) {
            let own = needs[needs.partition_point(|need| need.0 < node)..].iter();
            work.extend(own.take_while(|need| need.0 == node).map(|need| need.1));
        }
    }
    Sweeper { live, next: first_inst }.block(&mut function.blocks[0], Targets::default());
}

/// Where each kind of terminator passes its values, with the node of that construct.
#[derive(Clone, Copy, Default)]
struct Targets<'a> {
    parent: usize,
    yielded: &'a [Value],
    broken: (usize, &'a [Value]),
    continued: (usize, &'a [Value]),
    repeated: &'a [Value],
}

impl<'a> Targets<'a> {
    fn enter(self, op: Op, node: usize, results: &'a [Value], params: [&'a [Value]; 2]) -> Self {
        let inside = Targets { parent: node, yielded: results, ..self };
        match op {
            Op::Switch => Targets { broken: (node, results), ..inside },
            Op::Loop => Targets {
                broken: (node, results),
                continued: (node, params[1]),
                repeated: params[0],
                ..inside
            },
            _ => inside,
        }
    }

    /// The construct that a terminator belongs to, and who receives its last operands.
    fn receivers(self, op: Op) -> Option<(usize, Vec<Value>)> {
        Some(match op {
            Op::Yield => (self.parent, self.yielded.to_vec()),
            Op::Break => (self.broken.0, self.broken.1.to_vec()),
            Op::Continue => (self.continued.0, self.continued.1.to_vec()),
            Op::Fallthrough => (self.parent, Vec::new()),
            Op::Repeat => (self.parent, self.repeated.to_vec()),
            Op::RepeatIf => (self.parent, [self.repeated, self.broken.1].concat()),
            _ => return None,
        })
    }
}

fn params_of(inst: &Inst) -> [&[Value]; 2] {
    [0, 1].map(|region| inst.regions.get(region).map_or(&[][..], |region| &region.params))
}

struct Graph<'f> {
    function: &'f Function,
    scope: Scope<'f>,
    roots: Roots<'f>,
    /// If the first node is live, so is the second.
    needs: Vec<(usize, usize)>,
    next: usize,
}

impl<'f> Graph<'f> {
    fn content(&self, pointer: &Operand) -> Option<usize> {
        let Root::Local(variable) = self.roots.root(pointer) else { return None };
        Some(node(variable) + self.function.values.len())
    }

    fn block(&mut self, block: &'f Block, targets: Targets<'f>) {
        for inst in &block.insts {
            let this = self.next;
            self.next += 1;
            let exit = targets.receivers(inst.op);
            let reason = match (self.scope, &exit) {
                (Scope::From(_), _) => Some(ROOT),
                (_, Some((construct, _))) => Some(*construct),
                _ if inst.op == Op::Store => Some(self.content(&inst.operands[0]).unwrap_or(ROOT)),
                (Scope::All(callees), _) => {
                    (inst.op.ends_block() || !inst.own_effects(callees).can_drop()).then_some(ROOT)
                }
            };
            self.needs.extend(reason.map(|reason| (reason, this)));
            self.needs.push((this, targets.parent));
            self.needs.extend(inst.results.iter().map(|result| (node(*result), this)));

            let receivers = exit.map_or_else(|| params_of(inst)[0].to_vec(), |exit| exit.1);
            let (own, passed) = inst.operands.split_at(inst.operands.len() - receivers.len());
            let users = own.iter().map(|_| this).chain(receivers.iter().copied().map(node));
            for (at, (user, operand)) in users.zip(own.iter().chain(passed)).enumerate() {
                let only_addresses =
                    at == 0 && (inst.op == Op::Store || inst.op.derives_from_base());
                let needed =
                    [operand.value().map(node), self.content(operand).filter(|_| !only_addresses)];
                self.needs.extend(needed.into_iter().flatten().map(|needed| (user, needed)));
            }
            let inside = targets.enter(inst.op, this, &inst.results, params_of(inst));
            inst.regions.iter().for_each(|region| self.block(region, inside));
        }
    }
}

struct Sweeper {
    live: Vec<bool>,
    next: usize,
}

impl Sweeper {
    fn block(&mut self, block: &mut Block, targets: Targets) {
        block.insts.retain_mut(|inst| {
            let this = self.next;
            self.next += 1;
            let (results, params) = (inst.results.clone(), params_of(inst).map(<[Value]>::to_vec));
            let inside = targets.enter(inst.op, this, &results, [&params[0], &params[1]]);
            let is_live = |live: &[bool], value: &Value| live[node(*value)];
            for region in &mut inst.regions {
                self.block(region, inside);
                region.params.retain(|param| is_live(&self.live, param));
            }
            if !inst.regions.is_empty() {
                inst.results.retain(|result| is_live(&self.live, result));
            }
            let receivers =
                targets.receivers(inst.op).map_or_else(|| params[0].clone(), |exit| exit.1);
            let passed = inst.operands.split_off(inst.operands.len() - receivers.len());
            let wanted = passed.into_iter().zip(receivers).filter(|it| is_live(&self.live, &it.1));
            inst.operands.extend(wanted.map(|it| it.0));
            self.live[this]
        });
    }
}
