//! Walks a unit's items in order, and has each declared and each body checked by its key.

mod report;

use std::ops::Range;
use std::sync::Arc;

use shadekiln_ir::{Fingerprint, FingerprintMap, Function, Interface, Shared, Symbol};

use super::ast::TokenRange;
use super::check::{BoundMethod, Checked, Declared};
use super::dialect::Dialect;
use super::entity::{Definition, Entity, Meaning};
use super::items::{self, Item};
use super::keys::{BodyKey, ItemKey, Memo, Variant};
use super::language::Language;
use super::limits;
use super::problem::{Anchor, Problem};
use super::scope::{Horizon, Scope};
use super::token::Token;
use super::types::Ty;

/// What a unit compiles to. Bindings and locations that the author left open are still open.
#[derive(PartialEq)]
pub struct Module {
    pub interface: Interface,
    /// Those that the entry points reach.
    pub functions: Vec<Shared<Function>>,
}

/// A function with a body.
pub struct Defined {
    pub definition: Shared<Definition>,
    pub checked: Arc<Checked>,
    pub(super) item: usize,
    pub(super) is_instance: bool,
}

pub(super) struct Head {
    pub fingerprint: Fingerprint,
    pub declared: Arc<Declared>,
    /// The one that its bodies are read in.
    pub dialect: Shared<Dialect>,
}

pub struct Unit<'a> {
    pub language: &'static dyn Language,
    memo: &'a dyn Memo,
    pub tokens: &'a [Token],
    pub(super) items: Vec<Item>,
    pub(super) heads: Vec<Head>,
    pub(super) scope: Scope,
    first_dialect: Shared<Dialect>,
    /// In the order of the source, and then the instances of templates.
    pub functions: Vec<Defined>,
    by_symbol: FingerprintMap<Symbol, usize>,
    /// Their anchors count in the unit's tokens.
    pub problems: Vec<Problem>,
    scratch: Vec<u8>,
}

