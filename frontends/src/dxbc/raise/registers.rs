//! Reads sources and writes destinations: swizzles, masks, modifiers and indices.

use shadekiln_ir::dxsa::{File, Index, Instruction, Kind, Register, fields};
use shadekiln_ir::{Const, Diagnostic, Inst, Op, Operand, Result, Type, TypeKind};
use smallvec::SmallVec;
use spirv::Decoration;

use super::lanes::{Lane, Lanes, kind_of, type_of};
use super::{Raiser, uint};
use crate::dxbc::invalid;
use crate::dxbc::scope::Resource;

/// Direct3D's limit.
const TEMPORARIES: u32 = 4096;

pub type Components = SmallVec<[usize; 4]>;

/// Those that a destination has.
pub fn components(register: &Register) -> Components {
    let mask = if register.file == File::Null { 0 } else { register.lanes.mask() };
    (0..4).filter(|component| mask >> component & 1 == 1).collect()
}

pub fn misused(register: &Register) -> Diagnostic {
    let number = register.fixed(0).map(|number| number.to_string()).unwrap_or_default();
    invalid(format!(
        "`{}{number}` is not declared, or cannot be used in this way",
        register.file.name()
    ))
}

/// The indices of the vector or scalar that holds a byte of a block, and its lane there.
fn locate(mut ty: &Type, mut offset: u32) -> Option<(Vec<Operand>, u32)> {
    let mut path = Vec::new();
    while !ty.is_scalar() && !ty.is_vector() {
        let (index, start) = if let TypeKind::Struct { members, .. } = &ty.kind {
            let index = members.partition_point(|it| it.offset() <= Some(offset)).checked_sub(1)?;
            (index as u32, members[index].offset()?)
        } else {
            let stride = ty.stride().unwrap_or(16);
            (offset / stride, offset / stride * stride)
        };
        ty = ty.part(index).filter(|_| Some(index) < ty.part_count())?;
        path.push(uint(index));
        offset -= start;
    }
    (offset / 4 < ty.lanes()).then_some((path, offset / 4))
}

impl<'a> Raiser<'a> {
    /// Where a temporary's components start.
    pub(super) fn temporary(&mut self, register: &Register) -> Result<usize> {
        let number = register.fixed(0).filter(|number| *number < TEMPORARIES);
        let first = 4 * number.ok_or_else(|| misused(register))? as usize;
        self.temps.resize(self.temps.len().max(first + 4), Lane::Bits(0));
        Ok(first)
    }

