//! Turns any text into an identifier of the target.
//!
//! Authors' names keep out of three forms, which are ours: `_` with digits (temporaries), `_` with
//! one letter (free for the variables of helper functions), and a last part `_g` with digits (the
//! second global to ask for a name).

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

/// Well below every target's limit, with room for a suffix.
const MAX_LENGTH: usize = 200;

/// The identifiers that a target keeps for itself.
pub struct Reserved {
    words: &'static [&'static str],
    pattern: fn(&str) -> bool,
    prefixes: &'static [&'static str],
    set: OnceLock<FxHashSet<&'static str>>,
}

impl Reserved {
    /// `words` are separated by white space, and `pattern` knows families such as `float3x4`.
    /// Both must hold every built-in function that the target may call.
    pub const fn new(
        words: &'static [&'static str],
        pattern: fn(&str) -> bool,
        prefixes: &'static [&'static str],
    ) -> Reserved {
        Reserved { words, pattern, prefixes, set: OnceLock::new() }
    }

    /// The author's name where it is legal, else one close to it, else `fallback`.
    pub fn legal(&self, name: &str, fallback: &str) -> String {
        let mut legal = String::with_capacity(name.len().min(MAX_LENGTH) + 1);
        for c in name.chars().take(MAX_LENGTH) {
            if c.is_ascii_alphanumeric() {
                legal.push(c);
            } else if !legal.ends_with('_') {
                legal.push('_');
            }
        }
        if legal.is_empty() || legal == "_" {
            return fallback.into();
        }
        if legal.starts_with(|c: char| c.is_ascii_digit())
            || self.prefixes.iter().any(|prefix| legal.starts_with(prefix))
        {
            legal.insert(0, if legal.starts_with('_') { 'x' } else { '_' });
        }
        let words = self
            .set
            .get_or_init(|| self.words.iter().flat_map(|it| it.split_ascii_whitespace()).collect());
        if is_ours(&legal) || words.contains(&*legal) || (self.pattern)(&legal) {
            legal.push(if legal.ends_with('_') { 'x' } else { '_' });
        }
        legal
    }

    /// Distinct legal names for the members of one struct.
    pub fn members<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let mut taken = Taken::default();
        let legal = names.into_iter().enumerate().map(|(index, name)| {
            let fallback = if name.len() > 1 { String::new() } else { format!("m{index}") };
            let legal = self.legal(name, &fallback);
            taken.claim(if legal.is_empty() { "m".into() } else { legal }).into_owned()
        });
        legal.collect()
    }
}

fn is_ours(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let numbered = stem.len() < name.len();
    numbered && (stem == "_" || stem.ends_with("_g")) || name.len() == 2 && name.starts_with('_')
}

/// `name` and `suffix` with one underscore between them: two in a row are reserved everywhere.
pub(super) fn suffixed(name: &str, suffix: std::fmt::Arguments) -> String {
    format!("{}_{suffix}", name.trim_end_matches('_'))
}

/// The names that are in use in one scope.
#[derive(Default)]
pub(super) struct Taken<'a> {
    names: FxHashSet<Cow<'a, str>>,
    /// The last number tried for each name, so that many equal names take linear time.
    numbers: FxHashMap<Cow<'a, str>, u32>,
}

impl<'a> Taken<'a> {
    pub fn insert(&mut self, name: &'a str) {
        self.names.insert(name.into());
    }

    pub fn release(&mut self, name: &str) {
        self.names.remove(name);
    }

    pub fn claim(&mut self, name: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
        let name = name.into();
        let mut claimed = name.clone();
        while !self.names.insert(claimed.clone()) {
            let number = self.numbers.entry(name.clone()).or_insert(1);
            *number += 1;
            claimed = suffixed(&name, format_args!("{number}")).into();
        }
        claimed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static RESERVED: Reserved =
        Reserved::new(&["if mix"], |name| name.starts_with("vec"), &["gl_"]);

    #[test]
    fn any_text_becomes_an_identifier() {
        for (name, legal) in [
            ("normal", "normal"),
            ("_MainTex", "_MainTex"),
            ("mix", "mix_"),
            ("vec3", "vec3_"),
            ("gl_Position", "_gl_Position"),
            ("a__b", "a_b"),
            ("12", "_12_"),
            ("x_g2", "x_g2_"),
            ("x; discard; //\n", "x_discard_"),
            ("光", "other"),
            ("", "other"),
        ] {
            assert_eq!(RESERVED.legal(name, "other"), legal);
        }
    }

    #[test]
    fn members_are_distinct() {
        assert_eq!(
            RESERVED.members(["a", "a", "a_2", "", "m3"]),
            ["a", "a_2", "a_2_2", "m3", "m3_2"]
        );
    }
}
