//! The integer expressions of `#if`, `#elif` and `#line`, in 32 bits.

use shadekiln_ir::Result;

use super::{Placed, Preprocessor};
use crate::glsl::token::{Kind, Token};
use crate::glsl::{Dialect, limits};

const UNARY: u8 = 11;

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, directive: Placed, line: &[Placed]) -> Result<bool> {
        let tokens = self.expand_condition(line)?;
        let (value, rest) = self.evaluate(directive, &tokens)?;
        self.expect_end(directive, rest)?;
        Ok(value != 0)
    }

    /// Expands macros and answers each `defined`.
    pub(super) fn expand_condition(&mut self, line: &[Placed]) -> Result<Vec<Placed>> {
        self.reading(line.to_vec(), |this| {
            let mut tokens = Vec::with_capacity(line.len());
            while let Some(placed) = this.next_token() {
                if !this.is_inside_macro() {
                    this.expanding_at = placed.site;
                }
                if placed.token.bare() == Token::DEFINED {
                    tokens.push(this.answer_defined(placed)?);
                } else if !this.expand(placed)? {
                    tokens.push(placed);
                }
            }
            Ok(tokens)
        })
    }

    fn answer_defined(&mut self, word: Placed) -> Result<Placed> {
        if self.is_inside_macro() && self.options.dialect == Dialect::Glsl {
            return Err(self.error(word.site, "`defined` cannot come from a macro"));
        }
        let mut next = || self.next_token().map(|placed| placed.token.bare());
        let name = match next() {
            Some(Token::OPEN_PAREN) => next().filter(|_| next() == Some(Token::CLOSE_PAREN)),
            name => name,
        };
        let Some(name) = name.filter(|name| name.is_word()) else {
            return Err(self.error(word.site, "expected `defined NAME` or `defined(NAME)`"));
        };
        Ok(Placed { token: if self.is_defined(name) { Token::ONE } else { Token::ZERO }, ..word })
    }

    /// Evaluates the expression at the front of `tokens`, and returns what follows it.
    pub(super) fn evaluate<'t>(
        &self,
        directive: Placed,
        tokens: &'t [Placed],
    ) -> Result<(i32, &'t [Placed])> {
        let mut parser = Parser { preprocessor: self, last: directive, rest: tokens, depth: 0 };
        let value = parser.expression(0, false)?;
        Ok((value, parser.rest))
    }
}

struct Parser<'p, 'a, 't> {
    preprocessor: &'p Preprocessor<'a>,
    last: Placed,
    rest: &'t [Placed],
    depth: usize,
}

impl Parser<'_, '_, '_> {
    fn next(&mut self) -> Option<Token> {
        (self.last, self.rest) = self.rest.split_first().map(|(first, rest)| (*first, rest))?;
        Some(self.last.token.bare())
    }

    fn fail<T>(&self, message: String) -> Result<T> {
        Err(self.preprocessor.error(self.last.site, message))
    }

    /// `moot` is set where `&&` or `||` has already decided.
    fn expression(&mut self, above: u8, mut moot: bool) -> Result<i32> {
        self.depth += 1;
        if self.depth > limits::MACRO_DEPTH {
            let message = format!("the expression nests more than {} deep", limits::MACRO_DEPTH);
            return Err(self.preprocessor.limit(self.last.site, message));
        }
        let mut left = self.operand(moot)?;
        while let Some(&operator) = self.rest.first()
            && let Some((level, apply)) = binary(operator.token.bare())
            && level > above
        {
            let token = self.next();
            moot |= matches!((token, left), (Some(Token::OR_OR), 1) | (Some(Token::AND_AND), 0));
            let right = self.expression(level, moot)?;
            if right == 0 && matches!(token, Some(Token::SLASH | Token::PERCENT)) {
                return Err(self.preprocessor.error(operator.site, "division by zero"));
            }
            left = apply(left, right);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, moot: bool) -> Result<i32> {
        let Some(token) = self.next() else {
            return self.fail(format!("expected a value after `{}`", self.last.token));
        };
        match token {
            Token::PLUS => self.expression(UNARY, moot),
            Token::MINUS => Ok(self.expression(UNARY, moot)?.wrapping_neg()),
            Token::TILDE => Ok(!self.expression(UNARY, moot)?),
            Token::NOT => Ok((self.expression(UNARY, moot)? == 0).into()),
            Token::OPEN_PAREN => {
                let value = self.expression(0, moot)?;
                match self.next() {
                    Some(Token::CLOSE_PAREN) => Ok(value),
                    _ => self.fail("expected `)`".into()),
                }
            }
            _ if token.is_word() && self.preprocessor.is_defined(token) => {
                self.fail(format!("the macro `{token}` does not expand to a number here"))
            }
            _ if token.is_word() && self.preprocessor.version.es && !moot => {
                self.fail(format!("`{token}` is not defined, which GLSL ES does not take for 0"))
            }
            _ if token.is_word() => Ok(0),
            _ => match token.is(Kind::Number).then(|| integer(token.text())).flatten() {
                Some(value) => Ok(value),
                None => {
                    self.fail(format!("expected a 32-bit integer with no suffix, not `{token}`"))
                }
            },
        }
    }
}

fn integer(text: &str) -> Option<i32> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u32::from_str_radix(digits, radix).ok().map(|value| value as i32)
}

type Apply = fn(i32, i32) -> i32;

/// An operator's precedence and meaning.
fn binary(token: Token) -> Option<(u8, Apply)> {
    Some(match token {
        Token::OR_OR => (1, |a, b| (a != 0 || b != 0).into()),
        Token::AND_AND => (2, |a, b| (a != 0 && b != 0).into()),
        Token::OR => (3, |a, b| a | b),
        Token::XOR => (4, |a, b| a ^ b),
        Token::AND => (5, |a, b| a & b),
        Token::EQUAL => (6, |a, b| (a == b).into()),
        Token::NOT_EQUAL => (6, |a, b| (a != b).into()),
        Token::LESS => (7, |a, b| (a < b).into()),
        Token::GREATER => (7, |a, b| (a > b).into()),
        Token::LESS_EQUAL => (7, |a, b| (a <= b).into()),
        Token::GREATER_EQUAL => (7, |a, b| (a >= b).into()),
        Token::SHIFT_LEFT => (8, |a, b| a.unbounded_shl(b as u32)),
        Token::SHIFT_RIGHT => (8, |a, b| a.unbounded_shr(b as u32)),
        Token::PLUS => (9, i32::wrapping_add),
        Token::MINUS => (9, i32::wrapping_sub),
        Token::STAR => (10, i32::wrapping_mul),
        Token::SLASH => (10, |a, b| a.checked_div(b).unwrap_or(0)),
        Token::PERCENT => (10, |a, b| a.checked_rem(b).unwrap_or(0)),
        _ => return None,
    })
}
