//! Each stated limit gives an error that names it, under a cap on memory and on time.

use crate::support::Folder;

/// 2 GB of address space, and a minute of processor time for a build that is not optimised.
const CAPS: &str = "ulimit -v 2000000; ulimit -t 60";

fn glsl(declarations: &str, body: &str) -> String {
    let buffer = "layout(binding = 0) buffer B { int x; };";
    format!("#version 450\n{buffer}\n{declarations}\nvoid main() {{ {body} }}")
}

fn wgsl(declarations: &str, body: &str) -> String {
    let buffer = "@group(0) @binding(0) var<storage, read_write> x: i32;";
    format!("{buffer}\n{declarations}\n@compute @workgroup_size(1) fn main() {{ {body} }}")
}

fn spvasm(declarations: &str, body: &str) -> String {
    format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1 %void = OpTypeVoid %fn = OpTypeFunction %void
        %t0 = OpTypeInt 32 0 %c0 = OpConstant %t0 2000000000 {declarations}
        %main = OpFunction %void None %fn %entry = OpLabel {body} OpReturn OpFunctionEnd"
    )
}

/// `line` with each number from 1 in the place of `NEXT`, and the one before it in that of `LAST`.
fn ladder(steps: usize, line: &str) -> String {
    let step =
        |n: usize| line.replace("NEXT", &(n + 1).to_string()).replace("LAST", &n.to_string());
    (0..steps).map(|n| step(n) + "\n").collect()
}

fn nested(depth: usize, open: &str, inner: &str, close: &str) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

#[track_caller]
fn assert_limit(folder: &Folder, arguments: &str, words: &str) {
    let arguments = format!("{arguments} --message-format short");
    let stderr = folder.kiln_after(CAPS, &arguments).expect(1).stderr;
    assert!(stderr.contains("error[limit]") && stderr.contains(words), "{words}: {stderr}");
}

fn assert_limits(name: &str, cases: &[(&str, String)]) {
    for (words, source) in cases {
        let folder = Folder::new(&[(name, source)]);
        assert_limit(&folder, &format!("compile {name} -t glsl"), words);
    }
}

#[test]
fn glsl_has_limits() {
    let doubling = "#define A0\n".to_owned() + &ladder(60, "#define ANEXT ALAST ALAST");
    let paste = "#define JOIN(a, b) a##b\n#define TWICE(a) JOIN(a, a)";
    assert_limits(
        "a.comp",
        &[
            ("nesting", glsl("", &nested(3000, "{", "", "}"))),
            ("nesting", glsl("", &nested(3000, "if (x > 0) ", "x++;", ""))),
            ("nesting", glsl("", &nested(30_000, "x += ", "1;", ""))),
            ("16000000 tokens", glsl(&doubling, "A60")),
            ("200", glsl("#define F(a) a", &nested(300, "F(", "", ")"))),
            ("16384 characters", glsl(paste, &nested(40, "TWICE(", "a", ")"))),
            (
                "size of this type",
                glsl(
                    &("struct S0 { int a; };".to_owned()
                        + &ladder(30, "struct SNEXT { SLAST a, b; };")),
                    "S30 s;",
                ),
            ),
            ("one by one", glsl("int a[10000000], b[10000000];", "if (a == b) x++;")),
        ],
    );
}

#[test]
fn includes_have_limits() {
    let folder = Folder::new(&[("0.h", "\n"), ("loop.h", "#include \"loop.h\"")]);
    for n in 0..250 {
        folder.write(&format!("{}.h", n + 1), format!("#include \"{n}.h\"\n").repeat(2));
    }
    for (name, words) in [("250", "200 deep"), ("40", "100000 times"), ("loop", "includes itself")]
    {
        folder.write("a.comp", glsl(&format!("#include \"{name}.h\""), ""));
        assert_limit(&folder, "compile a.comp -t glsl", words);
    }
}

