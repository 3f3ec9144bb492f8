//! Generated programs compute the same before and after each step.

use shadekiln_ir::optimize::PASSES;
use shadekiln_ir::verify;
use shadekiln_proof::{Program, generate};

use crate::{optimized, parsed, to_spirv};

/// `SEEDS=5000 cargo test --release -p shadekiln-proof` makes a long run of it.
fn programs() -> impl Iterator<Item = (u64, Program)> {
    let count = std::env::var("SEEDS").map_or(12, |count| count.parse().unwrap());
    (0..count).flat_map(|seed| {
        [generate::program(seed), generate::graph(seed), generate::graph(!seed)]
            .map(|it| (seed, it))
    })
}

#[test]
fn each_pass_keeps_the_result() {
    for (seed, program) in programs() {
        let expected = program.run().unwrap();
        assert_ne!(expected, (0..64).collect::<Vec<_>>(), "seed {seed} does nothing");
        let mut program = Program::structured(&program).unwrap();
        assert_eq!(program.run().unwrap(), expected, "seed {seed}, structured");
        for (name, pass) in PASSES {
            program
                .bottom_up(|function, callees| {
                    pass(function, callees);
                    verify(function)
                        .unwrap_or_else(|error| panic!("seed {seed}, after {name}: {error}"));
                    Ok(())
                })
                .unwrap();
            assert_eq!(program.run().unwrap(), expected, "seed {seed}, after {name}");
        }
    }
}

#[test]
fn a_trip_through_spirv_keeps_the_result() {
    for (seed, program) in programs() {
        let expected = program.run().unwrap();
        for written in [Program::structured(&program).unwrap(), optimized(&program)] {
            let read = Program::decode(&to_spirv(&written)).unwrap();
            assert_eq!(read.run().unwrap(), expected, "seed {seed}, decoded");
            let again = Program::structured(&read).unwrap();
            assert_eq!(again.run().unwrap(), expected, "seed {seed}, structured again");
        }
    }
}

#[test]
fn printed_text_parses_to_the_same_program() {
    for (seed, program) in programs() {
        assert_eq!(parsed(&program.to_text()).run(), program.run(), "seed {seed}");
        let text = Program::structured(&program).unwrap().to_text();
        assert_eq!(parsed(&text).to_text(), text, "seed {seed}");
    }
}

#[test]
fn the_text_that_earlier_releases_wrote_opens_whole() {
    let stored = include_str!("../../../tests/releases/0.1/unit.ir");
    assert_eq!(parsed(stored).structured().unwrap().to_text(), stored);
}
