//! Edits that several passes make to a function.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use spirv::{Decoration, StorageClass};

use crate::{Block, Function, Inst, Op, Operand, Origin, Type, Value};

/// Values that stand for other operands.
#[derive(Default)]
pub struct Aliases(SecondaryMap<Value, Option<Operand>>);

impl Aliases {
    pub fn set(&mut self, value: Value, mut operand: Operand) {
        self.resolve(&mut operand);
        if operand != Operand::Value(value) {
            self.0[value] = Some(operand);
        }
    }

    pub fn bind(&mut self, values: &[Value], operands: &[Operand]) {
        values.iter().zip(operands).for_each(|(value, operand)| self.set(*value, operand.clone()));
    }

    pub fn resolve(&self, operand: &mut Operand) {
        while let Some(alias) = operand.value().and_then(|value| self.0[value].as_ref()) {
            *operand = alias.clone();
        }
    }

    pub fn apply(&self, inst: &mut Inst) {
        inst.operands.iter_mut().for_each(|operand| self.resolve(operand));
    }
}

pub fn operands(values: &[Value]) -> Vec<Operand> {
    values.iter().copied().map(Operand::Value).collect()
}

impl Inst {
    pub fn load(pointer: impl Into<Operand>, result: Value, origin: Origin) -> Inst {
        Inst::new(Op::Load, vec![pointer.into()], origin).giving(result)
    }

    pub fn store(pointer: impl Into<Operand>, value: impl Into<Operand>, origin: Origin) -> Inst {
        Inst::new(Op::Store, vec![pointer.into(), value.into()], origin)
    }

    /// An `If` with no results and no hint.
    pub fn branch(condition: Operand, arms: [Vec<Inst>; 2], origin: Origin) -> Inst {
        let regions = arms.map(Block::of).into();
        Inst { regions, ..Inst::new(Op::If, vec![condition, Operand::Imm(0)], origin) }
    }
}

impl Function {
    /// Makes a variable. The caller puts the instruction at the start of the body.
    pub fn new_variable(&mut self, content: &Type) -> Inst {
        let pointer = self.new_value(content.pointer(StorageClass::Function));
        let class = Operand::Imm(StorageClass::Function as u32);
        Inst::new(Op::Variable, vec![class], Origin::default()).giving(pointer)
    }

    /// A variable that can hold `value`, with its precision and its name.
    pub fn variable_for(&mut self, value: Value) -> Inst {
        let definition = self.values[value].clone();
        let variable = self.new_variable(&definition.ty);
        let mut decorations = definition.decorations.retain(|d| d == Decoration::RelaxedPrecision);
        if definition.ty.innermost().class() == Some(StorageClass::PhysicalStorageBuffer) {
            decorations = decorations.with(Decoration::AliasedPointer, &[]);
        }
        self.values[variable.results[0]].decorations = decorations;
        self.names.extend(self.names.get(&value).map(|name| (variable.results[0], name.clone())));
        variable
    }

    /// A new value to carry a copy of `value`, which is as precise and as uniform.
    pub fn value_like(&mut self, value: Value) -> Value {
        let mut definition = self.values[value].clone();
        let travels = |kind| matches!(kind, Decoration::RelaxedPrecision | Decoration::NonUniform);
        definition.decorations = definition.decorations.retain(travels);
        self.values.push(definition)
    }

    /// Numbers the values of a structured function in order, and forgets those that are gone.
    pub fn renumber(&mut self) {
        let order = PrimaryMap::with_capacity(self.values.len());
        let mut renumbering = Renumbering { order, new: self.side_table(None) };
        self.blocks.iter_mut().for_each(|block| renumbering.block(block));
        let Renumbering { order, new } = renumbering;
        // Moved and not cloned: threads would fight over the counts of the types that they share.
        let mut old: Vec<_> =
            std::mem::take(&mut self.values).into_iter().map(|it| Some(it.1)).collect();
        let moved = order.values().map(|was| old[was.index()].take().expect("each is there once"));
        self.values = moved.collect();
        let names = std::mem::take(&mut self.names).into_iter();
        self.names = names.filter_map(|(was, name)| Some((new[was]?, name))).collect();
    }
}

struct Renumbering {
    order: PrimaryMap<Value, Value>,
    new: SecondaryMap<Value, Option<Value>>,
}

impl Renumbering {
    fn value(&mut self, value: &mut Value) {
        *value = *self.new[*value].get_or_insert_with(|| self.order.push(*value));
    }

    fn block(&mut self, block: &mut Block) {
        block.params.iter_mut().for_each(|param| self.value(param));
        for inst in &mut block.insts {
            inst.results.iter_mut().for_each(|result| self.value(result));
            for operand in &mut inst.operands {
                if let Operand::Value(value) = operand {
                    self.value(value);
                }
            }
            inst.regions.iter_mut().for_each(|region| self.block(region));
        }
    }
}

impl Block {
    /// Visits the terminators in this region that leave it as `exit`: a `Yield`, a `Break` or a
    /// `Continue` that no construct inside it takes.
    pub fn for_each_exit(&mut self, exit: Op, visit: &mut dyn FnMut(&mut Inst)) {
        for inst in &mut self.insts {
            if inst.op == exit {
                visit(inst);
            } else if matches!(
                (exit, inst.op),
                (Op::Break, Op::If) | (Op::Continue, Op::If | Op::Switch)
            ) {
                inst.regions.iter_mut().for_each(|region| region.for_each_exit(exit, visit));
            }
        }
    }
}
