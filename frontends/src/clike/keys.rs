//! The two pieces of work that are done once for each distinct key: declaring an item, and
//! checking a body.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use shadekiln_ir::{Const, Fingerprint, Name, Shared, Symbol, SymbolData, Value};

use super::ast::{TokenRange, Word};
use super::check::{Checked, Checker, Declared, check_body};
use super::dialect::Dialect;
use super::entity::{Context, Definition, Meaning};
use super::items::ItemKind;
use super::language::Language;
use super::parse::Parser;
use super::problem::Problem;
use super::scope::Environment;
use super::token::Token;

/// Remembers results by their keys. The fingerprint stands for the key, which is made only on a miss.
///
/// Fingerprints hold the numbers of tokens, so they mean nothing to another process.
pub trait Memo {
    fn declared(&self, fingerprint: Fingerprint, key: &dyn Fn() -> ItemKey) -> Arc<Declared>;
    fn checked(&self, fingerprint: Fingerprint, key: &dyn Fn() -> BodyKey) -> Arc<Checked>;
}

/// Remembers nothing.
pub struct NoMemo;

impl Memo for NoMemo {
    fn declared(&self, _: Fingerprint, key: &dyn Fn() -> ItemKey) -> Arc<Declared> {
        Arc::new(key().declare())
    }

    fn checked(&self, _: Fingerprint, key: &dyn Fn() -> BodyKey) -> Arc<Checked> {
        Arc::new(key().check())
    }
}

/// An item without its bodies, with all that it can see.
#[derive(Clone)]
pub struct ItemKey {
    pub fingerprint: Fingerprint,
    pub(crate) language: &'static dyn Language,
    pub(crate) kind: ItemKind,
    pub(crate) tokens: Vec<Token>,
    /// Stands for the tokens and the scope.
    pub(crate) head: Fingerprint,
    pub(crate) scope: Name,
    pub(crate) dialect: Shared<Dialect>,
    pub(crate) environment: Arc<Environment>,
}

/// A function's body, with all that it can see.
#[derive(Clone)]
pub struct BodyKey {
    pub fingerprint: Fingerprint,
    pub(crate) language: &'static dyn Language,
    pub(crate) tokens: Vec<Token>,
    pub(crate) definition: Shared<Definition>,
    pub(crate) dialect: Shared<Dialect>,
    pub(crate) environment: Arc<Environment>,
    pub(crate) variant: Variant,
}

/// A form of a function in which a texel offset becomes constant.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// The parameters that are known.
    pub constants: Vec<(Value, Const)>,
    /// The calls whose arguments should be constant.
    pub calls: Vec<TokenRange>,
}

impl ItemKey {
    pub fn declare(&self) -> Declared {
        let context = Context { scope: self.scope.clone(), ..Context::default() };
        let mut checker = Checker::new(
            self.language,
            self.dialect.clone(),
            self.environment.clone(),
            context,
            self.head,
        );
        let at = TokenRange::one(0);
        match self.kind {
            ItemKind::Directive => _ = self.language.directive(&mut checker, &self.tokens),
            ItemKind::Unclosed => {
                _ = checker
                    .report(Problem::error(at, "a `}` is missing").saying("this `{` is still open"))
            }
            ItemKind::Namespace => {
                if !matches!(
                    checker.members(&self.scope, self.tokens[0]).last(),
                    Some(Meaning::Namespace)
                ) {
                    _ = checker.declare(Word { token: self.tokens[0], at }, Meaning::Namespace);
                }
            }
            ItemKind::Declaration => self.declaration(&mut checker),
        }
        let dialect = (checker.dialect != self.dialect).then_some(checker.dialect);
        Declared { dialect, ..checker.declared }
    }

    fn declaration(&self, checker: &mut Checker) {
        let names = |path: &[Token]| checker.name_kind(path);
        let mut parser = Parser::new(&self.tokens, self.language, &self.dialect, &names);
        let mut declarations = Vec::new();
        // An item holds several declarations only where a `;` is missing between them.
        while !parser.is_at_end() {
            match self.language.parse_declaration(&mut parser) {
                Ok(declaration) => declarations.push(declaration),
                Err(_) => break,
            }
        }
        let problems = parser.problems;
        checker.declared.is_unparsed = !problems.is_empty();
        checker.declared.problems = problems;
        for declaration in &declarations {
            _ = self.language.declare(checker, declaration);
        }
    }
}

impl BodyKey {
    pub fn check(&self) -> Checked {
        check_body(self)
    }

    /// The function's name, with its parameters after a `(`.
    pub fn name(&self) -> &Name {
        &self.definition.signature.symbol.name
    }

    pub(crate) fn symbol(&self) -> Symbol {
        let symbol = &self.definition.signature.symbol;
        if self.variant.constants.is_empty() {
            return symbol.clone();
        }
        let twin = Fingerprint::of(&(symbol.twin, &self.variant.constants)).to_u128() as u32;
        Shared::new(SymbolData { twin, ..SymbolData::clone(symbol) })
    }
}

macro_rules! compare_by_fingerprint {
    ($($key:ty),*) => {$(
        impl PartialEq for $key {
            fn eq(&self, other: &Self) -> bool {
                self.fingerprint == other.fingerprint
            }
        }

        impl Eq for $key {}

        impl Hash for $key {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.fingerprint.hash(state);
            }
        }
    )*};
}

compare_by_fingerprint!(ItemKey, BodyKey);
