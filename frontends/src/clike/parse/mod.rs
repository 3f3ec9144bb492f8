//! A recursive-descent parser for what the languages share: expressions and statements.
//!
//! Declarations, names and casts differ, so it asks its [`Language`] for those.

mod expression;
mod statement;

use super::ast::{Dimensions, Path, TokenRange, Word};
use super::dialect::Dialect;
use super::items;
use super::language::Language;
use super::limits;
use super::problem::{Outcome, Problem, Reported};
use super::token::Token;

/// What the grammar must know of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Type,
    TypeTemplate,
    FunctionTemplate,
    Other,
}

/// Tells what a path names outside the item, if anything.
pub type Names<'a> = &'a dyn Fn(&[Token]) -> Option<NameKind>;

pub struct Parser<'a> {
    tokens: &'a [Token],
    at: usize,
    /// The token that was read last.
    previous: usize,
    pub language: &'a dyn Language,
    pub dialect: &'a Dialect,
    names: Names<'a>,
    /// The names that the item has declared so far, innermost last.
    locals: Vec<(Token, NameKind)>,
    /// The first half of a `>>` has closed a list of template arguments.
    is_inside_shift: bool,
    /// A `>` ends the expression.
    in_template_arguments: bool,
    depth: usize,
    bodies: u32,
    pub in_body: bool,
    /// Nothing that follows can be trusted, so no more is parsed or reported.
    has_given_up: bool,
    pub problems: Vec<Problem>,
}

impl<'a> Parser<'a> {
    pub fn new(
        tokens: &'a [Token],
        language: &'a dyn Language,
        dialect: &'a Dialect,
        names: Names<'a>,
    ) -> Self {
        Parser {
            tokens,
            at: 0,
            previous: 0,
            language,
            dialect,
            names,
            locals: Vec::new(),
            is_inside_shift: false,
            in_template_arguments: false,
            depth: 0,
            bodies: 0,
            in_body: false,
            has_given_up: false,
            problems: Vec::new(),
        }
    }

    /// [`Token::NOTHING`] at the end.
    #[inline]
    pub fn peek(&self) -> Token {
        if self.is_inside_shift { Token::GREATER } else { self.ahead(0) }
    }

    #[inline]
    pub fn ahead(&self, count: usize) -> Token {
        self.tokens.get(self.at + count).copied().unwrap_or(Token::NOTHING)
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.tokens.len()
    }

    /// The place of the next token, or of the last one at the end.
    pub fn here(&self) -> TokenRange {
        TokenRange::one(self.at.min(self.tokens.len().saturating_sub(1)))
    }

    /// From `start` to the token that was read last.
    pub fn since(&self, start: TokenRange) -> TokenRange {
        TokenRange { start: start.start, end: (self.previous as u32 + 1).max(start.end) }
    }

    pub fn bump(&mut self) -> Word {
        let word = Word { token: self.peek(), at: self.here() };
        self.is_inside_shift = false;
        self.previous = word.at.start as usize;
        self.at = (self.at + 1).min(self.tokens.len());
        // Directives are items of their own.
        while self.ahead(0) == Token::DIRECTIVE {
            while !self.is_at_end() && self.tokens[self.at] != Token::END_OF_LINE {
                self.at += 1;
            }
            self.at = (self.at + 1).min(self.tokens.len());
        }
        word
    }

    pub fn eat(&mut self, token: Token) -> bool {
        let found = self.peek() == token;
        if found {
            self.bump();
        }
        found
    }

    pub fn eat_word(&mut self, text: &str) -> bool {
        let found = self.peek().text() == text;
        if found {
            self.bump();
        }
        found
    }

    pub fn report(&mut self, problem: Problem) -> Reported {
        if !self.has_given_up {
            self.problems.push(problem);
        }
        Reported
    }

    pub fn error(&mut self, at: TokenRange, message: impl Into<String>) -> Reported {
        self.report(Problem::error(at, message))
    }

    pub fn give_up(&mut self, problem: Problem) -> Reported {
        self.report(problem);
        self.has_given_up = true;
        self.at = self.tokens.len();
        Reported
    }

    pub fn expected(&mut self, what: &str) -> Reported {
        let message = match self.peek() {
            Token::NOTHING => format!("expected {what} after this"),
            found => format!("expected {what}, not `{found}`"),
        };
        self.error(self.here(), message)
    }

