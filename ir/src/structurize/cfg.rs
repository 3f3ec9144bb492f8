//! A function's graph of blocks, checked for what structuring relies on.

use crate::graph::{Dominators, reverse_postorder};
use crate::{Block, Code, Diagnostic, Function, Inst, Op, Operand, Origin, Result, Value};

pub struct Cfg<'f> {
    pub function: &'f Function,
    pub nodes: Vec<Node<'f>>,
    /// One entry for each edge.
    pub successors: Vec<Vec<u32>>,
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<u32>,
    /// Over the edges and those from each header to its merge and continue blocks.
    pub structural: Dominators,
}

pub struct Node<'f> {
    pub params: &'f [Value],
    /// All instructions but the merge instruction and the terminator.
    pub insts: &'f [Inst],
    pub header: Option<Header<'f>>,
    pub terminator: &'f Inst,
    /// The edges that lead to it from reachable blocks.
    pub incoming: u32,
}

#[derive(Clone, Copy)]
pub struct Header<'f> {
    pub merge: u32,
    /// A loop's continue block.
    pub latch: Option<u32>,
    pub hints: &'f [Operand],
    pub origin: Origin,
}

impl<'f> Node<'f> {
    pub fn loop_header(&self) -> Option<Header<'f>> {
        self.header.filter(|header| header.latch.is_some())
    }

    pub fn selection_header(&self) -> Option<Header<'f>> {
        self.header.filter(|header| header.latch.is_none())
    }

    /// The `If` or `Switch` for its terminator, as yet with no arms.
    pub fn selection(&self, op: Op) -> Inst {
        let header = self.selection_header();
        let hint = header.and_then(|header| header.hints.first()?.imm()).unwrap_or(0);
        let origin = header.map_or(self.terminator.origin, |header| header.origin);
        Inst::new(op, vec![self.terminator.operands[0].clone(), Operand::Imm(hint)], origin)
    }
}

fn invalid(origin: Origin, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidIr, message).or_at(origin)
}

impl<'f> Cfg<'f> {
    pub fn new(function: &'f Function) -> Result<Cfg<'f>> {
        let nodes = function.blocks.iter().map(|block| node(function, block));
        let mut nodes = nodes.collect::<Result<Vec<Node>>>()?;
        let targets = |node: &Node| node.terminator.edges().map(|edge| edge.0).collect();
        let successors: Vec<Vec<u32>> = nodes.iter().map(targets).collect();
        let order = reverse_postorder(&successors);
        for target in order.iter().flat_map(|block| &successors[*block as usize]) {
            nodes[*target as usize].incoming += 1;
        }
        let mut edges = successors.clone();
        for (node, edges) in nodes.iter().zip(&mut edges) {
            edges.extend(node.header.iter().flat_map(|h| h.latch.into_iter().chain([h.merge])));
        }
        let cfg = Cfg { function, nodes, successors, order, structural: Dominators::new(&edges) };
        if cfg.nodes.len() > 1 {
            cfg.check_dominance()?;
            cfg.check_nesting()?;
        }
        Ok(cfg)
    }

    pub fn node(&self, block: u32) -> &Node<'f> {
        &self.nodes[block as usize]
    }

    /// Structuring would otherwise make a use that no definition reaches look valid.
    fn check_dominance(&self) -> Result<()> {
        let dominators = Dominators::new(&self.successors);
        let mut home = self.function.side_table(None);
        for index in self.order.iter().copied() {
            let block = &self.function.blocks[index as usize];
            block.params.iter().for_each(|param| home[*param] = Some(index));
            let mut fault = None;
            block.walk(&mut |inst| {
                let reaches = |value| home[value].is_some_and(|at| dominators.dominates(at, index));
                if !inst.uses().all(reaches) {
                    fault.get_or_insert(inst);
                }
                let params = inst.regions.iter().flat_map(|region| &region.params);
                params.chain(&inst.results).for_each(|value| home[*value] = Some(index));
            });
            if let Some(inst) = fault {
                let name = inst.name();
                let message =
                    format!("`{name}` uses a value whose definition does not dominate it");
                return Err(invalid(inst.origin, message));
            }
        }
        Ok(())
    }

