//! Follows merge instructions. It gives up as soon as they do not account for an edge.

mod switch;

use rustc_hash::FxHashMap;

use super::Structured;
use super::cfg::{Cfg, Header, Node};
use crate::rewrite::{Aliases, operands};
use crate::{Block, Const, Function, Inst, Op, Operand, Origin, Type, Value, limits};

pub fn structure(cfg: &Cfg, out: &mut Function) -> Option<Structured> {
    let mut walker = Walker {
        cfg,
        out,
        visited: vec![false; cfg.nodes.len()],
        reached: vec![false; cfg.nodes.len()],
        aliases: Aliases::default(),
        variables: Vec::new(),
        switches: Vec::new(),
    };
    let mut body = Block::default();
    let edge = (0, operands(cfg.function.params()));
    walker.sequence(edge, Exits::default(), Origin::default(), &mut body.insts)?;
    body.walk_mut(&mut |inst| walker.aliases.apply(inst));
    Some(Structured { variables: walker.variables, insts: body.insts })
}

/// A target, and the values for its parameters.
type Edge = (u32, Vec<Operand>);

/// The blocks that the region being built can be left for.
#[derive(Clone, Copy, Default)]
struct Exits {
    depth: usize,
    /// How this very region may end. Regions inside it do not inherit it.
    end: End,
    /// The merge block of the innermost switch, unless there is a loop inside that.
    switch: Option<u32>,
    /// The merge block and the continue block of the loop whose body this is.
    body: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Default)]
enum End {
    #[default]
    None,
    Yield(u32),
    Case,
    Repeat {
        header: u32,
        merge: u32,
    },
}

impl Exits {
    fn inner(self, end: End) -> Option<Exits> {
        (self.depth < limits::NESTING).then_some(Exits { depth: self.depth + 1, end, ..self })
    }

    /// Whether `target` is left for by a break or a continue.
    fn jumps_to(self, target: u32) -> bool {
        let is_loop_exit =
            self.body.is_some_and(|(merge, latch)| target == merge || target == latch);
        (self.switch == Some(target) || is_loop_exit)
            && !matches!(self.end, End::Yield(m) if m == target)
    }
}

#[derive(Default)]
struct OpenSwitch {
    /// For each case's block: its arm, and the variables that stand in for its parameters.
    cases: FxHashMap<u32, (usize, Vec<Value>)>,
    falls_to: Option<usize>,
    /// Whether an arm leaves the enclosing loop, which a `Break` cannot say by itself.
    leaves_loop: bool,
}

struct Walker<'a, 'f> {
    cfg: &'a Cfg<'f>,
    out: &'a mut Function,
    visited: Vec<bool>,
    /// Whether an exit to each block has been written.
    reached: Vec<bool>,
    aliases: Aliases,
    variables: Vec<Inst>,
    switches: Vec<OpenSwitch>,
}

impl Walker<'_, '_> {
    /// Writes all that follows `edge`, to the end of the region.
    fn sequence(
        &mut self,
        edge: Edge,
        exits: Exits,
        origin: Origin,
        insts: &mut Vec<Inst>,
    ) -> Option<()> {
        if self.leave(&edge, exits, origin, insts) {
            Some(())
        } else {
            self.enter(edge, exits, insts)
        }
    }

    /// Like `sequence`, for an edge that is known to be no exit.
    fn enter(&mut self, (block, values): Edge, exits: Exits, insts: &mut Vec<Inst>) -> Option<()> {
        let next = self.step((block, values), exits, insts)?;
        self.go_on(next, block, exits, insts)
    }

    fn go_on(
        &mut self,
        mut next: Option<Edge>,
        mut from: u32,
        exits: Exits,
        insts: &mut Vec<Inst>,
    ) -> Option<()> {
        while let Some(edge) = next {
            if self.leave(&edge, exits, self.cfg.node(from).terminator.origin, insts) {
                return Some(());
            }
            from = edge.0;
            next = self.step(edge, exits, insts)?;
        }
        if !insts.last().is_some_and(|last| last.op.ends_block()) {
            insts.push(Inst::new(
                Op::Unreachable,
                Vec::new(),
                self.cfg.node(from).terminator.origin,
            ));
        }
        Some(())
    }

