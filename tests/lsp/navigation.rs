//! Definitions, references and symbols.

use serde_json::{Value, json};

use super::client::Editor;
use super::samples::BOTH;
use crate::support::{Folder, frag};

impl Editor<'_> {
    #[track_caller]
    fn find(&mut self, method: &str, path: &str, marked: &str) -> Vec<String> {
        let locations = self.ask(method, path, marked);
        self.lines(&locations)
    }
}

#[test]
fn definitions_are_found_through_includes_macros_and_branches() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        let from_shader = [
            ("sha|de(", sample.in_header(15)),
            ("|fog(depth)", sample.in_header(12)),
            ("fade|(HALF)", sample.in_header(8)),
            ("ground.|gloss", sample.in_header(6)),
            ("|Surface surface", sample.in_header(4)),
            ("|SCALED(", sample.in_header(2)),
            ("SCALED(|exposure", sample.in_shader(6)),
            ("|lit *=", sample.in_shader(9)),
            ("#include \"sur|face", sample.in_header(1)),
            ("#ifdef |FOG", "workspace.toml:8".into()),
        ];
        for (marked, place) in from_shader {
            assert_eq!(editor.find("definition", sample.shader, marked), [place], "{marked}");
        }
        for (marked, line) in
            [("|fade(surface", 9), ("(|fade(value)", 8), ("fade(|value)", 2), ("0.25 * |depth", 12)]
        {
            assert_eq!(
                editor.find("definition", sample.header, marked),
                [sample.in_header(line)],
                "{marked}"
            );
        }
        assert_eq!(editor.ask("definition", sample.header, "|exp("), Value::Null);
    }
}

#[test]
fn a_name_that_permutations_declare_apart_has_each_definition() {
    let shader = frag(
        "tint()",
        "float tint();\n#ifdef A\nfloat tint() { return 1; }\n#else\nfloat tint() { return 2; }\n#endif",
    );
    let folder = Folder::new(&[
        ("workspace.toml", "[[shader]]\npath = 'a.frag'\npermutations = { A = [false, true] }"),
        ("a.frag", &shader),
    ]);
    let mut editor = Editor::start(&folder);
    assert_eq!(editor.find("definition", "a.frag", "vec4(|tint"), ["a.frag:6", "a.frag:4"]);
    assert_eq!(editor.find("declaration", "a.frag", "vec4(|tint"), ["a.frag:2"]);
}

#[test]
fn references_cover_every_branch_and_tell_namesakes_apart() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        let (header, shader) = (|line| sample.in_header(line), |line| sample.in_shader(line));
        assert_eq!(
            editor.find("references", sample.header, "float |fog"),
            [header(12), shader(11)]
        );
        assert_eq!(
            editor.find("references", sample.header, "float |fade"),
            [header(2), header(8), shader(16)]
        );
        assert_eq!(
            editor.find("references", sample.header, "float |gloss"),
            [header(6), header(16), shader(13)]
        );
        assert_eq!(
            editor.find("references", sample.header, "fog(float |depth"),
            [header(12), header(13)]
        );
        assert_eq!(
            editor.find("references", sample.shader, "|lit = "),
            [9, 11, 13, 16].map(shader)
        );
        assert_eq!(
            editor.ask("documentHighlight", sample.shader, "|lit = ").as_array().unwrap().len(),
            3
        );
    }
}

#[test]
fn names_resolve_in_a_function_that_does_not_parse() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.edit(sample.shader, "// here", "if (shade(surface).x > ) { lit.");
        assert_eq!(editor.find("definition", sample.shader, "if (|shade"), [sample.in_header(15)]);
        assert_eq!(
            editor.find("definition", sample.shader, "if (shade(|surface"),
            [sample.in_shader(8)]
        );
    }
}

#[test]
fn hlsl_has_namespaces_methods_templates_and_enums() {
    let shader = "namespace a {
float get() { return 1; }
enum Mode { Fast, Slow };
}
struct Base { float weight; };
struct Light : Base {
    float get() { return weight; }
    static float unit();
};
float Light::unit() { return 1; }
template <typename T> T twice(T value) { return value.get() * 2 > 0 ? value : value; }
template <typename T> T unused(T value) { return a::get() * value; }
ConstantBuffer<Base> constants;
float4 main() : SV_Target {
    Light light = (Light)0;
    return a::get() + twice(light).weight + a::Slow + Light::unit() + constants.weight;
}
"
    .replace("return value.get() * 2 > 0 ? value : value;", "value.get(); return value;");
    let folder = Folder::new(&[("a.hlsl", &shader)]);
    let mut editor = Editor::start(&folder);
    let lines = |lines: &[usize]| Vec::from_iter(lines.iter().map(|line| format!("a.hlsl:{line}")));
    assert_eq!(editor.find("references", "a.hlsl", "float |get() { return 1"), lines(&[2, 12, 16]));
    assert_eq!(editor.find("references", "a.hlsl", "float |get() { return w"), lines(&[7, 11]));
    assert_eq!(editor.find("references", "a.hlsl", "float |weight"), lines(&[5, 7, 16, 16]));
    assert_eq!(editor.find("references", "a.hlsl", "float |unit"), lines(&[8, 10, 16]));
    assert_eq!(editor.find("references", "a.hlsl", "namespace |a"), lines(&[1, 12, 16, 16]));
    assert_eq!(editor.find("references", "a.hlsl", "typename |T"), lines(&[11, 11, 11]));
    assert_eq!(editor.find("definition", "a.hlsl", "+ |twice"), lines(&[11]));
    assert_eq!(editor.find("definition", "a.hlsl", "a::|Slow"), lines(&[3]));
    editor.assert_clean();
}

#[test]
fn symbols_come_from_every_branch() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.edit(sample.header, "// How", "#ifdef FOG\nvoid only_with_fog() {}\n#endif\n// How");
        let symbols = editor.request(
            "textDocument/documentSymbol",
            json!({ "textDocument": { "uri": editor.uri(sample.header) } }),
        );
        let names = |list: &Value| {
            Vec::from_iter(
                list.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()),
            )
        };
        assert_eq!(
            names(&symbols),
            ["SCALED", "HALF", "Surface", "fade", "fade", "only_with_fog", "fog", "shade"]
        );
        assert_eq!(names(&symbols[2]["children"]), ["color", "gloss"]);
        assert_eq!(editor.covered(sample.header, &symbols[5]["range"]), "void only_with_fog() {}");

        let found = editor.request("workspace/symbol", json!({ "query": "wfog" }));
        assert_eq!(names(&found), ["only_with_fog"]);
        assert_eq!(editor.lines(&json!([found[0]["location"]])), [sample.in_header(11)]);
    }
}
