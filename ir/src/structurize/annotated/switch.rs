//! Switches: arms that fall through, and arms that leave the enclosing loop.

use super::{Edge, End, Exits, OpenSwitch, Walker};
use crate::rewrite::operands;
use crate::structurize::cfg::Node;
use crate::{Block, Const, Inst, Op, Origin, Type};

impl Walker<'_, '_> {
    pub(super) fn switch(
        &mut self,
        node: &Node,
        edges: Vec<Edge>,
        exits: Exits,
        insts: &mut Vec<Inst>,
    ) -> Option<Option<Edge>> {
        let (merge, origin) = (node.selection_header()?.merge, node.terminator.origin);
        let inside = Exits { switch: Some(merge), ..exits.inner(End::Case)? };
        let mut open = OpenSwitch::default();
        for (arm, (block, values)) in edges.iter().enumerate().filter(|e| !inside.jumps_to(e.1.0)) {
            // An arm takes no parameters, so one that is also fallen into reads variables.
            let case = self.cfg.node(*block);
            let variables = case.params.iter().zip(values).filter(|_| case.incoming > 1);
            let variables = variables.map(|(param, value)| {
                let variable = self.out.variable_for(*param);
                let pointer = variable.results[0];
                self.variables.push(variable);
                insts.push(Inst::store(pointer, value.clone(), origin));
                pointer
            });
            open.cases.insert(*block, (arm, variables.collect()));
        }
        self.switches.push(open);
        let arms = edges.into_iter().map(|edge| self.case(edge, inside, origin));
        let arms = arms.collect::<Option<Vec<_>>>()?;
        let leaves_loop = self.switches.pop()?.leaves_loop;

        let mut construct = node.selection(Op::Switch);
        let labels: Vec<_> =
            node.terminator.operands.iter().filter(|o| o.cases().is_some()).collect();
        let (mut regions, falls_to): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
        for arm in fall_through_order(&falls_to)? {
            construct.operands.push(labels[arm].clone());
            construct.regions.push(std::mem::take(&mut regions[arm]));
        }
        match exits.body.filter(|_| leaves_loop) {
            Some((outer, _)) => self.leave_loop(construct, [merge, outer], exits, insts),
            None => Some(self.finish(construct, merge, exits, insts)),
        }
    }

    /// One arm of the innermost switch, and the arm that it falls into.
    fn case(
        &mut self,
        (block, mut values): Edge,
        exits: Exits,
        origin: Origin,
    ) -> Option<(Block, Option<usize>)> {
        let mut insts = Vec::new();
        match self.switches.last()?.cases.get(&block).map(|case| case.1.clone()) {
            Some(variables) => {
                for ((variable, param), value) in
                    variables.iter().zip(self.cfg.node(block).params).zip(&mut values)
                {
                    let loaded = self.out.value_like(*param);
                    insts.push(Inst::load(*variable, loaded, origin));
                    *value = loaded.into();
                }
                self.enter((block, values), exits, &mut insts)?;
            }
            None => self.sequence((block, values), exits, origin, &mut insts)?,
        }
        Some((Block::of(insts), self.switches.last_mut()?.falls_to.take()))
    }

    /// Gives a switch further results that say whether to leave the loop, and with what values.
    fn leave_loop(
        &mut self,
        mut switch: Inst,
        [merge, outer]: [u32; 2],
        exits: Exits,
        insts: &mut Vec<Inst>,
    ) -> Option<Option<Edge>> {
        let (origin, own) = (switch.origin, self.cfg.node(merge).params.len());
        let (flag, passed) =
            (self.out.new_value(Type::bool()), self.copies(self.cfg.node(outer).params));
        let staying = [vec![Const::bool(false).into()], self.undefined(&passed)].concat();
        for region in &mut switch.regions {
            region.for_each_exit(Op::Break, &mut |exit| {
                if exit.operands.len() == own {
                    exit.operands.extend_from_slice(&staying);
                }
            });
        }
        switch.results.extend([flag].into_iter().chain(passed.iter().copied()));
        let next = self.finish(switch, merge, exits, insts);
        let leaving = self.region((outer, operands(&passed)), exits.inner(End::None)?, origin)?;
        let arms = [leaving.insts, vec![Inst::new(Op::Yield, Vec::new(), origin)]];
        insts.push(Inst::branch(flag.into(), arms, origin));
        Some(next)
    }
}

/// Puts each arm just before the one that it falls into, and else keeps their order.
fn fall_through_order(falls_to: &[Option<usize>]) -> Option<Vec<usize>> {
    let mut is_target = vec![false; falls_to.len()];
    for target in falls_to.iter().flatten() {
        if std::mem::replace(&mut is_target[*target], true) {
            return None;
        }
    }
    let starts = (0..falls_to.len()).filter(|arm| !is_target[*arm]);
    let order: Vec<_> =
        starts.flat_map(|arm| std::iter::successors(Some(arm), |a| falls_to[*a])).collect();
    (order.len() == falls_to.len()).then_some(order)
}