    /// Writes one block, or the whole construct that it heads. Returns the edge to go on with.
    fn step(
        &mut self,
        (block, values): Edge,
        exits: Exits,
        insts: &mut Vec<Inst>,
    ) -> Option<Option<Edge>> {
        if std::mem::replace(&mut self.visited[block as usize], true) {
            return None;
        }
        let node = self.cfg.node(block);
        if let Some(header) = node.loop_header() {
            return self.looping(block, header, values, exits, insts);
        }
        self.aliases.bind(node.params, &values);
        self.contents(node, exits, insts)
    }

    fn contents(
        &mut self,
        node: &Node,
        exits: Exits,
        insts: &mut Vec<Inst>,
    ) -> Option<Option<Edge>> {
        insts.extend_from_slice(node.insts);
        let mut edges = node.terminator.edges().map(|(target, values)| (target, values.to_vec()));
        match node.terminator.op {
            Op::Branch => Some(edges.next()),
            Op::CondBranch => self.conditional(node, [edges.next()?, edges.next()?], exits, insts),
            Op::SwitchBranch => self.switch(node, edges.collect(), exits, insts),
            _ => {
                insts.push(node.terminator.clone());
                Some(None)
            }
        }
    }

    /// Writes the terminator for an edge that leaves the region, and says whether it does.
    fn leave(
        &mut self,
        (target, values): &Edge,
        exits: Exits,
        origin: Origin,
        insts: &mut Vec<Inst>,
    ) -> bool {
        let (target, mut values) = (*target, values.clone());
        let op = match (exits.end, exits.body, exits.switch) {
            (End::Yield(merge), ..) if merge == target => Op::Yield,
            (End::Repeat { header, .. }, ..) if header == target => Op::Repeat,
            (_, _, Some(merge)) if merge == target => Op::Break,
            (_, Some((_, latch)), _) if latch == target => Op::Continue,
            (_, Some((merge, _)), None) if merge == target => Op::Break,
            (_, Some((merge, _)), Some(switch)) if merge == target => {
                let unused = self.undefined(self.cfg.node(switch).params);
                values.splice(0..0, unused.into_iter().chain([Const::bool(true).into()]));
                self.switches.last_mut().expect("a switch is open").leaves_loop = true;
                Op::Break
            }
            (End::Case, ..) => {
                let switch = self.switches.last_mut().expect("a switch is open");
                let Some((arm, variables)) = switch.cases.get(&target) else { return false };
                insts.extend(
                    variables.iter().zip(values.drain(..)).map(|(v, x)| Inst::store(*v, x, origin)),
                );
                switch.falls_to = Some(*arm);
                Op::Fallthrough
            }
            _ => return false,
        };
        self.reached[target as usize] = true;
        insts.push(Inst::new(op, values, origin));
        true
    }