#[test]
fn wgsl_has_limits() {
    let doubling = "const a0 = 1;".to_owned() + &ladder(40, "const aNEXT = array(aLAST, aLAST);");
    assert_limits(
        "a.wgsl",
        &[
            ("operators in a row", wgsl("", &nested(5000, "", "x = x", " + x"))),
            ("naga's parser", wgsl("", &format!("x = {};", nested(3000, "(", "x", ")")))),
            ("size of a constant", wgsl(&doubling, "var a = a40;")),
        ],
    );
}

#[test]
fn spirv_has_limits() {
    let null = "%a = OpTypeArray %t0 %c0 %p = OpTypePointer Function %a %n = OpConstantNull %a";
    assert_limits(
        "a.spvasm",
        &[
            ("depth of a type", spvasm(&ladder(600, "%tNEXT = OpTypeStruct %tLAST"), "")),
            ("size of a type", spvasm(&ladder(60, "%tNEXT = OpTypeStruct %tLAST %tLAST"), "")),
            ("size of a constant", spvasm(null, "%v = OpVariable %p Function OpStore %v %n")),
            ("decorations on one id", spvasm(&ladder(300, "OpDecorate %c0 SpecId 1"), "")),
        ],
    );
    let doubling = ladder(60, "type %tNEXT = struct \"S\" { \"a\": %tLAST \"b\": %tLAST }");
    assert_limits("a.ir", &[("size of a type", format!("type %t0 = u32\n{doubling}"))]);
    let folder = Folder::new(&[]);
    let header = [spirv::MAGIC_NUMBER, 1 << 16, 0, u32::MAX, 0];
    folder.write("a.spv", header.map(u32::to_le_bytes).as_flattened());
    assert_limit(&folder, "compile a.spv -t glsl", "id bound");
}

#[test]
fn control_flow_has_a_limit() {
    let body = nested(3000, "If bool true, 0 {\n", "", "Yield\n} {\nYield\n}\n");
    assert_limits("a.ir", &[("nesting", format!("func @main() -> void {{\n{body}Return\n}}"))]);
    let body = nested(3000, "dxsa.if <nz> l(1)\n", "", "dxsa.endif\n");
    assert_limits("a.dxsa", &[("nesting", format!("dxsa.module pixel_shader 5 0 {{ {body} }}"))]);
}

#[test]
fn files_and_permutations_have_limits() {
    let axes = ladder(200, "ANEXT = [false, true]");
    let config = format!("[[shader]]\npath = 'a.comp'\n[shader.permutations]\n{axes}");
    let folder = Folder::new(&[("workspace.toml", &config), ("a.comp", &glsl("", ""))]);
    assert_limit(&folder, "build -j2", "more permutations than the limit");
    std::fs::File::create(folder.path("huge.spv")).unwrap().set_len(1 << 32).unwrap();
    assert_limit(&folder, "compile huge.spv -t glsl", "file size limit");
}

#[test]
fn the_deepest_sources_within_the_limits_compile() {
    let sources = [
        ("a.comp", glsl("", &format!("x = x{};", " + x".repeat(19_000)))),
        ("b.comp", glsl("", &nested(1023, "if (x > 0) {", "x++;", "}"))),
        ("c.wgsl", wgsl("", &format!("x = x{};", " + x".repeat(3900)))),
    ];
    for (name, source) in sources {
        let arguments = format!("compile {name} -t glsl -O");
        Folder::new(&[(name, &source)]).kiln_after(CAPS, &arguments).expect(0);
    }
}

#[test]
fn threads_that_do_not_fit_are_an_error_that_says_so() {
    let folder = Folder::new(&crate::support::SAMPLE);
    let stderr = folder.kiln_after(CAPS, "build -j64").expect(1).stderr;
    assert!(stderr.contains("256 MiB of stack for each"), "{stderr}");
    folder.kiln_after(CAPS, "build -j2").expect(0);
}
