//! Diagnostics as one types, their quick fixes, and `kiln check FILE`.

use serde_json::json;

use super::assert_has;
use super::client::Editor;
use super::samples::{BOTH, GLSL, HLSL};
use crate::support::{Folder, frag};

#[test]
fn an_error_in_a_branch_that_is_not_active_names_its_permutations() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.edit(sample.shader, "fog(depth)", "fog(dpeth)");
        editor.wait_for_diagnostics(1);
        assert_has(
            &editor.only_diagnostic(),
            &[": dpeth: ", "did you mean `depth`?", "2 of 4 permutations", "(with FOG)"],
        );
        editor.close(sample.shader);
        editor.assert_clean();
    }
}

#[test]
fn the_active_permutation_is_answered_first() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.open(sample.shader);
        editor.assert_clean();
        editor.edit(
            sample.shader,
            "fog(depth);\n#else\n    lit += eye",
            "fog(one);\n#else\n    lit += other",
        );
        let first =
            editor.wait_for(|it| it["params"]["version"] == 2)["params"]["diagnostics"].clone();
        assert_eq!(first.as_array().unwrap().len(), 1, "{first}");
        assert_has(first[0]["message"].as_str().unwrap(), &["`other`"]);
        assert_eq!(editor.settled().len(), 2);
    }
}

#[test]
fn an_edit_of_a_header_checks_what_includes_it() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.edit(sample.header, "float fog(", "float mist(");
        assert_has(&editor.only_diagnostic(), &[sample.shader, ": fog: ", "with FOG"]);
        editor.edit(sample.header, "float mist(float depth", "float fog(float far");
        assert_has(&editor.only_diagnostic(), &[sample.header, ": depth: ", "all 4 permutations"]);
        let related = &editor.diagnostics[sample.header][0]["relatedInformation"];
        assert!(
            related
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["location"]["uri"] == editor.uri(sample.shader)),
            "{related}"
        );
    }
}

#[test]
fn mismatches_and_refusals_appear() {
    let config =
        "[workspace]\ntargets = ['spirv', 'wgsl']\n[[program]]\nstages = ['a.vert', 'a.frag']";
    let vertex = "#version 450\nlayout(location = 0) out vec2 uv;\nvoid main() { uv = vec2(0); }";
    let fragment = frag("uv.x", "layout(location = 0) in vec2 uv;");
    let folder =
        Folder::new(&[("workspace.toml", config), ("a.vert", vertex), ("a.frag", &fragment)]);
    let mut editor = Editor::start(&folder);
    editor.edit("a.frag", "in vec2", "flat in ivec2");
    assert_has(&editor.only_diagnostic(), &[": uv: "]);
    assert_eq!(editor.diagnostics.values().flatten().next().unwrap()["code"], "mismatch");
    editor.edit("a.frag", "flat in ivec2", "in vec2");
    editor.edit("a.frag", "vec4(uv.x)", "vec4(sqrt(double(uv.x)))");
    editor.only_diagnostic();
    assert_eq!(editor.diagnostics["a.frag"][0]["code"], "unsupported");
}

#[test]
fn wgsl_and_the_workspace_file_get_diagnostics() {
    let wgsl = "@fragment fn main() -> @location(0) vec4f { return vec4f(1.0); }";
    let folder =
        Folder::new(&[("workspace.toml", "[[shader]]\npath = 'a.wgsl'\n"), ("a.wgsl", wgsl)]);
    let mut editor = Editor::start(&folder);
    editor.edit("a.wgsl", "1.0", "one");
    assert_has(&editor.only_diagnostic(), &["a.wgsl: one: "]);
    editor.edit("workspace.toml", "path", "pth");
    assert_has(&editor.settled().join("\n"), &["workspace.toml: pth: ", "did you mean `path`?"]);
}

