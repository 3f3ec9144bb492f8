//! Seeded random sources, with glslang's preprocessor as the oracle.

use fastrand::Rng;

use super::*;

const NAMES: &[&str] = &["A", "B", "C", "F", "G", "H"];

fn pick(rng: &mut Rng, choices: &[&str]) -> String {
    choices[rng.usize(..choices.len())].to_owned()
}

fn text(rng: &mut Rng, depth: u32) -> String {
    let piece = |rng: &mut Rng| match rng.u32(..8) {
        0 if depth > 0 => format!("F({})", text(rng, depth - 1)),
        1 if depth > 0 => format!("G({}, {})", text(rng, depth - 1), text(rng, depth - 1)),
        2 if depth > 0 => format!("({})", text(rng, depth - 1)),
        3 | 4 => pick(rng, &["A", "B", "C", "H", "p", "q"]),
        _ => {
            pick(rng, &["x", "1", "2.5e-1", "+", "<<=", "0x1E+1", "/* c */ y", "VULKAN", "z\\\nz"])
        }
    };
    (0..rng.u32(1..4)).map(|_| piece(rng)).collect::<Vec<_>>().join(" ")
}

fn expression(rng: &mut Rng, depth: u32) -> String {
    match rng.u32(..6) {
        0 if depth > 0 => format!("({})", expression(rng, depth - 1)),
        1 if depth > 0 => pick(rng, &["! ", "- ", "~ ", "+ "]) + &expression(rng, depth - 1),
        2..=4 if depth > 0 => {
            let operators = "|| && | ^ & == != < > <= >= << >> + - * / %";
            let operator = pick(rng, &operators.split(' ').collect::<Vec<_>>());
            format!("{} {operator} {}", expression(rng, depth - 1), expression(rng, depth - 1))
        }
        _ => pick(
            rng,
            &["0", "1", "7", "0x7fffffff", "N", "U", "defined A", "defined(F)", "__LINE__"],
        ),
    }
}

fn lines(rng: &mut Rng, depth: u32) -> String {
    let line = |rng: &mut Rng| match rng.u32(..12) {
        0 | 1 => {
            let name = pick(rng, &NAMES[..3]);
            format!("#undef {name}\n#define {name} {}", text(rng, 1))
        }
        2 => format!("#undef F\n#define F(p) {}", text(rng, 1)),
        3 => format!("#undef G\n#define G(p, q) {}", text(rng, 1)),
        4 => format!("#undef H\n#define H(p) {}", pick(rng, &["p", "p p", "p F", "x ## y p"])),
        5 => format!("#undef {}", pick(rng, NAMES)),
        6 | 7 if depth > 0 => {
            let (first, second) = (expression(rng, 3), expression(rng, 2));
            let [a, b, c] = [(); 3].map(|()| lines(rng, depth - 1));
            format!("#if {first}\n{a}#elif {second}\n{b}#else\n{c}#endif")
        }
        8 => {
            format!("JOIN({}, {}) __LINE__", pick(rng, NAMES), pick(rng, &["1", "A", "x y", "2b"]))
        }
        _ => text(rng, 2) + " ;",
    };
    (0..rng.u32(1..7)).map(|_| line(rng) + "\n").collect()
}

fn source(seed: u64) -> String {
    let body = lines(&mut Rng::with_seed(seed), 2) + &lines(&mut Rng::with_seed(!seed), 1);
    format!("#version 450\n#define N 3\n#define JOIN(a, b) a ## b\n{body}")
}

#[test]
fn generated_sources_expand_as_in_glslang() {
    let mut accepted = 0;
    for seed in 0..1500 {
        let text = source(seed);
        let project = Project::raw(&text);
        let theirs = glslang::preprocess(&glslang::Settings::of(&project.options), &text);
        // glslang prints no space around these.
        let spell = |text: &str| {
            let text = text.replace('(', " ( ").replace(')', " ) ").replace(',', " , ");
            text.replace(';', " ; ").split_whitespace().collect::<Vec<_>>().join(" ")
        };
        let ours = project.preprocess().unit.map(|unit| spell(&unit.request().text));
        assert_eq!(ours, theirs.map(|text| spell(&text)), "seed {seed}:\n{text}");
        accepted += usize::from(ours.is_some());
    }
    assert!(accepted > 1000, "only {accepted} sources were valid");
}

/// Cuts, copies and replaces a few bytes.
pub(super) fn damage(rng: &mut Rng, text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..rng.u32(1..5) {
        let start = rng.usize(..=bytes.len());
        let range = start..bytes.len().min(start + rng.usize(..6));
        let other = rng.usize(..=bytes.len());
        let replacement = match rng.u32(..3) {
            0 => Vec::new(),
            1 => bytes[other..bytes.len().min(other + rng.usize(..12))].to_vec(),
            _ => vec![*rng.choice(b"#()[]{},;\\\n\r\"'/*=\0\xe9").unwrap()],
        };
        bytes.splice(range, replacement);
    }
    crate::source::decode(&bytes).to_string()
}

#[test]
fn damaged_sources_give_a_unit_or_an_error_with_a_place() {
    for seed in 0..2000 {
        let project = Project::raw(&damage(&mut Rng::with_seed(seed), &source(seed)));
        let Preprocessed { unit, diagnostics } = project.preprocess();
        assert_eq!(unit.is_none(), diagnostics.iter().any(|it| it.is_error()), "seed {seed}");
        assert!(diagnostics.iter().all(|it| !project.labels(it).is_empty()), "seed {seed}");
        if let Some(unit) = unit {
            let lines = unit.request().text.matches('\n').count();
            assert_eq!(lines, project.map().line_starts.len(), "seed {seed}");
        }
    }
}
