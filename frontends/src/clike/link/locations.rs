//! Finds varyings that their author has put at one location.

use shadekiln_ir::{Declaration, Stage};
use spirv::Decoration;

use crate::clike::problem::{Anchor, Problem};
use crate::clike::token::Token;

/// Takes the inputs of an entry point, or its outputs.
pub fn check_locations(varyings: &[&Declaration], stage: Stage) -> Result<(), Problem> {
    let mut taken = Vec::new();
    for varying in varyings {
        taken.extend(varying.locations(stage).into_iter().map(|range| (range, *varying)));
    }
    taken.sort_by_key(|(range, _)| range.start);
    for (index, (range, first)) in taken.iter().enumerate() {
        for (other, second) in taken[index + 1..].iter().take_while(|it| it.0.start < range.end) {
            if parts(first) & parts(second) != 0 {
                let [a, b] = [first, second].map(|it| it.global.display_name());
                let message = format!("`{a}` and `{b}` are both at location {}", other.start);
                let problem = Problem::error(declaration(b), message);
                return Err(problem.label(declaration(a), "the other is declared here"));
            }
        }
    }
    Ok(())
}

/// HLSL names a varying by its path, such as `input.uv[1]`.
fn declaration(name: &str) -> Anchor {
    let field = name.rsplit('.').next().unwrap_or(name);
    Anchor::Declaration(Token::word(field.split('[').next().unwrap_or(field)))
}

/// Varyings may share a location by their components or their blending index. This has one bit for
/// each component that a varying takes, and four more for the second index.
fn parts(Declaration { global, .. }: &Declaration) -> u32 {
    let ty = global.content.innermost();
    let count = match ty.members() {
        _ if ty.is_matrix() => 4,
        [] => (ty.lanes() * ty.bits().div_ceil(32)).clamp(1, 4),
        members if members.iter().any(|it| it.decorations.has(Decoration::Component)) => 0,
        _ => 4,
    };
    let [component, index] = [Decoration::Component, Decoration::Index]
        .map(|it| global.decorations.word(it).unwrap_or(0));
    ((1 << count) - 1) << (component % 4 + 4 * (index % 2))
}
