//! The `ir` target: the unit as it is after structuring and optimising, as text.

use shadekiln_ir::{Callees, Function, Interface, Result, Summary, text};

use crate::{Backend, Entry, Options};

pub struct Ir;

impl Backend for Ir {
    type Plan = ();
    /// Types are declared where they are first used, so printing waits for the link.
    type Fragment = Function;

    fn plan(_: &Options, _: &Interface, _: &[Entry]) -> Result<()> {
        Ok(())
    }

    fn emit((): &(), function: &Function, _: &Summary, _: &Callees) -> Result<Function> {
        Ok(function.clone())
    }

    fn link(
        (): &(),
        interface: &Interface,
        _: &[Entry],
        functions: &[&Function],
    ) -> Result<Vec<u8>> {
        Ok(text::print(interface, functions).into_bytes())
    }
}
