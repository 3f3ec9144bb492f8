//! Collects the definitions of one fragment, and gives names their spelling.

use std::hash::Hash;

use compact_str::{CompactString, ToCompactString};
use rustc_hash::FxHashMap;
use shadekiln_ir::{Code, Diagnostic, Fingerprint, FingerprintMap, FingerprintSet, Result};

use super::fragment::{Item, Needs, Piece};
use super::names::Taken;
use super::{Expr, Fragment, Ident, Reserved, Section};

/// Text between these has its own scope for the names of locals.
pub(super) const OPEN_SCOPE: char = '\u{1}';
pub(super) const CLOSE_SCOPE: char = '\u{2}';

enum Named {
    /// Empty for a temporary.
    Local(CompactString),
    Global(Item),
}

pub struct Writer {
    reserved: &'static Reserved,
    names: Vec<Named>,
    globals: FingerprintMap<Fingerprint, Ident>,
    defined: FingerprintSet<Fingerprint>,
    pieces: Vec<Piece>,
    pub needs: Needs,
}

impl Writer {
    pub fn new(reserved: &'static Reserved) -> Writer {
        Writer {
            reserved,
            names: Vec::with_capacity(64),
            globals: FingerprintMap::with_capacity_and_hasher(56, Default::default()),
            defined: FingerprintSet::default(),
            pieces: Vec::new(),
            needs: Needs::default(),
        }
    }

    pub fn reserved(&self) -> &'static Reserved {
        self.reserved
    }

    fn ident(&mut self, named: Named) -> Ident {
        let ident = self.next_ident();
        self.names.push(named);
        ident
    }

    pub(super) fn next_ident(&self) -> Ident {
        // `finish` reports running out.
        Ident(char::from_u32(Ident::FIRST + self.names.len() as u32).unwrap_or(char::MAX))
    }

    /// A new local or parameter, named after `name` unless that is empty.
    pub fn local(&mut self, name: &str) -> Ident {
        self.ident(Named::Local(self.reserved.legal(name, "")))
    }

    /// The name at file scope of whatever `key` identifies, in this and every other fragment.
    pub fn global(&mut self, key: &impl Hash, name: &str) -> Ident {
        let reserved = self.reserved;
        self.spelled(key, || reserved.legal(name, "unnamed"))
    }

    /// As `global`, for a name that is known to be legal and may be reserved, such as `main`.
    pub fn spelled(&mut self, key: &impl Hash, name: impl FnOnce() -> CompactString) -> Ident {
        let key = Fingerprint::of(key);
        if let Some(ident) = self.globals.get(&key) {
            return *ident;
        }
        let ident = self.ident(Named::Global(Item::new(key, &name())));
        self.globals.insert(key, ident);
        ident
    }

    /// True the first time that it is asked about a global: the caller then has to `define` it.
    pub fn is_new(&mut self, global: Ident) -> bool {
        self.defined.insert(self.key(global))
    }

    pub(super) fn is_temporary(&self, expr: &Expr) -> bool {
        let Expr::Name(name) = expr else { return false };
        matches!(&self.names[Ident::index(name.0)], Named::Local(name) if name.is_empty())
    }

    fn key(&self, global: Ident) -> Fingerprint {
        match &self.names[Ident::index(global.0)] {
            Named::Global(item) => item.key,
            Named::Local(_) => Fingerprint::of(&global),
        }
    }

    /// Adds a definition, without a final line break. An output holds it once.
    pub fn define(&mut self, global: Ident, section: Section, text: &str) {
        let piece = self.spell(self.key(global), section, text);
        self.pieces.push(piece);
    }

    /// Gives a global that another fragment defines the first claim to its name.
    pub fn claim(&mut self, global: Ident) {
        let mut piece = self.spell(
            Fingerprint::of(&("claim", self.key(global))),
            Section::Types,
            &global.to_string(),
        );
        (piece.text, piece.relocations) = Default::default();
        self.pieces.push(piece);
    }

    /// Adds text that defines no name, such as a `layout` line. An output holds equal ones once.
    pub fn add(&mut self, section: Section, text: &str) {
        let mut piece = self.spell(Fingerprint::of(&()), section, text);
        piece.key = Fingerprint::of(&piece);
        self.pieces.push(piece);
    }

    /// A helper function that is written on first use. `key` tells apart all that differ, and
    /// `text` gets the helper's name.
    pub fn helper(
        &mut self,
        key: &impl Hash,
        name: &str,
        text: impl FnOnce(Ident) -> String,
    ) -> Ident {
        let helper = self.global(&("helper", name, key), name);
        if self.is_new(helper) {
            self.define(helper, Section::Helpers, &text(helper));
        }
        helper
    }

    /// Notes an extension, an include or the like in `needs`.
    pub fn need(&mut self, feature: &str) {
        if !self.needs.features.contains(feature) {
            self.needs.features.insert(feature.into());
        }
    }

    pub fn finish(self) -> Result<Fragment> {
        let limit = Ident::index(char::MAX);
        if self.names.len() > limit {
            let message = format!("a function cannot have more than {limit} names in text");
            return Err(Diagnostic::error(Code::Limit, message));
        }
        Ok(Fragment { pieces: self.pieces, needs: self.needs, header: String::new() })
    }

    fn spell(&self, key: Fingerprint, section: Section, text: &str) -> Piece {
        let named = |c: char| self.names.get((c as u32).checked_sub(Ident::FIRST)? as usize);
        let marks = marks(text);
        let mut items = Vec::new();
        let mut indices = FxHashMap::default();
        let mut locals = 0;
        for &(_, c) in &marks {
            match named(c) {
                Some(Named::Global(item)) => {
                    indices.entry(c).or_insert_with(|| {
                        items.push(item.clone());
                        items.len() as u32 - 1
                    });
                }
                Some(Named::Local(_)) => locals += 1,
                None => {}
            }
        }
        let mut taken = Taken::default();
        if locals > 0 {
            taken.reserve(items.len() + (locals / 4).min(512));
            items.iter().for_each(|item| taken.insert(&item.name));
        }

        let mut out = String::with_capacity(text.len() + 16 * marks.len());
        let mut relocations = Vec::with_capacity(marks.len() - locals);
        let mut locals =
            FxHashMap::with_capacity_and_hasher((locals / 2).min(512), Default::default());
        let mut in_scope = Vec::new();
        let (mut temporaries, mut copied) = (0, 0);
        for &(at, c) in &marks {
            let at = at as usize;
            out.push_str(&text[copied..at]);
            copied = at + c.len_utf8();
            match (c, named(c)) {
                (_, Some(Named::Global(item))) => {
                    relocations.push([out.len() as u32, indices[&c]]);
                    out.push_str(&item.name);
                }
                // The first mention of a local is its declaration.
                (_, Some(Named::Local(name))) => {
                    out.push_str(locals.entry(c).or_insert_with(|| {
                        if name.is_empty() {
                            temporaries += 1;
                            return CompactString::from("_") + &temporaries.to_compact_string();
                        }
                        in_scope.push(c);
                        taken.claim(name.clone())
                    }))
                }
                (OPEN_SCOPE, _) => in_scope.push(c),
                (CLOSE_SCOPE, _) => {
                    while let Some(local) = in_scope.pop().filter(|c| *c != OPEN_SCOPE) {
                        taken.release(&locals[&local]);
                    }
                }
                _ => out.push(c),
            }
        }
        out.push_str(&text[copied..]);
        drop((taken, locals));
        out.shrink_to_fit();
        Piece { key, section, text: out, items, relocations }
    }
}