    pub fn expect(&mut self, token: Token) -> Outcome<TokenRange> {
        if self.peek() == token {
            Ok(self.bump().at)
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    /// Points at the token that `token` should follow.
    fn missing(&self, token: Token) -> Problem {
        let message = match self.peek() {
            Token::NOTHING => format!("a `{token}` is missing"),
            next => format!("a `{token}` is missing before `{next}`"),
        };
        Problem::error(TokenRange::one(self.previous), message)
            .saying(format!("expected `{token}` after this"))
    }

    /// Reads the bracket that closes the one at `open`.
    pub fn close(&mut self, token: Token, open: TokenRange) -> Outcome<()> {
        if self.eat(token) {
            return Ok(());
        }
        let opener = self.tokens[open.start as usize];
        Err(self.report(self.missing(token).label(open, format!("this `{opener}` is still open"))))
    }

    /// A `;` that is missing before a new statement is reported, and then taken as read.
    pub fn semicolon(&mut self) -> Outcome<()> {
        if self.eat(Token::SEMICOLON) {
            return Ok(());
        }
        let next = self.peek();
        if matches!(next, Token::CLOSE_PAREN | Token::CLOSE_BRACKET) {
            return Err(self.error(self.here(), format!("this `{next}` closes nothing")));
        }
        self.report(self.missing(Token::SEMICOLON));
        let starts_statement =
            next.is_word() || matches!(next, Token::CLOSE_BRACE | Token::NOTHING);
        if starts_statement && self.ahead(1) != Token::SEMICOLON { Ok(()) } else { Err(Reported) }
    }

    /// Reads a name that is being declared or used.
    pub fn name(&mut self, what: &str) -> Outcome<Word> {
        let token = self.peek();
        if !token.is_word() {
            return Err(self.expected(what));
        }
        if self.language.is_keyword(token, self.dialect) {
            return Err(self
                .error(self.here(), format!("expected {what}, but `{token}` is a reserved word")));
        }
        Ok(self.bump())
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.descend()?;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn descend(&mut self) -> Outcome<()> {
        if self.depth >= limits::NESTING {
            return Err(self.give_up(Problem::limit(
                self.here(),
                "the nesting of this code",
                limits::NESTING,
            )));
        }
        self.depth += 1;
        Ok(())
    }

    /// Runs `parse`, and then forgets the names that it declared.
    pub fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        let parsed = parse(self);
        self.locals.truncate(outer);
        parsed
    }

    /// Tells the parser of a name, where it changes how later code is read.
    pub fn declare(&mut self, name: Token, kind: NameKind) {
        if kind != NameKind::Other || self.kind_of(&[name]) != NameKind::Other {
            self.locals.push((name, kind));
        }
    }

    pub fn kind_of(&self, path: &[Token]) -> NameKind {
        let last = path[path.len() - 1];
        if let Some((_, kind)) = self.locals.iter().rev().find(|local| local.0 == last) {
            return *kind;
        }
        match (self.names)(path) {
            Some(kind) => kind,
            None => self.language.builtin_kind(last, self.dialect),
        }
    }

    pub fn kind_of_path(&self, path: &Path) -> NameKind {
        let segments = path.qualifiers.iter().chain([&path.last]);
        let tokens: smallvec::SmallVec<[Token; 4]> = segments.map(|it| it.word.token).collect();
        self.kind_of(&tokens)
    }

    /// Tries `parse`, and goes back to where it started.
    pub fn look_ahead<T>(&mut self, parse: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        let saved = (self.at, self.previous, self.is_inside_shift, self.problems.len());
        let parsed = self.scoped(parse).ok();
        if !self.has_given_up {
            (self.at, self.previous, self.is_inside_shift) = (saved.0, saved.1, saved.2);
            self.problems.truncate(saved.3);
        }
        parsed
    }

    /// Reads `<a, b>`, where a `>` is no operator and `>>` closes two lists.
    pub fn angled<T>(
        &mut self,
        mut element: impl FnMut(&mut Self) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let open = self.expect(Token::LESS)?;
        let outer = std::mem::replace(&mut self.in_template_arguments, true);
        let list = self.nested(|parser| {
            let mut list = Vec::new();
            if !matches!(parser.peek(), Token::GREATER | Token::SHIFT_RIGHT) {
                list.push(element(parser)?);
                while parser.eat(Token::COMMA) {
                    list.push(element(parser)?);
                }
            }
            Ok(list)
        });
        self.in_template_arguments = outer;
        let list = list?;
        if self.peek() == Token::SHIFT_RIGHT {
            self.is_inside_shift = true;
            self.previous = self.at;
        } else {
            self.close(Token::GREATER, open)?;
        }
        Ok(list)
    }

    /// Reads elements with commas between them, from an opening bracket to `close`.
    pub fn list<T>(
        &mut self,
        close: Token,
        mut element: impl FnMut(&mut Self) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        let open = self.bump().at;
        let mut list = Vec::new();
        if !self.eat(close) {
            loop {
                list.push(self.in_brackets(&mut element)?);
                // Only a list in braces may end in a comma.
                if !self.eat(Token::COMMA) || (close == Token::CLOSE_BRACE && self.peek() == close)
                {
                    break;
                }
            }
            self.close(close, open)?;
        }
        Ok(list)
    }

    /// Inside other brackets, `>` is an operator again.
    fn in_brackets<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_template_arguments, false);
        let parsed = parse(self);
        self.in_template_arguments = outer;
        parsed
    }

    pub fn dimensions(&mut self) -> Outcome<Dimensions> {
        let mut dimensions = Vec::new();
        while self.peek() == Token::OPEN_BRACKET && self.ahead(1) != Token::OPEN_BRACKET {
            let open = self.bump().at;
            let is_empty = self.peek() == Token::CLOSE_BRACKET;
            let size = if is_empty { None } else { Some(self.in_brackets(Self::conditional)?) };
            self.close(Token::CLOSE_BRACKET, open)?;
            dimensions.push((size, self.since(open)));
        }
        Ok(dimensions)
    }

    /// Ends a function's declaration, and gives the number of its body if it has one. Inside
    /// another body, that is the index of its `{`.
    pub fn function_body(&mut self) -> Outcome<Option<u32>> {
        if self.peek() != Token::OPEN_BRACE {
            return self.semicolon().map(|()| None);
        }
        if self.in_body && self.language.rules(self.dialect).has_scopes {
            let start = self.at;
            self.at = items::end_of_braces(self.tokens, start) - 1;
            self.bump();
            return Ok(Some(start as u32));
        }
        if self.in_body {
            return Err(self.report(Problem::unsupported(
                self.here(),
                "a function cannot be defined inside another",
            )));
        }
        self.bump();
        self.bodies += 1;
        Ok(Some(self.bodies - 1))
    }
}
