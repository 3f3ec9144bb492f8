//! Says in one line which of many permutations a diagnostic affects.

use rustc_hash::FxHashMap;
use shadekiln_project::Variant;
use shadekiln_project::config::permutations::Value;

/// How many things are named before the rest are only counted.
const NAMED: usize = 3;

/// The variants of each shader.
pub struct Shaders<'a>(FxHashMap<(&'a str, Option<&'a str>), Vec<&'a Variant>>);

fn shader_of(variant: &Variant) -> (&str, Option<&str>) {
    (variant.source(), variant.entry())
}

impl<'a> Shaders<'a> {
    pub fn new(all: impl Iterator<Item = &'a Variant>) -> Self {
        let mut shaders: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for variant in all {
            shaders.entry(shader_of(variant)).or_default().push(variant);
        }
        Shaders(shaders)
    }

    pub fn describe(&self, affected: &[&'a Variant]) -> Option<String> {
        if affected.is_empty() {
            return None;
        }
        let by_shader: Vec<_> = affected.chunk_by(|a, b| shader_of(a) == shader_of(b)).collect();
        let parts = by_shader.iter().map(|affected| {
            of_one_shader(affected, self.0.get(&shader_of(affected[0])).map_or(&[], Vec::as_slice))
        });
        Some(some_of(parts, by_shader.len(), "; "))
    }
}

fn some_of(parts: impl Iterator<Item = String>, count: usize, separator: &str) -> String {
    let named = parts.take(NAMED).collect::<Vec<_>>().join(separator);
    if count > NAMED { format!("{named}{separator}and {} more", count - NAMED) } else { named }
}

fn of_one_shader(affected: &[&Variant], all: &[&Variant]) -> String {
    let source = affected[0].source();
    let (count, total) = (affected.len(), all.len());
    if total <= 1 {
        return affected[0].to_string();
    }
    if count == total {
        return format!("all {total} permutations of {source}");
    }

    // The axes on which the affected permutations agree, and others do not.
    let is_telling = |choice: &&_| {
        let has = |variant: &Variant| variant.choices().contains(choice);
        affected.iter().all(|variant| has(variant)) && !all.iter().all(|variant| has(variant))
    };
    let common: Vec<_> = affected[0].choices().iter().filter(is_telling).collect();
    let matches = |variant: &&&Variant| common.iter().all(|c| variant.choices().contains(c));
    let which = if all.iter().filter(matches).count() == count {
        let conditions = common.iter().map(|(name, value)| match value {
            Value::Off => format!("no {name}"),
            Value::On => name.to_string(),
            Value::Text(text) => format!("{name}={text}"),
        });
        format!("with {}", conditions.collect::<Vec<_>>().join(", "))
    } else {
        let names = affected.iter().map(|variant| match variant.permutation() {
            "" => "the plain one".to_owned(),
            name => name.to_owned(),
        });
        some_of(names, count, ", ")
    };
    format!("{count} of {total} permutations of {source} ({which})")
}