    fn undefined(&self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|value| Const::undef(self.out.ty(*value)).into()).collect()
    }

    fn copies(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|value| self.out.value_like(*value)).collect()
    }

    /// The values that receive what is passed to `block`: its own parameters where they are free.
    fn receivers(&mut self, block: u32, exits: Exits) -> Vec<Value> {
        let node = self.cfg.node(block);
        let is_taken = node.loop_header().is_some() || exits.jumps_to(block);
        if is_taken { self.copies(node.params) } else { node.params.to_vec() }
    }

    /// Adds a construct, and returns the edge to its merge block if anything goes there.
    fn finish(
        &mut self,
        mut construct: Inst,
        merge: u32,
        exits: Exits,
        insts: &mut Vec<Inst>,
    ) -> Option<Edge> {
        let results = self.receivers(merge, exits);
        construct.results.insert_from_slice(0, &results);
        insts.push(construct);
        self.reached[merge as usize].then(|| (merge, operands(&results)))
    }

    fn region(&mut self, edge: Edge, exits: Exits, origin: Origin) -> Option<Block> {
        let mut insts = Vec::new();
        self.sequence(edge, exits, origin, &mut insts)?;
        Some(Block::of(insts))
    }

    fn conditional(
        &mut self,
        node: &Node,
        edges: [Edge; 2],
        exits: Exits,
        insts: &mut Vec<Inst>,
    ) -> Option<Option<Edge>> {
        let (origin, merge) = (node.terminator.origin, node.selection_header().map(|h| h.merge));
        let mut construct = node.selection(Op::If);
        if merge.is_none() {
            if edges[0] == edges[1] {
                return Some(edges.into_iter().next());
            }
            if let End::Repeat { header, merge } = exits.end {
                return self.repeat_if(node, edges, [header, merge], insts).map(|()| None);
            }
            let breaks = |edge: &Edge| exits.body.is_none_or(|(_, latch)| latch != edge.0);
            let jumps = (0..2).filter(|side| exits.jumps_to(edges[*side].0));
            if let Some(side) = jumps.max_by_key(|side| breaks(&edges[*side])) {
                let mut edges = Vec::from(edges);
                construct.regions =
                    vec![Block::of(vec![Inst::new(Op::Yield, Vec::new(), origin)]); 2];
                construct.regions[side] =
                    self.region(edges.remove(side), exits.inner(End::None)?, origin)?;
                insts.push(construct);
                return Some(edges.pop());
            }
        }
        let is_single = edges[0] == edges[1] && merge != Some(edges[0].0);
        if is_single {
            // Both arms are one block, which cannot be written twice.
            construct.operands[0] = Const::bool(true).into();
        }
        // With no merge block of its own, it takes in the rest of the region.
        let end = match (merge, exits.end) {
            (Some(merge), _) | (None, End::Yield(merge)) => End::Yield(merge),
            _ => End::None,
        };
        for edge in edges {
            construct.regions.push(if is_single && !construct.regions.is_empty() {
                Block::of(vec![Inst::new(Op::Unreachable, Vec::new(), origin)])
            } else {
                self.region(edge, exits.inner(end)?, origin)?
            });
        }
        match (merge, end) {
            (Some(merge), _) => return Some(self.finish(construct, merge, exits, insts)),
            (None, End::Yield(merge)) => {
                construct.results = self.copies(self.cfg.node(merge).params).into();
                let edge = (merge, operands(&construct.results));
                insts.push(construct);
                return Some(Some(edge));
            }
            _ => insts.push(construct),
        }
        Some(None)
    }

    fn repeat_if(
        &mut self,
        node: &Node,
        [mut again, mut out]: [Edge; 2],
        targets: [u32; 2],
        insts: &mut Vec<Inst>,
    ) -> Option<()> {
        let (mut condition, origin) = (node.terminator.operands[0].clone(), node.terminator.origin);
        if [out.0, again.0] == targets {
            let negated = self.out.new_value(Type::bool());
            insts.push(Inst::new(Op::LogicalNot, vec![condition], origin).giving(negated));
            condition = negated.into();
            std::mem::swap(&mut again, &mut out);
        }
        if [again.0, out.0] != targets {
            return None;
        }
        self.reached[out.0 as usize] = true;
        insts.push(Inst::new(Op::RepeatIf, [vec![condition], again.1, out.1].concat(), origin));
        Some(())
    }

    fn looping(
        &mut self,
        block: u32,
        header: Header,
        first: Vec<Operand>,
        exits: Exits,
        insts: &mut Vec<Inst>,
    ) -> Option<Option<Edge>> {
        let (node, merge, latch, origin) =
            (self.cfg.node(block), header.merge, header.latch?, header.origin);
        let inside = Exits { switch: None, body: Some((merge, latch)), ..exits.inner(End::None)? };
        let mut body = Block { params: node.params.to_vec(), insts: Vec::new() };
        // The header may itself have been the target of an exit.
        self.reached[latch as usize] = false;
        let next = self.contents(node, inside, &mut body.insts)?;
        self.go_on(next, block, inside, &mut body.insts)?;

        let inside = Exits { end: End::Repeat { header: block, merge }, body: None, ..inside };
        let params = self.receivers(latch, inside);
        let mut continuing = if self.reached[latch as usize] {
            self.region((latch, operands(&params)), inside, origin)?
        } else {
            Block::of(vec![Inst::new(Op::Repeat, self.undefined(node.params), origin)])
        };
        continuing.params = params;
        let mut repeats = matches!(continuing.terminator().op, Op::Repeat | Op::RepeatIf);
        continuing.walk(&mut |inst| repeats &= !inst.op.ends_invocation_or_function());
        if !repeats {
            return None;
        }
        let construct = Inst::new(Op::Loop, [header.hints, &first].concat(), origin);
        Some(self.finish(
            Inst { regions: vec![body, continuing], ..construct },
            merge,
            exits,
            insts,
        ))
    }
}

impl Op {
    /// Whether it is a terminator that no continuing region may hold.
    pub(crate) fn ends_invocation_or_function(self) -> bool {
        self == Op::Return || (self.ends_block() && !self.effects().is_pure())
    }
}
