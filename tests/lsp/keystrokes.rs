//! Random typing, with requests at random places. `KEYSTROKES=10000` types for longer.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::client::{Editor, position};
use super::samples::{GLSL, HLSL, Sample};

const TYPED: [&str; 30] = [
    ".",
    ",",
    ";",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    "::",
    "=",
    " ",
    "\n",
    "\"",
    "/*",
    "//",
    "#",
    "x",
    "1",
    "😀",
    "surface.",
    "fade(",
    "struct ",
    "for (int i = 0;",
    "\n#if FOG\n",
    "\n#endif\n",
    "\n#define lit ",
    "SCALED(",
    "template <typename T> ",
];

const REQUESTS: [&str; 12] = [
    "hover",
    "completion",
    "signatureHelp",
    "definition",
    "declaration",
    "references",
    "documentHighlight",
    "prepareRename",
    "rename",
    "documentSymbol",
    "codeAction",
    "semanticTokens/full",
];

/// A diagnostic's file, line, code and message.
type Reported = (String, u64, String, String);

fn of_editor(editor: &mut Editor) -> BTreeSet<Reported> {
    editor.settled();
    let mut all = BTreeSet::new();
    for (path, list) in &editor.diagnostics {
        for it in list {
            let first_line = it["message"].as_str().unwrap().lines().next().unwrap();
            all.insert((
                path.clone(),
                it["range"]["start"]["line"].as_u64().unwrap() + 1,
                it["code"].as_str().unwrap().into(),
                first_line.into(),
            ));
        }
    }
    all
}

fn of_command(editor: &Editor, shader: &str) -> BTreeSet<Reported> {
    editor.save_all();
    let check = |file: &str| {
        editor.folder.kiln(&format!("check --no-cache --message-format json {file}")).events()
    };
    // The shader is checked even when a keystroke has taken it out of the workspace.
    let events = [check(""), check(shader)].concat();
    let text = |value: &Value| value.as_str().unwrap().lines().next().unwrap().to_owned();
    let mut all = BTreeSet::new();
    for it in events.iter().filter(|it| it["event"] == "diagnostic") {
        assert_ne!(it["code"], "bug", "{it} in {:#?}", editor.buffers);
        let label = &it["labels"][0];
        let file = if label.is_null() { &it["variants"][0]["source"] } else { &label["file"] };
        all.insert((
            text(file),
            label["start"]["line"].as_u64().unwrap_or(1),
            text(&it["code"]),
            text(&it["message"]),
        ));
    }
    all
}

fn type_at_random(sample: Sample, seed: u64) {
    let count = std::env::var("KEYSTROKES").map_or(150, |count| count.parse().unwrap());
    let (folder, mut random) = (sample.folder(), fastrand::Rng::with_seed(seed));
    let mut editor = Editor::start(&folder);
    let paths = [sample.shader, sample.header, "workspace.toml"];
    let originals = paths.map(|path| folder.read(path));
    paths.into_iter().for_each(|path| editor.open(path));
    for stroke in 0..count {
        let path = paths[[0, 0, 0, 0, 1, 1, 1, 2][random.usize(..8)]];
        let text = editor.text(path);
        let at = text.floor_char_boundary(random.usize(..=text.len()));
        if random.u8(..3) == 0 {
            editor.splice(path, at..text.ceil_char_boundary(at + random.usize(1..6)), "");
        } else {
            editor.splice(path, at..at, TYPED[random.usize(..TYPED.len())]);
        }

        for _ in 0..random.usize(..4) {
            let text = editor.text(path);
            let place = position(
                &text,
                text.floor_char_boundary(if random.bool() {
                    at + 1
                } else {
                    random.usize(..=text.len())
                }),
            );
            let params = json!({
                "textDocument": { "uri": editor.uri(path) },
                "position": place,
                "range": { "start": place, "end": place },
                "newName": "renamed",
                "context": { "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false, "diagnostics": [] },
            });
            let method = REQUESTS[random.usize(..REQUESTS.len())];
            if let Err(error) = editor.try_request(&format!("textDocument/{method}"), params) {
                let is_refusal =
                    error["code"] == -32803 && method.to_lowercase().contains("rename");
                assert!(is_refusal, "{method} at {place} of {path} gave {error}\n{text}");
            }
        }
        if stroke % 5 == 4 {
            assert_eq!(
                of_editor(&mut editor),
                of_command(&editor, sample.shader),
                "after stroke {stroke}: {:#?}",
                editor.buffers
            );
            // Otherwise the first error in a directive would hide all that is typed later.
            for (path, original) in paths.into_iter().zip(&originals).filter(|_| random.u8(..4) > 0)
            {
                editor.splice(path, 0..editor.text(path).len(), original);
            }
        }
    }
}

#[test]
fn random_glsl_never_crashes_it_and_its_diagnostics_are_those_of_check() {
    type_at_random(GLSL, 1);
}

#[test]
fn random_hlsl_never_crashes_it_and_its_diagnostics_are_those_of_check() {
    type_at_random(HLSL, 2);
}
