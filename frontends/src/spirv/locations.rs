//! The side table from instructions and declarations to where they stand. Only errors read it.

use rustc_hash::FxHashMap;
use shadekiln_ir::{FingerprintMap, Name, Origin, Symbol};

/// A position in the source that the module was compiled from. Both numbers count from one, and
/// a column of zero is unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub file: Name,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The index of the instruction's first word.
    pub word: u32,
    pub line: Option<Line>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct FunctionLocations {
    /// By origin.
    pub words: Vec<u32>,
    /// Each holds from its origin to the next one's.
    pub lines: Vec<(Origin, Option<Line>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locations {
    pub(super) functions: FingerprintMap<Symbol, FunctionLocations>,
    pub(super) sources: Vec<(Name, String)>,
    declarations: FxHashMap<Name, u32>,
}

impl Locations {
    pub(super) fn declare(&mut self, name: &Name, word: u32) {
        self.declarations.entry(name.clone()).or_insert(word);
    }

    pub fn of(&self, function: &Symbol, origin: Origin) -> Option<Location> {
        let FunctionLocations { words, lines } = self.functions.get(function)?;
        let line = lines[..lines.partition_point(|line| line.0 <= origin)].last();
        Some(Location {
            word: *words.get(origin.0 as usize)?,
            line: line.and_then(|l| l.1.clone()),
        })
    }

    /// Where the global, type, constant or function with this name is declared.
    pub fn of_name(&self, name: &str) -> Option<Location> {
        Some(Location { word: *self.declarations.get(name)?, line: None })
    }

    /// The text of a source file that the module carries.
    pub fn source(&self, file: &str) -> Option<&str> {
        self.sources.iter().find(|source| *source.0 == *file).map(|source| source.1.as_str())
    }
}
