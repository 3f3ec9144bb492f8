//! Writes the structured IR of one function, and folds what is constant on the way.

mod fold;
pub mod image;

use shadekiln_ir::{Block, Const, Function, Inst, Name, Op, Operand, Origin, Symbol, Type};
use smallvec::SmallVec;
use spirv::{Decoration, StorageClass};

pub use fold::convert_constant;

pub struct Emitter {
    pub function: Function,
    /// Those of the region that is being written.
    insts: Vec<Inst>,
    variables: Vec<Inst>,
    /// The token that new instructions come from.
    pub origin: Origin,
    pub is_reachable: bool,
    /// The variables that hold constants which are indexed at run time.
    tables: Vec<(Const, Operand)>,
    has_nonuniform: bool,
}

/// The region around the one that is being written, or one that is set aside.
pub struct Region {
    insts: Vec<Inst>,
    is_reachable: bool,
}

impl Emitter {
    pub fn new(symbol: Symbol) -> Emitter {
        Emitter {
            function: Function::new(symbol),
            insts: Vec::new(),
            variables: Vec::new(),
            origin: Origin::default(),
            is_reachable: true,
            tables: Vec::new(),
            has_nonuniform: false,
        }
    }

    pub fn type_of(&self, operand: &Operand) -> Type {
        self.function.type_of(operand).clone()
    }

    /// Code after a `return` is checked, and then dropped.
    fn push(&mut self, inst: Inst) {
        if !self.insts.last().is_some_and(|last| last.op.ends_block()) {
            self.is_reachable &= !inst.op.ends_block();
            self.insts.push(inst);
        }
    }

    pub fn op(&mut self, op: Op, ty: &Type, operands: &[&Operand]) -> Operand {
        self.op_with(op, ty, operands.iter().copied().cloned().collect())
    }

    pub fn op_with(&mut self, op: Op, ty: &Type, operands: Vec<Operand>) -> Operand {
        if let Some(constant) = fold::fold(op, &operands, ty) {
            return constant.into();
        }
        let result = self.function.new_value(ty.clone());
        // Vulkan wants the mark on the very pointer or handle that is used, so it follows an index
        // through arithmetic and into what it selects.
        let is_index_or_handle = || ty.is_int() || ty.class().is_some() || ty.is_handle();
        if self.has_nonuniform
            && is_index_or_handle()
            && operands.iter().any(|it| self.is_nonuniform(it))
        {
            self.decorate(&result.into(), Decoration::NonUniform);
        }
        self.push(Inst::new(op, operands, self.origin).giving(result));
        result.into()
    }

    /// An op whose result has the type of its first operand.
    pub fn same(&mut self, op: Op, operands: &[&Operand]) -> Operand {
        self.op(op, &self.type_of(operands[0]), operands)
    }

    /// An op that gives a boolean for each lane of its first operand.
    pub fn test(&mut self, op: Op, operands: &[&Operand]) -> Operand {
        self.op(op, &self.type_of(operands[0]).with_scalar(&Type::bool()), operands)
    }

    pub fn effect(&mut self, op: Op, operands: Vec<Operand>) {
        self.push(Inst::new(op, operands, self.origin));
    }

    /// Adds an instruction, with a result unless `ty` is void.
    pub fn maybe_op(&mut self, op: Op, ty: &Type, operands: Vec<Operand>) -> Option<Operand> {
        if ty.is_void() {
            self.effect(op, operands);
            return None;
        }
        Some(self.op_with(op, ty, operands))
    }

    /// Like [`Emitter::maybe_op`], for operands that may not be those that the op takes.
    pub fn unfolded(&mut self, op: Op, ty: &Type, operands: Vec<Operand>) -> Option<Operand> {
        let mut inst = Inst::new(op, operands, self.origin);
        let result = (!ty.is_void()).then(|| self.function.new_value(ty.clone()));
        inst.results.extend(result);
        self.push(inst);
        result.map(Operand::Value)
    }

