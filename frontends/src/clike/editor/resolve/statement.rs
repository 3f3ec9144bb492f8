//! Statements, which decide how long a local lives.

use super::Resolver;
use crate::clike::ast::{Condition, Loop, Stmt, StmtKind};

impl Resolver<'_> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn nested(&mut self, statement: &Stmt) {
        self.in_block(|resolver| resolver.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        self.attributes(&statement.attributes);
        match &statement.kind {
            StmtKind::Declaration(declaration) => self.declaration(declaration),
            StmtKind::Expression(value)
            | StmtKind::Case(Some(value))
            | StmtKind::Return(Some(value)) => self.expression(value),
            StmtKind::Block(statements) => {
                self.in_block(|resolver| resolver.statements(statements))
            }
            StmtKind::If(parts) => self.in_block(|resolver| {
                let (condition, yes, no) = &**parts;
                resolver.condition(condition);
                resolver.nested(yes);
                if let Some(no) = no {
                    resolver.nested(no);
                }
            }),
            StmtKind::Loop(parts) if self.names.rules.loop_variables_leak => self.repeat(parts),
            StmtKind::Loop(parts) => self.in_block(|resolver| resolver.repeat(parts)),
            StmtKind::DoWhile(parts) => {
                self.nested(&parts.0);
                self.expression(&parts.1);
            }
            StmtKind::Switch(selector, statements) => self.in_block(|resolver| {
                resolver.condition(selector);
                resolver.statements(statements);
            }),
            StmtKind::Broken(words) => {
                // It keeps only its words, so it ends after as many of those.
                let start = self.place(statement.at.start);
                let rest = self.unit.tokens.get(start..).unwrap_or_default().iter().enumerate();
                if let Some((last, _)) =
                    rest.filter(|(_, token)| token.is_word()).take(words.len()).last()
                {
                    self.guess(start..start + last + 1);
                }
            }
            StmtKind::Case(None)
            | StmtKind::Return(None)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Jump(_) => {}
        }
    }

    fn repeat(&mut self, parts: &Loop) {
        if let Some(start) = &parts.start {
            self.statement(start);
        }
        if let Some(condition) = &parts.condition {
            self.condition(condition);
        }
        if let Some(step) = &parts.step {
            self.expression(step);
        }
        self.nested(&parts.body);
    }

    fn condition(&mut self, condition: &Condition) {
        match &condition.declaration {
            Some(declaration) => self.declaration(declaration),
            None => self.expression(&condition.value),
        }
    }
}
