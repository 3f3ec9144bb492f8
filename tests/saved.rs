//! Files as people save them give the same outputs as clean ones, or an error that names the cause.

use shadekiln::{Compile, Target};

use crate::support::{COMMON, CONFIG, Folder, MAIN, Project, SAMPLE};

#[test]
fn encodings_and_line_endings_change_nothing() {
    let expected = Folder::new(&SAMPLE).clean();
    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
    }
    let forms: [fn(&str, &str) -> Vec<u8>; 7] = [
        |text, _| format!("\u{feff}{text}").into(),
        |text, _| text.replace('\n', "\r\n").into(),
        |text, _| text.replace('\n', "\r").into(),
        |text, _| text.trim_end().into(),
        |text, _| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text, _| utf16(text, u16::to_be_bytes),
        |text, comment| [text.as_bytes(), comment.as_bytes(), b" caf\xe9\n"].concat(),
    ];
    for (index, form) in forms.iter().enumerate() {
        let folder = Folder::new(&[]);
        for (path, text) in SAMPLE {
            folder.write(path, form(text, if path.ends_with("toml") { "#" } else { "//" }));
        }
        assert!(folder.clean() == expected, "form {index}");
    }
}

#[test]
fn a_comment_in_shift_jis_does_not_swallow_the_next_line() {
    let glsl = [
        "a.frag",
        "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(1); // ",
        "\nc *= 0.5; }",
    ];
    let hlsl =
        ["a.ps.hlsl", "float4 main() : SV_Target { float4 c = 1; // ", "\nc *= 0.5;\nreturn c; }"];
    for [name, before, after] in [glsl, hlsl] {
        let output = |comment: &[u8]| {
            let compiled = Compile::new(name, Target::Glsl)
                .contents([before.as_bytes(), comment, after.as_bytes()].concat())
                .run();
            assert_eq!(compiled.diagnostics, []);
            compiled.outputs[0].bytes().to_vec()
        };
        // The second byte of this character is that of a backslash.
        assert_eq!(output(b"\x94\x5c"), output("能".as_bytes()));
    }
}

#[test]
fn a_lone_carriage_return_ends_a_comment_and_counts_as_a_line() {
    let sources = [
        ("a.comp", "#version 450\n// A comment.\nvoid main() { oops; }"),
        ("a.wgsl", "// A comment.\n\noops"),
        ("a.spvasm", "; A comment.\nOpCapability Shader\nOpOops"),
        ("a.dxsa", "dxsa.module {\n// A comment.\ndxsa.oops\n}"),
        ("a.ir", "; A comment.\n\noops"),
    ];
    for (name, text) in sources {
        let compiled = Compile::new(name, Target::Spirv).contents(text.replace('\n', "\r")).run();
        assert_eq!(compiled.diagnostics[0].labels[0].start.unwrap().line, 3, "{name}");
    }
}

#[test]
fn what_befell_a_file_is_named() {
    type Mishap = fn(&str) -> String;
    let mishaps: [(&str, Mishap); 8] = [
        ("a Markdown code fence", |text| format!("```text\n{text}```\n")),
        ("a Markdown code fence", |text| format!("{text}```\n")),
        ("a merge conflict", |text| format!("<<<<<<< HEAD\n{text}=======\n>>>>>>> theirs\n")),
        ("a Git LFS pointer", |_| "version https://git-lfs.github.com/spec/v1\nsize 9\n".into()),
        ("a web page", |_| "\n<!DOCTYPE html>\n<html lang=en>".into()),
        ("UTF-16 with no byte-order mark", |text| text.chars().flat_map(|c| [c, '\0']).collect()),
        ("a no-break space, U+00A0", |text| text.replace(' ', "\u{a0}")),
        ("an invisible character, U+FEFF", |text| text.replace(' ', " \u{feff}")),
    ];
    for (path, text) in SAMPLE {
        for (cause, mishap) in mishaps {
            let mut project = Project::new(&SAMPLE);
            project.set(path, &mishap(text));
            let errors = project.workspace.build().unwrap().diagnostics;
            assert!(errors[0].message.contains(cause), "{path}, {cause}: {errors:#?}");
        }
    }
    let mut project = Project::new(&SAMPLE);
    project.edit("src/main.frag", "\"common.glsl\"", "“common.glsl”");
    assert!(project.error().message.contains("a curly quote, U+201C"));
    project.set("src/main.frag", &MAIN.replace("(depth);", "(dept); // “Haze” — cheap."));
    assert_eq!(project.error().message, "`dept` is not declared");
}

#[test]
fn paths_may_have_backslashes_spaces_other_scripts_and_capitals() {
    let config = CONFIG
        .replace("\"src/*.frag\"", "'моя папка\\*.frag'")
        .replace("\"include\"", "'.\\共有 files'");
    let main = MAIN.replace("common.glsl", "sub\\common.glsl");
    let files = [
        ("workspace.toml", &*config),
        ("моя папка/A B.FRAG", &main),
        ("共有 files/sub/common.glsl", COMMON),
    ];
    let (ours, plain) = (Folder::new(&files).clean(), Folder::new(&SAMPLE).clean());
    assert!(
        ours["spirv/моя папка/A B.FRAG.LEVEL-1.spv"] == plain["spirv/src/main.frag.LEVEL-1.spv"]
    );
}

#[cfg(unix)]
#[test]
fn links_are_followed_as_the_system_does() {
    let folder = Folder::new(&[
        ("workspace.toml", &CONFIG.replace("src/*", "src/**/*")),
        ("elsewhere/main.frag", MAIN),
        ("library/v2/common.glsl", "#include \"../base.glsl\"\n"),
        ("library/base.glsl", COMMON),
    ]);
    std::fs::create_dir(folder.path("src")).unwrap();
    for (target, link) in
        [("library/v2", "include"), ("../elsewhere/main.frag", "src/main.frag"), (".", "src/loop")]
    {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    assert!(folder.clean() == Folder::new(&SAMPLE).clean());
}

#[test]
fn an_include_in_the_wrong_case_gets_a_hint() {
    let mut project = Project::new(&SAMPLE);
    project.edit("src/main.frag", "common.glsl", "Common.glsl");
    assert_eq!(project.error().help.unwrap(), "`include/common.glsl` differs only in letter case");
    project.edit("src/main.frag", "Common.glsl", "comon.glsl");
    assert_eq!(project.error().help.unwrap(), "did you mean `include/common.glsl`?");
}
