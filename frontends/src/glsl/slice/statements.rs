//! Finds the outermost statements of a function's body, and the variables that they declare.
//!
//! A declaration that went unnoticed would let a later use of its name mean a global. So whatever
//! is not plainly a declaration, or plainly none, makes this give up.

use std::ops::Range;

use smallvec::SmallVec;

use crate::glsl::items::{after_group, outermost};
use crate::glsl::token::Token;

pub(super) struct Statement {
    pub tokens: Range<usize>,
    /// It may be the `else` of an `if` or the `while` of a `do`.
    pub may_continue: bool,
    pub names: SmallVec<[Token; 2]>,
    /// Its variables cannot be declared without their initializers.
    needs_initializers: bool,
    pub is_const: bool,
}

impl Statement {
    /// Writes what declares the same variables, and runs as little as it can.
    pub fn redeclare(&self, tokens: &[Token], out: &mut Vec<Token>) {
        if self.needs_initializers {
            return out.extend_from_slice(&tokens[self.tokens.clone()]);
        }
        for (at, token) in without_initializers(outermost(tokens, self.tokens.clone())) {
            let end = if token == Token::OPEN_BRACKET { after_group(tokens, at) } else { at + 1 };
            out.extend_from_slice(&tokens[at..end]);
        }
    }
}

/// Takes the outermost tokens of a declaration.
fn without_initializers(
    outline: impl Iterator<Item = (usize, Token)>,
) -> impl Iterator<Item = (usize, Token)> {
    let mut is_kept = true;
    outline.filter(move |&(_, token)| {
        is_kept =
            matches!(token, Token::COMMA | Token::SEMICOLON) || is_kept && token != Token::ASSIGN;
        is_kept
    })
}

/// `body` is what stands between the function's braces.
pub(super) fn split(tokens: &[Token], body: Range<usize>) -> Option<Vec<Statement>> {
    let (mut statements, mut outline) = (Vec::new(), Vec::new());
    for (at, token) in outermost(tokens, body.clone()) {
        outline.push((at, token));
        let end = match token {
            Token::SEMICOLON => at + 1,
            // After `=`, braces hold a list of initializers.
            Token::OPEN_BRACE if outline.iter().all(|it| it.1 != Token::ASSIGN) => {
                after_group(tokens, at)
            }
            _ => continue,
        };
        statements.push(classify(tokens, &outline, end)?);
        outline.clear();
    }
    (statements.last()?.tokens.end == body.end).then_some(statements)
}

/// `outline` is the statement's outermost tokens, with their indices.
fn classify(tokens: &[Token], outline: &[(usize, Token)], end: usize) -> Option<Statement> {
    use Token as T;
    let (start, first) = outline[0];
    let mut statement = Statement {
        tokens: start..end,
        may_continue: matches!(first, T::ELSE | T::WHILE),
        names: SmallVec::new(),
        needs_initializers: false,
        is_const: false,
    };
    if matches!(first, T::IF | T::ELSE | T::FOR | T::WHILE | T::DO | T::SWITCH | T::RETURN)
        || !first.is_word()
    {
        return Some(statement);
    }
    // Qualifiers, a type and a name, each perhaps with array sizes.
    let length = outline.iter().take_while(|it| it.1.is_word() || it.1 == T::OPEN_BRACKET).count();
    let (head, rest) = outline.split_at(length);
    let words = || head.iter().map(|it| it.1).filter(|token| token.is_word());
    if words().count() == 1 {
        // `coopmat<…> m;`, `float, x;`, `struct {…} s;` and `layout(…) T x;` declare.
        let may_declare = match rest {
            [(_, T::OPEN_PAREN), (_, next), ..] => next.is_word(),
            _ => matches!(rest[0].1, T::LESS | T::COMMA | T::OPEN_BRACE),
        };
        return (!may_declare).then_some(statement);
    }
    let is_type = |word: Token| !word.is_qualifier();
    if words().filter(|&word| is_type(word)).count() != 2
        || matches!(first, T::PRECISION | T::STRUCT)
        || !matches!(rest[0].1, T::ASSIGN | T::COMMA | T::SEMICOLON)
    {
        return None;
    }
    statement.names.extend(words().next_back());
    statement.names.extend(rest.windows(2).filter(|it| it[0].1 == T::COMMA).map(|it| it[1].1));
    statement.is_const = words().any(|word| word == T::CONST);
    let is_unsized = without_initializers(outline.iter().copied())
        .any(|(at, _)| tokens[at..].starts_with(&[T::OPEN_BRACKET, T::CLOSE_BRACKET]));
    statement.needs_initializers = statement.is_const || is_unsized;
    // Without an initializer, all the indices that the function uses decide an array's size.
    let is_open = is_unsized && (statement.names.len() > 1 || rest[0].1 != T::ASSIGN);
    (!is_open).then_some(statement)
}
