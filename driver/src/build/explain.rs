//! Why each output of the last build was written, kept beside the cache for `kiln explain`.
//!
//! It is worked out from the database's log, which says what changed and what really ran.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shadekiln_ir::{Fingerprint, Name};
use shadekiln_queries::{Db, Events, File, Phase};

use crate::cache::Cache;

/// How many outputs of one source are explained before the rest are only counted.
const SHOWN: usize = 4;

/// A unit that has given new outputs.
pub struct Rebuilt {
    pub source: Name,
    pub source_fingerprint: Fingerprint,
    pub outputs: Vec<Name>,
    pub reads: Vec<File>,
    pub previous: Previous,
    /// The bodies of its functions. They are absent if nothing had to be linked.
    pub functions: Option<Vec<Fingerprint>>,
}

/// What this process had made of the unit before.
pub enum Previous {
    None,
    Same,
    SameSettings,
    OtherSettings,
}

#[derive(Serialize, Deserialize)]
struct History {
    /// A line for each function that some step ran for.
    functions: Vec<String>,
    units: Vec<UnitHistory>,
}

#[derive(Serialize, Deserialize)]
struct UnitHistory {
    source: Name,
    outputs: Vec<Name>,
    cause: String,
    /// Positions in [`History::functions`].
    redone: Vec<usize>,
    function_count: Option<usize>,
}

fn cause(db: &dyn Db, unit: &Rebuilt, events: &Events) -> String {
    const RESTORED: &str = "the file was missing or held something else";
    let changed = |paths: &[Name]| format!("{} changed", paths.join(", "));
    let mut edited: Vec<_> = unit.reads.iter().map(|file| file.path(db).clone()).collect();
    edited.retain(|path| events.changed_files.contains(path));
    match (&unit.previous, events.lookups.get(&unit.source_fingerprint)) {
        (Previous::Same, _) => RESTORED.into(),
        (Previous::OtherSettings, _) => "its settings in workspace.toml changed".into(),
        (Previous::SameSettings, _) if !edited.is_empty() => changed(&edited),
        (Previous::SameSettings, _) => "its program's layout or its compiler changed".into(),
        (Previous::None, Some(paths)) if !paths.is_empty() => changed(paths),
        (Previous::None, Some(_)) if unit.functions.is_none() => RESTORED.into(),
        (Previous::None, Some(_)) => "its targets or its program's layout changed".into(),
        (Previous::None, None) => "no earlier build with these settings was in the cache".into(),
    }
}

pub fn save(db: &dyn Db, cache: &Cache, rebuilt: &[Rebuilt], events: &Events) {
    let mut runs: Vec<(&str, BTreeMap<Phase, u32>)> = Vec::new();
    let mut positions: FxHashMap<Fingerprint, usize> = FxHashMap::default();
    for step in &events.steps {
        let Some(body) = step.body else { continue };
        let position = *positions.entry(body).or_insert(runs.len());
        if position == runs.len() {
            runs.push((step.plain_name(), BTreeMap::new()));
        }
        *runs[position].1.entry(step.phase).or_default() += 1;
    }

    let mut history = History { functions: Vec::new(), units: Vec::new() };
    for (name, counts) in runs {
        let show = |(phase, count): (Phase, u32)| match count {
            1 => phase.name().to_owned(),
            _ => format!("{} ({count})", phase.name()),
        };
        let phases: Vec<_> = counts.into_iter().map(show).collect();
        history.functions.push(format!("{name}: {}", phases.join(", ")));
    }
    for unit in rebuilt {
        let bodies = unit.functions.iter().flatten();
        history.units.push(UnitHistory {
            source: unit.source.clone(),
            outputs: unit.outputs.clone(),
            cause: cause(db, unit, events),
            redone: bodies.filter_map(|body| positions.get(body).copied()).collect(),
            function_count: unit.functions.as_ref().map(Vec::len),
        });
    }
    cache.write_history(&serde_json::to_vec(&history).expect("strings and numbers serialize"));
}

/// Explains the output at `path`, or the outputs of the source there.
pub fn explain(cache: &Cache, path: &str) -> Option<String> {
    let history: History = serde_json::from_slice(&cache.read_history()?).ok()?;
    // The path may begin with the output folder, or be a file's name alone.
    let ends =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|it| it.ends_with('/'));
    let names = |output: &str| output == path || ends(path, output) || ends(output, path);

    let (mut text, mut count) = (String::new(), 0);
    for mut unit in history.units {
        unit.outputs.retain(|output| *unit.source == *path || names(output));
        count += usize::from(!unit.outputs.is_empty());
        if unit.outputs.is_empty() || count > SHOWN {
            continue;
        }
        _ = writeln!(text, "{}\n  rebuilt because {}", unit.outputs.join("\n"), unit.cause);
        for line in unit.redone.iter().filter_map(|&position| history.functions.get(position)) {
            _ = writeln!(text, "  function {line}");
        }
        if let Some(all) = unit.function_count {
            let reused = all.saturating_sub(unit.redone.len());
            _ = writeln!(text, "  {reused} of {all} functions were reused; then link");
        } else {
            _ = writeln!(text, "  it came whole from the cache");
        }
    }
    if count > SHOWN {
        _ = writeln!(text, "and {} more permutations; name an output to see one", count - SHOWN);
    }
    if text.is_empty() { None } else { Some(text) }
}
