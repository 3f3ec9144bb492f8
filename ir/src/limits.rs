//! The stated limits. Everything that recurses on its input does so within one of these.

use crate::{Code, Diagnostic};

/// Regions inside regions. SPIR-V allows 1,023 constructs, and structuring may add to them.
pub const NESTING: usize = 2048;
/// Types inside types, and constants inside constants.
pub const TYPE_DEPTH: u32 = 512;
/// The ids of a SPIR-V module: the specification's universal limit.
pub const ID_BOUND: u32 = 4_194_303;
/// The scalars that one constant may spell out, counting a shared part once for each use.
pub const CONSTANT_SIZE: u32 = 1 << 22;

/// The error for an input that passes `limit`.
pub fn exceeded(what: &str, limit: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Limit, format!("{what} is over the limit of {limit}"))
}
