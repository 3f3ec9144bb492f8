//! Checks a structured function, so that later code can index and unwrap freely.

mod buffers;
mod classes;
mod images;
mod interface;
mod rules;
mod stages;
mod synchronization;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::{Block, Code, Diagnostic, Function, Inst, Op, Operand, Origin, Result, Value, limits};

pub use interface::verify_interface;

/// The rule that an instruction breaks, worded to follow its name.
type Check = std::result::Result<(), String>;

fn require(holds: bool, rule: &str) -> Check {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

pub fn verify(function: &Function) -> Result<()> {
    let params = function.params().iter().map(|param| function.values.get(*param).map(|v| &v.ty));
    if function.blocks.len() != 1 || !params.eq(function.symbol.params.iter().map(Some)) {
        let message = "a function must be one block that takes the parameters of its signature";
        return Err(Diagnostic::error(Code::InvalidIr, message).or_at(Origin::default()));
    }
    if function.is_import() {
        return Ok(());
    }
    let mut verifier = Verifier { function, states: SecondaryMap::new(), path: Vec::new() };
    verifier.define(function.params(), Origin::default())?;
    verifier.block(function.body(), Origin::default())
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Undefined,
    /// Defined under this many regions.
    Visible(u32),
    Gone,
}

struct Verifier<'f> {
    function: &'f Function,
    states: SecondaryMap<Value, State>,
    /// The regions around the current instruction, outermost first.
    path: Vec<Frame<'f>>,
}

#[derive(Clone, Copy)]
struct Frame<'f> {
    op: &'f Inst,
    region: usize,
    /// The positions in the path of the innermost isolated region and the innermost loop's.
    isolated: Option<usize>,
    looping: Option<usize>,
    /// That of the innermost region of a loop or a switch.
    breakable: Option<usize>,
    in_continuing: bool,
}

fn invalid(origin: Origin, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidIr, message).or_at(origin)
}

impl<'f> Verifier<'f> {
    fn define(&mut self, values: &[Value], origin: Origin) -> Result<()> {
        for value in values {
            if !self.function.values.is_valid(*value) || self.states[*value] != State::Undefined {
                return Err(invalid(origin, format!("{value} is defined twice, or has no type")));
            }
            self.states[*value] = State::Visible(self.path.len() as u32);
        }
        Ok(())
    }

    fn block(&mut self, block: &'f Block, origin: Origin) -> Result<()> {
        if !block.insts.last().is_some_and(|last| last.op.ends_block()) {
            return Err(invalid(origin, "a region must end in a terminator"));
        }
        let mut in_prologue = self.path.is_empty();
        for (index, inst) in block.insts.iter().enumerate() {
            self.uses(inst)?;
            in_prologue &= matches!(inst.op, Op::Variable | Op::Opaque);
            require(
                in_prologue || inst.op != Op::Variable,
                "must stand at the start of its function",
            )
            .and(require(
                !inst.op.ends_block() || index + 1 == block.insts.len(),
                "must end its block",
            ))
            .and_then(|()| self.instruction(inst))
            .map_err(|rule| invalid(inst.origin, format!("`{}` {rule}", inst.name())))?;
            self.regions(inst)?;
            self.define(&inst.results, inst.origin)?;
        }
        block
            .insts
            .iter()
            .flat_map(|inst| &inst.results)
            .for_each(|r| self.states[*r] = State::Gone);
        Ok(())
    }

    fn uses(&self, inst: &Inst) -> Result<()> {
        for value in inst.uses() {
            let State::Visible(depth) = self.states[value] else {
                let message = format!("`{}` uses {value} where it is not defined", inst.name());
                return Err(invalid(inst.origin, message));
            };
            let barrier = self.path.last().and_then(|frame| frame.isolated);
            if let Some(frame) = barrier.filter(|at| depth as usize <= *at).map(|at| self.path[at])
            {
                let message = format!("{value} is used in a region that is isolated from above");
                let region =
                    format!("region {} of this `{}` is isolated", frame.region, frame.op.name());
                return Err(Diagnostic::error(Code::Capture, message)
                    .label(inst.origin, "it is defined outside")
                    .label(frame.op.origin, region)
                    .help("pass the value as an argument"));
            }
        }
        Ok(())
    }

    fn regions(&mut self, op: &'f Inst) -> Result<()> {
        if !op.regions.is_empty() && self.path.len() >= limits::NESTING {
            return Err(
                limits::exceeded("the nesting of control flow", limits::NESTING).or_at(op.origin)
            );
        }
        for (region, block) in op.regions.iter().enumerate() {
            let (outer, here) = (self.path.last().copied(), Some(self.path.len()));
            let is_isolated = op.op.is_isolated(region);
            let inherited =
                |field: fn(Frame) -> Option<usize>| outer.filter(|_| !is_isolated).and_then(field);
            self.path.push(Frame {
                op,
                region,
                isolated: if is_isolated { here } else { inherited(|frame| frame.isolated) },
                looping: if op.op == Op::Loop { here } else { inherited(|frame| frame.looping) },
                breakable: match op.op {
                    Op::Loop | Op::Switch => here,
                    _ => inherited(|frame| frame.breakable),
                },
                in_continuing: (op.op, region) == (Op::Loop, 1)
                    || outer.is_some_and(|f| f.in_continuing),
            });
            self.define(&block.params, op.origin)?;
            self.block(block, op.origin)?;
            self.path.pop();
            if op.op != Op::Loop {
                block.params.iter().for_each(|param| self.states[*param] = State::Gone);
            }
        }
        op.regions
            .iter()
            .flat_map(|block| &block.params)
            .for_each(|p| self.states[*p] = State::Gone);
        Ok(())
    }

