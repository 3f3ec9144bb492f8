use spirv::{Decoration, Op};

use super::*;
use crate::words::instructions;

#[test]
fn a_typo_in_an_include_is_reported_once_with_its_chain() {
    let project = Project::new("#include \"outer\"\nvoid main() {}")
        .with("outer", "\n#include \"inner\"")
        .with("inner", "vec3 f(vec3 colour) {\n\treturn /* \u{4e16} */ color.rgb * color;\n}");
    let error = project.only_error();
    assert_eq!(error.message, "`color` is not declared");
    assert_eq!(error.help.as_deref(), Some("did you mean `colour`?"));
    assert_eq!(project.labels(&error), ["inner:2 color"]);
    let chain: Vec<_> = error.included_from.iter().map(|span| project.show(span)).collect();
    assert_eq!(chain, ["outer:2 \"inner\"", "a.frag:2 \"outer\""]);
}

#[test]
fn an_error_in_a_macro_points_at_its_body_and_its_use() {
    let project = Project::new("#define GET(x) x.w\nvoid main() { vec2 v;\nfloat f = GET(v); }");
    assert_eq!(project.labels(&project.only_error()), ["a.frag:2 w", "a.frag:4 GET"]);
}

#[test]
fn errors_point_at_the_culprit() {
    for (source, message, label) in [
        ("void main() { int a = 1\nint b; }", "unexpected `int`", "a.frag:3 int"),
        ("void main() { sin(1,\n2); }", "`sin`: no matching overloaded", "a.frag:2 sin"),
        ("#extension GL_no : require\nvoid main() {}", "not supported", "a.frag:2 GL_no"),
        ("void main() { \u{fffd} }", "not valid text", "a.frag:2 \u{fffd}"),
        ("void main() { \\ }", "stray", "a.frag:2 \\"),
        ("#if 1\nvoid main() {}", "no `#endif`", "a.frag:2 if"),
        ("#error no fog", "#error no fog", "a.frag:2 error"),
        ("void main() {} /* ", "never ends", "a.frag:2 /*"),
        ("void f() {}", "Missing entry point", "a.frag:1 #"),
    ] {
        let project = Project::new(source);
        let error = project.only_error();
        assert!(error.message.contains(message), "{error}");
        assert_eq!(project.labels(&error), [label]);
    }
}

fn count_decorations(project: &Project, decoration: Decoration) -> usize {
    let response = glslang::run(&project.unit().request());
    let words = response.words.unwrap_or_else(|| panic!("{:?}", response.messages));
    let wanted =
        |(op, words): &(_, &[u32])| *op == Some(Op::Decorate) && words[2] == decoration as u32;
    instructions(&words).filter(wanted).count()
}

#[test]
fn only_the_authors_bindings_and_locations_are_written() {
    let project = Project::new(
        "layout(binding = 0) uniform sampler2D chosen; uniform sampler2D open;
        layout(set = 1, binding = 0) uniform Chosen { float a; }; buffer Open { float b; };
        uniform float loose; layout(location = 0) in vec2 uv; out vec4 colour;
        void main() { colour = texture(chosen, uv) + texture(open, uv) + a + b + loose; }",
    );
    assert_eq!(count_decorations(&project, Decoration::Binding), 2);
    assert_eq!(count_decorations(&project, Decoration::Location), 1);
}

fn hlsl(text: &str) -> Project {
    let mut project = Project::raw(text);
    project.options.dialect = Dialect::Hlsl;
    project.options.entry = Some("shade".into());
    project
}

#[test]
fn hlsl_has_includes_registers_and_an_entry_name() {
    let project = hlsl(
        "#include \"common\"
        float4 shade(float2 uv : TEXCOORD0) : SV_Target { return tex.Sample(smp, uv) * TINT; }",
    )
    .with(
        "common",
        "cbuffer Frame : register(b0, space1) { float4 tint; }
        Texture2D<float4> tex : register(t0); SamplerState smp;
        #define TINT tint",
    );
    assert_eq!(count_decorations(&project, Decoration::Binding), 2);
}

#[test]
fn hlsl_handles_are_passed_without_copies_or_refused() {
    let with_body = |body: &str| {
        hlsl(&format!(
            "Texture2D maps[2]; SamplerState smp;
            float4 fetch(Texture2D t, SamplerState s) {{ return t.Sample(s, float2(0, 0)); }}
            float4 shade(float x : X) : SV_Target {{ Texture2D map = maps[1]; {body} return fetch(map, smp); }}"
        ))
    };
    let words = glslang::run(&with_body("").unit().request()).words.unwrap();
    let module = crate::spirv::split(&words).unwrap();
    let fetch = module.functions.iter().find(|it| it.symbol.display_name() == "fetch").unwrap();
    let is_global = |ty: &shadekiln_ir::Type| {
        matches!(
            ty.kind,
            shadekiln_ir::TypeKind::Pointer { class: spirv::StorageClass::UniformConstant, .. }
        )
    };
    assert!(fetch.symbol.params.iter().all(is_global));
    for function in &module.functions {
        let function = shadekiln_ir::structurize(&crate::spirv::decode(function).unwrap()).unwrap();
        shadekiln_ir::verify(&function).unwrap();
    }
    let project = with_body("if (x > 0) map = maps[0];");
    assert_eq!(project.labels(&project.only_error()), ["a.frag:3 map"]);
}

#[test]
fn hlsl_errors_have_spans() {
    let project = hlsl("float4 shade() : SV_Target {\n return missing; }");
    assert_eq!(project.labels(&project.only_error()), ["a.frag:2 missing"]);
    let error = hlsl("float4 other() : SV_Target { return 0; }").only_error();
    assert!(error.is_error() && error.message.contains("`shade`"), "{error}");
}

#[test]
fn places_in_the_ir_lead_back_to_the_source() {
    let project = Project::new("#include \"lib\"\nout float o;\nvoid main() { o = edge(o); }")
        .with("lib", "// moved\nfloat edge(float x) {\n  x += 1.0;\n  return x / 3.0 + x;\n}");
    let words = glslang::run(&project.unit().request()).words.unwrap();
    let function =
        crate::spirv::decode(&crate::spirv::split(&words).unwrap().functions[1]).unwrap();
    let insts = &function.blocks[0].insts;
    let division = insts.iter().find(|inst| inst.op == shadekiln_ir::Op::FDiv).unwrap();
    let refusal = Diagnostic::error(shadekiln_ir::Code::Unsupported, "no")
        .label(division.origin, "here")
        .label(Place::Declaration("o".into()), "there");
    let located = project.map().locate(refusal, Some(&function.symbol), &glslang::run);
    assert_eq!(project.labels(&located), ["lib:4 return x / 3.0 + x;", "a.frag:3 o"]);
    assert_eq!(project.show(&located.included_from[0]), "a.frag:2 \"lib\"");
}
