//! Says in one line which of many permutations a diagnostic affects.

use crate::Variant;
use crate::config::permutations::Value;

/// How many things are named before the rest are only counted.
const NAMED: usize = 3;

pub fn describe(affected: &[&Variant], all: &[&Variant]) -> Option<String> {
    let by_source: Vec<_> = affected.chunk_by(|a, b| are_kin(a, b)).collect();
    let parts = by_source.iter().map(|group| of_one_source(group, all));
    (!affected.is_empty()).then(|| some_of(parts, by_source.len(), "; "))
}

fn are_kin(a: &Variant, b: &Variant) -> bool {
    (a.source(), a.entry()) == (b.source(), b.entry())
}

fn some_of(parts: impl Iterator<Item = String>, count: usize, separator: &str) -> String {
    let named = parts.take(NAMED).collect::<Vec<_>>().join(separator);
    if count > NAMED { format!("{named}{separator}and {} more", count - NAMED) } else { named }
}

fn of_one_source(affected: &[&Variant], all: &[&Variant]) -> String {
    let source = affected[0].source();
    let all: Vec<_> = all.iter().filter(|variant| are_kin(variant, affected[0])).collect();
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
    let matches = |variant: &&&&Variant| common.iter().all(|c| variant.choices().contains(c));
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
