//! Splits a file into preprocessing tokens, once for all the units that include it.
//!
//! Line ends leave a trace only around directives, and comments leave none, so editing either
//! gives an equal [`Lexed`]. Lexing never fails: skipped groups may hold anything.

use std::borrow::Cow;
use std::ops::Range;

use shadekiln_ir::Shared;

use super::limits;
use super::token::{Kind, Spellings, Token};

/// The tokens of one file, without positions. Cloning and comparing take constant time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lexed(pub(crate) Shared<Vec<Token>>);

pub fn lex(text: &str) -> Lexed {
    let mut tokens = Vec::with_capacity((text.len() / 6).min(limits::TOKENS));
    scan(text, |token, _| tokens.push(token));
    tokens.shrink_to_fit();
    Lexed(Shared::new(tokens))
}

/// The bytes of `text` that each of its tokens came from.
pub(super) fn positions(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    scan(text, |_, range| ranges.push(range));
    ranges
}

/// Stops just past the limit on tokens, which the preprocessor then reports.
///
/// `emit` runs while the table of spellings is locked, so it must not intern.
pub(crate) fn scan(text: &str, mut emit: impl FnMut(Token, Range<usize>)) {
    let mut spellings = Spellings::lock();
    let mut cursor = Cursor { text, at: 0, end: 0, last_continuation: 0 };
    cursor.skip_continuations();
    let (mut line_start, mut in_directive, mut spaced) = (true, false, false);
    let mut last = [Token::END_OF_LINE; 2];
    let mut count = 0;
    while let Some(byte) = cursor.peek()
        && count <= limits::TOKENS
    {
        let start = cursor.at;
        cursor.bump();
        let token = match byte {
            b' ' | b'\t' | 0x0b | 0x0c => {
                cursor.eat_while(|byte| byte == b' ');
                spaced = true;
                continue;
            }
            b'\n' | b'\r' => {
                (line_start, spaced) = (true, true);
                if std::mem::take(&mut in_directive) {
                    emit(Token::END_OF_LINE, start..start);
                    last = [Token::END_OF_LINE; 2];
                }
                continue;
            }
            b'/' if cursor.peek() == Some(b'/') => {
                if let Some(backslash) = cursor.line_comment()
                    && !in_directive
                {
                    emit(Token::CONTINUED_COMMENT, backslash..backslash + 1);
                }
                continue;
            }
            b'/' if cursor.eat(b"*") => {
                if !cursor.block_comment() {
                    if std::mem::take(&mut in_directive) {
                        emit(Token::END_OF_LINE, start..start);
                    }
                    emit(Token::OPEN_COMMENT, start..start + 2);
                }
                spaced = true;
                continue;
            }
            b'#' if line_start => {
                in_directive = true;
                Token::DIRECTIVE
            }
            _ => {
                let kind = cursor.finish_token(byte, last == [Token::DIRECTIVE, Token::INCLUDE]);
                let mut spelling = Cow::Borrowed(&text[start..cursor.end]);
                if cursor.last_continuation > start {
                    spelling = spliced(&spelling).into();
                }
                spellings.intern(&spelling, kind).spaced(spaced)
            }
        };
        emit(token, start..cursor.end);
        count += 1;
        last = [last[1], token.bare()];
        (line_start, spaced) = (false, false);
    }
    if in_directive {
        emit(Token::END_OF_LINE, text.len()..text.len());
    }
}

fn spliced(text: &str) -> String {
    text.replace("\\\r\n", "").replace("\\\n", "").replace("\\\r", "")
}

/// In Shift-JIS, GBK and Big5, the byte of `\` is also the second half of many characters. Such
/// text is not valid UTF-8, so its line holds a replacement character.
fn ends_in_backslash(line: &str) -> bool {
    let Some(before) = line.strip_suffix('\\') else { return false };
    let follows_high_byte = before.bytes().next_back().is_some_and(|byte| !byte.is_ascii());
    !(follows_high_byte && before.contains(char::REPLACEMENT_CHARACTER))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Reads bytes, stepping over each backslash that ends a line.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// Just after the last byte that was read.
    end: usize,
    /// Where the last backslash was that has been stepped over.
    last_continuation: usize,
}

