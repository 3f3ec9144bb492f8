//! Finished text with relocations, and the link that joins it.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use compact_str::CompactString;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use shadekiln_ir::{Fingerprint, FingerprintMap, FingerprintSet, Name};

use super::names::suffixed;

/// Something that is named at file scope: a function, a type, a variable or a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Item {
    pub key: Fingerprint,
    /// Legal, and kept unless an earlier item of the output has taken it.
    pub name: Name,
    /// Stands for the name, so that a link need not read it.
    spelling: u64,
}

impl Item {
    pub fn new(key: Fingerprint, name: &str) -> Item {
        Item { key, name: name.into(), spelling: FxBuildHasher.hash_one(name) }
    }
}

/// The parts of an output, in order. Within one, a definition follows those that it uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Section {
    /// Types and constants, which can use each other.
    Types,
    Globals,
    Helpers,
    Functions,
    /// What wraps the entry point.
    Entry,
}

/// One definition at file scope.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Piece {
    pub key: Fingerprint,
    pub section: Section,
    /// Spells each item by the name that it asks for, so that most links only copy.
    pub text: String,
    pub items: Vec<Item>,
    /// An offset in the text, and the index of the item that is spelled there.
    pub relocations: Vec<[u32; 2]>,
}

/// What text asks of the output's header.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Needs {
    /// The lowest version of the language that will do, as the target counts them.
    pub version: u32,
    /// Extensions, includes or whatever else the target notes for its link.
    pub features: BTreeSet<Name>,
}

impl Needs {
    pub fn sum<'a>(parts: impl Iterator<Item = &'a Needs>) -> Needs {
        let mut all = Needs::default();
        for needs in parts {
            all.version = all.version.max(needs.version);
            all.features.extend(needs.features.iter().cloned());
        }
        all
    }
}

/// A function, or a unit's declarations, with the types and helpers that it uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fragment {
    pub(super) pieces: Vec<Piece>,
    pub needs: Needs,
    /// What an output starts with, if this is its first fragment.
    pub(super) header: String,
}

impl Fragment {
    #[must_use]
    pub fn under(self, header: String) -> Fragment {
        Fragment { header, ..self }
    }
}

/// The first fragment's header, then all definitions, each once. Callees must come before callers.
///
/// Earlier fragments win contested names, so the one with the interface should be first.
pub fn link(fragments: &[&Fragment]) -> Vec<u8> {
    let mut seen = FingerprintSet::with_capacity_and_hasher(256, Default::default());
    let pieces = fragments.iter().flat_map(|fragment| &fragment.pieces);
    let mut pieces: Vec<&Piece> = pieces.filter(|piece| seen.insert(piece.key)).collect();
    let renamed = rename_clashes(&pieces);
    pieces.sort_by_key(|piece| piece.section);

    let mut out = fragments[0].header.clone();
    out.reserve(pieces.iter().map(|piece| piece.text.len() + 16).sum());
    let mut run = None;
    for piece in pieces.into_iter().filter(|piece| !piece.text.is_empty()) {
        // One-line definitions of a section stand together.
        let this = Some(piece.section).filter(|_| !piece.text.contains('\n'));
        if !out.is_empty() && (this.is_none() || this != run) {
            out.push('\n');
        }
        run = this;
        let mut copied = 0;
        if piece.items.iter().any(|item| renamed.contains_key(&item.key)) {
            for &[offset, item] in &piece.relocations {
                let item = &piece.items[item as usize];
                if let Some(name) = renamed.get(&item.key) {
                    out.push_str(&piece.text[copied..offset as usize]);
                    out.push_str(name);
                    copied = offset as usize + item.name.len();
                }
            }
        }
        out.push_str(&piece.text[copied..]);
        out.push('\n');
    }
    out.into_bytes()
}

fn rename_clashes(pieces: &[&Piece]) -> FingerprintMap<Fingerprint, CompactString> {
    let capacity = pieces.len() * 2;
    let mut owners = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
    let mut numbers = FxHashMap::<&str, u32>::default();
    let mut renamed = FingerprintMap::default();
    for item in pieces.iter().flat_map(|piece| &piece.items) {
        if *owners.entry(item.spelling).or_insert(item.key) != item.key
            && let Entry::Vacant(entry) = renamed.entry(item.key)
        {
            let number = numbers.entry(item.name.trim_end_matches('_')).or_insert(1);
            *number += 1;
            entry.insert(suffixed(&item.name, format_args!("g{number}")));
        }
    }
    renamed
}
