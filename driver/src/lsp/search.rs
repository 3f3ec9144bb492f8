//! Finds all that one word stands for, in every permutation of every shader that shares it.
//!
//! Each unit has symbols of its own. Two are one if a word in some file stands for both, since a
//! rename cannot change that word for one permutation alone.

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Name, Span};
use shadekiln_queries::editor::{Doubt, Mention, Symbol, SymbolKind};
use shadekiln_queries::{Db, Unit, program_units};

use super::failure::Answer;
use super::root::Queries;
use super::server::Cursor;

/// A word in a file, under whichever name that file was read.
pub type Spot = (Name, u32);

#[derive(Default)]
pub struct Found<'db> {
    /// The units that were searched.
    pub units: Vec<Unit<'db>>,
    /// The symbols that are one with the word, each with its unit. None is a built-in.
    pub symbols: Vec<(Unit<'db>, Symbol)>,
    /// The words of that spelling that no unit compiles.
    pub uncompiled: Vec<Span>,
    /// A word that stands for the symbol in one place, and for a built-in in another.
    pub also_built_in: Option<Span>,
}

/// What makes two symbols one.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Link<'a> {
    Word(Spot),
    /// The permutations of a shader agree on its globals.
    InShader(&'a str, &'a str),
    /// The stages of a program know each other's varyings and resources by name.
    InProgram(usize, &'a str),
}

pub fn spot(db: &dyn Db, span: &Span) -> Spot {
    (db.file(&span.file).location(db).identity.clone(), span.start)
}

impl Found<'_> {
    /// Each word once, in the order of the files.
    pub fn mentions(&self, db: &dyn Db) -> Vec<Mention> {
        let mut seen = FxHashSet::default();
        let mut mentions: Vec<_> = self
            .symbols
            .iter()
            .flat_map(|(_, symbol)| &symbol.mentions)
            .filter(|it| seen.insert((&it.span, it.role as u8)))
            .collect();
        mentions.sort_by_cached_key(|mention| (spot(db, &mention.span), mention.role));
        mentions.dedup_by_key(|mention| spot(db, &mention.span));
        mentions.into_iter().cloned().collect()
    }
}

impl<'db> Queries<'db> {
    /// `word` starts at the cursor.
    pub fn search(&self, cursor: &Cursor, word: &str) -> Answer<Found<'db>> {
        let db = self.db;
        let mut found = Found::default();
        let (mut all, mut words): (Vec<(Unit, Symbol)>, FxHashSet<Span>) = Default::default();
        let (mut seen_files, mut seen_units) =
            (FxHashSet::from_iter([Name::from(&*cursor.name)]), FxHashSet::default());
        let mut waiting = self.readers(&cursor.name)?;
        let mut joined = Vec::new();
        // A header that holds a mention brings in the other shaders that include it.
        while !waiting.is_empty() {
            waiting.retain(|unit| seen_units.insert(*unit));
            let results = self.map(&waiting, |db, unit| {
                unit.inspect(db, |view| (view.symbols(word), view.words(word)))
            })?;
            for (&unit, (symbols, spans)) in
                waiting.iter().zip(results.into_iter().map(Option::unwrap_or_default))
            {
                all.extend(symbols.into_iter().map(|symbol| (unit, symbol)));
                words.extend(spans);
            }
            found.units.append(&mut waiting);

            joined = self.join(&all, (cursor.identity.clone(), cursor.offset as u32));
            let mut groups = FxHashSet::default();
            for (unit, symbol) in joined.iter().map(|&index| &all[index]) {
                for mention in &symbol.mentions {
                    if seen_files.insert(mention.span.file.clone()) {
                        waiting.extend(self.readers(&mention.span.file)?);
                    }
                }
                groups.extend(unit.shader(db).group.filter(|_| symbol.is_interface));
            }
            waiting.extend(groups.into_iter().flat_map(|group| &program_units(db, group).list));
            waiting.retain(|unit| !seen_units.contains(unit));
        }

        let spots = |symbols: &mut dyn Iterator<Item = &Symbol>| -> FxHashSet<Spot> {
            let spans: FxHashSet<&Span> =
                symbols.flat_map(|symbol| &symbol.mentions).map(|mention| &mention.span).collect();
            spans.into_iter().map(|span| spot(db, span)).collect()
        };
        let compiled = spots(&mut all.iter().map(|it| &it.1));
        let ours = spots(&mut joined.iter().map(|&index| &all[index].1));
        found.uncompiled =
            words.into_iter().filter(|span| !compiled.contains(&spot(db, span))).collect();
        found.uncompiled.sort();
        found.symbols = joined.into_iter().map(|index| all[index].clone()).collect();
        // Where a permutation lacks the declaration, the word is unknown, and that is no built-in.
        let has_macro =
            found.symbols.iter().any(|(_, symbol)| symbol.kind == Some(SymbolKind::Macro));
        let is_right = |unit: &Unit| has_macro || unit.module(db).is_some();
        let built_in = all
            .iter()
            .filter(|(unit, symbol)| symbol.kind.is_none() && is_right(unit))
            .flat_map(|it| &it.1.mentions);
        found.also_built_in = built_in
            .filter(|it| it.doubt.is_none())
            .map(|it| &it.span)
            .find(|span| ours.contains(&spot(db, span)))
            .cloned();
        Ok(found)
    }

    /// The positions of the symbols that are one with those at `start`.
    fn join(&self, all: &[(Unit<'db>, Symbol)], start: Spot) -> Vec<usize> {
        let db = self.db;
        let mut identities: FxHashMap<&Name, Name> = FxHashMap::default();
        let mut links_of: Vec<Vec<Link>> = Vec::new();
        let mut symbols_of: FxHashMap<Link, Vec<usize>> = FxHashMap::default();
        for (index, (unit, symbol)) in all.iter().enumerate() {
            let mut links = Vec::new();
            // One call of a macro may paste several names, so the call is no link between them.
            for Mention { span, .. } in symbol
                .mentions
                .iter()
                .filter(|it| symbol.kind.is_some() && it.doubt != Some(Doubt::Pasted))
            {
                let identity = identities.entry(&span.file).or_insert_with(|| spot(db, span).0);
                links.push(Link::Word((identity.clone(), span.start)));
            }
            if let Some(key) = &symbol.key {
                links.push(Link::InShader(unit.name(db), key));
                links.extend(
                    unit.shader(db)
                        .group
                        .filter(|_| symbol.is_interface)
                        .map(|group| Link::InProgram(group, key)),
                );
            }
            for link in &links {
                symbols_of.entry(link.clone()).or_default().push(index);
            }
            links_of.push(links);
        }

        let (mut joined, mut waiting) = (FxHashSet::default(), vec![Link::Word(start)]);
        while let Some(link) = waiting.pop() {
            for index in symbols_of.remove(&link).unwrap_or_default() {
                if joined.insert(index) {
                    waiting.append(&mut links_of[index]);
                }
            }
        }
        let mut joined = Vec::from_iter(joined);
        joined.sort();
        joined
    }

    /// Few enough of `units` to ask each, that together compile all that any of them does.
    pub fn covering(&self, units: &[Unit<'db>]) -> Answer<Vec<Unit<'db>>> {
        let branches = self.map(units, |db, unit| {
            unit.inspect(db, |view| view.taken_branches()).unwrap_or_default()
        })?;
        let (mut chosen, mut seen) = (Vec::new(), FxHashSet::default());
        for (&unit, branches) in units.iter().zip(branches) {
            let known = seen.len();
            seen.extend(branches);
            if seen.len() > known {
                chosen.push(unit);
            }
        }
        Ok(chosen)
    }
}
