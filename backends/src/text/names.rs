//! Turns any text into an identifier of the target.
//!
//! Authors' names keep out of three forms, which are ours: `_` with digits (temporaries), `_` with
//! one letter (free for the variables of helper functions), and a last part `_g` with digits (the
//! second global to ask for a name).

use std::sync::OnceLock;

use compact_str::{CompactString, format_compact};
use rustc_hash::{FxHashMap, FxHashSet};

/// Well below every target's limit, with room for a suffix.
const MAX_LENGTH: usize = 200;

/// The identifiers that a target keeps for itself.
pub struct Reserved {
    words: &'static [&'static str],
    pattern: fn(&str) -> bool,
    prefixes: Prefixes,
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
        Reserved { words, pattern, prefixes: Prefixes::new(prefixes), set: OnceLock::new() }
    }

    /// The author's name where it is legal, else one close to it, else `fallback`.
    pub fn legal(&self, name: &str, fallback: &str) -> CompactString {
        if name.is_empty() {
            return fallback.into();
        }
        let mut legal = identifier(name);
        if legal == "_" {
            return fallback.into();
        }
        if legal.starts_with(|c: char| c.is_ascii_digit()) || self.prefixes.begin(&legal) {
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
    pub fn members<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Vec<CompactString> {
        let (mut taken, names) = (Taken::default(), names.into_iter());
        taken.reserve(names.size_hint().0);
        let legal = names.enumerate().map(|(index, name)| {
            let fallback = if name.len() > 1 { "".into() } else { format_compact!("m{index}") };
            let legal = self.legal(name, &fallback);
            taken.claim(if legal.is_empty() { "m".into() } else { legal })
        });
        legal.collect()
    }
}

/// `name` with one underscore for each run of characters that are no letters or digits.
fn identifier(name: &str) -> CompactString {
    let is_kept = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let bytes = name.as_bytes();
    if bytes.len() <= MAX_LENGTH
        && bytes.iter().all(is_kept)
        && !bytes.windows(2).any(|it| matches!(it, [b'_', b'_']))
    {
        return name.into();
    }
    let mut legal = CompactString::default();
    for c in name.chars().take(MAX_LENGTH) {
        if c.is_ascii_alphanumeric() {
            legal.push(c);
        } else if !legal.ends_with('_') {
            legal.push('_');
        }
    }
    legal
}

/// A list of beginnings, against which every name is tested.
pub struct Prefixes {
    all: &'static [&'static str],
    /// A bit for each first letter, and one for each second. Most names fail at these.
    letters: [u128; 2],
}

impl Prefixes {
    pub const fn new(all: &'static [&'static str]) -> Prefixes {
        let (mut letters, mut index) = ([0; 2], 0);
        while index < all.len() {
            let bytes = all[index].as_bytes();
            letters[0] |= 1 << bytes[0];
            letters[1] |= if bytes.len() > 1 { 1 << bytes[1] } else { u128::MAX };
            index += 1;
        }
        Prefixes { all, letters }
    }

    /// What is left of `name` after each of them that it starts with.
    pub fn strip<'a>(&self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let mut start = name.bytes().zip(self.letters);
        let may_match = start.all(|(byte, letters)| letters >> (byte & 127) & 1 == 1);
        let candidates = if may_match { self.all } else { &[] };
        candidates.iter().filter_map(move |prefix| name.strip_prefix(prefix))
    }

    pub fn begin(&self, name: &str) -> bool {
        self.strip(name).next().is_some()
    }
}

fn is_ours(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let numbered = stem.len() < name.len();
    numbered && (stem == "_" || stem.ends_with("_g")) || name.len() == 2 && name.starts_with('_')
}

/// `name` and `suffix` with one underscore between them: two in a row are reserved everywhere.
pub(super) fn suffixed(name: &str, suffix: std::fmt::Arguments) -> CompactString {
    format_compact!("{}_{suffix}", name.trim_end_matches('_'))
}

/// The names that are in use in one scope.
#[derive(Default)]
pub(super) struct Taken {
    names: FxHashSet<CompactString>,
    /// The last number tried for each name, so that many equal names take linear time.
    numbers: FxHashMap<CompactString, u32>,
}

impl Taken {
    pub fn reserve(&mut self, count: usize) {
        self.names.reserve(count);
    }

    pub fn insert(&mut self, name: &str) {
        self.names.insert(name.into());
    }

    pub fn release(&mut self, name: &str) {
        self.names.remove(name);
    }

    pub fn claim(&mut self, name: CompactString) -> CompactString {
        let mut claimed = name.clone();
        while !self.names.insert(claimed.clone()) {
            let number = self.numbers.entry(name.clone()).or_insert(1);
            *number += 1;
            claimed = suffixed(&name, format_args!("{number}"));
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
