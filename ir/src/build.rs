//! Writes new instructions into a function.

use crate::{Block, Const, Function, Inst, Op, Operand, Origin, Type};

pub struct Builder<'f> {
    pub function: &'f mut Function,
    /// Those of the region that is being written.
    pub insts: Vec<Inst>,
    /// Given to each new instruction.
    pub origin: Origin,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, origin: Origin) -> Self {
        Builder { function, insts: Vec::new(), origin }
    }

    pub fn type_of(&self, operand: &Operand) -> Type {
        self.function.type_of(operand).clone()
    }

    /// Adds an instruction with one result.
    pub fn op(&mut self, op: Op, ty: &Type, operands: &[&Operand]) -> Operand {
        self.op_with(op, ty, operands.iter().copied().cloned().collect())
    }

    pub fn op_with(&mut self, op: Op, ty: &Type, operands: Vec<Operand>) -> Operand {
        let result = self.function.new_value(ty.clone());
        self.insts.push(Inst::new(op, operands, self.origin).giving(result));
        result.into()
    }

    /// Adds an instruction with no result.
    pub fn effect(&mut self, op: Op, operands: &[&Operand]) {
        self.insts.push(Inst::new(op, operands.iter().copied().cloned().collect(), self.origin));
    }

    /// An op whose result has the type of its first operand.
    pub fn same(&mut self, op: Op, operands: &[&Operand]) -> Operand {
        self.op(op, &self.type_of(operands[0]), operands)
    }

    /// Like [`Builder::same`], with these bits in each lane of the second operand.
    pub fn with_bits(&mut self, op: Op, left: &Operand, bits: u64) -> Operand {
        self.same(op, &[left, &Const::splat(&self.type_of(left), bits).into()])
    }

    /// An op that gives a boolean for each lane of its first operand.
    pub fn test(&mut self, op: Op, operands: &[&Operand]) -> Operand {
        self.op(op, &self.type_of(operands[0]).with_scalar(&Type::bool()), operands)
    }

    /// The condition may be a scalar where the values are vectors.
    pub fn select(&mut self, condition: &Operand, yes: &Operand, no: &Operand) -> Operand {
        let ty = self.type_of(yes);
        let condition = self.splat(condition, ty.lanes());
        self.op(Op::Select, &ty, &[&condition, yes, no])
    }

    /// Repeats a scalar. A vector stays as it is.
    pub fn splat(&mut self, value: &Operand, lanes: u32) -> Operand {
        let ty = self.type_of(value);
        if lanes == 1 || ty.is_vector() {
            return value.clone();
        }
        self.op_with(Op::CompositeConstruct, &ty.vector(lanes), vec![value.clone(); lanes as usize])
    }

    pub fn extract(&mut self, composite: &Operand, index: u32) -> Operand {
        let ty = self.type_of(composite).part(index).expect("only composites have parts").clone();
        self.op(Op::CompositeExtract, &ty, &[composite, &Operand::Imm(index)])
    }

    /// Reinterprets the bits, unless the type is already right.
    pub fn bitcast(&mut self, value: &Operand, ty: &Type) -> Operand {
        if self.type_of(value) == *ty { value.clone() } else { self.op(Op::Bitcast, ty, &[value]) }
    }

    /// Truncates or extends an integer, by its sign or by zeros.
    pub fn resize(&mut self, value: &Operand, ty: &Type, by_sign: bool) -> Operand {
        match (self.type_of(value).bits() == ty.bits(), by_sign) {
            (true, _) => self.bitcast(value, ty),
            (false, true) => self.op(Op::SConvert, ty, &[value]),
            (false, false) => {
                let unsigned = self.op(Op::UConvert, &ty.with_sign(false), &[value]);
                self.bitcast(&unsigned, ty)
            }
        }
    }

    /// A pointer to a part of what `base` points to.
    pub fn access(&mut self, base: &Operand, indices: &[&Operand]) -> Operand {
        let pointer = self.type_of(base);
        let (whole, class) = pointer.pointee().zip(pointer.class()).expect("the base is a pointer");
        let part = indices.iter().try_fold(&whole, |ty, index| ty.index(index));
        let ty = part.expect("the indices select a part").pointer(class);
        self.op(Op::AccessChain, &ty, &[&[base], indices].concat())
    }

    pub fn load(&mut self, pointer: &Operand) -> Operand {
        let ty = self.type_of(pointer).pointee().expect("only pointers are loaded from");
        self.op(Op::Load, &ty, &[pointer])
    }

    /// Writes a region, which `write` must end with a terminator.
    pub fn region(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.insts);
        write(self);
        Block::of(std::mem::replace(&mut self.insts, outer))
    }

    /// Adds an op with regions, and returns its results.
    pub fn construct(
        &mut self,
        op: Op,
        operands: Vec<Operand>,
        regions: Vec<Block>,
        types: &[Type],
    ) -> Vec<Operand> {
        let results: smallvec::SmallVec<_> =
            types.iter().map(|ty| self.function.new_value(ty.clone())).collect();
        let operands_of_results = crate::rewrite::operands(&results);
        self.insts.push(Inst { op, operands, results, regions, origin: self.origin });
        operands_of_results
    }

    /// Makes what has been written the function's body.
    pub fn finish(self) {
        self.function.blocks[0].insts = self.insts;
    }
}
