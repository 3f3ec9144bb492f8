//! Statements, lowered straight to the IR's regions.

use shadekiln_ir::{Block, Cases, Op, Operand};
use spirv::{LoopControl, SelectionControl};

use super::Checker;
use crate::clike::ast::{
    Attribute, Condition, Decl, Expr, ExprKind, Loop, Stmt, StmtKind, TokenRange, Word,
};
use crate::clike::entity::Meaning;
use crate::clike::limits;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::Flags;
use crate::clike::typed::Typed;
use crate::clike::types::Ty;

/// A loop or a switch that the current statement is in.
#[derive(Default)]
pub struct Exit {
    is_loop: bool,
    has_break: bool,
    has_continue: bool,
}

impl Checker {
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        self.locate(statement.at);
        // The error has been reported, and the next statement may well be right.
        _ = self.statement_kind(statement);
    }

    fn statement_kind(&mut self, Stmt { kind, attributes, at }: &Stmt) -> Outcome<()> {
        match kind {
            StmtKind::Declaration(declaration) => self.language.declare(self, declaration)?,
            StmtKind::Expression(expression) => _ = self.expression(expression)?,
            StmtKind::Block(statements) => self.in_block(|checker| checker.statements(statements)),
            StmtKind::If(parts) => self.in_block(|checker| checker.if_statement(parts, attributes)),
            StmtKind::Loop(parts) if self.rules.loop_variables_leak => {
                // A second loop of the block may declare the same variable again.
                let outer = std::mem::replace(&mut self.block_start, self.locals.len());
                self.loop_statement(parts, attributes, *at);
                self.block_start = outer;
            }
            StmtKind::Loop(parts) => {
                self.in_block(|checker| checker.loop_statement(parts, attributes, *at))
            }
            StmtKind::DoWhile(parts) => self.do_while(&parts.0, &parts.1, attributes),
            StmtKind::Switch(selector, body) => {
                self.in_block(|checker| checker.switch(selector, body, attributes))?
            }
            StmtKind::Case(_) => {
                return self.fail(*at, "a label must stand directly in the braces of its `switch`");
            }
            StmtKind::Break | StmtKind::Continue => {
                self.leave(matches!(kind, StmtKind::Break), *at)?
            }
            StmtKind::Return(value) => self.return_statement(value.as_ref(), *at)?,
            StmtKind::Jump(word) => self.language.jump(self, *word)?,
            StmtKind::Broken(words) => self.doubtful.extend(words),
        }
        Ok(())
    }

    fn exits(&mut self) -> &mut Vec<Exit> {
        &mut self.frame.as_mut().expect("statements are in functions").exits
    }

    fn leave(&mut self, is_break: bool, at: TokenRange) -> Outcome<()> {
        let is_reachable = self.code.is_reachable;
        match self.exits().iter_mut().rev().find(|exit| is_break || exit.is_loop) {
            Some(exit) if is_break => exit.has_break |= is_reachable,
            Some(exit) => exit.has_continue |= is_reachable,
            None if is_break => return self.fail(at, "this `break` is in no loop and no `switch`"),
            None => return self.fail(at, "this `continue` is in no loop"),
        }
        self.code.effect(if is_break { Op::Break } else { Op::Continue }, Vec::new());
        Ok(())
    }

    fn return_statement(&mut self, value: Option<&Expr>, at: TokenRange) -> Outcome<()> {
        let frame = self.frame.as_mut().expect("statements are in functions");
        frame.has_return_value |= value.is_some();
        let signature = frame.signature.clone();
        let mut operands = Vec::new();
        match value {
            None if signature.result == Ty::Void => {}
            None => {
                return self.fail(
                    at,
                    format!(
                        "`{}` must return a `{}`",
                        signature.name,
                        self.type_name(&signature.result)
                    ),
                );
            }
            Some(value) if signature.result == Ty::Void => {
                if self.expression(value)?.ty != Ty::Void || !self.rules.has_scopes {
                    return self.fail(
                        value.at,
                        format!("`{}` is `void`, so it cannot return a value", signature.name),
                    );
                }
            }
            Some(value) => {
                let converted = self.converted(value, &signature.result)?;
                operands.push(self.operand(&converted, value.at)?);
                if signature.qualifiers.is(Flags::PRECISE) {
                    self.usage.precise.push(operands[0].clone());
                }
            }
        }
        self.code.effect(Op::Return, operands);
        Ok(())
    }

    /// After an error, the statements under the condition are still checked.
    fn test(&mut self, condition: &Condition) -> Operand {
        if let Some(declaration) = &condition.declaration {
            _ = self.language.declare(self, declaration);
        }
        self.condition(&condition.value)
            .unwrap_or_else(|_| shadekiln_ir::Const::undef(&Ty::BOOL.ir()).into())
    }

    fn check_branch_condition(&mut self, condition: &Condition) {
        if condition.declaration.is_some() && !self.rules.branches_declare {
            self.report(Problem::error(
                condition.value.at,
                "only the condition of a loop can declare a variable",
            ));
        }
    }

    /// After a statement that nothing comes out of, the region ends.
    fn go_on_if(&mut self, is_reachable: bool) {
        if !is_reachable {
            self.code.effect(Op::Unreachable, Vec::new());
        }
    }

    fn if_statement(
        &mut self,
        (condition, yes, no): &(Condition, Stmt, Option<Stmt>),
        attributes: &[Attribute],
    ) {
        self.check_branch_condition(condition);
        let test = self.test(condition);
        let mut regions = Vec::new();
        for branch in [Some(yes), no.as_ref()] {
            let outer = self.code.open();
            if let Some(branch) = branch {
                self.in_block(|checker| checker.statement(branch));
            }
            regions.push(self.code.switch_to(outer));
        }
        if let Some(known) = test.number() {
            return self.code.inline(regions.swap_remove(usize::from(known == 0)));
        }
        self.locate(condition.value.at);
        let (mut blocks, mut goes_on) = (Vec::new(), false);
        for region in regions {
            let outer = self.code.switch_to(region);
            let (block, is_reachable) = self.code.close(outer, Op::Yield, Vec::new());
            blocks.push(block);
            goes_on |= is_reachable;
        }
        self.code.control(Op::If, vec![test, selection_hint(attributes)], blocks, None);
        self.go_on_if(goes_on);
    }

    fn loop_body(&mut self, body: &Stmt) {
        match &body.kind {
            _ if self.rules.locals_hide_loop_variables => {
                self.in_block(|checker| checker.statement(body))
            }
            StmtKind::Block(statements) => self.statements(statements),
            _ => self.statement(body),
        }
    }

    fn loop_statement(&mut self, parts: &Loop, attributes: &[Attribute], at: TokenRange) {
        if let Some(start) = &parts.start {
            self.statement(start);
        }
        let steps = self.unrolled_steps(parts, at);
        self.exits().push(Exit { is_loop: true, ..Exit::default() });
        let (outer, is_reachable) = (self.code.open(), self.code.is_reachable);
        let test = parts
            .condition
            .as_ref()
            .map(|condition| self.test(condition))
            .filter(|test| test.number() != Some(1));
        if let Some(test) = &test {
            let regions = vec![self.code.exit(Op::Yield), self.code.exit(Op::Break)];
            self.code.control(Op::If, vec![test.clone(), Operand::Imm(0)], regions, None);
        }
        let locals = self.locals.len();
        match steps {
            Some((counter, values)) => _ = self.unroll(counter, values, &parts.body),
            None => self.loop_body(&parts.body),
        }
        self.locals.truncate(locals);
        let (body, _) = self.code.close(outer, Op::Continue, Vec::new());
        let exit = self.exits().pop().expect("it was pushed above");
        let outer = self.code.open();
        if let Some(step) = &parts.step {
            _ = self.expression(step);
        }
        let (continuing, _) = self.code.close(outer, Op::Repeat, Vec::new());
        self.locate(at);
        self.code.control(Op::Loop, vec![loop_hint(attributes)], vec![body, continuing], None);
        self.go_on_if(exit.has_break || (is_reachable && test.is_some()));
    }

    fn do_while(&mut self, body: &Stmt, condition: &Expr, attributes: &[Attribute]) {
        self.exits().push(Exit { is_loop: true, ..Exit::default() });
        let outer = self.code.open();
        self.in_block(|checker| checker.statement(body));
        let (body, reaches_end) = self.code.close(outer, Op::Continue, Vec::new());
        let exit = self.exits().pop().expect("it was pushed above");
        let outer = self.code.open();
        let test =
            self.condition(condition).unwrap_or_else(|_| shadekiln_ir::Const::bool(false).into());
        let may_end = (reaches_end || exit.has_continue) && test.number() != Some(1);
        let (continuing, _) = self.code.close(outer, Op::RepeatIf, vec![test]);
        self.code.control(Op::Loop, vec![loop_hint(attributes)], vec![body, continuing], None);
        self.go_on_if(exit.has_break || may_end);
    }

    /// Writes a loop that runs `body` for each index below `count`.
    pub fn repeat(
        &mut self,
        count: &Operand,
        body: impl FnOnce(&mut Self, Operand) -> Outcome<()>,
    ) -> Outcome<()> {
        let counter = self.code.spill(&shadekiln_ir::Const::u32(0).into());
        let outer = self.code.open();
        let index = self.code.load(&counter);
        let goes_on = self.code.test(Op::ULessThan, &[&index, count]);
        let regions = vec![self.code.exit(Op::Yield), self.code.exit(Op::Break)];
        self.code.control(Op::If, vec![goes_on, Operand::Imm(0)], regions, None);
        let outcome = body(self, index);
        let (body, _) = self.code.close(outer, Op::Continue, Vec::new());
        let outer = self.code.open();
        let index = self.code.load(&counter);
        let next = self.code.same(Op::IAdd, &[&index, &shadekiln_ir::Const::u32(1).into()]);
        self.code.store(&counter, &next);
        let (continuing, _) = self.code.close(outer, Op::Repeat, Vec::new());
        self.code.control(Op::Loop, vec![Operand::Imm(0)], vec![body, continuing], None);
        outcome
    }

    /// The counter of a loop that must be unrolled, with the value that it has in each turn.
    fn unrolled_steps(&mut self, parts: &Loop, at: TokenRange) -> Option<(Word, Vec<Typed>)> {
        let earlier = self.earlier.as_ref()?;
        earlier
            .variable_offsets
            .iter()
            .find(|offset| (at.start..at.end).contains(&offset.start))?;
        let StmtKind::Declaration(Decl::Variables(_, declarators)) = &parts.start.as_ref()?.kind
        else {
            return None;
        };
        let (counter, first) = (declarators[0].name.word(), declarators[0].initializer.as_ref()?);
        let (condition, step) = (&parts.condition.as_ref()?.value, parts.step.as_ref()?);
        let is_in_step = |token: u32| (step.at.start..step.at.end).contains(&token);
        if earlier
            .writes
            .iter()
            .any(|(local, token)| *local == counter.at.start && !is_in_step(*token))
        {
            return None;
        }
        let Some(Meaning::Value(variable)) = self.find_local(counter.token) else { return None };
        let ty = variable.ty.clone();
        let is_counter = |target: &Expr| matches!(target.kind, ExprKind::Name(name) if name.token == counter.token);
        let values = self.attempt(|checker| {
            let mut values = vec![checker.converted(first, &ty)?];
            loop {
                let value = values[values.len() - 1].clone();
                let next = checker.with_constant(counter, value.clone(), |checker| {
                    match checker.condition(condition)?.number() {
                        Some(0) => return Ok(None),
                        Some(_) if values.len() <= limits::UNROLLED as usize => {}
                        _ => return checker.fail(at, "it cannot be unrolled"),
                    }
                    let (op, amount) = match &step.kind {
                        ExprKind::Increment { op, target, .. } if is_counter(target) => {
                            (*op, checker.number(&ty, 1.0))
                        }
                        ExprKind::Assign(Some(op), target, amount) if is_counter(target) => {
                            (*op, checker.value(amount)?)
                        }
                        _ => return checker.fail(at, "it cannot be unrolled"),
                    };
                    let next = checker.language.binary(checker, op, value, amount, at)?;
                    checker.language.convert(checker, next, &ty, at).map(Some)
                })?;
                let Some(next) = next else { break };
                values.push(next);
            }
            values.pop();
            Ok(values)
        })?;
        self.unrolled += values.len() as u32;
        (self.unrolled <= limits::UNROLLED && !values.is_empty() && ty.is_scalar())
            .then_some((counter, values))
    }

    fn with_constant<T>(
        &mut self,
        name: Word,
        value: Typed,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.in_block(|checker| {
            checker.redeclare(name, Meaning::Value(value));
            check(checker)
        })
    }

    /// The loop stays, with a copy of its body for each value of the counter. So `break` and
    /// `continue` need no care, and a driver that unrolls the loop finds each test constant.
    fn unroll(&mut self, counter: Word, values: Vec<Typed>, body: &Stmt) -> Outcome<()> {
        let current = self.value(&Expr::new(ExprKind::Name(counter), counter.at))?;
        for value in values {
            let is_turn =
                self.arithmetic(crate::clike::ast::BinaryOp::Equal, &current, &value, counter.at)?;
            let (is_turn, outer) = (self.operand(&is_turn, counter.at)?, self.code.open());
            self.with_constant(counter, value, |checker| {
                checker.in_block(|checker| checker.statement(body))
            });
            self.code.close_if(outer, is_turn);
        }
        Ok(())
    }

    fn switch(
        &mut self,
        condition: &Condition,
        body: &[Stmt],
        attributes: &[Attribute],
    ) -> Outcome<()> {
        self.check_branch_condition(condition);
        if let Some(declaration) = &condition.declaration {
            self.language.declare(self, declaration)?;
        }
        let selector = self.value(&condition.value)?;
        let selector = self.language.selector(self, selector, None, condition.value.at)?;
        let is_label = |statement: &Stmt| matches!(statement.kind, StmtKind::Case(_));
        let (before, mut rest) =
            body.split_at(body.iter().position(is_label).unwrap_or(body.len()));
        if self.rules.has_strict_switch {
            if let Some(first) = before.first() {
                return self
                    .fail(first.at, "this stands before the first label, so it can never run");
            }
            if let Some(last) = body
                .last()
                .filter(|last| is_label(last) && self.dialect.is_es && self.dialect.version == 300)
            {
                return self.fail(last.at, "a statement must follow the last label");
            }
        }
        self.exits().push(Exit::default());
        self.unevaluated(|checker| checker.statements(before));
        let (mut arms, mut regions): (Vec<Cases>, Vec<Block>) = Default::default();
        let (mut seen, mut reaches_end) = (rustc_hash::FxHashSet::default(), false);
        while !rest.is_empty() {
            let (labels, after) = rest.split_at(rest.iter().take_while(|it| is_label(it)).count());
            let statements;
            (statements, rest) =
                after.split_at(after.iter().position(is_label).unwrap_or(after.len()));
            let mut cases = Cases::default();
            for label in labels {
                match self.case_label(label, &selector.ty) {
                    Ok(value) if !seen.insert(value) => {
                        _ = self.report(Problem::error(
                            label.at,
                            "this `switch` has this label already",
                        ))
                    }
                    Ok(Some(value)) => cases.values.push(value),
                    Ok(None) => cases.default = true,
                    Err(_) => {}
                }
            }
            let outer = self.code.open();
            self.statements(statements);
            let region;
            (region, reaches_end) = self.code.close(
                outer,
                if rest.is_empty() { Op::Break } else { Op::Fallthrough },
                Vec::new(),
            );
            arms.push(cases);
            regions.push(region);
        }
        let exit = self.exits().pop().expect("it was pushed above");
        let has_default = seen.contains(&None);
        if !has_default {
            arms.push(Cases { values: Vec::new(), default: true });
            regions.push(self.code.exit(Op::Break));
        }
        self.locate(condition.value.at);
        let mut operands =
            vec![self.operand(&selector, condition.value.at)?, selection_hint(attributes)];
        operands.extend(arms.into_iter().map(Operand::from));
        self.code.control(Op::Switch, operands, regions, None);
        self.go_on_if(exit.has_break || reaches_end || !has_default);
        Ok(())
    }

    /// The bits of a label, or `None` for `default`.
    fn case_label(&mut self, label: &Stmt, selector: &Ty) -> Outcome<Option<u64>> {
        let StmtKind::Case(Some(value)) = &label.kind else { return Ok(None) };
        let typed = self.unevaluated(|checker| checker.value(value))?;
        let typed = self.language.selector(self, typed, Some(selector), value.at)?;
        match typed.constant().and_then(|constant| constant.bits()) {
            Some(bits) => Ok(Some(bits)),
            None => self.fail(value.at, "a label must be a constant integer"),
        }
    }
}

fn has_attribute(attributes: &[Attribute], names: &[&str]) -> bool {
    attributes
        .iter()
        .any(|attribute| names.iter().any(|name| name.eq_ignore_ascii_case(attribute.name.text())))
}

fn selection_hint(attributes: &[Attribute]) -> Operand {
    let hint = if has_attribute(attributes, &["flatten"]) {
        SelectionControl::FLATTEN
    } else if has_attribute(attributes, &["branch", "dont_flatten"]) {
        SelectionControl::DONT_FLATTEN
    } else {
        SelectionControl::NONE
    };
    Operand::Imm(hint.bits())
}

fn loop_hint(attributes: &[Attribute]) -> Operand {
    let hint = if has_attribute(attributes, &["unroll"]) {
        LoopControl::UNROLL
    } else if has_attribute(attributes, &["loop", "dont_unroll", "fastopt"]) {
        LoopControl::DONT_UNROLL
    } else {
        LoopControl::NONE
    };
    Operand::Imm(hint.bits())
}
