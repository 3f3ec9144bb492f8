//! The names that need no declaration, as an editor lists them.

use super::{builtins, variables, words};
use crate::clike::dialect::Dialect;
use crate::clike::symbol::SymbolKind;
use crate::clike::token::Token;
use crate::clike::types::Ty;

const STATEMENTS: &str = "break continue do else false for if return struct true while";
const QUALIFIERS: &str = "attribute buffer centroid coherent const flat highp in inout invariant lowp mediump noperspective out patch \
    precise readonly restrict sample shared smooth uniform varying volatile writeonly";

fn type_names() -> Vec<String> {
    let mut names = Vec::from(
        [
            "bool",
            "int",
            "uint",
            "float",
            "double",
            "float16_t",
            "int64_t",
            "uint64_t",
            "sampler",
            "samplerShadow",
        ]
        .map(String::from),
    );
    for shape in [
        "vec2", "vec3", "vec4", "mat2", "mat3", "mat4", "mat2x3", "mat2x4", "mat3x2", "mat3x4",
        "mat4x2", "mat4x3",
    ] {
        names.extend(["", "i", "u", "b", "d", "f16"].map(|scalar| format!("{scalar}{shape}")));
    }
    for dimension in [
        "1D",
        "2D",
        "3D",
        "Cube",
        "2DArray",
        "CubeArray",
        "2DMS",
        "Buffer",
        "2DShadow",
        "2DArrayShadow",
        "CubeShadow",
    ] {
        for kind in ["sampler", "texture", "image"] {
            names.extend(["", "i", "u"].map(|scalar| format!("{scalar}{kind}{dimension}")));
        }
    }
    names.extend(["subpassInput", "accelerationStructureEXT", "rayQueryEXT"].map(String::from));
    names
}

fn has_type(name: &str, dialect: &Dialect) -> bool {
    match (words::numeric(name), words::opaque(name)) {
        (Some((_, availability)), _) => availability.holds(dialect),
        (_, Some(opaque)) => {
            opaque.availability().holds(dialect) && words::is_keyword(name, dialect)
        }
        _ => false,
    }
}

/// With a `receiver`, those that can follow its `.`.
pub fn names(receiver: Option<&Ty>, dialect: &Dialect) -> Vec<(&'static str, SymbolKind)> {
    match receiver {
        Some(Ty::Array(_)) => return vec![("length", SymbolKind::Method)],
        Some(_) => return Vec::new(),
        None => {}
    }
    let mut keywords: Vec<_> = STATEMENTS.split_whitespace().collect();
    keywords.extend(
        QUALIFIERS
            .split_whitespace()
            .filter(|word| words::qualifier(word).is_some_and(|it| it.1.holds(dialect))),
    );
    if dialect.version >= 130 {
        keywords.extend(["switch", "case", "default", "layout"]);
    }
    if dialect.stage == Some(shadekiln_ir::Stage::Fragment) {
        keywords.push("discard");
    }
    let mut names: Vec<_> = keywords.into_iter().map(|word| (word, SymbolKind::Keyword)).collect();
    names.push(("void", SymbolKind::Type));
    names.extend(
        type_names()
            .iter()
            .filter(|name| has_type(name, dialect))
            .map(|name| (Token::word(name).text(), SymbolKind::Type)),
    );
    names.extend(variables::offered(dialect).into_iter().map(|name| (name, SymbolKind::Variable)));
    names.extend(
        builtins::names()
            .filter(|name| builtins::is_offered(name, dialect))
            .map(|name| (name, SymbolKind::Function)),
    );
    names
}
