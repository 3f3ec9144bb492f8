//! Mends what naga's SPIR-V gets wrong about WGSL or about Vulkan.
//!
//! - WGSL takes the count of a shift modulo the width. In SPIR-V a larger one is undefined.
//! - Vulkan's sample mask is an array.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, Op};

use crate::words::{HEADER, instructions};

const BOUND: usize = 3;

#[derive(Default)]
struct Repairer {
    /// The declarations, and then the functions.
    sections: [Vec<u32>; 2],
    next_id: u32,
    /// The bits and the lanes of each integer type.
    integers: FxHashMap<u32, (u32, u32)>,
    constants: FxHashSet<u32>,
    /// Each variable that is a sample mask, with the type that it had.
    masks: FxHashMap<u32, u32>,
    /// What has been declared here, by its op and its operands.
    declared: FxHashMap<(Op, Vec<u32>), u32>,
}

const DECLARATIONS: usize = 0;
const FUNCTIONS: usize = 1;

pub(super) fn repair(words: &[u32]) -> Vec<u32> {
    let mut repairer = Repairer { next_id: words[BOUND], ..Repairer::default() };
    let mut section = DECLARATIONS;
    for (op, instruction) in instructions(words) {
        let op = op.expect("naga takes its opcodes from the same crate");
        if op == Op::Function {
            section = FUNCTIONS;
        }
        repairer.instruction(section, op, instruction[1..].to_vec());
    }
    let mut repaired =
        [&words[..HEADER], &repairer.sections[DECLARATIONS], &repairer.sections[FUNCTIONS]]
            .concat();
    repaired[BOUND] = repairer.next_id;
    repaired
}

impl Repairer {
    fn push(&mut self, section: usize, op: Op, operands: &[u32]) {
        self.sections[section].push((operands.len() as u32 + 1) << 16 | op as u32);
        self.sections[section].extend_from_slice(operands);
    }

    /// Adds an instruction with a new result, which follows its type if it has one.
    fn add(&mut self, section: usize, op: Op, operands: &[u32]) -> u32 {
        let (mut words, id) = (operands.to_vec(), self.next_id);
        self.next_id += 1;
        words.insert(usize::from(!op.is_type()), id);
        self.push(section, op, &words);
        id
    }

    fn declare(&mut self, op: Op, operands: &[u32]) -> u32 {
        let key = (op, operands.to_vec());
        if let Some(id) = self.declared.get(&key) {
            return *id;
        }
        let id = self.add(DECLARATIONS, op, operands);
        self.declared.insert(key, id);
        id
    }

    fn number(&mut self, value: u32) -> u32 {
        let ty = self.declare(Op::TypeInt, &[32, 0]);
        self.declare(Op::Constant, &[ty, value])
    }

    fn instruction(&mut self, section: usize, op: Op, mut operands: Vec<u32>) {
        match (op, &operands[..]) {
            (Op::Decorate, &[id, kind, builtin])
                if kind == Decoration::BuiltIn as u32 && builtin == BuiltIn::SampleMask as u32 =>
            {
                self.masks.insert(id, 0);
            }
            (Op::TypeInt, &[id, bits, _]) => {
                self.integers.insert(id, (bits, 1));
                self.declared.insert((op, operands[1..].to_vec()), id);
            }
            (Op::TypeVector, &[id, element, lanes]) => {
                if let Some(&(bits, _)) = self.integers.get(&element) {
                    self.integers.insert(id, (bits, lanes));
                }
                self.declared.insert((op, operands[1..].to_vec()), id);
            }
            (Op::Constant | Op::ConstantComposite, &[_, id, ..]) => _ = self.constants.insert(id),
            (Op::Variable, &[pointer, id, class, ..]) if self.masks.contains_key(&id) => {
                self.masks.insert(id, pointer);
                let (word, one) = (self.declare(Op::TypeInt, &[32, 0]), self.number(1));
                let array = self.declare(Op::TypeArray, &[word, one]);
                operands = vec![self.declare(Op::TypePointer, &[class, array]), id, class];
            }
            (Op::Load, &[_, _, from, ..]) if self.masks.contains_key(&from) => {
                operands[2] = self.first_element(from)
            }
            (Op::Store, &[to, ..]) if self.masks.contains_key(&to) => {
                operands[0] = self.first_element(to)
            }
            (
                Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic,
                &[ty, _, _, count],
            ) if !self.constants.contains(&count) => {
                operands[3] = self.masked(count, self.integers[&ty]);
            }
            _ => {}
        }
        self.push(section, op, &operands);
    }

    fn first_element(&mut self, mask: u32) -> u32 {
        let zero = self.number(0);
        self.add(FUNCTIONS, Op::AccessChain, &[self.masks[&mask], mask, zero])
    }

    /// A count is a `u32` or a vector of them, whatever is shifted.
    fn masked(&mut self, count: u32, (bits, lanes): (u32, u32)) -> u32 {
        let (mut ty, mut mask) = (self.declare(Op::TypeInt, &[32, 0]), self.number(bits - 1));
        if lanes > 1 {
            ty = self.declare(Op::TypeVector, &[ty, lanes]);
            mask = self
                .declare(Op::ConstantComposite, &[vec![ty], vec![mask; lanes as usize]].concat());
        }
        self.add(FUNCTIONS, Op::BitwiseAnd, &[ty, count, mask])
    }
}
