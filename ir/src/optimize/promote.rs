//! Turns local variables into values.
//!
//! Each construct that assigns a variable passes it on at every exit. Dead code removal then
//! drops what nobody reads.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Decoration;

use crate::eval::scalar_count;
use crate::rewrite::{Aliases, operands};
use crate::{Block, Callees, Const, Function, Inst, Op, Operand, Value};

/// The most scalars in a variable that is accessed in parts. Each store would copy them all.
const LARGEST: u32 = 64;

pub fn promote_variables(function: &mut Function, _: &Callees) {
    promote(function, &|_| true);
}

pub fn promote(function: &mut Function, wanted: &dyn Fn(Value) -> bool) {
    let mut survey = Survey {
        function,
        places: FxHashMap::default(),
        variables: Vec::new(),
        constructs: Vec::new(),
    };
    survey.block(function.body(), Enclosing::default(), wanted);
    let assigned = survey.choose();
    let Survey { mut places, variables, .. } = survey;
    places.retain(|_, place| variables[place.variable].is_plain);
    if places.is_empty() {
        return;
    }
    let mut body = std::mem::take(&mut function.blocks[0]);
    let mut rewriter = Rewriter {
        function,
        places,
        pointers: variables.iter().map(|variable| variable.pointer).collect(),
        current: vec![Operand::Imm(0); variables.len()],
        assigned: &assigned,
        next_construct: 0,
        aliases: Aliases::default(),
    };
    rewriter.block(&mut body, Enclosing::default());
    function.blocks[0] = body;
}

/// A variable, or a part of it that constant indices select.
#[derive(Clone)]
struct Place {
    variable: usize,
    path: Vec<Operand>,
}

struct Variable {
    pointer: Value,
    /// Whether it is only loaded and stored.
    is_plain: bool,
    accesses: usize,
    /// The construct around each store.
    stores: Vec<usize>,
}

struct Construct {
    parent: Option<usize>,
    /// How many values each variable that it assigns would take.
    cost: usize,
}

/// Constructs, by their number in preorder.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    innermost: Option<usize>,
    breakable: Option<usize>,
    looping: Option<usize>,
}

impl Enclosing {
    fn enter(self, op: Op, construct: usize) -> Enclosing {
        Enclosing {
            innermost: Some(construct),
            breakable: if op == Op::If { self.breakable } else { Some(construct) },
            looping: if op == Op::Loop { Some(construct) } else { self.looping },
        }
    }

    fn target(self, exit: Op) -> Option<usize> {
        match exit {
            Op::Yield | Op::Fallthrough | Op::Repeat | Op::RepeatIf => self.innermost,
            Op::Break => self.breakable,
            Op::Continue => self.looping,
            _ => None,
        }
    }
}

struct Survey<'f> {
    function: &'f Function,
    places: FxHashMap<Value, Place>,
    variables: Vec<Variable>,
    constructs: Vec<Construct>,
}

impl Survey<'_> {
    fn block(&mut self, block: &Block, enclosing: Enclosing, wanted: &dyn Fn(Value) -> bool) {
        for inst in &block.insts {
            if inst.op == Op::Variable && wanted(inst.results[0]) {
                let pointer = inst.results[0];
                let is_plain = !self.function.has(pointer, Decoration::Volatile);
                self.places
                    .insert(pointer, Place { variable: self.variables.len(), path: Vec::new() });
                self.variables.push(Variable {
                    pointer,
                    is_plain,
                    accesses: 0,
                    stores: Vec::new(),
                });
            }
            for (at, operand) in inst.operands.iter().enumerate() {
                if let Some(place) =
                    operand.value().and_then(|value| self.places.get(&value)).cloned()
                {
                    let variable = place.variable;
                    self.variables[variable].is_plain &=
                        at == 0 && self.access(inst, place, enclosing);
                }
            }
            if let Some(target) = enclosing.target(inst.op) {
                // An arm takes no parameters, so nothing can be passed when falling into one.
                let cost = if inst.op == Op::Fallthrough { usize::MAX } else { 1 };
                self.constructs[target].cost = self.constructs[target].cost.saturating_add(cost);
            }
            if !inst.regions.is_empty() {
                let inside = enclosing.enter(inst.op, self.constructs.len());
                self.constructs.push(Construct { parent: enclosing.innermost, cost: 1 });
                inst.regions.iter().for_each(|region| self.block(region, inside, wanted));
            }
        }
    }

    /// Notes a use of a place, and says whether a value could stand in.
    fn access(&mut self, inst: &Inst, mut place: Place, enclosing: Enclosing) -> bool {
        let variable = &mut self.variables[place.variable];
        variable.accesses += 1;
        let is_volatile = |at: usize| {
            inst.operands.get(at).and_then(Operand::imm).is_some_and(|mask| mask & 1 != 0)
        };
        match inst.op {
            Op::Load => !is_volatile(1),
            Op::Store => {
                variable.stores.extend(enclosing.innermost);
                !is_volatile(2)
            }
            Op::AccessChain | Op::InBoundsAccessChain => {
                let whole = self.function.ty(variable.pointer).pointee();
                let base = self.function.type_of(&inst.operands[0]).pointee();
                let part = inst.operands[1..].iter().try_fold(base, |ty, index| {
                    let ty = ty?;
                    let index = index
                        .number()
                        .filter(|n| ty.part_count().is_some_and(|c| *n < c.into()))?;
                    place.path.push(Operand::Imm(index as u32));
                    Some(ty.part(index as u32).cloned())
                });
                self.places.insert(inst.results[0], place);
                part.is_some() && whole.is_some_and(|whole| scalar_count(&whole, LARGEST).is_some())
            }
            _ => false,
        }
    }

    /// The variables that each construct assigns. It rules out those that would be passed on far
    /// more often than they are used, so that the function cannot grow by more than a factor.
    fn choose(&mut self) -> Vec<Vec<usize>> {
        let mut assigned = vec![Vec::new(); self.constructs.len()];
        for (index, variable) in self.variables.iter_mut().enumerate().filter(|v| v.1.is_plain) {
            let (mut budget, mut seen) = (Some(64 + 8 * variable.accesses), FxHashSet::default());
            for store in &variable.stores {
                let mut next = Some(*store);
                while let Some((construct, left)) = next.zip(budget).filter(|it| seen.insert(it.0))
                {
                    budget = left.checked_sub(self.constructs[construct].cost);
                    next = self.constructs[construct].parent;
                }
            }
            variable.is_plain = budget.is_some();
            seen.into_iter().filter(|_| variable.is_plain).for_each(|at| assigned[at].push(index));
        }
        assigned
    }
}