impl Cursor<'_> {
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn bump(&mut self) {
        self.at += 1;
        self.end = self.at;
        self.skip_continuations();
    }

    #[inline]
    fn skip_continuations(&mut self) {
        while self.peek() == Some(b'\\') {
            let length = match self.text.as_bytes()[self.at + 1..] {
                [b'\r', b'\n', ..] => 3,
                [b'\n' | b'\r', ..] => 2,
                _ => return,
            };
            self.last_continuation = self.at;
            self.at += length;
        }
    }

    fn eat_if(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.peek().is_some_and(wanted);
        if found {
            self.bump();
        }
        found
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        self.eat_if(|byte| any_of.contains(&byte))
    }

    #[inline(always)]
    fn eat_while(&mut self, wanted: impl Fn(u8) -> bool) {
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            let run = rest.iter().take_while(|&&byte| wanted(byte) && byte != b'\\').count();
            if run > 0 {
                self.at += run - 1;
                self.bump();
            } else if !self.eat_if(&wanted) {
                return;
            }
        }
    }

    /// Returns the place of a backslash that draws a line of code into the comment.
    fn line_comment(&mut self) -> Option<usize> {
        let mut first_backslash = None;
        let mut hides_code = false;
        loop {
            let rest = &self.text[self.at..];
            let line = rest[..rest.find('\n').unwrap_or(rest.len())].trim_end_matches('\r');
            if first_backslash.is_some() {
                let code = line.trim();
                hides_code |= !code.is_empty() && !code.starts_with("//");
            }
            self.at += line.len();
            if !ends_in_backslash(line) || self.at == self.text.len() {
                return first_backslash.filter(|_| hides_code);
            }
            first_backslash.get_or_insert(self.at - 1);
            self.at += if self.text[self.at..].starts_with("\r\n") { 2 } else { 1 };
        }
    }

    /// Returns whether the comment ends.
    fn block_comment(&mut self) -> bool {
        loop {
            let Some(star) = self.text[self.at..].find('*') else {
                self.at = self.text.len();
                return false;
            };
            self.at += star;
            self.bump();
            if self.eat(b"/") {
                return true;
            }
        }
    }

    fn finish_token(&mut self, first: u8, header_name: bool) -> Kind {
        match first {
            b'0'..=b'9' => return self.number(first),
            b'.' if self.peek().is_some_and(|byte| byte.is_ascii_digit()) => {
                return self.number(first);
            }
            _ if is_word_byte(first) => {
                self.eat_while(is_word_byte);
                return Kind::Word;
            }
            b'<' if header_name && self.quoted(b'>', false) => return Kind::Quoted,
            b'"' | b'\'' if self.quoted(first, !header_name) => return Kind::Quoted,
            b'<' | b'>' => _ = (self.eat(&[first]), self.eat(b"=")),
            b'+' | b'-' | b'&' | b'|' | b'^' => _ = self.eat(&[first, b'=']),
            b'*' | b'/' | b'%' | b'=' | b'!' => _ = self.eat(b"="),
            b':' => _ = self.eat(b":"),
            0x80.. => self.eat_while(|byte| byte & 0xc0 == 0x80),
            _ => {}
        }
        Kind::Punct
    }

    /// Takes any suffix along: the parser decides which are allowed.
    fn number(&mut self, first: u8) -> Kind {
        if !(first == b'0' && self.eat(b"xX")) {
            self.eat_while(|byte| byte.is_ascii_digit());
            if first != b'.' && !self.is_at_swizzle() && self.eat(b".") {
                // HLSL spells infinity `1.#INF`.
                if self.text[self.at..].starts_with("#INF") {
                    self.bump();
                }
                self.eat_while(|byte| byte.is_ascii_digit());
            }
            if self.eat(b"eE") {
                self.eat(b"+-");
            }
        }
        self.eat_while(is_word_byte);
        Kind::Number
    }

    /// `1.xx` is a swizzle of an integer, and no float with a suffix.
    fn is_at_swizzle(&self) -> bool {
        matches!(self.text.as_bytes()[self.at..], [b'.', b'x' | b'r', ..])
    }

    /// Moves past `close` if this line has it, and otherwise stays.
    fn quoted(&mut self, close: u8, escapes: bool) -> bool {
        let mut ahead = *self;
        let in_line = |byte| byte != b'\n' && byte != b'\r';
        while !ahead.eat(&[close]) {
            if escapes {
                ahead.eat(b"\\");
            }
            // The bound keeps a long line of stray quotes linear.
            if !ahead.eat_if(in_line) || ahead.at - self.at > limits::TOKEN_LENGTH {
                return false;
            }
        }
        *self = ahead;
        true
    }
}
