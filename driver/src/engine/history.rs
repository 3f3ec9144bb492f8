//! Why each output of the last build was written, kept beside the cache for `kiln explain`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shadekiln_ir::Fingerprint;
use shadekiln_queries::{Recipes, Step};

use crate::cache::{Cache, HISTORY};
use crate::{Variant, out};

#[derive(Clone, Serialize, Deserialize)]
pub enum Cause {
    New,
    Restored,
    Files(Vec<String>),
    Settings,
    Other,
}

pub struct Rebuilt {
    pub variant: Variant,
    pub outputs: Vec<Arc<str>>,
    pub cause: Cause,
    /// Absent if the unit came whole from the cache.
    pub recipes: Option<Arc<Recipes>>,
}

#[derive(Serialize, Deserialize)]
struct History {
    /// Each function that a query ran for, with how often each query did.
    functions: Vec<(String, BTreeMap<String, u32>)>,
    units: Vec<Unit>,
}

#[derive(Serialize, Deserialize)]
struct Unit {
    source: String,
    outputs: Vec<Arc<str>>,
    cause: Cause,
    /// Positions in [`History::functions`].
    redone: Vec<usize>,
    function_count: Option<usize>,
}

pub fn save(cache: &Cache, rebuilt: &[Rebuilt], steps: &[Step]) {
    let mut functions: Vec<(String, BTreeMap<String, u32>)> = Vec::new();
    let mut positions: FxHashMap<Fingerprint, usize> = FxHashMap::default();
    for (step, body) in steps.iter().filter_map(|step| Some((step, step.body?))) {
        let position = *positions.entry(body).or_insert(functions.len());
        if position == functions.len() {
            functions.push((crate::outcome::plain_name(&step.name).into(), BTreeMap::new()));
        }
        *functions[position].1.entry(step.phase.name().into()).or_default() += 1;
    }
    let unit = |Rebuilt { variant, outputs, cause, recipes }: &Rebuilt| {
        let bodies = recipes.iter().flat_map(|recipes| &recipes.functions);
        Unit {
            source: variant.source().into(),
            outputs: outputs.clone(),
            cause: cause.clone(),
            redone: bodies.filter_map(|body| positions.get(body).copied()).collect(),
            function_count: recipes.as_ref().map(|recipes| recipes.functions.len()),
        }
    };
    let history = History { units: rebuilt.iter().map(unit).collect(), functions };
    let text = serde_json::to_vec(&history).expect("strings and numbers always serialize");
    if let Err(error) = out::write_file(&cache.folder().join(HISTORY), &text) {
        tracing::warn!(%error, "cannot record the build");
    }
}

/// How many outputs of one source are explained before the rest are only counted.
const SHOWN: usize = 4;

/// Explains the output at `path`, or the outputs of the source there.
pub fn explain(cache: &Cache, path: &str) -> Option<String> {
    let history: History =
        serde_json::from_slice(&std::fs::read(cache.folder().join(HISTORY)).ok()?).ok()?;
    // The path may begin with the output folder, or be a file's name alone.
    let names = |output: &str| {
        let ends =
            |long: &str, short| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
        output == path || ends(path, output) || ends(output, path)
    };
    let matching = history.units.iter().filter_map(|unit| {
        let outputs = unit.outputs.iter().filter(|output| unit.source == path || names(output));
        Some((unit, outputs.collect::<Vec<_>>())).filter(|(_, outputs)| !outputs.is_empty())
    });
    let matching: Vec<_> = matching.collect();
    let mut text = String::new();
    for (unit, outputs) in matching.iter().take(SHOWN) {
        outputs.iter().for_each(|output| _ = writeln!(text, "{output}"));
        let cause = match &unit.cause {
            Cause::New => "no earlier build with these settings was in the cache".into(),
            Cause::Restored => "the file was missing or held something else".into(),
            Cause::Files(paths) => format!("{} changed", paths.join(", ")),
            Cause::Settings => "its settings in workspace.toml changed".into(),
            Cause::Other => "its program's layout or the output folder changed".into(),
        };
        _ = writeln!(text, "  rebuilt because {cause}");
        for (name, queries) in unit.redone.iter().filter_map(|&n| history.functions.get(n)) {
            let show = |(query, &count): (&String, &u32)| match count {
                1 => query.clone(),
                _ => format!("{query} ({count})"),
            };
            let mut queries: Vec<_> = queries.iter().collect();
            queries.sort_by_key(|(name, _)| {
                shadekiln_queries::Phase::ALL.iter().position(|p| p.name() == *name)
            });
            _ = writeln!(
                text,
                "  function {name}: {}",
                queries.into_iter().map(show).collect::<Vec<_>>().join(", ")
            );
        }
        _ = match unit.function_count {
            Some(all) => writeln!(
                text,
                "  {} of {all} functions were reused; then link",
                all.saturating_sub(unit.redone.len())
            ),
            None => writeln!(text, "  it came whole from the cache"),
        };
    }
    if matching.len() > SHOWN {
        _ = writeln!(
            text,
            "and {} more permutations; name an output to see one",
            matching.len() - SHOWN
        );
    }
    (!text.is_empty()).then_some(text)
}