struct Rewriter<'a> {
    function: &'a mut Function,
    places: FxHashMap<Value, Place>,
    pointers: Vec<Value>,
    current: Vec<Operand>,
    assigned: &'a [Vec<usize>],
    next_construct: usize,
    aliases: Aliases,
}

impl Rewriter<'_> {
    fn new_value(&mut self, variable: usize) -> Value {
        let value = self.function.value_like(self.pointers[variable]);
        let definition = &mut self.function.values[value];
        definition.ty = definition.ty.pointee().expect("a variable is a pointer");
        value
    }

    /// Gives each of the variables a new value, and returns those.
    fn renew(&mut self, variables: &[usize]) -> Vec<Value> {
        let values: Vec<Value> =
            variables.iter().map(|variable| self.new_value(*variable)).collect();
        self.set(variables, operands(&values));
        values
    }

    fn get(&self, variables: &[usize]) -> Vec<Operand> {
        variables.iter().map(|variable| self.current[*variable].clone()).collect()
    }

    fn set(&mut self, variables: &[usize], values: Vec<Operand>) {
        variables.iter().zip(values).for_each(|(variable, value)| self.current[*variable] = value);
    }

    fn block(&mut self, block: &mut Block, enclosing: Enclosing) {
        block.insts.retain_mut(|inst| {
            self.aliases.apply(inst);
            if !inst.regions.is_empty() {
                self.construct(inst, enclosing);
            } else if let Some(target) = enclosing.target(inst.op) {
                inst.operands.extend(self.get(&self.assigned[target]));
            }
            self.access(inst)
        });
    }

    fn construct(&mut self, inst: &mut Inst, enclosing: Enclosing) {
        let (inside, variables) =
            (enclosing.enter(inst.op, self.next_construct), &self.assigned[self.next_construct]);
        self.next_construct += 1;
        let before = self.get(variables);
        for region in &mut inst.regions {
            if inst.op == Op::Loop {
                region.params.extend(self.renew(variables));
            } else {
                self.set(variables, before.clone());
            }
            self.block(region, inside);
        }
        if let (Op::Loop, [body, continuing]) = (inst.op, &mut inst.regions[..]) {
            inst.operands.extend(before);
            // It passes the values twice: to the next pass and, at its end, to the results.
            if let Some(last) = continuing.insts.last_mut().filter(|last| last.op == Op::RepeatIf) {
                let at = 1 + body.params.len() - variables.len();
                last.operands.splice(at..at, self.get(variables));
            }
        }
        inst.results.extend(self.renew(variables));
    }

    /// Rewrites a use of a place. Says whether the instruction stays.
    fn access(&mut self, inst: &mut Inst) -> bool {
        let pointer = if inst.op == Op::Variable {
            inst.result()
        } else {
            inst.operands.first().and_then(Operand::value)
        };
        let Some(Place { variable, path }) =
            pointer.and_then(|value| self.places.get(&value)).cloned()
        else {
            return true;
        };
        let whole = self.current[variable].clone();
        match inst.op {
            Op::Variable => {
                let content =
                    self.function.ty(inst.results[0]).pointee().expect("a variable is a pointer");
                self.current[variable] =
                    inst.operands.get(1).cloned().unwrap_or_else(|| Const::undef(&content).into());
                false
            }
            Op::Load
                if path.is_empty()
                    && !self.function.has(inst.results[0], Decoration::NonUniform) =>
            {
                self.aliases.set(inst.results[0], whole);
                false
            }
            Op::Load => {
                inst.op = if path.is_empty() { Op::CopyObject } else { Op::CompositeExtract };
                inst.operands = [vec![whole], path].concat();
                true
            }
            Op::Store if path.is_empty() => {
                self.current[variable] = inst.operands[1].clone();
                false
            }
            Op::Store => {
                inst.op = Op::CompositeInsert;
                inst.operands = [vec![inst.operands[1].clone(), whole], path].concat();
                inst.results.extend(self.renew(&[variable]));
                true
            }
            _ => false,
        }
    }
}
