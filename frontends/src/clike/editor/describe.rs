//! Words a declaration as code, for hovers and lists of symbols.

use std::ops::Range;

use shadekiln_ir::{Const, Span};

use super::resolve::Resolver;
use super::table::Declaration;
use super::text::{Define, SourceFile};
use super::view::View;
use crate::clike::check::Checker;
use crate::clike::symbol::{DeclaredSymbol, Description, SymbolKind};
use crate::clike::token::Token;
use crate::clike::types::Ty;

/// A long table would fill the screen.
const SHOWN_PARTS: usize = 16;

/// Tokens with the spaces that people put between them.
fn code(tokens: &[Token]) -> String {
    let mut text = String::new();
    let mut before = Token::OPEN_PAREN;
    for &token in tokens {
        let opens = matches!(
            before,
            Token::OPEN_PAREN | Token::OPEN_BRACKET | Token::LESS | Token::SCOPE | Token::DOT
        );
        let closes = matches!(
            token,
            Token::CLOSE_PAREN
                | Token::CLOSE_BRACKET
                | Token::GREATER
                | Token::SHIFT_RIGHT
                | Token::COMMA
        );
        let is_suffix = matches!(
            token,
            Token::OPEN_PAREN | Token::OPEN_BRACKET | Token::LESS | Token::SCOPE | Token::DOT
        );
        if !(opens || closes || is_suffix && (before.is_word() || before == Token::CLOSE_BRACKET)) {
            text.push(' ');
        }
        text += token.text();
        before = token;
    }
    text
}

fn value(constant: &Const) -> Option<String> {
    let ty = &constant.ty;
    if let Some(count) = ty.part_count() {
        let mut parts = Vec::new();
        for index in 0..count.min(SHOWN_PARTS as u32) {
            parts.push(value(&constant.part(index)?)?);
        }
        let rest = if count as usize > SHOWN_PARTS { ", …" } else { "" };
        return Some(format!("({}{rest})", parts.join(", ")));
    }
    let bits = constant.bits()?;
    Some(match ty.bits() {
        _ if *ty == shadekiln_ir::Type::bool() => (bits != 0).to_string(),
        64 if ty.is_float() => format!("{:?}", constant.to_f64()?),
        _ if ty.is_float() => format!("{:?}", constant.to_f64()? as f32),
        _ if ty.is_signed() => constant.signed()?.to_string(),
        _ => bits.to_string(),
    })
}

