//! Gives each loop the plainest shape that it can have.

use shadekiln_ir::{Block, Const, Effects, Inst, Op, Result, Type};
use spirv::{LoopControl, StorageClass};

use super::statement::{Loop, Shape, Statement, ends_in_jump};
use super::{Declared, Emitter, Expr, Hint, Ident, Language};
use super::{Frame, Targets};

impl<'f, L: Language> Emitter<'f, L> {
    pub(super) fn lower_loop(&mut self, inst: &'f Inst) -> Result<()> {
        let (hints, firsts) = inst.loop_operands();
        let (body, continuing) = (&inst.regions[0], &inst.regions[1]);
        if L::ANALYZES_LOOPS && self.changes_nothing(inst) {
            return Ok(());
        }
        let results = self.declare_results(inst)?;
        let mut carried = Targets::new();
        for param in &continuing.params {
            carried.push(Some(self.declare_value(Declared::Variable, *param, None)?));
        }
        let mut params = Targets::new();
        for (param, first) in body.params.iter().zip(firsts) {
            let is_undefined = first.constant().is_some_and(Const::is_undef);
            let first = if is_undefined { None } else { Some(self.value(first)?) };
            let name = self.declare_value(Declared::Variable, *param, first)?;
            self.last_uses.insert(name, 0);
            params.push(Some(name));
        }

        self.frames.push(Frame {
            results: results.clone(),
            continuing: Some(carried),
            ..Frame::default()
        });
        let (mut statements, ()) = self.collect(|e| e.block(body))?;
        let (step, repeats) = self.collect(|e| {
            let last = e.instructions(continuing)?;
            e.repeat(last, &params, &results).map_err(|error| error.or_at(last.origin))
        })?;
        let continues = self.frames.pop().map_or(0, |frame| frame.continues);
        let has_continue = continues > remove_last_continues(&mut statements);

        let hints = LoopControl::from_bits_truncate(hints[0].imm().unwrap_or(0));
        let hint =
            [(LoopControl::UNROLL, Hint::Unroll), (LoopControl::DONT_UNROLL, Hint::DontUnroll)]
                .into_iter()
                .find(|(bit, _)| hints.contains(*bit));
        let mut hint = hint.map(|(_, hint)| hint);
        if L::ANALYZES_LOOPS {
            if repeats.is_none() && !breaks(&statements) && !exits(&statements) && !exits(&step) {
                return Err(self.unsupported("a loop that has no way out"));
            }
            // fxc would try to unroll it for the sake of its derivatives, and give up.
            let has_derivatives = inst.effects(self.callees).contains(Effects::CONVERGENT);
            hint = hint.or((has_derivatives && !self.is_short(body)).then_some(Hint::DontUnroll));
        }
        let attribute = hint.and_then(|hint| L::hint(self, hint));
        let shape = self.shape(&mut statements, step, repeats, has_continue)?;
        self.statements.push(Statement::Loop(Box::new(Loop {
            attribute,
            shape,
            body: statements,
        })));
        Ok(())
    }

    /// Such a loop ends in its first round or never, and a shader has to end.
    fn changes_nothing(&mut self, the_loop: &Inst) -> bool {
        let mut is_idle = the_loop.results.is_empty() && the_loop.regions[0].params.is_empty();
        let mut count = 0;
        for region in &the_loop.regions {
            region.walk(&mut |inst| {
                count += 1;
                is_idle &= match inst.op {
                    Op::Load => {
                        self.type_of(&inst.operands[0]).class() == Some(StorageClass::Function)
                    }
                    Op::Return | Op::Call => false,
                    op => op.effects().is_pure(),
                };
            });
        }
        // Positions count all instructions, and a variable may have its home among these.
        is_idle &= !(self.position..self.position + count).any(|at| self.homes.contains_key(&at));
        self.position += if is_idle { count } else { 0 };
        is_idle
    }

    /// Whether the first test in a loop's body compares with a small constant.
    fn is_short(&self, body: &Block) -> bool {
        let test = body.insts.iter().find(|inst| inst.op == Op::If);
        let test = test.and_then(|inst| self.definitions.of(inst.operands[0].value()?));
        test.and_then(|inst| inst.operands.get(1)?.number())
            .is_some_and(|bound| (1..=64).contains(&bound))
    }

