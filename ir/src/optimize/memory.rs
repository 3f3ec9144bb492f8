//! Knows what memory holds, so that a load can take the value of an earlier load or store.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::StorageClass;

use crate::{Access, Callees, Function, Inst, Operand, Root, Roots, Value};

/// Memory that no other cell overlaps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    /// A variable whose address we can follow everywhere.
    Local(Value),
    /// Memory that no shader can write.
    Constant,
    /// Private variables and what parameters point to, which may be the same.
    Outside,
}

/// Says that memory holds a value, for as long as the stamp is that of its cell.
#[derive(Clone)]
pub struct Fact {
    pub value: Operand,
    stamp: u32,
}

pub struct Memory {
    /// Pointers to what other invocations can write have none.
    cells: FxHashMap<Operand, Cell>,
    written: FxHashMap<Cell, u32>,
    /// When all cells were last written.
    flushed: u32,
    clock: u32,
}

/// What an instruction does through one of its operands.
fn access(inst: &Inst, at: usize, callees: &Callees) -> Access {
    let summary = inst.callee().and_then(|callee| callees.get(callee));
    summary
        .and_then(|summary| summary.params.get(at.checked_sub(1)?).copied())
        .unwrap_or_else(|| inst.op.access(at))
}

impl Memory {
    pub fn new(function: &Function, callees: &Callees) -> Memory {
        let (roots, mut escaped) = (Roots::new(function), FxHashSet::default());
        let mut pointers = FxHashMap::default();
        function.walk(|inst| {
            for (at, operand) in inst.operands.iter().enumerate() {
                let Some(class) = function.try_type_of(operand).and_then(|ty| ty.class()) else {
                    continue;
                };
                let root = roots.root(operand);
                if let (Root::Local(variable), true) =
                    (&root, access(inst, at, callees).contains(Access::ESCAPE))
                {
                    escaped.insert(*variable);
                }
                pointers.insert(operand, (class, root));
            }
        });
        let cells = pointers.into_iter().filter_map(|(pointer, (class, root))| {
            use StorageClass::{Function, Input, Private, PushConstant, Uniform, UniformConstant};
            let cell = match (root, class) {
                (Root::Local(variable), _) if !escaped.contains(&variable) => Cell::Local(variable),
                (Root::Global(global), _) if global.is_volatile() => return None,
                // Some built-ins change, such as after a demotion.
                (Root::Global(global), Input) if global.is_builtin() => Cell::Outside,
                (Root::Global(_), Input | Uniform | UniformConstant | PushConstant) => {
                    Cell::Constant
                }
                (_, Function | Private) => Cell::Outside,
                _ => return None,
            };
            Some((pointer.clone(), cell))
        });
        Memory { cells: cells.collect(), written: FxHashMap::default(), flushed: 0, clock: 0 }
    }

    /// A fact about what `pointer` points to now, unless that can change unseen.
    pub fn fact(&self, pointer: &Operand, value: Operand) -> Option<Fact> {
        Some(Fact { value, stamp: self.stamp(pointer)? })
    }

    pub fn holds(&self, pointer: &Operand, fact: &Fact) -> bool {
        self.stamp(pointer) == Some(fact.stamp)
    }

    fn stamp(&self, pointer: &Operand) -> Option<u32> {
        Some(match self.cells.get(pointer)? {
            Cell::Constant => 0,
            cell => self.written.get(cell).map_or(0, |stamp| *stamp).max(self.flushed),
        })
    }

    /// Forgets all that can change, as at the top of a loop.
    pub fn flush(&mut self) {
        self.clock += 1;
        self.flushed = self.clock;
    }

    /// Forgets what an instruction that clobbers memory may have written.
    pub fn clobber(&mut self, inst: &Inst, callees: &Callees) {
        self.clock += 1;
        let mut only_locals = inst.op == crate::Op::Store;
        for (at, operand) in inst.operands.iter().enumerate() {
            if !access(inst, at, callees).contains(Access::WRITE) {
                continue;
            }
            match self.cells.get(operand) {
                Some(cell @ Cell::Local(_)) => drop(self.written.insert(*cell, self.clock)),
                _ => only_locals &= at != 0,
            }
        }
        if !only_locals {
            self.written.insert(Cell::Outside, self.clock);
        }
    }
}
