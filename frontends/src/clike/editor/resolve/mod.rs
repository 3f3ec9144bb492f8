//! Walks a unit's syntax, fills the [`Table`], and finds what each word of one spelling stands for.
//!
//! Scopes are followed here, so that names resolve in code with errors and in templates that
//! nothing instantiates. Only members and overloads need types, which come from a [`Trace`].

mod declaration;
mod expression;
mod statement;

use std::ops::Range;

use shadekiln_ir::{Fingerprint, Name};

use super::table::{Declaration, DeclarationId, Table, Use};
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Checker, Trace};
use crate::clike::entity::Context;
use crate::clike::items::ItemKind;
use crate::clike::keys::{BodyKey, Variant};
use crate::clike::parse::{NameKind, Parser};
use crate::clike::scope::Horizon;
use crate::clike::symbol::SymbolKind;
use crate::clike::token::Token;
use crate::clike::types::Ty;
use crate::clike::unit::Unit;

/// A function's body, with what is in scope where it starts.
#[derive(Clone)]
pub struct Body {
    pub tokens: Range<usize>,
    item: usize,
    number: u32,
    scope: Name,
    locals: Vec<DeclarationId>,
}

/// What could stand in the place of the word that is looked for.
#[derive(Default)]
pub struct Surroundings {
    /// Nearest first.
    pub visible: Vec<DeclarationId>,
    /// The type of the value before a `.`.
    pub receiver: Option<Ty>,
}

pub struct Resolver<'a> {
    unit: &'a Unit<'a>,
    /// The one spelling whose uses are noted.
    wanted: Token,
    /// Tells the parser which names are types. It sees the whole unit.
    names: Checker,
    pub table: Table,
    pub uses: Vec<Use>,
    /// The type of each expression that is the wanted word, or ends in it.
    pub types: Vec<(usize, Ty)>,
    /// The type of the object, for each call of a built-in method.
    pub receivers: Vec<(usize, Ty)>,
    /// Filled in at the wanted word, if it is there.
    pub surroundings: Option<Surroundings>,
    pub bodies: Vec<Body>,

    item: usize,
    /// Where the body that is being walked starts. There is none in the head of an item.
    body_start: Option<usize>,
    /// The bodies of the methods of that body's local structs.
    local_methods: Vec<Range<usize>>,
    trace: Trace,
    scope: Name,
    locals: Vec<DeclarationId>,
    /// The struct or the block whose members are being declared.
    owner: Option<(Token, SymbolKind)>,
}

impl<'a> Resolver<'a> {
    /// Walks all that is outside bodies.
    pub fn new(unit: &'a Unit<'a>, wanted: Token) -> Self {
        let nothing = Fingerprint::of_bytes(&[]);
        let everything = unit.scope.environment(
            unit.tokens,
            Horizon { before: usize::MAX, later: None },
            nothing,
        );
        let mut resolver = Resolver {
            unit,
            wanted,
            names: Checker::new(
                unit.language,
                unit.dialect().clone(),
                everything,
                Context::default(),
                nothing,
            ),
            table: Table::default(),
            uses: Vec::new(),
            types: Vec::new(),
            receivers: Vec::new(),
            surroundings: None,
            bodies: Vec::new(),
            item: 0,
            body_start: None,
            local_methods: Vec::new(),
            trace: Trace::default(),
            scope: "".into(),
            locals: Vec::new(),
            owner: None,
        };
        for index in 0..unit.heads.len() {
            resolver.head(index);
        }
        resolver
    }

    /// Walks the bodies that hold the wanted word, and those that are left without a signature.
    pub fn walk_bodies(&mut self) {
        for body in self.bodies.clone() {
            let tokens = &self.unit.tokens[body.tokens.clone()];
            if tokens.contains(&self.wanted) {
                self.walk_body(&body, tokens);
            }
        }
    }

    fn head(&mut self, index: usize) {
        let unit = self.unit;
        let (item, head) = (&unit.items[index], &unit.heads[index]);
        (self.item, self.scope, self.trace) = (index, item.scope.clone(), Trace::default());
        self.locals.clear();
        let tokens: Vec<Token> = item.head().flat_map(|run| &unit.tokens[run]).copied().collect();
        if item.kind == ItemKind::Namespace {
            let name = Word { token: tokens[0], at: TokenRange::one(0) };
            let id = self.declare(name, SymbolKind::Namespace, name.at);
            self.table.declarations[id].inner =
                Some(crate::clike::scope::qualify(&self.scope, name.text()));
        }
        if item.kind != ItemKind::Declaration {
            return;
        }

        self.names.context.scope = item.scope.clone();
        let names = |path: &[Token]| self.names.name_kind(path);
        let mut parser = Parser::new(&tokens, unit.language, &head.dialect, &names);
        let (mut declarations, mut unparsed) = (Vec::new(), None);
        while !parser.is_at_end() && unparsed.is_none() {
            let start = parser.here().start as usize;
            match unit.language.parse_declaration(&mut parser) {
                Ok(declaration) => declarations.push(declaration),
                Err(_) => unparsed = Some(item.head_token(start)..item.tokens.end),
            }
        }
        if tokens.contains(&self.wanted) {
            let environment = unit.scope.environment(
                &tokens,
                Horizon { before: index, later: None },
                head.fingerprint,
            );
            let context = Context { scope: item.scope.clone(), ..Context::default() };
            let checker = Checker::new(
                unit.language,
                head.dialect.clone(),
                environment,
                context,
                head.fingerprint,
            );
            self.trace.add_declarations(checker, &declarations);
        }
        for declaration in &declarations {
            self.declaration(declaration);
        }
        if let Some(tokens) = unparsed {
            self.guess(tokens);
        }
    }

