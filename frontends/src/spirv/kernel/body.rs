//! Rewrites the instructions of one function of a kernel module.

use rustc_hash::FxHashSet;
use shadekiln_ir::{
    Access, Builder, Const, ConstKind, Decorations, Function, Inst, Op, Operand, Result, Type,
    Value,
};
use spirv::MemorySemantics as Semantics;

use super::buffers::{self, advance, number};
use super::{Converter, library, unsupported};

impl Converter {
    pub fn function(&mut self, source: Function) -> Result<Function> {
        let mut function = Function {
            symbol: self.symbol(&source.symbol)?,
            decorations: Decorations::NONE,
            ..source.clone()
        };
        let markers = lifetime_markers(&source);
        for (value, definition) in function.values.iter_mut().filter(|it| !markers.contains(&it.0))
        {
            definition.ty =
                self.ty(&definition.ty).map_err(|error| error.or_at(origin_of(&source, value)))?;
            definition.decorations = Decorations::NONE;
        }
        for (index, block) in source.blocks.iter().enumerate() {
            let mut b = Builder::new(&mut function, block.terminator().origin);
            if index != 0
                && block.params.iter().any(|param| b.function.ty(*param).class().is_some())
            {
                return Err(unsupported("choosing between pointers to private or local memory")
                    .or_at(b.origin));
            }
            for inst in block.insts.iter().filter(|inst| !is_lifetime(inst)) {
                if !inst.result().is_some_and(|result| markers.contains(&result)) {
                    b.origin = inst.origin;
                    self.instruction(&mut b, &source, inst)
                        .map_err(|error| error.or_at(inst.origin))?;
                }
            }
            function.blocks[index].insts = b.insts;
        }
        Ok(function)
    }

    pub fn constant(&mut self, constant: &Const) -> Result<Const> {
        let ty = self.stored(&constant.ty)?;
        let kind = match &constant.kind {
            ConstKind::Composite(parts) => {
                ConstKind::Composite(parts.iter().map(|p| self.constant(p)).collect::<Result<_>>()?)
            }
            ConstKind::Scalar(_) | ConstKind::Null | ConstKind::Undef => constant.kind.clone(),
            _ => return Err(unsupported("a kernel's specialization constant or sampler")),
        };
        Ok(Const::new(ty, kind))
    }

    fn operand(
        &mut self,
        b: &mut Builder,
        source: &Function,
        operand: &Operand,
    ) -> Result<Operand> {
        Ok(match operand {
            // LLVM's constant expressions, such as the address of an array's first element.
            Operand::Const(constant) => match &constant.kind {
                ConstKind::Op { op, operands } if constant.ty.class().is_some() => {
                    let result = b.function.new_value(self.ty(&constant.ty)?);
                    self.instruction(
                        b,
                        source,
                        &Inst::new(*op, operands.clone(), b.origin).giving(result),
                    )?;
                    result.into()
                }
                _ => self.constant(constant)?.into(),
            },
            Operand::Global(global) => self.global(global)?.into(),
            Operand::Callee(symbol) => Operand::Callee(self.symbol(symbol)?),
            other => other.clone(),
        })
    }

    fn instruction(&mut self, b: &mut Builder, source: &Function, inst: &Inst) -> Result<()> {
        let operands = inst.operands.iter().map(|operand| self.operand(b, source, operand));
        let mut new = Inst { operands: operands.collect::<Result<_>>()?, ..inst.clone() };
        let ty = inst.result().map_or_else(Type::void, |result| b.function.ty(result).clone());
        let pointer = inst.operands.first().and_then(|first| source.try_type_of(first));
        let replacement = match pointer.filter(|ty| self.is_address(ty)).and_then(Type::pointee) {
            Some(target) if !inst.op.ends_block() => self.through_address(b, &new, &target, &ty)?,
            _ => self.elsewhere(b, &mut new, &ty)?,
        };
        match (replacement, inst.result()) {
            (Some(value), Some(result)) if b.type_of(&value) == ty => {
                b.insts.push(Inst::new(Op::CopyObject, vec![value], inst.origin).giving(result));
            }
            (Some(_), Some(_)) => {
                return Err(unsupported(format_args!("`{}` on these types", inst.name())));
            }
            (Some(_), None) => {}
            (None, _) => b.insts.push(new),
        }
        Ok(())
    }

