//! Host structs: a shader's buffers and bindings as C and as Rust.
//!
//! All padding is spelt out, and each offset and size is asserted when the host is compiled.

mod c;
mod model;
mod names;
mod rust;

use shadekiln_ir::{Interface, Result};

use self::model::Model;
use crate::{Backend, Entry, LinkInputs, Options, Subject, Target};

pub(crate) struct Host;

impl Backend for Host {
    type Plan = Options;
    type Fragment = ();

    fn plan(options: &Options, _: &Interface, _: &[Entry]) -> Result<Options> {
        Ok(options.clone())
    }

    fn emit(_: &Options, _: Subject) -> Result<()> {
        Ok(())
    }

    fn link(options: &Options, inputs: &LinkInputs, _: &[&()]) -> Result<Vec<u8>> {
        let model = Model::new(options, inputs)?;
        Ok(if options.target == Target::C { c::print(&model) } else { rust::print(&model) }
            .into_bytes())
    }
}
