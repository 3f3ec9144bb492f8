//! Reads SPIR-V: a module is split into functions, which are decoded one at a time.
//!
//! A split function has ids of its own and names all else by content, so it is the same value in
//! every module that holds it.

mod annotations;
mod binary;
mod capabilities;
mod declare;
mod decode;
mod decorations;
mod entry_points;
pub(crate) mod grammar;
mod imports;
pub mod kernel;
mod locations;
mod module;
mod raw;
mod targets;

use shadekiln_ir::{Interface, Result};

pub use binary::words;
pub use decode::decode;
pub use locations::{Line, Location, Locations};
pub use raw::{Raw, RawFunction};

use module::{Loose, Module};

#[derive(Clone, Debug)]
pub struct Split {
    /// What the module leaves unbound stays so, and is marked automatic.
    pub interface: Interface,
    pub functions: Vec<RawFunction>,
    pub locations: Locations,
}

pub fn split(words: &[u32]) -> Result<Split> {
    let mut module = Module::new(words, Loose::Apart)?;
    match module.read() {
        // Something takes the block of loose uniforms as a whole, so it has to stay one.
        Err(_) if module.loose_block.is_some() => Module::new(words, Loose::Together)?.read(),
        done => done,
    }
}
