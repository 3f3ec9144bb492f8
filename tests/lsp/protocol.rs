//! The server is safe to start in any folder, and outlives bad messages.

use serde_json::{Value, json};

use super::assert_has;
use super::client::Editor;
use super::samples::{BOTH, GLSL};
use crate::support::{Folder, frag};

#[test]
fn it_starts_and_ends_as_the_protocol_says() {
    let folder = GLSL.folder();
    let mut editor = Editor::spawn(&folder, folder.command("lsp --stdio"));
    assert_eq!(
        editor.try_request("workspace/symbol", json!({ "query": "" })).unwrap_err()["code"],
        -32002
    );
    let mut editor = editor.initialized();
    editor.request("shutdown", Value::Null);
    assert_eq!(
        editor.try_request("workspace/symbol", json!({ "query": "" })).unwrap_err()["code"],
        -32600
    );
    editor.notify("exit", Value::Null);
    assert_eq!(editor.child.wait().unwrap().code(), Some(0));
    folder.kiln("lsp").expect(1);
}

#[test]
fn a_bad_message_costs_one_request() {
    let folder = GLSL.folder();
    let mut editor = Editor::start(&folder);
    let bodies: [(&[u8], i64); 4] = [
        (b"{\"id\": 1, ", -32700),
        (b"\xff\xfe", -32700),
        (b"[1]", -32600),
        (b"{\"id\": 1.5, \"method\": \"x\"}", -32600),
    ];
    for (body, code) in bodies {
        editor
            .write(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
        assert_eq!(editor.wait_for(|it| it["error"].is_object())["error"]["code"], code);
    }
    editor.write(
        b"Content-Length: 99999999999999\r\n\r\n{}no header\n\nContent-Length: many\r\n\r\n{}",
    );
    assert_eq!(editor.try_request("no/such", json!({})).unwrap_err()["code"], -32601);
    assert_eq!(
        editor.try_request("textDocument/hover", json!({ "position": -1 })).unwrap_err()["code"],
        -32602
    );
    let mut far = editor.at(GLSL.shader, "|fog");
    far["position"] = json!({ "line": 9999, "character": 9999 });
    assert_eq!(editor.request("textDocument/hover", far.clone()), Value::Null);
    far["textDocument"]["uri"] = editor.uri("closed.frag").into();
    assert_has(
        editor.try_request("textDocument/hover", far).unwrap_err()["message"].as_str().unwrap(),
        &["is not open"],
    );
    assert_has(&editor.hover(GLSL.shader, "|fog"), &["float fog("]);
}

#[test]
fn a_request_that_is_cancelled_is_not_answered() {
    let folder = GLSL.folder();
    let axes: String = "ABCDEFGH".chars().map(|axis| format!("{axis} = [false, true]\n")).collect();
    folder.edit("workspace.toml", "FOG = ", &format!("{axes}FOG = "));
    let mut editor = Editor::start(&folder);
    let mut params = editor.at(GLSL.shader, "|fog");
    params["newName"] = "mist".into();
    editor.send(json!({ "id": "slow", "method": "textDocument/rename", "params": params }));
    editor.notify("$/cancelRequest", json!({ "id": "slow" }));
    assert_eq!(editor.wait_for(|it| it["id"] == "slow")["error"]["code"], -32800);
    assert_has(&editor.hover(GLSL.shader, "|fog"), &["float fog("]);
}

#[test]
fn positions_count_utf16_units_with_any_line_ends() {
    for sample in BOTH {
        for (mark, end) in [("", "\r\n"), ("", "\r"), ("\u{feff}", "\n")] {
            let folder = sample.folder();
            for path in [sample.shader, sample.header] {
                let text = folder.read(path).replace("fog(", "/* é😀 */ fog(").replace('\n', end);
                folder.write(path, format!("{mark}{text}"));
            }
            let mut editor = Editor::start(&folder);
            editor.edit(sample.shader, "fog(depth)", "fog(/*😀*/dpeth)");
            assert_has(&editor.only_diagnostic(), &[": dpeth: "]);
            editor.edit(sample.shader, "dpeth", "depth");
            editor.rename(sample.shader, "|fog(", "mist").unwrap();
            assert_has(&editor.text(sample.header), &["/* é😀 */ mist(float"]);
            editor.assert_clean();
        }
    }
}

#[test]
fn odd_paths_are_encoded() {
    let folder = Folder::new(&[("my [1] é#%/a b.frag", &frag("nothing", ""))]);
    let mut editor = Editor::start(&folder);
    editor.open("my [1] é#%/a b.frag");
    assert_has(&editor.only_diagnostic(), &["my [1] é#%/a b.frag: nothing: "]);
}

#[cfg(unix)]
#[test]
fn a_file_that_is_open_through_a_link_is_the_same_file() {
    let folder = GLSL.folder();
    folder.link("other/linked.glsl", "../include/surface.glsl");
    let mut editor = Editor::start(&folder);
    editor.edit("other/linked.glsl", "0.25", "quarter");
    assert_has(&editor.only_diagnostic(), &["other/linked.glsl: quarter: ", "all 4 permutations"]);
}

#[cfg(unix)]
#[test]
fn it_writes_nothing_and_starts_no_program() {
    let config = "[workspace]\ntargets = ['spirv', 'dxil', 'dxbc', 'metallib']\npack = 'all.pack'
        [compilers.own]\ncommand = ['./bin/own', '{input}', '{output}']\nversion = ['./bin/own']\nextensions = ['own']
        [[shader]]\npath = 'a.own'\n[[shader]]\npath = 'a.frag'\n[[shader]]\npath = 'b.frag'\ncompiler = 'glslang'
        [[shader]]\npath = 'a.ps.hlsl'\ncompiler = 'dxc'";
    let (glsl, hlsl) = (frag("1", "// here"), "float4 main() : SV_Target { return 1; }");
    let folder = Folder::new(&[
        ("workspace.toml", config),
        ("a.own", "x"),
        ("a.frag", &glsl),
        ("b.frag", &glsl),
        ("a.ps.hlsl", hlsl),
        ("bin/.keep", ""),
    ]);
    for program in ["own", "dxc", "fxc", "metal", "glslang"] {
        folder.write_script(
            &format!("bin/{program}"),
            &format!(": >'{}'", folder.path("ran").display()),
        );
    }
    let (before, mut command) = (folder.tree(""), folder.command("lsp"));
    command.env("PATH", folder.path("bin"));
    let mut editor = Editor::spawn(&folder, command).initialized();
    ["a.own", "a.frag", "b.frag", "a.ps.hlsl"].into_iter().for_each(|path| editor.open(path));
    assert!(editor.settled().len() >= 4);
    assert!(
        editor.diagnostics.values().flatten().all(|it| it["severity"] == 3),
        "{:#?}",
        editor.diagnostics
    );
    editor.command("kiln.showOutput", json!([editor.uri("a.frag"), "metallib"]));
    assert_has(&editor.hover("a.ps.hlsl", "|main"), &["float4 main()"]);
    assert!(folder.tree("") == before && !folder.has("build") && !folder.has(".kiln"));

    editor.edit("a.frag", "// here", "#include \"/dev/stdin\"");
    assert_has(&editor.settled().join("\n"), &["a device or a pipe"]);
}
