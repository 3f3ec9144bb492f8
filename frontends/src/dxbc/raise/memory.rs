//! Raw and structured buffers, shared memory, atomics and barriers.
//!
//! Out of range, a load or an atomic gives zero and nothing is written.

use shadekiln_ir::dxsa::{File, Instruction, Kind, Opcode, Register, fields};
use shadekiln_ir::{Inst, Op, Operand, Result, Stage, Type};
use spirv::{MemorySemantics, Scope, StorageClass};

use super::image::sides;
use super::lanes::{Lane, kind_of};
use super::registers::{components, misused};
use super::sample::has_status;
use super::{Raiser, uint};

pub fn atomic_op(opcode: Opcode) -> Option<Op> {
    use Opcode::*;
    Some(match opcode {
        AtomicAnd | ImmAtomicAnd => Op::AtomicAnd,
        AtomicOr | ImmAtomicOr => Op::AtomicOr,
        AtomicXor | ImmAtomicXor => Op::AtomicXor,
        AtomicIadd | ImmAtomicIadd => Op::AtomicIAdd,
        AtomicImax | ImmAtomicImax => Op::AtomicSMax,
        AtomicImin | ImmAtomicImin => Op::AtomicSMin,
        AtomicUmax | ImmAtomicUmax => Op::AtomicUMax,
        AtomicUmin | ImmAtomicUmin => Op::AtomicUMin,
        AtomicCmpStore | ImmAtomicCmpExch => Op::AtomicCompareExchange,
        ImmAtomicExch => Op::AtomicExchange,
        _ => return None,
    })
}

/// An array of words.
struct Words {
    /// The array itself, or the block that has it as its member.
    pointer: Operand,
    is_block: bool,
    length: Operand,
    stride: Option<u32>,
}

/// The first word of an access.
struct Address {
    words: Words,
    first: Operand,
    /// Whether the structure exists, and how many of its words are known to follow.
    element: Option<(Operand, u64)>,
}

