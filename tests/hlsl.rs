//! The HLSL front end: values, sharing between permutations, limits and damaged sources.

use shadekiln::{Compile, Target};
use shadekiln_proof::damage;

use crate::execution::assert_computes;
use crate::support::{Project, repository, walk};

/// From word 32 on, each line that ends in `// = N` writes the next word of the buffer.
#[test]
fn each_file_computes_the_values_in_its_comments() {
    let files = walk(&repository().join("tests/hlsl/values"));
    assert!(files.len() >= 5);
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

const HEADER: &str = "
float fog(float depth) { return exp(-depth * 0.25); }
float shade(float light) {
#if A
    light *= light;
#endif
    return light * 0.5;
}
";

const MAIN: &str = "
#include \"common.hlsli\"
float4 main(float depth : DEPTH) : SV_Target {
    return shade(fog(depth)) + float4(A + B, C + D, E + F, G + H);
}
";

#[test]
fn a_function_is_checked_once_for_each_form_in_256_permutations() {
    let axes: String = ('A'..='H').map(|axis| format!("{axis} = [0, 1]\n")).collect();
    let config = format!(
        "[workspace]\ntargets = [\"spirv\"]\n[[shader]]\npath = \"main.hlsl\"\n[shader.permutations]\n{axes}"
    );
    let mut project =
        Project::new(&[("workspace.toml", &config), ("common.hlsli", HEADER), ("main.hlsl", MAIN)]);
    assert_eq!(project.build_ok().ran("check").len(), 256 + 3);

    project.edit("common.hlsli", "0.25", "0.125");
    let build = project.build_ok();
    assert_eq!(build.ran("check"), ["fog"]);
    assert_eq!(build.changed.len(), 256);

    project.edit("common.hlsli", "0.5", "0.75");
    assert_eq!(project.build_ok().ran("check"), ["shade", "shade"]);
}

fn compile(source: impl AsRef<[u8]>) -> shadekiln::Compiled {
    Compile::new("a.hlsl", Target::Spirv).contents(source.as_ref()).run()
}

#[test]
fn sources_past_a_limit_are_refused() {
    let doubling: String =
        (1..40).map(|n| format!("struct S{n} {{ S{0} a; S{0} b; }};", n - 1)).collect();
    let sources = [
        "template <int N> struct Up { static const int v = Up<N + 1>::v; }; static int x = Up<0>::v;".into(),
        "template <int N> int up() { return up<N + 1>(); } static int x = up<0>();".into(),
        "template <typename T> struct Box { T a; }; template <typename T> void grow(T x) { Box<T> b; grow(b); } void f() { grow(1); }".into(),
        format!("struct S0 {{ float x; }}; {doubling}"),
        "static float huge[100000][100000];".into(),
        "static float large[1000000] = (float[1000000])1.5;".into(),
        format!("static int x = {}1{};", "(".repeat(5000), ")".repeat(5000)),
    ];
    for source in sources {
        let compiled = compile(format!("{source}\n[numthreads(1, 1, 1)] void main() {{}}"));
        let codes: Vec<_> = compiled.diagnostics.iter().map(|it| it.code).collect();
        assert!(codes.contains(&"limit"), "{codes:?} for {source:.80}");
    }
}

#[test]
fn damaged_sources_are_refused_or_compiled_but_never_crash() {
    let mut random = fastrand::Rng::with_seed(13);
    let mut refused = 0;
    for (_, source) in walk(&repository().join("tests/hlsl/values")) {
        for _ in 0..60 {
            let damaged = damage::text(&mut random, &source);
            let compiled = compile(&damaged);
            let is_ours =
                compiled.diagnostics.iter().any(|it| it.is_bug() || it.code == "invalid-ir");
            assert!(!is_ours, "{:?}\n{}", compiled.diagnostics, String::from_utf8_lossy(&damaged));
            refused += usize::from(!compiled.ok);
        }
    }
    assert!(refused > 100);
}
