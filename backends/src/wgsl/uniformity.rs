//! WGSL's uniformity analysis, on the function that is about to be written.
//!
//! It may find uniform only what the specification's analysis finds so in our text. It is coarser
//! in two ways: a variable is as divergent as the worst value that it ever holds, and what a callee
//! gives is judged by its summary.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Access, Block, Callees, Effects, EntityRef, Function, Global, Inst, Op, Operand, Root, Roots,
    Summary, Value,
};
use spirv::StorageClass;

use super::barrier::{is_group_builtin, is_vote, waits};
use super::resource::is_read_only;

/// What may make something differ between invocations. None of them means that it is uniform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Causes(u64);

impl Causes {
    pub const NONE: Causes = Causes(0);
    /// An input, or memory that can be written.
    pub const OWN: Causes = Causes(1);
    /// The control flow around a call of the function.
    pub const CALLER: Causes = Causes(2);

    pub fn parameter(index: usize) -> Causes {
        if index < 62 { Causes(4 << index) } else { Causes::OWN }
    }

    pub fn intersects(self, other: Causes) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether there is one even when all invocations call the function together.
    pub fn diverges_inside(self) -> bool {
        self.0 & !Causes::CALLER.0 != 0
    }
}

impl std::ops::BitOrAssign for Causes {
    fn bitor_assign(&mut self, other: Causes) {
        self.0 |= other.0;
    }
}

/// A value, the content of a variable, or the control flow at some point.
type Node = usize;

pub struct Uniformity<'f> {
    causes: Vec<Causes>,
    flows: Vec<(&'f Inst, Node)>,
}

impl<'f> Uniformity<'f> {
    pub fn of(function: &'f Function, summary: &Summary, callees: &Callees) -> Self {
        let mut graph = Graph {
            function,
            callees,
            roots: Roots::new(function),
            has_group_builtins: waits(summary),
            causes: vec![Causes::NONE; function.values.len()],
            edges: Vec::new(),
            flows: Vec::new(),
            targets: Vec::new(),
        };
        for (index, param) in function.params().iter().enumerate() {
            graph.causes[param.index()] = Causes::parameter(index);
        }
        let start = graph.node(&[]);
        graph.causes[start] = Causes::CALLER;
        graph.block(function.body(), start);
        Uniformity { causes: propagate(graph.causes, graph.edges), flows: graph.flows }
    }

    /// Each instruction, with the causes of the control flow that it runs in.
    pub fn flows(&self) -> impl Iterator<Item = (&'f Inst, Causes)> {
        self.flows.iter().map(|(inst, node)| (*inst, self.causes[*node]))
    }

    /// Those of an argument, and of what it points to.
    pub fn of_argument(&self, operand: &Operand) -> Causes {
        match operand {
            Operand::Value(value) => self.causes[value.index()],
            Operand::Global(global) if !is_steady(global) => Causes::OWN,
            _ => Causes::NONE,
        }
    }
}

/// Whether WGSL takes what is read from it to be the same for all invocations.
fn is_steady(global: &Global) -> bool {
    match global.class {
        StorageClass::StorageBuffer => is_read_only(global),
        StorageClass::UniformConstant => {
            !global.content.innermost().image().is_some_and(|image| image.is_storage())
        }
        class => matches!(class, StorageClass::Uniform | StorageClass::PushConstant),
    }
}

fn propagate(mut causes: Vec<Causes>, mut edges: Vec<(Node, Node)>) -> Vec<Causes> {
    edges.sort_unstable();
    let mut work: Vec<Node> = (0..causes.len()).filter(|it| causes[*it] != Causes::NONE).collect();
    while let Some(from) = work.pop() {
        let first = edges.partition_point(|edge| edge.0 < from);
        for &(_, to) in edges[first..].iter().take_while(|edge| edge.0 == from) {
            let (before, more) = (causes[to], causes[from]);
            causes[to] |= more;
            work.extend((causes[to] != before).then_some(to));
        }
    }
    causes
}

/// The ways in which control can leave a statement, apart from going on to the next.
#[derive(Clone, Copy, Default)]
struct Jumps {
    breaks: bool,
    continues: bool,
    returns: bool,
}

struct Graph<'f, 'c> {
    function: &'f Function,
    callees: &'c Callees,
    roots: Roots<'f>,
    /// Whether the built-ins of the workgroup are parameters, and not private variables.
    has_group_builtins: bool,
    /// The first nodes are the function's values.
    causes: Vec<Causes>,
    /// From a node to one that it can make divergent.
    edges: Vec<(Node, Node)>,
    flows: Vec<(&'f Inst, Node)>,
    /// For each kind of terminator, the values that it gives, innermost last.
    targets: Vec<(Op, Vec<Value>)>,
}

impl<'f> Graph<'f, '_> {
    fn node(&mut self, sources: &[Node]) -> Node {
        let node = self.causes.len();
        self.causes.push(Causes::NONE);
        self.edges.extend(sources.iter().map(|source| (*source, node)));
        node
    }

