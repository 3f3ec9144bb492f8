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
mod counters;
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
mod pointer;
mod schedule;
mod statement;
mod subgroup;
mod survey;
mod switch;
mod type_keys;
mod writer;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use shadekiln_ir::{
    Callees, Decorations, FingerprintMap, Function, Inst, Operand, Roots, SecondaryMap, Type, Value,
};

pub use constant::{float_digits, int_digits, require_defaults};
pub use expr::{Expr, Ident, ToExpr, list};
pub use fragment::{Fragment, Needs, Section, link};
pub use function::{Argument, Parameter, Passing, only_entry};
pub use image::Sampling;
pub use language::{Declared, Hint, Language, Syntax};
pub use memory::semantics;
pub use names::{Prefixes, Reserved};
pub use pointer::{Base, Handle, Index, Pointer, Step};
pub use schedule::Schedule;
use statement::Statement;
pub use subgroup::{Fold, Subgroup, ballot_bit};
use survey::{Definitions, Position};
pub use type_keys::{TypeKeys, struct_title};
pub use writer::Writer;

/// An instruction that is being lowered, of a function or of a specialization constant.
pub struct Site<'a> {
    pub inst: &'a Inst,
    /// That of its result, or void.
    pub ty: &'a Type,
    pub decorations: &'a Decorations,
}

impl Deref for Site<'_> {
    type Target = Inst;

    fn deref(&self) -> &Inst {
        self.inst
    }
}

/// What stands for a value.
#[derive(Clone, Default)]
enum Lowered {
    #[default]
    Nothing,
    Expr(Expr),
    Pointer(Rc<Pointer>),
    Handle(Rc<Handle>),
}

/// The state of lowering one function.
pub struct Emitter<'f, L> {
    pub language: L,
    pub writer: Writer,
    pub function: &'f Function,
    pub callees: &'f Callees,
    definitions: Definitions<'f>,
    schedule: Cow<'f, Schedule>,
    roots: OnceCell<Roots<'f>>,
    lowered: SecondaryMap<Value, Lowered>,
    /// The variables to declare before each instruction.
    homes: FxHashMap<Position, Vec<Value>>,
    /// The last use of each variable that has been declared.
    last_uses: FxHashMap<Ident, Position>,
    position: Position,
    /// The temporary that the last `?:` was put in, and the position just after it.
    chosen: Option<(Ident, Position)>,
    frames: Vec<Frame>,
    statements: Vec<Statement>,
    /// Where the function was written, if the output is to say so.
    lines: Option<&'f shadekiln_ir::debug::LineTable>,
    /// The operands that [`Emitter::holding`] has put in variables.
    held: Vec<(Operand, Expr)>,
    member_names: FingerprintMap<Type, Rc<[CompactString]>>,
}

/// The variables that a terminator copies its operands to. An unused one is left out.
type Targets = Vec<Option<Ident>>;

/// A loop or a switch around the code that is being lowered.
#[derive(Default)]
struct Frame {
    results: Targets,
    /// Of a loop: the parameters of its continuing region.
    continuing: Option<Targets>,
    /// The `continue` statements that have been emitted for a loop.
    continues: usize,
    /// Of a switch: the flag that carries a `continue` out of it.
    continue_flag: Option<Ident>,
}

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
