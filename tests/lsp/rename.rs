//! A rename reaches every permutation, or is refused with the reason.

use super::assert_has;
use super::client::Editor;
use super::samples::{BOTH, HLSL};
use crate::support::{Folder, frag};

#[test]
fn each_kind_of_name_is_renamed_in_every_branch() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        let (header, shader) = (sample.header, sample.shader);
        let renames = [
            (header, "float |fog", 2),
            (header, "float |fade", 3),
            (header, "float |gloss", 3),
            (header, "struct |Surface", 4 + usize::from(sample.vec3 == "vec3")),
            (header, "#define |SCALED", 2),
            (header, "(|value)", 2),
            (header, "float |HALF", 2),
            (header, "(float |depth", 2),
            (shader, "|lit = ", 4),
            (shader, "float |exposure", 2),
        ];
        for (number, (path, marked, count)) in renames.into_iter().enumerate() {
            let new = format!("name{number}");
            editor.rename(path, marked, &new).unwrap();
            assert_eq!(
                (editor.text(header) + &editor.text(shader)).matches(&new).count(),
                count,
                "{marked}"
            );
            editor.assert_clean();
        }
        editor.save_all();
        folder.build("");
    }
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        let (header, shader) = (sample.header, sample.shader);
        let refusals = [
            (shader, " |main(", "start", "the entry point"),
            (shader, "#ifdef |FOG", "MIST", "workspace.toml defines it"),
            (header, "|exp(", "power", "built in"),
            (header, "float |fog", "2fog", "is no name"),
            (header, "float |fog", "while", "a reserved word"),
            (header, "float |fog", sample.vec3, "a reserved word"),
            (header, "float |fog", "fade", "defined twice"),
            (header, "float |fog", "exp", ""),
            (header, "float |fog", "LEVEL", "an error"),
            (shader, "|lit = ", "eye", "stand for something else"),
        ];
        for (path, marked, new, reason) in refusals {
            assert_has(&editor.rename(path, marked, new).expect_err(new), &[reason]);
        }
        let params = editor.at(shader, " |main(");
        assert!(editor.try_request("textDocument/prepareRename", params).is_err());
        let range = editor.ask("prepareRename", header, "float f|og");
        assert_eq!(editor.covered(header, &range), "fog");
        editor.assert_clean();
    }
}

#[test]
fn a_name_that_is_pasted_or_unchecked_is_refused() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.edit(
            sample.header,
            "#pragma once",
            "#pragma once\n#define JOIN(a, b) a##b\n#define BOTH(a) (a + a##2)",
        );
        editor.edit(sample.shader, "// here", "float x = 1, x2 = 2; lit *= JOIN(f, og)(BOTH(x));");
        editor.assert_clean();
        assert_has(
            &editor.rename(sample.header, "float |fog", "mist").unwrap_err(),
            &["pasting with `##`", &sample.in_shader(15)],
        );
        assert!(editor.rename(sample.shader, "float |x =", "y").is_err());
        editor.edit(sample.shader, "ground.gloss", "gruond.gloss");
        assert_has(
            &editor.rename(sample.header, "float |gloss", "shine").unwrap_err(),
            &["has an error", &sample.in_shader(13)],
        );
    }
}

#[test]
fn a_name_in_a_method_of_a_local_struct_is_refused() {
    let sample = HLSL;
    let folder = sample.folder();
    let mut editor = Editor::start(&folder);
    // After a rename of the second method, the first would quietly call the header's function.
    let local = "struct Local { float f() { return fog(1); } float fog(int x) { return x; } };";
    editor.edit(sample.shader, "// here", local);
    editor.assert_clean();
    let refusal = editor.rename(sample.shader, "float |fog(int", "mist").unwrap_err();
    assert_has(&refusal, &["a local struct"]);
}

#[test]
fn code_that_no_permutation_compiles_is_left_and_named() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.edit(sample.shader, "// here", "#if 0\nfog(1);\n#endif");
        editor.rename(sample.header, "float |fog", "mist").unwrap();
        assert_has(&editor.text(sample.shader), &["mist(depth)", "fog(1)"]);
        let said = editor.heard.iter().find(|it| it["method"] == "window/showMessage").unwrap();
        assert_has(
            said["params"]["message"].as_str().unwrap(),
            &[&sample.in_shader(16), "no permutation compiles"],
        );
    }
}

#[test]
fn a_varying_is_renamed_in_the_other_stage_and_a_pinned_name_is_not() {
    let config = "[[program]]\nstages = ['a.vert', 'a.frag']\nbindings = { image = 4 }";
    let vertex = "#version 450\nout vec2 uv;\nfloat own;\nvoid main() { uv = vec2(own); }";
    let fragment =
        frag("texture(image, uv) * own", "in vec2 uv;\nfloat own;\nuniform sampler2D image;");
    let folder =
        Folder::new(&[("workspace.toml", config), ("a.vert", vertex), ("a.frag", &fragment)]);
    let mut editor = Editor::start(&folder);
    editor.rename("a.vert", "vec2 |uv", "place").unwrap();
    editor.rename("a.vert", "float |own", "mine").unwrap();
    assert_has(&editor.text("a.frag"), &["in vec2 place;", "(image, place) * own"]);
    assert_has(
        &editor.rename("a.frag", "sampler2D |image", "picture").unwrap_err(),
        &["workspace.toml names it"],
    );
    editor.assert_clean();
}

#[test]
fn with_no_workspace_shaders_that_are_not_open_are_renamed_too() {
    for sample in BOTH {
        let folder = sample.loose_folder();
        let other = sample.shader.replace("lit", "other");
        folder.write(&other, folder.read(sample.shader));
        let mut editor = Editor::start(&folder);
        editor.rename(sample.shader, "|shade(", "light").unwrap();
        assert_has(&editor.text(&other), &["light(surface)"]);
        editor.assert_clean();
    }
}
