//! Checks syntax once more, and notes what only an editor asks for: the type of each expression,
//! and the overload that each call chose.

use shadekiln_ir::{Const, Name};

use super::Checker;
use crate::clike::ast::{Decl, Stmt, TokenRange};
use crate::clike::entity::Signature;
use crate::clike::keys::BodyKey;
use crate::clike::typed::Typed;
use crate::clike::types::Ty;

/// An expression is here once for each time that it was checked, and not at all after an error.
#[derive(Default)]
pub struct Trace {
    pub expressions: Vec<(TokenRange, Ty, Option<Const>)>,
    /// Each call of an author's function, with the name of that function's symbol.
    pub calls: Vec<(TokenRange, Name)>,
}

impl Trace {
    pub fn types(&self, at: TokenRange) -> impl Iterator<Item = &Ty> {
        self.expressions.iter().filter(move |it| it.0 == at).map(|it| &it.1)
    }

    pub fn constant(&self, at: TokenRange) -> Option<Const> {
        self.expressions.iter().find(|it| it.0 == at)?.2.clone()
    }

    /// Adds what checking these statements as the body of `key` finds.
    pub fn add_body(&mut self, key: &BodyKey, statements: &[Stmt]) {
        self.record(Checker::for_body(key), |checker| checker.body(key, statements));
    }

    pub fn add_declarations(&mut self, checker: Checker, declarations: &[Decl]) {
        self.record(checker, |checker| {
            for declaration in declarations {
                _ = checker.language.declare(checker, declaration);
            }
        });
    }

    fn record(&mut self, mut checker: Checker, check: impl FnOnce(&mut Checker)) {
        checker.trace = Some(Box::new(std::mem::take(self)));
        check(&mut checker);
        *self = *checker.trace.expect("nothing takes it away");
    }
}

impl Checker {
    /// Syntax that is borrowed from another item has other tokens, so it leaves no trace.
    fn own_trace(&mut self) -> Option<&mut Trace> {
        if self.borrowed_at.is_some() { None } else { self.trace.as_deref_mut() }
    }

    #[inline]
    pub(super) fn trace_expression(&mut self, at: TokenRange, value: &Typed) {
        if let Some(trace) = self.own_trace() {
            trace.expressions.push((at, value.ty.clone(), value.constant().cloned()));
        }
    }

    #[inline]
    pub(super) fn trace_call(&mut self, at: TokenRange, callee: &Signature) {
        if let Some(trace) = self.own_trace() {
            trace.calls.push((at, callee.symbol.name.clone()));
        }
    }
}