    /// Asks for the loop that was just emitted to be unrolled.
    pub fn unroll_last(&mut self) {
        let attribute = L::hint(self, Hint::Unroll);
        if let Some(Statement::Loop(the_loop)) = self.statements.last_mut() {
            the_loop.attribute = attribute;
        }
    }

    /// Lowers the end of a continuing region, and returns the condition for another round.
    fn repeat(
        &mut self,
        inst: &'f Inst,
        params: &Targets,
        results: &Targets,
    ) -> Result<Option<Expr>> {
        match inst.op {
            Op::Repeat => self.copy(params, &inst.operands).map(|()| None),
            Op::RepeatIf => {
                let (next, leaving) = inst.operands[1..].split_at(params.len());
                let mut condition = self.value(&inst.operands[0])?;
                if params.iter().flatten().any(|param| param.is_in(&condition)) {
                    condition = self.temporary(&Type::bool(), condition)?;
                }
                self.copy(results, leaving)?;
                self.copy(params, next)?;
                Ok(Some(condition))
            }
            _ => self.terminator(inst).map(|()| None),
        }
    }

    fn shape(
        &mut self,
        body: &mut Vec<Statement>,
        mut step: Vec<Statement>,
        repeats: Option<Expr>,
        has_continue: bool,
    ) -> Result<Shape> {
        let is_wgsl = L::SYNTAX.wgsl_statements;
        // WGSL refuses a loop that has no way out, even if it is never entered.
        let formal_exit = (is_wgsl && !breaks(body)).then(|| Expr::atom("true"));
        let fits_head = step.len() <= if is_wgsl { 1 } else { 3 }
            && step.iter().all(|statement| matches!(statement, Statement::Assign { .. }));
        match repeats {
            None if fits_head => {
                let condition = take_guard(body).or(formal_exit);
                return Ok(Shape::For { start: self.take_start(&step), condition, step });
            }
            Some(condition) if step.is_empty() && !is_wgsl => return Ok(Shape::DoWhile(condition)),
            _ if is_wgsl => {
                return Ok(Shape::Continuing {
                    statements: step,
                    until: repeats.map(Expr::negated).or(formal_exit.map(Expr::negated)),
                });
            }
            _ => {
                step.extend(repeats.map(|it| Statement::when(it.negated(), vec![Statement::Break])))
            }
        }
        let mut condition = None;
        if has_continue {
            // `continue` can only go to the top, so the continuing region moves there.
            let started = self.variable(&Type::bool(), "", Some(Expr::atom("false")))?;
            let start = Statement::Assign { target: started.clone(), value: Expr::atom("true") };
            body.splice(..0, [Statement::when(started, step), start]);
        } else {
            condition = take_guard(body);
            if !ends_in_jump(body) {
                body.append(&mut step);
            }
        }
        Ok(Shape::For { start: None, condition, step: Vec::new() })
    }

    /// Takes the declaration just before the loop, if it is of a counter that is dead after it.
    fn take_start(&mut self, step: &[Statement]) -> Option<Statement> {
        let is_stepped = |name: &Ident| {
            step.iter().any(|it| matches!(it, Statement::Assign { target, .. } if name.is(target)))
        };
        let is_bare =
            |statement: &Statement| matches!(statement, Statement::Declare { value: None, .. });
        let mut at = self.statements.iter().rposition(|statement| !is_bare(statement))?;
        // Tables that the body reads are set up just before the loop. A counter that starts from a
        // literal can move past them, and WebGL 1 takes no loop without that.
        let mut named: Vec<Ident> = Vec::new();
        for (index, statement) in self.statements[..=at].iter().enumerate().rev().take(64) {
            match statement {
                Statement::Declare { name, value: Some(first), .. } if is_stepped(name) => {
                    if Ident::all_in(first).next().is_none()
                        && first.node().is_none()
                        && !named.contains(name)
                    {
                        at = index;
                    }
                    break;
                }
                Statement::Declare { value: None, .. } => {}
                Statement::Assign { target, value } if target.node().is_some() => {
                    named.extend(Ident::all_in(target).chain(Ident::all_in(value)))
                }
                _ => break,
            }
        }
        let Statement::Declare { name, .. } = &self.statements[at] else { return None };
        let ends_here = self.last_uses.get(name).is_some_and(|last| *last < self.position);
        (is_stepped(name) && ends_here).then(|| self.statements.remove(at))
    }