    fn declared(&self, file: File, id: Option<u32>) -> Option<&'a Resource> {
        self.scope.resources.iter().find(|it| it.file == file && Some(it.id) == id)
    }

    pub(super) fn resource(&self, register: &Register) -> Result<&'a Resource> {
        let is_computed = register.indices.first().is_some_and(|index| index.relative.is_some());
        self.declared(register.file, register.fixed(0)).ok_or_else(|| match is_computed {
            true => Diagnostic::error(
                shadekiln_ir::Code::Unsupported,
                "a texture or sampler that a class instance chooses is not supported",
            ),
            false => misused(register),
        })
    }

    /// A pointer to `global`, or to the descriptor in it that the register selects.
    pub(super) fn descriptor(
        &mut self,
        register: &Register,
        resource: &Resource,
        global: Operand,
    ) -> Result<Operand> {
        let Some(first) = resource.first else { return Ok(global) };
        let index = register.indices.get(1).ok_or_else(|| misused(register))?;
        let count = resource.global.content.part_count().unwrap_or(u32::MAX);
        if index.fixed().is_some_and(|fixed| fixed.wrapping_sub(first) >= count) {
            return Err(misused(register));
        }
        let mut is_non_uniform = false;
        register.walk(&mut |it| is_non_uniform |= it.non_uniform && index.relative.is_some());
        let mut index = self.index(index, first)?;
        if is_non_uniform {
            index = self.b.same(Op::CopyObject, &[&index]);
            let copy = &mut self.b.function.values[index.value().expect("an op gives a value")];
            copy.decorations = copy.decorations.with(Decoration::NonUniform, &[]);
        }
        Ok(self.b.access(&global, &[&index]))
    }

    pub(super) fn pointer(&mut self, register: &Register) -> Result<(Operand, &'a Resource)> {
        let resource = self.resource(register)?;
        Ok((self.descriptor(register, resource, resource.global.clone().into())?, resource))
    }

    /// The value of an index, counted from `first`.
    pub(super) fn index(&mut self, index: &Index, first: u32) -> Result<Operand> {
        let offset = index.offset.unwrap_or(0).wrapping_sub(first);
        let Some(relative) = &index.relative else { return Ok(uint(offset)) };
        let value = self.source(relative, &[0], Kind::Uint)?;
        Ok(self.b.with_bits(Op::IAdd, &value, offset.into()))
    }

    /// Whether an index is within the array that a pointer points to.
    fn is_within(&mut self, array: &Operand, index: &Operand) -> Operand {
        let length = self.b.type_of(array).pointee().and_then(|ty| ty.part_count()).unwrap_or(0);
        self.compare(Op::ULessThan, index, length)
    }

    /// An element of an array, or zero past its end.
    pub(super) fn element(&mut self, array: &Operand, index: &Operand) -> Result<Operand> {
        let is_within = self.is_within(array, index);
        // A select is cheaper than a branch, and element zero always exists.
        let index = self.b.select(&is_within, index, &uint(0));
        let pointer = self.b.access(array, &[&index]);
        let value = self.b.load(&pointer);
        Ok(self.b.select(&is_within, &value, &self.bits_like(&value, 0)))
    }

    pub(super) fn class_instances(&mut self, member: u32) -> Result<Operand> {
        let block = self
            .declared(File::This, Some(0))
            .ok_or_else(|| invalid("no interface is declared"))?;
        Ok(self.b.access(&block.global.clone().into(), &[&uint(member)]))
    }

    /// Some components of a vector. Those that it lacks are zero.
    pub(super) fn lanes_of(&self, value: &Operand, wanted: &[usize]) -> Lanes {
        let count = self.b.function.type_of(value).lanes() as usize;
        let lane = |at: &usize| {
            if *at < count { Lane::Of(value.clone(), *at as u32) } else { Lane::Bits(0) }
        };
        wanted.iter().map(lane).collect()
    }

    /// What a source gives for some components of the destination, before its modifiers.
    pub(super) fn fetch(&mut self, register: &Register, components: &[usize]) -> Result<Lanes> {
        let wanted: Components = components.iter().map(|it| register.lanes.source(*it)).collect();
        let last = || register.indices.last().ok_or_else(|| misused(register));
        let array = match register.file {
            File::Literal => {
                return Ok(wanted.iter().map(|at| Lane::Bits(register.literal[*at])).collect());
            }
            File::DoubleLiteral => {
                let words = register.file.literal_words(register.lanes);
                let wanted = if words == 2 { components } else { &wanted };
                return Ok(wanted
                    .iter()
                    .map(|at| Lane::Bits(register.literal[at % words]))
                    .collect());
            }
            File::Temp => {
                let first = self.temporary(register)?;
                let Some(shared) = self.declared(File::Temp, register.fixed(0)) else {
                    return Ok(wanted.iter().map(|at| self.temps[first + at].clone()).collect());
                };
                let value = self.b.load(&shared.global.clone().into());
                return Ok(self.lanes_of(&value, &wanted));
            }
            File::ForkInstance | File::JoinInstance => {
                let instance =
                    *self.b.function.params().first().ok_or_else(|| misused(register))?;
                return Ok(self.lanes_of(&instance.into(), &wanted));
            }
            File::CycleCounter => {
                let scope = uint(spirv::Scope::Subgroup as u32);
                let time = self.b.op(Op::ReadClockKHR, type_of(Kind::Uint, 2), &[&scope]);
                return Ok(self.lanes_of(&time, &wanted));
            }
            File::ConstantBuffer => return self.constants(register, &wanted),
            File::IndexableTemp => self.pointer(register)?.0,
            File::ImmediateBuffer => self
                .declared(register.file, Some(0))
                .ok_or_else(|| misused(register))?
                .global
                .clone()
                .into(),
            File::This => self.class_instances(1)?,
            _ => return self.read_wires(register, &wanted, None),
        };
        let index = self.index(last()?, 0)?;
        let value = self.element(&array, &index)?;
        Ok(self.lanes_of(&value, &wanted))
    }

    fn constants(&mut self, register: &Register, wanted: &[usize]) -> Result<Lanes> {
        if register.indices.len() != 2 + usize::from(self.scope.has_ranges) {
            return Err(misused(register));
        }
        if register.fixed(0).is_none() {
            // The members of a class instance are in whichever buffer the host has put it.
            let (selector, ty) =
                (self.index(&register.indices[0], 0)?, type_of(Kind::Uint, wanted.len()));
            let buffers = self.scope.resources.iter().filter(|it| it.file == register.file);
            let values = self.dispatch(
                selector,
                buffers.map(|it| it.id),
                std::slice::from_ref(ty),
                |this, id| {
                    let mut chosen = register.clone();
                    chosen.indices[0] = Index { offset: Some(id), relative: None };
                    let lanes = this.constants(&chosen, wanted)?;
                    Ok(vec![this.gather(&lanes, Kind::Uint)])
                },
            )?;
            return Ok(self.scatter(&values[0]));
        }
        let (block, resource) = self.pointer(register)?;
        let (ty, index) =
            (resource.global.content.innermost(), &register.indices[register.indices.len() - 1]);
        let Some(fixed) = index.fixed() else {
            let last = ty.members().len() - 1;
            let index = self.index(index, ty.members()[last].offset().unwrap_or(0) / 16)?;
            let registers = self.b.access(&block, &[&uint(last as u32)]);
            let value = self.element(&registers, &index)?;
            return Ok(self.lanes_of(&value, wanted));
        };
        let (mut lanes, mut loaded) =
            (Lanes::new(), SmallVec::<[(Vec<Operand>, Operand); 4]>::new());
        for component in wanted {
            let offset = fixed.checked_mul(16).map(|start| start + 4 * *component as u32);
            let Some((path, lane)) = offset.and_then(|offset| locate(ty, offset)) else {
                lanes.push(Lane::Bits(0));
                continue;
            };
            let at = loaded.iter().position(|it| it.0 == path).unwrap_or_else(|| {
                let pointer = self.b.access(&block, &path.iter().collect::<Vec<_>>());
                loaded.push((path, self.b.load(&pointer)));
                loaded.len() - 1
            });
            lanes.push(Lane::Of(loaded[at].1.clone(), lane));
        }
        Ok(lanes)
    }

    /// Like [`Raiser::fetch`], with the modifiers applied as they are to this kind of value.
    pub(super) fn modified(
        &mut self,
        register: &Register,
        components: &[usize],
        kind: Kind,
    ) -> Result<Lanes> {
        let lanes = self.fetch(register, components)?;
        self.modify(lanes, register, kind)
    }

    pub(super) fn modify(
        &mut self,
        lanes: Lanes,
        register: &Register,
        kind: Kind,
    ) -> Result<Lanes> {
        if !register.negate && !register.absolute {
            return Ok(lanes);
        }
        let (kind, absolute, negate) = match kind {
            Kind::Float | Kind::Any => (Kind::Float, Op::FAbs, Op::FNegate),
            Kind::Double => (kind, Op::FAbs, Op::FNegate),
            _ => (Kind::Int, Op::SAbs, Op::SNegate),
        };
        let mut value = self.gather(&lanes, kind);
        for (op, _) in
            [(absolute, register.absolute), (negate, register.negate)].iter().filter(|it| it.1)
        {
            value = self.b.same(*op, &[&value]);
        }
        Ok(self.scatter(&value))
    }

    pub(super) fn source(
        &mut self,
        register: &Register,
        components: &[usize],
        kind: Kind,
    ) -> Result<Operand> {
        let lanes = self.modified(register, components, kind)?;
        Ok(self.gather(&lanes, kind))
    }

    /// The first components of an instruction's operand.
    pub(super) fn operand(
        &mut self,
        inst: &Inst,
        position: usize,
        count: u32,
        kind: Kind,
    ) -> Result<Operand> {
        self.source(inst.register(position), &[0, 1, 2, 3][..count as usize], kind)
    }

    /// Writes one of an instruction's destinations, saturated if it says so.
    pub(super) fn result(&mut self, inst: &Inst, position: usize, mut lanes: Lanes) -> Result<()> {
        let form = inst.opcode().form();
        let is_status = position == 1 && form.slots[0] != form.slots[1];
        if inst.has(fields::SATURATE, "sat") && !is_status && !lanes.is_empty() {
            let is_double = form.slots[0] == shadekiln_ir::dxsa::Slot::Value(Kind::Double);
            let value = self.gather(&lanes, if is_double { Kind::Double } else { Kind::Float });
            let [low, high] = [0.0, 1.0].map(|bound| self.float_like(&value, bound));
            let value = self.b.same(Op::NClamp, &[&value, &low, &high]);
            lanes = self.scatter(&value);
        }
        self.write(inst.register(position), &lanes)
    }

    /// Writes a result that the instruction's resource operand swizzles.
    pub(super) fn swizzled_result(
        &mut self,
        inst: &Inst,
        resource: &Register,
        all: &[Lane],
    ) -> Result<()> {
        let lane =
            |it: &usize| all.get(resource.lanes.source(*it)).cloned().unwrap_or(Lane::Bits(0));
        self.result(inst, 0, components(inst.register(0)).iter().map(lane).collect())
    }

    /// Writes the same to each component of a destination.
    pub(super) fn scalar_result(
        &mut self,
        inst: &Inst,
        position: usize,
        lane: &Lane,
    ) -> Result<()> {
        self.result(
            inst,
            position,
            components(inst.register(position)).iter().map(|_| lane.clone()).collect(),
        )
    }

    fn write(&mut self, register: &Register, lanes: &[Lane]) -> Result<()> {
        let written: SmallVec<[_; 4]> =
            components(register).into_iter().zip(lanes.iter().cloned()).collect();
        match register.file {
            _ if written.is_empty() => {}
            File::Temp => {
                let first = self.temporary(register)?;
                match self.declared(File::Temp, register.fixed(0)) {
                    Some(shared) => self.store(&shared.global.clone().into(), &written),
                    None => {
                        written.into_iter().for_each(|(at, lane)| self.temps[first + at] = lane)
                    }
                }
            }
            File::IndexableTemp => {
                let array = self.pointer(register)?.0;
                let index =
                    self.index(register.indices.get(1).ok_or_else(|| misused(register))?, 0)?;
                let is_within = self.is_within(&array, &index);
                self.when(is_within, |this| {
                    let element = this.b.access(&array, &[&index]);
                    this.store(&element, &written);
                    Ok(Vec::new())
                })?;
            }
            _ => self.write_wires(register, &written)?,
        }
        Ok(())
    }

    /// Stores to some parts of a scalar, a vector or an array of scalars, in their order.
    pub(super) fn store(&mut self, pointer: &Operand, parts: &[(usize, Lane)]) {
        let ty = self.b.type_of(pointer).pointee().expect("only pointers are stored to");
        let (kind, count) = (kind_of(ty.innermost()), ty.part_count().unwrap_or(1) as usize);
        let parts = &parts[..parts.partition_point(|part| part.0 < count)];
        if parts.len() == count && !ty.is_array() {
            let value =
                self.gather(&parts.iter().map(|part| part.1.clone()).collect::<Lanes>(), kind);
            return self.b.effect(Op::Store, &[pointer, &value]);
        }
        for (at, lane) in parts {
            let value = self.gather(std::slice::from_ref(lane), kind);
            let part = self.b.access(pointer, &[&Const::u32(*at as u32).into()]);
            self.b.effect(Op::Store, &[&part, &value]);
        }
    }
}
