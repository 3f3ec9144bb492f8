//! The names that need no declaration, as an editor lists them.

use super::{intrinsics, methods, objects, words};
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::parse::NameKind;
use crate::clike::symbol::SymbolKind;
use crate::clike::token::Token;
use crate::clike::types::Ty;

const KEYWORDS: &str = "break case cbuffer centroid column_major const continue default discard do else enum false for groupshared if in \
    inout linear namespace nointerpolation noperspective out packoffset precise register return row_major sizeof static struct switch \
    true typedef uniform using while";

/// With a `receiver`, those that can follow its `.`.
pub fn names(receiver: Option<&Ty>, dialect: &Dialect) -> Vec<(&'static str, SymbolKind)> {
    match receiver {
        Some(Ty::Object(object)) => {
            return methods::names(object)
                .into_iter()
                .map(|name| (name, SymbolKind::Method))
                .collect();
        }
        Some(&Ty::Matrix(_, rows, columns)) => {
            let elements = (0..rows)
                .flat_map(|row| (0..columns).map(move |column| format!("_m{row}{column}")));
            return elements.map(|name| (Token::word(&name).text(), SymbolKind::Field)).collect();
        }
        Some(_) => return Vec::new(),
        None => {}
    }
    let mut names: Vec<_> =
        KEYWORDS.split_whitespace().map(|word| (word, SymbolKind::Keyword)).collect();
    if dialect.version >= 2021 {
        names.extend(["template", "typename", "operator"].map(|word| (word, SymbolKind::Keyword)));
    }
    let written = objects::names().map(|name| Token::word(&format!("RW{name}")).text());
    let types = words::type_names()
        .chain(["bool2", "bool3", "bool4", "float2x2", "float4x3"])
        .chain(written);
    names.extend(
        types
            .filter(|name| words::kind(name, dialect) != NameKind::Other)
            .map(|name| (name, SymbolKind::Type)),
    );
    for name in intrinsics::names().filter(|name| !name.contains("::")) {
        if dialect.stage.is_none_or(|stage| intrinsics::is_for_stage(name, stage)) {
            names.push((name, SymbolKind::Function));
        }
    }
    names
}

pub fn signatures(checker: &Checker, receiver: Option<&Ty>, name: &str) -> Vec<String> {
    match receiver {
        None => intrinsics::signatures(name),
        Some(Ty::Object(object)) if methods::names(object).contains(&name) => {
            vec![methods::signature(object, name, &checker.type_name(&object.element))]
        }
        Some(_) => Vec::new(),
    }
}