    fn read(&mut self, operand: &Operand, into: Node) {
        match operand {
            Operand::Value(value) => self.edges.push((value.index(), into)),
            Operand::Global(global)
                if !(is_steady(global) || self.has_group_builtins && is_group_builtin(global)) =>
            {
                self.causes[into] |= Causes::OWN;
            }
            _ => {}
        }
    }

    fn pass(&mut self, operands: &[Operand], values: &[Value], flow: Node) {
        for (operand, value) in operands.iter().zip(values) {
            self.read(operand, value.index());
            self.edges.push((flow, value.index()));
        }
    }

    fn target(&self, exit: Op) -> Vec<Value> {
        let found = self.targets.iter().rev().find(|target| target.0 == exit);
        found.map_or(Vec::new(), |target| target.1.clone())
    }

    /// Gives the control flow at the end of the block.
    fn block(&mut self, block: &'f Block, mut flow: Node) -> (Node, Jumps) {
        let mut jumps = Jumps::default();
        for inst in &block.insts {
            self.flows.push((inst, flow));
            match inst.op {
                Op::If | Op::Switch | Op::Loop => flow = self.construct(inst, flow, &mut jumps),
                Op::Yield | Op::Break | Op::Continue | Op::Repeat => {
                    jumps.breaks |= inst.op == Op::Break;
                    jumps.continues |= inst.op == Op::Continue;
                    self.pass(&inst.operands, &self.target(inst.op), flow);
                }
                Op::RepeatIf => {
                    flow = self.node(&[flow]);
                    self.read(&inst.operands[0], flow);
                    let values = [self.target(Op::Repeat), self.target(Op::Break)].concat();
                    self.pass(&inst.operands[1..], &values, flow);
                }
                Op::Return | Op::Kill | Op::TerminateInvocation => jumps.returns = true,
                _ => self.plain(inst, flow),
            }
        }
        (flow, jumps)
    }

    /// Gives the control flow after it. Invocations meet again there, unless some have jumped.
    fn construct(&mut self, inst: &'f Inst, flow: Node, jumps: &mut Jumps) -> Node {
        let (start, end, depth) = (self.node(&[flow]), self.node(&[]), self.targets.len());
        let exit = if inst.op == Op::If { Op::Yield } else { Op::Break };
        self.targets.push((exit, inst.results.to_vec()));
        if let (Op::Loop, [body, continuing]) = (inst.op, &inst.regions[..]) {
            self.pass(inst.loop_operands().1, &body.params, flow);
            self.targets.push((Op::Continue, continuing.params.clone()));
            self.targets.push((Op::Repeat, body.params.clone()));
        } else {
            self.read(&inst.operands[0], start);
        }
        let mut leaves = false;
        for region in &inst.regions {
            let (last, inner) = self.block(region, start);
            self.edges.push((last, end));
            let breaks = inner.breaks && inst.op == Op::If;
            let continues = inner.continues && inst.op != Op::Loop;
            jumps.breaks |= breaks;
            jumps.continues |= continues;
            jumps.returns |= inner.returns;
            leaves |= breaks || continues || inner.returns;
        }
        self.targets.truncate(depth);
        if inst.op != Op::If {
            // One round leads to the next, and one arm may fall into another.
            self.edges.push((end, start));
        }
        if leaves { end } else { flow }
    }

    fn plain(&mut self, inst: &Inst, flow: Node) {
        let node = inst.result().map_or_else(|| self.node(&[]), Value::index);
        self.edges.push((flow, node));
        if is_vote(inst) || inst.op == Op::ArrayLength && inst.operands[0].global().is_some() {
            return;
        }
        let summary = inst.callee().and_then(|callee| self.callees.get(callee));
        let diverges = match summary {
            Some(summary) => may_give_divergence(summary),
            None => inst.op == Op::ImageRead || inst.op.effects().contains(Effects::CONVERGENT),
        };
        if diverges {
            self.causes[node] |= Causes::OWN;
        }
        for (at, operand) in inst.operands.iter().enumerate() {
            self.read(operand, node);
            let param = summary.and_then(|summary| summary.params.get(at.checked_sub(1)?));
            let variable = match self.roots.root(operand) {
                _ if !param.unwrap_or(&inst.op.access(at)).contains(Access::WRITE) => continue,
                Root::Local(variable) => variable,
                Root::Param(index) => self.function.params()[index as usize],
                _ => continue,
            };
            self.edges.push((node, variable.index()));
        }
    }
}

/// Whether what a function returns or writes may differ though its arguments do not.
fn may_give_divergence(summary: &Summary) -> bool {
    let reads_texels = |access: &Access| access.contains(Access::READ_TEXEL);
    summary.special_ops.iter().any(|op| op.row().takes_derivatives)
        || summary.params.iter().any(reads_texels)
        || summary.globals.iter().any(|it| it.access != Access::WRITE && !is_steady(&it.global))
}