#[test]
fn a_change_of_the_workspace_file_takes_effect_at_once() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.edit(sample.shader, "fog(depth)", "fog(dpeth)");
        editor.wait_for_diagnostics(1);
        folder.edit("workspace.toml", "[false, true]", "[false]");
        editor.wait_for_diagnostics(0);
        editor.edit("workspace.toml", "[false]", "[true]");
        assert_has(&editor.only_diagnostic(), &["all 2 permutations"]);
    }
}

#[test]
fn a_workspace_file_may_come_and_go() {
    let folder = Folder::new(&[("deep/a.frag", &frag("LEVEL", ""))]);
    let mut editor = Editor::start(&folder);
    editor.open("deep/a.frag");
    editor.wait_for_diagnostics(1);
    folder.write("deep/workspace.toml", "[[shader]]\npath = 'a.frag'\ndefines = { LEVEL = 1 }");
    editor.wait_for_diagnostics(0);
    folder.remove("deep/workspace.toml");
    editor.wait_for_diagnostics(1);
}

#[test]
fn with_no_workspace_a_header_is_checked_through_the_shaders_that_include_it() {
    for sample in BOTH {
        let folder = sample.loose_folder();
        let mut editor = Editor::start(&folder);
        editor.open(sample.header);
        editor.assert_clean();
        editor.edit(sample.header, " shade(", " light(");
        assert_has(&editor.only_diagnostic(), &[sample.shader, ": shade: "]);
        editor.close(sample.header);
        editor.edit(sample.shader, "eye * ", "ear * ");
        assert_has(&editor.only_diagnostic(), &[sample.shader, ": ear: "]);
    }
}

#[test]
fn a_lone_file_needs_no_stage_and_no_entry_point() {
    let vertex = "#version 450\nvoid main() { gl_Position = vec4(1); }";
    let several = "float4 VS() : SV_Position { return 1; }\nfloat4 PS() : SV_Target { return 2; }";
    let folder = Folder::new(&[
        ("a.glsl", vertex),
        ("b.hlsl", several),
        ("c.glsl", "uint one() { return 1u; }"),
    ]);
    let mut editor = Editor::start(&folder);
    ["a.glsl", "b.hlsl", "c.glsl"].into_iter().for_each(|path| editor.open(path));
    editor.assert_clean();
    editor.edit("b.hlsl", "2", "two");
    assert_has(&editor.only_diagnostic(), &["b.hlsl: two: "]);
}

#[test]
fn a_buffer_that_was_never_saved_is_checked() {
    let folder = Folder::new(&[]);
    let mut editor = Editor::start(&folder);
    let document = json!({ "uri": "untitled:Untitled-1", "languageId": "glsl", "version": 1, "text": frag("nothing", "") });
    editor.notify("textDocument/didOpen", json!({ "textDocument": document }));
    editor.wait_for_diagnostics(1);
    assert_has(
        editor.diagnostics["untitled:Untitled-1"][0]["message"].as_str().unwrap(),
        &["`nothing`"],
    );
}

#[test]
fn a_header_outside_the_workspace_is_checked_through_it() {
    let shader = frag("LEVEL * half_of(1.0)", "#include \"half.glsl\"");
    let config = "[[shader]]\npath = 'a.frag'\ninclude = ['../common']\ndefines = { LEVEL = 1 }";
    let header = "float half_of(float x) { return x / 2; }";
    let folder = Folder::new(&[
        ("game/workspace.toml", config),
        ("game/a.frag", &shader),
        ("common/half.glsl", header),
    ]);
    let mut editor = Editor::start(&folder);
    editor.edit("common/half.glsl", "x /", "y /");
    assert_has(&editor.only_diagnostic(), &["common/half.glsl: y: "]);
}

