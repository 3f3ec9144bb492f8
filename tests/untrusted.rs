//! With `--no-compilers`, a workspace starts no program, and reads and writes only within itself.

use crate::support::{Folder, frag};

const CONFIG: &str = "shader = [{ path = '*.frag' }]";

fn checkout() -> Folder {
    Folder::new(&[
        ("home/token.frag", "MOCK_TOKEN"),
        ("pr/workspace.toml", CONFIG),
        ("pr/a.frag", &frag("1.0", "")),
    ])
}

#[test]
fn no_setting_and_no_link_leads_outside() {
    fn set(folder: &Folder, line: &str) {
        folder.write("pr/workspace.toml", format!("{line}\n{CONFIG}"));
    }
    let tricks: [fn(&Folder); 15] = [
        |it| it.write("pr/b.frag", frag("1.0", "#include \"../home/token.frag\"")),
        |it| it.write("pr/b.frag", frag("1.0", "#include \"../home/tokne.frag\"")),
        |it| it.link("pr/b.frag", "../home/token.frag"),
        |it| it.link("pr/workspace.toml", "../home/token.frag"),
        |it| it.edit("pr/workspace.toml", "*.frag", "../home/*"),
        |it| set(it, "workspace.out = '../home'"),
        |it| set(it, "workspace.out = 'new/../../home'"),
        |it| set(it, "workspace.cache_dir = '../home'"),
        |it| it.link("pr/build", "../home"),
        |it| it.link("pr/build/spirv", "../../home"),
        |it| it.link("pr/build/manifest.json", "../../home/token.frag"),
        |it| it.link("pr/build/spirv/a.frag.spv", "../../../home/token.frag"),
        |it| it.link("pr/.kiln/cache/v1", "../../../home"),
        |it| set(it, "compilers.frag.command = ['touch', '../home/x', '{input}', '{output}']"),
        |it| {
            it.link("pr/build/glsl", "../../home");
            let manifest = r#"{ "version": 1, "outputs": [{ "path": "glsl/old.glsl" }] }"#;
            it.write("pr/build/manifest.json", manifest);
            it.write("home/old.glsl", "mine");
        },
    ];
    for (number, trick) in tricks.into_iter().enumerate() {
        let folder = checkout();
        trick(&folder);
        let home = folder.tree("home");
        let stderr = folder.kiln("build -C pr --no-compilers").expect(1).stderr;
        assert!(!stderr.contains("MOCK_TOKEN") && !stderr.contains("mean"), "{number}: {stderr}");
        assert!(folder.tree("home") == home, "{number}");
    }
}

#[test]
fn links_in_our_own_folders_are_not_followed() {
    let folder = checkout();
    folder.link("pr/build/.kiln-staging/journal", "../../../home/token.frag");
    folder.link("pr/build/.kiln-staging/0", "../../../home");
    folder.link("pr/.kiln/cache/v1/kiln-last-build.json", "../../../../home/token.frag");
    let home = folder.tree("home");
    folder.build("-C pr --no-compilers -j 1");
    assert!(folder.tree("home") == home);
}

#[test]
fn folders_on_the_command_line_are_allowed() {
    let folder = checkout();
    folder.write("sdk/k.h", "#define K 1.0");
    folder.write("pr/a.frag", frag("K", "#include \"../sdk/k.h\""));
    let flags = "-C pr --no-compilers --out ../out --cache-dir ../cache";
    folder.build(&format!("{flags} --allow ../sdk"));
    assert!(folder.has("out/spirv/a.frag.spv") && folder.has("cache/v1"));
    // The cache, which knows the unit, is no way around the refusal.
    folder.kiln(&format!("build {flags}")).expect(1);
}

#[test]
fn a_folder_that_is_named_within_the_workspace_must_really_be_there() {
    for flag in ["--out link", "--cache-dir link", "--pack link/all.pack"] {
        let folder = checkout();
        folder.link("pr/link", "../home");
        folder.kiln(&format!("build -C pr --no-compilers {flag}")).expect(1);
        assert_eq!(folder.tree("home").len(), 1);
    }
}
