//! What the C-like targets share. A target is a [`Language`] that an [`Emitter`] asks for
//! whatever is particular to it; no target builds on another.
//!
//! A function goes through these steps, and none of them starts over:
//!
//! 1. `survey` and `schedule` decide where variables are declared and which values are inlined.
//! 2. `body`, `loops` and `switch` lower it to statements, with `memory`, `arithmetic`,
//!    `composite` and the target making the expressions.
//! 3. `statement` prints them, and `writer` spells the names.
//! 4. `fragment` joins the results, renaming only the globals that clash.

mod arithmetic;
mod body;
mod composite;
mod constant;
mod emitter;
mod emulation;
mod expr;
mod fragment;
mod function;
mod image;
mod language;
mod layout;
mod loops;
mod memory;
mod names;
mod schedule;
mod statement;
mod subgroup;
mod survey;
mod switch;
mod type_keys;
mod writer;

pub use constant::{float_digits, int_digits, require_defaults};
pub use emitter::{Emitter, Site};
pub use expr::{Expr, ToExpr, list};
pub use fragment::{Fragment, Needs, Section, link};
pub use function::{Argument, Parameter, Passing, only_entry};
pub use image::Sampling;
pub use language::{Declared, Hint, Language, Syntax};
pub use memory::{Base, Handle, Index, Pointer, Step, semantics};
pub use names::Reserved;
pub use schedule::Schedule;
pub use subgroup::{Fold, Subgroup, ballot_bit};
pub use type_keys::{TypeKeys, struct_title};
pub use writer::{Ident, Writer};

/// `call!("max", a, b)` is the expression `max(a, b)`, for arguments of several types.
macro_rules! call {
    ($callee:expr $(, $argument:expr)* $(,)?) => {
        $crate::text::Expr::call($callee, &[$(&$argument as &dyn $crate::text::ToExpr),*] as &[&dyn $crate::text::ToExpr])
    };
}
pub(crate) use call;

/// `name_of_op! { op; FMix "mix" Fma | FmaKHR "fma" }` looks an op up in a table of functions.
macro_rules! name_of_op {
    ($asked:expr; $($($op:ident)|+ $name:literal)*) => {
        match $asked { $($(::shadekiln_ir::Op::$op)|+ => Some($name),)* _ => None }
    };
}
pub(crate) use name_of_op;
