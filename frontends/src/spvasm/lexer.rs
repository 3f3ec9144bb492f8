//! Splits SPIR-V text into words, strings and `=`.

use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// Never empty.
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// `OpenCL` and `OptNoneEXT` are enumerants.
    pub fn is_opcode(self) -> bool {
        matches!(self.text.as_bytes(), [b'O', b'p', b'A'..=b'Z', ..])
    }

    /// What a closed pair of quotes holds. A backslash stands for the character after it.
    pub fn string(self) -> Option<String> {
        let mut chars = self.text.strip_prefix('"')?.chars();
        let mut text = String::new();
        loop {
            match chars.next()? {
                '"' => return Some(text),
                '\\' => text.push(chars.next()?),
                other => text.push(other),
            }
        }
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    ahead: [Option<Token<'a>>; 2],
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        let mut lexer = Lexer { text, at: 0, ahead: [None; 2] };
        lexer.ahead = [lexer.read_token(), lexer.read_token()];
        lexer
    }

    pub fn peek(&self, distance: usize) -> Option<Token<'a>> {
        self.ahead[distance]
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|byte| test(**byte)).count();
    }

    fn read_token(&mut self) -> Option<Token<'a>> {
        let bytes = self.text.as_bytes();
        self.skip_while(|byte| byte.is_ascii_whitespace());
        while *bytes.get(self.at)? == b';' {
            self.skip_while(|byte| byte != b'\n');
            self.skip_while(|byte| byte.is_ascii_whitespace());
        }
        let start = self.at;
        self.at += 1;
        match bytes[start] {
            b'=' => {}
            b'"' => {
                while bytes.get(self.at).is_some_and(|byte| *byte != b'"') {
                    self.at += if bytes[self.at] == b'\\' { 2 } else { 1 };
                }
                self.at = bytes.len().min(self.at + 1);
            }
            _ => self.skip_while(|byte| !byte.is_ascii_whitespace() && !b";=\"".contains(&byte)),
        }
        Some(Token { text: &self.text[start..self.at], start })
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let [first, second] = self.ahead;
        self.ahead = [second, self.read_token()];
        first
    }
}
