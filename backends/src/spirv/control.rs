//! Writes regions as blocks with merge instructions and phis.

use shadekiln_ir::{Block, Inst, Op, Operand, Value};
use spirv::Op as Spv;

use super::emit::{Construct, Emitter, write_operands};

/// The lone terminator of a region that does nothing else.
fn bare(region: &Block) -> Option<&Inst> {
    if let [only] = &region.insts[..] { Some(only) } else { None }
}

fn is_bare(region: &Block, op: Op) -> bool {
    bare(region).is_some_and(|only| only.op == op)
}

impl<'f> Emitter<'f> {
    pub fn label(&mut self, label: u32) {
        self.code.op(Spv::Label).id(label).end();
        self.block = label;
        if let Some(debugger) = &mut self.debugger {
            debugger.end_block();
        }
    }

    pub fn region(&mut self, region: &'f Block) {
        for inst in &region.insts {
            self.describe(inst);
            match inst.op {
                Op::If => self.selection(inst),
                Op::Switch => self.switch(inst),
                Op::Loop => self.looping(inst),
                Op::Yield | Op::Break | Op::Continue | Op::Fallthrough | Op::Repeat => {
                    let target = self.edge(inst.op, &inst.operands);
                    self.code.op(Spv::Branch).id(target).end();
                }
                Op::RepeatIf => self.repeat_if(inst),
                _ => self.instruction(inst),
            }
        }
    }

    fn open(&mut self, exit: Op) -> u32 {
        let label = self.new_id();
        self.constructs.push(Construct { exit, label, carried: 0, incoming: Vec::new() });
        label
    }

    fn close(&mut self) -> Construct {
        self.constructs.pop().expect("constructs are closed in the order of opening")
    }

    fn innermost(&mut self, exit: Op) -> &mut Construct {
        let found = self.constructs.iter_mut().rfind(|construct| construct.exit == exit);
        found.expect("the verifier checked that each exit has its construct")
    }

    /// Records an edge from the current block, and returns where it goes.
    fn edge(&mut self, exit: Op, values: &[Operand]) -> u32 {
        let edge = (self.block, self.operand_ids(values));
        let construct = self.innermost(exit);
        construct.incoming.push(edge);
        construct.label
    }

    /// Starts the block that the innermost construct's edges go to, where they define `values`.
    fn join(&mut self, values: &[Value]) {
        let Construct { label, incoming, .. } = self.close();
        self.label(label);
        for (index, value) in values.iter().enumerate() {
            let definition = &self.function.values[*value];
            match &incoming[..] {
                [] => self.ids[*value] = self.undef(&definition.ty),
                [(_, ids)] if definition.decorations.is_empty() => self.ids[*value] = ids[index],
                _ => {
                    let (ty, id) = (self.ty(&definition.ty), self.define(*value));
                    self.code.op(Spv::Phi).id(ty).id(id);
                    for (block, ids) in &incoming {
                        self.code.id(ids[index]).id(*block);
                    }
                    self.code.end();
                }
            }
        }
    }

    fn branch_if(&mut self, condition: u32, [yes, no]: [u32; 2]) {
        self.code.op(Spv::BranchConditional).id(condition).id(yes).id(no).end();
    }

    fn selection(&mut self, inst: &'f Inst) {
        let (condition, hint) = (self.id(&inst.operands[0]), inst.operands[1].imm().unwrap_or(0));
        let empty = inst.regions.iter().rposition(|region| is_bare(region, Op::Yield));
        // A conditional break or continue needs no construct of its own.
        if let Some(stay) = empty.filter(|_| hint == 0 && inst.results.is_empty())
            && let Some(exit) = bare(&inst.regions[1 - stay])
            && matches!(exit.op, Op::Break | Op::Continue)
        {
            let mut targets = [self.edge(exit.op, &exit.operands); 2];
            targets[stay] = self.new_id();
            self.branch_if(condition, targets);
            return self.label(targets[stay]);
        }
        let merge = self.open(Op::Yield);
        let targets = [0, 1].map(|side| {
            let passed = &inst.regions[side].terminator().operands;
            if empty == Some(side) { self.edge(Op::Yield, passed) } else { self.new_id() }
        });
        self.code.op(Spv::SelectionMerge).id(merge).word(hint).end();
        self.branch_if(condition, targets);
        for (region, target) in inst.regions.iter().zip(targets).filter(|(_, t)| *t != merge) {
            self.label(target);
            self.region(region);
        }
        self.join(&inst.results);
    }

