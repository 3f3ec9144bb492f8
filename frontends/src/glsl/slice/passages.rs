//! Compiles a long function a few statements at a time.
//!
//! The `main` of a shader with many permutations has nearly as many forms, but each of its
//! passages has few, and an edit touches one. A passage's slice gives the function this body:
//!
//! ```glsl
//! vec3 n;                 // earlier variables that the passage names
//! bool kiln_open;
//! if (kiln_open) {
//!     float d = dot(n, l);    // the passage
//!     bool kiln_close = true;
//!     d = d;              // shows which variables later passages may name
//! }
//! n = n;                  // shows which are the earlier ones, even if the passage returns
//! ```
//!
//! [`splice`] then joins what lies between the two markers, which gives the instructions that
//! glslang would write for the whole function. After any message, that is compiled whole.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::{Deref, Range};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::outline::{Outline, write_return};
use super::statements::{self, Statement};
use super::{Part, Slice, merge};
use crate::glsl::Unit;
use crate::glsl::items::ItemKind;
use crate::glsl::token::{Spellings, Token};
use crate::spirv::splice;

/// How many tokens a passage has on average. One call of glslang costs as much as 300 more.
pub const PASSAGE_LENGTH: usize = 160;
/// A call counts for this many more, as it brings in a stub. Lists of calls, each under its own
/// `#ifdef`, are also where the forms of a function multiply.
const STUB_LENGTH: usize = 32;

/// Whether a body of this many tokens is worth cutting into passages of about `length`.
pub(super) fn is_long(body: usize, length: usize) -> bool {
    body >= 6 * length
}

/// The part that compiling `slice` would give, if its function is long and can be cut.
/// `compile` is where the caller shares passages between functions.
pub fn compile_passages<P: Deref<Target = Part>>(
    slice: &Slice,
    length: usize,
    mut compile: impl FnMut(Slice) -> Option<P>,
) -> Option<Part> {
    let focus = slice.0.focus.filter(|_| is_long(slice.0.body, length))?;
    let unit = Unit::of(slice.0.settings.clone(), slice.0.tokens.clone());
    let mut outline = Outline::of(&unit).ok()?;
    let root = outline.functions[focus];
    let body = Body::of(&outline, root)?;
    let passages = body.passages(&outline, length);
    if passages.len() < 2 {
        return None;
    }

    let (mut parts, mut calls) = (Vec::new(), BTreeSet::new());
    for passage in passages {
        let (cut, slice) = outline.passage(root, &body.frame(&passage), passage.start == 0).ok()?;
        let part = compile(slice).filter(|part| !part.failed && part.messages.is_empty())?;
        calls.extend(part.calls.iter().map(|&callee| cut.functions[callee]));
        parts.push(part);
    }
    let functions: Option<Vec<_>> = parts.iter().map(|part| part.function.as_deref()).collect();
    Some(Part {
        function: Some(splice(&functions?, [Token::OPEN, Token::CLOSE].map(Token::text))?),
        interface: merge::union(parts.iter().map(|part| (&part.interface, true))).ok()?,
        calls: calls.into_iter().collect(),
        ..Part::default()
    })
}

struct Body<'a> {
    tokens: &'a [Token],
    /// The function's tokens before its name.
    result: &'a [Token],
    statements: Vec<Statement>,
    /// The statement that declares each variable.
    variables: FxHashMap<Token, usize>,
}

