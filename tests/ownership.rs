//! We overwrite and remove only what we wrote, and take none of it for a source.

use crate::support::{Folder, LEDGER, SAMPLE, frag};

fn workspace(config: &str, shaders: &[&str]) -> Folder {
    let folder = Folder::new(&[("workspace.toml", config)]);
    shaders.iter().for_each(|path| folder.write(path, frag("1.0", "")));
    folder
}

#[test]
fn a_foreign_file_in_the_way_is_an_error_that_names_it() {
    let config = "workspace = { out = '.', targets = ['glsl'] }\nshader = [{ path = 'sky.frag' }]";
    let folder = workspace(config, &["sky.frag"]);
    folder.write("glsl/sky.frag.glsl", "mine");
    assert!(folder.kiln("build").expect(1).stderr.contains("glsl/sky.frag.glsl"));
    folder.edit("workspace.toml", "'glsl'", "'spirv'");
    folder.write("spirv", "mine");
    assert!(folder.kiln("build").expect(1).stderr.contains("spirv`: something is there"));
    folder.remove("spirv");
    folder.build("");
    assert_eq!(folder.read("glsl/sky.frag.glsl"), "mine");
}

#[test]
fn a_manifest_that_is_no_json_and_not_ours_is_left_alone() {
    let folder = Folder::new(&SAMPLE);
    folder.write("build/manifest.json", "// Mine.\n{ name: 1 }");
    assert!(folder.kiln("build").expect(1).stderr.contains("another program"));
    assert_eq!(folder.tree("build").len(), 1);
}

#[test]
fn a_second_workspace_is_refused_and_a_moved_one_is_not() {
    let folder = Folder::new(&[]);
    for name in ["engine", "game"] {
        let config = "workspace.out = '../assets'\nshader = [{ path = '*.frag' }]";
        folder.write(&format!("a/{name}/workspace.toml"), config);
        folder.write(&format!("a/{name}/{name}.frag"), frag("1.0", ""));
    }
    folder.build("-C a/engine");
    let before = folder.tree("a/assets");
    assert!(folder.kiln("build -C a/game").expect(1).stderr.contains("a/engine`"));
    assert!(folder.tree("a/assets") == before);

    folder.rename("a", "b");
    folder.build("-C b/engine");
    folder.rename("b/engine", "b/core");
    folder.kiln("build -C b/game").expect(1);
    folder.build("-C b/core");
}

#[test]
fn a_folder_stays_ours_without_its_manifest_or_without_its_ledger() {
    let damages: [fn(&Folder); 4] = [
        |folder| folder.remove("build/manifest.json"),
        |folder| folder.write("build/manifest.json", "{}"),
        |folder| folder.remove(&format!("build/{LEDGER}")),
        |folder| folder.write(&format!("build/{LEDGER}"), "{"),
    ];
    for damage in damages {
        let folder = workspace("shader = [{ path = '*.frag' }]", &["a.frag", "b.frag"]);
        folder.build("");
        damage(&folder);
        folder.remove("b.frag");
        folder.write("a.frag", frag("2.0", ""));
        assert_eq!(folder.build("")["removed"], 1);
        folder.assert_clean();
    }
}

#[test]
fn a_failed_build_removes_nothing_and_the_next_good_one_does() {
    let config = "[[shader]]\npath = '*.frag'\npermutations.FOG = [false, true]";
    let folder = workspace(config, &["a.frag", "b.frag"]);
    folder.build("");
    let good = folder.tree("build");
    folder.remove("b.frag");
    folder.write("a.frag", frag("typo", ""));
    folder.edit("workspace.toml", "permutations", "permutations.Q = [1, 2]\npermutations");
    folder.kiln("build").expect(1);
    assert!(folder.tree("build") == good);
    folder.write("a.frag", frag("1.0", ""));
    assert_eq!(folder.build("")["removed"], 4);
    folder.assert_clean();
}

#[cfg(unix)]
#[test]
fn a_build_that_cannot_see_a_folder_removes_nothing() {
    for (glob, link) in [("shaders/*.frag", "shaders"), ("shaders/**/*.frag", "shaders/more")] {
        let folder = workspace(&format!("shader = [{{ path = '{glob}' }}]"), &["drive/a.frag"]);
        folder.link(link, folder.path("drive").to_str().unwrap());
        folder.build("");
        let good = folder.tree("build");
        folder.rename("drive", "offline");
        let stderr = folder.kiln("build").expect(0).stderr;
        assert!(stderr.contains(&format!("there is no folder `./{link}`")), "{stderr}");
        assert!(good.len() == 2 && folder.tree("build") == good);
    }
}

#[test]
fn a_glob_skips_no_source_in_a_folder_that_is_named_as_a_target() {
    let config = "workspace.out = 's'\nshader = [{ path = ['s/**/*.frag', 's/**/.gen/*.frag'] }]";
    let shaders = ["s/glsl/a.frag", "s/c/b.frag", "s/spirv/c.frag", "s/x/.gen/d.frag", "s/.e.frag"];
    assert_eq!(workspace(config, &shaders).build("")["units"], 4);
}

#[test]
fn no_output_is_a_source_whichever_build_wrote_it() {
    let config = "workspace.targets = ['glsl']\nshader = [{ path = '**/*.glsl' }]";
    let folder = workspace(config, &["a.frag.glsl", "b.frag.glsl"]);
    for flags in ["", "--out other", ""] {
        assert_eq!(folder.build(flags)["units"], 2);
    }
    folder.remove("b.frag.glsl");
    folder.remove("build/manifest.json");
    assert_eq!(folder.build("")["units"], 1);
    folder.edit("workspace.toml", "'**/*.glsl'", "'build/glsl/a.frag.glsl.glsl'");
    assert!(folder.kiln("build").expect(1).stderr.contains("is an output of this workspace"));
}

#[cfg(unix)]
#[test]
fn outputs_behind_a_link_are_ours_too() {
    let config = "workspace.targets = ['glsl']\nshader = [{ path = '**/*.glsl' }]";
    let folder = workspace(config, &["a.frag.glsl", "b.frag.glsl"]);
    folder.write("game/notes.txt", "mine");
    folder.link("build/glsl", "../game");
    folder.build("");
    folder.remove("b.frag.glsl");
    assert_eq!(folder.build("")["removed"], 1);
    assert_eq!(Vec::from_iter(folder.tree("game").keys()), ["a.frag.glsl.glsl", "notes.txt"]);
}

#[test]
fn a_file_that_the_user_names_is_replaced_unless_it_is_an_input() {
    let folder = Folder::new(&SAMPLE);
    let compile = "compile src/main.frag -I include -D LEVEL=2 -t glsl";
    let before = folder.tree("");
    for arguments in [
        &format!("{compile} -o src/../include/common.glsl"),
        &format!("{compile} -o a.glsl --depfile include/common.glsl"),
        &format!("{compile} -o a.glsl --depfile src/main.frag"),
        "build --depfile workspace.toml",
    ] {
        assert!(folder.kiln(arguments).expect(2).stderr.contains("overwrite the input"));
        assert!(before.iter().all(|(path, bytes)| folder.read(path).as_bytes() == bytes));
    }
    folder.write("a.glsl", "old");
    folder.kiln(&format!("{compile} -o a.glsl")).expect(0);
    assert_ne!(folder.read("a.glsl"), "old");
}
