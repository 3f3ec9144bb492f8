//! The active permutation.

use serde_json::{Value, json};

use super::assert_has;
use super::client::Editor;
use super::samples::{BOTH, GLSL};

/// The lines that are dimmed, counted from 1.
fn dimmed(editor: &mut Editor, path: &str) -> Vec<u64> {
    let tokens = editor.request(
        "textDocument/semanticTokens/full",
        json!({ "textDocument": { "uri": editor.uri(path) } }),
    );
    let steps = tokens["data"].as_array().unwrap().iter().step_by(5).map(|it| it.as_u64().unwrap());
    let lines = steps.scan(1, |line, step| {
        *line += step;
        Some(*line)
    });
    lines.collect()
}

#[test]
fn choosing_a_permutation_dims_other_lines_and_shows_other_output() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        editor.open(sample.shader);
        editor.open(sample.header);
        let (shader, header) = (editor.uri(sample.shader), editor.uri(sample.header));
        let listed = editor.command("kiln.permutations", json!([header]));
        assert_eq!(listed["active"], format!("{}.LEVEL-1", sample.shader));
        assert_eq!(listed["names"].as_array().unwrap().len(), 4);
        assert_eq!(dimmed(&mut editor, sample.shader), [11]);
        let output = |editor: &mut Editor, target| {
            editor.command("kiln.showOutput", json!([shader, target]))["text"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        assert!(!output(&mut editor, "msl").contains("exp("));

        let name = format!("{}.FOG+LEVEL-2", sample.shader);
        editor.command("kiln.selectPermutation", json!([header, name]));
        assert_eq!(dimmed(&mut editor, sample.shader), [13]);
        let told = editor
            .heard
            .iter()
            .rfind(|it| it["method"] == "kiln/activePermutation" && it["params"]["uri"] == shader)
            .unwrap();
        assert_eq!(
            (&told["params"]["name"], &told["params"]["inactive"][0]["start"]["line"]),
            (&json!(name), &json!(12))
        );
        assert_has(&output(&mut editor, "msl"), &["metal_stdlib", "exp("]);
        assert_has(&output(&mut editor, "spirv"), &["OpEntryPoint"]);
        assert_has(&editor.hover(sample.shader, ", |LEVEL"), &["#define LEVEL 2"]);

        let shown = output(&mut editor, "dxil");
        folder.build("");
        assert_eq!(shown, folder.read(&format!("build/hlsl/{name}.hlsl")));
    }
}

#[test]
fn a_dim_line_offers_a_permutation_that_compiles_it() {
    for sample in BOTH {
        let folder = sample.folder();
        let mut editor = Editor::start(&folder);
        let at = editor.at(sample.shader, "|fog(depth)");
        let range = json!({ "start": at["position"], "end": at["position"] });
        let actions = editor.request("textDocument/codeAction", json!({ "textDocument": at["textDocument"], "range": range, "context": { "diagnostics": [] } }));
        editor.request("workspace/executeCommand", actions[0]["command"].clone());
        assert_eq!(dimmed(&mut editor, sample.shader), [13]);
    }
}

#[test]
fn a_command_with_no_arguments_asks_the_user() {
    let folder = GLSL.folder();
    let mut editor = Editor::start(&folder);
    editor.open(GLSL.shader);
    for (command, choice) in
        [("kiln.selectPermutation", "src/lit.frag.FOG+LEVEL-1"), ("kiln.showOutput", "wgsl")]
    {
        assert_eq!(editor.command(command, json!([])), Value::Null);
        let question = editor
            .heard
            .iter()
            .rfind(|it| it["method"] == "window/showMessageRequest")
            .unwrap()
            .clone();
        assert!(
            question["params"]["actions"].as_array().unwrap().contains(&json!({ "title": choice }))
        );
        editor.send(json!({ "id": question["id"], "result": { "title": choice } }));
    }
    let uri = editor.wait_for(|it| it["method"] == "window/showDocument")["params"]["uri"].clone();
    let path = uri
        .as_str()
        .unwrap()
        .replace("%3A", ":")
        .replace(if cfg!(windows) { "file:///" } else { "file://" }, "");
    assert_has(&std::fs::read_to_string(&path).unwrap(), &["@fragment", "exp("]);
    editor.notify("exit", Value::Null);
    editor.child.wait().unwrap();
    assert!(!std::path::Path::new(&path).exists());
}
