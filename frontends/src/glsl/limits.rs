//! The bounds on a source, which keep our own work finite and glslang inside its stack.

use shadekiln_ir::{Code, Diagnostic};

use super::token::{Kind, Token};

pub const INCLUDE_DEPTH: usize = 200;
/// `#include` lines followed in one unit.
pub const INCLUDES: usize = 100_000;
/// Macro calls inside the arguments of others, and parentheses in an `#if`.
pub const MACRO_DEPTH: usize = 200;
/// Tokens that one unit's files and macro expansions may yield together.
pub const TOKENS: usize = 16_000_000;
/// Characters in a name or a literal.
pub const TOKEN_LENGTH: usize = 1024;
/// Open brackets of all kinds.
pub const NESTING: usize = 2_100;
/// Operators or `else if`s in a row, each of which deepens glslang's recursion.
pub const OPERATOR_CHAIN: usize = 20_000;

/// Finds the first token that nests deeper than glslang can safely follow.
pub(super) fn check_depth(tokens: &[Token]) -> Result<(), (usize, Diagnostic)> {
    let opens = |token: &&Token| {
        matches!(**token, Token::OPEN_PAREN | Token::OPEN_BRACKET | Token::OPEN_BRACE)
    };
    if tokens.len() <= OPERATOR_CHAIN && tokens.iter().filter(opens).count() <= NESTING {
        return Ok(());
    }
    // For each open bracket: the chain outside it, and whether its commas only list things.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let mut chain = 0;
    for (index, &token) in tokens.iter().enumerate().filter(|(_, token)| token.is(Kind::Punct)) {
        let (outer, is_list) = open.last().copied().unwrap_or_default();
        let goes_on = || tokens.get(index + 1) == Some(&Token::ELSE);
        match token {
            Token::OPEN_PAREN | Token::OPEN_BRACKET | Token::OPEN_BRACE => {
                let before = tokens[index.saturating_sub(1)];
                let is_list = match token {
                    Token::OPEN_BRACE => {
                        before == Token::ASSIGN || (is_list && before != Token::CLOSE_PAREN)
                    }
                    Token::OPEN_PAREN => {
                        before == Token::CLOSE_BRACKET
                            || (before.is_word() && !matches!(before, Token::IF | Token::RETURN))
                    }
                    _ => false,
                };
                chain += 1;
                open.push((chain, is_list));
                if open.len() > NESTING {
                    let message = format!("brackets nest more than {NESTING} deep");
                    return Err((index, Diagnostic::error(Code::Limit, message)));
                }
            }
            Token::CLOSE_PAREN | Token::CLOSE_BRACKET | Token::CLOSE_BRACE => {
                open.pop();
                chain = outer;
                if token == Token::CLOSE_BRACE && !goes_on() {
                    chain = open.last().map_or(0, |&(chain, _)| chain);
                }
            }
            Token::SEMICOLON if goes_on() => {}
            Token::SEMICOLON => chain = outer,
            Token::COMMA if is_list => chain = outer,
            _ => chain += 1,
        }
        if chain > OPERATOR_CHAIN {
            let message = format!("a statement has more than {OPERATOR_CHAIN} operators in a row");
            let error = Diagnostic::error(Code::Limit, message).help("split it into statements");
            return Err((index, error));
        }
    }
    Ok(())
}
