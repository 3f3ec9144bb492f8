//! The bounds on a source. They keep the work finite, and recursion inside the stack.

pub const INCLUDE_DEPTH: usize = 200;
/// `#include` lines followed in one unit.
pub const INCLUDES: usize = 100_000;
/// Macro calls inside the arguments of others, and parentheses in an `#if`.
pub const MACRO_DEPTH: usize = 200;
/// Tokens that one unit's files and macro expansions may yield together.
pub const TOKENS: usize = 16_000_000;
/// Characters in a name that `##` makes, and in a string.
pub const TOKEN_LENGTH: usize = 16_384;
/// Statements, expressions and types inside each other.
pub const NESTING: usize = 2_100;
/// Templates that are instantiated while another is.
pub const TEMPLATE_DEPTH: usize = 64;
/// Instances of templates in one unit, and struct templates instantiated for one item.
pub const INSTANCES: usize = 10_000;
/// The scalars of a value that is compared, cast or built one scalar at a time.
pub const FLATTENED: u64 = 65_536;
/// The scalars of one variable or type.
pub const SCALARS: u64 = 1 << 28;
/// Copies of loop bodies in one function, made so that a texel offset is constant.
pub const UNROLLED: u32 = 4_096;
/// Calls inside calls that pass resources.
pub const RESOURCE_CALL_DEPTH: usize = 256;
/// Errors that are reported for one unit.
pub const ERRORS: usize = 20;
