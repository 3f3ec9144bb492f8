//! Lays out the blocks of any graph so that each loop is contiguous.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::cfg::Cfg;
use crate::graph::components;

/// Bounds the nesting of loops, and with it the time. A cycle deeper than this goes round through
/// the loop that encloses it.
const BUDGET: u32 = 32;
/// A loop with several entries is no structure of the author's, so few of them are nested.
const IRREDUCIBLE_COST: u32 = 8;

/// A block, or a loop.
pub struct Item {
    /// The positions of its blocks.
    pub range: RangeInclusive<u32>,
    pub body: Option<Vec<Item>>,
    /// Whether a single edge leads into it, and that to its first block.
    pub has_one_way_in: bool,
}

pub struct Layout {
    /// The block at each position.
    pub blocks: Vec<u32>,
    /// The position of each reachable block.
    pub positions: Vec<u32>,
    predecessors: Vec<Vec<u32>>,
}

impl Layout {
    pub fn new(cfg: &Cfg) -> (Layout, Vec<Item>) {
        let count = cfg.nodes.len();
        let mut predecessors = vec![Vec::new(); count];
        for block in &cfg.order {
            cfg.successors[*block as usize]
                .iter()
                .for_each(|to| predecessors[*to as usize].push(*block));
        }
        let mut layout = Layout { blocks: Vec::new(), positions: vec![0; count], predecessors };
        let items = layout.level(&edges_with_merges(cfg), &cfg.order, BUDGET);
        (layout, items)
    }

    /// Lays out `blocks`, which are in reverse postorder, ignoring edges to the first of them.
    fn level(&mut self, edges: &[Vec<u32>], blocks: &[u32], budget: u32) -> Vec<Item> {
        let local: FxHashMap<u32, u32> = blocks.iter().copied().zip(0..).skip(1).collect();
        // Backward, so that the first arm of a branch is laid out first.
        let inside =
            |block: &u32| edges[*block as usize].iter().rev().filter_map(|to| local.get(to));
        let graph: Vec<Vec<u32>> =
            blocks.iter().map(|block| inside(block).copied().collect()).collect();
        let mut items = Vec::new();
        for mut component in components(&graph).into_iter().rev() {
            component.sort_unstable();
            let members: Vec<u32> = component.iter().map(|node| blocks[*node as usize]).collect();
            let is_cycle =
                component.len() > 1 || graph[component[0] as usize].contains(&component[0]);
            if !is_cycle || budget == 0 {
                members.iter().for_each(|block| items.push(self.place(*block)));
                continue;
            }
            let is_member =
                |b: &u32| local.get(b).is_some_and(|n| component.binary_search(n).is_ok());
            let ways_in =
                |b: &u32| self.predecessors[*b as usize].iter().filter(|p| !is_member(p)).count();
            let is_reducible = members[1..].iter().all(|block| ways_in(block) == 0);
            let has_one_way_in = is_reducible && ways_in(&members[0]) == 1;
            let cost = if is_reducible { 1 } else { IRREDUCIBLE_COST };
            let start = self.blocks.len() as u32;
            let body = Some(self.level(edges, &members, budget.saturating_sub(cost)));
            items.push(Item { range: start..=self.blocks.len() as u32 - 1, body, has_one_way_in });
        }
        items
    }

    fn place(&mut self, block: u32) -> Item {
        let position = self.blocks.len() as u32;
        self.blocks.push(block);
        self.positions[block as usize] = position;
        let has_one_way_in = self.predecessors[block as usize].len() == 1;
        Item { range: position..=position, body: None, has_one_way_in }
    }

    /// The positions that a pass through a loop's body can start at.
    pub fn entries(&self, body: &[Item]) -> BTreeSet<u32> {
        let start = *body[0].range.start();
        let entered = body.iter().flat_map(|item| {
            item.range.clone().filter(move |position| {
                let predecessors = &self.predecessors[self.blocks[*position as usize] as usize];
                predecessors.iter().map(|block| self.positions[*block as usize]).any(|from| {
                    from < start
                        || from > *item.range.end()
                        || (from == *position && item.body.is_none())
                })
            })
        });
        entered.collect()
    }
}

/// The edges, and one from each block of an annotated loop to its header. Those keep a block that
/// only breaks inside its loop, where the author put it: that decides who runs it together.
fn edges_with_merges(cfg: &Cfg) -> Vec<Vec<u32>> {
    let mut edges = cfg.successors.clone();
    let mut enclosing: Vec<Option<u32>> = vec![None; cfg.nodes.len()];
    for block in cfg.order.iter().copied() {
        let Some(above) = cfg.structural.parent(block) else { continue };
        let mut header = cfg.node(above).loop_header().map(|_| above).or(enclosing[above as usize]);
        while let Some(left) = header.filter(|header| {
            cfg.node(*header).header.is_some_and(|it| cfg.structural.dominates(it.merge, block))
        }) {
            header = enclosing[left as usize];
        }
        enclosing[block as usize] = header;
        edges[block as usize].extend(header);
    }
    edges
}
