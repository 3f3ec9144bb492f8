//! Files as people save them give the same outputs as clean ones.

use crate::support::{COMMON, CONFIG, Folder, MAIN, SAMPLE};

#[test]
fn encodings_and_line_endings_change_nothing() {
    let expected = Folder::new(&SAMPLE).clean();
    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
    }
    let forms: [fn(&str, &str) -> Vec<u8>; 6] = [
        |text, _| format!("\u{feff}{text}").into(),
        |text, _| text.replace('\n', "\r\n").into(),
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
    let mut project = crate::support::Project::new(&SAMPLE);
    project.edit("src/main.frag", "common.glsl", "Common.glsl");
    assert_eq!(project.error().help.unwrap(), "`include/common.glsl` differs only in letter case");
    project.edit("src/main.frag", "Common.glsl", "comon.glsl");
    assert_eq!(project.error().help.unwrap(), "did you mean `include/common.glsl`?");
}
