//! Qualifiers on types, members, globals and values, in SPIR-V's vocabulary.

use serde::{Deserialize, Serialize};
use spirv::{BuiltIn, Decoration};

use crate::{Operand, Shared};

/// A set of decorations with their operands, in a canonical order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Decorations(Option<Shared<Vec<Entry>>>);

type Entry = (Decoration, Vec<Operand>);

impl Decorations {
    pub const NONE: Decorations = Decorations(None);

    pub fn iter(&self) -> impl Iterator<Item = (Decoration, &[Operand])> {
        self.0.iter().flat_map(|list| list.iter()).map(|(kind, operands)| (*kind, &operands[..]))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, kind: Decoration) -> Option<&[Operand]> {
        self.iter().find(|entry| entry.0 == kind).map(|entry| entry.1)
    }

    pub fn has(&self, kind: Decoration) -> bool {
        self.get(kind).is_some()
    }

    /// The number that a decoration such as `Offset` or `Component` carries.
    pub fn word(&self, kind: Decoration) -> Option<u32> {
        self.get(kind)?.first()?.imm()
    }

    /// The string that a decoration such as `UserSemantic` carries.
    pub fn text(&self, kind: Decoration) -> Option<&str> {
        if let [Operand::Str(text)] = self.get(kind)? { Some(text) } else { None }
    }

    pub fn builtin(&self) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.word(Decoration::BuiltIn)?)
    }

    /// Sets `kind` to have these numbers as its operands.
    #[must_use]
    pub fn with(&self, kind: Decoration, words: &[u32]) -> Decorations {
        let new = (kind, words.iter().copied().map(Operand::Imm).collect());
        self.owned().filter(|entry| entry.0 != kind).chain([new]).collect()
    }

    /// Sets `kind` to have this string as its operand.
    #[must_use]
    pub fn with_text(&self, kind: Decoration, text: &str) -> Decorations {
        let new = (kind, vec![Operand::Str(Shared::new(text.into()))]);
        self.owned().filter(|entry| entry.0 != kind).chain([new]).collect()
    }

    #[must_use]
    pub fn retain(&self, keep: impl Fn(Decoration) -> bool) -> Decorations {
        if self.iter().all(|entry| keep(entry.0)) {
            return self.clone();
        }
        self.owned().filter(|entry| keep(entry.0)).collect()
    }

    #[must_use]
    pub fn union(&self, other: &Decorations) -> Decorations {
        self.owned().chain(other.owned()).collect()
    }

    fn owned(&self) -> impl Iterator<Item = Entry> {
        self.iter().map(|(kind, operands)| (kind, operands.to_vec()))
    }
}

impl FromIterator<Entry> for Decorations {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut list: Vec<Entry> = entries.into_iter().collect();
        list.sort_by_key(|entry| entry.0 as u32);
        list.dedup();
        Decorations((!list.is_empty()).then(|| Shared::new(list)))
    }
}
