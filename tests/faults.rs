//! Whatever happens, each output is wholly old or wholly new, and only our own files are removed.

use std::fs;
use std::process::Stdio;

use crate::support::{Folder, MAIN, SAMPLE};
#[cfg(unix)]
use crate::support::{KILN, Run};

/// 256 units that are quick to compile, so that a build spends its time writing.
fn wide() -> Folder {
    let folder = Folder::new(&SAMPLE);
    let axes: String = "ABCDEF".chars().map(|axis| format!("{axis} = [false, true]\n")).collect();
    folder.edit("workspace.toml", "FOG = ", &format!("{axes}FOG = "));
    folder
}

#[test]
fn stale_outputs_go_and_other_files_stay() {
    let folder = Folder::new(&SAMPLE);
    folder.write("build/spirv/src/mine.spv", "mine");
    folder.build("");
    folder.edit("workspace.toml", r#""spirv", "glsl""#, r#""spirv""#);
    folder.edit("workspace.toml", "[1, 2]", "[2]");
    assert_eq!(folder.build("")["removed"], 6);
    assert!(!folder.path("build/glsl").exists());
    fs::remove_file(folder.path("build/spirv/src/mine.spv")).unwrap();
    folder.assert_clean();
}

#[test]
fn a_failed_build_keeps_the_last_good_outputs() {
    let folder = Folder::new(&SAMPLE);
    folder.build("");
    let good = folder.tree("build");
    let breaks = [
        ("src/main.frag", "#version 450\nviod main() {}", "viod"),
        ("src/main.frag", "", "`src/main.frag` is empty"),
        ("workspace.toml", "[[shader]", "not valid TOML"),
        ("workspace.toml", "", "`workspace.toml` is empty"),
        ("workspace.toml", "\u{feff}# To do.\r\n", "`workspace.toml` is empty"),
    ];
    for (path, text, words) in breaks {
        folder.write(path, text);
        let stderr = folder.kiln("build").expect(1).stderr;
        assert!(stderr.contains(words), "{stderr}");
        assert!(folder.tree("build") == good);
    }
}

#[test]
fn outputs_that_were_changed_or_removed_are_written_again() {
    let folder = Folder::new(&SAMPLE);
    folder.build("");
    let path = "glsl/src/main.frag.LEVEL-1.glsl";
    folder.edit(&format!("build/{path}"), "0.5", "0.6");
    fs::remove_file(folder.path("build/spirv/src/main.frag.LEVEL-2.spv")).unwrap();
    folder.write("build/manifest.json", "{ \"outp");
    assert_eq!(folder.build("")["written"], 2);
    folder.assert_clean();
}

#[test]
fn a_killed_build_leaves_whole_files_and_the_next_is_right() {
    let folder = wide();
    folder.build("");
    let old = folder.tree("build");
    folder.edit("src/main.frag", "0.5", "0.75");
    folder.write("src/new.frag", MAIN);
    let new = folder.clean();
    let mut child = folder.command("build -q").spawn().unwrap();
    while !folder.path("build/spirv/src/new.frag.LEVEL-1.spv").exists()
        && child.try_wait().unwrap().is_none()
    {}
    child.kill().unwrap();
    child.wait().unwrap();
    for (path, bytes) in folder.tree("build").iter().filter(|(path, _)| !path.starts_with(".kiln"))
    {
        assert!(old.get(path) == Some(bytes) || new.get(path) == Some(bytes), "{path}");
    }
    // The outputs that it added are known as ours, though no manifest lists them.
    fs::remove_file(folder.path("src/new.frag")).unwrap();
    folder.build("");
    folder.assert_clean();
}

#[test]
fn builds_that_run_at_once_share_the_folder_and_the_cache() {
    let folder = wide();
    let flags = ["", "", "--shard 1/2", "--shard 2/2"];
    let start = |flags| {
        folder.command(&format!("build -q {flags}")).stderr(Stdio::piped()).spawn().unwrap()
    };
    for child in flags.map(start) {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    folder.assert_clean();
    assert_eq!(folder.counted_build("")["ran"]["preprocess"], 0);
}

#[cfg(unix)]
#[test]
fn a_disk_with_no_room_is_one_error_and_loses_nothing() {
    let folder = Folder::new(&SAMPLE);
    folder.build("");
    let old = folder.tree("build");
    folder.edit("src/main.frag", "0.5", "0.75");
    // A limit on the size of files fails each write part of the way, as a full disk does.
    let full =
        |arguments| folder.kiln_after("trap '' XFSZ; ulimit -f 1", arguments).expect(1).stderr;
    let stderr = full("build -q --message-format short");
    assert!(stderr.lines().count() == 1 && stderr.contains("cannot write"), "{stderr}");
    full("compile src/main.frag -I include -D LEVEL -t spirv -o build/manifest.json");
    assert!(folder.tree("build") == old);
    folder.build("");
    folder.assert_clean();

    folder.kiln_after("trap '' XFSZ; ulimit -f 0", "init new").expect(1);
    folder.kiln("init new").expect(0);
}

/// A run that permissions stop. They do not stop root, until it gives up two capabilities.
#[cfg(unix)]
fn as_plain_user(folder: &Folder, arguments: &str) -> Run {
    use std::os::unix::fs::MetadataExt;
    let mut command = folder.command(arguments);
    if fs::metadata(folder.path("")).unwrap().uid() == 0 {
        command = std::process::Command::new("setpriv");
        command.args(["--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all", KILN]);
        command.args(arguments.split_whitespace()).current_dir(folder.path(""));
    }
    Run::of(&mut command)
}

/// Gives the one line that a build prints while `path` has these permissions.
#[cfg(unix)]
#[track_caller]
fn build_with_mode(folder: &Folder, path: &str, mode: u32, status: i32) -> String {
    use std::os::unix::fs::PermissionsExt;
    let set = |mode| fs::set_permissions(folder.path(path), fs::Permissions::from_mode(mode));
    set(mode).unwrap();
    let run = as_plain_user(folder, "build -q --message-format short");
    set(0o755).unwrap();
    let stderr = run.expect(status).stderr;
    assert!(stderr.lines().count() <= 1, "{stderr}");
    stderr
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_is_named_and_the_next_build_is_right() {
    let folder = Folder::new(&SAMPLE);
    folder.build("");
    for (path, old, new) in [("build", "0.5", "0.625"), ("build/glsl/src", "0.625", "0.75")] {
        let before = folder.tree("build/glsl");
        folder.edit("src/main.frag", old, new);
        let error = build_with_mode(&folder, path, 0o555, 1);
        assert!(error.contains(&format!("{path}`: Permission denied")), "{error}");
        assert!(folder.tree("build/glsl") == before);
    }
    folder.edit("src/main.frag", "0.75", "0.875");
    assert_eq!(build_with_mode(&folder, ".kiln/cache/v1", 0o555, 0), "");
    folder.assert_clean();

    folder.edit("workspace.toml", r#""spirv", "glsl""#, r#""spirv""#);
    assert!(build_with_mode(&folder, "build/glsl/src", 0o555, 1).contains("cannot remove"));
    assert_eq!(folder.build("")["removed"], 4);
    folder.assert_clean();
}

#[cfg(unix)]
#[test]
fn a_folder_that_cannot_be_listed_is_not_taken_for_empty() {
    let folder = Folder::new(&SAMPLE);
    folder.edit("workspace.toml", "src/*", "src/**/*");
    folder.write("src/deep/other.frag", MAIN);
    folder.build("");
    for (path, status) in [("src", 1), ("src/deep", 0)] {
        let message = build_with_mode(&folder, path, 0o311, status);
        assert!(message.contains(&format!("cannot list `./{path}`")), "{message}");
        folder.assert_clean();
    }
}

#[cfg(unix)]
#[test]
fn an_include_that_cannot_be_read_is_not_passed_over() {
    let folder = Folder::new(&SAMPLE);
    folder.write("src/common.glsl", folder.read("include/common.glsl").replace("0.25", "0.5"));
    let error = build_with_mode(&folder, "src/common.glsl", 0, 1);
    assert!(error.contains("cannot read `src/common.glsl`: Permission denied"), "{error}");
    folder.build("");
    folder.assert_clean();
}

#[test]
fn a_file_in_the_place_of_a_folder_costs_an_error_or_only_time() {
    let folder = Folder::new(&SAMPLE);
    folder.write("blocked", "");
    assert_eq!(folder.build("--cache-dir blocked")["warnings"], 0);
    folder.assert_clean();
    let stderr = folder.kiln("build -q --out blocked --message-format short").expect(1).stderr;
    assert!(stderr.lines().count() == 1 && stderr.contains("blocked"), "{stderr}");
}

#[test]
fn no_value_or_name_leads_out_of_the_output_folder() {
    let config = r#"
        workspace.targets = ["glsl"]
        [[shader]]
        path = ["../up.comp", "names.spvasm"]
        permutations.X = ["../../../x", "/x", "..", "a\\b", "low", "LOW"]"#;
    let module = r#"
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %f "../../../../e"
        OpEntryPoint GLCompute %f "/e"
        OpExecutionMode %f LocalSize 1 1 1
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        %f = OpFunction %void None %type
        %1 = OpLabel
        OpReturn
        OpFunctionEnd"#;
    let files = [
        ("a/b/workspace.toml", config),
        ("a/b/names.spvasm", module),
        ("a/up.comp", "#version 450\nvoid main() {}"),
    ];
    let folder = Folder::new(&files);
    assert_eq!(folder.build("-C a/b --no-cache")["written"], 18);
    let paths: std::collections::BTreeSet<_> =
        folder.tree("").keys().map(|path| path.to_lowercase()).collect();
    assert_eq!(paths.iter().filter(|path| path.starts_with("a/b/build/glsl/")).count(), 18);
    assert_eq!(paths.len(), 18 + files.len() + 1);
}

#[test]
fn sources_that_differ_only_in_case_are_refused() {
    let mut project = crate::support::Project::new(&SAMPLE);
    project.set("src/Main.frag", MAIN);
    assert!(project.error().message.contains("differ only in letter case"));
}

#[test]
fn an_edited_manifest_removes_nothing_outside() {
    let folder = Folder::new(&SAMPLE);
    folder.write("keep/it.spv", "mine");
    folder.write("build/notes.txt", "mine");
    folder.build("");
    #[cfg(unix)]
    std::os::unix::fs::symlink("../../keep", folder.path("build/spirv/link")).unwrap();
    let absolute = folder.path("keep/it.spv");
    let paths = [
        "../keep/it.spv",
        "spirv/../../keep/it.spv",
        "spirv/link/it.spv",
        "notes.txt",
        absolute.to_str().unwrap(),
    ];
    let outputs = paths.map(|path| serde_json::json!({ "path": path }));
    folder.write(
        "build/manifest.json",
        serde_json::json!({ "version": 1, "outputs": outputs }).to_string(),
    );
    assert_eq!(folder.build("")["removed"], 0);
    assert_eq!(
        (folder.read("keep/it.spv"), folder.read("build/notes.txt")),
        ("mine".into(), "mine".into())
    );
}

#[test]
fn the_manifest_of_another_program_is_left_alone() {
    let folder = Folder::new(&SAMPLE);
    for theirs in
        [r#"{ "name": "My web app" }"#, "[]", r#"{ "version": 1, "outputs": { "a": 1 } }"#]
    {
        folder.write("build/manifest.json", theirs);
        assert!(folder.kiln("build").expect(1).stderr.contains("another program"));
        assert_eq!(folder.tree("build").into_values().collect::<Vec<_>>(), [theirs.as_bytes()]);
    }
}
