//! Makes each use of a value lie in the scope of its definition.
//!
//! In a graph, a value is visible wherever its definition dominates, such as after its loop. Such
//! a value travels through a variable. A pointer or a handle cannot, so it is derived again.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::{Block, Function, Inst, Op, Operand, Origin, Value, limits};

/// Returns the variables that it made.
pub fn close(function: &mut Function) -> Vec<Inst> {
    if is_closed(function.body(), &mut function.side_table(false)) {
        return Vec::new();
    }
    let mut body = std::mem::take(&mut function.blocks[0]);
    let mut closer = Closer {
        function,
        visible: EntitySet::new(),
        recipes: FxHashMap::default(),
        slots: FxHashMap::default(),
        variables: Vec::new(),
    };
    closer.reload(&mut body);
    let Closer { slots, variables, .. } = closer;
    if !variables.is_empty() {
        spill(&mut body, &slots);
    }
    function.blocks[0] = body;
    variables
}

/// Whether there is nothing to do, as in all that comes from a structured language.
fn is_closed(block: &Block, visible: &mut SecondaryMap<Value, bool>) -> bool {
    block.params.iter().for_each(|param| visible[*param] = true);
    let is_closed = block.insts.iter().all(|inst| {
        let is_closed = inst.uses().all(|value| visible[value])
            && inst.regions.iter().all(|region| is_closed(region, visible));
        inst.results.iter().for_each(|result| visible[*result] = true);
        is_closed
    });
    let results = block.insts.iter().flat_map(|inst| &inst.results);
    results.chain(&block.params).for_each(|value| visible[*value] = false);
    is_closed
}

struct Closer<'a> {
    function: &'a mut Function,
    visible: EntitySet<Value>,
    /// How to derive each pointer and handle again.
    recipes: FxHashMap<Value, Inst>,
    slots: FxHashMap<Value, Value>,
    variables: Vec<Inst>,
}

impl Closer<'_> {
    fn reload(&mut self, block: &mut Block) {
        block.params.iter().for_each(|param| _ = self.visible.insert(*param));
        let capacity = block.insts.len();
        for mut inst in std::mem::replace(&mut block.insts, Vec::with_capacity(capacity)) {
            self.note_recipe(&inst);
            for operand in &mut inst.operands {
                self.fetch(operand, inst.origin, 0, &mut block.insts);
            }
            inst.regions.iter_mut().for_each(|region| self.reload(region));
            inst.regions.iter().flat_map(|r| &r.params).for_each(|p| _ = self.visible.remove(*p));
            inst.results.iter().for_each(|result| _ = self.visible.insert(*result));
            block.insts.push(inst);
        }
        block.insts.iter().flat_map(|inst| &inst.results).for_each(|r| _ = self.visible.remove(*r));
    }

    fn note_recipe(&mut self, inst: &Inst) {
        let Some(result) = inst.result().filter(|_| inst.regions.is_empty()) else { return };
        let ty = self.function.ty(result);
        let is_repeatable = inst.op.effects().is_pure() || (inst.op == Op::Load && ty.is_handle());
        if (ty.is_logical_pointer() || ty.is_handle()) && is_repeatable && inst.op != Op::Variable {
            self.recipes.insert(result, inst.clone());
        }
    }

    /// Replaces an operand that is out of scope with a copy, which it adds to `insts`.
    fn fetch(&mut self, operand: &mut Operand, origin: Origin, depth: u32, insts: &mut Vec<Inst>) {
        let Some(value) = operand.value().filter(|value| !self.visible.contains(*value)) else {
            return;
        };
        let copy = self.function.value_like(value);
        let recipe = self.recipes.get(&value).filter(|recipe| {
            // Choices between pointers could double in size at each step.
            depth < limits::TYPE_DEPTH && (recipe.op != Op::Select || depth < 4)
        });
        if let Some(mut recipe) = recipe.cloned() {
            recipe.operands.iter_mut().for_each(|part| self.fetch(part, origin, depth + 1, insts));
            recipe.results[0] = copy;
            insts.push(recipe);
        } else {
            let slot = *self.slots.entry(value).or_insert_with(|| {
                self.variables.push(self.function.variable_for(value));
                self.variables[self.variables.len() - 1].results[0]
            });
            insts.push(Inst::load(slot, copy, origin));
        }
        *operand = copy.into();
    }
}

/// Stores each value that has a slot, right after its definition.
fn spill(block: &mut Block, slots: &FxHashMap<Value, Value>) {
    let stores = |values: &[Value], origin| -> Vec<Inst> {
        values
            .iter()
            .filter_map(|value| Some(Inst::store(*slots.get(value)?, *value, origin)))
            .collect()
    };
    let start = stores(&block.params, block.terminator().origin);
    for mut inst in std::mem::replace(&mut block.insts, start) {
        inst.regions.iter_mut().for_each(|region| spill(region, slots));
        let after = stores(&inst.results, inst.origin);
        block.insts.push(inst);
        block.insts.extend(after);
    }
}
