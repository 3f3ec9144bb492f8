//! Statements. After a mistake, parsing goes on with the next one.

use super::Parser;
use crate::clike::ast::{Condition, Decl, Expr, ExprKind, Loop, Stmt, StmtKind, TokenRange};
use crate::clike::problem::{Outcome, Problem};
use crate::clike::token::Token;

impl Parser<'_> {
    /// Reads a function's body.
    pub fn body(&mut self) -> Vec<Stmt> {
        self.in_body = true;
        self.block().unwrap_or_default()
    }

    fn block(&mut self) -> Outcome<Vec<Stmt>> {
        let open = self.expect(Token::OPEN_BRACE)?;
        self.scoped(|parser| {
            let mut statements = Vec::new();
            while !parser.eat(Token::CLOSE_BRACE) {
                if parser.is_at_end() || parser.is_at_function() {
                    let problem =
                        parser.missing(Token::CLOSE_BRACE).label(open, "this `{` is still open");
                    return Err(parser.give_up(problem));
                }
                statements.push(parser.statement_or_skip());
            }
            Ok(statements)
        })
    }

    /// Whether `type name(…) {` follows, which shows that the function before it never ended.
    fn is_at_function(&self) -> bool {
        if self.ahead(2) != Token::OPEN_PAREN || !self.ahead(1).is_word() || !self.peek().is_word()
        {
            return false;
        }
        if matches!(self.peek(), Token::ELSE | Token::RETURN | Token::DO | Token::CASE) {
            return false;
        }
        let is_control =
            matches!(self.ahead(1), Token::IF | Token::FOR | Token::WHILE | Token::SWITCH);
        let mut rest = self.tokens[self.at..].iter();
        !is_control
            && rest.find(|it| matches!(**it, Token::SEMICOLON | Token::OPEN_BRACE))
                == Some(&Token::OPEN_BRACE)
    }

    fn statement_or_skip(&mut self) -> Stmt {
        let start = self.at;
        if let Ok(statement) = self.statement() {
            return statement;
        }
        if !self.has_given_up {
            self.skip_statement(start);
        }
        let words = self.tokens[start..self.at].iter().copied().filter(|it| it.is_word());
        let kind = StmtKind::Broken(words.collect());
        Stmt { kind, attributes: Vec::new(), at: TokenRange::one(start) }
    }

    /// Moves past the statement that starts at `start`, by its brackets alone.
    fn skip_statement(&mut self, start: usize) {
        let failed_at = self.at;
        let is_for = self.tokens[start] == Token::FOR;
        let (mut braces, mut semicolons) = (0usize, 0);
        self.at = start;
        while !self.is_at_end() && (self.peek() != Token::CLOSE_BRACE || braces > 0) {
            let token = self.bump().token;
            match token {
                Token::OPEN_BRACE => braces += 1,
                Token::CLOSE_BRACE => braces -= 1,
                Token::SEMICOLON => semicolons += 1,
                _ => {}
            }
            let ends = token == Token::CLOSE_BRACE
                || (token == Token::SEMICOLON && (!is_for || semicolons > 2));
            let goes_on = matches!(self.peek(), Token::ELSE | Token::SEMICOLON | Token::COMMA);
            if ends && braces == 0 && self.at > failed_at && !goes_on {
                return;
            }
        }
    }

    fn statement(&mut self) -> Outcome<Stmt> {
        self.nested(|parser| {
            let start = parser.here();
            let attributes = parser.language.parse_attributes(parser)?;
            let kind = parser.statement_kind()?;
            Ok(Stmt { kind, attributes, at: parser.since(start) })
        })
    }

    fn statement_kind(&mut self) -> Outcome<StmtKind> {
        let kind = match self.peek() {
            Token::OPEN_BRACE => return self.block().map(StmtKind::Block),
            Token::IF => return self.scoped(Self::if_statement),
            Token::FOR => return self.scoped(Self::for_statement),
            Token::WHILE => {
                self.bump();
                let condition = Some(self.parenthesized_condition()?);
                let body = self.scoped(Self::statement)?;
                return Ok(StmtKind::Loop(Box::new(Loop {
                    start: None,
                    condition,
                    step: None,
                    body,
                })));
            }
            Token::SWITCH => {
                self.bump();
                let selector = Box::new(self.parenthesized_condition()?);
                return Ok(StmtKind::Switch(selector, self.block()?));
            }
            Token::CASE | Token::DEFAULT => {
                let value =
                    if self.bump().token == Token::CASE { Some(self.conditional()?) } else { None };
                self.expect(Token::COLON)?;
                return Ok(StmtKind::Case(value));
            }
            Token::ELSE => {
                return Err(self.report(Problem::error(self.here(), "this `else` follows no `if`")));
            }
            Token::DO => {
                self.bump();
                let body = self.scoped(Self::statement)?;
                self.expect(Token::WHILE)?;
                let open = self.expect(Token::OPEN_PAREN)?;
                let condition = self.expression()?;
                self.close(Token::CLOSE_PAREN, open)?;
                StmtKind::DoWhile(Box::new((body, condition)))
            }
            Token::BREAK | Token::CONTINUE => {
                if self.bump().token == Token::BREAK {
                    StmtKind::Break
                } else {
                    StmtKind::Continue
                }
            }
            Token::RETURN => {
                self.bump();
                let is_bare = matches!(self.peek(), Token::SEMICOLON | Token::CLOSE_BRACE);
                StmtKind::Return(if is_bare { None } else { Some(self.expression()?) })
            }
            word if self.language.is_jump(word, self.dialect) => StmtKind::Jump(self.bump()),
            _ => return self.simple_statement(),
        };
        self.semicolon()?;
        Ok(kind)
    }

    /// A declaration or an expression, with its `;`.
    fn simple_statement(&mut self) -> Outcome<StmtKind> {
        if self.eat(Token::SEMICOLON) {
            return Ok(StmtKind::Declaration(Decl::Empty));
        }
        if self.language.is_at_declaration(self) {
            return self.language.parse_declaration(self).map(StmtKind::Declaration);
        }
        let expression = self.expression()?;
        self.semicolon()?;
        Ok(StmtKind::Expression(expression))
    }

    fn if_statement(&mut self) -> Outcome<StmtKind> {
        self.bump();
        let condition = self.parenthesized_condition()?;
        let yes = self.scoped(Self::statement)?;
        let no = if self.eat(Token::ELSE) { Some(self.scoped(Self::statement)?) } else { None };
        Ok(StmtKind::If(Box::new((condition, yes, no))))
    }

    fn for_statement(&mut self) -> Outcome<StmtKind> {
        self.bump();
        let open = self.expect(Token::OPEN_PAREN)?;
        let at = self.here();
        let start = Some(Stmt {
            kind: self.simple_statement()?,
            attributes: Vec::new(),
            at: self.since(at),
        });
        let condition =
            if self.peek() == Token::SEMICOLON { None } else { Some(self.condition()?) };
        self.semicolon()?;
        let step = if self.peek() == Token::CLOSE_PAREN { None } else { Some(self.expression()?) };
        self.close(Token::CLOSE_PAREN, open)?;
        let body = self.statement()?;
        Ok(StmtKind::Loop(Box::new(Loop { start, condition, step, body })))
    }

    fn parenthesized_condition(&mut self) -> Outcome<Condition> {
        let open = self.expect(Token::OPEN_PAREN)?;
        let condition = self.condition()?;
        self.close(Token::CLOSE_PAREN, open)?;
        Ok(condition)
    }

    fn condition(&mut self) -> Outcome<Condition> {
        if !self.language.is_at_declaration(self) {
            return Ok(Condition { declaration: None, value: self.expression()? });
        }
        let variable = self.language.parse_parameter(self)?;
        if variable.declarator.initializer.is_none() {
            return Err(self.expected("`=`"));
        }
        let name = variable.declarator.name.word();
        let declaration = Some(Decl::Variables(Box::new(variable.ty), vec![variable.declarator]));
        Ok(Condition { declaration, value: Expr::new(ExprKind::Name(name), name.at) })
    }
}