impl<'a> Body<'a> {
    fn of(outline: &Outline<'a>, function: usize) -> Option<Body<'a>> {
        let (tokens, item) = (outline.unit.tokens(), &outline.items[function]);
        let ItemKind::Function { name, body } = item.kind else { return None };
        let (result, inside) = (&tokens[item.tokens.start..name], body + 1..item.tokens.end - 1);
        let is_ours = |token: &Token| matches!(*token, Token::OPEN | Token::CLOSE | Token::RESULT);
        let returns =
            result.last() == Some(&Token::VOID) || tokens[inside.clone()].contains(&Token::RETURN);
        if tokens[item.tokens.clone()].iter().any(is_ours)
            || tokens[inside.end] != Token::CLOSE_BRACE
            || !returns
        {
            return None;
        }
        let statements = statements::split(tokens, inside)?;
        let mut variables = FxHashMap::default();
        for (index, statement) in statements.iter().enumerate() {
            for variable in &statement.names {
                // A passage has a scope of its own, where glslang would allow this.
                if variables.insert(*variable, index).is_some()
                    || tokens[name..body].contains(variable)
                {
                    return None;
                }
            }
        }
        Some(Body { tokens, result, statements, variables })
    }

    /// Runs of statements. Whether one starts at a statement depends on no other but the one
    /// before, so that permutations and edits move few cuts.
    fn passages(&self, outline: &Outline, length: usize) -> Vec<Range<usize>> {
        let spellings = Spellings::read();
        let starts_one = |&index: &usize| {
            let (before, statement) = (&self.statements[index - 1], &self.statements[index]);
            let tokens = &self.tokens[statement.tokens.clone()];
            // The numbers of tokens differ between processes, which share the disk cache.
            let hash = tokens
                .iter()
                .fold(0, |hash, &it| FxBuildHasher.hash_one((hash, spellings.text(it))));
            let is_call =
                |it: &&[Token]| it[1] == Token::OPEN_PAREN && outline.names.contains_key(&it[0]);
            let weight = tokens.len() + STUB_LENGTH * tokens.windows(2).filter(is_call).count();
            !statement.may_continue
                && (before.tokens.len() >= length || hash as usize % length < weight)
        };
        let count = self.statements.len();
        let ends = (1..count).filter(starts_one).chain([count]);
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect()
    }

    /// The statements before `passage` that declare what it names, and their new text.
    fn earlier(&self, passage: &Range<usize>, text: &[Token]) -> Vec<(&Statement, Vec<Token>)> {
        let named = |text: &[Token], before: usize, found: &mut BTreeSet<usize>| {
            let names = text.iter().enumerate();
            let names =
                names.filter(|&(at, it)| it.is_word() && text[at.saturating_sub(1)] != Token::DOT);
            found.extend(
                names.filter_map(|(_, it)| self.variables.get(it)).filter(|&&it| it < before),
            );
        };
        let (mut pending, mut earlier) = (BTreeSet::new(), Vec::new());
        named(text, passage.start, &mut pending);
        while let Some(index) = pending.pop_last() {
            let mut text = Vec::new();
            self.statements[index].redeclare(self.tokens, &mut text);
            named(&text, index, &mut pending);
            earlier.push((&self.statements[index], text));
        }
        earlier.reverse();
        earlier
    }

    /// The body that the top of this file shows, with its braces.
    fn frame(&self, passage: &Range<usize>) -> Vec<Token> {
        use Token as T;
        let own = &self.statements[passage.clone()];
        let text = &self.tokens[own[0].tokens.start..own[own.len() - 1].tokens.end];
        let earlier = self.earlier(passage, text);
        let show = |out: &mut Vec<Token>, statement: &Statement, name: Token| {
            let operator = if statement.is_const { T::EQUAL } else { T::ASSIGN };
            out.extend([name, operator, name, T::SEMICOLON]);
        };
        let mut out = vec![T::OPEN_BRACE];
        out.extend(earlier.iter().flat_map(|it| &it.1));
        out.extend([T::BOOL, T::OPEN, T::SEMICOLON]);
        out.extend([T::IF, T::OPEN_PAREN, T::OPEN, T::CLOSE_PAREN, T::OPEN_BRACE]);
        out.extend(text);
        out.extend([T::BOOL, T::CLOSE, T::ASSIGN, T::TRUE, T::SEMICOLON]);
        for statement in own {
            // Showing a variable that nothing uses could bring in a capability, for its type.
            let is_set = self.tokens[statement.tokens.clone()].contains(&T::ASSIGN);
            let is_used =
                |name: &&Token| is_set || text.iter().filter(|it| it == name).nth(1).is_some();
            statement
                .names
                .iter()
                .filter(is_used)
                .for_each(|&name| show(&mut out, statement, name));
        }
        out.push(T::CLOSE_BRACE);
        for (statement, _) in earlier {
            statement.names.iter().for_each(|&name| show(&mut out, statement, name));
        }
        write_return(&mut out, self.result);
        out.push(T::CLOSE_BRACE);
        out
    }
}
