//! The ways in which GLSL lets one item affect another that does not name it.

use crate::glsl::items::{self, Item, ItemKind};
use crate::glsl::token::{Spellings, Token};

/// Which slices a declaration belongs in.
pub(super) enum Standing {
    Everywhere,
    WithMain,
    WhereUsed,
    /// None can hold it.
    WholeUnit,
}

/// Built-in functions such as `traceRayEXT` find these by location, or with no mention at all.
const UNNAMED_OPERANDS: &[&str] =
    &["rayPayload", "callableData", "hitAttribute", "hitObjectAttribute"];

pub(super) fn standing(tokens: &[Token], declaration: &Item) -> Standing {
    let names = declaration.declared(tokens);
    let spellings = Spellings::read();
    if names.is_empty() || names.iter().any(|&at| spellings.text(tokens[at]).starts_with("gl_")) {
        return Standing::Everywhere;
    }
    // These change what glslang says of other variables: that they alias, or have a buffer too.
    let own = &tokens[declaration.tokens.clone()];
    if own.contains(&Token::SHARED)
        && own.contains(&Token::OPEN_BRACE)
        && !own.contains(&Token::UNIFORM)
        || own.contains(&Token::LAYOUT)
            && own.iter().any(|&it| spellings.text(it).starts_with("xfb_"))
    {
        return Standing::Everywhere;
    }
    let (mut constant, mut initialized, mut resource, mut is_unsized) =
        (false, false, false, false);
    for (index, token) in items::outermost(tokens, declaration.tokens.clone()) {
        match token {
            Token::CONST => constant = true,
            Token::ASSIGN => initialized = true,
            Token::UNIFORM | Token::BUFFER => resource = true,
            Token::OPEN_BRACKET => {
                is_unsized |= tokens.get(index + 1) == Some(&Token::CLOSE_BRACKET)
            }
            _ if index < names[0]
                && UNNAMED_OPERANDS
                    .iter()
                    .any(|start| spellings.text(token).starts_with(start)) =>
            {
                return Standing::Everywhere;
            }
            _ => {}
        }
    }
    // glslang takes `restrict Pointer p;` for a local of whichever function uses it first.
    let first = tokens[declaration.tokens.start];
    if !resource && (Token::COHERENT.index()..=Token::WRITEONLY.index()).contains(&first.index()) {
        return Standing::WholeUnit;
    }
    // Layouts meet in one slice so that glslang sees clashes. A bindless array stays out,
    // because glslang gives it a size of 1 wherever nothing indexes it.
    let may_clash = own.contains(&Token::LAYOUT) && !(resource && is_unsized);
    // Initializers run at the start of `main`.
    if may_clash || (initialized && !constant) { Standing::WithMain } else { Standing::WhereUsed }
}

/// The name of a parameter's type, and its array sizes.
pub(super) type ParameterType = (Token, Vec<Token>);

/// Those of a function or prototype.
pub(super) fn parameter_types(tokens: &[Token], item: &Item) -> Option<Vec<ParameterType>> {
    let (ItemKind::Function { name, .. } | ItemKind::Prototype { name }) = item.kind else {
        return None;
    };
    let list = tokens.get(name + 2..items::after_group(tokens, name + 1) - 1)?;
    let parameters = list.split(|&token| token == Token::COMMA).filter_map(|parameter| {
        let ty = *parameter.iter().find(|token| !token.is_qualifier())?;
        let sizes = parameter.iter().skip_while(|&&token| token != Token::OPEN_BRACKET);
        (ty != Token::VOID).then(|| (ty, sizes.copied().collect()))
    });
    Some(parameters.collect())
}

/// `precise` marks computations in other functions, and most directives hold for all that follow.
pub(super) fn reaches_across(tokens: &[Token]) -> bool {
    match tokens {
        [Token::PRECISE, ..] => true,
        // `EmitMeshTasksEXT` is given the payload only if earlier code in the module used it.
        [Token::TASK_PAYLOAD, ..] => true,
        [Token::DIRECTIVE, Token::PRAGMA, word, ..] => {
            !matches!(word.text(), "unroll" | "nounroll" | "loop" | "optimize" | "debug")
        }
        [Token::DIRECTIVE, ..] => true,
        _ => false,
    }
}

/// Some types have two names, such as `mat2` and `mat2x2`, or `vec2` and `f32vec2`.
pub(super) fn may_be_aliases(a: Token, b: Token) -> bool {
    let is_long_form = |text: &str| {
        ["32", "64"].iter().any(|width| text.contains(width))
            || ["2x2", "3x3", "4x4"].iter().any(|shape| text.ends_with(shape))
    };
    is_long_form(a.text()) || is_long_form(b.text())
}