    /// `tokens` are the body's own, or else they start as those do.
    pub fn walk_body(&mut self, body: &Body, tokens: &[Token]) {
        let unit = self.unit;
        let dialect = &unit.heads[body.item].dialect;
        (self.item, self.body_start) = (body.item, Some(body.tokens.start));
        (self.scope, self.locals) = (body.scope.clone(), body.locals.clone());

        self.names.context.scope = body.scope.clone();
        let names = |path: &[Token]| self.names.name_kind(path);
        let mut parser = Parser::new(tokens, unit.language, dialect, &names);
        for &local in &body.locals {
            let local = &self.table.declarations[local];
            parser.declare(
                local.name,
                if local.is_type() { NameKind::Type } else { NameKind::Other },
            );
        }
        let statements = parser.body();
        let has_given_up = statements.is_empty() && !parser.problems.is_empty();

        // A template is checked once for each instance.
        self.trace = Trace::default();
        for defined in unit
            .functions
            .iter()
            .filter(|it| (it.item, it.definition.body.1) == (body.item, body.number))
            .filter(|it| it.definition.local_start.is_none())
        {
            let fingerprint = unit.heads[body.item].fingerprint;
            let key = BodyKey {
                fingerprint,
                language: unit.language,
                tokens: tokens.to_vec(),
                definition: defined.definition.clone(),
                dialect: dialect.clone(),
                environment: unit.scope.environment(
                    tokens,
                    Unit::horizon(body.item, defined.is_instance),
                    fingerprint,
                ),
                variant: Variant::default(),
            };
            self.trace.add_body(&key, &statements);
        }
        if has_given_up {
            self.guess(body.tokens.clone());
        }
        self.statements(&statements);
        // A word in one of these may mean a member that is declared after it.
        for at in std::mem::take(&mut self.local_methods).into_iter().flatten() {
            if unit.tokens[at] == self.wanted {
                for declaration in self.members_named(self.wanted) {
                    self.uses.push(Use { at, declaration, is_guess: true });
                }
            }
        }
    }

    /// The index in the unit of a token of the syntax that is being walked.
    fn place(&self, token: u32) -> usize {
        match self.body_start {
            Some(start) => start + token as usize,
            None => self.unit.items[self.item].head_token(token as usize),
        }
    }

    fn note(&mut self, word: Word, found: &[DeclarationId], is_guess: bool) {
        if word.token == self.wanted {
            let at = self.place(word.at.start);
            self.uses.extend(found.iter().map(|&declaration| Use { at, declaration, is_guess }));
        }
    }

    /// Looks outwards from the current block.
    fn find(&self, name: Token, fits: impl Fn(&Declaration) -> bool) -> Vec<DeclarationId> {
        let declarations = &self.table.declarations;
        let local = self
            .locals
            .iter()
            .rev()
            .find(|&&id| declarations[id].name == name && fits(&declarations[id]));
        if let Some(&local) = local {
            return vec![local];
        }
        if self.table.named(name).is_empty() {
            return Vec::new();
        }
        let end = self.unit.items[self.item].tokens.end;
        self.table.find(&self.table.visible_scopes(&self.scope), name, |it| it.at < end && fits(it))
    }

    /// Runs `walk`, and then forgets the locals that it declared.
    fn in_block(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.locals.len();
        walk(self);
        self.locals.truncate(outer);
    }

    /// Makes the best of tokens that could not be parsed: a word after a type declares a local.
    fn guess(&mut self, range: Range<usize>) {
        let tokens = self.unit.tokens;
        for at in range.start..range.end.min(tokens.len()) {
            let (word, before) =
                (tokens[at], if at == 0 { Token::NOTHING } else { tokens[at - 1] });
            if !word.is_word() {
                continue;
            }
            let kind = self
                .names
                .name_kind(&[before])
                .unwrap_or_else(|| self.unit.language.builtin_kind(before, &self.names.dialect));
            if before.is_word()
                && kind == NameKind::Type
                && tokens.get(at + 1) != Some(&Token::OPEN_PAREN)
            {
                let local =
                    self.table.add(Declaration::new(word, SymbolKind::Variable, at, at - 1..at));
                self.locals.push(local);
            } else if word == self.wanted {
                let found = if before == Token::DOT {
                    self.members_named(word)
                } else {
                    self.find(word, |_| true)
                };
                self.uses.extend(found.into_iter().map(|declaration| Use {
                    at,
                    declaration,
                    is_guess: true,
                }));
            }
        }
    }

    /// The fields and methods of this name, in any struct.
    fn members_named(&self, name: Token) -> Vec<DeclarationId> {
        let mut found = self.table.named(name).to_vec();
        found.retain(|&id| {
            matches!(self.table.declarations[id].kind, SymbolKind::Field | SymbolKind::Method)
        });
        found
    }

    /// What is in scope at a place outside all bodies.
    pub fn visible_before(&self, at: usize) -> Vec<DeclarationId> {
        let item = self.unit.items.iter().rfind(|item| item.tokens.start <= at);
        let mut visible =
            self.members_of(&self.table.visible_scopes(item.map_or("", |item| &item.scope)));
        visible.retain(|&id| self.table.declarations[id].at < at);
        visible
    }

    fn members_of(&self, scopes: &[&str]) -> Vec<DeclarationId> {
        scopes.iter().flat_map(|scope| self.table.members(scope)).collect()
    }
}
