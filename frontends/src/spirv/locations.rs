//! The side table from instructions and declarations to where they stand. Errors and `-g` read it.

use rustc_hash::FxHashMap;
use shadekiln_ir::debug::{DebugInfo, LineTable, Position, Sources};
use shadekiln_ir::{FingerprintMap, Name, Origin, Shared, Symbol};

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
    /// A `SourceLanguage`.
    pub(super) language: u32,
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

    /// What the module says of its source, for the functions that have lines.
    pub fn debug_info<'a>(&self, symbols: impl Iterator<Item = &'a Symbol>) -> Option<DebugInfo> {
        let (mut sources, mut functions) =
            (Sources { language: self.language, files: Vec::new() }, Vec::new());
        for symbol in symbols {
            let mut rows = Vec::new();
            for (origin, line) in &self.functions.get(symbol)?.lines {
                let Some(Line { file, line, column }) = line else { continue };
                rows.push((
                    *origin,
                    sources.position(file, *line, *column, || self.source(file).map(Name::from)),
                    0,
                ));
            }
            if let Some((_, start, _)) = rows.first() {
                functions.push((
                    symbol.clone(),
                    Shared::new(LineTable { scopes: vec![(start.clone(), 0)], rows }),
                ));
            }
        }
        // After a `#line`, the numbers are not those of the text, and a validator would say so.
        for (number, (_, text)) in (0..).zip(&mut sources.files) {
            let lengths: Vec<usize> =
                text.iter().flat_map(|text| text.split('\n')).map(str::len).collect();
            let mut positions = functions
                .iter()
                .flat_map(|(_, table)| &table.rows)
                .filter(|row| row.1.file_number == number);
            let fits = |at: &Position| {
                lengths
                    .get((at.line as usize).saturating_sub(1))
                    .is_some_and(|length| at.column as usize <= length + 1)
            };
            if !positions.all(|row| fits(&row.1)) {
                *text = None;
            }
        }
        (!functions.is_empty()).then(|| DebugInfo { sources: Shared::new(sources), functions })
    }

    /// The text of a source file that the module carries.
    pub fn source(&self, file: &str) -> Option<&str> {
        self.sources.iter().find(|source| *source.0 == *file).map(|source| source.1.as_str())
    }
}
