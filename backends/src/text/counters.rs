//! Keeps what is computed from the counters of loops out of temporaries.
//!
//! In WebGL 1, an index and the test of a loop may name a counter, and no other variable (GLSL ES
//! 1.00, appendix A). A counter changes only between rounds, so such a value can be computed again
//! at each use.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Block, Inst, Op, Operand, Value};

use super::schedule::Form;
use super::{Emitter, Language};

/// The most operations in an expression that is repeated. Each level could double its text.
const LARGEST: u32 = 256;

#[derive(Default)]
struct Counters {
    /// All variables of the function. Nothing but their own uses can change them.
    locals: FxHashSet<Value>,
    /// The counters that are variables, of the loops around the present block.
    variables: FxHashSet<Value>,
    /// The operations in each value that depends on nothing but counters and constants.
    sizes: FxHashMap<Value, u32>,
    /// The indices and the tests of loops.
    restricted: Vec<Value>,
}

impl<L: Language> Emitter<'_, L> {
    /// Has indices and the tests of loops spelled out at each use, where counters are all they read.
    pub fn repeat_counter_expressions(&mut self) {
        let mut counters = Counters::default();
        counters.block(self.function.body());
        let Counters { mut sizes, mut restricted, .. } = counters;
        while let Some(value) = restricted.pop() {
            let Some(inst) = sizes.remove(&value).and(self.definitions.of(value)) else { continue };
            if self.schedule.forms[value] != Form::Unused {
                self.schedule.to_mut().forms[value] = Form::Repeated;
            }
            restricted.extend(inst.uses());
        }
    }
}

impl Counters {
    fn block(&mut self, block: &Block) {
        for inst in &block.insts {
            match inst.op {
                Op::Loop => {
                    self.enter_loop(inst);
                    continue;
                }
                Op::Variable => self.locals.extend(inst.result()),
                Op::AccessChain | Op::InBoundsAccessChain => self.restricted.extend(inst.uses()),
                Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                    self.restricted.extend(inst.operands.last().and_then(Operand::value));
                }
                _ => {}
            }
            for region in &inst.regions {
                self.block(region);
            }
            if let (Some(result), Some(size)) = (inst.result(), self.size(inst)) {
                self.sizes.insert(result, size);
            }
        }
    }

    fn enter_loop(&mut self, the_loop: &Inst) {
        let (body, continuing) = (&the_loop.regions[0], &the_loop.regions[1]);
        if let [counter] = body.params[..] {
            self.sizes.insert(counter, 1);
        }
        let stores = continuing.insts.iter().filter(|inst| inst.op == Op::Store);
        let mut stepped: Vec<Value> = stores.filter_map(|it| it.operands[0].value()).collect();
        body.walk(&mut |inst| {
            if inst.op != Op::Load {
                stepped.retain(|variable| !inst.uses().any(|value| value == *variable));
            }
        });
        stepped.retain(|variable| self.locals.contains(variable));
        let test = body.insts.iter().find(|inst| inst.op == Op::If);
        self.restricted.extend(test.and_then(|inst| inst.operands[0].value()));

        self.variables.extend(&stepped);
        self.block(body);
        self.variables.retain(|variable| !stepped.contains(variable));
    }

    fn size(&self, inst: &Inst) -> Option<u32> {
        if inst.op == Op::Load {
            return self.variables.contains(&inst.operands[0].value()?).then_some(1);
        }
        if !inst.regions.is_empty() || !inst.op.effects().is_pure() || inst.op == Op::Variable {
            return None;
        }
        let mut size = 1;
        for operand in &inst.operands {
            match operand {
                Operand::Const(_) | Operand::Imm(_) => {}
                Operand::Value(value) => size += self.sizes.get(value)?,
                _ => return None,
            }
        }
        (size <= LARGEST).then_some(size)
    }
}