    /// Those of the region that is being written.
    pub fn instructions(&self) -> &[Inst] {
        &self.insts
    }

    /// The global that a value was loaded from in this region, through its first operands.
    pub fn origin_of(&self, value: &Operand) -> Option<shadekiln_ir::Global> {
        let mut value = value;
        for inst in self.insts.iter().rev() {
            if inst.result().is_some() && inst.result() == value.value() {
                value = inst.operands.first()?;
            }
        }
        value.global().cloned()
    }

    /// The address that a value was loaded through in this region, through its first operands.
    pub fn address_of(&self, value: &Operand) -> Option<Operand> {
        let mut value = value;
        for inst in self.insts.iter().rev() {
            if inst.result().is_some() && inst.result() == value.value() {
                value = inst.operands.first()?;
                if inst.op == Op::Load {
                    return Some(value.clone());
                }
            }
        }
        None
    }

    pub fn is_nonuniform(&self, operand: &Operand) -> bool {
        operand.value().is_some_and(|value| self.function.has(value, Decoration::NonUniform))
    }

    pub fn decorate(&mut self, operand: &Operand, decoration: Decoration) {
        if let Operand::Value(value) = operand {
            let decorations = &mut self.function.values[*value].decorations;
            *decorations = decorations.with(decoration, &[]);
            self.has_nonuniform |= decoration == Decoration::NonUniform;
        }
    }

    /// A copy that is marked as differing between invocations.
    pub fn nonuniform(&mut self, operand: &Operand) -> Operand {
        if operand.constant().is_some() {
            return operand.clone();
        }
        let copy = self.same(Op::CopyObject, &[operand]);
        self.decorate(&copy, Decoration::NonUniform);
        copy
    }

    pub fn name(&mut self, operand: &Operand, name: impl Into<Name>) {
        if let Operand::Value(value) = operand {
            self.function.names.insert(*value, name.into());
        }
    }

    pub fn variable(&mut self, content: &Type) -> Operand {
        let mut inst = self.function.new_variable(content);
        inst.origin = self.origin;
        let pointer = inst.results[0].into();
        self.variables.push(inst);
        self.mark_address_holder(&pointer);
        pointer
    }

    /// SPIR-V asks whether each variable or parameter with an address in it may alias.
    pub fn mark_address_holder(&mut self, holder: &Operand) {
        let is_address =
            |ty: &Type| ty.innermost().class() == Some(StorageClass::PhysicalStorageBuffer);
        let ty = self.type_of(holder);
        if is_address(&ty) {
            self.decorate(holder, Decoration::Aliased);
        } else if ty.pointee().is_some_and(|content| is_address(&content)) {
            self.decorate(holder, Decoration::AliasedPointer);
        }
    }

    /// A variable that holds `value`, so that it can be indexed or passed by pointer.
    pub fn spill(&mut self, value: &Operand) -> Operand {
        let pointer = self.variable(&self.type_of(value));
        self.store(&pointer, value);
        pointer
    }

    /// Like [`Emitter::spill`], for a value that is only read. A constant is set up once.
    pub fn spill_for_reading(&mut self, value: &Operand) -> Operand {
        let Operand::Const(constant) = value else { return self.spill(value) };
        if let Some((_, pointer)) = self.tables.iter().find(|table| table.0 == *constant) {
            return pointer.clone();
        }
        let pointer = self.variable(&constant.ty);
        self.variables.last_mut().expect("it was just added").operands.push(value.clone());
        self.tables.push((constant.clone(), pointer.clone()));
        pointer
    }

    /// A pointer to the part of `root` that has the type `part`.
    pub fn access(&mut self, root: &Operand, path: &[Operand], part: &Type) -> Operand {
        if path.is_empty() {
            return root.clone();
        }
        let class = self.function.type_of(root).class().expect("the root is a pointer");
        let operands = std::iter::once(root).chain(path).cloned().collect();
        self.op_with(Op::AccessChain, &part.pointer(class), operands)
    }

