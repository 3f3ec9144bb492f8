//! Answers an editor about one unit: what a word stands for, where else it is, and what can be typed.
//!
//! - It works on code with errors, and on a function that is half typed.
//! - A build runs none of it, and pays nothing for it.
//! - It knows one unit. Its caller joins the answers of a shader's permutations.

mod complete;
mod describe;
mod mentions;
mod resolve;
mod table;
mod text;
mod view;

pub use super::symbol::{
    CallSite, DeclaredSymbol, Description, Doubt, Mention, Role, Symbol, SymbolKind,
};
pub use view::View;