    fn check_nesting(&self) -> Result<()> {
        let mut owners: Vec<Option<Header>> = vec![None; self.nodes.len()];
        for block in self.order.iter().copied() {
            let Some(header) = self.node(block).header else { continue };
            if let Some(first) = owners[header.merge as usize].replace(header) {
                return Err(Diagnostic::error(
                    Code::BadNesting,
                    "two constructs have the same merge block",
                )
                .label(header.origin, "this header names it")
                .label(first.origin, "and so does this one"));
            }
            if header.merge != block && self.structural.dominates(block, header.merge) {
                continue;
            }
            let mut above =
                std::iter::successors(Some(block), |b| self.structural.parent(*b)).skip(1);
            let outer = above.find_map(|above| {
                self.node(above)
                    .header
                    .filter(|outer| !self.structural.dominates(outer.merge, block))
            });
            let error = |message| Diagnostic::error(Code::BadNesting, message);
            return Err(match outer {
                Some(outer) => error("a construct starts inside another, but does not end there")
                    .label(header.origin, "this header does not dominate its merge block")
                    .label(outer.origin, "it is inside the construct of this header"),
                None => {
                    error("a header must strictly dominate its merge block").or_at(header.origin)
                }
            });
        }
        Ok(())
    }
}

fn node<'f>(function: &Function, block: &'f Block) -> Result<Node<'f>> {
    let Some((terminator, mut insts)) = block.insts.split_last().filter(|it| it.0.op.ends_block())
    else {
        let origin = block.insts.last().map(|inst| inst.origin).unwrap_or_default();
        return Err(invalid(origin, "a block must end in a branch, a return or the like"));
    };
    check_branch(function, terminator)?;
    let mut header = None;
    if let Some((last, before)) = insts.split_last()
        && matches!(last.op, Op::SelectionMerge | Op::LoopMerge)
    {
        let is_block = |block: &u32| (1..function.blocks.len()).contains(&(*block as usize));
        let (merge, latch, hints) = match (last.op, &last.operands[..], terminator.op) {
            (Op::LoopMerge, [merge, latch, hints @ ..], Op::Branch | Op::CondBranch) => (
                merge.block().filter(|_| latch.block().is_some_and(|b| is_block(&b))),
                latch.block(),
                hints,
            ),
            (Op::SelectionMerge, [merge, hints @ ..], Op::CondBranch | Op::SwitchBranch) => {
                (merge.block(), None, hints)
            }
            _ => (None, None, &[][..]),
        };
        let merge =
            merge.filter(|merge| is_block(merge) && Some(*merge) != latch).ok_or_else(|| {
                invalid(
                    last.origin,
                    format!("`{}` does not fit its blocks or its branch", last.name()),
                )
            })?;
        (header, insts) = (Some(Header { merge, latch, hints, origin: last.origin }), before);
    }
    Ok(Node { params: &block.params, insts, header, terminator, incoming: 0 })
}

fn check_branch(function: &Function, branch: &Inst) -> Result<()> {
    let fail = |rule: &str| Err(invalid(branch.origin, format!("`{}` {rule}", branch.name())));
    let labels = || branch.operands.iter().filter_map(Operand::cases);
    let tests_value = branch.operands.first().is_some_and(Operand::is_value);
    let (edges, well_formed) = match branch.op {
        Op::Branch => (1, true),
        Op::CondBranch => (2, tests_value),
        Op::SwitchBranch => (labels().count(), tests_value && labels().any(|cases| cases.default)),
        Op::Yield | Op::Break | Op::Continue | Op::Fallthrough | Op::Repeat | Op::RepeatIf => {
            return fail("has no construct to leave");
        }
        _ => (0, true),
    };
    if !well_formed || branch.edges().count() != edges {
        return fail("has the wrong operands");
    }
    for (target, arguments) in branch.edges() {
        let Some(target) = function.blocks.get(target as usize).filter(|_| target != 0) else {
            return fail("must go to a block of its function other than the first");
        };
        let expected = target.params.iter().map(|param| Some(function.ty(*param)));
        if !arguments.iter().map(|argument| function.try_type_of(argument)).eq(expected) {
            return fail("passes values that do not fit the phis of its target");
        }
    }
    Ok(())
}
