//! Expressions, by precedence climbing.

use super::Parser;
use crate::clike::ast::{BinaryOp, Expr, ExprKind, TokenRange, UnaryOp};
use crate::clike::problem::Outcome;
use crate::clike::token::{Kind, Token};

impl Parser<'_> {
    pub fn finish(&self, kind: ExprKind, start: TokenRange) -> Expr {
        Expr::new(kind, self.since(start))
    }

    pub fn expression(&mut self) -> Outcome<Expr> {
        let first = self.assignment()?;
        if self.peek() != Token::COMMA {
            return Ok(first);
        }
        let start = first.at;
        let mut list = vec![first];
        while self.eat(Token::COMMA) {
            list.push(self.assignment()?);
        }
        Ok(self.finish(ExprKind::Sequence(list), start))
    }

    pub fn initializer(&mut self) -> Outcome<Expr> {
        if self.peek() != Token::OPEN_BRACE {
            return self.assignment();
        }
        let start = self.here();
        let list = self.nested(|parser| parser.list(Token::CLOSE_BRACE, Self::initializer))?;
        Ok(self.finish(ExprKind::List(list), start))
    }

    pub fn arguments(&mut self) -> Outcome<Vec<Expr>> {
        if self.peek() != Token::OPEN_PAREN {
            return Err(self.expected("`(`"));
        }
        if self.ahead(1) == Token::VOID && self.ahead(2) == Token::CLOSE_PAREN {
            for _ in 0..3 {
                self.bump();
            }
            return Ok(Vec::new());
        }
        self.nested(|parser| parser.list(Token::CLOSE_PAREN, Self::assignment))
    }

    pub fn assignment(&mut self) -> Outcome<Expr> {
        let target = self.conditional()?;
        let op = BinaryOp::of_assignment(self.peek());
        if op.is_none() && self.peek() != Token::ASSIGN {
            return Ok(target);
        }
        self.bump();
        let (start, value) = (target.at, self.nested(Self::assignment)?);
        Ok(self.finish(ExprKind::Assign(op, Box::new(target), Box::new(value)), start))
    }

    pub fn conditional(&mut self) -> Outcome<Expr> {
        let condition = self.binary(0)?;
        if !self.eat(Token::QUESTION) {
            return Ok(condition);
        }
        let yes = self.nested(Self::expression)?;
        self.expect(Token::COLON)?;
        let (start, no) = (condition.at, self.nested(Self::assignment)?);
        Ok(self.finish(ExprKind::Conditional(Box::new([condition, yes, no])), start))
    }

    fn binary(&mut self, above: u8) -> Outcome<Expr> {
        let first = self.unary()?;
        let mut rest = Vec::new();
        while let Some((op, level)) = BinaryOp::of(self.peek()) {
            let closes = matches!(op, BinaryOp::Greater | BinaryOp::ShiftRight);
            if level <= above || (closes && self.in_template_arguments) {
                break;
            }
            self.bump();
            rest.push((op, self.binary(level)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        let start = first.at;
        Ok(self.finish(ExprKind::Binary(Box::new(first), rest), start))
    }

    pub fn unary(&mut self) -> Outcome<Expr> {
        let op = match self.peek() {
            Token::PLUS => UnaryOp::Plus,
            Token::MINUS => UnaryOp::Negate,
            Token::NOT => UnaryOp::Not,
            Token::TILDE => UnaryOp::Complement,
            Token::INCREMENT | Token::DECREMENT => {
                let sign = self.bump();
                let target = Box::new(self.nested(Self::unary)?);
                let kind = ExprKind::Increment { op: step(sign.token), is_postfix: false, target };
                return Ok(self.finish(kind, sign.at));
            }
            _ => {
                let outer = self.depth;
                let parsed = self.postfix();
                self.depth = outer;
                return parsed;
            }
        };
        let start = self.bump().at;
        let operand = self.nested(Self::unary)?;
        Ok(self.finish(ExprKind::Unary(op, Box::new(operand)), start))
    }

    fn postfix(&mut self) -> Outcome<Expr> {
        let mut base = self.primary()?;
        loop {
            let start = base.at;
            let kind = match self.peek() {
                Token::OPEN_BRACKET => {
                    let open = self.bump().at;
                    let index = self.nested(|parser| parser.in_brackets(Self::expression))?;
                    self.close(Token::CLOSE_BRACKET, open)?;
                    ExprKind::Index(Box::new(base), Box::new(index))
                }
                Token::DOT => {
                    self.bump();
                    ExprKind::Member(Box::new(base), Box::new(self.language.parse_member(self)?))
                }
                Token::OPEN_PAREN => ExprKind::Call(Box::new(base), self.arguments()?),
                Token::INCREMENT | Token::DECREMENT => {
                    let op = step(self.bump().token);
                    ExprKind::Increment { op, is_postfix: true, target: Box::new(base) }
                }
                _ => return Ok(base),
            };
            // Each suffix makes the tree one level deeper.
            self.descend()?;
            base = self.finish(kind, start);
        }
    }

    fn primary(&mut self) -> Outcome<Expr> {
        let (token, start) = (self.peek(), self.here());
        if token.is(Kind::Number) || matches!(token, Token::TRUE | Token::FALSE) {
            self.bump();
            return Ok(Expr::new(ExprKind::Literal(token), start));
        }
        if token.is(Kind::Quoted) {
            let mut parts = Vec::new();
            while self.peek().is(Kind::Quoted) {
                parts.push(self.bump().token);
            }
            return Ok(self.finish(ExprKind::Text(parts), start));
        }
        if let Some(parsed) = self.language.parse_primary(self)? {
            return Ok(parsed);
        }
        if !self.eat(Token::OPEN_PAREN) {
            return Err(self.expected("a value"));
        }
        let mut inner = self.nested(|parser| parser.in_brackets(Self::expression))?;
        self.close(Token::CLOSE_PAREN, start)?;
        inner.at = self.since(start);
        Ok(inner)
    }
}

fn step(token: Token) -> BinaryOp {
    if token == Token::INCREMENT { BinaryOp::Add } else { BinaryOp::Subtract }
}
