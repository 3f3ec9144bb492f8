//! Structures any graph, in near-linear time and size.
//!
//! Blocks are laid out so that each loop is contiguous and only its back edges go backward. An
//! edge stores its target's position in a variable, `next`, and each block or loop runs under a
//! test of that variable. So a jump into a loop, or out of several, is no special case. A block
//! with one way in is nested in its branch instead, and a test whose answer is known is left out,
//! so that a reducible graph mostly needs no variable at all.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::Structured;
use super::cfg::Cfg;
use super::loops::{Item, Layout};
use crate::{Block, Const, Function, Inst, Op, Operand, Origin, Type, Value};

/// How deep blocks are nested in branches before they are tested for instead.
const BRANCH_DEPTH: u32 = 12;

pub fn structure(cfg: &Cfg, out: &mut Function) -> Structured {
    let (layout, items) = Layout::new(cfg);
    let mut variables = vec![out.new_variable(&Type::u32())];
    let next = variables[0].results[0];
    out.names.insert(next, "next".into());
    // Phis become variables. Their values are loaded on entry, so the stores act in parallel.
    let mut slots = vec![Vec::new(); cfg.nodes.len()];
    for block in &layout.blocks[1..] {
        for param in cfg.node(*block).params {
            variables.push(out.variable_for(*param));
            slots[*block as usize].extend(variables.last().and_then(Inst::result));
        }
    }
    let mut writer = Writer { cfg, layout: &layout, out, slots, next, is_tested: false };
    let mut level = Level::new(&items, BTreeSet::from([0]));
    let mut body = Block::of(writer.level(&mut level, 0));
    if !ends(&body.insts) {
        body.insts.push(Inst::new(Op::Unreachable, Vec::new(), Origin::default()));
    }
    if !writer.is_tested {
        variables.remove(0);
        remove_stores(&mut body, next);
    }
    Structured { variables, insts: body.insts }
}

fn ends(insts: &[Inst]) -> bool {
    insts.last().is_some_and(|last| last.op.ends_block())
}

fn ended(mut insts: Vec<Inst>, op: Op, origin: Origin) -> Vec<Inst> {
    if !ends(&insts) {
        insts.push(Inst::new(op, Vec::new(), origin));
    }
    insts
}

fn remove_stores(block: &mut Block, variable: Value) {
    block.insts.retain(|inst| inst.op != Op::Store || inst.operands[0] != Operand::Value(variable));
    let regions = block.insts.iter_mut().flat_map(|inst| &mut inst.regions);
    regions.for_each(|region| remove_stores(region, variable));
}

/// The function's body or a loop's, while it is being written.
struct Level<'a> {
    items: &'a [Item],
    range: RangeInclusive<u32>,
    /// The positions further on that control may be heading for.
    pending: BTreeSet<u32>,
    /// Whether control may be heading for the end, to go round again or to leave.
    passing: bool,
    /// The positions outside that it is left for.
    exits: BTreeSet<u32>,
}

impl<'a> Level<'a> {
    fn new(items: &'a [Item], pending: BTreeSet<u32>) -> Level<'a> {
        let range = *items[0].range.start()..=*items[items.len() - 1].range.end();
        Level { items, range, pending, passing: false, exits: BTreeSet::new() }
    }

    fn item(&self, position: u32) -> &'a Item {
        &self.items[self.items.partition_point(|item| *item.range.end() < position)]
    }
}

/// Where in its level an instruction is written.
#[derive(Clone, Copy)]
struct Site {
    depth: u32,
    in_switch: bool,
}

struct Writer<'a, 'f> {
    cfg: &'a Cfg<'f>,
    layout: &'a Layout,
    out: &'a mut Function,
    slots: Vec<Vec<Value>>,
    next: Value,
    is_tested: bool,
}

