use fastrand::Rng;

use super::generated::damage;
use super::slice::Compiler;
use super::*;

const SHADER: &str = "
precision highp float;
precision highp int;
struct Light { vec3 colour; float range; };
layout(constant_id = 3) const int STEPS = 4;
uniform Light light;
in vec2 uv;
out vec4 result;
float shadowed = uv.x * 2.0;
float square(float x) { return x * x; }
vec3 shade(inout float gain, const float bias) {
    vec3 late, sum = light.colour;
    Light copy;
    if (gain < 0.0) return vec3(bias);
    late = sum * square(gain);
    copy = light;
    gain += copy.range;
    if (gain > 1.0) { return late; } else { return sum; }
}
void main() {
    float before = shadowed;
    float shadowed = before + 1.0, other[2] = float[](1.0, before);
    const int COUNT = 3, TWICE = COUNT * 2;
    const float gain = shadowed > 0.5 ? square(before) : 0.0;
    float weights[] = { 0.25, gain };
    mediump vec2 taps[TWICE];
    double unused;
    bool far = before > 0.0 && square(gain) > 1.0;
    for (int i = 0; i < STEPS; i++) {
        float before = weights[i % weights.length()];
        taps[i] = uv * before;
    }
    do before -= 1.0; while (before > other[1]);
    while (far) far = false;
    switch (int(gain)) { case 0: before = 1.0; default: shadowed = 2.0; }
    if (before > 2.0) discard; else if (far) return; else { float param = gain; before = param; }
    result = vec4(shade(before, gain), shadowed + taps[1].x);
}
";

fn spliced(source: &str) -> Vec<&'static str> {
    let compiler = Compiler::in_passages(1);
    assert_eq!(compiler.check(&Project::new(source)), Ok(()), "{source}");
    let mut names = compiler.spliced.take();
    names.sort();
    names
}

#[test]
fn passages_give_the_very_instructions_of_the_whole_function() {
    assert_eq!(spliced(SHADER), ["main", "shade"]);
    for length in 2..40 {
        assert_eq!(Compiler::in_passages(length).check(&Project::new(SHADER)), Ok(()));
    }
}

#[test]
fn an_edit_compiles_one_passage() {
    let compiler = Compiler::in_passages(1);
    compiler.check(&Project::new(SHADER)).unwrap();
    for (old, new) in [("before + 1.0", "before + 1.5"), ("uv * before", "uv / before")] {
        compiler.ran.take();
        compiler.check(&Project::new(&SHADER.replace(old, new))).unwrap();
        assert_eq!(compiler.ran.take(), ["main"], "{new}");
    }
}

#[test]
fn what_passages_cannot_settle_is_left_to_the_whole_function() {
    for body in [
        "float, a; a = 1.0; result.x = a;",
        "struct { float x; } a; a.x = 1.0; result.x = a.x;",
        "struct S { float x; }; S a = S(1.0); result.x = a.x;",
        "precision lowp float; float b = a; result.x = b;",
        "float b[]; b[1] = a; b[4] = a; result.x = b[1];",
        "result.x = a; return; result.y = a;",
        "float kiln_open = a; result.x = kiln_open;",
    ] {
        let source = format!("float a; out vec4 result; void f() {{}} void main() {{ {body} }}");
        assert!(spliced(&source).is_empty(), "{body}");
    }
}

#[test]
fn errors_between_passages_are_not_lost() {
    for function in [
        "void f() { float a = 1.0; a++; float a = 2.0; }",
        "void f(float a) { a++; a++; float a = 2.0; }",
        "void f() { const float a = 1.0; float b = a; a = b; }",
        "float f() { float a = 1.0; a++; for (;;) a++; }",
    ] {
        let project = Project::new(&format!("{function} void main() {{}}"));
        assert_eq!(Compiler::in_passages(1).check(&project), Err(Whole::SliceFailed), "{function}");
    }
}

#[test]
fn a_damaged_function_is_never_spliced_into_something_else() {
    let compiler = Compiler::in_passages(1);
    for seed in 0..1500 {
        let project = Project::new(&damage(&mut Rng::with_seed(seed), SHADER));
        if project.preprocess().unit.is_some() {
            _ = compiler.check(&project);
        }
    }
    let spliced = compiler.spliced.borrow().len();
    assert!(spliced > 10, "only {spliced} were spliced");
}
