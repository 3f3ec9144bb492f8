//! The `dxsa` and `dxbc` targets. They write the dialect as it was read, so they take no function.

mod container;
mod print;

use shadekiln_ir::dxsa::Module;
use shadekiln_ir::{Code, Diagnostic, Interface, Result, Shared};

use crate::{Backend, Entry, LinkInputs, Options, Subject, Target};

pub struct Dxsa;

impl Backend for Dxsa {
    /// Made by [`Output::of_dialect`](crate::Output::of_dialect).
    type Plan = (Target, Shared<Module>);
    type Fragment = ();

    fn plan(options: &Options, _: &Interface, _: &[Entry]) -> Result<Self::Plan> {
        let message = format!("only Direct3D bytecode can be written as `{}`", options.target);
        let help = "write `hlsl`, and compile that with fxc";
        Err(Diagnostic::error(Code::Unsupported, message).help(help))
    }

    fn emit(_: &Self::Plan, _: Subject) -> Result<()> {
        Ok(())
    }

    fn link(plan: &Self::Plan, _: &LinkInputs, _: &[&()]) -> Result<Vec<u8>> {
        match plan {
            (Target::Dxbc, module) => container::write(module),
            (_, module) => Ok(print::Text(module).to_string().into_bytes()),
        }
    }
}
