//! Hover, completion and signature help.

use serde_json::Value;

use super::assert_has;
use super::client::Editor;
use super::samples::{BOTH, GLSL, HLSL};
use crate::support::Folder;

#[test]
fn hovers_show_types_comments_values_slots_and_offsets() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        let hovers: [(&str, &[&str]); 12] = [
            ("|fog(depth)", &["float fog(float depth)", "How much light", "gets through."]),
            ("|lit *=", &[&format!("{} lit\n", sample.vec3)]),
            ("fade(|HALF)", &["const float HALF = 0.5"]),
            ("ground.|gloss", &["float gloss", "From 0 to 1.", "offset 12, size 4 in `Surface`"]),
            (
                "SCALED(|exposure)",
                &["float exposure", "offset 12, size 4 in `Camera`", "set 0, binding 0"],
            ),
            ("Surface |ground", &["offset 16, size 16"]),
            (" |albedo", &["set 1, binding 3", "hlsl: t 3"]),
            ("|Camera", &["hlsl: b 0"]),
            ("|SCALED(", &["#define SCALED(value) (fade(value) * 2.0)"]),
            (", |LEVEL", &["#define LEVEL 1", "An axis"]),
            ("#ifdef |FOG", &["is not defined"]),
            (").|rgb", &[&format!("{} rgb", sample.vec3)]),
        ];
        for (marked, parts) in hovers {
            assert_has(&editor.hover(sample.shader, marked), parts);
        }
        assert_has(&editor.hover(sample.header, "|exp("), &[" exp("]);
        assert_eq!(editor.hover(sample.header, "How |much"), "");
    }
}

#[test]
fn a_hover_in_glsl_shows_qualifiers_and_the_comment_above_them() {
    let text = "#version 450\n// From the mesh.\nlayout(location = 2) flat\nin int id;\n\
        void halve(int whole, out int part) { part = whole / 2; }\n\
        void main() { int part; halve(id, part); }";
    let folder = Folder::new(&[("a.frag", text)]);
    let mut editor = Editor::start(&folder);
    assert_has(&editor.hover("a.frag", "(|id"), &["flat in int id", "From the mesh."]);
    assert_has(&editor.hover("a.frag", "|halve(id"), &["void halve(int whole, out int part)"]);
}

#[track_caller]
fn assert_offers(offered: &[String], present: &[&str], absent: &[&str]) {
    for name in present {
        assert_eq!(offered.iter().filter(|it| it == name).count(), 1, "`{name}` among {offered:?}");
    }
    for name in absent {
        assert!(!offered.iter().any(|it| it == name), "`{name}` is offered");
    }
}

#[test]
fn members_and_swizzles_complete_in_half_typed_code() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        let half_typed = [
            "surface.|",
            "surface.gl|",
            "lit = fade(nothing, (surface.|",
            "if (depth > 0) { for (int i = 0; i < ground.|",
            "if (depth > 0) surface.|",
            "do { lit *= SCALED(surface.|",
            "lit *= SCALED(surface.|);",
            "Surface list[2]; float values[2] = { 1, list[0].|",
            "for (Surface it = surface; it.|",
        ];
        for typed in half_typed {
            assert_eq!(editor.offers(sample.shader, typed), ["color", "gloss"], "{typed}");
        }
        assert_offers(
            &editor.offers(sample.shader, "shade(surface).|"),
            &["x", "z", "xyz", "rgb"],
            &["w", "lit", "color"],
        );
        assert_offers(&editor.offers(sample.shader, "ground.color.xy.|"), &["y"], &["z"]);
    }
}

#[test]
fn names_in_scope_complete() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        let offered =
            editor.offers(sample.shader, "{ float gone; } float near; lit = |; float later;");
        let present = [
            "near",
            "lit",
            "depth",
            "eye",
            "fade",
            "Surface",
            "HALF",
            "SCALED",
            "LEVEL",
            "normalize",
            sample.vec3,
            "return",
        ];
        assert_offers(&offered, &present, &["gone", "later", "amount", "gloss", "Camera"]);
        assert_offers(
            &editor.offers(sample.shader, "#ifdef |\n#endif"),
            &["FOG", "SCALED"],
            &["lit"],
        );
        assert_offers(&editor.offers(sample.shader, "#|"), &["include", "ifdef"], &["lit"]);
        assert_offers(
            &editor.offers(sample.shader, "#ifdef FOG\nfloat thick; lit = |\n#endif"),
            &["thick", "FOG"],
            &[],
        );
        assert_eq!(editor.offers(sample.shader, "// lit.|"), [""; 0]);
        assert_eq!(editor.offers(sample.shader, "lit *= 1.|"), [""; 0]);
    }
}

