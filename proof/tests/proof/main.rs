//! Tests of the IR and its passes, most of them by running programs before and after.

mod conversions;
mod effects;
mod generated;
mod isolation;
mod structure;

use shadekiln_backends::{self as backends, Entry, Options, Target};
use shadekiln_frontends::{spirv, spvasm};
use shadekiln_ir::{
    Callees, FingerprintMap, Function, Result, SpirvVersion, Summary, Symbol, call_order,
    structurize, summarize, verify,
};
use shadekiln_proof::Program;

fn parsed(source: &str) -> Program {
    Program::parse(source).unwrap()
}

fn decoded(words: &[u32]) -> Result<Program> {
    let split = spirv::split(words)?;
    let functions = split.functions.iter().map(spirv::decode).collect::<Result<_>>()?;
    Ok(Program { interface: split.interface, functions })
}

fn assembled(source: &str) -> Result<Program> {
    decoded(&spvasm::assemble("test.spvasm", source, SpirvVersion(3))?.words)
}

fn structured(program: &Program) -> Result<Program> {
    let functions = program.functions.iter().map(|function| {
        structurize(function).and_then(|function| verify(&function).map(|()| function))
    });
    Ok(Program { functions: functions.collect::<Result<_>>()?, ..program.clone() })
}

/// Visits the functions bottom-up, each with the summaries of its callees as they were left.
fn bottom_up(
    program: &mut Program,
    mut visit: impl FnMut(&mut Function, &Callees),
) -> FingerprintMap<Symbol, Summary> {
    let calls: Vec<_> =
        program.functions.iter().map(|it| (it.symbol.clone(), it.callees())).collect();
    let position = |symbol: &Symbol| calls.iter().position(|it| it.0 == *symbol).unwrap();
    let mut summaries: FingerprintMap<Symbol, Summary> = FingerprintMap::default();
    for symbol in
        call_order(calls.iter().map(|it| &it.0), |it| Some(&calls[position(it)].1)).unwrap()
    {
        let function = &mut program.functions[position(symbol)];
        let callees =
            function.callees().into_iter().map(|it| (it.clone(), summaries[&it].clone())).collect();
        visit(function, &callees);
        summaries.insert(symbol.clone(), summarize(function, &callees));
    }
    summaries
}

fn optimized(program: &Program) -> Program {
    let mut program = structured(program).unwrap();
    bottom_up(&mut program, |function, callees| {
        *function = shadekiln_ir::optimize(function, callees);
        verify(function).unwrap();
    });
    program
}

fn to_spirv(program: &Program) -> Vec<u32> {
    let (interface, mut fragments) = (&program.interface, Vec::new());
    let plan = backends::plan(&Options::new(Target::Spirv), interface, &[]).unwrap();
    let summaries = bottom_up(&mut program.clone(), |function, callees| {
        fragments
            .push(backends::emit(&plan, function, &summarize(function, callees), callees).unwrap());
    });
    let entries = interface
        .entry_points
        .iter()
        .map(|point| Entry { point, summary: &summaries[&point.function] });
    let (entries, fragments): (Vec<_>, Vec<_>) = (entries.collect(), fragments.iter().collect());
    spirv::words(&backends::link(&plan, interface, &entries, &fragments).unwrap()).unwrap()
}

/// The ops of a function in order, regions included.
fn ops(function: &Function) -> Vec<&'static str> {
    let mut ops = Vec::new();
    function.walk(|inst| ops.push(inst.op.name()));
    ops
}
