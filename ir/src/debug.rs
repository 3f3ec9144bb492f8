//! Where a unit's instructions were written, for source-level debuggers.
//!
//! This stands beside the functions and never in them, so that moving a line changes no function.

use crate::{FingerprintMap, Name, Origin, Shared, Symbol};

/// A place in a source file. The line and the column count from one, and a column of zero is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Position {
    pub file: Name,
    /// The file's index among the [`Sources`].
    pub file_number: u32,
    pub line: u32,
    pub column: u32,
}

/// The files that a unit was written in.
#[derive(Debug, Default, Hash)]
pub struct Sources {
    /// A `SourceLanguage` of SPIR-V's.
    pub language: u32,
    /// Each name with its text, which may be unknown. The first is the unit's own file.
    pub files: Vec<(Name, Option<Name>)>,
}

/// The positions and the scopes of one function.
#[derive(Debug, Hash)]
pub struct LineTable {
    /// Where each scope starts, and the index of the one around it. The first is the function's own.
    pub scopes: Vec<(Position, u32)>,
    /// In order. Each holds from its origin to the next one's, and has the index of its scope.
    pub rows: Vec<(Origin, Position, u32)>,
}

impl LineTable {
    /// The position of an instruction, and its scope.
    pub fn find(&self, origin: Origin) -> (&Position, u32) {
        match self.rows[..self.rows.partition_point(|row| row.0 <= origin)].last() {
            Some((_, position, scope)) => (position, *scope),
            None => (&self.scopes[0].0, 0),
        }
    }
}

#[derive(Debug, Hash)]
pub struct DebugInfo {
    pub sources: Shared<Sources>,
    /// For those functions whose places are known.
    pub functions: Vec<(Symbol, Shared<LineTable>)>,
}

impl DebugInfo {
    pub fn by_symbol(&self) -> FingerprintMap<&Symbol, &Shared<LineTable>> {
        self.functions.iter().map(|(symbol, table)| (symbol, table)).collect()
    }
}

impl Sources {
    /// Makes a position, and adds its file if that is new.
    pub fn position(
        &mut self,
        file: &Name,
        line: u32,
        column: u32,
        text: impl FnOnce() -> Option<Name>,
    ) -> Position {
        let known = self.files.iter().position(|(name, _)| name == file);
        let number = known.unwrap_or_else(|| {
            self.files.push((file.clone(), text()));
            self.files.len() - 1
        });
        Position { file: file.clone(), file_number: number as u32, line, column }
    }
}
