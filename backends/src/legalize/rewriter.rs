//! Replaces instructions of a function with others.

use shadekiln_ir::rewrite::Aliases;
use shadekiln_ir::{
    Block, Builder, Const, EntityRef, Function, Inst, Op, Operand, Origin, Result, Type, limits,
};

/// The most instructions that one may turn into. A struct can double at each of its levels.
const MAX_GROWTH: usize = 1 << 18;

/// What becomes of an instruction.
pub enum Outcome {
    /// It stays, after anything that was written, and with any change to its operands.
    Keep,
    Remove,
    /// It goes, and this stands for its result.
    Gives(Operand),
}

pub struct Rewriter<'f> {
    pub b: Builder<'f>,
    aliases: Aliases,
    variables: Vec<Inst>,
    /// The number of values when the present instruction was reached.
    start: usize,
}

pub fn has_any(function: &Function, mut test: impl FnMut(&Inst) -> bool) -> bool {
    let mut found = false;
    function.walk(|inst| found = found || test(inst));
    found
}

/// Visits each instruction before those of its regions.
pub fn rewrite(
    function: &Function,
    mut step: impl FnMut(&mut Rewriter, &mut Inst) -> Result<Outcome>,
) -> Result<Option<Function>> {
    let mut new = function.clone();
    let body = std::mem::take(&mut new.blocks[0].insts);
    let b = Builder::new(&mut new, Origin::default());
    let mut rewriter = Rewriter { b, aliases: Aliases::default(), variables: Vec::new(), start: 0 };
    let body = rewriter.block(body, &mut step)?;
    let mut insts = rewriter.variables;
    insts.extend(body);
    new.blocks[0].insts = insts;
    new.renumber();
    Ok(Some(new))
}

type Step<'s> = &'s mut dyn FnMut(&mut Rewriter, &mut Inst) -> Result<Outcome>;

impl Rewriter<'_> {
    fn block(&mut self, insts: Vec<Inst>, step: Step) -> Result<Vec<Inst>> {
        let outer = std::mem::take(&mut self.b.insts);
        for mut inst in insts {
            self.aliases.apply(&mut inst);
            (self.b.origin, self.start) = (inst.origin, self.b.function.values.len());
            let origin = inst.origin;
            match step(self, &mut inst).map_err(|error| error.or_at(origin))? {
                Outcome::Keep => {
                    for region in &mut inst.regions {
                        region.insts = self.block(std::mem::take(&mut region.insts), step)?;
                    }
                    self.b.insts.push(inst);
                }
                Outcome::Remove => {}
                Outcome::Gives(value) => self.take_over(&inst, value),
            }
        }
        Ok(std::mem::replace(&mut self.b.insts, outer))
    }

    /// A new value takes over the name and the precision of the result that it stands for.
    fn take_over(&mut self, inst: &Inst, operand: Operand) {
        let Some(old) = inst.result() else { return };
        if let Some(new) = operand.value().filter(|new| new.index() >= self.start) {
            let function = &mut *self.b.function;
            function.values[new].decorations = function.values[old].decorations.clone();
            if let Some(name) = function.names.remove(&old) {
                function.names.insert(new, name);
            }
        }
        self.aliases.set(old, operand);
    }

    /// Refuses an instruction that has grown too much.
    pub fn check_growth(&self) -> Result<()> {
        if self.b.function.values.len() - self.start > MAX_GROWTH {
            return Err(limits::exceeded("the number of parts that one access copies", MAX_GROWTH));
        }
        Ok(())
    }

    pub fn result_type(&self, inst: &Inst) -> Type {
        inst.result().map_or_else(Type::void, |result| self.b.function.ty(result).clone())
    }

    /// A pointer to a new variable of the function.
    pub fn variable(&mut self, ty: &Type) -> Operand {
        let variable = self.b.function.new_variable(ty);
        let pointer = variable.results[0].into();
        self.variables.push(variable);
        pointer
    }

    /// Converts an integer scalar or vector to another integer type of its lanes.
    pub fn resize(&mut self, value: &Operand, ty: &Type) -> Operand {
        match value.constant().and_then(Const::bits) {
            Some(bits) => Const::splat(ty, bits).into(),
            None => self.b.resize(value, ty, false),
        }
    }

    fn region(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let outer = std::mem::take(&mut self.b.insts);
        write(self)?;
        Ok(Block::of(std::mem::replace(&mut self.b.insts, outer)))
    }

    /// Writes an `If` around what `then` writes.
    pub fn when(
        &mut self,
        condition: Operand,
        then: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut then = self.region(then)?.insts;
        let end = Inst::new(Op::Yield, Vec::new(), self.b.origin);
        then.push(end.clone());
        self.b.insts.push(Inst::branch(condition, [then, vec![end]], self.b.origin));
        Ok(())
    }

    /// Writes a loop around what `body` writes for each index below `count`.
    pub fn count_to(
        &mut self,
        count: Operand,
        body: impl FnOnce(&mut Self, &Operand) -> Result<()>,
    ) -> Result<()> {
        let counter = self.b.function.new_value(Type::u32());
        let index = Operand::from(counter);
        let mut first = self.region(|r| {
            let is_done = r.b.test(Op::UGreaterThanEqual, &[&index, &count]);
            let [leave, stay] =
                [Op::Break, Op::Yield].map(|op| vec![Inst::new(op, Vec::new(), r.b.origin)]);
            r.b.insts.push(Inst::branch(is_done, [leave, stay], r.b.origin));
            body(r, &index)?;
            r.b.effect(Op::Continue, &[]);
            Ok(())
        })?;
        first.params.push(counter);
        let second = self.b.region(|b| {
            let next = b.with_bits(Op::IAdd, &index, 1);
            b.effect(Op::Repeat, &[&next]);
        });
        let operands = vec![Operand::Imm(0), Const::u32(0).into()];
        self.b.construct(Op::Loop, operands, vec![first, second], &[]);
        Ok(())
    }
}
