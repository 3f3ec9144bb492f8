//! Damaged SPIR-V and IR text give an error or an output, and never a panic.

use fastrand::Rng;
use shadekiln_backends::Target;
use shadekiln_frontends::{source, spirv};
use shadekiln_ir::Result;
use shadekiln_proof::damage::{self, Damage};
use shadekiln_proof::{Program, generate};

use crate::assembled;

/// Small programs with images, varyings, matrices, calls and each kind of control flow.
fn seeds() -> Vec<Program> {
    let texts = [include_str!("../../../tests/releases/0.1/unit.ir")];
    let programs =
        texts.map(|text| Program::parse(text).unwrap()).into_iter().chain([generate::graph(2)]);
    programs.map(|program| program.structured().unwrap()).collect()
}

fn rounds() -> u64 {
    std::env::var("SEEDS").map_or(600, |count| count.parse().unwrap())
}

/// Some of the damaged inputs must be refused, and some must get through to an output.
fn assert_survived(
    sound: &[Vec<u8>],
    rounds: u64,
    damage: Damage,
    read: fn(&[u8]) -> Result<Program>,
) {
    let accepted = (0..rounds).filter(|seed| {
        let rng = &mut Rng::with_seed(*seed);
        let mut bytes = rng.choice(sound).unwrap().clone();
        (0..rng.u8(1..4)).for_each(|_| bytes = damage(rng, &bytes));
        read(&bytes).is_ok_and(|program| program.exercise() > 0)
    });
    assert!((1..rounds as usize * 3 / 4).contains(&accepted.count()));
}

#[test]
fn damaged_spirv_never_panics() {
    let modules: Vec<_> = seeds().iter().map(|it| it.write(Target::Spirv).unwrap()).collect();
    for damage in [damage::spirv, damage::words] {
        assert_survived(&modules, rounds() / 2, damage, |it| Program::decode(&spirv::words(it)?));
    }
}

#[test]
fn damaged_ir_text_never_panics() {
    let texts = [seeds()[0].to_text().into(), generate::graph(2).to_text().into()];
    assert_survived(&texts, rounds() / 3, damage::text, |it| Program::parse(&source::decode(it)));
}

#[test]
fn damaged_assembly_never_panics() {
    let text = include_str!("../../../tests/cases/conversions/mangled_builtins.spvasm");
    assert_survived(&[text.into()], rounds() / 6, damage::text, |it| {
        assembled(&source::decode(it))
    });
}

#[test]
fn a_module_reads_the_same_in_either_byte_order() {
    let little = seeds()[0].write(Target::Spirv).unwrap();
    let big: Vec<u8> = little.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(spirv::words(&big), spirv::words(&little));
}

#[test]
fn a_module_that_is_cut_short_anywhere_says_so() {
    let bytes = seeds()[0].write(Target::Spirv).unwrap();
    for length in (0..bytes.len()).step_by(7) {
        let program = spirv::words(&bytes[..length]).and_then(|words| Program::decode(&words));
        let error = program.err().unwrap_or_else(|| panic!("{length} bytes are accepted"));
        assert!(
            format!("{} {:?}", error.message, error.help).contains("cut short"),
            "{length}: {error}"
        );
    }
}

#[test]
fn a_count_in_the_header_decides_no_allocation() {
    let mut words = spirv::words(&seeds()[0].write(Target::Spirv).unwrap()).unwrap();
    words[3] = u32::MAX;
    assert!(Program::decode(&words).err().unwrap().message.contains("id bound"));
}
