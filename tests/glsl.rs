//! The GLSL front end: values, sharing between permutations, and damaged sources.

use shadekiln::{Compile, Target};
use shadekiln_proof::damage;

use crate::execution::assert_computes;
use crate::support::{Project, repository, walk};

/// From word 32 on, each line that ends in `// = N` writes the next word of the buffer.
#[test]
fn each_file_computes_the_values_in_its_comments() {
    let files = walk(&repository().join("tests/glsl/values"));
    assert!(files.len() >= 3);
    for (name, source) in files {
        let mut expected: Vec<u32> = (0..64).collect();
        let stated =
            str::from_utf8(&source).unwrap().lines().filter_map(|it| it.split_once("// = "));
        for (word, (_, value)) in expected[32..].iter_mut().zip(stated) {
            *word = value.parse::<i32>().unwrap() as u32;
        }
        assert_computes(&name, &source, &expected);
    }
}

/// What spans functions is no reason to check more: `precise`, a prototype, an implied size.
const HEADER: &str = "
#extension GL_EXT_shader_explicit_arithmetic_types : require
float weights[];
double unused(double x) { return x; }
float later(float x);
float fog(float depth) { precise float f = exp(-depth * 0.25); return f + weights[1]; }
float shade(float light) {
#if A
    light *= light;
#endif
    return float16_t(light) * 0.5 + weights[2];
}
";

const MAIN: &str = "#version 450
#include \"common.glsl\"
layout(location = 0) in float depth;
layout(location = 0) out vec4 color;
void main() { color = shade(fog(depth)) + vec4(A, B, C, D); }
";

#[test]
fn an_edited_function_alone_is_checked_once_for_each_of_its_forms() {
    let axes: String = ('A'..='D').map(|axis| format!("{axis} = [0, 1]\n")).collect();
    let config = format!(
        "[workspace]\ntargets = [\"spirv\"]\n[[shader]]\npath = \"a.frag\"\n[shader.permutations]\n{axes}"
    );
    let header = HEADER.replace("float weights[];", "float weights[3];");
    let mut project =
        Project::new(&[("workspace.toml", &config), ("common.glsl", &header), ("a.frag", MAIN)]);
    assert_eq!(project.build_ok().ran("check").len(), 16 + 4);
    project.edit("common.glsl", "0.25", "0.125");
    assert_eq!(project.build_ok().ran("check"), ["fog"]);
    project.edit("common.glsl", "0.5", "0.75");
    assert_eq!(project.build_ok().ran("check"), ["shade", "shade"]);

    // A function that indexes an array with no size is checked once to learn it, and once with it.
    project.edit("common.glsl", "weights[3];", "weights[];");
    project.build_ok();
    project.edit("common.glsl", "0.125", "0.25 * 2");
    assert_eq!(project.build_ok().ran("check"), ["fog", "fog"]);
}

#[test]
fn a_damaged_source_gives_an_output_or_a_diagnostic() {
    let files = [
        walk(&repository().join("tests/glsl/values")),
        walk(&repository().join("tests/files/glsl-input")),
    ];
    let mut random = fastrand::Rng::with_seed(14);
    for (name, source) in files.iter().flatten() {
        let source = str::from_utf8(source).unwrap().split("\n--- ").next().unwrap();
        for _ in 0..40 {
            let damaged = damage::text(&mut random, source.as_bytes());
            let compiled =
                Compile::new(name, Target::Spirv).contents(damaged.clone()).relaxed(true).run();
            let is_ours =
                compiled.diagnostics.iter().any(|it| matches!(it.code, "bug" | "invalid-ir"));
            assert!(!is_ours, "{:?}\n{}", compiled.diagnostics, String::from_utf8_lossy(&damaged));
        }
    }
}
