//! Graph algorithms over nodes `0..n`. All are near-linear, and none recurses.

const NONE: u32 = u32::MAX;

/// The successors of each node.
pub type Graph = [Vec<u32>];

enum Step {
    Enter {
        node: u32,
        parent: u32,
    },
    /// An edge to a node that was entered before.
    Meet {
        from: u32,
        to: u32,
    },
    Leave {
        node: u32,
        parent: u32,
    },
}

fn depth_first(graph: &Graph, roots: impl Iterator<Item = u32>, mut visit: impl FnMut(Step)) {
    let mut seen = vec![false; graph.len()];
    let mut path: Vec<(u32, std::slice::Iter<u32>)> = Vec::new();
    for root in roots {
        let mut next = Some(root);
        loop {
            let parent = path.last().map_or(NONE, |step| step.0);
            match next {
                Some(node) if !std::mem::replace(&mut seen[node as usize], true) => {
                    visit(Step::Enter { node, parent });
                    path.push((node, graph[node as usize].iter()));
                }
                Some(to) if parent != NONE => visit(Step::Meet { from: parent, to }),
                Some(_) => {}
                None => {
                    path.pop();
                    visit(Step::Leave { node: parent, parent: path.last().map_or(NONE, |s| s.0) });
                }
            }
            let Some((_, rest)) = path.last_mut() else { break };
            next = rest.next().copied();
        }
    }
}

/// The nodes that node 0 reaches, each before its successors unless a cycle prevents it.
pub fn reverse_postorder(graph: &Graph) -> Vec<u32> {
    let mut order = Vec::new();
    depth_first(graph, 0..1, |step| {
        if let Step::Leave { node, .. } = step {
            order.push(node);
        }
    });
    order.reverse();
    order
}

/// The strongly connected components, each after all that it reaches (Tarjan).
pub fn components(graph: &Graph) -> Vec<Vec<u32>> {
    // Each node's position on the stack, and the lowest position that it reaches.
    let (mut position, mut low) = (vec![NONE; graph.len()], vec![NONE; graph.len()]);
    let (mut stack, mut components) = (Vec::new(), Vec::new());
    depth_first(graph, 0..graph.len() as u32, |step| match step {
        Step::Enter { node, .. } => {
            position[node as usize] = stack.len() as u32;
            low[node as usize] = stack.len() as u32;
            stack.push(node);
        }
        Step::Meet { from, to } => {
            low[from as usize] = low[from as usize].min(position[to as usize])
        }
        Step::Leave { node, parent } => {
            if low[node as usize] == position[node as usize] {
                let component = stack.split_off(position[node as usize] as usize);
                component.iter().for_each(|member| position[*member as usize] = NONE);
                components.push(component);
            } else {
                low[parent as usize] = low[parent as usize].min(low[node as usize]);
            }
        }
    });
    components
}

/// The dominator tree from node 0.
pub struct Dominators {
    parent: Vec<u32>,
    /// When a walk of the tree enters and leaves each node.
    span: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Dominators {
        let parent = immediate_dominators(graph);
        let mut children = vec![Vec::new(); graph.len()];
        for (node, parent) in (0..).zip(&parent).filter(|(_, parent)| **parent != NONE) {
            children[*parent as usize].push(node);
        }
        let (mut span, mut clock) = (vec![(NONE, 0); graph.len()], 0);
        depth_first(&children, 0..1, |step| {
            match step {
                Step::Enter { node, .. } => span[node as usize].0 = clock,
                Step::Leave { node, .. } => span[node as usize].1 = clock,
                Step::Meet { .. } => {}
            }
            clock += 1;
        });
        Dominators { parent, span }
    }

    pub fn is_reachable(&self, node: u32) -> bool {
        self.span[node as usize].0 != NONE
    }

    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.parent[node as usize]).filter(|parent| *parent != NONE)
    }

    /// Each node dominates itself. Unreachable nodes neither dominate nor are dominated.
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        let (outer, inner) = (self.span[above as usize], self.span[below as usize]);
        outer.0 <= inner.0 && inner.0 < outer.1
    }
}

/// Lengauer and Tarjan's simple version, over nodes numbered in preorder.
fn immediate_dominators(graph: &Graph) -> Vec<u32> {
    let (mut number, mut nodes) = (vec![0usize; graph.len()], Vec::new());
    let mut predecessors: Vec<Vec<usize>> = Vec::new();
    depth_first(graph, 0..1, |step| match step {
        Step::Enter { node, parent } => {
            number[node as usize] = nodes.len();
            nodes.push(node);
            predecessors.push(vec![number.get(parent as usize).copied().unwrap_or(0)]);
        }
        Step::Meet { from, to } => predecessors[number[to as usize]].push(number[from as usize]),
        Step::Leave { .. } => {}
    });
    let identity = || (0..nodes.len()).collect::<Vec<usize>>();
    let mut forest =
        Forest { ancestor: identity(), best: identity(), semi: identity(), path: Vec::new() };
    let (mut dominator, mut buckets) = (identity(), vec![Vec::new(); nodes.len()]);
    for node in (1..nodes.len()).rev() {
        for predecessor in &predecessors[node] {
            let best = forest.evaluate(*predecessor);
            forest.semi[node] = forest.semi[node].min(forest.semi[best]);
        }
        let parent = predecessors[node][0];
        buckets[forest.semi[node]].push(node);
        forest.ancestor[node] = parent;
        for waiting in std::mem::take(&mut buckets[parent]) {
            let best = forest.evaluate(waiting);
            dominator[waiting] =
                if forest.semi[best] < forest.semi[waiting] { best } else { parent };
        }
    }
    let mut result = vec![NONE; graph.len()];
    for node in 1..nodes.len() {
        if dominator[node] != forest.semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
        result[nodes[node] as usize] = nodes[dominator[node]];
    }
    result
}

struct Forest {
    /// A root is its own ancestor.
    ancestor: Vec<usize>,
    best: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the lowest semidominator between `node` and its root, compressing the path.
    fn evaluate(&mut self, node: usize) -> usize {
        let mut top = node;
        while self.ancestor[self.ancestor[top]] != self.ancestor[top] {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestor[below];
            if self.semi[self.best[above]] < self.semi[self.best[below]] {
                self.best[below] = self.best[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.best[node]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches(graph: &Graph, from: u32, to: u32, without: u32) -> bool {
        let (mut seen, mut work) = (vec![false; graph.len()], vec![from]);
        while let Some(node) = work.pop() {
            if node != without && !std::mem::replace(&mut seen[node as usize], true) {
                work.extend(&graph[node as usize]);
            }
        }
        seen[to as usize]
    }

    #[test]
    fn dominators_and_components_match_their_definitions() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let n = rng.u32(1..12);
            let graph: Vec<Vec<u32>> =
                (0..n).map(|_| (0..rng.u32(0..4)).map(|_| rng.u32(0..n)).collect()).collect();
            let (dominators, components) = (Dominators::new(&graph), components(&graph));
            let component = |node| components.iter().position(|c| c.contains(&node)).unwrap();
            for (a, b) in (0..n).flat_map(|a| (0..n).map(move |b| (a, b))) {
                let dominates = reaches(&graph, 0, b, NONE) && !reaches(&graph, 0, b, a);
                assert_eq!(dominators.dominates(a, b), dominates, "{graph:?} {a} {b}");
                let (there, back) = (reaches(&graph, a, b, NONE), reaches(&graph, b, a, NONE));
                assert_eq!(component(a) == component(b), there && back);
                assert!(!there || component(a) >= component(b));
            }
        }
    }
}