impl Raiser<'_> {
    fn words(&mut self, register: &Register) -> Result<Words> {
        let (pointer, resource) = self.pointer(register)?;
        let length = match (resource.global.class, resource.global.content.part_count()) {
            (StorageClass::Workgroup, Some(length)) => uint(length),
            (StorageClass::StorageBuffer, _) => {
                self.b.op(Op::ArrayLength, &Type::u32(), &[&pointer, &Operand::Imm(0)])
            }
            _ => return Err(misused(register)),
        };
        Ok(Words {
            pointer,
            is_block: register.file != File::Shared,
            length,
            stride: resource.stride,
        })
    }

    /// Takes a byte offset, after the index of a structure if the memory is structured.
    fn address(&mut self, register: &Register, parts: &[Operand]) -> Result<Address> {
        let words = self.words(register)?;
        let (element, offset) = match (words.stride, parts) {
            (None, [offset]) => (None, offset),
            (Some(stride), [index, offset]) => (Some((index, u64::from(stride))), offset),
            _ => return Err(misused(register)),
        };
        let mut first = self.b.with_bits(Op::ShiftRightLogical, offset, 2);
        let element = element.map(|(index, stride)| {
            let (count, start) = (
                self.b.with_bits(Op::UDiv, &words.length, stride),
                self.b.with_bits(Op::IMul, index, stride),
            );
            first = self.b.same(Op::IAdd, &[&start, &first]);
            let room = offset.number().map_or(0, |offset| stride.saturating_sub(offset / 4));
            (self.b.test(Op::ULessThan, &[index, &count]), room)
        });
        Ok(Address { words, first, element })
    }

    fn is_in_range(&mut self, address: &Address, word: usize) -> Operand {
        let index = self.b.with_bits(Op::IAdd, &address.first, word as u64);
        let fits = self.b.test(Op::ULessThan, &[&index, &address.words.length]);
        match &address.element {
            Some((exists, room)) if (word as u64) < *room => exists.clone(),
            Some((exists, _)) => self.b.same(Op::LogicalAnd, &[exists, &fits]),
            None => fits,
        }
    }

    /// Visits the pointer of each of these words that exists, and gives what the visits do.
    fn each_word(
        &mut self,
        address: &Address,
        words: &[usize],
        mut visit: impl FnMut(&mut Self, usize, &Operand) -> Option<Operand>,
    ) -> Result<Vec<Operand>> {
        let mut results = Vec::new();
        // A structure is there or not as a whole, while raw memory may end at any word.
        for group in words.chunks(if address.element.is_some() { 4 } else { 1 }) {
            let is_in_range = self.is_in_range(address, group[group.len() - 1]);
            results.extend(self.when(is_in_range, |this| {
                let visited = group.iter().filter_map(|word| {
                    let (member, index) =
                        (uint(0), this.b.with_bits(Op::IAdd, &address.first, *word as u64));
                    let path = &[&member, &index][usize::from(!address.words.is_block)..];
                    let pointer = this.b.access(&address.words.pointer, path);
                    visit(this, *word, &pointer)
                });
                Ok(visited.collect())
            })?);
        }
        Ok(results)
    }

    fn scalars(&mut self, inst: &Inst, positions: std::ops::Range<usize>) -> Result<Vec<Operand>> {
        positions.map(|position| self.operand(inst, position, 1, Kind::Uint)).collect()
    }

    pub(super) fn load_words(&mut self, inst: &Inst) -> Result<()> {
        let (form, last) = (inst.opcode().form(), inst.arguments().len() - 1);
        let (resource, parts) = (inst.register(last), self.scalars(inst, form.outputs..last)?);
        let address = self.address(resource, &parts)?;
        let written = components(inst.register(0));
        let is_read = |word: &usize| written.iter().any(|it| resource.lanes.source(*it) == *word);
        let (words, mut lanes): (Vec<_>, _) =
            ((0..4).filter(is_read).collect(), [const { Lane::Bits(0) }; 4]);
        let values =
            self.each_word(&address, &words, |this, _, pointer| Some(this.b.load(pointer)))?;
        words.into_iter().zip(values).for_each(|(word, value)| lanes[word] = Lane::Of(value, 0));
        self.swizzled_result(inst, resource, &lanes)?;
        // No target can tell whether a buffer's page is resident.
        if has_status(inst) { self.scalar_result(inst, 1, &Lane::Bits(u32::MAX)) } else { Ok(()) }
    }

    pub(super) fn store_words(&mut self, inst: &Inst) -> Result<()> {
        let (resource, last) = (writable(inst.register(0))?, inst.arguments().len() - 1);
        let parts = self.scalars(inst, 1..last)?;
        let address = self.address(resource, &parts)?;
        let lanes = self.modified(inst.register(last), &[0, 1, 2, 3], Kind::Any)?;
        self.each_word(&address, &components(resource), |this, word, pointer| {
            this.store(pointer, &[(0, lanes[word].clone())]);
            None
        })?;
        Ok(())
    }

    pub(super) fn buffer_size(&mut self, inst: &Inst) -> Result<()> {
        let register = inst.register(1);
        let size = if self.resource(register)?.global.content.is_handle() {
            let (pointer, image) = self.image(register)?;
            if image.dim != spirv::Dim::DimBuffer {
                return Err(misused(register));
            }
            let handle = self.b.load(&pointer);
            self.size(&handle, image, None)
        } else {
            let Words { length, stride, .. } = self.words(register)?;
            let (op, by) = stride.map_or((Op::IMul, 4), |stride| (Op::UDiv, stride));
            self.b.with_bits(op, &length, by.into())
        };
        self.scalar_result(inst, 0, &Lane::Of(size, 0))
    }

    fn apply_atomic(&mut self, op: Op, pointer: &Operand, values: &[Operand]) -> Operand {
        let is_shared = self.b.type_of(pointer).class() == Some(StorageClass::Workgroup);
        let scope = if is_shared { Scope::Workgroup } else { Scope::Device };
        let mut operands = vec![pointer.clone(), uint(scope as u32)];
        // One set of semantics for each value, and the comparand comes last.
        operands.extend(values.iter().map(|_| uint(0)).chain(values.iter().rev().cloned()));
        self.b.op_with(op, &self.b.type_of(&values[0]), operands)
    }

    pub(super) fn atomic(&mut self, inst: &Inst, op: Op) -> Result<()> {
        let at = inst.opcode().form().outputs;
        let register = writable(inst.register(at - 1))?;
        let resource = self.resource(register)?;
        let image = resource.global.content.innermost().image();
        let kind = image.map_or(Kind::Uint, |image| kind_of(&image.texel));
        let values =
            (at + 1..inst.arguments().len()).map(|position| self.operand(inst, position, 1, kind));
        let values = values.collect::<Result<Vec<_>>>()?;
        let before = match image {
            Some(_) if kind == Kind::Float => return Err(misused(register)),
            Some(image) => {
                let (pointer, coordinates) =
                    (self.pointer(register)?.0, self.operand(inst, at, sides(image), Kind::Int)?);
                let handle = self.b.load(&pointer);
                let size = self.size(&handle, image, None);
                let is_inside = self.is_inside(&coordinates, &size);
                self.when(is_inside, |this| {
                    let ty = image.texel.pointer(StorageClass::Image);
                    let texel =
                        this.b.op(Op::ImageTexelPointer, &ty, &[&pointer, &coordinates, &uint(0)]);
                    Ok(vec![this.apply_atomic(op, &texel, &values)])
                })?
            }
            None => {
                let parts = 0..1 + usize::from(resource.stride.is_some());
                let parts = parts.map(|part| self.source(inst.register(at), &[part], Kind::Uint));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                let address = self.address(register, &parts)?;
                self.each_word(&address, &[0], |this, _, pointer| {
                    Some(this.apply_atomic(op, pointer, &values))
                })?
            }
        };
        if at == 2 { self.scalar_result(inst, 0, &Lane::Of(before[0].clone(), 0)) } else { Ok(()) }
    }

    /// Allocating gives the count from before, and consuming that from after.
    pub(super) fn count(&mut self, inst: &Inst) -> Result<()> {
        let (register, resource) = (inst.register(1), self.resource(inst.register(1))?);
        let counter = resource.counter.clone().ok_or_else(|| misused(register))?;
        let block = self.descriptor(register, resource, counter.into())?;
        let pointer = self.b.access(&block, &[&uint(0)]);
        let consumes = inst.opcode() == Opcode::ImmAtomicConsume;
        let before = self.apply_atomic(
            if consumes { Op::AtomicISub } else { Op::AtomicIAdd },
            &pointer,
            &[uint(1)],
        );
        let count = self.b.with_bits(Op::ISub, &before, consumes.into());
        self.scalar_result(inst, 0, &Lane::Of(count, 0))
    }

    pub(super) fn sync(&mut self, inst: &Inst) -> Result<()> {
        let has = |flag| inst.has(fields::SYNC, flag);
        if has("threads") || has("sharedMemory") {
            self.require_stage(Stage::Compute, inst)?;
        }
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, has("sharedMemory"));
        semantics.set(
            MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY,
            has("uavGroup") || has("uavGlobal"),
        );
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, !semantics.is_empty());
        let is_global = has("uavGlobal") || self.scope.stage != Stage::Compute;
        let (group, order) = (uint(Scope::Workgroup as u32), uint(semantics.bits()));
        let scope = if is_global { uint(Scope::Device as u32) } else { group.clone() };
        if has("threads") {
            self.b.effect(Op::ControlBarrier, &[&group, &scope, &order]);
        } else if !semantics.is_empty() {
            self.b.effect(Op::MemoryBarrier, &[&scope, &order]);
        }
        Ok(())
    }
}

fn writable(register: &Register) -> Result<&Register> {
    if matches!(register.file, File::Uav | File::Shared) {
        Ok(register)
    } else {
        Err(misused(register))
    }
}
