//! Decides which values are printed inside the expressions that use them.
//!
//! Inlining moves an instruction down to the statement that finally prints it. One pass backward
//! knows that statement, and the next write to each piece of memory, when it meets the instruction.

use shadekiln_ir::{Access, Block, Callees, Effects, Inst, Op, Operand, Root, SecondaryMap, Value};
use smallvec::SmallVec;
use spirv::Decoration;

use super::composite::lane_runs;
use super::survey::{Definitions, Position, Survey, Variables, is_read_only, is_view};

/// Keeps lines readable, and the recursion of the compilers that read them shallow.
const MAX_DEPTH: u8 = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Unused,
    /// It is printed at its only use.
    Inline,
    /// It is printed at each of its uses.
    Repeated,
    Temporary,
}

/// Where the text of a value would be printed, over all of its uses.
#[derive(Clone, Copy, Default)]
struct Demand {
    times: u8,
    /// The last position at which it would be evaluated.
    reach: Position,
    depth: u8,
    /// Some use is in an inner region.
    far: bool,
    /// Some use is in an operand that the target may skip.
    skippable: bool,
    /// Some use is inside a larger expression.
    nested: bool,
}

struct Scheduler<'s, 'f> {
    survey: &'s Survey<'f>,
    callees: &'s Callees,
    forms: SecondaryMap<Value, Form>,
    demands: SecondaryMap<Value, Demand>,
    now: Position,
    depth: u32,
    /// The depth of the regions, and the end, of each loop around.
    loops: Vec<(u32, Position)>,
    next_local_write: SecondaryMap<Value, Position>,
    /// The next write to anything but this function's variables.
    next_write: Position,
    next_region: Position,
    next_effect: Position,
}

/// The memory that an instruction reads or writes.
#[derive(Default)]
struct Footprint {
    locals: SmallVec<[(Value, Access); 2]>,
    outside: bool,
}

/// What is decided of a function before any target has a say.
#[derive(Clone)]
pub struct Schedule {
    pub(super) variables: Variables,
    pub(super) forms: SecondaryMap<Value, Form>,
}

impl Schedule {
    pub(super) fn new(definitions: &Definitions, callees: &Callees) -> Schedule {
        let survey = Survey::new(definitions, callees);
        Schedule { forms: forms(&survey, callees), variables: survey.variables }
    }
}

fn forms(survey: &Survey, callees: &Callees) -> SecondaryMap<Value, Form> {
    let mut scheduler = Scheduler {
        survey,
        callees,
        forms: survey.function.side_table(Form::Unused),
        demands: survey.function.side_table(Demand::default()),
        now: survey.end,
        depth: 0,
        loops: Vec::new(),
        next_local_write: survey.function.side_table(Position::MAX),
        next_write: Position::MAX,
        next_region: Position::MAX,
        next_effect: Position::MAX,
    };
    scheduler.block(survey.function.body(), None, None);
    scheduler.forms
}

/// The value that `operand` has to have in one arm of `branch`, if it is the condition or what the
/// condition negates. That is how SPIR-V spells `&&` and `||`.
pub fn known_in_arm(
    definitions: &Definitions,
    branch: &Inst,
    arm: usize,
    operand: &Operand,
) -> Option<bool> {
    let condition = branch.operands.first().filter(|_| branch.op == Op::If)?;
    if operand == condition {
        return Some(arm == 0);
    }
    let negation = definitions.of(condition.value()?)?;
    (negation.op == Op::LogicalNot && negation.operands[0] == *operand).then_some(arm != 0)
}

/// Whether it is an `If` that may turn out to be `&&`, `||` or `?:`.
pub fn may_be_expression(inst: &Inst) -> bool {
    // Bounded, so that asking about every `If` of a nest stays linear.
    inst.op == Op::If
        && inst.results.len() == 1
        && inst.operands[1].imm() == Some(0)
        && inst.regions.iter().all(|arm| arm.insts.len() <= 64 && arm.terminator().op == Op::Yield)
}

impl Scheduler<'_, '_> {
    /// `yields` is the demand on the `If` that owns the block, if that is inlined.
    fn block(&mut self, block: &Block, owner: Option<(&Inst, usize)>, yields: Option<Demand>) {
        for inst in block.insts.iter().rev() {
            let effects = inst.own_effects(self.callees);
            let footprint = self.footprint(inst, effects);
            let mut inlined = self.decide(inst, effects, &footprint);
            if !inst.regions.is_empty() {
                self.regions(inst, inlined);
            }
            self.now -= 1;
            if inst.op == Op::Yield {
                inlined = yields;
            }
            if is_dropped(inst, effects, &self.forms) {
                continue;
            }
            let forwarded = inst.operands.first().filter(|_| inst.op == Op::Store);
            if let Some(variable) =
                forwarded.and_then(|target| self.survey.variables.forwarded(target))
            {
                inlined = Some(self.demands[variable]);
            }
            self.record(inst, effects, &footprint);
            self.operands(inst, inlined, owner);
        }
    }

    fn regions(&mut self, inst: &Inst, inlined: Option<Demand>) {
        self.depth += 1;
        if inst.op == Op::Loop {
            self.loops.push((self.depth, self.now));
        }
        for (index, region) in inst.regions.iter().enumerate().rev() {
            self.block(region, Some((inst, index)), inlined);
        }
        if inst.op == Op::Loop {
            self.loops.pop();
        }
        self.depth -= 1;
    }