/// The characters that stand for names and scopes, with their offsets.
fn marks(text: &str) -> Vec<(u32, char)> {
    let (mut marks, mut at) = (Vec::with_capacity(text.len() / 8), 0);
    let is_mark = |byte: &u8| !byte.is_ascii() || *byte <= CLOSE_SCOPE as u8;
    while let Some(plain) = text.as_bytes()[at..].iter().position(is_mark) {
        let mark = text[at + plain..].chars().next().expect("a character starts there");
        marks.push(((at + plain) as u32, mark));
        at += plain + mark.len_utf8();
    }
    marks
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::text::link;

    static RESERVED: Reserved = Reserved::new(&[], |_| false, &[]);

    /// A function with a local `x`, which uses these globals.
    fn fragment(function: &str, globals: &[(u32, &str)]) -> Fragment {
        let mut writer = Writer::new(&RESERVED);
        let (name, local) = (writer.global(&function, function), writer.local("x"));
        let mut text = format!("{name}: {local}");
        for (key, global) in globals {
            write!(text, " {}", writer.global(key, global)).unwrap();
        }
        writer.define(name, Section::Functions, &text);
        writer.finish().unwrap()
    }

    #[test]
    fn a_new_global_renames_no_local() {
        let [f, g] = [fragment("f", &[(1, "y")]), fragment("g", &[(2, "x"), (3, "y")])];
        assert_eq!(link(&[&f]), b"f: x y\n");
        assert_eq!(link(&[&g, &f]), b"g: x_2 x y\nf: x y_g2\n");
    }
}