impl View<'_> {
    /// The first token from `start` on that is one of `ends` and is outside all brackets, or that
    /// closes a bracket from before `start`.
    fn scan(&self, start: usize, ends: &[Token]) -> usize {
        let mut depth = 0usize;
        for (at, token) in self.tokens.iter().enumerate().skip(start) {
            match *token {
                _ if depth == 0 && ends.contains(token) => return at,
                Token::OPEN_PAREN | Token::OPEN_BRACKET | Token::OPEN_BRACE => depth += 1,
                Token::CLOSE_PAREN | Token::CLOSE_BRACKET | Token::CLOSE_BRACE if depth == 0 => {
                    return at;
                }
                Token::CLOSE_PAREN | Token::CLOSE_BRACKET | Token::CLOSE_BRACE => depth -= 1,
                _ => {}
            }
        }
        self.tokens.len()
    }

    fn tokens_in(&self, range: Range<usize>) -> &[Token] {
        self.tokens.get(range).unwrap_or_default()
    }

    /// Where a declarator ends, without its initial value or its body.
    fn declarator_end(&self, name: usize) -> usize {
        self.scan(
            name,
            &[Token::COMMA, Token::SEMICOLON, Token::ASSIGN, Token::OPEN_BRACE, Token::GREATER],
        )
    }

    pub(super) fn describe(&self, declaration: &Declaration) -> Description {
        let Declaration { name, kind, at, ty, .. } = declaration;
        // The type of `struct S { … } s;` is shown without the members.
        let ty_end = self.scan(ty.start, &[Token::OPEN_BRACE]).min(ty.end).min(*at);
        let mut tokens = self.tokens_in(ty.start..ty_end).to_vec();
        tokens.extend(self.tokens_in(*at..self.declarator_end(*at)));
        let mut description = Description::new(name.text(), *kind, code(&tokens));
        if kind.is_callable() {
            let mut parameters = Vec::new();
            for (index, &start) in declaration.parameters.iter().enumerate() {
                let end = declaration
                    .parameters
                    .get(index + 1)
                    .map_or_else(|| self.scan(start, &[]), |next| next - 1);
                parameters.push(code(self.tokens_in(start..end)));
            }
            description.parameters = Some(parameters);
        }
        description.is_local = declaration.scope.is_none();
        description.value = declaration.value.as_ref().and_then(value);
        description.global = declaration.global.as_ref().map(|global| global.name.clone());
        description.member_of = declaration.owner.map(|owner| owner.text().into());
        description
    }

    pub(super) fn describe_at_its_place(&self, declaration: &Declaration) -> Description {
        let has_own_line = !matches!(declaration.kind, SymbolKind::Parameter);
        Description {
            declared: self.used_span(declaration.ty.start).filter(|_| has_own_line),
            ..self.describe(declaration)
        }
    }

    pub(super) fn describe_macro(&self, file: &SourceFile, define: &Define) -> Description {
        let mut text = String::from("#define");
        for token in &file.tokens()[define.at..define.end] {
            text.extend([if token.is_spaced() { " " } else { "" }, token.text()]);
        }
        let mut description =
            Description::new(file.tokens()[define.at].text(), SymbolKind::Macro, text);
        description.parameters =
            define.parameters.as_ref().map(|names| names.iter().map(Token::to_string).collect());
        description
    }

    pub(super) fn type_name(&self, ty: &Ty) -> String {
        Checker::detached(self.language, self.unit().dialect().clone()).type_name(ty)
    }

    pub(super) fn builtin_overloads(&self, receiver: Option<&Ty>, name: Token) -> Vec<Description> {
        let checker =
            &mut Checker::detached(self.language, shadekiln_ir::Shared::new(self.dialect()));
        let signatures = self.language.builtin_signatures(checker, receiver, name.text());
        signatures.into_iter().map(|code| Description::of_signature(name.text(), code)).collect()
    }

    /// What the word at this byte of a file stands for. A built-in function has all its overloads.
    pub fn describe_word(&self, identity: &str, offset: usize) -> Vec<Description> {
        let Some(file) = self.source(identity) else { return Vec::new() };
        let index = file.tokens_before(self.sites(), offset);
        let Some(name) =
            file.tokens().get(index).map(|token| token.bare()).filter(|it| it.is_word())
        else {
            return Vec::new();
        };
        let is_here = |at: usize| {
            self.provenance(at).is_some_and(|it| file.index_of(it.written) == Some(index))
        };
        let Some(at) = (0..self.tokens.len()).find(|&at| self.tokens[at] == name && is_here(at))
        else {
            return Vec::from_iter(self.macro_in_effect(name, file, index));
        };

        let mut resolver = Resolver::new(self.unit(), name);
        resolver.walk_bodies();
        let declarations = &resolver.table.declarations;
        let mut found: Vec<&Declaration> = declarations.iter().filter(|it| it.at == at).collect();
        found.extend(
            resolver.uses.iter().filter(|it| it.at == at).map(|it| &declarations[it.declaration]),
        );
        let mut descriptions = Vec::new();
        for (position, declaration) in found.iter().enumerate() {
            if found[..position].iter().all(|earlier| earlier.key() != declaration.key()) {
                descriptions.push(self.describe_at_its_place(declaration));
            }
        }
        if !descriptions.is_empty() {
            return descriptions;
        }
        if let Some((_, ty)) = resolver.types.iter().find(|it| it.0 == at) {
            return vec![Description::new(
                name.text(),
                SymbolKind::Variable,
                format!("{} {name}", self.type_name(ty)),
            )];
        }
        self.builtin_overloads(
            resolver.receivers.iter().find(|it| it.0 == at).map(|it| &it.1),
            name,
        )
    }

    /// The definition of a macro that holds at a token of `user`: the last one before it in that
    /// file, or else the last one of the unit.
    pub(super) fn macro_in_effect(
        &self,
        name: Token,
        user: &SourceFile,
        token: usize,
    ) -> Option<Description> {
        let is_it = |file: &SourceFile, define: &Define| {
            file.is_live[define.at] && file.tokens()[define.at].bare() == name
        };
        let own = user
            .defines()
            .filter(|define| define.at <= token && is_it(user, define))
            .last()
            .map(|define| (user, define));
        let all =
            self.sources.iter().flat_map(|file| file.defines().map(move |define| (file, define)));
        if let Some((file, define)) =
            own.or_else(|| all.filter(|(file, define)| is_it(file, define)).last())
        {
            return Some(Description {
                declared: file.span(self.sites(), define.at - 2),
                ..self.describe_macro(file, &define)
            });
        }
        let (_, value) =
            self.options.defines.iter().find(|(defined, _)| **defined == *name.text())?;
        Some(Description::new(name.text(), SymbolKind::Macro, format!("#define {name} {value}")))
    }

    /// The macros of the unit's files, and all that it declares outside functions.
    pub fn declared_symbols(&self) -> Vec<DeclaredSymbol> {
        let mut entries = Vec::new();
        for file in &self.sources {
            for define in file.defines().filter(|define| file.is_live[define.at]) {
                let spans = [define.at - 2, define.at, define.end - 1]
                    .map(|token| file.span(self.sites(), token));
                let [Some(start), Some(span), Some(end)] = spans else { continue };
                let Description { name, kind, code, .. } = self.describe_macro(file, &define);
                entries.push(DeclaredSymbol {
                    name,
                    kind,
                    code,
                    span,
                    extent: Span { end: end.end, ..start },
                });
            }
        }
        let resolver = Resolver::new(self.unit(), Token::NOTHING);
        for declaration in resolver.table.declarations.iter().filter(|it| it.scope.is_some()) {
            let Some(span) = self.used_span(declaration.at) else { continue };
            let mut last = self.declarator_end(declaration.at);
            if self.tokens.get(last) == Some(&Token::OPEN_BRACE) {
                last = self.scan(last + 1, &[]);
            } else {
                last = last.saturating_sub(1);
            }
            // Variables that share a type must not seem to hold each other.
            let follows_comma =
                declaration.at > 0 && self.tokens[declaration.at - 1] == Token::COMMA;
            let follows_members =
                declaration.at > 0 && self.tokens[declaration.at - 1] == Token::CLOSE_BRACE;
            let first = if follows_comma || follows_members {
                declaration.at
            } else {
                declaration.ty.start
            };
            let mut extent = span.clone();
            for end in [first, last]
                .into_iter()
                .filter_map(|token| self.used_span(token))
                .filter(|it| it.file == span.file)
            {
                (extent.start, extent.end) = (extent.start.min(end.start), extent.end.max(end.end));
            }
            let Description { name, kind, code, .. } = self.describe(declaration);
            entries.push(DeclaredSymbol { name, kind, code, span, extent });
        }
        entries
    }
}