#[test]
fn include_paths_complete() {
    for sample in BOTH {
        let folder = sample.folder();
        folder.write("include/noise/value.h", "");
        let mut editor = Editor::start(&folder);
        assert_eq!(
            editor.offers(sample.shader, "#include \"|"),
            ["noise", sample.header.strip_prefix("include/").unwrap()]
        );
        assert_eq!(editor.offers(sample.shader, "#include \"noise/v|\""), ["value.h"]);
    }
}

#[test]
fn built_ins_are_those_of_the_stage_and_the_version() {
    let body = "\nvoid main() {\n// here\n}";
    let (new, old) = (format!("#version 450{body}"), format!("#version 100{body}"));
    let compute = "[numthreads(1, 1, 1)] void main() {\n// here\n}";
    let folder = Folder::new(&[
        ("a.vert", &new),
        ("a.frag", &new),
        ("old.frag", &old),
        ("a.cs.hlsl", compute),
        ("a.vs.hlsl", body),
    ]);
    let mut editor = Editor::start(&folder);
    assert_offers(
        &editor.offers("a.vert", "|"),
        &["gl_Position", "texelFetch", "dvec2"],
        &["gl_FragCoord", "dFdx", "lerp"],
    );
    assert_offers(
        &editor.offers("a.frag", "|"),
        &["gl_FragCoord", "dFdx"],
        &["gl_Position", "subgroupAdd"],
    );
    assert_offers(
        &editor.offers("old.frag", "|"),
        &["gl_FragColor", "texture2D"],
        &["texelFetch", "dvec2"],
    );
    assert_offers(
        &editor.offers("a.cs.hlsl", "|"),
        &["GroupMemoryBarrierWithGroupSync", "lerp", "float4x4"],
        &["clip", "mix"],
    );
    assert_offers(
        &editor.offers("a.vs.hlsl", "|"),
        &["mul"],
        &["ddx", "GroupMemoryBarrierWithGroupSync"],
    );

    let folder = HLSL.folder();
    assert_offers(
        &Editor::start(&folder).offers(HLSL.shader, "albedo.|"),
        &["Sample", "Load", "GetDimensions"],
        &["Append", "x"],
    );
}

#[test]
fn hlsl_completes_after_template_arguments_and_in_methods() {
    let shader = "template <typename T> struct Box { static const T none = 0; T value; };
namespace math { float half_of(float x) { return x / 2; } }
ByteAddressBuffer bytes;
struct Light { float power; float get() {\n// here\nreturn power; } };";
    let folder = Folder::new(&[("a.hlsl", shader)]);
    let mut editor = Editor::start(&folder);
    assert_eq!(editor.offers("a.hlsl", "Box<int>::|"), ["none", "value"]);
    assert_eq!(editor.offers("a.hlsl", "bytes.Load<Light>(0).|"), ["power", "get"]);
    assert_eq!(editor.offers("a.hlsl", "math::|"), ["half_of"]);
    assert_offers(
        &editor.offers("a.hlsl", "|"),
        &["power", "math", "bytes"],
        &["half_of", "value"],
    );
}

/// The label of the active signature, and the text of its active parameter.
fn active(help: &Value) -> (String, String) {
    let signature =
        &help["signatures"][help["activeSignature"].as_u64().expect("a signature") as usize];
    let label = signature["label"].as_str().unwrap();
    let ends =
        &signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"];
    (
        label.into(),
        label[ends[0].as_u64().unwrap() as usize..ends[1].as_u64().unwrap() as usize].into(),
    )
}

#[test]
fn signatures_follow_the_cursor() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.edit(
            sample.header,
            "// How",
            "float blend(float from, float to, float by) { return by; }\n// How",
        );
        let mut help = |typed| editor.while_typing("signatureHelp", sample.shader, typed);
        assert_eq!(
            active(&help("lit *= fog(|")),
            ("float fog(float depth)".into(), "float depth".into())
        );
        assert_eq!(
            help("lit *= fog(|")["signatures"][0]["documentation"],
            "How much light\ngets through."
        );
        assert_eq!(active(&help("blend(max(1, 2), (3 + |")).1, "float to");
        assert_eq!(active(&help("blend(1, 2, fog(1)|);")).1, "float by");
        assert_eq!(active(&help("SCALED(|")).1, "value");
        assert_eq!(help("fade(|")["signatures"].as_array().unwrap().len(), 2);
        assert_has(&active(&help("clamp(lit, 0.0, |")).0, &[" clamp("]);
        assert_eq!(help("fog(1); |"), Value::Null);
    }
    let folder = HLSL.folder();
    assert_has(
        &active(&Editor::start(&folder).while_typing(
            "signatureHelp",
            HLSL.shader,
            "albedo.Sample(smooth, |",
        ))
        .1,
        &["float2"],
    );
    let folder = GLSL.folder();
    assert_eq!(
        active(&Editor::start(&folder).while_typing(
            "signatureHelp",
            GLSL.shader,
            "Surface(lit, |"
        ))
        .1,
        "float gloss"
    );
}
