use shadekiln_ir::Code;

use super::*;
use crate::source::decode;

#[test]
fn comments_and_blank_lines_leave_the_tokens_equal() {
    let plain = lex("#define A 1\nfloat f() { return 1.0; }");
    assert_eq!(
        plain,
        lex("// note\n\n#define A 1 // one\r\nfloat /* x\n */ f() { return 1.0; }\n")
    );
    assert_ne!(plain, lex("#define A 1 float f() { return 1.0; }"));
}

#[test]
fn files_as_people_save_them_give_the_same_tokens() {
    let text = "#define A \\\n 1\n// caf\u{e9}\nint x = A;\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    for bytes in [
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        text.trim_end().into(),
        text.chars().map(|latin1| latin1 as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(lex(&decode(&bytes)), lex(text));
    }
}

#[test]
fn macros_expand() {
    for (source, expected) in [
        ("#define F(a, b) b + a\nF((1, 2), x)", "x + ( 1 , 2 )"),
        ("#define A A B\n#define B A\nA", "A A"),
        ("#define F(x) [x]\n#define G F\nG\n(1) F;", "[ 1 ] F ;"),
        ("#define C(a, b) a ## b\n#define N 3\n#define xN 7\nC(x, N) C(<, <) C(, y)", "7 << y"),
        ("#define S(x) #x\nS(1 + 2)", "\"1 + 2\""),
        ("#define A 1\n#undef A\nA fl\\\noat", "A float"),
        ("__LINE__\n#line 40 2\n\n__LINE__ __FILE__ __VERSION__", "2 41 2 450"),
        ("GL_core_profile GL_FRAGMENT_SHADER GL_ES VULKAN", "1 1 GL_ES 100"),
        ("#if 1 + 2 * 3 == 7 && !defined X && -1 >> 40 < 0\na\n#else\nb\n#endif", "a"),
        ("#if 0\n#if 1/0\n#bad '\n#endif\n#elif 0x10 == 020\nb\n#elif 1\nc\n#endif", "b"),
    ] {
        assert_eq!(Project::new(source).expanded(), expected, "{source}");
    }
}

#[test]
fn a_define_cannot_break_out_of_its_line() {
    let mut project = Project::new("A B F(2)");
    let define = |name: &str, value: &str| (name.into(), value.into());
    project.options.defines = vec![define("A", "1\n2 // c"), define("B", ""), define("F(x)", "-x")];
    assert_eq!(project.expanded(), "1 2 - 2");
    project.options.defines = vec![define("A", "1\n#include \"secret\"")];
    assert_eq!(project.only_error().code, Code::Config);
}

#[test]
fn includes_are_searched_beside_the_file_and_then_on_the_path() {
    let mut project = Project::new("#include \"lib\\x.h\"\n#include <y.h>\n#include \"lib/x.h\"")
        .with("lib/x.h", "#pragma once\n#include \"y.h\"")
        .with("lib/y.h", "near")
        .with("path/y.h", "far");
    project.options.include = vec!["path".into()];
    assert_eq!(project.expanded(), "near far");
}

#[test]
fn a_missing_include_hints_at_letter_case() {
    let project = Project::new("#include \"Fog.glsl\"").with("fog.glsl", "");
    let error = project.only_error();
    assert_eq!(error.code, Code::MissingInclude);
    assert_eq!(error.help.as_deref(), Some("`fog.glsl` differs only in letter case"));
    assert_eq!(project.labels(&error), ["a.frag:2 \"Fog.glsl\""]);
}

#[test]
fn glslang_survives_what_the_limits_let_through() {
    let (chain, depth) = (limits::OPERATOR_CHAIN - 10, limits::NESTING - 10);
    let bodies = [
        format!("a = a{};", "+a".repeat(chain)),
        format!("a = {}a;", "- ".repeat(chain)),
        format!("a = {}a{};", "(".repeat(depth), ")".repeat(depth)),
        format!("{}{}", "{".repeat(depth), "}".repeat(depth)),
        "if (true) {} ".repeat(chain + 100),
    ];
    let compile = move || {
        for (body, dialect) in
            bodies.iter().flat_map(|it| [(it, Dialect::Glsl), (it, Dialect::Hlsl)])
        {
            let version = if dialect == Dialect::Glsl { "#version 450" } else { "" };
            let mut project = Project::raw(&format!("{version}\nvoid main() {{ int a; {body} }}"));
            project.options.dialect = dialect;
            let response = glslang::run(&project.unit().request());
            // Its own parser has limits too.
            assert_eq!(response.words.is_some(), response.messages.is_empty());
        }
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(compile).unwrap().join().unwrap();
}

#[test]
fn runaway_input_meets_a_limit() {
    let doubling = (0..40).map(|n| format!("#define M{n} {}\n", format!("M{} ", n + 1).repeat(2)));
    let wide = format!("#define M40 {}\nM0", "x ".repeat(10_000));
    for project in [
        Project::new("#include \"x\"").with("x", "#include \"y\"").with("y", "#include \"x\""),
        Project::new(&format!("#define F(x) x\n{}1{}", "F(".repeat(300), ")".repeat(300))),
        Project::new(&format!("#if {}1\n#endif", "(".repeat(300))),
        Project::new(&format!("int x = {};", "(".repeat(3000))),
        Project::new(&format!("int f(int a) {{ return a{}; }}", "+a".repeat(30_000))),
        Project::new(&format!("void main() {{ {}; }}", "if (true); else ".repeat(30_000))),
        Project::new(&(doubling.collect::<String>() + &wide)),
    ] {
        assert_eq!(project.only_error().code, Code::Limit);
    }
}
