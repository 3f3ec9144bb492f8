//! Finds the source of a place in the IR, so that a back end's refusal points into the shader.

use std::ops::Range;

use naga::back::spv::{DebugInfo, SourceLanguage};
use shadekiln_ir::{Diagnostic, Place, Span, Symbol};

use super::Source;
use crate::words::line_of;

/// Turns each label of `diagnostic` into a span. `function` is the one that was worked on.
pub fn locate(source: Source, mut diagnostic: Diagnostic, function: Option<&Symbol>) -> Diagnostic {
    let Source { path, text, .. } = source;
    let with_lines = std::cell::LazyCell::new(|| {
        let lines =
            DebugInfo { source_code: text, file_name: "unit", language: SourceLanguage::WGSL };
        source.compile(Some(lines)).ok()
    });
    for label in &mut diagnostic.labels {
        let range = match &label.place {
            Place::Source(_) => continue,
            Place::Declaration(name) => declaration(text, name),
            place => with_lines.as_ref().and_then(|words| {
                let (line, column) = line_of(words, place, function)?;
                word_at(text, line as usize, column as usize)
            }),
        };
        let range = range.or_else(|| declaration(text, &function?.name));
        label.place = Span::new(path, range.unwrap_or(0..0)).into();
    }
    diagnostic
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Both count from 1, and the column counts bytes.
fn word_at(text: &str, line: usize, column: usize) -> Option<Range<usize>> {
    let before: usize = text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
    let start = before + column.checked_sub(1)?;
    let rest = text.get(start..)?;
    let length = rest.find(|character| !is_word(character)).unwrap_or(rest.len());
    Some(start..start + length.max(rest.chars().next()?.len_utf8()))
}

/// The first place where `name` follows a keyword that declares, or has a type after it.
fn declaration(text: &str, name: &str) -> Option<Range<usize>> {
    let mut ranges = text.match_indices(name).map(|(start, _)| start..start + name.len());
    ranges.find(|range| {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let keyword = before.trim_end().rsplit(|character| !is_word(character)).next();
        !before.ends_with(is_word)
            && !after.starts_with(is_word)
            && (matches!(keyword, Some("fn" | "struct" | "override" | "var"))
                || after.trim_start().starts_with(':'))
    })
}
