//! The IR as text, which `docs/ir.md` describes. Printing and then parsing changes nothing but
//! the origins of instructions.

mod declarations;
mod lexer;
mod parse;
mod print;

pub use parse::{Parsed, parse};
pub use print::print;

/// The first word of a file. The format's version follows it.
pub const MAGIC: &str = "kiln_ir";
const VERSION: u32 = 1;