/// Makes a mistake, takes the one fix that is offered, and expects `mended` in its place.
#[track_caller]
fn assert_fix(editor: &mut Editor, path: &str, [right, wrong, mended]: [&str; 3]) {
    let before = editor.text(path);
    editor.edit(path, right, wrong);
    editor.settled();
    let range = editor.diagnostics[path].first().expect("a diagnostic")["range"].clone();
    let context = json!({ "diagnostics": [], "only": ["quickfix"] });
    let actions = editor.request(
        "textDocument/codeAction",
        json!({ "textDocument": { "uri": editor.uri(path) }, "range": range, "context": context }),
    );
    assert!(actions[0].is_object(), "no fix for {:?}", editor.settled());
    editor.apply(&actions[0]["edit"]);
    assert_has(&editor.text(path), &[mended]);
    editor.assert_clean();
    editor.splice(path, 0..editor.text(path).len(), &before);
}

#[test]
fn each_suggestion_is_a_quick_fix() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        let longer = format!("{0} wide = lit;", sample.vec4);
        let padded = format!("= {}(lit, 0);", sample.vec4);
        let fixes = [
            ["fog(depth)", "fgo(depth)", "fog(depth)"],
            ["ground.gloss", "ground.glos", "ground.gloss"],
            ["fog(depth);", "fog(depth)", "fog(depth);"],
            ["fog(depth);", "fog(depth;", "fog(depth);"],
            ["\"surface.", "\"surfce.", "#include \"surface."],
            ["\"surface.", "\"Surface.", "#include \"surface."],
            ["// here", &longer, &padded],
        ];
        for fix in
            fixes.into_iter().filter(|fix| cfg!(target_os = "linux") || fix[1] != "\"Surface.")
        {
            assert_fix(&mut editor, sample.shader, fix);
        }
        assert_fix(&mut editor, "workspace.toml", ["targets", "tragets", "targets ="]);
        assert_fix(&mut editor, "workspace.toml", ["\"spirv\"", "\"spriv\"", "\"spirv\""]);
        assert_fix(&mut editor, "workspace.toml", ["src/lit", "src/lti", sample.shader]);
    }
}

#[test]
fn the_suggestions_of_one_language_are_quick_fixes() {
    let folder = GLSL.folder();
    let mut editor = Editor::start(&folder);
    assert_fix(&mut editor, GLSL.shader, ["// here", "vec2 two = lit + lit;", "(lit + lit).xy;"]);
    assert_fix(&mut editor, GLSL.shader, ["// here", "int whole = depth;", "= int(depth);"]);
    assert_fix(
        &mut editor,
        GLSL.shader,
        [
            "// here",
            "lit = subgroupAdd(lit);",
            "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic",
        ],
    );

    assert_fix(&mut editor, GLSL.header, ["exp(", "rsqrt(", "inversesqrt("]);

    let folder = HLSL.folder();
    let mut editor = Editor::start(&folder);
    assert_fix(&mut editor, HLSL.header, ["exp(", "fract(", "frac("]);
    assert_fix(
        &mut editor,
        HLSL.header,
        ["static const float", "const float", "static const float HALF"],
    );
}

#[test]
fn check_takes_files() {
    for sample in BOTH {
        let folder = sample.folder();
        folder.write("src/broken.frag", frag("nothing", ""));
        folder.kiln(&format!("check {} {}", sample.shader, sample.header)).expect(0);
        assert_has(&folder.kiln("check src/broken.frag").expect(1).stderr, &["`nothing`"]);
        assert_has(&folder.kiln("check src/absent.frag").expect(1).stderr, &["no such file"]);
        folder.edit(sample.shader, "fog(depth)", "fog(dpeth)");
        let name = sample.header.strip_prefix("include/").unwrap();
        assert_has(
            &folder.kiln(&format!("check -C include {name}")).expect(1).stderr,
            &["`dpeth`", "2 of 4 permutations"],
        );
        assert!(!folder.has("build"));

        let folder = sample.loose_folder();
        let before = folder.tree("");
        folder.kiln(&format!("check {}", sample.header)).expect(0);
        assert!(folder.tree("") == before, "it has left a file");
        folder.edit(sample.header, " shade(", " light(");
        assert_has(
            &folder.kiln(&format!("check {}", sample.header)).expect(1).stderr,
            &[sample.shader, "`shade`"],
        );
    }
}