    pub fn load(&mut self, pointer: &Operand) -> Operand {
        let content =
            self.function.type_of(pointer).pointee().expect("only pointers are loaded from");
        self.op(Op::Load, &content, &[pointer])
    }

    pub fn store(&mut self, pointer: &Operand, value: &Operand) {
        let is_local = || self.function.type_of(pointer).class() == Some(StorageClass::Function);
        if self.has_nonuniform && self.is_nonuniform(value) && is_local() {
            self.decorate(pointer, Decoration::NonUniform);
        }
        self.effect(Op::Store, vec![pointer.clone(), value.clone()]);
    }

    pub fn extract(&mut self, composite: &Operand, index: u32) -> Operand {
        let ty = self
            .function
            .type_of(composite)
            .part(index)
            .expect("only composites have parts")
            .clone();
        self.op_with(Op::CompositeExtract, &ty, vec![composite.clone(), Operand::Imm(index)])
    }

    pub fn construct(&mut self, ty: &Type, mut parts: Vec<Operand>) -> Operand {
        if parts.len() == 1 && self.function.type_of(&parts[0]) == ty {
            return parts.remove(0);
        }
        self.op_with(Op::CompositeConstruct, ty, parts)
    }

    /// Picks lanes of a vector, or repeats a scalar.
    pub fn swizzle(&mut self, value: &Operand, lanes: &[u8]) -> Operand {
        let ty = self.type_of(value);
        let is_whole = lanes.iter().copied().eq(0..ty.lanes() as u8);
        match lanes {
            _ if is_whole => value.clone(),
            _ if !ty.is_vector() => self.splat(value, lanes.len() as u32),
            [lane] => self.extract(value, (*lane).into()),
            _ => {
                let mut operands = vec![value.clone(), value.clone()];
                operands.extend(lanes.iter().map(|lane| Operand::Imm((*lane).into())));
                self.op_with(Op::VectorShuffle, &ty.scalar().vector(lanes.len() as u32), operands)
            }
        }
    }

    /// The first `count` lanes.
    pub fn first_lanes(&mut self, value: &Operand, count: u8) -> Operand {
        self.swizzle(value, &[0, 1, 2, 3][..count.into()])
    }

    /// Repeats a scalar. A vector stays as it is.
    pub fn splat(&mut self, value: &Operand, lanes: u32) -> Operand {
        let ty = self.function.type_of(value);
        if lanes == 1 || ty.is_vector() {
            return value.clone();
        }
        self.op_with(Op::CompositeConstruct, &ty.vector(lanes), vec![value.clone(); lanes as usize])
    }

    /// Chooses between scalars or vectors. The condition may be a scalar for either.
    pub fn select(&mut self, condition: &Operand, yes: &Operand, no: &Operand) -> Operand {
        let ty = self.type_of(yes);
        let condition = self.splat(condition, ty.lanes());
        self.op(Op::Select, &ty, &[&condition, yes, no])
    }

    pub fn bitcast(&mut self, value: &Operand, ty: &Type) -> Operand {
        let from = self.function.type_of(value);
        let changes_sign = from.is_int() && ty.is_int() && from.bits() == ty.bits();
        if from == ty {
            value.clone()
        } else if changes_sign && value.constant().is_some_and(|constant| constant.is_spec) {
            // A shader cannot specialize a `Bitcast`, but an addition may change the sign.
            self.op(Op::IAdd, ty, &[value, &Const::splat(ty, 0).into()])
        } else {
            self.op(Op::Bitcast, ty, &[value])
        }
    }

    /// Starts a region. [`Emitter::close`] takes what this returns.
    pub fn open(&mut self) -> Region {
        self.switch_to(Region { insts: Vec::new(), is_reachable: self.is_reachable })
    }

    /// Goes on with another region, and returns the one that was being written.
    pub fn switch_to(&mut self, region: Region) -> Region {
        let insts = std::mem::replace(&mut self.insts, region.insts);
        Region {
            insts,
            is_reachable: std::mem::replace(&mut self.is_reachable, region.is_reachable),
        }
    }

