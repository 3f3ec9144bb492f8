//! The protocol's positions, which count lines and UTF-16 units, and our offsets, which count bytes.

use std::ops::Range;
use std::sync::Arc;

use lsp_types::Position;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The text of a file. Offsets count as spans do: from after a byte-order mark.
#[derive(Clone)]
pub struct Text {
    whole: Arc<str>,
    /// The length of the byte-order mark, if the editor has sent one.
    mark: usize,
    /// In `whole`.
    line_starts: Arc<[usize]>,
}

pub fn is_word_character(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl Text {
    pub fn new(whole: Arc<str>) -> Text {
        let bytes = whole.as_bytes();
        let mut line_starts = vec![0];
        for (at, &byte) in bytes.iter().enumerate() {
            if byte == b'\n' || byte == b'\r' && bytes.get(at + 1) != Some(&b'\n') {
                line_starts.push(at + 1);
            }
        }
        let mark = if whole.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len_utf8() } else { 0 };
        Text { whole, mark, line_starts: line_starts.into() }
    }

    pub fn as_str(&self) -> &str {
        &self.whole[self.mark..]
    }

    /// A line of `whole`, without its end.
    fn line(&self, line: usize) -> Range<usize> {
        let start = self.line_starts[line];
        let end = self.line_starts.get(line + 1).copied().unwrap_or(self.whole.len());
        start..start + self.whole[start..end].trim_end_matches(['\n', '\r']).len()
    }

    /// A position past the end of its line means that end, as the protocol says.
    fn offset_in_whole(&self, position: Position) -> usize {
        if position.line as usize >= self.line_starts.len() {
            return self.whole.len();
        }
        let line = self.line(position.line as usize);
        let mut units = 0;
        for (at, letter) in self.whole[line.clone()].char_indices() {
            units += letter.len_utf16();
            if units > position.character as usize {
                return line.start + at;
            }
        }
        line.end
    }

    pub fn offset(&self, position: Position) -> usize {
        self.offset_in_whole(position).saturating_sub(self.mark)
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.whole.floor_char_boundary(offset + self.mark);
        let number = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let line = self.line(number);
        let units = self.whole[line.start..offset.min(line.end)].encode_utf16().count();
        Position::new(number as u32, units as u32)
    }

    pub fn range(&self, bytes: Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    pub fn line_range(&self, line: u32) -> Range<usize> {
        self.offset(Position::new(line, 0))..self.offset(Position::new(line, u32::MAX))
    }

    /// The part of its line that comes before `offset`.
    pub fn line_before(&self, offset: usize) -> &str {
        self.as_str()[..offset].rsplit(['\n', '\r']).next().unwrap_or_default()
    }

    /// The name that `offset` is in or touches. It is empty where there is none.
    pub fn word_at(&self, offset: usize) -> Range<usize> {
        let (before, after) = self.as_str().split_at(offset);
        let start = before.trim_end_matches(is_word_character).len();
        start..offset + after.len() - after.trim_start_matches(is_word_character).len()
    }

    pub fn replaced(&self, range: lsp_types::Range, new: &str) -> Text {
        let start = self.offset_in_whole(range.start);
        let end = self.offset_in_whole(range.end).max(start);
        Text::new([&self.whole[..start], new, &self.whole[end..]].concat().into())
    }

    /// Where some bytes of an older text are now, if the edits since have not touched them.
    pub fn follow(&self, older: &str, bytes: Range<usize>) -> Option<Range<usize>> {
        // Our queries see a lone carriage return as a line feed.
        let is_same = |(a, b): &(u8, u8)| a == b || (*a, *b) == (b'\n', b'\r');
        let text = self.as_str();
        if older == text || older.bytes().zip(text.bytes()).take_while(is_same).count() >= bytes.end
        {
            return Some(bytes);
        }
        let tail = older.bytes().rev().zip(text.bytes().rev()).take_while(is_same).count();
        let from_end = older.len() - bytes.start;
        (from_end <= tail).then(|| text.len() - from_end..text.len() - from_end + bytes.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf16_units_with_any_line_ends() {
        let text = Text::new("\u{feff}a😀b\r\nc\rd\né".into());
        let places =
            [(0, 0, 1), (1, 0, 2), (5, 0, 4), (8, 1, 0), (10, 2, 0), (12, 3, 0), (14, 3, 1)];
        for (offset, line, character) in places {
            assert_eq!(text.position(offset), Position::new(line, character));
            assert_eq!(text.offset(Position::new(line, character)), offset);
        }
        assert_eq!(text.offset(Position::new(0, 3)), 1, "inside a surrogate pair");
        assert_eq!(text.offset(Position::new(0, 99)), 6);
        assert_eq!(text.offset(Position::new(9, 0)), 14);
    }
}
