//! Confines explicit layouts to buffers, as Vulkan demands.
//!
//! naga gives a struct or array one type, with offsets and strides, wherever it is used. Here each
//! type in a buffer gets a twin that takes the layout over, and whole loads and stores convert.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Code, Diagnostic, Result, SpirvVersion};
use spirv::{Decoration, Op, StorageClass};

use crate::words::{HEADER, instructions};

const VERSION: usize = 1;
const BOUND: usize = 3;
/// Before `OpCopyLogical`, a conversion takes an instruction for each part.
const MOST_PARTS: u32 = 60_000;

fn is_buffer(class: u32) -> bool {
    use StorageClass::{PushConstant, StorageBuffer, Uniform};
    matches!(StorageClass::from_u32(class), Some(Uniform | StorageBuffer | PushConstant))
}

fn is_layout(decoration: u32) -> bool {
    use Decoration::{ArrayStride, ColMajor, MatrixStride, Offset};
    matches!(Decoration::from_u32(decoration), Some(ArrayStride | ColMajor | MatrixStride | Offset))
}

struct Rewriter<'a> {
    /// The types of the members or elements of each struct and array, and how often they repeat.
    parts: FxHashMap<u32, (&'a [u32], u32)>,
    twins: FxHashMap<u32, u32>,
    /// For each pointer into a buffer and each type of one, what naga has it point to.
    pointees: FxHashMap<u32, u32>,
    output: Vec<u32>,
}

pub(super) fn confine(words: &[u32]) -> Result<Vec<u32>> {
    let mut rewriter = Rewriter {
        parts: FxHashMap::default(),
        twins: FxHashMap::default(),
        pointees: FxHashMap::default(),
        output: words[..HEADER].to_vec(),
    };
    rewriter.find_buffer_types(words);
    for (op, instruction) in instructions(words) {
        let op = op.expect("naga takes its opcodes from the same crate");
        rewriter.rewrite(op, &instruction[1..])?;
    }
    Ok(rewriter.output)
}

impl<'a> Rewriter<'a> {
    fn find_buffer_types(&mut self, words: &'a [u32]) {
        let (mut constants, mut pending) = (FxHashMap::default(), Vec::new());
        for (op, instruction) in instructions(words) {
            match (op, &instruction[1..]) {
                (Some(Op::Constant), &[_, id, value]) => _ = constants.insert(id, value),
                (Some(Op::TypeStruct | Op::TypeRuntimeArray), [id, parts @ ..]) => {
                    self.parts.insert(*id, (parts, 1));
                }
                (Some(Op::TypeArray), [id, element, length]) => {
                    self.parts.insert(*id, (std::slice::from_ref(element), constants[length]));
                }
                (Some(Op::TypePointer), &[id, class, pointee]) if is_buffer(class) => {
                    self.pointees.insert(id, pointee);
                    pending.push(pointee);
                }
                (Some(Op::Variable | Op::AccessChain | Op::CopyObject), [ty, id, ..]) => {
                    if let Some(&pointee) = self.pointees.get(ty) {
                        self.pointees.insert(*id, pointee);
                    }
                }
                _ => {}
            }
        }
        let mut seen = FxHashSet::default();
        while let Some(ty) = pending.pop() {
            if let Some(&(parts, _)) = self.parts.get(&ty).filter(|_| seen.insert(ty)) {
                let twin = self.new_id();
                self.twins.insert(ty, twin);
                pending.extend(parts);
            }
        }
    }

    fn new_id(&mut self) -> u32 {
        self.output[BOUND] += 1;
        self.output[BOUND] - 1
    }

    fn push(&mut self, op: Op, head: &[u32], tail: &[u32]) {
        self.output.push(((1 + head.len() + tail.len()) as u32) << 16 | op as u32);
        self.output.extend(head.iter().chain(tail));
    }

    fn twin(&self, ty: u32) -> u32 {
        self.twins.get(&ty).copied().unwrap_or(ty)
    }

    /// The plain type that `pointer` leads to, if in the buffer that type has a twin.
    fn aggregate_at(&self, pointer: u32) -> Option<u32> {
        self.pointees.get(&pointer).copied().filter(|ty| self.twins.contains_key(ty))
    }

    fn rewrite(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        match (op, operands) {
            (Op::Decorate | Op::MemberDecorate, [id, rest @ ..]) if self.twins.contains_key(id) => {
                self.push(op, &[self.twin(*id)], rest);
            }
            (Op::Decorate, [_, kind, ..]) | (Op::MemberDecorate, [_, _, kind, ..])
                if is_layout(*kind) => {}
            (Op::Name | Op::MemberName, [id, rest @ ..]) if self.twins.contains_key(id) => {
                self.push(op, operands, &[]);
                self.push(op, &[self.twin(*id)], rest);
            }
            (Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray, [id, ..])
                if self.twins.contains_key(id) =>
            {
                self.push(op, operands, &[]);
                self.push(op, &operands.iter().map(|&id| self.twin(id)).collect::<Vec<_>>(), &[]);
            }
            (Op::TypePointer, &[id, class, pointee]) if is_buffer(class) => {
                self.push(op, &[id, class, self.twin(pointee)], &[]);
            }
            (Op::Load, &[ty, id, from, ref rest @ ..]) if self.aggregate_at(from).is_some() => {
                let loaded = self.new_id();
                self.push(op, &[self.twin(ty), loaded, from], rest);
                self.convert(ty, Direction::FromBuffer, loaded, id)?;
            }
            (Op::Store, &[to, value, ref rest @ ..]) if let Some(ty) = self.aggregate_at(to) => {
                let converted = self.new_id();
                self.convert(ty, Direction::ToBuffer, value, converted)?;
                self.push(op, &[to, converted], rest);
            }
            _ => self.push(op, operands, &[]),
        }
        Ok(())
    }

    /// Recurses on the depth of `ty`, which naga bounds.
    fn convert(&mut self, ty: u32, direction: Direction, value: u32, result: u32) -> Result<()> {
        let sides = |this: &Self, ty| match direction {
            Direction::FromBuffer => (this.twin(ty), ty),
            Direction::ToBuffer => (ty, this.twin(ty)),
        };
        let (_, to) = sides(self, ty);
        if self.output[VERSION] >= SpirvVersion(4).word() {
            self.push(Op::CopyLogical, &[to, result, value], &[]);
            return Ok(());
        }
        let (parts, repeats) = self.parts[&ty];
        if repeats > MOST_PARTS || self.output[BOUND] > MOST_PARTS * 16 {
            let message = "an array is too large to copy to or from a buffer as a whole";
            return Err(Diagnostic::error(Code::Limit, message).help("use `vulkan1.2` or later"));
        }
        let mut converted = Vec::new();
        for (index, &part) in (0..repeats).flat_map(|_| parts).enumerate() {
            let mut id = self.new_id();
            self.push(Op::CompositeExtract, &[sides(self, part).0, id, value, index as u32], &[]);
            if self.twins.contains_key(&part) {
                let extracted = std::mem::replace(&mut id, self.new_id());
                self.convert(part, direction, extracted, id)?;
            }
            converted.push(id);
        }
        self.push(Op::CompositeConstruct, &[to, result], &converted);
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Direction {
    FromBuffer,
    ToBuffer,
}
