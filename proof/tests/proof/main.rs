//! Tests of the IR and its passes, most of them by running programs before and after.

mod conversions;
mod damaged;
mod effects;
mod generated;
mod isolation;
mod rules;
mod structure;

use shadekiln_backends::Target;
use shadekiln_frontends::{spirv, spvasm};
use shadekiln_ir::{Function, Result, SpirvVersion};
use shadekiln_proof::Program;

fn parsed(source: &str) -> Program {
    Program::parse(source).unwrap()
}

fn assembled(source: &str) -> Result<Program> {
    Program::decode(&spvasm::assemble("test.spvasm", source, SpirvVersion(3))?.words)
}

fn optimized(program: &Program) -> Program {
    program.structured().unwrap().optimized().unwrap()
}

fn to_spirv(program: &Program) -> Vec<u32> {
    spirv::words(&program.write(Target::Spirv).unwrap()).unwrap()
}

/// The ops of a function in order, regions included.
fn ops(function: &Function) -> Vec<&'static str> {
    let mut ops = Vec::new();
    function.walk(|inst| ops.push(inst.op.name()));
    ops
}