impl<'a> Unit<'a> {
    pub fn new(
        language: &'static dyn Language,
        memo: &'a dyn Memo,
        tokens: &'a [Token],
        dialect: Shared<Dialect>,
    ) -> Self {
        Unit {
            language,
            memo,
            tokens,
            items: items::split(tokens, language.rules(&dialect).has_scopes),
            heads: Vec::new(),
            scope: Scope::default(),
            first_dialect: dialect,
            functions: Vec::new(),
            by_symbol: FingerprintMap::default(),
            problems: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// The dialect at the end of the unit.
    pub fn dialect(&self) -> &Shared<Dialect> {
        self.heads.last().map_or(&self.first_dialect, |head| &head.dialect)
    }

    pub fn declared(&self) -> impl Iterator<Item = &Declared> {
        self.heads.iter().map(|head| &*head.declared)
    }

    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }

    pub fn defined(&self, symbol: &Symbol) -> Option<&Defined> {
        self.by_symbol.get(symbol).map(|index| &self.functions[*index])
    }

    /// Whether some function calls itself or a later one. Without that there is no recursion.
    pub fn calls_ahead(&self) -> bool {
        for (index, defined) in self.functions.iter().enumerate() {
            let mut callees = defined.checked.lowered.iter().flat_map(|lowered| &lowered.callees);
            if callees.any(|callee| self.by_symbol.get(callee).is_some_and(|at| *at >= index)) {
                return true;
            }
        }
        false
    }

    /// Declares every item, afresh. `known` is what an earlier pass has learned of the whole unit.
    pub fn declare(&mut self, known: Vec<Entity>) {
        (self.scope, self.heads, self.problems) = Default::default();
        for entity in known {
            self.scope.add(entity, 0);
        }
        self.heads.reserve(self.items.len());
        let mut dialect = self.first_dialect.clone();
        let mut tokens = Vec::new();
        for index in 0..self.items.len() {
            let item = &self.items[index];
            tokens.clear();
            for run in item.head() {
                tokens.extend_from_slice(&self.tokens[run]);
            }
            let horizon = Horizon { before: usize::MAX, later: None };
            let seen = self.scope.fingerprint(&tokens, horizon, &mut self.scratch);
            let head = Fingerprint::of(&(
                Fingerprint::of_bytes(Token::as_bytes(&tokens)),
                item.kind,
                &item.scope,
            ));
            let fingerprint = Fingerprint::of(&(head, seen, &dialect));
            let declared = self.memo.declared(fingerprint, &|| ItemKey {
                fingerprint,
                language: self.language,
                kind: item.kind,
                tokens: tokens.clone(),
                head,
                scope: item.scope.clone(),
                dialect: dialect.clone(),
                environment: self.scope.environment(&tokens, horizon, seen),
            });
            for (entity, _) in &declared.entities {
                self.scope.add(entity.clone(), index);
            }
            for problem in &declared.problems {
                self.problems.push(moved(problem, |token| item.head_token(token)));
            }
            if let Some(changed) = &declared.dialect {
                dialect = changed.clone();
            }
            self.heads.push(Head { fingerprint: head, declared, dialect: dialect.clone() });
        }
    }

    /// Checks every body, and those of the instances that they call.
    pub fn check_bodies(&mut self) {
        (self.functions, self.by_symbol) = Default::default();
        let mut instances: Vec<(Shared<Definition>, usize)> = Vec::new();
        for item in 0..self.heads.len() {
            let declared = self.heads[item].declared.clone();
            instances.extend(declared.needs.instances.iter().map(|it| (it.clone(), 1)));
            for (definition, at) in &declared.definitions {
                if self.by_symbol.contains_key(&definition.signature.symbol) {
                    let (name, at) =
                        (definition.signature.name, self.items[item].head_token(at.start as usize));
                    let problem =
                        Problem::error(TokenRange::one(at), format!("`{name}` is defined twice"));
                    self.problems
                        .push(problem.label(Anchor::Declaration(name), "first declared here"));
                } else if let Some(checked) = self.add_function(definition, item, false) {
                    instances.extend(checked.needs.instances.iter().map(|it| (it.clone(), 1)));
                }
            }
        }
        if !instances.is_empty() {
            self.check_instances(instances);
        }
        if !self.has_errors() {
            self.check_bound_methods();
        }
    }

    /// Checks the forms of methods that work on one global, and those that they call in turn.
    fn check_bound_methods(&mut self) {
        let in_bodies = self.functions.iter().map(|defined| &defined.checked.needs);
        let needs = self.declared().map(|declared| &declared.needs).chain(in_bodies);
        let mut wanted: Vec<BoundMethod> =
            needs.flat_map(|it| &it.bound_methods).cloned().collect();
        let plain = self.functions.len();
        while let Some(bound) = wanted.pop() {
            // One that is never defined is an error only if an entry point reaches it.
            let Some(method) = self.defined(&bound.method) else { continue };
            if self.by_symbol.contains_key(&bound.symbol) {
                continue;
            }
            if self.functions.len() - plain >= limits::INSTANCES {
                let anchor = Anchor::Declaration(method.definition.signature.name);
                let what = "the number of methods that are called on globals";
                return self.problems.push(Problem::limit(anchor, what, limits::INSTANCES));
            }
            let (item, is_instance) = (method.item, method.is_instance);
            let (definition, known) = (bound.definition(&method.definition), self.problems.len());
            if let Some(checked) = self.add_function(&definition, item, is_instance) {
                wanted.extend_from_slice(&checked.needs.bound_methods);
            }
            // The method itself has given the same warnings.
            let new = self.problems.split_off(known);
            self.problems.extend(new.into_iter().filter(Problem::is_error));
        }
    }

    /// Checks these instances of templates, and those that they call in turn. Each comes with the
    /// number of instances that led to it.
    fn check_instances(&mut self, mut instances: Vec<(Shared<Definition>, usize)>) {
        let items: FingerprintMap<Fingerprint, usize> =
            self.heads.iter().map(|head| head.fingerprint).zip(0..).collect();
        let (mut next, plain) = (0, self.functions.len());
        while let Some((definition, depth)) = instances.get(next).cloned() {
            next += 1;
            if self.by_symbol.contains_key(&definition.signature.symbol) {
                continue;
            }
            let anchor = Anchor::Declaration(definition.signature.name);
            if depth > limits::TEMPLATE_DEPTH {
                return self.problems.push(Problem::limit(
                    anchor,
                    "the depth of templates",
                    limits::TEMPLATE_DEPTH,
                ));
            }
            if self.functions.len() - plain >= limits::INSTANCES {
                return self.problems.push(Problem::limit(
                    anchor,
                    "the number of instances of templates",
                    limits::INSTANCES,
                ));
            }
            if let Some(checked) = self.add_function(&definition, items[&definition.body.0], true) {
                instances.extend(checked.needs.instances.iter().map(|it| (it.clone(), depth + 1)));
            }
        }
    }

    fn add_function(
        &mut self,
        definition: &Shared<Definition>,
        item: usize,
        is_instance: bool,
    ) -> Option<Arc<Checked>> {
        // Where braces are misplaced, the parser and the splitter may not agree on the bodies.
        let Some(body) = self.body_tokens(definition, item) else {
            let at = TokenRange::one(self.items[item].tokens.start);
            self.problems.push(Problem::error(
                at,
                "this function's body could not be told from its signature",
            ));
            return None;
        };
        let checked = self.check(definition, item, is_instance, Variant::default());
        for problem in &checked.problems {
            let mut problem = moved(problem, |token| body.start + token);
            if is_instance && definition.local_start.is_none() && problem.diagnostic.help.is_none()
            {
                problem = problem.help(format!(
                    "in the instance `{}`",
                    definition.signature.symbol.display_name()
                ));
            }
            self.problems.push(problem);
        }
        self.by_symbol.insert(definition.signature.symbol.clone(), self.functions.len());
        self.functions.push(Defined {
            definition: definition.clone(),
            checked: checked.clone(),
            item,
            is_instance,
        });
        Some(checked)
    }

    /// Which declarations a body of this item sees.
    pub(super) fn horizon(item: usize, is_instance: bool) -> Horizon {
        Horizon { before: item + 1, later: is_instance.then_some(is_found_by_argument) }
    }

    fn check(
        &mut self,
        definition: &Shared<Definition>,
        item: usize,
        is_instance: bool,
        variant: Variant,
    ) -> Arc<Checked> {
        let tokens = &self.tokens[self.body_tokens(definition, item).expect("it was added")];
        let horizon = Unit::horizon(item, is_instance);
        let seen = self.scope.fingerprint(tokens, horizon, &mut self.scratch);
        let dialect = &self.heads[item].dialect;
        let fingerprint = Fingerprint::of(&(
            Fingerprint::of_bytes(Token::as_bytes(tokens)),
            seen,
            definition,
            dialect,
            &variant,
        ));
        self.memo.checked(fingerprint, &|| BodyKey {
            fingerprint,
            language: self.language,
            tokens: tokens.to_vec(),
            definition: definition.clone(),
            dialect: dialect.clone(),
            environment: self.scope.environment(tokens, horizon, seen),
            variant: variant.clone(),
        })
    }

    pub(crate) fn check_variant(&mut self, symbol: &Symbol, variant: Variant) -> Arc<Checked> {
        let defined = &self.functions[self.by_symbol[symbol]];
        self.check(&defined.definition.clone(), defined.item, defined.is_instance, variant)
    }

    /// The tokens of a function's body.
    pub fn body_of(&self, defined: &Defined) -> Range<usize> {
        self.body_tokens(&defined.definition, defined.item).expect("it was added")
    }

    fn body_tokens(&self, definition: &Definition, item: usize) -> Option<Range<usize>> {
        let body = self.items[item].bodies.get(definition.body.1 as usize)?.clone();
        let Some(offset) = definition.local_start else { return Some(body) };
        let start = body.start + offset as usize;
        Some(start..items::end_of_braces(&self.tokens[..body.end], start))
    }

    /// A place in the body of the function that `symbol` is, or was made from.
    pub fn anchor_in(&self, symbol: &Symbol, at: TokenRange) -> Anchor {
        let original =
            self.functions.iter().find(|it| it.definition.signature.symbol.name == symbol.name);
        let Some(body) = original.map(|defined| self.body_of(defined)) else { return Anchor::Unit };
        Anchor::Tokens(TokenRange {
            start: body.start as u32 + at.start,
            end: body.start as u32 + at.end,
        })
    }

    /// The token that declares a name. For a field or a parameter, that is its first use.
    pub fn declaration_of(&self, name: Token) -> Option<usize> {
        if self.scope.named(name).next().is_some() {
            for (head, item) in self.heads.iter().zip(&self.items) {
                let mut entities = head.declared.entities.iter();
                if let Some((_, at)) = entities.find(|(entity, _)| entity.name == name) {
                    return Some(item.head_token(at.start as usize));
                }
            }
        }
        self.tokens.iter().position(|token| *token == name)
    }
}

/// As in C++, a template finds the members of its arguments' types, and the functions that take
/// those, even where they are declared after it.
fn is_found_by_argument(entity: &Entity) -> bool {
    match &entity.meaning {
        _ if !entity.scope.is_empty() => true,
        Meaning::Function(overload) => overload
            .signature
            .parameters
            .iter()
            .any(|it| matches!(it.ty, Ty::Struct(_) | Ty::Enum(_))),
        Meaning::Template(_) => true,
        _ => false,
    }
}

/// The problem of an item or a body, with its anchors counted in the unit.
fn moved(problem: &Problem, index_in_unit: impl Fn(usize) -> usize) -> Problem {
    let mut problem = problem.clone();
    for (anchor, _) in &mut problem.labels {
        if let Anchor::Tokens(at) = anchor {
            let last = index_in_unit(at.end.max(at.start + 1) as usize - 1);
            *at =
                TokenRange { start: index_in_unit(at.start as usize) as u32, end: last as u32 + 1 };
        }
    }
    problem
}
