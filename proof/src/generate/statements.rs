//! Statements. Loops run at most three times, and every construct may pass values on.

use shadekiln_ir::{Block, Builder, Cases, Op, Operand, Type, rewrite};
use spirv::StorageClass;

use super::{Generator, number};

const DEEPEST: u32 = 4;
const EXITS: [Op; 3] = [Op::Break, Op::Continue, Op::Return];

impl Generator<'_> {
    pub fn statement(&mut self, b: &mut Builder, depth: u32) {
        self.budget = self.budget.saturating_sub(1);
        match self.rng.u32(..if depth < DEEPEST && self.budget > 0 { 13 } else { 8 }) {
            0 | 1 => {
                let (pointer, value) = (self.pick(&self.words.clone()), self.word(b, 2));
                b.effect(Op::Store, &[&pointer, &value]);
            }
            2 | 3 => {
                let (whole, levels) = match self.rng.bool() {
                    true => (self.pick(&self.composites.clone()), self.rng.u32(..3)),
                    false => (
                        b.access(&self.buffer.clone().into(), &[&number(self.typed_member())]),
                        self.rng.u32(..4),
                    ),
                };
                let pointer = self.part(b, &whole, levels);
                let value = self.value(b, &b.type_of(&pointer).pointee().expect("it is a pointer"));
                b.effect(Op::Store, &[&pointer, &value]);
            }
            4 => {
                let levels = self.rng.u32(..3);
                let value = self.word(b, levels);
                self.values.push(value);
            }
            5 if !self.callees.is_empty() => self.call(b),
            5..8 => {
                let value = self.word(b, 2);
                self.record(b, &value);
            }
            8..11 => self.selection(b, depth + 1),
            11 => self.switch(b, depth + 1),
            _ => self.looping(b, depth + 1),
        }
    }

    fn typed_member(&mut self) -> u32 {
        self.rng.u32(1..self.buffer.content.members().len() as u32)
    }

    fn call(&mut self, b: &mut Builder) {
        let callee = self.pick(self.callees);
        let mut locals = self.words.clone();
        locals.retain(|pointer| b.type_of(pointer).class() == Some(StorageClass::Function));
        self.rng.shuffle(&mut locals);
        let arguments = callee.params.iter().zip(&locals).map(|(ty, own)| match ty.class() {
            Some(_) if self.may_alias => self.pick(&locals[..2]),
            Some(_) => own.clone(),
            None => self.word(b, 1),
        });
        let operands = [Operand::Callee(callee.clone())].into_iter().chain(arguments).collect();
        let result = b.op_with(Op::Call, &Type::u32(), operands);
        self.values.push(result);
    }

    /// Ends a region. Values that are passed as they are make swaps and rotations.
    fn end(&mut self, b: &mut Builder, op: Op, count: usize) {
        let recent = self.values[self.values.len().saturating_sub(4)..].to_vec();
        let mut value = |this: &mut Self| {
            if !recent.is_empty() && this.rng.bool() { this.pick(&recent) } else { this.word(b, 1) }
        };
        let values: Vec<_> = (0..count).map(|_| value(self)).collect();
        b.effect(op, &values.iter().collect::<Vec<_>>());
    }

    /// A few statements, and then `last` or, if it `may_jump`, sometimes another exit.
    fn region(&mut self, b: &mut Builder, depth: u32, last: (Op, usize), may_jump: bool) -> Block {
        let in_scope = self.values.len();
        let region = b.region(|b| {
            (0..self.rng.u32(..4)).for_each(|_| self.statement(b, depth));
            // Returns are rare, so that most of a program runs.
            let kind = self.pick(&[0, 0, 0, 1, 1, 1, 2, 3, 3, 3, 3]);
            let jump = self
                .exits
                .get(kind)
                .copied()
                .flatten()
                .filter(|_| may_jump && (kind != 2 || depth > 1));
            let (op, count) = jump.map_or(last, |count| (EXITS[kind], count));
            self.end(b, op, count);
        });
        self.values.truncate(in_scope);
        region
    }

    fn finish(
        &mut self,
        b: &mut Builder,
        op: Op,
        operands: Vec<Operand>,
        regions: Vec<Block>,
        results: usize,
    ) {
        self.values.extend(b.construct(op, operands, regions, &vec![Type::u32(); results]));
    }

    fn selection(&mut self, b: &mut Builder, depth: u32) {
        let (condition, results, jumper) =
            (self.condition(b, 1, 2), self.rng.usize(..3), self.rng.usize(..2));
        let regions = (0..2)
            .map(|side| self.region(b, depth, (Op::Yield, results), side == jumper))
            .collect();
        self.finish(b, Op::If, vec![condition, Operand::Imm(0)], regions, results);
    }

    fn switch(&mut self, b: &mut Builder, depth: u32) {
        let (arms, results) = (self.rng.u32(1..5), self.rng.usize(..3));
        let (selector, default) = (self.below(b, 2 * arms), self.rng.u32(..arms));
        let (mut operands, mut regions) = (vec![selector, Operand::Imm(0)], Vec::new());
        let outer = self.exits[0].replace(results);
        for arm in 0..arms {
            let count = self.rng.usize(usize::from(arm != default)..3);
            let values = [arm, arm + arms].into_iter().take(count).map(u64::from).collect();
            operands.push(Cases { values, default: arm == default }.into());
            let falls = arm + 1 < arms && self.rng.u32(..3) == 0;
            regions.push(self.region(
                b,
                depth,
                if falls { (Op::Fallthrough, 0) } else { (Op::Break, results) },
                arm + 1 < arms,
            ));
        }
        self.exits[0] = outer;
        self.finish(b, Op::Switch, operands, regions, results);
    }

    fn looping(&mut self, b: &mut Builder, depth: u32) {
        let (carried, results, tests_last) =
            (self.rng.usize(..3), self.rng.usize(..3), self.rng.bool());
        let (trips, in_scope) = (self.below(b, 4), self.values.len());
        let first: Vec<_> = (0..carried).map(|_| self.word(b, 0)).collect();
        let mut params =
            |count| (0..count).map(|_| b.function.new_value(Type::u32())).collect::<Vec<_>>();
        let (own, passed) = (params(1 + carried), params(carried));
        let counter = Operand::Value(own[0]);
        self.values.extend(rewrite::operands(&own));
        let inside = [Some(results), Some(carried), self.exits[2]];
        let outer = std::mem::replace(&mut self.exits, inside);
        let mut body = b.region(|b| {
            if !tests_last {
                let goes_on = b.test(Op::ULessThan, &[&counter, &trips]);
                let arms = vec![
                    b.region(|b| b.effect(Op::Yield, &[])),
                    b.region(|b| self.end(b, Op::Break, results)),
                ];
                self.finish(b, Op::If, vec![goes_on, Operand::Imm(0)], arms, 0);
            }
        });
        body.insts.extend(self.region(b, depth, (Op::Continue, carried), false).insts);

        self.exits = [None; 3];
        self.values.extend(rewrite::operands(&passed));
        let (next, goes_on) =
            (b.function.new_value(Type::u32()), b.function.new_value(Type::bool()));
        let ending =
            if tests_last { (Op::RepeatIf, carried + results) } else { (Op::Repeat, carried) };
        let mut continuing = self.region(b, DEEPEST - 1, ending, false);
        let mut last = continuing.insts.pop().expect("a region has a terminator");
        let inst = |op, operands, result| {
            shadekiln_ir::Inst::new(op, operands, last.origin).giving(result)
        };
        continuing.insts.push(inst(Op::IAdd, vec![counter, number(1)], next));
        continuing.insts.push(inst(Op::ULessThan, vec![next.into(), trips], goes_on));
        last.operands.splice(
            0..0,
            tests_last.then_some(goes_on).into_iter().chain([next]).map(Operand::Value),
        );
        continuing.insts.push(last);

        self.exits = outer;
        self.values.truncate(in_scope);
        let regions = vec![Block { params: own, ..body }, Block { params: passed, ..continuing }];
        self.finish(
            b,
            Op::Loop,
            [vec![Operand::Imm(0), number(0)], first].concat(),
            regions,
            results,
        );
    }
}
