//! What a depfile lists, and the time of its target. CI also runs Make and Ninja on them.

use std::time::SystemTime;

use crate::support::{Folder, SAMPLE, frag};

fn inputs(folder: &Folder) -> Vec<String> {
    let rule = folder.read("k.d").lines().next().unwrap().to_owned();
    rule.split(' ').skip(1).map(String::from).collect()
}

/// Whether Make would leave the manifest alone.
fn is_settled(folder: &Folder) -> bool {
    let time =
        |path: &str| -> SystemTime { folder.path(path).metadata().unwrap().modified().unwrap() };
    inputs(folder).iter().all(|input| time(input) <= time("build/manifest.json"))
}

#[test]
fn it_lists_the_folders_in_which_a_new_file_would_count() {
    let folder = Folder::new(&SAMPLE);
    folder.edit("workspace.toml", "\"src/*.frag\"", "['src/**/*.frag', 'mods/new/*.frag']");
    folder.edit("workspace.toml", "\"include\"", "'patches', 'include'");
    for path in ["src/deep/readme", "mods/readme", "patches/readme"] {
        folder.write(path, "");
    }
    folder.build("--depfile k.d");
    let files = ["include/common.glsl", "src/main.frag", "workspace.toml"];
    assert_eq!(inputs(&folder), [&files[..], &["mods", "patches", "src", "src/deep"]].concat());
}

#[test]
fn its_target_is_new_after_a_good_build_and_old_after_a_failed_one() {
    let config = "shader = [{ path = '**/*.frag' }]";
    let folder = Folder::new(&[("workspace.toml", config), ("a.frag", &frag("1.0", ""))]);
    for (color, status) in [("1.0", 0), ("2.0", 0), ("2.0 /**/", 0), ("typo", 1), ("3.0", 0)] {
        folder.write("a.frag", frag(color, ""));
        folder.write(&format!("new{}.frag", color.len()), frag("1.0", ""));
        folder.kiln("build --depfile k.d").expect(status);
        assert_eq!(is_settled(&folder), status == 0, "{color}");
    }
}

#[cfg(unix)]
#[test]
fn a_name_that_make_would_misread_is_a_wildcard() {
    let shader = frag("1.0", "#include \"a=b;c.h\"\n#include \"50%.h\"");
    let folder = Folder::new(&[("a.frag", &shader), ("a=b;c.h", "//"), ("50%.h", "//")]);
    folder.kiln("compile a.frag -t spirv -o a.spv --depfile k.d").expect(0);
    assert_eq!(folder.read("k.d"), "a.spv: 50%.h a.frag a?b?c.h\n50%.h: ;\na.frag:\na?b?c.h:\n");
}
