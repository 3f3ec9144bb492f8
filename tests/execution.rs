//! Programs compute the same after a trip through each target that we can also read.
//!
//! glslang and naga read the text back, and the reference interpreter runs it.

use std::fs;

use shadekiln::{Compile, Target};
use shadekiln_proof::{Program, generate};

use crate::support::{repository, walk};

const TARGETS: [(Target, &str); 5] = [
    (Target::Spirv, "again.spv"),
    (Target::Glsl, "again.comp"),
    (Target::Essl, "again.comp"),
    (Target::Hlsl, "again.comp.hlsl"),
    (Target::Wgsl, "again.wgsl"),
];

fn compiled(compile: Compile) -> Vec<u8> {
    let compiled = compile.run();
    assert!(compiled.ok, "{:#?}", compiled.diagnostics);
    compiled.outputs[0].bytes().to_vec()
}

fn run(name: &str, source: Vec<u8>) -> Vec<u32> {
    let text = compiled(Compile::new(name, Target::Ir).contents(source).env("vulkan1.1"));
    Program::parse(str::from_utf8(&text).unwrap()).unwrap().run().unwrap()
}

pub fn assert_computes(name: &str, source: &[u8], expected: &[u32]) {
    for ((target, again), optimize) in TARGETS.into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let output = compiled(
            Compile::new(name, target).contents(source).env("vulkan1.1").optimize(optimize),
        );
        assert_eq!(
            run(again, output),
            expected,
            "{name} through {target:?}, optimized: {optimize}"
        );
    }
}

#[test]
fn the_cases_give_their_expected_values() {
    let root = repository().join("tests/cases");
    let cases: Vec<_> =
        walk(&root).into_iter().filter(|(name, _)| !name.ends_with(".expected")).collect();
    assert!(cases.len() >= 8);
    for (name, source) in cases {
        let expected = fs::read_to_string(root.join(&name).with_extension("expected")).unwrap();
        let expected: Vec<u32> =
            expected.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert_computes(&name, &source, &expected);
    }
}

#[test]
fn generated_programs_keep_their_results() {
    for seed in 0..4 {
        for program in [generate::program(seed), generate::graph(seed)] {
            assert_computes(
                &format!("{seed}.ir"),
                program.to_text().as_bytes(),
                &program.run().unwrap(),
            );
        }
    }
}

#[test]
fn barriers_in_any_control_flow_keep_the_results_of_wgsl() {
    // The other seeds make calls whose arguments alias, which WGSL refuses.
    for seed in (0..16).filter(|seed| seed % 8 != 6) {
        let mut program = generate::program(seed);
        generate::add_barriers(&mut program, seed);
        let compile = Compile::new("a.ir", Target::Wgsl).contents(program.to_text());
        let output = compiled(compile.optimize(seed % 2 == 1));
        assert_eq!(run("a.wgsl", output), program.run().unwrap(), "seed {seed}");
    }
}

#[test]
fn wgsl_nests_no_deeper_than_browsers_allow() {
    let is_taken = |body: String| {
        let source = format!("#version 450\nshared int x;\nvoid main() {{ {body} }}");
        let compiled = Compile::new("a.comp", Target::Wgsl).contents(source).run();
        assert!(compiled.diagnostics.iter().all(|it| it.message.contains("nesting")));
        compiled.ok
    };
    // Each is the last count that Chromium compiles.
    for (open, close, most) in [
        ("if (x > 0) {", "}", 62),
        ("if (x > 0) x--; else ", "", 124),
        ("switch (x) { case 1:", "}", 41),
    ] {
        let nested = |count| format!("{}x++;{}", open.repeat(count), close.repeat(count));
        assert!(is_taken(nested(most)) && !is_taken(nested(most + 1)), "{open}");
    }
}

#[test]
fn a_fixed_specialization_constant_sizes_arrays_and_folds_branches() {
    let source = "#version 450
        layout(constant_id = 3) const int COUNT = 2;
        layout(constant_id = 4) const bool TWICE = false;
        layout(constant_id = 5) const uint OPEN = 9;
        layout(binding = 0) buffer Data { uint v[64]; };
        const int SIZE = COUNT + 1;
        uint sum(uint parts[SIZE]) { return parts[COUNT] + OPEN; }
        void main() {
            uint parts[SIZE];
            for (int i = 0; i <= COUNT; i++) parts[i] = v[i];
            if (TWICE) v[0] = 2 * sum(parts); else v[0] = 77777;
        }";
    let compile = |target| Compile::new("a.comp", target).contents(source).optimize(true);
    let fixed = |target| compiled(compile(target).specialize("COUNT", "5").specialize("4", "true"));
    assert_eq!(run("a.spv", fixed(Target::Spirv))[0], 28);
    let text = String::from_utf8(fixed(Target::Glsl)).unwrap();
    assert!(!text.contains("77777") && text.matches("constant_id").count() == 1, "{text}");
    for (value, reason) in [("1.5", "is a `i32`"), ("-1", "empty")] {
        let refused = compile(Target::Spirv).specialize("COUNT", value).run();
        assert!(refused.diagnostics[0].message.contains(reason));
    }
}
