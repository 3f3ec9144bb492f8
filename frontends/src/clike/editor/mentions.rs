//! Groups the words of one spelling by what they stand for.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::Fingerprint;
use spirv::StorageClass;

use super::resolve::Resolver;
use super::table::Declaration;
use super::text::SourceFile;
use super::view::View;
use crate::clike::symbol::{Doubt, Mention, Role, Symbol, SymbolKind};
use crate::clike::token::Token;

/// A symbol, with its mentions as positions among the unit's tokens.
struct Group {
    symbol: Symbol,
    tokens: Vec<(usize, Role, bool)>,
}

fn is_interface(declaration: &Declaration) -> bool {
    let is_shared = |class| !matches!(class, StorageClass::Private | StorageClass::Workgroup);
    declaration.kind == SymbolKind::Block
        || declaration.is_in_block
        || declaration.global.as_ref().is_some_and(|it| is_shared(it.class))
}

impl View<'_> {
    /// All that is called `name` in this unit. A word in a macro may stand for several of them.
    pub fn symbols(&self, name: &str) -> Vec<Symbol> {
        let name = Token::word(name);
        let mut symbols = self.macro_symbols(name);
        for Group { mut symbol, tokens } in self.groups(name) {
            for (token, role, is_guess) in tokens {
                let Some((span, is_written)) = self.span(token) else { continue };
                let doubt = if is_written {
                    is_guess.then_some(Doubt::Unchecked)
                } else {
                    Some(Doubt::Pasted)
                };
                symbol.mentions.push(Mention { span, role, doubt });
            }
            symbols.push(symbol);
        }
        symbols
    }

    /// Stands for the unit's code and for what each word of these spellings refers to, but not for
    /// which of the spellings that is. So a rename from one to another is safe if it keeps this.
    pub fn meaning(&self, names: [&str; 2]) -> Fingerprint {
        let names = names.map(Token::word);
        let mut tokens = self.tokens.to_vec();
        for token in tokens.iter_mut().filter(|token| names.contains(token)) {
            *token = Token::NOTHING;
        }
        let mut bindings = Vec::new();
        for group in names.into_iter().flat_map(|name| self.groups(name)) {
            let first =
                group.tokens.iter().map(|it| it.0).min().filter(|_| group.symbol.kind.is_some());
            // A word that is not the author's must keep its spelling too.
            let spelling = |token: usize| first.is_none().then_some(self.tokens[token]);
            bindings.extend(group.tokens.iter().map(|it| (it.0, first, spelling(it.0))));
        }
        bindings.sort_by_key(|it| (it.0, it.1));
        Fingerprint::of(&(tokens, bindings))
    }

    fn groups(&self, name: Token) -> Vec<Group> {
        if !self.tokens.contains(&name) {
            return Vec::new();
        }
        let mut resolver = Resolver::new(self.unit(), name);
        resolver.walk_bodies();

        let mut groups: Vec<Group> = Vec::new();
        let mut group_of = FxHashMap::default();
        for (id, declaration) in
            resolver.table.declarations.iter().enumerate().filter(|it| it.1.name == name)
        {
            let key = declaration.key();
            let known = groups.iter().position(|group| key.is_some() && group.symbol.key == key);
            if known.is_none() {
                let symbol = Symbol {
                    kind: Some(declaration.kind),
                    key,
                    is_interface: is_interface(declaration),
                    mentions: Vec::new(),
                };
                groups.push(Group { symbol, tokens: Vec::new() });
            }
            let index = known.unwrap_or(groups.len() - 1);
            let role = if declaration.is_definition { Role::Definition } else { Role::Declaration };
            groups[index].tokens.push((declaration.at, role, false));
            group_of.insert(id, index);
        }
        for found in &resolver.uses {
            groups[group_of[&found.declaration]].tokens.push((found.at, Role::Use, found.is_guess));
        }

        let bound: FxHashSet<usize> =
            groups.iter().flat_map(|group| &group.tokens).map(|it| it.0).collect();
        let others =
            (0..self.tokens.len()).filter(|at| self.tokens[*at] == name && !bound.contains(at));
        let symbol = Symbol { kind: None, key: None, is_interface: false, mentions: Vec::new() };
        groups.push(Group { symbol, tokens: others.map(|at| (at, Role::Use, false)).collect() });
        groups
    }

    /// The macro of this name, and the parameters of macros. A macro has no scope, so each word of
    /// its spelling counts, even in a branch that is not taken, unless it reaches the compiler.
    fn macro_symbols(&self, name: Token) -> Vec<Symbol> {
        let compiled = (0..self.tokens.len()).filter(|&at| self.tokens[at] == name);
        let compiled: Vec<_> =
            compiled.filter_map(|at| self.provenance(at)).map(|it| it.written).collect();
        let mut symbols = Vec::new();
        let mut mentions = Vec::new();
        let mut is_macro =
            self.options.defines.iter().any(|(defined, _)| **defined == *name.text());
        for file in &self.sources {
            let tokens = file.tokens();
            let mut found: Vec<usize> =
                (0..tokens.len()).filter(|&at| tokens[at].bare() == name).collect();
            if found.is_empty() {
                continue;
            }
            found.retain(|&at| !compiled.iter().any(|site| file.index_of(*site) == Some(at)));
            let mut defined_at = Vec::new();
            for line in file
                .directives()
                .filter(|line| tokens[line.clone()].iter().any(|token| token.bare() == name))
            {
                found.retain(|&at| at != line.start);
                let directive = tokens[line.start].bare();
                if let Some(define) = file.define(line.clone()) {
                    if tokens[define.at].bare() == name {
                        defined_at.push(define.at);
                        is_macro |= file.is_live[define.at];
                    }
                    if define.parameters.is_some_and(|names| names.contains(&name)) {
                        let own: Vec<_> = found
                            .extract_if(.., |at| (define.at + 1..define.end).contains(at))
                            .collect();
                        let role = |at| {
                            if Some(&at) == own.first() { Role::Definition } else { Role::Use }
                        };
                        let mentions =
                            own.iter().filter_map(|&at| self.written(file, at, role(at))).collect();
                        symbols.push(Symbol {
                            kind: Some(SymbolKind::Parameter),
                            key: None,
                            is_interface: false,
                            mentions,
                        });
                    }
                } else if matches!(
                    directive,
                    Token::IF
                        | Token::IFDEF
                        | Token::IFNDEF
                        | Token::ELIF
                        | Token::UNDEF
                        | Token::INCLUDE
                        | Token::LINE
                ) {
                    is_macro |= name != Token::DEFINED && found.iter().any(|at| line.contains(at));
                } else {
                    found.retain(|at| !line.contains(at));
                }
            }
            for at in found {
                let role = match (defined_at.contains(&at), file.is_live[at]) {
                    (true, true) => Role::Definition,
                    (true, false) => Role::Declaration,
                    (false, _) => Role::Use,
                };
                mentions.extend(self.written(file, at, role));
            }
        }
        if is_macro {
            symbols.push(Symbol {
                kind: Some(SymbolKind::Macro),
                key: Some(format!("#{name}")),
                is_interface: false,
                mentions,
            });
        }
        symbols
    }

    fn written(&self, file: &SourceFile, token: usize, role: Role) -> Option<Mention> {
        Some(Mention { span: file.span(self.sites(), token)?, role, doubt: None })
    }
}
