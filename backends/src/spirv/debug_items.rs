//! The items that debug information is made of, and those of the function that is being written.

use serde::{Deserialize, Serialize};
use shadekiln_ir::debug::{LineTable, Position};
use shadekiln_ir::{Const, Function, Origin, Shared, Type, Value};
use spirv::NonsemanticShaderDebuginfo100Op as Debug;

use super::Item;

/// `FlagIsPublic`, `FlagIsLocal` and `FlagIsDefinition`.
pub const PUBLIC: u32 = 3;
pub const LOCAL: u32 = 4;
pub const DEFINITION: u32 = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DebugItem {
    /// The number of an instruction of the set, and its operands.
    Node(Shared<(u32, Vec<Item>)>),
    Type(Type),
    /// By its number among the unit's.
    File(u32),
    Unit,
}

pub fn node(op: Debug, operands: impl IntoIterator<Item = Item>) -> Item {
    Item::Debug(DebugItem::Node(Shared::new((op as u32, operands.into_iter().collect()))))
}

pub fn number(value: u32) -> Item {
    Item::Const(Const::u32(value))
}

pub fn text(text: &str) -> Item {
    Item::Text(Shared::new(text.replace('\0', " ")))
}

pub fn type_item(ty: &Type) -> Item {
    if ty.is_void() { Item::Type(ty.clone()) } else { Item::Debug(DebugItem::Type(ty.clone())) }
}

/// The type of a value, or that of the variable that it points to.
pub fn held_type(ty: &Type) -> Item {
    type_item(&ty.pointee().filter(|_| ty.is_logical_pointer()).unwrap_or_else(|| ty.clone()))
}

pub fn place(position: &Position) -> [Item; 3] {
    [
        Item::Debug(DebugItem::File(position.file_number)),
        number(position.line),
        number(position.column),
    ]
}

/// That of a type or a global, whose line is not known.
pub fn nowhere() -> [Item; 3] {
    [Item::Debug(DebugItem::File(0)), number(0), number(0)]
}

/// What has been said so far of the function that is being written.
pub struct Debugger<'f> {
    pub table: &'f LineTable,
    /// The function, and then each of its blocks.
    pub scopes: Vec<Item>,
    /// The named variables that no instruction has used yet.
    pub undeclared: Vec<(Value, Origin)>,
    pub has_started: bool,
    /// A label ends both of these.
    pub scope: Option<u32>,
    pub line: Option<&'f Position>,
}

impl<'f> Debugger<'f> {
    pub fn new(function: &Function, table: &'f LineTable) -> Self {
        let (symbol, start) = (&function.symbol, &table.scopes[0].0);
        let types = [&symbol.result].into_iter().chain(&symbol.params).map(held_type);
        let signature = node(Debug::DebugTypeFunction, [number(PUBLIC)].into_iter().chain(types));
        // The linkage name tells apart the copies that resources make of one function.
        let linkage = if symbol.twin == 0 {
            text(&symbol.name)
        } else {
            text(&format!("{}.{}", symbol.name, symbol.twin))
        };
        let rest = [Item::Debug(DebugItem::Unit), linkage, number(PUBLIC), number(start.line)];
        let mut scopes = vec![node(
            Debug::DebugFunction,
            [text(symbol.display_name()), signature].into_iter().chain(place(start)).chain(rest),
        )];
        for (start, parent) in &table.scopes[1..] {
            scopes.push(node(
                Debug::DebugLexicalBlock,
                place(start).into_iter().chain([scopes[*parent as usize].clone()]),
            ));
        }
        Debugger {
            table,
            scopes,
            undeclared: Vec::new(),
            has_started: false,
            scope: None,
            line: None,
        }
    }

    pub fn function(&self) -> Item {
        self.scopes[0].clone()
    }

    pub fn end_block(&mut self) {
        (self.scope, self.line) = (None, None);
    }
}
