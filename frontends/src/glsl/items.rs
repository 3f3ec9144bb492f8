//! Splits a unit's tokens into top-level items, and finds the names that each declares.
//!
//! This is no parser. It must be right about valid code and merely finite on the rest, because
//! glslang has the last word on every error.

use std::ops::Range;

use smallvec::SmallVec;

use super::Dialect;
use super::token::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ItemKind {
    Directive,
    /// A definition. The numbers are the indices of its name and of its body's `{`.
    Function {
        name: usize,
        body: usize,
    },
    Prototype {
        name: usize,
    },
    Declaration,
}

#[derive(Clone, Debug)]
pub(super) struct Item {
    pub kind: ItemKind,
    pub tokens: Range<usize>,
}

/// The index after the bracket that closes the one at `open`, or the end.
pub(super) fn after_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    for (index, &token) in tokens.iter().enumerate().skip(open) {
        match token {
            Token::OPEN_PAREN | Token::OPEN_BRACKET | Token::OPEN_BRACE => depth += 1,
            Token::CLOSE_PAREN | Token::CLOSE_BRACKET | Token::CLOSE_BRACE => depth -= 1,
            _ => continue,
        }
        if depth <= 0 {
            return index + 1;
        }
    }
    tokens.len()
}

/// The tokens of `range` outside all brackets, each opening bracket standing for its group.
pub(super) fn outermost(
    tokens: &[Token],
    range: Range<usize>,
) -> impl Iterator<Item = (usize, Token)> {
    let mut next = range.start;
    std::iter::from_fn(move || {
        let (index, token) = (next, *tokens[..range.end].get(next)?);
        let opens = matches!(token, Token::OPEN_PAREN | Token::OPEN_BRACKET | Token::OPEN_BRACE);
        next = if opens { after_group(tokens, index) } else { index + 1 };
        Some((index, token))
    })
}

pub(super) fn split(tokens: &[Token], dialect: Dialect) -> Vec<Item> {
    let mut items = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        let (kind, end) = next_item(tokens, start, dialect);
        items.push(Item { kind, tokens: start..end });
        start = end;
    }
    items
}

fn next_item(tokens: &[Token], start: usize, dialect: Dialect) -> (ItemKind, usize) {
    if tokens[start] == Token::DIRECTIVE {
        let length = tokens[start..].iter().position(|&token| token == Token::END_OF_LINE);
        return (ItemKind::Directive, length.map_or(tokens.len(), |length| start + length + 1));
    }
    let mut function = None;
    let mut past_declarator = false;
    let mut outer = outermost(tokens, start..tokens.len());
    while let Some((index, token)) = outer.next() {
        let end = |next: Option<(usize, Token)>| next.map_or(tokens.len(), |(index, _)| index);
        match (token, function) {
            (Token::SEMICOLON, Some(name)) => return (ItemKind::Prototype { name }, index + 1),
            (Token::SEMICOLON, None) => return (ItemKind::Declaration, index + 1),
            (Token::OPEN_BRACE, Some(name)) => {
                return (ItemKind::Function { name, body: index }, end(outer.next()));
            }
            // A `cbuffer` needs no semicolon.
            (Token::OPEN_BRACE, None) if dialect == Dialect::Hlsl => {
                return (ItemKind::Declaration, end(outer.next()));
            }
            (Token::ASSIGN | Token::COLON, _) => past_declarator = true,
            (Token::OPEN_PAREN, None) if index > start + 1 && !past_declarator => {
                let name = tokens[index - 1];
                function = (name.is_word() && name != Token::LAYOUT).then_some(index - 1);
            }
            _ => {}
        }
    }
    (ItemKind::Declaration, tokens.len())
}

impl Item {
    /// The indices of the names that the item puts into the global scope, with a block's name.
    pub fn declared(&self, tokens: &[Token]) -> SmallVec<[usize; 4]> {
        let mut names = SmallVec::new();
        match self.kind {
            ItemKind::Directive => {}
            ItemKind::Function { name, .. } | ItemKind::Prototype { name } => names.push(name),
            ItemKind::Declaration if tokens[self.tokens.start] == Token::PRECISION => {}
            ItemKind::Declaration => declarators(tokens, self.tokens.clone(), true, &mut names),
        }
        names
    }
}

/// Finds the last word before each `,`, `;`, `=` or `{`.
fn declarators(
    tokens: &[Token],
    range: Range<usize>,
    top_level: bool,
    names: &mut SmallVec<[usize; 4]>,
) {
    let (mut word, mut past_name, mut is_struct) = (None, false, false);
    for (index, token) in outermost(tokens, range) {
        match token {
            Token::COMMA | Token::SEMICOLON => {
                names.extend(word.take());
                past_name = false;
            }
            _ if past_name => {}
            Token::ASSIGN | Token::COLON => {
                names.extend(word.take());
                past_name = true;
            }
            Token::OPEN_BRACE => {
                names.extend(word.take());
                let end = after_group(tokens, index);
                // The members of a block with no instance name are globals themselves.
                if top_level && !is_struct && tokens.get(end) == Some(&Token::SEMICOLON) {
                    declarators(tokens, index + 1..end, false, names);
                }
            }
            Token::STRUCT => is_struct = true,
            Token::IN | Token::OUT | Token::UNIFORM | Token::BUFFER | Token::LAYOUT => word = None,
            _ if token.is_word() => word = Some(index),
            _ => {}
        }
    }
}

/// The variables and blocks whose binding the author chose.
pub(super) fn bound_names(tokens: &[Token], dialect: Dialect) -> Vec<Token> {
    let mut names = Vec::new();
    for item in split(tokens, dialect) {
        let own = &tokens[item.tokens.clone()];
        let head = own.split(|&token| token == Token::OPEN_BRACE).next().unwrap_or_default();
        let binds = |pair: &[Token]| match pair[1] {
            // Layout qualifiers ignore case.
            Token::ASSIGN => pair[0].text().eq_ignore_ascii_case("binding"),
            Token::OPEN_PAREN => matches!(pair[0], Token::REGISTER | Token::BINDING),
            _ => false,
        };
        if item.kind == ItemKind::Declaration && head.windows(2).any(binds) {
            names.extend(item.declared(tokens).into_iter().map(|index| tokens[index]));
        }
    }
    names
}