    /// Settles the forms of the results, and returns the demand on one that is inlined.
    fn decide(&mut self, inst: &Inst, effects: Effects, footprint: &Footprint) -> Option<Demand> {
        for result in &inst.results {
            let is_used = self.demands[*result].times > 0;
            self.forms[*result] = if is_used { Form::Temporary } else { Form::Unused };
        }
        let function = self.survey.function;
        let [result] = inst.results[..] else { return None };
        let demand = Some(self.demands[result]).filter(|demand| demand.times > 0)?;
        if inst.op == Op::Variable {
            return None;
        }
        let once = demand.times == 1 && !demand.far;
        let inlines = if is_view(inst, function.ty(result)) {
            inst.regions.is_empty()
        } else if demand.depth >= MAX_DEPTH
            || function.names.get(&result).is_some_and(|name| !name.is_empty())
            || function.has(result, Decoration::NoContraction)
        {
            false
        } else if !inst.regions.is_empty() {
            once && may_be_expression(inst)
        } else if !effects.can_drop() {
            once && !demand.nested && self.next_effect >= demand.reach
        } else {
            let is_kept = |next: Position| next >= demand.reach;
            let converges = effects.contains(Effects::CONVERGENT);
            (once || self.survey.standings[result].weight > 0)
                && footprint.locals.iter().all(|(local, _)| is_kept(self.next_local_write[*local]))
                && (!footprint.outside || is_kept(self.next_write))
                && (!converges || !demand.skippable && is_kept(self.next_region))
        };
        if inlines {
            self.forms[result] = if once { Form::Inline } else { Form::Repeated };
        }
        inlines.then_some(demand)
    }

    fn footprint(&self, inst: &Inst, effects: Effects) -> Footprint {
        let mut footprint = Footprint::default();
        if effects.is_pure() {
            return footprint;
        }
        let summary = inst.callee().and_then(|callee| self.callees.get(callee));
        let mut is_confined = false;
        for (at, operand) in inst.operands.iter().enumerate() {
            match self.survey.roots.root(operand) {
                Root::Local(variable) => {
                    let param = summary.and_then(|summary| summary.params.get(at.checked_sub(1)?));
                    footprint.locals.push((variable, *param.unwrap_or(&inst.op.access(at))));
                    is_confined |= at == 0;
                }
                Root::Global(global) => is_confined |= at == 0 && is_read_only(&global),
                _ => {}
            }
        }
        // Only a plain access is known to touch nothing but what it points to.
        footprint.outside = !(is_confined && matches!(inst.op, Op::Load | Op::Store));
        footprint
    }

    fn record(&mut self, inst: &Inst, effects: Effects, footprint: &Footprint) {
        if !inst.regions.is_empty() {
            self.next_region = self.now;
        }
        if !effects.is_pure() || !inst.regions.is_empty() {
            self.next_effect = self.now;
        }
        if effects.can_drop() {
            return;
        }
        if footprint.outside {
            self.next_write = self.now;
        }
        for (local, access) in &footprint.locals {
            if access.intersects(Access::WRITE | Access::ESCAPE) {
                self.next_local_write[*local] = self.now;
            }
        }
    }

    fn operands(&mut self, inst: &Inst, inlined: Option<Demand>, owner: Option<(&Inst, usize)>) {
        let statement = Demand { times: 1, reach: self.now, ..Demand::default() };
        let mut demand = inlined.unwrap_or(statement);
        demand.depth = demand.depth.saturating_add(u8::from(inlined.is_some()));
        demand.nested =
            inlined.is_some() || !matches!(inst.op, Op::Store | Op::Return | Op::If | Op::Switch);
        // `?:` and `&&` are what these become.
        demand.skippable |= matches!(inst.op, Op::Select | Op::LogicalAnd | Op::LogicalOr);
        if let Some(runs) = lane_runs(self.survey.definitions, inst) {
            return runs.iter().for_each(|run| self.demand(run.source, demand));
        }
        for operand in &inst.operands {
            let is_known = |(branch, arm)| {
                known_in_arm(self.survey.definitions, branch, arm, operand).is_some()
            };
            if !(inst.op == Op::Yield && owner.is_some_and(is_known)) {
                self.demand(operand, demand);
            }
        }
    }

    fn demand(&mut self, operand: &Operand, new: Demand) {
        let Some(value) = operand.value() else { return };
        let depth = self.survey.standings[value].depth;
        // In a loop that it is outside of, a use comes again after all of the loop's writes.
        let outermost = self.loops.get(self.loops.partition_point(|(inner, _)| *inner <= depth));
        let forwarded = self.survey.variables.forwarded(operand);
        let is_local = forwarded.is_some_and(|it| !self.survey.function.ty(it).points_to_handle());
        let outermost = outermost.filter(|_| !is_local);
        let all = &mut self.demands[value];
        all.times = all.times.saturating_add(new.times);
        all.reach = all.reach.max(new.reach).max(outermost.map_or(0, |(_, end)| *end));
        all.depth = all.depth.max(new.depth);
        all.far |= new.far || depth != self.depth && !is_local;
        all.skippable |= new.skippable;
        all.nested |= new.nested;
    }
}

/// Whether nothing is printed for an instruction.
pub fn is_dropped(inst: &Inst, effects: Effects, forms: &SecondaryMap<Value, Form>) -> bool {
    effects.can_drop()
        && inst.regions.is_empty()
        && inst.result().is_some_and(|result| forms[result] == Form::Unused)
}
