//! The tokens of IR text: words, strings and single marks.

use std::ops::Range;
use std::str::FromStr;

use crate::{Code, Diagnostic, Name, Result, Span};

#[derive(Clone)]
pub struct Tokens<'a> {
    pub file: Name,
    text: &'a str,
    /// The next token, which is empty at the end of the text.
    next: Range<usize>,
    /// The token before it.
    pub last: Range<usize>,
}

impl<'a> Tokens<'a> {
    pub fn new(file: &str, text: &'a str) -> Self {
        let mut tokens = Tokens { file: file.into(), text, next: 0..0, last: 0..0 };
        tokens.take();
        tokens
    }

    pub fn peek(&self) -> &'a str {
        &self.text[self.next.clone()]
    }

    pub fn start(&self) -> usize {
        self.next.start
    }

    /// Whether the next token is the first of its line.
    pub fn is_on_new_line(&self) -> bool {
        self.text[self.last.end..self.next.start].contains('\n')
    }

    pub fn take(&mut self) -> &'a str {
        let (token, mut rest) = (self.peek(), self.text[self.next.end..].trim_start());
        while rest.starts_with(';') {
            rest = rest.trim_start_matches(|c| c != '\n').trim_start();
        }
        let is_word = |c: char| c.is_ascii_alphanumeric() || "_.+-%$@&^".contains(c);
        let mut is_escaped = false;
        let length = match rest.chars().next() {
            None => 0,
            Some('"') => {
                let is_end = |c: char| {
                    !std::mem::replace(&mut is_escaped, false) && {
                        is_escaped = c == '\\';
                        c == '"'
                    }
                };
                rest[1..].find(is_end).map_or(rest.len(), |end| end + 2)
            }
            Some('-') if rest.starts_with("->") => 2,
            Some(first) if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            Some(mark) => mark.len_utf8(),
        };
        let start = self.text.len() - rest.len();
        self.last = std::mem::replace(&mut self.next, start..start + length);
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.take();
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.take() == token { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// An error at the token that was taken last.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::InvalidIr, message)
            .or_at(Span::new(self.file.clone(), self.last.clone()))
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let at_end = if self.last.is_empty() { ", but the file ends" } else { "" };
        self.error(format!("expected {what}{at_end}"))
    }

    /// A number or an enumerant.
    pub fn parse<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.take().parse().map_err(|_| self.expected(what))
    }

    pub fn number(&mut self) -> Result<u32> {
        self.parse("a number")
    }

    pub fn string(&mut self) -> Result<String> {
        let text: Option<String> = serde_json::from_str(self.take()).ok();
        text.filter(|text| !text.contains('\0'))
            .ok_or_else(|| self.expected("a string as in JSON, with no NUL"))
    }

    /// A string, if one follows on the same line.
    pub fn name(&mut self) -> Result<Option<Name>> {
        let is_next = self.peek().starts_with('"') && !self.is_on_new_line();
        is_next.then(|| self.string().map(Name::from)).transpose()
    }
}
