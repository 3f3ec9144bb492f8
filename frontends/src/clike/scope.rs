//! The global names of a unit, and the part of them that one item can see.
//!
//! Entities are filed under their own name, whatever namespace or struct they are in. So the
//! words of an item select all that it can depend on, without parsing it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shadekiln_ir::{Fingerprint, Name};

use super::entity::Entity;
use super::token::Token;

pub fn qualify(scope: &str, name: &str) -> Name {
    if scope.is_empty() { name.into() } else { format!("{scope}::{name}").into() }
}

/// The scope around `scope`. Template arguments may hold `::` of their own.
pub fn parent(scope: &str) -> Option<&str> {
    let mut depth = 0;
    for (at, byte) in scope.bytes().enumerate().rev() {
        match byte {
            b'>' => depth += 1,
            b'<' => depth -= 1,
            b':' if depth == 0 => return Some(&scope[..at.saturating_sub(1)]),
            _ => {}
        }
    }
    (!scope.is_empty()).then_some("")
}

/// The declarations that the words of one item can mean.
#[derive(Debug)]
pub struct Environment {
    pub fingerprint: Fingerprint,
    pub by_name: FxHashMap<Token, Vec<Entity>>,
}

impl Environment {
    pub fn get(&self, name: Token) -> &[Entity] {
        self.by_name.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The same, with entities that the item itself has declared.
    pub fn with<'a>(&self, more: impl Iterator<Item = &'a Entity>) -> Arc<Environment> {
        let (mut fingerprint, mut by_name) = (self.fingerprint, self.by_name.clone());
        for entity in more {
            fingerprint = Fingerprint::of(&(fingerprint, entity));
            by_name.entry(entity.name).or_default().push(entity.clone());
        }
        Arc::new(Environment { fingerprint, by_name })
    }
}

struct Entry {
    entity: Entity,
    /// The index of the item that declared it.
    item: usize,
    /// The entry before it under the same name, plus one.
    earlier: u32,
    /// Stands for it and for all before it under the same name.
    stamp: u128,
}

#[derive(Default)]
pub struct Scope {
    entries: Vec<Entry>,
    /// By a token's number: its latest entry, plus one.
    latest: Vec<u32>,
}

/// Which entities an item may see.
#[derive(Clone, Copy)]
pub struct Horizon {
    /// Those of the items before this index.
    pub before: usize,
    /// An instance of a template also finds some later ones, which this selects.
    pub later: Option<fn(&Entity) -> bool>,
}

const IMPLICIT: [Token; 2] = [Token::OPERATORS, Token::REFERENCES];

impl Scope {
    pub fn add(&mut self, entity: Entity, item: usize) {
        let index = entity.name.index();
        if self.latest.len() <= index {
            self.latest.resize(index + 256, 0);
        }
        let earlier = self.latest[index];
        let before = self.entry(earlier).map_or(0, |entry| entry.stamp);
        let own = entity.fingerprint().to_u128();
        let stamp = if earlier == 0 { own } else { Fingerprint::of(&(before, own)).to_u128() };
        self.entries.push(Entry { entity, item, earlier, stamp });
        self.latest[index] = self.entries.len() as u32;
    }

    fn entry(&self, number: u32) -> Option<&Entry> {
        self.entries.get((number as usize).checked_sub(1)?)
    }

    /// Latest first.
    fn entries_of(&self, name: Token) -> impl Iterator<Item = &Entry> {
        let latest = self.entry(self.latest.get(name.index()).copied().unwrap_or(0));
        std::iter::successors(latest, |entry| self.entry(entry.earlier))
    }

    /// Latest first, each with the index of its item.
    pub fn named(&self, name: Token) -> impl Iterator<Item = (&Entity, usize)> {
        self.entries_of(name).map(|entry| (&entry.entity, entry.item))
    }

    pub fn all(&self) -> impl Iterator<Item = &Entity> {
        self.entries.iter().map(|entry| &entry.entity)
    }

    /// Stands for what [`Scope::environment`] would give, and is much faster to find.
    pub fn fingerprint(
        &self,
        tokens: &[Token],
        horizon: Horizon,
        scratch: &mut Vec<u8>,
    ) -> Fingerprint {
        scratch.clear();
        for &token in tokens.iter().chain(&IMPLICIT) {
            if self.latest.get(token.index()).is_none_or(|latest| *latest == 0) {
                continue;
            }
            for entry in self.entries_of(token) {
                if entry.item < horizon.before {
                    scratch.extend_from_slice(&entry.stamp.to_le_bytes());
                    break;
                }
                if horizon.later.is_some_and(|is_found| is_found(&entry.entity)) {
                    scratch.extend_from_slice(&entry.entity.fingerprint().to_u128().to_le_bytes());
                }
            }
        }
        Fingerprint::of_bytes(scratch)
    }

    pub fn environment(
        &self,
        tokens: &[Token],
        horizon: Horizon,
        fingerprint: Fingerprint,
    ) -> Arc<Environment> {
        let mut by_name = FxHashMap::default();
        for &token in tokens.iter().chain(&IMPLICIT) {
            if self.latest.get(token.index()).is_none_or(|latest| *latest == 0)
                || by_name.contains_key(&token)
            {
                continue;
            }
            let is_visible = |entry: &&Entry| {
                entry.item < horizon.before
                    || horizon.later.is_some_and(|is_found| is_found(&entry.entity))
            };
            let mut found: Vec<Entity> =
                self.entries_of(token).filter(is_visible).map(|it| it.entity.clone()).collect();
            found.reverse();
            by_name.insert(token, found);
        }
        Arc::new(Environment { fingerprint, by_name })
    }
}
