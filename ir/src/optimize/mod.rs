//! The optimiser, one structured function at a time.
//!
//! What may be dropped, merged or forwarded is decided by the op table's effects and by the
//! callees' summaries. Nothing is moved, so convergent ops stay under their control flow, and
//! float arithmetic is never rearranged, so `precise` and NaN hold.

mod dead;
mod identities;
mod memory;
mod promote;
mod simplify;

pub use dead::remove_dead_code;
pub use promote::promote_variables;
pub use simplify::simplify;

use crate::{Callees, Function, Value};

pub type Pass = fn(&mut Function, &Callees);

/// The passes in their order, with the names that file tests call them by.
pub const PASSES: &[(&str, Pass)] = &[
    ("promote", promote_variables),
    ("dce", remove_dead_code),
    ("simplify", simplify),
    // Folding makes indices constant and leaves branches behind, which frees more variables.
    ("promote", promote_variables),
    ("dce", remove_dead_code),
    ("simplify", simplify),
    ("dce", remove_dead_code),
];

/// Takes a verified, structured function.
pub fn optimize(function: &Function, callees: &Callees) -> Function {
    let mut function = function.clone();
    if !function.is_import() {
        PASSES.iter().for_each(|(_, pass)| pass(&mut function, callees));
        // glslang's name for each copy of an argument tells a reader nothing.
        function.names.retain(|_, name| &**name != "param");
        function.renumber();
    }
    function
}

/// Turns some variables into values, and changes nothing else that matters.
pub(crate) fn promote_only(function: &mut Function, wanted: &dyn Fn(Value) -> bool) {
    let first_new = function.values.next_key();
    promote::promote(function, wanted);
    dead::remove_unused_from(function, first_new);
}
