//! Proof by execution: a reference interpreter for the IR, and seeded programs to run on it.
//!
//! A program is a compute shader with one invocation and one buffer of 64 words, which start as
//! their own indices. Whatever a pass or a back end does, it must leave the same words there.

mod buffer;
pub mod damage;
pub mod generate;
mod interpret;
mod pipeline;

use shadekiln_ir::{Function, Interface};

pub const WORDS: u32 = 64;

#[derive(Clone)]
pub struct Program {
    pub interface: Interface,
    /// Each after those that it calls.
    pub functions: Vec<Function>,
}

impl Program {
    /// The buffer after one run, or what the program did that has no defined result.
    pub fn run(&self) -> Result<Vec<u32>, String> {
        interpret::run(self, (0..WORDS).collect())
    }
}
