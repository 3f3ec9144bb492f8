//! Keeps naga inside its stack. It bounds brackets itself, but not `a + b + c + …` or `else if`.

use shadekiln_ir::{Code, Diagnostic, Result, Span};

/// Operators or `else if`s in a row, each of which deepens naga's recursion.
pub(super) const OPERATOR_CHAIN: usize = 4_000;

pub(super) fn check(path: &str, text: &str) -> Result<()> {
    let bytes = text.as_bytes();
    // The length of the chain so far, and what it was at each open bracket.
    let (mut chain, mut outer) = (0, Vec::new());
    let mut at = skip_blanks(bytes, 0);
    while let Some(&byte) = bytes.get(at) {
        let next = skip_blanks(bytes, at + 1);
        match byte {
            b'(' | b'[' | b'{' => outer.push(chain + usize::from(byte == b'[')),
            b')' | b']' => chain = outer.pop().unwrap_or(0),
            b'}' if bytes[next..].starts_with(b"else") => chain = outer.pop().unwrap_or(0) + 1,
            b'}' | b',' | b';' => {
                outer.truncate(outer.len().saturating_sub(usize::from(byte == b'}')));
                chain = outer.last().copied().unwrap_or(0);
            }
            _ => chain += usize::from(b"+-*/%&|^<>.!~=".contains(&byte)),
        }
        if chain > OPERATOR_CHAIN {
            let message = format!("a statement has more than {OPERATOR_CHAIN} operators in a row");
            let error = Diagnostic::error(Code::Limit, message);
            return Err(error.label(Span::new(path, at..at + 1), "here"));
        }
        at = next;
    }
    Ok(())
}

/// Skips white space and comments. Block comments nest.
fn skip_blanks(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 0usize;
    loop {
        at += match bytes[at..] {
            [b'/', b'*', ..] => {
                depth += 1;
                2
            }
            [b'*', b'/', ..] if depth > 0 => {
                depth -= 1;
                2
            }
            [b'/', b'/', ..] if depth == 0 => {
                bytes[at..].iter().take_while(|byte| !b"\n\r".contains(byte)).count()
            }
            [byte, ..] if depth > 0 || byte.is_ascii_whitespace() => 1,
            _ => return at,
        };
    }
}
