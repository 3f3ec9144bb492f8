//! Damaged SPIR-V and IR text give an error or an output, and never a panic.

use fastrand::Rng;
use shadekiln_backends::Target;
use shadekiln_frontends::{spirv, spvasm};
use shadekiln_ir::SpirvVersion;
use shadekiln_proof::{Program, generate};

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

fn damage<T: Clone>(rng: &mut Rng, items: &mut Vec<T>, mut change: impl FnMut(&mut Rng, &T) -> T) {
    for _ in 0..rng.u32(1..3) {
        let (at, other) = (rng.usize(..items.len()), rng.usize(..items.len()));
        match rng.u32(..12) {
            0 => drop(items.remove(at)),
            1 => items.truncate(at + 2),
            2 => items.insert(at, items[other].clone()),
            3..6 => items[at] = items[other].clone(),
            _ => items[at] = change(rng, &items[at]),
        }
    }
}

#[test]
fn damaged_spirv_never_panics() {
    let modules: Vec<_> =
        seeds().iter().map(|it| spirv::words(&it.write(Target::Spirv).unwrap()).unwrap()).collect();
    let accepted = (0..rounds()).filter(|seed| {
        let rng = &mut Rng::with_seed(*seed);
        let mut words = rng.choice(&modules).unwrap().clone();
        damage(rng, &mut words, |rng, word| {
            [word ^ 1 << rng.u32(..32), word.wrapping_add(1), rng.u32(..64), !0][rng.usize(..4)]
        });
        Program::decode(&words).is_ok_and(|program| program.exercise() > 0)
    });
    assert!((1..rounds() as usize / 2).contains(&accepted.count()));
}

fn damaged_text(rng: &mut Rng, text: &str) -> String {
    let mut words: Vec<String> = text.split_inclusive([' ', '\n']).map(String::from).collect();
    damage(rng, &mut words, |rng, word| {
        let digit = rng.digit(10);
        word.replacen(
            |c: char| c.is_ascii_digit(),
            &digit.to_string().repeat([1, 1, 11][rng.usize(..3)]),
            1,
        )
    });
    words.concat()
}

#[test]
fn damaged_ir_text_never_panics() {
    let mut texts: Vec<_> = seeds().iter().map(Program::to_text).collect();
    texts[1] = generate::graph(2).to_text();
    let accepted = (0..rounds() / 3).filter(|seed| {
        let rng = &mut Rng::with_seed(*seed);
        let text = rng.choice(&texts).unwrap();
        Program::parse(&damaged_text(rng, text)).is_ok_and(|program| program.exercise() > 0)
    });
    assert!((1..rounds() as usize / 3).contains(&accepted.count()));
}

#[test]
fn damaged_assembly_never_panics() {
    let text = include_str!("../../../tests/cases/conversions/mangled_builtins.spvasm");
    let accepted = (0..rounds() / 6).filter(|seed| {
        let assembled =
            spvasm::assemble("a", &damaged_text(&mut Rng::with_seed(*seed), text), SpirvVersion(3));
        assembled
            .and_then(|it| Program::decode(&it.words))
            .is_ok_and(|program| program.exercise() > 0)
    });
    assert!((1..rounds() as usize / 6).contains(&accepted.count()));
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