    fn switch(&mut self, inst: &'f Inst) {
        let (selector, hint) = (self.id(&inst.operands[0]), inst.operands[1].imm().unwrap_or(0));
        let merge = self.open(Op::Break);
        let mut falls_in = false;
        let labels = inst.regions.iter().map(|region| {
            let is_empty = !falls_in && inst.results.is_empty() && is_bare(region, Op::Break);
            falls_in = region.terminator().op == Op::Fallthrough;
            if is_empty { merge } else { self.new_id() }
        });
        let labels: Vec<u32> = labels.collect();
        let arms = || inst.arms().zip(&labels);
        let default = arms().find(|((cases, _), _)| cases.default).map_or(merge, |arm| *arm.1);
        self.code.op(Spv::SelectionMerge).id(merge).word(hint).end();
        self.code.op(Spv::Switch).id(selector).id(default);
        let ty = self.function.type_of(&inst.operands[0]);
        for ((cases, _), label) in arms() {
            cases.values.iter().for_each(|value| _ = self.code.number(ty, *value).id(*label));
        }
        self.code.end();
        self.open(Op::Fallthrough);
        for (index, ((_, region), label)) in arms().enumerate().filter(|(_, arm)| *arm.1 != merge) {
            self.innermost(Op::Fallthrough).label = *labels.get(index + 1).unwrap_or(&merge);
            self.label(*label);
            self.region(region);
        }
        self.close();
        self.join(&inst.results);
    }

    fn looping(&mut self, inst: &'f Inst) {
        let ((hints, first), body, continuing) =
            (inst.loop_operands(), &inst.regions[0], &inst.regions[1]);
        let (first, before) = (self.operand_ids(first), self.block);
        let merge = self.open(Op::Break);
        let header = self.open(Op::Repeat);
        self.innermost(Op::Repeat).carried = body.params.len();
        let latch = self.open(Op::Continue);
        self.code.op(Spv::Branch).id(header).end();
        self.label(header);
        // Where each phi's back edge goes, which is known only at the end.
        let holes = body.params.iter().zip(first).map(|(param, first)| {
            let (ty, id) = (self.ty(self.function.ty(*param)), self.define(*param));
            self.code.op(Spv::Phi).id(ty).id(id).id(first).id(before).id(0).id(0).end();
            self.code.words.len() - 2
        });
        let holes: Vec<usize> = holes.collect();
        self.code.op(Spv::LoopMerge).id(merge).id(latch);
        write_operands(&mut self.code, hints, &vec![0; hints.len()]);
        let start = self.new_id();
        self.code.op(Spv::Branch).id(start).end();
        self.label(start);
        self.region(body);
        self.join(&continuing.params);
        self.region(continuing);
        for (block, next) in self.close().incoming {
            for (hole, id) in holes.iter().zip(next) {
                self.code.words[*hole..*hole + 2].copy_from_slice(&[id, block]);
            }
        }
        self.join(&inst.results);
    }

    fn repeat_if(&mut self, inst: &Inst) {
        let condition = self.id(&inst.operands[0]);
        let carried = self.innermost(Op::Repeat).carried;
        let (next, results) = inst.operands[1..].split_at(carried);
        let targets = [self.edge(Op::Repeat, next), self.edge(Op::Break, results)];
        self.branch_if(condition, targets);
    }
}
