//! Cuts a unit's tokens into top-level items by matching braces, without parsing.

use std::ops::Range;

use shadekiln_ir::Name;
use smallvec::SmallVec;

use super::limits;
use super::scope::qualify;
use super::token::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    Declaration,
    /// A `#version`, `#extension` or `#pragma` line, from the word after the `#`.
    Directive,
    /// The name of a namespace that opens here.
    Namespace,
    /// The `{` of a namespace that never ends.
    Unclosed,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub tokens: Range<usize>,
    /// The bodies of its functions, with their braces. One that never ends lacks the last.
    pub bodies: SmallVec<[Range<usize>; 1]>,
    /// The namespace that it stands in.
    pub scope: Name,
}

impl Item {
    /// The runs of tokens that are left when each body is reduced to its `{`. They are all that
    /// other items can depend on.
    pub fn head(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = std::iter::once(self.tokens.start).chain(self.bodies.iter().map(|it| it.end));
        let ends = self.bodies.iter().map(|it| it.start + 1).chain([self.tokens.end]);
        starts.zip(ends).map(|(start, end)| start..end)
    }

    /// The index in the unit of a token that is counted in the head.
    pub fn head_token(&self, mut index: usize) -> usize {
        for run in self.head() {
            if index < run.len() {
                return run.start + index;
            }
            index -= run.len();
        }
        self.tokens.end.saturating_sub(1)
    }
}

/// `has_scopes` is set for a language with namespaces and `cbuffer`s, which need no `;`.
pub fn split(tokens: &[Token], has_scopes: bool) -> Vec<Item> {
    let mut splitter = Splitter { tokens, at: 0, has_scopes, items: Vec::new(), scope: "".into() };
    // For each open namespace: the scope outside it, and its `{`.
    let mut open: Vec<(Name, usize)> = Vec::new();
    while splitter.at < tokens.len() {
        let at = splitter.at;
        let may_nest = has_scopes && open.len() < limits::TEMPLATE_DEPTH;
        match tokens[at..] {
            [Token::DIRECTIVE, ..] => splitter.directive(),
            [Token::NAMESPACE, Token::OPEN_BRACE, ..] if may_nest => {
                open.push((splitter.scope.clone(), at + 1));
                splitter.at += 2;
            }
            [Token::NAMESPACE, name, Token::OPEN_BRACE, ..] if may_nest && name.is_word() => {
                splitter.push(ItemKind::Namespace, at + 1..at + 2);
                open.push((splitter.scope.clone(), at + 2));
                splitter.scope = qualify(&splitter.scope, name.text());
                splitter.at += 3;
            }
            [Token::CLOSE_BRACE, ..] if !open.is_empty() => {
                splitter.scope = open.pop().expect("a namespace is open").0;
                splitter.at += 1;
            }
            _ => splitter.declaration(),
        }
    }
    if let Some((_, brace)) = open.pop() {
        splitter.push(ItemKind::Unclosed, brace..brace + 1);
    }
    splitter.items
}

/// The index after the `}` that closes the `{` at `start`, or else the end.
pub fn end_of_braces(tokens: &[Token], start: usize) -> usize {
    let mut depth = 0usize;
    for (at, &token) in tokens.iter().enumerate().skip(start) {
        match token {
            Token::OPEN_BRACE => depth += 1,
            Token::CLOSE_BRACE if depth <= 1 => return at + 1,
            Token::CLOSE_BRACE => depth -= 1,
            _ => {}
        }
    }
    tokens.len()
}

struct Splitter<'a> {
    tokens: &'a [Token],
    at: usize,
    has_scopes: bool,
    scope: Name,
    items: Vec<Item>,
}

impl Splitter<'_> {
    fn push(&mut self, kind: ItemKind, tokens: Range<usize>) {
        self.items.push(Item { kind, tokens, bodies: SmallVec::new(), scope: self.scope.clone() });
    }

    /// One inside an item takes effect from the start of that item.
    fn directive(&mut self) {
        let rest = &self.tokens[self.at..];
        let length = rest.iter().position(|it| *it == Token::END_OF_LINE).unwrap_or(rest.len());
        self.push(ItemKind::Directive, self.at + 1..self.at + length);
        self.at = (self.at + length + 1).min(self.tokens.len());
    }

    fn declaration(&mut self) {
        let start = self.at;
        let mut bodies = SmallVec::new();
        let (mut depth, mut is_buffer, mut in_annotations) = (0usize, false, false);
        while let Some(&token) = self.tokens.get(self.at) {
            match token {
                Token::DIRECTIVE => {
                    self.directive();
                    continue;
                }
                Token::CBUFFER | Token::TBUFFER if depth == 0 => is_buffer = self.has_scopes,
                Token::OPEN_BRACE
                    if !(is_buffer && depth == 0) && self.follows_signature(start) =>
                {
                    bodies.push(self.body());
                    if depth == 0 {
                        break;
                    }
                    continue;
                }
                Token::OPEN_BRACE => depth += 1,
                Token::CLOSE_BRACE if depth == 0 && self.at > start => break,
                Token::CLOSE_BRACE if depth > 1 || (depth == 1 && !is_buffer) => depth -= 1,
                // An effect's annotations, as in `float x <int a = 1;>;`, hold semicolons.
                Token::LESS if self.has_scopes && self.at > start + 1 => {
                    in_annotations |=
                        matches!(self.tokens[self.at..], [_, _, _, Token::ASSIGN, ..]);
                }
                Token::GREATER => in_annotations = false,
                Token::SEMICOLON if depth > 0 || in_annotations => {}
                Token::CLOSE_BRACE | Token::SEMICOLON => {
                    self.at += 1;
                    break;
                }
                _ => {}
            }
            self.at += 1;
        }
        let (tokens, scope) = (start..self.at, self.scope.clone());
        self.items.push(Item { kind: ItemKind::Declaration, tokens, bodies, scope });
    }

    /// Whether a list of parameters ends here, with whatever may stand between it and a body.
    fn follows_signature(&self, start: usize) -> bool {
        let mut before = &self.tokens[start..self.at];
        loop {
            before = match before {
                [.., Token::CLOSE_PAREN] | [.., Token::CLOSE_BRACKET, Token::CLOSE_BRACKET] => {
                    return true;
                }
                [rest @ .., Token::CONST] => rest,
                [rest @ .., Token::COLON, semantic] if semantic.is_word() => rest,
                [rest @ .., Token::END_OF_LINE] => {
                    &rest[..rest.iter().rposition(|it| *it == Token::DIRECTIVE).unwrap_or(0)]
                }
                _ => return false,
            };
        }
    }

    fn body(&mut self) -> Range<usize> {
        let (start, mut depth) = (self.at, 0usize);
        while let Some(&token) = self.tokens.get(self.at) {
            if token == Token::DIRECTIVE {
                self.directive();
                continue;
            }
            self.at += 1;
            if token == Token::OPEN_BRACE {
                depth += 1;
            } else if token == Token::CLOSE_BRACE {
                depth -= 1;
                if depth == 0 {
                    break;
                }
            }
        }
        start..self.at
    }
}
