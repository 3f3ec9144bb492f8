//! The `ir` target: the unit as it is after structuring and optimising, as text.

use shadekiln_ir::{Function, Interface, Result, text};

use crate::{Backend, Entry, LinkInputs, Options, Subject};

pub struct Ir;

impl Backend for Ir {
    type Plan = ();
    /// Types are declared where they are first used, so printing waits for the link.
    type Fragment = Function;

    fn plan(_: &Options, _: &Interface, _: &[Entry]) -> Result<()> {
        Ok(())
    }

    fn emit((): &(), subject: Subject) -> Result<Function> {
        Ok(subject.function.clone())
    }

    fn link((): &(), inputs: &LinkInputs, functions: &[&Function]) -> Result<Vec<u8>> {
        Ok(text::print(inputs.interface, functions).into_bytes())
    }
}