    fn instruction(&self, inst: &Inst) -> Check {
        let defined = inst.regions.iter().flat_map(|region| &region.params).chain(&inst.results);
        require(
            defined.into_iter().all(|v| self.function.values.is_valid(*v)),
            "has an untyped result",
        )?;
        let regions = inst.op.row().regions;
        require(
            regions.is_none_or(|n| n == inst.regions.len()),
            "has the wrong number of regions",
        )?;
        classes::check(self.function, inst)?;
        self.control(inst)?;
        rules::check(self.function, inst)
    }

    fn passes(&self, operands: &[Operand], receivers: &[Value]) -> Check {
        let given = operands.iter().map(|operand| self.function.try_type_of(operand));
        let wanted = receivers.iter().map(|value| Some(self.function.ty(*value)));
        require(given.eq(wanted), "passes values that do not fit those that receive them")
    }

    fn control(&self, inst: &Inst) -> Check {
        let (operands, innermost) = (&inst.operands[..], self.path.last());
        let target = |field: fn(&Frame) -> Option<usize>| {
            let frame = innermost.and_then(field).map(|at| self.path[at]);
            let frame = frame.filter(|frame| frame.op.op == Op::Switch || frame.region == 0);
            frame.map(|frame| frame.op).ok_or("is not in a construct that it can leave")
        };
        let parent = |fits: fn(&Frame) -> bool| {
            innermost
                .filter(|frame| fits(frame))
                .map(|frame| frame.op)
                .ok_or("cannot end this region")
        };
        let no_params = |regions: &[Block]| {
            require(regions.iter().all(|r| r.params.is_empty()), "has a region with parameters")
        };
        let is_continuing = |frame: &Frame| (frame.op.op, frame.region) == (Op::Loop, 1);
        match inst.op {
            Op::If => no_params(&inst.regions),
            Op::Switch => no_params(&inst.regions).and(self.labels(inst)),
            Op::Loop => self.passes(inst.loop_operands().1, &inst.regions[0].params),
            Op::Scope => self.passes(operands, &inst.regions[0].params),
            Op::Guard => no_params(&inst.regions[..1])
                .and(self.passes(&operands[1..], &inst.regions[1].params)),
            Op::Yield => self
                .passes(operands, &parent(|f| !matches!(f.op.op, Op::Loop | Op::Switch))?.results),
            Op::Break => self.passes(operands, &target(|frame| frame.breakable)?.results),
            Op::Continue => {
                self.passes(operands, &target(|frame| frame.looping)?.regions[1].params)
            }
            Op::Fallthrough => {
                parent(|f| f.op.op == Op::Switch && f.region + 1 < f.op.regions.len())?;
                Ok(())
            }
            Op::Repeat => self.passes(operands, &parent(is_continuing)?.regions[0].params),
            Op::RepeatIf => {
                let looping = parent(is_continuing)?;
                self.passes(
                    &operands[1..],
                    &[&looping.regions[0].params, &looping.results[..]].concat(),
                )
            }
            Op::Branch | Op::CondBranch | Op::SwitchBranch | Op::SelectionMerge | Op::LoopMerge => {
                require(false, "cannot stand here")
            }
            op if op.ends_block() => {
                let leaves =
                    op.ends_invocation_or_function() && innermost.is_some_and(|f| f.in_continuing);
                require(
                    !leaves && !innermost.is_some_and(is_continuing),
                    "cannot leave a continuing region",
                )
            }
            _ => Ok(()),
        }
    }

    fn labels(&self, switch: &Inst) -> Check {
        let labels: Vec<_> = switch.operands[2..].iter().map_while(Operand::cases).collect();
        let counts = [labels.len(), switch.operands.len() - 2];
        require(counts == [switch.regions.len(); 2], "must have labels for each of its regions")?;
        require(labels.iter().filter(|cases| cases.default).count() == 1, "must have one default")?;
        require(
            labels.iter().all(|c| c.default || !c.values.is_empty()),
            "has an arm with no label",
        )?;
        let width = self.function.type_of(&switch.operands[0]).bits();
        let (mut seen, mut values) = (FxHashSet::default(), labels.iter().flat_map(|c| &c.values));
        let is_new = |value: &u64| value.unbounded_shr(width) == 0 && seen.insert(*value);
        require(values.all(is_new), "has a label twice, or one that does not fit its selector")
    }
}

/// Checks an op that is evaluated at specialization. The error is the rule that it breaks.
pub fn verify_constant(op: Op, operands: &[Operand], ty: &crate::Type) -> Check {
    let symbol =
        crate::SymbolData { name: "".into(), twin: 0, params: Vec::new(), result: ty.clone() };
    let mut function = Function::new(crate::Shared::new(symbol));
    let inst =
        Inst::new(op, operands.to_vec(), Origin::default()).giving(function.new_value(ty.clone()));
    require(
        op.effects().is_pure() && !op.ends_block() && op != Op::Variable,
        "is no constant operation",
    )
    .and_then(|()| classes::check(&function, &inst))
    .and_then(|()| rules::check(&function, &inst))
    .map_err(|rule| format!("holds `{}`, which {rule}", op.name()))
}
