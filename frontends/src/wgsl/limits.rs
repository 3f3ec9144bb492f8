//! The bounds that naga lacks. It runs in our process, so it must not exhaust its stack or the heap.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::limits::{CONSTANT_SIZE, exceeded};
use shadekiln_ir::{Code, Diagnostic, Result, Span, graph};

/// Operators or `else if`s in a row, each of which deepens naga's recursion.
pub(super) const OPERATOR_CHAIN: usize = 4_000;

pub(crate) fn check(path: &str, text: &str) -> Result<()> {
    check_chains(path, text).and_then(|()| check_constants(path, text))
}

/// naga bounds brackets itself, but not `a + b + c + …` or `else if`.
fn check_chains(path: &str, text: &str) -> Result<()> {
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

/// naga spells out each use of a constant, so a few lines that each double one can take gigabytes.
fn check_constants(path: &str, text: &str) -> Result<()> {
    let tokens = tokens(text);
    let types = tokens.windows(2).filter(|pair| matches!(pair[0], "struct" | "alias"));
    let types: FxHashSet<&str> = types.map(|pair| pair[1]).chain(["array"]).collect();
    // Of each constant that may be an array or a struct: its name, and all up to its `;`.
    let constants = tokens.split_inclusive(|token| *token == ";").filter_map(|statement| {
        let rest = &statement[statement.iter().rposition(|token| *token == "const")? + 1..];
        rest.iter().any(|token| types.contains(token)).then_some(rest)
    });
    let constants: Vec<&[&str]> = constants.collect();
    let numbers: FxHashMap<&str, u32> = constants.iter().map(|it| it[0]).zip(0..).collect();
    let whole_uses = |tokens: &&[&str]| {
        let wholes = tokens[1..].windows(2).filter(|pair| !matches!(pair[1], "[" | "."));
        wholes.filter_map(|pair| numbers.get(pair[0]).copied()).collect()
    };
    let uses: Vec<Vec<u32>> = constants.iter().map(whole_uses).collect();
    let mut sizes = vec![0u32; uses.len()];
    for at in graph::components(&uses).into_iter().flatten().map(|at| at as usize) {
        let own = constants[at].iter().filter(|token| **token == ",").count() as u32 + 1;
        sizes[at] =
            uses[at].iter().map(|part| sizes[*part as usize]).fold(own, u32::saturating_add);
        if sizes[at] > CONSTANT_SIZE {
            let start = constants[at][0].as_ptr().addr() - text.as_ptr().addr();
            let name = Span::new(path, start..start + constants[at][0].len());
            return Err(exceeded("the size of a constant", CONSTANT_SIZE).or_at(name));
        }
    }
    Ok(())
}

/// Words, and single marks.
fn tokens(text: &str) -> Vec<&str> {
    let (bytes, mut tokens) = (text.as_bytes(), Vec::new());
    let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..);
    let mut at = skip_blanks(bytes, 0);
    while at < bytes.len() {
        let end = at + bytes[at..].iter().take_while(is_word).count().max(1);
        tokens.push(&text[at..end]);
        at = skip_blanks(bytes, end);
    }
    tokens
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
