//! Turns the tokens that instructions come from into lines and scopes, for `-g`.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadekiln_ir::debug::{DebugInfo, LineTable, Position, Sources};
use shadekiln_ir::{Function, Name, Origin, Shared};

use super::token::Token;
use super::unit::{Module, Unit};

/// The tokens of the body of each function of a module, where it has one.
pub fn bodies(unit: &Unit, module: &Module) -> Vec<Option<Range<usize>>> {
    // A copy of a function has its name, and the wrapper of an entry point that without parameters.
    let mut by_name: FxHashMap<&str, Range<usize>> = FxHashMap::default();
    for defined in &unit.functions {
        let symbol = &defined.definition.signature.symbol;
        by_name.insert(&symbol.name, unit.body_of(defined));
        by_name.entry(symbol.display_name()).or_insert_with(|| unit.body_of(defined));
    }
    module.functions.iter().map(|function| by_name.get(&*function.symbol.name).cloned()).collect()
}

/// Finds the file, the line and the column of a token of the unit.
pub type Locate<'a> = &'a dyn Fn(usize) -> Option<(Name, u32, u32)>;

pub struct Tables<'a> {
    pub sources: Sources,
    pub tokens: &'a [Token],
    pub locate: Locate<'a>,
    pub text: &'a dyn Fn(&str) -> Name,
}

impl Tables<'_> {
    pub fn of(mut self, module: &Module, bodies: &[Option<Range<usize>>]) -> DebugInfo {
        let mut functions = Vec::new();
        for (function, body) in module.functions.iter().zip(bodies) {
            let table = body.clone().and_then(|body| self.table(function, body));
            functions.extend(table.map(|table| (function.symbol.clone(), Shared::new(table))));
        }
        DebugInfo { sources: Shared::new(self.sources), functions }
    }

    fn position(&mut self, token: usize) -> Option<Position> {
        let (file, line, column) = (self.locate)(token)?;
        Some(self.sources.position(&file, line, column, || Some((self.text)(&file))))
    }

    fn table(&mut self, function: &Function, body: Range<usize>) -> Option<LineTable> {
        let mut is_origin = vec![false; body.len()];
        function.walk(|inst| {
            if let Some(flag) = is_origin.get_mut(inst.origin.0 as usize) {
                *flag = true;
            }
        });
        let (mut scopes, mut rows) = (vec![(self.position(body.start)?, 0)], Vec::new());
        let mut scope = 0;
        for (offset, index) in body.enumerate().skip(1) {
            if self.tokens[index] == Token::OPEN_BRACE {
                let start = self.position(index).unwrap_or_else(|| scopes[0].0.clone());
                scopes.push((start, scope));
                scope = scopes.len() as u32 - 1;
            }
            if is_origin[offset] {
                rows.extend(
                    self.position(index).map(|position| (Origin(offset as u32), position, scope)),
                );
            }
            if self.tokens[index] == Token::CLOSE_BRACE {
                scope = scopes[scope as usize].1;
            }
        }
        Some(LineTable { scopes, rows })
    }
}
