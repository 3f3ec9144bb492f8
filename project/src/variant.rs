//! Variants, and filters that pick some of them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use globset::{Glob, GlobMatcher};
use serde::ser::{Serialize, SerializeMap, Serializer};
use shadekiln_ir::Name;

use crate::config::permutations::Value;

/// One source under one choice of values for its permutation axes. Cheap to clone.
#[derive(Clone)]
pub struct Variant(Arc<Data>);

struct Data {
    source: Name,
    entry: Option<Name>,
    permutation: String,
    choices: Vec<(Name, Value)>,
}

impl Variant {
    #[doc(hidden)]
    pub fn new(
        source: Name,
        entry: Option<Name>,
        permutation: String,
        choices: Vec<(Name, Value)>,
    ) -> Variant {
        Variant(Arc::new(Data { source, entry, permutation, choices }))
    }

    /// The source's path, from the workspace's root.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The permutation as outputs' names spell it. It is empty if every axis is `false`.
    pub fn permutation(&self) -> &str {
        &self.0.permutation
    }

    /// The macros that its axes define, with their values.
    pub fn defines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.choices.iter().filter_map(|(name, value)| match value {
            Value::Off => None,
            Value::On => Some((&**name, "1")),
            Value::Text(text) => Some((&**name, &**text)),
        })
    }

    /// Its key in `[shader.entries]`.
    #[doc(hidden)]
    pub fn entry(&self) -> Option<&str> {
        self.0.entry.as_deref()
    }

    #[doc(hidden)]
    pub fn choices(&self) -> &[(Name, Value)] {
        &self.0.choices
    }

    fn key(&self) -> (&str, Option<&str>, &str) {
        (self.source(), self.entry(), self.permutation())
    }
}

impl PartialEq for Variant {
    fn eq(&self, other: &Variant) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Variant {}

impl Hash for Variant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.source())?;
        let parts = [self.permutation(), self.entry().unwrap_or_default()];
        parts.iter().filter(|part| !part.is_empty()).try_for_each(|part| write!(f, ".{part}"))
    }
}

impl fmt::Debug for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Variant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("source", self.source())?;
        map.serialize_entry("permutation", self.permutation())?;
        map.end()
    }
}

/// The variants that match every term of a filter such as `pbr.frag,SHADOWS,QUALITY=HIGH,!FOG`.
pub struct Focus(Vec<Term>);

struct Term {
    wanted: bool,
    text: String,
    glob: Option<GlobMatcher>,
}

impl Focus {
    pub fn new(filter: &str) -> Focus {
        let term = |term: &str| {
            let text = term.trim_start_matches('!').trim_start_matches("./").replace('\\', "/");
            let glob = text.contains(['*', '?']).then(|| Glob::new(&format!("*{text}*")).ok());
            let glob = glob.flatten().map(|glob| glob.compile_matcher());
            Term { wanted: !term.starts_with('!'), text, glob }
        };
        Focus(filter.split(',').map(str::trim).filter(|term| !term.is_empty()).map(term).collect())
    }

    pub fn matches(&self, variant: &Variant) -> bool {
        self.0.iter().all(|term| term.holds(variant) == term.wanted)
    }
}

impl Term {
    fn holds(&self, variant: &Variant) -> bool {
        let (name, wanted) = self.text.split_once('=').unzip();
        let name = name.unwrap_or(&self.text);
        match (variant.choices().iter().find(|(axis, _)| **axis == *name), wanted, &self.glob) {
            (Some((_, value)), None, _) => *value != Value::Off,
            (Some((_, Value::On)), Some(wanted), _) => matches!(wanted, "true" | "1"),
            (Some((_, Value::Off)), Some(wanted), _) => matches!(wanted, "false" | "0"),
            (Some((_, Value::Text(text))), Some(wanted), _) => **text == *wanted,
            (None, _, Some(glob)) => glob.is_match(variant.to_string()),
            (None, _, None) => variant.to_string().contains(&self.text),
        }
    }
}
