//! The words, numbers and punctuation of `.dxsa` text. Line ends are plain white space.

use std::ops::Range;

use shadekiln_ir::dxsa::fields;
use shadekiln_ir::{Code, Diagnostic, Name, Result, Span};

pub struct Cursor<'a> {
    file: &'a Name,
    text: &'a str,
    /// Where the next token starts.
    pub at: usize,
    /// The token before it.
    pub last: Range<usize>,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a Name, text: &'a str) -> Self {
        let mut cursor = Cursor { file, text, at: 0, last: 0..0 };
        cursor.take(0);
        cursor
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Takes some bytes, and the white space and comments after them.
    fn take(&mut self, length: usize) -> &'a str {
        self.last = self.at..self.at + length;
        let mut rest = self.text[self.last.end..].trim_start();
        while rest.starts_with("//") {
            rest = rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
        }
        self.at = self.text.len() - rest.len();
        &self.text[self.last.clone()]
    }

    fn run(&self, accepts: impl FnMut(char) -> bool) -> usize {
        self.rest().len() - self.rest().trim_start_matches(accepts).len()
    }

    pub fn error_at(&self, bytes: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::Source, message).or_at(Span::new(self.file.clone(), bytes))
    }

    /// An error about the token that was just taken.
    pub fn wrong(&self, what: &str) -> Diagnostic {
        self.error_at(self.last.clone(), format!("`{}` {what}", &self.text[self.last.clone()]))
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let length = self.run(is_word).max(self.rest().chars().next().map_or(0, char::len_utf8));
        match &self.rest()[..length] {
            "" => self.error_at(self.last.clone(), format!("expected {what}, and the file ends")),
            found => {
                self.error_at(self.at..self.at + length, format!("expected {what}, not `{found}`"))
            }
        }
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.take(token.len());
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        match self.run(is_word) {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    pub fn string(&mut self) -> Result<&'a str> {
        let inside = self.rest().strip_prefix('"').unwrap_or_default();
        match inside.find(['"', '\n', '\0']).filter(|end| inside[*end..].starts_with('"')) {
            Some(end) => Ok(&self.take(end + 2)[1..=end]),
            None => Err(self.expected("text in quotes")),
        }
    }

    /// Items with commas between them, up to and with the token that closes them.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list that must have exactly `N` items.
    pub fn array<const N: usize>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnMut(&mut Self) -> Result<u32>,
    ) -> Result<[u32; N]> {
        let start = self.at;
        self.expect(open)?;
        let items = self.list(close, item)?.try_into();
        items.map_err(|_| self.error_at(start..self.last.end, format!("expected {N} values")))
    }

    fn numeral(&mut self) -> Result<&'a str> {
        let mut before = 'e';
        let length = self.run(|c| {
            let follows_exponent = matches!(std::mem::replace(&mut before, c), 'e' | 'E');
            is_word(c) || c == '.' || matches!(c, '-' | '+') && follows_exponent
        });
        if length == 0 { Err(self.expected("a number")) } else { Ok(self.take(length)) }
    }

    pub fn integer(&mut self, range: Range<i128>) -> Result<i128> {
        let number = integer(self.numeral()?).filter(|number| range.contains(number));
        let (least, most) = (range.start, range.end - 1);
        number.ok_or_else(|| self.wrong(&format!("is not an integer from {least} to {most}")))
    }

    /// A number that fits in this many bits.
    pub fn unsigned(&mut self, width: u32) -> Result<u32> {
        Ok(self.integer(0..1 << width)? as u32)
    }

    /// The bits of an integer, or of a float if it has a point or an exponent.
    pub fn literal(&mut self) -> Result<u32> {
        let text = self.numeral()?;
        let bits = match integer(text) {
            Some(number) => (-1 << 31..1 << 32).contains(&number).then_some(number as u32),
            None => text.parse().ok().map(f32::to_bits),
        };
        bits.ok_or_else(|| self.wrong("is not a number of 32 bits"))
    }

    /// The bits of a double. Only hexadecimal gives them directly.
    pub fn double(&mut self) -> Result<u64> {
        let text = self.numeral()?;
        let bits = match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => text.parse().ok().map(f64::to_bits),
        };
        bits.ok_or_else(|| self.wrong("is not a double"))
    }

    /// One of these names, or a number of this many bits.
    pub fn named(&mut self, names: &[&str], width: u32) -> Result<u32> {
        if self.rest().starts_with(|c: char| c.is_ascii_digit()) {
            return self.unsigned(width);
        }
        let name = self.word("a name")?;
        fields::number_of(names, name).ok_or_else(|| self.not_among(names.iter().copied()))
    }

    pub fn not_among<'n>(&self, names: impl Iterator<Item = &'n str>) -> Diagnostic {
        let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        self.wrong("has no meaning here").help(format!("write one of: {}", names.join(", ")))
    }

    /// The components that the last word spells.
    pub fn components(&self, word: &str) -> Result<Vec<u8>> {
        let all: Option<Vec<_>> = word.chars().map(|c| Some("xyzw".find(c)? as u8)).collect();
        all.filter(|all| all.len() <= 4).ok_or_else(|| self.wrong("is not up to four of `xyzw`"))
    }

    pub fn mask_of(&self, word: &str) -> Result<u8> {
        let components = self.components(word)?;
        if !components.is_sorted_by(|a, b| a < b) {
            return Err(self.wrong("is no mask: its components must be in the order of `xyzw`"));
        }
        Ok(components.iter().map(|component| 1 << component).sum())
    }

    pub fn mask(&mut self) -> Result<u8> {
        let word = self.word("a mask")?;
        self.mask_of(word)
    }
}

fn integer(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |digits| (16, digits));
    i128::from_str_radix(digits, radix).ok()?.checked_mul(sign)
}