impl<'a> Writer<'a, '_> {
    fn origin(&self, item: &Item) -> Origin {
        let node = self.cfg.node(self.layout.blocks[*item.range.start() as usize]);
        node.header.map_or(node.terminator.origin, |header| header.origin)
    }

    fn level(&mut self, level: &mut Level<'a>, depth: u32) -> Vec<Inst> {
        let (mut insts, site) = (Vec::new(), Site { depth, in_switch: false });
        for item in level.items {
            if level.pending.extract_if(item.range.clone(), |_| true).count() == 0 {
                continue;
            }
            if level.pending.is_empty() && !level.passing {
                self.chain(item, level, site, &mut insts);
                continue;
            }
            let (mut inside, origin) = (Vec::new(), self.origin(item));
            self.chain(item, level, site, &mut inside);
            let condition = self.test(&item.range, origin, &mut insts);
            let arms = [inside, Vec::new()].map(|arm| ended(arm, Op::Yield, origin));
            insts.push(Inst::branch(condition, arms, origin));
        }
        insts
    }

    /// Whether `next` is in `range`.
    fn test(
        &mut self,
        range: &RangeInclusive<u32>,
        origin: Origin,
        insts: &mut Vec<Inst>,
    ) -> Operand {
        self.is_tested = true;
        let mut op = |op, operands, ty| {
            let result = self.out.new_value(ty);
            insts.push(Inst::new(op, operands, origin).giving(result));
            Operand::Value(result)
        };
        let (next, start) =
            (op(Op::Load, vec![self.next.into()], Type::u32()), Const::u32(*range.start()));
        if range.start() == range.end() {
            return op(Op::IEqual, vec![next, start.into()], Type::bool());
        }
        let offset = op(Op::ISub, vec![next, start.into()], Type::u32());
        op(
            Op::ULessThanEqual,
            vec![offset, Const::u32(range.end() - range.start()).into()],
            Type::bool(),
        )
    }

    /// Writes an item, and those that follow from it with no other way in.
    fn chain(&mut self, first: &'a Item, level: &mut Level<'a>, site: Site, insts: &mut Vec<Inst>) {
        let mut next = Some(first);
        while let Some(item) = next {
            next = match &item.body {
                Some(body) => self.looping(item, body, level, site, insts),
                None => self.block(*item.range.start(), level, site, insts),
            };
        }
    }

    fn looping(
        &mut self,
        item: &Item,
        body: &'a [Item],
        outer: &mut Level,
        site: Site,
        insts: &mut Vec<Inst>,
    ) -> Option<&'a Item> {
        let (mut level, origin) = (Level::new(body, self.layout.entries(body)), self.origin(item));
        let mut body = self.level(&mut level, site.depth);
        if level.passing {
            let again = self.test(&level.range, origin, &mut body);
            let arms = [Op::Yield, Op::Break].map(|op| ended(Vec::new(), op, origin));
            body.push(Inst::branch(again, arms, origin));
        }
        let header = self.cfg.node(self.layout.blocks[*item.range.start() as usize]).loop_header();
        let hints = header.map_or(vec![Operand::Imm(0)], |header| header.hints.to_vec());
        let regions = [ended(body, Op::Continue, origin), ended(Vec::new(), Op::Repeat, origin)];
        insts.push(Inst {
            regions: regions.map(Block::of).into(),
            ..Inst::new(Op::Loop, hints, origin)
        });
        for target in level.exits {
            if target > *item.range.end() && outer.range.contains(&target) {
                outer.pending.insert(target);
            } else {
                outer.passing = true;
                outer.exits.extend((!outer.range.contains(&target)).then_some(target));
            }
        }
        None
    }

    fn block(
        &mut self,
        position: u32,
        level: &mut Level<'a>,
        site: Site,
        insts: &mut Vec<Inst>,
    ) -> Option<&'a Item> {
        let block = self.layout.blocks[position as usize];
        let node = self.cfg.node(block);
        let origin = node.terminator.origin;
        let slots = self.slots[block as usize].iter().zip(node.params);
        insts.extend(slots.map(|(slot, param)| Inst::load(*slot, *param, origin)));
        insts.extend_from_slice(node.insts);
        let (op, end) = match node.terminator.op {
            Op::Branch => {
                return self.edge(position, node.terminator.edges().next()?, level, site, insts);
            }
            Op::CondBranch => (Op::If, Op::Yield),
            Op::SwitchBranch => (Op::Switch, Op::Break),
            _ => {
                insts.push(node.terminator.clone());
                return None;
            }
        };
        let mut construct = node.selection(op);
        construct
            .operands
            .extend(node.terminator.operands.iter().filter(|o| o.cases().is_some()).cloned());
        let inside = Site { depth: site.depth + 1, in_switch: site.in_switch || op == Op::Switch };
        let arms = node.terminator.edges().map(|edge| {
            let mut arm = Vec::new();
            let next = self.edge(position, edge, level, inside, &mut arm);
            (arm, next)
        });
        let arms: Vec<_> = arms.collect();
        // When all other arms jump away, the last one left need not be nested.
        let is_alone = arms.iter().filter(|(arm, _)| !ends(arm)).count() == 1;
        let mut after = None;
        for (mut arm, next) in arms {
            match next {
                Some(item) if is_alone => after = Some(item),
                Some(item) if site.depth < BRANCH_DEPTH => {
                    self.chain(item, level, inside, &mut arm)
                }
                Some(item) => self.defer(item, level, origin, &mut arm),
                None => {}
            }
            construct.regions.push(Block::of(ended(arm, end, origin)));
        }
        insts.push(construct);
        after
    }

    fn defer(&mut self, item: &Item, level: &mut Level, origin: Origin, insts: &mut Vec<Inst>) {
        level.pending.insert(*item.range.start());
        insts.push(Inst::store(self.next, Const::u32(*item.range.start()), origin));
    }

    /// Writes an edge. Returns its target if that is to be written right after it.
    fn edge(
        &mut self,
        from: u32,
        (block, values): (u32, &[Operand]),
        level: &mut Level<'a>,
        site: Site,
        insts: &mut Vec<Inst>,
    ) -> Option<&'a Item> {
        let origin = self.cfg.node(self.layout.blocks[from as usize]).terminator.origin;
        let slots = self.slots[block as usize].iter().zip(values);
        insts.extend(slots.map(|(slot, value)| Inst::store(*slot, value.clone(), origin)));
        let target = self.layout.positions[block as usize];
        let is_inside = level.range.contains(&target);
        let is_forward = is_inside && target > from;
        let private = is_forward.then(|| level.item(target)).filter(|item| item.has_one_way_in);
        if private.is_none_or(|item| item.body.is_some()) {
            insts.push(Inst::store(self.next, Const::u32(target), origin));
        }
        if is_forward {
            level.pending.extend(private.is_none().then_some(target));
        } else if is_inside {
            insts.push(Inst::new(Op::Continue, Vec::new(), origin));
        } else {
            level.exits.insert(target);
            level.passing |= site.in_switch;
            insts.extend((!site.in_switch).then(|| Inst::new(Op::Break, Vec::new(), origin)));
        }
        private
    }
}
