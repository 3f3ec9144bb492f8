//! Confirms the commonest errors of slices from the whole unit's tokens alone.
//!
//! A slice can fail by our fault, if it lacks a declaration. Asking glslang about the whole unit
//! settles that, but a typo in a shared include would then cost every permutation a compile.

use std::ops::Deref;

use shadekiln_ir::Severity;

use super::Part;
use super::outline::{Cut, Outline};
use crate::glsl::items::ItemKind;
use crate::glsl::token::{Spellings, Token};

/// Whether the whole unit surely has the errors of this failed slice.
pub(super) fn are_certain<P: Deref<Target = Part>>(
    outline: &Outline,
    (cut, part): &(Cut, P),
) -> bool {
    let root = &outline.items[cut.root];
    let ItemKind::Function { body, .. } = root.kind else { return false };
    let mut errors = part.messages.iter().filter(|(_, it)| it.severity == Severity::Error);
    let in_body = |token: Option<usize>| {
        token
            .is_some_and(|token| (body + 1..root.tokens.end).contains(&outline.in_unit(cut, token)))
    };
    if !errors.clone().all(|(token, _)| in_body(*token)) {
        return false;
    }
    match errors.next() {
        Some((_, first)) if first.is_syntax_error() => knows_every_type(outline),
        Some((_, first)) if first.is_unknown_name() => is_never_global(outline, &first.subject),
        _ => false,
    }
}

/// The tokens that are in no function's body, item by item.
fn outside_bodies<'a>(outline: &'a Outline) -> impl Iterator<Item = (ItemKind, &'a [Token])> {
    let tokens = outline.unit.tokens();
    outline.items.iter().map(move |item| match item.kind {
        ItemKind::Function { body, .. } => (item.kind, &tokens[item.tokens.start..body]),
        kind => (kind, &tokens[item.tokens.clone()]),
    })
}

/// The grammar depends on nothing outside a body but which names are types.
fn knows_every_type(outline: &Outline) -> bool {
    outside_bodies(outline).all(|(kind, tokens)| {
        let mut named = tokens.windows(2).filter(|pair| pair[0] == Token::STRUCT);
        named.all(|pair| kind == ItemKind::Declaration && outline.names.contains_key(&pair[1]))
    })
}

fn is_never_global(outline: &Outline, name: &str) -> bool {
    let Some(name) = Spellings::read().find(name) else { return false };
    let mentions = |(kind, tokens): (ItemKind, &[Token])| match kind {
        ItemKind::Function { .. } | ItemKind::Prototype { .. } => false,
        ItemKind::Declaration | ItemKind::Directive => tokens.contains(&name),
    };
    !outline.names.contains_key(&name)
        && !outside_bodies(outline).any(mentions)
        && knows_every_type(outline)
}