    /// Ends the region with `op`, unless it has ended. Also tells whether its end can be reached.
    pub fn close(&mut self, outer: Region, op: Op, operands: Vec<Operand>) -> (Block, bool) {
        let is_reachable = self.is_reachable;
        self.effect(op, operands);
        (Block::of(self.switch_to(outer).insts), is_reachable)
    }

    /// Moves the instructions of a region that was set aside to here.
    pub fn inline(&mut self, region: Region) {
        for inst in region.insts {
            self.push(inst);
        }
    }

    /// Adds an op with regions, which gives a value if `result` is some type.
    pub fn control(
        &mut self,
        op: Op,
        operands: Vec<Operand>,
        regions: Vec<Block>,
        result: Option<&Type>,
    ) -> Option<Operand> {
        let results: SmallVec<_> =
            result.map(|ty| self.function.new_value(ty.clone())).into_iter().collect();
        let value = results.first().map(|value| Operand::Value(*value));
        self.push(Inst { op, operands, results, regions, origin: self.origin });
        value
    }

    /// A region that holds nothing but its end.
    pub fn exit(&self, op: Op) -> Block {
        Block::of(vec![Inst::new(op, Vec::new(), self.origin)])
    }

    /// Ends the region that [`Emitter::open`] started, and runs it if `condition` holds.
    pub fn close_if(&mut self, outer: Region, condition: Operand) {
        let regions = vec![self.close(outer, Op::Yield, Vec::new()).0, self.exit(Op::Yield)];
        self.control(Op::If, vec![condition, Operand::Imm(0)], regions, None);
    }

    /// How many instructions the current region has.
    pub fn position(&self) -> usize {
        self.insts.len()
    }

    /// Sets aside the instructions from `position` on, so that others can go before them.
    pub fn rewind(&mut self, position: usize) -> Region {
        Region { insts: self.insts.split_off(position), is_reachable: self.is_reachable }
    }

    /// Ends the function. One that should return a value and does not returns zero.
    pub fn finish(mut self) -> Function {
        let result = &self.function.symbol.result;
        let value = (!result.is_void()).then(|| Const::zero(result).into());
        self.effect(Op::Return, value.into_iter().collect());
        self.variables.append(&mut self.insts);
        self.function.blocks[0].insts = self.variables;
        self.function
    }
}

impl Region {
    /// Whether running it when it is not needed does no harm and costs little.
    pub fn is_cheap(&self) -> bool {
        let is_harmless = |inst: &Inst| match inst.op {
            Op::Load | Op::CompositeExtract | Op::VectorShuffle | Op::CompositeConstruct => true,
            Op::AccessChain => {
                let is_bound = inst.operands[0]
                    .global()
                    .is_none_or(|it| it.class != StorageClass::StorageBuffer);
                is_bound && inst.operands[1..].iter().all(|index| index.constant().is_some())
            }
            Op::FNegate
            | Op::LogicalNot
            | Op::IEqual
            | Op::INotEqual
            | Op::FOrdEqual
            | Op::FUnordNotEqual => true,
            Op::FOrdLessThan
            | Op::FOrdGreaterThan
            | Op::FOrdLessThanEqual
            | Op::FOrdGreaterThanEqual => true,
            Op::SLessThan | Op::SGreaterThan | Op::SLessThanEqual | Op::SGreaterThanEqual => true,
            Op::ULessThan | Op::UGreaterThan | Op::ULessThanEqual | Op::UGreaterThanEqual => true,
            _ => false,
        };
        // A load with an alignment goes through an address, which the condition may be guarding.
        let is_through_address = |inst: &Inst| inst.op == Op::Load && inst.operands.len() > 1;
        self.insts.len() <= 8
            && self.insts.iter().all(|inst| is_harmless(inst) && !is_through_address(inst))
    }
}