    pub(super) fn emit_continue(&mut self) {
        let Some(frame) = self.frames.last_mut() else { return };
        if frame.continuing.is_none() && !L::SYNTAX.continue_in_switch {
            let flag = *frame.continue_flag.get_or_insert_with(|| self.writer.local(""));
            self.assign(flag.expr(), Expr::atom("true"));
            return self.statements.push(Statement::Break);
        }
        let the_loop = self.frames.iter_mut().rev().find(|frame| frame.continuing.is_some());
        the_loop.into_iter().for_each(|frame| frame.continues += 1);
        self.statements.push(Statement::Continue);
    }

    /// Emits `do { … } while (condition);` around what `body` emits.
    pub fn repeat_while(
        &mut self,
        condition: Expr,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (body, ()) = self.collect(body)?;
        let shape = match L::SYNTAX.wgsl_statements {
            true => Shape::Continuing { statements: Vec::new(), until: Some(condition.negated()) },
            false => Shape::DoWhile(condition),
        };
        self.statements.push(Statement::Loop(Box::new(Loop { attribute: None, shape, body })));
        Ok(())
    }

    /// Emits `for (uint i = 0; i < count; i++) { … }` around what `body` emits, given `i`.
    pub fn count_to(
        &mut self,
        count: Expr,
        body: impl FnOnce(&mut Self, Expr) -> Result<()>,
    ) -> Result<()> {
        let [zero, one] = [self.constant(&Const::u32(0))?, self.constant(&Const::u32(1))?];
        self.count_from(zero, count, one, body)
    }

    /// As `count_to`, from `first` on in steps of `stride`.
    pub fn count_from(
        &mut self,
        first: Expr,
        count: Expr,
        stride: Expr,
        body: impl FnOnce(&mut Self, Expr) -> Result<()>,
    ) -> Result<()> {
        let counter = self.variable(&Type::u32(), "i", Some(first))?;
        let start = self.statements.pop();
        let (body, ()) = self.collect(|e| body(e, counter.clone()))?;
        let condition = Some(Expr::binary(counter.clone(), "<", count));
        let value = Expr::binary(counter.clone(), "+", stride);
        let shape = Shape::For {
            start,
            condition,
            step: vec![Statement::Assign { target: counter, value }],
        };
        self.statements.push(Statement::Loop(Box::new(Loop { attribute: None, shape, body })));
        Ok(())
    }
}

/// Whether a `break` in these statements leaves the loop that they are the body of.
fn breaks(body: &[Statement]) -> bool {
    body.iter().any(|statement| match statement {
        Statement::If { then, otherwise, .. } => breaks(then) || breaks(otherwise),
        other => matches!(other, Statement::Break),
    })
}

/// Whether any of these statements leaves the function.
fn exits(body: &[Statement]) -> bool {
    body.iter().any(|statement| match statement {
        Statement::If { then, otherwise, .. } => exits(then) || exits(otherwise),
        Statement::Switch { arms, .. } => arms.iter().any(|arm| exits(&arm.body)),
        Statement::Loop(inner) => exits(&inner.body),
        other => matches!(other, Statement::Exit(_)),
    })
}

/// Takes a leading `if (…) break;`, and returns the condition for going on.
fn take_guard(body: &mut Vec<Statement>) -> Option<Expr> {
    let Some(Statement::If { attribute: None, condition, then, otherwise }) = body.first() else {
        return None;
    };
    let is_guard = matches!(then[..], [Statement::Break]) && otherwise.is_empty();
    let condition = is_guard.then(|| condition.clone().negated())?;
    body.remove(0);
    Some(condition)
}

/// Removes each `continue` that the end of the body follows anyway, and counts them.
fn remove_last_continues(body: &mut Vec<Statement>) -> usize {
    match body.last_mut() {
        Some(Statement::Continue) => body.pop().map_or(0, |_| 1 + remove_last_continues(body)),
        Some(Statement::If { condition, then, otherwise, .. }) => {
            let removed = remove_last_continues(then) + remove_last_continues(otherwise);
            if then.is_empty() && !otherwise.is_empty() {
                std::mem::swap(then, otherwise);
                *condition = condition.clone().negated();
            }
            removed
        }
        _ => 0,
    }
}