    /// The value of an instruction whose first operand points to a `target` in a buffer.
    fn through_address(
        &mut self,
        b: &mut Builder,
        inst: &Inst,
        target: &Type,
        ty: &Type,
    ) -> Result<Option<Operand>> {
        let (address, rest) = (&inst.operands[0], &inst.operands[1..]);
        Ok(Some(match inst.op {
            Op::Load => buffers::layout(target).and_then(|_| self.buffers.load(b, address, ty))?,
            Op::Store => buffers::layout(target)
                .and_then(|_| self.buffers.store(b, address, &rest[0]))
                .map(|()| number(0))?,
            Op::AccessChain | Op::InBoundsAccessChain => index(b, address, target, rest)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                index(b, address, &target.array(1), rest)?
            }
            Op::Bitcast | Op::CopyObject => address.clone(),
            Op::ConvertPtrToU if ty.bits() == 64 => b.bitcast(address, ty),
            // As if a 32-bit device had put its buffers 256 MiB apart.
            Op::ConvertPtrToU if ty.bits() == 32 => {
                let (offset, buffer) = (b.extract(address, 0), b.extract(address, 1));
                let start = b.with_bits(Op::ShiftLeftLogical, &buffer, 28);
                b.same(Op::IAdd, &[&start, &offset])
            }
            Op::PtrEqual | Op::PtrNotEqual => {
                let [lanes, all] = if inst.op == Op::PtrEqual {
                    [Op::IEqual, Op::All]
                } else {
                    [Op::INotEqual, Op::Any]
                };
                let lanes = b.test(lanes, &[address, &rest[0]]);
                b.op(all, ty, &[&lanes])
            }
            op if op.access(0).contains(Access::ATOMIC) && *target == Type::u32() => {
                let values = &rest[if op == Op::AtomicCompareExchange { 3 } else { 2 }..];
                self.buffers.word(b, op, address, &values.iter().collect::<Vec<_>>())
            }
            _ => {
                return Err(unsupported(format_args!(
                    "`{}` on a pointer to `{target}` in a buffer",
                    inst.name()
                )));
            }
        }))
    }

    /// Adjusts any other instruction in place, or gives its value.
    fn elsewhere(
        &mut self,
        b: &mut Builder,
        inst: &mut Inst,
        ty: &Type,
    ) -> Result<Option<Operand>> {
        let is_pointer = |operand: &Operand| {
            b.function.try_type_of(operand).is_some_and(|ty| ty.class().is_some())
        };
        let is_small = |operand: &Operand| b.function.type_of(operand).bits() == 32;
        match inst.op {
            Op::Opaque | Op::OpaqueExt => return library::call(b, inst, ty).map(Some),
            Op::Select if ty.is_scalar() || ty.is_vector() => {
                return Ok(Some(b.select(&inst.operands[0], &inst.operands[1], &inst.operands[2])));
            }
            // What follows is alignment, which a shader has no use for.
            Op::Load => inst.operands.truncate(1),
            Op::Store => inst.operands.truncate(2),
            Op::CopyMemory if is_pointer(&inst.operands[1]) => inst.operands.truncate(2),
            Op::LoopMerge => {
                let unrolling = inst.operands[2].imm().unwrap_or(0) & 3;
                inst.operands.splice(2.., [Operand::Imm(unrolling)]);
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain
                if inst.operands[1].number() == Some(0) =>
            {
                inst.operands.remove(1);
                inst.op = Op::AccessChain;
            }
            Op::ControlBarrier | Op::MemoryBarrier => {
                let at = inst.operands.len() - 1;
                inst.operands[at] = number(barrier_semantics(&inst.operands[at]).bits());
            }
            op if op.access(0).contains(Access::ATOMIC) && ty.bits() <= 32 && ty.is_int() => {
                let semantics = if op == Op::AtomicCompareExchange { 2..4 } else { 2..3 };
                inst.operands[semantics].fill(number(0));
                inst.operands[1] = number(spirv::Scope::Workgroup as u32);
            }
            Op::BitCount | Op::BitReverse if is_small(&inst.operands[0]) => {}
            Op::Variable | Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {}
            Op::Call
                if inst
                    .operands
                    .iter()
                    .all(|it| !is_pointer(it) || is_whole_variable(b.function, it)) => {}
            op if op.effects().is_pure()
                && !matches!(
                    op,
                    Op::BitCount | Op::BitReverse | Op::Select | Op::ConvertUToPtr
                )
                && ty.class().is_none()
                && !inst.operands.iter().any(is_pointer) => {}
            Op::SelectionMerge => {}
            _ => return Err(unsupported(format_args!("this use of `{}`", inst.name()))),
        }
        Ok(None)
    }
}

