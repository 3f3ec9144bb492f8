//! The integer expressions of `#if`, `#elif` and `#line`.

use shadekiln_ir::Result;

use super::{Placed, Preprocessor};
use crate::clike::limits;
use crate::clike::token::{Kind, Token};

const UNARY: u8 = 11;

impl Preprocessor<'_, '_> {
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
                } else if placed.token.bare() == Token::HAS_INCLUDE && this.rules.is_c {
                    tokens.push(this.answer_has_include(placed)?);
                } else if !this.expand(placed)? {
                    tokens.push(placed);
                }
            }
            Ok(tokens)
        })
    }

    fn answer_defined(&mut self, word: Placed) -> Result<Placed> {
        if self.is_inside_macro() && !self.rules.is_c {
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

    fn answer_has_include(&mut self, word: Placed) -> Result<Placed> {
        let mut name = String::new();
        let is_call = self.next_token().is_some_and(|open| open.token.bare() == Token::OPEN_PAREN);
        while let Some(part) = self.next_token().filter(|it| it.token.bare() != Token::CLOSE_PAREN)
        {
            name.push_str(part.token.text());
        }
        if !is_call
            || name.len() < 2
            || !name.starts_with(['"', '<'])
            || !name.ends_with(['"', '>'])
        {
            return Err(self.error(word.site, "expected `__has_include(\"name\")`"));
        }
        Ok(Placed { token: if self.can_include(&name) { Token::ONE } else { Token::ZERO }, ..word })
    }

    /// Evaluates the expression at the front of `tokens`, and returns what follows it.
    pub(super) fn evaluate<'t>(
        &self,
        directive: Placed,
        tokens: &'t [Placed],
    ) -> Result<(i64, &'t [Placed])> {
        let mut parser = Parser { preprocessor: self, last: directive, rest: tokens, depth: 0 };
        let value = parser.expression(0, false)?;
        Ok((value, parser.rest))
    }
}

struct Parser<'p, 'a, 'o, 't> {
    preprocessor: &'p Preprocessor<'a, 'o>,
    last: Placed,
    rest: &'t [Placed],
    depth: usize,
}

impl Parser<'_, '_, '_, '_> {
    fn next(&mut self) -> Option<Token> {
        (self.last, self.rest) = self.rest.split_first().map(|(first, rest)| (*first, rest))?;
        Some(self.last.token.bare())
    }

    fn fail<T>(&self, message: String) -> Result<T> {
        Err(self.preprocessor.error(self.last.site, message))
    }

    /// `moot` is set where `&&` or `||` has already decided.
    fn expression(&mut self, above: u8, moot: bool) -> Result<i64> {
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
            let is_decided = (token == Some(Token::OR_OR) && left != 0)
                || (token == Some(Token::AND_AND) && left == 0);
            let right = self.expression(level, moot || is_decided)?;
            if right == 0 && !moot && matches!(token, Some(Token::SLASH | Token::PERCENT)) {
                return Err(self.preprocessor.error(operator.site, "division by zero"));
            }
            left = self.wrap(apply(left, right));
        }
        let is_choice = self.rest.first().is_some_and(|it| it.token.bare() == Token::QUESTION);
        if above == 0 && is_choice && self.preprocessor.rules.is_c {
            self.next();
            let yes = self.expression(0, moot || left == 0)?;
            if self.next() != Some(Token::COLON) {
                return self.fail("expected `:`".into());
            }
            let no = self.expression(0, moot || left != 0)?;
            left = if left != 0 { yes } else { no };
        }
        self.depth -= 1;
        Ok(left)
    }

    /// C computes conditions in 64 bits, and GLSL in 32.
    fn wrap(&self, value: i64) -> i64 {
        if self.preprocessor.rules.is_c { value } else { i64::from(value as i32) }
    }

    fn operand(&mut self, moot: bool) -> Result<i64> {
        let Some(token) = self.next() else {
            return self.fail(format!("expected a value after `{}`", self.last.token));
        };
        match token {
            Token::PLUS => self.expression(UNARY, moot),
            Token::MINUS => self.expression(UNARY, moot).map(|it| self.wrap(it.wrapping_neg())),
            Token::TILDE => Ok(!self.expression(UNARY, moot)?),
            Token::NOT => Ok((self.expression(UNARY, moot)? == 0).into()),
            Token::OPEN_PAREN => {
                let value = self.expression(0, moot)?;
                match self.next() {
                    Some(Token::CLOSE_PAREN) => Ok(value),
                    _ => self.fail("expected `)`".into()),
                }
            }
            Token::TRUE if self.preprocessor.rules.is_c => Ok(1),
            _ if token.is_word() && self.preprocessor.rules.is_c => Ok(0),
            _ if token.is_word() && self.preprocessor.is_defined(token) => {
                self.fail(format!("the macro `{token}` does not expand to a number here"))
            }
            _ if token.is_word() && self.preprocessor.rules.is_strict && !moot => {
                self.fail(format!("`{token}` is not defined, which GLSL ES does not take for 0"))
            }
            _ if token.is_word() => Ok(0),
            _ => match self.integer(token) {
                Some(value) => Ok(self.wrap(value)),
                None => self.fail(format!("expected an integer, not `{token}`")),
            },
        }
    }

    fn integer(&self, token: Token) -> Option<i64> {
        if !token.is(Kind::Number) {
            return None;
        }
        let (value, suffix) = crate::clike::literal::integer(token.text())?;
        let is_c = self.preprocessor.rules.is_c;
        let suffixes: &[char] = if is_c { &['u', 'U', 'l', 'L'] } else { &['u', 'U'] };
        let fits = is_c || value <= u64::from(u32::MAX);
        (fits && suffix.trim_matches(suffixes).is_empty()).then_some(value as i64)
    }
}

type Apply = fn(i64, i64) -> i64;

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
        Token::PLUS => (9, i64::wrapping_add),
        Token::MINUS => (9, i64::wrapping_sub),
        Token::STAR => (10, i64::wrapping_mul),
        Token::SLASH => (10, |a, b| a.checked_div(b).unwrap_or(0)),
        Token::PERCENT => (10, |a, b| a.checked_rem(b).unwrap_or(0)),
        _ => return None,
    })
}
