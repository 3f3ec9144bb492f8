//! Lets an editor look into a GLSL or HLSL unit.

use shadekiln_frontends::clike::editor::View;

use super::clike::{Queries, options};
use super::includes::Includes;
use super::{SourceKey, parsed};
use crate::reads::Reads;
use crate::{Db, Language};

/// Gives `None` for a unit in another language. One that an outside compiler builds is read by ours.
pub fn inspect<'db, R>(
    db: &'db dyn Db,
    key: SourceKey<'db>,
    ask: impl FnOnce(&View) -> R,
) -> Option<R> {
    let source = key.source(db);
    let frontend = match source.named_language().ok()? {
        #[cfg(feature = "glsl")]
        Language::Glsl if source.stage().is_ok() => shadekiln_frontends::glsl::GLSL,
        #[cfg(feature = "hlsl")]
        Language::Hlsl => shadekiln_frontends::hlsl::HLSL,
        _ => return None,
    };
    let mut reads = Reads::new(db);
    let includes = Includes::new(&mut reads);
    // salsa never collects what is first interned outside a query, so the query goes first.
    let intern = || {
        if source.compiler.is_none() {
            parsed(db, key);
        }
    };
    Some(frontend.inspect(&includes, &source.path, &options(source), &Queries(db), &intern, ask))
}