/// The address of a part of the `whole` at `address`.
fn index(b: &mut Builder, address: &Operand, whole: &Type, indices: &[Operand]) -> Result<Operand> {
    let (mut ty, mut address) = (whole, address.clone());
    for index in indices {
        let part = ty.index(index).expect("the verifier checked the indices");
        let bytes = if ty.is_struct() {
            number(buffers::layout(ty)?.offsets[index.number().unwrap_or(0) as usize])
        } else {
            let (index, stride) =
                (b.resize(index, &Type::u32(), true), buffers::layout(part)?.size);
            b.with_bits(Op::IMul, &index, stride.into())
        };
        (ty, address) = (part, advance(b, &address, &bytes));
    }
    Ok(address)
}

/// Vulkan has no sequential consistency, and another name for global memory.
fn barrier_semantics(given: &Operand) -> Semantics {
    let given = Semantics::from_bits_truncate(given.number().map_or(u32::MAX, |bits| bits as u32));
    let mut semantics = Semantics::ACQUIRE_RELEASE | Semantics::WORKGROUP_MEMORY;
    semantics.set(Semantics::UNIFORM_MEMORY, given.contains(Semantics::CROSS_WORKGROUP_MEMORY));
    semantics
}

/// A shader may pass only those as pointers.
fn is_whole_variable(function: &Function, pointer: &Operand) -> bool {
    let variables = function
        .body()
        .insts
        .iter()
        .take_while(|inst| inst.op == Op::Variable)
        .filter_map(Inst::result);
    pointer.value().is_none_or(|value| {
        variables.chain(function.params().iter().copied()).any(|it| it == value)
    })
}

fn is_lifetime(inst: &Inst) -> bool {
    let opcode = inst.operands.first().and_then(Operand::imm).filter(|_| inst.op == Op::Opaque);
    matches!(
        opcode.and_then(spirv::Op::from_u32),
        Some(spirv::Op::LifetimeStart | spirv::Op::LifetimeStop)
    )
}

/// The casts that serve only to mark where a variable's life starts and stops.
fn lifetime_markers(function: &Function) -> FxHashSet<Value> {
    let (mut casts, mut used) = (FxHashSet::default(), FxHashSet::default());
    function.walk(|inst| {
        casts.extend(inst.result().filter(|_| inst.op == Op::Bitcast));
        used.extend(inst.uses().filter(|_| !is_lifetime(inst)));
    });
    &casts - &used
}

fn origin_of(function: &Function, value: Value) -> shadekiln_ir::Origin {
    let mut insts = function.blocks.iter().flat_map(|block| &block.insts);
    insts.find(|inst| inst.results.contains(&value)).map(|inst| inst.origin).unwrap_or_default()
}
